"""Overflow on ordinary rows. A product climbs to infinity, which is no fault, while a geometric
mean that multiplies its rows jumps there from an ordinary number."""

from collections.abc import Iterator
from decimal import DecimalException
from functools import partial
from typing import Any

import numpy as np

from combiner_check.answers.floats import DECIMAL, DOUBLE, finite_sizes, float_type
from combiner_check.judge.dispute import Dispute
from combiner_check.judge.extremes import HEADROOM, errors_of, is_extreme, wild_places
from combiner_check.judge.known import is_large
from combiner_check.judge.nudge import is_real_float, like
from combiner_check.judge.places import Place, is_under, moved_numbers, places_of, sizes_in
from combiner_check.judge.reruns import Rerun, have_raised
from combiner_check.plan.relations import doubled
from combiner_check.plan.steps import Step
from combiner_check.plan.tree import Schedule, compute
from combiner_check.values.walk import Path

# As a power of the least extreme number.
_FAR_PAST = 1.5
# Of a wide merge, only this many shards are looked at alone.
_MOST_SHARDS = 8


def is_a_climb(dispute: Dispute) -> bool:
    return _climbs(dispute) and _feeds_all_that_differs(dispute)


def _climbs(dispute: Dispute) -> bool:
    """Whether smaller jobs come near the limit; and so does each stored number that went wild."""
    jobs = [places_of(Rerun(dispute.data).reading(job)) for job in _smaller_jobs(dispute)]
    for place, split in dispute.splits.items():
        if place.in_state and np.any(np.isinf(split.offset)):
            stored = sizes_in([x for job in jobs for at, x in job.items() if at.in_state])
            if not is_extreme(stored, split.kind.extreme).any():
                return False
    # A field that does climb is no excuse for another. Only in half precision may a stored sum
    # overflow behind an answer that stays put, and not if the right one is known.
    kind = min([DOUBLE, *dispute.precision.places.values()], key=lambda kind: kind.extreme)
    wild = wild_places(dispute)
    fields = [{place} for place in wild if not place.in_state]
    if not fields or (kind.is_half and len(fields) < len(wild) and not dispute.against_known):
        fields = [{place for job in jobs for place in job}]

    def climbs(places: set[Place]) -> bool:
        own = ({at: x for at, x in job.items() if at in places} for job in jobs)
        large = {x for job in own for x in _near_the_limit(dispute, job)}
        # One large number may be a default, such as the first minimum. Two are a climb. A sum of
        # bytes is large too, but only a product gets far past that.
        return len(large) > 1 and (kind.is_half or max(large) > kind.extreme**_FAR_PAST)

    return all(map(climbs, fields))


def _feeds_all_that_differs(dispute: Dispute) -> bool:
    """Whether each field that is plainly wrong, and finite, changes with the stored infinities. A
    product that overflows is no excuse for the count beside it."""

    def finite(path: Path, leaf: Any) -> Any:
        is_wild = is_real_float(leaf) and not np.all(np.isfinite(leaf))
        return like(leaf, np.where(np.isfinite(leaf), leaf, 1.0)) if is_wild else leaf

    splits = dispute.splits.items()
    finitely_off = (
        at for at, x in splits if np.all(np.isfinite(x.offset)) and is_large(x, x.scale)
    )
    wrong = {at.path for at in finitely_off if not at.in_state} | dispute.discrete
    if not wrong or have_raised(dispute.actual, dispute.expected):
        return True
    mended = dispute.sides(partial(Rerun, dispute.data, finite))
    pairs = list(zip(mended, (dispute.actual, dispute.expected), strict=True))
    if have_raised(*mended) or not any(moved_numbers(*pair) for pair in pairs):
        return True
    moved = {gap.keys for a, b in pairs for gap in dispute.criteria.gaps(a.answer, b.answer)}
    return all(is_under(path, moved) or any(is_under(x, {path}) for x in moved) for path in wrong)


def _smaller_jobs(dispute: Dispute) -> Iterator[Schedule]:
    plan = dispute.trial.plan
    doublings = [node for node in plan.nodes() if node.step is Step.DOUBLE]
    for node in doublings:
        yield from (doubled(partial(min, times), node) for times in range(node.way))
    shards = [node.rows for node in plan.nodes() if node.rows][:_MOST_SHARDS]
    for rows in (sorted(plan.all_rows()), plan.all_rows(), *shards):
        halved = (len(rows) >> halvings for halvings in range(len(rows).bit_length()))
        for count in {*halved, *range(max(1, len(rows) - 2), len(rows))}:
            yield from (compute(rows[:count]), compute(rows[-count:]))


def _near_the_limit(dispute: Dispute, numbers: dict[Place, Any]) -> Iterator[float]:
    # A Decimal goes far past any float, and says so when it overflows.
    is_no_decimal = any(not isinstance(error, DecimalException) for error in errors_of(dispute))
    for place, leaf in numbers.items():
        if is_no_decimal and float_type(leaf) is DECIMAL:
            continue
        kind, sizes = dispute.precision.stored_type(place, leaf), finite_sizes(leaf)
        limit = kind.largest / HEADROOM
        if not place.in_state and not kind.is_half:
            limit = min(limit, kind.extreme)
        profile = dispute.precision.profile(place)
        yield from sizes[(sizes > max(limit, HEADROOM * profile.usual)) & ~profile.has_held(sizes)]
