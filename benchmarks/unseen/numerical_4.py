"""Forty correct numerical combiners that a fixed tolerance misjudges; labels are model-labelled."""

import cmath
import json
import math
import statistics
from collections import defaultdict
from datetime import timedelta
from decimal import ROUND_HALF_EVEN, Decimal
from fractions import Fraction
from functools import reduce
from itertools import pairwise

import numpy as np
from hypothesis import strategies as st


class Summary:
    """Summarizes a batch and joins summaries. No state is edited, and that of no rows is None."""

    def compute(self, batch, accumulator=None):
        size = len(batch[0]) if isinstance(batch, tuple) else len(batch)
        return self.merge([accumulator, self.summarize(batch) if size else None])

    def merge(self, accumulators):
        states = [state for state in accumulators if state is not None]
        return reduce(self.join, states) if states else None

    def extract(self, accumulator):
        return None if accumulator is None else self.finish(accumulator)

    def join(self, a, b):
        return tuple(x + y for x, y in zip(a, b, strict=True))


def two_sum(a, b):
    total = a + b
    virtual = total - a
    return total, (a - (total - virtual)) + (b - virtual)


def chan(a, b):
    """Joins two of (weight, mean, centred sum of squares)."""
    weight, delta = a[0] + b[0], b[1] - a[1]
    share = b[0] / weight
    return weight, a[1] + delta * share, a[2] + b[2] + delta * delta * (a[0] * share)


def centred(values):
    """Count, mean and centred sum of squares. Constant values give exactly zero."""
    shifted = values - values[0]
    mean = shifted.mean()
    return len(values), float(values[0] + mean), float(((shifted - mean) ** 2).sum())


def join_groups(a, b, join):
    return a | {key: join(a[key], state) if key in a else state for key, state in b.items()}


class KleinSum(Summary):
    """A sum with second-order compensation."""

    def add(self, state, value):
        total, error = two_sum(state[0], value)
        first, second = two_sum(state[1], error)
        return total, first, state[2] + second

    def summarize(self, batch):
        return reduce(self.add, batch.tolist(), (0.0, 0.0, 0.0))

    def join(self, a, b):
        return reduce(self.add, b, a)

    def finish(self, state):
        return math.fsum(state)


class PartialsSum(Summary):
    """Shewchuk's exact partials. Their number and values depend on the order of arrival."""

    def add(self, partials, value):
        kept = []
        for partial in partials:
            value, error = two_sum(value, partial)
            if error:
                kept.append(error)
        return (*kept, value)

    def summarize(self, batch):
        return reduce(self.add, batch.tolist(), ())

    def join(self, a, b):
        return reduce(self.add, b, a)

    def finish(self, state):
        return math.fsum(state)

    def serialize(self, accumulator):
        return " ".join(partial.hex() for partial in accumulator or ()).encode()

    def deserialize(self, payload):
        return tuple(map(float.fromhex, payload.decode().split())) or None


class TrialBalance(Summary):
    """Debits and credits are large and nearly equal."""

    def summarize(self, batch):
        debits, credits = batch
        return float(debits.sum()), float(credits.sum())

    def finish(self, state):
        return {"debits": state[0], "credits": state[1], "balance": state[0] - state[1]}


class CompensatedDot(Summary):
    """Ogita, Rump and Oishi's dot product, with Veltkamp's split."""

    def split(self, x):
        scaled = 134217729.0 * x
        high = scaled - (scaled - x)
        return high, x - high

    def summarize(self, batch):
        x, y = batch
        (xh, xl), (yh, yl) = self.split(x), self.split(y)
        products = x * y
        errors = xl * yl - (((products - xh * yh) - xl * yh) - xh * yl)
        return reduce(self.join, zip(products.tolist(), errors.tolist(), strict=True))

    def join(self, a, b):
        total, error = two_sum(a[0], b[0])
        return two_sum(total, error + a[1] + b[1])

    def finish(self, state):
        return state[0] + state[1]


