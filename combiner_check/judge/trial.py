"""A trial, and what can come of it."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np

from combiner_check.answers.criteria import Part
from combiner_check.answers.difference import Gap, as_number, numbers
from combiner_check.answers.floats import EXACT, float_type
from combiner_check.execute.interpreter import DataSet, Raised
from combiner_check.execute.watchdog import NoReturn
from combiner_check.execute.worker import WorkerLost
from combiner_check.plan.relations import Relation
from combiner_check.plan.tree import Schedule
from combiner_check.values.walk import ATOMS, Path, leaves, map_leaves

# A path for each element is slow, and a fault in an array of counts is seldom in one place alone.
_MOST_ELEMENTS = 1024


class Focus(NamedTuple):
    """Judge one number alone, with no excuse: the law has already weighed its rounding."""

    path: str
    # What is odd about the number, for the report.
    why: str
    rtol: float
    atol: float = 0.0
    # The number must be this many times the baseline's.
    factor: int = 1

    def holds(self, actual: Any, expected: Any) -> bool:
        got, wanted = (
            some_numbers(side, any_kind=True).get(self.path, float("nan"))
            for side in (actual, expected)
        )
        wanted *= self.factor
        allowed = self.atol + self.rtol * max(abs(got), abs(wanted))
        return bool(abs(got - wanted) <= allowed < float("inf"))


class Trial(NamedTuple):
    """A plan on some rows, and its relation to the plan that it must agree with."""

    data: DataSet
    plan: Schedule
    relation: Relation
    focus: Focus | None = None
    # Not if the rows are the point, or if a failure would leave state behind that spoils reruns.
    shrinks: bool = True


class Outcome(Enum):
    """How a trial ends, when it does not end in a `Breach`."""

    AGREES = auto()
    # The sides are far apart, but rounding or overflow could have done that.
    INCONCLUSIVE = auto()
    # The rows are outside the combiner's domain, or what went wrong is another law's business.
    LEFT_OUT = auto()


@dataclass(frozen=True)
class Breach:
    """A trial whose sides differ. Either side may be `Raised`."""

    trial: Trial
    baseline: Schedule
    expected: Any
    actual: Any
    gap: Gap | None = None
    # The part that `valid` rejected, and (misses, tries) when it was tried on fresh rows.
    rejected: Part | None = None
    tally: tuple[int, int] | None = None
    # Whether `expected` was read from the held accumulator itself, before the work.
    read_before: bool = False

    @property
    def error(self) -> BaseException | None:
        sides = (self.actual, self.expected)
        return next((side.error for side in sides if isinstance(side, Raised)), None)

    @property
    def hung(self) -> bool:
        """Then each rerun would cost a new process, or a whole time limit."""
        return isinstance(self.error, WorkerLost | NoReturn)


def cropped(value: Any) -> Any:
    """The value, with each large array cut down to a corner of itself."""

    def corner(path: Path, leaf: Any) -> Any:
        if not isinstance(leaf, np.ndarray) or leaf.size <= _MOST_ELEMENTS:
            return leaf
        return leaf[(slice(round(_MOST_ELEMENTS ** (1 / leaf.ndim))),) * leaf.ndim].copy()

    is_flat = ATOMS.issuperset(map(type, value if type(value) in (list, tuple) else [value]))
    return value if is_flat else map_leaves(value, corner)


def some_numbers(outcome: Any, any_kind: bool = False) -> dict[str, Any]:
    """The numbers in a cropped answer, by path."""
    return {} if isinstance(outcome, Raised) else numbers(cropped(outcome), any_kind=any_kind)


def has_answer(outcome: Any) -> bool:
    """Whether this is more than an exception, or nothing but NaN."""
    if isinstance(outcome, Raised):
        return False
    found = [leaf for _, leaf in leaves(outcome) if leaf is not None]
    return not found or not all(map(_is_all_nan, found))


def _is_all_nan(leaf: Any) -> bool:
    return float_type(leaf) is not EXACT and bool(np.size(leaf) and np.isnan(as_number(leaf)).all())
