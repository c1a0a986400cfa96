"""Checks on rows that the user typed, with the names of Keras's `PreprocessingLayerTest`."""

import unittest
from collections.abc import Sequence
from typing import Any

from combiner_check.adapters.native import Native
from combiner_check.answers.comparison import assert_same
from combiner_check.errors import UsageError
from combiner_check.execute.interpreter import DataSet, Harness, Run
from combiner_check.plan.shapes import in_turn
from combiner_check.plan.tree import Schedule, compute, merge
from combiner_check.rows.builders import default_builder
from combiner_check.rows.sources import builder_for, read_rows
from combiner_check.values.walk import is_immutable, snapshot

__unittest = True  # hides these frames from unittest's tracebacks


class ExampleChecks(unittest.TestCase):
    def assertAllCloseOrEqual(self, a: Any, b: Any, msg: str | None = None) -> None:
        """Floats agree within rtol and atol 1e-6; everything else is equal."""
        __tracebackhide__ = True
        assert_same(a, b, msg, rtol=1e-6, atol=1e-6)

    def compare_accumulators(self, a: Any, b: Any, msg: str | None = None) -> None:
        """Override this where equal accumulators can differ inside."""
        __tracebackhide__ = True
        self.assertAllCloseOrEqual(a, b, msg=msg)

    def assert_extracted_output_equal(
        self, combiner: Any, acc1: Any, acc2: Any, msg: str | None = None
    ) -> None:
        __tracebackhide__ = True
        first = snapshot(combiner.extract(acc1))
        self.assertAllCloseOrEqual(first, combiner.extract(acc2), msg=msg)

    def validate_accumulator_computation(self, combiner: Any, data: Any, expected: Any) -> None:
        """Whole, merged, reordered, nested, chained and mixed runs all give `expected`."""
        __tracebackhide__ = True
        shards = _shards(combiner, data)
        if len(shards.rows) < 3:
            raise UsageError(
                f"data has {len(shards.rows)} rows. Give at least 3, to make 3 shards."
            )
        first, second, rest = range(1), range(1, 2), shards.positions[2:]
        a, b, c = compute(first), compute(second), compute(rest)
        self.compare_accumulators(
            combiner.compute(snapshot(data)), expected, msg="Computing all the data in one batch"
        )
        for plan in (
            merge(a, b, c),
            merge(b, c, a),
            merge(b, merge(c, a)),
            in_turn([rest, second, first]),
            merge(a, in_turn([rest, second])),
            merge(merge(a), in_turn([rest, second])),
        ):
            self.compare_accumulators(
                Run(shards).accumulator(plan), expected, msg=_of(plan, shards)
            )

    def validate_accumulator_extract(self, combiner: Any, data: Any, expected: Any) -> None:
        """The data gives the output `expected`."""
        __tracebackhide__ = True
        output = combiner.extract(combiner.compute(snapshot(data)))
        self.assertAllCloseOrEqual(output, expected, msg="The extracted output")

    def validate_accumulator_extract_and_restore(
        self, combiner: Any, data: Any, expected: Any
    ) -> None:
        """The data gives the output `expected`, also after extract and restore."""
        __tracebackhide__ = True
        self.validate_accumulator_extract(combiner, data, expected)
        restored = combiner.restore(combiner.extract(combiner.compute(snapshot(data))))
        self.assertAllCloseOrEqual(combiner.extract(restored), expected, msg="After restore")

    def validate_accumulator_serialize_and_deserialize(
        self, combiner: Any, data: Any, expected: Any
    ) -> None:
        """The data gives the accumulator `expected`, also after a round trip."""
        __tracebackhide__ = True
        self.compare_accumulators(
            combiner.compute(snapshot(data)), expected, msg="Before the round trip"
        )
        shipped = combiner.deserialize(combiner.serialize(combiner.compute(snapshot(data))))
        self.compare_accumulators(shipped, expected, msg="After serialize and deserialize")

    def validate_accumulator_uniqueness(self, combiner: Any, data: Any) -> None:
        """Equal computes give equal accumulators, and updating one leaves the other alone."""
        __tracebackhide__ = True
        first = combiner.compute(snapshot(data))
        second = combiner.compute(snapshot(data))
        if first is second and not is_immutable(first):
            self.fail("Two computes returned one and the same mutable accumulator.")
        self.compare_accumulators(first, second, msg="Two computes of the same data")
        before = snapshot(combiner.extract(combiner.compute(snapshot(data))))
        combiner.compute(snapshot(data), second)
        self.assertAllCloseOrEqual(combiner.extract(first), before, msg="After updating the other")


def _shards(combiner: Any, data: Any) -> DataSet:
    rows: Sequence[Any] = read_rows(data)
    builder = builder_for(rows, default_builder(rows))
    return DataSet(Harness(Native(combiner, required=()), builder), rows)


def _of(plan: Schedule, data: DataSet) -> str:
    return "\n".join(
        ["The accumulator of", *plan.map_rows(data.rows.__getitem__).drawn({}), "differs"]
    )
