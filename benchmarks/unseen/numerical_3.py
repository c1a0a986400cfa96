"""Forty correct numerical combiners whose answers vary by rounding; labels are model-labelled."""

import cmath
import math
import statistics
from datetime import datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from functools import reduce

import numpy as np
from hypothesis import strategies as st


class Fold:
    """Joins the states of single rows. The state of no rows is None."""

    def summarize(self, batch):
        return reduce(self.join, map(self.lift, batch))

    def compute(self, batch, accumulator=None):
        return self.merge([accumulator, self.summarize(batch)]) if len(batch) else accumulator

    def merge(self, accumulators):
        states = [state for state in accumulators if state is not None]
        return reduce(self.join, states) if states else None

    def extract(self, accumulator):
        return None if accumulator is None else self.finish(accumulator)

    def join(self, a, b):
        return tuple(x + y for x, y in zip(a, b, strict=True))


class Moments(Fold):
    """Count, mean and centred sum of squares, joined by Chan's formula."""

    def lift(self, row):
        return 1, row, row * 0

    def square(self, delta):
        return delta * delta

    def join(self, a, b):
        n, delta = a[0] + b[0], b[1] - a[1]
        return n, a[1] + delta * (b[0] / n), a[2] + b[2] + self.square(delta) * (a[0] * b[0] / n)

    def finish(self, state):
        return {"count": state[0], "mean": state[1], "variance": state[2] / state[0]}


class Scatter(Moments):
    def lift(self, row):
        return 1, np.array(row, float), np.zeros((len(row), len(row)))

    def square(self, delta):
        return np.outer(delta, delta)


class TwoSumLedger(Fold):
    def lift(self, row):
        return row, 0.0

    def join(self, a, b):
        total = a[0] + b[0]
        part = total - a[0]
        return total, a[1] + b[1] + ((a[0] - (total - part)) + (b[0] - part))

    def finish(self, state):
        return state[0] + state[1]


class TwoSum32(TwoSumLedger):
    def lift(self, row):
        return np.float32(row), np.float32(0)

    def finish(self, state):
        return float(state[0]) + float(state[1])


class ClockJitter(Moments):
    def finish(self, state):
        return math.sqrt(state[2] / state[0])


class PivotedMoments(Moments):
    """Keeps the mean relative to the first row that arrived."""

    def lift(self, row):
        return 1, 0.0, 0.0, row

    def join(self, a, b):
        return *super().join(a, (b[0], b[1] + (b[3] - a[3]), b[2])), a[3]

    def finish(self, state):
        return state[3] + state[1], state[2] / state[0]


class DampedSkewness(Moments):
    def lift(self, row):
        return 1, row, 0.0, 0.0

    def join(self, a, b):
        n, d = a[0] + b[0], b[1] - a[1]
        third = a[3] + b[3] + d**3 * (a[0] * b[0] * (a[0] - b[0]) / n**2)
        return *super().join(a, b), third + 3 * d * (a[0] * b[2] - b[0] * a[2]) / n

    def finish(self, state):
        return state[3] / state[0] / (state[2] / state[0] + 1e-6) ** 1.5


class WeightedSpread(Moments):
    def lift(self, row):
        return row[1], row[0], 0.0

    def join(self, a, b):
        return super().join(a, b) if a[0] and b[0] else a if a[0] else b

    def finish(self, state):
        return (state[1], math.sqrt(state[2] / state[0])) if state[0] else None


class RidgeLine(Scatter):
    def finish(self, state):
        _, mean, scatter = state
        slope = scatter[0, 1] / (scatter[0, 0] + 1e-3)
        return {"slope": slope, "intercept": mean[1] - slope * mean[0]}


class PrincipalSpreads(Scatter):
    def finish(self, state):
        return np.sqrt(np.maximum(np.linalg.eigvalsh(state[2] / state[0]), 0))


class Whitener(Scatter):
    def finish(self, state):
        values, vectors = np.linalg.eigh(state[2] / state[0] + 1e-3 * np.eye(3))
        return (vectors / np.sqrt(values)) @ vectors.T


