"""One number of a combiner as the probes hold it, and how far their reruns move it."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from combiner_check.answers.floats import (
    EXACT,
    finite_or_zero,
    finite_sizes,
    float_type,
    magnitude,
    offset,
)
from combiner_check.judge.places import Place, are_comparable
from combiner_check.judge.probe import Probe

Sample = tuple[Probe, Place]
# Picks the numbers of one of a probe's reruns.
Pick = Callable[[Probe], dict[Place, Any]]


class Samples:
    def __init__(self, found: list[Sample]) -> None:
        self.found = found
        self.probes = [probe for probe, _ in found]
        self.values = [probe.plain[place] for probe, place in found]
        self.sizes = np.concatenate([[], *map(finite_sizes, self.values)])
        self.declared = max(map(float_type, self.values), default=EXACT)

    def in_rerun(self, rerun: Pick) -> list[Any]:
        """None where the rerun has no such number."""
        return [rerun(probe).get(place) for probe, place in self.found]

    def moves(self, rerun: Pick) -> list[float]:
        """How far it moves in each probe's rerun, as a share of its size."""
        sized = ((pair, np.max(magnitude(*pair), initial=0)) for pair in self._pairs(rerun))
        return [float(np.max(abs(offset(*pair))) / size) for pair, size in sized if size]

    def usual_move(self, rerun: Pick) -> Any:
        """Element by element. It is the upper quartile, as noise is often zero by chance."""
        moves = [finite_or_zero(abs(offset(*pair))) for pair in self._pairs(rerun)]
        return np.quantile(moves or [0.0], 0.75, axis=0)

    def _pairs(self, rerun: Pick) -> Iterator[tuple[Any, Any]]:
        pairs = zip(self.in_rerun(rerun), self.values, strict=True)
        return (pair for pair in pairs if are_comparable(*pair))
