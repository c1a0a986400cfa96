"""Forty correct numerical combiners whose answers move by rounding; labels are model-labelled."""

import io
import json
import math
import statistics
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from functools import reduce

import numpy as np
from hypothesis import strategies as st

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Fold:
    """`lift` makes the state of some rows, and `join` a new one from two. () holds no rows."""

    nothing = None

    def compute(self, batch, accumulator=None):
        size = len(batch[0] if isinstance(batch, tuple) else batch)
        return self.merge([accumulator, self.lift(batch) if size else ()])

    def merge(self, accumulators):
        parts = [part for part in accumulators if part]
        return reduce(self.join, parts) if parts else ()

    def join(self, a, b):
        return tuple(x + y for x, y in zip(a, b, strict=True))

    def extract(self, accumulator):
        return self.answer(*accumulator) if accumulator else self.nothing


class Json:
    def serialize(self, accumulator):
        return json.dumps(accumulator).encode()

    def deserialize(self, payload):
        return tuple(json.loads(payload))


class Npy:
    def serialize(self, accumulator):
        out = io.BytesIO()
        for part in accumulator:
            np.save(out, np.asarray(part))
        return out.getvalue()

    def deserialize(self, payload):
        source, parts = io.BytesIO(payload), []
        while source.tell() < len(payload):
            part = np.load(source)
            parts.append(int(part) if part.dtype.kind == "i" else part[()])
        return tuple(parts)


class TfWire:
    """For a count followed by float32 tensors."""

    def serialize(self, accumulator):
        import tensorflow as tf

        tensors = [tf.io.serialize_tensor(t).numpy().hex() for t in accumulator[1:]]
        return json.dumps([*accumulator[:1], *tensors]).encode()

    def deserialize(self, payload):
        import tensorflow as tf

        parts = json.loads(payload)
        return (*parts[:1], *(tf.io.parse_tensor(bytes.fromhex(p), tf.float32) for p in parts[1:]))


def two_sum(a, b):
    total = a + b
    virtual = total - a
    return total, (a - (total - virtual)) + (b - virtual)


def squared(d):
    return d * d


def outer(d):
    return d[:, None] * d[None, :]


def pool(a, b, square=squared):
    """Chan's update of (weight, mean, centred squares), from the heavier side."""
    (n, mean, m2), (k, other, k2) = (a, b) if a[0] >= b[0] else (b, a)
    share, d = k / (n + k), other - mean
    return n + k, mean + d * share, m2 + k2 + square(d) * (n * share)


def centre(x):
    mean = x[0] + (x - x[0]).mean(axis=0)
    return mean, x - mean


def vectors(elements, size):
    return st.lists(elements, min_size=size, max_size=size)


def sized(low, high, width=64):
    magnitude = st.floats(low, high, width=width)
    return st.one_of(magnitude, magnitude.map(lambda x: -x), st.just(0.0))


class NeumaierSum(Json, Fold):
    nothing = 0.0

    def lift(self, batch):
        return reduce(self.join, ((x, 0.0) for x in batch.tolist()))

    def join(self, a, b):
        big, small = (a[0], b[0]) if abs(a[0]) >= abs(b[0]) else (b[0], a[0])
        total = big + small
        return total, a[1] + b[1] + ((big - total) + small)

    def answer(self, total, lost):
        return total + lost


class DoubleDoubleDot(Fold):
    nothing = 0.0

    def halves(self, x):
        scaled = 134217729.0 * x
        high = scaled - (scaled - x)
        return high, x - high

    def lift(self, batch):
        x, y = batch
        (xh, xl), (yh, yl), product = self.halves(x), self.halves(y), x * y
        error = ((xh * yh - product) + xh * yl + xl * yh) + xl * yl
        return reduce(self.join, zip(product.tolist(), error.tolist(), strict=True))

    def join(self, a, b):
        high, low = two_sum(a[0], b[0])
        return two_sum(high, low + a[1] + b[1])

    def answer(self, high, low):
        return high + low


def exact_dot(rows):
    return float(sum(Fraction(x) * Fraction(y) for x, y in rows))


