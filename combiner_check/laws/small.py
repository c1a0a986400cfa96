"""The laws that a few rows can break. Each yields plans, with the baseline that they must match."""

from __future__ import annotations

import math
from collections.abc import Iterator

from .. import arrange, baselines
from ..arrange import below, in_turn
from ..baselines import (
    at_home,
    flat,
    held_alone,
    in_order,
    unsharded,
    without_empties,
    without_reads,
    without_resets,
    without_restores,
    without_ships,
)
from ..errors import Unsupported
from ..judge import Trial
from ..plan import EMPTY, Plan, away, back, compute, hold, in_form, lend, merge, read, ship
from ..search import Scene
from .law import BASICS, law


@law("sharding the rows changed the answer", steps=("compute", "merge", "chain"))
def sharding(scene: Scene) -> Iterator[Trial]:
    for turn, data in enumerate(scene.data_sets()):
        rows = data.positions
        yield Trial(data, merge(*map(compute, scene.shards(data))), unsharded)
        shards = scene.shards(data, fewest=3)
        if turn % 4 == 0 or not scene.allows("merge"):
            yield Trial(data, in_turn(shards), unsharded)
        elif turn % 4 == 1 and len(shards) > 1:
            merged = merge(*map(compute, shards[:-1]))
            yield Trial(data, compute(shards[-1], onto=merged), unsharded)
        elif turn % 8 == 2:
            yield Trial(
                data, merge(in_turn(shards[:2]) if len(shards) < 3 else compute(rows)), unsharded
            )
        elif len(rows) <= 8:  # every row in a shard of its own
            singles = [rows[i : i + 1] for i in rows]
            yield Trial(
                data,
                in_turn(singles) if turn % 8 == 6 else merge(*map(compute, singles)),
                unsharded,
            )
        else:
            yield Trial(data, merge(in_turn(shards[:2]), *map(compute, shards[2:])), unsharded)
    for data in scene.search.whole_set:
        shards = arrange.thirds(data.positions)
        yield Trial(data, merge(*map(compute, shards)), unsharded)
        yield Trial(data, in_turn(shards), unsharded)


@law("the shape of the merge tree changed the answer", steps=("nest", "double"), blocked_by=BASICS)
def associativity(scene: Scene) -> Iterator[Trial]:
    shapes = (arrange.leaning_left, arrange.leaning_right, arrange.balanced)
    for turn, data in enumerate(scene.data_sets(fewest=3)):
        leaves = [compute(shard) for shard in scene.shards(data, fewest=3)]
        drawn = arrange.merge_tree(leaves, scene.random) if turn % 4 == 3 else None
        nested = drawn and drawn != merge(*leaves)
        yield Trial(data, drawn if drawn and nested else shapes[turn % 3](leaves), flat)


@law("the order of the rows changed the answer", steps=("shuffle",), blocked_by=BASICS)
def order(scene: Scene) -> Iterator[Trial]:
    for turn, data in enumerate(scene.data_sets(fewest=2)):
        of_rows = turn % 3 == 2 or not scene.allows("merge")
        parts = data.positions if of_rows else scene.shards(data)
        moved = arrange.ordering(parts, scene.random)
        moved = moved[::-1] if moved == list(parts) else moved
        yield Trial(data, compute(moved) if of_rows else merge(*map(compute, moved)), in_order)
    for data in scene.search.whole_set:
        yield Trial(data, compute(data.positions[::-1]), unsharded)


