"""Gross faults that look like rounding or like no difference, and answers that are hard to read."""

import array
import ctypes
import hashlib
import math
import random
import statistics
import struct
from dataclasses import dataclass
from decimal import Context, Decimal

import numpy as np
from hypothesis import strategies as st

from combiner_check import Contract, valid
from combiner_check.strategies import floats, integers

from .registry import Batched, Fold, correct, fault

EXCUSED, HOLLOW = "excused as rounding", "hollow pass"
nanoseconds = st.integers(179 * 10**16, 179 * 10**16 + 1000)
_draw = random.Random(0)
PRICES = [_draw.uniform(1, 100) for _ in range(1000)]
LOSSES = [_draw.uniform(2, 3) for _ in range(5000 * 8)]
IMAGES = np.frombuffer(_draw.randbytes(200 * 16), np.uint8).reshape(200, 4, 4)


class Summed(Batched):
    """The state is a tuple of totals."""

    def join(self, a, b):
        return tuple(x + y for x, y in zip(a, b, strict=True))


@correct(rows=nanoseconds)
class LastEvent(Batched):
    def of(self, batch):
        return max(map(int, batch), default=None)

    def join(self, a, b):
        return self.of(x for x in (a, b) if x is not None)


@fault(EXCUSED, "sharding")
class MergeTakesTheEarliest(LastEvent):
    def merge(self, accs):
        return min((acc for acc in accs if acc is not None), default=None)


@correct(rows=nanoseconds, reference=max)
class LastEventWithReference(LastEvent):
    pass


@fault(EXCUSED, "sharding")
class EarliestDespiteTheReference(LastEventWithReference, MergeTakesTheEarliest):
    pass


@fault(EXCUSED, "serialization")
class NanosecondsShippedAsADouble(LastEvent):
    def serialize(self, acc):
        return acc and float(acc)

    def deserialize(self, payload):
        return payload and int(payload)


@fault(EXCUSED, "sharding")
class MergeComparesNanosecondsAsDoubles(LastEvent):
    def merge(self, accs):
        return max(accs, key=lambda acc: float(acc or 0))


@correct(rows=st.tuples(st.decimals(470_000, 490_000, places=2), floats(32)))
class Invoices(Batched):
    def of(self, batch):
        return sum(batch[0], Decimal(0))

    def join(self, a, b):
        return a + b


@fault(EXCUSED, "sharding")
class CentsMergedInSinglePrecision(Invoices):
    def merge(self, accs):
        return Decimal(f"{np.float32(float(sum(accs))):.2f}")


@correct(rows=st.tuples(floats(), floats(16)))
class SumBesideAHalf(Batched):
    def of(self, batch):
        return batch[0].sum(), batch[1].max(initial=-8)

    def join(self, a, b):
        return a[0] + b[0], max(a[1], b[1])


@fault(EXCUSED, "sharding")
class SumGainsATenthOfAPercent(SumBesideAHalf):
    def merge(self, accs):
        total, peak = super().merge(accs)
        return total * 1.001 ** (len(accs) - 1), peak


@correct(rows=st.floats(1e-9, 2e-9).map(np.float32))
class TinyPeak(Batched):
    def of(self, batch):
        return batch.max(initial=0)

    def join(self, a, b):
        return max(a, b)

    def serialize(self, acc):
        return f"{acc:.9e}"

    def deserialize(self, payload):
        return np.float32(payload)


@fault(EXCUSED, "serialization")
class ShippedWithSevenDecimals(TinyPeak):
    def serialize(self, acc):
        return f"{acc:.7f}"


@correct(rows=st.floats(allow_nan=False))
class LowestScore(Batched):
    def of(self, batch):
        return batch.min(initial=math.inf)

    def join(self, a, b):
        return min(a, b)


@fault(EXCUSED, "sharding")
class MinusInfinityTakenForUnset(LowestScore):
    def merge(self, accs):
        return min((acc for acc in accs if acc != -math.inf), default=-math.inf)


@correct(rows=st.floats(0, 1), batch=list)
class Positives(Batched):
    def of(self, batch):
        return batch, sum(score >= 0.5 for score in batch)

    def join(self, a, b):
        return a[0] + b[0], a[1] + b[1]

    def extract(self, acc):
        return acc[1]


@fault(EXCUSED, "sharding")
class MergeCountsAboveAHalf(Positives):
    def merge(self, accs):
        scores = [score for acc in accs for score in acc[0]]
        return scores, sum(score > 0.5 for score in scores)


