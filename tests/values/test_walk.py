"""The one walker: leaves with their paths, changed copies, snapshots, sizes and identities."""

import array
import ctypes
import functools
import threading
from collections import ChainMap, OrderedDict, UserDict, defaultdict, deque, namedtuple
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, timezone
from fractions import Fraction
from types import MappingProxyType

import flax.struct
import jax.numpy as jnp
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import tensorflow as tf
import torch
from flax.core import FrozenDict
from sortedcontainers import SortedDict, SortedList

from combiner_check.answers.difference import Walk, sort_key
from combiner_check.values.walk import (
    contents,
    identity,
    is_opaque,
    leaves,
    map_leaves,
    size,
    snapshot,
)

Point = namedtuple("Point", "x y")


@dataclass(frozen=True)
class Frozen:
    total: object
    note: float = field(default=5.0, compare=False)

    @functools.cached_property
    def half(self):
        return self.total / 2


class Slotted:
    __slots__ = "__total"

    def __init__(self, total):
        self.__total = total


class Plain:
    def __init__(self, **attributes):
        vars(self).update(attributes)


class Tally(dict):
    def __init__(self, total):
        super().__init__(a=total)
        self.total = total


class Scaled(tuple):
    def __new__(cls, total):
        made = super().__new__(cls, [total])
        made.scale = total
        return made


@flax.struct.dataclass
class State:
    total: object


HOLDERS = {
    "float": lambda x: x,
    "float32": np.float32,
    "0-d": np.array,
    "nested": lambda x: {"a": [Point(x, "y"), ({1}, None)], 2: np.float16([x, x])},
    "frozen": Frozen,
    "slotted": Slotted,
    "plain": lambda x: Plain(x=x, lock=threading.Lock(), code=len),
    "dict subclass": Tally,
    "tuple subclass": Scaled,
    "defaultdict": lambda x: defaultdict(list, a=[x]),
    "ordered": lambda x: OrderedDict(a=x),
    "deque": lambda x: deque([x], maxlen=2),
    "user dict": lambda x: UserDict(a=x),
    "chain": lambda x: ChainMap({"a": x}),
    "proxy": lambda x: MappingProxyType({"a": x}),
    "sorted list": lambda x: SortedList([x]),
    "sorted dict": lambda x: SortedDict({0.5: x}),
    "objects": lambda x: np.array([[x, None], ["a", x]], object),
    "records": lambda x: np.array([(x, 1)], [("x", "f4"), ("n", "i8")]),
    "masked": lambda x: np.ma.array([x, 9.0], mask=[False, True]),
    "buffers": lambda x: [array.array("f", [x]), ctypes.c_float(x)],
    "torch": lambda x: torch.tensor([x], dtype=torch.bfloat16),
    "torch scalar": torch.tensor,
    "tf": lambda x: tf.constant([x], tf.bfloat16),
    "tf variable": tf.Variable,
    "jax": lambda x: State(FrozenDict(a=jnp.array([x], jnp.bfloat16), b=jnp.float32(x))),
    "series": lambda x: pd.Series([x, 3 * x, 2 * x], list("bca"), "float32"),
    "pandas": lambda x: pd.DataFrame({"x": pd.array([x, None], "Float32"), "k": ["a", "b"]}),
    "polars": lambda x: pl.DataFrame({"x": [x, None], "y": np.float32([x, x]), "n": [1, None]}),
    "arrow": lambda x: pa.table({"x": pa.array([x, None], "float32"), "y": [x, x]}),
}


def doubled(path, leaf):
    is_float = isinstance(leaf, float) or getattr(leaf, "dtype", np.dtype(int)).kind == "f"
    return leaf * 2 if is_float else leaf


@pytest.mark.parametrize("make", HOLDERS.values(), ids=HOLDERS)
def test_a_changed_copy_has_the_types_of_the_original_which_is_left_alone(make):
    value, strict = make(1.5), Walk(strict_type=True, strict_dtype=True)
    assert not list(strict.gaps(map_leaves(value, doubled), make(3.0)))
    assert not list(strict.gaps(value, make(1.5)))
    assert map_leaves(value, lambda path, leaf: leaf) is value


