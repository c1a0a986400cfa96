"""Forty correct numerical combiners that a naive comparison fails; labels are model-labelled."""

import cmath
import functools
import math
import statistics
from collections import Counter
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal, localcontext
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from hypothesis import strategies as st


class _Combiner:
    """A combiner made of `summarize`, `combine` and `finish`, none of which edits its arguments.

    None is the state, and the answer, of no rows.
    """

    def compute(self, batch, accumulator=None):
        size = len(batch[0]) if isinstance(batch, tuple) else len(batch)
        return self.merge([accumulator, self.summarize(batch) if size else None])

    def merge(self, accumulators):
        states = [state for state in accumulators if state is not None]
        return functools.reduce(self.combine, states) if states else None

    def extract(self, accumulator):
        return None if accumulator is None else self.finish(accumulator)

    def combine(self, a, b):
        return tuple(x + y for x, y in zip(a, b, strict=True))


def _reference(formula):
    """Give a formula the combiners' answer for no rows."""

    @functools.wraps(formula)
    def answer(rows):
        return formula(rows) if len(rows) else None

    return answer


def _real(low, high):
    """Floats with a sensor's dead band, so that no small power of one underflows."""
    return st.floats(low, high).map(lambda x: x if abs(x) >= 1e-6 else 0.0)


def _vector(*columns):
    return st.tuples(*columns).map(np.array)


def _add_by_key(a, b):
    total = dict(a)
    for key, values in b.items():
        old = total.get(key)
        total[key] = values if old is None else tuple(map(sum, zip(old, values, strict=True)))
    return total


class _Scatter(NamedTuple):
    """Co-moments. The mean is held as an offset from a row, so a constant column stays exact."""

    weight: float
    anchor: np.ndarray
    offset: np.ndarray
    scatter: np.ndarray

    @classmethod
    def of(cls, x, weights=None):
        weights = np.ones(len(x)) if weights is None else weights
        anchor = x[np.argmax(weights)].copy()
        offset = np.average(x - anchor, axis=0, weights=weights)
        centred = x - anchor - offset
        return cls(float(weights.sum()), anchor, offset, (centred.T * weights) @ centred)

    def pooled(self, other):
        a, b = (self, other) if self.weight >= other.weight else (other, self)
        share = b.weight / (a.weight + b.weight)
        delta = (b.anchor - a.anchor) + (b.offset - a.offset)
        scatter = a.scatter + b.scatter + np.outer(delta, delta) * (a.weight * share)
        return _Scatter(a.weight + b.weight, a.anchor, a.offset + delta * share, scatter)


class _FromScatter(_Combiner):
    def summarize(self, batch):
        return _Scatter.of(np.asarray(batch, float))

    def combine(self, a, b):
        return a.pooled(b)


def _triangle(*blocks):
    """The square R factor of the stacked blocks."""
    width = blocks[0].shape[1]
    return np.linalg.qr(np.vstack([*blocks, np.zeros((width, width))]), mode="r")


_WEIGHT = st.just(0.0) | st.floats(0.01, 100)


# Moments and covariance


class ShapeMoments(_Combiner):
    """Skewness and excess kurtosis by Pebay's updates; NaN for constant rows."""

    def summarize(self, batch):
        shifted = batch - batch[0]
        d = shifted - shifted.mean()
        return len(batch), float(batch[0]), shifted.mean(), *((d**k).sum() for k in (2, 3, 4))

    def combine(self, a, b):
        (na, anchor, ma, a2, a3, a4), (nb, other, mb, b2, b3, b4) = a, b
        n = na + nb
        p, q = na / n, nb / n
        d = (other - anchor) + (mb - ma)
        m2 = a2 + b2 + d**2 * n * p * q
        m3 = a3 + b3 + d**3 * n * p * q * (p - q) + 3 * d * (p * b2 - q * a2)
        m4 = a4 + b4 + d**4 * n * p * q * (p * p - p * q + q * q)
        m4 += 6 * d**2 * (p * p * b2 + q * q * a2) + 4 * d * (p * b3 - q * a3)
        return n, anchor, ma + d * q, m2, m3, m4

    def finish(self, state):
        n, _, _, m2, m3, m4 = state
        if m2 == 0:
            return {"skewness": math.nan, "kurtosis": math.nan}
        return {"skewness": m3 / n / (m2 / n) ** 1.5, "kurtosis": n * m4 / m2**2 - 3}


@_reference
def _shape_moments(rows):
    xs = [Fraction(x) for x in rows]
    mean = sum(xs) / len(xs)
    m2, m3, m4 = (sum((x - mean) ** k for x in xs) / len(xs) for k in (2, 3, 4))
    if m2 == 0:
        return {"skewness": math.nan, "kurtosis": math.nan}
    return {"skewness": float(m3) / float(m2) ** 1.5, "kurtosis": float(m4 / m2**2 - 3)}


class ClockSpread(_Combiner):
    """Sample deviation of epoch seconds within a minute, by Welford's method from a local zero."""

    def summarize(self, batch):
        n, zero, mean, m2 = 0, float(batch[0]), 0.0, 0.0
        for x in (batch - zero).tolist():
            n += 1
            step = x - mean
            mean += step / n
            m2 += step * (x - mean)
        return n, zero, mean, m2

    def combine(self, a, b):
        n = a[0] + b[0]
        gap = (b[1] - a[1]) + (b[2] - a[2])
        return n, a[1], a[2] + gap * b[0] / n, a[3] + b[3] + gap * gap * (a[0] * b[0] / n)

    def finish(self, state):
        n, zero, mean, m2 = state
        return zero + mean, math.sqrt(m2 / (n - 1)) if n > 1 else math.nan


@_reference
def _clock_spread(rows):
    return statistics.mean(rows), statistics.stdev(rows) if len(rows) > 1 else math.nan


