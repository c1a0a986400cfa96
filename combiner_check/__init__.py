"""Find the sharding, order or round trip that changes a combiner's answer."""

from . import batches, compare, valid
from .adapters import (
    from_beam,
    from_datafusion,
    from_functions,
    from_keras_layer,
    from_object,
    from_torchmetrics,
)
from .batches import ArrayLike
from .errors import LawViolation, UsageError
from .parametrize import parametrize_laws
from .plan import Plan
from .protocol import Contract
from .report import Failure, Report, Verdict
from .runner import audit, check
from .testcase import CombinerTestCase

__all__ = [
    "ArrayLike",
    "CombinerTestCase",
    "Contract",
    "Failure",
    "LawViolation",
    "Plan",
    "Report",
    "UsageError",
    "Verdict",
    "audit",
    "batches",
    "check",
    "compare",
    "from_beam",
    "from_datafusion",
    "from_functions",
    "from_keras_layer",
    "from_object",
    "from_torchmetrics",
    "parametrize_laws",
    "valid",
]
