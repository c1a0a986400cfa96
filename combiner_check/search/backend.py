"""Rows as the choices that Hypothesis made for them, and a backend that plays choices back.

Edited choices go through the user's own strategy, so whatever comes out is in the user's domain.
All that leans on Hypothesis's backend interface is in this file and in `bare.py`.
"""

import functools
import math
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum, auto
from random import Random
from typing import Any, NamedTuple

from hypothesis import strategies as st
from hypothesis.control import current_build_context
from hypothesis.internal.conjecture.providers import AVAILABLE_PROVIDERS, PrimitiveProvider
from hypothesis.internal.observability import observability_enabled

NAME = "combiner_check"
AVAILABLE_PROVIDERS[NAME] = f"{__name__}.Playback"

# A range wider than this is as good as unbounded, so draw by magnitude and not evenly.
_WIDE = 2**64
_BITS = (4, 8, 8, 16, 16, 24, 32, 62)
_LARGEST_DECADE = 6
# In Hypothesis's order of simplicity, this many characters cover the digits and letters.
_PLAIN_CHARACTERS = 75
_LONGEST_TEXT = 8
_FEW = 32
_SPARE_BITS = 16


class Blank(Enum):
    """In a script, a choice that is left to the backend."""

    FRESH = auto()
    SIMPLEST = auto()


class Choice(NamedTuple):
    value: Any
    # Hypothesis's constraints on it, such as `min_value`.
    limits: Mapping[str, Any]

    def permits(self, value: Any) -> bool:
        return type(value) is type(self.value) and _permits(value, **self.limits)

    @property
    def is_narrow(self) -> bool:
        """Whether it is a number that picks one of a few things."""
        low, high = self.bounds()
        return type(self.value) is int and high - low < _FEW

    def bounds(self) -> tuple[float, float]:
        low, high = self.limits.get("min_value"), self.limits.get("max_value")
        return -math.inf if low is None else low, math.inf if high is None else high


class Script(NamedTuple):
    """The choices for one row. One that does not fit is drawn afresh, and `rest` follows them."""

    values: Sequence[Any] = ()
    rest: Blank = Blank.FRESH


def script_of(choices: Sequence[Choice]) -> Script:
    return Script([choice.value for choice in choices])


@st.composite
def recorded(draw: st.DrawFn, rows: st.SearchStrategy[Any]) -> tuple[Any, list[Choice]]:
    """Rows with the choices behind them, under any backend."""
    data = current_build_context().data
    # st.uuids() shares one generator among a test case's rows. Each row needs its own.
    data._shared_strategy_draws.clear()
    start, row = len(data.nodes), draw(rows)
    nodes = data.nodes[start:]
    return row, [Choice(node.value, node.constraints) for node in nodes if not node.was_forced]


def playback() -> Playback | None:
    """The backend of this test case, if it is ours. Hypothesis keeps the first case to itself."""
    provider = current_build_context().data.provider
    return provider if isinstance(provider, Playback) else None


def is_observed() -> bool:
    return observability_enabled()


def is_symbolic() -> bool:
    return current_build_context().data.provider.avoid_realization


def realized(value: Any) -> Any:
    """Plain values, in place of the symbolic ones of a backend such as CrossHair."""
    return current_build_context().data.provider.realize(value)


