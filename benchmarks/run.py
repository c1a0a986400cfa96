"""Measure combiner_check beside its rivals. With no PART, every part runs.

    python benchmarks/run.py [--seeds N] [--first-seed N] [PART ...]

rivals: faults, false alarms and times on the whole zoo, for ours and both rivals
zoo: ours alone, for many seeds; alarms: the same, on the correct combiners only
interfaces: check, the test base and the command line
data: time and memory as `data` grows; imports: the cost of importing the package
"""

import argparse
import compileall
import contextlib
import io
import subprocess
import sys
import time
import unittest
from functools import partial
from pathlib import Path
from statistics import median

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "tests"))

from hypothesis import given, seed, settings  # noqa: E402
from rivals import hand_written, keras_base  # noqa: E402

from combiner_check import audit, check  # noqa: E402
from combiner_check.frontends import cli  # noqa: E402
from zoo import CORRECT, FAULTY  # noqa: E402


def timed(function, *arguments, **options):
    start = time.perf_counter()
    result = function(*arguments, **options)
    return result, time.perf_counter() - start


def ours(combiner, options, number):
    report = audit(combiner, seed=number, **options)
    return report.failures[0].rows if report.failures else None


def typed_rows(options, number):
    """Five distinct rows of the kind that a person types: the shortest of a few hundred."""
    drawn = {}

    @settings(max_examples=200, database=None)
    @seed(number)
    @given(options["rows"])
    def draw(row):
        drawn.setdefault(repr(options.get("unique_by", repr)(row)), row)

    draw()
    return sorted(drawn.values(), key=lambda row: len(repr(row)))[:5]


def share_inside(entry):
    """The share of a passing check's time that is spent in the combiner's own methods."""
    combiner, spent = entry.cls(), [0.0]

    def clocked(method, *arguments):
        start = time.perf_counter()
        try:
            return method(*arguments)
        finally:
            spent[0] += time.perf_counter() - start

    class Clocked:
        pass

    wrapped = Clocked()
    for name in ("compute", "merge", "extract", "restore", "serialize", "deserialize"):
        if getattr(combiner, name, None):
            setattr(wrapped, name, partial(clocked, getattr(combiner, name)))
    _, seconds = timed(audit, wrapped, seed=0, **entry.options)
    return spent[0] / seconds


def rivals(seeds):
    runs = {"ours": {}, "hand-written": {}, "Keras base": {}}
    for number in seeds:
        for entry in (*CORRECT, *FAULTY):
            key, options = (str(entry), number, bool(entry.twin)), entry.options
            runs["ours"][key] = timed(ours, entry.cls(), options, number)
            runs["hand-written"][key] = timed(hand_written, entry.cls(), options, number)
            runs["Keras base"][key] = timed(
                keras_base, entry.cls(), options, typed_rows(options, number)
            )
        print(f"{len(FAULTY)} faulty and {len(CORRECT)} correct combiners, up to seed {number}")
        summarize(runs)
    print(f"Median share of our time inside the combiner: {median(map(share_inside, CORRECT)):.0%}")


def summarize(runs):
    print("| | Caught | False alarms | Median rows | To a pass | To a shrunk failure |")
    pair = (runs["ours"], runs["hand-written"])
    # Times are medians over the runs in which ours and the hand-written suite are both right.
    both = [key for key in pair[0] if all((run[key][0] is not None) == key[2] for run in pair)]
    for name, run in runs.items():
        faulty, correct = ([rows for key, (rows, _) in run.items() if key[2] == f] for f in (1, 0))
        caught = [len(rows) for rows in faulty if rows is not None]
        alarms = sum(rows is not None for rows in correct)
        passing, failing = (median(run[key][1] for key in both if key[2] == f) for f in (0, 1))
        print(
            f"| {name} | {len(caught) / len(faulty):.1%} | {alarms / len(correct):.1%} "
            f"| {median(caught):g} | {passing:.3f} s | {failing:.3f} s |"
        )
    ratios = sorted((pair[0][key][1] / pair[1][key][1], key[0]) for key in both)
    print(
        f"Over 0.5 times the hand-written suite: {sum(r > 0.5 for r, _ in ratios)} of {len(ratios)}"
    )
    print("Worst:", ", ".join(f"{name} {ratio:.2f}" for ratio, name in ratios[-4:]))


