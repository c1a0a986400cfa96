"""Columns and frames seen as rows, and the builders that cut shards straight from them."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from combiner_check.rows.builders import Builder, Shards, take
from combiner_check.values.frames import column_like, in_nanoseconds, read_column
from combiner_check.values.tensors import dtype_name
from combiner_check.values.walk import is_a, same_kind, snapshot


def row_scalar(value: Any) -> Any:
    """Python's own type where that loses nothing, so an array gives the rows that a list would."""
    if isinstance(value, np.ndarray) and not value.ndim:
        value = value[()]
    if isinstance(value, np.float64 | np.int64 | np.bool_ | np.str_ | np.bytes_):
        return value.item()
    return value


def each_column(columns: Any, change: Callable[[Any], Any]) -> Any:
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
            return (
                row_scalar(part[position])
                if isinstance(part, np.ndarray)
                else each_column(part, pick)
            )

        return pick(self.columns)

    def __iter__(self) -> Iterator[Any]:
        def items(part: Any) -> Iterator[Any]:
            if isinstance(part, np.ndarray):
                return (
                    map(row_scalar, part)
                    if part.ndim > 1 or part.dtype.char not in "dl?"
                    else iter(part.tolist())
                )
            if isinstance(part, dict):
                return (dict(zip(part, row, strict=True)) for row in items(tuple(part.values())))
            return (same_kind(part, row) for row in zip(*map(items, part), strict=True))

        return items(self.columns)


@dataclass(init=False, repr=False, eq=False)
class Record(dict[str, Any]):
    """A row of a pandas frame: a dict that remembers its index label."""

    # Two rows with the same values are the same row, wherever in the frame they were.
    label: Any = field(default=None, compare=False)


class ArrowRows(list[Any]):
    """The rows of an Arrow table as dicts, with the dtype of each column."""

    def __init__(self, table: Any) -> None:
        super().__init__(table.to_pylist())
        columns = zip(table.schema.names, table.columns, strict=True)
        self.dtypes = {name: dtype_name(column) for name, column in columns}


class Table(Sequence[Any]):
    """A pandas or Polars frame seen as rows that are made on demand."""

    def __init__(self, frame: Any) -> None:
        self.frame = frame
        self.is_polars = is_a(frame, "polars", "DataFrame")
        if self.is_polars:
            # Polars gives rows in Python's types, which would lose the precision of these.
            self.columns = {
                column.name: read_column(column)[0]
                for column in frame
                if in_nanoseconds(column) or dtype_name(column) in ("float16", "float32")
            }
        else:
            self.columns = {name: column.array for name, column in frame.items()}

    def __len__(self) -> int:
        return len(self.frame)

    def __getitem__(self, position: Any) -> Any:
        if not -len(self) <= position < len(self):
            raise IndexError(position)
        values = {name: row_scalar(column[position]) for name, column in self.columns.items()}
        if self.is_polars:
            return self.frame.row(int(position), named=True) | values
        row = Record(values)
        row.label = self.frame.index[position]
        return row


@dataclass(frozen=True)
class Frames(Builder):
    """Shards that are pandas or Polars frames with the dtypes of `like`, which has no rows.

    A pandas shard keeps its index labels.
    """

    like: Any

    def bind(self, rows: Sequence[Any]) -> Shards:
        if is_a(self.like, "polars", "DataFrame"):
            frame = rows.frame if isinstance(rows, Table) else self._polars_frame(rows)
            return lambda positions: frame[np.array(positions, dtype=np.intp)]
        frame = rows.frame if isinstance(rows, Table) else self._pandas_frame(rows)
        return lambda positions: frame.take(np.array(positions, dtype=np.intp))

    def _polars_frame(self, rows: Sequence[Any]) -> Any:
        columns = []
        for like in self.like:
            values = [row[like.name] for row in rows]
            widen = like.dtype.is_integer() and _has_floats(values)
            columns.append(column_like(like.cast(float) if widen else like, values))
        return type(self.like)(columns)

    def _pandas_frame(self, rows: Sequence[Any]) -> Any:
        pd = sys.modules["pandas"]
        columns = {}
        for name, dtype in self.like.dtypes.items():
            values = [snapshot(row[name]) for row in rows]
            widen = dtype.kind in "iu" and _has_floats(values)
            columns[name] = pd.Series(values, dtype=float if widen else dtype)
        frame = pd.DataFrame(columns, columns=self.like.columns)
        labels = [getattr(row, "label", None) for row in rows]
        if not isinstance(self.like.index, pd.RangeIndex) and rows and labels[0] is not None:
            frame.index = pd.Index(labels).set_names(self.like.index.names)
        return frame


def _has_floats(values: list[Any]) -> bool:
    """Rows from `examples` may have a float where the data has integers, and it must stay one."""
    return any(isinstance(value, float) for value in values)


@dataclass(frozen=True)
class Sliced(Builder):
    """The default builder for `Columns`, which cuts the whole set straight from its arrays."""

    usual: Builder

    def bind(self, rows: Sequence[Any]) -> Shards:
        if not isinstance(rows, Columns):
            return self.usual.bind(rows)

        def cut(part: Any, positions: Sequence[int]) -> Any:
            if not isinstance(part, np.ndarray):
                return each_column(part, lambda column: cut(column, positions))
            return (
                snapshot(take(part, positions)) if part.dtype == object else take(part, positions)
            )

        return lambda positions: cut(rows.columns, positions)
