"""Moving the floats in rows a little, each in its own type and inside its field's range."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from combiner_check.answers.difference import as_number
from combiner_check.answers.floats import finite_sizes, float_type, is_number, magnitude
from combiner_check.values.walk import Path, leaves, map_leaves

_MOST_LABELS = 32


class Domain:
    """What the numbers in each field of the rows are like, as far as some rows show it."""

    def __init__(self, rows: Sequence[Any]) -> None:
        fields = defaultdict(list)
        for path, leaf in (pair for row in rows for pair in leaves(row) if is_number(pair[1])):
            fields[path].append(leaf)
        # For an array, element by element.
        self.usual_sizes = {path: _median_sizes(found) for path, found in fields.items()}
        self._ranges: dict[Path, tuple[float, float]] = {}
        for path, found in fields.items():
            floats = (np.extract(np.isfinite(x), x) for x in found if is_real_float(x))
            values = np.concatenate([[], *floats])
            # A few whole numbers may be labels, which have nothing between them.
            if (values % 1).any() or np.unique(values).size > _MOST_LABELS:
                self._ranges[path] = float(values.min()), float(values.max())

    def nudged(self, rows: Sequence[Any], share: float, random: np.random.Generator) -> list[Any]:
        """Each float moves by `share` of its size, or by some ulps if that is more.

        It always moves toward the middle of its range. So of two nudged copies, none is on the
        other side of a threshold that the row itself lies on.
        """

        def nudge(path: Path, leaf: Any) -> Any:
            if path not in self._ranges or not is_real_float(leaf):
                return leaf
            (low, high), value = self._ranges[path], np.asarray(leaf, float)
            step = max(share, float_type(leaf).eps) * random.uniform(1, 8, value.shape) * abs(value)
            moved = value + np.where(value > low / 2 + high / 2, -step, step)
            is_inside = (np.minimum(low, value) <= moved) & (moved <= np.maximum(high, value))
            return like(leaf, np.where(is_inside, moved, value))

        return [map_leaves(row, nudge) for row in rows]


def jittered(rows: Sequence[Any], share: float, random: np.random.Generator) -> list[Any]:
    """Each float moves either way by up to `share` of its size, even out of its range."""

    def jitter(path: Path, leaf: Any) -> Any:
        if not (is_real_float(leaf) or (is_number(leaf) and np.iscomplexobj(leaf))):
            return leaf
        return like(leaf, as_number(leaf) * (1 + share * random.uniform(-1, 1, np.shape(leaf))))

    return [map_leaves(row, jitter) for row in rows]


def like(leaf: Any, moved: Any) -> Any:
    return moved.astype(leaf.dtype) if isinstance(leaf, np.ndarray) else type(leaf)(moved)


def _median_sizes(numbers: list[Any]) -> Any:
    if len({np.shape(x) for x in numbers}) > 1:
        numbers = list(np.concatenate(list(map(finite_sizes, numbers))))
    sizes = np.median([magnitude(x, x) for x in numbers or [0.0]], axis=0)
    return np.where(sizes > 0, sizes, 1.0)


def is_real_float(leaf: Any) -> bool:
    return isinstance(leaf, float) or (hasattr(leaf, "astype") and leaf.dtype.kind == "f")