class KahanColumns32(Npy, Fold):
    def lift(self, batch):
        total, excess = np.zeros((2, 3), np.float32)
        for row in batch.astype(np.float32):
            step = row - excess
            after = total + step
            total, excess = after, (after - total) - step
        return total, excess

    def join(self, a, b):
        total, error = two_sum(a[0], b[0])
        total, error = two_sum(total, error - a[1] - b[1])
        return total, -error

    def answer(self, total, excess):
        return total - excess


class TimestampSpread(Json, Fold):
    def lift(self, batch):
        mean, d = centre(batch)
        return len(batch), float(mean), float(d @ d)

    def join(self, a, b):
        return pool(a, b)

    def answer(self, n, mean, m2):
        return {"count": n, "mean": mean, "std": math.sqrt(m2 / n)}

    def restore(self, output):
        if output is None:
            return ()
        return output["count"], output["mean"], output["std"] ** 2 * output["count"]


def exact_spread(rows):
    if not rows:
        return None
    return {"count": len(rows), "mean": statistics.mean(rows), "std": statistics.pstdev(rows)}


class SkewAndKurtosis(Fold):
    """Pebay's formulas. The mean is an offset from the first row, so close rows stay apart."""

    def lift(self, batch):
        offset, d = centre(batch - batch[0])
        return len(d), float(batch[0]), float(offset), *(float(np.sum(d**p)) for p in (2, 3, 4))

    def join(self, a, b):
        (n, origin, offset, a2, a3, a4), (k, b_origin, b_offset, b2, b3, b4) = a, b
        d, p, q = (b_origin - origin) + (b_offset - offset), n / (n + k), k / (n + k)
        m2 = a2 + b2 + d**2 * n * q
        m3 = a3 + b3 + d**3 * n * q * (p - q) + 3 * d * (p * b2 - q * a2)
        m4 = a4 + b4 + d**4 * n * q * (p * p - p * q + q * q)
        m4 += 6 * d**2 * (p * p * b2 + q * q * a2) + 4 * d * (p * b3 - q * a3)
        return n + k, origin, offset + d * q, m2, m3, m4

    def answer(self, n, origin, offset, m2, m3, m4):
        variance = m2 / n + 1e-12
        return {"skew": m3 / n / variance**1.5, "kurtosis": m4 / n / variance**2}


class WeightedVariance(Fold):
    def lift(self, batch):
        return self.merge(
            [(w, x, 0.0) for x, w in zip(*(c.tolist() for c in batch), strict=True) if w]
        )

    def join(self, a, b):
        return pool(a, b)

    def answer(self, weight, mean, m2):
        return weight, mean, m2 / weight

    def restore(self, output):
        return () if output is None else (output[0], output[1], output[2] * output[0])


class Pearson(Npy, Fold):
    def lift(self, batch):
        points = np.column_stack(batch)
        offset, d = centre(points - points[0])
        return len(d), points[0].copy(), offset, d.T @ d

    def join(self, a, b):
        moved = b[0], (b[1] - a[1]) + b[2], b[3]
        n, offset, scatter = pool((a[0], a[2], a[3]), moved, outer)
        return n, a[1], offset, scatter

    def answer(self, n, origin, offset, scatter):
        x_std, y_std = np.sqrt(np.diag(scatter) / n + 1e-12)
        return float(np.clip(scatter[0, 1] / n / x_std / y_std, -1, 1))


class RidgeTrend(Fold):
    """A reading against Unix time, with the slope shrunk over spans shorter than a minute."""

    def lift(self, batch):
        mean, d = centre(np.column_stack(batch).astype(float))
        return len(d), mean, d.T @ d

    def join(self, a, b):
        return pool(a, b, outer)

    def answer(self, n, mean, scatter):
        slope = scatter[0, 1] / (scatter[0, 0] + 3600.0 * n)
        return {"slope": slope, "at_start": mean[1] - slope * (mean[0] - 1.7e9)}


class TsqrRidge(Npy, Fold):
    def lift(self, batch):
        return len(batch), np.linalg.qr(batch, mode="r")

    def join(self, a, b):
        return a[0] + b[0], np.linalg.qr(np.vstack([a[1], b[1]]), mode="r")

    def answer(self, n, r):
        r = np.linalg.qr(np.vstack([r, math.sqrt(0.1 * n) * np.eye(3, 4)]), mode="r")
        return np.linalg.solve(r[:3, :3], r[:3, 3])


