"""One comparison for everything that a combiner may answer.

It opens lists, tuples, sets, mappings, dataclasses, arrays, pandas objects and tensors, names
the path of the first difference, never truncates to the shorter side and never broadcasts.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from combiner_check.answers.difference import Gap, Walk, as_number, is_time, unequal
from combiner_check.errors import UsageError
from combiner_check.values.walk import contents

_DOUBLE = sys.float_info.epsilon
_MICROSECOND = 1e-6
# Between a float's 16 digits and a Decimal's 28, since a wire format may reorder a sum.
_DECIMAL = 1e-22


@dataclass(frozen=True)
class Comparison(Walk):
    """A rule for `compare=`. Call it with two values to learn whether they agree.

    Floats agree within `atol` plus `rtol` of the larger. With neither, they agree within
    rounding. Integers, text and booleans are exact. `fraction` of the elements may differ.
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
        return not self.excess(actual, expected)

    @property
    def measures_rounding(self) -> bool:
        return self.rtol is None and self.atol is None

    def excess(
        self, actual: Any, expected: Any, path: str = "", rounding: Rounding | None = None
    ) -> list[tuple[Gap, Any]]:
        """The gaps that this rule does not allow, each with the mask of its wrong elements."""
        found = list(self._beyond(self.gaps(actual, expected, path), rounding))
        if found and self.fraction and all(gap.kind != "structure" for gap, _ in found):
            wrong = sum(np.count_nonzero(where) for _, where in found)
            elements = sum(getattr(part, "size", 1) for part in contents(expected))
            if wrong <= self.fraction * elements:
                return []
        return found

    def _beyond(self, gaps: Iterator[Gap], rounding: Rounding | None) -> Iterator[tuple[Gap, Any]]:
        for gap in gaps:
            if gap.kind == "float":
                where = gap.distance() > self._allowance(gap, rounding)
                if where is True or (where is not False and where.any()):
                    yield gap, where
            elif gap.kind == "value" and isinstance(gap.actual, np.ndarray):
                yield gap, unequal(gap.actual, gap.expected)
            else:
                yield gap, True

    def _allowance(self, gap: Gap, rounding: Rounding | None) -> Any:
        a, b = abs(as_number(gap.actual)), abs(as_number(gap.expected))
        if isinstance(a, np.ndarray):
            larger = np.maximum(a, b)
            larger[~np.isfinite(larger)] = 0.0
        else:
            larger = max(a, b) if a < np.inf and b < np.inf else 0.0
        if not self.measures_rounding:
            # A distance can round to 0 (a huge integer, a Decimal) where the values differ.
            exactly = not self.rtol and not self.atol and not isinstance(gap.actual, np.ndarray)
            return -1.0 if exactly else (self.atol or 0) + (self.rtol or 0) * larger
        eps, floor = max(_resolution(gap.actual), _resolution(gap.expected))
        rounding = rounding or Rounding(eps, 16, floor)
        if is_time(gap.actual):
            if rounding.same_digits:
                return _MICROSECOND / 3 + _DOUBLE * larger
            return rounding.steps * (_MICROSECOND + _DOUBLE * larger)
        if rounding.same_digits and type(gap.actual) is type(gap.expected) is Decimal:
            return _DECIMAL * larger
        relative = rounding.steps * rounding.eps + 2 * eps
        return relative * larger + 4 * max(floor, rounding.floor)


def _resolution(value: Any) -> tuple[float, float]:
    """The relative and the absolute step of a value's own float type."""
    dtype = getattr(value, "dtype", None)
    if dtype is None or dtype.kind not in "fc" or dtype == np.float64:
        return _DOUBLE, sys.float_info.min
    kind = np.finfo(dtype)
    return max(float(kind.eps), _DOUBLE), float(kind.tiny)


class Rounding(NamedTuple):
    """How much rounding two answers may hold: `steps` errors of size `eps`, above `floor`."""

    eps: float
    steps: float
    floor: float
    # Whether both come from the same arithmetic, none of it in floats. Then a Decimal or a time
    # that has lost its last digits has been through a float that it did not need.
    same_digits: bool = False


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
    for gap, where in close(**options).excess(actual, expected):
        return str(gap if gap.kind == "structure" else gap.first(where))
    return None


def assert_same(actual: Any, expected: Any, msg: str | None = None, **options: Any) -> None:
    """Raise `AssertionError` at the first difference. The options are those of `close`."""
    __tracebackhide__ = True
    if found := difference(actual, expected, **options):
        raise AssertionError(f"{msg}: {found}" if msg else found)
