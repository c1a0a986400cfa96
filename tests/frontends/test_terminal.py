"""Colour and progress on a real terminal, and none anywhere else."""

import contextlib
import os
import pty
import select
import subprocess
import sys
from pathlib import Path

import pytest

# Far longer than any of these runs is silent, so only a hang reaches it.
PATIENCE = 60
COMMAND = ["-m", "combiner_check", "zoo.moments:Mean", "--rows", "floats", "--law", "sharding"]
BAR, GREEN = "━", "\x1b[32m"


def on_a_terminal(*arguments, cwd=None, **variables):
    """All that a program shows, up to its exit, however it ends."""
    ours, theirs = pty.openpty()
    usual = {"NO_COLOR": "", "TERM": "xterm", "PYTHONPATH": str(Path(__file__).parents[1])}
    env, shown = os.environ | usual | variables, b""
    command = [sys.executable, *arguments]
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=env, cwd=cwd) as process:
        os.close(theirs)
        with contextlib.suppress(OSError):  # how Linux says that the other end has closed
            while select.select([ours], [], [], PATIENCE)[0] and (more := os.read(ours, 65536)):
                shown += more
        process.kill()
    os.close(ours)
    return shown.decode()


@pytest.mark.parametrize(("no_color", "fancy"), [("", True), ("1", False)])
def test_a_long_run_gets_colour_and_a_bar(no_color, fancy):
    shown = on_a_terminal(*COMMAND, "--seconds", "2.5" if fancy else "0.1", NO_COLOR=no_color)
    assert "1 passed, 0 failed" in shown
    assert (GREEN in shown, BAR in shown, "\x1b" in shown) == (fancy, fancy, fancy)


def test_an_error_ends_the_run():
    assert "Did you mean 'order'" in on_a_terminal(*COMMAND, "--law", "ordr")


def test_the_bar_and_rich_wait_until_a_check_is_long():
    script = """
import sys, time
from combiner_check.frontends.terminal import progress_on_a_terminal

with progress_on_a_terminal("[red]Name\\x1b[2J") as progress:
    progress(0.1)
    print("early:", "rich" in sys.modules, flush=True)
    time.sleep(1.6)
    progress(0.5)
"""
    early, _, late = on_a_terminal("-c", script).partition("\n")
    assert early.strip() == "early: False"
    assert "[red]Name\\x1b[2J" in late
    assert "50%" in late
