"""The laws that a few rows can break. Each yields plans, with the baseline that they must match."""

from __future__ import annotations

from collections.abc import Iterator

from combiner_check.errors import Unsupported
from combiner_check.execute.interpreter import DataSet
from combiner_check.judge.judge import Trial
from combiner_check.laws.law import BASICS, law
from combiner_check.plan import relations
from combiner_check.plan import shapes as arrange
from combiner_check.plan.relations import (
    ARGUMENT_SPARED,
    AT_HOME,
    FLAT,
    IN_ORDER,
    UNSHARDED,
    WITHOUT_EMPTIES,
    WITHOUT_RESETS,
    WITHOUT_RESTORES,
    WITHOUT_SHIPS,
)
from combiner_check.plan.shapes import in_turn, merged
from combiner_check.plan.steps import Feature, Step
from combiner_check.plan.tree import (
    EMPTY,
    away,
    back,
    cleared,
    compute,
    hold,
    in_form,
    last_restore,
    merge,
    read,
    ship,
)
from combiner_check.rows.builders import InTfFunction
from combiner_check.search.sampling import extremes, near_twins
from combiner_check.search.search import Scene


@law("sharding the rows changed the answer", steps=(Feature.MERGE, Feature.CHAIN))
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
        yield Trial(data, merged(scene.shards(data)), UNSHARDED)
        yield Trial(
            data, plans[turn % 8 if scene.allows(Feature.MERGE) else turn % 2 * 6], UNSHARDED
        )
    for data in scene.search.whole_set:
        shards = arrange.thirds(data.positions)
        yield Trial(data, merged(shards), UNSHARDED)
        yield Trial(data, in_turn(shards), UNSHARDED)


@law(
    "the shape of the merge tree changed the answer",
    needs=Feature.NEST,
    steps=(Feature.NEST,),
    blocked_by=BASICS,
)
def associativity(scene: Scene) -> Iterator[Trial]:
    shapes = (arrange.leaning_left, arrange.leaning_right, arrange.balanced)
    for turn, data in enumerate(scene.data_sets(fewest=3)):
        leaves = [compute(shard) for shard in scene.shards(data, fewest=3)]
        tree = arrange.merge_tree(leaves, scene.random) if turn % 4 == 3 else merge(*leaves)
        yield Trial(data, shapes[turn % 3](leaves) if tree == FLAT.baseline(tree) else tree, FLAT)


