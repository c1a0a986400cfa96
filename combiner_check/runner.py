"""Running the laws on one combiner: `check`, `audit`, and the `Audit` behind them."""

from __future__ import annotations

import contextlib
import copy
import math
import random
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from . import baselines
from .adapters import as_reference, as_subject
from .adapters.native import Native
from .batches import Builder, as_builder
from .data import Columns, Frames, Sliced, Table
from .errors import LawViolation, LeftOut, Unsupported, UsageError, from_the_caller
from .interpreter import DataSet, Machine
from .judge import Breach, Trial
from .laws import LAWS, Law
from .options import parse
from .plan import Plan, features
from .pool import Pool
from .protocol import Subject
from .remote import Remote, warm_up
from .report import Failure, Report, Verdict, unexpected_pass
from .search import Scene, Search

# An expected failure must not come and go with the seed.
_XFAIL_SEED = 0
_BLOCKED = "blocked by"
# Features that depend on a plan's shape. Laws ask before they use any other.
_SHAPES = {"merge", "chain", "nest", "after merge", "merge after read", "compute onto received"}


def audit(combiner: Any, **options: Any) -> Report:
    """Run the laws on a combiner and return the `Report`. The options are those of `check`."""
    __tracebackhide__ = True
    try:
        with Audit(combiner, options) as run:
            return run.report()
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
    raise_if_broken(report)
    reasons = [verdict.reason for verdict in report.verdicts.values()]
    blocked = [why for why in reasons if why.startswith(_BLOCKED)]
    if blocked and not any(verdict.plans for verdict in report.verdicts.values()):
        raise UsageError(f"Nothing was checked: the laws given are {blocked[0]}. Add that to laws.")
    return report


def raise_if_broken(report: Report) -> None:
    __tracebackhide__ = True
    if not report.ok:
        raise LawViolation(report.complaint(), report) from report.failures[0].error


class Audit:
    """One combiner's verdicts, each worked out when first asked for. All share one draw."""

    def __init__(
        self, combiner: Any, options: Mapping[str, Any], attempt: int = 0, by_law: bool = False
    ) -> None:
        """Each further `attempt` searches with the next seed. `by_law` is for test runners, which
        may select a single law."""
        from . import drawing
        from .saved import Saved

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
        if wanted and "away" not in subject.lacks and not self._worker_is_awake:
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
        return Search(self.machine, self.options, pool, count, "read" not in self._lacks)

    @cached_property
    def _xfail_search(self) -> Search:
        return self._search(Pool(self.options, _XFAIL_SEED, self.settings.max_examples))

    @cached_property
    def _lacks(self) -> dict[str, str]:
        """The features that the engine or the options rule out, each with the reason."""
        contract = self.options.contract or self.subject.contract
        lacks = dict(self.subject.lacks)
        if self.options.ordered:
            lacks["shuffle"] = "ordered=True"
        if not contract.empty_batches:
            lacks["empty"] = "the contract rules out empty batches"
        if contract.merge_consumes != "none":
            lacks["merge into held"] = "the contract lets merge consume its first argument"
        if contract.extract_consumes:
            lacks["read"] = "the contract lets extract consume"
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
                return Verdict("skipped", f"{_BLOCKED} {other}")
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
            banned |= set(self.machine.second.subject.lacks)
        if "merge" in banned or "after merge" in banned:
            banned |= {"nest", "double", "compute onto received"}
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
            if self.subject.ways and trial.against is not baselines.second_combiner:
                trial = trial._replace(plan=self.subject.routed(trial.plan, scene.random))
            yield False, self._placed(law, trial)

    def _placed(self, law: Law, trial: Trial) -> Trial:
        """The other process has a combiner that saw no input, so this one gets such a copy too.
        Only a native combiner can be copied without an engine's setup."""
        unused = self.pristine[0]
        if law.needs != "away" or not isinstance(unused, Native) or unused is self.subject:
            return trial
        return trial._replace(data=DataSet(replace(self.machine, unused=unused), trial.data.rows))

    def _failure(self, law: Law, scene: Scene, breach: Breach, replayed: bool) -> Failure:
        from . import explain  # late, to keep importing the package quick
        from .shrink import shrink

        def permitted(plan: Plan) -> bool:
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
