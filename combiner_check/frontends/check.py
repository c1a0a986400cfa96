"""Running the laws on one combiner: `check`, `audit`, and the `Audit` behind them."""

from __future__ import annotations

import contextlib
import copy
import math
import random
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from combiner_check.adapters import as_reference, as_subject
from combiner_check.adapters.contract import Contract
from combiner_check.adapters.native import Native
from combiner_check.adapters.subject import Subject
from combiner_check.errors import LeftOut, Unsupported, UsageError, from_the_caller
from combiner_check.execute.interpreter import DataSet, Machine
from combiner_check.execute.remote import Remote, warm_up
from combiner_check.frontends.conclude import conclude
from combiner_check.judge.judge import Breach, Trial
from combiner_check.laws import LAWS, Law
from combiner_check.plan import relations
from combiner_check.plan.steps import Feature
from combiner_check.plan.tree import Schedule, features
from combiner_check.report.records import Failure, Report, Verdict, unexpected_pass
from combiner_check.rows.builders import Builder, as_builder
from combiner_check.rows.sources import Columns, Frames, Sliced, Table
from combiner_check.search.options import parse
from combiner_check.search.pool import Pool
from combiner_check.search.search import Scene, Search

# An expected failure must not come and go with the seed.
_XFAIL_SEED = 0
# Features that depend on a plan's shape. Laws ask before they use any other.
_SHAPES = {
    Feature.MERGE,
    Feature.CHAIN,
    Feature.NEST,
    Feature.AFTER_MERGE,
    Feature.MERGE_AFTER_READ,
    Feature.COMPUTE_ONTO_RECEIVED,
}


def audit(combiner: Any, **options: Any) -> Report:
    """Run the laws on a combiner and return the `Report`. The options are those of `check`."""
    __tracebackhide__ = True
    return run_laws(combiner, options)


def run_laws(
    combiner: Any, options: Mapping[str, Any], progress: Callable[[float], None] = lambda _: None
) -> Report:
    """What every front end calls. `progress` hears the share of the work that is done."""
    __tracebackhide__ = True
    options = dict(options)
    deadline, attempt = time.monotonic() + (options.pop("seconds", None) or 0), 0
    try:
        while True:
            with Audit(combiner, options, attempt) as run:
                for done, law in enumerate(run.agenda):
                    progress(done / len(run.agenda))
                    run.verdict(law)
                report = run.report()
            if not report.ok or time.monotonic() >= deadline:
                return report
            attempt, options["data"] = attempt + 1, run.options.data
    except UsageError as error:
        raise from_the_caller(error) from error.__cause__


def check(combiner: Any, **options: Any) -> Report:
    """Run the laws on a combiner, and raise `LawViolation` if it breaks one.

    Give `rows`, a Hypothesis strategy for one row, or `data`, real rows. The other options are
    `unique_by`, `batch`, `forms`, `reference`, `examples`, `ordered`, `compare`, `valid`,
    `contract`, `laws`, `skip`, `xfail`, `seed`, `settings` and `session`.
    """
    __tracebackhide__ = True
    report = audit(combiner, **options)
    conclude(report)
    return report


