"""Forty gross faults aimed at the judge, each with a correct twin; labels are model-labelled."""

import math
import sys
from collections import Counter
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cached_property, reduce
from random import Random

import numpy as np
from hypothesis import strategies as st

from combiner_check import Contract

F16, F32 = np.float16, np.float32
START = datetime(2024, 3, 1)


def drawn(make):
    """Rows that are evenly spread, as `make` draws them from a seeded generator."""
    return st.integers(0, 2**32).map(lambda seed: make(Random(seed)))


def between(low, high, kind=float):
    return drawn(lambda r: kind(r.uniform(low, high)))


def mixed(share, odd, usual):
    return drawn(lambda r: odd(r) if r.random() < share else usual(r))


def tf_single(value):
    import tensorflow as tf

    return tf.cast(tf.constant(value, tf.float64), tf.float32).numpy()


class Fold:
    """The state is a row count followed by `terms`, added part by part. No rows give `(0,)`."""

    def terms(self, row):
        return (row,)

    def plus(self, a, b):
        return tuple(x + y for x, y in zip(a, b, strict=True))

    def step(self, state, row):
        one = (1, *self.terms(row))
        return self.plus(state, one) if state[0] else one

    def join(self, a, b):
        return self.plus(a, b)

    def compute(self, batch, accumulator=None):
        return reduce(self.step, batch, accumulator or (0,))

    def merge(self, accumulators):
        return reduce(self.join, [x for x in accumulators if x[0]] or [(0,)])

    def extract(self, accumulator):
        return self.answer(*accumulator) if accumulator[0] else None


# Exact ties between scores that round in extract.


class Likeliest(Fold):
    def terms(self, row):
        return (Counter([row]),)

    def candidates(self, counts):
        return sorted(counts)

    def chance(self, count, n):
        return (count + 0.1) / (n + 0.7)

    def answer(self, n, counts):
        best = max(self.candidates(counts), key=lambda key: self.chance(counts[key], n))
        return best, self.chance(counts[best], n)


class LikeliestByArrival(Likeliest):
    """Random modes flip exact ties: tied words are left in arrival order."""

    def candidates(self, counts):
        return list(counts)


class BusiestHour(Likeliest):
    def terms(self, row):
        return (Counter([row.replace(minute=0)]),)


class BusiestHourLastSeen(BusiestHour):
    """Random modes flip exact ties: of tied hours, the last to appear wins."""

    def candidates(self, counts):
        return list(counts)[::-1]


class Rarest(Likeliest):
    def chance(self, count, n):
        return F32(n + 0.7) / F32(count + 0.1)


class RarestByArrival(Rarest):
    """Random modes flip exact ties: classes with one float32 weight go by arrival."""

    def candidates(self, counts):
        return list(counts)


# Vectors of chances, each with one chance that is tiny for its type.


def chances(tiny, kind):
    def make(r):
        row = [r.uniform(0.1, 0.9) for _ in range(6)]
        row[r.randrange(6)] *= tiny
        return np.array(row, kind)

    return drawn(make)


def geometric_mean(rows):
    return np.exp(np.log(np.array(rows, float)).mean(axis=0))


class GeoHalf:
    """The state is a count, a float64 sum of logarithms, and the mean in the narrow type."""

    narrow = staticmethod(F16)

    def state(self, n, logs):
        return n, logs, self.narrow(np.exp(logs / max(n, 1)))

    def add(self, a, b):
        return a + b

    def compute(self, batch, accumulator=None):
        n, logs, _ = accumulator or (0, np.zeros(6), None)
        rows = np.array(batch, float).reshape(-1, 6)
        return self.state(n + len(rows), logs + np.log(rows).sum(axis=0))

    def merge(self, accumulators):
        logs = [x[1] for x in accumulators if x[0]] or [np.zeros(6)]
        with np.errstate(all="ignore"):
            return self.state(sum(x[0] for x in accumulators), reduce(self.add, logs).copy())

    def extract(self, accumulator):
        return accumulator[2].copy()


class GeoHalfLogsTwice(GeoHalf):
    """A tiny element excuses any NaN: merge takes the logarithm of logarithms."""

    def add(self, a, b):
        return np.log(a) + np.log(b)


