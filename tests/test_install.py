"""Installed elsewhere, with neither TensorFlow nor pytest, the library works."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PROGRAM = """
import importlib.resources, importlib.util
from combiner_check import audit, from_functions
from combiner_check.strategies import integers

assert not any(map(importlib.util.find_spec, ["tensorflow", "pytest", "strategies"]))
assert (importlib.resources.files("combiner_check") / "py.typed").is_file()
add = lambda a, b: a + b
assert audit(from_functions(int, add, add), rows=integers()).verdicts["process"].status == "passed"
assert not audit(from_functions(int, add, max), rows=integers()).ok
"""


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed(source, tmp_path):
    def run(*command, cwd=tmp_path):
        done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    copy = tmp_path / "copy"
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".*", "build", "*.egg-info"))
    if source == "wheel":
        run(sys.executable, "-m", "build", "--outdir", "dist", copy)
        (package,) = tmp_path.glob("dist/*.whl")
    else:
        run("git", "init", cwd=copy)
        run("git", "add", ".", cwd=copy)
        run("git", "-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-m.", cwd=copy)
        package = f"git+{copy.as_uri()}"
    run(sys.executable, "-m", "venv", "--without-pip", "venv")
    python = tmp_path / "venv/bin/python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-compile", package)
    shutil.rmtree(copy)
    run(python, "-c", PROGRAM)
    assert "--rows" in run(tmp_path / "venv/bin/combiner-check", "--help")
