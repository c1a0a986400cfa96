"""Walks over a whole nested value: its leaves, a changed copy, its size and its identity."""

import contextlib
import copy
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, ItemsView, Iterator, KeysView, ValuesView
from types import MappingProxyType
from typing import Any

import numpy as np

from combiner_check.values.keys import identity
from combiner_check.values.level import NOTHING, Visits, items_of, open_level, plain, rebuild
from combiner_check.values.objects import (
    ATOMS,
    CODE,
    Attribute,
    attributes,
    is_named_tuple,
    is_scalar,
    same_kind,
)
from combiner_check.values.tensors import TensorText, is_a, to_numpy

# The layers above take all that they need to know about values from this module.
__all__ = [
    "ATOMS",
    "Path",
    "TensorText",
    "attributes",
    "contents",
    "identity",
    "is_a",
    "is_immutable",
    "is_named_tuple",
    "is_opaque",
    "leaves",
    "map_leaves",
    "plain",
    "same_kind",
    "size",
    "snapshot",
    "to_numpy",
]

Path = tuple[Hashable, ...]
"""Where a leaf is: a dict key, a list index or an attribute name for each level."""

_SEEN_INTO = (np.ndarray, set, frozenset, int, float, complex, str, bytes)
_BYTES_IN_A_NUMBER = 8


def leaves(value: Any) -> Iterator[tuple[Path, Any]]:
    """Every leaf with its path: a scalar, a whole array, a set or an opaque object.

    Tensors and columns come as NumPy arrays. Functions and classes are left out.
    """
    return _leaves(value, Visits())


def _leaves(value: Any, visits: Visits) -> Iterator[tuple[Path, Any]]:
    # A stack in place of recursion: a linked list may be thousands of levels deep.
    stack: list[tuple[Any, Path, Iterator[tuple[Any, Any]]]] = [
        (None, (), iter([(NOTHING, value)]))
    ]
    while stack:
        owner, above, parts = stack[-1]
        for key, part in parts:
            path = above if key is NOTHING else (*above, key)
            if type(part) in ATOMS:
                yield path, part
            elif is_scalar(part):
                yield path, open_level(part).body
            elif not isinstance(part, CODE) and visits.enter(id(part), part):
                body, named, _ = open_level(part)
                items = items_of(body)
                if items is None:
                    yield path, body
                if named:
                    items = [
                        *(items or ()),
                        *zip(map(Attribute, named), named.values(), strict=True),
                    ]
                stack.append((part, path, iter(items or ())))
                break
        else:
            visits.leave(id(owner))
            stack.pop()


def map_leaves(value: Any, change: Callable[[Path, Any], Any]) -> Any:
    """A copy with `change(path, leaf)` for each of `leaves(value)`, in its old type and dtype.

    The original is never edited. A part in which `change` returned every leaf itself is shared
    with it, and so is a part that cannot be rebuilt.
    """
    visits = Visits()

    def mapped(part: Any, path: Path) -> Any:
        if type(part) in ATOMS:
            return change(path, part)
        if isinstance(part, CODE) or not (is_scalar(part) or visits.enter(id(part), part)):
            return part
        old, named, _ = open_level(part)
        body = NOTHING
        if (items := items_of(old)) is None:
            if (leaf := change(path, old)) is not old:
                body = leaf
        else:
            pairs = [(item, mapped(item, (*path, key))) for key, item in items]
            if any(before is not after for before, after in pairs):
                body = [after for _, after in pairs]
                body = dict(zip(old, body, strict=True)) if isinstance(old, dict) else body
        changed = {
            name: after
            for name, before in named.items()
            if (after := mapped(before, (*path, Attribute(name)))) is not before
        }
        visits.leave(id(part))
        return part if body is NOTHING and not changed else rebuild(part, body, changed)

    try:
        return mapped(value, ())
    finally:
        visits.forget()


def is_opaque(leaf: Any) -> bool:
    """Whether this is an object that the walker cannot see into, such as a sketch written in C."""
    if is_scalar(leaf) or isinstance(leaf, _SEEN_INTO + CODE):
        return False
    return open_level(leaf).body is leaf and items_of(leaf) is None


def contents(value: Any, seen: dict[int, Any] | None = None) -> Iterator[Any]:
    """Every scalar, array and opaque object inside a value, with a shared part counted once.

    `seen` is filled with the parts that were opened, by id. Those already in it are skipped.
    """
    if type(value) in ATOMS:
        yield value
        return
    seen = {} if seen is None else seen
    for _, leaf in _leaves(value, Visits(once=True, met=seen)):
        if isinstance(leaf, (set, frozenset)):
            yield from contents(list(leaf), seen)
        else:
            yield leaf


def size(value: Any, opaque: float = np.inf) -> float:
    """How many numbers' worth a value holds. A part that cannot be opened counts as `opaque`."""
    total = 0.0
    for part in contents(value):
        if type(part) is float:
            total += 1
        elif isinstance(part, int):
            total += 1 + part.bit_length() // (8 * _BYTES_IN_A_NUMBER)
        elif isinstance(part, np.ndarray):
            total += part.size
        elif isinstance(part, str | bytes):
            total += 1 + len(part) // _BYTES_IN_A_NUMBER
        else:
            total += opaque if is_opaque(part) else 1
    return total


def snapshot(value: Any) -> Any:
    """A copy of the same type that later work cannot change: some outputs are live views."""
    try:
        return _snapshot(value)
    except RecursionError:  # a cycle, which `deepcopy` can follow
        try:
            return copy.deepcopy(value)
        except Exception:
            return value


def _snapshot(value: Any) -> Any:
    kind = type(value)
    if kind in ATOMS:
        return value
    if kind is dict:
        return {k: v if type(v) in ATOMS else _snapshot(v) for k, v in value.items()}
    if kind is list or kind is tuple:
        return kind(value if ATOMS.issuperset(map(type, value)) else map(_snapshot, value))
    if kind is set or (kind is np.ndarray and not value.dtype.hasobject):
        return value.copy()
    if is_scalar(value):
        return value
    if (kind is Counter or kind is defaultdict) and not getattr(value, "__dict__", None):
        made = value.copy()
        dict.update(made, _snapshot(dict(value)))
        return made
    if is_a(value, "torch", "Tensor"):
        return value.detach().clone()
    if is_a(value, "tensorflow", "Tensor", "RaggedTensor", "SparseTensor"):
        return value
    if is_a(value, "tensorflow", "Variable") or is_a(value, "keras", "Variable"):
        return sys.modules["tensorflow"].convert_to_tensor(value)
    if isinstance(value, KeysView):
        return set(value)
    if isinstance(value, Iterator | ValuesView | ItemsView):
        return [_snapshot(item) for item in value]
    if kind is frozenset and ATOMS.issuperset(map(type, value)):
        return value
    if not isinstance(value, tuple):  # `deepcopy` assumes that a subclass is built like a tuple
        with contextlib.suppress(Exception):
            return copy.deepcopy(value)
    # It holds a lock, a view or a native object, so copy all that is around that.
    body, named, _ = open_level(value)
    if body is value and items_of(body) is None:
        return value
    if body is not NOTHING:
        bare = dict(body) if isinstance(body, dict) else list(body) if items_of(body) else body
        body = _snapshot(bare)
        if isinstance(value, MappingProxyType):
            return body
    return rebuild(value, body, {name: _snapshot(item) for name, item in named.items()})


def is_immutable(value: Any) -> bool:
    if isinstance(value, tuple | frozenset):
        return ATOMS.issuperset(map(type, value)) or all(map(is_immutable, value))
    return is_scalar(value)
