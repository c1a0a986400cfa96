"""`check` and `audit`: options, verdicts, wrong use, and what a check leaves behind."""

import json
import pickle
import random
import threading
import traceback
import warnings
from collections import Counter, namedtuple

import numpy as np
import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.database import InMemoryExampleDatabase

from combiner_check import (
    Contract,
    LawViolation,
    UsageError,
    audit,
    check,
    compare,
    from_functions,
    from_object,
    valid,
)
from combiner_check.strategies import floats, integers, run_plan, tokens
from zoo import collections_ as bags
from zoo import large, moments
from zoo.moments import Mean, MeanOfMeans

FLOATS = {"rows": floats(), "batch": list}


def statuses(report):
    return {law: verdict.status for law, verdict in report.verdicts.items()}


def failed(report):
    return [failure.law for failure in report.failures]


def mean_with(**methods):
    return type("Custom", (Mean,), methods)()


def test_a_failure_shows_rows_plans_answers_and_seed():
    with pytest.raises(LawViolation) as caught:
        check(moments.EmptyMeanIsNan(), rows=floats(), seed=7)
    (failure,) = caught.value.report.failures
    assert (failure.law, failure.rows, failure.expected["mean"]) == ("empty", [0.0], 0.0)
    assert np.isnan(run_plan(moments.EmptyMeanIsNan(), failure.plan)["mean"])
    for part in ("compute([])", "├─", "'mean': nan", "NaN spreads", "seed=7", "Reproduction"):
        assert part in str(caught.value)
    assert pickle.loads(pickle.dumps(caught.value)).report.seed == 7


def test_a_wrong_example_fails_reference():
    report = audit(Mean(), examples=[([1.0, 3.0], {"count": 2, "mean": 2.5})], **FLOATS)
    assert failed(report) == ["reference"]


@pytest.mark.parametrize("laws", [None, ["order"]])
def test_a_basic_failure_blocks_its_echoes(laws):
    verdict = audit(MeanOfMeans(), laws=laws, **FLOATS).verdicts["order"]
    assert (verdict.status, verdict.reason) == ("skipped", "blocked by sharding")


def test_two_faults_fail_two_laws():
    class Both(MeanOfMeans, moments.SinglePrecisionWire):
        pass

    assert failed(audit(Both(), **FLOATS)) == ["sharding", "serialization"]


def test_xfail():
    report = audit(moments.EmptyCountsAsOne(), xfail={"empty": "known"}, **FLOATS)
    assert report.ok
    assert (report.verdicts["empty"].status, report.verdicts["mixed"].status) == (
        "xfailed",
        "passed",
    )
    with pytest.raises(LawViolation, match="unexpectedly"):
        check(Mean(), xfail={"empty": "known"}, **FLOATS)


def test_an_unimplemented_method_skips_its_laws():
    def restore(self, output):
        raise NotImplementedError("lossy")

    report = audit(mean_with(restore=restore), **FLOATS)
    assert "lossy" in report.verdicts["restore"].reason
    assert [statuses(report)[law] for law in ("resume", "mixed")] == ["skipped", "passed"]


@pytest.mark.parametrize(
    ("combiner", "waiver"),
    [
        (moments.MergesIntoTheLast(), Contract(merge_consumes="all")),
        (moments.DividesOnRead(), Contract(extract_consumes=True)),
        (moments.EmptyCountsAsOne(), Contract(empty_batches=False)),
        (bags.AdoptsTheCallersList(), Contract(keeps_batch=False)),
    ],
)
def test_the_contract_can_allow_more(combiner, waiver):
    assert audit(combiner, contract=waiver, **FLOATS).ok


def test_the_contract_can_allow_less():
    strict = Contract(merge_consumes="none")
    assert failed(audit(bags.Median(), contract=strict, **FLOATS)) == ["isolation"]
    assert audit(Mean(), contract=strict, **FLOATS).ok


@pytest.mark.parametrize("seed", range(5))
def test_shrinking_stays_within_the_contract(seed):
    (failure,) = audit(bags.MergeAdoptsAList(), seed=seed, laws="isolation", **FLOATS).failures
    assert run_plan(bags.Median(), failure.plan, batch=list) == failure.expected


