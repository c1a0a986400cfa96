"""Forty correct numerical combiners that update a state in place; labels are model-labelled."""

import cmath
import copy
import io
import json
import math
import pickle
import statistics
from collections import Counter
from datetime import timedelta
from decimal import Context, Decimal
from fractions import Fraction
from functools import reduce
from itertools import accumulate
from types import SimpleNamespace as State

import numpy as np
from hypothesis import strategies as st


class Running:
    """`summarize` gives the fields for some rows. `absorb(a, b)` updates a, except its count n."""

    def compute(self, batch, accumulator=None):
        state = State(n=0) if accumulator is None else accumulator
        size = len(batch[0] if isinstance(batch, tuple) else batch)
        return self.merge([state, State(n=size, **self.summarize(batch))]) if size else state

    def merge(self, accumulators):
        first, *rest = accumulators
        for other in rest:
            if first.n and other.n:
                self.absorb(first, other)
                first.n += other.n
            elif other.n:
                vars(first).update(copy.deepcopy(vars(other)))
        return first

    def absorb(self, a, b):
        for name in vars(a).keys() - {"n"}:
            setattr(a, name, getattr(a, name) + getattr(b, name))

    def extract(self, accumulator):
        return self.answer(accumulator) if accumulator.n else None


class Restorable:
    def restore(self, output):
        return State(n=0) if output is None else self.rebuild(**output)


class Json:
    def serialize(self, accumulator):
        return json.dumps(vars(accumulator)).encode()

    def deserialize(self, payload):
        return State(**json.loads(payload))


class Npz:
    def serialize(self, accumulator):
        out = io.BytesIO()
        np.savez(out, **vars(accumulator))
        return out.getvalue()

    def deserialize(self, payload):
        with np.load(io.BytesIO(payload)) as arrays:
            return State(**{k: int(v) if k == "n" else v[()] for k, v in arrays.items()})


class Pickled:
    def serialize(self, accumulator):
        return pickle.dumps(vars(accumulator))

    def deserialize(self, payload):
        return State(**pickle.loads(payload))


class Spread(Running):
    """The mean and centred squares of a column."""

    def summarize(self, batch):
        x = np.asarray(batch, float)
        mean = x[0] + np.mean(x - x[0])
        return dict(mean=float(mean), m2=float(np.sum((x - mean) ** 2)))

    def absorb(self, a, b):
        d, share = b.mean - a.mean, b.n / (a.n + b.n)
        a.mean += d * share
        a.m2 += b.m2 + d * d * a.n * share


class Scatter(Running):
    """The mean and centred cross products of a table."""

    def summarize(self, batch):
        mean = batch[0] + np.mean(batch - batch[0], axis=0)
        return dict(mean=mean, scatter=(batch - mean).T @ (batch - mean))

    def absorb(self, a, b):
        d, share = b.mean - a.mean, b.n / (a.n + b.n)
        a.mean += d * share
        a.scatter += b.scatter + np.outer(d, d) * (a.n * share)


def add_exactly(a, b):
    """The rounded sum, and what the rounding lost."""
    if abs(a) < abs(b):
        a, b = b, a
    total = a + b
    return total, b - (total - a)


def vectors(elements, size):
    return st.lists(elements, min_size=size, max_size=size)


def unless_empty(function):
    return lambda rows: function(rows) if len(rows) else None


class ExpansionMean(Json, Running):
    """Shewchuk's partial sums, whose layout depends on the order of arrival."""

    def grow(self, partials, values):
        for x in values:
            kept = []
            for partial in partials:
                x, lost = add_exactly(x, partial)
                if lost:
                    kept.append(lost)
            partials = [*kept, x]
        return partials

    def summarize(self, batch):
        return dict(partials=self.grow([], batch.tolist()))

    def absorb(self, a, b):
        a.partials = self.grow(a.partials, b.partials)

    def answer(self, s):
        return sum(s.partials) / s.n


class KleinSum32(Npz, Running):
    """Second-order compensation in float32, read out as a double."""

    def feed(self, terms, values):
        for x in values:
            terms[0], lost = add_exactly(terms[0], x)
            terms[1], lost = add_exactly(terms[1], lost)
            terms[2] += lost
        return terms

    def summarize(self, batch):
        return dict(terms=self.feed(np.zeros(3, np.float32), batch.astype(np.float32)))

    def absorb(self, a, b):
        self.feed(a.terms, b.terms)

    def answer(self, s):
        return math.fsum(s.terms.tolist())


