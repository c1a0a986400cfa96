"""Dask's `Aggregation` and `fold`, held to Dask on its synchronous scheduler."""

import operator

import dask.bag as db
import dask.dataframe as dd
import pandas as pd
import pytest
from hypothesis import settings
from hypothesis import strategies as st

from combiner_check import UsageError, audit, from_functions
from combiner_check.adapters import as_subject
from combiner_check.plan.tree import compute, merge
from combiner_check.strategies import floats, integers, run_plan, tokens

FEW = settings(max_examples=40)
ROWS = st.tuples(st.sampled_from("ab"), floats())
SHAPE_LAWS = ["sharding", "associativity", "empty"]


def count(values):
    return values.count()


def add_up(counts):
    return counts.sum()


def count_again(counts):
    return counts.count()


def size_and_sum(values):
    return values.count(), values.sum()


def add_both(sizes, sums):
    return sizes.sum(), sums.sum()


def divide_early(sizes, sums):
    return sizes.sum() * 0 + 1, sums.sum() / sizes.sum()


def divide(sizes, sums):
    return sums / sizes


def highest(values):
    return values.max()


def highest_by_position(values):
    return values.max() + 0 * values.obj.iloc[0]


COUNT = dd.Aggregation("count", count, add_up)
COUNT_OF_COUNTS = dd.Aggregation("count", count, count_again)
MEAN = dd.Aggregation("mean", size_and_sum, add_both, divide)
EARLY_MEAN = dd.Aggregation("mean", size_and_sum, divide_early, divide)
MAX = dd.Aggregation("max", highest, highest)
MAX_OF_SOME = dd.Aggregation("max", highest_by_position, highest)


@pytest.mark.parametrize(
    ("faulty", "wrong", "right", "law"),
    [
        (COUNT_OF_COUNTS, "count_again", "add_up", "sharding"),
        (EARLY_MEAN, "divide_early", "add_both", "associativity"),
        (MAX_OF_SOME, "highest_by_position", "highest", "empty"),
    ],
)
def test_the_fault_is_found_and_reproduced(faulty, wrong, right, law):
    (failure,) = audit(faulty, rows=ROWS, laws=[law], settings=FEW).failures
    with pytest.raises(type(failure.error) if failure.error else AssertionError):
        exec(failure.reproduction, {})
    exec(failure.reproduction.replace(wrong, right), {})


@pytest.mark.parametrize("twin", [COUNT, MAX], ids=["count", "max"])
def test_the_twin_passes(twin):
    report = audit(twin, rows=ROWS, laws=SHAPE_LAWS, settings=FEW)
    assert {verdict.status for verdict in report.verdicts.values()} == {"passed"}, report


def test_a_mean_passes_every_law():
    report = audit(MEAN, rows=ROWS, settings=FEW)
    assert report.ok, report
    assert report.verdicts["process"].status == report.verdicts["scale"].status == "passed"


def in_dask(aggregation, shards, **options):
    dtypes = {"key": "str", "value": "float64"}
    frames = [pd.DataFrame(shard, columns=list(dtypes)).astype(dtypes) for shard in shards]
    grouped = dd.from_map(lambda frame: frame, frames).groupby("key")["value"]
    return grouped.agg(aggregation, **options).compute(scheduler="synchronous").to_dict()


SHARDS = [[("a", 1.0), ("a", 2.0), ("b", 4.0)], [("a", 6.0)], [], [("a", 11.0)]]


@pytest.mark.parametrize(
    ("aggregation", "flat", "tree"),
    [(MEAN, 5, 5), (EARLY_MEAN, 5, 7), (COUNT, 4, 4), (COUNT_OF_COUNTS, 3, 2)],
)
def test_dask_agrees(aggregation, flat, tree):
    parts = list(map(compute, SHARDS))
    for plan, shards, split_every, answer in (
        (merge(*parts), SHARDS, 8, flat),
        (merge(merge(*parts[:2]), merge(*parts[2:])), SHARDS, 2, tree),
        (parts[1], SHARDS[1:2], 8, 6 if aggregation.finalize else 1),
    ):
        theirs = in_dask(aggregation, shards, split_every=split_every)
        assert run_plan(aggregation, plan) == theirs
        assert theirs["a"] == answer


def aggregation_spy(calls):
    """Its second result says which step made the first."""

    def chunk(values):
        calls.add(("chunk", type(values).__name__, len(values.obj) > 0))
        return values.sum(), values.size() * 0

    def agg(sums, merged):
        inputs = frozenset("agg" if x else "chunk" for x in merged.obj)
        calls.add(("agg", type(sums).__name__, inputs, sums.obj.index.has_duplicates))
        return sums.sum(), merged.size() * 0 + 1

    def finalize(sums, merged):
        calls.add(("finalize", type(sums).__name__, bool(merged.all()), sums.index.is_unique))
        return sums

    return dd.Aggregation("spy", chunk, agg, finalize)


