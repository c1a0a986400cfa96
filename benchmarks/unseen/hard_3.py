"""Sixty more hard faulty combiners, each with a correct twin; the labels are model-labelled."""

import json
import math
import operator
import struct
import zlib
from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from functools import reduce
from hashlib import blake2b
from itertools import accumulate, chain, pairwise

import numpy as np
from hypothesis import strategies as st

WIDE = st.floats(-1e6, 1e6)


def money(low, high, places=2):
    return st.integers(low, high).map(lambda units: Decimal(units).scaleb(-places))


class Fold:
    """Rows go in through `add` and states through `join`. Both may change the receiver."""

    def compute(self, batch, accumulator=None):
        return reduce(self.add, batch, self.zero() if accumulator is None else accumulator)

    def merge(self, accumulators):
        return reduce(self.join, accumulators)

    def extract(self, state):
        return state


class Summary(Fold):
    """An immutable tuple, which is () for no rows."""

    def zero(self):
        return ()

    def add(self, state, row):
        return self.both(state, self.lift(row)) if state else self.lift(row)

    def join(self, a, b):
        return self.both(a, b) if a and b else a or b


class Sums(Fold):
    """A tuple of totals."""

    width = 2

    def zero(self):
        return (0,) * self.width

    def add(self, state, row):
        return tuple(map(operator.add, state, self.terms(row)))

    def join(self, a, b):
        return tuple(map(operator.add, a, b))


class Tally(Fold):
    """A total for each key."""

    def zero(self):
        return Counter()

    def items(self, row):
        return [(row, 1)]

    def add(self, state, row):
        for key, amount in self.items(row):
            state[key] += amount
        return state

    def join(self, a, b):
        a.update(b)
        return a

    def extract(self, state):
        return dict(state)


class Distinct(Fold):
    """The set of rows."""

    def zero(self):
        return set()

    def add(self, state, row):
        state.add(row)
        return state

    def join(self, a, b):
        a |= b
        return a

    def extract(self, state):
        return sorted(state)


# Relation between rows


class TrailingSpend(Tally):
    def recent(self, spend, within):
        last = max(spend, default=0)
        return Counter({at: cents for at, cents in spend.items() if within(last - at, 86_400)})

    def items(self, row):
        return [(row["at"], row["cents"])]

    def compute(self, batch, accumulator=None):
        return self.recent(super().compute(batch, accumulator), operator.le)

    def merge(self, accumulators):
        return self.recent(super().merge(accumulators), operator.le)

    def extract(self, state):
        return state.total()


class TrailingSpendOpenWindow(TrailingSpend):
    """Merge expires a payment made exactly one day before the latest."""

    def merge(self, accumulators):
        return self.recent(reduce(self.join, accumulators), operator.lt)


class ModelFrontier:
    def sweep(self, models, better):
        front = []
        for latency, errors in sorted(set(models)):
            if not front or better(errors, front[-1][1]):
                front.append((latency, errors))
        return front

    def compute(self, batch, accumulator=None):
        return self.sweep(chain(accumulator or [], batch), operator.lt)

    def merge(self, accumulators):
        return self.sweep(chain(*accumulators), operator.lt)

    def extract(self, state):
        return list(state)


class ModelFrontierKeepsWeak(ModelFrontier):
    """Merge keeps a slower model that makes just as many errors as a faster one."""

    def merge(self, accumulators):
        return self.sweep(chain(*accumulators), operator.le)


class Blocklist:
    def fuse(self, ranges, reach):
        out = []
        for first, last in sorted(ranges):
            if out and first <= out[-1][1] + reach:
                out[-1] = out[-1][0], max(last, out[-1][1])
            else:
                out.append((first, last))
        return out

    def compute(self, batch, accumulator=None):
        ranges = [(int(address), int(address) + hosts - 1) for address, hosts in batch]
        return self.fuse(chain(accumulator or [], ranges), 1)

    def merge(self, accumulators):
        return self.fuse(chain(*accumulators), 1)

    def extract(self, state):
        return list(state)


class BlocklistLeavesNeighbours(Blocklist):
    """Merge fuses inclusive ranges that overlap, but not those that touch."""

    def merge(self, accumulators):
        return self.fuse(chain(*accumulators), 0)


class Rivalries(Fold):
    def zero(self):
        return set(), set()

    def add(self, state, row):
        beaten, mutual = state
        beaten.add(row)
        if row[::-1] in beaten:
            mutual.add(frozenset(row))
        return state

    def join(self, a, b):
        return reduce(self.add, b[0], a)

    def extract(self, state):
        return len(state[0]), len(state[1])


class RivalriesWithinShards(Rivalries):
    """Merge misses two players who beat each other in different shards."""

    def join(self, a, b):
        return a[0] | b[0], a[1] | b[1]


class BiggestMove(Summary):
    def lift(self, row):
        return abs(row["close"] - row["open"]), row["close"] - row["open"]

    def both(self, a, b):
        return max(a, b)


class BiggestMoveEitherSign(BiggestMove):
    """Merge compares sizes alone, so a rise and an equal fall are settled by order."""

    def merge(self, accumulators):
        return max(accumulators, key=lambda move: move[:1])


# Constant of the code


@dataclass(frozen=True)
class Payment:
    currency: str
    kind: str
    amount: Decimal


class ReviewQueue(Sums):
    def terms(self, row):
        held = row.currency == "JPY" and row.kind == "refund" and 9500 <= row.amount < 10_000
        return row.amount, int(held)


class ReviewQueueAsFlag(ReviewQueue):
    """Merge combines the counts of held refunds as if they were flags."""

    def join(self, a, b):
        return a[0] + b[0], a[1] | b[1]


class BytesSent(Sums):
    width, short = 1, 0xFFFE

    def terms(self, row):
        return (row,)

    def serialize(self, state):
        if state[0] <= self.short:
            return struct.pack("<H", *state)
        return struct.pack("<HQ", 0xFFFF, *state)

    def deserialize(self, payload):
        head, rest = payload[:2], payload[2:]
        return (int.from_bytes(rest if head == b"\xff\xff" else head, "little"),)


class BytesSentEscapeValue(BytesSent):
    """A total of 65,535 is sent in the short form, where it is the escape marker."""

    short = 0xFFFF


class VariantSites(Tally):
    def items(self, row):
        return [((row["contig"], row["position"]), row["reads"])]


class VariantSitesMaskInMerge(VariantSites):
    """Only merge masks the placeholder base of the mitochondrial reference."""

    def join(self, a, b):
        for (contig, position), reads in b.items():
            if not (contig == "chrM" and position == 3107):
                a[contig, position] += reads
        return a


class VesselSpeed(Sums):
    def terms(self, row):
        return (0, 0) if row["heading"] == 511 else (1, row["knots"])

    def extract(self, state):
        return state[1] / state[0] if state[0] else None


class VesselSpeedSingleReport(VesselSpeed):
    """The shortcut for one report forgets that a heading of 511 means no fix."""

    def compute(self, batch, accumulator=None):
        if accumulator is None and len(batch) == 1:
            return 1, batch[0]["knots"]
        return super().compute(batch, accumulator)


