"""Forty correct numerical combiners that a naive comparison fails; labels are model-labelled."""

import cmath
import decimal
import math
import statistics
from collections import Counter
from datetime import datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from functools import partial, reduce

import numpy as np
from hypothesis import strategies as st


class Fold:
    """States are tuples that are never edited. The state of no rows is (), and answers None."""

    def compute(self, batch, accumulator=None):
        return self.merge([accumulator or (), self.part(batch) if len(batch) else ()])

    def merge(self, accumulators):
        states = [state for state in accumulators if state]
        return reduce(self.join, states) if states else ()

    def extract(self, accumulator):
        return self.answer(*accumulator) if accumulator else None

    def part(self, batch):
        return reduce(self.join, map(self.one, batch))

    def join(self, a, b):
        return tuple(x + y for x, y in zip(a, b, strict=True))


class Counts(Fold):
    def part(self, batch):
        return len(batch), Counter(batch)


class RunningMean(Fold):
    def one(self, row):
        return 1, row

    def join(self, a, b):
        n = a[0] + b[0]
        return n, a[1] + (b[1] - a[1]) * (b[0] / n)

    def answer(self, n, mean):
        return mean


class Moments(Fold):
    """The count, mean and centred sum of squares, merged by Chan's formula."""

    def one(self, row):
        return 1, row, 0.0

    def square(self, delta):
        return delta * delta

    def join(self, a, b):
        n, delta = a[0] + b[0], b[1] - a[1]
        return n, a[1] + delta * (b[0] / n), a[2] + b[2] + self.square(delta) * (a[0] * b[0] / n)


class Scatter(Moments):
    def part(self, batch):
        x = np.asarray(batch, dtype=float)
        centred = x - x.mean(axis=0)
        return len(x), x.mean(axis=0), centred.T @ centred

    def square(self, delta):
        return delta[:, None] * delta[None, :]


class Keyed(Fold):
    def one(self, row):
        return ({row[0]: row[1]},)

    def join(self, a, b):
        return (a[0] | {key: a[0].get(key, 0.0) + value for key, value in b[0].items()},)


def exact_sum(values):
    return sum(map(Fraction, values), Fraction())


def exact_mean(values):
    values = list(values)
    return exact_sum(values) / len(values)


def exact_covariance(xs, ys):
    products = (Fraction(x) * Fraction(y) for x, y in zip(xs, ys, strict=True))
    return exact_mean(products) - exact_mean(xs) * exact_mean(ys)


def columns(rows):
    return list(zip(*rows, strict=True))


def groups(rows):
    found = {}
    for key, *values in rows:
        found.setdefault(key, []).append(values)
    return found


# Zeros from exact counts.


class MutualInformation(Counts):
    def answer(self, n, cells):
        left, right = Counter(), Counter()
        for (x, y), count in cells.items():
            left[x] += count / n
            right[y] += count / n
        return sum(c / n * math.log(c / n / (left[x] * right[y])) for (x, y), c in cells.items())

    @staticmethod
    def oracle(rows):
        from scipy.stats import entropy

        x, y, both = (entropy(list(Counter(c).values())) for c in (*columns(rows), rows))
        return float(x + y - both)


class Kappa(Counts):
    def answer(self, n, cells):
        truth, guess = np.zeros(3), np.zeros(3)
        for (x, y), count in cells.items():
            truth[x] += count / n
            guess[y] += count / n
        if len({label for cell in cells for label in cell}) == 1:
            return math.nan
        seen = sum(count / n for (x, y), count in cells.items() if x != y)
        chance = sum(truth[x] * guess[y] for x in range(3) for y in range(3) if x != y)
        return float(1 - seen / chance)

    @staticmethod
    def oracle(rows):
        truth, guess = map(Counter, columns(rows))
        chance = Fraction(sum(truth[k] * guess[k] for k in truth), len(rows) ** 2)
        seen = exact_mean(int(x == y) for x, y in rows)
        return math.nan if chance == 1 else float((seen - chance) / (1 - chance))


