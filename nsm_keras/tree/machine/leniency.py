"""How the machine allows for a detector's mistakes. None of it applies to a certain graph."""

from typing import NamedTuple, Self

import tensorflow as tf

_SURE_NAMES, _DETECTED_NAMES = 0.75, 0.5  # The mean chance of an object's likeliest name.


class Leniency(NamedTuple):
    """The values for a photo's graph, which `benchmarks/photos/calibrate.py` fits.

    Each is 0 where it changes nothing. After `of_scenes`, each is [scenes].
    """

    missed_attribute: float = 0.091  # The chance that an attribute holds though it is not stated.
    missed_relation: float = 0.15
    # A detector's errors go together, so a product of n clauses is too low. The probability of yes
    # is raised to the power exp(-bias) / n ** shared_errors, with one of the three biases.
    shared_errors: float = 0.71
    exist_bias: float = 0.4
    verify_bias: float = 0.48
    same_bias: float = 0.44
    faintness: float = 2.99  # The object of a "the" may be exp(faintness) times as faint.
    echo: float = 0.37  # As an answer, a word of the question weighs exp(-echo) times as much.

    def of_scenes(self, shares: tf.Tensor) -> Self:
        """Scaled by each scene's `uncertainty`."""
        return type(self)(*(shares * value for value in self))

    def take(self, scenes: tf.Tensor) -> Self:
        """The values of these scenes, each [rows]."""
        return type(self)(*tf.unstack(tf.gather(tf.stack(self, 1), scenes), axis=1))


def uncertainty(name_chances: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
    """[scenes] from 0 for a certain graph to 1 for a detector's, by [scenes, objects, names]."""
    doubts = (1 - tf.reduce_max(tf.stop_gradient(name_chances), axis=2)) * mask
    sureness = 1 - tf.math.divide_no_nan(tf.reduce_sum(doubts, 1), tf.reduce_sum(mask, 1))
    return tf.clip_by_value((_SURE_NAMES - sureness) / (_SURE_NAMES - _DETECTED_NAMES), 0, 1)
