"""The rows of one search, and the small data sets made from them.

No row is ever invented or spliced, since it might be outside the user's domain.
"""

from __future__ import annotations

import dataclasses
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import groupby
from random import Random
from typing import Any

import numpy as np

from .arrange import below
from .errors import UsageError, summary
from .gaps import sort_key
from .options import Options
from .values import ATOMS, attributes, identity, size

_ROWS_AN_EXAMPLE = 5
_MOST_NUMBERS = 25_000
_SIZES = (1, 2, 2, 3, 3, 4, 4, 5, 6, 6, 7, 8, 8, 10, 12, 16)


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
        self._turns = list(self._as_drawn)

    @cached_property
    def simplest(self) -> list[Any]:
        return sorted(self.rows, key=complexity)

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
        from . import drawing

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

    def data_sets(self, count: int, random: Random) -> Iterator[Sequence[Any]]:
        """Small data sets, simplest first. Each pooled row gets a turn before any gets two."""
        rows, simple = self._turns, self.simplest[:8]
        turn = 0
        for number in range(count):
            length = min(_SIZES[below(len(_SIZES), random)], 2 + number // 2)
            length, kind = 1 if number % 20 == 3 else length, number % 10
            if number % 20 == 10:  # no spread at all, and a run across every shard
                chosen = [simple[number // 20 % len(simple)]] * max(length, 4)
            elif kind == 0:
                chosen = random.choices(simple, k=length)
            elif kind == 5:
                chosen = self._alike(length, random)
            else:
                chosen = [rows[(turn + i) % len(rows)] for i in range(length)]
                turn += length
                random.shuffle(chosen)
            if kind in (1, 6):  # ties
                for _ in range(1 + length // 4):
                    chosen.insert(below(len(chosen) + 1, random), random.choice(chosen))
            elif kind in (2, 7):  # a zero or an empty string among ordinary rows
                zero = simple[below(2, random) * below(len(simple), random)]
                chosen = chosen if kind == 2 else self._on_one_side(zero, chosen, random)
                chosen.insert(below(len(chosen) + 1, random), zero)
            elif kind == 8:
                chosen = [*chosen[:3], *self._alike(2 + length // 2, random)]
                random.shuffle(chosen)
            if random.random() < 0.3:  # a shard that is all negative, all NaN or all one key
                chosen.sort(key=self.field_key(random), reverse=random.random() < 0.5)
            yield self.unique(chosen)

    def extremes(self, random: Random) -> list[Any]:
        """The rows at both ends of a field, some way in from them, and the simplest."""
        sample = self.rows[:: 1 + len(self.rows) // 150]
        ranked = sorted(sample, key=self.field_key(random))
        places = (0, -1, len(ranked) // 20, -1 - len(ranked) // 20)
        return [*(ranked[place] for place in places), *self.simplest[:2]]

    def near_twins(self, each: int, random: Random) -> Iterator[Sequence[Any]]:
        """Pairs of rows that differ in one field alone, and so tie in all the others."""
        records = [(row, parts) for row in self.rows if 1 < len(parts := _parts(row)) <= 8]
        keyed = [(row, list(map(identity, parts))) for row, parts in records]
        for field in range(max((len(keys) for _, keys in keyed), default=0)):
            groups = defaultdict(list)
            for row, keys in keyed:
                groups[*keys[:field], *keys[field + 1 :]].append(row)
            tied = [group for group in groups.values() if len(group) > 1]
            for group in random.sample(tied, min(len(tied), each)):
                yield self.unique(random.sample(group, 2))

    def _on_one_side(self, zero: Any, rows: list[Any], random: Random) -> list[Any]:
        """Those of the rows that make `zero` the least in some field, or else the greatest."""
        key, upward = self.field_key(random), random.random() < 0.5
        return [row for row in rows if (key(row) > key(zero)) == upward] or rows

    def _alike(self, length: int, random: Random) -> list[Any]:
        """Different rows that share a field, or else are neighbours in it."""
        key = self.field_key(random)
        sample = sorted(random.sample(self.rows, min(len(self.rows), 120)), key=key)
        groups = [list(group) for _, group in groupby(sample, key)]
        tied = [group for group in groups if len(group) > 1]
        if tied and random.random() < 0.6:  # alone, so that no other row can settle the tie
            chosen = random.choice(tied)
        else:
            start = below(max(len(sample) - length, 0) + 1, random)
            chosen = sample[start : start + length]
        return random.sample(chosen, min(len(chosen), max(length, 2)))

    def field_key(self, random: Random) -> Callable[[Any], Any]:
        """A sort key on one field of the rows, chosen at random."""
        place = random.random()

        def key(row: Any) -> Any:
            while len(parts := _parts(row)):
                row = parts[int(place * len(parts))]
            return sort_key(row)

        return key


def _parts(row: Any) -> Any:
    if isinstance(row, tuple | list) or (isinstance(row, np.ndarray) and row.ndim):
        return row
    if type(row) in ATOMS:
        return ()
    fields = attributes(row) if dataclasses.is_dataclass(row) else row
    return list(fields.values()) if isinstance(fields, Mapping) else ()


def complexity(row: Any) -> float:
    """About how long a row takes to read."""
    if isinstance(row, tuple | list):
        return 1 + sum(map(complexity, row))
    if isinstance(row, Mapping):
        return 1 + sum(map(complexity, row.values()))
    if isinstance(row, np.ndarray) and row.dtype != object:
        return float(row.size + 16 * np.count_nonzero(row))
    return len(repr(row)) + 0.5 * bool(isinstance(row, int | float) and row)


def _drawing_cost(row: Any) -> float:
    # Hypothesis fills most of a large array with one value.
    return min(size(row, opaque=4), 64 if isinstance(row, np.ndarray) else 1000) or 1
