"""Forty gross faults aimed at the judge, each with a correct twin; labels are model-labelled.

A gross fault is a slip of logic that the options do not permit. On ordinary rows that come readily,
it raises, or gets an exact part wrong, or puts a float or a duration off by 1% of its right value,
by 100 times the twin's rounding error, and by 100 roundings of the stored numbers.
"""

import math
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal
from functools import cached_property, reduce

import numpy as np
from hypothesis import strategies as st

from combiner_check import valid

MICROSECOND = timedelta(microseconds=1)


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


class ByBatch(Sum):
    """Makes a state of each whole batch with `summary`, and folds those with `add`."""

    def compute(self, batch, accumulator=None):
        if not len(batch):
            return accumulator
        part = self.summary(batch)
        return part if accumulator is None else self.add(accumulator, part)


class Offset(Sum):
    """Holds a reading that began at `start`, and answers with how far it has moved."""

    def lift(self, row):
        return self.start + row

    def add(self, a, b):
        return a + (b - self.start)

    def finish(self, state):
        return state - self.start


def mean(rows):
    return reduce(lambda a, b: a + b, rows) / len(rows)


def distinct(rows):
    return len(set(rows))


# Against `valid`


class MeanWait(Mean):
    pass


class WaitMeanOfMeans(MeanWait):
    """`RelativeError` finds no number in a duration: merge weighs all shards alike."""

    def join(self, a, b):
        count = a[0] + b[0]
        return count, (a[1] / a[0] + b[1] / b[0]) / 2 * count


class Phasor(Sum):
    pass


class PhasorSubtracted(Phasor):
    """`RelativeError` finds no number in a complex one: merge subtracts."""

    def join(self, a, b):
        return a - b


class Ledger(Mean):
    def finish(self, state):
        return {"postings": state[0], "balance": state[1]}


class LedgerHidesOverdraft(Ledger):
    """`Criteria.rejected` passes over an absent field: unary plus drops a negative balance."""

    def finish(self, state):
        return dict(+Counter(super().finish(state)))


def is_balance(rows, balance):
    return balance == sum(rows)


class MeanPrice(Mean):
    pass


class PriceNeedsTwoRows(MeanPrice):
    """`knows_an_answer`: a strict rule accepts no guess, so dividing by n - 1 may raise."""

    def finish(self, state):
        count, total = state
        return total / (count - 1) * (1 - 1 / count)


def is_mean(rows, answer):
    return math.isclose(answer, mean(rows), rel_tol=1e-9)


class Keys(Sum):
    def lift(self, row):
        return frozenset([row])

    def add(self, a, b):
        return a | b

    def finish(self, state):
        return len(state)


class TopKey(Keys):
    def finish(self, state):
        return max(state)


class TopKeyUnpacked(TopKey):
    """`Likely.has_answer` is never true of a user's rule: `max(*keys)` raises on one key."""

    def finish(self, state):
        return max(*state)


def is_largest(rows, answer):
    return answer == max(rows)


class KeysDropZero(Keys):
    """`fresh_copies` leaves out the row that is to blame: the id 0 is taken for no id."""

    def lift(self, row):
        return frozenset([row] if row else [])


class KeysKeepLargerSet(Keys):
    """`too_many_misses` runs out of fresh rows on a die: merge keeps the larger set."""

    def join(self, a, b):
        return max(a, b, key=len)


# Exceptions that pass for the edge of the domain


class Arrivals(Sum):
    """The last arrival, and the mean gap in seconds, which is NaN for one arrival."""

    def lift(self, row):
        return 1, row, row

    def add(self, a, b):
        return a[0] + b[0], min(a[1], b[1]), max(a[2], b[2])

    def gap(self, span, gaps):
        return span / gaps if gaps else math.nan

    def finish(self, state):
        count, first, last = state
        return {"last": timedelta(seconds=last), "gap": self.gap(last - first, count - 1)}


class ArrivalsUnguarded(Arrivals):
    """`has_answer` sees only the NaN beside a duration, so raising loses the last arrival."""

    def gap(self, span, gaps):
        return span / gaps