def test_compare_by_field():
    biased = moments.SlightlyBiasedMerge()
    assert audit(biased, rows=st.floats(1, 2), batch=list, compare={"mean": compare.close(1e-4)}).ok
    assert not audit(biased, compare={"count": compare.close(1e-4)}, **FLOATS).ok
    assert not audit(Mean(), compare=compare.exact, **FLOATS).ok
    assert not audit(
        MeanOfMeans(), compare=lambda a, b: abs(a["mean"] - b["mean"]) < 1, **FLOATS
    ).ok


def test_valid_by_field_leaves_the_other_fields_exact():
    inside = {"mean": lambda rows, mean: min(rows) - 1e-6 <= mean <= max(rows) + 1e-6}
    assert audit(MeanOfMeans(), valid=inside, **FLOATS).ok
    assert not audit(moments.MergeReadsTwo(), valid=inside, **FLOATS).ok


def test_a_second_combiner_is_held_to_the_same_plans(python):
    assert statuses(audit(Mean(), reference=large.ChunkedMean(), **FLOATS))["reference"] == "passed"
    (failure,) = audit(Mean(), reference=MeanOfMeans(), **FLOATS).failures
    assert failure.law == "reference"
    assert "AssertionError" in python(script=failure.reproduction).stderr


def test_rows_outside_the_domain_are_left_out_unless_the_reference_answers():
    report = audit(moments.Deviation(), rows=floats())
    assert report.ok
    assert "ZeroDivisionError" in report.notes[0]
    reference = lambda rows: np.std(rows, ddof=1) if len(rows) > 1 else 0.0  # noqa: E731
    assert failed(audit(moments.Deviation(), rows=floats(), reference=reference)) == ["reference"]


def test_a_users_exception_keeps_its_traceback_and_loses_ours():
    with pytest.raises(LawViolation) as caught:
        check(moments.MinimumOfAnEmptyShard(), rows=integers())
    frames = traceback.extract_tb(caught.value.__cause__.__traceback__)
    assert [frame.name for frame in frames] == ["compute", "of"]


class HalfAPair:
    compute, merge, extract, serialize = Mean.compute, Mean.merge, Mean.extract, Mean.serialize


@pytest.mark.parametrize(
    ("combiner", "options", "said"),
    [
        (mean_with(merge=None), FLOATS, "no merge method"),
        (object(), FLOATS, "no compute method"),
        (HalfAPair(), FLOATS, "no deserialize method"),
        (mean_with(merge=lambda self, a, b: a), FLOATS, "wrong arguments"),
        (mean_with(of=lambda *_: 1 / 0), FLOATS, "ZeroDivisionError"),
        (large.Sample(), FLOATS, "Sample is random"),
        (Mean(), {}, "Give rows="),
        (Mean(), {"rows": [1.0]}, "data="),
        (Mean(), {"rows": st.floats}, "Call it"),
        (Mean(), {"rows": st.nothing()}, "yields nothing"),
        (Mean(), {"rows": st.integers().filter(lambda _: False)}, "yields nothing"),
        (Mean(), {"rows": st.integers(2, 1)}, "Drawing from rows raised"),
        (Mean(), FLOATS | {"data": [1.0]}, "not both"),
        (Mean(), FLOATS | {"laws": ["shardin"]}, "Did you mean 'sharding'"),
        (Mean(), FLOATS | {"laws": []}, "laws is empty"),
        (Mean(), FLOATS | {"refrence": sum}, "Did you mean 'reference'"),
        (Mean(), FLOATS | {"skip": ["order"]}, "skip must be a dict"),
        (Mean(), FLOATS | {"examples": [[1.0]]}, "must be a pair"),
        (Mean(), FLOATS | {"settings": {}}, "hypothesis.settings"),
        (Mean(), FLOATS | {"compare": {"men": compare.exact}}, "the field 'men'"),
        (Mean(), FLOATS | {"valid": lambda rows, out: None}, "returned None"),
        (Mean(), FLOATS | {"valid": lambda rows, out: out.nothing}, "valid raised"),
        (Mean(), FLOATS | {"batch": lambda rows: rows.nothing}, "batch raised"),
        (Mean(), FLOATS | {"reference": lambda rows: rows.nothing}, "reference raised"),
    ],
)
def test_wrong_use(combiner, options, said):
    with pytest.raises(UsageError, match=said):
        check(combiner, **options)


