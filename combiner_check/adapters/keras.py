"""Keras 3 metrics on TensorFlow, and tf-keras metrics."""

import importlib
from collections import deque
from collections.abc import Callable
from functools import cached_property
from random import Random
from typing import Any, Literal, get_args

import numpy as np

from combiner_check.adapters.keras_graph import update_in_graph
from combiner_check.adapters.metric import Metric, has_no_rows, overrides, spread
from combiner_check.adapters.replicas import Replica, Replicas, loaded
from combiner_check.adapters.subject import Subject, rerouted
from combiner_check.errors import UsageError
from combiner_check.plan.steps import Feature, Step
from combiner_check.plan.tree import USUAL_ROUTE, Plan, Route, Schedule
from combiner_check.rows.builders import Stack
from combiner_check.values.walk import is_a

RouteName = Literal["distribute", "merge_state", "one device"]

# The route of `add` that a replica takes under `tf.distribute`, with rows or without.
_AS_A_REPLICA = Route(1)
_MERGE_CALLS = {"distribute": "{out} = combined({all})", "merge_state": "{acc}.merge_state({rest})"}
_MERGES = (Feature.MERGE, Feature.NEST, Feature.DOUBLE)
# How many of the last batches are tried, to tell a maximum from a sum. One of a few will have
# rows that pass the maximum's starting value.
_RECENT_BATCHES = 8


def from_keras_metric(
    factory: Callable[[], Any], route: RouteName | None = None, *, eager: bool = False
) -> Subject:
    """Check a Keras or tf-keras metric.

    `route` names the only way to merge: only tf-keras has "merge_state", and "one device" never
    merges. `eager` is for a metric that never runs inside `tf.function`.
    """
    if route not in (None, *get_args(RouteName)):
        raise UsageError(
            f'route must be "distribute", "merge_state" or "one device", not {route!r}.'
        )
    if hasattr(factory, "update_state") and not isinstance(factory, type):
        name = type(factory).__name__
        raise UsageError(f"This {name} is an instance. Pass the class, or lambda: {name}(...).")
    if is_a(factory(), "tf_keras.metrics.experimental", "PyMetric"):
        return _PyMetric(factory)
    return _InVariables(factory, route, eager)


def aggregation(variable: Any) -> str:
    """Keras 3 has text for it, and tf-keras an enum."""
    return str(getattr(variable.aggregation, "name", variable.aggregation)).lower()


def combined(replicas: list[Any]) -> Any:
    """As tf.distribute reads a metric: each variable is combined by its aggregation."""
    most = max(len(replica.variables) for replica in replicas)
    built = [replica for replica in replicas if len(replica.variables) == most]
    for variables in zip(*(replica.variables for replica in built), strict=True):
        if (how := aggregation(variables[0])) in ("sum", "mean"):  # or else the first one stands
            values = np.stack([variable.numpy() for variable in variables])
            total = values.sum(axis=0) if how == "sum" else values.mean(axis=0)
            variables[0].assign(total.astype(values.dtype))
    return built[0]


def _arguments(batch: Any) -> Any:
    return spread(lambda *args, **kwargs: (args, kwargs), batch)


class _AnyKeras(Metric):
    counts_in_float32 = True
    update, result, clear = "update_state", "result", "reset_state"

    def __init__(self, factory: Callable[[], Any]) -> None:
        super().__init__(factory)
        self.package = "keras" if is_a(factory(), "keras", "Metric") else "tf_keras"
        self.floats = importlib.import_module(self.package).backend.floatx()

    def column(self) -> Stack:
        return Stack(to="tensorflow", floats=self.floats)

    def setup(self) -> None:
        # The other process must have the same default float type.
        importlib.import_module(self.package).backend.set_floatx(self.floats)


