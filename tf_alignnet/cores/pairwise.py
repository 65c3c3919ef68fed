"""The default core: a graph network that learns its own similarity in a minute on a CPU."""

from typing import Any

import tensorflow as tf

from tf_alignnet.graph import (
    AFTER,
    BEFORE,
    CANDIDATES,
    ENDS,
    PRIOR,
    at_edges,
    hidden_states,
    max_at_nodes,
)
from tf_alignnet.keras2 import Layer, keras, tfgnn
from tf_alignnet.slots import require_count

# The boundary of a match is sharp, which takes large weights. These factors on the terms and on
# their sum let the similarity reach them at a learning rate that suits the other layers.
_TERM_GAIN, _SUM_GAIN = 5.0, 4.0


@keras.utils.register_keras_serializable("tf_alignnet")
class PairwiseGraphNetwork(Layer):
    """An edge model that reads two objects, and rounds in which each edge hears of its rivals.

    The incoming edge states are not read. The first round computes a similarity, which is zero for
    an edge to null, and is also the first guess of the edge's logit:

        similarity = -4 log Σ_k exp(U_k source + V_k target + b_k)
        edge = relu(similarity)

    The units k compete, so each learns one way in which two objects can differ too much. A ReLU
    layer in their place settles on a round boundary, which lets in three times as many strangers.
    Each later round has weights of its own, and computes

        node = max of its edges
        edge = relu(W edge + U source + V target)

    A maximum does not grow with the number of objects, so that what is learned on small sets
    carries over to large ones. Nothing here can count, so new objects are placed by counting.

    Args:
        rounds: The number of edge updates.
        units: The number of terms in the similarity. Two a feature draw an exact box.
        edge_width: The size of an edge's state after the first round.
    """

    mixed_precision = True

    def __init__(self, *, rounds: int = 2, units: int = 32, edge_width: int = 8, **kwargs: Any):
        super().__init__(**kwargs)
        require_count("rounds", rounds, 1)
        require_count("units", units, 1)
        require_count("edge_width", edge_width, 1)
        self.rounds = rounds
        self.units = units
        self.edge_width = edge_width

        self.of_objects = _FromEnds(units, gain=_TERM_GAIN)
        self.of_edges = [keras.layers.Dense(edge_width, use_bias=False) for _ in range(rounds - 1)]
        self.of_rivals = [_FromEnds(edge_width) for _ in range(rounds - 1)]

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "rounds": self.rounds,
            "units": self.units,
            "edge_width": self.edge_width,
        }

    def call(self, graph: tfgnn.GraphTensor, training: bool = False) -> tfgnn.GraphTensor:
        real = at_edges(graph, tfgnn.TARGET, graph.node_sets[AFTER]["present"])
        terms = self.of_objects(graph, hidden_states(graph))
        similarity = tf.where(real, -_SUM_GAIN * tf.reduce_logsumexp(terms, axis=1), 0)
        edges = tf.nn.relu(similarity)[:, None]
        for of_edges, of_rivals in zip(self.of_edges, self.of_rivals, strict=True):
            nodes = {name: max_at_nodes(graph, end, edges, training) for name, end in ENDS.items()}
            edges = tf.nn.relu(of_edges(edges) + of_rivals(graph, nodes))
        features = {tfgnn.HIDDEN_STATE: edges, PRIOR: similarity}
        return graph.replace_features(edge_sets={CANDIDATES: features})


class _FromEnds(keras.layers.Layer):
    """A dense layer on each edge's source and target together, at the cost of a product a node."""

    def __init__(self, width: int, gain: float = 1.0):
        super().__init__()
        self.gain = gain
        start = keras.initializers.VarianceScaling(gain**-2, "fan_avg", "uniform")
        self.dense = keras.layers.Dense(width, kernel_initializer=start)

    def call(self, graph: tfgnn.GraphTensor, nodes: dict[str, tf.Tensor]) -> tf.Tensor:
        # Each side's nodes meet their own rows of the kernel, and zeros meet the others.
        sources = self.dense(tf.pad(nodes[BEFORE], [[0, 0], [0, nodes[AFTER].shape[1]]]))
        targets = self.dense(tf.pad(nodes[AFTER], [[0, 0], [nodes[BEFORE].shape[1], 0]]))
        sources = at_edges(graph, tfgnn.SOURCE, self.gain * sources)
        return sources + at_edges(graph, tfgnn.TARGET, self.gain * targets)
