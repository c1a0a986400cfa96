"""`from_sql`, held to rollup tables in a DuckDB database of their own."""

import re
from decimal import Decimal

import duckdb
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import settings
from hypothesis import strategies as st

from combiner_check import UsageError, audit, from_sql
from combiner_check.plan.tree import compute, merge
from combiner_check.strategies import floats, integers, run_plan

FEW = settings(max_examples=40)
ROWS = st.fixed_dictionaries({"k": st.sampled_from(["a", "b", None]), "x": st.none() | floats()})
MEAN = {
    "partial": "SELECT k, count(x) AS n, avg(x) AS mean FROM shard GROUP BY k;",
    "merge": "SELECT k, sum(n) AS n, sum(n * mean) / nullif(sum(n), 0) AS mean "
    "FROM partials GROUP BY k",
    "final": "SELECT mean, k FROM partials -- a comment",
}
SUM = {"partial": "SELECT sum(x) AS s FROM shard", "merge": "SELECT sum(s) AS s FROM partials"}
RANGE = {
    "partial": "SELECT min(x) AS low, max(x) AS high FROM shard",
    "merge": "SELECT min(low) AS low, max(high) AS high FROM partials",
}
COUNT = {
    "partial": "SELECT count(*) AS n, sum(x) AS s FROM shard",
    "merge": "SELECT sum(n) AS n, sum(s) AS s FROM partials",
}
MEAN_OF_MEANS = ("sum(n * mean) / nullif(sum(n), 0)", "avg(mean)")
# The twin, the right text with the wrong, and the law that the wrong one breaks.
FAULTS = {
    "mean of means": (MEAN, MEAN_OF_MEANS, "sharding"),
    "null keys dropped": (
        MEAN,
        ("partials GROUP BY k", "partials GROUP BY k HAVING k = k"),
        "sharding",
    ),
    "zero for null": (RANGE, ("min(x) AS low", "if(count(*) = 0, 0, min(x)) AS low"), "empty"),
    "count of counts": (COUNT, ("sum(n)", "count(n)"), "sharding"),
}


def edited(queries, old, new):
    return {role: query.replace(old, new) for role, query in queries.items()}


@pytest.mark.parametrize(("twin", "edit", "law"), FAULTS.values(), ids=FAULTS)
def test_the_fault_is_found_and_reproduced(twin, edit, law):
    faulty = from_sql(**edited(twin, *edit))
    script = audit(faulty, rows=ROWS, laws=[law], settings=FEW, seed=0).failures[0].reproduction
    assert "{'k': " in script and "pickle" not in script and "adapters" not in script
    with pytest.raises(AssertionError):
        exec(script, {})
    exec(script.replace(*edit[::-1]), {})


@pytest.mark.parametrize("twin", [MEAN, RANGE, COUNT], ids=["mean", "range", "count"])
def test_the_twin_passes(twin):
    report = audit(from_sql(**twin), rows=ROWS, settings=settings(max_examples=20))
    assert report.ok, report
    for law in ("sharding", "associativity", "order", "empty"):
        assert report.verdicts[law].status == "passed"


def in_duckdb(queries, shards, compacts=False):
    """Append each shard's partial result to a table, which is merged at the end or each time."""
    db = duckdb.connect(config={"threads": 1})
    db.execute("CREATE TABLE shard (k VARCHAR, x DOUBLE)")
    db.execute(f"CREATE TABLE partials AS {queries['partial']}")
    db.execute("DELETE FROM partials")
    for place, shard in enumerate(shards, start=1):
        db.execute("DELETE FROM shard")
        for row in shard:
            db.execute("INSERT INTO shard VALUES ($k, $x)", row)
        db.execute(f"INSERT INTO partials {queries['partial']}")
        if compacts or place == len(shards):
            db.execute(f"CREATE OR REPLACE TABLE partials AS {queries['merge']}")
    return db.sql(queries.get("final", "FROM partials")).to_arrow_table().to_pylist()


def of_one_key(*shards):
    return [[{"k": "a", "x": x} for x in shard] for shard in shards]


def test_duckdb_agrees():
    shards = of_one_key([1.0, 2.0], [6.0])
    for queries, mean in ((MEAN, 3.0), (edited(MEAN, *MEAN_OF_MEANS), 3.75)):
        ours = run_plan(from_sql(**queries), merge(*map(compute, shards)))
        assert ours == in_duckdb(queries, shards) == [{"mean": mean, "k": "a"}]


def test_our_plans_take_the_steps_of_a_rollup_table():
    spy = {
        "partial": "SELECT if(count(*) > 0, 'rows', 'none') AS kind, "
        "count(*)::VARCHAR AS log FROM shard",
        "merge": "SELECT 'merged' AS kind, string_agg(log, '') || "
        "'(' || string_agg(DISTINCT kind, '+' ORDER BY kind) || ')' AS log FROM partials",
    }

    def merges(answer):
        (row,) = answer  # final never reads the results of several shards
        return set(re.findall(r"\((.*?)\)", row["log"]))

    theirs, ours = set(), set()
    for shards in (of_one_key([1.0]), of_one_key([1.0], [], [2.0], [3.0])):
        for compacts in (False, True):
            theirs |= merges(in_duckdb(spy, shards, compacts))

    def watch(got, expected):
        ours.update(merges(got), merges(expected))
        return True

    laws = ["sharding", "associativity", "empty"]
    assert audit(from_sql(**spy), rows=ROWS, compare=watch, laws=laws).ok
    assert {"rows", "none+rows", "merged+rows", "merged+none"} <= theirs <= ours


def test_a_sum_of_integers_stays_an_integer():
    halves = from_sql(**SUM, final="SELECT s // 2 AS half FROM partials")
    one = [compute([{"x": x}]) for x in (2**62, 2**62, 3)]
    assert run_plan(halves, merge(merge(*one[:2]), one[2])) == [{"half": 2**62 + 1}]


