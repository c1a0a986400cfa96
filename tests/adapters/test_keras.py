"""The Keras and tf-keras adapters, held to `evaluate`, `fit`, `adapt` and MirroredStrategy."""

import ast
from functools import partial

import keras
import numpy as np
import pytest
import tensorflow as tf
import tf_keras
from engines import (
    LOCAL,
    ROWS,
    assert_caught,
    assert_passes,
    assert_scripts_agree,
    name,
    recorded,
    remarks_after,
    run,
)
from hypothesis import strategies as st

from combiner_check import Contract, UsageError, batches
from combiner_check.adapters.keras import from_keras_metric
from combiner_check.plan.tree import compute
from combiner_check.strategies import label_pairs, run_plan, score_pairs, vectors

PAIRS = st.tuples(ROWS, ROWS)


class Total:
    """The sum of the labels, for either package."""

    def __init__(self):
        super().__init__()
        self.value = self.add_weight(name="value", initializer="zeros")

    def update_state(self, y_true, y_pred=None, sample_weight=None):
        self.value.assign_add(tf.reduce_sum(y_true))

    def result(self):
        return self.value


class Largest(Total):
    def update_state(self, y_true, y_pred=None, sample_weight=None):
        self.value.assign(tf.maximum(self.value, tf.reduce_max(y_true)))


class Sum(Total, keras.metrics.Metric):
    pass


class Max(Largest, keras.metrics.Metric):
    pass


class MaxWithNoAggregation(Max):
    def __init__(self):
        keras.metrics.Metric.__init__(self)
        self.value = self.add_variable((), "zeros", aggregation="none")


class UpdateCallsNumpy(Sum):
    def update_state(self, y_true, y_pred=None, sample_weight=None):
        self.value.assign_add(y_true.numpy().sum())


class ResultCallsNumpy(Sum):
    def result(self):
        return self.value.numpy()


class AsksForLen(Sum):
    def update_state(self, y_true, y_pred=None, sample_weight=None):
        self.value.assign_add(tf.reduce_sum(y_true[: len(y_true)]))


class WeighsAMean(Sum):
    def update_state(self, y_true, y_pred=None, sample_weight=None):
        self.value.assign_add(tf.reduce_mean(y_true) * tf.cast(tf.size(y_true), "float32"))


class DropsASingleRow(Sum):
    def update_state(self, y_true, y_pred=None, sample_weight=None):
        if y_true.shape[0] != 1:  # which only an eager call can see
            super().update_state(y_true)


class NeverResets(Sum):
    def reset_state(self):
        pass


class CountsInPython(Sum):
    batches = 0

    def update_state(self, y_true, y_pred=None, sample_weight=None):
        super().update_state(y_true)
        self.batches += 1

    def result(self):
        return self.value + self.batches


class TfSum(Total, tf_keras.metrics.Metric):
    pass


class TfMax(Largest, tf_keras.metrics.Metric):
    def merge_state(self, metrics):
        for metric in metrics:
            self.value.assign(tf.maximum(self.value, metric.value))


class TfMergeForgetsItself(TfSum):
    def merge_state(self, metrics):
        for metric in metrics:
            self.value.assign(metric.value)


class TfScaled(TfSum):
    def __init__(self):
        super().__init__()
        first = tf.VariableAggregation.ONLY_FIRST_REPLICA
        self.scale = self.add_weight("scale", initializer="ones", aggregation=first)

    def result(self):
        return self.value * self.scale

    def reset_state(self):
        self.value.assign(0.0)


class TfBuiltLate(TfSum):
    def __init__(self):
        tf_keras.metrics.Metric.__init__(self)

    def update_state(self, y_true, y_pred=None, sample_weight=None):
        if not self.weights:
            self.value = self.add_weight(name="value", initializer="zeros")
        self.value.assign_add(tf.reduce_sum(y_true))


class PySumThatCannotMerge(tf_keras.metrics.experimental.PyMetric):
    def reset_state(self):
        self.total = 0.0

    def update_state(self, y_true, y_pred, sample_weight=None):
        self.total += float(y_true.numpy().sum())

    def result(self):
        return self.total


class PySum(PySumThatCannotMerge):
    def merge_state(self, metrics):
        self.total += sum(metric.total for metric in metrics)


class PyMergeForgetsItself(PySum):
    def merge_state(self, metrics):
        self.total = sum(metric.total for metric in metrics)


def model_with(cls):
    package = keras if issubclass(cls, keras.metrics.Metric) else tf_keras
    model = package.Sequential([package.layers.Input((1,)), package.layers.Dense(1)])
    model.compile("sgd", loss="mse", metrics=[cls()], jit_compile=False)
    return model


def evaluate(cls):
    rows = np.array([[1.0], [2.0], [5.0]], "float32")
    return model_with(cls).evaluate(rows, rows, batch_size=2, verbose=0)[1]


