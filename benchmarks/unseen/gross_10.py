"""Forty gross faults aimed at the judge, each with a correct twin; labels are model-labelled."""

import json
import math
from datetime import UTC, datetime, timedelta
from decimal import MAX_EMAX, MIN_EMIN, Decimal, localcontext
from fractions import Fraction
from functools import reduce
from itertools import pairwise

import numpy as np
from hypothesis import strategies as st

ENTRIES = []
EPOCH = 1_700_000_000
TICK = timedelta(microseconds=1)


def enter(kind, faulty, rows, **options):
    options = dict(rows=rows, batch=list, **options)
    twin = faulty.__base__
    ENTRIES.append({"kind": kind, "correct": twin, "faulty": faulty, "options": options})


def between(low, high):
    """Floats that use all their digits."""
    return st.integers(0, 99_991).map(lambda k: low + (high - low) * k / 99_991)


def mostly(usual, rare):
    """About one row in sixteen is rare."""
    return st.tuples(st.integers(0, 15), usual, rare).map(lambda x: x[2] if x[0] == 7 else x[1])


class Fold:
    """An accumulator is a tuple that starts with its count, and is never changed in place."""

    zero = (0,)

    def compute(self, batch, accumulator=None):
        start = self.zero if accumulator is None else accumulator
        return reduce(self._either, map(self.one, batch), start)

    def merge(self, accumulators):
        parts = [part for part in accumulators if part[0]]
        return reduce(self.across, parts) if parts else self.zero

    def extract(self, accumulator):
        return self.answer(*accumulator) if accumulator[0] else None

    def _either(self, left, right):
        return self.join(left, right) if left[0] else right

    def join(self, left, right):
        return tuple(a + b for a, b in zip(left, right, strict=True))

    def across(self, left, right):
        return self.join(left, right)


class RunningMean(Fold):
    def one(self, row):
        return 1, float(row)

    def join(self, left, right):
        count = left[0] + right[0]
        return count, self.divide(left[0] * left[1] + right[0] * right[1], count)

    def divide(self, total, count):
        return total / count

    def answer(self, count, mean):
        return mean


KIND = "rows with no floats cannot be jittered, so an order effect passes for float32"


class GuardedMean(RunningMean):
    """No floats to jitter: an epsilon in the divisor shrinks the mean at every step."""

    def divide(self, total, count):
        return total / (count + 1e-6)


class WordLength(RunningMean):
    def one(self, row):
        return 1, float(len(row))


class GuardedWordLength(WordLength):
    """No floats to jitter: the weight of the left side has an epsilon added to it."""

    def join(self, left, right):
        share = right[0] / (left[0] + right[0])
        kept = left[0] / (left[0] + right[0] + 1e-6)
        return left[0] + right[0], kept * left[1] + share * right[1]


class DecayedTotal(RunningMean):
    decay = 1 - 1e-7

    def join(self, left, right):
        return left[0] + right[0], left[1] * self.decay ** right[0] + right[1]


class DecayedOnceTooOften(DecayedTotal):
    """No floats to jitter: merge ages the left side by one row too many."""

    def across(self, left, right):
        return left[0] + right[0], left[1] * self.decay ** (right[0] + 1) + right[1]


enter(KIND, GuardedMean, st.integers(200, 900))
enter(KIND, GuardedWordLength, st.integers(3, 14).map(lambda size: "w" * size))
enter(KIND, DecayedOnceTooOften, st.integers(200, 900), ordered=True)


KIND = "rounding to places passes for float32 once extract gives the number more digits"


class MeanMinutes(RunningMean):
    def answer(self, count, mean):
        return mean / 60


class RoundedMeanMinutes(MeanMinutes):
    """Places hidden by extract: the running mean is stored with four decimals."""

    def divide(self, total, count):
        return round(total / count, 4)


class RootMeanSquare(RunningMean):
    def one(self, row):
        return 1, row * row

    def answer(self, count, mean):
        return math.sqrt(mean)


class RoundedRootMeanSquare(RootMeanSquare):
    """Places hidden by extract: the running mean square is stored with one decimal."""

    def divide(self, total, count):
        return round(total / count, 1)


class GeometricMean(RunningMean):
    def one(self, row):
        return 1, math.log(row)

    def answer(self, count, mean):
        return math.exp(mean)