def test_our_plans_make_the_calls_of_a_groupby():
    theirs, ours = set(), set()
    spy = aggregation_spy(theirs)
    in_dask(spy, SHARDS[:1])
    in_dask(spy, SHARDS * 3)
    in_dask(spy, [[], [], *SHARDS], split_every=2)
    in_dask(spy, SHARDS * 3, split_out=2, shuffle_method="tasks")
    assert audit(aggregation_spy(ours), rows=ROWS, laws=SHAPE_LAWS).ok
    assert ("agg", "SeriesGroupBy", frozenset({"agg"}), True) in theirs
    assert theirs <= ours
    # Dask's trees are level, but its documentation does not say so.
    assert all(call[0] == "agg" and call[2] == {"agg", "chunk"} for call in ours - theirs)


def test_the_judge_can_read_and_edit_a_result():
    subject = as_subject(MEAN)
    accumulator = subject.compute(subject.default_batch(SHARDS[0])(SHARDS[0]), 0)
    state = subject.state(accumulator)
    assert state == {0: {"a": 2, "b": 1}, 1: {"a": 3.0, "b": 4.0}}
    state[1]["a"] = 5.0
    assert subject.extract(subject.with_state(accumulator, state)) == {"a": 2.5, "b": 4.0}


def test_a_frame_of_two_columns_is_rows():
    frame = pd.DataFrame({"shop": ["a", "b", "a"], "price": [1, 2, 4]})
    assert not audit(COUNT_OF_COUNTS, data=frame, laws=["sharding"], settings=FEW).ok


def test_an_aggregation_can_be_the_reference():
    options = {"rows": ROWS, "laws": ["reference"], "settings": FEW}
    assert audit(COUNT, reference=dd.Aggregation("size", lambda s: s.size(), add_up), **options).ok
    assert not audit(COUNT, reference=MAX, **options).ok


def test_wrong_use():
    with pytest.raises(UsageError, match=r"is \(key, value\)"):
        audit(MEAN, rows=floats())
    with pytest.raises(UsageError, match=r"gives 2 results.*Add finalize="):
        audit(dd.Aggregation("mean", size_and_sum, add_both), rows=ROWS)


def with_row(seen, row):
    return seen | {row}


def with_row_in_place(seen, row):
    seen.add(row)
    return seen


def test_fold_catches_an_add_in_place():
    initial = set()
    faulty = from_functions(initial=initial, add=with_row_in_place, merge=set.union, extract=len)
    for _ in range(2):  # the first check leaves nothing behind
        failure = audit(faulty, rows=tokens(), settings=FEW).failures[0]
        assert (failure.law, initial) == ("uniqueness", set())
        with pytest.raises(AssertionError):
            exec(failure.reproduction, {})
    exec(failure.reproduction.replace("with_row_in_place", "with_row"), {})


def test_dasks_fold_agrees():
    def append(rows, row):
        rows.append(row)
        return rows

    for add, length in ((lambda rows, row: [*rows, row], 6), (append, 18)):
        fold = db.from_sequence(range(6), npartitions=3).fold(add, operator.add, initial=[])
        assert len(fold.compute(scheduler="synchronous")) == length
        subject = from_functions(initial=[], add=add, merge=operator.add, extract=len)
        assert run_plan(subject, merge(*(compute([0, 1]) for _ in range(3)))) == length
        assert audit(subject, rows=integers(), settings=FEW).ok == (length == 6)


def fold_spy(calls):
    """An accumulator is the name of the step that made it, and its sum."""

    def step(name):
        def record(*arguments):
            makers, sums = zip(
                *(x if isinstance(x, tuple) else ("row", x) for x in arguments), strict=True
            )
            calls.add((name, *makers))
            return name, sum(sums)

        return record

    return step("add"), step("merge")


def test_our_plans_make_the_calls_of_a_fold():
    theirs, ours, initial = set(), set(), ("initial", 0)
    add, combine = fold_spy(theirs)
    bag = db.from_sequence(range(12), npartitions=6)
    for rows in (bag, bag.filter(lambda x: x > 4)):
        for split_every in (2, 8):
            rows.fold(add, combine, initial, split_every).compute(scheduler="synchronous")
            by_key = rows.foldby(lambda x: x % 2, add, initial, combine, split_every=split_every)
            by_key.compute(scheduler="synchronous")
    add, combine = fold_spy(ours)
    subject = from_functions(initial=initial, add=add, merge=combine, extract=lambda x: x[1])
    assert audit(subject, rows=integers(), laws=SHAPE_LAWS).ok
    assert ("merge", "merge", "merge") in theirs
    assert theirs <= ours
    assert not any(name == "merge" and "initial" in arguments for name, *arguments in ours)


def test_our_plans_make_the_calls_of_a_fold_with_no_initial():
    theirs, ours = set(), set()
    bag = db.from_sequence(range(7), npartitions=4)
    for rows in (bag, bag.filter(lambda x: x % 3)):
        rows.fold(fold_spy(theirs)[1], split_every=2).compute(scheduler="synchronous")
    subject = from_functions(merge=fold_spy(ours)[1])
    assert audit(subject, rows=integers(), compare=lambda a, b: True, laws=SHAPE_LAWS).ok
    assert ("merge", "row", "row") in theirs
    assert theirs <= ours
    # No empty shard makes up a value.
    assert {argument for _, *arguments in ours for argument in arguments} == {"row", "merge"}