@pytest.mark.parametrize(
    ("faulty", "twin", "law"),
    [
        (Max, Sum, "sharding"),
        (CountsInPython, Sum, "sharding"),
        (DropsASingleRow, Sum, "sharding"),
        (WeighsAMean, Sum, "empty"),
        (NeverResets, Sum, "reset"),
        (TfMax, TfSum, "sharding"),
        (TfMergeForgetsItself, TfSum, "sharding"),
        (PyMergeForgetsItself, PySum, "sharding"),
    ],
    ids=name,
)
def test_the_fault_is_caught(faulty, twin, law):
    assert_caught(faulty, twin, law, rows=PAIRS)


@pytest.mark.parametrize("twin", [Sum, TfSum, TfScaled, TfBuiltLate, PySum], ids=name)
def test_the_twin_passes(twin):
    report, notes = remarks_after(twin, LOCAL, rows=PAIRS, examples=30)
    assert (report.ok, report.verdicts["empty"].status, notes) == (True, "passed", ""), report
    assert evaluate(twin) == 8


@pytest.mark.parametrize("cls", [Sum, TfMax, TfBuiltLate], ids=name)
def test_the_script_of_each_route_does_what_the_adapter_does(cls):
    assert_scripts_agree(cls)


def test_both_packages_work_in_another_process():
    for twin in (Sum, TfSum):
        assert_passes(twin, ["process"], examples=30)


@pytest.mark.parametrize("faulty", [UpdateCallsNumpy, ResultCallsNumpy, AsksForLen], ids=name)
def test_what_cannot_be_traced_fails_as_in_evaluate(faulty):
    failure = assert_caught(faulty, Sum, "sharding")
    with pytest.raises(type(failure.error)):
        evaluate(faulty)


def test_a_metric_may_say_that_it_only_runs_eagerly():
    assert "from_keras_metric(UpdateCallsNumpy, eager=True)" in remarks_after(UpdateCallsNumpy)[1]
    assert_passes(from_keras_metric(UpdateCallsNumpy, eager=True), ["sharding", "empty"])


def test_a_metric_is_traced_once():
    traces = []

    class Counted(Sum):
        def update_state(self, values):
            traces.extend([values] * (not tf.executing_eagerly()))
            super().update_state(values)

    assert_passes(Counted)
    assert len(traces) == 1


def test_no_batch_is_empty_if_the_contract_says_so():
    assert_passes(WeighsAMean, contract=Contract(empty_batches=False))


def test_a_maximum_is_told_why_it_cannot_merge():
    with pytest.raises(UsageError, match="No aggregation can merge a maximum") as raised:
        run(MaxWithNoAggregation)
    for said in (str(raised.value), remarks_after(Max)[1], remarks_after(TfMax)[1]):
        assert_passes(eval(said.rpartition("write ")[2].rstrip(".")), LOCAL, examples=20)
    assert 'route="merge_state"' in said


@pytest.mark.parametrize(("correct", "law"), [(TfScaled, "sharding"), (TfBuiltLate, "empty")])
def test_the_inherited_merge_state_fails_when_it_is_named(correct, law):
    assert_caught(correct, TfSum, law, partial(from_keras_metric, route="merge_state"))


def test_a_py_metric_that_cannot_merge_says_so():
    report, notes = remarks_after(PySumThatCannotMerge, rows=PAIRS)
    assert report.ok and "Only batching was checked" in notes


CALLS = set()


def saw_rows(count):
    CALLS.add("update" if count else "update with no rows")


class Trail(Total):
    def update_state(self, y_true, y_pred=None, sample_weight=None):
        if not tf.executing_eagerly():
            CALLS.update(["update traced"], ["for any number of rows"] * (y_true.shape[0] is None))
        tf.numpy_function(saw_rows, [tf.size(y_true)], [])
        self.value.assign_add(tf.reduce_sum(y_true))

    def result(self):
        CALLS.add("result" if tf.executing_eagerly() else "result traced")
        return self.value

    def reset_state(self):
        CALLS.add("reset" if tf.executing_eagerly() else "reset traced")
        self.value.assign(0.0)


class Spy(Trail, keras.metrics.Metric):
    pass


class TfSpy(Trail, tf_keras.metrics.Metric):
    pass


