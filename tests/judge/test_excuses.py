"""Each excuse, on a trial that needs it, beside a fault that it could hide and does not."""

import math
import sys
from datetime import datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from operator import add, mul
from random import Random

import boost_histogram
import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from rulings import AGREES, DIFFERS, UNDECIDED, ZOO, ruling, summing

from combiner_check import UsageError, audit, check, from_functions, from_object
from combiner_check.frontends.audit import Audit, undisturbed
from combiner_check.judge import modes
from combiner_check.judge.nudge import Domain
from combiner_check.judge.trial import Breach, Outcome, Trial
from combiner_check.plan.relations import DOUBLED_LAST, REFERENCE, UNSHARDED, WITHOUT_SHIPS
from combiner_check.plan.shapes import merged, pieces
from combiner_check.plan.tree import compute, double, merge, ship, stream
from combiner_check.strategies import floats
from zoo.registry import Batched, Fold


@pytest.fixture(params=["with modes", "without modes"])
def any_platform(request, monkeypatch):
    if request.param == "without modes":
        monkeypatch.setattr(modes, "_processor", lambda: (int, int, {}))


def test_the_modes_are_found_and_put_back():
    one, tiny = 1.0, 2.0**-60
    with modes.rounding(modes.Mode.UP):
        assert one + tiny > one and len((Decimal(1) / 3).as_tuple().digits) > 28
    with modes.rounding(modes.Mode.DOWN):
        assert -one - tiny < -one
    assert one + tiny == one == one - tiny and len((Decimal(1) / 3).as_tuple().digits) == 28


def test_rounding_at_random_shows_what_no_one_mode_does_and_leaves_no_trace():
    a, b, before = 0.1, 0.3, sys.gettrace()

    def determinant():
        return a * b - b * a

    for mode in modes.Mode:
        with modes.rounding(mode):
            assert determinant() == 0
    assert any(modes.erratically(Random(seed), determinant) for seed in range(9))
    assert sys.gettrace() is before and a * b == 0.03


def test_a_label_may_differ_from_the_reference_only_at_a_tie():
    def reaches(rows):
        return 3 * sum(map(Fraction, rows)) >= 1

    options = {"plan": compute([0]), "relation": REFERENCE, "reference": reaches}
    assert ruling(summing(extract=lambda total: 3 * total >= 1), [1 / 3], **options) == UNDECIDED
    options |= {"reference": lambda rows: 3 * sum(rows) >= 3, "rows": st.integers(0, 9)}
    assert ruling(summing(int, extract=lambda total: total / 3 > 1 / 3), [1], **options) == DIFFERS


def test_the_latest_time_of_each_key_gets_no_ticks():
    def by_key(pick):
        def merge(a, b):
            return a | b | {key: pick(a[key], b[key]) for key in a.keys() & b.keys()}

        return from_functions(dict, lambda a, row: merge(a, dict([row])), merge)

    start, tick = datetime(2020, 6, 1), timedelta(microseconds=1)
    times = st.integers(0, 5).map(lambda n: start + n * tick)
    options = {"rows": st.tuples(st.sampled_from("abcde"), times), "seed": 0}
    assert audit(by_key(max), **options).ok
    first = from_functions(dict, lambda a, row: dict([row]) | a, lambda a, b: b | a)
    assert not audit(first, **options).ok


@pytest.mark.parametrize("seed", range(3))
def test_the_mean_of_a_rare_key_is_not_taken_for_one_of_its_rows(seed):
    def plus(state, row):
        return join(state, (1, row[1]) if row[0] == 0 else (0, 0.0))

    def join(a, b):
        return a[0] + b[0], a[1] + b[1]

    mean = from_functions(lambda: (0, 0.0), plus, join, lambda x: x[1] / x[0] if x[0] else math.nan)
    options = {"rows": st.tuples(st.integers(0, 20), floats()), "seed": seed}
    assert ruling(mean, [(0, 0.1), (0, 0.2), (0, 0.3)], **options) == AGREES