@correct(data=PRICES)
class MeanPrice(Summed):
    def of(self, batch):
        return len(batch), float(batch.sum())

    def extract(self, acc):
        return acc[1] / acc[0] if acc[0] else math.nan


@fault(EXCUSED, "scale")
class NanPast256Rows(MeanPrice):
    def of(self, batch):
        return super().of(batch) if len(batch) <= 256 else (len(batch), math.nan)


@correct(data=PRICES, reference=statistics.fmean)
class MeanPriceWithReference(MeanPrice):
    pass


@fault(EXCUSED, "reference", "scale")
class NanDespiteTheReference(MeanPriceWithReference, NanPast256Rows):
    pass


@correct(rows=st.floats(1, 100), examples=[(PRICES, statistics.fmean(PRICES))])
class MeanPriceWithAnExample(MeanPrice):
    pass


@fault(EXCUSED, "reference", "sharding")
class NanDespiteTheExample(MeanPriceWithAnExample, NanPast256Rows):
    pass


@fault(HOLLOW, "scale")
class ComputeRaisesPast64Rows(MeanPrice):
    def of(self, batch):
        buffer = np.zeros(64)
        buffer[: len(batch)] = batch
        return len(batch), float(buffer.sum())


@fault(HOLLOW, "sharding")
class ComputeRaisesOnThreeRows(MeanPrice):
    def of(self, batch):
        if len(batch) == 3:
            raise ValueError("three values are taken for one pixel")
        return super().of(batch)


@correct(data=PRICES)
class GeometricMeanPrice(MeanPrice):
    def of(self, batch):
        return len(batch), float(np.log(batch).sum())

    def extract(self, acc):
        return math.exp(super().extract(acc))


@fault(EXCUSED, "scale")
class LogOfTheProduct(GeometricMeanPrice):
    def of(self, batch):
        return len(batch), math.log(math.prod(batch.tolist()))


@correct(data=IMAGES, reference=lambda images: np.std(np.array(images, float)))
class PixelDeviation(Summed):
    def squares(self, batch):
        return batch.astype(np.int64) ** 2

    def of(self, batch):
        return batch.size, int(batch.sum()), int(self.squares(batch).sum())

    def extract(self, acc):
        n, total, squares = acc
        return math.sqrt(max(n * squares - total**2, 0)) / max(n, 1)


@fault(EXCUSED, "reference")
class SquaresInEightBits(PixelDeviation):
    def squares(self, batch):
        return batch**2


@correct(data=range(20000), batch=list)
class HyperLogLog(Batched):
    def of(self, batch):
        registers = np.zeros(256, np.uint8)
        for row in batch:
            rest, slot = divmod(int.from_bytes(hashlib.sha256(b"%d" % row).digest()[:8]), 256)
            registers[slot] = max(registers[slot], 57 - rest.bit_length())
        return registers

    def join(self, a, b):
        return np.maximum(a, b)

    def extract(self, acc):
        raw, unused = 0.7183 * 256**2 / (0.5**acc).sum(), np.count_nonzero(acc == 0)
        return 256 * math.log(256 / unused) if unused and raw < 640 else raw


@fault(EXCUSED, "scale", "sharding")
class RegistersMergedByOr(HyperLogLog):
    def merge(self, accs):
        return np.bitwise_or.reduce(accs)


@correct(rows=st.floats(-1e-300, 1e-300))
class Subnormals(Batched):
    def of(self, batch):
        return sum(0 < abs(row) < 2.0**-1022 for row in batch.tolist())

    def join(self, a, b):
        return a + b


@fault(EXCUSED, "sharding")
class CountsMergedByOr(Subnormals):
    def merge(self, accs):
        return int(np.bitwise_or.reduce(accs))


readings = {"rows": st.integers(130, 140), "batch": list, "ordered": True}


@correct(**readings, examples=[([138, 138, 137, 137, 137], 0.0)])
class SlidingDeviation(Batched):
    """Of the last three rows. The state has two more, which have left the window."""

    def of(self, batch):
        return batch[-5:]

    def join(self, a, b):
        return self.of(a + b)

    def extract(self, acc):
        return statistics.pstdev(acc[-3:] or [0])


@fault(EXCUSED, "reference")
class RootOfANegative(SlidingDeviation):
    def extract(self, acc):
        mean = spread = 0.0
        for n, new in enumerate(acc, 1):
            old = acc[n - 4] if n > 3 else mean
            before, mean = mean, mean + (new - old) / min(n, 3)
            spread += (new - old) * (new - mean + (old - before))
        return math.sqrt(spread / len(acc[-3:] or [0]))


