"""The law that only many rows can break.

The search runs the other laws again on large cases, and counts that as `scale`. What is left for
this file is counts too large to list, reached by merging an accumulator with its own copy.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from combiner_check.adapters import wire
from combiner_check.answers.floats import EXACT, SINGLE, TIME, finite_sizes, float_type
from combiner_check.errors import Unsupported
from combiner_check.execute.interpreter import Raised, Run
from combiner_check.judge.precision import sizes_in
from combiner_check.judge.trial import Focus, Trial, some_numbers
from combiner_check.laws.case import Case
from combiner_check.laws.law import BASICS, Takes, law
from combiner_check.plan.relations import (
    DOUBLED_LAST,
    MERGED_FROM_RIGHT,
    ONE_DOUBLING_LESS,
    Relation,
    doubled,
)
from combiner_check.plan.steps import Feature
from combiner_check.plan.tree import Schedule, compute, double, merge, ship, stream
from combiner_check.values.walk import contents

_COMPLAINT = "a larger job changed the answer"
_MOST_DOUBLINGS = 32  # of two rows
# Routes are compared just short of where 8, 16 and 32 bits, and float32's 24, run out.
_DOUBLINGS_TO_COMPARE = (8, 16, 23, 24, 30)
_BITS_IN_A_BYTE, _FLOAT32_BITS = 8, 24
# An accumulator that grows with its rows is doubled only up to this size.
_MOST_STATE_BYTES = 2**16
# Counts written as text gain a digit now and then, which is not growth.
_SLACK_BYTES = 256
# A number that follows a trend this closely for this many doublings must stay within 1% of it.
_TREND_DOUBLINGS, _ON_TREND, _OFF_TREND = 10, 1e-5, 0.01
# A float within this many roundings of the rows' size may be nothing but rounding.
_NOISE_ROUNDINGS = 1000
# This many rows, lost by a count at 2**24, move a ratio by far more than float32's rounding does.
_ROWS_PAST_A_STALL, _STALL_SHOWS = 4096, 1e-5
# int64 is the widest type there is to ask for, so its limit is no fault.
_INT64_ROOM = 2**61


@law(
    blocked_by=(*BASICS, "stability"),
    borrows=(
        *("associativity", "order", "empty", "serialization", "restore", "resume"),
        *("isolation", "reference", "reset", "mixed"),
    ),
    takes=Takes.PLAIN_ROWS,
    complaint=_COMPLAINT,
)
def scale(case: Case) -> Iterator[Trial]:
    """Huge counts neither overflow nor depend on the route."""
    if len(case.units) > 3 and case.permits(double(compute(case.rows), 1)):
        try:
            yield from _huge_counts(case)
        except Unsupported as why:
            case.reached = f"no doubling, as {why}"


def _huge_counts(case: Case) -> Iterator[Trial]:
    data, judge = case.data, case.judge
    in_half = any(kind.is_half for place, kind in judge.precision.places.items() if place.in_state)
    a, b, c, d = map(compute, case.units[:4])
    base = compute([*a.rows, *b.rows])
    if not case.allows(Feature.SHIP):  # then copies are pickled, which no law has vouched for
        copied, replayed = data.outcome(double(base, 1)), data.outcome(merge(base, base))
        if isinstance(copied, Raised) or judge.criteria.gaps(copied, replayed):
            raise Unsupported("a pickled copy of the accumulator is not the same")

    def huge(times: int) -> Schedule:
        return ship(double(base, times)) if case.allows(Feature.SHIP) else double(base, times)

    answers, state = _doubled_answers(case, base)
    most = len(answers) - 1
    for times, focus in _counts_in_a_byte(case, answers):
        one_less = ONE_DOUBLING_LESS.baseline
        yield Trial(data, huge(times), Relation("byte", one_less, _COMPLAINT), focus, shrinks=False)
    if in_half:
        raise Unsupported("half precision cannot count that far")
    if isinstance(answers[-1], Raised):
        if most:
            yield Trial(data, huge(most), ONE_DOUBLING_LESS, shrinks=False)
        return
    after_the_trend = Relation("trend", partial(doubled, lambda _: _TREND_DOUBLINGS), _COMPLAINT)
    for times, focus in _broken_trends(case, answers, state):
        yield Trial(data, huge(times), after_the_trend, focus, shrinks=False)
    case.reached = f"counts up to 2**{most + 1}"
    if callable(judge.criteria.valid):
        case.reached += ", for trends alone"
        return
    for times in sorted({min(times, most - 1) for times in _DOUBLINGS_TO_COMPARE} - {-1, 0}):
        # At 2**24 rows, float32 can add two more at once but not one at a time.
        yield from case.every(MERGED_FROM_RIGHT, merge(merge(double(base, times), c), d))
        if case.allows(Feature.SHUFFLE):
            yield from case.every(DOUBLED_LAST, merge(double(a, times), double(b, times)))
    if most > _FLOAT32_BITS:
        yield from _stalled_counts(case)


def _doubled_answers(case: Case, base: Schedule) -> tuple[list[Any], list[Any]]:
    """The answer after each doubling, while the state stays small and its numbers in range; and
    the numbers of the last state."""
    run, answers, state = Run(case.data), [], []
    subject = run.subject
    most = math.log2((case.contract.max_rows or math.inf) / len(base.rows)) - 1

    def keep_doubling(plan: Schedule) -> None:
        accumulator, first_size = run.accumulator(plan), 0
        while True:
            payload = subject.serialize(accumulator, 0)
            size = len(payload if isinstance(payload, bytes | str) else wire.dumps(payload))
            first_size = first_size or size
            *copies, spare = (subject.deserialize(run.copied(payload), 0) for _ in range(3))
            parts, answer = list(contents(subject.state(copies[0]))), run.read(spare)
            if not all(map(_is_in_range, contents([answer, parts]))):
                return
            answers.append(answer)
            state[:] = parts
            grown = size > 2 * first_size + _SLACK_BYTES
            too_large = grown and (size > _MOST_STATE_BYTES or 2 ** len(answers) > case.reach())
            if too_large or len(answers) > min(_MOST_DOUBLINGS, most):
                return
            accumulator = run.step(merge(), copies, None)

    if raised := run.attempt(keep_doubling, base):
        answers.append(raised)
    if not answers:
        raise Unsupported("its numbers are out of range")
    return answers, state


def _is_in_range(part: Any) -> bool:
    """Whether a number can be doubled or squared. There is no wider type to ask for."""
    kind = float_type(part)
    if kind is EXACT:
        fixed_width = isinstance(part, np.ndarray | np.integer) and part.dtype.kind in "iu"
        return not fixed_width or bool((finite_sizes(part) < _INT64_ROOM).all())
    sizes, limit = finite_sizes(part), kind.extreme**2 / 4
    return kind is TIME or bool(((sizes == 0) | ((1 / limit < sizes) & (sizes < limit))).all())


def _broken_trends(case: Case, answers: list[Any], state: list[Any]) -> Iterator[tuple[int, Focus]]:
    """Wraparound is associative, so every route can agree on a wrong count. But a number that
    holds still, or doubles, ten times running must go on doing so."""
    if len(answers) <= _TREND_DOUBLINGS + 1:
        return
    tables = list(map(some_numbers, answers))
    fixed_width = any(getattr(x, "dtype", np.dtype(object)).kind in "iu" for x in state)
    eps = max([EXACT, *case.judge.precision.places.values()]).eps
    noise = _NOISE_ROUNDINGS * eps * np.max(sizes_in(case.data.rows), initial=0)
    compared = tuple(part.path for part in case.judge.criteria.parts(answers[0]))
    for path, first in tables[0].items():
        series = [table.get(path, math.nan) for table in tables]
        if not (noise if type(first) is float else 0) < abs(first) < _INT64_ROOM**2:
            continue
        # A sample or a sketch may hold still by chance, and then move within its bound.
        for growth, verb in ((2, "doubled"), (1, "held still"))[: 1 + path.startswith(compared)]:
            early = pairwise(series[: _TREND_DOUBLINGS + 1])
            if not all(abs(b - growth * a) <= _ON_TREND * abs(b) for a, b in early):
                continue
            for times in range(_TREND_DOUBLINGS, len(series)):
                factor = growth ** (times - _TREND_DOUBLINGS)
                if not abs(series[times] / (series[_TREND_DOUBLINGS] * factor) - 1) <= _OFF_TREND:
                    if not _is_deliberate(series, times, fixed_width):
                        why = f"{verb} for {_TREND_DOUBLINGS} doublings of the rows, then did not"
                        yield times, Focus(path, why, 0.9 * _OFF_TREND, factor=factor)
                    break


def _counts_in_a_byte(case: Case, answers: list[Any]) -> Iterator[tuple[int, Focus]]:
    """A count of the rows that wraps at 128 or 256, too soon for any trend to have set in."""
    tables = list(map(some_numbers, answers[:_BITS_IN_A_BYTE]))
    for path, count in some_numbers(case.data.whole).items():
        series = [table.get(path) for table in tables]
        for wrapped in ([2, 4, 8, 16, 32, 64, -128], [2, 4, 8, 16, 32, 64, 128, 0]):
            if count == len(case.rows) and series[: len(wrapped)] == wrapped:
                yield len(wrapped) - 1, Focus(path, "counts rows, but wraps", _OFF_TREND, factor=2)


def _is_deliberate(series: list[Any], at: int, fixed_width: bool) -> bool:
    """A cap, or a modulus on Python integers, is written on purpose. A wrapped row count is not."""
    if all(math.inf > x == series[at] >= series[at - 1] > 0 for x in series[at:]):
        return True
    whole = all(type(x) is int and x >= 0 for x in series)
    return whole and not fixed_width and series[0] != 2


def _stalled_counts(case: Case) -> Iterator[Trial]:
    """A float32 count stops at 2**24. Beside a float32 sum that is the type's own rounding, and
    gets a note. An accumulator of nothing but counts has no need to round at all."""
    precision = case.judge.precision
    kinds = {p: kind for p, kind in precision.places.items() if p.in_state and kind is not EXACT}
    counts = [place for place in kinds if precision.profile(place).is_a_count]
    if not any(kinds[place] is SINGLE for place in counts):
        return
    if len(counts) == len(kinds) and not case.data.harness.subject.counts_in_float32:
        huge = double(compute(case.rows), _FLOAT32_BITS)
        in_one_batch = Relation(
            "one_batch", lambda plan: compute(plan.rows, onto=plan.inputs[0]), _COMPLAINT
        )
        for unit in case.units:
            rows = [*unit] * _ROWS_PAST_A_STALL
            plan = stream(rows, len(unit))._replace(inputs=(huge,))
            if not case.permits(baseline := in_one_batch.baseline(plan)):
                break
            slowly, at_once = map(case.data.outcome, (plan, baseline))
            for path in some_numbers(at_once):
                why = "fell behind, as a float32 count stops growing at 2**24"
                if not (focus := Focus(path, why, _STALL_SHOWS)).holds(slowly, at_once):
                    yield Trial(case.data, plan, in_one_batch, focus, shrinks=False)
    case.judge.notes.append(
        "A count is kept in float32, so single rows stop adding to it at 2**24."
    )
