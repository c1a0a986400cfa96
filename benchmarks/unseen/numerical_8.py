"""Forty correct numerical combiners that a naive comparison fails; labels are model-labelled."""

import cmath
import functools
import itertools
import json
import math
import statistics
import struct
from datetime import UTC, datetime, timedelta, timezone
from decimal import ROUND_HALF_EVEN, Decimal, localcontext
from fractions import Fraction

import numpy as np
from hypothesis import strategies as st


def _grid(low, high, per_unit):
    """Readings from low / per_unit to high / per_unit, as an instrument rounds them."""
    return st.integers(low, high).map(lambda k: k / per_unit)


def _decades(low, high):
    """Positive numbers of three digits, with a decimal exponent from low to high."""
    parts = st.tuples(st.integers(100, 999), st.integers(low, high))
    return parts.map(lambda p: float(f"{p[0]}e{p[1] - 2}"))


def _signed(magnitudes):
    return st.tuples(magnitudes, st.sampled_from([1.0, -1.0, 0.0])).map(math.prod)


def _vector(elements, size, dtype=np.float64):
    return st.lists(elements, min_size=size, max_size=size).map(lambda v: np.array(v, dtype))


def _floats(*columns):
    return [np.asarray(column, np.float64) for column in columns]


def _or_none(reference):
    """Like the combiners, a reference answers None for no rows."""

    @functools.wraps(reference)
    def guarded(rows):
        return reference(rows) if len(rows) else None

    return guarded


def _moments(x, weights=None):
    """Weight, mean and co-moments. Centring on a row keeps a constant column exact."""
    weights = np.ones(len(x)) if weights is None else weights
    total = float(weights.sum())
    anchor = x[np.argmax(weights)]
    shifted = x - anchor
    offset = weights @ shifted / total
    centred = shifted - offset
    return total, anchor + offset, (centred.conj().T * weights) @ centred


def _pool(a, b):
    """Chan's merge, which moves the mean of the heavier side."""
    if a[0] < b[0]:
        a, b = b, a
    total = a[0] + b[0]
    share = b[0] / total
    delta = b[1] - a[1]
    return total, a[1] + delta * share, a[2] + b[2] + np.outer(delta.conj(), delta) * a[0] * share


def _join_keys(a, b, join):
    joined = dict(a)
    for key, value in b.items():
        joined[key] = join(joined[key], value) if key in joined else value
    return joined


def _add_fields(a, b):
    return tuple(x + y for x, y in zip(a, b, strict=True))


def _add_compensated(a, b):
    """Adds (count, high, low) states, so that a narrow sum does not stall as it grows."""
    total = a[1] + b[1]
    part = total - a[1]
    low = (a[1] - (total - part)) + (b[1] - part) + (a[2] + b[2])
    high = total + low
    return a[0] + b[0], high, low - (high - total)


class _Combiner:
    """A monoid of tuples that are never changed in place. The state of no rows is ()."""

    def compute(self, batch, accumulator=None):
        size = len(batch[0]) if isinstance(batch, tuple) else len(batch)
        part = self.lift(batch) if size else ()
        return part if accumulator is None else self.merge([accumulator, part])

    def merge(self, accumulators):
        parts = [part for part in accumulators if len(part)]
        return functools.reduce(self.join, parts) if parts else ()

    def extract(self, accumulator):
        return self.answer(*accumulator) if len(accumulator) else None

    def join(self, a, b):
        return _add_fields(a, b)


class _Centred(_Combiner):
    def join(self, a, b):
        return _pool(a, b)


class _Compensated(_Combiner):
    def join(self, a, b):
        return _add_compensated(a, b)


# Finance

ACCOUNTS = ("cash", "stock", "payables", "equity")


class TrialBalance(_Combiner):
    """Balances of a double-entry ledger, and their total, which is always zero."""

    def lift(self, batch):
        debit, credit, amount = batch
        debits = np.bincount(debit, amount, len(ACCOUNTS))
        return len(amount), debits - np.bincount(credit, amount, len(ACCOUNTS))

    def retract(self, batch, accumulator):
        if not len(batch[0]):
            return accumulator
        count, balances = self.lift(batch)
        left = accumulator[0] - count
        return (left, accumulator[1] - balances) if left else ()

    def answer(self, count, balances):
        named = dict(zip(ACCOUNTS, balances.tolist(), strict=True))
        return {**named, "total": float(balances.sum())}


@_or_none
def _trial_balance(rows):
    named = {
        name: math.fsum(amount * (int(d == i) - int(c == i)) for d, c, amount in rows)
        for i, name in enumerate(ACCOUNTS)
    }
    return {**named, "total": 0.0}


class DecimalVwap(_Combiner):
    """Volume-weighted mean and variance of prices, converted at each trade's exchange rate."""

    def lift(self, batch):
        trades = [(size, price / rate, Decimal(0)) for price, rate, size in batch]
        return functools.reduce(self.join, trades)

    def join(self, a, b):
        size, delta = a[0] + b[0], b[1] - a[1]
        return size, a[1] + delta * b[0] / size, a[2] + b[2] + delta * delta * a[0] * b[0] / size

    def serialize(self, accumulator):
        return json.dumps([str(field) for field in accumulator])

    def deserialize(self, payload):
        fields = json.loads(payload)
        return (int(fields[0]), Decimal(fields[1]), Decimal(fields[2])) if fields else ()

    def answer(self, size, mean, squares):
        return {"volume": size, "vwap": mean, "variance": squares / size}


class GeometricReturn(_Combiner):
    """The compound return for one period, from sums of log1p."""

    def lift(self, batch):
        return len(batch), float(np.log1p(np.asarray(batch, np.float64)).sum())

    def restore(self, output):
        if output is None:
            return ()
        return output["periods"], output["periods"] * math.log1p(output["rate"])

    def answer(self, count, growth):
        return {"periods": count, "rate": math.expm1(growth / count)}


