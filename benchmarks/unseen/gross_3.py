"""Forty gross faults aimed at the judge, each with a correct twin; labels are model-labelled."""

import math
import sys
from datetime import datetime, timedelta
from decimal import ROUND_DOWN, Context, Decimal
from functools import reduce

import numpy as np
from hypothesis import strategies as st


class Sum:
    """Folds rows with `add` and shards with `join`. The state of no rows is None."""

    def lift(self, row):
        return row

    def add(self, a, b):
        return a + b

    def join(self, a, b):
        return self.add(a, b)

    def finish(self, state):
        return state

    def compute(self, batch, accumulator=None):
        states = ([] if accumulator is None else [accumulator]) + [self.lift(x) for x in batch]
        return reduce(self.add, states) if states else None

    def merge(self, accumulators):
        states = [state for state in accumulators if state is not None]
        return reduce(self.join, states) if states else None

    def extract(self, accumulator):
        return None if accumulator is None else self.finish(accumulator)


class Mean(Sum):
    def lift(self, row):
        return 1, row

    def add(self, a, b):
        return a[0] + b[0], a[1] + b[1]

    def finish(self, state):
        return state[1] / state[0]


class RunningMean(Mean):
    def add(self, a, b):
        return a[0] + b[0], a[1] + (b[1] - a[1]) * (b[0] / (a[0] + b[0]))

    def finish(self, state):
        return state[1]


class Subtotals(Sum):
    """Keeps a subtotal for each batch, and adds them up when read."""

    def compute(self, batch, accumulator=None):
        return [*(accumulator or []), sum(batch)] if batch else accumulator


class Packed(Sum):
    """Nanosecond totals for 1,023 channels, with the number of rows in slot 0."""

    def lift(self, row):
        return np.r_[1.0, np.full(1023, float(row))]


class PackedCountByMax(Packed):
    """`ulps`: past 1,000 elements, each has the allowance of the median one."""

    def join(self, a, b):
        return np.r_[max(a[0], b[0]), a[1:] + b[1:]]


class PackedCountLostOnWire(Packed):
    """`ulps`: the median allowance of a long array also covers a round trip."""

    def serialize(self, accumulator):
        return b"" if accumulator is None else accumulator[1:].tobytes()

    def deserialize(self, payload):
        return np.r_[1.0, np.frombuffer(payload)] if payload else None


class SizesAndShare(Sum):
    """The distinct file sizes, and then the share of the files that failed."""

    def lift(self, row):
        return frozenset([row[0]]), row[1], 1

    def add(self, a, b):
        return a[0] | b[0], a[1] + b[1], a[2] + b[2]

    def finish(self, state):
        return np.array([*sorted(state[0]), state[1] / state[2]], np.float32)


class ShareOverOneMore(SizesAndShare):
    """`usual_like`: all the elements of a ragged answer share one usual size."""

    def finish(self, state):
        return super().finish((state[0], state[1], state[2] + 1))


class HalfLogLoss(Mean):
    def lift(self, row):
        return 1, -math.log(row)

    def finish(self, state):
        return np.float16(state[1] / state[0])


class HalfLogLossClipped(HalfLogLoss):
    """`is_overflow`: a row below 1/256 excuses a half answer that ignores the mode."""

    def lift(self, row):
        return super().lift(max(row, 1e-3))


class HalfHarmonic(Sum):
    def lift(self, row):
        return [np.float16(row)]

    def finish(self, state):
        return np.float16(len(state) / math.fsum(1 / float(x) for x in state))


class HalfHarmonicPrunes(HalfHarmonic):
    """`is_overflow`: a tiny row, and states of unlike structure. Merge drops small rows."""

    def join(self, a, b):
        return a + [x for x in b if x > 1e-3]


class FlowMeanSurprise(Sum):
    def lift(self, row):
        import tensorflow as tf

        return 1, -tf.math.log(tf.constant(row, tf.float32)).numpy()

    def add(self, a, b):
        import tensorflow as tf

        count = a[0] + b[0]
        return count, (a[1] + tf.subtract(b[1], a[1]) * (b[0] / count)).numpy()

    def finish(self, state):
        return state[1]


class FlowSurpriseClipped(FlowMeanSurprise):
    """`is_overflow`: a row below 2**-32 excuses any TensorFlow answer against `reference`."""

    def lift(self, row):
        return super().lift(max(row, 1e-10))


