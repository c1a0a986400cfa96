"""What it takes to excuse a large difference from `reference` or `examples`."""

from __future__ import annotations

from typing import Any

import numpy as np

from combiner_check.answers.floats import magnitude, offset
from combiner_check.execute.interpreter import Raised
from combiner_check.judge.dispute import GROSS, Dispute, Split
from combiner_check.judge.modes import Mode
from combiner_check.judge.profile import Place, are_comparable, places_of, sizes_in
from combiner_check.judge.reruns import Reading, Rerun, Rounded
from combiner_check.judge.trial import has_answer
from combiner_check.plan.shapes import pieces
from combiner_check.plan.steps import Step
from combiner_check.plan.tree import compute

# In a narrow type, a gross difference is large only past this many roundings.
_LARGE_IN_ROUNDINGS = 4
_PIECES = 8
_NUDGES = 6
# A nudge moves a row by up to 8 ulps, so a steady answer such as a variance moves by twice that.
_NUDGE_ULPS = 16


def is_large(split: Split, scale: Any) -> bool:
    share = max(GROSS, _LARGE_IN_ROUNDINGS * split.kind.eps)
    return bool(np.any(abs(split.offset) > share * scale + split.kind.floor / 4))


def overrules_rounding(dispute: Dispute) -> bool:
    """Whether the known answer stands, even if the combiner's rounding explains the difference.

    Rounding that wipes out an answer is a fault, unless the rows do not determine that answer.
    """
    if has_answer(dispute.actual.answer):
        # A sum that cancels is as good as its terms allow.
        shards = pieces(sorted(dispute.trial.plan.all_rows()), _PIECES)
        parts = [_numbers(Rerun(dispute.data).reading(compute(shard)).answer) for shard in shards]
        for place, split in dispute.splits.items():
            terms = [part.get(place) for part in parts]
            if is_large(split, np.maximum(split.scale, np.max(sizes_in(terms), initial=0))):
                break
        else:
            return False
    return dispute.baseline.step is Step.EXAMPLE or _reference_is_steady(dispute)


def _numbers(answer: Any) -> dict[Place, Any]:
    return places_of(Reading(answer, {}))


def _reference_is_steady(dispute: Dispute) -> bool:
    """Whether the reference keeps its answer when it rounds otherwise, or the rows move by ulps."""
    data, random = dispute.data, np.random.default_rng(0)
    eps = max((split.kind.eps for split in dispute.splits.values()), default=0.0)
    runs = [
        *(Rounded(data, lambda node: None, mode) for mode in Mode),
        *(
            Rerun(data.with_rows(dispute.domain.nudged(data.rows, eps, random)))
            for _ in range(_NUDGES)
        ),
    ]
    usual = _numbers(dispute.expected.answer)
    for run in runs:
        answer = run.reading(dispute.baseline).answer
        if isinstance(answer, Raised):
            return False
        for place, now in _numbers(answer).items():
            if are_comparable(now, before := usual.get(place)):
                scale = np.maximum(
                    magnitude(before, before), dispute.precision.profile(place).usual_like(before)
                )
                if np.any(abs(offset(now, before)) > max(GROSS, _NUDGE_ULPS * eps) * scale):
                    return False
    return True