@law(
    "the order of the rows changed the answer",
    needs=Feature.SHUFFLE,
    steps=(Feature.SHUFFLE,),
    blocked_by=BASICS,
)
def order(scene: Scene) -> Iterator[Trial]:
    for turn, data in enumerate(scene.data_sets(fewest=2)):
        if turn % 3 == 2 or not scene.allows(Feature.MERGE):
            plan = compute(arrange.reordering(data.positions, scene.random))
        else:
            plan = merged(arrange.reordering(scene.shards(data), scene.random))
        yield Trial(data, plan, IN_ORDER)
    for rows in near_twins(scene.search.pool, scene.search.count // 20, scene.random):
        if len(rows) == 2:
            for plan in (compute((1, 0)), merged([(1,), (0,)])):
                yield Trial(scene.search.data(rows), plan, IN_ORDER)
    for data in scene.search.whole_set:
        yield Trial(data, compute(data.positions[::-1]), UNSHARDED)


@law(
    "an empty shard changed the answer",
    needs=Feature.EMPTY,
    steps=(Feature.EMPTY,),
    blocked_by=BASICS,
    borrows=("serialization",),
)
def empty(scene: Scene) -> Iterator[Trial]:
    nothings = [EMPTY]
    if scene.allows(Feature.NEST):
        nothings += [merge(EMPTY, EMPTY), merge(EMPTY)]
    if scene.allows(Feature.SHIP):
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
        yield Trial(data, plans[turn % 7], WITHOUT_EMPTIES)
        if turn % 3 == 0 or not scene.allows(Feature.MERGE):
            yield Trial(data, scene.plan(padded), WITHOUT_EMPTIES)
    # Alone, a huge row has a finite answer, which an empty shard can turn into inf * 0.
    for row in extremes(scene.search.pool, scene.random) if scene.search.usable else ():
        data, whole = scene.search.data([row]), compute(range(1))
        yield Trial(data, merge(EMPTY, whole), WITHOUT_EMPTIES)
        yield Trial(data, merge(whole, EMPTY), WITHOUT_EMPTIES)


@law(
    "a round trip changed the answer",
    needs=Feature.SHIP,
    steps=(Feature.SHIP, Feature.AWAY, Feature.DOUBLE),
)
def serialization(scene: Scene) -> Iterator[Trial]:
    # First, since a deserialize that hands out one object twice would spoil every later plan.
    pool, received, more = scene.search.pool, ship(compute((0,))), (1,)
    for turn in range(min(scene.search.count, 6)):
        rows = pool.unique(pool.simplest[2 * turn : 2 * turn + 2][:: 1 if turn % 4 < 2 else -1])
        update = merge(received, compute(more)) if turn % 2 else compute(more, onto=received)
        if len(rows) == 2:
            yield Trial(
                scene.search.data(rows),
                back(hold(received), update),
                ARGUMENT_SPARED,
                shrinks=False,
            )
    for turn, data in enumerate(scene.data_sets()):
        if turn % 4 == 3:
            yield Trial(data, ship(ship(compute(data.positions))), WITHOUT_SHIPS)
        else:
            yield _shipped(scene, data)
        plan = scene.plan(scene.shards(data, most=3), Step.SHIP)
        yield Trial(data, scene.somewhere(Step.SHIP, plan), WITHOUT_SHIPS)
    # A minimum or a top few hides most rows from the wire, and one rare value may be all it loses.
    for data in scene.every_row(2 if scene.search.machine.subject.effort == 1 else 32):
        yield _shipped(scene, data)
    for data in scene.search.whole_set:
        shipped = [ship(compute(shard)) for shard in arrange.thirds(data.positions)]
        yield Trial(data, ship(merge(*shipped)), WITHOUT_SHIPS)


def _shipped(scene: Scene, data: DataSet) -> Trial:
    if scene.search.options.valid is None:
        return Trial(data, ship(compute(data.positions)), WITHOUT_SHIPS)
    return Trial(data, ship(hold(compute(data.positions))), ARGUMENT_SPARED)


@law("a restored answer gave another answer", needs=Feature.RESTORE, steps=(Feature.RESTORE,))
def restore(scene: Scene) -> Iterator[Trial]:
    for turn, data in enumerate(scene.data_sets()):
        plan = scene.plan(scene.shards(data, most=2)) if turn % 4 == 3 else compute(data.positions)
        yield Trial(data, last_restore(plan), WITHOUT_RESTORES)


@law(
    "work resumed from a restored answer went astray",
    needs=Feature.RESTORE,
    steps=(Feature.RESTORE,),
    blocked_by=(*BASICS, "restore"),
)
def resume(scene: Scene) -> Iterator[Trial]:
    for data in scene.data_sets(fewest=2):
        plan = scene.plan(scene.shards(data, most=3), Step.RESTORE)
        yield Trial(data, scene.somewhere(Step.RESTORE, plan), WITHOUT_RESTORES)


@law("the answer is not the right one")
def reference(scene: Scene) -> Iterator[Trial]:
    search = scene.search
    if not (search.examples or search.options.valid or search.options.reference is not None):
        raise Unsupported("no reference, examples or valid given")
    search.require_working_reference()
    for data in search.examples:
        yield Trial(data, compute(data.positions), relations.EXAMPLE, shrinks=False)
    # Data sets that the combiner refuses are included: the reference may have an answer there.
    for data in (*search.drawn, *search.whole_set) if search.usable else ():
        if search.machine.reference:
            yield Trial(data, compute(data.positions), relations.REFERENCE)
        if search.options.valid:
            yield Trial(data, compute(data.positions), relations.VALID)
        if search.machine.second:
            small = len(data.rows) < 32
            plan = (
                scene.plan(scene.shards(data, 1), Step.SHIP) if small else compute(data.positions)
            )
            yield Trial(data, plan, relations.SECOND_COMBINER)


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
            yield Trial(data, in_turn(rest, onto=plan), relations.USUAL_FORM)


@law("a reset left something behind", needs=Feature.RESET)
def reset(scene: Scene) -> Iterator[Trial]:
    for turn, data in enumerate(scene.data_sets(0.6, fewest=2)):
        before, *later = scene.shards(data, fewest=3, most=3)[:: 1 if turn % 2 else -1]
        used = (
            read(compute(before))
            if turn % 4 < 2 and scene.allows(Feature.READ)
            else compute(before)
        )
        anew = cleared(used)
        again, other = compute(later[0], onto=anew), compute(later[-1])
        plans = [in_turn(later, onto=anew), anew, again]
        if scene.allows(Feature.MERGE):
            plans += [merge(anew, other), merge(other, anew)]
            plans += [merge(again, other), merge(other, again)] * (len(later) - 1)
        yield Trial(data, plans[turn % len(plans)], WITHOUT_RESETS)


@law(
    "work done in another process changed the answer",
    needs=Feature.AWAY,
    blocked_by=(*BASICS, "serialization"),
)
def process(scene: Scene) -> Iterator[Trial]:
    # A hash that depends on the process shows most surely as one row that counts as two.
    if scene.search.options.unique_by is None:
        for data in scene.data_sets(0.04):
            twice = scene.search.data([*data.rows, *data.rows])
            here, there = twice.positions[: len(data.rows)], twice.positions[len(data.rows) :]
            yield Trial(twice, merge(compute(here), away(compute(there))), AT_HOME)
    for turn, data in enumerate(scene.data_sets(0.2)):
        *first, last = map(compute, scene.shards(data, most=2))
        plans = [
            merge(*first, away(last)),
            away(merge(*first, last)),
            away(read(compute(data.positions))),
            compute(last.rows, onto=away(first[0])) if first else away(last),
        ]
        plan = plans[turn % 4 if scene.allows(Feature.AFTER_MERGE) else turn % 2 * 2]
        yield Trial(data, plan, AT_HOME)


@law(
    "a mix of steps changed the answer",
    blocked_by=BASICS,
    borrows=("associativity", "order", "empty", "serialization", "resume", "isolation"),
)
def mixed(scene: Scene) -> Iterator[Trial]:
    for turn, data in enumerate(scene.data_sets()):
        rows = data.positions
        moved = arrange.ordering(rows, scene.random) if scene.allows(Feature.SHUFFLE) else rows
        shards = arrange.sharding(moved, scene.random, fewest=2)
        if scene.allows(Feature.EMPTY):
            shards = arrange.with_empties(shards, turn % 3, scene.random)
        yield Trial(data, scene.plan(shards, Step.SHIP, Step.RESTORE, Step.READ), UNSHARDED)
