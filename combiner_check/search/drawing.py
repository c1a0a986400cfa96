"""Running Hypothesis: for seeds, for cases, and to shrink and replay rows."""

import contextlib
import functools
import importlib
import pkgutil
import unittest
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from random import Random
from typing import Any, NamedTuple

import hypothesis
from hypothesis import HealthCheck, Phase, Verbosity
from hypothesis import strategies as st
from hypothesis.database import ExampleDatabase
from hypothesis.errors import Flaky, Unsatisfiable, UnsatisfiedAssumption

from combiner_check.errors import HOME, UsageError, summary
from combiner_check.search import backend
from combiner_check.search.backend import Script

Body = Callable[[st.DataObject], None]

# Some saved failures hold a hand of up to this many rows, of which the last is the one that counts.
_LARGEST_SAVED_HAND = 96
_UNLIMITED = 2**62


class Draw(NamedTuple):
    """Hypothesis's own record of some rows. Replayed, it gives only rows of today's strategy."""

    length: int  # in rows; 0 for the last row of a hand
    choices: bytes


class Stop(BaseException):
    """Ends a run of Hypothesis at once. With a cause, that is then raised in its place."""


class _Fails(Exception):
    pass


class _Recorder(ExampleDatabase):
    """A database of one test, which keeps the failure that Hypothesis saved last."""

    def __init__(self, choices: bytes | None = None) -> None:
        super().__init__()
        self.choices, self.was_read = choices, False
        self._key = b""

    def save(self, key: bytes, value: bytes) -> None:
        # Hypothesis keeps its notes on a failure under longer keys.
        if not self._key or len(key) <= len(self._key):
            self._key, self.choices = key, value

    def fetch(self, key: bytes) -> Iterable[bytes]:
        self.was_read = True
        return [] if self.choices is None else [self.choices]

    def delete(self, key: bytes, value: bytes) -> None:
        pass

    def move(self, src: bytes, dest: bytes, value: bytes) -> None:
        pass


def new_seed(settings: hypothesis.settings) -> tuple[int, bool]:
    """A seed drawn by Hypothesis, so that `--hypothesis-seed` and `derandomize` decide it; and
    whether saved examples may be used, which both of those rule out."""
    drawn: list[bytes] = []
    recorder = _Recorder()
    chosen = {"derandomize": True} if settings.derandomize else {"database": recorder}

    def body(data: st.DataObject) -> None:
        drawn.append(data.draw(st.binary(min_size=8, max_size=8)))

    run(body, None, max_examples=3, phases=[Phase.reuse, Phase.generate], **chosen)
    return Random(b"".join(drawn)).getrandbits(32), recorder.was_read


def run(body: Body, seed: int | None, parent: Any = None, **settings: Any) -> None:
    """Run a Hypothesis test until its examples are used up, or it raises `Stop`."""

    def laws_hold(data: st.DataObject) -> None:
        body(data)

    test = _given_data()(laws_hold)
    if seed is not None:
        test = hypothesis.seed(seed)(test)
    usual: dict[str, Any] = {
        "max_examples": _UNLIMITED,
        "backend": "hypothesis",
        "database": None,
        "derandomize": False,
        "phases": [Phase.generate],
        "verbosity": Verbosity.quiet,
        "deadline": None,
        "print_blob": False,
        "report_multiple_bugs": False,
        "suppress_health_check": list(HealthCheck),
    }
    error = None
    try:
        hypothesis.settings(parent, **usual | settings)(test)()
    except Unsatisfiable, Flaky, _Fails:
        pass
    except Stop as stop:
        error = stop.__cause__
    if error:
        raise error


@functools.cache
def _given_data() -> Any:
    # In an editable install, Hypothesis mixes the constants of our own modules into its draws.
    # If those were imported only as needed, a seed would give other rows after the first failure.
    for module in pkgutil.walk_packages([HOME], "combiner_check."):
        if not module.name.endswith("__main__"):
            importlib.import_module(module.name)
    # Hypothesis objects to a test that is made inside another, but not on a thread of its own.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(hypothesis.given, st.data()).result()


def outside_the_test(work: Callable[..., Any], *arguments: Any) -> Any:
    """Do work whose exceptions are not Hypothesis's to shrink."""
    try:
        return work(*arguments)
    except Exception as error:
        raise Stop from error


def drawn(data: st.DataObject, rows: st.SearchStrategy[Any]) -> Any:
    try:
        return data.draw(rows)
    except UnsatisfiedAssumption:
        raise
    except Exception as error:
        raise Stop from refusal(error)


def refusal(error: Exception) -> UsageError:
    refused = UsageError(f"Drawing from rows raised {summary(error)}")
    refused.__cause__ = error
    return refused


def run_on_our_backend(body: Body, random: Random, **settings: Any) -> None:
    """Run test cases until the body raises `Stop`."""

    def ours_only(data: st.DataObject) -> None:
        if playback := backend.playback():
            playback.random = random
            body(data)
        else:
            data.draw(st.booleans())

    run(ours_only, 0, backend=backend.NAME, **settings)


def shrunk(
    rows: st.SearchStrategy[Any], scripts: Sequence[Script], fails: Callable[[list[Any]], bool]
) -> Draw | None:
    """Have Hypothesis shrink the rows of these scripts, which fail. `fails` sees each try."""
    recorder, best = _Recorder(), None

    def body(data: st.DataObject) -> None:
        nonlocal best
        # Hypothesis also saves a test case that is stopped, so look before that can happen.
        best, tried = recorder.choices, []
        for script in scripts:
            if playback := backend.playback():
                playback.random = Random(0)
                playback.play(script)
            tried.append(data.draw(backend.recorded(rows))[0])
        if outside_the_test(fails, tried):
            raise _Fails

    phases = [Phase.generate, Phase.shrink]
    run(body, None, backend=backend.NAME, max_examples=2, phases=phases, database=recorder)
    return None if best is None else Draw(len(scripts), best)


def replayed(rows: st.SearchStrategy[Any], draw: Draw) -> list[Any]:
    """The values of a saved draw; none if the strategy no longer takes it."""
    found: list[Any] = []

    def body(data: st.DataObject) -> None:
        count = draw.length or data.draw(st.integers(1, _LARGEST_SAVED_HAND))
        hand = [drawn(data, rows) for _ in range(count)]
        found[:] = hand if draw.length else hand[-1:]
        raise Stop

    with contextlib.suppress(unittest.SkipTest):
        run(body, None, phases=[Phase.reuse], database=_Recorder(draw.choices))
    return found
