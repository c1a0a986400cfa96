"""The laws of an accumulator that travels: over a wire, as an answer, or between processes."""

from collections.abc import Iterator, Sequence

from combiner_check.judge.trial import Trial
from combiner_check.laws.aliasing import twin_trials
from combiner_check.laws.case import Case, Shard
from combiner_check.laws.law import ANY_SIZE, BASICS, Takes, law
from combiner_check.plan.relations import AT_HOME, SAME_AFTER_SHIP, WITHOUT_RESTORES, WITHOUT_SHIPS
from combiner_check.plan.shapes import in_turn, pieces
from combiner_check.plan.steps import Feature, Step
from combiner_check.plan.tree import (
    Plan,
    Schedule,
    away,
    compute,
    hold,
    last_restore,
    merge,
    read,
    ship,
)

_MORE_COUNTS, _MOST_ROWS_TO_COUNT = 10, 120


@law(
    needs=Feature.SHIP,
    vouches_for=(Feature.SHIP, Feature.AWAY, Feature.DOUBLE),
    blocked_by=("uniqueness",),
    most_rows=ANY_SIZE,
    goes_first=True,
)
def serialization(case: Case) -> Iterator[Trial]:
    """A round trip changes nothing, now or in later work."""

    def round_trip(rows: Shard) -> Iterator[Trial]:
        if case.judge.criteria.valid is None:
            return case.every(WITHOUT_SHIPS, ship(compute(rows)))
        # A random sketch differs from run to run, so it is the very same one that must come back.
        return case.every(SAME_AFTER_SHIP, ship(hold(compute(rows))))

    if case.sometimes(8):  # deserialize may hand out one object twice
        yield from twin_trials(case, ship(compute(case.units[0])))
    yield from round_trip(case.rows)
    # A minimum or a top few hides most rows from the wire, so a part travels alone as well.
    yield from round_trip(case.choice(case.units))
    shards = case.cut(2, 3)
    shipped = [ship(compute(shard)) for shard in shards]
    yield from case.one_of(
        WITHOUT_SHIPS,
        lambda: merge(*shipped),
        lambda: ship(merge(*shipped)),
        lambda: ship(ship(compute(case.rows))),
        *[lambda: case.somewhere(Step.SHIP, case.mixed(shards, Step.SHIP))] * 3,
    )


@law(needs=Feature.RESTORE, vouches_for=(Feature.RESTORE,), blocked_by=("uniqueness",))
def restore(case: Case) -> Iterator[Trial]:
    """An accumulator that is restored from an answer gives that answer."""
    plan = case.mixed(case.cut(1, 2)) if case.sometimes(4) else compute(case.rows)
    yield from case.every(WITHOUT_RESTORES, last_restore(plan))
    if case.sometimes(2):
        yield from case.every(WITHOUT_RESTORES, last_restore(compute(case.choice(case.shards))))
    # A count that is worked back from a ratio comes out short only for a few counts.
    for _ in range(_MORE_COUNTS * case.is_large):
        rows = case.rows[: case.contract.min_batch + case.below(_MOST_ROWS_TO_COUNT)]
        yield from case.every(WITHOUT_RESTORES, last_restore(compute(rows)))


@law(
    needs=Feature.RESTORE,
    vouches_for=(Feature.RESTORE,),
    blocked_by=(*BASICS, "restore"),
    complaint="work resumed from a restored answer went astray",
)
def resume(case: Case) -> Iterator[Trial]:
    """Work may go on from a restored accumulator."""
    if len(shards := case.cut(2, 3)) > 1:
        yield from case.one_of(
            WITHOUT_RESTORES,
            *[lambda: case.somewhere(Step.RESTORE, case.mixed(shards, Step.RESTORE))] * 2,
            lambda: merge(*(_resumed(half) for half in pieces(case.cut(4, 4), 2))),
        )


def _resumed(shards: Sequence[Shard]) -> Schedule:
    """A worker that comes back from a checkpoint, and goes on."""
    return in_turn(shards[1:], onto=Plan(Step.RESTORE, (compute(shards[0]),)))


@law(
    needs=Feature.AWAY,
    blocked_by=(*BASICS, "serialization"),
    takes=Takes.A_FEW,
    most_rows=ANY_SIZE,
)
def process(case: Case) -> Iterator[Trial]:
    """Any step may be taken in another interpreter."""
    *first, last = map(compute, case.cut(2, 2))
    yield from case.one_of(
        AT_HOME,
        lambda: merge(*first, away(last)),
        lambda: away(merge(*first, last)),
        lambda: away(read(compute(case.rows))),
        lambda: compute(last.rows, onto=away(first[0])) if first else away(last),
    )
