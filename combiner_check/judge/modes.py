"""Making the processor round in another direction, and `decimal` at another digit."""

import contextlib
import ctypes
import decimal
import functools
import sys
from collections.abc import Callable, Iterator
from enum import Enum
from random import Random
from types import FrameType
from typing import Any


class Mode(Enum):
    """The value is the number of digits that Decimals gain. A direction would not do for them:
    `quantize` would follow it, and rounding on purpose would then pass for noise."""

    UP = 1
    DOWN = 2
    TOWARD_ZERO = 3


# C's numbers for the modes differ by platform: these are those of Windows, x86 and Arm, and RISC-V.
_CANDIDATES = [n << shift for shift in (8, 10, 22, 0) for n in (1, 2, 3)]
# Which way 1 + tiny, -1 - tiny and 1 - tiny move in each mode.
_SIGNATURES = {
    (True, False, False): Mode.UP,
    (False, True, True): Mode.DOWN,
    (False, False, True): Mode.TOWARD_ZERO,
}
# A trace slows code down about tenfold, so it lasts for only this many operations.
_MOST_OPERATIONS = 2000


@functools.cache
def _processor() -> tuple[Callable[[], int], Callable[[int], int], dict[Mode, int]]:
    """C's `fegetround` and `fesetround`, and the numbers of the modes that work here."""
    try:
        libc = ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None)
        get, set_ = libc.fegetround, libc.fesetround
    except OSError, AttributeError:
        return int, int, {}
    found: dict[Mode, int] = {}
    before, one, tiny = get(), 1.0, 2.0**-60
    for number in _CANDIDATES:
        try:
            set_(number)
            signature = (one + tiny > one, -one - tiny < -one, one - tiny < one)
        finally:
            set_(before)
        if signature in _SIGNATURES:
            found.setdefault(_SIGNATURES[signature], number)
    return get, set_, found


@contextlib.contextmanager
def rounding(mode: Mode | None) -> Iterator[None]:
    """Round this way in this thread, and afterwards as before. `None` only does the restoring."""
    get, set_, numbers = _processor()
    context = decimal.getcontext()
    before = get(), context.prec
    try:
        if mode:
            context.prec = min(context.prec + mode.value, decimal.MAX_PREC)
            set_(numbers.get(mode, before[0]))
        yield
    finally:
        set_(before[0])
        context.prec = before[1]


def in_mode(mode: Mode | Random | None, work: Callable[[], Any]) -> Any:
    if isinstance(mode, Random):
        return erratically(mode, work)
    with rounding(mode):
        return work()


def erratically(random: Random, work: Callable[[], Any]) -> Any:
    """Do some work with each Python operation rounding up or down at random.

    Any one mode moves both terms of a*b - c*d the same way, and so may hide their rounding.
    """
    _, set_, numbers = _processor()
    ways, left = (
        [numbers[mode] for mode in numbers if mode is not Mode.TOWARD_ZERO],
        _MOST_OPERATIONS,
    )

    def trace(frame: FrameType, event: str, argument: Any) -> Any:
        nonlocal left
        left -= 1
        frame.f_trace_opcodes = frame.f_trace_lines = left > 0
        set_(ways[random.getrandbits(1)])
        return trace if left > 0 else None

    with rounding(random.choice(list(Mode))):
        before = sys.gettrace()
        sys.settrace(trace if ways else before)
        try:
            return work()
        finally:
            sys.settrace(before)
