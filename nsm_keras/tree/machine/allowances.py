"""What each step allows for in a detector's graph, by the coefficients of `Leniency`."""

import numpy as np
import tensorflow as tf

from alignnet_io.keras.coefficients import weighed
from alignnet_io.scenes.parses import PROPERTIES
from nsm_keras.data.text import stem
from nsm_keras.tree.language.lexicon import ATTRIBUTE, RELATION
from nsm_keras.tree.language.trees import Trees, scene_of
from nsm_keras.tree.machine.boxes import Boxes
from nsm_keras.tree.machine.graphs import Graphs, by_row
from nsm_keras.tree.machine.leniency import log_odds
from nsm_keras.tree.machine.sets import TINY, best, scaled

PERSONAL = ("he", "him", "his", "she", "her")
_IMPERSONAL = ("it", "this", "that", "they", "them", "these", "those")
_SALIENCE_FEATURES = 6
_FAINT = 1e-6
_WHOLE = 0.9999  # The area of the box of the place that the photo shows.


def matches(trees: Trees, graphs: Graphs, is_kind_of: tf.Tensor) -> tf.Tensor:
    """`graphs.matches`, for a detector's graph. `is_kind_of` is of the same shape.

    A detector knows few relations, so an edge may speak for a narrower or a kindred one. And what
    the photo as a whole is said to be, such as "baseball", is found only by a step about that.
    """
    lenient, scenes = graphs.leniency, scene_of(trees.tree)
    is_unseen = 1 - tf.reduce_max(graphs.box_matches, axis=[1, 2], keepdims=True)
    cosines = lenient.cosines[:, :, None] * [1, 0]
    logits = weighed(lenient.by.hints, 1.0, is_kind_of, cosines * is_unseen, is_unseen - 1)
    pairs, ways = (lenient.phrases[:, None], lenient.labels), ("hint", "converse")
    logits += tf.stack([lenient.of(x, *pairs) + lenient.of(x, lenient.labels) for x in ways], 2)
    is_hint = trees.does("sources", "targets")[:, None] & (graphs.kinds == RELATION)
    hints = tf.where(is_hint[..., None], tf.sigmoid(logits), 0.0)
    hinted = graphs.matches + hints * (1 - graphs.matches)

    asks = tf.gather(trees.reads("query", "verify", "choose"), trees.tree)
    is_about_it = asks & (trees.parent < 0)
    is_about_it |= tf.strings.regex_full_match(trees.of_parent(trees.phrase), "play.*")
    is_of_objects = trees.does("name") & (trees.definite | ~is_about_it)
    is_masked = is_of_objects[:, None] & (tf.gather(_occasions(graphs), scenes) > 0)
    return tf.where(is_masked[..., None], 0.0, hinted)


def _occasions(graphs: Graphs) -> tf.Tensor:
    """[scenes, labels] above 0 for the attributes of the scene itself, other than its place."""
    of_setting = tf.stop_gradient(graphs.fact_probabilities) * graphs.setting[:, :, None]
    held = by_row(tf.math.unsorted_segment_max, of_setting, graphs.facts, tf.size(graphs.labels))
    return tf.where(graphs.kinds == ATTRIBUTE, held * (1 - tf.round(graphs.type("place"))), 0.0)


def attribute(trees: Trees, graphs: Graphs, described: tf.Tensor) -> tf.Tensor:
    """[steps, objects] an attribute may hold though it was not seen. All are where the scene is."""
    lenient, scenes = graphs.leniency, scene_of(trees.tree)
    countable = tf.gather(graphs.countable, scenes)
    is_of_a_place = graphs.phrase_topics[:, PROPERTIES.index("place"), None]
    seen = tf.maximum(described, is_of_a_place * best(described * (1 - countable)))
    bias, missed = (
        lenient.of(x, lenient.phrases)[:, None] for x in ("attribute", "unseen attribute")
    )
    seen = tf.sigmoid(lenient.by.attribute_slope * log_odds(seen) + bias)
    seen += tf.sigmoid(lenient.by.missed_attribute + missed) * countable * (1 - seen)
    return tf.where(
        trees.does("attribute")[:, None], lenient.blend(scenes, described, seen), described
    )


