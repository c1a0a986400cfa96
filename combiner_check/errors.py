"""What the library raises: an error for wrong use, and two signals for itself."""

import difflib
import os
from collections.abc import Collection, Iterable
from typing import Any

HOME = os.path.dirname(os.path.abspath(__file__)) + os.sep
"""The folder of this package."""


class UsageError(Exception):
    """The check was set up wrongly, so it says nothing about the combiner."""


class LeftOut(Exception):
    """This plan cannot be judged, through no fault of the combiner."""


class Unsupported(Exception):
    """The combiner cannot take a step at all, so the law that needs it is skipped."""


def refuse_unknown(noun: str, given: Iterable[Any], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            near = difflib.get_close_matches(str(name), known, 1)
            advice = f"Did you mean {near[0]!r}?" if near else f"Choose from: {', '.join(known)}."
            raise UsageError(f"There is no {noun} {name!r}. {advice}")


def without_our_frames(error: BaseException) -> BaseException:
    """A user's exception, with a traceback that starts in the user's code."""
    trace = error.__traceback__
    while trace and trace.tb_frame.f_code.co_filename.startswith(HOME):
        trace = trace.tb_next
    return error.with_traceback(trace)


def from_the_caller(error: UsageError) -> UsageError:
    """Where inside the library wrong use was noticed tells the user nothing."""
    if error.__cause__:
        without_our_frames(error.__cause__)
    return error.with_traceback(None)


def summary(error: BaseException) -> str:
    """An exception in one line."""
    lines = str(error).strip().splitlines()
    return f"{type(error).__name__}: {lines[0][:300]}" if lines else type(error).__name__
