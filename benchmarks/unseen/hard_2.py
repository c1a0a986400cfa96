"""Sixty hard faulty combiners, each with a correct twin; the labels are model-labelled."""

import heapq
import json
import math
import operator
import struct
from bisect import bisect_left, bisect_right
from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from functools import reduce
from itertools import accumulate, chain
from statistics import pvariance
from string import ascii_uppercase
from uuid import UUID

import numpy as np
from hypothesis import strategies as st

WIDE = st.floats(-1e6, 1e6)
SECONDS = st.datetimes(datetime(2024, 1, 1), datetime(2025, 1, 1)).map(
    lambda t: t.replace(microsecond=0, fold=0)
)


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


class Visits:
    def fuse(self, spans, within):
        out = []
        for start, end in sorted(spans):
            if out and within(start - out[-1][1], timedelta(minutes=30)):
                out[-1] = out[-1][0], max(end, out[-1][1])
            else:
                out.append((start, end))
        return out

    def compute(self, batch, accumulator=None):
        return self.fuse(chain(accumulator or [], ((t, t) for t in batch)), operator.le)

    def merge(self, accumulators):
        return self.fuse(chain(*accumulators), operator.le)

    def extract(self, state):
        return list(state)


class VisitsStrictGap(Visits):
    """Merge splits a visit at a pause of exactly thirty minutes, and compute does not."""

    def merge(self, accumulators):
        return self.fuse(chain(*accumulators), operator.lt)


class ReadDepth(Tally):
    def items(self, row):
        contig, start, length = row
        return [((contig, start), 1), ((contig, start + length), -1)]

    def extract(self, state):
        sites = sorted(site for site, step in state.items() if step)
        return list(zip(sites, accumulate(state[site] for site in sites), strict=True))


class ReadDepthStaleStep(ReadDepth):
    """Where one read ends as another starts, merge skips the zero and keeps the old step."""

    def join(self, a, b):
        for site, step in b.items():
            if total := a[site] + step:
                a[site] = total
        return a


class Positions(Tally):
    def items(self, row):
        quantity = row["quantity"] if row["side"] == "buy" else -row["quantity"]
        return [((row["symbol"], "net"), quantity), ((row["symbol"], "fees"), row["fee"])]


class PositionsFlatForgetsFees(Positions):
    """A position that a merge closes is deleted together with its fees."""

    def join(self, a, b):
        a.update(b)
        for symbol, field in b:
            if field == "net" and b[symbol, "net"] and not a[symbol, "net"]:
                del a[symbol, "net"], a[symbol, "fees"]
        return a


@dataclass(frozen=True)
class Bid:
    price: Decimal
    placed: datetime
    size: int


class BestBid(Summary):
    def lift(self, row):
        return -row.price, row.placed, -row.size

    def both(self, a, b):
        return min(a, b)

    def extract(self, state):
        return (-state[0], state[1], -state[2]) if state else None


class BestBidIgnoresSize(BestBid):
    """Merge ranks by price and time alone, so the first of two such equals wins."""

    def merge(self, accumulators):
        return min(filter(None, accumulators), key=lambda bid: bid[:2], default=())


class OrphanSpans(Fold):
    def zero(self):
        return set(), set()

    def add(self, state, row):
        (known, wanted), (span, parent) = state, row
        known.add(span)
        wanted.discard(span)
        if parent not in known:
            wanted.add(parent)
        return state

    def join(self, a, b):
        return a[0] | b[0], (a[1] - b[0]) | (b[1] - a[0])

    def extract(self, state):
        return sorted(state[1])


class OrphanSpansOneWay(OrphanSpans):
    """Merge does not look for the receiver's missing parents among the later spans."""

    def join(self, a, b):
        return a[0] | b[0], a[1] | (b[1] - a[0])


# Constant of the code


class WordChecksum(Fold):
    def zero(self):
        return 0

    def add(self, state, row):
        return (state + row) % 65521

    def join(self, a, b):
        return (a + b) % 65521


class WordChecksumUnreduced(WordChecksum):
    """Merge subtracts the modulus only from a sum that is strictly above it."""

    def join(self, a, b):
        return a + b - 65521 if a + b > 65521 else a + b


class LabelUse(Tally):
    def items(self, row):
        return [(row["label"], row["samples"])]


class LabelUseReservedName(LabelUse):
    """Merge takes a label called __name__ for metadata, and keeps the receiver's value."""

    def join(self, a, b):
        for label, samples in b.items():
            if label == "__name__":
                a.setdefault(label, samples)
            else:
                a[label] += samples
        return a


class Throttling(Sums):
    def terms(self, row):
        if row["status"] == 429 and row["method"] == "POST" and row["retry_after"] > 120:
            return 1, row["retry_after"]
        return 1, 0


class ThrottlingFirstPenalty(Throttling):
    """Merge keeps one penalty when both sides have a long throttled POST."""

    def join(self, a, b):
        return a[0] + b[0], a[1] or b[1]


class Soundings(Summary):
    def lift(self, row):
        return 1, row[1]

    def both(self, a, b):
        return a[0] + b[0], min(a[1], b[1])


class SoundingsNoDataValue(Soundings):
    """Merge drops a tile whose deepest point happens to be the raster no-data value."""

    def merge(self, accumulators):
        return reduce(self.join, [a for a in accumulators if a and a[1] != -9999], ())


class FreeTier(Fold):
    def zero(self):
        return 0, False

    def add(self, state, row):
        used = state[0] + row["calls"]
        return used, used >= 250_000

    def join(self, a, b):
        return a[0] + b[0], a[0] + b[0] >= 250_000


class FreeTierExactQuota(FreeTier):
    """Shards that add up to exactly the quota are not marked as having used it."""

    def join(self, a, b):
        return a[0] + b[0], a[1] or b[1] or a[0] + b[0] > 250_000


# Row that looks like no row


class BirthRange(Summary):
    def lift(self, row):
        days = (row - date(1970, 1, 1)).days
        return days, days

    def both(self, a, b):
        return min(a[0], b[0]), max(a[1], b[1])


class BirthRangeSkipsEpoch(BirthRange):
    """Merge takes an all-zero state for an empty one, and so loses 1 January 1970."""

    def merge(self, accumulators):
        return reduce(self.join, filter(any, accumulators), ())


class WorstDelay:
    def compute(self, batch, accumulator=None):
        worst = timedelta.min if accumulator is None else accumulator
        return max([worst, *(actual - planned for planned, actual in batch)])

    def merge(self, accumulators):
        return max(accumulators)

    def extract(self, state):
        return None if state == timedelta.min else state.total_seconds()


