"""One place where two values differ, and how far apart they are there."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from combiner_check.values.exact import SECOND, as_number, exact, is_complex, is_time, unequal
from combiner_check.values.text import brief, step_text
from combiner_check.values.walk import Path

# Unequal numbers are never at a distance of 0, even if no float is small enough to say how far.
_LEAST_DISTANCE = math.ulp(0.0)


class Gap(NamedTuple):
    """Two unequal parts at one path.

    `kind` is "float" for numbers or times, or arrays of one shape, that rounding could set apart;
    "value" for other unequal scalars or arrays; "structure" for everything else.
    """

    path: str
    kind: str
    actual: Any
    expected: Any
    why: str = ""
    # The path that `leaves` gives for this part of the actual value.
    keys: Path = ()
    # For a pandas column, what the text of a path calls each element.
    labels: Any = None

    def __str__(self) -> str:
        what = self.why or f"got {brief(self.actual)}, expected {brief(self.expected)}"
        return f"at {self.path}: {what}" if self.path else what

    def distance(self) -> Any:
        """How far apart the numbers are: 0 only where they match, infinite if one is not finite."""
        if isinstance(self.actual, np.ndarray):
            return _array_distance(self.actual, self.expected)
        actual, expected = exact(self.actual), exact(self.expected)
        if not unequal(actual, expected):
            return 0.0
        try:
            if type(actual) is type(expected) is float or is_complex(actual, expected):
                apart = abs(as_number(actual) - as_number(expected))
            else:
                apart = float(abs(Fraction(actual) - Fraction(expected)))
        except OverflowError, ValueError:
            return math.inf
        return math.inf if math.isnan(apart) else max(float(apart), _LEAST_DISTANCE)

    def elements(self, where: Any = None) -> Iterator[tuple[str, float]]:
        """The path and distance of each element that differs, or of each in the mask."""
        distance = self.distance()
        if not np.ndim(distance):
            yield self.path, float(distance)
            return
        for index in np.argwhere(distance if where is None else where).tolist():
            yield self._path_to(index), float(distance[tuple(index)])

    def first(self, where: Any) -> Gap:
        """For arrays, the gap at the first element of the mask."""
        if not isinstance(self.actual, np.ndarray):
            return self
        index = np.unravel_index(np.argmax(where), self.actual.shape)
        actual, expected = self.actual[index], self.expected[index]
        return Gap(self._path_to(index), self.kind, actual, expected, keys=self.keys)

    def _path_to(self, index: Sequence[Any]) -> str:
        steps = index if self.labels is None else self.labels[index[0] : index[0] + 1]
        return self.path + "".join(map(step_text, steps))


def _array_distance(actual: Any, expected: Any) -> Any:
    with np.errstate(all="ignore"):
        if is_time(actual):
            apart = np.abs((actual - expected) / SECOND)
        else:
            # A double cannot hold every 64-bit integer.
            integers = actual.dtype.kind in "iu" or expected.dtype.kind in "iu"
            wide = np.result_type(actual, expected, np.longdouble if integers else np.float64)
            apart = np.abs(np.subtract(actual, expected, dtype=wide)).astype(float, copy=False)
    differs = unequal(actual, expected)
    apart[np.isnan(apart)] = np.inf
    apart[apart == 0] = _LEAST_DISTANCE
    apart[~differs] = 0.0
    return apart
