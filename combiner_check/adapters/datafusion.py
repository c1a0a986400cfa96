"""DataFusion accumulators, as given to `udaf`."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from combiner_check.adapters.capabilities import MERGING
from combiner_check.adapters.contract import Contract
from combiner_check.adapters.metric import Metric
from combiner_check.adapters.subject import Subject
from combiner_check.errors import UsageError, summary
from combiner_check.plan.steps import Feature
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

    arrays = []
    for place, column in enumerate(zip(*states, strict=True)):
        values = [x.as_py() if isinstance(x, pa.Scalar) else x for x in column]
        declared = {x.type for x in column if isinstance(x, pa.Scalar)} - {pa.null()}
        kind = types[place] if types else declared.pop() if len(declared) == 1 else None
        arrays.append(pa.array(values, kind))
    return arrays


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
    skips_empty = False  # the engine really does call update with no rows
    contract = Contract(merge_consumes="all", extract_consumes=True)
    result = "evaluate"
    helpers = (arrays_of,)
    capabilities = MERGING.without(
        Feature.SHIP, why="state() is the wire format, and every merge goes through it"
    ).without(
        Feature.COMPUTE_ONTO_RECEIVED, why="DataFusion never updates an accumulator that has merged"
    )
    calls = {
        "merge": "{out} = factory()\n"
        "{out}.merge(arrays_of([x.state() for x in {all}], state_type))",
        "serialize": "{out} = {acc}.state()",
        "deserialize": "{out} = factory()\n{out}.merge(arrays_of([{payload}], state_type))",
    }

    def __init__(self, factory: Callable[[], Any], input_types: Any, state_type: Any) -> None:
        super().__init__(factory)
        self.input_types, self.state_type = input_types, state_type

    def default_batch(self, rows: Sequence[Any]) -> Builder:
        import pyarrow as pa

        try:
            return Arrow(self.input_types or [pa.array(column).type for column in _columns(rows)])
        except (ValueError, TypeError, OverflowError) as error:
            raise UsageError(
                f"The rows have no Arrow type ({summary(error)}). Narrow them or give input_types=."
            ) from error

    def merge(self, accumulators: list[Any], way: int) -> Any:
        return self._merged([accumulator.state() for accumulator in accumulators])

    def serialize(self, accumulator: Any, way: int) -> Any:
        return accumulator.state()

    def deserialize(self, payload: Any, way: int) -> Any:
        return self._merged([payload])

    def _merged(self, states: list[Any]) -> Any:
        with self.glue("make Arrow arrays of its states (give state_type=)"):
            arrays = arrays_of(states, self.state_type)
        fresh = self.start()
        fresh.merge(arrays)
        return fresh

    def script_setup(self, source: Callable[[Any], str]) -> list[str]:
        return [*super().script_setup(source), f"state_type = {source(self.state_type)}"]
