"""Vocabularies, lists, heaps and histograms."""

import heapq
import json
import math
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from hypothesis import strategies as st

from combiner_check import Contract, compare, valid
from combiner_check.strategies import floats, integers, ragged, tokens

from .registry import Batched, Fold, correct, fault


@correct(rows=tokens())
class Counts(Batched):
    def of(self, batch):
        return Counter(batch)

    def join(self, a, b):
        a.update(b)
        return a

    def extract(self, acc):
        return dict(acc)

    def restore(self, output):
        return Counter(output)

    def serialize(self, acc):
        return json.dumps(list(acc.items()))

    def deserialize(self, payload):
        return Counter(dict(json.loads(payload)))


@fault("wrong formula", "sharding")
class LaterCountsOverwrite(Counts):
    def join(self, a, b):
        return Counter({**a, **b})


@fault("one-sided shards", "sharding")
class LateKeysAreDropped(Counts):
    def merge(self, accs):
        return Counter({key: sum(acc[key] for acc in accs) for key in accs[0]})


@fault("round trip", "serialization")
class WireDropsATrailingNul(Counts):
    def serialize(self, acc):
        return json.dumps(list(zip(np.array(list(acc), str).tolist(), acc.values(), strict=True)))


@fault("round trip", "serialization")
class ComesBackAsAPlainDict(Counts):
    def deserialize(self, payload):
        return dict(json.loads(payload))


@fault("round trip", "serialization")
class WireSplitsOnSpaces(Counts):
    def serialize(self, acc):
        return " ".join(acc.elements())

    def deserialize(self, payload):
        return Counter(payload.split())


@fault("mutation", "uniqueness")
class MemoizedCompute(Counts):
    def of(self, batch):
        return self.counted(tuple(batch))

    @staticmethod
    @lru_cache(maxsize=64)
    def counted(words):
        return Counter(words)


@fault("mutation", "isolation")
class MergeEmptiesItsArguments(Counts):
    def join(self, a, b):
        while b:
            key, count = b.popitem()
            a[key] += count
        return a


@correct(rows=st.integers(0, 20), batch=list)
class IntegerCounts(Counts):
    pass


@fault("round trip", "serialization")
class JsonTurnsKeysIntoText(IntegerCounts):
    def serialize(self, acc):
        return json.dumps(acc)

    def deserialize(self, payload):
        return Counter(json.loads(payload))


@correct(rows=tokens(), skip={"resume": "the answer keeps only the top words"})
class TopWords(Counts):
    def extract(self, acc):
        return sorted(acc.items(), key=lambda item: (-item[1], item[0]))[:3]

    def restore(self, output):
        return Counter(dict(output))


@fault("one-sided shards", "order")
class TiesGoToTheFirstSeen(TopWords):
    def extract(self, acc):
        return acc.most_common(3)


@fault("wrong formula", "sharding")
class EachShardKeepsItsTop(TopWords):
    def merge(self, accs):
        return super().merge([Counter(dict(self.extract(acc))) for acc in accs])


@correct(rows=tokens(), valid=valid.top_k(3), skip={"resume": "it keeps only the top words"})
class AnyTopWords(Counts):
    def extract(self, acc):
        return acc.most_common(3)

    def restore(self, output):
        return Counter(dict(output))


@fault("wrong formula", "sharding")
class TopWordsByLargestShard(AnyTopWords):
    def join(self, a, b):
        return a | b


@correct(rows=tokens(), compare=compare.unordered)
class DistinctInArrivalOrder(Counts):
    restore = None

    def extract(self, acc):
        return list(acc)


@correct(rows=ragged())
class Idf(Batched):
    def of(self, batch):
        return (len(batch), Counter(word for document in batch for word in set(document)))

    def join(self, a, b):
        return (a[0] + b[0], a[1] + b[1])

    def extract(self, acc):
        return {word: math.log(1 + acc[0] / (1 + count)) for word, count in acc[1].items()}


@fault("one-sided shards", "sharding")
class ShardsOfBlankDocumentsAreSkipped(Idf):
    def merge(self, accs):
        return super().merge([acc for acc in accs if acc[1]] or accs)


