"""The law `idempotence`: each faulty combiner beside its correct twin."""

import itertools
import operator
import uuid
import zlib
from collections import Counter

import pytest
from engines import STEPS, assert_caught, name, run
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.database import InMemoryExampleDatabase

from combiner_check import Contract, audit, from_functions, from_object
from combiner_check.plan.steps import Step

LAW = ["idempotence"]
IDEMPOTENT = Contract(idempotent=True)
EDITS = st.tuples(st.sampled_from(["add", "remove"]), st.sampled_from("xyz"))
NUMBERS = st.integers(1, 99)
REPLICATED = dict.fromkeys(["sharding", "order"], "a removal acts on what its replica has seen")
CLOCK = itertools.count()


class ObservedRemoveSet:
    def __init__(self):
        self.live, self.removed = set(), {}

    def update(self, row):
        action, item = row
        if action == "add":
            self.live.add((item, uuid.uuid4().hex))
        else:
            seen = {entry for entry in self.live if entry[0] == item}
            self.removed[item] = self.removed.get(item, set()) | seen
            self.live -= seen

    def merge(self, other):
        self.merge_removals(other)
        self.live = (self.live | other.live).difference(*self.removed.values())

    def merge_removals(self, other):
        for item, entries in other.removed.items():
            self.removed[item] = self.removed.get(item, set()) | entries

    def result(self):
        return sorted({item for item, _ in self.live})


class ForgetsRemovals(ObservedRemoveSet):
    def merge(self, other):
        self.live |= other.live


class OverwritesRemovals(ObservedRemoveSet):
    """It takes two replicas that both remove an item, and an old copy of one, to show this."""

    def merge_removals(self, other):
        self.removed |= {item: set(entries) for item, entries in other.removed.items() if entries}


class KeepsWhatTheOtherRemoved(ObservedRemoveSet):
    def merge(self, other):
        self.merge_removals(other)
        self.live |= other.live.difference(*self.removed.values())


class GCounter:
    def __init__(self):
        self.replica, self.counts = uuid.uuid4().hex, Counter()

    def update(self, row):
        self.counts[self.replica] += row

    def merge(self, other):
        self.counts |= other.counts

    def result(self):
        return self.counts.total()


class GCounterAdds(GCounter):
    def merge(self, other):
        self.counts += other.counts


class GCounterTakesTheLastHeard(GCounter):
    def merge(self, other):
        self.counts = Counter({**self.counts, **other.counts})


class LastWriteWins:
    stamp, value = (-1,), None

    def update(self, row):
        self.stamp, self.value = (next(CLOCK),), row

    def merge(self, other):
        if other.stamp > self.stamp:
            self.stamp, self.value = other.stamp, other.value

    def result(self):
        return self.value


class TiesGoToTheReceiver(LastWriteWins):
    def update(self, row):
        self.stamp, self.value = (self.stamp[0] + 1,), row


class HyperLogLog:
    def __init__(self):
        self.registers = [0] * 16

    def update(self, row):
        rest, place = divmod(zlib.crc32(str(row).encode()), 16)
        self.registers[place] = max(self.registers[place], 29 - rest.bit_length())

    def merge(self, other):
        self.registers = list(map(max, self.registers, other.registers))

    def result(self):
        return 0.673 * 16**2 / sum(2.0**-rank for rank in self.registers)


def as_object(cls):
    return from_object(cls, "update", "merge", "result")


def union(left, right):
    return left | right


def union_unless_the_same(left, right):
    return set() if left is right else left | right


def as_sets(merge):
    return from_functions(set, lambda seen, row: seen | {row}, merge)


def assert_holds(combiner, laws=LAW, **options):
    report = run(combiner, laws, examples=25, **{"contract": IDEMPOTENT, "rows": NUMBERS} | options)
    assert report.ok and report.verdicts["idempotence"].status == "passed", report


@pytest.mark.parametrize(
    ("faulty", "twin", "rows", "most_rows"),
    [
        (ForgetsRemovals, ObservedRemoveSet, EDITS, 2),
        (OverwritesRemovals, ObservedRemoveSet, EDITS, 4),
        (KeepsWhatTheOtherRemoved, ObservedRemoveSet, EDITS, 2),
        (GCounterAdds, GCounter, NUMBERS, 1),
        (GCounterTakesTheLastHeard, GCounter, NUMBERS, 2),
        (TiesGoToTheReceiver, LastWriteWins, NUMBERS, 4),
    ],
    ids=name,
)
def test_a_fault_is_caught_shrunk_and_reproduced(faulty, twin, rows, most_rows):
    failure = assert_caught(faulty, twin, "idempotence", as_object, rows=rows, contract=IDEMPOTENT)
    assert len(failure.rows) <= most_rows, failure.message


@pytest.mark.parametrize(
    "combiner",
    [*map(as_object, (GCounter, LastWriteWins, HyperLogLog)), from_functions(merge=max)],
    ids=["counter", "register", "sketch", "max"],
)
def test_a_twin_passes(combiner):
    assert_holds(combiner)


def test_a_replicated_set_needs_only_sharding_and_order_skipped():
    subject = as_object(ObservedRemoveSet)
    assert_holds(subject, STEPS, rows=EDITS, skip=REPLICATED)
    report = run(subject, ["sharding", *LAW], rows=EDITS, contract=IDEMPOTENT)
    assert [verdict.status for verdict in report.verdicts.values()] == ["failed", "passed"]


@pytest.mark.parametrize("faulty", [OverwritesRemovals, KeepsWhatTheOtherRemoved], ids=name)
def test_forks_go_on_when_sharding_is_skipped(faulty):
    report = run(as_object(faulty), LAW, rows=EDITS, contract=IDEMPOTENT, skip=REPLICATED)
    assert report.failures[0].plan.has(Step.COPY)


def test_with_ordered_rows_merge_need_not_commute():
    def first_seen(left, right):
        return list(dict.fromkeys(left + right))

    assert_holds(from_functions(create=lambda row: [row], merge=first_seen), ordered=True)


def test_one_object_is_both_arguments_only_if_merge_spares_them():
    assert_holds(as_sets(union_unless_the_same))
    spares = {"contract": Contract(idempotent=True, merge_consumes="none"), "rows": NUMBERS}
    assert_holds(as_sets(union), **spares)
    failure = assert_caught(union_unless_the_same, union, "idempotence", as_sets, **spares)
    assert str(failure.plan) == "merge with itself, the very same object\n└─ compute([1])"


def test_a_failure_is_drawn_saved_and_replayed():
    def plan_found(chosen):
        options = {"rows": NUMBERS, "laws": LAW, "contract": IDEMPOTENT, "settings": chosen}
        return audit(as_object(GCounterAdds), **options).failures[0].plan

    saving = settings(database=InMemoryExampleDatabase(), derandomize=False, max_examples=30)
    first = plan_found(saving)
    assert str(first).splitlines()[1:] == [
        "├─ save as state 1, and go on with a copy",
        "│  └─ compute([1])",
        "└─ another copy of state 1",
    ]
    assert plan_found(settings(saving, phases=[Phase.reuse])) == first


def test_it_is_skipped_with_no_note_unless_the_contract_asks():
    report = run(from_functions(merge=operator.add), LAW)
    verdict = report.verdicts["idempotence"]
    assert (verdict.status, report.notes) == ("skipped", [])
    assert "idempotent=True" in verdict.reason