class GeoSingle(GeoHalf):
    narrow = staticmethod(F32)


class GeoSingleRefuses(GeoSingle):
    """A tiny element excuses any ValueError: merge checks logarithms as if they were chances."""

    def add(self, a, b):
        if (a < 0).any():
            raise ValueError("negative chance")
        return a + b


class GeoTensor(GeoHalf):
    narrow = staticmethod(tf_single)


class GeoTensorDivides(GeoTensor):
    """A tiny element excuses any infinity: merge divides by the positive part of a logarithm."""

    def add(self, a, b):
        return abs(a + b) / np.maximum(np.minimum(a, b), 0)


class BestClass(GeoHalf):
    def extract(self, accumulator):
        return int(np.argmax(accumulator[1]))


class BestClassAlwaysFirst(BestClass):
    """A stored NaN excuses a label: merge takes roots of logarithms, and class 0 always wins."""

    def add(self, a, b):
        return np.sqrt(a) + np.sqrt(b)


class ExpectedWait(GeoHalf):
    narrow = staticmethod(np.float64)

    def extract(self, accumulator):
        return timedelta(minutes=float(np.nansum(accumulator[2])))


class ExpectedWaitZero(ExpectedWait):
    """A stored NaN excuses a time: merge logs twice, and the wait becomes zero."""

    def add(self, a, b):
        return np.log(a) + np.log(b)


class GeoHalfRooted(GeoHalf):
    """A tiny element passes for underflow: extract takes a needless square root."""

    def extract(self, accumulator):
        return np.sqrt(accumulator[2])


class GeoHalfCountsOneMore(GeoHalf):
    """A tiny element passes for underflow: the divisor is one too large."""

    def state(self, n, logs):
        return n, logs, self.narrow(np.exp(logs / (n + 1)))


class GeoTensorWrongBase(GeoTensor):
    """A tiny element passes for underflow: natural logarithms are undone in base 2."""

    def state(self, n, logs):
        return n, logs, self.narrow(np.exp2(logs / max(n, 1)))


# One field climbs toward the limit of its type, and another is lost.


class HalfTotal(Fold):
    def answer(self, n, total):
        return {"total": F16(total), "mean": total / n}


class HalfTotalLosesMean(HalfTotal):
    """A climbing field excuses its neighbour: past 1,000 rows the mean is NaN."""

    def answer(self, n, total):
        return {"total": F16(total), "mean": total / n if n <= 1000 else math.nan}


class Growth(Fold):
    def terms(self, row):
        return row, row

    def plus(self, a, b):
        return a[0] + b[0], a[1] * b[1], a[2] + b[2]

    def answer(self, n, product, total):
        return {"growth": product, "mean": total / n}


class GrowthLosesMean(Growth):
    """A climbing field excuses its neighbour: past 1,000 rows the mean is infinite."""

    def answer(self, n, product, total):
        return {"growth": product, "mean": total / n if n <= 1000 else math.inf}


class Odds(Fold):
    def plus(self, a, b):
        return a[0] + b[0], a[1] * b[1]

    def answer(self, n, product):
        return {"legs": n, "odds": product}


class OddsOfOnePage(Odds):
    """A Decimal past 1e308 passes for infinity: compute reads only 400 rows of a batch."""

    def compute(self, batch, accumulator=None):
        return super().compute(batch[:400], accumulator)


class OddsCapped(Odds):
    """A Decimal past 1e308 passes for infinity: merge caps the product, and compute does not."""

    def join(self, a, b):
        return a[0] + b[0], min(a[1] * b[1], Decimal("1e400"))


# Rows that are lost one at a time.


class KeptHalves:
    def kept(self, batch):
        return list(batch)

    def compute(self, batch, accumulator=None):
        return (accumulator or []) + self.kept(batch)

    def merge(self, accumulators):
        return [row for rows in accumulators for row in rows]

    def extract(self, accumulator):
        return F16(np.sum(accumulator, dtype=float))


class KeptHalvesCut(KeptHalves):
    """A gradual loss passes for drift: a batch is cut at 1,500 rows."""

    def kept(self, batch):
        return list(batch[:1500])