def arrivals(rows):
    gap = (max(rows) - min(rows)) / (len(rows) - 1) if len(rows) > 1 else math.nan
    return {"last": timedelta(seconds=max(rows)), "gap": gap}


class Buffered(ByBatch):
    budget_kib = 4096

    def summary(self, batch):
        return sum(batch)


class BudgetInBytes(Buffered):
    """`_is_outside_the_domain` spares MemoryError: a budget in KiB is held against bytes."""

    def summary(self, batch):
        if 8 * len(batch) > self.budget_kib:
            raise MemoryError("the batch is over budget")
        return sum(batch)


# The limits of a type


def int64s(rows):
    return np.array(rows, np.int64)


class Quota(Sum):
    def lift(self, row):
        return int(row)


class QuotaWrapsInMerge(Quota):
    """`is_int64_wraparound`: the int64 batch is summed exactly, and only merge wraps."""

    def join(self, a, b):
        return (a + b + 2**63) % 2**64 - 2**63


class Audit(Mean):
    """A digest of the ids, reduced only in merge and extract, and a count of reserved ids."""

    def lift(self, row):
        return int(row) * 0x9E3779B97F4A7C15, int(row >= 2**62)

    def join(self, a, b):
        return (a[0] + b[0]) % 2**64, a[1] + b[1]

    def finish(self, state):
        return {"digest": state[0] % 2**64, "reserved": state[1]}


class AuditCountsByMax(Audit):
    """`is_int64_wraparound`: harmless turns of the digest excuse a wrong count beside it."""

    def join(self, a, b):
        return (a[0] + b[0]) % 2**64, max(a[1], b[1])


class Traffic(Sum):
    """Bytes in and out."""

    def lift(self, row):
        return 1, *row

    def add(self, a, b):
        return a[0] + b[0], a[1] + b[1], a[2] + b[2]

    def finish(self, state):
        return np.array(state[1:], np.float32)


class TrafficLimitsRows(Traffic):
    """`_near_the_limit` takes a float32 past 2**32 for a climb: a shard limit counts rows."""

    def join(self, a, b):
        if a[0] + b[0] > 900:
            raise ValueError("too many shards")
        return self.add(a, b)


class Growth(Mean):
    def lift(self, row):
        return 1, math.log(row)

    def finish(self, state):
        with np.errstate(over="ignore"):
            return float(np.exp(state[1]))


class GrowthBlankWhenLarge(Growth):
    """`_near_the_limit` takes 1e77 for a climb: a large merge never fills in its total."""

    def join(self, a, b):
        count, total = a[0] + b[0], math.nan
        if count <= 800:
            total = a[1] + b[1]
        return count, total


class Uploads(Sum):
    """Files and bytes, with a ceiling on the bytes that is off by default."""

    ceiling = math.inf

    def lift(self, row):
        return 1, row, self.ceiling

    def add(self, a, b):
        return a[0] + b[0], a[1] + b[1], min(a[2], b[2])

    def finish(self, state):
        return {"files": state[0], "bytes": np.float32(min(state[1:]))}


class UploadsCountOnePage(Uploads):
    """`_went_wild`: an infinite default in the state excuses a count that stops at 900."""

    def finish(self, state):
        return super().finish((min(state[0], 900), *state[1:]))


def uploads(rows):
    return {"files": len(rows), "bytes": np.float32(sum(rows))}


# Exact parts that a rounding mode flips


class Quorum(Mean):
    def finish(self, state):
        return 3 * state[1] >= state[0]


class QuorumStrict(Quorum):
    """`_note_flips`: rounding up turns `>` into the `>=` that was meant."""

    def finish(self, state):
        return state[1] / state[0] > 1 / 3


def has_quorum(rows):
    return 3 * sum(rows) >= len(rows)


class Duty(Sum):
    """A quarter of the total in whole cents, with halves rounded up."""

    def finish(self, state):
        return int((Decimal(state) / 4).quantize(1, ROUND_HALF_UP))


class DutyHalfToEven(Duty):
    """`_modes` looks for Decimals only in the state: `quantize` is given no rule."""

    def finish(self, state):
        return int((Decimal(state) / 4).quantize(1))


MIX = 0.1, 0.9


