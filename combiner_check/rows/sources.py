"""Reading `data=` as a sequence of rows, without changing it."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np

from combiner_check.errors import UsageError
from combiner_check.rows.builders import Builder, Fields, Stack, lossless_array
from combiner_check.rows.tables import (
    ArrowRows,
    Columns,
    Frames,
    Sliced,
    Table,
    each_column,
    row_scalar,
)
from combiner_check.values.frames import is_column, is_frame, read_column
from combiner_check.values.keys import sort_key
from combiner_check.values.level import items_of, rebuild
from combiner_check.values.text import brief
from combiner_check.values.walk import ATOMS, is_a, plain, size, snapshot, to_numpy

__all__ = ["Columns", "Frames", "Sliced", "Table", "builder_for", "read_rows"]

# A generator may be endless. Either of these is about 200 MB of rows.
MOST_ROWS = 1_000_000
MOST_NUMBERS = 20_000_000
# What an opaque object in a row is taken to weigh, in numbers.
_OPAQUE_SIZE = 4


def read_rows(data: Any, session: Any = None) -> Sequence[Any]:
    rows = _read(data, session)
    if not len(rows):
        raise UsageError("data has no rows. Give at least one (a generator can be read only once).")
    return rows


def _read(data: Any, session: Any) -> Sequence[Any]:
    if isinstance(data, Table | Columns | ArrowRows):
        return data
    if is_frame(data):
        is_arrow = is_a(data, "pyarrow", "Table", "RecordBatch")
        names = data.schema.names if is_arrow else list(data.columns)
        if len(set(names)) < len(names):
            raise UsageError("data has two columns of one name. Rename one of them.")
        return ArrowRows(data) if is_arrow else Table(data)
    if is_a(data, "pyarrow", "Array", "ChunkedArray"):
        return list(data.to_pylist())
    if is_a(data, "polars", "LazyFrame"):
        raise UsageError("data is a LazyFrame, which has no rows yet. Pass data=frame.collect().")
    if is_a(data, "torch.utils.data", "DataLoader"):
        raise UsageError(
            "data is a DataLoader, which gives batches, and the check must cut its own. "
            "Pass its rows and its way of batching them: "
            "data=loader.dataset, batch=loader.collate_fn."
        )
    if is_a(data, "torch.utils.data", "Dataset") and not isinstance(data, Iterable):
        return _read_indexed(data)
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


def _read_indexed(dataset: Any) -> list[Any]:
    """A torch Dataset, which need not raise IndexError past its end."""
    if not hasattr(dataset, "__len__"):
        raise UsageError(
            "data is a Dataset with no __len__. "
            "Say which rows to use: data=[dataset[i] for i in range(n)]."
        )
    rows = (snapshot(_eager(dataset[i], None)) for i in range(len(dataset)))
    first = list(islice(rows, 1))
    if len(dataset) > (cap := _cap(first)):
        raise UsageError(
            f"data has {len(dataset):,} rows, and at most {cap:,} of this size are read. "
            f"Pass data=torch.utils.data.Subset(dataset, range({cap}))."
        )
    return [*first, *rows]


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


def _cap(first: list[Any]) -> int:
    """How many rows like the first may be read."""
    return max(1, min(MOST_ROWS, MOST_NUMBERS // max(int(size(first, opaque=_OPAQUE_SIZE)), 1)))


def _up_to_cap(rows: Iterator[Any]) -> list[Any]:
    first = list(islice(rows, 1))
    cap = _cap(first)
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
    if isinstance(value, dict | list | tuple):
        parts = [_eager(item, session) for _, item in items_of(value) or ()]
        body = dict(zip(value, parts, strict=True)) if isinstance(value, dict) else parts
        return rebuild(value, body, {})
    if is_a(value, "tensorflow", "Tensor") and not hasattr(value, "numpy"):
        value = _session(session).run(value)
    elif is_a(value, "tensorflow", "Tensor") and value.dtype == "string":
        return value.numpy()
    return row_scalar(to_numpy(value))


def _read_columns(data: Any, session: Any) -> Sequence[Any]:
    def column(values: Any) -> Any:
        if isinstance(values, Mapping | tuple):
            return each_column(values, column)
        if is_a(values, "pandas", "Series", "Index"):
            values = values.to_numpy()
        elif is_column(values):
            values = read_column(values)[0]
        elif is_a(values, "scipy.sparse", "spmatrix", "sparray"):
            values = values.toarray()
        elif is_a(values, "numpy.ma", "MaskedArray"):
            values = plain(values)
        values = _eager(values, session)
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


def builder_for(data: Any, usual: Builder) -> Builder:
    """The builder for rows that `read_rows` gave: one that keeps a table's types, or `usual`."""
    if isinstance(data, Table):
        return Frames(data.frame.head(0))
    if isinstance(data, Columns):
        return Sliced(usual)
    if isinstance(data, ArrowRows) and isinstance(usual, Fields):
        builders = usual.builders.items()
        return Fields({name: _typed(one, data.dtypes.get(name)) for name, one in builders})
    return usual


def _typed(builder: Any, dtype: str | None) -> Any:
    """A column's builder, keeping numbers narrower than Python's in their own dtype."""
    if builder != Stack() or dtype is None or dtype in ("int64", "float64"):
        return builder
    if dtype.startswith("float"):
        return Stack(floats=dtype)
    return Stack(integers=dtype) if dtype.startswith(("int", "uint")) else builder
