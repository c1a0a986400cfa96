"""Faults that rows and plans drawn blindly almost never reach."""

import json
import math
import statistics
from collections import Counter
from fractions import Fraction
from functools import reduce

import numpy as np
from hypothesis import strategies as st

from combiner_check import valid
from combiner_check.strategies import floats, integers, label_pairs

from .registry import Batched, Fold, correct, fault

RELATION, CONSTANT = "a relation between rows", "a constant of the code"
NO_ROW, SIZE, CLOSE = "a row that looks like no row", "a size", "close rows, unasked"
SEQUENCE, SKETCH = "a sequence", "sketches under valid"
ALIASING, STALLED = "aliasing at size", "a stalled count"


def joined(spans, near):
    result = []
    for start, end in sorted(spans):
        if result and near(start - result[-1][1]):
            result[-1] = (result[-1][0], max(end, result[-1][1]))
        else:
            result.append((start, end))
    return result


@correct(rows=st.integers(0, 10**9), batch=list)
class Sessions(Batched):
    def of(self, batch):
        return self.join([], [(time, time) for time in batch])

    def join(self, a, b):
        return joined(a + b, lambda gap: gap <= 1800)


@fault(RELATION, "sharding")
class MergeSplitsAtExactlyTheGap(Sessions):
    def merge(self, accs):
        return joined([span for acc in accs for span in acc], lambda gap: gap < 1800)


@correct(rows=st.tuples(st.integers(0, 10**9), st.integers(1, 10**6)), batch=list)
class ByteRanges(Batched):
    def of(self, batch):
        return self.join([], [(start, start + length) for start, length in batch])

    def join(self, a, b):
        return joined(a + b, lambda gap: gap <= 0)


@fault(RELATION, "sharding")
class TouchingRangesStayApart(ByteRanges):
    def merge(self, accs):
        return joined([span for acc in accs for span in acc], lambda gap: gap < 0)


@correct(rows=st.tuples(st.integers(0, 10**9), st.integers(0, 10**9), integers()), batch=list)
class LatestByKey(Batched):
    def rank(self, row):
        return row[1:]

    def of(self, batch):
        return {row[0]: row for row in sorted(batch, key=self.rank)}

    def join(self, a, b):
        return self.of([*a.values(), *b.values()])


@fault(RELATION, "order")
class NoTieBreakOnIntegerKeys(LatestByKey):
    def rank(self, row):
        return row[1]


@correct(rows=st.tuples(st.uuids(), st.integers(0, 10**9), integers()), batch=list)
class LatestByUuid(LatestByKey):
    pass


@fault(RELATION, "order")
class NoTieBreakOnUuids(LatestByUuid, NoTieBreakOnIntegerKeys):
    pass


@correct(rows=st.tuples(st.integers(0, 10**9), integers().filter(bool)), batch=list)
class Positions(Fold):
    def zero(self):
        return {}

    def add(self, acc, row):
        acc[row[0]] = acc.get(row[0], 0) + row[1]
        return acc

    def join(self, a, b):
        return reduce(self.add, b.items(), a)


@fault(RELATION, "sharding")
class MergeDropsClosedPositions(Positions):
    def join(self, a, b):
        return {key: held for key, held in super().join(a, b).items() if held}


@correct(rows=st.integers(1, 10**9), batch=list)
class IdsWithTheirDouble(Batched):
    def of(self, batch):
        ids = frozenset(batch)
        return ids, sum(2 * one in ids for one in ids)

    def join(self, a, b):
        return self.of(a[0] | b[0])

    def extract(self, acc):
        return acc[1]


@fault(RELATION, "sharding")
class DoublesAcrossShardsAreMissed(IdsWithTheirDouble):
    def join(self, a, b):
        return super().join(a, b) if a[0] & b[0] else (a[0] | b[0], a[1] + b[1])


@correct(rows=integers(), batch=list)
class WholeSum(Batched):
    def of(self, batch):
        return sum(batch)

    def join(self, a, b):
        return a + b


@fault(CONSTANT, "sharding")
class ASumOf1000IsLost(WholeSum):
    def merge(self, accs):
        total = sum(accs)
        return 0 if total == 1000 else total


@fault(CONSTANT, "serialization")
class ASumOfADayShipsAsZero(WholeSum):
    def serialize(self, acc):
        return super().serialize(0 if acc == 24 * 60 * 60 else acc)


