"""What the library raises: two errors for users, and two signals for itself."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .report import Report


class UsageError(Exception):
    """The check was set up wrongly, so it says nothing about the combiner."""


class LawViolation(AssertionError):
    """A combiner broke a law. `report` has every verdict and failure."""

    def __init__(self, message: str, report: Report) -> None:
        super().__init__(message)
        self.report = report

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (str(self), self.report)


class LeftOut(Exception):
    """This plan cannot be judged, through no fault of the combiner."""


class Unsupported(Exception):
    """The combiner cannot take a step at all, so the law that needs it is skipped."""


def summary(error: BaseException) -> str:
    """An exception in one line."""
    lines = str(error).strip().splitlines()
    return f"{type(error).__name__}: {lines[0][:300]}" if lines else type(error).__name__
