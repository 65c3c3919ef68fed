"""How the machine allows for a detector's mistakes. None of it applies to a certain graph."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from alignnet_io.keras import coefficients
from alignnet_io.keras.coefficients import Value, random_matrix, vector
from nsm_keras.tree.language.trees import may_occur

SHIPPED = Path(__file__).parents[2] / "photos" / "pretrained" / "leniency.npz"
_BUCKETS, _MIXER = 2**16, 1_000_003
_SURE_NAMES, _DETECTED_NAMES = 0.75, 0.5  # The mean chance of an object's likeliest name.
_YES_FEATURES, _CONFIDENCE_FEATURES, _UNITS = 13, 30, 12
_SUREST = 1e-4


class Leniency(NamedTuple):
    """The coefficients, with the values that training starts from.

    `nsm_keras/photos/learning/recipe.py` makes the ones that are shipped. A vector has a weight
    for each feature in the function that reads it.
    """

    by_key: Value = np.zeros(_BUCKETS, np.float32)  # What `Lenient.of` reads.
    # The log-odds that questions use a word's plural. It is counted, and has no gradient.
    plural_use: Value = np.full(_BUCKETS, -3, np.float32)

    missed_attribute: Value = -3.0  # The log-odds that an attribute holds though it is not stated.
    missed_relation: Value = -2.5
    attribute_slope: Value = 1.0
    hints: Value = vector(-3.5, 4.5, 2.0, 2.0)  # How far an edge speaks for another relation.
    box_relations: Value = vector(1.5, 0, 0, 0, 0)
    # Which of the objects that fit is meant: by "the cup", "what", "he", "it" and "this place".
    salience: Value = vector(
        *(0.2, 0.15, -0.3, 0, 0, 0),
        *(0.0, 0.0, 0.0, 0, 0, 0),
        *(0.2, 0.6, -1.0, 0, 0, 0),
        *(0.0, 0.6, -1.5, 2.0, -3.0, 2.0),
        *(0.0, 0.3, 0, 0, 2.0, 0),
    )
    faintness: Value = 3.0  # The object of a "the" may be exp(faintness) times as faint.

    yes_slope: Value = 0.5
    yes: Value = vector(0, 0.6, 0, 0.2, 0.5, 0.8, 1.0, 0, 0, 0, 0, 0, 0)
    yes_hidden: Value = random_matrix(_YES_FEATURES, _UNITS)
    yes_output: Value = np.zeros(_UNITS, np.float32)
    answers: Value = vector(0, -0.5, 0, 0, -0.5, -1.0, -2.0)  # What speaks for a label as one.
    plural: Value = vector(-1.0, 0.9, 4.0)
    option_power: Value = 1.0
    counted: Value = vector(1.5, 0, 0, 0, 0, 0, 0, 0)  # Whether an object counts.

    confidence: Value = np.eye(_CONFIDENCE_FEATURES, dtype=np.float32)[0]


@functools.cache
def shipped() -> Leniency:
    """The coefficients that ship with the package."""
    return coefficients.read(Leniency, SHIPPED)


class Lenient(NamedTuple):
    """The coefficients, and what they are applied to in one batch.

    Attributes:
        by: The coefficients.
        shares: [scenes] what `uncertainty` gives.
        phrases: [steps] the `keys` of the steps' phrases.
        labels: [labels] likewise.
        cosines: [steps, labels] of the word vectors of the two.
    """

    by: Leniency
    shares: tf.Tensor
    phrases: tf.Tensor
    labels: tf.Tensor
    cosines: tf.Tensor

    @property
    def may_apply(self) -> bool:
        """As `may_occur`: False only if no graph is a detector's."""
        return may_occur(self.shares > 0)

    def of(self, topic: str, *parts: tf.Tensor) -> tf.Tensor:
        """The correction in one topic for each of some `keys`, or for each pair of them."""
        return tf.gather(self.by.by_key, table_places(topic, *parts))

    def blend(self, scenes: tf.Tensor, strict: tf.Tensor, lenient: tf.Tensor) -> tf.Tensor:
        """[rows, ...] the first for a certain graph, and the second for a detector's."""
        shares = tf.reshape(tf.gather(self.shares, scenes), [-1] + [1] * (strict.shape.rank - 1))
        return tf.where(shares > 0, (1 - shares) * strict + shares * lenient, strict)


def keys(texts: tf.Tensor | str | Sequence[str]) -> tf.Tensor:
    """A number for each text. Any word has one, so the coefficients fit any vocabulary."""
    return tf.strings.to_hash_bucket_fast(texts, 2**31)


def table_places(topic: str, *parts: tf.Tensor) -> tf.Tensor:
    """Where a table of `Leniency` has the entry for some `keys`, which broadcast."""
    return functools.reduce(lambda a, b: (a * _MIXER + b) % 2**31, parts, keys(topic)) % _BUCKETS


def uncertainty(name_chances: tf.Tensor, mask: tf.Tensor, is_setting: tf.Tensor) -> tf.Tensor:
    """[scenes] from 0 for a certain graph to 1 for a detector's, by [scenes, objects, names].

    A photo's graph is known by the doubt about the object that `is_setting`, and any other by the
    mean doubt about its names.
    """
    doubts = (1 - tf.reduce_max(tf.stop_gradient(name_chances), axis=2)) * mask
    sureness = 1 - tf.math.divide_no_nan(tf.reduce_sum(doubts, 1), tf.reduce_sum(mask, 1))
    share = tf.clip_by_value((_SURE_NAMES - sureness) / (_SURE_NAMES - _DETECTED_NAMES), 0, 1)
    return tf.where(tf.reduce_any(is_setting & (doubts > _DETECTED_NAMES), axis=1), 1.0, share)


def log_odds(chances: tf.Tensor) -> tf.Tensor:
    """Of probabilities, and finite even at 0 and 1."""
    chances = tf.clip_by_value(chances, 0.0, 1.0)
    return tf.math.log((chances + _SUREST) / (1 - chances + _SUREST))
