"""What each law asks for, and what it holds each plan to. No combiner is judged here."""

import functools
from collections import Counter
from random import Random

import pytest
from hypothesis import settings
from hypothesis import strategies as st

from combiner_check import Contract, baselines
from combiner_check.batches import InTfFunction, as_list
from combiner_check.laws import LAWS
from combiner_check.plan import EMPTY, Plan, cleared, compute, double, in_form, merge
from combiner_check.runner import Audit
from combiner_check.search import Scene
from zoo.collections_ import RowCount
from zoo.moments import Mean

MANY = tuple(map(float, range(300)))
A, B, C = (compute((i,)) for i in range(3))


def shape(plan):
    name = "empty" if plan.is_empty_shard() else plan.step
    return f"{name}({', '.join(map(shape, plan.inputs))})" if plan.inputs else name


@functools.cache
def trials(law, *banned, **options):
    source = {} if "data" in options else {"rows": st.integers(-(10**6), 10**6)}
    run = Audit(Mean(), {"batch": list, "seed": 0, "laws": law, **source, **options})
    return list(LAWS[law].trials(Scene(run.search, Random(0), banned)))


def asked(law, *banned, rows=range(10**6), **options):
    """How often each plan comes up, among the data sets with this many `rows`."""
    return Counter(
        f"{shape(trial.plan)} = {trial.against.__name__}"
        for trial in trials(law, *banned, **options)
        if len(trial.data.rows) in rows
    )


def steps(plan):
    return Counter(node.step for node in plan.nodes())


@pytest.mark.parametrize(
    ("baseline", "plan", "expected"),
    [
        (baselines.in_order, merge(C, compute((1, 0))), merge(compute([0, 1]), compute([2]))),
        (baselines.in_order, compute((1, 0)), compute([0, 1])),
        (baselines.without_empties, merge(EMPTY, A), A),
        (baselines.without_empties, compute((), onto=A), A),
        (baselines.without_empties, merge(A, EMPTY, B), merge(A, B)),
        (baselines.without_empties, compute((1,), onto=A), compute((1,), onto=A)),
        (baselines.without_resets, compute((1,), onto=cleared(A)), B),
        (baselines.without_resets, compute((1,), onto=A), compute((1,), onto=A)),
        (baselines.without_resets, merge(cleared(A), B), merge(EMPTY, B)),
        (baselines.usual_form, compute((1,), onto=in_form((0,), 1)), compute((1,), onto=A)),
        (baselines.doubled_last, merge(double(A, 3), double(B, 3)), double(merge(A, B), 3)),
        (baselines.doubled_last, merge(double(A, 3), B), merge(double(A, 3), B)),
        (baselines.merged_from_right, merge(merge(A, B), C), merge(A, merge(B, C))),
    ],
    ids=lambda value: shape(value) if isinstance(value, Plan) else value.__name__,
)
def test_a_baseline_differs_in_one_respect(baseline, plan, expected):
    assert baseline(plan) == expected


def test_sharding_cuts_every_data_set_two_ways_and_all_of_data_too():
    assert set(Counter(id(trial.data) for trial in trials("sharding")).values()) == {2}
    assert set(asked("sharding", rows=[300], data=MANY)) == {
        "merge(compute, compute, compute) = unsharded",
        "compute(compute(compute)) = unsharded",
    }


def test_where_nothing_may_merge_every_data_set_is_still_chained():
    chained = [t for t in trials("sharding", "merge") if "merge" not in steps(t.plan)]
    assert len(chained) == 100
    assert sum(len(t.plan.all_rows()) == steps(t.plan)["compute"] > 4 for t in chained) > 10
    assert sum("merge" not in steps(t.plan) for t in trials("empty", "merge")) >= 100


def test_associativity_never_compares_a_tree_with_itself_and_draws_some():
    found = asked("associativity")
    assert all(plan.count("merge") > 1 for plan in found)
    assert any(len(trial.plan.inputs) > 2 for trial in trials("associativity"))
    assert found["merge(compute, merge(compute, compute)) = flat"] > 5


def test_empty_meets_single_extreme_rows_and_several_empties():
    alone = asked("empty", rows=[1])
    for sides in ("empty, compute", "compute, empty"):
        assert alone[f"merge({sides}) = without_empties"] >= 6
    assert len(trials("empty")) == 100 + 34 + 12
    assert all("empty" in shape(trial.plan) for trial in trials("empty"))
    assert max(shape(trial.plan).count("empty") for trial in trials("empty", "nest")) == 3


