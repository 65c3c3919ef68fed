"""The readouts that say a number. Each gives its expected value, [trees]."""

import numpy as np
import tensorflow as tf

from nsm_keras.tree.machine.readouts.roots import Roots, Scores

_REACH = 2  # The whole numbers this near to the expected value may be the answer.


def say(roots: Roots, mean: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The nearest whole numbers [trees, answers], weighed by a normal density about `mean`."""
    numbers = tf.round(mean)[:, None] + np.arange(-_REACH, _REACH + 1, dtype=np.float32)
    weights = tf.exp(-((numbers - mean[:, None]) ** 2) / (2 * roots.variance[:, None]))
    return tf.strings.as_string(tf.cast(numbers, tf.int32)), tf.where(numbers < 0, 0.0, weights)


def count(roots: Roots) -> Scores:
    """The size of A."""
    return Scores(roots.size)


def count_values(roots: Roots) -> Scores:
    """How many distinct values of the property A has. That is unknown if none is stated."""
    distinct = tf.reduce_sum(tf.minimum(roots.counts, 1.0), axis=1)
    return Scores(distinct, tf.where(roots.size < 0.5, 1.0, tf.minimum(distinct, 1.0)))


def surplus(roots: Roots) -> Scores:
    """How many more objects A has than B."""
    return Scores(tf.maximum(roots.size - roots.bounds[1], 0.0))