def box_relation(
    trees: Trees, graphs: Graphs, steps: tf.Tensor, boxes: Boxes, members: tf.Tensor
) -> tf.Tensor:
    """[rows, objects] how far boxes count. What is far off is seldom "left of the cup"."""
    lenient, tree = graphs.leniency, tf.gather(trees.tree, steps)
    across, down = (4 * tf.nn.relu(gap) for gap in boxes.gaps(members * boxes.known))
    asks = tf.cast(tf.gather(trees.reads("query"), tree), tf.float32)[:, None]
    logits = weighed(lenient.by.box_relations, 1.0, across, down, asks * across, asks * down)
    return tf.sigmoid(logits + 2 * lenient.of("boxes", tf.gather(lenient.phrases, steps))[:, None])


def relation(graphs: Graphs, steps: tf.Tensor, related: tf.Tensor, others: tf.Tensor) -> tf.Tensor:
    """[rows, objects] a relation may hold though it was not seen, of the objects in `others`."""
    lenient = graphs.leniency
    missed = lenient.of("unseen relation", tf.gather(lenient.phrases, steps))[:, None]
    return related + tf.sigmoid(lenient.by.missed_relation + missed) * tf.nn.relu(others - related)


def salience(trees: Trees, graphs: Graphs) -> tuple[tf.Tensor, tf.Tensor]:
    """How each step prefers some of the objects that fit it. Most steps prefer none.

    Returns:
        [steps, 1] the power of the memberships, and [steps, objects] the logarithm of a factor.
    """
    boxes, area = graphs.boxes, graphs.boxes.width * graphs.boxes.height
    is_whole = tf.cast(area > _WHOLE, tf.float32)
    is_alive = tf.minimum(tf.stop_gradient(graphs.stated[:, :, PROPERTIES.index("pose")]), 1.0)
    off_centre = 2 * tf.sqrt((boxes.x - 0.5) ** 2 + (boxes.y - 0.5) ** 2)
    named = tf.reduce_sum(graphs.facts_of_type("name", tf.range(tf.shape(area)[0])), axis=2)
    presence = tf.math.log(tf.stop_gradient(named) + _FAINT)
    features = [tf.math.log(area) * (1 - is_whole), off_centre, is_alive, is_whole, presence]
    features = tf.stack(features, axis=2) * boxes.known[:, :, None]
    weights = _referring(trees) @ tf.reshape(graphs.leniency.by.salience, [-1, _SALIENCE_FEATURES])
    scenes = scene_of(trees.tree)
    logits = tf.einsum("sof,sf->so", tf.gather(features, scenes), weights[:, 1:])
    # The scene itself has no box, and is as salient as the most salient object.
    is_setting = tf.gather(graphs.setting, scenes) > 0
    logits -= best(tf.where(tf.gather(boxes.known, scenes) > 0, logits, -1 / _FAINT))
    return tf.exp(weights[:, :1] / 2), tf.where(is_setting, 0.0, tf.minimum(logits, 0.0))


def focused(sets: tf.Tensor, power: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
    """[rows, objects] the sets, weighed by `salience`. The best membership stays as it is."""
    weights = sets * (scaled(sets) + _FAINT) ** (power - 1) * tf.exp(logits)
    return best(sets) * weights / (best(weights) + TINY)


def _referring(trees: Trees) -> tf.Tensor:
    """[steps, ways] 1 for the way in which a step refers, among those of `Leniency.salience`."""
    is_asked = trees.is_root("first") & tf.gather(trees.reads("query"), trees.tree)
    is_alone = tf.gather(trees.total(tf.ones_like(trees.tree)), trees.tree) == 1
    is_personal, is_impersonal = (
        tf.reduce_any(trees.phrase[:, None] == words, axis=1) for words in (PERSONAL, _IMPERSONAL)
    )
    ways = [
        trees.definite & (stem(trees.phrase) == trees.phrase),
        is_asked & ~trees.definite,
        is_personal,
        trees.does("thing") & (is_impersonal | (is_asked & is_alone)),
        is_asked & is_alone & tf.gather(trees.readout_argument == "place", trees.tree),
    ]
    # The last that fits is the narrowest. "The smallest cup" says itself which is meant.
    ranks = tf.cast(tf.stack(ways, axis=1), tf.int32) * np.arange(1, len(ways) + 1, dtype=np.int32)
    ranks *= tf.cast(~tf.gather(trees.any(trees.does("rank")), trees.tree), tf.int32)[:, None]
    return tf.one_hot(tf.reduce_max(ranks, axis=1) - 1, len(ways))
