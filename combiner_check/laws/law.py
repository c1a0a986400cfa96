"""What a law is."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from combiner_check.judge.judge import Trial
from combiner_check.search.search import Scene

Trials = Callable[[Scene], Iterator[Trial]]


@dataclass(frozen=True)
class Law:
    trials: Trials
    # What went wrong, when it fails.
    complaint: str
    # The plan feature without which it cannot run.
    needs: str
    # The plan features that it vouches for. If it is skipped or xfailed, other laws avoid them.
    steps: tuple[str, ...]
    # Laws whose failure would only echo here.
    blocked_by: tuple[str, ...]
    # Laws whose steps it uses, where they hold.
    borrows: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.trials.__name__


def law(
    complaint: str,
    *,
    needs: str = "",
    steps: tuple[str, ...] = (),
    blocked_by: tuple[str, ...] = ("uniqueness",),
    borrows: tuple[str, ...] = (),
) -> Callable[[Trials], Law]:
    return lambda trials: Law(trials, complaint, needs, steps, blocked_by, borrows)


BASICS = ("uniqueness", "sharding")
