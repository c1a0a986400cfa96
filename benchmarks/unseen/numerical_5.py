"""Forty correct numerical combiners that a naive comparison fails; labels are model-labelled."""

import cmath
import decimal
import io
import json
import math
import statistics
import struct
from datetime import datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from functools import reduce

import numpy as np
from hypothesis import strategies as st


class Summary:
    """Joins summaries of batches, and never edits one. The summary of no rows is None."""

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


class JsonWire:
    """Ships a flat tuple of Python numbers."""

    def serialize(self, accumulator):
        return json.dumps(accumulator).encode()

    def deserialize(self, payload):
        state = json.loads(payload)
        return None if state is None else tuple(state)


class Scatter(Summary):
    """Count, first row, mean less that row, and centred cross products."""

    dtype = np.float64

    def summarize(self, batch):
        rows = np.asarray(batch, self.dtype).reshape(len(batch), -1)
        shifted = rows - rows[0]
        offset = shifted.mean(axis=0)
        centred = shifted - offset
        return len(rows), rows[0].copy(), offset, centred.T @ centred.conj()

    def join(self, a, b):
        n, delta = a[0] + b[0], (b[1] - a[1]) + (b[2] - a[2])
        between = np.outer(delta, delta.conj()) * (a[0] * b[0] / n)
        return n, a[1].copy(), a[2] + delta * (b[0] / n), a[3] + b[3] + between


def chan(a, b):
    """Joins two of (count, mean, centred sum of squares)."""
    n, delta = a[0] + b[0], b[1] - a[1]
    return n, a[1] + delta * (b[0] / n), a[2] + b[2] + delta * delta * (a[0] * b[0] / n)


def chan_by_key(a, b):
    joined = dict(a)
    for key, part in b.items():
        joined[key] = chan(joined[key], part) if key in joined else part
    return joined


def two_sum(a, b):
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


# Sums and products


class CompensatedLedger(Summary):
    """Large transfers cancel and leave small fees."""

    def lift(self, row):
        return float(row), 0.0

    def join(self, a, b):
        total, error = two_sum(a[0], b[0])
        return two_sum(total, error + (a[1] + b[1]))

    def finish(self, state):
        return state[0] + state[1]

    def serialize(self, accumulator):
        return b"" if accumulator is None else struct.pack("<2d", *accumulator)

    def deserialize(self, payload):
        return struct.unpack("<2d", payload) if payload else None


class ExactPartials(JsonWire, Summary):
    """Shewchuk's expansion: the partials depend on the route, and their sum does not."""

    def lift(self, row):
        return (float(row),)

    def join(self, a, b):
        for value in b:
            kept = []
            for partial in a:
                value, error = two_sum(value, partial)
                if error:
                    kept.append(error)
            a = (*kept, value)
        return a

    def finish(self, state):
        return math.fsum(state)


class LineLoss(Summary):
    """Energy sent and received nearly agree, so each row is subtracted before the sum."""

    def summarize(self, batch):
        sent, received = batch.T
        return float(sent.sum()), float((sent - received).sum())

    def finish(self, state):
        return {"lost": state[1], "share": state[1] / state[0]}


class PairedMean32(Summary):
    """A total held in two float32 numbers, for hardware without float64."""

    def lift(self, row):
        return 1, np.float32(row), np.float32(0)

    def join(self, a, b):
        total, error = two_sum(a[1], b[1])
        return a[0] + b[0], *two_sum(total, error + (a[2] + b[2]))

    def finish(self, state):
        return (state[1] + state[2]) / np.float32(state[0])


class AnnualReturn(JsonWire, Summary):
    def summarize(self, batch):
        return len(batch), float(np.log1p(batch).sum())

    def finish(self, state):
        return math.expm1(252 * state[1] / state[0])


class DiagonalDeterminant(Summary):
    """Sign and log magnitude of a product that would leave the range of a float."""

    def lift(self, row):
        return math.frexp(row)

    def join(self, a, b):
        mantissa, exponent = math.frexp(a[0] * b[0])
        return (mantissa, a[1] + b[1] + exponent) if mantissa else (0.0, 0)

    def finish(self, state):
        mantissa, exponent = state
        if not mantissa:
            return {"sign": 0, "log2": -math.inf}
        return {"sign": 1 if mantissa > 0 else -1, "log2": math.log2(abs(mantissa)) + exponent}


