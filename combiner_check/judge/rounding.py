"""Telling rounding from a fault.

No fixed tolerance can: atol=1e-6 passes any fault on data near 1e-9, and rtol=1e-6 fails correct
float32 code. So a difference past a few ulps is measured against how far the same plans move
when their rows are nudged.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import islice, pairwise
from statistics import median
from typing import Any, NamedTuple

import numpy as np

from combiner_check.answers.comparison import Rounding, close
from combiner_check.answers.criteria import Excess, Standard
from combiner_check.answers.difference import Gap, numbers
from combiner_check.errors import LeftOut, UsageError
from combiner_check.execute.interpreter import DataSet, Raised, Run
from combiner_check.judge.nudge import Domain, Numbers
from combiner_check.judge.precision import Precision, floats_in, is_narrow
from combiner_check.plan.steps import Step
from combiner_check.plan.tree import Schedule, compute
from combiner_check.values.walk import contents, identity

# A difference is rounding if it is within this many times the movement under a nudge.
_MULTIPLE = 16
_MOST_NUDGES = 24
_PLAIN_STEPS = (Step.COMPUTE, Step.MERGE, Step.SHIP, Step.RESTORE, Step.READ, Step.DOUBLE)
_CLOSE = close()


class Sides(NamedTuple):
    actual: Any
    expected: Any


class Noise:
    """What rounding can do to this combiner's answers."""

    def __init__(
        self, rows: Sequence[Any], probes: Callable[[], Sequence[DataSet]], standard: Standard
    ) -> None:
        self._rows, self._probes, self._standard = rows, probes, standard

    @cached_property
    def domain(self) -> Domain:
        return Domain(self._rows[:: 1 + len(self._rows) // 150], self.has_floats)

    @property
    def precision(self) -> Precision:
        """That of the narrowest float in the batches and in the unsharded accumulators."""
        return self._floats[0]

    @property
    def has_floats(self) -> bool:
        """Whether the unsharded accumulators or their answers hold any."""
        return self._floats[1]

    @cached_property
    def _floats(self) -> tuple[Precision, bool]:
        return floats_in(self._probes())

    def typical(self, path: str) -> float:
        """The usual size of the floats at this path of an answer, or else at any path."""
        tables = [numbers(d.whole) for d in self._probes() if not isinstance(d.whole, Raised)]
        there = [table[path] for table in tables if path in table]
        found = there or [x for table in tables for x in table.values()]
        sizes = [abs(x) for x in found if type(x) is float and 0 < abs(x) < math.inf]
        return median(sizes) if sizes else 0.0

    def allowance(self, rows: Sequence[Any] = (), plan: Schedule | None = None) -> Rounding:
        """The rounding that needs no measuring. It grows with the square root of the additions,
        and in step with repeats of one row, whose errors all lean one way."""
        steps = 2.0
        if len(rows):
            sample = [rows[i] for i in range(0, len(rows), 1 + len(rows) // 500)]
            repeats = max(Counter(map(identity, sample)).values()) - 1
            doublings = sum(n.way for n in plan.nodes() if n.step is Step.DOUBLE) if plan else 0
            steps += math.sqrt(len(rows) + doublings) + repeats * len(rows) / len(sample)
        return Rounding(self.precision.eps, 4 * steps, self.precision.tiny)

    def moderate(self, rows: Sequence[Any]) -> list[Any]:
        """The rows that hold no NaN and no number large enough to overflow in a product."""
        found = self.domain.numbers(rows)
        wild = ~(np.abs(found.values) <= max(self.precision.largest**0.2, 2.0**32))
        spoiled = set(np.searchsorted(found.ends, np.flatnonzero(wild), side="right").tolist())
        return [row for place, row in enumerate(rows) if place not in spoiled]

    def tamed(self, rows: Sequence[Any]) -> list[Any] | None:
        """The rows with moderate numbers in place of any that overflow or underflow in a product.

        A real fault is still there afterwards. None if no number is extreme.
        """
        found = self.domain.numbers(rows)
        power = 1 / min(max(len(rows), 5), 16)
        size = np.abs(found.values)
        small = (size > 0) & (size < self.precision.tiny**power)
        extreme = small | (size > min(self.precision.largest**power, 2.0**59))
        if not extreme.any():
            return None
        mantissa, exponent = np.frexp(np.nan_to_num(found.values))
        moderate = mantissa * 2.0 ** (exponent / 128)
        return found.rows_with(np.where(extreme, moderate, found.values), keep_integers=True)

    def explains(self, data: DataSet, plans: Sides, base: Sides, excess: Excess) -> bool:
        """Whether nudging the rows accounts for every gap between the two sides."""
        if any(gap.kind == "custom" for gap, _ in excess):
            return False
        only_floats = all(_is_float(gap) for gap, _ in excess)
        if only_floats and self._states_are_ulps_apart(data, plans):
            return True
        trial = _Nudging(self, data, plans, base)
        floats = dict(item for gap, mask in excess if _is_float(gap) for item in gap.elements(mask))
        if floats and not (trial.out_of_range(floats) or trial.moves_as_far(floats)):
            return trial.on_a_step()
        return only_floats or trial.ever_agrees() or trial.on_a_step()

    def _states_are_ulps_apart(self, data: DataSet, plans: Sides) -> bool:
        """Then extract alone has set the answers apart, as 1 - x does for x near 1."""
        if any(node.step not in _PLAIN_STEPS for plan in plans for node in plan.nodes()):
            return False
        try:
            a, b = (data.machine.subject.state(Run(data).accumulator(plan)) for plan in plans)
            ulps = self.allowance(data.rows)._replace(same_digits=True)
            return any(_CLOSE.gaps(a, b)) and not _CLOSE.excess(a, b, "", ulps)
        except Exception:  # an accumulator may be anything, and need not compare
            return False

    def at_edge_of_domain(self, data: DataSet, plans: Sides, base: Sides) -> bool:
        """Whether it is down to rounding that only the baseline has an answer, as with 0/0."""
        trial = _Nudging(self, data, plans, base)
        runs = list(trial.runs(trial.fractional))
        if len({has_answer(sides.expected) for sides in runs}) == 2:
            return True
        if not base.actual.in_extract:
            return False
        usual = numbers(base.expected)
        moves = (trial.movement(s.expected, base.expected) for s in runs if has_answer(s.expected))
        is_noise = any(by > 0.1 * abs(usual.get(p, by)) for move in moves for p, by in move.items())
        return is_noise or len({has_answer(sides.actual) for sides in runs}) == 2


def has_answer(outcome: Any) -> bool:
    values = [] if isinstance(outcome, Raised) else numbers(outcome).values()
    return not isinstance(outcome, Raised) and not (values and all(x != x for x in values))


class _Nudging:
    """Both sides of one trial, run again on nudged rows."""

    def __init__(self, noise: Noise, data: DataSet, plans: Sides, base: Sides) -> None:
        self.noise, self.data, self.plans, self.base = noise, data, plans, base
        self.standard = noise._standard
        self.numbers: Numbers = noise.domain.numbers(data.rows)
        self.fractional = noise.domain.fractional[self.numbers.fields]
        self.random = np.random.default_rng(0)
        self.most = max(3, min(_MOST_NUDGES, 50_000 // (len(self.numbers.values) + 1)))
        self.eps = noise.precision.eps
        if any(node.step is Step.RESTORE for node in plans.actual.nodes()):
            # The state has been through the answer, which may be narrower.
            narrow = (Precision.of(x.dtype).eps for x in contents(base.expected) if is_narrow(x))
            self.eps = max([self.eps, *narrow])

    def run(self, rows: list[Any]) -> Sides:
        data = self.data.with_rows(rows)
        try:
            return Sides(*map(data.outcome, self.plans))
        except (LeftOut, UsageError) as error:  # such as a label that is no longer whole
            return Sides(Raised(error), Raised(error))

    def runs(
        self, which: Any, count: int = _MOST_NUDGES, factor: float = 1, offset: bool = False
    ) -> Iterator[Sides]:
        """Nudged runs. With `offset` they cluster a little way off, where no number is round:
        round numbers, and their neighbours, add up with less error than others."""
        domain, numbers = self.noise.domain, self.numbers
        if not (which & (numbers.values != 0)).any():
            return
        if offset:
            numbers = domain.numbers(domain.nudged(numbers, which, self.eps**0.62, self.random))
        for _ in range(min(count, self.most)):
            yield self.run(
                domain.nudged(numbers, which, self.eps * factor, self.random, factor == 1)
            )

    def with_whole_fields(self) -> list[Any]:
        """Masks that take in whole-valued fields: all of them, then each alone, since some
        are keys or labels that cannot move."""
        whole = np.unique(self.numbers.fields[~self.fractional])
        alone = [self.fractional | (self.numbers.fields == field) for field in whole[:4]]
        return alone if len(whole) < 2 else [np.ones_like(self.fractional), *alone]

    def moves_as_far(self, distances: dict[str, float]) -> bool:
        left = dict(distances)
        # Hard nudges, scaled back, measure the slope. They cover exact and symmetric data.
        hard = self.eps**-0.38
        wholes = self.with_whole_fields()
        series = [
            (self.base, 1.0, self.runs(self.fractional, 3)),
            *((None, hard, self.runs(which, 4, hard)) for which in (self.fractional, *wholes)),
            (self.base, 1.0, self.runs(self.fractional)),
            *(
                (None, 1.0, self.runs(which, 12, offset=True))
                for which in (self.fractional, *wholes)
            ),
        ]
        responsive = set()
        for anchor, factor, runs in series:
            for sides in runs:
                if anchor is self.base and any(getattr(s, "in_extract", False) for s in sides):
                    return True  # an ulp away there is no answer at all, as with 0/0
                if not _both_answer(sides):
                    continue
                anchor = anchor or sides
                for moved, still in zip(sides, anchor, strict=True):
                    for path, by in self.movement(moved, still).items():
                        responsive.add(path)
                        excusable = factor == 1 or by < math.inf
                        if excusable and left.get(path, math.nan) <= _MULTIPLE * by / factor:
                            del left[path]
                if not left:
                    return True
        if math.inf in left.values():
            return False
        return all(
            distance <= _MULTIPLE * (self.jitter[path] if path in responsive else self.guess(path))
            for path, distance in left.items()
        )

    def movement(self, after: Any, before: Any) -> dict[str, float]:
        """How far each float of an answer moved; nothing, if its structure changed."""
        gaps = self.standard.gaps(after, before)
        if any(gap.kind == "structure" for gap in gaps):
            return {}
        return dict(item for gap in gaps if _is_float(gap) for item in gap.elements())

    @cached_property
    def jitter(self) -> defaultdict[str, float]:
        """How unevenly each float moves while the rows move evenly. This shows rounding that a few
        ulps do not disturb, such as that of a logarithm, or of one row added many times."""
        found: defaultdict[str, float] = defaultdict(float)
        which = self.fractional if self.fractional.any() else ~self.fractional
        line = self.noise.domain.line(self.numbers, which, self.eps, self.random)
        runs = filter(_both_answer, map(self.run, islice(line, min(12, 3 + self.most))))
        for answers in zip(*runs, strict=True):
            moves = [self.movement(*pair) for pair in pairwise(answers)]
            for path in set().union(*moves) if len(moves) > 3 else ():
                bends = sorted(abs(a.get(path, 0) - b.get(path, 0)) for a, b in pairwise(moves))
                # A row that crosses a bin's edge makes two bends, which are no rounding.
                found[path] = max(found[path], bends[-3] if bends[-3] < math.inf else 0)
        return found

    def guess(self, path: str) -> float:
        """Where nothing can be nudged, as in text, rounding is that of an answer of usual size."""
        only_zeros = len(self.numbers.values) and not self.numbers.values.any()
        if only_zeros or not self.noise.has_floats:  # then the arithmetic is exact
            return 0.0
        errors = self.noise.allowance(self.data.rows).steps / 4
        sizes = [abs(x) for table in self.partial_answers if type(x := table.get(path)) is float]
        return errors * self.eps * max(self.noise.typical(path), *filter(math.isfinite, sizes), 0)

    @cached_property
    def partial_answers(self) -> list[dict[str, Any]]:
        rows = self.plans.actual.all_rows()
        shards = [node.rows for node in self.plans.actual.nodes()][:6]
        parts = filter(None, (rows[: len(rows) // 2], rows[: len(rows) // 4], *shards))
        answers = (self.data.outcome(compute(part)) for part in parts)
        return [numbers(answer) for answer in answers if not isinstance(answer, Raised)]

    def agree(self, sides: Sides, floats_too: bool) -> bool:
        excess = self.standard.excess(*sides, self.noise.allowance(self.data.rows))
        return not any(floats_too or not _is_float(gap) for gap, _ in excess)

    def ever_agrees(self) -> bool:
        """For answers that are not floats, such as the key with the largest sum."""
        return any(
            self.agree(sides, floats_too=False)
            for sides in filter(_both_answer, self.runs(self.fractional))
        )

    def on_a_step(self) -> bool:
        """Whether the answer is rounded, and right between two values: a mean of exactly 2.5.

        Then rows a hair higher give one of the two answers on both sides, and lower the other.
        """
        values = self.numbers.values
        for which in self.with_whole_fields() if self.noise.has_floats else ():
            hair = np.where(which, 64 * self.eps * np.abs(np.nan_to_num(values)), 0)
            up, down = (self.run(self.numbers.rows_with(values + h)) for h in (hair, -hair))
            if not (_both_answer(up) and _both_answer(down)):
                continue
            steady = self.agree(up, True) and self.agree(down, True)
            if steady and not self.agree(Sides(up.actual, down.actual), True):
                return True
        return False

    def out_of_range(self, distances: dict[str, float]) -> bool:
        """Whether a large shard's own answer overflows or underflows, as a long product does."""
        nodes = list(self.plans.actual.nodes())
        large = [compute(node.rows) for node in nodes if len(node.rows) > 16]
        doubled = [node for node in nodes if node.step is Step.DOUBLE]
        if not (large or doubled):
            return False
        answers = [self.base.expected, *map(self.data.outcome, (*large, *doubled))]
        found = [numbers(answer) for answer in answers if not isinstance(answer, Raised)]

        def is_out(number: float) -> bool:  # copies of one row may well have no answer
            return not (self.noise.precision.holds(number) or (doubled and math.isnan(number)))

        return all(any(is_out(each.get(path, 0)) for each in found) for path in distances)


def _both_answer(sides: Sides) -> bool:
    return not any(isinstance(side, Raised) for side in sides)


def _is_float(gap: Gap) -> bool:
    """Floats, and integers too large to have come through a float exactly."""
    huge = type(gap.actual) is type(gap.expected) is int and 2**53 < abs(gap.expected) < 2**1023
    return gap.kind == "float" or (
        huge and float(gap.actual) == gap.actual and float(gap.expected) == gap.expected
    )
