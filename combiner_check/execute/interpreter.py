"""The one interpreter of plans. Run on a subject that writes code, it gives reproductions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from combiner_check.adapters.subject import Subject
from combiner_check.errors import LeftOut, Unsupported, UsageError, summary
from combiner_check.execute.watchdog import NoReturn, watchdog
from combiner_check.plan.steps import Step
from combiner_check.plan.tree import Schedule, compute
from combiner_check.rows.builders import Builder, InTfFunction, Shards
from combiner_check.values.text import brief
from combiner_check.values.walk import snapshot

NOTHING: Any = object()
# What a combiner can end a step with. Ctrl-C is not its doing, and goes through.
COMBINER_ERRORS = (Exception, SystemExit, NoReturn)
# Nearly every step is one of these. They are told apart first, and without a look at the enum.
_COMPUTE, _MERGE, _SHIP = _PLAIN_STEPS = Step.COMPUTE, Step.MERGE, Step.SHIP
_TAKES_A_BATCH = frozenset({Step.COMPUTE, Step.LEND, Step.RETRACT})


@dataclass(frozen=True)
class Raised:
    """The outcome of a plan in which the combiner raised."""

    error: BaseException

    def __repr__(self) -> str:
        return summary(self.error)


@dataclass(frozen=True)
class Harness:
    """What plans run on."""

    subject: Subject
    builder: Builder
    forms: Sequence[Builder] = ()
    # The option `reference`: a function of the rows, or else a second combiner.
    reference: Callable[[list[Any]], Any] | None = None
    second: Harness | None = None
    # Takes one step in another process: (node, payloads, batch) -> payload.
    elsewhere: Callable[[Schedule, list[Any], Any], Any] | None = None
    # If given, each run works on a subject from here, which earlier runs have not touched.
    unused_subject: Callable[[], Subject] | None = None


class UnbuiltBatch(UsageError):
    """A batch builder raised. That is never the combiner's fault."""


class DataSet:
    """Rows, ready for plans that refer to them by position."""

    def __init__(self, harness: Harness, rows: Sequence[Any], known: Any = NOTHING) -> None:
        self.harness = harness
        self.rows = rows
        # The right answer, if these rows are one of `examples`.
        self.known = known
        self.positions = range(len(rows))
        self._shards: dict[int | None, Shards] = {}
        self._whole = NOTHING

    def batch(self, positions: Sequence[int], form: int | None = None) -> Any:
        try:
            if form not in self._shards:
                builder = self.harness.builder if form is None else self.harness.forms[form]
                self._shards[form] = builder.bind(self.rows)
            return self._shards[form](positions)
        except LeftOut, UsageError:
            raise
        except Exception as error:
            rows = [self.rows[i] for i in positions]
            raise UnbuiltBatch(
                f"{'batch' if form is None else f'forms[{form}]'} raised {summary(error)} on "
                f"{brief(rows)}. It must turn any list of rows into what compute receives."
            ) from error

    def outcome(self, plan: Schedule) -> Any:
        """The plan's answer, or `Raised`."""
        return Run(self).outcome(plan)

    @property
    def whole(self) -> Any:
        """The unsharded outcome, which every law shares."""
        if self._whole is NOTHING:
            self._whole = self.outcome(compute(self.positions))
        return self._whole

    def aside(self, work: Callable[[], Any]) -> Any:
        """An adapter's own calls on the combiner, under the limit on a step. If they hang or exit,
        this gives None, and it is for a law to say so."""
        outcome = Run(self).attempt(lambda plan: work(), compute(self.positions))
        if isinstance(outcome, Raised) and isinstance(outcome.error, Exception):
            raise outcome.error
        return None if isinstance(outcome, Raised) else outcome

    def with_rows(self, rows: Sequence[Any]) -> DataSet:
        return DataSet(self.harness, rows)

    def rows_of(self, plan: Schedule) -> list[Any]:
        """The rows that the plan's answer stands for, in the order of the data set."""
        return [self.rows[i] for i in sorted(plan.all_rows())]


