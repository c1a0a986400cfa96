"""Find the sharding, order or round trip that changes a combiner's answer."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from . import batches, compare, strategies, valid
    from .adapters import (
        from_beam,
        from_datafusion,
        from_functions,
        from_keras_layer,
        from_keras_metric,
        from_object,
        from_sql,
        from_torchmetrics,
    )
    from .adapters.contract import Contract
    from .batches import ArrayLike
    from .errors import UsageError
    from .frontends.check import audit, check
    from .frontends.parametrize import parametrize_laws
    from .frontends.property import as_property
    from .frontends.testcase import CombinerTestCase
    from .plan.tree import Plan
    from .report.records import CombinerWarning, Failure, LawViolation, Report, Verdict

__all__ = [
    "ArrayLike",
    "CombinerTestCase",
    "CombinerWarning",
    "Contract",
    "Failure",
    "LawViolation",
    "Plan",
    "Report",
    "UsageError",
    "Verdict",
    "as_property",
    "audit",
    "batches",
    "check",
    "compare",
    "from_beam",
    "from_datafusion",
    "from_functions",
    "from_keras_layer",
    "from_keras_metric",
    "from_object",
    "from_sql",
    "from_torchmetrics",
    "parametrize_laws",
    "strategies",
    "valid",
]

_HOMES = (
    "errors",
    "plan.tree",
    "batches",
    "adapters.contract",
    "report.records",
    "adapters",
    "frontends.check",
    "frontends.testcase",
    "frontends.parametrize",
    "frontends.property",
)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Import on first use, so that a worker or a reproduction loads only what it needs."""
        if name in ("batches", "compare", "strategies", "valid"):
            return import_module(f".{name}", __name__)
        for home in _HOMES if name in __all__ else ():
            if found := vars(import_module(f".{home}", __name__)).get(name):
                return globals().setdefault(name, found)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
