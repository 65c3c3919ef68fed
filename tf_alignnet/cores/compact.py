"""A graph network sized for a CPU: narrow edges, with most of the work done on the nodes."""

from typing import Any

import tensorflow as tf

from tf_alignnet.cores.mlp import MLP
from tf_alignnet.graph import (
    CANDIDATES,
    ENDS,
    at_edges,
    hidden_states,
    max_at_nodes,
    with_hidden_states,
)
from tf_alignnet.keras2 import Layer, keras, tfgnn
from tf_alignnet.slots import require_count

States = dict[str, tf.Tensor]

# Divides the sums over an example, to make them about unit size for sets of a handful.
CONTEXT_SCALE = 4


@keras.utils.register_keras_serializable("tf_alignnet")
class CompactGraphNetwork(Layer):
    """Message passing with one state an edge, read from both its ends.

    Each round has weights of its own, and computes

        node += MLP(node, max of its edges)                      (not in the first round)
        node += (A node) ∘ (B Σ over the example's nodes relu(C node))     (likewise, if context)
        edge = relu(W edge + U source + V target)

    A maximum does not grow with the number of objects, so that what is learned on small sets
    carries over to large ones. The sum is what lets a node count the free slots or new objects
    that come before it.

    Args:
        rounds: The number of edge updates.
        edge_width: The size of an edge's state.
        node_width: The size of a node's state.
        context: Whether nodes see the sums over their example, which learned placement needs.
    """

    mixed_precision = True

    def __init__(
        self,
        *,
        rounds: int = 3,
        edge_width: int = 16,
        node_width: int = 32,
        context: bool = True,
        **kwargs: Any,
    ):
        super().__init__(**kwargs)
        require_count("rounds", rounds, 1)
        self.rounds = rounds
        self.edge_width = edge_width
        self.node_width = node_width
        self.context = context

        self.embeddings = {name: MLP([node_width, node_width]) for name in ENDS}
        self.embeddings[CANDIDATES] = MLP([node_width, edge_width])
        self.edge_updates = [_EdgeUpdate(edge_width) for _ in range(rounds)]
        self.node_updates = [_NodeUpdate(node_width) for _ in range(rounds - 1)]
        self.context_updates = [_ContextUpdate(node_width) for _ in range(rounds - 1) if context]

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "rounds": self.rounds,
            "edge_width": self.edge_width,
            "node_width": self.node_width,
            "context": self.context,
        }

    def call(self, graph: tfgnn.GraphTensor) -> tfgnn.GraphTensor:
        states = {name: self.embeddings[name](s) for name, s in hidden_states(graph).items()}
        states |= self.edge_updates[0](graph, states)
        for i in range(self.rounds - 1):
            states |= self.node_updates[i](graph, states)
            if self.context:
                states |= self.context_updates[i](graph, states)
            states |= self.edge_updates[i + 1](graph, states)
        return with_hidden_states(graph, states)


class _EdgeUpdate(keras.layers.Layer):
    def __init__(self, width: int):
        super().__init__()
        self.own = keras.layers.Dense(width)
        self.ends = {name: keras.layers.Dense(width, use_bias=False) for name in ENDS}

    def call(self, graph: tfgnn.GraphTensor, states: States) -> States:
        # Projecting before broadcasting costs a product a node, not a product an edge.
        ends = [at_edges(graph, end, self.ends[name](states[name])) for name, end in ENDS.items()]
        return {CANDIDATES: tf.nn.relu(tf.add_n([self.own(states[CANDIDATES]), *ends]))}


class _NodeUpdate(keras.layers.Layer):
    def __init__(self, width: int):
        super().__init__()
        self.models = {name: MLP([width, width]) for name in ENDS}

    def call(self, graph: tfgnn.GraphTensor, states: States, training: bool = False) -> States:
        updated = {}
        for name, end in ENDS.items():
            pooled = max_at_nodes(graph, end, states[CANDIDATES], training)
            updated[name] = states[name] + self.models[name](tf.concat([states[name], pooled], 1))
        return updated


class _ContextUpdate(keras.layers.Layer):
    def __init__(self, width: int):
        super().__init__()
        self.writes = {name: keras.layers.Dense(width, "relu") for name in ENDS}
        self.reads = {name: keras.layers.Dense(width) for name in ENDS}
        self.gates = {name: keras.layers.Dense(width) for name in ENDS}

    def call(self, graph: tfgnn.GraphTensor, states: States) -> States:
        sums = [
            tfgnn.pool_nodes_to_context(graph, name, "sum", feature_value=write(states[name]))
            for name, write in sorted(self.writes.items())
        ]
        context = tf.concat(sums, axis=1) / CONTEXT_SCALE
        return {
            name: states[name]
            + self.gates[name](states[name])
            * tfgnn.broadcast_context_to_nodes(graph, name, feature_value=self.reads[name](context))
            for name in ENDS
        }
