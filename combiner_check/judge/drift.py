"""Many roundings that all lean one way, where no mode can show it."""

from random import Random

import numpy as np

from combiner_check.judge.dispute import Dispute
from combiner_check.judge.reruns import Rerun
from combiner_check.values.walk import size

# If one row makes this share of a difference, then roundings did not pile up to make it.
_CLIFF = 1 / 4
_FEWEST_TO_DRIFT = 32


def is_drift(dispute: Dispute) -> bool:
    """A long sum in half precision stalls like this. It does so a row at a time, whereas a fault
    past some size appears all at once."""
    splits = dispute.answer_splits()
    plan, count = dispute.trial.plan, dispute.row_count
    if dispute.discrete or count < _FEWEST_TO_DRIFT or not dispute.trial.relation.regroups:
        return False
    if dispute.states_contradict or dispute.state_follows_the_mode:
        return False
    # It is the stored floats that drift, unless extract has all the rows to add up.
    stored_eps = max((kind.eps for kind, _ in dispute.stored_floats), default=0.0)
    if dispute.is_opaque:
        stored_eps = np.inf
    elif max(size(list(x.state.values())) for x in (dispute.actual, dispute.expected)) >= count:
        if dispute.states_hold_the_same:
            stored_eps = np.inf
        elif dispute.expected.state and not dispute.states_differ:  # one has lost some rows
            return False
    stored = [split for place, split in dispute.splits.items() if place.in_state]
    for split in [*splits, *stored * dispute.states_differ]:
        may_stall = split.ignores_the_mode or split.kind.is_half
        eps = min(split.kind.eps, stored_eps)
        if not may_stall or np.any(abs(split.offset) > count * eps * split.scale):
            return False
    arrival = Random(0).sample(plan.all_rows(), count)

    def distance(first: int) -> float:
        kept = set(arrival[:first])
        fewer = plan.rewrite(lambda node: node._replace(rows=[i for i in node.rows if i in kept]))
        sides = (fewer, dispute.trial.relation.baseline(fewer))
        return dispute.distance(*(Rerun(dispute.data).reading(side).answer for side in sides))

    (low, below), (high, above) = (0, 0.0), (count, distance(count))
    whole = above
    while high - low > 1 and above - below > _CLIFF * whole:
        middle = (low + high) // 2
        between = distance(middle)
        if between - below > above - between:
            high, above = middle, between
        else:
            low, below = middle, between
    return above - below <= _CLIFF * whole
