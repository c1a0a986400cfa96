"""The laws as an ordinary Hypothesis test."""

import functools
import re
from collections.abc import Callable
from random import Random
from typing import Any, Unpack

import hypothesis
from hypothesis import HealthCheck, Phase

from combiner_check.frontends.audit import Audit, undisturbed
from combiner_check.frontends.conclude import raise_if_broken
from combiner_check.laws import LAWS
from combiner_check.plan import shapes
from combiner_check.plan.shapes import Arrangement
from combiner_check.report import explain
from combiner_check.report.records import Report, Verdict
from combiner_check.search import backend, jobs
from combiner_check.search.examiner import Examiner
from combiner_check.search.jobs import Job
from combiner_check.search.options import Keywords
from combiner_check.strategies import cases


def as_property(combiner: Any, **options: Unpack[Keywords]) -> Callable[[], None]:
    """A `@given` test, for pytest, `fuzz_one_input` and other backends.

    Give it a name, as in `test_mean = as_property(Mean(), rows=...)`.
    Each example is one small case, and runs the laws that take any case. Hypothesis alone
    searches and shrinks. The options are those of `check`.
    """
    with undisturbed():
        audit = Audit(combiner, {**options, "seed": 0})
    bench, chosen = audit.bench, audit.options

    def examine(make_jobs: Callable[[Examiner], list[tuple[Job, Arrangement]]]) -> None:
        __tracebackhide__ = True
        with undisturbed(), audit.set_up():
            ledger = audit.ledger(known_to_fail=chosen.xfail)
            examiner = Examiner(bench, ledger)
            for job, arrangement in make_jobs(examiner):
                for name in examiner.examine(job, arrangement):
                    hypothesis.event(f"law: {name}")
            for name, tally in ledger.tallies.items():
                if tally.breach and not ledger.blocker(name):
                    failure = explain.failure(LAWS[name], tally.breach, bench, audit.name, None)
                    verdicts = {name: Verdict("failed", failure.reason, tally.decided)}
                    raise_if_broken(Report(audit.name, audit.seed, verdicts, [failure], []))

    def typed(examiner: Examiner) -> list[tuple[Job, Arrangement]]:
        below = shapes.below_from(Random(0))
        return [
            (job, shapes.one_each(len(examiner.units(job)), below)) for job in jobs.typed(bench)
        ]

    def drawn(case: Any, examiner: Examiner) -> list[tuple[Job, Arrangement]]:
        if backend.is_symbolic():
            examiner.rehearse(case[0])  # so that the solver sees the branches
            case = backend.realized(case)
        return [(Job(bench.data(case[0]), thorough=True), case[1])]

    def test_laws(case: tuple[list[Any], Arrangement] | None) -> None:
        __tracebackhide__ = True
        examine(typed if case is None else functools.partial(drawn, case))

    def unique(rows: list[Any]) -> Any:
        return bench.pool.unique(rows)[: bench.contract.max_rows]

    # The name keeps apart what Hypothesis saves for each combiner.
    name = re.sub(r"\W", "_", audit.name, flags=re.ASCII)
    test_laws.__name__ = test_laws.__qualname__ = f"test_laws_of_{name}"
    strategy = cases(bench.pool.strategy, unique=unique, min_batch=bench.contract.min_batch)
    test: Any = hypothesis.given(strategy)(test_laws)
    if chosen.typed_rows:
        test = hypothesis.example(None)(test)
    if (seed := options.get("seed")) is not None:
        test = hypothesis.seed(seed)(test)
    # A case runs many plans, and weighing a difference may take far longer than drawing it.
    slow = {HealthCheck.too_slow, *audit.settings.suppress_health_check}
    # Hypothesis's explanation would name lines of the judge, not of the combiner.
    phases = [phase for phase in audit.settings.phases if phase is not Phase.explain]
    configured: Callable[[], None] = hypothesis.settings(
        audit.settings, deadline=None, phases=phases, suppress_health_check=list(slow)
    )(test)
    return configured
