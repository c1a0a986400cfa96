"""`data=` as users hold it, and batch builders."""

import copy
import itertools
import operator
import re
from collections import namedtuple
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
import torch

from combiner_check import UsageError, audit, batches, from_functions
from combiner_check.batches import fields, pad, stack
from combiner_check.rows.builders import as_builder, default_builder
from zoo import moments
from zoo.registry import Batched

X, Y = [1.5, -2.0, 4.0, 8.0], [0, 1, 1, 0]
Pair = namedtuple("Pair", "x y")


class Dot(Batched):
    def of(self, batch):
        return float((batch["x"] * batch["y"]).sum())

    def join(self, a, b):
        return a + b


class DotThatDropsAShard(Dot):
    def join(self, a, b):
        return a


def reused_buffer():
    row = {}
    for x, y in zip(X, Y, strict=True):
        row.update(x=x, y=y)
        yield row


HOLDERS = {
    "list": lambda: [{"x": x, "y": y} for x, y in zip(X, Y, strict=True)],
    "generator": reused_buffer,
    "columns": lambda: {"x": torch.tensor(X), "y": np.array(Y)},
    "samples": lambda: [{"x": tf.constant(x), "y": np.array(y)} for x, y in zip(X, Y, strict=True)],
    "records": lambda: np.rec.fromarrays([X, Y], names="x,y"),
    "frame": lambda: pd.DataFrame({"x": X, "y": Y}, index=list("abca")),
    "dataset": lambda: tf.data.Dataset.from_tensor_slices({"x": X, "y": Y}),
}


@pytest.mark.parametrize("holder", HOLDERS)
def test_every_holder_gives_the_same_result(holder, python):
    reference = lambda rows: sum(row["x"] * row["y"] for row in rows)  # noqa: E731
    report = audit(
        Dot(), data=HOLDERS[holder](), reference=reference, laws=["sharding", "reference"]
    )
    assert [verdict.status for verdict in report.verdicts.values()] == ["passed", "passed"]
    (failure,) = audit(DotThatDropsAShard(), data=HOLDERS[holder](), laws=["sharding"]).failures
    (plain,) = audit(DotThatDropsAShard(), data=HOLDERS["list"](), laws=["sharding"]).failures
    assert failure.rows == plain.rows and len(plain.rows) == 2
    if holder == "frame":
        assert "AssertionError" in python(script=failure.reproduction).stderr


def test_graph_mode_tensors_are_read_in_their_session():
    with tf.Graph().as_default():
        samples = [{"x": tf.constant(x), "y": np.array(y)} for x, y in zip(X, Y, strict=True)]
        session = tf.compat.v1.Session()
    with pytest.raises(UsageError, match="session="):
        audit(Dot(), data=samples)
    assert not audit(DotThatDropsAShard(), data=samples, session=session).ok


def test_shards_of_a_dataframe_keep_its_dtypes():
    frame = pd.DataFrame(
        {
            "x": pd.array([1, None, 3], "Int64"),
            "y": np.float32([1, 2, 3]),
            "kind": pd.Categorical(list("aba")),
            "when": pd.to_datetime(["2020-01-01", None, "2021-01-01"], utc=True),
        }
    )

    class Checks(Dot):
        def of(self, batch):
            assert batch.dtypes.equals(frame.dtypes)
            return super().of(batch)

    report = audit(Checks(), data=frame, laws=["sharding", "empty", "isolation"])
    assert report.ok
    assert not report.notes


@pytest.mark.parametrize("data", [np.eye(3), [np.ones(2), np.zeros(2)], [[1.0, 2.0], [3.0, 5.0]]])
def test_data_is_never_changed(data):
    before = copy.deepcopy(data)
    assert audit(moments.CentresTheBatchInPlace(), data=data).failures[0].law == "isolation"
    assert np.array_equal(data, before)


