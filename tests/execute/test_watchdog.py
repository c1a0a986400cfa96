"""A step that never returns breaks its law."""

import pytest

from combiner_check import audit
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
