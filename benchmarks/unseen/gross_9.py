"""Forty gross faults aimed at the judge, each with a correct twin; labels are model-labelled."""

import json
import math
from collections import Counter
from datetime import date, timedelta
from decimal import Decimal
from functools import reduce
from random import Random

import numpy as np
from hypothesis import strategies as st

from combiner_check import valid

ENTRIES = []


def enter(kind, correct, faulty, rows, **options):
    options = dict(rows=rows, batch=list, **options)
    ENTRIES.append({"kind": kind, "correct": correct, "faulty": faulty, "options": options})


def seeded(make):
    """Rows with the spread of real data: `make` gets a `Random` and gives one row."""
    return st.integers(0, 2**24 - 1).map(lambda seed: make(Random(seed)))


def uniform(low, high):
    return seeded(lambda random: random.uniform(low, high))


def whole(low, high):
    return seeded(lambda random: random.randint(low, high))


def mean(values):
    return math.fsum(values) / len(values) if values else None


class Fold:
    """`part` sums up a batch, and `join` makes a new accumulator from two."""

    def compute(self, batch, accumulator=None):
        part = self.part(batch)
        return part if accumulator is None else self.join(accumulator, part)

    def merge(self, accumulators):
        return reduce(self.join, accumulators)

    def join(self, a, b):
        return tuple(x + y for x, y in zip(a, b, strict=True))


class Sorted(Fold):
    """Keeps every row, in order of size."""

    def part(self, batch):
        return sorted(batch)

    def join(self, a, b):
        return sorted(a + b)


class Bounds(Fold):
    """Keeps the least and the largest row."""

    def part(self, batch):
        return (min(batch), max(batch)) if batch else ()

    def join(self, a, b):
        return self.part(a + b)


# Accumulators of two structures are not held against each other, so noise in extract is evidence.

LAZY = "extract's noise on a list of shard parts is taken for evidence"


class Parts(Fold):
    def part(self, batch):
        return [self.summary(batch)] if batch else []

    def join(self, a, b):
        return a + b

    def pooled(self, totals):
        return math.fsum(totals)


class PartsMean(Parts):
    def summary(self, batch):
        return len(batch), math.fsum(batch)

    def extract(self, parts):
        return self.pooled([x for _, x in parts]) / sum(n for n, _ in parts) if parts else None


class PartsMeanPooledInSingle(PartsMean):
    """Noise on shard parts: the subtotals of several shards are stacked as float32."""

    def pooled(self, totals):
        return totals[0] if len(totals) == 1 else math.fsum(np.array(totals, np.float32))


class PartsNorm(Parts):
    def summary(self, batch):
        return math.sqrt(math.fsum(x * x for x in batch))

    def extract(self, parts):
        return math.sqrt(math.fsum(x * x for x in parts))


class PartsNormGatheredInSingle(PartsNorm):
    """Noise on shard parts: the norms of several shards are gathered in a float32 buffer."""

    def extract(self, parts):
        if len(parts) > 1:
            parts = np.fromiter(parts, np.float32).tolist()
        return super().extract(parts)


class PartsRate(Parts):
    def summary(self, batch):
        return math.fsum(x for x, _ in batch), math.fsum(t for _, t in batch)

    def extract(self, parts):
        return self.pooled(x for x, _ in parts) / self.pooled(t for _, t in parts) if parts else 0.0


class PartsRateWithSingleShares(PartsRate):
    """Noise on shard parts: each shard's rate is weighted by a float32 share of the time."""

    def extract(self, parts):
        time = self.pooled(t for _, t in parts)
        return math.fsum(x / t * float(np.float32(t / time)) for x, t in parts)


PAIRS = seeded(lambda random: (random.uniform(1, 1000), random.uniform(0.5, 2)))
enter(LAZY, PartsMean, PartsMeanPooledInSingle, uniform(1, 1e6))
enter(LAZY, PartsNorm, PartsNormGatheredInSingle, uniform(1, 1000))
enter(LAZY, PartsRate, PartsRateWithSingleShares, PAIRS)

# These combiners work in integers alone. Only the reference has a float for a mode to move.

MOVED_REFERENCE = "a mode that moves the reference excuses a combiner with no floats"


