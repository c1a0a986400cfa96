"""Whether rounding accounts for a difference. Nothing is excused without evidence.

No fixed tolerance can tell: atol=1e-6 passes any fault on data near 1e-9, and rtol=1e-6 fails
correct float32 code. So the same plans run again on the same rows, with their arithmetic
disturbed, and a difference is held against how far that moves it.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator
from decimal import Decimal
from functools import partial
from itertools import chain, combinations, islice
from random import Random
from typing import Any

import numpy as np

from combiner_check.answers.criteria import Criteria
from combiner_check.answers.difference import Gap
from combiner_check.answers.floats import DOUBLE, EXACT, TIME, float_type, magnitude, offset
from combiner_check.execute.interpreter import Raised
from combiner_check.judge import noise
from combiner_check.judge.allowances import allowance
from combiner_check.judge.dispute import Dispute
from combiner_check.judge.modes import Mode
from combiner_check.judge.noise import DIGITS_KEPT, MULTIPLE, PIECES
from combiner_check.judge.precision import ulps
from combiner_check.judge.profile import Place, are_comparable, sizes_in
from combiner_check.judge.reruns import Reading, Rerun, Rounded, Shaken
from combiner_check.plan.shapes import in_turn, pieces
from combiner_check.plan.steps import Step
from combiner_check.plan.tree import Schedule
from combiner_check.values.walk import Path

# A rerun moves a number by a random amount, so it takes this many to be sure of a fault.
_MODE_RERUNS = 20
_SHAKES = 6
_NUDGES = 6
# A hard nudge, as a share of the row. Rounding is far smaller than what it does; a new hash is not.
_HARD_NUDGE, _HARD_TO_ROUNDING = 2.0**-8, 64

Movement = dict[Place, Any]


class Evidence:
    def __init__(self, dispute: Dispute, criteria: Criteria) -> None:
        self._dispute, self._criteria = dispute, criteria
        self._discrete = set(dispute.discrete)
        self._unexplained = dict(dispute.unexplained)
        self._transplanted: set[Place] = set()
        self._random = Random(0)

    def shows_rounding(self) -> bool:
        if self._is_enough():
            return True
        # From cheap to dear. The first few modes settle most of what any mode can.
        modes = self._modes()
        first_modes = islice(modes, len(Mode))
        experiments = (self._allowances(), first_modes, self._shaken_states(), modes)
        for movement in chain(*experiments, self._out_of_reach()):
            for place, moved in movement.items():
                apart = abs(self._dispute.splits[place].offset)
                beyond = (apart > MULTIPLE * moved) | (apart == np.inf)
                self._unexplained[place] = self._unexplained[place] & beyond
            if self._is_enough():
                return True
        return False

    def _is_enough(self) -> bool:
        still_open = {place for place, where in self._unexplained.items() if np.any(where)}
        if not self._discrete and all(place.in_state for place in still_open):
            return True
        rounded = {place for place in self._unexplained.keys() - still_open if place.in_state}
        is_new, self._transplanted = rounded != self._transplanted, rounded
        return is_new and self._transplant_mends(rounded)

    def _transplant_mends(self, places: set[Place]) -> bool:
        """Whether these floats of the accumulator, which differ only by rounding, are the whole
        cause: given the baseline's values for them, the plan gives the baseline's answer."""
        dispute = self._dispute

        def with_values_of(donor: Reading) -> Reading:
            def transplant(path: Path, leaf: Any) -> Any:
                return donor.state[path] if Place(True, path) in places else leaf

            return Rerun(dispute.data, transplant).reading(dispute.trial.plan)

        mended = with_values_of(dispute.expected)
        if mended.state and not self._moved_floats(mended, dispute.actual):
            # This accumulator cannot be rebuilt, so all of it has to speak for itself.
            everything = all(place in places for place in dispute.splits if place.in_state)
            return everything and dispute.states_match
        # Rebuilding may itself mend an accumulator, as when it drops a cache.
        if dispute.compare(with_values_of(dispute.actual).answer, dispute.actual.answer):
            return False
        # What is left can only be the rounding of extract, as it adds up in another order.
        left = (each.gap for each in dispute.compare(mended.answer, dispute.expected.answer))
        return all(_is_within_ulps(dispute, gap) for gap in left)

    def _allowances(self) -> Iterator[Movement]:
        places = filter(self._dispute.can_be_excused, self._dispute.splits)
        yield {place: allowance(self._dispute, place) / MULTIPLE for place in places}

    def _modes(self) -> Iterator[Movement]:
        """Round up, down and toward zero, and then in a random way at each step."""
        dispute, modes = self._dispute, list(Mode)
        anything_moved = False
        for turn in range(_MODE_RERUNS):
            if turn == len(modes) and not anything_moved:
                return
            mode = modes[turn % len(modes)]
            choices: list[Mode | None] = [mode] if turn < len(modes) else [*modes, None]
            # Where the accumulators differ, it is their own rounding that must move the answer.
            # So after the first turns, extract is left to round as it usually does.
            in_extract = turn < len(modes) or not dispute.states_differ
            run = partial(Rounded, dispute.data, partial(self._mode_for, choices))
            actual, expected = dispute.sides(partial(run, mode if in_extract else None))
            pairs = (actual, dispute.actual), (expected, dispute.expected)
            anything_moved = anything_moved or any(self._has_moved(*pair) for pair in pairs)
            if not anything_moved:
                yield {}
                continue
            is_fine = all(self._keeps_its_digits(*pair) for pair in pairs)
            is_fine = is_fine and not dispute.states_contradict
            speaks_for_the_answer = is_fine and not (in_extract and dispute.states_differ)
            # What moves an answer in Decimals far is `quantize`, which is no noise.
            held = dispute.expected.state or dispute.actual.state
            in_decimals = in_extract and any(isinstance(x, Decimal) for x in held.values())
            speaks_for_the_answer = speaks_for_the_answer and not in_decimals
            if speaks_for_the_answer:
                self._note_flips(actual, expected)
            # Both sides may move together, as when extract rounds. That explains no gap.
            movement = {}
            for place, now in self._offsets(actual, expected).items():
                split = dispute.splits[place]
                on_purpose = in_extract and isinstance(split.actual, Decimal)
                is_free = is_fine if place.in_state else speaks_for_the_answer and not on_purpose
                # Even so, a sign or a basis may flip and leave other numbers all but intact.
                most = np.inf if is_free else split.kind.eps**DIGITS_KEPT * split.scale
                movement[place] = np.minimum(_finite(abs(now - split.offset)), most)
            yield movement

    def _mode_for(self, choices: list[Mode | None], node: Schedule) -> Mode | None:
        return self._random.choice(choices) if self._dispute.is_own_work(node) else None

    def _has_moved(self, after: Reading, before: Reading) -> bool:
        if _have_raised(after, before):
            return True
        gaps = self._criteria.gaps(after.answer, before.answer)
        return bool(gaps or self._moved_floats(after, before))

    @staticmethod
    def _moved_floats(after: Reading, before: Reading) -> dict[Path, Any]:
        moves = {
            path: abs(offset(after.state[path], leaf))
            for path, leaf in before.state.items()
            if are_comparable(after.state.get(path), leaf)
        }
        return {path: move for path, move in moves.items() if np.any(move)}

    def _keeps_its_digits(self, after: Reading, before: Reading) -> bool:
        """Whether an accumulator moved no more than rounding in its stored types would move it.

        A merge that goes through float32, or a shard that rounds its total to cents, moves a
        great deal. That is noise which the route adds, and no excuse.
        """
        precision, moves = self._dispute.precision, self._moved_floats(after, before)
        largest = np.max(sizes_in([before.state[path] for path in moves]), initial=0)
        for path, leaf in before.state.items():
            if path in moves and float_type(leaf) is not EXACT:
                place = Place(True, path)
                kind = precision.stored_type(place, leaf)
                scale = np.maximum(magnitude(leaf, leaf), precision.profile(place).usual_like(leaf))
                allowed = kind.eps**DIGITS_KEPT * scale
                if np.any(moves[path] > allowed):
                    # A compensation term, or log(1 + x), carries the rounding of a larger number.
                    # Unlike rounding on purpose, that also shows when the rows are reordered.
                    inherited = min(precision.profile(place).wobble, kind.eps * max(largest, 1))
                    allowed = allowed + (MULTIPLE**2 + 2 * self._dispute.row_count) * inherited
                if kind is not EXACT and np.any(moves[path] > allowed + MULTIPLE * kind.floor):
                    return False
            elif path in moves or (isinstance(leaf, str | bytes) and after.state.get(path) != leaf):
                return False
        return True

    def _note_flips(self, actual: Reading, expected: Reading) -> None:
        """A difference that is no matter of degree is rounding only if some mode flips it."""
        dispute = self._dispute
        unbounded = [
            place
            for place, split in dispute.splits.items()
            if not place.in_state and np.any(np.isinf(split.offset))
        ]
        pairs = (actual, expected), (actual, dispute.expected), (dispute.actual, expected)
        had_raised = _have_raised(dispute.actual, dispute.expected)
        for ours, theirs in pairs if self._discrete or unbounded else ():
            if _have_raised(ours, theirs) == 2 and not had_raised:
                continue  # the mode has broken both, which shows nothing
            gaps = [each.gap for each in dispute.compare(ours.answer, theirs.answer)]
            # An exception or a NaN that turns into any number at all has flipped too.
            hard = {gap.keys for gap in gaps if not self._is_a_matter_of_degree(gap)}
            self._discrete = {keys for keys in self._discrete if _is_under(keys, hard)}
            for place in unbounded:
                if not _is_under(place.path, hard):
                    finite = np.isfinite(dispute.splits[place].offset)
                    self._unexplained[place] = self._unexplained[place] & finite

    def _is_a_matter_of_degree(self, gap: Gap) -> bool:
        dispute = self._dispute
        side = gap.actual if dispute.against_known else gap.expected
        if (
            gap.kind != "float"
            or dispute.precision.stored_type(Place(False, gap.keys), side) is EXACT
        ):
            return False
        return bool(np.all(np.isfinite(offset(gap.actual, gap.expected))))

    def _offsets(self, after: Reading, before: Reading) -> Movement:
        """`after` less `before`, at each place in dispute where both have numbers of one shape."""
        found: Movement = {}
        answered = not _have_raised(after, before)
        gaps = self._criteria.gaps(after.answer, before.answer) if answered else []
        by_keys = {gap.keys: gap for gap in gaps}
        for place, split in self._dispute.splits.items():
            if place.in_state:
                sides = after.state.get(place.path), before.state.get(place.path)
            elif place.path in by_keys:
                sides = by_keys[place.path].actual, by_keys[place.path].expected
            elif answered and not _is_under(place.path, by_keys):
                sides = split.actual, split.actual
            else:
                continue
            if all(are_comparable(side, split.actual) for side in sides):
                found[place] = offset(*sides)
        return found

    def _shaken_states(self) -> Iterator[Movement]:
        """Move every stored float after every step, as one rounding in its own type would.

        This needs no rounding mode. The shake is a hard one, scaled back, and goes both ways.
        The lesser movement counts, so a threshold that a number lies on counts for nothing.
        """
        dispute = self._dispute
        kinds = [split.kind for split in dispute.splits.values() if split.kind is not TIME]
        if not kinds:
            return
        hardness = noise.hardness(dispute.precision, max(kinds).eps)
        plans: list[tuple[Schedule, Reading, Callable[[Schedule], bool]]] = [
            (dispute.trial.plan, dispute.actual, dispute.is_own_work),
            (dispute.baseline, dispute.expected, dispute.is_own_work),
        ]
        if dispute.trial.relation.regroups and not dispute.trial.plan.has(Step.DOUBLE):
            for plan in (dispute.trial.plan, dispute.baseline):
                cut = in_turn(pieces(plan.all_rows() or dispute.trial.plan.all_rows(), PIECES))
                plans.append((cut, Rerun(dispute.data).reading(cut), lambda node: True))
        walk = noise.random_walk(dispute.row_count)
        for seed in range(_SHAKES):
            for plan, still, is_shaken in plans:
                shakes = noise.shakes(dispute.precision, seed, hardness)
                runs = (Shaken(dispute.data, is_shaken, shake) for shake in shakes)
                up, down = (self._offsets(run.reading(plan), still) for run in runs)
                yield {
                    place: _finite(np.minimum(abs(up[place]), abs(down[place])))
                    * (walk if dispute.splits[place].kind is DOUBLE else 1)
                    / hardness
                    for place in up.keys() & down.keys()
                }

    def _out_of_reach(self) -> Iterator[Movement]:
        """For floats that ignore the mode: rounding inside one step, which no shake can show."""
        dispute = self._dispute
        splits = {
            place: s
            for place, s in dispute.splits.items()
            if s.ignores_the_mode and dispute.can_be_excused(place)
        }
        if not (splits and dispute.trial.relation.regroups):
            return
        if dispute.states_match or not dispute.expected.state:
            for plan in (dispute.trial.plan, dispute.baseline):
                moves = self._under_nudges(plan)
                yield {place: moves[place] for place in moves.keys() & splits.keys()}

    def _under_nudges(self, plan: Schedule) -> Movement:
        """How far one side's numbers scatter when the floats in the rows move by some ulps."""
        data, random = self._dispute.data, np.random.default_rng(0)
        narrowest = max(split.kind.eps for split in self._dispute.splits.values())

        def scatter(share: float) -> Movement:
            copies = (self._dispute.domain.nudged(data.rows, share, random) for _ in range(_NUDGES))
            readings = [Rerun(data.with_rows(rows)).reading(plan) for rows in copies]
            found: Movement = {}
            for pair in combinations(readings, 2):
                for place, moved in self._offsets(*pair).items():
                    found[place] = np.maximum(found.get(place, 0.0), _finite(abs(moved)))
            return found

        # A nudge is several ulps, and this is the farthest pair, so it is several roundings.
        soft, hard = scatter(narrowest), scatter(max(_HARD_NUDGE, 4 * narrowest))
        return {
            place: np.minimum(soft[place] / MULTIPLE, hard.get(place, 0.0) / _HARD_TO_ROUNDING)
            for place in soft
        }


def _is_within_ulps(dispute: Dispute, gap: Gap) -> bool:
    if gap.kind != "float":
        return False
    rows = dispute.rows_that_round(Place(False, gap.keys), gap.actual)
    allowed = ulps(float_type(gap.expected), gap.actual, gap.expected, rows, regroups=True)
    return bool(np.all(abs(offset(gap.actual, gap.expected)) <= allowed))


def _have_raised(*readings: Reading) -> int:
    return sum(isinstance(reading.answer, Raised) for reading in readings)


def _is_under(path: Path, paths: Container[Path]) -> bool:
    return any(path[:length] in paths for length in range(len(path) + 1))


def _finite(movement: Any) -> Any:
    """A jump to NaN or infinity says nothing about how far a number can move."""
    return np.where(np.isfinite(movement), movement, 0.0)