class Audit:
    """One combiner's verdicts, each worked out when first asked for. All share one draw."""

    def __init__(
        self, combiner: Any, options: Mapping[str, Any], attempt: int = 0, by_law: bool = False
    ) -> None:
        """Each further `attempt` searches with the next seed. `by_law` is for test runners, which
        may select a single law."""
        from combiner_check.search import drawing
        from combiner_check.search.saved import Saved

        with _quietly():
            self.options = parse(options, list(LAWS))
            self.subject = as_subject(combiner)
            self._worker_is_awake = False
            if not by_law:
                self._wake_worker(self.subject)
            self.settings = drawing.active_settings(self.options.settings)
            self.phases = drawing.phases(self.settings)
            self.seed, replays = self.options.seed or 0, False
            if self.options.seed is None:
                self.seed, replays = drawing.new_seed(self.settings)
            database = self.settings.database if replays and "reuse" in self.phases else None
            self.saved = Saved(database, self.subject, self.options)
            self.seed = self.saved.seed(otherwise=self.seed) + attempt
            pool = Pool(self.options, self.seed, self.settings.max_examples)
            self.machine = self._machine(self.subject, pool)
            self.machine.reference, second = as_reference(self.options.reference)
            self.machine.second = self._machine(second, pool) if second else None
            self.machine.forms = list(map(as_builder, self.options.forms))
            # Copies from before any law runs: one for the other process, one for reproductions.
            self.machine.elsewhere = Remote(self.subject)
            self.pristine = [_copy_of(each) for each in self._subjects()]
            self.search = self._search(pool)
        self._verdicts: dict[str, Verdict] = {}
        self._failures: dict[str, Failure] = {}

    def _wake_worker(self, subject: Subject) -> None:
        """It imports what the combiner needs while this process draws and runs the other laws."""
        wanted = "process" in self.options.laws and "process" not in self.options.skip
        if wanted and Feature.AWAY in subject.capabilities and not self._worker_is_awake:
            self._worker_is_awake = True
            warm_up(subject)

    def _subjects(self) -> list[Subject]:
        return [self.subject, *([self.machine.second.subject] if self.machine.second else [])]

    def __enter__(self) -> Audit:
        for subject in self._subjects():
            subject.setup()
        return self

    def __exit__(self, *error: object) -> None:
        for subject in self._subjects():
            subject.teardown()

    def _machine(self, subject: Subject, pool: Pool) -> Machine:
        data = self.options.data
        builder: Builder
        if self.options.batch:
            builder = as_builder(self.options.batch)
        elif subject.takes_arrays and isinstance(data, Table):
            builder = Frames(data.frame.iloc[:0])
        else:
            known = [row for rows, _ in self.options.examples for row in rows]
            builder = subject.default_batch([*pool.rows, *known])
            builder = (
                Sliced(builder) if subject.takes_arrays and isinstance(data, Columns) else builder
            )
        machine = Machine(subject, builder)
        sample = DataSet(machine, pool.rows[-2:])
        subject.prepare(sample.batch(sample.positions))
        return machine

    def _search(self, pool: Pool) -> Search:
        count = math.ceil(self.settings.max_examples * self.subject.effort)
        count *= "generate" in self.phases
        return Search(self.machine, self.options, pool, count, Feature.READ not in self._lacks)

    @cached_property
    def _xfail_search(self) -> Search:
        return self._search(Pool(self.options, _XFAIL_SEED, self.settings.max_examples))

    @cached_property
    def _lacks(self) -> dict[str, str]:
        """The features that the engine or the options rule out, each with the reason."""
        contract = (self.options.contract or Contract()).over(self.subject.contract)
        has = self.subject.capabilities
        lacks = {feature: has.why_not(feature) for feature in Feature if feature not in has}
        if self.options.ordered:
            lacks[Feature.SHUFFLE] = "ordered=True"
        if not contract.empty_batches:
            lacks[Feature.EMPTY] = "the contract rules out empty batches"
        if contract.merge_consumes != "none":
            lacks[Feature.MERGE_INTO_HELD] = "the contract lets merge consume its first argument"
        if contract.extract_consumes:
            lacks[Feature.READ] = "the contract lets extract consume"
        return lacks

    @property
    def agenda(self) -> list[str]:
        """The chosen laws, with `process` last, so that the worker has the longest to start."""
        return sorted(self.options.laws, key="process".__eq__)

    def report(self, laws: list[str] | None = None) -> Report:
        found = {name: self.verdict(name) for name in laws or self.agenda}
        verdicts = {name: found[name] for name in LAWS if name in found}
        failures = [self._failures[name] for name in verdicts if name in self._failures]
        notes = list(dict.fromkeys(self.search.notes))
        return Report(self.subject.name, self.seed, verdicts, failures, notes)

    def verdict(self, name: str) -> Verdict:
        if self._verdicts and name not in self._verdicts:  # more than one law is wanted
            self._wake_worker(self.pristine[0])
        with _quietly():
            verdict = self._verdict(name)
            if verdict.status != "failed" and self._verdict("uniqueness").status != "failed":
                _ = self.search.usable  # refuses a combiner that raises on most rows
            return verdict

    def _obstacle(self, name: str) -> str | None:
        """Why a law cannot run, whatever the other verdicts."""
        law, skip = LAWS[name], self.options.skip
        if name in skip:
            return skip[name]
        for other in law.blocked_by:
            if other in skip and law.needs in LAWS[other].steps:
                return f"it needs the steps of {other}, which is skipped"
        return self._lacks.get(law.needs)

    def _verdict(self, name: str) -> Verdict:
        if name not in self._verdicts:
            self._verdicts[name] = self._decide(LAWS[name])
        return self._verdicts[name]

    def _decide(self, law: Law) -> Verdict:
        if reason := self._obstacle(law.name):
            return Verdict("skipped", reason)
        for other in law.blocked_by:
            if self._verdict(other).status in ("failed", "xfailed"):
                return Verdict("skipped", f"blocked by {other}")
        expected = self.options.xfail.get(law.name)
        search = self.search if expected is None else self._xfail_search
        scene = Scene(search, random.Random(f"{search.pool.seed} {law.name}"), self._banned(law))
        # A combiner that draws from the global generators then repeats with the seed.
        random.seed(scene.random.random())
        np.random.seed(scene.random.getrandbits(32))
        try:
            judged, breach, replayed = self._first_breach(law, scene)
        except Unsupported as why:
            return Verdict("skipped", str(why))
        if breach and expected is not None:
            return Verdict("xfailed", expected, judged)
        if breach:
            self._failures[law.name] = self._failure(law, scene, breach, replayed)
        elif not judged:
            return Verdict("skipped", "no plan could be judged")
        elif expected is not None:
            self._failures[law.name] = unexpected_pass(self.subject.name, law.name, expected)
        else:
            self.saved.forget(law.name)
            return Verdict("passed", "; ".join(scene.reached), judged)
        return Verdict("failed", self._failures[law.name].reason, judged)

    def _banned(self, law: Law) -> set[str]:
        banned = set(self._lacks)
        unsound = {*self.options.skip, *self.options.xfail}
        for other in law.borrows:
            if not self._obstacle(other) and self._verdict(other).status != "passed":
                unsound.add(other)
        for other in unsound - {law.name}:
            banned |= set(LAWS[other].steps) - {law.needs}
        if law.name == "reference" and self.machine.second:
            banned |= set(Feature) - self.machine.second.subject.capabilities.allowed
        if Feature.MERGE in banned or Feature.AFTER_MERGE in banned:
            banned |= {Feature.NEST, Feature.DOUBLE, Feature.COMPUTE_ONTO_RECEIVED}
        return banned

    def _first_breach(self, law: Law, scene: Scene) -> tuple[int, Breach | None, bool]:
        judge, judged = scene.search.judge, 0
        shapes = _SHAPES & set(scene.banned)
        for replayed, trial in self._trials(law, scene):
            banned = scene.banned if replayed else shapes
            if banned and not features(trial.plan).isdisjoint(banned):
                continue
            try:
                breach = judge.judge(trial) if replayed else judge.search(trial)
            except LeftOut:
                continue
            judged += 1
            if breach:
                judge.refuse_random(breach)
                return judged, breach, replayed
        return judged, None, False

    def _trials(self, law: Law, scene: Scene) -> Iterator[tuple[bool, Trial]]:
        for trial in self.saved.trials(law.name, scene.search):
            yield True, self._placed(law, trial)
        for trial in law.trials(scene):
            if self.subject.ways and trial.against is not relations.SECOND_COMBINER:
                trial = trial._replace(plan=self.subject.routed(trial.plan, scene.random))
            yield False, self._placed(law, trial)

    def _placed(self, law: Law, trial: Trial) -> Trial:
        """The other process has a combiner that saw no input, so this one gets such a copy too.
        Only a native combiner can be copied without an engine's setup."""
        unused = self.pristine[0]
        if law.needs != Feature.AWAY or not isinstance(unused, Native) or unused is self.subject:
            return trial
        return trial._replace(data=DataSet(replace(self.machine, unused=unused), trial.data.rows))

    def _failure(self, law: Law, scene: Scene, breach: Breach, replayed: bool) -> Failure:
        from combiner_check.report import explain
        from combiner_check.search.shrink import shrink

        def permitted(plan: Schedule) -> bool:
            return features(plan).isdisjoint(scene.banned)

        recipe = None
        if "shrink" in self.phases and breach.trial.shrinks and not breach.lost_worker:
            breach, recipe = shrink(self.search, breach, permitted, not (replayed or breach.tally))
        if not replayed:
            self.saved.keep(law.name, self.seed, breach, recipe)
        return explain.failure(law, breach, self.search, self.pristine, self.seed)


def _copy_of(subject: Subject) -> Subject:
    try:
        return copy.deepcopy(subject)
    except Exception:  # it holds a lock or a native object
        return subject


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """Our odd inputs provoke warnings, and we seed the global generators. Neither may leak."""
    states = random.getstate(), np.random.get_state()
    try:
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")
            yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])