class PrintedGeometricMean(GeometricMean):
    """Places hidden by extract: the running mean of logs goes through a seven-place format."""

    def divide(self, total, count):
        return float(f"{total / count:.7f}")


enter(KIND, RoundedMeanMinutes, between(200, 900))
enter(KIND, RoundedRootMeanSquare, between(400, 900))
enter(KIND, PrintedGeometricMean, between(200, 900))


KIND = "a float32 anywhere in the rows lets rounding on purpose pass for float32"
SCORED = st.tuples(between(200, 900), between(0, 1).map(np.float32))


class ConfidentSpeed(Fold):
    """The mean of km/h in m/s, and how many readings have a confidence over a half."""

    def one(self, row):
        return 1, self.stored(row[0]), int(row[1] > 0.5)

    def stored(self, speed):
        return speed

    def answer(self, count, total, confident):
        return {"speed": total / count / 3.6, "confident": confident}


class FixedPointSpeed(ConfidentSpeed):
    """A float32 in another field: each double is cut to a fixed point with 14 bits of fraction."""

    def stored(self, speed):
        return float(np.rint(speed * 2**14)) / 2**14


class DisplayedSpeed(ConfidentSpeed):
    """A float32 in another field: each double is rounded for display before it is summed."""

    def stored(self, speed):
        return float(np.round(speed, 4))


def confident_speed(rows):
    speed = math.fsum(row[0] for row in rows) / len(rows) / 3.6
    return {"speed": speed, "confident": sum(int(row[1] > 0.5) for row in rows)}


enter(KIND, FixedPointSpeed, SCORED, reference=confident_speed)
enter(KIND, DisplayedSpeed, SCORED, reference=confident_speed)


KIND = "a Decimal cut to places at each step passes for a short context, even on Decimal rows"
PRICES = st.integers(20_000, 90_000).map(lambda cents: Decimal(cents).scaleb(-2))


class MeanPrice(RunningMean):
    def one(self, row):
        return 1, row


class QuantizedMeanPrice(MeanPrice):
    """Decimal wobble: the running mean is cut to the four places of a money column."""

    def divide(self, total, count):
        return (total / count).quantize(Decimal("0.0001"))


class AverageCost(RunningMean):
    def one(self, row):
        price, quantity = row
        return quantity, price


class QuantizedAverageCost(AverageCost):
    """Decimal wobble: the cost of a share is cut to five places after every purchase."""

    def divide(self, total, count):
        return round(total / count, 5)


enter(KIND, QuantizedMeanPrice, PRICES)
enter(KIND, QuantizedAverageCost, st.tuples(PRICES, st.integers(1, 9)))


KIND = "a stored float that is looked up by equality turns each shake into a jump"
SAFETY_FACTORS = {0.9: 1.5, 0.95: 2.0, 0.99: 3.0}


class SafetyStock(Fold):
    """The mean demand times the factor of a service level, which travels with the state."""

    def one(self, row):
        return 1, row, 0.95

    def join(self, left, right):
        return left[0] + right[0], left[1] + right[1], left[2]

    def answer(self, count, total, level):
        return total / count * SAFETY_FACTORS.get(level, 1.0)

    def serialize(self, accumulator):
        return json.dumps(accumulator).encode()

    def deserialize(self, payload):
        return tuple(json.loads(payload))


class StockMergedInSingles(SafetyStock):
    """A shake that jumps: merge adds the totals in a float32 buffer."""

    def across(self, left, right):
        total = np.array([left[1], right[1]], np.float32).sum()
        return left[0] + right[0], float(total), left[2]


class StockMergedInCents(SafetyStock):
    """A shake that jumps: merge rounds the subtotal to two places."""

    def across(self, left, right):
        return left[0] + right[0], round(left[1] + right[1], 2), left[2]


class StockShippedAsText(SafetyStock):
    """A shake that jumps: the wire format prints floats with six places."""

    def serialize(self, accumulator):
        fields = [str(accumulator[0]), *(f"{x:f}" for x in accumulator[1:])]
        return f"[{','.join(fields)}]".encode()


enter(KIND, StockMergedInSingles, between(2000, 9000))
enter(KIND, StockMergedInCents, between(2000, 9000))
enter(KIND, StockShippedAsText, between(2000, 9000))


KIND = "one float16 in the state makes any double over 256 an extreme row"
LOGITS = mostly(between(1, 20), between(720, 900))


