"""Mutation testing: break the laws, the judge and what they stand on, and see if a test notices.

    python benchmarks/mutate.py [--every N] [--tests PATHS] [--excuses] [FILE[:LINE] | FOLDER ...]

By default it tries every possible mutant. It works on a temporary copy, and prints each mutant that
survives. --tests names other tests to run, relative to `tests/`.

With --excuses, each excuse of the judge is taken away, and then widened. If the first survives, no
correct combiner in the tests needs it. If the second does, no faulty one keeps it narrow.
"""

import argparse
import ast
import importlib.util
import multiprocessing
import os
import resource
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
COMPARISON = "answers"
LAWS = "laws"
JUDGE = "judge test_unseen.py -k judge"
# The tests that watch each part of the source.
WATCHED = {
    "answers/comparison.py": COMPARISON,
    "answers/difference.py": COMPARISON,
    "execute/interpreter.py": LAWS,
    "plan/relations.py": LAWS,
    "laws/*.py": LAWS,
    "judge/*.py": JUDGE,
}
TARGETS = {
    f"{file.parent.name}/{file.name}": tests
    for pattern, tests in WATCHED.items()
    for file in sorted((ROOT / "combiner_check").glob(pattern))
}
# A mutant that runs away counts as killed.
MOST_SECONDS, MOST_BYTES = 400, 8 * 2**30
OPPOSITES = {
    ast.And: ast.Or,
    ast.Or: ast.And,
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Add,
}
# What an excuse gives when it is taken away and when it is widened, in terms of its usual result.
AMOUNT = ("USUAL * 0", "USUAL * 1000")
EXPERIMENT = tuple(
    f"({{at: x * {n} for at, x in each.items()}} for each in USUAL)" for n in (0, 1000)
)
YES, NO = ("False", "True"), ("True", "False")
EXCUSES = {
    "allowances.py": dict.fromkeys(
        [
            "_own_roundings",
            "_flushed_to_zero",
            "_unseen_residue",
            "_decimal_reference",
            "_vanishing_row",
            "_hidden_square",
            "_larger_elements",
            "_slight_residue",
        ],
        AMOUNT,
    ),
    "climbs.py": {"is_a_climb": YES, "_feeds_all_that_differs": YES},
    "directions.py": {"movements": EXPERIMENT},
    "dispute.py": {"_agree_in_most_digits": YES},
    "drift.py": {"is_drift": YES},
    "hidden.py": {"type_by_digits": ("None", "SINGLE"), "type_by_wobble": ("EXACT", "SINGLE")},
    "judge.py": {"_outgrew_the_machine": YES},
    "known.py": {"_reference_is_steady": NO},
    "overflow.py": dict.fromkeys(
        ["is_to_blame", "strike_what_infinity_spoils", "hides_the_evidence"], YES
    ),
    "precision.py": {"ulps": AMOUNT},
    "rounding.py": {"_nudges": EXPERIMENT, "_transplant_mends": YES},
    "sequential.py": {"too_many_misses": ("(1, 1)", "None")},
    "shakes.py": {"movements": EXPERIMENT, "covers": YES},
    "ties.py": {"leaves_no_tie": NO, "is_off_at_every_such_size": NO},
    "underflow.py": {"may_underflow": YES},
    "validator.py": {"_knows_an_answer": NO, "_is_an_amount": YES},
    "wraparound.py": {"is_wraparound": YES},
}


def mutate(node):
    """Change a node in place, and say how; or return None if it has no mutant."""
    if isinstance(node, ast.If | ast.IfExp):
        node.test = ast.UnaryOp(ast.Not(), node.test)
        return "condition negated"
    if isinstance(node, ast.BoolOp | ast.BinOp) and type(node.op) in OPPOSITES:
        node.op = OPPOSITES[type(node.op)]()
        return f"operator changed to {type(node.op).__name__}"
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Yield | ast.YieldFrom):
        node.value = ast.YieldFrom(ast.Tuple([]))
        return "yield dropped"
    return None


def mutants(name, source):
    """For each, its line, its description, and a function that gives its source."""

    def changed(place):
        tree = ast.parse(source)
        mutate(list(ast.walk(tree))[place])
        return ast.unparse(tree)

    for place, node in enumerate(list(ast.walk(ast.parse(source)))):
        if type(node) in (ast.If, ast.IfExp, ast.BoolOp, ast.BinOp, ast.Expr):
            text = ast.unparse(getattr(node, "test", node))[:70]
            if how := mutate(node):
                yield node.lineno, f"{text}  [{how}]", partial(changed, place)


def excuse_mutants(name, source):
    def changed(line, result):
        lines = source.splitlines(keepends=True)
        indent = lines[line - 1].partition("def")[0]
        wrap = f"lambda f: lambda *a, **k: {result.replace('USUAL', 'f(*a, **k)')}"
        return "".join([*lines[: line - 1], f"{indent}@({wrap})\n", *lines[line - 1 :]])

    functions = (x for x in ast.walk(ast.parse(source)) if isinstance(x, ast.FunctionDef))
    lines = {node.name: node.lineno for node in functions}
    for excuse, results in EXCUSES.get(name.removeprefix("judge/"), {}).items():
        for how, result in zip(("taken away", "widened"), results, strict=True):
            yield lines[excuse], f"{excuse}  [{how}]", partial(changed, lines[excuse], result)


def main(chosen, every, make):
    sources = {name: (ROOT / "combiner_check" / name).read_text() for name in TARGETS}
    places = [
        (name, f"{name}:{line} {what}", changed)
        for name, source in sources.items()
        for line, what, changed in make(name, source)
        if not chosen or {name, f"{name}:{line}", name.split("/")[0]} & chosen
    ][::every]
    # Each test run is a fork of this process, so these are imported once.
    for module in ("hypothesis", "pandas", "tensorflow", "torch"):
        importlib.import_module(module)
    survivors = 0
    with tempfile.TemporaryDirectory() as folder:
        for part in ("combiner_check", "tests", "strategies", "benchmarks"):
            shutil.copytree(
                ROOT / part,
                Path(folder, "combiner_check" * (part == "strategies"), part),
                ignore=shutil.ignore_patterns("__pycache__"),
            )
        if not all(passes(folder, tests) for tests in {TARGETS[name] for name, *_ in places}):
            sys.exit("The tests fail with no mutant at all.")
        for name, description, changed in places:
            write(file := Path(folder, "combiner_check", name), changed())
            if passes(folder, TARGETS[name]):
                survivors += 1
                print(description, flush=True)
            write(file, sources[name])
    print(f"{len(places) - survivors} of {len(places)} mutants killed")


def write(file, source):
    file.write_text(source)
    # Bytecode goes stale by the second, and mutants come faster than that.
    Path(importlib.util.cache_from_source(file)).unlink(missing_ok=True)


def passes(folder, tests):
    run = multiprocessing.get_context("fork").Process(target=run_tests, args=(folder, tests))
    run.start()
    run.join(MOST_SECONDS)
    run.kill()
    return run.exitcode == 0


def run_tests(folder, tests):
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    sys.path.insert(0, folder)
    os.chdir(Path(folder, "tests"))
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    os._exit(pytest.main(["-x", "--tb=no", "-p", "no:cacheprovider", *tests.split()]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("places", nargs="*")
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--tests")
    parser.add_argument("--excuses", action="store_true")
    given = parser.parse_args()
    if given.tests:
        TARGETS = dict.fromkeys(TARGETS, given.tests)
    main(set(given.places), given.every, excuse_mutants if given.excuses else mutants)
