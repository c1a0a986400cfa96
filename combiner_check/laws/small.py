"""The laws that a few rows can break. Each yields plans, with the baseline that they must match."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import cycle

from .. import arrange, baselines
from ..arrange import below, in_turn, merged
from ..baselines import (
    at_home,
    flat,
    held_alone,
    in_order,
    unsharded,
    untouched_batch,
    without_empties,
    without_reads,
    without_resets,
    without_restores,
    without_ships,
)
from ..batches import InTfFunction
from ..errors import Unsupported
from ..interpreter import DataSet
from ..judge import Trial
from ..plan import EMPTY, Plan, away, back, compute, hold, in_form, lend, merge, read, ship
from ..search import Scene
from .law import BASICS, law


@law("sharding the rows changed the answer", steps=("merge", "chain"))
def sharding(scene: Scene) -> Iterator[Trial]:
    for turn, data in enumerate(scene.data_sets()):
        rows, shards = data.positions, scene.shards(data, fewest=3)
        *first, last = shards
        resumed = compute(last, onto=merged(first)) if first else merged(shards)
        alone = [rows[i : i + 1] for i in rows] if len(rows) <= 8 else shards
        plans = [
            in_turn(shards),
            resumed,
            merged(alone),
            merge(in_turn(shards[:2]), *map(compute, shards[2:])),
            merged(alone),
            resumed,
            in_turn(alone),
            merge(compute(rows)),
        ]
        yield Trial(data, merged(scene.shards(data)), unsharded)
        yield Trial(data, plans[turn % 8 if scene.allows("merge") else turn % 2 * 6], unsharded)
    for data in scene.search.whole_set:
        shards = arrange.thirds(data.positions)
        yield Trial(data, merged(shards), unsharded)
        yield Trial(data, in_turn(shards), unsharded)


@law(
    "the shape of the merge tree changed the answer",
    needs="nest",
    steps=("nest",),
    blocked_by=BASICS,
)
def associativity(scene: Scene) -> Iterator[Trial]:
    shapes = (arrange.leaning_left, arrange.leaning_right, arrange.balanced)
    for turn, data in enumerate(scene.data_sets(fewest=3)):
        leaves = [compute(shard) for shard in scene.shards(data, fewest=3)]
        tree = arrange.merge_tree(leaves, scene.random) if turn % 4 == 3 else merge(*leaves)
        yield Trial(data, shapes[turn % 3](leaves) if tree == flat(tree) else tree, flat)


@law(
    "the order of the rows changed the answer",
    needs="shuffle",
    steps=("shuffle",),
    blocked_by=BASICS,
)
def order(scene: Scene) -> Iterator[Trial]:
    for turn, data in enumerate(scene.data_sets(fewest=2)):
        if turn % 3 == 2 or not scene.allows("merge"):
            plan = compute(arrange.reordering(data.positions, scene.random))
        else:
            plan = merged(arrange.reordering(scene.shards(data), scene.random))
        yield Trial(data, plan, in_order)
    for rows in scene.search.pool.near_twins(scene.search.count // 20, scene.random):
        if len(rows) == 2:
            for plan in (compute((1, 0)), merged([(1,), (0,)])):
                yield Trial(scene.search.data(rows), plan, in_order)
    for data in scene.search.whole_set:
        yield Trial(data, compute(data.positions[::-1]), unsharded)


@law(
    "an empty shard changed the answer",
    needs="empty",
    steps=("empty",),
    blocked_by=BASICS,
    borrows=("serialization",),
)
def empty(scene: Scene) -> Iterator[Trial]:
    nothings = [EMPTY]
    if scene.allows("nest"):
        nothings += [merge(EMPTY, EMPTY), merge(EMPTY)]
    if scene.allows("ship"):
        nothings.append(ship(EMPTY))
    for turn, data in enumerate(scene.data_sets()):
        whole, nothing = compute(data.positions), nothings[turn // 7 % len(nothings)]
        *first, last = map(compute, scene.shards(data, most=3))
        padded = arrange.with_empties(scene.shards(data, 1, 3), 1 + turn % 3, scene.random)
        plans = [
            merge(nothing, whole),
            merge(whole, nothing),
            compute(data.positions, onto=nothing),
            merge(*first, nothing, last),
            compute((), onto=whole),
            merge(nothing, nothing, *first, last),
            scene.plan(padded),
        ]
        yield Trial(data, plans[turn % 7], without_empties)
        if turn % 3 == 0 or not scene.allows("merge"):
            yield Trial(data, scene.plan(padded), without_empties)
    # Alone, a huge row has a finite answer, which an empty shard can turn into inf * 0.
    for row in scene.search.pool.extremes(scene.random) if scene.search.usable else ():
        data, whole = scene.search.data([row]), compute(range(1))
        yield Trial(data, merge(EMPTY, whole), without_empties)
        yield Trial(data, merge(whole, EMPTY), without_empties)


def _somewhere(scene: Scene, step: str, plan: Plan, last: bool = False) -> Plan:
    """The plan with `step` after one node that more work follows, or else after the last."""
    inner = [] if last else list(plan.nodes())[:-1]
    chosen = inner[below(len(inner), scene.random)] if inner else plan

    def add(node: Plan) -> Plan:
        rebuilt = Plan(node.step, tuple(map(add, node.inputs)), node.rows)
        return Plan(step, (rebuilt,)) if node is chosen else rebuilt

    return add(plan)


@law("a round trip changed the answer", needs="ship", steps=("ship", "away", "double"))
def serialization(scene: Scene) -> Iterator[Trial]:
    # First, since a deserialize that hands out one object twice would spoil every later plan.
    pool, received, more = scene.search.pool, ship(compute((0,))), (1,)
    for turn in range(min(scene.search.count, 6)):
        rows = pool.unique(pool.simplest[2 * turn : 2 * turn + 2][:: 1 if turn % 4 < 2 else -1])
        update = merge(received, compute(more)) if turn % 2 else compute(more, onto=received)
        if len(rows) == 2:
            yield Trial(
                scene.search.data(rows), back(hold(received), update), held_alone, shrinks=False
            )
    for turn, data in enumerate(scene.data_sets()):
        if turn % 4 == 3:
            yield Trial(data, ship(ship(compute(data.positions))), without_ships)
        else:
            yield _shipped(scene, data)
        plan = scene.plan(scene.shards(data, most=3), "ship")
        yield Trial(data, _somewhere(scene, "ship", plan), without_ships)
    # A minimum or a top few hides most rows from the wire, and one rare value may be all it loses.
    for data in scene.every_row(2 if scene.search.machine.subject.effort == 1 else 32):
        yield _shipped(scene, data)
    for data in scene.search.whole_set:
        shipped = [ship(compute(shard)) for shard in arrange.thirds(data.positions)]
        yield Trial(data, ship(merge(*shipped)), without_ships)


def _shipped(scene: Scene, data: DataSet) -> Trial:
    if scene.search.options.valid is None:
        return Trial(data, ship(compute(data.positions)), without_ships)
    return Trial(data, ship(hold(compute(data.positions))), held_alone)


@law("a restored answer gave another answer", needs="restore", steps=("restore",))
def restore(scene: Scene) -> Iterator[Trial]:
    for turn, data in enumerate(scene.data_sets()):
        plan = scene.plan(scene.shards(data, most=2)) if turn % 4 == 3 else compute(data.positions)
        yield Trial(data, Plan("restore", (plan,), way=1), without_restores)


@law(
    "work resumed from a restored answer went astray",
    needs="restore",
    steps=("restore",),
    blocked_by=(*BASICS, "restore"),
)
def resume(scene: Scene) -> Iterator[Trial]:
    for data in scene.data_sets(fewest=2):
        plan = scene.plan(scene.shards(data, most=3), "restore")
        yield Trial(data, _somewhere(scene, "restore", plan), without_restores)


@law("updating one accumulator changed another", needs="hold", blocked_by=())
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
        if scene.allows("empty"):
            updates = compute(theirs, onto=EMPTY), merge(EMPTY, compute(theirs))
            plans += [compute(mine.rows, onto=back(hold(EMPTY), update)) for update in updates]
        if theirs:
            yield Trial(data, plans[turn % len(plans)], held_alone, shrinks=False)


@law("an operation changed what it must spare", needs="hold", steps=("read",), borrows=("empty",))
def isolation(scene: Scene) -> Iterator[Trial]:
    contract = scene.search.options.contract or scene.search.machine.subject.contract
    for turn, data in enumerate(scene.data_sets()):
        if turn % 2 == 0 and scene.allows("read"):
            plan = scene.plan(scene.shards(data, most=3))
            if turn % 8 == 2:  # as when progress is logged at every step
                yield Trial(data, plan.rewrite(read), without_reads)
            yield Trial(data, _somewhere(scene, "read", plan, last=turn % 8 == 0), without_reads)
        elif contract.merge_consumes != "all":
            first_spared = int(contract.merge_consumes == "first")
            yield from _sparing_merges(scene, data, turn, first_spared)
        if turn % 5 == 0 and contract.keeps_batch:
            first, *rest = scene.shards(data, most=2)
            lent = hold(lend(first))
            yield Trial(data, back(in_turn(rest, onto=lent)), untouched_batch)
    if scene.allows("read"):
        yield from _reads_before_a_plain_row(scene)
    for data in scene.every_row(32):
        rows = data.positions
        if contract.keeps_batch:  # clipping in place edits only a rare row
            yield Trial(data, back(hold(lend(rows))), untouched_batch)
        if contract.merge_consumes != "all" and len(rows) > 8:
            # The receiver has few keys, so it may adopt the held one's, which many rows then hit.
            parts = compute(rows[:1]), hold(compute(rows[1:8])), compute(rows[8:])
            yield Trial(data, back(merge(*parts)), held_alone)


def _reads_before_a_plain_row(scene: Scene) -> Iterator[Trial]:
    """A zero or an empty text may seem to change nothing, and so leave a cached answer in place."""
    pool = scene.search.pool
    for data, row in zip(scene.data_sets(0.12, fewest=2), cycle(pool.simplest[:3])):
        if len(rows := pool.unique([*data.rows, row])) > len(data.rows):
            seen, last = read(compute(data.positions)), (len(data.rows),)
            for plan in (merge(seen, compute(last)), compute(last, onto=seen)):
                yield Trial(scene.search.data(rows), plan, without_reads)


def _sparing_merges(scene: Scene, data: DataSet, turn: int, first_spared: int) -> Iterator[Trial]:
    """Merge, perhaps update the result, and go back to one of the arguments."""
    shards = scene.shards(data, fewest=3, most=4)
    updates = len(shards) > 2 and turn % 4 == 1 and scene.allows("compute onto received")
    later = [shards.pop()] if updates else []
    parts = [EMPTY] * (turn % 3 == 0 and scene.allows("empty")) + list(map(compute, shards))
    if spared := [i for i, part in enumerate(parts) if i >= first_spared and part.rows]:
        place = scene.random.choice(spared)
        parts[place] = hold(parts[place])
        yield Trial(data, back(in_turn(later, onto=merge(*parts))), held_alone)


@law("the answer is not the right one")
def reference(scene: Scene) -> Iterator[Trial]:
    search = scene.search
    if not (search.examples or search.options.valid or search.options.reference is not None):
        raise Unsupported("no reference, examples or valid given")
    search.require_working_reference()
    for data in search.examples:
        yield Trial(data, compute(data.positions), baselines.known_answer, shrinks=False)
    # Data sets that the combiner refuses are included: the reference may have an answer there.
    for data in (*search.drawn, *search.whole_set) if search.usable else ():
        if search.machine.reference:
            yield Trial(data, compute(data.positions), baselines.reference_answer)
        if search.options.valid:
            yield Trial(data, compute(data.positions), baselines.itself)
        if search.machine.second:
            small = len(data.rows) < 32
            plan = scene.plan(scene.shards(data, 1), "ship") if small else compute(data.positions)
            yield Trial(data, plan, baselines.second_combiner)


@law("another form of the same batch changed the answer")
def input_forms(scene: Scene) -> Iterator[Trial]:
    if not scene.search.machine.forms:
        raise Unsupported("no forms given")
    for form, builder in enumerate(scene.search.machine.forms):
        # Each plan traces anew, which takes tens of milliseconds.
        for turn, data in enumerate(
            scene.data_sets(0.12 if isinstance(builder, InTfFunction) else 1)
        ):
            first, *rest = scene.shards(data, most=2) if turn % 2 else [data.positions]
            plan = in_form(first, form)
            yield Trial(data, in_turn(rest, onto=plan), baselines.usual_form)


@law("a reset left something behind", needs="reset")
def reset(scene: Scene) -> Iterator[Trial]:
    for turn, data in enumerate(scene.data_sets(0.6, fewest=2)):
        before, *later = scene.shards(data, fewest=3, most=3)[:: 1 if turn % 2 else -1]
        used = read(compute(before)) if turn % 4 < 2 and scene.allows("read") else compute(before)
        cleared = Plan("reset", (used,))
        again, other = compute(later[0], onto=cleared), compute(later[-1])
        plans = [in_turn(later, onto=cleared), cleared, again]
        if scene.allows("merge"):
            plans += [merge(cleared, other), merge(other, cleared)]
            plans += [merge(again, other), merge(other, again)] * (len(later) - 1)
        yield Trial(data, plans[turn % len(plans)], without_resets)


@law(
    "work done in another process changed the answer",
    needs="away",
    blocked_by=(*BASICS, "serialization"),
)
def process(scene: Scene) -> Iterator[Trial]:
    # A hash that depends on the process shows most surely as one row that counts as two.
    if scene.search.options.unique_by is None:
        for data in scene.data_sets(0.04):
            twice = scene.search.data([*data.rows, *data.rows])
            here, there = twice.positions[: len(data.rows)], twice.positions[len(data.rows) :]
            yield Trial(twice, merge(compute(here), away(compute(there))), at_home)
    for turn, data in enumerate(scene.data_sets(0.2)):
        *first, last = map(compute, scene.shards(data, most=2))
        plans = [
            merge(*first, away(last)),
            away(merge(*first, last)),
            away(read(compute(data.positions))),
            compute(last.rows, onto=away(first[0])) if first else away(last),
        ]
        plan = plans[turn % 4 if scene.allows("after merge") else turn % 2 * 2]
        yield Trial(data, plan, at_home)


@law(
    "a mix of steps changed the answer",
    blocked_by=BASICS,
    borrows=("associativity", "order", "empty", "serialization", "resume", "isolation"),
)
def mixed(scene: Scene) -> Iterator[Trial]:
    for turn, data in enumerate(scene.data_sets()):
        rows = data.positions
        moved = arrange.ordering(rows, scene.random) if scene.allows("shuffle") else rows
        shards = arrange.sharding(moved, scene.random, fewest=2)
        if scene.allows("empty"):
            shards = arrange.with_empties(shards, turn % 3, scene.random)
        yield Trial(data, scene.plan(shards, "ship", "restore", "read"), unsharded)
