"""Annotations are not run, so they may name what is imported only for a type checker."""

SCRIPT = """
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from combiner_check import audit, from_functions, from_object
from combiner_check.strategies import integers

if TYPE_CHECKING:
    from numbers import Integral


class State(NamedTuple):
    total: Integral


@dataclass
class Total:
    start: Integral = 0

    def compute(self, batch: list[Integral], accumulator: State | None = None) -> State:
        return State(sum(batch) + (accumulator.total if accumulator else self.start))

    def merge(self, accumulators: list[State]) -> State:
        return State(sum(each.total for each in accumulators))

    def extract(self, accumulator: State) -> Integral:
        return accumulator.total


class Tally:
    count = 0

    def update(self, batch: list[Integral]):
        self.count += len(batch)


def add(a: Integral, b: Integral) -> Integral:
    return a + b


def reference(rows: list[Integral]) -> Integral:
    return sum(rows)


options = {"rows": integers(), "batch": list}
assert audit(Total(), reference=reference, **options).verdicts["process"].status == "passed"
assert audit(from_functions(int, add, add), rows=integers()).ok
assert audit(from_object(Tally, add_batch="update", merge=None, extract="count"), **options).ok
print(audit(Total(1), **options).failures[0].reproduction)
"""


def test_they_are_checked_and_copied_into_a_reproduction(python):
    run = python(script=SCRIPT)
    assert "class Total" in run.stdout, run.stdout + run.stderr
    assert "AssertionError" in python(script=run.stdout).stderr
