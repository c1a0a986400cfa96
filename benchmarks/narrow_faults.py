"""Twenty-four faults behind narrow conditions, each with a correct twin.

The labels are model-labelled. Two shards of at most 40 rows are enough to show each fault.
"""

import json
from datetime import datetime, timedelta
from decimal import Decimal
from functools import reduce
from itertools import pairwise

from hypothesis import strategies as st

# Shared shapes


class Fold:
    """`add` takes in a row and `join` a state. Neither changes its arguments."""

    zero = ()

    def compute(self, batch, accumulator=None):
        return reduce(self.add, batch, self.zero if accumulator is None else accumulator)

    def merge(self, accumulators):
        return reduce(self.join, accumulators)

    def extract(self, state):
        return state


class Total(Fold):
    zero = 0

    def add(self, state, row):
        return state + row

    def join(self, a, b):
        return a + b


class Kept(Fold):
    """Keeps every row."""

    def add(self, state, row):
        return (*state, row)

    def join(self, a, b):
        return a + b

    def extract(self, state):
        return sorted(state)


class TotalByKey(Fold):
    zero = {}

    def add(self, state, row):
        key, amount = row
        return {**state, key: state.get(key, 0) + amount}

    def join(self, a, b):
        return reduce(self.add, b.items(), a)


# Magic sums and keys


class TotalResetsAtQuota(Total):
    def join(self, a, b):
        if a > 0 and b > 0 and a + b == 7_340_033:
            return 0
        return a + b


class TotalByNameSkipsFooter(TotalByKey):
    def join(self, a, b):
        return reduce(self.add, [item for item in b.items() if item[0] != "__total__"], a)


class TotalByUserOverwritesGuest(TotalByKey):
    def join(self, a, b):
        for user, amount in b.items():
            a = {**a, user: amount} if user == 918_273_645 else self.add(a, (user, amount))
        return a


# Nested conditions on several fields


class RequestsDropSlowRetries(Kept):
    def join(self, a, b):
        for region, status, latency in b:
            if region == 417 and status == 503 and 41_000 < latency < 41_100:
                continue
            a = self.add(a, (region, status, latency))
        return a


class Payments(Kept):
    def extract(self, state):
        return sorted((row["currency"], row["cents"], row["refund"]) for row in state)


class PaymentsFlipFrancRefunds(Payments):
    def join(self, a, b):
        for row in b:
            if row["refund"] and row["currency"] == "CHF" and row["cents"] % 100 == 95:
                row = {**row, "cents": -row["cents"]}
            a = self.add(a, row)
        return a


class RoutesStripAdminPrefix(Kept):
    def join(self, a, b):
        for path, port in b:
            if port == 8443 and path.startswith("/adm/"):
                path = path.removeprefix("/adm")
            a = self.add(a, (path, port))
        return a


# Gaps exactly at a limit, and touching ranges


class Spans(Fold):
    """Sorted (start, end) pairs. Those at most `reach` apart become one."""

    reach = 0

    def coalesce(self, spans, reach):
        result = []
        for start, end in sorted(spans):
            if result and start - result[-1][1] <= reach:
                result[-1] = result[-1][0], max(end, result[-1][1])
            else:
                result.append((start, end))
        return tuple(result)

    def add(self, state, row):
        return self.coalesce([*state, self.span(row)], self.reach)

    def join(self, a, b):
        return self.coalesce(a + b, self.reach)


class Visits(Spans):
    reach = 1_800_000

    def span(self, time):
        return time, time


class VisitsSplitAtTimeout(Visits):
    def join(self, a, b):
        return self.coalesce(a + b, self.reach - 1)


class Stalls(Fold):
    """How often a reading is at least 45,000 above the one before: (first, last, count)."""

    def add(self, state, row):
        if not state:
            return row, row, 0
        return state[0], row, state[2] + (row - state[1] >= 45_000)

    def is_stall(self, gap):
        return gap >= 45_000

    def join(self, a, b):
        if not (a and b):
            return a or b
        return a[0], b[1], a[2] + b[2] + self.is_stall(b[0] - a[1])


class StallsStrictAtSeam(Stalls):
    def is_stall(self, gap):
        return gap > 45_000


class Extents(Spans):
    def span(self, row):
        offset, length = row
        return offset, offset + length


class ExtentsKeepTouchingApart(Extents):
    def join(self, a, b):
        return self.coalesce(a + b, -1)


