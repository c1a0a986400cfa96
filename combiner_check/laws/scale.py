"""The law that only many rows can break: size thresholds, wide merges and huge counts."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

from combiner_check.errors import Unsupported
from combiner_check.execute.cost import LADDER
from combiner_check.execute.interpreter import Raised, Run
from combiner_check.judge.judge import Trial
from combiner_check.laws.doubling import huge_counts
from combiner_check.laws.law import BASICS, law
from combiner_check.plan.relations import UNSHARDED, WITHOUT_RESTORES
from combiner_check.plan.shapes import in_turn, merged
from combiner_check.plan.steps import Feature
from combiner_check.plan.tree import (
    compute,
    last_restore,
    merge,
    ship,
)
from combiner_check.search.sampling import field_key
from combiner_check.search.search import Scene, Search
from combiner_check.values.walk import size

WIDTHS = (9, 17, 33, 65)
_ECHO = (1, 2, 2, 3, 3, 3, 3)
_SKEWED_SIZES = (24, 32, 48, 64, 192)


@law(
    "a larger job changed the answer",
    blocked_by=(*BASICS, "stability"),
    borrows=("associativity", "order", "serialization", "restore"),
)
def scale(scene: Scene) -> Iterator[Trial]:
    search = scene.search
    if not search.usable:
        return
    rows = _ladder_rows(search)
    yield from _wide(scene, rows)
    yield from _ladder(scene, rows)
    if search.options.unique_by is None:
        yield from _skewed(scene, rows)
    if (
        scene.allows(Feature.DOUBLE)
        and scene.allows(Feature.NEST)
        and search.options.unique_by is None
    ):
        try:
            yield from huge_counts(scene)
        except Unsupported as why:
            scene.reached.append(f"no doubling, as {why}")


def _wide(scene: Scene, rows: list[Any]) -> Iterator[Trial]:
    search = scene.search
    ends = sorted(rows, key=field_key(scene.random))
    for turn, width in enumerate(WIDTHS):
        singles = [(i,) for i in range(width)]
        data = search.data(search.repeated(rows, width))
        if len(data.rows) == width:
            yield Trial(data, merged(singles), UNSHARDED)
            if width == WIDTHS[-1]:
                yield Trial(data, in_turn(singles), UNSHARDED)
        if search.options.unique_by is None and width <= WIDTHS[-1] * search.machine.subject.effort:
            # A maximum or a mode would not miss one row, so here the last shard decides it.
            usual, last = (ends[0], ends[-1]) if turn % 2 else (ends[-1], ends[0])
            data = search.data([usual] * (width - 1) + [last] * width)
            yield Trial(data, merged([*singles[:-1], data.positions[width - 1 :]]), UNSHARDED)


def _small_shard(rung: int) -> int:
    """Enough rows that not all can collide with the large shard's."""
    return 2 + rung // 256


def _ladder_rows(search: Search) -> list[Any]:
    """Drawing thousands of distinct rows takes longer than all the laws, so it is done only where
    the accumulator could tell them from repeats."""
    rows = search.ordinary
    wanted = min(search.reach.rows + _small_shard(search.reach.rows), search.pool.affordable())
    needs_distinct = search.options.valid is not None or search.options.unique_by is not None
    if not (needs_distinct or _tells_rows_apart(search, rows[: search.reach.rows])):
        return rows
    # Ask for more by the share that is not ordinary.
    more = search.pool.more(math.ceil(wanted * min(len(search.pool.rows) / len(rows), 2) * 1.02))
    return search.only_ordinary(more) if len(more) > len(search.pool.rows) else rows


def _tells_rows_apart(search: Search, rows: list[Any]) -> bool:
    def state_size(rows: list[Any]) -> float:
        run = Run(search.data(rows))
        return size(run.subject.state(run.accumulator(compute(run.data.positions))))

    try:
        rows = rows[:160]
        distinct = state_size(rows)
        if distinct <= 64 or distinct == math.inf:
            return distinct > 64
        # A state that keeps every row reaches its thresholds on repeats just as well.
        return state_size(rows[:1] * len(rows)) < state_size(rows[:1]) + len(rows) - 1
    except Exception:  # the ladder itself will meet and judge this
        return True


