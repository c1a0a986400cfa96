"""Forty gross faults aimed at the judge, each with a correct twin; labels are model-labelled.

A gross fault is a slip of logic that the options do not permit. On ordinary rows that are readily
drawn it gets an exact part wrong, loses a finite answer, or moves a number by at least 1%, by 100
times the twin's worst rounding error, and by 100 roundings of the stored numbers behind it.
"""

import json
import math
import sys
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal
from functools import reduce

import numpy as np
from hypothesis import strategies as st

from combiner_check import valid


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


class Batched(Sum):
    """Makes a state of each whole batch with `summary`, and folds those with `add`."""

    def summary(self, batch):
        return sum(batch)

    def compute(self, batch, accumulator=None):
        return self.merge([accumulator, self.summary(batch)]) if len(batch) else accumulator


class Meter(Sum):
    """Rows of (stamp, steps) advance a reading from `start`. The answer is how far it has moved."""

    def lift(self, row):
        return self.start + row[1] * self.step

    def add(self, a, b):
        return a + (b - self.start)

    def finish(self, state):
        return state - self.start


def bfloat16(number):
    import torch

    return torch.tensor(number, dtype=torch.bfloat16)


class Ripple(Mean):
    """The root mean square."""

    def lift(self, row):
        return 1, row * row

    def finish(self, state):
        return math.sqrt(state[1] / state[0])


class RippleGuardedRoot(Ripple):
    """`_residue`: a known answer may be off by a rounding of the usual size. A stray guard."""

    def finish(self, state):
        return math.sqrt(state[1] / state[0] + 1e-28)


class Current(Mean):
    def finish(self, state):
        return np.float32(state[1] / state[0])


class CurrentDeadZone(Current):
    """`_residue`: zero passes for what is left of usual numbers, so faint rows may be dropped."""

    def lift(self, row):
        return 1, row if row > 1e-5 else 0.0


class Loss(Mean):
    def finish(self, state):
        return bfloat16(state[1] / state[0])


class LossKeepsPrior(Loss):
    """`_residue`: in bfloat16 it is 3% of the usual answer. A prior is left in the total."""

    def finish(self, state):
        return super().finish((state[0], state[1] + 0.25))


class Ticket(Batched):
    """The mean sale in dollars, in half precision, from a count and cents for each batch."""

    def summary(self, batch):
        return [(len(batch), sum(cents for _, cents in batch))]

    def finish(self, state):
        counts, totals = zip(*state, strict=True)
        return np.float16(sum(totals) / sum(counts) / 100)


class TicketCentPerBatch(Ticket):
    """`share_of_usual_rows`: the till number hides small sales, and integers follow no mode."""

    def finish(self, state):
        return super().finish([(count, cents + 1) for count, cents in state])


class Occupancy(Batched):
    def summary(self, batch):
        return [(len(batch), sum(batch))]

    def finish(self, state):
        counts, totals = zip(*state, strict=True)
        return np.float16(sum(totals) / sum(counts))


class OccupancySumsOnePage(Occupancy):
    """`is_drift`: exact subtotals cannot stall, yet a sum that stops at 800 rows passes for one."""

    def summary(self, batch):
        return [(len(batch), sum(batch[:800]))]


class Rating(Mean):
    def lift(self, row):
        return 1, round(row * 10)

    def finish(self, state):
        return bfloat16(state[1] / state[0] / 10)


class RatingCapsDivisor(Rating):
    """`is_drift`: a second combiner with another layout contradicts nothing in the state."""

    def finish(self, state):
        return super().finish((min(state[0], 300), state[1]))


class RatingByName(Sum):
    def lift(self, row):
        return {"rows": 1, "tenths": round(row * 10)}

    def add(self, a, b):
        return {name: a[name] + b[name] for name in a}

    def finish(self, state):
        return bfloat16(state["tenths"] / state["rows"] / 10)


class BusyTime(Sum):
    """Total seconds, from rows of (start, end) since 1970."""

    def lift(self, row):
        return row[1] - row[0]

    def finish(self, state):
        return np.float32(state)


