"""Rounding that no experiment can show. Each allowance has a trial that needs it, and a fault."""

import math
import sys
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from boost_histogram.accumulators import Mean
from hypothesis import strategies as st
from rulings import AGREES, DIFFERS, UNDECIDED, ZOO, ruling, summing

from combiner_check import from_functions, from_object
from combiner_check.plan.relations import REFERENCE
from combiner_check.plan.tree import compute
from combiner_check.strategies import floats
from zoo.registry import Batched


class Sums(Batched):
    def join(self, a, b):
        return a + b


def against(reference, combiner, given, **options):
    plan = compute(range(len(given)))
    return ruling(combiner, given, plan, REFERENCE, reference=reference, **options)


def holding(extract):
    return from_functions(tuple, lambda rows, row: (*rows, row), tuple.__add__, extract)


def in_tensorflow(name, *arguments):
    import tensorflow as tf

    return getattr(tf.math, name)(*map(np.float32, arguments)).numpy()


@pytest.mark.parametrize(("least", "said"), [(0.0, {AGREES, UNDECIDED}), (1e-36, {DIFFERS})])
def test_tensorflow_may_flush_what_is_subnormal_and_no_more(least, said):
    def plus(a, b):
        total = in_tensorflow("add", a, b)
        return total * (abs(total) >= least)

    total = from_functions(np.float32, lambda a, row: in_tensorflow("add", a, row), plus)
    rows = [2e-38, 2e-38, -1.5e-38] if not least else [2e-37, 2e-37]
    assert ruling(total, rows, rows=floats(32)) in said


def test_a_reference_in_decimals_may_round_to_zero_but_not_hide_a_bias():
    def outcome(bias):
        logs = summing(row=lambda x: math.log1p(x * x) + bias)
        return against(reference, logs, [1e-20], rows=st.floats(0, 9))

    def reference(rows):
        return float(sum((1 + Decimal(x) ** 2).ln() for x in rows))

    assert outcome(0.0) != DIFFERS
    assert outcome(1e-24) == DIFFERS


def test_a_transform_may_leave_a_residue_where_the_reference_has_none_but_not_a_floor():
    class Spectrum(Sums):
        floor = 0.0

        def of(self, batch):
            waves = np.cos(np.outer(batch, np.arange(3)) * np.pi / 2)
            return waves.sum(axis=0) * 0.1

        def extract(self, sums):
            return np.where(abs(sums) < self.floor, self.floor, sums)

    def reference(rows):
        return np.array([sum([1, 0, -1, 0][row * k % 4] for row in rows) for k in range(3)]) * 0.1

    options = {"rows": st.sampled_from([0, 0, 0, 4, 8, 1, 3])}
    assert against(reference, Spectrum(), [1], **options) != DIFFERS
    Spectrum.floor = 1e-14
    assert against(reference, Spectrum(), [1], **options) == DIFFERS


def test_only_a_solver_may_lose_a_vanishing_row():
    class ColumnSums(Sums):
        guard = 0.0

        def of(self, batch):
            return np.sum(batch, axis=0) + self.guard

    rows, usual = [(550.0, 0.1), (0.1, 0.2), (0.3, 0.3)], st.tuples(floats(), floats())
    assert ruling(ColumnSums(), rows, rows=usual) == AGREES
    ColumnSums.guard = 1e-15
    assert ruling(ColumnSums(), [(550.0, 1e-17)] * 2, rows=usual) == DIFFERS


def test_a_reference_by_another_formula_may_be_off_by_a_rounding_of_the_usual_size():
    def outcome(guard):
        shares = holding(lambda rows: sum(rows) / (3 * 10**20) - 1 / 3 + guard)
        return against(reference, shares, [10**20 + 10**11], rows=st.integers(10**20, 10**21))

    def reference(rows):
        return (sum(rows) - 10**20) / (3 * 10**20)

    assert outcome(0.0) == AGREES
    assert outcome(1e-13) == DIFFERS


def test_a_small_element_may_have_the_rounding_of_a_large_one_and_no_more():
    def outcome(error):
        def merge(a, b):
            return a + b + [0, error]

        sums = from_functions(lambda: np.zeros(2), np.add, merge)
        return ruling(sums, [(1e6, 0.3), (2e6, 0.7)], rows=st.tuples(floats(), floats()))

    assert outcome(1e-10) == AGREES
    assert outcome(1e-5) == DIFFERS


def test_a_compiled_variance_of_equal_rows_is_no_more_than_a_rounding_squared():
    def merge(a, b):
        a += Mean(b.count, b.value + 5e-8, b.variance)
        return a

    variance = from_object(Mean, "fill", merge, "variance")
    assert ruling(variance, [599186.417015757] * 7) == DIFFERS


def test_a_python_float_may_have_the_digits_of_a_float32_but_not_be_cut_to_places():
    def outcome(cut):
        return against(math.fsum, summing(extract=cut), [0.123456789], rows=st.floats(0.1, 0.2))

    def to_24_bits(total):
        fraction, exponent = math.frexp(total)
        return math.ldexp(round(fraction * 2**24), exponent - 24)

    assert outcome(to_24_bits) == AGREES
    assert outcome(lambda total: round(total, 7)) == DIFFERS


def test_rounding_in_a_total_does_not_account_for_a_wrong_count():
    def join(a, b):
        return a[0] + b[0], max(a[1], b[1])

    mean = from_functions(
        lambda: (0.0, 0), lambda a, x: (a[0] + x, a[1] + 1), join, lambda a: a[0] / a[1]
    )
    assert ruling(mean, [0.1, 0.2, 0.3]) == DIFFERS


