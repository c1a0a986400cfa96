"""The law that only many rows can break: size thresholds, wide merges and huge counts."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from .. import wire
from ..arrange import in_turn, merged
from ..baselines import doubled_last, merged_from_right, unsharded
from ..budget import LADDER
from ..errors import LeftOut, Unsupported
from ..gaps import numbers
from ..interpreter import DataSet, Raised, Run
from ..judge import Focus, Trial
from ..plan import Plan, compute, double, merge, ship
from ..rounding import SINGLE
from ..search import Scene, Search
from ..values import contents, size
from .law import BASICS, law

WIDTHS = (9, 17, 33, 65)
MOST_DOUBLINGS = 32  # of two rows
MOST_STATE_BYTES = 2**16
_TREND = 10


@law(
    "a larger job changed the answer",
    blocked_by=(*BASICS, "stability"),
    borrows=("associativity", "order", "serialization"),
)
def scale(scene: Scene) -> Iterator[Trial]:
    search = scene.search
    if not search.usable:
        return
    rows = _ladder_rows(search)
    for width in WIDTHS:
        data = search.data(search.repeated(rows, width))
        if len(data.rows) == width:
            singles = [(i,) for i in data.positions]
            yield Trial(data, merged(singles), unsharded)
            if width == WIDTHS[-1]:
                yield Trial(data, in_turn(singles), unsharded)
    yield from _ladder(scene, rows)
    if scene.allows("double") and scene.allows("nest") and search.options.unique_by is None:
        try:
            yield from _doubling(scene)
        except Unsupported as why:
            scene.reached.append(f"no doubling, as {why}")


def _small_shard(rung: int) -> int:
    """Enough rows that not all can collide with the large shard's."""
    return 2 + rung // 256


def _ladder_rows(search: Search) -> list[Any]:
    """Drawing thousands of distinct rows takes longer than all the laws, so it is done only where
    the accumulator could tell them from repeats."""
    rows = search.ordinary
    wanted = min(search.reach.rows + _small_shard(search.reach.rows), search.pool.affordable())
    needs_distinct = search.options.valid is not None or search.options.unique_by is not None
    if not (needs_distinct or _tells_rows_apart(search, rows[: search.reach.rows])):
        return rows
    # Ask for more by the share that is not ordinary.
    more = search.pool.more(math.ceil(wanted * min(len(search.pool.rows) / len(rows), 2) * 1.02))
    return search.only_ordinary(more) if len(more) > len(search.pool.rows) else rows


def _tells_rows_apart(search: Search, rows: list[Any]) -> bool:
    def state_size(rows: list[Any]) -> float:
        run = Run(search.data(rows))
        return size(run.subject.state(run.accumulator(compute(run.data.positions))))

    try:
        rows = rows[:160]
        distinct = state_size(rows)
        if distinct <= 64 or distinct == math.inf:
            return distinct > 64
        # A state that keeps every row reaches its thresholds on repeats just as well.
        return state_size(rows[:1] * len(rows)) < state_size(rows[:1]) + len(rows) - 1
    except Exception:  # the ladder itself will meet and judge this
        return True