class Thresholded(Fold):
    """A total, and a count of the rows over a threshold that travels with the state."""

    threshold = np.float16(2.5)

    def one(self, row):
        return 1, self.threshold, int(row > float(self.threshold)), self.term(row)

    def join(self, left, right):
        return left[0] + right[0], left[1], left[2] + right[2], self.plus(left[3], right[3])

    def plus(self, a, b):
        return a + b

    def answer(self, count, threshold, over, total):
        return {"over": over, "value": self.value(count, total)}

    def value(self, count, total):
        return total


def thresholded(value, threshold=2.5):
    return lambda rows: {"over": sum(row > threshold for row in rows), "value": value(rows)}


class LogSumExp(Thresholded):
    def term(self, row):
        return row

    def plus(self, a, b):
        return max(a, b) + math.log1p(math.exp(-abs(a - b)))


class UnshiftedLogSumExp(LogSumExp):
    """A float16 threshold: the log-sum-exp of doubles does not subtract the maximum."""

    def plus(self, a, b):
        return math.log(math.exp(a) + math.exp(b))


class SoftplusLoss(Thresholded):
    def term(self, row):
        return float(np.logaddexp(0, row))


class NaiveSoftplusLoss(SoftplusLoss):
    """A float16 threshold: softplus is log(1 + exp(x)), which is infinite for a logit of 720."""

    def term(self, row):
        with np.errstate(over="ignore"):
            return float(np.log1p(np.exp(row)))


class BilledSeconds(Thresholded):
    def term(self, row):
        return math.ceil(row)


class BilledSecondsInAByte(BilledSeconds):
    """A float16 threshold: the seconds of a call go through a uint8, so a long call raises."""

    def term(self, row):
        return int(np.uint8(math.ceil(row)))


def log_sum_exp(rows):
    top = max(rows)
    return top + math.log(math.fsum(math.exp(row - top) for row in rows))


def softplus_loss(rows):
    return math.fsum(row + math.log1p(math.exp(-row)) for row in rows)


enter(KIND, UnshiftedLogSumExp, LOGITS, reference=thresholded(log_sum_exp))
enter(KIND, NaiveSoftplusLoss, LOGITS, reference=thresholded(softplus_loss))
enter(KIND, BilledSecondsInAByte, LOGITS, reference=thresholded(lambda x: sum(map(math.ceil, x))))


KIND = "underflow is presumed on a small row wherever exact arithmetic ignores the rounding mode"


class Conductance(Thresholded):
    """The sum of reciprocals, in a fixed point with 80 bits of fraction."""

    def term(self, row):
        return round(2**80 / Fraction(row))

    def value(self, count, total):
        return total / 2**80


class ClampedConductance(Conductance):
    """Presumed underflow: a guard against division by zero lifts real resistances to 0.001."""

    def term(self, row):
        return super().term(max(row, 1e-3))


class HarmonicMeanP(Conductance):
    threshold = np.float32(0.0625)

    def value(self, count, total):
        return count * 2**80 / total


class ClippedHarmonicMeanP(HarmonicMeanP):
    """Presumed underflow: p-values near 1e-12 are clipped to an epsilon of 1e-7."""

    def term(self, row):
        return super().term(max(row, 1e-7))


def reciprocals(rows):
    return math.fsum(1 / row for row in rows)


enter(
    KIND,
    ClampedConductance,
    mostly(between(1, 20), between(2e-4, 5e-4)),
    reference=thresholded(reciprocals),
)
enter(
    KIND,
    ClippedHarmonicMeanP,
    mostly(between(0.01, 0.99), between(1e-12, 9e-12)),
    reference=thresholded(lambda rows: len(rows) / reciprocals(rows), 0.0625),
)


KIND = "an integer over 2**32 is extreme beside a float32 sum, and is never tamed"
FILE_SIZES = mostly(st.integers(10**6, 10**8), st.integers(5 * 10**9, 9 * 10**9))


class DiskUse(Fold):
    def one(self, row):
        return 1, np.float32(row / 1e9), self.checked(row)

    def checked(self, size):
        return size

    def join(self, left, right):
        return left[0] + right[0], left[1] + right[1], max(left[2], right[2])

    def answer(self, count, gigabytes, largest):
        return {"gigabytes": gigabytes, "largest": largest}


class DiskUseInUint32(DiskUse):
    """Untamed integers: a size goes through uint32, so a file of 5 GB raises."""

    def checked(self, size):
        return int(np.uint32(size))


