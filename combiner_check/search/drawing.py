"""Every call into Hypothesis: drawing rows, shrinking them, and replaying saved draws.

Plans run outside Hypothesis, on rows drawn beforehand. One draw then serves every law, and a
random combiner cannot make Hypothesis report `Flaky`.
"""

from __future__ import annotations

import contextlib
import functools
import importlib
import pkgutil
import unittest
from collections.abc import Callable, Iterable
from random import Random
from typing import Any, NamedTuple

import hypothesis
from hypothesis import HealthCheck, Phase, Verbosity
from hypothesis import strategies as st
from hypothesis.database import ExampleDatabase
from hypothesis.errors import Flaky, Unsatisfiable

from combiner_check.errors import HOME, UsageError, summary
from combiner_check.search.options import Options
from combiner_check.values.walk import identity

# Past 10 examples Hypothesis spends most of its draws on near copies of earlier ones, so rows
# come in many short runs. One example is a hand of rows, which spreads its fixed cost.
_HANDS_A_RUN = 9
_LARGEST_HAND = 96
_MOST_EMPTY_HANDS = 300


class Draw(NamedTuple):
    """Hypothesis's own record of some rows. Replayed, it gives only rows of today's strategy."""

    length: int  # in rows; 0 for the last row of a hand
    choices: bytes


class _Found(Exception):
    pass


class _Enough(BaseException):
    pass


class _Recorder(ExampleDatabase):
    """A database of one test, which keeps what Hypothesis saved last."""

    def __init__(self, choices: bytes | None = None) -> None:
        super().__init__()
        self.choices, self.was_read = choices, False

    def save(self, key: bytes, value: bytes) -> None:
        self.choices = value

    def fetch(self, key: bytes) -> Iterable[bytes]:
        self.was_read = True
        return [] if self.choices is None else [self.choices]

    def delete(self, key: bytes, value: bytes) -> None:
        pass

    def move(self, src: bytes, dest: bytes, value: bytes) -> None:
        pass


def active_settings(given: Any) -> hypothesis.settings:
    if given is not None and not isinstance(given, hypothesis.settings):
        raise UsageError(f"settings must be a hypothesis.settings(...), not {given!r}.")
    return given or hypothesis.settings()


def phases(settings: hypothesis.settings) -> set[str]:
    return {phase.name for phase in settings.phases}


def require_strategy(rows: Any) -> None:
    if not isinstance(rows, st.SearchStrategy):
        advice = (
            "Call it, as in rows=st.integers()." if callable(rows) else "Pass real rows as data=."
        )
        raise UsageError(
            f"rows must be a Hypothesis strategy, not a {type(rows).__name__}. {advice}"
        )


def strategy_for(options: Options) -> Any:
    """`rows`, or else a strategy for the rows of `data`, which shrinks toward the first."""
    if options.data is None:
        return options.rows
    return st.integers(0, len(options.data) - 1).map(lambda position: options.data[position])


def new_seed(settings: hypothesis.settings) -> tuple[int, bool]:
    """A seed drawn by Hypothesis, so that `--hypothesis-seed` and `derandomize` decide it; and
    whether saved examples may be used, which both of those rule out."""
    drawn: list[bytes] = []
    recorder = _Recorder()
    chosen = {"derandomize": True} if settings.derandomize else {"database": recorder}
    phases = [Phase.reuse, Phase.generate]
    _run(st.binary(min_size=8, max_size=8), drawn.append, None, 3, phases=phases, **chosen)
    return Random(b"".join(drawn)).getrandbits(32), recorder.was_read


def draw_rows(rows: Any, seed: int, most: int) -> list[Any]:
    """The rows of one short run: about 400, or `most` if that is fewer."""
    drawn: list[Any] = []
    empty_hands = 0

    def keep(row: Any) -> bool:
        nonlocal empty_hands
        empty_hands = 0
        drawn.append(row)
        if len(drawn) >= most:
            raise _Enough
        return False

    def deal() -> None:
        nonlocal empty_hands
        empty_hands += 1
        if empty_hands > _MOST_EMPTY_HANDS:
            raise _Enough

    try:
        # Rows are kept as they come, since a filter or a size limit may end a hand early.
        # Stopping in the middle of a hand can look flaky to Hypothesis.
        with contextlib.suppress(_Enough, Unsatisfiable, Flaky):
            _run(_hands(rows, keep, deal), lambda hand: None, seed, _HANDS_A_RUN)
    except Exception as error:
        raise UsageError(f"Drawing from rows raised {summary(error)}") from error
    return drawn


