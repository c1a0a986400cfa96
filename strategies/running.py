"""Running one plan, in a test of your own."""

from collections.abc import Callable
from typing import Any

from combiner_check.adapters import as_subject
from combiner_check.errors import LeftOut
from combiner_check.execute.interpreter import DataSet, Harness, Run
from combiner_check.plan.tree import Plan
from combiner_check.rows.builders import as_builder


def run_plan(
    combiner: Any, plan: Plan[Any], *, batch: Callable[[list[Any]], Any] | None = None
) -> Any:
    """The answer that a plan gives: one drawn here, or a failure's `plan` or `baseline`."""
    rows: list[Any] = []

    def position(row: Any) -> int:
        rows.append(row)
        return len(rows) - 1

    schedule = plan.map_rows(position)
    subject = as_subject(combiner)
    builder = as_builder(batch or list) if batch or not rows else subject.default_batch(rows)
    subject.setup()
    try:
        return Run(DataSet(Harness(subject, builder), rows)).answer(schedule)
    except LeftOut as error:
        raise error.__cause__ or error from None
    finally:
        subject.teardown()
