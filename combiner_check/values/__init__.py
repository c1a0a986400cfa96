"""One walker over nested values, tensors and frames, and short text for them."""

from combiner_check.values.walk import plain

# A reproduction for DataFusion names this.
__all__ = ["plain"]
