"""The test base: one test for each law, under pytest and unittest."""

from __future__ import annotations

import contextlib
import difflib
import functools
import inspect
import sys
import unittest
from collections.abc import Callable, Iterable
from typing import Any

from combiner_check.errors import UsageError, from_the_caller
from combiner_check.frontends.by_example import ExampleChecks
from combiner_check.frontends.check import Audit
from combiner_check.frontends.conclude import raise_if_broken
from combiner_check.laws import LAWS
from combiner_check.search.options import NAMES
from combiner_check.values.text import printable

__unittest = True  # hides these frames from unittest's tracebacks

_ATTRIBUTES = ("combiner", *NAMES)
_FRAMEWORKS = ("builtins", "unittest", "absl", "tensorflow", "keras", "tf_keras", "combiner_check")


class CombinerTestCase(ExampleChecks):
    """Set `combiner`, and `rows` or `data`. Every option of `check` may be a class attribute."""

    _audit: Audit | Exception | None = None

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        cls._audit = None
        if not is_checkable(cls):
            return
        chosen = _lookup(cls, "laws")
        chosen = [chosen] if isinstance(chosen, str) else chosen
        # Wrong names are left for a test to report.
        listed = isinstance(chosen, list | tuple | set) and chosen and set(chosen) <= set(LAWS)
        for law in LAWS:
            existing = getattr(cls, f"test_{law}", None)
            if existing is None or hasattr(existing, "law"):
                setattr(cls, f"test_{law}", _test(law) if not listed or law in chosen else None)

    @classmethod
    def check_arguments(cls) -> tuple[Any, dict[str, Any]]:
        """The combiner and the options that the class attributes give."""
        if typo := _misspelt(cls, _ATTRIBUTES):
            raise UsageError(f"{cls.__name__}.{typo[0]} is not an option. Did you mean {typo[1]}?")
        options = {name: _value(cls, name) for name in _ATTRIBUTES}
        combiner = options.pop("combiner")
        if combiner is None:
            raise UsageError(f"{cls.__name__} sets rows but no combiner. Add combiner = ... to it.")
        return combiner, options

    @classmethod
    def _shared_audit(cls) -> Audit:
        if cls._audit is None:
            try:
                cls._audit = Audit(*cls.check_arguments(), by_law=True).__enter__()
                cls.addClassCleanup(cls._audit.__exit__)
            except UsageError as error:  # a generator in `data` could not be read again
                cls._audit = error
            cls.addClassCleanup(setattr, cls, "_audit", None)
        if isinstance(cls._audit, Exception):
            raise cls._audit
        return cls._audit

    def run(self, result: Any = None) -> Any:
        under_pytest = type(result).__module__.startswith("_pytest")
        method = getattr(self, self._testMethodName)
        law = getattr(method, "law", None)
        xfail = _lookup(type(self), "xfail")
        if law and not under_pytest and isinstance(xfail, dict) and law in xfail:
            # unittest must be told beforehand, and would take any error for the expected one.
            with contextlib.suppress(UsageError):
                if self._shared_audit().verdict(law).status == "xfailed":
                    expected = unittest.expectedFailure(functools.partial(self.fail, xfail[law]))
                    setattr(self, self._testMethodName, expected)
        return super().run(result)


def is_checkable(cls: type) -> bool:
    """Whether a class asks for the laws, even if wrongly."""
    if not issubclass(cls, CombinerTestCase):
        return False
    if _lookup(cls, "data") is not None and _misspelt(cls, ["combiner"]):
        return True
    return _lookup(cls, "combiner") is not None or _lookup(cls, "rows") is not None


def _test(law: str) -> Callable[[CombinerTestCase], None]:
    def test(self: CombinerTestCase) -> None:
        __tracebackhide__ = True
        conclude(self._shared_audit, law)

    test.__name__ = f"test_{law}"
    test.law = law  # type: ignore[attr-defined]
    return test


def conclude(audit: Callable[[], Audit], law: str) -> None:
    """End a test as the law's verdict says."""
    __tracebackhide__ = True
    try:
        report = audit().report([law])
    except UsageError as error:
        raise from_the_caller(error) from error.__cause__
    verdict = report.verdicts[law]
    if verdict.status == "skipped":
        raise unittest.SkipTest(printable(verdict.reason))
    if verdict.status == "xfailed" and "pytest" in sys.modules:
        sys.modules["pytest"].xfail(printable(verdict.reason))
    raise_if_broken(report)


def _own_classes(cls: type) -> list[type]:
    return [base for base in cls.__mro__ if base.__module__.partition(".")[0] not in _FRAMEWORKS]


def _lookup(cls: type, name: str) -> Any:
    """An attribute as it was written: a function must not become a bound method."""
    return next((vars(base)[name] for base in _own_classes(cls) if name in vars(base)), None)


def _value(cls: type, name: str) -> Any:
    value = _lookup(cls, name)
    is_method = inspect.isfunction(value) and value.__code__.co_varnames[:1] == ("self",)
    if is_method or isinstance(value, staticmethod | classmethod | property):
        return value.__get__(cls("run"), cls)
    return value


def _misspelt(cls: type, options: Iterable[str]) -> tuple[str, str] | None:
    unset = [option for option in options if _lookup(cls, option) is None]
    for base in _own_classes(cls):
        for name in vars(base):
            if name not in _ATTRIBUTES and not name.startswith(("_", "test")):
                for near in difflib.get_close_matches(name, unset, 1, cutoff=0.8):
                    if abs(len(near) - len(name)) <= 1:
                        return name, near
    return None