def _ladder(scene: Scene, rows: list[Any]) -> Iterator[Trial]:
    search = scene.search
    rungs = [n for n in LADDER if n <= search.reach.rows]
    if search.options.unique_by:
        rungs = [n for n in rungs if n + _small_shard(n) <= len(rows)]
    top, why = 0, search.reach.why
    ranked = sorted(rows, key=field_key(scene.random))
    for turn, rung in enumerate(rungs):
        few = _small_shard(rung)
        count = rung + few
        # Sorted, the shards differ, so that a sketch cannot drop one and still be about right.
        evenly = (ranked[i * len(ranked) // count] for i in range(count))
        one_sided = (len(rungs) - turn) % 2 == 0
        chosen = list(evenly) if one_sided else search.repeated(rows, count)
        if rung > 32 and not one_sided and search.options.unique_by is None:
            # The shards overlap: each end repeats some rows from the middle, once or more.
            front, back = ([chosen[rung // 2 + side * n] for n in _ECHO] for side in (-1, 1))
            chosen, few = [*front, *chosen, *back], few + len(_ECHO)
        data = search.data(chosen)
        if isinstance(data.whole, Raised):
            why = f"on {count:,} the unsharded run raises {data.whole!r}"
            continue
        top, every = rung, data.positions
        pairs = [(every[:-few], every[-few:]), (every[:few], every[few:])]
        plans = [merged(pair) for pair in pairs]
        if scene.allows(Feature.SHIP):
            plans += [merge(*(ship(compute(shard)) for shard in pair)) for pair in pairs]
        plans.append(in_turn(pairs[0]))
        half = len(every) // 2
        if not scene.allows(Feature.MERGE):
            plans = [in_turn([every[:half], every[half:]])]
        else:
            # On one rung alone, a merge crosses a threshold that neither half has reached.
            yield Trial(data, merged([every[:half], every[half:]]), UNSHARDED)
            if scene.allows(Feature.COMPUTE_ONTO_RECEIVED):
                halves = merged([every[:half], every[half:-1]])
                yield Trial(data, compute(every[-1:], onto=halves), UNSHARDED)
        # What breaks past a threshold also breaks at the top, so lower rungs take turns.
        for plan in plans if rung == rungs[-1] else [plans[turn % len(plans)]]:
            yield Trial(data, plan, UNSHARDED)
    distinct = f" ({len(rows):,} distinct)" if len(rows) < top else ""
    stopped = f", as {why}" if top < LADDER[-1] and why else ""
    scene.reached.append(f"up to {top:,} rows a shard{distinct}{stopped}")


def _skewed(scene: Scene, rows: list[Any]) -> Iterator[Trial]:
    """A few frequent rows among many rare ones. Without them, a sketch of the most frequent rows
    has nothing to be wrong about."""
    search, random = scene.search, scene.random
    for turn in range(search.count // 4):
        count = min(_SKEWED_SIZES[turn % len(_SKEWED_SIZES)], search.reach.rows)
        frequent = random.sample(rows, min(len(rows), 1 + turn % 6))
        rare = random.choices(rows, k=random.randint(1, count // 3))
        chosen = [*search.repeated(frequent, count - len(rare)), *rare]
        random.shuffle(chosen)
        if turn % 2:  # each frequent row comes in a burst
            chosen.sort(key=field_key(random))
        data = search.data(chosen)
        yield Trial(data, scene.plan(scene.shards(data)), UNSHARDED)
        # A count that restore works out from a rate is one short for only some counts.
        for dropped in range(4) if scene.allows(Feature.RESTORE) else ():
            data = search.data(chosen[dropped * count // 7 :])
            yield Trial(data, last_restore(compute(data.positions)), WITHOUT_RESTORES)
