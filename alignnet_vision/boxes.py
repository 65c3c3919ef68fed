"""Measures boxes, which are [boxes, (left, top, right, bottom)] as fractions of the image."""

import tensorflow as tf

_TINY = 1e-6
_SPREAD = 0.35  # Of the bell curve of `cell_weights`: its deviation times √2, in sides of the box.


def sizes(boxes: tf.Tensor) -> tf.Tensor:
    """[boxes, (width, height)], which are above 0."""
    return tf.maximum(boxes[:, 2:] - boxes[:, :2], _TINY)


def areas(boxes: tf.Tensor) -> tf.Tensor:
    """[boxes] as fractions of the image's area."""
    return tf.reduce_prod(sizes(boxes), axis=1)


def overlaps(some: tf.Tensor, others: tf.Tensor) -> tf.Tensor:
    """[some, others, (across, down)] the length that two boxes share, or minus their gap."""
    ends = tf.minimum(some[:, None, 2:], others[:, 2:])
    return ends - tf.maximum(some[:, None, :2], others[:, :2])


def intersections(some: tf.Tensor, others: tf.Tensor) -> tf.Tensor:
    """[some, others] the area that two boxes share."""
    return tf.reduce_prod(tf.nn.relu(overlaps(some, others)), axis=2)


def iou(some: tf.Tensor, others: tf.Tensor) -> tf.Tensor:
    """[some, others] intersection over union."""
    shared = intersections(some, others)
    return shared / (areas(some)[:, None] + areas(others) - shared)


def ioa(some: tf.Tensor, others: tf.Tensor) -> tf.Tensor:
    """[some, others] intersection over area: the share of the first box that is in the second."""
    return intersections(some, others) / areas(some)[:, None]


def cell_weights(boxes: tf.Tensor, grid: int) -> tf.Tensor:
    """[boxes, grid * grid] how much each cell of the image shows of each object. Rows sum to 1.

    An object fills the middle of its box more surely than the corners, so the weights are those of
    a bell curve that has nearly all its mass in the box.
    """
    centres, spreads = (boxes[:, :2] + boxes[:, 2:]) / 2, sizes(boxes) * _SPREAD
    borders = tf.linspace(0.0, 1.0, grid + 1)
    cumulative = tf.math.erf((borders - centres[:, :, None]) / spreads[:, :, None])
    across, down = tf.unstack(cumulative[:, :, 1:] - cumulative[:, :, :-1] + _TINY, axis=1)
    weights = tf.reshape(down[:, :, None] * across[:, None], [-1, grid * grid])
    return weights / tf.reduce_sum(weights, axis=1, keepdims=True)
