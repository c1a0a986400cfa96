"""Rules for `valid=`, where several answers are right: ties, samples and sketches."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from combiner_check.answers.difference import numbers, sort_key
from combiner_check.errors import UsageError
from combiner_check.values.walk import plain

Rule = Callable[[list[Any], Any], bool]


@dataclass(frozen=True)
class TopK:
    k: int
    key: Callable[[Any], Any] | None = None
    scores: Callable[[list[Any]], Mapping[Any, Any]] = Counter

    def __call__(self, rows: list[Any], output: Any) -> bool:
        output = plain(output)
        if self.key:
            offered = [(row, self.key(row)) for row in rows]
        else:
            offered = list(self.scores(rows).items())
        score_of = {sort_key(item): score for item, score in offered}
        stock = Counter(sort_key(item) for item, _ in offered)
        got = []
        for entry in output.items() if isinstance(output, dict) else output:
            item, claim = sort_key(entry), None
            if item not in score_of and isinstance(entry, tuple | list) and len(entry) == 2:
                item, claim = sort_key(entry[0]), entry[1]
            stock[item] -= 1
            if stock[item] < 0 or (claim is not None and not _same(claim, score_of[item])):
                return False
            got.append(score_of[item])
        best = sorted((score for _, score in offered), reverse=True)[: self.k]
        return len(got) == len(best) and all(map(_same, sorted(got, reverse=True), best))


def _same(a: Any, b: Any) -> bool:
    """Scores that are float sums tie within rounding."""
    return bool(a == b or (isinstance(b, float) and abs(a - b) <= 1e-9 * abs(b)))


@dataclass(frozen=True)
class RelativeError:
    truth: Callable[[list[Any]], Any]
    error: float

    def __call__(self, rows: list[Any], output: Any) -> bool:
        truth, estimate = numbers(self.truth(rows)), numbers(output)
        if not truth and not estimate:
            return True
        bound = self.error + 1e-12  # an estimate on the very edge may round either way
        return truth.keys() == estimate.keys() and all(
            estimate[path] == true or abs(estimate[path] - true) <= bound * abs(true)
            for path, true in truth.items()
        )


@dataclass(frozen=True)
class RankError:
    quantiles: Sequence[float]
    error: float

    def __call__(self, rows: list[Any], output: Any) -> bool:
        if not rows:
            return True
        output = plain(output)
        if isinstance(output, dict):
            output = list(output.values())
        estimates = list(output) if isinstance(output, list | tuple | np.ndarray) else [output]
        ranked = sorted(rows)
        last = len(ranked) - 1
        # Rounding outward admits every usual definition of a quantile, interpolated or not.
        return len(estimates) == len(self.quantiles) and all(
            ranked[min(last, max(0, int(np.ceil((q - self.error) * len(ranked) - 1e-9)) - 1))]
            <= estimate
            <= ranked[max(0, min(last, int((q + self.error) * len(ranked) + 1e-9)))]
            for q, estimate in zip(self.quantiles, estimates, strict=True)
        )


@dataclass(frozen=True)
class Likely:
    rule: Rule
    confidence: float

    def __call__(self, rows: list[Any], output: Any) -> bool:
        return self.rule(rows, output)


def top_k(
    k: int,
    *,
    key: Callable[[Any], Any] | None = None,
    scores: Callable[[list[Any]], Mapping[Any, Any]] = Counter,
) -> Rule:
    """The answer holds `k` best items, in any order, with ties broken in any way.

    By default the best are the most frequent rows. With `key` they are the rows with the largest
    key; `scores` maps all the rows to `{item: score}`. The answer may list items, list
    (item, score) pairs, or map items to scores.
    """
    _require("k", k, isinstance(k, int) and k > 0, "a positive integer")
    return TopK(k, key, scores)


def relative_error(
    truth: Callable[[list[Any]], Any], error: float, *, confidence: float = 1.0
) -> Rule:
    """Each number in the answer is within `error` times the same number in `truth(rows)`."""
    _require("truth", truth, callable(truth), "a function of the rows")
    _require("error", error, isinstance(error, int | float) and error >= 0, "0 or more")
    return likely(RelativeError(truth, error), confidence)


def rank_error(
    quantiles: float | Sequence[float], error: float, *, confidence: float = 1.0
) -> Rule:
    """The answer has a value for each quantile, with a rank within `error` of it."""
    wanted = tuple(np.atleast_1d(quantiles).tolist())
    _require("quantiles", quantiles, all(0 <= q <= 1 for q in wanted), "from 0 to 1")
    _require("error", error, isinstance(error, int | float) and error >= 0, "0 or more")
    return likely(RankError(wanted, error), confidence)


def likely(rule: Rule, confidence: float) -> Rule:
    """A rule that a correct combiner meets only with this probability.

    One miss then proves nothing: the plan is run on fresh rows until the misses are far too many.
    """
    fits = isinstance(confidence, int | float) and 0 < confidence <= 1
    _require("confidence", confidence, fits, "a probability above 0")
    return rule if confidence == 1 else Likely(rule, confidence)


def _require(name: str, value: Any, fits: bool, wanted: str) -> None:
    if not fits:
        raise UsageError(f"{name} must be {wanted}, not {value!r}.")
