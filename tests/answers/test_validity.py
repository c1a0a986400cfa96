"""The rules for `valid=`."""

import statistics
from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from combiner_check import valid

METHODS = [
    *("inverted_cdf", "averaged_inverted_cdf", "closest_observation", "interpolated_inverted_cdf"),
    *("hazen", "weibull", "linear", "median_unbiased", "normal_unbiased"),
    *("lower", "higher", "midpoint", "nearest"),
]


@given(st.lists(st.integers(-5, 5).map(lambda n: n / 10), min_size=1), st.integers(0, 100))
def test_rank_error_accepts_every_usual_definition(rows, percent):
    rule = valid.rank_error(percent / 100, 0)
    # NumPy's own rounding of the rank can move a discrete definition by a whole row.
    forgiving = valid.rank_error(percent / 100, 1e-8)
    for method in METHODS:
        assert forgiving(rows, np.quantile(rows, percent / 100, method=method)), method
    assert not rule(rows, max(rows) + 0.001) and not rule(rows, min(rows) - 0.001)


@pytest.mark.parametrize(
    ("rows", "right", "wrong"),
    [
        ([0, 0, 1], [0, 0.25, 1 / 3, 0.5], [1, 0.9, -0.1, None, float("nan")]),
        ([0, 1, 1], [1, 2 / 3], [0, 0.1]),
        ([1, 2, 100], [2, 1.5], [34.3, 100]),
        ([0] * 60 + [1] * 40, [0], [0.4]),
        ([2**60 + n for n in range(9)], [2**60 + 4], [2**60 + 6, float(2**60)]),
        (list("abcde"), ["c"], ["a", "d"]),
        ([datetime(2020, 1, d) for d in (1, 3)], [datetime(2020, 1, 2)], [datetime(2020, 1, 4)]),
    ],
    ids=range(7),
)
def test_medians(rows, right, wrong):
    rule = valid.rank_error(0.5, 0)
    assert [x for x in right + wrong if rule(rows, x)] == right


@pytest.mark.parametrize(
    ("rule", "without"),
    [
        (valid.top_k(2), [[], [[1]]]),
        (valid.top_k(2, key=float), [[], [float("nan"), 1.0], ["a"]]),
        (valid.relative_error(statistics.fmean, 0.1), [[], [float("inf")]]),
        (valid.relative_error(lambda rows: max(rows, default=None), 0.1), [[]]),
        (valid.rank_error(0.5, 0.1), [[], [float("nan")], [1, None]]),
    ],
)
def test_a_rule_knows_which_rows_have_an_answer(rule, without):
    assert rule.has_answer([1.0, 2.0])
    assert not any(map(rule.has_answer, without))
