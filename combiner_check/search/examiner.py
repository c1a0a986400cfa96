"""Running the laws on one job, and entering what comes of it in the ledger."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from random import Random
from typing import Any

from combiner_check.errors import LeftOut, Unsupported
from combiner_check.execute.interpreter import NOTHING, DataSet
from combiner_check.judge.randomness import refuse_random
from combiner_check.judge.trial import Breach, Outcome, Trial
from combiner_check.laws import LAWS, Law
from combiner_check.laws.case import MOST_UNITS, Case, permits
from combiner_check.laws.law import NotApplicable
from combiner_check.plan import shapes
from combiner_check.plan.shapes import Arrangement, merged
from combiner_check.plan.steps import Feature, Step
from combiner_check.plan.tree import compute, ship
from combiner_check.search.bench import Bench
from combiner_check.search.jobs import Job
from combiner_check.search.ledger import Ledger


class Examiner:
    def __init__(self, bench: Bench, ledger: Ledger) -> None:
        self._bench, self._ledger, self._random = bench, ledger, Random(bench.seed)
        if "reference" in ledger.tallies and not bench.options.has_oracle:
            ledger.tallies["reference"].unable = NotApplicable(
                "no reference, examples or valid given"
            )
            ledger.update()

    def units(self, job: Job) -> list[Sequence[int]]:
        rows = job.data.positions
        most = min(len(rows) // self._bench.contract.min_batch, MOST_UNITS)
        return job.shards or shapes.pieces(rows, most)

    def examine(
        self,
        job: Job,
        arrangement: Arrangement,
        before_law: Callable[[str], None] = lambda name: None,
    ) -> list[str]:
        """Run the open laws that take this job, and name them."""
        case, ran = self._case(job, arrangement), []
        for name in job.only or tuple(self._ledger.open):
            law = LAWS[name]
            fits = law.takes is job.takes and len(job.data.rows) <= law.most_rows
            if not (fits and name in self._ledger.open):
                continue
            # A known answer is believed at any size, so `reference` keeps its own name.
            account = "scale" if job.at_scale and not self._keeps_its_name(name) else name
            if account in self._ledger.open:
                case.allowed = self._ledger.open[name] & self._ledger.open[account]
                before_law(name)
                self._run(law, case, account)
                ran.append(name)
        return ran

    def _keeps_its_name(self, name: str) -> bool:
        return name == "reference" and name in self._bench.options.laws

    def _case(self, job: Job, arrangement: Arrangement) -> Case:
        units, chance = self.units(job), Random(arrangement.tape)

        def rows_of(places: Sequence[int]) -> Sequence[int]:
            return range(units[places[0]][0], units[places[-1]][-1] + 1) if job.data.rows else ()

        places = arrangement.order
        places = places[::-1] if places == sorted(places) else places
        order = [i for place in places for i in units[place][::-1]]
        shards = list(map(rows_of, arrangement.shards))
        tree = arrangement.tree.rewrite(lambda n: compute(rows_of(n.rows)) if n.rows else n)
        bench, below = self._bench, shapes.below_from(chance)
        return Case(
            data=job.data,
            units=units,
            shards=shards,
            order=order,
            tree=tree,
            below=below,
            thorough=job.thorough,
            may_repeat=bench.options.unique_by is None,
            contract=bench.contract,
            judge=bench.judge,
            reach=lambda: bench.reach.rows,
        )

    def _run(self, law: Law, case: Case, account: str) -> None:
        second = self._bench.subjects.second
        if second and law.name == "reference":
            case.allowed &= second.capabilities.allowed
        trials = law.trials(case)
        has_routes = self._bench.subjects.main.ways
        self.enter_all(self._routed(trials, case) if has_routes else trials, law, account)
        if case.reached:
            self._ledger.tallies[account].reached.append(case.reached)
            case.reached = ""

    def _routed(self, trials: Iterable[Trial], case: Case) -> Iterator[Trial]:
        for trial in trials:
            if trial.relation.baseline(trial.plan).step is not Step.SECOND:
                routes = Random(case.below(2**32))
                trial = trial._replace(plan=self._bench.subjects.main.routed(trial.plan, routes))
            yield trial

    def enter_all(
        self, trials: Iterable[Trial], law: Law, account: str, seen: Any = NOTHING
    ) -> None:
        try:
            for trial in trials:
                if self.enter(trial, law, account, seen):
                    return
        except LeftOut:
            self._ledger.tallies[account].left_out += 1
        except Unsupported as why:
            self._ledger.tallies[law.name].unable = why
            self._ledger.update()

    def can_run(self, trial: Trial, allowed: frozenset[Feature]) -> bool:
        """Whether a trial that an earlier check saved makes sense under today's options."""
        harness, baseline = self._bench.harness, trial.relation.baseline(trial.plan)
        needs = {Step.REFERENCE: harness.reference, Step.SECOND: harness.second, Step.EXAMPLE: None}
        for node in trial.plan.nodes():
            ways = harness.forms if node.step is Step.FORM else harness.subject.ways.get(node.step)
            if node.step in (Step.FORM, *harness.subject.ways) and node.way >= len(ways or ()):
                return False
        has_baseline = needs.get(baseline.step, True)
        return bool(has_baseline) and permits(trial.plan, allowed, self._bench.contract)

    def enter(
        self, trial: Trial, law: Law, account: str, seen: Any = NOTHING, retry: bool = True
    ) -> bool:
        """Judge a trial, and say whether it broke the law."""
        bench, tally = self._bench, self._ledger.tallies[account]
        if law.needs is Feature.AWAY:
            trial = trial._replace(data=bench.on_unused_subjects(trial.data))
        outcome = bench.judge.rule(trial, seen=seen)
        if outcome is Outcome.AGREES:
            tally.decided += 1
        elif outcome is Outcome.LEFT_OUT:
            tally.left_out += 1
        elif isinstance(outcome, Breach):
            refuse_random(bench.judge, outcome)
            tally.decided += 1
            tally.breach, tally.found_by = outcome, law
            self._ledger.update()
            return True
        else:
            tally.inconclusive += 1
            # A fault has a witness among ordinary rows too, and rounding has none.
            if retry and trial.shrinks and (data := self._ordinary_rows_for(trial.data)):
                return self.enter(trial._replace(data=data), law, account, retry=False)
        return False

    def _ordinary_rows_for(self, data: DataSet) -> DataSet | None:
        ordinary, count = self._bench.ordinary, len(data.rows)
        rows = self._bench.pool.repeated(
            self._random.sample(ordinary, min(count, len(ordinary))), count
        )
        return data.with_rows(rows) if len(rows) == count else None

    def rehearse(self, rows: Sequence[Any]) -> None:
        """Take symbolic rows through the usual steps, so that a solver sees the code's branches."""
        data, bench = self._bench.data(rows), self._bench
        shards = self.units(Job(data))
        for plan in (compute(data.positions), merged(shards), ship(merged(shards))):
            if permits(plan, bench.capabilities.allowed, bench.contract):
                with contextlib.suppress(LeftOut, Unsupported):
                    data.outcome(plan)
