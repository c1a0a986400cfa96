"""A failure as a standalone script in the user's own calls.

The script is written by running the plans through the interpreter, on a subject that notes each
call instead of making it. So it cannot drift from what the check did.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from combiner_check.adapters.subject import Subject
from combiner_check.answers import comparison as compare
from combiner_check.answers.difference import as_number
from combiner_check.answers.validity import Likely
from combiner_check.execute import worker
from combiner_check.execute.interpreter import DataSet, Run
from combiner_check.judge.judge import Breach
from combiner_check.plan import relations
from combiner_check.plan.steps import Step
from combiner_check.plan.tree import Schedule
from combiner_check.report.scribe import Code, Scribe, Script
from combiner_check.report.source import Source
from combiner_check.rows.builders import Custom
from combiner_check.search.search import Search

_LONGEST_LITERAL = 12
_REPEATS = 30


class _Transcript(Run):
    def __init__(
        self, data: DataSet, subjects: Sequence[Subject], script: Script, live: bool = False
    ) -> None:
        super().__init__(data)
        self.subjects, self.script, self.live = subjects, script, live
        self.subject = self.scribe = Scribe(subjects[0], script)

    def side(self, name: str, plan: Schedule, known: Any) -> None:
        source, lines = self.script.source, self.script.lines
        if plan.step in (Step.REFERENCE, Step.EXAMPLE):
            self.script.add(f"{name} = {source(known)}")
            return
        answer = self.answer(plan)
        if answer == "answer" and lines[-1].startswith("answer = "):
            lines[-1] = name + lines[-1].removeprefix("answer")
        else:
            self.script.add(f"{name} = {answer}")

    def batch(self, positions: Sequence[int], form: int | None = None) -> Code:
        source, machine = self.script.source, self.data.machine
        builder = machine.builder if form is None else machine.forms[form]
        value = self.data.batch(positions, form)
        spread = "*" if isinstance(value, tuple) else "**" if isinstance(value, dict) else ""
        long = len(self.data.rows) > _LONGEST_LITERAL and len(positions) > 3
        if long:
            if not self.script.head:
                self.script.head.append(f"rows = {source(list(self.data.rows))}")
            run = range(positions[0], positions[-1] + 1)
            where = repr(run) if list(positions) == list(run) else repr(list(positions))
            code = Code(f"{source(builder)}.bind(rows)({where})")
        elif isinstance(builder, Custom) and len(positions):
            code = Code(
                f"{source(builder.function)}({source([self.data.rows[i] for i in positions])})"
            )
        else:
            code = Code(source(value))
            if isinstance(value, tuple):
                code.args = ", ".join(map(source, value))
                return code
        code.args = spread + code
        return code

    def step(self, plan: Schedule, inputs: list[Any], batch: Any) -> Any:
        if plan.step is Step.LEND:
            self.script.add(f"batch = {batch}")
            stars = "**" if batch.args.startswith("**") else "*" * (batch.args != batch)
            batch = Code("batch")
            batch.args = stars + batch
        if plan.step is Step.HOLD:
            self.script.add(f"kept = {inputs[0]}")
            self.held = "kept"
            if self.live:
                self.script.add(f"expected = copy.deepcopy({self.read(inputs[0])})")
            return inputs[0]
        return super().step(plan, inputs, batch)

    def doubled(self, accumulator: Any, times: int) -> Any:
        start = len(self.script.lines)
        self.script.add(f"{accumulator} = {super().doubled(accumulator, 1)}")
        self.script.nest(start, f"for _ in range({times}):")
        return accumulator

    def copied(self, payload: Any) -> Any:
        return f"copy.deepcopy({payload})"

    def elsewhere(self, plan: Schedule, payloads: list[Any], batch: Any) -> Any:
        start, name = len(self.script.lines), next(self.script.names)
        self.script.lines += self.scribe.setup_lines
        self.script.add(f"return {self.visit(plan, payloads, batch)}")
        self.script.nest(start, f"def in_another_process({', '.join(payloads)}):")
        arguments = ", ".join(["in_another_process", *payloads, "hash_seed=hash_seed"])
        self.script.add(f"{name}_payload = {self.script.source(worker.elsewhere)}({arguments})")
        return f"{name}_payload"

    def on_second(self) -> Run:
        assert self.data.machine.second
        data = DataSet(self.data.machine.second, self.data.rows)
        second = _Transcript(data, self.subjects[1:], self.script)
        self.script.lines += second.scribe.setup_lines
        return second


def reproduction(breach: Breach, search: Search, subjects: Sequence[Subject]) -> str:
    trial, script = breach.trial, Script()
    baseline = _Transcript(trial.data, subjects, script)
    setup = baseline.scribe.setup_lines
    travels = any(node.step is Step.AWAY for node in trial.plan.nodes())
    if not (breach.live or breach.miss):
        baseline.side("expected", breach.baseline, breach.expected)
        if (
            trial.against is relations.ARGUMENT_SPARED
        ):  # the answer may be a view of the shared state
            script.add("expected = copy.deepcopy(expected)")
        script.lines.append("")
        if trial.against is relations.SECOND_COMBINER:
            script.lines, setup = [*script.lines, *setup], []
    if travels:  # each side starts from a combiner that has seen no input
        script.lines, setup = [*setup, *script.lines, *setup], []
    _Transcript(trial.data, subjects, script, breach.live).side("got", trial.plan, None)
    _assertion(breach, search, script)
    if travels:
        script.nest(0, "for hash_seed in range(11, 21):  # two hashes may agree by chance")
    text = "\n".join([*setup, *script.head, "", *script.lines])
    for module in ("copy", "functools", "pickle"):
        if f"{module}." in text:
            # pickle cannot find a class of the script's own from inside the other process.
            own_classes = module == "pickle" and travels and script.source.definitions
            script.source.module("cloudpickle" if own_classes else module, module)
    return "\n".join([*script.source.preamble(), text]).strip().replace("\n\n\n", "\n\n") + "\n"


def _assertion(breach: Breach, search: Search, script: Script) -> None:
    source, trial = script.source, breach.trial
    rows = [trial.data.rows[i] for i in sorted(trial.plan.all_rows())] if breach.miss else []
    # Shared state differs from run to run too, but a script that repeated would only hide it.
    repeatable = breach.lost_worker or (
        trial.against is relations.ARGUMENT_SPARED and not breach.live
    )
    random = not repeatable and search.judge.is_random(trial.data, trial.plan)
    if breach.miss:
        path, rule = breach.miss
        whole = script.head and len(rows) == len(trial.data.rows)
        holds = f"valid({'rows' if whole else source(rows)}, got{path})"
        script.head.append(f"valid = {source(rule.rule if isinstance(rule, Likely) else rule)}")
        if isinstance(rule, Likely) and random:
            script.add(f"misses += not {holds}")
            script.nest(0, f"misses = 0\nfor _ in range({_REPEATS}):")
            script.add(f"assert misses <= {_most_misses(1 - rule.confidence)}, misses")
            return
        script.add(f"assert {holds}, got")
    elif trial.any_answer:
        return
    elif focus := trial.focus:
        got, expected = (
            f"{source(compare.numbers)}({x})[{focus.path!r}]" for x in ("got", "expected")
        )
        expected += f" * {focus.factor}" * (focus.factor != 1)
        script.add(f"{source(compare.assert_same)}(float({got}), {expected}, rtol={focus.rtol})")
    elif trial.against is relations.UNTOUCHED_BATCH:
        script.add(f"{source(compare.assert_same)}(got, expected, rtol=0, atol=0)")
    else:
        strictly = breach.live or trial.against in (
            relations.REFERENCE,
            relations.EXAMPLE,
        )
        for path, _, rule in search.standard.rules(breach.expected, strictly):
            if breach.gap is None or not breach.gap.path or breach.gap.path.startswith(path):
                script.add(_comparison(breach, search, source, path, rule))
    if random:
        script.nest(0, f"for _ in range({_REPEATS}):  # the combiner is random")


def _comparison(breach: Breach, search: Search, source: Source, path: str, rule: Any) -> str:
    sides = f"got{path}, expected{path}"
    if not isinstance(rule, compare.Comparison):
        return f"assert {source(rule)}({sides}), (got, expected)"
    options = {
        f.name: getattr(rule, f.name) for f in fields(rule) if getattr(rule, f.name) != f.default
    }
    if rule.measures_rounding:
        # Wide enough for a mended combiner's rounding, and well short of this gap.
        rtol = atol = math.sqrt(search.noise.precision.eps)
        gap = breach.gap
        if gap and gap.kind == "float" and (distance := gap.distance()) < math.inf:
            larger = max(abs(as_number(gap.actual)), abs(as_number(gap.expected)))
            rtol, atol = min(rtol, distance / larger / 4), distance / 100
        options |= {"rtol": float(f"{rtol:.0e}"), "atol": float(f"{atol:.0e}")}
    named = "".join(f", {name}={value!r}" for name, value in options.items())
    return f"{source(compare.assert_same)}({sides}{named})"


def _most_misses(rate: float) -> int:
    """The count that a correct sketch exceeds in fewer than 1 run of 10,000."""
    tail = 1.0
    for count in range(_REPEATS):
        tail -= math.comb(_REPEATS, count) * rate**count * (1 - rate) ** (_REPEATS - count)
        if tail < 1e-4:
            return count
    return _REPEATS - 1
