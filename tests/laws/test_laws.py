"""For each thing that a law does, a fault that it catches or a false alarm that it avoids."""

import functools
import statistics

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st

from combiner_check import UsageError, audit, from_object
from combiner_check.batches import as_list
from combiner_check.execute.interpreter import DataSet, Harness
from combiner_check.plan.tree import compute
from combiner_check.strategies import floats, integers
from zoo import CORRECT, FAULTY, large, moments
from zoo.registry import Batched

ZOO = {str(entry): entry for entry in (*CORRECT, *FAULTY)}
QUICK = settings(max_examples=40)


@pytest.mark.parametrize(
    "name",
    [
        "MergeLosesTheBinWidth",
        "MergeForgetsTheDecay",
        "LatestIsWhateverCameLast",
        "TwoEmptiesDivideByZero",
        "EmptyDoesNotSurviveTheWire",
        "WireForgetsTheBuffer",
        "RestoreTakesMeanForTotal",
        "RestoredStateIsFrozen",
        "TotalsOnTheCombiner",
        "MergesIntoTheLast",
        "MergeAdoptsAList",
        "CacheSurvivesAMerge",
        "AdoptsTheCallersList",
        "ForgetsTheAbsoluteValue",
        "DoublingAListRepeatsIt",
        "LearnsItsShapeFromInput",
        "KmerSketchOnBuiltinHash",
        "NinthArgumentIsLost",
        "DenseReceiverDropsSparse",
        "SparseReceiverIsReplaced",
        "DenseWireKeepsOneWord",
        "CountIn32Bits",
        "CountInSinglePrecision",
        "WireCountIn16Bits",
        "ProductOfCountsOverflows",
        "SumsOfSquaresOnTimestamps",
        "SumsOfSquaresOnWholeTimestamps",
        "WireKeepsTheSampleValidButNotTheSame",
        "MoneyShippedAsAFloat",
        "MergeEditsTheSharedEmptyState",
        "TwoSortedStatesPassForOne",
        "DeserializeIsMemoized",
        "TrimmingHalvesTheCounts",
    ],
)
def test_the_law_alone_catches(name):
    entry = ZOO[name]
    options = {"laws": entry.laws[:1], "seed": 0, "settings": QUICK, **entry.options}
    assert not audit(entry.cls(), **options).ok
    assert audit(entry.twin(), **options).verdicts[entry.laws[0]].status == "passed"


@pytest.mark.parametrize(
    "name", ["Checksum", "CappedCount", "Product", "Median", "Deviation", "HalfMean"]
)
def test_no_law_objects_to(name):
    report = audit(ZOO[name].cls(), seed=0, settings=QUICK, **ZOO[name].options)
    assert report.ok
    assert report.verdicts["scale"].status == "passed"


def test_a_fault_that_needs_two_kinds_of_step_is_left_to_mixed():
    class RestoredStatesDoNotShip(moments.Mean):
        def restore(self, output):
            return tuple(super().restore(output))

        def serialize(self, acc):
            return super().serialize(acc.copy())

    report = audit(RestoredStatesDoNotShip(), rows=floats(), batch=list, seed=0)
    assert [failure.law for failure in report.failures] == ["mixed"]


def test_reset():
    class Bag(list):
        def keep_one(self):
            del self[1:]

    options = {"rows": integers(), "laws": "reset", "settings": QUICK}
    assert audit(from_object(Bag, "append", "extend", sum, reset="clear"), **options).ok
    assert not audit(from_object(Bag, "append", "extend", sum, reset="keep_one"), **options).ok


def test_reset_is_judged_by_later_work_as_well():
    class Offset(list):
        hidden = 0

        def forget(self):
            self.hidden = sum(self)
            self.clear()

        def total(self):
            return sum(self) + self.hidden * bool(self)

    subject = from_object(Offset, "append", "extend", "total", reset="forget")
    verdict = audit(subject, data=[1, 2, 3], laws="reset", seed=0).verdicts["reset"]
    assert (verdict.status, verdict.plans) == ("failed", 1)


def test_valid_alone_can_fail_reference():
    options = {"rows": floats(), "laws": "reference", "settings": QUICK}
    assert not audit(moments.Mean(), valid=lambda rows, out: out["count"] < 3, **options).ok


def test_an_unsigned_count_that_wraps_to_zero_is_no_cap():
    class Wraps(moments.Mean):
        def of(self, batch):
            return [np.uint32(len(batch)), np.sum(batch)]

        def extract(self, acc):
            return acc[1] / acc[0]

    assert not audit(Wraps(), data=[1.0, 2.0, 3.0], laws="scale", settings=QUICK).ok


