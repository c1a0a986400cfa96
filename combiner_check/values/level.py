"""Opening a value by one level, and putting it together again. Every walk is built on these."""

import array
import copy
import ctypes
import io
import sys
from collections import UserDict, UserList, UserString, deque
from collections.abc import (
    Hashable,
    ItemsView,
    Iterable,
    Mapping,
    MutableMapping,
    MutableSequence,
    MutableSet,
    Sequence,
    Set,
    ValuesView,
)
from decimal import Decimal
from types import BuiltinFunctionType
from typing import Any, NamedTuple

import numpy as np

from combiner_check.values import frames
from combiner_check.values.objects import (
    ATOMS,
    CODE,
    Attribute,
    is_named_tuple,
    is_scalar,
    is_transparent,
    own_attributes,
    set_attributes,
)
from combiner_check.values.tensors import (
    Bfloat,
    is_a,
    libraries,
    tensor_like,
    to_numpy,
    was_bfloat,
    widened,
)

NOTHING: Any = object()
_AS_THEY_ARE = ATOMS | {dict, list, tuple, set, frozenset}
_BUILT_IN = (dict, list, tuple, set, frozenset, int, float, complex, str, bytes)
_NO_ATTRIBUTES: dict[str, Any] = {}


class Level(NamedTuple):
    """What is directly inside a value."""

    # A dict, list or tuple of further values; or a leaf; or NOTHING, for an ordinary object.
    body: Any
    attributes: dict[str, Any] = _NO_ATTRIBUTES
    # For a pandas column, the label of each item of the body.
    labels: Any = None


def open_level(value: Any) -> Level:
    """The one rule for what is inside a value."""
    kind: type = type(value)
    if kind in _AS_THEY_ARE:
        return Level(value)
    if kind is np.ndarray or isinstance(value, np.generic):
        is_wrapper = value.dtype.kind == "O" and not value.ndim
        return open_level(value[()]) if is_wrapper else Level(_array_body(value))
    if is_scalar(value) or isinstance(value, CODE):
        return Level(value)
    if isinstance(value, _BUILT_IN):
        # A SortedDict's attributes are a second copy of its keys.
        return Level(value, {} if "sortedcontainers" in libraries(kind) else own_attributes(value))
    if (tensor := to_numpy(value)) is not value:
        return open_level(tensor)
    if frames.is_tabular(value):
        if frames.is_frame(value):
            return Level(frames.columns_of(value))
        if frames.is_column(value):
            values, labels = frames.read_column(value)
            return Level(values, labels=labels)
        if is_a(value, "pyarrow", "Scalar"):
            return Level(value.as_py())
        if hasattr(value, "__array__"):
            return open_level(np.asarray(value))
    if is_a(value, "scipy.sparse", "spmatrix", "sparray"):
        return Level(value.toarray())
    found, body = own_attributes(value), _offered(value)
    if body is NOTHING:
        return Level(NOTHING, found) if found or is_transparent(value) else Level(value)
    return Level(body, {name: x for name, x in found.items() if not _is_storage(value, name)})


def _is_storage(collection: Any, name: str) -> bool:
    """How a collection keeps its items may depend on history. What it shows to callers may not."""
    if name.startswith("_"):
        shown_as = name.rpartition("__")[2].lstrip("_")
        return not isinstance(getattr(type(collection), shown_as, None), property)
    return name == "data" and isinstance(collection, UserDict | UserList | UserString)


def _array_body(value: Any) -> Any:
    if value.dtype.names:
        return {name: value[name] for name in value.dtype.names}
    if value.dtype.kind == "O":
        return list(value) if value.ndim else value[()]
    if value.ndim or isinstance(value, np.generic):
        return widened(value)
    return Bfloat(value[()]) if was_bfloat(value) else widened(value[()])


def _offered(value: Any) -> Any:
    """The items that an object offers as a collection, a buffer or an array, or NOTHING."""
    if is_a(value, "numpy.ma", "MaskedArray"):
        return value.tolist()
    if isinstance(value, bytearray):
        return bytes(value)
    if isinstance(value, io.StringIO | io.BytesIO) and not value.closed:
        return value.getvalue()
    if isinstance(value, UserString):
        return value.data
    if isinstance(value, array.array) and value.typecode in "uw":
        return value.tounicode()
    if isinstance(value, array.array | memoryview | ctypes.Array | ctypes.Structure):
        return _array_body(np.array(memoryview(value)))
    if isinstance(value, ctypes._SimpleCData):
        is_number = isinstance(value.value, int | float) and not isinstance(value, ctypes.c_void_p)
        return np.array(value)[()] if is_number else value.value
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, ValuesView | ItemsView):
        return list(value)
    if isinstance(value, Set):
        return set(value)
    if isinstance(value, Sequence):
        return list(value)
    if hasattr(type(value), "__array__"):
        return _array_body(np.asarray(value.__array__()))
    return NOTHING


def items_of(body: Any) -> Iterable[tuple[Hashable, Any]] | None:
    """The key and value of each item in the body of a level, or None if the body is a leaf."""
    if isinstance(body, dict):
        return body.items()
    if isinstance(body, list | tuple):
        named: Any = body if is_named_tuple(body) else None
        return (
            enumerate(body)
            if named is None
            else zip(map(Attribute, named._fields), body, strict=True)
        )
    return () if body is NOTHING else None