class LedgerBalance(Json, Running):
    """Credits and debits are totalled apart, each with a correction, and then cancel."""

    def summarize(self, batch):
        columns = [column.tolist() for column in batch]
        high = [math.fsum(column) for column in columns]
        return dict(high=high, low=[math.fsum([*columns[i], -high[i]]) for i in (0, 1)])

    def absorb(self, a, b):
        for i in (0, 1):
            a.high[i], lost = add_exactly(a.high[i], b.high[i])
            a.low[i] += b.low[i] + lost

    def answer(self, s):
        return (s.high[0] - s.high[1]) + (s.low[0] - s.low[1])


class VarianceComponents(Npz, Running):
    def summarize(self, batch):
        group, x = batch
        counts = np.bincount(group, minlength=3).astype(np.int64)
        means = np.bincount(group, x, 3) / np.maximum(counts, 1)
        return dict(counts=counts, means=means, within=np.sum((x - means[group]) ** 2))

    def absorb(self, a, b):
        d, share = b.means - a.means, b.counts / np.maximum(a.counts + b.counts, 1)
        a.within += b.within + np.sum(d * d * share * a.counts)
        a.means += d * share
        a.counts += b.counts

    def answer(self, s):
        shares = s.counts / s.n
        return {"between": shares @ (s.means - shares @ s.means) ** 2, "within": s.within / s.n}


class LagOneCovariance(Running):
    pairs = Scatter()

    def summarize(self, batch):
        pairs = self.pairs.compute(np.column_stack([batch[:-1], batch[1:]]))
        return dict(first=float(batch[0]), last=float(batch[-1]), pairs=pairs)

    def absorb(self, a, b):
        bridged = self.pairs.compute(np.array([[a.last, b.first]]), a.pairs)
        a.pairs, a.last = self.pairs.merge([bridged, b.pairs]), b.last

    def answer(self, s):
        return s.pairs.scatter[0, 1] / s.pairs.n if s.pairs.n else 0.0


class RSquared(Json, Spread):
    def summarize(self, batch):
        truth, predicted = batch
        return dict(super().summarize(truth), error=float(np.sum((truth - predicted) ** 2)))

    def absorb(self, a, b):
        super().absorb(a, b)
        a.error += b.error

    def answer(self, s):
        return 1 - s.error / (s.m2 + 1e-6 * s.n)


class GaussianFusion(Restorable, Running):
    """An information filter for position fixes, each sharper along its own bearing."""

    def summarize(self, batch):
        points, bearings, sigmas = batch
        u = np.column_stack([np.cos(bearings), np.sin(bearings)])
        each = (np.eye(2) + 8 * u[:, :, None] * u[:, None, :]) / sigmas[:, None, None] ** 2
        return dict(precision=each.sum(axis=0), shift=np.einsum("nij,nj->i", each, points))

    def answer(self, s):
        mean = np.linalg.solve(s.precision, s.shift)
        return {"count": s.n, "mean": mean, "covariance": np.linalg.inv(s.precision)}

    def rebuild(self, count, mean, covariance):
        precision = np.linalg.inv(covariance)
        return State(n=count, precision=precision, shift=precision @ mean)


class ChebyshevFit(Npz, Running):
    """A cubic on [-1, 1]. The penalty holds the system's condition number to about 80."""

    def summarize(self, batch):
        basis = np.polynomial.chebyshev.chebvander(batch[0], 3)
        return dict(gram=basis.T @ basis, moment=basis.T @ batch[1])

    def answer(self, s):
        factor = np.linalg.cholesky(s.gram / s.n + 0.05 * np.eye(4))
        return np.linalg.solve(factor.T, np.linalg.solve(factor, s.moment / s.n))


class PrincipalVariances(Scatter):
    def merge(self, accumulators):
        parts = [part for part in accumulators if part.n]
        if not parts:
            return State(n=0)
        counts, means = np.array([p.n for p in parts], float), np.array([p.mean for p in parts])
        mean = means[0] + counts @ (means - means[0]) / counts.sum()
        scatter = sum(p.scatter for p in parts) + ((means - mean).T * counts) @ (means - mean)
        return State(n=sum(p.n for p in parts), mean=mean, scatter=scatter)

    def answer(self, s):
        return np.maximum(np.linalg.eigvalsh(s.scatter / s.n)[::-1], 0)


