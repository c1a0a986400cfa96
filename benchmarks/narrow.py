"""Narrow faults: the default check beside CrossHair and atheris.

    python benchmarks/narrow.py [--ours] [--seed N] [--seconds S] [FAULT ...]

Both rivals search with `laws_hold`, each time in a process of its own. Their limit is in CPU
seconds, so a busy machine takes nothing from them; the timer is coarse, and may give a little more.
No time includes imports. Ours is that of a whole `audit` in a warm process, shrinking included; a
rival's ends at its first failure.
"""

import argparse
import os
import signal
import subprocess
import sys
import time
from datetime import datetime, timedelta
from decimal import Decimal
from statistics import median
from typing import NamedTuple

import narrow_faults as faults
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

ENTRIES = {entry["faulty"].__name__: entry for entry in faults.ENTRIES}
MAX_SHARD = 40
NOT_FOUND = -signal.SIGPROF


class Result(NamedTuple):
    found: bool
    cpu: float = 0
    wall: float = 0

    def __str__(self):
        return f"{self.cpu:.2f} s" if self.found else "missed"


def stopwatch():
    cpu, wall = time.process_time(), time.perf_counter()
    return lambda: (time.process_time() - cpu, time.perf_counter() - wall)


def laws_hold(combiner, left, right, ordered):
    """Sharding, order and round trip, on the two shards that every fault needs at most."""
    compute, merge, extract = combiner.compute, combiner.merge, combiner.extract
    expected = extract(compute(left + right))
    a, b = compute(left), compute(right)
    answers = [merge([a, b])] if ordered else [merge([a, b]), merge([b, a])]
    if hasattr(combiner, "serialize"):
        answers.append(merge([combiner.deserialize(combiner.serialize(x)) for x in (a, b)]))
    return all(extract(answer) == expected for answer in answers)


# Decoders from a FuzzedDataProvider to a row, with the range of the row's strategy


def integer(low, high):
    """A value in range is its own eight bytes, so libFuzzer can paste in what was compared."""
    return lambda data: low + (data.ConsumeInt(8) - low) % (high - low + 1)


def text(low, high):
    def decode(data):
        size = low + data.ConsumeUInt(1) % (high - low + 1)
        return data.ConsumeUnicodeNoSurrogates(size).ljust(low)

    return decode


def fields(*decoders):
    return lambda data: tuple(decode(data) for decode in decoders)


ID, CENTS, MILLIS = integer(0, 10**9), integer(0, 10**7), integer(0, 10**12)
SIGNED, NAME = integer(-(10**8), 10**8), text(0, 12)
DATE_FIELDS = fields(integer(2000, 2039), integer(1, 12), integer(1, 31))
TIME_FIELDS = fields(integer(0, 23), integer(0, 59), integer(0, 59), integer(0, 999_999))


def moment(data):
    year, month, day = DATE_FIELDS(data)
    return datetime(year, month, 1, *TIME_FIELDS(data)) + timedelta(days=day - 1)


def price(data):
    return Decimal(CENTS(data)).scaleb(-2)


def payment(data):
    currency = text(3, 3)(data)
    return {"currency": currency, "cents": CENTS(data), "refund": data.ConsumeBool()}


DECODERS = {
    faults.IDS: ID,
    faults.CENTS: CENTS,
    faults.SIGNED: SIGNED,
    faults.MILLIS: MILLIS,
    faults.NAMES: NAME,
    faults.TIMES: moment,
    faults.PRICES: price,
    faults.NAMED_CENTS: fields(NAME, CENTS),
    faults.USER_CENTS: fields(ID, CENTS),
    faults.REQUESTS: fields(integer(0, 999), integer(100, 599), integer(0, 60_000)),
    faults.PAYMENTS: payment,
    faults.ROUTES: fields(NAME, integer(0, 65_535)),
    faults.RANGES: fields(MILLIS, integer(1_000, 10**6)),
    faults.BIDS: fields(MILLIS, ID),
    faults.WRITES: fields(ID, MILLIS, CENTS),
    faults.POINTS: fields(SIGNED, SIGNED),
    faults.POSTINGS: fields(CENTS, CENTS, CENTS),
    faults.ORDERS: fields(price, integer(1, 500)),
}


# The rivals, which end their process


def start_clock(seconds):
    """SIGPROF ends the process when its time is up. Returns what to call on a failure."""
    elapsed = stopwatch()
    signal.setitimer(signal.ITIMER_PROF, seconds)

    def found():
        print(*elapsed(), flush=True)
        os._exit(0)

    return found


