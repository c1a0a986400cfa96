"""Correct combiners whose answers differ by rounding, and faults that could hide behind that."""

import cmath
import math
from datetime import UTC, datetime

import numpy as np
from hypothesis import strategies as st

from combiner_check.strategies import floats, integers, large_offsets, vectors

from .moments import Variance
from .registry import Batched, Fold, correct, fault


@correct(rows=st.floats())
class SumOfAnyFloats(Fold):
    def zero(self):
        return 0.0

    def add(self, acc, row):
        return acc + row

    join = add


@correct(rows=st.sampled_from([1e16, -1e16, 1.0, 0.1, 0.2, -0.3, 3.0]))
class SumThatCancels(SumOfAnyFloats):
    pass


@correct(rows=floats())
class SumIsPositive(SumOfAnyFloats):
    def extract(self, acc):
        return bool(acc > 0)


@correct(rows=st.floats(-10, 10))
class Product(Fold):
    def zero(self):
        return 1.0

    def add(self, acc, row):
        return acc * row

    join = add


@correct(rows=st.floats(-700, 700))
class LogSumExp(Batched):
    def of(self, batch):
        return np.logaddexp.reduce(batch, initial=-np.inf)

    def join(self, a, b):
        return np.logaddexp(a, b)


@correct(rows=floats())
class SingleMean(Batched):
    dtype = np.float32

    def of(self, batch):
        return np.array([len(batch), batch.astype(self.dtype).sum()], self.dtype)

    def join(self, a, b):
        return a + b

    def extract(self, acc):
        return float(acc[1] / acc[0])


@fault("wrong formula", "sharding")
class SingleMeanOffByATenthPercent(SingleMean):
    def merge(self, accs):
        return super().merge(accs) * np.float32([1, 1.001])


@correct(rows=floats(16))
class HalfMean(SingleMean):
    dtype = np.float16


@correct(rows=floats())
class SingleSumInAPythonFloat(Batched):
    def of(self, batch):
        return float(batch.astype(np.float32).sum())

    def join(self, a, b):
        return float(np.float32(a) + np.float32(b))


@correct(rows=floats(32))
class VarianceOfSingles(Variance):
    pass


@correct(rows=st.floats(width=32).map(np.float32))
class VarianceOfAnySingles(Variance):
    pass


@correct(rows=large_offsets())
class VarianceOfTimestamps(Variance):
    pass


@correct(rows=st.integers(1_700_000_000, 1_700_000_060))
class VarianceOfWholeTimestamps(Variance):
    pass


@correct(rows=integers())
class VarianceOfIntegers(Variance):
    pass


@correct(rows=st.integers(0, 10))
class RoundedMean(Variance):
    restore = None

    def extract(self, acc):
        return {"whole": round(acc[1]), "tenths": round(acc[1], 1), "high": acc[1] >= 5}


@fault("wrong formula", "sharding")
class RoundsEachShard(RoundedMean):
    def merge(self, accs):
        return super().merge([(count, round(mean), m2) for count, mean, m2 in accs])


@correct(rows=st.floats(0, 1))
class FormattedMean(Variance):
    restore = None

    def extract(self, acc):
        return f"{acc[1]:.2f}"


@correct(rows=floats(), batch=list)
class Kurtosis(Fold):
    def zero(self):
        return (0, 0.0, 0.0, 0.0, 0.0)

    def add(self, acc, row):
        return self.join(acc, (1, row, 0.0, 0.0, 0.0))

    def join(self, a, b):
        if not a[0] or not b[0]:
            return a if a[0] else b
        (p, mean, a2, a3, a4), (q, other, b2, b3, b4) = a, b
        n, d = p + q, other - mean
        m2 = a2 + b2 + d * d * p * q / n
        m3 = a3 + b3 + d**3 * p * q * (p - q) / n**2 + 3 * d * (p * b2 - q * a2) / n
        m4 = a4 + b4 + d**4 * p * q * (p * p - p * q + q * q) / n**3
        m4 += 6 * d * d * (p * p * b2 + q * q * a2) / n**2 + self.skew_term(d, a, b)
        return (n, (p * mean + q * other) / n, m2, m3, m4)

    def skew_term(self, d, a, b):
        return 4 * d * (a[0] * b[3] - b[0] * a[3]) / (a[0] + b[0])

    def extract(self, acc):
        n, _, m2, _, m4 = acc
        return n * m4 / np.float64(m2 * m2)


