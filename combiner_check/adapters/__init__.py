"""One file an engine. No framework is imported until the user's objects come from it."""

from collections.abc import Callable
from typing import Any

from combiner_check.adapters.beam import from_beam
from combiner_check.adapters.dask import DaskAggregation
from combiner_check.adapters.datafusion import from_datafusion
from combiner_check.adapters.functions import from_functions
from combiner_check.adapters.keras import from_keras_metric
from combiner_check.adapters.keras_layer import from_keras_layer
from combiner_check.adapters.native import Native, methods_of, takes
from combiner_check.adapters.objects import from_object
from combiner_check.adapters.sql import from_sql
from combiner_check.adapters.subject import Subject
from combiner_check.adapters.torcheval import Torcheval
from combiner_check.adapters.torchmetrics import from_torchmetrics
from combiner_check.errors import UsageError, summary
from combiner_check.values.functions import signature_of
from combiner_check.values.text import brief
from combiner_check.values.walk import is_a

__all__ = [
    "as_reference",
    "as_subject",
    "from_beam",
    "from_datafusion",
    "from_functions",
    "from_keras_layer",
    "from_keras_metric",
    "from_object",
    "from_sql",
    "from_torchmetrics",
]

# Engines whose objects are their own accumulators, so that a check needs a factory of them.
_STATEFUL: list[tuple[str, str, Callable[[Any], Subject]]] = [
    ("keras", "Metric", from_keras_metric),
    ("tf_keras.metrics", "Metric", from_keras_metric),
    ("torchmetrics", "Metric", from_torchmetrics),
    ("torchmetrics", "MetricCollection", from_torchmetrics),
    ("torcheval.metrics", "Metric", Torcheval),
    ("datafusion", "Accumulator", from_datafusion),
    ("keras", "Layer", from_keras_layer),
    ("tf_keras.layers", "Layer", from_keras_layer),
]


def _adapter_for(made: Any) -> Callable[[Any], Subject] | None:
    return next((adapter for module, name, adapter in _STATEFUL if is_a(made, module, name)), None)


def _is_binary(function: Any, error: Exception) -> bool:
    """Whether calling it with no arguments raised this because it takes two."""
    never_entered = error.__traceback__ is not None and error.__traceback__.tb_next is None
    return isinstance(error, TypeError) and never_entered and takes(function, 2)


def as_subject(combiner: Any) -> Subject:
    """Engine types come first, since metrics are callable; then the protocol; then factories."""
    if isinstance(combiner, Subject):
        return combiner
    if is_a(combiner, "apache_beam", "CombineFn"):
        return from_beam(combiner)
    if is_a(combiner, "dask.dataframe", "Aggregation"):
        return DaskAggregation(combiner)
    if _adapter_for(combiner):
        name = type(combiner).__name__
        raise UsageError(
            f"This {name} is an instance, but each shard needs a new one. "
            f"Pass the class, {name}, or a factory such as lambda: {name}(...)."
        )
    if not isinstance(combiner, type) and (methods_of(combiner) or not callable(combiner)):
        return Native(combiner)
    try:
        made = combiner()
    except Exception as error:
        name = getattr(combiner, "__name__", brief(combiner))
        if not isinstance(combiner, type) and _is_binary(combiner, error):
            name = name if name.isidentifier() else "function"
            raise UsageError(
                f"{name} takes two arguments, so it is neither a combiner nor a factory. If it "
                f"reduces rows, as in reduceByKey, pass from_functions(merge={name}). If it makes "
                f"a combiner, pass {name}(...)."
            ) from None
        raise UsageError(
            f"{name}() raised {summary(error)}. Pass a combiner that is already made, or a "
            f"factory that takes no arguments, such as lambda: {name}(...)."
        ) from error
    if adapter := _adapter_for(made):
        if made is combiner():
            raise UsageError(
                "The factory returns the same object each time. It must make a new one."
            )
        return adapter(combiner)
    return as_subject(made) if methods_of(made) or not callable(made) else Native(made)


def as_reference(reference: Any) -> tuple[Callable[[list[Any]], Any] | None, Subject | None]:
    """`reference=` as a function of the rows, or else as a second combiner."""
    if reference is None:
        return None, None
    engine = isinstance(reference, Subject) or is_a(reference, "apache_beam", "CombineFn")
    engine = engine or is_a(reference, "dask.dataframe", "Aggregation")
    metric = isinstance(reference, type) and any(
        hasattr(reference, name) for name in ("update_state", "merge_state", "merge_accumulators")
    )
    if engine or metric or _adapter_for(reference) or methods_of(reference) - {"merge"}:
        return None, as_subject(reference)
    if not callable(reference):
        raise UsageError(
            f"reference must be a function of the rows or a combiner, not {brief(reference)}."
        )
    try:
        signature_of(reference).bind([])
    except TypeError:  # a factory
        return None, as_subject(reference)
    except ValueError:  # a built-in, with no signature to read
        pass
    return reference, None