def shrink_afresh(
    rows: Any, count: int, fails: Callable[[list[Any]], bool], seed: int
) -> tuple[list[Any], Draw] | None:
    """The simplest `count` rows that fail, if a short search comes upon any."""
    found = _find(st.tuples(*[rows] * count).map(list), fails, seed, 30)
    return found and (found[0], Draw(count, found[1]))


def shrink_from(
    rows: Any, row: Any, fails: Callable[[Any], bool], seed: int
) -> tuple[list[Any], Draw] | None:
    """Shrink a rare row, by dealing the run that drew it again until it comes up."""
    wanted = identity(row)
    seen = False

    def last_fails(hand: list[Any]) -> bool:
        nonlocal seen
        seen = seen or identity(hand[-1]) == wanted
        return seen and fails(hand[-1])

    hands = _hands(rows, lambda drawn: identity(drawn) == wanted)
    found = _find(hands, last_fails, seed, _HANDS_A_RUN)
    return found and (found[0][-1:], Draw(0, found[1]))


def replay(rows: Any, draw: Draw) -> list[Any]:
    """The rows of a saved draw; none if the strategy no longer takes it."""
    drawn: list[Any] = []

    def take(found: Any) -> None:
        drawn[:] = found if draw.length else found[-1:]
        raise _Enough

    strategy = st.tuples(*[rows] * draw.length) if draw.length else _hands(rows, lambda row: False)
    with contextlib.suppress(Unsatisfiable, _Enough, unittest.SkipTest):
        _run(strategy, take, 0, 1, phases=[Phase.reuse], database=_Recorder(draw.choices))
    return drawn


def _hands(
    rows: Any, ends_hand: Callable[[Any], bool], deal: Callable[[], None] = lambda: None
) -> Any:
    @st.composite
    def hand(draw: st.DrawFn) -> list[Any]:
        deal()
        dealt = []
        for _ in range(draw(st.integers(1, _LARGEST_HAND))):
            dealt.append(draw(rows))
            if ends_hand(dealt[-1]):
                break
        return dealt

    return hand()


def _find(
    strategy: Any, fails: Callable[[Any], bool], seed: int, tries: int
) -> tuple[Any, bytes] | None:
    found = []
    errors: list[Exception] = []

    def test(value: Any) -> None:
        try:
            failed = fails(value)
        except Exception as error:  # not Hypothesis's to shrink
            errors.append(error)
            raise _Enough from None
        if failed:
            found.append(value)
            raise _Found

    recorder = _Recorder()
    with contextlib.suppress(_Found, _Enough, Flaky, Unsatisfiable):
        _run(strategy, test, seed, tries, phases=[Phase.generate, Phase.shrink], database=recorder)
    if errors:
        raise errors[0]
    return (found[-1], recorder.choices or b"") if found else None


def _run(
    strategy: Any, body: Callable[[Any], object], seed: int | None, examples: int, **settings: Any
) -> None:
    def test(value: Any) -> None:
        body(value)

    _import_whole_package()
    given: Any = hypothesis.given(strategy)
    run = given(test)
    if seed is not None:
        run = hypothesis.seed(seed)(run)
    defaults: dict[str, Any] = {"database": None, "derandomize": False, "phases": [Phase.generate]}
    configured: Any = hypothesis.settings(
        max_examples=examples,
        deadline=None,
        print_blob=False,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
        **defaults | settings,
    )
    configured(run)()


@functools.cache
def _import_whole_package() -> None:
    """In an editable install, Hypothesis mixes the constants of our own modules into its draws.
    If those were imported only as needed, a seed would give other rows after the first failure."""
    for module in pkgutil.walk_packages([HOME], "combiner_check."):
        if not module.name.endswith("__main__"):
            importlib.import_module(module.name)
    importlib.import_module("combiner_check.strategies")
