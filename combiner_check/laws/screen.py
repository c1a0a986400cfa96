"""Several laws in one plan, so that many cases can be tried for the price of a few.

Each law adds a layer to the plan. If that gives the unsharded answer, all of them hold for it. If
not, the layers come off one by one, and each is an ordinary trial of its own law.
"""

import functools
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import NamedTuple

from combiner_check.adapters.contract import Contract
from combiner_check.laws.algebra import LONGEST_CHAIN, RUNS_OF_EMPTIES
from combiner_check.laws.case import MOST_SMALL_SHARDS, MOST_UNITS, Shard, permits, regrouped
from combiner_check.plan import relations, shapes
from combiner_check.plan.relations import Relation
from combiner_check.plan.shapes import MOST_SHARDS, Below, in_turn, merged
from combiner_check.plan.steps import Feature, Step
from combiner_check.plan.tree import EMPTY, Plan, Schedule, compute, last_restore, merge, ship

# From the innermost layer to the outermost.
RELATIONS = {
    "sharding": relations.UNSHARDED,
    "associativity": relations.FLAT,
    "order": relations.IN_ORDER,
    "empty": relations.WITHOUT_EMPTIES,
    "isolation": relations.WITHOUT_READS,
    "serialization": relations.WITHOUT_SHIPS,
    "restore": relations.WITHOUT_RESTORES,
}
_MOST_PASSING_STEPS = 24
# Past this many rows, or on many shards, each plan is dear, so a screen has one fewer.
_MANY_ROWS = 2000
_SCREENS_KEPT = 2048

Layers = dict[str, Callable[[Schedule], Schedule]]
OpenLaws = frozenset[tuple[str, frozenset[Feature]]]
"""Each law that is still being searched, with the features that it may use."""


class Layered(NamedTuple):
    plan: Schedule
    laws: tuple[str, ...]

    @property
    def relation(self) -> Relation:
        """How the whole plan stands to one batch."""
        is_one_batch = self.laws == ("serialization",)
        return relations.WITHOUT_SHIPS if is_one_batch else relations.UNSHARDED

    def peeled(self) -> list[tuple[str, Schedule, Relation]]:
        """The trial of each layer, the most basic first."""
        plan, trials = self.plan, []
        for law in reversed(self.laws):
            trials.append((law, plan, RELATIONS[law]))
            plan = RELATIONS[law].baseline(plan)
        return trials[::-1]