class GyroAttitude(Summary):
    """Composes rotation vectors as unit quaternions, and answers where the z axis points."""

    def lift(self, row):
        angle = math.hypot(*row)
        scale = math.sin(angle / 2) / angle if angle else 0.5
        return math.cos(angle / 2), *(float(part) * scale for part in row)

    def join(self, a, b):
        (w, x, y, z), (p, q, r, s) = a, b
        product = (
            w * p - x * q - y * r - z * s,
            w * q + x * p + y * s - z * r,
            w * r - x * s + y * p + z * q,
            w * s + x * r - y * q + z * p,
        )
        norm = math.hypot(*product)
        return tuple(part / norm for part in product)

    def finish(self, state):
        w, x, y, z = state
        return [2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y)]


class HiddenMarkovLikelihood(Summary):
    """The forward algorithm as a product of rescaled matrices."""

    transition = ((0.95, 0.05), (0.1, 0.9))
    emission = ((0.7, 0.1), (0.2, 0.3), (0.1, 0.6))

    def lift(self, row):
        return np.multiply(self.transition, self.emission[row]), 0.0

    def join(self, a, b):
        product = a[0] @ b[0]
        scale = product.max()
        return product / scale, a[1] + b[1] + math.log(scale)

    def finish(self, state):
        forward = state[0].mean(axis=0)
        return {"log": state[1] + math.log(forward.sum()), "belief": forward / forward.sum()}


# Moments, regressions and decompositions


class LatencyShape(JsonWire, Summary):
    """Skewness and excess kurtosis by Pébay's formulas. Both are NaN on constant rows."""

    def summarize(self, batch):
        shifted = batch - batch[0]
        centred = shifted - shifted.mean()
        powers = (float((centred**power).sum()) for power in (2, 3, 4))
        return len(batch), float(batch[0]), float(shifted.mean()), *powers

    def join(self, a, b):
        (na, first, mean, a2, a3, a4), (nb, other, other_mean, b2, b3, b4) = a, b
        n, d = na + nb, (other - first) + (other_mean - mean)
        p, q = na / n, nb / n
        m2 = a2 + b2 + d**2 * n * p * q
        m3 = a3 + b3 + d**3 * n * p * q * (p - q) + 3 * d * (p * b2 - q * a2)
        m4 = a4 + b4 + d**4 * n * p * q * (p * p - p * q + q * q)
        m4 += 6 * d**2 * (p * p * b2 + q * q * a2) + 4 * d * (p * b3 - q * a3)
        return n, first, mean + d * q, m2, m3, m4

    def finish(self, state):
        m2, m3, m4 = (moment / state[0] for moment in state[3:])
        if not m2:
            return {"skewness": math.nan, "kurtosis": math.nan}
        return {"skewness": m3 / m2**1.5, "kurtosis": m4 / m2**2 - 3}


class SurveyCovariance(Summary):
    """Weighted means and covariance. Rows of no weight leave no trace."""

    def lift(self, row):
        x, y, weight = row
        return (weight, x, y, 0.0) if weight else None

    def summarize(self, batch):
        return self.merge([self.lift(row) for row in batch])

    def join(self, a, b):
        if a[0] < b[0]:
            a, b = b, a
        weight, dx, dy = a[0] + b[0], b[1] - a[1], b[2] - a[2]
        share = b[0] / weight
        return weight, a[1] + dx * share, a[2] + dy * share, a[3] + b[3] + dx * dy * a[0] * share

    def finish(self, state):
        weight, x, y, product = state
        return {"weight": weight, "means": (x, y), "covariance": product / weight}

    def restore(self, output):
        if output is None:
            return None
        return output["weight"], *output["means"], output["covariance"] * output["weight"]


class CorrelationMatrix(Scatter):
    """A constant column gives a row and a column of NaN."""

    def finish(self, state):
        spread = np.sqrt(np.diag(state[3]))
        with np.errstate(invalid="ignore"):
            return np.clip(state[3] / np.outer(spread, spread), -1, 1)


class DiskGrowth(Scatter):
    """The slope of gigabytes against epoch seconds, per day."""

    def finish(self, state):
        (xx, xy), _ = state[3]
        return float(86400 * xy / xx) if xx else math.nan


