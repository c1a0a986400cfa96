"""Where two values differ. Whether a difference matters is for a comparison to say."""

import itertools
from collections import Counter, UserDict, UserList
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from combiner_check.answers.gap import Gap
from combiner_check.answers.plain import plainly_equal
from combiner_check.values.by_path import numbers
from combiner_check.values.exact import (
    DURATIONS,
    INEXACT,
    MOMENTS,
    NUMBERS,
    as_number,
    is_time,
    unequal,
)
from combiner_check.values.frames import exact_rows, if_unique, is_frame, is_tabular
from combiner_check.values.keys import pickled, sort_key
from combiner_check.values.level import (
    NOTHING,
    Level,
    Visits,
    items_of,
    open_level,
    plain,
    python_scalar,
)
from combiner_check.values.objects import (
    ATOMS,
    CODE,
    LOCKS,
    Attribute,
    cached_names,
    code_parts,
    is_named_tuple,
)
from combiner_check.values.tensors import TensorText, dtype_name, is_a
from combiner_check.values.text import brief, step_text
from combiner_check.values.walk import Path, is_opaque

__all__ = ["Gap", "Walk", "as_number", "is_time", "numbers", "sort_key", "unequal"]

_SEQUENCES = (list, tuple, np.ndarray)
_DOUBLES = (float, np.float64)
_SETS = (set, frozenset)
_COLLECTIONS = (dict, *_SETS, *_SEQUENCES)
_PLAIN = (Counter, str, bytes, *_COLLECTIONS)
# These have no parts, but a subclass may carry a currency or a source.
_MAY_CARRY_MORE = (Decimal, Fraction, date, timedelta)


class _Pair(NamedTuple):
    """Two parts to compare, one step below their owners."""

    # The step in the text of the path, and in `Gap.keys`. NOTHING adds no step.
    shown: Hashable
    key: Hashable
    actual: Any
    expected: Any


class _Place(NamedTuple):
    """Where in the two values a walk is."""

    path: str
    keys: Path
    # Whether a sequence here may be in any order.
    sort: bool
    # Whether this is inside a leaf, such as a set, so that `keys` is complete.
    in_leaf: bool = False
    # The nearest two objects above, whose `==` can speak for what is opaque inside them.
    owners: tuple[Any, Any] | None = None

    def below(self, pair: _Pair) -> _Place:
        path = self.path if pair.shown is NOTHING else self.path + step_text(pair.shown)
        in_leaf = self.in_leaf or pair.key is NOTHING
        keys = self.keys if in_leaf else (*self.keys, pair.key)
        return _Place(path, keys, self.sort, in_leaf, self.owners)

    def gap(self, kind: str, actual: Any, expected: Any, why: str = "") -> Gap:
        return Gap(self.path, kind, actual, expected, why, self.keys)


_Found = Iterable[Gap | _Pair]