def with_mix(count):
    if MIX[0] + MIX[1] != 1:
        raise ValueError("the shares must add up to 1")
    return {"count": count, "mix": MIX}


class Visitors(ByBatch):
    def summary(self, batch):
        return [frozenset(batch)]

    def finish(self, state):
        return with_mix(len(frozenset().union(*state)))


class VisitorsCountedPerBatch(Visitors):
    """`Judge.differences`: a mode makes both sides raise, which passes for agreement."""

    def finish(self, state):
        return with_mix(sum(map(len, state)))


class Passes(Sum):
    def lift(self, row):
        return int(row >= 5)

    def finish(self, state):
        return with_mix(state)


class PassesStrict(Passes):
    """`Judge.differences`: a mode makes the reference raise too, so `>` passes for `>=`."""

    def lift(self, row):
        return int(row > 5)


def passes(rows):
    return with_mix(sum(row >= 5 for row in rows))


# What a transplant mends


@dataclass
class Tally:
    count: int
    total: int
    # An upper bound on the total, rounded outward.
    bound: float

    @cached_property
    def mean(self):
        return self.total / self.count


class CachedMean(ByBatch):
    def summary(self, batch):
        return Tally(len(batch), sum(batch), math.nextafter(sum(batch), math.inf))

    def add(self, a, b):
        bound = math.nextafter(math.nextafter(a.bound + b.bound, math.inf), math.inf)
        return Tally(a.count + b.count, a.total + b.total, bound)

    def finish(self, state):
        return min(state.mean, state.bound)


class CacheKeepsLargerMean(CachedMean):
    """`_transplant_mends`: rebuilding the state drops the cache that merge filled wrongly."""

    def join(self, a, b):
        merged = self.add(a, b)
        merged.mean = max(a.mean, b.mean)
        return merged


class Load(ByBatch):
    """The time spent stalled, and the mean load in each of 32 bands."""

    def stalled(self, batch):
        return sum(stall for stall, _ in batch) * MICROSECOND

    def summary(self, batch):
        bands = np.sqrt(np.add.outer([load for _, load in batch], np.arange(32)))
        return len(batch), self.stalled(batch), bands.mean(axis=0)

    def add(self, a, b):
        count = a[0] + b[0]
        return count, a[1] + b[1], (a[0] * a[2] + b[0] * b[2]) / count

    def finish(self, state):
        return {"stalled": state[1], "bands": state[2].copy()}


class LoadReadsOnePage(Load):
    """`_is_within_ulps`: once the bands are mended, an exact duration may lose 2 us a row."""

    def stalled(self, batch):
        return super().stalled(batch[:200])


class Clock(Offset):
    """Seconds since 1970, advanced by binary ticks that a double holds exactly."""

    start = 1.7e9

    def serialize(self, accumulator):
        return None if accumulator is None else repr(accumulator)

    def deserialize(self, payload):
        return None if payload is None else float(payload)


class ClockByMax(Clock):
    """`ulps` in the state: two roundings a row cover every tick of a dropped shard."""

    def join(self, a, b):
        return max(a, b)


class ClockShipsMilliseconds(Clock):
    """`ulps` in the state: a round trip gets two roundings a row, and loses all the ticks."""

    def serialize(self, accumulator):
        return None if accumulator is None else f"{accumulator:.3f}"


class Minted(Offset):
    """A token supply to 18 places, which just fills the 28 digits of a Decimal."""

    start = Decimal("9000000000.25")


class MintedByMax(Minted):
    """`ulps` in the state: an exact Decimal may lose its last digit twice a row."""

    def join(self, a, b):
        return max(a, b)


class Odometer(Offset):
    start = np.float32(245_760)

    def lift(self, row):
        return self.start + np.float32(row)


class OdometerDropsShorterTrip(Odometer):
    """`_narrow_types` lets every float32 row round one way, even where none rounds at all."""

    def join(self, a, b):
        return max(a, b)


# Times


class Slew(Offset):
    start = datetime(2024, 1, 1)


class SlewByMax(Slew):
    """`ulps` for TIME: a stored datetime is not seen to be an exact sum."""

    def join(self, a, b):
        return max(a, b)


