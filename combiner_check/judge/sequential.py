"""Whether a bound that holds only with some probability is missed too often."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Protocol

from combiner_check.values.walk import identity

# The chance that a whole check fails a correct sketch is below this.
FALSE_ALARM_RATE = 5e-5
_MOST_TRIES = 60
_MOST_FRESH_ROWS = 60_000
# Stop once a correct sketch is five times likelier than a faulty one.
_ACQUITTAL = 0.2


class OutOfRows(Exception):
    """The fresh rows ran out before the test could convict or acquit."""


class RowSupply(Protocol):
    @property
    def commonest(self) -> Any:
        """The row that the source gives most often."""

    @property
    def has_unbounded_integers(self) -> bool:
        """Whether the strategy draws some with no bound short of the limit of int64."""

    def distinct(self, count: int) -> list[Any]:
        """The first `count` distinct rows, or as many as there are."""

    def unique(self, rows: Sequence[Any]) -> Sequence[Any]:
        """The rows, less those that may not share a data set with an earlier one."""


def too_many_misses(
    misses: Iterable[bool], confidence: float, suspect: int
) -> tuple[int, int] | None:
    """Wald's sequential test. Gives (misses, tries) if they convict.

    A correct sketch takes the likelihood ratio past 1/a with probability at most a, wherever we
    stop. The nth suspect gets the share 1/(n(n+1)) of the rate, and those shares sum to 1.
    """
    allowed = 1 - confidence
    faulty = (1 + allowed) / 2
    ratio, missed = 1.0, 0
    for tries, miss in enumerate(misses, 1):
        missed += miss
        ratio *= faulty / allowed if miss else (1 - faulty) / confidence
        if ratio * FALSE_ALARM_RATE >= suspect * (suspect + 1):
            return missed, tries
        if ratio < _ACQUITTAL or tries == _MOST_TRIES:
            return None
    raise OutOfRows


def fresh_copies(rows: Sequence[Any], supply: RowSupply) -> Iterator[list[Any]]:
    """Data sets with the same pattern of repeats as `rows`, sharing no row with it or each other.

    A hash sketch misses every time on the same rows, so only disjoint rows are new evidence. But
    the commonest row stays, as the bound must hold beside it: it is often a 0 or an empty text.
    """
    keys, common = list(map(identity, rows)), identity(supply.commonest)
    others = [key for key in dict.fromkeys(keys) if key != common] or keys[:1]
    slots = {key: slot for slot, key in enumerate(others)}
    fresh: list[Any] = []
    read = 0
    while slots:
        while len(fresh) < len(slots):
            more = supply.distinct(min(read + len(slots), _MOST_FRESH_ROWS))[read:]
            if not more:
                return
            read += len(more)
            fresh += [row for row in more if (key := identity(row)) not in slots and key != common]
        copy = [fresh[slots[key]] if key in slots else supply.commonest for key in keys]
        del fresh[: len(slots)]
        if len(supply.unique(copy)) == len(copy):
            yield copy
