"""Gives each pair of objects its relations, from their kinds and the layout of their boxes."""

import numpy as np
import tensorflow as tf

from alignnet_vision.boxes import areas, ioa, overlaps, sizes
from nsm_keras.photos.alphabet import Alphabet, relation_rows
from nsm_keras.photos.calibration import Calibration

_TINY = 1e-6  # Keeps the gradient of a power finite at 0.


def probabilities(
    alphabet: Alphabet, kinds: tf.Tensor, boxes: tf.Tensor, c: Calibration
) -> tf.Tensor:
    """[sources, targets, relation rows], given that both objects are there.

    Each is tanh(gain * the row's chance * its layout's fit * p(source's kind) * p(target's kind)).
    `kinds` [objects, names] is each object's distribution over the names.
    """
    rows, layouts = relation_rows(), _layouts(boxes, c)
    sources = kinds @ np.stack([alphabet.members(row.sources) for row in rows], axis=1)
    targets = kinds @ np.stack([alphabet.members(row.targets) for row in rows], axis=1)
    fits = tf.stack([row.chance * layouts[row.layout] for row in rows], axis=2)
    fits *= sources[:, None] * targets * (1 - tf.eye(tf.shape(boxes)[0]))[:, :, None]
    return tf.tanh(c.relation_gain * fits)


def _layouts(boxes: tf.Tensor, c: Calibration) -> dict[str, tf.Tensor]:
    """How well each pair [sources, targets] is laid out in each way, from 0 to 1.

    A measure of the source has `[:, None]`, and one of the target has none. Down is positive.
    """
    _, top, _, foot = tf.unstack(boxes, 4, axis=1)
    middle, area, width = (top + foot) / 2, areas(boxes), sizes(boxes)[:, 0]
    across, down = tf.unstack(overlaps(boxes, boxes), 2, axis=2)
    gap = tf.nn.relu(-across) + tf.nn.relu(-down)

    inside = ioa(boxes, boxes)
    is_inside = (inside + _TINY) ** c.within_power
    is_apart = 1 - tf.maximum(inside, tf.transpose(inside)) ** 4 / 2
    is_smaller = area**2 / (area[:, None] ** 2 + area**2)
    is_in_line = tf.nn.relu(across) / tf.minimum(width[:, None], width)
    is_over = tf.nn.relu(across) / width[:, None]
    is_higher = _exceeds(middle, middle[:, None], c.depth_softness)
    is_farther = _exceeds(foot, foot[:, None], c.depth_softness)
    reaches_its_top = _exceeds(foot[:, None] + c.rest_margin, top, c.rest_margin / 2)
    ends_above_its_foot = _exceeds(foot + c.rest_margin / 2, foot[:, None], c.rest_margin / 2)
    return {
        "near": tf.exp(-gap / c.near_gap) * is_apart,
        "touches": tf.exp(-gap / c.rest_margin) * tf.transpose(is_smaller) ** 0.25,
        "within": is_inside * is_smaller,
        "holds": tf.transpose(is_inside),
        "rests": is_over * reaches_its_top * ends_above_its_foot * _root(is_smaller * is_higher),
        "astride": _root(is_in_line * is_higher) * reaches_its_top,
        "above": _root(is_in_line) * is_higher * tf.exp(-gap / (2 * c.depth_gap)),
        "behind": is_farther * tf.exp(-gap / c.depth_gap),
    }


def _exceeds(a: tf.Tensor, b: tf.Tensor, softness: float) -> tf.Tensor:
    return tf.sigmoid((a - b) / softness)


def _root(values: tf.Tensor) -> tf.Tensor:
    return tf.sqrt(values + _TINY)
