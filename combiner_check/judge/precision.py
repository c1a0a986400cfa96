"""Which floats a combiner works in, judged from its batches, accumulators and answers."""

from __future__ import annotations

import contextlib
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from combiner_check.execute.interpreter import DataSet, Run
from combiner_check.plan.tree import compute
from combiner_check.values.walk import contents


class Precision(NamedTuple):
    eps: float
    tiny: float
    largest: float

    @classmethod
    def of(cls, dtype: Any) -> Precision:
        kind = np.finfo(dtype)
        return cls(float(kind.eps), float(kind.tiny), float(kind.max))

    def holds(self, number: float) -> bool:
        """Whether a number can be squared without overflow or underflow."""
        return number == 0 or self.tiny**0.49 < abs(number) < self.largest**0.49


DOUBLE, SINGLE = Precision.of(np.float64), Precision.of(np.float32)
_BFLOAT = SINGLE._replace(eps=2.0**-7)


def floats_in(probes: Sequence[DataSet]) -> tuple[Precision, bool]:
    """The narrowest float in these unsharded runs; and whether a state or answer holds any."""
    found, has_floats = [DOUBLE], False
    by_place: defaultdict[Any, set[float]] = defaultdict(set)
    for data in probes:
        runs = [Run(data), Run(data).on_second()] if data.machine.second else [Run(data)]
        for side, run in enumerate(runs):
            seen: dict[int, Any] = {}
            with contextlib.suppress(Exception):
                state = run.subject.state(run.accumulator(compute(data.positions)))
                held = list(contents(state, seen))
                parts = [*held, *contents(run.batch(data.positions), seen)]
                found += [Precision.of(x.dtype) for x in parts if is_narrow(x)]
                found += [_BFLOAT for x in seen.values() if "bfloat16" in _dtype_name(x)]
                held += contents(run.answer(compute(data.positions)))
                for place, x in enumerate(held):
                    has_floats |= isinstance(x, float) or "float" in _dtype_name(x)
                    if isinstance(x, float) and math.isfinite(x) and not x.is_integer():
                        by_place[side, place].add(x)
    found += [SINGLE for values in by_place.values() if _look_single(values)]
    return max(found), has_floats


def _dtype_name(value: Any) -> str:
    return str(getattr(value, "dtype", ""))


def is_narrow(value: Any) -> bool:
    return isinstance(value, np.ndarray | np.generic) and value.dtype.char in "efF"


def _look_single(values: set[float]) -> bool:
    """Whether Python floats came out of float32 arithmetic: all fit it, and some fill it."""
    array = np.array(list(values))
    fit = array.astype(np.float32) == array
    full = np.frexp(array)[0] * 2**21 % 1 != 0
    return len(values) >= 3 and bool(fit.all() and full.any())
