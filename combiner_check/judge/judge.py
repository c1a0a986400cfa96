"""The one place that runs both sides of a trial and says whether they agree."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, repeat
from typing import Any, NamedTuple

from combiner_check.answers.comparison import Rounding
from combiner_check.answers.criteria import Excess, Standard
from combiner_check.answers.difference import Gap, numbers
from combiner_check.answers.validity import Likely, TopK
from combiner_check.errors import LeftOut, UsageError
from combiner_check.execute.interpreter import DataSet, Raised, Run
from combiner_check.execute.worker import WorkerLost
from combiner_check.judge import sequential as odds
from combiner_check.judge.rounding import Noise, Sides, has_answer
from combiner_check.plan import relations
from combiner_check.plan.steps import Step
from combiner_check.plan.tree import Schedule, compute, renumbered, used_positions
from combiner_check.search.pool import Pool
from combiner_check.values.text import brief
from combiner_check.values.walk import size


class Focus(NamedTuple):
    """Judge one number alone: it must be `factor` times the baseline's, within `rtol`."""

    path: str
    factor: int
    rtol: float
    why: str


class Trial(NamedTuple):
    """A plan, and the function that gives the plan it must agree with."""

    data: DataSet
    plan: Schedule
    against: relations.Relation
    focus: Focus | None = None
    # Whether any answer will do, so that the plan need only not raise.
    any_answer: bool = False
    # Not if the rows are the point, or if a failure would leave state behind that spoils reruns.
    shrinks: bool = True


@dataclass(frozen=True)
class Breach:
    trial: Trial
    baseline: Schedule
    expected: Any
    actual: Any
    gap: Gap | None = None
    # The path and rule of the part that `valid` rejected, and (misses, tries) on fresh rows.
    miss: tuple[str, Any] | None = None
    tally: tuple[int, int] | None = None
    # Whether `expected` was read from the held accumulator itself, before the work.
    live: bool = False

    @property
    def error(self) -> BaseException | None:
        return self.actual.error if isinstance(self.actual, Raised) else None

    @property
    def lost_worker(self) -> bool:
        """Then each rerun would cost a new process, or a whole timeout."""
        return isinstance(self.error, WorkerLost)


_ORACLES = (relations.REFERENCE, relations.EXAMPLE)
_NO_ROUNDING = Rounding(0.0, 0.0, 0.0)