class JensenShannon(Counts):
    def answer(self, n, cells):
        p, q = np.zeros(3), np.zeros(3)
        for (x, y), count in cells.items():
            p[x] += count / n
            q[y] += count / n
        middle, p, q = (-(d[d > 0] * np.log2(d[d > 0])).sum() for d in ((p + q) / 2, p, q))
        return float(middle - (p + q) / 2)

    @staticmethod
    def oracle(rows):
        from scipy.special import rel_entr

        p, q = (np.bincount(c, minlength=3) / len(rows) for c in columns(rows))
        return float((rel_entr(p, (p + q) / 2) + rel_entr(q, (p + q) / 2)).sum() / math.log(4))


class Theil(Counts):
    def answer(self, n, bands):
        total = sum(pay * count for pay, count in bands.items())
        logs = sum(pay * count / total * math.log(pay) for pay, count in bands.items())
        return logs - (math.log(total) - math.log(n))

    @staticmethod
    def oracle(rows):
        mean = Decimal(sum(rows)) / len(rows)
        terms = (c * (pay / mean) * (pay / mean).ln() for pay, c in Counter(rows).items())
        return float(sum(terms) / len(rows))


# Zeros from float state, cancelling sums and constant columns.


class TrialBalance(Fold):
    def one(self, row):
        net, tax = row
        return (net + tax) / 100, net / 100, tax / 100

    def answer(self, gross, net, tax):
        return {"gross": gross, "imbalance": gross - net - tax}

    @staticmethod
    def oracle(rows):
        return {"gross": float(Fraction(sum(map(sum, rows)), 100)), "imbalance": 0.0}


class CalibrationLine(Fold):
    """Least squares by a tall QR. The points lie on a line through the origin."""

    def part(self, batch):
        x, y = np.asarray(batch).T
        return x.min(), x.max(), self.factor(np.column_stack([np.ones(len(x)), x, y]))

    def factor(self, *blocks):
        return np.linalg.qr(np.vstack([*blocks, np.zeros((3, 3))]), mode="r")

    def join(self, a, b):
        return min(a[0], b[0]), max(a[1], b[1]), self.factor(a[2], b[2])

    def answer(self, low, high, r):
        if high - low < 1e-6:
            return None
        intercept, slope = np.linalg.solve(r[:2, :2], r[:2, 2])
        return {"intercept": intercept, "slope": slope, "rmse": abs(r[2, 2] / r[0, 0])}

    @staticmethod
    def oracle(rows):
        x, y = columns(rows)
        if max(x) - min(x) < 1e-6:
            return None
        slope = exact_covariance(x, y) / exact_covariance(x, x)
        return {
            "intercept": float(exact_mean(y) - slope * exact_mean(x)),
            "slope": float(slope),
            "rmse": math.sqrt(exact_covariance(y, y) - slope * exact_covariance(x, y)),
        }


class AntitheticSkew(Moments):
    """Each row is a pair mirrored about one centre, so the skewness is always zero."""

    def part(self, batch):
        x = np.ravel(batch)
        centred = x - x.mean()
        return len(x), x.mean(), (centred**2).sum(), (centred**3).sum()

    def join(self, a, b):
        n, delta = a[0] + b[0], b[1] - a[1]
        third = a[3] + b[3] + delta**3 * (a[0] * b[0] * (a[0] - b[0]) / n**2)
        return *super().join(a, b), third + 3 * delta * (a[0] * b[2] - b[0] * a[2]) / n

    def answer(self, n, mean, second, third):
        return third / n / (second / n) ** 1.5

    @staticmethod
    def oracle(rows):
        from scipy.stats import skew

        return float(skew(np.ravel(rows)))


class SequenceComponents(Fold):
    """The mean symmetrical components of balanced three-phase currents."""

    def part(self, batch):
        return len(batch), np.sum(batch, axis=0)

    def answer(self, n, totals):
        turn = cmath.rect(1, math.tau / 3)
        a, b, c = totals / (3 * n)
        return [a + b + c, a + turn * b + turn**2 * c, a + turn**2 * b + turn * c]

    @staticmethod
    def oracle(rows):
        return np.fft.ifft(rows, axis=1).mean(axis=0)


class ConstantFeature(Moments):
    def part(self, batch):
        return len(batch), batch.mean(axis=0), batch.var(axis=0) * len(batch)

    def answer(self, n, mean, squares):
        return {"mean": mean, "std": np.sqrt(squares / n)}

    @staticmethod
    def oracle(rows):
        data = np.transpose(rows).tolist()
        return {"mean": [*map(statistics.mean, data)], "std": [*map(statistics.pstdev, data)]}