class TorchBatchNorm(_Combiner):
    """The float32 scale and shift that fold a batch norm into a layer, from float64 statistics."""

    def summarize(self, batch):
        import torch

        x = torch.tensor(batch, dtype=torch.float64)
        variance, mean = torch.var_mean(x, dim=0, correction=0)
        return len(x), mean, variance

    def combine(self, a, b):
        n = a[0] + b[0]
        p, q = a[0] / n, b[0] / n
        return n, a[1].lerp(b[1], q), p * a[2] + q * b[2] + p * q * (b[1] - a[1]).square()

    def finish(self, state):
        _, mean, variance = state
        scale = (variance + 1e-5).rsqrt()
        return {"scale": scale.float(), "shift": (-mean * scale).float()}


class WeightedCovariance(_FromScatter):
    """Weighted covariance matrix; None while every weight is zero."""

    def summarize(self, batch):
        x, weights = batch
        return _Scatter.of(np.asarray(x, float), weights) if weights.any() else None

    def finish(self, state):
        return state.scatter / state.weight


@_reference
def _weighted_covariance(rows):
    exact = [(np.array([Fraction(v) for v in x]), Fraction(w)) for x, w in rows]
    total = sum(w for _, w in exact)
    if not total:
        return None
    mean = sum(x * w for x, w in exact) / total
    return (sum(np.outer(x, x) * w for x, w in exact) / total - np.outer(mean, mean)).astype(float)


class CorrelationMatrix(_FromScatter):
    """Pearson correlations, with NaN in the row and column of a constant feature."""

    def finish(self, state):
        spread = np.sqrt(np.diag(state.scatter))
        spread = np.where(spread > 0, spread, np.nan)
        return np.clip(state.scatter / np.outer(spread, spread), -1, 1)


class PandasGroupSpread(_Combiner):
    """A frame of count, mean and sample deviation by site, skipping missing readings."""

    def summarize(self, batch):
        import pandas as pd

        frame = pd.DataFrame(batch, columns=["site", "value"]).dropna()
        if frame.empty:
            return None
        groups = frame.groupby("site")["value"]
        n = groups.count()
        return pd.DataFrame({"n": n, "mean": groups.mean(), "m2": groups.var(ddof=0) * n})

    def combine(self, a, b):
        import pandas as pd

        a, b = a.align(b, join="outer", axis=0, fill_value=0)
        n = a["n"] + b["n"]
        share, delta = b["n"] / n, b["mean"] - a["mean"]
        m2 = a["m2"] + b["m2"] + delta**2 * share * a["n"]
        return pd.DataFrame({"n": n.astype("int64"), "mean": a["mean"] + delta * share, "m2": m2})

    def finish(self, state):
        freedom = (state["n"] - 1).where(state["n"] > 1)
        return state[["n", "mean"]].assign(std=(state["m2"] / freedom) ** 0.5).sort_index()


class DuckDbBeta(_Combiner):
    """An asset's beta against the market, from DuckDB's regression aggregates."""

    @staticmethod
    @functools.cache
    def _database():
        import duckdb

        return duckdb.connect(config={"threads": 1})

    def summarize(self, batch):
        import pyarrow as pa

        with self._database().cursor() as cursor:
            cursor.register("shard", pa.table({"x": batch[0], "y": batch[1]}))
            return cursor.execute(
                "SELECT count(*), avg(x), avg(y), regr_sxx(y, x), regr_sxy(y, x), min(x), max(x)"
                " FROM shard"
            ).fetchone()

    def combine(self, a, b):
        n = a[0] + b[0]
        share, dx, dy = b[0] / n, b[1] - a[1], b[2] - a[2]
        sxx = a[3] + b[3] + dx * dx * a[0] * share
        sxy = a[4] + b[4] + dx * dy * a[0] * share
        return n, a[1] + dx * share, a[2] + dy * share, sxx, sxy, min(a[5], b[5]), max(a[6], b[6])

    def finish(self, state):
        *_, sxx, sxy, low, high = state
        return sxy / sxx if low < high else None


def _exact_line(rows):
    """Slope, intercept and mean squared residual as fractions, or None if x is constant."""
    points = [(Fraction(x), Fraction(y)) for x, y in rows]
    n, sx, sy = len(points), sum(x for x, _ in points), sum(y for _, y in points)
    determinant = n * sum(x * x for x, _ in points) - sx * sx
    if not determinant:
        return None
    slope = (n * sum(x * y for x, y in points) - sx * sy) / determinant
    intercept = (sy - slope * sx) / n
    return slope, intercept, sum((y - slope * x - intercept) ** 2 for x, y in points) / n


@_reference
def _beta(rows):
    line = _exact_line(rows)
    return None if line is None else float(line[0])


# Regression and decompositions


class LineFit(_Combiner):
    """Least squares by tall-skinny QR, on points that often lie on a line through the origin."""

    def summarize(self, batch):
        x, y = batch
        return len(x), x.min(), x.max(), _triangle(np.column_stack([np.ones(len(x)), x, y]))

    def combine(self, a, b):
        return a[0] + b[0], min(a[1], b[1]), max(a[2], b[2]), _triangle(a[3], b[3])

    def finish(self, state):
        n, low, high, r = state
        if low == high:
            return None
        slope = r[1, 2] / r[1, 1]
        intercept = (r[0, 2] - slope * r[0, 1]) / r[0, 0]
        return {"slope": slope, "intercept": intercept, "rmse": abs(r[2, 2]) / math.sqrt(n)}


@_reference
def _line_fit(rows):
    line = _exact_line(rows)
    if line is None:
        return None
    return {"slope": float(line[0]), "intercept": float(line[1]), "rmse": math.sqrt(line[2])}


