"""Shrinking a failure: first the plan, by its structure, and then the rows, by Hypothesis."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from .errors import LeftOut
from .interpreter import UnbuiltBatch
from .judge import Breach, Trial
from .plan import Plan, compute
from .search import Search
from .values import identity

if TYPE_CHECKING:
    from .drawing import Draw

_MOST_DRAWN_ROWS = 8
_MOST_ROWS_RUN = 400_000
_MOST_TRIES = 1500


@dataclass
class Recipe:
    """How to make a shrunk trial again: row `i` of its data set is drawn row `slots[i]`."""

    plan: Plan
    slots: list[int]
    draws: list[Draw]


def shrink(
    search: Search, breach: Breach, permitted: Callable[[Plan], bool], values: bool = True
) -> tuple[Breach, Recipe | None]:
    # Measuring rounding at each step is slow, so try without, and confirm only the result.
    for measure in (False, True):
        shrinker = _Shrinker(search, breach, permitted, measure)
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
        self, search: Search, breach: Breach, permitted: Callable[[Plan], bool], measure: bool
    ) -> None:
        self.search, self.best, self.permitted, self.measure = search, breach, permitted, measure
        self.tries_left = _MOST_TRIES
        self.rows_left = _MOST_ROWS_RUN + 8 * len(breach.trial.data.rows)
        if len(breach.trial.data.rows) > 64 and not search.reach.linear:
            self.rows_left //= 20

    def adopt(self, trial: Trial) -> bool:
        """Make this the best trial, if it still fails."""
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

    def reduce(self) -> None:
        tried = set()
        first = self.best.trial
        hashable = first.plan.rewrite(lambda n: n._replace(rows=_frozen(n.rows)))
        self.best = replace(self.best, trial=first._replace(plan=hashable))
        ways = self.search.machine.subject.ways
        progress = True
        while progress and self.tries_left > 0 and self.rows_left > 0:
            progress = False
            for plan in _smaller(self.best.trial.plan, ways):
                if (key := hash(plan)) in tried or not _is_whole(plan) or not self.permitted(plan):
                    continue
                tried.add(key)
                self.tries_left -= 1
                self.rows_left -= sum(len(node.rows) for node in plan.nodes())
                progress = self.adopt(self.best.trial._replace(plan=plan))
                if progress or self.tries_left <= 0 or self.rows_left <= 0:
                    break
        trial = self.best.trial
        used = sorted({i for node in trial.plan.nodes() for i in node.rows})
        if len(used) < len(trial.data.rows):
            data = trial.data.with_rows([trial.data.rows[i] for i in used])
            plan = trial.plan.map_rows({old: new for new, old in enumerate(used)}.__getitem__)
            self.adopt(trial._replace(data=data, plan=plan))

    def simplify_rows(self) -> Recipe | None:
        from . import drawing

        pool, options = self.search.pool, self.search.options
        count = len(self.best.trial.data.rows)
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
            return self.adopt_rows([candidates[slot] for slot in slots])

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


def _is_whole(plan: Plan) -> bool:
    """Whether a cut-down plan still makes sense: each `back` has something to go back to."""
    for node in plan.nodes():
        if node.step == "back" and not any(inner.step == "hold" for inner in node.nodes()):
            return False
        if node.step == "away":
            there = node.inputs[0]
            if there.step not in ("compute", "merge", "read") or there.is_empty_shard():
                return False
    return True


def _smaller(plan: Plan, ways: Any) -> Iterator[Plan]:
    """Plans that are one step simpler, the boldest first."""
    yield from _everywhere(plan, _fewer_nodes)
    yield from _everywhere(plan, _fewer_rows)
    yield from _everywhere(plan, lambda n: [n._replace(way=0)] if n.way and n.step in ways else [])
    times = max((node.way for node in plan.nodes() if node.step == "double"), default=0)
    for fewer in (times // 2, times - 4, times - 1) if times > 1 else ():
        if fewer > 0:
            yield plan.rewrite(lambda n, k=fewer: n._replace(way=k) if n.step == "double" else n)  # type: ignore[misc]


def _everywhere(plan: Plan, edits: Callable[[Plan], Any]) -> Iterator[Plan]:
    yield from edits(plan)
    for place, child in enumerate(plan.inputs):
        for edited in _everywhere(child, edits):
            yield plan._replace(inputs=(*plan.inputs[:place], edited, *plan.inputs[place + 1 :]))


def _fewer_nodes(node: Plan) -> Iterator[Plan]:
    if node.step not in ("hold", "back"):
        yield from node.inputs[:8]
    if len(node.inputs) > 1:
        yield from (node._replace(inputs=tuple(kept)) for kept in _shorter(node.inputs))
    if node.step == "compute" and node.inputs:
        yield node._replace(inputs=())
    fusible = node.step in ("compute", "merge") and node.inputs
    if fusible and not any(inner.step in ("hold", "double") for inner in node.nodes()):
        yield compute(tuple(node.all_rows()))


def _fewer_rows(node: Plan) -> Iterator[Plan]:
    return (node._replace(rows=kept) for kept in _shorter(node.rows))


def _frozen(rows: Sequence[int]) -> Sequence[int]:
    return rows if isinstance(rows, range) else tuple(rows)


def _shorter(items: Any) -> Iterator[Any]:
    """`items` less one run of them: the halves, then ever shorter runs. Never all of them."""
    length = len(items) // 2
    while length:
        yield items[:-length]
        yield items[length:]
        inner = range(length, len(items) - length, length)
        if len(items) <= 5000:
            for start in inner[:: 1 + len(inner) // 12]:
                yield (*items[:start], *items[start + length :])
        length //= 2