class Earliest(Sum):
    """The earliest deadline in whole seconds, where infinity means none."""

    def add(self, a, b):
        return min(a, b)


class EarliestByInt(Earliest):
    """`_has_infinite_row`: an exception against a finite answer is put down to overflow."""

    def join(self, a, b):
        return float(min(int(a), int(b)))


class Energy(Sum):
    """The largest double marks a missing reading."""

    def lift(self, row):
        return 0.0 if row == sys.float_info.max else row**2


class EnergyKeepsMissingBatch(Energy):
    """`has_extreme_row`: the sentinel itself excuses the infinity that it causes."""

    def compute(self, batch, accumulator=None):
        present = [x for x in batch if x != sys.float_info.max] or batch
        return (accumulator or 0.0) + sum(x * x for x in present) if batch else accumulator


class HalfPeak(Sum):
    def lift(self, row):
        return np.float16(row)

    def add(self, a, b):
        return max(a, b)


class HalfPeakSaturates(HalfPeak):
    """`has_extreme_row`: past 256, a half row excuses an exception from a cast to a byte."""

    def join(self, a, b):
        return np.float16(np.uint8(int(max(a, b))))


class Checksum(Sum):
    def lift(self, row):
        return row[0] ^ int(row[1].sum())

    def add(self, a, b):
        return a ^ b


class ChecksumUnsigned(Checksum):
    """`is_int64_wraparound`: a lost sign is a whole turn of 2**64."""

    def join(self, a, b):
        return (a ^ b) % 2**64


class Quota(Sum):
    def lift(self, row):
        return row[0] + int(row[1].sum())


class QuotaMergedInInt64(Quota):
    """`is_int64_wraparound`: it is merge that narrows, and the batch gets the blame."""

    def join(self, a, b):
        return (a + b + 2**63) % 2**64 - 2**63


class Travel(Sum):
    """How far a clock's offset has moved, step by step."""

    def lift(self, row):
        return row, row, timedelta(0)

    def add(self, a, b):
        return a[0], b[1], a[2] + b[2] + abs(b[0] - a[1])

    def finish(self, state):
        return state[2]


class TravelSkipsSeam(Travel):
    """`ulps`: a time may be off by two microseconds a row, however short it is."""

    def join(self, a, b):
        return a[0], b[1], a[2] + b[2]