def test_the_whole_set_runs_and_one_rare_row_is_found():
    data = np.arange(1, 200_001)
    data[123_456] = 0
    (failure,) = audit(moments.ZeroTakenForUnset(), data=data, batch=list, laws="sharding").failures
    assert 0 in failure.rows
    assert len(failure.rows) == 2


@pytest.mark.parametrize("row", [pd.Timestamp(0), Decimal(1), re.compile("opaque")], ids=range(3))
def test_a_generator_may_yield_many_rows_of_any_type(row):
    counter = from_functions(int, lambda count, row: count + 1, operator.add)
    assert audit(counter, data=((i, row) for i in range(5000)), laws="sharding").ok


@pytest.mark.parametrize(
    ("data", "said"),
    [
        ([], "no rows"),
        (pd.DataFrame({"x": []}), "no rows"),
        (itertools.count(), "may be endless"),
        (itertools.repeat(np.zeros(10_000)), "may be endless"),
        (tf.data.Dataset.range(3).repeat(), "endless"),
        ("rows.csv", "Load it first"),
        ({"x": [1, 2], "y": [1]}, "differ in length"),
    ],
    ids=range(7),
)
def test_bad_data(data, said):
    with pytest.raises(UsageError, match=said):
        audit(Dot(), data=data)


@pytest.mark.parametrize(
    "rows",
    [["a\0", "b"], [1, "a"], [[1], [2, 3]], [2**70, 1], [2**60 + 1, 0.5], [True, 2], [None, 1.0]],
)
def test_default_batches_lose_nothing(rows):
    assert repr(default_builder(rows)(rows).tolist()) == repr(rows)


def test_default_batches_go_field_by_field_and_keep_their_shape_when_empty():
    rows = [Pair(np.float32([1, 2]), 3), Pair(np.float32([4, 5]), 6.5)]
    shard = default_builder(rows).bind(rows)
    assert (shard([]).x.shape, shard([]).x.dtype, shard([0]).y.dtype) == ((0, 2), "float32", float)


def test_a_custom_empty_batch_is_a_full_one_cut_short():
    builder = as_builder(lambda rows: {"x": np.stack(rows)})
    assert builder.bind([np.ones(3)])([])["x"].shape == (0, 3)


def test_pad():
    assert pad(fill=-1, multiple=2)([[1, 2, 3], []]).tolist() == [[1, 2, 3, -1], [-1] * 4]
    assert pad(axis=1)([np.ones((2, 1)), np.ones((2, 3))]).shape == (2, 2, 3)
    assert pad(fill="")([["a"], ["b", "c"]]).tolist() == [["a", ""], ["b", "c"]]
    assert pad().bind([[1], [1, 2, 3]])([0]).shape == (1, 1), "the width is the shard's own"


def test_builders_compose():
    build = fields(x=pad(dtype="float32", to="torch"), y=stack(to="tensorflow"))
    batch = build([Pair([1], 1), Pair([2, 3], 2)])
    assert (batch.x.dtype, batch.x.shape, batch.y.dtype) == (torch.float32, (2, 2), tf.int64)
    assert fields(list, fields(a=list))([(1, {"a": 2})]) == ([1], {"a": [2]})
    with pytest.raises(UsageError, match=r"a row has the fields \['x', 'y'\]"):
        audit(Dot(), data=HOLDERS["list"](), batch=fields(x=stack()))


class TensorSum(Batched):
    def of(self, batch):
        return tf.reduce_sum(batch)

    def join(self, a, b):
        return a + b


class EagerOnlySum(TensorSum):
    def of(self, batch):
        return super().of(batch).numpy()


def test_the_form_inside_tf_function():
    options = {"data": X, "forms": [batches.in_tf_function()], "laws": ["input_forms"]}
    assert audit(TensorSum(), **options).verdicts["input_forms"].status == "passed"
    (failure,) = audit(EagerOnlySum(), **options).failures
    assert "@tf.function" in failure.reproduction
