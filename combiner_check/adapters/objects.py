"""Objects that are their own accumulator: sketches, online estimators and metrics."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from types import EllipsisType
from typing import Any

from combiner_check.adapters.capabilities import MERGING, Capabilities
from combiner_check.adapters.functions import namespace
from combiner_check.adapters.metric import spread
from combiner_check.adapters.native import named_like_retraction
from combiner_check.adapters.subject import PICKLE_CALLS, Subject
from combiner_check.errors import UsageError, summary
from combiner_check.plan.steps import Feature
from combiner_check.rows.builders import Builder, as_list
from combiner_check.values.functions import signature_of
from combiner_check.values.text import brief

Method = str | Callable[..., Any]

_NEED_MERGE = (
    Feature.MERGE,
    Feature.NEST,
    Feature.AFTER_MERGE,
    Feature.MERGE_AFTER_READ,
    Feature.MERGE_INTO_HELD,
    Feature.DOUBLE,
    # An empty shard is an object that was never updated, and only a merge can meet one.
    Feature.EMPTY,
)


def from_object(
    factory: Callable[[], Any],
    add: Method | None = None,
    merge: Method | EllipsisType | None = ...,
    extract: Method | None = None,
    serialize: Method | None = None,
    deserialize: Method | None = None,
    reset: Method | None = None,
    *,
    add_batch: Method | None = None,
    retract: Method | None = None,
) -> Subject:
    """Check an object that is its own accumulator, such as a sketch.

    Each role is a method name, or a function that takes the object first (`deserialize` takes
    only the payload). A result of the object's own type is the new state; any other result means
    that the work was done in place. With no `serialize`, the object is pickled.

    `add` takes a row, and is "update" by default. `add_batch` takes a batch instead. `retract`
    takes back what they take. `merge` is "merge" by default, and None if the object cannot merge.
    """
    try:
        sample = factory()
    except Exception as error:
        raise UsageError(
            f"from_object needs a class or a no-argument factory, but calling {brief(factory)} "
            f"raised {summary(error)}. Try lambda: {type(factory).__name__}(...)."
        ) from error
    if add is not None and add_batch is not None:
        raise UsageError("Give add, which takes a row, or add_batch, but not both.")
    if (serialize is None) != (deserialize is None):
        raise UsageError("Give serialize and deserialize together, or neither, to use pickle.")
    if merge is ...:
        merge = "merge" if add_batch is None or "merge" in dir(sample) else None
    roles = {"add": add or "update"} if add_batch is None else {"add_batch": add_batch}
    optional = {"merge": merge, "retract": retract, "reset": reset}
    optional |= {"serialize": serialize, "deserialize": deserialize}
    roles |= {role: how for role, how in optional.items() if how is not None}
    for role, how in roles.items():
        _require(sample, role, how)
    # An estimator gets its fitted attributes from its first batch, so `prepare` looks for those.
    if add_batch is None or not isinstance(extract, str):
        _require(sample, "extract", extract)
    kind = _ByRow if add_batch is None else _ByBatch
    return kind(factory, sample, {**roles, "extract": extract})


def _require(sample: Any, role: str, how: Any) -> None:
    if not (how in dir(sample) if isinstance(how, str) else callable(how)):
        public = ", ".join(name for name in dir(sample) if not name.startswith("_"))
        advice = " If it cannot merge, write merge=None." if role == "merge" else ""
        raise UsageError(
            f"{role}={how!r} is no function and no method of {type(sample).__name__}. "
            f"Choose from: {public}.{advice}"
        )


def _capabilities(roles: dict[str, Any]) -> Capabilities:
    has = MERGING if "merge" in roles else MERGING.without(*_NEED_MERGE, why="it has no merge")
    for role, feature in (("reset", Feature.RESET), ("retract", Feature.RETRACT)):
        has = has.plus(feature) if role in roles else has.without(feature, why=f"no {role}= given")
    return has


def new_state(state: Any, result: Any) -> Any:
    return result if isinstance(result, type(state)) else state


class _Object(Subject):
    helpers = (new_state,)

    def __init__(self, factory: Callable[[], Any], sample: Any, roles: dict[str, Any]) -> None:
        self.factory, self.roles = factory, roles
        self.name = type(sample).__name__
        self.capabilities = _capabilities(roles)
        self.undeclared = None if "retract" in roles else named_like_retraction(sample)
        reads = roles["extract"]
        self.is_attribute = isinstance(reads, str) and not callable(
            getattr(type(sample), reads, None)
        )
        read = f"{{acc}}.{reads}" if self.is_attribute else self._call_text("extract")
        self.calls = PICKLE_CALLS | {
            "start": "{out} = factory()",
            "merge": "for other in {rest}:\n    " + self._update_text("merge", "other"),
            "extract": "{out} = " + read,
            "reset": self._update_text("reset"),
        }
        if how := roles.get("deserialize"):
            loaded = "{acc} = factory()\n" + self._update_text("deserialize", "{payload}")
            made = "{acc} = fn.deserialize({payload})"
            self.calls["serialize"] = "{out} = " + self._call_text("serialize")
            self.calls["deserialize"] = (loaded if isinstance(how, str) else made).replace(
                "{acc}", "{out}"
            )

    def _method(self, role: str, state: Any) -> Any:
        how = self.roles[role]
        return getattr(state, how) if isinstance(how, str) else partial(how, state)

    def _update(self, role: str, state: Any, *arguments: Any) -> Any:
        return new_state(state, self._method(role, state)(*arguments))

    def _call_text(self, role: str, *arguments: str) -> str:
        if isinstance(how := self.roles.get(role), str):
            return f"{{acc}}.{how}({', '.join(arguments)})"
        return f"fn.{role}({', '.join(['{acc}', *arguments])})"

    def _update_text(self, role: str, *arguments: str) -> str:
        return f"{{acc}} = new_state({{acc}}, {self._call_text(role, *arguments)})"

    def start(self) -> Any:
        return self.factory()

    def merge(self, accumulators: list[Any], way: int) -> Any:
        return reduce(partial(self._update, "merge"), accumulators)

    def reset(self, accumulator: Any) -> Any:
        return self._update("reset", accumulator)

    def extract(self, accumulator: Any) -> Any:
        found = self._method("extract", accumulator)
        return found if self.is_attribute else found()

    def serialize(self, accumulator: Any, way: int) -> Any:
        if "serialize" in self.roles:
            return self._method("serialize", accumulator)()
        return super().serialize(accumulator, way)

    def deserialize(self, payload: Any, way: int) -> Any:
        how = self.roles.get("deserialize")
        if isinstance(how, str):
            return self._update("deserialize", self.start(), payload)
        return how(payload) if how else super().deserialize(payload, way)

    def remarks(self) -> list[str]:
        if self.undeclared is None or self.undeclared in self.roles.values():
            return []
        return [
            f"{self.name}.{self.undeclared} was not checked. If it takes rows back, "
            f'give from_object retract="{self.undeclared}".'
        ]

    def script_setup(self, source: Callable[[Any], str]) -> list[str]:
        functions = {role: how for role, how in self.roles.items() if not isinstance(how, str)}
        lines = [f"factory = {source(self.factory)}"]
        return lines + namespace(functions, source) if functions else lines


class _ByRow(_Object):
    def __init__(self, factory: Callable[[], Any], sample: Any, roles: dict[str, Any]) -> None:
        super().__init__(factory, sample, roles)
        for role in ("add", "retract"):
            self.calls[role] = "for row in {batch}:\n    " + self._update_text(role, "row")

    def default_batch(self, rows: Sequence[Any]) -> Builder:
        return as_list

    def add(self, accumulator: Any, batch: Any, way: int) -> Any:
        return reduce(partial(self._update, "add"), batch, accumulator)

    def retract(self, accumulator: Any, batch: Any) -> Any:
        return reduce(partial(self._update, "retract"), batch, accumulator)


class _ByBatch(_Object):
    takes_arrays = True
    # No loop makes a batch of no rows, and scikit-learn refuses one.
    skips_empty = True
    # Whether a tuple or a dict is passed as several arguments. The first batch settles it.
    spreads: bool | None = None

    def prepare(self, batch: Any) -> None:
        self._settle_arguments(batch)
        sample = self.start()
        if self.is_attribute and self.roles["extract"] not in dir(sample):
            try:
                sample = self.add(sample, batch, 0)
            except Exception:  # these few rows may be too few
                return
            _require(sample, "extract", self.roles["extract"])

    def _settle_arguments(self, batch: Any) -> None:
        try:
            signature = signature_of(self._method("add_batch", self.start()))
        except ValueError:  # a built-in, with no signature to read
            self.spreads = False
        else:
            self.spreads = _fits(partial(spread, signature.bind), batch)
            if not (self.spreads or _fits(signature.bind, batch)):
                raise UsageError(
                    f"The rows do not fit add_batch{signature}. Make each row a tuple with one "
                    "item for each argument, or a dict by argument name, or write "
                    "add_batch=lambda self, batch: ..."
                )
        arguments = "{batch.args}" if self.spreads else "{batch}"
        self.calls["add"] = self._update_text("add_batch", arguments)
        self.calls["retract"] = self._update_text("retract", arguments)

    def _feed(self, role: str, state: Any, batch: Any) -> Any:
        if self.spreads is None:  # `run_plan` does not prepare
            self._settle_arguments(batch)
        method = self._method(role, state)
        return new_state(state, spread(method, batch) if self.spreads else method(batch))

    def add(self, accumulator: Any, batch: Any, way: int) -> Any:
        return self._feed("add_batch", accumulator, batch)

    def retract(self, accumulator: Any, batch: Any) -> Any:
        return self._feed("retract", accumulator, batch)


def _fits(bind: Callable[[Any], Any], batch: Any) -> bool:
    try:
        bind(batch)
    except TypeError:
        return False
    return True
