"""Forty correct numerical combiners that a naive comparison fails; labels are model-labelled."""

import cmath
import functools
import json
import math
from collections import defaultdict
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal, localcontext
from fractions import Fraction

import numpy as np
from hypothesis import strategies as st


def _signed(low, high):
    """Zero, or a float of either sign with a magnitude in the range, so that no term underflows."""
    return st.floats(low, high) | st.floats(-high, -low) | st.just(0.0)


def _grid(low, high, per_unit):
    """A reading in steps of 1 / per_unit, which binary floats mostly cannot hold exactly."""
    return st.integers(low, high).map(lambda k: k / per_unit)


def _decades(low, high):
    """A positive float whose decimal exponent is spread over the range."""
    return st.builds(lambda m, e: m * 10.0**e, st.floats(1, 10), st.integers(low, high))


def _size(batch):
    return len(batch[0]) if isinstance(batch, tuple) else len(batch)


def _matrix(batch):
    return np.column_stack(batch).astype(np.float64)


def _add_by_key(a, b):
    return {key: a.get(key, 0) + b.get(key, 0) for key in sorted(a.keys() | b.keys())}


def _sum_by_key(keys, values):
    totals = {}
    for key, value in zip(keys.tolist(), values.tolist(), strict=True):
        totals[key] = totals.get(key, 0.0) + value
    return totals


def _exact_by_key(pairs):
    totals = defaultdict(Fraction)
    for key, value in pairs:
        totals[key] += Fraction(value)
    return dict(totals)


def _exact_mean(values):
    return sum(map(Fraction, values)) / len(values)


def _exact_deviations(values):
    mean = _exact_mean(values)
    return [Fraction(value) - mean for value in values]


def _exact_covariance(xs, ys):
    pairs = zip(_exact_deviations(xs), _exact_deviations(ys), strict=True)
    return sum(x * y for x, y in pairs) / len(xs)


class _Combiner:
    """States are tuples that are never changed. No rows give the state () and the answer None."""

    def compute(self, batch, accumulator=None):
        part = self.part(batch) if _size(batch) else ()
        return self.merge([accumulator or (), part])

    def merge(self, accumulators):
        states = [state for state in accumulators if state]
        return functools.reduce(self.join, states) if states else ()

    def extract(self, accumulator):
        return self.answer(*accumulator) if accumulator else None

    def join(self, a, b):
        return tuple(x + y for x, y in zip(a, b, strict=True))


class _Keyed(_Combiner):
    """One total for each key."""

    def part(self, batch):
        return (_sum_by_key(*batch),)

    def join(self, a, b):
        return (_add_by_key(a[0], b[0]),)


class _Scatter(_Combiner):
    """The count, mean and centred scatter matrix, merged by Chan's formula."""

    def table(self, batch):
        return _matrix(batch)

    def part(self, batch):
        table = self.table(batch)
        mean = table.mean(axis=0)
        mean = mean + (table - mean).mean(axis=0)
        centred = table - mean
        return len(table), mean, centred.T @ centred.conj()

    def join(self, a, b):
        count, step = a[0] + b[0], b[1] - a[1]
        between = np.outer(step, step.conj()) * (a[0] * b[0] / count)
        return count, a[1] + step * (b[0] / count), a[2] + b[2] + between


class _Pivoted(_Combiner):
    """Central moments to the third, about a row of the data, so an offset costs no digits."""

    def part(self, batch):
        pivot = float(batch[0])
        shifted = np.asarray(batch, np.float64) - pivot
        mean = float(shifted.mean())
        centred = shifted - mean
        return len(batch), pivot, mean, float((centred**2).sum()), float((centred**3).sum())

    def join(self, a, b):
        (na, pivot, ma, a2, a3), (nb, other, mb, b2, b3) = a, b
        count, step = na + nb, (other - pivot) + (mb - ma)
        m2 = a2 + b2 + step**2 * (na * nb / count)
        m3 = a3 + b3 + step**3 * (na * nb * (na - nb) / count**2)
        m3 += 3 * step * (na * b2 - nb * a2) / count
        return count, pivot, ma + step * (nb / count), m2, m3


class _Triangular(_Combiner):
    """The R factor of a tall matrix, whose signs depend on the merge tree."""

    def part(self, batch):
        table = _matrix(batch)
        padding = np.zeros((table.shape[1], table.shape[1]))
        return len(table), np.linalg.qr(np.vstack([table, padding]), mode="r")

    def join(self, a, b):
        return a[0] + b[0], np.linalg.qr(np.vstack([a[1], b[1]]), mode="r")


# Cancellation, and answers that are zero.


class MeshImbalance(_Combiner):
    """The net inflow to each cell of a finite-volume mesh, and the mass that the mesh gains."""

    def part(self, batch):
        source, target, flux = batch
        return (np.bincount(target, flux, 4) - np.bincount(source, flux, 4),)

    def answer(self, inflow):
        return {"inflow": inflow.copy(), "gained": float(inflow.sum())}


def _mesh_imbalance(rows):
    inflow = [math.fsum(f * ((t == c) - (s == c)) for s, t, f in rows) for c in range(4)]
    return {"inflow": inflow, "gained": 0.0}