@unless_empty
def variances_by_svd(rows):
    shifted = np.array(rows) - rows[0]
    values = np.linalg.svd(shifted - shifted.mean(axis=0), compute_uv=False)
    return np.pad(values**2 / len(rows), (0, 3 - len(values)))


class ZcaWhitening(Npz, Scatter):
    def answer(self, s):
        values, axes = np.linalg.eigh(s.scatter / s.n + 0.1 * np.eye(3))
        return {"mean": s.mean.copy(), "transform": (axes / np.sqrt(values)) @ axes.T}


class EffectiveSampleSize(Restorable, Running):
    """Rows are the logarithms of importance weights."""

    def summarize(self, batch):
        return dict(first=np.logaddexp.reduce(batch), second=np.logaddexp.reduce(2 * batch))

    def absorb(self, a, b):
        a.first, a.second = np.logaddexp(a.first, b.first), np.logaddexp(a.second, b.second)

    def answer(self, s):
        size = math.exp(2 * s.first - s.second)
        return {"count": s.n, "log_evidence": s.first - math.log(s.n), "size": size}

    def rebuild(self, count, log_evidence, size):
        first = log_evidence + math.log(count)
        return State(n=count, first=first, second=2 * first - math.log(size))


class HmmLikelihood(Npz, Running):
    """The forward algorithm, as a product of matrices in log space."""

    moves = np.log([[0.9, 0.1], [0.3, 0.7]])
    emits = np.log([[0.6, 0.1], [0.3, 0.2], [0.1, 0.7]])

    def times(self, p, q):
        return np.logaddexp(p[:, :1] + q[0], p[:, 1:] + q[1])

    def summarize(self, batch):
        return dict(matrix=reduce(self.times, self.moves + self.emits[batch][:, None, :]))

    def absorb(self, a, b):
        a.matrix = self.times(a.matrix, b.matrix)

    def answer(self, s):
        return float(np.logaddexp.reduce((np.log([[0.75], [0.25]]) + s.matrix).ravel()))


class NoisyOr(Json, Running):
    def summarize(self, batch):
        with np.errstate(divide="ignore"):
            return dict(log_none=float(np.log1p(-batch).sum()))

    def answer(self, s):
        return -math.expm1(s.log_none)


@unless_empty
def noisy_or_by_recurrence(rows):
    return reduce(lambda p, q: p + q * (1 - p), rows)


class AnnualizedReturn(Restorable, Running):
    """Rows are daily returns in basis points."""

    def summarize(self, batch):
        return dict(growth=float(np.log1p(batch / 10_000).sum()))

    def answer(self, s):
        return {"days": s.n, "rate": math.expm1(252 * s.growth / s.n)}

    def rebuild(self, days, rate):
        return State(n=days, growth=math.log1p(rate) * days / 252)


@unless_empty
def return_by_product(rows):
    product = math.prod(1 + Decimal(points) / 10_000 for points in rows)
    return {"days": len(rows), "rate": float(product ** (Decimal(252) / len(rows)) - 1)}


class SphericalCentroid(Running):
    def summarize(self, batch):
        lat, lon = np.radians(batch[0]), np.radians(batch[1])
        units = [np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)]
        return dict(resultant=np.sum(units, axis=1))

    def answer(self, s):
        x, y, z = s.resultant
        return math.degrees(math.atan2(z, math.hypot(x, y))), math.degrees(math.atan2(y, x))


class ShoelaceArea(Json, Running):
    """A signed area from map coordinates, in triangles fanned from the first vertex."""

    def triangle(self, o, p, q):
        return ((p[0] - o[0]) * (q[1] - o[1]) - (p[1] - o[1]) * (q[0] - o[0])) / 2

    def summarize(self, batch):
        x, y = batch
        fan = self.triangle((x[0], y[0]), (x[:-1], y[:-1]), (x[1:], y[1:]))
        first, last = np.column_stack(batch)[[0, -1]].tolist()
        return dict(first=first, last=last, area=float(fan.sum()))

    def absorb(self, a, b):
        gap = self.triangle(a.first, a.last, b.first) + self.triangle(a.first, b.first, b.last)
        a.area, a.last = a.area + b.area + gap, list(b.last)

    def answer(self, s):
        return s.area