def test_ctrl_c_stops_at_once():
    calls = []

    def of(self, batch):
        calls.append(batch)
        if len(calls) >= 200:
            raise KeyboardInterrupt
        return Mean.of(self, batch)

    with pytest.raises(KeyboardInterrupt):
        check(mean_with(of=of), **FLOATS)
    assert len(calls) == 200


def test_a_check_leaves_global_state_alone_and_raises_no_warnings():
    def state():
        return (
            random.getstate(),
            np.random.get_state()[1].tobytes(),
            list(warnings.filters),
            np.geterr(),
        )

    with warnings.catch_warnings():
        warnings.simplefilter("error")
        before = state()
        assert audit(large.Sample(), valid=large.is_sample, **FLOATS).ok
        assert not audit(
            moments.WeightlessShardIsNan(), rows=st.tuples(floats(), st.integers(0, 1))
        ).ok
        assert state() == before


def test_a_seed_repeats_the_run():
    first, again, other = (audit(moments.Deviation(), rows=floats(), seed=s) for s in (1, 1, 2))
    assert first == again
    assert first.verdicts != other.verdicts


def test_max_examples_sets_the_effort():
    few, many = (
        audit(Mean(), laws="sharding", settings=settings(max_examples=n), **FLOATS)
        for n in (10, 300)
    )
    assert 0 < 5 * few.verdicts["sharding"].plans < many.verdicts["sharding"].plans


class Rare(bags.IntegerCounts):
    broken = True

    def serialize(self, acc):
        return super().serialize(
            Counter({k: n for k, n in acc.items() if k % 97 != 96 or not self.broken})
        )


def test_a_failure_is_replayed_survives_other_checks_and_is_forgotten_once_mended(monkeypatch):
    database = InMemoryExampleDatabase()
    search = settings(derandomize=False, database=database, max_examples=500)
    replay = settings(search, phases=[Phase.reuse])
    options = {"rows": st.integers(0, 10**6), "batch": list, "laws": ["serialization"]}
    (found,) = audit(Rare(), settings=search, **options).failures
    assert audit(Rare(), settings=search, **options | {"rows": st.integers(0, 5)}).ok
    assert audit(bags.IntegerCounts(), settings=search, **options).ok
    assert audit(Rare(), settings=replay, **options).failures[0].rows == found.rows
    monkeypatch.setattr(Rare, "broken", False)
    assert audit(Rare(), settings=replay, **options).ok
    assert not any(database.data.values())


def test_json_is_strict_whatever_the_values():
    odd = {"nan": np.float32("nan"), "bytes": b"\xff", "array": np.ones(1), "keys": {1: {2}}}
    combiner = mean_with(
        extract=lambda self, acc: odd | {"n": acc[0]}, merge=lambda _, accs: accs[0], restore=None
    )
    document = json.loads(audit(combiner, **FLOATS).to_json(), parse_constant=pytest.fail)
    assert document["version"] == 1
    assert document["failures"][0]["expected"] == {
        "nan": {"$float": "nan"},
        "bytes": {"$bytes": "/w=="},
        "array": [1.0],
        "keys": {"$pairs": [[1, {"$set": [2]}]]},
        "n": 2,
    }


def test_awkward_text_stays_text_in_messages_and_scripts(python):
    nasty = "\x1b[31m\"'\\\n{0}\ud800"
    (failure, *_) = audit(bags.LaterCountsOverwrite(), data=[nasty]).failures
    assert "\x1b" not in failure.message
    assert "AssertionError" in python(script=failure.reproduction).stderr


def test_from_functions_and_its_reproduction(python):
    offset = 1
    good = from_functions(list, lambda acc, row: [*acc, row], lambda a, b: a + b, len)
    bad = from_functions(lambda: offset, lambda acc, row: acc + row, lambda a, b: a + b)
    assert audit(good, rows=tokens()).ok
    failure = audit(bad, rows=integers()).failures[0]
    assert "AssertionError" in python(script=failure.reproduction).stderr
    assert python(script=failure.reproduction.replace("offset = 1", "offset = 0")).returncode == 0
    with pytest.raises(UsageError, match="zero must be a factory"):
        from_functions(0, max, max)