class InternalTorque(_Combiner):
    """The net torque of springs between pairs of particles, which is zero by Newton's third law."""

    def part(self, batch):
        table = _matrix(batch)
        here, there = table[:, :3], table[:, 3:6]
        force = table[:, 6:] * (there - here)
        return np.cross(here, force).sum(axis=0), np.cross(there, -force).sum(axis=0)

    def answer(self, action, reaction):
        return action + reaction


class SymmetricalComponents(_Combiner):
    """Mean sequence phasors of a balanced three-phase load: only the positive one is not zero."""

    def part(self, batch):
        amplitude, angle = batch
        lags = np.arange(3) * (2 * math.pi / 3)
        phases = amplitude[:, None] * np.exp(1j * (angle[:, None] - lags))
        return len(angle), phases.sum(axis=0)

    def answer(self, count, phases):
        zero, negative, positive = (np.fft.fft(phases) / (3 * count)).tolist()
        return {"zero": zero, "positive": positive, "negative": negative}


def _symmetrical_components(rows):
    phasors = [cmath.rect(*row) for row in rows]
    total = complex(math.fsum(z.real for z in phasors), math.fsum(z.imag for z in phasors))
    return {"zero": 0j, "positive": total / len(rows), "negative": 0j}


class IndependentInformation(_Combiner):
    """Mutual information between a symbol and the output of a channel that mostly ignores it."""

    CHANNEL = ((0.1, 0.2, 0.7), (0.1, 0.2, 0.7), (0.1, 0.2, 0.7), (0.5, 0.3, 0.2))

    def part(self, batch):
        symbol, weight = batch
        joint = np.zeros((4, 3))
        np.add.at(joint, symbol, weight[:, None] * np.array(self.CHANNEL)[symbol])
        return (joint,)

    def answer(self, joint):
        joint = joint / joint.sum()
        product = np.outer(joint.sum(axis=1), joint.sum(axis=0))
        seen = joint > 0
        return max(0.0, float((joint[seen] * np.log2(joint[seen] / product[seen])).sum()))


class ConstantColumnCovariance(_Scatter):
    """The covariance of a live sensor, a stuck one and a mirror of the live one."""

    def answer(self, count, mean, scatter):
        return {"mean": mean.copy(), "covariance": scatter / count}


def _covariance(rows):
    columns = list(zip(*rows, strict=True))
    return {
        "mean": [float(_exact_mean(column)) for column in columns],
        "covariance": [[float(_exact_covariance(a, b)) for b in columns] for a in columns],
    }


class ArrivalSkewness(_Pivoted):
    """The skewness of epoch timestamps. It is zero for any two rows, and NaN with no spread."""

    def answer(self, count, pivot, mean, m2, m3):
        return (m3 / count) / (m2 / count) ** 1.5 if m2 else math.nan


def _skewness(rows):
    deviations = _exact_deviations(rows)
    m2, m3 = (float(sum(d**k for d in deviations) / len(rows)) for k in (2, 3))
    return m3 / m2**1.5 if m2 else math.nan


# Wide ranges of magnitude.


class FreeEnergyDifference(_Combiner):
    """Jarzynski's estimate and its effective sample size, from work values in units of kT."""

    def part(self, batch):
        least = float(batch.min())
        weights = np.exp(least - batch)
        return len(batch), least, float(weights.sum()), float(weights @ weights)

    def join(self, a, b):
        least = min(a[1], b[1])
        p, q = math.exp(least - a[1]), math.exp(least - b[1])
        return a[0] + b[0], least, a[2] * p + b[2] * q, a[3] * p * p + b[3] * q * q

    def answer(self, count, least, total, squares):
        return {"delta_f": least - math.log(total / count), "samples": total * total / squares}


class GeometricMeanRate(_Combiner):
    """The geometric mean of rate constants, from a product held as mantissa and exponent."""

    def part(self, batch):
        return functools.reduce(self.join, ((1, *math.frexp(x)) for x in batch.tolist()))

    def join(self, a, b):
        mantissa, carry = math.frexp(a[1] * b[1])
        return a[0] + b[0], mantissa, a[2] + b[2] + carry

    def answer(self, count, mantissa, exponent):
        whole, rest = divmod(exponent, count)
        return math.ldexp(2.0 ** ((rest + math.log2(mantissa)) / count), whole)


def _geometric_mean(rows):
    return math.exp(math.fsum(map(math.log, rows)) / len(rows))


class ScaledNorm(_Combiner):
    """The Euclidean norm by LAPACK's scaling, on rows whose squares overflow or underflow."""

    def part(self, batch):
        scale = float(np.abs(batch).max())
        return scale, float(((batch / scale) ** 2).sum())

    def join(self, a, b):
        large, small = (a, b) if a[0] >= b[0] else (b, a)
        return large[0], large[1] + small[1] * (small[0] / large[0]) ** 2

    def answer(self, scale, squares):
        return scale * math.sqrt(squares)


class MixtureAcidity(_Combiner):
    """The pH of mixed strong acids and bases, by the root of the charge balance that is stable."""

    WATER = 1e-14

    def part(self, batch):
        litres, molarity = batch
        pairs = zip(litres.tolist(), molarity.tolist(), strict=True)
        # Acid and base can cancel to far below either, so the moles are summed exactly.
        return float(litres.sum()), sum(Fraction(v) * Fraction(c) for v, c in pairs)

    def answer(self, litres, moles):
        excess = float(moles) / litres
        major = (abs(excess) + math.sqrt(excess**2 + 4 * self.WATER)) / 2
        hydrogen = major if excess >= 0 else self.WATER / major
        return {"ph": -math.log10(hydrogen), "hydrogen": hydrogen}


