"""Scheduling the laws for one combiner, from the options to the report."""

import contextlib
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from typing import Any

import hypothesis
from hypothesis import Phase

from combiner_check.adapters import as_reference, as_subject
from combiner_check.execute.isolation import isolated
from combiner_check.execute.watchdog import watchdog
from combiner_check.judge.modes import rounding
from combiner_check.laws import LAWS
from combiner_check.laws.case import permits
from combiner_check.laws.law import NotApplicable
from combiner_check.report import explain
from combiner_check.report.records import Failure, Line, Report, Verdict, unexpected_pass
from combiner_check.search import drawing
from combiner_check.search.bench import Bench, Subjects
from combiner_check.search.blame import most_basic_law
from combiner_check.search.ledger import Ledger, Tally
from combiner_check.search.options import parse
from combiner_check.search.saved import Saved
from combiner_check.search.search import Search
from combiner_check.search.shrink import shrink

# An expected failure must not come and go with the seed.
_XFAIL_SEED = 0


class Audit:
    def __init__(self, combiner: Any, options: Mapping[str, Any]) -> None:
        self.options = parse(options, list(LAWS))
        subject = as_subject(combiner)
        self.name = self.options.name or subject.name
        self.settings = self.options.settings or hypothesis.settings()
        self.seed, replays = self.options.seed or 0, False
        if self.options.seed is None:
            self.seed, replays = drawing.new_seed(self.settings)
        replays = replays and Phase.reuse in self.settings.phases
        self._saved = Saved(self.settings.database if replays else None, subject, self.options)
        self.seed = self._saved.seed(otherwise=self.seed)
        self._subjects = Subjects(subject, *as_reference(self.options.reference))
        self.bench = self._bench(self.seed)
        self._verdicts: dict[str, Verdict] = {}
        self._failures: dict[str, Failure] = {}
        self._notes: list[str] = []

    def _bench(self, seed: int) -> Bench:
        return Bench(self._subjects, self.options, seed, self.settings.max_examples)

    @contextlib.contextmanager
    def set_up(self) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            stack.enter_context(watchdog.watching())
            for subject in self._subjects.all:
                subject.setup()
                stack.callback(subject.teardown)
            yield

    def ledger(self, known_to_fail: Collection[str]) -> Ledger:
        """For the chosen laws that are not expected to fail."""
        chosen = [name for name in self.options.laws if name not in self.options.xfail]
        waived = {**self.options.skip, **self.options.xfail}
        return Ledger(chosen, self.bench.capabilities, waived, known_to_fail)

    def report(self, progress: Callable[[float], None]) -> Report:
        options, bench = self.options, self.bench
        expected = [name for name in options.laws if name in options.xfail]
        xfail_bench = self._bench(_XFAIL_SEED) if expected else None
        if "process" in self.ledger(()).open:
            self._subjects.remote.warm_up()
        with self.set_up():
            if xfail_bench:
                self._expect_failures(expected, xfail_bench)
            ledger = self.ledger([name for name in options.xfail if name not in self._failures])
            search = Search(bench, ledger, self.settings, progress)
            self._replay(search, ledger)
            search.run()
            self._explain(ledger)
            if not self._failures and not any(
                v.status == "xfailed" for v in self._verdicts.values()
            ):
                search.sanity.require_variety()
            for name in options.laws:
                if name not in self._verdicts:
                    self._verdicts[name] = self._verdict(name, ledger, search.was_cut_short)
            notes = [*search.sanity.notes(), *bench.judge.notes, *self._notes]
            notes += bench.data(()).aside(self._subjects.main.remarks) or []
        return Report(
            self.name,
            self.seed,
            {name: self._verdicts[name] for name in options.laws},
            [self._failures[name] for name in options.laws if name in self._failures],
            list(dict.fromkeys(notes)),
            [Line(*place) for place in search.unreached()],
        )

    def _expect_failures(self, names: list[str], bench: Bench) -> None:
        ledger = Ledger(names, bench.capabilities, self.options.skip)
        Search(bench, ledger, self.settings, lambda share: None).run()
        for name in names:
            verdict, why = self._verdict(name, ledger, False), self.options.xfail[name]
            if ledger.tallies[name].breach and not ledger.blocker(name):
                verdict = _counted(ledger.tallies[name], "xfailed", why)
            elif verdict.status == "passed":
                self._failures[name] = unexpected_pass(self.name, name, why)
                verdict = _counted(ledger.tallies[name], "failed", self._failures[name].reason)
            self._verdicts[name] = verdict

    def _replay(self, search: Search, ledger: Ledger) -> None:
        for entry, trial in self._saved.trials(self.bench):
            allowed = ledger.open.get(entry.law)
            fits = allowed is not None and search.examiner.can_run(trial, allowed)
            if fits and search.examiner.enter(trial, LAWS[entry.law], entry.law):
                self._saved.adopt(entry)

    def _explain(self, ledger: Ledger) -> None:
        """Shrink each breach on the untouched code, and file it under the law that it breaks."""
        chosen = [name for name in self.options.laws if name not in self._verdicts]
        for account in chosen:
            tally = ledger.tallies[account]
            breach, recipe = tally.breach, None
            if not (breach and tally.found_by) or ledger.blocker(account):
                continue
            if Phase.shrink in self.settings.phases and breach.trial.shrinks and not breach.hung:
                allowed = ledger.allowed(account) & ledger.allowed(tally.found_by.name)
                permitted = partial(permits, allowed=allowed, contract=self.bench.contract)
                breach, recipe = shrink(self.bench, breach, permitted)
            name = most_basic_law(account, tally.found_by, breach)
            name = name if name in chosen and not ledger.obstacle(name) else account
            if name != account:
                self._verdicts[account] = Verdict("skipped", f"blocked by {name}")
            if name not in self._failures:
                self._saved.keep(name, self.seed, breach, recipe)
                failure = explain.failure(LAWS[name], breach, self.bench, self.name, self.seed)
                self._failures[name] = failure
                self._verdicts[name] = _counted(ledger.tallies[name], "failed", failure.reason)

    def _verdict(self, name: str, ledger: Ledger, was_cut_short: bool) -> Verdict:
        """That of a law with no failure of its own."""
        tally, blockers = ledger.tallies[name], LAWS[name].blocked_by
        blocker = ledger.blocker(name) or next((x for x in blockers if x in self._failures), "")
        if reason := ledger.obstacle(name) or (blocker and f"blocked by {blocker}"):
            return Verdict("skipped", reason)
        time_is_up = (
            f"the search ended at seconds={self.options.seconds:g}" if was_cut_short else ""
        )
        if reason := str(tally.unable or "") or tally.shortfall:
            declined = isinstance(tally.unable and tally.unable.__cause__, NotImplementedError)
            searched = Phase.generate in self.settings.phases
            if searched and not (declined or isinstance(tally.unable, NotApplicable)):
                self._notes.append(f"`{name}` was skipped: {time_is_up or reason}.")
            return Verdict("skipped", time_is_up or reason, inconclusive=tally.inconclusive)
        self._saved.forget(name)
        return _counted(tally, "passed", "; ".join(filter(None, [*tally.reached, time_is_up])))


def _counted(tally: Tally, status: Any, reason: str) -> Verdict:
    return Verdict(status, reason, tally.decided, tally.inconclusive)


@contextlib.contextmanager
def undisturbed() -> Iterator[None]:
    """Whatever ends a check, even Ctrl-C in mid-step, the process is left as it was."""
    with isolated(), rounding(None):
        yield