@_or_none
def _geometric_return(rows):
    with localcontext(prec=80):
        wealth = math.prod(1 + Decimal(float(r)) for r in rows)
        return {"periods": len(rows), "rate": float((wealth.ln() / len(rows)).exp() - 1)}


class MaxDrawdown(_Combiner):
    """The deepest fall of cumulative log returns, in order."""

    def lift(self, batch):
        path = np.concatenate([[0.0], np.cumsum(batch, dtype=np.float64)])
        return path[-1], path.max(), path.min(), (np.maximum.accumulate(path) - path).max()

    def join(self, a, b):
        across = (a[1] - a[0]) - b[2]
        high, low = max(a[1], a[0] + b[1]), min(a[2], a[0] + b[2])
        return a[0] + b[0], high, low, max(a[3], b[3], across)

    def answer(self, total, high, low, fall):
        return {"return": float(total), "drawdown": float(fall)}


@_or_none
def _max_drawdown(rows):
    fall = worst = 0.0
    for change in rows:
        fall = max(0.0, fall - change)
        worst = max(worst, fall)
    return {"return": math.fsum(rows), "drawdown": worst}


class PooledIrr(_Combiner):
    """The internal rate of return of deals, by Newton's method on a convex, falling curve."""

    def lift(self, batch):
        outlay, year, multiple = batch
        return float(outlay.sum()), np.bincount(year, outlay * multiple, 11)

    def answer(self, outlay, payoffs):
        years, force = np.arange(11), 0.0
        for _ in range(50):
            present = payoffs / outlay * np.exp(-force * years)
            step = math.log(present.sum()) * present.sum() / (present @ years)
            force += step
            if abs(step) < 1e-14:
                break
        return math.expm1(force)


@_or_none
def _pooled_irr(rows):
    outlay, year, multiple = _floats(*zip(*rows, strict=True))
    low, high = -0.75, 4.0
    for _ in range(70):
        rate = (low + high) / 2
        value = math.fsum(outlay * np.expm1(np.log(multiple) - year * math.log1p(rate)))
        if value == 0:
            break
        low, high = (rate, high) if value > 0 else (low, rate)
    return rate


class SalesTax(_Combiner):
    """Exact Decimal sums of sales and refunds. The tax is rounded once, half to even."""

    def lift(self, batch):
        net = sum(amount for amount, _ in batch)
        return len(batch), net, sum(amount * rate for amount, rate in batch)

    def retract(self, batch, accumulator):
        if not batch:
            return accumulator
        left = tuple(x - y for x, y in zip(accumulator, self.lift(batch), strict=True))
        return left if left[0] else ()

    def answer(self, count, net, tax):
        return {"net": net, "tax": tax.quantize(Decimal("0.01"), ROUND_HALF_EVEN)}


@_or_none
def _sales_tax(rows):
    net = sum(Fraction(amount) for amount, _ in rows)
    tax = sum(Fraction(amount) * Fraction(rate) for amount, rate in rows)
    return {"net": Decimal(int(net * 100)) / 100, "tax": Decimal(round(tax * 100)) / 100}


class MinimumVariancePortfolio(_Centred):
    """Weights from a shrunk covariance, and their tilts from equal weight."""

    def lift(self, batch):
        return _moments(np.asarray(batch, np.float64))

    def answer(self, count, mean, squares):
        covariance = squares / count
        shrunk = covariance + (0.01 * np.trace(covariance) + 1e-8) * np.eye(3)
        weights = np.linalg.solve(shrunk, np.ones(3))
        weights = weights / weights.sum()
        return {"weights": weights, "tilts": weights - 1 / 3, "return": weights @ mean}


# Geodesy


STATION = np.array([4027893.675, 307045.907, 4919475.172])


class StationScatter(_Centred):
    """Millimetres of scatter in Earth-centred coordinates of millions of metres."""

    def lift(self, batch):
        return _moments(np.asarray(batch, np.float64))

    def restore(self, output):
        if output is None:
            return ()
        count = float(output["fixes"])
        return count, np.array(output["position"]), np.array(output["covariance"]) * count

    def answer(self, count, mean, squares):
        return {"fixes": round(count), "position": mean.copy(), "covariance": squares / count}


@_or_none
def _station_scatter(rows):
    local = np.array(rows) - STATION
    covariance = np.cov((local - local[0]).T, bias=True)
    return {"fixes": len(rows), "position": STATION + local.mean(0), "covariance": covariance}


class HelmertFit(_Centred):
    """A plane similarity between two surveys, as a complex regression of the displacement."""

    def lift(self, batch):
        old, new = (np.asarray(column, np.complex128) for column in batch)
        return _moments(np.column_stack([old, new - old]))

    def answer(self, count, mean, squares):
        spread = squares[0, 0].real
        strain = squares[0, 1] / spread if spread > 0 else 0j
        return {"shift": mean[1], "scale_ppm": strain.real * 1e6, "turn_urad": strain.imag * 1e6}


def _control_point(east, north, error):
    old = complex(10 * east, 10 * north)
    return old, old * (1 + 2e-5j) + complex(0.25 + error, -0.4)


def _cross(a, b):
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


class TraverseArea(_Combiner):
    """The signed area inside a traverse in UTM coordinates, taken about its first point."""

    def lift(self, batch):
        points = np.column_stack(_floats(*batch))
        local = points - points[0]
        return points[0].copy(), points[-1].copy(), float(_cross(local[:-1], local[1:]).sum())

    def join(self, a, b):
        start = b[0] - a[0]
        bridge = _cross(a[1] - a[0], start) + _cross(start, b[1] - b[0])
        return a[0], b[1], a[2] + b[2] + float(bridge)

    def answer(self, first, last, twice):
        return twice / 2