def test_every_pooled_row_is_shipped_in_a_pair_and_lent():
    for law, wanted in (("serialization", "ship(compute)"), ("isolation", "back(hold(lend))")):
        chosen = [t for t in trials(law, data=MANY) if shape(t.plan) == wanted]
        small = [t.data.rows for t in chosen if law == "isolation" or len(t.data.rows) == 2]
        assert {row for rows in small for row in rows} == set(MANY)


def test_restore_mostly_takes_the_unsharded_state():
    found = asked("restore")
    assert 70 <= found["restore(compute) = without_restores"] < found.total()


def test_uniqueness_updates_a_twin_in_each_way():
    assert set(asked("uniqueness")) == {
        f"{plan} = held_alone"
        for plan in (
            "back(hold(compute), compute(compute))",
            "back(hold(compute), merge(compute, compute))",
            "back(hold(merge(compute)), merge(compute, compute))",
            "compute(back(hold(empty), compute(empty)))",
            "compute(back(hold(empty), merge(empty, compute)))",
        )
    }
    assert {len(trial.data.rows) for trial in trials("uniqueness")} == {2, 4, 6}
    assert len({row for trial in trials("uniqueness") for row in trial.data.rows}) > 30


def test_isolation_keeps_to_the_contract():
    def against(*banned, **contract):
        chosen = trials("isolation", *banned, contract=Contract(**contract))
        return {trial.against for trial in chosen}

    every = {baselines.without_reads, baselines.held_alone, baselines.untouched_batch}
    assert against() == every
    assert against("read") == every - {baselines.without_reads}
    assert against(merge_consumes="all") == every - {baselines.held_alone}
    assert against(keeps_batch=False) == every - {baselines.untouched_batch}


def test_isolation_updates_a_merged_state_only_where_the_engine_can():
    def updates(*banned):
        return any(plan.startswith("back(compute(merge") for plan in asked("isolation", *banned))

    assert updates()
    assert not updates("compute onto received")
    assert any(plan.startswith("back(compute(hold(lend") for plan in asked("isolation"))
    assert any(steps(trial.plan)["read"] > 3 for trial in trials("isolation"))


def test_a_held_state_is_merged_between_a_small_receiver_and_many_rows():
    assert set(asked("isolation", rows=[32])) == {
        "back(hold(lend)) = untouched_batch",
        "back(merge(empty, hold(compute), compute)) = held_alone",
        "back(merge(compute, hold(compute), compute)) = held_alone",
    }


def test_isolation_reads_at_one_step_at_every_step_and_before_a_plain_row():
    chosen = [trial for trial in trials("isolation") if trial.against is baselines.without_reads]
    reads = Counter(steps(trial.plan)["read"] for trial in chosen)
    assert reads[1] > 50
    assert 5 < reads.total() - reads[1] < 15
    last = {shape(trial.plan) for trial in chosen[-8:]}
    assert last == {"merge(read(compute), compute)", "compute(read(compute))"}
    assert sum(trial.data.rows[-1] == 0 for trial in chosen[-12:]) >= 2


def test_serialization_ships_each_whole_data_set_once_or_twice():
    found = asked("serialization", rows=range(3, 32))
    assert found["ship(compute) = without_ships"] > found["ship(ship(compute)) = without_ships"] > 5


def test_wide_merges_take_single_rows_and_then_a_last_shard_that_decides():
    def widths(last_is_large, **options):
        plans = (trial.plan for trial in trials("scale", **options))
        wide = (plan.inputs for plan in plans if len(plan.inputs) > 8)
        return [len(parts) for parts in wide if (len(parts[-1].rows) > 1) == last_is_large]

    assert widths(False) == widths(True) == [9, 17, 33, 65]
    assert widths(True, unique_by=int) == []
    for trial in trials("scale"):
        if len(parts := trial.plan.inputs) > 8 and len(parts[-1].rows) > 1:
            assert (
                trial.plan.all_rows()
                == list(trial.data.positions)
                == list(range(2 * len(parts) - 1))
            )


def test_skewed_data_sets_are_restored_where_that_is_allowed():
    assert asked("scale")["restore(compute) = without_restores"] == 100
    assert "restore(compute) = without_restores" not in asked("scale", "restore")


def test_order_swaps_rows_that_tie_in_all_fields_but_one():
    rows = tuple((key, key % 7, copy) for key in range(60) for copy in range(2))
    search = Audit(RowCount(), {"data": rows, "seed": 0, "laws": "order"}).search
    last = list(LAWS["order"].trials(Scene(search, Random(0), ())))[-11:-1]
    assert {shape(trial.plan) for trial in last} == {"compute", "merge(compute, compute)"}
    assert all(trial.data.rows[0][:2] == trial.data.rows[1][:2] for trial in last)