def ridge_by_svd(rows):
    if not rows:
        return None
    table = np.array(rows)
    u, s, vt = np.linalg.svd(table[:, :3], full_matrices=False)
    return vt.T @ (s / (s * s + 0.1 * len(rows)) * (u.T @ table[:, 3]))


class SingularValues(Fold):
    def lift(self, batch):
        _, s, vt = np.linalg.svd(batch, full_matrices=False)
        return s, vt

    def join(self, a, b):
        return self.lift(np.vstack([s[:, None] * vt for s, vt in (a, b)]))

    def answer(self, s, vt):
        return np.pad(s, (0, 3 - len(s)))


class CholeskyLogDet(Fold):
    """log det(I + X'X), by rank-one updates of a triangular factor."""

    def update(self, factor, rows):
        factor = factor.copy()
        for row in np.array(rows, float):
            for i in range(3):
                scale = max(abs(factor[i, i]), abs(row[i]))
                if row[i]:
                    c, s = np.array([factor[i, i], row[i]]) / scale
                    c, s = c / math.hypot(c, s), s / math.hypot(c, s)
                    top, bottom = factor[i, i:].copy(), row[i:].copy()
                    factor[i, i:], row[i:] = c * top + s * bottom, c * bottom - s * top
        return factor

    def lift(self, batch):
        return (self.update(np.zeros((3, 3)), batch),)

    def join(self, a, b):
        return (self.update(a[0], b[0]),)

    def answer(self, factor):
        return 2 * float(np.log(np.diag(self.update(np.eye(3), factor))).sum())


class LogSumExp(Json, Fold):
    nothing = -math.inf

    def lift(self, batch):
        top = float(batch.max())
        return () if top == -math.inf else (top, float(np.exp(batch - top).sum()))

    def join(self, a, b):
        top = max(a[0], b[0])
        return top, a[1] * math.exp(a[0] - top) + b[1] * math.exp(b[0] - top)

    def answer(self, top, total):
        return top + math.log(total)

    def restore(self, output):
        return () if output == -math.inf else (output, 1.0)


def decimal_log_sum_exp(rows):
    return float(sum((Decimal(x).exp() for x in rows), Decimal(0)).ln())


class OnlineAttention32(Npy, Fold):
    def lift(self, batch):
        scores, values = (column.astype(np.float32) for column in batch)
        weights = np.exp(scores - scores.max())
        return scores.max(), weights.sum(), weights @ values

    def join(self, a, b):
        top = max(a[0], b[0])
        p, q = np.exp(a[0] - top), np.exp(b[0] - top)
        return top, p * a[1] + q * b[1], p * a[2] + q * b[2]

    def answer(self, top, weight, total):
        return total / weight


class ScaledProduct(Json, Fold):
    """The exponent is a Python integer, so the product cannot overflow."""

    def lift(self, batch):
        return reduce(self.join, map(math.frexp, batch.tolist()))

    def join(self, a, b):
        mantissa, shift = math.frexp(a[0] * b[0])
        return (mantissa, a[1] + b[1] + shift) if mantissa else (0.0, 0)

    def answer(self, mantissa, exponent):
        if not mantissa:
            return {"sign": 0, "log2": -math.inf}
        return {"sign": 1 if mantissa > 0 else -1, "log2": math.log2(abs(mantissa)) + exponent}


class MeanHeading(Fold):
    """Compass headings on both sides of north."""

    def lift(self, batch):
        angles = np.radians(batch)
        return len(batch), np.sin(angles).sum(), np.cos(angles).sum()

    def answer(self, n, east, north):
        heading = math.degrees(math.atan2(east, north))
        return {"heading": heading, "circular_variance": 1 - math.hypot(east, north) / n}


