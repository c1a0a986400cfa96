"""How precise each number of a combiner is, judged leaf by leaf from a few unsharded runs."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from combiner_check.answers.difference import Gap
from combiner_check.answers.floats import (
    DOUBLE,
    EXACT,
    HALF,
    SINGLE,
    TIME,
    FloatType,
    float_type,
    magnitude,
    offset,
)
from combiner_check.execute.interpreter import DataSet
from combiner_check.judge.bias import off_by_a_constant
from combiner_check.judge.margins import SLIGHT, is_gross
from combiner_check.judge.places import Place
from combiner_check.judge.probe import PlanOf, Probe
from combiner_check.judge.profile import Profile
from combiner_check.judge.samples import Sample
from combiner_check.plan.relations import REFERENCE
from combiner_check.plan.tree import compute
from combiner_check.values.walk import Path, leaves

# A path needs this many samples to speak for itself. Otherwise it joins the paths like it.
_FEWEST_SAMPLES = 4
_MANY_ELEMENTS = 1000


class Precision:
    def __init__(
        self, probes: Callable[[], Sequence[DataSet]], min_batch: int, plan_of: PlanOf = compute
    ) -> None:
        """The probes are small data sets of ordinary rows. They run only if a number differs."""
        self._data_sets, self._min_batch, self._plan_of = probes, min_batch, plan_of
        self._profiles: dict[Place, Profile] = {}
        self._of_groups: dict[Any, Profile] = {}

    @cached_property
    def of_the_reference(self) -> Precision:
        return Precision(lambda: self.usual_data, 1, lambda rows: REFERENCE.baseline(compute(rows)))

    @cached_property
    def _probes(self) -> list[Probe]:
        probes = (Probe(data, self._min_batch, self._plan_of) for data in self.usual_data)
        return [probe for probe in probes if probe.plain]

    @cached_property
    def usual_data(self) -> Sequence[DataSet]:
        return self._data_sets()

    @cached_property
    def largest_usual_row(self) -> float:
        """The size of the largest number in a usual data set."""
        sizes = [np.max(probe.row_sizes, initial=0) for probe in self._probes]
        return float(np.median(sizes)) if sizes else 0.0

    @cached_property
    def _samples(self) -> dict[Any, list[Sample]]:
        found = defaultdict(list)
        for probe in self._probes:
            for place in probe.plain:
                for group in _groups(place):
                    found[group].append((probe, place))
        return found

    def profile(self, place: Place, leaf: Any = None) -> Profile:
        """Given a leaf, only numbers of its own type speak for it, if there are any."""
        if place not in self._profiles:
            groups = [group for group in _groups(place) if group in self._samples]
            full = (group for group in groups if len(self._samples[group]) >= _FEWEST_SAMPLES)
            self._profiles[place] = self._profile_of(next(full, groups[0] if groups else None))
        profile = self._profiles[place]
        return profile if leaf is None else profile.by_type.get(float_type(leaf), profile)

    def _profile_of(self, group: Any) -> Profile:
        if group not in self._of_groups:
            self._of_groups[group] = Profile(self._samples.get(group, []))
        return self._of_groups[group]

    def _is_selected(self, place: Place) -> bool:
        """Too few rows may share one key to show this, so the other keys speak for it."""
        groups = (group for group in _groups(place) if group in self._samples)
        return any(self._profile_of(group).is_selected for group in groups)

    @cached_property
    def biased(self) -> set[Place]:
        """The numbers that are always off `reference` by one amount."""
        return off_by_a_constant(self.usual_data, self._min_batch)

    def stored_type(self, place: Place, leaf: Any) -> FloatType:
        """The type whose rounding this leaf may show. `leaf` comes from the unsharded side, so
        that a route which narrows a number gains nothing by it."""
        profile, own = self.profile(place, leaf), float_type(leaf)
        # An integer among floats may be a zero from `max(0, x)`, which stands for a float.
        if self._is_selected(place) or (own is EXACT and self.profile(place).declared is EXACT):
            return EXACT
        if own is TIME:
            return TIME
        hidden = profile.hidden if place.in_state else self._behind_an_answer(profile)
        return max(own if own.eps else self.profile(place).declared, hidden)

    def _behind_an_answer(self, profile: Profile) -> FloatType:
        """An answer rounds as the stored numbers do that it is worked out from."""
        if profile.hidden is SINGLE and not profile.narrow_type:
            # It may wobble like a float32 only because a stored double is cut to some places.
            are_wide = all(max(x.declared, x.hidden) < SINGLE for x in self._stored)
            is_cut = are_wide and any(
                x.declared is DOUBLE and x.rounds_on_purpose for x in self._stored
            )
            return EXACT if is_cut else SINGLE
        if profile.declared is DOUBLE and profile.hidden < SINGLE and profile.moves_like_a_single:
            has_one = any(SINGLE in (x.declared, x.narrow_type) for x in self._stored)
            return SINGLE if has_one else profile.hidden
        return profile.hidden

    @cached_property
    def _stored(self) -> set[Profile]:
        return {self.profile(at) for probe in self._probes for at in probe.plain if at.in_state}

    def rightful_type(
        self, path: Path, leaf: Any, data: DataSet, baseline: Mapping[Path, Any]
    ) -> FloatType:
        """That of a stored leaf at any step. One that a route has narrowed is held to the type
        that it has in the baseline's accumulator, and in the usual one."""
        place = Place(True, path)
        own, profile = self.stored_type(place, leaf), self.profile(place, baseline.get(path))
        if own.eps < SINGLE.eps:
            return own
        usual = max(profile.declared, profile.hidden, float_type(baseline.get(path)))
        if usual is EXACT:  # an integer, or a leaf that only this route makes
            usual = max([DOUBLE, *self.places.values(), *map(float_type, baseline.values())])
        return usual if usual < own and not _mixes_types(data.rows) else own

    def allowance(self, gap: Gap, rows: int, in_state: bool = False, regroups: bool = True) -> Any:
        """The rounding that needs no evidence."""
        own, place = float_type(gap.expected), Place(in_state, gap.keys)
        if EXACT in (own, float_type(gap.actual)) or self._is_selected(place):
            return 0.0
        sides = gap.actual, gap.expected
        profile = self.profile(place)
        # Looking for a hidden type costs reruns, which most differences are too small to need.
        size = _size_beside_many(magnitude(*sides)) if own is DOUBLE else None
        allowed = ulps(own, *sides, rows, regroups, size)
        apart = offset(*sides)
        fits = abs(apart) <= allowed
        if (
            not (fits is True or np.all(fits))
            and (hidden := self.stored_type(place, sides[1])) != own
        ):
            own, allowed = hidden, ulps(hidden, *sides, rows, regroups)
        if np.iscomplexobj(apart):
            allowed = allowed * ~is_gross(*sides)
        if own.is_coarse and not in_state:
            return 0.0
        return allowed * ~profile.is_exactly_whole(own, *sides) if profile.is_whole else allowed

    @cached_property
    def places(self) -> dict[Place, FloatType]:
        """Every number that the probes held, with its stored type; but for settings."""
        found = {place: leaf for probe in self._probes for place, leaf in probe.plain.items()}
        worked_out = (x for x in found if not x.in_state or self.profile(x).setting is None)
        return {place: self.stored_type(place, found[place]) for place in worked_out}

    @cached_property
    def working_types(self) -> set[FloatType]:
        """The float types that it works in. An answer that wobbles like a float32, from an
        accumulator that does not, is no sign of one: cancellation looks the same. Nor is a last
        cast to half precision."""
        kinds = {place: kind for place, kind in self.places.items() if kind is not EXACT}
        has_state = any(place.in_state for place in kinds)
        return {
            kind
            if place.in_state or not has_state
            else max(self.profile(place).declared, self.profile(place).narrow_type or EXACT)
            for place, kind in kinds.items()
            if place.in_state or not (has_state and kind.is_half)
        }


