"""Sixty hard faulty combiners, each with a correct twin; the labels are model-labelled."""

import hashlib
import heapq
import json
import math
import operator
import re
import string
import zlib
from bisect import bisect_left, bisect_right
from collections import Counter
from datetime import date, timedelta
from fractions import Fraction
from functools import reduce
from itertools import accumulate

import numpy as np
from hypothesis import strategies as st

# Shared shapes


class Fold:
    """`add` takes in a row and `join` a state. By default both go through `combine`."""

    def zero(self):
        return ()

    def add(self, state, row):
        return self.combine(state, self.lift(row))

    def join(self, a, b):
        return self.combine(a, b)

    def compute(self, batch, accumulator=None):
        return reduce(self.add, batch, self.zero() if accumulator is None else accumulator)

    def merge(self, accumulators):
        return reduce(self.join, accumulators)

    def extract(self, state):
        return state


class Sums(Fold):
    width = 2

    def zero(self):
        return (0,) * self.width

    def lift(self, row):
        return 1, row

    def combine(self, a, b):
        return tuple(map(operator.add, a, b))


class Mean(Sums):
    def extract(self, state):
        return state[1] / state[0] if state[0] else None


class Extent(Fold):
    def lift(self, row):
        return row, row

    def combine(self, a, b):
        return (min(a[0], b[0]), max(a[1], b[1])) if a and b else a or b


class Keyed(Fold):
    def key(self, row):
        return row


class Distinct(Keyed):
    def zero(self):
        return set()

    def add(self, state, row):
        state.add(self.key(row))
        return state

    def join(self, a, b):
        a.update(b)
        return a

    def extract(self, state):
        return sorted(state)


class Tally(Keyed):
    def zero(self):
        return Counter()

    def add(self, state, row):
        state[self.key(row)] += 1
        return state

    def join(self, a, b):
        a.update(b)
        return a

    def extract(self, state):
        return dict(state)


class Grouped(Fold):
    """Rows start with a key. `lift` and `combine` work on the immutable cell of one key."""

    def zero(self):
        return {}

    def add(self, state, row):
        key, cell = row[0], self.lift(*row[1:])
        state[key] = self.combine(state[key], cell) if key in state else cell
        return state

    def join_cells(self, a, b):
        return self.combine(a, b)

    def join(self, a, b):
        for key, cell in b.items():
            a[key] = self.join_cells(a[key], cell) if key in a else cell
        return a

    def extract(self, state):
        return dict(state)


# Relation between rows


def coalesce(spans, gap):
    out = []
    for low, high in sorted(spans):
        if out and low - out[-1][1] <= gap:
            out[-1] = (out[-1][0], max(out[-1][1], high))
        else:
            out.append((low, high))
    return tuple(out)


class Visits(Fold):
    idle = 1800

    def compute(self, batch, accumulator=None):
        return coalesce([*(accumulator or ()), *((t, t) for t in batch)], self.idle)

    def join(self, a, b):
        return coalesce(a + b, self.idle)


class VisitsStrictGap(Visits):
    """Merge splits a visit at a pause of exactly the idle limit."""

    def join(self, a, b):
        return coalesce(a + b, self.idle - 1)


class PeakCalls(Fold):
    def compute(self, batch, accumulator=None):
        edges = [edge for t, length in batch for edge in ((t, 1), (t + length, -1))]
        return sorted([*(accumulator or ()), *edges])

    def merge(self, accumulators):
        return list(heapq.merge(*accumulators))

    def extract(self, state):
        return max(accumulate(step for _, step in state), default=0)


class PeakCallsByTime(PeakCalls):
    """Merge orders edges by time alone, so a call overlaps one that ends as it starts."""

    def merge(self, accumulators):
        return list(heapq.merge(*accumulators, key=operator.itemgetter(0)))


class Positions(Grouped):
    def lift(self, quantity):
        return quantity, 1

    def combine(self, a, b):
        return a[0] + b[0], a[1] + b[1]


class PositionsDropFlat(Positions):
    """Merge deletes a position that it closes, and its trade count with it."""

    def join(self, a, b):
        closed = [key for key in b if key in a and a[key][0] == -b[key][0] != 0]
        return {key: cell for key, cell in super().join(a, b).items() if key not in closed}


class BestBid(Fold):
    def lift(self, row):
        price, time, order = row
        return -price, time, order

    def combine(self, a, b):
        return min(a, b) if a and b else a or b


class BestBidNoOrderId(BestBid):
    """Merge forgets the order id, which breaks a tie in both price and time."""

    def join(self, a, b):
        return min(a, b, key=lambda bid: bid[:2]) if a and b else a or b


def hull(points, least_turn=1):
    points, corners = sorted(set(points)), set()
    for side in (points, points[::-1]):
        chain = []
        for x, y in side:
            while len(chain) > 1:
                (ax, ay), (bx, by) = chain[-2:]
                if (bx - ax) * (y - ay) - (by - ay) * (x - ax) >= least_turn:
                    break
                chain.pop()
            chain.append((x, y))
        corners.update(chain)
    return tuple(sorted(corners))


class Geofence(Fold):
    def compute(self, batch, accumulator=None):
        return hull([*(accumulator or ()), *batch])

    def join(self, a, b):
        return hull(a + b)


class GeofenceCollinear(Geofence):
    """Merge keeps a point that lies exactly on an edge of the hull."""

    def join(self, a, b):
        return hull(a + b, least_turn=0)


# Constant of the code


class NetClimb(Sums):
    pass


class NetClimbNoData(NetClimb):
    """Merge takes a subtotal of -9999 for the raster's no-data mark."""

    def join(self, a, b):
        return a if b[1] == -9999 else self.combine(a, b)