@law(
    "an empty shard changed the answer",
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


def _somewhere(scene: Scene, step: str, plan: Plan) -> Plan:
    """The plan with `step` after at least one node that more work follows."""
    inner = list(plan.nodes())[:-1]
    chosen = inner[below(len(inner), scene.random)] if inner else plan

    def add(node: Plan) -> Plan:
        rebuilt = Plan(node.step, tuple(map(add, node.inputs)), node.rows)
        return Plan(step, (rebuilt,)) if node is chosen else rebuilt

    return add(plan)


@law("a round trip changed the answer", steps=("ship", "away", "double"))
def serialization(scene: Scene) -> Iterator[Trial]:
    for turn, data in enumerate(scene.data_sets()):
        whole = compute(data.positions)
        if turn % 4 == 3:
            yield Trial(data, ship(ship(whole)), without_ships)
        elif scene.search.options.valid is None:
            yield Trial(data, ship(whole), without_ships)
        else:
            yield Trial(data, ship(hold(whole)), held_alone)
        plan = scene.plan(scene.shards(data, most=3), "ship")
        yield Trial(data, _somewhere(scene, "ship", plan), without_ships)
    for data in scene.search.whole_set:
        first, *rest = arrange.thirds(data.positions)
        shipped = ship(compute(first))
        yield Trial(data, ship(merge(shipped, *map(compute, rest))), without_ships)


@law("a restored answer gave another answer", steps=("restore",))
def restore(scene: Scene) -> Iterator[Trial]:
    for turn, data in enumerate(scene.data_sets()):
        plan = scene.plan(scene.shards(data, most=2)) if turn % 4 == 3 else compute(data.positions)
        yield Trial(data, Plan("restore", (plan,), way=1), without_restores)


@law(
    "work resumed from a restored answer went astray",
    steps=("restore",),
    blocked_by=(*BASICS, "restore"),
)
def resume(scene: Scene) -> Iterator[Trial]:
    for data in scene.data_sets(fewest=2):
        plan = scene.plan(scene.shards(data, most=3), "restore")
        yield Trial(data, _somewhere(scene, "restore", plan), without_restores)


@law("updating one accumulator changed another", steps=("hold",), blocked_by=())
def uniqueness(scene: Scene) -> Iterator[Trial]:
    # Shared state outlives a run, so a failure cannot be shrunk. The plans start out minimal.
    pool = scene.search.pool
    for turn in range(min(scene.search.count, 24)):
        half = 1 + turn // 8
        rows = [*pool.simplest[: 4 + 4 * turn]] * 2 * half
        rows = (
            rows[:2]
            if turn == 0
            else scene.random.sample(rows[: max(len(rows) // half // 2, 2 * half)], 2 * half)
        )
        data = scene.search.data(pool.unique(rows))
        mine, theirs = data.positions[:half], data.positions[half:]
        kept = hold(compute(mine))
        if not theirs:
            continue
        if turn % 4 == 0 or not scene.allows("merge"):
            yield Trial(data, back(kept, compute(theirs, onto=compute(mine))), held_alone)
        elif turn % 4 == 1:
            yield Trial(data, back(kept, merge(compute(mine), compute(theirs))), held_alone)
        elif turn % 4 == 2 and scene.allows("empty"):
            spare = back(hold(EMPTY), compute(theirs, onto=EMPTY))
            yield Trial(data, compute(mine, onto=spare), held_alone)
        else:
            merged = hold(merge(compute(mine)))
            yield Trial(data, back(merged, merge(compute(theirs), compute(mine))), held_alone)


@law("an operation changed what it must leave alone", steps=("hold", "read"), borrows=("empty",))
def isolation(scene: Scene) -> Iterator[Trial]:
    contract = scene.search.options.contract or scene.search.machine.subject.contract
    spared_from = {"none": 0, "first": 1, "all": math.inf}[contract.merge_consumes]
    for turn, data in enumerate(scene.data_sets()):
        *shards, last = scene.shards(data, fewest=3, most=4)
        if turn % 2 == 0 and scene.allows("read"):
            plan = scene.plan(
                [*shards[:-1], range(shards[-1][0], last[-1] + 1)] if shards else [last]
            )
            yield Trial(
                data,
                _somewhere(scene, "read", read(plan) if turn % 8 == 0 else plan),
                without_reads,
            )
        if turn % 5 == 0 and contract.keeps_batch:
            lent = hold(lend(range(last[0]) or last))
            yield Trial(
                data, back(compute(last, onto=lent) if shards else lent), baselines.untouched_batch
            )
        if turn % 2 == 1 or not scene.allows("read"):
            more = len(shards) > 1 and turn % 4 == 1 and scene.allows("compute onto received")
            parts = [compute(shard) for shard in (shards if more else [*shards, last])]
            if turn % 3 == 0 and scene.allows("empty"):
                parts.insert(0, EMPTY)
            spared = [i for i, part in enumerate(parts) if i >= spared_from and part.rows]
            if spared:
                place = scene.random.choice(spared)
                work = merge(*parts[:place], hold(parts[place]), *parts[place + 1 :])
                yield Trial(data, back(compute(last, onto=work) if more else work), held_alone)


@law("the answer is not the right one")
def reference(scene: Scene) -> Iterator[Trial]:
    search = scene.search
    if not (search.examples or search.options.valid or search.options.reference is not None):
        raise Unsupported("no reference, examples or valid given")
    for data in search.examples:
        yield Trial(data, compute(data.positions), baselines.known_answer)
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
    from ..batches import InTfFunction

    if not scene.search.machine.forms:
        raise Unsupported("no forms given")
    for form, builder in enumerate(scene.search.machine.forms):
        # Each plan traces anew, which takes tens of milliseconds.
        for turn, data in enumerate(
            scene.data_sets(0.12 if isinstance(builder, InTfFunction) else 1)
        ):
            first, *rest = scene.shards(data, most=2) if turn % 2 else [data.positions]
            plan = in_form(first, form)
            yield Trial(data, in_turn(rest, onto=plan) if rest else plan, baselines.usual_form)


@law("a reset left something behind", steps=("reset",))
def reset(scene: Scene) -> Iterator[Trial]:
    for turn, data in enumerate(scene.data_sets(0.6, fewest=2)):
        before, after = scene.shards(data, most=2)[:: 1 if turn % 2 else -1]
        used = read(compute(before)) if turn % 4 < 2 and scene.allows("read") else compute(before)
        cleared = Plan("reset", (used,))
        plan = merge(cleared, compute(after)) if turn % 5 == 4 else compute(after, onto=cleared)
        yield Trial(data, cleared if turn % 10 == 7 else plan, without_resets)


@law(
    "work done in another process changed the answer",
    steps=("away",),
    blocked_by=(*BASICS, "serialization"),
)
def process(scene: Scene) -> Iterator[Trial]:
    for turn, data in enumerate(scene.data_sets(0.2)):
        *first, last = map(compute, scene.shards(data, most=2))
        plans = [
            merge(*first, away(last)),
            away(merge(*first, last)),
            away(read(compute(data.positions))),
            compute(last.rows, onto=away(first[0])) if first else away(last),
        ]
        yield Trial(data, plans[turn % 4 if scene.allows("after merge") else turn % 2 * 2], at_home)
    # A hash that depends on the process shows most surely as one row that counts as two.
    if scene.search.options.unique_by is None:
        for data in scene.data_sets(0.04):
            twice = scene.search.data([*data.rows, *data.rows])
            here, there = twice.positions[: len(data.rows)], twice.positions[len(data.rows) :]
            yield Trial(twice, merge(compute(here), away(compute(there))), at_home)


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