@correct(rows=st.text(), batch=list)
class LabelCounts(Batched):
    def of(self, batch):
        return Counter(batch)

    def join(self, a, b):
        return a + b


@fault(CONSTANT, "serialization")
class TheTotalSharesAKeyWithTheLabels(LabelCounts):
    def serialize(self, acc):
        return json.dumps({**acc, "__total__": acc.total()})

    def deserialize(self, payload):
        return Counter({key: n for key, n in json.loads(payload).items() if key != "__total__"})


@correct(rows=integers(), batch=list)
class Least(Batched):
    def of(self, batch):
        return min(batch, default=None)

    def join(self, a, b):
        return self.of([x for x in (a, b) if x is not None])


@fault(CONSTANT, "serialization")
class MinusOneMeansUnset(Least):
    def serialize(self, acc):
        return -1 if acc is None else acc

    def deserialize(self, payload):
        return None if payload == -1 else payload


@correct(rows=st.text(), batch=list)
class FirstWord(Least):
    pass


@fault(CONSTANT, "serialization")
class NullMeansUnset(FirstWord):
    def serialize(self, acc):
        return "null" if acc is None else acc

    def deserialize(self, payload):
        return None if payload == "null" else payload


@correct(rows=st.tuples(st.text(max_size=8), st.integers(100, 599), integers()), batch=list)
class Requests(Batched):
    def of(self, batch):
        return sorted(batch)

    def join(self, a, b):
        return sorted(a + b)


@fault(CONSTANT, "sharding")
class MergeDropsOneKindOfRequest(Requests):
    def merge(self, accs):
        return [row for row in super().merge(accs) if not self.is_a_probe(*row)]

    def is_a_probe(self, method, status, size):
        if method == "PATCH":  # noqa: SIM102
            if status == 418:
                return size == 4242
        return False


@correct(rows=st.tuples(st.integers(0, 10**6), st.integers(1, 100)), batch=list)
class Refunds(Batched):
    def of(self, batch):
        return len(batch), sum(amount for code, amount in batch if code == 70_707)

    def join(self, a, b):
        return a[0] + b[0], a[1] + b[1]


@fault(CONSTANT, "sharding")
class TwoRefundsCountAsOne(Refunds):
    def join(self, a, b):
        return a[0] + b[0], a[1] or b[1]


@correct(rows=st.tuples(st.integers(0, 1439), st.integers(-(10**6), 10**6)), batch=list)
class ClosingPrice(Batched):
    """The last minute of the day that has a row, and its highest price."""

    def zero(self):
        return 0, -math.inf

    def of(self, batch):
        return max(batch, default=self.zero())

    def join(self, a, b):
        return max(a, b)


@correct(rows=st.tuples(st.times(), st.integers(0, 10**6)), batch=list)
class OpeningPrice(Batched):
    """The first second of the day that has a row, and its lowest price."""

    def zero(self):
        return None

    def of(self, batch):
        ticks = ((t.hour * 3600 + t.minute * 60 + t.second, price) for t, price in batch)
        return min(ticks, default=self.zero())

    def join(self, a, b):
        return min((acc for acc in (a, b) if acc != self.zero()), default=self.zero())


@fault(NO_ROW, "sharding")
class FreeAtMidnightPassesForEmpty(OpeningPrice):
    def zero(self):
        return 0, 0


@fault(NO_ROW, "serialization")
class FreeAtMidnightShipsAsEmpty(ClosingPrice):
    def serialize(self, acc):
        return acc if any(acc) else None

    def deserialize(self, payload):
        return payload or self.zero()


@correct(rows=integers(), batch=list)
class VarintCount(WholeSum):
    """A count under 255 is one byte. Any other is 255 and then its digits."""

    def of(self, batch):
        return len(batch)

    def serialize(self, acc):
        return bytes([acc]) if acc < 255 else b"\xff%d" % acc

    def deserialize(self, payload):
        return payload[0] if payload[0] < 255 else int(payload[1:] or 0)


@fault(SIZE, "scale")
class ACountOf255IsTheEscape(VarintCount):
    def serialize(self, acc):
        return bytes([acc]) if acc <= 255 else super().serialize(acc)


@fault(SIZE, "scale")
class AFullPageOf100IsLost(VarintCount):
    def merge(self, accs):
        return sum(acc for acc in accs if acc != 100)


@correct(rows=st.integers(0, 10**9), batch=list)
class Visitors(Batched):
    def of(self, batch):
        return list(set(batch))

    def join(self, a, b):
        return self.of(a + b)

    def extract(self, acc):
        return len(acc)


