"""The laws against work that changes something it does not own."""

from collections.abc import Iterator, Sequence
from typing import Any

from combiner_check.execute.interpreter import Run
from combiner_check.judge.trial import Trial
from combiner_check.laws.case import Case
from combiner_check.laws.law import law
from combiner_check.plan.relations import (
    ARGUMENT_SPARED,
    TWIN_SPARED,
    UNTOUCHED_BATCH,
    WITHOUT_READS,
    WITHOUT_RESETS,
)
from combiner_check.plan.shapes import in_turn
from combiner_check.plan.steps import Feature, Step
from combiner_check.plan.tree import (
    EMPTY,
    Schedule,
    back,
    cleared,
    compute,
    hold,
    lend,
    merge,
    read,
)
from combiner_check.values.walk import identity

# A merge may start to share only once a part is large, so this law goes up to the top of `scale`.
_MOST_ROWS_TO_SPARE = 50_000
_ROWS_AGAIN = 4


def twin_trials(case: Case, mine: Schedule) -> Iterator[Trial]:
    """Make one accumulator twice over, update one of them, and go back to the other."""
    if len(case.units) > 1:
        theirs = case.units[1]
        trials = case.one_of(
            TWIN_SPARED,
            lambda: back(hold(mine), compute(theirs, onto=mine)),
            lambda: back(hold(mine), merge(mine, compute(theirs))),
            lambda: back(hold(merge(mine)), merge(compute(theirs), mine)),
        )
        # Shared state outlives a run and spoils the next, so a failure cannot be shrunk.
        yield from (trial._replace(shrinks=False) for trial in trials)


@law(needs=Feature.HOLD, blocked_by=(), goes_first=True)
def uniqueness(case: Case) -> Iterator[Trial]:
    """Updating one accumulator leaves every other as it was."""
    mine = case.units[0]
    if case.sometimes(4):
        yield from twin_trials(case, compute(mine))
    if case.sometimes(8):
        # An empty accumulator may have no answer, so rows are added to it afterwards.
        for trial in twin_trials(case, EMPTY):
            if case.permits(plan := compute(mine, onto=trial.plan)):
                yield trial._replace(plan=plan)


@law(
    needs=Feature.HOLD,
    vouches_for=(Feature.READ,),
    blocked_by=("uniqueness",),
    borrows=("empty",),
    most_rows=_MOST_ROWS_TO_SPARE,
)
def isolation(case: Case) -> Iterator[Trial]:
    """A read, a merge and a compute change only what the contract lets them."""
    shards = case.cut(2, 3)
    seen, last = read(in_turn(shards[:-1] or shards)), shards[-1] if len(shards) > 1 else ()
    yield from case.one_of(
        WITHOUT_READS,
        lambda: case.somewhere(Step.READ, case.mixed(shards)),
        lambda: case.mixed(shards).rewrite(read),  # as when progress is logged at every step
        lambda: merge(*(read(compute(shard)) for shard in case.finest())),
        lambda: merge(seen, compute(last)) if last else seen,
        lambda: compute(last, onto=seen) if last else seen,
    )
    if case.is_large and case.may_repeat:  # a read may drop what matters only when it comes again
        again = [case.choice(case.rows) for _ in range(_ROWS_AGAIN * case.contract.min_batch)]
        yield from case.every(WITHOUT_READS, compute(again, onto=read(compute(case.rows))))
    if case.contract.merge_consumes != "all":
        yield from case.one_of(ARGUMENT_SPARED, *[lambda: _merge_and_go_back(case)] * 4)
        if case.is_large:
            yield from case.every(ARGUMENT_SPARED, *_suspects(case))
    if case.contract.keeps_batch and (case.is_large or case.sometimes(2)):
        first, *rest = case.cut(1 + case.is_large, 2)
        yield from case.every(UNTOUCHED_BATCH, back(in_turn(rest, onto=hold(lend(first)))))


def _merge_and_go_back(case: Case) -> Schedule:
    """Merge, perhaps update the result, and go back to one of the arguments."""
    shards = case.shards if len(case.shards) > 2 else case.cut(3, 4)
    parts = list(map(compute, shards))
    if case.allows(Feature.EMPTY) and (len(parts) == 1 or not case.below(3)):
        parts.insert(0, EMPTY)
    spared = [place for place, part in enumerate(parts) if part.rows]
    if case.contract.merge_consumes == "first":
        spared = [place for place in spared if place] or spared
    # An early one, mostly: it is the later arguments that then write to what it lent.
    place = min(case.choice(spared), case.choice(spared))
    parts[place] = hold(parts[place])
    updates = case.allows(Feature.COMPUTE_ONTO_RECEIVED) and case.below(2)
    if updates and place < len(parts) - 1:
        return back(compute(shards[-1], onto=merge(*parts[:-1])))
    return back(merge(*parts))


def _suspects(case: Case) -> Iterator[Schedule]:
    """A large case is too dear to run once for each argument. So merge once, update the result
    with a row from each shard, and go back only to an argument whose state has changed."""
    size = case.contract.min_batch
    later = [i for shard in case.shards if len(shard) >= 2 * size for i in shard[-size:]]
    shards = [shard[:-size] if len(shard) >= 2 * size else shard for shard in case.shards]
    later = later or list(shards.pop())

    def work(parts: list[Schedule]) -> Schedule:
        if case.allows(Feature.COMPUTE_ONTO_RECEIVED):
            return compute(later, onto=merge(*parts))
        return merge(merge(*parts), compute(later)) if case.allows(Feature.NEST) else merge(*parts)

    for receiver in ([], [EMPTY])[: 1 + case.allows(Feature.EMPTY)]:
        parts = [*receiver, *map(compute, shards)]
        if parts and case.permits(work(parts)):
            for place in _Arguments(case.data).changed_by(work(parts))[-1:]:
                yield back(work([*parts[:place], hold(parts[place]), *parts[place + 1 :]]))


class _Arguments(Run):
    """A run that remembers the arguments of its first merge, and what they held."""

    arguments: Sequence[Any] = ()

    def step(self, plan: Schedule, inputs: list[Any], batch: Any) -> Any:
        if plan.step is Step.MERGE and not self.arguments:
            self.arguments, self.before = list(inputs), list(map(self.contents, inputs))
        return super().step(plan, inputs, batch)

    def contents(self, accumulator: Any) -> Any:
        return identity(self.subject.state(accumulator))

    def changed_by(self, plan: Schedule) -> list[int]:
        self.attempt(self.accumulator, plan)
        after = map(self.contents, self.arguments)
        return [place for place, now in enumerate(after) if now != self.before[place]]


@law(needs=Feature.RESET, blocked_by=("uniqueness",))
def reset(case: Case) -> Iterator[Trial]:
    """An accumulator that was used and reset is as good as new, in any role."""
    before, *later = case.cut(3, 3)[:: case.choice((1, -1))]
    if later and case.sometimes(2):
        used = compute(before)
        anew = cleared(read(used) if case.allows(Feature.READ) and case.below(2) else used)
        again, other = compute(later[0], onto=anew), compute(later[-1])
        plans = [in_turn(later, onto=anew), anew, again, merge(anew, other), merge(other, anew)]
        plans += [merge(again, other), merge(other, again)] * (len(later) - 1)
        yield from case.one_of(WITHOUT_RESETS, *(lambda plan=plan: plan for plan in plans))
