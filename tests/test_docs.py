"""Every Python block in the manual runs, and so do its commands."""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_blocks(page, python):
    code = "\n".join(blocks(page, "python"))
    has_tests = re.search(r"^(class Test|def test_)", code, re.MULTILINE)
    run = python("-m", "pytest", files={"test_page.py": code}) if has_tests else python(script=code)
    assert run.returncode == 0, run.stdout + run.stderr


def test_the_readme_command_shows_the_broken_normalizer(python):
    (target,) = re.findall(r"combiner-check (\S+)", blocks(PAGES[0], "sh")[0])
    run = python("-m", "combiner_check", ROOT / target)
    assert run.returncode == 1, run.stderr
    assert "3 passed, 1 failed" in run.stdout
    assert blocks(PAGES[0], "text")[0].splitlines()[0] in run.stdout


def test_the_workflow_commands(python):
    (workflow,) = blocks(ROOT / "docs/ci.md", "yaml")
    files = {"tests/test_combiners.py": blocks(PAGES[0], "python")[0]}
    commands = re.findall(r"run: combiner-check (.*)", workflow)
    assert len(commands) == 2
    for command in commands:
        arguments = shlex.split(command.replace("600", "1").replace("$RANDOM", "7"))
        assert python("-m", "combiner_check", *arguments, files=files).returncode == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    assert page.read_text().startswith("# ")
    for link in re.findall(r"\]\(([^)#]+)", page.read_text()):
        assert (page.parent / link).exists(), link
