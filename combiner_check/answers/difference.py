"""Where two values differ. Whether a difference matters is for a comparison to say."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from combiner_check.values.level import step_text
from combiner_check.values.objects import Attribute
from combiner_check.values.text import brief
from combiner_check.values.walk import (
    ATOMS,
    Path,
    TensorText,
    attributes,
    is_named_tuple,
    plain,
    to_numpy,
)

_INEXACT = (float, complex, Decimal, np.inexact)
_NUMBERS = (*_INEXACT, int, Fraction)
_MOMENTS = (datetime, np.datetime64)
_DURATIONS = (timedelta, np.timedelta64)
_SEQUENCES = (list, tuple, np.ndarray)
_SETS = (set, frozenset)


class Gap(NamedTuple):
    """Two unequal parts at one path.

    `kind` is "float" for numbers, or arrays of one shape, that rounding could set apart;
    "value" for other unequal scalars or arrays; "structure" for everything else.
    """

    path: str
    kind: str
    actual: Any
    expected: Any
    why: str = ""
    keys: Path = ()

    def __str__(self) -> str:
        what = self.why or f"got {brief(self.actual)}, expected {brief(self.expected)}"
        return f"at {self.path}: {what}" if self.path else what

    def distance(self) -> Any:
        """How far apart the numbers are: 0 where they match, infinite if one is not finite."""
        actual, expected = as_number(self.actual), as_number(self.expected)
        if type(actual) is float and type(expected) is float:
            apart = abs(actual - expected)
            if type(self.actual) is type(self.expected) is Decimal and apart < math.inf:
                apart = float(abs(Fraction(self.actual) - Fraction(self.expected)))
            return math.inf if math.isnan(apart) else apart
        with np.errstate(all="ignore"):
            apart = np.abs(actual - expected)
        return np.where(unequal(actual, expected), np.where(np.isnan(apart), np.inf, apart), 0.0)

    def elements(self, where: Any = None) -> Iterator[tuple[str, float]]:
        """The path and distance of each element that differs, or of each in the mask."""
        distance = self.distance()
        if not np.ndim(distance):
            yield self.path, float(distance)
            return
        for index in np.argwhere(distance if where is None else where).tolist():
            yield self.path + "".join(f"[{i}]" for i in index), float(distance[tuple(index)])

    def first(self, where: Any) -> Gap:
        """For arrays, the gap at the first element of the mask."""
        if not isinstance(self.actual, np.ndarray):
            return self
        index = np.unravel_index(np.argmax(where), self.actual.shape)
        path = self.path + "".join(f"[{i}]" for i in index)
        return Gap(path, self.kind, self.actual[index], self.expected[index], keys=self.keys)


def unequal(actual: Any, expected: Any) -> Any:
    return (actual != expected) & ((actual == actual) | (expected == expected))


def as_number(value: Any) -> Any:
    """A number, time or array of them in double precision. Times are in seconds."""
    if type(value) is float:
        return value
    if isinstance(value, np.floating):
        return float(value)
    if isinstance(value, np.ndarray | np.generic):
        if value.dtype.kind == "M":
            value = np.subtract(value, np.datetime64(0, "s"))
        if value.dtype.kind == "m":
            value = value / np.timedelta64(1, "s")
        return value.astype(complex if value.dtype.kind == "c" else float)
    if isinstance(value, datetime):
        if value != value:  # pandas' NaT
            return math.nan
        value = value - datetime(1970, 1, 1, tzinfo=UTC if value.tzinfo else None)
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, Decimal):
        return float(plain(value))
    try:
        return value if isinstance(value, complex) else float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def is_time(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.dtype.kind in "mM"
    return isinstance(value, (*_MOMENTS, *_DURATIONS))


@dataclass(frozen=True)
class Walk:
    """Walks two values side by side, never truncating and never broadcasting."""

    ignore_order: bool = False
    strict_type: bool = False
    strict_dtype: bool = False

    def gaps(self, actual: Any, expected: Any, path: str = "") -> Iterator[Gap]:
        return self._gaps(actual, expected, path, self.ignore_order, (), ())

    def _gaps(
        self, actual: Any, expected: Any, path: str, sort: bool, above: tuple[Any, ...], keys: Path
    ) -> Iterator[Gap]:
        strict = self.strict_type or self.strict_dtype
        if strict and (why := self._type_gap(actual, expected)):
            yield Gap(path, "structure", actual, expected, why, keys)
            return
        if not strict and _plainly_equal(actual, expected):
            return
        if sort:
            actual, expected = _records(actual), _records(expected)
        a, b = plain(actual), plain(expected)
        if sort and isinstance(a, _SEQUENCES) and isinstance(b, _SEQUENCES):
            a, b, sort = sorted(a, key=sort_key), sorted(b, key=sort_key), False
        parts = _parts(a, b, path)
        if not isinstance(parts, list):
            if parts is not None:
                yield parts._replace(keys=keys)
        elif (pair := (id(actual), id(expected))) not in above:  # else a cycle
            for key, left, right in parts:
                below = keys if isinstance(a, _SETS) else (*keys, key)
                yield from self._gaps(
                    left, right, path + step_text(key), sort, (*above, pair), below
                )

    def _type_gap(self, actual: Any, expected: Any) -> str:
        if self.strict_type and type(actual) is not type(expected):
            return f"got a {type(actual).__name__}, expected a {type(expected).__name__}"
        a, b = (_dtype_name(value) for value in (actual, expected))
        return f"got dtype {a}, expected {b}" if self.strict_dtype and a != b else ""


def _dtype_name(value: Any) -> str | None:
    if type(value) in (bool, int, float, complex):
        return np.dtype(type(value)).name
    dtype = getattr(value, "dtype", None)
    if getattr(dtype, "kind", None) in ("U", "S"):
        return None
    return None if dtype is None else str(getattr(dtype, "name", dtype)).removeprefix("torch.")


def _plainly_equal(a: Any, b: Any) -> bool:
    """The fast path. `==` is trusted on atoms alone: on arrays it broadcasts."""
    kind = type(a)
    if kind is not type(b):
        return False
    if kind in ATOMS or kind is np.float64:
        return bool(a == b)
    if kind is np.ndarray:
        return bool(
            a.shape == b.shape and a.dtype == b.dtype != object and a.tobytes() == b.tobytes()
        )
    if kind is dict:
        left, right = a.values(), b.values()
    elif kind is list or kind is tuple:
        left, right = a, b
    else:
        return False
    scalars = _SCALARS.issuperset
    return scalars(map(type, left)) and scalars(map(type, right)) and bool(a == b)


_SCALARS = ATOMS | {np.float64, np.int64}


def _parts(a: Any, b: Any, path: str) -> list[tuple[Any, Any, Any]] | Gap | None:
    """The pairs of parts to compare next; or the gap at this level; or None, if they match."""
    if a is b:
        return None
    if isinstance(a, dict) and isinstance(b, dict):
        if a.keys() != b.keys():
            a, b = _rekeyed(a.items()), _rekeyed(b.items())
        if a.keys() != b.keys():
            return Gap(path, "structure", a, b, _odd_ones("key", a, b))
        return [(key, a[key], b[key]) for key in b]
    if isinstance(a, _SETS) and isinstance(b, _SETS):
        return None if a == b else _set_parts(a, b, path)
    if isinstance(a, _SEQUENCES) and isinstance(b, _SEQUENCES):
        return _sequence_parts(a, b, path)
    if isinstance(a, (dict, *_SETS, *_SEQUENCES)) or isinstance(b, (dict, *_SETS, *_SEQUENCES)):
        return Gap(path, "structure", a, b)
    if any(isinstance(a, kind) and isinstance(b, kind) for kind in (_MOMENTS, _DURATIONS)):
        return Gap(path, "float", a, b) if unequal(as_number(a), as_number(b)) else None
    if isinstance(a, _NUMBERS) and isinstance(b, _NUMBERS):
        if isinstance(a, _INEXACT) or isinstance(b, _INEXACT):
            # NumPy would compare a Python float at the other side's lower precision.
            exact = [x.item() if isinstance(x, np.generic) else x for x in (a, b)]
            return Gap(path, "float", a, b) if unequal(*exact) else None
        return None if a == b else Gap(path, "value", a, b)
    if {type(a), type(b)} == {TensorText, str}:
        a, b = (x.encode("utf-8", "surrogatepass") if isinstance(x, str) else x for x in (a, b))
    fields = attributes(a) if type(a).__qualname__ == type(b).__qualname__ else {}
    if not fields:
        same = (a == b) is True or (a == b) is np.True_
        return None if same else Gap(path, "value", a, b)
    theirs = attributes(b)
    if _equal_by_its_own_rule(a, b):
        return None
    if fields.keys() != theirs.keys():
        return Gap(path, "structure", a, b, _odd_ones("attribute", fields, theirs))
    return [(Attribute(name), fields[name], theirs[name]) for name in fields]


def _equal_by_its_own_rule(a: Any, b: Any) -> bool:
    if hasattr(a, "__dataclass_fields__"):  # its `==` would broadcast array fields
        return False
    try:
        return (a == b) is True
    except ValueError:  # a field is an array
        return False


def _sequence_parts(a: Any, b: Any, path: str) -> list[tuple[Any, Any, Any]] | Gap | None:
    if isinstance(a, np.ndarray) and isinstance(b, np.ndarray):
        if a.shape != b.shape and object not in (a.dtype, b.dtype):
            return Gap(path, "structure", a, b, f"got shape {a.shape}, expected {b.shape}")
        kinds = {a.dtype.kind, b.dtype.kind}
        if kinds <= set("biufc") or kinds in ({"m"}, {"M"}):
            kind = "value" if kinds <= set("biu") else "float"
            return Gap(path, kind, a, b) if unequal(a, b).any() else None
    if len(a) != len(b):
        return Gap(path, "structure", a, b, f"got {len(a)} items, expected {len(b)}")
    if is_named_tuple(a) and is_named_tuple(b):
        if set(a._fields) != set(b._fields):
            return Gap(path, "structure", a, b, _odd_ones("field", a._fields, b._fields))
        return [(Attribute(name), getattr(a, name), getattr(b, name)) for name in b._fields]
    return [(i, x, y) for i, (x, y) in enumerate(zip(a, b, strict=True))]


def _set_parts(a: Any, b: Any, path: str) -> list[tuple[Any, Any, Any]] | Gap | None:
    left, right = (_rekeyed((item, item) for item in side) for side in (a, b))
    if left.keys() == right.keys():
        return None
    if len(a) == len(b) and all(isinstance(item, _INEXACT) for item in (*a, *b)):
        return _sequence_parts(sorted(a, key=sort_key), sorted(b, key=sort_key), path)
    return Gap(path, "structure", a, b, _odd_ones("item", left, right))


@dataclass(frozen=True)
class _NanKey:
    text: str
    occurrence: int

    def __repr__(self) -> str:
        return self.text


def _rekeyed(items: Any) -> dict[Any, Any]:
    """A dict in which keys that hold NaN can be found again."""
    seen: Counter[str] = Counter()
    found = {}
    for key, value in items:
        parts = key if isinstance(key, tuple) else (key,)
        if any(isinstance(part, _INEXACT) and part != part for part in parts):
            text = ", ".join(str(part) for part in parts)
            seen[text] += 1
            key = _NanKey(text, seen[text])
        found[key] = value
    return found


def _odd_ones(noun: str, actual: Any, expected: Any) -> str:
    missing = sorted(set(expected) - set(actual), key=sort_key)
    extra = sorted(set(actual) - set(expected), key=sort_key)
    sides = (("missing", missing), ("unexpected", extra))
    return ", ".join(f"{label} {noun} {brief(odd[0])}" for label, odd in sides if odd)


def _records(value: Any) -> Any:
    """Without order, a DataFrame is a bag of rows and a Series a bag of values."""
    if hasattr(value, "iloc") and value.index.dtype.kind == "i" and value.index.name is None:
        return value.to_dict("records") if value.ndim == 2 else list(value)
    return value


def sort_key(value: Any) -> tuple[Any, ...]:
    """Orders values of any type, the same way in every process."""
    if type(value) is not float and type(value) is not int:
        value = plain(value)
    if isinstance(value, int | float | Decimal | Fraction | np.floating):
        return (0, value) if value == value else (1,)
    if isinstance(value, _SEQUENCES):
        return (2, *map(sort_key, value))
    if isinstance(value, dict):
        return (3, *sorted((sort_key(key), sort_key(item)) for key, item in value.items()))
    if isinstance(value, _SETS):
        return (4, *sorted(map(sort_key, value)))
    if isinstance(value, TensorText):
        value = value.decode("utf-8", "replace")
    if isinstance(value, str):
        return (5, value)
    fields = attributes(value)
    return sort_key(list(fields.values())) if fields else (6, repr(value))


def numbers(value: Any, path: str = "") -> dict[str, Any]:
    """Every number in a value, by path: `{"['mean'][0]": 1.5}`."""
    value = plain(to_numpy(value))
    if isinstance(value, _NUMBERS):
        real = not isinstance(value, bool | complex | np.complexfloating)
        return {path: value if type(value) is int else float(as_number(value))} if real else {}
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, dict):
        parts = [(f"[{key!r}]", item) for key, item in value.items()]
    elif isinstance(value, list | tuple) and not is_named_tuple(value):
        parts = [(f"[{i}]", item) for i, item in enumerate(value)]
    else:
        parts = [(f".{name}", item) for name, item in attributes(value).items()]
    if path.count("[") + path.count(".") > 12:  # a cycle
        return {}
    return {p: n for place, item in parts for p, n in numbers(item, path + place).items()}
