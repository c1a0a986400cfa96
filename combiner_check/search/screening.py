"""Trying a job with a few mixed plans, and deciding whether it deserves every law."""

from collections import Counter
from random import Random

from combiner_check.execute.interpreter import NOTHING
from combiner_check.judge.trial import Trial
from combiner_check.laws import LAWS, screen
from combiner_check.laws.screen import Layered
from combiner_check.plan import shapes
from combiner_check.search.bench import Bench
from combiner_check.search.examiner import Examiner
from combiner_check.search.jobs import Job
from combiner_check.search.ledger import Ledger
from combiner_check.search.watch import Watch

# Enough for variety, and few enough that later checks find most of them built.
_SCREENS_A_SIZE = 40
# A screen has no layer for these laws, so they run on one in this many of the small cases.
_UNSCREENED, _ONE_IN_UNSCREENED = ("resume", "reset", "retraction", "idempotence"), 3
# A screen cannot show that a merge shares a part, so that law gets more of the rare cases.
_TIMES_IN_FULL, _TIMES_FOR_ALIASING = 2, 6


class Screening:
    def __init__(self, bench: Bench, ledger: Ledger, examiner: Examiner, watch: Watch) -> None:
        self._bench, self._ledger, self._examiner, self._watch = bench, ledger, examiner, watch
        self._random = Random(f"screens {bench.seed}")
        self._below = shapes.below_from(self._random)
        # The branches that small cases take, and how often large ones took each set of others.
        self._common: frozenset[int] | None = None
        self._times_taken: Counter[frozenset[int]] = Counter()

    @property
    def size_has_mattered(self) -> bool:
        return bool(self._times_taken)

    def run(self, job: Job, listens: bool = False) -> None:
        """With `listens`, the watch hears the comparisons that the code makes."""
        subject = self._bench.subjects.main
        for layered in self._plans(job):
            if subject.ways:
                layered = layered._replace(plan=subject.routed(layered.plan, self._random))
            # An empty shard's zeros would make every comparison with a default look as if met.
            self._watch.listen(listens and "empty" not in layered.laws)
            self._try(job, layered)
        is_due = (listens or job.typical) and not self._below(_ONE_IN_UNSCREENED)
        others = ("reference", *_UNSCREENED) if is_due else ("reference",)
        if laws := tuple(filter(self._ledger.open.__contains__, others)):
            self._watch.listen(listens and laws == ("reference",))
            arrangement = shapes.one_each(len(self._examiner.units(job)), self._below)
            self._examiner.examine(job._replace(only=laws), arrangement)

    def what_is_left(self, job: Job) -> Job | None:
        """Screen a large job. Every law is worth its cost only where size makes the code take
        branches of its own, and only the first times that it takes the same ones."""
        self._watch.take()
        if self._common is None:
            self._common = frozenset(self._watch.reached)
        self.run(job)
        if rare := self._watch.take().branches - self._common:
            self._times_taken[rare] += 1
            if self._times_taken[rare] <= _TIMES_IN_FULL:
                return job._replace(only=())
            if self._times_taken[rare] <= _TIMES_FOR_ALIASING:
                return job._replace(only=("isolation",))
        return job if job.only else None

    def _plans(self, job: Job) -> list[Layered]:
        laws, contract = self._ledger.open, self._bench.contract
        if job.at_scale:
            laws = {name: laws[name] & laws["scale"] for name in laws} if "scale" in laws else {}
        open_laws = frozenset(laws.items())
        if job.shards:
            return screen.of_shards(job.shards, self._below, open_laws, contract)
        return screen.of_rows(len(job.data.rows), self._below(_SCREENS_A_SIZE), open_laws, contract)

    def _try(self, job: Job, layered: Layered) -> None:
        ledger, trial = self._ledger, Trial(job.data, layered.plan, layered.relation)
        is_right, outcome = self._bench.judge.glance(trial)
        if is_right:
            for name in ("scale",) if job.at_scale else layered.laws:
                if name in ledger.open:
                    ledger.tallies[name].decided += 1
            return
        for name, plan, relation in layered.peeled():
            account = "scale" if job.at_scale else name
            if name in ledger.open and account in ledger.open:
                # A random combiner may never give that answer again.
                seen = outcome if plan is layered.plan else NOTHING
                trials = [Trial(job.data, plan, relation)]
                self._examiner.enter_all(trials, LAWS[name], account, seen)