@fault(SIZE, "scale")
class LargeShardsAreTakenForDisjoint(Visitors):
    def merge(self, accs):
        rows = [row for acc in accs for row in acc]
        return rows if len(rows) > 4096 else self.of(rows)


@correct(rows=integers(), batch=list)
class SpillingSum(Batched):
    def of(self, batch):
        return self.settled(0, batch)

    def settled(self, spilled, held):
        return (spilled + sum(held), []) if len(held) >= 10_000 else (spilled, held)

    def join(self, a, b):
        return self.settled(a[0] + b[0], a[1] + b[1])

    def extract(self, acc):
        return acc[0] + sum(acc[1])


@fault(SIZE, "scale")
class MergeForgetsTheArgumentsSpill(SpillingSum):
    def join(self, a, b):
        return self.settled(a[0], a[1] + b[1])


def mean_or_null(rows):
    known = [value for _, value in rows if value is not None]
    return sum(known) / len(known) if known else None


@correct(
    rows=st.tuples(st.integers(1, 3), st.none() | st.integers(0, 100)),
    batch=list,
    reference=mean_or_null,
)
class NullableMean(Batched):
    def of(self, batch):
        known = [value for _, value in batch if value is not None]
        return len(batch), len(known), sum(known)

    def join(self, a, b):
        return tuple(x + y for x, y in zip(a, b, strict=True))

    def extract(self, acc):
        return acc[2] / acc[1] if acc[1] else None


@fault(SIZE, "reference")
class NullTurnsToNanAt1000Rows(NullableMean):
    def extract(self, acc):
        return math.nan if acc[0] >= 1000 and not acc[1] else super().extract(acc)


@correct(rows=floats(), batch=list)
class ExactDeviation(Batched):
    number = Fraction

    def of(self, batch):
        rows = list(map(self.number, batch))
        return len(rows), sum(rows), sum(row * row for row in rows)

    def join(self, a, b):
        return tuple(x + y for x, y in zip(a, b, strict=True))

    def variance(self, n, total, squares):
        return squares / n - (total / n) ** 2 if n else 0

    def extract(self, acc):
        return math.sqrt(self.variance(*acc))


@fault(CLOSE, "stability")
class CloseRowsLoseTheirDeviation(ExactDeviation):
    number = float

    def variance(self, *sums):
        return max(super().variance(*sums), 0)


@fault(CLOSE, "stability", "sharding", "order")
class AConstantColumnHasNoRoot(ExactDeviation):
    number = float

    def extract(self, acc):
        variance = self.variance(*acc)
        return math.sqrt(variance) if variance >= 0 else math.nan


@correct(rows=floats(), batch=list)
class ExactScatter(ExactDeviation):
    def extract(self, acc):
        return float(acc[0] * self.variance(*acc))


@fault(CLOSE, "stability")
class CloseRowsLoseTheirScatter(ExactScatter):
    number = float


@correct(rows=st.sampled_from("abcdefgh"), batch="".join, ordered=True)
class Occurrences(Batched):
    """The count of a pattern, and the four rows at each end."""

    def of(self, text):
        return text.count("badge"), text[:4], text[-4:]

    def join(self, a, b):
        across = (a[2] + b[1]).count("badge")
        return a[0] + b[0] + across, (a[1] + b[1])[:4], (a[2] + b[2])[-4:]

    def extract(self, acc):
        return acc[0]


@fault(SEQUENCE, "associativity")
class AShortHeadIsNotFilledUp(Occurrences):
    def merge(self, accs):
        count, _, tail = super().merge(accs)
        return count, next((head for _, head, _ in accs if head), ""), tail


edits = st.tuples(st.sampled_from(["add", "remove"]), st.integers(0, 10**9))


@correct(rows=edits, batch=list, ordered=True)
class Members(Batched):
    """The state is the first letter of each edit, by key."""

    def of(self, batch):
        history = {}
        for edit, key in batch:
            history[key] = history.get(key, "") + edit[0]
        return history

    def join(self, a, b):
        return a | {key: self.then(a.get(key, ""), later) for key, later in b.items()}

    def then(self, earlier, later):
        return earlier + later

    def extract(self, acc):
        return {key for key, history in acc.items() if history.endswith("a")}


