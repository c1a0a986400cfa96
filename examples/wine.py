"""The example combiners on the wine data set (Forina et al., UCI) that scikit-learn ships.

combiner-check examples/wine.py
"""

from combiners import BrokenNormalizer, Idf, Normalizer, Vocabulary
from sklearn.datasets import load_wine

from combiner_check import CombinerTestCase

WINE = load_wine()


class TestNormalizer(CombinerTestCase):
    combiner = Normalizer()
    data = WINE.data[:, :2]  # alcohol and malic acid


class TestVocabulary(CombinerTestCase):
    combiner = Vocabulary()
    data = WINE.DESCR.split()


class TestIdf(CombinerTestCase):
    combiner = Idf()
    data = [line.split() for line in WINE.DESCR.splitlines()]


class TestBrokenNormalizer(TestNormalizer):
    """This one fails, to show what a failure looks like."""

    combiner = BrokenNormalizer()
