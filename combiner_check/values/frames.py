"""The frames and columns of pandas, Polars and Arrow as plain parts and back."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import Any

import numpy as np

from combiner_check.values.tensors import is_a

FRAME_LIBRARIES = frozenset({"pandas", "polars", "pyarrow"})


def is_frame(value: Any) -> bool:
    return (
        is_a(value, "pandas", "DataFrame")
        or is_a(value, "polars", "DataFrame")
        or is_a(value, "pyarrow", "Table", "RecordBatch")
    )


def is_column(value: Any) -> bool:
    return (
        is_a(value, "pandas", "Series")
        or is_a(value, "polars", "Series")
        or is_a(value, "pyarrow", "Array", "ChunkedArray")
    )


def columns_of(frame: Any) -> Any:
    """A frame's columns by name, each in its library's own type."""
    if is_a(frame, "pandas", "DataFrame"):
        return by_label(frame.columns, [column for _, column in frame.items()])
    if is_a(frame, "polars", "DataFrame"):
        return frame.to_dict()
    return by_label(frame.schema.names, frame.columns)


def by_label(labels: Iterable[Any], items: Iterable[Any]) -> Any:
    """A dict, or a list of pairs if a label repeats."""
    pairs = list(zip(labels, items, strict=True))
    found = dict(pairs)
    return found if len(found) == len(pairs) else pairs


def frame_like(like: Any, columns: Any) -> Any:
    """The reverse of `columns_of`."""
    parts = list(columns.values()) if isinstance(columns, dict) else [c for _, c in columns]
    if is_a(like, "pandas", "DataFrame"):
        frame = like.copy()
        for position, column in enumerate(parts):
            frame.isetitem(position, column.array)
        return frame
    if is_a(like, "polars", "DataFrame"):
        return type(like)(parts)
    return type(like).from_arrays(parts, schema=like.schema)


def read_column(column: Any) -> tuple[Any, Any]:
    """A column's values, and its labels if it has any.

    The values are an array where that loses nothing, and otherwise a list that keeps the nulls.
    A pandas column comes in the order of its labels, so that two of them line up.
    """
    if is_a(column, "pandas", "Series"):
        order = _label_order(column)
        column = column if order is None else column.iloc[order]
        return _pandas_values(column), column.index
    if is_a(column, "polars", "Series"):
        kind = column.dtype
        native = kind.is_float() or kind in _polars_types("Datetime", "Duration")
        # NumPy has no 128-bit integers.
        native = native or (kind.is_integer() and "128" not in str(kind))
        if not (native or kind in _polars_types("Boolean")):
            return column.to_list(), None
        present, nulls = column.drop_nulls().to_numpy(), column.is_null().to_numpy()
    else:
        types = sys.modules["pyarrow"].types
        tests = (types.is_floating, types.is_integer, types.is_timestamp, types.is_duration)
        if not any(test(column.type) for test in (*tests, types.is_boolean)):
            return column.to_pylist(), None
        present, nulls = np.asarray(column.drop_null()), np.asarray(column.is_null())
    if not nulls.any():
        return present, None
    values = iter(present)
    return [None if null else next(values) for null in nulls], None


def _polars_types(*names: str) -> list[Any]:
    return [getattr(sys.modules["polars"], name) for name in names]


def _label_order(column: Any) -> Any:
    """The positions that sort a pandas column by label, or None to leave it as it is."""
    if column.index.is_monotonic_increasing or not column.index.is_unique:
        return None
    try:
        return column.index.argsort()
    except TypeError:  # labels of several types
        return None


def _pandas_values(column: Any) -> Any:
    dtype = column.dtype
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return column.to_numpy()
    if dtype.kind in "biuf" and hasattr(dtype, "numpy_dtype") and not column.hasnans:
        return column.to_numpy(dtype.numpy_dtype)
    return list(column.array)


def column_like(like: Any, values: Any) -> Any:
    """The reverse of `read_column`."""
    if is_a(like, "pandas", "Series"):
        column = type(like)(values, dtype=like.dtype, name=like.name)
        if (order := _label_order(like)) is not None:
            column = column.iloc[np.argsort(order)]
        return column.set_axis(like.index)
    if is_a(like, "polars", "Series"):
        if isinstance(values, np.ndarray):
            return type(like)(like.name, values).cast(like.dtype)
        return type(like)(like.name, values, like.dtype)
    arrow = sys.modules["pyarrow"]
    array = arrow.array(values, like.type)
    return array if isinstance(like, arrow.Array) else arrow.chunked_array([array])


def rows_of(frame: Any) -> list[dict[Any, Any]]:
    """A frame as a dict for each row, in Python's own types."""
    if is_a(frame, "pandas", "DataFrame"):
        return list(frame.to_dict("records"))
    return list(frame.to_dicts() if is_a(frame, "polars", "DataFrame") else frame.to_pylist())
