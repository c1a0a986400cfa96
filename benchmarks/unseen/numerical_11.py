"""Forty correct numerical combiners that a naive comparison fails; labels are model-labelled."""

import cmath
import decimal
import functools
import json
import math
import statistics
import struct
from collections import Counter
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal
from fractions import Fraction

import numpy as np
from hypothesis import strategies as st

# Shared parts


class Summary:
    """A state is a tuple that is never changed. With no rows it is (), and the answer is None."""

    def compute(self, batch, accumulator=None):
        part = self.summarize(batch) if len(batch) else ()
        return self.merge([accumulator or (), part])

    def merge(self, accumulators):
        parts = [part for part in accumulators if part]
        return functools.reduce(self.join, parts) if parts else ()

    def extract(self, accumulator):
        return self.answer(*accumulator) if accumulator else None

    def join(self, left, right):
        return tuple(a + b for a, b in zip(left, right, strict=False))


class Totals(Summary):
    """The count and the sum of the rows."""

    def summarize(self, batch):
        return len(batch), batch.sum(axis=0)


class Scatter(Summary):
    """The count, mean and centred scatter matrix, merged by Chan's formula."""

    def summarize(self, batch):
        mean = batch.mean(axis=0)
        centred = batch - mean
        return len(batch), mean, centred.T @ centred

    def join(self, left, right):
        (n, a, p), (m, b, q) = left, right
        gap = b - a
        return n + m, a + gap * (m / (n + m)), p + q + np.outer(gap, gap) * (n * m / (n + m))


class Sorted(Summary):
    """All the rows, in ascending order."""

    def summarize(self, batch):
        return (np.sort(batch),)

    def join(self, left, right):
        return (np.sort(np.concatenate([left[0], right[0]])),)


def none_if_empty(reference):
    @functools.wraps(reference)
    def guarded(rows):
        return reference(rows) if len(rows) else None

    return guarded


def steps(low, high, per_unit):
    return st.integers(round(low * per_unit), round(high * per_unit)).map(lambda k: k / per_unit)


def arrays(elements, size, dtype=float):
    lists = st.lists(elements, min_size=size, max_size=size)
    return lists.map(lambda values: np.array(values, dtype=dtype))


def column_means(rows):
    return np.array([math.fsum(column) / len(rows) for column in np.array(rows, float).T])


# Arrays in plain NumPy


class FactorialEffects(Summary):
    """Ridge effects by a hand-written Cholesky solve; a balanced design leaves some at zero."""

    def summarize(self, batch):
        x, y = batch[:, :3], batch[:, 3]
        return len(batch), x.T @ x, x.T @ y

    def answer(self, count, gram, moment):
        a, b = gram / count + 0.05 * np.eye(3), moment / count
        low = np.zeros((3, 3))
        for j in range(3):
            low[j, j] = math.sqrt(a[j, j] - low[j, :j] @ low[j, :j])
            low[j + 1 :, j] = (a[j + 1 :, j] - low[j + 1 :, :j] @ low[j, :j]) / low[j, j]
        for i in range(3):
            b[i] = (b[i] - low[i, :i] @ b[:i]) / low[i, i]
        for i in (2, 1, 0):
            b[i] = (b[i] - low[i + 1 :, i] @ b[i + 1 :]) / low[i, i]
        return b


@none_if_empty
def effects_by_least_squares(rows):
    table = np.array(rows)
    x = np.vstack([table[:, :3], math.sqrt(0.05 * len(rows)) * np.eye(3)])
    return np.linalg.lstsq(x, np.append(table[:, 3], np.zeros(3)), rcond=None)[0]


LEVEL = st.sampled_from([-1.0, 1.0])
EXPERIMENTS = st.tuples(LEVEL, LEVEL, LEVEL, steps(-2, 2, 10)).map(np.array)


class MixtureSpectrum(Scatter):
    """Jacobi eigenvalues of the covariance of shares that sum to one, so the least is a residue."""

    def answer(self, count, mean, scatter):
        a = scatter / count
        for p, q in [(0, 1), (0, 2), (1, 2)] * 6:
            gap = a[q, q] - a[p, p]
            angle = 0.5 * math.atan2(2 * a[p, q] * math.copysign(1, gap), abs(gap))
            turn = np.eye(3)
            turn[p, p] = turn[q, q] = math.cos(angle)
            turn[p, q], turn[q, p] = math.sin(angle), -math.sin(angle)
            a = turn.T @ a @ turn
        return np.sort(np.diag(a))


@none_if_empty
def spectrum_by_svd(rows):
    centred = np.vstack([np.array(rows) - column_means(rows), np.zeros((2, 3))])
    return np.linalg.svd(centred, compute_uv=False)[::-1] ** 2 / len(rows)


MIXTURES = arrays(st.integers(1, 100), 3).map(lambda parts: parts / parts.sum())