@_or_none
def _traverse_area(rows):
    ring = [(Fraction(x), Fraction(y)) for x, y in [*rows, rows[0]]]
    return float(sum((p[0] - q[0]) * (p[1] + q[1]) for p, q in itertools.pairwise(ring)) / 2)


class MeanAttitude(_Combiner):
    """Markley's mean of quaternions of either sign. Small turns keep the eigenvalue gap wide."""

    def lift(self, batch):
        quaternions = np.asarray(batch, np.float64)
        return len(quaternions), quaternions.T @ quaternions

    def answer(self, count, outer):
        leading = np.linalg.eigh(outer / count)[1][:, -1]
        return leading * math.copysign(1.0, leading[0])


def _quaternion(axis, sign):
    quaternion = np.array([1.0, *axis])
    return sign * quaternion / np.linalg.norm(quaternion)


@_or_none
def _mean_attitude(rows):
    leading = np.linalg.svd(np.array(rows), full_matrices=False)[2][0]
    return leading * math.copysign(1.0, leading[0])


# Signal processing


class FoldedSpectrum(_Compensated):
    """Fourier coefficients, in complex64, of samples folded onto a period of twelve."""

    def lift(self, batch):
        phase, sample = np.asarray(batch[0], np.int64), np.asarray(batch[1], np.float32)
        turns = np.outer(np.arange(7), phase) % 12 / 12
        total = (np.exp(-2j * np.pi * turns).astype(np.complex64) * sample).sum(axis=1)
        return len(sample), total, np.zeros_like(total)

    def answer(self, count, high, low):
        return (high + low) / np.float32(count)


@_or_none
def _folded_spectrum(rows):
    phase, sample = zip(*rows, strict=True)
    return np.fft.rfft(np.bincount(phase, np.array(sample, np.float64), 12)) / len(rows)


class LinearPrediction(_Combiner):
    """Third-order prediction coefficients by Levinson's recursion, with a noise floor."""

    def lift(self, batch):
        frames = np.asarray(batch, np.float64)
        lags = [(frames[:, lag:] * frames[:, : 6 - lag]).sum() for lag in range(4)]
        return len(frames), np.array(lags)

    def answer(self, count, lags):
        lags = lags / count
        error, taps = lags[0] + 1e-4, np.zeros(0)
        for order in range(1, 4):
            reflection = (lags[order] - taps @ lags[order - 1 : 0 : -1]) / error
            taps = np.append(taps - reflection * taps[::-1], reflection)
            error *= 1 - reflection**2
        return taps


@_or_none
def _linear_prediction(rows):
    lags = np.mean([np.correlate(frame, frame, "full")[5:9] for frame in rows], axis=0)
    toeplitz = lags[np.abs(np.subtract.outer(np.arange(3), np.arange(3)))]
    return np.linalg.solve(toeplitz + 1e-4 * np.eye(3), lags[1:])


class MovingAverageGap(_Combiner):
    """A fast and a slow exponential average, and the gap, which a steady signal makes zero."""

    decays = (0.5, 0.95)

    def lift(self, batch):
        ages = np.arange(len(batch))[::-1]
        weights = np.array(self.decays)[:, None] ** ages
        return len(batch), weights @ np.asarray(batch, np.float64), weights.sum(axis=1)

    def join(self, a, b):
        fade = np.array(self.decays) ** float(b[0])
        return a[0] + b[0], a[1] * fade + b[1], a[2] * fade + b[2]

    def answer(self, count, totals, weights):
        fast, slow = totals / weights
        return {"fast": fast, "slow": slow, "gap": fast - slow}


@_or_none
def _moving_average_gap(rows):
    levels = []
    for decay in MovingAverageGap.decays:
        level = weight = 0.0
        for sample in rows:
            weight = weight * decay + 1
            level += (sample - level) / weight
        levels.append(level)
    return {"fast": levels[0], "slow": levels[1], "gap": levels[0] - levels[1]}


class TransferFunction(_Combiner):
    """The H1 estimate at one frequency, and one less the coherence, zero without noise."""

    def lift(self, batch):
        x, y = (np.asarray(column, np.complex128) for column in batch)
        return np.vdot(x, x).real, np.vdot(y, y).real, np.vdot(x, y)

    def answer(self, xx, yy, xy):
        return {"gain": xy / xx, "incoherence": 1 - (abs(xy) / xx) * (abs(xy) / yy)}


def _excitation(amplitude, degrees, noise):
    x = cmath.rect(amplitude, math.radians(degrees))
    return x, -0.8j * x + noise


class HalfPrecisionMeter(_Combiner):
    """An audio meter with a float16 peak and display, and float32 sums."""

    def lift(self, batch):
        samples = np.asarray(batch, np.float32)
        sums = np.array([samples.sum(), np.square(samples).sum()], np.float32)
        return len(samples), sums, np.zeros_like(sums), np.float16(np.abs(samples).max())

    def join(self, a, b):
        return *_add_compensated(a, b), max(a[3], b[3])

    def answer(self, count, high, low, peak):
        offset, power = (high + low) / np.float32(count)
        return {"peak": peak, "offset": np.float16(offset), "rms": np.float16(np.sqrt(power))}


# Physics


class SpinAboutCentre(_Centred):
    """Angular momentum about the centre of mass, with masses over six decades."""

    def lift(self, batch):
        mass, position, velocity = _floats(*batch)
        return _moments(np.hstack([position, velocity]), mass)

    def answer(self, mass, mean, squares):
        mixed = squares[:3, 3:]
        skew = mixed - mixed.T
        return {"centre": mean[:3].copy(), "spin": skew[[1, 2, 0], [2, 0, 1]]}