class TrackLength(Json, Fold):
    """Haversine kilometres along (latitude, longitude) fixes."""

    def leg(self, p, q):
        north, east = (math.sin(math.radians(b - a) / 2) for a, b in zip(p, q, strict=True))
        h = north**2 + math.cos(math.radians(p[0])) * math.cos(math.radians(q[0])) * east**2
        return 12742.0 * math.asin(math.sqrt(h))

    def lift(self, batch):
        fixes = np.column_stack(batch).tolist()
        return fixes[0], fixes[-1], sum(map(self.leg, fixes, fixes[1:]), 0.0)

    def join(self, a, b):
        return a[0], b[1], a[2] + self.leg(a[1], b[0]) + b[2]

    def answer(self, first, last, length):
        return length


class Attitude(Fold):
    """Rotation vectors composed as unit quaternions. The answer is where the x axis points."""

    def lift(self, batch):
        half = np.linalg.norm(batch, axis=1, keepdims=True) / 2
        turns = np.hstack([np.cos(half), batch / 2 * np.sinc(half / np.pi)])
        return reduce(self.join, map(tuple, turns.tolist()))

    def join(self, a, b):
        (w, x, y, z), (s, t, u, v) = a, b
        q = (
            w * s - x * t - y * u - z * v,
            w * t + x * s + y * v - z * u,
            w * u - x * v + y * s + z * t,
            w * v + x * u - y * t + z * s,
        )
        return tuple(part / math.hypot(*q) for part in q)

    def answer(self, w, x, y, z):
        return [1 - 2 * (y * y + z * z), 2 * (x * y + w * z), 2 * (x * z - w * y)]


class AdjustedEwma(Json, Fold):
    def lift(self, batch):
        weights = 0.9 ** np.arange(len(batch))[::-1]
        return len(batch), float(weights @ batch), float(weights.sum())

    def join(self, a, b):
        decay = 0.9 ** b[0]
        return a[0] + b[0], a[1] * decay + b[1], a[2] * decay + b[2]

    def answer(self, n, total, weight):
        return total / weight


def ewma_by_recurrence(rows):
    level = weight = 0.0
    for x in rows:
        level, weight = 0.9 * level + x, 0.9 * weight + 1
    return level / weight if rows else None


class DecimalVariance(Fold):
    def lift(self, batch):
        return reduce(self.join, ((1, x, Decimal(0)) for x in batch))

    def join(self, a, b):
        n, d = a[0] + b[0], b[1] - a[1]
        return n, a[1] + d * b[0] / n, a[2] + b[2] + d * d * a[0] * b[0] / n

    def answer(self, n, mean, m2):
        return {"mean": mean, "std": (m2 / n).sqrt()}

    def serialize(self, accumulator):
        return " ".join(map(str, accumulator)).encode()

    def deserialize(self, payload):
        words = payload.decode().split()
        return (int(words[0]), *map(Decimal, words[1:])) if words else ()


class BoundedHarmonicMean(Fold):
    """Rational arithmetic, with denominators held to twenty digits."""

    def lift(self, batch):
        return reduce(self.join, ((1, 1 / x) for x in batch))

    def join(self, a, b):
        return a[0] + b[0], (a[1] + b[1]).limit_denominator(10**20)

    def answer(self, n, reciprocals):
        return n / reciprocals


class MeanInstant(Fold):
    def lift(self, batch):
        seconds = [(instant - EPOCH).total_seconds() for instant in batch]
        return len(seconds), statistics.fmean(seconds)

    def join(self, a, b):
        n = a[0] + b[0]
        return n, a[1] + (b[1] - a[1]) * (b[0] / n)

    def answer(self, n, seconds):
        return n, EPOCH + timedelta(seconds=seconds)

    def restore(self, output):
        return () if output is None else (output[0], (output[1] - EPOCH).total_seconds())


class RoundedMeanPrice(Json, Fold):
    def lift(self, batch):
        return len(batch), float(batch.sum())

    def answer(self, n, total):
        return round(total / n, 2)


class SoftVote(Fold):
    """The class with the highest mean probability, and that probability."""

    def lift(self, batch):
        return len(batch), (batch / batch.sum(axis=1, keepdims=True)).sum(axis=0)

    def answer(self, n, votes):
        return {"label": int(votes.argmax()), "confidence": float(votes.max() / n)}


