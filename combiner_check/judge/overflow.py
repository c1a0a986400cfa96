"""Differences that come from the limits of a float type. They leave a trial inconclusive."""

from __future__ import annotations

from collections.abc import Iterator
from decimal import DecimalException
from functools import partial
from itertools import chain, starmap
from operator import is_
from typing import Any

import numpy as np

from combiner_check.answers.difference import as_number
from combiner_check.answers.floats import (
    DECIMAL,
    DOUBLE,
    EXACT,
    TIME,
    FloatType,
    finite_sizes,
    float_type,
    is_integer,
    is_number,
    magnitude,
)
from combiner_check.execute.interpreter import DataSet, Raised
from combiner_check.judge.bias import both_answers
from combiner_check.judge.dispute import Dispute
from combiner_check.judge.margins import GROSS, is_gross
from combiner_check.judge.modes import Mode
from combiner_check.judge.nudge import is_real_float, like
from combiner_check.judge.places import Place, places_of, sizes_in
from combiner_check.judge.reruns import Rerun, Rounded, have_raised
from combiner_check.judge.trial import some_numbers
from combiner_check.plan.relations import doubled
from combiner_check.plan.steps import Step
from combiner_check.plan.tree import Schedule, compute
from combiner_check.values.walk import Path, leaves, map_leaves

# A stored number within this factor of its type's largest is about to overflow.
_HEADROOM = 16
# As a power of the least extreme number.
_FAR_PAST = 1.5
# Of a wide merge, only this many shards are looked at alone.
_MOST_SHARDS = 8


def is_to_blame(dispute: Dispute) -> bool:
    """Whether overflow or underflow is to blame, and excusably: a row is extreme, or the answer
    itself nears the limit on fewer rows. A product climbs to infinity, while a geometric mean
    that multiplies its rows jumps there from an ordinary number."""
    if not (dispute.trial.relation.regroups and _went_wild(dispute)):
        return False
    if extreme_rows(dispute) and (_loses_no_number(dispute) or _enters_the_sums(dispute)):
        return True
    return _climbs(dispute)


def may_underflow(dispute: Dispute) -> bool:
    """Underflow leaves no mark, so it is presumed on tiny rows where no mode could show it."""
    splits = dispute.answer_splits()
    blind = splits and not dispute.discrete and all(split.ignores_the_mode for split in splits)
    alike = not dispute.states_differ and (dispute.states_match or not dispute.expected.state)
    regroups = dispute.trial.relation.regroups
    if not (regroups and blind and alike and extreme_rows(dispute, largest=1)):
        return False
    kind = _working_type(dispute)
    is_subnormal = extreme_rows(dispute, largest=kind.floor / kind.eps)
    return bool(is_subnormal) or _usual_rows_drown_it(dispute)


def _usual_rows_drown_it(dispute: Dispute) -> bool:
    """What underflow takes is too small to matter beside them. A clip in a logarithm is not."""
    if dispute.baseline.step is not Step.REFERENCE:
        return True
    data = dispute.data.with_rows([*dispute.distinct_rows, *dispute.precision.usual_data[0].rows])
    gaps = (each.gap for each in dispute.compare(*both_answers(data, data.positions)))
    floats = (gap for gap in gaps if gap.kind == "float")
    # The answer of a key that only the tiny rows have stays tiny.
    return not any(
        np.any(is_gross(x.actual, x.expected) & (magnitude(x.actual, x.expected) > GROSS * usual))
        for x in floats
        for usual in [dispute.precision.profile(Place(False, x.keys)).usual_like(x.actual)]
    )


def tamed(dispute: Dispute) -> DataSet | None:
    """The data set with usual numbers in place of its extreme ones, if it has any."""
    extreme, usual = _working_type(dispute).extreme, dispute.domain.usual_sizes
    random = np.random.default_rng(0)

    def tame(path: Path, leaf: Any) -> Any:
        size = usual.get(path, np.float64(1))
        if not (is_real_float(leaf) and np.any(where := _is_extreme_for(leaf, size, extreme))):
            return leaf
        size = size if np.shape(size) == np.shape(leaf) else np.median(size)
        size = np.clip(size * random.uniform(0.5, 1, np.shape(leaf)), 2 / extreme, None)
        return like(leaf, np.where(where, np.sign(leaf) * size, leaf))

    rows = [map_leaves(row, tame) for row in dispute.data.rows]
    return None if all(map(is_, rows, dispute.data.rows)) else dispute.data.with_rows(rows)


def strike_what_infinity_spoils(dispute: Dispute) -> bool:
    """With an infinite row, one order gives infinity and another NaN or an exception. That says
    nothing of the numbers that are finite."""
    found = leaves(dispute.distinct_rows)
    if not any(float_type(x).eps and np.isinf(as_number(x)).any() for _, x in found):
        return False
    if not (dispute.trial.relation.regroups and _went_wild(dispute) and _loses_no_number(dispute)):
        return False
    dispute.unflipped.clear()
    for place, split in dispute.splits.items():
        dispute.unexplained[place] = dispute.unexplained[place] & np.isfinite(split.offset)
    return True


def hides_the_evidence(dispute: Dispute) -> bool:
    """Whether a gap is within the rounding of a row so large that no experiment can measure it:
    beside the largest float, to round up is to overflow."""
    kind, largest = _working_type(dispute), dispute.largest_row
    if dispute.discrete or largest < kind.largest / _HEADROOM or not _enters_the_sums(dispute):
        return False
    runs = (partial(Rounded.throughout, dispute.data, mode) for mode in Mode)
    disturbed = [places_of(side) for run in runs for side in dispute.sides(run)]
    return all(
        np.all(abs(split.offset) <= dispute.row_count * kind.eps * largest)
        and any(not np.all(np.isfinite(as_number(each.get(place, 0.0)))) for each in disturbed)
        for place, split in dispute.splits.items()
        if not place.in_state
    )


