"""The bipartite graph of §3.1, as a scalar `GraphTensor` with one component an example.

- Node set `before`: slots of U. Node set `after`: the objects of S, then the null slot. An empty
  slot of S is never chosen, so it has no node.
- Both have the features `object` [nodes, features], `present` [nodes] (false for an empty slot
  and for null), and `example` and `slot` [nodes], the node's place in the input arrays.
- Edge set `candidates` runs from a slot of `before` to each node that it may choose. An encoder
  or a core may give it the feature `prior` [edges], a first guess of the logits, which the edges'
  last states correct.
"""

from collections.abc import Callable, Mapping
from typing import Any

import tensorflow as tf

from tf_alignnet import alignment
from tf_alignnet.keras2 import tfgnn
from tf_alignnet.slots import Inputs, Pair

BEFORE = "before"
AFTER = "after"
CANDIDATES = "candidates"
PRIOR = "prior"
ENDS = {BEFORE: tfgnn.SOURCE, AFTER: tfgnn.TARGET}


def bipartite_graph(
    inputs: Inputs, *, free_slots: bool = True, candidates: tf.Tensor | None = None
) -> tfgnn.GraphTensor:
    """Builds the graph of a batch.

    Args:
        inputs: The two lists.
        free_slots: Whether the empty slots of `before` get nodes.
        candidates: int32 [batch, before, k]: the slots of `after` that each slot may choose
            besides null, padded with -1. By default, all of them. With a few nearest neighbours
            here, time and memory are linear in the number of objects.
    """
    pair = Pair.of(inputs)
    in_before = ~pair.before_padding if free_slots else pair.before_mask
    in_after = tf.pad(pair.after_mask, [[0, 0], [0, 1]], constant_values=True)
    before, before_nodes = _node_set(pair.before, pair.before_mask, in_before)
    after, after_nodes = _node_set(
        tf.pad(pair.after, [[0, 0], [0, 1], [0, 0]]),
        tf.pad(pair.after_mask, [[0, 0], [0, 1]]),
        in_after,
    )

    if candidates is None:
        targets = after_nodes[:, None, :]
    else:
        choices = tf.pad(candidates, [[0, 0], [0, 0], [0, 1]], constant_values=pair.null)
        targets = tf.gather(after_nodes, tf.maximum(choices, 0), batch_dims=1)
        targets = tf.where(choices >= 0, targets, -1)
    targets = tf.where(in_before[:, :, None], targets, -1)
    places = tf.where(targets >= 0)
    edges = tfgnn.EdgeSet.from_fields(
        sizes=tf.reduce_sum(tf.cast(targets >= 0, tf.int32), axis=[1, 2]),
        adjacency=tfgnn.Adjacency.from_indices(
            (BEFORE, tf.gather_nd(before_nodes, places[:, :2])),
            (AFTER, tf.gather_nd(targets, places)),
        ),
    )
    return tfgnn.GraphTensor.from_pieces(
        node_sets={BEFORE: before, AFTER: after}, edge_sets={CANDIDATES: edges}
    )


def at_edges(graph: tfgnn.GraphTensor, end: tfgnn.IncidentNodeTag, value: tf.Tensor) -> tf.Tensor:
    """Copies a value of the nodes at one `end` of the candidate edges onto those edges."""
    return tfgnn.broadcast_node_to_edges(graph, CANDIDATES, end, feature_value=value)


def max_at_nodes(
    graph: tfgnn.GraphTensor, end: tfgnn.IncidentNodeTag, values: tf.Tensor, training: bool
) -> tf.Tensor:
    """The maximum of non-negative edge `values` at each node, or zero where it has no edge."""

    def pool(values: tf.Tensor) -> tf.Tensor:
        pooled = tfgnn.pool_edges_to_node(graph, CANDIDATES, end, "max", feature_value=values)
        return tf.nn.relu(pooled)

    # TensorFlow's own gradient shares itself out among ties, at several times the cost. Ties
    # are almost all at zero, where the ReLU before this stops the gradient anyway.
    @tf.custom_gradient
    def pool_with_quick_gradient(values: tf.Tensor) -> tuple[tf.Tensor, Callable]:
        pooled = pool(values)

        def gradient(upstream: tf.Tensor) -> tf.Tensor:
            winners = tf.cast(tf.equal(values, at_edges(graph, end, pooled)), values.dtype)
            return at_edges(graph, end, upstream) * winners

        return pooled, gradient

    return pool_with_quick_gradient(values) if training else pool(values)


def hidden_states(graph: tfgnn.GraphTensor) -> dict[str, tf.Tensor]:
    """The hidden state of each node set and edge set, by its name."""
    pieces = {**graph.node_sets, **graph.edge_sets}
    return {name: piece[tfgnn.HIDDEN_STATE] for name, piece in pieces.items()}


def with_hidden_states(
    graph: tfgnn.GraphTensor, states: Mapping[str, tf.Tensor]
) -> tfgnn.GraphTensor:
    """`graph` with new hidden states on the named node sets and edge sets."""

    def features(pieces: Mapping[str, Any]) -> dict[str, dict[str, tf.Tensor]]:
        return {
            name: {**piece.features, tfgnn.HIDDEN_STATE: states[name]}
            for name, piece in pieces.items()
            if name in states
        }

    return graph.replace_features(
        node_sets=features(graph.node_sets), edge_sets=features(graph.edge_sets)
    )


def dense_logits(graph: tfgnn.GraphTensor, edge_logits: tf.Tensor, inputs: Inputs) -> tf.Tensor:
    """Lays out one logit an edge as [batch, after + 1, before]. Slots with no node choose null."""
    pair = Pair.of(inputs)
    before, after = graph.node_sets[BEFORE], graph.node_sets[AFTER]
    places = [
        at_edges(graph, tfgnn.SOURCE, before["example"]),
        at_edges(graph, tfgnn.TARGET, after["slot"]),
        at_edges(graph, tfgnn.SOURCE, before["slot"]),
    ]
    null = alignment.logits_of(tf.fill(tf.shape(pair.before_mask), pair.null), pair.null)
    return tf.tensor_scatter_nd_update(null, tf.stack(places, axis=1), edge_logits)


def _node_set(
    objects: tf.Tensor, present: tf.Tensor, included: tf.Tensor
) -> tuple[tfgnn.NodeSet, tf.Tensor]:
    """The nodes of the `included` slots, and each slot's node index [batch, slots] or -1."""
    places = tf.cast(tf.where(included), tf.int32)
    counts = tf.cast(included, tf.int32)
    numbers = tf.reshape(tf.cumsum(tf.reshape(counts, [-1])), tf.shape(counts)) - 1
    nodes = tfgnn.NodeSet.from_fields(
        sizes=tf.reduce_sum(counts, axis=1),
        features={
            "object": tf.gather_nd(objects, places),
            "present": present[included],
            "example": places[:, 0],
            "slot": places[:, 1],
        },
    )
    return nodes, tf.where(included, numbers, -1)