class KeyedMeans:
    """The state is a list of [key, count, mean] in order of first arrival."""

    def compute(self, batch, accumulator=None):
        return self.merge([accumulator or [], [[key, 1, x] for key, x in batch]])

    def merge(self, accumulators):
        table = {}
        for entries in accumulators:
            for key, count, mean in entries:
                entry = table.setdefault(key, [key, 0, 0.0])
                entry[1] += count
                entry[2] += (mean - entry[2]) * (count / entry[1])
        return list(table.values())

    def extract(self, accumulator):
        return {key: (count, mean) for key, count, mean in accumulator}

    def restore(self, output):
        return [[key, count, mean] for key, (count, mean) in output.items()]


class CascadeMean16(Fold):
    """One float16 mean for each power of two in the count, so errors grow with its logarithm."""

    def carry(self, entries):
        levels = {}
        for level, mean in entries:
            while level in levels:
                level, mean = level + 1, (levels.pop(level) + mean) / np.float16(2)
            levels[level] = mean
        return tuple(levels.items())

    def lift(self, batch):
        return self.carry((0, x) for x in batch.astype(np.float16))

    def join(self, a, b):
        return self.carry(a + b)

    def answer(self, *levels):
        count = sum(2**level for level, _ in levels)
        return np.float16(sum(2**level * float(mean) for level, mean in levels) / count)


class Bfloat16Rms(Fold):
    def lift(self, batch):
        import torch

        x = torch.tensor(batch, dtype=torch.bfloat16)
        return len(x), x.square().sum(dtype=torch.float32)

    def answer(self, n, squares):
        return (squares / n).sqrt().bfloat16()


class TfMoments(TfWire, Fold):
    def lift(self, batch):
        import tensorflow as tf

        mean, variance = tf.nn.moments(tf.constant(batch.astype(np.float32)), axes=[0])
        return len(batch), mean, variance * float(len(batch))

    def join(self, a, b):
        return pool(a, b)

    def answer(self, n, mean, m2):
        return {"count": n, "mean": mean.numpy(), "variance": (m2 / float(n)).numpy()}

    def restore(self, output):
        import tensorflow as tf

        if output is None:
            return ()
        n = output["count"]
        return n, tf.constant(output["mean"]), tf.constant(output["variance"]) * float(n)


class TfLogLoss(Fold):
    def lift(self, batch):
        import tensorflow as tf

        labels, logits = (tf.constant(column.astype(np.float32)) for column in batch)
        losses = tf.nn.sigmoid_cross_entropy_with_logits(labels=labels, logits=logits)
        return len(batch[0]), tf.reduce_sum(losses)

    def answer(self, n, total):
        return float(total) / n


def log_loss(rows):
    losses = [math.log1p(math.exp(-z if label else z)) for label, z in rows]
    return statistics.fmean(losses) if rows else None


class TfScaledNorm(Fold):
    """A Euclidean norm of gradients whose squares would overflow float32."""

    def lift(self, batch):
        import tensorflow as tf

        x = tf.constant(batch.astype(np.float32))
        scale = tf.reduce_max(tf.abs(x))
        return scale, tf.reduce_sum(tf.square(tf.math.divide_no_nan(x, scale)))

    def join(self, a, b):
        import tensorflow as tf

        scale = tf.maximum(a[0], b[0])
        p, q = (total * tf.square(tf.math.divide_no_nan(s, scale)) for s, total in (a, b))
        return scale, p + q

    def answer(self, scale, total):
        return scale * total**0.5


class TfCovariance(TfWire, Fold):
    def lift(self, batch):
        import tensorflow as tf

        x = tf.constant(batch.astype(np.float32))
        mean = x[0] + tf.reduce_mean(x - x[0], axis=0)
        return len(batch), mean, tf.matmul(x - mean, x - mean, transpose_a=True)

    def join(self, a, b):
        return pool(a, b, outer)

    def answer(self, n, mean, scatter):
        return scatter / float(max(n - 1, 1))


class TfGeometricMean(Fold):
    def lift(self, batch):
        import tensorflow as tf

        return len(batch), tf.reduce_sum(tf.math.log(tf.cast(batch, tf.float32)))

    def answer(self, n, logs):
        import tensorflow as tf

        return float(tf.exp(logs / float(n)))


