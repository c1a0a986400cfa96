"""Reading a test case's attributes as a combiner and its options."""

import difflib
import dis
import inspect
import unittest
from collections.abc import Iterable, Mapping
from typing import Any

from combiner_check.errors import UsageError
from combiner_check.frontends.shared import Arguments
from combiner_check.laws import LAWS
from combiner_check.search.options import NAMES

_ATTRIBUTES = ("combiner", *NAMES)
# Their test bases have attributes, such as `session`, that are not our options.
_FRAMEWORKS = ("builtins", "unittest", "absl", "tensorflow", "keras", "tf_keras", "combiner_check")
# Attributes near these, such as `names` and `second`, are more often meant than mistyped.
_COMMON_WORDS = ("name", "seconds")
# The similarity that one wrong letter in five leaves.
_NEAR_MISS = 0.8


def asks_for_laws(cls: type) -> bool:
    """Whether a class asks for the laws, even if wrongly."""
    if lookup(cls, "combiner") is not None or lookup(cls, "rows") is not None:
        return True
    has_data = lookup(cls, "data") is not None
    if has_data and _misspelt(cls, ["combiner"]):
        return True
    members = {name: lookup(cls, name) for base in _own_classes(cls) for name in vars(base)}
    tests = {name for name in members if name.startswith("test")}
    assigned = {stored for name in members.keys() - tests for stored in _assigned_by(members[name])}
    # A `setUp` may also keep a combiner and data only for tests that the user wrote.
    has_own_tests = any(callable(members[name]) and not law_of(members[name]) for name in tests)
    return "combiner" in assigned and (has_data or "rows" in assigned or not has_own_tests)


def law_of(test: object) -> str | None:
    """The law of a test that the test base made."""
    return getattr(test, "law", None)


def read(cls: type[unittest.TestCase], set_up: Mapping[str, Any]) -> Arguments:
    """`set_up` holds an instance's attributes, which count if the combiner is among them."""
    if typo := _misspelt(cls, [name for name in _ATTRIBUTES if name not in _COMMON_WORDS]):
        raise UsageError(f"{cls.__name__}.{typo[0]} is not an option. Did you mean {typo[1]}?")
    options = {name: _value(cls, name) for name in _ATTRIBUTES}
    if "combiner" in set_up:
        options |= {name: set_up[name] for name in _ATTRIBUTES if name in set_up}
    if (skips := _skipped_tests(cls)) and isinstance(options["skip"] or {}, Mapping):
        options["skip"] = {**skips, **(options["skip"] or {})}
    combiner = options.pop("combiner")
    if combiner is None:
        raise UsageError(f"{cls.__name__} sets rows but no combiner. Add combiner = ... to it.")
    return combiner, options


def lookup(cls: type, name: str) -> Any:
    """An attribute as it was written: a function must not become a bound method."""
    return next((vars(base)[name] for base in _own_classes(cls) if name in vars(base)), None)


def skip_reason(test: object) -> str | None:
    """The reason, if `unittest.skip` has marked a test."""
    return getattr(test, "__unittest_skip_why__", None)


def _skipped_tests(cls: type) -> dict[str, str]:
    """The laws whose tests the user has replaced with skipped ones, and why."""
    reasons = {law: skip_reason(lookup(cls, f"test_{law}")) for law in LAWS}
    xfail = lookup(cls, "xfail") or ()
    return {law: why for law, why in reasons.items() if why is not None and law not in xfail}


def _own_classes(cls: type) -> list[type]:
    return [base for base in cls.__mro__ if base.__module__.partition(".")[0] not in _FRAMEWORKS]


def _value(cls: type[unittest.TestCase], name: str) -> Any:
    value = lookup(cls, name)
    is_method = inspect.isfunction(value) and value.__code__.co_varnames[:1] == ("self",)
    if is_method or isinstance(value, staticmethod | classmethod | property):
        return value.__get__(cls("run"), cls)
    return value


def _assigned_by(method: Any) -> set[str]:
    """The attributes that a method sets. Tests are collected before it runs, so read its code."""
    if not (inspect.isfunction(method) or isinstance(method, classmethod)):
        return set()
    code = getattr(inspect.unwrap(method), "__code__", None)  # type: ignore[arg-type]
    steps = dis.get_instructions(code) if code else ()
    return {step.argval for step in steps if step.opname == "STORE_ATTR"}


def _misspelt(cls: type, options: Iterable[str]) -> tuple[str, str] | None:
    unset = [option for option in options if lookup(cls, option) is None]
    for base in _own_classes(cls):
        for name in vars(base):
            if name not in _ATTRIBUTES and not name.startswith(("_", "test")):
                for near in difflib.get_close_matches(name, unset, 1, cutoff=_NEAR_MISS):
                    if abs(len(near) - len(name)) <= 1:
                        return name, near
    return None
