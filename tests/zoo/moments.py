"""Sums, means, variances and extremes."""

import json
import math
import struct
import sys

import numpy as np
from hypothesis import strategies as st

from combiner_check.strategies import floats, floats_with_nan, integers, vectors, weighted

from .registry import Batched, Fold, correct, fault

LARGEST = sys.float_info.max
AT_THE_LIMIT = [[1.0, LARGEST, -LARGEST], [1.0, LARGEST]]


@correct(rows=floats(), batch=list)
class Mean(Batched):
    def of(self, batch):
        return [len(batch), sum(batch)]

    def join(self, a, b):
        return [a[0] + b[0], a[1] + b[1]]

    def extract(self, acc):
        return {"count": acc[0], "mean": acc[1] / acc[0] if acc[0] else math.nan}

    def restore(self, output):
        return [output["count"], output["mean"] * output["count"] if output["count"] else 0.0]


@fault("wrong formula", "sharding")
class MeanOfMeans(Mean):
    def merge(self, accs):
        full = [acc for acc in accs if acc[0]]
        count = sum(acc[0] for acc in full)
        return [count, sum(acc[1] / acc[0] for acc in full) / max(len(full), 1) * count]


@fault("wrong formula", "sharding")
class MergeReplacesReceiver(Mean):
    def merge(self, accs):
        return accs[-1]


@fault("wrong formula", "sharding")
class MergeReadsTwo(Mean):
    def merge(self, accs):
        return super().merge(accs[:2])


@fault("wrong formula", "sharding")
class SlightlyBiasedMerge(Mean):
    def merge(self, accs):
        count, total = super().merge(accs)
        return [count, total * (1 + 1e-7)]


@fault("sequence", "sharding")
class SecondUpdateOverwrites(Mean):
    def compute(self, batch, accumulator=None):
        return self.of(batch)


@fault("empty state", "empty")
class EmptyCountsAsOne(Mean):
    def of(self, batch):
        return [max(len(batch), 1), sum(batch)]


@fault("round trip", "serialization")
class SinglePrecisionWire(Mean):
    def serialize(self, acc):
        return struct.pack("qf", *acc)

    def deserialize(self, payload):
        return list(struct.unpack("qf", payload))


@fault("round trip", "restore")
class RestoreTakesMeanForTotal(Mean):
    def restore(self, output):
        return [output["count"], output["mean"]]


@fault("mutation", "uniqueness")
class OneSharedZero(Mean):
    ZERO = [0, 0.0]

    def compute(self, batch, accumulator=None):
        acc = self.ZERO if accumulator is None else accumulator
        acc[0] += len(batch)
        acc[1] += sum(batch)
        return acc


@fault("mutation", "uniqueness")
class TotalsOnTheCombiner(Mean):
    count = 0

    def of(self, batch):
        self.count += len(batch)
        return [self.count, sum(batch)]


@fault("mutation", "isolation")
class MergesIntoTheLast(Mean):
    def merge(self, accs):
        accs[-1][:] = super().merge(accs)
        return accs[-1]


@fault("mutation", "isolation")
class DividesOnRead(Mean):
    def extract(self, acc):
        answer = super().extract(acc)
        acc[1] = answer["mean"]
        return answer


@correct(rows=st.floats(-1e-9, 1e-9), batch=list)
class TinyMean(Mean):
    pass


@fault("wrong formula", "sharding")
class TinyMeanOfMeans(TinyMean):
    merge = MeanOfMeans.merge


@correct(rows=floats())
class Variance(Batched):
    def of(self, batch):
        if not len(batch):
            return (0, 0.0, 0.0)
        mean = batch.mean()
        return (len(batch), float(mean), float(((batch - mean) ** 2).sum()))

    def join(self, a, b):
        if not a[0] or not b[0]:
            return a if a[0] else b
        return self.chan(a, b)

    def chan(self, a, b):
        count, delta = a[0] + b[0], b[1] - a[1]
        between = delta * delta * a[0] * b[0] / count
        return (count, a[1] + delta * b[0] / count, a[2] + b[2] + between)

    def extract(self, acc):
        return {"count": acc[0], "mean": acc[1], "variance": acc[2] / max(acc[0], 1)}

    def restore(self, output):
        return (output["count"], output["mean"], output["variance"] * output["count"])


@fault("wrong formula", "sharding")
class NoBetweenShardTerm(Variance):
    def chan(self, a, b):
        return (*super().chan(a, b)[:2], a[2] + b[2])


