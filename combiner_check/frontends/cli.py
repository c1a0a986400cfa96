"""The command `combiner-check`."""

import argparse
import contextlib
import io
import os
import re
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from combiner_check.errors import UsageError, summary
from combiner_check.frontends import flags, loading, overview, targets, terminal
from combiner_check.frontends.check import run_laws
from combiner_check.frontends.conclude import raise_if_hollow
from combiner_check.frontends.results import Checked, JsonFile, Results
from combiner_check.frontends.shared import Arguments
from combiner_check.values.text import printable

# A target is still checked when the others have used up its share of `--seconds`.
_FEWEST_SECONDS = 0.5
# An error takes one line, but for indented code that it tells the user to copy.
_BREAK_IN_PROSE = re.compile(r"\n(?! {4})")


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    results, file = Results(), JsonFile()
    with contextlib.suppress(KeyboardInterrupt):
        with _recording_wrong_use(results):
            file.choose(flags.json_path(arguments))
            given = flags.parse(arguments)
            # Saved before any of the user's code runs and after each target, so that even a run
            # that is killed leaves a true report.
            file.write(results)
            for _ in _Run(given, results).check_each():
                file.write(results)
            if not (results.checked or results.errors):
                raise UsageError("Nothing was checked: every target was skipped.")
        results.finished = True
    with _recording_wrong_use(results):
        file.write(results)
    _show(results)
    return results.status


@contextlib.contextmanager
def _recording_wrong_use(results: Results) -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        if str(error) not in results.errors:
            results.errors.append(str(error))


def _show(results: Results) -> None:
    terminal.show(overview.body(results))
    for message in results.errors:
        print(f"combiner-check: {_BREAK_IN_PROSE.sub(' ', printable(message))}", file=sys.stderr)
    if results.checked or results.skipped:
        terminal.show([[], overview.closing(results)])


class _Run:
    def __init__(self, given: argparse.Namespace, results: Results) -> None:
        self.given, self.results = given, results
        self.folder = os.getcwd()
        self.rows: dict[str, Any] = {}

    def check_each(self) -> Iterator[None]:
        """Check the targets, with a pause after each."""
        if self.given.rows:
            with self._user_code(f"--rows {self.given.rows}"):
                self.rows = flags.rows_named(self.given.rows)
            if not self.rows:
                return
        found = [target for name in self.given.targets for target in self._find(name)]
        total = self.given.seconds
        start = time.monotonic()
        for done, target in enumerate(found):
            limit = {}
            if total:
                share = (start + total - time.monotonic()) / (len(found) - done)
                limit = {"seconds": max(share, min(_FEWEST_SECONDS, total))}
            with self._user_code(target.name):
                target.run(partial(self._check, target.name, limit))
            yield

    @contextlib.contextmanager
    def _user_code(self, name: str) -> Iterator[None]:
        """Record a skip or an error, even `sys.exit`, so that the other targets still run."""
        try:
            yield
        except KeyboardInterrupt:
            raise
        except UsageError as error:
            is_named = re.search(rf"(?<!\w){re.escape(name)}(?!\w)", str(error))
            self.results.errors.append(str(error) if is_named else f"{name}: {error}")
        except BaseException as error:
            if targets.is_skip(error):
                self.results.skipped.append((name, str(error)))
            else:
                self.results.errors.append(f"{name} raised {summary(error)}")

    def _find(self, name: str) -> list[targets.Target]:
        found: list[tuple[str, targets.Target]] = []
        with self._user_code(name):
            os.chdir(self.folder)  # Importing a module may change the directory.
            places = list(loading.files_in(name)) if loading.is_folder(name) else [name]
            loaded = 0
            for place in places:
                os.chdir(self.folder)
                with self._user_code(place):
                    found += [(place, target) for target in targets.find(place)]
                    loaded += 1
            if not found and loaded == len(places):
                raise targets.nothing_in(name)
        uses = Counter(target.name for _, target in found)
        return [
            target._replace(name=f"{place}:{target.name}") if uses[target.name] > 1 else target
            for place, target in found
        ]

    def _check(self, name: str, limit: dict[str, Any], arguments: Arguments) -> None:
        combiner, options = arguments[0], flags.overridden(arguments[1], self.given) | limit
        if all(options.get(source) is None for source in ("rows", "data", "examples")):
            if not (self.rows or options.get("pinned")):
                raise UsageError(f"{name} needs rows. Add --rows, as in --rows floats.")
            options |= self.rows
        with terminal.progress_on_a_terminal(name) as progress:
            report = run_laws(combiner, options, progress=progress)
        named_laws = {law for key in ("laws", "skip", "xfail") for law in options.get(key) or ()}
        report = replace(report, subject=options.get("name") or name)
        self.results.checked.append(Checked(report, named_laws))
        raise_if_hollow(report)
