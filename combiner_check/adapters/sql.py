"""A rollup in three SQL queries, run on embedded DuckDB. An accumulator is an Arrow table."""

import contextlib
import functools
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from combiner_check.adapters.capabilities import MERGING
from combiner_check.adapters.subject import PICKLE_CALLS, Subject
from combiner_check.errors import UsageError, summary
from combiner_check.plan.steps import Feature
from combiner_check.rows.builders import Builder, as_builder, as_list
from combiner_check.rows.tables import Record
from combiner_check.values.text import brief, printable

_CONFIG = {
    "threads": 1,
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "arrow_lossless_conversion": True,  # a sum of integers stays a HUGEINT
}
_EVERYTHING = "SELECT * FROM partials"
_TABLE_OF = {"partial": "shard", "merge": "partials", "final": "partials"}
# DuckDB's own default. The digits of the first rows seen would be too few for later ones.
_DECIMAL_DIGITS = 18
# What rounding leaves of a sum that should be zero is well past this decimal place.
_SORTED_PLACES = 6


def from_sql(*, partial: str, merge: str, final: str = _EVERYTHING) -> Subject:
    """Check three DuckDB queries. `partial` reads the table `shard`; the others read `partials`.

    `merge` reads several partial results and gives one, with the same columns. `final` reads one.
    The answer is a list of dicts, sorted so that the order of result rows plays no part.
    """
    try:
        import duckdb  # noqa: F401
        import pyarrow  # noqa: F401
    except ImportError as error:
        raise UsageError(
            f"from_sql needs {error.name}: pip install 'combiner-check[sql]'."
        ) from error
    queries = {"partial": partial, "merge": merge, "final": final}
    for role, query in queries.items():
        _require_one_select(role, query)
    return _Rollup(queries)


@functools.cache
def _database() -> Any:
    """One for all checks, since opening it costs as much as twenty queries. It holds no table."""
    import duckdb

    return duckdb.connect(config=dict(_CONFIG))


def select(db: Any, query: str, name: str, tables: list[Any]) -> Any:
    """The query, on the rows of all the tables under one name."""
    import pyarrow as pa

    cursor = db.cursor()
    if all(table.schema == tables[0].schema for table in tables):
        cursor.register(name, pa.concat_tables(tables))
    else:  # a merge has widened a column, as UNION ALL will widen the rest
        union = functools.reduce(lambda a, b: a.union(b), map(cursor.from_arrow, tables))
        cursor.register(name, union.to_arrow_table())
    return cursor.sql(query)


def sorted_rows(result: Any, order: str) -> list[dict[str, Any]]:
    return [dict(zip(result.columns, row, strict=True)) for row in result.order(order).fetchall()]


def as_table(batch: Any, schema: Any) -> Any:
    import pyarrow as pa

    return pa.Table.from_pylist(batch, schema) if isinstance(batch, list) else pa.table(batch)


def with_nulls(rows: list[Any]) -> list[Any]:
    """DuckDB reads whatever pandas counts as missing as NULL."""
    import pandas as pd

    return [{name: None if pd.isna(x) is True else x for name, x in row.items()} for row in rows]


