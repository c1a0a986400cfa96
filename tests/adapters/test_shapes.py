"""`from_functions` and `from_object`: aggregations with no zero, no merge, or a retraction."""

import operator
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
import torch
from clu import metrics as clu
from flax import nnx
from hypothesis import settings
from hypothesis import strategies as st
from ignite.engine import Engine
from ignite.metrics import MeanSquaredError, Metric
from sklearn.naive_bayes import MultinomialNB
from sklearn.preprocessing import StandardScaler

from combiner_check import UsageError, audit, from_functions, from_object
from combiner_check.batches import fields, stack
from combiner_check.laws import LAWS
from combiner_check.plan.shapes import in_turn
from combiner_check.plan.steps import Feature
from combiner_check.strategies import floats, integers, run_plan, vectors

FEW = settings(max_examples=30)
# The other process would spend its time importing this module's frameworks.
LOCAL = {"laws": [law for law in LAWS if law != "process"], "settings": FEW}


def passed(report):
    assert report.ok, report
    return {law for law, verdict in report.verdicts.items() if verdict.status == "passed"}


def assert_reproduced(subject, law, wrong, right, **options):
    failure = audit(subject, laws=[law], settings=FEW, **options).failures[0]
    with pytest.raises(type(failure.error) if failure.error else AssertionError):
        exec(failure.reproduction, {})
    exec(failure.reproduction.replace(wrong, right), {})


def pair_of(row):
    return row, 1


def uncounted(row):
    return row, 0


def add_row(pair, row):
    return pair[0] + row, pair[1] + 1


def add_pairs(a, b):
    return a[0] + b[0], a[1] + b[1]


def midpoint(a, b):
    return (a + b) / 2


def larger(a, b):
    return max(a, b)


def test_combine_by_key():
    for add in (add_row, None):
        mean = from_functions(create=pair_of, add=add, merge=add_pairs)
        report = audit(mean, rows=floats(), **LOCAL)
        assert {"sharding", "associativity", "mixed"} <= passed(report)
        assert "no zero" in report.verdicts["empty"].reason
    faulty = from_functions(create=uncounted, add=add_row, merge=add_pairs)
    assert_reproduced(faulty, "sharding", "uncounted", "pair_of", rows=floats())


def test_reduce_by_key():
    report = audit(from_functions(merge=max), rows=integers(), reference=max, settings=FEW)
    assert {"sharding", "reference", "process"} <= passed(report)
    faulty = from_functions(merge=midpoint)
    assert_reproduced(faulty, "sharding", "midpoint", "larger", rows=floats())


def test_a_row_that_is_the_accumulator_may_be_changed():
    joined = from_functions(merge=operator.iadd, extract=sorted)
    assert "isolation" in passed(audit(joined, rows=st.lists(integers(), max_size=2), **LOCAL))


def test_a_role_does_not_hide_a_function_of_its_name():
    faulty = from_functions(lambda: 1, lambda total, row: total + 2 * row, operator.add)
    assert_reproduced(faulty, "sharding", "lambda: 1", "lambda: 0", data=[1, 2, 3])


def null_sum(total, x):
    return total if x is None else x if total is None else total + x


def null_poisons(total, x):
    return None if total is None or x is None else total + x


def forgets_return(total, x):
    total = (total or 0) + x


@pytest.mark.parametrize("data", [[None, 1, 2], [1, None, None]])
def test_none_can_be_a_state(data):
    for subject in (
        from_functions(lambda: None, null_sum, null_sum),
        from_functions(int, null_poisons, null_poisons),
        from_functions(merge=null_sum),
    ):
        assert audit(subject, data=data, laws=["sharding", "empty"], settings=FEW).ok


def test_a_merge_that_cannot_take_a_none_state_breaks_a_law():
    faulty = from_functions(lambda: None, null_sum, operator.add)
    assert audit(faulty, rows=integers(), laws=["empty"], settings=FEW).failures[0].law == "empty"


@pytest.mark.parametrize(
    ("functions", "role"),
    [
        ({"zero": set, "add": set.add, "merge": set.union}, "add"),
        ({"zero": list, "add": lambda rows, x: rows.append(x), "merge": operator.add}, "add"),
        ({"zero": lambda: None, "add": forgets_return, "merge": null_sum}, "add"),
        ({"create": lambda x: [x], "add": list.append, "merge": operator.add}, "add"),
        ({"zero": set, "add": lambda s, x: s | {x}, "merge": set.update}, "merge"),
        ({"merge": forgets_return}, "merge"),
        ({"create": lambda x: [x], "merge": operator.add, "retract": list.remove}, "retract"),
    ],
)
def test_a_function_that_returns_nothing_is_refused(functions, role):
    with pytest.raises(UsageError, match=f"^{role} returned None.*return accumulator"):
        audit(from_functions(**functions), rows=integers())


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (lambda: larger, r"from_functions\(merge=larger\)"),
        (lambda: max, r"from_functions\(merge=max\)"),
        (lambda: lambda a, b: a + b, r"from_functions\(merge=function\)"),
        (lambda: lambda size: None, "factory that takes no arguments"),
        (lambda: from_functions(0, max, max), "zero must be a factory.*initial=0"),
        (lambda: from_functions(max), r"write from_functions\(merge=function\)"),
        (lambda: from_functions(add=max, merge=max), "add needs an accumulator"),
        (lambda: from_functions(int, max, max, create=int), "zero and create"),
        (lambda: from_functions(merge="max"), "merge must be a function"),
        (lambda: from_object(list, "append", extract=len), "write merge=None"),
        (lambda: from_object(list, "append", None, len, add_batch="extend"), "not both"),
        (lambda: from_object(Loss, add_batch="step", extract="means"), "Choose from: .*mean"),
        (lambda: from_object(Loss, add_batch="clear", extract="mean"), "rows do not fit"),
    ],
)
def test_wrong_use(make, said):
    with pytest.raises(UsageError, match=said):
        audit(make(), rows=integers())