class TriangularArbitrage(Fold):
    """The log return of trading round three consistent exchange rates."""

    def part(self, batch):
        return (np.log(batch).sum(axis=0),)

    def answer(self, legs):
        return math.expm1(legs.sum())

    @staticmethod
    def oracle(rows):
        with decimal.localcontext(prec=50):
            return float(math.prod(Decimal(rate) for row in rows for rate in row) - 1)


class NetFlow(Fold):
    def part(self, batch):
        return batch[batch > 0].sum(), -batch[batch < 0].sum()

    def answer(self, inflow, outflow):
        return inflow - outflow

    @staticmethod
    def oracle(rows):
        return float(sum(Decimal(str(row)) for row in rows))


# Times, Decimals and products.


class MeanArrival(RunningMean):
    def part(self, batch):
        return len(batch), batch[0] + sum((t - batch[0] for t in batch), timedelta()) / len(batch)


class MeanDuration(RunningMean):
    @staticmethod
    def oracle(rows):
        return sum(rows, timedelta()) / len(rows)


class MeanTick(RunningMean):
    def part(self, batch):
        times = np.array(batch, dtype="datetime64[ns]")
        return len(times), times[0] + (times - times[0]).mean()


class ClockJitter(Moments):
    def answer(self, n, mean, squares):
        return {"centre": mean, "jitter": math.sqrt(squares / n)}

    @staticmethod
    def oracle(rows):
        return {"centre": statistics.mean(rows), "jitter": statistics.pstdev(rows)}


class AverageCost(Fold):
    def one(self, row):
        return row

    def join(self, a, b):
        units = a[0] + b[0]
        return units, (a[0] * a[1] + b[0] * b[1]) / units

    def answer(self, units, price):
        return price

    @staticmethod
    def oracle(rows):
        return sum(units * price for units, price in rows) / sum(units for units, _ in rows)


class CompoundRate(Fold):
    def one(self, row):
        return 1, 1 + row / 365

    def join(self, a, b):
        with decimal.localcontext(Emax=decimal.MAX_EMAX, Emin=decimal.MIN_EMIN):
            return a[0] + b[0], a[1] * b[1]

    def answer(self, days, growth):
        return (growth.ln() * 365 / days).exp() - 1


class NetRotation(Fold):
    def one(self, row):
        return (cmath.rect(1, math.radians(row)),)

    def join(self, a, b):
        turn = a[0] * b[0]
        return (turn / abs(turn),)

    def answer(self, turn):
        return turn

    @staticmethod
    def oracle(rows):
        return cmath.exp(1j * math.radians(sum(rows) % 360))


class WideGeometricMean(Fold):
    def one(self, row):
        return 1, *math.frexp(row)

    def join(self, a, b):
        mantissa, carry = math.frexp(a[1] * b[1])
        return a[0] + b[0], mantissa, a[2] + b[2] + carry

    def answer(self, n, mantissa, exponent):
        whole, rest = divmod(exponent, n)
        return math.ldexp(mantissa ** (1 / n) * 2 ** (rest / n), whole)

    @staticmethod
    def oracle(rows):
        with decimal.localcontext(Emax=decimal.MAX_EMAX, Emin=decimal.MIN_EMIN):
            return float((math.prod(map(Decimal, rows)).ln() / len(rows)).exp())


# Every float but NaN.


class ScaledRms(Fold):
    def one(self, row):
        return 1, abs(row), 1.0

    def join(self, a, b):
        scale = max(a[1], b[1])
        squares = sum(s if top == scale else s * (top / scale) ** 2 for _, top, s in (a, b))
        return a[0] + b[0], scale, squares

    def answer(self, n, scale, squares):
        return scale * math.sqrt(squares / n)

    @staticmethod
    def oracle(rows):
        return float((sum(Decimal(row) ** 2 for row in rows) / len(rows)).sqrt())


class LogSumExp(Fold):
    def one(self, row):
        return row, 1.0

    def join(self, a, b):
        peak = max(a[0], b[0])
        return peak, sum(s if top == peak else s * math.exp(top - peak) for top, s in (a, b))

    def answer(self, peak, total):
        return peak + math.log(total)

    @staticmethod
    def oracle(rows):
        from scipy.special import logsumexp

        with np.errstate(all="ignore"):
            return float(logsumexp(rows))