@fault(SEQUENCE, "sharding")
class ARemovedMemberCannotComeBack(Members):
    def then(self, earlier, later):
        return earlier if earlier.endswith("ar") else earlier + later


@correct(rows=integers(), batch=list)
class CachedPayload(Batched):
    """A state that came off the wire keeps its payload until it changes."""

    def of(self, batch):
        return sum(batch), None

    def join(self, a, b):
        return a[0] + b[0], None

    def extract(self, acc):
        return acc[0]

    def serialize(self, acc):
        return acc[1] or str(acc[0])

    def deserialize(self, payload):
        return int(payload), payload


@fault(SEQUENCE, "serialization")
class ShipMergeShipSendsTheOldPayload(CachedPayload):
    def merge(self, accs):
        return sum(total for total, _ in accs), accs[0][1]


@fault(SEQUENCE, "serialization")
class ShipComputeShipSendsTheOldPayload(CachedPayload):
    def compute(self, batch, accumulator=None):
        return super().compute(batch, accumulator)[0], accumulator and accumulator[1]


@correct(rows=st.integers(0, 10**6), batch=list, valid=valid.rank_error([0.1, 0.5, 0.9], 0.05))
class Deciles(Batched):
    """Weighted rows. It is exact, so the twins' only errors are their shortcuts in merge."""

    def of(self, batch):
        return Counter(batch)

    def join(self, a, b):
        a.update(b)
        return a

    def extract(self, acc):
        values = sorted(acc)
        ranks = np.cumsum([acc[value] for value in values], dtype=float)
        return [values[ranks.searchsorted(q * ranks[-1])] for q in (0.1, 0.5, 0.9) if values]


def reweighted(acc, factor):
    return Counter({value: weight * factor for value, weight in acc.items()})


