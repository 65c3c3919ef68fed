"""The tracker's `AlignNet`, and its forward pass in NumPy for tables and streams."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tf_alignnet.cores.compact import CompactGraphNetwork
from tf_alignnet.graph import AFTER, BEFORE, CANDIDATES, PRIOR
from tf_alignnet.keras2 import keras, tfgnn
from tf_alignnet.model import AlignNet
from tf_alignnet.tracking.maths.backends import Array

_WIDTH = 32
# NumPy converts a plain zero anew in each call.
_ZERO = np.zeros((), np.float32)


class Graph(NamedTuple):
    """Two sets of nodes, and the candidate links between them.

    Attributes:
        before: [slots, width]: the features of the earlier nodes.
        after: [seen, width]: those of the later ones.
        edges: [links, width].
        prior: [links]: a first guess of each link's gain, in nats.
        sources: int [links]: into `before`.
        targets: int [links]: into `after`.
    """

    before: Array
    after: Array
    edges: Array
    prior: Array
    sources: Array
    targets: Array


def make_aligner(before: int, after: int, edges: int) -> AlignNet:
    """Two rounds of message passing, for a `Graph` whose features have these widths."""
    core = CompactGraphNetwork(
        rounds=2, edge_width=_WIDTH * 3 // 4, node_width=_WIDTH, context=False
    )
    aligner, zero = AlignNet(core=core, encoder=keras.layers.Identity()), tf.zeros(1, tf.int32)
    first, second, links = (tf.zeros([1, width]) for width in (before, after, edges))
    gains_of(aligner, Graph(first, second, links, tf.zeros(1), zero, zero))
    return aligner


def widths_of(weights: Mapping[str, Array]) -> list[int]:
    """The arguments of `make_aligner`, from its `named_weights`."""
    parts = (BEFORE, AFTER, CANDIDATES)
    return [weights[f"core/embeddings/{part}/denses/0/kernel"].shape[0] for part in parts]


def gains_of(aligner: AlignNet, graph: Graph) -> tf.Tensor:
    """[links]: the nats by which each link beats leaving both its ends free."""
    nodes = {
        name: tfgnn.NodeSet.from_fields(features={tfgnn.HIDDEN_STATE: x}, sizes=tf.shape(x)[:1])
        for name, x in ((BEFORE, graph.before), (AFTER, graph.after))
    }
    edges = tfgnn.EdgeSet.from_fields(
        features={tfgnn.HIDDEN_STATE: graph.edges, PRIOR: graph.prior},
        sizes=tf.shape(graph.prior),
        adjacency=tfgnn.Adjacency.from_indices((BEFORE, graph.sources), (AFTER, graph.targets)),
    )
    pieces = tfgnn.GraphTensor.from_pieces(node_sets=nodes, edge_sets={CANDIDATES: edges})
    return aligner.score_edges(pieces)


class Network:
    """`gains_of` in NumPy, from an aligner's `named_weights`. Successive linear maps are one."""

    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        self._ends = [_End(weights, name) for name in (BEFORE, AFTER)]
        self._first, self._bias = _dense(weights, f"embeddings/{CANDIDATES}/denses/0")
        kernel, bias = _dense(weights, f"embeddings/{CANDIDATES}/denses/1")
        (own, own_bias), (self._later, later_bias) = (
            _dense(weights, f"edge_updates/{i}/own") for i in range(2)
        )
        self._own, self._head = kernel @ own, weights["head/kernel"][:, 0]
        self._ends[0].add_to_edges(bias @ own + own_bias, later_bias)

    def __call__(self, graph: Graph) -> np.ndarray:
        (before, after), sources, targets = self._ends, graph.sources, graph.targets
        earlier, later = before.project(graph.before), after.project(graph.after)
        edges = _relu(graph.edges.dot(self._first) + self._bias).dot(self._own)
        width = edges.shape[1]
        edges = _relu(
            edges + earlier[:, :width].take(sources, 0) + later[:, :width].take(targets, 0)
        )
        heard = before.hear(earlier, edges, sources) + after.hear(later, edges, targets)
        return _relu(edges.dot(self._later) + heard).dot(self._head) + graph.prior


class _End:
    """The part of a `Network` that belongs to one set of nodes."""

    def __init__(self, weights: Mapping[str, np.ndarray], name: str) -> None:
        self._first, self._first_bias = _dense(weights, f"embeddings/{name}/denses/0")
        kernel, bias = _dense(weights, f"embeddings/{name}/denses/1")
        early, late = (weights[f"core/edge_updates/{i}/ends/{name}/kernel"] for i in range(2))
        (hidden, hidden_bias), (out, out_bias) = (
            _dense(weights, f"node_updates/0/models/{name}/denses/{i}") for i in range(2)
        )
        onwards = np.hstack([early, late, hidden[: len(bias)]])
        self._kernel, self._pooled, self._out = kernel @ onwards, hidden[len(bias) :], out @ late
        self._bias = bias @ onwards + np.r_[0 * early[0], out_bias @ late, hidden_bias]
        self._columns = np.arange(early.shape[1])

    def add_to_edges(self, first: np.ndarray, second: np.ndarray) -> None:
        """Takes on the biases of the edges' two updates, as each edge has one such end."""
        self._bias[: 2 * len(first)] += np.r_[first, second]

    def project(self, features: np.ndarray) -> np.ndarray:
        """What the nodes add to the edges in each round, and to their own update, side by side."""
        return _relu(features.dot(self._first) + self._first_bias).dot(self._kernel) + self._bias

    def hear(self, projected: np.ndarray, edges: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """[links, width]: what each link's node adds to it, once it has heard all its `edges`."""
        width = edges.shape[1]
        pooled = np.zeros((len(projected), width), np.float32)
        np.maximum.at(
            pooled.ravel(), np.add.outer(ends * width, self._columns).ravel(), edges.ravel()
        )
        hidden = _relu(pooled.dot(self._pooled) + projected[:, 2 * width :])
        return (hidden.dot(self._out) + projected[:, width : 2 * width]).take(ends, 0)


def _dense(weights: Mapping[str, np.ndarray], name: str) -> tuple[np.ndarray, np.ndarray]:
    return weights[f"core/{name}/kernel"], weights[f"core/{name}/bias"]


def _relu(values: np.ndarray) -> np.ndarray:
    return np.maximum(values, _ZERO, out=values)