def crosshair(combiner, options, number, seconds):
    import hypothesis_crosshair_provider.crosshair_provider  # noqa: F401

    shards = st.lists(options["rows"], min_size=1, max_size=MAX_SHARD)

    @settings(
        backend="crosshair",
        max_examples=10**9,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
    @seed(number)
    @given(shards, shards)
    def test(left, right):
        assert laws_hold(combiner, left, right, options.get("ordered"))

    found = start_clock(seconds)
    try:
        test()
    except AssertionError:
        found()
    signal.raise_signal(signal.SIGPROF)


def fuzz(combiner, options, number, seconds):
    import atheris

    atheris.enabled_hooks.add("str")  # so that it sees into startswith
    for cls in type(combiner).__mro__[:-1]:
        for method in filter(callable, vars(cls).values()):
            atheris.instrument_func(method)
    decode = DECODERS[options["rows"]]

    def test(buffer):
        data = atheris.FuzzedDataProvider(buffer)
        cut, rows = data.ConsumeUInt(1), [decode(data)]
        while len(rows) < 2 or (data.remaining_bytes() and len(rows) < 2 * MAX_SHARD):
            rows.append(decode(data))
        cut = 1 + cut % (len(rows) - 1)
        if not laws_hold(combiner, rows[:cut], rows[cut:], options.get("ordered")):
            found()

    # To libFuzzer, seed 0 means any seed.
    atheris.Setup([sys.argv[0], f"-seed={number + 1}", "-use_value_profile=1"], test)
    found = start_clock(seconds)
    atheris.Fuzz()


RIVALS = {"CrossHair": crosshair, "atheris": fuzz}


def rival(tool, name, number, seconds):
    flags = [f"--as-rival={tool}", f"--seed={number}", f"--seconds={seconds}"]
    done = subprocess.run([sys.executable, __file__, *flags, name], capture_output=True, text=True)
    if done.returncode == NOT_FOUND:
        return Result(False)
    if done.returncode:
        raise RuntimeError(f"{tool} broke on {name}:\n{done.stderr}")
    return Result(True, *map(float, done.stdout.split()[-2:]))


def ours(cls, options, number):
    from combiner_check import audit

    elapsed = stopwatch()
    return Result(not audit(cls(), seed=number, **options).ok, *elapsed())


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*cells):
    print_row(*cells)
    print("|---" * len(cells) + "|")


def compare(names, rivals, number, seconds):
    # The twins run first, which also warms the process.
    twins = [ours(ENTRIES[name]["correct"], ENTRIES[name]["options"], number) for name in names]
    results = {tool: [] for tool in ["combiner_check", *rivals]}
    print_header("Fault", "Kind", *results)
    for name in names:
        entry = ENTRIES[name]
        results["combiner_check"].append(ours(entry["faulty"], entry["options"], number))
        for tool in rivals:
            results[tool].append(rival(tool, name, number, seconds))
        print_row(name, entry["kind"], *(column[-1] for column in results.values()))
    print()
    print_header("Tool", "Found", "Median CPU time to find", "Median wall time to find")
    for tool, column in results.items():
        times = [(result.cpu, result.wall) for result in column if result.found]
        medians = [f"{median(clock):.2f} s" for clock in zip(*times, strict=True)] or ["-", "-"]
        print_row(tool, f"{len(times)} of {len(names)}", *medians)
    print(f"\nFalse alarms of ours on the twins: {sum(twin.found for twin in twins)}.")
    print("Ours is a whole audit, shrinking included, after imports and in a warm process.")
    if rivals:
        print(f"Each rival had {seconds:g} CPU seconds for each fault, after its imports.")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="FAULT", default=list(ENTRIES))
    parser.add_argument("--ours", action="store_true", help="leave out the rivals")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--seconds", type=float, default=10, help="for each rival and fault")
    parser.add_argument("--as-rival", choices=RIVALS, help=argparse.SUPPRESS)
    flags = parser.parse_args()
    if flags.as_rival:
        entry = ENTRIES[flags.names[0]]
        RIVALS[flags.as_rival](entry["faulty"](), entry["options"], flags.seed, flags.seconds)
    else:
        compare(flags.names, [] if flags.ours else list(RIVALS), flags.seed, flags.seconds)


if __name__ == "__main__":
    main()
