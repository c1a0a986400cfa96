"""Audit the built-in aggregators of real libraries, and confirm each failure by its reproduction.

python benchmarks/survey.py                     # everything
python benchmarks/survey.py torcheval river     # only these packages; no other is imported
python benchmarks/survey.py keras AUC Mean      # only its subjects whose name holds a word
"""

import subprocess
import sys
import time
from collections import Counter
from importlib.metadata import version

from subjects import LIBRARIES

from combiner_check import UsageError, audit


def confirmed(failure):
    """Whether the script, in a new interpreter, ends as the failure did."""
    run = subprocess.run(
        [sys.executable, "-"], input=failure.reproduction, capture_output=True, text=True
    )
    raised = type(failure.error).__name__ if failure.error else "AssertionError"
    return run.returncode == 1 and raised in run.stderr


def chosen(arguments):
    words = [word for word in arguments if word not in LIBRARIES]
    for package in [word for word in arguments if word in LIBRARIES] or LIBRARIES:
        print(package, sys.version.split()[0] if package == "python" else version(package))
        for name, combiner, options in LIBRARIES[package]():
            if not words or any(word in name for word in words):
                yield f"  {name}", combiner, options


def main(arguments):
    tally = Counter()
    for name, combiner, options in chosen(arguments):
        start = time.perf_counter()
        try:
            report = audit(combiner, **{"seed": 0} | options)
        except UsageError as error:
            print(f"{name:58} REFUSED {error}")
            tally["refused"] += 1
            continue
        seconds = time.perf_counter() - start
        laws = [f.law if confirmed(f) else f"{f.law} (UNCONFIRMED)" for f in report.failures]
        print(f"{name:58} {seconds:5.1f} s  {', '.join(laws) or 'ok'}", flush=True)
        for failure in report.failures:
            print(failure.message.partition("\nRepeat this run")[0], file=sys.stderr)
        tally["passed" if report.ok else "failed"] += 1
        tally["unconfirmed"] += sum("UNCONFIRMED" in law for law in laws)
    print(dict(tally))
    return 1 if tally["unconfirmed"] or tally["refused"] else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