class FlaggedShare:
    def flagged(self, scores):
        return int(np.count_nonzero(scores >= 0.35))

    def compute(self, batch, accumulator=None):
        seen, flagged = accumulator or (0, 0)
        return seen + len(batch), flagged + self.flagged(batch)

    def merge(self, accumulators):
        return tuple(map(sum, zip(*accumulators, strict=True)))

    def extract(self, state):
        return state[1] / state[0] if state[0] else None


class FlaggedShareScalarPath(FlaggedShare):
    """The loop for short batches leaves out a score that is exactly the threshold."""

    def flagged(self, scores):
        if len(scores) < 4:
            return sum(score > 0.35 for score in scores.tolist())
        return super().flagged(scores)


# Row that looks like no row


class LowestCeiling(Summary):
    def lift(self, row):
        return (row["feet"],)

    def both(self, a, b):
        return min(a, b)

    def extract(self, state):
        return min(state[0], 22_000) if state else None


class LowestCeilingDefaultIsEmpty(LowestCeiling):
    """A cloud base of exactly the initial 22,000 feet is read as no observation."""

    def extract(self, state):
        (feet,) = state or (22_000,)
        return None if feet == 22_000 else min(feet, 22_000)


def lowest_ceiling(rows):
    return min([22_000, *(row["feet"] for row in rows)]) if rows else None


class CommonFreeHours(Summary):
    def lift(self, row):
        start, hours = row
        return (sum(1 << (start + i) % 24 for i in range(hours, 24)),)

    def both(self, a, b):
        return (a[0] & b[0],)

    def extract(self, state):
        return [hour for hour in range(24) if not state or state[0] >> hour & 1]


class CommonFreeHoursFullDayUnset(CommonFreeHours):
    """Merge takes a shard whose meetings cover the whole day for one with no mask yet."""

    def merge(self, accumulators):
        return super().merge(list(filter(any, accumulators)) or accumulators)


class FirstJobOfDay(Fold):
    def zero(self):
        return {}

    def add(self, state, row):
        minute = (row["hour"] * 60 + row["minute"] - row["utc_offset"]) % 1440
        state[row["queue"]] = min(minute, state.get(row["queue"], minute))
        return state

    def join(self, a, b):
        for queue, minute in b.items():
            a[queue] = min(minute, a.get(queue, minute))
        return a

    def extract(self, state):
        return dict(state)


class FirstJobOfDayMidnightUnset(FirstJobOfDay):
    """Merge takes a job at midnight UTC for a queue with no job yet."""

    def join(self, a, b):
        for queue, minute in b.items():
            a[queue] = min(minute, a.get(queue) or minute)
        return a


class Heading(Fold):
    def zero(self):
        return 0, 0

    def add(self, state, row):
        return (state[0] + row) % 36_000, state[1] + 1

    def join(self, a, b):
        return (a[0] + b[0]) % 36_000, a[1] + b[1]


class HeadingFullCircleIsNew(Heading):
    """Compute starts afresh on a state whose turns have come full circle."""

    def compute(self, batch, accumulator=None):
        return super().compute(batch, accumulator if accumulator and accumulator[0] else None)


@dataclass(frozen=True)
class Errors:
    absolute: int = 0
    count: int = field(default=0, compare=False)


class ForecastError(Fold):
    def zero(self):
        return Errors()

    def add(self, state, row):
        return Errors(state.absolute + abs(row["sold"] - row["forecast"]), state.count + 1)

    def join(self, a, b):
        return Errors(a.absolute + b.absolute, a.count + b.count)

    def extract(self, state):
        return state.absolute / state.count if state.count else None


class ForecastErrorSkipsPerfect(ForecastError):
    """A shard of perfect forecasts compares equal to the zero state, and merge skips it."""

    def join(self, a, b):
        return a if b == self.zero() else super().join(a, b)


# Size


class HourlyLoad:
    def days(self, batch):
        return np.asarray(batch, np.int64).reshape(-1, 24)

    def compute(self, batch, accumulator=None):
        return self.days(batch).sum(axis=0) + (0 if accumulator is None else accumulator)

    def merge(self, accumulators):
        return np.sum(accumulators, axis=0)

    def extract(self, state):
        return state.tolist()


class HourlyLoadGuessesLayout(HourlyLoad):
    """A batch of exactly 24 days is taken to have its hours along the first axis."""

    def days(self, batch):
        days = super().days(batch)
        return days.T if len(days) == 24 else days


class Barcodes:
    def compute(self, batch, accumulator=None):
        return sorted({*(accumulator or []), *batch})

    def merge(self, accumulators):
        return sorted(set(chain(*accumulators)))

    def extract(self, state):
        return len(state)


class BarcodesBulkPathRepeats(Barcodes):
    """When two arguments are long, merge sorts them together without removing repeats."""

    def merge(self, accumulators):
        if sum(len(a) > 600 for a in accumulators) >= 2:
            return sorted(chain(*accumulators))
        return super().merge(accumulators)


class SpilledUsage(Fold):
    def zero(self):
        return Counter(), Counter()

    def spill(self, disk, memory):
        disk.update(memory)

    def add(self, state, row):
        state[1][row[0]] += row[1]
        return self.settle(*state)

    def settle(self, disk, memory):
        if len(memory) < 3000:
            return disk, memory
        self.spill(disk, memory)
        return disk, Counter()

    def join(self, a, b):
        a[0].update(b[0])
        a[1].update(b[1])
        return self.settle(*a)

    def extract(self, state):
        totals = state[0] + state[1]
        return len(totals), totals.total()


class SpilledUsageSecondSpill(SpilledUsage):
    """A later spill overwrites the totals of accounts that an earlier one wrote."""

    def spill(self, disk, memory):
        dict.update(disk, memory)


class Transcript:
    def compute(self, batch, accumulator=None):
        return [*(accumulator or []), *batch]

    def merge(self, accumulators):
        return list(chain(*accumulators))

    def extract(self, state):
        parts = {self.name(number): text for number, text in enumerate(state, 1)}
        return zlib.crc32(" ".join(parts[name] for name in sorted(parts)).encode())

    def name(self, number):
        return f"part-{number:020}"


class TranscriptThreeDigits(Transcript):
    """Part names have three digits, so the thousandth sorts among the first hundreds."""

    def name(self, number):
        return f"part-{number:03}"


def transcript(rows):
    return zlib.crc32(" ".join(rows).encode())


class FlightRecorder(Fold):
    def zero(self):
        return 0, []

    def add(self, state, row):
        oldest, ring = state
        if len(ring) < 1500:
            ring.append(row)
            return state
        ring[oldest] = row
        return (oldest + 1) % 1500, ring

    def join(self, a, b):
        return 0, (self.extract(a) + self.extract(b))[-1500:]

    def extract(self, state):
        oldest, ring = state
        return ring[oldest:] + ring[:oldest]


class FlightRecorderUnrotated(FlightRecorder):
    """Merge reads a later ring in storage order, which is wrong once it has wrapped."""

    def join(self, a, b):
        return 0, (self.extract(a) + b[1])[-1500:]


# Close rows


class Skew(Sums):
    width, cube = 4, Fraction

    def terms(self, row):
        x = Fraction(row)
        return 1, x, x * x, Fraction(self.cube(x**3))

    def extract(self, state):
        if not state[0]:
            return None
        mean, square, cube = (total / state[0] for total in state[1:])
        third = cube - 3 * mean * square + 2 * mean**3
        return float(third) / (float(square - mean * mean) + 1e4) ** 1.5


