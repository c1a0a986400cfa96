"""CPU time and peak memory on wide rows, tables and large combiners, each in a new interpreter."""

import argparse
import contextlib
import io
import resource
import subprocess
import sys
import time
import unittest
from functools import partial

import numpy as np

from combiner_check import CombinerTestCase, audit, from_keras_layer, from_sql
from combiner_check.frontends import cli


class Covariance:
    def compute(self, batch, accumulator=None):
        if not len(batch):
            return accumulator or (0, 0.0, 0.0)
        centred = batch - batch.mean(axis=0)
        part = len(batch), batch.mean(axis=0), centred.T @ centred
        return self.merge([accumulator, part]) if accumulator else part

    def merge(self, accumulators):
        count, mean, scatter = accumulators[0]
        for n, other, more in (each for each in accumulators[1:] if each[0]):
            delta = other - mean
            scatter = scatter + more + self.between(delta) * (count * n / (count + n))
            count, mean = count + n, mean + delta * (n / (count + n))
        return count, mean, scatter

    def between(self, delta):
        return np.outer(delta, delta)

    def extract(self, accumulator):
        return accumulator[2] / accumulator[0]


class NoCrossTerm(Covariance):
    def between(self, delta):
        return np.diag(delta * delta)


class ColumnSums:
    def compute(self, batch, accumulator=None):
        return batch.sum(axis=0) + (0 if accumulator is None else accumulator)

    def merge(self, accumulators):
        return sum(accumulators)

    def extract(self, accumulator):
        return accumulator


class Lookup(ColumnSums):
    def __init__(self, size):
        self.table = np.arange(float(size))

    def compute(self, batch, accumulator=None):
        return super().compute(self.table[batch], accumulator)


class GroupBy:
    def compute(self, batch, accumulator=None):
        part = batch.groupby("shop")[["units", "price", "tax", "weight"]].sum()
        return part if accumulator is None else self.merge([accumulator, part])

    def merge(self, accumulators):
        import pandas as pd

        return pd.concat(accumulators).groupby(level=0).sum()

    def extract(self, accumulator):
        return accumulator


def sales(random, count):
    import pandas as pd

    amounts = {name: random.lognormal(size=count) for name in ("price", "tax", "weight")}
    shops = random.choice(list("abcdefgh"), count)
    return pd.DataFrame({"shop": shops, "units": random.integers(1, 9, count), **amounts})


def lookup(random, times):
    resource.setrlimit(resource.RLIMIT_AS, (times * 4 * 2**30,) * 2)
    return Lookup(times * 12_500_000), random.integers(0, 12_500_000, 1000)


def rollup(random, times):
    combiner = from_sql(
        partial="SELECT shop, count(*) AS n, sum(price) AS total FROM shard GROUP BY shop",
        merge="SELECT shop, sum(n) AS n, sum(total) AS total FROM partials GROUP BY shop",
        final="SELECT shop, total / n AS mean FROM partials",
    )
    return combiner, sales(random, times * 2000)


def auc(random, times):
    import tf_keras

    scores = random.random(times * 2000, np.float32)
    return tf_keras.metrics.AUC, (random.binomial(1, scores), scores)


def discretization(random, times):
    import keras

    # Past 1 / epsilon rows its quantiles are approximate, so this one is found to differ.
    layer = from_keras_layer(partial(keras.layers.Discretization, num_bins=4))
    return layer, random.normal(size=(times * 2000, 1)).astype(np.float32)


CASES = {
    "covariance": lambda random, times: (Covariance(), random.normal(size=(times * 1000, 768))),
    "faulty-covariance": lambda random, times: (
        NoCrossTerm(),
        random.normal(size=(times * 1000, 768)),
    ),
    "column-sums": lambda random, times: (ColumnSums(), random.normal(size=(20, times * 100_000))),
    "group-by": lambda random, times: (GroupBy(), sales(random, times * 2000)),
    "rollup": rollup,
    "auc": auc,
    "discretization": discretization,
    "lookup": lookup,
}


def by_check(case):
    return audit(case.combiner, data=case.data, seed=case.seed).tally()


def by_test_base(case):
    result = unittest.defaultTestLoader.loadTestsFromTestCase(case).run(unittest.TestResult())
    return f"{len(result.failures + result.errors)} of {result.testsRun} tests failed"


def by_command(case):
    globals()["Case"] = case
    with contextlib.redirect_stdout(io.StringIO()):
        return f"exit status {cli.main([f'{__name__}:Case'])}"


WAYS = {"check": by_check, "test-base": by_test_base, "command": by_command}


def measure(name, times=1, way="check"):
    combiner, data = CASES[name](np.random.default_rng(0), times)
    case = type("Case", (CombinerTestCase,), {"combiner": combiner, "data": data, "seed": 0})
    start = time.process_time()
    outcome = WAYS[way](case)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"| {name} | {time.process_time() - start:.1f} s | {peak:.0f} MB | {outcome} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--times", type=int, default=1, help="make each job this many times larger")
    parser.add_argument("--way", choices=WAYS, default="check")
    given = parser.parse_args()
    if len(given.cases) == 1:
        measure(*given.cases, given.times, given.way)
    else:
        for name in given.cases or CASES:
            flags = [f"--times={given.times}", f"--way={given.way}"]
            subprocess.run([sys.executable, __file__, name, *flags], check=True)
