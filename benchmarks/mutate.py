"""Mutation testing: break the laws, the comparison and the interpreter, and see if a test notices.

    python benchmarks/mutate.py [COUNT [SEED]]    # a random sample of the possible mutants

It works on a temporary copy, and prints each mutant that survives.
"""

import ast
import os
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
COMPARISON = "test_compare.py test_laws.py"
LAWS = "test_laws.py test_plans.py"
TARGETS = {
    "compare.py": COMPARISON,
    "gaps.py": COMPARISON,
    "interpreter.py": LAWS,
    "baselines.py": LAWS,
    "laws/small.py": LAWS,
    "laws/scale.py": LAWS,
    "laws/doubling.py": LAWS,
    "laws/stability.py": LAWS,
}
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


def main(count=100, seed=0):
    sources = {name: (ROOT / "combiner_check" / name).read_text() for name in TARGETS}
    places = [
        (name, place)
        for name, source in sources.items()
        for place, node in enumerate(list(ast.walk(ast.parse(source))))
        if mutate(node)
    ]
    sample, survivors = random.Random(seed).sample(places, min(count, len(places))), 0
    with tempfile.TemporaryDirectory() as folder:
        for part in ("combiner_check", "tests", "strategies"):
            shutil.copytree(
                ROOT / part,
                Path(folder, "combiner_check" * (part == "strategies"), part),
                ignore=shutil.ignore_patterns("__pycache__"),
            )
        for name, place in sample:
            tree, file = ast.parse(sources[name]), Path(folder, "combiner_check", name)
            node = list(ast.walk(tree))[place]
            how = mutate(node)
            file.write_text(ast.unparse(tree))
            if survives(folder, TARGETS[name].split()):
                survivors += 1
                print(f"{name}:{node.lineno} {how}", flush=True)
            file.write_text(sources[name])
    print(f"{len(sample) - survivors} of {len(sample)} mutants killed, of {len(places)} possible")


def survives(folder, tests):
    command = [sys.executable, "-B", "-m", "pytest", "-xq", "-p", "no:cacheprovider", *tests]
    environment = os.environ | {"PYTHONPATH": folder}
    try:
        run = subprocess.run(
            command, cwd=Path(folder, "tests"), env=environment, capture_output=True, timeout=120
        )
    except subprocess.TimeoutExpired:
        return False
    return run.returncode == 0


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
