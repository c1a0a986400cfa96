"""Drawing from a strategy with none of a test case's bookkeeping, which is most of the cost.

Hypothesis records spans and keeps a tree of choices, in order to shrink and to avoid repeats. Rows
in bulk need neither. A row that fails is drawn again in a real test case, to be shrunk and saved.
"""

import contextlib
from collections.abc import Iterator, Sequence
from random import Random
from typing import Any, NoReturn

from hypothesis import strategies as st
from hypothesis.control import BuildContext
from hypothesis.errors import UnsatisfiedAssumption
from hypothesis.internal.conjecture.data import MAX_DEPTH, ConjectureData
from hypothesis.internal.conjecture.providers import HypothesisProvider

from combiner_check.search.backend import Choice, Playback, Script
from combiner_check.search.drawing import refusal

Drawn = tuple[Any, list[Choice]] | None
"""A value and the choices behind it; None where the strategy rejected them."""

# Some strategies leave a note on the test case for each value, so take a new one now and then.
_VALUES_IN_A_CASE = 64
# A recursive strategy may never stop by itself.
_MOST_CHOICES = 100_000
_NO_LABEL: Any = contextlib.nullcontext({})


def played(rows: st.SearchStrategy[Any], scripts: Sequence[Script], random: Random) -> list[Drawn]:
    """A value for each script."""
    found = []
    for start in range(0, len(scripts), _VALUES_IN_A_CASE):
        with _case(Playback, random) as data:
            data.provider.random = random
            for script in scripts[start : start + _VALUES_IN_A_CASE]:
                data.provider.play(script)
                found.append(data.value_of(rows))
    return found


def odd(rows: st.SearchStrategy[Any], count: int, random: Random) -> list[Drawn]:
    """Values from Hypothesis's own backend, which favours bounds, NaN and strange text."""
    with _case(HypothesisProvider, random) as data:
        return [data.value_of(rows) for _ in range(count)]


@contextlib.contextmanager
def _case(backend: Any, random: Random) -> Iterator[Any]:
    data = _Bare(random=random, provider=backend)
    with BuildContext(data, wrapped_test=played):
        yield data


class _Rejected(BaseException):
    pass


class _Bare(ConjectureData):
    def value_of(self, strategy: st.SearchStrategy[Any]) -> Drawn:
        self.made: list[Choice] = []
        self.depth = 0
        self._shared_strategy_draws.clear()
        try:
            return self.draw(strategy), self.made
        except _Rejected, UnsatisfiedAssumption:
            return None
        except Exception as error:
            raise refusal(error) from error

    def draw(self, strategy: Any, *labels: Any, **named: Any) -> Any:
        strategy.validate()
        if strategy.is_empty or self.depth > 2 * MAX_DEPTH or len(self.made) > _MOST_CHOICES:
            raise _Rejected
        self.depth += 1
        try:
            return strategy.do_draw(self)
        finally:
            self.depth -= 1

    def _draw(self, kind: Any, limits: Any, *, observe: bool, forced: Any) -> Any:
        if forced is not None:
            return forced
        value = getattr(self.provider, "draw_" + kind)(**limits)
        if observe:
            self.made.append(Choice(value, limits))
        return value

    def conclude_test(self, *status: Any, **named: Any) -> NoReturn:
        raise _Rejected

    def _pooled_constraints(self, kind: Any, limits: Any) -> Any:
        return limits

    def track_arg_label(self, label: str) -> Any:
        return _NO_LABEL

    def start_span(self, label: int) -> None:
        self.depth += 1

    def stop_span(self, *, discard: bool = False) -> None:
        self.depth -= 1