class _Rollup(Subject):
    name = "from_sql"
    # A query takes about a millisecond, however few its rows.
    compiled_lines = 6000
    capabilities = (
        MERGING.without(
            Feature.CHAIN, Feature.COMPUTE_ONTO_RECEIVED, why="a rollup gains rows only by a merge"
        )
        .without(Feature.SHIP, Feature.AWAY, why="DuckDB, not the queries, stores a table")
        .without(
            Feature.READ,
            Feature.MERGE_AFTER_READ,
            Feature.HOLD,
            Feature.MERGE_INTO_HELD,
            why="a query cannot change the table that it reads",
        )
        .without(Feature.RESET, Feature.RESTORE, Feature.RETRACT, why="a rollup has no such query")
    )
    helpers = (select, sorted_rows, as_table)
    calls = PICKLE_CALLS | {
        "compute": "shard = as_table({batch}, schema)\n"
        '{out} = select(db, partial, "shard", [shard]).to_arrow_table()',
        "merge": '{out} = select(db, merge, "partials", {all}).to_arrow_table()',
        "extract": '{out} = sorted_rows(select(db, final, "partials", [{acc}]), order)',
    }

    def __init__(self, queries: dict[str, str]) -> None:
        self.queries = queries
        # The types of `shard`, and the ORDER BY of an answer. The rows settle both.
        self.schema: Any = None
        self.order = ""

    def default_batch(self, rows: Sequence[Any]) -> Builder:
        builder = as_builder(with_nulls) if isinstance(rows[0], Record) else as_list
        self.schema = _schema(builder(rows))
        return builder

    def prepare(self, batch: Any) -> None:
        if self.schema is None and isinstance(batch, list):
            self.schema = _schema(batch)
        partial = self._bound("partial", self._shard(batch))
        merged = self._bound("merge", _no_rows(partial))
        _require_same_columns(partial, merged)
        self._bound("merge", _no_rows(merged))
        self.order = _exact_columns_first(
            [self._bound("final", _no_rows(result)) for result in (partial, merged)]
        )

    def _run(self, role: str, tables: list[Any]) -> Any:
        return select(_database(), self.queries[role], _TABLE_OF[role], tables)

    def _bound(self, role: str, table: Any) -> Any:
        """The query with its names and types looked up, but not yet run."""
        import duckdb

        try:
            result = self._run(role, [table])
        except duckdb.Error as error:
            raise UsageError(
                f"The {role} query cannot run. It reads the table {_TABLE_OF[role]}, whose columns "
                f"are {printable(str(table.column_names))}.\n{printable(str(error))}"
            ) from None
        if len({name.lower() for name in result.columns}) < len(result.columns):
            raise UsageError(
                f"The {role} query gives two columns one name: {printable(str(result.columns))}. "
                "Name each with AS."
            )
        return result

    def _shard(self, batch: Any) -> Any:
        try:
            return as_table(batch, self.schema)
        except (ValueError, TypeError, OverflowError) as error:
            raise UsageError(
                f"The rows {brief(batch)} do not fit one table ({summary(error)}). Narrow them, "
                "or give the types: batch=lambda rows: pyarrow.Table.from_pylist(rows, schema)."
            ) from None

    def compute(self, batch: Any, way: int) -> Any:
        return self._run("partial", [self._shard(batch)]).to_arrow_table()

    def merge(self, accumulators: list[Any], way: int) -> Any:
        return self._run("merge", accumulators).to_arrow_table()

    def extract(self, accumulator: Any) -> Any:
        result = self._run("final", [accumulator])
        # `run_plan` does not prepare, and so has no order yet.
        return sorted_rows(result, self.order or _exact_columns_first([result]))

    def state(self, accumulator: Any) -> Any:
        result = select(_database(), _EVERYTHING, "partials", [accumulator])
        return sorted_rows(result, _exact_columns_first([result]))

    def with_state(self, accumulator: Any, state: Any) -> Any:
        """Only the columns that hold floats are taken from `state`."""
        import pyarrow as pa

        result = select(_database(), _EVERYTHING, "partials", [accumulator])
        table = result.order(_exact_columns_first([result])).to_arrow_table()
        for place, field in enumerate(table.schema):
            if _holds_floats(result.types[place]):
                # Arrow cannot build a struct that also holds a HUGEINT, so that stays as it is.
                with contextlib.suppress(pa.ArrowNotImplementedError):
                    column = pa.array([row[field.name] for row in state], field.type)
                    table = table.set_column(place, field, column)
        return table

    def script_setup(self, source: Callable[[Any], str]) -> list[str]:
        import duckdb
        import pyarrow as pa

        lines = [f"db = {source(duckdb)}.connect(config={_CONFIG!r})"]
        lines += [f"{role} = {query!r}" for role, query in self.queries.items()]
        schema = "None"
        if self.schema is not None:
            fields = (f"({each.name!r}, {_type_text(each.type, source)})" for each in self.schema)
            schema = f"{source(pa)}.schema([{', '.join(fields)}])"
        return [*lines, f"schema = {schema}", f"order = {self.order!r}"]


