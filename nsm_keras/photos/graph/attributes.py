"""Gives each object a distribution over the values of each row of `words/attributes.txt`."""

import numpy as np
import tensorflow as tf

from nsm_keras.photos.alphabet import SCENE, Alphabet, attribute_rows
from nsm_keras.photos.graph import geometry
from nsm_keras.photos.graph.calibration import Calibration
from nsm_keras.photos.graph.colors import color_logits
from nsm_keras.photos.graph.sight import Scores, Sight

_COLORS = 0  # Their row.
_KINSHIP_SCALE = 10.0  # Brings a cosine to about the size of a logit.
_TYPICAL_SIDE = 0.25  # Of a box, as a fraction of the photo.


def of_objects(
    scores: Scores, sight: Sight, shares: tf.Tensor, alphabet: Alphabet, c: Calibration
) -> tf.Tensor:
    """[objects, attributes]. `shares` [objects, names] is each object's distribution over names."""
    words, is_color = np.array(alphabet.attributes.words), _rows() == _COLORS
    detected, region = _centred(scores, c.owl_centring, c.region_centring)
    logits = detected * tf.where(is_color, c.color_owl, c.attribute_owl)
    logits += region * tf.where(is_color, c.color_region, c.attribute_region)
    logits += tf.where(is_color, c.typical_color, c.typical_value) * (shares @ alphabet.typical)
    logits += c.kinship * _KINSHIP_SCALE * (shares @ alphabet.kinship)
    colors = c.color_pixels * color_logits(sight.pixels, sight.boxes, words[is_color], c)
    logits += tf.pad(colors, [[0, 0], [0, len(words) - is_color.sum()]])
    width, height = tf.unstack(tf.math.log(geometry.sizes(sight.boxes) / _TYPICAL_SIDE), axis=1)
    measures = {
        "large": c.size_area * (width + height),
        "tall": c.size_extent * height,
        "wide": c.size_extent * width,
        "long": c.size_extent * tf.maximum(width, height),
    }
    for word, measure in measures.items():
        logits += measure[:, None] * (words == word)
    holders = np.stack([alphabet.members(row.holders) for row in attribute_rows()], axis=1)
    return _distributions(logits, c) * tf.gather(shares @ holders, _rows(), axis=1)


def of_scene(scores: Scores, c: Calibration) -> tf.Tensor:
    """[1, attributes] the weather, and whether the photo was taken indoors."""
    is_setting = np.array([row.holders == SCENE for row in attribute_rows()], np.float32)
    return _distributions(scores.whole, c) * is_setting[_rows()]


def unrivalled(scores: Scores, c: Calibration) -> tf.Tensor:
    """[objects, labels] for attributes that are in no row: each object against the others."""
    detected, region = _centred(scores, 1.0, 1.0)
    logits = c.attribute_owl * detected + c.attribute_region * region
    return tf.sigmoid(c.spare_slope * logits + c.spare_bias)


def _centred(scores: Scores, *shares: float) -> list[tf.Tensor]:
    """The objects' two scores, each less a share of the label's mean over the objects."""
    return [x - share * tf.reduce_mean(x, 0) for x, share in zip(scores[:2], shares, strict=True)]


def _distributions(logits: tf.Tensor, c: Calibration) -> tf.Tensor:
    """A softmax within each row, whose odds are then raised, as an object may have two colours."""
    rows, count = _rows(), len(attribute_rows())
    is_usual = [word in row.usual for row in attribute_rows() for word in row.usual + row.others]
    usual = tf.where(rows == _COLORS, c.usual_color, c.usual_value)
    logits = tf.transpose(logits + usual * np.array(is_usual, np.float32))
    weights = tf.exp(logits - tf.gather(tf.math.unsorted_segment_max(logits, rows, count), rows))
    weights /= tf.gather(tf.math.unsorted_segment_sum(weights, rows, count), rows)
    rivals = np.log(np.bincount(rows)[rows] / 2, dtype=np.float32)
    chances, gain = tf.transpose(weights), tf.exp(c.attribute_bias + c.rival_values * rivals)
    return gain * chances / (gain * chances + 1 - chances)


def _rows() -> np.ndarray:
    """[attributes] the row of each."""
    sizes = [len(row.usual + row.others) for row in attribute_rows()]
    return np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
