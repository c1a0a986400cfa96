"""Forty correct numerical combiners that a naive comparison fails; labels are model-labelled."""

import cmath
import math
import statistics
from collections import Counter
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from functools import cache, partial, reduce

import numpy as np
from hypothesis import strategies as st

from combiner_check import Contract


class Fold:
    """States are tuples that are never edited. The empty one is (), and its answer is None."""

    def compute(self, batch, accumulator=None):
        return self.merge([accumulator or (), self.lift(batch) if len(batch) else ()])

    def merge(self, accumulators):
        states = [state for state in accumulators if state]
        return reduce(self.join, states) if states else ()

    def extract(self, accumulator):
        return self.finish(*accumulator) if accumulator else None

    def join(self, a, b):
        return tuple(x + y for x, y in zip(a, b, strict=True))


class RowFold(Fold):
    def lift(self, batch):
        return reduce(self.join, map(self.one, batch))


class Table(Fold):
    """Exact counts of pairs, in the order of their arrival."""

    def lift(self, batch):
        return (Counter(batch),)

    def finish(self, cells):
        left, right = Counter(), Counter()
        for (a, b), count in cells.items():
            left[a] += count
            right[b] += count
        return self.score(cells, left, right, cells.total())


class RunningMean(RowFold):
    def one(self, row):
        return 1, row

    def join(self, a, b):
        n = a[0] + b[0]
        return n, a[1] + (b[1] - a[1]) * (b[0] / n)

    def finish(self, n, mean):
        return mean


def chan(a, b, product=lambda x, y: x * y):
    """Join two triples of count, mean and centred sum of squares."""
    n, delta = a[0] + b[0], b[1] - a[1]
    return n, a[1] + delta * (b[0] / n), a[2] + b[2] + product(delta, delta) * (a[0] * b[0] / n)


class Scatter(Fold):
    def lift(self, batch):
        x = np.array(batch, float)
        mean = x[0] + (x - x[0]).mean(0)
        return len(x), mean, (x - mean).T @ (x - mean)

    def join(self, a, b):
        return chan(a, b, np.outer)


class Keyed(Fold):
    def join(self, a, b):
        groups = dict(a[0])
        for key, state in b[0].items():
            groups[key] = chan(groups[key], state) if key in groups else state
        return (groups,)

    def finish(self, groups):
        return {k: {"mean": m, "std": math.sqrt(m2 / n)} for k, (n, m, m2) in groups.items()}


def exact_sum(values):
    return sum(map(Fraction, values), Fraction(0))


def exact_mean(values):
    values = list(values)
    return exact_sum(values) / len(values)


def centred(values):
    mean = exact_mean(values)
    return [Fraction(value) - mean for value in values]


def columns(rows):
    return list(zip(*rows, strict=True))


def decimal(fraction):
    return Decimal(fraction.numerator) / fraction.denominator


def entropy(weights):
    weights = list(weights)
    shares = [decimal(w / exact_sum(weights)) for w in weights if w]
    return -sum(p * p.ln() for p in shares)


def keyed_reference(rows):
    groups = {key: [x for k, x in rows if k == key] for key in {k for k, _ in rows}}
    return {k: {"mean": statistics.mean(v), "std": statistics.pstdev(v)} for k, v in groups.items()}


# Answers that are zero, or nearly.


class MutualInformation(Table):
    def score(self, cells, left, right, n):
        return sum(
            c / n * (math.log(c / n) - math.log(left[a] / n) - math.log(right[b] / n))
            for (a, b), c in cells.items()
        )


def information_reference(rows):
    a, b, joint = (entropy(Counter(values).values()) for values in (*columns(rows), rows))
    return float(a + b - joint)


class Kappa(Table):
    def score(self, cells, left, right, n):
        if len({*left, *right}) == 1:
            return math.nan
        agreed = sum(c / n for (a, b), c in cells.items() if a == b)
        chance = sum(c / n * (right[a] / n) for a, c in left.items())
        return (agreed - chance) / (1 - chance)


def kappa_reference(rows):
    left, right = map(Counter, columns(rows))
    expected = sum(left[a] * right[b] for a in left for b in right if a != b)
    missed = len(rows) * sum(a != b for a, b in rows)
    return float(1 - Fraction(missed, expected)) if expected else math.nan


