"""The types of inexact numbers, and how far apart two numbers are."""

import math
import sys
from datetime import timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from combiner_check.answers.difference import as_number, is_time
from combiner_check.values.tensors import was_bfloat


class FloatType(NamedTuple):
    # The relative size of one rounding.
    eps: float
    # Below this, underflow has taken the digits, and some frameworks flush a number to zero.
    floor: float
    # The largest relative difference that passes as rounding without being measured.
    unmeasured: float
    # A number past this, or below its inverse, overflows or underflows in a short product.
    extreme: float
    largest: float

    @property
    def is_half(self) -> bool:
        return self.eps > SINGLE.eps

    @property
    def is_coarse(self) -> bool:
        return self.is_half or self is TIME


_DOUBLE, _SINGLE = sys.float_info, np.finfo(np.float32)
EXACT = FloatType(0.0, 0.0, 0.0, math.inf, math.inf)
DECIMAL = FloatType(1e-27, 0.0, 1e-23, 1e77, math.inf)  # the default context has 28 digits
DOUBLE = FloatType(_DOUBLE.epsilon, _DOUBLE.min, 1e-11, 1e77, _DOUBLE.max)
SINGLE = FloatType(float(_SINGLE.eps), float(_SINGLE.tiny), 1e-5, 2.0**32, float(_SINGLE.max))
HALF = FloatType(2.0**-10, 2.0**-22, 2.0**-8, 256.0, 65504.0)
BFLOAT = SINGLE._replace(eps=2.0**-7, unmeasured=2.0**-6)
# In seconds. Arithmetic on times rounds to a microsecond, and often goes through a double.
TIME = DOUBLE._replace(floor=1e-6)

_BY_DTYPE = {"e": HALF, "f": SINGLE, "F": SINGLE} | dict.fromkeys("dDgG", DOUBLE)


def float_type(leaf: Any) -> FloatType:
    """The type that a leaf declares. Whatever is no float, Decimal or time is `EXACT`."""
    if isinstance(leaf, float | complex):
        return DOUBLE
    if isinstance(leaf, Decimal):
        return DECIMAL
    if is_time(leaf):
        return TIME
    if isinstance(leaf, np.ndarray | np.generic):
        kind = _BY_DTYPE.get(leaf.dtype.char, EXACT)
        return BFLOAT if kind is SINGLE and was_bfloat(leaf) else kind
    return EXACT


def offset(actual: Any, expected: Any) -> Any:
    """`actual - expected`, with no digit lost, for numbers, times and arrays of them.

    It is 0 where they match, even as NaN, and infinite where they differ and one is not finite.
    """
    if isinstance(actual, float) and isinstance(expected, float):
        apart = float(actual) - float(expected)
        if abs(apart) < math.inf:
            return apart
    if isinstance(actual, np.ndarray):
        return _array_offset(actual, expected)
    a, b = as_number(actual), as_number(expected)
    if not (abs(a) < math.inf and abs(b) < math.inf):
        return 0.0 if actual == expected or (a != a and b != b) else math.inf
    if is_time(actual) and type(actual) is type(expected):
        second = np.timedelta64(1, "s") if isinstance(actual, np.generic) else timedelta(seconds=1)
        return (actual - expected) / second or a - b
    if isinstance(a, complex) or isinstance(b, complex) or is_time(actual):
        return a - b
    if isinstance(actual, float) and isinstance(expected, float):
        return a - b
    return float(_fraction(actual) - _fraction(expected))


def _fraction(number: Any) -> Fraction:
    return Fraction(*(int(number) if isinstance(number, np.integer) else number).as_integer_ratio())


def _array_offset(actual: Any, expected: Any) -> Any:
    with np.errstate(all="ignore"):
        if is_time(actual):
            apart = (actual - expected) / np.timedelta64(1, "s")
        else:
            # A long double holds any 64-bit integer.
            least = (
                np.longdouble if {actual.dtype.kind, expected.dtype.kind} & {"i", "u"} else float
            )
            apart = np.subtract(actual, expected, dtype=np.result_type(actual, expected, least))
    if not (finite := np.isfinite(apart)).all():
        match = (actual == expected) | ((actual != actual) & (expected != expected))
        apart = np.where(finite, apart, np.where(match, 0.0, np.inf))
    return apart


def magnitude(actual: Any, expected: Any) -> Any:
    """The larger of two numbers in size, element by element; 0 where one is not finite."""
    a, b = abs(as_number(actual)), abs(as_number(expected))
    if not isinstance(a, np.ndarray):
        return max(a, b) if a < math.inf and b < math.inf else 0.0
    larger = np.maximum(a, b)
    return np.where(np.isfinite(larger), larger, 0.0)


def by_part(number: Any) -> Any:
    """A complex number or array as its two parts, along a new first axis. Any other as it is."""
    return np.stack([np.real(number), np.imag(number)]) if np.iscomplexobj(number) else number


def finite_or_zero(movement: Any) -> Any:
    """A jump to NaN or infinity says nothing about how far a number can move."""
    return np.where(np.isfinite(movement), movement, 0.0)


def finite_sizes(leaf: Any) -> Any:
    """The sizes of the finite numbers in a leaf, as a flat array."""
    sizes = np.abs(np.ravel(as_number(leaf)))
    return sizes[np.isfinite(sizes)]


def is_integer(leaf: Any) -> bool:
    """NumPy counts its durations as integers too."""
    return isinstance(leaf, int | np.integer) and not isinstance(leaf, np.timedelta64)


def is_number(leaf: Any) -> bool:
    if type(leaf) is float or type(leaf) is int:
        return True
    if isinstance(leaf, np.ndarray | np.generic):
        return leaf.dtype.kind in "iufcmM"
    return float_type(leaf) is not EXACT or type(leaf) is Fraction