class InformationRoot(Summary):
    """Stacked QR states differ in sign; the Gram-Schmidt factor with a prior is unique."""

    def summarize(self, batch):
        return len(batch), np.linalg.qr(np.vstack([batch, np.zeros((3, 3))]), mode="r")

    def join(self, left, right):
        return left[0] + right[0], np.linalg.qr(np.vstack([left[1], right[1]]), mode="r")

    def answer(self, count, root):
        columns = np.vstack([root / math.sqrt(count), np.eye(3)])
        factor = np.zeros((3, 3))
        for j in range(3):
            factor[j, j] = math.sqrt(columns[:, j] @ columns[:, j])
            unit = columns[:, j] / factor[j, j]
            factor[j, j + 1 :] = unit @ columns[:, j + 1 :]
            columns[:, j + 1 :] -= np.outer(unit, factor[j, j + 1 :])
        return factor


class LineLoad(Summary):
    """The load after each stop is a cumsum of entries less exits; empty stretches cancel."""

    def summarize(self, batch):
        change = np.zeros(7)
        for start, end, weight in batch:
            change[min(start, end)] += weight
            change[max(start, end)] -= weight
        return (change,)

    def answer(self, change):
        return np.cumsum(change)


@none_if_empty
def load_by_stretch(rows):
    return [math.fsum(w for a, b, w in rows if min(a, b) <= i < max(a, b)) for i in range(7)]


TRIPS = st.tuples(st.integers(0, 6), st.integers(0, 6), steps(0.01, 900, 100))


class ProfileCurvature(Totals):
    """A Savitzky-Golay second derivative of ramps with one kink is zero away from the kinks."""

    def answer(self, count, total):
        return np.convolve(total / count, np.array([2, -1, -2, -1, 2]) / 7, mode="valid")


def kinked_ramp(level, slope, knee, bend):
    place = np.arange(12)
    return level + slope * place + bend * np.maximum(place - knee, 0)


RAMPS = st.builds(
    kinked_ramp, steps(10, 30, 10), steps(-1, 1, 100), st.integers(1, 6), steps(-1, 1, 10)
)


class CoskewTensor(Summary):
    """Third central co-moments by einsum and Pebay's merge; any two rows give exactly zero."""

    def summarize(self, batch):
        mean = batch.mean(axis=0)
        c = batch - mean
        return len(batch), mean, c.T @ c, np.einsum("ni,nj,nk->ijk", c, c, c)

    def join(self, left, right):
        (n, a, p2, p3), (m, b, q2, q3) = left, right
        total, gap = n + m, b - a
        cross = np.einsum("i,jk->ijk", gap, q2 * (n / total) - p2 * (m / total))
        cross = cross + cross.transpose(1, 0, 2) + cross.transpose(1, 2, 0)
        cube = np.einsum("i,j,k->ijk", gap, gap, gap) * (n * m * (n - m) / total**2)
        second = p2 + q2 + np.outer(gap, gap) * (n * m / total)
        return total, a + gap * (m / total), second, p3 + q3 + cube + cross

    def answer(self, count, mean, second, third):
        return third / count


@none_if_empty
def coskew_exactly(rows):
    n, table = len(rows), np.array([[Fraction(v) for v in row] for row in rows], dtype=object)
    centred = table - table.sum(axis=0) / n
    x, y = centred.T
    by_power = [float((x ** (3 - k) * y**k).sum() / n) for k in range(4)]
    return np.array([by_power[sum(index)] for index in np.ndindex(2, 2, 2)]).reshape(2, 2, 2)


class InteractionTable(Totals):
    """Double centring by matmul removes additive effects, and most tables hold nothing else."""

    def answer(self, count, total):
        centre = np.eye(3) - 1 / 3
        return centre @ (total / count) @ centre


def two_way_table(across, down, synergy):
    return np.add.outer(across, down) + synergy * np.outer([1, 0, -1], [1, -1, 0])


TABLES = st.builds(
    two_way_table,
    arrays(steps(0, 50, 10), 3),
    arrays(steps(0, 50, 10), 3),
    st.sampled_from([0.0, 0.0, 0.0, 0.3, -0.3, 1.7]),
)


class SpinAboutCentre(Scatter):
    """Angular momentum is the skew part of a scatter matrix, which cancels in a radial flow."""

    def answer(self, count, mean, scatter):
        mixed = scatter[:3, 3:] / count
        skew = mixed - mixed.T
        return {"drift": mean[3:].copy(), "spin": skew[[1, 2, 0], [2, 0, 1]]}


def particle(place, swirl):
    return np.concatenate([place, 0.7 * place + np.cross([0.0, 0.0, swirl], place)])


PARTICLES = st.builds(particle, arrays(steps(-5, 5, 100), 3), st.sampled_from([0.0, 0.0, 0.4]))


class Attitude(Summary):
    """An ordered product of quaternions, read as a matrix whose zeros come out as residues."""

    def summarize(self, batch):
        turns = []
        for axis, degrees in batch:
            half = math.radians(degrees) / 2
            turns.append((math.cos(half), *(math.sin(half) * (axis == k) for k in range(3))))
        return self.merge(turns)

    def join(self, left, right):
        (a, b, c, d), (w, x, y, z) = left, right
        product = (
            a * w - b * x - c * y - d * z,
            a * x + b * w + c * z - d * y,
            a * y - b * z + c * w + d * x,
            a * z + b * y - c * x + d * w,
        )
        length = math.hypot(*product)
        return tuple(part / length for part in product)

    def answer(self, w, x, y, z):
        skew = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
        return np.eye(3) + 2 * w * skew + 2 * skew @ skew