class Playback(PrimitiveProvider):
    """Follows a script. Its own draws are ordinary values, evenly spread, and are quick to make;
    the odd ones come from Hypothesis's own backend."""

    lifetime = "test_case"
    # Whoever runs the test sets this before the first draw.
    random: Random
    _values: Iterator[Any] = iter(())
    _rest = Blank.FRESH

    def play(self, script: Script) -> None:
        self._values, self._rest = iter(script.values), script.rest

    def draw_boolean(self, p: float = 0.5) -> bool:
        value = next(self._values, self._rest)
        if p <= 0 or p >= 1 or value is Blank.SIMPLEST:
            return p >= 1
        return value if type(value) is bool else self.random.random() < p

    def draw_integer(
        self,
        min_value: int | None = None,
        max_value: int | None = None,
        *,
        weights: dict[int, float] | None = None,
        shrink_towards: int = 0,
    ) -> int:
        value = next(self._values, self._rest)
        low: Any = -math.inf if min_value is None else min_value
        high: Any = math.inf if max_value is None else max_value
        if type(value) is int and low <= value <= high:
            return value
        is_bounded = min_value is not None and max_value is not None and high - low < _WIDE
        if is_bounded and value is not Blank.SIMPLEST:
            return self._between(low, high)
        simplest: int = min(max(shrink_towards, low), high)
        if value is Blank.SIMPLEST:
            return simplest
        reach = 2 ** self.random.choice(_BITS)
        return self._between(max(low, simplest - reach), min(high, simplest + reach))

    def draw_float(
        self,
        *,
        min_value: float = -math.inf,
        max_value: float = math.inf,
        allow_nan: bool = True,
        smallest_nonzero_magnitude: float,
    ) -> float:
        limits = min_value, max_value, allow_nan, smallest_nonzero_magnitude
        value = next(self._values, self._rest)
        value = float(value) if type(value) is int and abs(value) < _WIDE else value
        if type(value) is float and _permits(value, *limits):
            return value
        simplest = min(max(0.0, min_value), max_value)
        tries = [simplest, min_value, max_value, smallest_nonzero_magnitude, math.nan]
        if value is not Blank.SIMPLEST:
            low, high = min_value, max_value
            if not high - low < _WIDE:
                reach = max(10 ** self.random.uniform(0, _LARGEST_DECADE), abs(simplest))
                low, high = max(low, simplest - reach), min(high, simplest + reach)
            fresh = self.random.uniform(low, high)
            if low < fresh < high and abs(fresh) >= smallest_nonzero_magnitude:
                return fresh
        return next(each for each in tries if _permits(each, *limits))

    def draw_string(self, intervals: Any, *, min_size: int = 0, max_size: int = _WIDE) -> str:
        value = next(self._values, self._rest)
        sizes: dict[str, Any] = {"min_size": min_size, "max_size": max_size}
        if type(value) is str and _permits(value, intervals=intervals, **sizes):
            return value
        plain = 1 if value is Blank.SIMPLEST else min(len(intervals), _PLAIN_CHARACTERS)
        length = self._length(value, min_size, max_size) if len(intervals) else 0
        places = [int(self.random.random() * plain) for _ in range(length)]
        return "".join(map(_first_letters(intervals).__getitem__, places))

    def draw_bytes(self, min_size: int = 0, max_size: int = _WIDE) -> bytes:
        value = next(self._values, self._rest)
        if type(value) is bytes and min_size <= len(value) <= max_size:
            return value
        length = self._length(value, min_size, max_size)
        return bytes(length) if value is Blank.SIMPLEST else self.random.randbytes(length)

    def _length(self, blank: Any, least: int, most: int) -> int:
        most = least if blank is Blank.SIMPLEST else min(most, least + _LONGEST_TEXT)
        return self._between(least, most)

    def _between(self, low: int, high: int) -> int:
        """Four times quicker than `randint`. The spare bits keep it as good as even."""
        count = high - low + 1
        return low + self.random.getrandbits(count.bit_length() + _SPARE_BITS) % count


@functools.lru_cache(_FEW)
def _first_letters(intervals: Any) -> str:
    count = min(len(intervals), _PLAIN_CHARACTERS)
    return "".join(map(intervals.char_in_shrink_order, range(count)))


def _permits(
    value: Any,
    min_value: Any = None,
    max_value: Any = None,
    allow_nan: bool = False,
    smallest_nonzero_magnitude: float = 0.0,
    *,
    intervals: Any = None,
    min_size: int = 0,
    max_size: int = _WIDE,
    p: float = 0.5,
    **hints: Any,
) -> bool:
    """Whether a value meets Hypothesis's constraints on a choice of its type."""
    if type(value) is int:
        return (min_value is None or min_value <= value) and (
            max_value is None or value <= max_value
        )
    if type(value) is bool:
        return p > 0 if value else p < 1
    if type(value) is not float:
        spelled = type(value) is bytes or all(ord(letter) in intervals for letter in value)
        return spelled and min_size <= len(value) <= max_size
    if math.isnan(value):
        return allow_nan
    # Hypothesis puts -0.0 below 0.0.
    low, middle, high = ((x, math.copysign(1, x)) for x in (min_value, value, max_value))
    return low <= middle <= high and not 0 < abs(value) < smallest_nonzero_magnitude
