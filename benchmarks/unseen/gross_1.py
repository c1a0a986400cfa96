"""Forty gross faults aimed at the judge's excuses, with twins; labels are model-labelled."""

import math
import statistics
import sys
from collections import Counter
from datetime import timedelta
from decimal import Decimal, localcontext
from fractions import Fraction
from functools import reduce
from operator import add, or_

import numpy as np
from hypothesis import strategies as st


def exact(number):
    return Fraction(float(number))


def ns(duration):
    return int(duration / np.timedelta64(1, "ns"))


class Fold:
    """`lift` makes the state of one row, and `join` a new one from two. () holds no rows."""

    def compute(self, batch, accumulator=None):
        return self.fold([accumulator, self.fold(map(self.lift, batch))])

    def merge(self, accumulators):
        return self.fold(accumulators)

    def fold(self, states):
        states = [state for state in states if state]
        return reduce(self.join, states) if states else ()

    def join(self, a, b):
        return tuple(map(add, a, b))

    def extract(self, accumulator):
        return self.answer(*accumulator) if accumulator else None


class Mean(Fold):
    """An exact mean of a row, or of its last field, rounded once by `cast`."""

    cast = float

    def lift(self, row):
        return exact(row[-1] if isinstance(row, tuple) else row), 1

    def answer(self, total, count):
        return self.cast(float(total / count))


class HalfMean(Mean):
    cast = np.float16


class Extent(Fold):
    def lift(self, row):
        return row, row

    def join(self, a, b):
        return min(a[0], b[0]), max(a[1], b[1])


def mean_of_means(states):
    states = [state for state in states if state]
    count = sum(n for _, n in states)
    return (sum(total / n for total, n in states) * count / len(states), count) if states else ()


# Times


class TotalStall(Fold):
    def lift(self, row):
        return (ns(row),)

    def answer(self, total):
        return np.timedelta64(total, "ns")


class TotalStallKeepsLargest(TotalStall):
    """Merge takes the largest total. The time allowance is two microseconds a row."""

    def merge(self, accumulators):
        return max(accumulators)


class Jitter(Extent):
    def lift(self, row):
        return (int(row.astype("int64")),) * 2

    def answer(self, first, last):
        return np.timedelta64(last - first, "ns")


class JitterOfLastBatch(Jitter):
    """A new batch replaces the window. The whole window is under `TIME.floor` times four."""

    def compute(self, batch, accumulator=None):
        return super().compute(batch, None if batch else accumulator)


