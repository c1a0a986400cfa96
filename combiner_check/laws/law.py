"""What a law is."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ..judge import Trial
from ..search import Scene

Trials = Callable[[Scene], Iterator[Trial]]


@dataclass(frozen=True)
class Law:
    trials: Trials
    # What went wrong, when it fails.
    complaint: str
    # The plan features that it is about. It needs the first; other laws use them only if it holds.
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
    steps: tuple[str, ...] = (),
    blocked_by: tuple[str, ...] = ("uniqueness",),
    borrows: tuple[str, ...] = (),
) -> Callable[[Trials], Law]:
    return lambda trials: Law(trials, complaint, steps, blocked_by, borrows)


BASICS = ("uniqueness", "sharding")
