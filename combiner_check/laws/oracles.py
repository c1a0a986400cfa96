"""The laws that hold a combiner to what the user says of it."""

from collections.abc import Iterator

from combiner_check.execute.interpreter import NOTHING
from combiner_check.judge.trial import Trial
from combiner_check.laws.case import Case
from combiner_check.laws.law import ANY_SIZE, NotApplicable, Takes, law
from combiner_check.plan.relations import EXAMPLE, REFERENCE, SECOND_COMBINER, USUAL_FORM, VALID
from combiner_check.plan.shapes import in_turn
from combiner_check.plan.steps import Step
from combiner_check.plan.tree import compute, in_form, stream

# From this many rows on they are also streamed, in up to about this many small batches.
_FEWEST_TO_STREAM, _MOST_BATCHES, _USUAL_BATCH = 1000, 5000, 8


@law(blocked_by=("uniqueness",), borrows=("sharding", "serialization"), most_rows=ANY_SIZE)
def reference(case: Case) -> Iterator[Trial]:
    """The answer is the one that `examples`, `reference` and `valid` give."""
    data, rows = case.data, case.rows
    plans = [compute(rows)]
    if len(rows) >= _FEWEST_TO_STREAM and case.thorough:
        size = max(case.contract.min_batch, len(rows) // _MOST_BATCHES)
        plans.append(stream(rows, size if data.known is not NOTHING else max(size, _USUAL_BATCH)))
    if data.known is not NOTHING:
        yield from (trial._replace(shrinks=False) for trial in case.every(EXAMPLE, *plans))
    if data.harness.reference:
        yield from case.every(REFERENCE, *plans)
    if case.judge.criteria.valid is not None:
        yield from case.every(VALID, *plans)
    if data.harness.second:
        yield from case.every(SECOND_COMBINER, case.mixed(case.cut(1, 4), Step.SHIP))


@law(blocked_by=("uniqueness",), takes=Takes.A_FEW)
def input_forms(case: Case) -> Iterator[Trial]:
    """Each of `forms` gives the answer of the usual batch."""
    if not case.data.harness.forms:
        raise NotApplicable("no forms given")
    first, *rest = case.choice([[case.rows], case.cut(1, 2)])
    for form in range(len(case.data.harness.forms)):
        yield from case.every(USUAL_FORM, in_turn(rest, onto=in_form(first, form)))
