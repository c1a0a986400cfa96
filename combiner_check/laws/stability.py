"""The law against rounding that wipes out an answer which the rows determine well.

The other laws leave such a trial inconclusive, since rounding really is its cause.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np

from combiner_check.answers.comparison import close
from combiner_check.answers.difference import as_number
from combiner_check.answers.floats import DOUBLE, SINGLE, is_number
from combiner_check.execute.interpreter import DataSet, Raised
from combiner_check.judge.known import disturbed_answers
from combiner_check.judge.modes import Mode
from combiner_check.judge.nudge import jittered
from combiner_check.judge.reruns import Rerun, Rounded
from combiner_check.judge.trial import Focus, Trial, has_answer, some_numbers
from combiner_check.laws.case import Case
from combiner_check.laws.law import NotApplicable, Takes, law
from combiner_check.plan import shapes
from combiner_check.plan.relations import REFERENCE, SECOND_COMBINER, UNSHARDED, Relation
from combiner_check.plan.steps import Feature
from combiner_check.plan.tree import Schedule, compute
from combiner_check.values.walk import identity, leaves

_COMPLAINT = "rounding wiped out the answer"
_PLANS = 12
# A number is wiped out if plans disagree on it by this share.
_WIPED_OUT = 0.01
# A field has an offset if it lies this many times its range away from zero.
_OFFSET = 100
# Rows must be this many ulps apart to determine an answer well.
_FEWEST_ULPS_APART = 2**12
# An answer that is truly zero shows the rounding of the rows. Cancellation shows far more.
_ROW_ROUNDINGS = 256
# In seconds. A duration rounds to a microsecond.
_MANY_TICKS = 1e-4
# Two nudges of equal rows, as shares of their size. An answer that tends to zero follows them.
_NEAR, _NEARER = 2.0**-6, 2.0**-11


@law(takes=Takes.CLOSE_ROWS, complaint=_COMPLAINT)
def stability(case: Case) -> Iterator[Trial]:
    """Rows that are close together, or equal, still have one answer."""
    kinds = case.judge.precision.working_types
    if not kinds & {DOUBLE, SINGLE} or any(kind.is_half for kind in kinds):
        raise NotApplicable("it holds no float32 or float64 numbers")
    if len(set(map(identity, case.data.rows))) == 1:
        yield from _no_answer_on_equal_rows(case)
    else:
        yield from _cancellation(case, SINGLE.eps if SINGLE in kinds else DOUBLE.eps)
    yield from case.every(UNSHARDED, case.mixed(case.shards))


def _cancellation(case: Case, eps: float) -> Iterator[Trial]:
    """One number may be near zero by chance, so it must be wiped out on two samples."""
    half = len(case.units) // 2 | 1  # an odd number of rows is seldom symmetric
    found, confirmed = [], []
    for units in (case.units[:half], case.units[half:]):
        rows = [case.data.rows[i] for unit in units for i in unit]
        offset = _offset(rows, eps)
        if offset == math.inf:  # a row may be text, or have an epoch added to it
            alone = (Rerun(case.data).reading(compute(unit)).state for unit in units)
            offset = _offset(list(alone), eps)
        if not 0 < offset < math.inf:
            return
        plans = _with_a_steady_reference(case, _plans(case, units), eps)
        outcomes = list(map(case.data.outcome, plans))
        wiped_out = _wiped_out(case.data, outcomes, eps, offset)
        found.append({path: _farthest_apart(plans, x) for path, x in wiped_out.items()})
        # Every plan may round alike, as they often do with `sum`, which compensates.
        outcomes += (
            Rounded.throughout(case.data, x).reading(plans[0]).answer for x in Mode if plans
        )
        confirmed.append(_wiped_out(case.data, outcomes, eps, offset))
    for path, sides in (found[0] | found[1]).items():
        if all(path in each for each in confirmed):
            focus = Focus(path, "depends this much on how the rows are split", _WIPED_OUT / 2)
            yield from _witness(case, *sides, focus)


def _offset(rows: Sequence[Any], eps: float) -> float:
    """The least offset of any field, if there is one; or 0 if the rows can hardly be told apart."""
    fields = defaultdict(list)
    for path, leaf in (pair for row in rows for pair in leaves(row) if is_number(pair[1])):
        fields[path, np.shape(leaf)].append(np.real(as_number(leaf)))
    found = math.inf
    for values in (np.array(each) for each in fields.values() if len(each) > 1):
        spread, size = np.ptp(values, axis=0), np.abs(values).min(axis=0)
        if np.any((spread > 0) & (spread < _FEWEST_ULPS_APART * eps * size)):
            return 0.0
        found = np.min(size, where=(spread > 0) & (_OFFSET * spread < size), initial=found)
    return found


def _plans(case: Case, units: Sequence[Sequence[int]]) -> list[Schedule]:
    plans = [compute([i for unit in units for i in unit])]
    # Few shards are easy to read, and many round the most.
    for most in [3] * _PLANS + [len(units)] * (_PLANS // 2):
        moved = shapes.ordering(units, case.below) if case.allows(Feature.SHUFFLE) else units
        groups = shapes.sharding(moved, case.below, most=most)
        shards = [[i for unit in group for i in unit] for group in groups]
        plans.append((shapes.merged if case.allows(Feature.MERGE) else shapes.in_turn)(shards))
    return list(filter(case.permits, plans))


def _with_a_steady_reference(case: Case, plans: list[Schedule], eps: float) -> list[Schedule]:
    """Where every plan is wrong alike, only `reference` can tell, unless it cancels too."""
    harness = case.data.harness
    if not (plans and (harness.reference or harness.second)):
        return plans
    known = (REFERENCE if harness.reference else SECOND_COMBINER).baseline(plans[0])
    first, *others = disturbed_answers(case.data, known, case.judge.domain, eps)
    steady = close(rtol=_WIPED_OUT / 10)
    return [*plans, known] if has_answer(first) and all(steady(x, first) for x in others) else plans


def _wiped_out(data: DataSet, outcomes: list[Any], eps: float, offset: float) -> dict[str, Any]:
    """Each number on which the outcomes disagree, with its values. The root of a negative
    variance is NaN, or an exception, and counts as zero."""
    tables = [some_numbers(outcome, any_kind=True) for outcome in outcomes]
    share, random, found = eps**0.25, np.random.default_rng(0), {}

    @cache
    def apart() -> dict[str, Any]:
        return some_numbers(data.with_rows(jittered(data.rows, share, random)).whole, any_kind=True)

    for path in {path for table in tables for path, x in table.items() if type(x) is float}:
        values = np.nan_to_num([x.get(path, 0.0).real for x in tables], posinf=0, neginf=0)
        spread, size = np.ptp(values), np.abs(values).max()
        if spread <= _WIPED_OUT * size or (spread < _MANY_TICKS and _is_a_time(path, outcomes)):
            continue
        # A variance is not in the units of the rows. Moving them apart shows what one is worth.
        grown = abs(apart().get(path, 0.0))
        terms = min(offset, grown / share) if grown * _WIPED_OUT > size else offset
        if spread > _ROW_ROUNDINGS * eps * terms:
            found[path] = values
    return found


def _farthest_apart(plans: list[Schedule], values: Any) -> tuple[Schedule, Schedule]:
    low, high = sorted((values.argmin(), values.argmax()), key=lambda i: abs(values[i]))
    # A reference is last in the list, and must be the side that is expected.
    return (plans[high], plans[low]) if low == len(plans) - 1 else (plans[low], plans[high])


def _is_a_time(path: str, outcomes: list[Any]) -> bool:
    return not any(path in some_numbers(outcome) for outcome in outcomes)


def _no_answer_on_equal_rows(case: Case) -> Iterator[Trial]:
    """A deviation that is NaN on a constant column, by rounding. A skewness is NaN there by right,
    and the two differ in whether rows nearby give an answer that tends to zero."""
    data, plans = case.data, _plans(case, case.units)
    tables = [some_numbers(data.outcome(plan)) for plan in plans]
    for path in {path for table in tables for path, x in table.items() if math.isfinite(x)}:
        has_one = [math.isfinite(table.get(path, math.nan)) for table in tables]
        if not all(has_one):
            near, nearer = (_sizes_nearby(case, path, share) for share in (_NEAR, _NEARER))
            if 0 < 4 * np.max(nearer) < np.min(near):
                focus = Focus(path, "is lost by rounding", 0.0, atol=float(np.min(near)))
                sides = (plans[has_one.index(answers)] for answers in (False, True))
                yield from _witness(case, next(sides), next(sides), focus)


def _sizes_nearby(case: Case, path: str, share: float) -> list[float]:
    random = np.random.default_rng(0)
    copies = (case.judge.domain.nudged(case.data.rows, share, random) for _ in range(_PLANS // 2))
    tables = (some_numbers(case.data.with_rows(rows).whole) for rows in copies)
    return [abs(table.get(path, math.nan)) for table in tables]


def _witness(case: Case, plan: Schedule, other: Schedule, focus: Focus) -> Iterator[Trial]:
    trial = Trial(case.data, plan, Relation("stable", lambda _: other, _COMPLAINT), focus, False)
    actual, expected = map(case.data.outcome, (plan, other))
    # The user's own `compare` or `valid` may allow it.
    if not isinstance(expected, Raised) and case.judge.differences(trial, actual, expected):
        yield trial