@correct(rows=floats(), batch=list)
class Median(Batched):
    """It keeps rows in arrival order, sorts them when read, and raises when empty."""

    def of(self, batch):
        return list(batch)

    def join(self, a, b):
        a.extend(b)
        return a

    def extract(self, acc):
        acc.sort()
        return (acc[(len(acc) - 1) // 2] + acc[len(acc) // 2]) / 2


@fault("mutation", "isolation")
class AdoptsTheCallersList(Median):
    def of(self, batch):
        return batch


@fault("mutation", "isolation")
class MergeAdoptsAList(Median):
    def join(self, a, b):
        return super().join(a, b) if a else b


@fault("wrong formula", "sharding")
class MedianOfMedians(Median):
    def merge(self, accs):
        return [self.extract(acc) for acc in accs if acc]


@fault("round trip", "serialization")
class OneItemComesBackBare(Median):
    def serialize(self, acc):
        return json.dumps(acc[0] if len(acc) == 1 else acc)

    def deserialize(self, payload):
        return np.array(json.loads(payload)).tolist()


@correct(rows=integers(), batch=list)
class Largest(Fold):
    def zero(self):
        return []

    def add(self, heap, row):
        (heapq.heappush if len(heap) < 3 else heapq.heappushpop)(heap, row)
        return heap

    def join(self, a, b):
        return self.compute(b, a)

    def extract(self, heap):
        return sorted(heap)


@fault("mutation", "isolation")
class ReadingDrainsTheHeap(Largest):
    def extract(self, heap):
        return [heapq.heappop(heap) for _ in range(len(heap))]


@fault("sequence", "sharding")
class MergeBreaksTheHeapOrder(Largest):
    def merge(self, heaps):
        return heapq.nlargest(3, (row for heap in heaps for row in heap))


@fault("sequence", "serialization")
class WireBreaksTheHeapOrder(Largest):
    def serialize(self, heap):
        return super().serialize(sorted(heap, reverse=True))


@correct(rows=integers(), batch=list, contract=Contract(extract_consumes=True))
class LargestThatMayDrain(Largest):
    extract = ReadingDrainsTheHeap.extract


@correct(rows=tokens(), ordered=True)
class Concatenation(Batched):
    def of(self, batch):
        return "".join(batch)

    def join(self, a, b):
        return a + b


@fault("wrong formula", "sharding")
class MergePrepends(Concatenation):
    def merge(self, accs):
        return "".join(reversed(accs))


@correct(rows=st.tuples(tokens(), st.integers(0, 5)))
class BestKey(Fold):
    def zero(self):
        return ()

    def add(self, acc, row):
        return self.join(acc, (int(row[1]), row[0]))

    def join(self, a, b):
        return max(a, b)


@fault("one-sided shards", "order")
class TiedScoresGoToTheFirst(BestKey):
    def join(self, a, b):
        return max(a, b, key=lambda acc: acc[:1])


@correct(rows=st.tuples(st.integers(0, 1000), tokens()), unique_by=lambda row: row[0])
class Latest(Fold):
    def zero(self):
        return (-1, None)

    def add(self, acc, row):
        return self.join(acc, row)

    def join(self, a, b):
        return max(a, b, key=lambda acc: acc[0])


@fault("wrong formula", "order")
class LatestIsWhateverCameLast(Latest):
    def join(self, a, b):
        return b if b[0] >= 0 else a


@dataclass
class Bins:
    counts: np.ndarray
    width: float = 1.0
    merged: bool = False


@correct(rows=st.floats(0, 100))
class Histogram(Fold):
    def compute(self, batch, accumulator=None):
        acc = accumulator or Bins(np.zeros(5, int), width=25.0)
        acc.counts += np.bincount(np.minimum(batch // acc.width, 4).astype(int), minlength=5)
        return acc

    def merge(self, accs):
        return Bins(sum(acc.counts for acc in accs), accs[0].width, merged=True)

    def extract(self, acc):
        return acc.counts  # a live view


@fault("sequence", "sharding")
class MergeLosesTheBinWidth(Histogram):
    def merge(self, accs):
        return Bins(sum(acc.counts for acc in accs))


@fault("sequence", "serialization")
class MergeThenSerializeFails(Histogram):
    def merge(self, accs):
        merged = super().merge(accs)
        merged.merged = (acc for acc in accs)
        return merged


@fault("round trip", "serialization")
class WireLosesTheBinWidth(Histogram):
    def serialize(self, acc):
        return super().serialize(Bins(acc.counts))


@correct(rows=st.integers(0, 50), batch=list)
class DistinctSet(Batched):
    def of(self, batch):
        return frozenset(batch)

    def join(self, a, b):
        return a | b


@fault("wrong formula", "sharding")
class SymmetricDifference(DistinctSet):
    def join(self, a, b):
        return a ^ b


@correct(rows=st.booleans() | st.text(max_size=2) | st.none())
class RowCount(Batched):
    """Equal counts are one interned object."""

    def of(self, batch):
        return len(batch)

    def join(self, a, b):
        return a + b


@fault("uneven shards", "sharding")
class CountsShardsTimesTheFirstSize(RowCount):
    def merge(self, accs):
        return accs[0] * len(accs)


@correct(rows=integers(), batch=list)
class BufferedSum(Fold):
    """Reading flushes the buffer."""

    def zero(self):
        return {"total": 0, "buffer": []}

    def add(self, acc, row):
        acc["buffer"].append(row)
        if len(acc["buffer"]) == 3:
            self.extract(acc)
        return acc

    def join(self, a, b):
        return self.add(a, b["total"] + sum(b["buffer"]))

    def extract(self, acc):
        acc.update(total=acc["total"] + sum(acc["buffer"]), buffer=[])
        return acc["total"]


@fault("sequence", "serialization")
class WireForgetsTheBuffer(BufferedSum):
    def serialize(self, acc):
        return super().serialize(acc | {"buffer": []})


@fault("sequence", "sharding")
class MergeForgetsFlushedRows(BufferedSum):
    def join(self, a, b):
        return self.compute(b["buffer"], a)