def test_process_puts_the_same_rows_on_both_sides_unless_rows_are_unique():
    def mirrored(**options):
        first = trials("process", **options)[0].data.rows
        return first[: len(first) // 2] == first[len(first) // 2 :]

    assert mirrored()
    assert not mirrored(unique_by=int)


def test_reference_runs_examples_and_gives_a_second_combiner_the_same_plans():
    assert set(asked("reference", examples=(((1, 2), None),))) == {"compute = known_answer"}
    second = Mean()
    small = asked("reference", rows=range(32), data=MANY, reference=second)
    assert any("ship" in plan and "merge" in plan for plan in small)
    assert set(asked("reference", rows=[300], data=MANY, reference=second)) == {
        "compute = second_combiner"
    }


def test_each_form_starts_a_chain_and_tracing_gets_fewer_plans():
    forms = (tuple, InTfFunction(as_list))
    assert set(asked("input_forms", forms=forms)) == {
        "form = usual_form",
        "compute(form) = usual_form",
    }
    counts = Counter(next(t.plan.nodes()).way for t in trials("input_forms", forms=forms))
    assert counts == {0: 100, 1: 12}


@pytest.mark.parametrize(
    "plan",
    [
        "reset(compute)",
        "compute(compute(reset(read(compute))))",
        "merge(reset(compute), compute)",
        "merge(compute, reset(compute))",
        "merge(compute(reset(compute)), compute)",
        "merge(compute, compute(reset(compute)))",
    ],
)
def test_a_reset_state_is_used_in_every_role(plan):
    found = asked("reset")
    assert f"{plan} = without_resets" in {
        *found,
        *(p.replace("read(compute)", "compute") for p in found),
    }


def test_banned_steps_stay_out():
    assert not any("read" in plan or "merge" in plan for plan in asked("reset", "read", "merge"))
    assert not any(
        "away(merge" in p or "compute(away" in p for p in asked("process", "after merge")
    )
    assert any("away(read" in plan for plan in asked("process", "after merge"))
    for banned, in_order in (((), False), (("shuffle",), True)):
        orders = [trial.plan.all_rows() for trial in trials("mixed", *banned)]
        assert all(rows == sorted(rows) for rows in orders) == in_order


def test_the_top_rung_takes_every_route_and_each_rung_merges_its_halves():
    top = asked("scale", rows=range(4097, 10**6))
    assert top == {
        "merge(compute, compute) = unsharded": 3,
        "merge(ship(compute), ship(compute)) = unsharded": 2,
        "compute(compute) = unsharded": 1,
        "compute(merge(compute, compute)) = unsharded": 1,
    }
    assert asked("scale", rows=range(2049, 4097)).total() == 3
    assert "compute(merge(compute, compute)) = unsharded" not in asked(
        "scale", "compute onto received", rows=range(4097, 10**6)
    )


def test_rungs_take_turns_to_be_sorted_and_to_overlap():
    spread = tuple(map(float, range(5000)))
    sets = {len(t.data.rows): t.data.rows for t in trials("scale", data=spread, valid=max)}
    top, below = (sets[size] for size in sorted(sets)[:-3:-1])
    assert below == sorted(below)
    assert len(set(top)) >= 4097 + 18
    assert set(top[:25]) & set(top[25:]) and set(top[-25:]) & set(top[:-25])
    shards = [n.rows for t in trials("scale", data=spread, valid=max) for n in t.plan.nodes()]
    assert range(25) in shards


def test_only_the_widest_merge_is_also_chained():
    chains = [steps(t.plan)["compute"] for t in trials("scale") if "merge" not in steps(t.plan)]
    assert [length for length in chains if length > 8] == [65]


def test_doubling_compares_routes_around_each_limit():
    def times(baseline, *banned):
        chosen = (t.plan for t in trials("scale", *banned) if t.against is baseline)
        return [next(n.way for n in plan.nodes() if n.step == "double") for plan in chosen]

    assert times(baselines.merged_from_right) == [8, 16, 23, 24, 30]
    assert times(baselines.doubled_last) == [8, 16, 30]
    assert times(baselines.doubled_last, "shuffle") == []


def test_fewer_examples_mean_fewer_plans():
    assert len(trials("sharding", settings=settings(max_examples=10))) == 20
