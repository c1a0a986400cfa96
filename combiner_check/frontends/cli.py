"""The command `combiner-check`."""

from __future__ import annotations

import argparse
import contextlib
import io
import json
import math
import os
import sys
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from combiner_check.errors import UsageError, summary
from combiner_check.frontends import targets, terminal
from combiner_check.frontends.check import Audit
from combiner_check.laws import LAWS
from combiner_check.report.records import FORMAT_VERSION, Report
from combiner_check.search.options import refuse_unknown
from combiner_check.values.text import printable


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see --help)")


def _positive(kind: Callable[[str], float]) -> Callable[[str], float]:
    def positive_number(text: str) -> float:
        if not 0 < kind(text) < math.inf:
            raise argparse.ArgumentTypeError(f"{text} is not a positive number")
        return kind(text)

    return positive_number


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="combiner-check",
        description="Search for a sharding, order or round trip that changes a combiner's answer.",
        epilog="Exit status: 0 if every law holds, 1 if one is broken, 2 on wrong use.",
    )
    add = parser.add_argument
    add(
        "targets",
        nargs="+",
        metavar="TARGET",
        help="module[:Name] or file.py[:Name]: a combiner, a combiner class, a metric or a "
        "CombinerTestCase; with no name, every CombinerTestCase there",
    )
    add("--rows", help="a ready-made strategy, such as floats or tokens, or module:attr")
    add("--law", action="append", help=f"run only this law (may be repeated): {', '.join(LAWS)}")
    add("--seed", type=int, help="repeat the run that printed this seed")
    add("--examples", type=_positive(int), metavar="N", help="data sets to draw (default: 100)")
    add("--seconds", type=_positive(float), metavar="S", help="keep searching this long in all")
    add("--json", type=Path, metavar="FILE", help="also write the report to this file")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return _run(_parser().parse_intermixed_args(arguments))
    except UsageError as error:
        print(f"combiner-check: {' '.join(printable(str(error)).splitlines())}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def _run(given: argparse.Namespace) -> int:
    given.law = given.law and [law for laws in given.law for law in laws.split(",")]
    refuse_unknown("law", given.law or (), LAWS)
    if given.json and (given.json.is_dir() or not os.access(given.json.parent, os.W_OK)):
        raise UsageError(
            f"Cannot write the report to {given.json}. Name a file in a folder that exists."
        )
    found = [target for name in given.targets for target in targets.find(name)]
    rows = targets.rows_named(given.rows) if given.rows else {}
    reports = []
    deadline = time.monotonic() + (given.seconds or 0)
    with terminal.progress(len(found)) as advance:
        for done, target in enumerate(found):
            share = (deadline - time.monotonic()) / (len(found) - done)
            step = partial(advance, target.name, done)
            report = _check(target, rows, given, share, step)
            reports.append(replace(report, subject=target.name))
    if given.json:
        _write(given.json, reports)
    terminal.show(reports)
    if not any(verdict.plans for report in reports for verdict in report.verdicts.values()):
        raise UsageError("Nothing was checked: every law was skipped, for the reasons shown.")
    return 0 if all(report.ok for report in reports) else 1


def _check(
    target: targets.Target,
    rows: dict[str, Any],
    given: argparse.Namespace,
    seconds: float,
    advance: Callable[[str, float], None],
) -> Report:
    import hypothesis

    with contextlib.ExitStack() as stack:
        options: dict[str, Any] = {}
        combiner = target.combiner
        if target.case:
            target.case.setUpClass()
            stack.callback(target.case.tearDownClass)
            combiner, options = target.case.check_arguments()
        if not any(options.get(name) is not None for name in ("rows", "data", "examples")):
            if not rows:
                raise UsageError(f"{target.name} needs rows. Add --rows, as in --rows floats.")
            options |= rows
        flags = {"laws": given.law, "seed": given.seed}
        options |= {name: value for name, value in flags.items() if value is not None}
        if given.examples:
            parent = options.get("settings")
            options["settings"] = hypothesis.settings(parent, max_examples=given.examples)
        try:
            return _search(combiner, options, seconds, advance)
        except UsageError as error:
            named = str(error).startswith(target.name)
            raise UsageError(str(error) if named else f"{target.name}: {error}") from error
        except Exception as error:  # from the user's setup or teardown
            raise UsageError(f"{target.name} could not be checked: {summary(error)}") from error


def _search(
    combiner: Any, options: dict[str, Any], seconds: float, advance: Callable[[str, float], None]
) -> Report:
    """One check, and then more with the following seeds until a law breaks or time is up."""
    start = time.monotonic()
    plans: Counter[str] = Counter()
    attempt = 0
    while True:
        with Audit(combiner, options, attempt) as audit:
            laws = audit.agenda
            for done, law in enumerate(laws):
                spent = time.monotonic() - start
                advance(law, min(spent / seconds, 1) if seconds > 0 else done / len(laws))
                audit.verdict(law)
            report = audit.report()
        for law, verdict in report.verdicts.items():
            plans[law] += verdict.plans
            report.verdicts[law] = replace(verdict, plans=plans[law])
        if not report.ok or time.monotonic() - start >= seconds:
            return report
        # `data` may have been a generator, so pass on the rows that were read.
        attempt, options = attempt + 1, options | {"data": audit.options.data}


def _write(file: Path, reports: list[Report]) -> None:
    """Whole or not at all: a reader never meets half a report."""
    document = {
        "version": FORMAT_VERSION,
        "ok": all(report.ok for report in reports),
        "reports": [json.loads(report.to_json()) for report in reports],
    }
    draft = file.with_name(f".{file.name}.{os.getpid()}")
    try:
        draft.write_text(json.dumps(document, indent=2) + "\n", encoding="utf-8")
        draft.replace(file)
    except OSError as error:
        raise UsageError(f"Cannot write the report to {file}: {error.strerror}.") from error
    finally:
        draft.unlink(missing_ok=True)
