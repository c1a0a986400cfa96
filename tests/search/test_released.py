"""What release 98ca880 saved or printed still works. The files in `released/` are its output."""

import json
from pathlib import Path

import pytest
from hypothesis import Phase, settings
from hypothesis.database import InMemoryExampleDatabase

from combiner_check import Contract, audit
from zoo import FAULTY

RELEASED = Path(__file__).with_name("released")
SAVED = json.loads((RELEASED / "saved.json").read_text())
ZOO = {str(entry): entry for entry in FAULTY}
# What each check was given, beyond the options in the zoo.
OPTIONS = {
    "data": {"rows": None, "data": [1.0, 2.5, 0.1, 4.0]},
    "contract": {"contract": Contract(merge_consumes="none", empty_batches=False)},
}


def replay(name, entries):
    saved, database = SAVED[name], InMemoryExampleDatabase()
    for entry in entries:
        database.save(saved["key"].encode(), json.dumps(entry).encode())
    reuse = settings(phases=[Phase.reuse], derandomize=False, database=database)
    fault = ZOO[saved["combiner"]]
    return audit(fault.cls(), settings=reuse, **fault.options | OPTIONS.get(name, {}))


@pytest.mark.parametrize("name", ["rows", "data", "contract", "last of a hand"])
def test_a_saved_failure_is_replayed_first(name):
    entry = SAVED[name]["entry"]
    report = replay(name, [entry])
    found = [(failure.law, repr(failure.rows)) for failure in report.failures]
    assert found == [(entry["law"], SAVED[name]["rows"])], report
    assert not replay(name, []).failures


def test_a_failure_with_no_draws_gives_its_seed():
    entry = SAVED["seed only"]["entry"]
    assert replay("seed only", [entry]).seed == entry["seed"]


@pytest.mark.parametrize("path", sorted(RELEASED.glob("*.txt")), ids=lambda path: path.stem)
def test_a_printed_reproduction_still_fails(path, python):
    ran = python(script=path.read_text(encoding="utf-8"))
    assert "\nAssertionError" in ran.stderr, ran.stderr