@dataclass(frozen=True)
class Walk:
    """Walks two values side by side, never truncating and never broadcasting."""

    ignore_order: bool = False
    strict_type: bool = False
    strict_dtype: bool = False

    def gaps(self, actual: Any, expected: Any, path: str = "") -> Iterator[Gap]:
        strict = self.strict_type or self.strict_dtype
        if not strict and plainly_equal(actual, expected):
            return
        if not strict and type(actual) is type(expected) and type(actual) in _DOUBLES:
            if actual == actual or expected == expected:
                yield Gap(path, "float", actual, expected)
            return
        visits = Visits()
        visits.enter(ids := (id(actual), id(expected)), None)
        # A stack in place of recursion: a linked list may be thousands of levels deep.
        stack = [(ids, *self._open(actual, expected, _Place(path, (), self.ignore_order)))]
        while stack:
            owner, place, rest = stack[-1]
            for found in rest:
                if isinstance(found, Gap):
                    yield found
                    continue
                _, _, a, b = found
                if not strict and plainly_equal(a, b):
                    continue
                if not strict and type(a) is type(b) and type(a) in _DOUBLES:
                    if a == a or b == b:
                        yield place.below(found).gap("float", a, b)
                elif type(a) in ATOMS:
                    ids = (0, 0)  # an atom holds nothing, so it is in no cycle
                    stack.append((ids, *self._open(a, b, place.below(found))))
                    break
                elif visits.enter(ids := (id(a), id(b)), found):
                    stack.append((ids, *self._open(a, b, place.below(found))))
                    break
            else:
                visits.leave(owner)
                stack.pop()

    def _open(self, actual: Any, expected: Any, place: _Place) -> tuple[_Place, Iterator[Any]]:
        """The gaps at this level and the pairs to compare next, with the place that holds them."""
        if why := self._type_gap(actual, expected):
            return place, iter([place.gap("structure", actual, expected, why)])
        a, b = _lined_up(actual, expected, place.sort)
        found: _Found
        if a.body is NOTHING or b.body is NOTHING:
            found = _objects(actual, expected, a, b, place)
            return place._replace(owners=(actual, expected)), iter(found)
        are_sequences = isinstance(a.body, _SEQUENCES) and isinstance(b.body, _SEQUENCES)
        if place.sort and are_sequences and a.labels is None:
            place = place._replace(sort=False)
            found = _in_any_order(a.body, b.body, place)
        else:
            found = _bodies(a, b, place)
        # A slice or a copy of a subclass is of the built-in class, and has lost its attributes.
        is_base = type(actual) in _PLAIN and isinstance(
            expected, (type(actual), UserDict, UserList)
        )
        has_shed = is_base and not is_named_tuple(expected)
        if (a.attributes or b.attributes) and (has_shed or _same_class(actual, expected)):
            found = itertools.chain(found, _attributes(actual, expected, a, b, place))
        return place, iter(found)

    def _type_gap(self, actual: Any, expected: Any) -> str:
        kinds = type(actual), type(expected)
        if kinds[0] is not kinds[1] and (self.strict_type or _are_alternatives(*kinds)):
            return f"got a {type(actual).__name__}, expected a {type(expected).__name__}"
        if self.strict_dtype and (a := dtype_name(actual)) != (b := dtype_name(expected)):
            return f"got dtype {a}, expected {b}"
        return ""


def _are_alternatives(a: type, b: type) -> bool:
    """Such as `Dollars` and `Euros`: two kinds of number that one module sets apart."""
    are_siblings = (a.__module__, a.__base__) == (b.__module__, b.__base__)
    are_numbers = issubclass(a.__base__ or object, int | float | Decimal)
    return are_siblings and are_numbers and a.__name__ != b.__name__


def _lined_up(actual: Any, expected: Any, sort: bool) -> tuple[Level, Level]:
    """Both values opened, in the forms in which they can be set side by side."""
    a, b = _opened(actual, expected, sort), _opened(expected, actual, sort)
    if a.labels is None and b.labels is None:
        return a, b
    if a.labels is not None and b.labels is not None and a.labels.equals(b.labels):
        return a, b
    return Level(plain(actual)), Level(plain(expected))


def _opened(value: Any, other: Any, sort: bool) -> Level:
    """A frame is its columns, except against a list of rows or where its rows have no order."""
    if isinstance(value, _MAY_CARRY_MORE):
        # Pickle drops what they carry, so an answer from another process has none.
        carried = getattr(value, "__dict__", {}) if getattr(other, "__dict__", None) else {}
        return Level(value, {name: x for name, x in carried.items() if not name.startswith("_")})
    if not is_tabular(value):
        return open_level(value)
    if is_a(value, "pandas", "DataFrame", "Series"):
        if not (sort and value.index.dtype.kind == "i" and value.index.name is None):
            return open_level(value)
        if value.ndim == 1:
            return Level(open_level(value).body)
    elif not is_frame(value) or not (sort or isinstance(other, list | tuple)):
        return open_level(value)
    if is_frame(other) and not len(value) and not len(other):  # only their columns can differ
        return open_level(value)
    return Level(exact_rows(value))


def _bodies(left: Level, right: Level, place: _Place) -> _Found:
    a, b = python_scalar(left.body), python_scalar(right.body)
    if a is b:
        return ()
    if isinstance(a, dict) and isinstance(b, dict):
        return _dicts(a, b, place)
    if isinstance(a, _SETS) and isinstance(b, _SETS):
        return _sets(a, b, place)
    if isinstance(a, _SEQUENCES) and isinstance(b, _SEQUENCES):
        return _sequences(a, b, if_unique(left.labels), place)
    if isinstance(a, _COLLECTIONS) or isinstance(b, _COLLECTIONS):
        return [place.gap("structure", a, b)]
    if isinstance(a, CODE) and isinstance(b, CODE):
        (mine, held), (theirs, also_held) = code_parts(a), code_parts(b)
        return [
            _Pair(NOTHING, NOTHING, held, also_held) if mine == theirs else place.gap("value", a, b)
        ]
    kind = _scalar_gap(a, b, place)
    return [place.gap(kind, a, b)] if kind else ()


