"""Hypothesis strategies: ready-made rows, and the ways that an engine can arrange work."""

from .rows import (
    floats,
    floats16,
    floats32,
    floats_with_nan,
    integers,
    label_pairs,
    large_offsets,
    ragged,
    score_pairs,
    tokens,
    vectors,
    weighted,
    weights,
)
from .running import run_plan
from .work import arrangements, cases, merge_trees, orderings, plans, shardings

__all__ = [
    "arrangements",
    "cases",
    "floats",
    "floats16",
    "floats32",
    "floats_with_nan",
    "integers",
    "label_pairs",
    "large_offsets",
    "merge_trees",
    "orderings",
    "plans",
    "ragged",
    "run_plan",
    "score_pairs",
    "shardings",
    "tokens",
    "vectors",
    "weighted",
    "weights",
]
