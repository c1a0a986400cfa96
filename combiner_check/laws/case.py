"""All that a law sees: some rows, the way that Hypothesis arranged them, and what is allowed."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from combiner_check.adapters.contract import Contract
from combiner_check.execute.interpreter import DataSet
from combiner_check.judge.judge import Judge
from combiner_check.judge.trial import Trial
from combiner_check.plan import shapes
from combiner_check.plan.relations import Relation
from combiner_check.plan.steps import STEPS, Feature, Step
from combiner_check.plan.tree import Plan, Schedule, features

Shard = Sequence[int]

# A fault that needs more rows or shards than this is one of scale.
MOST_SMALL_SHARDS = 8
# Hypothesis cuts a case of up to this many batches. A longer one is first cut into even pieces.
MOST_UNITS = 16


@dataclass(slots=True)
class Case:
    data: DataSet
    # The smallest batches that the rows may be cut into: in a small case, single rows.
    units: list[Shard]
    shards: list[Shard]
    # The positions of the rows, in another order.
    order: Sequence[int]
    # A tree of merges over the shards.
    tree: Schedule
    # Further choices: a whole number under the limit given.
    below: shapes.Below
    # Whether these rows are of special interest, so that every kind of plan should run.
    thorough: bool
    # Whether a plan may use a row twice, which `unique_by` rules out.
    may_repeat: bool
    contract: Contract
    judge: Judge
    # The most rows that one accumulator may hold on to.
    reach: Callable[[], int]
    allowed: frozenset[Feature] = frozenset()
    # How far the law got, for its verdict.
    reached: str = ""

    @property
    def rows(self) -> Shard:
        return self.data.positions

    @property
    def is_large(self) -> bool:
        return len(self.rows) > 2 * MOST_SMALL_SHARDS or len(self.shards) > MOST_SMALL_SHARDS

    def allows(self, feature: Feature) -> bool:
        return feature in self.allowed

    def permits(self, plan: Schedule) -> bool:
        return permits(plan, self.allowed, self.contract)

    def choice[T](self, options: Sequence[T]) -> T:
        return options[self.below(len(options))]

    def sometimes(self, one_in: int) -> bool:
        return self.thorough or not self.below(one_in)

    def every(self, relation: Relation, *plans: Schedule) -> Iterator[Trial]:
        """A trial for each plan that the engine and the options permit."""
        return (Trial(self.data, plan, relation) for plan in plans if self.permits(plan))

    def one_of(self, relation: Relation, *makers: Callable[[], Schedule]) -> Iterator[Trial]:
        """A trial for one permitted plan of these; in a thorough case, for all."""
        left = list(makers)
        while left:
            plan = left.pop(0 if self.thorough else self.below(len(left)))()
            if self.permits(plan):
                yield Trial(self.data, plan, relation)
                if not self.thorough:
                    return

    def finest(self) -> list[Shard]:
        """As many shards as can be. Only a large case goes past `MOST_SMALL_SHARDS`."""
        most = max(len(self.shards), MOST_SMALL_SHARDS)
        return self.units if len(self.units) <= most else self.cut(most, most)

    def cut(self, fewest: int, most: int) -> list[Shard]:
        """The shards, if there are this many; or else the rows, cut anew."""
        if fewest <= len(self.shards) <= most:
            return self.shards
        return regrouped(self.units, self.below, fewest, most)

    def mixed(self, shards: Sequence[Shard], *passing: Step) -> Schedule:
        """Merge and chain the shards at random, with those `passing` steps that are allowed."""
        steps = [step for step in passing if self.allowed.issuperset(STEPS[step].needs)]
        return shapes.mixed_plan(shards, self.below, steps, self.allowed)

    def somewhere(self, step: Step, plan: Schedule) -> Schedule:
        """The plan with `step` after one node that more work follows, if there is such a node."""
        chosen = self.choice(list(plan.nodes())[:-1] or [plan])

        def add(node: Schedule) -> Schedule:
            rebuilt = Plan(node.step, tuple(map(add, node.inputs)), node.rows, node.way)
            return Plan(step, (rebuilt,)) if node is chosen else rebuilt

        return add(plan)


def regrouped(units: Sequence[Shard], below: shapes.Below, fewest: int, most: int) -> list[Shard]:
    """Runs of these units, each joined into one shard."""
    groups = shapes.sharding(units, below, fewest, most)
    return [range(group[0][0], group[-1][-1] + 1) for group in groups]


def permits(plan: Schedule, allowed: frozenset[Feature], contract: Contract) -> bool:
    if contract.min_batch > 1:
        for node in plan.nodes():
            is_stream = node.step is Step.STREAM
            last_batch = (len(node.rows) % node.way or node.way) if is_stream else len(node.rows)
            if 0 < last_batch < contract.min_batch:
                return False
    return features(plan) <= allowed
