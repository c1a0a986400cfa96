from collections import Counter, namedtuple
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
import torch
from hypothesis import given
from hypothesis import strategies as st

from combiner_check import ArrayLike, UsageError, compare
from combiner_check.compare import difference

Point, Flipped = namedtuple("Point", "x y"), namedtuple("Flipped", "y x")
NAN, NOON = float("nan"), datetime(2020, 1, 1, 12)


@dataclass
class Box:
    values: object


class Plain:
    def __init__(self, value):
        self.value = value


SAME = [
    (0.1 + 0.2, 0.3),
    (np.float32(0.1), 0.1),
    (1, 1.0),
    (NAN, np.float32("nan")),
    ([np.inf], np.array([np.inf])),
    (1e-320, 0.0),
    ({"a": 1, "b": 2}, Counter(b=2, a=1)),
    ({float("nan"): 1}, {float("nan"): 1}),
    ({0.1 + 0.2, 5.0}, {5.0, 0.3}),
    (Point(1, 2), Flipped(2, 1)),
    (Point(1, 2), (1, 2)),
    (np.array([NAN, 0.1 + 0.2]), np.array([NAN, 0.3])),
    (np.array([0.1 + 0.2], complex), np.array([0.3], complex)),
    (0.1 + 0.2 + 0j, 0.3),
    (Box(np.array([NAN, 1.0])), Box([NAN, 1.0])),
    (Plain(0.1 + 0.2), Plain(0.3)),
    (ArrayLike([1, 2]), (1, 2)),
    (Decimal(1) / 3 * 3, Decimal(1)),
    (Decimal("sNaN"), Decimal("NaN")),
    (pd.Series({"a": 1, "b": 2}), pd.Series({"b": 2, "a": 1})),
    (pd.DataFrame({"t": [pd.NaT, NOON]}), pd.DataFrame({"t": [pd.NaT, NOON]})),
    (tf.Variable([1.0]), torch.tensor([1.0], requires_grad=True)),
    (tf.constant(["é"]), ["é"]),
    (tf.ragged.constant([[1], []]), [[1], []]),
    (tf.sparse.from_dense([[0, 2]]), torch.tensor([[0, 2]]).to_sparse()),
]
DIFFERENT = [
    (1, 1 + 2**-52, "got 1,"),
    (NOON, NOON + timedelta(microseconds=1), "got datetime"),
    (Decimal(1) / 3, Decimal(str(1 / 3)), "got Decimal"),
    (1.0, 1.0 + 1e-12, "got 1.0, expected 1.000000000001"),
    (1e-9, 2e-9, "got 1e-09"),
    (np.inf, 1e308, "got inf"),
    (np.array([np.inf]), np.array([-np.inf]), "at [0]"),
    (NAN, 0.0, "got nan"),
    (np.array([1 + 1j]), np.array([1 + 2j]), "at [0]"),
    ({1, 2}, [1, 2], "got {1, 2}"),
    ({1.5: 0, 2.5: 0}, {1.5: 0, "2.5": 0}, "missing key '2.5', unexpected key 2.5"),
    ({NAN: 0, 1.0: 1}, {float("nan"): 0, 1: 2}, "at [1]: got 1, expected 2"),
    (2**60, 2**60 + 1, "got 1152921504606846976"),
    (np.array([2**60]), np.array([2**60 + 1]), "at [0]"),
    ([1, 2], [1, 2, 3], "got 2 items, expected 3"),
    (np.ones((1, 2)), np.ones(2), "got shape (1, 2), expected (2,)"),
    (np.empty((0, 2)), np.empty((0, 3)), "got shape (0, 2)"),
    ({"m": np.ones(1)}, {"m": 1.0}, "at ['m']"),
    (Box(np.ones(1)), Box(1.0), "at .values"),
    ({"a": 1, "b": 2}, {"b": 1, "a": 2}, "at ['b']: got 2, expected 1"),
    ({1: 1}, {"1": 1}, "missing key '1', unexpected key 1"),
    ({1, 2}, {1, 3}, "missing item 3"),
    ([Point(1, np.eye(2))], [Point(1, np.ones((2, 2)))], "at [0].y[0][1]: got 0.0, expected 1.0"),
    (Plain(1), Plain(2), "at .value"),
    (None, 0, "got None"),
    (NOON, NOON - datetime(1970, 1, 1), "got datetime"),
    (1.0, 1 + 1j, "got 1.0"),
    ("a", b"a", "got 'a'"),
    ("ab", ["a", "b"], "got 'ab'"),
    (NOON, NOON + timedelta(seconds=1), "got datetime"),
    (pd.DataFrame({"x": [1, 2]}), pd.DataFrame({"x": [1, 3]}), "at ['x'][1]"),
    (pd.Series([1], ["a"]), pd.Series([1], ["b"]), "missing key 'b'"),
    (tf.ragged.constant([[1], [2]]), tf.ragged.constant([[1, 2], []]), "at [0]"),
    (tf.constant(["a", "b"]), tf.constant(["a", "c"]), "at [1]"),
]


