"""Scores a few candidates for each slot, as a list and never as a matrix, for large sets."""

from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf

from tf_alignnet import alignment
from tf_alignnet.graph import AFTER, BEFORE, CANDIDATES, bipartite_graph, padded_graph
from tf_alignnet.keras2 import tfgnn
from tf_alignnet.slots import Inputs, Pair


class Links(NamedTuple):
    """What `AlignNet.link` finds: one entry for each candidate pair of a slot and an object.

    Attributes:
        slots: int32 [links]: the slot, counted through the batch: `example * before + slot`.
        objects: int32 [links]: the object, likewise: `example * after + slot`.
        gains: [links]: how far the pair's logit exceeds the slot's null logit.
        log_odds: [links]: of the pair being one object, given that matches are one to one.
    """

    slots: tf.Tensor
    objects: tf.Tensor
    gains: tf.Tensor
    log_odds: tf.Tensor


def score_links(
    score_edges: Callable[[tfgnn.GraphTensor], tf.Tensor],
    inputs: Inputs,
    candidates: tf.Tensor,
    *,
    padded: bool,
) -> Links:
    """`AlignNet.link`, for a model's `score_edges`."""
    pair = Pair.of(inputs)
    if padded:
        graph = padded_graph(pair, candidates)
    else:
        graph = bipartite_graph(pair, free_slots=False, candidates=candidates)
    logits = score_edges(graph)
    before, after = graph.node_sets[BEFORE], graph.node_sets[AFTER]
    ends = graph.edge_sets[CANDIDATES].adjacency
    real = tf.gather(after["present"], ends.target)
    batch, capacity, width = tf.unstack(tf.shape(candidates))
    if padded:
        logits, real = (tf.reshape(x, [batch, capacity, width + 1]) for x in (logits, real))
        gains = tf.where(real, logits - logits[..., -1:], alignment.IMPOSSIBLE)[..., :-1]
        objects = tf.range(batch)[:, None, None] * pair.null + tf.maximum(candidates, 0)
        gains, objects = tf.reshape(gains, [-1]), tf.reshape(objects, [-1])
        slots = tf.range(tf.size(gains)) // width
    else:
        # Each slot has one null edge, and the edges are in the order of their slots.
        (nulls, logits), (_, sources), (_, targets) = (
            tf.dynamic_partition(values, tf.cast(real, tf.int32), 2)
            for values in (logits, ends.source, ends.target)
        )
        gains = logits - tf.gather(nulls, sources)
        slots = tf.gather(before["example"] * capacity + before["slot"], sources)
        objects = tf.gather(after["example"] * pair.null + after["slot"], targets)
    nodes = batch * tf.maximum(capacity, pair.null)
    return Links(slots, objects, gains, alignment.exclusive_log_odds(slots, objects, gains, nodes))
