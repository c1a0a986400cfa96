"""What one run of the command found. The exit status and the JSON file both come from it."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from combiner_check.errors import UsageError, summary
from combiner_check.report.records import FORMAT_VERSION, Report

PASSED, BROKEN, WRONG_USE = 0, 1, 2
INTERRUPTED = 130  # as shells report Ctrl-C
# `--json cases.py` is a forgotten file name, and must not cost the user that file.
_INPUT_SUFFIXES = (".py", ".parquet")


class Checked(NamedTuple):
    report: Report
    named_laws: set[str]
    """The laws that the user asked for, skipped or expected to fail."""


@dataclass
class Results:
    checked: list[Checked] = field(default_factory=list)
    skipped: list[tuple[str, str]] = field(default_factory=list)
    """The name of each target that was skipped, and the reason."""
    errors: list[str] = field(default_factory=list)
    finished: bool = False

    @property
    def reports(self) -> list[Report]:
        return [checked.report for checked in self.checked]

    @property
    def status(self) -> int:
        if not self.finished:
            return INTERRUPTED
        if self.errors:
            return WRONG_USE
        return PASSED if all(report.ok for report in self.reports) else BROKEN

    def to_json(self) -> str:
        document = {
            "version": FORMAT_VERSION,
            "ok": self.status == PASSED,
            "finished": self.finished,
            "errors": self.errors,
            "skipped": [{"subject": name, "reason": reason} for name, reason in self.skipped],
            "reports": [json.loads(report.to_json()) for report in self.reports],
        }
        return json.dumps(document, indent=2) + "\n"


class JsonFile:
    """Where `--json` goes: nowhere, until a path is chosen."""

    path: Path | None = None
    is_stream = False

    def choose(self, path: str | None) -> None:
        if path is None:
            return
        if path.endswith(_INPUT_SUFFIXES):
            raise UsageError(f"--json would overwrite {path}. Name a file such as report.json.")
        self.is_stream = os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))
        # Resolved now, since a test may change the directory, and so that a link stays a link.
        self.path = Path(os.path.abspath(path) if self.is_stream else os.path.realpath(path))

    def write(self, results: Results) -> None:
        if self.path is None or (self.is_stream and not results.finished):
            return  # A pipe cannot take back what it was given, so it gets only the last.
        try:
            text = results.to_json()
        except (Exception, SystemExit) as error:  # from the repr of a user's value
            raise UsageError(f"Cannot put the report in JSON: {summary(error)}") from error
        try:
            if self.is_stream:
                self.path.write_text(text, encoding="utf-8")
            else:
                _replace(self.path, text)
        except OSError as error:
            raise UsageError(
                f"Cannot write the report to {self.path}: {error.strerror}. "
                "Name a file in a folder that you can write to."
            ) from error


def _replace(path: Path, text: str) -> None:
    """Whole or not at all: a reader never meets half a report."""
    draft = path.parent / f".{path.name}.{os.getpid()}"
    try:
        draft.write_text(text, encoding="utf-8")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