def _scalar_gap(a: Any, b: Any, place: _Place) -> str | None:
    """The kind of gap between two leaves, or None if they are equal."""
    # NumPy says that five minutes equal 5.
    if (is_time(a) and isinstance(b, NUMBERS)) or (is_time(b) and isinstance(a, NUMBERS)):
        return "value"
    if isinstance(a, NUMBERS) and isinstance(b, NUMBERS):
        inexact = isinstance(a, INEXACT) or isinstance(b, INEXACT)
        return ("float" if inexact else "value") if unequal(a, b) else None
    if any(isinstance(a, kind) and isinstance(b, kind) for kind in (MOMENTS, DURATIONS)):
        if {_has_zone(a), _has_zone(b)} == {True, False}:
            return "value"
        return "float" if unequal(a, b) else None
    if {type(a), type(b)} == {TensorText, str}:
        a, b = (x.encode("utf-8", "surrogatepass") if isinstance(x, str) else x for x in (a, b))
    if _says_equal(a, b):
        return None
    if type(a) is type(b) and is_opaque(a):
        kind: Any = type(a)
        has_no_say = kind.__eq__ is object.__eq__ or _answer_of_equals(a, b) is None
        if isinstance(a, LOCKS) or (has_no_say and place.owners and _says_equal(*place.owners)):
            return None
        if (state := pickled(a)) and state == pickled(b):
            return None
    return "value"


def _has_zone(time: Any) -> bool | None:
    """None for NumPy's times, which may stand for either kind."""
    return time.tzinfo is not None if isinstance(time, datetime) and time == time else None


def _says_equal(a: Any, b: Any) -> bool:
    return _answer_of_equals(a, b) is True


def _answer_of_equals(a: Any, b: Any) -> bool | None:
    try:
        answer = a == b
    except Exception:  # such as an array inside, which has no one truth value
        return None
    return bool(answer) if isinstance(answer, bool | np.bool_) else None


def _same_class(a: Any, b: Any) -> bool:
    """A class that came back from another process may be a new object of the same name."""
    return type(a).__qualname__ == type(b).__qualname__


def _objects(actual: Any, expected: Any, a: Level, b: Level, place: _Place) -> _Found:
    if _same_class(actual, expected):
        return () if actual is expected else _attributes(actual, expected, a, b, place)
    if isinstance(a.body, _COLLECTIONS) or isinstance(b.body, _COLLECTIONS):
        return [place.gap("structure", plain(actual), plain(expected))]
    # Only the classes know whether they may stand for each other, as `pytest.approx` does.
    if not _says_equal(plain(actual), plain(expected)):
        return [place.gap("value", plain(actual), plain(expected))]
    if isinstance(expected, type(actual)) and a.attributes:
        return _attributes(actual, expected, a, b, place)
    return _named_pairs(a.attributes, b.attributes)


def _attributes(actual: Any, expected: Any, a: Level, b: Level, place: _Place) -> _Found:
    if a.attributes.keys() != b.attributes.keys():
        why = _odd_ones("attribute", a.attributes, b.attributes)
        return [place.gap("structure", actual, expected, why)]
    # A cached property counts once either side has worked it out, as it may be stale.
    cached = cached_names(actual) | cached_names(expected)
    ours, theirs = ({name: _cached(x, name) for name in sorted(cached)} for x in (actual, expected))
    return _named_pairs(a.attributes | ours, b.attributes | theirs)


def _cached(value: Any, name: str) -> Any:
    try:
        return getattr(value, name)
    except Exception as error:
        return repr(error)


def _named_pairs(a: dict[str, Any], b: dict[str, Any]) -> _Found:
    return (_Pair(name, name, a[name], b[name]) for name in map(Attribute, a) if name in b)


def _dicts(a: dict[Any, Any], b: dict[Any, Any], place: _Place) -> _Found:
    matches = _matched(a, b)
    if matches is None:
        yield place.gap("structure", a, b, _odd_ones("key", a, b))
        return
    for mine, theirs in matches:
        if type(mine) not in ATOMS:  # its `==` may be lax
            yield _Pair(theirs, NOTHING, mine, theirs)
        yield _Pair(theirs, mine, a[mine], b[theirs])


