"""Likely causes. A hint is given only where the evidence supports it."""

from collections import defaultdict
from itertools import combinations, product
from typing import Any

from combiner_check.answers.comparison import close, unordered
from combiner_check.answers.floats import DOUBLE, SINGLE, float_type, magnitude, offset
from combiner_check.errors import LeftOut
from combiner_check.execute.interpreter import Raised
from combiner_check.judge.reruns import Rerun
from combiner_check.judge.trial import Breach, has_answer, some_numbers
from combiner_check.plan.relations import (
    ARGUMENT_SPARED,
    TWIN_SPARED,
    UNTOUCHED_BATCH,
    WITHOUT_READS,
)
from combiner_check.plan.steps import Step
from combiner_check.plan.tree import compute
from combiner_check.search.bench import Bench
from combiner_check.values.text import brief
from combiner_check.values.walk import contents, identity, is_opaque

_BY_RELATION = {
    UNTOUCHED_BATCH: "If compute may edit its batch, say contract=Contract(keeps_batch=False).",
    WITHOUT_READS: (
        "Likely cause: extract drains the accumulator, or caches an answer that goes stale. "
        "If it may consume, say contract=Contract(extract_consumes=True)."
    ),
    ARGUMENT_SPARED: (
        "Likely cause: merge edits that argument, or adopts a part of it without a copy. "
        'If it may, say contract=Contract(merge_consumes="all").'
    ),
    TWIN_SPARED: "Likely cause: accumulators share state, such as one zero, a default or a cache.",
}
_CANCELLATION = (
    "Likely cause: two large, nearly equal numbers are subtracted, as in a variance from sums of "
    "squares. Centre the rows first, as Welford's method does."
)
# A gap under this share of the answer may be one that the user can live with.
_SMALL = 1e-6
# From this size up, a small share of an amount can still be whole cents.
_SMALLEST_CENT = 1e-3
# Shards of up to this many rows, from this many different ones, are searched for equal states.
_LONGEST_SHARD, _ROWS_TO_COMBINE = 3, 4
_MOST_ROWS_TO_RERUN, _OTHER_DATA_SETS = 16, 4


def hint(law: str, breach: Breach, bench: Bench) -> str:
    if breach.hung:
        return ""
    found = _BY_RELATION.get(breach.trial.relation) or _by_law(law, breach, bench)
    gap = breach.gap
    if (
        found
        or not gap
        or not {float_type(gap.actual), float_type(gap.expected)} <= {DOUBLE, SINGLE}
    ):
        return found
    if gap.kind == "float" and abs(offset(gap.actual, gap.expected)) < min(
        _SMALL * magnitude(gap.actual, gap.expected), _SMALLEST_CENT
    ):
        return "The gap is small, but not rounding. Look for a cast to a narrower type."
    return ""


def _by_law(law: str, breach: Breach, bench: Bench) -> str:
    gap, error = breach.gap, breach.error
    if law == "stability":
        return _CANCELLATION
    if law in ("sharding", "order") and bench.contract.idempotent and bench.options.valid is None:
        return 'If rows depend on what a replica has seen, say laws=["idempotence"].'
    if law == "empty":
        nan = gap and any(x != x for x in some_numbers(gap.actual).values())
        cause = "Likely cause: 0/0 or inf * 0 in the empty state, and NaN spreads. " if nan else ""
        if isinstance(error, ZeroDivisionError):
            cause = "Likely cause: a division by a count of no rows. "
        return cause + "If no shard is ever empty, say contract=Contract(empty_batches=False)."
    if law == "order":
        if gap and bench.options.compare is None and unordered(breach.actual, breach.expected):
            return "Only the answer's order differs. Say compare=compare.unordered or ordered=True."
        return "If order is meant to matter, say ordered=True. If these rows tie, say valid=."
    if law == "resume" and not error:
        return 'If the answer is not meant to hold the whole state, say skip={"resume": "why"}.'
    if law == "process" and error:
        return "Likely cause: state that compute builds outside the accumulator is missing there."
    if law == "process" and any(type(x) is str for x in contents(list(breach.trial.data.rows))):
        return "Likely cause: hash() of text, and the order of sets, differ between processes."
    if breach.trial.plan.has(Step.DOUBLE):
        return "Likely cause: a count, or a product of counts, outgrows its type."
    if law == "serialization" and gap and gap.why and _keys_became_text(gap.actual, gap.expected):
        return "Likely cause: the wire format turns keys into text, as JSON does."
    if law == "sharding" and gap and (too_little := _state_holds_too_little(breach, bench)):
        return too_little
    if law in ("sharding", "scale") and not error and _ignores_a_shard(breach, bench):
        return (
            "Likely cause: the answer is that of only some shards, so one is dropped or replaced."
        )
    return ""


