"""Forty gross faults aimed at the judge, each with a correct twin; labels are model-labelled."""

import copy
import io
import math
import statistics
import struct
import zlib
from collections import Counter
from datetime import UTC, date, datetime, timedelta
from decimal import MAX_EMAX, Context, Decimal
from fractions import Fraction
from functools import cached_property, reduce
from itertools import pairwise

import numpy as np
from hypothesis import strategies as st

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
TICK = timedelta(microseconds=1)


class _Fold:
    """A row at a time, with no state changed in place. By default the state is a tuple of sums."""

    zero = ()

    def compute(self, batch, accumulator=None):
        return reduce(self.add, batch, self.zero if accumulator is None else accumulator)

    def merge(self, accumulators):
        return reduce(self.join, accumulators)

    def add(self, state, row):
        return self.join(state, self.lift(row))

    def join(self, a, b):
        return tuple(x + y for x, y in zip(a, b, strict=True))


class _Bag:
    """How often each row came."""

    def compute(self, batch, accumulator=None):
        return self.merge([accumulator or {}, Counter(batch)])

    def merge(self, accumulators):
        counts = Counter()
        for each in accumulators:
            counts.update(each)
        return dict(counts)

    def extract(self, accumulator):
        return self.report(accumulator) if accumulator else None


def grid(start, step, count):
    return st.integers(0, count).map(lambda k: start + k * step)


def unless_empty(function):
    return lambda rows: function(rows) if rows else None


# Times that are exact, but are neither picked from the rows nor summed.

MOMENTS = st.integers(0, 10**10).map(lambda k: datetime(2024, 3, 1, tzinfo=UTC) + k * TICK)


class Span(_Bag):
    def report(self, counts):
        return max(counts) - min(counts)


class SpanTruncated(Span):
    """Slack for times: the span goes through float seconds and int() drops a microsecond."""

    def report(self, counts):
        return int((max(counts).timestamp() - min(counts).timestamp()) * 1e6) * TICK


class LongestSilence(_Bag):
    def report(self, counts):
        return max((b - a for a, b in pairwise(sorted(counts))), default=timedelta())


class LongestSilenceOffByOne(LongestSilence):
    """Slack for times: a silence ends a tick early, as if its interval were closed."""

    def report(self, counts):
        return max((b - TICK - a for a, b in pairwise(sorted(counts))), default=timedelta())


def longest_silence(rows):
    return max((b - a for a, b in pairwise(sorted(rows))), default=timedelta())


class PreviousEvent(_Bag):
    def report(self, counts):
        return sorted(counts)[-2] if len(counts) > 1 else None


class PreviousEventTruncated(PreviousEvent):
    """Slack for times: the time is rebuilt from a truncated fraction, so no event has it."""

    def report(self, counts):
        if (moment := super().report(counts)) is None:
            return None
        seconds, fraction = divmod(moment.timestamp(), 1)
        return EPOCH + timedelta(seconds=int(seconds), microseconds=int(fraction * 1e6))


def previous_event(rows):
    return max((row for row in set(rows) - {max(rows)}), default=None)


# A Decimal that no double can hold.


class Combinations(_Fold):
    zero = 1

    def lift(self, row):
        return row

    def join(self, a, b):
        return a * b

    def extract(self, accumulator):
        return accumulator


class CombinationsIn400Digits(Combinations):
    """Decimals past a double all equal infinity: an exact count is kept to 400 digits."""

    def join(self, a, b):
        return Context(prec=400, Emax=MAX_EMAX).multiply(a, b)


# A fault that depends on the order of the rows, by about a rounding of float32.


class RunningMean(_Fold):
    zero = (0, 0.0)

    def add(self, state, row):
        count, mean = state
        return count + 1, mean + (row - mean) / (count + 1)

    def join(self, a, b):
        if not (a[0] and b[0]):
            return a if a[0] else b
        count = a[0] + b[0]
        return count, a[1] + (b[1] - a[1]) * b[0] / count

    def extract(self, accumulator):
        return accumulator[1] if accumulator[0] else None


