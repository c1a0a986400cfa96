"""Aggregations given as functions of one row, as Spark and Dask bags take them."""

import contextlib
import copy
import dis
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from itertools import pairwise
from types import SimpleNamespace
from typing import Any

from combiner_check.adapters.capabilities import MERGING
from combiner_check.adapters.contract import Contract
from combiner_check.adapters.subject import PICKLE_CALLS, Subject
from combiner_check.errors import UsageError
from combiner_check.plan.steps import Feature
from combiner_check.rows.builders import Builder, as_list
from combiner_check.values.functions import LOADS_A_CONSTANT
from combiner_check.values.text import brief

Function = Callable[..., Any]


def from_functions(
    zero: Callable[[], Any] | None = None,
    add: Callable[[Any, Any], Any] | None = None,
    merge: Callable[[Any, Any], Any] | None = None,
    extract: Callable[[Any], Any] | None = None,
    *,
    create: Callable[[Any], Any] | None = None,
    initial: Any = ...,
    retract: Callable[[Any, Any], Any] | None = None,
) -> Subject:
    """Check `add(accumulator, row)` and `merge(left, right)`, which return the accumulator.

    A shard starts from `zero()`, as in Spark's `aggregate`; from `create(first row)`, as in
    `combineByKey`; from one shared `initial`, as in Dask's `fold`; or, with none of these, from its
    first row, as in `reduceByKey`. With no `add`, each row is merged in.
    `retract(accumulator, row)` takes a row back.
    """
    if zero is not None and not callable(zero):
        raise UsageError(
            f"zero must be a factory, so that each shard has its own: lambda: {brief(zero)}. "
            f"For Dask's fold, whose partitions share one value, write initial={brief(zero)}."
        )
    starts = {"zero": zero is not None, "create": create is not None, "initial": initial is not ...}
    given = [name for name, is_given in starts.items() if is_given]
    if len(given) > 1:
        raise UsageError(f"{' and '.join(given)} each say how a shard starts. Give only one.")
    if merge is None:
        raise UsageError(
            "from_functions needs merge=, a function of two accumulators. For a function that "
            "reduces the rows themselves, write from_functions(merge=function)."
        )
    if add is not None and not given:
        raise UsageError(
            "add needs an accumulator to start from. Give zero=lambda: ..., or "
            "create=lambda row: ..., or leave add out if a row is its own accumulator."
        )
    roles = {"zero": zero, "create": create, "add": add, "merge": merge}
    roles |= {"extract": extract, "retract": retract}
    functions = {role: function for role, function in roles.items() if function is not None}
    for role, function in functions.items():
        if not callable(function):
            raise UsageError(f"{role} must be a function, not {brief(function)}.")
    if initial is not ...:
        return _SharedInitial(functions, initial)
    return _NoZero(functions) if zero is None else _Functions(functions)


def namespace(functions: Mapping[str, Any], source: Callable[[Any], str]) -> list[str]:
    """Script lines that put functions in `fn`. A bare `add` could hide the user's own."""
    members = [f"    {role}={source(function)}," for role, function in functions.items()]
    return [f"fn = {source(SimpleNamespace)}(", *members, ")"]


