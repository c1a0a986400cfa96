"""Mutation testing: break the laws, the judge and what they stand on, and see if a test notices.

    python benchmarks/mutate.py [--every N] [--tests PATHS] [FILE[:LINE] | FOLDER ...]

By default it tries every possible mutant. It works on a temporary copy, and prints each mutant that
survives. --tests names other tests to run, relative to `tests/`.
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


def main(chosen, every):
    sources = {name: (ROOT / "combiner_check" / name).read_text() for name in TARGETS}
    places = [
        (name, place)
        for name, source in sources.items()
        for place, node in enumerate(list(ast.walk(ast.parse(source))))
        if mutate(node)
        and (not chosen or {name, f"{name}:{node.lineno}", name.split("/")[0]} & chosen)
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
        if not all(passes(folder, tests) for tests in {TARGETS[name] for name, _ in places}):
            sys.exit("The tests fail with no mutant at all.")
        for name, place in places:
            tree, file = ast.parse(sources[name]), Path(folder, "combiner_check", name)
            node = list(ast.walk(tree))[place]
            where = f"{name}:{node.lineno} {ast.unparse(getattr(node, 'test', node))[:70]}"
            how = mutate(node)
            write(file, ast.unparse(tree))
            if passes(folder, TARGETS[name]):
                survivors += 1
                print(f"{where}  [{how}]", flush=True)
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
    given = parser.parse_args()
    if given.tests:
        TARGETS = dict.fromkeys(TARGETS, given.tests)
    main(set(given.places), given.every)
