"""Wraparound is associative, so every route can agree on a wrong count. But as an accumulator is
merged with its own copy, a number that holds still or doubles ten times running must go on so."""

import math
from collections.abc import Iterator
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

import numpy as np

from combiner_check.adapters import wire
from combiner_check.answers.difference import as_number, numbers
from combiner_check.answers.floats import DOUBLE, EXACT, TIME, finite_sizes, float_type, is_number
from combiner_check.errors import Unsupported
from combiner_check.execute.interpreter import Raised, Run
from combiner_check.judge.places import sizes_in
from combiner_check.judge.trial import Focus, Trial, cropped, some_numbers
from combiner_check.laws.case import Case
from combiner_check.plan.relations import ONE_DOUBLING_LESS, Relation, doubled
from combiner_check.plan.steps import Feature
from combiner_check.plan.tree import Schedule, double, merge, ship
from combiner_check.values.walk import contents, snapshot

_MOST_ROWS = 2**33
# An accumulator that grows with its rows is doubled only up to this size.
_MOST_STATE_BYTES = 2**16
# Counts written as text gain a digit now and then, which is not growth.
_SLACK_BYTES = 256
# A number that follows a trend this closely for this many doublings must stay within 1% of it.
_TREND, _ON_TREND, _OFF_TREND = 10, 1e-5, 0.01
# A float within this many roundings of the rows' size may be nothing but rounding.
_NOISE_ROUNDINGS = 1000
# int64 is the widest type there is to ask for, so its limit is no fault.
_INT64_ROOM = 2**61
_WRAPPED_BYTES = ([2, 4, 8, 16, 32, 64, -128], [2, 4, 8, 16, 32, 64, 128, 0])

_LARGER_JOB = ONE_DOUBLING_LESS.complaint
_AFTER_THE_TREND = Relation("trend", partial(doubled, lambda times: _TREND), _LARGER_JOB)
_ONE_LESS = Relation("one_less", ONE_DOUBLING_LESS.baseline, _LARGER_JOB)


