"""Faults that need another process, many rows, huge counts or cancellation; and sketches."""

import hashlib
import math
import random
import statistics
import struct
import zlib
from collections import Counter

import numpy as np
from hypothesis import strategies as st

from combiner_check import valid
from combiner_check.strategies import floats, integers, large_offsets, tokens

from .collections_ import RowCount
from .moments import Mean, Variance
from .registry import Batched, Fold, correct, fault
from .rounding import VarianceOfMoments, VarianceOfTimestamps, VarianceOfWholeTimestamps


@correct(rows=tokens())
class BloomFilter(Fold):
    def hash(self, word):
        return zlib.crc32(word.encode())

    def zero(self):
        return 0

    def add(self, bits, word):
        return bits | 1 << self.hash(word) % 512

    def join(self, a, b):
        return a | b

    def extract(self, bits):
        return bits.bit_count()


@fault("another process", "process")
class BloomFilterOnBuiltinHash(BloomFilter):
    hash = staticmethod(hash)


@correct(rows=tokens())
class Vocabulary(Batched):
    def of(self, batch):
        return set(batch)

    def join(self, a, b):
        return a | b

    def extract(self, acc):
        return sorted(acc)


@fault("another process", "process")
class VocabularyInHashOrder(Vocabulary):
    def extract(self, acc):
        return sorted(acc, key=hash)


@correct(rows=floats(), batch=list)
class ConfiguredMean(Mean):
    def __init__(self):
        self.fields = 2

    def merge(self, accs):
        return [sum(acc[field] for acc in accs) for field in range(self.fields)]


@fault("another process", "process")
class LearnsItsShapeFromInput(ConfiguredMean):
    def __init__(self):
        self.fields = None

    def of(self, batch):
        self.fields = 2
        return super().of(batch)


@correct(rows=tokens())
class InternedWords(Vocabulary):
    def of(self, batch):
        return {word.encode() for word in batch}

    def extract(self, acc):
        return len(acc)


@fault("another process", "process")
class IdsFromATableOnTheCombiner(InternedWords):
    def __init__(self):
        self.ids = {}

    def of(self, batch):
        return {self.ids.setdefault(word, len(self.ids)) for word in batch}


@correct(rows=integers(), batch=list)
class SparseThenDense(Fold):
    """A set of buckets that becomes a bitmap once it holds more than `limit`."""

    limit = 100

    def zero(self):
        return set()

    def add(self, acc, row):
        bucket = row * 2654435761 % 8191
        if isinstance(acc, int):
            return acc | 1 << bucket
        acc.add(bucket)
        return self.dense(acc) if len(acc) > self.limit else acc

    def dense(self, acc):
        return acc if isinstance(acc, int) else sum(1 << bucket for bucket in acc)

    def join(self, a, b):
        if isinstance(a, set) and isinstance(b, set) and len(a | b) <= self.limit:
            return a | b
        return self.dense(a) | self.dense(b)

    def extract(self, acc):
        return self.dense(acc).bit_count()


@fault("size threshold", "scale")
class DenseReceiverDropsSparse(SparseThenDense):
    def join(self, a, b):
        return a if isinstance(a, int) and isinstance(b, set) else super().join(a, b)


@fault("size threshold", "scale")
class SparseReceiverIsReplaced(SparseThenDense):
    def join(self, a, b):
        return b if isinstance(a, set) and isinstance(b, int) else super().join(a, b)


@fault("size threshold", "scale")
class DenseWireKeepsOneWord(SparseThenDense):
    def serialize(self, acc):
        return super().serialize(acc % 2**4096 if isinstance(acc, int) else acc)


@correct(rows=integers(), batch=list)
class LateDense(SparseThenDense):
    limit = 2000


@fault("size threshold", "scale")
class LateDenseDropsSparse(LateDense):
    def join(self, a, b):
        return a if isinstance(a, int) and isinstance(b, set) else super().join(a, b)


@correct(rows=floats(), batch=list)
class ChunkedMean(Mean):
    def merge(self, accs):
        while len(accs) > 8:
            accs = [Mean.merge(self, accs[i : i + 8]) for i in range(0, len(accs), 8)]
        return super().merge(accs)

    def of(self, batch):
        return [len(batch), sum(sum(batch[i : i + 384]) for i in range(0, len(batch), 384))]