@pytest.mark.parametrize(("a", "b"), SAME, ids=range(len(SAME)))
def test_same(a, b):
    assert difference(a, b) is None
    assert difference(b, a) is None


@pytest.mark.parametrize(("a", "b", "said"), DIFFERENT, ids=range(len(DIFFERENT)))
def test_different(a, b, said):
    assert said in difference(a, b)
    assert difference(b, a)


values = st.recursive(
    st.none() | st.floats() | st.integers() | st.text(max_size=2),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=1), inner),
    max_leaves=6,
)


@given(values, values)
def test_exact_is_reflexive_and_symmetric(a, b):
    assert compare.exact(a, eval(repr(a), {"nan": NAN, "inf": np.inf}))
    assert compare.exact(a, b) == compare.exact(b, a)


def test_tolerances():
    assert not compare.exact(0.1 + 0.2, 0.3)
    assert not compare.exact(2**60 + 1, float(2**60))
    assert compare.close(rtol=0.1)(100.0, 109.0)
    assert not compare.close(rtol=0.1)(100.0, 112.0)
    assert compare.close(atol=1)(np.zeros(2), np.ones(2))
    assert not compare.close(atol=1)(1, 2), "integers are exact"
    with pytest.raises(UsageError, match="rtol"):
        compare.close(rtol=-1)
    with pytest.raises(UsageError, match="fraction"):
        compare.close(fraction=2)
    assert compare.close(atol=5)(0.0, 4.0)
    assert compare.close(atol=0.1)(np.array([1.0]), np.array([1.05]))


def test_strictness():
    assert "got a list, expected a tuple" in difference([[1]], [(1,)], strict_type=True)
    single, double = np.ones(1, "float32"), np.ones(1)
    assert "dtype float32" in difference({"a": single}, {"a": double}, strict_dtype=True)
    assert difference(torch.ones(1), tf.ones(1), strict_dtype=True) is None


def test_a_fraction_of_an_image_may_differ():
    image = np.zeros((10, 10), "uint8")
    speckled = image.copy()
    speckled[0, :2] = 255
    assert compare.close(fraction=0.02)(speckled, image)
    assert not compare.close(fraction=0.01)(speckled, image)
    assert not compare.close(fraction=1)(image[:5], image)


def test_unordered_frees_only_the_outer_order():
    assert compare.unordered(
        {"top": [(1, "a"), (0.3, None)]}, {"top": [(0.1 + 0.2, None), (1, "a")]}
    )
    assert not compare.unordered([(1, 2)], [(2, 1)])
    assert not compare.unordered([1, 1, 2], [1, 2, 2])
    assert compare.unordered(pd.DataFrame({"x": [1, 2]}), pd.DataFrame({"x": [2, 1]}))


def test_assert_same_names_the_path():
    with pytest.raises(AssertionError, match=r"^why: at \['a'\]\[1\]: got 2, expected 3"):
        compare.assert_same({"a": [1, 2]}, {"a": [1, 3]}, "why")


def test_a_tolerance_applies_to_decimals_and_times_too():
    assert compare.close(atol=2e-6)(NOON, NOON + timedelta(microseconds=1))
    assert not compare.close(atol=2e-6)(NOON, NOON + timedelta(microseconds=3))
    assert compare.close(rtol=1e-9)(Decimal(1) / 3, Decimal("0.333333333333"))
    assert not compare.close(rtol=1e-19)(17 * 10**17 + 1, 1.7e18)


def test_a_gap_lists_its_elements_by_path():
    (gap,) = compare.exact.gaps(
        {"m": np.array([[1.0, 5.0, 9.0]])}, {"m": np.array([[1.0, 3.0, 8.0]])}
    )
    assert dict(gap.elements()) == {"['m'][0][1]": 2.0, "['m'][0][2]": 1.0}
    assert dict(gap.elements(np.array([[False, False, True]]))) == {"['m'][0][2]": 1.0}


def test_unordered_sorts_values_of_any_type_by_value():
    items = ["b", np.str_("a"), np.int64(10), 9, Plain(2), Plain(1), b"z", None, np.array([7])]
    same = [[7], "a", "b", 9, 10, Plain(1), Plain(2), None, b"z"]
    assert compare.unordered(items, same)
    assert compare.unordered(pd.Series([1, 2]), pd.Series([2, 1]))
    assert not compare.unordered(pd.DataFrame({"x": [1, 2]}), pd.DataFrame({"x": [2, 2]}))


def test_numbers_are_found_by_path_even_in_a_cycle():
    loop = [Point(1, -Fraction(10**400))]
    loop.append(loop)
    found = compare.numbers(loop)
    assert (found["[0].x"], found["[0].y"]) == (1, -np.inf)
    own = Plain(None)
    own.value = own
    assert compare.numbers(own) == {}
