"""How near one row's accumulator is to that of no rows. A merge may take the one for the other."""

from functools import cached_property
from typing import Any

from combiner_check.answers.floats import is_number
from combiner_check.execute.interpreter import DataSet
from combiner_check.judge.reruns import Rerun
from combiner_check.plan.steps import Feature
from combiner_check.plan.tree import EMPTY, Schedule, compute
from combiner_check.search.bench import Bench
from combiner_check.values.walk import Path

# A number that is the same for this many rows, such as a count, cannot be moved.
_ROWS_TO_COMPARE = 3


class LikenessToNoRows:
    def __init__(self, bench: Bench) -> None:
        self._bench = bench

    def operands(self, data: DataSet) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
        """The accumulator's numbers, and what they would have to be."""
        if not self._targets:
            return (), ()
        state = _numbers(data, compute(data.positions))
        paths = [path for path in self._targets if path in state]
        return tuple(state[path] for path in paths), tuple(self._targets[path] for path in paths)

    @cached_property
    def _targets(self) -> dict[Path, Any]:
        bench = self._bench
        sets = [
            bench.data([row] * bench.contract.min_batch)
            for row in bench.ordinary[:_ROWS_TO_COMPARE]
        ]
        first, *others = (_numbers(data, compute(data.positions)) for data in sets)
        waived = {*bench.options.skip, *bench.options.xfail}
        may_be_empty = Feature.EMPTY in bench.capabilities and "empty" not in waived
        empty = _numbers(sets[0], EMPTY) if may_be_empty else {}
        moves = (p for p in first if any(other.get(p, first[p]) != first[p] for other in others))
        return {path: empty.get(path, 0) for path in moves}


def _numbers(data: DataSet, plan: Schedule) -> dict[Path, Any]:
    state = Rerun(data).reading(plan).state
    return {path: x for path, x in state.items() if is_number(x) and not getattr(x, "ndim", 0)}
