"""A breach as a `Failure` that can be understood in ten seconds."""

import os
import re
import textwrap
import traceback
from collections.abc import Iterator, Mapping, Sequence
from itertools import count, zip_longest
from typing import Any

from combiner_check.adapters.wire import is_installed
from combiner_check.answers.criteria import fields_of
from combiner_check.answers.validity import Likely
from combiner_check.errors import summary, without_our_frames
from combiner_check.execute.interpreter import Raised
from combiner_check.judge.trial import Breach, some_numbers
from combiner_check.laws import Law
from combiner_check.plan.relations import EXAMPLE, UNSHARDED, Compares
from combiner_check.plan.steps import Step
from combiner_check.plan.tree import Plan, used_positions
from combiner_check.report.hints import hint
from combiner_check.report.records import Failure
from combiner_check.report.script import reproduction
from combiner_check.report.source import Source
from combiner_check.search.bench import Bench
from combiner_check.values.text import brief, printable, table

_WIDEST_ANSWER, _LONGEST_ANSWER = 44, 170
_LONGEST_LINE, _MOST_SCRIPT_LINES = 200, 60
_LONGEST_PIN = 300
# Rows that take more room than this are set out above the plans, if they are few.
_WIDEST_INLINE_ROWS, _MOST_TABLE_ROWS = 70, 12
_MOST_STEPS = 12
# The lines of base64 in which a script holds a large array.
_PACKED_DATA = re.compile(r'(?<=b64decode\()(\s+"[\w+/=]+")+\s+')

Routes = Mapping[Step, Sequence[str]]


class _RowNumber(int):
    """Stands in a plan for a row that the table shows."""

    def __repr__(self) -> str:
        return f"#{int(self)}"


def failure(law: Law, breach: Breach, bench: Bench, name: str, seed: int | None) -> Failure:
    data, plans = breach.trial.data, (breach.baseline, breach.trial.plan)
    used = sorted({*used_positions(plans[1]), *used_positions(plans[0])})
    rows = [data.rows[i] for i in used]
    baseline, plan = (each.map_rows(data.rows.__getitem__) for each in plans)
    script, reason = reproduction(breach, bench), _reason(law, breach)

    lines = [f"{name} breaks `{law.name}`: {reason}.", ""]
    shown = baseline, plan
    is_wide = len(rows) <= _MOST_TABLE_ROWS and len(brief(rows)) > _WIDEST_INLINE_ROWS
    if is_wide and (tabled := table(rows) or _listed(rows)):
        labels = ["", *map(repr, map(_RowNumber, range(1, len(rows) + 1)))]
        columns = zip_longest(labels, tabled, fillvalue="")
        lines += [*(f"  {a:<4}{b}" for a, b in columns if b), ""]
        numbered = [each.map_rows(lambda i: _RowNumber(used.index(i) + 1)) for each in plans]
        shown = numbered[0], numbered[1]
    lines += _sides(breach, *shown, bench.pristine[0].ways)
    lines += [f"  {line}" for line in (*_details(breach), hint(law.name, breach, bench)) if line]
    lines += ["", *([f"Repeat this run with seed={seed}."] if seed is not None else [])]
    if pin := _pin(breach, rows):
        lines.append(f"Pin this case with pinned={pin}")
    lines += ["", "Reproduction:", "", textwrap.indent(_abridged(script), "    ")]
    expected, actual = (
        without_our_frames(side.error) if isinstance(side, Raised) else side
        for side in (breach.expected, breach.actual)
    )
    return Failure(
        law=law.name,
        reason=reason,
        message=printable("\n".join(lines)),
        rows=rows,
        plan=plan,
        baseline=baseline,
        expected=expected,
        actual=actual,
        reproduction=script,
    )


def _listed(rows: list[Any]) -> list[str]:
    """Rows that make no table, such as images or pairs of sentences: a line each, and no title."""
    is_long = any(len(brief(row)) > _WIDEST_INLINE_ROWS / 2 for row in rows)
    return ["", *(brief(row, _LONGEST_LINE) for row in rows)] if is_long else []


def _reason(law: Law, breach: Breach) -> str:
    if isinstance(breach.actual, Raised):
        return f"one plan raised {breach.actual!r}"
    if isinstance(breach.expected, Raised):
        return f"one batch raised {breach.expected!r}, where shards of the same rows have an answer"
    if breach.rejected:
        return "`valid` rejects the answer"
    complaint = breach.trial.relation.complaint
    if law.name == "scale" and breach.trial.relation is not UNSHARDED:
        return complaint if complaint == law.complaint else f"in a larger job, {complaint}"
    return law.complaint or complaint


