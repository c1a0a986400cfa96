"""Forty gross faults aimed at the judge, each with a correct twin; labels are model-labelled."""

import math
from collections import Counter, UserDict
from dataclasses import dataclass, field
from datetime import timedelta
from decimal import Decimal, localcontext
from functools import partial

import numpy as np
from hypothesis import strategies as st

from combiner_check import Contract, valid

CENT = Decimal("0.01")


def grid(low, high, step):
    return st.integers(low, high).map(lambda k: k * step)


def sometimes(usual, rare, one_in=4):
    return st.sampled_from([usual] * (one_in - 1) + [rare]).flatmap(lambda rows: rows)


def stamped(values):
    return st.tuples(st.integers(1000, 1099), values)


def mean(values):
    return math.fsum(values) / len(values)


def to_places(number, step=CENT):
    return float(Decimal(float(number)).quantize(step))


class Parts:
    """One summary for each batch, combined in extract."""

    def part(self, batch):
        return sum(batch)

    def compute(self, batch, accumulator=None):
        parts = [] if accumulator is None else accumulator
        if len(batch):
            parts.append(self.part(batch))
        return parts

    def merge(self, accumulators):
        return [part for parts in accumulators for part in parts]


class Rows:
    """All the rows, in one array."""

    dtype = np.float64

    def compute(self, batch, accumulator=None):
        rows = np.array(batch, self.dtype)
        return rows if accumulator is None else self.merge([accumulator, rows])

    def merge(self, accumulators):
        return np.concatenate(accumulators)


class Sums:
    """A tuple of numbers that add up."""

    def part(self, batch):
        return len(batch), sum(batch)

    def compute(self, batch, accumulator=None):
        part = self.part(batch)
        return part if accumulator is None else self.add([accumulator, part])

    def add(self, accumulators):
        return tuple(map(sum, zip(*accumulators, strict=True)))

    def merge(self, accumulators):
        return self.add(accumulators)

    def extract(self, accumulator):
        return accumulator


# Several gaps inside one leaf share a place, and only the last is kept.


def spread_and_heading(rows):
    return float(np.std(rows)), math.radians(mean(rows))


def least_and_heading(rows):
    return {min(rows) / 512, math.radians(mean(rows))}


def centre_and_heading(rows):
    return float(np.median(rows)), math.radians(mean(rows))


class Heading(Rows):
    def extract(self, rows):
        return np.array(spread_and_heading(rows.tolist()), np.float16)


class HeadingVariance(Heading):
    """Last gap wins: the variance stands where the deviation should."""

    def extract(self, rows):
        return np.array([rows.var(), math.radians(mean(rows))], np.float16)


class Marks(Rows):
    def extract(self, rows):
        return set(map(np.float16, least_and_heading(rows.tolist())))


class MarksFromMax(Marks):
    """Last gap wins: the lower mark of a set comes from the maximum."""

    def extract(self, rows):
        return {np.float16(rows.max() / 512), np.float16(math.radians(mean(rows)))}


class TensorHeading(Rows):
    def centre(self, rows):
        return np.median(rows)

    def extract(self, rows):
        import tensorflow as tf

        return tf.constant(np.float16([self.centre(rows), math.radians(mean(rows))]))


