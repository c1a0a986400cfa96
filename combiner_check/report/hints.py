"""Likely causes. A hint is given only where the evidence supports it."""

from __future__ import annotations

import math

from combiner_check.answers.comparison import unordered
from combiner_check.answers.difference import numbers
from combiner_check.errors import LeftOut
from combiner_check.judge.judge import Breach
from combiner_check.judge.rounding import has_answer
from combiner_check.plan import relations
from combiner_check.plan.steps import Step
from combiner_check.plan.tree import compute
from combiner_check.search.search import Search


def hint(law: str, breach: Breach, search: Search) -> str:
    against, gap = breach.trial.against, breach.gap
    error = breach.error
    if breach.lost_worker:
        return ""
    if against is relations.UNTOUCHED_BATCH:
        return "If compute may edit its batch, say contract=Contract(keeps_batch=False)."
    if against is relations.WITHOUT_READS:
        return (
            "Likely cause: extract drains the accumulator, or caches an answer that goes stale. "
            "If it may consume, say contract=Contract(extract_consumes=True)."
        )
    if law == "isolation":
        return (
            "Likely cause: merge edits that argument, or adopts a part of it without a copy. "
            'If it may, say contract=Contract(merge_consumes="all").'
        )
    if law == "uniqueness":
        return "Likely cause: accumulators share state, such as one zero, a default or a cache."
    if law == "stability":
        return (
            "Likely cause: two large, nearly equal numbers are subtracted, as in a variance from "
            "sums of squares. Centre the rows first, as Welford's method does."
        )
    if law == "empty":
        nan = not error and gap and any(x != x for x in numbers(gap.actual).values())
        cause = "Likely cause: 0/0 or inf * 0 in the empty state, and NaN spreads. " if nan else ""
        if isinstance(error, ZeroDivisionError):
            cause = "Likely cause: a division by a count of no rows. "
        return cause + "If no shard is ever empty, say contract=Contract(empty_batches=False)."
    if law == "order":
        if gap and search.standard.compare is None and unordered(breach.actual, breach.expected):
            return "Only the answer's order differs. Say compare=compare.unordered or ordered=True."
        return "If order is meant to matter, say ordered=True. If these rows tie, say valid=."
    if law == "resume" and not error:
        return 'If the answer is not meant to hold the whole state, say skip={"resume": "why"}.'
    if law == "process":
        if error:
            return (
                "Likely cause: state that compute builds outside the accumulator is missing there."
            )
        if "str" in {type(x).__name__ for row in breach.trial.data.rows for x in _fields(row)}:
            return "Likely cause: hash() of text, and the order of sets, differ between processes."
    if law == "scale" and any(node.step is Step.DOUBLE for node in breach.trial.plan.nodes()):
        return "Likely cause: a count, or a product of counts, outgrows its type."
    if law == "serialization" and gap and gap.why and _keys_became_text(gap.actual, gap.expected):
        return "Likely cause: the wire format turns keys into text, as JSON does."
    if law in ("sharding", "scale") and not error and _ignores_a_shard(breach, search):
        return (
            "Likely cause: the answer is that of only some shards, so one is dropped or replaced."
        )
    if gap and gap.kind == "float" and gap.distance() < 1e-6 * abs(_number(gap.expected)):
        return "The gap is small, but not rounding. If it is fine, say compare=compare.close(1e-6)."
    return ""


def _number(value: object) -> float:
    return float(next(iter(numbers(value).values()), math.nan))


def _fields(row: object) -> list[object]:
    if isinstance(row, dict):
        return list(row.values())
    return list(row) if isinstance(row, tuple | list) else [row]


def _keys_became_text(actual: object, expected: object) -> bool:
    if not (isinstance(actual, dict) and isinstance(expected, dict)):
        return False
    return any(not isinstance(key, str) and str(key) in actual for key in expected)


def _ignores_a_shard(breach: Breach, search: Search) -> bool:
    """Whether the answer is that of the rows less one shard, on other rows as well: with rows as
    plain as 0 and 1, many formulas agree by chance."""
    plan, data = breach.trial.plan, breach.trial.data
    if len(data.rows) > 16 or not has_answer(breach.actual):
        return False
    larger = [each.rows for each in search.usable if len(each.rows) >= len(data.rows)][-4:]
    others = [data, *(data.with_rows(rows[: len(data.rows)]) for rows in larger)]
    for shard in (node.rows for node in plan.nodes() if node.rows):
        rest = compute([i for i in plan.all_rows() if i not in shard])
        try:
            if rest.rows and not any(
                search.standard.gaps(d.outcome(plan), d.outcome(rest)) for d in others
            ):
                return True
        except LeftOut:
            continue
    return False
