"""Scores a few candidates for each slot, as a list and never as a matrix, for large sets."""

from typing import NamedTuple

import tensorflow as tf

from tf_alignnet.graph import AFTER, BEFORE, CANDIDATES
from tf_alignnet.keras2 import tfgnn
from tf_alignnet.slots import Pair


class Links(NamedTuple):
    """What `AlignNet.link` finds: one entry for each candidate pair of a slot and an object.

    Attributes:
        slots: int32 [links]: the slot, counted through the batch: `example * before + slot`.
        objects: int32 [links]: the object, likewise: `example * after + slot`.
        gains: [links]: how far the pair's logit exceeds the slot's null logit.
    """

    slots: tf.Tensor
    objects: tf.Tensor
    gains: tf.Tensor


def of_edges(graph: tfgnn.GraphTensor, logits: tf.Tensor, pair: Pair) -> Links:
    """From the `logits` [edges] of a `bipartite_graph` of `pair` that has no free slots."""
    before, after = graph.node_sets[BEFORE], graph.node_sets[AFTER]
    ends = graph.edge_sets[CANDIDATES].adjacency
    real = tf.cast(tf.gather(after["present"], ends.target), tf.int32)
    # Each slot has one null edge, and the edges are in the order of their slots.
    (nulls, logits), (_, sources), (_, targets) = (
        tf.dynamic_partition(values, real, 2) for values in (logits, ends.source, ends.target)
    )
    return Links(
        slots=tf.gather(before["example"] * tf.shape(pair.before)[1] + before["slot"], sources),
        objects=tf.gather(after["example"] * pair.null + after["slot"], targets),
        gains=logits - tf.gather(nulls, sources),
    )