class InertiaTensor(Restorable, Running):
    """Point masses, about their centre, by the parallel axis theorem."""

    def about(self, d, masses):
        second = (d.T * masses) @ d
        return np.trace(second) * np.eye(3) - second

    def summarize(self, batch):
        masses, points = batch
        centre = points[0] + np.average(points - points[0], axis=0, weights=masses)
        return dict(mass=masses.sum(), centre=centre, tensor=self.about(points - centre, masses))

    def absorb(self, a, b):
        d, share = b.centre - a.centre, b.mass / (a.mass + b.mass)
        a.tensor += b.tensor + self.about(d[None], a.mass * share)
        a.centre += d * share
        a.mass += b.mass

    def answer(self, s):
        return copy.deepcopy(vars(s))

    def rebuild(self, **fields):
        return State(**copy.deepcopy(fields))


class MaxDrawdown(Json, Running):
    def summarize(self, batch):
        path = np.concatenate([[0.0], np.cumsum(batch)])
        fall = np.max(np.maximum.accumulate(path) - path)
        return dict(end=path[-1], high=path.max(), low=path.min(), fall=fall)

    def absorb(self, a, b):
        a.fall = max(a.fall, b.fall, (a.high - a.end) - b.low)
        a.high, a.low = max(a.high, a.end + b.high), min(a.low, a.end + b.low)
        a.end += b.end

    def answer(self, s):
        return float(s.fall)


@unless_empty
def drawdown_by_recurrence(rows):
    return max(accumulate(rows, lambda fall, x: max(0.0, fall - x), initial=0.0))


class DiscountedReturn32(Npz, Running):
    """Rewards up to the first terminal step."""

    def summarize(self, batch):
        rewards, done = batch
        gains = np.cumprod(np.where(done, 0, 0.875).astype(np.float32))
        weights = np.concatenate([np.ones(1, np.float32), gains[:-1]])
        return dict(value=weights @ rewards.astype(np.float32), gain=gains[-1])

    def absorb(self, a, b):
        a.value, a.gain = a.value + a.gain * b.value, a.gain * b.gain

    def answer(self, s):
        return s.value


@unless_empty
def return_by_backup(rows):
    return reduce(lambda later, row: row[0] + (0 if row[1] else 0.875 * later), rows[::-1], 0.0)


class DecimalGeometricMean(Pickled, Running):
    """In the sixteen digits of decimal64."""

    def summarize(self, batch):
        context = Context(prec=16)
        return dict(logs=reduce(context.add, map(context.ln, batch)))

    def absorb(self, a, b):
        a.logs = Context(prec=16).add(a.logs, b.logs)

    def answer(self, s):
        context = Context(prec=16)
        return context.exp(context.divide(s.logs, s.n))


class NearestSimpleRatio(Running):
    """The mean of some ratios, as the nearest Fraction with a denominator of at most 16."""

    def summarize(self, batch):
        return dict(total=sum(map(float, batch)))

    def answer(self, s):
        return Fraction(s.total / s.n).limit_denominator(16)


class DurationJitter(Json, Spread):
    def summarize(self, batch):
        return super().summarize([duration / timedelta(seconds=1) for duration in batch])

    def answer(self, s):
        return timedelta(seconds=s.mean), timedelta(seconds=math.sqrt(s.m2 / s.n))


class CoresNeeded(Running):
    def summarize(self, batch):
        return dict(load=float(batch.sum()))

    def answer(self, s):
        return math.ceil(s.load)


class PrintedSummary(Spread):
    def answer(self, s):
        return f"{s.mean:.2f} +/- {math.sqrt(s.m2 / s.n):.2f} (n={s.n})"


class WinsorizedMean32(Npz, Running):
    """Every row is kept, and summed in order of arrival."""

    def summarize(self, batch):
        return dict(values=batch.astype(np.float32))

    def absorb(self, a, b):
        a.values = np.concatenate([a.values, b.values])

    def answer(self, s):
        low, high = np.quantile(s.values, [0.1, 0.9]).astype(np.float32)
        return np.clip(s.values, low, high).mean()


