"""One check that serves many tests: the first to run makes it, and each reads its own verdict."""

import sys
import unittest
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from combiner_check.errors import UsageError, from_the_caller, refuse_unknown
from combiner_check.frontends.check import run_laws
from combiner_check.frontends.conclude import Place, announce, raise_if_broken, raise_if_hollow
from combiner_check.frontends.terminal import progress_on_a_terminal
from combiner_check.laws import LAWS
from combiner_check.report.records import Report, Verdict
from combiner_check.values.text import printable

__unittest = True  # hides these frames from unittest's tracebacks

Arguments = tuple[Any, dict[str, Any]]
"""A combiner, and the options of `check`."""


def chosen_laws(laws: Any) -> list[str]:
    """The laws that need a test, given the option `laws`."""
    laws = [laws] if isinstance(laws, str) else laws or LAWS
    refuse_unknown("law", laws, LAWS)
    return [law for law in LAWS if law in laws]


class SharedCheck:
    def __init__(self, name: str, place: Place, laws: list[str]) -> None:
        """`laws` are those that have a test."""
        self.name, self.place, self.laws = name, place, laws
        self.outcome: Report | Exception | None = None

    def forget(self) -> None:
        self.outcome = None

    def conclude(self, law: str, arguments: Callable[[], Arguments]) -> None:
        """End a test as the law's verdict says."""
        __tracebackhide__ = True
        if self.outcome is None:
            self.outcome = self._run(arguments)
        report = self.outcome
        if isinstance(report, UsageError):
            raise from_the_caller(report) from report.__cause__
        if isinstance(report, Exception):
            raise report
        # `setUp` may change `laws` after the tests were collected. No failure may be lost by that.
        verdict = report.verdicts.get(law, Verdict("skipped", "it is not among the chosen laws"))
        own = [each for each in report.failures if each.law == law or each.law not in self.laws]
        raise_if_broken(replace(report, verdicts={law: verdict}, failures=own))
        if verdict.status == "skipped":
            raise unittest.SkipTest(printable(verdict.reason))
        if verdict.status == "xfailed" and "pytest" in sys.modules:
            sys.modules["pytest"].xfail(printable(verdict.reason))

    def _run(self, arguments: Callable[[], Arguments]) -> Report | Exception:
        """An error is kept too: a second try would be slow, and find a generator of rows spent."""
        try:
            with progress_on_a_terminal(self.name) as progress:
                report = run_laws(*arguments(), progress=progress)
            announce(report, self.place)
            raise_if_hollow(report)
        except Exception as error:
            return error
        return report
