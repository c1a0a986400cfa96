"""What a disputed number may be off by before any experiment, for what is known of its type."""

from __future__ import annotations

from functools import reduce
from typing import Any

import numpy as np

from combiner_check.answers.difference import as_number
from combiner_check.answers.floats import SINGLE
from combiner_check.judge.dispute import GROSS, Dispute, Split
from combiner_check.judge.noise import DIGITS_KEPT, MULTIPLE, SLIGHT
from combiner_check.judge.precision import ulps
from combiner_check.judge.profile import Place

# Past this share of a number, drift has to be shown to be gradual.
_MOST_DRIFT = 1e-3
# As a share of one rounding.
_LEAST_RESIDUE = 1e-3


def allowance(dispute: Dispute, place: Place) -> Any:
    split, regroups = dispute.splits[place], dispute.trial.relation.regroups
    rows = dispute.rows_that_round(place, split.actual)
    # Outside the mode's reach, a framework may flush tiny numbers to zero.
    usual = np.inf if split.ignores_the_mode else split.profile.usual
    limits = [ulps(split.kind, split.actual, split.expected, rows, regroups, usual)]
    if regroups and np.ndim(split.size):
        # A decomposition is accurate only against the largest number in its array.
        largest = MULTIPLE**2 * split.kind.eps * np.max(split.size, initial=0)
        limits.append(np.minimum(largest, SLIGHT * split.size))
    if split.kind is SINGLE and regroups:  # every row may round the same way
        limits.append(min(rows * split.kind.eps / 2, _MOST_DRIFT) * split.size)
    is_blind = split.ignores_the_mode and not dispute.state_follows_the_mode
    if (is_blind and regroups) or dispute.against_known:
        limits.append(_residue(dispute, split))
    elif regroups and split.profile.has_rounded:
        # Any mode moves both terms of a*b - c*d the same way, so it may not show their rounding.
        limits.append(
            np.minimum(_residue(dispute, split), split.kind.eps**DIGITS_KEPT * split.size)
        )
    if regroups and not dispute.shows_its_floats:
        # A variance of equal rows is the square of one rounding, whichever way that goes.
        rounding = MULTIPLE * split.kind.eps * dispute.largest_row
        limits.append(np.minimum(rounding**2, split.kind.unmeasured * split.usual))
    is_exact = split.profile.is_exactly_whole(split.kind, split.actual, split.expected)
    return reduce(np.maximum, limits) * ~is_exact


def _residue(dispute: Dispute, split: Split) -> Any:
    """A number near zero may be what is left of numbers of the usual size. Then it is a rounding
    of that size, or nothing at all. A long product, which is far smaller still, is not."""
    # Two routes take each row through the same formula, so small rows leave less.
    share = 1.0 if dispute.against_known else dispute.share_of_usual_rows
    # An array that is larger than usual leaves more, in each of its elements.
    growth = np.max(split.size, initial=0) / (np.max(split.usual, initial=0) or np.inf)
    rounding = split.kind.eps * split.usual * share * np.clip(growth, 1, MULTIPLE**2)
    is_zero = (as_number(split.actual) == 0) | (as_number(split.expected) == 0)
    is_residue = is_zero | (split.size > _LEAST_RESIDUE * rounding)
    # A decomposition drops what vanishes beside the rest of its rows, and gives noise for it.
    rows = dispute.row_sizes[dispute.row_sizes > 0]
    if np.ndim(split.size) and np.any(rows < split.kind.eps * dispute.largest_row):
        is_residue = is_residue | (split.size < split.kind.eps * np.max(split.size, initial=0))
    return MULTIPLE / 2 * rounding * (is_residue | (abs(split.offset) < GROSS * split.size))