class FreeEnergy(_Combiner):
    """Jarzynski's estimate from work whose exponential would overflow, and the dissipation."""

    def lift(self, batch):
        work = np.asarray(batch, np.float64)
        return len(work), float(work.min()), float(np.exp(work.min() - work).sum()), work.sum()

    def join(self, a, b):
        least = min(a[1], b[1])
        mass = a[2] * math.exp(least - a[1]) + b[2] * math.exp(least - b[1])
        return a[0] + b[0], least, mass, a[3] + b[3]

    def answer(self, count, least, mass, work):
        energy = least - math.log(mass / count)
        return {"free_energy": energy, "dissipated": work / count - energy}


@_or_none
def _free_energy(rows):
    with localcontext(prec=40):
        work = [Decimal(float(w)) for w in rows]
        energy = -(sum((-w).exp() for w in work) / len(work)).ln()
        return {"free_energy": float(energy), "dissipated": float(sum(work) / len(work) - energy)}


class ScaledNorm(_Combiner):
    """A Euclidean norm over 400 decades, scaled as in LAPACK so that no square overflows."""

    def lift(self, batch):
        sizes = np.abs(np.asarray(batch, np.float64))
        scale = float(sizes.max())
        return scale, float(np.square(sizes / scale).sum()) if scale else 0.0

    def join(self, a, b):
        if a[0] < b[0]:
            a, b = b, a
        return (a[0], a[1] + b[1] * (b[0] / a[0]) ** 2) if b[0] else a

    def restore(self, output):
        return () if output is None else (float(output), 1.0 if output else 0.0)

    def answer(self, scale, squares):
        return scale * math.sqrt(squares)


@_or_none
def _scaled_norm(rows):
    return math.hypot(*rows)


class Quadrupole(_Combiner):
    """The traceless quadrupole of charges in SI units, with its eigenvalues and its trace."""

    def lift(self, batch):
        charge, position = _floats(*batch)
        second = (position.T * charge) @ position
        return (3 * second - np.trace(second) * np.eye(3),)

    def answer(self, tensor):
        principal = np.linalg.eigvalsh(tensor)
        return {"tensor": tensor.copy(), "principal": principal, "trace": np.trace(tensor)}


class WeightedConstant(_Centred):
    """An inverse-variance mean of measurements of G, with weights over eight decades."""

    def lift(self, batch):
        value, sigma = _floats(*batch)
        return _moments(value[:, None], sigma**-2)

    def restore(self, output):
        if output is None:
            return ()
        return output["sigma"] ** -2, np.array([output["value"]]), np.array([[output["chi2"]]])

    def answer(self, weight, mean, squares):
        return {"value": mean[0], "sigma": weight**-0.5, "chi2": squares[0, 0]}


@_or_none
def _weighted_constant(rows):
    pairs = [(Fraction(value), Fraction(sigma**-2)) for value, sigma in rows]
    weight = sum(w for _, w in pairs)
    first, second = (sum(w * x**power for x, w in pairs) for power in (1, 2))
    return {
        "value": float(first / weight),
        "sigma": 1 / math.sqrt(weight),
        "chi2": float(second - first**2 / weight),
    }


# Epidemiology


class MantelHaenszel(_Combiner):
    """The pooled log odds ratio and risk difference of strata, both zero under the null."""

    def lift(self, batch):
        a, b, c, d = _floats(*batch)
        size = a + b + c + d
        return tuple(float((term / size).sum()) for term in (a * d, b * c, (a + b) * (c + d)))

    def serialize(self, accumulator):
        return struct.pack(f"<{len(accumulator)}d", *accumulator)

    def deserialize(self, payload):
        return struct.unpack(f"<{len(payload) // 8}d", payload)

    def answer(self, concordant, discordant, weight):
        return {
            "log_odds_ratio": math.log(concordant / discordant),
            "risk_difference": (concordant - discordant) / weight,
        }


class WeightedSurvival(_Combiner):
    """A Kaplan-Meier curve of cumulative risk over six weeks, with survey weights."""

    def lift(self, batch):
        week, died, weight = np.asarray(batch[0], np.int64), *_floats(*batch[1:])
        return np.bincount(week, weight * died, 6), np.bincount(week, weight * (1 - died), 6)

    def answer(self, deaths, censored):
        at_risk = np.cumsum((deaths + censored)[::-1])[::-1]
        risk, alive, curve = 0.0, 1.0, []
        for week in range(6):
            if at_risk[week] > 0:
                spared = censored[week] + (at_risk[week + 1] if week < 5 else 0.0)
                risk += alive * deaths[week] / at_risk[week]
                alive *= spared / at_risk[week]
            curve.append(risk)
        return np.array(curve)


@_or_none
def _weighted_survival(rows):
    alive, curve = Fraction(1), []
    for week in range(6):
        deaths = sum(Fraction(w) for t, died, w in rows if t == week and died)
        if deaths:
            alive *= 1 - deaths / sum(Fraction(w) for t, _, w in rows if t >= week)
        curve.append(float(1 - alive))
    return curve


class IncubationDispersion(_Combiner):
    """The reciprocal of a gamma shape by maximum likelihood. Equal periods make it zero."""

    def lift(self, batch):
        days = np.asarray(batch, np.float64)
        return len(days), float(days.sum()), float(np.log(days).sum())

    def answer(self, count, days, logs):
        from scipy.special import digamma, polygamma

        gap = max(math.log(days / count) - logs / count, 0.0)
        dispersion = 2 * gap / (0.5 + math.sqrt(0.25 + gap / 3))
        # Below this the series is exact to rounding, and log(k) - digamma(k) would cancel.
        if gap > 1e-4:
            for _ in range(6):
                shape = 1 / dispersion
                slope = shape * (shape * polygamma(1, shape) - 1)
                dispersion -= (math.log(shape) - digamma(shape) - gap) / slope
        return {"mean": days / count, "dispersion": float(dispersion)}


# A/B testing


