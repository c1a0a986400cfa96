"""The one place that runs both sides of a trial and says whether they agree."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from combiner_check.answers.comparison import Difference, exact
from combiner_check.answers.criteria import Criteria
from combiner_check.answers.difference import Gap
from combiner_check.answers.plain import plainly_equal
from combiner_check.answers.validity import TopK
from combiner_check.errors import LeftOut, Unsupported
from combiner_check.execute.interpreter import NOTHING, DataSet, Raised, Run
from combiner_check.execute.watchdog import NoReturn
from combiner_check.judge import known, overflow, sequential, ties
from combiner_check.judge.dispute import Dispute
from combiner_check.judge.drift import is_drift
from combiner_check.judge.extremes import extreme_rows, tamed
from combiner_check.judge.nudge import Domain
from combiner_check.judge.places import Place
from combiner_check.judge.precision import Precision
from combiner_check.judge.rounding import shows_rounding
from combiner_check.judge.shakes import Shaker
from combiner_check.judge.trial import Breach, Outcome, Trial, has_answer
from combiner_check.judge.underflow import may_underflow
from combiner_check.judge.validator import Validator
from combiner_check.judge.wraparound import is_wraparound
from combiner_check.plan.relations import EXAMPLE, REFERENCE, UNSHARDED, Compares
from combiner_check.plan.steps import Step
from combiner_check.plan.tree import Schedule, compute
from combiner_check.values.walk import size

# The range of a field is taken from this many rows.
_ROWS_FOR_A_DOMAIN = 150
# An extract that is random may give one answer many times running, so it is asked this often.
_READS_TO_BE_SURE = 200


class ReadFirst(Run):
    """A run that also reads the held accumulator as it is held, for a before and after."""

    def __init__(self, data: DataSet, times: int) -> None:
        super().__init__(data)
        self._times = times
        self.readings: list[Any] = []

    def step(self, plan: Schedule, inputs: list[Any], batch: Any) -> Any:
        if plan.step is Step.HOLD:
            self.readings = [self.in_passing(self.read, inputs[0]) for _ in range(self._times)]
        return super().step(plan, inputs, batch)


def _outgrew_the_machine(error: BaseException, rows: Sequence[Any]) -> bool:
    """Whether NumPy could not find room for an array of about a number for each pair of values.
    One sized by a value, such as an id, is a fault on any machine."""
    asked = math.prod(getattr(error, "shape", [math.inf]))
    return isinstance(error, MemoryError) and asked <= size(rows, opaque=1) ** 2


class Judge:
    def __init__(
        self,
        criteria: Criteria,
        precision: Precision,
        supply: sequential.RowSupply,
        may_read: bool,
    ) -> None:
        self.criteria, self.precision = criteria, precision
        self._supply, self._may_read = supply, may_read
        self._shaker = Shaker(precision, criteria)
        self.notes: list[str] = []
        self._validator = Validator(criteria, precision, supply, self.notes)

    @cached_property
    def domain(self) -> Domain:
        return Domain(self._supply.distinct(_ROWS_FOR_A_DOMAIN))

    def rule(self, trial: Trial, weigh: bool = True, seen: Any = NOTHING) -> Breach | Outcome:
        """Without `weigh`, no evidence of rounding is sought: quick, for shrinking. `seen` is
        the plan's outcome, if a `glance` has run it."""
        try:
            return self._rule(trial, weigh, seen)
        except LeftOut:
            return Outcome.LEFT_OUT

    def _rule(self, trial: Trial, weigh: bool, seen: Any) -> Breach | Outcome:
        data, plan, relation = trial.data, trial.plan, trial.relation
        if self.criteria.valid is not None and (changed := self._changed_while_held(trial)):
            return changed
        if relation.only_rearranges:
            actual = data.outcome(plan) if seen is NOTHING else seen
            # A plan that is being shrunk stands for only some of the rows.
            has_all_rows = plan.row_count() == len(data.rows) > 0
            if has_all_rows and self._is_unsharded_answer(trial, actual):
                return Outcome.AGREES
            baseline = relation.baseline(plan)
            is_whole = relation is UNSHARDED and has_all_rows
            expected = data.whole if is_whole else data.outcome(baseline)
        else:
            # The baseline goes first, as the plan may spoil some state that all runs share.
            baseline = relation.baseline(plan)
            is_whole = plan.rows is data.positions and plan == compute(data.positions)
            if relation.compares is Compares.VALIDITY:
                expected = actual = data.whole if is_whole else data.outcome(plan)
            else:
                expected = data.outcome(baseline)
                actual = data.whole if is_whole else data.outcome(plan)
        breach = Breach(trial, baseline, expected, actual)
        if self._is_outside_the_domain(breach):
            return Outcome.LEFT_OUT
        if trial.focus or relation.compares in (Compares.COMPLETION, Compares.VALIDITY):
            if breach.error or (trial.focus and not trial.focus.holds(actual, expected)):
                return breach
            return Outcome.AGREES if trial.focus else self._validator.rule(breach, weigh)
        differences = self.differences(trial, actual, expected)
        if not differences or (
            weigh and not breach.error and self._shaker.covers(trial, differences)
        ):
            return self._validator.rule(breach, weigh)
        found = breach if breach.error else replace(breach, gap=differences[0].first())
        if not weigh or breach.hung or any(each.final for each in differences):
            return found
        if (outcome := self._weigh(breach)) is None:
            return found
        # Rounding in one field says nothing of those that `valid` judges.
        validity = outcome if breach.error else self._validator.rule(breach, weigh)
        return validity if isinstance(validity, Breach) else outcome

    def glance(self, trial: Trial) -> tuple[bool, Any]:
        """Whether a plan over all the rows is plainly right, and its outcome if it had one."""
        try:
            actual = trial.data.outcome(trial.plan)
        except LeftOut, Unsupported:
            return False, NOTHING
        return self._is_unsharded_answer(trial, actual), actual

    def _is_unsharded_answer(self, trial: Trial, actual: Any) -> bool:
        """The usual case, which needs no run of the baseline."""
        criteria, whole = self.criteria, trial.data.whole
        if trial.focus or isinstance(actual, Raised) or isinstance(whole, Raised):
            return False
        if criteria.are_default and plainly_equal(actual, whole):
            return True
        differences = [] if criteria.only_valid else self.differences(trial, actual, whole)
        if differences and not self._shaker.covers(trial, differences):
            return False
        rows = trial.data.rows
        return criteria.valid is None or not self._validator.rejected(list(rows), actual, whole)

    def _is_outside_the_domain(self, breach: Breach) -> bool:
        """Whether the side that should have had an answer has none."""
        trial, relation = breach.trial, breach.trial.relation
        if not isinstance(breach.expected, Raised):
            # An example that says NaN means it. A reference may give NaN for want of an answer.
            is_known = relation.compares is Compares.KNOWN_ANSWER and relation is not EXAMPLE
            return is_known and bool(breach.error) and not has_answer(breach.expected)
        error = breach.expected.error
        if isinstance(error, NoReturn | SystemExit):  # no row may cause that
            return False
        if relation.compares is Compares.VALIDITY:
            return not self._validator.has_answer(trial)
        # One batch must take what shards of the same rows can, so long as it fits in memory.
        shards_answer = relation is UNSHARDED and has_answer(breach.actual)
        return not shards_answer or _outgrew_the_machine(error, trial.data.rows)

    def differences(self, trial: Trial, actual: Any, expected: Any) -> list[Difference]:
        """What sets two outcomes apart, beyond the rounding that needs no evidence."""
        relation = trial.relation
        if isinstance(actual, Raised) or isinstance(expected, Raised):
            both = isinstance(actual, Raised) and isinstance(expected, Raised)
            return [] if both else [Difference(Gap("", "structure", actual, expected))]
        if relation.compares is Compares.BATCHES:
            return exact.differences(actual, expected)
        rows = len(trial.data.rows)

        def allowance(gap: Gap) -> Any:
            if relation is REFERENCE and Place(False, gap.keys) in self.precision.biased:
                return 0.0
            if relation.compares is Compares.KNOWN_ANSWER:  # the combiner's type is what counts
                gap = gap._replace(actual=gap.expected, expected=gap.actual)
            return self.precision.allowance(gap, rows, regroups=relation.regroups)

        return self.criteria.differences(actual, expected, allowance, self.compares_all(trial))

    def compares_all(self, trial: Trial) -> bool:
        """Whether the fields that `valid` judges are compared too."""
        if trial.relation.compares is not Compares.KNOWN_ANSWER:
            # Once every row is retracted, `valid` has none to go by.
            return (
                self.criteria.valid is not None
                and trial.plan.has(Step.RETRACT)
                and not trial.plan.all_rows()
            )
        is_example = trial.relation.baseline(trial.plan).step is Step.EXAMPLE
        return is_example or callable(self.criteria.valid)

    def _weigh(self, breach: Breach) -> Outcome | None:
        """The outcome, if rounding or the limits of a float account for the difference."""
        trial = breach.trial
        compare = partial(self.differences, trial)
        dispute = Dispute(
            trial, breach.baseline, compare, self.criteria, self.precision, self.domain
        )
        # A random answer moves under any experiment, so it must be seen to stand still first.
        for again, first in ((dispute.actual, breach.actual), (dispute.expected, breach.expected)):
            if self.differences(trial, again.answer, first):
                return None
        is_example = breach.baseline.step is Step.EXAMPLE
        if not is_example and (
            overflow.is_to_blame(dispute) or is_wraparound(dispute, self._supply)
        ):
            return self._unless_tame_rows_differ(dispute)
        had_no_answer = overflow.strike_what_infinity_spoils(dispute)
        believed = is_example or (dispute.against_known and not extreme_rows(dispute))
        if believed and not had_no_answer and known.overrules_rounding(dispute):
            return None
        if not (is_drift(dispute) or shows_rounding(dispute, self._shaker)):
            is_unsure = may_underflow(dispute) or overflow.hides_the_evidence(dispute)
            return self._unless_tame_rows_differ(dispute) if is_unsure and not is_example else None
        if ties.is_off_at_every_such_size(dispute, self._supply):
            return None
        # An answer that is truly zero is all rounding, which is harmless beside the rows.
        rows = dispute.largest_row
        wiped_out = any(
            known.is_large(split, np.maximum(split.size, split.kind.unmeasured * rows))
            for split in dispute.answer_splits()
        )
        is_undecided = dispute.discrete or wiped_out or had_no_answer
        return Outcome.INCONCLUSIVE if is_undecided else Outcome.AGREES

    def _unless_tame_rows_differ(self, dispute: Dispute) -> Outcome | None:
        """What is still wrong once no number in the rows is extreme was no overflow."""
        tame = tamed(dispute)
        if tame and isinstance(self.rule(dispute.trial._replace(data=tame)), Breach):
            return None
        return Outcome.INCONCLUSIVE

    def _changed_while_held(self, trial: Trial) -> Breach | None:
        """A loss could hide inside `valid`'s error band, so where there is one, the very same
        accumulator is read before and after the work."""
        valid, plan = self.criteria.valid, trial.plan
        if trial.relation.compares is not Compares.HELD_ACCUMULATOR:
            return None
        ties_may_move = isinstance(valid, TopK) and plan.step is Step.SHIP  # and it has no band
        if not self._may_read or plan.step not in (Step.BACK, Step.SHIP) or ties_may_move:
            return None
        run = ReadFirst(trial.data, 1)
        after = run.outcome(plan)
        if not run.readings or isinstance(after, Raised):
            return None
        allowance = partial(self.precision.allowance, rows=len(trial.data.rows), regroups=False)
        found = self.criteria.differences(after, run.readings[0], allowance, with_valid=True)
        if not found:
            return None
        sure = ReadFirst(trial.data, _READS_TO_BE_SURE)
        sure.outcome(plan)
        if any(self.criteria.gaps(each, sure.readings[0]) for each in sure.readings):
            self._may_read = False  # a read that is random, or that drains, gives no "before"
            return None
        baseline = trial.relation.baseline(plan)
        return Breach(trial, baseline, run.readings[0], after, found[0].first(), read_before=True)
