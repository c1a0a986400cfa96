"""The laws, most basic first. This one list feeds `check`, the test base and the command line."""

from combiner_check.laws import (
    algebra,
    aliasing,
    idempotence,
    oracles,
    retraction,
    scale,
    stability,
    travel,
)
from combiner_check.laws.law import Law

__all__ = ["LAWS", "Law"]

LAWS: dict[str, Law] = {
    law.name: law
    for law in (
        algebra.sharding,
        algebra.associativity,
        algebra.order,
        algebra.empty,
        travel.serialization,
        travel.restore,
        travel.resume,
        aliasing.uniqueness,
        aliasing.isolation,
        oracles.reference,
        oracles.input_forms,
        aliasing.reset,
        retraction.retraction,
        idempotence.idempotence,
        travel.process,
        scale.scale,
        stability.stability,
        algebra.mixed,
    )
}