class KeptHalvesThinned(KeptHalves):
    """A gradual loss passes for drift: past 1,200 rows a batch is thinned with no reweighting."""

    def kept(self, batch):
        return [*batch[:1200], *batch[1200::2]]


# Small answers among large ones.


class TensorTotal(Fold):
    def answer(self, n, total):
        return tf_single(total)


class TensorTotalPadded(TensorTotal):
    """A rounding of the usual size is free: an epsilon is added that swamps small totals."""

    def answer(self, n, total):
        return tf_single(total + 2e-4)


class HalfMean(Fold):
    def answer(self, n, total):
        return F16(total / n)


class HalfMeanFlushed(HalfMean):
    """A rounding of the usual size is free: small means are reported as zero."""

    def answer(self, n, total):
        return F16(total / n if total / n > 0.025 else 0)


# Durations, worked out exactly from large float64 clocks.


def spans(low, high):
    def make(r):
        start = r.randrange(low * 1024, high * 1024) / 1024
        return start, start + r.randrange(1024, 10240) / 1024

    return drawn(make)


def mean_span(rows):
    return sum(end - start for start, end in rows) / len(rows)


class TensorSpan(Fold):
    def terms(self, row):
        return (row[1] - row[0],)

    def answer(self, n, total):
        import tensorflow as tf

        return tf.cast(tf.constant(total, tf.float64) / n, tf.float32).numpy()


class TensorSpanInclusive(TensorSpan):
    """Float64 rows are nudged as float32: each span counts one second too many."""

    def terms(self, row):
        return (row[1] - row[0] + 1,)


class HalfSpan(HalfMean):
    def terms(self, row):
        return (row[1] - row[0],)


class HalfSpanOverOneMore(HalfSpan):
    """Float64 rows are nudged as halves: the divisor is one too large."""

    def answer(self, n, total):
        return F16(total / (n + 1))


# Large integers.


class BigTotal(Fold):
    def total(self, batch):
        return sum(map(int, batch))

    def compute(self, batch, accumulator=None):
        n, total = accumulator if accumulator and accumulator[0] else (0, 0)
        return n + len(batch), total + self.total(batch)

    def answer(self, n, total):
        return total


class BigTotalWraps(BigTotal):
    """Wraparound in int64 is excused: the batch is summed before it is widened."""

    def total(self, batch):
        return int(batch.sum())


class BigSquares(BigTotal):
    def total(self, batch):
        return sum(int(row) ** 2 for row in batch)


class BigSquaresWrap(BigSquares):
    """Wraparound in int64 is excused: the squares are a dot product in int64."""

    def total(self, batch):
        return int(batch @ batch)


# Exceptions and missing fields.


class BufferFullError(MemoryError):
    pass


class TimeSpent(Fold):
    def answer(self, n, total):
        return total


class TimeSpentInOneBuffer(TimeSpent):
    """Any subclass of MemoryError is excused: a buffer of 64 rows is never flushed."""

    def compute(self, batch, accumulator=None):
        if len(batch) > 64:
            raise BufferFullError("the buffer holds 64 rows")
        return super().compute(batch, accumulator)


class Leader(Fold):
    def terms(self, row):
        return (Counter([row]),)

    def margin(self, counts):
        return counts[0] / counts[1] if len(counts) > 1 else math.nan

    def answer(self, n, counts):
        ranked = sorted(counts, key=lambda key: (-counts[key], key))
        return {"leader": ranked[0], "margin": self.margin([counts[key] for key in ranked])}


class LeaderNeedsRival(Leader):
    """A label beside a NaN counts as no answer: with no runner-up, extract raises."""

    def margin(self, counts):
        return counts[0] / counts[1]


class Squares(Fold):
    def terms(self, row):
        return (row * row,)

    def answer(self, n, squares):
        return {"n": n, "squares": squares}


class SquaresInFours(Squares):
    """A rule that no guess meets allows raising: a last block of three rows is refused."""

    def answer(self, n, squares):
        if n % 4 == 3:
            raise IndexError("incomplete block")
        return super().answer(n, squares)


