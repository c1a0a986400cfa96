"""The rows of one search, drawn from a strategy or picked from `data`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from random import Random
from typing import Any

import numpy as np

from combiner_check.errors import UsageError, summary
from combiner_check.search.options import Options
from combiner_check.values.walk import identity, size

_ROWS_AN_EXAMPLE = 5
_MOST_NUMBERS = 25_000


class Pool:
    """Distinct rows: `rows` at first, and more on demand, in an order that the seed fixes."""

    def __init__(self, options: Options, seed: int, examples: int) -> None:
        self.options, self.seed = options, seed
        self._drawn: list[Any] = []
        self._as_drawn: list[Any] = []
        self._runs: dict[Any, int] = {}
        self._source = self._from_strategy() if options.data is None else self._from_data()
        wanted = _ROWS_AN_EXAMPLE * max(examples, 20)
        wanted -= self._draw(20)
        if self._drawn and options.data is None:
            wanted = min(wanted, max(examples, self.affordable() * wanted // 1000))
        while self._drawn and wanted > 0 and (count := self._draw(wanted)):
            wanted -= count
        if not self._drawn:
            raise UsageError(
                "rows yields nothing. Loosen its filter, or build the rows that you want directly."
            )
        self.rows = list(self._drawn)
        # With repeats, so that a NaN or a None is as common as the strategy makes it.
        self.turns = list(self._as_drawn)

    @cached_property
    def simplest(self) -> list[Any]:
        return sorted(self.rows, key=_complexity)

    def more(self, count: int) -> list[Any]:
        """The first `count` distinct rows, or as many as the source and the budget give."""
        while len(self._drawn) < count:
            before, tried = len(self._drawn), 0
            while tried < 100 and (drawn := self._draw(min(max(2 * (count - before), 100), 1000))):
                tried += drawn
            if len(self._drawn) - before <= tried // 20:  # the domain is nearly used up
                self._source = iter(())
                break
        return self._drawn[:count]

    def affordable(self) -> int:
        """The most distinct rows to ask for: wide rows are slow to draw."""
        if self.options.data is not None:
            return len(self.options.data)
        sample = self._drawn[:20]
        return int(_MOST_NUMBERS * len(sample) / sum(map(_drawing_cost, sample)))

    def run_that_drew(self, row: Any) -> int | None:
        return self._runs.get(identity(row))

    def unique(self, rows: Sequence[Any]) -> Sequence[Any]:
        """The rows, less those whose `unique_by` key came before."""
        if self.options.unique_by is None:
            return rows
        first: dict[Any, Any] = {}
        for row in rows:
            try:
                key = self.options.unique_by(row)
                first.setdefault(key if key.__hash__ and key == key else identity(key), row)
            except Exception as error:
                raise UsageError(f"unique_by raised {summary(error)}") from error
        return rows if len(first) == len(rows) else list(first.values())

    def _draw(self, most: int) -> int:
        self._most = most
        run, rows = next(self._source, (0, []))
        self._as_drawn += rows
        for row in rows:
            key = identity(row)
            if key not in self._runs:
                self._runs[key] = run
                self._drawn.append(row)
        return len(rows)

    def _from_strategy(self) -> Iterator[tuple[int, list[Any]]]:
        from combiner_check.search import drawing

        drawing.require_strategy(self.options.rows)
        seeds = Random(self.seed)
        while True:
            run = seeds.getrandbits(32)
            yield run, drawing.draw_rows(self.options.rows, run, self._most)

    def _from_data(self) -> Iterator[tuple[int, list[Any]]]:
        data = self.options.data
        left = Random(self.seed).sample(range(len(data)), min(len(data), 200_000))
        while left:
            chosen, left = left[: self._most], left[self._most :]
            yield 0, [data[position] for position in chosen]


def _complexity(row: Any) -> float:
    """About how long a row takes to read."""
    if isinstance(row, tuple | list):
        return 1 + sum(map(_complexity, row))
    if isinstance(row, Mapping):
        return 1 + sum(map(_complexity, row.values()))
    if isinstance(row, np.ndarray) and row.dtype != object:
        return float(row.size + 16 * np.count_nonzero(row))
    return len(repr(row)) + 0.5 * bool(isinstance(row, int | float) and row)


def _drawing_cost(row: Any) -> float:
    # Hypothesis fills most of a large array with one value.
    return min(size(row, opaque=4), 64 if isinstance(row, np.ndarray) else 1000) or 1