class RidgeByQr(Summary):
    """Tall-skinny QR of the features beside the target. The signs in R depend on the route."""

    def summarize(self, batch):
        return np.linalg.qr(batch, mode="r")

    def join(self, a, b):
        return np.linalg.qr(np.vstack([a, b]), mode="r")

    def finish(self, state):
        size = state.shape[1] - 1
        r = self.join(state, np.eye(size, size + 1))
        return np.linalg.solve(r[:size, :size], r[:size, size])

    def serialize(self, accumulator):
        stream = io.BytesIO()
        if accumulator is not None:
            np.save(stream, accumulator)
        return stream.getvalue()

    def deserialize(self, payload):
        return np.load(io.BytesIO(payload)) if payload else None


class PrincipalVariances(Scatter):
    """With few rows, the last eigenvalues are rounding around zero."""

    def finish(self, state):
        return np.linalg.eigvalsh(state[3] / state[0])[::-1].clip(min=0)


class ShrunkWhitener(Scatter):
    def finish(self, state):
        covariance = state[3] / state[0]
        identity = np.eye(len(covariance))
        floor = 0.1 * np.trace(covariance) / len(covariance) + 1e-3
        lower = np.linalg.cholesky(0.9 * covariance + floor * identity)
        return {"matrix": np.linalg.inv(lower), "log_det": 2 * np.log(np.diag(lower)).sum()}


# Log space


class EffectiveSampleSize(JsonWire, Summary):
    """Rows are log weights, and a rejected draw is -inf."""

    def summarize(self, batch):
        top = float(batch.max())
        if top == -math.inf:
            return None
        weights = np.exp(batch - top)
        return top, float(weights.sum()), float(weights @ weights)

    def join(self, a, b):
        if a[0] < b[0]:
            a, b = b, a
        scale = math.exp(b[0] - a[0])
        return a[0], a[1] + b[1] * scale, a[2] + b[2] * scale * scale

    def finish(self, state):
        return {"size": state[1] ** 2 / state[2], "log_total": state[0] + math.log(state[1])}


class CoinPosterior(Summary):
    """Log posterior of three biases, from rows of (heads, tails)."""

    def summarize(self, batch):
        bias = np.array([0.3, 0.5, 0.7])
        return ((batch @ np.log([bias, 1 - bias])).sum(axis=0),)

    def finish(self, state):
        shifted = state[0] - state[0].max()
        return shifted - np.logaddexp.reduce(shifted)


# Narrow floats


class Barometer32(Scatter):
    """Pascals near 101,325, with every float of the state in float32."""

    dtype = np.float32

    def finish(self, state):
        n, first, offset, scatter = state
        return {"mean": first + offset, "deviation": np.sqrt(np.diag(scatter) / np.float32(n))}


class HalfActivationScale(Summary):
    """Float16 rows and answer, around a float64 state."""

    def summarize(self, batch):
        rows = batch.astype(np.float16)
        return len(rows), np.square(rows, dtype=np.float64).sum(axis=0)

    def finish(self, state):
        return np.sqrt(state[1] / state[0]).astype(np.float16)


class BrainCentroid(Summary):
    """Bfloat16 rows and answer, around a float32 mean."""

    def summarize(self, batch):
        from ml_dtypes import bfloat16

        return len(batch), batch.astype(bfloat16).mean(axis=0, dtype=np.float64).astype(np.float32)

    def join(self, a, b):
        n = a[0] + b[0]
        return n, a[1] * np.float32(a[0] / n) + b[1] * np.float32(b[0] / n)

    def finish(self, state):
        from ml_dtypes import bfloat16

        return state[1].astype(bfloat16)


# Whole numbers, grids and times


class PacketDispersion(JsonWire, Summary):
    """Whole counts that arrive as floats."""

    def summarize(self, batch):
        mean = float(batch.mean())
        return len(batch), mean, float(np.square(batch - mean).sum())

    def join(self, a, b):
        return chan(a, b)

    def finish(self, state):
        n, mean, squares = state
        return {"count": n, "mean": mean, "variance": squares / n}

    def restore(self, output):
        if output is None:
            return None
        return output["count"], output["mean"], output["variance"] * output["count"]