class Judge:
    def __init__(self, standard: Standard, noise: Noise, pool: Pool, may_read: bool) -> None:
        self.standard, self.noise, self.pool, self.may_read = standard, noise, pool, may_read
        self.suspects = 0
        self.notes: list[str] = []

    def search(self, trial: Trial) -> Breach | None:
        """Judge a plan that covers its data set. Raises `LeftOut` if it cannot be judged."""
        data = trial.data
        if not trial.against.only_rearranges or self.standard.valid is not None:
            return self.judge(trial)
        actual = data.outcome(trial.plan)
        comparable = not isinstance(actual, Raised) and not isinstance(data.whole, Raised)
        if comparable and not self._excess(trial, Sides(actual, data.whole)):
            return None
        return self.judge(trial, known=(actual,))

    def judge(
        self, trial: Trial, measure: bool = True, tame: bool = True, known: tuple[Any, ...] = ()
    ) -> Breach | None:
        """Without `measure`, any difference past a few ulps counts: quick, for shrinking."""
        breach = self._run(trial, known)
        if trial.focus or trial.any_answer:
            return breach if isinstance(breach.actual, Raised) or _misses_focus(breach) else None
        plans, sides = Sides(trial.plan, breach.baseline), Sides(breach.actual, breach.expected)
        excess: Excess = []
        if not isinstance(breach.actual, Raised):
            excess = self._excess(trial, sides, strictly=breach.live or self._is_exact(trial))
            if not excess:
                return self._validity(breach, measure)
            gap, where = excess[0]
            breach = replace(breach, gap=gap if gap.why else gap.first(where))
        elif not has_answer(breach.expected) and trial.against in _ORACLES:
            raise LeftOut
        if not measure or breach.lost_worker or trial.against is relations.UNTOUCHED_BATCH:
            return breach
        if excess and not breach.live and self.noise.explains(trial.data, plans, sides, excess):
            # A random answer moves too, but also when the rows do not.
            again = map(trial.data.outcome, plans)
            moved = (self._excess(trial, Sides(*pair)) for pair in zip(again, sides, strict=True))
            return breach if any(moved) else None
        if not excess and self.noise.at_edge_of_domain(trial.data, plans, sides):
            raise LeftOut
        return None if tame and self._only_at_extremes(breach, excess) else breach

    def _run(self, trial: Trial, known: tuple[Any, ...]) -> Breach:
        data, plan = trial.data, trial.plan
        baseline = trial.against.baseline(plan)
        if self._is_watched(trial):
            run = Run(data, watch=True)
            actual = run.outcome(plan)
            # A read that is itself random, or that drains, gives no "before" to compare with.
            if run.readings and not self.standard.gaps(*run.readings):
                return Breach(trial, baseline, run.readings[0], actual, live=True)
        covers = baseline.step is Step.COMPUTE and not baseline.inputs and not baseline.way
        covers = covers and len(baseline.rows) == len(data.rows)
        shared = covers and trial.against.only_rearranges
        expected = data.whole if shared else data.outcome(baseline)
        if isinstance(expected, Raised):
            raise LeftOut
        if trial.against is relations.VALID:
            return Breach(trial, baseline, expected, expected)
        return Breach(trial, baseline, expected, known[0] if known else data.outcome(plan))

    def _is_watched(self, trial: Trial) -> bool:
        """A loss could hide in an error band, so one accumulator is compared before and after."""
        valid = self.standard.valid
        return (
            trial.against is relations.ARGUMENT_SPARED
            and trial.plan.step in (Step.BACK, Step.SHIP)
            and valid is not None
            and self.may_read
            and not (isinstance(valid, TopK) and trial.plan.step is Step.SHIP)  # it has no band
        )

    def _is_exact(self, trial: Trial) -> bool:
        if trial.against is relations.REFERENCE:
            return callable(self.standard.valid)
        return trial.against is relations.EXAMPLE

    def _excess(self, trial: Trial, sides: Sides, strictly: bool = False) -> Excess:
        if trial.against is relations.UNTOUCHED_BATCH:
            return [(gap, True) for gap in Standard().gaps(*sides)]
        same_digits = trial.against is relations.WITHOUT_SHIPS and not self.noise.has_floats

        def beyond(rounding: Rounding) -> Excess:
            rounding = rounding._replace(same_digits=True) if same_digits else rounding
            return self.standard.excess(*sides, rounding, strictly)

        # From cheap to dear: most answers are equal, and most of the rest are ulps apart.
        excess = beyond(_NO_ROUNDING)
        if any(gap.kind == "float" for gap, _ in excess):
            excess = beyond(self.noise.allowance())
        if any(gap.kind == "float" for gap, _ in excess):
            excess = beyond(self.noise.allowance(trial.data.rows, trial.plan))
        return excess

    def _only_at_extremes(self, breach: Breach, excess: Excess) -> bool:
        """Whether overflow or underflow is to blame."""
        trial = breach.trial
        if any(gap.kind == "custom" for gap, _ in excess) or breach.live:
            return False
        # An empty shard regroups no arithmetic, so it has no right to overflow.
        overflowed = isinstance(breach.actual, Raised) or not _is_finite(breach.actual)
        by_an_empty_shard = overflowed and trial.against is relations.WITHOUT_EMPTIES
        if by_an_empty_shard and _is_finite(breach.expected):
            return False
        tamed = self.noise.tamed(trial.data.rows)
        if tamed is None:
            return False
        try:
            return not self.judge(trial._replace(data=trial.data.with_rows(tamed)), tame=False)
        except (LeftOut, UsageError):
            return False

    def _validity(self, breach: Breach, measure: bool) -> Breach | None:
        trial = breach.trial
        unjudged = (*_ORACLES, relations.UNTOUCHED_BATCH)
        if self.standard.valid is None or trial.against in unjudged:
            return None
        if any(node.step is Step.DOUBLE for node in trial.plan.nodes()):  # too many rows to list
            if callable(self.standard.valid):
                raise LeftOut
            return None
        rows = [trial.data.rows[i] for i in sorted(trial.plan.all_rows())]
        if not rows:
            raise LeftOut
        miss = self.standard.miss(rows, breach.actual, breach.expected)
        if miss is None:
            return None
        # If both sides miss, the fault is in what they share, which is another law's business.
        large = trial.against is relations.UNSHARDED and len(rows) > 20  # no other law goes so far
        alone = large or trial.against is relations.VALID
        if not alone and self.standard.miss(rows, breach.expected, breach.expected):
            raise LeftOut
        breach = replace(breach, miss=miss)
        if not (measure and isinstance(miss[1], Likely)):
            return breach
        self.suspects += 1
        tally = odds.too_many_misses(
            self._retries(trial, miss[1]), miss[1].confidence, self.suspects
        )
        return tally and replace(breach, tally=tally)

    def _retries(self, trial: Trial, rule: Likely) -> Iterator[bool]:
        used = used_positions(trial.plan)
        plan = renumbered(trial.plan)
        for rows in odds.fresh_copies(self.pool, [trial.data.rows[i] for i in used]):
            data = trial.data.with_rows(rows)
            try:
                answer = data.outcome(plan)
            except LeftOut:
                continue
            if not isinstance(answer, Raised):
                counted = [rows[i] for i in sorted(plan.all_rows())]
                miss = self.standard.miss(counted, answer, answer)
                yield miss is not None and miss[1] is rule
        self.notes.append(
            "An answer missed its bound, and too few fresh rows were left to tell if by chance."
        )

    def is_random(self, data: DataSet, plan: Schedule) -> bool:
        return self._vary(self._repeated(data, plan))

    def refuse_random(self, breach: Breach) -> None:
        """A difference means nothing if the unsharded run differs from itself."""
        data, plan = breach.trial.data, breach.trial.plan
        if breach.gap is None or breach.live or breach.trial.against is relations.UNTOUCHED_BATCH:
            return
        answers = self._repeated(data, compute(sorted(plan.all_rows())))
        differing = [a for a in answers[1:] if self._excess(breach.trial, Sides(a, answers[0]))]
        if differing and not _drifts(answers) and not self._shares_state(breach.trial):
            raise UsageError(
                f"{data.machine.subject.name} is random: the same batch gave {brief(answers[0])} "
                f"and then {brief(differing[0])}. Say which answers are right with valid=."
            )

    def _repeated(self, data: DataSet, plan: Schedule) -> list[Any]:
        """The answers of many runs. A slow engine stops early if they are all the same."""
        most = 40 if len(plan.all_rows()) < 20 else 4
        enough = max(8, most * data.machine.subject.effort)
        answers: list[Any] = []
        for answer in map(data.outcome, repeat(plan, most)):
            if not isinstance(answer, Raised):
                answers.append(answer)
            if len(answers) == int(enough) and not self._vary(answers):
                break
        return answers

    def _vary(self, answers: list[Any]) -> bool:
        return any(self.standard.gaps(answer, answers[0]) for answer in answers[1:])

    def _shares_state(self, trial: Trial) -> bool:
        if trial.plan.step is not Step.BACK:
            return False
        run = Run(trial.data, watch=True)
        after = run.outcome(trial.plan)
        steady = bool(run.readings) and not self.standard.gaps(*run.readings)
        return steady and bool(self.standard.gaps(after, run.readings[0]))


def _drifts(answers: Sequence[Any]) -> bool:
    """State that leaks from run to run moves an answer one way. Chance does not."""
    tables = [{**numbers(answer), "size": size(answer)} for answer in answers]
    for path in tables[0]:
        moves = [b.get(path, 0) - a.get(path, 0) for a, b in pairwise(tables)]
        if len(moves) > 20 and (all(m > 0 for m in moves) or all(m < 0 for m in moves)):
            return True
    return False


def _is_finite(answer: Any) -> bool:
    return all(abs(number) < float("inf") for number in numbers(answer).values())


def _misses_focus(breach: Breach) -> bool:
    if not (focus := breach.trial.focus):
        return False
    expected = numbers(breach.expected)[focus.path] * focus.factor
    actual = numbers(breach.actual).get(focus.path, float("nan"))
    return not abs(actual - expected) <= focus.rtol * max(abs(actual), abs(expected)) < float("inf")