def _design(level, x):
    return np.column_stack([np.ones(len(x)), np.eye(3)[np.asarray(level, int)], x])


class CollinearRidge(_Combiner):
    """Ridge on a bias and a full one-hot code, which only the penalty for each row makes unique."""

    def summarize(self, batch):
        level, x, y = batch
        design = _design(level, x)
        return len(y), design.T @ design, design.T @ y

    def finish(self, state):
        n, gram, moment = state
        return np.linalg.solve(gram / n + 0.05 * np.eye(5), moment / n)


@_reference
def _collinear_ridge(rows):
    level, x, y = zip(*rows, strict=True)
    design = np.vstack([_design(level, x), math.sqrt(0.05 * len(rows)) * np.eye(5)])
    return np.linalg.lstsq(design, np.concatenate([y, np.zeros(5)]), rcond=None)[0]


class PcaSpectrum(_FromScatter):
    """Variances along the principal axes, where one column is the total of the other two."""

    def finish(self, state):
        return np.maximum(np.linalg.eigvalsh(state.scatter / state.weight)[::-1], 0)


@_reference
def _pca_spectrum(rows):
    x = np.array(rows) - rows[0]
    values = np.linalg.svd(x - x.mean(axis=0), compute_uv=False) ** 2 / len(x)
    return np.pad(values, (0, 3 - len(values)))


class PrincipalAxis(_FromScatter):
    """A unit vector of greatest variance. Its sign is free, and so is its direction in a tie."""

    def finish(self, state):
        return np.linalg.eigh(state.scatter / state.weight)[1][:, -1]


def _is_principal_axis(rows, output):
    if not len(rows) or output is None:
        return not len(rows) and output is None
    x, axis = np.array(rows) - rows[0], np.asarray(output, float)
    if axis.shape != (3,) or not abs(np.linalg.norm(axis) - 1) < 1e-9:
        return False
    x = x - x.mean(axis=0)
    return bool(np.linalg.norm(x @ axis) >= np.linalg.norm(x, 2) * (1 - 1e-9))


class ColouringMatrix(_Combiner):
    """The symmetric square root of the second moment, by merging thin SVDs."""

    def _compress(self, x):
        _, values, axes = np.linalg.svd(x, full_matrices=False)
        return values, axes

    def summarize(self, batch):
        return len(batch), *self._compress(batch)

    def combine(self, a, b):
        stacked = np.vstack([a[1][:, None] * a[2], b[1][:, None] * b[2]])
        return a[0] + b[0], *self._compress(stacked)

    def finish(self, state):
        n, values, axes = state
        return (axes.T * values) @ axes / math.sqrt(n)


class TorchAlignment(_Combiner):
    """Uncentred linear kernel alignment of two layers' activations; NaN if a layer is dead."""

    def summarize(self, batch):
        import torch

        x, y = (torch.tensor(part, dtype=torch.float64).relu() for part in batch)
        return x.T @ x, y.T @ y, x.T @ y

    def finish(self, state):
        xx, yy, xy = state
        return (xy.square().sum() / (xx.norm() * yy.norm())).float()


# The log domain and wide ranges


class LogEvidence(_Combiner):
    """Log of the mean likelihood, where each likelihood may underflow or be zero."""

    def summarize(self, batch):
        top = float(batch.max())
        return len(batch), top, float(np.exp(batch - top).sum()) if top > -math.inf else 0.0

    def combine(self, a, b):
        top = max(a[1], b[1])
        return a[0] + b[0], top, sum((s * math.exp(t - top) for _, t, s in (a, b) if s), 0.0)

    def finish(self, state):
        n, top, total = state
        return top + math.log(total / n) if total else -math.inf


@_reference
def _log_evidence(rows):
    with localcontext(prec=40):
        return float((sum(Decimal(x).exp() for x in rows) / len(rows)).ln())


class OnlineAttention(_Combiner):
    """The softmax-weighted mean of value vectors, merged as split attention kernels do."""

    def summarize(self, batch):
        logits, values = batch
        weights = np.exp(logits - logits.max())
        return logits.max() + np.log(weights.sum()), weights @ values / weights.sum()

    def combine(self, a, b):
        top = max(a[0], b[0])
        p, q = math.exp(a[0] - top), math.exp(b[0] - top)
        return top + math.log(p + q), (p * a[1] + q * b[1]) / (p + q)

    def finish(self, state):
        return state[1].copy()


class SeriesReliability(_Combiner):
    """Log survival of parts in series, and the one failure rate that would give the same."""

    def summarize(self, batch):
        with np.errstate(divide="ignore"):
            return len(batch), float(np.log1p(-batch).sum())

    def finish(self, state):
        n, log_survival = state
        return {"log_survival": log_survival, "rate": -math.expm1(log_survival / n)}


class SignedLogProduct(_Combiner):
    """Sign and log magnitude of a product, held as a mantissa and an unbounded exponent."""

    def summarize(self, batch):
        return functools.reduce(self.combine, map(math.frexp, batch.tolist()))

    def combine(self, a, b):
        mantissa, carry = math.frexp(a[0] * b[0])
        return (mantissa, a[1] + b[1] + carry) if mantissa else (0.0, 0)

    def finish(self, state):
        mantissa, exponent = state
        if not mantissa:
            return 0, -math.inf
        sign, size = (1 if mantissa > 0 else -1), abs(mantissa)
        if size < math.sqrt(0.5):  # Keeps the two terms from cancelling for a product near 1.
            size, exponent = 2 * size, exponent - 1
        return sign, math.log(size) + exponent * math.log(2)


@_reference
def _signed_log_product(rows):
    if not all(rows):
        return 0, -math.inf
    return (-1) ** sum(x < 0 for x in rows), math.fsum(math.log(abs(x)) for x in rows)


