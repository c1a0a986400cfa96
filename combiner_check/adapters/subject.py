"""The one face that laws see of any engine, and what an engine lets a combiner do."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, Literal

from combiner_check.adapters import wire
from combiner_check.adapters.capabilities import MERGING
from combiner_check.errors import Unsupported, UsageError, summary
from combiner_check.plan.steps import Step
from combiner_check.plan.tree import Route, Schedule
from combiner_check.rows.builders import Builder, default_builder


@dataclass(frozen=True, kw_only=True)
class Contract:
    """What a combiner may do. Adapters supply their engine's."""

    merge_consumes: Literal["none", "first", "all"] = "first"
    """The arguments that `merge` may change or reuse."""
    extract_consumes: bool = False
    """Whether an accumulator is spent once it is read."""
    keeps_batch: bool = True
    """Whether `compute` leaves the caller's batch as it was."""
    empty_batches: bool = True
    """Whether a shard may have no rows."""

    def __post_init__(self) -> None:
        if self.merge_consumes not in ("none", "first", "all"):
            raise UsageError(
                f'merge_consumes must be "none", "first" or "all", not {self.merge_consumes!r}.'
            )


class Subject:
    """A combiner under test. An adapter subclasses this and fills in what its engine has.

    `calls` holds each method as a line of the user's own code, for reproductions. A line that
    does not assign to `{out}` works in place on `{acc}`. Where `ways` gives a step several routes,
    the key of every route but the first ends in its number, as in "add1".
    """

    name: str
    contract = Contract()
    capabilities = MERGING
    # The names of the engine's routes, for each step that it can take in several ways.
    ways: dict[Step, Sequence[str]] = {}
    # The share of the usual number of data sets to run, for engines that take milliseconds a call.
    effort = 1.0
    # Whether an empty shard is an accumulator that was never updated, rather than an empty batch.
    skips_empty = False
    # Whether the default batch is NumPy arrays, so that a DataFrame or an array is cut as it is.
    takes_arrays = False
    calls: dict[str, str] = {}
    # Functions that `calls` names. Their text is copied into the script.
    helpers: Sequence[Callable[..., Any]] = ()
    _pickles = False

    def default_batch(self, rows: Sequence[Any]) -> Builder:
        return default_builder(rows)

    def prepare(self, batch: Any) -> None:
        """See one batch before any law runs, to refuse rows that can never fit."""

    def setup(self) -> None:
        """Called in each process, before any work."""

    def teardown(self) -> None:
        """Called after the last work."""

    def routed(self, plan: Schedule, random: Random) -> Schedule:
        """The plan with a route chosen for each step that has several."""

        def choose(node: Schedule) -> Schedule:
            routes = self.ways.get(node.step)
            return node._replace(way=Route(random.randrange(len(routes)))) if routes else node

        return plan.rewrite(choose) if self.ways else plan

    def start(self) -> Any:
        """An accumulator that has seen nothing."""
        raise NotImplementedError

    def add(self, accumulator: Any, batch: Any, way: int) -> Any:
        raise NotImplementedError

    def compute(self, batch: Any, way: int) -> Any:
        return self.add(self.start(), batch, way)

    def merge(self, accumulators: list[Any], way: int) -> Any:
        raise NotImplementedError

    def extract(self, accumulator: Any) -> Any:
        raise NotImplementedError

    def restore(self, output: Any) -> Any:
        raise NotImplementedError

    def reset(self, accumulator: Any) -> Any:
        raise NotImplementedError

    def serialize(self, accumulator: Any, way: int) -> Any:
        if self._pickles:  # it did before, so an error now is a fault
            return wire.dumps(accumulator)
        try:
            payload = wire.dumps(accumulator)
            wire.loads(payload)
        except Exception as error:
            raise Unsupported(
                f"the accumulator cannot be pickled ({summary(error)}); "
                "give the combiner its own serialize and deserialize"
            ) from error
        self._pickles = True
        return payload

    def deserialize(self, payload: Any, way: int) -> Any:
        return wire.loads(payload)

    def traced(self, batch: Any) -> Any:
        """Compute inside `tf.function`."""
        import tensorflow as tf

        return tf.function(lambda tensors: self.compute(tensors, 0))(batch)

    def state(self, accumulator: Any) -> Any:
        """The part of an accumulator that holds its numbers."""
        return accumulator

    def script_setup(self, source: Callable[[Any], str]) -> list[str]:
        """The lines that `calls` relies on. `source` writes an object as an expression."""
        raise NotImplementedError


PICKLE_CALLS = {
    "serialize": "{out} = pickle.dumps({acc})",
    "deserialize": "{out} = pickle.loads({payload})",
}
