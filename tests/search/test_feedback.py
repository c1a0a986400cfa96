"""Feedback reaches the combiner's code wherever it lives, and leaves it as it was."""

import inspect
import json
import operator
from functools import reduce

import pytest
from hypothesis import strategies as st

from combiner_check import audit, from_functions
from combiner_check.adapters import as_subject
from combiner_check.search.code import OwnCode
from combiner_check.search.watch import Watch

MAGIC = 7_340_033
OPTIONS = {"rows": st.integers(0, 10**7), "laws": ["sharding"], "seed": 0}


class Total:
    def compute(self, batch, accumulator=None):
        return (accumulator or 0) + sum(map(int, batch))

    def merge(self, accumulators):
        return reduce(self.join, accumulators)

    def join(self, a, b):
        return a + b

    def extract(self, accumulator):
        return accumulator


class LosesMagicSum(Total):
    def join(self, a, b):
        # Neither part is a constant of the code, so only the comparison can lead here.
        if a > 5_000 and b > 5_000 and a + b == 7_340_033:
            return 0
        return a + b


class RefusesDebts(Total):
    def merge(self, accumulators):
        if min(accumulators) < 0:
            raise ValueError("a debt")
        return sum(accumulators)


SOURCE = "\n\n".join(
    ["from functools import reduce", *map(inspect.getsource, [Total, LosesMagicSum, RefusesDebts])]
)
SCRIPT = """
    from hypothesis import strategies as st
    from combiner_check import audit
    import totals

    for combiner in totals.LosesMagicSum(), totals.RefusesDebts():
        report = audit(combiner, rows=st.integers(0, 10**7), laws=["sharding"], seed=0)
        print([sum(failure.rows) for failure in report.failures])
"""


def failing_sums(combiner):
    return [sum(failure.rows) for failure in audit(combiner, **OPTIONS).failures]


def line_of(text, source):
    return [line.strip() for line in source.splitlines()].index(text) + 1


def test_in_a_test_file():
    assert failing_sums(LosesMagicSum()) == [MAGIC]
    assert failing_sums(Total()) == []


def test_in_lambdas():
    faulty = from_functions(
        int, operator.add, lambda a, b: 0 if min(a, b) > 5_000 and a + b == 7_340_033 else a + b
    )
    assert failing_sums(faulty) == [MAGIC]
    assert failing_sums(from_functions(int, operator.add, lambda a, b: a + b)) == []


def test_in_code_with_no_source():
    cell = {"__name__": "__main__"}
    exec(SOURCE, cell)
    with pytest.raises(OSError):
        inspect.getsource(cell["LosesMagicSum"].join)
    assert failing_sums(cell["LosesMagicSum"]()) == [MAGIC]
    assert failing_sums(cell["Total"]()) == []


def test_code_that_cannot_be_rewritten_is_still_checked():
    cell = {"__name__": "__main__"}
    exec(SOURCE.replace("return accumulator\n", "return t'{accumulator}{0!r:>3}'.values\n"), cell)
    assert failing_sums(cell["LosesMagicSum"]()) == [MAGIC]
    assert failing_sums(cell["Total"]()) == []


def test_in_site_packages(python, tmp_path):
    installed = tmp_path / "site-packages"
    installed.mkdir()
    files = {"site-packages/totals/__init__.py": SOURCE}
    run = python(script=SCRIPT, files=files, PYTHONPATH=str(installed))
    assert run.stdout.splitlines() == [f"[{MAGIC}]", "[]"], run.stderr


def test_under_coverage_whose_report_stays_right(python, tmp_path):
    files = {"totals.py": SOURCE, "search.py": SCRIPT}
    run = python(
        "-m", "coverage", "run", "--branch", "--include=totals.py", "search.py", files=files
    )
    assert run.stdout.splitlines() == [f"[{MAGIC}]", "[]"], run.stderr
    python("-m", "coverage", "json")
    report = json.loads((tmp_path / "coverage.json").read_text())["files"]["totals.py"]
    overridden = line_of("return a + b", SOURCE)
    refusal = line_of('raise ValueError("a debt")', SOURCE)
    assert report["missing_lines"] == [overridden, refusal]
    assert report["missing_branches"] == [[refusal - 1, refusal]]


def test_code_is_restored_after_a_pass_and_a_failure():
    functions = [Total.compute, Total.merge, Total.join, Total.extract, LosesMagicSum.join]
    before = [function.__code__ for function in functions]
    for combiner, ok in (Total(), True), (LosesMagicSum(), False):
        assert audit(combiner, **OPTIONS).ok is ok
        assert all(map(operator.is_, before, (function.__code__ for function in functions)))


def test_code_is_restored_after_an_interrupt():
    class Interrupted(Total):
        def merge(self, accumulators):
            raise KeyboardInterrupt(inspect.currentframe().f_code)

    before = Interrupted.merge.__code__, Total.compute.__code__
    with pytest.raises(KeyboardInterrupt) as interrupt:
        audit(Interrupted(), **OPTIONS)
    assert interrupt.value.args[0] is not before[0]  # it was being watched
    assert Interrupted.merge.__code__ is before[0]
    assert Total.compute.__code__ is before[1]


def test_unreached_names_a_branch_that_never_ran():
    lines, first = inspect.getsourcelines(RefusesDebts)
    number = first - 1 + line_of('raise ValueError("a debt")', "".join(lines))
    report = audit(RefusesDebts(), **OPTIONS)
    assert report.ok
    assert list(map(str, report.unreached)) == [f"test_feedback.py:{number}"]


def test_unreached_is_empty_when_every_branch_ran():
    class SkipsZeros(Total):
        def join(self, a, b):
            if b == 0:
                return a
            return a + b

    report = audit(SkipsZeros(), **OPTIONS)
    assert (report.ok, report.unreached) == (True, [])


def test_code_with_a_very_long_line_keeps_a_sound_table_of_lines():
    # A table that runs past the code makes any tracer write outside its memory.
    namespace = {}
    exec(f"def shout(x):\n    print(\n        {'a' * 130!r}\n    )\n    return x", namespace)
    shout = namespace["shout"]
    with Watch([shout]).watching():
        code = shout.__code__
    assert code is not shout.__code__
    assert max(end for _, end, _ in code.co_lines()) == len(code.co_code)


def test_small_integers_and_the_ends_of_slices_are_constants_too():
    def add(total, row):
        return total + (row[:16] == "") * 90 * -1

    assert {16, 90, -1, ""} <= set(OwnCode(as_subject(from_functions(int, add, add))).constants)