def _require_one_select(role: str, query: Any) -> None:
    import duckdb

    example = f'{role}="SELECT ... FROM {_TABLE_OF[role]}"'
    if not isinstance(query, str):
        raise UsageError(f"{role} must be the text of a query, not {brief(query)}: {example}.")
    try:
        statements = _database().cursor().extract_statements(query)
    except duckdb.Error as error:
        raise UsageError(f"The {role} query does not parse.\n{printable(str(error))}") from None
    if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
        raise UsageError(f"The {role} query must be a single SELECT: {example}.")


def _require_same_columns(partial: Any, merged: Any) -> None:
    why = "A merged result is merged again with partial ones"
    if [name.lower() for name in partial.columns] != [name.lower() for name in merged.columns]:
        raise UsageError(
            f"partial gives the columns {printable(str(partial.columns))}, but merge gives "
            f"{printable(str(merged.columns))}. {why}, so it needs the same names in the same "
            "order: write sum(n) AS n, and leave the last arithmetic to final=."
        )
    for name, before, after in zip(partial.columns, partial.types, merged.types, strict=True):
        if before.id != after.id and not (_is_number(before) and _is_number(after)):
            raise UsageError(
                f"partial gives the column {name!r} as {before}, but merge gives it as {after}. "
                f"{why}, so it needs the same kind of value: write CAST(... AS {before})."
            )


def _schema(rows: list[Any]) -> Any:
    """One set of types for every shard, even an empty one, or one whose values are all NULL."""
    import pyarrow as pa

    for row in rows:
        if not (isinstance(row, Mapping) and all(isinstance(name, str) for name in row)):
            raise UsageError(
                f"A row for from_sql is a dict by column name, not {brief(row)}. "
                'Write rows=st.fixed_dictionaries({"x": ...}), or give a table as data=.'
            )
    types = {}
    for name in dict.fromkeys(name for row in rows for name in row):
        try:
            kind = pa.array([row.get(name) for row in rows]).type
        except (ValueError, TypeError, OverflowError) as error:
            raise UsageError(
                f"The column {name!r} has no SQL type ({summary(error)}). Give it values of one "
                "kind, and integers that fit 64 bits, such as combiner_check.strategies.integers()."
            ) from None
        narrow = pa.types.is_decimal(kind) and kind.precision < _DECIMAL_DIGITS
        types[name] = pa.decimal128(_DECIMAL_DIGITS, kind.scale) if narrow else kind
    return pa.schema(types)


def _no_rows(result: Any) -> Any:
    return result.limit(0).to_arrow_table()


def _is_number(kind: Any) -> bool:
    return bool(re.fullmatch(r"u?(tiny|small|big|huge)?int(eger)?|float|double|decimal", kind.id))


def _holds_floats(kind: Any) -> bool:
    return bool(re.search(r"\b(FLOAT|DOUBLE)\b", str(kind)))


def _exact_columns_first(results: list[Any]) -> str:
    """An ORDER BY in which rounding seldom decides. It goes by position, so no name becomes SQL."""
    exact, coarse, floats = [], [], []
    for place, kinds in enumerate(zip(*(each.types for each in results), strict=True), start=1):
        if not any(map(_holds_floats, kinds)):
            exact.append(f"#{place}")
            continue
        floats.append(f"#{place}")
        # Two sums that only rounding sets apart must tie, so that a key that is a float decides.
        if all(map(_is_number, kinds)):
            coarse.append(f"TRY_CAST(round(#{place}, {_SORTED_PLACES}) AS FLOAT)")
    return ", ".join([*exact, *(coarse if len(floats) > 1 else ()), *floats])


def _type_text(kind: Any, source: Callable[[Any], str]) -> str:
    import pyarrow as pa

    if pa.types.is_decimal128(kind):
        return f"{source(pa)}.decimal128({kind.precision}, {kind.scale})"
    try:
        pa.type_for_alias(str(kind))
    except ValueError:
        return source(kind)
    return repr(str(kind))
