"""The test base: one test for each law, under pytest and unittest."""

import functools
import unittest
from collections.abc import Callable
from typing import Any

from combiner_check.errors import UsageError
from combiner_check.frontends import attributes
from combiner_check.frontends.by_example import ExampleChecks
from combiner_check.frontends.conclude import place_of_caller
from combiner_check.frontends.shared import Arguments, SharedCheck, chosen_laws
from combiner_check.laws import LAWS
from combiner_check.report.records import Report

__unittest = True  # hides these frames from unittest's tracebacks


class CombinerTestCase(ExampleChecks):
    """Set `combiner`, and `rows` or `data`. Every option of `check` may be a class attribute."""

    _shared_check: SharedCheck

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        laws = _laws_of(cls)
        cls._shared_check = SharedCheck(cls.__name__, place_of_caller(cls.__module__), laws)
        for law in LAWS:
            existing = getattr(cls, f"test_{law}", None)
            if attributes.law_of(existing) or (existing is None and law in laws):
                setattr(cls, f"test_{law}", _test(law) if law in laws else None)

    @classmethod
    def check_arguments(cls) -> Arguments:
        """The combiner and the options that the class attributes give."""
        return attributes.read(cls, {})

    def run(self, result: Any = None) -> Any:
        under_pytest = type(result).__module__.startswith("_pytest")
        law = attributes.law_of(getattr(self, self._testMethodName))
        xfail = attributes.lookup(type(self), "xfail")
        if law and not under_pytest and isinstance(xfail, dict) and law in xfail:
            # unittest must be told beforehand, and would take any error for the expected one.
            # So rehearse the test, with its `setUp` and its skips, to learn the verdict.
            super().run(unittest.TestResult())
            report = self._shared_check.outcome
            verdict = report.verdicts.get(law) if isinstance(report, Report) else None
            if verdict and verdict.status == "xfailed":
                expected = unittest.expectedFailure(functools.partial(self.fail, xfail[law]))
                setattr(self, self._testMethodName, expected)
        return super().run(result)


def _laws_of(cls: type) -> list[str]:
    if not attributes.asks_for_laws(cls):
        return []
    laws = attributes.lookup(cls, "laws")
    try:
        return chosen_laws(laws if isinstance(laws, str | list | tuple | set) else None)
    except UsageError:  # A test will report it, where it cannot stop the import.
        return list(LAWS)


def _test(law: str) -> Callable[[CombinerTestCase], None]:
    def test(self: CombinerTestCase) -> None:
        __tracebackhide__ = True
        self.addClassCleanup(self._shared_check.forget)
        self._shared_check.conclude(law, lambda: attributes.read(type(self), vars(self)))

    test.__name__ = f"test_{law}"
    test.law = law  # type: ignore[attr-defined]
    return test
