"""The one face that laws see of any engine."""

from collections.abc import Callable, Sequence
from random import Random
from typing import Any

from combiner_check.adapters import wire
from combiner_check.adapters.capabilities import MERGING
from combiner_check.adapters.contract import Contract
from combiner_check.errors import Unsupported, summary
from combiner_check.plan.steps import Step
from combiner_check.plan.tree import Route, Schedule
from combiner_check.rows.builders import Builder, default_builder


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
    # What a step costs inside compiled code, where it cannot be counted, in lines of Python.
    compiled_lines = 0
    # Whether an empty shard is an accumulator that was never updated, rather than an empty batch.
    skips_empty = False
    # For an engine that has both kinds of empty shard: the first route of `add` passes over a
    # batch with no rows, and any other hands it to the combiner.
    first_route_skips_empty = False
    # Whether the engine's own convention is float32 counts, so that one that stalls is no fault.
    counts_in_float32: bool = False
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

    def retract(self, accumulator: Any, batch: Any) -> Any:
        """Take back rows that the accumulator has seen."""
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

    def compute_inside(self, wrap: Callable[[Any], Any], batch: Any) -> Any:
        """Compute inside a decorator, such as one that traces a graph."""
        return wrap(lambda inner: self.compute(inner, 0))(batch)

    def state(self, accumulator: Any) -> Any:
        """The part of an accumulator that holds its numbers."""
        return accumulator

    def with_state(self, accumulator: Any, state: Any) -> Any:
        """The accumulator with an edited copy of its `state`. It may be changed in place."""
        return state

    def remarks(self) -> list[str]:
        """Notes for the report, asked for after the last plan and before `teardown`."""
        return []

    def remark_on_no_rows(self, answer: Callable[[], Any], asked_by: str) -> list[str]:
        """Only a global aggregate is asked for its `answer` on no rows, so raising is a note."""
        try:
            answer()
        except Exception as error:
            return [
                f"On no rows at all, {self.name} raises {summary(error)}. {asked_by} asks for "
                "that answer when its input is empty. Use by key is safe."
            ]
        return []

    def script_setup(self, source: Callable[[Any], str]) -> list[str]:
        """The lines that `calls` relies on. `source` writes an object as an expression."""
        raise NotImplementedError


def rerouted(plan: Schedule, way: Route, where: Callable[[Schedule], bool]) -> Schedule:
    """The plan with one route for all the steps that `where` picks."""
    return plan.rewrite(lambda node: node._replace(way=way) if where(node) else node)


PICKLE_CALLS = {
    "serialize": "{out} = pickle.dumps({acc})",
    "deserialize": "{out} = pickle.loads({payload})",
}
