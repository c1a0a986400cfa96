"""How many rows a combiner can be given. Work is counted in lines of Python run and bytes
allocated, never in seconds, so that a seed repeats on any machine."""

from __future__ import annotations

import sys
import tracemalloc
from collections.abc import Callable
from typing import Any, NamedTuple

from combiner_check.execute.interpreter import DataSet
from combiner_check.plan.tree import Schedule

LADDER = tuple(2**power + 1 for power in range(1, 13))
MOST_LINES = 600_000
MOST_BYTES = 16 * 2**20
_PROBES = (16, 32, 64)


class Reach(NamedTuple):
    rows: int
    linear: bool
    why: str = ""


def measure(trial: Callable[[int], tuple[DataSet, Schedule]]) -> Reach:
    """The top rung within budget, from how one plan's cost grows over a few small sizes."""
    costs = [_cost(*trial(count)) for count in _PROBES]
    reach = Reach(LADDER[-1], True)
    budgets = ((MOST_LINES, 200, "lines of Python"), (MOST_BYTES, 16_384, "bytes"))
    for (small, middle, large), (most, noise, unit) in zip(
        zip(*costs, strict=True), budgets, strict=True
    ):
        # Differences leave the fixed cost out. Linear work doubles them; quadratic makes it 4.
        step = max(large - middle, 0)
        growth = min(max(step / max(middle - small, 1), 2), 8) if step > noise else 2
        cost, rows = float(large), _PROBES[-1]
        while rows + 1 < LADDER[-1] and cost + step * growth <= most:
            step *= growth
            cost, rows = cost + step, rows * 2
        linear = reach.linear and growth < 3
        if rows + 1 < reach.rows:
            reach = Reach(rows + 1, linear, f"more would take over {most:,} {unit} a plan")
        reach = reach._replace(linear=linear)
    return reach if reach.linear or reach.why else reach._replace(why="its cost outgrows its rows")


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
    return lines, peak - before
