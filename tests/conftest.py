import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


@pytest.fixture
def python(tmp_path):
    """Run a new interpreter in an empty folder, as a user would, after writing `files` there."""

    def run(*arguments, files=None, script=None, **variables):
        for name, text in (files or {}).items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(textwrap.dedent(text))
        if script is not None:
            (tmp_path / "script.py").write_text(textwrap.dedent(script))
            arguments = ("script.py", *arguments)
        outer = {k: v for k, v in os.environ.items() if k != "CI" and not k.startswith("PYTEST")}
        return subprocess.run(
            [sys.executable, *arguments],
            cwd=tmp_path,
            env=outer | {"PYTHONPATH": str(Path(__file__).parent)} | variables,
            capture_output=True,
            text=True,
            timeout=300,
        )

    return run