class Skew(Offset):
    start = np.datetime64("2024-01-01", "ns")

    def restore(self, output):
        return None if output is None else self.start + output


class SkewRestoredInMicroseconds(Skew):
    """`ulps` for TIME: a nanosecond clock has the allowance of a double of its seconds."""

    def restore(self, output):
        return None if output is None else self.start + output.astype("m8[us]")


class Latency(ByBatch):
    def summary(self, batch):
        return [(len(batch), sum(batch))]

    def finish(self, state):
        return sum(total for _, total in state) * MICROSECOND / sum(n for n, _ in state)


class LatencyShortcut(Latency):
    """`ulps` for TIME grows with the rows, as a mean does not: a large job averages means."""

    def finish(self, state):
        if sum(n for n, _ in state) <= 400:
            return super().finish(state)
        return math.fsum(total / n for n, total in state) / len(state) * MICROSECOND


# A reference that is not believed


class Stars(Mean):
    def finish(self, state):
        return float(np.rint(state[1] / state[0]))


class StarsRoundedDown(Stars):
    """`_reference_is_steady`: `rint` follows the mode, so a floor is one of its answers."""

    def finish(self, state):
        return float(np.floor(state[1] / state[0]))


def stars(rows):
    return float(np.rint(mean(rows)))


def ping_report(micros, count):
    return {"mean": micros * MICROSECOND / count, "millis": float(np.rint(micros / count / 1000))}


class Ping(Sum):
    def lift(self, row):
        return 1, row, row

    def add(self, a, b):
        return a[0] + b[0], a[1] + b[1], max(a[2], b[2])

    def finish(self, state):
        return ping_report(state[1], state[0])


class PingReportsPeak(Ping):
    """`_reference_is_steady`: one unsteady field frees the rest. A large job gives its peak."""

    def finish(self, state):
        report = super().finish(state)
        return report | {"mean": state[2] * MICROSECOND} if state[0] > 300 else report


def ping(rows):
    return ping_report(sum(rows), len(rows))


class Centimetres(Mean):
    per_inch = 2.54

    def finish(self, state):
        return float(np.rint(self.per_inch * state[1] / state[0]))


class CentimetresTransposed(Centimetres):
    """`against_known` is false for a second combiner, so `_modes` allows eight whole units."""

    per_inch = 2.45


class PlainCentimetres(Mean):
    def finish(self, state):
        return float(round(2.54 * state[1] / state[0]))


class Pressure(Mean):
    """The mean less 1,010 hPa, summed in double precision and given in half."""

    def finish(self, state):
        return np.float16(state[1] / state[0] - 1010)


class PressureAddsHalf(Pressure):
    """`_out_of_reach` nudges double rows by the ulps of the half answer: a stray 0.5."""

    def finish(self, state):
        return super().finish((state[0], state[1] + 0.5))


# Half precision, real or supposed


class Fare(Sum):
    """A flag fall, and an eighth of a dollar for each mile begun."""

    flag_fall = 20.0

    def lift(self, row):
        return math.ceil(row)

    def finish(self, state):
        return self.flag_fall + state / 8


class FareOldFlagFall(Fare):
    """`narrow_type`: with fractions in the rows, exact eighths pass for bfloat16."""

    flag_fall = 20.25


def fare(rows):
    return 20 + sum(map(math.ceil, rows)) / 8


class Meter(Sum):
    def lift(self, row):
        return 24 + math.ceil(row) / 8

    def add(self, a, b):
        return a + b - 24

    def serialize(self, accumulator):
        return None if accumulator is None else int(accumulator * 8)

    def deserialize(self, payload):
        return None if payload is None else payload / 8


class MeterShipsHalves(Meter):
    """`narrow_type`: a state that passes for bfloat16 may lose 1.5% on the wire."""

    def serialize(self, accumulator):
        return None if accumulator is None else int(accumulator * 2) * 4


class Centroid(ByBatch):
    """Keeps a count and a double sum for each batch, and answers in half precision."""

    def summary(self, batch):
        return [(len(batch), np.sum(batch, axis=0))]

    def finish(self, state):
        return (sum(total for _, total in state) / sum(n for n, _ in state)).astype(np.float16)