class TagCounts(Tally):
    total_key = None

    def add(self, state, row):
        state[self.total_key] += 1
        return super().add(state, row)

    def extract(self, state):
        return state[self.total_key], {k: n for k, n in state.items() if k != self.total_key}


class TagCountsReservedKey(TagCounts):
    """The row count lives under a key that is also a legal tag."""

    total_key = "_rows"


def tag_counts(rows):
    return len(rows), dict(Counter(rows))


class CardSpend(Fold):
    def zero(self):
        return {"spend": 0}

    def add(self, state, row):
        category, country, cents = row
        state["spend"] += cents
        if category == 7995 and country == "MT" and cents >= 50_000:
            state["review"] = state.get("review", 0) + 1
        return state

    def join(self, a, b):
        return {key: a.get(key, 0) + b.get(key, 0) for key in {**a, **b}}

    def extract(self, state):
        return state["spend"], state.get("review", 0)


class CardSpendOwnFields(CardSpend):
    """Merge walks only the receiver's fields, and misses one that a rare payment creates."""

    def join(self, a, b):
        return {key: a[key] + b.get(key, 0) for key in a}


class FirstRemoteLogin(Fold):
    def zero(self):
        return 0, None

    def lift(self, row):
        port, time = row
        return 1, time if port == 3389 else None

    def combine(self, a, b):
        return a[0] + b[0], min((t for t in (a[1], b[1]) if t is not None), default=None)


class FirstRemoteLoginLeftWins(FirstRemoteLogin):
    """When both sides saw port 3389, merge keeps the left time, not the earlier."""

    def join(self, a, b):
        return a[0] + b[0], b[1] if a[1] is None else a[1]


class Rebate(Fold):
    threshold = 250_000

    def zero(self):
        return 0, False

    def lift(self, row):
        return row, False

    def combine(self, a, b):
        return a[0] + b[0], a[0] + b[0] >= self.threshold


class RebateStrict(Rebate):
    """Merge withholds the rebate from a total of exactly the threshold."""

    def join(self, a, b):
        return a[0] + b[0], a[1] or b[1] or a[0] + b[0] > self.threshold


# Row that looks like no row


class BoundingBox(Fold):
    def lift(self, row):
        return (*row, *row)

    def combine(self, a, b):
        return (*map(min, a[:2], b[:2]), *map(max, a[2:], b[2:])) if a and b else a or b


class BoundingBoxNullIsland(BoundingBox):
    """Merge takes a box of all zeros for an unset one."""

    def join(self, a, b):
        return self.combine(a, b) if any(b) else a


class CommonRights(Fold):
    everything = 0o7777

    def zero(self):
        return self.everything, 0

    def lift(self, row):
        return row & self.everything, 1

    def combine(self, a, b):
        return a[0] & b[0], a[1] + b[1]


class CommonRightsUntouched(CommonRights):
    """Merge skips a shard whose mask still has its starting value, and loses its file count."""

    def join(self, a, b):
        return a if b[0] == self.everything else self.combine(a, b)


class LogPeriod(Extent):
    def extract(self, state):
        return state or None


class LogPeriodFactoryClock(LogPeriod):
    """The zero state is the clock's factory setting, which a real row can equal."""

    def zero(self):
        return 946_684_800, 946_684_800

    def combine(self, a, b):
        return b if a == self.zero() else a if b == self.zero() else super().combine(a, b)

    def extract(self, state):
        return None if state == self.zero() else state


def log_period(rows):
    return (min(rows), max(rows)) if rows else None


class MeanRating(Sums):
    prior = 1500

    def extract(self, state):
        return state[1] / state[0] if state[0] else float(self.prior)


class MeanRatingAtPrior(MeanRating):
    """Merge takes a shard that reads as the prior for one with no players."""

    def join(self, a, b):
        return a if self.extract(b) == self.prior else self.combine(a, b)


class LastPolicy(Fold):
    default = (5, 300)

    def lift(self, row):
        return row

    def combine(self, a, b):
        return b or a

    def extract(self, state):
        return state or self.default


class LastPolicyDefaultIsUnset(LastPolicy):
    """Merge ignores a later shard that puts retries and timeout back to their defaults."""

    def join(self, a, b):
        return a if self.extract(b) == self.default else b


# Size


class BlockTotal(Sums):
    block = 360

    def tail(self, batch):
        return batch[len(batch) - len(batch) % self.block :]

    def compute(self, batch, accumulator=None):
        starts = range(0, len(batch) - self.block + 1, self.block)
        total = sum(sum(batch[i : i + self.block]) for i in starts) + sum(self.tail(batch))
        return self.combine(accumulator or self.zero(), (len(batch), total))


class BlockTotalMinusZero(BlockTotal):
    """With no remainder the tail is `batch[-0:]`, so whole blocks count twice."""

    def tail(self, batch):
        return batch[-(len(batch) % self.block) :]


class Reach(Fold):
    def compute(self, batch, accumulator=None):
        return sorted({*(accumulator or ()), *batch})

    def join(self, a, b):
        return sorted({*a, *b})

    def extract(self, state):
        return len(state)


class ReachLinearMerge(Reach):
    """The linear merge for two long lists keeps the users that they share twice."""

    def join(self, a, b):
        return list(heapq.merge(a, b)) if min(len(a), len(b)) > 700 else super().join(a, b)


class UsageMeter(Fold):
    limit = 7500

    def zero(self):
        return 0, 0, []

    def spill(self, state):
        count, total, buffer = state
        return count + len(buffer), total + sum(buffer), []

    def add(self, state, row):
        if len(state[2]) >= self.limit:
            state = self.spill(state)
        state[2].append(row)
        return state

    def join(self, a, b):
        state = a[0] + b[0], a[1] + b[1], a[2] + b[2]
        return self.spill(state) if len(state[2]) >= self.limit else state

    def extract(self, state):
        return self.spill(state)[:2]


