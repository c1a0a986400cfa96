"""The attributes of an object: reading all of them, and setting some on a copy."""

import dataclasses
import functools
import ipaddress
import logging
import re
import threading
import weakref
from collections.abc import Iterable
from datetime import date, time, timedelta, tzinfo
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from pathlib import PurePath
from types import (
    BuiltinFunctionType,
    CellType,
    FunctionType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any
from uuid import UUID

import numpy as np

from combiner_check.values.tensors import CACHED_CLASSES

ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes})
# Values that never change and whose `==` is exact. Their attributes are caches or encodings.
_SCALARS = (
    *(np.generic, np.dtype, Decimal, Fraction, date, time, timedelta, tzinfo, Enum),
    *(UUID, PurePath, re.Pattern, ipaddress.IPv4Address, ipaddress.IPv6Address),
    *(ipaddress.IPv4Network, ipaddress.IPv6Network),
)
# What an object works with, as opposed to the data that it holds.
CODE = (
    *(type, FunctionType, BuiltinFunctionType, MethodType, ModuleType, functools.partial),
    *(np.ufunc, logging.Logger, weakref.ref),
)
LOCKS = (type(threading.Lock()), type(threading.RLock()))
# What `typing`, pydantic and attrs note on an instance about how it was made or used.
_BOOKKEEPING = frozenset({"__orig_class__", "__pydantic_fields_set__", "_attrs_cached_hash"})


class Attribute(str):
    """A step in a path that names an attribute. It equals the bare name."""

    __slots__ = ()


def is_scalar(value: object) -> bool:
    """Whether this is one unchanging value with no parts, such as a number, a date or a UUID."""
    kind: type = type(value)
    return kind in ATOMS or _is_scalar_class(kind)


@functools.lru_cache(CACHED_CLASSES)
def _is_scalar_class(kind: type) -> bool:
    if issubclass(kind, np.void):  # a row of a structured array, and a view of it
        return False
    # pandas builds NA, Period, Interval and its offsets on classes from there.
    of_pandas = any(str(base.__module__).startswith("pandas._libs") for base in kind.__mro__)
    return issubclass(kind, _SCALARS) or (of_pandas and not hasattr(kind, "__len__"))


def is_named_tuple(value: object) -> bool:
    return isinstance(value, tuple) and hasattr(value, "_fields")


def same_kind(like: tuple[Any, ...], items: Iterable[Any]) -> tuple[Any, ...]:
    """A tuple of `items`, named if `like` is."""
    # A subclass may give `__new__` other arguments, or checks that a changed row fails.
    return tuple.__new__(type(like), items) if is_named_tuple(like) else tuple(items)


def attributes(value: Any) -> dict[str, Any]:
    """The fields of a named tuple, or all that an object holds in its slots and its dict."""
    fields = dict(zip(value._fields, value, strict=True)) if is_named_tuple(value) else {}
    return fields | own_attributes(value)


def own_attributes(value: Any) -> dict[str, Any]:
    """Slots and instance attributes, less those that the class declares no part of its value."""
    if is_scalar(value) or isinstance(value, CODE):
        return {}
    kind: type = type(value)
    slots, ignored = _layout(kind)
    found = {"args": value.args} if isinstance(value, BaseException) else {}
    for name, slot in slots.items():
        try:
            found[name] = slot.__get__(value)
        except AttributeError:  # never set
            continue
    if kind.__dictoffset__:  # asking the instance could reach a `__getattr__`
        found.update(getattr(value, "__dict__", ()))
    return {name: item for name, item in found.items() if name not in ignored}


def cached_names(value: Any) -> set[str]:
    """The cached properties that an object has worked out."""
    kind: type = type(value)
    names = vars(value) if kind.__dictoffset__ else ()
    return {x for x in names if isinstance(getattr(kind, x, None), functools.cached_property)}


@functools.lru_cache(CACHED_CLASSES)
def _layout(kind: type) -> tuple[dict[str, Any], frozenset[str]]:
    """A class's slots by their mangled names, and the names to leave out."""
    slots, ignored = {}, set(_BOOKKEEPING)
    for base in reversed(kind.__mro__):
        for name, member in vars(base).items():
            if isinstance(member, MemberDescriptorType) and "__slots__" in vars(base):
                slots[name] = member
            elif isinstance(member, functools.cached_property):
                ignored.add(name)
    if dataclasses.is_dataclass(kind):
        ignored.update(field.name for field in dataclasses.fields(kind) if not field.compare)
    ignored.update(field.name for field in getattr(kind, "__attrs_attrs__", ()) if not field.eq)
    return slots, frozenset(ignored)


def code_parts(code: Any) -> tuple[Any, list[Any]]:
    """What tells one function or class from another, and the data that it carries with it."""
    if isinstance(code, functools.partial):
        return functools.partial, [code.func, code.args, code.keywords]
    if isinstance(code, weakref.ref):
        return weakref.ref, [code()]
    if isinstance(code, MethodType):
        return MethodType, [code.__func__, code.__self__]
    if isinstance(code, FunctionType):
        cells = [cell.cell_contents for cell in code.__closure__ or () if cell != CellType()]
        return code.__code__, [code.__defaults__, code.__kwdefaults__, *cells]
    return getattr(code, "__qualname__", code), [getattr(code, "__self__", None)]


def shows_an_address(value: Any) -> bool:
    """Whether a value has only the repr that every object has."""
    kind: Any = type(value)
    return kind.__repr__ is object.__repr__


def is_transparent(value: Any) -> bool:
    """Whether an object keeps all of its state in attributes, even if it has none."""
    kind: Any = type(value)
    has_room = bool(kind.__dictoffset__) or hasattr(kind, "__slots__")
    return has_room and kind.__new__ is object.__new__


def set_attributes(copy: Any, changed: dict[str, Any]) -> None:
    """Set attributes on a fresh copy, even a frozen one, and drop what it cached from the old."""
    kind: type = type(copy)
    slots, _ = _layout(kind)
    for name in list(getattr(copy, "__dict__", ())):
        if isinstance(getattr(kind, name, None), functools.cached_property):
            del vars(copy)[name]
    for name, item in changed.items():
        if name in slots:
            slots[name].__set__(copy, item)
        else:
            vars(copy)[str(name)] = item
