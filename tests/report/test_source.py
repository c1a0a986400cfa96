"""Values as the source of a reproduction: it is readable, and it gives the value back."""

import linecache
import sys
import types
import uuid
from collections import defaultdict, deque
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from pathlib import PurePosixPath
from zoneinfo import ZoneInfo

import jax.numpy as jnp
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import tensorflow as tf
import torch

from combiner_check.answers.difference import Walk
from combiner_check.report.source import Source
from combiner_check.rows.tables import Frames

BIG, OSLO = 2**60 + 1, ZoneInfo("Europe/Oslo")
# The second half past two on the night that the clocks go back.
TWICE = datetime(2020, 10, 25, 2, 30, tzinfo=OSLO, fold=1)


def written(value):
    """The script for a value, and the value that running it gives."""
    source = Source()
    expression = source(value)
    script, scope = "\n".join([*source.preamble(), f"value = {expression}"]), {}
    exec(script, scope)
    return script, scope["value"]


VALUES = [
    *(10**5000, Fraction(10**5000, 3), uuid.UUID(int=5), PurePosixPath("a/b"), bytearray(b"a")),
    *(TWICE, datetime(2020, 1, 1, tzinfo=timezone(timedelta(hours=2)))),
    *(defaultdict(list, a=[1]), deque([1], 3)),
    *(
        np.longdouble(1) / 3,
        np.longdouble([1, "inf"]) / 3,
        np.float32(0.1),
        np.float16([0.1, np.nan]),
    ),
    *(np.datetime64(BIG, "ns"), np.datetime64("NaT", "s"), np.timedelta64(3, "D")),
    *(np.array([BIG, "NaT"], "M8[ns]"), np.array([1, "NaT"], "m8[ms]"), np.array(["a", "bc"])),
    *(np.array([(1, 0.5)], [("n", "i4"), ("x", "f8")]), np.fromiter([None, [1, 2]], object)),
    *(np.ones(2, jnp.bfloat16), jnp.array([[0.1]], jnp.bfloat16), jnp.zeros((0, 2)), jnp.int32(1)),
    *(torch.tensor([0.1]), torch.zeros(0, 2), torch.ones(40, 40).bfloat16()),
    *(tf.constant(b"a\0"), tf.constant([0.1], tf.bfloat16), tf.ones((40, 40))),
    *(
        pd.Timestamp(TWICE),
        pd.Timestamp(BIG),
        pd.Timedelta(BIG),
        pd.NaT,
        pd.NA,
        pd.Period("2020-01"),
    ),
    pd.Series([1], pd.MultiIndex.from_tuples([("a", 1)], names=["k", "n"]), name="x"),
    pd.DataFrame({("x", "sum"): [1.0], ("x", "max"): [2]}),
    *(pa.scalar(BIG, pa.timestamp("ns")), pa.chunked_array([[1], [None]])),
    pa.record_batch([[1]], pa.schema([pa.field("n", pa.int8(), nullable=False)])),
    pa.array([[("a", 1)]], pa.map_(pa.string(), pa.int8())),
]


@pytest.mark.parametrize("value", VALUES, ids=range(len(VALUES)))
def test_a_value_is_written_without_pickle(value):
    script, back = written(value)
    assert "pickle" not in script
    assert not list(Walk(strict_type=True, strict_dtype=True).gaps(back, value))


@pytest.mark.parametrize("rows", [[], [0, 1], [1, 1, 0]])
def test_a_pandas_frame_keeps_its_zones_categories_and_labels(rows):
    frame = pd.DataFrame(
        {
            "at": pd.Series([TWICE, None], dtype=pd.DatetimeTZDtype("ns", OSLO)),
            "day": pd.to_datetime(["2020-01-01", None]),
            "size": pd.Categorical(["S", None], ["S", "M", "L"], ordered=True),
            "n": pd.array([BIG, None], "Int64"),
            "x": np.float32([0.1, np.nan]),
            "text": ["a", None],
            "any": [[1], Decimal(2)],
            "arrow": pd.array([1, None], "int8[pyarrow]"),
        }
    ).set_axis(pd.Index(["p", "q"], name="key"))
    script, back = written(Frames(frame.take(rows)))
    assert "pickle" not in script and "Europe/Oslo" in script
    pd.testing.assert_frame_equal(back.like, frame.take(rows), check_exact=True)


@pytest.mark.parametrize("count", [0, 2])
def test_polars_frames_and_arrow_tables_keep_their_types(count):
    frame = pl.DataFrame(
        {
            "n": [BIG, None],
            "x": pl.Series([0.1, None], dtype=pl.Float32),
            "at": pl.Series([BIG, None]).cast(pl.Datetime("ns", "Europe/Oslo")),
            "local": [TWICE, None],
            "day": [date(2020, 1, 1), None],
            "size": pl.Series(["S", None], dtype=pl.Enum(["S", "M"])),
            "kind": pl.Series(["a", "b"], dtype=pl.Categorical),
            "price": [Decimal("1.10"), None],
            "points": [[{"x": True}], None],
        }
    ).head(count)
    for value in (frame, frame.to_arrow()):
        script, back = written(value)
        assert "pickle" not in script
        assert back.schema == value.schema
        assert not list(Walk().gaps(back, value))


def test_a_large_array_is_written_as_what_stands_out_in_it():
    images = np.zeros((2, 224, 224, 3), "uint8")
    assert written(images)[0].endswith("value = np.zeros((2, 224, 224, 3), 'uint8')")
    images[0, 0, 0, 0] = images[1, 5, 6, 2] = 255
    script, (first, second) = written([images, images])
    assert script.count("array1[1, 5, 6, 2] = 255") == 1 and len(script) < 300
    assert np.array_equal(first, images) and not np.shares_memory(first, second)
    script, back = written(np.full((30, 30), np.nan).T)
    assert "np.full((30, 30)" in script and np.isnan(back).all()


def test_any_other_large_array_is_compressed_once():
    image = np.random.default_rng(0).integers(0, 16, (224, 224, 3), "uint8")
    script, back = written([image, image[:]])
    assert len(script) < image.size and max(map(len, script.splitlines())) <= 100
    assert np.array_equal(back[1], image) and back[1].flags.writeable


def test_a_cycle_is_pickled():
    loop = [1]
    loop.append({"up": loop})
    _, back = written((loop,))
    assert back[0][1]["up"] is back[0]


class Tally(dict):
    pass


def test_an_instance_of_a_dict_subclass_keeps_its_items():
    assert written(Tally(a=1))[1] == {"a": 1}


CELLS = [
    "from dataclasses import dataclass\n@dataclass(slots=True)\nclass State:\n    stale: int\n",
    "@dataclass(slots=True)\nclass State:\n    total: int\n",
    "class Sum:\n    def start(self):\n        return State(7)\n",
]


def test_classes_from_a_notebook_are_copied_from_their_cells(monkeypatch):
    notebook = types.ModuleType("__main__")
    monkeypatch.setitem(sys.modules, "__main__", notebook)
    for number, cell in enumerate(CELLS):
        name = f"<cell-{number}>"
        monkeypatch.setitem(linecache.cache, name, (len(cell), None, cell.splitlines(True), name))
        exec(compile(cell, name, "exec"), vars(notebook))
    script, (combiner, state) = written([notebook.Sum(), notebook.State(1)])
    assert "pickle" not in script and "stale" not in script
    assert (combiner.start().total, state.total) == (7, 1)
