"""Dask's groupby `Aggregation`. Its steps are pandas calls, so no scheduler is needed.

Dask calls `chunk` on every partition, empty ones too. It calls `agg` on the joined results of up
to `split_every` of them, and again on those results until one is left. `finalize` reads that one.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from combiner_check.adapters.capabilities import MERGING
from combiner_check.adapters.contract import Contract
from combiner_check.adapters.subject import PICKLE_CALLS, Subject
from combiner_check.errors import UsageError
from combiner_check.plan.steps import Feature
from combiner_check.rows.builders import Builder, Shards
from combiner_check.values.text import brief

# An accumulator is a pair: a frame with a column for each result, and whether `agg` made it.


def as_frame(results: Any) -> Any:
    import pandas as pd

    return pd.DataFrame(dict(enumerate(results if isinstance(results, tuple) else [results])))


def run_chunk(aggregation: Any, partition: Any) -> tuple[Any, bool]:
    return as_frame(aggregation.chunk(partition.groupby("key", sort=False)["value"])), False


def run_agg(aggregation: Any, parts: list[Any]) -> tuple[Any, bool]:
    import pandas as pd

    # Dask leaves out empty results, whose dtypes could be anything.
    frames = [frame for frame, _ in parts if len(frame)] or [parts[0][0]]
    joined = pd.concat(frames) if len(frames) > 1 else frames[0]
    groups = joined.groupby(level=0, sort=False)
    return as_frame(aggregation.agg(*(groups[column] for column in joined))), True


def run_finalize(aggregation: Any, part: Any) -> Any:
    # Even a lone partition goes through agg, but no result goes through it just to be read.
    frame, _ = part if part[1] else run_agg(aggregation, [part])
    columns = [frame[column] for column in frame]
    result = columns[0] if aggregation.finalize is None else aggregation.finalize(*columns)
    return as_frame(result)[0].to_dict()


def columns_of(rows: Sequence[Any]) -> dict[str, list[Any]]:
    pairs = [tuple(row.values()) if isinstance(row, Mapping) else row for row in rows]
    return {"key": [key for key, _ in pairs], "value": [value for _, value in pairs]}


@dataclass(frozen=True)
class Partitions(Builder):
    """Frames of `key` and `value`. As in Dask, all have the same dtypes."""

    dtypes: dict[str, str]

    def bind(self, rows: Sequence[Any]) -> Shards:
        import pandas as pd

        columns = columns_of(rows).items()
        frame = pd.DataFrame({name: pd.Series(x, dtype=self.dtypes[name]) for name, x in columns})
        return lambda positions: frame.take(list(positions))


class DaskAggregation(Subject):
    # Each result has one reader.
    contract = Contract(merge_consumes="all", extract_consumes=True)
    capabilities = MERGING.without(
        Feature.CHAIN, Feature.COMPUTE_ONTO_RECEIVED, why="chunk sees a whole partition at once"
    ).without(
        Feature.RESET, Feature.RESTORE, Feature.RETRACT, why="an Aggregation has no such step"
    )
    helpers = (run_chunk, run_agg, run_finalize)
    calls = PICKLE_CALLS | {
        "compute": "{out} = run_chunk(aggregation, {batch})",
        "merge": "{out} = run_agg(aggregation, {all})",
        "extract": "{out} = run_finalize(aggregation, {acc})",
    }

    def __init__(self, aggregation: Any) -> None:
        self.aggregation = aggregation
        self.name = aggregation.__name__

    def default_batch(self, rows: Sequence[Any]) -> Builder:
        import pandas as pd

        for row in rows:
            if not (isinstance(row, tuple | list | Mapping) and len(row) == 2):
                raise UsageError(
                    f"A row for an Aggregation is (key, value), not {brief(row)}. "
                    'Write rows=st.tuples(st.sampled_from("ab"), values).'
                )
        return Partitions({name: str(pd.Series(x).dtype) for name, x in columns_of(rows).items()})

    def compute(self, batch: Any, way: int) -> Any:
        return run_chunk(self.aggregation, batch)

    def merge(self, accumulators: list[Any], way: int) -> Any:
        return run_agg(self.aggregation, accumulators)

    def extract(self, accumulator: Any) -> Any:
        if self.aggregation.finalize is None:
            accumulator = accumulator if accumulator[1] else self.merge([accumulator], 0)
            if (count := accumulator[0].shape[1]) > 1:
                raise UsageError(
                    f"The agg of {self.name} gives {count} results, and Dask cannot choose one. "
                    "Add finalize=, a function of them all that gives one Series."
                )
        return run_finalize(self.aggregation, accumulator)

    def state(self, accumulator: Any) -> Any:
        return accumulator[0].to_dict()

    def with_state(self, accumulator: Any, state: Any) -> Any:
        import pandas as pd

        frame, aggregated = accumulator
        columns = [
            pd.Series([state[name][key] for key in frame.index], frame.index, dtype)
            for name, dtype in frame.dtypes.items()
        ]
        return as_frame(tuple(columns)), aggregated

    def script_setup(self, source: Callable[[Any], str]) -> list[str]:
        from dask.dataframe import Aggregation

        steps = ("chunk", "agg", "finalize")
        arguments = [f"    {step}={source(getattr(self.aggregation, step))}," for step in steps]
        return [f"aggregation = {source(Aggregation)}(", f"    {self.name!r},", *arguments, ")"]