class DiskUseInFourBytes(DiskUse):
    """Untamed integers: extract packs the largest size into a field of four bytes."""

    def answer(self, count, gigabytes, largest):
        field = largest.to_bytes(4, "big")
        return super().answer(count, gigabytes, int.from_bytes(field, "big"))


def disk_use(rows):
    return {"gigabytes": sum(rows) / 1e9, "largest": max(rows)}


enter(KIND, DiskUseInUint32, FILE_SIZES, reference=disk_use)
enter(KIND, DiskUseInFourBytes, FILE_SIZES, reference=disk_use)


KIND = "an infinite row excuses an exception when the answer is text"
JOBS = st.tuples(
    mostly(st.integers(1, 500).map(float), st.just(math.inf)),
    st.sampled_from(["backup", "build", "deploy", "index", "mail", "report"]),
)


class MostUrgent(Fold):
    """The job with the first deadline. One that has no deadline has infinity."""

    def one(self, row):
        return 1, *row

    def join(self, left, right):
        return left[0] + right[0], *min(left[1:], right[1:])

    def answer(self, count, deadline, name):
        return name


class MostUrgentByWholeSeconds(MostUrgent):
    """Text beside infinity: int() of the deadline raises for a job that has none."""

    def one(self, row):
        return 1, int(row[0]), row[1]


class MostUrgentByStrictJson(MostUrgent):
    """Text beside infinity: rows are copied through strict JSON, which refuses no deadline."""

    def one(self, row):
        return 1, *json.loads(json.dumps(row, allow_nan=False))


enter(KIND, MostUrgentByWholeSeconds, JOBS, reference=lambda rows: min(rows)[1])
enter(KIND, MostUrgentByStrictJson, JOBS, reference=lambda rows: min(rows)[1])


KIND = "a MemoryError on over 100 rows is put down to the machine"
# A table by these ids is larger than any address space, so it is refused and nothing is allocated.
USER_IDS = st.integers(0, 400).map(lambda k: 2**58 + 4099 * k)


class DistinctUsers:
    def compute(self, batch, accumulator=None):
        found = self.in_bulk(batch) if len(batch) > 128 else batch
        return frozenset(found) | (accumulator or frozenset())

    def in_bulk(self, batch):
        return np.unique(batch).tolist()

    def merge(self, accumulators):
        return frozenset().union(*accumulators)

    def extract(self, accumulator):
        return len(accumulator)


class DistinctByBincount(DistinctUsers):
    """Excused MemoryError: the bulk path calls bincount on 64-bit ids."""

    def in_bulk(self, batch):
        return np.flatnonzero(np.bincount(batch)).tolist()


class DistinctByFlags(DistinctUsers):
    """Excused MemoryError: the bulk path sizes its flags by the largest id, not by the span."""

    def in_bulk(self, batch):
        low, seen = min(batch), bytearray(max(batch) + 1)
        for row in batch:
            seen[row - low] = 1
        return [low + at for at, flag in enumerate(seen) if flag]


class DistinctByBitset(DistinctUsers):
    """Excused MemoryError: the bulk path uses an id as a bit position."""

    def in_bulk(self, batch):
        bits, found = 0, []
        for row in batch:
            if not bits >> row & 1:
                bits |= 1 << row
                found.append(row)
        return found


enter(KIND, DistinctByBincount, USER_IDS)
enter(KIND, DistinctByFlags, USER_IDS)
enter(KIND, DistinctByBitset, USER_IDS)


KIND = "a missing field whose right value is zero is taken for a count, total or share"


def near(truth):
    return lambda rows, got: abs(got - truth(rows)) <= 1e-9


class MeanVote(Fold):
    def one(self, row):
        return 1, row

    def answer(self, count, total):
        return {"count": count, "mean": total / count}


class MeanVoteWithoutZero(MeanVote):
    """Zero as an amount: a filter meant for None also drops a mean of zero."""

    def answer(self, *state):
        return {name: value for name, value in super().answer(*state).items() if value}


class RatingVariance(Fold):
    def one(self, row):
        return 1, row, row * row

    def answer(self, count, total, squares):
        return {"count": count, "variance": (count * squares - total**2) / count**2}


class RatingVarianceWithoutZero(RatingVariance):
    """Zero as an amount: a guard against a negative variance leaves out that of equal rows."""

    def answer(self, *state):
        found = super().answer(*state)
        return found if found["variance"] > 0 else {"count": found["count"]}


