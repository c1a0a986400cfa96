"""Reading `data=` as a sequence of rows, without changing it."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import numpy as np

from combiner_check.answers.difference import sort_key
from combiner_check.errors import UsageError
from combiner_check.rows.builders import Builder, Shards, lossless_array, take
from combiner_check.values.text import brief
from combiner_check.values.walk import ATOMS, is_a, same_kind, size, snapshot, to_numpy

MOST_ROWS = 1_000_000
MOST_NUMBERS = 20_000_000


def read_rows(data: Any, session: Any = None) -> Sequence[Any]:
    rows = _read(data, session)
    if not len(rows):
        raise UsageError("data has no rows. Give at least one (a generator can be read only once).")
    return rows


def _read(data: Any, session: Any) -> Sequence[Any]:
    if isinstance(data, Table | Columns):
        return data
    if is_a(data, "pandas", "DataFrame"):
        if not data.columns.is_unique:
            raise UsageError("data has two columns of one name. Rename one of them.")
        return Table(data)
    if is_a(data, "pyarrow", "Table", "RecordBatch", "Array", "ChunkedArray"):
        return list(data.to_pylist())
    if "tensorflow" in sys.modules and isinstance(data, sys.modules["tensorflow"].data.Dataset):
        return _read_dataset(data, session)
    if isinstance(data, Mapping) or _is_array(data):
        return _read_columns(data, session)
    if isinstance(data, tuple) and data and all(map(_is_array, data)):
        return _read_columns(data, session)
    if isinstance(data, str | bytes | os.PathLike) or not isinstance(data, Iterable):
        advice = "Pass a strategy as rows=." if hasattr(data, "flatmap") else "Load it first."
        raise UsageError(f"data must be a collection of rows, not {brief(data)}. {advice}")
    if isinstance(data, set | frozenset):
        data = sorted(data, key=sort_key)
    if isinstance(data, Sequence):
        return [_eager(row, session) for row in data]
    # A generator may yield one buffer over and over.
    return _up_to_cap(snapshot(_eager(row, session)) for row in data)


def _is_array(value: Any) -> bool:
    return len(getattr(value, "shape", ())) > 0


def _read_dataset(dataset: Any, session: Any) -> list[Any]:
    tf = sys.modules["tensorflow"]
    if tf.executing_eagerly():
        if dataset.cardinality() == tf.data.INFINITE_CARDINALITY:
            raise UsageError("data is an endless Dataset. Cut it with .take(n).")
        return _up_to_cap(_eager(row, None) for row in dataset)
    row = tf.compat.v1.data.make_one_shot_iterator(dataset).get_next()

    def evaluated() -> Iterator[Any]:
        try:
            while True:
                yield _eager(_session(session).run(row), None)
        except tf.errors.OutOfRangeError:
            return

    return _up_to_cap(evaluated())


def _up_to_cap(rows: Iterator[Any]) -> list[Any]:
    first = list(islice(rows, 1))
    cap = max(1, min(MOST_ROWS, MOST_NUMBERS // max(int(size(first, opaque=4)), 1)))
    found = list(islice(chain(first, rows), cap + 1))
    if len(found) > cap:
        raise UsageError(
            f"data yields more than {cap:,} rows, and may be endless. "
            "Cut it with itertools.islice, or pass a list."
        )
    return found


def _session(session: Any) -> Any:
    session = session or sys.modules["tensorflow"].compat.v1.get_default_session()
    if session is None:
        raise UsageError("data holds graph-mode tensors. Pass their session as session=.")
    return session


def _eager(value: Any, session: Any) -> Any:
    """A row with its tensors as arrays."""
    if type(value) in ATOMS:
        return value
    if type(value) is dict:
        return {key: _eager(item, session) for key, item in value.items()}
    if isinstance(value, tuple):
        return same_kind(value, [_eager(item, session) for item in value])
    if type(value) is list:
        return [_eager(item, session) for item in value]
    if is_a(value, "tensorflow", "Tensor") and not hasattr(value, "numpy"):
        value = _session(session).run(value)
    elif is_a(value, "tensorflow", "Tensor") and value.dtype == "string":
        return value.numpy()
    return _scalar(to_numpy(value))


def _scalar(value: Any) -> Any:
    """Python's own type where that loses nothing, so an array gives the rows that a list would."""
    if isinstance(value, np.ndarray) and not value.ndim:
        value = value[()]
    if isinstance(value, np.float64 | np.int64 | np.bool_ | np.str_ | np.bytes_):
        return value.item()
    return value


