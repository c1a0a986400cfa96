"""The law that only many rows can break.

The search runs the other laws again on large cases, and counts that as `scale`. What is left for
this file is counts too large to list, reached by merging an accumulator with its own copy.
"""

import math
from collections.abc import Iterator

import numpy as np

from combiner_check.answers.floats import EXACT, SINGLE
from combiner_check.errors import Unsupported
from combiner_check.execute.interpreter import Raised
from combiner_check.judge.trial import Focus, Trial, some_numbers
from combiner_check.laws.case import Case
from combiner_check.laws.law import BASICS, Takes, law
from combiner_check.laws.trends import Series
from combiner_check.plan.relations import (
    DOUBLED_LAST,
    MERGED_FROM_RIGHT,
    WITHOUT_SHIPS,
    Relation,
)
from combiner_check.plan.steps import Feature
from combiner_check.plan.tree import compute, double, merge, ship, stream

# Routes are compared just short of where 8, 16 and 32 bits, and float32's 24, run out.
_BITS_TO_COMPARE = (8, 16, 24, 30)
_FLOAT32_BITS = 24
# This many rows, lost by a count at 2**24, move a ratio by far more than float32's rounding does.
_ROWS_PAST_A_STALL, _STALL_SHOWS, _STALL_IN_ROUNDINGS = 4096, 1e-5, 8


@law(
    blocked_by=(*BASICS, "stability"),
    borrows=(
        *("associativity", "order", "empty", "serialization", "restore", "resume"),
        *("isolation", "reference", "reset", "mixed"),
    ),
    takes=Takes.PLAIN_ROWS,
    complaint=DOUBLED_LAST.complaint,
)
def scale(case: Case) -> Iterator[Trial]:
    """Huge counts neither overflow nor depend on the route."""
    if len(case.units) > 3 and case.permits(double(compute(case.rows), 1)):
        try:
            yield from _huge_counts(case)
        except Unsupported as why:
            case.reached = f"no doubling, as {why}"


def _huge_counts(case: Case) -> Iterator[Trial]:
    data, judge = case.data, case.judge
    a, b, c, d = map(compute, case.units[:4])
    pair = compute([*a.rows, *b.rows])
    if not case.allows(Feature.SHIP):  # then copies are pickled, which no law has vouched for
        copied, replayed = data.outcome(double(pair, 1)), data.outcome(merge(pair, pair))
        if isinstance(copied, Raised) or judge.criteria.gaps(copied, replayed):
            raise Unsupported("a pickled copy of the accumulator is not the same")
    series = Series(case, pair)
    most = len(series.answers) - 1
    yield from series.wrapped_bytes()
    if any(kind.is_half for place, kind in judge.precision.places.items() if place.in_state):
        yield from _stalled_counts(case)
        raise Unsupported("half precision cannot count that far")
    yield from series.broken_trends()
    case.reached = f"counts up to 2**{most + 1}"
    # Two rows may have no ratio or winner to speak of.
    yield from Series(case, compute(case.rows)).broken_trends()
    if callable(judge.criteria.valid):
        case.reached += ", for trends alone"
        return
    for bits in _BITS_TO_COMPARE if most > 1 else ():
        # At 2**24 rows, float32 can add two more at once but not one at a time.
        times = min(bits - (bits == _FLOAT32_BITS), most - 1)
        huge = merge(double(pair, times), c)
        yield from case.every(MERGED_FROM_RIGHT, merge(huge, d))
        if case.allows(Feature.SHUFFLE):
            times = min(bits, most - 1)
            yield from case.every(DOUBLED_LAST, merge(double(a, times), double(b, times)))
        if bits >= most - 1 or bits == _BITS_TO_COMPARE[-1]:
            # A wire that keeps only the first digits loses a row that is added to so many.
            yield from case.every(WITHOUT_SHIPS, ship(huge))
            break
    if most > _FLOAT32_BITS:
        yield from _stalled_counts(case)


def _stalled_counts(case: Case) -> Iterator[Trial]:
    """A float32 count stops at 2**24, and a half one sooner. Beside a sum in the same type that is
    the type's own rounding, and gets a note. Nothing but counts has no need to round at all."""
    precision = case.judge.precision
    kinds = {p: kind for p, kind in precision.places.items() if p.in_state and kind is not EXACT}
    counts = {place: precision.profile(place).counts for place in kinds}
    narrow = [kind for place, kind in kinds.items() if kind >= SINGLE and np.any(counts[place])]
    if not narrow:
        return
    eps = max(narrow).eps
    bits, name = round(1 - math.log2(eps)), "half precision" if max(narrow).is_half else "float32"
    if all(map(np.all, counts.values())) and not case.data.harness.subject.counts_in_float32:
        huge = double(compute(case.rows), bits)
        at_once = Relation(
            "at_once", lambda plan: merge(huge, compute(plan.rows)), DOUBLED_LAST.complaint
        )
        for unit in case.units:
            rows = [*unit] * min(_ROWS_PAST_A_STALL, 2 ** (bits - 1) // len(unit))
            plan = stream(rows, len(unit))._replace(inputs=(huge,))
            if not case.permits(compute(unit, onto=huge)):
                break
            slowly, quickly = map(case.data.outcome, (plan, at_once.baseline(plan)))
            for path in some_numbers(quickly):
                why = f"fell behind, as a count in {name} stops growing at 2**{bits}"
                focus = Focus(path, why, max(_STALL_SHOWS, _STALL_IN_ROUNDINGS * eps))
                if not focus.holds(slowly, quickly):
                    yield Trial(case.data, plan, at_once, focus, shrinks=False)
    case.judge.notes.append(
        f"A count is kept in {name}, so single rows stop adding to it at 2**{bits}."
    )