class OverflowSafeMean(Fold):
    def one(self, row):
        return 1, row

    def join(self, a, b):
        (m, x), (n, y) = a, b
        if not (math.isfinite(x) and math.isfinite(y)):
            return m + n, x + y
        mean = x * (m / (m + n)) + y * (n / (m + n))
        return m + n, min(max(mean, min(x, y)), max(x, y))

    def answer(self, n, mean):
        return mean


# Decompositions, ties and lists.


class ShareSpectrum(Scatter):
    """Shares add up to one, so the least principal variance is zero."""

    def answer(self, n, mean, scatter):
        return np.linalg.eigvalsh(scatter / n)[::-1]

    @staticmethod
    def oracle(rows):
        singular = np.linalg.svd(rows - np.mean(rows, axis=0), compute_uv=False)
        return np.pad(singular**2 / len(rows), (0, 3 - len(singular)))


class TopSeller(Keyed):
    def answer(self, totals):
        winner = max(sorted(totals), key=totals.get)
        return {"winner": winner, "total": totals[winner]}


class StarRating(Fold):
    def part(self, batch):
        return len(batch), float(batch.sum())

    def answer(self, n, total):
        return {"shown": round(total / n, 1), "stars": round(total / n), "good": total / n >= 3.3}


class DeviationFromMean(Fold):
    """Keeps the rows in arrival order, for a second pass."""

    def part(self, batch):
        return (tuple(batch),)

    def answer(self, values):
        residuals = np.array(values) - np.mean(values)
        return {"bias": residuals.mean(), "deviation": np.abs(residuals).mean()}

    @staticmethod
    def oracle(rows):
        mean = exact_mean(rows)
        return {"bias": 0.0, "deviation": float(exact_mean(abs(Fraction(x) - mean) for x in rows))}


class HalfBatchMeans(Fold):
    """Logs a float16 mean for each float16 batch, and weights the log when read."""

    def part(self, batch):
        return (((len(batch), np.array(batch, dtype=np.float16).mean()),),)

    def answer(self, log):
        return np.float16(math.fsum(n * float(mean) for n, mean in log) / sum(n for n, _ in log))


# Frameworks.


class TfMoments(Moments):
    def part(self, batch):
        import tensorflow as tf

        mean, variance = tf.nn.moments(tf.constant(batch, tf.float32), axes=[0])
        return len(batch), mean, variance * len(batch)

    def answer(self, n, mean, squares):
        return {"mean": mean, "std": (squares / float(n)) ** 0.5}


class TfNarrowLoss(Fold):
    def part(self, batch):
        import tensorflow as tf

        return len(batch), tf.reduce_sum(tf.constant(batch, tf.float64))

    def answer(self, n, total):
        import tensorflow as tf

        return tf.cast(total / float(n), tf.bfloat16), tf.cast(total / float(n), tf.float16)


class TfGradientCosine(Fold):
    """The cosine of two summed gradients that are orthogonal by construction."""

    def part(self, batch):
        import tensorflow as tf

        return (tf.reduce_sum(tf.constant(batch, tf.float32), axis=0),)

    def answer(self, totals):
        import tensorflow as tf

        unit = tf.math.l2_normalize(totals, axis=1)
        return tf.reduce_sum(unit[0] * unit[1])

    @staticmethod
    def oracle(rows):
        from scipy.spatial.distance import cosine

        return 1 - cosine(*np.sum(rows, axis=0))


class TfRidge(Scatter):
    """The target does not depend on the features, so the weights are zero."""

    def part(self, batch):
        import tensorflow as tf

        x = tf.constant(batch, tf.float64)
        mean = tf.reduce_mean(x, axis=0)
        return len(batch), mean, tf.matmul(x - mean, x - mean, transpose_a=True)

    def answer(self, n, mean, scatter):
        import tensorflow as tf

        covariance = scatter / float(n)
        root = tf.linalg.cholesky(covariance[:2, :2] + 0.1 * tf.eye(2, dtype=tf.float64))
        weights = tf.linalg.cholesky_solve(root, covariance[:2, 2:])[:, 0]
        return {"weights": weights, "bias": mean[2] - tf.reduce_sum(weights * mean[:2])}