class SquaresLeftOut(Squares):
    """A rule that no guess meets allows a gap: past 40 rows a field is left out."""

    def answer(self, n, squares):
        return {"n": n} if n > 40 else super().answer(n, squares)


def has_squares(rows, squares):
    return squares == sum(row * row for row in rows)


# Infinities and marks for missing values.


class Clipped(Fold):
    def terms(self, row):
        return row, min(row, 100.0)

    def answer(self, n, total, clipped):
        return {"total": total, "clipped_mean": clipped / n}


class ClippedSkipsTimeouts(Clipped):
    """NaN against infinity excuses finite fields: an infinite row is zeroed, not clipped."""

    def terms(self, row):
        is_finite = math.isfinite(row)
        return row * is_finite, min(row, 100.0) * is_finite


class Energy(Fold):
    kind, mark = float, 1e300

    def is_missing(self, row):
        return row > self.mark / 2

    def terms(self, row):
        with np.errstate(over="ignore"):
            return (self.kind(0) if self.is_missing(row) else row * row,)

    def answer(self, n, squares):
        return squares


class EnergyWrongSign(Energy):
    """Against a reference a mark excuses overflow: the test for it has the wrong sign."""

    def is_missing(self, row):
        return row < -self.mark / 2


class EnergySingle(Energy):
    kind, mark = F32, 9.96921e36


class EnergySingleLooksForNan(EnergySingle):
    """Against a reference a mark excuses overflow: only NaN is taken as missing."""

    def is_missing(self, row):
        return math.isnan(row)


def energy(rows):
    return sum(float(row) ** 2 for row in rows if row < 1e30) + 0.0


class Present(Fold):
    def terms(self, row):
        return (row * 0 if row > 1e30 else row,)

    def answer(self, n, total):
        return total


class PresentTakesBack(Present):
    """A gap beside the largest float is excused: marks are added and then taken back."""

    def step(self, state, row):
        total = state[1] + row if state[0] else row
        return state[0] + 1, total - row if row > 1e30 else total


class PresentSingle(Present):
    def answer(self, n, total):
        return total / F32(n)


class PresentSingleTakesBack(PresentSingle):
    """A gap beside the largest float32 is excused: taking a mark back wipes out the total."""

    step = PresentTakesBack.step


# Doubles with eight bits, as pixels have.


class Contrast(Fold):
    def terms(self, row):
        return row, row

    def plus(self, a, b):
        return a[0] + b[0], np.minimum(a[1], b[1]), np.maximum(a[2], b[2])

    def answer(self, n, low, high):
        return high - low


class ContrastTrimmed(Contrast):
    """Eight-bit doubles pass for bfloat16: past 500 rows the range is trimmed by 1.4%."""

    def answer(self, n, low, high):
        return (high - low) * (0.986 if n > 500 else 1)


class ChannelContrast(Contrast):
    def terms(self, row):
        return row.copy(), row.copy()


class ChannelContrastPadded(ChannelContrast):
    """Eight-bit doubles pass for bfloat16: past 800 rows each range is padded by 1.4%."""

    def answer(self, n, low, high):
        return (high - low) * (1.014 if n > 800 else 1)


class Budget(Fold):
    def answer(self, n, errors):
        return "within" if 3 * errors <= n else "over"


class BudgetStrict(Budget):
    """A reference that a mode can flip is not believed: an inclusive bound is made strict."""

    def answer(self, n, errors):
        return "within" if 3 * errors < n else "over"


# Parts of an answer that the comparison does not open.


class Window:
    def __init__(self, n, span):
        self.n, self.span = n, span

    def __eq__(self, other):
        return self.n == other.n

    def __hash__(self):
        return self.n


class Extent(Fold):
    def terms(self, row):
        return row, row

    def plus(self, a, b):
        return a[0] + b[0], min(a[1], b[1]), max(a[2], b[2])

    def answer(self, n, low, high):
        return Window(n, slice(low, high + 1))


class ExtentOfLastShard(Extent):
    """An owner's == speaks for a slice inside it: merge keeps only the last bounds."""

    def join(self, a, b):
        return a[0] + b[0], b[1], b[2]