class Shape(Summary):
    """Central sums about a mean that is held as an offset from the first row seen."""

    order = 4

    def summarize(self, batch):
        shifted = batch - batch[0]
        mean = float(shifted.mean())
        sums = [float(((shifted - mean) ** k).sum()) for k in range(2, self.order + 1)]
        return float(batch[0]), mean, (len(batch), 0, *sums)

    def moved(self, sums, by):
        return [
            sum(math.comb(k, j) * sums[k - j] * by**j for j in range(k + 1))
            for k in range(2, self.order + 1)
        ]

    def join(self, a, b):
        n, delta = a[2][0] + b[2][0], (b[0] - a[0]) + (b[1] - a[1])
        left, right = self.moved(a[2], -delta * b[2][0] / n), self.moved(b[2], delta * a[2][0] / n)
        sums = [x + y for x, y in zip(left, right, strict=True)]
        return a[0], a[1] + delta * b[2][0] / n, (n, 0, *sums)

    def finish(self, state):
        n, _, m2, m3, m4 = state[2]
        if m2 == 0:
            return {"skewness": math.nan, "kurtosis": math.nan}
        return {"skewness": math.sqrt(n) * m3 / m2**1.5, "kurtosis": n * m4 / m2**2 - 3}


class Cumulants(Shape):
    order = 6

    def finish(self, state):
        m2, m3, m4, m5, m6 = (total / state[2][0] for total in state[2][2:])
        sixth = m6 - 15 * m4 * m2 - 10 * m3**2 + 30 * m2**3
        return [m2, m3, m4 - 3 * m2**2, m5 - 10 * m3 * m2, sixth]


class WeightedSpread(Summary):
    """Weights may be zero. With no weight at all, the mean and deviation are NaN."""

    def summarize(self, batch):
        rows = zip(batch[0].tolist(), batch[1].tolist(), strict=True)
        return reduce(self.join, ((weight, value, 0.0) for value, weight in rows), (0.0, 0.0, 0.0))

    def join(self, a, b):
        if b[0] == 0:
            return a
        return b if a[0] == 0 else chan(a, b)

    def finish(self, state):
        weight, mean, m2 = state
        return (mean, math.sqrt(m2 / weight)) if weight else (math.nan, math.nan)


class Grouped(Summary):
    """Moments for each key, with the keys in order of arrival."""

    def summarize(self, batch):
        groups = defaultdict(list)
        for key, value in batch:
            groups[key].append(value)
        return {key: centred(np.array(values)) for key, values in groups.items()}

    def join(self, a, b):
        return join_groups(a, b, chan)


class WelchStatistic(Grouped):
    def finish(self, state):
        if len(state) < 2 or min(arm[0] for arm in state.values()) < 2:
            return {"lift": math.nan, "t": math.nan}
        lift = state[True][1] - state[False][1]
        error = math.sqrt(sum(m2 / (n - 1) / n for n, _, m2 in state.values()))
        return {"lift": lift, "t": lift / error if error else math.nan}


class VarianceExplained(Grouped):
    def finish(self, state):
        n, grand, total = reduce(chan, state.values())
        between = sum(count * (mean - grand) ** 2 for count, mean, _ in state.values())
        effects = {key: mean - grand for key, (_, mean, _) in state.items()}
        return {"count": n, "effects": effects, "eta2": between / total if total else math.nan}


class Scatter(Summary):
    """Count, first row, mean offset from that row, and centred cross products."""

    def summarize(self, batch):
        rows = np.column_stack(batch) if isinstance(batch, tuple) else batch
        pivot = np.array(rows[0], dtype=float)
        shifted = rows - pivot
        mean = shifted.mean(axis=0)
        return len(rows), pivot, mean, (shifted - mean).T @ (shifted - mean)

    def join(self, a, b):
        n, delta = a[0] + b[0], (b[1] - a[1]) + (b[2] - a[2])
        cross = a[3] + b[3] + np.outer(delta, delta) * (a[0] * b[0] / n)
        return n, a[1].copy(), a[2] + delta * (b[0] / n), cross


