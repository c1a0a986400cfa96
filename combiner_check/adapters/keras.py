"""Keras 3 metrics on TensorFlow, and tf-keras metrics."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any

import numpy as np

from combiner_check.adapters.metric import Metric, spread
from combiner_check.adapters.replicas import Replica, Replicas, loaded
from combiner_check.errors import UsageError
from combiner_check.plan.steps import Feature
from combiner_check.rows.builders import Stack
from combiner_check.values.walk import identity


def combined(replicas: list[Any]) -> Any:
    """Keras 3 has no merge: tf.distribute combines each variable by its aggregation."""
    most = max(len(replica.variables) for replica in replicas)
    built = [replica for replica in replicas if len(replica.variables) == most]
    for variables in zip(*(replica.variables for replica in built), strict=True):
        values = np.stack([variable.numpy() for variable in variables])
        if variables[0].aggregation in ("sum", "mean"):
            total = values.sum(axis=0) if variables[0].aggregation == "sum" else values.mean(axis=0)
            variables[0].assign(total.astype(values.dtype))
    return built[0]


class _AnyKeras(Metric):
    effort = 0.3
    update, result, clear = "update_state", "result", "reset_state"
    package = ""
    repeatable = False
    sample: Any = None
    helpers = (combined, loaded)
    calls = {
        "serialize": "{out} = [variable.numpy() for variable in {acc}.variables]",
        "deserialize": "{out} = loaded(factory(), {payload}, sample)",
    }

    def __init__(self, factory: Callable[[], Any]) -> None:
        super().__init__(factory)
        self.floats = importlib.import_module(self.package).backend.floatx()

    def column(self) -> Stack:
        return Stack(to="tensorflow", floats=self.floats)

    def prepare(self, batch: Any) -> None:
        super().prepare(batch)
        self.sample = spread(lambda *args, **kwargs: (args, kwargs), batch)
        metrics = [self.factory(), self.factory()]
        declared = len(metrics[0].variables)
        try:
            for metric in metrics:
                spread(metric.update_state, batch)
        except Exception:  # the laws will meet this too, and say more
            return
        if len(metrics[0].variables) == declared:
            self.sample = None
        else:
            self.effort /= 2  # each accumulator will need an object of its own
        first, second = (identity([v.numpy() for v in metric.variables]) for metric in metrics)
        self.repeatable = first == second
        self.inspect(metrics[0].variables)

    def inspect(self, variables: list[Any]) -> None:
        if not variables:
            raise UsageError(
                f"{self.name} has no variables, so replicas of it cannot merge. "
                "Keep its state in self.add_weight(...)."
            )

    def setup(self) -> None:
        # The other process must have the same default float type.
        importlib.import_module(self.package).backend.set_floatx(self.floats)
        self.replicas = Replicas(self.factory, self.sample)

    def teardown(self) -> None:
        del self.replicas

    def start(self) -> Any:
        return self.replicas.new()

    def add(self, accumulator: Any, batch: Any, way: int) -> Any:
        key = self.repeatable and ("add", identity(batch))

        def update(metric: Any) -> None:
            spread(metric.update_state, batch)

        self.replicas.call(update, [accumulator], key)
        return accumulator

    def extract(self, accumulator: Any) -> Any:
        return self.replicas.call(lambda m: m.result(), [accumulator], self.repeatable and "result")

    def reset(self, accumulator: Any) -> Any:
        self.replicas.call(lambda metric: metric.reset_state(), [accumulator])
        return accumulator

    def serialize(self, accumulator: Any, way: int) -> Any:
        # Pickle and deepcopy would silently reset it.
        return accumulator.values()

    def deserialize(self, payload: Any, way: int) -> Any:
        return self.replicas.holding(payload)

    def compute_inside(self, wrap: Callable[[Any], Any], batch: Any) -> Any:
        metric = self.factory()
        wrap(lambda tensors: spread(metric.update_state, tensors))(batch)
        return Replica([], metric)

    def state(self, accumulator: Any) -> Any:
        return self.serialize(accumulator, 0)

    def with_state(self, accumulator: Any, state: Any) -> Any:
        for variable, value in zip(accumulator.variables, state, strict=True):
            variable.assign(value)
        return accumulator

    def script_setup(self, source: Callable[[Any], str]) -> list[str]:
        return [*super().script_setup(source), f"sample = {source(self.sample)}"]


class KerasMetric(_AnyKeras):
    package = "keras"
    calls = _AnyKeras.calls | {"merge": "{out} = combined({all})"}

    def inspect(self, variables: list[Any]) -> None:
        super().inspect(variables)
        aggregations = {variable.aggregation for variable in variables}
        if "none" in aggregations:
            raise UsageError(
                f'{self.name} has a variable with aggregation="none", so replicas of it cannot '
                'merge. Give it aggregation="sum".'
            )
        if aggregations != {"sum"}:
            why = "tf.distribute reduces replicas once, and only sums can be nested"
            self.capabilities = self.capabilities.without(
                Feature.NEST, Feature.AFTER_MERGE, why=why
            )

    def merge(self, accumulators: list[Any], way: int) -> Any:
        if len(accumulators[0].variables) < max(len(each.variables) for each in accumulators):
            # The receiver is not built yet, and no other replica may be changed in its place.
            accumulators = [self.replicas.holding(each.values()) for each in accumulators]
        with self.glue("combine the variables of its replicas"):
            return combined(accumulators)


class TfKerasMetric(_AnyKeras):
    package = "tf_keras"
    effort = 0.2
    calls = _AnyKeras.calls | {"merge": "{acc}.merge_state({rest})"}

    def merge(self, accumulators: list[Any], way: int) -> Any:
        def merge_state(receiver: Any, *others: Any) -> None:
            receiver.merge_state(list(others))

        self.replicas.call(merge_state, accumulators)
        return accumulators[0]
