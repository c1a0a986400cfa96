"""Arrays and tensors as Python source: literals while they are small, and compact when not."""

import base64
import textwrap
import zlib
from typing import Any, Protocol

import numpy as np

from combiner_check.values.tensors import dtype_name, is_a, to_numpy, widened

# A literal of this many numbers is about a screen of text.
_MOST_IN_A_LITERAL = 256
# An array that is one value but for this many elements is written as those elements.
_MOST_EXCEPTIONS = 32
_LINE_WIDTH = 92


class NoSource(Exception):
    """This way of writing a value does not apply to it."""


class Writer(Protocol):
    """What the writers of data need from `Source`."""

    def __call__(self, value: Any) -> str: ...

    def module(self, name: str, alias: str | None = None) -> str: ...

    def define(self, stem: str, statements: str) -> str: ...


def array_source(value: Any, source: Writer) -> str:
    if isinstance(value, np.dtype):
        return _dtype(value, source)
    if isinstance(value, np.generic):
        return _scalar(value, source)
    if type(value) is np.ndarray:
        return _array(value, source)
    if is_a(value, "torch", "Tensor") and not value.is_sparse:
        shape = f".reshape({tuple(value.shape)})" if not value.numel() else ""
        items = _items(to_numpy(value), source)
        return f"{source.module('torch')}.tensor({items}, dtype={value.dtype}){shape}"
    if is_a(value, "tensorflow", "Tensor"):
        items = _items(widened(np.asarray(value.numpy(), _objects_for_text(value))), source)
        shape = f", shape={tuple(value.shape)}" if 0 in value.shape else ""
        return f"{source.module('tensorflow')}.constant({items}, {value.dtype.name!r}{shape})"
    if is_a(value, "jax", "Array") and isinstance(value.dtype, np.dtype):
        shape = f".reshape({value.shape})" if not value.size else ""
        items = _items(to_numpy(value), source)
        return f"{source.module('jax.numpy')}.array({items}, {dtype_name(value)!r}){shape}"
    raise NoSource


def _objects_for_text(tensor: Any) -> Any:
    """NumPy's own type for bytes would drop a trailing NUL."""
    return object if tensor.dtype == "string" else None


def _dtype(dtype: np.dtype[Any], source: Writer) -> str:
    if dtype.type.__module__ == "ml_dtypes":
        return f"{source.module('ml_dtypes')}.{dtype.name}"
    if dtype.kind == "O":
        return "object"
    return repr(dtype.descr if dtype.names else str(dtype))


def _scalar(value: Any, source: Writer) -> str:
    numpy, kind = source.module("numpy"), value.dtype.kind
    if kind in "mM":
        unit = value.dtype.name.partition("[")[2].rstrip("]")
        return (
            f"{numpy}.{type(value).__name__}({source(_literal(value))}{f', {unit!r}' * bool(unit)})"
        )
    if widened(value) is not value:
        return f"{_dtype(value.dtype, source)}({source(float(value))})"
    if kind not in "biufcSU" or value.dtype.char == "G":
        raise NoSource
    return f"{numpy}.{type(value).__name__}({source(_literal(value))})"


def _literal(array: Any) -> Any:
    """An array or scalar in Python's own types, which its dtype reads back exactly."""
    array = widened(np.asarray(array))
    if array.dtype.kind == "M" or array.dtype.char == "g":
        return array.astype(str).tolist()
    if array.dtype.kind == "m":
        return np.where(np.isnat(array), "NaT", array.astype(np.int64).astype(object)).tolist()
    if array.dtype.char in "ef":
        # 0.1 reads better than 0.10000000149011612.
        short = array.astype(str).astype(float)
        return np.where(short.astype(array.dtype) == array, short, array).tolist()
    return array.tolist()


def _items(array: Any, source: Writer) -> str:
    """What to hand to a framework's constructor: nested lists, or an array if they are long."""
    array = np.asarray(array)
    return _array(array, source) if _is_large(array) else source(_literal(array))


def _is_large(array: Any) -> bool:
    return bool(array.size > _MOST_IN_A_LITERAL and not array.dtype.hasobject)


def _array(array: Any, source: Writer) -> str:
    if array.dtype.char in "GT":
        raise NoSource
    numpy, dtype = source.module("numpy"), _dtype(array.dtype, source)
    if not array.size:
        return f"{numpy}.empty({array.shape}, {dtype})"
    if _is_large(array):
        return _large_array(np.ascontiguousarray(array), source)
    items = _literal(array)
    if array.dtype == object and any(isinstance(x, list | tuple | np.ndarray) for x in array.flat):
        shape = f".reshape({array.shape})" * (array.ndim != 1)
        return f"{numpy}.fromiter({source(list(array.flat))}, object){shape}"
    usual = array.dtype in (np.float64, np.int64, np.bool_)
    return f"{numpy}.array({source(items)}{'' if usual else f', {dtype}'})"


def _large_array(array: Any, source: Writer) -> str:
    numpy, dtype = source.module("numpy"), _dtype(array.dtype, source)
    # Bytes tell NaN from NaN and 0.0 from -0.0. If nearly all are alike, most of the first are.
    cells = array.reshape(-1).view(f"V{array.itemsize}")
    _, first, counts = np.unique(
        cells[: 2 * _MOST_EXCEPTIONS + 1], return_index=True, return_counts=True
    )
    usual = first[counts.argmax()]
    others = np.flatnonzero(cells != cells[usual])
    if len(others) > _MOST_EXCEPTIONS or array.dtype.names:
        return f"{source.define('array', _compressed(array, source))}.copy()"
    if any(cells[usual].tobytes()):
        fill = source(_literal(array.flat[usual]))
        start = f"{numpy}.full({array.shape}, {fill}, {dtype})"
    else:
        start = f"{numpy}.zeros({array.shape}, {dtype})"
    if not len(others):
        return start
    lines = [f"$ = {start}"]
    for position in others:
        index = ", ".join(map(str, np.unravel_index(position, array.shape)))
        lines.append(f"$[{index}] = {source(_literal(array.flat[position]))}")
    return source.define("array", "\n".join(lines)) + ".copy()"


def _compressed(array: Any, source: Writer) -> str:
    text = base64.b64encode(zlib.compress(array.tobytes())).decode()
    lines = (f'"{text[i : i + _LINE_WIDTH]}"' for i in range(0, len(text), _LINE_WIDTH))
    packed = textwrap.indent("\n".join(lines), "    ")
    read = f"{source.module('zlib')}.decompress({source.module('base64')}.b64decode(\n{packed}\n))"
    dtype = _dtype(array.dtype, source)
    return f"$ = {source.module('numpy')}.frombuffer({read}, {dtype}).reshape({array.shape})"
