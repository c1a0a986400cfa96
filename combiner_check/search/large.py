"""Large cases: past every size threshold, lopsided, overlapping, skewed and wide."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, chain, pairwise
from random import Random
from typing import Any

from combiner_check.execute.interpreter import Raised
from combiner_check.search import patchwork
from combiner_check.search.bench import Bench
from combiner_check.search.bulk import ROWS_TO_TELL, Bulk
from combiner_check.search.jobs import Job

# Each rung is just past a power of two, and its halves are not.
LADDER = tuple(2**power + 1 for power in range(4, 13))
# Code that takes the same branches all the way up has its uneven shards tried only this large.
_TOP_FOR_PLAIN_CODE = 1025
_WIDTHS = (9, 17, 33, 65, 300)
# A count that fills a byte is often an escape code on the wire, and one past it wraps.
_BYTE_LIMITS = (127, 255, 300)
# How many patchworks: always, more for each limit in the code, and for a sketch, whose faults show
# only in the odd case.
_PATCHWORKS, _PATCHWORKS_A_LIMIT, _PATCHWORKS_OF_A_SKETCH = 8, 4, 100
_PATCHWORKS_IN_FULL = 2
# The limits in the combiner's code are tried from the smallest, on this many rows in all.
SMALLEST_LIMIT, _ROWS_FOR_LIMITS = 8, 32_000
# How many cases of tied rows a small limit gets, and how often a heavy key comes.
_TIES_A_LIMIT, _HEAVY = 6, 8
_HUGE_BATCH = 2**14 + 1
# A training loop: 5,000 batches of 8.
_LONG_STREAM = 40_000
# All the accumulators of a merge are alive at once.
_MOST_NUMBERS_AT_ONCE = 4_000_000


class LargeCases:
    def __init__(self, bench: Bench, random: Random, limits: Iterable[int]) -> None:
        """`limits` are the numbers in the combiner's code that may be sizes."""
        self._bench, self._pool, self._random = bench, bench.pool, random
        self._most = bench.reach.rows
        self._limits = sorted({n for n in limits if 1 < n < self._most})
        self._bulk = Bulk(bench, random)
        self._largest, self._top_of_shapes, self._is_plain = 0, 0, False
        self._most_shards = max(_WIDTHS[0], int(_MOST_NUMBERS_AT_ONCE // (bench.state_size + 1)))

    @property
    def reached(self) -> str:
        count = len(self._bulk.rows)
        distinct = f" ({count:,} distinct)" if count < self._largest else ""
        why = self._bench.reach.why
        stopped = f", as {why}" if why and self._largest < LADDER[-1] else ""
        return f"up to {self._largest:,} rows a shard{distinct}{stopped}"

    def all(self, may_hide_a_limit: Callable[[], bool]) -> Iterator[Job]:
        """`may_hide_a_limit` says whether the code has given any sign of caring about size."""
        unit = self._bench.contract.min_batch
        for width in _WIDTHS:
            if width <= max(self._bench.share(_WIDTHS[-1]), _WIDTHS[1]):
                yield from self._wide(width, unit)
        yield from self.patchworks()
        rungs = [rung for rung in LADDER if rung + self._few(rung) <= self._most]
        yield from self._ladder(rungs, may_hide_a_limit)
        for count in _BYTE_LIMITS:
            rows = self._pool.repeated(self._bulk.spread(1), count)
            yield from self._job(rows, [count // 2])
        if (
            self._bench.reach.vectorized
            and self._most > _HUGE_BATCH
            and not self._bulk.are_distinct
        ):
            # Vectorized code is cheap at any size, and may count a batch in a narrow type.
            parts = [_HUGE_BATCH // _WIDTHS[0]] * (_WIDTHS[0] - 1)
            yield from self._job(self._bulk.spread(_HUGE_BATCH), parts)
        if self._bench.options.has_oracle:
            yield from self._for_the_reference(rungs[-1:])
        if self._bench.options.valid:
            yield from self._for_a_sketch(rungs[3::3])
        yield from self._around_the_limits()

    def _ladder(self, rungs: list[int], may_hide_a_limit: Callable[[], bool]) -> Iterator[Job]:
        """Halves that pass each rung only together, and then uneven shapes at the top."""
        bulk = self._bulk
        for rung in rungs[:-1]:
            yield from self._job(bulk.spread(rung), [rung // 2])
        self._is_plain = not (
            may_hide_a_limit() or bulk.state_is_opaque or self._bench.options.valid
        )
        for top in rungs[-1:]:
            if self._is_plain:
                yield from self._job(bulk.spread(top + self._few(top)), [top])
            else:
                yield from self._job(bulk.spread(top), [top // 2])
                yield from self._job(bulk.spread(top), [top // _WIDTHS[2]] * _WIDTHS[2])
        shaped = [rung for rung in rungs if rung <= _TOP_FOR_PLAIN_CODE or not self._is_plain]
        self._top_of_shapes = max(shaped, default=0)
        for rung in shaped[-2:-1]:
            yield from self._two_large(rung // 2)
        # What breaks past a threshold also breaks at the top. The laws that stop lower get a rung.
        for rung in {*shaped[-1:], *shaped[3:4]}:
            yield from self._lopsided(rung)

    def _for_a_sketch(self, sizes: list[int]) -> Iterator[Job]:
        """Its error bound hides all but the shapes that are worst for it."""
        for count in sizes:  # one row beside very many, and unlike them
            ranked = self._bulk.ranked(self._bulk.spread(count + 1))
            yield from chain(self._job(ranked, [1]), self._job(ranked, [count]))
        for limit in (limit for limit in self._limits if limit <= _WIDTHS[-2]):
            for keys in (limit - 1, limit, limit + 1):  # equally heavy keys that just fill it
                yield from self._job(self._bulk.spread(keys) * _HEAVY, [keys * _HEAVY // 2])

    def patchworks(self) -> Iterator[Job]:
        random, bench = self._random, self._bench
        limits = [limit for limit in self._limits if limit <= patchwork.MOST_ROWS // 2]
        sizeable = [limit for limit in limits if limit >= SMALLEST_LIMIT]
        count = _PATCHWORKS + _PATCHWORKS_A_LIMIT * min(len(sizeable), 4)
        for turn in range(bench.share(_PATCHWORKS_OF_A_SKETCH if bench.options.valid else count)):
            # One missing value swamps a large case, so only a few have any.
            source = self._bulk.spread if random.random() < 0.85 else self._bulk.as_they_come
            rows, sizes = patchwork.drawn(source, limits, random)
            # It is a sketch that may lose a little at each of hundreds of merges.
            sizes = sizes if bench.options.valid else sizes[: _WIDTHS[2]]
            yield from self._job(rows, sizes, turn < _PATCHWORKS_IN_FULL)

    def past_the_limits(self) -> list[Any]:
        """Enough rows to pass each limit of the code that a usual rung would."""
        limit = max((limit for limit in self._limits if limit < LADDER[-1]), default=0)
        return self._bulk.spread(min(max(limit + limit // 4, ROWS_TO_TELL), self._most // 2))

    def _around_the_limits(self) -> Iterator[Job]:
        """Just under, at and just over each limit: in one shard, across two, and in shards."""
        left = self._bench.share(_ROWS_FOR_LIMITS)
        for limit in (limit for limit in self._limits if limit >= SMALLEST_LIMIT):
            if (left := left - limit) < 0:
                return
            few, is_small = self._few(limit), limit <= _WIDTHS[-1]
            rows, same = self._bulk.spread(limit + 2 * few), self._bulk.spread(1)
            for count in (limit - 1, limit, limit + 1):
                halves = [count // 2, count - count // 2]
                yield from self._job(rows[:count], halves)
                if count == limit or is_small:
                    yield from self._job(self._pool.repeated(same, count), halves)
            if is_small:  # a merge in groups may lose a last group of one
                yield from self._job(rows[: limit + 1], [1] * limit)
            # Two shards that overlap: together they pass the limit, and their union does not.
            part = 2 * limit // 3
            both = [*rows[:part], *rows[limit - 1 - part : limit - 1]]
            yield from self._job(both, [part, part])
            yield from self._job(rows[: limit + few], [limit, few], is_small)
            repeats = self._pool.repeated(same, limit + 2 * few)
            for job in self._job([*rows[:few], *repeats], [few], is_small):
                yield job._replace(thorough=is_small)
            kinds = self._pool.one_of_each_kind
            for row in kinds if len(kinds) > 1 else ():  # such as a row whose value is missing
                yield from self._job(self._pool.repeated([row], limit + few), [limit // 2])
            for _ in range(_TIES_A_LIMIT if limit <= _WIDTHS[-2] else is_small):
                yield from self._job(self._bulk.in_ties(2 * limit), [limit])
            if is_small:
                for step in (1, -1):  # a fast path for sorted rows may look at only so many
                    ranked = self._bulk.ranked(rows[: limit + 2])[::step]
                    yield from self._job([*ranked[1:], ranked[0]], [limit])
            if is_small or limit + few > self._top_of_shapes:
                yield from self._lopsided(limit + few)
            if limit < LADDER[-1]:
                yield from self._two_large(limit + few)
            if limit <= _WIDTHS[-2]:
                yield from self._job(
                    self._bulk.ranked(self._bulk.spread(8 * limit + 16)), [8] * (limit + 2)
                )

    def _two_large(self, count: int) -> Iterator[Job]:
        """Two shards of this size: one pair that shares rows, and one that is sorted apart."""
        rows = self._bulk.spread(2 * count)
        shared = [*rows[:count], *rows[count // 2 : count // 2 + count]]
        # An accumulator that stays small has no large part for a merge to adopt.
        for job in self._job(shared, [count, count]):
            yield job._replace(only=("isolation",) * self._bulk.state_is_large)
        yield from self._job(self._bulk.ranked(rows), [count, count])

    def _wide(self, width: int, unit: int) -> Iterator[Job]:
        rows = self._bulk.ranked(self._bulk.spread(width * unit))
        yield from self._job(rows, [unit] * width, width in _WIDTHS[1:2])
        if width < _WIDTHS[-1]:
            # A maximum or a mode would not miss one row, so here the last shard decides it.
            rows = [rows[0]] * (width - 1) * unit + [rows[-1]] * width * unit
            yield from self._job(rows, [unit] * (width - 1) + [width * unit])

    def _lopsided(self, count: int) -> Iterator[Job]:
        """One large shard and small ones, both ways round."""
        few = self._few(count)
        rows = self._bulk.spread(count + 2 * few)
        # Sorted, the shards differ, so that a sketch cannot drop one and still be about right.
        ranked = self._bulk.ranked(rows)
        # A screen turns the shards round, if it may.
        both_ways = count <= _WIDTHS[-1] or self._bench.options.ordered or not self._is_plain
        if both_ways:
            yield from self._job(ranked, [2 * few, count], count <= _WIDTHS[-1])
        yield from self._job(ranked, [count, few, few], count <= _WIDTHS[-1])
        if count < LADDER[-1]:
            several = [count, *[count // 4 + 1] * 4]
            yield from self._job(self._bulk.spread(sum(several)), several)
        if self._bulk.are_distinct:  # the large shard holds little, and the small one much
            narrow = [*self._pool.repeated(ranked[:2], count), *rows[: 4 * few]]
            yield from self._job(narrow, [count])
        # The small shard repeats some rows of the large one, and has some of its own.
        echo = [*rows[: few // 2 + 1] * 2, *rows[-few:]]
        yield from self._job([*rows[:count], *echo], [count, len(echo)])
        if both_ways:
            yield from self._job([*echo, *rows[:count]], [len(echo), count])

    def _for_the_reference(self, top: list[int]) -> Iterator[Job]:
        """What is wrong in the same way on every route shows only against `reference`."""
        for count in top:
            for job in self._job(self._bulk.spread(count), [count]):
                yield job._replace(only=("reference",), screened=False, thorough=True)
        if not self._bench.harness.reference:
            return
        for row in [self._pool.simplest[0], *self._pool.one_of_each_kind]:
            for count in top:
                yield from self._job(self._pool.repeated([row], count), [count])
        count = min(self._bench.share(_LONG_STREAM), self._bench.contract.max_rows or _LONG_STREAM)
        if self._bench.reach.linear and self._most > LADDER[-1] and not self._bulk.are_distinct:
            rows = self._pool.repeated(self._bulk.rows, min(count, _LONG_STREAM))
            data = self._bench.data(rows)
            yield Job(data, only=("reference",), shards=[data.positions], thorough=True)

    def _job(
        self, rows: Sequence[Any], sizes: Sequence[int], every_law: bool = False
    ) -> Iterator[Job]:
        """The rows in shards of these sizes, as far as `unique_by` and the contract allow."""
        rows, unit = self._pool.unique(rows[: self._most]), self._bench.contract.min_batch
        ends = [end for end in accumulate(max(n, unit) for n in sizes) if end + unit <= len(rows)]
        ends = ends[:: 1 + len(ends) // self._most_shards]
        shards: list[Sequence[int]] = [range(*run) for run in pairwise([0, *ends, len(rows)])]
        data = self._bench.data(rows)
        yield Job(data, shards=shards, at_scale=True, screened=not every_law)
        if not isinstance(data.whole, Raised):
            self._largest = max(self._largest, *map(len, shards))

    def _few(self, count: int) -> int:
        """Enough rows that not all can collide with those of a shard this large."""
        return (2 + count // 256) * self._bench.contract.min_batch
