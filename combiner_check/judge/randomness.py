"""Telling a combiner that is random from one that is wrong."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from combiner_check.answers.criteria import Criteria
from combiner_check.errors import UsageError
from combiner_check.execute.interpreter import DataSet, Raised
from combiner_check.judge.judge import Judge, ReadFirst
from combiner_check.judge.trial import Breach, Trial, some_numbers
from combiner_check.plan.relations import Compares
from combiner_check.plan.steps import Step
from combiner_check.plan.tree import Schedule, compute
from combiner_check.values.text import brief
from combiner_check.values.walk import size

# Small plans run this often, and the few answers of a random one are then sure to show.
_RERUNS = 40
# With more rows or a larger answer than this there are many possible ones, so a few runs will do.
_FEW_ROWS, _FEW_NUMBERS, _RERUNS_OF_MANY_ROWS = 20, 10_000, 4


def is_random(criteria: Criteria, data: DataSet, plan: Schedule) -> bool:
    answers = _answers(data, plan)
    return any(criteria.gaps(answer, answers[0]) for answer in answers[1:])


def refuse_random(judge: Judge, breach: Breach) -> None:
    """A difference means nothing if the unsharded run differs from itself."""
    trial = breach.trial
    if breach.gap is None or breach.read_before or trial.relation.compares is Compares.BATCHES:
        return
    answers = _answers(trial.data, compute(sorted(trial.plan.all_rows())))
    odd = next(
        (each for each in answers[1:] if judge.differences(trial, each, answers[0])), answers
    )
    if odd is not answers and not _drifts(answers) and not _shares_state(judge.criteria, trial):
        raise UsageError(
            f"{trial.data.harness.subject.name} is random: the same batch gave "
            f"{brief(answers[0])} and then {brief(odd)}. Say which answers are right with valid=."
        )


def _answers(data: DataSet, plan: Schedule) -> list[Any]:
    count = _RERUNS if len(plan.all_rows()) < _FEW_ROWS else _RERUNS_OF_MANY_ROWS
    count = count if size(data.whole, opaque=1) < _FEW_NUMBERS else _RERUNS_OF_MANY_ROWS
    outcomes = (data.outcome(plan) for _ in range(count))
    return [outcome for outcome in outcomes if not isinstance(outcome, Raised)]


def _shares_state(criteria: Criteria, trial: Trial) -> bool:
    """Whether one accumulator reads the same twice, and otherwise after work on another."""
    if trial.plan.step is not Step.BACK:
        return False
    run = ReadFirst(trial.data, _RERUNS)
    after = run.outcome(trial.plan)
    steady = run.readings and not any(criteria.gaps(x, run.readings[0]) for x in run.readings)
    return bool(steady and criteria.gaps(after, run.readings[0]))


def _drifts(answers: Sequence[Any]) -> bool:
    """State that leaks from run to run moves an answer one way. Chance does not."""
    tables = [{**some_numbers(answer), "size": size(answer)} for answer in answers]
    for path in tables[0] if len(answers) > _RERUNS // 2 else ():
        moves = [b.get(path, 0) - a.get(path, 0) for a, b in pairwise(tables)]
        if all(move > 0 for move in moves) or all(move < 0 for move in moves):
            return True
    return False