# Logical devices must be declared before TensorFlow starts, so this has its own interpreter.
MIRRORED = """
import sys
import tensorflow as tf
cpu = tf.config.list_physical_devices("CPU")[0]
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
sys.path.insert(0, {folder!r})
import test_keras as t

strategy = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])
# The second batch has one row, so one replica is idle.
steps = tf.data.Dataset.from_tensor_slices([1.0, 2.0, 5.0]).batch(2)
answers = {{}}
for cls in (t.Sum, t.Max, t.WeighsAMean, t.TfSum, t.TfMax, t.TfScaled, t.Spy, t.TfSpy):
    with strategy.scope():
        metric = cls()
    step = tf.function(lambda rows: strategy.run(lambda x: [metric.update_state(x), 0][1], (rows,)))
    for rows in strategy.experimental_distribute_dataset(steps):
        step(rows)
    answers[cls.__name__] = str(float(tf.convert_to_tensor(metric.result())))
print((answers, t.CALLS))
"""


def test_mirrored_strategy_agrees_and_plans_make_the_calls_that_keras_makes(python, request):
    done = python(script=MIRRORED.format(folder=str(request.path.parent)))
    assert done.returncode == 0, done.stderr
    answers, mirrored = ast.literal_eval(done.stdout)
    right = dict.fromkeys(["Sum", "TfSum", "TfScaled", "Spy", "TfSpy"], "8.0")
    assert answers == right | {"Max": "7.0", "TfMax": "7.0", "WeighsAMean": "nan"}

    rows = np.ones((3, 1), "float32")
    for spy in (Spy, TfSpy):
        model = model_with(spy)
        fit = partial(model.fit, rows, rows, 2, 2, validation_data=(rows, rows), verbose=0)
        theirs = mirrored | recorded(CALLS, fit)
        ours = recorded(CALLS, partial(assert_passes, spy, examples=30))
        assert {"update with no rows", "for any number of rows", "reset"} <= theirs <= ours
        assert "reset traced" not in ours, "reset_state is called between epochs, in Python"


def test_dict_rows_are_keyword_arguments():
    rows = st.fixed_dictionaries({"values": ROWS, "sample_weight": ROWS})
    assert_passes(keras.metrics.Sum, ["empty"], rows=rows, examples=20)
    assert run_plan(keras.metrics.Sum, compute([{"sample_weight": 2.0, "values": 3.0}])) == 6


@pytest.mark.parametrize(
    ("factory", "options"),
    [
        (keras.metrics.F1Score, {"rows": label_pairs(2).map(lambda p: tuple(np.eye(2)[list(p)]))}),
        (tf_keras.metrics.AUC, {"rows": score_pairs()}),
        (Sum, {"batch": np.float32, "forms": [batches.stack("float32", to="tensorflow")]}),
    ],
    ids=["builds late", "AUC", "NumPy batches"],
)
def test_other_shapes_of_metric_pass(factory, options):
    laws = ["empty", "serialization", "isolation", "reset", "input_forms"]
    assert_passes(factory, laws, examples=20, **options)


class Stateless(keras.metrics.Metric):
    def update_state(self, values):
        self.last = values


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (keras.metrics.Mean, "is an instance"),
        (lambda: from_keras_metric(Sum()), "is an instance"),
        (lambda: tf_keras.metrics.AUC, r"do not fit AUC.update_state\(y_true, y_pred"),
        (lambda: keras.metrics.MeanIoU, "factory that takes no arguments"),
        (lambda: Stateless, "cannot merge"),
        (lambda: from_keras_metric(Sum, "merge_state"), 'Use route="distribute"'),
        (lambda: from_keras_metric(Sum, "sync"), "route must be"),
    ],
)
def test_wrong_use(make, said):
    with pytest.raises(UsageError, match=said):
        run(make())


class MeanLayer(keras.layers.Layer):
    def __init__(self):
        super().__init__()
        self.mean = self.add_weight(name="mean", shape=(), initializer="zeros")

    def adapt(self, batches):
        self.mean.assign(tf.reduce_mean(tf.concat(list(batches), 0)))


class MeanLayerWeighsNan(MeanLayer):
    def adapt(self, batches):
        parts = [(tf.reduce_mean(batch), float(len(batch))) for batch in batches]
        self.mean.assign(sum(mean * n for mean, n in parts) / sum(n for _, n in parts))


class EmptySubclass(keras.layers.Normalization):
    pass


class CallsSuper(keras.layers.Normalization):
    def adapt(self, data):
        super().adapt(data)


def test_a_layers_fault_is_caught():
    assert_caught(MeanLayerWeighsNan, MeanLayer, "empty", examples=30)
    assert_passes(MeanLayer, ["empty"], examples=20)


@pytest.mark.parametrize(
    ("factory", "rows"),
    [
        (partial(EmptySubclass, axis=None), ROWS),
        (partial(CallsSuper, axis=None), ROWS),
        (CallsSuper, vectors(2, ROWS)),
        (partial(keras.layers.Discretization, num_bins=3), ROWS),
    ],
)
def test_a_layer_gets_the_batches_of_the_plan(factory, rows):
    assert_passes(factory, ["sharding"], rows=rows, examples=30)
