"""The command `combiner-check`."""

from __future__ import annotations

import argparse
import contextlib
import io
import math
import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NoReturn

from combiner_check.errors import UsageError, summary
from combiner_check.frontends import targets, terminal
from combiner_check.frontends.check import run_laws
from combiner_check.frontends.conclude import raise_if_hollow
from combiner_check.frontends.overview import overview
from combiner_check.frontends.results import JsonFile, Results
from combiner_check.frontends.shared import Arguments, chosen_laws
from combiner_check.laws import LAWS
from combiner_check.values.text import printable

# A target whose share of `--seconds` the others have used up is still checked.
_FEWEST_SECONDS = 0.5
_SOURCES_OF_ROWS = ("rows", "data", "examples", "pinned")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see --help)")


def _positive(kind: Callable[[str], float]) -> Callable[[str], float]:
    def positive_number(text: str) -> float:
        if not 0 < kind(text) < math.inf:
            raise argparse.ArgumentTypeError(f"{text} is not a positive number")
        return kind(text)

    return positive_number


def _json_parser() -> argparse.ArgumentParser:
    """Read on its own first, so that a mistake in another flag leaves no old report behind."""
    parser = _Parser(add_help=False)
    parser.add_argument("--json", metavar="FILE", help="also write the report to this file")
    return parser


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="combiner-check",
        description="Search for a sharding, order or round trip that changes a combiner's answer.",
        epilog="Exit status: 0 if every law holds, 1 if one is broken, 2 on wrong use.",
        parents=[_json_parser()],
    )
    add = parser.add_argument
    add(
        "targets",
        nargs="+",
        metavar="TARGET",
        help="module[:Name], file.py[:Name] or a folder. A name is a combiner, a combiner class, "
        "a metric, a CombinerTestCase or a parametrize_laws test; with none, all such tests there",
    )
    add("--rows", help="a ready-made strategy such as floats or tokens, FILE.parquet, module:attr")
    add("--law", action="append", help=f"run only this law (may be repeated): {', '.join(LAWS)}")
    add("--seed", type=int, help="repeat the run that printed this seed")
    add("--examples", type=_positive(int), metavar="N", help="data sets to draw (default: 100)")
    add("--seconds", type=_positive(float), metavar="S", help="search for about this long in all")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    run = _Run()
    with contextlib.suppress(KeyboardInterrupt):
        try:
            run.start(arguments)
        except UsageError as error:
            run.results.errors.append(str(error))
        run.results.finished = True
    return run.end()


class _Run:
    def __init__(self) -> None:
        self.results = Results()
        self.file: JsonFile | None = None
        self.folder = os.getcwd()

    def start(self, arguments: Sequence[str] | None) -> None:
        if path := _json_parser().parse_known_args(arguments)[0].json:
            self.file = JsonFile(path)
        given = _parser().parse_intermixed_args(arguments)
        self._save()
        flags = _options_of(given)
        rows: dict[str, Any] = {}
        if given.rows:
            with self._user_code(f"--rows {given.rows}"):
                rows = targets.rows_named(given.rows)
            if not rows:
                return
        found = [target for name in given.targets for target in self._find(name)]
        deadline = time.monotonic() + (given.seconds or 0)
        for done, target in enumerate(found):
            if given.seconds:
                share = (deadline - time.monotonic()) / (len(found) - done)
                flags["seconds"] = max(share, min(_FEWEST_SECONDS, given.seconds))
            with self._user_code(target.name, named=True):
                target.run(partial(self._check, target.name, rows, flags, given.examples))
            self._save()

    def end(self) -> int:
        results = self.results
        if results.finished and not (results.reports or results.errors):
            results.errors.append("Nothing was checked: every target was skipped.")
        try:
            self._save()
        except UsageError as error:
            results.errors.append(str(error))
        if results.reports or results.skipped:
            terminal.show(overview(results))
        for message in results.errors:
            print(f"combiner-check: {printable(message)}", file=sys.stderr)
        return results.status

    def _save(self) -> None:
        """Called at each step, so that a run that is killed leaves a true report too."""
        file, self.file = self.file, None  # A file that fails is not tried again.
        if file:
            file.write(self.results)
        self.file = file

    @contextlib.contextmanager
    def _user_code(self, name: str, named: bool = False) -> Iterator[None]:
        """Record a skip or an error, even `sys.exit`, and go on in the folder where we began."""
        try:
            with contextlib.chdir(self.folder):
                yield
        except KeyboardInterrupt:
            raise
        except UsageError as error:
            unnamed = named and not str(error).startswith(name)
            self.results.errors.append(f"{name}: {error}" if unnamed else str(error))
        except BaseException as error:
            if targets.is_skip(error):
                self.results.skipped.append((name, str(error)))
            else:
                self.results.errors.append(f"{name} raised {summary(error)}")

    def _find(self, name: str) -> list[targets.Target]:
        found: list[targets.Target] = []
        before = len(self.results.errors), len(self.results.skipped)
        places: list[str] = []
        with self._user_code(name):
            places += targets.files_in(name) if targets.is_folder(name) else [name]
        for place in places:
            with self._user_code(place):
                found += targets.find(place)
        if not found and before == (len(self.results.errors), len(self.results.skipped)):
            self.results.errors.append(
                f"Nothing to check in {name}: it has no parametrize_laws test, and no "
                "CombinerTestCase that sets a combiner. Name a combiner as file.py:Name."
            )
        return found

    def _check(
        self,
        name: str,
        rows: dict[str, Any],
        flags: dict[str, Any],
        examples: int | None,
        arguments: Arguments,
    ) -> None:
        import hypothesis

        combiner, options = arguments[0], arguments[1] | flags
        if all(options.get(source) is None for source in _SOURCES_OF_ROWS):
            if not rows:
                raise UsageError(f"{name} needs rows. Add --rows, as in --rows floats.")
            options |= rows
        if examples:
            options["settings"] = hypothesis.settings(
                options.get("settings"), max_examples=examples
            )
        with terminal.progress_on_a_terminal(name) as progress:
            report = run_laws(combiner, options, progress=progress)
        self.results.reports.append(replace(report, subject=options.get("name") or name))
        raise_if_hollow(report)


def _options_of(given: argparse.Namespace) -> dict[str, Any]:
    """The flags that replace a target's own options."""
    laws = given.law and chosen_laws([law for laws in given.law for law in laws.split(",")])
    flags = {"laws": laws, "seed": given.seed}
    return {name: value for name, value in flags.items() if value is not None}