class WelchTest(_Combiner):
    """The lift and Welch's t, which is NaN until the arms have a standard error."""

    def lift(self, batch):
        arm, value = np.asarray(batch[0]), np.asarray(batch[1], np.float64)
        return ({int(k): _moments(value[arm == k, None]) for k in np.unique(arm)},)

    def join(self, a, b):
        return (_join_keys(a[0], b[0], _pool),)

    def answer(self, arms):
        lift = t = math.nan
        if len(arms) == 2:
            lift = float(arms[1][1][0] - arms[0][1][0])
            if min(arm[0] for arm in arms.values()) > 1.5:
                variance = sum(squares[0, 0] / (n * (n - 1)) for n, _, squares in arms.values())
                t = lift / math.sqrt(variance) if variance > 0 else math.nan
        return {"lift": lift, "t": t}


class CupedVariance(_Centred):
    """The slope on a covariate from before the test, and the variance that it leaves."""

    def lift(self, batch):
        before, change = _floats(*batch)
        return _moments(np.column_stack([before, before + change]))

    def answer(self, count, mean, squares):
        theta = squares[0, 1] / squares[0, 0] if squares[0, 0] > 0 else 0.0
        return {"theta": theta, "left": max(squares[1, 1] - theta * squares[0, 1], 0.0) / count}


@_or_none
def _cuped_variance(rows):
    x = [Fraction(before) for before, _ in rows]
    y = [Fraction(before + change) for before, change in rows]
    centre, spread = statistics.mean(x), statistics.pvariance(x)
    covariance = statistics.mean((a - centre) * b for a, b in zip(x, y, strict=True))
    theta = covariance / spread if spread else 0
    left = statistics.pvariance([b - theta * a for a, b in zip(x, y, strict=True)])
    return {"theta": float(theta), "left": float(left)}


class _TotalsByKey(_Combiner):
    def lift(self, batch):
        totals = {}
        for key, value in batch:
            totals[key] = _add_fields(totals.get(key, (0, 0.0)), (1, value))
        return (totals,)

    def join(self, a, b):
        return (_join_keys(a[0], b[0], _add_fields),)


class WinningArm(_TotalsByKey):
    """The arm with the best mean revenue, and its lead. Only rounding can flip a tie."""

    def answer(self, totals):
        means = {arm: total / count for arm, (count, total) in totals.items()}
        ranked = sorted(means, key=lambda arm: (-means[arm], arm))
        lead = means[ranked[0]] - means[ranked[1]] if len(ranked) > 1 else 0.0
        return {"winner": ranked[0], "lead": lead, "means": means}


# Recommenders and model evaluation


class BestRatedItems(_TotalsByKey):
    """The two items with the best mean rating. Tied items come in the order of arrival."""

    def answer(self, totals):
        return sorted(totals, key=lambda item: -totals[item][1] / totals[item][0])[:2]


def _are_best_rated(rows, output):
    if not len(rows):
        return output is None
    items = {item for item, _ in rows}
    means = {item: statistics.fmean(r for i, r in rows if i == item) for item in items}
    best = sorted(means.values(), reverse=True)[:2]
    if not isinstance(output, list) or not len(output) == len(set(output) & items) == len(best):
        return False
    return all(math.isclose(means[i], m, rel_tol=1e-9) for i, m in zip(output, best, strict=True))


class NdcgGain(_Compensated):
    """Mean NDCG in float32 of a ranking and of its reverse, and the gain between them."""

    def lift(self, batch):
        gains = np.exp2(np.asarray(batch, np.float32)) - 1
        discounts = 1 / np.log2(np.arange(2, 6, dtype=np.float32))
        ideal = np.maximum(np.sort(gains)[:, ::-1] @ discounts, 1)
        scores = np.stack([gains @ discounts, gains[:, ::-1] @ discounts]) / ideal
        return len(gains), scores.sum(axis=1), np.zeros(2, np.float32)

    def answer(self, count, high, low):
        new, old = (high + low) / np.float32(count)
        return {"new": new, "old": old, "gain": new - old}


class MutualInformation(_Combiner):
    """Information between weighted labels and clusters, which is zero if they are independent."""

    def lift(self, batch):
        label, cluster, weight = batch
        return (np.bincount(3 * label + cluster, weight, 9).reshape(3, 3),)

    def answer(self, table):
        joint = table / table.sum()
        expected, seen = np.outer(joint.sum(axis=1), joint.sum(axis=0)), joint > 0
        return float(joint[seen] @ np.log(joint[seen] / expected[seen]))


@_or_none
def _mutual_information(rows):
    total = math.fsum(row[2] for row in rows)

    def entropy(fields):
        cells = {}
        for row in rows:
            cells.setdefault(row[fields], []).append(row[2])
        shares = [math.fsum(cell) / total for cell in cells.values()]
        return -math.fsum(share * math.log(share) for share in shares)

    return entropy(slice(0, 1)) + entropy(slice(1, 2)) - entropy(slice(0, 2))


class CollinearRidge(_Combiner):
    """Ridge regression by stacked QR factors. One feature is the sum of the other two."""

    def lift(self, batch):
        a, b, target = _floats(*batch)
        design = np.vstack([np.column_stack([a, b, a + b, target]), np.zeros((3, 4))])
        return len(a), np.linalg.qr(design, mode="r")

    def join(self, a, b):
        return a[0] + b[0], np.linalg.qr(np.vstack([a[1], b[1]]), mode="r")

    def answer(self, count, factor):
        factor = factor / math.sqrt(count)
        left, singular, right = np.linalg.svd(factor[:, :3], full_matrices=False)
        coefficients = right.T @ (singular / (singular**2 + 0.1) * (left.T @ factor[:, 3]))
        return {"singular_values": singular, "coefficients": coefficients}


def _transitions(flows):
    out = flows.sum(axis=1, keepdims=True)
    return np.divide(flows, out, out=np.full((4, 4), 0.25), where=out > 0)