@fault("empty state", "empty")
class TwoEmptiesDivideByZero(Variance):
    def join(self, a, b):
        return self.chan(a, b)


@fault("empty state", "empty")
class EmptyMeanIsNan(Variance):
    def of(self, batch):
        return super().of(batch) if len(batch) else (0, math.nan, 0.0)

    def join(self, a, b):
        return self.chan(a, b) if a[0] + b[0] else a


@fault("uneven shards", "sharding")
class AssumesEqualShards(Variance):
    def chan(self, a, b):
        count, mean, _ = super().chan(a, b)
        return (count, mean, a[2] + b[2] + (b[1] - a[1]) ** 2 * count / 4)


@fault("uneven shards", "sharding")
class SampleVarianceOfOneRow(Variance):
    def chan(self, a, b):
        return super().chan(a, b) if a[0] > 1 else (a[0] + b[0], b[1], b[2])


@correct(rows=st.floats(allow_nan=False, allow_infinity=False), pinned=AT_THE_LIMIT)
class VarianceOfAnyFloats(Variance):
    pass


@fault("wrong formula", "sharding")
class MergeClampsTheMean(VarianceOfAnyFloats):
    def chan(self, a, b):
        count, mean, squares = super().chan(a, b)
        return (
            count,
            np.clip(mean, -LARGEST / 4, LARGEST / 4) if np.isfinite(mean) else mean,
            squares,
        )


@fault("empty state", "empty")
class InfinityTimesZero(VarianceOfAnyFloats):
    def join(self, a, b):
        return self.chan(a, b) if a[0] + b[0] else a


@correct(rows=floats())
class Deviation(Variance):
    """Its answer is too little to resume from, so it has no restore."""

    restore = None

    def extract(self, acc):
        return math.sqrt(acc[2] / (acc[0] - 1)) if acc[0] else 1 / 0


@correct(rows=floats(), batch=list)
class MeanWithCount(Mean):
    def extract(self, acc):
        return (acc[1] / acc[0], acc[0])

    def restore(self, output):
        return [output[1], output[0] * output[1]]


@fault("sequence", "resume")
class RestoredStateIsFrozen(MeanWithCount):
    def restore(self, output):
        return tuple(super().restore(output))

    def join(self, a, b):
        a[0], a[1] = a[0] + b[0], a[1] + b[1]
        return a


@correct(rows=vectors(3))
class ColumnMeans(Batched):
    def of(self, batch):
        return (len(batch), batch.sum(axis=0))

    def join(self, a, b):
        return (a[0] + b[0], a[1] + b[1])

    def extract(self, acc):
        return acc[1] / acc[0]


@fault("uneven shards", "sharding")
class OneRowLosesAnAxis(ColumnMeans):
    def of(self, batch):
        return (len(batch), np.squeeze(batch).sum(axis=0))


@fault("mutation", "isolation")
class CentresTheBatchInPlace(ColumnMeans):
    def of(self, batch):
        part = super().of(batch)
        batch -= batch.mean(axis=0)
        return part


@fault("mutation", "isolation")
class AddsIntoAnAdoptedArray(ColumnMeans):
    def join(self, a, b):
        if not a[0]:
            return b
        totals = a[1]
        totals += b[1]
        return (a[0] + b[0], totals)


@correct(rows=vectors(2, floats_with_nan()))
class NanColumnMeans(ColumnMeans):
    def of(self, batch):
        return ((~np.isnan(batch)).sum(axis=0), np.nansum(batch, axis=0))


@fault("missing values", "sharding")
class AllNanColumnSpreads(NanColumnMeans):
    def of(self, batch):
        count = (~np.isnan(batch)).sum(axis=0)
        return (count, np.nanmean(batch, axis=0) * count)


@correct(rows=floats_with_nan())
class NanMaximum(Batched):
    def of(self, batch):
        return np.fmax.reduce(batch, initial=np.nan)

    def join(self, a, b):
        return np.fmax(a, b)


@fault("missing values", "sharding")
class BuiltinMaxKeepsNan(NanMaximum):
    def join(self, a, b):
        return max(a, b)


@correct(rows=st.none() | integers(), batch=list, ordered=True)
class FirstValue(Fold):
    def zero(self):
        return (False, None)

    def add(self, acc, row):
        return self.join(acc, (True, row))

    def join(self, a, b):
        return a if a[0] else b


