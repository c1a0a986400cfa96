"""Beam `CombineFn`s."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from combiner_check.adapters.contract import Contract
from combiner_check.adapters.subject import Subject
from combiner_check.errors import UsageError
from combiner_check.plan.steps import Step
from combiner_check.rows.builders import Builder, as_list
from combiner_check.values.text import brief
from combiner_check.values.walk import is_a


def from_beam(fn: Any, *args: Any, **kwargs: Any) -> Subject:
    """Check a `CombineFn`. The extra arguments go to every method, as they do in a pipeline."""
    fn = fn() if isinstance(fn, type) else fn
    if not is_a(fn, "apache_beam", "CombineFn"):
        raise UsageError(
            f"from_beam needs a CombineFn, not {brief(fn)}. "
            "Wrap a function with beam.CombineFn.from_callable."
        )
    return _Beam(fn, args, kwargs)


class _Beam(Subject):
    contract = Contract(merge_consumes="first", extract_consumes=True)
    ways = {Step.COMPUTE: ("add_input", "add_inputs")}

    def __init__(self, fn: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.fn, self.args, self.kwargs = fn, args, kwargs
        self.name = type(fn).__name__
        self.coder: Any = None
        self.extra = ", *args, **kwargs" if args or kwargs else ""
        self.calls = {
            call: text.replace("$", self.extra).replace("(, ", "(")
            for call, text in {
                "start": "{out} = fn.create_accumulator($)",
                "add": "for row in {batch}:\n    {acc} = fn.add_input({acc}, row$)",
                "add1": "{acc} = fn.add_inputs({acc}, {batch}$)",
                "merge": "{out} = fn.merge_accumulators(iter({all})$)",
                "extract": "{out} = fn.extract_output({acc}$)",
                "serialize": "{out} = fn.get_accumulator_coder().encode(fn.compact({acc}$))",
                "deserialize": "{out} = fn.get_accumulator_coder().decode({payload})",
            }.items()
        }

    def _call(self, method: str, *arguments: Any) -> Any:
        return getattr(self.fn, method)(*arguments, *self.args, **self.kwargs)

    def default_batch(self, rows: Sequence[Any]) -> Builder:
        return as_list

    def setup(self) -> None:
        self._call("setup")
        self.coder = self.fn.get_accumulator_coder()

    def teardown(self) -> None:
        self.coder = None
        self._call("teardown")

    def start(self) -> Any:
        return self._call("create_accumulator")

    def add(self, accumulator: Any, batch: Any, way: int) -> Any:
        if way:
            return self._call("add_inputs", accumulator, batch)
        for row in batch:
            accumulator = self.fn.add_input(accumulator, row, *self.args, **self.kwargs)
        return accumulator

    def merge(self, accumulators: list[Any], way: int) -> Any:
        # Beam promises only an iterable, which can be read once.
        return self._call("merge_accumulators", iter(accumulators))

    def extract(self, accumulator: Any) -> Any:
        return self._call("extract_output", accumulator)

    def serialize(self, accumulator: Any, way: int) -> Any:
        return self.coder.encode(self._call("compact", accumulator))

    def deserialize(self, payload: Any, way: int) -> Any:
        return self.coder.decode(payload)

    def script_setup(self, source: Callable[[Any], str]) -> list[str]:
        extra = [f"args, kwargs = {source(self.args)}, {source(self.kwargs)}"] * bool(self.extra)
        return [f"fn = {source(self.fn)}", *extra, f"fn.setup({self.extra[2:]})"]
