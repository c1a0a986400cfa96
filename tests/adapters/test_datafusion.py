"""The DataFusion adapter, held to real queries."""

import datafusion
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from engines import (
    LOCAL,
    assert_caught,
    assert_passes,
    assert_scripts_agree,
    name,
    recorded,
    remarks_after,
    run,
)

from combiner_check import from_datafusion
from combiner_check.plan.steps import Feature
from combiner_check.report.scribe import Code, Scribe, Script

GLOBAL = "select f(x) from t"
BY_KEY = "select f(x) from t group by x > 0"
FILTERED = "select f(x) filter (where x > 2) from t"
ONE_PARTITION_EMPTY = "select f(x) from t where x > 2"
RUNNING = "select f(x) over (order by x) from t"
SLIDING = "select f(x) over (order by x rows 1 preceding) from t"
SHRINKING = "select f(x) over (order by x rows between current row and 1 following) from t"


class Sum(datafusion.Accumulator):
    total = 0.0

    def update(self, values):
        self.total += pc.sum(values).as_py() or 0.0

    def state(self):
        return [pa.scalar(self.total, pa.float64())]

    def merge(self, states):
        self.total += pc.sum(states[0]).as_py() or 0.0

    def evaluate(self):
        return pa.scalar(self.total, pa.float64())


class MergeAssigns(Sum):
    def merge(self, states):
        self.total = pc.sum(states[0]).as_py()


class MergeReadsOneState(Sum):
    def merge(self, states):
        super().merge([states[0][:1]])


class EvaluateDrains(Sum):
    def evaluate(self):
        answer, self.total = super().evaluate(), 0.0
        return answer


class UpdateNeedsRows(Sum):
    def update(self, values):
        self.total += pc.sum(values).as_py()


class StateStartsAsInt(Sum):
    total = 0

    def state(self):
        return [pa.scalar(self.total)]


class StateStartsAsNull(Sum):
    def state(self):
        return [pa.scalar(self.total or None)]


class StateIsFloat32(Sum):
    def state(self):
        return [pa.scalar(self.total, pa.float32())]


class NoAnswerOnNoRows(Sum):
    def evaluate(self):
        return pa.scalar(self.total * self.total / self.total)


class Undeclared(Sum):
    def retract_batch(self, values):
        self.total -= pc.sum(values).as_py()


class Sliding(Undeclared):
    def supports_retract_batch(self):
        return True


class RetractAdds(Sliding):
    def retract_batch(self, values):
        self.update(values)


def query(cls, sql):
    context = datafusion.SessionContext(datafusion.SessionConfig().with_target_partitions(2))
    partitions = [[pa.record_batch({"x": [x]}) for x in part] for part in ([1.0, 2.0], [3.0])]
    context.register_record_batches("t", partitions)
    double = pa.float64()
    context.register_udaf(datafusion.udaf(cls, [double], double, [double], "stable", name="f"))
    return context.sql(sql).to_arrow_table().column(0).to_pylist()


@pytest.mark.parametrize(
    ("faulty", "law", "sql"),
    [
        (MergeAssigns, "sharding", GLOBAL),
        (MergeReadsOneState, "sharding", BY_KEY),
        (EvaluateDrains, "isolation", RUNNING),
    ],
    ids=name,
)
def test_a_wrong_answer_here_is_one_in_a_query(faulty, law, sql):
    assert_caught(faulty, Sum, law)
    assert query(faulty, sql) != query(Sum, sql) == ([1.0, 3.0, 6.0] if sql == RUNNING else [6.0])


@pytest.mark.parametrize(
    ("faulty", "sql", "said"),
    [
        (UpdateNeedsRows, FILTERED, "NoneType"),
        (StateStartsAsInt, ONE_PARTITION_EMPTY, "(?i)int64"),
        (StateStartsAsNull, ONE_PARTITION_EMPTY, "(?i)null"),
    ],
    ids=name,
)
def test_a_crash_here_is_one_in_a_query(faulty, sql, said):
    failure = assert_caught(faulty, Sum, "empty")
    with pytest.raises(TypeError, match=said):
        raise failure.error
    with pytest.raises(Exception, match=said):
        query(faulty, sql)
    assert query(Sum, sql) == [3.0]


def test_a_state_must_have_the_declared_type():
    def declared(cls):
        return from_datafusion(cls, pa.float64(), [pa.float64()])

    failure = assert_caught(StateIsFloat32, Sum, "sharding", declared)
    assert "pickle" not in failure.reproduction
    with pytest.raises(Exception, match="expected Float64 but found Float32"):
        query(StateIsFloat32, GLOBAL)


