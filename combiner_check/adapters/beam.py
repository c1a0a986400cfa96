"""Beam `CombineFn`s."""

from collections.abc import Callable, Sequence
from typing import Any

from combiner_check.adapters import wire
from combiner_check.adapters.contract import Contract
from combiner_check.adapters.subject import PICKLE_CALLS, Subject
from combiner_check.errors import UsageError, summary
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


class Grouped:
    """Like the values of a large GroupByKey: it can be iterated, again and again, and no more."""

    def __init__(self, values: list[Any]) -> None:
        self._values = values

    def __iter__(self) -> Any:
        return iter(self._values)


# What each route of a merge hands to `merge_accumulators`.
_CONTAINERS: tuple[Callable[[list[Any]], Any], ...] = (list, tuple, Grouped)
# The round trip between the two stages of a fanout, where the accumulator is an ordinary element.
# The second stage does nothing with it but merge it.
_WITHOUT_COMPACT = 1


class _Beam(Subject):
    contract = Contract(merge_consumes="first", extract_consumes=True)
    ways = {
        Step.COMPUTE: ("add_input", "add_inputs"),
        Step.MERGE: ("a list", "a tuple", "a grouped iterable"),
        # Hot-key fanout wraps the CombineFn, and never asks it for its coder.
        Step.SHIP: ("its coder", "pickle, as in fanout", "compact and pickle, as in fanout"),
    }
    helpers = (Grouped,)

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
                "merge": "{out} = fn.merge_accumulators({all}$)",
                "merge1": "{out} = fn.merge_accumulators(tuple({all})$)",
                "merge2": "{out} = fn.merge_accumulators(Grouped({all})$)",
                "extract": "{out} = fn.extract_output({acc}$)",
                "serialize": "{out} = coder.encode(fn.compact({acc}$))",
                "deserialize": "{out} = coder.decode({payload})",
                "serialize1": PICKLE_CALLS["serialize"],
                "deserialize1": "{out} = fn.merge_accumulators([pickle.loads({payload})]$)",
                "serialize2": "{out} = pickle.dumps(fn.compact({acc}$))",
                "deserialize2": PICKLE_CALLS["deserialize"],
            }.items()
        }

    def _call(self, method: str, *arguments: Any) -> Any:
        return getattr(self.fn, method)(*arguments, *self.args, **self.kwargs)

    def default_batch(self, rows: Sequence[Any]) -> Builder:
        return as_list

    def setup(self) -> None:
        # Beam asks for the coder as it builds the pipeline, long before any worker calls `setup`.
        try:
            self.coder = self.fn.get_accumulator_coder()
        except Exception as error:  # raised at the first round trip, as a broken law
            self.coder = error
        self._call("setup")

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
        return self._call("merge_accumulators", _CONTAINERS[way](accumulators))

    def extract(self, accumulator: Any) -> Any:
        return self._call("extract_output", accumulator)

    def serialize(self, accumulator: Any, way: int) -> Any:
        if way != _WITHOUT_COMPACT:
            accumulator = self._call("compact", accumulator)
        if way:
            return wire.dumps(accumulator)
        if isinstance(self.coder, Exception):
            raise self.coder
        return self.coder.encode(accumulator)

    def deserialize(self, payload: Any, way: int) -> Any:
        if way == _WITHOUT_COMPACT:
            return self._call("merge_accumulators", [wire.loads(payload)])
        return wire.loads(payload) if way else self.coder.decode(payload)

    def remarks(self) -> list[str]:
        notes = self.remark_on_no_rows(lambda: self._call("apply", []), "CombineGlobally")
        if isinstance(self.coder, Exception):
            notes.append(
                f"Beam calls get_accumulator_coder before setup, and then {self.name} raises "
                f"{summary(self.coder)}. Make the coder from what __init__ has."
            )
        return notes

    def script_setup(self, source: Callable[[Any], str]) -> list[str]:
        extra = [f"args, kwargs = {source(self.args)}, {source(self.kwargs)}"] * bool(self.extra)
        coder = "coder = fn.get_accumulator_coder()"
        return [f"fn = {source(self.fn)}", *extra, coder, f"fn.setup({self.extra[2:]})"]
