"""DataFusion accumulators, as given to `udaf`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from combiner_check.adapters.capabilities import MERGING
from combiner_check.adapters.contract import Contract
from combiner_check.adapters.metric import Metric, has_no_rows, spread
from combiner_check.adapters.subject import Subject, rerouted
from combiner_check.errors import UsageError, summary
from combiner_check.plan.steps import Feature, Step
from combiner_check.plan.tree import USUAL_ROUTE, Schedule
from combiner_check.rows.builders import Builder, Shards
from combiner_check.values.walk import is_a, plain


def from_datafusion(
    factory: Callable[[], Any],
    input_types: Any = None,
    state_type: Sequence[Any] | None = None,
) -> Subject:
    """Check an `Accumulator`. The Arrow types are those of `udaf`; by default they are inferred."""
    if is_a(factory, "datafusion", "Accumulator"):
        name = type(factory).__name__
        raise UsageError(f"This {name} is an instance. Pass the class, or lambda: {name}(...).")
    single = input_types is not None and not isinstance(input_types, Sequence)
    return _Accumulator(factory, [input_types] if single else input_types, state_type)


def arrays_of(states: list[Any], types: Any) -> list[Any]:
    """What `merge` receives: an array for each field, with a row for each partial state."""
    import pyarrow as pa

    def scalar(value: Any) -> Any:
        if isinstance(value, pa.Array):  # DataFusion takes it as one list
            return pa.scalar(value, pa.list_(pa.field("item", value.type, nullable=False)))
        return value if isinstance(value, pa.Scalar) else pa.scalar(value)

    columns = [list(map(scalar, column)) for column in zip(*states, strict=True)]
    if types and len(types) != len(columns):
        raise TypeError(f"state() has {len(columns)} fields, but state_type has {len(types)}")
    for place, column in enumerate(columns):
        wanted = types[place] if types else column[0].type
        if others := [value.type for value in column if value.type != wanted]:
            raise TypeError(
                f"state()[{place}] is {others[0]}, but {wanted} "
                f"in {'state_type' if types else 'another partition'}. DataFusion takes only the "
                "declared type, so give it each time: pa.scalar(value, type)."
            )
    return [pa.array(column, column[0].type) for column in columns]


def _columns(rows: Sequence[Any]) -> list[list[Any]]:
    records = [tuple(row.values()) if isinstance(row, Mapping) else row for row in rows]
    if not isinstance(records[0], tuple):
        return [[plain(row) for row in records]]
    return [[plain(item) for item in column] for column in zip(*records, strict=True)]


@dataclass(frozen=True)
class Arrow(Builder):
    """One Arrow array for each argument of `update`."""

    types: Sequence[Any]

    def bind(self, rows: Sequence[Any]) -> Shards:
        import pyarrow as pa

        columns = _columns(rows) if len(rows) else [[] for _ in self.types]
        if len(columns) != len(self.types):
            raise UsageError(
                f"input_types has {len(self.types)} types, but rows have {len(columns)}."
            )
        pairs = list(zip(columns, self.types, strict=True))
        return lambda positions: tuple(
            pa.array([column[i] for i in positions], kind) for column, kind in pairs
        )


class _Accumulator(Metric):
    # A partition with no rows is never updated, and a FILTER clause gives `update` no rows.
    skips_empty, first_route_skips_empty = False, True
    # `state` ends a partial accumulator. `evaluate` must not: a window calls it at every row.
    contract = Contract(merge_consumes="all")
    ways = {
        Step.COMPUTE: ("update", "update with no rows"),
        Step.MERGE: ("one call", "a call for each state"),
    }
    result = "evaluate"
    helpers = (arrays_of,)
    capabilities = (
        MERGING.without(
            Feature.SHIP, why="state() is the wire format, and every merge goes through it"
        )
        .without(
            Feature.COMPUTE_ONTO_RECEIVED,
            why="DataFusion never updates an accumulator that has merged",
        )
        .without(Feature.MERGE_AFTER_READ, why="only a window reads in passing, and never merges")
    )
    calls = {
        "add1": "{acc}.update({batch.args})",
        "merge": "{out} = factory()\n"
        "{out}.merge(arrays_of([x.state() for x in {all}], state_type))",
        "merge1": "{out} = factory()\n"
        "for state in zip(*arrays_of([x.state() for x in {all}], state_type)):\n"
        "    {out}.merge(arrays_of([state], state_type))",
        "retract": "{acc}.retract_batch({batch.args})",
        "serialize": "{out} = {acc}.state()",
        "deserialize": "{out} = factory()\n{out}.merge(arrays_of([{payload}], state_type))",
    }

    def __init__(self, factory: Callable[[], Any], input_types: Any, state_type: Any) -> None:
        super().__init__(factory)
        self.input_types, self.state_type = input_types, state_type
        accumulator = factory()
        declares = getattr(accumulator, "supports_retract_batch", None)
        if callable(declares) and declares():
            self.capabilities = self.capabilities.plus(Feature.RETRACT)
            return
        why = "it has no supports_retract_batch method that returns True"
        self.capabilities = self.capabilities.without(Feature.RETRACT, why=why)
        if hasattr(accumulator, "retract_batch"):
            self.notes["retract"] = (
                f"{self.name}.retract_batch was not checked, and DataFusion never calls it: {why}."
            )

    def default_batch(self, rows: Sequence[Any]) -> Builder:
        import pyarrow as pa

        try:
            return Arrow(self.input_types or [pa.array(column).type for column in _columns(rows)])
        except (ValueError, TypeError, OverflowError) as error:
            raise UsageError(
                f"The rows have no Arrow type ({summary(error)}). Narrow them or give input_types=."
            ) from error

    def routed(self, plan: Schedule, random: Random) -> Schedule:
        """A batch that has rows has only one route."""
        plan = super().routed(plan, random)
        return rerouted(plan, USUAL_ROUTE, lambda n: n.step is Step.COMPUTE and bool(n.rows))

    def add(self, accumulator: Any, batch: Any, way: int) -> Any:
        if not way and has_no_rows(batch):
            return accumulator
        return super().add(accumulator, batch, way)

    def retract(self, accumulator: Any, batch: Any) -> Any:
        spread(accumulator.retract_batch, batch)
        return accumulator

    def merge(self, accumulators: list[Any], way: int) -> Any:
        arrays = arrays_of([each.state() for each in accumulators], self.state_type)
        merged = self.start()
        if way:
            for place in range(len(accumulators)):
                merged.merge([array[place : place + 1] for array in arrays])
        else:
            merged.merge(arrays)
        return merged

    def serialize(self, accumulator: Any, way: int) -> Any:
        return accumulator.state()

    def deserialize(self, payload: Any, way: int) -> Any:
        merged = self.start()
        merged.merge(arrays_of([payload], self.state_type))
        return merged

    def remarks(self) -> list[str]:
        on_no_rows = self.remark_on_no_rows(
            lambda: self.extract(self.merge([self.start()], USUAL_ROUTE)),
            "A query with no GROUP BY",
        )
        return [*super().remarks(), *on_no_rows]

    def script_setup(self, source: Callable[[Any], str]) -> list[str]:
        return [*super().script_setup(source), f"state_type = {self._types_as_code(source)}"]

    def _types_as_code(self, source: Callable[[Any], str]) -> str:
        import pyarrow as pa

        def code(kind: Any) -> str:
            try:
                pa.type_for_alias(str(kind))
            except ValueError:  # a nested type has no short name
                return source(kind)
            return f"{source(pa)}.type_for_alias({str(kind)!r})"

        return f"[{', '.join(map(code, self.state_type))}]" if self.state_type else "None"