class TfSoftVote(Fold):
    def part(self, batch):
        import tensorflow as tf

        return len(batch), tf.reduce_sum(tf.nn.softmax(tf.constant(batch, tf.float32)), axis=0)

    def answer(self, n, votes):
        import tensorflow as tf

        first, second = tf.unstack(tf.math.top_k(votes, 2).values)
        return {"label": tf.argmax(votes), "margin": (first - second) / float(n)}


class TorchGradientNorm(Fold):
    """Keeps a bfloat16 norm for each bfloat16 batch, as gradient clipping does."""

    def part(self, batch):
        import torch

        return ((torch.linalg.vector_norm(torch.tensor(batch, dtype=torch.bfloat16)),),)

    def answer(self, norms):
        import torch

        return torch.linalg.vector_norm(torch.stack(norms).float()).bfloat16()


class TorchSignalPower(Moments):
    def part(self, batch):
        import torch

        z = torch.tensor(batch, dtype=torch.complex64)
        return len(z), z.mean(), self.square(z - z.mean()).sum()

    def square(self, delta):
        return delta.real**2 + delta.imag**2

    def answer(self, n, mean, squares):
        return {"offset": mean, "power": squares / n}


class PandasGroupLift(Fold):
    """Each key's mean less the grand mean."""

    def part(self, batch):
        import pandas as pd

        frame = pd.DataFrame(batch, columns=["key", "x"])
        return (frame.groupby("key", sort=False)["x"].agg(["count", "sum"]),)

    def join(self, a, b):
        return (a[0].add(b[0], fill_value=0).astype({"count": "int64"}),)

    def answer(self, table):
        return (table["sum"] / table["count"] - table["sum"].sum() / table["count"].sum()).to_dict()

    @staticmethod
    def oracle(rows):
        grand = exact_mean(x for _, x in rows)
        return {k: float(exact_mean(x for (x,) in v) - grand) for k, v in groups(rows).items()}


class PolarsGroupSpread(Fold):
    def part(self, batch):
        import polars as pl

        frame = pl.DataFrame(batch, schema={"key": pl.String, "mean": pl.Float64}, orient="row")
        return self.pool(frame.with_columns(n=pl.lit(1, pl.Int64), squares=0.0))

    def pool(self, frame):
        import polars as pl

        n, mean = pl.col("n"), pl.col("mean")
        frame = frame.with_columns(centre=((n * mean).sum() / n.sum()).over("key"))
        squares = (pl.col("squares") + n * (mean - pl.col("centre")) ** 2).sum()
        by_key = frame.group_by("key", maintain_order=True)
        return (by_key.agg(mean=pl.col("centre").first(), n=n.sum(), squares=squares),)

    def join(self, a, b):
        return self.pool(a[0].vstack(b[0]))

    def answer(self, table):
        spread = (table["squares"] / table["n"]).sqrt().alias("std")
        return table.select("key", "mean").with_columns(spread).sort("key")


class DuckCovariance(Scatter):
    connection = None

    def part(self, batch):
        import duckdb

        if DuckCovariance.connection is None:
            DuckCovariance.connection = duckdb.connect(config={"threads": 1})
        query = """SELECT count(*), avg(x), avg(y), var_pop(x), covar_pop(x, y), var_pop(y)
            FROM (SELECT unnest($1::DOUBLE[]) AS x, unnest($2::DOUBLE[]) AS y)"""
        with self.connection.cursor() as cursor:
            n, x, y, xx, xy, yy = cursor.execute(query, [*map(list, columns(batch))]).fetchone()
        return n, np.array([x, y]), n * np.array([[xx, xy], [xy, yy]])

    def answer(self, n, mean, scatter):
        return scatter / n

    @staticmethod
    def oracle(rows):
        return [[float(exact_covariance(x, y)) for y in columns(rows)] for x in columns(rows)]


# Rules in place of the comparison.


class StandardError(Moments):
    def extract(self, accumulator):
        if not accumulator or accumulator[0] < 2:
            raise ValueError("a standard error needs two rows")
        n, _, squares = accumulator
        return math.sqrt(squares / (n - 1) / n)


def is_standard_error(rows, output):
    if len(rows) < 2:
        return False
    truth = statistics.stdev(rows) / math.sqrt(len(rows))
    return math.isclose(output, truth, rel_tol=1e-9, abs_tol=1e-10)


