"""Whether two answers differ at all: each difference beside an equal twin."""

import array
import ctypes
import enum
import functools
import hashlib
import ipaddress
import re
import threading
import time
import uuid
import weakref
from collections import UserDict
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sortedcontainers import SortedList

from combiner_check.answers.difference import Walk, numbers

BIG = 2**60
Colour = enum.Enum("Colour", "RED GREEN")


def gaps(actual, expected, **options):
    return list(Walk(**options).gaps(actual, expected))


class Private:
    __slots__ = ("__count", "name", "unset")

    def __init__(self, count):
        self.name, self.__count = "a", count


class OneSlot:
    __slots__ = "value"

    def __init__(self, value):
        self.value = value


class Lax:
    def __init__(self, count):
        self.name, self.count = "a", count

    def __eq__(self, other):
        return self.name == other.name

    def __hash__(self):
        return hash(self.name)


class Laxer(Lax):
    pass


@dataclass
class Derived:
    count: int = field(compare=True)

    def __post_init__(self):
        self.twice, self.count = 2 * self.count, 0


@dataclass
class Timed:
    count: int
    seconds: float = field(compare=False)

    @functools.cached_property
    def twice(self):
        return 2 * self.count


def with_attribute(base, *arguments):
    kind = type("Tagged", (base,), {})

    def make(count):
        made = kind(*arguments)
        made.count = count
        return made

    return make


def tree(count):
    root, child = OneSlot(None), OneSlot(None)
    root.value, child.value = [child], {"parent": root, "count": count}
    return root


class Branch:
    def __init__(self, count):
        self.child = OneSlot([weakref.ref(self), count])


def sketch(count):
    """Compiled, with no `==`, and it cannot be pickled."""
    return hashlib.sha256(bytes(count))


MAKERS = {
    "private slot": Private,
    "one slot": OneSlot,
    "lax": Lax,
    "lax in a set": lambda n: {Lax(n)},
    "lax as a key": lambda n: {Lax(n): 0},
    "no == in a set": lambda n: {OneSlot(n)},
    "post init": Derived,
    "dict subclass": with_attribute(dict, {"a": 1}),
    "list subclass": with_attribute(list, [1]),
    "tuple subclass": with_attribute(tuple, [1]),
    "float subclass": with_attribute(float, 1),
    "user dict": with_attribute(UserDict, {"a": 1}),
    "parent pointers": tree,
    "weak parent pointers": Branch,
    "long chain": lambda n: functools.reduce(lambda rest, _: OneSlot(rest), range(2000), n),
    "beside a lock": lambda n: OneSlot([threading.Lock(), n]),
    "closure": lambda n: lambda x: x + n,
    "array": lambda n: array.array("d", [n, float("nan")]),
    "memoryview": lambda n: memoryview(bytes([n])),
    "bytearray": lambda n: bytearray([n]),
    "ctypes": ctypes.c_int64,
    "ctypes array": lambda n: (ctypes.c_double * 2)(n, 0),
    "uuid": lambda n: uuid.UUID(int=n),
    "address": lambda n: ipaddress.ip_network(n),
    "pattern": lambda n: re.compile("a" * n),
    "enum": Colour,
    "period": lambda n: pd.Period(year=2000 + n, freq="Y"),
    "interval": lambda n: pd.Interval(0, n),
    "error": ValueError,
    "generator state": np.random.default_rng,
    "huge key": lambda n: {10**5000: n},
    "text array": lambda n: np.array(["a" * n]),
    "polars name": lambda n: pl.DataFrame({f"c{n}": [1]}),
    "polars null": lambda n: pl.DataFrame({"x": [1.0, None if n == 1 else float("nan")]}),
    "polars int64": lambda n: pl.DataFrame({"x": [BIG + n, None]}),
    "polars series": lambda n: pl.Series([BIG + n, None]),
    "polars time": lambda n: pl.Series([BIG + n, None]).cast(pl.Datetime("ns", "UTC")),
    "polars zone": lambda n: pl.Series([datetime(2020, 1, 1, tzinfo=UTC if n == 1 else None)]),
    "arrow name": lambda n: pa.table({f"c{n}": pa.array([], "int64")}),
    "arrow int64": lambda n: pa.table({"x": [BIG + n, None]}),
    "pandas int64": lambda n: pd.Series([BIG + n, None], dtype="Int64"),
}


@pytest.mark.parametrize("unordered", [False, True])
@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_a_difference_is_seen_and_its_twin_is_equal(make, unordered):
    assert not gaps(make(1), make(1), ignore_order=unordered)
    found = gaps(make(1), make(2), ignore_order=unordered)
    assert found and str(found[0])