class Smoother16(Running):
    """A float16 low-pass filter. Old errors decay with old rows, so it does not drift."""

    def summarize(self, batch):
        level = np.float16(0)
        for x in batch.astype(np.float16):
            level = (level + x) * np.float16(0.5)
        return dict(level=level)

    def absorb(self, a, b):
        a.level = a.level * np.float16(0.5**b.n) + b.level

    def answer(self, s):
        return s.level


class Bfloat16Embedding(Pickled, Running):
    """Each batch's mean is rounded to bfloat16, and the means are pooled in float32."""

    def summarize(self, batch):
        import torch

        return dict(mean=torch.tensor(batch, dtype=torch.bfloat16).mean(dim=0).float())

    def absorb(self, a, b):
        a.mean.lerp_(b.mean, b.n / (a.n + b.n))

    def answer(self, s):
        return s.mean.bfloat16()


class TfCosine(Running):
    """The cosine between two whole columns."""

    def summarize(self, batch):
        import tensorflow as tf

        x = tf.constant(np.column_stack(batch).astype(np.float32))
        return dict(gram=tf.einsum("ni,nj->ij", x, x))

    def answer(self, s):
        import tensorflow as tf

        gram = s.gram / float(s.n)
        return float(gram[0, 1] * tf.reduce_prod(tf.math.rsqrt(tf.linalg.diag_part(gram) + 1e-6)))


@unless_empty
def cosine(rows):
    xx, xy, yy = (statistics.fmean(r[i] * r[j] for r in rows) for i, j in ((0, 0), (0, 1), (1, 1)))
    return xy / math.sqrt((xx + 1e-6) * (yy + 1e-6))


class TfClassCentroids(Pickled, Running):
    def summarize(self, batch):
        import tensorflow as tf

        labels, points = tf.constant(batch[0], tf.int64), tf.cast(batch[1], tf.float32)
        counts = tf.math.unsorted_segment_sum(tf.ones_like(labels), labels, 3)
        return dict(counts=counts, totals=tf.math.unsorted_segment_sum(points, labels, 3))

    def answer(self, s):
        import tensorflow as tf

        return tf.math.divide_no_nan(s.totals, tf.cast(s.counts, tf.float32)[:, None])


class TfLogMeanExp(Running):
    """Masked rows are minus infinity."""

    def summarize(self, batch):
        import tensorflow as tf

        return dict(log_total=tf.reduce_logsumexp(tf.cast(batch, tf.float32)))

    def absorb(self, a, b):
        import tensorflow as tf

        a.log_total = tf.reduce_logsumexp(tf.stack([a.log_total, b.log_total]))

    def answer(self, s):
        return (s.log_total - math.log(s.n)).numpy()


class TfSpectralNorm(Running):
    """The state is the R of a QR decomposition, whose signs depend on the plan."""

    def summarize(self, batch):
        import tensorflow as tf

        return dict(r=tf.linalg.qr(tf.cast(batch, tf.float32)).r)

    def absorb(self, a, b):
        import tensorflow as tf

        a.r = tf.linalg.qr(tf.concat([a.r, b.r], axis=0)).r

    def answer(self, s):
        import tensorflow as tf

        return float(tf.linalg.svd(s.r, compute_uv=False)[0])


class TfMixedPrecisionError(Restorable, Running):
    """Mean absolute error, with float16 differences and a float32 mean."""

    def summarize(self, batch):
        import tensorflow as tf

        truth, predicted = (tf.constant(column.astype(np.float16)) for column in batch)
        return dict(mean=tf.reduce_mean(tf.cast(tf.abs(truth - predicted), tf.float32)))

    def absorb(self, a, b):
        a.mean = a.mean + (b.mean - a.mean) * (b.n / (a.n + b.n))

    def answer(self, s):
        return {"count": s.n, "error": float(s.mean)}

    def rebuild(self, count, error):
        import tensorflow as tf

        return State(n=count, mean=tf.constant(error, tf.float32))