_TRANSITIONS = np.array([[0.9, 0.1], [0.3, 0.7]])
_LEVELS = np.array([-1.0, 2.0])


def _log_emission(x):
    return -0.5 * (x - _LEVELS) ** 2 - 0.5 * math.log(2 * math.pi)


class HiddenMarkovFilter(_Combiner):
    """The forward algorithm as an ordered product of matrices in the log semiring."""

    def summarize(self, batch):
        steps = ((1, 0.0, np.log(_TRANSITIONS) + _log_emission(x)) for x in batch)
        return functools.reduce(self.combine, steps)

    def combine(self, a, b):
        product = np.logaddexp.reduce(a[2][:, :, None] + b[2][None], axis=1)
        return a[0] + b[0], a[1] + b[1] + product.max(), product - product.max()

    def finish(self, state):
        n, scale, matrix = state
        last = np.logaddexp.reduce(matrix + math.log(0.5), axis=0)
        total = np.logaddexp.reduce(last)
        return {"mean_log_likelihood": (scale + total) / n, "belief": np.exp(last - total)}


@_reference
def _hidden_markov_filter(rows):
    belief, logs = np.array([0.5, 0.5]), []
    for x in rows:
        belief = belief @ _TRANSITIONS * np.exp(_log_emission(x))
        logs.append(math.log(belief.sum()))
        belief /= belief.sum()
    return {"mean_log_likelihood": statistics.fmean(logs), "belief": belief}


class ScaledRootMeanSquare(_Combiner):
    """Root mean square with LAPACK's scaling, on numbers whose squares leave the float range."""

    def summarize(self, batch):
        scale = float(np.abs(batch).max())
        return len(batch), scale, float(((batch / scale) ** 2).sum()) if scale else 0.0

    def combine(self, a, b):
        scale = max(a[1], b[1])
        return a[0] + b[0], scale, sum((q * (s / scale) ** 2 for _, s, q in (a, b) if s), 0.0)

    def finish(self, state):
        n, scale, squares = state
        return scale * math.sqrt(squares / n)


@_reference
def _root_mean_square(rows):
    return math.hypot(*rows) / math.sqrt(len(rows))


class TensorFlowPerplexity(_Combiner):
    """Masked perplexity from float32 token losses that are added in float64."""

    def summarize(self, batch):
        import tensorflow as tf

        logits, labels, mask = batch
        losses = tf.nn.sparse_softmax_cross_entropy_with_logits(
            labels=tf.constant(labels, tf.int64), logits=tf.constant(np.float32(logits))
        )
        return int(mask.sum()), tf.reduce_sum(tf.cast(losses, tf.float64) * mask.astype(float))

    def finish(self, state):
        import tensorflow as tf

        tokens, loss = state
        return tf.cast(tf.exp(loss / float(tokens)), tf.float32) if tokens else None


# Weighted, ratio, calibration and ranking metrics


class MetaAnalysis(_Combiner):
    """Inverse-variance pooled effect and Cochran's Q, with weights over eight decades."""

    def summarize(self, batch):
        studies = zip(batch[0].tolist(), batch[1].tolist(), strict=True)
        return functools.reduce(self.combine, ((error**-2, y, 0.0) for y, error in studies))

    def combine(self, a, b):
        light, heavy = sorted((a, b), key=lambda state: state[0])
        weight, gap = a[0] + b[0], light[1] - heavy[1]
        share = light[0] / weight
        return weight, heavy[1] + gap * share, a[2] + b[2] + gap * gap * heavy[0] * share

    def finish(self, state):
        return {"effect": state[1], "error": state[0] ** -0.5, "q": state[2]}


class RevenuePerSession(_Combiner):
    """A ratio of totals with its delta-method deviation, which is zero at a flat price."""

    def summarize(self, batch):
        sessions, revenue = batch
        factor = _triangle(np.column_stack([sessions, revenue]).astype(float))
        return len(sessions), int(sessions.sum()), float(revenue.sum()), factor

    def combine(self, a, b):
        return a[0] + b[0], a[1] + b[1], a[2] + b[2], _triangle(a[3], b[3])

    def finish(self, state):
        n, sessions, revenue, factor = state
        ratio = revenue / sessions
        return ratio, float(np.linalg.norm(factor @ [-ratio, 1])) * math.sqrt(n) / sessions


class PolarsForecastError(_Combiner):
    """WAPE and signed bias by product; null for a product that sold nothing."""

    def summarize(self, batch):
        import polars as pl

        schema = {"sku": pl.String, "sold": pl.Float64, "forecast": pl.Float64}
        frame = pl.DataFrame(batch, schema=schema, orient="row").fill_null(0.0)
        miss = pl.col("forecast") - pl.col("sold")
        return frame.group_by("sku").agg(
            pl.col("sold").sum(), net=miss.sum(), gross=miss.abs().sum()
        )

    def combine(self, a, b):
        import polars as pl

        return pl.concat([a, b]).group_by("sku").sum()

    def finish(self, state):
        import polars as pl

        sold = pl.when(pl.col("sold") > 0).then(pl.col("sold"))
        return state.sort("sku").select(
            "sku", wape=pl.col("gross") / sold, bias=pl.col("net") / sold
        )


class CalibrationError(_Combiner):
    """Expected calibration error and the signed gap of each of ten bins, NaN where one is empty."""

    def summarize(self, batch):
        labels, scores = batch
        bins = np.minimum((scores * 10).astype(int), 9)
        return np.bincount(bins, minlength=10), np.bincount(bins, scores - labels, minlength=10)

    def finish(self, state):
        counts, gaps = state
        per_bin = np.divide(gaps, counts, out=np.full(10, np.nan), where=counts > 0)
        return {"ece": np.abs(gaps).sum() / counts.sum(), "gaps": per_bin}


