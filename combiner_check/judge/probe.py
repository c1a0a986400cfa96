"""A small data set of usual rows, run in the several ways that show how its numbers behave."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from combiner_check.answers.difference import as_number
from combiner_check.answers.floats import SINGLE, TIME, float_type
from combiner_check.execute.interpreter import DataSet
from combiner_check.judge.margins import is_gross
from combiner_check.judge.modes import Mode
from combiner_check.judge.nudge import jittered
from combiner_check.judge.places import Place, are_comparable, places_of, sizes_in
from combiner_check.judge.reach import is_plain
from combiner_check.judge.reruns import Reading, Rerun, Rounded
from combiner_check.plan.shapes import in_turn, pieces
from combiner_check.plan.tree import Schedule
from combiner_check.values.walk import contents

_REPEATS = 13
_MOST_TIMES, _FEWEST_TICKS = 64, 1000
_MOST_ELEMENTS_KEPT = 16_384

# The plan that takes these rows all at once.
PlanOf = Callable[[Sequence[int]], Schedule]


class Probe:
    """One unsharded run, and the reruns that say more about it."""

    def __init__(self, data: DataSet, min_batch: int, plan_of: PlanOf) -> None:
        self.data, self.min_batch, self._plan_of = data, min_batch, plan_of
        self._jittered: dict[float, Probe] = {}
        self.plain = self._at_once(data.positions)

    def _at_once(self, rows: Sequence[int]) -> dict[Place, Any]:
        return _sampled(Rerun(self.data).reading(self._plan_of(rows)))

    @cached_property
    def reordered(self) -> dict[Place, Any]:
        rows = self.data.positions
        return self._at_once([*rows[1::2], *rows[::2][::-1]])

    @cached_property
    def is_steady(self) -> bool:
        """Whether reordering the rows leaves the answer much the same, as rounding does."""
        pairs = ((self.reordered.get(at), x) for at, x in self.plain.items() if not at.in_state)
        return not any(np.any(is_gross(*pair)) for pair in pairs if are_comparable(*pair))

    @cached_property
    def rounded(self) -> dict[Place, Any]:
        run = Rounded.throughout(self.data, Mode.UP)
        return _sampled(run.reading(self._plan_of(self.data.positions)))

    def jittered(self, share: float) -> Probe:
        if share not in self._jittered:
            data = self.data.with_rows(jittered(self.data.rows, share, np.random.default_rng(0)))
            self._jittered[share] = Probe(data, self.min_batch, self._plan_of)
        return self._jittered[share]

    @cached_property
    def in_turn(self) -> dict[Place, Any]:
        batches = pieces(self.data.positions, len(self.data.rows) // self.min_batch)
        return _sampled(Rerun(self.data).reading(in_turn(batches)))

    @cached_property
    def repeated(self) -> dict[Place, Any]:
        """All the rows, several times over."""
        return self._at_once([*self.data.positions] * _REPEATS)

    @cached_property
    def in_runs(self) -> dict[Place, Any]:
        """The same, with equal rows together."""
        rows = sorted([*self.data.positions] * _REPEATS)
        return self._at_once(rows)

    @cached_property
    def alone(self) -> list[dict[Place, Any]]:
        """Each row by itself, if need be repeated to fill a batch."""
        return [self._at_once([position] * self.min_batch) for position in self.data.positions]

    @cached_property
    def twice(self) -> dict[Place, Any]:
        """The first row by itself, but twice as often."""
        return self._at_once([0] * 2 * self.min_batch)

    @cached_property
    def has_singles(self) -> bool:
        return any(float_type(leaf) is SINGLE for leaf in contents(self.data.rows))

    @cached_property
    def is_plain(self) -> bool:
        return is_plain(self.data, self._plan_of(self.data.positions))

    @cached_property
    def times_and_gaps(self) -> set[Any]:
        """The times in the rows, and the gaps between them; if those are long enough to tell."""
        times = [x for x in contents(self.data.rows) if float_type(x) is TIME and not np.ndim(x)]
        pairs = product(times[:_MOST_TIMES], repeat=2)
        gaps = {a - b for a, b in pairs if type(a) is type(b) and _is_naive(a) == _is_naive(b)}
        is_wide = any(as_number(gap) > _FEWEST_TICKS * TIME.floor for gap in gaps)
        return {*times, *gaps} if is_wide else set()

    @cached_property
    def largest_stored(self) -> float:
        stored = [leaf for place, leaf in self.plain.items() if place.in_state]
        return float(np.max(sizes_in(stored), initial=0))

    @cached_property
    def row_sizes(self) -> Any:
        return _thinned(sizes_in(self.data.rows))


def _is_naive(time: Any) -> bool:
    return getattr(time, "tzinfo", None) is None


def _sampled(reading: Reading) -> dict[Place, Any]:
    return {place: _thinned(leaf) for place, leaf in places_of(reading).items()}


def _thinned(leaf: Any) -> Any:
    """Probes are kept for the whole check, so a huge array is kept only as a sample."""
    is_huge = isinstance(leaf, np.ndarray) and leaf.size > _MOST_ELEMENTS_KEPT
    return leaf.flat[:: leaf.size // _MOST_ELEMENTS_KEPT | 1] if is_huge else leaf