class CorrelationMatrix(Scatter):
    """A constant column has NaN correlations."""

    def finish(self, state):
        norms = np.sqrt(np.diag(state[3]))
        norms = np.where(norms > 0, norms, np.nan)
        return np.clip(state[3] / np.outer(norms, norms), -1, 1)


class CompleteCovariance(Scatter):
    """The sample covariance of the rows that have no NaN."""

    def summarize(self, batch):
        rows = batch[~np.isnan(batch).any(axis=1)]
        return super().summarize(rows) if len(rows) else None

    def extract(self, accumulator):
        if accumulator is None or accumulator[0] < 2:
            return np.full((2, 2), np.nan)
        return accumulator[3] / (accumulator[0] - 1)


class AllanDeviation(Summary):
    def summarize(self, batch):
        return len(batch), float(batch[0]), float(batch[-1]), float((np.diff(batch) ** 2).sum())

    def join(self, a, b):
        return a[0] + b[0], a[1], b[2], a[3] + b[3] + (b[1] - a[2]) ** 2

    def finish(self, state):
        return math.sqrt(state[3] / (2 * (state[0] - 1))) if state[0] > 1 else math.nan


class SensorDrift(Scatter):
    """A line through (epoch seconds, reading)."""

    def finish(self, state):
        (tt, ty), (_, yy) = state[3].tolist()
        return {
            "per_hour": 3600 * ty / tt if tt else math.nan,
            "level": float(state[1][1] + state[2][1]),
            "r2": ty * ty / (tt * yy) if tt and yy else math.nan,
        }


class TallRidge(Summary):
    """Ridge regression from the R factor of [X y], whose signs and height depend on the route."""

    def summarize(self, batch):
        return np.linalg.qr(batch, mode="r")

    def join(self, a, b):
        return np.linalg.qr(np.vstack([a, b]), mode="r")

    def finish(self, state):
        r = np.linalg.qr(np.vstack([state, np.eye(2, 3)]), mode="r")
        return np.linalg.solve(r[:2, :2], r[:2, 2])


class BearingFix(Summary):
    """An information filter for a position, from projections along bearings and a unit prior."""

    def summarize(self, batch):
        degrees, distances = batch
        design = np.column_stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
        return len(design), design.T @ design, design.T @ distances

    def finish(self, state):
        n, information, evidence = state
        # The floor grows with the rows, so parallel bearings stay well conditioned.
        return np.linalg.solve(information + (1 + n / 1000) * np.eye(2), evidence)


class PrincipalVariances(Scatter):
    def finish(self, state):
        values = np.maximum(np.linalg.eigvalsh(state[3] / state[0])[::-1], 0)
        total = values.sum()
        return {"variances": values, "ratios": values / total if total else np.full(3, np.nan)}


class IncrementalSpectrum(Summary):
    """Singular values, from a full-rank sketch whose vectors have arbitrary signs."""

    def summarize(self, batch):
        padded = np.vstack([batch, np.zeros((3, 3))])
        _, values, vectors = np.linalg.svd(padded, full_matrices=False)
        return values, vectors

    def join(self, a, b):
        return self.summarize(np.vstack([a[0][:, None] * a[1], b[0][:, None] * b[1]]))

    def finish(self, state):
        return state[0].copy()


class Whitener(Scatter):
    """The Cholesky factor and log determinant of a shrunk covariance."""

    def finish(self, state):
        covariance = state[3] / state[0]
        floor = 0.01 * np.trace(covariance) + 1e-6
        factor = np.linalg.cholesky(covariance + floor * np.eye(len(covariance)))
        return {"factor": factor, "logdet": 2 * float(np.log(np.diag(factor)).sum())}


