"""Moving the numbers in rows a little, to see how far an answer moves by itself."""

from __future__ import annotations

import copy
import dataclasses
import itertools
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from combiner_check.answers.difference import as_number
from combiner_check.values.walk import same_kind, to_numpy

Field = tuple[Any, ...]
# Up to this length, each place in a list or an array is a field of its own.
_WIDEST_RECORD = 64


# These are numbers to nudge only where the combiner turns them into floats.
_EXACT_TYPES = (Decimal, Fraction, datetime, timedelta)
_PLAIN_TYPES = (int, float, np.integer, np.floating)


def _map_numbers(value: Any, change: Callable[[Any, Field], Any], kinds: tuple[type, ...]) -> Any:
    """A copy of a row, with `change` applied to each numeric array and each of these `kinds`."""

    def visit(value: Any, field: Field) -> Any:
        if isinstance(value, bool | str | bytes):
            return value
        if isinstance(value, kinds):
            return change(value, field)
        if isinstance(value, tuple | list):
            narrow = len(value) <= _WIDEST_RECORD
            items = [visit(x, (*field, i * narrow)) for i, x in enumerate(value)]
            return same_kind(value, items) if isinstance(value, tuple) else items
        if isinstance(value, dict):
            changed = copy.copy(value)
            changed.update((key, visit(x, (*field, key))) for key, x in value.items())
            return changed
        if dataclasses.is_dataclass(value):
            record = copy.copy(value)
            for name in (f.name for f in dataclasses.fields(value)):
                object.__setattr__(record, name, visit(getattr(value, name), (*field, name)))
            return record
        if isinstance(value, complex | np.complexfloating):
            return type(value)(complex(*visit([value.real, value.imag], field)))
        array = to_numpy(value)
        kind = array.dtype.kind if isinstance(array, np.ndarray) else "O"
        if kind == "c":
            whole = array.copy()
            whole.real, whole.imag = visit([array.real, array.imag], field)
            return whole
        return change(array, field) if kind in "iuf" else value

    return change(value, ()) if type(value) is float else visit(value, ())


def _moved_to(number: float, old: Any, keep_integers: bool) -> Any:
    """`number` in the type of `old`. An integer becomes a float, unless kept."""
    if isinstance(old, datetime | timedelta):
        try:
            return old + timedelta(seconds=number - as_number(old))
        except OverflowError:
            return old
    is_integer = isinstance(old, int | np.integer)
    return number if is_integer and not keep_integers else type(old)(number)


class Numbers:
    """All the numbers of some rows in one array, with a way back to rows."""

    def __init__(
        self, rows: Sequence[Any], known: dict[Field, int], kinds: tuple[type, ...]
    ) -> None:
        """`known` numbers the fields, and gains any new ones."""
        self.rows, self.kinds = rows, kinds
        # Scalars gather in lists, and arrays go in whole.
        chunks: list[tuple[Any, Any]] = []
        values: list[float] = []
        fields: list[int] = []
        in_chunks = 0

        def collect(value: Any, field: Field) -> Any:
            nonlocal values, fields, in_chunks
            if not isinstance(value, np.ndarray):
                too_large = isinstance(value, int) and value.bit_length() > 1023
                values.append(np.nan if too_large else as_number(value))
                fields.append(known.setdefault(field, len(known)))
            elif value.size <= _WIDEST_RECORD:
                values.extend(value.ravel().tolist())
                fields.extend(known.setdefault((*field, i), len(known)) for i in range(value.size))
            else:
                same = np.broadcast_to(known.setdefault(field, len(known)), value.size)
                chunks.extend([(values, fields), (value.ravel(), same)])
                in_chunks += len(values) + value.size
                values, fields = [], []
            return value

        # Where each row's numbers end.
        self.ends = []
        for row in rows:
            _map_numbers(row, collect, kinds)
            self.ends.append(in_chunks + len(values))
        chunks.append((values, fields))
        self.values = np.concatenate([np.asarray(chunk, float) for chunk, _ in chunks])
        self.fields = np.concatenate([np.asarray(chunk, np.int32) for _, chunk in chunks])

    def rows_with(self, values: Any, keep_integers: bool = False) -> list[Any]:
        """The rows with these numbers. An integer that moves becomes a float, unless kept."""
        moved = (values != self.values) & ~np.isnan(self.values)
        at = 0

        def put(old: Any, field: Field) -> Any:
            nonlocal at
            start, at = at, at + (old.size if isinstance(old, np.ndarray) else 1)
            if not isinstance(old, np.ndarray):
                return _moved_to(float(values[start]), old, keep_integers) if moved[start] else old
            if not moved[start:at].any():
                return old
            kept = old.dtype.kind == "f" or keep_integers
            return values[start:at].reshape(old.shape).astype(old.dtype if kept else float)

        return [_map_numbers(row, put, self.kinds) for row in self.rows]