def _sides(breach: Breach, baseline: Plan[Any], plan: Plan[Any], routes: Routes) -> list[str]:
    relation, first = breach.trial.relation, "expected"
    if breach.rejected:
        first = "unsharded" if relation is UNSHARDED else "baseline"
    sides = [(first, breach.expected, baseline), ("got", breach.actual, plan)]
    sides = sides[relation.compares is Compares.VALIDITY :]
    answers = [textwrap.wrap(_answer(answer, breach), _WIDEST_ANSWER) for _, answer, _ in sides]
    width = max(len(line) for answer in answers for line in answer)
    lines = []
    for (label, _, each), answer in zip(sides, answers, strict=True):
        columns = zip_longest([label], answer, _drawn(each, routes), fillvalue="")
        lines += [f"  {a:<9} {b:<{width}}   {c}".rstrip() for a, b, c in columns]
    return lines


def _drawn(plan: Plan[Any], routes: Routes) -> list[str]:
    """A tree; or, where it matters what happens after what, the steps in order."""
    if not plan.has(Step.BACK) or plan.has(Step.LEND) or len(list(plan.nodes())) > _MOST_STEPS:
        return plan.drawn(routes)
    lines: list[str] = []
    names, held = (chr(ord("a") + n) for n in count()), []

    def take(node: Plan[Any]) -> str:
        inputs = [take(child) for child in node.inputs]
        if node.step is Step.HOLD:
            held.append(inputs[0])
        if node.step in (Step.HOLD, Step.BACK):
            return held[0]
        name, label = next(names), node.drawn(routes)[0]
        arguments = f" {inputs[0]}" if label.endswith("onto") else f"({', '.join(inputs)})"
        lines.append(f"{name} = {label}{arguments if inputs else ''}")
        return name

    last = take(plan)
    return [*lines, f"extract({last})"]


def _answer(outcome: Any, breach: Breach) -> str:
    """Of an answer that is too long to show, the field in which the first difference lies."""
    if isinstance(outcome, Raised):
        return f"raises {type(outcome.error).__name__}"
    path, sides = "", [outcome, breach.expected, breach.actual]
    for key in breach.gap.keys if breach.gap else ():
        fields = list(map(fields_of, sides))
        is_short = len(brief(sides[1], _LONGEST_ANSWER + 1)) <= _LONGEST_ANSWER
        if is_short or not all(key in each for each in fields):
            break
        path, sides = path + fields[0][key][0], [each[key][1] for each in fields]
    return f"{path}{': ' * bool(path)}{brief(sides[0], _LONGEST_ANSWER)}"


def _details(breach: Breach) -> Iterator[str]:
    focus, rejected, gap = breach.trial.focus, breach.rejected, breach.gap
    if breach.error:
        yield from _origin(breach.error)
    elif focus:
        yield f"The answer{focus.path} {focus.why}."
    elif rejected and breach.tally and isinstance(rejected.rule, Likely):
        yield (
            "It missed on {} of {} fresh data sets, ".format(*breach.tally)
            + f"where the bound allows {1 - rejected.rule.confidence:.2%}."
        )
    elif rejected and rejected.path:
        yield f"The rejected field is {rejected.path}."
    elif gap and (gap.why or (gap.path and len(some_numbers(breach.expected)) != 1)):
        yield f"First difference{' ' if gap.path else ': '}{gap}."


def _origin(error: BaseException) -> Iterator[str]:
    """The last line of the user's own code that the exception went through, and its cause."""
    frames = traceback.extract_tb(without_our_frames(error).__traceback__)
    own = [frame for frame in frames if not is_installed(frame.filename)] or frames
    if own:
        frame = own[-1]
        place = f"{os.path.basename(frame.filename)}:{frame.lineno}"
        yield f"At {place}, in {frame.name}: {frame.line or ''}"[:_LONGEST_LINE]
    if error.__cause__:
        yield f"It was caused by {summary(error.__cause__)}"


def _pin(breach: Breach, rows: list[Any]) -> str:
    """The rows as an option, if they alone make the failure and are few enough to paste."""
    if breach.trial.plan.has(Step.DOUBLE) or breach.trial.relation is EXAMPLE or not rows:
        return ""
    source = Source()
    text = source([rows])
    return text if len(text) < _LONGEST_PIN and "\n" not in text and not source.definitions else ""


def _abridged(script: str) -> str:
    lines = _PACKED_DATA.sub("...", script).rstrip().splitlines()
    is_short = len(lines) <= _MOST_SCRIPT_LINES and max(map(len, lines)) <= _LONGEST_LINE
    if is_short and not _PACKED_DATA.search(script):
        return "\n".join(lines)
    if len(lines) > _MOST_SCRIPT_LINES:
        end = _MOST_SCRIPT_LINES // 2 - 5
        lines = [*lines[:end], "...", *lines[-end:]]
    lines = [x if len(x) <= _LONGEST_LINE else f"{x[: _LONGEST_LINE // 2]} ..." for x in lines]
    return "\n".join([*lines, "# Abridged. The whole script is the failure's `reproduction`."])