def test_the_largest_floats_may_swallow_a_row_but_not_make_one_up():
    most = sys.float_info.max
    variance = ZOO["VarianceOfAnyFloats"]
    trial = [1.0, most, -most], compute([2, 1, 0])
    assert ruling(variance.cls(), *trial, **{"batch": None} | variance.options) == UNDECIDED
    assert ruling(summing(merge=lambda a, b: a + b + 1e300), [1.0, most, -most]) == DIFFERS


def test_tensorflow_may_underflow_on_tiny_rows_but_not_clip_them():
    class Norm(Sums):
        def of(self, batch):
            return in_tensorflow("reduce_sum", in_tensorflow("square", batch))

        def extract(self, squares):
            return in_tensorflow("rsqrt", squares + np.float32(1e-37))

    class Surprise(Sums):
        def of(self, batch):
            return -in_tensorflow("reduce_sum", in_tensorflow("log", np.maximum(batch, 1e-10)))

    def inverse_norm(rows):
        return (sum(x * x for x in rows) + 1e-37) ** -0.5

    options = {"rows": st.floats(0.05, 0.95)}
    assert against(inverse_norm, Norm(), [1e-19] * 2, **options) == UNDECIDED
    assert against(lambda x: -sum(map(math.log, x)), Surprise(), [1e-20], **options) == DIFFERS


def test_a_gap_that_is_always_the_same_is_no_rounding():
    def outcome(ticks):
        return against(mean_wait, holding(ticks), [1, 2, 2], rows=st.integers(1, 10**9))

    def mean_wait(rows):
        return np.timedelta64(round(Fraction(sum(rows), len(rows))), "us").item()

    tick = mean_wait([1])
    assert outcome(lambda rows: sum(rows) // len(rows) * tick) != DIFFERS
    assert outcome(lambda rows: mean_wait(rows) + tick) == DIFFERS


def test_a_rank_may_be_off_at_some_whole_sizes_but_not_at_all():
    def outcome(share, size, rank):
        def reference(rows):
            return sorted(rows)[math.ceil(share * len(rows)) - 1]

        kept = holding(lambda rows: sorted(rows)[rank(len(rows))])
        return against(reference, kept, list(range(size)), rows=st.integers(0, 10**9))

    assert outcome(0.07, 100, lambda n: -(-7 * n // 100) - 1) == UNDECIDED
    assert outcome(0.8, 5, lambda n: 4 * n // 5) == DIFFERS


def test_a_product_that_overflows_is_no_excuse_for_the_count_beside_it():
    def outcome(answer):
        both = from_functions(
            lambda: (0, 1.0),
            lambda a, row: (a[0] + 1, a[1] * row),
            lambda a, b: (a[0] + b[0], a[1] * b[1]),
            lambda a: answer(*a),
        )
        rows = [50.0] * 200 + [0.02] * 100
        return against(reference, both, rows, rows=st.floats(0.02, 100))

    def reference(rows):
        product = math.exp(sum(map(math.log, rows)))
        return len(rows), product, product < 1e200

    assert outcome(lambda count, product: (count, product, product < 1e200)) == UNDECIDED
    assert outcome(lambda count, product: (min(count, 255), product, product < 1e200)) == DIFFERS


def test_a_wobble_is_no_float32_in_plain_arithmetic_unless_the_mode_shows_it():
    def mean(divide):
        def join(a, b):
            return a[0] + b[0], divide(a[0] * a[1] + b[0] * b[1], max(1, a[0] + b[0]))

        return from_functions(
            lambda: (0, 0.0), lambda a, row: join(a, (1, row)), join, lambda a: a[1]
        )

    rows, options = [211, 890, 307, 455, 613, 788], {"rows": st.integers(200, 900)}
    narrow = mean(lambda total, count: float(np.float32(total * 1.1 / count)) / 1.1)
    assert ruling(narrow, rows, **options) == AGREES
    assert ruling(mean(lambda total, count: total / (count + 1e-6)), rows, **options) == DIFFERS


def test_a_library_may_round_its_constants_but_not_cut_its_results():
    from scipy.fft import dct

    class Transform(Sums):
        places = 20

        def of(self, batch):
            return dct(batch, norm="ortho").sum(axis=0, dtype=float)

        def extract(self, sums):
            return sums.round(self.places).tolist()

    def reference(rows):
        return dct(np.sum(rows, axis=0, dtype=float), norm="ortho").tolist()

    ramps = st.builds(np.linspace, st.integers(60, 190), st.integers(60, 190), st.just(4)).map(
        np.float32
    )
    rows = [np.float32([136, 130, 124, 118])]
    assert against(reference, Transform(), rows, rows=ramps) != DIFFERS
    Transform.places = 2
    assert against(reference, Transform(), rows, rows=ramps) == DIFFERS


def test_a_narrow_field_gives_a_library_no_excuse_for_a_wide_one():
    from scipy.special import logsumexp

    class Two(Batched):
        def of(self, batch):
            return logsumexp(batch) * (1 + 1e-7), np.float32(sum(batch))

    def reference(rows):
        return math.log(sum(map(math.exp, rows))), sum(rows)

    Two.join = lambda self, a, b: (np.logaddexp(a[0], b[0]), a[1] + b[1])
    assert against(reference, Two(), [0.1, 0.7], rows=st.floats(0, 9)) == DIFFERS
