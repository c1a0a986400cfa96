"""Taking one step of a plan in the worker, on a copy of the subject that has seen no input."""

from __future__ import annotations

import contextlib
from typing import Any

from combiner_check.adapters import wire
from combiner_check.adapters.subject import Subject
from combiner_check.errors import Unsupported, summary
from combiner_check.execute import worker
from combiner_check.execute.interpreter import DataSet, Harness, Run
from combiner_check.plan.tree import Schedule
from combiner_check.rows.builders import as_list


class Remote:
    """Made before any law runs, so that the copy is clean."""

    def __init__(self, subject: Subject) -> None:
        self.ready: worker.Worker | None = None
        self.obstacle = ""
        try:
            self.packed = wire.pack(subject)
        except Exception as error:
            self.obstacle = f"it cannot be sent to another process ({summary(error)})"

    def __call__(self, plan: Schedule, payloads: list[Any], batch: Any) -> Any:
        if self.obstacle:
            raise Unsupported(self.obstacle)
        there = worker.worker()
        if self.ready is not there:
            # Imports can be slow, and they are not the step that is on the clock.
            try:
                there.ask(_load, self.packed, seconds=worker.LOAD_SECONDS)
            except worker.WorkerLost as error:
                raise Unsupported(f"while loading it, {error}") from error
            self.ready = there
        return there.ask(_visit, self.packed, plan, payloads, batch)

    def warm_up(self) -> None:
        """Have the worker start, and import what the subject needs, without waiting for it."""
        if not self.obstacle:
            with contextlib.suppress(Unsupported):
                worker.worker().tell(_load, self.packed)


def _load(packed: tuple[bytes, dict[str, str]]) -> None:
    worker.load(*packed)


def _visit(
    packed: tuple[bytes, dict[str, str]], plan: Schedule, payloads: list[Any], batch: Any
) -> Any:
    subject = worker.load(*packed)
    subject.setup()
    try:
        return Run(DataSet(Harness(subject, as_list), ())).visit(plan, payloads, batch)
    finally:
        subject.teardown()