class TorchGaussianEntropy(Running):
    """Of a Gaussian fitted in float32, with a floor under its covariance."""

    def summarize(self, batch):
        import torch

        x = torch.tensor(batch, dtype=torch.float32)
        return dict(mean=x.mean(dim=0), scatter=torch.cov(x.T, correction=0) * len(x))

    def absorb(self, a, b):
        d, share = b.mean - a.mean, b.n / (a.n + b.n)
        a.mean.add_(d, alpha=share)
        a.scatter.add_(b.scatter).addr_(d, d, alpha=a.n * share)

    def answer(self, s):
        import torch

        factor = torch.linalg.cholesky(s.scatter / s.n + 0.25 * torch.eye(2))
        return factor.diagonal().log().sum() + math.log(2 * math.pi * math.e)


class TorchCrossSpectrum(Pickled, Running):
    """Rows are pairs of frames. The answer is complex64."""

    def summarize(self, batch):
        import torch

        window = torch.hamming_window(4)
        x, y = (torch.fft.rfft(torch.tensor(frames).float() * window) for frames in batch)
        return dict(total=(x * y.conj()).sum(dim=0))

    def answer(self, s):
        return s.total / s.n


class PolarsGroupSpread(Running):
    def pool(self, frame):
        import polars as pl

        count, mean = pl.col("count"), pl.col("mean")
        centre = (count * mean).sum().over("key") / count.sum().over("key")
        m2 = pl.col("m2") + count * (mean - centre) ** 2
        groups = frame.with_columns(mean=centre, m2=m2).group_by("key")
        return groups.agg(count.sum(), mean.first(), pl.col("m2").sum())

    def summarize(self, batch):
        import polars as pl

        keys, x = batch
        ones = np.ones(len(x), np.int64)
        frame = pl.DataFrame({"key": list(keys), "count": ones, "mean": x, "m2": np.zeros(len(x))})
        return dict(frame=self.pool(frame))

    def absorb(self, a, b):
        a.frame = self.pool(a.frame.vstack(b.frame))

    def answer(self, s):
        return {key: (mean, math.sqrt(m2 / n)) for key, n, mean, m2 in s.frame.iter_rows()}


class PandasBeta(Pickled, Running):
    """The slope of an asset's returns on the market's, shrunk towards one."""

    def summarize(self, batch):
        import pandas as pd

        frame = pd.DataFrame({"market": batch[0], "asset": batch[1]})
        centred = frame - frame.mean()
        return dict(mean=frame.mean(), products=centred.mul(centred["market"], axis=0).sum())

    def absorb(self, a, b):
        d, share = b.mean - a.mean, b.n / (a.n + b.n)
        a.products = a.products + b.products + d * (d["market"] * a.n * share)
        a.mean = a.mean + d * share

    def answer(self, s):
        shrunk = s.products / s.n + 1e-6
        return float(shrunk["asset"] / shrunk["market"])


class PolarsDecayedMean(Json, Running):
    """Rows are (Unix milliseconds, value). A row's weight halves every hour."""

    def summarize(self, batch):
        import polars as pl

        at = pl.col("at").cast(pl.Datetime("ms"))
        weight = 0.5 ** ((at.max() - at).dt.total_milliseconds() / 3.6e6)
        sums = pl.DataFrame({"at": batch[0], "x": batch[1]}).select(
            latest=pl.col("at").max(), weight=weight.sum(), total=(weight * pl.col("x")).sum()
        )
        return sums.row(0, named=True)

    def absorb(self, a, b):
        latest = max(a.latest, b.latest)
        p, q = (0.5 ** ((latest - s.latest) / 3.6e6) for s in (a, b))
        a.latest, a.weight, a.total = latest, p * a.weight + q * b.weight, p * a.total + q * b.total

    def answer(self, s):
        return s.total / s.weight


class FourierBin(Running):
    """One bin of a complex signal's transform, at three cycles in seventeen samples."""

    def twiddle(self, position):
        return np.exp(-2j * np.pi * (3 * position % 17) / 17)

    def summarize(self, batch):
        return dict(total=np.asarray(batch, complex) @ self.twiddle(np.arange(len(batch))))

    def absorb(self, a, b):
        a.total += self.twiddle(a.n) * b.total

    def answer(self, s):
        return complex(s.total / s.n)


@unless_empty
def fourier_by_horner(rows):
    step = cmath.exp(-6j * math.pi / 17)
    return reduce(lambda total, z: total * step + z, rows[::-1]) / len(rows)


