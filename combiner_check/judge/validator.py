"""Holding answers to `valid`, and holding it against a combiner that gives none."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from combiner_check.answers.criteria import Criteria, Part, accepts, fields_of
from combiner_check.answers.difference import as_number
from combiner_check.answers.validity import Likely
from combiner_check.errors import UsageError
from combiner_check.execute.interpreter import DataSet, Raised
from combiner_check.judge import sequential
from combiner_check.judge.guesses import guesses
from combiner_check.judge.margins import is_gross
from combiner_check.judge.places import are_comparable
from combiner_check.judge.precision import Precision
from combiner_check.judge.trial import Breach, Outcome, Trial, has_answer
from combiner_check.plan.relations import Compares
from combiner_check.plan.steps import Step
from combiner_check.plan.tree import compute, renumbered, used_positions
from combiner_check.values.walk import contents, identity, plain

_UNJUDGED = (Compares.KNOWN_ANSWER, Compares.BATCHES, Compares.COMPLETION)
# The check is refused once this many misses could not be tested, if they are also this much
# more of its trials than the bound allows.
_MANY_UNTESTED, _TOO_OFTEN = 20, 0.1


class Validator:
    def __init__(
        self,
        criteria: Criteria,
        precision: Precision,
        supply: sequential.RowSupply,
        notes: list[str],
    ) -> None:
        self._criteria, self._precision, self._supply = criteria, precision, supply
        self._notes = notes
        self._asked = self._suspects = self._untested = 0

    def rule(self, breach: Breach, weigh: bool) -> Breach | Outcome:
        """For a trial whose sides agree in all that is compared."""
        trial, criteria = breach.trial, self._criteria
        if criteria.valid is None or trial.relation.compares in _UNJUDGED:
            return Outcome.AGREES
        if trial.plan.has(Step.DOUBLE):  # too many rows to list
            return Outcome.LEFT_OUT if callable(criteria.valid) else Outcome.AGREES
        if not (rows := trial.data.rows_of(trial.plan)):
            return Outcome.LEFT_OUT
        is_alone = trial.relation.compares is Compares.VALIDITY
        if is_alone and (missing := self._missing_field(trial, breach.actual)):
            return replace(breach, rejected=missing)
        rejected = self.rejected(rows, breach.actual, breach.expected)
        if rejected is None:
            return Outcome.AGREES
        if not is_alone and criteria.rejected(rows, breach.expected, breach.expected):
            return Outcome.LEFT_OUT  # the fault is in what the two sides share
        breach = replace(breach, rejected=rejected)
        return self._by_chance(breach) if weigh and isinstance(rejected.rule, Likely) else breach

    def rejected(self, rows: list[Any], answer: Any, trusted: Any) -> Part | None:
        self._asked += 1
        return self._criteria.rejected(rows, answer, trusted)

    def has_answer(self, trial: Trial) -> bool:
        """Whether `valid` can tell that the plan's rows have a right answer."""
        valid = self._criteria.valid
        rules = valid.items() if isinstance(valid, Mapping) else [(None, valid)]
        parts = (Part("", () if callable(valid) else (key,), rule) for key, rule in rules)
        return all(self._knows_an_answer(trial, part) for part in parts)

    def _knows_an_answer(self, trial: Trial, part: Part) -> bool:
        """Our own rules know. Any other shows it by rejecting the answer of other rows, and
        accepting some guess."""
        rows = trial.data.rows_of(trial.plan)
        rule = part.rule.rule if isinstance(part.rule, Likely) else part.rule
        if hasattr(rule, "has_answer"):
            return bool(rule.has_answer(rows))

        def parts_of(*answers: Any) -> list[Any]:
            found = (x for x in answers if has_answer(x) and {*part.keys} <= fields_of(x).keys())
            return list(map(part.of, found))

        usual = parts_of(*(data.whole for data in self._precision.usual_data))
        # Twice the rows have the same mean, and one row is its own sum.
        twice = parts_of(trial.data.outcome(compute([*trial.plan.all_rows()] * 2)))
        is_strict = not all(accepts(rule, rows, answer) for answer in usual)
        tried = guesses(rule, rows, [*usual, *twice])
        return is_strict and any(accepts(rule, rows, guess) for guess in tried)

    def _missing_field(self, trial: Trial, answer: Any) -> Part | None:
        """A field may be left out for too few rows, or where its rule has no answer."""
        valid, fields = self._criteria.valid, fields_of(answer)
        absent = [] if callable(valid) else [key for key in valid if key not in fields]
        rows = trial.data.rows_of(trial.plan)
        for key in absent:
            probes = (x for x in self._precision.usual_data if len(x.rows) <= len(rows))
            others = (trial.data.with_rows(self._supply.distinct(len(rows))), *probes)
            usable = (x for x in others if not isinstance(x.whole, Raised))
            other = next((x for x in usable if key in fields_of(x.whole)), None)
            if other is None:
                continue
            part = Part(fields_of(other.whole)[key][0], (key,), valid[key])
            # In a mapping, no key may stand for zero.
            is_zero = isinstance(plain(answer), dict) and accepts(part.rule, rows, 0)
            if self._knows_an_answer(trial, part) and not (
                is_zero and _is_an_amount(part, other, trial.data.with_rows(rows))
            ):
                return part
        return None

    def _by_chance(self, breach: Breach) -> Breach | Outcome:
        """A bound with a confidence was missed, so try the same plan on fresh rows."""
        assert breach.rejected
        self._suspects += 1
        confidence = breach.rejected.rule.confidence
        misses = self._misses_on_fresh_rows(breach.trial, breach.rejected)
        try:
            tally = sequential.too_many_misses(misses, confidence, self._suspects)
        except sequential.OutOfRows:
            self._untested += 1
            if self._untested >= max(_MANY_UNTESTED, (1 - confidence + _TOO_OFTEN) * self._asked):
                raise UsageError(
                    f"The answer missed its bound in {self._untested} of {self._asked} trials, "
                    f"though valid has confidence={confidence}. The rows are too few to tell a "
                    "fault from bad luck: give more distinct rows, or no confidence."
                ) from None
            self._notes.append(
                "An answer missed its bound, and too few fresh rows were left to tell if by chance."
            )
            return Outcome.INCONCLUSIVE
        return replace(breach, tally=tally) if tally else Outcome.AGREES

    def _misses_on_fresh_rows(self, trial: Trial, part: Part) -> Iterator[bool]:
        used = [trial.data.rows[i] for i in used_positions(trial.plan)]
        plan = renumbered(trial.plan)
        for rows in sequential.fresh_copies(used, self._supply):
            data = trial.data.with_rows(rows)
            answer = data.outcome(plan)
            if not isinstance(answer, Raised):
                yield self._criteria.rejected(data.rows_of(plan), answer, answer) == part


def _is_an_amount(part: Part, data: DataSet, without: DataSet) -> bool:
    """Whether a field is a share, a total or a tally by key, and not a flag, label or extreme.
    The answer of `data` has it, and that of `without` has not."""
    value, key = part.of(data.whole), identity(part.keys[0])
    in_rows, in_the_others = (set(map(identity, contents(x.rows))) for x in (data, without))
    if key in in_rows - in_the_others:
        return True
    if isinstance(value, bool | np.bool_):
        return False
    twice = fields_of(data.outcome(compute([*data.positions] * 2)))
    doubled = twice.get(part.keys[0], ("", None))[1]
    if not are_comparable(value, doubled) or not np.any(is_gross(2 * value, doubled)):
        return True
    # A share is there just when some row counts toward it. A mean or a variance is not.
    ours, theirs = (
        any(part.keys[0] in fields_of(x.outcome(compute([i]))) for i in x.positions)
        for x in (data, without)
    )
    is_a_share = not isinstance(value, int | np.integer) and np.all(abs(as_number(value)) <= 1)
    return bool(is_a_share and identity(value) not in in_rows and ours and not theirs)
