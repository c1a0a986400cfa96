"""A check that would prove nothing is refused, and a difference is never lost on the way."""

import itertools
import pickle
import sys
import threading
import zlib

import polars as pl
import pyarrow as pa
import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.database import InMemoryExampleDatabase

from combiner_check import CombinerWarning, LawViolation, UsageError, audit, check

ROWS = st.integers(1, 9)
QUICK = {"laws": ["sharding"], "settings": settings(max_examples=30), "seed": 0}


class Sum:
    def compute(self, batch, accumulator=None):
        return (accumulator or 0) + int(sum(batch))

    def merge(self, accumulators):
        return sum(accumulators)

    def extract(self, accumulator):
        return accumulator


def sum_with(**methods):
    return type("Variant", (Sum,), {k: staticmethod(v) for k, v in methods.items()})()


@pytest.mark.parametrize(
    ("answer", "advice"), [(None, "extract returns"), (7, "rows reach"), ({}, "rows reach")]
)
def test_one_answer_for_all_rows_is_refused(answer, advice):
    with pytest.raises(UsageError, match=f"every data set.*{advice}"):
        check(sum_with(extract=lambda acc: answer), rows=ROWS, **QUICK)


@pytest.mark.parametrize(
    "oracle",
    [{"reference": lambda rows: 7}, {"examples": [([1], 7)]}, {"valid": lambda rows, x: x == 7}],
    ids=["reference", "examples", "valid"],
)
def test_an_oracle_decides_on_one_answer_for_all_rows(oracle):
    options = QUICK | oracle | {"rows": ROWS, "laws": ["sharding", "reference"]}
    assert audit(sum_with(extract=lambda acc: 7), **options).verdicts["sharding"].plans
    assert audit(sum_with(extract=lambda acc: 7), **options).ok
    assert not audit(sum_with(extract=lambda acc: None), **options).ok


@pytest.mark.parametrize(
    ("law", "mend"), [("restore", {}), ("input_forms", {"forms": [list]})], ids=["method", "option"]
)
def test_only_a_law_that_cannot_run_is_refused(law, mend):
    options = QUICK | {"rows": ROWS, "laws": [law]}
    with pytest.raises(UsageError, match=f"Nothing was checked.*{law}"):
        check(Sum(), **options)
    assert check(sum_with(restore=int), **options | mend).verdicts[law].status == "passed"


def test_no_generate_phase_and_nothing_saved_is_refused():
    replay = settings(phases=[Phase.reuse], derandomize=False, database=InMemoryExampleDatabase())
    with pytest.raises(UsageError, match="Nothing was checked"):
        check(Sum(), rows=ROWS, settings=replay)


@pytest.mark.parametrize("option", ["valid", "compare"])
@pytest.mark.parametrize(
    "says",
    [lambda: (False, "why"), lambda: (x for x in [False]), lambda: "wrong", list, lambda: [False]],
    ids=["pair", "generator", "string", "empty list", "list"],
)
def test_a_rule_must_return_a_boolean(option, says):
    with pytest.raises(UsageError, match=f"(?s){option} returned.*True or False"):
        check(sum_with(merge=max), rows=ROWS, **QUICK, **{option: lambda a, b: says()})


@pytest.mark.parametrize(
    ("option", "rule"), [("valid", lambda rows, x: sum(rows) == x), ("compare", int.__eq__)]
)
def test_a_rule_that_returns_a_boolean_is_believed(option, rule):
    assert audit(Sum(), rows=ROWS, **QUICK, **{option: rule}).ok
    assert not audit(sum_with(merge=max), rows=ROWS, **QUICK, **{option: rule}).ok


@pytest.mark.parametrize(
    ("wrong", "right", "law"),
    [
        (["serialise", "deserialise"], ["serialize", "deserialize"], "serialization"),
        (["serialize", "deserialise"], ["serialize", "deserialize"], "serialization"),
        (["restor"], ["restore"], "restore"),
    ],
)
def test_a_misspelt_method_is_refused(wrong, right, law):
    options = QUICK | {"rows": ROWS, "laws": ["sharding", law]}
    with pytest.raises(UsageError, match=f"{wrong[-1]}.*{right[-1]}"):
        check(sum_with(**dict.fromkeys(wrong, lambda x: x)), **options)
    report = check(sum_with(**dict.fromkeys(right, lambda x: x)), **options)
    assert report.verdicts[law].status == "passed"