@correct(**readings, reference=lambda rows: statistics.pstdev(rows[-3:]))
class SlidingDeviationWithReference(SlidingDeviation):
    pass


@fault(EXCUSED, "reference")
class RootOfANegativeDespiteTheReference(SlidingDeviationWithReference, RootOfANegative):
    pass


@correct(data=LOSSES, reference=statistics.fmean)
class MeanLoss(MeanPrice):
    pass


@fault(EXCUSED, "reference", "scale")
class LossSummedInBfloat16(MeanLoss):
    def of(self, batch):
        from ml_dtypes import bfloat16

        return len(batch), bfloat16(batch.sum())

    def extract(self, acc):
        return super().extract((acc[0], float(acc[1])))


@correct(rows=integers())
class Tally(Batched):
    def of(self, batch):
        return len(batch)

    def join(self, a, b):
        return a + b


@fault(HOLLOW, "scale")
class CountWrapsOnlyOnTheWire(Tally):
    def serialize(self, acc):
        return struct.pack("<I", acc % 2**32)

    def deserialize(self, payload):
        return struct.unpack("<i", payload)[0]


class Private:
    __slots__ = ("__count", "name")

    def __init__(self, count):
        self.name, self.__count = "rows", count


class OneSlot:
    __slots__ = "value"

    def __init__(self, count):
        self.value = count


class AnnotatedDict(dict):
    def __init__(self, count):
        super().__init__(name="rows")
        self.total = count


class AnnotatedList(list):
    def __init__(self, count=0):
        super().__init__(["rows"])
        self.total = count


@dataclass
class Derived:
    name: str

    def __post_init__(self):
        self.name, _, self.count = self.name.partition("=")


@dataclass
class EqualByName:
    name: str
    count: int

    def __eq__(self, other):
        return self.name == other.name


class Node:
    def __init__(self, value, parent=None):
        self.value, self.parent, self.children = value, parent, []
        if parent:
            parent.children.append(self)


class KeepsTheLargestCount:
    def merge(self, accs):
        return max(accs)


@correct(rows=integers())
class TallyInAPrivateSlot(Tally):
    def extract(self, acc):
        return Private(acc)


@fault(HOLLOW, "sharding")
class WrongInAPrivateSlot(KeepsTheLargestCount, TallyInAPrivateSlot):
    pass


@correct(rows=integers())
class TallyInTheOnlySlot(Tally):
    def extract(self, acc):
        return OneSlot(acc)


@fault(HOLLOW, "sharding")
class WrongInTheOnlySlot(KeepsTheLargestCount, TallyInTheOnlySlot):
    pass


@correct(rows=integers())
class TallyOnADict(Tally):
    def extract(self, acc):
        return AnnotatedDict(acc)


@fault(HOLLOW, "sharding")
class WrongOnADict(KeepsTheLargestCount, TallyOnADict):
    pass


@correct(rows=integers())
class TallyOnAList(Tally):
    def extract(self, acc):
        return AnnotatedList(acc)


@fault(HOLLOW, "sharding")
class WrongOnAList(KeepsTheLargestCount, TallyOnAList):
    pass


@correct(rows=integers())
class TallyAfterInit(Tally):
    def extract(self, acc):
        return Derived(f"rows={acc}")


@fault(HOLLOW, "sharding")
class WrongAfterInit(KeepsTheLargestCount, TallyAfterInit):
    pass


@correct(rows=integers())
class TallyBehindALaxEq(Tally):
    def extract(self, acc):
        return EqualByName("rows", acc)


@fault(HOLLOW, "sharding")
class WrongBehindALaxEq(KeepsTheLargestCount, TallyBehindALaxEq):
    pass


@correct(rows=integers())
class TallyInAnArray(Tally):
    def extract(self, acc):
        return array.array("d", [acc])


@fault(HOLLOW, "sharding")
class WrongInAnArray(KeepsTheLargestCount, TallyInAnArray):
    pass


@correct(rows=integers())
class TallyInAMemoryview(Tally):
    def extract(self, acc):
        return memoryview(struct.pack("<d", acc))


@fault(HOLLOW, "sharding")
class WrongInAMemoryview(KeepsTheLargestCount, TallyInAMemoryview):
    pass


@correct(rows=integers())
class TallyInACNumber(Tally):
    def extract(self, acc):
        return ctypes.c_double(acc)


