"""Stand-ins for a whole value: one to tell values apart by, and one to sort them by."""

import pickle
import weakref
from collections.abc import Hashable
from datetime import datetime, time
from decimal import Decimal
from types import MethodType
from typing import Any

import numpy as np

from combiner_check.values.exact import DURATIONS, MOMENTS, NUMBERS, exact
from combiner_check.values.level import NOTHING, Visits, open_level, plain
from combiner_check.values.objects import ATOMS, CODE, LOCKS, is_scalar, shows_an_address
from combiner_check.values.tensors import TensorText


def identity(value: Any) -> Any:
    """A hashable stand-in, equal for equal rows. NaN equals NaN, and 1, 1.0 and True differ."""
    return _identity(value, None)


def _identity(value: Any, visits: Visits | None) -> Any:
    kind = type(value)
    if kind is str or kind is int:
        return value
    if kind is float:
        return (value.hex(),)
    if (kind is tuple or kind is list) and ATOMS.issuperset(map(type, value)):
        return (kind, *map(identity, value))
    if is_scalar(value):
        return (kind, _leaf_identity(value))
    visits = visits or Visits()
    if not visits.enter(id(value), value):
        return (Visits, visits.number(id(value)))
    body, named, labels = open_level(value)
    inside: Any
    if isinstance(body, dict):
        inside = [(_identity(key, visits), _identity(item, visits)) for key, item in body.items()]
    elif isinstance(body, list | tuple):
        inside = [_identity(item, visits) for item in body]
    elif isinstance(body, set | frozenset):
        inside = [frozenset(_identity(item, visits) for item in body)]
    else:
        inside = [] if body is NOTHING else [_leaf_identity(body)]
    if named:
        inside.append(frozenset((name, _identity(named[name], visits)) for name in sorted(named)))
    if labels is not None:
        inside.append(identity(list(labels)))
    visits.leave(id(value))
    return (kind, *inside)


def _leaf_identity(leaf: Any) -> Any:
    if isinstance(leaf, np.ndarray | np.generic):
        # The bytes of a long double include padding, and those of a StringDType are addresses.
        by_text = leaf.dtype.char in "gGT"
        return (leaf.shape, leaf.dtype, tuple(map(str, leaf.flat)) if by_text else leaf.tobytes())
    if isinstance(leaf, float | complex | Decimal):  # `==` misses NaN, -0.0 and trailing zeros
        return str(leaf)
    if isinstance(leaf, datetime | time):  # `==` misses the time zone
        return (leaf.isoformat(), leaf.fold, leaf == leaf and leaf.tzname())
    if isinstance(leaf, MethodType):
        return leaf.__func__
    if isinstance(leaf, (*LOCKS, weakref.ref)):
        return None
    if is_scalar(leaf) or isinstance(leaf, (*CODE, int, str, bytes)):
        return leaf if isinstance(leaf, Hashable) else repr(leaf)
    return pickled(leaf) or _Itself(leaf)


def pickled(opaque: Any) -> bytes | None:
    """The only view that there is of an opaque object's state, if it offers one."""
    try:
        return pickle.dumps(opaque)
    except Exception:
        return None


class _Itself:
    """Equal only for the very same object, which it keeps alive so that its id is not reused."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Itself) and self.value is other.value

    def __hash__(self) -> int:
        return id(self.value)


def sort_key(value: Any) -> tuple[Any, ...]:
    """Orders values of any type, the same way in every process.

    Values that compare as equal answers have equal keys: 1 and 1.0, or a list and an array.
    """
    kind = type(value)
    if kind is str:
        return (5, value)
    return (0, value) if kind in (int, float) and value == value else _sort_key(value, None)


def _sort_key(value: Any, visits: Visits | None) -> tuple[Any, ...]:
    body = plain(value)
    if isinstance(body, NUMBERS):
        number = exact(body)
        if number != number:
            return (1,)
        return (0, number.real, number.imag) if number.imag else (0, number.real)
    if isinstance(body, str | TensorText):
        return (5, body.decode("utf-8", "replace") if isinstance(body, bytes) else body)
    if isinstance(body, MOMENTS + DURATIONS):
        return (7 + isinstance(body, DURATIONS), sort_key(exact(body)))
    if is_scalar(body):
        return (6, repr(body))
    visits = visits or Visits()
    if not visits.enter(id(value), value):
        return (9,)
    key: tuple[Any, ...]
    if isinstance(body, list | tuple | np.ndarray):
        key = (2, *[_sort_key(item, visits) for item in body])
    elif isinstance(body, dict):
        key = (3, *sorted((_sort_key(k, visits), _sort_key(v, visits)) for k, v in body.items()))
    elif isinstance(body, set | frozenset):
        key = (4, *sorted(_sort_key(item, visits) for item in body))
    elif (level := open_level(body)).body is NOTHING:
        key = (2, *[_sort_key(item, visits) for item in level.attributes.values()])
    elif shows_an_address(body):
        key = (6, type(body).__qualname__, pickled(body) or b"")
    else:
        key = (6, getattr(body, "__qualname__", None) or repr(body))
    visits.leave(id(value))
    return key
