"""The two sides of a trial whose answers differ, laid open number by number."""

import math
import sys
from collections import Counter
from collections.abc import Callable
from decimal import Decimal
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from combiner_check.answers.comparison import Difference, exact
from combiner_check.answers.criteria import Criteria
from combiner_check.answers.difference import Gap, as_number
from combiner_check.answers.floats import (
    DECIMAL,
    DOUBLE,
    EXACT,
    TIME,
    FloatType,
    by_part,
    finite_sizes,
    float_type,
    magnitude,
    offset,
)
from combiner_check.judge.margins import DIGITS_KEPT, MULTIPLE, is_gross
from combiner_check.judge.nudge import Domain
from combiner_check.judge.places import Movement, Place, are_comparable, is_under, offsets, sizes_in
from combiner_check.judge.precision import Precision
from combiner_check.judge.profile import Profile
from combiner_check.judge.reach import is_plain
from combiner_check.judge.reruns import Reading, Rerun, have_raised
from combiner_check.judge.trial import Trial
from combiner_check.plan.relations import Compares
from combiner_check.plan.steps import Step
from combiner_check.plan.tree import Schedule, compute, used_positions
from combiner_check.values.walk import Path, identity, is_opaque, leaves

# Those of the default context; and of a float32, which a Decimal that rounds has at the least.
_DECIMAL_DIGITS, _FEWEST_DIGITS = 28, 8

Compare = Callable[[Any, Any], list[Difference]]


class Split(NamedTuple):
    """A float, or an array of them, that is not the same on the two sides."""

    actual: Any
    expected: Any
    # Actual less expected, by part if it is complex; and the larger of the two in size.
    offset: Any
    size: Any
    kind: FloatType
    profile: Profile

    @property
    def is_complex(self) -> bool:
        return np.ndim(self.offset) > np.ndim(self.size)

    @property
    def share(self) -> float:
        return float(np.max(abs(self.offset) / np.maximum(self.size, sys.float_info.min)))

    @property
    def usual(self) -> Any:
        return self.profile.scale_like(self.actual)

    @property
    def scale(self) -> Any:
        """Its size, or its usual size if it happens to be near zero."""
        return np.maximum(self.size, self.usual)

    @property
    def ignores_the_mode(self) -> bool:
        """Whether it is worked out in arithmetic that the rounding mode does not reach."""
        if self.kind is TIME or self.profile.is_whole:
            return False
        return self.kind.is_half or not self.profile.follows_the_mode


