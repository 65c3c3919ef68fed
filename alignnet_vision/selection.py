"""Chooses a photo's objects among the boxes of DETR and of OWL-ViT."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from alignnet_vision.boxes import iou
from alignnet_vision.towers.detr import CLASSES, Predictions
from alignnet_vision.towers.owlvit import Proposals

MAX_OBJECTS = 48
PROPOSALS_EACH = 4  # Of OWL-ViT's that show one object, the surest are kept.

_MOST_OF_DETR, _LEAST_CHANCE = 24, 0.5
_CROWDING = 0.02  # A box of DETR's ranks this much lower for each surer one of its class.
# Two boxes show one object from this IoU: if they are of one kind; if they are not, as a man and
# his coat are not; and if DETR, which seldom finds an object twice, gave both.
_SAME_KIND, _OTHER_KIND, _BOTH_OF_DETR = 0.52, 0.85, 0.7
_FIRST = 1e3  # Far above any logit.


class Search(NamedTuple):
    """What to look for.

    Attributes:
        texts: [names, width] OWL-ViT's embeddings.
        priors: [names] logits that are added to OWL-ViT's.
        kinds: [names, kinds] a distribution over broad kinds, such as people and clothes.
        class_kinds: [classes, kinds] the same for DETR's `CLASSES`.
    """

    texts: np.ndarray
    priors: np.ndarray
    kinds: np.ndarray
    class_kinds: np.ndarray


def select(
    predictions: Predictions, proposals: Proposals, search: Search
) -> tuple[tf.Tensor, tf.Tensor, Proposals]:
    """Non-maximum suppression, in which DETR's boxes come first.

    Returns:
        The boxes [objects, 4]; DETR's probabilities [objects, classes], which are zeros for a box
        of OWL-ViT's; and the proposals [objects, `PROPOSALS_EACH`, ...] that show each.
    """
    own_boxes, classes = _surest(predictions)
    count, logits = tf.shape(classes)[0], proposals.logits(search.texts) + search.priors
    best = tf.reduce_max(logits, axis=1)
    boxes = tf.concat([own_boxes, proposals.boxes], 0)
    own_kinds = tf.gather(search.class_kinds, tf.argmax(classes, 1))
    kinds = tf.concat([own_kinds, tf.nn.softmax(logits) @ search.kinds], 0)
    kinds = tf.math.l2_normalize(kinds, 1)
    needed = _OTHER_KIND + (_SAME_KIND - _OTHER_KIND) * tf.matmul(kinds, kinds, transpose_b=True)
    is_own = tf.range(tf.shape(boxes)[0]) < count
    needed = tf.where(is_own[:, None] & is_own, tf.maximum(needed, _BOTH_OF_DETR), needed)
    sameness = iou(boxes, boxes) / needed
    scores = tf.concat([_FIRST + tf.reduce_max(classes, axis=1), best], 0)
    kept = tf.image.non_max_suppression_overlaps(sameness, scores, MAX_OBJECTS, 1.0)
    showing = _showing(tf.gather(sameness, kept)[:, count:], best)
    return (
        tf.gather(boxes, kept),
        tf.gather(tf.pad(classes, [[0, tf.size(best)], [0, 0]]), kept),
        Proposals(*(tf.gather(field, showing) for field in proposals)),
    )


def _surest(predictions: Predictions) -> tuple[tf.Tensor, tf.Tensor]:
    """DETR's boxes and their probabilities. A crowd leaves room for the one ball."""
    classes = tf.gather(tf.nn.softmax(predictions.logits), list(CLASSES.values()), axis=1)
    best, kind = tf.reduce_max(classes, axis=1), tf.argmax(classes, 1)
    is_surer = (kind[:, None] == kind) & (best[:, None] < best)
    worth = best - _CROWDING * tf.math.count_nonzero(is_surer, axis=1, dtype=tf.float32)
    order = tf.argsort(-worth)[:_MOST_OF_DETR]
    kept = order[tf.gather(best, order) > _LEAST_CHANCE]
    return tf.clip_by_value(tf.gather(predictions.boxes, kept), 0.0, 1.0), tf.gather(classes, kept)


def _showing(sameness: tf.Tensor, scores: tf.Tensor) -> tf.Tensor:
    """[objects, `PROPOSALS_EACH`] the surest that show each, or else the nearest, repeated."""
    worth, places = tf.math.top_k(tf.where(sameness > 1, _FIRST + scores, sameness), PROPOSALS_EACH)
    return tf.where(worth > 1, places, places[:, :1])