class ItemRank(_Combiner):
    """PageRank of a weighted click graph by power iteration, and its excess over uniform."""

    def lift(self, batch):
        source, target, weight = batch
        return (np.bincount(4 * source + target, weight, 16).reshape(4, 4),)

    def answer(self, flows):
        moves, rank = _transitions(flows), np.full(4, 0.25)
        for _ in range(200):
            previous, rank = rank, 0.1 + 0.6 * (rank @ moves)
            if np.abs(rank - previous).sum() < 1e-15:
                break
        return {"rank": rank, "excess": rank - 0.25}


@_or_none
def _item_rank(rows):
    flows = np.zeros((4, 4))
    for source, target, weight in rows:
        flows[source, target] += weight
    rank = np.linalg.solve(np.eye(4) - 0.6 * _transitions(flows).T, np.full(4, 0.1))
    return {"rank": rank, "excess": rank - 0.25}


class TorchGradientSummary(_Combiner):
    """A bfloat16 peak and mean of gradients in torch, summed in float32."""

    def lift(self, batch):
        import torch

        gradients = torch.tensor(np.array(batch, np.float32))
        peak = gradients.to(torch.bfloat16).abs().amax(dim=0)
        return len(gradients), gradients.sum(dim=0), torch.zeros(3, dtype=torch.float32), peak

    def join(self, a, b):
        return *_add_compensated(a, b), a[3].maximum(b[3])

    def answer(self, count, high, low, peak):
        return {"mean": ((high + low) / float(count)).bfloat16(), "peak": peak.clone()}


class TensorFlowBiasGradient(_Compensated):
    """The mean softmax gradient in float32 TensorFlow, and its sum, which is always zero."""

    def lift(self, batch):
        import tensorflow as tf

        logits, label = np.asarray(batch[0], np.float32), np.asarray(batch[1], np.int32)
        gradients = tf.nn.softmax(logits) - tf.one_hot(label, 3)
        # TensorFlow adds along the first axis in turn, which drifts in float32 on a large batch.
        total = tf.cast(tf.reduce_sum(tf.cast(gradients, tf.float64), axis=0), tf.float32)
        return len(label), total, tf.zeros_like(total)

    def answer(self, count, high, low):
        import tensorflow as tf

        gradient = (high + low) / float(count)
        return {"gradient": gradient, "sum": tf.reduce_sum(gradient)}


@_or_none
def _bias_gradient(rows):
    odds = np.exp(np.array([logits for logits, _ in rows], np.float64))
    observed = np.bincount([label for _, label in rows], minlength=3) / len(rows)
    return {"gradient": (odds / odds.sum(axis=1, keepdims=True)).mean(0) - observed, "sum": 0.0}


class JaxLayerNormMean(_Compensated):
    """The mean of normalized activations in float32 JAX. Its own mean is always zero."""

    def lift(self, batch):
        import jax.numpy as jnp

        rows = np.asarray(batch, np.float32)
        # Rows of zeros add nothing, and leave JAX few shapes to compile.
        size = max(16, 1 << (len(rows) - 1).bit_length())
        x = jnp.asarray(np.pad(rows - rows[:, :1], ((0, size - len(rows)), (0, 0))))
        x = x - x.mean(axis=1, keepdims=True)
        total = (x / jnp.sqrt((x * x).mean(axis=1, keepdims=True) + 1e-5)).sum(axis=0)
        return len(rows), total, jnp.zeros_like(total)

    def answer(self, count, high, low):
        means = (high + low) / float(count)
        return {"features": means, "overall": means.mean()}


# Telemetry


class PandasSensorSpread(_Combiner):
    """A pandas frame of each barometer's mean and deviation, in the order of arrival."""

    def lift(self, batch):
        import pandas as pd

        sensor, pressure = zip(*batch, strict=True)
        groups = pd.Series(pressure, index=list(sensor), dtype=float).groupby(level=0, sort=False)
        count = groups.count()
        return (
            pd.DataFrame({"n": count, "mean": groups.mean(), "m2": groups.var(ddof=0) * count}),
        )

    def join(self, a, b):
        import pandas as pd

        left, right = a[0].align(b[0], axis=0, fill_value=0)
        count, delta = left["n"] + right["n"], right["mean"] - left["mean"]
        share = right["n"] / count
        squares = left["m2"] + right["m2"] + delta**2 * left["n"] * share
        return (pd.DataFrame({"n": count, "mean": left["mean"] + delta * share, "m2": squares}),)

    def answer(self, frame):
        return frame[["mean"]].assign(deviation=np.sqrt(frame["m2"] / frame["n"]))


class PolarsHostExcess(_Combiner):
    """A Polars frame of each host's time-weighted load, and its excess over the fleet's."""

    def lift(self, batch):
        import polars as pl

        schema = {"host": pl.String, "seconds": pl.Float64, "work": pl.Float64}
        rows = [(host, seconds, seconds * load) for host, seconds, load in batch]
        return (
            pl.DataFrame(rows, schema=schema, orient="row").group_by("host").sum().sort("host"),
        )

    def join(self, a, b):
        import polars as pl

        return (pl.concat([a[0], b[0]]).group_by("host").sum().sort("host"),)

    def answer(self, frame):
        import polars as pl

        work, seconds = pl.col("work"), pl.col("seconds")
        excess = work / seconds - work.sum() / seconds.sum()
        return frame.select("host", load=work / seconds, excess=excess)


@functools.cache
def _database():
    import duckdb

    return duckdb.connect(config={"threads": 1, "enable_external_access": False})


