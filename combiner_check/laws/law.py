"""What a law is: a function from a case to trials, and the facts by which it is scheduled."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum, auto

from combiner_check.errors import Unsupported
from combiner_check.judge.trial import Trial
from combiner_check.laws.case import Case
from combiner_check.plan.steps import Feature

Trials = Callable[[Case], Iterator[Trial]]

BASICS = ("uniqueness", "sharding")
# A law runs on cases of up to this many rows, unless it asks for more.
USUAL_MOST_ROWS = 600
ANY_SIZE = 2**63


class NotApplicable(Unsupported):
    """A law has nothing to check. Unlike other reasons to skip one, that is worth no note."""


class Takes(Enum):
    """The cases that a law runs on."""

    EVERY_CASE = auto()
    # Each of its plans is slow, so it gets a few cases at the end.
    A_FEW = auto()
    # Rows with numbers near 1.
    PLAIN_ROWS = auto()
    # Rows that are close together or equal.
    CLOSE_ROWS = auto()


@dataclass(frozen=True)
class Law:
    trials: Trials
    # The feature without which it cannot run.
    needs: Feature | None = None
    # The features that it vouches for. Unless it holds, other laws avoid them.
    vouches_for: tuple[Feature, ...] = ()
    # The laws whose failure would only echo here.
    blocked_by: tuple[str, ...] = ("uniqueness",)
    # The laws whose features it uses, where they hold.
    borrows: tuple[str, ...] = ()
    takes: Takes = Takes.EVERY_CASE
    most_rows: int = USUAL_MOST_ROWS
    # Whether it looks for shared state, which other laws' work would stir up first.
    goes_first: bool = False
    # What went wrong, if the relation's own words will not do.
    complaint: str = ""

    @property
    def name(self) -> str:
        return self.trials.__name__


def law(
    *,
    needs: Feature | None = None,
    vouches_for: tuple[Feature, ...] = (),
    blocked_by: tuple[str, ...] = BASICS,
    borrows: tuple[str, ...] = (),
    takes: Takes = Takes.EVERY_CASE,
    most_rows: int = USUAL_MOST_ROWS,
    goes_first: bool = False,
    complaint: str = "",
) -> Callable[[Trials], Law]:
    """Make a function a law. The keywords are the fields of `Law`."""
    return lambda trials: Law(
        trials, needs, vouches_for, blocked_by, borrows, takes, most_rows, goes_first, complaint
    )
