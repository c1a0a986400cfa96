"""A spy proves that each promised kind of plan really runs."""

import functools
from collections import Counter

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st

from combiner_check import Contract, audit


class Spy:
    """Counts rows. An accumulator is (count, history), and a history is (step, rows, inputs)."""

    def __init__(self):
        self.histories = []

    def compute(self, batch, accumulator=None):
        count, *onto = accumulator or (0,)
        return count + len(batch), ("compute", tuple(batch), tuple(onto))

    def merge(self, accumulators):
        counts, histories = zip(*accumulators, strict=True)
        return sum(counts), ("merge", (), histories)

    def extract(self, accumulator):
        self.histories.append(accumulator[1])
        return accumulator[0]

    def restore(self, count):
        return count, ("restore", (), ())

    def serialize(self, accumulator):
        return accumulator

    def deserialize(self, payload):
        return payload[0], ("ship", (), (payload[1],))


def walk(history):
    yield history
    for inner in history[2]:
        yield from walk(inner)


def shape(history):
    step, rows, inputs = history
    name = "empty" if step == "compute" and not rows else step
    return f"{name}({', '.join(map(shape, inputs))})" if inputs else name


@functools.cache
def histories(law, **options):
    spy = Spy()
    audit(spy, rows=st.integers(), batch=list, laws=[law], seed=0, **options)
    return spy.histories


def shapes(law, **options):
    return {shape(node) for history in histories(law, **options) for node in walk(history)}


@pytest.mark.parametrize(
    ("law", "promised"),
    [
        ("sharding", "merge(compute)"),
        ("sharding", "merge(compute, compute, compute)"),
        ("sharding", "compute(compute(compute))"),
        ("sharding", "compute(merge(compute, compute))"),
        ("sharding", "merge(compute(compute), compute)"),
        ("associativity", "merge(merge(merge(compute, compute), compute), compute)"),
        ("associativity", "merge(compute, merge(compute, merge(compute, compute)))"),
        ("associativity", "merge(merge(compute, compute), merge(compute, compute))"),
        ("empty", "merge(empty, compute)"),
        ("empty", "merge(compute, empty)"),
        ("empty", "merge(compute, empty, compute)"),
        ("empty", "merge(compute, merge(empty, empty))"),
        ("empty", "merge(ship(empty), compute)"),
        ("empty", "compute(empty)"),
        ("empty", "empty(compute)"),
        ("serialization", "ship(ship(compute))"),
        ("serialization", "compute(ship(compute))"),
        ("serialization", "merge(ship(compute), compute)"),
        ("serialization", "merge(compute, ship(compute))"),
        ("serialization", "ship(merge(compute, compute))"),
        ("restore", "restore"),
        ("resume", "compute(restore)"),
        ("resume", "merge(restore, compute)"),
        ("resume", "merge(compute, restore)"),
    ],
)
def test_this_plan_runs(law, promised):
    assert promised in shapes(law)


def test_order_moves_both_rows_and_shards():
    spy, rows = Spy(), list(range(5))
    pinned_only = settings(phases=[Phase.explicit])
    audit(spy, pinned=[rows], batch=list, laws=["order"], seed=0, settings=pinned_only)
    orders = {h: [row for node in walk(h) for row in node[1]] for h in spy.histories}
    moved = [h for h, order in orders.items() if order != rows and sorted(order) == rows]
    assert {history[0] for history in moved} == {"compute", "merge"}


def test_a_whole_state_is_read_straight_after_one_round_trip_and_after_two():
    roots = Counter(map(shape, histories("serialization")))
    assert min(roots["ship(compute)"], roots["ship(ship(compute))"]) >= 10


def test_mixed_puts_the_steps_of_several_laws_in_one_plan():
    steps = ("empty", "ship", "restore", "merge")
    assert any(all(step in each for step in steps) for each in shapes("mixed"))


def test_data_sets_have_ties_and_one_sided_shards():
    wholes = [h[1] for h in histories("sharding") if shape(h) == "compute" and len(h[1]) > 4]
    assert any(len(set(rows)) < len(rows) for rows in wholes)
    assert any(list(rows) == sorted(set(rows)) and rows[0] < 0 < rows[-1] for rows in wholes)


@pytest.mark.parametrize(
    ("options", "absent"),
    [
        ({"skip": {"empty": "no"}}, "empty"),
        ({"contract": Contract(empty_batches=False)}, "empty"),
        ({"skip": {"serialization": "no"}}, "ship"),
        ({"skip": {"restore": "no"}}, "restore"),
        ({"skip": {"associativity": "no"}}, "merge(merge"),
    ],
)
def test_a_waived_step_stays_out_of_every_law(options, absent):
    class Forgetful(Spy):
        def merge(self, accumulators):  # doubling would make the history huge
            self.histories.append(("merge", (), tuple(h for _, h in accumulators)))
            return sum(count for count, _ in accumulators), ("merge", (), ())

    spy = Forgetful()
    assert audit(spy, rows=st.integers(), batch=list, seed=0, **options).ok
    assert not any(absent in shape(history) for history in spy.histories)


class Sizes:
    def __init__(self):
        self.distinct, self.widths = set(), set()

    def compute(self, batch, accumulator=None):
        self.distinct.add(len(set(batch)))
        return set(batch) | (accumulator or set())

    def merge(self, accumulators):
        self.widths.add(len(accumulators))
        return set().union(*accumulators)

    def extract(self, accumulator):
        return len(accumulator)


def test_scale_climbs_the_ladder_on_distinct_rows_and_merges_wide():
    spy = Sizes()
    audit(spy, rows=st.integers(), batch=list, laws=["scale"], seed=0)
    assert {9, 17, 33, 65} <= spy.widths
    assert max(spy.distinct) > 4096
    assert all(any(n < size <= 2 * n for size in spy.distinct) for n in (64, 256, 1024))


def test_with_unique_by_the_ladder_never_repeats_a_row():
    class Strict(Sizes):
        def compute(self, batch, accumulator=None):
            assert len(set(batch)) == len(batch)
            return super().compute(batch, accumulator)

    report = audit(Strict(), data=range(130), unique_by=int, batch=list, laws=["scale"], seed=0)
    assert 65 <= int(report.verdicts["scale"].reason.split()[2]) <= 130


def test_order_still_runs_where_nothing_may_merge():
    options = {"rows": st.integers(), "batch": list, "laws": "order", "skip": {"sharding": "no"}}
    assert audit(Spy(), seed=0, **options).verdicts["order"].plans > 80


def test_one_selected_law_runs_only_what_it_needs():
    assert not any("ship" in each or "restore" in each for each in shapes("order"))


@pytest.mark.parametrize("rows", [st.datetimes(), st.decimals(0, 10**6, places=2)], ids=str)
def test_dates_and_decimals_are_drawn_in_the_usual_numbers(rows):
    spy = Sizes()
    audit(spy, rows=rows, batch=list, laws=["scale"], seed=0)
    assert max(spy.distinct) > 4096