class BondVwap(JsonWire, Summary):
    """Prices in 32nds and whole lots, in floats. The sums are exact, so the nearest tick is too."""

    def summarize(self, batch):
        prices, lots = batch.T
        return int(prices @ lots * 32), int(lots.sum())

    def finish(self, state):
        return round(Fraction(*state)) / 32 if state[1] else math.nan


class ClockJitter(Summary):
    """Mean and deviation of the steps between consecutive epoch times, which may run backward."""

    def lift(self, row):
        return float(row), float(row), None

    def join(self, a, b):
        steps = [a[2], (1, b[0] - a[1], 0.0), b[2]]
        return a[0], b[1], reduce(chan, filter(None, steps))

    def finish(self, state):
        if state[2] is None:
            return {"step": math.nan, "jitter": math.nan}
        n, mean, squares = state[2]
        return {"step": mean, "jitter": math.sqrt(squares / n)}


class EventCentre(Summary):
    """Mean and deviation of datetimes, from float seconds after the earliest."""

    def lift(self, row):
        return row, (1, 0.0, 0.0)

    def join(self, a, b):
        if b[0] < a[0]:
            a, b = b, a
        n, mean, squares = b[1]
        return a[0], chan(a[1], (n, mean + (b[0] - a[0]).total_seconds(), squares))

    def finish(self, state):
        start, (n, mean, squares) = state
        return {
            "start": start,
            "centre": start + timedelta(seconds=mean),
            "spread": timedelta(seconds=math.sqrt(squares / n)),
        }


class DecayedRate(JsonWire, Summary):
    """A rate with a half-life of an hour, as of the latest epoch time."""

    def summarize(self, batch):
        times, amounts = batch.T
        return float(times.max()), float(amounts @ np.exp2((times - times.max()) / 3600))

    def join(self, a, b):
        now = max(a[0], b[0])
        return now, sum(amount * 2 ** ((time - now) / 3600) for time, amount in (a, b))

    def finish(self, state):
        return {"as_of": state[0], "rate": state[1] * math.log(2) / 3600}


# Decimals and complex numbers


class NetOfTax(Summary):
    """Each quotient has 28 digits, so the sum of sales and refunds rounds."""

    def lift(self, row):
        gross, rate = row
        return (gross / (1 + rate),)

    def finish(self, state):
        return state[0]

    def restore(self, output):
        return None if output is None else (output,)

    def serialize(self, accumulator):
        return b"" if accumulator is None else str(accumulator[0]).encode()

    def deserialize(self, payload):
        return (Decimal(payload.decode()),) if payload else None


class ChainedIndex(Summary):
    """The geometric mean of price relatives, through their product."""

    def context(self):
        return decimal.Context(prec=28, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX)

    def lift(self, row):
        return 1, row

    def join(self, a, b):
        return a[0] + b[0], self.context().multiply(a[1], b[1])

    def finish(self, state):
        context = self.context()
        return context.exp(context.divide(context.ln(state[1]), state[0]))


class MainsHum(Summary):
    """One Fourier bin, at 20 samples a cycle. A later block is turned by the samples before it."""

    def summarize(self, batch):
        phases = np.arange(len(batch)) % 20
        return len(batch), complex(batch @ np.exp(-2j * np.pi * phases / 20))

    def join(self, a, b):
        return a[0] + b[0], a[1] + b[1] * cmath.exp(-2j * math.pi * (a[0] % 20) / 20)

    def finish(self, state):
        return 2 * state[1] / state[0]


class ChannelGain(Scatter):
    """The regularized complex slope of received against sent symbols, with the DC removed."""

    dtype = np.complex128

    def finish(self, state):
        covariance = state[3] / state[0]
        return complex(covariance[1, 0] / (covariance[0, 0].real + 0.01))


# Thresholds, constant data and NaN


class ColdChainAlarm(Summary):
    """Tenths of a degree can average to a limit exactly, where rounding picks the label."""

    def summarize(self, batch):
        return len(batch), float(batch.sum())

    def finish(self, state):
        mean = state[1] / state[0]
        return {"mean": mean, "status": "cold" if mean < 2.1 else "warm" if mean > 2.4 else "ok"}