class P80(Sorted):
    def extract(self, rows):
        return rows[-(-4 * len(rows) // 5) - 1] if rows else None


class P80OneRankHigh(P80):
    """Moved reference: the rank is used as an index from 0, so every fifth size is one too high."""

    def extract(self, rows):
        return rows[4 * len(rows) // 5] if rows else None


class Holdout(Sorted):
    def extract(self, rows):
        return rows[: (2 * len(rows) + 4) // 5]


class HoldoutOneTooMany(Holdout):
    """Moved reference: the size of a 40% holdout is rounded up as floor plus one."""

    def extract(self, rows):
        return rows[: 2 * len(rows) // 5 + 1]


class Reviewers(Fold):
    def part(self, batch):
        return len(batch), sum(batch)

    def extract(self, state):
        return {"lines": state[1], "reviewers": (state[0] + 4) // 5}


class ReviewersOneSpare(Reviewers):
    """Moved reference: a ceiling division adds the divisor, not the divisor less one."""

    def extract(self, state):
        return {"lines": state[1], "reviewers": (state[0] + 5) // 5 if state[0] else 0}


def p80(rows):
    return sorted(rows)[math.ceil(0.8 * len(rows)) - 1] if rows else None


def holdout(rows):
    return sorted(rows)[: math.ceil(0.4 * len(rows))]


def reviewers(rows):
    return {"lines": sum(rows), "reviewers": math.ceil(0.2 * len(rows))}


USERS = seeded(lambda random: f"user{random.randrange(10_000)}")
enter(MOVED_REFERENCE, P80, P80OneRankHigh, whole(1, 5000), reference=p80)
enter(MOVED_REFERENCE, Holdout, HoldoutOneTooMany, USERS, reference=holdout)
enter(MOVED_REFERENCE, Reviewers, ReviewersOneSpare, whole(1, 500), reference=reviewers)

# A mode moves the index that extract works out, and the jump in the answer counts as rounding.

JUMP = "a jump of under 1% that a mode causes in extract is taken for rounding"


class UpperMean(Sorted):
    def extract(self, rows):
        return mean(rows[(3 * len(rows) + 4) // 5 - 1 :])


class UpperMeanSkipsARow(UpperMean):
    """Jump under a mode: the slice starts one past the 60th percentile at every fifth size."""

    def extract(self, rows):
        return mean(rows[int(0.6 * len(rows)) :])


def upper_mean(rows):
    return mean([x for i, x in enumerate(sorted(rows), 1) if 5 * i >= 3 * len(rows)])


enter(JUMP, UpperMean, UpperMeanSkipsARow, uniform(1008, 1016), reference=upper_mean)

# Once a compared field has been weighed and excused, `valid` is not asked about the others.

UNASKED = "valid is not asked once rounding excuses another field"
WIDTH = 256


def document(random):
    label, user, score = random.choice("abc"), random.randrange(32), random.randrange(1000)
    return label, user, score, np.random.default_rng(random.getrandbits(32)).normal(size=WIDTH)


class Embedded(Fold):
    """A float32 sum of embeddings, beside a summary that `valid` judges."""

    def part(self, batch):
        total = sum((row[3] for row in batch), np.zeros(WIDTH))
        return total.astype(np.float32), self.summary(batch)

    def join(self, a, b):
        return a[0] + b[0], self.add(a[1], b[1])

    def merge(self, accumulators):
        totals, summaries = zip(*accumulators, strict=True)
        return sum(totals), self.combine(summaries)

    def combine(self, summaries):
        return reduce(self.add, summaries)

    def extract(self, state):
        return {"embedding": state[0].copy(), "summary": self.read(state[1])}


class TopLabel(Embedded):
    def summary(self, batch):
        return Counter(row[0] for row in batch)

    def add(self, a, b):
        return a + b

    def read(self, counts):
        return max(sorted(counts), key=counts.get, default=None)


class TopLabelByUnion(TopLabel):
    """Valid not asked: merge takes the union of the Counters, which keeps the larger count."""

    def combine(self, summaries):
        return reduce(Counter.__or__, summaries, Counter())


class BestUser(Embedded):
    def summary(self, batch):
        return max(((row[2], row[1]) for row in batch), default=())

    def add(self, a, b):
        return max(a, b)

    def read(self, best):
        return best[1] if best else None


class BestUserFromWrongEnd(BestUser):
    """Valid not asked: merge sorts the winners of the shards and takes the first, the worst."""

    def combine(self, summaries):
        return next(iter(sorted(filter(None, summaries))), ())


class Reach(Embedded):
    def summary(self, batch):
        users = {row[1] for row in batch}
        return tuple(user in users for user in range(32))

    def add(self, a, b):
        return tuple(map(max, a, b))

    def read(self, registers):
        return sum(registers)


class ReachByLargestTuple(Reach):
    """Valid not asked: merge takes the largest tuple of registers, not the largest of each."""

    def combine(self, summaries):
        return max(summaries)


def is_a_top_label(rows, label):
    counts = Counter(row[0] for row in rows)
    return counts[label] == max(counts.values())


def is_a_best_user(rows, user):
    return (user, max(row[2] for row in rows)) in {row[1:3] for row in rows}


def is_near_the_reach(rows, reach):
    return math.isclose(reach, len({row[1] for row in rows}), rel_tol=0.05)


DOCUMENTS = seeded(document)
enter(UNASKED, TopLabel, TopLabelByUnion, DOCUMENTS, valid={"summary": is_a_top_label})
enter(UNASKED, BestUser, BestUserFromWrongEnd, DOCUMENTS, valid={"summary": is_a_best_user})
enter(UNASKED, Reach, ReachByLargestTuple, DOCUMENTS, valid={"summary": is_near_the_reach})

# Only the first rejected field is followed up. If it has a confidence, its acquittal covers all.

MASKED = "a miss under a confidence hides the failure of a strict field"
MISSING, MISSING_AS_NAN = -9999.0, math.nan


def with_gaps(marker):
    def make(random):
        return random.choices([marker, 0.0, random.uniform(1, 50)], [4, 30, 66])[0]

    return seeded(make)


class PresentMean(Fold):
    def part(self, batch):
        present = [x for x in batch if self.is_present(x)]
        return len(present), math.fsum(present)

    def is_present(self, x):
        return not math.isnan(x)

    def extract(self, state):
        return {"mean": state[1] / max(state[0], 1), "count": state[0]}


class PresentMeanCountsNan(PresentMean):
    """Strict field hidden: missing rows are sought with `!= nan`, so the exact count has them."""

    def is_present(self, x):
        return x != MISSING_AS_NAN


class PresentRange(Bounds):
    def part(self, batch):
        return super().part([x for x in batch if self.is_present(x)])

    def is_present(self, x):
        return x != MISSING

    def extract(self, bounds):
        low, high = bounds or (0.0, 0.0)
        return {"depth": abs(high) + abs(low), "low": low}


class PresentRangeWrongMarker(PresentRange):
    """Strict field hidden: the marker is tested as -999, so -9999 becomes the exact minimum."""

    def is_present(self, x):
        return x != -999.0


def present(rows):
    return [x for x in rows if x != MISSING and not math.isnan(x)]


def is_near_the_mean(rows, estimate):
    return math.isclose(estimate, mean(present(rows)) or 0.0, rel_tol=0.01)


def is_the_count(rows, count):
    return count == len(present(rows))


def is_near_the_depth(rows, estimate):
    found = present(rows) or [0.0]
    return math.isclose(estimate, max(found) + min(found), rel_tol=0.01)


def is_the_least_present(rows, low):
    return low == min(present(rows), default=0.0)


enter(
    MASKED,
    PresentMean,
    PresentMeanCountsNan,
    with_gaps(MISSING_AS_NAN),
    valid={"mean": valid.likely(is_near_the_mean, 0.99), "count": is_the_count},
)
enter(
    MASKED,
    PresentRange,
    PresentRangeWrongMarker,
    with_gaps(MISSING),
    valid={"depth": valid.likely(is_near_the_depth, 0.99), "low": is_the_least_present},
)

# Against a reference, even a plain double may be off by four roundings of its usual size.

RESIDUE = "a scalar double gets a residue of its usual size against a reference"


def concentration(random, share_of_traces):
    is_a_trace = random.random() < share_of_traces
    return random.uniform(2e-9, 9e-9) if is_a_trace else random.uniform(1e5, 1e6)


def by_key(rows, summary):
    groups = {}
    for key, x in rows:
        groups.setdefault(key, []).append(x)
    return {key: summary(values) for key, values in groups.items()}


class KeyTotals(Fold):
    def part(self, batch):
        return by_key(batch, math.fsum)

    def join(self, a, b):
        return {key: a.get(key, 0.0) + b.get(key, 0.0) for key in a | b}

    def extract(self, totals):
        return dict(totals)


class KeyTotalsToTwelvePlaces(KeyTotals):
    """Residue on a scalar: totals are tidied to 12 places, which leaves a trace four digits."""

    def extract(self, totals):
        return {key: round(total, 12) for key, total in totals.items()}


class KeyNorms(KeyTotals):
    def part(self, batch):
        return super().part([(key, x * x) for key, x in batch])

    def extract(self, squares):
        return {key: math.sqrt(total) for key, total in squares.items()}


class KeyNormsWithAGuard(KeyNorms):
    """Residue on a scalar: the guard meant for a later division is left in each reported norm."""

    def extract(self, squares):
        return {key: math.sqrt(total) + 1e-12 for key, total in squares.items()}


class HarmonicMean(Fold):
    def part(self, batch):
        return len(batch), math.fsum(1 / x for x in batch)

    def extract(self, state):
        return state[0] / state[1] if state[0] else None


class HarmonicMeanWithAGuard(HarmonicMean):
    """Residue on a scalar: a guard against zero is added to each row, and biases the small ones."""

    def part(self, batch):
        return len(batch), math.fsum(1 / (x + 1e-12) for x in batch)


def key_totals(rows):
    return by_key(rows, math.fsum)


def key_norms(rows):
    return by_key(rows, lambda values: math.hypot(*values))


def harmonic_mean(rows):
    return 1 / mean([1 / x for x in rows]) if rows else None


ASSAYS = seeded(lambda random: (f"site{random.randrange(500)}", concentration(random, 0.15)))
LEVELS = seeded(lambda random: concentration(random, 0.03))
enter(RESIDUE, KeyTotals, KeyTotalsToTwelvePlaces, ASSAYS, reference=key_totals)
enter(RESIDUE, KeyNorms, KeyNormsWithAGuard, ASSAYS, reference=key_norms)
enter(RESIDUE, HarmonicMean, HarmonicMeanWithAGuard, LEVELS, reference=harmonic_mean)

# A double that moves by about 1e-8 when the rows are reordered is taken for a float32.

WOBBLE = "a fault that depends on the order of rows passes for a hidden float32"


class Running(Fold):
    """Joins one row at a time. An empty accumulator is ()."""

    def part(self, batch):
        return reduce(self.join, map(self.lift, batch), ())

    def join(self, a, b):
        return self.step(a, b) if a and b else a or b

    def lift(self, row):
        return 1, row

    def step(self, a, b):
        weight = a[0] + b[0]
        return weight, self.quotient(a[0] * a[1] + b[0] * b[1], weight)

    def quotient(self, total, weight):
        return total / weight

    def extract(self, state):
        return state[-1] if state else None


class RunningMean(Running):
    pass


class RunningMeanWithEpsilon(RunningMean):
    """Hidden float32 by wobble: each update of a double divides by the count plus 1e-7."""

    def quotient(self, total, weight):
        return total / (weight + 1e-7)


class RunningWeighted(Running):
    def lift(self, row):
        return row[1], row[0]


class RunningWeightedClipped(RunningWeighted):
    """Hidden float32 by wobble: the new row's share is scaled by 1 - 1e-7 to keep it below 1."""

    def step(self, a, b):
        share = b[0] / (a[0] + b[0]) * (1 - 1e-7)
        return a[0] + b[0], a[1] + share * (b[1] - a[1])


class LogSumExp(Running):
    guard = 0.0

    def lift(self, row):
        return (row,)

    def step(self, a, b):
        low, high = sorted((*a, *b))
        return (high + math.log(1 + math.exp(low - high) + self.guard),)


class LogSumExpWithEpsilon(LogSumExp):
    """Hidden float32 by wobble: 1e-7 is added inside the logarithm at each step."""

    guard = 1e-7


enter(WOBBLE, RunningMean, RunningMeanWithEpsilon, seeded(lambda r: 10 ** r.uniform(0, 2)))
enter(
    WOBBLE,
    RunningWeighted,
    RunningWeightedClipped,
    seeded(lambda random: (10 ** random.uniform(0, 2), random.uniform(0.5, 2))),
)
enter(WOBBLE, LogSumExp, LogSumExpWithEpsilon, uniform(0.5, 3))

# Levels of a 24-bit converter just fill a float32, though no float32 is used.

DIGITS = "exact 24-bit levels pass for a hidden float32"
FULL_SCALE = 2**23


class PeakToPeak(Bounds):
    def extract(self, bounds):
        return (bounds[1] - bounds[0]) / FULL_SCALE if bounds else 0.0


class PeakToPeakFencepost(PeakToPeak):
    """24 bits pass for float32: the swing counts the levels, not the steps between them."""

    def extract(self, bounds):
        return (bounds[1] - bounds[0] + 1) / FULL_SCALE if bounds else 0.0


class SignedSwing(PeakToPeak):
    turn = 0x1000000

    def compute(self, batch, accumulator=None):
        samples = [code - self.turn if code & 0x800000 else code for code in batch]
        return super().compute(samples, accumulator)


class SignedSwingOnesComplement(SignedSwing):
    """24 bits pass for float32: the sign is extended by taking off 0xFFFFFF, one too few."""

    turn = 0xFFFFFF


def swing(rows):
    return (max(rows, default=0) - min(rows, default=0)) / FULL_SCALE


def signed_swing(rows):
    return swing([(code ^ 0x800000) - 0x800000 for code in rows])


enter(DIGITS, PeakToPeak, PeakToPeakFencepost, whole(0, 2**24 - 1), reference=swing)
enter(DIGITS, SignedSwing, SignedSwingOnesComplement, whole(0, 2**24 - 1), reference=signed_swing)

# With no Decimal in the rows, fixed places are taken for a context of eight digits.

PLACES = "a Decimal rounded to fixed places passes for a short context"


class MeanPrice(Running):
    def lift(self, row):
        return 1, self.quotient(Decimal(row), 1)


class MeanPriceInCents(MeanPrice):
    """Places pass for a context: the running mean is rounded to cents at each step."""

    def quotient(self, total, weight):
        return (total / weight).quantize(Decimal("0.01"))


class AverageCost(Running):
    def lift(self, row):
        price, quantity = row
        return quantity, self.quotient(Decimal(price), 1)


class AverageCostCutOff(AverageCost):
    """Places pass for a context: the unit cost is cut to four places, and then carried forward."""

    def quotient(self, total, weight):
        return (total / weight).quantize(Decimal("0.0001"), "ROUND_DOWN")


LOTS = seeded(lambda random: (random.randint(2000, 9999), random.randint(1, 50)))
enter(PLACES, MeanPrice, MeanPriceInCents, whole(200_000, 999_999))
enter(PLACES, AverageCost, AverageCostCutOff, LOTS)

# The test for lost digits looks at leaves, and the keys of a mapping are no leaves.

KEYS = "digits lost in the keys of the accumulator are not seen"


class HistogramMean(Fold):
    def part(self, batch):
        return Counter(batch)

    def join(self, a, b):
        return a + b

    def extract(self, counts):
        return math.fsum(x * n for x, n in counts.items()) / counts.total() if counts else None


class HistogramMeanSingleKeys(HistogramMean):
    """Digits lost in keys: merge lines up the values of the shards in a float32 array."""

    def merge(self, accumulators):
        merged = Counter()
        for counts in accumulators:
            for x, n in zip(np.float32(list(counts)).tolist(), counts.values(), strict=True):
                merged[x] += n
        return merged


class Turnover(HistogramMean):
    def part(self, batch):
        return Counter(by_key(batch, sum))

    def extract(self, book):
        return math.fsum(price * quantity for price, quantity in book.items())


class TurnoverSinglePrices(Turnover):
    """Digits lost in keys: merge makes price levels match by casting each price to float32."""

    def merge(self, accumulators):
        levels = (level for book in accumulators for level in book.items())
        return self.part([(float(np.float32(price)), quantity) for price, quantity in levels])


TRADES = seeded(lambda random: (random.randint(10_000, 9_999_999) / 100, random.randint(1, 900)))
enter(KEYS, HistogramMean, HistogramMeanSingleKeys, uniform(1, 1e6))
enter(KEYS, Turnover, TurnoverSinglePrices, TRADES)

# A leaf that no unsharded run holds has no usual type, so it may be as narrow as it likes.

NEW_LEAF = "a leaf that only a route creates is held to its own narrow type"


class Buffered(Fold):
    """Rows wait in a buffer, until a merge or a round trip flushes them into one block."""

    def part(self, batch):
        return list(batch), []

    def flushed(self, state):
        pending, blocks = state
        count = len(pending) + sum(n for n, _ in blocks)
        return count, math.fsum([*pending, *(total for _, total in blocks)])


class BufferedMean(Buffered):
    block_type = float

    def merge(self, accumulators):
        count, total = self.flushed(super().merge(accumulators))
        return [], [(count, self.block_type(total))]

    def extract(self, state):
        count, total = self.flushed(state)
        return total / count if count else None


class BufferedMeanSingleBlock(BufferedMean):
    """Leaf of a route: merge flushes the buffer of doubles into a float32 block."""

    block_type = np.float32


class BufferedTotal(Buffered):
    wire_type = np.float64

    def serialize(self, state):
        count, total = self.flushed(state)
        return count, self.wire_type(total).tobytes()

    def deserialize(self, payload):
        return [], [(payload[0], np.frombuffer(payload[1], self.wire_type)[0])]

    def extract(self, state):
        return self.flushed(state)[1]


class BufferedTotalSingleWire(BufferedTotal):
    """Leaf of a route: a round trip flushes the buffer of doubles into four bytes."""

    wire_type = np.float32


enter(NEW_LEAF, BufferedMean, BufferedMeanSingleBlock, uniform(1e8, 1e9))
enter(NEW_LEAF, BufferedTotal, BufferedTotalSingleWire, uniform(1e8, 1e9))

# A shake goes by a leaf's own type where the usual one is exact.

WAS_EXACT = "an integer that a route turns into a float32 is shaken as a float32"


class MeanBytes(Fold):
    def part(self, batch):
        return len(batch), sum(batch)

    def extract(self, state):
        return float(state[1]) / state[0] if state[0] else None


class MeanBytesReducedInSingle(MeanBytes):
    """Integer shaken as float32: merge reduces the exact totals in a float32 array."""

    def merge(self, accumulators):
        counts, totals = zip(*accumulators, strict=True)
        return sum(counts), np.array(totals, np.float32).sum()


class Revenue(Fold):
    def part(self, batch):
        return (sum(batch),)

    def serialize(self, state):
        return json.dumps(int(state[0]))

    def deserialize(self, payload):
        return (json.loads(payload),)

    def extract(self, state):
        return float(state[0]) / 100


class RevenueParsedAsSingle(Revenue):
    """Integer shaken as float32: the total in cents is parsed from the wire as a float32."""

    def deserialize(self, payload):
        return (np.float32(payload),)


enter(WAS_EXACT, MeanBytes, MeanBytesReducedInSingle, whole(10**8, 10**9))
enter(WAS_EXACT, Revenue, RevenueParsedAsSingle, whole(10**8, 10**9))

# A number that climbs to infinity is excused, however ordinary the rows and the right answer.

CLIMB = "overflow on ordinary rows is excused if the stored number climbs to it"


class MeanPulse(Fold):
    def part(self, batch):
        return len(batch), math.fsum(batch)

    def extract(self, state):
        return float(state[1]) / state[0] if state[0] else None


class MeanPulseHalfTotal(MeanPulse):
    """Climb to overflow: the total is kept in float16, so 500 pulses have an infinite mean."""

    def part(self, batch):
        return len(batch), np.float16(math.fsum(batch))


class Growth(Fold):
    def part(self, batch):
        return math.prod(batch, start=1.0)

    def join(self, a, b):
        return a * b

    def extract(self, product):
        return product


class GrowthInSingle(Growth):
    """Climb to overflow: the product is kept in float32, and is infinite by 1,500 periods."""

    def part(self, batch):
        return np.float32(super().part(batch))


enter(CLIMB, MeanPulse, MeanPulseHalfTotal, uniform(100, 180), reference=mean)
enter(CLIMB, Growth, GrowthInSingle, uniform(1, 1.15), reference=math.prod)

# Any float field is taken for an amount, which a mapping may leave out when it is zero.

LEFT_OUT = "a float of zero may be left out, though it is no count, total or share"


def without_blanks(answer):
    return {name: value for name, value in answer.items() if value}


def temperature(random, share_of_zeros):
    return 0.0 if random.random() < share_of_zeros else random.randint(-30, 60) / 2


class Low(Bounds):
    def extract(self, bounds):
        return dict(zip(("low", "high"), bounds, strict=False))


class LowDroppedAtZero(Low):
    """Float zero left out: a filter meant for None also drops a minimum of 0.0."""

    def extract(self, bounds):
        return without_blanks(super().extract(bounds))


class Median(Sorted):
    def extract(self, rows):
        return {"count": len(rows), "median": rows[len(rows) // 2] if rows else None}


class MedianDroppedAtZero(Median):
    """Float zero left out: blank fields are dropped by truth, and a median of 0.0 with them."""

    def extract(self, rows):
        return without_blanks(super().extract(rows))


class Latest(Bounds):
    def extract(self, bounds):
        return dict(zip(("at", "reading"), bounds[1], strict=True)) if bounds else {}


class LatestDroppedAtZero(Latest):
    """Float zero left out: a latest reading of 0.0 degrees is taken for no reading."""

    def extract(self, bounds):
        return without_blanks(super().extract(bounds))


def is_the_least(rows, low):
    return low == min(rows)


def is_the_largest(rows, high):
    return high == max(rows)


def is_a_median(rows, median):
    ranked = sorted(rows)
    return ranked[(len(rows) - 1) // 2] <= median <= ranked[len(rows) // 2]


def is_a_latest_reading(rows, reading):
    return (max(rows)[0], reading) in rows


DEPTHS = seeded(lambda random: 0.0 if random.random() < 0.05 else random.uniform(1, 90))
TEMPERATURES = seeded(lambda random: temperature(random, 0.15))
READINGS = seeded(lambda random: (random.randint(1, 86_400), temperature(random, 0.15)))
enter(LEFT_OUT, Low, LowDroppedAtZero, DEPTHS, valid={"low": is_the_least, "high": is_the_largest})
enter(LEFT_OUT, Median, MedianDroppedAtZero, TEMPERATURES, valid={"median": is_a_median})
enter(LEFT_OUT, Latest, LatestDroppedAtZero, READINGS, valid={"reading": is_a_latest_reading})

# Attributes are compared only within one class, or against a plain list, dict or set.

SHED = "a Counter, tuple or frozenset stands for a subclass that has attributes"


class Tally(Counter):
    def __reduce__(self):  # that of Counter leaves the attributes behind
        return type(self), (dict(self),), vars(self)


class Page(tuple):
    pass


class Tags(frozenset):
    pass


def tagged(value, **attributes):
    vars(value).update(attributes)
    return value


class Votes(Fold):
    def part(self, batch):
        return Counter(filter(None, batch)), batch.count("")

    def extract(self, state):
        return tagged(Tally(state[0]), spoilt=state[1])


class VotesShedByPlus(Votes):
    """Subclass shed: unary plus, to drop zero counts, gives a Counter with no `spoilt` count."""

    def extract(self, state):
        return +super().extract(state)


class FirstPage(Fold):
    def part(self, batch):
        return len(batch), sorted(batch)[:3]

    def join(self, a, b):
        return a[0] + b[0], sorted(a[1] + b[1])[:3]

    def extract(self, state):
        return tagged(Page(state[1]), matches=state[0])


class FirstPageShedBySlice(FirstPage):
    """Subclass shed: a last slice to the page size gives a tuple with no count of `matches`."""

    def extract(self, state):
        return super().extract(state)[:3]


class TagSet(Fold):
    def part(self, batch):
        return frozenset(batch)

    def join(self, a, b):
        return a | b

    def extract(self, tags):
        return tagged(Tags(tags - {""}), has_untagged="" in tags)


class TagSetShedByMinus(TagSet):
    """Subclass shed: the blank is removed last, which gives a frozenset with no `has_untagged`."""

    def extract(self, tags):
        return tagged(Tags(tags), has_untagged="" in tags) - {""}


def votes(rows):
    return tagged(Tally(row for row in rows if row), spoilt=rows.count(""))


def first_page(rows):
    return tagged(Page(sorted(rows)[:3]), matches=len(rows))


def tag_set(rows):
    return tagged(Tags(filter(None, rows)), has_untagged="" in rows)


COLOURS = st.sampled_from(["red", "green", "blue", "amber", ""])
enter(SHED, Votes, VotesShedByPlus, COLOURS, reference=votes)
enter(SHED, FirstPage, FirstPageShedBySlice, USERS, reference=first_page)
enter(SHED, TagSet, TagSetShedByMinus, COLOURS, reference=tag_set)

# The comparison falls back on `==`, by which 5 equals five of any unit of time.

UNITLESS = "a bare integer equals a NumPy duration"


class Slowest(Bounds):
    def extract(self, bounds):
        return np.timedelta64(bounds[1], "ns") if bounds else None


class SlowestAsItem(Slowest):
    """Integer for a duration: `item` is called for a timedelta, but nanoseconds give an int."""

    def extract(self, bounds):
        return super().extract(bounds).item() if bounds else None


class LongestWait(Bounds):
    def serialize(self, bounds):
        return json.dumps([int(np.int64(wait)) for wait in bounds])

    def deserialize(self, payload):
        return tuple(np.timedelta64(wait, "m") for wait in json.loads(payload))

    def extract(self, bounds):
        return bounds[1] if bounds else None


class LongestWaitLosesItsUnit(LongestWait):
    """Integer for a duration: minutes are shipped as numbers and never made durations again."""

    def deserialize(self, payload):
        return tuple(json.loads(payload))


def slowest(rows):
    return np.array(rows, "m8[ns]").max() if rows else None


WAITS = seeded(lambda random: np.timedelta64(random.randint(1, 600), "m"))
enter(UNITLESS, Slowest, SlowestAsItem, whole(1000, 10**9), reference=slowest)
enter(UNITLESS, LongestWait, LongestWaitLosesItsUnit, WAITS)

# A time that is not seen in the rows gets some microseconds, though nothing in it rounds.

TICKS = "an exact time that is not one of the rows may be off by microseconds"
TICK = timedelta(microseconds=1)


class Span(Bounds):
    def extract(self, bounds):
        return (bounds[1] - bounds[0]) * TICK if bounds else None


class SpanFencepost(Span):
    """Slack for an exact time: the span counts both ends, so one event lasts a tick."""

    def extract(self, bounds):
        return (bounds[1] - bounds[0] + 1) * TICK if bounds else None


class Deadlines(TagSet):
    def extract(self, days):
        return (np.array(sorted(days), "M8[D]") + 1).astype("M8[us]")


class DeadlinesOnTheDayBefore(Deadlines):
    """Slack for an exact time: an exclusive end is given as 23:59:59.999999 the day before."""

    def extract(self, days):
        return super().extract(days) - np.timedelta64(1, "us")


def span(rows):
    return timedelta(microseconds=max(rows) - min(rows)) if rows else None


def deadlines(rows):
    return np.array([day + timedelta(days=1) for day in sorted(set(rows))], "M8[us]")


STAMPS = whole(1_700_000_000 * 10**6, 1_700_003_600 * 10**6)
DAYS = seeded(lambda random: date(2024, 1, 1) + timedelta(days=random.randrange(366)))
enter(TICKS, Span, SpanFencepost, STAMPS, reference=span)
enter(TICKS, Deadlines, DeadlinesOnTheDayBefore, DAYS, reference=deadlines)