def test_rounding_does_not_reorder_the_answer():
    totals = from_sql(
        partial="SELECT sum(x) AS s, k FROM shard GROUP BY k",
        merge="SELECT sum(s) AS s, k FROM partials GROUP BY k",
    )
    for first, second in ((0.1 + 0.2, 0.3), (0.3, 0.1 + 0.2), (1e-17, 0.0), (1e300, 1e300)):
        answer = run_plan(totals, compute([{"k": 0.5, "x": first}, {"k": 1.5, "x": second}]))
        assert [row["k"] for row in answer] == [0.5, 1.5]


def test_names_and_values_stay_data():
    name, value = 'x"); DROP TABLE shard; --{0}', "'); SELECT error('run'); --{acc}"
    keeps = {"partial": "SELECT DISTINCT * FROM shard", "merge": "SELECT DISTINCT * FROM partials"}
    data = [{name: value}, {name: "b"}]
    assert run_plan(from_sql(**keeps), merge(compute(data), compute(data))) == data
    faulty = from_sql(**edited(keeps, "DISTINCT * FROM partials", "* FROM partials"))
    failure = audit(faulty, data=data[:1], laws=["sharding"], settings=FEW).failures[0]
    with pytest.raises(AssertionError):
        exec(failure.reproduction, {})


TABLES = {
    "pandas": pd.DataFrame({"k": ["a", None, "b"], "x": [1.5, None, 2.0]}),
    "nullable pandas": pd.DataFrame({"k": ["a", "a", "b"], "x": pd.array([1, None, 2], "Int32")}),
    "arrow": pa.table({"k": ["a", None, "b"], "x": [1.5, None, 2.0]}),
    "missing key": [{"k": "a", "x": Decimal("1.5")}, {"k": "a"}, {"k": "b", "x": Decimal(20)}],
}


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_what_a_table_lacks_is_null(table):
    queries = edited(COUNT, "sum(x)", "sum(x) FILTER (isnan(x))")
    nothing = lambda rows: [{"n": len(rows), "s": None}]  # noqa: E731
    options = {"laws": ["sharding", "reference"], "settings": settings(max_examples=10)}
    assert audit(from_sql(**queries), data=table, reference=nothing, **options).ok


def test_a_batch_function_sets_the_types():
    schema = pa.schema({"x": pa.int8()})
    kind = from_sql(
        partial="SELECT any_value(typeof(x)) AS t FROM shard", merge="SELECT max(t) t FROM partials"
    )
    report = audit(
        kind,
        rows=st.fixed_dictionaries({"x": integers(9)}),
        batch=lambda rows: pa.Table.from_pylist(rows, schema),
        examples=[([{"x": 1}], [{"t": "TINYINT"}])],
        laws=["reference"],
        settings=FEW,
    )
    assert report.verdicts["reference"].status == "passed"


def test_the_judge_can_read_and_edit_a_partial_result():
    subject = from_sql(**MEAN)
    rows = [{"k": "b", "x": 2.0}, {"k": "a", "x": 1.0}]
    merged = subject.merge([subject.compute(rows, 0)], 0)
    state = subject.state(merged)
    assert state == [{"k": "a", "n": 1, "mean": 1.0}, {"k": "b", "n": 1, "mean": 2.0}]
    state[0]["mean"] = 1.5
    assert subject.state(subject.with_state(merged, state)) == state


def test_a_state_that_arrow_cannot_build_stays_as_it_is():
    subject = from_sql(
        partial="SELECT {'n': sum(1), 's': sum(x)} FROM shard", merge="FROM partials"
    )
    partial = subject.compute([{"x": 1.0}], 0)
    assert subject.with_state(partial, subject.state(partial)) == partial


@pytest.mark.parametrize(
    ("queries", "said"),
    [
        ({"partial": "SELEC sum(x) FROM shard"}, "(?s)partial query does not parse.*SELEC"),
        ({"merge": "SELECT 1; SELECT 2"}, "merge query must be a single SELECT"),
        ({"final": "DROP TABLE partials"}, "final query must be a single SELECT"),
        ({"merge": sum}, "must be the text of a query"),
        ({"partial": "SELECT sum(y) AS s FROM shard"}, r"(?s)columns are \['k', 'x'\].*\"y\""),
        ({"merge": "SELECT sum(x) AS s FROM shard"}, "It reads the table partials"),
        ({"final": "SELECT total FROM partials"}, "(?s)final query cannot run.*total"),
        ({"merge": "SELECT sum(s) FROM partials"}, r"\['s'\], but merge gives \['sum\(s\)'\]"),
        ({"merge": "SELECT list(s) AS s FROM partials"}, r"as DOUBLE, but merge .* DOUBLE\[\]"),
        ({"final": "SELECT s, s FROM partials"}, "two columns one name"),
    ],
)
def test_a_wrong_query(queries, said):
    with pytest.raises(UsageError, match=said):
        audit(from_sql(**SUM | queries), data=[{"k": "a", "x": 1.0}])


def test_a_query_reads_no_file(tmp_path):
    (tmp_path / "x.csv").write_text("x\n1\n")
    reads = from_sql(**edited(SUM, "shard", f"read_csv('{tmp_path}/x.csv')"))
    with pytest.raises(UsageError, match="disabled by configuration"):
        audit(reads, data=[{"x": 1}])


@pytest.mark.parametrize(
    ("data", "said"),
    [([1.0], "a dict by column name"), ([{"x": 1}, {"x": "a"}], "'x' has no SQL type")],
)
def test_rows_that_make_no_table(data, said):
    with pytest.raises(UsageError, match=said):
        audit(from_sql(**SUM), data=data)
