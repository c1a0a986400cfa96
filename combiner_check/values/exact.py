"""Numbers and times of any type, compared without rounding."""

import math
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from combiner_check.values.level import python_scalar

INEXACT = (float, complex, Decimal, np.inexact)
NUMBERS = (*INEXACT, int, Fraction)
MOMENTS = (datetime, np.datetime64)
DURATIONS = (timedelta, np.timedelta64)
SECOND = np.timedelta64(1, "s")

_SECONDS_IN = {"W": 604_800, "D": 86_400, "h": 3_600, "m": 60, "generic": 1} | {
    unit: Fraction(1, 1000**power)
    for power, unit in enumerate(["s", "ms", "us", "ns", "ps", "fs", "as"])
}


def exact(value: Any) -> Any:
    """A number as one of Python's own, which compare exactly with each other; a time in seconds.

    NumPy would compare an int64 with a float as two floats, and a float with a float32 as two
    float32s.
    """
    if type(value) is float or type(value) is int:
        return value
    if isinstance(value, MOMENTS + DURATIONS):
        return _seconds(value)
    if isinstance(value, np.longdouble):
        return Fraction(*value.as_integer_ratio()) if np.isfinite(value) else float(value)
    return value.item() if isinstance(value, np.inexact) else python_scalar(value)


def _seconds(time: Any) -> Any:
    if time != time:  # NaT
        return math.nan
    time = getattr(time, "asm8", time)  # pandas keeps its nanoseconds there
    if isinstance(time, datetime):
        time = time - datetime(1970, 1, 1, tzinfo=UTC if time.tzinfo else None)
    if isinstance(time, timedelta):
        return time // timedelta(microseconds=1) * _SECONDS_IN["us"]
    if np.datetime_data(time.dtype)[0] not in _SECONDS_IN:  # months and years vary in length
        time = time.astype(f"{time.dtype.kind}8[s]")
    unit, count = np.datetime_data(time.dtype)
    return int(time.astype(np.int64)) * count * _SECONDS_IN[unit]


def unequal(actual: Any, expected: Any) -> Any:
    """Whether, or for arrays where, two values differ at all. NaN equals NaN."""
    if not isinstance(actual, np.ndarray) and not isinstance(expected, np.ndarray):
        actual, expected = exact(actual), exact(expected)
    differs = (actual != expected) & ((actual == actual) | (expected == expected))
    if isinstance(actual, np.ndarray) and isinstance(expected, np.ndarray):
        for integers, floats in ((actual, expected), (expected, actual)):
            if integers.dtype.kind in "iu" and floats.dtype.kind in "fc":
                # NumPy compared them as floats, so compare them as integers too.
                with np.errstate(all="ignore"):
                    differs |= floats.real.astype(integers.dtype) != integers
                    differs |= floats.real >= float(np.iinfo(integers.dtype).max + 1)
    return differs


def as_number(value: Any) -> Any:
    """A number, time or array of them in double precision. Times are in seconds."""
    if isinstance(value, float):
        return float(value)
    if isinstance(value, np.ndarray):
        if value.dtype.kind == "M":
            value = np.subtract(value, np.datetime64(0, "s"))
        if value.dtype.kind == "m":
            value = value / SECOND
        with np.errstate(over="ignore"):
            return value.astype(complex if value.dtype.kind == "c" else float)
    value = exact(value)
    try:
        return complex(value) if is_complex(value) else float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def is_time(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.dtype.kind in "mM"
    return isinstance(value, MOMENTS + DURATIONS)


def is_complex(*numbers: Any) -> bool:
    return any(isinstance(number, complex | np.complexfloating) for number in numbers)
