"""Threads, interrupts, odd values and damaged files give a clean report or a clean refusal."""

import decimal
import gc
import json
import random
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from hypothesis.database import InMemoryExampleDatabase

from combiner_check import LawViolation, UsageError, audit, check, from_functions, valid
from combiner_check.strategies import floats, integers
from zoo import excuses, moments, searched

QUICK = {"laws": ["sharding"], "settings": settings(max_examples=30), "seed": 0}


def rounds_to_nearest():
    one, tiny = 1.0, 2.0**-60
    return one + tiny == one == one - tiny


def surroundings():
    return {
        "filters": list(warnings.filters),
        "random": random.getstate(),
        "numpy random": repr(np.random.get_state(legacy=False)["state"]["key"].tolist()),
        "numpy errors": np.geterr(),
        "rounding": (rounds_to_nearest(), decimal.getcontext().rounding),
        "trace": sys.gettrace(),
        "collector": gc.get_threshold(),
    }


@pytest.mark.parametrize("other", [moments.Variance, moments.NoBetweenShardTerm])
def test_checks_in_two_threads_give_the_verdicts_that_they_give_alone(other):
    def verdicts(cls):
        options = QUICK | {"laws": ["sharding", "order", "empty", "serialization", "uniqueness"]}
        return audit(cls(), rows=floats(), **options).verdicts

    def in_step(cls):
        start.wait(60)
        return verdicts(cls), rounds_to_nearest()

    classes, start = [moments.Variance, other], threading.Barrier(2)
    alone = [(verdicts(cls), True) for cls in classes]
    before = surroundings()
    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(in_step, classes)) == alone
    assert surroundings() == before


@pytest.mark.parametrize(
    "when", [lambda: not rounds_to_nearest(), lambda: True], ids=["rerun", "run"]
)
def test_an_interrupt_leaves_the_process_as_it_was(when):
    class Interrupted(moments.MeanOfMeans):
        def merge(self, accs):
            if when():
                raise KeyboardInterrupt
            return super().merge(accs)

    def verdicts():
        return audit(moments.Mean(), rows=floats(), **QUICK).verdicts

    expected, before = verdicts(), surroundings()
    with pytest.raises(KeyboardInterrupt):
        audit(Interrupted(), rows=floats(), batch=list, **QUICK)
    assert surroundings() == before
    assert verdicts() == expected


class BatchesLoseTheirLastRow(searched.WholeSum):
    def of(self, batch):
        return sum(batch[:-1] if len(batch) > 1 else batch)


@pytest.mark.parametrize("broken", [BatchesLoseTheirLastRow, searched.ASumOf1000IsLost])
def test_the_pin_line_fails_until_the_mend(broken):
    message = audit(broken(), rows=integers(), batch=list, **QUICK).failures[0].message
    (line,) = (line for line in message.splitlines() if "pinned=" in line)
    pinned = eval(line.partition("pinned=")[2])
    only_the_pin = settings(phases=[Phase.explicit])
    options = QUICK | {"rows": integers(), "batch": list, "settings": only_the_pin}
    with pytest.raises(LawViolation, match="sharding"):
        check(broken(), pinned=pinned, **options)
    assert check(searched.WholeSum(), pinned=pinned, **options).verdicts["sharding"].plans


@pytest.mark.parametrize("place", ["answer", "rows"])
@pytest.mark.parametrize(
    "unit",
    [np.longdouble(1) / 3, 10**5000, Fraction(10**5000, 3)],
    ids=["longdouble", "5,000 digits", "a fraction of 5,000 digits"],
)
def test_an_unwieldy_number_is_reported(unit, place):
    class Right(searched.WholeSum):
        def extract(self, acc):
            return acc * unit if place == "answer" else acc

    class Wrong(Right):
        def merge(self, accs):
            return max(accs)

    rows = st.integers(1, 9).map(lambda n: n * unit if place == "rows" else n)
    assert audit(Right(), rows=rows, batch=list, **QUICK).ok
    report = audit(Wrong(), rows=rows, batch=list, **QUICK)
    assert "breaks `sharding`" in str(report)
    assert len(report.failures[0].message) < 6000
    assert json.loads(report.to_json())["failures"][0]["law"] == "sharding"
    with pytest.raises(AssertionError):
        exec(report.failures[0].reproduction, {})


