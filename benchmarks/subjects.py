"""The survey's subjects, each with the options that its documentation justifies.

Each library is imported only when its subjects are asked for, so a part of the survey is quick.
"""

import operator
from collections import Counter
from functools import partial

import numpy as np
from hypothesis import strategies as st

from combiner_check import compare, from_functions, from_object, from_sql, from_torchmetrics, valid
from combiner_check.adapters.keras import from_keras_metric
from combiner_check.batches import fields, stack
from combiner_check.strategies import (
    floats,
    floats32,
    integers,
    label_pairs,
    score_pairs,
    tokens,
    vectors,
)

# By package name: a function that yields (name, combiner, options).
LIBRARIES = {}


def library(package):
    return lambda subjects: LIBRARIES.setdefault(package, subjects)


def named(subjects, **options):
    """Classes and partials go by their own name; anything else comes in a dict by name."""
    if not isinstance(subjects, dict):
        subjects = {getattr(each, "func", each).__name__: each for each in subjects}
    return [(name, each, options) for name, each in subjects.items()]


def distinct(rows):
    return len(set(rows))


def is_sample(rows, output):
    return len(output) == min(len(rows), 3) and not Counter(output) - Counter(rows)


def lower_median(rows):
    return sorted(rows)[(len(rows) - 1) // 2]


def bounds_hold(rows, output):
    """True counts lie within their bounds, and no word above the a priori error is left out."""
    counts = Counter(rows)
    missed = any(n > 3.5 / 2**5 * len(rows) and word not in output for word, n in counts.items())
    return not missed and all(low <= counts[word] <= high for word, (low, high) in output.items())


small = st.floats(-100, 100, width=32, allow_subnormal=False)
positive = st.floats(0.5, 100, width=32)
pairs, positive_pairs = st.tuples(small, small), st.tuples(positive, positive)
column_pairs = st.tuples(vectors(2, small), vectors(2, small))
torch_scores = score_pairs().map(lambda row: row[::-1])
class_scores = st.tuples(vectors(3, st.floats(0.125, 1, width=32)), st.integers(0, 2))


@library("apache-beam")
def beam_subjects():
    import apache_beam as beam
    from apache_beam.transforms import combiners, stats

    yield from named([combiners.MeanCombineFn, combiners.CountCombineFn], rows=floats())
    yield from named(
        [combiners.ToSetCombineFn, partial(combiners.TopCombineFn, 3)], rows=integers()
    )
    yield from named([combiners.ToListCombineFn], rows=integers(), compare=compare.unordered)
    yield from named(
        {
            "TopCombineFn(key)": combiners.TopCombineFn(3, key=operator.neg),
            "Smallest": combiners.Smallest(3),
            **{
                f"from_callable({f.__name__})": beam.CombineFn.from_callable(f)
                for f in (sum, max, any)
            },
            "SingleInputTupleCombineFn": combiners.SingleInputTupleCombineFn(
                sum, combiners.MeanCombineFn()
            ),
        },
        rows=integers(),
    )
    keyed = st.tuples(integers(), integers())
    yield from named([combiners.ToDictCombineFn], rows=keyed, unique_by=operator.itemgetter(0))
    yield from named([combiners.LatestCombineFn], rows=keyed, unique_by=operator.itemgetter(1))
    yield from named({"Sample": combiners.SampleCombineFn(3)}, rows=integers(), valid=is_sample)
    yield from named(
        {"ApproximateUnique": stats.ApproximateUniqueCombineFn(64, beam.coders.VarIntCoder())},
        rows=integers(),
        valid=valid.relative_error(distinct, 2 / 64**0.5, confidence=0.95),
    )
    yield from named(
        {"ApproximateQuantiles": stats.ApproximateQuantilesCombineFn.create(5, epsilon=0.05)},
        rows=integers(),
        valid=valid.rank_error([0, 0.25, 0.5, 0.75, 1], 0.05),
    )


def in_both_keras_packages(keras):
    m = keras.metrics
    yield from named([m.Mean, m.Sum], rows=floats32())
    yield from named([m.MeanSquaredError, m.RootMeanSquaredError, m.R2Score], rows=column_pairs)
    yield from named([m.Precision, m.TruePositives, m.AUC], rows=score_pairs())
    yield from named([m.Accuracy, partial(m.MeanIoU, 3)], rows=label_pairs(3))
    yield from named([keras.layers.Normalization], rows=vectors(1, small))


@library("keras")
def keras_subjects():
    import keras

    yield from in_both_keras_packages(keras)
    m = keras.metrics
    yield from named([m.Recall, partial(m.PrecisionAtRecall, 0.5)], rows=score_pairs())
    yield from named([m.MeanAbsoluteError, m.CosineSimilarity, m.LogCoshError], rows=column_pairs)
    yield from named([m.SparseCategoricalAccuracy], rows=class_scores.map(lambda row: row[::-1]))
    one_hot = class_scores.map(lambda row: (np.eye(3)[row[1]], row[0]))
    yield from named([m.F1Score, m.CategoricalCrossentropy], rows=one_hot)
    yield from named([keras.layers.StringLookup], rows=st.sampled_from("abcdef"))
    yield from named([keras.layers.IntegerLookup], rows=st.integers(0, 20))
    yield from named(
        [partial(keras.layers.Discretization, num_bins=4)],
        rows=small,
        skip={"scale": "past 1 / epsilon rows its quantiles are approximate"},
    )


@library("tf-keras")
def tf_keras_subjects():
    import tf_keras

    yield from in_both_keras_packages(tf_keras)
    by_merge_state = from_keras_metric(tf_keras.metrics.R2Score, route="merge_state")
    yield from named({"R2Score by merge_state": by_merge_state}, rows=column_pairs)


@library("torchmetrics")
def torchmetrics_subjects():
    import torchmetrics as tm

    yield from named([tm.SumMetric, tm.MeanMetric, tm.MaxMetric, tm.MinMetric], rows=floats32())
    yield from named([tm.CatMetric], rows=floats32(), compare=compare.unordered)
    yield from named({"MinMaxMetric": lambda: tm.MinMaxMetric(tm.MeanMetric())}, rows=floats32())
    yield from named(
        [tm.MeanSquaredError, tm.MeanAbsoluteError, tm.R2Score, tm.ExplainedVariance],
        rows=pairs,
    )
    yield from named([tm.PearsonCorrCoef, tm.SpearmanCorrCoef, tm.ConcordanceCorrCoef], rows=pairs)
    yield from named([tm.MeanSquaredLogError, tm.MeanAbsolutePercentageError], rows=positive_pairs)
    c = tm.classification
    yield from named(
        [
            c.BinaryAccuracy,
            c.BinaryF1Score,
            c.BinaryAUROC,
            c.BinaryAveragePrecision,
            c.BinaryCohenKappa,
        ],
        rows=torch_scores,
    )
    multiclass = (c.MulticlassAccuracy, c.MulticlassConfusionMatrix, c.MulticlassMatthewsCorrCoef)
    yield from named([partial(each, 3) for each in multiclass], rows=label_pairs(3))
    # The framework's own faults show only where their route is named.
    for metric, route, rows in (
        (tm.SumMetric, "merge_state", floats32()),
        (tm.R2Score, "forward", pairs),
        (partial(c.MulticlassAUROC, 3), "sync", class_scores),
    ):
        name = f"{getattr(metric, 'func', metric).__name__} by {route}"
        yield from named({name: from_torchmetrics(metric, route)}, rows=rows)


@library("torcheval")
def torcheval_subjects():
    import torcheval.metrics as te

    yield from named([te.Mean, te.Sum, te.Max, te.Min], rows=floats32())
    yield from named([te.MeanSquaredError, te.R2Score], rows=column_pairs)
    yield from named([te.BinaryAccuracy, te.BinaryAUROC, te.BinaryF1Score], rows=torch_scores)
    yield from named([partial(te.MulticlassConfusionMatrix, 3)], rows=label_pairs(3))


@library("river")
def river_subjects():
    from river import sketch
    from river import stats as river_stats

    running = {
        each.__name__: from_object(each, "update", operator.iadd, "get")
        for each in (river_stats.Mean, river_stats.Var)
    }
    yield from named(running, rows=floats())
    covariance = from_object(river_stats.Cov, lambda s, row: s.update(*row), operator.iadd, "get")
    yield from named({"Cov": covariance}, rows=st.tuples(floats(), floats()))
    bloom = from_object(
        partial(sketch.Set, 100, seed=1), "add", operator.or_, lambda s: [w in s for w in "abc"]
    )
    yield from named({"sketch.Set": bloom}, rows=tokens())


@library("runstats")
def runstats_subjects():
    import runstats

    for reader in ("mean", "variance", "skewness", "kurtosis", "minimum", "maximum"):
        subject = from_object(runstats.Statistics, "push", operator.iadd, reader)
        yield from named({f"Statistics.{reader}": subject}, rows=floats())
    for reader in ("slope", "correlation"):
        subject = from_object(
            runstats.Regression, lambda s, row: s.push(*row), operator.iadd, reader
        )
        yield from named({f"Regression.{reader}": subject}, rows=st.tuples(floats(), floats()))


@library("ddsketch")
def ddsketch_subjects():
    import ddsketch

    for each in (ddsketch.DDSketch, ddsketch.LogCollapsingLowestDenseDDSketch):
        subject = from_object(each, "add", "merge", lambda s: s.get_quantile_value(0.5))
        bound = valid.relative_error(lower_median, 0.01)
        yield from named({each.__name__: subject}, rows=st.floats(0.01, 1e6), valid=bound)


@library("boost-histogram")
def boost_histogram_subjects():
    import boost_histogram as bh

    for name, axis in {
        "Regular": partial(bh.axis.Regular, 8, -100, 100),
        "growing Integer": partial(bh.axis.IntCategory, [], growth=True),
    }.items():
        subject = from_object(
            lambda axis=axis: bh.Histogram(axis()),
            "fill",
            operator.iadd,
            lambda h: {k: v for k, v in zip(h.axes[0], h.values(), strict=True) if v},
        )
        yield from named({name: subject}, rows=st.integers(-100, 100))
    for each, reader in ((bh.accumulators.Mean, "variance"), (bh.accumulators.Sum, "value")):
        yield from named(
            {each.__name__: from_object(each, "fill", operator.iadd, reader)},
            rows=floats(),
        )


@library("datasketches")
def datasketches_subjects():
    import datasketches

    kll = datasketches.kll_doubles_sketch
    yield from named(
        {
            "KLL": from_object(
                kll, "update", "merge", lambda s: s.get_quantile(0.5), "serialize", "deserialize"
            )
        },
        rows=floats(),
        valid=valid.rank_error(0.5, kll.get_normalized_rank_error(200, False), confidence=0.99),
    )

    def frequent(sketch):
        found = sketch.get_frequent_items(datasketches.frequent_items_error_type.NO_FALSE_NEGATIVES)
        return {word: (low, high) for word, _, low, high in found}

    strings = datasketches.frequent_strings_sketch
    yield from named(
        {
            "frequent items": from_object(
                partial(strings, 5), "update", "merge", frequent, "serialize", "deserialize"
            )
        },
        rows=st.text("abcdefgh", min_size=1, max_size=4),
        valid=bounds_hold,
    )


@library("scikit-learn")
def sklearn_subjects():
    from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, StandardScaler

    fitted = {StandardScaler: "var_", MinMaxScaler: "data_range_", MaxAbsScaler: "max_abs_"}
    yield from named(
        {
            scaler.__name__: from_object(scaler, add_batch="partial_fit", merge=None, extract=name)
            for scaler, name in fitted.items()
        },
        rows=vectors(2),
    )


@library("pytorch-ignite")
def ignite_subjects():
    from ignite.metrics import MeanAbsoluteError, MeanSquaredError

    yield from named(
        {
            each.__name__: from_object(each, add_batch="update", extract="compute", reset="reset")
            for each in (MeanAbsoluteError, MeanSquaredError)
        },
        rows=st.tuples(floats(), floats()),
        batch=fields(stack(to="torch"), stack(to="torch")),
    )


@library("clu")
def clu_subjects():
    from clu.metrics import Average

    def merged_in(metric, batch):
        return metric.merge(metric.from_model_output(batch))

    average = from_object(Average.empty, add_batch=merged_in, extract="compute")
    yield from named({"Average": average}, rows=floats32(), batch=stack(to="jax"))


@library("duckdb")
def duckdb_subjects():
    yield from named(
        {
            name: from_sql(
                partial=f"SELECT {name}(x) AS x FROM shard",
                merge=f"SELECT {name}(x) AS x FROM partials",
            )
            for name in ("kahan_sum", "max")
        },
        rows=st.fixed_dictionaries({"x": st.none() | floats()}),
    )


@library("python")
def python_subjects():
    yield from named(
        {"Counter": from_functions(Counter, lambda c, w: c + Counter([w]), operator.add)},
        rows=st.sampled_from("abc"),
    )
    yield from named({"np.logaddexp": from_functions(merge=np.logaddexp)}, rows=floats())
