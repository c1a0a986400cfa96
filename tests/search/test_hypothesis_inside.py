"""The search is a Hypothesis test, and behaves as one."""

import time
import unittest
from random import Random

import pytest
from hypothesis import Phase, Verbosity, currently_in_test_context, find, settings
from hypothesis import strategies as st
from hypothesis.internal.conjecture.providers import AVAILABLE_PROVIDERS, HypothesisProvider
from hypothesis.internal.observability import with_observability_callback

from combiner_check import CombinerTestCase, audit, check
from combiner_check.frontends.cli import main
from combiner_check.strategies import orderings

ROWS = st.integers(0, 10**6)
BRIEF = settings(max_examples=30)
OPTIONS = {"batch": list, "laws": ["sharding", "order"], "settings": BRIEF}


class Total:
    """Notes its batches, and whether each merge ran inside a Hypothesis test."""

    def __init__(self):
        self.batches, self.inside = [], []

    def compute(self, batch, accumulator=None):
        self.batches.append(list(batch))
        return (accumulator or 0) + sum(batch)

    def merge(self, accumulators):
        self.inside.append(currently_in_test_context())
        return sum(accumulators)

    def extract(self, accumulator):
        return accumulator


class LosesLargeParts(Total):
    """Its limit is even, so it tempts a search and a shrinker away from odd rows."""

    def merge(self, accumulators):
        return sum(part for part in accumulators if part < 500_000)


class TotalCase(CombinerTestCase):
    __test__ = False
    combiner = Total()
    rows, batch, laws, settings = ROWS, list, ["sharding", "order"], BRIEF


def by_check():
    return check(TotalCase.combiner, rows=ROWS, **OPTIONS).ok


def by_test_base():
    suite = unittest.defaultTestLoader.loadTestsFromTestCase(TotalCase)
    return suite.run(unittest.TestResult()).wasSuccessful()


def by_command():
    return main([f"{__name__}:TotalCase"]) == 0


@pytest.mark.parametrize("passes", [by_check, by_test_base, by_command])
def test_every_merge_runs_inside_a_hypothesis_test(passes):
    TotalCase.combiner.inside.clear()
    assert passes()
    assert set(TotalCase.combiner.inside) == {True}


class Marking(HypothesisProvider):
    """A backend that gives one integer, which no other is likely to, wherever it fits."""

    def draw_integer(self, min_value=None, max_value=None, **hints):
        if (min_value, max_value) == (0, 10**6):
            return 7**7
        return super().draw_integer(min_value, max_value, **hints)


def test_the_backend_in_the_settings_draws_rows(monkeypatch):
    monkeypatch.setitem(AVAILABLE_PROVIDERS, "marking", f"{__name__}.Marking")
    for backend, is_marked in ("hypothesis", False), ("marking", True):
        total, chosen = Total(), settings(BRIEF, backend=backend)
        check(total, rows=ROWS, **OPTIONS | {"settings": chosen})
        assert ([7**7] * 2 in total.batches) is is_marked


def test_verbosity_is_honoured(capsys):
    check(Total(), rows=ROWS, **OPTIONS)
    assert capsys.readouterr().out == ""
    verbose = settings(BRIEF, verbosity=Verbosity.verbose)
    check(Total(), rows=ROWS, **OPTIONS | {"settings": verbose})
    assert capsys.readouterr().out.count("Arrangement(") > BRIEF.max_examples // 2


def test_observability_shows_cases_with_their_laws():
    seen = []
    with with_observability_callback(seen.append):
        check(Total(), rows=ROWS, **OPTIONS)
    cases = [each for each in seen if each.type == "test_case" and "laws" in each.features]
    assert len(cases) > BRIEF.max_examples // 2
    assert any({"sharding", "order"} <= set(case.features["laws"].split(", ")) for case in cases)
    assert all("shards" in str(case.arguments) for case in cases)


@pytest.mark.parametrize("item", [0, 1, 150, 255, 256, 299])
def test_orderings_can_put_any_item_of_a_long_list_first(item, monkeypatch):
    # Waiting for one item in 300 to come first by chance would take a thousand long draws.
    class Choosing(HypothesisProvider):
        def draw_integer(self, min_value=None, max_value=None, **hints):
            return min(item, max_value)

    monkeypatch.setitem(AVAILABLE_PROVIDERS, "choosing", Choosing)
    chosen = settings(backend="choosing", phases=[Phase.generate], max_examples=5)
    order = find(orderings(range(300)), lambda order: order[0] == item, settings=chosen)
    assert (order[0], sorted(order)) == (item, list(range(300)))


def test_orderings_bring_the_end_of_a_long_list_first_unaided():
    chosen = settings(phases=[Phase.generate], max_examples=300)
    order = find(orderings(range(300)), lambda o: o[0] > 270, settings=chosen, random=Random(0))
    assert order[0] > 270


def test_a_seed_repeats_a_run():
    def batches(seed):
        total = Total()
        check(total, rows=ROWS, seed=seed, **OPTIONS)
        return total.batches

    assert batches(1) == batches(1) != batches(2)


ODD = range(1, 10**6, 2)


@pytest.mark.parametrize(
    ("source", "domain"),
    [
        ({"rows": ROWS.filter(lambda row: row % 2)}, ODD),
        ({"rows": st.integers(0, 499_999).map(lambda half: 2 * half + 1)}, ODD),
        ({"data": list(ODD[::9_999])}, ODD[::9_999]),
    ],
    ids=["filter", "map", "data"],
)
def test_no_row_from_outside_is_run_or_reported(source, domain):
    faulty = LosesLargeParts()
    (failure,) = audit(faulty, **source, **OPTIONS).failures
    rows = {*failure.rows, *(row for batch in faulty.batches for row in batch)}
    assert failure.rows
    assert [row for row in rows if row not in domain] == []


def test_seconds_bound_a_search():
    start, endless = time.monotonic(), settings(max_examples=20_000)
    report = audit(Total(), rows=ROWS, seconds=1, **OPTIONS | {"settings": endless})
    assert time.monotonic() - start < 10
    assert "the search ended at seconds=1" in report.verdicts["sharding"].reason


def test_seconds_extend_a_search():
    usual, longer, start = Total(), Total(), time.monotonic()
    check(usual, rows=ROWS, **OPTIONS)
    seconds, start = 4 * (time.monotonic() - start), time.monotonic()
    check(longer, rows=ROWS, seconds=seconds, **OPTIONS)
    assert time.monotonic() - start >= seconds
    assert set(map(tuple, longer.batches)) > set(map(tuple, usual.batches))
