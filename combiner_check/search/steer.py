"""Small cases that are derived from others, steered by what the combiner's code did on those."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from combiner_check.search import edits
from combiner_check.search.bench import Bench
from combiner_check.search.code import OwnCode
from combiner_check.search.edits import Edit
from combiner_check.search.pool import flattened
from combiner_check.search.siblings import MOST_CHOICES, Move, Rows, Siblings
from combiner_check.search.watch import Near, Seen, Site, Watch

# At the usual `max_examples`: how many derived cases may be tried, how many that showed something
# new are followed up, and with how many siblings each.
_MOST_TRIES, _MOST_FINDS, _FOLLOW_UPS = 1200, 24, 12
# One in this many of the cases that needed no feedback goes through every law.
_ONE_IN_FULL = 20
_MOST_ATTACKS, _MOST_SECANT_STEPS = 6, 3
# A case this small leaves little room for other rows to hide what one row does.
_TINY = 3


@dataclass
class _Target:
    """A comparison, and the case that came nearest to making its operands equal."""

    near: Near
    rows: Rows
    is_due: bool = True
    attacks: int = 0


class _Aim(NamedTuple):
    """A move toward a comparison, with the distance there before it, and the steps so far."""

    move: Move
    site: Site | None = None
    distance: float = math.inf
    steps: int = 0


class Steering:
    def __init__(
        self, bench: Bench, code: OwnCode, watch: Watch, try_quickly: Callable[[Rows], None]
    ) -> None:
        """`try_quickly` runs the few laws that show most of what the code does."""
        self._bench, self._watch, self._try_quickly = bench, watch, try_quickly
        self._random = Random(bench.seed)
        self._siblings = Siblings(bench, code, self._random)
        self._sample = self._siblings.sample
        self._targets: dict[Site, _Target] = {}
        # The comparisons that have been equal in a tiny case, or in one that was aimed at them.
        self._met: set[Site] = set()
        # The rows that showed something new, and have not been followed up.
        self._finds: list[Rows] = []
        self.rare_cases: list[Rows] = []

    def observe(self, rows: Rows) -> Seen:
        """Learn from the plans that have just run on these rows."""
        seen = self._watch.take()
        if len(rows) <= _TINY:
            self._met |= seen.equal
        if all(map(self._bench.pool.choices_of, rows)):
            for site, near in seen.nearest.items():
                target = self._targets.setdefault(site, _Target(near, rows))
                # A tiny case is worth more than a near one, while edits to it still get nearer.
                now = len(rows) > _TINY and not target.attacks, abs(near.distance)
                best = len(target.rows) > _TINY and not target.attacks, abs(target.near.distance)
                if now < best:
                    target.near, target.rows, target.is_due = near, rows, True
        return seen

    def found(self, rows: Rows, edited: int | None = None) -> None:
        """Follow up these rows; and if there are many, the one whose edit showed something new."""
        self._finds.append(rows)
        if edited is not None and len(rows) > _TINY:
            self._finds.append([rows[edited]])
        self.rare_cases.append(rows)

    def limits_not_passed(self) -> list[int]:
        """The whole numbers that something was compared with, and always fell short of."""
        return [
            int(max(target.near.left, target.near.right))
            for site, target in self._targets.items()
            if self._is_open(site) and all(hasattr(x, "__index__") for x in target.near[1:])
        ]

    def rows_of_constants(self) -> Rows:
        """A constant that is a key in a table takes no branch of its own, but is rare too."""
        constants = self._siblings.telling_constants
        moves = self._siblings.constant_moves(self._bench.ordinary[0])
        exact = [move for move in moves if move.edit.value in constants]
        return flattened(self._siblings.applied(self._sample(exact, MOST_CHOICES)))

    def cases(self) -> Iterator[tuple[Rows, bool]]:
        """The cases that deserve every law, and whether each showed something new. Many more are
        tried quickly, until nothing new has come."""
        for rows in self._siblings.cases():
            if self._try(rows).is_new:
                self.found(rows)
                yield rows, True
            elif not self._random.randrange(_ONE_IN_FULL):
                yield rows, False
        tries, finds = self._bench.share(_MOST_TRIES), self._bench.share(_MOST_FINDS)
        aims: list[_Aim] = []
        while tries > 0 and (aims := [*aims, *self._aimed()]) + self._finds:
            # The latest finds are the rarest.
            followed, self._finds = self._finds[::-1][:finds], []
            finds -= len(followed)
            yield from self._follow_up(followed)
            tried, aims, tries = aims[:tries], [], tries - len(aims)
            for aim, rows in zip(
                tried, self._siblings.applied([x.move for x in tried]), strict=True
            ):
                was_met, seen = aim.site in self._met, self._try(rows)
                if aim.site in seen.equal:
                    self._met.add(aim.site)
                if seen.is_new or (aim.site in seen.equal and not was_met):
                    self.found(rows, aim.move.row)
                    aims += self._one_step_off(aim.move, rows)
                    yield rows, True
                elif aim.site in seen.nearest:
                    aims += self._secant(aim, rows, seen.nearest[aim.site].distance)

    def _try(self, rows: Rows) -> Seen:
        self._try_quickly(rows)
        return self.observe(rows)

    def _follow_up(self, finds: list[Rows]) -> Iterator[tuple[Rows, bool]]:
        """What a case does may show only if it comes twice, in what comes before or after it, or
        beside a row that does the same."""
        siblings, count = self._siblings, self._bench.share(_FOLLOW_UPS)
        cases: list[Rows] = []
        moves: list[Move] = []
        for rows in finds:
            before, after = ([self._random.choice(self._bench.ordinary)] for _ in range(2))
            if len(rows) <= _TINY:
                cases += [[*before, *rows], [*rows, *after], [*rows, *rows], rows[::-1]]
            # Later rows may undo what earlier ones did.
            cases += [part for n in range(1, len(rows)) for part in (rows[:n], rows[n:])]
            few = self._sample(rows, _TINY)
            moves += self._sample(flattened(map(siblings.plain_moves, few)), count)
            constants = self._sample(flattened(map(siblings.constant_moves, few)), _MOST_TRIES)
            # Text goes first, since a method such as `startswith` shows no operands.
            moves += sorted(constants, key=lambda move: type(move.edit.value) is not str)[
                : 2 * count
            ]
        for rows in (*cases, *siblings.pairs(moves, len(moves))):
            if self._try(rows).is_new:
                self.found(rows)
                yield rows, True

    def _is_open(self, site: Site) -> bool:
        """Less, equal and greater are three outcomes. Whether one of them is yet to be seen."""
        return site not in self._met or self._watch.is_one_sided(site)

    def _aimed(self) -> Iterator[_Aim]:
        """For each comparison that is open, and has come nearer: edits that may close its gap."""
        for site, target in self._targets.items():
            if not (target.is_due and self._is_open(site) and target.attacks < _MOST_ATTACKS):
                continue
            target.is_due, target.attacks = False, target.attacks + 1
            near, rows = target.near, target.rows
            choices = [(i, *x) for i, row in enumerate(rows) for x in self._siblings.choices(row)]
            direct = [
                _Aim(Move(rows, i, edit), site)
                for i, place, choice in choices
                for edit in edits.operand_edits(place, choice, near.left, near.right)
            ]
            yield from self._sample(direct, 2 * MOST_CHOICES)
            numeric = [x for x in choices if edits.is_numeric(x[2]) and near.distance != math.inf]
            for i, place, choice in self._sample(numeric, MOST_CHOICES):
                for edit in edits.steps_of(place, choice, near.distance):
                    yield _Aim(Move(rows, i, edit), site, near.distance)

    def _one_step_off(self, move: Move, rows: Rows) -> list[_Aim]:
        """A fault at a boundary may lie just to one side of it."""
        place = move.edit.place
        choice = dict(self._siblings.choices(rows[move.row])).get(place)
        steps = edits.steps_of(place, choice, 0) if choice and edits.is_numeric(choice) else ()
        return [_Aim(Move(rows, move.row, edit)) for edit in steps]

    def _secant(self, aim: _Aim, rows: Rows, distance: float) -> list[_Aim]:
        """Go on along the measured slope, to where the operands would meet."""
        (old, row, (place, _)), site = aim.move, aim.site
        before, after = (dict(self._siblings.choices(each[row])) for each in (old, rows))
        moved = aim.distance not in (distance, math.inf) and aim.steps < _MOST_SECANT_STEPS
        if not (site and moved and self._is_open(site) and place in after):
            return []
        choice = after[place]
        if not edits.is_numeric(choice):
            return []
        step = distance * (choice.value - before[place].value) / (distance - aim.distance)
        value = edits.shifted(choice, -step)
        move = Move(rows, row, Edit(place, value))
        return [_Aim(move, site, distance, aim.steps + 1)] if value != choice.value else []