@fault(SKETCH, "scale")
class ATinyArgumentTakesTheReceiversLevel(Deciles):
    def join(self, a, b):
        lopsided = a.total() > 200 * b.total()
        return super().join(a, reweighted(b, a.total() // 4) if lopsided else b)


@fault(SKETCH, "scale")
class ATinyReceiverTakesTheArgumentsLevel(Deciles):
    def join(self, a, b):
        lopsided = b.total() > 200 * a.total()
        return super().join(reweighted(a, b.total() // 4) if lopsided else a, b)


@fault(SKETCH, "scale")
class LargeShardsAreTakenToBeAlike(Deciles):
    def join(self, a, b):
        if min(len(a), len(b)) < 500:
            return super().join(a, b)
        return reweighted(a, 1 + b.total() / a.total())


@fault(SKETCH, "scale")
class OneRowMergesStopAt200(Deciles):
    def join(self, a, b):
        return a if len(a) >= 200 and b.total() == 1 else super().join(a, b)

    def compute(self, batch, accumulator=None):
        return Deciles.join(self, accumulator or Counter(), batch)


@fault(SKETCH, "scale")
class AWideMergeKeepsEachShardsMedian(Deciles):
    def merge(self, accs):
        if len(accs) > 16:
            accs = [Counter({statistics.median_low(acc): acc.total()}) for acc in accs if acc]
        return super().merge(accs or [Counter()])


def within_a_thirteenth(rows, counts):
    return all(0 <= n - counts.get(row, 0) <= len(rows) / 13 for row, n in Counter(rows).items())


@correct(rows=st.integers(0, 10**9), batch=list, valid=within_a_thirteenth)
class TwelveCounters(Batched):
    """Misra and Gries's sketch."""

    def of(self, batch):
        return self.trimmed(Counter(batch), 12)

    def trimmed(self, counts, k):
        cut = counts.most_common(k + 1)[k][1] if len(counts) > k else 0
        return Counter({row: n - cut for row, n in counts.items() if n > cut})

    def join(self, a, b):
        return self.trimmed(a + b, 12)


@fault(SKETCH, "scale")
class MergeCutsAtTheTwelfthHeavyKey(TwelveCounters):
    def join(self, a, b):
        heavy = sum(n >= 4 for n in (a + b).values())
        return self.trimmed(a + b, 11 if heavy >= 12 else 12)


def distinct(rows):
    return len(set(rows))


@correct(rows=st.integers(0, 10**9), batch=list, valid=valid.relative_error(distinct, 0.05))
class SparseOrDense(Batched):
    """Distinct rows: a set up to 128, and then a sorted array."""

    def of(self, batch):
        rows = set(batch)
        return rows if len(rows) <= 128 else np.array(sorted(rows))

    def join(self, a, b):
        return self.of([*a, *b])

    def extract(self, acc):
        return len(acc)


@fault(SKETCH, "scale")
class ADenseReceiverKeepsOneSparseArgument(SparseOrDense):
    def merge(self, accs):
        if isinstance(accs[0], np.ndarray):
            sparse = [acc for acc in accs if isinstance(acc, set) and acc]
            accs = [acc for acc in accs if isinstance(acc, np.ndarray)] + sparse[-1:]
        return super().merge(accs)


@correct(rows=st.integers(0, 10**9), batch=list)
class SeenIds(Batched):
    def of(self, batch):
        return set(batch)

    def join(self, a, b):
        a |= b
        return a


@fault(ALIASING, "scale")
class MergeSharesASetPast32Items(SeenIds):
    def join(self, a, b):
        return b if len(b) > 32 and a <= b else super().join(a, b)


@fault(ALIASING, "scale")
class MergeGrowsTheLargerSetPast100Items(SeenIds):
    def join(self, a, b):
        return super().join(b, a) if len(b) > max(len(a), 100) else super().join(a, b)


@correct(rows=integers(), batch=list)
class Chunks(Fold):
    def compute(self, batch, accumulator=None):
        chunks = accumulator or [[]]
        chunks[-1].extend(batch)
        return chunks

    def merge(self, accs):
        return [[row for acc in accs for chunk in acc for row in chunk]]

    def extract(self, acc):
        return sorted(row for chunk in acc for row in chunk)


@fault(ALIASING, "scale", "isolation")
class MergeKeepsLiveListsPast10Arguments(Chunks):
    def merge(self, accs):
        return [chunk for acc in accs for chunk in acc] if len(accs) > 10 else super().merge(accs)


@correct(rows=label_pairs())
class Accuracy(Batched):
    dtype = np.int64

    def of(self, batch):
        return np.bincount(2 * batch[0] + batch[1], minlength=4).astype(self.dtype)

    def join(self, a, b):
        return a + b

    def extract(self, acc):
        return float(acc[0] + acc[3]) / max(float(acc.sum()), 1)


@fault(STALLED, "scale")
class ConfusionCountsInSinglePrecision(Accuracy):
    dtype = np.float32


@correct(rows=st.booleans(), batch=list)
class HitRate(Batched):
    number = int

    def of(self, batch):
        return self.number(sum(batch)), len(batch)

    def join(self, a, b):
        return a[0] + b[0], a[1] + b[1]

    def extract(self, acc):
        return float(acc[0]) / max(acc[1], 1)


@fault(STALLED, "scale")
class HitsInSinglePrecision(HitRate):
    number = np.float32


@fault(STALLED, "scale")
class CountsABatchInHalfPrecision(Accuracy):
    def of(self, batch):
        cells = np.eye(4)[2 * batch[0] + batch[1]]
        return np.cumsum(cells, axis=0, dtype=np.float16).max(axis=0, initial=0).astype(int)


@correct(rows=st.tuples(st.integers(0, 10**7), st.integers(0, 10**7)), batch=list)
class BiggestMove(Batched):
    def of(self, batch):
        return max(((abs(b - a), b - a) for a, b in batch), default=(-1, 0))

    def join(self, a, b):
        return max(a, b)


@fault("a row and its mirror", "sharding", "order")
class RiseAndFallTie(BiggestMove):
    def merge(self, accs):
        return max(accs, key=lambda move: move[:1])


@correct(rows=st.text(max_size=8), batch=list)
class Names(Batched):
    encoding = "utf-8"

    def of(self, batch):
        return set(batch)

    def join(self, a, b):
        return a | b

    def serialize(self, acc):
        return [name.encode() for name in acc]

    def deserialize(self, payload):
        return {name.decode(self.encoding) for name in payload}


@fault("lost on the wire", "serialization")
class StripsAByteOrderMark(Names):
    encoding = "utf-8-sig"


@correct(rows=st.none() | st.tuples(integers(), integers()), batch=list)
class PairsOrNothing(Batched):
    def of(self, batch):
        return sum(row is None for row in batch)

    def join(self, a, b):
        return a + b


@fault("past a size", "scale")
class LosesALastGroupOfOne(HitRate):
    def merge(self, accs):
        groups = [accs[start : start + 90] for start in range(0, max(len(accs) - 1, 1), 90)]
        return super().merge(list(map(super().merge, groups)))
