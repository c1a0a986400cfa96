"""Several laws in one plan, so that many cases can be tried for the price of a few.

Each law adds a layer to the plan. If that gives the unsharded answer, all of them hold for it. If
not, the layers come off one by one, and each is an ordinary trial of its own law.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from combiner_check.adapters.contract import Contract
from combiner_check.laws.case import MOST_SMALL_SHARDS, Shard, permits
from combiner_check.plan import relations, shapes
from combiner_check.plan.relations import Relation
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
# A chain is as deep as it is long, and Python limits the depth of calls.
_LONGEST_CHAIN = 65
_MOST_PASSING_STEPS = 24
_MANY_ROWS = 2000

Layer = Callable[[Schedule], Schedule]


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


def screen(
    units: Sequence[Shard],
    below: shapes.Below,
    open_laws: Mapping[str, frozenset[Feature]],
    contract: Contract,
    is_cut: bool,
) -> list[Layered]:
    """A few plans that take in every open law. If the rows are not cut yet, each cuts its own."""
    rows = range(units[0][0], units[-1][-1] + 1)
    # The other laws work on shards too, even when `sharding` is not among those that run.
    allowed = {"sharding": frozenset(Feature).intersection(*open_laws.values()), **open_laws}
    found = []
    for layers in _layers(units, below, is_cut):
        plan, laws = compute(rows), []
        for law in RELATIONS:
            if law in layers and law in allowed:
                new = layers[law](plan)
                if new != plan and permits(new, allowed[law], contract):
                    plan = new
                    laws.append(law)
        if not open_laws.keys().isdisjoint(laws):
            found.append(Layered(plan, tuple(laws)))
    return found


def _layers(
    units: Sequence[Shard], below: shapes.Below, is_cut: bool
) -> Iterator[dict[str, Layer]]:
    def cut(most: int) -> Sequence[Shard]:
        if is_cut and len(units) <= most:
            return units
        groups = shapes.sharding(units, below, 2, min(most, shapes.MOST_SHARDS))
        return [range(group[0][0], group[-1][-1] + 1) for group in groups]

    def half_the_time(**layers: Layer) -> dict[str, Layer]:
        return {law: layer for law, layer in layers.items() if below(2)}

    def nested(plan: Schedule) -> Schedule:
        if plan.step is not Step.MERGE or len(plan.inputs) > _LONGEST_CHAIN:
            return shapes.balanced(plan.inputs) if plan.inputs else plan
        leaning = (shapes.leaning_left, shapes.leaning_right)
        way = below(3)
        return leaning[way](plan.inputs) if way < 2 else shapes.merge_tree(plan.inputs, below)

    def with_an_empty(plan: Schedule) -> Schedule:
        parts = list(plan.inputs) if plan.step is Step.MERGE else [plan]
        parts.insert(below(len(parts) + 1), EMPTY)
        return merge(*parts)

    def cut_for(shape: Callable[[Sequence[Shard]], Schedule], shards: Sequence[Shard]) -> Layer:
        return lambda whole: shape(shards)

    finest = units if is_cut or len(units) <= MOST_SMALL_SHARDS else cut(MOST_SMALL_SHARDS)
    if len(units) == 1:
        yield {"serialization": ship, "restore": last_restore}
        return
    yield {
        "sharding": cut_for(shapes.merged, cut(len(units))),
        **({} if below(3) else {"serialization": ship}),
        "restore": last_restore,
    }
    # On many shards or many rows each plan is dear, so one of the next two is left out.
    is_dear = len(finest) > _LONGEST_CHAIN or units[-1][-1] > _MANY_ROWS
    if not is_dear or below(3):
        yield {
            "sharding": cut_for(shapes.merged, finest),
            "associativity": nested,
            "order": _reversed,
            **half_the_time(empty=with_an_empty),
            "serialization": _shipped_throughout,
        }
        if is_dear:
            return
    in_turn = {
        "sharding": cut_for(shapes.in_turn, cut(_LONGEST_CHAIN)),
        **half_the_time(isolation=_read_in_between, serialization=_shipped_throughout),
    }
    in_one_batch: dict[str, Layer] = {"order": _reversed, "serialization": ship}
    if is_cut or len(units) == 2:
        yield in_turn if is_cut or below(3) else in_one_batch
        return
    yield from (in_turn, in_one_batch)
    yield {
        "sharding": cut_for(shapes.merged, finest if below(2) else cut(len(units))),
        **half_the_time(associativity=nested, isolation=_read_in_between),
    }


def _reversed(plan: Schedule) -> Schedule:
    def turned(node: Schedule) -> Schedule:
        return merge(*map(turned, node.inputs[::-1])) if node.inputs else node

    return turned(plan) if plan.inputs else compute(plan.rows[::-1])


def _after_each(step: Step, plan: Schedule, most: int = _MOST_PASSING_STEPS) -> Schedule:
    """The plan with this step after its last node and those before it, up to about `most`."""
    if not most:
        return plan
    each = (most - 1) // max(len(plan.inputs), 1)
    inputs = tuple([_after_each(step, child, each) for child in plan.inputs])
    return Plan(step, (Plan(plan.step, inputs, plan.rows),))


def _shipped_throughout(plan: Schedule) -> Schedule:
    return _after_each(Step.SHIP, plan)


def _read_in_between(plan: Schedule) -> Schedule:
    return _after_each(Step.READ, plan).inputs[0]