# Answers that saturate.


class PairedTTest(_Pivoted):
    """The two-sided p-value of paired differences, which falls to zero as rows pile up."""

    def answer(self, count, pivot, mean, m2, m3):
        from scipy.special import stdtr

        if not m2:
            return math.nan
        statistic = (pivot + mean) / math.sqrt(m2 / (count - 1) / count)
        return float(2 * stdtr(float(count - 1), -abs(statistic)))


class FisherCombinedP(_Combiner):
    """Fisher's combination of p-values, which tends to zero or to one."""

    def part(self, batch):
        return len(batch), float(-np.log(batch).sum())

    def answer(self, count, surprise):
        from scipy.special import gammaincc

        return float(gammaincc(float(count), max(surprise, 0.0)))


def _fisher(rows):
    surprise = -math.fsum(map(math.log, rows))
    if surprise <= 0:
        return 1.0
    logs = (k * math.log(surprise) - surprise - math.lgamma(k + 1) for k in range(len(rows)))
    return math.fsum(map(math.exp, logs))


class SeriesFailure(_Combiner):
    """The chance that any of many independent parts fails, merged as a noisy-or."""

    def part(self, batch):
        return (float(-np.expm1(np.log1p(-batch).sum())),)

    def join(self, a, b):
        return (a[0] + b[0] * (1 - a[0]),)

    def answer(self, chance):
        return chance

    def restore(self, output):
        return () if output is None else (output,)


def _series_failure(rows):
    with localcontext(prec=60):
        return float(1 - math.prod(1 - Decimal(p) for p in rows))


class GenotypePosterior(_Combiner):
    """The posterior of three genotypes under a fixed prior, from reads with Phred qualities."""

    PRIOR = (0.9985, 0.001, 0.0005)

    def part(self, batch):
        alternate, quality = batch
        error = 10.0 ** (-quality / 10)
        match, miss = np.log1p(-error), np.log(error)
        reference = np.where(alternate, miss, match).sum()
        variant = np.where(alternate, match, miss).sum()
        return (np.array([reference, len(error) * math.log(0.5), variant]),)

    def answer(self, likelihood):
        weights = np.array(self.PRIOR) * np.exp(likelihood - likelihood.max())
        return weights / weights.sum()


def _genotype_posterior(rows):
    with localcontext(prec=50, Emin=-(10**15)):
        weights = [Decimal(p) for p in GenotypePosterior.PRIOR]
        errors = {q: 10 ** (Decimal(-q) / 10) for q in {q for _, q in rows}}
        for alternate, quality in rows:
            p = 1 - errors[quality] if alternate else errors[quality]
            weights = [weights[0] * (1 - p), weights[1] / 2, weights[2] * p]
        return [float(weight / sum(weights)) for weight in weights]


class CollinearRidge(_Triangular):
    """Ridge coefficients under a penalty of 2, by QR, for two features that are often equal."""

    def answer(self, count, factor):
        penalty = math.sqrt(2) * np.eye(2, 3)
        factor = np.linalg.qr(np.vstack([factor, penalty]), mode="r")
        return np.linalg.solve(factor[:2, :2], factor[:2, 2])


def _ridge(rows):
    exact = [tuple(map(Fraction, row)) for row in rows]
    pairs = ((0, 0), (0, 1), (1, 1), (0, 2), (1, 2))
    aa, ab, bb, ay, by = (sum(row[i] * row[j] for row in exact) for i, j in pairs)
    determinant = (aa + 2) * (bb + 2) - ab * ab
    return [
        float(((bb + 2) * ay - ab * by) / determinant),
        float(((aa + 2) * by - ab * ay) / determinant),
    ]


class FusedPosition(_Combiner):
    """A Gaussian posterior from fixes of mixed quality. Each state holds the prior N(0, 4) once."""

    def part(self, batch):
        position, sigma = batch
        precision = 0.25 + float((sigma**-2.0).sum())
        return float((position / sigma**2).sum()) / precision, 1 / precision

    def join(self, a, b):
        precision = 1 / a[1] + 1 / b[1] - 0.25
        return (a[0] / a[1] + b[0] / b[1]) / precision, 1 / precision

    def answer(self, mean, variance):
        return {"mean": mean, "sigma": math.sqrt(variance)}

    def restore(self, output):
        return () if output is None else (output["mean"], output["sigma"] ** 2)

    def serialize(self, accumulator):
        return json.dumps(accumulator).encode()

    def deserialize(self, payload):
        return tuple(json.loads(payload))


class ExposureSurvival(_Combiner):
    """A weighted Kaplan-Meier curve, with a prior of half a survivor in each period."""

    def part(self, batch):
        period, died, weight = batch
        deaths = np.bincount(period, np.where(died, weight, 0.0), 5)
        return deaths, np.bincount(period, np.where(died, 0.0, weight), 5)

    def answer(self, deaths, censored):
        later = np.append(np.cumsum((deaths + censored)[::-1])[-2::-1], 0.0)
        survivors = later + censored + 0.5
        return np.cumprod(survivors / (survivors + deaths))


