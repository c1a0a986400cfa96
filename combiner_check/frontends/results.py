"""What one run of the command found. The exit status and the JSON file both come from it."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass, field
from pathlib import Path

from combiner_check.errors import UsageError
from combiner_check.report.records import FORMAT_VERSION, Report

PASSED, BROKEN, WRONG_USE = 0, 1, 2
INTERRUPTED = 130  # as shells report Ctrl-C
# `--json cases.py` is a forgotten file name, and must not cost the user that file.
_INPUT_SUFFIXES = (".py", ".parquet")


@dataclass
class Results:
    reports: list[Report] = field(default_factory=list)
    skipped: list[tuple[str, str]] = field(default_factory=list)
    """The name of each target that was skipped, and the reason."""
    errors: list[str] = field(default_factory=list)
    finished: bool = False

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
    def __init__(self, path: str) -> None:
        self.is_stream = os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))
        # Resolved now, since a test may change the directory, and so that a link stays a link.
        self.path = Path(os.path.abspath(path) if self.is_stream else os.path.realpath(path))
        if self.path.suffix in _INPUT_SUFFIXES:
            raise UsageError(f"--json would overwrite {path}. Name a file such as report.json.")

    def write(self, results: Results) -> None:
        try:
            if not self.is_stream:
                self._replace(results.to_json())
            elif results.finished:  # A pipe cannot take back what it was given.
                self.path.write_text(results.to_json(), encoding="utf-8")
        except OSError as error:
            raise UsageError(
                f"Cannot write the report to {self.path}: {error.strerror}. "
                "Name a file in a folder that you can write to."
            ) from error

    def _replace(self, text: str) -> None:
        """Whole or not at all: a reader never meets half a report."""
        draft = self.path.parent / f".{self.path.name}.{os.getpid()}"
        try:
            draft.write_text(text, encoding="utf-8")
            draft.replace(self.path)
        finally:
            draft.unlink(missing_ok=True)
