"""Rules for `valid=`, where several answers are right: ties, samples and sketches.

The classes are what the functions return, and what a reproduction names.
"""

from combiner_check.answers.validity import (
    Likely,
    RankError,
    RelativeError,
    TopK,
    likely,
    rank_error,
    relative_error,
    top_k,
)

__all__ = [
    "Likely",
    "RankError",
    "RelativeError",
    "TopK",
    "likely",
    "rank_error",
    "relative_error",
    "top_k",
]
