"""Sixty hard faulty combiners, each with a correct twin; the labels are model-labelled.

Each faulty class derives from its twin, and its docstring says what shows the fault.
"""

import ctypes
import heapq
import json
import math
import string
import struct
import zlib
from array import array
from collections import Counter, deque
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta, timezone
from decimal import Context, Decimal
from fractions import Fraction
from hashlib import sha256
from itertools import pairwise
from urllib.parse import quote, unquote

import numpy as np
from hypothesis import strategies as st


class Rowwise:
    """A combiner from `new`, `step` (adds a row) and `absorb` (adds another state)."""

    def new(self):
        return None

    def compute(self, batch, accumulator=None):
        state = self.new() if accumulator is None else accumulator
        for row in batch:
            state = self.step(state, row)
        return state

    def merge(self, accumulators):
        state = accumulators[0]
        for other in accumulators[1:]:
            state = self.absorb(state, other)
        return state

    def extract(self, state):
        return state


class Counts(Rowwise):
    def new(self):
        return Counter()

    def step(self, counts, row):
        counts[row] += 1
        return counts

    def absorb(self, counts, other):
        counts.update(other)
        return counts

    def extract(self, counts):
        return sorted(counts.items())


class Members(Rowwise):
    def new(self):
        return set()

    def step(self, members, row):
        members.add(row)
        return members

    def absorb(self, members, other):
        members.update(other)
        return members

    def extract(self, members):
        return sorted(members)


class Winner(Rowwise):
    """Keeps the row that `beats` every other. No rows is the empty tuple."""

    def new(self):
        return ()

    def step(self, best, row):
        return self.absorb(best, tuple(row))

    def absorb(self, best, other):
        return other if other and (not best or self.beats(other, best)) else best


class Totals(Rowwise):
    """A tuple of `size` sums, to which each row adds its `terms`."""

    size = 2

    def new(self):
        return (0,) * self.size

    def step(self, totals, row):
        return self.absorb(totals, self.terms(row))

    def absorb(self, totals, other):
        return tuple(a + b for a, b in zip(totals, other, strict=True))


# A relation between rows


class RoomsNeeded(Rowwise):
    """The most bookings, as (start, length), that are open at once."""

    def new(self):
        return []

    def step(self, events, row):
        start, length = row
        events += [(start, 1), (start + length, -1)]
        return events

    def absorb(self, events, other):
        return events + other

    def timeline(self, events):
        return sorted(events)

    def extract(self, events):
        busy = peak = 0
        for _, change in self.timeline(events):
            busy += change
            peak = max(peak, busy)
        return peak


class RoomsNeededSortsByTime(RoomsNeeded):
    """One booking starts at the second when another ends."""

    def timeline(self, events):
        return sorted(events, key=lambda event: event[0])


class NetDebts(Rowwise):
    """Who owes whom, once debts in both directions are set off."""

    def new(self):
        return {}

    def step(self, debts, row):
        debtor, creditor, cents = row
        if debtor == creditor:
            return debts
        if (creditor, debtor) in debts:
            debts[creditor, debtor] -= cents
        else:
            debts[debtor, creditor] = debts.get((debtor, creditor), 0) + cents
        return debts

    def absorb(self, debts, other):
        for pair, cents in other.items():
            self.step(debts, (*pair, cents))
        return debts

    def extract(self, debts):
        return sorted((a, b, c) if c > 0 else (b, a, -c) for (a, b), c in debts.items() if c)


class NetDebtsMergesOneWay(NetDebts):
    """Two shards hold debts between the same parties, in opposite directions."""

    def absorb(self, debts, other):
        for pair, cents in other.items():
            debts[pair] = debts.get(pair, 0) + cents
        return debts


class Hashtags(Rowwise):
    """Uses of each tag, whatever its case, under its first spelling in the alphabet."""

    def new(self):
        return {}

    def step(self, tags, tag):
        shown, uses = tags.get(tag.lower(), (tag, 0))
        tags[tag.lower()] = min(shown, tag), uses + 1
        return tags

    def absorb(self, tags, other):
        for key, (spelling, more) in other.items():
            shown, uses = tags.get(key, (spelling, 0))
            tags[key] = min(shown, spelling), uses + more
        return tags

    def extract(self, tags):
        return dict(tags.values())


class HashtagsKeepReceiverSpelling(Hashtags):
    """Two shards spell one tag in different cases."""

    def absorb(self, tags, other):
        for key, (spelling, more) in other.items():
            shown, uses = tags.get(key, (spelling, 0))
            tags[key] = shown, uses + more
        return tags


class BestValuePack(Winner):
    """The (cents, grams) with the lowest unit price; of equals, the smallest."""

    def beats(self, a, b):
        return (a[0] * b[1], a[1]) < (b[0] * a[1], b[1])


class BestValuePackNoTieBreak(BestValuePack):
    """The two cheapest packs differ in size and have the same unit price."""

    def beats(self, a, b):
        return a[0] * b[1] < b[0] * a[1]


# A constant of the code


class SalesByWeek(Counts):
    def step(self, weeks, row):
        day, units = row
        weeks[day.isocalendar().week] += units
        return weeks


class SalesByWeekOf52(SalesByWeek):
    """A later shard holds a day of ISO week 53."""

    def absorb(self, weeks, other):
        for week in range(1, 53):
            if week in other:
                weeks[week] += other[week]
        return weeks


class VisitsByCountry(Counts):
    def serialize(self, visits):
        return "".join(f"{code}: {n}\n" for code, n in visits.items())

    def scalar(self, text):
        return int(text) if text.isdigit() else text

    def deserialize(self, payload):
        lines = (line.split(": ") for line in payload.splitlines())
        return Counter({self.scalar(code): self.scalar(n) for code, n in lines})

    def extract(self, visits):
        return {str(code): n for code, n in visits.items()}


class VisitsByCountryReadsBooleans(VisitsByCountry):
    """Norway's code is shipped."""

    def scalar(self, text):
        if text.lower() in ("yes", "true"):
            return True
        if text.lower() in ("no", "false"):
            return False
        return super().scalar(text)


@dataclass
class Member:
    cents: int = 0
    gold: bool = False


class LoyaltyTiers(Rowwise):
    gold_dollars = 275

    def new(self):
        return {}

    def step(self, members, row):
        member = members.setdefault(row["customer"], Member())
        member.cents += row["cents"]
        member.gold = member.cents >= self.gold_dollars * 100
        return members

    def promoted(self, cents):
        return cents >= self.gold_dollars * 100

    def absorb(self, members, other):
        for customer, theirs in other.items():
            member = members.setdefault(customer, Member())
            member.cents += theirs.cents
            member.gold = member.gold or theirs.gold or self.promoted(member.cents)
        return members

    def extract(self, members):
        return {key: "gold" if member.gold else "basic" for key, member in members.items()}


class LoyaltyTiersStrictInMerge(LoyaltyTiers):
    """One customer's orders in two shards add up to exactly the threshold."""

    def promoted(self, cents):
        return cents / 100 > self.gold_dollars


class Throttling(Rowwise):
    """Requests, and the longest wait that the API asked of a write."""

    def new(self):
        return {"requests": 0, "wait": 0}

    def step(self, state, row):
        state["requests"] += 1
        if row["status"] == 429 and row["method"] == "POST" and row["api"] >= 3:
            state["wait"] = max(state["wait"], row["retry_after"])
        return state

    def absorb(self, state, other):
        state["requests"] += other["requests"]
        state["wait"] = max(state["wait"], other["wait"])
        return state

    def extract(self, state):
        return dict(state)


