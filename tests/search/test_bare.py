"""Rows that are drawn without a test case are the rows that a real one gives."""

from dataclasses import dataclass
from random import Random

import numpy as np
import pytest
from hypothesis import assume
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from combiner_check import UsageError
from combiner_check.search import backend, bare, drawing
from combiner_check.search.backend import Script, script_of
from combiner_check.values.walk import identity


@dataclass
class Point:
    x: int
    label: str | None


@st.composite
def rising(draw):
    low, high = draw(st.integers(0, 9)), draw(st.integers(0, 9))
    assume(low < high)
    return low, high


STRATEGIES = [
    st.floats(),
    st.text(),
    st.uuids(),
    st.decimals(0, 100, places=2),
    st.datetimes(timezones=st.timezones()),
    st.from_type(Point),
    st.from_regex(r"[a-c]{2,5}\d+", fullmatch=True),
    st.lists(st.lists(st.integers(0, 3), unique=True), max_size=3),
    st.dictionaries(st.sampled_from("abc"), st.booleans() | st.none()),
    st.recursive(st.integers(), st.lists, max_leaves=5),
    st.integers(0, 9).flatmap(lambda n: st.binary(min_size=n, max_size=n)),
    st.integers().filter(lambda n: n % 3 == 0),
    arrays(np.float32, (2, 3)),
    rising(),
]


def in_a_real_test_case(rows, scripts):
    found = []

    def body(data):
        if len(found) == len(scripts):
            raise drawing.Stop
        backend.playback().play(scripts[len(found)])
        found.append(None)
        found[-1] = data.draw(rows)

    drawing.run_on_our_backend(body, Random(1))
    return found


@pytest.mark.parametrize("rows", STRATEGIES, ids=range(len(STRATEGIES)))
def test_its_choices_give_the_same_row_in_a_real_test_case(rows):
    random = Random(0)
    drawn = [*bare.played(rows, [Script()] * 20, random), *bare.odd(rows, 20, random)]
    values, choices = zip(*filter(None, drawn), strict=True)
    again = in_a_real_test_case(rows, list(map(script_of, choices)))
    assert len(set(map(identity, values))) > 5
    assert list(map(identity, again)) == list(map(identity, values))


def test_a_row_that_is_rejected_or_endless_is_none():
    endless = st.deferred(lambda: st.tuples(st.booleans(), st.just(0).flatmap(lambda _: endless)))
    for rows in (st.nothing(), st.integers().filter(lambda _: False), endless):
        assert bare.played(rows, [Script()] * 2, Random(0)) == [None, None]


def test_an_error_in_the_strategy_is_named():
    with pytest.raises(UsageError, match="Drawing from rows raised ZeroDivisionError"):
        bare.played(st.just(0).map(lambda zero: 1 / zero), [Script()], Random(0))
