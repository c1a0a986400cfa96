"""The law against rounding that wipes out an answer which the data determines well."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from combiner_check.answers.difference import numbers
from combiner_check.errors import LeftOut, Unsupported, UsageError
from combiner_check.execute.interpreter import Raised
from combiner_check.judge.judge import Focus, Trial
from combiner_check.laws.law import BASICS, law
from combiner_check.plan.relations import UNSHARDED, Relation
from combiner_check.plan.steps import Step
from combiner_check.plan.tree import Plan, Schedule, compute
from combiner_check.search.search import Scene, Search

_SAMPLE = 20
_NOISY = 0.01


@law("rounding wiped out the answer", blocked_by=BASICS)
def stability(scene: Scene) -> Iterator[Trial]:
    search = scene.search
    if not search.usable:
        return
    if search.noise.precision.eps > 1e-6 or not search.noise.has_floats:
        raise Unsupported("it holds no float32 or float64 numbers")
    rows = search.ordinary
    domain = search.noise.domain
    offset = domain.high - domain.low < 0.01 * np.minimum(np.abs(domain.low), np.abs(domain.high))
    offset &= domain.high > domain.low
    samples = [scene.random.sample(rows, min(len(rows), _SAMPLE)) for _ in range(2)]
    if offset.any():  # rows that arrive together are often close together, as timestamps are
        samples += _neighbours(search, rows, int(np.argmax(offset)))
    for sample in samples:
        try:
            yield from _probe(search, sample, bool(offset.any()))
        except LeftOut:
            continue


def _neighbours(search: Search, rows: list[Any], field: int) -> list[list[Any]]:
    found = search.noise.domain.numbers(rows)
    places = np.flatnonzero(found.fields == field)
    owners = np.searchsorted(found.ends, places[np.argsort(found.values[places])], side="right")
    ranked = [rows[i] for i in dict.fromkeys(owners.tolist())]
    starts = (len(ranked) // 3, len(ranked) // 2)
    return [ranked[start : start + count] for count in (_SAMPLE, 4) for start in starts]


def _probe(search: Search, rows: list[Any], offset: bool) -> Iterator[Trial]:
    """Cancellation has a signature: the answer jumps when the rows move by an ulp, jumps no further
    when they move a hundred times as far, and only then begins to follow them."""
    first = _answer(search, rows)
    twins = _twins(search, rows, 6)
    answers = [_answer(search, twin) for twin in twins]
    noise = _spread([first, *answers])
    noisy = [p for p, x in first.items() if type(x) is float and noise.get(p, 0) > _NOISY * abs(x)]
    for path in noisy[:8]:
        if not _is_cancellation(search, rows, path):
            continue
        if not (offset or _reference_disagrees(search, rows, twins, path, first[path])):
            search.notes.append(
                f"The answer{path} is mostly rounding. That is harmless only if it is truly zero."
            )
            continue
        twin = max(twins, key=lambda twin: abs(_answer(search, twin)[path] - first[path]))
        why = "moved this far when the rows moved by almost nothing"
        yield _side_by_side(search, rows, twin, Focus(path, 1, _NOISY / 4, why))
    data = search.data(rows)
    yield Trial(data, compute(data.positions), UNSHARDED)


def _side_by_side(search: Search, rows: list[Any], twin: list[Any], focus: Focus) -> Trial:
    def before_the_nudge(plan: Schedule) -> Schedule:
        return compute(range(len(rows)))

    data = search.data([*rows, *twin])
    return Trial(
        data,
        compute(data.positions[len(rows) :]),
        Relation("nudged", before_the_nudge, ""),
        focus,
        shrinks=False,
    )


def _twins(search: Search, rows: list[Any], count: int) -> list[list[Any]]:
    """The rows, all but unchanged. Large integers stay integers, and all move by the same few."""
    domain = search.noise.domain
    found = domain.numbers(rows)
    large = ~domain.fractional[found.fields] & (np.abs(found.values) > 1e3)
    if large.any():
        shifts = (found.values + large * shift for shift in range(1, count + 1))
        return [found.rows_with(shifted, keep_integers=True) for shifted in shifts]
    return _nudged(search, rows, 1, count)


def _nudged(search: Search, rows: list[Any], factor: float, count: int) -> list[list[Any]]:
    domain, random = search.noise.domain, np.random.default_rng(0)
    found = domain.numbers(rows)
    movable = domain.fractional[found.fields] | (np.abs(found.values) > 1e3)
    by = search.noise.precision.eps * factor
    return [domain.nudged(found, movable, by, random) for _ in range(count * bool(movable.any()))]


def _is_cancellation(search: Search, rows: list[Any], path: str) -> bool:
    def moves(factor: float) -> float:
        answers = [_answer(search, twin) for twin in _nudged(search, rows, factor, 12)]
        return _spread(answers).get(path, 0.0)

    eps = search.noise.precision.eps
    slight = moves(1)
    flat = slight > 0 and moves(100) < 5 * slight
    return flat and moves(min(eps**-0.75, 0.02 / eps)) > 100 * slight


def _reference_disagrees(
    search: Search, rows: list[Any], twins: list[list[Any]], path: str, ours: float
) -> bool:
    if not search.machine.reference:
        return False
    theirs = [_answer(search, each, Step.REFERENCE) for each in (rows, *twins)]
    right = theirs[0].get(path, 0.0)
    steady = _spread(theirs).get(path, np.inf) < _NOISY / 10 * abs(right)
    return bool(steady and abs(ours - right) > _NOISY * abs(right))


def _answer(search: Search, rows: list[Any], step: Step = Step.COMPUTE) -> dict[str, Any]:
    try:
        outcome = search.data(rows).outcome(Plan(step, (), range(len(rows))))
    except UsageError as error:  # a nudged row that the batch builder refuses
        raise LeftOut from error
    if isinstance(outcome, Raised):
        raise LeftOut
    return numbers(outcome)


def _spread(answers: Sequence[dict[str, Any]]) -> dict[str, float]:
    """How far each float ranges. The root of a negative variance is NaN, which counts as 0."""
    shared = [path for path in (answers[0] if answers else ()) if all(path in a for a in answers)]
    floats = [path for path in shared if type(answers[0][path]) is float]
    table = np.nan_to_num(np.array([[a[path] for path in floats] for a in answers], dtype=float))
    return dict(zip(floats, np.ptp(table, axis=0).tolist(), strict=True)) if floats else {}