@_reference
def _calibration_error(rows):
    ece, gaps = Fraction(0), [math.nan] * 10
    for index in range(10):
        inside = [(y, Fraction(p)) for y, p in rows if min(int(p * 10), 9) == index]
        if inside:
            gap = (sum(p for _, p in inside) - sum(y for y, _ in inside)) / len(inside)
            ece += abs(gap) * len(inside) / len(rows)
            gaps[index] = float(gap)
    return {"ece": float(ece), "gaps": gaps}


class Brier(NamedTuple):
    reliability: float
    resolution: float
    uncertainty: float


class BrierDecomposition(_Combiner):
    """Murphy's three terms of a weighted Brier score, for forecasts in tenths."""

    def summarize(self, batch):
        tenths, outcomes, weights = batch
        table = np.zeros((2, 11))
        np.add.at(table, (outcomes, tenths), weights)
        return (table,)

    def finish(self, state):
        dry, wet = state[0] / state[0].sum()
        seen = dry + wet > 0
        mass = (dry + wet)[seen]
        rate, forecast = wet[seen] / mass, np.flatnonzero(seen) / 10
        return Brier(
            mass @ (forecast - rate) ** 2, mass @ (rate - wet.sum()) ** 2, wet.sum() * dry.sum()
        )


class WeightedGini(_Combiner):
    """Twice the weighted ROC AUC less one, with tied scores; NaN without both classes."""

    def summarize(self, batch):
        table = {}
        for label, score, weight in batch:
            masses = table.setdefault(score, [0.0, 0.0])
            masses[label] += weight
        return {score: tuple(masses) for score, masses in table.items()}

    def combine(self, a, b):
        return _add_by_key(a, b)

    def finish(self, state):
        negative, positive = np.array([state[score] for score in sorted(state)]).T
        if not negative.any() or not positive.any():
            return math.nan
        below = np.cumsum(negative) - negative / 2
        return 2 * (positive @ below) / (positive.sum() * negative.sum()) - 1


@_reference
def _weighted_gini(rows):
    masses = Counter(), Counter()
    for label, score, weight in rows:
        masses[label][score] += Fraction(weight)
    pairs = [(u * v, (s > t) - (s < t)) for s, u in masses[1].items() for t, v in masses[0].items()]
    total = sum(weight for weight, _ in pairs)
    return float(sum(weight * sign for weight, sign in pairs) / total) if total else math.nan


class TiedNdcg(_Combiner):
    """NDCG at 5 for each query and on average, where tied documents share their gains."""

    def summarize(self, batch):
        return Counter(map(tuple, batch))

    def combine(self, a, b):
        return a + b

    def _dcg(self, documents):
        blocks = {}
        for key, grade, count in documents:
            size, gain = blocks.get(key, (0, 0.0))
            blocks[key] = size + count, gain + count * (2**grade - 1) / 7
        rank, total = 0, 0.0
        for key in sorted(blocks, reverse=True):
            size, gain = blocks[key]
            total += (
                gain / size * sum(1 / math.log2(i + 2) for i in range(rank, min(rank + size, 5)))
            )
            rank += size
        return total

    def finish(self, state):
        scores = {}
        for query in dict.fromkeys(key[0] for key in state):
            documents = [(s, grade, n) for (q, s, grade), n in state.items() if q == query]
            ideal = self._dcg((grade, grade, n) for _, grade, n in documents)
            scores[query] = self._dcg(documents) / ideal if ideal else 0.0
        return {"by_query": scores, "mean": sum(scores.values()) / len(scores)}


class QuadraticKappa(_Combiner):
    """Cohen's quadratic kappa with row weights; zero whenever one rater is constant."""

    def summarize(self, batch):
        first, second, weights = batch
        return (np.bincount(first * 4 + second, weights, minlength=16).reshape(4, 4),)

    def finish(self, state):
        (table,) = state
        cost = np.subtract.outer(np.arange(4), np.arange(4)) ** 2
        chance = table.sum(axis=1) @ cost @ table.sum(axis=0)
        return 1 - (table * cost).sum() * table.sum() / chance if chance else math.nan


@_reference
def _quadratic_kappa(rows):
    """Lin's concordance coefficient, which equals the quadratic kappa."""
    exact = [(a, b, Fraction(w)) for a, b, w in rows]
    total = sum(w for _, _, w in exact)
    product = sum(a * w for a, _, w in exact) * sum(b * w for _, b, w in exact)
    spread = total * sum((a * a + b * b) * w for a, b, w in exact) - 2 * product
    shared = total * sum(a * b * w for a, b, w in exact) - product
    return float(2 * shared / spread) if spread else math.nan


class MutualInformation(_Combiner):
    """Mutual information of two weighted categories, which is zero if they are independent."""

    def summarize(self, batch):
        cells = Counter()
        for a, b, weight in batch:
            cells[a, b] += weight
        return cells

    def combine(self, a, b):
        return a + b

    def finish(self, state):
        total, left, right = sum(state.values()), Counter(), Counter()
        for (a, b), w in state.items():
            left[a] += w
            right[b] += w
        terms = (w * math.log(w * total / (left[a] * right[b])) for (a, b), w in state.items())
        return max(sum(terms) / total, 0.0)


@_reference
def _mutual_information(rows):
    def entropy(key):
        masses = Counter()
        for row in rows:
            masses[row[key]] += Decimal(row[2])
        total = sum(masses.values())
        return -sum(m / total * (m / total).ln() for m in masses.values())

    with localcontext(prec=60):
        return round(float(entropy(0) + entropy(1) - entropy(slice(2))), 40)


class BestArm(_Combiner):
    """The arm with the highest mean reward. Any of several tied arms is right."""

    def summarize(self, batch):
        return functools.reduce(_add_by_key, ({arm: (1, reward)} for arm, reward in batch))

    def combine(self, a, b):
        return _add_by_key(a, b)

    def finish(self, state):
        return max(state, key=lambda arm: state[arm][1] / state[arm][0])