class EffectiveSampleSize(Summary):
    """Kish's size, from log weights."""

    def summarize(self, batch):
        weights = np.exp(batch - batch.max())
        return float(batch.max()), float(weights.sum()), float(weights @ weights)

    def join(self, a, b):
        high, low = (a, b) if a[0] >= b[0] else (b, a)
        scale = math.exp(low[0] - high[0])
        return high[0], high[1] + low[1] * scale, high[2] + low[2] * scale * scale

    def finish(self, state):
        return state[1] ** 2 / state[2]


class LogEvidence(Summary):
    """The log of a sum of likelihoods, some of which are zero."""

    def summarize(self, batch):
        return float(np.logaddexp.reduce(batch))

    def join(self, a, b):
        return float(np.logaddexp(a, b))

    def finish(self, state):
        return state

    def restore(self, output):
        return output


class SoftmaxEntropy(Summary):
    def summarize(self, batch):
        shifted = batch - batch.max()
        weights = np.exp(shifted)
        return float(batch.max()), float(weights.sum()), float(weights @ shifted)

    def join(self, a, b):
        high, low = (a, b) if a[0] >= b[0] else (b, a)
        gap = low[0] - high[0]
        scale = math.exp(gap)
        return high[0], high[1] + low[1] * scale, high[2] + (low[2] + gap * low[1]) * scale

    def finish(self, state):
        return math.log(state[1]) - state[2] / state[1]


class ForwardFilter(Summary):
    """A two-state hidden Markov model, as a normalized product of log matrices."""

    def summarize(self, batch):
        moves = np.log([[0.9, 0.1], [0.2, 0.8]])
        steps = moves + (-0.5 * (batch[:, None] - [-1.0, 1.0]) ** 2)[:, None, :]
        return reduce(self.join, ((0.0, step.copy()) for step in steps))

    def join(self, a, b):
        product = np.logaddexp(a[1][:, :1] + b[1][0], a[1][:, 1:] + b[1][1])
        peak = float(product.max())
        return a[0] + b[0] + peak, product - peak

    def finish(self, state):
        ends = np.logaddexp(*state[1]) - math.log(2)
        total = float(np.logaddexp(*ends))
        return {"loglik": state[0] + total, "posterior": np.exp(ends - total)}


class DoubleSingleMean(Summary):
    """A sum held in two float32 words, shipped as their bytes."""

    def summarize(self, batch):
        return reduce(self.join, ((1, x, np.float32(0)) for x in batch.astype(np.float32)))

    def join(self, a, b):
        total, error = two_sum(a[1], b[1])
        return a[0] + b[0], *two_sum(total, error + a[2] + b[2])

    def finish(self, state):
        return (state[1] + state[2]) / np.float32(state[0])

    def serialize(self, accumulator):
        if accumulator is None:
            return b""
        return np.array(accumulator[1:], "<f4").tobytes() + str(accumulator[0]).encode()

    def deserialize(self, payload):
        return (int(payload[8:]), *np.frombuffer(payload[:8], "<f4")) if payload else None


class ScaledRms32(Summary):
    """LAPACK's scaled sum of squares, on rows whose squares would overflow float32."""

    def summarize(self, batch):
        sizes = np.abs(batch).astype(np.float32)
        scale = sizes.max()
        return len(sizes), scale, ((sizes / scale) ** 2).sum() if scale else np.float32(0)

    def join(self, a, b):
        high, low = (a, b) if a[1] >= b[1] else (b, a)
        ratio = low[1] / high[1] if high[1] else np.float32(0)
        return a[0] + b[0], high[1], high[2] + low[2] * ratio * ratio

    def finish(self, state):
        return state[1] * np.sqrt(state[2] / np.float32(state[0]))


