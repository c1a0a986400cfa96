"""Everything that one seed decides: the pool, the data sets and their judge."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from random import Random
from typing import Any

from combiner_check.answers.criteria import Standard
from combiner_check.errors import LeftOut, UsageError, summary
from combiner_check.execute import cost as budget
from combiner_check.execute.interpreter import DataSet, Machine, Raised
from combiner_check.judge.judge import Judge
from combiner_check.judge.rounding import Noise
from combiner_check.plan import relations
from combiner_check.plan import shapes as arrange
from combiner_check.plan.steps import STEPS
from combiner_check.plan.tree import Plan, Schedule, compute
from combiner_check.search import sampling
from combiner_check.search.options import Options
from combiner_check.search.pool import Pool
from combiner_check.values.text import brief


class Search:
    def __init__(
        self, machine: Machine, options: Options, pool: Pool, count: int, may_read: bool
    ) -> None:
        self.machine, self.options, self.pool, self.count = machine, options, pool, count
        self.standard = Standard(options.compare, options.valid)
        self.noise = Noise(pool.rows, self._probes, self.standard)
        self.judge = Judge(self.standard, self.noise, pool, may_read)
        self.notes = self.judge.notes
        self.examples = [DataSet(machine, rows, known) for rows, known in options.examples]

    def data(self, rows: Sequence[Any]) -> DataSet:
        return DataSet(self.machine, rows)

    @cached_property
    def drawn(self) -> list[DataSet]:
        """The drawn data sets, including those outside the combiner's domain."""
        return list(
            map(self.data, sampling.data_sets(self.pool, self.count, Random(self.pool.seed)))
        )

    @cached_property
    def usable(self) -> list[DataSet]:
        """The drawn data sets on which the unsharded run has an answer."""
        usable: list[DataSet] = []
        discarded: list[DataSet] = []
        for data in self.drawn:
            (discarded if isinstance(data.whole, Raised) else usable).append(data)
            if len(discarded) == 20 and not usable:
                break
        several = [len(data.rows) > 1 for data in usable]
        if len(discarded) > len(usable) or (
            not any(several) and any(len(d.rows) > 1 for d in discarded)
        ):
            raise self._refusal(discarded, len(usable))
        if discarded:
            self.notes.append(
                f"{len(discarded)} of {len(self.drawn)} data sets were left out, because the "
                f"unsharded run raises on them too: {_by_type(discarded)}."
            )
        answers = [data.whole for data in usable]
        if answers:
            self.standard.require_fields(answers)
        if len(answers) > 9 and not any(self.standard.gaps(a, answers[0]) for a in answers):
            self.notes.append(
                f"Every data set gave the answer {brief(answers[0])}, so the laws prove little. "
                "Check that the rows reach the combiner's logic."
            )
        return usable

    def _refusal(self, discarded: list[DataSet], usable: int) -> UsageError:
        first = min(discarded, key=lambda data: abs(len(data.rows) - 2))
        error, batch = first.whole.error, first.batch(first.positions)
        refusal = UsageError(
            f"{self.machine.subject.name} raised on {len(discarded)} of {len(discarded) + usable} "
            f"data sets with no sharding at all ({_by_type(discarded)}). For the "
            f"{type(batch).__name__} {brief(batch)}: {summary(error)}. Mend that, narrow rows "
            "to what it accepts, or give the batch= that it expects, such as batch=list."
        )
        refusal.__cause__ = error
        return refusal

    def require_working_reference(self) -> None:
        """A reference that raises on most rows would make its law a hollow pass."""
        if self.machine.reference or self.machine.second:
            against = relations.REFERENCE if self.machine.reference else relations.SECOND_COMBINER
            outcomes = [
                data.outcome(against.baseline(compute(data.positions))) for data in self.usable[-9:]
            ]
            raised = [outcome for outcome in outcomes if isinstance(outcome, Raised)]
            if 2 * len(raised) > len(outcomes):
                raise UsageError(
                    f"reference raised {raised[0]!r} on most data sets. "
                    "It must take a list of rows, or be a combiner for the same rows."
                ) from raised[0].error

    def _probes(self) -> list[DataSet]:
        return [data for data in (*self.examples, *self.drawn[4:]) if len(data.rows) > 1][:8]

    @cached_property
    def ordinary(self) -> list[Any]:
        """Pooled rows that can share a large data set: one NaN or 1e300 would swamp the rest."""
        return self.only_ordinary(self.pool.rows)

    def only_ordinary(self, rows: list[Any]) -> list[Any]:
        moderate = self.noise.moderate(rows)
        rows = moderate if len(moderate) > 2 else rows
        if any(len(data.rows) > 3 and isinstance(data.whole, Raised) for data in self.drawn):
            company = max((data.rows for data in self.usable), key=len)[:3]
            sets = (self.data(self.pool.unique([row, *company])) for row in rows)
            rows = [data.rows[0] for data in sets if not isinstance(data.whole, Raised)] or rows
        return list(self.pool.unique(rows))

    def repeated(self, rows: Sequence[Any], count: int) -> list[Any]:
        """`count` rows: these, then these again, unless `unique_by` forbids that."""
        return list(rows if self.options.unique_by else [*rows] * -(-count // len(rows)))[:count]

    @cached_property
    def reach(self) -> budget.Reach:
        def unsharded(count: int) -> tuple[DataSet, Schedule]:
            data = self.data(self.repeated(self.ordinary, count))
            return data, compute(data.positions)

        return budget.measure(unsharded)

    @cached_property
    def whole_set(self) -> list[DataSet]:
        """All of `data`, as a data set; none if there is no `data`."""
        rows = self.options.data
        if rows is None or not self.count:
            return []
        rows = self.pool.unique(rows)
        if len(rows) > 256 and not self.reach.linear and len(rows) > self.reach.rows:
            self.notes.append(
                f"Only the first {self.reach.rows:,} rows of data ran as a whole: {self.reach.why}."
            )
            rows = [rows[i] for i in range(self.reach.rows)]
        data = self.data(rows)
        if isinstance(data.whole, Raised):
            self.notes.append(f"All of data in one batch was left out: it raises {data.whole!r}.")
            return []
        return [data]


def _by_type(discarded: list[DataSet]) -> str:
    counts = Counter(type(data.whole.error).__name__ for data in discarded)
    return ", ".join(f"{count} {name}" for name, count in counts.most_common())


@dataclass
class Scene:
    """What a law sees: data sets, its own source of chance, and the steps that it may use."""

    search: Search
    random: Random
    banned: Collection[str]
    # How far the law got, for its verdict.
    reached: list[str] = field(default_factory=list)

    def allows(self, feature: str) -> bool:
        return feature not in self.banned

    def data_sets(self, share: float = 1.0, fewest: int = 1) -> Iterator[DataSet]:
        """The examples, then this share of the drawn data sets, with at least `fewest` rows."""
        usable = self.search.usable
        count = math.ceil(len(usable) * share)
        chosen = usable if share == 1 else self.random.sample(usable, count)
        for data in (*self.search.examples, *chosen):
            try:
                if len(data.rows) >= fewest and not isinstance(data.whole, Raised):
                    yield data
            except LeftOut:
                continue

    def every_row(self, size: int) -> Iterator[DataSet]:
        """The pooled rows, in data sets of this size. A slow engine gets its share of them."""
        pool, share = self.search.pool, self.search.machine.subject.effort
        count = math.ceil(len(pool.rows) * share) if self.search.usable else 0
        for start in range(0, count, size):
            yield self.search.data(pool.unique(pool.rows[start : start + size]))

    def shards(self, data: DataSet, fewest: int = 2, most: int = 6) -> list[Sequence[int]]:
        return arrange.sharding(data.positions, self.random, fewest, most)

    def plan(self, shards: Sequence[Sequence[int]], *passing: str) -> Schedule:
        """Merge and chain the shards at random, with those `passing` steps that are allowed."""
        steps = [step for step in passing if self.allows(STEPS[step].needs[0])]
        return arrange.mixed_plan(shards, self.random, steps, self.banned)

    def somewhere(self, step: str, plan: Schedule, last: bool = False) -> Schedule:
        """The plan with `step` after one node that more work follows, or else after the last."""
        inner = [] if last else list(plan.nodes())[:-1]
        chosen = inner[arrange.below(len(inner), self.random)] if inner else plan

        def add(node: Schedule) -> Schedule:
            rebuilt = Plan(node.step, tuple(map(add, node.inputs)), node.rows)
            return Plan(step, (rebuilt,)) if node is chosen else rebuilt

        return add(plan)
