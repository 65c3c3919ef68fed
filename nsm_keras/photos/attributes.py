"""Gives each object the probability of each attribute.

The values in one row of `words/attributes.txt`, such as the colours, are of one type, and compete.
"""

import numpy as np
import tensorflow as tf

from alignnet_vision.boxes import sizes
from alignnet_vision.regions import Regions, Scores
from nsm_keras.photos.alphabet import SCENE, Alphabet, attribute_rows
from nsm_keras.photos.calibration import Calibration
from nsm_keras.photos.colors import color_logits

_COLOR = 0  # Its type: the first row.
_KINSHIP_SCALE = 10.0  # Brings a cosine to about the size of a logit.
_TYPICAL_SIDE = 0.25  # Of a box, as a fraction of the photo.


def of_objects(
    scores: Scores, regions: Regions, kinds: tf.Tensor, alphabet: Alphabet, c: Calibration
) -> tf.Tensor:
    """[objects, attributes]. `kinds` [objects, names] is each object's distribution over names."""
    words, is_color = np.array(alphabet.attributes.words), _types() == _COLOR
    owl, region = _centred(scores.owl, c.owl_centring), _centred(scores.region, c.region_centring)
    logits = owl * tf.where(is_color, c.color_owl, c.attribute_owl)
    logits += region * tf.where(is_color, c.color_region, c.attribute_region)
    logits += tf.where(is_color, c.typical_color, c.typical_value) * (kinds @ alphabet.typical)
    logits += c.kinship * _KINSHIP_SCALE * (kinds @ alphabet.kinship)
    colors = c.color_pixels * color_logits(regions.thumbnail, regions.boxes, words[is_color], c)
    logits += tf.pad(colors, [[0, 0], [0, len(words) - is_color.sum()]])
    logits += _size_logits(regions.boxes, words, c)
    holders = np.stack([alphabet.members(row.holders) for row in attribute_rows()], axis=1)
    has_type = tf.gather(kinds @ holders, _types(), axis=1)
    return _probabilities(logits, c) * has_type


def of_scene(scores: Scores, c: Calibration) -> tf.Tensor:
    """[1, attributes] the weather, and whether the photo was taken indoors."""
    has_type = np.array([row.holders == SCENE for row in attribute_rows()], np.float32)
    return _probabilities(scores.image, c) * has_type[_types()]


def untyped(scores: Scores, c: Calibration) -> tf.Tensor:
    """[objects, labels] for attributes that are in no row: each object against the others."""
    owl, region = _centred(scores.owl), _centred(scores.region)
    logits = c.attribute_owl * owl + c.attribute_region * region
    return tf.sigmoid(c.spare_slope * logits + c.spare_bias)


def _centred(scores: tf.Tensor, share: float = 1.0) -> tf.Tensor:
    """[objects, labels], less a share of each label's mean over the objects."""
    return scores - share * tf.reduce_mean(scores, 0)


def _size_logits(boxes: tf.Tensor, words: np.ndarray, c: Calibration) -> tf.Tensor:
    """[objects, words] from the logarithms of the box's sides, and 0 for a word of no size."""
    width, height = tf.unstack(tf.math.log(sizes(boxes) / _TYPICAL_SIDE), axis=1)
    measures = {
        "large": c.size_area * (width + height),
        "tall": c.size_extent * height,
        "wide": c.size_extent * width,
        "long": c.size_extent * tf.maximum(width, height),
    }
    return sum(measure[:, None] * (words == word) for word, measure in measures.items())


def _probabilities(logits: tf.Tensor, c: Calibration) -> tf.Tensor:
    """A softmax within each type, whose odds are then raised, as an object may have two colours.

    The odds are multiplied by exp(attribute_bias) (values of the type / 2) ** rival_values.
    """
    types = _types()
    is_usual = [word in row.usual for row in attribute_rows() for word in row.usual + row.others]
    usual = tf.where(types == _COLOR, c.usual_color, c.usual_value)
    chances = _softmax_within(types, logits + usual * np.array(is_usual, np.float32))
    rivals = np.log(np.bincount(types)[types] / 2, dtype=np.float32)
    gain = tf.exp(c.attribute_bias + c.rival_values * rivals)
    return gain * chances / (gain * chances + 1 - chances)


def _softmax_within(groups: np.ndarray, logits: tf.Tensor) -> tf.Tensor:
    """[rows, columns], which sum to 1 over the columns of each of `groups` [columns]."""
    logits, count = tf.transpose(logits), groups.max() + 1
    highest = tf.gather(tf.math.unsorted_segment_max(logits, groups, count), groups)
    weights = tf.exp(logits - highest)
    totals = tf.gather(tf.math.unsorted_segment_sum(weights, groups, count), groups)
    return tf.transpose(weights / totals)


def _types() -> np.ndarray:
    """[attributes] the row of each."""
    lengths = [len(row.usual + row.others) for row in attribute_rows()]
    return np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
