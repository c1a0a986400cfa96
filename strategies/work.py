"""Strategies for the ways that an engine can arrange work. All shrink to no rearranging at all."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from random import Random
from typing import Any, TypeVar

from hypothesis import strategies as st

from combiner_check.adapters import as_subject
from combiner_check.errors import LeftOut, UsageError
from combiner_check.execute.interpreter import DataSet, Machine, Run
from combiner_check.plan import shapes as arrange
from combiner_check.plan.steps import Step
from combiner_check.plan.tree import Plan, compute
from combiner_check.rows.builders import as_builder
from combiner_check.search.options import refuse_unknown

T = TypeVar("T")


def _arranged(build: Callable[[Random], T]) -> st.SearchStrategy[T]:
    @st.composite
    def arranged(draw: st.DrawFn) -> T:
        return build(_Drawn(draw))

    return arranged()


class _Drawn(Random):
    """A generator whose every number Hypothesis draws, and so can shrink."""

    def __new__(cls, draw: Any) -> _Drawn:
        return super().__new__(cls)

    def __init__(self, draw: Any) -> None:
        self.draw = draw

    def random(self) -> float:
        return int(self.draw(st.integers(0, 119))) / 120


def _cut(rows: Sequence[T], random: Random, empty: bool) -> list[list[T]]:
    shards = arrange.sharding(list(rows), random, most=len(rows))
    if empty:
        shards = arrange.with_empties(shards, arrange.below(3, random), random)
    return [list(shard) for shard in shards]


def shardings(rows: Sequence[T], *, empty: bool = False) -> st.SearchStrategy[list[list[T]]]:
    """The rows cut into shards, in order. With `empty`, some shards may have no rows."""
    return _arranged(lambda random: _cut(rows, random, empty))


def orderings(items: Sequence[T]) -> st.SearchStrategy[list[T]]:
    """The items, which may be rows or shards, in any order."""
    return _arranged(lambda random: arrange.ordering(items, random))


def merge_trees(shards: Sequence[Sequence[Any]]) -> st.SearchStrategy[Plan]:
    """Any tree of merges over these shards, in order. It shrinks to one flat merge."""
    if not shards:
        raise UsageError("merge_trees needs at least one shard.")
    leaves = [compute(tuple(shard)) for shard in shards]
    return _arranged(lambda random: arrange.merge_tree(leaves, random))


def plans(
    rows: Sequence[Any], *, ordered: bool = False, empty: bool = False, steps: Sequence[str] = ()
) -> st.SearchStrategy[Plan]:
    """Any plan over the rows. `steps` may name "ship", "restore" and "read"."""
    refuse_unknown("step", steps, ("ship", "restore", "read"))

    def build(random: Random) -> Plan:
        moved = rows if ordered else arrange.ordering(rows, random)
        return arrange.mixed_plan(
            list(map(tuple, _cut(moved, random, empty))), random, list(map(Step, steps))
        )

    return _arranged(build)


def run_plan(combiner: Any, plan: Plan, *, batch: Callable[[list[Any]], Any] | None = None) -> Any:
    """The answer that a plan gives: one drawn here, or a failure's `plan` or `baseline`."""
    rows: list[Any] = []

    def position(row: Any) -> int:
        rows.append(row)
        return len(rows) - 1

    plan = plan.map_rows(position)
    subject = as_subject(combiner)
    builder = as_builder(batch or list) if batch or not rows else subject.default_batch(rows)
    subject.setup()
    try:
        return Run(DataSet(Machine(subject, builder), rows)).answer(plan)
    except LeftOut as error:
        raise error.__cause__ or error from None
    finally:
        subject.teardown()