@fault("size threshold", "scale")
class NinthArgumentIsLost(ChunkedMean):
    def merge(self, accs):
        return super().merge(accs[: len(accs) // 8 * 8 or 8])


@fault("size threshold", "scale")
class OnlyTheFirstChunkCounts(ChunkedMean):
    def of(self, batch):
        return super().of(batch[:384])


@fault("count overflow", "scale")
class CountIn32Bits(RowCount):
    def of(self, batch):
        return np.int32(len(batch))


@fault("count overflow", "scale")
class CountInSinglePrecision(RowCount):
    def of(self, batch):
        return np.float32(len(batch))

    def extract(self, acc):
        return int(acc)


@fault("count overflow", "scale")
class WireCountIn16Bits(Mean):
    def serialize(self, acc):
        return struct.pack("Hd", *acc)

    def deserialize(self, payload):
        return list(struct.unpack("Hd", payload))


@correct(rows=floats())
class VarianceWithWideCounts(Variance):
    count_type = np.float64
    restore = None

    def of(self, batch):
        count, mean, m2 = super().of(batch)
        return (self.count_type(count), mean, m2)

    def chan(self, a, b):
        count, delta = float(a[0]) + float(b[0]), b[1] - a[1]
        between = delta * delta * float(a[0] * b[0]) / count
        return (a[0] + b[0], a[1] + delta * float(b[0]) / count, a[2] + b[2] + between)


@fault("count overflow", "scale")
class ProductOfCountsOverflows(VarianceWithWideCounts):
    def chan(self, a, b):
        count, mean, _ = super().chan(a, b)
        product = float((int(a[0]) * int(b[0]) + 2**31) % 2**32 - 2**31)
        return (count, mean, a[2] + b[2] + (b[1] - a[1]) ** 2 * product / count)


@correct(rows=st.integers(0, 9))
class CappedCount(RowCount):
    def join(self, a, b):
        return min(a + b, 10**6)


class SumsOfSquares:
    restore = None

    def of(self, batch):
        batch = batch.astype(float)
        return np.array([len(batch), batch.sum(), batch @ batch])

    def join(self, a, b):
        return a + b

    def extract(self, acc):
        return acc[2] / acc[0] - (acc[1] / acc[0]) ** 2


@fault("cancellation", "stability")
class SumsOfSquaresOnTimestamps(SumsOfSquares, VarianceOfTimestamps):
    def extract(self, acc):
        return {"count": acc[0], "mean": acc[1] / acc[0], "variance": super().extract(acc)}


@fault("cancellation", "stability")
class SumsOfSquaresOnMoments(SumsOfSquares, VarianceOfMoments):
    def extract(self, acc):
        return {"count": acc[0], "mean": acc[1] / acc[0], "variance": super().extract(acc)}


@fault("cancellation", "stability")
class SumsOfSquaresOnWholeTimestamps(SumsOfSquares, VarianceOfWholeTimestamps):
    def extract(self, acc):
        return {"count": acc[0], "mean": acc[1] / acc[0], "variance": super().extract(acc)}


@correct(rows=floats(bound=100))
class SumsOfSquaresNearZero(SumsOfSquares, Batched):
    pass


@correct(rows=large_offsets(1e9, 4), reference=statistics.pstdev, batch=np.array)
class DeviationOfTimestamps(Variance):
    restore = None

    def extract(self, acc):
        return math.sqrt(acc[2] / acc[0])


@fault("cancellation", "stability", "reference")
class DeviationClampedAtZero(SumsOfSquares, DeviationOfTimestamps):
    def extract(self, acc):
        return math.sqrt(max(super().extract(acc), 0.0))


def distinct(rows):
    return len(set(rows))


@correct(rows=integers(), batch=list, valid=valid.relative_error(distinct, 0.25, confidence=0.9))
class SmallestHashes(Batched):
    """Counts distinct rows from the 64 smallest hashes, with a standard error of 13%."""

    def of(self, batch):
        digests = (hashlib.md5(b"%d" % row).digest() for row in set(batch))
        return sorted(int.from_bytes(digest[:6]) / 2**48 for digest in digests)[:64]

    def join(self, a, b):
        return sorted({*a, *b})[:64]

    def extract(self, acc):
        return len(acc) if len(acc) < 64 else 63 / acc[-1]


@fault("size threshold", "scale")
class KeepsTheLargestOnMerge(SmallestHashes):
    def join(self, a, b):
        return sorted({*a, *b})[-64:]


def is_sample(rows, output):
    return len(output) == min(len(rows), 3) and not Counter(output) - Counter(rows)


@correct(rows=integers(), batch=list, valid=is_sample)
class Sample(Batched):
    def of(self, batch):
        return sorted((random.random(), row) for row in batch)[:3]

    def join(self, a, b):
        return sorted(a + b)[:3]

    def extract(self, acc):
        return [row for _, row in acc]


@fault("wrong formula", "sharding")
class SampleGrowsOnMerge(Sample):
    def merge(self, accs):
        return sorted(pair for acc in accs for pair in acc)


@fault("round trip", "serialization")
class WireKeepsTheSampleValidButNotTheSame(Sample):
    def deserialize(self, payload):
        return super().deserialize(payload)[::-1]


@correct(rows=floats(), batch=list, valid=valid.rank_error(0.5, 0.1, confidence=0.99))
class Compactors(Fold):
    """A randomized quantile sketch: a full level sends every other row up, at twice the weight."""

    def zero(self):
        return [[]]

    def compute(self, batch, accumulator=None):
        return self.join(accumulator or self.zero(), [list(batch)])

    def join(self, levels, other):
        for height, rows in enumerate(other):
            levels += [[] for _ in range(height + 1 - len(levels))]
            levels[height] += rows
        for height, rows in enumerate(levels):
            if len(rows) >= 64:
                rows.sort()
                levels += [[] for _ in range(height + 2 - len(levels))]
                odd = [rows.pop()] if len(rows) % 2 else []
                levels[height + 1] += rows[random.randrange(2) :: 2]
                rows[:] = odd
        return levels

    def extract(self, levels):
        weighted = sorted((row, 2**height) for height, rows in enumerate(levels) for row in rows)
        ranks = np.cumsum([float(weight) for _, weight in weighted])
        return weighted[np.searchsorted(ranks, ranks[-1] / 2)][0]


@fault("size threshold", "scale")
class MergeDropsUpperLevels(Compactors):
    def merge(self, accs):
        return super().merge([accs[0], *(acc[:1] for acc in accs[1:])])


@correct(rows=st.floats(0, 1), batch=list)
class MeanPairwiseDistance(Batched):
    """Keeps every row, and is quadratic to read."""

    def of(self, batch):
        return list(batch)

    def join(self, a, b):
        return a + b

    def extract(self, acc):
        return sum(abs(x - y) for x in acc for y in acc) / len(acc) ** 2


@correct(rows=st.floats(0, 1))
class PairwiseMatrix(MeanPairwiseDistance):
    def extract(self, acc):
        return np.abs(np.subtract.outer(acc, acc)).mean()