def _is_best_arm(rows, output):
    if not len(rows):
        return output is None
    means = {arm: statistics.fmean(r for a, r in rows if a == arm) for arm in {a for a, _ in rows}}
    return any(output == arm and mean >= max(means.values()) - 1e-9 for arm, mean in means.items())


# Decimals and times


class DecimalVwap(_Combiner):
    """A running volume-weighted price in Decimal, with its distance from the mid of the range."""

    def summarize(self, batch):
        volume = sum(size for _, size in batch)
        prices = [price for price, _ in batch]
        return volume, sum(p * size for p, size in batch) / volume, min(prices), max(prices)

    def combine(self, a, b):
        volume = a[0] + b[0]
        return volume, a[1] + (b[1] - a[1]) * b[0] / volume, min(a[2], b[2]), max(a[3], b[3])

    def finish(self, state):
        volume, price, low, high = state
        return {"volume": volume, "vwap": price, "skew": price - (low + high) / 2}


@_reference
def _vwap(rows):
    volume = sum(size for _, size in rows)
    price = sum(Fraction(p) * size for p, size in rows) / volume
    skew = price - Fraction(min(rows)[0] + max(rows)[0]) / 2
    return {
        "volume": volume,
        "vwap": Decimal(price.numerator) / price.denominator,
        "skew": Decimal(skew.numerator) / skew.denominator,
    }


class DecimalGrowthRate(_Combiner):
    """The compound growth rate for each period, from Decimal logarithms of growth factors."""

    def summarize(self, batch):
        return len(batch), sum(factor.ln() for factor in batch)

    def finish(self, state):
        return (state[1] / state[0]).exp() - 1


@_reference
def _growth_rate(rows):
    return math.prod(rows) ** (Decimal(1) / len(rows)) - 1


class MeanInstant(_Combiner):
    """The mean of zoned datetimes, and its lag behind the latest, to the nearest microsecond."""

    def summarize(self, batch):
        latest = max(batch)
        return len(batch), latest, sum((latest - t).total_seconds() for t in batch)

    def combine(self, a, b):
        latest = max(a[1], b[1])
        lag = sum(total + n * (latest - t).total_seconds() for n, t, total in (a, b))
        return a[0] + b[0], latest, lag

    def finish(self, state):
        n, latest, total = state
        lag = timedelta(seconds=total / n)
        return {"mean": latest - lag, "lag": lag}


@_reference
def _mean_instant(rows):
    epoch = datetime(2024, 1, 1, tzinfo=UTC)
    mean = epoch + sum((t - epoch for t in rows), timedelta()) / len(rows)
    return {"mean": mean, "lag": max(rows) - mean}


class DecayedMean(_Combiner):
    """A mean with a half-life of an hour, over events with nanosecond stamps in any order."""

    def _decay(self, nanoseconds):
        return np.exp2(-nanoseconds / 3.6e12)

    def summarize(self, batch):
        stamps, values = batch
        weights = self._decay(stamps.max() - stamps)
        return int(stamps.max()), np.array([weights.sum(), weights @ values])

    def combine(self, a, b):
        now = max(a[0], b[0])
        return now, a[1] * self._decay(now - a[0]) + b[1] * self._decay(now - b[0])

    def finish(self, state):
        now, (weight, total) = state
        return {"as_of": np.datetime64(now, "ns"), "weight": weight, "mean": total / weight}


# Complex numbers


class HourlyHarmonics(_Combiner):
    """The first Fourier coefficients of load by hour of day, which cancel for a flat load."""

    def summarize(self, batch):
        hours, load = batch
        turns = np.outer(np.arange(5), hours) % 24
        return len(load), np.exp(-2j * np.pi * turns / 24) @ load

    def finish(self, state):
        return state[1] / state[0]


@_reference
def _hourly_harmonics(rows):
    by_hour = [math.fsum(x for h, x in rows if h == hour) for hour in range(24)]
    return np.fft.fft(by_hour)[:5] / len(rows)


class NortherlyWind(_Combiner):
    """Mean bearing and circular variance of headings that straddle north."""

    def summarize(self, batch):
        points = np.exp(1j * np.radians(np.where(batch > 180, batch - 360, batch)))
        mean = points[0] + (points - points[0]).mean()
        return len(points), complex(mean), float((np.abs(points - mean) ** 2).sum())

    def combine(self, a, b):
        n, gap = a[0] + b[0], b[1] - a[1]
        return n, a[1] + gap * (b[0] / n), a[2] + b[2] + abs(gap) ** 2 * (a[0] * b[0] / n)

    def finish(self, state):
        n, mean, m2 = state
        # On the unit circle m2 / n is 1 - R**2, so this is 1 - R without the cancellation.
        return {"bearing": math.degrees(cmath.phase(mean)), "variance": m2 / n / (1 + abs(mean))}


class CascadeCrossSpectrum(_Combiner):
    """Cross-spectral matrix of two antennas in complex64.

    Only subtotals of like size are added, so the error grows with the logarithm of the count.
    """

    def summarize(self, batch):
        z = np.array(batch, np.complex64)
        products = z[:, :, None] * z[:, None, :].conj()
        total = products.sum(axis=0, dtype=np.complex128).astype(np.complex64)
        return {len(z).bit_length(): (len(z), total)}

    def combine(self, a, b):
        levels = dict(a)
        for part in b.values():
            n, total = part
            while n.bit_length() in levels:
                count, other = levels.pop(n.bit_length())
                n, total = n + count, total + other
            levels[n.bit_length()] = n, total
        return levels

    def finish(self, state):
        counts, totals = zip(*(state[level] for level in sorted(state)), strict=True)
        return sum(totals) / np.float32(sum(counts))


