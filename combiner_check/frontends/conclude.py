"""Ending a check as its report says."""

from __future__ import annotations

from combiner_check.errors import UsageError
from combiner_check.report.records import LawViolation, Report


def conclude(report: Report) -> None:
    __tracebackhide__ = True
    raise_if_broken(report)
    if report.hollow:
        raise UsageError(report.hollow)


def raise_if_broken(report: Report) -> None:
    __tracebackhide__ = True
    if not report.ok:
        raise LawViolation(report.complaint(), report) from report.failures[0].error