@pytest.mark.parametrize("make", HOLDERS.values(), ids=HOLDERS)
def test_leaves_changes_and_gaps_use_the_same_paths(make):
    found, asked = dict(leaves(make(1.5))), []
    map_leaves(make(1.5), lambda path, leaf: asked.append(path) or leaf)
    assert asked == list(found)
    gaps = list(Walk().gaps(make(1.5), make(3.0)))
    assert gaps
    for gap in gaps:
        assert np.array_equal(found[gap.keys], gap.actual)


@pytest.mark.parametrize("make", HOLDERS.values(), ids=HOLDERS)
def test_keys_and_snapshots_follow_the_content(make):
    assert len({identity(make(1.5)), identity(make(1.5)), identity(make(3.0))}) == 2
    assert sort_key(make(1.5)) != sort_key(make(3.0))
    assert not list(Walk().gaps(snapshot(make(1.5)), make(1.5)))


def test_leaves_keep_their_dtypes():
    value = {"a": [np.int8(1), np.array(2, "f2")], "b": Point({3}, torch.ones(2).bfloat16())}
    found = dict(leaves(value))
    assert list(found) == [("a", 0), ("a", 1), ("b", "x"), ("b", "y")]
    assert [type(leaf) for leaf in found.values()] == [np.int8, np.float16, set, np.ndarray]
    assert found["b", "y"].dtype == np.float32


def test_a_changed_copy_shares_what_did_not_change_and_forgets_its_caches():
    value = {"kept": ["a"], "changed": Frozen(1.0)}
    assert value["changed"].half == 0.5
    copy = map_leaves(value, doubled)
    assert copy["kept"] is value["kept"]
    assert (copy["changed"].half, copy["changed"].note) == (1.0, 5.0)


def test_a_shared_part_has_every_path_but_counts_once():
    part = [1.0, 2.0]
    assert len(list(leaves([part, part]))) == 4
    assert size([part, part]) == 2
    seen = {}
    assert [*contents(part, seen), *contents([part, 3.0], seen)] == [1.0, 2.0, 3.0]
    assert identity([part, part]) == identity([part, list(part)])


def test_cycles_and_long_chains_end():
    def clique():
        nodes = [Plain(x=1.0) for _ in range(30)]
        for node in nodes:
            node.others = list(nodes)
        return nodes

    assert len(list(leaves(clique()))) == 30
    assert identity(clique()) == identity(clique())
    assert sort_key(clique()) == sort_key(clique())
    assert map_leaves(clique(), doubled)[0].x == 2.0
    chain = functools.reduce(lambda rest, x: Plain(x=x, rest=rest), range(3000), None)
    assert size(chain) == 3001
    loop = [1]
    loop.append(loop)
    copy = snapshot(loop)
    assert copy is not loop and copy[1] is copy


def test_a_snapshot_copies_all_that_is_around_a_lock():
    value = Plain(lock=threading.Lock(), counts=[1], view=memoryview(bytearray(b"a")))
    copy = snapshot(value)
    value.counts.append(2)
    value.view[0] = 0
    assert (copy.counts, bytes(copy.view)) == ([1], b"a")


def test_only_what_cannot_be_seen_into_is_opaque():
    value = [threading.Lock(), Fraction(1, 3), pd.NA, {1}, np.ones(2), b"", Plain(), len]
    assert [is_opaque(leaf) for leaf in contents(value)] == [True] + [False] * 5
    assert size(value, opaque=100) == 106


def test_identity_tells_apart_what_equality_does_not():
    noon = datetime(2020, 1, 1, 12, tzinfo=UTC)
    rows = [1, 1.0, True, 0.0, -0.0, np.float32(1), np.int32([0]), np.float32([0]), 10**5000]
    rows += [noon, noon.astimezone(timezone(timedelta(hours=1))), Fraction(10**5000, 3), pd.NaT]
    assert len(set(map(identity, rows + rows))) == len(rows)
    assert identity([float("nan"), np.longdouble(1)]) == identity([float("nan"), np.longdouble(1)])