class Run:
    """One replay of a plan from its rows. Nothing is copied, so aliasing shows."""

    def __init__(self, data: DataSet) -> None:
        self.data = data
        unused = data.harness.unused_subject
        self.subject = unused() if unused else data.harness.subject
        self.held = self.lent = NOTHING
        # The payload of each fork, by its label.
        self.saved: dict[int, Any] = {}

    def outcome(self, plan: Schedule) -> Any:
        return self.attempt(self.answer, plan)

    def attempt(self, work: Callable[[Schedule], Any], plan: Schedule) -> Any:
        """What the work gives, or `Raised`. Every call into a combiner starts here."""
        watchdog.running = plan, self.data.rows
        try:
            return work(plan)
        except LeftOut, Unsupported, UsageError:
            raise
        except COMBINER_ERRORS as error:
            return Raised(error)
        finally:
            watchdog.running = None

    def answer(self, plan: Schedule) -> Any:
        if plan.step in _PLAIN_STEPS:
            return self.finish(self.accumulator(plan))
        match plan.step:
            case Step.REFERENCE:
                return self.reference([snapshot(self.data.rows[i]) for i in plan.rows])
            case Step.EXAMPLE:
                return self.data.known
            case Step.BATCH:
                return self.batch(plan.rows)
            case Step.SECOND:
                return self.on_second().answer(plan.inputs[0])
            case Step.AWAY if plan.inputs[0].step is Step.READ:
                return self.away(plan.inputs[0])
        return self.finish(self.accumulator(plan))

    def finish(self, accumulator: Any) -> Any:
        return self.read(accumulator) if self.lent is NOTHING else self.lent

    def accumulator(self, plan: Schedule) -> Any:
        step, children, rows, _ = plan
        if step is _COMPUTE and rows and not children:
            return self.step(plan, [], self.batch(rows))
        if step not in _PLAIN_STEPS:
            if step is Step.AWAY:
                return self.subject.deserialize(self.away(children[0]), 0)
            if step is Step.BACK:
                # If the work itself raises, that is another law's business.
                for work in children:
                    self.in_passing(self.accumulator, work)
                return self.held
            if step is Step.STREAM:
                return self.streamed(plan, list(map(self.accumulator, children)))
        inputs = [*map(self.accumulator, children)] if children else []
        if step not in _TAKES_A_BATCH:
            return self.step(plan, inputs, None)
        if not rows and self.subject.skips_empty:
            return inputs[0] if inputs else self.subject.start()
        return self.step(plan, inputs, self.batch(rows))

    def step(self, plan: Schedule, inputs: list[Any], batch: Any) -> Any:
        subject, (step, _, _, way) = self.subject, plan
        watchdog.steps += 1
        if step is _COMPUTE:
            return subject.add(inputs[0], batch, way) if inputs else subject.compute(batch, way)
        if step is _MERGE:
            return subject.merge(inputs, way)
        if step is _SHIP:
            return subject.deserialize(subject.serialize(inputs[0], way), way)
        match step:
            case Step.READ:
                self.in_passing(self.read, inputs[0])
                return inputs[0]
            case Step.RESTORE:
                output = self.in_passing(subject.extract, inputs[0])
                # Only at the end of a plan must every answer be restorable.
                return subject.restore(output) if way else self.in_passing(subject.restore, output)
            case Step.RESET:
                return subject.reset(inputs[0])
            case Step.DOUBLE:
                return self.doubled(inputs[0], way)
            case Step.RETRACT:
                return subject.retract(inputs[0], batch)
            case Step.FORK | Step.COPY:
                if inputs:
                    self.saved[way] = subject.serialize(inputs[0], 0)
                return subject.deserialize(self.copied(self.saved[way]), 0)
            case Step.MERGE_REVERSED:
                return subject.merge(inputs[::-1], 0)
            case Step.MERGE_ITSELF:
                return subject.merge(inputs * 2, 0)
            case Step.HOLD:
                self.held = inputs[0]
                return self.held
            case Step.LEND:
                self.lent = batch
                return subject.compute(batch, way)
            case Step.FORM:
                batch = self.batch(plan.rows, way)
                if isinstance(form := self.data.harness.forms[way], InTfFunction):
                    return subject.compute_inside(form.wrap, batch)
                return subject.compute(batch, 0)
        raise ValueError(f"No such step: {plan.step!r}")

    def batch(self, positions: Sequence[int], form: int | None = None) -> Any:
        return self.data.batch(positions, form)

    def read(self, accumulator: Any) -> Any:
        return snapshot(self.subject.extract(accumulator))

    def reference(self, rows: list[Any]) -> Any:
        assert self.data.harness.reference
        return snapshot(self.data.harness.reference(rows))

    def streamed(self, plan: Schedule, inputs: list[Any]) -> Any:
        for start in range(0, len(plan.rows), plan.way):
            node = compute(plan.rows[start : start + plan.way])
            inputs = [self.step(node, inputs, self.batch(node.rows))]
        return inputs[0]

    def doubled(self, accumulator: Any, times: int) -> Any:
        for _ in range(times):
            payload = self.subject.serialize(accumulator, 0)
            copies = [self.subject.deserialize(self.copied(payload), 0) for _ in range(2)]
            accumulator = self.subject.merge(copies, 0)
        return accumulator

    def copied(self, payload: Any) -> Any:
        return snapshot(payload)

    def away(self, plan: Schedule) -> Any:
        payloads = [self.subject.serialize(self.accumulator(child), 0) for child in plan.inputs]
        batch = self.batch(plan.rows) if plan.step is Step.COMPUTE else None
        return self.elsewhere(plan._replace(inputs=()), payloads, batch)

    def elsewhere(self, plan: Schedule, payloads: list[Any], batch: Any) -> Any:
        assert self.data.harness.elsewhere
        running, watchdog.running = watchdog.running, None  # the worker has limits of its own
        try:
            return self.data.harness.elsewhere(plan, payloads, batch)
        finally:
            watchdog.running = running

    def visit(self, plan: Schedule, payloads: list[Any], batch: Any) -> Any:
        """The other process's side of `away`."""
        inputs = [self.subject.deserialize(payload, 0) for payload in payloads]
        if plan.step is Step.READ:
            return self.read(inputs[0])
        return self.subject.serialize(self.step(plan, inputs, batch), 0)

    def on_second(self) -> Run:
        assert self.data.harness.second
        return Run(DataSet(self.data.harness.second, self.data.rows))

    @staticmethod
    def in_passing(call: Callable[[Any], Any], value: Any) -> Any:
        """A partial accumulator may have no answer yet, such as the variance of one row."""
        try:
            return call(value)
        except Unsupported, UsageError:
            raise
        except (Exception, SystemExit) as error:
            raise LeftOut from error