class HalfLossLog(Summary):
    """Keeps each batch's mean in float16, in order of arrival, and weights them when read."""

    def summarize(self, batch):
        return np.array([len(batch)], np.int64), np.array([batch.mean()], np.float16)

    def join(self, a, b):
        return np.concatenate([a[0], b[0]]), np.concatenate([a[1], b[1]])

    def finish(self, state):
        return np.float16(np.average(state[1].astype(float), weights=state[0]))


class BrainGradient(Summary):
    """Gradients and their peak are bfloat16. The master sum is float32."""

    def summarize(self, batch):
        from ml_dtypes import bfloat16

        rows = batch.astype(bfloat16)
        total = np.ascontiguousarray(rows.T, dtype=np.float32).sum(axis=1)
        return len(rows), total, np.abs(rows).max(axis=0)

    def join(self, a, b):
        return a[0] + b[0], a[1] + b[1], np.maximum(a[2], b[2])

    def finish(self, state):
        mean = (state[1] / np.float32(state[0])).astype(state[2].dtype)
        return {"mean": mean, "peak": state[2].copy()}


class PacketClock(Summary):
    """Nanosecond instants. They are subtracted as integers before they become floats."""

    def summarize(self, batch):
        origin = int(batch.min())
        return origin, centred((batch - origin).astype(float))

    def join(self, a, b):
        early, late = (a, b) if a[0] <= b[0] else (b, a)
        n, mean, m2 = late[1]
        return early[0], chan(early[1], (n, mean + (late[0] - early[0]), m2))

    def finish(self, state):
        origin, (n, mean, m2) = state
        return {
            "centre": np.datetime64(origin + round(mean), "ns"),
            "jitter": np.timedelta64(round(math.sqrt(m2 / n)), "ns"),
        }


class TimeWeightedGauge(Summary):
    """The trapezoid mean of samples that arrive in any order. Those of one instant are averaged."""

    def summarize(self, batch):
        samples = {}
        for instant, value in batch:
            samples[instant] = self.add(samples.get(instant, (0, 0.0)), (1, value))
        return samples

    def add(self, a, b):
        return a[0] + b[0], a[1] + b[1]

    def join(self, a, b):
        return join_groups(a, b, self.add)

    def finish(self, state):
        points = sorted((instant, total / n) for instant, (n, total) in state.items())
        if len(points) == 1:
            return points[0][1]
        area = sum((t1 - t0) * (y0 + y1) / 2 for (t0, y0), (t1, y1) in pairwise(points))
        return area / (points[-1][0] - points[0][0])


class TypicalLatency(Summary):
    """The geometric mean of durations, which timedelta rounds to a microsecond."""

    def summarize(self, batch):
        return len(batch), sum(math.log(row.total_seconds()) for row in batch), max(batch)

    def join(self, a, b):
        return a[0] + b[0], a[1] + b[1], max(a[2], b[2])

    def finish(self, state):
        return {"typical": timedelta(seconds=math.exp(state[1] / state[0])), "worst": state[2]}


class AverageCost(Summary):
    """A running Decimal price for each share held. Each join rounds to 28 digits."""

    def summarize(self, batch):
        shares = sum(quantity for _, quantity in batch)
        return shares, sum(price * quantity for price, quantity in batch) / shares

    def join(self, a, b):
        shares = a[0] + b[0]
        return shares, (a[1] * a[0] + b[1] * b[0]) / shares

    def finish(self, state):
        return {"shares": state[0], "cost": state[1]}

    def restore(self, output):
        return output and (output["shares"], output["cost"])

    def serialize(self, accumulator):
        return json.dumps(accumulator, default=str).encode()

    def deserialize(self, payload):
        state = json.loads(payload)
        return state and (state[0], Decimal(state[1]))


class AnnualReturn(Summary):
    """Monthly returns, compounded through Decimal logarithms and quoted to a basis point."""

    def summarize(self, batch):
        return len(batch), sum((1 + rate).ln() for rate in batch)

    def finish(self, state):
        rate = (12 * state[1] / state[0]).exp() - 1
        return {"rate": rate, "quoted": rate.quantize(Decimal("0.0001"), ROUND_HALF_EVEN)}


