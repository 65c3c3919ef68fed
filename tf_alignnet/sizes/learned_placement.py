"""Learned placement on lists with more slots than the network was trained on.

A slot index past that size means nothing to the network. While the objects themselves fit, it is
shown lists of the size that it knows, and decides only what matches. Counting places the rest.
"""

from collections.abc import Callable

import tensorflow as tf

from tf_alignnet import alignment
from tf_alignnet.graph import AFTER, bipartite_graph, dense_logits
from tf_alignnet.keras2 import tfgnn
from tf_alignnet.slots import Pair

EdgeScorer = Callable[[tfgnn.GraphTensor], tf.Tensor]


def logits(
    score: EdgeScorer, pair: Pair, candidates: tf.Tensor | None, slots: tf.Tensor
) -> tf.Tensor:
    """[batch, after + 1, before], from a network that was trained on lists of so many `slots`."""
    graph = bipartite_graph(_without_spare_slots(pair, slots), candidates=candidates)
    learned = dense_logits(graph, score(renumbered(graph, slots)), pair)
    counted = alignment.with_counted_placement(pair, learned)
    return tf.where(_is_too_long(pair, slots)[:, None, None], counted, learned)


def _is_too_long(pair: Pair, slots: tf.Tensor) -> tf.Tensor:
    """bool [batch]: whether a slot of `before`, or an object of `after`, lies past `slots`."""
    before, after = (
        tf.reduce_any(used[:, tf.cast(slots, tf.int32) :], axis=1)
        for used in (~pair.before_padding, pair.after_mask)
    )
    return before | after


def _without_spare_slots(pair: Pair, slots: tf.Tensor) -> Pair:
    """The pair with its last free slots made padding, so that `before` has at most `slots`."""
    objects = tf.reduce_sum(tf.cast(pair.before_mask, tf.float32), axis=1, keepdims=True)
    spare = pair.free & (objects + tf.cumsum(tf.cast(pair.free, tf.float32), axis=1) > slots)
    return pair._replace(before_padding=pair.before_padding | spare)


def renumbered(graph: tfgnn.GraphTensor, slots: tf.Tensor) -> tfgnn.GraphTensor:
    """The graph with each list that reaches past `slots` numbered from zero, without gaps."""
    features = {}
    for name, nodes in graph.node_sets.items():
        example, slot = nodes["example"], nodes["slot"]
        past = tf.cast(slot, tf.float32) >= slots
        if name == AFTER:
            past &= nodes["present"]  # The null slot always comes last.
        too_long = tfgnn.pool_nodes_to_context(
            graph, name, "sum", feature_value=tf.cast(past, tf.float32)
        )
        rank = tf.range(tf.size(slot)) - tf.gather(tf.cumsum(nodes.sizes, exclusive=True), example)
        slot = tf.where(tf.gather(too_long, example) > 0, rank, slot)
        features[name] = {**nodes.features, "slot": slot}
    return graph.replace_features(node_sets=features)
