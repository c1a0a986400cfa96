"""What torchmetrics and torcheval share."""

import sys
from collections.abc import Callable, Sequence
from random import Random
from typing import Any

from combiner_check.adapters.metric import Metric
from combiner_check.adapters.subject import rerouted
from combiner_check.plan.steps import Feature, Step
from combiner_check.plan.tree import USUAL_ROUTE, Schedule, features
from combiner_check.rows.builders import Stack

MERGE_ROUTES = ("merge_state", "distributed sync")


class TorchMetric(Metric):
    """Torch metrics travel by pickle, and into checkpoints by `state_dict`."""

    counts_in_float32 = True
    ways: dict[Step, Sequence[str]] = {Step.SHIP: ("pickle", "state_dict")}

    def __init__(self, factory: Callable[[], Any]) -> None:
        super().__init__(factory)
        self.floats = sys.modules["torch"].get_default_dtype()
        self.calls["deserialize1"] = "{out} = factory()\n{out}.load_state_dict({payload})"

    def setup(self) -> None:
        import torch

        torch.set_default_dtype(self.floats)  # for the other process

    def column(self) -> Stack:
        return Stack(to="torch", floats=str(self.floats).removeprefix("torch."))

    def routed(self, plan: Schedule, random: Random) -> Schedule:
        """Sync is only ever the last step, and no rank reads alone before it."""
        chosen = super().routed(plan, random)
        unsynced = rerouted(chosen, USUAL_ROUTE, lambda node: node.step is Step.MERGE)
        may_sync = features(plan).isdisjoint({Feature.AFTER_MERGE, Feature.MERGE_AFTER_READ})
        return unsynced._replace(way=chosen.way) if may_sync else unsynced

    def deserialize(self, payload: Any, way: int) -> Any:
        if not way:
            return super().deserialize(payload, way)
        metric = self.start()
        metric.load_state_dict(payload)
        return metric