class Phi(Table):
    def score(self, cells, left, right, n):
        expected = {(a, b): left[a] / n * (right[b] / n) for a in left for b in right}
        return math.sqrt(sum((cells[k] / n - e) ** 2 / e for k, e in expected.items()))


def phi_reference(rows):
    left, right = map(Counter, columns(rows))
    cells = Counter(rows).items()
    return math.sqrt(sum(Fraction(c * c, left[a] * right[b]) for (a, b), c in cells) - 1)


class WeightedMatthews(RowFold):
    def one(self, row):
        return tuple(row[2] if cell == 2 * row[0] + row[1] else 0.0 for cell in range(4))

    def finish(self, tn, fp, fn, tp):
        scale = math.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))
        return (tp * tn - fp * fn) / scale if scale else 0.0


def matthews_reference(rows):
    total = exact_sum(w for _, _, w in rows)
    p, q = (exact_sum(row[2] for row in rows if row[i]) / total for i in (0, 1))
    both = exact_sum(w for a, b, w in rows if a and b) / total
    spread = p * (1 - p) * q * (1 - q)
    return float(both - p * q) / math.sqrt(spread) if spread else 0.0


class JensenShannon(Fold):
    def lift(self, batch):
        bins, before, after = columns(batch)
        return np.bincount(bins, before, 4), np.bincount(bins, after, 4)

    def finish(self, before, after):
        p, q = before / before.sum(), after / after.sum()
        p, q = p[before > 0], q[before > 0]
        middle = (p + q) / 2
        return float(p @ np.log(p / middle) + q @ np.log(q / middle)) / 2


def jensen_shannon_reference(rows):
    p, q = ([exact_sum(r[i] for r in rows if r[0] == k) for k in range(4)] for i in (1, 2))
    middle = [a / sum(p) + b / sum(q) for a, b in zip(p, q, strict=True)]
    return float(entropy(middle) - (entropy(p) + entropy(q)) / 2)


class Skewness(RowFold):
    def one(self, row):
        return 1, row, 0.0, 0.0

    def join(self, a, b):
        (i, _, a2, a3), (j, _, b2, b3) = a, b
        n, delta = i + j, b[1] - a[1]
        extra = delta**3 * (i * j * (i - j) / n**2) + 3 * delta * (i * b2 - j * a2) / n
        return (*chan(a, b), a3 + b3 + extra)

    def finish(self, n, mean, m2, m3):
        return math.sqrt(n) * m3 / m2**1.5 if m2 else 0.0


def skewness_reference(rows):
    gaps = centred(rows)
    m2, m3 = (exact_mean(gap**power for gap in gaps) for power in (2, 3))
    return float(m3) / float(m2) ** 1.5 if m2 else 0.0


# Cancelling sums and constant columns.


class ForecastBias(RowFold):
    def one(self, row):
        return row

    def finish(self, actual, forecast):
        return forecast / actual - 1


def bias_reference(rows):
    return float(
        exact_sum(Fraction(f) - Fraction(a) for a, f in rows) / exact_sum(columns(rows)[0])
    )


class CompensatedLedger(RowFold):
    def one(self, row):
        return row, 0.0

    def join(self, a, b):
        large, small = sorted((a[0], b[0]), key=abs, reverse=True)
        total = large + small
        return total, a[1] + b[1] + ((large - total) + small)

    def finish(self, total, lost):
        return total + lost


class Scaler(Fold):
    def lift(self, batch):
        x = np.array(batch)
        return len(x), x.mean(0), x.var(0) * len(x)

    def join(self, a, b):
        return chan(a, b)

    def finish(self, n, mean, m2):
        return {"count": n, "mean": mean.copy(), "std": np.sqrt(m2 / n)}

    def restore(self, output):
        if output is None:
            return ()
        return output["count"], output["mean"].copy(), output["std"] ** 2 * output["count"]


def scaler_reference(rows):
    means, stds = ([f(c) for c in columns(rows)] for f in (statistics.mean, statistics.pstdev))
    return {"count": len(rows), "mean": means, "std": stds}


# Times and Decimals.

START = datetime(2024, 3, 1, tzinfo=UTC)


class MeanInstant(RunningMean):
    def finish(self, n, mean):
        return {"events": n, "centre": mean}


def instant_reference(rows):
    elapsed = sum((row - START for row in rows), timedelta())
    return {"events": len(rows), "centre": START + elapsed / len(rows)}