# Ties and thresholds.


class WeightedVote(_Keyed):
    """The choice with the most shares. Shares in tenths tie often, and any leader is right."""

    def answer(self, totals):
        return max(sorted(totals), key=totals.get)


def _is_leader(rows, output):
    totals = _exact_by_key(rows)
    if not totals:
        return output is None
    return output in totals and bool(totals[output] >= max(totals.values()) * (1 - 1e-9))


class WeightedMedianGrade(_Keyed):
    """The tonnage-weighted median ore grade. Where the tonnage splits evenly, two are right."""

    def answer(self, totals):
        grades = sorted(totals)
        running = np.cumsum([totals[grade] for grade in grades])
        return grades[int(np.searchsorted(running, running[-1] / 2))]


def _is_weighted_median(rows, output):
    totals = _exact_by_key(rows)
    if not totals:
        return output is None
    if output not in totals:
        return False
    below = sum(weight for grade, weight in totals.items() if grade < output)
    above = sum(weight for grade, weight in totals.items() if grade > output)
    return bool(max(below, above) <= sum(totals.values()) * (0.5 + 1e-9))


class TurbidityAlarm(_Combiner):
    """The mean of readings in tenths, and whether it is over a limit that it often lands on."""

    def part(self, batch):
        return len(batch), float(batch.sum())

    def answer(self, count, total):
        return {"mean": total / count, "over": total / count > 0.3}


class RainfallBands(_Combiner):
    """The share of area in each band of rainfall, with readings rounded onto the bands' edges."""

    EDGES = (0.1, 0.3, 0.7, 1.5)

    def part(self, batch):
        depth, area = batch
        bands = np.searchsorted(self.EDGES, np.round(depth, 1), side="right")
        return (np.bincount(bands, area, 5),)

    def answer(self, areas):
        running = np.cumsum(areas)
        return {"share": areas / running[-1], "exceedance": 1 - running / running[-1]}


# Quantized data and narrow floats.


class ChannelNormalizer(_Scatter):
    """The float32 mean and deviation of RGBA pixels that are opaque and often saturated."""

    def table(self, batch):
        return _matrix(batch) / 255

    def answer(self, count, mean, scatter):
        deviation = np.sqrt(np.diag(scatter) / count)
        return {"mean": mean.astype(np.float32), "std": deviation.astype(np.float32)}


def _channel_statistics(rows):
    count, columns = len(rows), [list(map(int, column)) for column in zip(*rows, strict=True)]
    spreads = [count * sum(v * v for v in column) - sum(column) ** 2 for column in columns]
    return {
        "mean": np.array([sum(column) / (255 * count) for column in columns], np.float32),
        "std": np.array([math.sqrt(spread) / (255 * count) for spread in spreads], np.float32),
    }


class StructuralDissimilarity(_Scatter):
    """(1 - SSIM) / 2 over pairs of pixels that differ by a level at most."""

    def answer(self, count, mean, scatter):
        (xx, xy), (_, yy) = scatter / count
        luminance = (mean[0] - mean[1]) ** 2 / (mean @ mean + 2.55**2)
        structure = max(0.0, xx + yy - 2 * xy) / (xx + yy + 7.65**2)
        return float(luminance + structure - luminance * structure) / 2


class DoubleSingleSum(_Combiner):
    """A sum held in two float32 words, as on a GPU that has no doubles."""

    @staticmethod
    def two_sum(a, b):
        total = a + b
        share = total - a
        return total, (a - (total - share)) + (b - share)

    def part(self, batch):
        high = batch.astype(np.float32)
        low = np.zeros_like(high)
        while len(high) > 1:
            if len(high) % 2:
                high, low = (np.append(word, np.float32(0)) for word in (high, low))
            high, low = self.join((high[::2], low[::2]), (high[1::2], low[1::2]))
        return high[0], low[0]

    def join(self, a, b):
        high, error = self.two_sum(a[0], b[0])
        low, rest = self.two_sum(a[1], b[1])
        high, error = self.two_sum(high, error + low)
        return self.two_sum(high, error + rest)

    def answer(self, high, low):
        return high + low


class HalfPairwiseMean(_Combiner):
    """Mean luminance in float16 blocks of 2**k rows, so that a row is rounded at most k times."""

    def part(self, batch):
        blocks, start = {}, 0
        for level in range(len(batch).bit_length()):
            if len(batch) >> level & 1:
                block = batch[start : start + 2**level]
                blocks[level] = np.float16(block.mean(dtype=np.float64))
                start += 2**level
        return (blocks,)

    def join(self, a, b):
        blocks = dict(a[0])
        for level, mean in sorted(b[0].items()):
            while level in blocks:
                mean = np.float16((float(mean) + float(blocks.pop(level))) / 2)
                level += 1
            blocks[level] = mean
        return (blocks,)

    def answer(self, blocks):
        total = math.fsum(float(mean) * 2**level for level, mean in blocks.items())
        return np.float16(total / sum(2**level for level in blocks))