def test_a_few_ulps_pass_unless_the_number_is_one_of_the_rows(any_platform):
    assert ruling(summing(), [0.1, 0.2, 0.3]) == AGREES
    assert ruling(summing(merge=lambda a, b: (a + b) * (1 + 1e-13)), [1e6, 2e5, 0.3]) == DIFFERS
    highest = from_functions(lambda: -math.inf, max, min)
    assert ruling(highest, [1.0, math.nextafter(1.0, 2)]) == DIFFERS


def test_a_sum_that_cancels_is_rounding_but_a_dropped_shard_is_not(any_platform):
    assert ruling(summing(), [1e6, -1e6, 0.1]) == AGREES
    assert ruling(summing(), [1e16, -1e16, 1.0]) != DIFFERS
    assert ruling(summing(merge=lambda a, b: b), [1e-3, -1e6, 1e6]) == DIFFERS


def test_huge_rows_may_cancel_within_a_piece_of_a_batch():
    rows, total = [*[1.0] * 11, 1e16, -1e16, *[1.0] * 6], ZOO["SumThatCancels"].cls()
    plan = merged([[0], range(1, 15), range(15, 19)])
    assert ruling(total, rows, plan, batch=None, rows=st.floats(0, 9)) != DIFFERS
    assert ruling(summing(merge=lambda a, b: a + b + 1e6), rows, plan) == DIFFERS


def test_terms_that_round_alike_may_cancel_within_a_step_but_a_fee_may_not():
    class Balance(Batched):
        fee = 0.0

        def of(self, batch):
            return (sum(batch) + self.fee) - sum(row for row in batch if row > 1)

        def join(self, a, b):
            return a + b

        def extract(self, balance):
            return balance, balance - 0.2

    def reference(rows):
        return (small := math.fsum(row for row in rows if row <= 1)), small - 0.2

    trial = [0.2, 19.99], compute([0, 1]), REFERENCE
    assert ruling(Balance(), *trial, reference=reference) != DIFFERS
    Balance.fee = 1e-11
    assert ruling(Balance(), *trial, reference=reference) == DIFFERS


def test_factors_may_differ_by_the_tolerance_of_an_svd_but_not_by_a_cast():
    class Root(Batched):
        kind = float

        def of(self, batch):
            return np.linalg.svd(np.reshape(batch, (-1, 3)), full_matrices=False)[1:]

        def join(self, a, b):
            return self.of(np.vstack([x[:, None] * axes for x, axes in (a, b)]).astype(self.kind))

        def extract(self, factors):
            return (factors[1].T * factors[0]) @ factors[1]

    rows = [[0.0, 0.0, 0.0], [0.0, 0.5, 0.0], [1.0, 0.0, 0.0], [8.0, 1.0, 0.1]]
    options = {"rows": st.lists(st.floats(-9, 9), min_size=3, max_size=3)}
    assert ruling(Root(), rows, **options) == AGREES
    Root.kind = np.float32
    assert ruling(Root(), rows, **options) == DIFFERS


@pytest.mark.parametrize(("tiny", "is_excused"), [(1e-15, True), (1e-10, False)])
def test_an_array_may_lose_only_what_vanishes_beside_its_largest_number(tiny, is_excused):
    options = ZOO["Ridge"].options | {"batch": None, "pinned": []}
    trial = [[0.0] * 4, [0.0, 0.0, 1.0, 0.0], [1.0, tiny, 1e-18, 1.0]], compute(range(3)), REFERENCE
    assert ruling(ZOO["Ridge"].cls(), *trial, **options) != DIFFERS
    flushed = ZOO["RidgeFlushesSmallWeights"].cls()
    options["reference"] = lambda rows: ZOO["Ridge"].cls().extract(flushed.of(np.array(rows)))
    assert (ruling(flushed, *trial, **options) != DIFFERS) == is_excused