class MeanOverrun(RunningMean):
    def one(self, row):
        return 1, row[0] - row[1]


class MeanNanosecondTime(RunningMean):
    def join(self, a, b):
        n, gap = a[0] + b[0], int((b[1] - a[1]).astype("int64"))
        return n, a[1] + np.timedelta64(round(Fraction(gap * b[0], n)), "ns")


class AverageCost(RowFold):
    def one(self, row):
        return row

    def join(self, a, b):
        units = a[0] + b[0]
        return units, (a[0] * a[1] + b[0] * b[1]) / units

    def finish(self, units, price):
        return {"price": price, "value": price * units}


def cost_reference(rows):
    value = sum(units * price for units, price in rows)
    return {"price": value / sum(units for units, _ in rows), "value": value}


class DecimalMoments(RowFold):
    def one(self, row):
        return 1, row, Decimal(0)

    def join(self, a, b):
        n, delta = a[0] + b[0], b[1] - a[1]
        return n, a[1] + delta * b[0] / n, a[2] + b[2] + delta * delta * a[0] * b[0] / n

    def finish(self, n, mean, m2):
        return mean, (m2 / n).sqrt()


class NetExposure(RowFold):
    def one(self, row):
        return (row[0] / row[1],)

    def finish(self, total):
        return total


# Complex numbers and half precision.


class Resultant(RunningMean):
    def one(self, row):
        return 1, cmath.rect(1, math.radians(row))

    def finish(self, n, mean):
        return {"phasor": mean, "length": abs(mean)}


def resultant_reference(rows):
    from scipy.special import cosdg, sindg

    x, y = statistics.fmean(cosdg(rows)), statistics.fmean(sindg(rows))
    return {"phasor": complex(x, y), "length": math.hypot(x, y)}


class CascadeResponse(RowFold):
    """A long complex product, kept as a unit phasor and a logarithm."""

    def one(self, row):
        return row / abs(row), math.log(abs(row))

    def join(self, a, b):
        turn = a[0] * b[0]
        return turn / abs(turn), a[1] + b[1]

    def finish(self, turn, log_gain):
        return {"turn": turn, "decibels": 20 * log_gain / math.log(10)}


class HalfMean(Fold):
    """For short windows only: its contract caps the rows."""

    def lift(self, batch):
        return len(batch), np.array(batch, np.float32).mean(0).astype(np.float16)

    def merge(self, accumulators):
        states = [state for state in accumulators if state]
        if not states:
            return ()
        counts, means = columns(states)
        return sum(counts), np.average(np.array(means, float), 0, counts).astype(np.float16)

    def finish(self, n, mean):
        return mean.copy()


# Decompositions and regressions.


class RidgeByQR(Fold):
    def lift(self, batch):
        return (np.linalg.qr([[1.0, x, z, y] for x, z, y in batch], mode="r"),)

    def join(self, a, b):
        return (np.linalg.qr(np.vstack([a[0], b[0]]), mode="r"),)

    def finish(self, factor):
        r = np.linalg.qr(np.vstack([factor, np.eye(3, 4)]), mode="r")
        return np.linalg.solve(r[:3, :3], r[:3, 3])


def ridge_reference(rows):
    x = np.array([[Fraction(v) for v in (1, *row)] for row in rows])
    system = x[:, :3].T @ x + np.eye(3, 4, dtype=int)
    for i in range(3):
        pivot = system[i] / system[i, i]
        system = system - np.outer(system[:, i], pivot)
        system[i] = pivot
    return system[:, 3].astype(float)


class Spectrum(Scatter):
    def finish(self, n, mean, scatter):
        return np.linalg.eigvalsh(scatter / n)[::-1].clip(0)


def spectrum_reference(rows):
    x = np.array([centred(column) for column in columns(rows)], float)
    values = np.linalg.svd(x, compute_uv=False) ** 2 / len(rows)
    return np.pad(values, (0, len(x) - len(values)))


class LineFit(Scatter):
    def finish(self, n, mean, scatter):
        slope = scatter[0, 1] / scatter[0, 0] if scatter[0, 0] else 0.0
        return {"slope": slope, "intercept": mean[1] - slope * mean[0]}