@none_if_empty
def attitude_by_matrices(rows):
    product = np.eye(3)
    for axis, degrees in rows:
        i, j, angle = (axis + 1) % 3, (axis + 2) % 3, math.radians(degrees)
        turn = np.eye(3)
        turn[i, i] = turn[j, j] = math.cos(angle)
        turn[j, i], turn[i, j] = math.sin(angle), -math.sin(angle)
        product = product @ turn
    return product


TURNS = st.tuples(st.integers(0, 2), st.sampled_from([-90, -45, -30, 30, 45, 60, 90, 180]))


# Solvers and transforms


class ShrunkWhitener(Scatter):
    """An inverse square root by eigh; eigenvalues repeat, and most of the matrix is near zero."""

    def answer(self, count, mean, scatter):
        values, vectors = np.linalg.eigh(scatter / count + 0.1 * np.eye(4))
        return (vectors / np.sqrt(values)) @ vectors.T


class LogEuclideanMean(Summary):
    """The mean of strain tensors through eigh and expm; opposite shears cancel off the diagonal."""

    def summarize(self, batch):
        values, vectors = np.linalg.eigh(batch)
        return len(batch), np.einsum("nik,nk,njk->ij", vectors, np.log(values), vectors)

    def answer(self, count, total):
        from scipy.linalg import expm

        return expm(total / count)


@none_if_empty
def log_mean_in_closed_form(rows):
    logs = []
    for (a, b), (_, d) in rows:
        middle, radius = (a + d) / 2, math.hypot((a - d) / 2, b)
        gain = math.atanh(radius / middle) / radius if radius else 1 / middle
        logs.append((math.log(a * d - b * b) / 2, gain * (a - d) / 2, gain * b))
    size, u, v = column_means(logs)
    radius = math.hypot(u, v)
    gain = math.sinh(radius) / radius if radius else 1.0
    return math.exp(size) * (math.cosh(radius) * np.eye(2) + gain * np.array([[u, v], [v, -u]]))


STRAINS = st.builds(
    lambda a, d, b: np.array([[a, b], [b, d]]),
    steps(1, 3, 10),
    steps(1, 3, 10),
    steps(-0.5, 0.5, 10),
)


class PulseAutocorrelation(Summary):
    """An autocorrelation through the FFT; lags that no two pulses span hold only its residue."""

    def summarize(self, batch):
        spectrum = np.fft.rfft(batch, n=24, axis=1)
        return len(batch), (spectrum.real**2 + spectrum.imag**2).sum(axis=0)

    def answer(self, count, power):
        return np.fft.irfft(power / count, n=24)[:12]


@none_if_empty
def autocorrelation_by_lag(rows):
    return column_means([np.correlate(row, row, mode="full")[11:] for row in rows])


def pulse_train(pulses):
    frame = np.zeros(12)
    for place, height in pulses:
        frame[place] += height
    return frame


PULSES = st.lists(st.tuples(st.integers(0, 11), steps(-9, 9, 10)), min_size=1, max_size=3).map(
    pulse_train
)


class MeanBlockTransform(Summary):
    """A float32 DCT of shaded image blocks, as a list; all but a few coefficients are zero."""

    def summarize(self, batch):
        from scipy.fft import dctn

        coefficients = dctn(batch.astype(np.float32), axes=(1, 2), norm="ortho")
        return len(batch), coefficients.sum(axis=0, dtype=np.float64)

    def answer(self, count, total):
        return (total / count).tolist()


@none_if_empty
def transform_by_cosines(rows):
    basis = np.cos(np.pi * np.outer(np.arange(4), np.arange(4) + 0.5) / 4) / math.sqrt(2)
    basis[0] = 0.5
    return (basis @ np.mean(np.array(rows, float), axis=0) @ basis.T).tolist()


def shaded_block(level, across, down):
    return (level + np.add.outer(down * np.arange(4), across * np.arange(4))).astype(np.float32)


BLOCKS = st.builds(shaded_block, st.integers(60, 190), st.integers(-9, 9), st.integers(-9, 9))


class LinearPredictor(Summary):
    """Yule-Walker coefficients by Levinson's recursion, on lagged products that often cancel."""

    def summarize(self, batch):
        lags = [np.einsum("nt,nt->", batch[:, k:], batch[:, : 6 - k]) for k in range(4)]
        return len(batch), np.array(lags)

    def answer(self, count, lags):
        from scipy.linalg import solve_toeplitz

        lags = lags / count
        lags[0] = 1.01 * lags[0] + 1e-3
        return solve_toeplitz(lags[:3], lags[1:])


class RestartRank(Summary):
    """Personalised PageRank by a linear solve; nodes that cannot be reached get a residue."""

    def summarize(self, batch):
        links = np.zeros((5, 5))
        for source, target, weight in batch:
            links[source, target] += weight
        return (links,)

    def answer(self, links):
        links = links.copy()
        links[links.sum(axis=1) == 0, 2] = 1.0
        walk = links / links.sum(axis=1, keepdims=True)
        return np.linalg.solve(np.eye(5) - 0.85 * walk.T, 0.15 * np.eye(5)[2])


