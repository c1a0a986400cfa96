"""The builders that cut batches from a table in `data=`. A reproduction names them."""

from combiner_check.rows.tables import Frames, Sliced

__all__ = ["Frames", "Sliced"]