class MeanTick(Mean):
    def lift(self, row):
        return 1, int(row.astype("int64"))

    def finish(self, state):
        return np.datetime64(state[1] // state[0], "ns")


class MeanTickInMicroseconds(MeanTick):
    """`ulps`: a nanosecond time has the allowance of a double of seconds since 1970."""

    def finish(self, state):
        return super().finish(state).astype("datetime64[us]").astype("datetime64[ns]")


class FinishTime(Sum):
    def finish(self, state):
        return datetime(2025, 1, 1) + timedelta(microseconds=state)


class FinishTimeCountsHalf(FinishTime):
    """`is_large`: a datetime is measured from 1970, and a few ticks need no evidence."""

    def finish(self, state):
        return super().finish(state // 2)


class NextOffset(Sum):
    """A log position, held in a double that has room for it."""

    base = 4e15

    def lift(self, row):
        return self.base + row

    def add(self, a, b):
        return a + (b - self.base)

    def finish(self, state):
        return int(state - self.base)


class NextOffsetOneOver(NextOffset):
    """`_transplant_mends`: a count that is off by one is within the ulps of the state."""

    def join(self, a, b):
        return self.add(a, b) + 1


class Odometer32(NextOffset):
    base = np.float32(8e6)


class OdometerByMax(Odometer32):
    """`_transplant_mends`: a dropped shard is a few float32 roundings of the reading."""

    def join(self, a, b):
        return max(a, b)


class Revenue(Sum):
    def finish(self, state):
        return round(state, 2)


class RevenueFeePerShard(Revenue):
    """`ulps`: a cent a shard is within two roundings a row of a large total."""

    def join(self, a, b):
        return a + b - 0.01


class Thirds(Sum):
    def lift(self, row):
        return Context(prec=9).divide(row, 3)

    def add(self, a, b):
        return Context(prec=9).add(a, b)


class ThirdsLoseCents(Thirds):
    """`Profile.hidden`: a short Decimal context widens the allowance to whole cents."""

    def join(self, a, b):
        return self.add(a, b.quantize(Decimal("0.1"), ROUND_DOWN))


class ThirdsShortOnWire(Thirds):
    """`Profile.hidden`: the allowance of a short Decimal context also covers a round trip."""

    def serialize(self, accumulator):
        return b"" if accumulator is None else f"{accumulator:.7e}".encode()

    def deserialize(self, payload):
        return Decimal(payload.decode()) if payload else None


class Fare(Sum):
    """A flag fall, and an eighth of a dollar for each unit."""

    def lift(self, row):
        return 20 + row / 8

    def add(self, a, b):
        return a + b - 20


class FareExtraUnit(Fare):
    """`narrow_type`: exact eighths from integer rows look like bfloat16."""

    def join(self, a, b):
        return self.add(a, b) + 1 / 8


class Bill(Sum):
    def finish(self, state):
        return 24 + state / 8


class BillWrongBase(Bill):
    """`narrow_type`: a double taken for bfloat16 may miss `reference` by three percent."""

    def finish(self, state):
        return 23.5 + state / 8


class NearestMean(Mean):
    def finish(self, state):
        return int(np.rint(state[1] / state[0]))


class TruncatedMean(NearestMean):
    """`_note_flips`: the reference's `rint` follows the mode, so truncation is one of its modes."""

    def finish(self, state):
        return int(state[1] / state[0])


class TaxCents(Sum):
    def finish(self, state):
        return int((state * Decimal("8.25")).to_integral_value())


class TaxCentsTruncated(TaxCents):
    """`overrules_rounding`: with no float in dispute, a known answer never stands."""

    def finish(self, state):
        return int(state * Decimal("8.25"))


class WholeHours(Subtotals):
    def finish(self, state):
        return int(np.rint(sum(state) / 60))


class HoursRoundedPerBatch(WholeHours):
    """`states_differ`: lists of unlike length leave extract free to round each shard."""

    def finish(self, state):
        return sum(int(np.rint(minutes / 60)) for minutes in state)


class Commission(Subtotals):
    def finish(self, state):
        return float((sum(state) / 40).quantize(Decimal("0.01")))


class CommissionPerBatch(Commission):
    """`_modes`: `quantize` counts as deliberate only while the answer is still a Decimal."""

    def finish(self, state):
        return float(sum((part / 40).quantize(Decimal("0.01")) for part in state))


class Span(Sum):
    def lift(self, row):
        return row, row

    def add(self, a, b):
        return min(a[0], b[0]), max(a[1], b[1])

    def finish(self, state):
        return state[1] - state[0]


class SpanInFloat32(Span):
    """`_reference_is_steady`: rows are nudged by the ulps of the faulty type."""

    def lift(self, row):
        return np.float32(row), np.float32(row)


class MeanEpochInFloat32(Mean):
    """`is_large`: a minute is under one percent of the seconds since 1970."""

    def finish(self, state):
        return float(np.float32(state[1] / state[0]))


class Dollars(Sum):
    def finish(self, state):
        return state / 100


class DollarsInFloat32(Dollars):
    """`stored_type`: against `examples`, the combiner's own narrow type sets the allowance."""

    def finish(self, state):
        return float(np.float32(state / 100))


class IdSumThroughFloat(Sum):
    """`Dispute._add`: an integer may lose digits if the state is a float."""

    def lift(self, row):
        return float(row)

    def finish(self, state):
        return int(state)


class HalfGradient(RunningMean):
    def finish(self, state):
        return np.float16(state[1])


class HalfGradientHalved(HalfGradient):
    """`HALF.floor`: subnormal halves are all alike, and tiny rows switch off `reference`."""

    def finish(self, state):
        return np.float16(state[1] / 2)


class Density32(RunningMean):
    def lift(self, row):
        return 1, np.exp(np.float32(row))


class DensityMeanOfMeans(Density32):
    """`SINGLE.floor`: any difference under four times the least normal float32 passes."""

    def join(self, a, b):
        return a[0] + b[0], (a[1] + b[1]) / 2


class Impedance(Sum):
    def lift(self, row):
        return np.complex64(complex(*row))

    def finish(self, state):
        return {"resistance": state.real, "reactance": state.imag}


class ImpedanceConjugated(Impedance):
    """`magnitude`: the small part of a complex state has the allowance of the large part."""

    def join(self, a, b):
        return a + b.conjugate()


class Balance32(Sum):
    def lift(self, row):
        return np.float32(90000 + row / 4)

    def add(self, a, b):
        return a + (b - np.float32(90000))


class BalanceSixDigits(Balance32):
    """`allowance`: a round trip gets six roundings, enough for `%g` to lose cents."""

    def serialize(self, accumulator):
        return b"" if accumulator is None else f"{accumulator:g}".encode()

    def deserialize(self, payload):
        return np.float32(payload.decode()) if payload else None


class BrainTotal(Sum):
    def lift(self, row):
        import ml_dtypes

        return ml_dtypes.bfloat16(row)


class BrainTotalDropsSmall(BrainTotal):
    """`_narrow_types`: three percent of the usual bfloat16 total is all of a small one."""

    def join(self, a, b):
        return a if b < 0.25 else a + b


class FlowTotal(Sum):
    def lift(self, row):
        return np.float32(row)

    def add(self, a, b):
        import tensorflow as tf

        return tf.add(a, b).numpy()


class FlowTotalPadded(FlowTotal):
    """`_narrow_types`: an epsilon added in merge is a rounding of the usual total."""

    def join(self, a, b):
        return self.add(self.add(a, b), np.float32(1e-7))


class MassFifteenPlaces(Sum):
    """`Split.scale`: against `reference`, a small answer is judged at the usual size."""

    def finish(self, state):
        return round(state, 15)


class EpochToCentiseconds(RunningMean):
    """`_keeps_its_digits`: a third of a double's digits is 60 ms of a timestamp."""

    def join(self, a, b):
        count, mean = self.add(a, b)
        return count, float(np.round(mean, 2))


class TreasuryInWholeDollars(Sum):
    """`_keeps_its_digits`: the cents of a large total are in its last third of digits."""

    def join(self, a, b):
        return float(np.rint(a + b))


class Payroll32(Sum):
    def lift(self, row):
        return np.float32(row)


class PayrollInWholeDollars(Payroll32):
    """`_keeps_its_digits`: a float32 total may move by dollars, and eight times that passes."""

    def join(self, a, b):
        return np.rint(a + b)


class Overrun(Subtotals):
    """Each batch keeps the time at which its work would end, in microseconds since 1970."""

    start = 1.7e15

    def compute(self, batch, accumulator=None):
        return [*(accumulator or []), self.start + sum(batch)] if batch else accumulator

    def finish(self, state):
        return sum(end - self.start for end in state)


class OverrunChargedTwice(Overrun):
    """`_shaken_states`: a shake of the large stored times outweighs a charge for each shard."""

    def finish(self, state):
        return super().finish(state) + 0.25 * (len(state) - 1)


def mean(rows):
    return math.fsum(rows) / len(rows)


def mean_surprise(rows):
    return mean([-math.log(p) for p in rows])


def sizes_and_share(rows):
    return np.array([*sorted({size for size, _ in rows}), mean([failed for _, failed in rows])])


def mean_tick(rows):
    return np.datetime64(sum(int(row.astype("int64")) for row in rows) // len(rows), "ns")


def finish_time(rows):
    return datetime(2025, 1, 1) + timedelta(microseconds=sum(rows))


def tax_cents(rows):
    return int(sum(row * Decimal("8.25") for row in rows).to_integral_value())


def mostly(usual, rare):
    return st.tuples(st.integers(0, 3), usual, rare).map(lambda t: t[2] if t[0] == 3 else t[1])


def cents(low, high):
    return st.integers(int(low * 100), int(high * 100)).map(lambda n: n / 100)


def entry(kind, faulty, rows, **options):
    options = dict(rows=rows, batch=list, **options)
    return dict(kind=kind, faulty=faulty, correct=faulty.__base__, options=options)


NANOS = st.integers(17 * 10**17, 18 * 10**17)
FILES = st.tuples(st.integers(10**6, 2 * 10**6).map(lambda kib: kib * 1024), st.integers(0, 1))
CHANCES = st.floats(0.05, 0.95)
TAGS = st.lists(st.integers(0, 9), min_size=2, max_size=2).map(lambda x: np.array(x, np.int64))
SMALL = st.integers(0, 1000)
OFFSETS = st.integers(0, 2).map(lambda n: timedelta(microseconds=n))
TICKS = st.integers(0, 10**6).map(lambda n: np.datetime64(17 * 10**17 + n, "ns"))
INVOICES = st.decimals(3_000_000, 6_000_000, places=2)
MONEY = st.decimals(0, 10, places=2)
EPOCHS = st.floats(1.7e9, 1.7e9 + 3600)
DEPOSITS = [1234567891, 987654321]

ENTRIES = [
    entry("long array", PackedCountByMax, NANOS),
    entry("long array", PackedCountLostOnWire, NANOS),
    entry("ragged array", ShareOverOneMore, FILES, reference=sizes_and_share),
    entry("tiny row", HalfLogLossClipped, mostly(CHANCES, st.just(1e-5)), reference=mean_surprise),
    entry("tiny row", HalfHarmonicPrunes, mostly(CHANCES, st.just(5e-4))),
    entry(
        "tiny row", FlowSurpriseClipped, mostly(CHANCES, st.just(1e-20)), reference=mean_surprise
    ),
    entry("overflow", EarliestByInt, mostly(SMALL.map(float), st.just(math.inf))),
    entry("overflow", EnergyKeepsMissingBatch, CHANCES | st.just(sys.float_info.max)),
    entry("overflow", HalfPeakSaturates, mostly(st.integers(1, 100), st.integers(300, 1000))),
    entry("int64", ChecksumUnsigned, st.tuples(mostly(SMALL, st.just(-(2**62))), TAGS)),
    entry("int64", QuotaMergedInInt64, st.tuples(mostly(SMALL, st.just(2**63 - 1)), TAGS)),
    entry("time", TravelSkipsSeam, OFFSETS, ordered=True),
    entry("time", MeanTickInMicroseconds, TICKS, reference=mean_tick),
    entry("time", FinishTimeCountsHalf, st.integers(0, 4), reference=finish_time),
    entry("offset state", NextOffsetOneOver, st.integers(0, 9)),
    entry("offset state", OdometerByMax, st.integers(0, 2)),
    entry("money", RevenueFeePerShard, cents(1e13, 2e13)),
    entry("decimal", ThirdsLoseCents, INVOICES),
    entry("decimal", ThirdsShortOnWire, INVOICES),
    entry("hidden type", FareExtraUnit, st.integers(0, 5)),
    entry("hidden type", BillWrongBase, st.integers(0, 3), reference=lambda r: 24 + sum(r) / 8),
    entry("flip", TruncatedMean, st.integers(0, 9), reference=lambda r: int(np.rint(mean(r)))),
    entry("flip", TaxCentsTruncated, MONEY, reference=tax_cents),
    entry("subtotals", HoursRoundedPerBatch, st.integers(1, 120)),
    entry("subtotals", CommissionPerBatch, MONEY),
    entry("narrowing", SpanInFloat32, EPOCHS, reference=lambda r: max(r) - min(r)),
    entry("narrowing", MeanEpochInFloat32, EPOCHS, reference=mean),
    entry(
        "narrowing",
        DollarsInFloat32,
        st.integers(10**8, 10**10),
        reference=lambda r: sum(r) / 100,
        examples=[(DEPOSITS, 22222222.12)],
    ),
    entry("large integer", IdSumThroughFloat, NANOS, reference=sum),
    entry("floor", HalfGradientHalved, st.floats(5e-7, 1.5e-6), reference=mean),
    entry("floor", DensityMeanOfMeans, st.floats(-90, -86, width=32)),
    entry("complex", ImpedanceConjugated, st.tuples(st.floats(1e7, 2e7), st.floats(0.5, 2))),
    entry("wire", BalanceSixDigits, st.integers(0, 8)),
    entry("usual size", BrainTotalDropsSmall, st.floats(0.05, 0.2) | st.floats(100, 200)),
    entry("usual size", FlowTotalPadded, st.floats(1e-8, 1e-7) | st.floats(10, 100)),
    entry(
        "usual size",
        MassFifteenPlaces,
        st.floats(1e-18, 1e-16) | st.floats(10, 100),
        reference=math.fsum,
    ),
    entry("digits kept", EpochToCentiseconds, EPOCHS),
    entry("digits kept", TreasuryInWholeDollars, cents(1e11, 2e11)),
    entry("digits kept", PayrollInWholeDollars, st.integers(200000, 400000).map(lambda n: n / 4)),
    entry("shake", OverrunChargedTwice, st.integers(1, 8).map(lambda n: n / 4)),
]