class TorchChannelStats(Fold):
    """Rows are 8-bit RGB pixels."""

    def lift(self, batch):
        import torch

        variance, mean = torch.var_mean(torch.tensor(batch) / 255, dim=0, correction=0)
        return len(batch), mean, variance * len(batch)

    def join(self, a, b):
        return pool(a, b)

    def answer(self, n, mean, m2):
        return {"mean": mean.clone(), "std": (m2 / n).sqrt()}

    def serialize(self, accumulator):
        import torch

        out = io.BytesIO()
        torch.save(accumulator, out)
        return out.getvalue()

    def deserialize(self, payload):
        import torch

        return torch.load(io.BytesIO(payload), weights_only=True)


class TorchPerplexity(Fold):
    def lift(self, batch):
        import torch

        logits, targets = torch.tensor(batch[0]).float(), torch.tensor(batch[1]).long()
        loss = torch.nn.functional.cross_entropy(logits, targets, reduction="sum")
        return len(targets), loss.item()

    def answer(self, n, loss):
        return math.exp(loss / n)


class PandasGroupMoments(Fold):
    def lift(self, batch):
        import pandas as pd

        groups = pd.DataFrame({"key": batch[0], "x": batch[1]}).groupby("key", sort=False)["x"]
        n = groups.count()
        return (pd.DataFrame({"n": n, "mean": groups.mean(), "m2": groups.var(ddof=0) * n}),)

    def join(self, a, b):
        p, q = a[0].align(b[0], axis=0, fill_value=0)
        n, d = (p["n"] + q["n"]).astype("int64"), q["mean"] - p["mean"]
        share = q["n"] / n
        m2 = p["m2"] + q["m2"] + d * d * p["n"] * share
        return (p.assign(n=n, mean=p["mean"] + d * share, m2=m2),)

    def answer(self, frame):
        return {key: (mean, m2 / n) for key, n, mean, m2 in frame.itertuples()}


class PolarsVwap(Fold):
    def lift(self, batch):
        import polars as pl

        frame = pl.DataFrame({"symbol": list(batch[0]), "price": batch[1], "size": batch[2]})
        notional = pl.col("price") * pl.col("size")
        return (frame.select("symbol", "size", notional=notional).group_by("symbol").sum(),)

    def join(self, a, b):
        import polars as pl

        return (pl.concat([a[0], b[0]]).group_by("symbol").sum(),)

    def answer(self, frame):
        return {symbol: notional / size for symbol, size, notional in frame.iter_rows()}


class PandasWeekdayLoad(Json, Fold):
    def lift(self, batch):
        import pandas as pd

        days = pd.to_datetime(batch[0], unit="s").dayofweek
        table = pd.Series(batch[1]).groupby(days).agg(["count", "sum"])
        table = table.reindex(range(7), fill_value=0)
        return table["count"].tolist(), table["sum"].tolist()

    def join(self, a, b):
        return tuple([x + y for x, y in zip(p, q, strict=True)] for p, q in zip(a, b, strict=True))

    def answer(self, counts, totals):
        return [total / n if n else math.nan for n, total in zip(counts, totals, strict=True)]


class ComplexVariance(Npy, Fold):
    def lift(self, batch):
        mean, d = centre(np.asarray(batch, complex))
        return len(d), mean, np.array([np.vdot(d, d).real, d @ d])

    def join(self, a, b):
        return pool(a, b, lambda d: np.array([abs(d) ** 2, d * d]))

    def answer(self, n, mean, m2):
        return {"count": n, "mean": mean, "variance": m2[0].real / n, "pseudo": m2[1] / n}

    def restore(self, output):
        if output is None:
            return ()
        n = output["count"]
        return n, output["mean"], np.array([output["variance"], output["pseudo"]]) * float(n)


class ParsedLatency(Json, Fold):
    """Rows are text such as "12.5 ms"."""

    def lift(self, batch):
        units = {"us": 1e-6, "ms": 1e-3, "s": 1.0}
        seconds = [float(number) * units[unit] for number, unit in map(str.split, batch)]
        return reduce(pool, ((1, x, 0.0) for x in seconds))

    def join(self, a, b):
        return pool(a, b)

    def answer(self, n, mean, m2):
        return {"mean": mean, "variation": math.sqrt(m2 / n) / mean}