class TensorHeadingUnsorted(TensorHeading):
    """Last gap wins: the median is the middle of rows that were never sorted."""

    def centre(self, rows):
        return rows[len(rows) // 2]


# Extract rounds each shard, and a rounding mode moves that.


class Tax(Parts):
    def extract(self, parts):
        return float(sum(parts) * Decimal("0.00073"))


class TaxByShard(Tax):
    """Extract's rounding is evidence: the tax is rounded to cents shard by shard."""

    def extract(self, parts):
        return float(sum((cents * Decimal("0.00073")).quantize(CENT) for cents in parts))


class Airtime(Parts):
    def extract(self, parts):
        return timedelta(seconds=sum(parts))


class AirtimeByShard(Airtime):
    """Extract's rounding is evidence: each shard is rounded to whole minutes."""

    def extract(self, parts):
        return timedelta(minutes=int(sum((Decimal(x) / 60).to_integral_value() for x in parts)))


class Split(Parts):
    def shares(self, cents):
        return [cents * Decimal("0.0031"), cents * Decimal("0.0069")]

    def extract(self, parts):
        return np.array(self.shares(sum(parts)), np.float32)


class SplitByShard(Split):
    """Extract's rounding is evidence: an array of shares is rounded to dimes shard by shard."""

    def extract(self, parts):
        rounded = [[x.quantize(Decimal("0.1")) for x in self.shares(part)] for part in parts]
        return np.array([sum(column) for column in zip(*rounded, strict=True)], np.float32)


# A loss of digits is sought only in the part of the accumulator that the walker opens.


@dataclass
class Tab:
    count: int
    total: Decimal = field(compare=False)


class Ledger(UserDict):
    _total = Decimal(0)


class Fees:
    def subtotal(self, batch):
        return sum(batch) * Decimal("0.00037")

    def compute(self, batch, accumulator=None):
        tab = Tab(len(batch), self.subtotal(batch))
        return tab if accumulator is None else self.merge([accumulator, tab])

    def merge(self, tabs):
        return Tab(sum(x.count for x in tabs), sum(x.total for x in tabs))

    def extract(self, tab):
        return float(tab.total)


class FeesInCents(Fees):
    """State out of sight: a subtotal in an uncompared field is rounded to cents."""

    def subtotal(self, batch):
        return super().subtotal(batch).quantize(CENT)


class Usage:
    def subtotal(self, batch):
        return Decimal(sum(batch)) / 64

    def compute(self, batch, accumulator=None):
        ledger = Ledger(calls=len(batch))
        ledger._total = self.subtotal(batch)
        return ledger if accumulator is None else self.merge([accumulator, ledger])

    def merge(self, ledgers):
        ledger = Ledger(calls=sum(x["calls"] for x in ledgers))
        ledger._total = sum(x._total for x in ledgers)
        return ledger

    def extract(self, ledger):
        return {"calls": ledger["calls"], "units": float(ledger._total)}


class UsageInUnits(Usage):
    """State out of sight: a mapping's private subtotal is rounded to whole units."""

    def subtotal(self, batch):
        return super().subtotal(batch).to_integral_value()


# A reference that rounds in Decimals follows the mode, so it seems to leave a tie.


def mean_price(rows):
    return int((Decimal(sum(rows)) / len(rows)).to_integral_value())


def stars(rows):
    return f"{Decimal(sum(rows)) / len(rows):.1f} stars"


def nearest_hours(rows):
    return {"hours": int((Decimal(sum(rows)) / 60).quantize(Decimal(1)))}


class Price(Sums):
    def extract(self, state):
        return round(Decimal(state[1]) / state[0])


class PriceFloored(Price):
    """The mode flips the reference: the mean is floored instead of rounded."""

    def extract(self, state):
        return state[1] // state[0]


class Stars(Sums):
    def extract(self, state):
        return f"{Decimal(state[1]) / state[0]:.1f} stars"


class StarsCut(Stars):
    """The mode flips the reference: the label's digits are cut instead of rounded."""

    def extract(self, state):
        tenths = 10 * state[1] // state[0]
        return f"{tenths // 10}.{tenths % 10} stars"


class Hours(Sums):
    def extract(self, state):
        return {"hours": round(Decimal(state[1]) / 60)}


class HoursCeiling(Hours):
    """The mode flips the reference: every started hour counts."""

    def extract(self, state):
        return {"hours": -(-state[1] // 60)}


# A reference overrules rounding only past 1% of the usual size.


class Spend(Sums):
    def extract(self, state):
        return float(state[1])


class SpendInCents(Spend):
    """Small beside the usual size: micropayments are reported in whole cents."""

    def extract(self, state):
        return to_places(state[1])


class Dose(Sums):
    def extract(self, state):
        return np.float32(state[1] / state[0])


class DoseForDisplay(Dose):
    """Small beside the usual size: a float32 mean is given to one decimal place."""

    def extract(self, state):
        return np.float32(to_places(state[1] / state[0], Decimal("0.1")))


# An accumulator's loss of digits is measured against its usual size.


def count_and_total(rows):
    return len(rows), math.fsum(rows)


class Revenue(Sums):
    def part(self, batch):
        return len(batch), np.float32(math.fsum(batch))


class RevenueInCents(Revenue):
    """Digits held to the usual size: each float32 subtotal is rounded to cents."""

    def part(self, batch):
        return len(batch), np.float32(to_places(math.fsum(batch)))


class Energy(Sums):
    def part(self, batch):
        return len(batch), math.fsum(batch)


class EnergySixPlaces(Energy):
    """Digits held to the usual size: each subtotal is rounded to six places."""

    def part(self, batch):
        return len(batch), to_places(math.fsum(batch), Decimal("1e-6"))


# Out of the mode's reach, a small number may be off by roundings of its usual size.


class HalfLoss(Parts):
    guard = 0.0

    def part(self, batch):
        return len(batch), np.float16((math.fsum(x for _, x in batch) + self.guard) / len(batch))

    def weight(self, count):
        return count

    def extract(self, parts):
        total = math.fsum(self.weight(n) * float(x) for n, x in parts)
        return np.float16(total / sum(n for n, _ in parts))


class HalfLossGuarded(HalfLoss):
    """Residue of the usual size: an epsilon goes into each batch's numerator."""

    guard = 1e-3


class TensorLoss(Parts):
    guard = 0.0

    def part(self, batch):
        import tensorflow as tf

        return len(batch), tf.reduce_sum(np.float32([x for _, x in batch] + [self.guard]))

    def extract(self, parts):
        import tensorflow as tf

        return tf.reduce_sum(tf.stack([x for _, x in parts])) / float(sum(n for n, _ in parts))


class TensorLossGuarded(TensorLoss):
    """Residue of the usual size: Keras's epsilon is added to each batch's sum."""

    guard = 1e-7


# With a vanishing row, any array gets that residue.


class Features(Parts):
    dtype, guard = np.float32, 0.0

    def part(self, batch):
        return len(batch), (np.sum(batch, axis=0) + self.guard).astype(self.dtype)

    def extract(self, parts):
        total = np.sum([x for _, x in parts], axis=0, dtype=float)
        return (total / sum(n for n, _ in parts)).astype(self.dtype)


class FeaturesGuarded(Features):
    """A vanishing row: an epsilon is added to each batch's float32 sums."""

    guard = 1e-7


class WideFeatures(Features):
    dtype = np.float64


class WideFeaturesGuarded(WideFeatures):
    """A vanishing row: an epsilon is added to each batch's float64 sums."""

    guard = 1e-15


# Exact doubles on a binary grid are taken for half precision.


class Contrast(Parts):
    def part(self, batch):
        return np.array([x for _, x in batch])

    def extract(self, parts):
        return float(np.ptp(np.concatenate(parts)))


class ContrastHalfOpen(Contrast):
    """Doubles taken for bfloat16: several shards give a range one 8-bit level too wide."""

    def extract(self, parts):
        return super().extract(parts) + (len(parts) > 1) / 256


class Swing(Contrast):
    pass


class SwingHalfOpen(Swing):
    """Doubles taken for float16: several shards pad the range by a 10-bit level at each end."""

    def extract(self, parts):
        return super().extract(parts) + (len(parts) > 1) * 2 / 1024


# A loss that grows row by row is taken for drift.


class HalfMean(HalfLoss):
    pass


class HalfMeanCapped(HalfMean):
    """Gradual means drift: a batch's weight is capped at 1,000, but the divisor is not."""

    def weight(self, count):
        return min(count, 1000)


class BfloatMean(Parts):
    def weight(self, count):
        return count

    def narrow(self, number):
        import tensorflow as tf

        return tf.constant(number, tf.bfloat16)

    def part(self, batch):
        return len(batch), self.narrow(mean(batch))

    def extract(self, parts):
        total = math.fsum(self.weight(n) * float(x) for n, x in parts)
        return self.narrow(total / sum(n for n, _ in parts))


class BfloatMeanCapped(BfloatMean):
    """Gradual means drift: a batch's weight saturates like a byte."""

    def weight(self, count):
        return min(count, 255)


# Any infinity on an extreme row is taken for an overflow that had to happen.


class HalfRms(Parts):
    def part(self, batch):
        return len(batch), np.float16(math.sqrt(mean([x * x for x in batch])))

    def square(self, rms):
        return float(rms) ** 2

    def extract(self, parts):
        total = math.fsum(n * self.square(x) for n, x in parts)
        return np.float16(math.sqrt(total / sum(n for n, _ in parts)))


class HalfRmsSquaredNarrow(HalfRms):
    """Extreme rows: a shard's value is squared before it is widened, so 300 gives infinity."""

    def square(self, rms):
        with np.errstate(over="ignore"):
            return float(rms * rms)


class Norm:
    def compute(self, batch, accumulator=None):
        return math.hypot(accumulator or 0.0, *batch)

    def merge(self, norms):
        return math.hypot(*norms)

    def extract(self, norm):
        return norm


class NormSquared(Norm):
    """Extreme rows: merge squares the norms that compute took care not to square."""

    def merge(self, norms):
        norms = [x for x in norms if x]
        return norms[0] if len(norms) == 1 else math.sqrt(sum(x * x for x in norms))


# A field that climbs excuses any arithmetic error or ValueError.


class Growth:
    one = Decimal(1)

    def count(self, batch):
        return len(batch)

    def compute(self, batch, accumulator=None):
        count, product = accumulator or (0, self.one)
        return count + self.count(batch), math.prod(batch, start=product)

    def merge(self, states):
        return sum(n for n, _ in states), math.prod(x for _, x in states)

    def extract(self, state):
        return {"steps": state[0], "growth": state[1]}


class GrowthByteCount(Growth):
    """A climbing field: the batch's length goes through one byte, and raises past 255."""

    def count(self, batch):
        return bytes([len(batch)])[0]


class FloatGrowth(Growth):
    one = 1.0


class FloatGrowthBuffer(FloatGrowth):
    """A climbing field: the batch is copied into a buffer of 256, and raises past that."""

    def count(self, batch):
        buffer = np.zeros(256)
        buffer[: len(batch)] = batch
        return int(np.count_nonzero(buffer))


# On tiny rows, any gap out of the mode's reach is presumed to be underflow.


def log_loss(rows):
    return -mean([math.log(p) for p in rows])


class TensorLogLoss(Rows):
    dtype, least = np.float32, 0.0

    def extract(self, rows):
        import tensorflow as tf

        return -tf.reduce_sum(tf.math.log(tf.maximum(rows, self.least))) / float(len(rows))


class TensorLogLossClipped(TensorLogLoss):
    """Underflow presumed: probabilities are clipped at 1e-12."""

    least = 1e-12


class HalfLogLoss(Rows):
    dtype, least = np.float16, 0.0

    def extract(self, rows):
        return np.float16(log_loss([max(p, self.least) for p in rows.tolist()]))


class HalfLogLossClipped(HalfLogLoss):
    """Underflow presumed: half-precision probabilities are clipped at 2e-3."""

    least = 2e-3


# With an infinite row, an exception may take the finite fields with it.


class Summary(Sums):
    def part(self, batch):
        finite = [x for x in batch if math.isfinite(x)]
        return len(batch), sum(batch, 0.0), sum(finite, 0.0)


class SummaryFsum(Summary):
    """An infinite row: merge uses fsum, which raises on both infinities and loses the count."""

    def merge(self, states):
        counts, totals, finite = zip(*states, strict=True)
        return sum(counts), math.fsum(totals), math.fsum(finite)


class Leases:
    def carried(self, longest):
        return longest

    def compute(self, batch, accumulator=None):
        count, shortest, longest = accumulator or (0, math.inf, 0.0)
        if count and batch:
            longest = self.carried(longest)
        return count + len(batch), min([shortest, *batch]), max([longest, *batch])

    def merge(self, states):
        counts, shortest, longest = zip(*states, strict=True)
        return sum(counts), min(shortest), max(longest)

    def extract(self, state):
        return dict(zip(("count", "shortest", "longest"), state, strict=True))


class LeasesWholeSeconds(Leases):
    """An infinite row: the carried maximum goes through int, which raises on an endless lease."""

    def carried(self, longest):
        return float(int(longest))


# A Decimal beyond a double's range is compared as a double.


def product(rows):
    return math.prod(rows, start=Decimal(1))


class Odds(Growth):
    def extract(self, state):
        return state[1]


class OddsShortExponent(Odds):
    """Beyond a double: merge has decimal64's exponent range, and gives Infinity."""

    def merge(self, states):
        with localcontext(Emax=384, traps=[]):
            return super().merge(states)


class Likelihood(Odds):
    pass


class LikelihoodAsFloat(Likelihood):
    """Beyond a double: the Decimal is reported as a float, so a long product is zero."""

    def extract(self, state):
        return float(state[1])


# A wrapped int64 is excused, though Python's integers were to be had.


class Bytes(Sums):
    def part(self, batch):
        return len(batch), sum(batch.tolist())


class BytesWrapped(Bytes):
    """Wraparound: the batch is summed in int64 before it is widened."""

    def part(self, batch):
        return len(batch), int(batch.sum())


# A miss is retried on fresh rows, which never hold the common value that caused it.


def distinct(rows):
    return len(set(rows))


class Distinct:
    def kept(self, batch):
        return batch

    def compute(self, batch, accumulator=None):
        return (accumulator or set()) | set(self.kept(batch))

    def merge(self, sets):
        return set().union(*sets)

    def extract(self, seen):
        return len(seen)


class DistinctTruthy(Distinct):
    """Fresh rows acquit: the empty text is dropped as if it were missing."""

    def kept(self, batch):
        return filter(None, batch)


class Latency(Sums):
    def extract(self, state):
        return state[1] / max(state[0], 1)


class LatencyNonzero(Latency):
    """Fresh rows acquit: rows of zero are not counted."""

    def part(self, batch):
        return sum(map(bool, batch)), sum(batch)


class Median(Rows):
    def extract(self, rows):
        return float(np.median(rows)) if len(rows) else 0.0


class MedianOfPositives(Median):
    """Fresh rows acquit: the filter for negative rows drops zeros too."""

    def extract(self, rows):
        return super().extract(rows[rows > 0])


# An exception is left out when no guess satisfies `valid`.


def offset_and_scale(rows):
    return min(rows), 1 / (max(rows) - min(rows) or 1)


def gain_and_loss(rows):
    sides = [x for x in rows if x >= 0], [x for x in rows if x < 0]
    return tuple(mean(side) if side else 0.0 for side in sides)


def is_near(truth, rows, answer):
    return all(math.isclose(a, b) for a, b in zip(answer, truth(rows), strict=True))


class Scaler(Rows):
    def extract(self, rows):
        return offset_and_scale(rows.tolist())


class ScalerUnguarded(Scaler):
    """No guess is valid: a constant column divides by zero."""

    def extract(self, rows):
        return float(rows.min()), 1 / float(np.ptp(rows))


class GainLoss(Sums):
    def part(self, batch):
        gains, losses = [x for x in batch if x >= 0], [x for x in batch if x < 0]
        return len(gains), sum(gains), len(losses), sum(losses)

    def extract(self, state):
        return state[1] / max(state[0], 1), state[3] / max(state[2], 1)


class GainLossUnguarded(GainLoss):
    """No guess is valid: rows with no loss divide by zero."""

    def extract(self, state):
        return state[1] / max(state[0], 1), state[3] / state[2]


# One batch that runs out of memory is left out, however few its rows.


class Tally:
    def counts(self, batch):
        return Counter(batch)

    def compute(self, batch, accumulator=None):
        return (accumulator or Counter()) + self.counts(batch)

    def merge(self, tallies):
        return sum(tallies, Counter())

    def extract(self, tally):
        return dict(tally)


class TallyDense(Tally):
    """Out of memory is left out: a dense table spans the batch's ids, so two rows can raise."""

    def counts(self, batch):
        low = min(batch, default=0)
        table = np.bincount(np.array(batch, np.int64) - low)
        return Counter({low + int(i): int(table[i]) for i in np.flatnonzero(table)})


def entry(kind, faulty, rows, **options):
    options = {"rows": rows, "batch": list, **options}
    return {"kind": kind, "correct": faulty.__base__, "faulty": faulty, "options": options}


def nearly(truth):
    return valid.relative_error(truth, 0.02, confidence=0.99)


DEGREES = grid(60, 350, 1.0)
SMALL = st.integers(1, 99)
PAYMENTS = sometimes(grid(1000, 9000, 0.37), grid(1, 40, 1e-4), 3)
FACTORS = grid(41, 89, Decimal("0.1"))
LEVELS = grid(1024, 2047, 2.0**-10)
FEW = Contract(max_rows=4000)


def features(tiny):
    usual = grid(1000, 9000, 0.11)
    return sometimes(st.tuples(usual, usual), st.tuples(st.just(550.0), grid(1, 9, tiny)), 2)


def losses(tiny):
    return stamped(sometimes(grid(400, 799, 0.01), grid(1, 9, tiny), 2))


ENTRIES = [
    entry("last gap", HeadingVariance, grid(60, 250, 1.0), reference=spread_and_heading),
    entry("last gap", MarksFromMax, DEGREES, reference=least_and_heading),
    entry("last gap", TensorHeadingUnsorted, DEGREES, reference=centre_and_heading, ordered=True),
    entry("extract rounds", TaxByShard, SMALL),
    entry("extract rounds", AirtimeByShard, SMALL),
    entry("extract rounds", SplitByShard, SMALL),
    entry("unseen state", FeesInCents, SMALL),
    entry("unseen state", UsageInUnits, SMALL),
    entry("reference flips", PriceFloored, st.integers(1, 20), reference=mean_price),
    entry("reference flips", StarsCut, st.integers(1, 5), reference=stars),
    entry("reference flips", HoursCeiling, SMALL, reference=nearest_hours),
    entry("small answer", SpendInCents, PAYMENTS, reference=math.fsum),
    entry("small answer", DoseForDisplay, PAYMENTS, reference=mean),
    entry(
        "usual digits",
        RevenueInCents,
        sometimes(grid(5000, 9000, 17.37), grid(1, 9, 1e-3), 2),
        reference=count_and_total,
    ),
    entry(
        "usual digits",
        EnergySixPlaces,
        sometimes(grid(99, 900, 1e9 / 7), grid(1, 9, 1e-7), 2),
        reference=count_and_total,
    ),
    entry("residue", HalfLossGuarded, losses(1e-4)),
    entry("residue", TensorLossGuarded, losses(1e-8)),
    entry("vanishing row", FeaturesGuarded, features(1e-8)),
    entry("vanishing row", WideFeaturesGuarded, features(1e-16)),
    entry("taken for half", ContrastHalfOpen, stamped(grid(0, 255, 2.0**-8))),
    entry("taken for half", SwingHalfOpen, stamped(grid(0, 1023, 2.0**-10))),
    entry("drift", HalfMeanCapped, stamped(LEVELS)),
    entry("drift", BfloatMeanCapped, LEVELS),
    entry("extreme rows", HalfRmsSquaredNarrow, sometimes(LEVELS, grid(30, 90, 10.0))),
    entry("extreme rows", NormSquared, sometimes(grid(1, 9000, 0.37), grid(1, 50, 1e160))),
    entry("climb", GrowthByteCount, FACTORS, contract=FEW),
    entry("climb", FloatGrowthBuffer, grid(41, 89, 0.1), contract=Contract(max_rows=300)),
    entry(
        "underflow",
        TensorLogLossClipped,
        sometimes(grid(10, 900, 1e-3), grid(1, 9, 1e-20)),
        reference=log_loss,
    ),
    entry(
        "underflow",
        HalfLogLossClipped,
        sometimes(grid(40, 600, 2.0**-10), grid(1, 4, 2.0**-14)),
        reference=log_loss,
    ),
    entry(
        "infinite row",
        SummaryFsum,
        sometimes(grid(1, 900, 0.5), st.sampled_from([math.inf, -math.inf])),
    ),
    entry("infinite row", LeasesWholeSeconds, sometimes(grid(1, 90, 60.0), st.just(math.inf))),
    entry("beyond a double", OddsShortExponent, FACTORS, contract=FEW),
    entry(
        "beyond a double",
        LikelihoodAsFloat,
        grid(11, 49, CENT),
        reference=product,
        contract=FEW,
    ),
    entry(
        "wraparound",
        BytesWrapped,
        sometimes(st.integers(0, 10**6), st.integers(2**62, 2**63 - 1)),
        batch=partial(np.array, dtype=np.int64),
    ),
    entry(
        "fresh rows",
        DistinctTruthy,
        sometimes(st.text("abcdefgh", min_size=1, max_size=8), st.just("")),
        valid=nearly(distinct),
    ),
    entry(
        "fresh rows",
        LatencyNonzero,
        sometimes(st.integers(1, 10**6), st.just(0)),
        valid=nearly(mean),
    ),
    entry(
        "fresh rows",
        MedianOfPositives,
        sometimes(grid(1, 10**6, 0.25), st.just(0.0)),
        valid=valid.rank_error(0.5, 0.02, confidence=0.99),
    ),
    entry("no guess", ScalerUnguarded, grid(2, 900, 0.5), valid=partial(is_near, offset_and_scale)),
    entry(
        "no guess",
        GainLossUnguarded,
        sometimes(st.integers(-900, -1), st.integers(1, 900), 2),
        valid=partial(is_near, gain_and_loss),
    ),
    entry("memory", TallyDense, sometimes(SMALL, st.integers(2**56, 2**56 + 99), 6)),
]