class TallSingularValues(Fold):
    def summarize(self, batch):
        return self.join(np.zeros((3, 3)), np.array(batch))

    def join(self, a, b):
        return np.linalg.qr(np.vstack([a, b]), mode="r")

    def finish(self, state):
        return np.linalg.svd(state, compute_uv=False)


class RidgeByQR(TallSingularValues):
    def finish(self, state):
        r = self.join(state, 0.1 * np.eye(3)[:2])
        return np.linalg.solve(r[:2, :2], r[:2, 2])


class LogMeanExp(Fold):
    def lift(self, row):
        return 1, row

    def join(self, a, b):
        return a[0] + b[0], np.logaddexp(a[1], b[1])

    def finish(self, state):
        return float(state[1]) - math.log(state[0])


class Attention32(Fold):
    def lift(self, row):
        return np.float32(row[0]), np.float32(1), np.array(row[1:], np.float32)

    def join(self, a, b):
        top = max(a[0], b[0])
        u, v = np.exp(a[0] - top), np.exp(b[0] - top)
        return top, u * a[1] + v * b[1], u * a[2] + v * b[2]

    def finish(self, state):
        return state[2] / state[1]


class ScaledProduct(Fold):
    def lift(self, row):
        return math.frexp(row)

    def join(self, a, b):
        mantissa, exponent = math.frexp(a[0] * b[0])
        return mantissa, a[1] + b[1] + exponent

    def finish(self, state):
        return math.log(2 * state[0]) + (state[1] - 1) * math.log(2)


class AnyFailure(Fold):
    def lift(self, row):
        return (math.log1p(-row),)

    def finish(self, state):
        return -math.expm1(state[0])


class CircularVariance(Fold):
    def lift(self, row):
        return 1, cmath.rect(1, math.radians(row))

    def finish(self, state):
        return 1 - abs(state[1]) / state[0]


class TrackArea(Fold):
    """The signed area of a closed track, measured from its first point."""

    def lift(self, row):
        return complex(*row), complex(*row), 0.0

    def join(self, a, b):
        p, q, r = a[1] - a[0], b[0] - a[0], b[1] - a[0]
        return a[0], b[1], a[2] + b[2] + (p.conjugate() * q).imag + (q.conjugate() * r).imag

    def finish(self, state):
        return state[2] / 2


class Odometry(Fold):
    def lift(self, row):
        return cmath.rect(1, row[0]), complex(row[1])

    def join(self, a, b):
        return a[0] * b[0], a[1] + a[0] * b[1]

    def finish(self, state):
        return {"heading": state[0] / abs(state[0]), "distance": abs(state[1])}


class DebiasedAverage(Fold):
    def lift(self, row):
        return 1, 0.01 * row

    def join(self, a, b):
        return a[0] + b[0], a[1] * 0.99 ** b[0] + b[1]

    def finish(self, state):
        return state[1] / -math.expm1(state[0] * math.log(0.99))


class QueueBacklog(Fold):
    def lift(self, row):
        return row[0] - row[1], 0.0

    def join(self, a, b):
        return a[0] + b[0], max(a[1] + b[0], b[1])

    def finish(self, state):
        return max(state)


class ConvertedBalance(Fold):
    def lift(self, row):
        return (row[0] / row[1],)

    def finish(self, state):
        return state[0]


class DecimalDeviation(Moments):
    def join(self, a, b):
        n, delta = a[0] + b[0], b[1] - a[1]
        return n, a[1] + delta * b[0] / n, a[2] + b[2] + delta * delta * a[0] * b[0] / n

    def finish(self, state):
        return (state[2] / state[0]).sqrt()


class MeanInstant(Moments):
    def lift(self, row):
        return super().lift((row - datetime(1970, 1, 1)).total_seconds())

    def finish(self, state):
        return datetime(1970, 1, 1) + timedelta(seconds=state[1])


class DurationSpread(Moments):
    def lift(self, row):
        return super().lift(row.total_seconds())

    def finish(self, state):
        return timedelta(seconds=state[1]), timedelta(seconds=math.sqrt(state[2] / state[0]))