def test_a_number_that_is_always_zero_may_scatter_but_not_lean():
    import tensorflow as tf

    class Gradient(Batched):
        label = 1.0

        def of(self, batch):
            softmax = tf.nn.softmax(np.float32(batch).reshape(-1, 3))
            return len(batch), tf.reduce_sum(softmax - [self.label, 0, 0], 0).numpy()

        def join(self, a, b):
            return a[0] + b[0], a[1] + b[1]

        def extract(self, acc):
            return tf.reduce_sum(acc[1] / acc[0])

    logits = st.tuples(st.floats(1, 2.5), st.floats(-2, 0), st.floats(-2.5, 0))
    trial = [(1.9, -2.0, -2.0)], compute([0]), REFERENCE
    options = {"rows": logits, "reference": lambda rows: 0.0}
    assert ruling(Gradient(), *trial, **options) != DIFFERS
    Gradient.label = 0.9999
    assert ruling(Gradient(), *trial, **options) == DIFFERS


def test_noise_that_only_a_merge_adds_is_a_fault(any_platform):
    narrowing = summing(merge=lambda a, b: float(np.float32(a + b)))
    assert ruling(narrowing, [480000.01, 0.02]) == DIFFERS
    assert ruling(summing(np.float32), [480000.01, -480000.0, 0.02]) != DIFFERS


@pytest.mark.parametrize("narrow", [np.float32, np.float16])
def test_a_merge_may_not_keep_a_narrow_type_unless_some_rows_have_it(any_platform, narrow):
    class Total(Batched):
        of, extract = staticmethod(np.sum), staticmethod(float)

        def join(self, a, b):
            return a + b

    class Narrowing(Total):
        def join(self, a, b):
            return narrow(a + b)

    assert ruling(Narrowing(), [480000.01, 0.02]) == DIFFERS
    mixed, plan = [narrow(0.1), narrow(0.7), 0.4], merged([[0, 1], [2]])
    assert ruling(Total(), mixed, plan, rows=floats() | floats(32)) == AGREES


def test_a_shard_may_round_like_a_float_but_not_to_cents():
    class Cents(Batched):
        def of(self, batch):
            return np.round(sum(batch), 2)

        def join(self, a, b):
            return a + b

    class Logs(Cents):
        def of(self, batch):
            return math.log(math.prod(1 + row for row in batch))

    assert ruling(Cents(), [1000.004, 2000.004]) == DIFFERS
    assert ruling(Logs(), [8.06e-07, 2.62e-07], rows=st.floats(-1e-6, 1e-6)) == AGREES


def test_a_rounded_answer_may_flip_but_a_count_may_not(any_platform):
    assert ruling(summing(extract=lambda total: total > 0.6), [0.1, 0.2, 0.3]) == UNDECIDED

    class AtLeastHalf(Batched):
        def of(self, batch):
            return sum(row >= 0.5 for row in batch), sum(batch), batch

        def join(self, a, b):
            return sum(row > 0.5 for row in a[2] + b[2]), a[1] + b[1], a[2] + b[2]

        def extract(self, acc):
            return acc[0]

    assert ruling(AtLeastHalf(), [0.5, 0.1, 0.2]) == DIFFERS


def test_an_answer_kept_in_arrival_order_is_judged_by_the_modes():
    class Rows(Batched):
        def of(self, batch):
            return batch

        def join(self, a, b):
            return b + a

        def extract(self, rows):
            return np.cumsum(rows)[-1] > 600_000.6

    rows = [100_000.1, 200_000.2, 300_000.3]
    assert ruling(Rows(), rows) == UNDECIDED
    Rows.join = lambda self, a, b: [*b, *a, 1.0][1:]
    assert ruling(Rows(), [*rows[:2], 400_000.0]) == DIFFERS


def test_stored_floats_are_shaken_where_the_rows_cannot_be(any_platform):
    stamps = [1_700_000_001, 1_700_000_002, 1_700_000_004, 1_700_000_008]
    options = ZOO["VarianceOfWholeTimestamps"].options | {"batch": None}
    assert ruling(ZOO["Variance"].cls(), stamps, **options) == AGREES
    assert ruling(ZOO["AssumesEqualShards"].cls(), stamps, **options) == DIFFERS


def test_half_precision_gets_its_ulps_only_if_the_accumulators_agree():
    options = {"rows": floats(16)}
    rows = list(np.float16([4.0, 0.001, 0.001, 0.001, 0.001]))
    assert ruling(summing(np.float16), rows, **options) == AGREES
    exact = summing(Fraction, lambda a, b: a + b + Fraction(1, 200), np.float16, float)
    assert ruling(exact, rows, **options) == DIFFERS


