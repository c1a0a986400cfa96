"""The experiment that shows what really rounded: the same plans on the same rows, with the
processor rounding up, down, toward zero, and then at random."""

from collections.abc import Container, Iterator, Sequence
from enum import IntEnum
from functools import partial
from random import Random
from typing import Any

import numpy as np

from combiner_check.answers.difference import Gap
from combiner_check.answers.floats import (
    EXACT,
    TIME,
    FloatType,
    finite_or_zero,
    float_type,
    magnitude,
    offset,
)
from combiner_check.judge import ties
from combiner_check.judge.dispute import Dispute
from combiner_check.judge.margins import DIGITS_KEPT, GROSS, MULTIPLE, SLIGHT
from combiner_check.judge.modes import Mode
from combiner_check.judge.places import (
    Movement,
    Place,
    are_comparable,
    is_under,
    moved_numbers,
    sizes_in,
)
from combiner_check.judge.reruns import Reading, Rounded, have_raised
from combiner_check.plan.tree import Schedule
from combiner_check.values.walk import Path

# A rerun moves a number by a random amount, so it takes this many to be sure of a fault.
_RERUNS, _ONE_IN_ERRATIC = 33, 3
# If nothing has moved in this many, then nothing rounds that the mode can reach.
_IF_STILL = 13


class _Loss(IntEnum):
    NONE = 0
    SOME = 1
    # A stored number is another one altogether, as in the factors of a singular matrix.
    FLIPPED = 2


def movements(dispute: Dispute) -> Iterator[Movement]:
    """It also strikes from the dispute each winner, label or NaN that it is seen to flip."""
    modes, random, anything_moved = list(Mode), Random(0), False

    def mode_for(choices: Sequence[Mode | Random | None], node: Schedule) -> Mode | Random | None:
        return random.choice(choices) if dispute.is_own_work(node) else None

    # Where the accumulators differ, it is their own rounding that must move the answer. So after
    # the first turns, extract is left to round as it usually does.
    spares_extract = dispute.states_differ or ties.leaves_no_tie(dispute)
    for turn in range(_RERUNS):
        if not anything_moved and turn >= _IF_STILL:
            return
        # What is left where terms cancel may show only with a mode for each operation.
        is_erratic = turn >= len(modes) and (turn % _ONE_IN_ERRATIC == 0 or not anything_moved)
        choices: Sequence[Mode | Random | None] = modes[turn : turn + 1] or [*modes, None]
        choices = [random] if is_erratic else choices
        in_extract = turn < len(modes) or not spares_extract
        last = random.choice([x for x in choices if x]) if in_extract else None
        actual, expected = dispute.sides(
            partial(Rounded, dispute.data, partial(mode_for, choices), last)
        )
        pairs = (actual, dispute.actual), (expected, dispute.expected)
        anything_moved = anything_moved or any(_has_moved(dispute, *pair) for pair in pairs)
        if not anything_moved:
            yield {}
            continue
        loss = max(_loss_of_digits(dispute, *pair) for pair in pairs)
        is_fine = not (loss or dispute.states_contradict)
        # An erratic run would break even an exact tie, so it can speak only for a residue.
        speaks_for_the_answer = is_fine and not (in_extract and spares_extract) and not is_erratic
        if speaks_for_the_answer:
            _strike_flips(dispute, actual, expected)
        movement, on_trial = {}, speaks_for_the_answer and _extract_is_on_trial(dispute)
        of_the_baseline = dispute.offsets(expected, dispute.expected) if on_trial else {}
        # Both sides may move together, as when extract rounds. That explains no gap.
        for place, now in dispute.offsets(actual, expected).items():
            split = dispute.splits[place]
            is_free = is_fine if place.in_state else speaks_for_the_answer
            # Even so, a sign or a basis may flip and leave the answer all but intact.
            share = split.kind.eps**DIGITS_KEPT
            if place.in_state:
                share = _most_rounding(dispute, split.kind)
            elif loss is _Loss.FLIPPED:
                share = max(share, SLIGHT / MULTIPLE)
            moved, most = finite_or_zero(abs(now - split.offset)), share * split.scale
            if on_trial and not place.in_state:
                noise = finite_or_zero(abs(of_the_baseline.get(place, np.inf)))
                is_free, most = False, np.maximum(most, MULTIPLE**2 * noise)
            movement[place] = moved if is_free else np.minimum(moved, most)
        yield movement