class Correlation(Scatter):
    """Leaves the correlation out where a column is constant."""

    def extract(self, accumulator):
        if not accumulator:
            return {"count": 0}
        n, _, scatter = accumulator
        spread = np.sqrt(np.diag(scatter) / n)
        if spread.min() < 1e-9:
            return {"count": n}
        return {"count": n, "r": float(scatter[0, 1] / n / spread.prod())}


def is_count(rows, output):
    return bool(output == len(rows))


def is_correlation(rows, output):
    if not rows or min(map(statistics.pstdev, columns(rows))) < 1e-9:
        return False
    return math.isclose(output, statistics.correlation(*columns(rows)), abs_tol=1e-9)


class HeaviestKey(Keyed):
    """Ties go to the key that came first. With no weight at all there is no answer."""

    def extract(self, accumulator):
        totals = accumulator[0] if accumulator else {}
        if not any(totals.values()):
            raise ValueError("no key has any weight")
        return max(totals, key=totals.get)


def is_heaviest(rows, output):
    totals = {key: math.fsum(w for (w,) in v) for key, v in groups(rows).items()}
    top = max(totals.values(), default=0.0)
    return bool(top > 0 and totals.get(output, 0.0) >= top * (1 - 1e-9))


def unless_empty(oracle, rows):
    return oracle(list(rows)) if len(rows) else None


def entry(kind, correct, rows, arrays=False, **options):
    if not arrays:
        options["batch"] = list
    if hasattr(correct, "oracle"):
        options["reference"] = partial(unless_empty, correct.oracle)
    return {"kind": kind, "correct": correct, "options": {"rows": rows, **options}}


def steps(low, high, per=10):
    return st.integers(low, high).map(lambda k: k / per)


def three_phase(amps, angle):
    return tuple(cmath.rect(amps, angle - k * math.tau / 3) for k in range(3))


def orthogonal(a, b):
    return (0.6 * a, 0.8 * a, 0.3 * a), (0.8 * b, -0.9 * b, 0.8 * b)


def in_bfloat16(k, power):
    return k * 2.0**power


pick = st.sampled_from
LABEL = st.integers(0, 2)
KEY = pick("abc")
ANY_FLOAT = st.floats(allow_nan=False)
RATE = st.floats(0.01, 150)
SHARES = st.tuples(*[st.integers(1, 100)] * 3).map(lambda v: np.array(v) / sum(v))
TICK = st.integers(0, 10**11).map(lambda k: np.datetime64(1_700_000_000 * 10**9 + k, "ns"))

