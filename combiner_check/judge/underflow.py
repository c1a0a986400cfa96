"""Differences that tiny rows leave, where no rounding mode can show it."""

import numpy as np

from combiner_check.answers.floats import magnitude
from combiner_check.judge.dispute import Dispute
from combiner_check.judge.extremes import extreme_rows, working_type
from combiner_check.judge.margins import GROSS, is_gross
from combiner_check.judge.places import Place
from combiner_check.judge.reruns import both_answers
from combiner_check.plan.steps import Step


def may_underflow(dispute: Dispute) -> bool:
    """Underflow leaves no mark, so it is presumed on tiny rows where no mode could show it."""
    splits = dispute.answer_splits()
    alike = not dispute.states_differ and (dispute.states_match or not dispute.expected.state)
    if dispute.discrete or not (splits and alike and dispute.trial.relation.regroups):
        return False
    if not extreme_rows(dispute, largest=1):
        return False
    # A framework's number may follow the mode only in the cast of its rows.
    if dispute.is_plain and not all(split.ignores_the_mode for split in splits):
        return False
    kind = working_type(dispute)
    is_subnormal = extreme_rows(dispute, largest=kind.floor / kind.eps)
    return bool(is_subnormal) or _usual_rows_drown_it(dispute)


def _usual_rows_drown_it(dispute: Dispute) -> bool:
    """What underflow takes is too small to matter beside them. A clip in a logarithm is not."""
    if dispute.baseline.step is not Step.REFERENCE:
        return True
    data = dispute.data.with_rows([*dispute.distinct_rows, *dispute.precision.usual_data[0].rows])
    gaps = (each.gap for each in dispute.compare(*both_answers(data, data.positions)))
    floats = (gap for gap in gaps if gap.kind == "float")
    # The answer of a key that only the tiny rows have stays tiny.
    return not any(
        np.any(is_gross(x.actual, x.expected) & (magnitude(x.actual, x.expected) > GROSS * usual))
        for x in floats
        for usual in [dispute.precision.profile(Place(False, x.keys)).usual_like(x.actual)]
    )
