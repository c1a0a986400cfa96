"""Strategies for one row. Each can be called with no arguments."""

import math
from typing import Any, Literal

import numpy as np
from hypothesis import strategies as st

from combiner_check.errors import UsageError

_WORDS = ("a", "b", "c", "the", "The", "of", "", " ", "1", "é", "a\0", "[UNK]")


def floats(width: Literal[16, 32, 64] = 64, bound: float | None = None) -> st.SearchStrategy[Any]:
    """Finite floats up to `bound`, small enough by default for sums of squares.

    Narrow ones are NumPy scalars, so that batches have their dtype.
    """
    if width not in (16, 32, 64):
        raise UsageError(f"width must be 16, 32 or 64, not {width!r}.")
    kind = np.dtype(f"float{width}").type
    limit = float(kind({16: 8, 32: 1e4, 64: 1e6}[width] if bound is None else bound))
    drawn = st.floats(-limit, limit, width=width, allow_subnormal=False if width < 64 else None)
    return drawn if width == 64 else drawn.map(kind)


def floats32() -> st.SearchStrategy[Any]:
    return floats(32)


def floats16() -> st.SearchStrategy[Any]:
    return floats(16)


def floats_with_nan(width: Literal[16, 32, 64] = 64) -> st.SearchStrategy[Any]:
    nan = math.nan if width == 64 else np.dtype(f"float{width}").type("nan")
    return floats(width) | st.just(nan)


def large_offsets(offset: float = 1e9, spread: float = 100.0) -> st.SearchStrategy[float]:
    """Floats close together and far from zero, like timestamps."""
    return st.floats(offset, offset + spread)


def integers(bound: int = 10**6) -> st.SearchStrategy[int]:
    return st.integers(-bound, bound)


def tokens() -> st.SearchStrategy[str]:
    """Words that often repeat, among them the empty one, and any short text."""
    return st.sampled_from(_WORDS) | st.text(min_size=1, max_size=6)


def vectors(
    size: int = 3, elements: st.SearchStrategy[Any] | None = None
) -> st.SearchStrategy[Any]:
    """Arrays of one length, so that a batch has the shape (rows, size)."""
    from hypothesis.extra.numpy import arrays

    elements = floats() if elements is None else elements
    if size > 32:  # one draw an element would be slow, and too much for one example
        return arrays(np.float64, size, elements=elements)
    return st.tuples(*[elements] * size).map(np.array)


def label_pairs(classes: int = 2) -> st.SearchStrategy[tuple[int, int]]:
    """(label, predicted label)."""
    return st.tuples(st.integers(0, classes - 1), st.integers(0, classes - 1))


def score_pairs() -> st.SearchStrategy[tuple[int, float]]:
    """(label 0 or 1, predicted probability), in the order that Keras takes them."""
    return st.tuples(st.integers(0, 1), st.floats(0, 1, width=32, allow_subnormal=False))


def weights() -> st.SearchStrategy[float]:
    """Weights from 0.01 to 100, and exactly zero."""
    return st.just(0.0) | st.floats(0.01, 100)


def weighted(values: st.SearchStrategy[Any] | None = None) -> st.SearchStrategy[tuple[Any, float]]:
    """(value, weight)."""
    return st.tuples(floats() if values is None else values, weights())


def ragged(
    elements: st.SearchStrategy[Any] | None = None, max_size: int = 5
) -> st.SearchStrategy[list[Any]]:
    """Lists of differing lengths, the empty one among them. By default they hold tokens."""
    return st.lists(tokens() if elements is None else elements, max_size=max_size)