class Domain:
    """What the pool shows of each numeric field: its range, and whether it is all whole numbers."""

    def __init__(self, rows: Sequence[Any], exact_types: bool) -> None:
        self.fields: dict[Field, int] = {}
        self.kinds = (*_PLAIN_TYPES, *_EXACT_TYPES) if exact_types else _PLAIN_TYPES
        pool = Numbers(rows, self.fields, self.kinds)
        finite = np.isfinite(pool.values)
        values, fields = pool.values[finite], pool.fields[finite]
        # One more place, for the fields that only later rows have.
        count = len(self.fields) + 1
        self.low, self.high = np.full(count, np.inf), np.full(count, -np.inf)
        np.minimum.at(self.low, fields, values)
        np.maximum.at(self.high, fields, values)
        self.fractional = np.bincount(fields, values != np.round(values), count) > 0
        self.low[-1], self.high[-1], self.fractional[-1] = -np.inf, np.inf, True

    def numbers(self, rows: Sequence[Any]) -> Numbers:
        numbers = Numbers(rows, self.fields, self.kinds)
        numbers.fields = np.minimum(numbers.fields, len(self.low) - 1)
        return numbers

    def nudged(
        self, numbers: Numbers, which: Any, by: float, random: Any, keep_ties: bool = True
    ) -> list[Any]:
        """Rows with the numbers in the mask `which` moved by a few times `by` of their size."""
        values, fields = numbers.values, numbers.fields
        if keep_ties:
            distinct, place = np.unique(values, return_inverse=True)
            steps = random.uniform(-4, 4, len(distinct))[place]
        else:
            steps = random.uniform(-4, 4, len(values))
        # A whole number may be a label. Always moved outward, it reads the same in every run.
        fractional = self.fractional[fields]
        steps = np.where(fractional, steps, 1 + 2 * np.abs(steps)) * by
        moved = values * (1 + steps)
        outside = fractional & ((moved < self.low[fields]) | (moved > self.high[fields]))
        moved = np.where(outside, values * (1 - steps), moved)
        return numbers.rows_with(np.where(which & np.isfinite(moved), moved, values))

    def line(self, numbers: Numbers, which: Any, eps: float, random: Any) -> Iterator[list[Any]]:
        """Rows that move on in even steps: long enough to change every rounding on the way, and so
        short that a smooth answer bends by no more than an ulp. Ties stay ties."""
        values, low, high = numbers.values, self.low[numbers.fields], self.high[numbers.fields]
        fractional, size = self.fractional[numbers.fields], np.abs(values)
        length = min(eps**0.5, 1e-5) * np.clip(high - low, 0, size)
        length = np.maximum(np.where(fractional, length, np.minimum(length, 0.01)), 4 * eps * size)
        distinct, place = np.unique(values, return_inverse=True)
        # Whole numbers move outward, as above, and others toward the middle of their range.
        toward = np.sign(np.where(fractional, np.nan_to_num(low / 2 + high / 2) - values, values))
        step = toward * length * random.uniform(0.5, 1, len(distinct))[place]
        for count in itertools.count(1):
            moved = values + count * step
            yield numbers.rows_with(np.where(which & np.isfinite(moved), moved, values))
