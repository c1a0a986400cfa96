"""Gross faults aimed at the judge's excuses, with correct twins; labels are model-labelled."""

import math
from collections import Counter, OrderedDict, namedtuple
from datetime import datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from functools import reduce
from zoneinfo import ZoneInfo

import numpy as np
from hypothesis import strategies as st

CENT = Decimal("0.01")
FEE_RATE = Decimal("0.029371")
Credit = namedtuple("Credit", "amount")
Debit = namedtuple("Debit", "amount")


class Fold:
    """`add` takes in a row and `join` a shard. An accumulator with no rows is None."""

    def lift(self, row):
        return row

    def add(self, a, b):
        return a + b

    def join(self, a, b):
        return self.add(a, b)

    def finish(self, state):
        return state

    def compute(self, batch, accumulator=None):
        for state in map(self.lift, batch):
            accumulator = state if accumulator is None else self.add(accumulator, state)
        return accumulator

    def merge(self, accumulators):
        states = [state for state in accumulators if state is not None]
        return reduce(self.join, states) if states else None

    def extract(self, accumulator):
        return None if accumulator is None else self.finish(accumulator)


class Sums(Fold):
    def add(self, a, b):
        return tuple(x + y for x, y in zip(a, b, strict=True))


class Mean(Sums):
    def lift(self, row):
        return row, 1

    def finish(self, state):
        return state[0] / state[1]


class HalfMean(Mean):
    def finish(self, state):
        return np.float16(state[0] / state[1])


def mean_of_means(a, b):
    count = a[1] + b[1]
    return (a[0] / a[1] + b[0] / b[1]) / 2 * count, count


# Times.


class MicroLatency(Mean):
    pass


class MicroLatencyUnweighted(MicroLatency):
    """`ulps` for TIME, two microseconds a row: a mean of means of microsecond latencies."""

    def join(self, a, b):
        return mean_of_means(a, b)


class StallTime(Fold):
    def lift(self, row):
        import pandas as pd

        return pd.Timedelta(row, "ns")


class StallTimeLongest(StallTime):
    """`_tick` takes a pandas Timedelta to count microseconds: merge keeps the larger total."""

    def join(self, a, b):
        return max(a, b)


