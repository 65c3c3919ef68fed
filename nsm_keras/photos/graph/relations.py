"""Gives each pair of objects its relations, from their kinds and the layout of their boxes."""

import numpy as np
import tensorflow as tf

from nsm_keras.photos.alphabet import Alphabet, relation_rows
from nsm_keras.photos.graph import geometry
from nsm_keras.photos.graph.calibration import Calibration


def probabilities(
    alphabet: Alphabet, shares: tf.Tensor, boxes: tf.Tensor, c: Calibration
) -> tf.Tensor:
    """[sources, targets, relation rows], given that both objects are there.

    `shares` [objects, names] is each object's distribution over the names.
    """
    rows, layouts = relation_rows(), _layouts(boxes, c)
    sources = shares @ np.stack([alphabet.members(row.sources) for row in rows], axis=1)
    targets = shares @ np.stack([alphabet.members(row.targets) for row in rows], axis=1)
    fits = tf.stack([row.chance * layouts[row.layout] for row in rows], axis=2)
    fits *= sources[:, None] * targets * (1 - tf.eye(tf.shape(boxes)[0]))[:, :, None]
    return tf.tanh(c.relation_gain * fits)


def _layouts(boxes: tf.Tensor, c: Calibration) -> dict[str, tf.Tensor]:
    """How well each pair [sources, targets] is laid out in each way, from 0 to 1."""
    _, top, _, foot = tf.unstack(boxes, 4, axis=1)
    middle, areas = (top + foot) / 2, geometry.areas(boxes)
    widths = geometry.sizes(boxes)[:, 0]
    across, down = tf.unstack(geometry.overlaps(boxes, boxes), 2, axis=2)
    gap = tf.nn.relu(-across) + tf.nn.relu(-down)
    inside = geometry.shared_areas(boxes, boxes) / areas[:, None]
    apart = 1 - tf.maximum(inside, tf.transpose(inside)) ** 4 / 2
    is_smaller = areas**2 / (areas[:, None] ** 2 + areas**2)
    within = (inside + geometry.TINY) ** c.within_power * is_smaller
    in_line = tf.nn.relu(across) / tf.minimum(widths[:, None], widths)
    over = tf.nn.relu(across) / widths[:, None]

    def exceeds(a: tf.Tensor, b: tf.Tensor, softness: float) -> tf.Tensor:
        return tf.sigmoid((a - b) / softness)

    is_higher = exceeds(middle, middle[:, None], c.depth_softness)
    reaches = exceeds(foot[:, None] + c.rest_margin, top, c.rest_margin / 2)
    stops = exceeds(foot + c.rest_margin / 2, foot[:, None], c.rest_margin / 2)
    return {
        "near": tf.exp(-gap / c.near_gap) * apart,
        "touches": tf.exp(-gap / c.rest_margin) * tf.transpose(is_smaller) ** 0.25,
        "within": within,
        "holds": tf.transpose((inside + geometry.TINY) ** c.within_power),
        "rests": over * reaches * stops * _root(is_smaller * is_higher),
        "astride": _root(in_line * is_higher) * reaches,
        "above": _root(in_line) * is_higher * tf.exp(-gap / (2 * c.depth_gap)),
        "behind": exceeds(foot, foot[:, None], c.depth_softness) * tf.exp(-gap / c.depth_gap),
    }


def _root(values: tf.Tensor) -> tf.Tensor:
    """A square root with a finite gradient at 0."""
    return tf.sqrt(values + geometry.TINY)
