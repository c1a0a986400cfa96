"""The limit on one step of a plan, so that a combiner that loops forever breaks its law."""

import contextlib
import ctypes
import faulthandler
import sys
import threading
import traceback
from collections.abc import Iterator, Sequence
from typing import Any

from combiner_check.plan.tree import Schedule
from combiner_check.values.text import printable

STEP_SECONDS = 30.0
# A step gets the limit once more for each this many rows in its data set.
_ROWS_A_LIMIT = 50_000
_TICK_SECONDS = 0.5
# Python code is interrupted at once. A step that is still there after this is in C code.
_GRACE_SECONDS = 2.0
_STANDARD_ERROR = 2
_DEBUGGERS = ("bdb.py", "pydevd")


class NoReturn(BaseException):
    """Raised inside a step that is over the limit. No `except Exception` there can swallow it."""

    def __str__(self) -> str:
        return f"a step did not return in {STEP_SECONDS:g} s"


class Watchdog:
    """The interpreter says what is running and counts its steps; a thread sees if they stall."""

    def __init__(self) -> None:
        self.running: tuple[Schedule, Sequence[Any]] | None = None
        self.steps = 0
        # The share of the limit that applies.
        self.patience = 1.0

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        done = threading.Event()
        thread = threading.Thread(
            target=self._watch, args=(threading.get_ident(), done), daemon=True
        )
        _expect_a_tick()
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()
            faulthandler.cancel_dump_traceback_later()

    def _watch(self, thread: int, done: threading.Event) -> None:
        last, steps, waited = None, 0, 0.0
        while not done.wait(_TICK_SECONDS):
            _expect_a_tick()
            running = self.running
            if running is None or running is not last or steps != self.steps or _is_paused(thread):
                last, steps, waited = running, self.steps, 0.0
                continue
            plan, rows = running
            waited += _TICK_SECONDS
            over = waited - STEP_SECONDS * self.patience * (1 + len(rows) // _ROWS_A_LIMIT)
            if over >= 0:
                raise_in = ctypes.pythonapi.PyThreadState_SetAsyncExc
                raise_in(ctypes.c_ulong(thread), ctypes.py_object(NoReturn))
            if _GRACE_SECONDS <= over < _GRACE_SECONDS + _TICK_SECONDS:
                stack = "".join(traceback.format_stack(sys._current_frames()[thread], limit=4))
                text = f"combiner_check is stuck in this plan:\n{plan.map_rows(rows.__getitem__)}"
                print(printable(f"{text}\n{stack}"), file=sys.stderr, flush=True)


def _expect_a_tick() -> None:
    """C code that holds the GIL stops our thread too. Python's own timer still prints the stack."""
    faulthandler.dump_traceback_later(STEP_SECONDS + _GRACE_SECONDS, file=_STANDARD_ERROR)


def _is_paused(thread: int) -> bool:
    """Whether someone is at a debugger's prompt."""
    frames = traceback.walk_stack(sys._current_frames()[thread])
    return any(name in frame.f_code.co_filename for frame, _ in frames for name in _DEBUGGERS)


# Checks take turns, so one serves them all.
watchdog = Watchdog()
