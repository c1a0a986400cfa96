"""A case of some hundred rows, made of a few patches that each have their own distribution.

A sketch goes wrong only on particular shapes: equally heavy keys that just fill it, a heavy key
that comes late, a large narrow shard beside a small wide one. Patches make all of these.
"""

import math
from collections.abc import Callable, Sequence
from random import Random
from typing import Any

from combiner_check.search.pool import by_some_fields

MOST_ROWS = 580
_KEYS = (1, 1, 2, 3, 5, 8, 13, 21, 34, 55, 120)
_COPIES = (1, 1, 1, 2, 2, 3, 4, 5, 8, 20, 60, 150)
_EVEN_SHARDS = (2, 3, 4, 8, 20, 40)
# Narrow keys are neighbours among this many rows.
_ROWS_TO_RANK = 160


def drawn(
    source: Callable[[int], list[Any]], limits: Sequence[int], random: Random
) -> tuple[list[Any], list[int]]:
    """The rows, and the sizes of their shards. `source` gives a number of different rows."""
    patches: list[list[Any]] = []
    keys: list[Any] = []
    count = random.choice((2, 2, 3, 4))
    for _ in range(count):
        near_a_limit = limits and random.random() < 0.4
        wanted = random.choice(limits) + random.choice((-1, 0, 1)) if near_a_limit else 0
        keys = _keys(source, wanted or random.choice(_KEYS), keys, random)
        copies = min(random.choice(_COPIES), max(1, MOST_ROWS // count // len(keys)))
        in_bursts = random.random() < 0.3
        patches.append([k for k in keys for _ in range(copies)] if in_bursts else keys * copies)
    rows = [row for patch in patches for row in patch][:MOST_ROWS]
    cut = random.choice(("patches", "patches", "patches", "singles", "even", "uneven"))
    if cut == "patches":
        return rows, list(map(len, patches))
    if cut == "singles":
        return rows, [1] * len(rows)
    if random.random() < 0.5:
        random.shuffle(rows)
    if cut == "even":
        shards = random.choice(_EVEN_SHARDS)
        return rows, [math.ceil(len(rows) / shards)] * shards
    weights = [random.random() ** 3 for _ in range(random.randint(2, 6))]
    return rows, [math.ceil(len(rows) * weight / sum(weights)) for weight in weights]


def _keys(
    source: Callable[[int], list[Any]], count: int, earlier: list[Any], random: Random
) -> list[Any]:
    kind = random.choice(("new", "new", "new", "shared", "narrow"))
    if kind == "narrow" and count < _ROWS_TO_RANK // 4:
        ranked = sorted(source(_ROWS_TO_RANK), key=by_some_fields(random))
        start = random.randrange(max(1, len(ranked) - count))
        return ranked[start : start + count]
    shared = earlier[: random.choice((count, count // 2))] if kind == "shared" else []
    return [*shared, *source(count)][:count]