class MeanTimeByHalving(RunningMean):
    """Wobble taken for float32: each timestamp is averaged with the mean, whatever the count."""

    def add(self, state, row):
        count, mean = state
        return count + 1, (mean + row) / 2 if count else row


class MeanNorthingStaleCount(RunningMean):
    """Wobble taken for float32: the step divides by the old count, which drops the first row."""

    def add(self, state, row):
        count, mean = state
        return count + 1, mean + (row - mean) / max(count, 1)


class MeanRoundedEachRow(RunningMean):
    """Wobble taken for float32: the stored mean is rounded to six places after every row."""

    def add(self, state, row):
        count, mean = super().add(state, row)
        return count, round(mean, 6)


# Money in Decimals.


def money(least, most):
    return st.integers(least, most).map(lambda cents: Decimal(cents).scaleb(-2))


class MeanPrice(RunningMean):
    zero = (0, Decimal(0))


class MeanPriceInCents(MeanPrice):
    """Cents taken for a short Decimal context: the running mean is cut to cents at every row."""

    def add(self, state, row):
        count, mean = super().add(state, row)
        return count, mean.quantize(Decimal("0.01"))


class Ledger(_Fold):
    zero = (Decimal(0),)

    def lift(self, row):
        return (row,)

    def extract(self, accumulator):
        return accumulator[0]


class LedgerInFloats(Ledger):
    """An exact Decimal may move with the mode: money is added up in binary floats."""

    zero = (0.0,)

    def lift(self, row):
        return (float(row),)

    def extract(self, accumulator):
        return Decimal(str(accumulator[0]))


# A field that climbs to infinity, beside one that should not.


def exp_or_infinity(power):
    try:
        return math.exp(power)
    except OverflowError:
        return math.inf


class Branching(_Fold):
    zero = (0, 0.0)

    def lift(self, row):
        return 1, math.log(row)

    def extract(self, accumulator):
        count, logs = accumulator
        return {"leaves": exp_or_infinity(logs), "mean": math.exp(logs / max(count, 1))}


class BranchingByProduct(Branching):
    """A climbing field excuses the rest: the geometric mean is the root of a raw product."""

    zero = (0, 1.0)

    def lift(self, row):
        return 1, row

    def join(self, a, b):
        return a[0] + b[0], a[1] * b[1]

    def extract(self, accumulator):
        count, product = accumulator
        return {"leaves": product, "mean": product ** (1 / max(count, 1))}


class BranchingUnguarded(Branching):
    """A climbing field excuses the rest: an unguarded exp raises, and loses the finite mean."""

    def extract(self, accumulator):
        count, logs = accumulator
        return {"leaves": math.exp(logs), "mean": math.exp(logs / max(count, 1))}


def branching(rows):
    logs = math.fsum(map(math.log, rows))
    return {"leaves": exp_or_infinity(logs), "mean": math.exp(logs / max(len(rows), 1))}


# A flat table of metrics, whose keys are too rare to be profiled alone.

DEVICES = st.integers(0, 10**9).map("d{}".format)
READINGS = st.tuples(DEVICES, grid(1.0, 0.0137, 7000).map(np.float32), grid(100.0, 1 / 77, 69000))
BIG_INTEGERS = grid(10**16 + 1, 89_000_000_003, 10**6)


class _Table:
    def compute(self, batch, accumulator=None):
        table = dict(accumulator or {})
        for row in batch:
            self.add_to(table, self.lift(row))
        return table

    def merge(self, accumulators):
        table = {}
        for each in accumulators:
            self.add_to(table, each)
        return table

    def add_to(self, table, other):
        for name, value in other.items():
            table[name] = table[name] + value if name in table else value

    def extract(self, accumulator):
        return dict(accumulator)


class DeviceMetrics(_Table):
    def lift(self, row):
        device, volts, cost = row
        return {f"{device}/energy": volts * volts, f"{device}/cost": cost}

    def serialize(self, accumulator):
        return list(accumulator), np.array(list(accumulator.values()), np.float64).tolist()

    def deserialize(self, payload):
        pairs = zip(*payload, strict=True)
        return {name: np.float32(x) if name.endswith("energy") else x for name, x in pairs}


