"""The law of taking rows back, as a sliding window or a changelog does."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any

import numpy as np

from combiner_check.answers.difference import as_number
from combiner_check.answers.floats import DOUBLE, EXACT, TIME, float_type
from combiner_check.judge.trial import Trial, has_answer
from combiner_check.laws.case import Case
from combiner_check.laws.law import law
from combiner_check.plan import shapes
from combiner_check.plan.relations import NEVER_ADDED
from combiner_check.plan.shapes import MOST_SHARDS, in_turn, merged
from combiner_check.plan.steps import Feature, Step
from combiner_check.plan.tree import EMPTY, Schedule, compute, merge, read, retract
from combiner_check.values.walk import identity, leaves


@law(needs=Feature.RETRACT, borrows=("order", "empty", "isolation"))
def retraction(case: Case) -> Iterator[Trial]:
    """Adding rows and retracting some gives the answer of the rest."""
    limit = min(kind.extreme for kind in (DOUBLE, *case.judge.precision.places.values()))
    retractable = {i for i in case.rows if _can_be_subtracted(case.data.rows[i], limit)}

    def less(plan: Schedule, rows: Sequence[int]) -> Schedule:
        rows = list(takewhile(retractable.__contains__, rows))
        return retract(rows, plan) if rows else plan

    def less_some(plan: Schedule) -> Schedule:
        held = plan.all_rows()
        if case.allows(Feature.SHUFFLE):
            held = _in_any_order(case, [i for i in held if i in retractable])
        return less(plan, held[: max(case.contract.min_batch, 1 + case.below(len(held) or 1))])

    def some_of(rows: list[int]) -> list[int]:
        return rows[: case.choice((1, 2, len(rows)))]

    def seen(plan: Schedule) -> Schedule:
        return read(plan) if case.allows(Feature.READ) and plan.all_rows() else plan

    def window(shards: Sequence[Sequence[int]], width: int) -> Schedule:
        plan = in_turn(shards[:width])
        for leaving, entering in zip(shards, shards[width:], strict=False):
            plan = less(compute(entering, onto=seen(plan)), leaving)
        return plan

    whole, shards = compute(case.rows), case.cut(3, MOST_SHARDS)
    early, late = compute([i for shard in shards[:-1] for i in shard]), shards[-1]
    trials = [
        *case.every(NEVER_ADDED, less_some(whole)),
        *case.one_of(
            NEVER_ADDED,
            lambda: less(whole, some_of(_commonest(case))),
            lambda: less(merged(case.finest()), some_of(_commonest(case))),
            lambda: less(whole, _commonest(case)[1:]),
        ),
        *case.one_of(
            NEVER_ADDED,
            lambda: less(whole, case.rows),
            lambda: less_some(less_some(in_turn(shards))),
            lambda: less_some(seen(less_some(seen(whole)))),
            lambda: window(shards, 1 + case.below(2)),
            lambda: less_some(merged(shards)),
        ),
    ]
    if early.rows:
        trials += case.one_of(
            NEVER_ADDED,
            lambda: compute(late, onto=less_some(early)),
            lambda: compute(late, onto=less(early, early.rows)),
            lambda: merge(less_some(early), compute(late)),
            lambda: merge(early, less_some(compute(late))),
        )
    for trial in trials:
        # A mean of no rows may be 0/0, and then rounding that was left behind makes it infinite.
        is_defined = trial.plan.all_rows() or has_answer(case.data.outcome(EMPTY))
        if trial.plan.has(Step.RETRACT) and is_defined:
            yield trial


def _can_be_subtracted(row: Any, limit: float) -> bool:
    """No subtraction undoes a NaN, an infinity or an overflow, so such a row is never retracted."""
    floats = (leaf for _, leaf in leaves(row) if float_type(leaf) not in (EXACT, TIME))
    return all(np.all(abs(as_number(leaf)) <= limit) for leaf in floats)


def _in_any_order(case: Case, rows: list[int]) -> list[int]:
    """Half the time the oldest still go first, since that is what most engines do."""
    return shapes.ordering(rows, case.below) if case.below(2) else rows


def _commonest(case: Case) -> list[int]:
    """The rows that are the commonest, if any row occurs twice."""
    keys = list(map(identity, case.data.rows))
    ((commonest, count),) = Counter(keys).most_common(1)
    alike = [i for i in case.rows if keys[i] == commonest]
    return alike if count > 1 else []