def test_half_precision_may_stall_but_not_fall_off_a_cliff():
    class Cliff(Batched):
        def of(self, batch):
            return np.float16(sum(map(float, batch)) / (1 + (len(batch) > 3000)))

        def join(self, a, b):
            return a + b

    rows, options = [np.float16(1.1)] * 4000, {"rows": floats(16)}
    halves = merged(pieces(range(4000), 2))
    assert ruling(summing(np.float16), rows, halves, **options) == UNDECIDED
    assert ruling(Cliff(), rows, halves, **options) == DIFFERS


def test_a_time_may_be_a_tick_off_only_if_it_was_worked_out():
    start, tick = datetime(2020, 6, 1), timedelta(microseconds=1)
    options, rows = ZOO["MeanTime"].options, [start + n * tick for n in (0, 1, 4, 5)]
    plan = merged([[0, 1], [2, 3]])
    assert (
        ruling(ZOO["MeanTime"].cls(), [start, *rows[2:], start + 9 * tick], plan, **options)
        == AGREES
    )
    latest = from_functions(lambda: datetime.min, max, min)
    assert ruling(latest, rows[:2], **options) == DIFFERS


def test_a_round_trip_may_move_a_float_by_an_ulp_and_no_more():
    class Wire(Fold):
        zero = float
        add = join = staticmethod(lambda a, b: a + b)
        digits = 16

        def serialize(self, acc):
            return f"{acc:.{self.digits}g}"

        deserialize = staticmethod(float)

    plan = ship(compute([0, 1]))
    assert ruling(Wire(), [0.1, 0.2], plan, WITHOUT_SHIPS) == AGREES
    Wire.digits = 12
    assert ruling(Wire(), [1e6 + 0.1, -1e6], plan, WITHOUT_SHIPS) == DIFFERS


def test_overflow_needs_an_extreme_row_or_a_climb():
    product = ZOO["Product"].cls()
    assert ruling(summing(), [1e308, 1e308, -1e308]) == UNDECIDED
    assert (
        ruling(
            product,
            [10.0] * 320 + [0.1] * 20,
            merged([range(30), range(30, 40), range(320, 340), range(40, 320)]),
        )
        == UNDECIDED
    )
    plan = merge(double(compute([0]), 15), double(compute([1]), 15))
    assert ruling(product, [0.0, 2.0], plan, DOUBLED_LAST) == UNDECIDED

    class Geometric(Batched):
        def of(self, batch):
            return len(batch), np.log(np.prod(batch))

        def join(self, a, b):
            return a[0] + b[0], a[1] + b[1]

        def extract(self, acc):
            return np.exp(acc[1] / acc[0])

    halves = merged(pieces(range(300), 2))
    assert ruling(Geometric(), [40.0] * 300, halves, rows=st.floats(1, 100)) == DIFFERS


def test_a_decimal_past_any_double_may_lose_its_last_digits_only():
    def outcome(factor):
        product = from_functions(lambda: Decimal(1), mul, lambda a, b: a * b * factor)
        rows = [Decimal(7) / 3 * 10**200] * 2
        return ruling(product, rows, rows=st.decimals(1, 9, places=2))

    assert outcome(1 + Decimal("1e-26")) == AGREES
    assert outcome(1 + Decimal("1e-12")) == DIFFERS


def test_one_batch_may_run_out_of_memory_for_pairs_of_rows_but_not_for_their_values():
    def outcome(rows, work):
        class Hungry(Batched):
            join = staticmethod(add)

            def of(self, batch):
                if len(batch) == len(rows):
                    work(batch)
                return len(batch)

        with undisturbed():
            bench = Audit(Hungry(), {"rows": st.integers(), "batch": list}).bench
            plan = merged(pieces(range(len(rows)), 2))
            return bench.judge.rule(Trial(bench.data(rows), plan, UNSHARDED))

    def pairs(batch):
        return np.empty((len(batch), len(batch)), "S2000000000")

    ids = [2**58] * 500
    assert outcome(ids, pairs) is Outcome.LEFT_OUT
    assert isinstance(outcome(ids, np.bincount), Breach)
    assert isinstance(outcome(ids, lambda batch: bytearray(max(batch))), Breach)


