"""torchmetrics metrics: `update` and `forward`, merged by distributed sync and `merge_state`."""

import copy
import itertools
from collections.abc import Callable
from typing import Any, Literal, get_args

from combiner_check.adapters.metric import overrides, spread
from combiner_check.adapters.subject import Subject
from combiner_check.adapters.torch_metric import MERGE_ROUTES, TorchMetric
from combiner_check.errors import LeftOut, UsageError, summary
from combiner_check.plan.steps import Feature, Step
from combiner_check.plan.tree import USUAL_ROUTE
from combiner_check.values.walk import is_a

RouteName = Literal["merge_state", "sync", "forward"]

# The inherited `merge_state` agrees with sync for these alone. It weighs a mean by the number of
# updates, and puts the incoming part of a list or a stack first.
_PAIRWISE_REDUCTIONS = {"dim_zero_sum", "dim_zero_max", "dim_zero_min"}
_AFTER_SYNC = (Feature.NEST, Feature.AFTER_MERGE, Feature.MERGE_AFTER_READ)


def from_torchmetrics(factory: Callable[[], Any], route: RouteName | None = None) -> Subject:
    """Check a torchmetrics metric.

    By default it takes every route that it can, but no plan on which torchmetrics itself goes
    wrong. Naming a `route` runs those plans too. "sync" and "merge_state" also merge no other way.
    """
    if route not in (None, *get_args(RouteName)):
        raise UsageError(f'route must be "merge_state", "sync" or "forward", not {route!r}.')
    if is_a(factory, "torchmetrics", "Metric", "MetricCollection"):
        name = type(factory).__name__
        raise UsageError(
            f"This {name} is an instance. Pass a factory, such as lambda: {name}(...)."
        )
    return _Torchmetrics(factory, route)


def parts_of(metric: Any) -> list[Any]:
    """A metric and the metrics inside it, each of which syncs for itself."""
    return [part for part in metric.modules() if hasattr(part, "dist_sync_fn")]


def checkpoint(metric: Any) -> Any:
    for part in parts_of(metric):
        part.persistent(True)
    return copy.deepcopy(metric.state_dict())


def states_sent(metric: Any) -> list[Any]:
    tensors = []

    def record(tensor: Any, group: Any) -> list[Any]:
        tensors.append(tensor)
        return [tensor]

    metric.sync(dist_sync_fn=record, distributed_available=lambda: True)
    metric.unsync()
    return tensors


def synced(ranks: list[Any]) -> Any:
    """The first rank, set to gather from the others at its next compute, as in distributed use."""
    for parts in zip(*map(parts_of, ranks), strict=True):
        sent = [states_sent(part) for part in parts]
        if len({len(tensors) for tensors in sent}) > 1:
            raise ConnectionError("real ranks would hang: their list states differ in length")
        if len({tuple(tensor.ndim for tensor in tensors) for tensors in sent}) > 1:
            raise ConnectionError("real ranks would raise: a state differs in its dimensions")
        gathered = itertools.cycle(map(list, zip(*sent, strict=True)))
        parts[0].dist_sync_fn = lambda x, group, gathered=gathered: next(gathered)
        parts[0].distributed_available_fn = lambda: True
    return ranks[0]


def _state_at_compute(part: Any) -> dict[str, Any]:
    """After `synced`, that takes in the other ranks."""
    with part.sync_context(dist_sync_fn=part.dist_sync_fn, should_sync=part.sync_on_compute):
        return {name: getattr(part, name) for name in part._defaults}


def _why_no_sync(metric: Any) -> str:
    if not all(hasattr(part, "distributed_available_fn") for part in parts_of(metric)):
        return "this release of torchmetrics syncs by other calls; upgrade it"
    if not all(part.sync_on_compute for part in parts_of(metric)):
        return "it has sync_on_compute=False"
    return ""


def _why_no_merge_state(factory: Callable[[], Any]) -> str:
    receiver = factory()
    if not hasattr(receiver, "merge_state"):
        return "it has no such method"
    try:
        receiver.merge_state(factory())
    except Exception as error:  # any other is a fault with empty states, for the laws to show
        if isinstance(error, RuntimeError) and "not supported" in str(error):
            return "torchmetrics allows it only with full_state_update = False"
    return ""


def _why_inherited_merge_is_wrong(metric: Any) -> str:
    if len(parts_of(metric)) > 1:
        return "the inherited one passes over child metrics"
    if {
        getattr(each, "__name__", "") for each in metric._reductions.values()
    } - _PAIRWISE_REDUCTIONS:
        return "the inherited one agrees with sync only for sum, max and min states"
    return ""


