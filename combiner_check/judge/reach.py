"""Whether a plan keeps to plain arithmetic, in which the rounding mode shows every rounding."""

import sys
from types import FrameType
from typing import Any

from combiner_check.adapters.wire import is_installed
from combiner_check.execute.interpreter import DataSet
from combiner_check.judge.reruns import Rerun
from combiner_check.plan.steps import Step
from combiner_check.plan.tree import Schedule

_PLAIN_PACKAGES = sys.stdlib_module_names | {"numpy", "combiner_check"}
# These do a great many operations in one call, and may stop at a tolerance.
_SOLVERS = ("numpy.linalg", "numpy.fft")


def is_plain(data: DataSet, plan: Schedule) -> bool:
    """Whether it calls no solver, and no library but Python's own and NumPy."""
    if sys.getprofile():  # a profiler is listening, and could not be put back
        return False
    modules: set[str] = set()

    def listen(frame: FrameType, event: str, called: Any) -> None:
        if event == "c_call":
            modules.add(called.__module__ or _home_of(called))
        elif event == "call" and is_installed(frame.f_code.co_filename):
            modules.add(frame.f_globals.get("__name__", ""))

    sys.setprofile(listen)
    try:
        Rerun(data).reading(plan.rewrite(_shortened))
    finally:
        sys.setprofile(None)
    return all(x.split(".")[0] in _PLAIN_PACKAGES and not x.startswith(_SOLVERS) for x in modules)


def _shortened(node: Schedule) -> Schedule:
    """A stream makes the same calls again and again."""
    return node._replace(rows=node.rows[: 2 * node.way]) if node.step is Step.STREAM else node


def _home_of(method: Any) -> str:
    """The module of the class that defines it, which a class of the user's may only inherit."""
    owner = method.__self__
    bases = (owner if isinstance(owner, type) else type(owner)).__mro__
    return next((x.__module__ for x in bases if method.__name__ in vars(x)), "builtins")
