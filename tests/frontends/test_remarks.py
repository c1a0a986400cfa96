"""What must be heard on a pass, and the passes that prove nothing, in each front end."""

import re
import warnings

import pytest

from combiner_check import Report, UsageError, Verdict, check
from combiner_check.frontends.conclude import conclude
from combiner_check.report.records import CombinerWarning
from zoo.moments import Mean

NOTED = Report("Sum", 1, {"sharding": Verdict("passed", plans=1)}, [], ["a \x1b[2J note"])
SUITE = """
    from combiner_check import CombinerTestCase, check, parametrize_laws
    from hypothesis import strategies as st

    class Picky:
        def compute(self, batch, accumulator=0):
            if 7 in batch:
                raise ValueError("Data sets with this row are left out.")
            return (accumulator or 0) + sum(batch)

        def merge(self, accumulators):
            if not accumulators:
                return "No plan runs this line."
            return sum(accumulators)

        def extract(self, accumulator):
            return accumulator

    OPTIONS = dict(rows=st.sampled_from(range(60)), laws=["sharding", "order"], seed=1)

    class TestNoted(CombinerTestCase):
        combiner = Picky()
        locals().update(OPTIONS)

    @parametrize_laws([Picky()], **OPTIONS)
    def test_laws(case):
        case.check()

    def test_check():
        check(Picky(), **OPTIONS)
"""
HOLLOW = """
    from combiner_check import CombinerTestCase, parametrize_laws
    from zoo.moments import Mean

    class TestHollow(CombinerTestCase):
        combiner, data, laws = Mean(), [1.0, 2.0], ["reset"]

    @parametrize_laws([Mean()], data=[1.0, 2.0], laws=["reset"])
    def test_laws(case):
        case.check()
"""


@pytest.mark.parametrize("action", ["default", "error"])
def test_a_remark_is_shown_at_the_caller_and_never_raised(action):
    with warnings.catch_warnings(record=True, action=action) as heard:
        conclude(NOTED)
    ((category, file, text),) = [(w.category, w.filename, str(w.message)) for w in heard]
    assert (category, file, text) == (CombinerWarning, __file__, "Sum: a \\x1b[2J note")


def test_a_remark_can_be_filtered_out():
    with warnings.catch_warnings(record=True, action="ignore", category=CombinerWarning) as heard:
        conclude(NOTED)
    assert not heard


@pytest.mark.parametrize("flags", [["-W", "error"], ["-n", "2", "--dist", "loadscope"]])
def test_pytest_shows_a_remark_once_for_each_check(python, flags):
    run = python("-m", "pytest", *flags, files={"test_it.py": SUITE})
    assert run.returncode == 0, run.stdout
    heard = re.findall(r"test_it.py:(\d+): CombinerWarning: (.*)", run.stdout)
    assert {line for line, _ in heard} == {"21", "25", "30"}
    assert f" {len(set(heard))} warnings in " in run.stdout


def test_unittest_and_the_command_show_the_same_remark(python):
    run = python("-W", "error", "-m", "unittest", files={"test_it.py": SUITE})
    assert run.returncode == 0, run.stderr
    remark = re.search(r"test_it.py:21: CombinerWarning: \w+: (.*)", run.stderr)[1]
    assert run.stderr.count(remark) == 1
    assert f"Note: {remark}" in python("-m", "combiner_check", "test_it.py:TestNoted").stdout


def test_a_hollow_check_is_wrong_use(python):
    with pytest.raises(UsageError, match="Nothing was checked"):
        check(Mean(), data=[1.0, 2.0], laws=["reset"])
    run = python("-m", "pytest", files={"test_it.py": HOLLOW})
    assert " 2 failed in " in run.stdout
    assert "UsageError: Nothing was checked" in run.stdout
    assert "FAILED (errors=1)" in python("-m", "unittest").stderr