class ThrottlingSumsEveryField(Throttling):
    """Two shards each hold a throttled write to a recent API."""

    def absorb(self, state, other):
        return {name: value + other[name] for name, value in state.items()}


# A row that looks like no row

EPOCH = date(1970, 1, 1)


class OldestPatient(Rowwise):
    """The earliest birth date, kept as days since the epoch."""

    def new(self):
        return {"day": None}

    def step(self, state, born):
        day = (born - EPOCH).days
        return {"day": day if state["day"] is None else min(day, state["day"])}

    def absorb(self, state, other):
        days = [s["day"] for s in (state, other) if s["day"] is not None]
        return {"day": min(days, default=None)}

    def extract(self, state):
        return None if state["day"] is None else EPOCH + timedelta(state["day"])


class OldestPatientSkipsEpoch(OldestPatient):
    """The earliest date of all is 1 January 1970."""

    def absorb(self, state, other):
        return {"day": min(filter(None, (state["day"], other["day"])), default=None)}


class CommonPermissions(Rowwise):
    """The number of files, and the mode bits that all of them have."""

    def new(self):
        return 0, 0o777

    def step(self, state, mode):
        return state[0] + 1, state[1] & mode

    def absorb(self, state, other):
        return state[0] + other[0], state[1] & other[1]


class CommonPermissionsSkipsIdentity(CommonPermissions):
    """Every file in a later shard is open to all."""

    def absorb(self, state, other):
        untouched = other[1] == self.new()[1]
        return state if untouched else super().absorb(state, other)


@dataclass(frozen=True)
class Tonnage:
    trucks: int = 0
    delivered: int = 0
    collected: int = 0

    def __bool__(self):
        return bool(self.delivered or self.collected)


class Weighbridge:
    """Rows are a truck's weight on the way in and on the way out."""

    def start(self, accumulator):
        return Tonnage() if accumulator is None else accumulator

    def compute(self, batch, accumulator=None):
        net = batch[:, 0] - batch[:, 1]
        part = Tonnage(len(net), int(net[net > 0].sum()), int(-net[net < 0].sum()))
        return self.merge([self.start(accumulator), part])

    def merge(self, accumulators):
        return Tonnage(
            sum(a.trucks for a in accumulators),
            sum(a.delivered for a in accumulators),
            sum(a.collected for a in accumulators),
        )

    def extract(self, total):
        return total.trucks, total.delivered, total.collected


class WeighbridgeFalsyState(Weighbridge):
    """Every truck so far left as heavy as it came, and another batch follows."""

    def start(self, accumulator):
        return accumulator or Tonnage()


class ScanPresets(Members):
    """The distinct (dpi, quality). The wire leaves out fields that have their default."""

    defaults = (("dpi", 300), ("quality", 75))

    def serialize(self, presets):
        records = [
            {name: v for (name, usual), v in zip(self.defaults, p, strict=True) if v != usual}
            for p in sorted(presets)
        ]
        return json.dumps(records)

    def records(self, payload):
        return json.loads(payload)

    def deserialize(self, payload):
        return {tuple(r.get(*default) for default in self.defaults) for r in self.records(payload)}


class ScanPresetsDropBlankRecords(ScanPresets):
    """The preset with every default is shipped."""

    def records(self, payload):
        return [record for record in json.loads(payload) if record]


# A size


class StockMoves(Counts):
    """Merges in pages, to stay under a database's limit on bound variables."""

    page = 999

    def pages(self, items):
        return [items[i : i + self.page] for i in range(0, len(items), self.page)]

    def absorb(self, counts, other):
        for page in self.pages(list(other.items())):
            counts.update(dict(page))
        return counts


class StockMovesPageSkipsOne(StockMoves):
    """A later shard holds a thousand distinct articles."""

    def pages(self, items):
        return [items[i : i + self.page] for i in range(0, len(items), self.page + 1)]


class Peers(Members):
    """Distinct IPv4 addresses, shipped behind a length of one byte or five."""

    def header(self, count):
        return bytes([count]) if count < 0xFD else struct.pack("<BI", 0xFD, count)

    def serialize(self, peers):
        return self.header(len(peers)) + struct.pack(f"<{len(peers)}I", *sorted(peers))

    def deserialize(self, payload):
        count, start = payload[0], 1
        if count == 0xFD:
            count, start = struct.unpack_from("<I", payload, 1)[0], 5
        body = payload[start : start + 4 * count]
        return {address for (address,) in struct.iter_unpack("<I", body)}


class PeersLengthIsMarker(Peers):
    """Exactly 253 addresses are shipped."""

    def header(self, count):
        return bytes([count]) if count <= 0xFD else struct.pack("<BI", 0xFD, count)


class ValveTravel:
    """How far a valve moved, from one position a minute: (first, last, travel)."""

    def travel(self, positions):
        return int(np.abs(np.diff(positions)).sum())

    def compute(self, batch, accumulator=None):
        part = (int(batch[0]), int(batch[-1]), self.travel(batch)) if len(batch) else ()
        return self.merge([accumulator or (), part])

    def merge(self, accumulators):
        parts = [part for part in accumulators if part]
        if not parts:
            return ()
        seams = sum(abs(b[0] - a[1]) for a, b in pairwise(parts))
        return parts[0][0], parts[-1][1], seams + sum(part[2] for part in parts)

    def extract(self, state):
        return state[2] if state else 0


class ValveTravelByDay(ValveTravel):
    """One batch is longer than a day, and the valve moves at midnight."""

    def travel(self, positions):
        day = timedelta(days=1) // timedelta(minutes=1)
        days = np.split(positions, range(day, len(positions), day))
        return sum(int(np.abs(np.diff(block)).sum()) for block in days)


class SlowestQueries:
    """The count and the five longest times. Merges in passes of bounded fan-in."""

    fan_in = 24

    def compute(self, batch, accumulator=None):
        return self.one_pass([accumulator or (0, []), (len(batch), sorted(batch, reverse=True))])

    def one_pass(self, runs):
        times = heapq.merge(*(run for _, run in runs), reverse=True)
        return sum(n for n, _ in runs), list(times)[:5]

    def groups(self, runs):
        return [runs[i : i + self.fan_in] for i in range(0, len(runs), self.fan_in)]

    def merge(self, accumulators):
        runs = list(accumulators)
        while len(runs) > self.fan_in:
            runs = [self.one_pass(group) for group in self.groups(runs)]
        return self.one_pass(runs)

    def extract(self, state):
        return state[0], list(state[1])


class SlowestQueriesDropLoneRun(SlowestQueries):
    """A merge has 25, 49, 73 ... arguments, which leaves one in a group alone."""

    def groups(self, runs):
        return [group for group in super().groups(runs) if len(group) > 1]


# Close rows


class FixScatter(Totals):
    """The mean squared distance of GPS fixes from their centre, in square degrees."""

    size = 4
    number = Fraction

    def terms(self, row):
        lat, lon = map(self.number, row)
        return 1, lat, lon, lat * lat + lon * lon

    def extract(self, totals):
        n, lat, lon, squares = totals
        return float(max(squares / n - (lat / n) ** 2 - (lon / n) ** 2, 0)) if n else None