class Coherence64(Summary):
    """The complex coherence of two antennas in complex64. A silent antenna gives NaN."""

    def summarize(self, batch):
        x, y = (np.asarray(column, np.complex64) for column in zip(*batch, strict=True))
        return (x * y.conj()).sum(), (np.abs(x) ** 2).sum(), (np.abs(y) ** 2).sum()

    def finish(self, state):
        norm = np.sqrt(state[1]) * np.sqrt(state[2])
        return state[0] / norm if norm else np.complex64(math.nan)


class DailyHarmonic(Summary):
    """One Fourier bin of hourly rows. A later shard is turned by the length of the earlier one."""

    def summarize(self, batch):
        turns = np.exp(-2j * np.pi * (np.arange(len(batch)) % 24) / 24)
        return len(batch), complex(batch @ turns)

    def join(self, a, b):
        return a[0] + b[0], a[1] + b[1] * cmath.exp(-2j * math.pi * (a[0] % 24) / 24)

    def finish(self, state):
        return {"bin": state[1], "amplitude": 2 * abs(state[1]) / state[0]}


class LoadAlarm(Summary):
    """The mean of tenths often lands on the threshold, or halfway between two shown values."""

    def summarize(self, batch):
        return len(batch), float(batch.sum())

    def finish(self, state):
        mean = state[1] / state[0]
        return {"mean": mean, "shown": f"{mean:.1f}", "level": "high" if mean > 0.6 else "normal"}


class Scaler(Summary):
    """A standard scaler that gives a constant column the scale 1."""

    def summarize(self, batch):
        return centred(batch)

    def join(self, a, b):
        return chan(a, b)

    def finish(self, state):
        n, mean, m2 = state
        return {"count": n, "mean": mean, "variance": m2 / n, "scale": math.sqrt(m2 / n) or 1.0}

    def restore(self, output):
        return output and (output["count"], output["mean"], output["variance"] * output["count"])


class WinsorizedDeviation(Summary):
    """Buffers the rows, clips them to their deciles, and sums them in order of arrival."""

    def summarize(self, batch):
        return np.array(batch, dtype=float)

    def join(self, a, b):
        return np.concatenate([a, b])

    def finish(self, state):
        clipped = np.clip(state, *np.quantile(state, [0.1, 0.9]))
        return {"mean": float(clipped.mean()), "deviation": float(clipped.std())}


class TorchExplainedVariance(Summary):
    """Float32 moments of targets and residuals. Constant targets give NaN."""

    def summarize(self, batch):
        import torch

        target, prediction = (torch.tensor(column, dtype=torch.float32) for column in batch)
        columns = torch.stack([target, target - prediction], dim=1)
        shifted = columns - columns[0]
        mean = shifted.mean(dim=0)
        return len(target), columns[0] + mean, ((shifted - mean) ** 2).sum(dim=0)

    def join(self, a, b):
        return chan(a, b)

    def finish(self, state):
        import torch

        return torch.where(state[2][0] > 0, 1 - state[2][1] / state[2][0], torch.nan)


class FlowPerplexity(Summary):
    """Float32 cross entropy of logits whose first class is the true one."""

    def summarize(self, batch):
        import tensorflow as tf

        logits = tf.constant(batch.astype(np.float32))
        return len(batch), -tf.reduce_sum(tf.nn.log_softmax(logits)[:, 0])

    def finish(self, state):
        import tensorflow as tf

        return tf.exp(state[1] / float(state[0]))