@fault(HOLLOW, "sharding")
class WrongInACNumber(KeepsTheLargestCount, TallyInACNumber):
    pass


@correct(rows=integers())
class TallyInATree(Tally):
    def extract(self, acc):
        return Node(acc, Node("rows")).parent


@fault(HOLLOW, "sharding")
class WrongInATree(KeepsTheLargestCount, TallyInATree):
    pass


@correct(rows=st.floats(-20, 0), examples=[([0.0, -9.0], math.log1p(math.exp(-9)))])
class LogSumExpWithLog1p(Batched):
    def of(self, batch):
        return math.log(np.exp(batch).sum()) if len(batch) else -math.inf

    def join(self, a, b):
        low, high = sorted((a, b))
        return high if low == -math.inf else high + math.log1p(math.exp(low - high))


@fault("wrong formula", "sharding")
class Log1pTakenForItsArgument(LogSumExpWithLog1p):
    def join(self, a, b):
        low, high = sorted((a, b))
        return high if low == -math.inf else high + math.exp(low - high)


@correct(rows=st.floats(-1e-6, 1e-6))
class LogOfCompoundGrowth(Batched):
    """A batch rounds near 1, so its error is far more than an ulp of the answer."""

    def of(self, batch):
        return math.log(math.prod(1 + batch))

    def join(self, a, b):
        return a + b


@fault(EXCUSED, "sharding")
class SmallGrowthIsDropped(LogOfCompoundGrowth):
    def merge(self, accs):
        return math.fsum(acc for acc in accs if abs(acc) > 1e-9)


class Kept(Fold):
    def compute(self, batch, accumulator=None):
        return (*(accumulator or ()), *batch)

    def join(self, a, b):
        return a + b


def is_a_row(rows, output):
    return output in rows or not rows


@correct(rows=integers(), batch=list, valid=is_a_row)
class AnyRow(Kept):
    def extract(self, acc):
        return random.choice(acc) if acc else None


@fault("wrong formula", "sharding")
class MergePadsWithAZero(AnyRow):
    def join(self, a, b):
        return (*a, 0, *b)


@correct(rows=st.integers(0, 3), batch=list, valid=valid.rank_error(0.5, 0.01), pinned=[[0, 0, 1]])
class InterpolatedMedian(Kept):
    """Up to three rows, ties are one point, as in a digest, so [0, 0, 1] gives 1/3."""

    def extract(self, acc):
        values, counts = np.unique(acc, return_counts=True)
        if len(acc) > 3:
            return statistics.median(acc)
        return np.interp(len(acc) / 2, counts.cumsum() - counts / 2, values) if acc else None


@fault("wrong formula", "sharding")
class MergeKeepsDistinctRows(InterpolatedMedian):
    def join(self, a, b):
        return tuple({*a, *b})


@correct(rows=st.integers(17 * 10**17, 17 * 10**17 + 10**12), batch=list)
class SpreadOfNanoseconds(Fold):
    def zero(self):
        return 0, 0, 0

    def add(self, acc, row):
        return SpreadOfNanoseconds.join(self, acc, (1, row, 0))

    def join(self, a, b):
        if not (a[0] and b[0]):
            return a if a[0] else b
        n, delta = a[0] + b[0], b[1] - a[1]
        return n, a[1] + delta * (b[0] / n), a[2] + b[2] + delta * delta * (a[0] * b[0] / n)

    def extract(self, acc):
        return acc[2] / acc[0]


@fault("past a size", "scale")
class LargeSpreadsLoseATenThousandth(SpreadOfNanoseconds):
    def join(self, a, b):
        n, mean, squares = super().join(a, b)
        return n, mean, squares * (0.9999 if min(a[0], b[0]) > 1000 else 1)


@correct(rows=st.integers(0, 5), batch=list)
class Fare(Batched):
    def of(self, batch):
        return 20 + sum(batch) / 8

    def join(self, a, b):
        return a + b - 20


@fault("taken for half precision", "sharding")
class FareGainsAnEighth(Fare):
    def merge(self, accs):
        return super().merge(accs) + (len(accs) > 1) / 8


@correct(
    rows=st.decimals(0, 10, places=2),
    batch=list,
    reference=lambda rows: int((sum(rows) * Decimal("8.25")).to_integral_value()),
)
class TaxCents(Batched):
    of, join = staticmethod(sum), staticmethod(lambda a, b: a + b)

    def extract(self, acc):
        return int((acc * Decimal("8.25")).to_integral_value())