class GateDelay(Mean):
    def finish(self, state):
        return np.timedelta64(state[0] // state[1], "ps")


class GateDelayOneTooMany(GateDelay):
    """`_tick` knows no unit below ns, even against `reference`: the divisor is one too large."""

    def finish(self, state):
        return super().finish((state[0], state[1] + 1))


class LastAlarm(Fold):
    def add(self, a, b):
        return max(a, b)

    def finish(self, state):
        return datetime.fromtimestamp(state, ZoneInfo("America/New_York"))


class LastAlarmWallClock(LastAlarm):
    """`_scalar_gap`, as `==` ignores `fold`: merge goes by the wall clock and loses an hour."""

    def join(self, a, b):
        return int(self.finish(max(a, b)).replace(fold=0).timestamp())


# Large integers.


class FixedPointTotal(Fold):
    def lift(self, row):
        return row[1] << 64

    def finish(self, state):
        return state >> 64


class FixedPointLargest(FixedPointTotal):
    """`is_int64_wraparound`: any gap in Q64.64 is whole turns. Merge keeps the larger total."""

    def join(self, a, b):
        return max(a, b)


class PackedDigest(Fold):
    def lift(self, row):
        return 1 << 64 | row % 2**64

    def add(self, a, b):
        return ((a >> 64) + (b >> 64)) << 64 | (a ^ b) % 2**64

    def finish(self, state):
        return {"rows": state >> 64, "digest": f"{state % 2**64:016x}"}


class PackedDigestXor(PackedDigest):
    """`is_int64_wraparound`: the count sits above bit 64, and merge XORs it with the digest."""

    def join(self, a, b):
        return a ^ b


class WeiTotal(Fold):
    pass


class WeiTotalWrapped(WeiTotal):
    """`is_int64_wraparound`: the rows are Python integers, and only merge narrows them."""

    def join(self, a, b):
        return (a + b + 2**63) % 2**64 - 2**63


class NextId(Fold):
    def lift(self, row):
        return int(row, 16)

    def add(self, a, b):
        return max(a, b)

    def finish(self, state):
        return state + 1


class NextIdAsFloat(NextId):
    """`known._LARGE`: a 61-bit key goes through a double, and may name an id that is taken."""

    def finish(self, state):
        return np.array([state + 1]).astype(float)[0]


# Underflow.


class StepLoss(HalfMean):
    def lift(self, row):
        return float(row[0]), 1


class StepLossUnweighted(StepLoss):
    """`is_overflow`, blind branch: a learning rate makes every row tiny. A mean of means."""

    def join(self, a, b):
        return mean_of_means(a, b)


class TfLossTotal(Fold):
    def lift(self, row):
        return float(row[0])

    def finish(self, state):
        import tensorflow as tf

        return tf.constant(state, tf.float32)


class TfLossLargest(TfLossTotal):
    """`is_overflow`, blind branch: each row carries an epsilon. Merge keeps the larger total."""

    def join(self, a, b):
        return max(a, b)


class TorchLoss(Sums):
    def lift(self, row):
        return row, 0.5

    def finish(self, state):
        import torch

        return torch.tensor(state[0] / state[1] / 2, dtype=torch.float16)


class TorchLossSkipsConverged(TorchLoss):
    """`is_overflow`, blind branch: merge takes a shard with almost no loss to be empty."""

    def join(self, a, b):
        return a if b[0] < 0.003 else b if a[0] < 0.003 else self.add(a, b)


class HalfGradient(HalfMean):
    pass


class HalfGradientUnweighted(HalfGradient):
    """`HALF.floor`, which allows sixteen subnormal steps: a mean of means of small gradients."""

    def join(self, a, b):
        return mean_of_means(a, b)


class Likelihood(Mean):
    def finish(self, state):
        return np.float32(state[0] / state[1])


class LikelihoodUnweighted(Likelihood):
    """`SINGLE.floor`, which reaches into the normal numbers: a mean of means."""

    def join(self, a, b):
        return mean_of_means(a, b)


# Overflow.


class FileSizes(Fold):
    def lift(self, row):
        return row, 1, row

    def add(self, a, b):
        return a[0] + b[0], a[1] + b[1], max(a[2], b[2])

    def finish(self, state):
        return {"mean_mb": np.float32(state[0] / state[1] / 1e6), "largest": state[2]}


class FileSizesUint32(FileSizes):
    """`has_extreme_row` with a float32 in the answer: merge raises on a file over 4 GiB."""

    def join(self, a, b):
        total, count, largest = self.add(a, b)
        return total, count, int(np.uint32(largest))


class ClassScores(FileSizes):
    def lift(self, row):
        return row[1], 1, row[0]

    def finish(self, state):
        return {"score": np.float16(state[0] / state[1]), "classes": state[2] + 1}


class ClassScoresByte(ClassScores):
    """`has_extreme_row`, where half precision makes 257 extreme: merge puts a label in a byte."""

    def join(self, a, b):
        total, count, label = self.add(a, b)
        return total, count, bytes([label])[0]


class HalfRms(Mean):
    def lift(self, row):
        return row * row, 1

    def finish(self, state):
        return np.float16(math.sqrt(state[0] / state[1]))


class HalfRmsNarrowMerge(HalfRms):
    """`has_extreme_row`: merge keeps the mean square in float16, so an RMS of 300 is infinite."""

    def join(self, a, b):
        total, count = self.add(a, b)
        with np.errstate(over="ignore"):
            return float(np.float16(total / count)) * count, count


class DeadlineSeconds(Fold):
    def lift(self, row):
        return row / 8

    def add(self, a, b):
        return min(a, b)


class DeadlineSecondsBranchless(DeadlineSeconds):
    """`_has_infinite_row`: a minimum by arithmetic is NaN once a shard has no deadline."""

    def join(self, a, b):
        return (a + b - abs(a - b)) / 2


class Traffic(Mean):
    def finish(self, state):
        mean = state[0] / state[1]
        return {"bytes": np.float32(mean), "bits": np.float32(8 * mean)}


class TrafficInt32(Traffic):
    """`_near_the_limit` takes a float32 answer past 2**32 for a climb: merge raises on int32."""

    def join(self, a, b):
        return int(np.int32(a[0])) + int(np.int32(b[0])), a[1] + b[1]


class Altitude(Mean):
    def finish(self, state):
        feet = state[0] / state[1]
        return {"feet": np.float16(feet), "metres": np.float16(feet * 0.3048)}


class AltitudeHalfTotal(Altitude):
    """`_HEADROOM` takes a half past 4094 for a climb: the mean of two altitudes is infinite."""

    def join(self, a, b):
        with np.errstate(over="ignore"):
            return float(np.float16(a[0] + b[0])), a[1] + b[1]


# Hidden types.


class ClosingPrice(Fold):
    def lift(self, row):
        return Decimal(row) / 8

    def add(self, a, b):
        return b


class ClosingPriceOpens(ClosingPrice):
    """`Profile.hidden` takes Decimal eighths for bfloat16: merge keeps the opening price."""

    def join(self, a, b):
        return a


class LastBid(ClosingPrice):
    def lift(self, row):
        return row / 16


class LastBidHighest(LastBid):
    """`Profile.hidden` takes sixteenths of a dollar for bfloat16: merge keeps the higher bid."""

    def join(self, a, b):
        return max(a, b)


class Revenue(Fold):
    def finish(self, state):
        return state / 100


class RevenueBfloat(Revenue):
    """`Profile.hidden` grants bfloat16 its ulps: a total of money is tens of dollars off."""

    def lift(self, row):
        import ml_dtypes

        return float(ml_dtypes.bfloat16(row / 100))

    def add(self, a, b):
        return self.lift((a + b) * 100)

    def finish(self, state):
        return state


# The usual size.


class HalfRate(HalfMean):
    pass


class HalfRateFloored(HalfRate):
    """`_out_of_reach` allows four eps of the usual size: merge lifts a mean below 2 up to 2."""

    def join(self, a, b):
        total, count = self.add(a, b)
        return max(total, 2.0 * count), count


class TfHighestBalance(Fold):
    def lift(self, row):
        return row / 4

    def add(self, a, b):
        return max(a, b)

    def finish(self, state):
        import tensorflow as tf

        return tf.constant(state, tf.float32)


class TfHighestBalanceFromZero(TfHighestBalance):
    """`_out_of_reach` allows four eps of the usual size: merge starts its maximum at zero."""

    def join(self, a, b):
        return max(0.0, a, b)


class BfloatReward(Mean):
    def finish(self, state):
        import ml_dtypes

        return float(ml_dtypes.bfloat16(state[0] / state[1]))


class BfloatRewardUnsigned(BfloatReward):
    """`_out_of_reach` allows 3% of a usual bfloat16: merge drops the sign of a total."""

    def join(self, a, b):
        return abs(a[0] + b[0]), a[1] + b[1]


class Impedance(Mean):
    def finish(self, state):
        return np.complex64(state[0] / state[1])


class ImpedanceRealOnly(Impedance):
    """`magnitude` of a complex number hides its smaller part: merge drops the reactance."""

    def join(self, a, b):
        return complex(a[0].real + b[0].real), a[1] + b[1]


# Shaken states.


class Span(Fold):
    def add(self, a, b):
        return min(a[0], b[0]), max(a[1], b[1])

    def finish(self, state):
        return float(state[1]) - float(state[0])


class KelvinSwing(Span):
    def lift(self, row):
        return (np.float16(273.25 + row),) * 2


class KelvinSwingFirstLow(KelvinSwing):
    """`_shaken_states` moves exact halves that extract subtracts: merge keeps the first low."""

    def join(self, a, b):
        return a[0], max(a[1], b[1])


class PulseWidth(Span):
    def lift(self, row):
        return (1.7e18 + 256.0 * row,) * 2


class PulseWidthLongestShard(PulseWidth):
    """`_shaken_states` moves exact epoch nanoseconds: merge keeps the wider span, not both."""

    def join(self, a, b):
        return max(a, b, key=self.finish)


# Rounding in extract.


class Invoice(Fold):
    def lift(self, row):
        return Decimal(row), Decimal(0)

    def add(self, a, b):
        return a[0] + b[0], max(a[1], b[1])

    def finish(self, state):
        return (state[0] + state[1]).quantize(Decimal(1))


class InvoiceDefaultShipping(Invoice):
    """`_modes` allows eight steps of extract's `quantize`: merge brings back waived shipping."""

    def join(self, a, b):
        return a[0] + b[0], Decimal("4.95")


class Seats(Invoice):
    def lift(self, row):
        return float(row), 0.0

    def finish(self, state):
        return np.rint(state[0] + state[1])


class SeatsDefaultMargin(Seats):
    """`_modes` allows eight steps of extract's `rint`: merge brings back a default margin."""

    def join(self, a, b):
        return a[0] + b[0], 2.75


class Cents(Fold):
    def lift(self, row):
        return round(row * 100)


class CentsTruncated(Cents):
    """`_transplant_mends`: `int` cuts a float total, so a few cents come out a cent short."""

    def lift(self, row):
        return row

    def finish(self, state):
        return int(state * 100)


class BilledHours(Fold):
    def finish(self, state):
        return -(-state // 60)


class BilledHoursFloat(BilledHours):
    """`_transplant_mends`: the ceiling of a float total bills a whole hour too many."""

    def lift(self, row):
        return row / 60

    def finish(self, state):
        return math.ceil(state)


class TopSeller(Sums):
    def finish(self, state):
        return "a" if state[0] >= state[1] else "b"


class TopSellerFloat(TopSeller):
    """`_note_flips`: totals in float dollars give a tie to the wrong key."""

    def lift(self, row):
        return tuple(cents / 100 for cents in row)


# Known answers.


class NetBalance(Sums):
    def lift(self, row):
        return max(row, 0), max(-row, 0)

    def finish(self, state):
        return (state[0] - state[1]) / 100


class NetBalanceSingle(NetBalance):
    """`overrules_rounding` spares a sum that cancels: extract nets money in float32."""

    def finish(self, state):
        return float(np.float32(state[0] / 100) - np.float32(state[1] / 100))


class CardFee(Fold):
    def finish(self, state):
        return (state * FEE_RATE).quantize(CENT)


class CardFeeRoundedTwice(CardFee):
    """`_reference_is_steady` fails on `quantize`: half a cent is added before rounding."""

    def finish(self, state):
        return (state * FEE_RATE + CENT / 2).quantize(CENT)


class Jitter(Sums):
    def lift(self, row):
        return 1, Fraction(row), Fraction(row) ** 2

    def finish(self, state):
        return float(state[2] / state[0] - (state[1] / state[0]) ** 2)


def textbook_variance(state):
    count, total, squares = map(float, state)
    return squares / count - (total / count) * (total / count)


def variance_of_ticks(rows):
    ticks = [Fraction(row) * 4 for row in rows]
    if any(tick.denominator != 1 for tick in ticks):
        raise ValueError("the clock ticks four times a second")
    mean = sum(ticks) / len(ticks)
    return float(sum((tick - mean) ** 2 for tick in ticks) / len(ticks) / 16)


class JitterTextbook(Jitter):
    """`_reference_is_steady` fails if the reference refuses nudged rows: extract cancels."""

    def finish(self, state):
        return textbook_variance(state)


class EventJitter(Jitter):
    def lift(self, row):
        return super().lift(float(row[0]))


class EventJitterTextbook(EventJitter):
    """`_weigh` doubts `examples` with an extreme row, here a p-value: extract cancels."""

    def finish(self, state):
        return textbook_variance(state)


def event(second):
    return np.array([1.7e9 + second, 1.0, 2.0, 1e-90])


# What the comparison does not look at.


class Ranking(Fold):
    def lift(self, row):
        return {row: 1}

    def add(self, a, b):
        counts = Counter(a) + Counter(b)
        return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))

    def finish(self, state):
        return OrderedDict(state)


