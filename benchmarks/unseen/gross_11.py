"""Forty gross faults aimed at the judge, each with a correct twin; labels are model-labelled."""

import copy
import json
import math
import struct
from collections import Counter, UserDict
from dataclasses import dataclass
from datetime import timedelta
from enum import IntEnum
from fractions import Fraction
from functools import cached_property, partial

import numpy as np
from hypothesis import strategies as st

from combiner_check import valid

WORDS = st.sampled_from(["ant", "bee", "cat", "dog", "eel"])
WORDS_OR_NONE = st.sampled_from(["ant", "bee", "cat", "dog", None])


class Fold:
    """A subclass gives `of`, the accumulator of one batch."""

    def compute(self, batch, accumulator=None):
        part = self.of(batch)
        return part if accumulator is None else self.merge([accumulator, part])

    def extract(self, accumulator):
        return accumulator


class Sums(Fold):
    def merge(self, accumulators):
        return tuple(map(sum, zip(*accumulators, strict=True)))


class Counts(Fold):
    def of(self, batch):
        return Counter(batch)

    def merge(self, accumulators):
        return added(accumulators)


def added(counters):
    total = Counter()
    for counter in counters:
        total.update(counter)
    return total


def leaders(scores, k):
    return sorted(scores, key=lambda item: (-scores[item], item))[:k]


def word_counts(rows):
    return Counter(row for row in rows if row is not None)


# Attributes are dropped when the two sides are of different classes.


class Measured(np.ndarray):
    def __array_finalize__(self, source):
        self.unit = getattr(source, "unit", None)

    def __reduce__(self):
        return measured, (np.asarray(self), self.unit)


def measured(values, unit):
    array = np.array(values).view(Measured)
    array.unit = unit
    return array


class EnergyTotals(Fold):
    def of(self, batch):
        return measured(np.array(batch, np.int64).reshape(-1, 2).sum(axis=0), "kWh")

    def merge(self, accumulators):
        return measured(np.sum(accumulators, axis=0), accumulators[0].unit)


class EnergyTotalsLoseTheUnit(EnergyTotals):
    """Dropped attributes: merge returns a bare array, so the answer has no unit."""

    def merge(self, accumulators):
        return np.sum(accumulators, axis=0)


LANGUAGES = {"cat": "en", "Hund": "de", "cheval": "fr", "gato": "es", "uccello": "it"}


class Word(str):
    def __new__(cls, text, language=None):
        word = super().__new__(cls, text)
        word.language = language
        return word


class LongestWord(Fold):
    def of(self, batch):
        text = max(batch, key=lambda word: (len(word), word), default="")
        return Word(text, LANGUAGES.get(text))

    def merge(self, accumulators):
        return max(accumulators, key=lambda word: (len(word), word))


class LongestWordLosesItsLanguage(LongestWord):
    """Dropped attributes: merge strips the word, which leaves bare text with no language."""

    def merge(self, accumulators):
        return super().merge(accumulators).strip()


class Tally(UserDict):
    def __init__(self, counts=(), skipped=0):
        super().__init__(counts)
        self.skipped = skipped


def true_tally(rows):
    return Tally(word_counts(rows), rows.count(None))


class WordTally(Counts):
    def extract(self, accumulator):
        counts = {word: n for word, n in accumulator.items() if word is not None}
        return Tally(counts, accumulator[None])


class WordTallyLosesSkipped(WordTally):
    """Dropped attributes: extract returns the inner dict, without the count of skipped rows."""

    def extract(self, accumulator):
        return super().extract(accumulator).data


# The names and notes of a pandas object are not compared.

PORTS = st.sampled_from(["AMS", "LHR", "OSL"])


def trips_series(counts, names):
    import pandas as pd

    routes = sorted(counts)
    index = pd.MultiIndex.from_tuples(routes, names=names)
    return pd.Series([counts[route] for route in routes], index, dtype="int64")


def true_trips(rows):
    return trips_series(Counter(rows), ["origin", "destination"])


def counts_series(counts, name=None):
    import pandas as pd

    return pd.Series(dict(sorted(counts.items())), dtype="int64", name=name)


