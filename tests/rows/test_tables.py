"""Polars frames, Arrow tables, JAX arrays and torch data sets, as `data` and as batches."""

from datetime import date
from decimal import Decimal

import flax.struct
import jax
import jax.numpy as jnp
import numpy as np
import polars as pl
import pyarrow as pa
import pytest
import torch

from combiner_check import UsageError, audit, compare
from combiner_check.batches import fields, pad, stack
from combiner_check.rows.builders import default_builder
from combiner_check.rows.sources import builder_for, read_rows

BIG = 2**60
FRAME = pl.DataFrame(
    {
        "id": [BIG + 1, None, BIG + 3],
        "x": pl.Series([0.1, None, float("nan")], dtype=pl.Float32),
        "small": pl.Series([1, 2, 3], dtype=pl.UInt8),
        "kind": pl.Series(["a", None, "b"], dtype=pl.Enum(["b", "a"])),
        "at": pl.Series([BIG + 1, None, 5]).cast(pl.Datetime("ns", "Europe/Oslo")),
        "took": pl.Series([None, 1, 2]).cast(pl.Duration("ns")),
        "day": [date(2020, 1, 1), None, None],
        "price": [Decimal("1.10"), None, Decimal("2.00")],
        "tags": [["a"], [], None],
        "point": [{"x": 1}, None, {"x": None}],
    }
)


def builder_and_rows(data):
    rows = read_rows(data)
    return builder_for(rows, default_builder(list(rows))), rows


@pytest.mark.parametrize("positions", [[], [1], [2, 0, 1]])
def test_a_polars_shard_is_the_same_from_the_frame_and_from_its_rows(positions):
    builder, rows = builder_and_rows(FRAME)
    for shard in (builder.bind(rows)(positions), builder([rows[i] for i in positions])):
        assert shard.schema == FRAME.schema
        assert shard.equals(FRAME[np.array(positions, int)])


def test_a_polars_column_keeps_its_nulls():
    assert list(read_rows(FRAME["id"])) == [BIG + 1, None, BIG + 3]
    assert list(read_rows({"id": FRAME["id"]}))[1] == {"id": None}


def test_an_arrow_table_gives_dict_rows_and_batches_of_its_own_types():
    table = pa.table({"id": [BIG + 1, None], "x": np.float32([0.1, 2]), "n": np.uint8([1, 255])})
    builder, rows = builder_and_rows(table)
    assert rows[1] == {"id": None, "x": 2.0, "n": 255}
    batch = builder(rows)
    assert batch["id"].tolist() == [BIG + 1, None]
    assert (batch["x"].dtype, batch["n"].dtype) == (np.float32, np.uint8)
    assert builder([{"id": 1, "x": 1.0, "n": 256}])["n"].tolist() == [256]


class Latest:
    """The largest id, as a frame."""

    def compute(self, batch, accumulator=None):
        return self.merge([batch.select("id"), *([] if accumulator is None else [accumulator])])

    def merge(self, accumulators):
        return pl.concat(accumulators).max()

    def extract(self, accumulator):
        return accumulator


class LatestThroughADouble(Latest):
    def merge(self, accumulators):
        merged = super().merge(accumulators)
        return merged.cast(pl.Float64).cast(pl.Int64) if len(accumulators) > 1 else merged


def test_a_polars_combiner_is_held_to_every_digit():
    options = {"data": FRAME, "laws": "sharding", "compare": compare.exact}
    options["batch"] = builder_and_rows(FRAME)[0]
    assert audit(Latest(), **options).ok
    assert not audit(LatestThroughADouble(), **options).ok


@flax.struct.dataclass
class Totals:
    total: jax.Array
    count: jax.Array


class JaxMean:
    def compute(self, batch, accumulator=None):
        assert isinstance(batch, jax.Array)
        part = Totals(batch.sum(), jnp.int32(len(batch)))
        return part if accumulator is None else JaxMean.merge(self, [accumulator, part])

    def merge(self, accumulators):
        return jax.tree.map(lambda *parts: sum(parts), *accumulators)

    def extract(self, accumulator):
        return accumulator


class JaxMeanThatKeepsOneCount(JaxMean):
    def merge(self, accumulators):
        return super().merge(accumulators).replace(count=accumulators[0].count)


def test_jax_arrays_and_pytrees_are_data_batches_states_and_answers():
    options = {"data": jnp.array([1.0, 2.5, 4.0]), "batch": stack(to="jax"), "laws": "sharding"}
    assert audit(JaxMean(), **options).ok
    (failure,) = audit(JaxMeanThatKeepsOneCount(), **options).failures
    assert ".count" in str(failure)


def test_jax_batches_compose_and_never_wrap():
    batch = fields(pad(to="jax"), stack(jnp.bfloat16, to="jax"))([([1], 0.5), ([2, 3], 1.5)])
    assert (batch[0].tolist(), batch[1].dtype) == ([[1, 0], [2, 3]], jnp.bfloat16)
    with pytest.raises(UsageError, match="jax_enable_x64"):
        stack(to="jax")([2**40])


class Squares(torch.utils.data.Dataset):
    def __init__(self, count):
        self.count = count

    def __len__(self):
        return self.count

    def __getitem__(self, position):
        return torch.tensor(position**2), "label"


def test_a_torch_dataset_is_read_to_its_length():
    assert read_rows(Squares(3)) == [(0, "label"), (1, "label"), (4, "label")]


def test_the_call_that_a_data_loader_is_told_to_use_works():
    loader = torch.utils.data.DataLoader(torch.utils.data.TensorDataset(torch.ones(3, 2)), 2)
    with pytest.raises(UsageError, match=r"data=loader\.dataset, batch=loader\.collate_fn"):
        read_rows(loader)
    (batch,) = loader.collate_fn(read_rows(loader.dataset))
    assert torch.equal(batch, torch.ones(3, 2))


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (Squares(10**9), "Subset"),
        (torch.utils.data.Dataset(), "no __len__"),
        (FRAME.lazy(), "collect"),
        (FRAME.clear(), "no rows"),
        (pa.table([[1], [2]], ["a", "a"]), "two columns of one name"),
    ],
    ids=range(5),
)
def test_bad_tables(data, said):
    with pytest.raises(UsageError, match=said):
        read_rows(data)