class Visits:
    """Decides whether a walk enters a part that it has met before.

    A shared part is entered by each of its paths. But in a value with a cycle the paths are
    endless, so from the first cycle on each part is entered once.
    """

    def __init__(self, once: bool = False, met: dict[Any, Any] | None = None) -> None:
        self._once = once
        self._inside: set[Hashable] = set()
        self._met = {} if met is None else met

    def enter(self, key: Hashable, part: Any) -> bool:
        """`key` is made of ids. `part` is kept alive, so that they are not used again."""
        if key in self._met:
            self._once = self._once or key in self._inside
            if self._once:
                return False
        else:
            self._met[key] = part
        self._inside.add(key)
        return True

    def leave(self, key: Hashable) -> None:
        self._inside.discard(key)

    def forget(self) -> None:
        """A recursive closure lives until a collection, and so would every array that it met."""
        self._met.clear()

    def number(self, key: Hashable) -> int:
        """How many parts were met before this one."""
        return list(self._met).index(key)


def plain(value: Any) -> Any:
    """One level of `value` as an array, a list, a tuple, a set, a dict or a scalar.

    A pandas column is a dict by label, and a frame with no labels is a list of rows.
    """
    if type(value) in _AS_THEY_ARE:
        return value
    if frames.is_column(value):
        if is_a(value, "pandas", "Series"):
            return frames.by_label(value.index, value.array)
        return value.to_list() if is_a(value, "polars", "Series") else value.to_pylist()
    if frames.is_frame(value) and not is_a(value, "pandas", "DataFrame"):
        return frames.rows_of(value)
    body = open_level(value).body
    return value if body is NOTHING else python_scalar(body)


def python_scalar(leaf: Any) -> Any:
    """NumPy's integers, booleans and text as Python's. A float keeps its precision."""
    if isinstance(leaf, np.generic):
        return leaf.item() if leaf.dtype.kind in "biuSU" else leaf
    if isinstance(leaf, Decimal) and leaf.is_snan():  # st.decimals() draws these, and == raises
        return Decimal("NaN")
    return leaf


def rebuild(value: Any, body: Any, changed: dict[str, Any]) -> Any:
    """A copy of `value` with a new body, unless that is NOTHING, and these attributes changed.

    A new body of items is a dict for a dict, and otherwise a list. What cannot be rebuilt is
    returned as it is.
    """
    kind = type(value)
    if kind is dict or kind is list or kind is tuple:
        return kind(body)
    try:
        made = copy.copy(value) if body is NOTHING else _with_body(value, body)
        if made is not value:
            set_attributes(made, changed)
    except Exception:  # a class may refuse to be copied or filled in any way that it likes
        return value
    return made


def _with_body(value: Any, body: Any) -> Any:
    kind = type(value)
    if isinstance(value, np.ndarray | np.generic):
        return _array_like(value, body)
    if kind in _AS_THEY_ARE or is_scalar(value):
        return body
    if frames.is_frame(value):
        return frames.frame_like(value, body)
    if frames.is_column(value):
        return frames.column_like(value, body)
    if is_a(value, "pyarrow", "Scalar"):
        return sys.modules["pyarrow"].scalar(body, value.type)
    if isinstance(value, array.array):
        return kind(value.typecode, body)
    if isinstance(value, memoryview):
        return np.asarray(body, np.asarray(value).dtype).data
    if isinstance(value, bytearray | ctypes._SimpleCData):
        return kind(body)
    if isinstance(value, dict | list | set | deque | UserDict | UserList):
        return _refilled(copy.copy(value), body)
    if isinstance(value, _BUILT_IN):
        # A `__new__` written in Python may take other arguments, so go past it.
        base: Any = next(b for b in kind.__mro__ if isinstance(b.__new__, BuiltinFunctionType))
        made = base.__new__(kind, body)
        set_attributes(made, own_attributes(value))
        return made
    if isinstance(value, MutableMapping | MutableSequence | MutableSet):
        # A shallow copy of an unknown collection would share its storage with the original.
        return _refilled(copy.deepcopy(value), body)
    if isinstance(value, Mapping | Sequence | Set):
        return kind(body)
    return tensor_like(value, body)


def _refilled(collection: Any, body: Any) -> Any:
    if isinstance(body, dict):
        for key, item in body.items():
            collection[key] = item
    else:
        collection.clear()
        (collection.update if hasattr(collection, "update") else collection.extend)(body)
    return collection


def _array_like(like: Any, body: Any) -> Any:
    if like.dtype.names or (like.dtype.kind == "O" and like.ndim):
        made = like.copy()
        for key, item in items_of(body) or ():
            made[key] = item
        return made
    if is_a(like, "numpy.ma", "MaskedArray"):
        filled = np.where(like.mask, like.data, np.array(body, object))
        return np.ma.array(filled.astype(like.dtype), mask=like.mask)
    # Text takes the width that it needs.
    made = np.asarray(body, None if like.dtype.kind in "SU" else like.dtype)
    return made.view(type(like)) if isinstance(like, np.ndarray) else made[()]
