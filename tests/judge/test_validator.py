"""Where `valid` says that there is an answer, and when a missed bound cannot be tested."""

import math
import statistics
from collections import Counter
from random import Random

import pytest
from hypothesis import strategies as st

from combiner_check import UsageError, audit, from_functions, valid

DIGITS = st.integers(-9, 9)


def holding_rows(extract):
    return from_functions(tuple, lambda rows, row: (*rows, row), lambda a, b: a + b, extract)


def passes(extract, rule, rows=DIGITS):
    options = {"rows": rows, "laws": "reference", "seed": 0}
    return audit(holding_rows(extract), valid=rule, **options).ok


def test_a_field_may_be_left_out_for_too_few_rows_but_not_for_its_value():
    rule = {"total": lambda rows, total: total == sum(rows)}
    assert passes(lambda rows: {"total": sum(rows)} if len(rows) > 2 else None, rule)
    assert not passes(lambda rows: {"total": sum(rows)} if sum(rows) else None, rule)


def test_a_field_may_be_left_out_where_its_rule_has_no_answer():
    rule = {"share": lambda rows, share: share == max(rows) / sum(rows)}
    assert passes(lambda rows: {"share": max(rows) / sum(rows)} if sum(rows) else {}, rule)


def test_a_mapping_may_leave_out_a_count_of_zero_but_not_of_one():
    rule, letters = {"a": lambda rows, count: count == rows.count("a")}, st.sampled_from("ab")
    assert passes(Counter, rule, letters)
    assert not passes(
        lambda rows: Counter(rows) - Counter("a" * (rows.count("a") == 1)), rule, letters
    )


@pytest.mark.parametrize(
    "amount",
    [
        lambda rows: sum(row for row in rows if row > 5),
        lambda rows: sum(row > 5 for row in rows) / len(rows),
    ],
)
def test_a_mapping_may_leave_out_a_total_or_a_share_of_zero_but_not_a_minimum(amount):
    def without_zero(field):
        answer = lambda rows: {"n": len(rows)} | ({"x": x} if (x := field(rows)) else {})  # noqa: E731
        return passes(answer, {"x": lambda rows, x: x == field(rows)})

    assert without_zero(amount)
    assert not without_zero(min)


def test_a_mapping_may_leave_out_a_key_that_no_row_has():
    def highest(rows):
        return {key: max(x for k, x in rows if k == key) for key, _ in rows}

    rule = {"a": lambda rows, x: x == max((x for key, x in rows if key == "a"), default=0)}
    assert passes(highest, rule, st.tuples(st.sampled_from("ab"), st.integers(1, 9)))


@pytest.mark.parametrize("confidence", [1, 0.99])
def test_a_combiner_may_raise_only_where_a_rule_of_your_own_has_no_answer(confidence):
    def like(truth):
        return valid.likely(lambda rows, answer: answer == truth(rows), confidence)

    assert passes(statistics.variance, like(statistics.variance))
    assert passes(statistics.variance, valid.likely(lambda rows, x: x >= 0, confidence))
    assert not passes(lambda rows: max(*rows), like(max), st.integers(1, 10**9))


def by_a_variable(rows, answer):
    scale = 1 / (max(rows) - min(rows) or 7)
    return math.isclose(answer, scale)


def scale_of(rows):
    return 1 / (max(rows) - min(rows) or 7)


@pytest.mark.parametrize(
    "rule",
    [
        by_a_variable,
        lambda rows, answer: math.isclose(answer, scale_of(rows)),
        lambda rows, answer: answer == 1 / (max(rows) - min(rows) or 7),
        lambda rows, answer: abs(answer - 1 / (max(rows) - min(rows) or 7)) < 1e-9,
    ],
)
def test_the_answer_that_a_rule_works_out_is_one_that_the_combiner_must_have(rule):
    assert passes(scale_of, rule, st.integers(2, 99))
    assert not passes(lambda rows: 1 / (max(rows) - min(rows)), rule, st.integers(2, 99))


def test_a_rule_that_works_out_nan_or_asks_for_two_things_has_no_answer():
    def only(rows):
        (value,) = set(rows)
        return value

    def is_scale(rows, answer):
        scale = 1 / (max(rows) - min(rows)) if len(set(rows)) > 1 else math.nan
        return answer == scale or (answer != answer and scale != scale)

    assert passes(lambda rows: 1 / (max(rows) - min(rows)), is_scale, st.integers(2, 99))
    mostly_five = st.integers(0, 60).map(lambda n: 5 if n < 58 else n)
    assert passes(only, lambda rows, answer: all(answer == row for row in rows), mostly_five)


@pytest.mark.parametrize("rows", [st.just(7) | st.integers(8, 10**9), st.integers(0, 10**9)])
def test_a_bound_must_hold_beside_the_commonest_row(rows):
    rule = valid.relative_error(lambda rows: len(set(rows)), 0.01, confidence=0.99)
    assert passes(lambda rows: len(set(rows)), rule, rows)
    assert not passes(lambda rows: len(set(rows) - {0, 7}), rule, rows)


def test_a_bound_that_is_often_missed_on_few_distinct_rows_is_refused():
    rule = valid.relative_error(lambda rows: len(set(rows)), 0.01, confidence=0.99)

    def distinct(merge):
        combiner = from_functions(frozenset, lambda seen, row: seen | {row}, merge, len)
        return audit(combiner, rows=st.integers(1, 6), valid=rule, seed=0)

    assert distinct(frozenset.union).ok
    with pytest.raises(UsageError, match="too few to tell a fault from bad luck"):
        distinct(lambda a, b: max(a, b, key=len))


def test_nothing_is_near_an_infinite_or_nan_truth_but_itself():
    for truth in (math.inf, math.nan):
        rule = valid.relative_error(lambda rows, truth=truth: truth, 0.5)
        assert rule([1], truth) and not rule([1], 1e300)


def test_quantiles_go_by_their_keys():
    rule, rows = valid.rank_error([0.25, 0.75], 0.01), list(range(101))
    assert rule(rows, {0.75: 75, 0.25: 25}) and not rule(rows, {0.75: 25, 0.25: 75})


@pytest.mark.parametrize(("one_in", "is_within"), [(20, True), (2, False)])
def test_a_bound_may_be_missed_about_as_often_as_its_confidence_says(one_in, is_within):
    def total(rows):
        return sum(rows) * (1 + (Random(sum(rows)).randrange(one_in) == 0))

    rule = valid.relative_error(sum, 0.01, confidence=0.9)
    assert passes(total, rule, st.integers(1, 10**9)) == is_within