def line_reference(rows):
    xs, ys = columns(rows)
    gaps = centred(xs)
    spread = exact_sum(gap * gap for gap in gaps)
    slope = exact_sum(g * Fraction(y) for g, y in zip(gaps, ys, strict=True)) / (spread or 1)
    return {"slope": float(slope), "intercept": float(exact_mean(ys) - slope * exact_mean(xs))}


# Ties, keys, lists and logarithms.


class WeightedVote(Fold):
    def lift(self, batch):
        votes = Counter()
        for label, weight in batch:
            votes[label] += weight
        return (votes,)

    def finish(self, votes):
        ranking = sorted(votes, key=lambda label: (-votes[label], label))
        return {"winner": ranking[0], "ranking": ranking, "weight": votes[ranking[0]]}


class StarRating(RunningMean):
    def finish(self, n, mean):
        return {"stars": round(mean), "shown": f"{mean:.1f}", "recommended": mean >= 3.5}


class JitterByHost(Keyed, RowFold):
    def one(self, row):
        return ({row[0]: (1, row[1], 0.0)},)


class Subtotals(Fold):
    def lift(self, batch):
        return ((sum(batch),),)

    def join(self, a, b):
        parts = a[0] + b[0]
        return (parts if len(parts) <= 16 else (math.fsum(parts),),)

    def finish(self, parts):
        return math.fsum(parts)


class MeanLessMedian(Fold):
    def lift(self, batch):
        return (tuple(batch),)

    def finish(self, values):
        return sum(values) / len(values) - statistics.median(values)


class LogMeanExp(RowFold):
    def one(self, row):
        return 1, row

    def join(self, a, b):
        return a[0] + b[0], float(np.logaddexp(a[1], b[1]))

    def finish(self, n, log_total):
        return log_total - math.log(n)


def log_mean_reference(rows):
    from scipy.special import logsumexp

    return float(logsumexp(rows, b=1 / len(rows)))


class GrowthRate(RowFold):
    def one(self, row):
        return (1, *math.frexp(row))

    def join(self, a, b):
        mantissa, carry = math.frexp(a[1] * b[1])
        return a[0] + b[0], mantissa, a[2] + b[2] + carry

    def finish(self, n, mantissa, exponent):
        return math.expm1((math.log(mantissa) + exponent * math.log(2)) / n)


# Frameworks.


class TensorMoments(Fold):
    def lift(self, batch):
        import tensorflow as tf

        mean, variance = tf.nn.moments(tf.constant(batch, tf.float32), [0])
        return len(batch), mean, variance * float(len(batch))

    def join(self, a, b):
        return chan(a, b)

    def finish(self, n, mean, m2):
        return {"mean": mean, "std": (m2 / float(n)) ** 0.5}


class TensorDistillationLoss(RunningMean):
    """The divergence between two softmaxes, which is zero where the logits are only shifted."""

    def lift(self, batch):
        import tensorflow as tf

        logs = tf.nn.log_softmax(tf.constant(batch, tf.float32))
        teacher, student = logs[:, 0], logs[:, 1]
        return len(batch), tf.reduce_mean(tf.reduce_sum(tf.exp(teacher) * (teacher - student), 1))


def distillation_reference(rows):
    from scipy.special import rel_entr, softmax

    p = softmax(np.array(rows, float), axis=2)
    return float(rel_entr(p[:, 0], p[:, 1]).sum(1).mean())


class TensorInformation(Fold):
    def lift(self, batch):
        import tensorflow as tf

        a, b, weights = columns(batch)
        return (tf.scatter_nd(columns([a, b]), tf.constant(weights, tf.float64), [2, 3]),)

    def finish(self, table):
        import tensorflow as tf

        p = table / tf.reduce_sum(table)
        a, b, joint = (
            tf.reduce_sum(tf.math.xlogy(q, q))
            for q in (tf.reduce_sum(p, 1), tf.reduce_sum(p, 0), p)
        )
        return joint - a - b


class TensorBfloatBlocks(Fold):
    """The mean of each batch is stored once in bfloat16, so that nothing drifts."""

    def lift(self, batch):
        import tensorflow as tf

        mean = tf.reduce_mean(tf.constant(batch, tf.float32), 0)
        return (len(batch),), (tf.cast(mean, tf.bfloat16),)

    def finish(self, counts, means):
        import tensorflow as tf

        shares = tf.constant(np.array(counts)[:, None] / sum(counts), tf.float32)
        mean = tf.reduce_sum(tf.cast(tf.stack(means), tf.float32) * shares, 0)
        return tf.cast(mean, tf.bfloat16)


