"""Refusing a check that would prove nothing, from the answers that it has seen."""

from collections import Counter
from typing import Any

from combiner_check.errors import UsageError, summary
from combiner_check.execute.cost import refuse_huge
from combiner_check.execute.interpreter import DataSet, Raised
from combiner_check.plan.relations import REFERENCE, SECOND_COMBINER
from combiner_check.plan.tree import compute
from combiner_check.search.bench import Bench
from combiner_check.values.text import brief

# So many data sets are enough to say what most are like.
_ENOUGH = 10


class Sanity:
    def __init__(self, bench: Bench) -> None:
        self._bench, self._name = bench, bench.subjects.main.name
        self._answered: list[DataSet] = []
        self._refused: list[DataSet] = []
        self._first: Any = None
        self._count, self._varies = 0, False

    def saw(self, data: DataSet, is_typical: bool) -> None:
        """Only typical data sets, not derived ones, say how much of the domain has an answer."""
        answer = data.whole
        if not self._count:
            refuse_huge("An answer", answer)
        if is_typical:
            (self._refused if isinstance(answer, Raised) else self._answered).append(data)
        if not (self._varies or isinstance(answer, Raised)):
            self._first = answer if not self._count else self._first
            self._count += 1
            self._varies = self.is_another_answer(answer)

    def is_another_answer(self, answer: Any) -> bool:
        gaps = self._bench.judge.criteria.gaps
        return not isinstance(answer, Raised) and bool(gaps(answer, self._first))

    @property
    def saw_one_answer(self) -> bool:
        return self._count >= _ENOUGH and not self._varies

    @property
    def is_hopeless(self) -> bool:
        return len(self._refused) > 2 * _ENOUGH and not self._answered

    def require_answers(self) -> None:
        """The combiner, and `reference`, must have an answer for most rows."""
        answered, refused = self._answered, self._refused
        if len(refused) > len(answered):
            first = min(refused, key=lambda data: abs(len(data.rows) - 2))
            error, batch = first.whole.error, first.batch(first.positions)
            raise UsageError(
                f"{self._name} raised on {len(refused)} of {len(refused) + len(answered)} data "
                f"sets with no sharding at all ({self._errors()}). For the "
                f"{type(batch).__name__} {brief(batch)}: {summary(error)}. Mend that, narrow rows "
                "to what it accepts, or give the batch= that it expects, such as batch=list."
            ) from error
        if answered:
            self._bench.judge.criteria.require_fields([data.whole for data in answered])
        harness = self._bench.harness
        if harness.reference or harness.second:
            baseline = (REFERENCE if harness.reference else SECOND_COMBINER).baseline
            sample = answered[-_ENOUGH:]
            outcomes = (data.outcome(baseline(compute(data.positions))) for data in sample)
            raised = [outcome for outcome in outcomes if isinstance(outcome, Raised)]
            if 2 * len(raised) > len(sample):
                raise UsageError(
                    f"reference raised {raised[0]!r} on most data sets. "
                    "It must take a list of rows, or be a combiner for the same rows."
                ) from raised[0].error

    def require_variety(self) -> None:
        """One answer for all rows obeys every law. That is fine only if an oracle confirms it."""
        if self.saw_one_answer and not self._bench.options.has_oracle:
            cause = "extract returns its answer" if self._first is None else "the rows reach it"
            raise UsageError(
                f"{self._name} gave the answer {brief(self._first)} for every data set, so the "
                f"laws prove nothing. Check that {cause}, or confirm the answer with examples=."
            )

    def notes(self) -> list[str]:
        count = len(self._refused) + len(self._answered)
        note = (
            f"{len(self._refused)} of {count} data sets were left out, because the unsharded run "
            f"raises on them too: {self._errors()}."
        )
        return [note] if self._refused else []

    def _errors(self) -> str:
        counts = Counter(type(data.whole.error).__name__ for data in self._refused)
        return ", ".join(f"{count} {name}" for name, count in counts.most_common())