@none_if_empty
def rank_by_iteration(rows):
    walk = np.zeros((5, 5))
    for i in range(5):
        out = [math.fsum(w for a, b, w in rows if (a, b) == (i, j)) for j in range(5)]
        walk[i] = np.array(out) / math.fsum(out) if any(out) else np.eye(5)[2]
    rank = np.linalg.matrix_power(0.85 * walk + 0.15 * np.eye(5)[2], 256)[2]
    return rank / rank.sum()


LINKS = st.tuples(st.integers(0, 4), st.integers(0, 4), steps(0.1, 10, 10))


# Narrow floats behind Python floats


def single(value):
    return struct.unpack("f", struct.pack("f", value))[0]


class SensorSpread(Summary):
    """Chan's variance in float32 on offset readings, held and shipped as Python floats."""

    def summarize(self, batch):
        values = batch.astype(np.float32)
        shifted = values - values[0]
        mean = shifted.mean()
        return len(values), float(values[0] + mean), float(np.square(shifted - mean).sum())

    def join(self, left, right):
        (n, a, p), (m, b, q) = left, right
        gap = b - a
        return n + m, single(a + gap * m / (n + m)), single(p + q + gap * gap * n * m / (n + m))

    def answer(self, count, mean, squares):
        return {"count": count, "mean": mean, "deviation": math.sqrt(squares / count)}

    def restore(self, output):
        if output is None:
            return ()
        return output["count"], output["mean"], single(output["deviation"] ** 2 * output["count"])

    def serialize(self, accumulator):
        return json.dumps(accumulator).encode()

    def deserialize(self, payload):
        return tuple(json.loads(payload))


class HalfChannelStatistics(Summary):
    """Half activations summed in float32, with the answer in half precision as Python floats."""

    def summarize(self, batch):
        channels = np.ascontiguousarray(batch.T, dtype=np.float32)
        return len(batch), channels.sum(axis=1), np.square(channels).sum(axis=1)

    def answer(self, count, total, squares):
        return {
            "mean": (total / count).astype(np.float16).tolist(),
            "rms": np.sqrt(squares / count).astype(np.float16).tolist(),
        }


class MeanPairSimilarity(Summary):
    """The mean cosine of all pairs, from a float32 sum of unit vectors; it is near 0 or near 1."""

    def summarize(self, batch):
        vectors = batch.astype(np.float32)
        units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        return len(batch), np.ascontiguousarray(units.T).sum(axis=1)

    def answer(self, count, total):
        centre = total / count
        similarity = float(centre @ centre)
        return {"similarity": similarity, "diversity": 1.0 - similarity}


EMBEDDINGS = arrays(steps(-1, 1, 10), 4, np.float32).filter(lambda vector: vector.any())


class MeterBalance(Summary):
    """A two-word float32 total with every step rounded by struct; charge and discharge cancel."""

    def summarize(self, batch):
        return self.merge([(single(value), 0.0) for value in batch])

    def join(self, left, right):
        high, low = self.two_sum(left[0], right[0])
        return self.two_sum(high, single(low + single(left[1] + right[1])))

    def two_sum(self, a, b):
        total = single(a + b)
        moved = single(total - a)
        return total, single(single(a - single(total - moved)) + single(b - moved))

    def answer(self, high, low):
        return single(high + low)


@none_if_empty
def balance_exactly(rows):
    return math.fsum(rows)


# Decimals


class PriceVariance(Summary):
    """Welford's method in Decimals: a mean of three prices does not end, so the rest rounds."""

    def summarize(self, batch):
        return self.merge([(1, price, Decimal(0)) for price in batch])

    def join(self, left, right):
        (n, a, p), (m, b, q) = left, right
        gap = b - a
        return n + m, a + gap * m / (n + m), p + q + gap * gap * n * m / (n + m)

    def answer(self, count, mean, squares):
        return {"from_par": mean - 100, "deviation": (squares / count).sqrt()}


@none_if_empty
def price_statistics(rows):
    return {
        "from_par": statistics.mean(p - 100 for p in rows),
        "deviation": statistics.pstdev(rows),
    }


PRICES = st.integers(9990, 10010).map(lambda cents: Decimal(cents).scaleb(-2))


class CompoundRate(Summary):
    """A mean growth rate through Decimal ln and exp; a gain of 25% undoes a loss of 20%."""

    def summarize(self, batch):
        tally = Counter(batch)
        return len(batch), sum(n * (1 + Decimal(text[:-1]) / 100).ln() for text, n in tally.items())

    def answer(self, count, logs):
        return (logs / count).exp() - 1


@none_if_empty
def rate_by_root(rows):
    with decimal.localcontext(prec=60):
        growth = math.prod(1 + Decimal(text[:-1]) / 100 for text in rows)
        rate = growth ** (Decimal(1) / len(rows)) - 1
    return +rate


RETURNS = st.sampled_from(["25%", "-20%", "100%", "-50%", "60%", "-37.5%", "0%", "3.1%", "-0.4%"])


class ConvertedPosition(Summary):
    """Amounts divided by rates in a 16-digit context; buys and sells net to a residue."""

    def summarize(self, batch):
        with decimal.localcontext(prec=16):
            return (sum(Decimal(row["amount"]) / Decimal(row["rate"]) for row in batch),)

    def join(self, left, right):
        with decimal.localcontext(prec=16):
            return (left[0] + right[0],)

    def answer(self, position):
        return position