class _Torchmetrics(TorchMetric):
    ways = TorchMetric.ways | {Step.COMPUTE: ("update", "forward")}
    helpers = (checkpoint, synced)
    calls = {"add1": "{acc}({batch.args})", "serialize1": "{out} = checkpoint({acc})"}

    def __init__(self, factory: Callable[[], Any], route: RouteName | None) -> None:
        super().__init__(factory)
        self.route = route
        metric = factory()
        defaults = [value for part in parts_of(metric) for value in part._defaults.values()]
        self.has_lists = any(isinstance(value, list) for value in defaults)
        self.merges = self._merge_routes(metric)
        templates = {
            "merge_state": "for other in {rest}:\n    {acc}.merge_state(other)",
            "sync": "{out} = synced({all})",
        }
        self.calls |= {f"merge{way or ''}": templates[x] for way, x in enumerate(self.merges)}
        if not self.merges:
            why = "it has no route to merge by"
            self.capabilities = self.capabilities.without(Feature.MERGE, *_AFTER_SYNC, why=why)
        elif self.merges == ["sync"]:
            why = "distributed sync is one flat reduction, with no work after it"
            self.capabilities = self.capabilities.without(*_AFTER_SYNC, why=why)
        elif not overrides(metric, "merge_state", "torchmetrics"):
            why = "torchmetrics' own merge_state leaves a cached answer stale"
            if route == "merge_state":
                self.notes["stale"] = f"If `isolation` fails, {self.name} may be right: {why}."
            else:
                self.capabilities = self.capabilities.without(Feature.MERGE_AFTER_READ, why=why)
        if len(self.merges) > 1:
            self.ways = self.ways | {Step.MERGE: MERGE_ROUTES}

    def _merge_routes(self, metric: Any) -> list[str]:
        obstacles = {"merge_state": _why_no_merge_state(self.factory), "sync": _why_no_sync(metric)}
        if self.route in obstacles:
            if why := obstacles[self.route]:
                other = "merge_state" if self.route == "sync" else "sync"
                raise UsageError(f'{self.name} cannot {self.route}: {why}. Use route="{other}".')
            return [self.route]
        if not obstacles["merge_state"] and not overrides(metric, "merge_state", "torchmetrics"):
            obstacles["merge_state"] = _why_inherited_merge_is_wrong(metric)
        for name, why in obstacles.items():
            if why:
                self.notes[name] = f"The route {name} did not run for {self.name}: {why}."
        return [name for name, why in obstacles.items() if not why]

    def add(self, accumulator: Any, batch: Any, way: int) -> Any:
        if not way:
            return super().add(accumulator, batch, way)
        try:
            spread(accumulator, batch)
        except Exception as error:
            if self.route == "forward" or not (why := self._why_forward_may_raise(batch, error)):
                raise
            self.notes["forward"] = f'{why} To fail on that, name route="forward".'
            raise LeftOut from error
        return accumulator

    def _why_forward_may_raise(self, batch: Any, error: Exception) -> str:
        if isinstance(error, NotImplementedError):
            return f"The route forward did not run for {self.name}: it is not implemented."
        alone = self.compute(batch, USUAL_ROUTE)
        try:
            self.extract(alone)
        except Exception:
            return (
                f"Plans were left out in which forward got a batch with no answer of its own "
                f"({summary(error)}). When forward raises, torchmetrics loses earlier batches."
            )
        return ""

    def merge(self, accumulators: list[Any], way: int) -> Any:
        if self.merges[way] == "sync":
            return self._sync(accumulators)
        receiver, *others = accumulators
        for other in others:
            receiver.merge_state(other)
        return receiver

    def _sync(self, ranks: list[Any]) -> Any:
        try:
            return synced(ranks)
        except ConnectionError as error:
            # No metric can choose how its lists are gathered, but it can give a tensor its shape.
            if self.route == "sync" or not self.has_lists:
                raise
            self.notes[str(error)] = (
                f"Plans were left out on which {error}. torchmetrics gathers a list state an item "
                "at a time, or an empty one as 1-D, so give every rank the same number of batches. "
                'To fail on that, name route="sync".'
            )
            raise LeftOut from error

    def serialize(self, accumulator: Any, way: int) -> Any:
        return checkpoint(accumulator) if way else super().serialize(accumulator, way)

    def state(self, accumulator: Any) -> Any:
        return list(map(_state_at_compute, parts_of(accumulator)))

    def with_state(self, accumulator: Any, state: Any) -> Any:
        for part, values in zip(parts_of(accumulator), state, strict=True):
            vars(part).update(values)
            part.distributed_available_fn = lambda: False  # the other ranks are in these values
        return accumulator
