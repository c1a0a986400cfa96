"""The laws, most basic first. This one list feeds `check`, the test base and the command line."""

from combiner_check.laws import aliasing, small
from combiner_check.laws.law import Law
from combiner_check.laws.scale import scale
from combiner_check.laws.stability import stability

__all__ = ["LAWS", "Law"]

LAWS: dict[str, Law] = {
    law.name: law
    for law in (
        small.sharding,
        small.associativity,
        small.order,
        small.empty,
        small.serialization,
        small.restore,
        small.resume,
        aliasing.uniqueness,
        aliasing.isolation,
        small.reference,
        small.input_forms,
        small.reset,
        small.process,
        scale,
        stability,
        small.mixed,
    )
}
