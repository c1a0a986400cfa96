"""The part of `scale` that reaches huge counts, by merging a state with its own copy."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from combiner_check.adapters import wire
from combiner_check.answers.difference import numbers
from combiner_check.errors import LeftOut, Unsupported
from combiner_check.execute.interpreter import DataSet, Raised, Run
from combiner_check.judge.judge import Focus, Trial
from combiner_check.judge.precision import SINGLE
from combiner_check.plan.relations import (
    DOUBLED_LAST,
    MERGED_FROM_RIGHT,
    ONE_DOUBLING_LESS,
    Relation,
)
from combiner_check.plan.steps import Feature
from combiner_check.plan.tree import (
    Schedule,
    compute,
    double,
    merge,
    ship,
)
from combiner_check.search.search import Scene, Search
from combiner_check.values.walk import contents

MOST_DOUBLINGS = 32  # of two rows
MOST_STATE_BYTES = 2**16
_TREND = 10


def huge_counts(scene: Scene) -> Iterator[Trial]:
    search = scene.search
    if search.noise.precision.eps > SINGLE.eps:
        raise Unsupported("half precision cannot count that far")
    data = _plain_rows(search)
    a, b, c, d = (compute((i,)) for i in data.positions)
    base = compute((0, 1))
    if not scene.allows(Feature.SHIP):  # then copies are pickled, which no law has vouched for
        copied, replayed = data.outcome(double(base, 1)), data.outcome(merge(base, base))
        if isinstance(copied, Raised) or search.standard.gaps(copied, replayed):
            raise Unsupported("a pickled copy of the accumulator is not the same")
    answers, state = _doubled_answers(search, data, base)
    most = len(answers) - 1
    if isinstance(answers[-1], Raised):
        if most:
            plan = ship(double(base, most)) if scene.allows(Feature.SHIP) else double(base, most)
            yield Trial(data, plan, ONE_DOUBLING_LESS, any_answer=True, shrinks=False)
        return
    yield from _trends(search, data, base, answers, state)
    if callable(search.options.valid):
        scene.reached.append(f"counts up to 2**{most + 1}, for trends alone")
        return
    # At 2**24 rows, float32 can add two more at once but not one at a time.
    for times in sorted({min(times, most - 1) for times in (8, 16, 23, 24, 30)} - {-1, 0}):
        yield Trial(data, merge(merge(double(base, times), c), d), MERGED_FROM_RIGHT)
        if scene.allows(Feature.SHUFFLE) and times not in (23, 24):
            yield Trial(data, merge(double(a, times), double(b, times)), DOUBLED_LAST)
    scene.reached.append(f"counts up to 2**{most + 1}")
    counts = (x for x in state if getattr(x, "dtype", None) == np.float32)
    if most > 24 and any((count == 2.0 ** (most + 1)).any() for count in counts):
        search.notes.append(
            "A count is kept in float32, so single rows stop adding to it at 2**24."
        )


def _plain_rows(search: Search) -> DataSet:
    """Four rows with numbers near 1, so that it is the counts that grow large, and not the sums."""
    rows = search.ordinary[:200]
    found = search.noise.domain.numbers(rows)
    distance = np.abs(np.log2(np.abs(found.values) + 2.0**-12))
    totals = np.diff(np.concatenate([[0], np.cumsum(distance)])[[0, *found.ends]])
    ranked = [rows[i] for i in np.argsort(totals, kind="stable")]
    # Neighbours in this ranking are alike, and an answer such as AUC needs rows that are not.
    runs = (ranked[start::step] for step in (1, 2, 3, 5) for start in range(min(len(ranked), 4)))
    choices = [search.data(search.repeated(run, 4)) for run in runs]
    answers = [(data, data.outcome(compute((0, 1)))) for data in choices]
    # Rows that count for nothing, such as empty text, would leave nothing to overflow.
    live = [
        (data, sum(0 < abs(x) < math.inf for x in numbers(answer).values()))
        for data, answer in answers
        if not isinstance(answer, Raised)
    ]
    if not live:
        raise Unsupported("no two rows have an answer")
    return max(live, key=lambda choice: choice[1])[0]


def _doubled_answers(search: Search, data: DataSet, base: Schedule) -> tuple[list[Any], list[Any]]:
    """The answer after each doubling, while the state stays small and its numbers in range."""
    run, answers, state = Run(data), [], []
    subject = run.subject
    try:
        accumulator = run.accumulator(base)
        first_size = None
        for _ in range(MOST_DOUBLINGS + 1):
            payload = subject.serialize(accumulator, 0)
            length = len(payload if isinstance(payload, bytes | str) else wire.dumps(payload))
            first_size = first_size or length
            accumulator, twin, spare = (
                subject.deserialize(run.copied(payload), 0) for _ in range(3)
            )
            answer = run.read(spare)
            parts = list(contents(subject.state(twin)))
            if not all(_in_range(search, part) for part in contents([answer, parts])):
                break
            answers.append(answer)
            state = parts
            grown = length > 2 * first_size + 256
            if grown and (length > MOST_STATE_BYTES or 2 ** len(answers) > search.reach.rows):
                break
            if len(answers) <= MOST_DOUBLINGS:
                accumulator = subject.merge([accumulator, twin], 0)
    except (LeftOut, Unsupported):
        raise
    except Exception as error:
        answers.append(Raised(error))
    if not answers:
        raise Unsupported("its numbers are out of range")
    return answers, state


def _in_range(search: Search, part: Any) -> bool:
    """There is no wider type than these to ask for, so their limits are no fault."""
    if isinstance(part, np.ndarray) and part.dtype.kind in "iuf":
        sizes = np.abs(part[part != 0])
        return not sizes.size or all(_in_range(search, x) for x in (sizes.min(), sizes.max()))
    if isinstance(part, float | np.floating):
        return search.noise.precision.holds(float(part)) or not math.isfinite(part)
    return not isinstance(part, np.integer) or abs(int(part)) < 2**61


def _after_trend(plan: Schedule) -> Schedule:
    return plan._replace(way=_TREND)


def _trends(
    search: Search, data: DataSet, base: Schedule, answers: list[Any], state: list[Any]
) -> Iterator[Trial]:
    """Wraparound is associative, so every route can agree on a wrong count. But a number that
    holds still, or doubles, ten times running must go on doing so."""
    if len(answers) <= _TREND + 1:
        return
    tables = [numbers(answer) for answer in answers]
    fixed_width = any(getattr(x, "dtype", np.dtype(object)).kind in "iu" for x in state)
    for path, first in tables[0].items():
        series = [table.get(path, math.nan) for table in tables]
        if not 0 < abs(first) < 1e150:
            continue
        # A sample or a sketch may hold still by chance, and then move within its bound.
        compared = any(path.startswith(part) for part, _, _ in search.standard.rules(answers[0]))
        for growth, verb in ((2, "doubled"), (1, "held still"))[: 1 + compared]:
            early = pairwise(series[: _TREND + 1])
            if not all(
                abs(after - growth * before) <= 1e-5 * abs(after) for before, after in early
            ):
                continue
            factors = [growth ** (k - _TREND) for k in range(_TREND, len(series))]
            late = zip(series[_TREND:], factors, strict=True)
            off = [not abs(x / (series[_TREND] * factor) - 1) <= 0.01 for x, factor in late]
            if not any(off) or _is_noise(search, data, first):
                continue
            place = off.index(True)
            if not _is_deliberate(series, _TREND + place, fixed_width):
                why = f"{verb} for {_TREND} doublings of the rows, and then did not"
                focus = Focus(path, factors[place], 0.009, why)
                yield Trial(
                    data,
                    double(base, _TREND + place),
                    Relation("trend", _after_trend, ""),
                    focus,
                    shrinks=False,
                )


def _is_deliberate(series: list[Any], at: int, fixed_width: bool) -> bool:
    """A cap, or a modulus on Python integers, is written on purpose. A wrapped row count is not."""
    if all(math.inf > x == series[at] >= series[at - 1] > 0 for x in series[at:]):
        return True
    whole = all(type(x) is int and x >= 0 for x in series)
    return whole and not fixed_width and series[0] != 2


def _is_noise(search: Search, data: DataSet, value: float) -> bool:
    """Whether a number is only rounding, such as a sum of deviations. Noise follows no trend."""
    found = search.noise.domain.numbers(data.rows)
    scale = float(np.abs(found.values[np.isfinite(found.values)]).max(initial=0.0))
    return isinstance(value, float) and abs(value) < 1e3 * search.noise.precision.eps * scale
