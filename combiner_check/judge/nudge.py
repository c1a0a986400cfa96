"""Moving the floats in rows a little, each in its own type and inside its field's range."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from combiner_check.answers.floats import float_type
from combiner_check.values.walk import Path, leaves, map_leaves


class Domain:
    """The range of each float field, and the largest integer, as far as some rows show it."""

    def __init__(self, rows: Sequence[Any]) -> None:
        ranges: dict[Path, tuple[float, float]] = {}
        fractional = set()
        self.largest_integer = 0
        for path, leaf in (pair for row in rows for pair in leaves(row)):
            if isinstance(leaf, int | np.integer):
                self.largest_integer = max(self.largest_integer, abs(int(leaf)))
            if _is_real_float(leaf) and (values := np.extract(np.isfinite(leaf), leaf)).size:
                low, high = ranges.get(path, (math.inf, -math.inf))
                ranges[path] = min(low, float(values.min())), max(high, float(values.max()))
                if (values % 1).any():
                    fractional.add(path)
        # A field of whole numbers may hold labels, which have nothing between them.
        self._ranges = {path: ranges[path] for path in fractional}

    def nudged(self, rows: Sequence[Any], share: float, random: np.random.Generator) -> list[Any]:
        """Each float moves by `share` of its size, or by some ulps if that is more.

        It always moves toward the middle of its range. So of two nudged copies, none is on the
        other side of a threshold that the row itself lies on.
        """

        def nudge(path: Path, leaf: Any) -> Any:
            if path not in self._ranges or not _is_real_float(leaf):
                return leaf
            (low, high), value = self._ranges[path], np.asarray(leaf, float)
            step = max(share, float_type(leaf).eps) * random.uniform(1, 8, value.shape) * abs(value)
            moved = value + np.where(value > low / 2 + high / 2, -step, step)
            moved = np.where((low <= moved) & (moved <= high), moved, value)
            return moved.astype(leaf.dtype) if isinstance(leaf, np.ndarray) else type(leaf)(moved)

        return [map_leaves(row, nudge) for row in rows]


def _is_real_float(leaf: Any) -> bool:
    return isinstance(leaf, float) or (hasattr(leaf, "astype") and leaf.dtype.kind == "f")
