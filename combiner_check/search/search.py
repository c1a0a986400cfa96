"""The search: one Hypothesis property, in which each case serves every law that is still open.

First Hypothesis draws whole cases. Then the rows come from feedback, from the ladder of sizes and
from the user, and Hypothesis draws only how they are sharded, ordered and merged.
"""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from random import Random
from typing import Any, cast

import hypothesis
from hypothesis import strategies as st

from combiner_check.adapters.wire import is_installed
from combiner_check.execute.interpreter import DataSet
from combiner_check.execute.isolation import seed_globals
from combiner_check.laws import LAWS
from combiner_check.laws.case import MOST_UNITS
from combiner_check.laws.law import Takes
from combiner_check.plan import shapes
from combiner_check.plan.shapes import Arrangement
from combiner_check.search import backend, bare, drawing, jobs
from combiner_check.search.backend import Script
from combiner_check.search.bench import Bench
from combiner_check.search.code import OwnCode
from combiner_check.search.examiner import Examiner
from combiner_check.search.jobs import Job
from combiner_check.search.large import SMALLEST_LIMIT, LargeCases
from combiner_check.search.ledger import Ledger
from combiner_check.search.likeness import LikenessToNoRows
from combiner_check.search.sanity import Sanity
from combiner_check.search.screening import Screening
from combiner_check.search.steer import Steering
from combiner_check.search.watch import Watch
from combiner_check.strategies import arrangements, cases
from combiner_check.values.text import brief

# At the usual `max_examples`: the cases that Hypothesis draws whole, and those from the pool.
_DRAWN, _POOLED, _POOLED_REAL = 20, 16, 40
# However slow the combiner: in fewer cases, even a mean of means can come out right by luck.
_FEWEST_POOLED = 6
# And the cases of rows that lean to the edges of the strategy.
_ODD_JOBS, _ODD_ROWS = 16, 96
# Of those two kinds, this share goes through every law. The rest are screened.
_SHARE_IN_FULL = 0.25
# About how many jobs a usual search has, for a progress bar.
_USUAL_JOBS = 70
# After this many jobs, whatever the code does for the first time is rare.
_COMMONPLACE = 20
# The number of a comparison that is not in the code.
_AGAINST_NO_ROWS = -1
_MOST_ROWS_TO_LISTEN = 8
# None of these gives the code an empty shard, whose zeros would make every comparison with a
# default look as if it had been met.
_LISTENED_TO = ("sharding", "associativity", "order", "serialization", "restore", "reference")


