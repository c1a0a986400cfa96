"""Small aggregators for each framework: a correct one, and one with each fault seen upstream."""

import apache_beam as beam
import datafusion
import keras
import pyarrow as pa
import pyarrow.compute as pc
import tensorflow as tf
import tf_keras
import torch
import torcheval.metrics
import torchmetrics


class BeamMean(beam.CombineFn):
    def create_accumulator(self):
        return (0.0, 0)

    def add_input(self, acc, row):
        return (acc[0] + row, acc[1] + 1)

    def merge_accumulators(self, accs):
        totals, counts = zip(*accs, strict=True)
        return (sum(totals), sum(counts))

    def extract_output(self, acc):
        return acc[0] / acc[1]


class BeamMeanCountsShards(BeamMean):
    def merge_accumulators(self, accs):
        totals = [total for total, _ in accs]
        return (sum(totals), len(totals))


class BeamMeanIteratesTwice(BeamMean):
    def merge_accumulators(self, accs):
        return (sum(acc[0] for acc in accs), sum(acc[1] for acc in accs))


class BeamMeanCountsBundles(BeamMean):
    def add_inputs(self, acc, rows):
        return (acc[0] + sum(rows), acc[1] + 1)


class BeamMeanCompactsAway(BeamMean):
    def compact(self, acc):
        return (acc[0] / acc[1], 1) if acc[1] else acc


class BeamMax(beam.CombineFn):
    def create_accumulator(self):
        return []

    def add_input(self, acc, row):
        return [max([*acc, row])]

    def merge_accumulators(self, accs):
        return sorted(row for acc in accs for row in acc)[-1:]

    def extract_output(self, acc):
        return acc[0]


class BeamMaxOfNothing(BeamMax):
    def merge_accumulators(self, accs):
        return [max(row for acc in accs for row in acc)]


class KerasSum(keras.metrics.Metric):
    def __init__(self):
        super().__init__()
        self.value = self.add_weight(name="value", initializer="zeros")

    def update_state(self, values):
        self.value.assign_add(tf.reduce_sum(values))

    def result(self):
        return self.value


class KerasMaxThatSums(KerasSum):
    def update_state(self, values):
        self.value.assign(tf.maximum(self.value, tf.reduce_max(values)))


class KerasSumThatKeepsItsTotal(KerasSum):
    def reset_state(self):
        pass


class TfKerasSum(tf_keras.metrics.Metric):
    def __init__(self):
        super().__init__()
        self.value = self.add_weight(name="value", initializer="zeros")

    def update_state(self, values):
        self.value.assign_add(tf.reduce_sum(values))

    def result(self):
        return self.value


class TfKerasMaxThatSums(TfKerasSum):
    def update_state(self, values):
        self.value.assign(tf.maximum(self.value, tf.reduce_max(values)))


class TfKerasSumBuiltLate(TfKerasSum):
    def __init__(self):
        tf_keras.metrics.Metric.__init__(self)

    def update_state(self, values):
        if not self.weights:
            self.value = self.add_weight(name="value", initializer="zeros")
        super().update_state(values)


class KerasMeanLayer(keras.layers.Layer):
    def __init__(self):
        super().__init__()
        self.mean = self.add_weight(name="mean", shape=(), initializer="zeros")

    def adapt(self, batches):
        self.mean.assign(tf.reduce_mean(tf.concat(list(batches), 0)))


class KerasMeanLayerWeighsNan(KerasMeanLayer):
    def adapt(self, batches):
        parts = [(tf.reduce_mean(batch), float(len(batch))) for batch in batches]
        self.mean.assign(sum(mean * n for mean, n in parts) / sum(n for _, n in parts))


class TorchSum(torchmetrics.Metric):
    full_state_update = False
    reduction = "sum"

    def __init__(self):
        super().__init__()
        self.add_state("total", torch.tensor(0.0), dist_reduce_fx=self.reduction)

    def update(self, values):
        self.total += values.sum()

    def compute(self):
        return self.total

    def merge_state(self, other):
        self.total = self.total + other.total
        self._computed = None


class TorchSumWithStaleCache(TorchSum):
    def merge_state(self, other):
        self.total = self.total + other.total


class TorchSumSyncedByMean(TorchSum):
    reduction = "mean"


class TorchSumWithALeftover(TorchSum):
    def __init__(self):
        super().__init__()
        self.offset = 0.0

    def reset(self):
        self.offset = float(self.total)
        super().reset()

    def compute(self):
        return self.total + self.offset


class TorchMax(torchmetrics.Metric):
    """It leaves full_state_update unset, so it merges only by sync."""

    def __init__(self):
        super().__init__()
        self.add_state("largest", torch.tensor(-torch.inf), dist_reduce_fx="max")

    def update(self, values):
        self.largest = torch.maximum(self.largest, values.max())

    def compute(self):
        return self.largest


class EvalSums(torcheval.metrics.Metric):
    def __init__(self):
        super().__init__()
        self._add_state("totals", torch.tensor(0.0))

    def update(self, values):
        self.totals = self.totals + values.sum(dim=0)

    def compute(self):
        return self.totals

    def merge_state(self, metrics):
        for metric in metrics:
            self.totals = self.totals + metric.totals


class EvalSumsAdoptATensor(EvalSums):
    def merge_state(self, metrics):
        for metric in metrics:
            if self.totals.ndim:
                self.totals += metric.totals
            else:
                self.totals = metric.totals


class FusionMean(datafusion.Accumulator):
    def __init__(self):
        self.total, self.count = 0.0, 0

    def update(self, values):
        self.total += pc.sum(values).as_py() or 0.0
        self.count += len(values)

    def state(self):
        return [pa.scalar(self.total), pa.scalar(self.count)]

    def merge(self, states):
        self.total += pc.sum(states[0]).as_py()
        self.count += pc.sum(states[1]).as_py()

    def evaluate(self):
        return pa.scalar(self.total / self.count)


class FusionMeanReadsOneState(FusionMean):
    def merge(self, states):
        super().merge([column[:1] for column in states])


class FusionMeanOfNoRows(FusionMean):
    def update(self, values):
        self.total += pc.sum(values).as_py()
        self.count += len(values)


class FusionMeanCountsStates(FusionMean):
    def merge(self, states):
        self.total += pc.sum(states[0]).as_py()
        self.count += len(states[1])