class DuckDbClockDrift(_Centred):
    """The slope of a clock's offset on Unix time, from DuckDB's centred aggregates."""

    query = """
        SELECT count(*), avg(t), avg(y), var_pop(t), covar_pop(t, y), var_pop(y)
        FROM (SELECT unnest(?::DOUBLE[]) AS t, unnest(?::DOUBLE[]) AS y)
    """

    def lift(self, batch):
        time, offset = _floats(*batch)
        columns = [(time - time[0]).tolist(), (offset - offset[0]).tolist()]
        n, t, y, tt, ty, yy = _database().execute(self.query, columns).fetchone()
        return n, np.array([time[0] + t, offset[0] + y]), n * np.array([[tt, ty], [ty, yy]])

    def answer(self, count, mean, squares):
        drift = squares[0, 1] / squares[0, 0] if squares[0, 0] > 0 else math.nan
        return {"offset": mean[1], "drift": drift}


@_or_none
def _clock_drift(rows):
    n = len(rows)
    t, y = ([Fraction(value) for value in column] for column in zip(*rows, strict=True))
    spread = n * sum(a * a for a in t) - sum(t) ** 2
    joint = n * sum(a * b for a, b in zip(t, y, strict=True)) - sum(t) * sum(y)
    return {"offset": float(sum(y) / n), "drift": float(joint / spread) if spread else math.nan}


MIDNIGHT = datetime(2024, 3, 31, tzinfo=UTC)


class MeanArrival(_Combiner):
    """The mean instant of events in several zones, and their jitter, to the microsecond."""

    def lift(self, batch):
        seconds = np.array([[(instant - batch[0]).total_seconds()] for instant in batch])
        return batch[0], *_moments(seconds)

    def join(self, a, b):
        moved = b[2] + (b[0] - a[0]).total_seconds()
        return a[0], *_pool(a[1:], (b[1], moved, b[3]))

    def answer(self, origin, count, mean, squares):
        jitter = timedelta(seconds=math.sqrt(squares[0, 0] / count))
        return {"mean": origin + timedelta(seconds=float(mean[0])), "jitter": jitter}


def _arrival(microseconds, hours):
    instant = MIDNIGHT + timedelta(microseconds=microseconds)
    return instant.astimezone(timezone(timedelta(hours=hours)))


class UtilisationAlarm(_Combiner):
    """A band for the mean of readings in tenths, which often lands on a band's edge."""

    def lift(self, batch):
        return len(batch), float(np.sum(batch))

    def answer(self, count, total):
        mean = total / count
        band = "high" if mean > 0.7 else "normal" if mean >= 0.3 else "low"
        return {"band": band, "headroom": 0.7 - mean}


def _entry(kind, correct, rows, **options):
    return {"kind": kind, "correct": correct, "options": {"rows": rows, **options}}


def _decimals(low, high, places):
    return st.integers(low, high).map(lambda k: Decimal(k).scaleb(-places))


_MONEY = st.sampled_from([0.1, 0.2, 0.3, 19.99]) | _grid(1, 10**8, 100)
_INDEX = st.integers(0, 3)
_CELL = st.integers(1, 6) | st.integers(1, 500)
_SURVEY_WEIGHT = st.sampled_from([0.1, 0.2, 0.3]) | _decades(-2, 2)

