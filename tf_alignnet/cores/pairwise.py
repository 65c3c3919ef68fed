"""The default core: a graph network that learns its own similarity in a minute on a CPU."""

from typing import Any

import tensorflow as tf

from tf_alignnet.graph import (
    AFTER,
    BEFORE,
    CANDIDATES,
    ENDS,
    at_edges,
    hidden_states,
    max_at_nodes,
    with_hidden_states,
)
from tf_alignnet.keras2 import Layer, keras, tfgnn
from tf_alignnet.slots import require_count


@keras.utils.register_keras_serializable("tf_alignnet")
class PairwiseGraphNetwork(Layer):
    """An edge model that reads two objects, and rounds in which each edge hears of its rivals.

    The incoming edge states are not read. The first round computes

        edge = relu(W maxout(U source + V target))

    and each later one, with weights of its own,

        node = max of its edges
        edge = relu(W edge + U source + V target)

    A maxout unit is the largest of several linear pieces (Goodfellow et al., 2013). The pieces
    compete, so each learns one way in which two objects can differ too much. ReLU units in their
    place settle on a round boundary, which lets in three times as many strangers.

    A maximum does not grow with the number of objects, so that what is learned on small sets
    carries over to large ones. Nothing here can count, so new objects are placed by counting.

    Args:
        rounds: The number of edge updates.
        units: The number of maxout units.
        pieces: The linear pieces of each.
        edge_width: The size of an edge's state.
    """

    mixed_precision = True

    def __init__(
        self,
        *,
        rounds: int = 2,
        units: int = 2,
        pieces: int = 24,
        edge_width: int = 16,
        **kwargs: Any,
    ):
        super().__init__(**kwargs)
        self.rounds, self.units, self.pieces, self.edge_width = rounds, units, pieces, edge_width
        for name, size in self._sizes().items():
            require_count(name, size, 1)

        self.of_objects = _FromEnds(units * pieces)
        self.of_units = keras.layers.Dense(edge_width, "relu")
        self.of_edges = [keras.layers.Dense(edge_width, use_bias=False) for _ in range(rounds - 1)]
        self.of_rivals = [_FromEnds(edge_width) for _ in range(rounds - 1)]

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | self._sizes()

    def call(self, graph: tfgnn.GraphTensor, training: bool = False) -> tfgnn.GraphTensor:
        pieces = tf.reshape(self.of_objects(graph, hidden_states(graph)), [-1, self.pieces])
        edges = self.of_units(tf.reshape(tf.reduce_max(pieces, axis=1), [-1, self.units]))
        for of_edges, of_rivals in zip(self.of_edges, self.of_rivals, strict=True):
            nodes = {name: max_at_nodes(graph, end, edges, training) for name, end in ENDS.items()}
            edges = tf.nn.relu(of_edges(edges) + of_rivals(graph, nodes))
        return with_hidden_states(graph, {CANDIDATES: edges})

    def _sizes(self) -> dict[str, int]:
        return {name: getattr(self, name) for name in ("rounds", "units", "pieces", "edge_width")}


class _FromEnds(keras.layers.Layer):
    """A dense layer on each edge's source and target together, at the cost of a product a node."""

    def __init__(self, width: int):
        super().__init__()
        self.dense = keras.layers.Dense(width)

    def call(self, graph: tfgnn.GraphTensor, nodes: dict[str, tf.Tensor]) -> tf.Tensor:
        # Each side's nodes meet their own rows of the kernel, and zeros meet the others.
        sources = self.dense(tf.pad(nodes[BEFORE], [[0, 0], [0, nodes[AFTER].shape[1]]]))
        targets = self.dense(tf.pad(nodes[AFTER], [[0, 0], [nodes[BEFORE].shape[1], 0]]))
        return at_edges(graph, tfgnn.SOURCE, sources) + at_edges(graph, tfgnn.TARGET, targets)
