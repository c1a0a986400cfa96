"""`as_property` with Hypothesis's own tools, each on a faulty combiner and its twin."""

import gc
import inspect
import re
from random import Random

import pytest
from hypothesis import Phase, reproduce_failure, settings
from hypothesis import strategies as st
from hypothesis.errors import DidNotReproduce

from combiner_check import LawViolation, as_property, check

OPTIONS = {"rows": st.integers(0, 10**9), "batch": list, "laws": ["sharding"]}


class Total:
    def compute(self, batch, accumulator=None):
        return (accumulator or 0) + sum(batch)

    def merge(self, accumulators):
        return sum(accumulators)

    def extract(self, accumulator):
        return accumulator


class KeepsLargest(Total):
    def merge(self, accumulators):
        return max(accumulators)


class LosesOnePart(Total):
    """It loses a part of 123,456,789, which is no constant of its code."""

    def merge(self, accumulators):
        return sum(part for part in accumulators if 3 * part + 11 != 370_370_378)


def test_under_pytest_with_its_marker_and_statistics(python):
    source = [
        "from hypothesis import settings, strategies as st",
        "from combiner_check import as_property",
        *map(inspect.getsource, [Total, KeepsLargest]),
        "options = dict(rows=st.integers(0, 9), batch=list, settings=settings(max_examples=10))",
        "test_twin = as_property(Total(), **options)",
        "test_faulty = as_property(KeepsLargest(), **options)",
        "def test_unmarked(): assert False",
    ]
    run = python(
        *("-m", "pytest", "-p", "_hypothesis_pytestplugin", "-m", "hypothesis"),
        *("--hypothesis-show-statistics", "--hypothesis-seed=0"),
        files={"test_totals.py": "\n".join(source)},
        PYTEST_DISABLE_PLUGIN_AUTOLOAD="1",
    )
    assert "1 failed, 1 passed, 1 deselected" in run.stdout
    assert "FAILED test_totals.py::test_faulty" in run.stdout
    assert "KeepsLargest breaks `sharding`" in run.stdout
    assert "Explanation:" not in run.stdout
    statistics = run.stdout.partition("test_totals.py::test_twin:")[2]
    assert re.search(r"[\d.]+%, law: sharding", statistics)
    assert "Stopped because settings.max_examples=10" in statistics


def test_a_printed_blob_reproduces_the_failure():
    with pytest.raises(LawViolation) as first:
        as_property(KeepsLargest(), settings=settings(print_blob=True), **OPTIONS)()
    printed = re.search(r"@reproduce_failure\('(.+)', b'(.+)'\)", "".join(first.value.__notes__))
    reproducing = reproduce_failure(printed[1], printed[2].encode())
    with pytest.raises(LawViolation) as again:
        reproducing(as_property(KeepsLargest(), **OPTIONS))()
    assert again.value.report.failures[0].rows == first.value.report.failures[0].rows == [1, 1]
    with pytest.raises(DidNotReproduce):
        reproducing(as_property(Total(), **OPTIONS))()


def test_fuzz_one_input():
    def fuzz(combiner):
        one_input = as_property(combiner, **OPTIONS).hypothesis.fuzz_one_input
        return [one_input(Random(seed).randbytes(1000)) for seed in range(20)]

    assert any(fuzz(Total()))  # an input that made a case comes back as bytes
    with pytest.raises(LawViolation, match="`sharding`"):
        fuzz(KeepsLargest())


def test_pinned_rows_run_as_an_explicit_example():
    options = OPTIONS | {"settings": settings(phases=[Phase.explicit])}
    pinned = [[5, 123_456_789]]
    as_property(Total(), pinned=pinned, **options)()
    as_property(LosesOnePart(), pinned=[[5, 6]], **options)()
    with pytest.raises(LawViolation) as violation:
        as_property(LosesOnePart(), pinned=pinned, **options)()
    assert [violation.value.report.failures[0].rows] == pinned


class LosesOneRemainder(Total):
    """Neither chance, constants nor slopes lead to its fault, but a solver does."""

    def merge(self, accumulators):
        return sum(part for part in accumulators if part * 7_919 % 1_000_003 != 271_828)


def as_a_property(combiner, **options):
    as_property(combiner, **options)()


@pytest.mark.parametrize("run", [as_a_property, check])
def test_crosshair_finds_a_narrow_fault(run, request):
    # CrossHair collects garbage at every weak reference, which is slow beside TensorFlow's objects.
    gc.freeze()
    request.addfinalizer(gc.unfreeze)
    usual = settings(max_examples=20, phases=[Phase.generate])
    solving = settings(usual, backend="crosshair")
    run(LosesOneRemainder(), settings=usual, **OPTIONS)
    run(Total(), settings=settings(solving, max_examples=5), **OPTIONS)
    with pytest.raises(LawViolation, match="`sharding`"):
        run(LosesOneRemainder(), settings=solving, **OPTIONS)