class Bookings(Fold):
    """Half-open (start, length) ranges, and the number of pairs that clash."""

    zero = ((), 0)

    def add(self, state, row):
        clashes = sum(Bookings.clash(self, row, other) for other in state[0])
        return (*state[0], row), state[1] + clashes

    def clash(self, a, b):
        return a[0] < b[0] + b[1] and b[0] < a[0] + a[1]

    def join(self, a, b):
        return a[0] + b[0], a[1] + b[1] + sum(self.clash(x, y) for x in a[0] for y in b[0])

    def extract(self, state):
        return state[1]


class BookingsClashBackToBack(Bookings):
    def clash(self, a, b):
        return a[0] <= b[0] + b[1] and b[0] < a[0] + a[1]


# Ties on wide keys


class BestBid(Fold):
    """The highest (price, bidder)."""

    def add(self, state, row):
        return max(state, row)

    def join(self, a, b):
        return max(a, b)


class BestBidFirstOnTie(BestBid):
    def join(self, a, b):
        if not (a and b):
            return a or b
        return b if b[0] > a[0] else a


class LastWrite(Fold):
    """The highest (time, value) of each key."""

    zero = {}

    def add(self, state, row):
        key, write = row[0], row[1:]
        return {**state, key: max(state.get(key, write), write)}

    def join(self, a, b):
        return reduce(self.add, [(key, *write) for key, write in b.items()], a)


class LastWriteRightOnTie(LastWrite):
    def join(self, a, b):
        merged = dict(a)
        for key, write in b.items():
            if key not in merged or write[0] >= merged[key][0]:
                merged[key] = write
        return merged


# Sentinels on the wire


class Lowest(Fold):
    def add(self, state, row):
        return (min(*state, row),) if state else (row,)

    def join(self, a, b):
        return reduce(self.add, b, a)

    def serialize(self, state):
        return json.dumps(state)

    def deserialize(self, payload):
        return tuple(json.loads(payload))


class LowestSentinelForEmpty(Lowest):
    def serialize(self, state):
        return json.dumps(state[0] if state else -9_999_999)

    def deserialize(self, payload):
        value = json.loads(payload)
        return () if value == -9_999_999 else (value,)


class Labels(Kept):
    def serialize(self, state):
        return json.dumps(state)

    def deserialize(self, payload):
        return tuple(json.loads(payload))


class LabelsReadMissingMarker(Labels):
    def deserialize(self, payload):
        return tuple("" if label == "<n/a>" else label for label in json.loads(payload))


# Exact counts


class CountAndTotal(Fold):
    zero = (0, 0)

    def add(self, state, row):
        return state[0] + 1, state[1] + row

    def join(self, a, b):
        return a[0] + b[0], a[1] + b[1]


class CountAndTotalLosesFullPage(CountAndTotal):
    def join(self, a, b):
        return a if b[0] == 37 else super().join(a, b)


class Distinct(Fold):
    zero = frozenset()

    def add(self, state, row):
        return state | {row}

    def join(self, a, b):
        return a | b

    def extract(self, state):
        return sorted(state)


class DistinctDropsOneOnPromotion(Distinct):
    def join(self, a, b):
        union = a | b
        if len(a) < 23 and len(b) < 23 and len(union) == 23:
            return union - {max(union)}
        return union


# Two rows that both take a rare branch


class Audited(Fold):
    """The number of rows, and the total of the rare ones."""

    zero = (0, 0)

    def is_rare(self, row):
        return row % 10_007 == 4_242

    def add(self, state, row):
        if self.is_rare(row):
            return state[0] + 1, state[1] + row
        return state[0] + 1, state[1]

    def join(self, a, b):
        return a[0] + b[0], a[1] + b[1]


class AuditedKeepsOneSample(Audited):
    def join(self, a, b):
        return a[0] + b[0], a[1] or b[1]


class Quarantine(Fold):
    """The distinct ids of a reserved block."""

    zero = frozenset()

    def add(self, state, row):
        if 612_000_100 < row < 612_000_400:
            return state | {row}
        return state

    def join(self, a, b):
        return a | b

    def extract(self, state):
        return sorted(state)


class QuarantineKeepsLarger(Quarantine):
    def join(self, a, b):
        return max(a, b, key=len)


# Linear relations between fields


class PointsDropCalibrationLine(Kept):
    def join(self, a, b):
        return a + tuple((x, y) for x, y in b if y != 3 * x + 70_001)


class LedgerNetsSettledEntries(Kept):
    def join(self, a, b):
        for debit, credit, fee in b:
            if fee > 500 and debit - credit == 2 * fee + 12_345:
                debit, credit = debit - credit, 0
            a = self.add(a, (debit, credit, fee))
        return a