ENTRIES = [
    entry("mutual information", MutualInformation, st.tuples(LABEL, pick([0, 0, 0, 1]))),
    entry(
        "kappa of a lazy classifier",
        Kappa,
        st.tuples(LABEL, pick([0, 0, 0, 0, 0, 1])),
        examples=[([(0, 0), (1, 0), (2, 0)], 0.0), ([(0, 0), (1, 1)], 1.0)],
    ),
    entry("Jensen-Shannon drift", JensenShannon, st.tuples(LABEL, LABEL)),
    entry(
        "Theil index of pay bands",
        Theil,
        pick([30_000, 30_000, 45_000, 70_000]),
        examples=[([45_000] * 7, 0.0), ([30_000] * 3, 0.0)],
    ),
    entry("trial balance", TrialBalance, st.tuples(st.integers(1, 10**7), st.integers(0, 10**6))),
    entry("perfect fit by QR", CalibrationLine, steps(-200, 200).map(lambda x: (x, 1.7 * x))),
    entry("zero skewness", AntitheticSkew, st.floats(0.5, 9).map(lambda d: (10.1 - d, 10.1 + d))),
    entry(
        "balanced complex phases",
        SequenceComponents,
        st.builds(three_phase, st.floats(1, 400), st.floats(-1, 1)),
    ),
    entry(
        "constant columns",
        ConstantFeature,
        st.floats(-100, 100).map(lambda x: np.array([x, 0.1, 1234.567])),
        arrays=True,
    ),
    entry(
        "logs that cancel",
        TriangularArbitrage,
        st.builds(lambda a, b: (a, b, 1 / (a * b)), RATE, RATE),
    ),
    entry(
        "cancelling cash flows",
        NetFlow,
        pick([0.1, 0.2, -0.3, 19.99, -19.99, 1250.7, -1250.7]),
        arrays=True,
        examples=[([0.1, 0.2, -0.3], 0.0), ([1250.7, 0.1, -1250.7], 0.1)],
    ),
    entry(
        "running mean of datetimes",
        MeanArrival,
        st.datetimes(datetime(2024, 1, 1), datetime(2024, 3, 1)),
    ),
    entry(
        "running mean of durations",
        MeanDuration,
        st.timedeltas(timedelta(seconds=1), timedelta(hours=2)),
    ),
    entry("running mean of nanosecond times", MeanTick, TICK),
    entry("jitter of timestamps", ClockJitter, st.floats(0, 60).map(lambda s: 1.7e9 + s)),
    entry(
        "Decimal average cost",
        AverageCost,
        st.tuples(st.integers(1, 500), st.decimals("0.01", "999.99", places=2)),
    ),
    entry("Decimal compounding", CompoundRate, st.decimals("-0.05", "0.15", places=4)),
    entry("product of rotations", NetRotation, st.integers(-12, 12).map(lambda k: 15 * k)),
    entry("product past the float range", WideGeometricMean, st.floats(1e-300, 1e300)),
    entry("scaled RMS of any floats", ScaledRms, ANY_FLOAT),
    entry("log-sum-exp of any floats", LogSumExp, ANY_FLOAT),
    entry("mean of any floats", OverflowSafeMean, ANY_FLOAT),
    entry("rank-deficient spectrum", ShareSpectrum, SHARES, arrays=True),
    entry("winner at float ties", TopSeller, st.tuples(KEY, pick([0.1, 0.2, 0.3, 0.6, 0.7]))),
    entry("rounded answers at ties", StarRating, steps(10, 50), arrays=True),
    entry("rows in arrival order", DeviationFromMean, st.floats(-1e4, 1e4)),
    entry("float16 subtotals", HalfBatchMeans, st.floats(0.25, 8, width=16)),
    entry(
        "TensorFlow float32 moments",
        TfMoments,
        st.tuples(st.floats(-100, 100, width=32), st.just(0.7), steps(2800, 3100)),
    ),
    entry("TensorFlow wide state, narrow answer", TfNarrowLoss, steps(1, 9000, 1280)),
    entry(
        "TensorFlow zero cosine",
        TfGradientCosine,
        st.builds(orthogonal, st.floats(0.1, 10), st.floats(0.1, 10)),
    ),
    entry(
        "TensorFlow ridge with zero weights",
        TfRidge,
        st.tuples(st.floats(-5, 5), st.floats(-5, 5), st.just(2.7)),
    ),
    entry("TensorFlow soft vote", TfSoftVote, st.permutations([0.0, 0.5, 2.0])),
    entry(
        "torch bfloat16 subtotals",
        TorchGradientNorm,
        st.builds(in_bfloat16, st.integers(-255, 255), st.integers(-10, -4)),
    ),
    entry(
        "torch complex64 moments",
        TorchSignalPower,
        st.builds(complex, pick([-0.9, -0.3, 0.3, 0.9]), pick([-0.9, -0.3, 0.3, 0.9])),
    ),
    entry("pandas lift by key", PandasGroupLift, st.tuples(KEY, steps(1, 30))),
    entry(
        "Polars spread by key",
        PolarsGroupSpread,
        st.tuples(st.just("flat"), st.just(9.99)) | st.tuples(KEY, steps(100, 9999, 100)),
    ),
    entry(
        "DuckDB covariance on timestamps",
        DuckCovariance,
        st.tuples(steps(0, 36_000).map(lambda s: 1.7e9 + s), pick([0.1, 0.1, 0.3, 0.7])),
    ),
    entry("rule with an exception", StandardError, st.floats(-1e3, 1e3), valid=is_standard_error),
    entry(
        "rule with a field left out",
        Correlation,
        st.tuples(steps(-50, 50), steps(0, 6)),
        valid={"count": is_count, "r": is_correlation},
    ),
    entry(
        "rule for tied winners",
        HeaviestKey,
        st.tuples(KEY, pick([0.0, 0.1, 0.2, 0.3, 0.7])),
        valid=is_heaviest,
    ),
]
