"""What a few unsharded runs show of one number in a combiner: its size, and how it rounds."""

from collections import defaultdict
from datetime import timedelta
from functools import cached_property, reduce
from operator import add, attrgetter
from typing import Any

import numpy as np

from combiner_check.answers.difference import as_number
from combiner_check.answers.floats import (
    DECIMAL,
    DOUBLE,
    EXACT,
    SINGLE,
    TIME,
    FloatType,
    float_type,
    magnitude,
    offset,
)
from combiner_check.judge.hidden import (
    ROUNDINGS_IN_A_WOBBLE,
    has_few_digits,
    keeps_its_places,
    type_by_digits,
    type_by_wobble,
)
from combiner_check.judge.margins import GROSS
from combiner_check.judge.places import are_comparable, is_equal
from combiner_check.judge.samples import Sample, Samples

# The mean of one row is that row too, so a number must have had a choice of rows this often.
_FEWEST_CHOICES = 5
# By chance alone, the least of the numbers in an array is not this many times below the usual one.
_ARRAY_SPAN = 1e3


class Profile:
    """What the probes show of one leaf."""

    def __init__(self, found: list[Sample]) -> None:
        self._samples = Samples(found)
        self._values, self._sizes = self._samples.values, self._samples.sizes
        self._shapes = set(map(np.shape, self._values))
        self.declared = self._samples.declared

    @cached_property
    def by_type(self) -> dict[FloatType, Profile]:
        """Keys too rare to be told apart share a profile, but may hold numbers of several types."""
        groups = defaultdict(list)
        for sample, value in zip(self._samples.found, self._values, strict=True):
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
        return min(self.usual, _ARRAY_SPAN * self._least)

    @cached_property
    def _least(self) -> Any:
        return np.min(self._sizes, where=self._sizes > 0, initial=np.inf)

    @cached_property
    def _usual_by_element(self) -> Any:
        if len(self._shapes) != 1 or not np.ndim(self._values[0]):
            return self.usual
        return np.median([magnitude(value, value) for value in self._values], axis=0)

    def scale_like(self, leaf: Any) -> Any:
        """The size that it rounds at: its usual one, or that of the terms which cancel in it."""
        is_alike = self._shapes <= {np.shape(leaf)}
        return np.maximum(self.usual_like(leaf), self._size_of_terms if is_alike else 0.0)

    @cached_property
    def _size_of_terms(self) -> Any:
        """It is 0 unless the number is zero on all rows, but for rounding."""
        kind, usual = max(self.declared, self.hidden), self._usual_by_element
        if self.declared is EXACT or kind not in (DOUBLE, SINGLE):
            return 0.0
        few_roundings, share = ROUNDINGS_IN_A_WOBBLE * kind.eps, kind.eps**0.5
        jitter = self._samples.usual_move(lambda probe: probe.jittered(share).plain)
        # The spread of a constant column follows the rows when they are moved a little.
        terms = np.where(usual < few_roundings * jitter / share, jitter / share, 0.0)
        # The mean of residuals does not, but it is another tiny number each time.
        probes = dict.fromkeys(self._samples.probes)
        rows = max(np.max(probe.row_sizes, initial=1) for probe in probes)
        rounding, size = self._samples.usual_move(attrgetter("rounded")), rows
        if np.any(GROSS * usual < jitter):
            # If it stays as tiny when they move far, its terms may be as large as what is stored.
            far = self._samples.usual_move(lambda probe: probe.jittered(GROSS).plain)
            stored = max(rows, *(probe.largest_stored for probe in probes))
            growth = min(1 / GROSS, (GROSS / share) ** 0.5)
            size = np.where((far > 0) & (far < growth * jitter), stored, rows)
        for noise in (jitter, rounding):
            is_noise = (GROSS * usual < noise) & (noise < few_roundings * size)
            terms = np.maximum(terms, is_noise * noise / kind.eps)
        return terms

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
        pairs = zip(self._samples.found, self._values, strict=True)
        sizes = ((magnitude(x, x), len(probe.data.rows)) for (probe, _), x in pairs)
        found = [(size % 1 == 0) & (size <= rows) for size, rows in sizes]
        is_regular = len(set(map(np.shape, found))) == 1
        return np.all(found, axis=0) if is_regular else all(map(np.all, found))

    @cached_property
    def is_selected(self) -> bool:
        """Whether it is always what one of the rows gives alone, as a maximum is; or, of a
        duration, their sum. Neither needs any rounding."""
        if self.is_a_time_of_the_rows:
            return True
        if len(self._shapes) > 1:
            return False
        choices = 0
        for (probe, place), value in zip(self._samples.found, self._values, strict=True):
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
        if self.declared is not TIME:
            return False
        times = [set(value.flat) if np.ndim(value) else {value} for value in self._values]
        pairs = zip(self._samples.probes, times, strict=True)
        is_always = all(found <= probe.times_and_gaps for probe, found in pairs)
        return is_always and len(set().union(*times)) >= _FEWEST_CHOICES

    @cached_property
    def setting(self) -> Any:
        """Its value, if it is one that no rows change, such as a threshold. Otherwise None."""
        first = self._values[0] if self._values and np.all(self._sizes > 0) else None
        if not (self.is_finite and all(is_equal(value, first) for value in self._values)):
            return None
        reruns = attrgetter("repeated"), attrgetter("in_turn"), lambda x: x.jittered(GROSS).plain
        others = (value for rerun in reruns for value in self._samples.in_rerun(rerun))
        return first if all(is_equal(value, first) for value in others) else None

    @cached_property
    def rounds_on_purpose(self) -> bool:
        """Whether it is cut to some places as it goes, so that the order of the rows shows."""
        return self.wobble > DOUBLE.unmeasured * self.usual and has_few_digits(self._samples)

    @cached_property
    def keeps_its_places(self) -> bool:
        return keeps_its_places(self._samples)

    @cached_property
    def follows_the_mode(self) -> bool:
        """Whether the rounding mode reaches it. TensorFlow and half precision ignore the mode."""
        return any(self._samples.moves(lambda probe: probe.rounded))

    @cached_property
    def moves_like_a_single(self) -> bool:
        """Under the rounding mode, that is."""
        move = np.median(self._samples.moves(attrgetter("rounded")) or [0.0])
        return bool(1 / ROUNDINGS_IN_A_WOBBLE < move / SINGLE.eps < ROUNDINGS_IN_A_WOBBLE)

    @cached_property
    def has_rounded(self) -> bool:
        """Whether its arithmetic has been seen to round at all."""
        reruns = attrgetter("rounded"), attrgetter("reordered"), attrgetter("in_turn")
        return any(any(self._samples.moves(rerun)) for rerun in reruns)

    @cached_property
    def may_lean(self) -> bool:
        """Whether it rounds within a batch, so that on equal rows every rounding may go one way."""
        pairs = (
            (probe.repeated.get(at), probe.in_runs.get(at)) for probe, at in self._samples.found
        )
        longer = (np.any(offset(*pair)) for pair in pairs if are_comparable(*pair))
        return self.follows_the_mode or self.wobble > 0 or any(longer)

    @cached_property
    def wobble(self) -> float:
        """About the most that it moves when the rows are reordered."""
        return max(self._samples.moves(lambda probe: probe.reordered), default=0.0) * self.usual

    @cached_property
    def narrow_type(self) -> FloatType | None:
        return type_by_digits(self._samples)

    @cached_property
    def hidden(self) -> FloatType:
        """The type of the arithmetic behind it."""
        return (self.declared is not DECIMAL and self.narrow_type) or type_by_wobble(self._samples)
