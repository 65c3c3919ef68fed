"""Gives each pair of objects its relations, by a small network on their names and their boxes."""

import tensorflow as tf

from alignnet_vision.boxes import ioa, overlaps, sizes
from nsm_keras.photos.alphabet import Alphabet
from nsm_keras.photos.calibration import Calibration

_TINY = 1e-6
_FARTHEST = 2.0  # Offsets, in sides of a box, are kept within this.


def probabilities(
    alphabet: Alphabet, kinds: tf.Tensor, presence: tf.Tensor, boxes: tf.Tensor, c: Calibration
) -> tf.Tensor:
    """[sources, targets, `RELATIONS`] that each holds, given that both objects are there.

    Each is 1 - exp(-gain * the chance that a person would state it), and less where another source
    is likelier, as one hat is worn by one man. `kinds` and `presence` are as in `Names`.
    """
    named = name_features(kinds @ alphabet.kinds, kinds @ alphabet.centred_names, c)
    stated = tf.nn.softmax(logits(named[:, None], named, layouts(boxes), c))[:, :, :-1]
    stated *= 1 - tf.eye(tf.shape(boxes)[0])[:, :, None]
    rivals = tf.reduce_max(stated * presence[:, None, None], axis=0)
    share = (stated + _TINY) / (tf.maximum(stated, rivals) + _TINY)
    return 1 - tf.exp(-tf.exp(c.relation_gains) * stated * share ** tf.sigmoid(c.relation_rivalry))


def name_features(kinds: tf.Tensor, texts: tf.Tensor, c: Calibration) -> tf.Tensor:
    """[objects, features] from their rows of `Alphabet.kinds` and of `Alphabet.centred_names`."""
    return tf.concat([kinds, tf.matmul(texts, c.name_projection)], axis=1)


def logits(sources: tf.Tensor, targets: tf.Tensor, layout: tf.Tensor, c: Calibration) -> tf.Tensor:
    """[..., `RELATIONS` and none], from `name_features` and `layouts`, which broadcast."""

    def dense(x: tf.Tensor, kernel: tf.Tensor) -> tf.Tensor:
        return tf.tensordot(tf.nn.relu(x), kernel[:-1], 1) + kernel[-1]

    inputs = (sources, c.of_source), (targets, c.of_target), (layout, c.of_layout)
    hidden = sum(tf.tensordot(x, kernel, 1) for x, kernel in inputs)
    return dense(dense(hidden, c.pair_hidden), c.pair_output)


def layouts(boxes: tf.Tensor) -> tf.Tensor:
    """[sources, targets, features] of how two boxes lie. Down is positive.

    A measure of the source has `[:, None]`, and one of the target has none.
    """
    size, middle, inside = sizes(boxes), (boxes[:, :2] + boxes[:, 2:]) / 2, ioa(boxes, boxes)
    offset, both = middle[:, None] - middle, (size[:, None] + size) / 2
    relative = [
        offset / size,
        offset / size[:, None],
        (boxes[:, None, 1::2] - boxes[:, 1::2]) / both[:, :, 1:],
        overlaps(boxes, boxes) / tf.minimum(size[:, None], size),
        tf.math.log(size[:, None] / size) / 2,
        (boxes[:, None, 3:] - boxes[:, 1:2]) / size[:, 1:],
        4 * offset,
    ]
    own = tf.concat([tf.math.log(tf.maximum(size, 0.01)) / 2 + 1, 2 * middle[:, 1:] - 1], axis=1)
    blank = tf.zeros_like(inside)[:, :, None]
    shares = 2 * tf.stack([inside, tf.transpose(inside)], axis=2)
    clipped = tf.clip_by_value(tf.concat(relative, axis=2), -_FARTHEST, _FARTHEST)
    return tf.concat([clipped, shares, own[:, None] + blank, own + blank, 1 + blank], axis=2)
