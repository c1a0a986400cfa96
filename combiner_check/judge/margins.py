"""The judge's few numbers: what counts as a small gap, a large one, and enough evidence."""

from typing import Any

import numpy as np

from combiner_check.answers.difference import as_number
from combiner_check.answers.floats import by_part, magnitude, offset

# A gap of this share of a number is plain to see. Only an experiment can excuse it.
GROSS = 0.01
# In a narrow type, a gross difference is large only past this many roundings.
LARGE_IN_ROUNDINGS = 4
# No allowance for a whole array or a whole data set passes more than this share of a number.
SLIGHT = 1e-4
# Roundings that all lean one way may take this share of a sum. More must be shown to be gradual.
MOST_LEAN = 1e-3
# A difference is rounding if it is within this many times the movement.
MULTIPLE = 8
# Rounding may cost an accumulator a third of its digits. Past that, a step has thrown them away.
DIGITS_KEPT = 2 / 3


def is_gross(actual: Any, expected: Any) -> Any:
    """Element by element. The small part of a complex number is held to its own size."""
    apart = offset(actual, expected)
    if not np.iscomplexobj(apart):
        return abs(apart) > GROSS * magnitude(actual, expected)
    sides = (by_part(as_number(side) + 0j) for side in (actual, expected))
    return (abs(by_part(apart)) > GROSS * magnitude(*sides)).any(axis=0)