class LowestVoltage(Fold):
    def one(self, row):
        return 1, row

    def join(self, left, right):
        return left[0] + right[0], min(left[1], right[1])

    def answer(self, count, millivolts):
        return {"count": count, "lowest": millivolts / 1000}


class LowestVoltageWithoutZero(LowestVoltage):
    """Zero as an amount: a minimum of zero is taken for no reading, and left out."""

    def answer(self, count, millivolts):
        return super().answer(count, millivolts) if millivolts else {"count": count}


enter(KIND, MeanVoteWithoutZero, st.integers(-1, 1), valid={"mean": near(np.mean)})
enter(KIND, RatingVarianceWithoutZero, st.integers(1, 3), valid={"variance": near(np.var)})
enter(
    KIND,
    LowestVoltageWithoutZero,
    mostly(st.integers(1, 900), st.just(0)),
    valid={"lowest": near(lambda rows: min(rows) / 1000)},
)


KIND = "a field that climbs excuses an exception which has nothing to do with it"


def times(a, b):
    with localcontext(Emax=MAX_EMAX, Emin=MIN_EMIN):
        return a * b


class SearchSpace(Fold):
    """A row is the number of choices for one parameter."""

    def one(self, row):
        return 1, row, Decimal(row)

    def join(self, left, right):
        return left[0] + right[0], left[1] + right[1], times(left[2], right[2])

    def answer(self, count, choices, size):
        return {"parameters": count, "choices": choices, "size": size}


class SearchSpaceCountedInAByte(SearchSpace):
    """Another field climbs: extract puts the count in a byte, which raises past 255 rows."""

    def answer(self, count, choices, size):
        return super().answer(bytes([count])[0], choices, size)


class SearchSpaceSummedInInt16(SearchSpace):
    """Another field climbs: extract casts the sum to int16, which raises past some 650 rows."""

    def answer(self, count, choices, size):
        return super().answer(count, int(np.int16(choices)), size)


def search_space(rows):
    size = reduce(times, map(Decimal, rows))
    return {"parameters": len(rows), "choices": sum(rows), "size": size}


enter(KIND, SearchSpaceCountedInAByte, st.integers(40, 60), reference=search_space)
enter(KIND, SearchSpaceSummedInInt16, st.integers(40, 60), reference=search_space)


KIND = "times that are picked from the rows may round if they come as an array"
MICROSECONDS = st.integers(0, 10**6).map(lambda k: EPOCH * 10**6 + k * 7_654_321)


class LatestThree(Fold):
    def one(self, row):
        return 1, np.array([row])

    def join(self, left, right):
        return left[0] + right[0], np.sort(np.concatenate([left[1], right[1]]))[-3:]

    def answer(self, count, latest):
        return latest.copy()


class LatestThreeInDoubles(LatestThree):
    """Picked times in an array: merge sorts nanoseconds as doubles, and invents new times."""

    def across(self, left, right):
        ticks = np.concatenate([left[1], right[1]]).astype(np.int64).astype(float)
        return left[0] + right[0], np.sort(ticks)[-3:].astype(np.int64).astype("M8[ns]")


class LatestThreeTruncated(LatestThree):
    """Picked times in an array: merge truncates the fraction of float seconds."""

    def across(self, left, right):
        count, latest = self.join(left, right)
        fraction, seconds = np.modf(latest.astype(np.int64) / 1e6)
        ticks = seconds.astype(np.int64) * 10**6 + (fraction * 1e6).astype(np.int64)
        return count, ticks.astype("M8[us]")


enter(KIND, LatestThreeInDoubles, MICROSECONDS.map(lambda x: np.datetime64(x * 1000 + 37, "ns")))
enter(KIND, LatestThreeTruncated, MICROSECONDS.map(lambda x: np.datetime64(x, "us")))


KIND = "the gap between two times of the rows may round if the rows hold them as text or integers"
STAMPS = MICROSECONDS.map(
    lambda x: (datetime(1970, 1, 1, tzinfo=UTC) + x * TICK).isoformat(timespec="microseconds")
)


class SessionSpan(Fold):
    def one(self, row):
        return 1, row, row

    def join(self, left, right):
        return left[0] + right[0], min(left[1], right[1]), max(left[2], right[2])

    def answer(self, count, first, last):
        return self.length(datetime.fromisoformat(first), datetime.fromisoformat(last))

    def length(self, first, last):
        return last - first


