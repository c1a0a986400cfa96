"""A step that never returns breaks its law."""

import pytest

from combiner_check import audit, from_functions
from combiner_check.execute import watchdog
from combiner_check.strategies import floats
from zoo.moments import Mean


class TwoEmptiesLoopForever(Mean):
    def join(self, a, b):
        while not a[0] and not b[0]:
            try:
                a = list(a)
            except Exception:
                continue
        return super().join(a, b)


class MergeLoopsForever(Mean):
    def merge(self, accs):
        while True:
            pass


@pytest.mark.parametrize(
    ("combiner", "law"), [(TwoEmptiesLoopForever, "empty"), (MergeLoopsForever, "sharding")]
)
def test_an_endless_step_fails_with_its_plan_and_line(combiner, law, monkeypatch):
    monkeypatch.setattr(watchdog, "STEP_SECONDS", 1)
    (failure,) = audit(combiner(), rows=floats(), batch=list, seed=0).failures
    assert failure.law == law
    assert "merge" in str(failure.plan)
    assert "did not return in 1 s" in failure.message
    assert "At test_watchdog.py:" in failure.message


def test_a_function_that_hangs_while_it_is_first_looked_at(monkeypatch):
    def endless(a, b):
        while True:
            pass

    monkeypatch.setattr(watchdog, "STEP_SECONDS", 0.5)
    report = audit(from_functions(int, max, endless), data=[1, 2])
    assert "did not return" in report.failures[0].message


def test_a_loop_that_ends_only_under_the_usual_rounding_is_no_fault(monkeypatch):
    class HalvesToZero(Mean):
        def extract(self, acc):
            step = 1e-300
            while step:  # rounded up, the least float halves to itself
                step /= 2
            return super().extract(acc)

    monkeypatch.setattr(watchdog, "STEP_SECONDS", 5)
    rows = [1e16, 1.0, -1e16, 3.0]
    assert audit(HalvesToZero(), data=rows, batch=list, laws="sharding", seed=0).ok


HOLDS_THE_GIL = """
import ctypes
from combiner_check import audit, from_functions
from combiner_check.execute import watchdog

def stuck_in_c(a, b):
    ctypes.PyDLL(None).sleep(4)
    raise KeyboardInterrupt

watchdog.STEP_SECONDS = 0.5
audit(from_functions(int, max, stuck_in_c), data=[1, 2])
"""


def test_a_step_that_holds_the_gil_still_prints_its_stack(python):
    before_the_end = python(script=HOLDS_THE_GIL).stderr.partition("Traceback")[0]
    assert "in stuck_in_c" in before_the_end
