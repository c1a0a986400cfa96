"""Shrinking a failure: first the plan, by its structure, and then the rows, by Hypothesis."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from combiner_check.execute.cost import FEW_ROWS
from combiner_check.execute.interpreter import UnbuiltBatch
from combiner_check.judge.trial import Breach, Trial
from combiner_check.plan.steps import Step
from combiner_check.plan.tree import Schedule, renumbered, used_positions
from combiner_check.search import drawing
from combiner_check.search.backend import script_of
from combiner_check.search.bench import Bench
from combiner_check.search.smaller import smaller
from combiner_check.values.walk import identity, size

# Hypothesis shrinks the rows if no more than this many are distinct.
_MOST_DRAWN_ROWS = 8
# The plan and the rows each get this much work. A unit is a call, or this many numbers in a batch.
_MOST_WORK, _NUMBERS_A_UNIT = 40_000, 20
# Weighing the evidence of rounding runs both sides about this many times.
_RUNS_TO_WEIGH = 50
# Where cost outgrows the rows, a unit is dear, so there is this share of the work.
_SHARE_IF_NOT_LINEAR = 0.05


class Recipe(NamedTuple):
    """How to make a shrunk trial again: row `i` of its data set is drawn row `slots[i]`."""

    plan: Schedule
    slots: list[int]
    draw: drawing.Draw


def shrink(
    bench: Bench, breach: Breach, permitted: Callable[[Schedule], bool]
) -> tuple[Breach, Recipe | None]:
    # Weighing each step is slow, so try without, and confirm only the result.
    for weigh in (False, True):
        shrinker = _Shrinker(bench, breach, permitted, weigh)
        shrinker.repeat_one_row()
        shrinker.simplify_plan()
        # A sketch's miss is a matter of chance, so simpler rows would only mislead.
        recipe = None if breach.tally else shrinker.simplify_rows()
        shrinker.simplify_plan()
        if isinstance(confirmed := bench.judge.rule(shrinker.best.trial), Breach):
            return confirmed, recipe
    return shrinker.best, None


class _Shrinker:
    def __init__(
        self, bench: Bench, breach: Breach, permitted: Callable[[Schedule], bool], weigh: bool
    ) -> None:
        self._bench, self._permitted, self._weigh = bench, permitted, weigh
        trial = breach.trial
        hashable = trial.plan.rewrite(lambda node: node._replace(rows=_frozen(node.rows)))
        self.best = replace(breach, trial=trial._replace(plan=hashable))
        rows = trial.data.rows
        self._units_a_row = max(1.0, size(rows[0], opaque=1) ** 0.5) / _NUMBERS_A_UNIT
        linear = len(rows) <= FEW_ROWS or bench.reach.linear
        share = bench.effort**2 * (1 if linear else _SHARE_IF_NOT_LINEAR)
        self._work_left = self._allowance = _MOST_WORK * share + 2 * len(rows)

    def _adopt(self, trial: Trial) -> bool:
        """Make this the best trial, if it still fails."""
        if self._work_left <= 0:
            return False
        nodes = trial.plan.nodes()
        # A doubling is a merge and three trips over the wire.
        work = sum(
            4 * node.way if node.step is Step.DOUBLE else 1 + len(node.rows) * self._units_a_row
            for node in nodes
        )
        self._work_left -= (3 + work) * (_RUNS_TO_WEIGH if self._weigh else 1)
        try:
            outcome = self._bench.judge.rule(trial, self._weigh)
        except UnbuiltBatch:
            return False
        if isinstance(outcome, Breach):
            self.best = outcome
        return outcome is self.best

    def _adopt_rows(self, rows: Sequence[Any]) -> bool:
        trial = self.best.trial
        unique = len(self._bench.pool.unique(rows)) == len(rows) == len(trial.data.rows)
        return unique and self._adopt(trial._replace(data=trial.data.with_rows(rows)))

    def repeat_one_row(self) -> None:
        """Across processes, two rows may fail only because their hashes collide in this one, and
        then no script could show it. One row, repeated, has nothing to collide with."""
        if self.best.trial.plan.has(Step.AWAY):
            rows = self.best.trial.data.rows
            any(self._adopt_rows([row] * len(rows)) for row in rows[:_MOST_DRAWN_ROWS])

    def simplify_plan(self) -> None:
        tried, progress = set(), True
        while progress and self._work_left > 0:
            progress = False
            for plan in smaller(self.best.trial.plan, self._bench.subjects.main.ways):
                if (key := hash(plan)) not in tried and self._permitted(plan):
                    tried.add(key)
                    progress = self._adopt(self.best.trial._replace(plan=plan))
                    if progress or self._work_left <= 0:
                        break
        trial = self.best.trial
        used = used_positions(trial.plan)
        if len(used) < len(trial.data.rows):
            data = trial.data.with_rows([trial.data.rows[i] for i in used])
            self._work_left = max(self._work_left, 1)
            self._adopt(trial._replace(data=data, plan=renumbered(trial.plan)))

    def simplify_rows(self) -> Recipe | None:
        pool, self._work_left = self._bench.pool, self._allowance
        count = len(self.best.trial.data.rows)
        if count > _MOST_DRAWN_ROWS:
            simplest, *others = pool.simplest[:3]
            tries = [[row] * count for row in (simplest, *others)]
            tries += [[simplest] * (count - 1) + [row] for row in others]
            tries += [[row] + [simplest] * (count - 1) for row in others]
            any(map(self._adopt_rows, [*tries, pool.simplest[:count]]))
        rows = self.best.trial.data.rows
        distinct = {identity(row): row for row in rows}
        choices = list(map(pool.choices_of, distinct.values()))
        if len(distinct) > _MOST_DRAWN_ROWS or None in choices:
            return None
        slots = [list(distinct).index(identity(row)) for row in rows]

        def fails(candidates: list[Any]) -> bool:
            new = [candidates[slot] for slot in slots]
            if identity(new) == identity(list(self.best.trial.data.rows)):
                return True
            if self._work_left <= 0:
                raise drawing.Stop
            self._work_left -= sum(len(each or ()) for each in choices)  # drawing them is work too
            return self._adopt_rows(new)

        draw = drawing.shrunk(pool.strategy, [script_of(each or ()) for each in choices], fails)
        return Recipe(self.best.trial.plan, slots, draw) if draw else None


def _frozen(rows: Sequence[int]) -> Sequence[int]:
    return rows if isinstance(rows, range) else tuple(rows)