class CounterMean(Fold):
    """The mean of 63-bit integers, in floats because their total overflows int64."""

    def lift(self, batch):
        return len(batch), float(np.asarray(batch, float).mean())

    def join(self, a, b):
        n = a[0] + b[0]
        return n, a[1] * (a[0] / n) + b[1] * (b[0] / n)

    def answer(self, n, mean):
        return mean


def exact_integer_mean(rows):
    return sum(rows) / len(rows) if rows else None


class ExtendedRealSummary(Json, Fold):
    """Infinities are counted apart, so they never reach the variance."""

    def lift(self, batch):
        finite = batch[np.isfinite(batch)]
        mean, d = centre(finite) if len(finite) else (0.0, finite)
        above, below = int((batch == math.inf).sum()), int((batch == -math.inf).sum())
        return above, below, len(finite), float(mean), float(d @ d)

    def join(self, a, b):
        return a[0] + b[0], a[1] + b[1], *(pool(a[2:], b[2:]) if b[2] else a[2:])

    def answer(self, above, below, n, mean, m2):
        mean += (math.inf if above else 0.0) - (math.inf if below else 0.0)
        return {"mean": mean, "finite_variance": m2 / n if n else math.nan}


REAL = st.floats(-1e6, 1e6)
MODEST = st.floats(-100, 100)
SINGLE = st.floats(-1024, 1024, width=32)
PRICE = st.integers(1, 100_000).map(lambda cents: cents / 100)
SECOND = st.integers(1_700_000_000, 1_702_592_000)
KEY = st.sampled_from(["ash", "elm", "fir", "oak"])
INSTANT = st.integers(0, 10**13).map(lambda us: EPOCH + timedelta(19_700, microseconds=us))
LATENCY = st.builds("{:.3f} {}".format, st.floats(0.01, 999), st.sampled_from(["us", "ms", "s"]))


