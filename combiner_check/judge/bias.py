"""Rounding is haphazard. A difference from `reference` that comes every time is a fault, even if
rounding could have made it once."""

from collections.abc import Iterator, Sequence

import numpy as np

from combiner_check.answers.floats import offset
from combiner_check.execute.interpreter import DataSet
from combiner_check.judge.places import Place, are_comparable, places_in_answer
from combiner_check.judge.reruns import both_answers
from combiner_check.values.walk import identity

# To round down and to round to the nearest differ by one tick, but only half the time.
_FEWEST_ANSWERS = 16


def is_off_by_a_constant(usual_data: Sequence[DataSet], place: Place, min_batch: int) -> bool:
    """As when a span counts both of its ends, and so is always one tick too long."""
    gaps: set[float] = set()
    answers = set()
    for data, rows in _parts(usual_data, min_batch):
        ours, theirs = (places_in_answer(x).get(place) for x in both_answers(data, rows))
        if are_comparable(ours, theirs):
            gaps.update(np.unique(offset(ours, theirs)))
            answers.add(identity(theirs))
        if len(gaps) > 1 or 0 in gaps:
            return False
    return len(answers) >= _FEWEST_ANSWERS


def _parts(usual_data: Sequence[DataSet], step: int) -> Iterator[tuple[DataSet, Sequence[int]]]:
    for data in usual_data:
        for count in range(len(data.rows), step, -step):
            yield from ((data, data.positions[:count]), (data, data.positions[-count:]))