def test_float32_may_lose_close_rows_unless_it_loses_the_usual_ones_too():
    span = from_functions(
        lambda: (np.float32(np.inf), np.float32(-np.inf)),
        lambda a, x: (min(a[0], np.float32(x)), max(a[1], np.float32(x))),
        lambda a, b: (min(a[0], b[0]), max(a[1], b[1])),
        lambda a: np.log(a[1] - a[0] + np.float32(1e-3)),
    )
    trial = [1.7e9 + 60.5, 1.7e9 + 70], compute([0, 1]), REFERENCE
    options = {"reference": lambda rows: math.log(max(rows) - min(rows) + 1e-3)}
    assert ruling(span, *trial, rows=st.floats(1e9, 2e9), **options) != DIFFERS
    assert ruling(span, *trial, rows=st.floats(1.7e9, 1.7e9 + 3600), **options) == DIFFERS


def test_a_mark_for_a_missing_row_is_no_excuse_for_an_overflow():
    def outcome(reference):
        squares = summing(row=lambda x: x * x)
        return ruling(squares, [3.0, 1e200], compute([0, 1]), REFERENCE, reference=reference)

    assert outcome(lambda rows: min(sum(Fraction(x) ** 2 for x in rows), 1e308)) == UNDECIDED
    assert outcome(lambda rows: sum(x * x for x in rows if x != 1e200)) == DIFFERS


def test_an_infinite_row_excuses_nan_and_nothing_else():
    assert (
        ruling(ZOO["Variance"].cls(), [math.inf, 1.0, 2.0], merged([[0, 1], [2]]), batch=None)
        == UNDECIDED
    )
    lowest = from_functions(lambda: math.inf, min, lambda a, b: b if a == -math.inf else min(a, b))
    assert ruling(lowest, [-math.inf, 0.0]) == DIFFERS


def test_int64_may_wrap_on_integers_of_any_size_but_not_on_timestamps():
    total, rows = ZOO["SumOfAnyIntegers"].cls(), [1_790_000_000_000_000_000] * 6
    plan = merged([[0, 1, 2], [3, 4, 5]])
    assert ruling(total, rows, plan, rows=st.integers(), batch=None) == UNDECIDED
    stamps = st.integers(rows[0], rows[0] + 10**12)
    assert ruling(total, rows, plan, rows=stamps, batch=None) == DIFFERS
    sizes = st.integers(0, 10**6) | st.sampled_from([2**62, 2**63 - 1])
    assert ruling(total, rows, plan, rows=sizes, batch=None) == DIFFERS


def test_a_reference_is_believed_unless_the_rows_do_not_determine_it():
    options = {"reference": math.fsum, "rows": floats(16)}
    many = stream(range(4000), 1)
    assert (
        ruling(summing(np.float16), [np.float16(1.1)] * 4000, many, REFERENCE, **options) == DIFFERS
    )
    cancelling = [1e4, 1e-4, -1e4]
    options["rows"] = floats()
    assert (
        ruling(summing(np.float32), cancelling, compute(range(3)), REFERENCE, **options) != DIFFERS
    )

    def skewness(rows):
        mean = sum(map(Fraction, rows)) / len(rows)
        m2, m3 = (sum((Fraction(x) - mean) ** k for x in rows) / len(rows) for k in (2, 3))
        return float(m3) / float(m2) ** 1.5

    close = [0.7, math.nextafter(0.7, 1), 0.7]
    options["reference"] = skewness
    assert (
        ruling(ZOO["Skewness"].cls(), close, compute(range(3)), REFERENCE, **options) == UNDECIDED
    )