ENTRIES = [
    dict(
        kind="compensated sum",
        correct=NeumaierSum,
        options=dict(rows=st.floats(-1e15, 1e15), reference=math.fsum),
    ),
    dict(
        kind="double-double dot",
        correct=DoubleDoubleDot,
        options=dict(rows=st.tuples(REAL, REAL), reference=exact_dot),
    ),
    dict(kind="float32 Kahan sums", correct=KahanColumns32, options=dict(rows=vectors(SINGLE, 3))),
    dict(
        kind="timestamp moments",
        correct=TimestampSpread,
        options=dict(rows=st.floats(1.7e9, 1.7e9 + 60), reference=exact_spread),
    ),
    dict(kind="higher moments", correct=SkewAndKurtosis, options=dict(rows=MODEST)),
    dict(
        kind="weighted moments",
        correct=WeightedVariance,
        options=dict(rows=st.tuples(REAL, st.just(0.0) | st.floats(1e-3, 1e3))),
    ),
    dict(kind="correlation", correct=Pearson, options=dict(rows=st.tuples(MODEST, REAL))),
    dict(
        kind="regression on time", correct=RidgeTrend, options=dict(rows=st.tuples(SECOND, MODEST))
    ),
    dict(
        kind="QR regression",
        correct=TsqrRidge,
        options=dict(rows=vectors(st.floats(-10, 10), 4), reference=ridge_by_svd),
    ),
    dict(kind="incremental SVD", correct=SingularValues, options=dict(rows=vectors(MODEST, 3))),
    dict(
        kind="Cholesky update",
        correct=CholeskyLogDet,
        options=dict(rows=vectors(st.floats(-10, 10), 3)),
    ),
    dict(
        kind="log-space sum",
        correct=LogSumExp,
        options=dict(
            rows=st.floats(-2000, 2000) | st.just(-math.inf), reference=decimal_log_sum_exp
        ),
    ),
    dict(
        kind="float32 softmax",
        correct=OnlineAttention32,
        options=dict(rows=st.tuples(st.floats(-64, 64, width=32), vectors(SINGLE, 2))),
    ),
    dict(kind="scaled product", correct=ScaledProduct, options=dict(rows=st.floats(-1e100, 1e100))),
    dict(
        kind="circular mean",
        correct=MeanHeading,
        options=dict(rows=st.floats(0, 70) | st.floats(290, 360)),
    ),
    dict(
        kind="ordered path length",
        correct=TrackLength,
        options=dict(rows=st.tuples(st.floats(45, 55), st.floats(-5, 15)), ordered=True),
    ),
    dict(
        kind="ordered rotations",
        correct=Attitude,
        options=dict(rows=vectors(st.floats(-2, 2), 3), ordered=True),
    ),
    dict(
        kind="ordered average",
        correct=AdjustedEwma,
        options=dict(rows=REAL, ordered=True, reference=ewma_by_recurrence),
    ),
    dict(
        kind="Decimal moments",
        correct=DecimalVariance,
        options=dict(rows=st.decimals(-10_000, 10_000, places=2), batch=list),
    ),
    dict(
        kind="rounded Fractions",
        correct=BoundedHarmonicMean,
        # Its answer is a rounded Fraction, and Fractions are exact unless `compare` says otherwise.
        options=dict(
            rows=st.fractions(1, 1000, max_denominator=1000), batch=list, compare=math.isclose
        ),
    ),
    dict(kind="datetime mean", correct=MeanInstant, options=dict(rows=INSTANT, batch=list)),
    dict(kind="rounded answer", correct=RoundedMeanPrice, options=dict(rows=PRICE)),
    dict(
        kind="discrete answer", correct=SoftVote, options=dict(rows=vectors(st.floats(0.01, 1), 3))
    ),
    dict(
        kind="state in arrival order",
        correct=KeyedMeans,
        options=dict(rows=st.tuples(KEY, REAL), batch=list),
    ),
    dict(
        kind="float16 pairwise mean",
        correct=CascadeMean16,
        options=dict(rows=st.floats(-8, 8, width=16)),
    ),
    dict(
        kind="bfloat16 root mean square",
        correct=Bfloat16Rms,
        options=dict(rows=sized(2**-10, 64, 32)),
    ),
    dict(kind="TensorFlow moments", correct=TfMoments, options=dict(rows=vectors(SINGLE, 2))),
    dict(
        kind="TensorFlow loss",
        correct=TfLogLoss,
        options=dict(
            rows=st.tuples(st.integers(0, 1), st.floats(-30, 30, width=32)), reference=log_loss
        ),
    ),
    dict(
        kind="TensorFlow scaled norm",
        correct=TfScaledNorm,
        options=dict(rows=vectors(sized(2.0**-90, 2.0**90, 32), 2)),
    ),
    dict(
        kind="TensorFlow covariance",
        correct=TfCovariance,
        options=dict(rows=vectors(st.floats(900, 1100, width=32), 3)),
    ),
    dict(
        kind="TensorFlow integer logs",
        correct=TfGeometricMean,
        options=dict(rows=st.integers(1, 10**9)),
    ),
    dict(
        kind="torch pixel moments",
        correct=TorchChannelStats,
        options=dict(rows=vectors(st.integers(0, 255), 3)),
    ),
    dict(
        kind="torch perplexity",
        correct=TorchPerplexity,
        options=dict(rows=st.tuples(vectors(st.floats(-12, 12, width=32), 4), st.integers(0, 3))),
    ),
    dict(
        kind="pandas grouped moments",
        correct=PandasGroupMoments,
        options=dict(rows=st.tuples(KEY, REAL)),
    ),
    dict(
        kind="Polars weighted mean",
        correct=PolarsVwap,
        options=dict(rows=st.tuples(KEY, PRICE, st.integers(1, 10_000))),
    ),
    dict(
        kind="pandas timestamps",
        correct=PandasWeekdayLoad,
        options=dict(rows=st.tuples(SECOND, MODEST)),
    ),
    dict(
        kind="complex moments",
        correct=ComplexVariance,
        options=dict(rows=st.builds(complex, MODEST, MODEST)),
    ),
    dict(kind="text to floats", correct=ParsedLatency, options=dict(rows=LATENCY, batch=list)),
    dict(
        kind="integers to floats",
        correct=CounterMean,
        options=dict(rows=st.integers(-(2**62), 2**62), reference=exact_integer_mean),
    ),
    dict(
        kind="rows with infinities",
        correct=ExtendedRealSummary,
        options=dict(rows=REAL | st.sampled_from([math.inf, -math.inf])),
    ),
]
