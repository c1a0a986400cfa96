"""The test base and `parametrize_laws`, under real runners."""

import re
import unittest
from collections import Counter

import numpy as np
import pytest
import tensorflow as tf

from combiner_check import ArrayLike, CombinerTestCase, UsageError
from combiner_check.strategies import floats
from zoo import collections_ as bags
from zoo import moments

SUITE = """
    from combiner_check import CombinerTestCase, parametrize_laws
    from combiner_check.strategies import floats
    from zoo.moments import *

    class Shared(CombinerTestCase):
        batch = list

    class Own(Mean):
        pass

    class TestGood(Shared):
        combiner = Own()
        rows = floats()
        valid = lambda rows, out: out["count"] == len(rows)
        skip = {"order": "my own reason"}

    class TestKnown(Shared):
        combiner = EmptyCountsAsOne
        rows = floats()
        xfail = {"empty": "ticket 12"}

    class TestBad(Shared):
        combiner = MinimumOfAnEmptyShard()
        rows = floats()
        laws = ["sharding", "empty"]

    @parametrize_laws([Mean(), (MeanOfMeans(), {"laws": ["sharding"]})], rows=floats(), batch=list)
    def test_laws(case):
        case.check()
"""


@pytest.mark.parametrize("flags", [[], ["-n", "2"], ["--import-mode=importlib", "-W", "error"]])
def test_under_pytest(python, tmp_path, flags):
    run = python(
        "-m", "pytest", "-rsxf", "--junitxml=out.xml", *flags, files={"suite/test_it.py": SUITE}
    )
    assert re.search(r"2 failed, \d+ passed, \d+ skipped, 1 xfailed", run.stdout), run.stdout
    for shown in ("my own reason", "ticket 12", "TestBad::test_empty", "[MeanOfMeans-sharding]"):
        assert shown in run.stdout
    assert not re.search(r"combiner_check/(runner|interpreter|judge|adapters)", run.stdout)
    assert "breaks `empty`" in (tmp_path / "out.xml").read_text()


def test_under_unittest(python):
    run = python("-m", "unittest", "test_it", files={"test_it.py": SUITE})
    closing = r"FAILED \(failures=1, skipped=\d+, expected failures=1\)"
    assert re.search(closing, run.stderr), run.stderr


def test_hypothesis_seed_and_ci_decide_the_seed(python):
    def seed(*flags, **variables):
        run = python(
            "-m", "pytest", "-k", "TestBad", *flags, files={"test_it.py": SUITE}, **variables
        )
        return re.search(r"seed=(\d+)\.", run.stdout)[1]

    assert seed("--hypothesis-seed=1") == seed("--hypothesis-seed=1") != seed("--hypothesis-seed=2")
    assert seed(CI="true") == seed(CI="true")


def outcome(**attributes):
    case = type("Case", (CombinerTestCase,), attributes | {"__module__": __name__})
    result = unittest.TestResult()
    unittest.defaultTestLoader.loadTestsFromTestCase(case).run(result)
    return result


def test_a_class_with_no_combiner_has_no_tests():
    assert outcome(batch=list, data=[1]).testsRun == 0


@pytest.mark.parametrize(
    ("attributes", "said"),
    [
        ({"rows": floats()}, "sets rows but no combiner"),
        ({"combiner": moments.Mean(), "rows": floats(), "refrence": sum}, "Did you mean reference"),
        ({"combinr": moments.Mean(), "data": [1.0]}, "Did you mean combiner"),
        ({"combiner": moments.Mean(), "rows": floats(), "laws": ["ordr"]}, "Did you mean 'order'"),
    ],
)
def test_a_miswritten_class_is_an_error(attributes, said):
    assert said in outcome(**attributes).errors[0][1]


def test_an_xfail_that_holds_fails_the_suite():
    result = outcome(combiner=moments.Mean(), rows=floats(), xfail={"order": "?"}, laws=["order"])
    assert "unexpectedly" in result.failures[0][1]


def set_up(case):
    case.combiner, case.data, case.laws = moments.MeanOfMeans(), [1.0, 2.0, 7.0], ["sharding"]


