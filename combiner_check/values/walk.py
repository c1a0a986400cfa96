"""Reading the values of NumPy, pandas, Arrow, TensorFlow and torch without importing them."""

from __future__ import annotations

import copy
import dataclasses
import sys
from collections import deque
from collections.abc import ItemsView, Iterator, KeysView, Mapping, ValuesView
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from types import FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes})
_BUILT_IN = ATOMS | {list, tuple, dict, set, Decimal, datetime}
_SCALARS = (np.generic, Decimal, Fraction, date, time, timedelta)
_CODE = (type, FunctionType, MethodType, ModuleType, Enum)


class TensorText(bytes):
    """A TensorFlow string, which stands for text as much as for bytes."""


def is_a(value: object, module: str, *names: str) -> bool:
    """`isinstance` for an optional library: if it is not imported, nothing comes from it."""
    loaded = sys.modules.get(module)
    return loaded is not None and isinstance(value, tuple(getattr(loaded, n) for n in names))


def is_named_tuple(value: object) -> bool:
    return isinstance(value, tuple) and hasattr(value, "_fields")


def same_kind(like: tuple[Any, ...], items: Any) -> tuple[Any, ...]:
    """A tuple of `items`, named if `like` is."""
    return type(like)(*items) if is_named_tuple(like) else tuple(items)


def to_numpy(value: Any) -> Any:
    """A tensor or variable as an array (nested lists if ragged); anything else as it is."""
    if type(value) in _BUILT_IN or isinstance(value, np.ndarray | np.generic):
        return value
    if is_a(value, "torch", "Tensor"):
        dense = value.detach().cpu().to_dense()
        narrow = dense.is_floating_point() and str(dense.dtype) == "torch.bfloat16"
        return (dense.float() if narrow else dense).numpy()
    if is_a(value, "tensorflow", "RaggedTensor"):
        return [to_numpy(row) for row in value]
    if is_a(value, "tensorflow", "SparseTensor"):
        sparse = sys.modules["tensorflow"].sparse
        return to_numpy(sparse.to_dense(sparse.reorder(value)))
    if is_a(value, "tensorflow", "Tensor", "Variable") or is_a(value, "keras", "Variable"):
        array = value.numpy()
        if value.dtype == "string":
            return np.frompyfunc(TensorText, 1, 1)(np.asarray(array, dtype=object))
        return array.astype(np.float32) if value.dtype == "bfloat16" else array
    return value


def plain(value: Any) -> Any:
    """One level of `value` as an array, a list, a tuple, a set, a dict or a scalar."""
    value = to_numpy(value)
    if type(value) in ATOMS or isinstance(value, dict | list | tuple | set | frozenset):
        return value
    if isinstance(value, np.ndarray):
        if value.dtype.names:
            return {name: value[name] for name in value.dtype.names}
        if is_a(value, "numpy.ma", "MaskedArray"):
            return value.tolist()
        return np.asarray(value) if value.ndim else plain(value[()])
    if isinstance(value, np.generic):
        return value.item() if value.dtype.kind in "biuSU" else value
    if isinstance(value, Decimal):  # st.decimals() draws signalling NaNs, on which == raises
        return Decimal("NaN") if value.is_snan() else value
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, KeysView):
        return set(value)
    if isinstance(value, deque | range | ValuesView | ItemsView):
        return list(value)
    if is_a(value, "pandas", "DataFrame"):
        return _by_label(value.columns, [column for _, column in value.items()])
    if is_a(value, "pandas", "Series"):
        return _by_label(value.index, list(value.array))
    if is_a(value, "pyarrow", "Scalar"):
        return value.as_py()
    if is_a(value, "pyarrow", "Array", "ChunkedArray", "Table", "RecordBatch"):
        return value.to_pylist()
    if is_a(value, "scipy.sparse", "spmatrix", "sparray"):
        return value.toarray()
    if hasattr(value, "__array__") and not isinstance(value, type):
        return plain(np.asarray(value.__array__()))
    return value


def _by_label(labels: Any, items: list[Any]) -> Any:
    pairs = list(zip(labels, items, strict=True))
    return dict(pairs) if labels.is_unique else pairs