class BrainFloatLimbs(_Combiner):
    """A mean gradient whose sum is six bfloat16 limbs, each the remainder of those before it."""

    @staticmethod
    def split(total):
        from ml_dtypes import bfloat16

        limbs = []
        for _ in range(6):
            limbs.append(total.astype(bfloat16))
            total = total - limbs[-1].astype(np.float64)
        return np.stack(limbs)

    @staticmethod
    def total(limbs):
        return limbs[::-1].astype(np.float64).sum(axis=0)

    def part(self, batch):
        return _size(batch), self.split(_matrix(batch).sum(axis=0))

    def join(self, a, b):
        return a[0] + b[0], self.split(self.total(a[1]) + self.total(b[1]))

    def answer(self, count, limbs):
        return (self.total(limbs) / count).astype(np.float32)


# Decimals and times.


class DecimalSlippage(_Combiner):
    """A running volume-weighted price in Decimals, and its distance from 100 in basis points."""

    def part(self, batch):
        volume = sum(size for _, size in batch)
        return volume, sum(price * size for price, size in batch) / volume

    def join(self, a, b):
        volume = a[0] + b[0]
        return volume, a[1] + (b[1] - a[1]) * b[0] / volume

    def answer(self, volume, price):
        return {"volume": volume, "price": price, "slippage": (price - 100) * 100}

    def restore(self, output):
        return () if output is None else (output["volume"], output["price"])

    def serialize(self, accumulator):
        return " ".join(map(str, accumulator))

    def deserialize(self, payload):
        words = payload.split()
        return (int(words[0]), Decimal(words[1])) if words else ()


def _slippage(rows):
    volume = sum(size for _, size in rows)
    price = sum(Fraction(price) * size for price, size in rows) / volume
    exact = {"price": price, "slippage": (price - 100) * 100}
    return {"volume": volume} | {k: Decimal(v.numerator) / v.denominator for k, v in exact.items()}


class JevonsInflation(_Combiner):
    """The Jevons price index less one, from Decimal logarithms of price relatives that cancel."""

    def part(self, batch):
        return len(batch), sum((after / before).ln() for before, after in batch)

    def answer(self, count, logs):
        return (logs / count).exp() - 1


class MeanInstant(_Combiner):
    """The mean of aware times, from a running mean of float seconds since the earliest."""

    def part(self, batch):
        origin = min(moment.astimezone(UTC) for moment in batch)
        seconds = sum((moment - origin).total_seconds() for moment in batch)
        return len(batch), origin, seconds / len(batch)

    def join(self, a, b):
        count, origin = a[0] + b[0], min(a[1], b[1])
        p, q = (state[2] + (state[1] - origin).total_seconds() for state in (a, b))
        return count, origin, p + (q - p) * (b[0] / count)

    def answer(self, count, origin, seconds):
        lag = timedelta(seconds=seconds)
        return {"mean": origin + lag, "after_first": lag}


# Complex numbers and ordered products.


class PhaseCoherence(_Scatter):
    """The complex coherency of two antennas, over a noise floor that covers a silent one."""

    def table(self, batch):
        return _matrix(batch).view(np.complex128)

    def answer(self, count, mean, scatter):
        power = np.diag(scatter).real / count + 1e-3
        return complex(scatter[0, 1] / count / math.sqrt(power[0] * power[1]))


def _coherency(rows):
    a, b, c, d = zip(*rows, strict=True)
    cov = _exact_covariance
    cross = complex(cov(a, c) + cov(b, d), cov(b, c) - cov(a, d))
    return cross / math.sqrt((cov(a, a) + cov(b, b) + 1e-3) * (cov(c, c) + cov(d, d) + 1e-3))


class QubitCircuit(_Combiner):
    """The unitary of rotation gates in order. Gates undo each other, and leave entries of zero."""

    def part(self, batch):
        gates = []
        for axis, degrees in zip(*(column.tolist() for column in batch), strict=True):
            cos, sin = math.cos(math.radians(degrees) / 2), math.sin(math.radians(degrees) / 2)
            pairs = ((cos, -1j * sin), (cos, sin), (complex(cos, -sin), 0))
            gates.append(tuple(map(complex, pairs[axis])))
        return functools.reduce(self.join, gates)

    def join(self, a, b):
        top = b[0] * a[0] - b[1].conjugate() * a[1]
        bottom = b[1] * a[0] + b[0].conjugate() * a[1]
        norm = math.hypot(abs(top), abs(bottom))
        return top / norm, bottom / norm

    def answer(self, top, bottom):
        return np.array([[top, -bottom.conjugate()], [bottom, top.conjugate()]])