@fault("missing values", "sharding")
class NullTakenForNoRows(FirstValue):
    def merge(self, accs):
        return next((acc for acc in accs if acc[1] is not None), accs[0])


@correct(rows=st.none() | floats(), batch=list)
class SqlSum(Batched):
    def of(self, batch):
        present = [row for row in batch if row is not None]
        return {"total": sum(present) if present else None}

    def join(self, a, b):
        return self.of([a["total"], b["total"]])


@fault("missing values", "sharding")
class NullShardNullsTheSum(SqlSum):
    def join(self, a, b):
        return {"total": None} if None in (a["total"], b["total"]) else super().join(a, b)


@correct(rows=integers(), batch=list)
class Range(Batched):
    def of(self, batch):
        return {"low": min(batch, default=None), "high": max(batch, default=None), "n": len(batch)}

    def join(self, a, b):
        ends = [end for acc in (a, b) if acc["n"] for end in (acc["low"], acc["high"])]
        return {
            "low": min(ends, default=None),
            "high": max(ends, default=None),
            "n": a["n"] + b["n"],
        }

    def serialize(self, acc):
        return json.dumps(acc)

    def deserialize(self, payload):
        return json.loads(payload)


@fault("empty state", "empty")
class MinimumOfAnEmptyShard(Range):
    def of(self, batch):
        return {"low": min(batch), "high": max(batch), "n": len(batch)}


@fault("one-sided shards", "sharding")
class MergeStartsFromZero(Range):
    def merge(self, accs):
        merged = dict(super().merge(accs))
        return merged | {"high": max(0, merged["high"] or 0)}


@fault("one-sided shards", "sharding")
class ZeroTakenForUnset(Range):
    def join(self, a, b):
        lows = [acc["low"] for acc in (a, b) if acc["low"]]
        return super().join(a, b) | ({"low": min(lows)} if lows else {})


@fault("round trip", "serialization")
class ExtremesLeftOffTheWire(Range):
    def serialize(self, acc):
        return json.dumps({"low": 0, "high": 0, "n": acc["n"]})


@fault("empty state", "empty")
class EmptyDoesNotSurviveTheWire(Range):
    def deserialize(self, payload):
        return {key: int(value) for key, value in json.loads(payload).items()}


@correct(rows=weighted())
class WeightedMean(Batched):
    def of(self, batch):
        values, weights = batch
        return (float(weights.sum()), float(values @ weights))

    def join(self, a, b):
        return (a[0] + b[0], a[1] + b[1])

    def extract(self, acc):
        return acc[1] / acc[0] if acc[0] else None


@fault("one-sided shards", "sharding")
class WeightlessShardIsNan(WeightedMean):
    def of(self, batch):
        values, weights = batch
        if not len(values):
            return (0.0, 0.0)
        return (float(weights.sum()), float(values @ weights / weights.sum() * weights.sum()))


@correct(rows=floats(), batch=list)
class CachedMean(Batched):
    def of(self, batch):
        return {"n": len(batch), "total": sum(batch), "cached": None}

    def join(self, a, b):
        a.update(n=a["n"] + b["n"], total=a["total"] + b["total"], cached=None)
        return a

    def extract(self, acc):
        if acc["cached"] is None:
            acc["cached"] = acc["total"] / acc["n"]
        return acc["cached"]


@fault("mutation", "isolation")
class CacheSurvivesAMerge(CachedMean):
    def merge(self, accs):
        cached = accs[0]["cached"]
        return super().merge(accs) | {"cached": cached}


@correct(rows=floats(), batch=list, reference=lambda rows: math.fsum(abs(x) for x in rows))
class AbsoluteSum(Batched):
    def of(self, batch):
        return sum(abs(x) for x in batch)

    def join(self, a, b):
        return a + b


@fault("wrong formula", "reference")
class ForgetsTheAbsoluteValue(AbsoluteSum):
    def of(self, batch):
        return sum(batch)


@correct(rows=st.floats(0, 100), batch=list, ordered=True)
class MovingAverage(Fold):
    def zero(self):
        return (1.0, 0.0)

    def add(self, acc, row):
        return self.join(acc, (0.9, 0.1 * row))

    def join(self, a, b):
        return (a[0] * b[0], a[1] * b[0] + b[1])

    def extract(self, acc):
        return acc[1]


@fault("wrong formula", "associativity")
class MergeForgetsTheDecay(MovingAverage):
    def merge(self, accs):
        return (accs[-1][0], super().merge(accs)[1])
