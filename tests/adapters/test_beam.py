"""The Beam adapter, held to pipelines on FnApiRunner, which stays in this process."""

import pickle
import threading

import apache_beam as beam
import pytest
from engines import (
    LOCAL,
    assert_caught,
    assert_passes,
    assert_scripts_agree,
    name,
    recorded,
    remarks_after,
)

from combiner_check import UsageError, from_beam


class Mean(beam.CombineFn):
    def create_accumulator(self):
        return (0.0, 0)

    def add_input(self, acc, row):
        return (acc[0] + row, acc[1] + 1)

    def merge_accumulators(self, accs):  # in two passes, which every container of Beam's allows
        return (sum(acc[0] for acc in accs), sum(acc[1] for acc in accs))

    def extract_output(self, acc):
        return acc[0] / acc[1]


class CountsShards(Mean):
    def merge_accumulators(self, accs):
        totals = [total for total, _ in accs]
        return (sum(totals), len(totals))


class CountsBundles(Mean):
    def add_inputs(self, acc, rows):
        return (acc[0] + sum(rows), acc[1] + 1)


class TakesAnIterator(Mean):
    def merge_accumulators(self, accs):
        return super().merge_accumulators([next(accs), *accs])


class TakesAList(Mean):
    def merge_accumulators(self, accs):
        return super().merge_accumulators([accs[0], *accs[1:]])


class CompactsAway(Mean):
    def compact(self, acc):
        return (acc[0] / acc[1], 1) if acc[1] else acc


class CoderNeedsSetup(Mean):
    def setup(self):
        self.coder = beam.coders.PickleCoder()

    def teardown(self):
        del self.coder

    def get_accumulator_coder(self):
        return self.coder


class Locked(list):
    def __init__(self, items):
        super().__init__(items)
        self.lock = threading.Lock()


class LockedCoder(beam.coders.Coder):
    def encode(self, acc):
        return pickle.dumps(list(acc))

    def decode(self, payload):
        return Locked(pickle.loads(payload))


class OnlyItsCoderCanShipIt(Mean):
    def add_input(self, acc, row):
        return Locked(super().add_input(acc, row))

    def merge_accumulators(self, accs):
        return Locked(super().merge_accumulators(accs))

    def get_accumulator_coder(self):
        return LockedCoder()


class MergeNeedsRows(Mean):
    def merge_accumulators(self, accs):
        totals, counts = zip(*(acc for acc in accs if acc[1]), strict=True)
        return (sum(totals), sum(counts))


ANSWERS = []


def keep(answer):
    ANSWERS.append(answer)


def pipeline(combine, shards=([1.0, 2.0], [6.0])):
    ANSWERS.clear()
    with beam.Pipeline("FnApiRunner") as root:
        parts = [root | str(i) >> beam.Create(shard) for i, shard in enumerate(shards)]
        combine(parts | beam.Flatten()) | beam.Map(keep)
    return ANSWERS[0]


def globally(fn, fanout=None):
    return lambda rows: rows | beam.CombineGlobally(fn).with_fanout(fanout)


def grouped(fn):
    return lambda rows: rows | beam.WithKeys(0) | beam.GroupByKey() | beam.CombineValues(fn)


@pytest.mark.parametrize(
    ("faulty", "law"),
    [
        (CountsShards, "sharding"),
        (CountsBundles, "sharding"),
        (TakesAnIterator, "sharding"),
        (TakesAList, "sharding"),
        (CompactsAway, "serialization"),
        (CoderNeedsSetup, "serialization"),
        (OnlyItsCoderCanShipIt, "serialization"),
        (MergeNeedsRows, "empty"),
    ],
    ids=name,
)
def test_the_fault_is_caught(faulty, law):
    assert_caught(faulty, Mean, law)


def test_the_twin_passes_with_a_note_about_no_rows():
    report, notes = remarks_after(Mean, [*LOCAL, "process"])
    assert report.ok and report.verdicts["process"].status == "passed"
    assert "On no rows at all, Mean raises ZeroDivisionError" in notes
    with pytest.raises(Exception, match="division by zero"):
        pipeline(globally(Mean()), [[]])


