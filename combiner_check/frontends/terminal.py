"""Drawing on a terminal: colour and a progress bar there, plain text anywhere else."""

import contextlib
import math
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TextIO

from combiner_check.values.text import printable

# A check that ends sooner than this needs no bar, nor the time that rich takes to import.
_QUIET_SECONDS = 1.5
# Often enough to look alive, and seldom enough to cost nothing.
_REDRAW_SECONDS = 0.1

StyledLine = list[tuple[str, str]]
"""Pieces of (text, style). Text is never read as markup."""


def _is_fancy(stream: TextIO) -> bool:
    # A notebook or a windowed program may put anything, or None, in a stream's place.
    return getattr(stream, "isatty", bool)() and not os.environ.get("NO_COLOR")


@contextlib.contextmanager
def progress_on_a_terminal(name: str) -> Iterator[Callable[[float], None]]:
    """Gives a function that hears the share of the work that is done, from 0 to 1."""
    due = time.monotonic() + _QUIET_SECONDS if _is_fancy(sys.stderr) else math.inf
    draw: Callable[[float], None] | None = None

    def progress(share: float) -> None:
        nonlocal due, draw
        if time.monotonic() >= due:
            draw = draw or stack.enter_context(_bar(name))
            draw(share)
            due = time.monotonic() + _REDRAW_SECONDS

    with contextlib.ExitStack() as stack:
        yield progress


@contextlib.contextmanager
def _bar(name: str) -> Iterator[Callable[[float], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    # No thread and no redirection: the code under test must run as it does without a bar.
    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        console=Console(file=sys.stderr),
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as bar:
        task = bar.add_task(printable(name), total=1)
        yield lambda share: bar.update(task, completed=share, refresh=True)


def show(lines: Iterable[StyledLine]) -> None:
    safe = [[(printable(text), style) for text, style in line] for line in lines]
    if _is_fancy(sys.stdout):
        from rich.console import Console
        from rich.text import Text

        console = Console(soft_wrap=True)
        for line in safe:
            console.print(Text.assemble(*line))
        return
    try:
        for line in safe:
            print("".join(text for text, _ in line).rstrip(), flush=True)
    except BrokenPipeError:  # `| head` has read enough. That must not change the exit status.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