class FixScatterInFloats(FixScatter):
    """The receiver stands still, so that its fixes are centimetres apart."""

    number = float


class BestCheckpoint(Winner):
    """The (loss, step) with the lowest loss; of equals, the earliest."""

    def beats(self, a, b):
        return a < b


class BestCheckpointNearTies(BestCheckpoint):
    """Three losses form a chain in which only the neighbours count as equal."""

    def beats(self, a, b):
        return a[1] < b[1] if math.isclose(a[0], b[0], rel_tol=1e-6) and a[1] != b[1] else a < b


class LastTrade(Winner):
    """The latest (nanoseconds, price); at one instant, the highest."""

    def beats(self, a, b):
        return a > b


class LastTradeMergesInSeconds(LastTrade):
    """The last two trades are in different shards, nanoseconds apart, and the price fell."""

    def step(self, best, row):
        return max(best, tuple(row))

    def beats(self, a, b):
        return (a[0] / 1e9, a[1], a[0]) > (b[0] / 1e9, b[1], b[0])


class Carriers:
    """The distinct frequencies that were heard, in hertz."""

    def compute(self, batch, accumulator=None):
        return np.unique(batch) if accumulator is None else np.union1d(accumulator, batch)

    def merge(self, accumulators):
        return np.unique(np.concatenate(accumulators))

    def extract(self, heard):
        return heard.tolist()


class CarriersMergeIsClose(Carriers):
    """Two frequencies differ by under a part in a billion."""

    def merge(self, accumulators):
        heard = np.sort(np.concatenate(accumulators))
        keep = np.ones(len(heard), bool)
        keep[1:] = ~np.isclose(heard[1:], heard[:-1], rtol=1e-9)
        return heard[keep]


# A sequence

FUNNEL = ("search", "view", "cart", "address", "pay")


class StraightPurchases(Rowwise):
    """Clicks, and unbroken runs through the funnel: (clicks, runs, head, tail)."""

    context = len(FUNNEL) - 1

    def new(self):
        return 0, 0, (), ()

    def step(self, state, page):
        clicks, runs, head, tail = state
        window = (*tail, page)
        head = (*head, page)[: self.context]
        return clicks + 1, runs + (window == FUNNEL), head, window[-self.context :]

    def head(self, left, right):
        return (left + right)[: self.context]

    def absorb(self, a, b):
        seam = a[3] + b[2]
        across = sum(seam[i : i + len(FUNNEL)] == FUNNEL for i in range(len(seam)))
        tail = (a[3] + b[3])[-self.context :]
        return a[0] + b[0], a[1] + b[1] + across, self.head(a[2], b[2]), tail

    def extract(self, state):
        return state[:2]


class StraightPurchasesShortHead(StraightPurchases):
    """A run spans three shards, which are merged from the right."""

    def head(self, left, right):
        return left or right


@dataclass
class Snapshot:
    peaks: dict = field(default_factory=dict)
    payload: str | None = None


class QueuePeaks(Rowwise):
    """The greatest depth of each queue. A state that was loaded and not changed is not encoded."""

    def new(self):
        return Snapshot()

    def step(self, state, row):
        queue, depth = row
        if depth > state.peaks.get(queue, -1):
            state.peaks[queue] = depth
            state.payload = None
        return state

    def absorb(self, state, other):
        return self.compute(other.peaks.items(), state)

    def serialize(self, state):
        return state.payload or json.dumps(sorted(state.peaks.items()))

    def deserialize(self, payload):
        return Snapshot(dict(json.loads(payload)), payload)

    def extract(self, state):
        return dict(state.peaks)


class QueuePeaksDirtyByLength(QueuePeaks):
    """Ship, merge a greater depth for a known queue and no new queue, and ship again."""

    def absorb(self, state, other):
        known = len(state.peaks)
        for queue, depth in other.peaks.items():
            state.peaks[queue] = max(depth, state.peaks.get(queue, depth))
        if len(state.peaks) != known:
            state.payload = None
        return state


class TypedText(Rowwise):
    """Replays keystrokes: (backspaces that reach before the shard, text)."""

    def new(self):
        return 0, ""

    def step(self, state, key):
        owed, text = state
        if key != "\b":
            return owed, text + key
        return (owed, text[:-1]) if text else (owed + 1, "")

    def erase(self, text, count):
        return text[: max(len(text) - count, 0)]

    def absorb(self, a, b):
        return a[0] + max(b[0] - len(a[1]), 0), self.erase(a[1], b[0]) + b[1]

    def extract(self, state):
        return state[1]


class TypedTextNegativeSlice(TypedText):
    """A shard erases more than was typed before it, but under twice as much."""

    def erase(self, text, count):
        return text[: len(text) - count]


class CircuitBreaker(Rowwise):
    """Opens after five failures in a row. A state maps each level before to the level after."""

    limit = 5

    def new(self):
        return 0, tuple(range(self.limit + 1))

    def move(self, level, event):
        if level == self.limit:
            return 0 if event == "cooldown" else level
        if event == "timeout":
            return level + 1
        return level if event == "cooldown" else 0

    def step(self, state, event):
        return state[0] + 1, tuple(self.move(level, event) for level in state[1])

    def absorb(self, a, b):
        return a[0] + b[0], tuple(b[1][level] for level in a[1])

    def extract(self, state):
        return state[0], "open" if state[1][0] == self.limit else "closed"


class CircuitBreakerForgetsOpen(CircuitBreaker):
    """Five timeouts open the breaker, and a later shard has a reply but no cooldown."""

    def absorb(self, a, b):
        if len(set(b[1][: self.limit])) == 1:  # the start makes no difference to b
            return a[0] + b[0], b[1]
        return super().absorb(a, b)


# Sketches under `valid`


class TopTalkers(Counts):
    """Misra-Gries: no count is too high, nor too low by over a 25th of the rows."""

    slots = 24

    def shrink(self, counts):
        if len(counts) <= self.slots:
            return counts
        cut = sorted(counts.values(), reverse=True)[self.slots]
        return Counter({key: n - cut for key, n in counts.items() if n > cut})

    def step(self, counts, row):
        return self.shrink(super().step(counts, row))

    def absorb(self, counts, other):
        return self.shrink(super().absorb(counts, other))


class TopTalkersTruncate(TopTalkers):
    """The receiver is full, and a frequent key then comes in many small merges."""

    def absorb(self, counts, other):
        counts.update(other)
        return Counter(dict(counts.most_common(self.slots)))


def talkers_within_bound(rows, output):
    truth, found = Counter(rows), dict(output)
    slack = len(rows) // (TopTalkers.slots + 1)
    return all(0 <= truth[key] - found.get(key, 0) <= slack for key in {*truth, *found})


class MedianSize:
    """A histogram whose bins double in width until 128 hold all rows: (shift, bins)."""

    def widen(self, bins, steps):
        wider = Counter()
        for index, n in bins.items():
            wider[index >> steps] += n
        return wider

    def fit(self, shift, bins):
        while len(bins) > 128:
            shift, bins = shift + 1, self.widen(bins, 1)
        return shift, bins

    def compute(self, batch, accumulator=None):
        shift, bins = accumulator or (0, Counter())
        bins.update(size >> shift for size in batch)
        return self.fit(shift, bins)

    def merge(self, accumulators):
        shift, bins = max(own for own, _ in accumulators), Counter()
        for own, part in accumulators:
            bins.update(self.widen(part, shift - own))
        return self.fit(shift, bins)

    def extract(self, state):
        shift, bins = state
        rank = (bins.total() - 1) // 2
        for index in sorted(bins):
            rank -= bins[index]
            if rank < 0:
                return index << shift
        return None