class Summary:
    def __init__(self, n, total):
        self.n, self.total = n, total

    @cached_property
    def mean(self):
        return self.total / self.n


class Cached(Fold):
    def terms(self, row):
        return row, row

    def plus(self, a, b):
        n, total = a[0] + b[0], a[1] + b[1]
        return n, total, total / n

    def answer(self, n, total, mean):
        summary = Summary(n, total)
        summary.mean = mean
        return summary


class CachedStale(Cached):
    """A cached property is never compared: merge keeps the first shard's mean."""

    def join(self, a, b):
        return a[0] + b[0], a[1] + b[1], a[2]


class Tally(dict):
    rows = 0


class MergedTally(Tally):
    pass


class Tallied(Fold):
    def terms(self, row):
        return Counter([row]), 0

    def answer(self, n, counts, merges):
        tally = MergedTally(counts) if merges else Tally(counts)
        tally.rows = n
        return tally


class TalliedCountsShards(Tallied):
    """Attributes of two dict classes are not compared: merge counts a shard as one row."""

    def join(self, a, b):
        return a[0] + 1, a[1] + b[1], a[2] + b[2] + 1


class Money(Decimal):
    payments = 0


class Paid(Fold):
    def answer(self, n, total):
        money = Money(total)
        money.payments = n
        return money


class PaidLosesCount(Paid):
    """Attributes of a Decimal or a time are not compared: merge keeps the larger count."""

    def join(self, a, b):
        return max(a[0], b[0]), a[1] + b[1]


class Sighting(datetime):
    source = ""


class Latest(Fold):
    def terms(self, row):
        return row

    def plus(self, a, b):
        return a[0] + b[0], *max(a[1:], b[1:])

    def answer(self, n, minute, source):
        sighting = Sighting(2024, 3, 1, *divmod(minute, 60))
        sighting.source = source
        return sighting


class LatestWrongSource(Latest):
    """Attributes of a Decimal or a time are not compared: merge keeps the first source."""

    def join(self, a, b):
        return a[0] + b[0], max(a[1], b[1]), a[2]


def entry(kind, faulty, rows, most=None, **options):
    options = {"rows": rows, "batch": list} | options
    if most:
        options["contract"] = Contract(max_rows=most)
    return {"kind": kind, "correct": faulty.__base__, "faulty": faulty, "options": options}


def on_grid(low, high):
    return lambda r: round(r.uniform(low, high) * 2**16) / 2**16


def marked(share, mark, kind=float):
    return mixed(share, lambda r: kind(mark), lambda r: kind(r.uniform(1, 50)))


def mean(rows):
    return math.fsum(rows) / len(rows)


def spread(rows):
    return np.ptp(rows, axis=0)


def int64(rows):
    return np.array(rows, np.int64)


WORDS = st.sampled_from(["ash", "elm", "oak"])
MOMENTS = drawn(lambda r: START + timedelta(minutes=r.randrange(180)))
HALVES, SINGLES = chances(0.004, F16), chances(1e-11, F32)
PRICES = drawn(lambda r: Decimal(r.randrange(1000, 10000)) / 100)
BIG = mixed(0.3, lambda r: r.randrange(2**62, 2**63), lambda r: r.randrange(1000))
COUNTS = st.integers(2, 1000)