def _first_rows(job: Job) -> str:
    return brief(list(islice(job.data.rows, MOST_UNITS)))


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
        self._screening = Screening(bench, ledger, self.examiner, self.watch)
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
                self._round(self._special_jobs())
                self.was_cut_short = self._is_late()
                while (
                    self._bench.options.seconds and not self._is_over() and not self._has_failed()
                ):
                    self._round(self._large.patchworks() if self._large else ())
        if self._large and "scale" in self._ledger.tallies:
            self._ledger.tallies["scale"].reached.insert(0, self._large.reached)

    def unreached(self) -> list[tuple[str, int]]:
        """The lines that never ran. Those of a library are no news to whoever only calls it."""
        files = (function.__code__.co_filename for function in self._code.functions)
        is_a_library = all(map(is_installed, files))
        return [x for x in self.watch.unreached() if is_a_library or not is_installed(x[0])]

    def _round(self, last: Iterable[Job]) -> None:
        wanted, before = self._bench.share(_DRAWN), self._jobs_done
        self._draw_cases(wanted)
        # A strict filter, or a huge row, leaves Hypothesis short of whole cases.
        short = max(0, wanted - (self._jobs_done - before))
        self._arrange(chain(self._small_jobs(short), last))
        if self.sanity.is_hopeless:
            self._require_answers()

    def _require_answers(self) -> None:
        if not self._has_failed("uniqueness", "sharding"):
            self.sanity.require_answers()

    def _small_jobs(self, extra: int) -> Iterator[Job]:
        bench, pool = self._bench, self._bench.pool
        count = max(bench.share(_POOLED_REAL if pool.is_real else _POOLED), _FEWEST_POOLED) + extra
        yield from jobs.thorough(bench, self._random)
        odd = pool.odd(bench.share(_ODD_ROWS))
        for rows, wanted in ((pool.as_drawn, count), (odd, bench.share(_ODD_JOBS) * bool(odd))):
            for turn, job in enumerate(jobs.pooled(bench, rows, wanted, self._random)):
                if turn < _SHARE_IN_FULL * wanted:
                    yield job._replace(typical=True)
                else:
                    self._screen(job._replace(typical=True))
        self._require_answers()
        # One rare value may be all that the wire loses, so every row travels alone.
        rows = [*odd, *pool.rows[: bench.share(len(pool.rows))]]
        for row in rows if "serialization" in self._ledger.open else ():
            self._screen(Job(self._in_batches([row])))
        for derived, is_new in self._steering.cases():
            yield Job(self._in_batches(derived), thorough=is_new)

    def _in_batches(self, rows: Sequence[Any]) -> DataSet:
        """Each row often enough to be a batch of its own."""
        return self._bench.data(
            [row for row in rows for _ in range(self._bench.contract.min_batch)]
        )

    def _special_jobs(self) -> Iterator[Job]:
        bench, chance = self._bench, self._random
        if self.sanity.saw_one_answer:
            yield from jobs.with_a_rare_answer(bench, self.sanity.is_another_answer, chance)
        if "stability" in self._ledger.open:
            yield from jobs.close(bench, chance)
        if bench.pool.is_real:
            yield from jobs.all_of_data(bench)
        reference_goes_far = "scale" not in (*bench.options.skip, *bench.options.xfail)
        if "scale" in self._ledger.open or (
            reference_goes_far and "reference" in self._ledger.open
        ):
            constants = (value for value in self._code.constants if type(value) is int)
            limits = [*constants, *self._steering.limits_not_passed()]
            self._large = LargeCases(bench, chance, limits)
            yield from self._large.all(self._may_hide_a_limit)
        if "scale" in self._ledger.open:
            yield from jobs.plain(bench)
        # Last, so that the other process has had the longest to start.
        rare = [row for rows in self._steering.rare_cases for row in rows]
        many = self._large.past_the_limits() if self._large and "scale" in self._ledger.open else []
        rare = [*rare[-MOST_UNITS:], *self._steering.rows_of_constants()]
        yield from jobs.last_few(bench, rare, many, chance)

    def _may_hide_a_limit(self) -> bool:
        is_unwatched = not self._code.functions
        is_short = any(limit >= SMALLEST_LIMIT for limit in self._steering.limits_not_passed())
        has_mattered = self._screening.size_has_mattered
        return is_unwatched or is_short or has_mattered or bool(self.watch.unreached())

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
            job = Job(self._bench.data([pool.keep(*each) for each in drawn]), typical=True)
            drawing.outside_the_test(self._examine, job, arrangement)

        seed, chosen = self._random.getrandbits(32), self._settings
        kept = {"backend": chosen.backend, "verbosity": chosen.verbosity}
        drawing.run(body, seed, chosen, max_examples=count, **kept)

    def _arrange(self, queue: Iterable[Job]) -> None:
        """Run jobs whose rows are given. If anyone is looking, each is a test case of its own."""
        runnable = self._runnable(queue)
        is_verbose = self._settings.verbosity >= hypothesis.Verbosity.verbose

        def body(data: st.DataObject) -> None:
            is_shown = is_verbose or backend.is_observed()
            while not (self._is_over() or self.sanity.is_hopeless) and (
                job := drawing.outside_the_test(next, runnable, None)
            ):
                arrangement = self._arrangement(job, data if is_shown else None)
                drawing.outside_the_test(self._examine, job, arrangement)
                if is_shown:
                    hypothesis.note(f"{len(job.data.rows)} rows: {_first_rows(job)}")
                    return
            raise drawing.Stop

        chosen = self._settings
        drawing.run_on_our_backend(body, self._random, parent=chosen, verbosity=chosen.verbosity)

    def _arrangement(self, job: Job, data: st.DataObject | None) -> Arrangement:
        count = len(self.examiner.units(job))
        if count > MOST_UNITS:
            return shapes.one_each(count, shapes.below_from(self._random))
        strategy = arrangements(count, count if job.shards else 2)
        if data:
            return data.draw(strategy)
        (drawn,) = bare.played(strategy, [Script()], self._random)
        assert drawn
        return cast(Arrangement, drawn[0])

    def _runnable(self, queue: Iterable[Job]) -> Iterator[Job]:
        """The jobs that some open law takes, less those that a screen has settled."""
        for job in queue:
            if self._is_over():
                return
            names = self._ledger.open if job.screened or not job.only else job.only
            if any(LAWS[name].takes is job.takes for name in names if name in self._ledger.open):
                fitted = jobs.within_limits(self._bench, job)
                if left := self._screening.what_is_left(fitted) if job.screened else fitted:
                    yield left

    def _examine(self, job: Job, arrangement: Arrangement) -> None:
        # Hypothesis draws many near copies of a case, and each should make other choices.
        arrangement = arrangement._replace(tape=(arrangement.tape + self._jobs_done) % 2**32)
        seed_globals(arrangement.tape)
        is_small = job.shards is None and len(job.data.rows) <= _MOST_ROWS_TO_LISTEN
        ran = self.examiner.examine(
            job, arrangement, lambda law: self.watch.listen(is_small and law in _LISTENED_TO)
        )
        hypothesis.event("laws", ", ".join(ran))
        if job.takes is Takes.EVERY_CASE and (not job.only or "sharding" in job.only):
            self.sanity.saw(job.data, job.typical)
        if is_small and self._steering.observe(job.data.rows).is_new and self._is_past_the_start():
            self._steering.found(job.data.rows)
        self._jobs_done += 1
        seconds = self._bench.options.seconds
        by_jobs = self._jobs_done / max(self._bench.share(_USUAL_JOBS), self._jobs_done + 1)
        self._progress((time.monotonic() - self._start) / seconds if seconds else by_jobs)

    def _is_past_the_start(self) -> bool:
        """At first everything is new, and the cases that need no feedback cover that."""
        return self._jobs_done > self._bench.share(_COMMONPLACE)

    def _try_quickly(self, rows: Sequence[Any]) -> None:
        data = self._in_batches(rows)
        self._screen(Job(data), listens=True)
        if len(rows) == 1 and not self._is_over():
            self.watch.listen(to_comparisons=False)
            self.watch.compared(_AGAINST_NO_ROWS, *self._likeness.operands(data))

    def _screen(self, job: Job, listens: bool = False) -> None:
        if not self._is_over():
            job = jobs.within_limits(self._bench, job)
            self.watch.listen(listens)
            self.sanity.saw(job.data, job.typical)
            self._screening.run(job, listens)

    def _is_late(self) -> bool:
        return time.monotonic() > self._deadline

    def _is_over(self) -> bool:
        return not self._ledger.open or self._is_late()

    def _has_failed(self, *laws: str) -> bool:
        tallies = self._ledger.tallies
        return any(tallies[name].breach for name in laws or tallies if name in tallies)