class MedianSizeStaleShift(MedianSize):
    """A merge widens its bins part of the way through, and much of the data comes after."""

    def merge(self, accumulators):
        start = shift = max(own for own, _ in accumulators)
        bins = Counter()
        for own, part in accumulators:
            if len(bins) > 8 * 128:  # bound the memory of a wide merge
                shift, bins = self.fit(shift, bins)
            bins.update(self.widen(part, start - own))
        return self.fit(shift, bins)


def median_within_a_bin(rows, output):
    if not rows or output is None:
        return not rows and output is None
    ranked = sorted(rows)
    return 0 <= ranked[(len(rows) - 1) // 2] - output <= (ranked[-1] - ranked[0]) // 63


def cells(key):
    """The key's two places in a count-min table of two rows of 128, laid end to end."""
    mixed = zlib.crc32(key.to_bytes(8, "little"))
    return mixed % 128, 128 + (mixed >> 16) % 128


class PlayCounts:
    """Exact counts for up to 96 tracks, and a count-min table from there on."""

    def pour(self, table, items):
        for key, n in items:
            for cell in cells(key):
                table[cell] += n
        return table

    def settle(self, counts):
        return counts if len(counts) <= 96 else self.pour(np.zeros(256, np.int64), counts.items())

    def compute(self, batch, accumulator=None):
        if isinstance(accumulator, np.ndarray):
            return self.pour(accumulator, Counter(batch).items())
        return self.settle(Counter(batch) + (accumulator or Counter()))

    def fold_in(self, table, sparse):
        return self.pour(table, [item for counts in sparse for item in counts.items()])

    def merge(self, accumulators):
        tables = [a for a in accumulators if isinstance(a, np.ndarray)]
        sparse = [a for a in accumulators if isinstance(a, Counter)]
        if tables:
            return self.fold_in(np.sum(tables, axis=0), sparse)
        counts = Counter()
        for part in sparse:
            counts.update(part)
        return self.settle(counts)

    def extract(self, state):
        if isinstance(state, Counter):
            state = self.pour(np.zeros(256, np.int64), state.items())
        return state.tolist()


class PlayCountsFancyIndex(PlayCounts):
    """A table is merged with exact counts that share a track, or a cell."""

    def fold_in(self, table, sparse):
        items = [item for counts in sparse for item in counts.items()]
        if items:
            table[np.array([cells(key) for key, _ in items])] += np.array([[n] for _, n in items])
        return table


def never_undercounts(rows, output):
    counts = Counter(rows).items()
    return all(n <= min(output[cell] for cell in cells(key)) <= len(rows) for key, n in counts)


class ZoneMap:
    """At most 32 ranges that cover every key, made by closing the narrowest gaps."""

    ranges = 32

    def disjoint(self, spans):
        joined = []
        for low, high in sorted(spans):
            if joined and low <= joined[-1][1]:
                joined[-1] = joined[-1][0], max(high, joined[-1][1])
            else:
                joined.append((low, high))
        return joined

    def squeeze(self, spans):
        if len(spans) <= self.ranges:
            return spans
        gaps = sorted(range(1, len(spans)), key=lambda i: spans[i - 1][1] - spans[i][0])
        cuts = [0, *sorted(gaps[: self.ranges - 1]), len(spans)]
        return [(spans[i][0], spans[j - 1][1]) for i, j in pairwise(cuts)]

    def compute(self, batch, accumulator=None):
        return self.squeeze(self.disjoint((accumulator or []) + [(key, key) for key in batch]))

    def follows(self, spans, other):
        return other[0][0] > spans[-1][1]

    def merge(self, accumulators):
        spans = accumulators[0]
        for other in accumulators[1:]:
            appended = spans and other and self.follows(spans, other)
            spans = self.squeeze(spans + other if appended else self.disjoint(spans + other))
        return spans

    def extract(self, spans):
        return list(spans)


class ZoneMapAppendsInside(ZoneMap):
    """A small shard begins inside the last range of a full receiver."""

    def follows(self, spans, other):
        return other[0] > spans[-1]


def covers_every_key(rows, output):
    keys = set(rows)
    tight = len(output) <= ZoneMap.ranges and all(end in keys for span in output for end in span)
    return tight and all(any(low <= key <= high for low, high in output) for key in keys)


# Aliasing at size


class Postings(Rowwise):
    def new(self):
        return {}

    def step(self, index, row):
        index.setdefault(row[0], set()).add(row[1])
        return index

    def take(self, documents):
        return set(documents)

    def absorb(self, index, other):
        for term, documents in other.items():
            if term in index:
                index[term] |= documents
            else:
                index[term] = self.take(documents)
        return index

    def extract(self, index):
        return {term: sorted(documents) for term, documents in index.items()}


class PostingsAdoptLongLists(Postings):
    """A term that the receiver lacks has 200 documents in one argument, and then gets more."""

    def take(self, documents):
        return set(documents) if len(documents) < 200 else documents


class Reach(Members):
    def extract(self, viewers):
        return len(viewers)


class ReachSmallIntoLarge(Reach):
    """A later argument holds over 500 viewers, and eight times those of the receiver."""

    def absorb(self, viewers, other):
        if viewers and len(other) > max(500, 8 * len(viewers)):
            viewers, other = other, viewers
        return super().absorb(viewers, other)


class LoudestSamples:
    def candidates(self, batch):
        return batch if len(batch) < 750 else np.partition(batch, -10)[-10:]

    def compute(self, batch, accumulator=None):
        return self.merge([accumulator or [], self.candidates(batch).tolist()])

    def merge(self, accumulators):
        return sorted(level for part in accumulators for level in part)[-10:]

    def extract(self, levels):
        return list(levels)


class LoudestSamplesPartitionBatch(LoudestSamples):
    """The caller looks at a batch of 750 rows again."""

    def candidates(self, batch):
        if len(batch) < 750:
            return batch
        batch.partition(-10)
        return batch[-10:]


class ArrivalsByHour:
    """Arrivals up to the end of each hour. Minutes are a dict until an eighth are in use."""

    minutes = 24 * 60

    def dense(self, state):
        if isinstance(state, np.ndarray):
            return state
        table = np.zeros(self.minutes, np.int64)
        for minute, n in state.items():
            table[minute] = n
        return table

    def compute(self, batch, accumulator=None):
        return self.merge([Counter() if accumulator is None else accumulator, Counter(batch)])

    def merge(self, accumulators):
        if any(isinstance(a, np.ndarray) for a in accumulators):
            return np.sum([self.dense(a) for a in accumulators], axis=0)
        counts = Counter()
        for part in accumulators:
            counts.update(part)
        return counts if len(counts) < self.minutes // 8 else self.dense(counts)

    def extract(self, state):
        return np.cumsum(self.dense(state))[59::60].tolist()


class ArrivalsByHourSumInPlace(ArrivalsByHour):
    """A state with 180 distinct minutes is read, and then used again."""

    def extract(self, state):
        table = self.dense(state)
        return np.cumsum(table, out=table)[59::60].tolist()


# A stalled count


class MaskOverlap(Rowwise):
    """Intersection over union, from (truth, prediction) for each pixel."""

    typecode = "q"

    def new(self):
        return array(self.typecode, [0] * 4)

    def step(self, confusion, row):
        confusion[2 * row[0] + row[1]] += 1
        return confusion

    def absorb(self, confusion, other):
        for cell, n in enumerate(other):
            confusion[cell] += n
        return confusion

    def extract(self, confusion):
        union = sum(confusion[1:])
        return confusion[3] / union if union else None


class MaskOverlapInSingles(MaskOverlap):
    """A cell has reached 2**24, and more pixels come."""

    typecode = "f"


class CacheHits(Totals):
    """Hits and misses, shipped as lines of a metrics page."""

    def terms(self, hit):
        return int(hit), int(not hit)

    def serialize(self, totals):
        return "hits {:d}\nmisses {:d}\n".format(*totals)

    def deserialize(self, payload):
        return tuple(int(Decimal(line.split()[1])) for line in payload.splitlines())


class CacheHitsSixDigits(CacheHits):
    """A count of over a million is shipped, so that small gains between trips are lost."""

    def serialize(self, totals):
        return "hits {:g}\nmisses {:g}\n".format(*totals)


class BillableCalls(Rowwise):
    """The share of calls that are billed, counted in decimals like the rest of a ledger."""

    digits = 38

    def new(self):
        return Decimal(0), Decimal(0)

    def step(self, state, row):
        return self.absorb(state, (int(row["status"] < 500), 1))

    def absorb(self, state, other):
        ledger = Context(prec=self.digits)
        return ledger.add(state[0], other[0]), ledger.add(state[1], other[1])

    def extract(self, state):
        return Fraction(int(state[0]), int(state[1])) if state[1] else None


class BillableCallsNineDigits(BillableCalls):
    """A billion calls have been counted, and more come."""

    digits = 9


class LinkCounters(ctypes.Structure):
    _fields_ = (("frames", ctypes.c_int64), ("runts", ctypes.c_int64))


class NarrowLinkCounters(ctypes.Structure):
    _fields_ = (("frames", ctypes.c_int64), ("runts", ctypes.c_int32))


class RuntRate(Rowwise):
    """The share of frames that are too short, counted in a C struct."""

    def new(self):
        return LinkCounters()

    def step(self, counters, length):
        counters.frames += 1
        counters.runts += length < 64
        return counters

    def absorb(self, counters, other):
        counters.frames += other.frames
        counters.runts += other.runts
        return counters

    def extract(self, counters):
        return counters.runts / counters.frames if counters.frames else None


class RuntRateNarrowField(RuntRate):
    """The rare count, and not just the total, passes 2**31."""

    def new(self):
        return NarrowLinkCounters()


# Round trips


class BadgeIds(Members):
    """Distinct binary ids, shipped in SLIP frames."""

    def serialize(self, badges):
        escaped = (b.replace(b"\xdb", b"\xdb\xdd").replace(b"\xc0", b"\xdb\xdc") for b in badges)
        return b"".join(frame + b"\xc0" for frame in sorted(escaped))

    def unescape(self, frame):
        return frame.replace(b"\xdb\xdc", b"\xc0").replace(b"\xdb\xdd", b"\xdb")

    def deserialize(self, payload):
        return {self.unescape(frame) for frame in payload.split(b"\xc0")[:-1]}


class BadgeIdsUnescapeInOrder(BadgeIds):
    """An id holds the bytes DB DC."""

    def unescape(self, frame):
        return frame.replace(b"\xdb\xdd", b"\xdb").replace(b"\xdb\xdc", b"\xc0")


class HoldTime(Rowwise):
    def new(self):
        return timedelta()

    def step(self, total, seconds):
        return total + timedelta(seconds=seconds)

    def absorb(self, total, other):
        return total + other

    def serialize(self, total):
        return json.dumps({"seconds": total // timedelta(seconds=1)})

    def deserialize(self, payload):
        return timedelta(**json.loads(payload))


class HoldTimeLosesDays(HoldTime):
    """Waits of under a minute add up to a day, and are shipped."""

    def serialize(self, total):
        return json.dumps({"seconds": total.seconds})


class HighestBids(Rowwise):
    """The forty highest bids, in a heap."""

    def new(self):
        return []

    def step(self, heap, bid):
        (heapq.heappush if len(heap) < 40 else heapq.heappushpop)(heap, bid)
        return heap

    def absorb(self, heap, other):
        return self.compute(list(other), heap)

    def extract(self, heap):
        return sorted(heap, reverse=True)

    def serialize(self, heap):
        return json.dumps(self.extract(heap))

    def deserialize(self, payload):
        return json.loads(payload)[::-1]


class HighestBidsNotAHeap(HighestBids):
    """A shipped state receives bids until it has seen over forty."""

    def deserialize(self, payload):
        return json.loads(payload)


class PathHits(Counts):
    safe = "/"

    def serialize(self, hits):
        return "&".join(f"{quote(path, safe=self.safe)}={n}" for path, n in hits.items())

    def deserialize(self, payload):
        hits = Counter()
        for pair in filter(None, payload.split("&")):
            path, n = pair.split("=")
            hits[unquote(path)] += int(n)
        return hits


class PathHitsAvoidDoubleQuoting(PathHits):
    """A path holds a percent sign and two hexadecimal digits."""

    safe = "/%"


# Another process


class ErrorMessages(Counts):
    def extract(self, counts):
        return dict(counts)


class ErrorMessagesInterned(ErrorMessages):
    """A message of over 64 characters is read by an instance that never saw it."""

    def __init__(self):
        self.texts = {}

    def step(self, counts, message):
        if len(message) > 64:
            digest = "#" + sha256(message.encode()).hexdigest()
            self.texts[digest] = message
            message = digest
        return super().step(counts, message)

    def extract(self, counts):
        return {self.texts.get(key, key): n for key, n in counts.items()}


class Vocabulary(Rowwise):
    """Counts distinct words, in one set or, past 400 of them, in 16 partitions."""

    def new(self):
        return [set()]

    def place(self, word):
        return zlib.crc32(word.encode())

    def step(self, parts, word):
        parts[self.place(word) % len(parts)].add(word)
        if len(parts) == 1 and len(parts[0]) > 400:
            return self.compute(parts[0], [set() for _ in range(16)])
        return parts

    def absorb(self, parts, other):
        if len(parts) == len(other) == 16:
            return [mine | theirs for mine, theirs in zip(parts, other, strict=True)]
        return self.compute([word for part in other for word in part], parts)

    def extract(self, parts):
        return sum(map(len, parts))


class VocabularyBuiltinHash(Vocabulary):
    """A partitioned state meets some of its words again in another interpreter."""

    def place(self, word):
        return hash(word)


CRASHES = {132: "illegal", 134: "abort", 135: "bus", 136: "arithmetic", 139: "segfault"}


class JobOutcomes(Counts):
    """Jobs by exit status, shipped as a fixed row of counts."""

    def step(self, counts, status):
        return super().step(counts, CRASHES.get(status, "failed" if status else "ok"))

    def columns(self):
        return ["ok", "failed", *sorted(set(CRASHES.values()))]

    def serialize(self, counts):
        return struct.pack("<7Q", *(counts[name] for name in self.columns()))

    def deserialize(self, payload):
        return +Counter(dict(zip(self.columns(), struct.unpack("<7Q", payload), strict=True)))


class JobOutcomesInSetOrder(JobOutcomes):
    """The count of a crash is shipped to an interpreter with another hash seed."""

    def columns(self):
        return ["ok", "failed", *set(CRASHES.values())]


# Missing values


class Rainfall:
    """Readings, and their total, which is None if the gauge never answered."""

    def subtotal(self, batch):
        present = [reading for reading in batch if reading is not None]
        return sum(present) if present else None

    def compute(self, batch, accumulator=None):
        return self.merge([accumulator or (0, None), (len(batch), self.subtotal(batch))])

    def merge(self, accumulators):
        totals = [total for _, total in accumulators if total is not None]
        return sum(n for n, _ in accumulators), sum(totals) if totals else None

    def extract(self, state):
        return state


class RainfallVectorized(Rainfall):
    """Every reading is missing, and one batch has 600."""

    def subtotal(self, batch):
        if len(batch) < 600:
            return super().subtotal(batch)
        return int(np.nansum(np.array(batch, float)))


class LatestPhone(Rowwise):
    """For each customer: when last seen, and the latest (time, phone) that had a phone."""

    def new(self):
        return {}

    def step(self, book, row):
        known = () if row["phone"] is None else (row["at"], row["phone"])
        seen, phone = book.get(row["customer"], (row["at"], ()))
        book[row["customer"]] = max(seen, row["at"]), max(phone, known)
        return book

    def reconcile(self, mine, theirs):
        return max(mine[0], theirs[0]), max(mine[1], theirs[1])

    def absorb(self, book, other):
        for customer, theirs in other.items():
            book[customer] = self.reconcile(book.get(customer, theirs), theirs)
        return book

    def extract(self, book):
        return {key: (seen, phone[1] if phone else None) for key, (seen, phone) in book.items()}


class LatestPhoneCoalescesRecords(LatestPhone):
    """One shard has a customer's old phone and a newer blank; another has a phone in between."""

    def reconcile(self, mine, theirs):
        older, newer = sorted([mine, theirs])
        return newer[0], newer[1] or older[1]


class PriceOverrides(Rowwise):
    """Applies (article, price) in order. A price of None lifts the override."""

    def new(self):
        return {}

    def step(self, patch, row):
        patch[row[0]] = row[1]
        return patch

    def absorb(self, patch, other):
        return patch | other

    def extract(self, patch):
        return {article: price for article, price in patch.items() if price is not None}

    def serialize(self, patch):
        return json.dumps(list(patch.items()))

    def deserialize(self, payload):
        return dict(json.loads(payload))


class PriceOverridesOmitNulls(PriceOverrides):
    """A shipped shard lifts an override that an earlier shard set."""

    def serialize(self, patch):
        return super().serialize(self.extract(patch))


class SkipPatterns(Counts):
    """Forms by which of their eight questions were skipped, as a bit mask."""

    def step(self, counts, answers):
        return super().step(counts, sum(1 << i for i, a in enumerate(answers) if a is None))

    def serialize(self, counts):
        return b"".join(struct.pack("<BQ", *item) for item in sorted(counts.items())) + b"\xff"

    def deserialize(self, payload):
        return Counter(dict(struct.iter_unpack("<BQ", payload[:-1])))


class SkipPatternsStopAtMarker(SkipPatterns):
    """A form with all eight answers missing is shipped."""

    def deserialize(self, payload):
        counts, at = Counter(), 0
        while payload[at] != 0xFF:
            mask, n = struct.unpack_from("<BQ", payload, at)
            counts[mask] = n
            at += 9
        return counts


# Empty states


class SequentialReads:
    """Block reads, and the seeks between them: (reads, seeks, first, last)."""

    def compute(self, batch, accumulator=None):
        reads, seeks, first, last = accumulator or (0, 0, None, None)
        for block in batch:
            seeks += last is None or block != last + 1
            reads, first, last = reads + 1, block if first is None else first, block
        return reads, seeks, first, last

    def neighbours(self, parts):
        return pairwise(part for part in parts if part[0])

    def merge(self, accumulators):
        used = [part for part in accumulators if part[0]]
        if not used:
            return 0, 0, None, None
        saved = sum(b[2] == a[3] + 1 for a, b in self.neighbours(accumulators))
        return sum(p[0] for p in used), sum(p[1] for p in used) - saved, used[0][2], used[-1][3]

    def extract(self, state):
        return state[:2]


class SequentialReadsFilterLate(SequentialReads):
    """An empty shard lies between two reads of consecutive blocks."""

    def neighbours(self, parts):
        return [(a, b) for a, b in pairwise(parts) if a[0] and b[0]]


class FirstLeaseToEnd(Rowwise):
    never = date.max

    def new(self):
        return 0, self.never

    def step(self, state, ends):
        return state[0] + 1, min(state[1], ends) if state[0] else ends

    def absorb(self, state, other):
        return state[0] + other[0], min(state[1], other[1])

    def extract(self, state):
        return state[1] if state[0] else None


class FirstLeaseToEndThisCentury(FirstLeaseToEnd):
    """An empty shard is merged with leases that all end after 2099."""

    never = date(2099, 12, 31)


class FirstPage:
    """The 150 lowest prices, and whether there are more."""

    size = 150

    def compute(self, batch, accumulator=None):
        page, more = accumulator or ([], False)
        prices = sorted(page + batch)
        return prices[: self.size], more or len(prices) > self.size

    def merge(self, accumulators):
        prices = sorted(price for page, _ in accumulators for price in page)
        return prices[: self.size], len(prices) > self.size or self.carried(accumulators)

    def carried(self, accumulators):
        return any(more for _, more in accumulators)

    def extract(self, state):
        return {"page": list(state[0]), "more": state[1]}


class FirstPageCarriesLastFlag(FirstPage):
    """A shard of over a page is merged with nothing but empty shards, one of them last."""

    def carried(self, accumulators):
        return accumulators[-1][1]


# Restore and resume


class LogTail(Rowwise):
    def new(self):
        return deque(maxlen=75)

    def step(self, tail, line):
        tail.append(line)
        return tail

    def absorb(self, tail, other):
        tail.extend(other)
        return tail

    def extract(self, tail):
        return list(tail)

    def restore(self, output):
        return deque(output, maxlen=75)


class LogTailRestoredUnbounded(LogTail):
    """A restored state goes on until it has seen over 75 lines."""

    def restore(self, output):
        return deque(output)


class PassRate(Totals):
    def terms(self, passed):
        return 1, int(passed)

    def extract(self, totals):
        return {"runs": totals[0], "rate": totals[1] / totals[0] if totals[0] else 0.0}

    def restore(self, output):
        return output["runs"], round(output["rate"] * output["runs"])


class PassRateTruncates(PassRate):
    """The product falls just short of a whole number, which first happens at 15 of 22."""

    def restore(self, output):
        return output["runs"], int(output["rate"] * output["runs"])


class VoidedCheques(Members):
    """Cheque numbers as text, with three or more in a row written as a range."""

    def extract(self, numbers):
        runs = []
        for number in sorted(numbers):
            if runs and runs[-1][-1] == number - 1:
                runs[-1].append(number)
            else:
                runs.append([number])
        return " ".join(f"{r[0]}-{r[-1]}" if len(r) > 2 else " ".join(map(str, r)) for r in runs)

    def expand(self, first, last):
        return range(first, last + 1)

    def restore(self, output):
        numbers = set()
        for word in output.split():
            ends = [int(end) for end in word.split("-")]
            numbers.update(self.expand(*ends) if len(ends) == 2 else ends)
        return numbers


class VoidedChequesOpenRange(VoidedCheques):
    """Three consecutive numbers are restored."""

    def expand(self, first, last):
        return range(first, last)


class AlertsByHost(Counts):
    """Counts (host, check), and reports them under dotted names."""

    def extract(self, counts):
        return {f"{host}.{check}": n for (host, check), n in sorted(counts.items())}

    def restore(self, output):
        return Counter({tuple(name.rsplit(".", 1)): n for name, n in output.items()})


class AlertsByHostSplitAtFirstDot(AlertsByHost):
    """A host with a dot in its name is restored, and raises the same alert again."""

    def restore(self, output):
        return Counter({tuple(name.split(".", 1)): n for name, n in output.items()})


# Retraction


class BestAsk(Counts):
    """The lowest price among the orders that are still open."""

    def retract(self, batch, accumulator):
        return accumulator - Counter(batch)

    def extract(self, book):
        return min(book, default=None)


class BestAskShallowBook(BestAsk):
    """The best 64 price levels are all withdrawn, while worse ones stay open."""

    def trim(self, book):
        return book if len(book) <= 64 else Counter(dict(sorted(book.items())[:64]))

    def compute(self, batch, accumulator=None):
        return self.trim(super().compute(batch, accumulator))

    def merge(self, accumulators):
        return self.trim(super().merge(accumulators))


class LiveBlocks(Counts):
    """The blocks that something still refers to."""

    def retract(self, batch, accumulator):
        return accumulator - Counter(batch)

    def extract(self, references):
        return sorted(references)


class LiveBlocksByteCounts(LiveBlocks):
    """A block has over 255 references, and 255 of them are taken back."""

    def step(self, references, block):
        references[block] = min(references[block] + 1, 255)
        return references

    def absorb(self, references, other):
        for block, n in other.items():
            references[block] = min(references[block] + n, 255)
        return references


class Balances(Rowwise):
    """The balance of each account that has postings, kept as (postings, cents)."""

    def new(self):
        return {}

    def step(self, accounts, row):
        return self.absorb(accounts, {row[0]: (1, row[1])})

    def absorb(self, accounts, other):
        for account, (n, cents) in other.items():
            postings, balance = accounts.get(account, (0, 0))
            accounts[account] = postings + n, balance + cents
        return accounts

    def closed(self, postings, balance):
        return postings == 0

    def retract(self, batch, accumulator):
        for account, cents in batch:
            self.absorb(accumulator, {account: (-1, -cents)})
        return {
            account: state
            for account, state in accumulator.items()
            if not self.closed(*state) or all(account != row[0] for row in batch)
        }

    def extract(self, accounts):
        return {account: balance for account, (_, balance) in accounts.items()}


class BalancesCloseAtZero(Balances):
    """A posting is taken back, and those that remain on its account cancel out."""

    def closed(self, postings, balance):
        return balance == 0


# Order


class FirstReport(Winner):
    """The earliest (local time, minutes east of UTC); of equals, the westernmost."""

    def instant(self, row):
        return row[0].replace(tzinfo=timezone(timedelta(minutes=row[1])))

    def beats(self, a, b):
        return (self.instant(a), a[1]) < (self.instant(b), b[1])


class FirstReportByInstantAlone(FirstReport):
    """The first two reports come at one instant from different zones."""

    def beats(self, a, b):
        return self.instant(a) < self.instant(b)


class PartitionBounds:
    """The lowest and highest key. A sorted batch needs only its two ends."""

    def is_sorted(self, keys):
        return bool((keys[1:] > keys[:-1]).all())

    def compute(self, batch, accumulator=None):
        if not len(batch):
            return accumulator or ()
        ends = (batch[0], batch[-1]) if self.is_sorted(batch) else (batch.min(), batch.max())
        return self.merge([accumulator or (), tuple(map(int, ends))])

    def merge(self, accumulators):
        used = [bounds for bounds in accumulators if bounds]
        return (min(b[0] for b in used), max(b[1] for b in used)) if used else ()

    def extract(self, bounds):
        return bounds


class PartitionBoundsSniffOrder(PartitionBounds):
    """A batch starts with sixteen rising keys, and a late one follows."""

    def is_sorted(self, keys):
        return super().is_sorted(keys[:16])


class Leaderboard(Rowwise):
    """The twenty best (score, player); of equal scores, the higher player number."""

    def new(self):
        return []

    def qualifies(self, row, last):
        return row > last

    def step(self, board, row):
        if len(board) < 20:
            heapq.heappush(board, row)
        elif self.qualifies(row, board[0]):
            heapq.heapreplace(board, row)
        return board

    def absorb(self, board, other):
        return self.compute(list(other), board)

    def extract(self, board):
        return sorted(board, reverse=True)


class LeaderboardCutsByScore(Leaderboard):
    """Two players tie for the last place of a full board."""

    def qualifies(self, row, last):
        return row[0] > last[0]


def int_array(rows):
    return np.array(rows, np.int64)


def int_pairs(rows):
    return int_array(rows).reshape(-1, 2)


def record(**fields):
    return st.fixed_dictionaries(fields)


def entry(kind, faulty, rows=None, batch=list, **options):
    if rows is not None:
        options["rows"] = rows
    return {
        "kind": kind,
        "correct": faulty.__base__,
        "faulty": faulty,
        "options": {"batch": batch, **options},
    }


RELATION = "relation between rows"
CONSTANT = "constant of the code"
BLANK = "row that looks like no row"
SIZE = "a size"
CLOSE = "close rows"
SEQUENCE = "a sequence"
SKETCH = "sketches under valid"
ALIASING = "aliasing at size"
STALLED = "stalled count"
TRIP = "round trips"
PROCESS = "another process"
MISSING = "missing values"
EMPTY = "empty states"
RESTORE = "restore and resume"
RETRACTION = "retraction"
ORDER = "order"

ints = st.integers
ID = ints(1, 10**6)
CENTS = ints(1, 20_000)
SECOND = ints(1_700_000_000, 1_730_000_000)
LOWER = string.ascii_lowercase
REQUEST = record(
    method=st.sampled_from(["GET", "HEAD", "PUT", "POST", "DELETE"]),
    status=ints(200, 599),
    api=ints(1, 4),
    retry_after=ints(0, 3600),
)
LOCAL_TIME = st.datetimes(datetime(2015, 1, 1), datetime(2030, 1, 1)).map(
    lambda moment: moment.replace(second=0, microsecond=0, fold=0)
)

# Generated tables for `data=`. In the first, one truck of 400 leaves as heavy as it came.
TRUCKS = [(9000 + i * 7919 % 30_000, 8000 + i * 4973 % 30_000) for i in range(400)]
TRUCKS[271] = (14_380, 14_380)
SALES = [(date(2019, 1, 1) + timedelta(i), 1 + i * 37 % 90) for i in range(1096)]
VALVE = [500 + round(400 * math.sin(i / 90)) + i * 31 % 7 for i in range(3000)]
EXITS = [{97: 139, 211: 134, 388: 135}.get(i, 0 if i % 6 else 1 + i % 4) for i in range(500)]
BIDS = [1000 + i * i * 613 % 49_999 for i in range(300)]
VIEWERS = [i * i * 7 % 100_003 for i in range(2500)]

ENTRIES = [
    entry(RELATION, RoomsNeededSortsByTime, st.tuples(SECOND, ints(900, 28_800))),
    entry(RELATION, NetDebtsMergesOneWay, st.tuples(ID, ID, CENTS)),
    entry(
        RELATION,
        HashtagsKeepReceiverSpelling,
        st.text(string.ascii_letters + string.digits, min_size=5, max_size=14),
    ),
    entry(RELATION, BestValuePackNoTieBreak, st.tuples(ints(49, 9999), ints(125, 5000))),
    entry(CONSTANT, SalesByWeekOf52, data=SALES),
    entry(CONSTANT, VisitsByCountryReadsBooleans, st.text(LOWER.upper(), min_size=2, max_size=2)),
    entry(CONSTANT, LoyaltyTiersStrictInMerge, record(customer=ID, cents=ints(100, 20_000))),
    entry(CONSTANT, ThrottlingSumsEveryField, REQUEST),
    entry(BLANK, OldestPatientSkipsEpoch, st.dates(date(1910, 1, 1), date(2025, 12, 31))),
    entry(BLANK, CommonPermissionsSkipsIdentity, ints(0, 0o7777)),
    entry(BLANK, WeighbridgeFalsyState, batch=int_pairs, data=TRUCKS),
    entry(BLANK, ScanPresetsDropBlankRecords, st.tuples(ints(72, 1200), ints(1, 100))),
    entry(SIZE, StockMovesPageSkipsOne, ID),
    entry(SIZE, PeersLengthIsMarker, ints(0, 2**32 - 1)),
    entry(SIZE, ValveTravelByDay, batch=int_array, data=VALVE, ordered=True),
    entry(SIZE, SlowestQueriesDropLoneRun, ints(0, 60_000)),
    entry(CLOSE, FixScatterInFloats, st.tuples(st.floats(36, 70), st.floats(5, 30))),
    entry(CLOSE, BestCheckpointNearTies, st.tuples(st.floats(0.05, 12), ID)),
    entry(CLOSE, LastTradeMergesInSeconds, st.tuples(ints(17 * 10**17, 18 * 10**17), CENTS)),
    entry(CLOSE, CarriersMergeIsClose, ints(87_500_000, 6_000_000_000), int_array),
    entry(
        SEQUENCE,
        StraightPurchasesShortHead,
        st.sampled_from(sorted([*FUNNEL, "home", "help", "reviews"])),
        ordered=True,
    ),
    entry(SEQUENCE, QueuePeaksDirtyByLength, st.tuples(ID, ints(0, 50_000))),
    entry(SEQUENCE, TypedTextNegativeSlice, st.sampled_from(LOWER + " \b.,"), ordered=True),
    entry(
        SEQUENCE,
        CircuitBreakerForgetsOpen,
        st.sampled_from(["ok", "redirect", "not found", "timeout", "denied", "cooldown"]),
        ordered=True,
    ),
    entry(SKETCH, TopTalkersTruncate, ID, valid=talkers_within_bound),
    entry(SKETCH, MedianSizeStaleShift, ints(0, 10**9), valid=median_within_a_bin),
    entry(SKETCH, PlayCountsFancyIndex, ID, valid=never_undercounts),
    entry(SKETCH, ZoneMapAppendsInside, ints(0, 10**9), valid=covers_every_key),
    entry(
        ALIASING,
        PostingsAdoptLongLists,
        st.tuples(st.sampled_from(["tax", "lease", "audit", "claim", "patent", "merger"]), ID),
    ),
    entry(ALIASING, ReachSmallIntoLarge, data=VIEWERS),
    entry(ALIASING, LoudestSamplesPartitionBatch, ints(0, 32_767), int_array),
    entry(ALIASING, ArrivalsByHourSumInPlace, ints(0, 1439)),
    entry(STALLED, MaskOverlapInSingles, st.tuples(st.booleans(), st.booleans())),
    entry(STALLED, CacheHitsSixDigits, st.booleans()),
    entry(STALLED, BillableCallsNineDigits, record(status=ints(200, 599))),
    entry(STALLED, RuntRateNarrowField, ints(40, 1518)),
    entry(TRIP, BadgeIdsUnescapeInOrder, st.binary(min_size=4, max_size=10)),
    entry(TRIP, HoldTimeLosesDays, ints(0, 59)),
    entry(TRIP, HighestBidsNotAHeap, data=BIDS),
    entry(TRIP, PathHitsAvoidDoubleQuoting, st.text(LOWER + "/-_.%&=", min_size=1, max_size=16)),
    entry(PROCESS, ErrorMessagesInterned, st.text(LOWER + " :", max_size=200)),
    entry(PROCESS, VocabularyBuiltinHash, st.text(LOWER, min_size=1, max_size=12)),
    entry(PROCESS, JobOutcomesInSetOrder, data=EXITS),
    entry(MISSING, RainfallVectorized, ints(0, 400) | st.none()),
    entry(
        MISSING,
        LatestPhoneCoalescesRecords,
        record(customer=ID, at=SECOND, phone=ints(2 * 10**9, 10**10 - 1) | st.none()),
    ),
    entry(MISSING, PriceOverridesOmitNulls, st.tuples(ID, CENTS | st.none()), ordered=True),
    entry(
        MISSING, SkipPatternsStopAtMarker, st.tuples(*[st.sampled_from([1, 2, 3, None, 4, 5])] * 8)
    ),
    entry(EMPTY, SequentialReadsFilterLate, ints(0, 2**40), ordered=True),
    entry(EMPTY, FirstLeaseToEndThisCentury, st.dates(date(1995, 1, 1), date(2101, 6, 30))),
    entry(EMPTY, FirstPageCarriesLastFlag, CENTS),
    entry(RESTORE, LogTailRestoredUnbounded, st.text(LOWER + " ", max_size=12), ordered=True),
    entry(RESTORE, PassRateTruncates, st.booleans()),
    entry(RESTORE, VoidedChequesOpenRange, ints(100_000, 99_999_999)),
    entry(
        RESTORE,
        AlertsByHostSplitAtFirstDot,
        st.tuples(
            st.text(LOWER + string.digits + "_.", min_size=1, max_size=10),
            st.sampled_from(["cpu", "disk", "ping"]),
        ),
    ),
    entry(RETRACTION, BestAskShallowBook, CENTS),
    entry(RETRACTION, LiveBlocksByteCounts, ID),
    entry(RETRACTION, BalancesCloseAtZero, st.tuples(ID, ints(-500_000, 900_000).filter(bool))),
    entry(
        ORDER,
        FirstReportByInstantAlone,
        st.tuples(LOCAL_TIME, st.sampled_from([0, 60, 120, 330, 540, -300, -480])),
    ),
    entry(ORDER, PartitionBoundsSniffOrder, ints(0, 10**12), int_array),
    entry(ORDER, LeaderboardCutsByScore, st.tuples(ints(0, 10**7), ID)),
]
