"""Which differences between two values matter.

A comparison names the path of each, never truncates to the shorter side and never broadcasts.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from combiner_check.answers.difference import Gap, Walk, unequal
from combiner_check.answers.floats import EXACT, TIME, float_type, magnitude, offset
from combiner_check.errors import UsageError
from combiner_check.values.walk import contents

Allowance = Callable[[Gap], Any]
"""How far apart the two numbers of a gap may be, element by element."""

# Outside a check nothing is known of the arithmetic, so allow for a short sum.
_ROUNDINGS = 16


class Difference(NamedTuple):
    """A gap that matters."""

    gap: Gap
    # For arrays, the mask of the elements that are too far apart.
    where: Any = True
    # Whether the user's own rule found it, so that no evidence of rounding may overrule it.
    final: bool = False

    def first(self) -> Gap:
        return self.gap if self.gap.kind == "structure" else self.gap.first(self.where)


def few_roundings(gap: Gap) -> Any:
    """The allowance of the narrower side's own type. An integer or a time gets none."""
    kinds = float_type(gap.actual), float_type(gap.expected)
    if EXACT in kinds or TIME in kinds:
        return 0.0
    return _ROUNDINGS * max(kinds).eps * magnitude(gap.actual, gap.expected) + max(kinds).floor


@dataclass(frozen=True)
class Comparison(Walk):
    """A rule for `compare=`. Call it with two values to learn whether they agree.

    Floats, Decimals, Fractions and times agree within `atol` plus `rtol` of the larger. With
    neither, floats agree within rounding. Integers, text and booleans are exact. `fraction` of
    the elements may differ.
    """

    rtol: float | None = None
    atol: float | None = None
    fraction: float = 0.0

    def __post_init__(self) -> None:
        for name in ("rtol", "atol", "fraction"):
            value = getattr(self, name)
            most = 1 if name == "fraction" else np.inf
            if value is not None and not (isinstance(value, int | float) and 0 <= value <= most):
                raise UsageError(f"{name} must be a number from 0 to {most}, not {value!r}.")

    def __call__(self, actual: Any, expected: Any) -> bool:
        return not self.differences(actual, expected)

    @property
    def has_tolerance(self) -> bool:
        return self.rtol is not None or self.atol is not None

    def differences(
        self, actual: Any, expected: Any, path: str = "", allowance: Allowance = few_roundings
    ) -> list[Difference]:
        """`allowance` says what counts as rounding, where this rule has no tolerance of its own."""
        gaps = self.gaps(actual, expected, path)
        found = list(self._beyond(gaps, self._tolerance if self.has_tolerance else allowance))
        if found and self.fraction and all(each.gap.kind != "structure" for each in found):
            wrong = sum(np.count_nonzero(each.where) for each in found)
            elements = sum(getattr(part, "size", 1) for part in contents(expected))
            if wrong <= self.fraction * elements:
                return []
        return found

    def _beyond(self, gaps: Iterator[Gap], allowance: Allowance) -> Iterator[Difference]:
        for gap in gaps:
            where: Any = True
            if gap.kind == "float":
                allowed = allowance(gap)
                if isinstance(gap.actual, np.ndarray):
                    where = abs(offset(gap.actual, gap.expected)) > allowed
                elif allowed:
                    where = bool(abs(offset(gap.actual, gap.expected)) > allowed)
            elif self.has_tolerance and type(gap.actual) is type(gap.expected) is Fraction:
                where = bool(abs(gap.actual - gap.expected) > allowance(gap))
            elif gap.kind == "value" and isinstance(gap.actual, np.ndarray):
                where = unequal(gap.actual, gap.expected)
            if where is True or (where is not False and where.any()):
                yield Difference(gap, where, self.has_tolerance)

    def _tolerance(self, gap: Gap) -> Any:
        return (self.atol or 0) + (self.rtol or 0) * magnitude(gap.actual, gap.expected)


def close(
    rtol: float | None = None,
    atol: float | None = None,
    *,
    fraction: float = 0.0,
    ignore_order: bool = False,
    strict_type: bool = False,
    strict_dtype: bool = False,
) -> Comparison:
    """A comparison with tolerances of your own; see `Comparison`.

    By default a list equals an array of the same numbers, and float32 equals float64.
    `strict_type` and `strict_dtype` turn that off.
    """
    return Comparison(ignore_order, strict_type, strict_dtype, rtol, atol, fraction)


exact = close(rtol=0, atol=0)
"""No rounding at all. NaN still equals NaN."""

unordered = close(ignore_order=True)
"""The outermost sequences may be in any order."""


def difference(actual: Any, expected: Any, **options: Any) -> str | None:
    """The first difference, with its path, or None. The options are those of `close`."""
    return next(
        (str(each.first()) for each in close(**options).differences(actual, expected)), None
    )


def assert_same(actual: Any, expected: Any, msg: str | None = None, **options: Any) -> None:
    """Raise `AssertionError` at the first difference. The options are those of `close`."""
    __tracebackhide__ = True
    if found := difference(actual, expected, **options):
        raise AssertionError(f"{msg}: {found}" if msg else found)
