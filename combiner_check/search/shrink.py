"""Shrinking a failure: first the plan, by its structure, and then the rows, by Hypothesis."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from combiner_check.errors import LeftOut
from combiner_check.execute.interpreter import UnbuiltBatch
from combiner_check.judge.judge import Breach, Trial
from combiner_check.plan.steps import Step
from combiner_check.plan.tree import Plan, Schedule, compute, renumbered, used_positions
from combiner_check.search.search import Search
from combiner_check.values.walk import identity

if TYPE_CHECKING:
    from combiner_check.search.drawing import Draw

_MOST_DRAWN_ROWS = 8
# The plan and the rows each get this much work: a unit for each call, and for each 20 rows.
_MOST_WORK = 40_000
# Measuring rounding runs both sides about this many times.
_MEASURING = 50


@dataclass
class Recipe:
    """How to make a shrunk trial again: row `i` of its data set is drawn row `slots[i]`."""

    plan: Schedule
    slots: list[int]
    draws: list[Draw]


def shrink(
    search: Search, breach: Breach, permitted: Callable[[Schedule], bool], values: bool = True
) -> tuple[Breach, Recipe | None]:
    # Measuring rounding at each step is slow, so try without, and confirm only the result.
    for measure in (False, True):
        shrinker = _Shrinker(search, breach, permitted, measure)
        shrinker.repeat_one_row()
        shrinker.reduce()
        recipe = shrinker.simplify_rows() if values else None
        shrinker.reduce()
        try:
            if confirmed := search.judge.judge(shrinker.best.trial):
                return confirmed, recipe
        except LeftOut:
            continue
    return shrinker.best, None


class _Shrinker:
    def __init__(
        self, search: Search, breach: Breach, permitted: Callable[[Schedule], bool], measure: bool
    ) -> None:
        self.search, self.best, self.permitted, self.measure = search, breach, permitted, measure
        rows = len(breach.trial.data.rows)
        linear = rows <= 64 or search.reach.linear
        # Engines that take milliseconds a call get less; so does a cost that outgrows the rows.
        share = search.machine.subject.effort**2 * (1 if linear else 0.05)
        self.work_left = self.allowance = _MOST_WORK * share + 2 * rows

    def adopt(self, trial: Trial) -> bool:
        """Make this the best trial, if it still fails."""
        if self.work_left <= 0:
            return False
        self.work_left -= _work(trial.plan) * (_MEASURING if self.measure else 1)
        try:
            breach = self.search.judge.judge(trial, self.measure)
        except (LeftOut, UnbuiltBatch):
            return False
        self.best = breach or self.best
        return breach is not None

    def adopt_rows(self, rows: Sequence[Any]) -> bool:
        trial = self.best.trial
        unique = len(self.search.pool.unique(rows)) == len(rows)
        return unique and self.adopt(trial._replace(data=trial.data.with_rows(rows)))

    def repeat_one_row(self) -> None:
        """Across processes, two rows may fail only because their hashes collide in this one, and
        then no script could show it. One row, repeated, has nothing to collide with."""
        trial = self.best.trial
        if any(node.step is Step.AWAY for node in trial.plan.nodes()):
            rows = trial.data.rows
            any(self.adopt_rows([row] * len(rows)) for row in rows[:_MOST_DRAWN_ROWS])

    def reduce(self) -> None:
        tried = set()
        first = self.best.trial
        hashable = first.plan.rewrite(lambda n: n._replace(rows=_frozen(n.rows)))
        self.best = replace(self.best, trial=first._replace(plan=hashable))
        ways = self.search.machine.subject.ways
        progress = True
        while progress and self.work_left > 0:
            progress = False
            for plan in _smaller(self.best.trial.plan, ways):
                if (key := hash(plan)) in tried:
                    continue
                tried.add(key)
                nodes = list(plan.nodes())
                sensible = all(map(_makes_sense, nodes)) and any(node.rows for node in nodes)
                if not (sensible and self.permitted(plan)):
                    continue
                progress = self.adopt(self.best.trial._replace(plan=plan))
                if progress or self.work_left <= 0:
                    break
        trial = self.best.trial
        used = used_positions(trial.plan)
        if len(used) < len(trial.data.rows):
            data = trial.data.with_rows([trial.data.rows[i] for i in used])
            plan = renumbered(trial.plan)
            self.work_left = max(self.work_left, 1)
            self.adopt(trial._replace(data=data, plan=plan))

    def simplify_rows(self) -> Recipe | None:
        from combiner_check.search import drawing

        pool, options = self.search.pool, self.search.options
        count, self.work_left = len(self.best.trial.data.rows), self.allowance
        if count > _MOST_DRAWN_ROWS:
            few = pool.simplest
            choices = [[row] * count for row in few[:3]]
            choices += [[few[0]] * (count - 1) + [row] for row in few[1:3]]
            choices += [[row] + [few[0]] * (count - 1) for row in few[1:3]]
            any(len(rows) == count and self.adopt_rows(rows) for rows in [*choices, few[:count]])
        rows = self.best.trial.data.rows
        distinct = {identity(row): row for row in rows}
        if not 0 < len(distinct) <= _MOST_DRAWN_ROWS:
            return None
        slots = [list(distinct).index(identity(row)) for row in rows]
        current = list(distinct.values())

        def fails(candidates: list[Any]) -> bool:
            new = [candidates[slot] for slot in slots]
            # Hypothesis asks again about its best, which must fail even with no work left.
            return identity(new) == identity(list(self.best.trial.data.rows)) or self.adopt_rows(
                new
            )

        strategy = drawing.strategy_for(options)
        if found := drawing.shrink_afresh(strategy, len(current), fails, pool.seed):
            return Recipe(self.best.trial.plan, slots, [found[1]])
        draws = []
        for slot, row in enumerate(list(current)):

            def fails_with(new: Any, slot: int = slot) -> bool:
                return fails([*current[:slot], new, *current[slot + 1 :]])

            run = pool.run_that_drew(row)
            single = drawing.shrink_afresh(strategy, 1, lambda new: fails_with(new[0]), pool.seed)
            if not single and run:
                single = drawing.shrink_from(strategy, row, fails_with, run)
            if single:
                current[slot] = single[0][0]
                draws.append(single[1])
        return Recipe(self.best.trial.plan, slots, draws) if len(draws) == len(current) else None


def _work(plan: Schedule) -> float:
    steps = (
        4 * node.way if node.step is Step.DOUBLE else 1 + len(node.rows) / 20
        for node in plan.nodes()
    )
    return 3 + sum(steps)


def _makes_sense(node: Schedule) -> bool:
    """Whether a step of a cut-down plan can still run, and asks nothing that no law does."""
    match node:
        case Plan(Step.BACK):
            return any(inner.step is Step.HOLD for inner in node.nodes())
        case Plan(Step.COMPUTE, (Plan(Step.HOLD, (held,)),)):
            return held.step is Step.LEND  # compute may reuse its accumulator
        case Plan(Step.AWAY, (there,)):
            return (
                there.step in (Step.COMPUTE, Step.MERGE, Step.READ) and not there.is_empty_shard()
            )
    return True


def _smaller(plan: Schedule, ways: Any) -> Iterator[Schedule]:
    """Plans that are one step simpler, the boldest first."""
    yield from _everywhere(plan, _fewer_nodes)
    longest = max(len(node.rows) for node in plan.nodes())
    for at_ends in (True, False):
        for halvings in range(1, longest.bit_length()):
            yield from _everywhere(plan, partial(_fewer_rows, halvings=halvings, at_ends=at_ends))
    yield from _everywhere(plan, lambda n: [n._replace(way=0)] if n.way and n.step in ways else [])
    times = max((node.way for node in plan.nodes() if node.step is Step.DOUBLE), default=0)
    for fewer in (times // 2, times - 4, times - 1) if times > 1 else ():
        if fewer > 0:
            yield plan.rewrite(lambda n, k=fewer: n._replace(way=k) if n.step is Step.DOUBLE else n)  # type: ignore[misc]


def _everywhere(plan: Schedule, edits: Callable[[Schedule], Any]) -> Iterator[Schedule]:
    yield from edits(plan)
    for place, child in enumerate(plan.inputs):
        for edited in _everywhere(child, edits):
            yield plan._replace(inputs=(*plan.inputs[:place], edited, *plan.inputs[place + 1 :]))


def _fewer_nodes(node: Schedule) -> Iterator[Schedule]:
    if node.step not in (Step.HOLD, Step.BACK):
        yield from node.inputs[:8]
    if len(node.inputs) > 1:
        for halvings in range(1, len(node.inputs).bit_length()):
            for at_ends in (True, False):
                shorter = _shorter(node.inputs, halvings, at_ends)
                yield from (node._replace(inputs=kept) for kept in shorter)
    if node.step is Step.COMPUTE and node.inputs:
        yield node._replace(inputs=())
    fusible = node.step in (Step.COMPUTE, Step.MERGE) and node.inputs
    if fusible and not any(
        inner.step in (Step.HOLD, Step.DOUBLE) or len(inner.rows) > 64 for inner in node.nodes()
    ):
        yield compute(tuple(node.all_rows()))


def _fewer_rows(node: Schedule, halvings: int, at_ends: bool) -> Iterator[Schedule]:
    return (node._replace(rows=kept) for kept in _shorter(node.rows, halvings, at_ends))


def _frozen(rows: Sequence[int]) -> Sequence[int]:
    return rows if isinstance(rows, range) else tuple(rows)


def _shorter(items: Any, halvings: int, at_ends: bool) -> Iterator[Any]:
    """`items` less one run of a half, a quarter, an eighth... of them. Never all of them."""
    length = len(items) >> halvings
    if length and at_ends:
        yield items[:-length]
        yield items[length:]
    elif length:
        starts = range(length, len(items) - length, length)
        for start in starts[:: 1 + len(starts) // 12]:
            yield (*items[:start], *items[start + length :])