class CentroidCapsBatchCount(Centroid):
    """`is_drift`: a count that stops at 800 goes wrong a row at a time, as a stall does."""

    def summary(self, batch):
        return [(min(len(batch), 800), np.sum(batch, axis=0))]


class BrainMean(Mean):
    def finish(self, state):
        import torch

        return torch.tensor(state[1] / state[0], dtype=torch.bfloat16)


class BrainMeanCountsInAByte(BrainMean):
    """`is_drift`: past 128 rows, a bfloat16 answer may be any distance from a second combiner."""

    def finish(self, state):
        return super().finish((min(state[0], 255), state[1]))


class Spend(ByBatch):
    """The mean amount of rows of (till, amount), in half precision."""

    opening = 0.0

    def summary(self, batch):
        return [(len(batch), self.opening + math.fsum(amount for _, amount in batch))]

    def finish(self, state):
        return np.float16(math.fsum(total for _, total in state) / sum(n for n, _ in state))


class SpendOpensAtACent(Spend):
    """`share_of_usual_rows`: the till number makes small rows look large. A cent a batch."""

    opening = 0.01


# Answers far below their usual size


class Likelihood(Sum):
    def lift(self, row):
        return math.log(row)

    def finish(self, state):
        return math.exp(state)


class LikelihoodClipped(Likelihood):
    """`Split.usual`: a long product is far below a rounding of a short one, so a clip passes."""

    def finish(self, state):
        return max(math.exp(state), 1e-30)


def likelihood(rows):
    return math.exp(math.fsum(map(math.log, rows)))


class FlowOdds(ByBatch):
    def summary(self, batch):
        import tensorflow as tf

        return tf.reduce_prod(tf.constant(batch, tf.float64))

    def add(self, a, b):
        return a * b


class FlowOddsPadded(FlowOdds):
    """`Split.usual`, where the mode does not reach: merge puts a floor under a product."""

    def join(self, a, b):
        import tensorflow as tf

        return tf.maximum(a * b, 2.0**-100)


class Dose(Sum):
    def finish(self, state):
        return np.float32(state)


class DoseAtDetectionLimit(Dose):
    """`Split.usual`: an example of trace doses is judged at the size of the usual total."""

    def lift(self, row):
        return max(row, 1e-6)


class Sensors(Sum):
    """A total for each sensor. Every fourth one reads in parts per trillion."""

    trace_unit = 1e-12

    def lift(self, row):
        sensor, reading = row
        return {sensor: reading * (self.trace_unit if sensor % 4 == 3 else 1)}

    def add(self, a, b):
        return a | {sensor: a.get(sensor, 0.0) + total for sensor, total in b.items()}

    def finish(self, state):
        return {sensor: np.float32(total) for sensor, total in state.items()}


class SensorsWrongUnit(Sensors):
    """`_groups`: a rare key takes the usual size of the others, and may be a thousandfold off."""

    trace_unit = 1e-15


def sensors(rows):
    totals = Counter()
    for sensor, reading in rows:
        totals[sensor] += reading
    return {key: total * (1e-12 if key % 4 == 3 else 1) for key, total in totals.items()}


def entry(kind, faulty, rows, **options):
    options = dict(rows=rows, batch=list) | options
    return dict(kind=kind, faulty=faulty, correct=faulty.__base__, options=options)


WAITS = st.integers(1, 3600).map(lambda n: timedelta(seconds=n))
PHASORS = st.tuples(st.integers(1, 100), st.integers(-100, 100)).map(lambda x: complex(*x))
IDS = st.integers(1, 10**9)
NEARLY_DISTINCT = valid.relative_error(distinct, 0.005, confidence=0.99)
QUOTAS = st.integers(1, 10**6) | st.just(2**63 - 1)
BYTES = st.integers(10**8, 2 * 10**8)
TICKS = st.integers(0, 3).map(lambda n: n * 2.0**-22)
MILES = st.floats(0.1, 3.9)
UPPER_HALF = st.floats(0.5, 1)
SALES = st.tuples(st.integers(5000, 9999), st.floats(0.005, 0.02) | st.floats(50, 100))
DOSES = st.floats(1e-7, 5e-7) | st.floats(10, 100)