class _PyMetric(_AnyKeras):
    """Its state is in Python, outside any graph, and only its own `merge_state` can merge it."""

    calls = {"merge": _MERGE_CALLS["merge_state"]}
    capabilities = Metric.capabilities.without(
        Feature.SHIP,
        Feature.AWAY,
        Feature.DOUBLE,
        Feature.FORK,
        why="Keras never saves a PyMetric's state",
    )

    def __init__(self, factory: Callable[[], Any]) -> None:
        super().__init__(factory)
        if not overrides(factory(), "merge_state", self.package):
            why = "it has no merge_state of its own"
            self.capabilities = self.capabilities.without(*_MERGES, why=why)
            self.notes["merge"] = f"Only batching was checked for {self.name}: {why}."

    def merge(self, accumulators: list[Any], way: int) -> Any:
        accumulators[0].merge_state(accumulators[1:])
        return accumulators[0]

    def state(self, accumulator: Any) -> Any:
        return {k: v for k, v in vars(accumulator).items() if k[0] != "_" and not callable(v)}

    def with_state(self, accumulator: Any, state: Any) -> Any:
        vars(accumulator).update(state)
        return accumulator


class _InVariables(_AnyKeras):
    # tf.distribute gives an idle replica a batch with no rows; `merge_state` may get a new metric.
    skips_empty, first_route_skips_empty = False, True
    helpers = (combined, loaded, update_in_graph)
    calls = {
        "serialize": "{out} = [variable.numpy() for variable in {acc}.variables]",
        "deserialize": "{out} = loaded(factory(), {payload})",
    }

    def __init__(self, factory: Callable[[], Any], route: RouteName | None, eager: bool) -> None:
        super().__init__(factory)
        metric = factory()
        if route == "merge_state" and not hasattr(metric, "merge_state"):
            raise UsageError(f'{self.name} has no merge_state. Use route="distribute".')
        self.route = route
        self.sample: Any = None
        self.builds_late = False
        self.recent: deque[Any] = deque(maxlen=_RECENT_BATCHES)
        backend = importlib.import_module(self.package).backend.backend()
        if backend != "tensorflow" and not eager:
            self.notes["graph"] = f"The route tf.function did not run: Keras is on {backend}."
        # Keras 3 turns AutoGraph off for its steps, and tf-keras leaves it on.
        self.autograph = None if eager or backend != "tensorflow" else self.package == "tf_keras"
        if self.autograph is None:
            self.ways = {Step.COMPUTE: ("update_state", "a replica")}
            self.calls["add1"] = self.calls["add"]
        else:
            self.ways = {Step.COMPUTE: ("update_state", "tf.function")}
            arguments = f"{{acc}}, {{batch.args}}, autograph={self.autograph}"
            self.calls["add1"] = f"update_in_graph({arguments})"
        self._choose_merges(metric)

    def __getstate__(self) -> dict[str, Any]:
        """A copy, such as the one for the other process, makes Keras objects of its own."""
        return {name: value for name, value in vars(self).items() if name != "replicas"}

    @cached_property
    def replicas(self) -> Replicas:
        return Replicas(self.factory, self.sample, self.autograph)

    def prepare(self, batch: Any) -> None:
        super().prepare(batch)
        self.sample = _arguments(batch)
        metric = self.factory()
        declared = len(metric.variables)
        try:
            spread(metric.update_state, batch)
        except Exception:  # the laws will meet this too, and say more
            return
        if not metric.variables:
            raise UsageError(
                f"{self.name} has no variables, so replicas of it cannot merge. "
                "Keep its state in self.add_weight(...)."
            )
        if len(metric.variables) > declared:
            self.builds_late = True
            self.calls["deserialize"] = "{out} = loaded(factory(), {payload}, sample)"
            self._choose_merges(metric)

    def _choose_merges(self, metric: Any) -> None:
        if self.route == "one device":
            self.merges: list[str] = []
            self.capabilities = self.capabilities.without(*_MERGES, why="it runs on one device")
            return
        aggregations = set(map(aggregation, metric.variables))
        self.merges = [self.route or "distribute"]
        if "none" in aggregations and self.route != "merge_state":
            why = 'a variable has the aggregation "none", which tf.distribute cannot read'
            if self.route or not hasattr(metric, "merge_state"):
                raise UsageError(
                    f'Replicas of {self.name} cannot merge: {why}. A total needs "sum". '
                    + self._about_a_maximum()
                )
            self.notes["distribute"] = f"The route distribute did not run for {self.name}: {why}."
            self.merges = ["merge_state"]
        # The inherited merge_state adds up every variable, whatever its aggregation, and refuses
        # a metric that is not built yet. Neither is the user's fault.
        elif not self.route and overrides(metric, "merge_state", self.package):
            self.merges.append("merge_state")
        self.ways = self.ways | {Step.MERGE: self.merges}
        self.calls |= {f"merge{way or ''}": _MERGE_CALLS[x] for way, x in enumerate(self.merges)}
        if "mean" in aggregations and "distribute" in self.merges:
            why = "tf.distribute reduces replicas once, and a mean cannot be nested"
            self.capabilities = self.capabilities.without(
                Feature.NEST, Feature.AFTER_MERGE, why=why
            )

    def _about_a_maximum(self) -> str:
        route = "one device"
        if overrides(self.factory(), "merge_state", self.package):
            route = "merge_state"
        return (
            "No aggregation can merge a maximum or a minimum: tf.distribute only adds up replicas, "
            "averages them or takes the first. If it never runs under tf.distribute, write "
            f'from_keras_metric({self.name}, route="{route}").'
        )

    def routed(self, plan: Schedule, random: Random) -> Schedule:
        """Only tf.distribute makes batches with no rows, and it never leaves a replica out."""
        plan = super().routed(plan, random)
        if len(self.merges) > 1:
            return plan
        way = _AS_A_REPLICA if "distribute" in self.merges else USUAL_ROUTE
        return rerouted(plan, way, Plan.is_empty_shard)

    def start(self) -> Any:
        return self.replicas.new()

    def add(self, accumulator: Any, batch: Any, way: int) -> Any:
        if way or not has_no_rows(batch):
            self.recent.append(batch)
            self.replicas.update(accumulator, _arguments(batch), in_graph=bool(way))
        return accumulator

    def merge(self, accumulators: list[Any], way: int) -> Any:
        if self.merges[way] == "merge_state":
            self.replicas.call(lambda first, *rest: first.merge_state(list(rest)), *accumulators)
            return accumulators[0]
        if len(accumulators[0].variables) < max(len(each.variables) for each in accumulators):
            # The receiver is not built yet, and no other replica may be changed in its place.
            accumulators = [self.replicas.holding(each.values()) for each in accumulators]
        with self.glue("combine the variables of its replicas"):
            return combined(accumulators)

    def extract(self, accumulator: Any) -> Any:
        return self.replicas.result(accumulator)

    def reset(self, accumulator: Any) -> Any:
        self.replicas.call(lambda metric: metric.reset_state(), accumulator)
        return accumulator

    def serialize(self, accumulator: Any, way: int) -> Any:
        # Pickle and deepcopy would silently reset it.
        return accumulator.values()

    def deserialize(self, payload: Any, way: int) -> Any:
        return self.replicas.holding(payload)

    def compute_inside(self, wrap: Callable[[Any], Any], batch: Any) -> Any:
        metric = self.factory()
        wrap(lambda tensors: spread(metric.update_state, tensors))(batch)
        return Replica(metric)

    def state(self, accumulator: Any) -> Any:
        return accumulator.values()

    def with_state(self, accumulator: Any, state: Any) -> Any:
        return loaded(accumulator, state)

    def remarks(self) -> list[str]:
        notes = super().remarks()
        if self.autograph is not None and self.replicas.graph_error:
            notes.append(
                f"fit and evaluate run {self.name} inside tf.function, where it raises "
                f"{self.replicas.graph_error.rstrip('.')}. If it only ever runs eagerly, write "
                f"from_keras_metric({self.name}, eager=True)."
            )
        if "distribute" in self.merges and any(map(self._acts_as_a_maximum, list(self.recent))):
            notes.append(
                f"A variable of {self.name} stays the same when a batch comes twice, as a maximum "
                f"does. {self._about_a_maximum()}"
            )
        return notes

    def _acts_as_a_maximum(self, batch: Any) -> bool:
        """Whether a variable that replicas add or average moves for a batch only the first time."""
        replica = self.start()
        try:
            before = replica.values()
            once, twice = (self.add(replica, batch, 0).values() for _ in range(2))
        except Exception:  # rows outside its domain
            return False
        return any(
            aggregation(variable) in ("sum", "mean")
            and not np.array_equal(new, used)
            and np.array_equal(used, again)
            and np.isfinite(used).all()
            for variable, new, used, again in zip(
                replica.variables, before, once, twice, strict=False
            )
        )

    def script_setup(self, source: Callable[[Any], str]) -> list[str]:
        sample = [f"sample = {source(self.sample)}"] if self.builds_late else []
        return [*super().script_setup(source), *sample]
