"""How far an answer moves when every stored float is shaken, as one rounding would shake it."""

from __future__ import annotations

from decimal import Decimal
from functools import partial
from random import Random
from typing import Any

import numpy as np

from combiner_check.answers.comparison import Difference
from combiner_check.answers.floats import DOUBLE, EXACT, TIME, float_type, magnitude, offset
from combiner_check.execute.interpreter import DataSet
from combiner_check.judge.precision import Precision
from combiner_check.judge.profile import Place, are_comparable, places_in_answer
from combiner_check.judge.reruns import LeafChange, Rerun, Shaken
from combiner_check.judge.trial import Trial
from combiner_check.plan.shapes import in_turn, pieces
from combiner_check.values.walk import Path

# A difference is rounding if it is within this many times the movement.
MULTIPLE = 8
# Rounding may cost an accumulator a third of its digits. Past that, a step has thrown them away.
DIGITS_KEPT = 2 / 3
# Rounding inside a batch shows when the batch is cut into this many pieces.
PIECES = 16
# A gap of more than this share of its number always gets experiments of its own.
SLIGHT = 1e-4
_FEW_PIECES = 4


class Noise:
    """One measurement of a data set, which settles the slight gaps of all its trials.

    It is taken on batches in turn, so a merge or a round trip can add nothing to it.
    """

    def __init__(self, precision: Precision) -> None:
        self._precision = precision
        self._data: DataSet | None = None
        self._movement: dict[Place, Any] = {}

    def covers(self, trial: Trial, differences: list[Difference]) -> bool:
        if not trial.relation.regroups or trial.plan.row_count() != len(trial.data.rows):
            return False
        for gap, where, final in differences:
            sides = gap.actual, gap.expected
            if final or gap.kind != "float" or set(map(float_type, sides)) != {DOUBLE}:
                return False
            apart = abs(offset(*sides))
            if np.any(where & (apart > SLIGHT * magnitude(*sides))):
                return False
            moved = self._measured(trial.data).get(Place(False, gap.keys), 0.0)
            if np.shape(moved) != np.shape(apart) or np.any(where & (apart > MULTIPLE * moved)):
                return False
        return True

    def _measured(self, data: DataSet) -> dict[Place, Any]:
        if data is not self._data:
            plan, hard = in_turn(pieces(data.positions, _FEW_PIECES)), hardness(self._precision)
            runs = (Shaken(data, lambda node: True, x) for x in shakes(self._precision, 0, hard))
            still, up, down = (
                places_in_answer(run.reading(plan).answer) for run in (Rerun(data), *runs)
            )
            self._data, self._movement, walk = data, {}, random_walk(len(data.rows))
            for place, number in still.items():
                if are_comparable(up.get(place), number) and are_comparable(
                    down.get(place), number
                ):
                    least = np.minimum(*(abs(offset(x[place], number)) for x in (up, down)))
                    self._movement[place] = np.where(least < np.inf, least * walk / hard, 0.0)
        return self._movement


def random_walk(rows: int) -> float:
    """A shake stands for every rounding in its piece, and those add up as a random walk. That is
    allowed for in float64 alone, where it stays far below any fault."""
    return float(max(1.0, rows / PIECES) ** 0.5)


def hardness(precision: Precision, otherwise: float = DOUBLE.eps) -> float:
    """How many roundings a shake is. A soft one would be lost in the rounding that follows it."""
    eps = max((kind.eps for kind in precision.places.values()), default=0.0) or otherwise
    return float(max(4.0, eps ** (DIGITS_KEPT - 1)))


def shakes(precision: Precision, seed: int, roundings: float) -> list[LeafChange]:
    """A shake and its opposite. The lesser movement counts, so that a threshold which a number
    lies on counts for nothing."""
    return [partial(_shaken, precision, Random(seed), way * roundings) for way in (1, -1)]


def _shaken(precision: Precision, random: Random, roundings: float, path: Path, leaf: Any) -> Any:
    if float_type(leaf) in (EXACT, TIME):
        return leaf
    place, is_array = Place(True, path), isinstance(leaf, np.ndarray)
    eps = precision.stored_type(place, leaf).eps
    draw: Any = random.uniform(-1, 1)
    if is_array:
        draw = np.random.default_rng(random.getrandbits(32)).uniform(-1, 1, leaf.shape)
    # One rounding moves a number by about half of `eps`. No two shakes are quite alike, or equal
    # numbers would often stay equal.
    by = (0.1 * draw + 0.9 * (draw > 0) - 0.45) * roundings * eps
    if precision.profile(place).is_whole:  # then it is exact while the type can hold it
        by = by * (magnitude(leaf, leaf) * eps >= 1)
    if isinstance(leaf, Decimal):
        return leaf + leaf * Decimal(float(by))
    moved = leaf * (1 + (by if type(leaf) is float else np.float64(by)))
    return moved.astype(leaf.dtype) if is_array else type(leaf)(moved)
