"""What a disputed number may be off by before any experiment, for what is known of its type.

Most of it is for slight gaps only. Where the answers are plainly not the same, a number gets a
few roundings of its own, and more only where no experiment can reach.
"""

from __future__ import annotations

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
    sides, is_slight = (split.actual, split.expected), not dispute.is_gross
    leans = not is_slight and place.in_state and split.kind is not TIME and split.profile.may_lean
    rows = dispute.row_count if is_slight or leans else 1
    if split.kind is TIME and not split.profile.has_rounded:
        # Roundings all lean one way only in a number that has been seen to round.
        rows = math.isqrt(rows)
    limits = [ulps(split.kind, *sides, rows, regroups)]
    if split.kind is SINGLE and regroups and dispute.can_be_excused(place):
        limits.append(min(rows * SINGLE.eps / 2, MOST_LEAN) * split.size)
    if split.is_complex and not is_slight:  # its size may be that of the other part
        limits = [0.0]
    if is_slight and place.in_state:
        gap = Gap("", "float", *sides, keys=place.path)
        limits.append(dispute.precision.allowance(gap, rows, True, regroups))
    if split.ignores_the_mode:  # a framework may flush tiny numbers to zero
        limits.append(4 * split.kind.floor)
    if regroups and dispute.can_be_excused(place) and split.kind is not TIME:
        limits += _out_of_sight(dispute, split)
        limits += _of_a_slight_gap(dispute, split) if is_slight else ()
    return reduce(np.maximum, limits) * ~split.profile.is_exactly_whole(split.kind, *sides)


def _of_a_slight_gap(dispute: Dispute, split: Split) -> Iterator[Any]:
    if np.ndim(split.size):
        yield np.minimum(_of_a_decomposition(split), SLIGHT * split.size)
    if dispute.against_known or dispute.is_blind_to(split):
        yield _residue(dispute, split)
    elif split.profile.has_rounded:
        # Any mode moves both terms of a*b - c*d the same way, so it may not show their rounding.
        yield np.minimum(_residue(dispute, split), split.kind.eps**DIGITS_KEPT * split.size)


def _out_of_sight(dispute: Dispute, split: Split) -> Iterator[Any]:
    """For rounding that leaves a number near zero, where neither mode nor shake can show it."""
    residue = _residue(dispute, split)
    actual_is_zero, expected_is_zero = (as_number(x) == 0 for x in (split.actual, split.expected))
    # A decomposition is one call, whose error in its least value may be the same in every mode.
    if dispute.is_blind_to(split) or (np.ndim(split.size) and split.profile.has_rounded):
        # What is left of usual numbers is a rounding of their size, or nothing at all. A long
        # product is far smaller still.
        least = _LEAST_RESIDUE * residue / MULTIPLE
        yield residue * (actual_is_zero | expected_is_zero | (split.size > least))
    if dispute.against_known:
        # A reference in Decimals rounds too, and its logarithms follow no mode.
        yield MULTIPLE * DECIMAL.eps * split.usual * expected_is_zero
    if np.ndim(split.size) and dispute.has_a_vanishing_row:
        # A decomposition drops what vanishes beside the rest of its rows, and gives noise for it.
        yield np.maximum(residue, _of_a_decomposition(split))
    if dispute.is_opaque:
        # A variance of equal rows is the square of one rounding, whichever way that goes.
        rounding = MULTIPLE * split.kind.eps * dispute.largest_row
        yield np.minimum(rounding**2, split.kind.unmeasured * split.usual)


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