def _keys_became_text(actual: object, expected: object) -> bool:
    if not (isinstance(actual, dict) and isinstance(expected, dict)):
        return False
    return any(not isinstance(key, str) and str(key) in actual for key in expected)


def _state_holds_too_little(breach: Breach, bench: Bench) -> str:
    """Look for two shards with one accumulator, whose answers part when the same rows follow."""
    candidates = [*breach.trial.data.rows[:_MOST_ROWS_TO_RERUN], *bench.pool.simplest]
    distinct = list({identity(row): row for row in candidates}.values())
    data = bench.data(bench.pool.unique(distinct)[: max(2, bench.share(_ROWS_TO_COMBINE))])
    lengths = range(bench.contract.min_batch, _LONGEST_SHARD + 1)
    shards = [shard for n in lengths for shard in product(data.positions, repeat=n)]

    def may_share(*parts: tuple[int, ...]) -> bool:
        return not bench.options.unique_by or len(set(sum(parts, ()))) == sum(map(len, parts))

    by_state = defaultdict(list)
    for shard in filter(may_share, shards):
        state = Rerun(data).reading(compute(shard)).state
        if state and not any(map(is_opaque, state.values())):
            by_state[identity(state)].append(shard)
    clearly_same = close(rtol=_SMALL**0.5, atol=_SMALL)
    for group in by_state.values():
        for (a, b), more in product(combinations(group[:3], 2), shards[: len(data.rows)]):
            x, y = (data.outcome(compute(shard + more)) for shard in (a, b))
            answered = not isinstance(x, Raised) and not isinstance(y, Raised)
            differ = answered and bench.judge.criteria.differences(x, y, lambda gap: 0.0)
            if differ and may_share(a, more) and may_share(b, more) and not clearly_same(x, y):
                first, second, then = (brief([data.rows[i] for i in each]) for each in (a, b, more))
                return (
                    f"No merge can mend this: {first} and {second} give the same accumulator, but "
                    f"need different answers once {then} is added. The state must hold more."
                )
    return ""


def _ignores_a_shard(breach: Breach, bench: Bench) -> bool:
    """Whether the answer is that of the rows less one shard, on other rows as well: with rows as
    plain as 0 and 1, many formulas agree by chance."""
    plan, data, count = breach.trial.plan, breach.trial.data, len(breach.trial.data.rows)
    if count > _MOST_ROWS_TO_RERUN or not has_answer(breach.actual):
        return False
    runs: list[Any] = [bench.ordinary[n * count : (n + 1) * count] for n in range(_OTHER_DATA_SETS)]
    sets = [data, *(data.with_rows(rows) for rows in runs if len(rows) == count)]
    for shard in (node.rows for node in plan.nodes() if node.rows):
        rest = compute([i for i in plan.all_rows() if i not in shard])
        try:
            gaps = (bench.judge.criteria.gaps(d.outcome(plan), d.outcome(rest)) for d in sets)
            if rest.rows and not any(gaps):
                return True
        except LeftOut:
            continue
    return False