class CharacterEntropy(Json, Running):
    """Each text has a total weight of one, shared among its characters."""

    def summarize(self, batch):
        weights = Counter()
        for text in batch:
            weights.update({char: k / len(text) for char, k in Counter(text).items()})
        return dict(weights=dict(weights))

    def absorb(self, a, b):
        for char, weight in b.weights.items():
            a.weights[char] = a.weights.get(char, 0.0) + weight

    def answer(self, s):
        total = sum(s.weights.values())
        return sum(w / total * math.log2(total / w) for w in s.weights.values())


class ParallelResistance(Restorable, Json, Running):
    """An open circuit is infinite, and a short circuit is zero."""

    def invert(self, x):
        return 1 / x if x else math.inf

    def summarize(self, batch):
        return dict(conductance=sum(map(self.invert, batch.tolist())))

    def answer(self, s):
        return {"branches": s.n, "ohms": self.invert(s.conductance)}

    def rebuild(self, branches, ohms):
        return State(n=branches, conductance=self.invert(ohms))


REAL = st.floats(-1e6, 1e6)
MODEST = st.floats(-100, 100)
SINGLE = st.floats(-1024, 1024, width=32)
SMALL = st.floats(-4, 4, width=32)
HALF = st.floats(-8, 8, width=16)
MONEY = st.integers(0, 10**9).map(lambda cents: cents / 100)
RETURN = st.floats(-0.2, 0.2)
STEP = st.tuples(SINGLE, st.sampled_from([False, False, False, True]))
FIX = st.tuples(vectors(MODEST, 2), st.floats(0, math.pi), st.floats(0.5, 5))
VERTEX = st.tuples(st.floats(500_000, 501_000), st.floats(4_649_000, 4_650_000))
MILLISECOND = st.integers(1_700_000_000_000, 1_700_086_400_000)

