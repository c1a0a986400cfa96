import pickle
from functools import reduce
from typing import NamedTuple


class Entry(NamedTuple):
    cls: type
    options: dict
    kind: str = ""
    laws: tuple = ()  # the first failure must be one of these
    twin: type | None = None

    def __str__(self):
        return self.cls.__name__


CORRECT, FAULTY = [], []


def correct(**options):
    def register(cls):
        CORRECT.append(Entry(cls, options))
        return cls

    return register


def fault(kind, *laws):
    def register(cls):
        twin = next(entry for base in cls.__mro__ for entry in CORRECT if entry.cls is base)
        FAULTY.append(Entry(cls, twin.options, kind, laws, twin.cls))
        return cls

    return register


class Fold:
    """A combiner made of `zero`, `add` for one row, and `join` for two accumulators."""

    def compute(self, batch, accumulator=None):
        rows = zip(*batch, strict=True) if isinstance(batch, tuple) else batch
        return reduce(self.add, rows, self.zero() if accumulator is None else accumulator)

    def merge(self, accumulators):
        return reduce(self.join, accumulators)

    def extract(self, accumulator):
        return accumulator

    def serialize(self, accumulator):
        return pickle.dumps(accumulator)

    def deserialize(self, payload):
        return pickle.loads(payload)


class Batched(Fold):
    """A combiner made of `of` for one batch, and `join`."""

    def compute(self, batch, accumulator=None):
        part = self.of(batch)
        return part if accumulator is None else self.join(accumulator, part)