def _read_columns(data: Any, session: Any) -> Sequence[Any]:
    def column(values: Any) -> Any:
        if isinstance(values, Mapping | tuple):
            return _each(values, column)
        if is_a(values, "pandas", "Series", "Index"):
            values = values.to_numpy()
        elif is_a(values, "scipy.sparse", "spmatrix", "sparray"):
            values = values.toarray()
        values = _eager(values, session)
        if is_a(values, "numpy.ma", "MaskedArray"):
            values = values.tolist()
        if isinstance(values, list):
            values = lossless_array(values)
        if not _is_array(values):
            raise UsageError(f"A dict of data needs a column for each key, not {brief(values)}.")
        values = np.asarray(values)
        if values.dtype.names:
            return {name: column(values[name]) for name in values.dtype.names}
        lengths.add(len(values))
        return values.astype(object) if values.dtype.kind in "US" else values

    lengths: set[int] = set()
    columns = column(data)
    if len(lengths) > 1:
        raise UsageError(f"The columns of data differ in length: {sorted(lengths)}.")
    return Columns(columns, max(lengths, default=0))


def _each(columns: Any, change: Any) -> Any:
    if isinstance(columns, Mapping):
        return {key: change(column) for key, column in columns.items()}
    return same_kind(columns, map(change, columns))


class Columns(Sequence[Any]):
    """An array, or a dict or tuple of arrays, seen as rows that are made on demand."""

    def __init__(self, columns: Any, length: int) -> None:
        self.columns, self.length = columns, length

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, position: Any) -> Any:
        def pick(part: Any) -> Any:
            return _scalar(part[position]) if isinstance(part, np.ndarray) else _each(part, pick)

        return pick(self.columns)

    def __iter__(self) -> Iterator[Any]:
        def items(part: Any) -> Iterator[Any]:
            if isinstance(part, np.ndarray):
                return (
                    map(_scalar, part)
                    if part.ndim > 1 or part.dtype.char not in "dl?"
                    else iter(part.tolist())
                )
            if isinstance(part, dict):
                return (dict(zip(part, row, strict=True)) for row in items(tuple(part.values())))
            return (same_kind(part, row) for row in zip(*map(items, part), strict=True))

        return items(self.columns)


class Record(dict[str, Any]):
    """A row of a DataFrame: a dict that remembers its index label."""

    label: Any = None


class Table(Sequence[Any]):
    """A DataFrame seen as rows that are made on demand."""

    def __init__(self, frame: Any) -> None:
        self.frame = frame
        self.columns = {name: column.array for name, column in frame.items()}

    def __len__(self) -> int:
        return len(self.frame)

    def __getitem__(self, position: Any) -> Any:
        row = Record({name: _scalar(column[position]) for name, column in self.columns.items()})
        row.label = self.frame.index[position]
        return row


@dataclass(frozen=True)
class Frames(Builder):
    """DataFrame shards with the dtypes and index labels of `like`, which has no rows."""

    like: Any

    def bind(self, rows: Sequence[Any]) -> Shards:
        frame = rows.frame if isinstance(rows, Table) else self._frame(rows)
        return lambda positions: frame.take(np.array(positions, dtype=np.intp))

    def _frame(self, rows: Sequence[Any]) -> Any:
        import pandas as pd

        columns = {}
        for name, dtype in self.like.dtypes.items():
            values = [snapshot(row[name]) for row in rows]
            # A nudged integer is a float, and must stay one.
            nudged = dtype.kind in "iu" and any(isinstance(value, float) for value in values)
            columns[name] = pd.Series(values, dtype=float if nudged else dtype)
        frame = pd.DataFrame(columns, columns=self.like.columns)
        labels = [getattr(row, "label", None) for row in rows]
        if not isinstance(self.like.index, pd.RangeIndex) and rows and labels[0] is not None:
            frame.index = pd.Index(labels).set_names(self.like.index.names)
        return frame


@dataclass(frozen=True)
class Sliced(Builder):
    """The default builder for `Columns`, which cuts the whole set straight from its arrays."""

    usual: Builder

    def bind(self, rows: Sequence[Any]) -> Shards:
        if not isinstance(rows, Columns):
            return self.usual.bind(rows)

        def cut(part: Any, positions: Sequence[int]) -> Any:
            if not isinstance(part, np.ndarray):
                return _each(part, lambda column: cut(column, positions))
            return (
                snapshot(take(part, positions)) if part.dtype == object else take(part, positions)
            )

        return lambda positions: cut(rows.columns, positions)
