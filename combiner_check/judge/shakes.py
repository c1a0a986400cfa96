"""The experiment that needs no rounding mode: move every stored float after every step, as one
rounding in its own type would.

A shake is a hard one, scaled back, and goes both ways. The lesser movement counts, so a threshold
that a number lies on counts for nothing.
"""

from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import partial
from random import Random
from typing import Any

import numpy as np

from combiner_check.answers.comparison import Difference
from combiner_check.answers.criteria import Criteria
from combiner_check.answers.floats import (
    DOUBLE,
    EXACT,
    TIME,
    FloatType,
    by_part,
    finite_or_zero,
    float_type,
    magnitude,
    offset,
)
from combiner_check.execute.interpreter import DataSet
from combiner_check.judge.dispute import Dispute
from combiner_check.judge.margins import DIGITS_KEPT, MOST_LEAN, MULTIPLE, SLIGHT
from combiner_check.judge.nudge import like
from combiner_check.judge.places import Movement, Place, is_equal, offsets
from combiner_check.judge.precision import Precision
from combiner_check.judge.reruns import Reading, Rerun, Shaken
from combiner_check.judge.trial import Trial
from combiner_check.plan.shapes import in_turn, pieces
from combiner_check.plan.steps import Step
from combiner_check.plan.tree import Schedule
from combiner_check.values.walk import Path

# Rounding inside a batch shows when the batch is cut into this many pieces.
_PIECES, _FEW_PIECES = 16, 4
_SHAKES = 6

TypeOf = Callable[[Path, Any], FloatType]


class Shaker:
    def __init__(self, precision: Precision, criteria: Criteria) -> None:
        self._precision, self._criteria = precision, criteria
        self._measured: tuple[DataSet, Movement] | None = None

    def covers(self, trial: Trial, differences: list[Difference]) -> bool:
        """Whether these gaps are slight, and within the one measurement of their data set.

        That is taken on batches in turn, so a merge or a round trip can add nothing to it.
        """
        if not trial.relation.regroups or trial.plan.row_count() != len(trial.data.rows):
            return False
        for gap, where, final in differences:
            sides = gap.actual, gap.expected
            if final or gap.kind != "float" or set(map(float_type, sides)) != {DOUBLE}:
                return False
            apart = abs(by_part(offset(*sides)))
            if np.any(where & (apart > SLIGHT * magnitude(*sides))):
                return False
            moved = self._of_all_rows(trial.data).get(Place(False, gap.keys), 0.0)
            limit = MULTIPLE * _random_walk(len(trial.data.rows)) * moved
            if np.shape(moved) != np.shape(apart) or np.any(where & (apart > limit)):
                return False
        return True

    def _of_all_rows(self, data: DataSet) -> Movement:
        if not self._measured or self._measured[0] is not data:
            plan = in_turn(pieces(data.positions, _FEW_PIECES))
            still = Rerun(data).reading(plan)._replace(state={})
            type_of = partial(self._precision.rightful_type, data=data, baseline={})
            moved = self._movement(data, plan, still, _every_step, type_of, 0, DOUBLE.eps)
            self._measured = data, moved
        return self._measured[1]

    def movements(self, dispute: Dispute) -> Iterator[Movement]:
        """Those of the two sides; and, for rounding inside a batch, of their rows in pieces."""
        kinds = [split.kind for split in dispute.splits.values() if split.kind is not TIME]
        if not kinds:
            return
        data, plan = dispute.data, dispute.trial.plan
        runs: list[tuple[Schedule, Reading, Callable[[Schedule], bool]]] = [
            (plan, dispute.actual, dispute.is_own_work),
            (dispute.baseline, dispute.expected, dispute.is_own_work),
        ]
        if dispute.trial.relation.regroups and not plan.has(Step.DOUBLE):
            for side in (plan, dispute.baseline):
                cut = in_turn(pieces(side.all_rows() or plan.all_rows(), _PIECES))
                runs.append((cut, Rerun(data).reading(cut), _every_step))
        for seed in range(_SHAKES):
            for run in runs:
                moves = self._movement(data, *run, dispute.rightful_type, seed, max(kinds).eps)
                found = dispute.in_dispute(moves)
                lean = _lean(dispute) if run[2] is _every_step else 1.0
                walk = 1.0 if dispute.is_gross else _random_walk(dispute.row_count)
                yield {
                    place: moved * max(lean, walk if dispute.splits[place].kind is DOUBLE else 1)
                    for place, moved in found.items()
                }

    def _movement(
        self,
        data: DataSet,
        plan: Schedule,
        still: Reading,
        is_shaken: Callable[[Schedule], bool],
        type_of: TypeOf,
        seed: int,
        least_eps: float,
    ) -> Movement:
        # A soft shake would be lost in the rounding that follows it.
        eps = max((kind.eps for kind in self._precision.places.values()), default=0.0) or least_eps
        hardness = max(4.0, eps ** (DIGITS_KEPT - 1))
        shakes = (partial(self._shaken, type_of, Random(seed), way * hardness) for way in (1, -1))
        readings = (Shaken(data, is_shaken, shake).reading(plan) for shake in shakes)
        up, down = (offsets(self._criteria, reading, still) for reading in readings)
        return {
            place: finite_or_zero(np.minimum(abs(up[place]), abs(down[place]))) / hardness
            for place in up.keys() & down.keys()
        }

    def _shaken(
        self, type_of: TypeOf, random: Random, roundings: float, path: Path, leaf: Any
    ) -> Any:
        place, is_array = Place(True, path), isinstance(leaf, np.ndarray)
        # A setting never rounds, and the code may look it up in a table.
        if float_type(leaf) in (EXACT, TIME) or is_equal(
            leaf, self._precision.profile(place).setting
        ):
            return leaf
        if np.iscomplexobj(leaf):  # each part rounds by itself, which turns the number a little
            shake = partial(self._shaken, type_of, random, roundings, path)
            return like(leaf, shake(leaf.real) + 1j * shake(leaf.imag))
        eps = type_of(path, leaf).eps
        draw: Any = random.uniform(-1, 1)
        if is_array:
            draw = np.random.default_rng(random.getrandbits(32)).uniform(-1, 1, leaf.shape)
        # One rounding moves a number by about half of `eps`. No two shakes are quite alike, or
        # equal numbers would often stay equal.
        by = (0.1 * draw + 0.9 * (draw > 0) - 0.45) * roundings * eps
        if self._precision.profile(place).is_whole:  # then it is exact while the type can hold it
            by = by * (magnitude(leaf, leaf) * eps >= 1)
        if isinstance(leaf, Decimal):
            return leaf + leaf * Decimal(float(by))
        return like(leaf, leaf * (1 + (by if type(leaf) is float else np.float64(by))))


def _every_step(node: Schedule) -> bool:
    return True


def _lean(dispute: Dispute) -> float:
    """How many shakes the roundings in a piece amount to, if they all go one way."""
    leaning = [kind.eps for kind, profile in dispute.stored_floats if profile.may_lean]
    if not leaning:
        return 1.0
    return max(1.0, min(dispute.row_count / 2, MOST_LEAN / max(leaning)) / _PIECES)


def _random_walk(rows: int) -> float:
    """A shake stands for every rounding in its piece, and those add up as a random walk. That is
    allowed for in float64 alone, where it stays far below any fault."""
    return float(max(1.0, rows / _PIECES) ** 0.5)
