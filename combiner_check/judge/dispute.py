"""The two sides of a trial whose answers differ, laid open number by number."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from combiner_check.answers.comparison import Difference, exact
from combiner_check.answers.difference import Gap
from combiner_check.answers.floats import (
    EXACT,
    TIME,
    FloatType,
    finite_sizes,
    float_type,
    magnitude,
    offset,
)
from combiner_check.judge.nudge import Domain
from combiner_check.judge.precision import Precision
from combiner_check.judge.profile import Place, Profile, are_comparable, sizes_in
from combiner_check.judge.reruns import Reading, Rerun
from combiner_check.judge.trial import Trial
from combiner_check.plan.relations import Compares
from combiner_check.plan.steps import Step
from combiner_check.plan.tree import Schedule, used_positions
from combiner_check.values.walk import Path, identity, is_opaque

# A gap of this share of a number is plain to see.
GROSS = 0.01

Compare = Callable[[Any, Any], list[Difference]]


class Split(NamedTuple):
    """A float, or an array of them, that is not the same on the two sides."""

    actual: Any
    expected: Any
    # Actual less expected, and the larger of the two in size.
    offset: Any
    size: Any
    kind: FloatType
    profile: Profile

    @property
    def usual(self) -> Any:
        return self.profile.usual_like(self.actual)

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
        precision: Precision,
        domain: Domain,
    ) -> None:
        self.trial, self.data, self.baseline = trial, trial.data, baseline
        self.compare, self.precision, self.domain = compare, precision, domain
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
                gap = Gap("", "float", leaf, other, keys=path)
                rows = self.rows_that_round(Place(True, path), leaf)
                allowed = precision.allowance(gap, rows, True, trial.relation.regroups)
                self._add(True, gap, abs(apart) > allowed)

    def _add(self, in_state: bool, gap: Gap, where: Any) -> bool:
        """Add a split, unless this is a number that has no right to round."""
        sides, place = (gap.actual, gap.expected), Place(in_state, gap.keys)
        kind = self.precision.stored_type(place, gap.actual if self.against_known else gap.expected)
        # An integer that a float cannot hold is no matter of degree, unless the state rounds.
        lost = type(gap.expected) is int and kind.eps and abs(gap.expected) > 1 / kind.eps
        lost = lost and self.against_known
        if lost and not self.shows_its_floats:
            return False
        if kind is EXACT or all(float_type(side) is EXACT for side in sides):
            return False
        profile = self.precision.profile(place)
        self.splits[place] = Split(*sides, offset(*sides), magnitude(*sides), kind, profile)
        self.unexplained[place] = where
        return True

    @cached_property
    def is_gross(self) -> bool:
        """Whether the answers are plainly not the same."""
        far = (np.any(abs(x.offset) > GROSS * x.size) for x in self.answer_splits())
        return bool(self.discrete) or any(far)

    def rows_that_round(self, place: Place, leaf: Any) -> int:
        """Roundings all lean one way only in a number that has been seen to round. In any other,
        they may add up only as chance has them, if a gross gap or a time is at stake."""
        kind, profile = float_type(leaf), self.precision.profile(place)
        is_full = kind is not TIME and np.any(magnitude(leaf, leaf) * kind.eps >= 1)
        if (self.is_gross or kind is TIME) and not (is_full or profile.has_rounded):
            return math.isqrt(self.row_count)
        return self.row_count

    @cached_property
    def state_follows_the_mode(self) -> bool:
        """Then the accumulator is the evidence, even if the answer is given in a narrow type."""
        places = self.precision.places
        stored = [place for place, kind in places.items() if place.in_state and kind is not EXACT]
        rounding = [place for place in stored if self.precision.profile(place).has_rounded]
        return bool(rounding) and all(
            self.precision.profile(place).follows_the_mode and not places[place].is_half
            for place in rounding
        )

    def answer_splits(self) -> list[Split]:
        return [split for place, split in self.splits.items() if not place.in_state]

    @cached_property
    def row_sizes(self) -> Any:
        return sizes_in(self.distinct_rows)

    @cached_property
    def largest_row(self) -> Any:
        return np.max(self.row_sizes, initial=0)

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
    def shows_its_floats(self) -> bool:
        """Whether the accumulator has any that can be shaken. A compiled one may not."""
        return any(float_type(leaf).eps for leaf in self.actual.state.values())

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

    def _hold_the_same(self, paths: list[Path]) -> bool:
        ours, theirs = self.actual.state, self.expected.state
        odd = [p for p in paths if Place(True, p) in self.splits or not exact(ours[p], theirs[p])]
        return _in_any_order(ours, odd) == _in_any_order(theirs, odd)

    def can_be_excused(self, place: Place) -> bool:
        """Whether an allowance may be made for this number, with no experiment to show for it."""
        return not (self.states_contradict if place.in_state else self.states_differ)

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


def _in_any_order(state: dict[Path, Any], paths: list[Path]) -> Counter[Any]:
    found = (state[path] for path in paths)
    return Counter(identity(np.sort(x, None) if isinstance(x, np.ndarray) else x) for x in found)
