"""How many rows a combiner can be given. Work is counted in lines of Python run and bytes
allocated, never in seconds, so that a seed repeats on any machine."""

import math
import sys
import tracemalloc
from collections.abc import Callable
from typing import Any, NamedTuple

from combiner_check.errors import UsageError
from combiner_check.execute.interpreter import DataSet
from combiner_check.plan.tree import Schedule
from combiner_check.values.walk import size

MOST_ROWS = 2**15
MOST_LINES = 600_000
MOST_BYTES = 16 * 2**20
# In one row, or in one answer.
MOST_NUMBERS = 2**23
# Any combiner can take this many rows. Cost is measured on these, and on a half and a quarter.
FEW_ROWS = 64
# Differences under these are noise, and say nothing about growth.
_NOISE_IN_LINES, _NOISE_IN_BYTES = 200, 16_384
# When the rows double, linear work doubles, quadratic work is 4 times as much, and cubic work 8.
_LINEAR, _NOT_LINEAR, _CUBIC = 2, 3, 8
# A rung of the ladder is one past a power of two, and goes with a few small shards.
_SPARE = 1.1
# A plan of this many lines takes about a millisecond.
_USUAL_LINES, _NUMBERS_A_LINE, _MOST_HALVINGS = 6000, 12, 4


class Reach(NamedTuple):
    rows: int
    linear: bool
    why: str = ""
    # Whether a batch takes under a line of Python for each row.
    vectorized: bool = False


def measure(trial: Callable[[int], tuple[DataSet, Schedule]], max_rows: int | None) -> Reach:
    """The most rows within budget, from how one plan's cost grows over a few small sizes."""
    if max_rows and max_rows < FEW_ROWS:
        return Reach(max_rows, True, "the contract allows no more")
    costs = [_cost(*trial(FEW_ROWS >> halvings)) for halvings in (2, 1, 0)]
    limits = [(MOST_ROWS, ""), (max_rows or MOST_ROWS + 1, "the contract allows no more")]
    linear = True
    budgets = (
        (MOST_LINES, _NOISE_IN_LINES, "lines of Python"),
        (MOST_BYTES, _NOISE_IN_BYTES, "bytes"),
    )
    for (small, middle, large), (most, noise, unit) in zip(
        zip(*costs, strict=True), budgets, strict=True
    ):
        # Differences leave the fixed cost out.
        step = max(large - middle, 0)
        growth = (
            min(max(step / max(middle - small, 1), _LINEAR), _CUBIC) if step > noise else _LINEAR
        )
        cost, rows = float(large), FEW_ROWS
        while rows < MOST_ROWS and cost + step * growth <= most:
            step *= growth
            cost, rows = cost + step, rows * 2
        linear = linear and growth < _NOT_LINEAR
        limits.append((int(rows * _SPARE), f"more would take over {most:,} {unit} a plan"))
    rows, why = min(limits)
    vectorized = costs[-1][0] - costs[-2][0] < FEW_ROWS / 2
    return Reach(rows, linear, why or ("" if linear else "its cost outgrows its rows"), vectorized)


def effort(data: DataSet, plan: Schedule, numbers: float) -> float:
    """The share of the usual number of plans to run, so that a check takes a few seconds.

    `numbers` is how many the plan moves about in arrays, which takes no lines of Python.
    """
    data.outcome(plan)  # the first run may import, and fill caches
    work = _cost(data, plan)[0] + numbers / _NUMBERS_A_LINE
    # In coarse steps, so that a few lines more or less do not change what a seed does.
    halvings = math.ceil(math.log2(max(work / _USUAL_LINES, 1)))
    return float(2.0 ** -min(halvings, _MOST_HALVINGS))


def refuse_huge(what: str, value: Any) -> None:
    if (count := size(value, opaque=1)) > MOST_NUMBERS:
        raise UsageError(
            f"{what} holds {count:,.0f} numbers, and the limit is {MOST_NUMBERS:,}: a check keeps "
            "about a hundred copies. Check the same combiner on narrower rows."
        )


def _cost(data: DataSet, plan: Schedule) -> tuple[int, int]:
    data.batch(data.positions)  # binding the rows is our work, not the combiner's
    lines = 0

    def count(frame: Any, event: str, argument: Any) -> Any:
        nonlocal lines
        lines += 1
        return count

    tracer, was_tracing = sys.gettrace(), tracemalloc.is_tracing()
    tracemalloc.start()
    tracemalloc.reset_peak()
    before = tracemalloc.get_traced_memory()[0]
    sys.settrace(count)
    try:
        data.outcome(plan)
    finally:
        sys.settrace(tracer)
        peak = tracemalloc.get_traced_memory()[1]
        if not was_tracing:
            tracemalloc.stop()
    steps = 1 + len(list(plan.nodes()))  # the last is extract
    return lines + steps * data.harness.subject.compiled_lines, peak - before
