"""Measure combiner_check beside its rivals. With no PART, every part runs.

    python benchmarks/run.py [--seeds N] [--first-seed N] [--set NAME] [--every N] [PART ...]

rivals: faults, false alarms and times on the whole zoo, for ours and both rivals
zoo: ours alone, for many seeds; alarms: the same, on the correct combiners only
interfaces: check, the test base and the command line
data: time and memory as `data` grows; imports: the cost of importing the package

--set takes a file of `unseen/`, such as hard_3, in place of the zoo. --every N takes every Nth.
"""

import argparse
import compileall
import contextlib
import importlib
import io
import subprocess
import sys
import time
import unittest
from pathlib import Path
from statistics import median

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "tests"))

from hypothesis import given, seed, settings  # noqa: E402
from hypothesis import strategies as st  # noqa: E402
from rivals import hand_written, keras_base  # noqa: E402

from combiner_check import audit, check  # noqa: E402
from combiner_check.frontends import cli  # noqa: E402
from zoo import CORRECT, FAULTY  # noqa: E402
from zoo.registry import Entry  # noqa: E402


def unseen(name):
    """The correct and the faulty combiners of a set. Any law may catch a faulty one."""
    entries = importlib.import_module(f"unseen.{name}").ENTRIES
    correct = [Entry(each["correct"], each["options"]) for each in entries]
    return correct, [
        Entry(each["faulty"], each["options"], each["kind"], twin=each["correct"])
        for each in entries
        if "faulty" in each
    ]


def audited(entry, number):
    """The report, or None if the check is refused or proves nothing: neither a catch nor a pass."""
    try:
        report = audit(entry.cls(), seed=number, **entry.options)
    except Exception as error:
        print(f"{entry} seed {number}: {error!r:.200}", flush=True)
        return None
    return report if report.failures or not report.hollow else None


def cpu_timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def timed(function, *arguments, **options):
    start = time.perf_counter()
    result = function(*arguments, **options)
    return result, time.perf_counter() - start


def ours(entry, number):
    report = audited(entry, number)
    if report is None:
        return None if entry.twin else []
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


def rivals(seeds):
    runs = {"ours": {}, "hand-written": {}, "Keras base": {}}
    for number in seeds:
        for place, entry in enumerate((*CORRECT, *FAULTY)):
            key, options = (f"{entry} ({place})", number, bool(entry.twin)), entry.options
            if "data" in options:
                options = options | {"rows": st.sampled_from(list(options["data"]))}
            runs["ours"][key] = cpu_timed(ours, entry, number)
            runs["hand-written"][key] = cpu_timed(hand_written, entry.cls(), options, number)
            runs["Keras base"][key] = cpu_timed(
                keras_base, entry.cls(), options, typed_rows(options, number)
            )
        print(f"{len(FAULTY)} faulty and {len(CORRECT)} correct combiners, up to seed {number}")
        summarize(runs)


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
        f"Over 1.5 times the hand-written suite: {sum(r > 1.5 for r, _ in ratios)} of {len(both)}"
    )
    print("Worst:", ", ".join(f"{name} {ratio:.2f}" for ratio, name in ratios[-4:]))


def zoo(seeds):
    right, rows = 0, []
    for number in seeds:
        for entry in FAULTY:
            report = audited(entry, number)
            law = report.failures[0].law if report and report.failures else None
            if law:
                rows.append(len(report.failures[0].rows))
            if law and law in (entry.laws or [law]):
                right += 1
            else:
                print(f"{entry} [{entry.kind}] seed {number}: {law or 'missed'}", flush=True)
    if FAULTY:
        print(
            f"Of {len(FAULTY) * len(seeds)} faulty runs {len(rows)} caught, {right} under the "
            f"right law, median {median(rows):g} rows"
        )
    alarms(seeds)


def alarms(seeds):
    count = 0
    for done, number in enumerate(seeds, 1):
        for entry in CORRECT:
            if not ((report := audited(entry, number)) and report.ok):
                count += 1
                law = report.failures[0].law if report else "refused"
                print(f"False alarm: {entry} seed {number}: {law}", flush=True)
        print(f"{count} false alarms in {len(CORRECT) * done} runs", flush=True)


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
    parser.add_argument("--set")
    parser.add_argument("--every", type=int, default=1)
    given_ = parser.parse_args()
    entries = unseen(given_.set) if given_.set else (CORRECT, FAULTY)
    CORRECT, FAULTY = (each[:: given_.every] for each in entries)
    for name in given_.parts or PARTS:
        PARTS[name](range(given_.first_seed, given_.first_seed + given_.seeds))