ENTRIES = [
    _entry(
        "ledger whose total is always zero, with retract",
        TrialBalance,
        st.tuples(_INDEX, _INDEX, _MONEY),
        reference=_trial_balance,
    ),
    _entry(
        "Decimal weighted moments with inexact division",
        DecimalVwap,
        st.tuples(
            _decimals(9990, 10010, 2),
            st.sampled_from([Decimal("1.0873"), Decimal("1.0874"), Decimal("1.09")]),
            st.integers(1, 5000),
        ),
        batch=list,
    ),
    _entry(
        "compound return near zero, with restore",
        GeometricReturn,
        _signed(_decades(-10, -2)),
        reference=_geometric_return,
    ),
    _entry(
        "ordered drawdown of cancelling returns",
        MaxDrawdown,
        _grid(-3, 3, 100) | _grid(-900, 900, 10**4),
        ordered=True,
        reference=_max_drawdown,
    ),
    _entry(
        "Newton root that is often zero",
        PooledIrr,
        st.tuples(_MONEY, st.integers(1, 10), st.just(1.0) | _grid(50, 300, 100)),
        reference=_pooled_irr,
    ),
    _entry(
        "Decimal ties at half a cent, with retract",
        SalesTax,
        st.tuples(
            _decimals(-(10**6), 10**6, 2),
            st.sampled_from([Decimal("0"), Decimal("0.05"), Decimal("0.10"), Decimal("0.25")]),
        ),
        batch=list,
        reference=_sales_tax,
    ),
    _entry(
        "solve on a shrunk singular covariance",
        MinimumVariancePortfolio,
        _vector(_grid(-500, 500, 10**4), 3),
    ),
    _entry(
        "covariance on large offsets, with restore",
        StationScatter,
        _vector(_grid(-50, 50, 1000), 3).map(lambda error: STATION + error),
        reference=_station_scatter,
    ),
    _entry(
        "complex regression with scale near zero",
        HelmertFit,
        st.builds(
            _control_point,
            st.integers(-200, 200),
            st.integers(-200, 200),
            st.just(0.0) | _grid(-5, 5, 1000),
        ),
    ),
    _entry(
        "ordered signed area on large offsets",
        TraverseArea,
        st.tuples(_grid(50_000_000, 50_020_000, 100), _grid(540_000_000, 540_020_000, 100)),
        ordered=True,
        reference=_traverse_area,
    ),
    _entry(
        "leading eigenvector with zero elements",
        MeanAttitude,
        st.builds(_quaternion, _vector(_grid(-20, 20, 100), 3), st.sampled_from([1, -1])),
        reference=_mean_attitude,
    ),
    _entry(
        "complex64 spectrum with empty bins",
        FoldedSpectrum,
        st.tuples(st.integers(0, 11), _grid(-100, 100, 100).map(np.float32)),
        reference=_folded_spectrum,
    ),
    _entry(
        "Levinson recursion on cancelling lags",
        LinearPrediction,
        _vector(_grid(-10, 10, 10), 6),
        reference=_linear_prediction,
    ),
    _entry(
        "ordered gap of two decaying averages",
        MovingAverageGap,
        st.just(230.1) | _grid(2250, 2350, 10),
        ordered=True,
        reference=_moving_average_gap,
    ),
    _entry(
        "imaginary gain with coherence near one",
        TransferFunction,
        st.builds(
            _excitation, _grid(1, 100, 10), st.integers(0, 359), st.just(0.0) | _grid(-3, 3, 100)
        ),
    ),
    _entry(
        "float16 peak and answers from float32 sums",
        HalfPrecisionMeter,
        _grid(-100, 100, 100).map(np.float32),
    ),
    _entry(
        "cross product of weighted co-moments",
        SpinAboutCentre,
        st.tuples(_decades(-3, 2), _vector(_grid(-50, 50, 10), 3), _vector(_grid(-9, 9, 10), 3)),
    ),
    _entry(
        "log-mean-exp beyond the range of exp",
        FreeEnergy,
        _grid(-30, 30, 10) | _grid(-200_000, 200_000, 100),
        reference=_free_energy,
    ),
    _entry(
        "norm over 400 decades, with restore",
        ScaledNorm,
        _signed(_decades(-200, 200)),
        reference=_scaled_norm,
    ),
    _entry(
        "tiny traceless tensor and its eigenvalues",
        Quadrupole,
        st.tuples(
            st.sampled_from([-2, -1, 1, 2]).map(lambda k: k * 1.602176634e-19),
            _vector(_grid(-30, 30, 10**11), 3),
        ),
    ),
    _entry(
        "tiny values with huge weights, with restore",
        WeightedConstant,
        st.tuples(_grid(667_400, 667_460, 10**16), _decades(-16, -13)),
        reference=_weighted_constant,
    ),
    _entry(
        "log odds ratio near zero, serialized",
        MantelHaenszel,
        st.tuples(_CELL, _CELL, _CELL, _CELL),
    ),
    _entry(
        "weighted survival curve that reaches one",
        WeightedSurvival,
        st.tuples(st.integers(0, 5), st.integers(0, 1), _SURVEY_WEIGHT),
        reference=_weighted_survival,
    ),
    _entry(
        "gamma fit by Newton, zero on constant rows",
        IncubationDispersion,
        st.just(5.1) | _grid(10, 210, 10),
    ),
    _entry(
        "t statistic with constant arms",
        WelchTest,
        st.tuples(st.integers(0, 1), st.sampled_from([0.0, 9.99]) | _grid(0, 20_000, 100)),
    ),
    _entry(
        "residual variance of a near-perfect fit",
        CupedVariance,
        st.tuples(_grid(0, 500, 10), st.just(0.3) | _grid(-20, 20, 10)),
        reference=_cuped_variance,
    ),
    _entry(
        "winner among means tied up to rounding",
        WinningArm,
        st.tuples(st.sampled_from("ABC"), _grid(0, 6, 10)),
        batch=list,
    ),
    _entry(
        "top two of tied float means",
        BestRatedItems,
        st.tuples(st.sampled_from("pqrst"), _grid(38, 44, 10)),
        batch=list,
        valid=_are_best_rated,
    ),
    _entry(
        "difference of two float32 ranking scores",
        NdcgGain,
        _vector(st.integers(0, 2), 4, np.float32),
    ),
    _entry(
        "mutual information near zero",
        MutualInformation,
        st.tuples(st.integers(0, 2), st.integers(0, 2), _SURVEY_WEIGHT),
        reference=_mutual_information,
    ),
    _entry(
        "QR state with a zero singular value",
        CollinearRidge,
        st.tuples(_grid(-50, 50, 10), _grid(-50, 50, 10), _grid(-100, 100, 10)),
    ),
    _entry(
        "power iteration with a stopping rule",
        ItemRank,
        st.tuples(_INDEX, _INDEX, _SURVEY_WEIGHT),
        reference=_item_rank,
    ),
    _entry(
        "torch bfloat16 peak and cancelling mean",
        TorchGradientSummary,
        _vector(_grid(-200, 200, 10**5), 3, np.float32),
    ),
    _entry(
        "TensorFlow gradient that sums to zero",
        TensorFlowBiasGradient,
        st.tuples(_vector(_grid(-20, 20, 10), 3, np.float32), st.integers(0, 2)),
        reference=_bias_gradient,
    ),
    _entry(
        "JAX float32 mean that is always zero",
        JaxLayerNormMean,
        _vector(_grid(-40, 40, 10), 3, np.float32),
    ),
    _entry(
        "pandas deviations of constant groups",
        PandasSensorSpread,
        st.tuples(st.sampled_from("xyz"), st.just(101325.1) | _grid(1_013_200, 1_013_300, 10)),
        batch=list,
    ),
    _entry(
        "Polars group means less the overall mean",
        PolarsHostExcess,
        st.tuples(st.sampled_from("abc"), _decades(-2, 2), st.just(0.7) | _grid(0, 100, 100)),
        batch=list,
    ),
    _entry(
        "DuckDB slope on timestamps",
        DuckDbClockDrift,
        st.tuples(_grid(1_700_000_000, 1_700_086_400, 1), st.just(0.013) | _grid(-50, 50, 1000)),
        reference=_clock_drift,
    ),
    _entry(
        "mean datetime and jitter across zones",
        MeanArrival,
        st.builds(_arrival, st.integers(0, 86_400 * 10**6), st.integers(-8, 9)),
        batch=list,
    ),
    _entry("threshold on a mean of tenths", UtilisationAlarm, _grid(0, 10, 10)),
]
