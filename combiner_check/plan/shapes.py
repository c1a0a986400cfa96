"""Random shardings, orderings, merge trees and plans.

The laws and the public strategies both call these. Each choice is written so that the lowest
number is the simplest outcome, which is what lets Hypothesis shrink them.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import pairwise
from random import Random
from typing import Any, TypeVar

from combiner_check.plan.steps import Feature
from combiner_check.plan.tree import Plan, compute, merge

T = TypeVar("T")

MOST_SHARDS = 6


def below(limit: int, random: Random) -> int:
    """A whole number from 0 up to `limit`, exclusive. Three times quicker than `randrange`."""
    return min(int(random.random() * limit), limit - 1)


def ordering(items: Sequence[T], random: Random) -> list[T]:
    left = list(items)
    return [left.pop(below(len(left), random)) for _ in items]


def reordering(items: Sequence[T], random: Random) -> list[T]:
    """An ordering other than the given one."""
    moved = ordering(items, random)
    return moved[::-1] if moved == list(items) else moved


def cut(items: Sequence[T], parts: int, random: Random) -> list[Sequence[T]]:
    """Cut `items` into this many runs, none of them empty."""
    places = list(range(1, len(items)))
    chosen = sorted(places.pop(below(len(places), random)) for _ in range(parts - 1))
    return [items[start:stop] for start, stop in pairwise([0, *chosen, len(items)])]


def sharding(
    rows: Sequence[T], random: Random, fewest: int = 1, most: int = MOST_SHARDS
) -> list[Sequence[T]]:
    most = max(1, min(most, len(rows)))
    fewest = min(fewest, most)
    return cut(rows, fewest + below(most - fewest + 1, random), random)


def with_empties(shards: Sequence[Sequence[T]], count: int, random: Random) -> list[Sequence[T]]:
    padded = list(shards)
    for _ in range(count):
        padded.insert(below(len(padded) + 1, random), ())
    return padded


def merge_tree(leaves: Sequence[Plan], random: Random) -> Plan:
    if len(leaves) == 1:
        return leaves[0]
    groups = cut(leaves, len(leaves) - below(len(leaves) - 1, random), random)
    return merge(*(merge_tree(group, random) for group in groups))


def leaning_left(leaves: Sequence[Plan]) -> Plan:
    return leaves[0] if len(leaves) == 1 else merge(leaning_left(leaves[:-1]), leaves[-1])


def leaning_right(leaves: Sequence[Plan]) -> Plan:
    return leaves[0] if len(leaves) == 1 else merge(leaves[0], leaning_right(leaves[1:]))


def balanced(leaves: Sequence[Plan]) -> Plan:
    half = len(leaves) // 2
    return merge(balanced(leaves[:half]), balanced(leaves[half:])) if half else leaves[0]


def merged(shards: Sequence[Sequence[Any]]) -> Plan:
    """Compute each shard, and merge them all at once."""
    return merge(*map(compute, shards))


def in_turn(shards: Sequence[Sequence[Any]], onto: Plan | None = None) -> Plan:
    """Compute each shard onto the one before."""
    for shard in shards:
        onto = compute(shard, onto)
    assert onto is not None
    return onto


def mixed_plan(
    shards: Sequence[Sequence[Any]],
    random: Random,
    passing: Sequence[str] = (),
    banned: Collection[str] = (),
) -> Plan:
    """Merge and chain the shards, and follow some nodes with one of the `passing` steps."""
    no_merge = Feature.MERGE in banned
    if len(shards) == 1:
        plan = compute(shards[0])
    elif no_merge or (Feature.CHAIN not in banned and random.random() > 0.6):
        ends_at_merge = Feature.AFTER_MERGE in banned or Feature.COMPUTE_ONTO_RECEIVED in banned
        inner = {*banned, Feature.MERGE} if ends_at_merge else banned
        plan = compute(shards[-1], mixed_plan(shards[:-1], random, passing, inner))
    else:
        flat = Feature.NEST in banned or Feature.AFTER_MERGE in banned
        inner = {*banned, Feature.MERGE} if flat else banned
        parts = len(shards)
        if not (flat and Feature.CHAIN in banned):
            parts -= below(parts - 1, random)
        groups = cut(shards, parts, random)
        plan = merge(*(mixed_plan(group, random, passing, inner) for group in groups))
        if Feature.AFTER_MERGE in banned:
            return plan
    while passing and random.random() > 0.65:
        plan = Plan(passing[below(len(passing), random)], (plan,))
        if plan.step == plan.inputs[0].step:
            break
    return plan


def thirds(rows: Sequence[T]) -> list[Sequence[T]]:
    """Three uneven shards of a data set that may be too large to cut at random."""
    cuts = [0, len(rows) // 7, len(rows) // 2, len(rows)]
    return [rows[start:stop] for start, stop in pairwise(cuts) if stop > start]