class RankingAscending(Ranking):
    """`_dicts` ignores the order of an OrderedDict: merge ranks the rarest key first."""

    def join(self, a, b):
        return dict(reversed(self.add(a, b).items()))


class Settlement(Fold):
    def finish(self, state):
        return Credit(state) if state >= 0 else Debit(-state)


class SettlementFlipped(Settlement):
    """`_sequences` ignores a named tuple's class, even against `reference`: debit for credit."""

    def finish(self, state):
        return Debit(state) if state >= 0 else Credit(-state)


class Dollars(Decimal):
    currency = "USD"


class Euros(Decimal):
    currency = "EUR"


class Payout(Fold):
    def finish(self, state):
        return Dollars(state)


class PayoutInEuros(Payout):
    """`_scalar_gap` ignores a number's class: the amount is paid in the wrong currency."""

    def finish(self, state):
        return Euros(state)


def grid(low, high, step):
    return st.integers(low, high).map(lambda n: n * step)


def mostly(usual, rare):
    return st.tuples(st.integers(0, 3), usual, rare).map(lambda t: t[2] if t[0] == 1 else t[1])


def entry(kind, faulty, rows, **options):
    options = dict(rows=rows, batch=list, **options)
    return dict(kind=kind, faulty=faulty, correct=faulty.__base__, options=options)


