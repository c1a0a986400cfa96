"""Whether rounding accounts for a difference. Nothing is excused without evidence.

No fixed tolerance can tell: atol=1e-6 passes any fault on data near 1e-9, and rtol=1e-6 fails
correct float32 code. So the same plans run again on the same rows, with their arithmetic
disturbed, and a difference is held against how far that moves it.
"""

from collections.abc import Iterator
from itertools import chain, combinations, islice
from typing import Any

import numpy as np

from combiner_check.answers.difference import Gap
from combiner_check.answers.floats import EXACT, FloatType, finite_or_zero, float_type, offset
from combiner_check.judge import allowances, directions
from combiner_check.judge.dispute import Dispute, Split
from combiner_check.judge.margins import MULTIPLE, is_gross
from combiner_check.judge.modes import Mode
from combiner_check.judge.places import Movement, Place, moved_numbers
from combiner_check.judge.precision import ulps
from combiner_check.judge.reruns import Reading, Rerun
from combiner_check.judge.shakes import Shaker
from combiner_check.plan.tree import Schedule
from combiner_check.values.walk import Path, contents

_NUDGES = 6
# A hard nudge, as a share of the row. Rounding is far smaller than what it does; a new hash is not.
_HARD_NUDGE, _HARD_TO_ROUNDING = 2.0**-8, 64


def shows_rounding(dispute: Dispute, shaker: Shaker) -> bool:
    transplanted: set[Place] = set()
    for movement in _experiments(dispute, shaker):
        dispute.explain(movement)
        still_open = {place for place, where in dispute.unexplained.items() if np.any(where)}
        if not dispute.unflipped and all(place.in_state for place in still_open):
            return True
        rounded = {place for place in dispute.splits.keys() - still_open if place.in_state}
        if rounded != transplanted and _transplant_mends(dispute, transplanted := rounded):
            return True
    return False


def _experiments(dispute: Dispute, shaker: Shaker) -> Iterator[Movement]:
    """From cheap to dear. The first few modes settle most of what any mode can."""
    was_gross, modes = dispute.is_gross, directions.movements(dispute)
    yield from allowances.movements(dispute)
    yield from chain(islice(modes, len(Mode)), shaker.movements(dispute), modes, _nudges(dispute))
    if was_gross and not dispute.is_gross:  # what is left may have the allowances of a slight gap
        yield from chain(allowances.movements(dispute), shaker.movements(dispute))


def _transplant_mends(dispute: Dispute, places: set[Place]) -> bool:
    """Whether these floats of the accumulator, which differ only by rounding, are the whole
    cause: given the baseline's values for them, the plan gives the baseline's answer."""

    def with_values_of(donor: Reading) -> Reading:
        def transplant(path: Path, leaf: Any) -> Any:
            return donor.state[path] if Place(True, path) in places else leaf

        return Rerun(dispute.data, transplant).reading(dispute.trial.plan)

    mended = with_values_of(dispute.expected)
    if mended.state and not moved_numbers(mended, dispute.actual):
        # This accumulator cannot be rebuilt, so all of it has to speak for itself.
        everything = all(place in places for place in dispute.splits if place.in_state)
        return everything and dispute.states_match
    # Rebuilding may itself mend an accumulator, as when it drops a cache.
    if dispute.compare(with_values_of(dispute.actual).answer, dispute.actual.answer):
        return False
    # What is left can only be the rounding of extract, as it adds up in another order.
    left = (each.gap for each in dispute.compare(mended.answer, dispute.expected.answer))
    return all(_is_within_ulps(dispute, gap) for gap in left)


def _is_within_ulps(dispute: Dispute, gap: Gap) -> bool:
    if gap.kind != "float":
        return False
    sides = gap.actual, gap.expected
    rows = 1 if np.any(is_gross(*sides)) else dispute.row_count
    return bool(np.all(abs(offset(*sides)) <= ulps(float_type(gap.expected), *sides, rows, True)))


def _nudges(dispute: Dispute) -> Iterator[Movement]:
    """For rounding inside one step that ignores the mode, which no shake can show. A number that
    follows the mode may have such a step behind it, but it gets no more than a residue."""
    is_alike = dispute.states_match or not dispute.expected.state
    if not (is_alike and dispute.trial.relation.regroups):
        return
    places = {
        place
        for place, split in dispute.splits.items()
        if dispute.can_be_excused(place)
        and (
            dispute.is_blind_to(split)
            or np.all(abs(split.offset) <= MULTIPLE * _usual_roundings(split))
        )
    }
    for plan in (dispute.trial.plan, dispute.baseline) if places else ():
        moves = _under_nudges(dispute, plan, max(x.kind for x in dispute.splits.values()))
        yield {place: moves[place] for place in moves.keys() & places}
    # No mode moves a library's constants, such as cosines, and `reference` does not share them.
    if dispute.against_known and (kind := _only_type(dispute)) and not dispute.is_plain:
        yield _under_nudges(dispute, dispute.trial.plan, kind)


def _only_type(dispute: Dispute) -> FloatType | None:
    """That of all the stored floats, if they have one, and no row is narrower."""
    kinds = {kind for kind, _ in dispute.stored_floats}
    of_the_rows = max(map(float_type, contents(dispute.distinct_rows)), default=EXACT)
    return max(kinds) if len(kinds) == 1 and of_the_rows <= max(kinds) else None


def _usual_roundings(split: Split) -> Any:
    return MULTIPLE * split.kind.eps * split.usual


def _under_nudges(dispute: Dispute, plan: Schedule, kind: FloatType) -> Movement:
    """How far one side's numbers scatter when the floats in the rows move by some ulps."""
    data, random = dispute.data, np.random.default_rng(0)

    def scatter(share: float) -> Movement:
        copies = (dispute.domain.nudged(data.rows, share, random) for _ in range(_NUDGES))
        readings = [Rerun(data.with_rows(rows)).reading(plan) for rows in copies]
        found: Movement = {}
        for pair in combinations(readings, 2):
            for place, moved in dispute.offsets(*pair).items():
                found[place] = np.maximum(found.get(place, 0.0), finite_or_zero(abs(moved)))
        return found

    # A nudge is several ulps, so this is more than one rounding.
    soft, hard = scatter(kind.eps), scatter(max(_HARD_NUDGE, 4 * kind.eps))
    found = {}
    for place, moved in soft.items():
        # A number that is always zero follows no nudge. All that it can show is its rounding.
        most = np.maximum(
            hard.get(place, 0.0) / _HARD_TO_ROUNDING, _usual_roundings(dispute.splits[place])
        )
        found[place] = np.minimum(moved / 2, most)
    return found