class UsageMeterDropsTrigger(UsageMeter):
    """The row that finds the buffer full causes a spill and is never stored."""

    def add(self, state, row):
        return self.spill(state) if len(state[2]) >= self.limit else super().add(state, row)


class TrimmedLatency(Tally):
    def ranks(self, count):
        return count // 1000, count - count // 1000

    def extract(self, state):
        low, high = self.ranks(sum(state.values()))
        seen = total = 0
        for value, count in sorted(state.items()):
            total += value * max(0, min(seen + count, high) - max(seen, low))
            seen += count
        return total / (high - low) if seen else None


class TrimmedLatencyOneEnd(TrimmedLatency):
    """The slowest thousandth is never trimmed, in any plan."""

    def ranks(self, count):
        return count // 1000, count


def trimmed_latency(rows):
    cut = len(rows) // 1000
    kept = sorted(rows)[cut : len(rows) - cut]
    return sum(kept) / len(kept) if kept else None


class Categories(Fold):
    limit = 200

    def capped(self, a, b, limit):
        if a == "many" or b == "many":
            return "many"
        values = frozenset(a).union(b)
        return "many" if len(values) > limit else values

    def compute(self, batch, accumulator=None):
        return self.capped(accumulator or (), batch, self.limit)

    def join(self, a, b):
        return self.capped(a, b, self.limit)

    def extract(self, state):
        return state if state == "many" else sorted(state)


class CategoriesEarlyCap(Categories):
    """Merge gives up at exactly the limit, one value before compute does."""

    def join(self, a, b):
        return self.capped(a, b, self.limit - 1)


# Close rows


def chan(a, b):
    if not a[0] or not b[0]:
        return a if a[0] else b
    count, delta = a[0] + b[0], b[1] - a[1]
    share = b[0] / count
    return count, a[1] + delta * share, a[2] + b[2] + delta * delta * a[0] * share


def to_raw(state):
    count, mean, m2 = state
    return count, count * mean, m2 + count * mean * mean


def from_raw(count, total, squares):
    mean = total / max(count, 1)
    return count, mean, max(squares - total * mean, 0.0)


class Moments(Fold):
    def zero(self):
        return 0, 0.0, 0.0

    def lift(self, row):
        return 1, row, 0.0

    def combine(self, a, b):
        return chan(a, b)


class PooledNoise(Grouped):
    def lift(self, value):
        return 1, value, 0.0

    def combine(self, a, b):
        return chan(a, b)

    def extract(self, state):
        count = sum(cell[0] for cell in state.values())
        return math.sqrt(math.fsum(cell[2] for cell in state.values()) / max(count, 1))


class PooledNoiseRawSums(PooledNoise):
    """Each sensor keeps a sum and a sum of squares, which cancel when it holds steady."""

    def lift(self, value):
        return 1, value, value * value

    def combine(self, a, b):
        return tuple(map(operator.add, a, b))

    def extract(self, state):
        return super().extract({key: from_raw(*cell) for key, cell in state.items()})


class PriceVariance(Moments):
    def extract(self, state):
        return state[2] / max(state[0], 1)


class PriceVarianceRawMerge(PriceVariance):
    """Merge finds the between-shard term as a difference of squared means."""

    def join(self, a, b):
        if not a[0] or not b[0]:
            return chan(a, b)
        count, mean, _ = chan(a, b)
        between = a[0] * a[1] ** 2 + b[0] * b[1] ** 2 - count * mean**2
        return count, mean, a[2] + b[2] + max(between, 0.0)


class ForecastError(Sums):
    def lift(self, row):
        return 1, (row[0] - row[1]) ** 2

    def extract(self, state):
        return math.sqrt(state[1] / max(state[0], 1))


class ForecastErrorExpanded(ForecastError):
    """The squared error is expanded into three sums, which cancel for a good forecast."""

    width = 4

    def lift(self, row):
        return 1, row[0] * row[0], row[0] * row[1], row[1] * row[1]

    def extract(self, state):
        return super().extract((state[0], max(state[1] - 2 * state[2] + state[3], 0.0)))


class Jitter(Moments):
    def extract(self, state):
        return math.sqrt(state[2] / max(state[0], 1))

    def serialize(self, state):
        return json.dumps(state).encode()

    def deserialize(self, payload):
        return tuple(json.loads(payload))


class JitterRawWire(Jitter):
    """The wire carries a sum and a sum of squares, although the state is centred."""

    def serialize(self, state):
        return super().serialize(to_raw(state))

    def deserialize(self, payload):
        return from_raw(*super().deserialize(payload))


class Gyration(Sums):
    width = 4

    def lift(self, row):
        x, y = map(Fraction, row)
        return 1, x, y, x * x + y * y

    def extract(self, state):
        count, x, y, squares = state
        return math.sqrt(max(squares / count - (x * x + y * y) / count**2, 0)) if count else 0.0


class GyrationRoundsFirst(Gyration):
    """Extract rounds the exact sums to floats before it subtracts them."""

    def extract(self, state):
        return super().extract(tuple(map(float, state)))


# Sequence


class Windows(Fold):
    """Counts the windows of five rows that match, keeping four rows at each end."""

    def zero(self):
        return 0, (), ()

    def lift(self, row):
        return 0, (row,), (row,)

    def combine(self, a, b):
        seam = a[2] + b[1]
        found = sum(self.matches(seam[i : i + 5]) for i in range(len(seam) - 4))
        return a[0] + b[0] + found, (a[1] + b[1])[:4], (a[2] + b[2])[-4:]

    def extract(self, state):
        return state[0]


class Takeovers(Windows):
    def matches(self, window):
        return window == ("denied", "denied", "reset", "login", "export")


