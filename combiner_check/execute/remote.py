"""Taking one step of a plan in the worker, on a copy of the subject that has seen no input."""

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
        self.obstacle, self._token = "", object()
        try:
            self.packed = wire.pack(subject)
        except Exception as error:
            self.obstacle = f"it cannot be sent to another process ({summary(error)})"

    def __call__(self, plan: Schedule, payloads: list[Any], batch: Any) -> Any:
        if self.obstacle:
            raise Unsupported(self.obstacle)
        there = worker.worker()
        if there.serves is not self._token:
            self.warm_up()
            # Imports can be slow, and they are not the step that is on the clock.
            try:
                there.ask(_load, seconds=worker.LOAD_SECONDS)
            except worker.WorkerLost as error:
                raise Unsupported(f"while loading it, {error}") from error
            there.serves = self._token
        return there.ask(_visit, plan, payloads, batch)

    def warm_up(self) -> None:
        """Have the worker start, and import what the subject needs, without waiting for it."""
        if not self.obstacle:
            with contextlib.suppress(Unsupported):
                if (there := worker.worker()).holds is not self._token:
                    there.catch_up()
                    there.tell(_keep, self.packed)
                    there.holds, there.serves = self._token, None


# In the worker: the packed subject of the check that is running.
_kept: list[Any] = []


def _keep(packed: tuple[bytes, dict[str, str]]) -> None:
    _kept[:] = packed
    _load()


def _load() -> None:
    worker.load(*_kept)


def _visit(plan: Schedule, payloads: list[Any], batch: Any) -> Any:
    subject = worker.load(*_kept)
    subject.setup()
    try:
        return Run(DataSet(Harness(subject, as_list), ())).visit(plan, payloads, batch)
    finally:
        subject.teardown()