def test_interactive_draws_are_no_rows():
    with pytest.raises(UsageError, match=r"data\(\)"):
        check(excuses.Tally(), rows=st.data(), **QUICK)
    drawn = st.composite(lambda draw: draw(integers()))()
    assert check(excuses.Tally(), rows=drawn, **QUICK).verdicts["sharding"].plans


def test_a_check_inside_given():
    @settings(max_examples=2)
    @given(st.integers(2, 9))
    def for_any_bound(bound):
        options = QUICK | {"rows": st.floats(1, bound)}
        assert check(moments.Mean(), **options).verdicts["sharding"].status == "passed"
        assert not audit(moments.MeanOfMeans(), **options).ok

    for_any_bound()


def test_a_damaged_saved_entry_is_passed_over():
    def run(combiner, database):
        saving = settings(max_examples=10, derandomize=False, database=database)
        return audit(combiner, rows=st.integers(1, 9), laws=["sharding"], settings=saving)

    database = InMemoryExampleDatabase()
    broken = BatchesLoseTheirLastRow()
    assert not run(broken, database).ok
    ((key, (raw,)),) = ((key, values) for key, values in database.data.items() if values)
    entry = json.loads(raw)
    assert {"law", "plan", "draws"} <= entry.keys()
    missing = [{k: v for k, v in entry.items() if k != field} for field in entry]
    for damaged in (*missing, *(entry | {field: None} for field in entry), [entry]):
        database = InMemoryExampleDatabase()
        database.save(key, json.dumps(damaged).encode())
        database.save(key, raw[:-5])
        assert run(broken, database).verdicts["sharding"].status == "failed", damaged


@pytest.mark.parametrize("position", [1234, 2999])
def test_a_one_row_round_trip_is_not_filed_under_scale(position):
    class LosesOneRow(searched.Requests):
        def serialize(self, acc):
            return super().serialize([row for row in acc if row * 7919 % 3001 != lost])

    lost = position * 7919 % 3001
    options = QUICK | {"laws": ["sharding", "serialization", "scale"]}
    failure = audit(LosesOneRow(), data=range(3000), batch=list, **options).failures[0]
    assert (failure.law, failure.rows) == ("serialization", [position])


def test_an_interpolated_median_has_no_rank_error():
    median = valid.rank_error(0.5, 0.01)
    assert all(median([0, 0, 1], estimate) for estimate in (0, 0.25, 1 / 3))
    assert not any(median([0, 0, 1], estimate) for estimate in (-0.25, 1.25))


@pytest.mark.parametrize("home", ["tests", "site-packages"])
def test_a_constant_is_found_wherever_the_combiner_lives(python, home):
    module = """
        from collections import Counter

        class Labels:
            def compute(self, batch, accumulator=None):
                return Counter(batch) + (accumulator or Counter())

            def merge(self, accumulators):
                return sum(accumulators, Counter())

            def extract(self, accumulator):
                return accumulator

        class DropsTheTotal(Labels):
            def merge(self, accumulators):
                counts = super().merge(accumulators)
                counts.pop("__total__", None)
                return counts
    """
    script = """
        from hypothesis import strategies as st
        from test_labels import DropsTheTotal, Labels
        from combiner_check import audit

        for combiner in (Labels(), DropsTheTotal()):
            report = audit(combiner, rows=st.text(), batch=list, laws=["sharding"], seed=0)
            print([failure.rows for failure in report.failures])
    """
    ran = python(files={f"{home}/test_labels.py": module}, script=script, PYTHONPATH=home)
    assert ran.stdout.splitlines() == ["[]", "[['__total__']]"], ran.stderr


@pytest.mark.parametrize("what", ["A row", "An answer"])
def test_past_the_limit_of_size_a_check_is_refused(what):
    huge = np.broadcast_to(0.0, 2**23 + 1)
    data = np.broadcast_to(huge, (2, huge.size)) if what == "A row" else [1.0, 2.0]
    with pytest.raises(UsageError, match=f"{what} holds 8,388,609 numbers"):
        audit(from_functions(float, np.add, np.add, lambda total: huge + total), data=data)
