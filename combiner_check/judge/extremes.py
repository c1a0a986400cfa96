"""Numbers near the limits of a float type: in the rows, and in what a combiner makes of them."""

from itertools import starmap
from operator import is_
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
    is_integer,
    is_number,
)
from combiner_check.execute.interpreter import DataSet, Raised
from combiner_check.judge.dispute import Dispute
from combiner_check.judge.nudge import is_real_float, like
from combiner_check.judge.places import Place, sizes_in
from combiner_check.judge.reruns import have_raised
from combiner_check.values.walk import Path, leaves, map_leaves

# A stored number within this factor of its type's largest is about to overflow.
HEADROOM = 16


def extreme_rows(dispute: Dispute, least: float = 0, largest: float = np.inf) -> list[Any]:
    """Those with an extreme number whose size is between the two."""
    kind, usual = working_type(dispute), dispute.domain.usual_sizes
    extreme = kind.extreme

    def has_one(path: Path, leaf: Any) -> bool:
        sizes = finite_sizes(leaf)
        # A narrow float gives infinity, and does not raise. So that is some other limit at work.
        may_be_cast = have_raised(dispute.actual, dispute.expected) and is_integer(leaf)
        floor = max(least, may_be_cast * min(kind.largest**0.5, DOUBLE.extreme))
        sizes = sizes[(floor < sizes) & (sizes < largest)]
        return bool(np.any(_is_extreme_for(sizes, usual.get(path, np.float64(1)), extreme)))

    if not is_extreme(sizes_in(dispute.distinct_rows), extreme).any():
        return []
    numbers = ((row, (x for x in leaves(row) if is_number(x[1]))) for row in dispute.distinct_rows)
    return [row for row, found in numbers if any(starmap(has_one, found))]


def tamed(dispute: Dispute) -> DataSet | None:
    """The data set with usual numbers in place of its extreme ones, if it has any."""
    extreme, usual = working_type(dispute).extreme, dispute.domain.usual_sizes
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


def working_type(dispute: Dispute) -> FloatType:
    """That of the accumulator. A narrow answer counts only if extract may do all the work."""
    kinds = {place: x.kind for place, x in dispute.splits.items()} | dispute.precision.places
    in_dispute = [split.kind for place, split in dispute.splits.items() if place.in_state]
    stored = [kind for place, kind in kinds.items() if place.in_state and kind is not EXACT]
    in_extract = dispute.actual.state and not dispute.states_differ
    found = in_dispute or stored or (kinds.values() if in_extract else ())
    return min([DOUBLE, *found], key=lambda kind: kind.extreme)


def wild_places(dispute: Dispute) -> set[Place]:
    found = {place for place, split in dispute.splits.items() if np.any(np.isinf(split.offset))}
    # If there is no accumulator to hold this one against, it must speak for itself.
    for path, leaf in () if dispute.expected.state else dispute.actual.state.items():
        place = Place(True, path)
        # One that is not finite on usual rows either is a default.
        if float_type(leaf) not in (EXACT, TIME) and dispute.precision.profile(place).is_finite:
            number = as_number(leaf)
            found |= {place} if np.any(np.isnan(number) | (number == np.inf)) else set()
    return found


def errors_of(dispute: Dispute) -> list[BaseException]:
    answers = dispute.actual.answer, dispute.expected.answer
    return [answer.error for answer in answers if isinstance(answer, Raised)]


def _is_extreme_for(number: Any, usual: Any, extreme: float) -> Any:
    """A field that is always extreme, as an id may be, is ordinary for these rows."""
    size = abs(as_number(number))
    return is_extreme(size, extreme) & (size < np.inf) & ~np.any(is_extreme(usual, extreme))


def is_extreme(sizes: Any, extreme: float) -> Any:
    return (sizes > extreme) | ((sizes > 0) & (sizes < 1 / extreme))