class PandasShares(Summary):
    """Each region's share of revenue, and its gap from an even share."""

    def summarize(self, batch):
        import pandas as pd

        regions, amounts = zip(*batch, strict=True)
        return pd.Series(amounts, index=list(regions)).groupby(level=0, sort=False).sum()

    def join(self, a, b):
        return a.add(b, fill_value=0.0)

    def finish(self, state):
        import pandas as pd

        shares = state / state.sum()
        return pd.DataFrame({"share": shares, "gap": shares - 1 / len(shares)})


class PolarsSlippage(Summary):
    """The volume-weighted mean of signed price gaps for each symbol."""

    def totals(self, frame):
        return frame.group_by("symbol", maintain_order=True).sum()

    def summarize(self, batch):
        import polars as pl

        schema = {"symbol": pl.String, "cost": pl.Float64, "volume": pl.Int64}
        rows = [(symbol, gap * volume, volume) for symbol, gap, volume in batch]
        return self.totals(pl.DataFrame(rows, schema=schema, orient="row"))

    def join(self, a, b):
        return self.totals(a.vstack(b))

    def finish(self, state):
        import polars as pl

        return state.select("symbol", slippage=pl.col("cost") / pl.col("volume")).sort("symbol")


def exact_dot(rows):
    return float(sum(Fraction(x) * Fraction(y) for x, y in rows))


def exact_shape(rows):
    values = [Fraction(row) for row in rows]
    mean = sum(values) / len(values)
    m2, m3, m4 = (sum((x - mean) ** k for x in values) / len(values) for k in (2, 3, 4))
    if m2 == 0:
        return {"skewness": math.nan, "kurtosis": math.nan}
    return {"skewness": float(m3) / float(m2) ** 1.5, "kurtosis": float(m4 / m2**2 - 3)}


def ridge(rows):
    table = np.vstack([*rows, np.eye(2, 3)])
    return np.linalg.lstsq(table[:, :2], table[:, 2])[0]


def singular_values(rows):
    values = np.linalg.svd(np.array(rows), compute_uv=False)
    return np.pad(values, (0, 3 - len(values)))


def softmax_entropy(rows):
    peak = max(rows)
    log_total = math.log(math.fsum(math.exp(row - peak) for row in rows))
    logs = [row - peak - log_total for row in rows]
    return -math.fsum(math.exp(log) * log for log in logs)


def steps(low, high, per_unit):
    """Readings of a fixed resolution, most of which are not exact in binary."""
    return st.integers(round(low * per_unit), round(high * per_unit)).map(lambda k: k / per_unit)


def near(values, gaps):
    return st.builds(lambda value, gap: (value, round(value + gap, 2)), values, gaps)


def vector(*elements):
    return st.tuples(*elements).map(np.array)


def entry(kind, combiner, rows, **options):
    return {"kind": kind, "correct": combiner, "options": {"rows": rows, **options}}


SIGNED = steps(-100, 100, 1000)
PRICES = steps(0.01, 1000, 100)
EPOCHS = steps(1.7e9, 1.7e9 + 3600, 1000)
LARGE = st.floats(-1e16, 1e16) | st.sampled_from([1e16, -1e16, 1.0, 0.1])
TRIPLES = vector(SIGNED, SIGNED, SIGNED)
GAPPY = steps(990, 1010, 100) | st.just(math.nan)
PHASORS = st.builds(complex, SIGNED, SIGNED)
COSTS = st.decimals("0.01", "5000", places=2)
RETURNS = st.decimals("-0.2", "0.2", places=4)
LATENCIES = st.timedeltas(timedelta(microseconds=50), timedelta(minutes=5))
NANOSECONDS = st.integers(175 * 10**16, 175 * 10**16 + 10**9)
SCALED = {"count": 3, "mean": 0.1, "variance": 0.0, "scale": 1.0}