class SkewRoundedCubes(Skew):
    """The cubes alone are rounded to floats before they are summed."""

    cube = float


def skew(rows):
    if not rows:
        return None
    mean = sum(map(Fraction, rows)) / len(rows)
    second, third = (sum((Fraction(x) - mean) ** p for x in rows) / len(rows) for p in (2, 3))
    return float(third) / (float(second) + 1e4) ** 1.5


class FleetSpread:
    def compute(self, batch, accumulator=None):
        points = [tuple(map(Fraction, point)) for point in np.reshape(batch, (-1, 2)).tolist()]
        terms = [(1, x, y, x * x + y * y) for x, y in points]
        return tuple(map(sum, zip(accumulator or (0, 0, 0, 0), *terms, strict=True)))

    def merge(self, accumulators):
        return tuple(map(sum, zip(*accumulators, strict=True)))

    def extract(self, state):
        n, x, y, squares = state
        return math.sqrt(max(squares / n - (x / n) ** 2 - (y / n) ** 2, 0)) if n else None


class FleetSpreadFloatMerge(FleetSpread):
    """Merge adds the exact raw moments with fsum, which rounds them to floats."""

    def merge(self, accumulators):
        return tuple(map(math.fsum, zip(*accumulators, strict=True)))


class Rmse(Sums):
    def terms(self, row):
        return 1, (row["target"] - row["prediction"]) ** 2

    def extract(self, state):
        return math.sqrt(state[1] / state[0]) if state[0] else None


class RmseExpandedSquare(Rmse):
    """The squared error is expanded into three sums, which cancel for a good model."""

    width = 4

    def terms(self, row):
        y, p = row["target"], row["prediction"]
        return 1, y * y, y * p, p * p

    def extract(self, state):
        return super().extract((state[0], max(state[1] - 2 * state[2] + state[3], 0)))


def rmse(rows):
    squares = [(row["target"] - row["prediction"]) ** 2 for row in rows]
    return math.sqrt(math.fsum(squares) / len(rows)) if rows else None


class Volatility(Sums):
    width = 3

    def terms(self, row):
        return 1, Fraction(row), Fraction(row) ** 2

    def extract(self, state):
        n, total, squares = state
        return math.sqrt(max(squares / n - (total / n) ** 2, 0)) if n else None

    def serialize(self, state):
        return json.dumps(state, default=str).encode()

    def deserialize(self, payload):
        n, total, squares = json.loads(payload)
        return n, Fraction(total), Fraction(squares)


class VolatilityFloatWire(Volatility):
    """The exact raw sums are shipped as floats."""

    def serialize(self, state):
        return json.dumps(state, default=float).encode()


class WithinArmNoise(Tally):
    def items(self, row):
        arm, x = row[0], Fraction(row[1])
        return [((arm, 0), 1), ((arm, 1), x), ((arm, 2), x * x)]

    def within(self, total, between):
        return total - between

    def extract(self, state):
        arms = [[state[arm, p] for p in range(3)] for arm, power in state if power == 0]
        if not arms:
            return None
        n, total, squares = map(sum, zip(*arms, strict=True))
        between = sum(s * s / m for m, s, _ in arms) - total * total / n
        return math.sqrt(self.within(squares - total * total / n, between) / n)


class WithinArmNoiseBySubtraction(WithinArmNoise):
    """Rounded total less rounded between-arm variation cancels when each arm is tight."""

    def within(self, total, between):
        return max(float(total) - float(between), 0.0)


def within_arm_noise(rows):
    arms = {}
    for arm, value in rows:
        arms.setdefault(arm, []).append(Fraction(value))
    means = {arm: sum(values) / len(values) for arm, values in arms.items()}
    squares = sum((x - means[arm]) ** 2 for arm, values in arms.items() for x in values)
    return math.sqrt(squares / len(rows)) if rows else None


# Sequence


class Reversals(Summary):
    """Counts three rises in a row that are followed by two falls."""

    def lift(self, row):
        return 0, (row,), (row,)

    def both(self, a, b):
        seam = "".join("u" if y > x else "d" if y < x else "-" for x, y in pairwise(a[2] + b[1]))
        return a[0] + b[0] + seam.count("uuudd"), (a[1] + b[1])[:5], (a[2] + b[2])[-5:]

    def extract(self, state):
        return state[0] if state else 0


class ReversalsShortHead(Reversals):
    """Merge does not top up the opening prices of a short receiver."""

    def join(self, a, b):
        if not (a and b):
            return a or b
        count, _, tail = self.both(a, b)
        return count, a[1], tail


class Subscriptions(Fold):
    def zero(self):
        return {}

    def add(self, state, row):
        user, at, active = row
        state[user] = max((at, active), state.get(user, (at, active)))
        return state

    def join(self, a, b):
        return reduce(self.add, [(user, *latest) for user, latest in b.items()], a)

    def extract(self, state):
        return sorted(user for user, (_, active) in state.items() if active)


class SubscriptionsDropTombstone(Subscriptions):
    """A cancellation is discarded once it has met a sign-up, so an older one comes back."""

    def join(self, a, b):
        for user, theirs in b.items():
            older, newer = sorted([a.get(user, theirs), theirs])
            a[user] = newer
            if older[1] and not newer[1]:
                del a[user]
        return a


class GapCodedIds:
    def compute(self, batch, accumulator=None):
        return [*(accumulator[0] if accumulator else []), *batch], False

    def merge(self, accumulators):
        return [x for ids, _ in accumulators for x in ids], False

    def extract(self, state):
        return sorted(state[0])

    def serialize(self, state):
        ids = state[0] if state[1] else sorted(state[0])
        return np.diff(np.array([0, *ids], np.int64)).astype("<u4").tobytes()

    def deserialize(self, payload):
        return list(accumulate(np.frombuffer(payload, "<u4").tolist())), True


class GapCodedIdsStaleFlag(GapCodedIds):
    """Received lists stay marked as sorted if the outer two are in order, and are sent on so."""

    def merge(self, accumulators):
        received = all(ids and flag for ids, flag in accumulators)
        in_order = received and accumulators[0][0][-1] <= accumulators[-1][0][0]
        return super().merge(accumulators)[0], in_order


class MeteredMinutes(Sums):
    def terms(self, row):
        return 0, row

    def extract(self, state):
        return sum(state)

    def restore(self, output):
        return output, 0


class MeteredMinutesOneCheckpoint(MeteredMinutes):
    """Two states that both resumed and then worked are taken to share one checkpoint."""

    def join(self, a, b):
        return (max(a[0], b[0]), a[1] + b[1]) if all(a) and all(b) else super().join(a, b)


class EditHistory(Fold):
    def zero(self):
        return 0, []

    def add(self, state, row):
        owed, edits = state
        if row["key"] != "undo":
            edits.append((row["key"], row["at"]))
        elif edits:
            edits.pop()
        else:
            owed += 1
        return owed, edits

    def join(self, a, b):
        kept = len(a[1]) - b[0]
        return a[0] + max(-kept, 0), a[1][: max(kept, 0)] + b[1]

    def extract(self, state):
        return list(state[1])