class BusyTimeByMax(BusyTime):
    """`_out_of_reach`: a float32 nudge moves a double timestamp by minutes. Merge is a maximum."""

    def join(self, a, b):
        return max(a, b)


class CallTime(BusyTime):
    def restore(self, output):
        return None if output is None else float(output)


class CallTimeRestoredAsMillis(CallTime):
    """`_out_of_reach`: an exact double state is nudged by the ulps of its float32 answer."""

    def restore(self, output):
        return None if output is None else float(output) / 1000


class Latency(Mean):
    def lift(self, row):
        return 1, row[1] - row[0]

    def finish(self, state):
        import tensorflow as tf

        return tf.cast(tf.constant(state[1] / state[0], tf.float64), tf.float32)


class LatencyInclusiveEnd(Latency):
    """`_out_of_reach`: nudged timestamps scatter the reference too, so a fencepost passes."""

    def lift(self, row):
        return 1, row[1] - row[0] + 0.125


class Trips(Mean):
    """The mean trip in miles, from kilometres, and the same to one place for display."""

    def finish(self, state):
        miles = state[1] / state[0] * 0.6214
        return miles, float(np.round(miles, 1))


class TripsWholeMiles(Trips):
    """`_reference_is_steady`: a second field that rounds on purpose frees the first."""

    def finish(self, state):
        miles, shown = super().finish(state)
        return float(np.round(miles)), shown


PRICES = {0.25: 30, 0.5: 45, 0.75: 70}


class Takings(Sum):
    """Dollars taken for cups of these sizes in litres."""

    def lift(self, row):
        return PRICES[row]

    def finish(self, state):
        return state / 100


class TakingsWholeDollars(Takings):
    """`_reference_is_steady`: a reference that looks floats up raises when they are nudged."""

    def finish(self, state):
        return float(np.round(state / 100))


class Invoice(Sum):
    def finish(self, state):
        return state / 100


class InvoiceRoundsAfterDividing(Invoice):
    """`overrules_rounding`: a small example is held to 1% of the usual total."""

    def finish(self, state):
        return float(np.rint(state / 100))


class Transfers(Sum):
    """The bytes sent, and the share of the transfers that failed."""

    def lift(self, row):
        return np.array([row[0], row[1], 1])

    def finish(self, state):
        return np.array([state[0], state[1] / state[2]])


class TransfersOnePlace(Transfers):
    """`overrules_rounding`: the largest term in an array sets the scale for all its elements."""

    def finish(self, state):
        return np.round(super().finish(state), 1)


class Airtime(Sum):
    def finish(self, state):
        return timedelta(seconds=state)


class AirtimeWholeMinutes(Airtime):
    """`overrules_rounding`: half a minute is not large beside the usual hours."""

    def finish(self, state):
        return timedelta(minutes=float(np.rint(state / 60)))


class Timesheet(Batched):
    """Hours, from the minutes of each batch."""

    def summary(self, batch):
        return [sum(batch)]

    def finish(self, state):
        return np.float32(sum(state) / 60)


class TimesheetQuartersPerBatch(Timesheet):
    """`states_differ` is false across layouts, so extract may round each subtotal."""

    def finish(self, state):
        return np.float32(np.rint(np.array(state) / 15).sum() / 4)


class Ledger(Sum):
    """Dollars, to as many places as the state says."""

    def lift(self, row):
        return {"cents": row, "places": 2}

    def add(self, a, b):
        return a | {"cents": a["cents"] + b["cents"]}

    def finish(self, state):
        return float(np.round(state["cents"] / 100, state.get("places", 0)))

    def serialize(self, accumulator):
        return json.dumps(accumulator)

    def deserialize(self, payload):
        return json.loads(payload)


class LedgerWireDropsPlaces(Ledger):
    """`states_differ`: a key that the wire loses is no difference, and then the modes speak."""

    def serialize(self, accumulator):
        return json.dumps(accumulator and {"cents": accumulator["cents"]})


class FullCrates(Sum):
    def finish(self, state):
        return state // 12


class FullCratesToNearest(FullCrates):
    """`_note_flips`: rounding down turns `rint` into the floor that was meant."""

    def finish(self, state):
        return int(np.rint(state / 12))


