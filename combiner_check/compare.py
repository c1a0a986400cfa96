"""One comparison for everything that a combiner may answer, and rules for `compare=`."""

from combiner_check.answers.comparison import (
    Comparison,
    assert_same,
    close,
    difference,
    exact,
    unordered,
)
from combiner_check.answers.difference import numbers

__all__ = ["Comparison", "assert_same", "close", "difference", "exact", "numbers", "unordered"]
