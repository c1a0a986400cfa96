"""What people use instead: Keras's test base on typed rows, and a hand-written Hypothesis suite.

Each takes a combiner with its zoo options and returns the rows of its counterexample, or None.
"""

import contextlib
import dataclasses
import time
import warnings
from collections.abc import Mapping

import numpy as np
from hypothesis import HealthCheck, assume, given, seed, settings
from hypothesis import strategies as st

# Hypothesis can spend five minutes shrinking a rounding error. Stopping it favours the rival.
SHRINK_SECONDS = 1


class _GaveUp(BaseException):
    pass


def as_batch(rows, like):
    """NumPy arrays, field by field; `like` gives an empty batch its shape."""
    if isinstance(like, tuple):
        return tuple(as_batch([row[i] for row in rows], x) for i, x in enumerate(like))
    if isinstance(like, dict):
        return {key: as_batch([row[key] for row in rows], x) for key, x in like.items()}
    if isinstance(like, str | list | None) or any(isinstance(row, str | None) for row in rows):
        return np.fromiter(rows, object, len(rows))
    return np.array(rows) if rows else np.array([like])[:0]


def allclose(a, b):
    if dataclasses.is_dataclass(a):
        a, b = vars(a), vars(b)
    if isinstance(a, Mapping):
        return a.keys() == b.keys() and all(allclose(a[key], b[key]) for key in a)
    if isinstance(a, list | tuple):
        return len(a) == len(b) and all(map(allclose, a, b))
    try:
        return np.shape(a) == np.shape(b) and np.allclose(a, b, equal_nan=True)
    except TypeError:
        return bool(np.all(a == b))


def hand_written(combiner, options, number):
    """Six tests of 100 examples, on up to 6 shards of up to 6 rows. Like a careful author, it
    leaves out what the combiner lacks or waives, and uses its batch, unique_by and oracles."""
    shardings = st.lists(st.lists(options["rows"], max_size=6), min_size=1, max_size=6)
    last = {}

    def compute(shard, onto=None):
        batch = options.get("batch")
        return combiner.compute(
            batch(list(shard)) if batch else as_batch(shard, last["like"]), onto
        )

    def chained(shards, data):
        accumulator = None
        for shard in shards:
            accumulator = compute(shard, accumulator)
        return accumulator

    def nested(shards, data):
        if len(shards) == 1:
            return compute(shards[0])
        cut = data.draw(st.integers(1, len(shards) - 1))
        return combiner.merge([nested(shards[:cut], data), nested(shards[cut:], data)])

    def merged(shards, data):
        return combiner.merge([compute(shard) for shard in shards])

    def reordered(shards, data):
        return merged(data.draw(st.permutations(shards)), data)

    def shipped(shards, data):
        return combiner.merge(
            [combiner.deserialize(combiner.serialize(compute(s))) for s in shards]
        )

    def restored(shards, data):
        return combiner.restore(combiner.extract(merged(shards, data)))

    def failing_rows(route):
        @settings(
            max_examples=100, database=None, deadline=None, suppress_health_check=list(HealthCheck)
        )
        @seed(number)
        @given(shardings, st.data())
        def test(shards, data):
            rows = [row for shard in shards for row in shard]
            if last.get("failed") and time.perf_counter() - started > SHRINK_SECONDS:
                raise _GaveUp
            assume(rows)
            if key := options.get("unique_by"):
                assume(len(set(map(key, rows))) == len(rows))
            last["like"] = rows[0]
            try:
                reference = options.get("reference")
                expected = reference(rows) if reference else combiner.extract(compute(rows))
            except Exception:
                return
            try:
                actual = combiner.extract(route(shards, data))
                if valid := options.get("valid"):
                    assert valid(rows, actual)
                else:
                    assert options.get("compare", allclose)(actual, expected)
            except Exception:
                last["failed"] = rows
                raise

        last["failed"], started = None, time.perf_counter()
        with contextlib.suppress(Exception, _GaveUp, BaseExceptionGroup):
            test()
        return last["failed"]

    # Where a test does not apply, the sharding test takes its place: always 600 examples.
    routes = [merged, nested, chained, merged if options.get("ordered") else reordered]
    routes += [shipped if hasattr(combiner, "serialize") else merged]
    routes += [restored if getattr(combiner, "restore", None) else merged]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        found = [rows for rows in map(failing_rows, routes) if rows]
    return min(found, key=len, default=None)


def keras_base(combiner, options, rows):
    """tf-keras's own `PreprocessingLayerTest`, used as well as it can be: accumulators are judged
    by their answers, and the unsharded run supplies the expected values."""
    from tf_keras.src.layers.preprocessing.preprocessing_test_utils import PreprocessingLayerTest

    def batch(shard):
        shard = [rows[i] for i in shard]
        return options["batch"](shard) if "batch" in options else as_batch(shard, rows[0])

    class ByPosition:
        """The base cuts data with np.array, which mangles text and tuples, but not positions."""

        def compute(self, positions, accumulator=None):
            return combiner.compute(batch(positions), accumulator)

        def __getattr__(self, name):
            return getattr(combiner, name)

    class Case(PreprocessingLayerTest):
        def compare_accumulators(self, a, b, msg=None):
            a, b = combiner.extract(a), combiner.extract(b)
            if valid := options.get("valid"):
                assert valid(rows, a) and valid(rows, b)
            else:
                self.assertAllCloseOrEqual(a, b, msg)

    case, subject, data = Case(), ByPosition(), np.arange(len(rows))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            case.validate_accumulator_computation(subject, data, subject.compute(data))
            if hasattr(combiner, "serialize"):
                case.validate_accumulator_serialize_and_deserialize(
                    subject, data, subject.compute(data)
                )
            case.validate_accumulator_uniqueness(subject, data)
            if getattr(combiner, "restore", None):
                expected = combiner.extract(subject.compute(data))
                case.validate_accumulator_extract_and_restore(subject, data, expected)
    except Exception:
        return rows
    return None
