"""The laws against work that changes something it does not own."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import cycle

from combiner_check.execute.interpreter import DataSet
from combiner_check.judge.judge import Trial
from combiner_check.laws.law import law
from combiner_check.plan.relations import ARGUMENT_SPARED, UNTOUCHED_BATCH, WITHOUT_READS
from combiner_check.plan.shapes import in_turn
from combiner_check.plan.steps import Feature, Step
from combiner_check.plan.tree import (
    EMPTY,
    back,
    compute,
    hold,
    lend,
    merge,
    read,
)
from combiner_check.search.search import Scene


@law("updating one accumulator changed another", needs=Feature.HOLD, blocked_by=())
def uniqueness(scene: Scene) -> Iterator[Trial]:
    # Shared state outlives a run, so a failure cannot be shrunk. The plans start out minimal.
    pool = scene.search.pool
    for turn in range(min(scene.search.count, 24)):
        half = 1 + turn // 8
        simple = scene.search.repeated(pool.simplest, 2 * half + 4 * turn)
        rows = scene.random.sample(simple, min(len(simple), 2 * half))
        data = scene.search.data(pool.unique(rows))
        mine, theirs = compute(data.positions[:half]), data.positions[half:]
        plans = [
            back(hold(mine), compute(theirs, onto=mine)),
            back(hold(mine), merge(mine, compute(theirs))),
            back(hold(merge(mine)), merge(compute(theirs), mine)),
        ]
        if scene.allows(Feature.EMPTY):
            updates = compute(theirs, onto=EMPTY), merge(EMPTY, compute(theirs))
            plans += [compute(mine.rows, onto=back(hold(EMPTY), update)) for update in updates]
        if theirs:
            yield Trial(data, plans[turn % len(plans)], ARGUMENT_SPARED, shrinks=False)


@law(
    "an operation changed what it must spare",
    needs=Feature.HOLD,
    steps=(Feature.READ,),
    borrows=("empty",),
)
def isolation(scene: Scene) -> Iterator[Trial]:
    contract = scene.search.options.contract or scene.search.machine.subject.contract
    for turn, data in enumerate(scene.data_sets()):
        if turn % 2 == 0 and scene.allows(Feature.READ):
            plan = scene.plan(scene.shards(data, most=3))
            if turn % 8 == 2:  # as when progress is logged at every step
                yield Trial(data, plan.rewrite(read), WITHOUT_READS)
            yield Trial(data, scene.somewhere(Step.READ, plan, last=turn % 8 == 0), WITHOUT_READS)
        elif contract.merge_consumes != "all":
            first_spared = int(contract.merge_consumes == "first")
            yield from _sparing_merges(scene, data, turn, first_spared)
        if turn % 5 == 0 and contract.keeps_batch:
            first, *rest = scene.shards(data, most=2)
            lent = hold(lend(first))
            yield Trial(data, back(in_turn(rest, onto=lent)), UNTOUCHED_BATCH)
    if scene.allows(Feature.READ):
        yield from _reads_before_a_plain_row(scene)
    for data in scene.every_row(32):
        rows = data.positions
        if contract.keeps_batch:  # clipping in place edits only a rare row
            yield Trial(data, back(hold(lend(rows))), UNTOUCHED_BATCH)
        if contract.merge_consumes != "all" and len(rows) > 8:
            # The receiver has few keys, so it may adopt the held one's, which many rows then hit.
            for receiver in (compute(rows[:1]), *[EMPTY] * scene.allows(Feature.EMPTY)):
                parts = receiver, hold(compute(rows[1:8])), compute(rows[8:])
                yield Trial(data, back(merge(*parts)), ARGUMENT_SPARED)


def _reads_before_a_plain_row(scene: Scene) -> Iterator[Trial]:
    """A zero or an empty text may seem to change nothing, and so leave a cached answer in place."""
    pool = scene.search.pool
    for data, row in zip(scene.data_sets(0.12, fewest=2), cycle(pool.simplest[:3])):
        if len(rows := pool.unique([*data.rows, row])) > len(data.rows):
            seen, last = read(compute(data.positions)), (len(data.rows),)
            for plan in (merge(seen, compute(last)), compute(last, onto=seen)):
                yield Trial(scene.search.data(rows), plan, WITHOUT_READS)


def _sparing_merges(scene: Scene, data: DataSet, turn: int, first_spared: int) -> Iterator[Trial]:
    """Merge, perhaps update the result, and go back to one of the arguments."""
    shards = scene.shards(data, fewest=3, most=4)
    updates = len(shards) > 2 and turn % 4 == 1 and scene.allows(Feature.COMPUTE_ONTO_RECEIVED)
    later = [shards.pop()] if updates else []
    parts = [EMPTY] * (turn % 3 == 0 and scene.allows(Feature.EMPTY)) + list(map(compute, shards))
    if spared := [i for i, part in enumerate(parts) if i >= first_spared and part.rows]:
        place = scene.random.choice(spared)
        parts[place] = hold(parts[place])
        yield Trial(data, back(in_turn(later, onto=merge(*parts))), ARGUMENT_SPARED)
