import math

import numpy as np
import pytest
from hypothesis import find, given
from hypothesis import strategies as st

from combiner_check import strategies as ours
from combiner_check.plan.steps import Feature
from combiner_check.plan.tree import compute, features, merge
from zoo.collections_ import Concatenation

ROWS = list("abcde")


@given(ours.shardings(ROWS, empty=True))
def test_shardings_keep_rows_and_order(shards):
    assert [row for shard in shards for row in shard] == ROWS


@given(ours.plans(ROWS, empty=True, steps=["ship", "read"]))
def test_plans_use_each_row_once(plan):
    assert sorted(plan.all_rows()) == ROWS
    assert ours.run_plan(Concatenation(), plan) == "".join(plan.all_rows())


@given(ours.plans(ROWS, ordered=True))
def test_ordered_plans_keep_the_order(plan):
    assert plan.all_rows() == ROWS


def test_everything_shrinks_to_the_minimum():
    assert find(ours.shardings(ROWS, empty=True), lambda _: True) == [ROWS]
    assert find(ours.shardings(ROWS), lambda shards: len(shards) > 1) == [ROWS[:1], ROWS[1:]]
    assert find(ours.orderings(ROWS), lambda _: True) == ROWS
    assert find(ours.orderings(ROWS), lambda rows: rows != ROWS) == list("abced")
    assert find(ours.plans(ROWS, empty=True, steps=["ship"]), lambda _: True) == compute(
        tuple(ROWS)
    )
    flat = merge(*(compute((row,)) for row in ROWS))
    assert find(ours.merge_trees(ROWS), lambda _: True) == flat


@pytest.mark.parametrize(
    "feature",
    [Feature.NEST, Feature.CHAIN, Feature.EMPTY, Feature.SHIP, Feature.COMPUTE_ONTO_RECEIVED],
)
def test_plans_reach(feature):
    assert find(ours.plans(ROWS, empty=True, steps=["ship"]), lambda p: feature in features(p))


def test_ready_made_rows_are_what_they_say():
    assert type(find(ours.floats32(), bool)) is np.float32
    assert type(find(ours.floats16(), bool)) is np.float16
    assert math.isnan(find(ours.floats_with_nan(), math.isnan))
    assert find(ours.large_offsets(), bool) == 1e9
    assert find(ours.tokens(), lambda word: word.endswith("\0"))
    assert find(ours.vectors(1000), lambda row: row.any()).shape == (1000,)
    assert find(ours.label_pairs(3), lambda pair: min(pair) == 2) == (2, 2)
    assert find(ours.weighted(), lambda pair: not pair[1]) == (0.0, 0.0)
    assert find(ours.ragged(st.just(1)), lambda row: len(row) > 1) == [1, 1]
