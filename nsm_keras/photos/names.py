"""Gives each object, and the place that the photo shows, the probability of each name."""

import tensorflow as tf

from alignnet_vision.boxes import areas, ioa
from alignnet_vision.regions import Scores
from nsm_keras.photos.alphabet import Alphabet
from nsm_keras.photos.calibration import Calibration

_TYPICAL_AREA = 0.05  # Of a box, as a fraction of the photo.
_NO_PLACE = -1e4  # The logit of a name that is no place's.


def logits(scores: Scores, boxes: tf.Tensor, alphabet: Alphabet, c: Calibration) -> tf.Tensor:
    """[objects, names] the two models' scores, plus a bias for each name and for each object."""
    region, image = (
        siglip - tf.reduce_mean(siglip, axis=1, keepdims=True)
        for siglip in (scores.region, scores.image)
    )
    object_bias = c.best_region * tf.reduce_max(region, axis=1)
    object_bias += c.name_area * tf.math.log(areas(boxes) / _TYPICAL_AREA)
    name_bias = _priors(alphabet, c) + c.name_context * image
    name_bias += c.mean_owl * (tf.reduce_mean(scores.owl, 0) - tf.reduce_mean(scores.owl))
    total = scores.owl + c.name_region * region + name_bias + object_bias[:, None]
    return total + c.fragment * _is_fragment(tf.stop_gradient(total), boxes)[:, None]


def of_objects(logits: tf.Tensor, c: Calibration) -> tf.Tensor:
    """[objects, names]. A row need not sum to 1: the box may be empty, and two names may fit.

    Each is a sigmoid of the logit, lowered by how far that lags behind the name's best object, and
    behind the object's best name.
    """
    behind_names = tf.reduce_max(logits, axis=1, keepdims=True) - logits
    behind_boxes = tf.reduce_max(logits, axis=0) - logits
    log_odds = c.name_slope * (logits - c.name_threshold) - c.rival_boxes * behind_boxes
    # The lag levels off, so that a box keeps a trace of names that are far behind its best.
    lag = c.rivalry_gap * tf.math.log1p(behind_names / c.rivalry_gap)
    return tf.sigmoid(log_odds) * tf.exp(-c.rival_names * lag)


def of_place(scores: Scores, alphabet: Alphabet, c: Calibration) -> tf.Tensor:
    """[1, names] a distribution over the places that the photo may show, such as "kitchen"."""
    excluded = _NO_PLACE * (1 - alphabet.members("place"))
    return tf.nn.softmax(c.place_slope * scores.image + _priors(alphabet, c) + excluded)


def _is_fragment(logits: tf.Tensor, boxes: tf.Tensor) -> tf.Tensor:
    """[objects] how far each lies inside a surer object of the same name, from 0 to 1."""
    kinds, best = tf.math.l2_normalize(tf.nn.softmax(logits), 1), tf.reduce_max(logits, axis=1)
    is_part = ioa(boxes, boxes) * tf.matmul(kinds, kinds, transpose_b=True)
    return tf.reduce_max(tf.where(best[:, None] < best, is_part, 0.0), axis=1)


def _priors(alphabet: Alphabet, c: Calibration) -> tf.Tensor:
    """[names] the logit of each name's row in `words/names.txt`."""
    weights = tf.stack([c.usual, c.commonest, c.background, c.part])
    return tf.linalg.matvec(alphabet.name_priors, weights)
