"""Gives each object its names."""

import tensorflow as tf

from nsm_keras.photos.alphabet import Alphabet
from nsm_keras.photos.graph import geometry
from nsm_keras.photos.graph.calibration import Calibration
from nsm_keras.photos.graph.sight import Scores

_TYPICAL_AREA = 0.05  # Of a box, as a fraction of the photo.
_NO_PLACE = -1e4


def name_logits(scores: Scores, boxes: tf.Tensor, alphabet: Alphabet, c: Calibration) -> tf.Tensor:
    """[objects, names] the two models' evidence and the priors together."""
    region, whole = (x - tf.reduce_mean(x, axis=1, keepdims=True) for x in scores[1:])
    of_object = c.best_region * tf.reduce_max(region, axis=1)
    of_object += c.name_area * tf.math.log(geometry.areas(boxes) / _TYPICAL_AREA)
    of_name = _priors(alphabet, c) + c.name_context * whole
    of_name += c.mean_owl * (tf.reduce_mean(scores.detected, 0) - tf.reduce_mean(scores.detected))
    logits = scores.detected + c.name_region * region + of_name + of_object[:, None]
    return logits + c.fragment * _fragments(tf.stop_gradient(logits), boxes)[:, None]


def name_probabilities(logits: tf.Tensor, c: Calibration) -> tf.Tensor:
    """[objects, names]. A row need not sum to 1: the box may be empty, and two names may fit."""
    behind_names = tf.reduce_max(logits, axis=1, keepdims=True) - logits
    behind_boxes = tf.reduce_max(logits, axis=0) - logits
    odds = c.name_slope * (logits - c.name_threshold) - c.rival_boxes * behind_boxes
    # Rivalry levels off, so that a box keeps a trace of names that are far behind its best.
    lead = c.rivalry_gap * tf.math.log1p(behind_names / c.rivalry_gap)
    return tf.sigmoid(odds) * tf.exp(-c.rival_names * lead)


def place_probabilities(scores: Scores, alphabet: Alphabet, c: Calibration) -> tf.Tensor:
    """[1, names] a distribution over the places that the photo may show, such as "kitchen"."""
    excluded = _NO_PLACE * (1 - alphabet.members("place"))
    return tf.nn.softmax(c.place_slope * scores.whole + _priors(alphabet, c) + excluded)


def _fragments(logits: tf.Tensor, boxes: tf.Tensor) -> tf.Tensor:
    """[objects] how far each lies inside a surer object of the same name, from 0 to 1."""
    names, best = tf.math.l2_normalize(tf.nn.softmax(logits), 1), tf.reduce_max(logits, axis=1)
    inside = geometry.shared_areas(boxes, boxes) / geometry.areas(boxes)[:, None]
    is_alike = tf.matmul(names, names, transpose_b=True)
    return tf.reduce_max(tf.where(best[:, None] < best, inside * is_alike, 0.0), axis=1)


def _priors(alphabet: Alphabet, c: Calibration) -> tf.Tensor:
    logits = tf.stack([c.usual, c.commonest, c.background, c.part])
    return tf.linalg.matvec(alphabet.name_priors, logits)