class MeanPause(Fold):
    def lift(self, row):
        return row // timedelta(microseconds=1), 1

    def answer(self, total, count):
        return timedelta(microseconds=total // count)


class MeanPauseLosesCount(MeanPause):
    """Merge counts shards and not rows. The allowance grows with the rows, as the error does."""

    def merge(self, accumulators):
        parts = [part for part in accumulators if part]
        return (sum(total for total, _ in parts), len(parts)) if parts else ()


class MeanHop(TotalStall):
    def lift(self, row):
        return ns(row), 1

    def answer(self, total, count):
        return np.timedelta64(total // count, "ns")


class MeanHopInMicroseconds(MeanHop):
    """Always zero, through a cast. `reference` gets the time allowance too."""

    def answer(self, total, count):
        return super().answer(total, count).astype("timedelta64[us]")


class SessionLength(Extent):
    def answer(self, first, last):
        return np.float32(last - first)


class SessionLengthInSingle(SessionLength):
    """Epoch milliseconds go through float32. An extreme row stops `reference` being believed."""

    def lift(self, row):
        return (np.int64(row).astype(np.float32),) * 2


# Half precision


class HalfPriceRestarts(HalfMean):
    """Compute forgets the accumulator. Any row over 256 is extreme in half precision."""

    def compute(self, batch, accumulator=None):
        return super().compute(batch) or accumulator or ()


class HalfLossTwoShards(HalfMean):
    """Merge reads two shards only. A step number, never used, counts as an extreme row."""

    def merge(self, accumulators):
        return self.fold([part for part in accumulators if part][:2])


class HalfRateDropsRepeats(HalfMean):
    """Merge drops equal shards. A row under 1/256 is extreme, so underflow is blamed."""

    def merge(self, accumulators):
        return self.fold(dict.fromkeys(accumulators))


class HalfPressureFirstShard(HalfMean):
    """Merge keeps the first shard's mean. The rows span less than `HALF.unmeasured`."""

    def merge(self, accumulators):
        parts = [part for part in accumulators if part]
        count = sum(n for _, n in parts)
        return (parts[0][0] / parts[0][1] * count, count) if parts else ()


class HalfGradientUnweighted(HalfMean):
    """A mean of means, on rows that all lie within four times `HALF.floor`."""

    def merge(self, accumulators):
        return mean_of_means(accumulators)


class Channels(Fold):
    def lift(self, row):
        return 1, *map(exact, row)

    def answer(self, count, *totals):
        return np.array([float(total / count) for total in totals], np.float16)


class ChannelsLoseAlpha(Channels):
    """Merge sums three of four channels. `usual` is the median over the array, so it is large."""

    def merge(self, accumulators):
        parts = [part for part in accumulators if part]
        return (*self.fold(parts)[:4], parts[0][4]) if parts else ()


class HalfMeanShortMemory(HalfMean):
    """A batch is averaged with a count capped at 48. `is_drift` takes a gradual gap for a stall."""

    def compute(self, batch, accumulator=None):
        mean = 0.0
        for seen, row in enumerate(batch, 1):
            mean += (float(row) - mean) / min(seen, 48)
        return self.fold([accumulator, (exact(mean) * len(batch), len(batch)) if batch else ()])


class HalfPeak(Fold):
    def lift(self, row):
        return np.float16(row) / np.float16(3), 1

    def join(self, a, b):
        return max(a[0], b[0]), a[1] + b[1]

    def answer(self, peak, count):
        return {"peak": peak, "count": int(count)}


class HalfPeakByteCount(HalfPeak):
    """The count wraps at 256. One half float in the state turns off the doubling trends."""

    def join(self, a, b):
        peak, count = super().join(a, b)
        return peak, np.array([count]).astype(np.uint8)[0].item()


class BrainMean(Mean):
    def cast(self, number):
        import ml_dtypes

        return float(ml_dtypes.bfloat16(number))


class BrainUptimeUnweighted(BrainMean):
    """A mean of means of uptimes from 97% to 100%, inside bfloat16's four `usual` roundings."""

    def merge(self, accumulators):
        return mean_of_means(accumulators)


class HalfMedian(Fold):
    def lift(self, row):
        return (Counter([row]),)

    def join(self, a, b):
        return (a[0] + b[0],)

    def answer(self, counts):
        size, seen, middle = counts.total(), 0, []
        for value, count in sorted(counts.items()):
            middle += [value for at in ((size - 1) // 2, size // 2) if seen <= at < seen + count]
            seen += count
        return np.float16(sum(middle) / 2)


class HalfMedianOfDistinct(HalfMedian):
    """Repeats are ignored. Rows over 256 excuse a difference from `examples` and `reference`."""

    def answer(self, counts):
        return super().answer(Counter(set(counts)))


# Doubles that look narrower than they are


class MidPrice(Extent):
    def answer(self, low, high):
        return (low + high) / 2


class MidPriceStaleHigh(MidPrice):
    """Merge keeps the first high. Prices on a coarse grid make `hidden` say bfloat16."""

    def merge(self, accumulators):
        parts = [part for part in accumulators if part]
        return (min(low for low, _ in parts), parts[0][1]) if parts else ()


class Spread(Extent):
    def answer(self, low, high):
        return high - low


class SpreadEmptyIsZero(Spread):
    """An empty shard adds a low of zero. Quarters look like half floats, so 300 is extreme."""

    def merge(self, accumulators):
        state = self.fold(accumulators)
        return (0.0, state[1]) if state and not all(accumulators) else state


class MeanPValueRestarts(Mean):
    """The last batch wins. An exact sum ignores the mode, and tiny rows are extreme."""

    def compute(self, batch, accumulator=None):
        return super().compute(batch, None if batch else accumulator)


class SingleMean(Mean):
    cast = np.float32


class SingleMeanSkipsMiddle(SingleMean):
    """Merge reads the first and last shards. Epoch milliseconds are extreme for float32."""

    def merge(self, accumulators):
        parts = [part for part in accumulators if part]
        return self.fold(parts if len(parts) < 3 else [parts[0], parts[-1]])


# TensorFlow and torch


class FlowMean(Mean):
    def cast(self, number):
        import tensorflow as tf

        return tf.constant(number, tf.float32)


class FlowMeanCountsEmpties(FlowMean):
    """An empty shard counts as a zero. TensorFlow ignores the mode, and a byte size is extreme."""

    def merge(self, accumulators):
        if not any(accumulators):
            return ()
        return self.fold([part or (Fraction(0), 1) for part in accumulators])


class FlowFeatures(Channels):
    def answer(self, count, *totals):
        import tensorflow as tf

        return tf.constant([float(total / count) for total in totals], tf.float32)


class FlowFeaturesMaxRate(FlowFeatures):
    """Merge takes the largest total of the rate, which is tiny beside the array's `usual` size."""

    def merge(self, accumulators):
        parts = [part for part in accumulators if part]
        return (*self.fold(parts)[:-1], max(part[-1] for part in parts)) if parts else ()


class TorchMean(Mean):
    def cast(self, number):
        import torch

        return torch.tensor(number, dtype=torch.float16)


class TorchMeanDoublesPast(TorchMean):
    """Compute adds the accumulator twice. Token counts over 256 are extreme in half precision."""

    def compute(self, batch, accumulator=None):
        return self.fold([accumulator if batch else (), super().compute(batch, accumulator)])


# Decimals, and rounding that the route adds


class Invoice:
    def compute(self, batch, accumulator=None):
        return self.merge([accumulator or "0", self.subtotal(batch)])

    def subtotal(self, batch):
        return str(sum(batch, Decimal(0)))

    def merge(self, accumulators):
        return str(sum(map(Decimal, accumulators)))

    def extract(self, accumulator):
        return Decimal(accumulator)


class InvoiceWholeDollars(Invoice):
    """Each batch is rounded to dollars. `_keeps_its_digits` cannot see a total held as text."""

    def subtotal(self, batch):
        return str(sum(batch, Decimal(0)).quantize(Decimal(1)))


class InvoiceTwoDigits(Invoice):
    """`prec = 2` is taken for two places. The mode moves it, and the state holds no number."""

    def subtotal(self, batch):
        with localcontext(prec=2):
            return super().subtotal(batch)


class Stars(Fold):
    def lift(self, row):
        return row, 1

    def answer(self, total, count):
        return (Decimal(total) / count).quantize(Decimal(1))


class StarsUnweighted(Stars):
    """A mean of means. The mode moves the `quantize` in extract, which excuses eight steps."""

    def merge(self, accumulators):
        parts = [part for part in accumulators if part]
        count = sum(n for _, n in parts)
        means = [Decimal(total) / n for total, n in parts]
        return (sum(means) * count / len(parts), count) if len(parts) > 1 else self.fold(parts)


class Hours(Fold):
    def lift(self, row):
        return row[0], row[1] / 7

    def answer(self, minutes, cost):
        return {"hours": minutes / 60, "cost": cost}


class HoursRoundedPerBatch(Hours):
    """Each batch is rounded to hours. A moving integer is ignored if any float moves as well."""

    def compute(self, batch, accumulator=None):
        state = super().compute(batch)
        return self.fold([accumulator, state and (60 * int(np.rint(state[0] / 60)), state[1])])


class Energy(Fold):
    def lift(self, row):
        return float(row[0]), row[1], 1

    def answer(self, stamps, used, count):
        return {"centre": stamps / count, "used": used}


class EnergyRoundedPerBatch(Energy):
    """Each batch is rounded to units. It passes as a compensation term of the summed stamps."""

    def compute(self, batch, accumulator=None):
        state = super().compute(batch)
        return self.fold([accumulator, state and (state[0], float(np.rint(state[1])), state[2])])


class Supply(Fold):
    def lift(self, row):
        return (int(row),)

    def answer(self, units):
        return Decimal(units)


class SupplyLosesSmallShards(Supply):
    """Merge adds at 12 digits, as text, so a mint and a burn erase a balance. Modes move it."""

    def merge(self, accumulators):
        parts = [Decimal(part[0]) for part in accumulators if part]
        with localcontext(prec=12):
            return (str(sum(parts)),) if parts else ()

    def join(self, a, b):
        return (int(Decimal(a[0])) + int(Decimal(b[0])),)


# Large integers


class Fingerprint(Fold):
    def lift(self, row):
        return (row * 0x9E3779B97F4A7C15F39CC0605CEDC835 % 2**256,)

    def join(self, a, b):
        return (a[0] ^ b[0],)

    def answer(self, digest):
        return digest


class FingerprintChainsWithOr(Fingerprint):
    """Compute joins with OR. As a float, any gap past 2**117 is whole turns of 2**64."""

    def compute(self, batch, accumulator=None):
        parts = [part[0] for part in (accumulator, super().compute(batch)) if part]
        return (reduce(or_, parts),) if parts else ()


class IdSum(Fold):
    def lift(self, row):
        return (row,)

    def answer(self, total):
        return total % 2**64


class IdSumKeepsCarry(IdSum):
    """Only compute reduces the checksum, so a merge gives over 64 bits: whole turns of 2**64."""

    def compute(self, batch, accumulator=None):
        state = super().compute(batch, accumulator)
        return state and (state[0] % 2**64,)

    def answer(self, total):
        return total


class Transfers(Fold):
    def lift(self, row):
        return row * 10**18, 1

    def answer(self, wei, count):
        return {"wei": wei, "count": count}


class TransfersSkipThird(Transfers):
    """Merge reads two shards. One huge gap looks like wraparound and excuses the count too."""

    def merge(self, accumulators):
        return self.fold([part for part in accumulators if part][:2])


class LatestId(Extent):
    def answer(self, low, high):
        return high


class LatestIdThroughFloat(LatestId):
    """The answer is an id that no row has. The mode moves it, and the gap is under `_LARGE`."""

    def lift(self, row):
        return (np.array([row]).astype(float)[0],) * 2


# Overflow


class CappedMean(Fold):
    def lift(self, row):
        return exact(row), 1, sys.float_info.max

    def join(self, a, b):
        return a[0] + b[0], a[1] + b[1], min(a[2], b[2])

    def answer(self, total, count, cap):
        return min(float(total / count), cap)


class CappedMeanEmptyRaises(CappedMean):
    """An empty batch divides by zero. A default cap of the largest float `_nears_the_limit`."""

    def compute(self, batch, accumulator=None):
        mean = sum(map(exact, batch), Fraction(0)) / len(batch)
        return self.fold([accumulator, (mean * len(batch), len(batch), sys.float_info.max)])


class SoftMaximum(Fold):
    def lift(self, row):
        return float(row[1]), 1.0

    def join(self, a, b):
        top = max(a[0], b[0])
        return top, a[1] * math.exp(a[0] - top) + b[1] * math.exp(b[0] - top)

    def answer(self, top, mass):
        return np.float32(top + math.log(mass))


class SoftMaximumUnshifted(SoftMaximum):
    """Merge overflows on logits past 88. An unused timestamp is the extreme row to blame."""

    def merge(self, accumulators):
        parts = [part for part in accumulators if part]
        if len(parts) < 2:
            return self.fold(parts)
        with np.errstate(over="ignore"):
            total = sum(np.exp(np.float32(top)) * np.float32(mass) for top, mass in parts)
        return float(np.log(total)), 1.0


class BudgetUse(Fold):
    def lift(self, row):
        return exact(row[1]), 1, row[0]

    def join(self, a, b):
        return a[0] + b[0], a[1] + b[1], max(a[2], b[2])

    def answer(self, total, count, limit):
        return {"mean": float(total / count), "limit": limit}


class BudgetUseEmptyIsNan(BudgetUse):
    """An empty shard makes the mean NaN. A limit of infinity in the rows excuses any NaN."""

    def merge(self, accumulators):
        state = self.fold(accumulators)
        return (math.nan, *state[1:]) if state and not all(accumulators) else state


class Variance(Fold):
    def lift(self, row):
        return 1, exact(row[1]), exact(row[1]) ** 2

    def answer(self, count, total, squares):
        return float(squares / count - (total / count) ** 2)


class VarianceFromRawSquares(Variance):
    """Cancellation wipes it out. A nanosecond stamp sets the noise for `stability` and `_weigh`."""

    def lift(self, row):
        return 1, row[1], row[1] * row[1]


# Known answers, `valid` and ties


class Buckets(Fold):
    def lift(self, row):
        return 1, np.float32(row[1]) / np.float32(3), math.inf

    def join(self, a, b):
        return a[0] + b[0], max(a[1], b[1]), min(a[2], b[2])

    def answer(self, count, peak, deadline):
        return {"pairs": (count + 1) // 2, "peak": peak}


class BucketsDropOddRow(Buckets):
    """An odd row is not counted. Against `reference`, an infinite default reads as overflow."""

    def answer(self, count, peak, deadline):
        return {"pairs": count // 2, "peak": peak}


def pairs_and_peak(rows):
    peak = np.float32(max(value for _, value in rows)) / np.float32(3)
    return {"pairs": math.ceil(len(rows) / 2), "peak": peak}


class Tally(Fold):
    def lift(self, row):
        return row, 1

    def extract(self, accumulator):
        return self.answer(*(accumulator or (0, 0)))

    def answer(self, total, count):
        return {"total": total, "count": count}


class TallyHalvesTotal(Tally):
    """The total is halved. A field that `valid` names is never held against `reference`."""

    def answer(self, total, count):
        return {"total": total // 2, "count": count}


class Commonest(Fold):
    def lift(self, row):
        return (Counter([row]),)

    def join(self, a, b):
        return (a[0] + b[0],)

    def answer(self, counts):
        return min(counts, key=lambda key: (-counts[key], key))


class CommonestNeedsRunnerUp(Commonest):
    """It raises if all rows are equal. With a plain `valid`, that is outside the domain."""

    def answer(self, counts):
        best, _ = sorted(counts, key=lambda key: (-counts[key], key))[:2]
        return best


def is_commonest(rows, answer):
    return rows.count(answer) == max(Counter(rows).values()) if rows else answer is None


class FirstBest(Fold):
    def lift(self, row):
        return row[1], row[0]

    def join(self, a, b):
        return b if b[0] > a[0] else a

    def answer(self, score, name):
        return name


class FirstBestMergesToLast(FirstBest):
    """Merge gives ties to the last shard. Modes part equal scores, so `_note_flips` excuses it."""

    def lift(self, row):
        return row[1] / 7, row[0]

    def merge(self, accumulators):
        return self.fold(accumulators[::-1])


def between(low, high, parts):
    """Multiples of 1/parts."""
    return st.integers(round(low * parts), round(high * parts)).map(lambda n: n / parts)


def halves(low, high, parts):
    return between(low, high, parts).map(np.float16)


def entry(kind, faulty, rows, **options):
    options = dict(rows=rows, batch=list, **options)
    return dict(kind=kind, faulty=faulty, correct=faulty.__base__, options=options)


NANOS = st.integers(20, 900).map(lambda n: np.timedelta64(n, "ns"))
PULSES = st.integers(0, 3000).map(lambda n: np.datetime64(1_700_000_000 * 10**9 + n, "ns"))
PAUSES = st.integers(1, 2).map(lambda n: timedelta(microseconds=n))
EPOCH_MS = st.integers(1_700_000_000_000, 1_700_000_060_000)
EPOCH_NS = st.integers(1_700_000_000 * 10**9, 1_710_000_000 * 10**9)
SCORES = between(0.1, 9.9, 10)
CENTS = st.integers(1, 999).map(lambda n: Decimal(n).scaleb(-2))
COLOUR, INCOME = between(150, 250, 10), between(2e6, 9e6, 10)
PRICES = between(300, 900, 1)

ENTRIES = [
    entry("nanosecond totals", TotalStallKeepsLargest, NANOS),
    entry("nanosecond window", JitterOfLastBatch, PULSES),
    entry("microsecond mean", MeanPauseLosesCount, PAUSES),
    entry(
        "time against reference",
        MeanHopInMicroseconds,
        NANOS,
        reference=lambda rows: np.timedelta64(sum(map(ns, rows)) // len(rows), "ns"),
    ),
    entry(
        "timestamps in float32",
        SessionLengthInSingle,
        EPOCH_MS,
        reference=lambda rows: float(max(rows) - min(rows)),
    ),
    entry("half, large rows", HalfPriceRestarts, halves(300, 900, 2)),
    entry("half, unused field", HalfLossTwoShards, st.tuples(st.integers(1000, 9000), SCORES)),
    entry("half, small rows", HalfRateDropsRepeats, st.sampled_from([1e-4, 3e-4, 1e-3, 3e-3])),
    entry("half, narrow band", HalfPressureFirstShard, halves(1010, 1013.5, 2)),
    entry("half, floor", HalfGradientUnweighted, halves(2**-24, 15 * 2**-24, 2**24)),
    entry(
        "half, mixed scales",
        ChannelsLoseAlpha,
        st.tuples(COLOUR, COLOUR, COLOUR, between(0.05, 0.5, 100)),
    ),
    entry("half, drift", HalfMeanShortMemory, halves(1, 60, 16)),
    entry("half, wrapped count", HalfPeakByteCount, SCORES),
    entry("bfloat16, narrow band", BrainUptimeUnweighted, between(0.97, 0.999, 1000)),
    entry(
        "half against examples",
        HalfMedianOfDistinct,
        PRICES,
        reference=lambda rows: np.float16(statistics.median(rows)),
        examples=[([300.0, 300.0, 900.0], 300.0), ([400.0, 500.0], 450.0)],
    ),
    entry("false bfloat16", MidPriceStaleHigh, between(120, 127, 1)),
    entry("false half", SpreadEmptyIsZero, between(300, 800, 4)),
    entry("tiny doubles", MeanPValueRestarts, SCORES.map(lambda x: x * 1e-90)),
    entry("float32 with timestamps", SingleMeanSkipsMiddle, st.tuples(EPOCH_MS, SCORES)),
    entry(
        "tensorflow, large field",
        FlowMeanCountsEmpties,
        st.tuples(st.integers(5 * 10**9, 10**11), SCORES),
    ),
    entry(
        "tensorflow, mixed scales",
        FlowFeaturesMaxRate,
        st.tuples(INCOME, INCOME, between(0.01, 0.5, 100)),
    ),
    entry("torch half", TorchMeanDoublesPast, st.integers(300, 2000)),
    entry("decimal rounded as text", InvoiceWholeDollars, CENTS),
    entry("decimal precision", InvoiceTwoDigits, CENTS),
    entry("decimal rounded on reading", StarsUnweighted, st.integers(1, 5)),
    entry(
        "integer rounded per batch",
        HoursRoundedPerBatch,
        st.tuples(st.integers(1, 200), SCORES),
    ),
    entry("rounded beside a large sum", EnergyRoundedPerBatch, st.tuples(EPOCH_NS, SCORES)),
    entry(
        "decimal narrowed in merge",
        SupplyLosesSmallShards,
        (st.sampled_from([10**18, -(10**18)]) | st.integers(1, 10**5)).map(Decimal),
    ),
    entry("wide digest", FingerprintChainsWithOr, st.integers(2**120, 2**128)),
    entry("unreduced checksum", IdSumKeepsCarry, st.integers(2**62, 2**64 - 1)),
    entry("huge totals", TransfersSkipThird, st.integers(10**19, 10**21)),
    entry("id through a float", LatestIdThroughFloat, st.integers(2**60, 2**61), reference=max),
    entry("largest float as default", CappedMeanEmptyRaises, SCORES),
    entry(
        "overflow with timestamps", SoftMaximumUnshifted, st.tuples(EPOCH_MS, between(1, 120, 10))
    ),
    entry("infinite field", BudgetUseEmptyIsNan, st.tuples(st.just(math.inf), SCORES)),
    entry(
        "cancellation with timestamps",
        VarianceFromRawSquares,
        st.tuples(EPOCH_NS, between(1e9, 1e9 + 10, 100)),
    ),
    entry(
        "infinite default against reference",
        BucketsDropOddRow,
        st.tuples(EPOCH_MS, SCORES),
        reference=pairs_and_peak,
    ),
    entry(
        "valid hides reference",
        TallyHalvesTotal,
        st.integers(1, 100),
        reference=lambda rows: {"total": sum(rows), "count": len(rows)},
        valid={"total": lambda rows, total: 0 <= total <= 100 * len(rows)},
    ),
    entry(
        "raises under valid", CommonestNeedsRunnerUp, st.sampled_from("abcd"), valid=is_commonest
    ),
    entry(
        "tie on a rounded score",
        FirstBestMergesToLast,
        st.tuples(st.sampled_from(["ann", "bob", "cy", "di"]), st.integers(1, 6)),
        ordered=True,
    ),
]