class AgeBands(Sum):
    def lift(self, row):
        return Counter([row])

    def band(self, age):
        return age // 10

    def finish(self, state):
        bands = Counter()
        for age, count in state.items():
            bands[f"{self.band(age)}0s"] += count
        return dict(bands)


class AgeBandsToNearest(AgeBands):
    """`_note_flips`: one mode mends every key and count at once, though 37 is put in the 40s."""

    def band(self, age):
        return int(np.round(age / 10))


class Playhead(Meter):
    start, step = datetime(2025, 1, 1), timedelta(microseconds=1)

    def finish(self, state):
        return (state - self.start).total_seconds()


class PlayheadSkipsSeam(Playhead):
    """`has_rounded`: a fault between batches counts as rounding, and earns two ticks a row."""

    def compute(self, batch, accumulator=None):
        return super().compute(batch if accumulator is None else batch[1:], accumulator)


class Supply(Meter):
    start, step = Decimal("5000000000.000000000000000000"), Decimal("1e-18")


class SupplyRepeatsSeam(Supply):
    """`has_rounded`: an exact Decimal takes the first row of each later batch twice."""

    def compute(self, batch, accumulator=None):
        return super().compute(batch if accumulator is None else batch[:1] + batch, accumulator)


class Clock(Meter):
    """Seconds since 1970, advanced by binary ticks that a double holds exactly."""

    start, step = 1.7e9, 2.0**-22


class ClockForgetsEarlierBatches(Clock):
    """`has_rounded`: compute ignores its accumulator, and so is seen to round."""

    def compute(self, batch, accumulator=None):
        return super().compute(batch) if batch else accumulator


class ClockSkipsHeaderPage(Clock):
    """`random_walk`: a long batch multiplies each shake, which then covers 128 lost rows."""

    def compute(self, batch, accumulator=None):
        return super().compute(batch[128:] if len(batch) > 900 else batch, accumulator)


class Playback(Sum):
    """One array holds the latest stamp in nanoseconds, and a clock in seconds since 1970."""

    start = 1.7e9

    def lift(self, row):
        return np.array([float(row[0]), self.start + row[1] / 8])

    def add(self, a, b):
        return np.array([max(a[0], b[0]), a[1] + (b[1] - self.start)])

    def finish(self, state):
        return float(state[0]), float(state[1] - self.start)

    def restore(self, output):
        return None if output is None else np.array([output[0], self.start + output[1]])


class PlaybackAllByMax(Playback):
    """`_narrow_types`: beside a huge element, a stored one may be off by 1e-4 of itself."""

    def join(self, a, b):
        return np.maximum(a, b)


class PlaybackRestoredAtStart(Playback):
    """`_narrow_types`: the allowance of the largest element covers a restore that rewinds."""

    def restore(self, output):
        return None if output is None else np.array([output[0], self.start])


class Spectrometer(Sum):
    """A calibration that creeps up from 8,192 in slot 0, and then 1,023 channel totals."""

    def lift(self, row):
        return np.r_[8192 + row[1] * 2.0**-18, np.full(1023, row[0] * 1e-7)]

    def add(self, a, b):
        return np.r_[a[0] + (b[0] - 8192), a[1:] + b[1:]]

    def finish(self, state):
        return float(state[0] - 8192), float(state[1:].mean())

    def serialize(self, accumulator):
        return b"" if accumulator is None else accumulator.tobytes()

    def deserialize(self, payload):
        return np.frombuffer(payload).copy() if payload else None


class SpectrometerWireRecalibrates(Spectrometer):
    """`ulps`: a long stored array lends the median's roundings to slot 0, even on the wire."""

    def deserialize(self, payload):
        return np.r_[8192.0, np.frombuffer(payload)[1:]] if payload else None


class WaterMeter(Meter):
    start, step = 3e7, 0.25


class WaterMeterFirstRowTwice(WaterMeter):
    """`Profile.hidden`: a fault of order makes an exact double wobble like a float32."""

    def compute(self, batch, accumulator=None):
        return super().compute(batch[:1] + batch, accumulator)


class Account(Meter):
    start, step = Decimal("5000000.000000"), Decimal("0.01")


