"""The law `retraction`: each faulty combiner beside its correct twin."""

import math
import operator
import statistics
from collections import Counter

import numpy as np
import pytest
from engines import ROWS, assert_caught, name, run
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.database import InMemoryExampleDatabase

from combiner_check import Contract, audit, from_functions, from_object
from combiner_check.plan.steps import Step
from combiner_check.strategies import floats

LAW = ["retraction"]


class Sum:
    """As in SQL, the sum of no rows is NULL."""

    def compute(self, batch, accumulator=(0, 0.0)):
        return accumulator[0] + len(batch), accumulator[1] + sum(map(float, batch))

    def retract(self, batch, accumulator):
        return accumulator[0] - len(batch), accumulator[1] - sum(map(float, batch))

    def merge(self, accumulators):
        return tuple(map(sum, zip(*accumulators, strict=True)))

    def extract(self, accumulator):
        return accumulator[1] if accumulator[0] else None


class SumStaysZero(Sum):
    def retract(self, batch, accumulator):
        return accumulator[0], super().retract(batch, accumulator)[1]


class SumRetractsInFloat32(Sum):
    def retract(self, batch, accumulator):
        return super().retract(np.float32(batch), accumulator)


class Mean(Sum):
    def extract(self, accumulator):
        return np.float64(accumulator[1]) / accumulator[0]


class Median:
    def compute(self, batch, accumulator=()):
        return [*accumulator, *map(float, batch)]

    def retract(self, batch, accumulator):
        for row in batch:
            accumulator.remove(row)
        return accumulator

    def merge(self, accumulators):
        return [row for rows in accumulators for row in rows]

    def extract(self, accumulator):
        return statistics.median(accumulator)


class MedianLeavesADuplicate(Median):
    def retract(self, batch, accumulator):
        return super().retract(set(batch), accumulator)


class MedianDropsEveryDuplicate(Median):
    def retract(self, batch, accumulator):
        return [row for row in accumulator if row not in batch]


class MedianDropsTheOldest(Median):
    def retract(self, batch, accumulator):
        return accumulator[len(batch) :]


class MedianDropsTheNewest(Median):
    def retract(self, batch, accumulator):
        return accumulator[: -len(batch)]


class Variance:
    """Welford's method, forwards and backwards."""

    def __init__(self):
        self.count, self.mean, self.squares = 0, 0.0, 0.0

    def add(self, row):
        self.count += 1
        step = row - self.mean
        self.mean += step / self.count
        self.squares += step * (row - self.mean)

    def remove(self, row):
        self.count -= 1
        if not self.count:
            self.clear()
            return
        step = row - self.mean
        self.mean -= step / self.count
        self.squares -= step * (row - self.mean)

    def clear(self):
        self.mean = self.squares = 0.0

    def result(self):
        return self.squares / self.count if self.count else None


class VarianceKeepsItsMean(Variance):
    def remove(self, row):
        mean = self.mean
        super().remove(row)
        self.mean = mean


class Distinct:
    def __init__(self):
        self.counts, self.size = Counter(), None

    def add(self, batch):
        self.counts, self.size = self.counts + Counter(batch.tolist()), None

    def remove(self, batch):
        self.counts, self.size = self.counts - Counter(batch.tolist()), None

    def merge(self, other):
        self.counts, self.size = self.counts + other.counts, None

    def result(self):
        self.size = len(self.counts) if self.size is None else self.size
        return self.size


class DistinctKeepsItsCache(Distinct):
    def remove(self, batch):
        self.counts -= Counter(batch.tolist())


class DistinctMergesAsASet(Distinct):
    def merge(self, other):
        self.counts, self.size = self.counts | other.counts, None


def by_row(cls):
    return from_object(cls, add="add", merge=None, extract="result", retract="remove")


def by_batch(cls):
    return from_object(cls, add_batch="add", merge="merge", extract="result", retract="remove")


