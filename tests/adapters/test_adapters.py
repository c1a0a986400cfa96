"""Each adapter finds its engine's known faults, and agrees with the real engine."""

import subprocess
import sys

import apache_beam as beam
import datafusion
import engines as e
import keras
import numpy as np
import pyarrow as pa
import pytest
import tf_keras
import torch
import torchmetrics
from hypothesis import strategies as st

from combiner_check import UsageError, audit, from_beam, from_torchmetrics
from combiner_check.laws import LAWS
from combiner_check.plan.tree import compute, merge
from combiner_check.strategies import floats, floats32, label_pairs, run_plan, vectors, weights

# The other process would spend its time importing every framework; one test below covers it.
LOCAL = [law for law in LAWS if law != "process"]
FAULTS = [
    (e.BeamMeanCountsShards, e.BeamMean, "sharding"),
    (e.BeamMeanIteratesTwice, e.BeamMean, "sharding"),
    (e.BeamMeanCountsBundles, e.BeamMean, "sharding"),
    (e.BeamMeanCompactsAway, e.BeamMean, "serialization"),
    (e.BeamMaxOfNothing, e.BeamMax, "empty"),
    (e.KerasMaxThatSums, e.KerasSum, "sharding"),
    (e.KerasSumThatKeepsItsTotal, e.KerasSum, "reset"),
    (e.TfKerasMaxThatSums, e.TfKerasSum, "sharding"),
    (e.TfKerasSumBuiltLate, e.TfKerasSum, "empty"),
    (e.KerasMeanLayerWeighsNan, e.KerasMeanLayer, "empty"),
    (e.TorchSumWithStaleCache, e.TorchSum, "isolation"),
    (e.TorchSumSyncedByMean, e.TorchSum, "sharding"),
    (e.TorchSumWithALeftover, e.TorchSum, "reset"),
    (e.EvalSumsAdoptATensor, e.EvalSums, "isolation"),
    (e.FusionMeanReadsOneState, e.FusionMean, "sharding"),
    (e.FusionMeanCountsStates, e.FusionMean, "sharding"),
    (e.FusionMeanOfNoRows, e.FusionMean, "empty"),
]


def rows_for(cls):
    return vectors(2) if issubclass(cls, e.EvalSums) else floats()


def name(value):
    return getattr(value, "__name__", value)


@pytest.mark.parametrize(("faulty", "twin", "law"), FAULTS, ids=name)
def test_the_fault_is_found_and_reproduced(faulty, twin, law):
    failure = audit(faulty, rows=rows_for(faulty), laws=[law]).failures[0]
    with pytest.raises(type(failure.error) if failure.error else AssertionError):
        exec(failure.reproduction, {})
    mended = failure.reproduction.replace(
        f"import {name(faulty)}", f"import {name(twin)} as {name(faulty)}"
    )
    exec(mended, {})


@pytest.mark.parametrize(
    "twin", [*dict.fromkeys(twin for _, twin, _ in FAULTS), e.TorchMax], ids=name
)
def test_the_twin_passes(twin):
    report = audit(twin, rows=rows_for(twin), laws=LOCAL)
    assert report.ok, report
    assert report.verdicts["sharding"].status == report.verdicts["empty"].status == "passed"


def test_every_adapter_works_in_another_process():
    for twin in (
        e.BeamMean,
        e.KerasSum,
        e.TfKerasSum,
        e.TorchSum,
        e.TorchMax,
        e.EvalSums,
        e.FusionMean,
    ):
        verdict = audit(twin, rows=rows_for(twin), laws=["process"]).verdicts["process"]
        assert verdict.status == "passed", (twin, verdict)


def test_the_other_process_shares_the_default_float_type():
    torch.set_default_dtype(torch.float64)
    try:
        report = audit(e.TorchSum, rows=floats(), laws=["process"])
    finally:
        torch.set_default_dtype(torch.float32)
    assert report.verdicts["process"].status == "passed"


def shards_that_break(faulty):
    (failure,) = audit(faulty, rows=st.integers(1, 9).map(float), laws=["sharding"]).failures
    assert failure.plan.step == "merge"
    return [list(shard.rows) for shard in failure.plan.inputs], failure


def test_beams_direct_runner_agrees(tmp_path):
    def run(fn, rows):
        out = tmp_path / "out"
        with beam.Pipeline("FnApiRunner") as pipeline:  # the direct runner that stays in-process
            parts = [pipeline | str(i) >> beam.Create(shard) for i, shard in enumerate(rows)]
            (
                parts
                | beam.Flatten()
                | beam.CombineGlobally(fn).without_defaults()
                | beam.Map(lambda x: out.write_text(repr(x)))
            )
        return float(out.read_text())

    rows = [[1.0, 2.0], [6.0]]
    assert run(e.BeamMean(), rows) == 3.0
    assert run(e.BeamMeanCountsShards(), rows) != 3.0
    assert not audit(e.BeamMeanCountsShards(), data=[1.0, 2.0, 6.0], laws=LOCAL).ok


MIRRORED = """
import tensorflow as tf
cpu = tf.config.list_physical_devices("CPU")[0]
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
import engines as e
strategy = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])
shards = strategy.experimental_distribute_values_from_function(
    lambda context: tf.constant({shards}[context.replica_id_in_sync_group])
)
for cls in (e.KerasSum, e.KerasMaxThatSums, e.TfKerasSum, e.TfKerasMaxThatSums):
    with strategy.scope():
        metric = cls()
    strategy.run(metric.update_state, (shards,))
    print(float(tf.convert_to_tensor(metric.result())))
"""


