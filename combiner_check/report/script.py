"""A failure as a standalone script in the user's own calls.

The script is written by running the plans through the interpreter, on a subject that notes each
call instead of making it. So it cannot drift from what the check did.
"""

import math
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from combiner_check.adapters.subject import Subject
from combiner_check.answers.comparison import Comparison, assert_same
from combiner_check.answers.criteria import Part
from combiner_check.answers.difference import numbers
from combiner_check.answers.floats import DOUBLE, magnitude, offset
from combiner_check.answers.validity import Likely
from combiner_check.execute import worker
from combiner_check.execute.interpreter import DataSet, Raised, Run
from combiner_check.judge.randomness import is_random
from combiner_check.judge.trial import Breach
from combiner_check.plan.relations import Compares
from combiner_check.plan.steps import Step
from combiner_check.plan.tree import Schedule, compute
from combiner_check.report.scribe import Code, Scribe, Script
from combiner_check.report.source import Source
from combiner_check.rows.builders import Custom
from combiner_check.search.bench import Bench

# A data set of more rows than this is written once, at the top, and batches are cut from it.
_LONGEST_LITERAL = 12
# A random combiner's script runs this often, and passes a correct one at least this surely.
_REPEATS, _FALSE_ALARM = 30, 1e-4


class _Transcript(Run):
    def __init__(
        self, data: DataSet, subjects: Sequence[Subject], script: Script, reads_first: bool = False
    ) -> None:
        super().__init__(data)
        self.subjects, self.script, self.reads_first = subjects, script, reads_first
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
        source, harness = self.script.source, self.data.harness
        builder = harness.builder if form is None else harness.forms[form]
        value = self.data.batch(positions, form)
        many = len(self.data.rows) > _LONGEST_LITERAL or len(positions) > _LONGEST_LITERAL
        if many and len(positions) > 3:
            code = Code(f"{self._shards(builder)}({self._positions(positions)})")
        elif isinstance(builder, Custom) and len(positions):
            code = Code(
                f"{source(builder.function)}({source([self.data.rows[i] for i in positions])})"
            )
        else:
            code = Code(source(value))
            if isinstance(value, tuple):
                code.args = ", ".join(map(source, value))
                return code
        code.args = _stars(value) + code
        return code

    def _shards(self, builder: Any) -> str:
        source = self.script.source
        if not self.script.head:
            self.script.head.append(f"rows = {source(list(self.data.rows))}")
        return f"{source(builder)}.bind(rows)"

    def _positions(self, positions: Sequence[int]) -> str:
        run = range(positions[0], positions[-1] + 1)
        return repr(run) if list(positions) == list(run) else self.script.source(list(positions))

    def streamed(self, plan: Schedule, inputs: list[Any]) -> Any:
        first = plan.rows[: plan.way]
        accumulator = self.step(compute(first), inputs, self.batch(first))
        shards, positions = self._shards(self.data.harness.builder), self._positions(plan.rows)
        self.script.add(f"cut, positions = {shards}, {positions}")
        start, batch = len(self.script.lines), Code(f"cut(positions[at : at + {plan.way}])")
        batch.args = _stars(self.data.batch(first)) + batch
        if (updated := self.step(compute(first), [accumulator], batch)) != accumulator:
            self.script.add(f"{accumulator} = {updated}")
        self.script.nest(start, f"for at in range({plan.way}, len(positions), {plan.way}):")
        return accumulator

    def step(self, plan: Schedule, inputs: list[Any], batch: Any) -> Any:
        if plan.step is Step.LEND:
            self.script.add(f"batch = {batch}")
            stars = "**" if batch.args.startswith("**") else "*" * (batch.args != batch)
            batch = Code("batch")
            batch.args = stars + batch
        if plan.step is Step.HOLD:
            self.script.add(f"kept = {inputs[0]}")
            self.held = "kept"
            if self.reads_first:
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
        assert self.data.harness.second
        data = DataSet(self.data.harness.second, self.data.rows)
        second = _Transcript(data, self.subjects[1:], self.script)
        self.script.lines += second.scribe.setup_lines
        return second


def _stars(batch: Any) -> str:
    """How a batch is spread over the arguments of a call."""
    return "*" if isinstance(batch, tuple) else "**" if isinstance(batch, dict) else ""


