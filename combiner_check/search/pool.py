"""The rows of one search, from a strategy or from `data`, each with the choices behind it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import islice
from random import Random
from typing import Any

import numpy as np
from hypothesis import strategies as st

from combiner_check.answers.difference import sort_key
from combiner_check.errors import UsageError, summary
from combiner_check.execute.cost import refuse_huge
from combiner_check.execute.isolation import seed_globals
from combiner_check.search import bare
from combiner_check.search.backend import Blank, Choice, Script
from combiner_check.search.options import Options
from combiner_check.values.text import brief
from combiner_check.values.walk import ATOMS, contents, identity, leaves

# The rows to start with. Real ones cost nothing to draw, so there are more of those.
_FIRST_DRAWN, _FIRST_REAL = 160, 600
# Of wide rows fewer are drawn: as many as take this many choices at first, and at most.
_FIRST_CHOICES, _MOST_CHOICES = 2_500, 60_000
_SAMPLE = 20
_MOST_KINDS, _MOST_FIELDS = 3, 16
# The domain is as good as used up when only this share of new draws are new rows.
_USED_UP = 0.05


class Pool:
    """Distinct rows: `rows` at first, and more on demand, in an order that the seed fixes."""

    def __init__(self, options: Options, seed: int) -> None:
        self._options, self._random = options, Random(seed)
        real = options.data
        self.is_real = real is not None
        # A real row is drawn as its position, so that it too can be shrunk and saved.
        self.strategy: st.SearchStrategy[Any] = (
            options.rows if real is None else st.integers(0, len(real) - 1).map(real.__getitem__)
        )
        self._choices: dict[int, tuple[Any, list[Choice]]] = {}
        self._distinct: dict[Any, Any] = {}
        self._positions_left = len(real) if self.is_real else 0
        self._swapped: dict[int, int] = {}
        self._used_up = False
        seed_globals(seed)
        if self.is_real:
            refuse_huge("A row", real[0])
        sample = self._draw(_SAMPLE) or self._draw(_FIRST_DRAWN * _SAMPLE)
        if not sample:
            raise UsageError(
                "rows yields nothing. Loosen its filter, or build the rows that you want directly."
            )
        if isinstance(sample[0], st.DataObject):
            raise UsageError("rows must give rows, but st.data() gives none. Use @st.composite.")
        self._cost = max(1.0, sum(len(self.choices_of(row) or ()) for row in sample) / len(sample))
        first = _FIRST_REAL if self.is_real else min(_FIRST_DRAWN, _FIRST_CHOICES // self._cost)
        # With repeats, so that a NaN or a None is as common as the strategy makes it.
        self.as_drawn = sample + self._draw(int(first) - _SAMPLE)
        self.rows = list(self._distinct.values())

    def keep(self, row: Any, choices: list[Choice]) -> Any:
        self._choices[id(row)] = row, choices
        return row

    def choices_of(self, row: Any) -> list[Choice] | None:
        """None for a row that the user typed."""
        return self._choices[id(row)][1] if id(row) in self._choices else None

    def play(self, scripts: Sequence[Script]) -> list[list[Any]]:
        """For each script a list of its one row, or of none if the strategy rejected it."""
        found = bare.played(self.strategy, scripts, self._random)
        return [[self.keep(*each)] if each else [] for each in found]

    def odd(self, count: int) -> list[Any]:
        """Up to this many rows that lean to the edges of the strategy; fewer if rows are wide."""
        count = 0 if self.is_real else min(count, int(_FIRST_CHOICES / self._cost))
        found = bare.odd(self.strategy, count, self._random)
        return [self.keep(*each) for each in found if each]

    @cached_property
    def simplest(self) -> list[Any]:
        """Rows that are quick to read: the very simplest, and then the pool from there up."""
        (first,) = self.play([Script(rest=Blank.SIMPLEST)])
        ranked = [*first, *sorted(self.rows, key=_complexity)]
        return list({identity(row): row for row in ranked}.values())

    @cached_property
    def commonest(self) -> Any:
        """The row that was drawn most often; or the simplest, if none came twice."""
        ((key, count),) = Counter(map(identity, self.as_drawn)).most_common(1)
        return self._distinct[key] if count > 1 else self.simplest[0]

    @cached_property
    def has_unbounded_integers(self) -> bool:
        choices = (x for row in self.rows for x in self.choices_of(row) or ())
        ranges = (choice.bounds() for choice in choices if type(choice.value) is int)
        return any(high - low >= np.iinfo(np.int64).max for low, high in ranges)

    @cached_property
    def one_of_each_kind(self) -> list[Any]:
        """Rows that differ in the types of their fields, or in their NaNs. The usual is first."""
        kinds = [_kind(row) for row in self.rows]
        return [self.rows[kinds.index(kind)] for kind, _ in Counter(kinds).most_common(_MOST_KINDS)]

    def distinct(self, count: int) -> list[Any]:
        """The first `count` distinct rows, or as many as the source and the budget give."""
        count = count if self.is_real else min(count, int(_MOST_CHOICES / self._cost))
        while len(self._distinct) < count and not self._used_up:
            before = len(self._distinct)
            wanted = max(count - before, _FIRST_DRAWN)
            self._draw(min(wanted, 4 * before + _FIRST_DRAWN))
            tried = min(wanted, 4 * before + _FIRST_DRAWN)
            self._used_up = len(self._distinct) - before <= _USED_UP * tried
        return list(self._distinct.values())[:count]

    def unique(self, rows: Sequence[Any]) -> Sequence[Any]:
        """The rows, less those whose `unique_by` key came before."""
        if self._options.unique_by is None:
            return rows
        first: dict[Any, Any] = {}
        for row in rows:
            try:
                key = self._options.unique_by(row)
                first.setdefault(key if key.__hash__ and key == key else identity(key), row)
            except Exception as error:
                raise UsageError(f"unique_by raised {summary(error)}") from error
        return rows if len(first) == len(rows) else list(first.values())

    def repeated(self, rows: Sequence[Any], count: int) -> list[Any]:
        """`count` rows: these, then these again, unless `unique_by` forbids that."""
        again = 1 if self._options.unique_by else -(-count // len(rows))
        return ([*rows] * again)[:count]

    def holding(self, value: Any) -> list[Any]:
        """The pooled rows that have this value in some field."""
        return self._by_value.get(value, []) if type(value) in ATOMS else []

    @cached_property
    def _by_value(self) -> dict[Any, list[Any]]:
        found = defaultdict(list)
        for row in self.rows:
            for _, leaf in leaves(row):
                if type(leaf) in ATOMS or isinstance(leaf, np.generic):
                    found[leaf].append(row)
        return dict(found)

    def _draw(self, count: int) -> list[Any]:
        if self.is_real:
            rows = [self._real_row() for _ in range(min(count, self._positions_left))]
        else:
            rows = [row for each in self.play([Script()] * count) for row in each]
        for row in rows:
            self._distinct.setdefault(identity(row), row)
        return rows

    def _real_row(self) -> Any:
        """The next of a shuffle that is made as it is needed, since `data` may be huge."""
        place, self._positions_left = (
            self._random.randrange(self._positions_left),
            (self._positions_left - 1),
        )
        position = self._swapped.get(place, place)
        self._swapped[place] = self._swapped.get(self._positions_left, self._positions_left)
        limits = {"min_value": 0, "max_value": len(self._options.data) - 1}
        return self.keep(self._options.data[position], [Choice(position, limits)])


def by_some_fields(random: Random) -> Callable[[Any], Any]:
    """A sort key on the fields of the rows, starting from one that is chosen at random.

    Neighbours in that order tie in the first fields, or nearly do.
    """
    start = random.random()

    def key(row: Any) -> Any:
        if type(row) in ATOMS:
            return [sort_key(row)]
        is_flat = type(row) is tuple and ATOMS.issuperset(map(type, row))
        fields = row if is_flat else [_short(leaf, start) for _, leaf in leaves(row)]
        first = int(start * len(fields))
        return [*map(sort_key, fields[first:] + fields[:first])]

    return key


def _kind(row: Any) -> tuple[Any, ...]:
    parts = [row] if type(row) in ATOMS else islice(contents(row), _MOST_FIELDS)
    return tuple([(type(x), type(x) is float and x != x) for x in parts])


def _short(leaf: Any, place: float) -> Any:
    return leaf.flat[int(place * leaf.size)] if isinstance(leaf, np.ndarray) and leaf.size else leaf


def flattened(groups: Iterable[Iterable[Any]]) -> list[Any]:
    return [item for group in groups for item in group]


def _complexity(row: Any) -> float:
    """About how long a row takes to read."""
    return sum(map(_leaf_complexity, (leaf for _, leaf in leaves(row))))


def _leaf_complexity(leaf: Any) -> int:
    is_array = isinstance(leaf, np.ndarray)
    return int(leaf.size + np.count_nonzero(leaf)) if is_array else len(brief(leaf))