@pytest.mark.parametrize(
    "attributes",
    [
        {"setUp": set_up},
        {"setUpClass": classmethod(set_up)},
        {"setUp": set_up, "combiner": moments.Mean()},
        {"setUp": set_up, "data": [1.0], "test_own": lambda self: None},
    ],
)
def test_a_combiner_from_a_fixture_is_checked(attributes):
    result = outcome(**attributes)
    ((_, shown),) = result.failures
    assert "breaks `sharding`" in shown
    assert not result.errors


def test_a_fixture_may_serve_only_the_tests_that_the_user_wrote():
    assert outcome(setUp=set_up, test_own=lambda self: None).testsRun == 1


def test_a_failure_is_not_lost_when_a_fixture_changes_the_laws():
    assert "breaks `sharding`" in outcome(setUp=set_up, laws=["order"]).failures[0][1]


def test_an_expected_failure_waits_for_its_fixture():
    result = outcome(setUp=set_up, xfail={"sharding": "known"}, laws=["sharding"])
    assert (len(result.expectedFailures), result.wasSuccessful()) == (1, True)


def test_a_class_is_checked_once():
    made = []

    def combiner(self):
        made.append(moments.Mean())
        return made[-1]

    result = outcome(combiner=property(combiner), data=[1.0, 2.0], laws=["sharding", "order"])
    assert (result.testsRun, result.wasSuccessful(), len(made)) == (2, True, 1)


class TestMixedWithTensorFlow(tf.test.TestCase, CombinerTestCase):
    combiner = moments.Variance()
    data = (float(x) for x in range(9))
    laws = ["sharding", "order"]


class TestByExample(CombinerTestCase):
    WORDS = np.array(["a", "b", "a", "c"])
    COUNTS = Counter(a=2, b=1, c=1)

    def test_a_correct_combiner_passes_them_all(self):
        combiner = bags.Counts()
        self.validate_accumulator_computation(combiner, self.WORDS, self.COUNTS)
        self.validate_accumulator_extract(combiner, self.WORDS, self.COUNTS)
        self.validate_accumulator_extract_and_restore(combiner, self.WORDS, self.COUNTS)
        self.validate_accumulator_serialize_and_deserialize(combiner, self.WORDS, self.COUNTS)
        self.validate_accumulator_uniqueness(combiner, self.WORDS)
        self.validate_accumulator_uniqueness(bags.RowCount(), self.WORDS)
        self.assert_extracted_output_equal(combiner, self.COUNTS, Counter(self.WORDS))

    def test_each_one_can_fail(self):
        data, state, answer = np.array([0.1, 2, 3, 4]), [4, 9.1], {"count": 4, "mean": 2.275}
        for method, *arguments in [
            (self.validate_accumulator_computation, moments.MergeReadsTwo(), data, state),
            (self.validate_accumulator_computation, moments.SecondUpdateOverwrites(), data, state),
            (self.validate_accumulator_computation, moments.Mean(), data, [4, 9.2]),
            (self.validate_accumulator_extract, moments.Mean(), data, answer | {"count": 5}),
            (
                self.validate_accumulator_extract_and_restore,
                moments.RestoreTakesMeanForTotal(),
                data,
                answer,
            ),
            (
                self.validate_accumulator_serialize_and_deserialize,
                bags.JsonTurnsKeysIntoText(),
                [1],
                {1: 1},
            ),
            (self.validate_accumulator_uniqueness, bags.MemoizedCompute(), ["z"]),
            (self.assert_extracted_output_equal, moments.Mean(), [1, 1.0], [1, 2.0]),
        ]:
            with self.assertRaises(AssertionError):
                method(*arguments)
        with self.assertRaises(UsageError):
            self.validate_accumulator_computation(moments.Mean(), data[:2], state)

    def test_compare_accumulators_can_be_overridden(self):
        rows = [3.0, 1.0, 2.0, 0.0]
        with self.assertRaises(AssertionError):
            self.validate_accumulator_computation(bags.Median(), rows, rows)
        self.compare_accumulators = lambda a, b, msg=None: self.assertCountEqual(a, b, msg)
        self.validate_accumulator_computation(bags.Median(), rows, rows)

    def test_close_or_equal(self):
        self.assertAllCloseOrEqual({"a": [1.0, "x"]}, {"a": (1.0 + 1.5e-6, "x")})
        self.assertAllCloseOrEqual(ArrayLike([0.0]), [9e-7])
        with self.assertRaisesRegex(AssertionError, "why"):
            self.assertAllCloseOrEqual(1.0, 1.00001, msg="why")