class _Functions(Subject):
    capabilities = MERGING.without(Feature.RESET, why="functions have no reset")

    def __init__(self, functions: dict[str, Function]) -> None:
        self.functions = functions
        named_after = functions.get("add", functions["merge"])
        self.name = f"from_functions({getattr(named_after, '__name__', 'add')})"
        if "retract" in functions:
            self.capabilities = self.capabilities.plus(Feature.RETRACT)
        else:
            self.capabilities = self.capabilities.without(Feature.RETRACT, why="no retract= given")
        self.calls = PICKLE_CALLS | {
            "start": "{out} = fn.zero()",
            "add": "for row in {batch}:\n    {acc} = " + self._adding("{acc}"),
            "retract": "for row in {batch}:\n    {acc} = fn.retract({acc}, row)",
            "merge": "{out} = functools.reduce(fn.merge, {all})",
            "extract": "{out} = fn.extract({acc})" if "extract" in functions else "{out} = {acc}",
        }

    def _creating(self, row: str) -> str:
        return f"fn.create({row})" if "create" in self.functions else row

    def _adding(self, accumulator: str) -> str:
        if "add" in self.functions:
            return f"fn.add({accumulator}, row)"
        return f"fn.merge({accumulator}, {self._creating('row')})"

    def _create(self, row: Any) -> Any:
        return self.functions["create"](row) if "create" in self.functions else row

    def default_batch(self, rows: Sequence[Any]) -> Builder:
        return as_list

    def start(self) -> Any:
        return self.functions["zero"]()

    def add(self, accumulator: Any, batch: Any, way: int) -> Any:
        if "add" in self.functions:
            return reduce(self.functions["add"], batch, accumulator)
        return reduce(self.functions["merge"], map(self._create, batch), accumulator)

    def retract(self, accumulator: Any, batch: Any) -> Any:
        return reduce(self.functions["retract"], batch, accumulator)

    def merge(self, accumulators: list[Any], way: int) -> Any:
        return reduce(self.functions["merge"], accumulators)

    def extract(self, accumulator: Any) -> Any:
        finish = self.functions.get("extract")
        return accumulator if finish is None else finish(accumulator)

    def prepare(self, batch: Any) -> None:
        if role := self._role_that_returns_nothing(batch):
            second = "other" if role == "merge" else "row"
            raise UsageError(
                f"{role} returned None, but it must return the accumulator, even one that it "
                f"changed in place: def {role}(accumulator, {second}): ...; return accumulator. "
                "Methods that work in place go in as from_object(factory, add=, merge=, extract=)."
            )

    def _role_that_returns_nothing(self, batch: Any) -> str | None:
        # Whatever the functions raise here, the laws will meet too, and explain better.
        with contextlib.suppress(Exception):
            rows = list(batch)
            adds = [(self._before(row), row) for row in rows]
            if "add" in self.functions and _returns_nothing(self.functions["add"], adds):
                return "add"
            states = [state for state, _ in adds]
            if "add" in self.functions:
                states = [self.functions["add"](*copy.deepcopy(pair)) for pair in adds]
            trials = {
                "merge": [(left, right) for left in states for right in states],
                "retract": list(zip(states, rows, strict=True)),
            }
            for role, calls in trials.items():
                if role in self.functions and _returns_nothing(self.functions[role], calls):
                    return role
        return None

    def _before(self, row: Any) -> Any:
        """An accumulator that the row could be added to."""
        return self.start()

    def script_setup(self, source: Callable[[Any], str]) -> list[str]:
        return namespace(self.functions, source)


class _NoZero(_Functions):
    capabilities = _Functions.capabilities.without(
        Feature.EMPTY, why="with no zero, a shard of no rows has no accumulator"
    )
    # The first row may become the accumulator, which add and merge are free to change.
    contract = Contract(keeps_batch=False)

    def __init__(self, functions: dict[str, Function]) -> None:
        super().__init__(functions)
        self.calls["compute"] = (
            "first_row, *later_rows = {batch}\n{out} = " + self._creating("first_row") + "\n"
            "for row in later_rows:\n    {out} = " + self._adding("{out}")
        )

    def compute(self, batch: Any, way: int) -> Any:
        first, *later = batch
        return self.add(self._create(first), later, way)

    def _before(self, row: Any) -> Any:
        return self._create(copy.deepcopy(row))


class _SharedInitial(_Functions):
    capabilities = _Functions.capabilities.without(
        Feature.EMPTY, why="Dask's fold leaves out empty partitions"
    )
    # The result of a partition may be `initial` itself.
    contract = Contract(merge_consumes="none")

    def __init__(self, functions: dict[str, Function], initial: Any) -> None:
        super().__init__(functions)
        self.initial = initial
        self.calls["start"] = "{out} = fn.initial"
        self.setup()

    def setup(self) -> None:
        # An add that works in place spoils only this copy, so a script starts from a clean value.
        self.shared = copy.deepcopy(self.initial)

    def start(self) -> Any:
        return self.shared

    def script_setup(self, source: Callable[[Any], str]) -> list[str]:
        return namespace({"initial": self.initial, **self.functions}, source)


def _returns_nothing(function: Function, calls: list[tuple[Any, Any]]) -> bool:
    """Whether the None that a function returns is a lost accumulator.

    None can be a real state, such as a SQL sum of no values. But then the function takes None as
    an accumulator too, and can return something else.
    """
    # Copies, so that a zero which is wrongly shared is still clean when the laws look at it.
    if any(function(*map(copy.deepcopy, call)) is not None for call in calls):
        return False
    if _has_no_return(function):
        return True
    if any(accumulator is None for accumulator, _ in calls):
        return False
    try:
        function(None, copy.deepcopy(calls[0][1]))
    except AttributeError, TypeError:
        return True
    return False


def _has_no_return(function: Function) -> bool:
    """Whether every way out of a Python function gives the constant None."""
    if not hasattr(function, "__code__"):
        return False
    for before, step in pairwise(dis.get_instructions(function.__code__)):
        loads_none = before.opname in LOADS_A_CONSTANT and before.argval is None
        if step.opname == "RETURN_VALUE" and (step.is_jump_target or not loads_none):
            return False
    return True
