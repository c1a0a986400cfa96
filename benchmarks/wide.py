"""CPU time and peak memory on wide rows, tables and large combiners, each in a new interpreter.

python benchmarks/wide.py [CASE ...]
"""

import resource
import subprocess
import sys
import time

import numpy as np

from combiner_check import audit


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
    def __init__(self):
        self.table = np.arange(12_500_000.0)  # 100 MB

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


def sales(random):
    import pandas as pd

    amounts = {name: random.lognormal(size=2000) for name in ("price", "tax", "weight")}
    shops = random.choice(list("abcdefgh"), 2000)
    return pd.DataFrame({"shop": shops, "units": random.integers(1, 9, 2000), **amounts})


def lookup(random):
    resource.setrlimit(resource.RLIMIT_AS, (4 * 2**30, 4 * 2**30))
    return Lookup(), random.integers(0, 12_500_000, 1000)


CASES = {
    "covariance": lambda random: (Covariance(), random.normal(size=(1000, 768))),
    "faulty-covariance": lambda random: (NoCrossTerm(), random.normal(size=(1000, 768))),
    "column-sums": lambda random: (ColumnSums(), random.normal(size=(20, 100_000))),
    "group-by": lambda random: (GroupBy(), sales(random)),
    "lookup": lookup,
}


def measure(name):
    combiner, data = CASES[name](np.random.default_rng(0))
    start = time.process_time()
    report = audit(combiner, data=data, seed=0)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"| {name} | {time.process_time() - start:.1f} s | {peak:.0f} MB | {report.tally()} |")


if __name__ == "__main__":
    if len(sys.argv) == 2:
        measure(sys.argv[1])
    else:
        for case in sys.argv[1:] or CASES:
            subprocess.run([sys.executable, __file__, case], check=True)
