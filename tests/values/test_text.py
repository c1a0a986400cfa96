"""Short text and JSON for values."""

import json
from collections import namedtuple
from datetime import datetime
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest

from combiner_check.report.jsonable import jsonable
from combiner_check.values.text import brief, table

Point = namedtuple("Point", "x y")


class Node:
    def __init__(self):
        self.value, self.left, self.right = 1, self, self


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (np.float32([1, 2.5]), "[1.0, 2.5]"),
        (np.ones((1, 2), "uint8"), "<shape (1, 2), uint8> [[1, 1]]"),
        (np.arange(11), "<shape (11,), int64> [0, 1, 2, ... 11 in all]"),
        (Point({"a": (1,)}, set()), "Point(x={'a': (1,)}, y=set())"),
        (pd.Series({"a": 1}), "{'a': 1}"),
        (pl.DataFrame({"n": [2**60 + 1, None]}), "{'n': [1152921504606846977, None]}"),
        (10**5000 + 7, "1000000000000000000...0000000000000000007 (5,001 digits)"),
        ("\x1b[2J", r"'\x1b[2J'"),
    ],
    ids=range(8),
)
def test_brief(value, text):
    assert brief(value) == text


@pytest.mark.parametrize(
    "batch",
    [
        lambda n: np.full((n, 28, 28), 1 / 3),
        lambda n: {"image": np.full((n, 28, 28), 1 / 3), "mask": np.zeros((n, 28, 28))},
        lambda n: [["word" * 20] * 5] * n,
        lambda n: pd.DataFrame({"text": ["word" * 50] * n}),
    ],
)
def test_batches_of_one_and_of_three_rows_never_print_alike(batch):
    assert brief(batch(1)) != brief(batch(3))
    assert len(brief(batch(3))) <= 120


@pytest.mark.parametrize(
    "value",
    [np.longdouble(1) / 3, np.longdouble([1]), {10**5000: Fraction(10**5000, 3)}, Node()],
    ids=range(4),
)
def test_awkward_values_have_short_text_and_strict_json(value):
    assert 0 < len(brief(value)) <= 120
    assert json.loads(json.dumps(jsonable(value), allow_nan=False)) == jsonable(value)


def test_json_keeps_names_nulls_and_digits():
    assert jsonable(pl.DataFrame({"n": [2**60 + 1, None]})) == [{"n": 2**60 + 1}, {"n": None}]
    assert jsonable([np.float32("nan"), b"a"]) == [{"$float": "nan"}, {"$bytes": "YQ=="}]
    assert jsonable(Node())["left"] == {"$repr": "..."}


def test_a_table_is_aligned():
    rows = [
        {"city": "Oslo", "n": 5, "at": datetime(2020, 1, 2)},
        {"city": "Rome!", "n": 120, "at": None},
    ]
    assert table(rows) == [
        "city       n  at",
        "'Oslo'     5  2020-01-02 00:00:00",
        "'Rome!'  120  None",
    ]
    assert table([Point(1, 2)]) == ["x  y", "1  2"]


def test_a_wide_table_is_whole_where_its_rows_differ():
    same = {f"column{n}": "x" * 200 for n in range(20)}
    head, first, second, rest = table([same | {"url": "a" * 150 + end} for end in "12"])
    assert (head, first, second) == ("url", *(repr("a" * 150 + end) for end in "12"))
    assert rest.startswith("In every row: column0='xxx") and len(rest) < 200
    assert table([{"n": n} for n in range(100)])[-1] == "... 100 rows in all"


@pytest.mark.parametrize("rows", [[], [1], [(1, 2)], [{"a": 1}, {"b": 1}], [{}]])
def test_other_rows_make_no_table(rows):
    assert table(rows) is None