@fault("wrong formula", "sharding")
class KurtosisWithoutTheSkewTerm(Kurtosis):
    def skew_term(self, d, a, b):
        return 0.0


@correct(rows=floats(), batch=list)
class Skewness(Kurtosis):
    def extract(self, acc):
        n, _, m2, m3, _ = acc
        return math.sqrt(n) * m3 / m2**1.5


@correct(rows=st.integers(0, 3), batch=list)
class SkewnessOfFewValues(Kurtosis):
    def extract(self, acc):
        n, _, m2, m3, _ = acc
        return math.sqrt(n) * m3 / m2**1.5 if m2 else 0.0


@correct(rows=vectors(2))
class Covariance(Batched):
    def of(self, batch):
        if not len(batch):
            return (0, 0.0, 0.0)
        mean = batch.mean(axis=0)
        return (len(batch), mean, (batch - mean).T @ (batch - mean))

    def join(self, a, b):
        if not a[0] or not b[0]:
            return a if a[0] else b
        n, delta = a[0] + b[0], b[1] - a[1]
        return (n, a[1] + delta * (b[0] / n), a[2] + b[2] + self.between(delta) * (a[0] * b[0] / n))

    def between(self, delta):
        return np.outer(delta, delta)

    def extract(self, acc):
        return acc[2] / acc[0]


@fault("wrong formula", "sharding")
class NoCrossTerm(Covariance):
    def between(self, delta):
        return np.diag(delta * delta)


@correct(rows=vectors(2))
class Correlation(Covariance):
    def extract(self, acc):
        return acc[2][0, 1] / np.sqrt(acc[2][0, 0] * acc[2][1, 1])


@correct(rows=vectors(2))
class Slope(Covariance):
    def extract(self, acc):
        return acc[2][0, 1] / acc[2][0, 0]


@correct(rows=vectors(3))
class Eigenvalues(Covariance):
    def extract(self, acc):
        return np.linalg.eigvalsh(acc[2] / acc[0])


@correct(rows=st.sampled_from([1.3e8, 6.7e8, 8.7e8, 0.3]), batch=list)
class GeometricMean(Fold):
    """Repeated rows round the same way each time, and an ulp in a row does not reach its log."""

    def zero(self):
        return (0, 0.0)

    def add(self, acc, row):
        return (acc[0] + 1, acc[1] + math.log(row))

    def join(self, a, b):
        return (a[0] + b[0], a[1] + b[1])

    def extract(self, acc):
        return math.exp(acc[1] / acc[0])


@fault("wrong formula", "sharding")
class MergedLogsDriftByABillionth(GeometricMean):
    def join(self, a, b):
        return (a[0] + b[0], a[1] + b[1] * (1 + 1e-9))


@correct(rows=st.integers(0, 359), batch=list)
class CircularVariance(GeometricMean):
    def add(self, acc, degrees):
        return (acc[0] + 1, acc[1] + cmath.rect(1, math.radians(degrees)))

    def extract(self, acc):
        return 1 - abs(acc[1]) / acc[0]


@correct(rows=st.sampled_from([1e3 + 0.1j, -1e3 + 0.2j, 0.1 - 0.3j, 0.7 + 0j]), batch=list)
class ComplexSumThatCancels(SumOfAnyFloats):
    pass


@correct(rows=st.sampled_from(["1000.1", "-1000.1", "0.1", "0.2", "-0.3", "7"]), batch=list)
class SumOfParsedText(SumOfAnyFloats):
    def add(self, acc, row):
        return acc + float(row)


@fault("wrong formula", "sharding")
class EachMergeAddsAMillionth(SumOfParsedText):
    def join(self, a, b):
        return a + b + 1e-6


@correct(rows=st.decimals(10**6, 10**6 + 1, places=2), batch=lambda rows: np.array(rows, float))
class VarianceOfDecimalsAsFloats(Variance):
    pass


def seconds(moments):
    return np.array([moment.replace(tzinfo=UTC).timestamp() for moment in moments])


@correct(rows=st.datetimes(datetime(2024, 5, 1, 12), datetime(2024, 5, 1, 12, 1)), batch=seconds)
class VarianceOfMoments(Variance):
    pass
