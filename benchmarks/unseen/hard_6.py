"""Sixty hard faulty combiners, each with a correct twin; the labels are model-labelled.

Each faulty class derives from its twin, and its docstring says what it takes to see the fault.
"""

import hashlib
import heapq
import json
import math
import random
import string
import struct
import zlib
from bisect import bisect_left
from collections import Counter, deque
from dataclasses import asdict, dataclass, field, replace
from datetime import date, datetime, timedelta
from fractions import Fraction
from itertools import groupby, pairwise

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
        return tuple(x + y for x, y in zip(a, b, strict=True))


class Tally(Fold):
    def zero(self):
        return Counter()

    def lift(self, row):
        return {row: 1}

    def join(self, a, b):
        for key, count in b.items():
            a[key] += count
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


def digest(value, size=8):
    return hashlib.blake2b(str(value).encode(), digest_size=size).digest()


def fixed_hash(value):
    return int.from_bytes(digest(value), "big")


def least(*values):
    return min((value for value in values if value is not None), default=None)


# A relation between rows


class Routes:
    """The fewest CIDR blocks that cover the rows. A block is a node of the binary trie of a /8."""

    def outermost(self, blocks):
        return {n for n in blocks if not any(n >> up in blocks for up in range(1, n.bit_length()))}

    def collapse(self, blocks):
        blocks = self.outermost(blocks)
        while parents := {n >> 1 for n in blocks if n ^ 1 in blocks}:
            blocks = {n for n in blocks if n >> 1 not in parents} | parents
        return blocks

    def compute(self, batch, accumulator=None):
        blocks = {(2**16 + subnet) >> (24 - prefix) for subnet, prefix in batch}
        return self.collapse(blocks | (accumulator or set()))

    def merge(self, accumulators):
        return self.collapse(set().union(*accumulators))

    def extract(self, blocks):
        return sorted(blocks)


class RoutesSiblingsApart(Routes):
    """Needs the two halves of one block in different shards."""

    def merge(self, accumulators):
        return self.outermost(set().union(*accumulators))


class MutualFollows(Fold):
    def zero(self):
        return set(), 0

    def add(self, state, row):
        edges, mutual = state
        source, target = row
        if source != target and (source, target) not in edges:
            mutual += (target, source) in edges
            edges.add((source, target))
        return edges, mutual

    def combine(self, a, b):
        return self.compute(b[0], a)

    def extract(self, state):
        return {"follows": len(state[0]), "mutual": state[1]}


class MutualFollowsCountedTwice(MutualFollows):
    """Needs a follow and its reverse in one shard, and one of them again in another."""

    def combine(self, a, b):
        across = sum((target, source) in a[0] for source, target in b[0])
        a[0].update(b[0])
        return a[0], a[1] + b[1] + across


class BestFlights(Fold):
    """The Pareto front of (fare, minutes)."""

    def lift(self, row):
        return (tuple(row),)

    def join(self, a, b):
        front = []
        for fare, minutes in sorted(a + b):
            if not front or minutes < front[-1][1]:
                front.append((fare, minutes))
        return tuple(front)


class BestFlightsStrictlyBeaten(BestFlights):
    """Needs two flights on the front that are equal in one field only."""

    def combine(self, a, b):
        both = sorted({*a, *b})
        return tuple(x for x in both if not any(y[0] < x[0] and y[1] < x[1] for y in both))


class DoubleCharges(Fold):
    """The (card, amount) pairs that were charged twice within a minute."""

    def zero(self):
        return {}, set()

    def lift(self, row):
        card, amount, second = row
        return {(card, amount): [second]}, set()

    def near(self, ours, theirs):
        return any(y - x <= 60 for x, y in pairwise(sorted(ours + theirs)))

    def join(self, a, b):
        times, flagged = a
        flagged |= b[1]
        for key, theirs in b[0].items():
            ours = times.get(key, [])
            if ours and self.near(ours, theirs):
                flagged.add(key)
            times[key] = sorted({*ours, *theirs})
        return a

    def extract(self, state):
        return {"pairs": len(state[0]), "flagged": sorted(state[1])}


class DoubleChargesEndsOnly(DoubleCharges):
    """Needs four charges alike, where the two that are close in time do not meet at the ends."""

    def near(self, ours, theirs):
        return abs(theirs[0] - ours[-1]) <= 60 or abs(ours[0] - theirs[-1]) <= 60


# A constant of the code


class FileSizes(Extent):
    def varint(self, n):
        out = bytearray()
        while n >= 0x80:
            out.append(n & 0x7F | 0x80)
            n >>= 7
        return bytes([*out, n])

    def serialize(self, state):
        return b"".join(map(self.varint, state))

    def deserialize(self, payload):
        values, n, shift = [], 0, 0
        for byte in payload:
            n |= (byte & 0x7F) << shift
            shift += 7
            if byte < 0x80:
                values.append(n)
                n = shift = 0
        return tuple(values)


class FileSizesVarintEdge(FileSizes):
    """Needs a shipped bound whose leading groups of seven bits make exactly 128."""

    def varint(self, n):
        out = bytearray()
        while n > 0x80:
            out.append(n & 0x7F | 0x80)
            n >>= 7
        return bytes([*out, n])


class MeterSerials(Extent):
    """The range of serial numbers, shipped in a SLIP frame."""

    def serialize(self, state):
        body = struct.pack(f">{len(state)}I", *state)
        return body.replace(b"\xdb", b"\xdb\xdd").replace(b"\xc0", b"\xdb\xdc") + b"\xc0"

    def unescape(self, body):
        return body.replace(b"\xdb\xdc", b"\xc0").replace(b"\xdb\xdd", b"\xdb")

    def deserialize(self, payload):
        body = self.unescape(payload[:-1])
        return struct.unpack(f">{len(body) // 4}I", body)


class MeterSerialsUnescapedTwice(MeterSerials):
    """Needs the bytes DB DC side by side in a shipped bound."""

    def unescape(self, body):
        return body.replace(b"\xdb\xdd", b"\xdb").replace(b"\xdb\xdc", b"\xc0")


class GoldCustomers(Fold):
    GOLD = 75_000

    def zero(self):
        return Counter(), set()

    def add(self, state, row):
        spent, gold = state
        spent[row["customer"]] += row["cents"]
        if spent[row["customer"]] >= self.GOLD:
            gold.add(row["customer"])
        return state

    def promoted(self, spent):
        return {customer for customer, cents in spent.items() if cents >= self.GOLD}

    def combine(self, a, b):
        a[0].update(b[0])
        return a[0], a[1] | b[1] | self.promoted(a[0])

    def extract(self, state):
        return {"revenue": state[0].total(), "gold": sorted(state[1])}


