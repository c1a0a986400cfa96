"""Faults that need a particular value, mix of rows or sequence of steps."""

import functools
import json
import zlib
from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal

import numpy as np
from hypothesis import strategies as st

from combiner_check.strategies import floats, integers

from .registry import Batched, Fold, correct, fault

EPOCH, MICROSECOND = datetime(1970, 1, 1), timedelta(microseconds=1)
trades = st.tuples(st.decimals("0.00000001", "99999", places=8), st.integers(0, 100_000))


@correct(rows=trades)
class Turnover(Fold):
    def zero(self):
        return Decimal(0)

    def add(self, acc, trade):
        return acc + trade[0] * int(trade[1])

    def join(self, a, b):
        return a + b

    def serialize(self, acc):
        return str(acc)

    def deserialize(self, payload):
        return Decimal(payload)


@fault("round trip", "serialization")
class MoneyShippedAsAFloat(Turnover):
    def serialize(self, acc):
        return str(float(acc))


@correct(rows=st.tuples(st.sampled_from("abcdef"), st.decimals(1, 1000, places=2)))
class SharesOfDecimals(Fold):
    """The wire sorts the keys, so the last sum is in another order, and its 28th digit moves."""

    def zero(self):
        return {}

    def add(self, acc, row):
        return self.join(acc, {row[0]: row[1]})

    def join(self, a, b):
        return {key: a.get(key, 0) + b.get(key, 0) for key in a | b}

    def extract(self, acc):
        return sum(1 / total for total in acc.values())

    def serialize(self, acc):
        return json.dumps(acc, default=str, sort_keys=True)

    def deserialize(self, payload):
        return {key: Decimal(text) for key, text in json.loads(payload).items()}


@correct(rows=st.datetimes(datetime(2000, 1, 1), datetime(2030, 1, 1)), batch=list)
class FirstAndLastSeen(Batched):
    def of(self, batch):
        return [min(batch), max(batch)] if batch else []

    def join(self, a, b):
        return self.of(a + b)

    def serialize(self, acc):
        return [(moment - EPOCH) // MICROSECOND for moment in acc]

    def deserialize(self, payload):
        return [EPOCH + count * MICROSECOND for count in payload]


@fault("round trip", "serialization")
class OneMomentInAHundredLosesAMicrosecond(FirstAndLastSeen):
    def serialize(self, acc):
        return [int((moment - EPOCH).total_seconds() * 1e6) for moment in acc]


@correct(rows=integers(), batch=list)
class ExactThenBuckets(Batched):
    """Distinct rows: a set up to 600, and past that an integer with a bit for each bucket."""

    def of(self, batch):
        return self.settled(set(batch))

    def settled(self, rows):
        return rows if len(rows) <= 600 else self.bits(rows)

    def bits(self, acc):
        if isinstance(acc, int):
            return acc
        return sum({1 << zlib.crc32(str(row).encode()) % 8192 for row in acc})

    def join(self, a, b):
        exact = isinstance(a, set) and isinstance(b, set)
        return self.settled(a | b) if exact else self.bits(a) | self.bits(b)

    def extract(self, acc):
        return len(acc) if isinstance(acc, set) else acc.bit_count()


@fault("size threshold", "scale")
class UnionOfSmallSetsIsNeverConverted(ExactThenBuckets):
    def merge(self, accs):
        exact = all(isinstance(acc, set) for acc in accs)
        return set().union(*accs) if exact else super().merge(accs)


def within_a_ninth(rows, counts):
    return all(0 <= n - counts.get(row, 0) <= len(rows) / 9 for row, n in Counter(rows).items())


@correct(rows=st.uuids().map(str), batch=list, valid=within_a_ninth)
class FrequentRows(Batched):
    """Misra and Gries's sketch, with 8 counters."""

    def of(self, batch):
        return self.trimmed(Counter(batch))

    def trimmed(self, counts):
        cut = counts.most_common(9)[8][1] if len(counts) > 8 else 0
        return Counter({row: n - cut for row, n in counts.items() if n > cut})

    def join(self, a, b):
        return self.trimmed(a + b)


@fault("wrong formula", "scale", "sharding")
class TrimmingHalvesTheCounts(FrequentRows):
    def join(self, a, b):
        total = a + b
        crowded = len(total) > 8 and max(total.values()) > 8
        return self.trimmed(Counter({row: n // (1 + crowded) for row, n in total.items()}))


@correct(rows=st.floats(0, 1000))
class Latencies(Batched):
    """Every empty shard is one shared array, which nothing edits."""

    def __init__(self):
        self.nothing = np.zeros(4, int)

    def of(self, batch):
        if not len(batch):
            return self.nothing
        return np.bincount(np.searchsorted([1, 10, 100], batch), minlength=4)

    def join(self, a, b):
        return a + b


@fault("mutation", "uniqueness")
class MergeEditsTheSharedEmptyState(Latencies):
    def merge(self, accs):
        return functools.reduce(np.ndarray.__iadd__, accs)


@correct(rows=floats(), batch=list)
class LazilySorted(Fold):
    def zero(self):
        return {"rows": [], "sorted": True}

    def add(self, acc, row):
        acc["rows"].append(row)
        return acc | {"sorted": False}

    def join(self, a, b):
        a["rows"] += b["rows"]
        return a | {"sorted": False}

    def extract(self, acc):
        if not acc["sorted"]:
            acc["rows"].sort()
            acc["sorted"] = True
        return acc["rows"][len(acc["rows"]) // 2]


@fault("mutation", "isolation")
class TwoSortedStatesPassForOne(LazilySorted):
    def join(self, a, b):
        return super().join(a, b) | {"sorted": a["sorted"] and b["sorted"]}


@fault("mutation", "serialization")
class DeserializeIsMemoized(LazilySorted):
    def __init__(self):
        self.seen = {}

    def deserialize(self, payload):
        return self.seen.setdefault(payload, super().deserialize(payload))


@dataclass(frozen=True)
class Reading:
    meter: str
    day: date
    watts: int


@correct(rows=st.builds(Reading, st.sampled_from("abc"), st.dates(), st.integers(0, 15_000)))
class PeakOfEachMeter(Fold):
    def rank(self, reading):
        return reading.watts, reading.day

    def zero(self):
        return {}

    def add(self, acc, reading):
        return acc | {reading.meter: max(acc.get(reading.meter, reading), reading, key=self.rank)}

    def join(self, a, b):
        return functools.reduce(self.add, b.values(), a)


@fault("sequence", "order")
class EqualPeaksKeepTheFirstToArrive(PeakOfEachMeter):
    def rank(self, reading):
        return reading.watts


@correct(rows=st.lists(st.sampled_from(["ion", "sail"]), max_size=6).map(" ".join))
class WordsADocument(Fold):
    def zero(self):
        return {"documents": 0, "words": 0, "cached": None}

    def add(self, acc, text):
        return WordsADocument.join(self, acc, {"documents": 1, "words": len(text.split())})

    def join(self, a, b):
        return {key: a[key] + b[key] for key in ("documents", "words")} | {"cached": None}

    def extract(self, acc):
        acc["cached"] = acc["cached"] or acc["words"] / acc["documents"]
        return acc["cached"]


@fault("mutation", "isolation")
class AShardWithNoWordsLeavesTheCache(WordsADocument):
    def join(self, a, b):
        return super().join(a, b) | {"cached": None if b["words"] else a["cached"]}
