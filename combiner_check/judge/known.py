"""What it takes to excuse a large difference from `reference` or `examples`."""

from collections.abc import Iterator
from functools import reduce
from typing import Any

import numpy as np

from combiner_check.answers.difference import as_number
from combiner_check.answers.floats import DOUBLE, SINGLE, magnitude, offset
from combiner_check.execute.interpreter import DataSet, Raised
from combiner_check.judge.dispute import Dispute, Split
from combiner_check.judge.margins import GROSS, LARGE_IN_ROUNDINGS
from combiner_check.judge.modes import Mode
from combiner_check.judge.nudge import Domain
from combiner_check.judge.places import Place, are_comparable, places_in_answer, sizes_in
from combiner_check.judge.reruns import Rerun, Rounded
from combiner_check.judge.trial import has_answer
from combiner_check.plan.relations import REFERENCE
from combiner_check.plan.shapes import pieces
from combiner_check.plan.steps import Step
from combiner_check.plan.tree import Schedule, compute

_PIECES = 8
_NUDGES = 6
# A nudge moves a row by up to 8 ulps, so a steady answer such as a variance moves by twice that.
_NUDGE_ULPS = 16


def is_large(split: Split, scale: Any) -> bool:
    share = max(GROSS, LARGE_IN_ROUNDINGS * split.kind.eps)
    return bool(np.any(abs(split.offset) > share * scale + split.kind.floor / 4))


def overrules_rounding(dispute: Dispute) -> bool:
    """Whether the known answer stands, even if the combiner's rounding explains the difference.

    Rounding that wipes out an answer is a fault, unless the rows do not determine that answer.
    """
    places: set[Place] = set()
    if has_answer(dispute.actual.answer):
        # A sum that cancels is as good as its terms allow.
        shards = pieces(sorted(dispute.trial.plan.all_rows()), _PIECES)
        parts = [
            places_in_answer(Rerun(dispute.data).reading(compute(shard)).answer) for shard in shards
        ]
        for place, split in dispute.splits.items():
            terms = _largest([part.get(place) for part in parts], split)
            if is_large(split, np.maximum(_size_to_hold_to(dispute, split), terms)):
                places.add(place)
        if not places:
            return False
    return dispute.baseline.step is Step.EXAMPLE or _reference_is_steady(dispute, places)


def _largest(terms: list[Any], split: Split) -> Any:
    """Element by element, where they all have its shape."""
    if all(are_comparable(term, split.actual) for term in terms):
        return reduce(np.maximum, (magnitude(term, term) for term in terms), 0.0)
    return np.max(sizes_in(terms), initial=0)


def _size_to_hold_to(dispute: Dispute, split: Split) -> Any:
    """Its usual size. But where the known answer is zero, what is left need only be tiny beside
    the terms that cancel in it, the rows, or the rest of its array."""
    known, usual = abs(as_number(split.expected)), split.profile.usual_like(split.actual)
    beside = max(dispute.largest_row, np.max(split.size, initial=0) * bool(np.ndim(split.size)))
    is_zero = known <= np.minimum(split.kind.eps * beside, GROSS * split.size)
    tiny = is_zero * beside * min(1.0, split.kind.eps**0.5 / GROSS)
    terms = split.usual * (known <= DOUBLE.unmeasured * split.usual)
    return reduce(np.maximum, (split.size, usual, tiny, terms))


def disturbed_answers(data: DataSet, plan: Schedule, domain: Domain, eps: float) -> Iterator[Any]:
    """A plan's answers when it rounds otherwise, and when the rows move by some ulps."""
    for mode in Mode:
        yield Rounded.throughout(data, mode).reading(plan).answer
    random = np.random.default_rng(0)
    for _ in range(_NUDGES):
        answer = Rerun(data.with_rows(domain.nudged(data.rows, eps, random))).reading(plan).answer
        if not isinstance(answer, Raised):  # rows that lie on a grid may be refused off it
            yield answer


def _reference_is_steady(dispute: Dispute, places: set[Place]) -> bool:
    """Whether the rows determine it, at these places or else at all, even as the combiner's type
    holds them. But a float32 that cannot tell the usual rows apart, as with seconds since 1970, is
    no excuse."""

    def is_steady(data: DataSet, plan: Schedule, eps: float) -> bool:
        found = places_in_answer(data.outcome(plan))
        still = {place: found[place] for place in found.keys() & (places or found)}
        answers = disturbed_answers(data, plan, dispute.domain, eps)
        return not any(_has_moved(dispute, answer, still, eps) for answer in answers)

    eps = max((split.kind.eps for split in dispute.splits.values()), default=0.0)
    if is_steady(dispute.data, dispute.baseline, eps):
        return True
    usual = ((x, REFERENCE.baseline(compute(x.positions))) for x in dispute.precision.usual_data)
    is_too_narrow = eps == SINGLE.eps and not any(is_steady(*each, eps) for each in usual)
    return is_too_narrow and is_steady(dispute.data, dispute.baseline, 0.0)


def _has_moved(dispute: Dispute, answer: Any, still: dict[Place, Any], eps: float) -> bool:
    if isinstance(answer, Raised):
        return True
    for place, now in places_in_answer(answer).items():
        if are_comparable(now, before := still.get(place)):
            usual = dispute.precision.profile(place).usual_like(before)
            scale = np.maximum(magnitude(before, before), usual)
            if np.any(abs(offset(now, before)) > max(GROSS, _NUDGE_ULPS * eps) * scale):
                return True
    return False
