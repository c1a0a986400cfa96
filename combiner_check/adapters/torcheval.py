"""torcheval metrics."""

from __future__ import annotations

from typing import Any

from combiner_check.adapters.metric import TorchMetric
from combiner_check.values.walk import snapshot


class Torcheval(TorchMetric):
    calls = {
        "merge": "{acc}.merge_state(iter({rest}))",
        "serialize1": "{out} = copy.deepcopy({acc}.state_dict())",
        "deserialize1": "{out} = factory()\n{out}.load_state_dict({payload})",
    }

    def merge(self, accumulators: list[Any], way: int) -> Any:
        receiver, *others = accumulators
        receiver.merge_state(iter(others))
        return receiver

    def serialize(self, accumulator: Any, way: int) -> Any:
        return snapshot(accumulator.state_dict()) if way else super().serialize(accumulator, way)

    def state(self, accumulator: Any) -> Any:
        return accumulator.state_dict()

    def with_state(self, accumulator: Any, state: Any) -> Any:
        accumulator.load_state_dict(state)
        return accumulator