def reproduction(breach: Breach, bench: Bench) -> str:
    trial, script, subjects = breach.trial, Script(), bench.pristine
    baseline = _Transcript(trial.data, subjects, script)
    setup, compares = baseline.scribe.setup_lines, trial.relation.compares
    travels = trial.plan.has(Step.AWAY)
    if not (breach.read_before or breach.rejected or compares is Compares.VALIDITY):
        baseline.side("expected", breach.baseline, breach.expected)
        if compares is Compares.HELD_ACCUMULATOR:  # the answer may be a view of the shared state
            script.add("expected = copy.deepcopy(expected)")
        script.lines.append("")
        if breach.baseline.step is Step.SECOND:
            script.lines, setup = [*script.lines, *setup], []
    if travels:  # each side starts from a combiner that has seen no input
        script.lines, setup = [*setup, *script.lines, *setup], []
    _Transcript(trial.data, subjects, script, breach.read_before).side("got", trial.plan, None)
    _assertion(breach, bench, script)
    if travels:
        script.nest(0, "for hash_seed in range(11, 21):  # two hashes may agree by chance")
    text = "\n".join([*setup, *script.head, "", *script.lines])
    for module in ("copy", "functools", "pickle"):
        if f"{module}." in text:
            # pickle cannot find a class of the script's own from inside the other process.
            own_classes = module == "pickle" and travels and script.source.definitions
            script.source.module("cloudpickle" if own_classes else module, module)
    return "\n".join([*script.source.preamble(), text]).strip().replace("\n\n\n", "\n\n") + "\n"


def _assertion(breach: Breach, bench: Bench, script: Script) -> None:
    source, trial, judge = script.source, breach.trial, bench.judge
    compares = trial.relation.compares
    # Shared state differs from run to run too, but a script that repeated would only hide it.
    repeatable = breach.hung or (compares is Compares.HELD_ACCUMULATOR and not breach.read_before)
    random = not repeatable and is_random(judge.criteria, trial.data, trial.plan)
    if breach.rejected:
        path, _, rule = breach.rejected
        rows = trial.data.rows_of(trial.plan)
        whole = script.head and len(rows) == len(trial.data.rows)
        holds = f"valid({'rows' if whole else source(rows)}, got{path})"
        script.head.append(f"valid = {source(rule.rule if isinstance(rule, Likely) else rule)}")
        if isinstance(rule, Likely) and random:
            script.add(f"misses += not {holds}")
            script.nest(0, f"misses = 0\nfor _ in range({_REPEATS}):")
            script.add(f"assert misses <= {_most_misses(1 - rule.confidence)}, misses")
            return
        script.add(f"assert {holds}, got")
    elif compares in (Compares.COMPLETION, Compares.VALIDITY) or isinstance(
        breach.expected, Raised
    ):
        return  # it is enough that nothing raises
    elif focus := trial.focus:
        got, expected = (f"{source(numbers)}({x})[{focus.path!r}]" for x in ("got", "expected"))
        expected += f" * {focus.factor}" * (focus.factor != 1)
        within = f"rtol={focus.rtol:.0e}" if focus.rtol else f"atol={focus.atol:.0e}"
        script.add(f"{source(assert_same)}(float({got}), {expected}, {within})")
    elif compares is Compares.BATCHES:
        script.add(f"{source(assert_same)}(got, expected, rtol=0, atol=0)")
    else:
        with_valid = breach.read_before or judge.compares_all(trial)
        for part in judge.criteria.parts(breach.expected, with_valid):
            if breach.gap is None or not breach.gap.path or breach.gap.path.startswith(part.path):
                script.add(_comparison(breach, bench, source, part))
    if random:
        script.nest(0, f"for _ in range({_REPEATS}):  # the combiner is random")


def _comparison(breach: Breach, bench: Bench, source: Source, part: Part) -> str:
    sides, rule = f"got{part.path}, expected{part.path}", part.rule
    if not isinstance(rule, Comparison):
        return f"assert {source(rule)}({sides}), (got, expected)"
    options = {
        f.name: getattr(rule, f.name) for f in fields(rule) if getattr(rule, f.name) != f.default
    }
    if not rule.has_tolerance:
        # Wide enough for a mended combiner's rounding, and well short of this gap.
        rtol = atol = math.sqrt(max([DOUBLE, *bench.judge.precision.places.values()]).eps)
        gap = breach.gap
        if gap and gap.kind == "float":
            distance = abs(offset(gap.actual, gap.expected))
            if 0 < distance < math.inf:
                larger = magnitude(gap.actual, gap.expected) or distance
                rtol, atol = min(rtol, distance / larger / 4), distance / 100
        options |= {"rtol": float(f"{rtol:.0e}"), "atol": float(f"{atol:.0e}")}
    named = "".join(f", {name}={value!r}" for name, value in options.items())
    return f"{source(assert_same)}({sides}{named})"


def _most_misses(rate: float) -> int:
    """The count that a correct sketch exceeds in fewer than 1 run of 10,000."""
    tail = 1.0
    for count in range(_REPEATS):
        tail -= math.comb(_REPEATS, count) * rate**count * (1 - rate) ** (_REPEATS - count)
        if tail < _FALSE_ALARM:
            return count
    return _REPEATS - 1
