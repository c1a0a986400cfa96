"""Combiners from geometry, genomics, finance, networking, graphs and logs."""

import hashlib
import itertools
import json
import math
import zlib
from collections import Counter, defaultdict, namedtuple
from datetime import date
from decimal import Decimal

import numpy as np
from hypothesis import strategies as st

from combiner_check import valid

from .registry import Batched, Fold, correct, fault

points = st.tuples(st.integers(-50, 50), st.integers(-50, 50))


@correct(rows=points, batch=list)
class ConvexHull(Batched):
    def of(self, batch):
        ordered = sorted(set(batch))
        return sorted({*self.chain(ordered), *self.chain(ordered[::-1])})

    def chain(self, ordered):
        hull = []
        for x, y in ordered:
            while len(hull) > 1:
                (ax, ay), (bx, by) = hull[-2:]
                if (bx - ax) * (y - ay) > (by - ay) * (x - ax):
                    break
                hull.pop()
            hull.append((x, y))
        return hull

    def join(self, a, b):
        return self.of(a + b)


@fault("round trip", "serialization")
class HullComesBackAsLists(ConvexHull):
    def deserialize(self, payload):
        return json.loads(json.dumps(super().deserialize(payload)))


@correct(rows=st.floats(0, 360))
class MeanHeading(Batched):
    def of(self, batch):
        return np.exp(1j * np.radians(batch)).sum()

    def join(self, a, b):
        return a + b

    def extract(self, acc):
        return math.degrees(np.angle(acc)) % 360


@fault("wrong formula", "sharding")
class HeadingsMergedAsUnitVectors(MeanHeading):
    def merge(self, accs):
        return sum(acc / abs(acc) if acc else acc for acc in accs)


@correct(rows=st.text("ACGT", max_size=8), ordered=True)
class LongestRunOfA(Fold):
    """(length, run at the start, run at the end, best run)."""

    def zero(self):
        return (0, 0, 0, 0)

    def add(self, acc, read):
        for base in read:
            acc = LongestRunOfA.join(self, acc, (1, *[int(base == "A")] * 3))
        return acc

    def join(self, a, b):
        start = a[1] + b[1] if a[1] == a[0] else a[1]
        end = a[2] + b[2] if b[2] == b[0] else b[2]
        return (a[0] + b[0], start, end, max(a[3], b[3], a[2] + b[1]))

    def extract(self, acc):
        return acc[3]


@fault("sequence", "sharding")
class RunsDoNotCrossAWholeShard(LongestRunOfA):
    def join(self, a, b):
        return (a[0] + b[0], a[1], b[2], max(a[3], b[3], a[2] + b[1]))


@correct(rows=st.text("ACGTN", max_size=12))
class KmerSketch(Fold):
    hash = staticmethod(lambda kmer: zlib.crc32(kmer.encode()))

    def zero(self):
        return np.zeros(32, int)

    def add(self, acc, read):
        for start in range(len(read) - 2):
            acc[self.hash(read[start : start + 3]) % 32] += 1
        return acc

    def join(self, a, b):
        return a + b


@fault("another process", "process")
class KmerSketchOnBuiltinHash(KmerSketch):
    hash = staticmethod(hash)


@fault("count overflow", "scale")
class KmerCountsIn16Bits(KmerSketch):
    def zero(self):
        return np.zeros(32, np.uint16)


Bar = namedtuple("Bar", "open high low close")
trades = st.tuples(st.integers(0, 10**6), st.floats(1, 500))


@correct(rows=trades, batch=list, unique_by=lambda trade: trade[0])
class Candle(Fold):
    def zero(self):
        return ()

    def add(self, acc, trade):
        return Candle.join(self, acc, (trade, trade[1], trade[1], trade))

    def join(self, a, b):
        if not a or not b:
            return a or b
        return (min(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), max(a[3], b[3]))

    def extract(self, acc):
        return Bar(acc[0][1], acc[1], acc[2], acc[3][1])


@fault("wrong formula", "sharding", "order")
class CloseComesFromTheLastShard(Candle):
    def join(self, a, b):
        return (*super().join(a, b)[:3], b[3]) if b else a


@correct(rows=st.floats(-0.2, 0.2), ordered=True)
class Drawdown(Fold):
    """(total, highest prefix, lowest prefix, worst fall) of log returns."""

    def zero(self):
        return (0.0, 0.0, 0.0, 0.0)

    def add(self, acc, row):
        return Drawdown.join(self, acc, (row, max(row, 0), min(row, 0), max(-row, 0)))

    def join(self, a, b):
        fall = max(a[3], b[3], a[1] - a[0] - b[2])
        return (a[0] + b[0], max(a[1], a[0] + b[1]), min(a[2], a[0] + b[2]), fall)

    def extract(self, acc):
        return 1 - math.exp(-acc[3])


