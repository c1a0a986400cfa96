"""Strategies for the ways that an engine can arrange work. All shrink to no rearranging at all."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from hypothesis import strategies as st

from combiner_check.errors import UsageError, refuse_unknown
from combiner_check.plan import shapes
from combiner_check.plan.shapes import Arrangement, Below
from combiner_check.plan.steps import Step
from combiner_check.plan.tree import Plan, compute

# How many rows a case has: mostly few, as most faults need only two or three.
_SIZES = (1, 2, 2, 3, 3, 3, 4, 4, 5, 5, 6, 6, 7, 8, 10, 16)
_MOST_EMPTY_SHARDS = 2
_PASSING_STEPS = (Step.SHIP, Step.RESTORE, Step.READ)


@cache
def _numbers_below(limit: int) -> st.SearchStrategy[int]:
    return st.integers(0, limit - 1)


@st.composite
def _arranged[T](draw: st.DrawFn, build: Callable[[Below], T]) -> T:
    return build(lambda limit: draw(_numbers_below(limit)) if limit > 1 else 0)


def shardings[T](
    rows: Sequence[T], *, empty: bool = False, min_shards: int = 1, max_shards: int | None = None
) -> st.SearchStrategy[list[list[T]]]:
    """The rows cut into shards, in order. With `empty`, further shards may have no rows."""

    def build(below: Below) -> list[list[T]]:
        shards = shapes.sharding(list(rows), below, min_shards, max_shards or len(rows))
        empties = below(_MOST_EMPTY_SHARDS + 1) if empty else 0
        return list(map(list, shapes.with_empties(shards, empties, below)))

    return _arranged(build)


def orderings[T](items: Sequence[T]) -> st.SearchStrategy[list[T]]:
    """The items, which may be rows or shards, in any order."""
    return _arranged(lambda below: shapes.ordering(items, below))


def merge_trees[T](shards: Sequence[Sequence[T]]) -> st.SearchStrategy[Plan[T]]:
    """Any tree of merges over these shards, in order. It shrinks to one flat merge."""
    if not shards:
        raise UsageError("merge_trees needs at least one shard.")
    leaves = [compute(tuple(shard)) for shard in shards]
    return _arranged(lambda below: shapes.merge_tree(leaves, below))


@st.composite
def _plans(
    draw: st.DrawFn, rows: Sequence[Any], ordered: bool, empty: bool, steps: list[Step]
) -> Plan[Any]:
    moved = rows if ordered else draw(orderings(rows))
    shards = list(map(tuple, draw(shardings(moved, empty=empty))))
    return draw(_arranged(lambda below: shapes.mixed_plan(shards, below, steps)))


def plans[T](
    rows: Sequence[T], *, ordered: bool = False, empty: bool = False, steps: Sequence[str] = ()
) -> st.SearchStrategy[Plan[T]]:
    """Any plan over the rows. `steps` may name "ship", "restore" and "read"."""
    refuse_unknown("step", steps, [step.value for step in _PASSING_STEPS])
    return _plans(rows, ordered, empty, list(map(Step, steps)))


@cache
def arrangements(count: int, min_shards: int = 2) -> st.SearchStrategy[Arrangement]:
    """A sharding, an order and a merge tree for this many rows."""
    return _arranged(lambda below: shapes.arrangement(count, below, min_shards))


@st.composite
def cases[T](
    draw: st.DrawFn,
    rows: st.SearchStrategy[T],
    *,
    unique: Callable[[list[T]], Sequence[T]] | None = None,
    min_batch: int = 1,
) -> tuple[list[T], Arrangement]:
    """Some rows, and an arrangement of them in blocks of `min_batch`. This is what a check draws.

    Rows are now and then repeated, to make ties. `unique` may then thin them out.
    """
    count = _SIZES[draw(_numbers_below(len(_SIZES)))] * min_batch
    repeats = draw(_numbers_below(count)) if draw(_numbers_below(4)) == 3 else 0
    drawn = [draw(rows) for _ in range(count - repeats)]
    for _ in range(repeats):
        row = drawn[draw(_numbers_below(len(drawn)))]
        drawn.insert(draw(_numbers_below(len(drawn) + 1)), row)
    drawn = list(unique(drawn)) if unique else drawn
    return drawn, draw(arrangements(max(1, len(drawn) // min_batch)))
