"""torchmetrics metrics, by `merge_state` and by distributed sync."""

from __future__ import annotations

import copy
import itertools
from collections.abc import Callable
from random import Random
from typing import Any, Literal

from combiner_check.adapters.metric import TorchMetric
from combiner_check.adapters.subject import Subject
from combiner_check.errors import LeftOut, UsageError, summary
from combiner_check.plan.steps import Feature, Step
from combiner_check.plan.tree import (
    USUAL_ROUTE,
    Schedule,
    features,
)
from combiner_check.values.walk import is_a


def from_torchmetrics(
    factory: Callable[[], Any], route: Literal["merge_state", "sync"] | None = None
) -> Subject:
    """Check a torchmetrics metric by one merge route. By default it takes both, where it can."""
    if route not in (None, "merge_state", "sync"):
        raise UsageError(f'route must be "merge_state" or "sync", not {route!r}.')
    if is_a(factory, "torchmetrics", "Metric", "MetricCollection"):
        name = type(factory).__name__
        raise UsageError(
            f"This {name} is an instance. Pass a factory, such as lambda: {name}(...)."
        )
    return _Torchmetrics(factory, route)


def checkpoint(metric: Any) -> Any:
    for part in metric.modules():
        if hasattr(part, "persistent"):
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
    for parts in zip(*(rank.modules() for rank in ranks), strict=True):
        if hasattr(parts[0], "dist_sync_fn"):
            sent = [states_sent(part) for part in parts]
            gathered = itertools.cycle(map(list, zip(*sent, strict=True)))
            parts[0].dist_sync_fn = lambda x, group, gathered=gathered: next(gathered)
            parts[0].distributed_available_fn = lambda: True
    return ranks[0]


class _Torchmetrics(TorchMetric):
    helpers = (checkpoint, synced)

    def __init__(self, factory: Callable[[], Any], route: str | None) -> None:
        super().__init__(factory)
        refusal = self._merge_state_refusal()
        if refusal and route == "merge_state":
            raise UsageError(f'{self.name} cannot merge_state ({refusal}). Use route="sync".')
        self.only_sync = bool(refusal) or route == "sync"
        # An uncatenated list state is gathered an item at a time, so ranks need equal lengths.
        states = [each for each in self.state(self.start()) if each]
        self.gathers_lists = any(isinstance(x, list) for each in states for x in each.values())
        by_sync = "{out} = synced({all})"
        by_merge_state = "for other in {rest}:\n    {acc}.merge_state(other)"
        self.calls |= {
            "merge": by_sync if self.only_sync else by_merge_state,
            "merge1": by_sync,
            "serialize1": "{out} = checkpoint({acc})",
            "deserialize1": "{out} = factory()\n{out}.load_state_dict({payload})",
        }
        if self.only_sync:
            why = "distributed sync is one flat reduction, with no work after it"
            self.capabilities = self.capabilities.without(
                Feature.NEST, Feature.AFTER_MERGE, Feature.MERGE_AFTER_READ, why=why
            )
        elif route is None:
            self.ways = self.ways | {Step.MERGE: ("merge_state", "distributed sync")}

    def _merge_state_refusal(self) -> str:
        receiver = self.start()
        if not hasattr(receiver, "merge_state"):
            return "it has no such method"
        try:
            receiver.merge_state(self.start())
        except RuntimeError as error:
            return summary(error) if "not supported" in str(error) else ""
        except Exception:  # a fault with empty states, for the laws to show
            return ""
        return ""

    def routed(self, plan: Schedule, random: Random) -> Schedule:
        """Sync is only ever the last step, and no rank reads alone before it."""
        plan = super().routed(plan, random)
        syncs = plan.step is Step.MERGE and not features(plan) & {
            Feature.AFTER_MERGE,
            Feature.MERGE_AFTER_READ,
        }
        way = plan.way
        plan = plan.rewrite(
            lambda node: node._replace(way=USUAL_ROUTE) if node.step is Step.MERGE else node
        )
        return plan._replace(way=way) if syncs else plan

    def merge(self, accumulators: list[Any], way: int) -> Any:
        if way or self.only_sync:
            sent = {
                tuple(len(states_sent(p)) for p in rank.modules() if hasattr(p, "dist_sync_fn"))
                for rank in accumulators
                if self.gathers_lists
            }
            if len(sent) > 1:  # real ranks would wait for each other forever
                raise LeftOut
            return synced(accumulators)
        receiver, *others = accumulators
        for other in others:
            receiver.merge_state(other)
        return receiver

    def serialize(self, accumulator: Any, way: int) -> Any:
        return checkpoint(accumulator) if way else super().serialize(accumulator, way)

    def state(self, accumulator: Any) -> Any:
        return [getattr(part, "metric_state", None) for part in accumulator.modules()]

    def with_state(self, accumulator: Any, state: Any) -> Any:
        for part, values in zip(accumulator.modules(), state, strict=True):
            vars(part).update(values or {})
        return accumulator