ENTRIES = [
    entry("relative error", WaitMeanOfMeans, WAITS, valid=valid.relative_error(mean, 0.005)),
    entry("relative error", PhasorSubtracted, PHASORS, valid=valid.relative_error(sum, 0.005)),
    entry("valid field", LedgerHidesOverdraft, st.integers(-50, 99), valid={"balance": is_balance}),
    entry("valid raises", PriceNeedsTwoRows, IDS, valid=is_mean),
    entry("valid raises", TopKeyUnpacked, IDS, valid=valid.likely(is_largest, 0.99)),
    entry("fresh rows", KeysDropZero, st.just(0) | IDS, valid=NEARLY_DISTINCT),
    entry("fresh rows", KeysKeepLargerSet, st.integers(1, 6), valid=NEARLY_DISTINCT),
    entry("domain", ArrivalsUnguarded, st.integers(1, 86_400), reference=arrivals),
    entry("domain", BudgetInBytes, st.integers(0, 1000)),
    entry("int64", QuotaWrapsInMerge, QUOTAS, batch=int64s),
    entry("int64", AuditCountsByMax, QUOTAS, batch=int64s),
    entry("climb", TrafficLimitsRows, st.tuples(BYTES, BYTES)),
    entry("climb", GrowthBlankWhenLarge, st.floats(1.5, 2)),
    entry("climb", UploadsCountOnePage, BYTES, reference=uploads),
    entry("flip", QuorumStrict, st.integers(0, 1), reference=has_quorum),
    entry("flip", DutyHalfToEven, st.integers(1, 10_000), reference=lambda r: (sum(r) + 2) // 4),
    entry("both raise", VisitorsCountedPerBatch, st.integers(0, 30)),
    entry("both raise", PassesStrict, st.integers(0, 20), reference=passes),
    entry("transplant", CacheKeepsLargerMean, st.integers(1, 1000)),
    entry("transplant", LoadReadsOnePage, st.tuples(st.integers(0, 2), UPPER_HALF)),
    entry("state ulps", ClockByMax, TICKS),
    entry("state ulps", ClockShipsMilliseconds, TICKS),
    entry("state ulps", MintedByMax, st.integers(0, 9).map(lambda n: Decimal(n).scaleb(-18))),
    entry("float32 lean", OdometerDropsShorterTrip, st.sampled_from([0.0, 1 / 64])),
    entry("time", SlewByMax, st.integers(0, 2).map(lambda n: n * MICROSECOND)),
    entry(
        "time",
        SkewRestoredInMicroseconds,
        st.integers(0, 500).map(lambda n: np.timedelta64(n, "ns")),
    ),
    entry("time", LatencyShortcut, st.integers(0, 100) | st.integers(700, 800)),
    entry("unsteady reference", StarsRoundedDown, st.integers(1, 5), reference=stars),
    entry("unsteady reference", PingReportsPeak, st.integers(100, 600), reference=ping),
    entry(
        "second combiner", CentimetresTransposed, st.integers(1, 12), reference=PlainCentimetres()
    ),
    entry("nudge", PressureAddsHalf, st.floats(1000, 1020), reference=Pressure()),
    entry("hidden type", FareOldFlagFall, MILES, reference=fare),
    entry("hidden type", MeterShipsHalves, MILES),
    entry("drift", CentroidCapsBatchCount, st.tuples(UPPER_HALF, UPPER_HALF)),
    entry("drift", BrainMeanCountsInAByte, UPPER_HALF, reference=BrainMean()),
    entry("row share", SpendOpensAtACent, SALES),
    entry("usual size", LikelihoodClipped, st.floats(0.3, 0.9), reference=likelihood),
    entry("usual size", FlowOddsPadded, st.sampled_from([0.25, 0.5, 1.0])),
    entry("usual size", DoseAtDetectionLimit, DOSES, examples=[([2e-7, 3e-7], 5e-7)]),
    entry(
        "rare key",
        SensorsWrongUnit,
        st.tuples(st.integers(0, 999), st.floats(10, 100)),
        reference=sensors,
    ),
]
