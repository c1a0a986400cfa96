"""A breach as a `Failure` that can be understood in ten seconds."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from combiner_check.adapters.subject import Subject
from combiner_check.answers.difference import numbers
from combiner_check.answers.validity import Likely
from combiner_check.errors import LeftOut, without_our_frames
from combiner_check.execute.interpreter import Raised
from combiner_check.judge.judge import Breach
from combiner_check.laws import Law
from combiner_check.plan import relations
from combiner_check.plan.tree import Plan, used_positions
from combiner_check.report.hints import hint
from combiner_check.report.records import Failure
from combiner_check.report.script import reproduction
from combiner_check.report.source import Source
from combiner_check.search.search import Search
from combiner_check.values.text import brief, printable

_WIDEST_ANSWER = 44
_LONGEST_LINE = 200
_MOST_SCRIPT_LINES = 60


def failure(
    law: Law, breach: Breach, search: Search, pristine: Sequence[Subject], seed: int
) -> Failure:
    data, plan = breach.trial.data, breach.trial.plan
    rows = [data.rows[i] for i in used_positions(plan)]
    shown, baseline = (each.map_rows(data.rows.__getitem__) for each in (plan, breach.baseline))
    script = reproduction(breach, search, pristine)
    reason = _reason(law, breach)
    lines = [f"{pristine[0].name} breaks `{law.name}`: {reason}.", ""]
    lines += _sides(breach, baseline, shown, pristine[0])
    lines += [f"  {line}" for line in (_detail(breach), hint(law.name, breach, search)) if line]
    lines += ["", f"Repeat this run with seed={seed}."]
    if pin := _pin(law, breach, rows, search):
        lines.append(f"Pin this case with examples={pin}")
    lines += ["", "Reproduction:", "", textwrap.indent(_abridged(script), "    ")]
    return Failure(
        law=law.name,
        reason=reason,
        message=printable("\n".join(lines)),
        rows=rows,
        plan=shown,
        baseline=baseline,
        expected=breach.expected,
        actual=without_our_frames(breach.error) if breach.error else breach.actual,
        reproduction=script,
    )


def _reason(law: Law, breach: Breach) -> str:
    if isinstance(breach.actual, Raised):
        return f"one plan raised {breach.actual!r}"
    if breach.miss:
        return "`valid` rejects the answer"
    if breach.trial.against is relations.UNTOUCHED_BATCH:
        return "compute edited the caller's batch"
    if breach.trial.against is relations.WITHOUT_READS:
        return "reading the answer in passing changed it"
    if law.name == "isolation":
        return "merge changed an argument that it must spare"
    return law.complaint


def _sides(breach: Breach, baseline: Plan, plan: Plan, subject: Subject) -> list[str]:
    sides = [("unsharded" if breach.miss else "expected", breach.expected, baseline)]
    sides = [] if breach.trial.against is relations.VALID else sides
    if breach.miss and breach.trial.against is not relations.UNSHARDED:
        sides = [("baseline", *side[1:]) for side in sides]
    sides.append(("got", breach.actual, plan))
    answers = [textwrap.wrap(_answer(answer), _WIDEST_ANSWER) for _, answer, _ in sides]
    width = max(len(line) for answer in answers for line in answer)
    lines = []
    for (label, _, each), answer in zip(sides, answers, strict=True):
        columns = zip_longest([label], answer, each.drawn(subject.ways), fillvalue="")
        lines += [f"  {a:<9} {b:<{width}}   {c}".rstrip() for a, b, c in columns]
    return lines


def _answer(outcome: Any) -> str:
    raised = isinstance(outcome, Raised)
    return f"raises {type(outcome.error).__name__}" if raised else brief(outcome, 170)


def _detail(breach: Breach) -> str:
    if (focus := breach.trial.focus) and not breach.error:
        return f"The answer{focus.path} {focus.why}."
    if breach.miss and breach.tally and isinstance(breach.miss[1], Likely):
        misses, tries = breach.tally
        return (
            f"It missed on {misses} of {tries} fresh data sets, where the bound allows "
            f"{1 - breach.miss[1].confidence:.2%}."
        )
    if breach.miss and breach.miss[0]:
        return f"The rejected field is {breach.miss[0]}."
    gap = breach.gap
    worth_saying = gap and (gap.why or (gap.path and len(numbers(breach.expected)) != 1))
    return f"First difference{' ' if gap and gap.path else ': '}{gap}." if worth_saying else ""


def _pin(law: Law, breach: Breach, rows: list[Any], search: Search) -> str | None:
    """Examples run through every law, but need a right answer, and rows few enough to paste."""
    if law.name in ("scale", "stability", "uniqueness") or breach.miss or not 0 < len(rows) < 10:
        return None
    if breach.trial.against is relations.EXAMPLE or search.options.valid is not None:
        return None
    try:
        is_oracle = breach.trial.against is relations.REFERENCE
        answer = breach.expected if is_oracle else search.data(rows).whole
    except LeftOut:
        return None
    source = Source()
    text = "" if isinstance(answer, Raised) else source([(rows, Source.simplified(answer))])
    return text if 0 < len(text) < 300 and not source.definitions else None


def _abridged(script: str) -> str:
    lines = script.rstrip().splitlines()
    if len(lines) <= _MOST_SCRIPT_LINES and all(len(line) <= _LONGEST_LINE for line in lines):
        return "\n".join(lines)
    if len(lines) > _MOST_SCRIPT_LINES:
        lines = [*lines[:25], "...", *lines[-25:]]
    lines = [line if len(line) <= _LONGEST_LINE else f"{line[:90]} ..." for line in lines]
    return "\n".join([*lines, "# Abridged. The whole script is the failure's `reproduction`."])
