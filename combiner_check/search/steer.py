"""Small cases that are derived from others, steered by what the combiner's code did on those."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import Any, NamedTuple

from combiner_check.search import edits
from combiner_check.search.backend import Choice, Script
from combiner_check.search.bench import Bench
from combiner_check.search.code import OwnCode
from combiner_check.search.edits import Edit
from combiner_check.search.pool import by_some_fields, flattened
from combiner_check.search.watch import Near, Site, Watch

Rows = Sequence[Any]

# How many cases of each kind run every law, at the usual `max_examples`.
_SIBLINGS, _CONSTANTS, _FAMILIES, _NEIGHBOURS = 28, 36, 16, 8
_RUNS, _FOLLOW_UPS = 8, 10
# How many derived cases may be tried for something new, and how many new things followed up.
_MOST_PROBES, _MOST_FINDS = 1500, 24
# Of a case's choices, this many are moved toward one comparison.
_MOST_CHOICES = 12
_MOST_ATTACKS, _MOST_SECANT_STEPS = 8, 3
# A case this small leaves little room for other rows to hide what one row does.
_TINY = 3
_PATTERN_LENGTHS = range(3, 9)


class _Move(NamedTuple):
    """One edit to one row of a case."""

    rows: Rows
    row: int
    edit: Edit
    # The comparison that it aims at, the distance there before the edit, and the steps so far.
    site: Site | None = None
    distance: float = math.inf
    steps: int = 0


class Steering:
    def __init__(
        self, bench: Bench, code: OwnCode, watch: Watch, probe: Callable[[Rows], None]
    ) -> None:
        """`probe` runs a few plans on some rows, only so that the watch can see them."""
        self._bench, self._pool, self._code = bench, bench.pool, code
        self._watch, self._probe = watch, probe
        self._random = Random(bench.seed)
        # For each comparison, the tiny case and the larger case that came nearest to equality.
        self._nearest: dict[tuple[Site, bool], tuple[Near, Rows]] = {}
        self._attacks: dict[tuple[Site, bool], int] = {}
        self._to_attack: dict[tuple[Site, bool], None] = {}
        self._finds: list[Rows] = []
        self._followed = 0

    def observe(self, rows: Rows) -> tuple[bool, dict[Site, Near]]:
        """Learn from the plans that have just run on these rows."""
        is_new, nearest = self._watch.take()
        if all(self._pool.choices_of(row) for row in rows):
            for site, near in nearest.items():
                key = site, len(rows) <= _TINY
                if key not in self._nearest or abs(near.distance) < abs(self._nearest[key][0][0]):
                    self._nearest[key], self._to_attack[key] = (near, rows), None
            if is_new:
                self._finds.append(rows)
        return is_new, nearest

    def limits_not_passed(self) -> list[int]:
        """The whole numbers that something was compared with, and always fell short of."""
        found = []
        for (site, _), (near, _) in self._nearest.items():
            whole = all(hasattr(operand, "__index__") for operand in near[1:])
            if whole and self._watch.is_open(site):
                found.append(int(max(near[1:])))
        return found

    def blind_cases(self) -> Iterator[Rows]:
        """These need no feedback, so a compiled combiner gets them too."""
        share, ordinary = self._bench.share, self._bench.ordinary
        bases = [*self._sample(ordinary, 3), self._pool.simplest[0]]
        yield from self._with_siblings(self._sample(self._plain_moves(bases), share(_SIBLINGS)))
        moves = self._constant_moves(bases[:1])
        yield from self._with_siblings(self._sample(moves, share(_CONSTANTS)))
        yield from self._families(share(_FAMILIES))
        yield from self._runs(share(_RUNS))
        yield from self._neighbours(share(_NEIGHBOURS) * (4 if self._pool.is_real else 1))
        yield from self._sample(list(self._spelled_out()), share(_CONSTANTS))

    def steered_cases(self) -> Iterator[tuple[Rows, bool]]:
        """Cases, and whether each showed something new, until nothing new has come."""
        probes, finds = self._bench.share(_MOST_PROBES), self._bench.share(_MOST_FINDS)
        moves: list[_Move] = []
        while probes > 0 and (moves or self._to_attack or self._followed < len(self._finds)):
            # The latest finds are the rarest.
            for rows in self._finds[self._followed :][::-1][: max(finds, 0)]:
                finds -= 1
                few = self._sample(rows, 2)
                moves += [
                    _Move(rows, place, move.edit)
                    for place in range(len(rows) if len(rows) <= _TINY else 0)
                    for move in self._sample(self._constant_moves([rows[place]]), _CONSTANTS)
                ]
                near = self._sample(self._plain_moves(few), self._bench.share(_FOLLOW_UPS) // 2)
                for case in self._with_siblings(near, rows if len(rows) <= _TINY else ()):
                    yield case, False
            self._followed = len(self._finds)
            moves = [*self._aimed_moves(), *moves][:probes]
            probes -= len(moves) + 1
            tried, moves = moves, []
            for move, rows in zip(tried, self._applied(tried), strict=True):
                self._probe(rows)
                is_new, nearest = self.observe(rows)
                if is_new:
                    yield rows, True
                    for company in self._in_company(rows):
                        yield company, False
                elif move.site in nearest:
                    moves += self._secant(move, rows, nearest[move.site].distance)

    def _aimed_moves(self) -> Iterator[_Move]:
        """For each comparison with an outcome still unseen: edits that may close its gap."""
        keys, self._to_attack = self._to_attack, {}
        for key in keys:
            (near, rows), site = self._nearest[key], key[0]
            self._attacks[key] = self._attacks.get(key, 0) + 1
            if not self._watch.is_open(site) or self._attacks[key] > _MOST_ATTACKS:
                continue
            choices = [(i, *each) for i, row in enumerate(rows) for each in self._choices(row)]
            direct = [
                _Move(rows, i, edit)
                for i, place, choice in choices
                for edit in edits.operand_edits(place, choice, near.left, near.right)
            ]
            yield from self._sample(direct, _MOST_CHOICES)
            numeric = [each for each in choices if edits.is_numeric(each[2])]
            for i, place, choice in self._sample(numeric, _MOST_CHOICES * (near[0] != math.inf)):
                # The gap itself is the right step where the slope is 1, and measures it elsewhere.
                step = max(abs(near.distance), type(choice.value) is int)
                step = round(step) if type(choice.value) is int else step
                for value in {edits.fitted(choice, choice.value + x) for x in (step, -step)}:
                    if value != choice.value:
                        yield _Move(rows, i, Edit(place, value), site, near.distance)

    def _secant(self, move: _Move, rows: Rows, distance: float) -> list[_Move]:
        """Go on along the measured slope, to where the operands would meet."""
        assert move.site
        before, after = (dict(self._choices(each[move.row])) for each in (move.rows, rows))
        place = move.edit.place
        if distance == move.distance or move.steps == _MOST_SECANT_STEPS or place not in after:
            return []
        if not (self._watch.is_open(move.site) and edits.is_numeric(after[place])):
            return []
        slope = (after[place].value - before[place].value) / (distance - move.distance)
        step = round(distance * slope) if type(after[place].value) is int else distance * slope
        edit = Edit(place, edits.fitted(after[place], after[place].value - step))
        if edit.value == after[place].value:
            return []
        return [_Move(rows, move.row, edit, move.site, distance, move.steps + 1)]

    def _plain_moves(self, rows: Rows) -> list[_Move]:
        return [
            _Move([row], 0, edit)
            for row in rows
            for place, choice in self._sample(self._choices(row), _MOST_CHOICES)
            for edit in edits.plain_edits(place, choice, self._random)
        ]

    def _constant_moves(self, rows: Rows) -> list[_Move]:
        return [
            _Move([row], 0, edit)
            for row in (() if self._pool.is_real else rows)
            for place, choice in self._sample(self._choices(row), _MOST_CHOICES)
            for constant in self._code.constants
            for edit in edits.constant_edits(place, choice, constant)
        ]

    def _with_siblings(self, moves: list[_Move], others: Rows = ()) -> Iterator[Rows]:
        """Each edited row beside the row that it came from, and at times with further rows."""
        for move, (sibling,) in zip(moves, self._applied(moves), strict=True):
            pair = self._sample([move.rows[0], sibling], 2)
            rest = [row for row in others if row is not move.rows[0]]
            extra = self._sample(self._bench.ordinary, self._random.choice((0, 0, 1)))
            yield [*rest, *pair, *extra]

    def _in_company(self, rows: Rows) -> Iterator[Rows]:
        """What a case does may show only in what comes before or after it, or if it comes twice."""
        before, after = ([self._random.choice(self._bench.ordinary)] for _ in range(2))
        if len(rows) <= 2 * _TINY:
            yield from ([*before, *rows], [*rows, *after], [*rows, *rows], rows[::-1])

    def _families(self, count: int) -> Iterator[Rows]:
        """Sequences of a few rows that are much alike, such as events on one key."""
        bases = [self._random.choice(self._bench.ordinary) for _ in range(count)]
        groups = []
        for base in bases:
            moves = self._plain_moves([base])
            changed = self._sample(sorted({move.edit.place for move in moves}), 2)
            fresh = [Edit(place, edits.Blank.FRESH) for place in changed]
            choices = self._pool.choices_of(base) or []
            groups.append([edits.edited(choices, *self._sample(fresh, n)) for n in (1, 2, 2, 2)])
        for base, siblings in zip(bases, self._played(groups), strict=True):
            family = self._sample([base, *siblings], self._random.choice((2, 2, 3, 5)))
            length = self._random.randint(3, 8)
            in_a_cycle = (family * length)[:length]
            yield (
                self._random.choices(family, k=length)
                if self._random.random() < 0.75
                else in_a_cycle
            )

    def _runs(self, count: int) -> Iterator[Rows]:
        """Rows in which one number climbs or falls in even steps, as times and ids do."""
        random, groups = self._random, []
        steps = [1, 1, 1, -1, *(x for x in self._code.constants if type(x) in (int, float) and x)]
        for base in (random.choice(self._bench.ordinary) for _ in range(count)):
            choices = self._pool.choices_of(base) or []
            for place, choice in self._sample(
                [x for x in self._choices(base) if edits.is_numeric(x[1])], 1
            ):
                step = random.choice(random.choice((steps[:4], steps)))
                values = (choice.value + n * step for n in range(random.randint(4, 9)))
                groups.append(
                    [edits.edited(choices, Edit(place, edits.fitted(choice, x))) for x in values]
                )
        yield from filter(None, self._played(groups))

    def _played(self, groups: list[list[Script]]) -> list[list[Any]]:
        made = iter(self._pool.play(flattened(groups)))
        return [flattened(next(made) for _ in scripts) for scripts in groups]

    def _neighbours(self, count: int) -> Iterator[Rows]:
        """Pooled rows that tie in some fields, or nearly do. Real rows have no other siblings."""
        orders = [
            sorted(self._pool.rows, key=by_some_fields(self._random)) for _ in range(count // 8 + 1)
        ]
        for _ in range(count):
            ranked, size = self._random.choice(orders), self._random.choice((2, 2, 3, 5))
            start = self._random.randrange(max(len(ranked) - size, 0) + 1)
            yield self._sample(ranked[start : start + size], size)

    def _spelled_out(self) -> Iterator[Rows]:
        """Pooled rows that hold the code's constants: one, or a whole pattern in its order."""
        holding, random = self._pool.holding, self._random
        for constant in self._code.constants if self._pool.is_real else ():
            if rows := holding(constant):
                yield [*self._sample(rows, 2), random.choice(self._bench.ordinary)]
        for pattern in (*self._code.sequences, *self._code.constants):
            is_pattern = (
                isinstance(pattern, str | tuple | list) and len(pattern) in _PATTERN_LENGTHS
            )
            if is_pattern and all(map(holding, pattern)):
                for _ in pattern:  # each time it is cut in another way
                    yield [random.choice(holding(item)) for item in pattern]

    def _applied(self, moves: Sequence[_Move]) -> list[Rows]:
        """Each move's case, after the edit. If the strategy rejects that, the case as it was."""
        scripts: list[Script] = [
            edits.edited(self._pool.choices_of(move.rows[move.row]) or [], move.edit)
            for move in moves
        ]
        return [
            [*move.rows[: move.row], *new, *move.rows[move.row + 1 :]] if new else move.rows
            for move, new in zip(moves, self._pool.play(scripts), strict=True)
        ]

    def _choices(self, row: Any) -> list[tuple[int, Choice]]:
        return list(enumerate(self._pool.choices_of(row) or ()))

    def _sample(self, items: Sequence[Any], count: int) -> list[Any]:
        return self._random.sample(items, min(count, len(items)))
