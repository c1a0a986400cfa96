"""What the library raises: two errors for users, and two signals for itself."""

from __future__ import annotations

import os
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


def without_our_frames(error: BaseException) -> BaseException:
    """A user's exception, with a traceback that starts in the user's code."""
    home, trace = os.path.dirname(__file__) + os.sep, error.__traceback__
    while trace and trace.tb_frame.f_code.co_filename.startswith(home):
        trace = trace.tb_next
    return error.with_traceback(trace)


def from_the_caller(error: UsageError) -> UsageError:
    """Where inside the library wrong use was noticed tells the user nothing."""
    if error.__cause__:
        without_our_frames(error.__cause__)
    return error.with_traceback(None)


def summary(error: BaseException) -> str:
    """An exception in one line."""
    lines = str(error).strip().splitlines()
    return f"{type(error).__name__}: {lines[0][:300]}" if lines else type(error).__name__