def test_the_twin_passes_with_nothing_to_remark():
    report, notes = remarks_after(Sum, [*LOCAL, "process"])
    assert (report.ok, report.verdicts["process"].status, notes) == (True, "passed", "")


def test_the_script_of_each_route_does_what_the_adapter_does():
    assert_scripts_agree(Sum)


def test_no_answer_on_no_rows_is_a_note():
    report, notes = remarks_after(NoAnswerOnNoRows, ["sharding", "empty"])
    assert report.ok and "On no rows at all, NoAnswerOnNoRows raises ZeroDivisionError" in notes
    with pytest.raises(Exception, match="ZeroDivisionError"):
        query(NoAnswerOnNoRows, "select f(x) from t where x > 9")


def test_retract_follows_a_sliding_window():
    subject = from_datafusion(Sliding)
    assert Feature.RETRACT in subject.capabilities
    window = subject.compute((pa.array([1.0, 2.0, 3.0]),), 0)
    window = subject.retract(window, (pa.array([1.0]),))
    assert subject.extract(window).as_py() == query(Sliding, SLIDING)[-1] == 5.0

    script, batch = Script(), Code("(values,)")
    batch.args = "values"
    assert Scribe(subject, script).retract("a", batch) == "a"
    assert script.lines == ["a.retract_batch(values)"]


def test_a_wrong_retraction_here_is_one_in_a_sliding_window():
    assert_caught(RetractAdds, Sliding, "retraction")
    assert query(RetractAdds, SLIDING) != query(Sliding, SLIDING) == [1.0, 3.0, 5.0]


def test_a_retraction_that_is_not_declared_is_a_note():
    assert Feature.RETRACT not in from_datafusion(Undeclared).capabilities
    assert "retract_batch was not checked" in remarks_after(Undeclared)[1]
    with pytest.raises(Exception, match="`retract_batch` is not implemented"):
        query(Undeclared, SLIDING)


CALLS = set()


class Spy(Sum):
    """Records each call with the one before it on the same accumulator."""

    last = "new"

    def saw(self, call):
        CALLS.add((self.last, call))
        self.last = call

    def update(self, values):
        self.saw("update" if len(values) else "update with no rows")
        super().update(values)

    def state(self):
        self.saw("state")
        return super().state()

    def merge(self, states):
        self.saw("merge one" if len(states[0]) == 1 else "merge several")
        super().merge(states)

    def evaluate(self):
        self.saw("evaluate")
        return super().evaluate()


def test_plans_make_the_calls_that_queries_make():
    whole_window = "select f(x) over () from t"
    queries = (GLOBAL, BY_KEY, FILTERED, ONE_PARTITION_EMPTY, RUNNING, whole_window)
    theirs = recorded(CALLS, lambda: [query(Spy, sql) for sql in queries])
    ours = recorded(CALLS, lambda: assert_passes(Spy, examples=300))
    assert {("merge one", "merge one"), ("evaluate", "update"), ("new", "state")} <= theirs <= ours
    for before, after in ours:
        assert before != "state", "state() ends a partial accumulator"
        assert {before.split()[0], after.split()[0]} != {"update", "merge"}
        assert (before, after) != ("evaluate", "state")


class SlidingSpy(Spy, Sliding):
    def retract_batch(self, values):
        self.saw("retract" if len(values) else "retract no rows")
        super().retract_batch(values)


def test_plans_retract_as_sliding_windows_do():
    theirs = recorded(CALLS, lambda: [query(SlidingSpy, sql) for sql in (SLIDING, SHRINKING)])
    ours = recorded(CALLS, lambda: assert_passes(SlidingSpy, ["retraction"]))
    assert {("update", "retract"), ("evaluate", "retract"), ("retract", "evaluate")} <= theirs
    assert theirs <= ours
    for pair in ours:
        assert "retract no rows" not in pair
        if "retract" in pair:
            assert not {"new", "state", "merge one", "merge several"} & set(pair), "only a window"


def test_tuple_rows_are_the_arguments_of_update():
    class Dot(Sum):
        def update(self, left, right):
            super().update(pc.multiply(left, right))

    rows, dot = [(1.0, 2.0), (3.0, 4.0), (5.0, 6.0)], lambda rows: sum(x * y for x, y in rows)
    report = run(Dot, ["empty", "reference"], data=rows, reference=dot)
    assert report.ok and report.verdicts["reference"].status == "passed"