class WorstDelayFalsyOnTime(WorstDelay):
    """A delay of zero is false, so compute starts afresh after a punctual arrival."""

    def compute(self, batch, accumulator=None):
        return super().compute(batch, accumulator or None)


class ColdestReading(Summary):
    def lift(self, row):
        return (row["centi_fahrenheit"] - 3200,)

    def both(self, a, b):
        return min(a, b)

    def extract(self, state):
        return state[0] / 180 if state else None

    def serialize(self, state):
        return struct.pack("<i", *state) if state else b""

    def deserialize(self, payload):
        return struct.unpack("<i", payload) if payload else ()


class ColdestReadingOmitsDefault(ColdestReading):
    """The wire omits a field that is zero, so the freezing point arrives as no reading."""

    def serialize(self, state):
        return super().serialize(state) if any(state) else b""


class ReplicaDigest(Fold):
    def zero(self):
        return 0, 0

    def add(self, state, row):
        return state[0] ^ row, state[1] + 1

    def join(self, a, b):
        return a[0] ^ b[0], a[1] + b[1]


class ReplicaDigestSkipsZero(ReplicaDigest):
    """Merge skips a shard whose distinct identifiers cancel to the empty digest."""

    def join(self, a, b):
        return super().join(a, b) if b[0] else a


class ClosingRate(Summary):
    def lift(self, row):
        return (row,)

    def both(self, a, b):
        return b

    def extract(self, state):
        return state[0] if state else Decimal("1.0000")


class ClosingRateSkipsParity(ClosingRate):
    """Merge takes a shard that closes at the default rate for one with no quotes."""

    def join(self, a, b):
        return a if self.extract(b) == self.extract(self.zero()) else b


# Size


class BlockedEnergy(Fold):
    def zero(self):
        return 0, []

    def add(self, state, row):
        sealed, pending = state
        pending.append(row)
        return (sealed + sum(pending), []) if len(pending) == 360 else state

    def join(self, a, b):
        pending = a[1] + b[1]
        cut = len(pending) // 360 * 360
        return a[0] + b[0] + sum(pending[:cut]), pending[cut:]

    def extract(self, state):
        return state[0] + sum(state[1])


class BlockedEnergyMinusZero(BlockedEnergy):
    """When a merge fills a block exactly, the slice [-0:] leaves the whole block pending."""

    def join(self, a, b):
        pending = a[1] + b[1]
        blocks, rest = divmod(len(pending), 360)
        return a[0] + b[0] + sum(pending[: blocks * 360]), pending[-rest:]


class Seats:
    def cap(self, users, over):
        return (set(), True) if over or len(users) > 750 else (users, False)

    def compute(self, batch, accumulator=None):
        users, over = accumulator or (set(), False)
        users.update(batch)
        return self.cap(users, over)

    def merge(self, accumulators):
        users, over = zip(*accumulators, strict=True)
        return self.cap(set().union(*users), any(over))

    def extract(self, state):
        return "enterprise" if state[1] else f"{len(state[0])} seats"


class SeatsCappedBeforeUnion(Seats):
    """Merge tests the cap on the sum of the sizes, before shared users are removed."""

    def merge(self, accumulators):
        if sum(len(users) for users, _ in accumulators) > 750:
            return set(), True
        return super().merge(accumulators)


class BufferedStatuses(Fold):
    def zero(self):
        return Counter(), []

    def add(self, state, row):
        counts, buffer = state
        if len(buffer) == 9_999:
            counts.update(buffer)
            buffer.clear()
        buffer.append(row)
        return state

    def join(self, a, b):
        return a[0] + b[0] + Counter(a[1] + b[1]), []

    def extract(self, state):
        return dict(state[0] + Counter(state[1]))


class BufferedStatusesLosesTrigger(BufferedStatuses):
    """The ten-thousandth row causes a spill, and is not itself recorded."""

    def add(self, state, row):
        counts, buffer = state
        if len(buffer) == 9_999:
            counts.update(buffer)
            buffer.clear()
        else:
            buffer.append(row)
        return state


class TrimmedPeak(Tally):
    def outliers(self, count):
        return count // 1000

    def extract(self, state):
        skip = self.outliers(state.total())
        for value in sorted(state, reverse=True):
            skip -= state[value]
            if skip < 0:
                return value
        return None


class TrimmedPeakBinaryThousand(TrimmedPeak):
    """One row in 1,024 is forgiven where the tariff says one in 1,000."""

    def outliers(self, count):
        return count >> 10