def zoo(seeds):
    right, rows, plans, alarms = 0, [], [], 0
    for number in seeds:
        for entry in (*CORRECT, *FAULTY):
            report = audit(entry.cls(), seed=number, **entry.options)
            law = report.failures[0].law if report.failures else None
            if law not in (entry.laws or [None]):
                print(f"{entry} seed {number}: {law or 'missed'}", flush=True)
            if not entry.twin:
                alarms += not report.ok
                plans.append(sum(verdict.plans for verdict in report.verdicts.values()))
            elif law:
                right += law in entry.laws
                rows.append(len(report.failures[0].rows))
    print(
        f"seeds {seeds[0]} to {seeds[-1]}: of {len(FAULTY) * len(seeds)} faulty runs {len(rows)} "
        f"caught, {right} under the right law, median {median(rows):g} rows; {alarms} false alarms "
        f"in {len(plans)} runs, median {median(plans):g} plans"
    )


def alarms(seeds):
    runs = [(e, n) for n in seeds for e in CORRECT if not audit(e.cls(), seed=n, **e.options).ok]
    print(
        f"{len(runs)} false alarms in {len(CORRECT) * len(seeds)} runs",
        *(f"{e}:{n}" for e, n in runs),
    )


def interfaces(seeds):
    import cases

    def by_test_base(case):
        result = unittest.TestResult()
        unittest.defaultTestLoader.loadTestsFromTestCase(case).run(result)
        assert result.wasSuccessful(), result.errors + result.failures

    def by_command(case):
        with contextlib.redirect_stdout(io.StringIO()):
            assert cli.main([f"cases:{case.__name__}"]) == 0

    def by_check(case):
        combiner, options = case.check_arguments()
        check(combiner, **options)

    def by_hand(case):
        combiner, options = case.check_arguments()
        fits = options["rows"] is not None and hasattr(combiner, "compute")
        given_options = {name: value for name, value in options.items() if value is not None}
        return f"{timed(hand_written, combiner, given_options, 0)[1]:.2f} s" if fits else ""

    print("| Case | check | Test base | Command line | First check in a process | Hand-written |")
    for case in cases.ALL:
        by_check(case)  # imports, here and in the worker
        ways = (by_check, by_test_base, by_command)
        rounds = [[timed(way, case)[1] for way in ways] for _ in range(3)]
        print(
            f"| {case.__doc__} |",
            *(f"{median(each):.2f} s |" for each in zip(*rounds, strict=True)),
            f"{in_new_interpreter(FIRST_CHECK.format(case=case.__name__))} | {by_hand(case)} |",
        )


FIRST_CHECK = """
import time, cases
from combiner_check import check
combiner, options = cases.{case}.check_arguments()
start = time.perf_counter()
check(combiner, **options)
print(f"{{time.perf_counter() - start:.2f}} s")
"""


def in_new_interpreter(code):
    path = f"import sys; sys.path += {[str(HERE), str(HERE.parent / 'tests')]!r}\n"
    return subprocess.check_output([sys.executable, "-c", path + code], text=True).strip()


MEASURE = """
import resource, time, hypothesis, numpy as np
from combiner_check import check, strategies
from zoo import large, moments
options = {options}
peak = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
before, start = peak(), time.perf_counter()
check({combiner}(), seed=0, **options)
print(f"{{time.perf_counter() - start:.2f}} s | {{peak() - before:.0f}} MB |")
"""


def data(seeds):
    print("| Combiner | Rows | Time | Peak memory above imports and data |")
    normal = "np.random.default_rng(0).normal(size={})"
    for combiner, options in [
        ("moments.Variance", f"dict(data={normal})"),
        ("moments.Mean", f"dict(data={normal}.tolist(), batch=list)"),
    ]:
        for count in (100_000, 1_000_000):
            code = MEASURE.format(combiner=combiner, options=options.format(count))
            print(f"| {combiner} | {count:,} |", in_new_interpreter(code))
    for combiner, rows in [
        ("large.PairwiseMatrix", "floats()"),
        ("large.MeanPairwiseDistance", "floats()"),
        ("moments.ColumnMeans", "vectors(1000)"),
    ]:
        code = MEASURE.format(combiner=combiner, options=f"dict(rows=strategies.{rows})")
        print(f"| {combiner} | {rows} |", in_new_interpreter(code))


def imports(seeds):
    code = (
        "import time, hypothesis, numpy; start = time.perf_counter()\n"
        "from combiner_check import CombinerTestCase, check, strategies\n"
        "print(time.perf_counter() - start)"
    )
    compileall.compile_dir(HERE.parent / "combiner_check", quiet=1)  # as pip does
    compileall.compile_dir(HERE.parent / "strategies", quiet=1)
    seconds = median(float(in_new_interpreter(code)) for _ in range(9))
    print(f"Importing costs {seconds * 1000:.0f} ms more than Hypothesis and NumPy")


PARTS = {part.__name__: part for part in (imports, data, interfaces, rivals, zoo, alarms)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=0)
    given_ = parser.parse_args()
    for name in given_.parts or PARTS:
        PARTS[name](range(given_.first_seed, given_.first_seed + given_.seeds))