ENTRIES = [
    entry("compensated", KleinSum, LARGE, examples=[([1e16, 1.0, -1e16], 1.0)]),
    entry("compensated", PartialsSum, st.floats(-1e100, 1e100), reference=math.fsum),
    entry("cancelling", TrialBalance, near(steps(1e6, 1e9, 100), steps(-2, 2, 100))),
    entry(
        "compensated", CompensatedDot, st.tuples(steps(-1e8, 1e8, 10), SIGNED), reference=exact_dot
    ),
    entry("moments", Shape, EPOCHS, reference=exact_shape),
    entry("moments", Cumulants, SIGNED),
    entry("NaN", WeightedSpread, st.tuples(steps(1e5, 1e5 + 10, 100), steps(0, 5, 10))),
    entry("grouped", WelchStatistic, st.tuples(st.booleans(), PRICES), batch=list),
    entry("grouped", VarianceExplained, st.tuples(st.sampled_from("abcd"), SIGNED), batch=list),
    entry("covariance", CorrelationMatrix, vector(EPOCHS, SIGNED, st.sampled_from([0.1, 0.7]))),
    entry("covariance", CompleteCovariance, vector(GAPPY, GAPPY)),
    entry("recurrence", AllanDeviation, steps(1e7 - 1, 1e7 + 1, 10**4), ordered=True),
    entry("regression", SensorDrift, st.tuples(EPOCHS, SIGNED)),
    entry("regression", TallRidge, TRIPLES, reference=ridge),
    entry("regression", BearingFix, st.tuples(steps(0, 359, 1), SIGNED)),
    entry("decomposition", PrincipalVariances, vector(SIGNED, PRICES, steps(-1, 1, 1000))),
    entry("decomposition", IncrementalSpectrum, TRIPLES, reference=singular_values),
    entry("decomposition", Whitener, TRIPLES),
    entry("log-space", EffectiveSampleSize, st.floats(-5000, -4900), examples=[([-5e3] * 4, 4.0)]),
    entry("log-space", LogEvidence, st.floats(-1e5, 0) | st.just(-math.inf)),
    entry("log-space", SoftmaxEntropy, st.floats(-50, 50), reference=softmax_entropy),
    entry("log-space", ForwardFilter, st.floats(-30, 30), ordered=True),
    entry("float32", DoubleSingleMean, st.floats(-1e6, 1e6, width=32), reference=statistics.fmean),
    entry("float32", ScaledRms32, st.floats(-(2.0**100), 2.0**100, width=32)),
    entry("float16", HalfLossLog, st.floats(0.125, 12, width=16)),
    entry("bfloat16", BrainGradient, vector(SIGNED, steps(-1, 1, 10**4))),
    entry("datetime", PacketClock, NANOSECONDS),
    entry("arrival order", TimeWeightedGauge, st.tuples(EPOCHS, SIGNED), batch=list),
    entry("datetime", TypicalLatency, LATENCIES, batch=list),
    entry("decimal", AverageCost, st.tuples(COSTS, st.integers(1, 1000)), batch=list),
    entry("decimal", AnnualReturn, RETURNS, batch=list),
    entry("complex", Coherence64, st.tuples(PHASORS, PHASORS), batch=list),
    entry("complex", DailyHarmonic, steps(-20, 40, 10), ordered=True),
    entry("rounded", LoadAlarm, steps(0, 1.2, 10)),
    entry("constant", Scaler, st.sampled_from([0.1, 0.1, 19.99]), examples=[([0.1] * 3, SCALED)]),
    entry("arrival order", WinsorizedDeviation, steps(1e6, 1e6 + 100, 1000)),
    entry("torch", TorchExplainedVariance, near(steps(0, 50, 10), steps(-2, 2, 100))),
    entry("tensorflow", FlowPerplexity, vector(*[steps(-8, 8, 100)] * 3)),
    entry("pandas", PandasShares, st.tuples(st.sampled_from("nsew"), PRICES), batch=list),
    entry(
        "polars",
        PolarsSlippage,
        st.tuples(st.sampled_from("abc"), steps(-1, 1, 100), st.integers(1, 500)),
        batch=list,
    ),
]
