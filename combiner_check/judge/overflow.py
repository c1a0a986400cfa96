"""Differences that come from the limits of a float type. They leave a trial inconclusive."""

from functools import partial
from itertools import chain

import numpy as np

from combiner_check.answers.difference import as_number
from combiner_check.answers.floats import float_type
from combiner_check.judge.climbs import is_a_climb
from combiner_check.judge.dispute import Dispute
from combiner_check.judge.extremes import (
    HEADROOM,
    errors_of,
    extreme_rows,
    is_extreme,
    wild_places,
    working_type,
)
from combiner_check.judge.modes import Mode
from combiner_check.judge.places import places_of, sizes_in
from combiner_check.judge.reruns import Rerun, Rounded, have_raised
from combiner_check.judge.trial import some_numbers
from combiner_check.plan.tree import compute
from combiner_check.values.walk import leaves


def is_to_blame(dispute: Dispute) -> bool:
    """Whether a limit was passed, and excusably: a row is extreme, or the answer climbs there."""
    if not (dispute.trial.relation.regroups and _went_wild(dispute)):
        return False
    if extreme_rows(dispute) and (_loses_no_number(dispute) or _enters_the_sums(dispute)):
        return True
    return is_a_climb(dispute)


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
    kind, largest = working_type(dispute), dispute.largest_row
    if dispute.discrete or largest < kind.largest / HEADROOM or not _enters_the_sums(dispute):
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
    by_arithmetic = any(isinstance(x, ArithmeticError | ValueError) for x in errors_of(dispute))
    return by_arithmetic or bool(wild_places(dispute))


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
    large = working_type(dispute).extreme ** 0.5
    alone = (Rerun(data.with_rows([row])).reading(compute([0])) for row in rows)
    return any(
        not reading.state or is_extreme(sizes_in(list(reading.state.values())), large).any()
        for reading in chain([dispute.actual, dispute.expected], alone)
    )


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