@functools.lru_cache(_SCREENS_KEPT)
def of_rows(count: int, tape: int, laws: OpenLaws, contract: Contract) -> list[Layered]:
    """Plans for a few rows, each cut in its own way. They cost more to build than to run."""
    units = shapes.pieces(range(count), min(count // contract.min_batch, MOST_UNITS))
    below = shapes.below_from(Random(tape))
    return _built(_layers_for_rows(units, below), range(count), laws, contract)


def of_shards(
    shards: Sequence[Shard], below: Below, laws: OpenLaws, contract: Contract
) -> list[Layered]:
    """Plans for a large case, whose shards are the point of it."""
    return _built(_layers_for_shards(shards, below), range(shards[-1][-1] + 1), laws, contract)


def _layers_for_rows(units: Sequence[Shard], below: Below) -> Iterator[Layers]:
    def cut(most: int = MOST_SHARDS) -> Sequence[Shard]:
        return regrouped(units, below, 2, most)

    if len(units) == 1:
        yield {"serialization": ship, "restore": last_restore}
        return
    finest = regrouped(units, below, MOST_SMALL_SHARDS, MOST_SMALL_SHARDS)
    in_one_batch: Layers = {"order": _reversed, "serialization": ship}
    yield from (_plain_merge(cut(), below), _turned_merge(finest, below))
    if len(units) == 2:
        yield _chain(units, below) if below(3) else in_one_batch
    else:
        yield from (_chain(cut(), below), in_one_batch)
        yield {
            "sharding": lambda whole: merged(finest if below(2) else cut()),
            "associativity": lambda plan: _nested(plan, below),
            **_now_and_then(below, isolation=_read_in_between, serialization=_shipped_throughout),
        }


def _layers_for_shards(shards: Sequence[Shard], below: Below) -> Iterator[Layers]:
    if len(shards) == 1:
        yield from _layers_for_rows(shards, below)
        return
    *first, last = shards if len(shards) <= LONGEST_CHAIN else regrouped(shards, below, 3, 3)
    # With only two shards, nothing would be computed onto a merge.
    parts = [*first, *shapes.pieces(last, 1 + (len(shards) == 2 and below(2)))]
    others = [_turned_merge(shards, below), _chain(parts, below)]
    is_dear = len(shards) > MOST_UNITS or last[-1] > _MANY_ROWS
    yield from (_plain_merge(shards, below), *([others[not below(3)]] if is_dear else others))


def _plain_merge(shards: Sequence[Shard], below: Below) -> Layers:
    return {
        "sharding": lambda whole: merged(shards),
        **_now_and_then(below, isolation=_read_in_between, serialization=ship),
        "restore": last_restore,
    }


def _turned_merge(shards: Sequence[Shard], below: Below) -> Layers:
    def with_empties(plan: Schedule) -> Schedule:
        parts = list(plan.inputs) if plan.step is Step.MERGE else [plan]
        place = below(len(parts) + 1)
        run = [EMPTY] * RUNS_OF_EMPTIES[below(len(RUNS_OF_EMPTIES))]
        if len(parts) <= MOST_SMALL_SHARDS:  # a wider merge would be a matter of scale
            run = run[: MOST_SMALL_SHARDS - len(parts)]
        return merge(*parts[:place], *run, *parts[place:])

    return {
        "sharding": lambda whole: merged(shards),
        "associativity": lambda plan: _nested(plan, below),
        "order": _reversed,
        **_now_and_then(below, empty=with_empties),
        "serialization": _shipped_throughout,
    }


def _chain(shards: Sequence[Shard], below: Below) -> Layers:
    onto_a_merge = len(shards) > 2 and below(2)
    plan = compute(shards[-1], onto=merged(shards[:-1])) if onto_a_merge else in_turn(shards)
    return {
        "sharding": lambda whole: plan,
        **_now_and_then(below, isolation=_read_in_between, serialization=_shipped_throughout),
    }


def _now_and_then(below: Below, **layers: Callable[[Schedule], Schedule]) -> Layers:
    """A read or a round trip may also mend a state, so some plans must go without."""
    return {law: layer for law, layer in layers.items() if below(5) < 2}


def _built(
    sets: Iterator[Layers], rows: Shard, open_laws: OpenLaws, contract: Contract
) -> list[Layered]:
    laws = dict(open_laws)
    # The other laws work on shards too, even when `sharding` is not among those that run.
    allowed = {"sharding": frozenset(Feature).intersection(*laws.values()), **laws}
    found = []
    for layers in sets:
        names = [law for law in RELATIONS if law in layers and law in allowed]
        plan, used = _stacked(compute(rows), layers, names, lambda plan, law: True)
        # Nearly always all layers are permitted, and to ask once is quicker.
        if not permits(
            plan, frozenset(Feature).intersection(*map(allowed.__getitem__, used)), contract
        ):
            plan, used = _stacked(
                compute(rows),
                layers,
                names,
                lambda plan, law: permits(plan, allowed[law], contract),
            )
        if not laws.keys().isdisjoint(used):
            found.append(Layered(plan, used))
    return found


def _stacked(
    plan: Schedule, layers: Layers, names: list[str], fits: Callable[[Schedule, str], bool]
) -> tuple[Schedule, tuple[str, ...]]:
    used = []
    for law in names:
        if (new := layers[law](plan)) != plan and fits(new, law):
            plan = new
            used.append(law)
    return plan, tuple(used)


def _nested(plan: Schedule, below: Below) -> Schedule:
    parts = plan.inputs
    if not 2 < len(parts) <= LONGEST_CHAIN:
        return shapes.balanced(parts) if len(parts) > 2 else plan
    leaning = (shapes.leaning_left, shapes.leaning_right)
    return leaning[below(2)](parts) if below(2) else shapes.merge_tree(parts, below)


def _reversed(plan: Schedule) -> Schedule:
    def turned(node: Schedule) -> Schedule:
        return merge(*map(turned, node.inputs[::-1])) if node.inputs else node

    return turned(plan) if plan.inputs else compute(plan.rows[::-1])


def _after_each(step: Step, plan: Schedule, most: int = _MOST_PASSING_STEPS) -> Schedule:
    """The plan with this step after its last node and those before it, up to about `most`."""
    if not most:
        return plan
    each = (most - 1) // max(len(plan.inputs), 1)
    inputs = tuple([_after_each(step, x, each) for x in plan.inputs]) if each else plan.inputs
    return Plan(step, (Plan(plan.step, inputs, plan.rows),))


def _shipped_throughout(plan: Schedule) -> Schedule:
    return _after_each(Step.SHIP, plan)


def _read_in_between(plan: Schedule) -> Schedule:
    return _after_each(Step.READ, plan).inputs[0]
