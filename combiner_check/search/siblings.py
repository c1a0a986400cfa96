"""Small cases of rows that are related to one another. They need no feedback, so a compiled
combiner gets them too."""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import permutations
from random import Random
from typing import Any, NamedTuple

from combiner_check.search import edits
from combiner_check.search.backend import Blank, Choice, Script
from combiner_check.search.bench import Bench
from combiner_check.search.code import OwnCode
from combiner_check.search.edits import Edit
from combiner_check.search.pool import by_some_fields, flattened

Rows = Sequence[Any]

# How many cases of each kind, at the usual `max_examples`.
_PLAIN, _CONSTANTS, _FAMILIES, _RUNS, _CORNERS, _NEIGHBOURS = 64, 90, 24, 12, 40, 8
_ALL_CONSTANTS, _NEAR_TIES, _STREAKS = 12, 6, 4
# As a share of a float. `math.isclose` is often given a little more than this.
_HAIR = 0.7e-6
# Real rows have no siblings but their neighbours, and only ordered rows form sequences.
_MORE_WHERE_IT_MATTERS = 5
# Of a row's choices, no more than this many are edited.
MOST_CHOICES = 12
_BASES, _MOST_FIELDS = 3, 4
_SMALL: list[Any] = [-2, -1, 0, 1, 2]
_PATTERN_LENGTHS = range(3, 9)


class Move(NamedTuple):
    """One edit to one row of a case."""

    rows: Rows
    row: int
    edit: Edit


