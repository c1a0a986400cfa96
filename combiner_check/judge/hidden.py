"""The type of the arithmetic behind a number: a Python float may hold a float32 result."""

from decimal import Decimal
from operator import attrgetter
from typing import Any

import numpy as np

from combiner_check.answers.floats import BFLOAT, DECIMAL, DOUBLE, EXACT, HALF, SINGLE, FloatType
from combiner_check.judge.margins import GROSS
from combiner_check.judge.places import sizes_in
from combiner_check.judge.samples import Pick, Samples
from combiner_check.values.walk import contents

# Reordering the rows moves a number by up to about this many roundings of the type that made it.
ROUNDINGS_IN_A_WOBBLE = 64
# As a share of a row: far more than a rounding of float32, and far less than the row.
_OFF_THE_GRID = SINGLE.eps**0.5
# With fewer digits than float32 has, a Decimal is being rounded on purpose.
_FEWEST_DECIMAL_DIGITS = 8
# A double with no more digits than this has been rounded on purpose too.
_ROUND_DIGITS = 10
# A wobble of one rounding often comes again by chance, but not in this many probes.
_FEWEST_TO_FOLLOW = 7


def type_by_wobble(samples: Samples) -> FloatType:
    """The type whose rounding is of the size that the number shows."""
    moves = samples.moves(lambda probe: probe.reordered if probe.is_steady else {})
    # The mode also moves what is rounded on purpose, so it counts only for float32 rows.
    moves += samples.moves(lambda probe: probe.rounded if probe.has_singles else {})
    wobbles = [move for move in moves if move]
    wobble = np.median(wobbles) if len(wobbles) > 1 else 0.0
    kinds = [DOUBLE, SINGLE]
    if samples.declared is DECIMAL:  # a context of the combiner's own may have fewer digits
        digits = (len(x.as_tuple().digits) for x in samples.values if isinstance(x, Decimal))
        eps = 10.0 ** (1 - max(_FEWEST_DECIMAL_DIGITS, *digits))
        kinds.insert(0, DECIMAL._replace(eps=eps, unmeasured=ROUNDINGS_IN_A_WOBBLE * eps))
        if _has_a_floating_point(samples):
            return kinds[0]
        if keeps_its_places(samples):
            return EXACT
    elif samples.declared is DOUBLE and wobble > DOUBLE.unmeasured and not _may_be_single(samples):
        return EXACT
    fits = (k for k in kinds if 1 / ROUNDINGS_IN_A_WOBBLE < wobble / k.eps < ROUNDINGS_IN_A_WOBBLE)
    return next(fits, EXACT)


def type_by_digits(samples: Samples) -> FloatType | None:
    """The narrow type whose digits its values just fill."""
    rows = np.concatenate([[], *(probe.row_sizes for probe in samples.probes)])
    has_fractions, wobbles = (rows % 1).any(), any(samples.moves(attrgetter("reordered")))

    # Sums of Decimal quarters fit a narrow type too, and cannot be moved off their grid.
    if has_fractions and not any(samples.moves(lambda probe: probe.jittered(_OFF_THE_GRID).plain)):
        return None

    def fits(kind: FloatType, rerun: Pick) -> bool:
        return not (_digits(sizes_in(samples.in_rerun(rerun)), kind) % 1).any()

    # Eighths of whole rows have few enough digits to pass for half precision.
    for kind in (BFLOAT, HALF, SINGLE) if has_fractions or wobbles else (SINGLE,):
        # A large result is whole only because its type has run out of digits.
        is_large = (samples.sizes * kind.eps >= 1) & (wobbles if kind.is_half else has_fractions)
        digits = _digits(np.unique(samples.sizes[(samples.sizes % 1 != 0) | is_large]), kind)
        # All of them fit the type, and most need one of its last three bits.
        if digits.size > 2 and not (digits % 1).any() and np.mean(digits % 8 != 0) > 0.5:
            # Small exact results may fit by chance, but then larger ones do not. And those of
            # rows on a grid, such as pixels over 256, fit only while the rows stay on it.
            off_the_grid = fits(kind, lambda probe: probe.jittered(_OFF_THE_GRID).plain)
            if off_the_grid and (kind is SINGLE or fits(kind, attrgetter("repeated"))):
                return kind
    return None


def keeps_its_places(samples: Samples) -> bool:
    """Whether it is a Decimal with no more places than the rows have, as money is."""
    rows = contents([probe.data.rows for probe in dict.fromkeys(samples.probes)])
    most = max(map(_places, rows), default=-1)
    return samples.declared is DECIMAL and all(0 <= _places(x) <= most for x in samples.values)


def has_few_digits(samples: Samples) -> bool:
    return all(float(f"{size:.{_ROUND_DIGITS}g}") == size for size in samples.sizes)


def _may_be_single(samples: Samples) -> bool:
    """Its wobble is no float32's if it is rounded to some places. Nor if the order really matters:
    then, as the rows move a little, the wobble grows or follows them, and is no new one."""
    if has_few_digits(samples):
        return False
    # In plain arithmetic the mode reaches a float32 too.
    moves = samples.moves(attrgetter("rounded"))
    if max(moves, default=0) < DOUBLE.unmeasured and all(x.is_plain for x in samples.probes):
        return False
    before: list[float] = []
    after: list[float] = []
    for probe, place in samples.found:
        pair = [(each, place) for each in (probe, probe.jittered(_OFF_THE_GRID))]
        moves = Samples([x for x in pair if place in x[0].plain]).moves(attrgetter("reordered"))
        before, after = before + moves[:-1], after + moves[1:]
    changes = [abs(new / old - 1) for old, new in zip(before, after, strict=True) if old]
    follows = len(changes) >= _FEWEST_TO_FOLLOW and all(0 < x < GROSS for x in changes)
    return not follows and bool(np.median(after or [0.0]) < ROUNDINGS_IN_A_WOBBLE * SINGLE.eps)


def _has_a_floating_point(samples: Samples) -> bool:
    """Whether a Decimal keeps its number of digits as it grows. Money keeps its places."""
    alone = (run.get(place) for probe, place in samples.found for run in probe.alone)
    values = (*samples.values, *samples.in_rerun(attrgetter("repeated")), *alone)
    found = [x.as_tuple() for x in values if isinstance(x, Decimal)]
    most = max([_FEWEST_DECIMAL_DIGITS, *(len(x.digits) for x in found)])
    full = [x.exponent for x in found if len(x.digits) == most]
    return len(full) > len(found) / 2 and len(set(full)) > 1


def _places(leaf: Any) -> int:
    """Those after the point; or -1 for what is no finite Decimal."""
    is_finite = isinstance(leaf, Decimal) and leaf.is_finite()
    return max(0, -int(leaf.as_tuple().exponent)) if is_finite else -1


def _digits(sizes: Any, kind: FloatType) -> Any:
    """They are whole where this type holds the number exactly."""
    return np.frexp(sizes)[0] * 2 / kind.eps
