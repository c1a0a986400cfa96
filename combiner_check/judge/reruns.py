"""Running a plan again to look inside it, with its arithmetic disturbed or not."""

from collections.abc import Callable, Sequence
from functools import partial
from random import Random
from typing import Any, NamedTuple
from weakref import WeakSet

import numpy as np

from combiner_check.adapters.subject import Subject
from combiner_check.errors import LeftOut, UsageError
from combiner_check.execute.interpreter import DataSet, Raised, Run
from combiner_check.execute.watchdog import NoReturn, watchdog
from combiner_check.judge.modes import Mode, in_mode
from combiner_check.plan.relations import REFERENCE
from combiner_check.plan.shapes import pieces
from combiner_check.plan.steps import Step
from combiner_check.plan.tree import Schedule, compute, retract
from combiner_check.values.walk import Path, leaves, map_leaves

# The steps that do arithmetic. A round trip is not among them: it has no right to round.
_ARITHMETIC = (
    *(Step.COMPUTE, Step.FORM, Step.RETRACT, Step.RESTORE),
    *(Step.MERGE, Step.MERGE_REVERSED, Step.MERGE_ITSELF, Step.DOUBLE),
)
# A shaken retraction goes a row at a time, or in this many pieces if it has more rows than that.
_MOST_PIECES = 16
# To start and stop a trace is slow, so later steps take one mode each.
_MOST_ERRATIC_STEPS = 24
# A loop may never end when rounding goes one way, and that is no fault, so wait less for it.
_PATIENCE = 0.1
# The subjects that have looped so. They are not waited for again.
_looped: WeakSet[Subject] = WeakSet()

LeafChange = Callable[[Path, Any], Any]


class Reading(NamedTuple):
    # The answer, or `Raised`.
    answer: Any
    # The leaves of the last accumulator. There are none if the plan made none.
    state: dict[Path, Any]


def have_raised(*readings: Reading) -> int:
    return sum(isinstance(reading.answer, Raised) for reading in readings)


class Rerun(Run):
    """A run that also gives the last accumulator, and may edit that before it is read."""

    def __init__(self, data: DataSet, last_change: LeafChange | None = None) -> None:
        super().__init__(data)
        self._last_change = last_change
        self._state: dict[Path, Any] = {}

    def reading(self, plan: Schedule) -> Reading:
        try:
            return Reading(self.outcome(plan), self._state)
        except (LeftOut, UsageError) as error:  # such as a nudged row that the builder refuses
            return Reading(Raised(error), {})

    def finish(self, accumulator: Any) -> Any:
        if self._last_change:
            accumulator = self.changed(accumulator, self._last_change)
        self._state = {
            path: leaf.copy() if isinstance(leaf, np.ndarray | set) else leaf
            for path, leaf in leaves(self.subject.state(accumulator))
        }
        return super().finish(accumulator)

    def changed(self, accumulator: Any, change: LeafChange) -> Any:
        state = self.subject.state(accumulator)
        new = map_leaves(state, change)
        return accumulator if new is state else self.subject.with_state(accumulator, new)


def both_answers(data: DataSet, rows: Sequence[int]) -> tuple[Any, Any]:
    """That of the combiner, and that of `reference`."""
    plan = compute(rows)
    return Rerun(data).reading(plan).answer, Rerun(data).reading(REFERENCE.baseline(plan)).answer


class Rounded(Rerun):
    """Each step rounds as `mode_of` says, and the last read in `last_mode`. A `Random` picks a
    mode for each operation."""

    def __init__(
        self,
        data: DataSet,
        mode_of: Callable[[Schedule], Mode | Random | None],
        last_mode: Mode | Random | None,
    ) -> None:
        super().__init__(data)
        self._mode_of, self._last_mode, self._steps = mode_of, last_mode, 0
        if self.subject in _looped:
            self._mode_of, self._last_mode = lambda node: None, None

    @classmethod
    def throughout(cls, data: DataSet, mode: Mode) -> Rounded:
        return cls(data, lambda node: mode, mode)

    def outcome(self, plan: Schedule) -> Any:
        watchdog.patience = _PATIENCE
        try:
            outcome = super().outcome(plan)
        finally:
            watchdog.patience = 1.0
        if isinstance(outcome, Raised) and isinstance(outcome.error, NoReturn):
            _looped.add(self.subject)
        return outcome

    def step(self, plan: Schedule, inputs: list[Any], batch: Any) -> Any:
        mode = self._mode_of(plan) if plan.step in _ARITHMETIC else None
        self._steps += 1
        if isinstance(mode, Random) and self._steps > _MOST_ERRATIC_STEPS:
            mode = mode.choice(list(Mode))
        return in_mode(mode, partial(super().step, plan, inputs, batch))

    def read(self, accumulator: Any) -> Any:
        return in_mode(self._last_mode, partial(super().read, accumulator))

    def reference(self, rows: list[Any]) -> Any:
        return in_mode(self._last_mode, partial(super().reference, rows))

    def on_second(self) -> Run:
        return Rounded(super().on_second().data, self._mode_of, self._last_mode)


class Shaken(Rerun):
    """After each step that `is_shaken`, the accumulator's leaves go through `shake`."""

    def __init__(
        self, data: DataSet, is_shaken: Callable[[Schedule], bool], shake: LeafChange
    ) -> None:
        super().__init__(data)
        self._is_shaken, self._shake = is_shaken, shake

    def reading(self, plan: Schedule) -> Reading:
        """Huge rows that cancel within a batch leave rounding of their size, but no number of that
        size to shake. Taking them back one by one brings it out, if batches may be that small."""
        if plan.has(Step.RETRACT):
            piecemeal = super().reading(plan.rewrite(_in_pieces))
            if not isinstance(piecemeal.answer, Raised):
                return piecemeal
        return super().reading(plan)

    def step(self, plan: Schedule, inputs: list[Any], batch: Any) -> Any:
        accumulator = super().step(plan, inputs, batch)
        stores = plan.step in _ARITHMETIC or plan.step is Step.SHIP
        shaken = stores and self._is_shaken(plan)
        return self.changed(accumulator, self._shake) if shaken else accumulator


def _in_pieces(node: Schedule) -> Schedule:
    if node.step is not Step.RETRACT:
        return node
    plan = node.inputs[0]
    for piece in pieces(node.rows, _MOST_PIECES):
        plan = retract(piece, plan)
    return plan
