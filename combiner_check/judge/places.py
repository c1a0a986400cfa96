"""The numbers in an answer and its accumulator, and how far they move from run to run."""

from collections.abc import Container
from typing import Any, NamedTuple

import numpy as np

from combiner_check.answers.criteria import Criteria
from combiner_check.answers.difference import as_number
from combiner_check.answers.floats import TIME, by_part, finite_sizes, float_type, is_number, offset
from combiner_check.execute.interpreter import Raised
from combiner_check.judge.reruns import Reading, have_raised
from combiner_check.values.walk import Path, leaves


class Place(NamedTuple):
    """A leaf of the answer, or of the accumulator."""

    in_state: bool
    path: Path


# How far an experiment moved each number.
Movement = dict[Place, Any]


def places_of(reading: Reading) -> dict[Place, Any]:
    """The numbers in a reading."""
    answer = () if isinstance(reading.answer, Raised) else leaves(reading.answer)
    parts = (False, answer), (True, reading.state.items())
    return {Place(part, path): x for part, found in parts for path, x in found if is_number(x)}


def places_in_answer(answer: Any) -> dict[Place, Any]:
    return places_of(Reading(answer, {}))


def sizes_in(value: Any) -> Any:
    """The sizes of all the finite numbers in a value, as a flat array."""
    found = [leaf for _, leaf in leaves(value) if is_number(leaf)]
    arrays = (finite_sizes(leaf) for leaf in found if isinstance(leaf, np.ndarray))
    scalars = [as_number(leaf) for leaf in found if not isinstance(leaf, np.ndarray)]
    return np.concatenate([finite_sizes(np.array(scalars)), *arrays])


def are_comparable(a: Any, b: Any) -> bool:
    """Whether two leaves are numbers that can be subtracted."""
    if not (is_number(a) and is_number(b)) or (float_type(a) is TIME) != (float_type(b) is TIME):
        return False
    return getattr(a, "shape", ()) == getattr(b, "shape", ())


def is_equal(a: Any, b: Any) -> bool:
    return are_comparable(a, b) and not np.any(offset(a, b))


def offsets(criteria: Criteria, after: Reading, before: Reading) -> Movement:
    """`after` less `before`, in each stored number, and wherever the answers' numbers differ."""
    gaps = [] if have_raised(after, before) else criteria.gaps(after.answer, before.answer)
    pairs = {Place(False, gap.keys): (gap.actual, gap.expected) for gap in gaps}
    pairs |= {Place(True, path): (after.state.get(path), x) for path, x in before.state.items()}
    return {place: by_part(offset(*pair)) for place, pair in pairs.items() if are_comparable(*pair)}


def moved_numbers(after: Reading, before: Reading) -> dict[Path, Any]:
    """How far each stored number moved, if it did."""
    moves = {
        path: abs(offset(after.state[path], leaf))
        for path, leaf in before.state.items()
        if are_comparable(after.state.get(path), leaf)
    }
    return {path: move for path, move in moves.items() if np.any(move)}


def is_under(path: Path, paths: Container[Path]) -> bool:
    return any(path[:length] in paths for length in range(len(path) + 1))