def _ladder(scene: Scene, rows: list[Any]) -> Iterator[Trial]:
    search = scene.search
    rungs = [n for n in LADDER if n <= search.reach.rows]
    if search.options.unique_by:
        rungs = [n for n in rungs if n + _small_shard(n) <= len(rows)]
    top, why = 0, search.reach.why
    ranked = sorted(rows, key=search.pool.field_key(scene.random))
    for turn, rung in enumerate(rungs):
        few = _small_shard(rung)
        count = rung + few
        # Sorted, the shards differ, so that a sketch cannot drop one and still be about right.
        evenly = (ranked[i * len(ranked) // count] for i in range(count))
        one_sided = (len(rungs) - turn) % 2 == 0
        data = search.data(list(evenly) if one_sided else search.repeated(rows, count))
        if isinstance(data.whole, Raised):
            why = f"on {count:,} the unsharded run raises {data.whole!r}"
            continue
        top, every = rung, data.positions
        pairs = [(every[:rung], every[rung:]), (every[:few], every[few:])]
        plans = [merged(pair) for pair in pairs]
        if scene.allows("ship"):
            plans += [merge(*(ship(compute(shard)) for shard in pair)) for pair in pairs]
        plans.append(in_turn(pairs[0]))
        half = len(every) // 2
        halves = merge(compute(every[:half]), compute(every[half:-1]))
        if not scene.allows("merge"):
            plans = [in_turn([every[:half], every[half:]])]
        elif scene.allows("compute onto received"):
            yield Trial(data, compute(every[-1:], onto=halves), unsharded)
        else:
            yield Trial(data, merge(*halves.inputs, compute(every[-1:])), unsharded)
        # What breaks past a threshold also breaks at the top, so lower rungs take turns.
        for plan in plans if rung == rungs[-1] else [plans[turn % len(plans)]]:
            yield Trial(data, plan, unsharded)
    distinct = f" ({len(rows):,} distinct)" if len(rows) < top else ""
    stopped = f", as {why}" if top < LADDER[-1] and why else ""
    scene.reached.append(f"up to {top:,} rows a shard{distinct}{stopped}")


def _doubling(scene: Scene) -> Iterator[Trial]:
    search = scene.search
    if search.noise.precision.eps > SINGLE.eps:
        raise Unsupported("half precision cannot count that far")
    data = _plain_rows(search)
    a, b, c, d = (compute((i,)) for i in data.positions)
    base = compute((0, 1))
    if not scene.allows("ship"):  # then copies are pickled, which no law has vouched for
        copied, replayed = data.outcome(double(base, 1)), data.outcome(merge(base, base))
        if isinstance(copied, Raised) or search.standard.gaps(copied, replayed):
            raise Unsupported("a pickled copy of the accumulator is not the same")
    answers, state = _doubled_answers(search, data, base)
    most = len(answers) - 1
    if isinstance(answers[-1], Raised):
        if most:
            yield Trial(data, double(base, most), _one_doubling_less)
        return
    yield from _trends(search, data, base, answers, state)
    if callable(search.options.valid):
        scene.reached.append(f"counts up to 2**{most + 1}, for trends alone")
        return
    # At 2**24 rows, float32 can add two more at once but not one at a time.
    for times in sorted({min(times, most - 1) for times in (8, 16, 23, 24, 30)} - {-1, 0}):
        yield Trial(data, merge(merge(double(base, times), c), d), merged_from_right)
        if scene.allows("shuffle") and times not in (23, 24):
            yield Trial(data, merge(double(a, times), double(b, times)), doubled_last)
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
    choices = [
        search.data(search.repeated(ranked[i:], 4)) for i in range(0, min(len(ranked), 16), 2)
    ]
    answers = [(data, data.outcome(compute((0, 1)))) for data in choices]
    # Rows that count for nothing, such as empty text, would leave nothing to overflow.
    live = [
        (d, sum(x != 0 for x in numbers(a).values()))
        for d, a in answers
        if not isinstance(a, Raised)
    ]
    if not live:
        raise Unsupported("no two rows have an answer")
    return max(live, key=lambda choice: choice[1])[0]


def _doubled_answers(search: Search, data: DataSet, base: Plan) -> tuple[list[Any], list[Any]]:
    """The answer after each doubling, while the state stays small and its floats in range."""
    run, answers, state = Run(data), [], []
    subject, holds = run.subject, search.noise.precision.holds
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
            floats = (x for x in contents([answer, parts]) if isinstance(x, float | np.floating))
            if not all(holds(float(x)) or not math.isfinite(x) for x in floats):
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


def _one_doubling_less(plan: Plan) -> Plan:
    return plan._replace(way=max(0, plan.way - 1))


def _after_trend(plan: Plan) -> Plan:
    return plan._replace(way=_TREND)


def _trends(
    search: Search, data: DataSet, base: Plan, answers: list[Any], state: list[Any]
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
                yield Trial(data, double(base, _TREND + place), _after_trend, focus)


def _is_deliberate(series: list[Any], at: int, fixed_width: bool) -> bool:
    """A cap, or a modulus on Python integers, is written on purpose. A wrapped row count is not."""
    if all(x == series[at] >= series[at - 1] > 0 for x in series[at:]):
        return True
    whole = all(type(x) is int and x >= 0 for x in series)
    return whole and not fixed_width and series[0] != 2


def _is_noise(search: Search, data: DataSet, value: float) -> bool:
    """Whether a number is only rounding, such as a sum of deviations. Noise follows no trend."""
    found = search.noise.domain.numbers(data.rows)
    scale = float(np.abs(found.values[np.isfinite(found.values)]).max(initial=0.0))
    return isinstance(value, float) and abs(value) < 1e3 * search.noise.precision.eps * scale
