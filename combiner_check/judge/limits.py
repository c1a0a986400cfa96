"""Differences that come from the limits of a float type. They leave a trial inconclusive."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from random import Random
from typing import Any

import numpy as np

from combiner_check.answers.difference import as_number
from combiner_check.answers.floats import (
    DOUBLE,
    EXACT,
    TIME,
    FloatType,
    finite_sizes,
    float_type,
    offset,
)
from combiner_check.execute.interpreter import Raised
from combiner_check.judge.dispute import Dispute
from combiner_check.judge.modes import Mode
from combiner_check.judge.profile import Place, are_comparable, places_of, sizes_in
from combiner_check.judge.reruns import Rerun, Rounded
from combiner_check.judge.trial import some_numbers
from combiner_check.plan.relations import doubled
from combiner_check.plan.steps import Step
from combiner_check.plan.tree import Schedule, compute
from combiner_check.values.walk import contents, leaves, same_kind, size

# A stored number within this factor of its type's largest is about to overflow.
_HEADROOM = 16
# As a power of the least extreme number.
_FAR_PAST = 1.5
# Of a wide merge, only this many shards are looked at alone.
_MOST_SHARDS = 8
# If one row makes this share of a difference, then roundings did not pile up to make it.
_CLIFF = 1 / 4
_FEWEST_TO_DRIFT = 32
# Four of these fill an int64. Nanoseconds since 1970 stay below it until 2043.
_ANY_INTEGER = 2**61
# A wrapped sum is off by whole turns, to within the rounding of a float.
_NEARLY_WHOLE = 1e-9


def is_overflow(dispute: Dispute) -> bool:
    """Whether overflow or underflow is to blame, and excusably: a row is extreme, or the answer
    itself nears the limit on fewer rows. A product climbs to infinity, while a geometric mean
    that multiplies its rows jumps there from an ordinary number."""
    if not dispute.trial.relation.regroups:
        return False
    raised, wild = _went_wild(dispute)
    if raised or wild.size:
        nothing_lost = _has_no_number_to_lose(dispute)
        if has_extreme_row(dispute) and (nothing_lost or _keeps_an_extreme_number(dispute)):
            return True
        if nothing_lost and _has_infinite_row(dispute):
            return True
        return _climbs(dispute)
    # Underflow leaves no mark, and here no rounding mode can show it.
    splits = dispute.answer_splits()
    blind = splits and not dispute.discrete and all(split.ignores_the_mode for split in splits)
    alike = not dispute.states_differ and (dispute.states_match or not dispute.expected.state)
    return bool(blind) and alike and has_extreme_row(dispute, True)


def overflows_if_disturbed(dispute: Dispute) -> bool:
    """Whether a gap is within the rounding of a row so large that no experiment can measure it:
    beside the largest float, to round up is to overflow."""
    kind, largest = _working_type(dispute), dispute.largest_row
    if dispute.discrete or largest < kind.largest / _HEADROOM:
        return False
    runs = (partial(Rounded.throughout, dispute.data, mode) for mode in Mode)
    disturbed = [places_of(side) for run in runs for side in dispute.sides(run)]
    return all(
        np.all(abs(split.offset) <= dispute.row_count * kind.eps * largest)
        and any(not np.all(np.isfinite(as_number(each.get(place, 0.0)))) for each in disturbed)
        for place, split in dispute.splits.items()
        if not place.in_state
    )


def is_int64_wraparound(dispute: Dispute) -> bool:
    """Whether a batch of int64 wrapped around, where the source gives integers of any size.

    No wider type is to be had for such a batch. Timestamps are not that large, and get no excuse.
    """
    domain = dispute.domain
    usual = max(map(np.max, domain.usual_sizes.values()), default=0)
    if not (
        dispute.trial.relation.regroups and usual < 2**53 < _ANY_INTEGER < domain.largest_integer
    ):
        return False
    batch = contents(dispute.data.batch(dispute.data.positions))
    columns = [part for part in batch if isinstance(part, np.ndarray) and part.dtype == np.int64]
    if np.max(sizes_in(columns), initial=0) < 2**53:
        return False
    # With integers that cannot wrap, the fault must be gone, if the combiner takes those at all.
    wide = [side.answer for side in dispute.sides(partial(_WithPythonIntegers, dispute.data))]
    if not any(isinstance(answer, Raised) for answer in wide) and any(
        each.gap.kind != "float" for each in dispute.compare(*wide)
    ):
        return False
    ours, theirs = places_of(dispute.actual), places_of(dispute.expected)
    for a, b in ((ours[place], theirs[place]) for place in ours.keys() & theirs.keys()):
        if isinstance(a, int | np.integer) and isinstance(b, int | np.integer):
            if a != b and (int(a) - int(b)) % 2**64 == 0:
                return True
        elif are_comparable(a, b):  # the sum has gone into a float since
            turns = finite_sizes(offset(a, b)) / 2.0**64
            whole = abs(turns - np.round(turns)) < _NEARLY_WHOLE
            if np.any(whole & (turns > 1 / 2) & (turns < dispute.row_count)):
                return True
    return False


class _WithPythonIntegers(Rerun):
    def batch(self, positions: Sequence[int], form: int | None = None) -> Any:
        def widened(part: Any) -> Any:
            if isinstance(part, tuple):
                return same_kind(part, map(widened, part))
            if isinstance(part, dict):
                return {name: widened(column) for name, column in part.items()}
            is_int64 = isinstance(part, np.ndarray) and part.dtype == np.int64
            return part.astype(object) if is_int64 else part

        return widened(super().batch(positions, form))


def _went_wild(dispute: Dispute) -> tuple[bool, Any]:
    """Whether a side raised as arithmetic does; and the disputed numbers that are not finite."""
    readings = dispute.actual, dispute.expected
    errors = [each.answer.error for each in readings if isinstance(each.answer, Raised)]
    sides = [
        np.extract(np.isinf(split.offset), as_number(side))
        for split in dispute.splits.values()
        for side in (split.actual, split.expected)
    ]
    if not dispute.expected.state:  # there is no accumulator to hold this one against
        floats = (
            x
            for path, x in dispute.actual.state.items()
            if float_type(x) not in (EXACT, TIME)
            and dispute.precision.profile(Place(True, path)).is_finite  # or it is a default
        )
        sides += [np.extract(np.isnan(x) | (x == np.inf), x) for x in map(as_number, floats)]
    found = np.concatenate([[], *sides])
    raised = any(isinstance(error, ArithmeticError | ValueError) for error in errors)
    return raised, found[~np.isfinite(found)]


def has_extreme_row(dispute: Dispute, only_tiny: bool = False) -> bool:
    """A field that is always extreme, as an id may be, is ordinary for these rows."""
    extreme = _working_type(dispute).extreme
    for sizes, typical in dispute.fields:
        ordinary = np.ravel((1 / extreme <= typical) & (typical <= extreme))
        is_extreme = _is_extreme(sizes, extreme) & ((sizes < 1) | (not only_tiny))
        if ordinary.all() and is_extreme.any():
            return True
    return False


def _keeps_an_extreme_number(dispute: Dispute) -> bool:
    """Whether an extreme row enters the arithmetic at all. One that only marks a missing value
    leaves nothing of its size behind, so long as it is seen for what it is."""
    if dispute.against_known or not dispute.shows_its_floats:
        return True
    extreme = _working_type(dispute).extreme
    alone = (
        Rerun(dispute.data.with_rows([row])).reading(compute([0]))
        for row in dispute.distinct_rows
        if _is_extreme(sizes_in(row), extreme).any()
    )
    return any(
        not reading.state or _is_extreme(sizes_in(list(reading.state.values())), extreme**0.5).any()
        for reading in chain([dispute.actual, dispute.expected], alone)
    )


def _is_extreme(sizes: Any, extreme: float) -> Any:
    return (sizes > extreme) | ((sizes > 0) & (sizes < 1 / extreme))


def _working_type(dispute: Dispute) -> FloatType:
    """That of the accumulator. A narrow answer counts only if extract may do all the work."""
    kinds = {
        place: split.kind for place, split in dispute.splits.items()
    } | dispute.precision.places
    in_dispute = [split.kind for place, split in dispute.splits.items() if place.in_state]
    stored = [kind for place, kind in kinds.items() if place.in_state and kind is not EXACT]
    in_extract = dispute.actual.state and not dispute.states_differ
    found = in_dispute or stored or (kinds.values() if in_extract else ())
    return min([DOUBLE, *found], key=lambda kind: kind.extreme)


def _has_no_number_to_lose(dispute: Dispute) -> bool:
    """Whether NaN or an exception stands only against infinity, and against no finite answer."""
    pairs = ((as_number(x.actual), as_number(x.expected)) for x in dispute.answer_splits())
    if dispute.discrete:  # a side raised, or the answers are of different kinds
        found = [*some_numbers(dispute.actual.answer).values()]
        found += some_numbers(dispute.expected.answer).values()
        if found and all(abs(x) < np.inf for x in found):
            return False
    return not dispute.discrete - {()} and all(
        np.all(np.isfinite(a) == np.isfinite(b)) for a, b in pairs
    )


def _has_infinite_row(dispute: Dispute) -> bool:
    found = leaves(dispute.distinct_rows)
    return any(float_type(x).eps and np.isinf(as_number(x)).any() for _, x in found)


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


def _climbs(dispute: Dispute) -> bool:
    """Whether smaller jobs come near the limit; and so does each stored number that went wild."""
    jobs = [places_of(Rerun(dispute.data).reading(job)) for job in _smaller_jobs(dispute)]
    for place, split in dispute.splits.items():
        if place.in_state and np.any(np.isinf(split.offset)):
            stored = sizes_in([x for job in jobs for at, x in job.items() if at.in_state])
            if not _is_extreme(stored, split.kind.extreme).any():
                return False
    # One large number may be a default, such as the first minimum. Two are a climb.
    large = {x for job in jobs for x in _near_the_limit(dispute, job)}
    # A sum of bytes is large too, but only a product gets far past that.
    kind = min([DOUBLE, *dispute.precision.places.values()], key=lambda kind: kind.extreme)
    return len(large) > 1 and (kind.is_half or max(large) > kind.extreme**_FAR_PAST)


def _near_the_limit(dispute: Dispute, numbers: dict[Place, Any]) -> Iterator[float]:
    for place, leaf in numbers.items():
        kind, sizes = dispute.precision.stored_type(place, leaf), finite_sizes(leaf)
        limit = kind.largest / _HEADROOM
        if not place.in_state and not kind.is_half:
            limit = min(limit, kind.extreme)
        profile = dispute.precision.profile(place)
        yield from sizes[(sizes > max(limit, _HEADROOM * profile.usual)) & ~profile.has_held(sizes)]


def is_drift(dispute: Dispute) -> bool:
    """Whether many roundings that all lean one way have piled up, where no mode can show it.

    A long sum in half precision stalls like this. It does so a row at a time, whereas a fault
    past some size appears all at once.
    """
    splits = dispute.answer_splits()
    plan, count = dispute.trial.plan, dispute.row_count
    if dispute.discrete or count < _FEWEST_TO_DRIFT or not dispute.trial.relation.regroups:
        return False
    if dispute.states_contradict or dispute.state_follows_the_mode:
        return False
    # It is the stored floats that drift, unless extract has all the rows to add up.
    stored_eps = max((kind.eps for kind, _ in dispute.stored_floats), default=0.0)
    if dispute.is_opaque or size(list(dispute.actual.state.values()), opaque=1) >= count:
        stored_eps = np.inf
    stored = [split for place, split in dispute.splits.items() if place.in_state]
    for split in [*splits, *stored * dispute.states_differ]:
        may_stall, eps = (
            split.ignores_the_mode or split.kind.is_half,
            min(split.kind.eps, stored_eps),
        )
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
