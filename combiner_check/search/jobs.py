"""A job is rows for some laws to run on. These are the jobs that need no feedback."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from random import Random
from typing import Any, NamedTuple

import numpy as np

from combiner_check.answers.floats import DOUBLE
from combiner_check.execute import cost
from combiner_check.execute.interpreter import DataSet, Raised
from combiner_check.judge.places import sizes_in
from combiner_check.judge.trial import some_numbers
from combiner_check.laws.law import Takes
from combiner_check.search import edits
from combiner_check.search.bench import Bench
from combiner_check.search.edits import Edit
from combiner_check.search.pool import by_some_fields, flattened

_SIZES = (2, 3, 4, 5, 6, 8, 12)
_THOROUGH_SIZES = (6, 4, 7)
_OPENING_PAIRS, _LAST_FEW, _ROWS_WITH_COUNTS = 3, 8, 16
_LONG_TRIES, _LONG_ROWS = 16, 256
_PLAIN_ROWS, _CLOSE_ROWS, _EQUAL_ROWS = 6, 16, 7
# Close rows lie a few thousandths apart, from here up: as prices, positions and times really do.
_LEAST_OFFSET, _MOST_OFFSET, _CLOSE = 1e5, 1e9, 1e-8


class Job(NamedTuple):
    data: DataSet
    takes: Takes = Takes.EVERY_CASE
    # The only laws to run, if not all that take such a case.
    only: tuple[str, ...] = ()
    # The shards of a large case. Hypothesis cuts a small one.
    shards: list[Sequence[int]] | None = None
    thorough: bool = False
    # Whether the rows are as the source gives them, and not derived or picked out.
    typical: bool = False
    # Whether what the laws find here counts for `scale`.
    at_scale: bool = False
    # Whether a screen stands in for all laws but the `only` ones, unless it shows something rare.
    screened: bool = False


def within_limits(bench: Bench, job: Job) -> Job:
    """The job, less the rows that `unique_by` and `max_rows` rule out."""
    rows, most = job.data.rows, bench.contract.max_rows
    kept = bench.pool.unique(rows)
    kept = kept[:most] if most and len(kept) > most else kept
    return job if kept is rows else job._replace(data=job.data.with_rows(kept), shards=None)


def opening(bench: Bench, law: str) -> Iterator[Job]:
    """The simplest rows, for a law whose failure cannot be shrunk."""
    size = 2 * bench.contract.min_batch
    rows = bench.pool.repeated(bench.pool.simplest, size * _OPENING_PAIRS)
    for start in range(0, len(rows), size):
        yield Job(bench.data(rows[start : start + size]), only=(law,), thorough=True)


def typed(bench: Bench) -> Iterator[Job]:
    """`examples` and `pinned`. A short one is arranged several times over."""
    sets = [DataSet(bench.harness, rows, known) for rows, known in bench.options.examples]
    for data in (*sets, *map(bench.data, bench.options.pinned)):
        yield from [Job(data, thorough=True)] * (len(data.rows) if len(data.rows) < 8 else 1)
        yield (
            Job(data, only=("reference",))
            if not data.rows
            else Job(data, Takes.A_FEW, (), None, True)
        )
        if data.rows:
            yield Job(data, Takes.CLOSE_ROWS)


def thorough(bench: Bench, random: Random) -> Iterator[Job]:
    """Every kind of plan that a law names runs at least here."""
    for size in _THOROUGH_SIZES[: bench.share(len(_THOROUGH_SIZES))]:
        rows = random.choices(bench.ordinary, k=size * bench.contract.min_batch)
        yield Job(bench.data(rows), thorough=True)


def all_of_data(bench: Bench) -> Iterator[Job]:
    """The user's `data`, whole, in three uneven shards."""
    rows, reach = bench.pool.unique(bench.options.data), bench.reach
    most = bench.contract.max_rows or (
        len(rows) if reach.linear else max(reach.rows, cost.FEW_ROWS)
    )
    if len(rows) > most:
        bench.judge.notes.append(
            f"Only the first {most:,} rows of data ran as a whole: {reach.why}."
        )
        rows = [rows[i] for i in range(most)]
    cuts = sorted({0, len(rows) // 7, len(rows) // 2, len(rows)})
    data = bench.data(rows)
    shards: list[Sequence[int]] = [range(*run) for run in pairwise(cuts)]
    yield Job(data, only=("sharding", "serialization"), shards=shards)
    yield Job(data, only=("order", "reference"), shards=shards, thorough=True)
    if isinstance(data.whole, Raised):
        bench.judge.notes.append(
            f"All of data in one batch was left out: it raises {data.whole!r}."
        )


def pooled(bench: Bench, rows: Sequence[Any], count: int, random: Random) -> Iterator[Job]:
    """Some of these rows. Sorted, they give shards that are all negative, all NaN or one key."""
    start = random.randrange(len(rows) or 1)
    for _ in range(count):
        size = random.choice(_SIZES) * bench.contract.min_batch
        chosen = [rows[(start + i) % len(rows)] for i in range(size)]
        start += size
        if random.random() < 0.5:
            chosen.sort(key=by_some_fields(random), reverse=random.random() < 0.5)
        yield Job(bench.data(chosen))


def with_a_rare_answer(
    bench: Bench, is_rare: Callable[[Any], bool], random: Random
) -> Iterator[Job]:
    """If every answer so far was the same: the shortest run of random rows that gives another."""

    def shows_it(rows: Sequence[Any]) -> bool:
        return len(rows) >= bench.contract.min_batch and is_rare(bench.data(rows).whole)

    count = min(_LONG_ROWS, bench.reach.rows)
    drawn = (random.choices(bench.pool.rows, k=count) for _ in range(bench.share(_LONG_TRIES)))
    if rows := next(filter(shows_it, map(bench.pool.unique, drawn)), None):
        for step in (count >> halvings for halvings in range(count.bit_length())):
            for shorter in (slice(step, None), slice(-step)):
                while shows_it(rows[shorter]):
                    rows = rows[shorter]
        yield Job(bench.data(rows), thorough=True)


def last_few(
    bench: Bench, rare: Sequence[Any], many: Sequence[Any], random: Random
) -> Iterator[Job]:
    """A hash that depends on the process shows most surely as one row that counts as two.

    The `rare` rows took branches of their own, and `many` are enough to pass the code's limits.
    """
    count = bench.share(_LAST_FEW)
    # Each row has its own count, or else counts that change places would go unseen.
    mixed = [*bench.pool.one_of_each_kind, *bench.pool.rows][:_ROWS_WITH_COUNTS]
    counted = ([row for n, row in enumerate(x) for _ in range(1 + n % 7)] for x in (rare, mixed))
    special = filter(None, [*counted, many])
    usual = [job.data.rows for job in pooled(bench, bench.pool.as_drawn, count, random)]
    for place, rows in enumerate([*usual, *special]):
        if place < len(usual) and random.random() < 0.8:
            yield Job(bench.data(rows), Takes.A_FEW)
        else:
            halves: list[Sequence[int]] = [range(len(rows)), range(len(rows), 2 * len(rows))]
            yield Job(bench.data([*rows, *rows]), Takes.A_FEW, shards=halves, thorough=True)
    # Equal halves hide the opposite fault: two rows that count as one, as ids given in turn do.
    if (half := len(mixed) // 2) >= bench.contract.min_batch:
        halves = [range(half), range(half, len(mixed))]
        yield Job(bench.data(mixed), Takes.A_FEW, shards=halves, thorough=True)


def plain(bench: Bench) -> Iterator[Job]:
    """Rows with numbers near 1, so that it is the counts that grow large, and not the sums."""
    if bench.options.unique_by:
        return
    ranked = sorted(bench.ordinary[:200], key=_distance_from_one)
    size = _PLAIN_ROWS * bench.contract.min_batch
    # Neighbours in this ranking are alike, and an answer such as AUC needs rows that are not.
    runs = (ranked[start::step] for step in (1, 2, 3, 5) for start in range(min(len(ranked), 3)))

    def live_numbers(rows: list[Any]) -> int:
        """Rows that count for nothing, such as empty text, would leave nothing to overflow."""
        answer = bench.data(rows[: 2 * bench.contract.min_batch]).whole
        return sum(0 < abs(x) < math.inf for x in some_numbers(answer).values())

    rows = max((bench.pool.repeated(run, size) for run in runs), key=live_numbers)
    yield Job(bench.data(rows), Takes.PLAIN_ROWS)


def _distance_from_one(row: Any) -> float:
    return float(np.abs(np.log2(np.maximum(sizes_in(row), 2.0**-12))).sum())


def close(bench: Bench, random: Random) -> Iterator[Job]:
    """Rows as they come, rows all equal, and rows as close together as the source has them."""
    rows, pool = bench.ordinary, bench.pool
    size, equal = (n * bench.contract.min_batch for n in (_CLOSE_ROWS, _EQUAL_ROWS))
    sets = [pool.repeated(random.sample(rows, min(len(rows), size)), size) for _ in range(3)]
    kinds = bench.judge.precision.working_types
    if kinds:
        sets += [pool.repeated([random.choice(rows)], equal) for _ in range(bench.share(5))]
    # Most float32 code cancels on close rows, so there it takes a source that has only those.
    if kinds and max(kinds).eps <= DOUBLE.eps:
        # The second time all other fields are equal, so that the close rows share a key.
        for base in (sets[0], pool.repeated(sets[0][:1], size)):
            if pool.is_real:
                ranked = sorted(rows, key=by_some_fields(random))
                starts = (len(ranked) // 3, len(ranked) // 2)
                sets += [ranked[start : start + size] for start in starts]
            else:
                sets += _drawn_together(bench, base, random)
    yield from (Job(bench.data(rows), Takes.CLOSE_ROWS) for rows in sets)


def _drawn_together(bench: Bench, rows: list[Any], random: Random) -> list[list[Any]]:
    """The rows, with every number that can be large moved to almost the same large value."""
    scripts, way = [], random.uniform(0.8, 0.99)
    for choices in (bench.pool.choices_of(row) or [] for row in rows):
        moves = []
        for place, choice in enumerate(choices):
            low, high = choice.bounds()
            far = min(high, _MOST_OFFSET) if high > -low else max(low, -_MOST_OFFSET)
            far = (low + (high - low) * way) if not low <= far * way <= high else far * way
            spread = max(abs(far) * _CLOSE, 0.01 if type(choice.value) is float else 10)
            least = _LEAST_OFFSET if type(choice.value) is float else 0.8 * spread / _CLOSE / 10
            if edits.is_numeric(choice) and least <= abs(far) < math.inf:
                moves.append(
                    Edit(
                        place, edits.fitted(choice, round(far) + round(spread * random.random(), 4))
                    )
                )
        scripts += [edits.edited(choices, *moves)] * bool(moves)
    return [flattened(bench.pool.play(scripts))] if scripts else []
