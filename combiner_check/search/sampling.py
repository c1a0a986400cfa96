"""Small data sets from the pool, with the ties, zeros and extremes that drawing rarely gives.

No row is ever invented or spliced, since it might be outside the user's domain.
"""

from __future__ import annotations

import dataclasses
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby
from random import Random
from typing import Any

import numpy as np

from combiner_check.answers.difference import sort_key
from combiner_check.plan.shapes import below
from combiner_check.search.pool import Pool
from combiner_check.values.walk import ATOMS, attributes, identity

_SIZES = (1, 2, 2, 3, 3, 4, 4, 5, 6, 6, 7, 8, 8, 10, 12, 16)


def data_sets(pool: Pool, count: int, random: Random) -> Iterator[Sequence[Any]]:
    """Small data sets, simplest first. Each pooled row gets a turn before any gets two."""
    rows, simple = pool.turns, pool.simplest[:8]
    turn = 0
    for number in range(count):
        length = min(_SIZES[below(len(_SIZES), random)], 2 + number // 2)
        length, kind = 1 if number % 20 == 3 else length, number % 10
        if number % 20 == 10:  # no spread at all, and a run across every shard
            chosen = [simple[number // 20 % len(simple)]] * max(length, 4)
        elif kind == 0:
            chosen = random.choices(simple, k=length)
        elif kind == 5:
            chosen = _alike(pool, length, random)
        else:
            chosen = [rows[(turn + i) % len(rows)] for i in range(length)]
            turn += length
            random.shuffle(chosen)
        if kind in (1, 6):  # ties
            for _ in range(1 + length // 4):
                chosen.insert(below(len(chosen) + 1, random), random.choice(chosen))
        elif kind in (2, 7):  # a zero or an empty string among ordinary rows
            zero = simple[below(2, random) * below(len(simple), random)]
            chosen = chosen if kind == 2 else _on_one_side(zero, chosen, random)
            chosen.insert(below(len(chosen) + 1, random), zero)
        elif kind == 8:
            chosen = [*chosen[:3], *_alike(pool, 2 + length // 2, random)]
            random.shuffle(chosen)
        if random.random() < 0.3:  # a shard that is all negative, all NaN or all one key
            chosen.sort(key=field_key(random), reverse=random.random() < 0.5)
        yield pool.unique(chosen)


def extremes(pool: Pool, random: Random) -> list[Any]:
    """The rows at both ends of a field, some way in from them, and the simplest."""
    sample = pool.rows[:: 1 + len(pool.rows) // 150]
    ranked = sorted(sample, key=field_key(random))
    places = (0, -1, len(ranked) // 20, -1 - len(ranked) // 20)
    return [*(ranked[place] for place in places), *pool.simplest[:2]]


def near_twins(pool: Pool, each: int, random: Random) -> Iterator[Sequence[Any]]:
    """Pairs of rows that differ in one field alone, and so tie in all the others."""
    records = [(row, parts) for row in pool.rows if 1 < len(parts := _parts(row)) <= 8]
    keyed = [(row, list(map(identity, parts))) for row, parts in records]
    for field in range(max((len(keys) for _, keys in keyed), default=0)):
        groups = defaultdict(list)
        for row, keys in keyed:
            groups[*keys[:field], *keys[field + 1 :]].append(row)
        tied = [group for group in groups.values() if len(group) > 1]
        for group in random.sample(tied, min(len(tied), each)):
            yield pool.unique(random.sample(group, 2))


def _on_one_side(zero: Any, rows: list[Any], random: Random) -> list[Any]:
    """Those of the rows that make `zero` the least in some field, or else the greatest."""
    key, upward = field_key(random), random.random() < 0.5
    return [row for row in rows if (key(row) > key(zero)) == upward] or rows


def _alike(pool: Pool, length: int, random: Random) -> list[Any]:
    """Different rows that share a field, or else are neighbours in it."""
    key = field_key(random)
    sample = sorted(random.sample(pool.rows, min(len(pool.rows), 120)), key=key)
    groups = [list(group) for _, group in groupby(sample, key)]
    tied = [group for group in groups if len(group) > 1]
    if tied and random.random() < 0.6:  # alone, so that no other row can settle the tie
        chosen = random.choice(tied)
    else:
        start = below(max(len(sample) - length, 0) + 1, random)
        chosen = sample[start : start + length]
    return random.sample(chosen, min(len(chosen), max(length, 2)))


def field_key(random: Random) -> Callable[[Any], Any]:
    """A sort key on one field of the rows, chosen at random."""
    place = random.random()

    def key(row: Any) -> Any:
        while len(parts := _parts(row)):
            row = parts[int(place * len(parts))]
        return sort_key(row)

    return key


def _parts(row: Any) -> Any:
    if isinstance(row, tuple | list) or (isinstance(row, np.ndarray) and row.ndim):
        return row
    if type(row) in ATOMS:
        return ()
    fields = attributes(row) if dataclasses.is_dataclass(row) else row
    return list(fields.values()) if isinstance(fields, Mapping) else ()
