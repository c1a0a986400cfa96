"""Cheap and costly combiners, for timing each interface."""

import keras
import numpy as np
import tf_keras
from apache_beam.transforms.combiners import MeanCombineFn

from combiner_check import CombinerTestCase
from combiner_check.strategies import floats, floats32, score_pairs, tokens, vectors
from zoo.collections_ import Counts
from zoo.moments import ColumnMeans, Mean, Variance


def case(description, **attributes):
    name = f"Case{len(ALL)}"
    made = type(
        name, (CombinerTestCase,), {"__doc__": description, "__module__": __name__, **attributes}
    )
    globals()[name] = made
    ALL.append(made)


ALL = []
NORMAL = np.random.default_rng(0).normal(size=1_000_000)

case("Pure Python mean", combiner=Mean(), rows=floats(), batch=list)
case("Word counts", combiner=Counts(), rows=tokens())
case("NumPy, 1,000 columns", combiner=ColumnMeans(), rows=vectors(1000))
case("Beam mean", combiner=MeanCombineFn(), rows=floats())
case("Keras Mean", combiner=keras.metrics.Mean, rows=floats32())
case("tf-keras AUC", combiner=tf_keras.metrics.AUC, rows=score_pairs())
case("NumPy variance, data of 100 rows", combiner=Variance(), data=NORMAL[:100])
case("NumPy variance, data of 1,000,000 rows", combiner=Variance(), data=NORMAL)