class TorchLogDeterminant(Fold):
    def lift(self, batch):
        import torch

        x = torch.tensor(batch, dtype=torch.float32)
        gaps = x - x.mean(0)
        return len(x), x.mean(0), gaps.T @ gaps

    def join(self, a, b):
        return chan(a, b, lambda x, y: x.outer(y))

    def finish(self, n, mean, scatter):
        import torch

        return 2 * torch.linalg.cholesky(scatter / n + torch.eye(2)).diagonal().log().sum()


class TorchCrossPower(RunningMean):
    def lift(self, batch):
        import torch

        x = torch.tensor(batch, dtype=torch.complex64)
        return len(x), (x[:, 0] * x[:, 1].conj()).mean()

    def finish(self, n, mean):
        return {"power": mean.clone(), "quadrature": mean.imag.abs()}


class PandasGroupEffects(Fold):
    def lift(self, batch):
        import pandas as pd

        groups = pd.DataFrame(batch, columns=["key", "x"]).groupby("key", sort=False)["x"]
        return groups.size(), groups.sum()

    def join(self, a, b):
        return a[0].add(b[0], fill_value=0).astype("int64"), a[1].add(b[1], fill_value=0)

    def finish(self, counts, totals):
        return totals / counts - totals.sum() / counts.sum()


class PolarsGroupSpread(Keyed):
    def lift(self, batch):
        import polars as pl

        x, frame = pl.col("x"), pl.DataFrame(batch, schema=["key", "x"], orient="row")
        parts = frame.group_by("key", maintain_order=True).agg(
            n=pl.len(), mean=x.mean(), m2=x.var(ddof=0) * pl.len()
        )
        return ({row[0]: row[1:] for row in parts.rows()},)


@cache
def database():
    import duckdb

    return duckdb.connect(config={"threads": 1})


class DuckCovariance(Fold):
    QUERY = """select avg(x), avg(y), covar_pop(x, y) * count(*)
        from (select unnest(?::double[]) as x, unnest(?::double[]) as y)"""

    def lift(self, batch):
        with database().cursor() as cursor:
            x, y, moment = cursor.execute(self.QUERY, list(map(list, columns(batch)))).fetchone()
        return len(batch), np.array([x, y]), moment

    def join(self, a, b):
        return chan(a, b, lambda x, y: float(x[0] * y[1]))

    def finish(self, n, means, moment):
        return moment / n


def covariance_reference(rows):
    xs, ys = map(centred, columns(rows))
    return float(exact_mean(x * y for x, y in zip(xs, ys, strict=True)))


# Rules given with valid=.


class SampleSummary(Skewness):
    """The standard deviation of one row is left out."""

    def extract(self, accumulator):
        if not accumulator:
            return {}
        n, mean, m2, _ = accumulator
        return {"mean": mean} | ({"stdev": math.sqrt(m2 / (n - 1))} if n > 1 else {})


def is_close_to(truth, rows, value):
    return bool(abs(value - truth(rows)) <= 1e-9 * max(map(abs, rows)))


class WeightedMedian(WeightedVote):
    """Rows that have no weight have no median."""

    def extract(self, accumulator):
        weights = accumulator[0] if accumulator else {}
        values = sorted(value for value in weights if weights[value] > 0)
        if not values:
            raise ValueError("the total weight is zero")
        running = np.cumsum([weights[value] for value in values])
        return values[int(np.searchsorted(running, running[-1] / 2))]


def is_weighted_median(rows, value):
    total = math.fsum(w for _, w in rows)
    below = math.fsum(w for x, w in rows if x < value) / total
    above = math.fsum(w for x, w in rows if x > value) / total
    return max(below, above) <= 0.5 + 1e-9 and any(x == value and w > 0 for x, w in rows)


class PrincipalAxis(Scatter):
    """Either sign is right, and so is any axis where the leading eigenvalues tie."""

    def finish(self, n, mean, scatter):
        axis = {"axis": np.linalg.eigh(scatter)[1][:, -1]} if n > 1 else {}
        return {"count": n} | axis


def is_principal_axis(rows, output):
    if len(rows) < 2:
        return output == ({"count": 1} if rows else None)
    x, axis = np.array([centred(column) for column in columns(rows)], float), output["axis"]
    longest = np.linalg.norm(axis @ x) >= np.linalg.norm(x, 2) * (1 - 1e-9) - 1e-12
    return bool(output["count"] == len(rows) and abs(axis @ axis - 1) < 1e-9 and longest)