TRADES = st.fixed_dictionaries(
    {
        "amount": st.sampled_from(["100.00", "-100.00", "250.50", "-150.50", "-0.07", "98000.00"]),
        "rate": st.sampled_from(["1.0873", "0.8561", "149.37"]),
    }
)


# Times, durations and records with an offset

START = datetime(2025, 3, 9, 6, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)


class MeanArrival(Summary):
    """The mean of ISO times in several zones, as float seconds after the earliest one."""

    def summarize(self, batch):
        times = [datetime.fromisoformat(text).astimezone(UTC) for text in batch]
        first = min(times)
        return len(times), first, math.fsum((time - first).total_seconds() for time in times)

    def join(self, left, right):
        first = min(left[1], right[1])
        seconds = sum(s + n * (time - first).total_seconds() for n, time, s in (left, right))
        return left[0] + right[0], first, seconds

    def answer(self, count, first, seconds):
        delay = timedelta(seconds=seconds / count)
        return {"mean": first + delay, "after_first": delay}


@none_if_empty
def arrival_in_ticks(rows):
    ticks = [(datetime.fromisoformat(text) - START) // MICROSECOND for text in rows]
    mean = round(Fraction(sum(ticks), len(ticks)))
    return {"mean": START + mean * MICROSECOND, "after_first": (mean - min(ticks)) * MICROSECOND}


def iso_time(ticks, minutes):
    zone = timezone(timedelta(minutes=minutes))
    return (START + ticks * MICROSECOND).astimezone(zone).isoformat()


ARRIVALS = st.builds(iso_time, st.integers(0, 10**11), st.sampled_from([0, -300, 60, 345]))


class LapConsistency(Scatter):
    """The mean and deviation of lap times in text, as timedeltas that round at half a tick."""

    def summarize(self, batch):
        parts = [text.split(":") for text in batch]
        return super().summarize(np.array([[60 * int(m) + float(s)] for m, s in parts]))

    def answer(self, count, mean, scatter):
        return timedelta(seconds=mean[0]), timedelta(seconds=math.sqrt(scatter[0, 0] / count))


LAPS = st.integers(55_000, 125_000).map(lambda ms: f"{ms // 60_000}:{ms % 60_000 / 1000:06.3f}")


class ClockDrift(Summary):
    """A slope against integer nanoseconds since 1970, centred on an exact anchor; it may be 0."""

    def summarize(self, batch):
        first = min(row["at_ns"] for row in batch)
        x = np.array([(row["at_ns"] - first) / 1e9 for row in batch])
        y = np.array([row["error_ms"] for row in batch])
        dx, dy = x - x.mean(), y - y.mean()
        return len(batch), first, x.mean(), y.mean(), dx @ dx, dx @ dy

    def join(self, left, right):
        if right[1] < left[1]:
            left, right = right, left
        (n, first, x, y, xx, xy), (m, later, u, v, uu, uv) = left, right
        dx, dy, share = (later - first) / 1e9 + u - x, v - y, m / (n + m)
        squares, products = xx + uu + dx * dx * n * share, xy + uv + dx * dy * n * share
        return n + m, first, x + dx * share, y + dy * share, squares, products

    def answer(self, count, first, x, y, xx, xy):
        return {"error_ms": float(y), "ms_per_second": float(xy / xx) if xx else 0.0}


@none_if_empty
def drift_exactly(rows):
    n, x, y = len(rows), [r["at_ns"] for r in rows], [Fraction(r["error_ms"]) for r in rows]
    spread = n * sum(a * a for a in x) - sum(x) ** 2
    product = n * sum(a * b for a, b in zip(x, y, strict=False)) - sum(x) * sum(y)
    slope = float(product * 10**9 / spread) if spread else 0.0
    return {"error_ms": float(sum(y) / n), "ms_per_second": slope}


PROBES = st.fixed_dictionaries(
    {
        "at_ns": st.integers(0, 5000).map(lambda k: 1_741_500_000_123_456_789 + k * 700_000_001),
        "error_ms": steps(-3, 3, 10),
    }
)


class TypicalBedtime(Summary):
    """A circular mean of clock times, as a signed gap from midnight, about which they cancel."""

    def summarize(self, batch):
        minutes = np.array([60 * int(text[:2]) + int(text[3:]) for text in batch])
        return len(batch), np.exp(2j * np.pi * minutes / 1440).sum()

    def answer(self, count, total):
        gap = timedelta(days=cmath.phase(total) / math.tau)
        return {"from_midnight": gap, "variance": 1 - float(abs(total)) / count}


BEDTIMES = st.integers(-36, 36).map(lambda k: "{:02}:{:02}".format(*divmod(5 * k % 1440, 60)))


class DecayedSentiment(Summary):
    """A mean that decays from the latest stamp in a log line; old scores shrink by many powers."""

    def summarize(self, batch):
        pairs = [line.split(" score=") for line in batch]
        return self.merge([(int(stamp), 1.0, float(score)) for stamp, score in pairs])

    def join(self, left, right):
        old, new = (left, right) if left[0] <= right[0] else (right, left)
        decay = math.exp((old[0] - new[0]) / 60_000)
        return new[0], new[1] + decay * old[1], new[2] + decay * old[2]

    def answer(self, latest, weight, total):
        return {"as_of_ms": latest, "score": total / weight}


SCORE_LINES = st.builds(
    "{} score={}".format, st.integers(1_741_500_000_000, 1_741_503_600_000), steps(-1, 1, 10)
)


class EnergyCentroid(Summary):
    """A weighted mean of integer stamps, as a datetime64 whose last nanosecond rounds."""

    def summarize(self, batch):
        first = min(stamp for stamp, _ in batch)
        weight = sum(energy for _, energy in batch)
        return first, weight, sum((stamp - first) * energy for stamp, energy in batch) / weight

    def join(self, left, right):
        (first, p, a), (later, q, b) = sorted([left, right])
        return first, p + q, a + (later - first + b - a) * (q / (p + q))

    def answer(self, first, weight, offset):
        return np.datetime64(first + round(offset), "ns")


HITS = st.tuples(st.integers(0, 10**12).map(lambda k: 1_741_500_000 * 10**9 + k), steps(0.1, 5, 10))


# Quantiles and ranks


class QuartileShape(Sorted):
    """Quartiles worked exactly, against NumPy's float ones; the asymmetry of two rows is zero."""

    def answer(self, values):
        low, middle, high = (self.quartile(values, k) for k in (1, 2, 3))
        return {
            "median": float(middle),
            "range": float(high - low),
            "asymmetry": float(high + low - 2 * middle),
        }

    def quartile(self, values, k):
        index, rest = divmod(k * (len(values) - 1), 4)
        below = Fraction(values[index])
        return below + (Fraction(values[index + 1]) - below) * rest / 4 if rest else below


@none_if_empty
def shape_by_numpy(rows):
    low, middle, high = np.quantile(rows, [0.25, 0.5, 0.75]).tolist()
    return {"median": middle, "range": high - low, "asymmetry": (high - middle) - (middle - low)}


class RankCorrelation(Summary):
    """Spearman's rho from integer midranks is exactly 0 or 1 where a float reference is not."""

    def summarize(self, batch):
        return (Counter(batch),)

    def answer(self, table):
        x, y = self.centred_ranks(table, 0), self.centred_ranks(table, 1)
        xx = sum(n * x[a] ** 2 for (a, _), n in table.items())
        yy = sum(n * y[b] ** 2 for (_, b), n in table.items())
        xy = sum(n * x[a] * y[b] for (a, b), n in table.items())
        return xy / math.sqrt(xx * yy) if xx and yy else 0.0

    def centred_ranks(self, table, side):
        margin = Counter()
        for pair, n in table.items():
            margin[pair[side]] += n
        ranks, below, total = {}, 0, margin.total()
        for value in sorted(margin):
            ranks[value] = 2 * below + margin[value] - total
            below += margin[value]
        return ranks


@none_if_empty
def rho_by_standard_scores(rows):
    from scipy.stats import rankdata

    if any(len(set(column)) == 1 for column in zip(*rows, strict=False)):
        return 0.0
    grades = rankdata(rows, axis=0) / len(rows)
    scores = (grades - grades.mean(axis=0)) / grades.std(axis=0)
    return float(np.mean(scores[:, 0] * scores[:, 1]))


class GiniIndex(Sorted):
    """A Gini index from gaps is exactly 0 on equal rows, where the Lorenz area leaves a residue."""

    def answer(self, values):
        n = len(values)
        below = np.arange(1.0, n)
        return float(np.diff(values) @ (below * (n - below)) / (n * values.sum()))


@none_if_empty
def gini_by_lorenz_curve(rows):
    curve = np.cumsum([0.0, *sorted(rows)]) / math.fsum(rows)
    return float(1 - 2 * np.trapezoid(curve, dx=1 / len(rows)))


# Complex numbers

THIRD_TURN = cmath.rect(1, math.tau / 3)


class SequenceComponents(Totals):
    """Symmetrical components of three phases; on a balanced line two of the three cancel."""

    def answer(self, count, total):
        a, b, c = (complex(phase) / count for phase in total)
        return {
            "zero": (a + b + c) / 3,
            "positive": (a + THIRD_TURN * b + THIRD_TURN**2 * c) / 3,
            "negative": (a + THIRD_TURN**2 * b + THIRD_TURN * c) / 3,
        }


@none_if_empty
def components_by_fft(rows):
    parts = np.fft.ifft(rows, axis=1).mean(axis=0).tolist()
    return dict(zip(["zero", "positive", "negative"], parts, strict=False))


def three_phases(volts, degrees, sag):
    angles = np.radians(degrees - np.array([0, 120, 240]))
    return volts * np.array([1 - sag, 1, 1]) * np.exp(1j * angles)


PHASES = st.builds(
    three_phases, steps(220, 240, 10), st.integers(-10, 10), st.sampled_from([0, 0, 0, 0.02, 0.3])
)


class BeamPattern(Summary):
    """Steered power from a complex64 covariance; its nulls and imaginary parts are residues."""

    def summarize(self, batch):
        snapshots = batch.astype(np.complex64)
        return len(batch), snapshots.T @ snapshots.conj()

    def answer(self, count, outer):
        steering = np.exp(2j * np.pi * np.outer(np.arange(4), np.arange(8)) / 8)
        steering = steering.astype(np.complex64)
        return np.einsum("ik,ij,jk->k", steering.conj(), outer / count, steering)


def snapshot(bearing, height, phase):
    angles = phase + math.tau * bearing * np.arange(4) / 8
    return (height * np.exp(1j * angles)).astype(np.complex64)


SNAPSHOTS = st.builds(snapshot, st.integers(0, 3), steps(0.1, 4, 10), steps(-3, 3, 100))


# The log domain


class ImportanceWeights(Summary):
    """Evidence and divergence from log weights near -700; the divergence is 0 on equal rows."""

    def summarize(self, batch):
        top = batch.max()
        weights = np.exp(batch - top)
        return len(batch), float(top), float(weights.sum()), float(weights @ (batch - top))

    def join(self, left, right):
        low, high = (left, right) if left[1] <= right[1] else (right, left)
        gap = low[1] - high[1]
        scale = math.exp(gap)
        mass, moment = high[2] + scale * low[2], high[3] + scale * (low[3] + gap * low[2])
        return low[0] + high[0], high[1], mass, moment

    def answer(self, count, top, mass, moment):
        log_mean = math.log(mass / count)
        return {"log_evidence": top + log_mean, "divergence": moment / mass - log_mean}


@none_if_empty
def weights_by_softmax(rows):
    from scipy.special import log_softmax, logsumexp

    logs, log_count = log_softmax(rows), math.log(len(rows))
    return {
        "log_evidence": float(logsumexp(rows)) - log_count,
        "divergence": math.fsum(np.exp(logs) * logs) + log_count,
    }


class PointwiseInformation(Summary):
    """Log ratios of a table of soft labels to its margins; all are 0 if it factorises."""

    def summarize(self, batch):
        left, right = batch[:, :2], batch[:, 2:]
        return len(batch), np.einsum("ni,nj->ij", left, right)

    def answer(self, count, table):
        joint = table / count
        margins = np.log(joint.sum(axis=1))[:, None] + np.log(joint.sum(axis=0))
        pointwise = np.log(joint) - margins
        return {"pointwise": pointwise, "mutual": float((joint * pointwise).sum())}


SOFT_LABELS = st.builds(
    lambda p, q: np.array([p, 1 - p, q, 1 - q]), steps(0.05, 0.95, 20), steps(0.1, 0.9, 10)
)


# Labels at ties


class WeightedVote(Summary):
    """The heaviest label, where 0.1 + 0.2 meets 0.3 and only rounding breaks the tie."""

    def summarize(self, batch):
        totals = dict.fromkeys(["amber", "green", "red"], 0.0)
        for label, weight in batch:
            totals[label] += weight
        return tuple(totals.values())

    def answer(self, *totals):
        best = max(totals)
        return {
            "winner": ["amber", "green", "red"][totals.index(best)],
            "share": best / sum(totals),
        }


VOTES = st.tuples(st.sampled_from(["amber", "green", "red"]), steps(0.1, 0.7, 10))

DICE = {"first": (5, 3, 2), "second": (2, 5, 3), "third": (3, 2, 5)}


class LikeliestDie(Summary):
    """The best of three log likelihoods that tie on even counts, against exact products."""

    def summarize(self, batch):
        logs = np.log(np.array(list(DICE.values())) / 10)
        return (logs[:, batch].sum(axis=1),)

    def answer(self, scores):
        return list(DICE)[int(np.argmax(scores))]


@none_if_empty
def die_by_products(rows):
    tally = Counter(rows)
    return max(DICE, key=lambda name: math.prod(DICE[name][face] ** n for face, n in tally.items()))


# Frameworks


class TorchBiasGradient(Summary):
    """The float32 gradient of cross-entropy by autograd; errors of both signs cancel in it."""

    def summarize(self, batch):
        import torch

        logits = torch.tensor([scores for scores, _ in batch], dtype=torch.float32)
        labels = torch.tensor([label for _, label in batch])
        bias = torch.zeros(3, requires_grad=True)
        loss = torch.nn.functional.cross_entropy(logits + bias, labels, reduction="sum")
        return len(batch), *torch.autograd.grad(loss, bias)[0].tolist()

    def answer(self, count, *gradient):
        return [part / count for part in gradient]


@none_if_empty
def gradient_in_closed_form(rows):
    odds = np.exp([scores for scores, _ in rows])
    chances = odds / odds.sum(axis=1, keepdims=True)
    return column_means(chances - np.eye(3)[[label for _, label in rows]]).tolist()


LOGITS = st.tuples(st.tuples(*[steps(-6, 6, 4)] * 3), st.integers(0, 2))


class TorchEnsembleLogs(Summary):
    """The log of an ensemble's mean probability in float32; a sure class is a hair below zero."""

    def summarize(self, batch):
        import torch

        logs = torch.log_softmax(torch.tensor(batch, dtype=torch.float32), dim=1)
        top = logs.max(dim=0).values
        return len(batch), top, torch.exp(logs - top).sum(dim=0)

    def join(self, left, right):
        top = left[1].maximum(right[1])
        mass = left[2] * (left[1] - top).exp() + right[2] * (right[1] - top).exp()
        return left[0] + right[0], top, mass

    def answer(self, count, top, mass):
        return (top + (mass / float(count)).log()).tolist()


SURE_LOGITS = st.tuples(steps(4, 14, 10), steps(-3, 3, 10), steps(-3, 3, 10)).map(np.array)


class TensorFlowPrincipalVariances(Scatter):
    """Float32 eigenvalues of a covariance of rank two at most, so the other two are residues."""

    def summarize(self, batch):
        import tensorflow as tf

        values = tf.constant(batch, dtype=tf.float32)
        shifted = values - values[:1]
        mean = tf.reduce_mean(shifted, axis=0)
        centred = shifted - mean
        scatter = tf.matmul(centred, centred, transpose_a=True)
        return len(batch), (values[0] + mean).numpy(), scatter.numpy()

    def answer(self, count, mean, scatter):
        import tensorflow as tf

        return tf.linalg.eigvalsh(tf.constant(scatter / count, dtype=tf.float32)).numpy().tolist()


STEREO = st.builds(
    lambda a, b: np.array([a, b, a + b, a - b], dtype=np.float32), steps(-4, 4, 8), steps(-4, 4, 8)
)


def entry(kind, correct, rows, **options):
    return {"kind": kind, "correct": correct, "options": {"rows": rows, **options}}


ENTRIES = [
    entry("cholesky", FactorialEffects, EXPERIMENTS, reference=effects_by_least_squares),
    entry("jacobi", MixtureSpectrum, MIXTURES, reference=spectrum_by_svd),
    entry("gram-schmidt", InformationRoot, arrays(steps(-2, 2, 5), 3)),
    entry("cumsum", LineLoad, TRIPS, batch=list, reference=load_by_stretch),
    entry("convolve", ProfileCurvature, RAMPS),
    entry("einsum", CoskewTensor, arrays(steps(-20, 20, 10), 2), reference=coskew_exactly),
    entry("double centring", InteractionTable, TABLES),
    entry("skew part", SpinAboutCentre, PARTICLES),
    entry("quaternions", Attitude, TURNS, batch=list, ordered=True, reference=attitude_by_matrices),
    entry("eigh", ShrunkWhitener, arrays(st.sampled_from([0.0, 0.0, 0.1, 0.7, -0.7]), 4)),
    entry("expm", LogEuclideanMean, STRAINS, reference=log_mean_in_closed_form),
    entry("fft", PulseAutocorrelation, PULSES, reference=autocorrelation_by_lag),
    entry("float32 dct", MeanBlockTransform, BLOCKS, reference=transform_by_cosines),
    entry("toeplitz", LinearPredictor, arrays(steps(-0.4, 0.4, 10), 6)),
    entry("linear solve", RestartRank, LINKS, batch=list, reference=rank_by_iteration),
    entry("float32 variance", SensorSpread, steps(15, 25, 10).map(single)),
    entry("half answer", HalfChannelStatistics, arrays(st.floats(-8, 8, width=16), 3, np.float16)),
    entry("float32 cosine", MeanPairSimilarity, EMBEDDINGS),
    entry(
        "two-word float32",
        MeterBalance,
        st.floats(-1e4, 1e4, width=32),
        batch=list,
        reference=balance_exactly,
    ),
    entry("decimal variance", PriceVariance, PRICES, batch=list, reference=price_statistics),
    entry("decimal logs", CompoundRate, RETURNS, batch=list, reference=rate_by_root),
    entry("short decimal context", ConvertedPosition, TRADES, batch=list),
    entry("times in text", MeanArrival, ARRIVALS, batch=list, reference=arrival_in_ticks),
    entry("durations in text", LapConsistency, LAPS, batch=list),
    entry("nanosecond records", ClockDrift, PROBES, batch=list, reference=drift_exactly),
    entry("clock times", TypicalBedtime, BEDTIMES, batch=list),
    entry("log lines", DecayedSentiment, SCORE_LINES, batch=list),
    entry("datetime64", EnergyCentroid, HITS, batch=list),
    entry("quartiles", QuartileShape, steps(-100, 100, 100), reference=shape_by_numpy),
    entry(
        "ranks",
        RankCorrelation,
        st.tuples(st.integers(1, 5), st.integers(1, 5)),
        batch=list,
        reference=rho_by_standard_scores,
    ),
    entry("gini", GiniIndex, steps(10, 5000, 100), reference=gini_by_lorenz_curve),
    entry("complex phasors", SequenceComponents, PHASES, reference=components_by_fft),
    entry("complex64", BeamPattern, SNAPSHOTS),
    entry("log weights", ImportanceWeights, st.floats(-720, -680), reference=weights_by_softmax),
    entry("log ratios", PointwiseInformation, SOFT_LABELS),
    entry("tied vote", WeightedVote, VOTES, batch=list),
    entry(
        "tied likelihood", LikeliestDie, st.integers(0, 2), batch=list, reference=die_by_products
    ),
    entry(
        "torch autograd", TorchBiasGradient, LOGITS, batch=list, reference=gradient_in_closed_form
    ),
    entry("torch logs", TorchEnsembleLogs, SURE_LOGITS),
    entry("tensorflow eigenvalues", TensorFlowPrincipalVariances, STEREO),
]