def test_the_script_of_each_route_does_what_the_adapter_does():
    assert_scripts_agree(Mean)


def test_pipelines_agree():
    assert pipeline(globally(Mean())) == pipeline(globally(OnlyItsCoderCanShipIt())) == 3.0
    assert pipeline(globally(CountsShards())) != 3.0
    with pytest.raises(Exception, match="Unable to translate") as raised:
        pipeline(globally(CoderNeedsSetup()))
    assert "no attribute 'coder'" in str(raised.value.__cause__)
    with pytest.raises(Exception, match="cannot pickle"):
        pipeline(globally(OnlyItsCoderCanShipIt(), fanout=2))
    with pytest.raises(Exception, match="not an iterator"):
        pipeline(globally(TakesAnIterator()))


CALLS = set()


class Trail:
    """A count of rows that records each call with the one before it."""

    def __init__(self, last="create", count=0):
        self.last, self.count = last, count

    def then(self, call, more=0):
        CALLS.add((self.last, call))
        self.last, self.count = call, self.count + more
        return self

    def __reduce__(self):
        CALLS.add((self.last, "pickle"))
        return Trail, ("received", self.count)


class TrailCoder(beam.coders.Coder):
    def encode(self, acc):
        return b"%d" % acc.then("encode").count

    def decode(self, payload):
        return Trail("received", int(payload))

    def estimate_size(self, acc):  # or else Beam would encode it to find out
        return 0


class Spy(beam.CombineFn):
    stage = "new"

    def setup(self):
        self.stage = "set up"

    def teardown(self):
        self.stage = "torn down"

    def get_accumulator_coder(self):
        CALLS.add((self.stage, "coder"))
        return TrailCoder()

    def create_accumulator(self):
        CALLS.add((self.stage, "create"))
        return Trail()

    def add_input(self, acc, row):
        return acc.then("add_input", 1)

    def add_inputs(self, acc, rows):
        return acc.then("add_inputs", len(rows))

    def merge_accumulators(self, accs):
        kind = type(accs).__name__ if isinstance(accs, list | tuple) else "iterable"
        CALLS.add(("merge of", "iterator" if iter(accs) is accs else kind))
        return Trail("merge", sum(acc.then("merge").count for acc in accs))

    def compact(self, acc):
        return acc.then("compact")

    def extract_output(self, acc):
        return acc.then("extract").count


def test_plans_make_the_calls_that_pipelines_make():
    def pipelines():
        for combine in (globally(Spy()), globally(Spy(), fanout=2), grouped(Spy())):
            pipeline(combine)
        pipeline(globally(Spy()), [[]])

    theirs = recorded(CALLS, pipelines)
    ours = recorded(CALLS, lambda: assert_passes(Spy, examples=150))
    assert {("new", "coder"), ("merge", "pickle"), ("compact", "encode")} <= theirs <= ours
    assert not ours & {("set up", "coder"), ("new", "create"), ("merge of", "iterator")}
    assert not [call for before, call in ours if before == "extract"], "extract may consume"


def test_every_method_gets_the_extra_arguments():
    calls = []

    class Scaled(beam.CombineFn):
        def setup(self, by, plus):
            calls.append("setup")

        def teardown(self, by, plus):
            calls.append("teardown")

        def create_accumulator(self, by, plus):
            return 0

        def add_input(self, acc, row, by, plus):
            return acc + by * row + plus

        def merge_accumulators(self, accs, by, plus):
            return sum(accs)

        def extract_output(self, acc, by, plus):
            return acc

    subject = from_beam(Scaled(), 3, plus=1)
    report = assert_passes(subject, reference=lambda rows: 3 * sum(rows) + len(rows))
    assert report.verdicts["reference"].status == "passed"
    assert calls == ["setup", "teardown"]


def test_a_function_is_refused():
    with pytest.raises(UsageError, match="from_callable"):
        from_beam(sum)


def test_an_accumulator_that_only_a_merge_revives_after_pickling_passes():
    assert_passes(beam.transforms.combiners.Smallest(3))
