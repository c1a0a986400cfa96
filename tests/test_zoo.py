"""One seed of the zoo. `benchmarks/run.py` runs many."""

import json
import sys

import pytest

from combiner_check import audit
from zoo import CORRECT, FAULTY


@pytest.mark.parametrize("entry", CORRECT, ids=str)
def test_a_correct_combiner_passes(entry):
    report = audit(entry.cls(), seed=0, **entry.options)
    assert report.ok, report
    assert report.verdicts["sharding"].plans > 100


@pytest.mark.parametrize("entry", FAULTY, ids=str)
def test_a_fault_is_caught_and_reproduced(entry, python, monkeypatch):
    report = audit(entry.cls(), seed=0, **entry.options)
    assert report.failures, report
    failure = report.failures[0]
    assert failure.law in entry.laws, report
    # Rows that the user gave go through the basic laws whole.
    is_large = failure.law in ("scale", "stability", "reference") or "rows" not in entry.options
    assert len(failure.rows) <= 8 or is_large or "examples" in entry.options, report
    assert len(failure.message) < 6000
    assert json.loads(report.to_json())["failures"][0]["reproduction"] == failure.reproduction

    faulty = python(script=failure.reproduction)
    assert (type(failure.error).__name__ if failure.error else "AssertionError") in faulty.stderr

    imported = f"from {entry.cls.__module__} import {entry}\n"
    twin = f"from {entry.twin.__module__} import {entry.twin.__name__} as {entry}\n"
    assert imported in failure.reproduction
    # A new interpreter costs more than the check, and the first has shown that it needs no other.
    monkeypatch.setattr(sys, "path", [*sys.path])
    exec(failure.reproduction.replace(imported, twin), {"__name__": "__main__"})
