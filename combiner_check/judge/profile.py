"""What a few unsharded runs show of one number in a combiner: its size, and how it rounds."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from datetime import timedelta
from decimal import Decimal
from functools import cached_property, reduce
from operator import add, attrgetter
from typing import Any

import numpy as np

from combiner_check.answers.difference import as_number
from combiner_check.answers.floats import (
    BFLOAT,
    DECIMAL,
    DOUBLE,
    EXACT,
    HALF,
    SINGLE,
    TIME,
    FloatType,
    finite_or_zero,
    finite_sizes,
    float_type,
    magnitude,
    offset,
)
from combiner_check.judge.margins import GROSS
from combiner_check.judge.places import (
    Place,
    are_comparable,
    sizes_in,
)
from combiner_check.judge.probe import Probe
from combiner_check.values.walk import contents

# Reordering the rows moves a number by up to about this many roundings of the type that made it.
_ROUNDINGS_IN_A_WOBBLE = 64
# The mean of one row is that row too, so a number must have had a choice of rows this often.
_FEWEST_CHOICES = 5
_COARSE_GRID = 64
# As a share of a row: far more than a rounding of float32, and far less than the row.
_OFF_THE_GRID = SINGLE.eps**0.5
# By chance alone, the least of the numbers in an array is not this many times below the usual one.
_ARRAY_SPAN = 1e3
# With fewer digits than float32 has, a Decimal is being rounded on purpose.
_FEWEST_DECIMAL_DIGITS = 8
# A double with no more digits than this has been rounded on purpose too.
_ROUND_DIGITS = 10


class Profile:
    """What the probes show of one leaf."""

    def __init__(self, samples: list[tuple[Probe, Place]]) -> None:
        self._samples = samples
        self._values = [probe.plain[place] for probe, place in samples]
        self._sizes = np.concatenate([[], *map(finite_sizes, self._values)])

    @cached_property
    def by_type(self) -> dict[FloatType, Profile]:
        """Keys too rare to be told apart share a profile, but may hold numbers of several types."""
        groups = defaultdict(list)
        for sample, value in zip(self._samples, self._values, strict=True):
            groups[float_type(value)].append(sample)
        return {kind: Profile(x) for kind, x in groups.items() if kind.eps and len(groups) > 1}

    @cached_property
    def usual(self) -> float:
        """Its usual size."""
        sizes = self._sizes[self._sizes > 0]
        return float(np.median(sizes)) if sizes.size else 0.0

    def usual_like(self, leaf: Any) -> Any:
        """Its usual size; element by element, if it is always an array of this leaf's shape."""
        by_element = self._usual_by_element
        if np.shape(leaf) == np.shape(by_element):
            return by_element
        # In an array whose length varies, no element can be matched with its like.
        sizes = self._sizes[self._sizes > 0]
        return min(self.usual, _ARRAY_SPAN * sizes.min(initial=np.inf))

    @cached_property
    def _usual_by_element(self) -> Any:
        if len({np.shape(value) for value in self._values}) != 1 or not np.ndim(self._values[0]):
            return self.usual
        return np.median([magnitude(value, value) for value in self._values], axis=0)

    def scale_like(self, leaf: Any) -> Any:
        """The size that it rounds at: its usual one, or that of the terms which cancel in it."""
        is_alike = all(np.shape(value) == np.shape(leaf) for value in self._values)
        return np.maximum(self.usual_like(leaf), self._size_of_terms if is_alike else 0.0)

    @cached_property
    def _size_of_terms(self) -> Any:
        """It is 0 unless the number is zero on all rows, but for rounding."""
        kind, usual = max(self.declared, self.hidden), self._usual_by_element
        if self.declared is EXACT or kind not in (DOUBLE, SINGLE):
            return 0.0
        few_roundings, share = _ROUNDINGS_IN_A_WOBBLE * kind.eps, kind.eps**0.5
        jitter = self._usual_move(lambda probe: probe.jittered(share).plain)
        # The spread of a constant column follows the rows when they are moved a little.
        terms = np.where(usual < few_roundings * jitter / share, jitter / share, 0.0)
        # The mean of residuals does not, but it is another tiny number each time.
        rows = max(np.max(probe.row_sizes, initial=1) for probe, _ in self._samples)
        for noise in (jitter, self._usual_move(lambda probe: probe.rounded)):
            is_noise = (GROSS * usual < noise) & (noise < few_roundings * rows)
            terms = np.maximum(terms, is_noise * noise / kind.eps)
        return terms

    def _usual_move(self, rerun: Callable[[Probe], dict[Place, Any]]) -> Any:
        """Element by element."""
        others = (rerun(probe).get(place) for probe, place in self._samples)
        pairs = (pair for pair in zip(others, self._values, strict=True) if are_comparable(*pair))
        return np.median([finite_or_zero(abs(offset(*pair))) for pair in pairs] or [0.0], axis=0)

    @cached_property
    def is_finite(self) -> bool:
        return self._sizes.size == sum(map(np.size, self._values))

    def has_held(self, sizes: Any) -> Any:
        return np.isin(sizes, self._sizes)

    @cached_property
    def is_whole(self) -> bool:
        """Whether it only ever held whole numbers, as a count does."""
        is_whole = bool((self._sizes % 1 == 0).all())
        return is_whole and (self.declared is EXACT or not self.narrow_type)

    def is_exactly_whole(self, kind: FloatType, actual: Any, expected: Any) -> Any:
        """Where it is whole here too, on both sides, and its type holds it with no rounding."""
        a, b = np.abs(as_number(actual)), np.abs(as_number(expected))
        fits = (a % 1 == 0) & (b % 1 == 0) & (np.maximum(a, b) * kind.eps < 1)
        return fits & (self.is_whole and kind is not TIME)

    @cached_property
    def counts(self) -> Any:
        """Element by element, whether it is whole, and never more than the number of rows."""
        pairs = zip(self._samples, self._values, strict=True)
        sizes = ((magnitude(x, x), len(probe.data.rows)) for (probe, _), x in pairs)
        found = [(size % 1 == 0) & (size <= rows) for size, rows in sizes]
        is_regular = len(set(map(np.shape, found))) == 1
        return np.all(found, axis=0) if is_regular else all(map(np.all, found))

    @cached_property
    def is_selected(self) -> bool:
        """Whether it is always what one of the rows gives alone, as a maximum is; or, of a
        duration, their sum. Neither needs any rounding."""
        if len({np.shape(value) for value in self._values}) > 1:
            return False
        if self.is_a_time_of_the_rows:
            return True
        choices = 0
        for (probe, place), value in zip(self._samples, self._values, strict=True):
            # A row of another key gives nothing here.
            alone = [each[place] for each in probe.alone if place in each]
            if not (alone and all(are_comparable(each, value) for each in alone)):
                return False
            # Zero, NaN or infinity may only stand for a key that the row does not have.
            sizes = np.array([magnitude(each, each) for each in alone])
            least = np.min(sizes, axis=0, where=sizes > 0, initial=np.inf)
            choices += bool(np.any(least < sizes.max(axis=0)))
            if isinstance(value, timedelta | np.timedelta64) and reduce(add, alone) == value:
                continue
            # On rows far apart a log-sum-exp is their maximum, but not on a row that comes twice.
            once, twice = probe.alone[0].get(place), probe.twice.get(place)
            if are_comparable(twice, once) and np.any(offset(twice, once)):
                return False
            if not np.any([offset(each, value) == 0 for each in alone], axis=0).all():
                return False
        # Mere rounding takes so few values that it often matches one by chance.
        return choices >= _FEWEST_CHOICES and not np.any(self._size_of_terms)

    @cached_property
    def is_a_time_of_the_rows(self) -> bool:
        """Whether it is always one of their times, or the gap between two."""
        if self.declared is not TIME or any(map(np.ndim, self._values)):
            return False
        pairs = zip(self._samples, self._values, strict=True)
        is_always = all(value in probe.times_and_gaps for (probe, _), value in pairs)
        return is_always and len(set(self._values)) >= _FEWEST_CHOICES

    @cached_property
    def keeps_its_places(self) -> bool:
        """Whether it is a Decimal with no more places than the rows have, as money is."""
        rows = contents([probe.data.rows for probe, _ in self._samples])
        most = max(map(_places, rows), default=-1)
        return self.declared is DECIMAL and all(0 <= _places(x) <= most for x in self._values)

    @cached_property
    def follows_the_mode(self) -> bool:
        """Whether the rounding mode reaches it. TensorFlow and half precision ignore the mode."""
        return any(self._moves(lambda probe: probe.rounded))

    @cached_property
    def has_rounded(self) -> bool:
        """Whether its arithmetic has been seen to round at all."""
        reruns = attrgetter("rounded"), attrgetter("reordered"), attrgetter("in_turn")
        return any(any(self._moves(rerun)) for rerun in reruns)

    @cached_property
    def may_lean(self) -> bool:
        """Whether it rounds within a batch, so that on equal rows every rounding may go one way."""
        pairs = ((probe.repeated.get(at), probe.in_runs.get(at)) for probe, at in self._samples)
        longer = (np.any(offset(*pair)) for pair in pairs if are_comparable(*pair))
        return self.follows_the_mode or self.wobble > 0 or any(longer)

    @cached_property
    def wobble(self) -> float:
        """About the most that it moves when the rows are reordered."""
        return max(self._moves(lambda probe: probe.reordered), default=0.0) * self.usual

    @cached_property
    def declared(self) -> FloatType:
        return max(map(float_type, self._values), default=EXACT)

    @cached_property
    def hidden(self) -> FloatType:
        """The type of the arithmetic behind it: a Python float may hold a float32 result."""
        moves = self._moves(lambda probe: probe.reordered if probe.is_steady else {})
        # The mode also moves what is rounded on purpose, so it counts only for float32 rows.
        moves += self._moves(lambda probe: probe.rounded if probe.has_singles else {})
        wobbles = [move for move in moves if move]
        wobble = np.median(wobbles) if len(wobbles) > 1 else 0.0
        kinds = [DOUBLE, SINGLE]
        if self.declared is DECIMAL:  # a context of the combiner's own may have fewer digits
            digits = (len(x.as_tuple().digits) for x in self._values if isinstance(x, Decimal))
            eps = 10.0 ** (1 - max(_FEWEST_DECIMAL_DIGITS, *digits))
            kinds.insert(0, DECIMAL._replace(eps=eps, unmeasured=_ROUNDINGS_IN_A_WOBBLE * eps))
            if self._has_a_floating_point():
                return kinds[0]
            if self.keeps_its_places:
                return EXACT
        elif self.narrow_type:
            return self.narrow_type
        elif self.declared is DOUBLE and wobble > DOUBLE.unmeasured and not self._may_be_single():
            return EXACT
        fits = (
            k for k in kinds if 1 / _ROUNDINGS_IN_A_WOBBLE < wobble / k.eps < _ROUNDINGS_IN_A_WOBBLE
        )
        return next(fits, EXACT)

    def _may_be_single(self) -> bool:
        """Its wobble is no float32's if it is rounded to some places, or if rows that are further
        apart make it grow, as they do where the order really matters."""
        if all(float(f"{size:.{_ROUND_DIGITS}g}") == size for size in self._sizes):
            return False
        apart = [(probe.jittered(_OFF_THE_GRID), place) for probe, place in self._samples]
        moved = Profile([(probe, place) for probe, place in apart if place in probe.plain])
        moves = moved._moves(attrgetter("reordered")) or [0.0]
        return bool(np.median(moves) < _ROUNDINGS_IN_A_WOBBLE * SINGLE.eps)

    def _has_a_floating_point(self) -> bool:
        """Whether a Decimal keeps its number of digits as it grows. Money keeps its places."""
        runs = [(x, place) for run, place in self._samples for x in (run.repeated, *run.alone)]
        values = (*self._values, *(run.get(place) for run, place in runs))
        found = [x.as_tuple() for x in values if isinstance(x, Decimal)]
        most = max([_FEWEST_DECIMAL_DIGITS, *(len(x.digits) for x in found)])
        full = [x.exponent for x in found if len(x.digits) == most]
        return len(full) > len(found) / 2 and len(set(full)) > 1

    @cached_property
    def narrow_type(self) -> FloatType | None:
        """The narrow type whose digits its values just fill."""
        rows = np.concatenate([[], *(probe.row_sizes for probe, _ in self._samples)])
        # Sums of halves and quarters fit a narrow type too, without having been rounded to it.
        if (rows % 1).any() and not (rows * _COARSE_GRID % 1).any():
            return None
        has_fractions, wobbles = (rows % 1).any(), any(self._moves(lambda probe: probe.reordered))
        # So do eighths of whole rows, which have few enough digits to pass for half precision.
        for kind in (BFLOAT, HALF, SINGLE) if has_fractions or wobbles else (SINGLE,):
            # A large result is whole only because its type has run out of digits.
            is_large = (self._sizes * kind.eps >= 1) & (wobbles if kind.is_half else has_fractions)
            fractions = np.unique(self._sizes[(self._sizes % 1 != 0) | is_large])
            digits = _digits(fractions, kind)
            # All of them fit the type, and most need one of its last three bits.
            if digits.size > 2 and not (digits % 1).any() and np.mean(digits % 8 != 0) > 0.5:
                # Small exact results may fit by chance, but then larger ones do not. And those of
                # rows on a grid, such as pixels over 256, fit only while the rows stay on it.
                off_the_grid = self._fits(kind, lambda probe: probe.jittered(_OFF_THE_GRID).plain)
                if off_the_grid and (kind is SINGLE or self._fits(kind, attrgetter("repeated"))):
                    return kind
        return None

    def _fits(self, kind: FloatType, rerun: Callable[[Probe], dict[Place, Any]]) -> bool:
        sizes = sizes_in([rerun(probe).get(place) for probe, place in self._samples])
        return not (_digits(sizes, kind) % 1).any()

    def _moves(self, rerun: Callable[[Probe], dict[Place, Any]]) -> list[float]:
        """How far it moves in each probe's rerun, as a share of its size."""
        moves = []
        for (probe, place), value in zip(self._samples, self._values, strict=True):
            other = rerun(probe).get(place)
            if are_comparable(other, value) and (
                size := np.max(magnitude(other, value), initial=0)
            ):
                moves.append(float(np.max(abs(offset(other, value))) / size))
        return moves


def _places(leaf: Any) -> int:
    """Those after the point; or -1 for what is no finite Decimal."""
    is_finite = isinstance(leaf, Decimal) and leaf.is_finite()
    return max(0, -int(leaf.as_tuple().exponent)) if is_finite else -1


def _digits(sizes: Any, kind: FloatType) -> Any:
    """They are whole where this type holds the number exactly."""
    return np.frexp(sizes)[0] * 2 / kind.eps