def test_a_local_class_is_copied_into_its_reproduction(python):
    State, first = namedtuple("State", "count"), 1

    class Local:
        def compute(self, batch, accumulator=None):
            return State(len(batch) + (accumulator.count if accumulator else 0))

        def merge(self, accumulators):
            return State(sum(each.count for each in accumulators[:first]))

        def extract(self, accumulator):
            return accumulator

    script = audit(Local(), rows=floats()).failures[0].reproduction
    assert "AssertionError" in python(script=script).stderr
    assert python(script=script.replace("first = 1", "first = None")).returncode == 0


class Tally:
    def __init__(self, total=0):
        self.total = total

    def push(self, row):
        self.total += row
        return self.total

    def plus(self, other):
        return Tally(self.total + other.total)

    def halve(self):
        self.total //= 2


def test_from_object_takes_in_place_and_returned_states(python):
    assert (
        statuses(audit(from_object(Tally, "push", "plus", "total"), rows=integers()))["process"]
        == "passed"
    )
    (failure,) = audit(
        from_object(Tally, "push", "plus", "total", reset="halve"), rows=integers()
    ).failures
    assert failure.law == "reset"
    assert "AssertionError" in python(script=failure.reproduction).stderr
    with pytest.raises(UsageError, match="Choose from: halve, plus, push"):
        from_object(Tally, "push", "merge", "total")


def test_a_state_that_cannot_be_pickled_skips_with_advice():
    class Locked(Tally):
        def __init__(self):
            self.total, self.lock = 0, threading.Lock()

    report = audit(
        from_object(Locked, "push", lambda a, b: a.push(b.total), "total"), rows=integers()
    )
    assert report.ok
    assert "its own serialize" in report.verdicts["serialization"].reason


def test_the_valid_helpers():
    rows = list("aabbc")
    assert valid.top_k(1)(rows, ["b"]) and valid.top_k(2)(rows, {"a": 2, "b": 2})
    assert not any(
        valid.top_k(2)(rows, out) for out in (["a"], ["a", "a"], ["a", "c"], [("a", 2), ("b", 3)])
    )
    assert valid.top_k(2, key=abs)([1, -3, 3, 3], [3, 3])
    assert not valid.top_k(2, key=abs)([1, -3, 3], [3, 3])
    assert [valid.relative_error(len, 0.2)(rows, x) for x in (3.9, 4, 6, 6.1)] == [
        False,
        True,
        True,
        False,
    ]
    ranks = [valid.rank_error(0.5, 0.1)(list(range(100)), x) for x in (38, 39, 60, 61)]
    assert ranks == [False, True, True, False]
    with pytest.raises(UsageError, match="confidence"):
        valid.relative_error(len, 0.1, confidence=95)


def test_a_check_whose_laws_are_all_blocked_does_not_pass():
    options = {"rows": floats(), "batch": list, "laws": ["order"], "seed": 0}
    with pytest.raises(UsageError, match="blocked by sharding"):
        check(moments.MeanOfMeans(), **options)
    assert audit(moments.MeanOfMeans(), **options).verdicts["order"].status == "skipped"


def test_a_seed_gives_the_same_rows_after_a_failure_as_before_it(python):
    script = """
        from hypothesis import strategies as st
        from combiner_check import audit
        from zoo import moments

        def rows_seen():
            seen = []
            batch = lambda rows: seen.append(rows) or rows
            audit(moments.Mean(), rows=st.floats(-1e6, 1e6), batch=batch, laws="order", seed=3)
            return seen

        before = rows_seen()
        assert not audit(moments.MeanOfMeans(), rows=st.floats(0, 1)).ok
        assert rows_seen() == before
    """
    run = python(script=script)
    assert run.returncode == 0, run.stderr


@pytest.mark.parametrize("zero", [int, float])
def test_a_signalling_nan_is_a_row_like_any_other(zero):
    nans = from_functions(zero, lambda count, row: count + row.is_nan(), lambda a, b: a + b)
    assert audit(nans, rows=st.decimals(), skip={"process": "quicker"}, seed=0).ok
