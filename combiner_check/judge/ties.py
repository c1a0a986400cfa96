"""A winner, a label or a rank that differs from the known one, and that rounding can flip."""

from itertools import chain, cycle, islice
from typing import Any

import numpy as np

from combiner_check.answers.difference import Gap
from combiner_check.answers.floats import offset
from combiner_check.judge.dispute import Dispute
from combiner_check.judge.margins import LARGE_IN_ROUNDINGS, SLIGHT
from combiner_check.judge.modes import Mode
from combiner_check.judge.nudge import jittered
from combiner_check.judge.places import Place, is_under
from combiner_check.judge.reruns import Rerun, Rounded, both_answers
from combiner_check.judge.sequential import RowSupply
from combiner_check.judge.trial import has_answer
from combiner_check.plan.steps import Step

_JITTERS = 3
# A percentile has a tie every 100 rows. Even multiples round just as their halves do.
_LARGEST_TIE, _MULTIPLES = 100, range(1, 32, 2)


def leaves_no_tie(dispute: Dispute) -> bool:
    """Whether a winner or a label is in dispute which the rows determine clearly. Then extract
    must get it right, though a mode may flip it."""
    if not (dispute.against_known and dispute.discrete):
        return False
    if dispute.baseline.step is Step.EXAMPLE:
        return True
    data, plan = dispute.data, dispute.baseline
    share = max([SLIGHT, *(LARGE_IN_ROUNDINGS * kind.eps for kind, _ in dispute.stored_floats)])
    copies = (
        jittered(data.rows, way * share, np.random.default_rng(seed))
        for seed in range(_JITTERS)
        for way in (1, -1)
    )
    runs = chain(
        (Rounded.throughout(data, mode) for mode in Mode),
        (Rerun(data.with_rows(rows)) for rows in copies),
    )
    gaps = (dispute.compare(run.reading(plan).answer, dispute.expected.answer) for run in runs)
    return not any(
        is_under(keys, {x.gap.keys for x in each}) for each in gaps for keys in dispute.discrete
    )


def is_off_at_every_such_size(dispute: Dispute, supply: RowSupply) -> bool:
    """Where `0.8 * n` is whole, rounding may pick either of two ranks. But it picks the wrong one
    only for some multiples of n, whereas an off-by-one does so for all, and for no size between."""

    def are_apart(*answers: Any) -> bool:
        found = dispute.compare(*answers) if all(map(has_answer, answers)) else []
        return any(_is_plain_to_see(dispute, each.gap) for each in found)

    def is_off(size: int) -> bool:
        data = dispute.data.with_rows(supply.unique([*islice(cycle(supply.distinct(size)), size)]))
        return are_apart(*both_answers(data, data.positions))

    if dispute.baseline.step is not Step.REFERENCE or dispute.row_count > _LARGEST_TIE:
        return False
    sizes = (dispute.row_count * times for times in _MULTIPLES)
    return are_apart(dispute.actual.answer, dispute.expected.answer) and all(
        is_off(size) and not is_off(size + 1) for size in sizes
    )


def _is_plain_to_see(dispute: Dispute, gap: Gap) -> bool:
    if gap.kind != "float":
        return True
    usual = dispute.precision.profile(Place(False, gap.keys)).usual
    return bool(np.any(abs(offset(gap.actual, gap.expected)) > SLIGHT * usual))