def test_a_lax_equality_is_not_trusted_across_classes_either():
    assert not gaps(Lax(1), Laxer(1))
    assert [gap.path for gap in gaps(Lax(1), Laxer(2))] == [".count"]
    assert not gaps(1.0, pytest.approx(1.01, abs=0.1))


def test_caches_and_history_are_no_part_of_an_answer():
    used, path, grown = Timed(1, 0.5), Path("a/b"), SortedList(range(5000))
    assert (used.twice, str(path), hash(path), grown[2500]) == (2, "a/b", hash(path), 2500)
    for item in range(3, 5000):
        grown.remove(item)
    assert not gaps([used, path, grown], [Timed(1, 9.0), Path("a") / "b", SortedList([2, 1, 0])])


def test_equality_speaks_only_for_what_is_opaque():
    class Wrapper:
        def __init__(self, count):
            self.sketch = sketch(count)

        def __eq__(self, other):
            return self.sketch.digest() == other.sketch.digest()

    assert not gaps(Wrapper(1), Wrapper(1))
    assert gaps(Wrapper(1), Wrapper(2))


LONG = np.longdouble(1) + np.finfo(np.longdouble).eps


@pytest.mark.parametrize(
    ("value", "equal", "unequal"),
    [
        (float(BIG), BIG, BIG + 1),
        ([float(BIG)], [np.int64(BIG)], [np.int64(BIG + 1)]),
        ({"n": np.float64(BIG)}, {"n": BIG}, {"n": BIG + 1}),
        (np.array([float(BIG)]), np.array([BIG]), np.array([BIG + 1])),
        (np.array([float(BIG)]), [BIG], [BIG + 1]),
        (np.array([2.0**63]), np.array([2**63], "u8"), np.array([2**63 - 1])),
        (np.float32(0.5), 0.5, 0.5 + 2**-40),
        (Decimal(1), Fraction(1), Decimal("1." + "0" * 400 + "1")),
        (np.longdouble(1), 1.0, LONG),
        (np.ones(1), np.ones(1, np.longdouble), np.array([LONG])),
        (pd.Timestamp(BIG), np.datetime64(BIG, "ns"), pd.Timestamp(BIG + 1)),
        (datetime(9000, 1, 1), np.datetime64("9000"), datetime(9000, 1, 1, microsecond=1)),
        (np.array([BIG], "M8[ns]"), np.array([BIG], "M8[ns]"), np.array([BIG + 1], "M8[ns]")),
        (pd.Timedelta(BIG), np.timedelta64(BIG, "ns"), pd.Timedelta(BIG + 1)),
    ],
    ids=range(14),
)
def test_whether_numbers_differ_is_exact(value, equal, unequal):
    assert not gaps(value, equal) + gaps(equal, value)
    both = gaps(value, unequal) + gaps(unequal, value)
    assert [gap.kind for gap in both] == ["float", "float"]
    assert all(0 < np.max(gap.distance()) <= 1 for gap in both)


def test_a_frame_equals_its_rows_and_its_columns():
    for frame in (pl.DataFrame, pa.table):
        value = frame({"n": [BIG + 1, None], "k": ["a", "b"]})
        assert not gaps(value, [{"n": BIG + 1, "k": "a"}, {"n": None, "k": "b"}])
        assert not gaps(value, {"k": ["a", "b"], "n": [BIG + 1, None]})
        assert gaps(value, value[::-1]) and not gaps(value, value[::-1], ignore_order=True)
        narrow, wide = frame({"n": np.int32([1])}), frame({"n": [1]})
        assert gaps(narrow, wide, strict_dtype=True) and not gaps(narrow, wide)


def test_a_pandas_column_is_one_gap_whose_elements_are_named_by_label():
    actual = pd.DataFrame({"x": [1.0, 2.0, 3.0]}, list("cab"))
    (gap,) = gaps(actual, pd.DataFrame({"x": [2.0, 3.0, 1.5]}, list("abc")))
    assert dict(gap.elements()) == {"['x']['c']": 0.5}
    assert numbers(actual)["['x']['c']"] == 1.0


@pytest.mark.parametrize("holder", [np.asarray, pd.Series, pl.Series, pa.array])
def test_large_answers_are_compared_at_numpy_speed(holder):
    values = np.arange(1e6)
    actual, expected = holder(values), holder(values + 1)
    start = time.process_time()
    (gap,) = gaps(actual, expected)
    assert gap.distance().min() == 1
    assert time.process_time() - start < 0.5