def trimmed_peak(rows):
    return sorted(rows)[-1 - len(rows) // 1000] if rows else None


class RegionRevenue(Tally):
    stride = 100

    def items(self, row):
        return [row]

    def merge(self, accumulators):
        total = self.zero()
        for start in range(0, len(accumulators), self.stride):
            total = reduce(self.join, accumulators[start : start + 100], total)
        return total


class RegionRevenuePageGap(RegionRevenue):
    """The next page of arguments starts one past the end of a half-open page."""

    stride = 101


# Close rows


class Jitter(Sums):
    width, number = 3, Fraction

    def terms(self, row):
        x = self.number(row)
        return 1, x, x * x

    def extract(self, state):
        n, total, squares = state
        return math.sqrt(max(squares / n - (total / n) ** 2, 0)) if n else None


class JitterFloatSquares(Jitter):
    """The raw sums are floats, and the clamp hides only the negative half of the noise."""

    number = float


class HedgeRatio(Sums):
    width, number = 5, Fraction

    def terms(self, row):
        x, y = self.number(row["index"]), self.number(row["book"])
        return 1, x, y, x * x, x * y

    def extract(self, state):
        if not state[0]:
            return None
        x, y, xx, xy = (total / state[0] for total in state[1:])
        return float((xy - x * y) / (max(xx - x * x, 0) + Fraction(1, 1000)))


class HedgeRatioNormalEquations(HedgeRatio):
    """The ridge slope comes from uncentred float products."""

    number = float


class RSquared(Sums):
    width = 4

    def terms(self, row):
        truth, guess = map(Fraction, row)
        return 1, truth, truth * truth, (truth - guess) ** 2

    def spread(self, mean, square):
        return float(square - mean * mean)

    def extract(self, state):
        if not state[0]:
            return None
        mean, square, error = (total / state[0] for total in state[1:])
        return 1 - float(error) / (self.spread(mean, square) + 1e-6)


class RSquaredRoundsEarly(RSquared):
    """The exact moments of the labels are rounded before they are subtracted."""

    def spread(self, mean, square):
        return max(float(square) - float(mean * mean), 0.0)


def r_squared(rows):
    if not rows:
        return None
    spread = pvariance([Fraction(truth) for truth, _ in rows])
    error = sum((Fraction(truth) - Fraction(guess)) ** 2 for truth, guess in rows) / len(rows)
    return 1 - float(error) / (float(spread) + 1e-6)


class PeakScore(Summary):
    number = Fraction

    def lift(self, row):
        x = self.number(row)
        return 1, x, x * x, x, x

    def both(self, a, b):
        return a[0] + b[0], a[1] + b[1], a[2] + b[2], min(a[3], b[3]), max(a[4], b[4])

    def extract(self, state):
        if not state or state[3] == state[4]:
            return 0.0
        n, total, squares, _, high = state
        variance = max(squares / n - (total / n) ** 2, 0)
        return float(high - total / n) / math.sqrt(variance + 1e-5)


class PeakScoreGuardsOnlyConstants(PeakScore):
    """Float sums of squares are guarded against constant rows, but not against close ones."""

    number = float


class TrackLength(Summary):
    def lift(self, row):
        return row, row, 0.0

    def both(self, a, b):
        return a[0], b[1], a[2] + b[2] + math.dist(a[1], b[0])

    def extract(self, state):
        return state[2] if state else 0.0


class TrackLengthDotProduct(TrackLength):
    """Merge measures the step between shards from two norms and a dot product."""

    def join(self, a, b):
        if not (a and b):
            return a or b
        (x, y), (u, v) = a[1], b[0]
        square = (x * x + y * y) + (u * u + v * v) - 2 * (x * u + y * v)
        return a[0], b[1], a[2] + b[2] + math.sqrt(max(square, 0.0))


# Sequence


class StreakBadge(Summary):
    def lift(self, row):
        won = int(row == "win")
        return 1, won, won, won

    def both(self, a, b):
        (n, head, tail, best), (m, first, last, other) = a, b
        return (
            n + m,
            head + first if head == n else head,
            last + tail if last == m else last,
            max(best, other, tail + first),
        )

    def extract(self, state):
        return state[3] if state and state[3] >= 5 else 0


class StreakBadgeShortHead(StreakBadge):
    """Merge does not extend the opening streak of a receiver that holds only wins."""

    def join(self, a, b):
        out = super().join(a, b)
        return (out[0], a[1], *out[2:]) if a and b else out


class Cart(Fold):
    def zero(self):
        return {}

    def add(self, state, row):
        action, sku, quantity = row
        wiped, held = state.get(sku, (False, 0))
        state[sku] = (True, 0) if action == "remove" else (wiped, held + quantity)
        return state

    def join(self, a, b):
        for sku, (wiped, held) in b.items():
            was_wiped, had = a.get(sku, (False, 0))
            a[sku] = (True, held) if wiped else (was_wiped, had + held)
        return a

    def extract(self, state):
        return {sku: held for sku, (_, held) in state.items() if held}


class CartForgetsRemoval(Cart):
    """Merging a later addition clears the mark that an item had been removed."""

    def join(self, a, b):
        for sku, (wiped, held) in b.items():
            a[sku] = wiped, held if wiped else a.get(sku, (False, 0))[1] + held
        return a


class RelayedPeaks(Fold):
    def zero(self):
        return {}, None

    def add(self, state, row):
        return self.join((state[0], None), (dict([row]), None))

    def join(self, a, b):
        for host, load in b[0].items():
            a[0][host] = max(load, a[0].get(host, load))
        return a[0], None

    def extract(self, state):
        return dict(state[0])

    def serialize(self, state):
        return state[1] or json.dumps(sorted(state[0].items())).encode()

    def deserialize(self, payload):
        return dict(json.loads(payload)), payload


class RelayedPeaksStalePayload(RelayedPeaks):
    """A merge that brings no new host keeps the cached payload, which is shipped again."""

    def join(self, a, b):
        hosts = len(a[0])
        peaks, _ = super().join(a, b)
        return peaks, a[1] if len(peaks) == hosts else None


class CutSites(Summary):
    def lift(self, row):
        return 0, row, row

    def both(self, a, b):
        sites = a[0] + b[0] + (a[2] + b[1]).count("GAATTC")
        return sites, (a[1] + b[1])[:5], (a[2] + b[2])[-5:]

    def extract(self, state):
        return state[0] if state else 0


class CutSitesShortTail(CutSites):
    """Merge takes its tail from the later shard alone, however short that is."""

    def join(self, a, b):
        return (*self.both(a, b)[:2], b[2]) if a and b else a or b


PACKETS = ("syn", "synack", "ack", "data", "fin")


class Conversations(Fold):
    """For each phase on entry, the phase on exit and the conversations completed."""

    def zero(self):
        return tuple((phase, 0) for phase in range(5))

    def step(self, phase, done, packet):
        if packet != PACKETS[phase]:
            return int(packet == "syn"), done
        return (phase + 1) % 5, done + (phase == 4)

    def add(self, state, row):
        return tuple(self.step(phase, done, row) for phase, done in state)

    def join(self, a, b):
        return tuple((b[phase][0], done + b[phase][1]) for phase, done in a)

    def extract(self, state):
        return state[0][1]


class ConversationsSkipIdleMiddle(Conversations):
    """Merge skips an inner shard that would do nothing to an idle connection."""

    def merge(self, accumulators):
        last = len(accumulators) - 1
        busy = [a for i, a in enumerate(accumulators) if i in (0, last) or a[0] != (0, 0)]
        return super().merge(busy)


# Sketch under valid


class HotPaths:
    def shrink(self, counts, cut):
        return Counter({key: n - cut for key, n in counts.items() if n > cut})

    def cut(self, surplus):
        return max(surplus, default=0)

    def compute(self, batch, accumulator=None):
        counts = Counter(accumulator)
        for key in batch:
            counts[key] += 1
            if len(counts) > 24:
                counts = self.shrink(counts, min(counts.values()))
        return counts

    def merge(self, accumulators):
        counts = sum(accumulators, Counter())
        return self.shrink(counts, self.cut(sorted(counts.values(), reverse=True)[24:]))

    def extract(self, state):
        return dict(state)


class HotPathsChargesEveryEviction(HotPaths):
    """Merge subtracts the sum of the evicted counters, not the largest of them."""

    def cut(self, surplus):
        return sum(surplus)


def undercounts_within(rows, output, share):
    true = Counter(rows)
    return all(0 <= (true[k] - output.get(k, 0)) * share <= len(rows) for k in {*true, *output})


def hot_paths_valid(rows, output):
    return len(output) <= 24 and undercounts_within(rows, output, 25)


class Quartiles(Fold):
    def zero(self):
        return [[]]

    def compact(self, levels):
        height = 0
        while height < len(levels):
            level = levels[height]
            if len(level) >= 128:
                level.sort()
                even = len(level) // 2 * 2
                if height + 1 == len(levels):
                    levels.append([])
                levels[height + 1] += level[height % 2 : even : 2]
                del level[:even]
            height += 1
        return levels

    def add(self, state, row):
        state[0].append(row)
        return self.compact(state) if len(state[0]) >= 128 else state

    def grow(self, levels, height):
        while len(levels) < height:
            levels.append([])

    def join(self, a, b):
        self.grow(a, len(b))
        for mine, theirs in zip(a, b, strict=False):
            mine.extend(theirs)
        return self.compact(a)

    def extract(self, state):
        items = sorted((x, 1 << height) for height, level in enumerate(state) for x in level)
        ranks = list(accumulate(4 * weight for _, weight in items))
        return [items[bisect_left(ranks, q * ranks[-1] // 4)][0] for q in (1, 2, 3) if items]


class QuartilesGrowOnce(Quartiles):
    """A shallow receiver gains one level at most, so a far larger shard loses its top."""

    def grow(self, levels, height):
        if len(levels) < height:
            levels.append([])


def quartiles_valid(rows, output):
    # Compactions of 128 items or more move a rank by at most n / 128 on each level.
    n, ranked = len(rows), sorted(rows)
    slack = n / 128 * (n // 128).bit_length()
    return len(output) == (3 if rows else 0) and all(
        bisect_left(ranked, x) - slack <= q * n / 4 <= bisect_right(ranked, x) + slack
        for q, x in enumerate(output, 1)
    )


class Shortlist:
    def best(self, rows):
        return sorted(rows, key=operator.itemgetter(0), reverse=True)[:40]

    def compute(self, batch, accumulator=None):
        return self.best(chain(accumulator or [], batch))

    def merge(self, accumulators):
        return self.best(chain(*accumulators))

    def extract(self, state):
        return list(state)


class ShortlistAssumesShuffle(Shortlist):
    """Merge reads only twice a fair share of each shard, which fails on sorted shards."""

    def merge(self, accumulators):
        share = max(30, 80 // max(1, sum(map(bool, accumulators))))
        return self.best(chain(*(a[:share] for a in accumulators)))


def shortlist_valid(rows, output):
    best = sorted((score for score, _ in rows), reverse=True)[:40]
    return [score for score, _ in output] == best and not Counter(output) - Counter(rows)


class LossyQueries:
    def trim(self, n, charged, counts):
        cut = n // 200 - charged
        return n, n // 200, Counter({key: c - cut for key, c in counts.items() if c > cut})

    def charged(self, charges):
        return sum(charges)

    def compute(self, batch, accumulator=None):
        n, charged, counts = accumulator or (0, 0, Counter())
        return self.trim(n + len(batch), charged, counts + Counter(batch))

    def merge(self, accumulators):
        sizes, charges, counts = zip(*accumulators, strict=True)
        return self.trim(sum(sizes), self.charged(charges), sum(counts, Counter()))

    def extract(self, state):
        return dict(state[2])


class LossyQueriesChargedAgain(LossyQueries):
    """Merge keeps the smallest charge, so each small shard makes the counts decay again."""

    def charged(self, charges):
        return min(charges)


def lossy_queries_valid(rows, output):
    return undercounts_within(rows, output, 20)


class PortCounts:
    def cells(self, port):
        return [0, 1, 2], [(port * factor + 7) % 401 % 128 for factor in (37, 151, 263)]

    def settle(self, tables, exact):
        if not tables and len(exact) <= 48:
            return exact
        table = sum(tables, np.zeros((3, 128), np.int64))
        for port, count in exact.items():
            table[self.cells(port)] += count
        return table

    def pool(self, sparse, dense):
        return sum(sparse, Counter())

    def compute(self, batch, accumulator=None):
        if isinstance(accumulator, np.ndarray):
            return self.settle([accumulator], Counter(batch))
        return self.settle([], Counter(accumulator) + Counter(batch))

    def merge(self, accumulators):
        dense = [a for a in accumulators if isinstance(a, np.ndarray)]
        sparse = [a for a in accumulators if not isinstance(a, np.ndarray)]
        return self.settle(dense, self.pool(sparse, dense))

    def extract(self, state):
        if isinstance(state, np.ndarray):
            return {port: int(state[self.cells(port)].min()) for port in range(400)}
        return dict(state)


class PortCountsPoolOverwrites(PortCounts):
    """Beside a dense table, sparse arguments that share a port overwrite each other."""

    def pool(self, sparse, dense):
        return reduce(operator.or_, map(dict, sparse), {}) if dense else super().pool(sparse, dense)


def port_counts_valid(rows, output):
    return all(n <= output.get(port, 0) <= len(rows) for port, n in Counter(rows).items())


# Aliasing at size


class Devices(Distinct):
    def extract(self, state):
        return len(state)


class DevicesSmallIntoLarge(Devices):
    """A later set that is big and outweighs the receiver becomes the receiver."""

    def join(self, a, b):
        if len(b) > 256 and len(b) > 4 * len(a):
            a, b = b, a
        return super().join(a, b)


class TopLosses:
    def largest(self, values):
        return np.sort(values)[-10:]

    def compute(self, batch, accumulator=None):
        top = self.largest(batch)
        return self.merge([top] if accumulator is None else [accumulator, top])

    def merge(self, accumulators):
        return np.sort(np.concatenate(accumulators))[-10:]

    def extract(self, state):
        return state.tolist()


class TopLossesPartitionInPlace(TopLosses):
    """The fast path for long batches partitions the caller's array."""

    def largest(self, values):
        if len(values) < 1200:
            return super().largest(values)
        values.partition(-10)
        return values[-10:]


class LootTotals(Tally):
    def items(self, row):
        return [(row["item"], row["amount"])]


class LootTotalsTournament(LootTotals):
    """A very wide merge first joins its arguments in pairs, in place."""

    def merge(self, accumulators):
        if len(accumulators) > 80:
            starts = range(0, len(accumulators), 2)
            accumulators = [reduce(self.join, accumulators[i : i + 2]) for i in starts]
        return super().merge(accumulators)


class Postings(Fold):
    def zero(self):
        return {}

    def add(self, state, row):
        state.setdefault(row[0], []).append(row[1])
        return state

    def join(self, a, b):
        for term, documents in b.items():
            a.setdefault(term, []).extend(documents)
        return a

    def extract(self, state):
        return {term: sorted(documents) for term, documents in state.items()}


class PostingsAdoptLongLists(Postings):
    """Merge adopts a long list for a term that is new to the receiver."""

    def join(self, a, b):
        for term, documents in b.items():
            if term not in a and len(documents) > 100:
                a[term] = documents
            else:
                a.setdefault(term, []).extend(documents)
        return a


class KmerTable(Fold):
    def zero(self):
        return Counter()

    def blank(self):
        return np.zeros(4096, np.int64)

    def bump(self, state, code, count):
        state[code] += count
        if isinstance(state, Counter) and len(state) > 300:
            table = self.blank()
            table[list(state)] = list(state.values())
            return table
        return state

    def add(self, state, row):
        return self.bump(state, row, 1)

    def join(self, a, b):
        for code, count in self.extract(b).items():
            a = self.bump(a, code, count)
        return a

    def extract(self, state):
        if isinstance(state, Counter):
            return dict(state)
        return {int(code): int(state[code]) for code in np.flatnonzero(state)}


class KmerTableOneBuffer(KmerTable):
    """Every state that turns dense is given the same preallocated table."""

    def __init__(self):
        self.buffer = super().blank()

    def blank(self):
        self.buffer.fill(0)
        return self.buffer


# Count overflow


class ClickRate(Sums):
    def terms(self, row):
        return 1, int(row["clicked"])

    def extract(self, state):
        return float(state[1]) / float(state[0]) if state[0] else None


class ClickRateFloat32(ClickRate):
    """Both counts are float32, and single impressions stop counting at 2**24."""

    def zero(self):
        return np.float32(0), np.float32(0)


class MeanPacket(Sums):
    def terms(self, row):
        return 1, row

    def extract(self, state):
        return state[1] / state[0] if state[0] else None

    def serialize(self, state):
        return struct.pack("<QQ", *state)

    def deserialize(self, payload):
        return struct.unpack("<QQ", payload)


class MeanPacketCounter32(MeanPacket):
    """The packet count is shipped as a 32-bit counter that wraps."""

    def serialize(self, state):
        return super().serialize((state[0] & 0xFFFFFFFF, state[1]))


class GradedAuc(Tally):
    dtype = object

    def extract(self, state):
        bad, good = (
            np.array([state[label, grade] for grade in range(10)], self.dtype)
            for label in (False, True)
        )
        pairs = (good * bad.sum()).sum()
        wins = (good * (bad.cumsum() - bad)).sum()
        return float((wins + (good * bad).sum() / 2) / pairs) if pairs else None


class GradedAucInt64Pairs(GradedAuc):
    """Each count fits in int64, but the number of pairs does not."""

    dtype = np.int64


class Pileup:
    dtype = np.int64

    def compute(self, batch, accumulator=None):
        calls = np.asarray(batch, np.int64).reshape(-1, 2)
        counts = np.zeros((30, 4), self.dtype)
        np.add.at(counts, (calls[:, 0], calls[:, 1]), 1)
        return counts.astype(np.int64) + (0 if accumulator is None else accumulator)

    def merge(self, accumulators):
        return np.sum(accumulators, axis=0)

    def extract(self, state):
        return state.tolist()


class PileupByteScratch(Pileup):
    """The table for one batch has byte cells, although the state is wide."""

    dtype = np.uint8


class VoteMargin(Sums):
    def terms(self, row):
        return int(row == "up"), int(row == "down")

    def extract(self, state):
        return state[0] - state[1]

    def serialize(self, state):
        return " ".join(map(str, state)).encode()

    def deserialize(self, payload):
        return tuple(int(Decimal(word)) for word in payload.decode().split())


class VoteMarginSixDigits(VoteMargin):
    """The general number format keeps six digits of a count on the wire."""

    def serialize(self, state):
        return " ".join(f"{count:g}" for count in state).encode()


# Round trip or restore


class Titles(Distinct):
    def serialize(self, state):
        return "\n".join(sorted(state)).encode()

    def deserialize(self, payload):
        return set(payload.decode().split("\n")) - {""}


class TitlesSplitLines(Titles):
    """splitlines also cuts at the Unicode line and paragraph separators."""

    def deserialize(self, payload):
        return set(payload.decode().splitlines())


class Balance(Sums):
    width = 1

    def terms(self, row):
        return (int(row["amount"] * 100),)

    def extract(self, state):
        return str(Decimal(state[0]).scaleb(-2))

    def restore(self, output):
        return (int(Decimal(output) * 100),)


class BalanceMinusZeroUnits(Balance):
    """Restore takes the sign from the whole units, and so loses it on a debt under one."""

    def restore(self, output):
        units, cents = map(int, output.split("."))
        return (units * 100 + (-cents if units < 0 else cents),)


class Tenants(Distinct):
    def serialize(self, state):
        return b"".join(tenant.bytes for tenant in sorted(state))

    def deserialize(self, payload):
        return {UUID(bytes=payload[i : i + 16]) for i in range(0, len(payload), 16)}


class TenantsTrailingNul(Tenants):
    """NumPy's fixed-width bytes drop the zero byte that ends one UUID in 256."""

    def deserialize(self, payload):
        fields = np.frombuffer(payload, "S16").tolist()
        return {UUID(int=int.from_bytes(field, "big")) for field in fields}


class Countries(Tally):
    missing = ("",)

    def extract(self, state):
        return sorted((code or "", count) for code, count in state.items())

    def restore(self, output):
        state = Counter()
        for code, count in output:
            state[None if code in self.missing else code] += count
        return state


class CountriesLoseNamibia(Countries):
    """Restore reads the code NA as a missing value."""

    missing = ("", "NA", "N/A", "NULL")


class LastPayday(Summary):
    def lift(self, row):
        return (row,)

    def both(self, a, b):
        return max(a, b)

    def serialize(self, state):
        return json.dumps([list(day.isocalendar()) for day in state]).encode()

    def deserialize(self, payload):
        mondays = [(date.fromisocalendar(y, 1, 1), w, d) for y, w, d in json.loads(payload)]
        return tuple(first + timedelta(weeks=w - 1, days=d - 1) for first, w, d in mondays)


class LastPaydayCalendarYear(LastPayday):
    """The ISO week is shipped with the calendar year, which differs around New Year."""

    def serialize(self, state):
        return json.dumps([[day.year, *day.isocalendar()[1:]] for day in state]).encode()


# Empty or missing values


class HeldPower(Summary):
    """Leading gaps, the last reading, and the total with gaps filled forwards."""

    def lift(self, row):
        return (1, None, 0) if row is None else (0, row, row)

    def both(self, a, b):
        if a[1] is None:
            return a[0] + b[0], b[1], b[2]
        return a[0], a[1] if b[1] is None else b[1], a[2] + a[1] * b[0] + b[2]

    def extract(self, state):
        return state[2] if state else 0


class HeldPowerDropsGapShard(HeldPower):
    """Merge replaces a receiver that holds only gaps, which an earlier shard should fill."""

    def join(self, a, b):
        return b if a and b and a[1] is None and b[1] is not None else super().join(a, b)


class AxisPeaks:
    def compute(self, batch, accumulator=None):
        count, peaks = accumulator or (0, np.full(3, np.nan))
        samples = np.asarray(batch, float).reshape(-1, 3)
        return count + len(samples), np.fmax.reduce(np.vstack([peaks, samples]))

    def merge(self, accumulators):
        counts, peaks = zip(*accumulators, strict=True)
        return sum(counts), np.fmax.reduce(np.vstack(peaks))

    def extract(self, state):
        return state[0], [None if math.isnan(x) else x for x in state[1].tolist()]


class AxisPeaksSkipDeadShard(AxisPeaks):
    """Merge takes a shard with all three axes missing for one with no samples."""

    def merge(self, accumulators):
        live = [a for a in accumulators[1:] if not np.isnan(a[1]).all()]
        return super().merge([accumulators[0], *live])


def with_dropouts(raw):
    return math.nan if raw % 11 == 7 else raw / 8


class LargestCharge:
    def occupied(self, accumulators):
        return [a for a in accumulators if a[0]]

    def compute(self, batch, accumulator=None):
        part = len(batch), max(batch, default=Decimal(0))
        return part if accumulator is None else self.merge([accumulator, part])

    def merge(self, accumulators):
        parts = self.occupied(accumulators)
        return sum(n for n, _ in parts), max((top for _, top in parts), default=Decimal(0))

    def extract(self, state):
        return state[1] if state[0] else None


class LargestChargeRemovesWhileLooping(LargestCharge):
    """Empty shards are removed during iteration, so the second of two in a row survives."""

    def occupied(self, accumulators):
        parts = list(accumulators)
        for part in parts:
            if not part[0]:
                parts.remove(part)
        return parts


class ProfilePatches(Fold):
    def zero(self):
        return {}

    def add(self, state, row):
        return self.join(state, {(row["user"], row["field"]): row["value"]})

    def join(self, a, b):
        a.update(b)
        return a

    def extract(self, state):
        return {key: value for key, value in state.items() if value is not None}

    def serialize(self, state):
        return json.dumps(list(state.items())).encode()

    def deserialize(self, payload):
        return {tuple(key): value for key, value in json.loads(payload)}


class ProfilePatchesOmitNulls(ProfilePatches):
    """The wire omits nulls, so a shipped patch no longer clears an earlier value."""

    def serialize(self, state):
        return super().serialize(self.extract(state))


class Climb(Summary):
    def lift(self, row):
        return row, row, 0

    def both(self, a, b):
        rise = 0 if a[1] is None else max(b[0] - a[1], 0)
        return a[0], b[1], a[2] + b[2] + rise

    def extract(self, state):
        return state[2] if state else 0


class ClimbEmptyBatchForgets(Climb):
    """An empty batch computed onto a state erases its last altitude."""

    def compute(self, batch, accumulator=None):
        state = super().compute(batch, accumulator)
        return state and (state[0], batch[-1] if batch else None, state[2])


# Other


class Explored(Distinct):
    def extract(self, state):
        return len(state)


class ExploredByHash(Explored):
    """Merge recognises tiles by their hash, and -1 hashes like -2."""

    def join(self, a, b):
        known = set(map(hash, a))
        return a | {tile for tile in b if hash(tile) not in known}


class ErrorMessages(Tally):
    def items(self, row):
        return [(row.strip(), 1)]


class ErrorMessagesInterned(ErrorMessages):
    """Long messages are interned on the instance, so another worker cannot name them."""

    def __init__(self):
        self.numbers = {}

    def items(self, row):
        text = row.strip()
        return [(self.numbers.setdefault(text, len(self.numbers)) if len(text) > 32 else text, 1)]

    def extract(self, state):
        texts = dict(enumerate(self.numbers))
        return {texts.get(key, key): count for key, count in state.items()}


class Handles(Tally):
    def items(self, row):
        return [(row.casefold(), 1)]


class HandlesLoweredAgain(Handles):
    """Merge lowers keys that are already folded, and Cherokee folds to upper case."""

    def join(self, a, b):
        for handle, count in b.items():
            a[handle.lower()] += count
        return a


class HashedFeatures:
    def scatter(self, table, slots, counts):
        np.add.at(table, slots, counts)

    def compute(self, batch, accumulator=None):
        table = np.zeros(1021, np.int64) if accumulator is None else accumulator
        features, counts = np.unique(np.asarray(batch, np.int64), return_counts=True)
        self.scatter(table, features % 1021, counts)
        return table

    def merge(self, accumulators):
        return np.sum(accumulators, axis=0)

    def extract(self, state):
        return {int(slot): int(state[slot]) for slot in np.flatnonzero(state)}


class HashedFeaturesFancyAdd(HashedFeatures):
    """Indexed += writes once when two different features of a batch share a slot."""

    def scatter(self, table, slots, counts):
        table[slots] += counts


class SlowQueries(Fold):
    def zero(self):
        return []

    def add(self, state, row):
        (heapq.heappush if len(state) < 25 else heapq.heappushpop)(state, row)
        return state

    def join(self, a, b):
        return heapq.nlargest(25, a + b)[::-1]

    def extract(self, state):
        return sorted(state)


class SlowQueriesNotAHeap(SlowQueries):
    """Merge returns a descending list, which a later compute treats as a heap."""

    def join(self, a, b):
        return heapq.nlargest(25, a + b)


ENTRIES = [
    dict(
        kind="relation between rows",
        faulty=VisitsStrictGap,
        correct=Visits,
        options=dict(rows=SECONDS, batch=list),
    ),
    dict(
        kind="relation between rows",
        faulty=ReadDepthStaleStep,
        correct=ReadDepth,
        options=dict(
            rows=st.tuples(
                st.sampled_from(["chr1", "chr2", "chrX"]),
                st.integers(1, 10**7),
                st.integers(36, 300),
            ),
            batch=list,
        ),
    ),
    dict(
        kind="relation between rows",
        faulty=PositionsFlatForgetsFees,
        correct=Positions,
        options=dict(
            rows=st.fixed_dictionaries(
                dict(
                    symbol=st.sampled_from(["ES", "NQ", "CL", "GC"]),
                    side=st.sampled_from(["buy", "sell"]),
                    quantity=st.integers(1, 10**6),
                    fee=money(1, 10**4),
                )
            ),
            batch=list,
        ),
    ),
    dict(
        kind="relation between rows",
        faulty=BestBidIgnoresSize,
        correct=BestBid,
        options=dict(
            rows=st.builds(Bid, money(100, 10**7), SECONDS, st.integers(1, 10**5)), batch=list
        ),
    ),
    dict(
        kind="relation between rows",
        faulty=OrphanSpansOneWay,
        correct=OrphanSpans,
        options=dict(rows=st.tuples(st.uuids(), st.uuids()), batch=list),
    ),
    dict(
        kind="constant of the code",
        faulty=WordChecksumUnreduced,
        correct=WordChecksum,
        options=dict(rows=st.integers(0, 60_000), batch=list),
    ),
    dict(
        kind="constant of the code",
        faulty=LabelUseReservedName,
        correct=LabelUse,
        options=dict(
            rows=st.fixed_dictionaries(
                dict(label=st.text(max_size=12), samples=st.integers(1, 1000))
            ),
            batch=list,
        ),
    ),
    dict(
        kind="constant of the code",
        faulty=ThrottlingFirstPenalty,
        correct=Throttling,
        options=dict(
            rows=st.fixed_dictionaries(
                dict(
                    status=st.integers(100, 599),
                    method=st.sampled_from(["GET", "PUT", "POST", "HEAD", "DELETE"]),
                    retry_after=st.integers(0, 3600),
                )
            ),
            batch=list,
        ),
    ),
    dict(
        kind="constant of the code",
        faulty=SoundingsNoDataValue,
        correct=Soundings,
        options=dict(rows=st.tuples(st.uuids(), st.integers(-11_000, 9000)), batch=list),
    ),
    dict(
        kind="constant of the code",
        faulty=FreeTierExactQuota,
        correct=FreeTier,
        options=dict(
            rows=st.fixed_dictionaries(dict(day=st.integers(1, 31), calls=st.integers(1, 99_000))),
            batch=list,
        ),
    ),
    dict(
        kind="row that looks like no row",
        faulty=BirthRangeSkipsEpoch,
        correct=BirthRange,
        options=dict(rows=st.dates(date(1900, 1, 1), date(2025, 1, 1)), batch=list),
    ),
    dict(
        kind="row that looks like no row",
        faulty=WorstDelayFalsyOnTime,
        correct=WorstDelay,
        options=dict(rows=st.tuples(SECONDS, SECONDS), batch=list),
    ),
    dict(
        kind="row that looks like no row",
        faulty=ColdestReadingOmitsDefault,
        correct=ColdestReading,
        options=dict(
            rows=st.fixed_dictionaries(
                dict(probe=st.integers(1, 50), centi_fahrenheit=st.integers(-4000, 12_000))
            ),
            batch=list,
        ),
    ),
    dict(
        kind="row that looks like no row",
        faulty=ReplicaDigestSkipsZero,
        correct=ReplicaDigest,
        options=dict(rows=st.integers(1, 2**20), batch=list, unique_by=int),
    ),
    dict(
        kind="row that looks like no row",
        faulty=ClosingRateSkipsParity,
        correct=ClosingRate,
        options=dict(rows=money(6000, 17_000, places=4), batch=list, ordered=True),
    ),
    dict(
        kind="size",
        faulty=BlockedEnergyMinusZero,
        correct=BlockedEnergy,
        options=dict(rows=st.integers(1, 5000), batch=list),
    ),
    dict(
        kind="size",
        faulty=SeatsCappedBeforeUnion,
        correct=Seats,
        options=dict(rows=st.uuids(), batch=list),
    ),
    dict(
        kind="size",
        faulty=BufferedStatusesLosesTrigger,
        correct=BufferedStatuses,
        options=dict(rows=st.integers(100, 599), batch=list),
    ),
    dict(
        kind="size",
        faulty=TrimmedPeakBinaryThousand,
        correct=TrimmedPeak,
        options=dict(rows=st.integers(0, 10**9), batch=list, reference=trimmed_peak),
    ),
    dict(
        kind="size",
        faulty=RegionRevenuePageGap,
        correct=RegionRevenue,
        options=dict(
            rows=st.tuples(st.sampled_from(["emea", "apac", "amer"]), money(1, 10**6)), batch=list
        ),
    ),
    dict(
        kind="close rows",
        faulty=JitterFloatSquares,
        correct=Jitter,
        options=dict(rows=WIDE, batch=list),
    ),
    dict(
        kind="close rows",
        faulty=HedgeRatioNormalEquations,
        correct=HedgeRatio,
        options=dict(rows=st.fixed_dictionaries(dict(index=WIDE, book=WIDE)), batch=list),
    ),
    dict(
        kind="close rows",
        faulty=RSquaredRoundsEarly,
        correct=RSquared,
        options=dict(rows=st.tuples(WIDE, WIDE), batch=list, reference=r_squared),
    ),
    dict(
        kind="close rows",
        faulty=PeakScoreGuardsOnlyConstants,
        correct=PeakScore,
        options=dict(rows=WIDE, batch=list),
    ),
    dict(
        kind="close rows",
        faulty=TrackLengthDotProduct,
        correct=TrackLength,
        options=dict(rows=st.tuples(WIDE, WIDE), batch=list, ordered=True),
    ),
    dict(
        kind="sequence",
        faulty=StreakBadgeShortHead,
        correct=StreakBadge,
        options=dict(
            rows=st.sampled_from(["loss", "draw", "win", "forfeit"]), batch=list, ordered=True
        ),
    ),
    dict(
        kind="sequence",
        faulty=CartForgetsRemoval,
        correct=Cart,
        options=dict(
            rows=st.tuples(
                st.sampled_from(["add", "remove"]), st.integers(1000, 99_999), st.integers(1, 9)
            ),
            batch=list,
            ordered=True,
        ),
    ),
    dict(
        kind="sequence",
        faulty=RelayedPeaksStalePayload,
        correct=RelayedPeaks,
        options=dict(rows=st.tuples(st.uuids().map(str), st.integers(0, 10**6)), batch=list),
    ),
    dict(
        kind="sequence",
        faulty=CutSitesShortTail,
        correct=CutSites,
        options=dict(rows=st.sampled_from("ACGT"), batch=list, ordered=True),
    ),
    dict(
        kind="sequence",
        faulty=ConversationsSkipIdleMiddle,
        correct=Conversations,
        options=dict(rows=st.sampled_from(sorted([*PACKETS, "rst"])), batch=list, ordered=True),
    ),
    dict(
        kind="sketch under valid",
        faulty=HotPathsChargesEveryEviction,
        correct=HotPaths,
        options=dict(
            rows=st.integers(0, 5000).map("/page/{}".format), batch=list, valid=hot_paths_valid
        ),
    ),
    dict(
        kind="sketch under valid",
        faulty=QuartilesGrowOnce,
        correct=Quartiles,
        options=dict(rows=st.integers(0, 10**6), batch=list, valid=quartiles_valid),
    ),
    dict(
        kind="sketch under valid",
        faulty=ShortlistAssumesShuffle,
        correct=Shortlist,
        options=dict(
            rows=st.tuples(st.integers(0, 10**6), st.uuids()), batch=list, valid=shortlist_valid
        ),
    ),
    dict(
        kind="sketch under valid",
        faulty=LossyQueriesChargedAgain,
        correct=LossyQueries,
        options=dict(
            rows=st.text("abcdef", min_size=1, max_size=3), batch=list, valid=lossy_queries_valid
        ),
    ),
    dict(
        kind="sketch under valid",
        faulty=PortCountsPoolOverwrites,
        correct=PortCounts,
        options=dict(rows=st.integers(0, 399), batch=list, valid=port_counts_valid),
    ),
    dict(
        kind="aliasing at size",
        faulty=DevicesSmallIntoLarge,
        correct=Devices,
        options=dict(rows=st.uuids(), batch=list),
    ),
    dict(
        kind="aliasing at size",
        faulty=TopLossesPartitionInPlace,
        correct=TopLosses,
        options=dict(rows=st.floats(0, 100), batch=np.array),
    ),
    dict(
        kind="aliasing at size",
        faulty=LootTotalsTournament,
        correct=LootTotals,
        options=dict(
            rows=st.fixed_dictionaries(
                dict(item=st.sampled_from(["ore", "gem", "herb"]), amount=st.integers(1, 99))
            ),
            batch=list,
        ),
    ),
    dict(
        kind="aliasing at size",
        faulty=PostingsAdoptLongLists,
        correct=Postings,
        options=dict(
            rows=st.tuples(st.text("abcdefgh", min_size=1, max_size=4), st.integers(0, 10**6)),
            batch=list,
        ),
    ),
    dict(
        kind="aliasing at size",
        faulty=KmerTableOneBuffer,
        correct=KmerTable,
        options=dict(rows=st.integers(0, 4095), batch=list),
    ),
    dict(
        kind="count overflow",
        faulty=ClickRateFloat32,
        correct=ClickRate,
        options=dict(
            rows=st.fixed_dictionaries(dict(slot=st.integers(1, 8), clicked=st.booleans())),
            batch=list,
        ),
    ),
    dict(
        kind="count overflow",
        faulty=MeanPacketCounter32,
        correct=MeanPacket,
        options=dict(rows=st.integers(40, 1500), batch=list),
    ),
    dict(
        kind="count overflow",
        faulty=GradedAucInt64Pairs,
        correct=GradedAuc,
        options=dict(rows=st.tuples(st.booleans(), st.integers(0, 9)), batch=list),
    ),
    dict(
        kind="count overflow",
        faulty=PileupByteScratch,
        correct=Pileup,
        options=dict(rows=st.tuples(st.integers(0, 29), st.integers(0, 3)), batch=np.array),
    ),
    dict(
        kind="count overflow",
        faulty=VoteMarginSixDigits,
        correct=VoteMargin,
        options=dict(rows=st.sampled_from(["up", "down", "skip"]), batch=list),
    ),
    dict(
        kind="round trip or restore",
        faulty=TitlesSplitLines,
        correct=Titles,
        options=dict(
            rows=st.text(st.characters(exclude_categories=["Cc", "Cs"]), min_size=1, max_size=12),
            batch=list,
        ),
    ),
    dict(
        kind="round trip or restore",
        faulty=BalanceMinusZeroUnits,
        correct=Balance,
        options=dict(
            rows=st.fixed_dictionaries(dict(charge=money(500, 10**6), refund=money(0, 10**6))).map(
                lambda row: dict(amount=row["charge"] - row["refund"])
            ),
            batch=list,
        ),
    ),
    dict(
        kind="round trip or restore",
        faulty=TenantsTrailingNul,
        correct=Tenants,
        options=dict(rows=st.uuids(version=4), batch=list),
    ),
    dict(
        kind="round trip or restore",
        faulty=CountriesLoseNamibia,
        correct=Countries,
        options=dict(rows=st.none() | st.text(ascii_uppercase, min_size=2, max_size=2), batch=list),
    ),
    dict(
        kind="round trip or restore",
        faulty=LastPaydayCalendarYear,
        correct=LastPayday,
        options=dict(rows=st.dates(date(2015, 6, 1), date(2035, 6, 1)), batch=list),
    ),
    dict(
        kind="empty or missing values",
        faulty=HeldPowerDropsGapShard,
        correct=HeldPower,
        options=dict(
            rows=st.integers(1, 10**4).map(lambda watts: None if watts % 23 == 9 else watts),
            batch=list,
            ordered=True,
        ),
    ),
    dict(
        kind="empty or missing values",
        faulty=AxisPeaksSkipDeadShard,
        correct=AxisPeaks,
        options=dict(
            rows=st.tuples(*[st.integers(-4000, 4000).map(with_dropouts)] * 3), batch=np.array
        ),
    ),
    dict(
        kind="empty or missing values",
        faulty=LargestChargeRemovesWhileLooping,
        correct=LargestCharge,
        options=dict(
            rows=st.integers(0, 10**6).map(
                lambda cents: Decimal(-cents if cents % 10 == 7 else cents).scaleb(-2)
            ),
            batch=list,
        ),
    ),
    dict(
        kind="empty or missing values",
        faulty=ProfilePatchesOmitNulls,
        correct=ProfilePatches,
        options=dict(
            rows=st.fixed_dictionaries(
                dict(
                    user=st.integers(1, 10**6),
                    field=st.sampled_from(["email", "phone", "city"]),
                    value=st.none() | st.text(max_size=5),
                )
            ),
            batch=list,
            ordered=True,
        ),
    ),
    dict(
        kind="empty or missing values",
        faulty=ClimbEmptyBatchForgets,
        correct=Climb,
        options=dict(rows=st.integers(-400, 8800), batch=list, ordered=True),
    ),
    dict(
        kind="other",
        faulty=ExploredByHash,
        correct=Explored,
        options=dict(rows=st.tuples(st.integers(-500, 500), st.integers(-500, 500)), batch=list),
    ),
    dict(
        kind="other",
        faulty=ErrorMessagesInterned,
        correct=ErrorMessages,
        options=dict(rows=st.text(max_size=60), batch=list),
    ),
    dict(
        kind="other",
        faulty=HandlesLoweredAgain,
        correct=Handles,
        options=dict(rows=st.text(min_size=1, max_size=8), batch=list),
    ),
    dict(
        kind="other",
        faulty=HashedFeaturesFancyAdd,
        correct=HashedFeatures,
        options=dict(rows=st.integers(0, 2**40), batch=np.array),
    ),
    dict(
        kind="other",
        faulty=SlowQueriesNotAHeap,
        correct=SlowQueries,
        options=dict(rows=st.tuples(st.integers(1, 10**6), st.uuids()), batch=list),
    ),
]
