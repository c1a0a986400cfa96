"""Sixty hard faulty combiners, each with a correct twin; the labels are model-labelled."""

import json
import math
import struct
from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise
from statistics import pvariance

import numpy as np
from hypothesis import strategies as st


class Fold:
    """A combiner from `zero`, `lift` (the state of one row) and `join`."""

    def zero(self):
        return ()

    def add(self, state, row):
        return self.join(state, self.lift(row))

    def combine(self, a, b):
        return self.join(a, b)

    def compute(self, batch, accumulator=None):
        state = self.zero() if accumulator is None else accumulator
        for row in batch:
            state = self.add(state, row)
        return state

    def merge(self, accumulators):
        state = accumulators[0]
        for other in accumulators[1:]:
            state = self.combine(state, other)
        return state

    def extract(self, state):
        return state


class Sums(Fold):
    width = 2

    def zero(self):
        return (0,) * self.width

    def join(self, a, b):
        return tuple(x + y for x, y in zip(a, b, strict=False))


class Tally(Fold):
    def zero(self):
        return {}

    def lift(self, row):
        return {row: 1}

    def join(self, a, b):
        for key, count in b.items():
            a[key] = a.get(key, 0) + count
        return a

    def extract(self, state):
        return sorted(state.items())


class Extent(Fold):
    def lift(self, row):
        return row, row

    def join(self, a, b):
        return (min(a[0], b[0]), max(a[1], b[1])) if a and b else a or b


class Distinct(Fold):
    def zero(self):
        return set()

    def lift(self, row):
        return {row}

    def join(self, a, b):
        a |= b
        return a

    def extract(self, state):
        return sorted(state)


def at_rank(counts, rank):
    for value in sorted(counts):
        rank -= counts[value]
        if rank <= 0:
            return value
    return None


# Relation between rows


class Visits(Fold):
    gap = timedelta(minutes=25)

    def coalesce(self, spans, continues):
        out = []
        for start, end in sorted(spans):
            if out and continues(start - out[-1][1]):
                out[-1] = (out[-1][0], max(end, out[-1][1]))
            else:
                out.append((start, end))
        return tuple(out)

    def compute(self, batch, accumulator=None):
        return self.join(accumulator or (), tuple((t, t) for t in batch))

    def join(self, a, b):
        return self.coalesce(a + b, lambda idle: idle <= self.gap)


class VisitsStrictMerge(Visits):
    """Merge splits a visit whose pause is exactly the limit."""

    def combine(self, a, b):
        return self.coalesce(a + b, lambda idle: idle < self.gap)


class PeakLeases(Tally):
    def lift(self, row):
        return {(row["start"], 1): 1, (row["start"] + row["ttl"], -1): 1}

    def events(self, state):
        return sorted(state)

    def extract(self, state):
        level = peak = 0
        for event in self.events(state):
            level += event[1] * state[event]
            peak = max(peak, level)
        return peak


class PeakLeasesByTimeOnly(PeakLeases):
    """An end and a start at one instant are swept in arrival order."""

    def events(self, state):
        return sorted(state, key=lambda event: event[0])


class Ledger(Fold):
    def zero(self):
        return {}

    def lift(self, row):
        return {row[0]: (row[1], 1)}

    def join(self, a, b):
        for account, (amount, count) in b.items():
            net, seen = a.get(account, (0, 0))
            a[account] = (net + amount, seen + count)
        return a

    def extract(self, state):
        return {account: entry for account, entry in state.items() if entry[0]}


class LedgerPrunesSettled(Ledger):
    """Merge drops an account that nets to zero, along with its count of postings."""

    def combine(self, a, b):
        return {key: entry for key, entry in self.join(a, b).items() if entry[0]}


@dataclass(frozen=True)
class Bid:
    price: int
    placed: int
    size: int
    trader: int


class BestBid(Fold):
    def lift(self, row):
        return -row.price, row.placed, -row.size, row.trader

    def join(self, a, b):
        return min(a, b) if a and b else a or b


class BestBidShortKey(BestBid):
    """Merge forgets the last tie-break, when price, time and size all tie."""

    def combine(self, a, b):
        return min(a, b, key=lambda bid: bid[:3]) if a and b else a or b


class Frontier(Fold):
    def lift(self, row):
        return (row,)

    def join(self, a, b):
        out = []
        for cost, delay in sorted(a + b):
            if not out or delay < out[-1][1]:
                out.append((cost, delay))
        return tuple(out)


class FrontierKeepsEqualDelay(Frontier):
    """Merge keeps a dearer route with the same delay, once the front has two points."""

    def combine(self, a, b):
        out = []
        for cost, delay in sorted(set(a + b)):
            if not out or delay < out[-1][1] or (len(out) > 1 and delay == out[-1][1]):
                out.append((cost, delay))
        return tuple(out)


# Constant of the code


class Checksum(Fold):
    def zero(self):
        return 0

    def lift(self, row):
        return (row * 31 + 7) % 65521

    def join(self, a, b):
        return (a + b) % 65521


class ChecksumLateWrap(Checksum):
    """Merge leaves a sum of exactly the modulus unreduced."""

    def combine(self, a, b):
        return a + b - 65521 if a + b > 65521 else a + b


class Surcharge(Sums):
    def lift(self, row):
        if row["country"] == "NO" and 31_500 <= row["grams"] < 32_000:
            island = row["postcode"] // 10 == 917
            return 1, row["grams"] // 100 if island else 0
        return 1, 0