class DeviceMetricsShippedNarrow(DeviceMetrics):
    """Rare keys share one profile: the wire packs the float64 costs as float32."""

    def serialize(self, accumulator):
        return list(accumulator), np.array(list(accumulator.values()), np.float32).tolist()


class DeviceMetricsRoundedInMerge(DeviceMetrics):
    """Rare keys share one profile: merge rounds each subtotal of cost to four places."""

    def merge(self, accumulators):
        table = super().merge(accumulators)
        return {name: round(x, 4) if name.endswith("cost") else x for name, x in table.items()}


class Wallets(_Table):
    def lift(self, row):
        wallet, wei, fee = row
        return {f"{wallet}/wei": wei, f"{wallet}/fee": fee}


class WalletsMergedAsFloats(Wallets):
    """Rare keys share one profile: merge starts each key at 0.0, which rounds the integers."""

    def merge(self, accumulators):
        table = {}
        for each in accumulators:
            for name, value in each.items():
                table[name] = table.get(name, 0.0) + value
        return table


# Integers that are turned into floats.


class JsonSum(_Fold):
    zero = (0,)

    def lift(self, row):
        return (row,)

    def extract(self, accumulator):
        return accumulator[0]


class JsonSumByFsum(JsonSum):
    """A place that is often a float is never exact: merge puts integer totals through fsum."""

    def merge(self, accumulators):
        return (math.fsum(total for (total,) in accumulators),)


class Transfers(_Fold):
    zero = (0, 0.0)

    def lift(self, row):
        return row

    def extract(self, accumulator):
        return {"wei": accumulator[0], "seconds": accumulator[1]}


class TransfersLoggedAsFloats(Transfers):
    """Any stored float lets an integer round: extract casts every field to float for a logger."""

    def extract(self, accumulator):
        return {name: float(x) for name, x in super().extract(accumulator).items()}


def transfers(rows):
    return {"wei": sum(wei for wei, _ in rows), "seconds": math.fsum(x for _, x in rows)}


# A field that `valid` judges is left out where its value is falsy, though it is no count.


class Lowest(_Bag):
    def report(self, counts):
        return {"rows": sum(counts.values()), "lowest": min(counts)}


class LowestDropsZero(Lowest):
    """A missing field passes for a zero count: a filter for None also drops a minimum of 0."""

    def report(self, counts):
        return {name: value for name, value in super().report(counts).items() if value}


class Health(_Bag):
    def report(self, counts):
        return {"rows": sum(counts.values()), "healthy": max(counts) < 500}


class HealthDropsFalse(Health):
    """A missing field passes for a zero count: the flag is only ever written when it is true."""

    def report(self, counts):
        answer = {"rows": sum(counts.values())}
        if max(counts) < 500:
            answer["healthy"] = True
        return answer


def commonest(counts):
    return min(counts, key=lambda label: (-counts[label], label))


def is_commonest(rows, label):
    counts = Counter(rows)
    return counts[label] == max(counts.values())


class TopClass(_Bag):
    def report(self, counts):
        return {"rows": sum(counts.values()), "label": commonest(counts)}


class TopClassDropsClassZero(TopClass):
    """A missing field passes for a zero count: `if label` takes class 0 for no winner."""

    def report(self, counts):
        answer = {"rows": sum(counts.values())}
        if label := commonest(counts):
            answer["label"] = label
        return answer


# An exception on every route, where one rule of `valid` has an answer and another is a range.


class Election(_Bag):
    def report(self, counts):
        first, second, *_ = [*sorted(counts.values(), reverse=True), 0]
        return {"winner": commonest(counts), "margin": first - second}


class ElectionNeedsRunnerUp(Election):
    """One lax rule excuses raising: a unanimous vote has no runner-up to index."""

    def report(self, counts):
        votes = sorted(counts.values(), reverse=True)
        return {"winner": commonest(counts), "margin": votes[0] - votes[1]}


class Majority(_Bag):
    def report(self, counts):
        return {"winner": commonest(counts), "share": max(counts.values()) / sum(counts.values())}


