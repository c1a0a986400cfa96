"""The frames, columns, scalars and types of pandas, Polars and Arrow as Python source."""

import sys
from typing import Any

import numpy as np

from combiner_check.report.source_arrays import NoSource, Writer
from combiner_check.values.frames import in_nanoseconds
from combiner_check.values.tensors import is_a, libraries


def frame_source(value: Any, source: Writer) -> str:
    kind: type = value if isinstance(value, type) else type(value)
    for library, write in (("pandas", _pandas), ("polars", _polars), ("pyarrow", _arrow)):
        if library in libraries(kind):
            return f"{source.module(library)}.{write(value, source)}"
    raise NoSource


def _call(name: str, source: Writer, /, *arguments: Any, **named: Any) -> str:
    """A call, without the named arguments that are None."""
    keywords = [f"{key}={source(item)}" for key, item in named.items() if item is not None]
    return f"{name}({', '.join([*map(source, arguments), *keywords])})"


def _pandas(value: Any, source: Writer) -> str:
    pd = sys.modules["pandas"]
    if value is pd.NA or value is pd.NaT:
        return "NA" if value is pd.NA else "NaT"
    if type(value) is pd.Timestamp:
        moment = _call("Timestamp", source, str(value))
        return (
            moment if value.tz is None else f"{moment}.{_call('tz_convert', source, _zone(value))}"
        )
    if type(value) is pd.Timedelta:
        return _call("Timedelta", source, str(value))
    if type(value) is pd.Period:
        return _call("Period", source, str(value), value.freqstr)
    if type(value) is pd.Interval:
        return _call("Interval", source, value.left, value.right, value.closed)
    if type(value) is pd.CategoricalDtype:
        return _call("CategoricalDtype", source, value.categories, ordered=value.ordered or None)
    if type(value) is pd.DatetimeTZDtype:
        return _call("DatetimeTZDtype", source, value.unit, _zone(value))
    if type(value) is pd.ArrowDtype:
        return _call("ArrowDtype", source, value.pyarrow_dtype)
    if type(value) is pd.RangeIndex:
        return _call("RangeIndex", source, value.start, value.stop, value.step, name=value.name)
    if type(value) is pd.MultiIndex:
        levels = [value.get_level_values(level) for level in range(value.nlevels)]
        return _call("MultiIndex.from_arrays", source, levels)
    if isinstance(value, pd.Index):
        return _pandas_column("Index", value, source, name=value.name)
    if type(value) is pd.Series:
        return _pandas_column("Series", value, source, index=_labels(value), name=value.name)
    if type(value) is pd.DataFrame and value.columns.is_unique and not any(value.columns.names):
        columns = {name: _unlabelled(column) for name, column in value.items()}
        frame = _call("DataFrame", source, columns)
        index = _labels(value)
        return frame if index is None else f"{frame}.{_call('set_axis', source, index)}"
    raise NoSource


def _unlabelled(column: Any) -> Any:
    return column.to_numpy() if _is_an_array(column) else column.reset_index(drop=True).rename(None)


def _is_an_array(column: Any) -> bool:
    return isinstance(column.dtype, np.dtype) and column.dtype.kind != "O"


def _zone(value: Any) -> Any:
    """A time zone by name, if it has one."""
    name = getattr(value.tz, "key", None) or getattr(value.tz, "zone", None)
    return name or ("UTC" if str(value.tz) == "UTC" else value.tz)


def _labels(value: Any) -> Any:
    """The index, or None if it is the one that pandas would make."""
    index = value.index
    is_usual = index.dtype.kind == "i" and np.array_equal(index, np.arange(len(index)))
    return None if is_usual and index.name is None else index


def _pandas_column(call: str, column: Any, source: Writer, **named: Any) -> str:
    dtype, pd = column.dtype, sys.modules["pandas"]
    if _is_an_array(column):
        return _call(call, source, column.to_numpy(), **named)
    if not isinstance(dtype, pd.CategoricalDtype | pd.DatetimeTZDtype | pd.ArrowDtype):
        dtype = str(dtype)
    return _call(call, source, column.tolist(), dtype=dtype, **named)