class SurchargeOverwritten(Surcharge):
    """A second heavy parcel for the islands replaces the first one's surcharge."""

    def add(self, state, row):
        return state[0] + 1, self.lift(row)[1] or state[1]


class TagShares(Tally):
    def extract(self, state):
        return {"rows": sum(state.values()), "tags": dict(state)}


class TagSharesReservedKey(TagShares):
    """The row count is kept among the tags, under a key that a tag can have."""

    def add(self, state, row):
        return self.join(self.join(state, {row: 1}), {"nrows": 1})

    def extract(self, state):
        tags = dict(state)
        return {"rows": tags.pop("nrows", 0), "tags": tags}


class LeapNightCalls(Sums):
    def lift(self, row):
        return 1, int(row.month == 2 and row.day == 29 and row.hour == 23)


class LeapNightCallsAsFlag(LeapNightCalls):
    """Merge treats the count of calls in the last hour of a leap day as a flag."""

    def combine(self, a, b):
        return a[0] + b[0], a[1] or b[1]


class NetFlow(Sums):
    def lift(self, row):
        return 1, row[0] - row[1]


class NetFlowNoDataCode(NetFlow):
    """Merge takes a partial total of -9999 for the no-data code."""

    def combine(self, a, b):
        return a if b[1] == -9999 else self.join(a, b)


# Row that looks like no row


class CelsiusRange(Extent):
    def lift(self, row):
        return ((row - 32_000) * 5,) * 2


class CelsiusRangeSkipsFreezing(CelsiusRange):
    """Merge skips a range of all zeros, which is also a reading at freezing point."""

    def combine(self, a, b):
        return self.join(a, b) if any(b) else a


class FirstIssue(Fold):
    def lift(self, row):
        return ((row - date(1970, 1, 1)).days,)

    def join(self, a, b):
        return min(a, b) if a and b else a or b

    def extract(self, state):
        return state[0] if state else 0


class FirstIssueEpochUnset(FirstIssue):
    """Day zero stands for no date yet."""

    def zero(self):
        return (0,)

    def join(self, a, b):
        return b if a == (0,) else a if b == (0,) else min(a, b)


class SurveyBox(Fold):
    def lift(self, row):
        x, y = row["easting"] - 500_000, row["northing"] - 10_000
        return x, y, x, y

    def join(self, a, b):
        if not a or not b:
            return a or b
        return min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3])

    def extract(self, state):
        return state or (0, 0, 0, 0)


class SurveyBoxOriginUnset(SurveyBox):
    """A box that holds only the false origin is taken for the empty box."""

    def add(self, state, row):
        return self.join(state if any(state) else (), self.lift(row))


class WorstMargin(Fold):
    def lift(self, row):
        return (row[0] - row[1] - Decimal("2.35"),)

    def join(self, a, b):
        return min(a, b) if a and b else a or b


class WorstMarginBreakEven(WorstMargin):
    """A receiver whose worst sale just broke even is taken to have no sale."""

    def combine(self, a, b):
        return self.join(a, b) if a and a[0] else b or a


class SharedBits(Fold):
    def zero(self):
        return 0xFFFFFF, 0

    def lift(self, row):
        return row ^ 0x5A3C96, 1

    def join(self, a, b):
        return a[0] & b[0], a[1] + b[1]


class SharedBitsSkipsFullMask(SharedBits):
    """Merge skips a state whose unscrambled mask still has every bit, and loses its count."""

    def combine(self, a, b):
        return a if b[0] == self.zero()[0] else self.join(a, b)


# Size


class BlockSum(Sums):
    def tail(self, batch, rest):
        return batch[len(batch) - rest :]

    def compute(self, batch, accumulator=None):
        count, total = accumulator or (0, 0)
        blocks, rest = divmod(len(batch), 750)
        for i in range(blocks):
            total += int(batch[i * 750 : (i + 1) * 750].sum())
        return count + len(batch), total + int(self.tail(batch, rest).sum())


class BlockSumNegativeZero(BlockSum):
    """A batch of whole blocks is summed twice, because [-0:] is everything."""

    def tail(self, batch, rest):
        return batch[-rest:]


class CappedUsers(Fold):
    limit = 600

    def zero(self):
        return set(), False

    def lift(self, row):
        return {row}, False

    def join(self, a, b):
        a[0].update(b[0])
        return (set(), True) if a[1] or b[1] or len(a[0]) > self.limit else a

    def extract(self, state):
        return "many" if state[1] else len(state[0])


class CappedUsersAddsSizes(CappedUsers):
    """Merge gives up on the sum of the sizes, though the shards may overlap."""

    def combine(self, a, b):
        return (set(), True) if len(a[0]) + len(b[0]) > self.limit else self.join(a, b)


class SpilledStatuses(Fold):
    def zero(self):
        return [], Counter()

    def spill(self, state):
        if len(state[0]) >= 9000:
            self.write(state[1], Counter(state[0]))
            state[0].clear()
        return state

    def write(self, disk, run):
        disk.update(run)

    def add(self, state, row):
        state[0].append(row)
        return self.spill(state)

    def join(self, a, b):
        a[0].extend(b[0])
        a[1].update(b[1])
        return self.spill(a)

    def extract(self, state):
        return dict(state[1] + Counter(state[0]))


class SpilledStatusesBufferOnly(SpilledStatuses):
    """Merge takes a spilled run only if the receiver has spilled too."""

    def join(self, a, b):
        return super().join(a, b if a[1] else (b[0], Counter()))