class MajorityAssumesNoTie(Majority):
    """One lax rule excuses raising: the leaders are unpacked as one, which fails on a tie."""

    def report(self, counts):
        most = max(counts.values())
        (winner,) = (label for label, count in counts.items() if count == most)
        return {"winner": winner, "share": most / sum(counts.values())}


class Peak(_Bag):
    def report(self, counts):
        peak = max(counts)
        return {"peak": peak, "swing": (peak - min(counts)) / peak if peak else 0.0}


class PeakDividesByZero(Peak):
    """One lax rule excuses raising: the swing of an idle queue divides by a peak of zero."""

    def report(self, counts):
        peak = max(counts)
        return {"peak": peak, "swing": (peak - min(counts)) / peak}


# An exception where the reference has an answer, but the only numbers seen in it are NaN.


class PriceByMinute(_Bag):
    def report(self, counts):
        paid, volume = Counter(), Counter()
        for (minute, price, size), times in counts.items():
            paid[minute] += price * size * times
            volume[minute] += size * times
        prices = np.full(1440, np.nan)
        for minute in volume:
            prices[minute] = self.ratio(paid[minute], volume[minute])
        return prices

    def ratio(self, paid, volume):
        return paid / volume if volume else math.nan


class PriceByMinuteUnguarded(PriceByMinute):
    """A NaN corner passes for no answer: one minute with no volume loses the whole day."""

    def ratio(self, paid, volume):
        return paid / volume


def price_by_minute(rows):
    prices = np.full(1440, np.nan)
    for minute in {row[0] for row in rows if row[2]}:
        trades = [(price, size) for at, price, size in rows if at == minute]
        prices[minute] = sum(p * size for p, size in trades) / sum(size for _, size in trades)
    return prices


class Visits(_Bag):
    def report(self, counts):
        count = sum(counts.values())
        total = sum(x * times for (_, x), times in counts.items())
        squares = sum(x * x * times for (_, x), times in counts.items())
        variance = self.ratio(count * squares - total * total, count * (count - 1))
        return {"first": min(day for day, _ in counts), "variance": variance}

    def ratio(self, top, bottom):
        return top / bottom if bottom else math.nan


class VisitsUnguarded(Visits):
    """A date beside NaN passes for no answer: one row divides by n - 1 and loses its date."""

    def ratio(self, top, bottom):
        return top / bottom


def visits(rows):
    variance = float(statistics.variance(x for _, x in rows)) if len(rows) > 1 else math.nan
    return {"first": min(day for day, _ in rows), "variance": variance}


class Ratings(_Bag):
    def report(self, counts):
        rated = [(stars, times) for (_, stars), times in counts.items() if stars is not None]
        mean = self.ratio(sum(x * times for x, times in rated), sum(times for _, times in rated))
        return {"users": {user for user, _ in counts}, "mean": mean}

    def ratio(self, total, count):
        return total / count if count else math.nan


class RatingsUnguarded(Ratings):
    """A set beside NaN passes for no answer: with no stars given it raises, and loses the users."""

    def ratio(self, total, count):
        return total / count


def ratings(rows):
    stars = [x for _, x in rows if x is not None]
    return {"users": {x for x, _ in rows}, "mean": statistics.fmean(stars) if stars else math.nan}


# A public attribute of the answer that is lost together with its class.


class Page(list):
    def __init__(self, items=(), total=0):
        super().__init__(items)
        self.total = total


class FirstPage(_Bag):
    def report(self, counts):
        return Page(sorted(counts)[:3], len(counts))


class FirstPageSliced(FirstPage):
    """Attributes count only within one class: slicing a long page drops its total."""

    def report(self, counts):
        page = Page(sorted(counts), len(counts))
        return page[:3] if len(page) > 3 else page


class Tally(dict):
    def __init__(self, items=(), missing=0):
        super().__init__(items)
        self.missing = missing


class Answers(_Bag):
    def report(self, counts):
        return Tally({k: n for k, n in counts.items() if k is not None}, counts.get(None, 0))