class DisplayedPrice(Moments):
    def finish(self, state):
        return round(state[1], 2)


class PalletsNeeded(Fold):
    def lift(self, row):
        return (row / 10,)

    def finish(self, state):
        return math.ceil(state[0])


class LeadingColumn(Fold):
    def lift(self, row):
        return (np.array(row) / 10,)

    def finish(self, state):
        return int(np.argmax(state[0]))


class BufferedDeviation(Fold):
    def summarize(self, batch):
        return (list(batch),)

    def finish(self, state):
        return float(np.std(state[0]))


class TokenEntropy(Fold):
    def lift(self, row):
        return {row: 1}

    def join(self, a, b):
        return a | {key: a.get(key, 0) + count for key, count in b.items()}

    def finish(self, state):
        n = sum(state.values())
        return math.log(n) - float(np.sum([c / n * math.log(c) for c in state.values()]))


class BatchNorm32(Moments):
    def summarize(self, batch):
        x = np.array(batch, np.float32)
        return len(x), x.mean(dtype=float).astype("f4"), (x.var(dtype=float) * len(x)).astype("f4")

    def finish(self, state):
        return float(state[1]), float(1 / np.sqrt(state[2] / state[0] + 1e-3))


class HalfMean(Fold):
    def summarize(self, batch):
        return len(batch), np.array(batch, np.float16).sum(dtype=np.float32)

    def finish(self, state):
        return np.float16(state[1] / state[0])


class BrainNorm(Fold):
    def summarize(self, batch):
        import ml_dtypes

        return (np.square(np.array(batch, ml_dtypes.bfloat16).astype(np.float32)).sum(axis=0),)

    def finish(self, state):
        import ml_dtypes

        return np.sqrt(state[0]).astype(ml_dtypes.bfloat16)


class FlowMoments(Moments):
    def summarize(self, batch):
        import tensorflow as tf

        mean, variance = tf.nn.moments(tf.constant(batch, tf.float32), axes=[0])
        return len(batch), mean, variance * len(batch)


class FlowLogPartition(LogMeanExp):
    def summarize(self, batch):
        import tensorflow as tf

        return len(batch), tf.reduce_logsumexp(tf.constant(batch, tf.float32)).numpy()


class TorchDeviation(Moments):
    def summarize(self, batch):
        import torch

        variance, mean = torch.var_mean(torch.tensor(batch, dtype=torch.float32), correction=0)
        return len(batch), mean, variance * len(batch)

    def finish(self, state):
        return (state[2] / float(state[0])).sqrt()


class TorchCosine(Fold):
    def summarize(self, batch):
        import torch

        x = torch.tensor(batch, dtype=torch.bfloat16).float()
        return (x.T @ x,)

    def finish(self, state):
        gram = state[0]
        return (gram[0, 1] / ((gram[0, 0] * gram[1, 1]).sqrt() + 1e-8)).item()


class PandasNetByAccount(TokenEntropy):
    def summarize(self, batch):
        import pandas as pd

        frame = pd.DataFrame(batch, columns=["account", "amount"])
        return frame.groupby("account", sort=False)["amount"].sum().to_dict()

    def finish(self, state):
        return dict(state)


class PolarsTextMoments(Moments):
    def summarize(self, batch):
        import polars as pl

        column = pl.Series(batch).cast(pl.Float64)
        return len(column), column.mean(), column.var(ddof=0) * len(column)


class PhasorNoise(Moments):
    def lift(self, row):
        return 1, np.complex64(complex(*row)), np.float32(0)

    def square(self, delta):
        return abs(delta) ** 2


def exact_mean(rows):
    return float(sum(map(Fraction, rows)) / len(rows))


def log_mean_exp(rows):
    top = max(rows)
    return top + math.log(math.fsum(math.exp(x - top) for x in rows) / len(rows))


def log_product(rows):
    return math.fsum(map(math.log, rows))


def signed(bound, width=64):
    return st.floats(-bound, bound, width=width)


def vector(size, bound, width=64):
    return st.tuples(*[signed(bound, width)] * size)


