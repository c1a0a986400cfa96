"""The survey's subjects, each with the options that its documentation justifies."""

import operator
from collections import Counter
from functools import partial

import apache_beam as beam
import boost_histogram as bh
import datasketches
import ddsketch
import keras
import numpy as np
import runstats
import tf_keras
import torcheval.metrics as te
import torchmetrics as tm
from apache_beam.transforms import combiners, stats
from hypothesis import strategies as st
from river import sketch
from river import stats as river_stats

from combiner_check import compare, from_functions, from_object, valid
from combiner_check.strategies import (
    floats,
    floats32,
    integers,
    label_pairs,
    score_pairs,
    tokens,
    vectors,
)

SUBJECTS = {}


def add(library, subjects, **options):
    """Classes and partials go by their own name; anything else comes in a dict by name."""
    if not isinstance(subjects, dict):
        subjects = {getattr(each, "func", each).__name__: each for each in subjects}
    SUBJECTS.update({f"{library} {name}": (each, options) for name, each in subjects.items()})


def distinct(rows):
    return len(set(rows))


def is_sample(rows, output):
    return len(output) == min(len(rows), 3) and not Counter(output) - Counter(rows)


small = st.floats(-100, 100, width=32, allow_subnormal=False)
positive = st.floats(0.5, 100, width=32)
pairs, positive_pairs = st.tuples(small, small), st.tuples(positive, positive)
column_pairs = st.tuples(vectors(2, small), vectors(2, small))
torch_scores = score_pairs().map(lambda row: row[::-1])
class_scores = st.tuples(vectors(3, st.floats(0.125, 1, width=32)), st.integers(0, 2))

add("beam", [combiners.MeanCombineFn, combiners.CountCombineFn], rows=floats())
add("beam", [combiners.ToSetCombineFn, partial(combiners.TopCombineFn, 3)], rows=integers())
add("beam", [combiners.ToListCombineFn], rows=integers(), compare=compare.unordered)
add(
    "beam",
    {
        "TopCombineFn(key)": combiners.TopCombineFn(3, key=operator.neg),
        "Smallest": combiners.Smallest(3),
        **{
            f"from_callable({f.__name__})": beam.CombineFn.from_callable(f) for f in (sum, max, any)
        },
        "SingleInputTupleCombineFn": combiners.SingleInputTupleCombineFn(
            sum, combiners.MeanCombineFn()
        ),
    },
    rows=integers(),
)
keyed = st.tuples(integers(), integers())
add("beam", [combiners.ToDictCombineFn], rows=keyed, unique_by=operator.itemgetter(0))
add("beam", [combiners.LatestCombineFn], rows=keyed, unique_by=operator.itemgetter(1))
add("beam", {"Sample": combiners.SampleCombineFn(3)}, rows=integers(), valid=is_sample)
add(
    "beam",
    {"ApproximateUnique": stats.ApproximateUniqueCombineFn(64, beam.coders.VarIntCoder())},
    rows=integers(),
    valid=valid.relative_error(distinct, 2 / 64**0.5, confidence=0.95),
)
add(
    "beam",
    {"ApproximateQuantiles": stats.ApproximateQuantilesCombineFn.create(5, epsilon=0.05)},
    rows=integers(),
    valid=valid.rank_error([0, 0.25, 0.5, 0.75, 1], 0.05),
)

for library, m in (("keras", keras.metrics), ("tf-keras", tf_keras.metrics)):
    add(library, [m.Mean, m.Sum], rows=floats32())
    add(library, [m.MeanSquaredError, m.RootMeanSquaredError], rows=column_pairs)
    add(library, [m.R2Score], rows=column_pairs)
    add(library, [m.Precision, m.TruePositives, m.AUC], rows=score_pairs())
    add(library, [m.Accuracy, partial(m.MeanIoU, 3)], rows=label_pairs(3))
m = keras.metrics
add("keras", [m.Recall, partial(m.PrecisionAtRecall, 0.5)], rows=score_pairs())
add("keras", [m.MeanAbsoluteError, m.CosineSimilarity, m.LogCoshError], rows=column_pairs)
add("keras", [m.SparseCategoricalAccuracy], rows=class_scores.map(lambda row: row[::-1]))
one_hot = class_scores.map(lambda row: (np.eye(3)[row[1]], row[0]))
add("keras", [m.F1Score, m.CategoricalCrossentropy], rows=one_hot)
add("keras", [keras.layers.Normalization], rows=vectors(1, small))
add("tf-keras", [tf_keras.layers.Normalization], rows=vectors(1, small))
add("keras", [keras.layers.StringLookup], rows=st.sampled_from("abcdef"))
add("keras", [keras.layers.IntegerLookup], rows=st.integers(0, 20))