def test_a_law_that_decides_few_trials_has_not_passed():
    class Noisy(Batched):
        """Its answer shows the last bit, and every route but one batch moves that."""

        of, extract = staticmethod(math.fsum), staticmethod(float.hex)

        def join(self, a, b):
            return math.nextafter(math.nextafter(a + b, math.inf), math.inf)

    noisy = Noisy()
    options = {"rows": st.floats(1, 2), "laws": "sharding", "skip": {"uniqueness": "quicker"}}
    verdict = audit(noisy, **options).verdicts["sharding"]
    assert verdict.inconclusive > 100
    assert verdict.status == "skipped"
    with pytest.raises(UsageError, match="undecided"):
        check(noisy, **options)


NUMERICAL = "SumThatCancels LogSumExp SingleMean VarianceOfTimestamps RoundedMean Correlation"


@pytest.mark.parametrize("name", [*NUMERICAL.split(), "NoCrossTerm", "RoundsEachShard"])
def test_a_platform_with_no_rounding_modes_gives_the_same_verdict(name, monkeypatch):
    monkeypatch.setattr(modes, "_processor", lambda: (int, int, {}))
    entry, few = ZOO[name], settings(max_examples=40)
    report = audit(entry.cls(), seed=0, settings=few, skip={"process": "quicker"}, **entry.options)
    assert report.ok == (entry.twin is None), report


def test_a_log_sum_exp_of_rows_far_apart_is_not_taken_for_a_maximum():
    options = {"rows": floats(), "pinned": [[0.0, -1.0, 0.0, -1.0]], "laws": "sharding", "seed": 0}
    assert audit(from_functions(merge=np.logaddexp), **options).ok
    a_hair_high = lambda a, b: max(a, b) * (1 + 2**-52)  # noqa: E731
    assert not audit(from_functions(lambda: -1e9, max, a_hair_high), **options).ok


@pytest.mark.parametrize("shift", [0.0, 1e-6])
def test_the_variance_of_equal_rows_in_a_compiled_accumulator(shift):
    def merge(a, b):
        a += boost_histogram.accumulators.Mean(b.count, b.value + shift, b.variance) if shift else b
        return a

    mean = from_object(boost_histogram.accumulators.Mean, "fill", merge, "variance")
    rows = [599186.417015757] * 7
    report = audit(mean, rows=floats(), pinned=[rows], laws=["sharding", "stability"], seed=0)
    assert report.ok == (not shift), report


def test_a_float_that_only_counts_gets_no_ulps():
    one_over, counts = summing(merge=lambda a, b: a + b + 1), st.integers(0, 100)
    assert ruling(one_over, [2**50, 2**50], rows=counts) == DIFFERS
    assert ruling(one_over, [2.0**50, 2.0**50]) == AGREES


def test_a_nudge_moves_measures_and_leaves_labels_and_integers():
    rows = [(0.5, 1.0, 3), (7.25, 2.0, 4), (2, 0.0, 5)]
    first, _, last = Domain(rows).nudged(rows, 1e-9, np.random.default_rng(0))
    assert 0.5 < first[0] < 0.5 + 1e-8 and first[1:] == (1.0, 3)
    assert last == rows[2]
    ((outside, *_),) = Domain(rows).nudged([(9.5, 1.0, 3)], 1e-9, np.random.default_rng(0))
    assert 9.5 - 1e-7 < outside < 9.5


def test_a_doubled_plan_counts_only_if_some_field_was_compared():
    def outcome(valid):
        pair = summing(int, extract=lambda total: {"total": total, "sign": total > 0})
        with undisturbed():
            bench = Audit(pair, {"rows": st.integers(), "batch": list, "valid": valid}).bench
            plan = merge(double(compute([0]), 3), double(compute([1]), 3))
            return bench.judge.rule(Trial(bench.data([1, 2]), plan, DOUBLED_LAST))

    assert outcome(lambda rows, answer: True) is Outcome.LEFT_OUT
    assert outcome({"sign": lambda rows, sign: True}) is Outcome.AGREES


def test_half_precision_is_no_excuse_for_rows_that_are_lost_gradually():
    class Kept(Batched):
        join = staticmethod(add)

        def of(self, batch):
            return batch[:40]

        def extract(self, rows):
            return np.float16(math.fsum(rows))

    rows = [1.1] * 41
    assert ruling(Kept(), rows, merged(pieces(range(41), 2))) == DIFFERS