class Siblings:
    def __init__(self, bench: Bench, code: OwnCode, random: Random) -> None:
        self._bench, self._pool, self._code, self._random = bench, bench.pool, code, random
        # Nearly all code has a 0 and a 1, and other edits reach those.
        self.telling_constants = [x for x in code.constants if x not in (0, 1, -1, 2)]

    def cases(self) -> Iterator[Rows]:
        share, more = self._bench.share, _MORE_WHERE_IT_MATTERS
        bases = [*self.sample(self._bench.ordinary, _BASES), self._pool.simplest[0]]
        yield bases[:1]
        yield from ([row, row] for row in self._pool.one_of_each_kind[1:])
        yield from self.pairs(self.plain_moves(bases[0]), share(_PLAIN) // 2)
        yield from self.pairs(flattened(map(self.plain_moves, bases[1:])), share(_PLAIN) // 2)
        for pair in self.pairs(self.constant_moves(bases[0]), share(_CONSTANTS)):
            # Alone, it is sure to be the minimum or the mode, and so to reach the wire.
            yield from (pair, [row for row in pair if row is not bases[0]] or pair)
        yield from self._families(share(_FAMILIES) * (more if self._bench.options.ordered else 1))
        yield from self._corners(bases[0], share(_CORNERS))
        yield from self._mirrors(bases)
        yield from self._from_constants(bases[0], share(_ALL_CONSTANTS))
        yield from self._near_ties(bases[:-1], share(_NEAR_TIES))
        yield from self._streaks(share(_STREAKS) * (more if self._bench.options.ordered else 1))
        yield from self._runs(share(_RUNS))
        yield from self._neighbours(share(_NEIGHBOURS) * (more if self._pool.is_real else 1))
        yield from self.sample(list(self._spelled_out()), share(_CONSTANTS))

    def plain_moves(self, row: Any) -> list[Move]:
        choices = self.sample(self.choices(row), MOST_CHOICES)
        found = [edits.plain_edits(place, choice, self._random) for place, choice in choices]
        # A range that starts where another ends is moved by that one's length.
        pairs = permutations(choices[:_MOST_FIELDS], 2)
        found += [edits.field_edits(place, choice, other) for (place, choice), (_, other) in pairs]
        return [Move([row], 0, edit) for edit in flattened(found)]

    def constant_moves(self, row: Any) -> list[Move]:
        return [
            Move([row], 0, edit)
            for place, choice in self.sample(self.choices(row), MOST_CHOICES)
            for constant in (() if self._pool.is_real else self._code.constants)
            for edit in edits.constant_edits(place, choice, constant)
        ]

    def pairs(self, moves: list[Move], most: int) -> Iterator[Rows]:
        """An edited row beside the row that it came from, in either order."""
        moves = self.sample(moves, most)
        for move, (sibling,) in zip(moves, self.applied(moves), strict=True):
            pair = self.sample([move.rows[0], sibling], 2)
            yield pair
            if self._bench.options.ordered:
                yield pair[::-1]

    def _families(self, count: int) -> Iterator[Rows]:
        """Sequences of rows that are much alike, such as events on one key."""
        random, groups = self._random, []
        for _ in range(count):
            choices = self._pool.choices_of(random.choice(self._bench.ordinary)) or []
            # A choice of few values is likely to be the kind of event, and a wide one its key.
            varied = [i for i, x in enumerate(choices) if random.random() < (0.3, 0.8)[x.is_narrow]]
            varied = varied or [*range(len(choices))[-1:]]
            # Small numbers tie, cancel and collide far more often than others.
            values = _SMALL if random.random() < 0.25 else [Blank.FRESH]
            size = random.choice((2, 3, 5))
            changes = (
                [Edit(place, random.choice(values)) for place in varied] for _ in range(size)
            )
            groups.append([edits.edited(choices, *each) for each in changes])
        for family in filter(None, self._played(groups)):
            length, in_a_cycle = random.randint(3, 7), random.random() < 0.25
            yield (family * length)[:length] if in_a_cycle else random.choices(family, k=length)

    def _corners(self, base: Any, count: int) -> Iterator[Rows]:
        """Rows that are odd in all their fields at once, alone or beside an ordinary row."""
        choices, random = self._pool.choices_of(base) or [], self._random
        if len(choices) > 1:
            ordinary = set(map(id, self._bench.ordinary))
            odd = [row for row in self._pool.rows if id(row) not in ordinary] or self._pool.rows
            sources = filter(None, map(self._pool.choices_of, random.choices(odd, k=count // 2)))
            scripts = [edits.corner(choices, random) for _ in range(count)]
            scripts += [edits.all_alike(each, random) for each in sources]
            for rows in filter(None, self._pool.play(scripts)):
                yield rows
                if random.random() < 0.4:
                    yield random.choice([[base, *rows], [base, *rows], [*rows, base]])

    def _mirrors(self, bases: Rows) -> Iterator[Rows]:
        """A row beside itself with two fields swapped."""
        choices = ((self._pool.choices_of(base) or []) for base in bases)
        groups = [
            self.sample([*edits.mirrors(x)], _MOST_FIELDS) if len(x) <= MOST_CHOICES else []
            for x in choices
        ]
        for base, rows in zip(bases, self._played(groups), strict=True):
            for row in rows:
                yield from ([base, row], [row, base])

    def _from_constants(self, base: Any, count: int) -> Iterator[Rows]:
        """Rows with several constants of the code at once."""
        choices = [] if self._pool.is_real else self._pool.choices_of(base) or []
        constants = self.telling_constants
        fitting = sum(any(map(choice.permits, constants)) for choice in choices[:MOST_CHOICES])
        scripts = [
            edits.all_constants(choices, constants, self._random)
            for _ in range(count * (fitting > 1))
        ]
        for day in (x for x in constants if isinstance(x, date)):
            scripts += edits.on_the_day(choices, day)
        for rows in filter(None, self._pool.play(scripts)):
            yield from (rows, [*rows, base])

    def _near_ties(self, bases: Rows, count: int) -> Iterator[Rows]:
        """Two rows that all but tie in one field and differ in the rest, or tie in their ratios."""
        random, groups = self._random, []
        for base in random.choices(bases, k=count):
            numeric = [each for each in self.choices(base) if edits.is_numeric(each[1])]
            choices = self._pool.choices_of(base) or []
            if 1 < len(choices) <= MOST_CHOICES and numeric and not self._pool.is_real:
                place, choice = random.choice(numeric)
                hair = 1 if type(choice.value) is int else abs(choice.value) * _HAIR
                near = (edits.shifted(choice, n * hair) for n in range(3))
                groups.append([Script([Blank.FRESH] * place + [value]) for value in near])
        if groups:  # the smallest row has the most room to grow
            small = (x for x in self._pool.simplest[:_BASES] if self._pool.choices_of(x))
            for choices in filter(None, map(self._pool.choices_of, small)):
                groups.append([edits.in_proportion(choices, factor) for factor in (1, 2)])
        return (self.sample(rows, len(rows)) for rows in self._played(groups) if rows)

    def _streaks(self, count: int) -> Iterator[Rows]:
        """One row as many times running as a small number in the code, between two others."""
        random, rows = self._random, self._bench.ordinary
        lengths = [x for x in self._code.constants if type(x) is int and x in _PATTERN_LENGTHS]
        named = flattened(self._pool.holding(x)[:1] for x in self._code.constants if type(x) is str)
        special = [*named, *self._pool.one_of_each_kind[1:]]
        for _ in range(count if lengths else 0):
            streak = [random.choice(special or rows)] * (
                random.choice(lengths) + random.randrange(2)
            )
            yield [random.choice(rows), *streak, random.choice(rows)]

    def _runs(self, count: int) -> Iterator[Rows]:
        """Rows in which one number climbs or falls in even steps, as times and ids do."""
        random, groups = self._random, []
        constants = [x for x in self._code.constants if type(x) in (int, float) and 0 < x < 2**63]
        for base in random.choices(self._bench.ordinary, k=count):
            choices = self._pool.choices_of(base) or []
            numeric = [each for each in self.choices(base) if edits.is_numeric(each[1])]
            for place, choice in self.sample(numeric, 1):
                step = random.choice((1, 1, -1, random.choice(constants or [1])))
                values = (choice.value + n * step for n in range(random.randint(4, 8)))
                moved = (Edit(place, edits.fitted(choice, value)) for value in values)
                groups.append([edits.edited(choices, edit) for edit in moved])
        return filter(None, self._played(groups))

    def _neighbours(self, count: int) -> Iterator[Rows]:
        """Pooled rows that tie in some fields, or nearly do."""
        random = self._random
        for turn in range(count):
            if turn % _NEIGHBOURS == 0:
                ranked = sorted(self._pool.rows, key=by_some_fields(random))
            size = random.choice((2, 2, 3, 5))
            start = random.randrange(max(len(ranked) - size, 0) + 1)
            yield self.sample(ranked[start : start + size], size)

    def _spelled_out(self) -> Iterator[Rows]:
        """Pooled rows that hold the code's constants: one, or a whole pattern in its order."""
        holding, random = self._pool.holding, self._random
        for constant in self._code.constants if self._pool.is_real else ():
            if rows := holding(constant):
                yield [*self.sample(rows, 2), random.choice(self._bench.ordinary)]
        for pattern in (*self._code.sequences, *self._code.constants):
            fits = isinstance(pattern, str | tuple | list) and len(pattern) in _PATTERN_LENGTHS
            if fits and all(map(holding, pattern)):
                for _ in range(3 * len(pattern)):  # each time it is cut in another way
                    # A false start may overlap the match.
                    start = pattern[: random.randrange(len(pattern)) * random.randrange(2)]
                    yield [random.choice(holding(item)) for item in (*start, *pattern)]

    def applied(self, moves: Sequence[Move]) -> list[Rows]:
        """Each move's case, after the edit. If the strategy rejects that, the case as it was."""
        choices = (self._pool.choices_of(move.rows[move.row]) or [] for move in moves)
        scripts = [edits.edited(each, move.edit) for each, move in zip(choices, moves, strict=True)]
        return [
            [*move.rows[: move.row], *new, *move.rows[move.row + 1 :]] if new else move.rows
            for move, new in zip(moves, self._pool.play(scripts), strict=True)
        ]

    def _played(self, groups: list[list[Script]]) -> list[list[Any]]:
        made = iter(self._pool.play(flattened(groups)))
        return [flattened(next(made) for _ in scripts) for scripts in groups]

    def choices(self, row: Any) -> list[tuple[int, Choice]]:
        return list(enumerate(self._pool.choices_of(row) or ()))

    def sample(self, items: Sequence[Any], count: int) -> list[Any]:
        return self._random.sample(items, min(count, len(items)))
