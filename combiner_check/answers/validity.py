"""Rules for `valid=`, where several answers are right: ties, samples and sketches."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from combiner_check.errors import UsageError
from combiner_check.values.by_path import numbers
from combiner_check.values.exact import NUMBERS, as_number, exact, is_time
from combiner_check.values.keys import sort_key
from combiner_check.values.walk import contents, plain

Rule = Callable[[list[Any], Any], bool]

# Two float sums of the same terms, in different orders, are well within this of each other.
_SUM_ROUNDING = 1e-9
_FEW_ROUNDINGS = 1e-14
# An estimate on the very edge of its bound may round either way.
_EDGE_ROUNDING = 1e-12
# A rank that should be whole, such as 0.29 * 100, is within this many digits of it.
_RANK_DIGITS = 9
# How far between two rows an interpolation may stray, when it is done in float32.
_SHARE_ROUNDING = 1e-6


@dataclass(frozen=True)
class TopK:
    k: int
    key: Callable[[Any], Any] | None = None
    scores: Callable[[list[Any]], Mapping[Any, Any]] = Counter

    def has_answer(self, rows: list[Any]) -> bool:
        """Whether these rows are known to have a right answer, so that raising on them is wrong."""
        try:
            return bool(rows) and _can_be_ranked([score for _, score in self._offered(rows)])
        except Exception:
            return False

    def _offered(self, rows: list[Any]) -> list[tuple[Any, Any]]:
        if self.key:
            return [(row, self.key(row)) for row in rows]
        return list(self.scores(rows).items())

    def __call__(self, rows: list[Any], output: Any) -> bool:
        output, offered = plain(output), self._offered(rows)
        score_of = {sort_key(item): score for item, score in offered}
        stock = Counter(sort_key(item) for item, _ in offered)
        same, got = partial(_is_same_score, rows), []
        for entry in output.items() if isinstance(output, dict) else output:
            item, claims = sort_key(entry), []
            if item not in score_of and isinstance(entry, tuple | list) and len(entry) == 2:
                item, claims = sort_key(entry[0]), [entry[1]]
            stock[item] -= 1
            if stock[item] < 0 or not all(same(claim, score_of[item]) for claim in claims):
                return False
            got.append(score_of[item])
        best = sorted((score for _, score in offered), reverse=True)[: self.k]
        return len(got) == len(best) and all(map(same, sorted(got, reverse=True), best))


def _can_be_ranked(items: list[Any]) -> bool:
    try:
        return all(item == item for item in sorted(items))
    except TypeError, ValueError, ArithmeticError:
        return False


def _is_same_score(rows: list[Any], score: Any, true: Any) -> bool:
    """Float sums tie within rounding. Two values of the rows, such as times, are far finer."""
    if score == true or not (isinstance(true, float) and isinstance(score, NUMBERS)):
        return bool(score == true)
    are_picked = {score, true} <= {x for x in contents(rows) if isinstance(x, float)}
    return _is_within(score, true, _FEW_ROUNDINGS if are_picked else _SUM_ROUNDING)


def _is_within(estimate: Any, true: Any, share: float) -> bool:
    """Nothing is near infinity or NaN but itself."""
    if not abs(true) < math.inf:
        return bool(estimate == true or (estimate != estimate and true != true))
    return bool(estimate == true or abs(estimate - true) <= share * abs(true))


@dataclass(frozen=True)
class RelativeError:
    truth: Callable[[list[Any]], Any]
    error: float

    def has_answer(self, rows: list[Any]) -> bool:
        try:
            truth = plain(self.truth(rows))
        except Exception:
            return False
        found = numbers(truth, any_kind=True).values()
        is_empty = isinstance(truth, dict | list) and not truth and bool(rows)
        return is_empty or (bool(found) and all(abs(true) < math.inf for true in found))

    def __call__(self, rows: list[Any], output: Any) -> bool:
        # `plain` makes a frame with no index a list of rows, which is how a truth would give it.
        sides = self.truth(rows), output
        truth, estimate = (numbers(plain(side), any_kind=True) for side in sides)
        bound = self.error + _EDGE_ROUNDING
        return truth.keys() == estimate.keys() and all(
            _is_within(estimate[path], true, bound) for path, true in truth.items()
        )


@dataclass(frozen=True)
class RankError:
    quantiles: Sequence[float]
    error: float

    def has_answer(self, rows: list[Any]) -> bool:
        # Interpolating next to an infinite row gives NaN.
        finite = all(math.isfinite(row) for row in rows if isinstance(row, float | np.floating))
        return bool(rows) and finite and _can_be_ranked(rows)

    def __call__(self, rows: list[Any], output: Any) -> bool:
        if not rows:
            return True
        output = plain(output)
        if isinstance(output, dict):
            by_quantile = output.keys() == set(self.quantiles)
            output = [output[key] for key in (self.quantiles if by_quantile else output)]
        estimates = list(output) if isinstance(output, list | tuple | np.ndarray) else [output]
        ranked, error = sorted(rows), self.error
        return len(estimates) == len(self.quantiles) and all(
            _lies_between(ranked, _lowest(ranked, q - error), _highest(ranked, q + error), estimate)
            for q, estimate in zip(self.quantiles, estimates, strict=True)
        )


def _lowest(ranked: list[Any], q: float) -> float:
    """The lowest position, from 0, at which any usual definition puts this quantile.

    The definitions are the nine of Hyndman and Fan, and NumPy's `lower` and `higher`.
    """
    rank, linear = (round(count * q, _RANK_DIGITS) for count in (len(ranked), len(ranked) - 1))
    nearest_row = round(rank) - 1
    return max(0, min(rank - 1, nearest_row, math.floor(linear)))


def _highest(ranked: list[Any], q: float) -> float:
    last = len(ranked) - 1
    rank, linear = (round(count * q, _RANK_DIGITS) for count in (len(ranked), last))
    row = min(math.floor(rank), last)
    # A digest holds tied rows as one point, so it interpolates onward from the first of them.
    tied = row > 0 and ranked[row - 1] == ranked[row]
    return min(last, max(row, math.ceil(linear), rank if tied else rank + q - 1))


def _lies_between(ranked: list[Any], low: float, high: float, estimate: Any) -> bool:
    """Whether an estimate is between two positions, which may fall between rows."""
    estimate = plain(estimate)
    try:
        if ranked[math.ceil(low)] <= estimate <= ranked[math.floor(high)]:
            return True
    except TypeError:  # such as None
        return False
    if not (isinstance(estimate, NUMBERS) or is_time(estimate)):
        return False
    (least, slack), (most, more) = _at(ranked, low), _at(ranked, high)
    return bool(least - slack <= exact(estimate) <= most + more)


def _at(ranked: list[Any], position: float) -> tuple[Any, Any]:
    """The value at a position, and how far rounding may take an interpolation from it."""
    rows = [exact(ranked[whole(position)]) for whole in (math.floor, math.ceil)]
    if not math.isfinite(size := max(abs(as_number(row)) for row in rows)):
        return max(rows, key=abs), 0
    below, above = map(Fraction, rows)
    # Weighing two floats rounds, even if they are equal. Integers and times must be exact.
    ulps = 2 * math.ulp(size) if isinstance(rows[0], float) else 0
    slack = (above - below) * Fraction(_SHARE_ROUNDING) + Fraction(ulps)
    return below + (above - below) * Fraction(position % 1), slack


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