def take_back(total, row):
    return total - row


def take_back_its_size(total, row):
    return total - abs(row)


def as_functions(retract):
    return from_functions(float, operator.add, operator.add, retract=retract)


def as_it_is(cls):
    return cls


def assert_holds(combiner, **options):
    report = run(combiner, LAW, examples=25, **options)
    assert report.verdicts["retraction"].status == "passed", report


@pytest.mark.parametrize(
    ("faulty", "twin", "adapt", "rows", "most_rows"),
    [
        (SumStaysZero, Sum, as_it_is, floats(), 1),
        (SumRetractsInFloat32, Sum, as_it_is, st.floats(0.1, 0.9), 2),
        (MedianLeavesADuplicate, Median, as_it_is, floats(), 3),
        (MedianDropsEveryDuplicate, Median, as_it_is, floats(), 3),
        (MedianDropsTheOldest, Median, as_it_is, ROWS, 2),
        (VarianceKeepsItsMean, Variance, by_row, ROWS, 3),
        (DistinctKeepsItsCache, Distinct, by_batch, ROWS, 2),
        (DistinctMergesAsASet, Distinct, by_batch, ROWS, 2),
        (take_back_its_size, take_back, as_functions, floats(), 2),
    ],
    ids=name,
)
def test_a_fault_is_caught_shrunk_and_reproduced(faulty, twin, adapt, rows, most_rows):
    failure = assert_caught(faulty, twin, "retraction", adapt, rows=rows)
    assert failure.plan.has(Step.RETRACT) and len(failure.rows) <= most_rows, failure.message


@pytest.mark.parametrize(
    "combiner",
    [Sum, Mean, by_row(Variance), as_functions(take_back)],
    ids=["sum", "mean", "variance", "functions"],
)
def test_subtracting_any_float_passes(combiner):
    cancelling = [[1e16, 1.0, -1e16, 0.1], [1e30, 0.3, 0.7], [math.inf, 1.0, 2.0], [1e308] * 3]
    assert_holds(combiner, rows=st.floats(), pinned=cancelling)


@pytest.mark.parametrize("combiner", [Median, by_batch(Distinct)], ids=["median", "distinct"])
def test_an_exact_twin_passes(combiner):
    assert_holds(combiner)


def test_with_no_zero_some_row_always_stays():
    def remove(rows, row):
        assert len(rows) > 1
        rows.remove(row)
        return rows

    functions = {"create": lambda row: [row], "merge": operator.add, "extract": sorted}
    assert_holds(from_functions(**functions, retract=remove))


def test_ordered_rows_leave_oldest_first():
    assert_holds(MedianDropsTheOldest, ordered=True)
    assert_caught(MedianDropsTheNewest, MedianDropsTheOldest, "retraction", ordered=True)


def test_a_retracted_batch_keeps_to_min_batch():
    class InPairs(Sum):
        def retract(self, batch, accumulator):
            assert len(batch) > 1
            return super().retract(batch, accumulator)

    assert_holds(InPairs, rows=floats(), contract=Contract(min_batch=2))


def test_a_failure_is_drawn_saved_and_replayed():
    saving = settings(database=InMemoryExampleDatabase(), derandomize=False, max_examples=30)
    first = audit(SumStaysZero, rows=ROWS, laws=LAW, settings=saving).failures[0]
    assert str(first.plan) == "retract([1.0]) from\n└─ compute([1.0])"
    assert (first.expected, first.actual) == (None, 0.0)
    replaying = settings(saving, phases=[Phase.reuse])
    assert (
        audit(SumStaysZero, rows=ROWS, laws=LAW, settings=replaying).failures[0].plan == first.plan
    )


def test_it_is_skipped_without_a_retraction():
    report = run(from_functions(float, operator.add, operator.add), LAW)
    assert (report.verdicts["retraction"].reason, report.notes) == ("no retract= given", [])