def test_the_limits_of_int64_and_of_pickle_are_no_fault():
    class Nested(moments.Mean):
        serialize = deserialize = restore = None

        def join(self, a, b):
            depth = range(50_000 if a[0] > 2**20 else 1)
            return [*super().join(a, b), functools.reduce(lambda x, _: (x,), depth)]

    options = {"laws": "scale", "settings": QUICK, "seed": 0}
    assert audit(moments.Mean(), rows=st.integers(17 * 10**8, 18 * 10**8), **options).ok
    assert "cannot be pickled" in audit(Nested(), rows=floats(), **options).verdicts["scale"].reason


def test_a_float32_note_needs_a_float32_count():
    options = {"rows": floats(), "laws": "scale", "settings": QUICK, "seed": 0}
    assert "2**24" in audit(ZOO["SingleMean"].cls(), **options).notes[0]
    assert not audit(moments.Mean(), **options).notes


def test_a_hash_that_only_counts_is_caught_by_one_row_in_two_processes():
    rows = st.uuids().map(str)
    assert not audit(large.BloomFilterOnBuiltinHash(), rows=rows, laws="process", seed=0).ok


class NaiveVariance(large.SumsOfSquares, Batched):
    pass


def test_cancellation_shows_in_the_close_rows_of_a_wide_range():
    # The one row at zero means that the data as a whole shares no offset.
    data = [0.0, *(1e9 + i / 7 for i in range(140))]
    assert stability(NaiveVariance(), data) == "failed"
    assert stability(moments.Variance(), data) == "passed"


def test_a_reference_that_cancels_is_no_evidence():
    noisy = lambda rows: statistics.fmean(x * x for x in rows) - statistics.fmean(rows) ** 2  # noqa: E731
    data = [1e9 + i / 7 for i in range(140)]
    assert (
        stability(ZOO["Deviation"].cls(), data, reference=lambda rows: max(noisy(rows), 0) ** 0.5)
        == "passed"
    )


@pytest.mark.parametrize("law", ["sharding", "order", "serialization", "reference"])
def test_the_whole_of_data_goes_through(law):
    class WrongWhenLarge(moments.Mean):
        def of(self, batch):
            large = len(batch) > 3000 and (law != "order" or any(np.diff(batch) < 0))
            return [len(batch) + (large and law != "serialization"), float(np.sum(batch))]

        def serialize(self, acc):
            return super().serialize([min(acc[0], 3000), acc[1]])

    reference = lambda rows: {"count": len(rows), "mean": np.mean(rows)}  # noqa: E731
    quiet = settings(QUICK, phases=["generate"])
    report = audit(
        WrongWhenLarge(), data=np.arange(3001.0), reference=reference, laws=law, settings=quiet
    )
    assert [failure.law for failure in report.failures] == [law]


def test_a_reset_state_is_also_merged_into_another():
    class Decayed:
        def __init__(self):
            self.total, self.decay = 0.0, 1.0

        def update(self, row):
            self.total, self.decay = self.total / 2 + row, self.decay / 2

        def merge(self, later):
            self.total = self.total * later.decay + later.total
            self.decay *= later.decay

        def clear_total(self):
            self.total = 0.0

    options = {"rows": floats(), "ordered": True, "laws": "reset", "settings": QUICK}
    assert audit(from_object(Decayed, extract="total", reset="__init__"), **options).ok
    assert not audit(from_object(Decayed, extract="total", reset="clear_total"), **options).ok


def test_a_restore_that_raises_fails_only_at_the_end_of_a_plan():
    class NeedsTwoRows(moments.Mean):
        def restore(self, output):
            if output["count"] < 2:
                raise ValueError("too few")
            return super().restore(output)

    options = {"rows": floats(), "settings": QUICK, "seed": 0}
    assert not audit(NeedsTwoRows(), laws="restore", **options).ok
    xfail = {"restore": "one row"}
    assert audit(NeedsTwoRows(), laws="mixed", xfail=xfail, **options).ok


def test_an_engine_that_skips_empty_shards_starts_anew_or_goes_on():
    subject = from_object(list, "append", "extend", sum)
    subject.skips_empty = True
    data = DataSet(Harness(subject, as_list), [5])
    assert data.outcome(compute(())) == 0
    assert data.outcome(compute((), onto=compute((0,)))) == 5


def test_a_batch_function_that_raises_is_named():
    def refuse(rows):
        raise KeyError

    with pytest.raises(UsageError, match=r"^forms\[0\] raised"):
        audit(moments.Mean(), rows=floats(), forms=[refuse], laws="input_forms")