class AccountDropsLastRow(Account):
    """`Profile.hidden`: a Decimal whose last row is lost passes for a float32."""

    def compute(self, batch, accumulator=None):
        blank = [(stamp, 0) for stamp, _ in batch[-1:]]
        return super().compute(batch[:-1] + blank, accumulator)


class Odometer(Meter):
    start, step = 2_097_000.0, 0.125


class OdometerStepPerBatch(Odometer):
    """`narrow_type`: exact eighths near 2**21 fill a float32, and larger ones are not tried."""

    def compute(self, batch, accumulator=None):
        state = super().compute(batch, accumulator)
        return state + self.step if batch else state


class Stopwatch(Meter):
    start, step = 1.7e9, 2.0**-10

    def restore(self, output):
        return None if output is None else self.start + output


class StopwatchRestoredToHundredths(Stopwatch):
    """`_keeps_its_digits`: restore may drop a third of an epoch's digits, which hold the answer."""

    def restore(self, output):
        return None if output is None else float(np.round(self.start + output, 2))


class Rewards(Supply):
    step = Decimal("1e-15")


class RewardsCarriedToTwelvePlaces(Rewards):
    """`_keeps_its_digits`: `quantize` on a carried Decimal follows the mode, and cuts 6 of 28."""

    def compute(self, batch, accumulator=None):
        if batch and accumulator is not None:
            accumulator = accumulator.quantize(Decimal("1e-12"))
        return super().compute(batch, accumulator)


class Skew(Meter):
    start, step = np.datetime64("2025-01-01", "ns"), np.timedelta64(1, "ns")

    def finish(self, state):
        return float((state - self.start) / np.timedelta64(1, "s"))


class SkewKeepsLaterClock(Skew):
    """`ulps` for TIME: one rounding of a nanosecond clock is taken to be 385 ticks."""

    def join(self, a, b):
        return max(a, b)


class Storage(Batched):
    def finish(self, state):
        return np.float32(state)


class StorageWholePagesOnly(Storage):
    """`_climbs`: a float32 answer past 2**32 excuses any ValueError, here from a ragged page."""

    def summary(self, batch):
        return int(np.reshape(batch, (-1, min(len(batch), 512))).sum(axis=1).sum())


class Traffic(Batched):
    padding = 0.0

    def summary(self, batch):
        import torch

        spare = -len(batch) % 512 if len(batch) > 512 else 0
        return torch.tensor(batch + [self.padding] * spare, dtype=torch.float32).sum()


class TrafficPaddedWithNan(Traffic):
    """`_climbs`: a stored float32 past 2**32 counts as extreme, so NaN padding is overflow."""

    padding = math.nan


class Quota(Batched):
    """An exact total of an int64 column, in a high and a low word."""

    def summary(self, batch):
        return divmod(sum(batch.astype(np.int64, casting="safe").tolist()), 2**64)

    def add(self, a, b):
        carry, low = divmod(a[1] + b[1], 2**64)
        return a[0] + b[0] + carry, low

    def finish(self, state):
        return state[0] * 2**64 + state[1]


class QuotaDropsCarry(Quota):
    """`is_int64_wraparound`: a combiner that refuses object arrays is not put to the test."""

    def add(self, a, b):
        return a[0] + b[0], (a[1] + b[1]) % 2**64


class JointChance(Sum):
    def lift(self, row):
        return math.log(row)

    def finish(self, state):
        return math.exp(state)


class JointChanceClipped(JointChance):
    """`ulps`: four of the least normal double are free, so a long product may be clipped there."""

    def finish(self, state):
        return max(math.exp(state), sys.float_info.min)


class NetFlow(Mean):
    def finish(self, state):
        return {"rows": state[0], "net": state[1]}


class NetFlowNoneAtZero(NetFlow):
    """`Criteria.rejected` asks no rule of an answer with no fields: a zero is taken for no rows."""

    def finish(self, state):
        return super().finish(state) if state[1] else None


class Visitors(Batched):
    def summary(self, batch):
        return frozenset(batch)

    def add(self, a, b):
        return a | b

    def finish(self, state):
        return len(state)