@fault("wrong formula", "sharding")
class DrawdownWithinShardsOnly(Drawdown):
    def join(self, a, b):
        return (*super().join(a, b)[:3], max(a[3], b[3]))


@correct(
    rows=st.tuples(st.sampled_from(["EUR", "USD"]), st.decimals(-999, 999, places=3)), batch=list
)
class Ledger(Fold):
    def zero(self):
        return defaultdict(Decimal)

    def add(self, acc, entry):
        acc[entry[0]] += entry[1]
        return acc

    def join(self, a, b):
        return self.compute(list(b.items()), a)

    def extract(self, acc):
        return dict(acc)

    def restore(self, output):
        return defaultdict(Decimal, output)


@fault("round trip", "serialization")
class LedgerShipsInCents(Ledger):
    def serialize(self, acc):
        return super().serialize(defaultdict(Decimal, {k: round(v, 2) for k, v in acc.items()}))


@fault("sequence", "resume")
class RestoredLedgerTakesNoNewCurrency(Ledger):
    def restore(self, output):
        return dict(output)


@correct(rows=st.tuples(st.integers(0, 200), st.integers(1, 20)), batch=list)
class CoveredTime(Batched):
    def of(self, batch):
        return self.join([], [(start, start + length) for start, length in batch])

    def join(self, a, b):
        spans = []
        for start, end in sorted(a + b):
            if spans and start <= spans[-1][1]:
                spans[-1] = (spans[-1][0], self.end(spans[-1][1], end))
            else:
                spans.append((start, end))
        return spans

    end = staticmethod(max)


@fault("wrong formula", "sharding")
class NestedSpanShortensItsParent(CoveredTime):
    def merge(self, accs):
        shortening = CoveredTime()
        shortening.end = lambda _, end: end
        return shortening.merge(accs)


@correct(rows=st.tuples(st.integers(0, 12), st.integers(0, 12)), batch=list)
class Components(Fold):
    def zero(self):
        return {}

    def root(self, parents, node):
        while parents.setdefault(node, node) != node:
            node = parents[node]
        return node

    def add(self, parents, edge):
        parents[self.root(parents, edge[0])] = self.root(parents, edge[1])
        return parents

    def join(self, a, b):
        return self.compute(list(b.items()), a)

    def extract(self, parents):
        groups = defaultdict(set)
        for node in parents:
            groups[self.root(parents, node)].add(node)
        return {frozenset(group) for group in groups.values()}


@fault("wrong formula", "sharding")
class ParentsAreOverwritten(Components):
    def join(self, a, b):
        return (
            b | a
            if not any(node in a and a[node] != node for node in b.values())
            else super().join(a, b)
        )


@correct(rows=st.tuples(st.sampled_from("abcd"), st.integers(0, 99)), batch=list)
class VectorClock(Fold):
    def zero(self):
        return {}

    def add(self, clock, event):
        clock[event[0]] = max(clock.get(event[0], 0), event[1])
        return clock

    def join(self, a, b):
        return self.compute(list(b.items()), a)


@fault("one-sided shards", "sharding")
class ClockDropsZeroEntries(VectorClock):
    def join(self, a, b):
        return dict(Counter(a) | Counter(b))


@correct(rows=st.binary(max_size=6), batch=list)
class SetDigest(Fold):
    def zero(self):
        return 0

    def add(self, acc, row):
        return self.join(acc, int.from_bytes(hashlib.sha256(row).digest()[:8]))

    def join(self, a, b):
        return (a + b) % 2**64

    def extract(self, acc):
        return f"{acc:016x}"


@fault("round trip", "serialization")
class DigestShipsAsADouble(SetDigest):
    def deserialize(self, payload):
        return int(float(super().deserialize(payload)))


requests = st.fixed_dictionaries(
    {"status": st.sampled_from([200, 404, 500]), "ms": st.none() | st.floats(0.1, 5000)}
)


@correct(rows=requests, batch=list)
class LatencyByStatus(Fold):
    def zero(self):
        return {}

    def add(self, acc, request):
        timed = request["ms"] is not None
        part = [1, int(timed), math.log(request["ms"]) if timed else 0.0]
        return self.join(acc, {request["status"]: part})

    def join(self, a, b):
        for status, part in b.items():
            totals = a.setdefault(status, [0, 0, 0.0])
            totals[:] = [x + y for x, y in zip(totals, part, strict=True)]
        return a

    def extract(self, acc):
        return {
            s: (n, math.exp(logs / timed) if timed else None) for s, (n, timed, logs) in acc.items()
        }


@fault("mutation", "isolation")
class AdoptsTheListOfANewStatus(LatencyByStatus):
    def join(self, a, b):
        known = {status: part for status, part in b.items() if status in a}
        return b | super().join(a, known)