def _polars(value: Any, source: Writer) -> str:
    pl = sys.modules["polars"]
    if type(value) is pl.DataFrame:
        columns = {column.name: _polars_values(column) for column in value}
        return _call("DataFrame", source, columns, schema=dict(value.schema))
    if type(value) is pl.Series:
        return _call("Series", source, value.name, _polars_values(value), value.dtype)
    if isinstance(value, type) and issubclass(value, pl.DataType):
        return value.__name__
    if not isinstance(value, pl.DataType):
        raise NoSource
    name = type(value).__name__
    if name == "Enum":
        return _call(name, source, value.categories.to_list())
    if name == "Struct":
        return _call(name, source, {field.name: field.dtype for field in value.fields})
    parameters = [getattr(value, parameter) for parameter in _POLARS_PARAMETERS.get(name, ())]
    return _call(name, source, *parameters) if parameters else name


_POLARS_PARAMETERS = {
    "Datetime": ("time_unit", "time_zone"),
    "Duration": ("time_unit",),
    "Decimal": ("precision", "scale"),
    "List": ("inner",),
    "Array": ("inner", "size"),
}


def _polars_values(column: Any) -> Any:
    return (column.to_physical() if in_nanoseconds(column) else column).to_list()


def _arrow(value: Any, source: Writer) -> str:
    pa = sys.modules["pyarrow"]
    if is_a(value, "pyarrow", "Table", "RecordBatch"):
        call = "table" if isinstance(value, pa.Table) else "record_batch"
        names = value.schema.names
        if len(set(names)) == len(names) and all(field.nullable for field in value.schema):
            return _call(
                call, source, dict(zip(names, map(_one_chunk, value.columns), strict=True))
            )
        return _call(call, source, list(map(_one_chunk, value.columns)), schema=value.schema)
    if isinstance(value, pa.ChunkedArray):
        return _call("chunked_array", source, value.chunks, value.type)
    if isinstance(value, pa.Array):
        values = value.cast(pa.int64()) if in_nanoseconds(value) else value
        return _call("array", source, values.to_pylist(), value.type)
    if isinstance(value, pa.Scalar):
        item = value.cast(pa.int64()) if in_nanoseconds(value) else value
        return _call("scalar", source, item.as_py(), value.type)
    if isinstance(value, pa.Schema):
        return _call("schema", source, list(value))
    if isinstance(value, pa.Field):
        required = {} if value.nullable else {"nullable": False}
        return _call("field", source, value.name, value.type, **required)
    if isinstance(value, pa.DataType):
        return _arrow_type(value, source)
    raise NoSource


def _one_chunk(column: Any) -> Any:
    return column.combine_chunks() if is_a(column, "pyarrow", "ChunkedArray") else column


def _arrow_type(kind: Any, source: Writer) -> str:
    pa = sys.modules["pyarrow"]
    if pa.types.is_struct(kind):
        return _call("struct", source, list(kind))
    name = str(kind).replace("<", "[").replace("(", "[").partition("[")[0]
    call, *parameters = _ARROW_CALLS.get(name, (name,))
    arguments = [getattr(kind, parameter) for parameter in parameters]
    try:
        rebuilt = getattr(pa, call)(*arguments)
    except (AttributeError, TypeError) as error:
        raise NoSource from error
    if rebuilt != kind:
        raise NoSource
    return _call(call, source, *arguments)


# The function that makes each type and its parameters, where that is not just the type's name.
_ARROW_CALLS = {
    "bool": ("bool_",),
    "halffloat": ("float16",),
    "float": ("float32",),
    "double": ("float64",),
    "timestamp": ("timestamp", "unit", "tz"),
    **{name: (name, "unit") for name in ("duration", "time32", "time64")},
    **{name: (name, "precision", "scale") for name in ("decimal128", "decimal256")},
    "fixed_size_binary": ("binary", "byte_width"),
    "list": ("list_", "value_type"),
    "large_list": ("large_list", "value_type"),
    "fixed_size_list": ("list_", "value_type", "list_size"),
    "map": ("map_", "key_type", "item_type"),
    "dictionary": ("dictionary", "index_type", "value_type", "ordered"),
}
