"""Aggregators that take a row at a time: plain objects, and Spark- or Dask-style functions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

from combiner_check.adapters.capabilities import MERGING
from combiner_check.adapters.subject import PICKLE_CALLS, Subject
from combiner_check.errors import UsageError, summary
from combiner_check.plan.steps import Feature
from combiner_check.rows.builders import Builder, as_list
from combiner_check.values.text import brief

Method = str | Callable[..., Any]


def from_object(
    factory: Callable[[], Any],
    add: Method = "update",
    merge: Method = "merge",
    extract: Method | None = None,
    serialize: Method | None = None,
    deserialize: Method | None = None,
    reset: Method | None = None,
) -> Subject:
    """Check an object that is its own accumulator, such as a sketch.

    Each role is a method name, or a function that takes the object first (`deserialize` takes
    only the payload). A result of the object's own type is the new state; any other result means
    that the work was done in place. With no `serialize`, the object is pickled.
    """
    roles = {"add": add, "merge": merge, "extract": extract}
    optional = {"serialize": serialize, "deserialize": deserialize, "reset": reset}
    return _Object(factory, roles | {role: how for role, how in optional.items() if how})


def from_functions(
    zero: Callable[[], Any],
    add: Callable[[Any, Any], Any],
    merge: Callable[[Any, Any], Any],
    extract: Callable[[Any], Any] | None = None,
) -> Subject:
    """Check the functions of Spark's `aggregate` or Dask's `fold`. `zero` is a factory."""
    if not callable(zero):
        raise UsageError(
            f"zero must be a factory, so that each shard has its own: lambda: {brief(zero)}."
        )
    for role, function in (("add", add), ("merge", merge), ("extract", extract or len)):
        if not callable(function):
            raise UsageError(f"{role} must be a function, not {brief(function)}.")
    return _Functions(zero, add, merge, extract)


class _RowWise(Subject):
    def default_batch(self, rows: Sequence[Any]) -> Builder:
        return as_list


class _Functions(_RowWise):
    def __init__(self, zero: Any, add: Any, merge: Any, extract: Any) -> None:
        self.zero, self.add_row, self.merge_two, self.finish = zero, add, merge, extract
        self.name = f"from_functions({getattr(add, '__name__', 'add')})"
        self.calls = PICKLE_CALLS | {
            "start": "{out} = zero()",
            "add": "for row in {batch}:\n    {acc} = add({acc}, row)",
            "merge": "{out} = functools.reduce(merge, {all})",
            "extract": "{out} = extract({acc})" if extract else "{out} = {acc}",
        }

    def start(self) -> Any:
        return self.zero()

    def add(self, accumulator: Any, batch: Any, way: int) -> Any:
        return reduce(self.add_row, batch, accumulator)

    def merge(self, accumulators: list[Any], way: int) -> Any:
        return reduce(self.merge_two, accumulators)

    def extract(self, accumulator: Any) -> Any:
        return self.finish(accumulator) if self.finish else accumulator

    def script_setup(self, source: Callable[[Any], str]) -> list[str]:
        roles = {
            "zero": self.zero,
            "add": self.add_row,
            "merge": self.merge_two,
            "extract": self.finish,
        }
        return _assignments({role: f for role, f in roles.items() if f}, source)


def _assignments(functions: dict[str, Any], source: Callable[[Any], str]) -> list[str]:
    # All at once, since the user's own `merge` may be what another role calls.
    texts = {role: source(function) for role, function in functions.items()}
    return [f"{role} = {text}" for role, text in texts.items() if text != role]


def new_state(state: Any, result: Any) -> Any:
    return result if isinstance(result, type(state)) else state


class _Object(_RowWise):
    helpers = (new_state,)

    def __init__(self, factory: Any, roles: dict[str, Any]) -> None:
        try:
            sample = factory()
        except Exception as error:
            raise UsageError(
                f"from_object needs a class or a no-argument factory, but calling {brief(factory)} "
                f"raised {summary(error)}. Try lambda: {type(factory).__name__}(...)."
            ) from error
        self.factory, self.roles = factory, roles
        self.name = type(sample).__name__
        if ("serialize" in roles) != ("deserialize" in roles):
            raise UsageError("Give serialize and deserialize together, or neither, to use pickle.")
        for role, how in roles.items():
            if not (how in dir(sample) if isinstance(how, str) else callable(how)):
                public = ", ".join(name for name in dir(sample) if not name.startswith("_"))
                raise UsageError(
                    f"{role}={how!r} is no function and no method of {self.name}. "
                    f"Choose from: {public}."
                )
        reads = roles["extract"]
        self.is_attribute = isinstance(reads, str) and not callable(
            getattr(type(sample), reads, None)
        )
        if "reset" in roles:
            self.capabilities = MERGING.plus(Feature.RESET)
        else:
            self.capabilities = MERGING.without(Feature.RESET, why="no reset= given")
        self.calls = self._calls()

    def _call(self, role: str, state: Any, *arguments: Any) -> Any:
        how = self.roles[role]
        return getattr(state, how)(*arguments) if isinstance(how, str) else how(state, *arguments)

    def start(self) -> Any:
        return self.factory()

    def add(self, accumulator: Any, batch: Any, way: int) -> Any:
        for row in batch:
            accumulator = self._update("add", accumulator, row)
        return accumulator

    def merge(self, accumulators: list[Any], way: int) -> Any:
        return reduce(lambda state, other: self._update("merge", state, other), accumulators)

    def reset(self, accumulator: Any) -> Any:
        return self._update("reset", accumulator)

    def _update(self, role: str, state: Any, *arguments: Any) -> Any:
        return new_state(state, self._call(role, state, *arguments))

    def extract(self, accumulator: Any) -> Any:
        if self.is_attribute:
            return getattr(accumulator, self.roles["extract"])
        return self._call("extract", accumulator)

    def serialize(self, accumulator: Any, way: int) -> Any:
        if "serialize" in self.roles:
            return self._call("serialize", accumulator)
        return super().serialize(accumulator, way)

    def deserialize(self, payload: Any, way: int) -> Any:
        how = self.roles.get("deserialize")
        if isinstance(how, str):
            return self._update("deserialize", self.start(), payload)
        return how(payload) if how else super().deserialize(payload, way)

    def _calls(self) -> dict[str, str]:
        def call(role: str, state: str, *arguments: str) -> str:
            if isinstance(how := self.roles.get(role), str):
                return f"{state}.{how}({', '.join(arguments)})"
            return f"{role}({', '.join([state, *arguments])})"

        def update(role: str, state: str, *arguments: str) -> str:
            return f"{state} = new_state({state}, {call(role, state, *arguments)})"

        read = f"{{acc}}.{self.roles['extract']}" if self.is_attribute else call("extract", "{acc}")
        calls = PICKLE_CALLS | {
            "start": "{out} = factory()",
            "add": "for row in {batch}:\n    " + update("add", "{acc}", "row"),
            "merge": "for other in {rest}:\n    " + update("merge", "{acc}", "other"),
            "extract": "{out} = " + read,
            "reset": update("reset", "{acc}"),
        }
        if how := self.roles.get("deserialize"):
            loaded = "{out} = factory()\n" + update("deserialize", "{out}", "{payload}")
            calls["serialize"] = "{out} = " + call("serialize", "{acc}")
            calls["deserialize"] = (
                loaded if isinstance(how, str) else "{out} = deserialize({payload})"
            )
        return calls

    def script_setup(self, source: Callable[[Any], str]) -> list[str]:
        functions = {role: how for role, how in self.roles.items() if not isinstance(how, str)}
        return _assignments({"factory": self.factory} | functions, source)
