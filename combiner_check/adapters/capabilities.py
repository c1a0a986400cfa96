"""The plan features that an engine has. What is not listed is never asked of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from combiner_check.plan.steps import Feature


@dataclass(frozen=True)
class Capabilities:
    allowed: frozenset[Feature]
    # Why a feature is missing, for the verdict of a law that needs it.
    reasons: Mapping[Feature, str] = field(default_factory=dict)

    def __contains__(self, feature: Feature) -> bool:
        return feature in self.allowed

    def plus(self, *features: Feature) -> Capabilities:
        return Capabilities(self.allowed | set(features), self.reasons)

    def without(self, *features: Feature, why: str) -> Capabilities:
        """The first reason given for a feature stands."""
        reasons = {**dict.fromkeys(features, why), **self.reasons}
        return Capabilities(self.allowed - set(features), reasons)

    def why_not(self, feature: Feature) -> str:
        return self.reasons.get(feature, f"this engine has no step for {feature}")


BATCHING = Capabilities(frozenset({Feature.CHAIN, Feature.EMPTY, Feature.SHUFFLE}))
"""An engine that takes batches in turn, and nothing else."""

MERGING = BATCHING.plus(
    Feature.MERGE,
    Feature.NEST,
    Feature.AFTER_MERGE,
    Feature.MERGE_AFTER_READ,
    Feature.MERGE_INTO_HELD,
    Feature.COMPUTE_ONTO_RECEIVED,
    Feature.SHIP,
    Feature.READ,
    Feature.DOUBLE,
    Feature.FORK,
    Feature.AWAY,
    Feature.HOLD,
)
"""An engine that may merge, ship and read accumulators in any sequence."""
