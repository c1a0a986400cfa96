"""The search: one Hypothesis property, in which each case serves every law that is still open.

First Hypothesis draws whole cases. Then the rows come from feedback, from the ladder of sizes and
from the user, and Hypothesis draws only how they are sharded, ordered and merged.
"""

from __future__ import annotations

import math
import random
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from random import Random
from typing import Any

import hypothesis
import numpy as np
from hypothesis import strategies as st

from combiner_check.execute.interpreter import DataSet
from combiner_check.laws import LAWS
from combiner_check.laws.law import Takes
from combiner_check.plan import shapes
from combiner_check.plan.shapes import Arrangement
from combiner_check.search import backend, drawing, jobs
from combiner_check.search.bench import Bench
from combiner_check.search.code import OwnCode
from combiner_check.search.examiner import MOST_UNITS, QUICK_LAWS, Examiner
from combiner_check.search.jobs import Job
from combiner_check.search.large import LargeCases, all_of_data
from combiner_check.search.ledger import Ledger
from combiner_check.search.likeness import LikenessToNoRows
from combiner_check.search.sanity import Sanity
from combiner_check.search.steer import Steering
from combiner_check.search.watch import Watch
from combiner_check.strategies import arrangements, cases
from combiner_check.values.text import brief

# At the usual `max_examples`: the cases that Hypothesis draws whole, and those from the pool.
_DRAWN, _POOLED, _POOLED_REAL = 60, 24, 64
# About how many jobs a usual search has, for a progress bar.
_USUAL_JOBS = 240
# After this many jobs, whatever the code does for the first time is rare.
_COMMONPLACE = 24
# The number of a comparison that is not in the code.
_AGAINST_NO_ROWS = -1
_MOST_ROWS_TO_LISTEN = 8


class _Rows:
    """A note on a test case. It is put into words only if someone is looking."""

    def __init__(self, rows: Sequence[Any]) -> None:
        self._rows = rows

    def __repr__(self) -> str:
        return f"{len(self._rows)} rows: {brief(list(islice(self._rows, MOST_UNITS)))}"