class GoldCustomersJustShort(GoldCustomers):
    """Needs one customer's orders, in different shards, to total exactly 75,000."""

    def promoted(self, spent):
        return {customer for customer, cents in spent.items() if cents > self.GOLD}


class Birthdays(Tally):
    def lift(self, row):
        return {(row.month, row.day): 1}

    def serialize(self, state):
        return json.dumps({f"{month:02}-{day:02}": n for (month, day), n in state.items()})

    def parse(self, text):
        return int(text[:2]), int(text[3:])

    def deserialize(self, payload):
        return Counter({self.parse(text): n for text, n in json.loads(payload).items()})


class BirthdaysCommonYear(Birthdays):
    """Needs 29 February, shipped."""

    def parse(self, text):
        day = date.fromisoformat(f"1900-{text}")
        return day.month, day.day


# A row that looks like no row


class TightestSpread(Fold):
    def zero(self):
        return 0, None

    def lift(self, row):
        return 1, row["ask"] - row["bid"]

    def join(self, a, b):
        return a[0] + b[0], least(a[1], b[1])


class TightestSpreadLockedMarket(TightestSpread):
    """Needs a quote whose bid equals its ask, and none that is crossed."""

    def merge(self, accumulators):
        quotes, spreads = zip(*accumulators, strict=True)
        return sum(quotes), min(filter(None, spreads), default=None)


class Manifest(Fold):
    """The number of words and their 16-bit checksum."""

    def zero(self):
        return 0, 0

    def lift(self, row):
        return 1, row

    def join(self, a, b):
        return a[0] + b[0], (a[1] + b[1]) & 0xFFFF


class ManifestZeroChecksum(Manifest):
    """Needs a shard whose words add up to a multiple of 65,536."""

    def combine(self, a, b):
        return self.join(a, b) if b[1] else a


@dataclass(frozen=True)
class Archive:
    files: int = 0
    oldest: int | None = None


class OldestFile(Fold):
    EPOCH = date(1980, 1, 1)

    def zero(self):
        return Archive()

    def lift(self, row):
        return Archive(1, (row - self.EPOCH).days)

    def join(self, a, b):
        return Archive(a.files + b.files, least(a.oldest, b.oldest))

    def serialize(self, state):
        return json.dumps({k: v for k, v in asdict(state).items() if v is not None})

    def deserialize(self, payload):
        return Archive(**json.loads(payload))


class OldestFileEpochOmitted(OldestFile):
    """Needs the oldest file to date from the ZIP epoch, shipped."""

    def serialize(self, state):
        return json.dumps({k: v for k, v in asdict(state).items() if v})


class DarkestInk:
    def compute(self, batch, accumulator=None):
        part = len(batch), batch.min(axis=0, initial=255)
        return part if accumulator is None else self.gather([accumulator, part])

    def gather(self, states):
        return sum(n for n, _ in states), np.min([ink for _, ink in states], axis=0)

    def merge(self, accumulators):
        return self.gather(accumulators)

    def extract(self, state):
        return {"pixels": state[0], "darkest": state[1].tolist()}


class DarkestInkSkipsWhite(DarkestInk):
    """Needs a later shard that holds only pure white pixels."""

    def merge(self, accumulators):
        first, *rest = accumulators
        return self.gather([first, *(state for state in rest if (state[1] < 255).any())])


# A size


class SkuSales(Tally):
    PAGE = 500

    def pages(self, items):
        return [items[i : i + self.PAGE] for i in range(0, len(items), self.PAGE)]

    def serialize(self, state):
        return "\n".join(json.dumps(page) for page in self.pages(list(state.items())))

    def deserialize(self, payload):
        state = Counter()
        for line in payload.splitlines():
            state.update(dict(json.loads(line)))
        return state


class SkuSalesLastPageAgain(SkuSales):
    """Needs a shipped state with an exact multiple of 500 keys."""

    def pages(self, items):
        full, rest = divmod(len(items), self.PAGE)
        return [items[i * self.PAGE : (i + 1) * self.PAGE] for i in range(full)] + [items[-rest:]]


@dataclass
class Buffered:
    recent: list = field(default_factory=list)
    flushed: Counter = field(default_factory=Counter)


class QueueDepths(Fold):
    def zero(self):
        return Buffered()

    def add(self, state, row):
        state.recent.append(row)
        if len(state.recent) >= 750:
            state.flushed.update(state.recent)
            state.recent.clear()
        return state

    def combine(self, a, b):
        a.flushed += b.flushed
        return self.compute(b.recent, a)

    def extract(self, state):
        return sorted((state.flushed + Counter(state.recent)).items())


class QueueDepthsUnionOfFlushed(QueueDepths):
    """Needs two shards of 750 rows or more with a value in common."""

    def combine(self, a, b):
        a.flushed |= b.flushed
        return self.compute(b.recent, a)


class Egress(Sums):
    FAN_IN = 48

    def lift(self, row):
        return 1, row

    def starts(self, count):
        return range(0, count, self.FAN_IN)

    def merge(self, accumulators):
        level, flat = list(accumulators), super().merge
        while len(level) > 1:
            level = [flat(level[i : i + self.FAN_IN]) for i in self.starts(len(level))]
        return level[0]


class EgressLoneLastGroup(Egress):
    """Needs a merge of 49, 97, 145 ... arguments."""

    def starts(self, count):
        return range(0, count - 1, self.FAN_IN)


class Ascent(Fold):
    """The total climb along a track, worked out in blocks."""

    BLOCK = 6000

    def blocks(self, heights):
        return [heights[i : i + self.BLOCK + 1] for i in range(0, len(heights), self.BLOCK)]

    def compute(self, batch, accumulator=None):
        if not len(batch):
            return accumulator or ()
        climb = sum(int(np.diff(block).clip(min=0).sum()) for block in self.blocks(batch))
        return self.join(accumulator or (), (int(batch[0]), int(batch[-1]), climb))

    def join(self, a, b):
        return (a[0], b[1], a[2] + b[2] + max(b[0] - a[1], 0)) if a and b else a or b

    def extract(self, state):
        return state[2] if state else 0


class AscentBlockSeams(Ascent):
    """Needs a batch of over 6,000 rows that climbs between two blocks."""

    def blocks(self, heights):
        return [heights[i : i + self.BLOCK] for i in range(0, len(heights), self.BLOCK)]


# Close rows