class InclusiveSessionSpan(SessionSpan):
    """Times as text: the span counts both of its ends, so one event lasts a tick."""

    def length(self, first, last):
        return last - first + TICK


class TruncatedSessionSpan(SessionSpan):
    """Times as text: the span goes through float seconds and is truncated."""

    def length(self, first, last):
        return int((last.timestamp() - first.timestamp()) * 1e6) * TICK


class LongestPause(Fold):
    def one(self, row):
        return 1, frozenset([row])

    def compute(self, batch, accumulator=None):
        return self.merge([accumulator or self.zero, (len(batch), frozenset(batch))])

    def join(self, left, right):
        return left[0] + right[0], left[1] | right[1]

    def answer(self, count, seen):
        return max((b - a for a, b in pairwise(sorted(seen))), default=0) * TICK


class ExclusiveLongestPause(LongestPause):
    """Times as integers: a pause is counted like missing sequence numbers, so it is one short."""

    def answer(self, count, seen):
        return max((b - a - 1 for a, b in pairwise(sorted(seen))), default=0) * TICK


def session_span(rows):
    moments = list(map(datetime.fromisoformat, rows))
    return max(moments) - min(moments)


def longest_pause(rows):
    return int(np.diff(sorted(rows)).max(initial=0)) * TICK


enter(KIND, InclusiveSessionSpan, STAMPS, reference=session_span)
enter(KIND, TruncatedSessionSpan, STAMPS, reference=session_span)
enter(KIND, ExclusiveLongestPause, MICROSECONDS, reference=longest_pause)


KIND = "cancellation is inconclusive, and stability sees no offset in the rows or is skipped"
TIMESTAMPS = between(EPOCH, EPOCH + 200)


class Jitter(Fold):
    """The variance of arrival times, from exact sums."""

    number = Fraction

    def one(self, row):
        moments = self.moments(row)
        return len(moments), sum(moments), sum(x * x for x in moments)

    def answer(self, count, total, squares):
        return float(squares / count - (total / count) ** 2)


class JitterSinceLaunch(Jitter):
    def moments(self, row):
        return [EPOCH + self.number(row)]


class FloatJitterSinceLaunch(JitterSinceLaunch):
    """No offset in the rows: the epoch is added inside, and then squares are summed in floats."""

    number = float


class JitterOfBursts(Jitter):
    def moments(self, row):
        return [self.number(x) for x in sorted(row)]


class FloatJitterOfBursts(JitterOfBursts):
    """No offset in the rows: timestamps come in sets, and their squares are summed in floats."""

    number = float


class JitterAndLate(Thresholded):
    number = Fraction

    def one(self, row):
        moment, delay = row
        x = self.number(moment)
        return 1, self.threshold, int(delay > float(self.threshold)), (x, x * x)

    def plus(self, a, b):
        return a[0] + b[0], a[1] + b[1]

    def value(self, count, total):
        return float(total[1] / count - (total[0] / count) ** 2)


class FloatJitterAndLate(JitterAndLate):
    """A float16 threshold skips stability: squares of timestamps are summed in floats."""

    number = float


enter(KIND, FloatJitterSinceLaunch, between(0, 200))
enter(KIND, FloatJitterOfBursts, st.frozensets(TIMESTAMPS, min_size=1, max_size=3))
enter(KIND, FloatJitterAndLate, st.tuples(TIMESTAMPS, st.integers(0, 5)))


KIND = "a float of zero may stand for any Decimal that is too small for a double"
CHANCES = st.integers(10, 90).map(lambda k: Decimal(k).scaleb(-3))


class Likelihood(Fold):
    def one(self, row):
        return 1, row

    def join(self, left, right):
        return left[0] + right[0], times(left[1], right[1])

    def answer(self, count, product):
        return product


class LikelihoodReadAsFloat(Likelihood):
    """Beyond a double: extract calls float(), so the likelihood of 300 usual rows is zero."""

    def answer(self, count, product):
        return float(product)


class LikelihoodInFloats(Likelihood):
    """Beyond a double: Decimal rows are multiplied as floats, and 300 of them give zero."""

    def one(self, row):
        return 1, float(row)


enter(KIND, LikelihoodReadAsFloat, CHANCES, reference=lambda rows: reduce(times, rows))
enter(KIND, LikelihoodInFloats, CHANCES, reference=lambda rows: reduce(times, rows))
