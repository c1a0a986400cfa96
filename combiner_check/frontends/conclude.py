"""Ending a check as its report says."""

import sys
import traceback
import warnings
from typing import NamedTuple

from combiner_check.errors import HOME, UsageError
from combiner_check.report.records import CombinerWarning, LawViolation, Report
from combiner_check.values.text import printable


class Place(NamedTuple):
    """A line of the user's code, for a warning to point at."""

    file: str
    line: int
    module: str


def place_of_caller(module: str | None = None) -> Place:
    """The nearest caller in `module`, or failing that the nearest outside this package."""
    places = [
        Place(frame.f_code.co_filename, line, frame.f_globals.get("__name__", ""))
        for frame, line in traceback.walk_stack(sys._getframe())
    ]
    return min(places, key=lambda place: (place.module != module, place.file.startswith(HOME)))


def conclude(report: Report) -> None:
    __tracebackhide__ = True
    announce(report, place_of_caller())
    raise_if_broken(report)
    raise_if_hollow(report)


def announce(report: Report, place: Place) -> None:
    """Warn of each remark."""
    for remark in report.remarks:
        warning = CombinerWarning(printable(f"{report.subject}: {remark}"))
        try:
            warnings.warn_explicit(warning, CombinerWarning, place.file, place.line, place.module)
        except CombinerWarning:  # A remark is no failure, even under `-W error`.
            warnings.showwarning(warning, CombinerWarning, place.file, place.line)


def raise_if_broken(report: Report) -> None:
    __tracebackhide__ = True
    if not report.ok:
        raise LawViolation(report.complaint(), report) from report.failures[0].error


def raise_if_hollow(report: Report) -> None:
    __tracebackhide__ = True
    if report.hollow:
        raise UsageError(printable(report.hollow))