class Series:
    """The answer after each doubling, while the state stays small and its numbers in range."""

    def __init__(self, case: Case, base: Schedule) -> None:
        self._case, self._base, self._run = case, base, Run(case.data)
        self.answers: list[Any] = []
        self._states: list[list[Any]] = []
        if raised := self._run.attempt(self._keep_doubling, base):
            self.answers.append(raised)
        if not self.answers:
            raise Unsupported("its numbers are out of range")

    @cached_property
    def _tables(self) -> list[dict[str, Any]]:
        return [{} if isinstance(answer, Raised) else numbers(answer) for answer in self.answers]

    def _keep_doubling(self, base: Schedule) -> None:
        run, subject, case = self._run, self._run.subject, self._case
        accumulator, rows, first_size = run.accumulator(base), len(base.rows), 0
        while True:
            payload = subject.serialize(accumulator, 0)
            size = len(payload if isinstance(payload, bytes | str) else wire.dumps(payload))
            first_size = first_size or size
            *copies, spare = (subject.deserialize(run.copied(payload), 0) for _ in range(3))
            state, answer = list(contents(snapshot(subject.state(copies[0])))), run.read(spare)
            if not all(map(_is_in_range, contents([answer, state]))):
                return
            self.answers.append(cropped(answer))
            self._states.append(cropped(state))
            rows *= 2
            grown = size > 2 * first_size + _SLACK_BYTES
            too_large = grown and (size > _MOST_STATE_BYTES or rows > case.reach())
            # The trials that compare routes add a few rows to this many.
            if too_large or rows > min(_MOST_ROWS, (case.contract.max_rows or math.inf) / 2):
                return
            accumulator = run.step(merge(), copies, None)

    def _trial(self, times: int, relation: Relation, focus: Focus | None = None) -> Trial:
        # Each answer was read after a round trip, and a count may wrap only there.
        plan = double(self._base, times)
        plan = ship(plan) if self._case.allows(Feature.SHIP) else plan
        return Trial(self._case.data, plan, relation, focus, shrinks=False)

    def wrapped_bytes(self) -> Iterator[Trial]:
        """A count of the rows that wraps at 128 or 256, too soon for any trend to have set in."""
        tables = self._tables[:_TREND]
        for path, count in some_numbers(self._case.data.whole).items():
            series = [table.get(path) for table in tables]
            for wrapped in _WRAPPED_BYTES:
                if count == len(self._case.rows) and series[: len(wrapped)] == wrapped:
                    focus = Focus(path, "counts rows, but wraps", _OFF_TREND, factor=2)
                    yield self._trial(len(wrapped) - 1, _ONE_LESS, focus)

    def broken_trends(self) -> Iterator[Trial]:
        if isinstance(self.answers[-1], Raised):
            if len(self.answers) > 1:
                yield self._trial(len(self.answers) - 1, ONE_DOUBLING_LESS)
        elif len(self.answers) > _TREND + 1:
            yield from self._numbers_off_trend()
            yield from self._changes_at_a_wrap()

    def _numbers_off_trend(self) -> Iterator[Trial]:
        judge, tables = self._case.judge, self._tables
        eps = max([EXACT, *judge.precision.places.values()]).eps
        noise = _NOISE_ROUNDINGS * eps * np.max(sizes_in(self._case.data.rows), initial=0)
        compared = tuple(part.path for part in judge.criteria.parts(self.answers[0]))
        for path, first in tables[0].items():
            series = [table.get(path, math.nan) for table in tables]
            if not (noise if type(first) is float else 0) < abs(first) < _INT64_ROOM**2:
                continue
            # A sample or a sketch may hold still by chance, and then move within its bound.
            for growth, verb in ((2, "doubled"), (1, "held still"))[
                : 1 + path.startswith(compared)
            ]:
                # Where there is no float to round, a whole number keeps to its trend exactly.
                is_exact = not eps and all(type(x) is int for x in series)
                on, off = (0.0, 0.0) if is_exact else (_ON_TREND, _OFF_TREND)
                times = _leaves_its_trend(series, growth, on, off)
                if times and not self._is_deliberate(series, times, growth):
                    why = f"{verb} for {_TREND} doublings of the rows, and then did not"
                    focus = Focus(path, why, 0.9 * off, factor=growth ** (times - _TREND))
                    yield self._trial(times, _AFTER_THE_TREND, focus)

    def _is_deliberate(self, series: list[Any], at: int, growth: int) -> bool:
        """A cap, or a modulus on Python integers, is written on purpose. A wrapped count is not."""
        is_capped = all(math.inf > x == series[at] >= series[at - 1] > 0 for x in series[at:])
        if is_capped and growth > 1:
            return True
        fixed_width = any(hasattr(x, "dtype") and x.dtype.kind in "iu" for x in self._states[-1])
        whole = all(type(x) is int and x >= 0 for x in series)
        return whole and not fixed_width and series[0] != len(self._base.rows)

    def _changes_at_a_wrap(self) -> Iterator[Trial]:
        """An answer that is no number, such as the winner of a vote, may rightly change as rows
        come in. But not just when a count in the accumulator turns negative or falls to zero."""
        gaps = self._case.judge.criteria.gaps
        if len(set(map(len, self._states))) > 1:
            return
        counts = list(map(_plain_numbers, self._states))
        for times in range(_TREND, len(counts)):
            if gaps(self.answers[times - 1], self.answers[0]) or len({*map(len, counts)}) > 1:
                return
            before, last, now = counts[times - 2 : times + 1]
            if np.any((before > 0) & (last == 2 * before) & (last % 1 == 0) & (now <= 0)):
                yield self._trial(times, _ONE_LESS)


def _plain_numbers(state: list[Any]) -> Any:
    found = (np.ravel(as_number(x)).real for x in state if is_number(x))
    return np.concatenate([[], *found])


def _leaves_its_trend(series: list[Any], growth: int, on: float, off: float) -> int:
    """The doubling at which a number strays from a trend that it had kept to, or else 0."""
    if not all(abs(b - growth * a) <= on * abs(b) for a, b in pairwise(series[: _TREND + 1])):
        return 0
    shares = (x / series[_TREND] / growth**later for later, x in enumerate(series[_TREND:]))
    return next((_TREND + n for n, share in enumerate(shares) if not abs(share - 1) <= off), 0)


def _is_in_range(part: Any) -> bool:
    """Whether a number can be doubled or squared. There is no wider type to ask for."""
    if type(part) is float:
        limit = DOUBLE.extreme**2 / 4
        return not part or not math.isfinite(part) or 1 / limit < abs(part) < limit
    if (kind := float_type(part)) is EXACT:
        fixed_width = isinstance(part, np.ndarray | np.integer) and part.dtype.kind in "iu"
        return not fixed_width or bool((finite_sizes(part) < _INT64_ROOM).all())
    sizes, limit = finite_sizes(part), kind.extreme**2 / 4
    return kind is TIME or bool(((sizes == 0) | ((1 / limit < sizes) & (sizes < limit))).all())
