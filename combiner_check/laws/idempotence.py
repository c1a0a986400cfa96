"""The law of states that may arrive more than once: retried messages, and replicas that gossip.

In a replicated type a row may act on what its replica has seen, as a removal does. So no plan here
is held to the unsharded run, and the law does not wait for `sharding` or `order` to hold.
"""

import math
from collections.abc import Iterator
from itertools import cycle, islice

from combiner_check.judge.trial import Trial
from combiner_check.laws.case import Case
from combiner_check.laws.law import NotApplicable, law
from combiner_check.plan.relations import MERGED_ONCE, OTHER_REPLICA
from combiner_check.plan.steps import Feature
from combiner_check.plan.tree import compute, copy_of, fork, merge, merge_itself, merge_reversed

# Two replicas, each with rows before and after a fork.
_SHARDS = 4


@law(needs=Feature.MERGE, blocked_by=("uniqueness",))
def idempotence(case: Case) -> Iterator[Trial]:
    """Merging a state again, with itself, or along overlapping histories changes nothing."""
    if not case.contract.idempotent:
        raise NotApplicable("the contract does not say idempotent=True")
    a, b, c, d = map(list, islice(cycle(case.cut(_SHARDS, _SHARDS)), _SHARDS))
    trials = [*_redeliveries(case, a, b, c), *_histories(case, a, b, c, d)]
    # Replicas may take the same rows, and so more rows than the data set has.
    most_rows = case.contract.max_rows or math.inf
    yield from (trial for trial in trials if len(trial.plan.all_rows()) <= most_rows)


def _redeliveries(case: Case, a: list[int], b: list[int], c: list[int]) -> Iterator[Trial]:
    """A state arrives twice: at once, or after others."""
    sent, other = fork(compute(a), 1), compute(b)
    sent_merged, again = fork(merge(compute(a), other), 1), copy_of(sent)
    yield from case.one_of(
        MERGED_ONCE,
        lambda: merge(fork(compute(case.rows), 1), again),
        lambda: merge_itself(compute(case.rows)),
        lambda: merge(sent, other, again),
        lambda: merge(other, sent, again),
        lambda: merge(merge(sent, other), again),
        lambda: merge(sent_merged, compute(c), again),
    )


def _histories(
    case: Case, before: list[int], after: list[int], c: list[int], d: list[int]
) -> Iterator[Trial]:
    """A state is forked and goes on. Its old copy adds nothing, whoever else is merged."""
    forked = fork(compute(before), 1)
    ours, stale = compute(after, onto=forked), copy_of(forked)
    # A replica with a history of its own. Given the same rows, it contends for the same items.
    rival = compute(case.choice([before + after, c + d]))
    branch = compute(case.choice([after, c]), onto=stale)
    ours_sent, branch_sent = fork(ours, 2), fork(branch, 2)
    yield from case.one_of(
        MERGED_ONCE,
        lambda: merge(ours, stale),
        lambda: merge_reversed(ours, stale),
        lambda: merge(ours, rival, stale),
        lambda: merge(rival, ours, stale),
        lambda: merge_reversed(merge(ours, rival), stale),
    )
    yield from case.one_of(
        MERGED_ONCE,
        lambda: merge(ours, branch, stale),
        lambda: merge(ours_sent, branch, copy_of(ours_sent)),
        lambda: merge(ours, branch_sent, rival, copy_of(branch_sent)),
    )
    if case.allows(Feature.SHUFFLE):
        yield from case.one_of(
            OTHER_REPLICA,
            lambda: merge_reversed(ours, branch),
            lambda: merge_reversed(ours, branch, rival),
        )
