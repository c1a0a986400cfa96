"""The native protocol: compute, merge and extract, with optional restore and a serialize pair."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

from combiner_check.adapters.capabilities import MERGING
from combiner_check.adapters.subject import PICKLE_CALLS, Subject
from combiner_check.errors import Unsupported, UsageError
from combiner_check.plan.steps import Feature

SIGNATURES = {
    "compute": "batch, accumulator=None",
    "merge": "accumulators",
    "extract": "accumulator",
    "restore": "output",
    "serialize": "accumulator",
    "deserialize": "payload",
}
REQUIRED = ("compute", "merge", "extract")


def methods_of(combiner: Any) -> set[str]:
    return {name for name in SIGNATURES if callable(getattr(combiner, name, None))}


class Native(Subject):
    takes_arrays = True

    def __init__(self, combiner: Any, required: tuple[str, ...] = REQUIRED) -> None:
        self.combiner = combiner
        self.name = type(combiner).__name__
        methods = methods_of(combiner)
        self.has_wire = "serialize" in methods
        if methods & {"serialize", "deserialize"} and required:
            required = (*required, "serialize", "deserialize")
        for method in required:
            if method not in methods:
                advice = "Other shapes of aggregator go through from_object or from_functions."
                advice = "They come as a pair." if "serialize" in method else advice
                raise UsageError(
                    f"{self.name} has no {method} method. "
                    f"Add {method}(self, {SIGNATURES[method]}). {advice}"
                )
        for method in sorted(methods) if required else ():
            self._check_signature(method)
        self.capabilities = MERGING.without(Feature.RESET, why="the native protocol has no reset")
        if "restore" in methods:
            self.capabilities = self.capabilities.plus(Feature.RESTORE)
        else:
            why = "it has no restore method"
            self.capabilities = self.capabilities.without(Feature.RESTORE, why=why)
        if not self.has_wire:
            why = "it has no serialize and deserialize methods"
            self.capabilities = self.capabilities.without(Feature.SHIP, why=why)
        self.calls = {
            "compute": "{out} = combiner.compute({batch})",
            "add": "{out} = combiner.compute({batch}, {acc})",
            "merge": "{out} = combiner.merge({all})",
            "extract": "{out} = combiner.extract({acc})",
            "restore": "{out} = combiner.restore({output})",
            "serialize": "{out} = combiner.serialize({acc})",
            "deserialize": "{out} = combiner.deserialize({payload})",
        } | ({} if self.has_wire else PICKLE_CALLS)

    def _check_signature(self, method: str) -> None:
        try:
            signature = inspect.signature(getattr(self.combiner, method))
            for count in (1, 2) if method == "compute" else (1,):
                signature.bind(*[None] * count)
        except ValueError:  # a built-in, with no signature to read
            return
        except TypeError:
            raise UsageError(
                f"{self.name}.{method}{signature} has the wrong arguments. "
                f"It must be {method}(self, {SIGNATURES[method]})."
            ) from None

    def compute(self, batch: Any, way: int) -> Any:
        return self.combiner.compute(batch)

    def add(self, accumulator: Any, batch: Any, way: int) -> Any:
        return self.combiner.compute(batch, accumulator)

    def merge(self, accumulators: list[Any], way: int) -> Any:
        return self.combiner.merge(accumulators)

    def extract(self, accumulator: Any) -> Any:
        return self.combiner.extract(accumulator)

    def restore(self, output: Any) -> Any:
        return self._optional("restore", output)

    def serialize(self, accumulator: Any, way: int) -> Any:
        if self.has_wire:
            return self._optional("serialize", accumulator)
        self._pickles = False  # it never promised to pickle, so failing to is no fault
        return super().serialize(accumulator, way)

    def deserialize(self, payload: Any, way: int) -> Any:
        if self.has_wire:
            return self._optional("deserialize", payload)
        return super().deserialize(payload, way)

    def _optional(self, method: str, argument: Any) -> Any:
        try:
            return getattr(self.combiner, method)(argument)
        except NotImplementedError as error:
            why = f": {error}" if str(error) else ""
            raise Unsupported(f"{method} raises NotImplementedError{why}") from error

    def script_setup(self, source: Callable[[Any], str]) -> list[str]:
        return [f"combiner = {source(self.combiner)}"]
