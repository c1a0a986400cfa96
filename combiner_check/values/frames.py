"""The frames and columns of pandas, Polars and Arrow as plain parts and back."""

import sys
from collections.abc import Iterable
from typing import Any

import numpy as np

from combiner_check.values.tensors import dtype_name, is_a, libraries

_LIBRARIES = frozenset({"pandas", "polars", "pyarrow"})
_NUMPY_NUMBERS = frozenset(
    {"bool", "boolean", "float16", "float32", "float64"}
    | {f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)}
)


def is_tabular(value: Any) -> bool:
    """Whether a value comes from one of the three libraries. It is quick, so ask it first."""
    kind: type = type(value)
    return not _LIBRARIES.isdisjoint(libraries(kind))


def is_frame(value: Any) -> bool:
    return is_tabular(value) and (
        is_a(value, "pandas", "DataFrame")
        or is_a(value, "polars", "DataFrame")
        or is_a(value, "pyarrow", "Table", "RecordBatch")
    )


def is_column(value: Any) -> bool:
    return is_tabular(value) and (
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
    is_polars = is_a(column, "polars", "Series")
    if not _fits_numpy(column):
        return (column.to_list() if is_polars else column.to_pylist()), None
    present = np.asarray(column.drop_nulls() if is_polars else column.drop_null())
    if len(present) == len(column):
        return present, None
    values = iter(present)
    return [None if null else next(values) for null in np.asarray(column.is_null())], None


def _fits_numpy(column: Any) -> bool:
    """Whether NumPy's types hold a Polars or Arrow column better than Python's.

    Python's times stop at microseconds, and NumPy's have no time zone.
    """
    return in_nanoseconds(column) or dtype_name(column) in _NUMPY_NUMBERS


def in_nanoseconds(column: Any) -> bool:
    """Whether a Polars or Arrow column holds moments or durations to the nanosecond."""
    if is_a(column, "polars", "Series"):
        return getattr(column.dtype, "time_unit", None) == "ns"
    return str(column.type).startswith(("timestamp[ns", "duration[ns"))


def if_unique(labels: Any) -> Any:
    """Labels can stand in a path only if none repeats."""
    return labels if labels is not None and labels.is_unique else None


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
        if in_nanoseconds(like) and any(isinstance(value, np.generic) for value in values):
            values = np.array(values, "m8[ns]" if "Duration" in str(like.dtype) else "M8[ns]")
        if isinstance(values, np.ndarray):
            return type(like)(like.name, values).cast(like.dtype)
        return type(like)(like.name, values, like.dtype)
    arrow = sys.modules["pyarrow"]
    array = arrow.array(values, like.type)
    return array if isinstance(like, arrow.Array) else arrow.chunked_array([array])


def rows_of(frame: Any) -> list[dict[str, Any]]:
    """A Polars or Arrow frame as a dict for each row, in Python's own types."""
    return list(frame.to_dicts() if is_a(frame, "polars", "DataFrame") else frame.to_pylist())


def exact_rows(frame: Any) -> list[Any]:
    """Any frame as rows whose numbers keep their dtypes. A pandas index is left out."""
    columns = columns_of(frame)
    pairs = list(columns.items()) if isinstance(columns, dict) else columns
    names, values = [name for name, _ in pairs], [read_column(column)[0] for _, column in pairs]
    return [by_label(names, row) for row in zip(*values, strict=True)]