def ulps(
    kind: FloatType, actual: Any, expected: Any, rows: int, regroups: bool, size: Any = None
) -> Any:
    """Two roundings a row, up to the type's own limit. A time rounds only in new arithmetic."""
    roundings = 4 + 2 * rows
    if kind is TIME:
        return roundings * min(_tick(actual), _tick(expected)) * regroups
    size = magnitude(actual, expected) if size is None else size
    least = kind.floor if kind is HALF else kind.floor * kind.eps
    return min(roundings * kind.eps, kind.unmeasured) * size + 4 * least


def _size_beside_many(size: Any) -> Any:
    """Among many doubles some are always near zero by chance, and to measure each would be slow."""
    if getattr(size, "size", 1) <= _MANY_ELEMENTS:
        return size
    # The cap keeps an allowance under a half, as one of them may be a count.
    median = min(np.median(size.flat[:: size.size // _MANY_ELEMENTS]), 0.5 / DOUBLE.unmeasured)
    return np.maximum(size, np.minimum(median, SLIGHT / DOUBLE.unmeasured * size))


def _mixes_types(rows: Sequence[Any]) -> bool:
    """Whether a field is narrow in some rows only. Then so are the accumulators of some shards."""
    kinds: dict[Path, FloatType] = {}
    found = ((path, float_type(leaf)) for row in rows for path, leaf in leaves(row))
    return any(kinds.setdefault(path, kind) != kind for path, kind in found if kind.eps)


def _groups(place: Place) -> list[Any]:
    """A place, then those like it: `answer["a"][1]` is like `answer["b"][1]`, and then like any."""
    in_state, path = place
    return [place, (in_state, len(path), path[-1:]), (in_state, len(path), None)]


def _tick(time: Any) -> float:
    """In seconds, the step to which arithmetic on this time rounds, up to a microsecond."""
    unit = np.datetime_data(time.dtype)[0] if hasattr(time, "dtype") else getattr(time, "unit", "")
    return {"ns": 1e-9, "ps": 1e-12, "fs": 1e-15, "as": 1e-18}.get(unit, TIME.floor)