class BilledMinutes(Summary):
    """Durations are added as whole microseconds, and rounded up only when read."""

    def lift(self, row):
        return 1, row // timedelta(microseconds=1)

    def finish(self, state):
        n, total = state
        return {
            "minutes": -(-total // 60_000_000),
            "mean": timedelta(microseconds=round(Fraction(total, n))),
        }


class FeatureScaler(Scatter):
    """A constant column has a variance of exactly zero, and gets a scale of one."""

    def finish(self, state):
        deviation = np.sqrt(np.diag(state[3]) / state[0])
        return {"mean": state[1] + state[2], "scale": np.where(deviation == 0, 1.0, deviation)}


class GappyStandardError(Summary):
    """Skips NaN in each column. A column with under two readings answers NaN."""

    def lift(self, row):
        return {i: (1, float(value), 0.0) for i, value in enumerate(row) if not math.isnan(value)}

    def join(self, a, b):
        return chan_by_key(a, b)

    def finish(self, state):
        columns = [state.get(i, (0, 0.0, 0.0)) for i in range(3)]
        return [math.sqrt(m2 / (n - 1) / n) if n > 1 else math.nan for n, _, m2 in columns]


# Arrival order and groups


class WinsorizedMean:
    """Keeps the rows as they came, and adds them in that order after clipping."""

    def compute(self, batch, accumulator=None):
        rows = [] if accumulator is None else accumulator
        rows.extend(batch.tolist())
        return rows

    def merge(self, accumulators):
        return [row for rows in accumulators for row in rows]

    def extract(self, accumulator):
        if not accumulator:
            return math.nan
        return float(np.clip(accumulator, *np.quantile(accumulator, [0.1, 0.9])).mean())


class DeferredVariance(Summary):
    """Queues one summary for each batch, and compacts the queue when it passes 16."""

    def summarize(self, batch):
        mean = float(batch[0] + (batch - batch[0]).mean())
        return ((len(batch), mean, float(np.square(batch - mean).sum())),)

    def join(self, a, b):
        queue = a + b
        return (reduce(chan, queue),) if len(queue) > 16 else queue

    def finish(self, state):
        n, _, squares = reduce(chan, state)
        return squares / n


class ExplainedByGroup(Summary):
    """Eta squared of a one-way analysis of variance, with the groups in arrival order."""

    def lift(self, row):
        return {row[0]: (1, row[1], 0.0)}

    def join(self, a, b):
        return chan_by_key(a, b)

    def finish(self, state):
        between = reduce(chan, [(n, mean, 0.0) for n, mean, _ in state.values()])[2]
        total = between + sum(squares for _, _, squares in state.values())
        means = {key: part[1] for key, part in state.items()}
        return {"means": means, "explained": between / total if total else math.nan}

    def serialize(self, accumulator):
        return json.dumps(accumulator and list(accumulator.items())).encode()

    def deserialize(self, payload):
        pairs = json.loads(payload)
        return pairs and {key: tuple(part) for key, part in pairs}


# Frameworks


class TorchPerplexity(Summary):
    """Rows are float32 logits, with the right class first."""

    def summarize(self, batch):
        import torch

        losses = -torch.tensor(batch, dtype=torch.float32).log_softmax(dim=1)[:, 0]
        return len(batch), losses.sum(dtype=torch.float64)

    def finish(self, state):
        return (state[1] / state[0]).exp().float()


class FlowGradientNoise(Summary):
    """Float32 mean and total variance of gradients."""

    def summarize(self, batch):
        import tensorflow as tf

        mean, variance = tf.nn.moments(tf.constant(batch, tf.float64), axes=[0])
        return len(batch), tf.cast(mean, tf.float32), tf.cast(variance * len(batch), tf.float32)

    def join(self, a, b):
        return chan(a, b)

    def finish(self, state):
        import tensorflow as tf

        return {"mean": state[1], "noise": tf.reduce_sum(state[2]) / float(state[0])}


class PandasAveragePrice(Summary):
    """Weighted price by shop. A shop that sold nothing answers NaN."""

    def summarize(self, batch):
        import pandas as pd

        rows = [(shop, price * units, units) for shop, price, units in batch]
        frame = pd.DataFrame(rows, columns=["shop", "paid", "units"])
        return frame.groupby("shop", sort=False).sum()

    def join(self, a, b):
        return a.add(b, fill_value=0)

    def finish(self, state):
        return (state["paid"] / state["units"]).rename("price")


class PolarsSoundLevel(Summary):
    """The equivalent level in decibels at each site."""

    def summarize(self, batch):
        import polars as pl

        frame = pl.DataFrame(batch, schema={"site": pl.String, "level": pl.Float64}, orient="row")
        power = (10.0 ** (pl.col("level") / 10)).sum()
        return frame.group_by("site", maintain_order=True).agg(
            count=pl.len().cast(pl.Int64), power=power
        )

    def join(self, a, b):
        import polars as pl

        return pl.concat([a, b]).group_by("site", maintain_order=True).sum()

    def finish(self, state):
        import polars as pl

        level = 10 * (pl.col("power") / pl.col("count")).log10()
        return state.select("site", level=level).sort("site")


# References


def exact_mean(rows):
    return float(sum(map(Fraction, rows)) / len(rows))


def exact_slope(rows):
    xs, ys = ([Fraction(row[i]) for row in rows] for i in (0, 1))
    x_mean, y_mean = sum(xs) / len(xs), sum(ys) / len(ys)
    xx = sum((x - x_mean) ** 2 for x in xs)
    xy = sum((x - x_mean) * (y - y_mean) for x, y in zip(xs, ys, strict=True))
    return float(86400 * xy / xx) if xx else math.nan


def exact_shape(rows):
    mean = sum(map(Fraction, rows)) / len(rows)
    m2, m3, m4 = (sum((Fraction(x) - mean) ** k for x in rows) / len(rows) for k in (2, 3, 4))
    if not m2:
        return {"skewness": math.nan, "kurtosis": math.nan}
    return {"skewness": float(m3 / m2) / math.sqrt(m2), "kurtosis": float(m4 / m2**2 - 3)}


def annual_return(rows):
    return math.expm1(252 * statistics.fmean(map(math.log1p, rows)))


def hum(rows):
    terms = [x * cmath.exp(-2j * math.pi * (i % 20) / 20) for i, x in enumerate(rows)]
    total = complex(math.fsum(z.real for z in terms), math.fsum(z.imag for z in terms))
    return 2 * total / len(rows)


def unless_empty(reference):
    return lambda rows: reference(rows) if len(rows) else None


# Rows


def grid(low, high, steps):
    """Floats from low to high, with this many steps to a unit."""
    return st.integers(round(low * steps), round(high * steps)).map(lambda i: i / steps)


def signed(bound, width=64):
    return st.floats(-bound, bound, width=width)


def array(*columns):
    return st.tuples(*columns).map(np.array)


def decimals(low, high, places):
    return st.integers(low, high).map(lambda i: Decimal(i).scaleb(-places))


def entry(kind, combiner, rows, **options):
    if "reference" in options:
        options["reference"] = unless_empty(options["reference"])
    return {"kind": kind, "correct": combiner, "options": {"rows": rows, **options}}


EPOCHS = st.floats(1.7e9, 1.7e9 + 86400)
TRANSFERS = st.sampled_from([1e12, -1e12, 2.5e11, -2.5e11]) | grid(-50, 50, 100)
METERS = st.tuples(st.floats(1e5, 1e6), signed(0.5)).map(lambda r: np.array([r[0], r[0] - r[1]]))
PIVOTS = st.floats(1e-40, 1e40) | st.floats(-1e40, -1e-40) | grid(-20, 20, 10)
SYMBOLS = st.builds(complex, signed(4), signed(4))
INSTANTS = st.datetimes(datetime(2024, 1, 1), datetime(2024, 12, 31))
TAX_RATES = st.sampled_from([Decimal("0"), Decimal("0.07"), Decimal("0.19")])
GAPPY = grid(-40, 60, 10) | st.just(math.nan)

ENTRIES = [
    entry("sum", CompensatedLedger, TRANSFERS, reference=math.fsum),
    entry("sum", ExactPartials, signed(1e30) | signed(1), reference=math.fsum),
    entry("sum", LineLoss, METERS),
    entry("float32", PairedMean32, signed(1e4, 32), reference=exact_mean),
    entry("product", AnnualReturn, st.floats(-0.05, 0.05), reference=annual_return),
    entry(
        "product",
        DiagonalDeterminant,
        PIVOTS,
        examples=[
            ([2.0**100] * 11 + [-0.5], {"sign": -1, "log2": 1099.0}),
            ([3.0, 0.0], {"sign": 0, "log2": -math.inf}),
        ],
    ),
    entry("product", GyroAttitude, array(*[grid(-2, 2, 1000)] * 3), ordered=True),
    entry("product", HiddenMarkovLikelihood, st.integers(0, 2), ordered=True),
    entry("moments", LatencyShape, grid(1, 2000, 1000), reference=exact_shape),
    entry(
        "covariance",
        SurveyCovariance,
        st.tuples(grid(18, 90, 10), grid(0, 2e5, 100), st.just(0.0) | st.floats(0.01, 100)),
        batch=list,
    ),
    entry("covariance", CorrelationMatrix, array(grid(0, 0.2, 10), grid(-5, 5, 1000), EPOCHS)),
    entry("regression", DiskGrowth, array(EPOCHS, grid(400, 500, 100)), reference=exact_slope),
    entry(
        "regression",
        RidgeByQr,
        array(*[grid(-10, 10, 1000)] * 4),
        examples=[([np.array([1.0, 0, 0, 4]), np.array([0, 2.0, 0, 5])], [2.0, 2.0, 0.0])],
    ),
    entry("decomposition", PrincipalVariances, array(*[st.floats(90, 110)] * 3)),
    entry("decomposition", ShrunkWhitener, array(*[signed(100)] * 3)),
    entry(
        "log-space",
        EffectiveSampleSize,
        st.floats(-1010, -990) | st.floats(-2000, 0) | st.just(-math.inf),
        examples=[([-1000.0, -math.inf, -1000.0], {"size": 2.0, "log_total": math.log(2) - 1000})],
    ),
    entry("log-space", CoinPosterior, array(st.integers(0, 20), st.integers(0, 20))),
    entry("float32", Barometer32, st.floats(101_000, 101_600, width=32)),
    entry("float16", HalfActivationScale, array(*[signed(2000, 16)] * 2)),
    entry("bfloat16", BrainCentroid, array(*[grid(-8, 8, 256)] * 3)),
    entry("whole numbers", PacketDispersion, grid(0, 1500, 1)),
    entry(
        "grid",
        BondVwap,
        array(grid(98, 102, 32), grid(0, 500, 1)),
        examples=[([np.array([100.0, 1.0]), np.array([100.03125, 1.0])], 100.0)],
    ),
    entry("timestamps", ClockJitter, EPOCHS, ordered=True),
    entry("datetime", EventCentre, INSTANTS, batch=list),
    entry("timestamps", DecayedRate, array(EPOCHS, grid(0, 1000, 100))),
    entry("decimal", NetOfTax, st.tuples(decimals(-(10**7), 10**7, 2), TAX_RATES), batch=list),
    entry("decimal", ChainedIndex, decimals(9000, 11000, 4), batch=list),
    entry("complex", MainsHum, grid(-325, 325, 100), ordered=True, reference=hum),
    entry("complex", ChannelGain, st.tuples(SYMBOLS, SYMBOLS), batch=list),
    entry("threshold", ColdChainAlarm, grid(1.5, 3, 10)),
    entry(
        "rounded",
        BilledMinutes,
        st.timedeltas(timedelta(0), timedelta(hours=3)),
        batch=list,
        examples=[([timedelta(seconds=20.1)] * 3, {"minutes": 2, "mean": timedelta(seconds=20.1)})],
    ),
    entry("constant", FeatureScaler, array(st.just(0.1), grid(0.7, 0.8, 10), grid(-9, 9, 1000))),
    entry("nan", GappyStandardError, st.tuples(GAPPY, GAPPY, GAPPY), batch=list),
    entry("arrival order", WinsorizedMean, signed(1e6)),
    entry(
        "arrival order", DeferredVariance, grid(9990, 10010, 100), reference=statistics.pvariance
    ),
    entry("grouped", ExplainedByGroup, st.tuples(st.integers(0, 3), grid(0, 10, 10)), batch=list),
    entry("torch", TorchPerplexity, array(*[signed(10, 32)] * 4)),
    entry("tensorflow", FlowGradientNoise, array(*[grid(-4, 4, 1024)] * 2)),
    entry(
        "pandas",
        PandasAveragePrice,
        st.tuples(st.sampled_from("abc"), grid(0.01, 500, 100), grid(0, 5, 10)),
        batch=list,
    ),
    entry(
        "polars", PolarsSoundLevel, st.tuples(st.sampled_from("abc"), grid(20, 130, 10)), batch=list
    ),
]