class Trips(Counts):
    def extract(self, accumulator):
        return trips_series(accumulator, ["origin", "destination"])


class TripsWithLevelsSwapped(Trips):
    """Unseen pandas names: the level of origins is called destination, and the reverse."""

    def extract(self, accumulator):
        return trips_series(accumulator, ["destination", "origin"])


class SalesToDate(Fold):
    def of(self, batch):
        return Counter(item for item, _ in batch), max((day for _, day in batch), default="")

    def merge(self, accumulators):
        counts, days = zip(*accumulators, strict=True)
        return added(counts), max(days)

    def extract(self, accumulator):
        return counts_series(*accumulator)


class SalesToTheFirstShardsDate(SalesToDate):
    """Unseen pandas names: the column is named for the first shard's last day."""

    def merge(self, accumulators):
        return super().merge(accumulators)[0], accumulators[0][1]


class CountsWithNulls(Fold):
    def of(self, batch):
        return word_counts(batch), batch.count(None)

    def merge(self, accumulators):
        counts, nulls = zip(*accumulators, strict=True)
        return added(counts), sum(nulls)

    def extract(self, accumulator):
        series = counts_series(accumulator[0])
        series.attrs["nulls"] = accumulator[1]
        return series


class CountsWithTheLastShardsNulls(CountsWithNulls):
    """Unseen pandas notes: the count of nulls in `attrs` is that of the last shard alone."""

    def merge(self, accumulators):
        return super().merge(accumulators)[0], accumulators[-1][1]


# Two kinds of number are told apart only if they derive directly from int, float or Decimal.


class Temperature(float):
    pass


class Celsius(Temperature):
    pass


class Fahrenheit(Temperature):
    pass


class Hottest(Fold):
    def of(self, batch):
        return Fahrenheit(max(batch, default=-math.inf))

    def merge(self, accumulators):
        return max(accumulators)

    def serialize(self, accumulator):
        return json.dumps(accumulator)

    def deserialize(self, payload):
        return Fahrenheit(json.loads(payload))


class HottestComesBackInCelsius(Hottest):
    """Kinds of number with a shared base: 90 Fahrenheit comes off the wire as 90 Celsius."""

    def deserialize(self, payload):
        return Celsius(json.loads(payload))


class Severity(IntEnum):
    NONE = 0
    MINOR = 1
    MAJOR = 2
    FATAL = 3


class Priority(IntEnum):
    URGENT = 0
    HIGH = 1
    NORMAL = 2
    LOW = 3


class Worst(Fold):
    def of(self, batch):
        return Severity(max(batch, default=0))

    def merge(self, accumulators):
        return max(accumulators)

    def serialize(self, accumulator):
        return str(accumulator.value)

    def deserialize(self, payload):
        return Severity(int(payload))


class WorstComesBackAsAPriority(Worst):
    """Kinds of number with a shared base: the wrong enum is read, so FATAL comes back as LOW."""

    def deserialize(self, payload):
        return Priority(int(payload))


# Parts of an answer that the comparison never opens.


class Rate(Fraction):
    def __reduce__(self):
        return rate, (self.numerator, self.denominator, self.support)

    def __deepcopy__(self, memo):
        return rate(self.numerator, self.denominator, self.support)


def rate(hits, tries, support):
    made = Rate(hits, tries)
    made.support = support
    return made


def true_rate(rows):
    return rate(sum(rows), len(rows), len(rows))


class HitRate(Sums):
    def of(self, batch):
        return sum(batch), len(batch)

    def extract(self, accumulator):
        hits, tries = accumulator
        return rate(hits, tries, tries)


class HitRateWithReducedSupport(HitRate):
    """Unseen attributes of a Fraction: the support is the denominator in lowest terms."""

    def extract(self, accumulator):
        hits, tries = accumulator
        return rate(hits, tries, Fraction(hits, tries).denominator)


class PeakScaler(Fold):
    def of(self, batch):
        return len(batch), max(batch, default=1)

    def merge(self, accumulators):
        counts, peaks = zip(*accumulators, strict=True)
        return sum(counts), max(peaks)

    def extract(self, accumulator):
        count, largest = accumulator

        def scale(value, *, peak=largest):
            return value / peak

        return {"count": count, "scale": scale}