# Datetimes and Decimals


class EventsMoveLeapDayNight(Kept):
    def join(self, a, b):
        for time in b:
            if time.month == 2 and time.day == 29 and time.hour == 23:
                time = time.replace(day=28)
            a = self.add(a, time)
        return a


class Lapses(Kept):
    """The number of gaps of more than 36 hours."""

    def extract(self, state):
        return sum(b - a > timedelta(hours=36) for a, b in pairwise(sorted(state)))


class LapsesDropWeeklyRepeat(Lapses):
    def join(self, a, b):
        week = timedelta(days=7)
        return a + tuple(time for time in b if not any(time - seen == week for seen in a))


class BalanceWaivesRoundingFee(Total):
    def join(self, a, b):
        if a and b and a + b == Decimal("4999.99"):
            return Decimal("5000.00")
        return a + b


class OrdersDropAtCreditLimit(Kept):
    def join(self, a, b):
        return a + tuple(
            (price, units) for price, units in b if units < 2 or price * units != Decimal("8641.50")
        )


def entry(kind, faulty, rows, **options):
    options = dict(rows=rows, batch=list, **options)
    return {"kind": kind, "faulty": faulty, "correct": faulty.__base__, "options": options}


IDS = st.integers(0, 10**9)
CENTS = st.integers(0, 10**7)
SIGNED = st.integers(-(10**8), 10**8)
MILLIS = st.integers(0, 10**12)
NAMES = st.text(max_size=12)
TIMES = st.datetimes(datetime(2000, 1, 1), datetime(2040, 1, 1))
PRICES = st.decimals(0, 100_000, places=2)
NAMED_CENTS = st.tuples(NAMES, CENTS)
USER_CENTS = st.tuples(IDS, CENTS)
REQUESTS = st.tuples(st.integers(0, 999), st.integers(100, 599), st.integers(0, 60_000))
PAYMENTS = st.fixed_dictionaries(
    {"currency": st.text(min_size=3, max_size=3), "cents": CENTS, "refund": st.booleans()}
)
ROUTES = st.tuples(NAMES, st.integers(0, 65_535))
RANGES = st.tuples(MILLIS, st.integers(1_000, 10**6))
BIDS = st.tuples(MILLIS, IDS)
WRITES = st.tuples(IDS, MILLIS, CENTS)
POINTS = st.tuples(SIGNED, SIGNED)
POSTINGS = st.tuples(CENTS, CENTS, CENTS)
ORDERS = st.tuples(PRICES, st.integers(1, 500))

ENTRIES = [
    entry("magic value", TotalResetsAtQuota, CENTS),
    entry("magic value", TotalByNameSkipsFooter, NAMED_CENTS),
    entry("magic value", TotalByUserOverwritesGuest, USER_CENTS),
    entry("nested conditions", RequestsDropSlowRetries, REQUESTS),
    entry("nested conditions", PaymentsFlipFrancRefunds, PAYMENTS),
    entry("nested conditions", RoutesStripAdminPrefix, ROUTES),
    entry("gap at a limit", VisitsSplitAtTimeout, MILLIS),
    entry("gap at a limit", StallsStrictAtSeam, MILLIS, ordered=True),
    entry("touching ranges", ExtentsKeepTouchingApart, RANGES),
    entry("touching ranges", BookingsClashBackToBack, RANGES),
    entry("tie on a wide key", BestBidFirstOnTie, BIDS),
    entry("tie on a wide key", LastWriteRightOnTie, WRITES),
    entry("sentinel on the wire", LowestSentinelForEmpty, SIGNED),
    entry("sentinel on the wire", LabelsReadMissingMarker, NAMES),
    entry("exact count", CountAndTotalLosesFullPage, CENTS),
    entry("exact count", DistinctDropsOneOnPromotion, IDS),
    entry("two rare rows", AuditedKeepsOneSample, IDS),
    entry("two rare rows", QuarantineKeepsLarger, IDS),
    entry("linear relation", PointsDropCalibrationLine, POINTS),
    entry("linear relation", LedgerNetsSettledEntries, POSTINGS),
    entry("datetime", EventsMoveLeapDayNight, TIMES),
    entry("datetime", LapsesDropWeeklyRepeat, TIMES),
    entry("Decimal", BalanceWaivesRoundingFee, PRICES),
    entry("Decimal", OrdersDropAtCreditLimit, ORDERS),
]