class Loss:
    """An evaluation loop's running loss."""

    total = count = 0

    def step(self, losses):
        self.total += losses.sum()
        self.count += len(losses)

    def step_by_means(self, losses):
        self.total += losses.mean()
        self.count += 1

    def mean(self):
        return self.total / self.count

    def clear(self):
        self.total = self.count = 0

    def clear_total(self):
        self.total = 0


def test_an_evaluation_loop():
    def loop(add_batch="step", reset="clear"):
        return from_object(Loss, add_batch=add_batch, merge=None, extract="mean", reset=reset)

    report = audit(loop(), rows=floats(), **LOCAL)
    assert {"sharding", "serialization", "reset"} <= passed(report)
    assert report.verdicts["associativity"].reason == "it has no merge"
    assert_reproduced(loop("step_by_means"), "sharding", "step_by_means", "step", rows=floats())
    assert_reproduced(loop(reset="clear_total"), "reset", "clear_total", "clear", rows=floats())


def test_an_object_that_takes_batches_may_merge_too():
    def subject(merge):
        return from_object(Counter, merge=merge, add_batch="update", extract=dict)

    assert "empty" in passed(audit(subject("update"), rows=integers(3), **LOCAL))
    assert_reproduced(subject("__or__"), "sharding", "__or__", "update", rows=integers(3))


@pytest.mark.parametrize(
    ("row", "add_batch"),
    [
        ((1, 2), lambda seen, x, y: seen.extend(x + y)),
        ((1, 2), lambda seen, batch: seen.extend(batch[0] + batch[1])),
        ({"x": 1, "y": 2}, lambda seen, y, x: seen.extend(x + y)),
        ({"x": 1, "y": 2}, lambda seen, batch: seen.extend(batch["x"] + batch["y"])),
    ],
)
def test_a_batch_is_spread_where_the_function_takes_it_so(row, add_batch):
    subject = from_object(list, add_batch=add_batch, extract=sum)
    assert run_plan(subject, in_turn([[row], [row]])) == 6
    options = {"data": [row], "laws": ["reference"], "settings": FEW}
    script = audit(subject, reference=lambda rows: -1, **options).failures[0].reproduction
    exec(script.replace("expected = -1", "expected = 3"), {})


class ForgetfulScaler(StandardScaler):
    def partial_fit(self, X, y=None, sample_weight=None):
        self._reset()
        return super().partial_fit(X, y, sample_weight)


def test_scikit_learn_agrees():
    shards, options = [[[1.0], [2.0]], [[6.0]]], {"laws": ["sharding"], "settings": FEW}
    for kind, mean in ((StandardScaler, 3), (ForgetfulScaler, 6)):
        scaler = kind()
        for shard in shards:
            scaler.partial_fit(shard)
        subject = from_object(kind, add_batch="partial_fit", merge=None, extract="mean_")
        assert run_plan(subject, in_turn(shards)) == scaler.mean_ == mean
        assert audit(subject, rows=vectors(2), **options).ok == (kind is StandardScaler)
    assert_reproduced(subject, "sharding", "ForgetfulScaler", "StandardScaler", rows=vectors(2))


def test_a_classifier_gets_features_and_labels():
    subject = from_object(
        MultinomialNB,
        add_batch=lambda model, X, y: model.partial_fit(X, y, classes=[0, 1]),
        extract="feature_count_",
    )
    data = np.arange(12).reshape(6, 2), np.arange(6) % 2
    report = audit(subject, data=data, laws=["sharding", "serialization"], settings=FEW)
    assert passed(report) == {"sharding", "serialization"}


class MeanOfBatchErrors(MeanSquaredError):
    def update(self, output):
        self._sum_of_squared_errors += ((output[0] - output[1]) ** 2).mean()
        self._num_examples += 1


TENSORS = fields(stack(to="torch"), stack(to="torch"))
PAIRS = {"rows": st.tuples(integers(9).map(float), integers(9).map(float)), "batch": TENSORS}