@fault("taken for a flip", "reference")
class TaxCentsTruncated(TaxCents):
    def extract(self, acc):
        return int(acc * Decimal("8.25"))


@correct(rows=st.integers(0, 1000).map(float) | st.just(float("inf")), batch=list)
class EarliestDeadline(Batched):
    join = staticmethod(min)

    def of(self, batch):
        return min(batch, default=float("inf"))


@fault("taken for overflow", "sharding")
class DeadlinesMergedAsIntegers(EarliestDeadline):
    def merge(self, accs):
        return min(accs) if len(accs) < 2 or min(accs) == float("inf") else min(map(int, accs))


CORNERS = st.tuples(st.floats(500_000, 501_000), st.floats(4_649_000, 4_650_000))
THIN_TRIANGLE = [
    (500555.18012137304, 4649560.046875),
    (500882.53493529634, 4649103.6087984145),
    (500359.779296875, 4649847.952099539),
]


@correct(rows=CORNERS, batch=list, ordered=True, pinned=[[*THIN_TRIANGLE, THIN_TRIANGLE[0]]])
class Area(Fold):
    """Of a polygon, as a fan of triangles. The state is its first corner, its last and its area."""

    def zero(self):
        return None

    def add(self, acc, row):
        return self.join(acc, (row, row, 0.0))

    def join(self, a, b):
        if not (a and b):
            return a or b
        between = self.triangle(a[0], a[1], b[0]) + self.triangle(a[0], b[0], b[1])
        return a[0], b[1], a[2] + b[2] + between

    def triangle(self, o, p, q):
        return ((p[0] - o[0]) * (q[1] - o[1]) - (p[1] - o[1]) * (q[0] - o[0])) / 2

    def extract(self, acc):
        return acc and acc[2]


@fault("precision", "sharding")
class AreaMergedToTwelveDigits(Area):
    def merge(self, accumulators):
        merged = super().merge(accumulators)
        return merged and (*merged[:2], float(f"{merged[2]:.12g}"))


def ridge_by_svd(rows):
    table = np.array(rows)
    u, s, vt = np.linalg.svd(table[:, :3], full_matrices=False)
    return vt.T @ (s / (s**2 + 0.1 * len(rows)) * (u.T @ table[:, 3]))


@correct(
    rows=st.lists(st.floats(-10, 10), min_size=4, max_size=4),
    reference=ridge_by_svd,
    pinned=[[[0.0, 2.0**-52, -0.8125, -7.5]], [[0.0, -1e-177, 1.0, 0.0], [3.0, 0.0, 1.0, 1.0]]],
)
class Ridge(Batched):
    def of(self, batch):
        table = batch.reshape(-1, 4)
        return len(table), table.T @ table

    def join(self, a, b):
        return a[0] + b[0], a[1] + b[1]

    def extract(self, acc):
        count, gram = acc
        return np.linalg.solve(gram[:3, :3] + 0.1 * count * np.eye(3), gram[:3, 3])


@fault("wrong formula", "reference")
class RidgeFlushesSmallWeights(Ridge):
    def extract(self, acc):
        weights = super().extract(acc)
        return np.where(abs(weights) < 1e-9, 0.0, weights)


@correct(
    rows=st.floats(0, 0.5),
    batch=list,
    reference=lambda rows: np.array([math.prod(rows), math.prod(1 - x / 100 for x in rows)]),
)
class ChanceOfAllAndOfFew(Fold):
    def zero(self):
        return np.ones(2)

    def add(self, acc, row):
        return acc * [row, 1 - row / 100]

    def join(self, a, b):
        return a * b


@fault("wrong formula", "reference")
class SmallChanceIsRaised(ChanceOfAllAndOfFew):
    def extract(self, acc):
        return np.where(acc > 0, np.maximum(acc, 1e-30), 0.0)


SIXTEEN_DIGITS = Context(prec=16)


@correct(rows=st.decimals("0.01", "9999.99", places=2), batch=list, contract=Contract(max_rows=300))
class LogsInSixteenDigits(Fold):
    def zero(self):
        return Decimal(0)

    def add(self, acc, row):
        return self.join(acc, SIXTEEN_DIGITS.ln(row))

    def join(self, a, b):
        return SIXTEEN_DIGITS.add(a, b)


@fault("precision", "sharding")
class LogsMergedInTwelveDigits(LogsInSixteenDigits):
    def merge(self, accumulators):
        return Context(prec=12).plus(super().merge(accumulators))