class Search:
    def __init__(
        self,
        bench: Bench,
        ledger: Ledger,
        settings: hypothesis.settings,
        progress: Callable[[float], None],
    ) -> None:
        self._bench, self._ledger, self._settings = bench, ledger, settings
        self._progress, self._jobs_done = progress, 0
        self._random = Random(bench.seed)
        self.examiner, self.sanity = Examiner(bench, ledger), Sanity(bench)
        self._code = OwnCode(bench.subjects.main)
        self.watch = Watch(self._code.functions)
        self._steering = Steering(bench, self._code, self.watch, self._try_quickly)
        self._likeness = LikenessToNoRows(bench)
        self._start = time.monotonic()
        self._deadline = self._start + (bench.options.seconds or math.inf)
        self._large: LargeCases | None = None
        # Whether `seconds` ran out before the usual search was done.
        self.was_cut_short = False

    def run(self) -> None:
        generates = hypothesis.Phase.generate in self._settings.phases
        first = [name for name in ("uniqueness", *LAWS) if LAWS[name].goes_first and generates]
        opening = (job for name in dict.fromkeys(first) for job in jobs.opening(self._bench, name))
        with self.watch.watching():
            self._arrange(chain(opening, jobs.typed(self._bench)))
            if generates:
                self._small_cases()
                self._arrange(self._special_jobs())
                self.was_cut_short = self._is_late()
                while (
                    self._bench.options.seconds and not self._is_over() and not self._has_failed()
                ):
                    self._small_cases()
                    self._arrange(self._large.patchworks() if self._large else ())
        if self._large and "scale" in self._ledger.tallies:
            self._ledger.tallies["scale"].reached.insert(0, self._large.reached)

    def _small_cases(self) -> None:
        bench = self._bench
        wanted, before = bench.share(_DRAWN), self._jobs_done
        self._draw_cases(wanted)
        # A strict filter, or a huge row, leaves Hypothesis short of whole cases.
        short = max(0, wanted - (self._jobs_done - before))
        count = bench.share(_POOLED_REAL if bench.pool.is_real else _POOLED) + short
        self._arrange(jobs.pooled(bench, count, self._random), is_typical=True)
        if not self._has_failed("uniqueness", "sharding"):
            self.sanity.require_answers()
        self._arrange(self._derived_jobs())

    def _derived_jobs(self) -> Iterator[Job]:
        # One rare value may be all that the wire loses, so every pooled row travels.
        rows = self._bench.pool.rows
        for start in range(0, min(len(rows), self._bench.share(len(rows))), 2):
            self._try_quickly(rows[start : start + 2], ("serialization",))
        for derived, is_new in self._steering.cases():
            yield Job(self._in_batches(derived), thorough=is_new)

    def _in_batches(self, rows: Sequence[Any]) -> DataSet:
        """Each row often enough to be a batch of its own."""
        return self._bench.data(
            [row for row in rows for _ in range(self._bench.contract.min_batch)]
        )

    def _special_jobs(self) -> Iterator[Job]:
        bench, chance = self._bench, self._random
        if "stability" in self._ledger.open:
            yield from jobs.close(bench, chance)
        if bench.pool.is_real:
            yield from all_of_data(bench)
        reference_goes_far = "scale" not in (*bench.options.skip, *bench.options.xfail)
        if "scale" in self._ledger.open or (
            reference_goes_far and "reference" in self._ledger.open
        ):
            constants = (value for value in self._code.constants if type(value) is int)
            limits = [*constants, *self._steering.limits_not_passed()]
            self._large = LargeCases(bench, chance, limits)
            yield from self._large.all()
        if "scale" in self._ledger.open:
            yield from jobs.plain(bench)
        # Last, so that the other process has had the longest to start.
        rare = [row for rows in self._steering.rare_cases for row in rows]
        special = [rare[-MOST_UNITS:]] * bool(rare)
        special += [bench.ordinary[: bench.reach.rows // 2]] * ("scale" in self._ledger.open)
        yield from jobs.last_few(bench, special, chance)

    def _draw_cases(self, count: int) -> None:
        """Whole cases, from the backend in the user's settings."""
        pool, contract = self._bench.pool, self._bench.contract

        def unique(drawn: list[Any]) -> list[Any]:
            choices = {id(row): each for row, each in drawn}
            kept = pool.unique([row for row, _ in drawn])[: contract.max_rows]
            return [(row, choices[id(row)]) for row in kept]

        strategy = cases(
            backend.recorded(pool.strategy), unique=unique, min_batch=contract.min_batch
        )

        def body(data: st.DataObject) -> None:
            if self._is_over() or self.sanity.is_hopeless:
                raise drawing.Stop
            drawn, arrangement = drawing.drawn(data, strategy)
            if backend.is_symbolic():
                drawing.outside_the_test(self.examiner.rehearse, [row for row, _ in drawn])
                drawn, arrangement = backend.realized(
                    ([(row, []) for row, _ in drawn], arrangement)
                )
            job = Job(self._bench.data([pool.keep(*each) for each in drawn]))
            drawing.outside_the_test(self._examine, job, arrangement, True)

        seed, chosen = self._random.getrandbits(32), self._settings
        drawing.run(
            body, seed, max_examples=count, backend=chosen.backend, verbosity=chosen.verbosity
        )

    def _arrange(self, queue: Iterable[Job], is_typical: bool = False) -> None:
        """Each job as a test case, in which Hypothesis draws the plan."""
        runnable = filter(None, map(self._fitted, queue))

        def body(data: st.DataObject) -> None:
            over = self._is_over() or self.sanity.is_hopeless
            job = None if over else drawing.outside_the_test(next, runnable, None)
            if job is None:
                raise drawing.Stop
            count = len(self.examiner.units(job))
            if count > MOST_UNITS:
                arrangement = shapes.one_each(count, shapes.below_from(self._random))
            else:
                arrangement = data.draw(arrangements(count, count if job.shards else 2))
            hypothesis.note(_Rows(job.data.rows))
            drawing.outside_the_test(self._examine, job, arrangement, is_typical)

        drawing.run_on_our_backend(body, self._random, verbosity=self._settings.verbosity)

    def _fitted(self, job: Job) -> Job | None:
        """The job within `unique_by` and `max_rows`, if any open law takes it."""
        wanted = (LAWS[name] for name in job.only or self._ledger.open if name in self._ledger.open)
        if not any(law.takes is job.takes for law in wanted):
            return None
        rows, most = job.data.rows, self._bench.contract.max_rows
        kept = self._bench.pool.unique(rows)
        kept = kept[:most] if most and len(kept) > most else kept
        return job if kept is rows else job._replace(data=job.data.with_rows(kept), shards=None)

    def _examine(self, job: Job, arrangement: Arrangement, is_typical: bool) -> None:
        # Hypothesis draws many near copies of a case, and each should make other choices.
        arrangement = arrangement._replace(tape=(arrangement.tape + self._jobs_done) % 2**32)
        # A combiner that draws from the global generators then repeats with the seed.
        random.seed(arrangement.tape)
        np.random.seed(arrangement.tape)
        is_small = job.shards is None and len(job.data.rows) <= _MOST_ROWS_TO_LISTEN
        ran = self.examiner.examine(
            job, arrangement, lambda law: self.watch.listen(is_small and law in QUICK_LAWS)
        )
        hypothesis.event("laws", ", ".join(ran))
        if job.takes is Takes.EVERY_CASE and (not job.only or "sharding" in job.only):
            self.sanity.saw(job.data, is_typical)
        if is_small and self._steering.observe(job.data.rows).is_new and self._is_past_the_start():
            self._steering.found(job.data.rows)
        self._jobs_done += 1
        seconds = self._bench.options.seconds
        by_jobs = self._jobs_done / max(self._bench.share(_USUAL_JOBS), self._jobs_done + 1)
        self._progress((time.monotonic() - self._start) / seconds if seconds else by_jobs)

    def _is_past_the_start(self) -> bool:
        """At first everything is new, and the cases that need no feedback cover that."""
        return self._jobs_done > self._bench.share(_COMMONPLACE)

    def _try_quickly(self, rows: Sequence[Any], laws: tuple[str, ...] = QUICK_LAWS) -> None:
        job = self._fitted(Job(self._in_batches(rows), only=laws))
        if job and not self._is_over():
            self.watch.listen(to_comparisons=True)
            units = len(self.examiner.units(job))
            self.examiner.examine(job, shapes.arrangement(units, shapes.below_from(self._random)))
            self.sanity.saw(job.data, is_typical=False)
            if len(rows) == 1:
                self.watch.listen(to_comparisons=False)
                self.watch.compared(_AGAINST_NO_ROWS, *self._likeness.operands(job.data))

    def _is_late(self) -> bool:
        return time.monotonic() > self._deadline

    def _is_over(self) -> bool:
        return not self._ledger.open or self._is_late()

    def _has_failed(self, *laws: str) -> bool:
        tallies = self._ledger.tallies
        return any(tallies[name].breach for name in laws or tallies if name in tallies)