def test_mirrored_strategy_agrees(python):
    shards, failure = shards_that_break(e.KerasMaxThatSums)
    assert shards_that_break(e.TfKerasMaxThatSums)[0] == shards
    run = python(script=MIRRORED.format(shards=shards))
    total = sum(map(sum, shards))
    assert list(map(float, run.stdout.split())) == [total, float(failure.actual)] * 2, run.stderr
    assert float(failure.actual) != float(failure.expected)


def test_a_datafusion_query_agrees():
    def run(cls, shards):
        context = datafusion.SessionContext(datafusion.SessionConfig().with_target_partitions(2))
        frame = context.create_dataframe([[pa.record_batch({"x": shard})] for shard in shards])
        mean = datafusion.udaf(
            cls, [pa.float64()], pa.float64(), [pa.float64(), pa.int64()], "stable"
        )
        return frame.aggregate([], [mean(datafusion.col("x"))]).collect()[0].column(0)[0].as_py()

    shards = [[1.0, 2.0], [6.0]]
    plan = merge(*map(compute, shards))
    for cls, answer in ((e.FusionMean, 3.0), (e.FusionMeanCountsStates, 4.5)):
        assert run(cls, shards) == run_plan(cls, plan).as_py() == answer


def test_torchmetrics_own_sync_agrees():
    def run(cls, shards):
        ranks = [cls() for _ in shards]
        for rank, shard in zip(ranks, shards, strict=True):
            rank.update(torch.tensor(shard))
        totals = [rank.total for rank in ranks]
        ranks[0].sync(lambda *_, **__: totals, distributed_available=lambda: True)
        return float(ranks[0].total)

    shards, failure = shards_that_break(e.TorchSumSyncedByMean)
    assert run(e.TorchSum, shards) == float(failure.expected)
    assert run(e.TorchSumSyncedByMean, shards) == float(failure.actual)


def test_each_torchmetrics_route_keeps_to_its_own_promise():
    options = {"rows": floats32(), "laws": ["sharding", "associativity", "isolation"]}
    assert audit(from_torchmetrics(e.TorchSumSyncedByMean, "merge_state"), **options).ok
    report = audit(from_torchmetrics(e.TorchSumWithStaleCache, "sync"), **options)
    assert report.ok
    assert "flat reduction" in report.verdicts["associativity"].reason


def test_beam_gets_its_extra_arguments_and_its_setup():
    calls = []

    class Scaled(beam.CombineFn):
        def setup(self, by, plus):
            calls.append("setup")

        def teardown(self, by, plus):
            calls.append("teardown")

        def create_accumulator(self, by, plus):
            assert calls == ["setup"]
            return 0

        def add_input(self, acc, row, by, plus):
            return acc + by * row + plus

        def merge_accumulators(self, accs, by, plus):
            return sum(accs)

        def extract_output(self, acc, by, plus):
            return acc

    reference = lambda rows: 3 * sum(rows) + len(rows)  # noqa: E731
    report = audit(
        from_beam(Scaled(), 3, plus=1), rows=st.integers(), reference=reference, laws=LOCAL
    )
    assert report.verdicts["reference"].status == "passed"
    assert calls == ["setup", "teardown"]


def test_dict_rows_are_keyword_arguments():
    rows = st.fixed_dictionaries({"values": floats32(), "sample_weight": weights()})
    reference = lambda rows: sum(r["values"] * r["sample_weight"] for r in rows)  # noqa: E731
    report = audit(keras.metrics.Sum, rows=rows, reference=reference, laws=["reference"])
    assert report.verdicts["reference"].status == "passed"


def test_keras_state_outside_variables_is_not_hidden_by_reuse():
    class CountsInPython(e.KerasSum):
        rows = 0

        def update_state(self, values):
            super().update_state(values)
            self.rows += len(values)

        def result(self):
            return self.value / self.rows

    assert (
        audit(CountsInPython, rows=floats32(), laws=["uniqueness", "sharding"]).failures[0].law
        == "sharding"
    )


def test_a_keras_metric_that_builds_late_is_built_before_a_merge():
    rows = label_pairs(2).map(lambda pair: tuple(np.eye(2)[list(pair)]))
    report = audit(
        keras.metrics.F1Score, rows=rows, laws=["empty", "serialization", "isolation", "reset"]
    )
    assert {verdict.status for verdict in report.verdicts.values()} == {"passed"}, report


class Stateless(keras.metrics.Metric):
    def update_state(self, values):
        self.last = values


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (lambda: keras.metrics.Mean(), "is an instance"),
        (lambda: torchmetrics.SumMetric(), "is an instance"),
        (lambda: tf_keras.metrics.AUC, r"do not fit AUC.update_state\(y_true, y_pred"),
        (lambda: keras.metrics.MeanIoU, "factory that takes no arguments"),
        (lambda: Stateless, "cannot merge"),
        (lambda: from_torchmetrics(e.TorchMax, "merge_state"), 'Use route="sync"'),
        (lambda: from_beam(sum), "from_callable"),
    ],
)
def test_wrong_use(make, said):
    with pytest.raises(UsageError, match=said):
        audit(make(), rows=floats32())


def test_no_framework_is_imported_until_it_is_used():
    heavy = "{'hypothesis', 'tensorflow', 'torch', 'pandas', 'pyarrow', 'rich', 'pytest'}"
    code = f"import sys, combiner_check.frontends.testcase; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