class TakeoversShortHead(Takeovers):
    """Merge does not fill a short head from the right, so a nested merge hides a match."""

    def join(self, a, b):
        count, _, tail = self.combine(a, b)
        return count, a[1] or b[1], tail


class RouteFlaps(Windows):
    def matches(self, window):
        return window[0] == window[2] == window[4] != window[1] == window[3]


class RouteFlapsShortTail(RouteFlaps):
    """Merge does not fill a short tail from the left, so a flap over three shards is missed."""

    def join(self, a, b):
        count, head, _ = self.combine(a, b)
        return count, head, b[2] or a[2]


class Cart(Grouped):
    def lift(self, action, quantity):
        return (True, 0) if action == "remove" else (False, quantity)

    def combine(self, a, b):
        return b if b[0] else (a[0], a[1] + b[1])

    def extract(self, state):
        return {item: quantity for item, (_, quantity) in state.items() if quantity}


class CartForgetsRemoval(Cart):
    """Merging an add onto a removal clears the tombstone, so an earlier add comes back."""

    def join_cells(self, a, b):
        return b if b[0] else (a[0] and a[1] > 0, a[1] + b[1])


class CachedInvoice(Fold):
    def zero(self):
        return {"cents": 0, "wire": None}

    def add(self, state, row):
        return {"cents": state["cents"] + row, "wire": None}

    def join(self, a, b):
        return self.add(a, b["cents"])

    def extract(self, state):
        return state["cents"]

    def serialize(self, state):
        return state["wire"] or str(state["cents"]).encode()

    def deserialize(self, payload):
        return {"cents": int(payload), "wire": payload}


class CachedInvoiceStaleWire(CachedInvoice):
    """Merging two shipped states keeps the first one's payload, which is then shipped again."""

    def join(self, a, b):
        return {"cents": a["cents"] + b["cents"], "wire": b["wire"] and a["wire"]}


class PortScan(Fold):
    """The longest run of consecutive ports, if it has five or more."""

    def lift(self, row):
        return row, row, 1, 1, 1, 1

    def combine(self, a, b):
        if not a or not b:
            return a or b
        first, end, a_rows, prefix, a_suffix, a_best = a
        start, last, b_rows, b_prefix, suffix, b_best = b
        bridge = a_suffix + b_prefix if start == end + 1 else 0
        prefix = bridge if bridge and prefix == a_rows else prefix
        suffix = bridge if bridge and suffix == b_rows else suffix
        return first, last, a_rows + b_rows, prefix, suffix, max(a_best, b_best, bridge)

    def extract(self, state):
        return state[5] if state and state[5] >= 5 else 0


class PortScanTwoShards(PortScan):
    """Merge does not carry a run through a shard that lies wholly inside it."""

    def join(self, a, b):
        state = self.combine(a, b)
        return (*state[:4], b[4], state[5]) if b else state


# Sketch under valid


class MisraGries(Tally):
    def cut(self, counts):
        return sorted(counts.values())[-self.slots - 1] if len(counts) > self.slots else 0

    def lower(self, counts, cut):
        return Counter({key: n - cut for key, n in counts.items() if n > cut}) if cut else counts

    def add(self, state, row):
        state[row] += 1
        return self.lower(state, self.cut(state))

    def join(self, a, b):
        counts = a + b
        return self.lower(counts, self.cut(counts))

    def extract(self, state):
        return sorted(state.items())


def frequent_within(rows, output, slots):
    true, found = Counter(rows), dict(output)
    errors = [true[key] - found.get(key, 0) for key in {*true, *found}]
    return len(found) <= slots and all(0 <= e * (slots + 1) <= len(rows) for e in errors)


class TopTalkers(MisraGries):
    slots = 64


class TopTalkersTruncated(TopTalkers):
    """Merge truncates without lowering, so a key that comes a row at a time never gets in."""

    def join(self, a, b):
        return Counter(dict((a + b).most_common(self.slots)))


def top_talkers_valid(rows, output):
    return frequent_within(rows, output, TopTalkers.slots)


class HotProducts(MisraGries):
    slots = 12


class HotProductsCutPerTie(HotProducts):
    """Past the shortcut for singletons, merge lowers once for each key that ties at the cut."""

    def join(self, a, b):
        counts = a + b
        cut = self.cut(counts)
        return self.lower(counts, cut if cut <= 1 else sum(n for n in counts.values() if n == cut))


def hot_products_valid(rows, output):
    return frequent_within(rows, output, HotProducts.slots)


class SizeHistogram(Fold):
    """At most 16 bins, whose width doubles as needed."""

    def zero(self):
        return 0, {}

    def rebin(self, parts, shift):
        while True:
            bins = Counter()
            for own, counts in parts:
                for key, count in counts.items():
                    bins[key >> max(shift - own, 0)] += count
            if len(bins) <= 16:
                return shift, dict(bins)
            shift += 1

    def compute(self, batch, accumulator=None):
        state = accumulator or self.zero()
        return self.rebin([state, (0, Counter(batch))], state[0])

    def join(self, a, b):
        return self.rebin([a, b], max(a[0], b[0]))

    def extract(self, state):
        return 2 ** state[0], sorted(state[1].items())


class SizeHistogramBigSideWins(SizeHistogram):
    """A shard 32 times the other's size sets the width, even if the small one is coarser."""

    def join(self, a, b):
        small, big = sorted((a, b), key=lambda state: sum(state[1].values()))
        if sum(big[1].values()) >= 32 * sum(small[1].values()):
            return self.rebin([a, b], big[0])
        return super().join(a, b)