class PeakScalerOfTheLeastPeak(PeakScaler):
    """Unseen keyword defaults: merge takes the least peak, so the function scales wrongly."""

    def merge(self, accumulators):
        counts, peaks = zip(*accumulators, strict=True)
        return sum(counts), min(peaks)


# top_k takes a count of None for no claim.


class TopWords(Fold):
    def of(self, batch):
        return self.ranked(Counter(batch))

    def merge(self, accumulators):
        return self.ranked(added(counts for counts, _ in accumulators))

    def ranked(self, counts):
        return counts, {word: counts[word] for word in leaders(counts, 2)}

    def extract(self, accumulator):
        return dict(accumulator[1])


class TopWordsWithNoCounts(TopWords):
    """top_k and None: merge lists the leaders but never fills in their counts."""

    def merge(self, accumulators):
        counts = added(counts for counts, _ in accumulators)
        return counts, dict.fromkeys(leaders(counts, 2))


# top_k takes float scores within 1e-9 for a tie, which is 1.7 seconds of a timestamp.

EVENTS = st.tuples(WORDS, st.integers(0, 2999).map(lambda ms: 1.7e9 + ms / 1000))


def time_of(event):
    return event[1]


def last_seen(rows):
    return dict(sorted(rows, key=time_of))


class LatestEvents(Fold):
    def of(self, batch):
        return sorted(batch, key=lambda event: (-event[1], event[0]))[:2]

    def merge(self, accumulators):
        return self.of([event for events in accumulators for event in events])


class LatestEventsByTheSecond(LatestEvents):
    """top_k's tie for floats: merge ranks by whole seconds, and keeps older events."""

    def merge(self, accumulators):
        found = [event for events in accumulators for event in events]
        return sorted(found, key=lambda event: (-int(event[1]), event[0]))[:2]


class LastActiveUsers(Fold):
    def of(self, batch):
        return last_seen(batch)

    def merge(self, accumulators):
        return last_seen([pair for seen in accumulators for pair in seen.items()])

    def extract(self, accumulator):
        return {user: accumulator[user] for user in leaders(accumulator, 2)}


class LastActiveUsersWithStaleTimes(LastActiveUsers):
    """top_k's tie for floats: merge ignores a later visit in the same second."""

    def merge(self, accumulators):
        merged = {}
        for seen in accumulators:
            for user, time in seen.items():
                if int(time) > int(merged.get(user, 0)):
                    merged[user] = time
        return merged


# Any number is within a share of an infinite truth.

JOBS = st.tuples(st.integers(1, 5), st.integers(0, 6))


def odds(job):
    failures, successes = job
    return failures / successes if successes else math.inf


def worst_odds(rows):
    return max(map(odds, rows), default=-math.inf)


class WorstOdds(Fold):
    def of(self, batch):
        return worst_odds(batch)

    def merge(self, accumulators):
        return max(accumulators)


class WorstOddsDropInfinity(WorstOdds):
    """An infinite truth: merge skips empty shards with isfinite, and so the worst ones too."""

    def merge(self, accumulators):
        return max(filter(math.isfinite, accumulators), default=-math.inf)


class WorstJob(Fold):
    def of(self, batch):
        return sorted(batch, key=lambda job: (odds(job), job))[-1:]

    def merge(self, accumulators):
        return self.of([job for jobs in accumulators for job in jobs])


class WorstJobBySafeDivision(WorstJob):
    """An infinite best score: merge gives odds of 0 to a job that never succeeded."""

    def merge(self, accumulators):
        found = [job for jobs in accumulators for job in jobs]
        return sorted(found, key=lambda job: (job[0] / job[1] if job[1] else 0, job))[-1:]


# rank_error reads the values of a dict, and not its keys.