class FixScatter(Sums):
    """The root mean square distance of GPS fixes from their centre, in degrees."""

    width = 4
    number = Fraction

    def lift(self, row):
        lat, lon = map(self.number, row)
        return 1, lat, lon, lat * lat + lon * lon

    def extract(self, state):
        n, lat, lon, squares = state
        return math.sqrt(max(squares / n - (lat / n) ** 2 - (lon / n) ** 2, 0)) if n else None


class FixScatterFloatSums(FixScatter):
    """Needs fixes within centimetres of each other."""

    number = float


class PressureVariance(Fold):
    def zero(self):
        return 0, 0.0, 0.0

    def lift(self, row):
        return 1, row, 0.0

    def join(self, a, b):
        if not a[0] or not b[0]:
            return a if a[0] else b
        n, delta = a[0] + b[0], b[1] - a[1]
        return n, a[1] + delta * (b[0] / n), a[2] + b[2] + delta * delta * (a[0] * b[0] / n)

    def extract(self, state):
        return state[2] / state[0] if state[0] else None


class PressureVarianceSameMeans(PressureVariance):
    """Needs shards whose means differ, by less than one part in ten million."""

    def combine(self, a, b):
        if a[0] and b[0] and math.isclose(a[1], b[1], rel_tol=1e-7):
            return a[0] + b[0], a[1], a[2] + b[2]
        return self.join(a, b)


class BestCheckpoint(Fold):
    """The lowest loss, and the earliest step that had it."""

    def lift(self, row):
        return row["loss"], row["step"]

    def join(self, a, b):
        return min(a, b) if a and b else a or b


class BestCheckpointMinDelta(BestCheckpoint):
    """Needs the two best losses within 1e-8, and the lower one at the later step."""

    def combine(self, a, b):
        if a and b and abs(a[0] - b[0]) < 1e-8:
            return a if (a[1], a[0]) <= (b[1], b[0]) else b
        return self.join(a, b)


class LastTrade(Fold):
    def lift(self, row):
        return tuple(row)

    def rank(self, trade):
        return trade

    def join(self, a, b):
        return max(a, b, key=self.rank) if a and b else a or b

    def extract(self, state):
        return state[1] if state else None


class LastTradeFloatSeconds(LastTrade):
    """Needs the last two trades within about 200 ns, and the later one at a lower price."""

    def rank(self, trade):
        return trade[0] / 1e9, trade[1]


def last_price(rows):
    return max(rows)[1] if rows else None


# A sequence


class Pattern(Fold):
    """Occurrences of five rows in a row. A state is its first four, its last four and a count."""

    def zero(self):
        return (), (), 0

    def lift(self, row):
        return (row,), (row,), 0

    def scan(self, rows):
        return sum(rows[i : i + 5] == self.PATTERN for i in range(len(rows) - 4))

    def join(self, a, b):
        return (a[0] + b[0])[:4], (a[1] + b[1])[-4:], a[2] + b[2] + self.scan(a[1] + b[0])

    def extract(self, state):
        return {"matches": state[2], "last": state[1][-1:]}


class Checkouts(Pattern):
    PATTERN = ("view", "cart", "address", "pay", "confirm")


class CheckoutsShortHead(Checkouts):
    """Needs the five steps across three shards, merged from the right."""

    def combine(self, a, b):
        return a[0] or b[0], *self.join(a, b)[1:]


class Motif(Pattern):
    PATTERN = tuple("GAGAT")

    def search(self, bases):
        return self.scan(bases)

    def compute(self, batch, accumulator=None):
        bases = tuple(batch)
        return self.join(accumulator or self.zero(), (bases[:4], bases[-4:], self.search(bases)))


class MotifNoFallback(Motif):
    """Needs GAGAGAT in one batch: a false start that overlaps the match."""

    def search(self, bases):
        found = matched = 0
        for base in bases:
            matched = matched + 1 if base == self.PATTERN[matched] else int(base == "G")
            if matched == 5:
                found, matched = found + 1, 0
        return found


class Changelog(Fold):
    """The net change to each key, from its first operation and its last."""

    def zero(self):
        return {}

    def lift(self, row):
        key, operation = row
        return {key: (operation, operation)}

    def join(self, a, b):
        for key, (first, last) in b.items():
            a[key] = (a[key][0] if key in a else first), last
        return a

    def extract(self, state):
        return {key: ends[1] for key, ends in state.items() if ends != ("insert", "delete")}


class ChangelogReplaceAsInsert(Changelog):
    """Needs delete, insert, delete on one key, with a merge before the last."""

    def combine(self, a, b):
        a = self.join(a, b)
        for key in b:
            if a[key] == ("delete", "insert"):
                a[key] = "insert", "insert"
        return a


@dataclass
class Shelf:
    units: Counter = field(default_factory=Counter)
    payload: str | None = field(default=None, compare=False)


class Stock(Fold):
    """Units by article. A state that has not changed since it arrived is sent on as it came."""

    def zero(self):
        return Shelf()

    def lift(self, row):
        return Shelf(Counter({row[0]: row[1]}))

    def join(self, a, b):
        a.units.update(b.units)
        a.payload = None
        return a

    def extract(self, state):
        return dict(state.units)

    def serialize(self, state):
        return state.payload or json.dumps(sorted(state.units.items()))

    def deserialize(self, payload):
        return Shelf(Counter(dict(json.loads(payload))), payload)


class StockStalePayload(Stock):
    """Needs ship, a merge that brings no new article, and ship again."""

    def combine(self, a, b):
        before = len(a.units)
        a.units.update(b.units)
        if len(a.units) != before:
            a.payload = None
        return a


# Sketches under `valid`. Every bound here is deterministic.

COUNTERS = 24


class HotKeys(Tally):
    """The Misra-Gries summary."""

    def join(self, a, b):
        a = super().join(a, b)
        if len(a) <= COUNTERS:
            return a
        cut = sorted(a.values(), reverse=True)[COUNTERS]
        return Counter({key: n - cut for key, n in a.items() if n > cut})


class HotKeysTruncated(HotKeys):
    """Needs a full receiver, and a hot key that arrives a little at a time by merges."""

    def combine(self, a, b):
        return Counter(dict((a + b).most_common(COUNTERS)))


def hot_keys_valid(rows, output):
    truth, found = Counter(rows), dict(output)
    gaps = [truth[key] - found.get(key, 0) for key in {*truth, *found}]
    return all(0 <= gap * (COUNTERS + 1) <= len(rows) for gap in gaps)


SAMPLE = 300


def sampled(keys, level):
    return {key for key in keys if fixed_hash(key) % 2**level == 0}