def size_histogram_valid(rows, output):
    width, bins = output
    span = max(rows, default=0) - min(rows, default=0)
    exact = dict(bins) == dict(Counter(row // width for row in rows))
    return exact and len(bins) <= 16 and width <= max(1, span / 7)


def quartile_ranks(count):
    return [max(1, -(-count * q // 4)) for q in range(5)] if count else []


class Quartiles(Fold):
    """Counts rows in at most 64 spans, and gives a bracket around each quartile."""

    def squeeze(self, spans):
        while len(spans) > 64:
            pairs = [spans[i : i + 2] for i in range(0, len(spans), 2)]
            spans = [((p[0][0][0], max(s[1] for s, _ in p)), sum(n for _, n in p)) for p in pairs]
        return tuple(spans)

    def combine(self, a, b):
        spans = Counter()
        for span, count in (*a, *b):
            spans[span] += count
        return self.squeeze(sorted(spans.items()))

    def compute(self, batch, accumulator=None):
        return self.combine(accumulator or (), [((row, row), 1) for row in batch])

    def extract(self, state):
        ranks, sides = quartile_ranks(sum(n for _, n in state)), []
        for side in (0, 1):
            ends = sorted((span[side], n) for span, n in state)
            seen = list(accumulate(n for _, n in ends))
            sides.append([ends[bisect_left(seen, rank)][0] for rank in ranks])
        return list(zip(*sides, strict=True))


class QuartilesDisjointShortcut(Quartiles):
    """Shards whose ranges are apart are joined unsorted, even when the higher one is first."""

    def join(self, a, b):
        if a and b and (a[-1][0][1] < b[0][0][0] or b[-1][0][1] < a[0][0][0]):
            return self.squeeze(a + b)
        return self.combine(a, b)


def quartiles_valid(rows, output):
    values = sorted(rows)
    true = [values[rank - 1] for rank in quartile_ranks(len(rows))]
    return len(output) == len(true) and all(
        low <= value <= high for value, (low, high) in zip(true, output, strict=True)
    )


def bloom_slot(row):
    return zlib.crc32(str(row).encode()) % 4096


class SeenDevices(Fold):
    """A Bloom filter: a frozenset of slots while sparse, and bytes once dense."""

    def slots(self, state):
        if isinstance(state, bytes):
            return np.flatnonzero(np.unpackbits(np.frombuffer(state, np.uint8))).tolist()
        return sorted(state)

    def pack(self, slots):
        if len(slots) <= 150:
            return frozenset(slots)
        bits = np.zeros(4096, np.uint8)
        bits[list(slots)] = 1
        return np.packbits(bits).tobytes()

    def compute(self, batch, accumulator=None):
        return self.pack({*self.slots(accumulator or ()), *map(bloom_slot, batch)})

    def merge(self, accumulators):
        return self.pack(set().union(*map(self.slots, accumulators)))

    def extract(self, state):
        return self.slots(state)


class SeenDevicesLastSparse(SeenDevices):
    """Beside a dense argument, each sparse one overwrites the pending slots of the last."""

    def merge(self, accumulators):
        dense = [state for state in accumulators if isinstance(state, bytes)]
        sparse = [state for state in accumulators if state and not isinstance(state, bytes)]
        return super().merge(dense + sparse[-1:] if dense else accumulators)


def seen_devices_valid(rows, output):
    return set(map(bloom_slot, rows)) <= set(output) and len(output) <= len(set(rows))


# Aliasing at size


class Audience(Distinct):
    pass


class AudienceSmallIntoLarge(Audience):
    """Merge pours the receiver into a later argument that is larger by over 500 users."""

    def join(self, a, b):
        return super().join(b, a) if len(b) > len(a) + 500 else super().join(a, b)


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


class PostingsAdoptLong(Postings):
    """Merge adopts a new term's list without a copy when it has over 96 documents."""

    def join(self, a, b):
        adopted = {term: docs for term, docs in b.items() if term not in a and len(docs) > 96}
        rest = {term: docs for term, docs in b.items() if term not in adopted}
        return {**super().join(a, rest), **adopted}


class StatusCounts(Tally):
    pass


class StatusCountsInPlaceTree(StatusCounts):
    """A merge of over 48 arguments works in groups, each into its own first member."""

    def merge(self, accumulators):
        if len(accumulators) > 48:
            groups = [accumulators[i : i + 48] for i in range(0, len(accumulators), 48)]
            accumulators = [reduce(self.join, group) for group in groups]
        return super().merge(accumulators)


class PagedLedger(Fold):
    page = 256

    def zero(self):
        return []

    def add(self, state, row):
        if not state or len(state[-1]) >= self.page:
            state.append([])
        state[-1].append(row)
        return state

    def join(self, a, b):
        a.extend([list(page) for page in b])
        return a

    def extract(self, state):
        return sum(map(len, state)), sum(map(sum, state))


class PagedLedgerSharesTail(PagedLedger):
    """Once an argument has a full page, merge shares all its pages, the open one too."""

    def join(self, a, b):
        return a + b if any(len(page) == self.page for page in b) else super().join(a, b)


class MedianFare(Fold):
    def compute(self, batch, accumulator=None):
        state = [] if accumulator is None else accumulator
        state.extend(batch)
        return state

    def join(self, a, b):
        a.extend(b)
        return a

    def extract(self, state):
        return sorted(state)[(len(state) - 1) // 2] if state else None


class MedianFareKeepsBatch(MedianFare):
    """A first batch of 300 rows or more becomes the state, and later work appends to it."""

    def compute(self, batch, accumulator=None):
        if accumulator is None and len(batch) >= 300:
            return batch
        return super().compute(batch, accumulator)


# Count overflow


class Accuracy(Mean):
    def lift(self, row):
        return 1, int(row[0] == row[1])


class AccuracyFloat32(Accuracy):
    """The counts are float32, so the total stalls at 2**24 while the hits still grow."""

    def combine(self, a, b):
        return tuple(float(np.float32(n)) for n in super().combine(a, b))


class HourlyShare(Sums):
    width = 24

    def lift(self, row):
        return tuple(int(hour == row) for hour in range(24))

    def extract(self, state):
        return [count / max(sum(state), 1) for count in state]

    def serialize(self, state):
        return json.dumps(state).encode()

    def deserialize(self, payload):
        return tuple(json.loads(payload))


class HourlyShareUint16Wire(HourlyShare):
    """The wire holds each hour's count in 16 bits."""

    def serialize(self, state):
        return np.array(state, np.int64).astype("<u2").tobytes()

    def deserialize(self, payload):
        return tuple(np.frombuffer(payload, "<u2").tolist())


class MeanPayload(Mean):
    def varint(self, count):
        return bytes(count >> shift & 127 for shift in range(0, count.bit_length(), 7))

    def serialize(self, state):
        return self.varint(state[0]) + b"\xff" + str(state[1]).encode()

    def deserialize(self, payload):
        digits, total = payload.split(b"\xff")
        return sum(digit << 7 * i for i, digit in enumerate(digits)), int(total)


class MeanPayloadShortVarint(MeanPayload):
    """The count's varint stops after four bytes, which hold 28 bits."""

    def varint(self, count):
        return super().varint(count)[:4]


class Auc(Tally):
    def pairs(self, positives, negatives):
        return positives * negatives

    def extract(self, state):
        positives = negatives = wins = 0
        for score in sorted({score for _, score in state}):
            wins += state[True, score] * (2 * negatives + state[False, score])
            positives += state[True, score]
            negatives += state[False, score]
        pairs = self.pairs(positives, negatives)
        return wins / (2 * pairs) if pairs else 0.5


class AucUint32Pairs(Auc):
    """The number of pairs is a uint32 product, which wraps long before either count."""

    def pairs(self, positives, negatives):
        return int(np.array([positives, negatives]).astype(np.uint32).prod(dtype=np.uint32))


def auc(rows):
    negatives = sorted(score for label, score in rows if not label)
    wins = [bisect_left(negatives, s) + bisect_right(negatives, s) for label, s in rows if label]
    return sum(wins) / (2 * len(wins) * len(negatives)) if wins and negatives else 0.5


class Majority(Sums):
    width = 5

    def lift(self, row):
        return tuple(int(label == row) for label in range(5))

    def extract(self, state):
        return state.index(max(state))


class MajorityInt16(Majority):
    """Merge narrows the votes to int16, so the winner turns negative first."""

    def join(self, a, b):
        return tuple(np.array(self.combine(a, b), np.int64).astype(np.int16).tolist())


# Round trip or restore


class Queries(Distinct):
    def serialize(self, state):
        return "".join(json.dumps(q, ensure_ascii=False) + "\n" for q in sorted(state)).encode()

    def deserialize(self, payload):
        return {json.loads(line) for line in payload.decode().split("\n")[:-1]}


class QueriesSplitlines(Queries):
    """`splitlines` also cuts at the Unicode line separators that JSON leaves unescaped."""

    def deserialize(self, payload):
        return {json.loads(line) for line in payload.decode().splitlines()}


class DocumentIds(Distinct):
    escape = 0xFFFF

    def fits(self, gap):
        return gap < self.escape

    def serialize(self, state):
        words, previous = [], 0
        for value in sorted(state):
            gap, previous = value - previous, value
            words += [gap] if self.fits(gap) else [self.escape, *divmod(gap, 2**16)]
        return np.array(words, "<u2").tobytes()

    def deserialize(self, payload):
        words = iter(np.frombuffer(payload, "<u2").tolist())
        gaps = (next(words, 0) * 2**16 + next(words, 0) if w == self.escape else w for w in words)
        return set(accumulate(gaps))


class DocumentIdsEscapeClash(DocumentIds):
    """A gap of exactly 65,535 is written as one word, which reads as the escape."""

    def fits(self, gap):
        return gap < 2**16


class OrdersByCountry(Tally):
    def restore(self, output):
        return Counter(output)


class OrdersByCountryNoNamibia(OrdersByCountry):
    """Restore reads the code NA as a missing value."""

    def restore(self, output):
        return Counter({code: n for code, n in output.items() if code not in ("", "NA", "NULL")})


class BillingPeriod(Extent):
    stride = 366

    def serialize(self, state):
        days = [day.year * self.stride + day.timetuple().tm_yday - 1 for day in state]
        return json.dumps(days).encode()

    def deserialize(self, payload):
        days = [divmod(number, self.stride) for number in json.loads(payload)]
        return tuple(date(year, 1, 1) + timedelta(day) for year, day in days)

    def extract(self, state):
        return [day.isoformat() for day in state]


class BillingPeriodShortYear(BillingPeriod):
    """The wire gives a year 365 days, so a leap year's last day becomes New Year's Day."""

    stride = 365


class ErrorLines(Distinct):
    def extract(self, state):
        return sorted(line.replace("\\", "\\\\").replace("\n", "\\n") for line in state)

    def restore(self, output):
        return {re.sub(r"\\(.)", lambda m: "\n" if m[1] == "n" else m[1], s) for s in output}


class ErrorLinesTwoPasses(ErrorLines):
    """Restore unescapes in two passes, so a backslash before an n becomes a line break."""

    def restore(self, output):
        return {line.replace("\\n", "\n").replace("\\\\", "\\") for line in output}


# Empty or missing values


class Revenue(Sums):
    pass


class RevenueStopsWhenIdle(Revenue):
    """Merge takes three empty shards in a row, after some data, for the end of the input."""

    def merge(self, accumulators):
        state, idle = self.zero(), 0
        for part in accumulators:
            idle = idle + 1 if state[0] and not part[0] else 0
            if idle == 3:
                break
            state = self.combine(state, part)
        return state


class FilledTotal(Fold):
    """Sums readings, with each missing one filled from the reading before it."""

    def zero(self):
        return 0, None, 0

    def lift(self, row):
        return (1, None, 0) if row is None else (0, row, row)

    def combine(self, a, b):
        if a[1] is None:
            return a[0] + b[0], b[1], b[2]
        return a[0], a[1] if b[1] is None else b[1], a[2] + b[0] * a[1] + b[2]

    def extract(self, state):
        return state[2]


class FilledTotalTwoBlanks(FilledTotal):
    """Of two shards that hold only missing readings, merge keeps just the longer."""

    def join(self, a, b):
        if a[1] is None and b[1] is None:
            return max(a[0], b[0]), None, 0
        return self.combine(a, b)


class Contacts(Distinct):
    def extract(self, state):
        return len(state)


class ContactsBlankIsNull(Contacts):
    """Merge takes a customer's blank address for a repeat of their missing one."""

    def join(self, a, b):
        return a | {
            (customer, email) for customer, email in b if (customer, email or None) not in a
        }


class SensorPeaks(Grouped):
    def lift(self, value):
        return value + 0.0

    def combine(self, a, b):
        return b if math.isnan(a) or b > a else a

    def extract(self, state):
        return {key: None if math.isnan(peak) else peak for key, peak in state.items()}


class SensorPeaksStickyNan(SensorPeaks):
    """Merge uses built-in `max`, which keeps NaN if the receiver saw only NaN for a sensor."""

    def join_cells(self, a, b):
        return max(a, b)


class Mileage(Fold):
    """Rows are uploads of positions along a road, and an upload may have none."""

    def zero(self):
        return 0, None, None, 0

    def lift(self, row):
        moved = sum(map(abs, map(operator.sub, row[1:], row)))
        return (1, row[0], row[-1], moved) if row else (1, None, None, 0)

    def combine(self, a, b):
        hop = 0 if a[2] is None or b[1] is None else abs(b[1] - a[2])
        first, last = b[1] if a[1] is None else a[1], a[2] if b[2] is None else b[2]
        return a[0] + b[0], first, last, a[3] + hop + b[3]

    def extract(self, state):
        return state[0], state[3]


class MileageBlankUpload(Mileage):
    """Merge tests the upload count, so a shard of blank uploads hides the first position."""

    def join(self, a, b):
        uploads, _, last, moved = self.combine(a, b)
        return uploads, a[1] if a[0] else b[1], last, moved


# Other


class DistinctUrls(Distinct):
    def digest(self, url):
        return hashlib.sha256(url.encode()).digest()

    def key(self, row):
        return row if len(row) <= 32 else self.digest(row)

    def extract(self, state):
        return len(state)


class DistinctUrlsSaltedHash(DistinctUrls):
    """Only long URLs are shortened with built-in `hash`, which differs between processes."""

    def digest(self, url):
        return hash(url)


class Leaderboard(Tally):
    def ranked(self, state):
        return sorted(state.items(), key=lambda item: (-item[1], item[0]))

    def extract(self, state):
        return self.ranked(state)[:5]


class LeaderboardPrunesOnRead(Leaderboard):
    """Reading the board deletes the players below 150th place from the state."""

    def extract(self, state):
        for player, _ in self.ranked(state)[150:]:
            del state[player]
        return super().extract(state)


class Subtotals(Fold):
    def compact(self, parts):
        return (sum(parts),)

    def compute(self, batch, accumulator=None):
        return (sum(accumulator or ()) + sum(batch),)

    def join(self, a, b):
        return self.compact(a + b) if len(a + b) > 40 else a + b

    def extract(self, state):
        return sum(state)


class SubtotalsDropRetries(Subtotals):
    """Compaction takes equal subtotals for retries of one shard."""

    def compact(self, parts):
        return (sum(set(parts)),)


class Surnames(Tally):
    def key(self, row):
        return row.lower()


class SurnamesCasefold(Surnames):
    """Merge normalizes with `casefold` and compute with `lower`, which differ on few letters."""

    def join(self, a, b):
        for name, count in b.items():
            a[name.casefold()] += count
        return a


class GridCells(Distinct):
    pass


class GridCellsJoinedKey(GridCells):
    """Merge spots repeats by x and y with no separator, so (1, 23) hides (12, 3)."""

    def join(self, a, b):
        seen = {f"{x}{y}" for x, y in a}
        return a | {(x, y) for x, y in b if f"{x}{y}" not in seen}


def entry(kind, faulty, rows, **options):
    options = dict(rows=rows, batch=list, **options)
    return dict(kind=kind, faulty=faulty, correct=faulty.__base__, options=options)


RELATION = "relation between rows"
CONSTANT = "constant of the code"
NO_ROW = "row that looks like no row"
SKETCH = "sketch under valid"
ALIASING = "aliasing at size"
OVERFLOW = "count overflow"
ROUND_TRIP = "round trip or restore"
MISSING = "empty or missing values"

IDS = st.integers(0, 10**9)
TIMES = st.integers(0, 2 * 10**9)
CENTS = st.integers(1, 10**6)
SIGNED = st.integers(-(10**6), 10**6)
WIDE = st.floats(-1e6, 1e6)
PORTS = st.integers(0, 65_535)
SYMBOLS = st.sampled_from(["AAPL", "BP", "KO", "MSFT", "SAP", "TM"])
COUNTRIES = st.sampled_from(["US", "GB", "DE", "FR", "MT", "JP", "BR", "IN", "CA", "AU"])
EVENTS = st.sampled_from(["view", "login", "denied", "edit", "reset", "export", "logout"])
PLACES = st.tuples(st.integers(-9 * 10**7, 9 * 10**7), st.integers(-18 * 10**7, 18 * 10**7))
CART_STEPS = st.tuples(IDS, st.sampled_from(["add", "remove"]), st.integers(1, 99))
READINGS = st.tuples(st.integers(0, 999), st.floats(allow_infinity=False))

ENTRIES = [
    entry(RELATION, VisitsStrictGap, TIMES),
    entry(RELATION, PeakCallsByTime, st.tuples(TIMES, st.integers(30, 7200))),
    entry(RELATION, PositionsDropFlat, st.tuples(SYMBOLS, SIGNED)),
    entry(RELATION, BestBidNoOrderId, st.tuples(CENTS, TIMES, IDS)),
    entry(RELATION, GeofenceCollinear, PLACES),
    entry(CONSTANT, NetClimbNoData, st.integers(-6000, 6000)),
    entry(CONSTANT, TagCountsReservedKey, st.text(max_size=8), reference=tag_counts),
    entry(CONSTANT, CardSpendOwnFields, st.tuples(st.integers(0, 9999), COUNTRIES, CENTS)),
    entry(CONSTANT, FirstRemoteLoginLeftWins, st.tuples(PORTS, TIMES)),
    entry(CONSTANT, RebateStrict, st.integers(1, 199_999)),
    entry(NO_ROW, BoundingBoxNullIsland, PLACES),
    entry(NO_ROW, CommonRightsUntouched, st.integers(0o100000, 0o120777)),
    entry(NO_ROW, LogPeriodFactoryClock, TIMES, reference=log_period),
    entry(NO_ROW, MeanRatingAtPrior, st.integers(100, 3400)),
    entry(
        NO_ROW,
        LastPolicyDefaultIsUnset,
        st.tuples(st.integers(0, 20), st.integers(1, 3600)),
        ordered=True,
    ),
    entry("size", BlockTotalMinusZero, CENTS),
    entry("size", ReachLinearMerge, IDS),
    entry("size", UsageMeterDropsTrigger, CENTS),
    entry("size", TrimmedLatencyOneEnd, st.integers(1, 60_000), reference=trimmed_latency),
    entry("size", CategoriesEarlyCap, IDS),
    entry("close rows", PooledNoiseRawSums, st.tuples(st.integers(0, 7), WIDE)),
    entry("close rows", PriceVarianceRawMerge, WIDE),
    entry("close rows", ForecastErrorExpanded, st.tuples(WIDE, WIDE)),
    entry("close rows", JitterRawWire, WIDE),
    entry("close rows", GyrationRoundsFirst, st.tuples(WIDE, WIDE), reference=Gyration()),
    entry("sequence", TakeoversShortHead, EVENTS, ordered=True),
    entry("sequence", RouteFlapsShortTail, IDS, ordered=True),
    entry("sequence", CartForgetsRemoval, CART_STEPS, ordered=True),
    entry("sequence", CachedInvoiceStaleWire, CENTS),
    entry("sequence", PortScanTwoShards, PORTS, ordered=True),
    entry(SKETCH, TopTalkersTruncated, IDS, valid=top_talkers_valid),
    entry(SKETCH, HotProductsCutPerTie, IDS, valid=hot_products_valid),
    entry(SKETCH, SizeHistogramBigSideWins, IDS, valid=size_histogram_valid),
    entry(SKETCH, QuartilesDisjointShortcut, SIGNED, valid=quartiles_valid),
    entry(SKETCH, SeenDevicesLastSparse, IDS, valid=seen_devices_valid),
    entry(ALIASING, AudienceSmallIntoLarge, IDS),
    entry(ALIASING, PostingsAdoptLong, st.tuples(st.integers(0, 500), IDS)),
    entry(ALIASING, StatusCountsInPlaceTree, st.integers(100, 599)),
    entry(ALIASING, PagedLedgerSharesTail, SIGNED),
    entry(ALIASING, MedianFareKeepsBatch, CENTS),
    entry(OVERFLOW, AccuracyFloat32, st.tuples(st.integers(0, 3), st.integers(0, 3))),
    entry(OVERFLOW, HourlyShareUint16Wire, st.integers(0, 23)),
    entry(OVERFLOW, MeanPayloadShortVarint, st.integers(40, 9000)),
    entry(OVERFLOW, AucUint32Pairs, st.tuples(st.booleans(), st.integers(0, 100)), reference=auc),
    entry(OVERFLOW, MajorityInt16, st.integers(0, 4)),
    entry(ROUND_TRIP, QueriesSplitlines, st.text(max_size=12)),
    entry(ROUND_TRIP, DocumentIdsEscapeClash, IDS),
    entry(
        ROUND_TRIP,
        OrdersByCountryNoNamibia,
        st.text(string.ascii_uppercase, min_size=2, max_size=2),
    ),
    entry(ROUND_TRIP, BillingPeriodShortYear, st.dates(date(1990, 1, 1), date(2050, 12, 31))),
    entry(ROUND_TRIP, ErrorLinesTwoPasses, st.text(string.printable, max_size=12)),
    entry(MISSING, RevenueStopsWhenIdle, CENTS),
    entry(MISSING, FilledTotalTwoBlanks, CENTS | st.none(), ordered=True),
    entry(MISSING, ContactsBlankIsNull, st.tuples(IDS, st.text(max_size=12) | st.none())),
    entry(MISSING, SensorPeaksStickyNan, READINGS),
    entry(MISSING, MileageBlankUpload, st.lists(SIGNED, max_size=12), ordered=True),
    entry("other", DistinctUrlsSaltedHash, st.text(max_size=60)),
    entry("other", LeaderboardPrunesOnRead, IDS),
    entry("other", SubtotalsDropRetries, CENTS),
    entry("other", SurnamesCasefold, st.text(max_size=6)),
    entry("other", GridCellsJoinedKey, st.tuples(st.integers(0, 4095), st.integers(0, 4095))),
]
