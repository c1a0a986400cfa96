"""Shardings, orderings, merge trees and mixed plans.

Each takes its choices from `below`, which gives a whole number under a limit. The lowest number is
always the simplest outcome, so Hypothesis can draw the numbers and shrink them.
"""

from collections.abc import Callable, Collection, Sequence
from itertools import pairwise
from random import Random
from typing import NamedTuple

from combiner_check.plan.steps import Feature, Step
from combiner_check.plan.tree import Plan, Schedule, compute, merge

Below = Callable[[int], int]

MOST_SHARDS = 6


class Arrangement(NamedTuple):
    """One way to work through some rows, which it knows by their positions."""

    shards: list[Sequence[int]]
    order: list[int]
    # A tree of merges over the shards.
    tree: Schedule
    # The seed of whatever else a law has to choose.
    tape: int


def below_from(random: Random) -> Below:
    """Three times quicker than `randrange`."""
    return lambda limit: int(random.random() * limit)


def ordering[T](items: Sequence[T], below: Below) -> list[T]:
    left = list(items)
    return [left.pop(below(len(left))) for _ in items]


def cut[T](items: Sequence[T], parts: int, below: Below) -> list[Sequence[T]]:
    """Cut `items` into this many runs, none of them empty."""
    places = list(range(1, len(items)))
    if parts < len(items):
        places = sorted(places.pop(below(len(places))) for _ in range(parts - 1))
    return [items[start:stop] for start, stop in pairwise([0, *places, len(items)])]


def pieces[T](items: Sequence[T], most: int) -> list[Sequence[T]]:
    """Cut `items` into even runs, as many as there can be up to `most`."""
    count = max(1, min(most, len(items)))
    return [items[i * len(items) // count : (i + 1) * len(items) // count] for i in range(count)]


def sharding[T](
    rows: Sequence[T], below: Below, fewest: int = 1, most: int = MOST_SHARDS
) -> list[Sequence[T]]:
    most = max(1, min(most, len(rows)))
    fewest = min(fewest, most)
    return cut(rows, fewest + below(most - fewest + 1), below)


def with_empties[T](shards: Sequence[Sequence[T]], count: int, below: Below) -> list[Sequence[T]]:
    padded = list(shards)
    for _ in range(count):
        padded.insert(below(len(padded) + 1), ())
    return padded


def merge_tree[T](leaves: Sequence[Plan[T]], below: Below) -> Plan[T]:
    if len(leaves) == 1:
        return leaves[0]
    groups = cut(leaves, len(leaves) - below(len(leaves) - 1), below)
    return merge(*(merge_tree(group, below) for group in groups))


def leaning_left[T](leaves: Sequence[Plan[T]]) -> Plan[T]:
    return leaves[0] if len(leaves) == 1 else merge(leaning_left(leaves[:-1]), leaves[-1])


def leaning_right[T](leaves: Sequence[Plan[T]]) -> Plan[T]:
    return leaves[0] if len(leaves) == 1 else merge(leaves[0], leaning_right(leaves[1:]))


def balanced[T](leaves: Sequence[Plan[T]]) -> Plan[T]:
    half = len(leaves) // 2
    return merge(balanced(leaves[:half]), balanced(leaves[half:])) if half else leaves[0]


def arrangement(count: int, below: Below, fewest: int = 2) -> Arrangement:
    shards = sharding(range(count), below, fewest, max(fewest, MOST_SHARDS))
    tree = merge_tree(list(map(compute, shards)), below)
    return Arrangement(shards, ordering(range(count), below), tree, below(2**32))


def one_each(count: int, below: Below) -> Arrangement:
    """An arrangement with a shard for each row, for when they are too many to draw a tree over."""
    shards: list[Sequence[int]] = [(place,) for place in range(count)]
    tree = balanced(list(map(compute, shards)))
    return Arrangement(shards, ordering(range(count), below), tree, below(2**32))


def merged[T](shards: Sequence[Sequence[T]]) -> Plan[T]:
    """Compute each shard, and merge them all at once."""
    return merge(*map(compute, shards))


def in_turn[T](shards: Sequence[Sequence[T]], onto: Plan[T] | None = None) -> Plan[T]:
    """Compute each shard onto the one before."""
    for shard in shards:
        onto = compute(shard, onto)
    assert onto is not None
    return onto


def mixed_plan[T](
    shards: Sequence[Sequence[T]],
    below: Below,
    passing: Sequence[Step] = (),
    allowed: Collection[Feature] = frozenset(Feature),
) -> Plan[T]:
    """Merge and chain the shards, and follow a third of the nodes with a `passing` step."""
    goes_on = Feature.AFTER_MERGE in allowed

    def build(shards: Sequence[Sequence[T]], may_merge: bool) -> Plan[T]:
        if len(shards) == 1:
            plan = compute(shards[0])
        elif not may_merge or (Feature.CHAIN in allowed and below(3) == 2):
            onto_merged = may_merge and goes_on and Feature.COMPUTE_ONTO_RECEIVED in allowed
            plan = compute(shards[-1], build(shards[:-1], onto_merged))
        else:
            nests = goes_on and Feature.NEST in allowed
            parts = len(shards) - below(len(shards) - 1) * (nests or Feature.CHAIN in allowed)
            plan = merge(*(build(group, nests) for group in cut(shards, parts, below)))
            if not goes_on:
                return plan
        while passing and below(3) == 2:
            plan = Plan(passing[below(len(passing))], (plan,))
            if plan.step is plan.inputs[0].step:
                break
        return plan

    return build(shards, Feature.MERGE in allowed)