def test_doubling_says_how_far_it_got():
    def reached(combiner, **options):
        report = audit(combiner, rows=floats(), batch=list, laws="scale", settings=QUICK, **options)
        return report.verdicts["scale"].reason.partition("; ")[2]

    class LosesItsStateInPickle(moments.Mean):
        serialize = deserialize = restore = None

        class State(list):
            def __reduce__(self):
                return type(self), ([1, 0.0],)

        def of(self, batch):
            return self.State(super().of(batch))

    assert reached(moments.Mean()) == "counts up to 2**33"
    assert reached(moments.Mean(), valid=lambda *_: True) == "counts up to 2**33, for trends alone"
    assert reached(ZOO["Median"].cls()) == "counts up to 2**13"
    assert "a pickled copy of the accumulator is not the same" in reached(LosesItsStateInPickle())


@pytest.mark.parametrize(
    ("combiner", "options", "many"),
    [
        (moments.Mean, {}, False),
        (moments.Mean, {"unique_by": float}, True),
        (moments.Mean, {"valid": lambda *_: True}, True),
        (ZOO["Median"].cls, {}, False),
    ],
)
def test_thousands_of_distinct_rows_are_drawn_only_where_they_matter(combiner, options, many):
    report = audit(combiner(), data=np.arange(5000.0), laws="scale", settings=QUICK, **options)
    assert report.verdicts["scale"].reason.startswith("up to 4,097 rows a shard")
    assert ("distinct" in report.verdicts["scale"].reason) != many


def stability(combiner, data, **options):
    report = audit(combiner, data=data, laws="stability", seed=0, settings=QUICK, **options)
    return report.verdicts["stability"].status


def test_stability_needs_floats_of_some_width():
    assert stability(ZOO["RowCount"].cls(), [1.5, 2.5, 4.0]) == "skipped"
    assert stability(ZOO["HalfMean"].cls(), np.arange(9, dtype="float16")) == "skipped"


def test_cancellation_that_only_rows_close_in_time_show():
    bursts = [1e9 + 1e5 * burst + tick / 7 for burst in range(3) for tick in range(50)]
    assert stability(NaiveVariance(), bursts) == "failed"
    assert stability(moments.Variance(), bursts) == "passed"


def test_an_offset_must_be_large_beside_the_spread():
    assert stability(NaiveVariance(), [1e9 + i * 1e7 / 7 for i in range(140)]) == "passed"


@pytest.mark.parametrize(
    "answer",
    [
        lambda rows: sum(rows - rows.mean()),  # truly zero, so it never follows the rows
        lambda rows: rows[0] - rows.mean(),  # follows them from the first ulp
    ],
)
def test_a_noisy_answer_is_not_always_cancellation(answer):
    class KeepsRows(Batched):
        def of(self, batch):
            return batch

        def join(self, a, b):
            return np.concatenate([a, b])

        def extract(self, rows):
            return float(answer(np.sort(rows)))

    assert stability(KeepsRows(), [1e9 + i * 2.0**-22 for i in range(1, 60)]) == "passed"
    assert stability(KeepsRows(), [1e9 + i / 7 for i in range(1, 60)]) == "passed"


@pytest.mark.parametrize("row", [480597.95768592664, 895185.8305961697, 0.1, 1 / 3, 7.7])
def test_an_answer_that_exists_only_by_rounding_is_not_judged(row):
    # The skewness of equal rows is 0/0, unless rounding leaves a little variance.
    answered = [([row] * count, None) for count in range(3, 13)]
    laws = ["sharding", "associativity", "mixed"]
    options = {"rows": floats(), "batch": list, "examples": answered, "settings": QUICK}
    for seed in range(4):
        assert audit(ZOO["Skewness"].cls(), laws=laws, seed=seed, **options).ok


def test_a_python_count_that_wraps_below_zero_is_no_modulus():
    class Signed(ZOO["RowCount"].cls):
        def extract(self, acc):
            return (3 * acc + 2**31) % 2**32 - 2**31

    assert not audit(Signed(), rows=integers(), laws="scale", seed=0, settings=QUICK).ok


def test_doubling_stops_when_a_growing_state_passes_its_byte_budget():
    class Padded(ZOO["RowCount"].cls):
        def serialize(self, acc):
            return b" " * (1000 * acc)

        def deserialize(self, payload):
            return len(payload) // 1000

    report = audit(Padded(), rows=integers(), laws="scale", seed=0, settings=QUICK)
    assert report.verdicts["scale"].reason.endswith("counts up to 2**7")
