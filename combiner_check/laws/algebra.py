"""The laws of merging: how the rows are cut, nested and ordered must not change the answer."""

from collections.abc import Iterator

from combiner_check.judge.trial import Trial
from combiner_check.laws.case import Case
from combiner_check.laws.law import ANY_SIZE, law
from combiner_check.plan import shapes
from combiner_check.plan.relations import FLAT, IN_ORDER, UNSHARDED, WITHOUT_EMPTIES
from combiner_check.plan.shapes import MOST_SHARDS, in_turn, merged
from combiner_check.plan.steps import Feature, Step
from combiner_check.plan.tree import EMPTY, Schedule, compute, features, merge, ship

# A chain is as deep as it is long, and Python limits the depth of calls.
LONGEST_CHAIN = 65
RUNS_OF_EMPTIES = (1, 1, 2, 5)
_MADE_OF_EMPTIES = (merge(EMPTY, EMPTY), merge(EMPTY), ship(EMPTY))


@law(vouches_for=(Feature.MERGE, Feature.CHAIN), blocked_by=("uniqueness",), most_rows=ANY_SIZE)
def sharding(case: Case) -> Iterator[Trial]:
    """Shards that are merged, or computed in turn, give the answer of one batch."""
    *first, last = case.cut(3, MOST_SHARDS)
    yield from case.every(UNSHARDED, merged(case.shards))
    yield from case.one_of(
        UNSHARDED,
        lambda: merged(case.finest()),
        lambda: in_turn(case.finest() if len(case.shards) <= LONGEST_CHAIN else [*first, last]),
        lambda: in_turn([*first, last]),
        lambda: compute(last, onto=merged(first) if first else None),
        lambda: merge(*([in_turn(first)] if first else []), compute(last)),
        lambda: merge(compute(case.rows)),
    )


@law(needs=Feature.NEST, vouches_for=(Feature.NEST,))
def associativity(case: Case) -> Iterator[Trial]:
    """Any tree of merges gives the answer of one flat merge."""
    if Feature.NEST in features(case.tree):
        yield from case.every(FLAT, case.tree)
    leaves = list(map(compute, case.cut(3, LONGEST_CHAIN if len(case.shards) > 2 else MOST_SHARDS)))
    if len(leaves) > 2:
        yield from case.one_of(
            FLAT,
            lambda: shapes.leaning_left(leaves),
            lambda: shapes.leaning_right(leaves),
            lambda: shapes.balanced(leaves),
        )


@law(needs=Feature.SHUFFLE, vouches_for=(Feature.SHUFFLE,), most_rows=ANY_SIZE)
def order(case: Case) -> Iterator[Trial]:
    """Rows, and shards, may come in any order."""
    if len(case.rows) > 1:
        moved = shapes.ordering(case.shards, case.below)
        moved = moved[::-1] if moved == case.shards else moved
        yield from case.one_of(IN_ORDER, lambda: compute(case.order), lambda: merged(moved))


@law(needs=Feature.EMPTY, vouches_for=(Feature.EMPTY,), borrows=("serialization",))
def empty(case: Case) -> Iterator[Trial]:
    """A shard with no rows changes nothing, wherever it comes."""
    kinds = [x for x in (EMPTY, *_MADE_OF_EMPTIES) if case.permits(merge(x))]
    nothing = case.choice([EMPTY, *kinds])
    whole, shards = compute(case.rows), case.cut(1, 3)
    *first, last = map(compute, shards)
    if case.thorough:
        left, *right = map(compute, case.cut(2, 2))
        plans = [merge(left, kind, *right) for kind in kinds]
        yield from case.every(WITHOUT_EMPTIES, *plans, merge(merge(left, *right), EMPTY))
    yield from case.one_of(
        WITHOUT_EMPTIES,
        lambda: merge(nothing, whole),
        lambda: merge(whole, nothing),
        lambda: compute(case.rows, onto=nothing),
        lambda: in_turn([()] * case.choice(RUNS_OF_EMPTIES), onto=whole),
        lambda: merge(*first, *[nothing] * case.choice(RUNS_OF_EMPTIES), last),
        lambda: merge(*first, *[nothing] * max(RUNS_OF_EMPTIES), last),
        lambda: merge(nothing, nothing, *first, last),
        lambda: case.mixed(shapes.with_empties(shards, 1 + case.below(3), case.below)),
    )


@law(
    borrows=("associativity", "order", "empty", "serialization", "restore", "resume", "isolation"),
    complaint="a mix of steps changed the answer",
)
def mixed(case: Case) -> Iterator[Trial]:
    """The steps of all the laws that hold may be mixed in one plan."""

    def anyhow() -> Schedule:
        shards = case.cut(2, MOST_SHARDS)
        if case.allows(Feature.SHUFFLE):
            shards = [[case.order[i] for i in shard] for shard in shards]
        if case.allows(Feature.EMPTY):
            shards = shapes.with_empties(shards, case.below(3), case.below)
        return case.mixed(shards, Step.SHIP, Step.RESTORE, Step.READ)

    yield from case.one_of(UNSHARDED, anyhow, anyhow, anyhow)