def entry(kind, correct, rows, **options):
    return dict(kind=kind, correct=correct, options=dict(rows=rows, batch=list, **options))


EPOCHS = st.floats(1.7e9, 1.7e9 + 60)
PRICES = st.integers(1, 5000).map(lambda cents: cents / 100)
MONEY = st.decimals(-10000, 10000, places=2)
RATES = st.sampled_from([Decimal("1.0873"), Decimal("0.79"), Decimal("3"), Decimal("149.7")])
PLACES = st.tuples(st.floats(5e5, 5e5 + 100), st.floats(4e6, 4e6 + 100))
INSTANTS = st.datetimes(datetime(2024, 1, 1), datetime(2025, 1, 1))

ENTRIES = [
    entry("compensated", TwoSumLedger, signed(1e15), reference=math.fsum),
    entry("compensated", TwoSum32, signed(1e6, 32), reference=math.fsum),
    entry("timestamps", ClockJitter, EPOCHS, reference=statistics.pstdev),
    entry("shifted", PivotedMoments, st.floats(1e12, 1e12 + 1)),
    entry("moments", DampedSkewness, signed(1000)),
    entry("moments", WeightedSpread, st.tuples(signed(1e6), st.just(0.0) | st.floats(1e-6, 1e6))),
    entry("regression", RidgeLine, st.tuples(EPOCHS, signed(100))),
    entry("decomposition", PrincipalSpreads, vector(3, 100)),
    entry("decomposition", Whitener, vector(3, 100)),
    entry("decomposition", TallSingularValues, vector(3, 1e4)),
    entry("regression", RidgeByQR, vector(3, 1000)),
    entry("log-space", LogMeanExp, signed(1000), reference=log_mean_exp),
    entry("float32", Attention32, vector(3, 50, 32)),
    entry("product", ScaledProduct, st.floats(1e-30, 1e30), reference=log_product),
    entry("product", AnyFailure, st.floats(0, 0.999)),
    entry("geometry", CircularVariance, st.integers(0, 359)),
    entry("geometry", TrackArea, PLACES, ordered=True),
    entry("recurrence", Odometry, st.tuples(signed(math.pi), signed(100)), ordered=True),
    entry("recurrence", DebiasedAverage, signed(1e6), ordered=True),
    entry("recurrence", QueueBacklog, st.tuples(PRICES, PRICES), ordered=True),
    entry("decimal", ConvertedBalance, st.tuples(MONEY, RATES)),
    entry("decimal", DecimalDeviation, MONEY, reference=statistics.pstdev),
    entry("datetime", MeanInstant, INSTANTS),
    entry("datetime", DurationSpread, st.timedeltas(timedelta(0), timedelta(hours=2))),
    entry("rounded", DisplayedPrice, PRICES),
    entry("discrete", PalletsNeeded, st.integers(0, 30)),
    entry("discrete", LeadingColumn, st.tuples(*[st.integers(0, 9)] * 3)),
    entry("arrival order", BufferedDeviation, EPOCHS, reference=statistics.pstdev),
    entry("arrival order", TokenEntropy, st.text("abc", max_size=2)),
    entry("float32", BatchNorm32, st.floats(990, 1010, width=32)),
    entry("float16", HalfMean, signed(1000, 16), reference=exact_mean),
    entry("bfloat16", BrainNorm, vector(2, 100, 32)),
    entry("tensorflow", FlowMoments, vector(2, 1000, 32)),
    entry("tensorflow", FlowLogPartition, signed(80, 32)),
    entry("torch", TorchDeviation, st.floats(10000, 10010, width=32)),
    entry("torch", TorchCosine, vector(2, 10, 16)),
    entry("pandas", PandasNetByAccount, st.tuples(st.sampled_from("abc"), signed(1e9))),
    entry("polars", PolarsTextMoments, st.integers(99900, 100100).map(lambda c: f"{c / 100:.2f}")),
    entry("complex", PhasorNoise, vector(2, 1000, 32)),
    entry("integer rows", Moments, st.integers(17 * 10**17, 17 * 10**17 + 10**12)),
]
