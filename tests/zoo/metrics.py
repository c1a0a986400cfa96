"""Metrics on labels and scores, and answers of many shapes."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from fractions import Fraction

import numpy as np
from hypothesis import strategies as st

from combiner_check import batches
from combiner_check.strategies import floats, label_pairs, ragged, score_pairs

from .registry import Batched, Fold, correct, fault


@correct(rows=label_pairs())
class Precision(Batched):
    def of(self, batch):
        labels, predictions = batch
        return (float(((labels == 1) & (predictions == 1)).sum()), float((predictions == 1).sum()))

    def join(self, a, b):
        return (a[0] + b[0], a[1] + b[1])

    def extract(self, acc):
        return acc[0] / acc[1] if acc[1] else 0.0


@fault("wrong formula", "sharding")
class AveragesPrecisions(Precision):
    def merge(self, accs):
        return (sum(map(self.extract, accs)) / len(accs), 1.0)


@correct(rows=label_pairs(4))
class ConfusionMatrix(Batched):
    def of(self, batch):
        matrix = np.zeros((4, 4), int)
        np.add.at(matrix, batch, 1)
        return matrix

    def join(self, a, b):
        return a + b


@fault("wrong formula", "sharding")
class RepeatsInABatchCountOnce(ConfusionMatrix):
    def of(self, batch):
        matrix = np.zeros((4, 4), int)
        matrix[batch] += 1
        return matrix


@fault("one-sided shards", "sharding")
class ClassesTakenFromTheShard(ConfusionMatrix):
    def of(self, batch):
        classes = 1 + max(batch[0].max(initial=0), batch[1].max(initial=0))
        return super().of(batch)[:classes, :classes]


@correct(rows=score_pairs())
class Auc(Batched):
    def of(self, batch):
        labels, scores = batch
        return (scores[labels == 0], scores[labels == 1])

    def join(self, a, b):
        return tuple(np.concatenate(pair) for pair in zip(a, b, strict=True))

    def extract(self, acc):
        negatives, positives = np.sort(acc[0]), acc[1]
        wins = sum(np.searchsorted(negatives, positives, side) for side in ("left", "right"))
        return wins.sum() / np.float64(2 * len(negatives) * len(positives))


@fault("one-sided shards", "sharding")
class OneClassShardsAreSkipped(Auc):
    def merge(self, accs):
        return super().merge([acc for acc in accs if len(acc[0]) and len(acc[1])] or accs)


@correct(rows=ragged(st.integers(1, 9)), batch=batches.pad())
class MeanLength(Precision):
    def of(self, batch):
        return (float(np.count_nonzero(batch)), float(len(batch)))


@fault("uneven shards", "sharding")
class CountsThePadding(MeanLength):
    def of(self, batch):
        return (float(batch.size), float(len(batch)))


@correct(rows=floats(), forms=[list, batches.array_like])
class Total(Batched):
    def of(self, batch):
        return float(np.asarray(batch).sum())

    def join(self, a, b):
        return a + b


@fault("wrong formula", "input_forms")
class DoublingAListRepeatsIt(Total):
    def of(self, batch):
        return float((np.abs(batch * 2) - np.abs(batch)).sum())


@dataclass
class Summary:
    count: int
    total: float
    extremes: np.ndarray


@correct(rows=st.fixed_dictionaries({"price": floats(), "units": st.integers(0, 9)}))
class Revenue(Batched):
    def of(self, batch):
        sales = batch["price"] * batch["units"]
        extremes = np.array([-sales.min(initial=np.inf), sales.max(initial=-np.inf)])
        return Summary(len(sales), sales.sum(), extremes)

    def join(self, a, b):
        return Summary(a.count + b.count, a.total + b.total, np.maximum(a.extremes, b.extremes))


@correct(rows=st.tuples(st.integers(0, 3), floats()))
class SumByKey(Fold):
    def zero(self):
        return {}

    def add(self, acc, row):
        return self.join(acc, dict([row]))

    def join(self, a, b):
        for key, value in b.items():
            a[key] = a.get(key, 0.0) + value
        return a


@fault("one-sided shards", "sharding")
class MergeKeepsOnlyPositiveSums(SumByKey):
    def merge(self, accs):
        return {key: total for key, total in super().merge(accs).items() if total >= 0}


@correct(rows=st.tuples(st.integers(0, 3), floats()))
class KeyWithLargestSum(SumByKey):
    def extract(self, acc):
        return max(sorted(acc), key=acc.get)


@correct(rows=st.tuples(st.integers(0, 3), floats()))
class NonzeroSums(SumByKey):
    def extract(self, acc):
        return {key: total for key, total in acc.items() if total}


@correct(rows=st.tuples(st.sampled_from("abc"), floats()), laws=["sharding", "order"])
class SumsAsAFrame(SumByKey):
    def extract(self, acc):
        import pandas as pd

        return pd.DataFrame({"total": acc})


@correct(rows=st.decimals(-1000, 1000, places=2), batch=list)
class DecimalMean(Batched):
    def of(self, batch):
        return (len(batch), sum(batch, Decimal()) / max(len(batch), 1))

    def join(self, a, b):
        return (a[0] + b[0], (a[0] * a[1] + b[0] * b[1]) / max(a[0] + b[0], 1))


@correct(rows=st.fractions(-9, 9, max_denominator=9), batch=list)
class ExactSum(Total):
    def of(self, batch):
        return sum(batch, Fraction())


@correct(rows=st.datetimes(datetime(2020, 1, 1), datetime(2021, 1, 1)), batch=list)
class MeanTime(Fold):
    def zero(self):
        return (0, datetime(2020, 1, 1))

    def add(self, acc, row):
        return self.join(acc, (1, row))

    def join(self, a, b):
        count = a[0] + b[0]
        return (count, a[1] + ((b[1] - a[1]) * (b[0] / count) if b[0] else timedelta()))


@fault("wrong formula", "sharding")
class MidpointOfTimes(MeanTime):
    def merge(self, accs):
        first, last = accs[0][1], accs[-1][1]
        return (sum(acc[0] for acc in accs), first + (last - first) / 2)


@correct(rows=st.integers(0, 1000), batch=list)
class Checksum(Batched):
    def of(self, batch):
        return sum(batch) % 1_000_000_007

    def join(self, a, b):
        return (a + b) % 1_000_000_007


@correct(rows=st.integers())
class SumOfAnyIntegers(Total):
    def of(self, batch):
        return int(batch.sum())