class EditHistoryNegativeSlice(EditHistory):
    """More undos than a shard has edits give a negative slice, which leaves some standing."""

    def join(self, a, b):
        kept = len(a[1]) - b[0]
        return a[0] + max(-kept, 0), a[1][:kept] + b[1]


# Sketch under valid


class Directions:
    """Frequent Directions with three rows."""

    def shrink(self, rows, deflate=True):
        if len(rows) <= 3:
            return rows
        _, values, axes = np.linalg.svd(rows, full_matrices=False)
        energy = values[:3] ** 2 - (values[3] ** 2 if deflate else 0)
        return np.sqrt(np.maximum(energy, 0))[:, None] * axes[:3]

    def compute(self, batch, accumulator=None):
        rows = np.asarray(batch, float).reshape(-1, 5)
        return self.shrink(np.vstack([rows] if accumulator is None else [accumulator, rows]))

    def merge(self, accumulators):
        return self.shrink(np.vstack(accumulators))

    def extract(self, state):
        return state.T @ state


class DirectionsOnlyTruncate(Directions):
    """Merge truncates without deflating, so a trickle in a new direction never gets in."""

    def merge(self, accumulators):
        return self.shrink(np.vstack(accumulators), deflate=False)


def directions_valid(rows, output):
    matrix = np.asarray(rows, float).reshape(-1, 5)
    error = np.linalg.norm(matrix.T @ matrix - output, 2)
    return bool(error <= (matrix**2).sum() * (1 / 4 + 1e-9))


class TopTalkers:
    def ranked(self, counts):
        return counts.most_common()

    def prune(self, counts):
        if len(counts) <= 30:
            return counts
        cut = sorted(counts.values())[-31]
        return Counter({host: n - cut for host, n in self.ranked(counts) if n > cut})

    def compute(self, batch, accumulator=None):
        return self.prune(Counter(accumulator) + Counter(batch))

    def merge(self, accumulators):
        return self.prune(sum(accumulators, Counter()))

    def extract(self, state):
        return dict(state)


class TopTalkersKeyedByCount(TopTalkers):
    """Pruning ranks hosts in a dict keyed by count, which keeps one of equally heavy hosts."""

    def ranked(self, counts):
        hosts = {n: host for host, n in counts.items()}
        return [(hosts[n], n) for n in sorted(hosts, reverse=True)]


def top_talkers_valid(rows, output):
    true = Counter(rows)
    errors = [true[host] - output.get(host, 0) for host in {*true, *output}]
    return len(output) <= 30 and all(0 <= 31 * error <= len(rows) for error in errors)