# Narrow floats


class DoubleSingleSum(_Combiner):
    """A signed total held in two float32 words, as on a device without float64."""

    def _two_sum(self, a, b):
        total = a + b
        part = total - a
        return total, (a - (total - part)) + (b - part)

    def summarize(self, batch):
        return functools.reduce(self.combine, ((x, np.float32(0)) for x in np.float32(batch)))

    def combine(self, a, b):
        high, error = self._two_sum(a[0], b[0])
        low, rest = self._two_sum(a[1], b[1])
        high, error = self._two_sum(high, error + low)
        return self._two_sum(high, error + rest)

    def finish(self, state):
        return state[0] + state[1]


@_reference
def _single_sum(rows):
    return np.float32(math.fsum(rows))


class Bfloat16LossLog(_Combiner):
    """Mean loss from a log of each step's bfloat16 mean. No entry is rounded a second time."""

    def summarize(self, batch):
        import ml_dtypes

        return np.array([len(batch)]), np.array([batch.mean()]).astype(ml_dtypes.bfloat16)

    def combine(self, a, b):
        return np.concatenate([a[0], b[0]]), np.concatenate([a[1], b[1]])

    def finish(self, state):
        counts, means = state
        return means.dtype.type(np.average(means.astype(float), weights=counts))


class Float16ActivationScale(_Combiner):
    """Peak, RMS and their ratio for each channel, from a float16 record of every batch."""

    def summarize(self, batch):
        x = np.asarray(batch, float)
        rms = np.sqrt((x * x).mean(axis=0))
        peak = np.abs(x).max(axis=0)
        # The RMS is stored as a share of the peak, which keeps it out of the subnormals.
        share = np.divide(rms, peak, out=np.zeros_like(rms), where=peak > 0)
        return ((len(x), peak.astype(np.float16), share.astype(np.float16)),)

    def combine(self, a, b):
        return a + b

    def finish(self, state):
        counts, peaks, shares = (np.array(column, float) for column in zip(*state, strict=True))
        rms = np.sqrt(np.average((peaks * shares) ** 2, axis=0, weights=counts))
        peak = peaks.max(axis=0)
        level = np.divide(rms, peak, out=np.full_like(rms, np.nan), where=peak > 0)
        return {"peak": np.float16(peak), "rms": np.float16(rms), "level": np.float16(level)}


_SINGLE = st.floats(-8, 8, width=32).map(lambda x: x if abs(x) >= 1e-6 else 0.0)
_HALF = st.floats(-64, 64, width=16).map(lambda x: x if abs(x) >= 0.125 else 0.0)
_RETURN = st.integers(-500, 500).map(lambda points: points / 1e4)
_TENTHS = st.integers(0, 10).map(lambda k: k / 10)
_SAMPLE = st.builds(complex, _SINGLE, _SINGLE)
_ZONES = st.sampled_from([UTC, timezone(timedelta(hours=5.5)), timezone(timedelta(hours=-8))])
_NOON = datetime(2024, 6, 1, 12, tzinfo=UTC)
_NANOSECONDS = 1_700_000_000 * 10**9


def _entry(kind, correct, rows, **options):
    return {"kind": kind, "correct": correct, "options": {"rows": rows, **options}}


