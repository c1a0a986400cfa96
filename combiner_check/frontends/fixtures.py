"""Running a test case's fixtures for the command, just as unittest does."""

import unittest
from collections.abc import Callable
from typing import Any

from combiner_check.frontends import attributes
from combiner_check.frontends.shared import Arguments


class _Raised(unittest.TestResult):
    """Keeps the exceptions themselves, where unittest keeps their text."""

    def __init__(self) -> None:
        super().__init__()
        self.raised: list[BaseException] = []

    def addError(self, test: unittest.TestCase, err: Any) -> None:
        self.raised.append(err[1])

    addFailure = addError


def within_fixtures(case: type[unittest.TestCase], body: Callable[[Arguments], None]) -> None:
    """Call `body` as the class's only test. Raise the first error, or else the skip."""
    test = case("runTest")
    test.runTest = lambda: body(attributes.read(case, vars(test)))  # type: ignore[attr-defined]
    result = _Raised()
    unittest.TestSuite([test]).run(result)
    if result.raised:
        raise result.raised[0]
    if result.skipped:
        raise unittest.SkipTest(result.skipped[0][1])