def ignite_metric(factory):
    return from_object(
        factory,
        add_batch="update",
        extract="compute",
        serialize="state_dict",
        deserialize="load_state_dict",
        reset="reset",
    )


def run_ignite(metric, shards, usage="epoch_wise"):
    engine = Engine(lambda engine, batch: batch)
    metric.attach(engine, "answer", usage)
    return engine.run(list(map(TENSORS, shards)), max_epochs=2).metrics["answer"]


def test_ignite_agrees():
    report = audit(ignite_metric(MeanSquaredError), **PAIRS, **LOCAL)
    assert {"sharding", "serialization", "reset"} <= passed(report)
    faulty = ignite_metric(MeanOfBatchErrors)
    (failure,) = audit(faulty, **PAIRS, laws=["sharding"], settings=FEW).failures
    shards = [node.rows for node in failure.plan.nodes()]
    assert run_ignite(MeanOfBatchErrors(), shards) == pytest.approx(failure.actual)
    assert run_ignite(MeanSquaredError(), shards) == pytest.approx(failure.expected)
    assert_reproduced(faulty, "sharding", "MeanOfBatchErrors", "MeanSquaredError", **PAIRS)


def test_our_plans_make_the_calls_of_an_ignite_engine():
    lives = []

    class Spy(Metric):
        def __init__(self):
            self.calls = []
            super().__init__()
            lives.append(self.calls)

        def reset(self):
            self.calls.append("reset")
            self.rows = 0

        def update(self, output):
            assert len(output) == 2 and all(isinstance(x, torch.Tensor) and len(x) for x in output)
            self.calls.append("update")
            self.rows += len(output[0])

        def compute(self):
            self.calls.append("compute")
            return float(self.rows)

    def successions():
        # A new metric has already reset itself, so the engine's first reset is a second one.
        found = {pair for life in lives for pair in pairwise(life)} - {("reset", "reset")}
        lives.clear()
        return found

    for usage in ("epoch_wise", "batch_wise", "running_batch_wise", "running_epoch_wise"):
        run_ignite(Spy(), [[(1.0, 2.0)], [(3.0, 4.0)]], usage)
    theirs = successions()
    assert audit(ignite_metric(Spy), **PAIRS, laws=["sharding", "isolation", "reset"]).ok
    assert {("compute", "update"), ("compute", "reset")} <= theirs <= successions()


class AverageOfBatches(nnx.metrics.Average):
    def update(self, values):
        super().update(values=values.mean())


class NnxAverage(nnx.metrics.Average):
    """The twin, under a name that a script can import from here."""


class LatestAverage(clu.Average):
    def merge(self, other):
        return other


class CluAverage(clu.Average):
    """The twin, under a name that a script can import from here."""


# JAX compiles each operation anew for each length of batch, so the data sets stay short.
IN_JAX = {"data": [1.0, 2.0, 6.0, 11.0], "batch": stack(to="jax")}
JAX_LAWS = ["sharding", "serialization"]


def test_a_flax_metric():
    def subject(kind):
        update = lambda metric, batch: metric.update(values=batch)  # noqa: E731
        return from_object(kind, add_batch=update, extract="compute", reset="reset")

    report = audit(subject(nnx.metrics.Average), laws=[*JAX_LAWS, "reset"], settings=FEW, **IN_JAX)
    assert passed(report) == {*JAX_LAWS, "reset"}
    faulty = subject(AverageOfBatches)
    assert_reproduced(faulty, "sharding", "AverageOfBatches", "NnxAverage", **IN_JAX)


def test_a_clu_metric():
    def subject(kind):
        update = lambda metric, batch: metric.merge(metric.from_model_output(batch))  # noqa: E731
        return from_object(kind.empty, add_batch=update, extract="compute")

    report = audit(subject(clu.Average), laws=[*JAX_LAWS, "empty"], settings=FEW, **IN_JAX)
    assert passed(report) == {*JAX_LAWS, "empty"}
    assert_reproduced(subject(LatestAverage), "sharding", "LatestAverage", "CluAverage", **IN_JAX)


RETRACTING = {
    "functions": from_functions(int, operator.add, operator.add, retract=operator.sub),
    "no zero": from_functions(merge=operator.add, retract=operator.sub),
    "method": from_object(list, "append", "extend", sum, retract="remove"),
    "batches": from_object(
        Counter, add_batch="update", extract=lambda c: sum(c.elements()), retract="subtract"
    ),
}


@pytest.mark.parametrize("subject", RETRACTING.values(), ids=RETRACTING)
def test_rows_are_taken_back(subject):
    assert Feature.RETRACT in subject.capabilities and not subject.remarks()
    assert subject.extract(subject.retract(subject.compute([1, 2, 1, 5], 0), [1, 1])) == 7


def test_a_retraction_that_was_not_declared_gets_a_note():
    subject = from_object(list, "append", "extend", sum)
    assert subject.capabilities.why_not(Feature.RETRACT) == "no retract= given"
    assert 'retract="remove"' in subject.remarks()[0]
    assert not from_object(Loss, add_batch="step", extract="mean").remarks()