def _went_wild(dispute: Dispute) -> bool:
    """Whether a side raised as arithmetic does, or has a disputed number that is not finite."""
    by_arithmetic = any(isinstance(x, ArithmeticError | ValueError) for x in _errors(dispute))
    return by_arithmetic or bool(_wild_places(dispute))


def _errors(dispute: Dispute) -> list[BaseException]:
    answers = dispute.actual.answer, dispute.expected.answer
    return [answer.error for answer in answers if isinstance(answer, Raised)]


def _wild_places(dispute: Dispute) -> set[Place]:
    found = {place for place, split in dispute.splits.items() if np.any(np.isinf(split.offset))}
    # If there is no accumulator to hold this one against, it must speak for itself.
    for path, leaf in () if dispute.expected.state else dispute.actual.state.items():
        place = Place(True, path)
        # One that is not finite on usual rows either is a default.
        if float_type(leaf) not in (EXACT, TIME) and dispute.precision.profile(place).is_finite:
            number = as_number(leaf)
            found |= {place} if np.any(np.isnan(number) | (number == np.inf)) else set()
    return found


def extreme_rows(dispute: Dispute, least: float = 0, largest: float = np.inf) -> list[Any]:
    """Those with an extreme number whose size is between the two."""
    kind, usual = _working_type(dispute), dispute.domain.usual_sizes
    extreme = kind.extreme

    def has_one(path: Path, leaf: Any) -> bool:
        sizes = finite_sizes(leaf)
        # A narrow float gives infinity, and does not raise. So that is some other limit at work.
        may_be_cast = have_raised(dispute.actual, dispute.expected) and is_integer(leaf)
        floor = max(least, may_be_cast * min(kind.largest**0.5, DOUBLE.extreme))
        sizes = sizes[(floor < sizes) & (sizes < largest)]
        return bool(np.any(_is_extreme_for(sizes, usual.get(path, np.float64(1)), extreme)))

    if not _is_extreme(sizes_in(dispute.distinct_rows), extreme).any():
        return []
    numbers = ((row, (x for x in leaves(row) if is_number(x[1]))) for row in dispute.distinct_rows)
    return [row for row, found in numbers if any(starmap(has_one, found))]


def _is_extreme_for(number: Any, usual: Any, extreme: float) -> Any:
    """A field that is always extreme, as an id may be, is ordinary for these rows."""
    size = abs(as_number(number))
    return _is_extreme(size, extreme) & (size < np.inf) & ~np.any(_is_extreme(usual, extreme))


def _enters_the_sums(dispute: Dispute) -> bool:
    """Whether an extreme row enters the arithmetic at all. One that only marks a missing value
    leaves nothing of its size behind, and a reference has the same answer without it."""
    data, rows = dispute.data, extreme_rows(dispute)
    if dispute.against_known:
        marks = set(map(id, extreme_rows(dispute, least=1)))
        rest = [i for i in dispute.baseline.rows if id(data.rows[i]) not in marks]
        without = Rerun(data).reading(dispute.baseline._replace(rows=rest))
        is_moot = len(marks) < len(rows) or not rest or have_raised(dispute.actual)
        return bool(is_moot or dispute.compare(without.answer, dispute.expected.answer))
    if not dispute.shows_its_floats:
        return True
    large = _working_type(dispute).extreme ** 0.5
    alone = (Rerun(data.with_rows([row])).reading(compute([0])) for row in rows)
    return any(
        not reading.state or _is_extreme(sizes_in(list(reading.state.values())), large).any()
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


def _loses_no_number(dispute: Dispute) -> bool:
    """Whether NaN or an exception stands only against infinity, and against no finite answer."""
    pairs = ((as_number(x.actual), as_number(x.expected)) for x in dispute.answer_splits())
    if dispute.discrete:  # a side raised, or the answers are of different kinds
        found = [*some_numbers(dispute.actual.answer).values()]
        found += some_numbers(dispute.expected.answer).values()
        if any(abs(x) < np.inf for x in found) and all(x == x for x in found):
            return False
        answers = (x.answer for x in (dispute.actual, dispute.expected))
        if have_raised(dispute.actual, dispute.expected) and str in map(type, answers):
            return False
    return not dispute.discrete - {()} and all(
        np.all(np.isfinite(a) == np.isfinite(b)) for a, b in pairs
    )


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
    # A field that does climb is no excuse for another. Only in half precision may a stored sum
    # overflow behind an answer that stays put, and not if the right one is known.
    kind = min([DOUBLE, *dispute.precision.places.values()], key=lambda kind: kind.extreme)
    wild = _wild_places(dispute)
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


def _near_the_limit(dispute: Dispute, numbers: dict[Place, Any]) -> Iterator[float]:
    # A Decimal goes far past any float, and says so when it overflows.
    is_no_decimal = any(not isinstance(error, DecimalException) for error in _errors(dispute))
    for place, leaf in numbers.items():
        if is_no_decimal and float_type(leaf) is DECIMAL:
            continue
        kind, sizes = dispute.precision.stored_type(place, leaf), finite_sizes(leaf)
        limit = kind.largest / _HEADROOM
        if not place.in_state and not kind.is_half:
            limit = min(limit, kind.extreme)
        profile = dispute.precision.profile(place)
        yield from sizes[(sizes > max(limit, _HEADROOM * profile.usual)) & ~profile.has_held(sizes)]