def unless_empty(reference, rows):
    return reference(rows) if len(rows) else None


def entry(kind, correct, rows, reference=None, **options):
    if reference:
        options["reference"] = partial(unless_empty, reference)
    return {"kind": kind, "correct": correct, "options": {"rows": rows, "batch": list, **options}}


def grid(low, high, steps=10):
    return st.integers(low * steps, high * steps).map(lambda i: i / steps)


def cents(low, high):
    return st.integers(low * 100, high * 100).map(lambda i: Decimal(i).scaleb(-2))


BIT, CLASS, KEY = st.integers(0, 1), st.integers(0, 2), st.sampled_from("abc")
WEIGHT = st.sampled_from([0.1, 0.2, 0.3, 0.6, 0.7, 1.1])
SIGNED = st.sampled_from([0.1, 0.2, -0.3, 0.7, -0.7, 19.99, -19.99])
SINGLE = grid(-4, 4).map(lambda x: float(np.float32(x)))
DURATION = st.integers(0, 7_200_000).map(lambda ms: timedelta(milliseconds=ms))
SIGNAL = st.builds(complex, SINGLE, SINGLE)
INDEPENDENT = [(a, b) for a in (0, 1, 1) for b in (0, 1, 1, 2, 2)]

ENTRIES = [
    entry(
        "mutual information from counts",
        MutualInformation,
        st.tuples(BIT, CLASS),
        information_reference,
        examples=[(INDEPENDENT, 0.0), ([(0, 0), (1, 1)], math.log(2))],
    ),
    entry(
        "kappa from counts",
        Kappa,
        st.tuples(CLASS, CLASS),
        kappa_reference,
        examples=[(INDEPENDENT, 0.0), ([(0, 0), (1, 1)], 1.0)],
    ),
    entry("phi from counts", Phi, st.tuples(CLASS, CLASS), phi_reference),
    entry("weighted MCC", WeightedMatthews, st.tuples(BIT, BIT, WEIGHT), matthews_reference),
    entry(
        "divergence of near histograms",
        JensenShannon,
        st.builds(
            lambda k, w, f: (k, w, w * f), st.integers(0, 3), WEIGHT, st.sampled_from([3, 3, 3.5])
        ),
        jensen_shannon_reference,
    ),
    entry(
        "skewness",
        Skewness,
        grid(-3, 3),
        skewness_reference,
        examples=[([0.1, 0.2, 0.3], 0.0), ([-2.7, 0.4, -0.4, 2.7], 0.0)],
    ),
    entry(
        "relative residual",
        ForecastBias,
        st.builds(lambda x, error: (x, x + error), grid(50, 500), SIGNED),
        bias_reference,
    ),
    entry(
        "compensated cancelling sum",
        CompensatedLedger,
        SIGNED | st.sampled_from([1e9 + 0.1, -1e9 - 0.1]),
        math.fsum,
    ),
    entry(
        "constant columns",
        Scaler,
        st.tuples(st.just(0.1), grid(-50, 50), st.just(101325.3)),
        scaler_reference,
    ),
    entry(
        "running mean of datetimes",
        MeanInstant,
        DURATION.map(lambda elapsed: START + elapsed),
        instant_reference,
    ),
    entry("running mean of signed durations", MeanOverrun, st.tuples(DURATION, DURATION)),
    entry(
        "running mean of nanosecond times",
        MeanNanosecondTime,
        st.integers(0, 10**11).map(lambda ns: np.datetime64(17 * 10**17 + ns, "ns")),
    ),
    entry(
        "Decimal average cost",
        AverageCost,
        st.tuples(st.integers(1, 90), cents(1, 500)),
        cost_reference,
    ),
    entry(
        "Decimal Welford",
        DecimalMoments,
        cents(-5, 5),
        lambda rows: (statistics.mean(rows), statistics.pstdev(rows)),
    ),
    entry(
        "cancelling Decimal quotients",
        NetExposure,
        st.tuples(
            st.sampled_from([100, 200, -300, -100]).map(Decimal),
            st.sampled_from(["3", "0.9", "1.07"]).map(Decimal),
        ),
        lambda rows: decimal(exact_sum(Fraction(a) / Fraction(rate) for a, rate in rows)),
    ),
    entry(
        "cancelling phasors",
        Resultant,
        st.integers(0, 11).map(lambda hour: 30.0 * hour),
        resultant_reference,
    ),
    entry("long complex product", CascadeResponse, st.builds(complex, WEIGHT, grid(-1, 1))),
    entry(
        "float16 mean",
        HalfMean,
        st.tuples(grid(-4, 4, 64), grid(1, 2, 64)),
        contract=Contract(max_rows=64),
    ),
    entry(
        "ridge regression by QR",
        RidgeByQR,
        st.tuples(grid(-5, 5), grid(-5, 5), SIGNED),
        ridge_reference,
    ),
    entry(
        "rank-deficient spectrum",
        Spectrum,
        st.builds(lambda x, y: (x, y, x + y), grid(-9, 9), grid(-9, 9)),
        spectrum_reference,
    ),
    entry(
        "line through the origin",
        LineFit,
        grid(-20, 20).map(lambda x: (x, 1.8 * x)),
        line_reference,
    ),
    entry("winner at float ties", WeightedVote, st.tuples(KEY, WEIGHT)),
    entry("rounded answers at ties", StarRating, grid(1, 5)),
    entry(
        "per-key spread of timestamps",
        JitterByHost,
        st.tuples(KEY, st.floats(1.7e9, 1.7e9 + 600)),
        keyed_reference,
    ),
    entry("list of subtotals", Subtotals, SIGNED, math.fsum, examples=[([0.1, 0.2, -0.3], 0.0)]),
    entry(
        "values in arrival order",
        MeanLessMedian,
        grid(10, 12),
        lambda rows: float(exact_mean(rows) - statistics.median(map(Fraction, rows))),
    ),
    entry(
        "log of a mean near one",
        LogMeanExp,
        WEIGHT.map(lambda w: math.log(w + 0.6)),
        log_mean_reference,
    ),
    entry(
        "long product near one",
        GrowthRate,
        st.sampled_from([0.8, 1.25, 1.1, 1 / 1.1, 0.999, 1.0, 1e-3, 1e3]),
        lambda rows: statistics.geometric_mean(rows) - 1,
    ),
    entry(
        "TensorFlow float32 moments",
        TensorMoments,
        st.tuples(SINGLE, st.just(float(np.float32(9.81)))),
    ),
    entry(
        "TensorFlow float32 divergence",
        TensorDistillationLoss,
        st.builds(
            lambda a, b, shift, gap: ((a, b, 0.0), (a + shift, b + shift, shift + gap)),
            *[grid(-2, 2, 8)] * 3,
            st.sampled_from([0.0, 0.5, -1.0]),
        ),
        distillation_reference,
    ),
    entry("TensorFlow weighted information", TensorInformation, st.tuples(BIT, CLASS, WEIGHT)),
    entry(
        "TensorFlow bfloat16 subtotals",
        TensorBfloatBlocks,
        st.tuples(grid(-2, 2, 32), grid(1, 4, 32)),
    ),
    entry("torch float32 Cholesky", TorchLogDeterminant, st.tuples(SINGLE, SINGLE)),
    entry("torch complex64 mean", TorchCrossPower, st.tuples(SIGNAL, SIGNAL)),
    entry("pandas group effects", PandasGroupEffects, st.tuples(KEY, WEIGHT)),
    entry("Polars per-key spread", PolarsGroupSpread, st.tuples(KEY, WEIGHT), keyed_reference),
    entry(
        "DuckDB covariance",
        DuckCovariance,
        st.tuples(grid(1000, 1002), WEIGHT),
        covariance_reference,
    ),
    entry(
        "valid, with a field left out",
        SampleSummary,
        grid(-100, 100),
        valid={
            "mean": partial(is_close_to, statistics.mean),
            "stdev": partial(is_close_to, statistics.stdev),
        },
    ),
    entry(
        "valid, with an exception",
        WeightedMedian,
        st.tuples(grid(0, 2), st.sampled_from([0.1, 0.2, 0.3, 0.0, 0.6])),
        valid=is_weighted_median,
    ),
    entry(
        "valid, with an ambiguous eigenvector",
        PrincipalAxis,
        st.tuples(grid(-1, 1), grid(-1, 1)),
        valid=is_principal_axis,
    ),
]