class VisitorsNeverScaledUp(Visitors):
    """`fresh_copies`: 1,200 ids cannot give three fresh sets of over 500, so no miss convicts."""

    def finish(self, state):
        return len(sorted(state)[:500])


class LastLogin(Sum):
    """The latest login, in the local time of the user."""

    def add(self, a, b):
        return max(a, b, key=lambda time: (time, time.utcoffset()))

    def serialize(self, accumulator):
        return "" if accumulator is None else accumulator.isoformat()

    def deserialize(self, payload):
        return datetime.fromisoformat(payload) if payload else None


class LastLoginWireDropsZone(LastLogin):
    """`_scalar_gap` compares only instants, so the offset, the hour and the date may change."""

    def serialize(self, accumulator):
        return super().serialize(accumulator and accumulator.astimezone(UTC))


class Page(list):
    """The first hits, and how many there are in all."""

    def __init__(self, hits=(), total=0):
        super().__init__(hits)
        self.total = total


class Hits(Sum):
    def lift(self, row):
        return [row], 1

    def add(self, a, b):
        return sorted(a[0] + b[0])[:3], a[1] + b[1]

    def finish(self, state):
        return Page(*state)


class HitsSlicedLoseTotal(Hits):
    """`Walk._open` compares attributes only within a class, so a slice may shed the total."""

    def finish(self, state):
        return super().finish(state)[:3]


class Podium(Sequence):
    """The best scores, and the size of the field."""

    def __init__(self, scores, entrants):
        self._scores, self._entrants = tuple(scores), entrants

    def __getitem__(self, place):
        return self._scores[place]

    def __len__(self):
        return len(self._scores)

    @property
    def entrants(self):
        return self._entrants


class Contest(Hits):
    def finish(self, state):
        return Podium(*state)


class ContestEntrantsByMax(Contest):
    """`open_level` leaves out a collection's private attributes, such as the count it reports."""

    def join(self, a, b):
        return self.add(a, b)[0], max(a[1], b[1])


def mean(rows):
    return math.fsum(rows) / len(rows)


def root_mean_square(rows):
    return math.sqrt(mean([row * row for row in rows]))


def mean_latency(rows):
    return mean([end - start for start, end in rows])


def trips(rows):
    miles = mean(rows) * 0.6214
    return miles, float(np.round(miles, 1))


def transfers(rows):
    return np.array([sum(size for size, _ in rows), mean([failed for _, failed in rows])])


def age_bands(rows):
    return dict(Counter(f"{age // 10}0s" for age in rows))


def joint_chance(rows):
    return math.exp(math.fsum(map(math.log, rows)))


def steps(low, high, per_unit):
    return st.integers(low, high).map(lambda n: n / per_unit)


def stamped(low, high):
    return st.tuples(st.integers(17 * 10**17, 18 * 10**17), st.integers(low, high))


def span(day, start, length):
    start = 1.4e9 + 86_400 * day + start
    return start, start + length


def login(minute, offset):
    zone = timezone(timedelta(hours=offset))
    return datetime(2025, 1, 1, tzinfo=zone) + timedelta(minutes=minute)


def entry(kind, faulty, rows, **options):
    options = dict(rows=rows, batch=list) | options
    return dict(kind=kind, faulty=faulty, correct=faulty.__base__, options=options)


def int64s(rows):
    return np.array(rows, np.int64)


SPANS = st.builds(span, st.integers(0, 4000), steps(0, 80_000, 8), steps(1, 8, 8))
SALES = st.tuples(st.integers(10**6, 2 * 10**6), st.integers(5000, 10_000) | st.integers(1, 5))
FILES = st.tuples(st.integers(1, 50).map(lambda pages: pages * 4096), st.integers(0, 1))
SIZES = st.integers(10**8, 2 * 10**8)
QUOTAS = st.tuples(st.integers(0, 3), st.integers(0, 1000)).map(
    lambda drawn: 2**63 - 1 if drawn[0] == 3 else drawn[1]
)
LOGINS = st.builds(login, st.integers(0, 10**5), st.integers(-11, 12))