class Dispute:
    def __init__(
        self,
        trial: Trial,
        baseline: Schedule,
        compare: Compare,
        criteria: Criteria,
        precision: Precision,
        domain: Domain,
    ) -> None:
        self.trial, self.data, self.baseline = trial, trial.data, baseline
        self.compare, self.criteria = compare, criteria
        self.precision, self.domain = precision, domain
        self.actual = Rerun(self.data).reading(trial.plan)
        self.expected = Rerun(self.data).reading(baseline)
        self.against_known = trial.relation.compares is Compares.KNOWN_ANSWER
        self.row_count = len(trial.plan.all_rows())

        # The differences in the answer that are no matter of degree, by their paths.
        self.discrete: set[Path] = set()
        self.splits: dict[Place, Split] = {}
        # The elements of each split that are too far apart to pass without evidence.
        self.unexplained: dict[Place, Any] = {}
        for each in compare(self.actual.answer, self.expected.answer):
            if not (each.gap.kind == "float" and self._add(False, each.gap, each.where)):
                self.discrete.add(each.gap.keys)
        for path, leaf in self.actual.state.items():
            other = self.expected.state.get(path)
            if are_comparable(leaf, other) and np.any(apart := offset(leaf, other)):
                self._add(True, Gap("", "float", leaf, other, keys=path), apart != 0)
        # Those that no experiment has been seen to flip.
        self.unflipped = set(self.discrete)

    def _add(self, in_state: bool, gap: Gap, where: Any) -> bool:
        """Add a split, unless this is a number that has no right to round."""
        sides, place = (gap.actual, gap.expected), Place(in_state, gap.keys)
        if any(map(_is_beyond_a_double, sides)):  # no experiment can measure these
            return _agree_in_most_digits(*sides)
        if (kind := self.rounding_type(place, gap)) is EXACT:
            return False
        profile = self.precision.profile(place, gap.actual if self.against_known else gap.expected)
        apart = by_part(offset(*sides))
        split = Split(*sides, apart, magnitude(*sides), kind, profile)
        # The items of a set share a place. The one that is farthest off speaks for them.
        if place not in self.splits or split.share > self.splits[place].share:
            self.splits[place], self.unexplained[place] = split, where
        return True

    def rounding_type(self, place: Place, gap: Gap) -> FloatType:
        """The type whose rounding may account for a gap. `EXACT` if it has no right to round."""
        kind = self.precision.stored_type(place, gap.actual if self.against_known else gap.expected)
        if kind is EXACT or float_type(gap.actual) is float_type(gap.expected) is EXACT:
            return EXACT
        is_lost = self._has_lost_an_integer(gap.expected, kind)
        return EXACT if is_lost or self._needs_no_rounding(place, gap) else kind

    def _has_lost_an_integer(self, expected: Any, kind: FloatType) -> bool:
        """One that a float cannot hold is no matter of degree, unless the accumulator rounds it."""
        if not (type(expected) is int and abs(expected) > 1 / kind.eps):
            return False
        held = (leaf for leaf in self.actual.state.values() if type(leaf) is int)
        return not (self.against_known and self.shows_its_floats) or expected in held

    def _needs_no_rounding(self, place: Place, gap: Gap) -> bool:
        """Whether `reference` shows that it is always off, or that it can be had exactly."""
        if self.baseline.step is not Step.REFERENCE:
            return False
        if place in self.precision.biased:
            return True
        kind = float_type(gap.expected)
        if not (kind in (DECIMAL, TIME) and float_type(gap.actual) is kind):
            return False
        profile = self.precision.of_the_reference.profile(place)
        return profile.is_a_time_of_the_rows or (kind is DECIMAL and profile.keeps_its_places)

    def explain(self, movement: Movement) -> None:
        for place, moved in movement.items():
            apart = abs(self.splits[place].offset)
            beyond = (apart > MULTIPLE * moved) | (apart == np.inf)
            self.unexplained[place] = self.unexplained[place] & beyond

    @property
    def is_gross(self) -> bool:
        """Whether the answers are plainly not the same, in a way that is still unexplained."""
        still_open = (where & self.unexplained[place] for place, where in self._gross.items())
        return bool(self.unflipped) or any(map(np.any, still_open))

    @cached_property
    def _gross(self) -> dict[Place, Any]:
        places = (place for place in self.splits if not place.in_state)
        return {place: is_gross(*self.splits[place][:2]) for place in places}

    @cached_property
    def stored_floats(self) -> list[tuple[FloatType, Profile]]:
        """Those of the usual accumulator."""
        places = self.precision.places
        stored = (place for place in places if place.in_state and places[place] is not EXACT)
        return [(places[place], self.precision.profile(place)) for place in stored]

    @cached_property
    def state_follows_the_mode(self) -> bool:
        """Then the accumulator is the evidence, even if the answer is given in a narrow type.
        A double that has never been seen to round has nothing to hide."""
        inexact = [(kind, x) for kind, x in self.stored_floats if x.has_rounded or not x.is_whole]
        return bool(inexact) and all(
            (x.follows_the_mode and not kind.is_half) or (kind is DOUBLE and not x.has_rounded)
            for kind, x in inexact
        )

    def is_blind_to(self, split: Split) -> bool:
        """Whether it may have rounded out of the mode's reach, by more than a last cast."""
        if not split.ignores_the_mode or self.state_follows_the_mode:
            return False
        in_extract = self.against_known and not split.kind.is_half
        return in_extract or self.is_opaque or not all(x.is_whole for _, x in self.stored_floats)

    def rightful_type(self, path: Path, leaf: Any) -> FloatType:
        baseline = self.expected.state or self.actual.state
        return self.precision.rightful_type(path, leaf, self.data, baseline)

    def answer_splits(self) -> list[Split]:
        return [split for place, split in self.splits.items() if not place.in_state]

    @cached_property
    def largest_row(self) -> Any:
        return np.max(sizes_in(self.distinct_rows), initial=0)

    @cached_property
    def state_of_largest_row(self) -> dict[Path, Any]:
        """Terms of this size may cancel within a batch, and leave only their rounding behind."""
        row = max(self.distinct_rows, key=lambda row: np.max(sizes_in(row), initial=0), default=0)
        return Rerun(self.data.with_rows([row])).reading(compute([0])).state

    @cached_property
    def has_a_vanishing_row(self) -> bool:
        """Whether a row holds a number that is lost in a few roundings of its field."""
        share = MULTIPLE**2 * max(split.kind.eps for split in self.splits.values())
        usual, found = self.domain.usual_sizes, chain(*map(leaves, self.distinct_rows))
        pairs = ((sizes_in(leaf), np.min(usual.get(path, 0))) for path, leaf in found)
        return any(np.any((sizes > 0) & (sizes < share * size)) for sizes, size in pairs)

    @cached_property
    def share_of_usual_rows(self) -> float:
        """How large these rows are beside the usual ones, up to 1."""
        usual = self.precision.largest_usual_row
        return min(1.0, float(self.largest_row / usual)) if usual else 1.0

    @cached_property
    def distinct_rows(self) -> list[Any]:
        rows = [self.data.rows[i] for i in used_positions(self.trial.plan)]
        return list(dict(zip(map(id, rows), rows, strict=True)).values())

    @cached_property
    def is_plain(self) -> bool:
        """Whether neither side calls a solver or a framework."""
        return all(is_plain(self.data, plan) for plan in (self.trial.plan, self.baseline))

    @cached_property
    def shows_its_floats(self) -> bool:
        """Whether the accumulator has any that can be shaken. A compiled one may not."""
        return any(float_type(leaf).eps for leaf in self.actual.state.values())

    @cached_property
    def is_opaque(self) -> bool:
        """Whether the accumulator may hold floats out of sight."""
        found = self.actual.state.values()
        return not found or any(is_opaque(leaf) or isinstance(leaf, bytes) for leaf in found)

    @cached_property
    def states_match(self) -> bool:
        """Whether the accumulators have one structure, and differ in nothing but floats."""
        ours, theirs = self.actual.state, self.expected.state
        return ours.keys() == theirs.keys() and all(
            Place(True, path) in self.splits or exact(ours[path], theirs[path]) for path in ours
        )

    @cached_property
    def states_differ(self) -> bool:
        """Whether they have one structure, but other values in it. Then it is in the accumulators
        that rounding has to be shown. The same values in another order do not count."""
        ours, theirs = self.actual.state, self.expected.state
        paths = [path for path, leaf in ours.items() if not is_opaque(leaf)]
        return ours.keys() == theirs.keys() and not self._hold_the_same(paths)

    @cached_property
    def states_contradict(self) -> bool:
        """Whether they differ even in counts, keys or exact totals."""
        found = (p for p, leaf in self.actual.state.items() if not is_opaque(leaf))
        paths = [path for path in found if Place(True, path) not in self.splits]
        return self.states_differ and not self._hold_the_same(paths)

    @cached_property
    def states_hold_the_same(self) -> bool:
        """In whatever structure and order. One with no other to be held against does."""
        ours, theirs = (_in_any_order(x.state, list(x.state)) for x in (self.actual, self.expected))
        return ours == theirs or not theirs

    def _hold_the_same(self, paths: list[Path]) -> bool:
        ours, theirs = self.actual.state, self.expected.state
        odd = [p for p in paths if Place(True, p) in self.splits or not exact(ours[p], theirs[p])]
        return _in_any_order(ours, odd) == _in_any_order(theirs, odd)

    def can_be_excused(self, place: Place) -> bool:
        """Whether an allowance may be made for this number, with no experiment to show for it."""
        if place.in_state or (self._may_hold_factors and not self.is_gross):
            return not self.states_contradict
        return not self.states_differ

    @cached_property
    def _may_hold_factors(self) -> bool:
        """Whether a stored matrix differs. A decomposition's may, in its signs and by more than any
        mode shows, since it iterates only to a tolerance."""
        return any(place.in_state and np.ndim(x.size) > 1 for place, x in self.splits.items())

    @cached_property
    def _shared_work(self) -> set[Schedule]:
        plans = (self.trial.plan, self.baseline)
        ours, theirs = (set(plan.map_rows(int).nodes()) for plan in plans)
        return ours & theirs

    def is_own_work(self, node: Schedule) -> bool:
        """Whether only one side takes this step. What both do alike cannot set them apart."""
        if self.baseline.step is Step.SECOND:
            return True
        return not self._shared_work or node.map_rows(int) not in self._shared_work

    def distance(self, actual: Any, expected: Any) -> float:
        """The largest finite gap between the floats of two answers."""
        gaps = [each.gap for each in self.compare(actual, expected) if each.gap.kind == "float"]
        sizes = (finite_sizes(offset(gap.actual, gap.expected)) for gap in gaps)
        return float(np.concatenate([[0.0], *sizes]).max())

    def sides(self, run: Callable[[], Rerun]) -> tuple[Reading, Reading]:
        return run().reading(self.trial.plan), run().reading(self.baseline)

    def offsets(self, after: Reading, before: Reading) -> Movement:
        """At each place in dispute where both have numbers like its own, even if they are equal."""
        found = self.in_dispute(offsets(self.criteria, after, before))
        if not have_raised(after, before):
            gaps = {gap.keys for gap in self.criteria.gaps(after.answer, before.answer)}
            places = (x for x in self.splits if not (x.in_state or is_under(x.path, gaps)))
            found |= {place: np.zeros_like(self.splits[place].offset) for place in places}
        return found

    def in_dispute(self, movement: Movement) -> Movement:
        shared = movement.keys() & self.splits.keys()
        fitting = (x for x in shared if np.shape(movement[x]) == np.shape(self.splits[x].offset))
        return {place: movement[place] for place in fitting}


def _is_beyond_a_double(number: Any) -> bool:
    is_finite = isinstance(number, Decimal) and number.is_finite() and bool(number)
    return is_finite and abs(number.adjusted()) > sys.float_info.max_10_exp - _DECIMAL_DIGITS


def _agree_in_most_digits(a: Any, b: Any) -> bool:
    if not (isinstance(a, Decimal | int) and isinstance(b, Decimal | int)):
        # The float has overflowed or underflowed, as it must.
        return bool(math.isclose(as_number(a), as_number(b), abs_tol=sys.float_info.min))
    lengths = (len(x.as_tuple().digits) for x in (a, b) if isinstance(x, Decimal))
    digits, a, b = max(_FEWEST_DIGITS, *lengths), Decimal(a), Decimal(b)
    if not (a.is_finite() and b.is_finite()):
        return False
    return bool(abs(a - b) <= abs(b).scaleb(-math.ceil(DIGITS_KEPT * digits)))


def _in_any_order(state: dict[Path, Any], paths: list[Path]) -> Counter[Any]:
    found = (state[path] for path in paths)
    return Counter(identity(np.sort(x, None) if isinstance(x, np.ndarray) else x) for x in found)
