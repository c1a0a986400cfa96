"""torcheval metrics, by `merge_state` and by distributed sync."""

import copy
from typing import Any

from combiner_check.adapters.torch_metric import MERGE_ROUTES, TorchMetric
from combiner_check.plan.steps import Step
from combiner_check.values.walk import snapshot


def gathered(ranks: list[Any]) -> tuple[Any, list[Any]]:
    """What `sync_and_compute` merges: a clone of its own metric, and only the others' states."""
    for rank in ranks:
        rank._prepare_for_merge_state()
    stand_ins = [type("StateOnly", (), rank.state_dict()) for rank in ranks[1:]]
    return copy.deepcopy(ranks[0]).to(ranks[0].device), stand_ins


class Torcheval(TorchMetric):
    ways = TorchMetric.ways | {Step.MERGE: MERGE_ROUTES}
    helpers = (gathered,)
    calls = {
        "merge": "{acc}.merge_state({rest})",
        "merge1": "{out}, stand_ins = gathered({all})\n{out}.merge_state(stand_ins)",
        "serialize1": "{out} = copy.deepcopy({acc}.state_dict())",
    }

    def merge(self, accumulators: list[Any], way: int) -> Any:
        receiver, others = gathered(accumulators) if way else (accumulators[0], accumulators[1:])
        if receiver.merge_state(others) is None:
            self.notes["returns"] = (
                f"{self.name}.merge_state returns None, and sync_and_compute calls compute on "
                "what it returns. End it with `return self`."
            )
        return receiver

    def serialize(self, accumulator: Any, way: int) -> Any:
        return snapshot(accumulator.state_dict()) if way else super().serialize(accumulator, way)

    def state(self, accumulator: Any) -> Any:
        return accumulator.state_dict()

    def with_state(self, accumulator: Any, state: Any) -> Any:
        accumulator.load_state_dict(state)
        return accumulator