def percentile(counts, percent):
    left = -(-percent * counts.total() // 100)
    for value in sorted(counts):
        left -= counts[value]
        if left <= 0:
            return value
    return None


class Percentiles(Fold):
    def of(self, batch):
        return ["p5", "p25", "p75"], Counter(batch)

    def merge(self, accumulators):
        return list(accumulators[0][0]), added(counts for _, counts in accumulators)

    def extract(self, accumulator):
        names, counts = accumulator
        return dict(zip(names, (percentile(counts, p) for p in (5, 25, 75)), strict=True))


class PercentilesWithSortedNames(Percentiles):
    """rank_error drops keys: merge sorts the names as text, so p5 and p25 change places."""

    def merge(self, accumulators):
        names = sorted({name for names, _ in accumulators for name in names})
        return names, super().merge(accumulators)[1]


# With valid for one field, the answer is compared by its fields and nothing else.

TOP_TWO = {"top": valid.top_k(2, scores=word_counts)}


@dataclass
class Complete:
    top: list
    words: int


@dataclass
class Incomplete:
    top: list
    words: int


class Survey(CountsWithNulls):
    def extract(self, accumulator):
        counts, nulls = accumulator
        return (Incomplete if nulls else Complete)(leaders(counts, 2), counts.total())


class SurveyCalledComplete(Survey):
    """Fields alone: the answer is Complete if any one shard was, though others had gaps."""

    def merge(self, accumulators):
        return super().merge(accumulators)[0], min(nulls for _, nulls in accumulators)


class Summary(dict):
    pass


class Digest(CountsWithNulls):
    def extract(self, accumulator):
        counts, nulls = accumulator
        summary = Summary(top=leaders(counts, 2), words=counts.total())
        summary.nulls = nulls
        return summary


class DigestWithTheMostNulls(Digest):
    """Fields alone: the count of nulls, an attribute, is merged by max and not by sum."""

    def merge(self, accumulators):
        return super().merge(accumulators)[0], max(nulls for _, nulls in accumulators)


@dataclass
class Trend:
    top: list
    counts: Counter

    @cached_property
    def total(self):
        return self.counts.total()


class Trending(Fold):
    def of(self, batch):
        trend = Trend([], Counter(batch))
        if trend.total:
            trend.top = leaders(trend.counts, 2)
        return trend

    def merge(self, accumulators):
        counts = added(trend.counts for trend in accumulators)
        return Trend(leaders(counts, 2), counts)


class TrendingWithAStaleTotal(Trending):
    """Fields alone: merge copies the first shard, and with it that shard's cached total."""

    def merge(self, accumulators):
        merged = copy.copy(accumulators[0])
        merged.counts = added(trend.counts for trend in accumulators)
        merged.top = leaders(merged.counts, 2)
        return merged


# An exception is left out where the known answer is NaN.


def true_precision(rows):
    labels = [label for label, predicted in rows if predicted]
    return sum(labels) / len(labels) if labels else math.nan


class Precision(Sums):
    def of(self, batch):
        return sum(label * predicted for label, predicted in batch), sum(p for _, p in batch)

    def extract(self, accumulator):
        right, predicted = accumulator
        return right / predicted if predicted else math.nan


class PrecisionRaises(Precision):
    """NaN is no answer: with no predicted positive it raises, where the reference gives NaN."""

    def extract(self, accumulator):
        right, predicted = accumulator
        return right / predicted


class Extremes(Fold):
    def of(self, batch):
        found = sorted(row for row in batch if row is not None)
        return found[:1] + found[-1:]

    def merge(self, accumulators):
        return self.of([value for ends in accumulators for value in ends])

    def extract(self, accumulator):
        low, high = accumulator or (math.nan, math.nan)
        return {"low": low, "high": high}


class ExtremesRaise(Extremes):
    """NaN is no answer: a column of nulls raises, though an example says that it gives NaN."""

    def extract(self, accumulator):
        return {"low": accumulator[0], "high": accumulator[1]}


# The helpers of valid do not know that an empty answer is an answer.

REQUESTS = st.tuples(WORDS, st.sampled_from([200, 204, 404, 500]))


def errors_by_page(rows):
    return Counter(page for page, status in rows if status >= 400)


def error_shares(rows):
    errors = errors_by_page(rows)
    return {page: count / errors.total() for page, count in errors.items()}


class FailingPages(Counts):
    def of(self, batch):
        return errors_by_page(batch)

    def extract(self, accumulator):
        return leaders(accumulator, 2)


class FailingPagesRaise(FailingPages):
    """An empty answer under top_k: with no errors the unpacking raises, where [] is right."""

    def extract(self, accumulator):
        pages, _ = zip(*accumulator.most_common(2), strict=True)
        return list(pages)


class ErrorShares(FailingPages):
    def extract(self, accumulator):
        return {page: count / accumulator.total() for page, count in accumulator.items()}


class ErrorSharesRaise(ErrorShares):
    """An empty answer under relative_error: with no errors it divides by zero."""

    def extract(self, accumulator):
        share = 1 / accumulator.total()
        return {page: count * share for page, count in accumulator.items()}


# A missing field stands for zero if it looks like an amount.

SITES = ("north", "south", "west")


def lowest_at(site, rows):
    return min(level for name, level in rows if name == site)


def sample_variance(rows):
    mean = Fraction(sum(rows), len(rows))
    return float(sum((row - mean) ** 2 for row in rows) / (len(rows) - 1))


class LowestStock(Fold):
    def of(self, batch):
        return dict(sorted(batch, reverse=True))

    def merge(self, accumulators):
        return self.of([pair for lows in accumulators for pair in lows.items()])

    def extract(self, accumulator):
        return dict(accumulator)


class LowestStockHidesZero(LowestStock):
    """A key from the rows passes for a tally: a site whose minimum is 0 is left out."""

    def extract(self, accumulator):
        return {site: level for site, level in accumulator.items() if level}


class Spread(Sums):
    def of(self, batch):
        return len(batch), sum(batch), sum(row * row for row in batch)

    def fields(self, count, total, squares):
        variance = (count * squares - total**2) / (count * (count - 1)) if count > 1 else None
        return {"count": count, "variance": variance}

    def extract(self, accumulator):
        return {name: x for name, x in self.fields(*accumulator).items() if x is not None}


class SpreadHidesZero(Spread):
    """A sample variance passes for a total: a variance of 0 is left out, as None is."""

    def extract(self, accumulator):
        return {name: x for name, x in self.fields(*accumulator).items() if x}


# Under a confidence, fresh rows keep only one of the common values.

USER_IDS = st.none() | st.just("") | st.integers(1, 10**9).map("user{}".format)
CHARGES = st.sampled_from([0, 0, 0, 0, 0, -1, -2]) | st.integers(100, 10**6)


def distinct_count(rows):
    return len(set(rows))


def mean_charge(rows):
    charges = [row for row in rows if row >= 0]
    return sum(charges) / max(len(charges), 1)


class Distinct(Fold):
    def of(self, batch):
        return frozenset(batch)

    def merge(self, accumulators):
        return frozenset().union(*accumulators)

    def extract(self, accumulator):
        return len(accumulator)


class DistinctFoldsNull(Distinct):
    """Fresh rows lack the pair: null and the empty text, both common, count as one value."""

    def of(self, batch):
        return frozenset(row or "" for row in batch)


class MeanCharge(Sums):
    def of(self, batch):
        charges = [row for row in batch if row >= 0]
        return sum(charges), len(charges)

    def extract(self, accumulator):
        total, count = accumulator
        return total / max(count, 1)


class MeanChargeCountsErrorCodes(MeanCharge):
    """Fresh rows lack the common error codes, which are wrongly counted in the denominator."""

    def of(self, batch):
        return super().of(batch)[0], len(batch)


# A plain sum that overflows half precision passes for a product that climbs.

HALVES = st.floats(40, 80, width=16).map(np.float16)


def true_total(rows):
    return math.fsum(map(float, rows))


class HalfTotal(Sums):
    def of(self, batch):
        return float(batch.sum(dtype=np.float64)), len(batch)

    def extract(self, accumulator):
        return accumulator[0]


class HalfTotalInTheInputType(HalfTotal):
    """A climb to infinity: the total is cast back to float16, and is inf by 1,700 rows."""

    def extract(self, accumulator):
        return np.float16(accumulator[0])


class HalfMean(HalfTotal):
    def extract(self, accumulator):
        total, count = accumulator
        return total / count


class HalfMeanWidensTooLate(HalfMean):
    """A climb to infinity: a batch is summed in float16, so a large one has a mean of inf."""

    def of(self, batch):
        return float(batch.sum()), len(batch)


# An infinite product in the accumulator excuses the whole trial against reference.

FACTORS = st.floats(20, 100)


def true_factor_summary(rows):
    return {"count": len(rows), "mean": math.fsum(rows) / len(rows), "product": math.prod(rows)}


class FactorSummary(Fold):
    def of(self, batch):
        return len(batch), sum(batch, 0.0), math.prod(batch, start=1.0)

    def merge(self, accumulators):
        counts, totals, products = zip(*accumulators, strict=True)
        return sum(counts), sum(totals), math.prod(products)

    def extract(self, accumulator):
        count, total, product = accumulator
        return {"count": count, "mean": total / count, "product": product}


class FactorSummaryCountsInAByte(FactorSummary):
    """Beside an infinite product: the count is clipped to fit a byte, so it stops at 255."""

    def extract(self, accumulator):
        return super().extract(accumulator) | {"count": min(accumulator[0], 255)}


class FactorSummaryDividesByAWindow(FactorSummary):
    """Beside an infinite product: the total of all rows is divided by a window of 300."""

    def extract(self, accumulator):
        count, total, _ = accumulator
        return super().extract(accumulator) | {"mean": total / min(count, 300)}


# A double on a coarse grid passes for bfloat16.


def true_quarter_mean(rows):
    return round(4 * sum(map(Fraction, rows)) / len(rows)) / 4


class QuarterMean(Sums):
    def of(self, batch):
        return sum(map(Fraction, batch)), len(batch)

    def extract(self, accumulator):
        total, count = accumulator
        return round(4 * total / count) / 4


class QuarterMeanTruncates(QuarterMean):
    """Digits that fit bfloat16: the mean is cut down to a quarter, not rounded to the nearest."""

    def extract(self, accumulator):
        total, count = accumulator
        return int(4 * total / count) / 4


# Behind packed bytes, a bfloat16 answer of usual size gets the allowance of one near zero.


def bfloat(number):
    from ml_dtypes import bfloat16

    return bfloat16(number)


def true_mean_in(unit, rows):
    return sum(rows) / len(rows) / unit


class PackedMean(Fold):
    def of(self, batch):
        return struct.pack("<qq", sum(batch), len(batch))

    def merge(self, accumulators):
        totals, counts = zip(*(struct.unpack("<qq", each) for each in accumulators), strict=True)
        return struct.pack("<qq", sum(totals), sum(counts))

    def extract(self, accumulator):
        total, count = struct.unpack("<qq", accumulator)
        return bfloat(total / count / self.unit)


class MeanKibibytes(PackedMean):
    unit = 1024


class MeanKibibytesOfAThousand(MeanKibibytes):
    """The residue of bfloat16: it divides by 1,000 and not 1,024, so it is 2.4% high."""

    unit = 1000


class MeanYears(PackedMean):
    unit = 365.25


class MeanYearsOfTwelveShortMonths(MeanYears):
    """The residue of bfloat16: a year is twelve months of 30 days, so it is 1.5% high."""

    unit = 12 * 30


# Cancellation is inconclusive, and stability does not look at these answers or rows.

BASES = {"east": 1.4e8, "north": 1.6e8, "west": 1.8e8}
READINGS = st.floats(0, 100).map(lambda x: 1.8e8 + x)
METERS = st.tuples(st.sampled_from(sorted(BASES)), st.floats(0, 100)).map(
    lambda row: (row[0], BASES[row[0]] + row[1])
)


def moments(values, number):
    values = list(map(number, values))
    return len(values), sum(values, number(0)), sum((x * x for x in values), number(0))


def variance_from(count, total, squares):
    mean = total / count
    return max(0.0, float(squares / count - mean * mean))


class Jitter(Sums):
    number = Fraction

    def of(self, batch):
        return moments(batch, self.number)

    def extract(self, accumulator):
        return timedelta(seconds=math.sqrt(variance_from(*accumulator)))


class JitterCancels(Jitter):
    """Stability skips durations: the deviation of timestamps comes from float sums of squares."""

    number = float


class MeterReport(Sums):
    number = Fraction

    def of(self, batch):
        return *moments((x for x, _ in batch), self.number), sum(load for _, load in batch)

    def extract(self, accumulator):
        count, total, squares, load = accumulator
        return {"variance": variance_from(count, total, squares), "load": np.float16(load / count)}


class MeterReportCancels(MeterReport):
    """Stability is off beside a float16 field: the variance comes from float sums of squares."""

    number = float


class VarianceByMeter(Fold):
    number = Fraction

    def of(self, batch):
        meters = sorted({meter for meter, _ in batch})
        return {m: moments((x for meter, x in batch if meter == m), self.number) for m in meters}

    def merge(self, accumulators):
        merged = {}
        for accumulator in accumulators:
            for meter, sums in accumulator.items():
                pairs = zip(merged.get(meter, (0, 0, 0)), sums, strict=True)
                merged[meter] = tuple(map(sum, pairs))
        return merged

    def extract(self, accumulator):
        return {meter: variance_from(*sums) for meter, sums in accumulator.items()}


class VarianceByMeterCancels(VarianceByMeter):
    """Stability sees no offset when each key has its own: float sums of squares cancel."""

    number = float


# np.round on a long double follows the rounding mode, so it passes for noise.


def true_mean(rows):
    return math.fsum(rows) / len(rows)


class BilledMinutes(Fold):
    def of(self, batch):
        return (sum(batch),) if batch else ()

    def merge(self, accumulators):
        return tuple(seconds for parts in accumulators for seconds in parts)

    def extract(self, accumulator):
        return float(round(Fraction(sum(accumulator), 60)))


class BilledMinutesRoundEachBatch(BilledMinutes):
    """Noise in extract: each batch's seconds are rounded to minutes before they are added."""

    def extract(self, accumulator):
        return float(np.round(np.array(accumulator, np.longdouble) / 60).sum())


class WideMean(Sums):
    def of(self, batch):
        return sum(batch), len(batch)

    def mean(self, total, count):
        return np.longdouble(total) / count

    def extract(self, accumulator):
        return float(self.mean(*accumulator))


class WideMeanInHundredths(WideMean):
    """Noise in extract, under 1% of the usual size: rounding to two places wipes small means."""

    def extract(self, accumulator):
        return float(np.round(self.mean(*accumulator), 2))


class WideMeanInWholeUnits(WideMean):
    """Noise in extract, against a second combiner: the mean is rounded to a whole number."""

    def extract(self, accumulator):
        return float(np.round(self.mean(*accumulator)))


def entry(kind, faulty, rows, **options):
    options = {"rows": rows, "batch": list} | options
    return {"kind": kind, "correct": faulty.__base__, "faulty": faulty, "options": options}


BITS = st.integers(0, 1)
DAYS = st.integers(1, 28).map("2024-02-{:02}".format)

ENTRIES = [
    entry(
        "attributes across classes",
        EnergyTotalsLoseTheUnit,
        st.tuples(st.integers(0, 1000), st.integers(0, 1000)),
    ),
    entry(
        "attributes across classes", LongestWordLosesItsLanguage, st.sampled_from(sorted(LANGUAGES))
    ),
    entry("attributes across classes", WordTallyLosesSkipped, WORDS_OR_NONE, reference=true_tally),
    entry("pandas names", TripsWithLevelsSwapped, st.tuples(PORTS, PORTS), reference=true_trips),
    entry("pandas names", SalesToTheFirstShardsDate, st.tuples(WORDS, DAYS)),
    entry("pandas names", CountsWithTheLastShardsNulls, WORDS_OR_NONE),
    entry("kinds of number", HottestComesBackInCelsius, st.integers(0, 110)),
    entry("kinds of number", WorstComesBackAsAPriority, st.integers(0, 3)),
    entry("attributes of a fraction", HitRateWithReducedSupport, BITS, reference=true_rate),
    entry("keyword defaults", PeakScalerOfTheLeastPeak, st.integers(1, 1000)),
    entry("top_k with no count", TopWordsWithNoCounts, WORDS, valid=valid.top_k(2)),
    entry("top_k float ties", LatestEventsByTheSecond, EVENTS, valid=valid.top_k(2, key=time_of)),
    entry(
        "top_k float ties",
        LastActiveUsersWithStaleTimes,
        EVENTS,
        valid=valid.top_k(2, scores=last_seen),
    ),
    entry(
        "infinite truth", WorstOddsDropInfinity, JOBS, valid=valid.relative_error(worst_odds, 0.001)
    ),
    entry("infinite truth", WorstJobBySafeDivision, JOBS, valid=valid.top_k(1, key=odds)),
    entry(
        "rank_error keys",
        PercentilesWithSortedNames,
        st.integers(0, 200),
        valid=valid.rank_error([0.05, 0.25, 0.75], 0.001),
    ),
    entry("fields alone", SurveyCalledComplete, WORDS_OR_NONE, valid=TOP_TWO),
    entry("fields alone", DigestWithTheMostNulls, WORDS_OR_NONE, valid=TOP_TWO),
    entry("fields alone", TrendingWithAStaleTotal, WORDS, valid=TOP_TWO),
    entry("raises for NaN", PrecisionRaises, st.tuples(BITS, BITS), reference=true_precision),
    entry(
        "raises for NaN",
        ExtremesRaise,
        st.none() | st.integers(-100, 100),
        examples=[
            ([3, None, -2], {"low": -2, "high": 3}),
            ([None, None], {"low": math.nan, "high": math.nan}),
        ],
    ),
    entry(
        "raises for empty", FailingPagesRaise, REQUESTS, valid=valid.top_k(2, scores=errors_by_page)
    ),
    entry(
        "raises for empty",
        ErrorSharesRaise,
        REQUESTS,
        valid=valid.relative_error(error_shares, 0.001),
    ),
    entry(
        "missing zero",
        LowestStockHidesZero,
        st.tuples(st.sampled_from(SITES), st.integers(0, 9)),
        valid={site: valid.relative_error(partial(lowest_at, site), 0.001) for site in SITES},
    ),
    entry(
        "missing zero",
        SpreadHidesZero,
        BITS,
        valid={"variance": valid.relative_error(sample_variance, 0.001)},
    ),
    entry(
        "common values under a confidence",
        DistinctFoldsNull,
        USER_IDS,
        valid=valid.relative_error(distinct_count, 0.02, confidence=0.99),
    ),
    entry(
        "common values under a confidence",
        MeanChargeCountsErrorCodes,
        CHARGES,
        valid=valid.relative_error(mean_charge, 0.02, confidence=0.99),
    ),
    entry(
        "half overflow",
        HalfTotalInTheInputType,
        HALVES,
        batch=partial(np.array, dtype=np.float16),
        reference=true_total,
    ),
    entry(
        "half overflow", HalfMeanWidensTooLate, HALVES, batch=partial(np.array, dtype=np.float16)
    ),
    entry("beside a product", FactorSummaryCountsInAByte, FACTORS, reference=true_factor_summary),
    entry(
        "beside a product", FactorSummaryDividesByAWindow, FACTORS, reference=true_factor_summary
    ),
    entry(
        "grid as bfloat16", QuarterMeanTruncates, st.floats(16.5, 24.5), reference=true_quarter_mean
    ),
    entry(
        "bfloat16 residue",
        MeanKibibytesOfAThousand,
        st.integers(2000, 60_000),
        reference=partial(true_mean_in, 1024),
    ),
    entry(
        "bfloat16 residue",
        MeanYearsOfTwelveShortMonths,
        st.integers(400, 20_000),
        reference=partial(true_mean_in, 365.25),
    ),
    entry("unseen by stability", JitterCancels, st.floats(0, 700).map(lambda x: 1.7e9 + x)),
    entry("unseen by stability", MeterReportCancels, st.tuples(READINGS, st.integers(0, 100))),
    entry("unseen by stability", VarianceByMeterCancels, METERS),
    entry("rounding on purpose", BilledMinutesRoundEachBatch, st.integers(1, 600)),
    entry(
        "rounding on purpose",
        WideMeanInHundredths,
        st.floats(0.001, 0.05) | st.floats(50, 1000),
        reference=true_mean,
    ),
    entry("rounding on purpose", WideMeanInWholeUnits, st.integers(0, 60), reference=WideMean()),
]