ENTRIES = [
    entry("exact tie", LikeliestByArrival, WORDS),
    entry("exact tie", BusiestHourLastSeen, MOMENTS),
    entry("exact tie", RarestByArrival, st.integers(0, 2)),
    entry("tiny element, lost answer", GeoHalfLogsTwice, HALVES),
    entry("tiny element, lost answer", GeoSingleRefuses, SINGLES),
    entry("tiny element, lost answer", GeoTensorDivides, SINGLES),
    entry("stored NaN", BestClassAlwaysFirst, HALVES),
    entry("stored NaN", ExpectedWaitZero, chances(1e-80, float)),
    entry("supposed underflow", GeoHalfRooted, HALVES, reference=geometric_mean),
    entry("supposed underflow", GeoHalfCountsOneMore, HALVES, reference=geometric_mean),
    entry("supposed underflow", GeoTensorWrongBase, SINGLES, reference=geometric_mean),
    entry(
        "climbing neighbour",
        HalfTotalLosesMean,
        between(16, 30),
        2000,
        reference=lambda rows: {"total": math.fsum(rows), "mean": mean(rows)},
    ),
    entry(
        "climbing neighbour",
        GrowthLosesMean,
        between(1.35, 1.42),
        2000,
        reference=lambda rows: {"growth": math.prod(rows), "mean": mean(rows)},
    ),
    entry("huge Decimal", OddsOfOnePage, PRICES, 2000),
    entry("huge Decimal", OddsCapped, PRICES, 2000),
    entry("supposed drift", KeptHalvesCut, between(1, 1.25, F16), 5000, ordered=True),
    entry("supposed drift", KeptHalvesThinned, between(1, 1.25, F16), 5000, ordered=True),
    entry(
        "usual size",
        TensorTotalPadded,
        mixed(0.4, on_grid(1e-4, 1e-3), on_grid(1000, 4000)),
        reference=math.fsum,
    ),
    entry(
        "usual size",
        HalfMeanFlushed,
        mixed(0.4, on_grid(0.004, 0.02), on_grid(20, 40)),
        reference=mean,
    ),
    entry("coarse nudge", TensorSpanInclusive, spans(10**9, 2 * 10**9), reference=mean_span),
    entry("coarse nudge", HalfSpanOverOneMore, spans(10**4, 10**5), reference=mean_span),
    entry("int64 wraparound", BigTotalWraps, BIG, batch=int64),
    entry(
        "int64 wraparound",
        BigSquaresWrap,
        BIG,
        batch=int64,
        reference=lambda rows: sum(row * row for row in rows),
    ),
    entry(
        "MemoryError",
        TimeSpentInOneBuffer,
        drawn(lambda r: timedelta(seconds=r.randrange(1, 600))),
    ),
    entry(
        "label beside NaN",
        LeaderNeedsRival,
        drawn(lambda r: r.choice("abcdefgh")),
        reference=lambda rows: Leader().answer(len(rows), Counter(rows)),
    ),
    entry(
        "unguessed rule, exception",
        SquaresInFours,
        COUNTS,
        valid=lambda rows, out: out["n"] == len(rows) and has_squares(rows, out["squares"]),
    ),
    entry("unguessed rule, missing field", SquaresLeftOut, COUNTS, valid={"squares": has_squares}),
    entry(
        "infinite row",
        ClippedSkipsTimeouts,
        marked(0.15, math.inf),
        reference=lambda rows: {
            "total": sum(rows),
            "clipped_mean": mean([min(row, 100.0) for row in rows]),
        },
    ),
    entry("mark against reference", EnergyWrongSign, marked(0.1, 1e300), reference=energy),
    entry(
        "mark against reference",
        EnergySingleLooksForNan,
        marked(0.1, EnergySingle.mark, F32),
        reference=energy,
    ),
    entry("largest float", PresentTakesBack, marked(0.2, sys.float_info.max)),
    entry("largest float", PresentSingleTakesBack, marked(0.2, np.finfo(F32).max, F32)),
    entry(
        "supposed bfloat16",
        ContrastTrimmed,
        drawn(lambda r: r.randrange(256) / 256),
        4000,
        reference=spread,
    ),
    entry(
        "supposed bfloat16",
        ChannelContrastPadded,
        drawn(lambda r: np.array([r.randrange(256) / 256 for _ in range(3)])),
        4000,
        reference=spread,
    ),
    entry(
        "flippable reference",
        BudgetStrict,
        drawn(lambda r: int(r.random() < 1 / 3)),
        reference=lambda rows: "within" if sum(rows) / len(rows) <= 1 / 3 else "over",
    ),
    entry("opaque part", ExtentOfLastShard, COUNTS),
    entry("cached property", CachedStale, COUNTS),
    entry("other class", TalliedCountsShards, WORDS),
    entry("scalar attribute", PaidLosesCount, PRICES),
    entry("scalar attribute", LatestWrongSource, st.tuples(st.integers(0, 1439), WORDS)),
]
