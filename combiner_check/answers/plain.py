"""The quick way to find two values equal: `==`, where it can be trusted."""

from collections import Counter, defaultdict
from datetime import date, timedelta
from fractions import Fraction
from itertools import chain
from typing import Any
from uuid import UUID

import numpy as np

from combiner_check.values.objects import ATOMS

_NOT_NUMBERS = frozenset({type(None), str, bytes, UUID, date, timedelta})
_SCALARS = ATOMS | _NOT_NUMBERS | {Fraction}
# Within each of these, `==` is exact. Across them NumPy would compare integers as floats.
_EXACT_TOGETHER = (_SCALARS, _NOT_NUMBERS | {float, np.float64}, _NOT_NUMBERS | {int, np.int64})
_ANY_SCALAR = frozenset().union(*_EXACT_TOGETHER)
_CONTAINERS = frozenset({dict, list, tuple, set, frozenset})
# This also ends the search in a value that holds itself.
_MOST_LEVELS = 4


def plainly_equal(a: Any, b: Any) -> bool:
    """If not, they may still be equal: `==` broadcasts on arrays, and a class may make it lax."""
    kind = type(a)
    if kind is not type(b):
        return False
    if kind in _ANY_SCALAR:
        return bool(a == b)
    if kind is np.ndarray:
        alike = a.shape == b.shape and a.dtype == b.dtype and not a.dtype.hasobject
        return bool(alike and a.tobytes() == b.tobytes())
    if kind is defaultdict or (kind is Counter and not (vars(a) or vars(b))):
        a, b = dict(a), dict(b)
    elif kind not in _CONTAINERS:
        return False
    return len(a) == len(b) and _can_be_trusted([a, b]) and bool(a == b)


def _can_be_trusted(level: list[Any]) -> bool:
    """Whether these containers hold only others, and scalars whose `==` is exact."""
    kinds: set[type] = set()
    for _ in range(_MOST_LEVELS):
        values = [each.values() for each in level if type(each) is dict]
        parts = [*chain(*level, *values)]
        found = set(map(type, parts))
        kinds |= found - _CONTAINERS
        if not kinds <= _ANY_SCALAR:
            return False
        if found.isdisjoint(_CONTAINERS):
            return any(map(kinds.issubset, _EXACT_TOGETHER))
        level = parts if found <= _CONTAINERS else [x for x in parts if type(x) in _CONTAINERS]
    return False