@fault("missing values", "sharding")
class UntimedStatusesAreDropped(LatencyByStatus):
    def merge(self, accs):
        return super().merge(
            [accs[0], *({s: p for s, p in acc.items() if p[1]} for acc in accs[1:])]
        )


@correct(rows=st.dates(date(2024, 1, 1), date(2024, 2, 1)), batch=list)
class LongestStreak(Batched):
    def of(self, batch):
        return {day.toordinal() for day in batch}

    def join(self, a, b):
        return a | b

    def extract(self, days):
        runs = itertools.groupby(enumerate(sorted(days)), lambda pair: pair[1] - pair[0])
        return max(len(list(run)) for _, run in runs)


@fault("empty state", "empty")
class NoDaysIsADict(LongestStreak):
    def of(self, batch):
        return super().of(batch) or {}


@correct(rows=st.tuples(st.floats(-5, 5), st.floats(-5, 5)))
class LeastSquares(Batched):
    def of(self, batch):
        design = np.stack([np.ones(len(batch[0])), *batch], axis=1)
        return design.T @ design

    def join(self, a, b):
        return a + b

    def extract(self, gram):
        return np.linalg.solve(gram[:2, :2] + 1e-3 * np.eye(2), gram[:2, 2])


@fault("wrong formula", "sharding")
class RidgeAddedOnceAShard(LeastSquares):
    def of(self, batch):
        return super().of(batch) + np.diag([1e-3, 1e-3, 0]) * bool(len(batch[0]))


@correct(rows=st.floats(-math.pi, math.pi), ordered=True)
class Rotation(Fold):
    def zero(self):
        return np.eye(3)

    def add(self, acc, angle):
        c, s = math.cos(angle), math.sin(angle)
        return acc @ np.array([[0, 0, 1], [c, -s, 0], [s, c, 0]])

    def join(self, a, b):
        return a @ b


@fault("wrong formula", "sharding")
class RotationsComposedBackward(Rotation):
    def join(self, a, b):
        return b @ a


def within_a_fifth(rows, counts):
    slack = len(rows) / 5
    return all(n - slack <= counts.get(address, 0) <= n for address, n in Counter(rows).items())


@correct(rows=st.integers(0, 30).map(lambda n: f"10.0.0.{n // 3 * n % 17}"), valid=within_a_fifth)
class HeavyHitters(Fold):
    def zero(self):
        return Counter()

    def add(self, acc, address):
        return HeavyHitters.join(self, acc, Counter([address]))

    def join(self, a, b):
        counts = a + b
        cut = sorted(counts.values(), reverse=True)[4] if len(counts) > 4 else 0
        return Counter({key: n - cut for key, n in counts.items() if n > cut})


@fault("wrong formula", "sharding", "scale")
class HeavyHittersKeepTheLargerCount(HeavyHitters):
    def join(self, a, b):
        return super().join(a | b, Counter())


@correct(rows=st.floats(0.001, 1e4), valid=valid.relative_error(max, 0.02))
class LogBuckets(Batched):
    def of(self, batch):
        return Counter(np.ceil(np.log(batch) / math.log(1.02)).astype(int).tolist())

    def join(self, a, b):
        return a + b

    def extract(self, acc):
        return 1.02 ** max(acc)


@fault("size threshold", "scale")
class WireKeepsTheLowest128Buckets(LogBuckets):
    def serialize(self, acc):
        return super().serialize(Counter(dict(sorted(acc.items())[:128])))


@correct(rows=st.sampled_from("abcdefgh"))
class Entropy(Batched):
    def of(self, batch):
        return Counter(batch)

    def join(self, a, b):
        return a + b

    def extract(self, acc):
        total = acc.total()
        return math.log(total) - sum(n * math.log(n) for n in acc.values()) / total


@correct(rows=st.tuples(st.floats(5.2e6, 5.2e6 + 0.05), st.floats(4e5, 4e5 + 0.05)))
class SurveyScatter(Batched):
    """The spread of repeated position fixes, in metres, about a local origin."""

    origin = np.array([5.2e6, 4e5])

    def of(self, batch):
        local = np.stack(batch, axis=1) - self.origin
        return np.array([len(local), *local.sum(axis=0), (local**2).sum()])

    def join(self, a, b):
        return a + b

    def extract(self, acc):
        return acc[3] / acc[0] - ((acc[1:3] / acc[0]) ** 2).sum()


@fault("cancellation", "stability")
class ScatterAboutTheEquator(SurveyScatter):
    origin = np.zeros(2)


@correct(rows=st.integers(0, 255).map(lambda v: np.full((2, 2), v, np.uint8)))
class MeanImage(Batched):
    def of(self, batch):
        return (len(batch), batch.mean(axis=0) if len(batch) else 0.0)

    def join(self, a, b):
        count = a[0] + b[0]
        return (count, a[1] + (b[1] - a[1]) * (b[0] / max(count, 1)))

    def extract(self, acc):
        return acc[1].astype(np.uint8)