def attributes(value: Any) -> dict[str, Any]:
    """The fields of a named tuple, a dataclass or a plain object."""
    if isinstance(value, _CODE):
        return {}
    if is_named_tuple(value):
        return dict(value._asdict())
    if dataclasses.is_dataclass(value):
        return {f.name: getattr(value, f.name) for f in dataclasses.fields(value) if f.compare}
    slots = (name for cls in type(value).__mro__ for name in getattr(cls, "__slots__", ()))
    found = {n: getattr(value, n) for n in slots if not n.startswith("__") and hasattr(value, n)}
    return found | dict(getattr(value, "__dict__", {}))


def snapshot(value: Any) -> Any:
    """A copy of the same type that later work cannot change: some outputs are live views."""
    kind = type(value)
    if kind in ATOMS or isinstance(value, _SCALARS):
        return value
    if kind is dict:
        return {k: v if type(v) in ATOMS else snapshot(v) for k, v in value.items()}
    if kind is list or kind is tuple:
        return kind(value if ATOMS.issuperset(map(type, value)) else map(snapshot, value))
    if kind is set or (kind is np.ndarray and value.dtype != object):
        return value.copy()
    if is_named_tuple(value):
        return same_kind(value, map(snapshot, value))
    if is_a(value, "torch", "Tensor"):
        return value.detach().clone()
    if is_a(value, "tensorflow", "Tensor", "RaggedTensor", "SparseTensor"):
        return value
    if is_a(value, "tensorflow", "Variable") or is_a(value, "keras", "Variable"):
        return sys.modules["tensorflow"].convert_to_tensor(value)
    if isinstance(value, KeysView):
        return set(value)
    if isinstance(value, Iterator | ValuesView | ItemsView):
        return [snapshot(item) for item in value]
    try:
        return copy.deepcopy(value)
    except TypeError:  # a read-only view, or a native object
        return snapshot(dict(value)) if isinstance(value, Mapping) else value


def is_immutable(value: Any) -> bool:
    if isinstance(value, tuple | frozenset):
        return all(map(is_immutable, value))
    return type(value) in ATOMS or isinstance(value, _SCALARS)


def identity(row: Any) -> Any:
    """A hashable stand-in, equal for equal rows. NaN equals NaN, and 1, 1.0 and True differ."""
    kind = type(row)
    if kind is str or kind is int:
        return row
    if kind is float:
        return (row.hex(),)
    if isinstance(row, tuple | list):
        return (kind, *map(identity, row))
    if isinstance(row, dict):
        return (kind, *((key, identity(item)) for key, item in row.items()))
    row = to_numpy(row)
    if isinstance(row, np.ndarray):
        return (row.shape, identity(row.tolist()) if row.dtype == object else row.tobytes())
    return (kind, repr(row))


def contents(value: Any, seen: dict[int, Any] | None = None) -> Iterator[Any]:
    """Every scalar, array and opaque object inside a value, such as an accumulator."""
    seen = {} if seen is None else seen
    if type(value) not in ATOMS and not isinstance(value, np.generic):
        if id(value) in seen or isinstance(value, _CODE):
            return
        seen[id(value)] = value
    value = to_numpy(value)
    if isinstance(value, np.ndarray) and not value.ndim:
        value = value[()]
    value = value if isinstance(value, np.generic) else plain(value)  # keeps an integer's width
    if isinstance(value, dict):
        parts: Any = value.values()
    elif isinstance(value, list | tuple | set | frozenset):
        parts = value
    elif isinstance(value, np.ndarray) and value.dtype == object:
        parts = value.flat
    elif type(value) in ATOMS or not (parts := attributes(value).values()):
        yield value
        return
    for part in parts:
        if type(part) in ATOMS:
            yield part
        else:
            yield from contents(part, seen)


def size(value: Any, opaque: float = np.inf) -> float:
    """How many numbers' worth a value holds. A part that cannot be opened counts as `opaque`."""
    total = 0.0
    for part in contents(value):
        if isinstance(part, np.ndarray):
            total += part.size
        elif isinstance(part, int):
            total += 1 + part.bit_length() // 64
        elif isinstance(part, str | bytes | bytearray):
            total += 1 + len(part) // 8
        else:
            total += 1 if type(part) in ATOMS or isinstance(part, _SCALARS) else opaque
    return total
