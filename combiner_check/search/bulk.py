"""The rows of large cases: spread out, sorted or tied."""

import math
from collections import Counter
from random import Random
from typing import Any

from combiner_check.execute import cost
from combiner_check.execute.interpreter import Raised, Run
from combiner_check.plan.tree import compute
from combiner_check.search import edits
from combiner_check.search.backend import Blank
from combiner_check.search.bench import Bench
from combiner_check.search.edits import Edit
from combiner_check.search.pool import by_some_fields, flattened
from combiner_check.values.walk import size

# An accumulator of at most this many numbers, after this many rows, is not keeping rows apart.
_SMALL_STATE, ROWS_TO_TELL = 64, 160


class Bulk:
    def __init__(self, bench: Bench, random: Random) -> None:
        self._bench, self._pool, self._random = bench, bench.pool, random
        # The ordinary rows so far, and how many of the pool's they were taken from.
        self.rows, self._drawn = bench.ordinary, len(bench.pool.rows)
        some = self.rows[: min(ROWS_TO_TELL, bench.reach.rows)]
        held = self._state_size(some)
        self.state_is_large, self.state_is_opaque = held > _SMALL_STATE, held == math.inf
        # Drawing thousands of distinct rows is slow, so it is done only where repeats will not do.
        options = bench.options
        self.are_distinct = bool(options.valid or options.unique_by) or (
            self.state_is_large and (self.state_is_opaque or not self._keeps_repeats(some))
        )

    def spread(self, count: int) -> list[Any]:
        """Ordinary rows in a random order: distinct ones, where that could matter."""
        while self.are_distinct and len(self.rows) < count:
            # Ask for more by the share that has turned out not to be ordinary.
            wanted = self._drawn * count // len(self.rows) + cost.FEW_ROWS
            if len(more := self._pool.distinct(wanted)[self._drawn :]) == 0:
                break
            self._drawn += len(more)
            self.rows = list(self._pool.unique([*self.rows, *self._bench.like_ordinary(more)]))
        sample = self._random.sample(self.rows, min(len(self.rows), count))
        return self._pool.repeated(sample, count)

    def as_they_come(self, count: int) -> list[Any]:
        return self._random.choices(self._pool.as_drawn, k=count)

    def in_ties(self, count: int) -> list[Any]:
        """Rows in small groups that share all but their last field, so that a cut splits a tie."""
        scripts = [
            edits.edited(choices, Edit(len(choices) - 1, Blank.FRESH))
            for choices in filter(None, map(self._pool.choices_of, self.spread(count // 3)))
            for _ in range(self._random.randint(2, 5))
        ]
        rows = flattened(self._pool.play(scripts)) or self.spread(count)
        return self._random.sample(rows, len(rows))

    def ranked(self, rows: list[Any]) -> list[Any]:
        """These rows, sorted up or down by some of their fields."""
        key = by_some_fields(self._random)
        copies, distinct = Counter(map(id, rows)), dict(zip(map(id, rows), rows, strict=True))
        ranked = sorted(distinct.values(), key=key, reverse=self._random.random() < 0.5)
        return [row for row in ranked for _ in range(copies[id(row)])]

    def _keeps_repeats(self, rows: list[Any]) -> bool:
        """A state that keeps every row reaches its thresholds on repeats just as well."""
        one, many = (self._state_size(rows[:1] * count) for count in (1, len(rows)))
        return many >= one + len(rows) - 1

    def _state_size(self, rows: list[Any]) -> float:
        run = Run(self._bench.data(rows))
        accumulator = run.attempt(run.accumulator, compute(run.data.positions))
        return math.inf if isinstance(accumulator, Raised) else size(run.subject.state(accumulator))