class VisitorSample(Fold):
    """Distinct sampling: all the visitors whose hash ends in `level` zero bits."""

    def zero(self):
        return 0, set()

    def thin(self, level, keys):
        while len(keys) > SAMPLE:
            level += 1
            keys = sampled(keys, level)
        return level, keys

    def compute(self, batch, accumulator=None):
        level, keys = accumulator or self.zero()
        return self.thin(level, keys | sampled(batch, level))

    def combine(self, a, b):
        level = max(a[0], b[0])
        return self.thin(level, sampled(a[1] | b[1], level))

    def extract(self, state):
        return state[0], sorted(state[1])


class VisitorSampleReceiverUnthinned(VisitorSample):
    """Needs a small receiver and an argument that has seen over 300 visitors."""

    def combine(self, a, b):
        level = max(a[0], b[0])
        return self.thin(level, a[1] | sampled(b[1], level))


def visitor_sample_valid(rows, output):
    level, keys = output
    needed = level == 0 or len(sampled(rows, level - 1)) > SAMPLE
    return needed and len(keys) <= SAMPLE and set(keys) == sampled(rows, level)


COMPACTOR = 128


class MedianLatency(Fold):
    """A stack of compactors, in which an item at height h stands for 2**h rows."""

    def compact(self, levels):
        for height, items in enumerate(levels):
            if len(items) >= COMPACTOR:
                if height + 1 == len(levels):
                    levels.append([])
                items.sort()
                even = len(items) // 2 * 2
                levels[height + 1] += items[height % 2 : even : 2]
                del items[:even]
        return levels

    def compute(self, batch, accumulator=None):
        levels = accumulator or [[]]
        levels[0] += batch
        return self.compact(levels)

    def copies(self, levels):
        return [list(items) for items in levels]

    def combine(self, a, b):
        for ours, theirs in zip(a, b, strict=False):
            ours.extend(theirs)
        return self.compact(a + self.copies(b[len(a) :]))

    def extract(self, levels):
        weighted = sorted((x, 2**height) for height, items in enumerate(levels) for x in items)
        left = sum(weight for _, weight in weighted)
        for value, weight in weighted:
            left -= 2 * weight
            if left <= 0:
                return value
        return None


class MedianLatencyLevelsSlide(MedianLatency):
    """Needs a taller argument with an empty level, and shards that differ in distribution."""

    def copies(self, levels):
        return [list(items) for items in levels if items]