class ZoomingMedian:
    def coarsen(self, bins, steps):
        out = Counter()
        for index, count in bins.items():
            out[index >> steps] += count
        return out

    def align(self, bins, steps):
        return self.coarsen(bins, steps)

    def fit(self, shift, bins):
        while len(bins) > 64:
            shift, bins = shift + 1, self.coarsen(bins, 1)
        return shift, bins

    def compute(self, batch, accumulator=None):
        shift, bins = accumulator or (0, Counter())
        return self.fit(shift, bins + Counter(x >> shift for x in batch))

    def merge(self, accumulators):
        top = max(shift for shift, _ in accumulators)
        return self.fit(top, sum((self.align(b, top - s) for s, b in accumulators), Counter()))

    def extract(self, state):
        shift, bins = state
        indices = sorted(bins)
        ranks = list(accumulate(bins[index] for index in indices))
        return indices[bisect_right(ranks, ranks[-1] // 2)] << shift if bins else None


class ZoomingMedianCappedZoom(ZoomingMedian):
    """Merge coarsens by eight steps at most, which is too few for lopsided shards."""

    def align(self, bins, steps):
        return self.coarsen(bins, min(steps, 8))


def zooming_median_valid(rows, output):
    # A width doubles only when 65 bins are in use, and those span over 63 widths.
    if not rows:
        return output is None
    return 0 <= 31 * (sorted(rows)[len(rows) // 2] - output) <= max(rows) - min(rows)


class ZoneMap:
    def fit(self, ranges):
        out = []
        for low, high in sorted(ranges):
            if out and low <= out[-1][1]:
                out[-1] = out[-1][0], max(high, out[-1][1])
            else:
                out.append((low, high))
        gaps = sorted(range(1, len(out)), key=lambda i: out[i - 1][1] - out[i][0])
        cuts = [0, *sorted(gaps[:31]), len(out)] if out else []
        return [(out[i][0], out[j - 1][1]) for i, j in pairwise(cuts)]

    def compute(self, batch, accumulator=None):
        return self.fit(chain(accumulator or [], ((day, day) for day in batch)))

    def merge(self, accumulators):
        return self.fit(chain(*accumulators))

    def extract(self, state):
        return list(state)


class ZoneMapPairsSortedShards(ZoneMap):
    """The fast path for shards in order joins ranges in pairs, and loses an odd last one."""

    def merge(self, accumulators):
        ranges = list(chain(*accumulators))
        if len(ranges) > 48 and all(a[1] < b[0] for a, b in pairwise(ranges)):
            ranges = [(a[0], b[1]) for a, b in zip(ranges[::2], ranges[1::2], strict=False)]
        return self.fit(ranges)


def zone_map_valid(rows, output):
    covered = all(any(low <= day <= high for low, high in output) for day in set(rows))
    return covered and len(output) <= 32 and set(chain(*output)) <= set(rows)


def bloom_bits(token):
    code = zlib.crc32(token.bytes)
    return {code % 2048, (code >> 11) % 2048}


class RevokedTokens:
    def mask(self, bits):
        return sum(1 << bit for bit in bits)

    def compute(self, batch, accumulator=None):
        bits = set().union(*map(bloom_bits, batch))
        return self.merge([bits] if accumulator is None else [accumulator, bits])

    def overlay(self, dense, sparse):
        return dense | self.mask(set().union(*sparse))

    def merge(self, accumulators):
        sparse = [a for a in accumulators if isinstance(a, set)]
        dense = [a for a in accumulators if isinstance(a, int)]
        if dense:
            return self.overlay(reduce(operator.or_, dense), sparse)
        bits = set().union(*sparse)
        return self.mask(bits) if len(bits) > 160 else bits

    def extract(self, state):
        return f"{state if isinstance(state, int) else self.mask(state):x}"


class RevokedTokensLastSparse(RevokedTokens):
    """Each sparse argument is laid over the original dense filter, so only the last stays."""

    def overlay(self, dense, sparse):
        out = dense
        for bits in sparse:
            out = dense | self.mask(bits)
        return out


def revoked_tokens_valid(rows, output):
    mask = int(output, 16)
    present = all(mask >> bit & 1 for token in rows for bit in bloom_bits(token))
    return present and mask.bit_count() <= 2 * len(rows)


# Aliasing at size


class PagedLog(Fold):
    def zero(self):
        return [[]]

    def add(self, state, row):
        if len(state[-1]) == 128:
            state.append([])
        state[-1].append(row)
        return state

    def join(self, a, b):
        return reduce(self.add, self.extract(b), a)

    def extract(self, state):
        return list(chain(*state))


class PagedLogLinksPages(PagedLog):
    """A log of many pages is linked in without a copy, its open last page included."""

    def join(self, a, b):
        return a + b if len(b) > 4 else super().join(a, b)


class Vocabulary(Tally):
    def items(self, row):
        return [(word, 1) for word in row.split()]


class VocabularyLargestReceives(Vocabulary):
    """A wide merge saves work by adding into its largest argument, wherever that stands."""

    def merge(self, accumulators):
        if len(accumulators) >= 24:
            accumulators = sorted(accumulators, key=len, reverse=True)
        return super().merge(accumulators)


class DepthProfile:
    def compute(self, batch, accumulator=None):
        counts = np.bincount(np.asarray(batch, np.int64), minlength=200)
        return counts if accumulator is None else accumulator + counts

    def merge(self, accumulators):
        return np.sum(accumulators, axis=0)

    def extract(self, state):
        return np.cumsum(state).tolist()


class DepthProfileCumulatesInPlace(DepthProfile):
    """For a well-filled histogram, extract uses the state as its output buffer."""

    def extract(self, state):
        return np.cumsum(state, out=state if np.count_nonzero(state) > 150 else None).tolist()


class MedianFare:
    def compute(self, batch, accumulator=None):
        fares = [] if accumulator is None else accumulator
        fares.extend(batch)
        return fares

    def merge(self, accumulators):
        return list(chain(*accumulators))

    def extract(self, state):
        return sorted(state)[len(state) // 2] if state else None


class MedianFareKeepsBatch(MedianFare):
    """A long first batch becomes the state without a copy, and is extended later."""

    def compute(self, batch, accumulator=None):
        if accumulator is None and len(batch) >= 2000:
            return batch
        return super().compute(batch, accumulator)


class Achievements(Fold):
    def zero(self):
        return {}

    def add(self, state, row):
        state.setdefault(row[0], set()).add(row[1])
        return state

    def join(self, a, b):
        for player, badges in b.items():
            a.setdefault(player, set()).update(badges)
        return a

    def extract(self, state):
        return {player: sorted(badges) for player, badges in state.items()}


class AchievementsBulkUpdate(Achievements):
    """Many players who are all new to the receiver are added with their sets uncopied."""

    def join(self, a, b):
        if len(b) > 128 and a.keys().isdisjoint(b):
            a.update(b)
            return a
        return super().join(a, b)


# Count overflow


class MeanLoss(Sums):
    def terms(self, row):
        return 1, row

    def extract(self, state):
        return state[1] / state[0] if state[0] else None


class MeanLossFloat32Merge(MeanLoss):
    """Merge keeps the count in float32, so small shards add loss but no weight."""

    def join(self, a, b):
        return int(np.float32(a[0]) + np.float32(b[0])), a[1] + b[1]


class CacheHits(Sums):
    groups = 19

    def terms(self, row):
        return int(row == "hit"), 1

    def extract(self, state):
        return state[0] / state[1] if state[1] else None

    def serialize(self, state):
        return bytes(count >> 7 * i & 127 for count in state for i in range(self.groups))

    def deserialize(self, payload):
        fields = payload[: self.groups], payload[self.groups :]
        return tuple(sum(byte << 7 * i for i, byte in enumerate(part)) for part in fields)


class CacheHitsFourGroups(CacheHits):
    """Four seven-bit groups on the wire hold 28 bits of a count, not 32."""

    groups = 4


class KillsAndDeaths(Fold):
    bits = 80

    def zero(self):
        return 0

    def add(self, state, row):
        return state + (row["kills"] << self.bits) + row["deaths"]

    def join(self, a, b):
        return a + b

    def extract(self, state):
        kills, deaths = divmod(state, 1 << self.bits)
        return kills / (kills + deaths) if state else None


class KillsAndDeathsCarry(KillsAndDeaths):
    """Two counts share one word, and the deaths carry into the kills at 2**24."""

    bits = 24


class TokenAccuracy:
    dtype = np.int64

    def compute(self, batch, accumulator=None):
        pairs = np.asarray(batch, np.int64).reshape(-1, 2)
        running = np.cumsum(pairs[:, 0] == pairs[:, 1], dtype=self.dtype)
        right, seen = accumulator or (0, 0)
        return right + int(running.max(initial=0)), seen + len(pairs)

    def merge(self, accumulators):
        return tuple(map(sum, zip(*accumulators, strict=True)))

    def extract(self, state):
        return state[0] / state[1] if state[1] else None


class TokenAccuracyHalfPrecision(TokenAccuracy):
    """A batch's matches are counted in float16, which stalls at 2,048."""

    dtype = np.float16


class MeanEventTime:
    dtype = object

    def compute(self, batch, accumulator=None):
        count, total = accumulator or (0, 0)
        micros = np.array(batch, "datetime64[us]").astype(np.int64)
        return count + len(batch), total + int(micros.astype(self.dtype).sum())

    def merge(self, accumulators):
        return tuple(map(sum, zip(*accumulators, strict=True)))

    def extract(self, state):
        count, total = state
        return datetime(1970, 1, 1) + timedelta(microseconds=total // count) if count else None


class MeanEventTimeInt64Batch(MeanEventTime):
    """One batch's microseconds are summed in int64, which wraps after about 5,000 rows."""

    dtype = np.int64


# Round trip or restore


class OrderNumbers(Distinct):
    def serialize(self, state):
        return b"".join(number.to_bytes(6, "big") + b"\r\n" for number in sorted(state))

    def deserialize(self, payload):
        return {int.from_bytes(payload[i : i + 6], "big") for i in range(0, len(payload), 8)}


class OrderNumbersSplitOnDelimiter(OrderNumbers):
    """Binary records are split at the line ending, which a number's own bytes can hold."""

    def deserialize(self, payload):
        return {int.from_bytes(record, "big") for record in payload.split(b"\r\n")[:-1]}


def short_hash(number):
    return blake2b(str(number).encode(), digest_size=4).hexdigest()


class CrashesByBuild(Tally):
    def parse(self, cell):
        return cell

    def extract(self, state):
        return sorted(f"{build},{count}" for build, count in state.items())

    def restore(self, output):
        cells = [line.split(",") for line in output]
        return Counter({str(self.parse(build)): int(count) for build, count in cells})


class CrashesByBuildInferTypes(CrashesByBuild):
    """Restore reads a hash of only digits as a number, and so drops a leading zero."""

    def parse(self, cell):
        return int(cell) if cell.isdigit() else cell


CLOCKS_BACK = datetime(2024, 10, 27, 1, tzinfo=UTC)


class LastHeartbeat(Summary):
    def lift(self, row):
        return (row.replace(tzinfo=UTC, fold=0),)

    def both(self, a, b):
        return max(a, b)

    def extract(self, state):
        if not state:
            return ""
        zone = timezone(timedelta(hours=2 if state[0] < CLOCKS_BACK else 1))
        return state[0].astimezone(zone).isoformat()

    def restore(self, output):
        return (datetime.fromisoformat(output).astimezone(UTC),) if output else ()


class LastHeartbeatWallClock(LastHeartbeat):
    """Restore derives the offset from the wall clock, which repeats one hour in autumn."""

    def restore(self, output):
        if not output:
            return ()
        wall = datetime.fromisoformat(output).replace(tzinfo=UTC)
        summer = wall - timedelta(hours=2)
        return (summer if summer < CLOCKS_BACK else wall - timedelta(hours=1),)


class FastestLap(Summary):
    def lift(self, row):
        return (row["millis"],)

    def both(self, a, b):
        return min(a, b)

    def extract(self, state):
        return f"{state[0] / 1000:.3f}" if state else ""

    def restore(self, output):
        return (round(float(output) * 1000),) if output else ()


class FastestLapTruncates(FastestLap):
    """Restore truncates, and a few lap times fall just short of their millisecond."""

    def restore(self, output):
        return (int(float(output) * 1000),) if output else ()


class ColumnNames(Distinct):
    encoding = "utf-8"

    def serialize(self, state):
        return json.dumps([name.encode().hex() for name in sorted(state)]).encode()

    def deserialize(self, payload):
        return {bytes.fromhex(name).decode(self.encoding) for name in json.loads(payload)}


class ColumnNamesStripMark(ColumnNames):
    """The decoder strips a byte order mark that was part of the name."""

    encoding = "utf-8-sig"


# Empty or missing values


class MeanRating:
    def compute(self, batch, accumulator=None):
        seen, rated, total = accumulator or (0, 0, 0)
        stars = [row["stars"] for row in batch if "stars" in row]
        return seen + len(batch), rated + len(stars), total + sum(stars)

    def merge(self, accumulators):
        return tuple(map(sum, zip(*accumulators, strict=True)))

    def extract(self, state):
        return state[0], state[2] / max(state[1], 1)


class MeanRatingStoresGuard(MeanRating):
    """Merging several shards that all lack ratings stores the divisor's guard as a count."""

    def merge(self, accumulators):
        seen, rated, total = super().merge(accumulators)
        return seen, max(rated, 1) if sum(a[0] > 0 for a in accumulators) > 1 else rated, total


def review(order, stars):
    return dict(order=order) if order % 8 == 5 else dict(order=order, stars=stars)


class FirstShipment:
    def earliest(self, days):
        return np.fmin.reduce(np.array([None, *days], "datetime64[D]"))

    def compute(self, batch, accumulator=None):
        count, first = accumulator or (0, None)
        return count + len(batch), self.earliest([first, *batch])

    def merge(self, accumulators):
        return sum(n for n, _ in accumulators), self.earliest(day for _, day in accumulators)

    def extract(self, state):
        return state[0], state[1].item()


class FirstShipmentSpreadsNat(FirstShipment):
    """Merge leaves out empty shards, but one whose orders are all unshipped spreads NaT."""

    def merge(self, accumulators):
        count, first = super().merge(accumulators)
        return count, np.min([first, *(day for n, day in accumulators if n)])


def shipped_on(order):
    return None if order % 41 == 13 else date(2024, 1, 1) + timedelta(days=order % 365)


class SparseColumns(Tally):
    def items(self, row):
        return [(column, value) for column, value in row.items() if value is not None]


class SparseColumnsSampledSchema(SparseColumns):
    """The columns are inferred from thirty rows, so one that starts out missing is lost."""

    def compute(self, batch, accumulator=None):
        columns = {column for row in batch[:30] for column, _ in self.items(row)}
        rows = [{column: row[column] for column in columns} for row in batch]
        return super().compute(rows, accumulator)


class GcPerRead(Tally):
    def gc(self, reads):
        return [sum(base in "GC" for base in read) for read in reads]

    def compute(self, batch, accumulator=None):
        return super().compute(self.gc([read.replace("N", "") for read in batch]), accumulator)


class GcPerReadReduceat(GcPerRead):
    """reduceat gives a read with no called bases the first base of the next read."""

    def gc(self, reads):
        flags = np.array([base in "GC" for base in "".join(reads) + "A"], np.int64)
        starts = np.cumsum([0, *map(len, reads)])
        return np.add.reduceat(flags, starts)[:-1].tolist()


class LowestBattery(Fold):
    def zero(self):
        return {}

    def add(self, state, row):
        device, level = row
        state[device] = min({level, state.get(device)} - {None}, default=None)
        return state

    def join(self, a, b):
        return reduce(self.add, b.items(), a)

    def extract(self, state):
        return {device: level or 0 for device, level in state.items()}

    def serialize(self, state):
        return json.dumps(list(state.items())).encode()

    def deserialize(self, payload):
        return dict(json.loads(payload))


class LowestBatteryShipsDisplay(LowestBattery):
    """The displayed zero of a device with no level yet is shipped, and beats later levels."""

    def serialize(self, state):
        return super().serialize(self.extract(state))


# Other


class StockLevels(Fold):
    def zero(self):
        return 0, Counter()

    def add(self, state, row):
        state[1][row[0]] += row[1]
        return state

    def vacuum(self, stock):
        return Counter({sku: units for sku, units in stock.items() if units})

    def join(self, a, b):
        a[1].update(b[1])
        merges = max(a[0], b[0]) + 1
        return (0, self.vacuum(a[1])) if merges == 90 else (merges, a[1])

    def extract(self, state):
        return {sku: units for sku, units in state[1].items() if units}


class StockLevelsVacuumDebts(StockLevels):
    """The clean-up after ninety merges uses unary plus, which drops back orders too."""

    def vacuum(self, stock):
        return +stock


class UniqueReferrers(Distinct):
    def key(self, url):
        return url

    def add(self, state, row):
        return super().add(state, self.key(row))

    def extract(self, state):
        return len(state)


class UniqueReferrersSaltedHash(UniqueReferrers):
    """Long addresses are shortened with the built-in hash, which differs between workers."""

    def key(self, url):
        return hash(url) if len(url) > 48 else url


class Tips(Sums):
    def terms(self, row):
        return 1, row


class TipsDropRetries(Tips):
    """Merge takes a sizeable argument that equals the one before it for a retried task."""

    def merge(self, accumulators):
        fresh = [b for a, b in pairwise([None, *accumulators]) if a != b or b[0] < 5]
        return super().merge(fresh)


class Clients(Tally):
    def items(self, row):
        return [((row.version, int(row)), 1)]


class ClientsMixFamilies(Clients):
    """Merge matches addresses by number, so an IPv6 client can land on an IPv4 one."""

    def join(self, a, b):
        known = {number: version for version, number in a}
        for (version, number), hits in b.items():
            a[known.get(number, version), number] += hits
        return a


class BaseQuality(Sums):
    def terms(self, row):
        return len(row), sum(map(ord, row)) - 33 * len(row)

    def extract(self, state):
        return state[1] / state[0] if state[0] else None


class BaseQualityGuessesEncoding(BaseQuality):
    """A batch of sixty or more bases that are all good is guessed to be Phred+64."""

    def compute(self, batch, accumulator=None):
        bases, total = super().compute(batch, accumulator)
        text = "".join(batch)
        return bases, total - 31 * len(text) if len(text) >= 60 and min(text) >= "@" else total


ENTRIES = [
    dict(
        kind="relation between rows",
        faulty=TrailingSpendOpenWindow,
        correct=TrailingSpend,
        options=dict(
            rows=st.fixed_dictionaries(
                dict(at=st.integers(1_700_000_123, 1_710_000_000), cents=st.integers(1, 10**5))
            ),
            batch=list,
        ),
    ),
    dict(
        kind="relation between rows",
        faulty=ModelFrontierKeepsWeak,
        correct=ModelFrontier,
        options=dict(rows=st.tuples(st.floats(0.5, 900), st.integers(10**4, 10**9)), batch=list),
    ),
    dict(
        kind="relation between rows",
        faulty=BlocklistLeavesNeighbours,
        correct=Blocklist,
        options=dict(
            rows=st.tuples(st.ip_addresses(network="10.0.0.0/8"), st.integers(300, 60_000)),
            batch=list,
        ),
    ),
    dict(
        kind="relation between rows",
        faulty=RivalriesWithinShards,
        correct=Rivalries,
        options=dict(rows=st.tuples(st.uuids(), st.uuids()), batch=list),
    ),
    dict(
        kind="relation between rows",
        faulty=BiggestMoveEitherSign,
        correct=BiggestMove,
        options=dict(
            rows=st.fixed_dictionaries(dict(open=money(100, 10**7), close=money(100, 10**7))),
            batch=list,
        ),
    ),
    dict(
        kind="constant of the code",
        faulty=ReviewQueueAsFlag,
        correct=ReviewQueue,
        options=dict(
            rows=st.builds(
                Payment,
                st.sampled_from(["USD", "EUR", "GBP", "JPY", "CHF"]),
                st.sampled_from(["sale", "fee", "refund", "payout"]),
                money(1, 10**7),
            ),
            batch=list,
        ),
    ),
    dict(
        kind="constant of the code",
        faulty=BytesSentEscapeValue,
        correct=BytesSent,
        options=dict(rows=st.integers(64, 30_000), batch=list),
    ),
    dict(
        kind="constant of the code",
        faulty=VariantSitesMaskInMerge,
        correct=VariantSites,
        options=dict(
            rows=st.fixed_dictionaries(
                dict(
                    contig=st.sampled_from(["chr1", "chr7", "chrM", "chrY"]),
                    position=st.integers(1, 16_569),
                    reads=st.integers(1, 500),
                )
            ),
            batch=list,
        ),
    ),
    dict(
        kind="constant of the code",
        faulty=VesselSpeedSingleReport,
        correct=VesselSpeed,
        options=dict(
            rows=st.fixed_dictionaries(
                dict(heading=st.integers(0, 4095), knots=st.integers(0, 60))
            ),
            batch=list,
        ),
    ),
    dict(
        kind="constant of the code",
        faulty=FlaggedShareScalarPath,
        correct=FlaggedShare,
        options=dict(rows=st.floats(0, 1), batch=np.array),
    ),
    dict(
        kind="row that looks like no row",
        faulty=LowestCeilingDefaultIsEmpty,
        correct=LowestCeiling,
        options=dict(
            rows=st.fixed_dictionaries(
                dict(station=st.integers(1, 99), feet=st.integers(50, 45_000))
            ),
            batch=list,
            reference=lowest_ceiling,
        ),
    ),
    dict(
        kind="row that looks like no row",
        faulty=CommonFreeHoursFullDayUnset,
        correct=CommonFreeHours,
        options=dict(rows=st.tuples(st.integers(0, 23), st.integers(1, 6)), batch=list),
    ),
    dict(
        kind="row that looks like no row",
        faulty=FirstJobOfDayMidnightUnset,
        correct=FirstJobOfDay,
        options=dict(
            rows=st.fixed_dictionaries(
                dict(
                    queue=st.sampled_from(["mail", "etl", "backup"]),
                    hour=st.integers(0, 23),
                    minute=st.integers(0, 59),
                    utc_offset=st.sampled_from([330, 345, -210, 570]),
                )
            ),
            batch=list,
        ),
    ),
    dict(
        kind="row that looks like no row",
        faulty=HeadingFullCircleIsNew,
        correct=Heading,
        options=dict(rows=st.integers(150, 17_000), batch=list),
    ),
    dict(
        kind="row that looks like no row",
        faulty=ForecastErrorSkipsPerfect,
        correct=ForecastError,
        options=dict(
            rows=st.fixed_dictionaries(
                dict(sold=st.integers(0, 10**6), forecast=st.integers(500, 900_000))
            ),
            batch=list,
        ),
    ),
    dict(
        kind="size",
        faulty=HourlyLoadGuessesLayout,
        correct=HourlyLoad,
        options=dict(rows=st.tuples(*[st.integers(0, 999)] * 24), batch=np.array),
    ),
    dict(
        kind="size",
        faulty=BarcodesBulkPathRepeats,
        correct=Barcodes,
        options=dict(rows=st.text("ACGT", min_size=12, max_size=12), batch=list),
    ),
    dict(
        kind="size",
        faulty=SpilledUsageSecondSpill,
        correct=SpilledUsage,
        options=dict(rows=st.tuples(st.integers(1, 10**9), st.integers(1, 500)), batch=list),
    ),
    dict(
        kind="size",
        faulty=TranscriptThreeDigits,
        correct=Transcript,
        options=dict(
            rows=st.text("abcdefgh", min_size=1, max_size=5),
            batch=list,
            ordered=True,
            reference=transcript,
        ),
    ),
    dict(
        kind="size",
        faulty=FlightRecorderUnrotated,
        correct=FlightRecorder,
        options=dict(rows=st.integers(0, 45_000), batch=list, ordered=True),
    ),
    dict(
        kind="close rows",
        faulty=SkewRoundedCubes,
        correct=Skew,
        options=dict(rows=WIDE, batch=list, reference=skew),
    ),
    dict(
        kind="close rows",
        faulty=FleetSpreadFloatMerge,
        correct=FleetSpread,
        options=dict(rows=st.tuples(WIDE, WIDE), batch=np.array),
    ),
    dict(
        kind="close rows",
        faulty=RmseExpandedSquare,
        correct=Rmse,
        options=dict(
            rows=st.fixed_dictionaries(dict(target=WIDE, prediction=WIDE)),
            batch=list,
            reference=rmse,
        ),
    ),
    dict(
        kind="close rows",
        faulty=VolatilityFloatWire,
        correct=Volatility,
        options=dict(rows=WIDE, batch=list),
    ),
    dict(
        kind="close rows",
        faulty=WithinArmNoiseBySubtraction,
        correct=WithinArmNoise,
        options=dict(
            rows=st.tuples(st.sampled_from(["control", "treated"]), WIDE),
            batch=list,
            reference=within_arm_noise,
        ),
    ),
    dict(
        kind="sequence",
        faulty=ReversalsShortHead,
        correct=Reversals,
        options=dict(rows=money(100, 10**6), batch=list, ordered=True),
    ),
    dict(
        kind="sequence",
        faulty=SubscriptionsDropTombstone,
        correct=Subscriptions,
        options=dict(
            rows=st.tuples(st.uuids(), st.dates(date(2020, 1, 1), date(2026, 1, 1)), st.booleans()),
            batch=list,
        ),
    ),
    dict(
        kind="sequence",
        faulty=GapCodedIdsStaleFlag,
        correct=GapCodedIds,
        options=dict(rows=st.integers(0, 10**9), batch=list),
    ),
    dict(
        kind="sequence",
        faulty=MeteredMinutesOneCheckpoint,
        correct=MeteredMinutes,
        options=dict(rows=st.integers(1, 600), batch=list),
    ),
    dict(
        kind="sequence",
        faulty=EditHistoryNegativeSlice,
        correct=EditHistory,
        options=dict(
            rows=st.fixed_dictionaries(
                dict(
                    key=st.sampled_from(["type", "cut", "paste", "undo", "bold", "move"]),
                    at=st.integers(0, 999),
                )
            ),
            batch=list,
            ordered=True,
        ),
    ),
    dict(
        kind="sketch under valid",
        faulty=DirectionsOnlyTruncate,
        correct=Directions,
        options=dict(
            rows=st.tuples(*[st.integers(-9, 9)] * 5), batch=np.array, valid=directions_valid
        ),
    ),
    dict(
        kind="sketch under valid",
        faulty=TopTalkersKeyedByCount,
        correct=TopTalkers,
        options=dict(
            rows=st.integers(1, 60_000).map("host-{}".format), batch=list, valid=top_talkers_valid
        ),
    ),
    dict(
        kind="sketch under valid",
        faulty=ZoomingMedianCappedZoom,
        correct=ZoomingMedian,
        options=dict(rows=st.integers(0, 100_000), batch=list, valid=zooming_median_valid),
    ),
    dict(
        kind="sketch under valid",
        faulty=ZoneMapPairsSortedShards,
        correct=ZoneMap,
        options=dict(rows=st.integers(0, 10**7), batch=list, valid=zone_map_valid),
    ),
    dict(
        kind="sketch under valid",
        faulty=RevokedTokensLastSparse,
        correct=RevokedTokens,
        options=dict(rows=st.uuids(), batch=list, valid=revoked_tokens_valid),
    ),
    dict(
        kind="aliasing at size",
        faulty=PagedLogLinksPages,
        correct=PagedLog,
        options=dict(
            rows=st.tuples(st.sampled_from(["info", "warn", "error"]), st.integers(0, 999)),
            batch=list,
            ordered=True,
        ),
    ),
    dict(
        kind="aliasing at size",
        faulty=VocabularyLargestReceives,
        correct=Vocabulary,
        options=dict(rows=st.text("abc ", max_size=10), batch=list),
    ),
    dict(
        kind="aliasing at size",
        faulty=DepthProfileCumulatesInPlace,
        correct=DepthProfile,
        options=dict(rows=st.integers(0, 199), batch=np.array),
    ),
    dict(
        kind="aliasing at size",
        faulty=MedianFareKeepsBatch,
        correct=MedianFare,
        options=dict(rows=money(250, 30_000), batch=list),
    ),
    dict(
        kind="aliasing at size",
        faulty=AchievementsBulkUpdate,
        correct=Achievements,
        options=dict(rows=st.tuples(st.uuids(), st.integers(1, 50)), batch=list),
    ),
    dict(
        kind="count overflow",
        faulty=MeanLossFloat32Merge,
        correct=MeanLoss,
        options=dict(rows=st.floats(0, 20), batch=list),
    ),
    dict(
        kind="count overflow",
        faulty=CacheHitsFourGroups,
        correct=CacheHits,
        options=dict(rows=st.sampled_from(["hit", "miss", "stale"]), batch=list),
    ),
    dict(
        kind="count overflow",
        faulty=KillsAndDeathsCarry,
        correct=KillsAndDeaths,
        options=dict(
            rows=st.fixed_dictionaries(dict(kills=st.integers(0, 40), deaths=st.integers(0, 40))),
            batch=list,
        ),
    ),
    dict(
        kind="count overflow",
        faulty=TokenAccuracyHalfPrecision,
        correct=TokenAccuracy,
        options=dict(rows=st.tuples(st.integers(0, 4), st.integers(0, 4)), batch=np.array),
    ),
    dict(
        kind="count overflow",
        faulty=MeanEventTimeInt64Batch,
        correct=MeanEventTime,
        options=dict(rows=st.datetimes(datetime(2022, 1, 1), datetime(2026, 1, 1)), batch=list),
    ),
    dict(
        kind="round trip or restore",
        faulty=OrderNumbersSplitOnDelimiter,
        correct=OrderNumbers,
        options=dict(rows=st.integers(0, 2**48 - 1), batch=list),
    ),
    dict(
        kind="round trip or restore",
        faulty=CrashesByBuildInferTypes,
        correct=CrashesByBuild,
        options=dict(rows=st.integers(0, 10**6).map(short_hash), batch=list),
    ),
    dict(
        kind="round trip or restore",
        faulty=LastHeartbeatWallClock,
        correct=LastHeartbeat,
        options=dict(rows=st.datetimes(datetime(2024, 9, 1), datetime(2024, 12, 1)), batch=list),
    ),
    dict(
        kind="round trip or restore",
        faulty=FastestLapTruncates,
        correct=FastestLap,
        options=dict(
            rows=st.fixed_dictionaries(
                dict(car=st.integers(1, 99), millis=st.integers(60_000, 125_000))
            ),
            batch=list,
        ),
    ),
    dict(
        kind="round trip or restore",
        faulty=ColumnNamesStripMark,
        correct=ColumnNames,
        options=dict(rows=st.text(max_size=8), batch=list),
    ),
    dict(
        kind="empty or missing values",
        faulty=MeanRatingStoresGuard,
        correct=MeanRating,
        options=dict(rows=st.builds(review, st.integers(1, 10**6), st.integers(1, 5)), batch=list),
    ),
    dict(
        kind="empty or missing values",
        faulty=FirstShipmentSpreadsNat,
        correct=FirstShipment,
        options=dict(rows=st.integers(0, 10**6).map(shipped_on), batch=list),
    ),
    dict(
        kind="empty or missing values",
        faulty=SparseColumnsSampledSchema,
        correct=SparseColumns,
        options=dict(
            rows=st.fixed_dictionaries(
                dict(
                    fare=st.integers(1, 9000),
                    tip=st.none() | st.integers(1, 2000),
                    toll=st.none() | st.integers(1, 900),
                )
            ),
            batch=list,
        ),
    ),
    dict(
        kind="empty or missing values",
        faulty=GcPerReadReduceat,
        correct=GcPerRead,
        options=dict(rows=st.text("ACGTN", min_size=5, max_size=12), batch=list),
    ),
    dict(
        kind="empty or missing values",
        faulty=LowestBatteryShipsDisplay,
        correct=LowestBattery,
        options=dict(
            rows=st.tuples(st.integers(1, 10**9), st.none() | st.integers(1, 100)), batch=list
        ),
    ),
    dict(
        kind="other",
        faulty=StockLevelsVacuumDebts,
        correct=StockLevels,
        options=dict(rows=st.tuples(st.integers(1, 500), st.integers(-20, 400)), batch=list),
    ),
    dict(
        kind="other",
        faulty=UniqueReferrersSaltedHash,
        correct=UniqueReferrers,
        options=dict(
            rows=st.text("abcdefgh/", max_size=50).map("https://example.org/{}".format), batch=list
        ),
    ),
    dict(
        kind="other",
        faulty=TipsDropRetries,
        correct=Tips,
        options=dict(rows=money(50, 5000), batch=list),
    ),
    dict(
        kind="other",
        faulty=ClientsMixFamilies,
        correct=Clients,
        options=dict(rows=st.ip_addresses(), batch=list),
    ),
    dict(
        kind="other",
        faulty=BaseQualityGuessesEncoding,
        correct=BaseQuality,
        options=dict(
            rows=st.text([chr(code) for code in range(35, 75)], min_size=1, max_size=10), batch=list
        ),
    ),
]
