"""Combiners that people really write: a normalizer in TensorFlow ops, a vocabulary and an IDF."""

import json
import math
from collections import Counter

import tensorflow as tf


class Normalizer:
    """The mean and variance of each feature. The accumulator is (count, mean, variance)."""

    def compute(self, batch, accumulator=None):
        batch = tf.convert_to_tensor(batch, tf.float64)
        moments = (len(batch), *tf.nn.moments(batch, axes=[0]))
        return moments if accumulator is None else self.merge([accumulator, moments])

    def merge(self, accumulators):
        # The mean of no rows is NaN, so empty shards must stay out of the arithmetic.
        filled = [acc for acc in accumulators if acc[0]]
        if not filled:
            return accumulators[0]
        counts, means, variances = zip(*filled, strict=True)
        weights = tf.constant(counts, tf.float64)[:, None] / sum(counts)
        mean = tf.reduce_sum(weights * means, axis=0)
        spread = self.spread(tf.stack(means), tf.stack(variances), mean)
        return sum(counts), mean, tf.reduce_sum(weights * spread, axis=0)

    def spread(self, means, variances, mean):
        return variances + tf.square(means - mean)

    def extract(self, accumulator):
        return dict(zip(("count", "mean", "variance"), accumulator, strict=True))

    def restore(self, output):
        return output["count"], output["mean"], output["variance"]

    def serialize(self, accumulator):
        count, mean, variance = accumulator
        return json.dumps([count, mean.numpy().tolist(), variance.numpy().tolist()])

    def deserialize(self, payload):
        count, *moments = json.loads(payload)
        return count, *(tf.constant(moment, tf.float64) for moment in moments)


class BrokenNormalizer(Normalizer):
    """Averages the shards' variances, which is right only if their means are equal."""

    def spread(self, means, variances, mean):
        return variances


class Vocabulary:
    """Words with their counts, most frequent first."""

    def compute(self, batch, accumulator=None):
        counts = Counter() if accumulator is None else accumulator
        counts.update(batch)
        return counts

    def merge(self, accumulators):
        return sum(accumulators, Counter())

    def extract(self, accumulator):
        # Ties go by spelling: most_common() would leave them in arrival order.
        return sorted(accumulator.items(), key=lambda item: (-item[1], item[0]))

    def restore(self, output):
        return Counter(dict(output))

    def serialize(self, accumulator):
        return json.dumps(accumulator)

    def deserialize(self, payload):
        return Counter(json.loads(payload))


class Idf:
    """The smoothed inverse document frequency of each word. A row is a list of words."""

    def compute(self, batch, accumulator=None):
        counted = len(batch), Counter(word for document in batch for word in set(document))
        return counted if accumulator is None else self.merge([accumulator, counted])

    def merge(self, accumulators):
        documents, counts = zip(*accumulators, strict=True)
        return sum(documents), sum(counts, Counter())

    def extract(self, accumulator):
        documents, counts = accumulator
        return {word: math.log(1 + documents / (1 + count)) for word, count in counts.items()}