class AnswersCopied(Answers):
    """Attributes count only within one class: dict.copy() drops the count of missing rows."""

    def report(self, counts):
        tally = Tally(counts, counts.get(None, 0))
        if None in tally:
            tally = tally.copy()
            del tally[None]
        return tally


def answers(rows):
    return Tally(Counter(row for row in rows if row is not None), rows.count(None))


class Tags(set):
    def __init__(self, items=(), rows=0):
        super().__init__(items)
        self.rows = rows


class TagSet(_Bag):
    def report(self, counts):
        return Tags(filter(None, counts), sum(counts.values()))


class TagSetSubtracted(TagSet):
    """Attributes count only within one class: taking out the blank tag drops the row count."""

    def report(self, counts):
        tags = Tags(counts, sum(counts.values()))
        return tags - {""} if "" in tags else tags


class Interval:
    def __init__(self, low, high):
        self.low, self.high = low, high

    def __eq__(self, other):
        return isinstance(other, Interval) and (self.low, self.high) == (other.low, other.high)

    def __hash__(self):
        return hash((self.low, self.high))

    def clipped(self):
        return Interval(max(self.low, 0), max(self.high, 0))


class CountedInterval(Interval):
    def __init__(self, low, high, rows):
        super().__init__(low, high)
        self.rows = rows


class Extent(_Bag):
    def report(self, counts):
        return CountedInterval(max(min(counts), 0), max(*counts, 0), sum(counts.values()))


class ExtentClippedToBase(Extent):
    """Across classes == is trusted: an inherited method returns the base, with no row count."""

    def report(self, counts):
        extent = CountedInterval(min(counts), max(counts), sum(counts.values()))
        return extent.clipped() if extent.low < 0 else extent


def extent(rows):
    clipped = [max(row, 0) for row in rows]
    return CountedInterval(min(clipped), max(clipped), len(rows))


# A stale private cache behind a public property.


class Vocabulary:
    def __init__(self, words):
        self.words = frozenset(words)

    @cached_property
    def _ids(self):
        return {word: place for place, word in enumerate(sorted(self.words))}

    @property
    def ids(self):
        return self._ids


class Indexer:
    def compute(self, batch, accumulator=None):
        return Vocabulary([*batch, *(accumulator.words if accumulator else ())])

    def merge(self, accumulators):
        return Vocabulary(word for each in accumulators for word in each.words)

    def extract(self, accumulator):
        return copy.copy(accumulator)


class IndexerKeepsOldIds(Indexer):
    """Private cached properties are unseen: merge copies the largest shard with its cached ids."""

    def merge(self, accumulators):
        merged = copy.copy(max(accumulators, key=lambda each: len(each.ids)))
        merged.words = merged.words.union(*(each.words for each in accumulators))
        return merged


class Bill:
    def __init__(self, lines):
        self.lines = lines

    @cached_property
    def _total(self):
        return sum(self.lines.values())

    @property
    def total(self):
        return self._total


class Billing(_Fold):
    zero = (0,)

    def lift(self, row):
        return (row,)

    def extract(self, accumulator):
        return bill(accumulator)


class BillingForgetsTax(Billing):
    """Private cached properties are unseen: the total is cached before the tax line is added."""

    def extract(self, accumulator):
        made = Bill({"goods": accumulator[0]})
        made.lines["tax"] = made.total // 5
        return made