def _circuit(rows):
    pauli = np.array([[[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])
    unitary = np.eye(2, dtype=complex)
    for axis, degrees in rows:
        half = math.pi * degrees / 360
        unitary = (math.cos(half) * np.eye(2) - 1j * math.sin(half) * pauli[axis]) @ unitary
    return unitary


# Decompositions and solvers.


class DeficientSpectrum(_Triangular):
    """The singular values of a matrix whose third column is the sum of the other two."""

    def answer(self, count, factor):
        return np.linalg.svd(factor, compute_uv=False) / math.sqrt(count)


def _spectrum(rows):
    values = np.linalg.svd(np.array(rows, np.float64), compute_uv=False)
    return np.pad(values, (0, 3 - len(values))) / math.sqrt(len(rows))


class FabricAxis(_Combiner):
    """The principal axis of fault normals. Its sign is free, and so is its direction in a tie."""

    def part(self, batch):
        table = _matrix(batch)
        return (table.T @ table,)

    def answer(self, tensor):
        return np.linalg.eigh(tensor)[1][:, -1]


def _is_principal_axis(rows, output):
    if not len(rows):
        return output is None
    if np.shape(output) != (3,):
        return False
    table = np.array(rows, np.float64)
    reached = np.linalg.norm(table @ output) >= np.linalg.norm(table, 2) * (1 - 1e-9)
    return bool(abs(np.linalg.norm(output) - 1) < 1e-9 and reached)


class TrafficRank(_Combiner):
    """PageRank over weighted links, by power iteration that stops at a tolerance."""

    def part(self, batch):
        source, target, weight = batch
        return (np.bincount(source * 4 + target, weight, 16).reshape(4, 4),)

    def answer(self, links):
        out = links.sum(axis=1, keepdims=True)
        moves = np.divide(links, out, out=np.full((4, 4), 0.25), where=out > 0)
        rank = np.full(4, 0.25)
        for _ in range(200):
            rank, before = 0.075 + 0.7 * (rank @ moves), rank
            if np.abs(rank - before).sum() < 1e-15:
                break
        return rank


def _traffic_rank(rows):
    totals = _exact_by_key(((source, target), weight) for source, target, weight in rows)
    links = [[totals.get((s, t), 0) for t in range(4)] for s in range(4)]
    moves = np.array([[float(w / sum(row)) if any(row) else 0.25 for w in row] for row in links])
    return np.linalg.solve(np.eye(4) - 0.7 * moves.T, np.full(4, 0.075))


class PortfolioYield(_Combiner):
    """The continuous rate of return of pooled loans, by Newton's method. Many just break even."""

    def part(self, batch):
        principal, years, multiple = batch
        return float(principal.sum()), np.bincount(years - 1, principal * multiple, 5)

    def answer(self, outlay, receipts):
        years, rate = np.arange(1, 6), 0.0
        for _ in range(50):
            # The log of present value is convex and falls, so this converges from any start.
            present = receipts * np.exp(-rate * years)
            step = math.log(present.sum() / outlay) * present.sum() / (present @ years)
            rate += float(step)
            if abs(step) < 1e-14:
                break
        return rate


# Taking rows back.


class NetExposure(_Combiner):
    """The net position in each book, where trades of very different sizes can be cancelled."""

    def part(self, batch):
        book, amount = batch
        return np.bincount(book, minlength=3).astype(object), np.bincount(book, amount, 3)

    def retract(self, batch, accumulator):
        if not _size(batch):
            return accumulator
        counts, totals = (x - y for x, y in zip(accumulator, self.part(batch), strict=True))
        return (counts, np.where(counts > 0, totals, 0.0)) if counts.any() else ()

    def answer(self, counts, totals):
        return {book: float(totals[book]) for book in range(3) if counts[book]}


def _net_exposure(rows):
    return {book: float(total) for book, total in _exact_by_key(rows).items()}


# Frameworks.


class TorchStreamingAttention(_Combiner):
    """Softmax attention for one query, with a running maximum and a float32 answer."""

    def part(self, batch):
        import torch

        table = torch.from_numpy(_matrix(batch))
        peak = table[:, 0].max()
        weights = torch.exp(table[:, 0] - peak)
        return peak, weights.sum(), weights @ table[:, 1:]

    def join(self, a, b):
        peak = a[0].maximum(b[0])
        p, q = (a[0] - peak).exp(), (b[0] - peak).exp()
        return peak, a[1] * p + b[1] * q, a[2] * p + b[2] * q

    def answer(self, peak, total, values):
        return (values / total).float()


def _attention(rows):
    total = math.fsum(math.exp(row[0]) for row in rows)
    sums = [math.fsum(math.exp(row[0]) * row[k] for row in rows) for k in (1, 2)]
    return (np.array(sums) / total).astype(np.float32)


class TensorFlowBiasGradient(_Combiner):
    """The mean gradient of softmax cross-entropy in its biases, and the sum of it, which is 0."""

    def part(self, batch):
        import tensorflow as tf

        logits = tf.constant(_matrix(batch[1:]))
        gradient = tf.nn.softmax(logits) - tf.one_hot(batch[0], 3, dtype=tf.float64)
        return _size(batch), tf.reduce_sum(gradient, axis=0)

    def answer(self, count, total):
        import tensorflow as tf

        mean = total / float(count)
        return {"gradient": mean, "drift": tf.reduce_sum(mean)}


class PandasStationAnomaly(_Combiner):
    """Each station's mean pressure less the mean of all readings, as a Series."""

    def part(self, batch):
        import pandas as pd

        station, pressure = batch
        groups = pd.Series(pressure - 1013.25).groupby(station)
        return groups.size().astype("float64"), groups.sum()

    def join(self, a, b):
        return tuple(x.add(y, fill_value=0.0) for x, y in zip(a, b, strict=True))

    def answer(self, counts, totals):
        return (totals / counts - totals.sum() / counts.sum()).sort_index()


class PolarsEquivalentLevel(_Combiner):
    """The equivalent continuous sound level at each site, in decibels on both sides of zero."""

    def part(self, batch):
        import polars as pl

        site, level, seconds = batch
        frame = pl.DataFrame({"site": site, "level": level, "seconds": seconds})
        energy = pl.col("seconds") * pl.lit(10.0).pow(pl.col("level") / 10)
        return (frame.group_by("site").agg(pl.col("seconds").sum(), energy=energy.sum()),)

    def join(self, a, b):
        return (a[0].vstack(b[0]).group_by("site").sum(),)

    def answer(self, frame):
        import polars as pl

        level = 10 * (pl.col("energy") / pl.col("seconds")).log10()
        return frame.select("site", level=level).sort("site")


_CELL = st.integers(0, 3)
_COORDINATE = _signed(1e-3, 50)
_UNIT = _grid(-10, 10, 10)
_LEVEL = st.integers(0, 255)
_SINGLE = st.floats(2.0**-10, 2.0**14, width=32)
_PRICE = st.sampled_from(["0.99", "1.49", "1.98", "2.97", "3.00", "7.49"]).map(Decimal)
_ZONE = st.sampled_from([0, -300, 330, 765]).map(lambda m: timezone(timedelta(minutes=m)))
_INSTANT = st.builds(
    lambda micros, zone: (
        datetime(2024, 2, 29, 23, 30, tzinfo=UTC) + timedelta(microseconds=micros)
    ).astimezone(zone),
    st.integers(0, 3_600_000_000),
    _ZONE,
)


ENTRIES = [
    {
        "kind": "conserved total, always zero",
        "correct": MeshImbalance,
        "options": {
            "rows": st.tuples(_CELL, _CELL, _signed(1e-4, 1e5)),
            "reference": _mesh_imbalance,
        },
    },
    {
        "kind": "vector that is always zero",
        "correct": InternalTorque,
        "options": {
            "rows": st.tuples(*[_COORDINATE] * 6, st.floats(0.1, 100)),
            "reference": lambda rows: np.zeros(3),
        },
    },
    {
        "kind": "complex components that vanish",
        "correct": SymmetricalComponents,
        "options": {
            "rows": st.tuples(_grid(2100, 2500, 10), st.integers(-180, 180).map(math.radians)),
            "reference": _symmetrical_components,
        },
    },
    {
        "kind": "information clamped near zero",
        "correct": IndependentInformation,
        "options": {"rows": st.tuples(_CELL, st.floats(0.01, 100))},
    },
    {
        "kind": "constant column in a covariance",
        "correct": ConstantColumnCovariance,
        "options": {
            "rows": _grid(-5000, 5000, 100).map(lambda x: (x, 273.15, -x / 3)),
            "reference": _covariance,
        },
    },
    {
        "kind": "skewness on a large offset",
        "correct": ArrivalSkewness,
        "options": {
            "rows": _grid(0, 60_000, 1000).map(lambda seconds: 1.7e9 + seconds),
            "reference": _skewness,
        },
    },
    {
        "kind": "log-sum-exp that underflows",
        "correct": FreeEnergyDifference,
        "options": {"rows": _signed(1e-2, 900)},
    },
    {
        "kind": "product over 240 decades",
        "correct": GeometricMeanRate,
        "options": {"rows": _decades(-120, 120), "reference": _geometric_mean},
    },
    {
        "kind": "norm whose squares overflow",
        "correct": ScaledNorm,
        "options": {
            "rows": st.builds(math.copysign, _decades(-220, 220), st.sampled_from([1, -1])),
            "reference": lambda rows: math.hypot(*rows),
        },
    },
    {
        "kind": "steep function of an exact sum",
        "correct": MixtureAcidity,
        "options": {
            "rows": st.tuples(
                _grid(1, 20, 10), st.sampled_from([0.0, 0.1, -0.1, 0.3, -0.2, 1e-5, -1e-8])
            )
        },
    },
    {
        "kind": "p-value that falls to zero",
        "correct": PairedTTest,
        "options": {"rows": _grid(-20, 50, 10)},
    },
    {
        "kind": "p-value that saturates",
        "correct": FisherCombinedP,
        "options": {"rows": st.floats(1e-12, 1), "reference": _fisher},
    },
    {
        "kind": "noisy-or with restore",
        "correct": SeriesFailure,
        "options": {
            "rows": _decades(-15, -3) | st.floats(0.01, 0.99),
            "reference": _series_failure,
        },
    },
    {
        "kind": "posterior with a fixed prior",
        "correct": GenotypePosterior,
        "options": {
            "rows": st.tuples(st.booleans(), st.integers(4, 45)),
            "reference": _genotype_posterior,
        },
    },
    {
        "kind": "ridge on collinear features",
        "correct": CollinearRidge,
        "options": {
            "rows": st.builds(
                lambda x, gap, y: (x, x + gap, y), _UNIT, st.sampled_from([0, 0, 0.1]), _UNIT
            ),
            "reference": _ridge,
        },
    },
    {
        "kind": "prior divided out in each merge",
        "correct": FusedPosition,
        "options": {"rows": st.tuples(_COORDINATE, st.floats(0.01, 20))},
    },
    {
        "kind": "winner among tied float sums",
        "correct": WeightedVote,
        "options": {
            "rows": st.tuples(st.sampled_from("abc"), _grid(1, 7, 10)),
            "valid": _is_leader,
        },
    },
    {
        "kind": "weighted median at an even split",
        "correct": WeightedMedianGrade,
        "options": {
            "rows": st.tuples(st.integers(1, 6), _grid(1, 7, 10)),
            "valid": _is_weighted_median,
        },
    },
    {
        "kind": "mean that lands on a threshold",
        "correct": TurbidityAlarm,
        "options": {"rows": _grid(0, 6, 10)},
    },
    {
        "kind": "rounded rows on bin edges",
        "correct": RainfallBands,
        "options": {"rows": st.tuples(_grid(0, 40, 20), st.floats(0.1, 1e3))},
    },
    {
        "kind": "pixels with a constant channel",
        "correct": ChannelNormalizer,
        "options": {
            "rows": st.tuples(_LEVEL, st.integers(253, 255), st.just(77), st.just(255)),
            "reference": _channel_statistics,
        },
    },
    {
        "kind": "dissimilarity of nearly equal pixels",
        "correct": StructuralDissimilarity,
        "options": {
            "rows": st.builds(lambda v, d: (v, min(255, max(0, v + d))), _LEVEL, st.integers(-1, 1))
        },
    },
    {
        "kind": "compensated float32 state",
        "correct": DoubleSingleSum,
        "options": {
            "rows": _SINGLE | _SINGLE.map(lambda x: -x),
            "reference": lambda rows: np.float32(math.fsum(rows)),
        },
    },
    {
        "kind": "pairwise float16 state",
        "correct": HalfPairwiseMean,
        "options": {
            "rows": st.floats(0.25, 8, width=16),
            "reference": lambda rows: np.float16(math.fsum(rows) / len(rows)),
        },
    },
    {
        "kind": "bfloat16 limbs",
        "correct": BrainFloatLimbs,
        "options": {"rows": st.tuples(_signed(1e-3, 10), _grid(-9, 9, 10_000))},
    },
    {
        "kind": "Decimal running mean near par",
        "correct": DecimalSlippage,
        "options": {
            "rows": st.tuples(
                st.integers(9990, 10010).map(lambda c: Decimal(c) / 100), st.integers(1, 900)
            ),
            "batch": list,
            "reference": _slippage,
        },
    },
    {
        "kind": "Decimal logarithms that cancel",
        "correct": JevonsInflation,
        "options": {"rows": st.tuples(_PRICE, _PRICE), "batch": list},
    },
    {
        "kind": "mean time at half a microsecond",
        "correct": MeanInstant,
        "options": {"rows": _INSTANT, "batch": list},
    },
    {
        "kind": "complex coherency",
        "correct": PhaseCoherence,
        "options": {"rows": st.tuples(_UNIT, _UNIT, _UNIT, _UNIT), "reference": _coherency},
    },
    {
        "kind": "ordered product of unitaries",
        "correct": QubitCircuit,
        "options": {
            "rows": st.tuples(st.integers(0, 2), st.integers(-12, 12).map(lambda k: 15.0 * k)),
            "ordered": True,
            "reference": _circuit,
        },
    },
    {
        "kind": "singular values, rank deficient",
        "correct": DeficientSpectrum,
        "options": {
            "rows": st.builds(lambda a, b: (a, b, a + b), _COORDINATE, _COORDINATE),
            "reference": _spectrum,
        },
    },
    {
        "kind": "eigenvector with sign and ties",
        "correct": FabricAxis,
        "options": {"rows": st.tuples(*[_grid(-3, 3, 10)] * 3), "valid": _is_principal_axis},
    },
    {
        "kind": "power iteration",
        "correct": TrafficRank,
        "options": {"rows": st.tuples(_CELL, _CELL, _decades(-4, 4)), "reference": _traffic_rank},
    },
    {
        "kind": "Newton root near zero",
        "correct": PortfolioYield,
        "options": {
            "rows": st.tuples(
                _grid(10_000, 10_000_000, 100),
                st.integers(1, 5),
                st.sampled_from([1.0, 1.0, 0.9, 1.1, 1.35]),
            )
        },
    },
    {
        "kind": "retraction leaves a residue",
        "correct": NetExposure,
        "options": {
            "rows": st.tuples(st.integers(0, 2), _signed(0.01, 1e6)),
            "reference": _net_exposure,
        },
    },
    {
        "kind": "torch online softmax",
        "correct": TorchStreamingAttention,
        "options": {
            "rows": st.tuples(_signed(1e-3, 30), _UNIT, st.just(0.1)),
            "reference": _attention,
        },
    },
    {
        "kind": "TensorFlow gradient that sums to zero",
        "correct": TensorFlowBiasGradient,
        "options": {"rows": st.tuples(st.integers(0, 2), *[_grid(-60, 60, 10)] * 3)},
    },
    {
        "kind": "pandas anomalies about the mean",
        "correct": PandasStationAnomaly,
        "options": {"rows": st.tuples(st.integers(0, 2), _grid(10_050, 10_200, 10))},
    },
    {
        "kind": "Polars decibels through zero",
        "correct": PolarsEquivalentLevel,
        "options": {"rows": st.tuples(st.integers(0, 2), _grid(-200, 1200, 10), _grid(1, 600, 10))},
    },
    {
        "kind": "survival curve that decays to zero",
        "correct": ExposureSurvival,
        "options": {"rows": st.tuples(st.integers(0, 4), st.booleans(), _grid(1, 30, 10))},
    },
]