@pytest.mark.parametrize(("method", "law"), [("merge", "sharding"), ("restore", "restore")])
def test_an_exit_breaks_a_law(method, law):
    with pytest.raises(LawViolation, match="SystemExit") as raised:
        check(sum_with(**{method: lambda _: sys.exit(0)}), rows=ROWS, **QUICK | {"laws": [law]})
    assert raised.value.report.failures[0].law == law


@pytest.mark.parametrize("table", [pl.DataFrame, pa.table], ids=["polars", "arrow"])
@pytest.mark.parametrize(
    ("whole", "merged"),
    [
        ({"low": [1], "high": [2]}, {"high": [1], "low": [2]}),
        ({"low": [1]}, {"high": [1]}),
        ({"low": [1.0, None]}, {"low": [1.0, float("nan")]}),
        ({"id": [2**60 + 1], "share": [0.5]}, {"id": [2**60], "share": [0.5]}),
        ({"id": [2**60 + 1, None]}, {"id": [2**60, None]}),
    ],
    ids=["swapped names", "another name", "null", "int64", "int64 with a null"],
)
def test_a_table_as_an_answer_is_seen_whole(table, whole, merged):
    def combiner(after_merge):
        return sum_with(
            compute=lambda batch, acc=None: ((acc[0] if acc else 0) + len(batch), whole),
            merge=lambda accs: (sum(count for count, _ in accs), after_merge),
            extract=lambda acc: (acc[0], table(acc[1])),
        )

    assert audit(combiner(whole), rows=ROWS, **QUICK).ok
    assert audit(combiner(merged), rows=ROWS, **QUICK).verdicts["sharding"].status == "failed"


@pytest.mark.parametrize("table", [pl.DataFrame, pa.table], ids=["polars", "arrow"])
def test_a_table_as_data_keeps_names_nulls_and_int64(table):
    ids, scores = [2**60 + n for n in range(4)], [0.5, None, 1.5, None]
    seen = set()

    def compute(batch, accumulator=None):
        pairs = set(zip(map(int, batch["id"]), batch["score"], strict=True))
        seen.update(pairs)
        return pairs | (accumulator or set())

    def run(change):
        combiner = sum_with(compute=compute, merge=lambda accs: {*map(change, set().union(*accs))})
        return audit(combiner, data=table({"id": ids, "score": scores}), **QUICK)

    assert run(lambda row: row).ok
    assert seen == set(zip(ids, scores, strict=True))
    assert not run(lambda row: (int(float(row[0])), row[1])).ok
    assert not run(lambda row: (row[0], row[1] or 0.0)).ok


class LockedBloomFilter:
    def __init__(self):
        self.lock = threading.Lock()

    def hashed(self, word):
        return zlib.crc32(word.encode())

    def compute(self, batch, accumulator=None):
        return self.merge([accumulator or 0, *(1 << self.hashed(word) % 256 for word in batch)])

    def merge(self, accumulators):
        with self.lock:
            bits = 0
            for accumulator in accumulators:
                bits |= accumulator
            return bits

    def extract(self, accumulator):
        return accumulator


class LockedBloomFilterOnBuiltinHash(LockedBloomFilter):
    hashed = staticmethod(hash)


def test_a_lock_on_the_instance_does_not_hide_builtin_hash():
    options = QUICK | {"rows": st.text("abc", min_size=1), "laws": ["sharding", "process"]}
    with pytest.raises(TypeError, match="lock"):
        pickle.dumps(LockedBloomFilter())
    assert audit(LockedBloomFilter(), **options).verdicts["process"].status == "passed"
    assert audit(LockedBloomFilterOnBuiltinHash(), **options).verdicts["process"].status == "failed"


def test_a_combiner_that_cannot_reach_another_process_is_remarked_on():
    zeros = (0 for _ in itertools.count())

    def merge(accumulators):
        return sum(accumulators, next(zeros))

    with pytest.warns(CombinerWarning, match="`process` was skipped"):
        check(sum_with(merge=merge), rows=ROWS, **QUICK | {"laws": ["sharding", "process"]})