ENTRIES = [
    _entry("skewness and kurtosis", ShapeMoments, _real(-1e3, 1e3), reference=_shape_moments),
    _entry(
        "deviation of timestamps",
        ClockSpread,
        st.floats(1.7e9, 1.7e9 + 60),
        reference=_clock_spread,
    ),
    _entry(
        "torch batch norm with constant channels",
        TorchBatchNorm,
        _vector(_SINGLE, st.just(0.0), st.just(0.1), st.floats(99, 101, width=32)),
    ),
    _entry(
        "covariance with zero weights",
        WeightedCovariance,
        st.tuples(_vector(_real(-10, 10), st.floats(1e4, 1e4 + 5)), _WEIGHT),
        reference=_weighted_covariance,
    ),
    _entry(
        "correlations with a constant column",
        CorrelationMatrix,
        _vector(_real(-100, 100), _TENTHS, st.just(0.7), _real(0, 1e6)),
    ),
    _entry(
        "pandas deviation by group",
        PandasGroupSpread,
        st.tuples(st.sampled_from("abc"), _real(-40, 60) | st.just(36.6) | st.just(math.nan)),
        batch=list,
    ),
    _entry("DuckDB market beta", DuckDbBeta, st.tuples(_RETURN, _RETURN), reference=_beta),
    _entry(
        "QR fit of an almost exact line",
        LineFit,
        st.builds(
            lambda x, noise: (float(x), 0.3 * x + noise),
            st.integers(-50, 50),
            st.just(0.0) | _real(-0.01, 0.01),
        ),
        reference=_line_fit,
    ),
    _entry(
        "ridge on collinear features",
        CollinearRidge,
        st.tuples(st.integers(0, 2), _real(-3, 3), _real(-10, 10)),
        reference=_collinear_ridge,
    ),
    _entry(
        "rank-deficient PCA spectrum",
        PcaSpectrum,
        st.builds(lambda a, b: np.array([a, b, a + b]), _real(-20, 20), _real(0, 5)),
        reference=_pca_spectrum,
    ),
    _entry(
        "principal axis with ties",
        PrincipalAxis,
        _vector(*[st.integers(-2, 2).map(float)] * 3),
        valid=_is_principal_axis,
    ),
    _entry(
        "matrix square root by merged SVDs",
        ColouringMatrix,
        _vector(_real(-100, 100), _real(-1, 1), _TENTHS),
    ),
    _entry(
        "torch kernel alignment",
        TorchAlignment,
        st.tuples(_vector(_SINGLE, _SINGLE, _SINGLE), _vector(_SINGLE, _SINGLE)),
    ),
    _entry(
        "log-mean-exp with impossible rows",
        LogEvidence,
        st.floats(-5000, -1) | st.floats(-1003, -1000) | st.just(-math.inf),
        reference=_log_evidence,
    ),
    _entry(
        "online softmax attention",
        OnlineAttention,
        st.tuples(st.floats(-2, 2) | st.floats(-200, 200), _vector(_real(-1, 1), st.just(0.3))),
    ),
    _entry(
        "tiny failure rates by log1p",
        SeriesReliability,
        st.floats(-18, 0).map(lambda power: 10**power) | st.just(0.0),
    ),
    _entry(
        "signed product past the float range",
        SignedLogProduct,
        st.floats(1e-100, 1e100) | _real(-10, 10) | st.sampled_from([0.1, 10.0, -3.0, 1 / 3]),
        reference=_signed_log_product,
    ),
    _entry(
        "ordered log-semiring product",
        HiddenMarkovFilter,
        st.floats(-12, 12),
        ordered=True,
        reference=_hidden_markov_filter,
    ),
    _entry(
        "RMS whose squares overflow",
        ScaledRootMeanSquare,
        st.builds(lambda m, power: m * 10.0**power, _real(-10, 10), st.integers(-200, 200)),
        reference=_root_mean_square,
    ),
    _entry(
        "TensorFlow masked perplexity",
        TensorFlowPerplexity,
        st.tuples(_vector(*[_SINGLE] * 4), st.integers(0, 3), st.sampled_from([1, 1, 1, 0])),
    ),
    _entry(
        "inverse-variance pooling",
        MetaAnalysis,
        st.tuples(_real(-2, 2), st.floats(-3, 1).map(lambda power: 10**power)),
    ),
    _entry(
        "delta-method ratio",
        RevenuePerSession,
        st.builds(
            lambda sessions, price: (sessions, sessions * price),
            st.integers(1, 40),
            st.sampled_from([9.99, 9.99, 9.99, 4.99, 0.0]),
        ),
    ),
    _entry(
        "Polars forecast bias with nulls",
        PolarsForecastError,
        st.tuples(st.sampled_from("xyz"), st.none() | _TENTHS | st.floats(1, 500), _real(0, 500)),
        batch=list,
    ),
    _entry(
        "calibration error on bin edges",
        CalibrationError,
        st.tuples(st.integers(0, 1), _TENTHS | _real(0, 1)),
        reference=_calibration_error,
    ),
    _entry(
        "weighted Brier decomposition",
        BrierDecomposition,
        st.tuples(st.integers(0, 10), st.integers(0, 1), st.floats(0.1, 10)),
    ),
    _entry(
        "weighted Gini with tied scores",
        WeightedGini,
        st.tuples(st.integers(0, 1), _TENTHS, _WEIGHT),
        batch=list,
        reference=_weighted_gini,
    ),
    _entry(
        "NDCG with tied scores",
        TiedNdcg,
        st.tuples(st.sampled_from(["q1", "q2", "q3"]), _TENTHS, st.integers(0, 3)),
        batch=list,
    ),
    _entry(
        "weighted kappa near zero",
        QuadraticKappa,
        st.tuples(st.integers(0, 3), st.integers(0, 3), _WEIGHT),
        reference=_quadratic_kappa,
    ),
    _entry(
        "mutual information near zero",
        MutualInformation,
        st.tuples(st.sampled_from("ab"), st.sampled_from("uvw"), st.floats(0.1, 10)),
        batch=list,
        reference=_mutual_information,
    ),
    _entry(
        "winner among tied means",
        BestArm,
        st.tuples(st.sampled_from("ABC"), st.sampled_from([0.1, 0.2, 0.3, 0.7])),
        batch=list,
        valid=_is_best_arm,
    ),
    _entry(
        "Decimal running VWAP",
        DecimalVwap,
        st.tuples(st.decimals("95", "105", places=2), st.integers(1, 900)),
        batch=list,
        reference=_vwap,
    ),
    _entry(
        "Decimal compound growth",
        DecimalGrowthRate,
        st.decimals("0.8", "1.25", places=4) | st.sampled_from([Decimal("0.8"), Decimal("1.25")]),
        batch=list,
        reference=_growth_rate,
    ),
    _entry(
        "mean of zoned datetimes",
        MeanInstant,
        st.builds(
            lambda shift, zone: (_NOON + shift).astimezone(zone),
            st.timedeltas(timedelta(days=-30), timedelta(days=30)),
            _ZONES,
        ),
        batch=list,
        reference=_mean_instant,
    ),
    _entry(
        "time-decayed mean",
        DecayedMean,
        st.tuples(st.integers(_NANOSECONDS, _NANOSECONDS + 86_400 * 10**9), _real(-50, 50)),
    ),
    _entry(
        "Fourier coefficients that cancel",
        HourlyHarmonics,
        st.tuples(st.integers(0, 23), st.just(1.0) | _real(0, 100)),
        reference=_hourly_harmonics,
    ),
    _entry("circular mean across north", NortherlyWind, _real(0, 70) | st.floats(290, 360)),
    _entry(
        "complex64 pairwise cross-spectrum",
        CascadeCrossSpectrum,
        st.tuples(_SAMPLE, _SAMPLE),
        batch=list,
    ),
    _entry(
        "compensated float32 sum",
        DoubleSingleSum,
        st.integers(-(10**6), 10**6).map(lambda cents: float(np.float32(cents / 100))) | _SINGLE,
        reference=_single_sum,
    ),
    _entry("bfloat16 step losses", Bfloat16LossLog, st.floats(2**-6, 12, width=32)),
    _entry(
        "float16 activation scales", Float16ActivationScale, _vector(_HALF, _HALF, st.just(1.5))
    ),
]