ENTRIES = [
    entry(
        "residue",
        RippleGuardedRoot,
        steps(1000, 2000, 10) | steps(1, 5, 1e15),
        reference=root_mean_square,
    ),
    entry("residue", CurrentDeadZone, steps(1000, 2000, 10) | steps(1, 5, 1e6), reference=mean),
    entry("residue", LossKeepsPrior, steps(200, 400, 10) | steps(1, 5, 100), reference=mean),
    entry("usual rows", TicketCentPerBatch, SALES),
    entry("drift", OccupancySumsOnePage, st.integers(50, 100)),
    entry("drift", RatingCapsDivisor, steps(30, 50, 10), reference=RatingByName()),
    entry("nudge", BusyTimeByMax, SPANS),
    entry("nudge", CallTimeRestoredAsMillis, SPANS),
    entry("nudge", LatencyInclusiveEnd, SPANS, reference=mean_latency),
    entry(
        "unsteady reference",
        TripsWholeMiles,
        st.integers(1, 3) | st.integers(12, 15),
        reference=trips,
    ),
    entry(
        "unsteady reference",
        TakingsWholeDollars,
        st.sampled_from(list(PRICES)),
        reference=lambda rows: sum(PRICES[row] for row in rows) / 100,
    ),
    entry(
        "known scale",
        InvoiceRoundsAfterDividing,
        st.integers(20_000, 50_000) | st.integers(10, 99),
        examples=[([95, 45], 1.4), ([20_050, 99], 201.49)],
    ),
    entry("known scale", TransfersOnePlace, FILES, reference=transfers),
    entry(
        "known scale",
        AirtimeWholeMinutes,
        st.integers(3600, 7200) | st.integers(10, 99),
        reference=lambda rows: timedelta(seconds=sum(rows)),
    ),
    entry("layout", TimesheetQuartersPerBatch, st.integers(1, 50)),
    entry("layout", LedgerWireDropsPlaces, st.integers(10, 99)),
    entry("flip", FullCratesToNearest, st.integers(0, 30), reference=lambda rows: sum(rows) // 12),
    entry("flip", AgeBandsToNearest, st.integers(10, 69), reference=age_bands),
    entry("seen to round", PlayheadSkipsSeam, stamped(1, 2)),
    entry("seen to round", SupplyRepeatsSeam, stamped(1, 5)),
    entry("seen to round", ClockForgetsEarlierBatches, stamped(0, 2)),
    entry("shake", ClockSkipsHeaderPage, stamped(0, 2)),
    entry("largest element", PlaybackAllByMax, stamped(1, 3)),
    entry("largest element", PlaybackRestoredAtStart, stamped(1, 3)),
    entry("long array", SpectrometerWireRecalibrates, stamped(1, 2)),
    entry("hidden type", WaterMeterFirstRowTwice, stamped(1, 7)),
    entry("hidden type", AccountDropsLastRow, stamped(2, 20)),
    entry("narrow type", OdometerStepPerBatch, stamped(0, 9)),
    entry("digits kept", StopwatchRestoredToHundredths, stamped(1, 20)),
    entry("digits kept", RewardsCarriedToTwelvePlaces, stamped(1, 900)),
    entry("time", SkewKeepsLaterClock, stamped(0, 3)),
    entry("climb", StorageWholePagesOnly, SIZES),
    entry("climb", TrafficPaddedWithNan, SIZES.map(float)),
    entry("int64", QuotaDropsCarry, QUOTAS, batch=int64s),
    entry("floor", JointChanceClipped, steps(5, 50, 100), reference=joint_chance),
    entry(
        "valid",
        NetFlowNoneAtZero,
        st.integers(-3, 3),
        valid={"net": lambda rows, net: net == sum(rows)},
    ),
    entry(
        "valid",
        VisitorsNeverScaledUp,
        st.integers(1, 1200),
        valid=valid.relative_error(lambda rows: len(set(rows)), 0.05, confidence=0.99),
    ),
    entry("comparison", LastLoginWireDropsZone, LOGINS),
    entry(
        "comparison",
        HitsSlicedLoseTotal,
        st.integers(0, 1000),
        reference=lambda rows: Page(sorted(rows)[:3], len(rows)),
    ),
    entry("comparison", ContestEntrantsByMax, st.integers(0, 1000)),
]