def _extract_is_on_trial(dispute: Dispute) -> bool:
    """Where accumulators keep their parts apart, it is extract that merges, so the noise that it
    adds is no excuse either. Shaking the parts shows what it may rightly add."""
    ours, theirs = dispute.actual.state, dispute.expected.state
    if dispute.is_gross or dispute.is_opaque or len(ours) <= len(theirs):
        return False
    precision = dispute.precision
    stored = [precision.profile(at) for at in precision.places if at.in_state]
    can_be_shaken = all(np.all(each.counts) or not each.is_whole for each in stored)
    return bool(theirs and dispute.stored_floats and can_be_shaken)


def _has_moved(dispute: Dispute, after: Reading, before: Reading) -> bool:
    if have_raised(after, before):
        return True
    return bool(dispute.criteria.gaps(after.answer, before.answer) or moved_numbers(after, before))


def _loss_of_digits(dispute: Dispute, after: Reading, before: Reading) -> _Loss:
    """Whether an accumulator moved more than rounding in its stored types would move it.

    A merge that goes through float32, or a shard that rounds its total to cents, moves a great
    deal. That is noise which the route adds, and no excuse.
    """
    if after.state and before.state and after.state.keys() != before.state.keys():
        return _Loss.SOME  # such as a float that is a key
    precision, moves, loss = dispute.precision, moved_numbers(after, before), _Loss.NONE
    largest = np.max(sizes_in([before.state[path] for path in moves]), initial=0)
    roundings = MULTIPLE**2 + 2 * dispute.row_count
    for path, leaf in before.state.items():
        if path not in moves or float_type(leaf) is EXACT:
            if path in moves or (isinstance(leaf, str | bytes) and after.state.get(path) != leaf):
                return _Loss.SOME
            continue
        kind, profile = dispute.rightful_type(path, leaf), precision.profile(Place(True, path))
        scale = np.maximum(magnitude(leaf, leaf), profile.scale_like(leaf))
        allowed = scale * _most_rounding(dispute, kind)
        if np.any(moves[path] > allowed):
            # A compensation term, or log(1 + x), carries the rounding of a larger number.
            # Unlike rounding on purpose, that also shows when the rows are reordered.
            inherited = min(profile.wobble, kind.eps * max(largest, 1))
            if are_comparable(term := dispute.state_of_largest_row.get(path), leaf):
                inherited = np.maximum(inherited, kind.eps * magnitude(term, term))
            # The squared deviations of a constant column are the square of its mean's rounding.
            square = dispute.row_count * (roundings * kind.eps * largest) ** 2
            allowed = allowed + roundings * inherited + min(square, kind.eps * largest)
        if kind is not EXACT and np.any(lost := moves[path] > allowed + MULTIPLE * kind.floor):
            is_far = np.any(lost & np.isfinite(moves[path]) & (moves[path] > GROSS * scale))
            loss = max(loss, _Loss.FLIPPED if is_far else _Loss.SOME)
    return loss


def _most_rounding(dispute: Dispute, kind: FloatType) -> float:
    """As a share of a stored number. A gross gap, or a time, needs the plainest of rounding."""
    share: float = kind.eps**DIGITS_KEPT
    plainest = MULTIPLE**2 * (1 + dispute.row_count) * kind.eps
    return min(share, plainest) if dispute.is_gross or kind is TIME else share


def _strike_flips(dispute: Dispute, actual: Reading, expected: Reading) -> None:
    """A difference that is no matter of degree is rounding only if some mode flips it."""
    unbounded = [
        place
        for place, split in dispute.splits.items()
        if not place.in_state and np.any(np.isinf(split.offset))
    ]
    pairs = (actual, expected), (actual, dispute.expected), (dispute.actual, expected)
    had_raised = have_raised(dispute.actual, dispute.expected)
    for ours, theirs in pairs if dispute.unflipped or unbounded else ():
        if have_raised(ours, theirs) == 2 and not had_raised:
            continue  # the mode has broken both, which shows nothing
        gaps = [each.gap for each in dispute.compare(ours.answer, theirs.answer)]
        # An exception or a NaN that turns into any number at all has flipped too.
        hard: Container[Path] = {gap.keys for gap in gaps if not _is_by_degree(dispute, gap)}
        dispute.unflipped = {keys for keys in dispute.unflipped if is_under(keys, hard)}
        for place in unbounded:
            if not is_under(place.path, hard):
                finite: Any = np.isfinite(dispute.splits[place].offset)
                dispute.unexplained[place] = dispute.unexplained[place] & finite


def _is_by_degree(dispute: Dispute, gap: Gap) -> bool:
    if gap.kind != "float" or dispute.rounding_type(Place(False, gap.keys), gap) is EXACT:
        return False
    return bool(np.all(np.isfinite(offset(gap.actual, gap.expected))))