def median_valid(rows, output):
    if output is None:
        return not rows
    n = len(rows)
    slack = n * (n // COMPACTOR).bit_length() / COMPACTOR
    below, up_to = sum(x < output for x in rows), sum(x <= output for x in rows)
    return bool(below <= n / 2 + slack and up_to >= n / 2 - slack)


def cells(key):
    return [128 * line + byte % 128 for line, byte in enumerate(digest(key, 3))]


class QueryCounts:
    """A count-min sketch that stays an exact Counter up to 96 keys."""

    def table(self, state):
        if isinstance(state, list):
            return list(state)
        table = [0] * 384
        for key, count in state.items():
            for cell in cells(key):
                table[cell] += count
        return table

    def pool(self, counters):
        return sum(counters, Counter())

    def compute(self, batch, accumulator=None):
        return self.merge([accumulator or Counter(), Counter(batch)])

    def merge(self, accumulators):
        dense = [state for state in accumulators if isinstance(state, list)]
        sparse = [state for state in accumulators if not isinstance(state, list)]
        if not dense:
            exact = sum(sparse, Counter())
            return exact if len(exact) <= 96 else self.table(exact)
        return [sum(column) for column in zip(*dense, self.table(self.pool(sparse)), strict=True)]

    def extract(self, state):
        return self.table(state)


class QueryCountsSparseOverwrite(QueryCounts):
    """Needs one merge of a dense state and two sparse ones that share a frequent key."""

    def pool(self, counters):
        return {key: count for counter in counters for key, count in counter.items()}


def query_counts_valid(rows, output):
    return all(
        count <= min(output[cell] for cell in cells(key)) <= len(rows)
        for key, count in Counter(rows).items()
    )


# Aliasing at size


class Audience(Distinct):
    def combine(self, a, b):
        if len(b) > max(200, 8 * len(a)):
            a, b = b.copy(), a
        return self.join(a, b)


class AudienceSmallIntoLarge(Audience):
    """Needs an argument of over 200 members, and over eight times the receiver's."""

    def combine(self, a, b):
        if len(b) > max(200, 8 * len(a)):
            a, b = b, a
        return self.join(a, b)


class EventLog(Fold):
    """The rows in order, held as a list of chunks."""

    def zero(self):
        return [[]]

    def add(self, chunks, row):
        chunks[-1].append(row)
        return chunks

    def link(self, chunks, chunk):
        chunks.append(chunk[:])

    def combine(self, a, b):
        for chunk in b:
            if len(chunk) < 160:
                a[-1].extend(chunk)
            else:
                self.link(a, chunk)
        return a

    def extract(self, chunks):
        return [row for chunk in chunks for row in chunk]


class EventLogLinksOpenChunk(EventLog):
    """Needs an argument of 160 rows or more, and further rows after the merge."""

    def link(self, chunks, chunk):
        chunks.append(chunk)


class Exposure:
    """A histogram of the 16 zones of 8-bit luminance."""

    def histogram(self, batch):
        return np.bincount(batch >> 4, minlength=16)

    def compute(self, batch, accumulator=None):
        counts = self.histogram(batch)
        return counts if accumulator is None else accumulator + counts

    def merge(self, accumulators):
        return np.sum(accumulators, axis=0)

    def extract(self, counts):
        return counts.tolist()


class ExposureScratchKept(Exposure):
    """Needs two batches of over 2,500 rows, which are counted by tiles into one buffer."""

    TILE = 2500

    def __init__(self):
        self.scratch = np.zeros(16, np.int64)

    def histogram(self, batch):
        if len(batch) <= self.TILE:
            return super().histogram(batch)
        self.scratch[:] = 0
        for start in range(0, len(batch), self.TILE):
            self.scratch += super().histogram(batch[start : start + self.TILE])
        return self.scratch


class PulseReport:
    def compute(self, batch, accumulator=None):
        return batch.copy() if accumulator is None else np.concatenate([accumulator, batch])

    def merge(self, accumulators):
        return np.concatenate(accumulators)

    def median(self, beats):
        return float(np.median(beats))

    def extract(self, beats):
        if not len(beats):
            return None
        return {"first": int(beats[0]), "latest": int(beats[-1]), "median": self.median(beats)}


class PulseReportPartitionsState(PulseReport):
    """Needs a state of over 1,200 rows that is read, and then used again."""

    def median(self, beats):
        return float(np.median(beats, overwrite_input=len(beats) > 1200))


# A stalled count


class ClassShares(Fold):
    dtype = np.int64

    def zero(self):
        return np.zeros(3, self.dtype)

    def add(self, counts, label):
        counts[label] += 1
        return counts

    def combine(self, a, b):
        return a + b

    def extract(self, counts):
        counts = counts.astype(np.float64)
        return (counts / max(counts.sum(), 1)).tolist()


class ClassSharesHalfPrecision(ClassShares):
    """Needs over 2,048 rows of one class."""

    dtype = np.float16


class PacketLoss(Fold):
    number = int

    def zero(self):
        return {"sent": self.number(0), "lost": self.number(0)}

    def lift(self, row):
        return {"sent": self.number(1), "lost": self.number(not row["acked"])}

    def join(self, a, b):
        return {name: a[name] + b[name] for name in a}

    def extract(self, state):
        return float(state["lost"]) / float(state["sent"]) if state["sent"] else None


class PacketLossFloat32(PacketLoss):
    """Needs further rows once 2**24 packets have been sent."""

    number = np.float32


class Transitions(Fold):
    """The probabilities of a two-state Markov chain, from (before, after) rows."""

    def zero(self):
        return np.zeros((2, 2), np.int64)

    def lift(self, row):
        counts = self.zero()
        counts[row[0], row[1]] = 1
        return counts

    def join(self, a, b):
        return a + b

    def extract(self, counts):
        return (counts / counts.sum(axis=1, keepdims=True).clip(min=1)).tolist()


class TransitionsSaturate(Transitions):
    """Needs a count past 2**31, where it sticks while the rarer ones catch up."""

    def join(self, a, b):
        return np.minimum(a + b, np.iinfo(np.int32).max)


class CacheMetrics(Sums):
    """Lookups and hits, shipped as lines of text."""

    def lift(self, row):
        return 1, int(row)

    def serialize(self, state):
        return f"lookups_total {state[0]:d}\nhits_total {state[1]:d}"

    def deserialize(self, payload):
        return tuple(int(float(line.split()[1])) for line in payload.splitlines())

    def extract(self, state):
        return {"misses": state[0] - state[1], "hits": state[1]}


class CacheMetricsSixDigits(CacheMetrics):
    """Needs a million lookups: past that, each round trip rounds a small batch away."""

    def serialize(self, state):
        return f"lookups_total {state[0]:g}\nhits_total {state[1]:g}"


# Round trips


class Signature(Fold):
    """The MinHash of the rows under one hash."""

    def zero(self):
        return b""

    def lift(self, row):
        return digest(row)

    def join(self, a, b):
        return min(a, b) if a and b else a or b

    def extract(self, state):
        return state.hex()

    def serialize(self, state):
        return np.frombuffer(state, np.uint8).tobytes()

    def deserialize(self, payload):
        return bytes(payload)


class SignatureTrailingNul(Signature):
    """Needs the least digest to end in a zero byte."""

    def deserialize(self, payload):
        return bytes(np.frombuffer(payload, "S8")[0]) if payload else b""


class TalkTime(Fold):
    def zero(self):
        return 0, timedelta()

    def lift(self, row):
        return 1, timedelta(seconds=row)

    def join(self, a, b):
        return a[0] + b[0], a[1] + b[1]

    def extract(self, state):
        return {"calls": state[0], "seconds": state[1] // timedelta(seconds=1)}

    def serialize(self, state):
        return struct.pack("<QQ", state[0], state[1] // timedelta(seconds=1))

    def deserialize(self, payload):
        calls, seconds = struct.unpack("<QQ", payload)
        return calls, timedelta(seconds=seconds)


class TalkTimeDropsDays(TalkTime):
    """Needs a shipped total of a day or more, from calls of up to five minutes."""

    def serialize(self, state):
        return struct.pack("<QQ", state[0], state[1].seconds)


class BadSectors(Distinct):
    def serialize(self, state):
        return " ".join(map(str, sorted(state)))

    def deserialize(self, payload):
        return {int(word) for word in payload.split() if word.isdigit()}


class BadSectorsEllipsis(BadSectors):
    """Needs over 1,000 members, where NumPy abbreviates what it prints."""

    def serialize(self, state):
        return np.array2string(np.array(sorted(state), np.int64))[1:-1]


class BuildsByCommit(Tally):
    def serialize(self, state):
        return "\n".join(f"{commit},{builds}" for commit, builds in state.items())

    def cell(self, text):
        return text

    def deserialize(self, payload):
        table = [map(self.cell, line.split(",")) for line in payload.splitlines()]
        return Counter({str(commit): int(builds) for commit, builds in table})


class BuildsByCommitGuessedTypes(BuildsByCommit):
    """Needs a hash that reads as a number: with one `e`, or all digits after a zero."""

    def cell(self, text):
        for kind in (int, float):
            try:
                return kind(text)
            except ValueError:
                continue
        return text


# Another process


class PathHits(Tally):
    def extract(self, state):
        return dict(state)


class PathHitsLocalNames(PathHits):
    """Needs a path of over 48 characters, read by an instance that never saw it."""

    def __init__(self):
        self.names = {}

    def lift(self, row):
        if len(row) <= 48:
            return {row: 1}
        short = "#" + digest(row).hex()
        self.names[short] = row
        return {short: 1}

    def extract(self, state):
        return {self.names.get(key, key): hits for key, hits in state.items()}


class Shoppers(Distinct):
    """Linear counting over account numbers, and the names that guests get."""

    def lift(self, row):
        return {zlib.crc32(str(row).encode()) % 8191}

    def extract(self, state):
        return len(state)


class ShoppersBuiltinHash(Shoppers):
    """Needs one of the few guests, seen in two processes: integers hash alike everywhere."""

    def lift(self, row):
        return {hash(row) % 8191}


REFUSALS = {408: "timeout", 423: "locked", 429: "throttled", 451: "legal", 507: "storage"}


class Refusals(Tally):
    def lift(self, row):
        return {REFUSALS.get(row, "other"): 1}

    def columns(self):
        return ["other", *sorted(set(REFUSALS.values()))]

    def serialize(self, state):
        return struct.pack("<6Q", *(state[name] for name in self.columns()))

    def deserialize(self, payload):
        return +Counter(dict(zip(self.columns(), struct.unpack("<6Q", payload), strict=True)))


class RefusalsSetOrder(Refusals):
    """Needs one of five statuses, shipped to a process with another hash seed."""

    def columns(self):
        return ["other", *set(REFUSALS.values())]


# Missing values


@dataclass(frozen=True)
class Stretch:
    lead: int = 0
    last: int | None = None
    trail: int = 0
    total: int = 0


class FilledLoad(Fold):
    """The total load, where a reading stands in for up to four missing ones after it."""

    LIMIT = 4

    def zero(self):
        return Stretch()

    def lift(self, row):
        return Stretch(lead=1) if row is None else Stretch(last=row, total=row)

    def join(self, a, b):
        if a.last is None:
            return replace(b, lead=a.lead + b.lead)
        if b.last is None:
            return replace(a, trail=a.trail + b.lead)
        filled = a.last * self.filled(a.trail, b.lead)
        return replace(b, lead=a.lead, total=a.total + filled + b.total)

    def filled(self, before, after):
        return min(before + after, self.LIMIT)

    def extract(self, state):
        return state.total + (state.last or 0) * min(state.trail, self.LIMIT)


class FilledLoadLimitEachSide(FilledLoad):
    """Needs five missing readings in a row between two present ones, cut by a shard's edge."""

    def filled(self, before, after):
        return min(before, self.LIMIT) + min(after, self.LIMIT)


class ShoeSizes(Distinct):
    """The number of different half sizes, with unknown as one of them."""

    def lift(self, row):
        return {None if math.isnan(row) else round(row * 2)}

    def extract(self, state):
        return len(state)


class ShoeSizesNanByIdentity(ShoeSizes):
    """Needs two of the few NaNs, as different objects, which a round trip makes them."""

    def lift(self, row):
        return {row if math.isnan(row) else round(row * 2)}


class Quotas(Fold):
    """The latest quota of each tenant. None lifts it."""

    def zero(self):
        return {}

    def lift(self, row):
        return {row["tenant"]: row["quota"]}

    def join(self, a, b):
        a.update(b)
        return a

    def extract(self, state):
        return {tenant: quota for tenant, quota in state.items() if quota is not None}

    def serialize(self, state):
        return json.dumps(list(state.items()))

    def deserialize(self, payload):
        return dict(json.loads(payload))


class QuotasNullsNotShipped(Quotas):
    """Needs a tenant's quota to be set in one shard, and lifted in a later one that is shipped."""

    def serialize(self, state):
        return json.dumps(list(self.extract(state).items()))


class StationMeans:
    """The mean of each column, where -9999 is no reading."""

    def present(self, batch):
        return batch != -9999

    def compute(self, batch, accumulator=None):
        present = self.present(batch)
        part = np.stack([present.sum(axis=0), (batch * present).sum(axis=0)])
        return part if accumulator is None else accumulator + part

    def merge(self, accumulators):
        return np.sum(accumulators, axis=0)

    def extract(self, state):
        return [total / n if n else None for n, total in state.T.tolist()]


class StationMeansProbesTop(StationMeans):
    """Needs a batch whose first missing reading comes after row 100."""

    def present(self, batch):
        if (batch[:100] == -9999).any():
            return batch != -9999
        return np.ones(batch.shape, bool)


# Empty states


@dataclass(frozen=True)
class Fetches:
    seen: int = 0
    timed: int = 0
    fastest: int = 0


class FastestFetch(Fold):
    """The fastest response, of those that were not revalidations."""

    def zero(self):
        return Fetches()

    def lift(self, row):
        return Fetches(1) if row["status"] == 304 else Fetches(1, 1, row["ms"])

    def join(self, a, b):
        fastest = min((part.fastest for part in (a, b) if part.timed), default=0)
        return Fetches(a.seen + b.seen, a.timed + b.timed, fastest)


class FastestFetchAllFiltered(FastestFetch):
    """Needs a shard that has rows, all of which are filtered out."""

    def combine(self, a, b):
        fastest = min((part.fastest for part in (a, b) if part.seen), default=0)
        return Fetches(a.seen + b.seen, a.timed + b.timed, fastest)


class MessageIds:
    def compute(self, batch, accumulator=None):
        return np.unique(batch) if accumulator is None else np.union1d(accumulator, batch)

    def merge(self, accumulators):
        return np.unique(np.concatenate(accumulators))

    def extract(self, ids):
        return [int(x) for x in ids]

    def serialize(self, ids):
        return json.dumps(ids.tolist())

    def deserialize(self, payload):
        return np.array(json.loads(payload), np.int64)


class MessageIdsEmptyIsFloat(MessageIds):
    """Needs a shipped empty state to meet an odd id past 2**53."""

    def deserialize(self, payload):
        return np.array(json.loads(payload))


class Retransmits(Fold):
    """How often a segment is the same as the one before it."""

    def lift(self, row):
        return row, row, 0

    def join(self, a, b):
        return (a[0], b[1], a[2] + b[2] + (a[1] == b[0])) if a and b else a or b


class RetransmitsAcrossEmpty(Retransmits):
    """Needs one merge with an empty shard between two equal rows."""

    def merge(self, accumulators):
        parts = [state for state in accumulators if state]
        if not parts:
            return ()
        seams = sum(a[1] == b[0] for a, b in pairwise(accumulators) if a and b)
        return parts[0][0], parts[-1][1], seams + sum(state[2] for state in parts)


# Restore and resume


class Conversion(Sums):
    def lift(self, row):
        return 1, int(row)

    def extract(self, state):
        return {"visits": state[0], "rate": state[1] / max(state[0], 1)}

    def restore(self, output):
        return output["visits"], round(output["rate"] * output["visits"])


class ConversionTruncated(Conversion):
    """Needs a rate whose product falls just short, which first happens at 15 of 22."""

    def restore(self, output):
        return output["visits"], int(output["rate"] * output["visits"])


class RecentReadings(Fold):
    def zero(self):
        return deque(maxlen=90)

    def lift(self, row):
        return [row]

    def join(self, a, b):
        a.extend(b)
        return a

    def extract(self, state):
        return list(state)

    def restore(self, output):
        return deque(output, maxlen=90)


class RecentReadingsUnbounded(RecentReadings):
    """Needs a restored receiver to grow past 90 rows."""

    def restore(self, output):
        return deque(output)


class SlowestQueries(Fold):
    def zero(self):
        return []

    def add(self, heap, row):
        if len(heap) < 40:
            heapq.heappush(heap, row)
        else:
            heapq.heappushpop(heap, row)
        return heap

    def combine(self, a, b):
        return self.compute(b, a)

    def extract(self, heap):
        return sorted(heap, reverse=True)

    def restore(self, output):
        return sorted(output)


class SlowestQueriesNotAHeap(SlowestQueries):
    """Needs a restored receiver to be full, and then to take further rows."""

    def restore(self, output):
        return list(output)


class PageRanges(Distinct):
    """Pages as a printer lists them: `4,5,9-12`."""

    def extract(self, state):
        words = []
        for _, run in groupby(enumerate(sorted(state)), lambda pair: pair[1] - pair[0]):
            pages = [str(page) for _, page in run]
            words += pages if len(pages) < 3 else [f"{pages[0]}-{pages[-1]}"]
        return ",".join(words)

    def span(self, first, last):
        return range(first, last + 1)

    def restore(self, output):
        pages = set()
        for word in filter(None, output.split(",")):
            ends = [int(end) for end in word.split("-")]
            pages.update(self.span(*ends) if len(ends) == 2 else ends)
        return pages


class PageRangesOpenEnd(PageRanges):
    """Needs three consecutive pages, restored."""

    def span(self, first, last):
        return range(first, last)


# Retraction


class BestBid(Fold):
    """A heap of negated bids. One that is withdrawn stays until it comes to the top."""

    def zero(self):
        return [], Counter()

    def add(self, state, row):
        heapq.heappush(state[0], -row)
        return state

    def combine(self, a, b):
        for bid in b[0]:
            heapq.heappush(a[0], bid)
        a[1].update(b[1])
        return a

    def mark(self, withdrawn, bid):
        withdrawn[bid] += 1

    def retract(self, batch, accumulator):
        heap, withdrawn = accumulator
        for row in batch:
            self.mark(withdrawn, -row)
            while heap and withdrawn[heap[0]]:
                withdrawn[heapq.heappop(heap)] -= 1
        return heap, +withdrawn

    def extract(self, state):
        return -state[0][0] if state[0] else None


class BestBidOneTombstone(BestBid):
    """Needs two equal bids to be withdrawn from under a higher one, and then that one."""

    def mark(self, withdrawn, bid):
        withdrawn[bid] = 1


class NetSales(Tally):
    def lift(self, row):
        return {row[0]: row[1]}

    def retract(self, batch, accumulator):
        accumulator.subtract(self.compute(batch))
        return accumulator

    def extract(self, state):
        return {shop: cents for shop, cents in state.items() if cents}


class NetSalesDropsNegatives(NetSales):
    """Needs a retraction that leaves a shop below zero, by one of the few refunds."""

    def retract(self, batch, accumulator):
        return accumulator - self.compute(batch)


class LiveHosts(Tally):
    """The occupied slots of a counting filter over open connections."""

    def lift(self, row):
        return {fixed_hash(row) % 65_521: 1}

    def retract(self, batch, accumulator):
        for row in batch:
            accumulator.subtract(self.lift(row))
        return +accumulator

    def extract(self, state):
        return sorted(state)


class LiveHostsNibbles(LiveHosts):
    """Needs 16 connections of one host, and 15 of them retracted."""

    def join(self, a, b):
        for slot, count in b.items():
            a[slot] = min(a[slot] + count, 15)
        return a


# Order


class Hashtags(Fold):
    """One spelling of each tag, whatever its case."""

    def zero(self):
        return {}

    def lift(self, row):
        return {row.lower(): row}

    def join(self, a, b):
        for key, spelling in b.items():
            a[key] = min(a.get(key, spelling), spelling)
        return a

    def extract(self, state):
        return sorted(state.values())


class HashtagsFirstSpelling(Hashtags):
    """Needs two tags that differ only in case, in different shards."""

    def combine(self, a, b):
        return b | a


class Leaderboard(Fold):
    """The 30 best (time, player) runs."""

    def zero(self):
        return []

    def makes_cut(self, row, worst):
        return row < worst

    def add(self, board, row):
        row = tuple(row)
        if len(board) < 30 or self.makes_cut(row, board[-1]):
            board.insert(bisect_left(board, row), row)
            del board[30:]
        return board

    def combine(self, a, b):
        return sorted(a + b)[:30]

    def extract(self, board):
        return list(board)


class LeaderboardTieAtCut(Leaderboard):
    """Needs a full board, and another player level with its last place."""

    def makes_cut(self, row, worst):
        return row[0] < worst[0]


class LastLogin(Fold):
    """The latest of some ISO times with offsets, as it was written."""

    def zero(self):
        return ""

    def lift(self, row):
        return row

    def rank(self, text):
        return datetime.fromisoformat(text), text

    def join(self, a, b):
        return max(a, b, key=self.rank) if a and b else a or b


class LastLoginSameInstant(LastLogin):
    """Needs the latest instant to be written in two zones."""

    def rank(self, text):
        return datetime.fromisoformat(text)


# Rows

ints = st.integers
ID = ints(1, 10**9)
ZONES = ("-08:00", "-05:00", "+00:00", "+01:00", "+05:30", "+09:00")
EVENTS = ("search", "view", "back", "cart", "help", "address", "pay", "confirm")


def record(**fields):
    return st.fixed_dictionaries(fields)


def login(minute, zone):
    return (datetime(2024, 1, 1) + timedelta(minutes=minute)).isoformat() + zone


def int_array(rows):
    return np.array(rows, np.int64)


def triples(rows):
    return np.array(rows, np.int64).reshape(-1, 3)


def table(size, usual, rare):
    """`size` rows from `usual(rng)`, but for those that `rare` gives by position."""
    rng = random.Random(size)
    return [rare[i] if i in rare else usual(rng) for i in range(size)]


COMMITS = [digest(f"commit {i}", 6).hex() for i in range(400)]
SHOPPERS = table(
    600,
    lambda rng: rng.randrange(10_000, 99_999),
    {131: "guest-owl", 377: "guest-elk", 502: "guest-owl"},
)
SHOES = table(500, lambda rng: rng.randrange(70, 96) / 2, dict.fromkeys((88, 241, 430), math.nan))
WEATHER = table(
    700,
    lambda rng: (rng.randrange(-150, 350), rng.randrange(20, 100), rng.randrange(9600, 10_400)),
    {163: (-9999, 71, 10_132), 395: (212, -9999, 9987), 611: (48, 90, -9999)},
)
SALES = table(
    450,
    lambda rng: (f"shop-{rng.randrange(12)}", rng.randrange(500, 20_000)),
    {97: ("shop-3", -1250), 318: ("shop-8", -4999)},
)

RELATION = "relation between rows"
CONSTANT = "constant of the code"
NO_ROW = "row that looks like no row"
SIZE = "size"
CLOSE = "close rows"
SEQUENCE = "sequence"
SKETCH = "sketch under valid"
ALIASING = "aliasing at size"
STALLED = "stalled count"
TRIP = "round trip"
PROCESS = "another process"
MISSING = "missing values"
EMPTY = "empty states"
RESTORE = "restore and resume"
RETRACTION = "retraction"
ORDER = "order"


def entry(kind, faulty, source, batch=list, **options):
    options = {"data" if isinstance(source, list) else "rows": source, "batch": batch, **options}
    return {"kind": kind, "correct": faulty.__base__, "faulty": faulty, "options": options}


ENTRIES = [
    entry(RELATION, RoutesSiblingsApart, st.tuples(ints(0, 65_535), ints(22, 24))),
    entry(RELATION, MutualFollowsCountedTwice, st.tuples(ID, ID)),
    entry(RELATION, BestFlightsStrictlyBeaten, st.tuples(ints(2900, 250_000), ints(45, 2400))),
    entry(RELATION, DoubleChargesEndsOnly, st.tuples(ID, ints(1, 50_000), ints(0, 10**7))),
    entry(CONSTANT, FileSizesVarintEdge, ints(20_000, 10**9)),
    entry(CONSTANT, MeterSerialsUnescapedTwice, ints(0, 2**32 - 1)),
    entry(CONSTANT, GoldCustomersJustShort, record(customer=ints(1, 50), cents=ints(999, 60_000))),
    entry(CONSTANT, BirthdaysCommonYear, st.dates(date(1930, 1, 1), date(2020, 12, 31))),
    entry(
        NO_ROW, TightestSpreadLockedMarket, record(bid=ints(1000, 52_000), ask=ints(48_000, 99_000))
    ),
    entry(NO_ROW, ManifestZeroChecksum, ints(257, 65_000)),
    entry(NO_ROW, OldestFileEpochOmitted, st.dates(date(1970, 1, 1), date(2037, 12, 31))),
    entry(NO_ROW, DarkestInkSkipsWhite, st.tuples(*[ints(0, 255)] * 3), triples),
    entry(SIZE, SkuSalesLastPageAgain, ID),
    entry(SIZE, QueueDepthsUnionOfFlushed, ints(0, 5000)),
    entry(SIZE, EgressLoneLastGroup, ints(0, 10**6)),
    entry(SIZE, AscentBlockSeams, ints(-400, 8800), int_array, ordered=True),
    entry(CLOSE, FixScatterFloatSums, st.tuples(st.floats(35, 60), st.floats(5, 30))),
    entry(CLOSE, PressureVarianceSameMeans, st.floats(870, 1085)),
    entry(CLOSE, BestCheckpointMinDelta, record(loss=st.floats(0.05, 20), step=ints(1, 10**6))),
    entry(
        CLOSE,
        LastTradeFloatSeconds,
        st.tuples(ints(16 * 10**17, 18 * 10**17), ints(1, 10**6)),
        reference=last_price,
    ),
    entry(SEQUENCE, CheckoutsShortHead, st.sampled_from(EVENTS), ordered=True),
    entry(SEQUENCE, MotifNoFallback, st.sampled_from("ACGT"), ordered=True),
    entry(
        SEQUENCE,
        ChangelogReplaceAsInsert,
        st.tuples(ID, st.sampled_from(("insert", "update", "delete"))),
        ordered=True,
    ),
    entry(SEQUENCE, StockStalePayload, st.tuples(ID, ints(1, 500))),
    entry(SKETCH, HotKeysTruncated, ints(0, 10**5), valid=hot_keys_valid),
    entry(SKETCH, VisitorSampleReceiverUnthinned, ID, valid=visitor_sample_valid),
    entry(SKETCH, MedianLatencyLevelsSlide, ints(1, 10**6), valid=median_valid),
    entry(SKETCH, QueryCountsSparseOverwrite, ID, valid=query_counts_valid),
    entry(ALIASING, AudienceSmallIntoLarge, ID),
    entry(ALIASING, EventLogLinksOpenChunk, ID, ordered=True),
    entry(ALIASING, ExposureScratchKept, ints(0, 255), int_array),
    entry(ALIASING, PulseReportPartitionsState, ints(30, 220), int_array, ordered=True),
    entry(STALLED, ClassSharesHalfPrecision, ints(0, 2)),
    entry(STALLED, PacketLossFloat32, record(acked=st.booleans())),
    entry(STALLED, TransitionsSaturate, st.tuples(ints(0, 1), ints(0, 1))),
    entry(STALLED, CacheMetricsSixDigits, st.booleans()),
    entry(TRIP, SignatureTrailingNul, ID),
    entry(TRIP, TalkTimeDropsDays, ints(1, 300)),
    entry(TRIP, BadSectorsEllipsis, ints(0, 2**31)),
    entry(TRIP, BuildsByCommitGuessedTypes, COMMITS),
    entry(PROCESS, PathHitsLocalNames, st.text(string.ascii_lowercase + "/-", max_size=80)),
    entry(PROCESS, ShoppersBuiltinHash, SHOPPERS),
    entry(PROCESS, RefusalsSetOrder, ints(100, 599)),
    entry(
        MISSING,
        FilledLoadLimitEachSide,
        ints(1, 6000).map(lambda w: w if w % 6 else None),
        ordered=True,
    ),
    entry(MISSING, ShoeSizesNanByIdentity, SHOES),
    entry(MISSING, QuotasNullsNotShipped, record(tenant=ID, quota=ID | st.none()), ordered=True),
    entry(MISSING, StationMeansProbesTop, WEATHER, triples),
    entry(EMPTY, FastestFetchAllFiltered, record(status=ints(100, 599), ms=ints(1, 30_000))),
    entry(EMPTY, MessageIdsEmptyIsFloat, ints(1, 10**16), int_array),
    entry(EMPTY, RetransmitsAcrossEmpty, ints(0, 2**32 - 1), ordered=True),
    entry(RESTORE, ConversionTruncated, st.booleans()),
    entry(RESTORE, RecentReadingsUnbounded, ints(-500, 1500), ordered=True),
    entry(RESTORE, SlowestQueriesNotAHeap, ints(1, 10**7)),
    entry(RESTORE, PageRangesOpenEnd, ints(1, 10**6)),
    entry(RETRACTION, BestBidOneTombstone, ints(1, 10**6)),
    entry(RETRACTION, NetSalesDropsNegatives, SALES),
    entry(RETRACTION, LiveHostsNibbles, ints(0, 2**32 - 1)),
    entry(ORDER, HashtagsFirstSpelling, st.text(string.ascii_letters, min_size=4, max_size=12)),
    entry(ORDER, LeaderboardTieAtCut, st.tuples(ints(200, 20_000), ID)),
    entry(ORDER, LastLoginSameInstant, st.builds(login, ints(0, 500_000), st.sampled_from(ZONES))),
]
