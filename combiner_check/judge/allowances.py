"""What a disputed number may be off by before any experiment, for what is known of its type.

Most of it is for slight gaps only. Where the answers are plainly not the same, a number gets a
few roundings of its own, and more only where no experiment can reach.
"""

import math
from collections.abc import Iterator
from functools import reduce
from typing import Any

import numpy as np

from combiner_check.answers.difference import Gap, as_number
from combiner_check.answers.floats import DECIMAL, DOUBLE, SINGLE, TIME
from combiner_check.judge.dispute import Dispute, Split
from combiner_check.judge.margins import DIGITS_KEPT, MOST_LEAN, MULTIPLE, SLIGHT
from combiner_check.judge.places import Movement, Place
from combiner_check.judge.precision import ulps

# As a share of one rounding.
_LEAST_RESIDUE = 1e-3
# In doubles, LAPACK stops when it is within 100 roundings, and a plan may call it several times.
_ROUNDINGS_IN_AN_SVD = 512


def movements(dispute: Dispute) -> Iterator[Movement]:
    yield {place: _allowance(dispute, place) / MULTIPLE for place in dispute.splits}


def _allowance(dispute: Dispute, place: Place) -> Any:
    split, regroups = dispute.splits[place], dispute.trial.relation.regroups
    if not (place.in_state or dispute.can_be_excused(place)):
        return 0.0
    most = np.maximum(_own_roundings(dispute, place), _flushed_to_zero(split))
    if regroups and dispute.can_be_excused(place) and split.kind is not TIME:
        for allowance in _FOR_ANY_GAP if dispute.is_gross else _FOR_A_SLIGHT_GAP:
            if np.any(abs(split.offset) > most):  # some of them cost a rerun
                most = np.maximum(most, allowance(dispute, split))
    is_whole = split.profile.is_exactly_whole(split.kind, split.actual, split.expected)
    return most * ~is_whole


def _own_roundings(dispute: Dispute, place: Place) -> Any:
    split, regroups = dispute.splits[place], dispute.trial.relation.regroups
    sides, is_slight = (split.actual, split.expected), not dispute.is_gross
    if split.is_complex and not is_slight:  # its size may be that of the other part
        return 0.0
    leans = not is_slight and place.in_state and split.kind is not TIME and split.profile.may_lean
    rows = dispute.row_count if is_slight or leans else 1
    if split.kind is TIME and not split.profile.has_rounded:
        # Roundings all lean one way only in a number that has been seen to round.
        rows = math.isqrt(rows)
    limits = [ulps(split.kind, *sides, rows, regroups)]
    if split.kind is SINGLE and regroups and dispute.can_be_excused(place):
        limits.append(min(rows * SINGLE.eps / 2, MOST_LEAN) * split.size)
    if is_slight and place.in_state:
        gap = Gap("", "float", *sides, keys=place.path)
        limits.append(dispute.precision.allowance(gap, rows, True, regroups))
    return reduce(np.maximum, limits)


def _flushed_to_zero(split: Split) -> Any:
    """A framework may do that to tiny numbers."""
    return 4 * split.kind.floor * split.ignores_the_mode


def _unseen_residue(dispute: Dispute, split: Split) -> Any:
    """What is left of usual numbers that cancel is a rounding of their size, or nothing at all."""
    # A solver's error may be the same in every mode. So is that of a table of constants, such as
    # cosines, which `reference` does not share.
    is_transformed = np.ndim(split.size) and (dispute.against_known or not dispute.is_plain)
    if not (dispute.is_blind_to(split) or (is_transformed and split.profile.has_rounded)):
        return 0.0
    residue = _residue(dispute, split)
    is_zero = (as_number(split.actual) == 0) | (as_number(split.expected) == 0)
    # A long product is far smaller still.
    return residue * (is_zero | (split.size > _LEAST_RESIDUE * residue / MULTIPLE))


def _decimal_reference(dispute: Dispute, split: Split) -> Any:
    """One that works in Decimals rounds too, and its logarithms follow no mode."""
    is_zero = as_number(split.expected) == 0
    return MULTIPLE * DECIMAL.eps * split.usual * is_zero if dispute.against_known else 0.0


def _vanishing_row(dispute: Dispute, split: Split) -> Any:
    """A decomposition drops what vanishes beside the rest of its rows, and gives noise for it."""
    if not np.ndim(split.size) or dispute.is_plain or not dispute.has_a_vanishing_row:
        return 0.0
    return np.maximum(_residue(dispute, split), _of_a_decomposition(split))


def _hidden_square(dispute: Dispute, split: Split) -> Any:
    """A variance of equal rows is the square of one rounding, whichever way that goes."""
    if not dispute.is_opaque:
        return 0.0
    rounding = MULTIPLE * split.kind.eps * dispute.largest_row
    return np.minimum(rounding**2, split.kind.unmeasured * split.usual)


def _larger_elements(dispute: Dispute, split: Split) -> Any:
    """The elements of an array are often worked out from each other."""
    if not np.ndim(split.size):
        return 0.0
    return np.minimum(_of_a_decomposition(split), SLIGHT * split.size)


def _slight_residue(dispute: Dispute, split: Split) -> Any:
    if dispute.against_known or dispute.is_blind_to(split):
        return _residue(dispute, split)
    if not split.profile.has_rounded:
        return 0.0
    # Any mode moves both terms of a*b - c*d the same way, so it may not show their rounding.
    return np.minimum(_residue(dispute, split), split.kind.eps**DIGITS_KEPT * split.size)


# These are for rounding that leaves a number near zero, where no experiment can show it.
_FOR_ANY_GAP = (_unseen_residue, _decimal_reference, _hidden_square, _vanishing_row)
_FOR_A_SLIGHT_GAP = (_larger_elements, _slight_residue, *_FOR_ANY_GAP)


def _of_a_decomposition(split: Split) -> Any:
    """It is accurate only against the largest number in its array."""
    roundings = _ROUNDINGS_IN_AN_SVD if split.kind is DOUBLE else MULTIPLE**2
    return min(roundings * split.kind.eps, SLIGHT) * np.max(split.size, initial=0)


def _residue(dispute: Dispute, split: Split) -> Any:
    """A few roundings of its usual size: a number near zero may be what is left of such numbers."""
    # Two routes take each row through the same formula, so small rows leave less.
    share = 1.0 if dispute.against_known else dispute.share_of_usual_rows
    # An array that is larger than usual leaves more, in each of its elements.
    growth = np.max(split.size, initial=0) / (np.max(split.usual, initial=0) or np.inf)
    return MULTIPLE / 2 * split.kind.eps * split.usual * share * np.clip(growth, 1, MULTIPLE**2)
