"""Rounding is haphazard. A difference from `reference` that comes every time is a fault, even if
rounding could have made it once."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from combiner_check.answers.floats import offset
from combiner_check.execute.interpreter import DataSet
from combiner_check.judge.places import Place, are_comparable, places_in_answer
from combiner_check.judge.reruns import both_answers
from combiner_check.values.walk import identity

# To round down and to round to the nearest differ by one tick, but only half the time.
_FEWEST_ANSWERS = 16


def off_by_a_constant(usual_data: Sequence[DataSet], min_batch: int) -> set[Place]:
    """As when a span counts both of its ends, and so is always one tick too long."""
    gaps: dict[Place, set[float]] = defaultdict(set)
    answers = defaultdict(set)
    suspects: set[Place] = set()
    for data, rows in _parts(usual_data, min_batch):
        ours, theirs = map(places_in_answer, both_answers(data, rows))
        for place, known in theirs.items():
            if are_comparable(ours.get(place), known):
                gaps[place].update(np.unique(offset(ours[place], known)))
                answers[place].add(identity(known))
        suspects = {place for place, found in gaps.items() if len(found) == 1 and 0 not in found}
        if gaps and not suspects:
            break
    return {place for place in suspects if len(answers[place]) >= _FEWEST_ANSWERS}


def _parts(usual_data: Sequence[DataSet], step: int) -> Iterator[tuple[DataSet, Sequence[int]]]:
    for data in reversed(usual_data):  # the largest has the most keys
        for count in range(len(data.rows), step, -step):
            yield from ((data, data.positions[:count]), (data, data.positions[-count:]))