class TailLatency(Tally):
    def extract(self, state):
        return at_rank(state, -(-999 * sum(state.values()) // 1000))


class TailLatencyOneHigh(TailLatency):
    """The rank is floor plus one, which is not the ceiling at a multiple of 1,000 rows."""

    def extract(self, state):
        return at_rank(state, 999 * sum(state.values()) // 1000 + 1)


def tail_latency(rows):
    return sorted(rows)[len(rows) - len(rows) // 1000 - 1] if rows else None


class FanInBytes(Sums):
    def lift(self, row):
        return 1, len(row.encode())

    def starts(self, count):
        return range(0, count, 90)

    def merge(self, accumulators):
        flat = super().merge
        return flat([flat(accumulators[i : i + 90]) for i in self.starts(len(accumulators))])


class FanInBytesLoneGroup(FanInBytes):
    """A last group of exactly one argument is never merged."""

    def starts(self, count):
        return range(0, max(count - 1, 1), 90)


# Close rows


class Variance(Sums):
    width, number = 3, Fraction

    def lift(self, row):
        x = self.number(row)
        return 1, x, x * x

    def extract(self, state):
        n, total, squares = state
        return float(squares / n - (total / n) ** 2) if n else None


class VarianceRoundedSquares(Variance):
    """The sums are exact, but each square is rounded before it is added."""

    def lift(self, row):
        return 1, Fraction(row), Fraction(row * row)


class Jitter(Variance):
    def lift(self, row):
        return super().lift(row["offset"])

    def extract(self, state):
        return math.sqrt(super().extract(state)) if state[0] else None


class JitterFloatFinish(Jitter):
    """The last subtraction is in floats, and a negative result is hidden by abs."""

    def extract(self, state):
        n, total, squares = map(float, state)
        return math.sqrt(abs(squares / n - (total / n) ** 2)) if n else None


class Covariance(Sums):
    width, number = 4, Fraction

    def lift(self, row):
        x, y = map(self.number, row)
        return 1, x, y, x * y

    def extract(self, state):
        n, x, y, xy = state
        return float((xy - x * y / n) / n) if n else None


class CovarianceRawProducts(Covariance):
    """Raw products in floats cancel when both columns are tight."""

    number = float


class WeightedSpread(Variance):
    def lift(self, row):
        x, weight = self.number(row[0]), row[1]
        return weight, weight * x, weight * x * x


class WeightedSpreadFloatWire(WeightedSpread):
    """Merge narrows the other side's raw moments to floats."""

    def combine(self, a, b):
        return self.join(a, (b[0], Fraction(float(b[1])), Fraction(float(b[2]))))


class Inertia(Sums):
    width = 4

    def compute(self, batch, accumulator=None):
        state = accumulator or self.zero()
        for point in batch:
            x, y = (Fraction(float(v)) for v in point)
            state = self.join(state, (1, x, y, x * x + y * y))
        return state

    def extract(self, state):
        n, x, y, norms = state
        return float(norms - (x * x + y * y) / n) if n else 0.0


class InertiaNormTrick(Inertia):
    """A cluster's inertia comes from float norms less the centre's, clipped at zero."""

    def extract(self, state):
        n, x, y, norms = map(float, state)
        return max(norms - (x * x + y * y) / n, 0.0) if n else 0.0


# Sequence


class Outage(Fold):
    """The state is (rows, leading errors, trailing errors, longest run); short runs are noise."""

    def zero(self):
        return 0, 0, 0, 0

    def lift(self, row):
        return (1,) + (int(row >= 500),) * 3

    def join(self, a, b):
        lead = a[1] + b[1] if a[1] == a[0] else a[1]
        trail = a[2] + b[2] if b[2] == b[0] else b[2]
        return a[0] + b[0], lead, trail, max(a[3], b[3], a[2] + b[1])

    def extract(self, state):
        return state[0], state[3] if state[3] >= 5 else 0


class OutageStopsAtShard(Outage):
    """Merge does not carry a trailing run through a shard that is all errors."""

    def combine(self, a, b):
        n, lead, _, best = self.join(a, b)
        return n, lead, b[2] if b[0] else a[2], best


class DoubleDips(Fold):
    """Counts five prices in the shape of a W; the state is (head, tail, count, rows)."""

    def zero(self):
        return (), (), 0, 0

    def lift(self, row):
        return (row,), (row,), 0, 1

    def join(self, a, b):
        s = a[1] + b[0]
        new = sum(s[i] > s[i + 1] < s[i + 2] > s[i + 3] < s[i + 4] for i in range(len(s) - 4))
        return (a[0] + b[0])[:4], (a[1] + b[1])[-4:], a[2] + b[2] + new, a[3] + b[3]

    def extract(self, state):
        return state[2:]


class DoubleDipsShortTail(DoubleDips):
    """Merge takes a tail of three prices for a full one."""

    def combine(self, a, b):
        head, tail, count, rows = self.join(a, b)
        return head, b[1] if len(b[1]) >= 3 else tail, count, rows


class Roster(Fold):
    """For each member, the first and the last change."""

    def zero(self):
        return {}

    def lift(self, row):
        return {row[1]: (row[0], row[0])}

    def join(self, a, b):
        for member, (first, last) in b.items():
            a[member] = (a[member][0] if member in a else first, last)
        return a

    def extract(self, state):
        return sorted(member for member, (_, last) in state.items() if last == "add")


class RosterCancelsPairs(Roster):
    """Merge cancels an add and a removal on one side against a repeated add on the other."""

    def combine(self, a, b):
        undone = {key for key, ops in b.items() if ops == ("add", "remove")}
        undone = {key for key in undone if a.get(key) == ("remove", "add")}
        return self.join(a, {key: ops for key, ops in b.items() if key not in undone})


class CachedWire(Fold):
    def zero(self):
        return {"total": 0, "wire": None, "received": False}

    def add(self, state, row):
        return {"total": state["total"] + row, "wire": None, "received": False}

    def join(self, a, b):
        return {"total": a["total"] + b["total"], "wire": None, "received": False}

    def extract(self, state):
        return state["total"]

    def serialize(self, state):
        return state["wire"] or str(state["total"]).encode()

    def deserialize(self, payload):
        return {"total": int(payload), "wire": payload, "received": True}


class CachedWireStale(CachedWire):
    """A received state keeps its old payload when a local one is merged into it."""

    def join(self, a, b):
        return {**a, "total": a["total"] + b["total"], "wire": None if b["received"] else a["wire"]}


class Lockout(Fold):
    """The state maps each count of failed logins on entry to the count on exit; 4 is locked."""

    def zero(self):
        return 0, 1, 2, 3, 4

    def lift(self, row):
        return {"fail": (1, 2, 3, 4, 4), "ok": (0, 0, 0, 0, 4), "reset": (0,) * 5}.get(
            row, self.zero()
        )

    def join(self, a, b):
        return tuple(b[level] for level in a)

    def extract(self, state):
        return state[0]


class LockoutShortTable(Lockout):
    """Merge composes all entries but the one for three failures."""

    def combine(self, a, b):
        return tuple(b[level] if entry != 3 else b[3] for entry, level in enumerate(a))


# Sketch under valid


class HeavyHitters(Tally):
    def join(self, a, b):
        a = super().join(a, b)
        if len(a) <= 12:
            return a
        cut = sorted(a.values())[-13]
        return {key: count - cut for key, count in a.items() if count > cut}

    def extract(self, state):
        return dict(state)


class HeavyHittersNoDecrement(HeavyHitters):
    """Merge evicts the lightest keys without charging the rest."""

    def combine(self, a, b):
        return dict(Counter(Tally.join(self, a, b)).most_common(12))


def hitters_valid(rows, output):
    true = Counter(rows)
    return all(0 <= 13 * (true[k] - output.get(k, 0)) <= len(rows) for k in {*true, *output})


class GridMedian(Fold):
    def zero(self):
        return 0, {}

    def lift(self, row):
        return 0, {row: 1}

    def pour(self, target, cells, shift):
        for cell, count in cells.items():
            target[cell >> shift] = target.get(cell >> shift, 0) + count
        return target

    def join(self, a, b):
        level = max(a[0], b[0])
        cells = a[1] if a[0] == level else self.pour({}, a[1], level - a[0])
        self.pour(cells, b[1], level - b[0])
        while len(cells) > 64:
            level, cells = level + 1, self.pour({}, cells, 1)
        return level, cells

    def extract(self, state):
        level, cells = state
        return at_rank(cells, (sum(cells.values()) + 1) // 2) << level if cells else None


class GridMedianOneStep(GridMedian):
    """A fine receiver is coarsened by one level, however coarse the other side is."""

    def combine(self, a, b):
        if a[0] < b[0]:
            a = b[0], self.pour({}, a[1], 1)
        return self.join(a, b)


def median_valid(rows, output):
    if not rows:
        return output is None
    return 30 * abs(output - sorted(rows)[(len(rows) - 1) // 2]) <= max(rows) - min(rows)


class PortLoad:
    """Exact counts for up to 200 ports, then 64 shared counters."""

    def dense(self, state):
        if isinstance(state, list):
            return list(state)
        cells = [0] * 64
        for port, count in state.items():
            cells[port % 64] += count
        return cells

    def gather(self, sparse, beside_dense):
        return sum(sparse, Counter())

    def compute(self, batch, accumulator=None):
        return PortLoad().merge([accumulator or Counter(), Counter(batch)])

    def merge(self, accumulators):
        tables = [state for state in accumulators if isinstance(state, list)]
        exact = self.gather([s for s in accumulators if not isinstance(s, list)], bool(tables))
        if not tables and len(exact) <= 200:
            return exact
        return [sum(column) for column in zip(self.dense(exact), *tables, strict=False)]

    def extract(self, state):
        return self.dense(state)


class PortLoadSparseOverwrite(PortLoad):
    """Beside a dense argument, the sparse ones overwrite each other's ports."""

    def gather(self, sparse, beside_dense):
        if beside_dense:
            return {port: count for state in sparse for port, count in state.items()}
        return super().gather(sparse, beside_dense)


def load_valid(rows, output):
    return all(n <= output[port % 64] <= len(rows) for port, n in Counter(rows).items())


class CoarseMean(Sums):
    def lift(self, row):
        return 1, row

    def extract(self, state):
        return round(Fraction(state[1], state[0])) if state[0] else None


class CoarseMeanDrifts(CoarseMean):
    """Each merge floors the mean to fixed point, and hundreds of merges drift."""

    def combine(self, a, b):
        n, total = self.join(a, b)
        return (n, Fraction(total * 128 // n, 128) * n) if n else a


def mean_valid(rows, output):
    return abs(output * len(rows) - sum(rows)) <= len(rows) if rows else output is None


class ZoneMap(Fold):
    def compute(self, batch, accumulator=None):
        return self.join(accumulator or (), tuple((key, key) for key in batch))

    def join(self, a, b):
        spans = []
        for low, high in sorted(a + b):
            if spans and low <= spans[-1][1]:
                spans[-1] = (spans[-1][0], max(high, spans[-1][1]))
            else:
                spans.append((low, high))
        if len(spans) <= 40:
            return tuple(spans)
        widest = sorted(range(1, len(spans)), key=lambda i: spans[i - 1][1] - spans[i][0])
        cuts = [0, *sorted(widest[:39]), len(spans)]
        return tuple((spans[i][0], spans[j - 1][1]) for i, j in pairwise(cuts))


class ZoneMapSortedShortcut(ZoneMap):
    """The shortcut for two sizeable shards in key order truncates instead of compacting."""

    def combine(self, a, b):
        if min(len(a), len(b)) > 10 and a[-1][1] < b[0][0]:
            return (a + b)[:40]
        return self.join(a, b)


def zones_valid(rows, output):
    return len(output) <= 40 and all(any(lo <= k <= hi for lo, hi in output) for k in set(rows))


# Aliasing at size


class Devices(Distinct):
    def lift(self, row):
        return {row.hex()}


class DevicesIntoLarger(Devices):
    """A much larger second set becomes the receiver."""

    def combine(self, a, b):
        return self.join(b, a) if len(b) > len(a) + 700 else self.join(a, b)


class Votes(Tally):
    def lift(self, row):
        return {row["choice"]: row["shares"]}


class VotesPairwise(Votes):
    """A wide merge first folds its arguments in pairs, in place."""

    def merge(self, accumulators):
        if len(accumulators) > 140:
            pairs = range(0, len(accumulators), 2)
            accumulators = [Fold.merge(self, accumulators[i : i + 2]) for i in pairs]
        return super().merge(accumulators)


class Postings(Fold):
    def zero(self):
        return {}

    def lift(self, row):
        return {row[0]: {row[1]}}

    def join(self, a, b):
        for term, documents in b.items():
            a.setdefault(term, set()).update(documents)
        return a

    def extract(self, state):
        return {term: sorted(documents) for term, documents in state.items()}


class PostingsAdoptsLong(Postings):
    """A long posting set for a new term is adopted to save the copy."""

    def combine(self, a, b):
        for term, documents in b.items():
            if term not in a and len(documents) > 150:
                a[term] = documents
        return self.join(a, b)


class ClippedEnergy(Sums):
    def clip(self, batch):
        return np.clip(batch, -30_000, 30_000)

    def compute(self, batch, accumulator=None):
        energy = int((self.clip(batch) ** 2).sum())
        return self.join(accumulator or self.zero(), (len(batch), energy))


class ClippedEnergyInPlace(ClippedEnergy):
    """A long batch is clipped in place."""

    def clip(self, batch):
        return np.clip(batch, -30_000, 30_000, out=batch if batch.nbytes > 20_000 else None)


class Seats(Fold):
    """A set of seats, which becomes a byte map past 320 of them."""

    def zero(self):
        return set()

    def blank(self):
        return bytearray(2000)

    def add(self, state, row):
        if isinstance(state, bytearray):
            state[row] = 1
            return state
        state.add(row)
        return self.compute(state, self.blank()) if len(state) > 320 else state

    def join(self, a, b):
        return self.compute(self.extract(b), a)

    def extract(self, state):
        return sorted(state) if isinstance(state, set) else np.flatnonzero(state).tolist()


class SeatsOneMap(Seats):
    """Every promoted state gets the same byte map, wiped for reuse."""

    def __init__(self):
        self.scratch = bytearray(2000)

    def blank(self):
        self.scratch[:] = bytes(2000)
        return self.scratch


# Count overflow


class ClickRate(Sums):
    def lift(self, row):
        return 1, int(row["clicked"])

    def extract(self, state):
        return float(state[1]) / float(state[0]) if state[0] else None


class ClickRateFloat32(ClickRate):
    """Both counts are float32, and stall behind the ratio."""

    def join(self, a, b):
        return tuple(float(np.float32(x + y)) for x, y in zip(a, b, strict=False))


class BusiestShade:
    dtype = np.int64

    def compute(self, batch, accumulator=None):
        counts = np.bincount(batch // 32, minlength=8).astype(self.dtype)
        return counts if accumulator is None else accumulator + counts

    def merge(self, accumulators):
        return np.sum(accumulators, axis=0, dtype=self.dtype)

    def extract(self, state):
        return int(state.argmax()) if state.any() else None


class BusiestShadeUint32(BusiestShade):
    """The bins wrap at 2**32, behind an argmax."""

    dtype = np.uint32


class MeanFare(Sums):
    def lift(self, row):
        return 1, int(row * 100)

    def extract(self, state):
        return state[1] / state[0] if state[0] else None

    def serialize(self, state):
        return json.dumps(state)

    def deserialize(self, payload):
        return tuple(json.loads(payload))


class MeanFareNarrowWire(MeanFare):
    """The wire has 32 bits for the count."""

    def serialize(self, state):
        return struct.pack("<Iq", state[0] & 0xFFFFFFFF, state[1])

    def deserialize(self, payload):
        return struct.unpack("<Iq", payload)


class LevelShares(Tally):
    def extract(self, state):
        return {level: count / sum(state.values()) for level, count in state.items()}

    def serialize(self, state):
        return json.dumps([count << 3 | level for level, count in state.items()])

    def deserialize(self, payload):
        return {word & 7: word >> 3 for word in json.loads(payload)}


class LevelSharesPackedWord(LevelShares):
    """Level and count share one 32-bit word, which leaves 29 bits for the count."""

    def deserialize(self, payload):
        words = np.array(json.loads(payload), dtype=np.int64).astype(np.uint32).tolist()
        return {word & 7: word >> 3 for word in words}


class Gini(Sums):
    def lift(self, row):
        return int(row), int(not row)

    def extract(self, state):
        return 2 * state[0] * state[1] / sum(state) ** 2 if any(state) else None


class GiniInt64Product(Gini):
    """The counts fit int64, but their product does not."""

    def extract(self, state):
        return 2 * int(np.prod(state, dtype=np.int64)) / sum(state) ** 2 if any(state) else None


# Round trip or restore


class ClockOffsets(Extent):
    def serialize(self, state):
        return " ".join(f"{'-' if m < 0 else '+'}{abs(m) // 60}:{abs(m) % 60}" for m in state)

    def parse(self, hours, minutes):
        return int(hours) * 60 + int(hours[0] + minutes)

    def deserialize(self, payload):
        return tuple(self.parse(*part.split(":")) for part in payload.split())

    def lift(self, row):
        return (row - 43_200,) * 2


class ClockOffsetsMinusZero(ClockOffsets):
    """The sign is read from the hours as a number, so -0:30 comes back positive."""

    def parse(self, hours, minutes):
        return int(hours) * 60 + (-int(minutes) if int(hours) < 0 else int(minutes))


class Tickers(Tally):
    def extract(self, state):
        return {key or "?": count for key, count in state.items()}

    def serialize(self, state):
        return json.dumps(list(state.items()))

    def deserialize(self, payload):
        return dict(json.loads(payload))


class TickersNullWord(Tickers):
    """A missing ticker is written as NULL, which is also a ticker."""

    def serialize(self, state):
        return json.dumps([(key or "NULL", count) for key, count in state.items()])

    def deserialize(self, payload):
        return {None if key == "NULL" else key: count for key, count in json.loads(payload)}


class Offsets(Distinct):
    def gaps(self, state):
        values = sorted(state)
        return [b - a for a, b in pairwise([0, *values])]

    def words(self, gap):
        return [0xFFFF] * (gap // 0xFFFF) + [gap % 0xFFFF]

    def serialize(self, state):
        return np.array([w for gap in self.gaps(state) for w in self.words(gap)], "<u2").tobytes()

    def deserialize(self, payload):
        state, position = set(), 0
        for word in np.frombuffer(payload, "<u2").tolist():
            position += word
            if word != 0xFFFF:
                state.add(position)
        return state


class OffsetsNoTerminator(Offsets):
    """A gap that is a whole number of escape words loses its closing zero."""

    def words(self, gap):
        words = super().words(gap)
        return words[:-1] if gap and not words[-1] else words


class Titles(Distinct):
    def extract(self, state):
        return "".join(title + "\n" for title in sorted(state))

    def restore(self, output):
        return set(output.split("\n")[:-1])


class TitlesSplitlines(Titles):
    """Restore also splits at the Unicode line and paragraph separators."""

    def restore(self, output):
        return set(output.splitlines())


class Coverage(Extent):
    def extract(self, state):
        return [(day.year, day.timetuple().tm_yday) for day in state]

    def restore(self, output):
        return tuple(date(year, 1, 1) + timedelta(day - 1) for year, day in output)


class CoverageShortYear(Coverage):
    """Restore wraps day 366 to the first of January."""

    def restore(self, output):
        return tuple(date(year, 1, 1) + timedelta((day - 1) % 365) for year, day in output)


# Empty or missing values


class Completeness(Sums):
    width = 7

    def lift(self, row):
        return 1, *(int(value is not None) for value in row)


class CompletenessSkipsBlank(Completeness):
    """Merge skips a shard in which every field of every row is missing."""

    def combine(self, a, b):
        return self.join(a, b) if any(b[1:]) else a


class FilledTotal(Fold):
    """A forward-filled sum; the state is (leading gaps, last reading, total)."""

    def zero(self):
        return 0, None, 0

    def lift(self, row):
        return (1, None, 0) if row is None else (0, row, row)

    def join(self, a, b):
        if a[1] is None:
            return a[0] + b[0], b[1], b[2]
        return a[0], a[1] if b[1] is None else b[1], a[2] + a[1] * b[0] + b[2]

    def extract(self, state):
        return state[2]


class FilledTotalLosesGaps(FilledTotal):
    """Of two shards with gaps and no reading, merge keeps the longer one's gaps."""

    def combine(self, a, b):
        if a[1] is None and b[1] is None:
            return max(a[0], b[0]), None, 0
        return self.join(a, b)


class PeakBySensor(Fold):
    def zero(self):
        return {}

    def lift(self, row):
        return {row["sensor"]: (1, row["value"])}

    def join(self, a, b):
        for sensor, (count, value) in b.items():
            seen, peak = a.get(sensor, (0, None))
            a[sensor] = seen + count, max((v for v in (peak, value) if v is not None), default=None)
        return a

    def extract(self, state):
        return {sensor: entry for sensor, entry in state.items() if entry[1] is not None}


class PeakBySensorSilentTwice(PeakBySensor):
    """A sensor that is silent on both sides of a merge keeps only one side's count."""

    def combine(self, a, b):
        silent = {k for k in a.keys() & b.keys() if a[k][1] is None and b[k][1] is None}
        return self.join(a, {k: entry for k, entry in b.items() if k not in silent})


class ColumnPeaks:
    def compute(self, batch, accumulator=None):
        peaks = np.fmax.reduce(batch.reshape(-1, 4), axis=0, initial=np.nan)
        return peaks if accumulator is None else np.fmax(accumulator, peaks)

    def merge(self, accumulators):
        return np.fmax.reduce(accumulators, axis=0)

    def extract(self, state):
        return [None if math.isnan(peak) else peak for peak in state.tolist()]


class ColumnPeaksProbesEnds(ColumnPeaks):
    """A later state whose first and last columns are missing is taken to be empty."""

    def merge(self, accumulators):
        rest = [state for state in accumulators[1:] if not np.isnan(state[[0, -1]]).all()]
        return super().merge([accumulators[0], *rest])


class SmallestBasket(Fold):
    def zero(self):
        return 0, None

    def lift(self, row):
        return 1, sum(row) if row else None

    def join(self, a, b):
        return a[0] + b[0], min((v for v in (a[1], b[1]) if v is not None), default=None)

    def serialize(self, state):
        return json.dumps(state)

    def deserialize(self, payload):
        return tuple(json.loads(payload))


class SmallestBasketDefaultZero(SmallestBasket):
    """A shipped state that saw only empty baskets comes back with a minimum of zero."""

    def deserialize(self, payload):
        count, least = json.loads(payload)
        return count, (least or 0) if count else None


# Other


class Streets(Distinct):
    def lift(self, row):
        return {row.casefold()}


class StreetsRenormalized(Streets):
    """Merge lowers keys that are already case-folded, which changes Cherokee letters."""

    def combine(self, a, b):
        return self.join(a, {name.lower() for name in b})


class Cells(Distinct):
    def extract(self, state):
        return len(state)


class CellsByHash(Cells):
    """Cells are told apart by hash, and hash(-1) == hash(-2)."""

    def lift(self, row):
        return {hash(row)}


class TokenSupply(Fold):
    def zero(self):
        return 0

    def lift(self, row):
        return int(Fraction(row) * 10**18)

    def join(self, a, b):
        return a + b

    def extract(self, state):
        return str(state)


class TokenSupplyContext(TokenSupply):
    """Merge adds in Decimal, whose context rounds past 28 digits."""

    def combine(self, a, b):
        return int(Decimal(a) + Decimal(b))


class NewestRelease(Fold):
    def lift(self, row):
        return row

    def join(self, a, b):
        return max(a, b)


class NewestReleasePacked(NewestRelease):
    """Merge compares a packed version code, in which a patch over 999 carries."""

    def combine(self, a, b):
        return max(a, b, key=lambda v: v[0] * 10**6 + v[1] * 1000 + v[2]) if a and b else a or b


class Households(Fold):
    def zero(self):
        return {}

    def root(self, parents, node):
        while parents.get(node, node) != node:
            node = parents[node]
        return node

    def add(self, state, row):
        low, high = sorted(self.root(state, node) for node in row)
        for node in (low, high, *row):
            state[node] = low
        return state

    def join(self, a, b):
        return self.compute(list(b.items()), a)

    def extract(self, state):
        return {node: self.root(state, node) for node in state}


class HouseholdsKeepsLinks(Households):
    """Merge ignores the link of a person who already has a parent in the receiver."""

    def join(self, a, b):
        return self.compute([link for link in b.items() if a.get(link[0], link[0]) == link[0]], a)


def int_array(rows):
    return np.array(rows, dtype=np.int64)


def float_array(rows):
    return np.array(rows, dtype=np.float64)


def tag_shares(rows):
    return {"rows": len(rows), "tags": dict(Counter(rows))}


def distinct_count(rows):
    return len(set(rows))


def first_issue(rows):
    return (min(rows) - date(1970, 1, 1)).days if rows else 0


def variance(rows):
    return pvariance(rows) if rows else None


def jitter(rows):
    return math.sqrt(pvariance([row["offset"] for row in rows])) if rows else None


def inertia(rows):
    return float(
        len(rows) * sum(pvariance(map(Fraction, column)) for column in zip(*rows, strict=False))
    )


def moment(seconds):
    return datetime(2024, 1, 1) + timedelta(seconds=seconds)


def money(low, high):
    return st.decimals(low, high, places=2)


def record(**fields):
    return st.fixed_dictionaries(fields)


def entry(kind, faulty, rows, batch=list, **options):
    options = dict(rows=rows, batch=batch, **options)
    return dict(kind=kind, faulty=faulty, correct=faulty.__base__, options=options)


ints = st.integers
ID = ints(0, 10**6)
WIDE = st.floats(-1e6, 1e6)
DAY = st.dates(date(1900, 1, 1), date(2099, 12, 31))
LOWER = "abcdefghijklmnopqrstuvwxyz"
TEXT = st.text(st.characters(exclude_categories=["Cc", "Cs"]), max_size=12)
RELATION, CONSTANT = "relation between rows", "constant of the code"
NO_ROW, CLOSE, SKETCH = "row that looks like no row", "close rows", "sketch under valid"
ALIASING, OVERFLOW = "aliasing at size", "count overflow"
TRIP, MISSING = "round trip or restore", "empty or missing values"

ENTRIES = [
    entry(RELATION, VisitsStrictMerge, ints(0, 10**7).map(moment)),
    entry(RELATION, PeakLeasesByTimeOnly, record(start=ints(0, 10**9), ttl=ints(300, 86_400))),
    entry(RELATION, LedgerPrunesSettled, st.tuples(ID, money(-9999, 9999).filter(bool))),
    entry(RELATION, BestBidShortKey, st.builds(Bid, ID, ID, ID, ID)),
    entry(RELATION, FrontierKeepsEqualDelay, st.tuples(ID, ID)),
    entry(CONSTANT, ChecksumLateWrap, ID),
    entry(
        CONSTANT,
        SurchargeOverwritten,
        record(
            country=st.sampled_from(["DE", "DK", "FI", "NO", "SE"]),
            grams=ints(1, 70_000),
            postcode=ints(0, 9999),
        ),
    ),
    entry(CONSTANT, TagSharesReservedKey, st.text(LOWER, max_size=8), reference=tag_shares),
    entry(CONSTANT, LeapNightCallsAsFlag, st.datetimes(datetime(2001, 1, 1), datetime(2040, 1, 1))),
    entry(CONSTANT, NetFlowNoDataCode, st.tuples(ID, ID)),
    entry(NO_ROW, CelsiusRangeSkipsFreezing, ints(-60_000, 140_000)),
    entry(NO_ROW, FirstIssueEpochUnset, DAY, reference=first_issue),
    entry(NO_ROW, SurveyBoxOriginUnset, record(easting=ints(160_000, 830_000), northing=ID)),
    entry(NO_ROW, WorstMarginBreakEven, st.tuples(money(0, 5000), money(0, 5000))),
    entry(NO_ROW, SharedBitsSkipsFullMask, ints(0, 0xFFFFFF)),
    entry("size", BlockSumNegativeZero, ID, int_array),
    entry("size", CappedUsersAddsSizes, ints(0, 10**9)),
    entry("size", SpilledStatusesBufferOnly, ints(100, 599)),
    entry("size", TailLatencyOneHigh, ID, reference=tail_latency),
    entry("size", FanInBytesLoneGroup, TEXT),
    entry(CLOSE, VarianceRoundedSquares, WIDE, reference=variance),
    entry(CLOSE, JitterFloatFinish, record(offset=WIDE), reference=jitter),
    entry(CLOSE, CovarianceRawProducts, st.tuples(WIDE, WIDE)),
    entry(CLOSE, WeightedSpreadFloatWire, st.tuples(WIDE, ints(1, 50))),
    entry(CLOSE, InertiaNormTrick, st.tuples(WIDE, WIDE), float_array, reference=inertia),
    entry("sequence", OutageStopsAtShard, ints(100, 599), ordered=True),
    entry("sequence", DoubleDipsShortTail, money(1, 900), ordered=True),
    entry(
        "sequence",
        RosterCancelsPairs,
        st.tuples(st.sampled_from(["add", "remove"]), ID),
        ordered=True,
    ),
    entry("sequence", CachedWireStale, ID),
    entry(
        "sequence",
        LockoutShortTable,
        st.sampled_from(["view", "ok", "reset", "fail", "logout"]),
        ordered=True,
    ),
    entry(SKETCH, HeavyHittersNoDecrement, st.text(LOWER, max_size=4), valid=hitters_valid),
    entry(SKETCH, GridMedianOneStep, ID, valid=median_valid),
    entry(SKETCH, PortLoadSparseOverwrite, ints(0, 65_535), valid=load_valid),
    entry(SKETCH, CoarseMeanDrifts, ID, valid=mean_valid),
    entry(SKETCH, ZoneMapSortedShortcut, ID, valid=zones_valid),
    entry(ALIASING, DevicesIntoLarger, st.binary(min_size=6, max_size=6)),
    entry(ALIASING, VotesPairwise, record(choice=ints(0, 9), shares=ints(1, 500))),
    entry(ALIASING, PostingsAdoptsLong, st.tuples(st.sampled_from(["ash", "elm", "oak"]), ID)),
    entry(ALIASING, ClippedEnergyInPlace, ints(-32_768, 32_767), int_array),
    entry(ALIASING, SeatsOneMap, ints(0, 1999)),
    entry(OVERFLOW, ClickRateFloat32, record(clicked=st.booleans())),
    entry(OVERFLOW, BusiestShadeUint32, ints(0, 255), int_array),
    entry(OVERFLOW, MeanFareNarrowWire, money(0, 500)),
    entry(OVERFLOW, LevelSharesPackedWord, ints(0, 7)),
    entry(OVERFLOW, GiniInt64Product, st.booleans()),
    entry(TRIP, ClockOffsetsMinusZero, ints(0, 86_400)),
    entry(TRIP, TickersNullWord, st.none() | st.text(LOWER.upper(), min_size=1, max_size=5)),
    entry(TRIP, OffsetsNoTerminator, ints(70_000, 10**6)),
    entry(TRIP, TitlesSplitlines, TEXT),
    entry(TRIP, CoverageShortYear, DAY),
    entry(
        MISSING, CompletenessSkipsBlank, st.tuples(*[ints(0, 9).map(lambda v: v % 7 or None)] * 6)
    ),
    entry(MISSING, FilledTotalLosesGaps, ID | st.none(), ordered=True),
    entry(MISSING, PeakBySensorSilentTwice, record(sensor=ID, value=ID | st.none())),
    entry(MISSING, ColumnPeaksProbesEnds, st.tuples(*[WIDE | st.just(math.nan)] * 4), float_array),
    entry(MISSING, SmallestBasketDefaultZero, st.lists(ints(1, 9999), max_size=8)),
    entry("other", StreetsRenormalized, TEXT),
    entry("other", CellsByHash, st.tuples(*[ints(-9000, 9000)] * 2), reference=distinct_count),
    entry("other", TokenSupplyContext, st.decimals(0, 10**7, places=18)),
    entry("other", NewestReleasePacked, st.tuples(ints(0, 300), ints(0, 999), ints(0, 1100))),
    entry("other", HouseholdsKeepsLinks, st.tuples(ID, ID)),
]