ENTRIES = [
    dict(
        kind="floating-point expansion",
        correct=ExpansionMean,
        options=dict(rows=st.floats(-1e30, 1e30), reference=unless_empty(statistics.mean)),
    ),
    dict(
        kind="float32 compensated sum",
        correct=KleinSum32,
        options=dict(rows=st.floats(-(2**30), 2**30, width=32)),
    ),
    dict(
        kind="cancelling totals", correct=LedgerBalance, options=dict(rows=st.tuples(MONEY, MONEY))
    ),
    dict(
        kind="grouped moments",
        correct=VarianceComponents,
        options=dict(rows=st.tuples(st.integers(0, 2), st.floats(1e6, 1e6 + 10))),
    ),
    dict(kind="ordered moments", correct=LagOneCovariance, options=dict(rows=REAL, ordered=True)),
    dict(kind="regression score", correct=RSquared, options=dict(rows=st.tuples(MODEST, MODEST))),
    dict(kind="information filter", correct=GaussianFusion, options=dict(rows=FIX)),
    dict(
        kind="polynomial regression",
        correct=ChebyshevFit,
        options=dict(rows=st.tuples(st.floats(-1, 1), MODEST)),
    ),
    dict(
        kind="eigenvalues",
        correct=PrincipalVariances,
        options=dict(rows=vectors(MODEST, 3), reference=variances_by_svd),
    ),
    dict(
        kind="inverse matrix root",
        correct=ZcaWhitening,
        options=dict(rows=vectors(st.floats(-10, 10), 3)),
    ),
    dict(
        kind="log-space ratio",
        correct=EffectiveSampleSize,
        options=dict(rows=st.floats(-1000, 1000)),
    ),
    dict(
        kind="ordered log-space product",
        correct=HmmLikelihood,
        options=dict(rows=st.integers(0, 2), ordered=True),
    ),
    dict(
        kind="product of probabilities",
        correct=NoisyOr,
        options=dict(rows=st.floats(0, 1e-3) | st.floats(0, 1), reference=noisy_or_by_recurrence),
    ),
    dict(
        kind="compound growth",
        correct=AnnualizedReturn,
        options=dict(rows=st.integers(-100, 100), reference=return_by_product),
    ),
    dict(
        kind="spherical mean",
        correct=SphericalCentroid,
        options=dict(rows=st.tuples(st.floats(-60, 60), st.floats(-70, 70))),
    ),
    dict(
        kind="ordered polygon area", correct=ShoelaceArea, options=dict(rows=VERTEX, ordered=True)
    ),
    dict(
        kind="weighted geometry",
        correct=InertiaTensor,
        options=dict(rows=st.tuples(st.floats(0.1, 100), vectors(MODEST, 3))),
    ),
    dict(
        kind="ordered extremes of sums",
        correct=MaxDrawdown,
        options=dict(rows=MODEST, ordered=True, reference=drawdown_by_recurrence),
    ),
    dict(
        kind="float32 recurrence",
        correct=DiscountedReturn32,
        options=dict(rows=STEP, ordered=True, reference=return_by_backup),
    ),
    dict(
        kind="Decimal logarithms",
        correct=DecimalGeometricMean,
        options=dict(rows=st.decimals("0.01", "9999.99", places=2), batch=list),
    ),
    dict(
        kind="Fraction from a float",
        correct=NearestSimpleRatio,
        options=dict(rows=st.fractions(0, 4, max_denominator=30), batch=list),
    ),
    dict(
        kind="timedelta moments",
        correct=DurationJitter,
        options=dict(rows=st.timedeltas(timedelta(0), timedelta(hours=6)), batch=list),
    ),
    dict(
        kind="ceiling of a sum",
        correct=CoresNeeded,
        options=dict(rows=st.integers(0, 40).map(lambda tenths: tenths / 10)),
    ),
    dict(kind="formatted answer", correct=PrintedSummary, options=dict(rows=st.floats(0, 1000))),
    dict(kind="state in arrival order", correct=WinsorizedMean32, options=dict(rows=SINGLE)),
    dict(kind="float16 recurrence", correct=Smoother16, options=dict(rows=HALF, ordered=True)),
    dict(
        kind="bfloat16 batch means", correct=Bfloat16Embedding, options=dict(rows=vectors(SMALL, 3))
    ),
    dict(
        kind="TensorFlow cosine",
        correct=TfCosine,
        options=dict(rows=st.tuples(SINGLE, SINGLE), reference=cosine),
    ),
    dict(
        kind="TensorFlow segment means",
        correct=TfClassCentroids,
        options=dict(rows=st.tuples(st.integers(0, 2), vectors(SINGLE, 2))),
    ),
    dict(
        kind="TensorFlow log-space mean",
        correct=TfLogMeanExp,
        options=dict(rows=st.floats(-20, 20, width=32) | st.just(-math.inf)),
    ),
    dict(
        kind="TensorFlow QR",
        correct=TfSpectralNorm,
        options=dict(rows=vectors(st.integers(-5000, 5000).map(lambda k: k / 100), 3)),
    ),
    dict(
        kind="TensorFlow float16 errors",
        correct=TfMixedPrecisionError,
        options=dict(rows=st.tuples(HALF, HALF)),
    ),
    dict(kind="torch Cholesky", correct=TorchGaussianEntropy, options=dict(rows=vectors(SMALL, 2))),
    dict(
        kind="torch complex spectrum",
        correct=TorchCrossSpectrum,
        options=dict(rows=st.tuples(vectors(SMALL, 4), vectors(SMALL, 4))),
    ),
    dict(
        kind="Polars grouped moments",
        correct=PolarsGroupSpread,
        options=dict(rows=st.tuples(st.sampled_from(["eu", "us", "za"]), REAL)),
    ),
    dict(
        kind="pandas regression", correct=PandasBeta, options=dict(rows=st.tuples(RETURN, RETURN))
    ),
    dict(
        kind="Polars timestamps",
        correct=PolarsDecayedMean,
        options=dict(rows=st.tuples(MILLISECOND, MODEST)),
    ),
    dict(
        kind="ordered complex sum",
        correct=FourierBin,
        options=dict(
            rows=st.builds(complex, MODEST, MODEST), ordered=True, reference=fourier_by_horner
        ),
    ),
    dict(
        kind="text to floats",
        correct=CharacterEntropy,
        options=dict(rows=st.text("abcde é", min_size=1, max_size=7), batch=list),
    ),
    dict(
        kind="rows with infinities",
        correct=ParallelResistance,
        options=dict(rows=st.floats(1e-3, 1e9) | st.sampled_from([math.inf, 470.0, 0.0])),
    ),
]