ENTRIES = [
    entry("time", MicroLatencyUnweighted, grid(1, 8, timedelta(microseconds=1))),
    entry("time", StallTimeLongest, st.integers(50, 900)),
    entry(
        "time",
        GateDelayOneTooMany,
        st.integers(100, 900),
        reference=lambda rows: np.timedelta64(sum(rows) // len(rows), "ps"),
    ),
    entry("time", LastAlarmWallClock, grid(0, 59, 60).map(lambda s: 1_699_164_000 + s)),
    entry("large integer", FixedPointLargest, st.tuples(st.integers(), st.integers(1, 500))),
    entry(
        "large integer", PackedDigestXor, mostly(st.integers(0, 10**9), st.integers(2**62, 2**63))
    ),
    entry("large integer", WeiTotalWrapped, mostly(st.integers(1, 10**9), grid(5, 9, 10**18))),
    entry(
        "large integer",
        NextIdAsFloat,
        st.integers(2**60, 2**60 + 10**6).map(hex),
        reference=lambda rows: max(int(row, 16) for row in rows) + 1,
    ),
    entry(
        "underflow", StepLossUnweighted, grid(1, 80, 0.125).map(lambda x: np.array([x, 0.9, 1e-4]))
    ),
    entry("underflow", TfLossLargest, grid(1, 80, 0.125).map(lambda x: np.array([x, 0.9, 1e-12]))),
    entry("underflow", TorchLossSkipsConverged, mostly(grid(1, 80, 0.125), grid(1, 8, 2.0**-12))),
    entry("underflow", HalfGradientUnweighted, grid(2, 16, 2.0**-24)),
    entry("underflow", LikelihoodUnweighted, grid(8, 32, 2.0**-129)),
    entry("overflow", FileSizesUint32, mostly(st.integers(1, 10**8), grid(5, 9, 10**9))),
    entry(
        "overflow",
        ClassScoresByte,
        st.tuples(mostly(st.integers(0, 99), st.integers(300, 399)), grid(1, 16, 0.0625)),
    ),
    entry("overflow", HalfRmsNarrowMerge, mostly(grid(4, 160, 0.25), grid(300, 500, 1.0))),
    entry("overflow", DeadlineSecondsBranchless, mostly(grid(1, 900, 1.0), st.just(math.inf))),
    entry("overflow", TrafficInt32, st.integers(5 * 10**9, 9 * 10**9)),
    entry("overflow", AltitudeHalfTotal, grid(330, 410, 100.0)),
    entry("hidden type", ClosingPriceOpens, st.integers(240, 247), ordered=True),
    entry("hidden type", LastBidHighest, st.integers(241, 248), ordered=True),
    entry("hidden type", RevenueBfloat, st.integers(100_000, 900_000)),
    entry("usual size", HalfRateFloored, mostly(grid(4000, 8000, 0.25), grid(1, 6, 0.25))),
    entry(
        "usual size",
        TfHighestBalanceFromZero,
        mostly(grid(2 * 10**7, 3 * 10**7, 0.5), grid(-4, -1, 1.0)),
    ),
    entry("usual size", BfloatRewardUnsigned, mostly(grid(300, 480, 0.25), grid(-4, -1, 0.25))),
    entry("complex", ImpedanceRealOnly, st.builds(complex, grid(10, 15, 1e6), grid(1, 8, 1.0))),
    entry("shaken state", KelvinSwingFirstLow, grid(80, 86, 0.25)),
    entry("shaken state", PulseWidthLongestShard, st.integers(0, 4)),
    entry("rounding in extract", InvoiceDefaultShipping, st.integers(1, 30)),
    entry("rounding in extract", SeatsDefaultMargin, st.integers(1, 9)),
    entry("threshold", CentsTruncated, st.integers(1, 9).map(lambda cents: cents / 100)),
    entry("threshold", BilledHoursFloat, st.sampled_from([6, 12, 24, 48, 66, 84, 96])),
    entry("threshold", TopSellerFloat, st.tuples(grid(0, 3, 10), grid(0, 3, 10))),
    entry(
        "known answer",
        NetBalanceSingle,
        st.builds(
            lambda sign, cents: sign * (10**10 + cents),
            st.sampled_from([1, -1]),
            st.integers(1, 2000),
        ),
        reference=lambda rows: sum(rows) / 100,
    ),
    entry(
        "known answer",
        CardFeeRoundedTwice,
        grid(50, 300, CENT),
        reference=lambda rows: (sum(rows) * FEE_RATE).quantize(CENT),
    ),
    entry(
        "known answer",
        JitterTextbook,
        grid(0, 80, 0.25).map(lambda s: 1.7e9 + s),
        reference=variance_of_ticks,
    ),
    entry(
        "known answer",
        EventJitterTextbook,
        st.integers(0, 20).map(event),
        examples=[([event(1), event(5)], 4.0), ([event(0), event(20)], 100.0)],
    ),
    entry("unseen", RankingAscending, st.sampled_from("abcd")),
    entry(
        "unseen",
        SettlementFlipped,
        st.integers(-500, 500),
        reference=lambda rows: Settlement().finish(sum(rows)),
    ),
    entry("unseen", PayoutInEuros, st.integers(1, 500), reference=lambda rows: Dollars(sum(rows))),
]
