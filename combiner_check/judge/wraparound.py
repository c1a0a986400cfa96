"""A sum of int64 that wraps around, where the user's rows are integers of any size."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from combiner_check.answers.floats import finite_sizes, is_integer, offset
from combiner_check.execute.interpreter import Raised
from combiner_check.judge.dispute import Dispute
from combiner_check.judge.places import are_comparable, places_of, sizes_in
from combiner_check.judge.reruns import Rerun
from combiner_check.judge.sequential import RowSupply
from combiner_check.values.walk import contents, same_kind

# A wrapped sum is off by whole turns, to within the rounding of a float.
_NEARLY_WHOLE = 1e-9


def is_wraparound(dispute: Dispute, supply: RowSupply) -> bool:
    """`st.integers()` gives a few huge ones unasked, and a batch has no wider type for them. But
    a combiner has to cope with real rows, and with any range that its rows were given."""
    usual = max(map(np.max, dispute.domain.usual_sizes.values()), default=0)
    if not (dispute.trial.relation.regroups and usual < 2**53 and supply.has_unbounded_integers):
        return False
    batch = contents(dispute.data.batch(dispute.data.positions))
    columns = [part for part in batch if isinstance(part, np.ndarray) and part.dtype == np.int64]
    if np.max(sizes_in(columns), initial=0) < 2**53:
        return False
    # With integers that cannot wrap, the fault must be gone, if the combiner takes those at all.
    wide = [side.answer for side in dispute.sides(partial(_WithPythonIntegers, dispute.data))]
    if not any(isinstance(answer, Raised) for answer in wide) and any(
        each.gap.kind != "float" for each in dispute.compare(*wide)
    ):
        return False
    ours, theirs = places_of(dispute.actual), places_of(dispute.expected)
    for a, b in ((ours[place], theirs[place]) for place in ours.keys() & theirs.keys()):
        if is_integer(a) and is_integer(b):
            if a != b and (int(a) - int(b)) % 2**64 == 0:
                return True
        elif are_comparable(a, b):  # the sum has gone into a float since
            turns = finite_sizes(offset(a, b)) / 2.0**64
            whole = abs(turns - np.round(turns)) < _NEARLY_WHOLE
            if np.any(whole & (turns > 1 / 2) & (turns < dispute.row_count)):
                return True
    return False


class _WithPythonIntegers(Rerun):
    def batch(self, positions: Sequence[int], form: int | None = None) -> Any:
        def widened(part: Any) -> Any:
            if isinstance(part, tuple):
                return same_kind(part, map(widened, part))
            if isinstance(part, dict):
                return {name: widened(column) for name, column in part.items()}
            is_int64 = isinstance(part, np.ndarray) and part.dtype == np.int64
            return part.astype(object) if is_int64 else part

        return widened(super().batch(positions, form))
