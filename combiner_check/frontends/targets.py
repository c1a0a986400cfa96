"""Finding the combiners and the tests in a module, for the command."""

import inspect
import sys
import unittest
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple, TypeGuard

from combiner_check.errors import UsageError
from combiner_check.frontends import loading
from combiner_check.frontends.attributes import asks_for_laws, skip_reason
from combiner_check.frontends.fixtures import within_fixtures
from combiner_check.frontends.parametrize import LawCase
from combiner_check.frontends.shared import Arguments
from combiner_check.frontends.testcase import CombinerTestCase

Body = Callable[[Arguments], None]


class Target(NamedTuple):
    name: str
    run: Callable[[Body], None]
    """Calls its argument with the combiner and the options, or raises a skip."""


def find(target: str) -> list[Target]:
    """What `module[:Name]` or `file.py[:Name]` names. With no name, the tests defined there."""
    place, name = loading.split(target)
    module = loading.load(place)
    if not name:
        return [
            found
            for label, value in vars(module).items()
            if inspect.isclass(value) or inspect.isfunction(value)
            if value.__module__ == module.__name__
            for found in _tests(label, value, _marks(module))
        ]
    value = loading.attribute(module, name, place)
    tests = list(_tests(name, value, _marks(module)))
    return tests if tests or _is_case(value) else [Target(name, partial(_give, (value, {})))]


def nothing_in(target: str) -> UsageError:
    return UsageError(
        f"Nothing to check in {target}: it has no parametrize_laws test, and no "
        "CombinerTestCase that sets a combiner. Name a combiner as file.py:Name."
    )


def _is_case(value: Any) -> TypeGuard[type[CombinerTestCase]]:
    return isinstance(value, type) and issubclass(value, CombinerTestCase)


def _tests(name: str, value: Any, outer_marks: list[Any]) -> Iterator[Target]:
    """A `CombinerTestCase`, or each combiner of a `parametrize_laws` test."""
    if not (inspect.isclass(value) or inspect.isfunction(value)):
        return
    marks = [*_marks(value), *outer_marks]
    if _is_case(value):
        if asks_for_laws(value):
            yield Target(name, _skip_by(marks) or partial(within_fixtures, value))
    elif inspect.isclass(value):
        for label, method in vars(value).items():
            if inspect.isfunction(method):
                yield from _tests(label, method, marks)
    else:
        lists = [mark.args[1] for mark in marks if mark.args[:1] == ("case",)]
        cases = [case for listed in lists for case in listed if isinstance(case, LawCase)]
        reason = skip_reason(value)
        skip = _skip_by(marks) if reason is None else partial(_skip, reason)
        for case in {case.shared: case for case in cases}.values():
            yield Target(case.name, skip or partial(_give, case.arguments))


def _marks(value: Any) -> list[Any]:
    marks = getattr(value, "pytestmark", [])
    return list(marks) if isinstance(marks, list | tuple) else [marks]


def _skip_by(marks: list[Any]) -> Callable[[Body], None] | None:
    """Honour pytest's `skip` and `skipif`. A condition given as text is pytest's to evaluate."""
    for mark in marks:
        conditions = mark.args or [mark.kwargs.get("condition")]
        if mark.name == "skip":
            return partial(_skip, mark.args[0] if mark.args else mark.kwargs.get("reason", ""))
        if mark.name == "skipif" and any(c and not isinstance(c, str) for c in conditions):
            return partial(_skip, mark.kwargs.get("reason", ""))
    return None


def _give(arguments: Arguments, body: Body) -> None:
    body(arguments)


def _skip(reason: str, body: Body) -> None:
    raise unittest.SkipTest(reason)


def is_skip(error: BaseException) -> bool:
    pytest = sys.modules.get("pytest")
    return isinstance(error, (unittest.SkipTest, pytest.skip.Exception if pytest else ()))