def bill(rows):
    return Bill({"goods": sum(rows), "tax": sum(rows) // 5})


# A buffer inside an object whose `==` goes by name.


class Attachment:
    def __init__(self, name, rows, text):
        self.name, self.rows, self.body = name, rows, io.StringIO(text)

    def __eq__(self, other):
        return isinstance(other, Attachment) and self.name == other.name

    def __hash__(self):
        return hash(self.name)


class CsvExport:
    header = "id\n"

    def compute(self, batch, accumulator=None):
        count, text = accumulator or (0, self.header)
        return count + len(batch), text + "".join(f"{row}\n" for row in batch)

    def merge(self, accumulators):
        bodies = (text.removeprefix(self.header) for _, text in accumulators)
        return sum(count for count, _ in accumulators), self.header + "".join(bodies)

    def extract(self, accumulator):
        return Attachment("export.csv", *accumulator)


class CsvExportRepeatsHeader(CsvExport):
    """An owner's == speaks for an opaque part: merge keeps the header of every shard."""

    def merge(self, accumulators):
        return sum(count for count, _ in accumulators), "".join(text for _, text in accumulators)


# Rounding that wipes out a spread which the rows determine well. The twins sum in fractions.

PERIODS = grid(0.02, 1e-12, 1000)
WAVELENGTHS = grid(1.55e-6, 1e-16, 1000)
STAMPS = grid(1.7e9, 0.001, 60_000)
METERS = st.tuples(grid(4 * 10**15, 1, 999), grid(1e9, 0.001, 30_000))


class Variance(_Fold):
    zero = (0, 0, 0, 0)
    number = Fraction

    def pair(self, row):
        return row, row

    def lift(self, row):
        x, y = map(self.number, self.pair(row))
        return 1, x, y, x * y

    def spread(self, count, xs, ys, products):
        return products / count - (xs / count) * (ys / count) if count else 0

    def extract(self, accumulator):
        return float(self.spread(*accumulator))


class JitterFromSquares(Variance):
    """The noise floor is in the rows' units: a tiny variance comes from float sums of squares."""

    number = float


class Covariance(Variance):
    def pair(self, row):
        return row


class CovarianceFromProducts(Covariance):
    """The noise floor is in the rows' units: a tiny covariance comes from raw float products."""

    number = float


class ColumnVariances(Variance):
    zero = (0,) * 8

    def lift(self, row):
        return (*super().lift(row[0]), *super().lift(row[1]))

    def extract(self, accumulator):
        return np.array([self.spread(*accumulator[:4]), self.spread(*accumulator[4:])], float)


class ColumnVariancesFromSquares(ColumnVariances):
    """The largest element scales a whole array: sums of squares wipe out the narrow column."""

    number = float


def column_variances(rows):
    return np.array([statistics.pvariance(column) for column in zip(*rows, strict=True)])


class LogVariance(Variance):
    def pair(self, row):
        return (float(row.removeprefix("t=")),) * 2


class LogVarianceFromSquares(LogVariance):
    """An offset inside text or bytes is unseen: parsed timestamps go into sums of squares."""

    number = float


class PacketVariance(Variance):
    def pair(self, row):
        return struct.unpack("<d", row) * 2


class PacketVarianceFromSquares(PacketVariance):
    """An offset inside text or bytes is unseen: unpacked timestamps go into sums of squares."""

    number = float


class MeterVariance(Variance):
    def pair(self, row):
        return row[1], row[1]


class MeterVarianceFromSquares(MeterVariance):
    """A field of close serial numbers turns stability off: readings go into sums of squares."""

    number = float


def crc(row):
    return zlib.crc32(struct.pack("<qd", *row))


class AuditedVariance(MeterVariance):
    zero = (0,) * 5

    def lift(self, row):
        return (*super().lift(row), crc(row))

    def extract(self, accumulator):
        return {"variance": super().extract(accumulator[:4]), "checksum": accumulator[4]}


class AuditedVarianceFromSquares(AuditedVariance):
    """One unsteady field discredits the reference: sums of squares wipe out the other field."""

    number = float


def audited_variance(rows):
    return {"variance": statistics.pvariance(x for _, x in rows), "checksum": sum(map(crc, rows))}


class DecimalVariance(Variance):
    def extract(self, accumulator):
        top, bottom = self.spread(*accumulator).as_integer_ratio()
        return Decimal(top) / bottom


class DecimalVarianceFromSquares(DecimalVariance):
    """Stability skips Decimals: squares of nanosecond timestamps are summed in 28 digits."""

    number = Decimal


def entry(kind, correct, faulty, rows, **options):
    options = dict(rows=rows, batch=list, **options)
    return {"kind": kind, "correct": correct, "faulty": faulty, "options": options}


TIME_SLACK = "a time that is neither picked nor summed gets microseconds of slack"
WOBBLE = "a fault that depends on order is taken for hidden float32"
CLIMB = "a field that climbs to infinity excuses the loss of a finite one"
RARE_KEYS = "rare keys share the profile of unlike numbers"
ZERO_COUNT = "any missing field whose rule accepts 0 passes for a count of zero"
LAX_RULE = "one lax rule in valid excuses an exception"
NO_ANSWER = "a reference whose visible numbers are NaN passes for no answer"
OTHER_CLASS = "a collection's attributes are compared only within one class"
PRIVATE_CACHE = "a private cached property is not compared"
NOISE_FLOOR = "the noise floor of stability is in the units of the rows"
HIDDEN_OFFSET = "stability sees no offset inside text or bytes"

FACTORS = grid(5.0, 0.001, 15_000)
WORDS = st.sampled_from(["ant", "bee", "cat", "dog", "eel", "fox", "gnu"])
EXACT_MEAN = unless_empty(statistics.mean)

ENTRIES = [
    entry(
        TIME_SLACK,
        Span,
        SpanTruncated,
        MOMENTS,
        reference=unless_empty(lambda rows: max(rows) - min(rows)),
    ),
    entry(
        TIME_SLACK,
        LongestSilence,
        LongestSilenceOffByOne,
        MOMENTS,
        reference=unless_empty(longest_silence),
    ),
    entry(
        TIME_SLACK,
        PreviousEvent,
        PreviousEventTruncated,
        MOMENTS,
        reference=unless_empty(previous_event),
    ),
    entry(
        "a Decimal past the range of a double equals any integer there",
        Combinations,
        CombinationsIn400Digits,
        st.integers(2, 9),
        reference=math.prod,
    ),
    entry(WOBBLE, RunningMean, MeanTimeByHalving, grid(1.7e9, 0.01, 60_000), reference=EXACT_MEAN),
    entry(
        WOBBLE, RunningMean, MeanNorthingStaleCount, grid(5.4e6, 0.001, 3000), reference=EXACT_MEAN
    ),
    entry(WOBBLE, RunningMean, MeanRoundedEachRow, grid(5.0, 1 / 7001, 35_000)),
    entry(
        "rounding to cents is taken for a Decimal context of eight digits",
        MeanPrice,
        MeanPriceInCents,
        money(10**7, 10**8 - 1),
    ),
    entry(
        "a Decimal that needs no rounding may move with the mode",
        Ledger,
        LedgerInFloats,
        money(1, 10**6),
        reference=sum,
    ),
    entry(CLIMB, Branching, BranchingByProduct, FACTORS, reference=branching),
    entry(CLIMB, Branching, BranchingUnguarded, FACTORS, reference=branching),
    entry(RARE_KEYS, DeviceMetrics, DeviceMetricsShippedNarrow, READINGS),
    entry(RARE_KEYS, DeviceMetrics, DeviceMetricsRoundedInMerge, READINGS),
    entry(RARE_KEYS, Wallets, WalletsMergedAsFloats, st.tuples(DEVICES, BIG_INTEGERS, FACTORS)),
    entry(
        "an integer may round in a place that holds a float on other rows",
        JsonSum,
        JsonSumByFsum,
        BIG_INTEGERS | grid(1e14, 1e9 / 7, 10**6),
    ),
    entry(
        "an unrelated stored float lets an exact integer round",
        Transfers,
        TransfersLoggedAsFloats,
        st.tuples(BIG_INTEGERS, FACTORS),
        reference=transfers,
    ),
    entry(
        ZERO_COUNT,
        Lowest,
        LowestDropsZero,
        st.integers(0, 20),
        valid={"lowest": lambda rows, lowest: lowest == min(rows)},
    ),
    entry(
        ZERO_COUNT,
        Health,
        HealthDropsFalse,
        st.sampled_from([200, 201, 204, 301, 302, 304, 404, 503]),
        valid={"healthy": lambda rows, healthy: healthy == all(row < 500 for row in rows)},
    ),
    entry(
        ZERO_COUNT,
        TopClass,
        TopClassDropsClassZero,
        st.integers(0, 5),
        valid={"label": is_commonest},
    ),
    entry(
        LAX_RULE,
        Election,
        ElectionNeedsRunnerUp,
        WORDS,
        valid={"winner": is_commonest, "margin": lambda rows, margin: margin >= 0},
    ),
    entry(
        LAX_RULE,
        Majority,
        MajorityAssumesNoTie,
        st.sampled_from(["yes", "no"]),
        valid={"winner": is_commonest, "share": lambda rows, share: 0.5 <= share <= 1},
    ),
    entry(
        LAX_RULE,
        Peak,
        PeakDividesByZero,
        st.integers(-3, 4).map(lambda backlog: max(backlog, 0)),
        valid={
            "peak": lambda rows, peak: peak == max(rows),
            "swing": lambda rows, swing: 0 <= swing <= 1,
        },
    ),
    entry(
        NO_ANSWER,
        PriceByMinute,
        PriceByMinuteUnguarded,
        st.tuples(st.integers(1200, 1203), st.integers(90, 110), st.integers(0, 6)),
        reference=unless_empty(price_by_minute),
    ),
    entry(
        NO_ANSWER,
        Visits,
        VisitsUnguarded,
        st.tuples(st.dates(date(2024, 1, 1), date(2024, 12, 31)), st.integers(0, 100)),
        reference=unless_empty(visits),
    ),
    entry(
        NO_ANSWER,
        Ratings,
        RatingsUnguarded,
        st.tuples(st.integers(1, 50), st.none() | st.integers(1, 5)),
        reference=unless_empty(ratings),
    ),
    entry(
        OTHER_CLASS,
        FirstPage,
        FirstPageSliced,
        WORDS,
        reference=unless_empty(lambda rows: Page(sorted(set(rows))[:3], len(set(rows)))),
    ),
    entry(OTHER_CLASS, Answers, AnswersCopied, st.none() | WORDS, reference=unless_empty(answers)),
    entry(
        OTHER_CLASS,
        TagSet,
        TagSetSubtracted,
        st.just("") | WORDS,
        reference=unless_empty(lambda rows: Tags(set(rows) - {""}, len(rows))),
    ),
    entry(
        "between objects of two classes, == is trusted for a missing attribute",
        Extent,
        ExtentClippedToBase,
        st.integers(-20, 100),
        reference=unless_empty(extent),
    ),
    entry(PRIVATE_CACHE, Indexer, IndexerKeepsOldIds, WORDS, reference=Vocabulary),
    entry(PRIVATE_CACHE, Billing, BillingForgetsTax, st.integers(100, 10_000), reference=bill),
    entry(
        "an owner's == is trusted for an opaque part",
        CsvExport,
        CsvExportRepeatsHeader,
        st.integers(0, 999),
        ordered=True,
    ),
    entry(NOISE_FLOOR, Variance, JitterFromSquares, PERIODS),
    entry(NOISE_FLOOR, Covariance, CovarianceFromProducts, st.tuples(WAVELENGTHS, WAVELENGTHS)),
    entry(
        "against a reference, the largest element sets the scale of a whole array",
        ColumnVariances,
        ColumnVariancesFromSquares,
        st.tuples(PERIODS, grid(0.0, 0.01, 10_000)),
        reference=unless_empty(column_variances),
    ),
    entry(HIDDEN_OFFSET, LogVariance, LogVarianceFromSquares, STAMPS.map("t={:.3f}".format)),
    entry(
        HIDDEN_OFFSET,
        PacketVariance,
        PacketVarianceFromSquares,
        STAMPS.map(lambda stamp: struct.pack("<d", stamp)),
    ),
    entry(
        "an unrelated field of close numbers turns stability off",
        MeterVariance,
        MeterVarianceFromSquares,
        METERS,
    ),
    entry(
        "one unsteady field discredits the whole reference",
        AuditedVariance,
        AuditedVarianceFromSquares,
        METERS,
        reference=unless_empty(audited_variance),
    ),
    entry(
        "stability skips a combiner that works in Decimals",
        DecimalVariance,
        DecimalVarianceFromSquares,
        grid(Decimal(1_700_000_000), Decimal("1e-9"), 400_000),
    ),
]