def _sets(a: Any, b: Any, place: _Place) -> _Found:
    matches = _matched(a, b)
    if matches is not None:
        return (_Pair(NOTHING, NOTHING, x, y) for x, y in matches if type(x) not in ATOMS)
    if len(a) == len(b) and all(isinstance(item, INEXACT) for item in (*a, *b)):
        pairs = zip(sorted(a, key=sort_key), sorted(b, key=sort_key), strict=True)
        return (_Pair(position, NOTHING, x, y) for position, (x, y) in enumerate(pairs))
    return [place.gap("structure", a, b, _odd_ones("item", a, b))]


def _matched(a: Any, b: Any) -> list[tuple[Any, Any]] | None:
    """Each key of `b` with the key of `a` that it equals, or None if any is left over."""
    if len(a) != len(b):
        return None
    mine, theirs = {key: key for key in a}, {key: key for key in b}
    if mine.keys() != theirs.keys():
        mine, theirs = _by_content(a), _by_content(b)
    return [(mine[key], theirs[key]) for key in theirs] if mine.keys() == theirs.keys() else None


def _by_content(keys: Iterable[Any]) -> dict[Any, Any]:
    """Keys under names that find them even if they hold NaN or have no `==` of their own."""
    seen: Counter[Any] = Counter()
    found = {}
    for key in keys:
        seen[content := sort_key(key)] += 1
        found[content, seen[content]] = key
    return found


def _odd_ones(noun: str, actual: Any, expected: Any) -> str:
    mine, theirs = _by_content(actual), _by_content(expected)
    return ", ".join(
        f"{label} {noun} {brief(has[min(odd)])}"
        for label, has, lacks in (("missing", theirs, mine), ("unexpected", mine, theirs))
        if (odd := has.keys() - lacks.keys())
    )


def _sequences(a: Any, b: Any, labels: Any, place: _Place) -> _Found:
    is_leaf = isinstance(a, np.ndarray)
    if is_leaf and isinstance(b := _as_array(b, a.shape), np.ndarray):
        if a.shape != b.shape:
            return [place.gap("structure", a, b, f"got shape {a.shape}, expected {b.shape}")]
        kinds = {a.dtype.kind, b.dtype.kind}
        if kinds <= set("biufc") or kinds in ({"m"}, {"M"}, {"U"}, {"S"}):
            kind = "value" if kinds <= set("biuUS") else "float"
            return [place.gap(kind, a, b)._replace(labels=labels)] if unequal(a, b).any() else ()
    if len(a) != len(b):
        return [_length_gap(a, b, place)]
    if is_named_tuple(a) and is_named_tuple(b):
        if set(a._fields) != set(b._fields):
            return [place.gap("structure", a, b, _odd_ones("field", a._fields, b._fields))]
        return _named_pairs(a._asdict(), b._asdict())
    keys = itertools.repeat(NOTHING) if is_leaf else (key for key, _ in items_of(a) or ())
    return map(_Pair, range(len(a)) if labels is None else labels, keys, a, b)


def _as_array(items: Any, shape: tuple[int, ...]) -> Any:
    """Nested lists as an array of this shape, if they hold only floats or only 64-bit integers."""
    if type(items) not in (list, tuple) or not items or len(items) != shape[0]:
        return items
    flat = items
    for length in shape[1:]:
        if not all(type(row) in (list, tuple) and len(row) == length for row in flat):
            return items
        flat = list(itertools.chain.from_iterable(flat))
    kinds = set(map(type, flat))
    if kinds == {float} or (kinds == {int} and max(map(int.bit_length, flat)) < 64):
        return np.array(flat).reshape(shape)
    return items


def _length_gap(a: Any, b: Any, place: _Place) -> Gap:
    return place.gap("structure", a, b, f"got {len(a)} items, expected {len(b)}")


def _in_any_order(a: Any, b: Any, place: _Place) -> _Found:
    if len(a) != len(b):
        return [_length_gap(a, b, place)]
    if isinstance(a, np.ndarray) and isinstance(b, np.ndarray) and a.ndim == b.ndim == 1:
        return _sequences(np.sort(a), np.sort(b), None, place)
    items = items_of(a) or zip(itertools.repeat(NOTHING), a)
    mine = sorted(items, key=lambda item: sort_key(item[1]))
    pairs = zip(mine, sorted(b, key=sort_key), strict=True)
    return (_Pair(position, key, x, y) for position, ((key, x), y) in enumerate(pairs))
