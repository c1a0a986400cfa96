"""The native protocol: compute, merge and extract, and the optional methods beside them."""

import copy
import re
from collections.abc import Callable
from typing import Any

from combiner_check.adapters.capabilities import MERGING
from combiner_check.adapters.subject import PICKLE_CALLS, Subject
from combiner_check.errors import Unsupported, UsageError
from combiner_check.plan.steps import Feature
from combiner_check.values.functions import signature_of

SIGNATURES = {
    "compute": "batch, accumulator=None",
    "merge": "accumulators",
    "extract": "accumulator",
    "restore": "output",
    "retract": "batch, accumulator",
    "serialize": "accumulator",
    "deserialize": "payload",
}
REQUIRED = ("compute", "merge", "extract")
_OTHER_SHAPES = "Other shapes of aggregator go through from_object or from_functions."
# `restored` and `serializer` are other words, not slips.
_ENDINGS = ("d", "r", "s")
# What streaming libraries call it: Flink and DataFusion retract, River reverts, SQLite inverts.
_RETRACTION = re.compile(
    r"(retract|remove|revert|subtract|discard|delete|evict|undo|unadd|downdate|inverse)"
    r"(_(batch|rows?|inputs?|values?|items?|one|many))?"
)


def methods_of(combiner: Any) -> set[str]:
    return {name for name in SIGNATURES if callable(getattr(combiner, name, None))}


def takes(function: Any, count: int) -> bool:
    """Whether it can be called with this many arguments, as far as its signature tells."""
    try:
        signature_of(function).bind(*[None] * count)
    except ValueError:  # a built-in, with no signature to read
        return True
    except TypeError:
        return False
    return True


def named_like_retraction(owner: Any) -> str | None:
    """A method that seems to take rows back."""
    names = filter(_RETRACTION.fullmatch, dir(owner))
    return next((name for name in names if callable(getattr(type(owner), name, None))), None)


def _fits(function: Any, method: str) -> bool:
    counts = {"compute": (1, 2), "retract": (2,)}.get(method, (1,))
    return all(takes(function, count) for count in counts)


def _is_slip(name: str, method: str) -> bool:
    """Whether they differ only by case, underscores, and one wrong, lost, added or moved letter."""
    if name.startswith("_") or name in (method + ending for ending in _ENDINGS):
        return False
    ours, theirs = method, name.lower().replace("_", "")
    while ours and ours[0] == theirs[:1]:
        ours, theirs = ours[1:], theirs[1:]
    swapped = theirs[:2][::-1] + theirs[2:]
    return ours in (swapped, theirs[1:]) or ours[1:] in (theirs, theirs[1:])


def _refuse_slips(combiner: Any) -> None:
    """A misspelt optional method would only skip its laws, and the check would pass."""
    present = methods_of(combiner)
    renames = [
        f"{name} to {method}"
        for method in SIGNATURES
        for name in dir(combiner)
        if method not in present
        and _is_slip(name, method)
        and callable(found := getattr(combiner, name, None))
        and _fits(found, method)
    ]
    if renames:
        raise UsageError(
            f"{type(combiner).__name__} seems to misspell a method, which would never be called. "
            f"Rename {', and '.join(renames)}. If it is a helper, start its name with _."
        )


class Native(Subject):
    takes_arrays = True

    def __init__(self, combiner: Any, required: tuple[str, ...] = REQUIRED) -> None:
        self.combiner = combiner
        self.name = type(combiner).__name__
        methods = methods_of(combiner)
        if required:
            _refuse_slips(combiner)
        self.has_wire = "serialize" in methods
        if methods & {"serialize", "deserialize"} and required:
            required = (*required, "serialize", "deserialize")
        for method in required:
            if method not in methods:
                advice = "They come as a pair." if "serialize" in method else _OTHER_SHAPES
                raise UsageError(
                    f"{self.name} has no {method} method. "
                    f"Add {method}(self, {SIGNATURES[method]}). {advice}"
                )
        for method in sorted(methods) if required else ():
            self._check_signature(method)
        self.capabilities = MERGING.without(Feature.RESET, why="the native protocol has no reset")
        for method, feature in (("restore", Feature.RESTORE), ("retract", Feature.RETRACT)):
            if method in methods:
                self.capabilities = self.capabilities.plus(feature)
            else:
                why = f"it has no {method} method"
                self.capabilities = self.capabilities.without(feature, why=why)
        if not self.has_wire:
            why = "it has no serialize and deserialize methods"
            self.capabilities = self.capabilities.without(Feature.SHIP, why=why)
        self.calls = {
            "compute": "{out} = combiner.compute({batch})",
            "add": "{out} = combiner.compute({batch}, {acc})",
            "merge": "{out} = combiner.merge({all})",
            "extract": "{out} = combiner.extract({acc})",
            "restore": "{out} = combiner.restore({output})",
            "retract": "{out} = combiner.retract({batch}, {acc})",
            "serialize": "{out} = combiner.serialize({acc})",
            "deserialize": "{out} = combiner.deserialize({payload})",
        } | ({} if self.has_wire else PICKLE_CALLS)

    def __deepcopy__(self, memo: dict[int, Any]) -> Native:
        """Only the combiner can change, and `process` copies it for each run."""
        made = copy.copy(self)
        made.combiner = copy.deepcopy(self.combiner, memo)
        return made

    def _check_signature(self, method: str) -> None:
        function = getattr(self.combiner, method)
        if not _fits(function, method):
            raise UsageError(
                f"{self.name}.{method}{signature_of(function)} has the wrong arguments. "
                f"It must be {method}(self, {SIGNATURES[method]}). {_OTHER_SHAPES}"
            )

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

    def retract(self, accumulator: Any, batch: Any) -> Any:
        return self._optional("retract", batch, accumulator)

    def serialize(self, accumulator: Any, way: int) -> Any:
        if self.has_wire:
            return self._optional("serialize", accumulator)
        self._pickles = False  # it never promised to pickle, so failing to is no fault
        return super().serialize(accumulator, way)

    def deserialize(self, payload: Any, way: int) -> Any:
        if self.has_wire:
            return self._optional("deserialize", payload)
        return super().deserialize(payload, way)

    def _optional(self, method: str, *arguments: Any) -> Any:
        try:
            return getattr(self.combiner, method)(*arguments)
        except NotImplementedError as error:
            why = f": {error}" if str(error) else ""
            raise Unsupported(f"{method} raises NotImplementedError{why}") from error

    def remarks(self) -> list[str]:
        name = (
            None if Feature.RETRACT in self.capabilities else named_like_retraction(self.combiner)
        )
        if name is None:
            return []
        return [
            f"{self.name}.{name} was not checked. If it takes rows back, "
            f"add retract(self, {SIGNATURES['retract']})."
        ]

    def script_setup(self, source: Callable[[Any], str]) -> list[str]:
        return [f"combiner = {source(self.combiner)}"]