add("torchmetrics", [tm.SumMetric, tm.MeanMetric, tm.MaxMetric, tm.MinMetric], rows=floats32())
add("torchmetrics", [tm.CatMetric], rows=floats32(), compare=compare.unordered)
add("torchmetrics", {"MinMaxMetric": lambda: tm.MinMaxMetric(tm.MeanMetric())}, rows=floats32())
add(
    "torchmetrics",
    [tm.MeanSquaredError, tm.MeanAbsoluteError, tm.R2Score, tm.ExplainedVariance],
    rows=pairs,
)
add("torchmetrics", [tm.PearsonCorrCoef, tm.SpearmanCorrCoef, tm.ConcordanceCorrCoef], rows=pairs)
add("torchmetrics", [tm.MeanSquaredLogError, tm.MeanAbsolutePercentageError], rows=positive_pairs)
c = tm.classification
add(
    "torchmetrics",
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
add("torchmetrics", [partial(each, 3) for each in multiclass], rows=label_pairs(3))

add("torcheval", [te.Mean, te.Sum, te.Max, te.Min], rows=floats32())
add("torcheval", [te.MeanSquaredError, te.R2Score], rows=column_pairs)
add("torcheval", [te.BinaryAccuracy, te.BinaryAUROC, te.BinaryF1Score], rows=torch_scores)
add("torcheval", [partial(te.MulticlassConfusionMatrix, 3)], rows=label_pairs(3))

running = {
    each.__name__: from_object(each, "update", operator.iadd, "get")
    for each in (river_stats.Mean, river_stats.Var)
}
add("river", running, rows=floats())
covariance = from_object(river_stats.Cov, lambda s, row: s.update(*row), operator.iadd, "get")
add("river", {"Cov": covariance}, rows=st.tuples(floats(), floats()))
bloom = from_object(
    partial(sketch.Set, 100, seed=1), "add", operator.or_, lambda s: [w in s for w in "abc"]
)
add("river", {"sketch.Set": bloom}, rows=tokens())

for reader in ("mean", "variance", "skewness", "kurtosis", "minimum", "maximum"):
    subject = from_object(runstats.Statistics, "push", operator.iadd, reader)
    add("runstats", {f"Statistics.{reader}": subject}, rows=floats())
for reader in ("slope", "correlation"):
    subject = from_object(runstats.Regression, lambda s, row: s.push(*row), operator.iadd, reader)
    add("runstats", {f"Regression.{reader}": subject}, rows=st.tuples(floats(), floats()))


def lower_median(rows):
    return sorted(rows)[(len(rows) - 1) // 2]


for each in (ddsketch.DDSketch, ddsketch.LogCollapsingLowestDenseDDSketch):
    subject = from_object(each, "add", "merge", lambda s: s.get_quantile_value(0.5))
    bound = valid.relative_error(lower_median, 0.01)
    add("ddsketch", {each.__name__: subject}, rows=st.floats(0.01, 1e6), valid=bound)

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
    add("boost-histogram", {name: subject}, rows=st.integers(-100, 100))
for each, reader in ((bh.accumulators.Mean, "variance"), (bh.accumulators.Sum, "value")):
    add(
        "boost-histogram",
        {each.__name__: from_object(each, "fill", operator.iadd, reader)},
        rows=floats(),
    )

kll = datasketches.kll_doubles_sketch
add(
    "datasketches",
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


def bounds_hold(rows, output):
    """True counts lie within their bounds, and no word above the a priori error is left out."""
    counts = Counter(rows)
    missed = any(n > 3.5 / 2**5 * len(rows) and word not in output for word, n in counts.items())
    return not missed and all(low <= counts[word] <= high for word, (low, high) in output.items())


strings = datasketches.frequent_strings_sketch
add(
    "datasketches",
    {
        "frequent items": from_object(
            partial(strings, 5), "update", "merge", frequent, "serialize", "deserialize"
        )
    },
    rows=st.text("abcdefgh", min_size=1, max_size=4),
    valid=bounds_hold,
)
add(
    "python",
    {"Counter": from_functions(Counter, lambda c, w: c + Counter([w]), operator.add)},
    rows=st.sampled_from("abc"),
)
