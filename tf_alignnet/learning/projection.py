"""The encoder of an aligner that learns from sequences: edges start from learned distances."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from tf_alignnet.cores.mlp import MLP
from tf_alignnet.graph import AFTER, BEFORE, CANDIDATES, PRIOR, at_edges, with_hidden_states
from tf_alignnet.keras2 import Layer, keras, tfgnn
from tf_alignnet.learning.empty_slots import EmptyVector
from tf_alignnet.learning.linking import Linker

_HIDDEN_UNITS = 64
_DISTANCES = 8
# The prior logit of a link falls by this much as the squared distance grows by a factor of e.
_PRIOR_SLOPE = 3.0


@keras.utils.register_keras_serializable("tf_alignnet")
class ProjectionEncoder(Layer):
    """Sets `tfgnn.HIDDEN_STATE` on a `bipartite_graph`, from a learned projection of raw slots.

    With P the linear discriminants that `start_from` stores, a slot x is projected to

        u = (x - mean) P,    e = u + u A + MLP(u / spread)

    and an edge's state holds `log(1 + Σ_i w_i (e_i - e'_i)²)` for several learned weightings w.
    A and the MLP's last layer start at zero. Nodes are told only whether they hold an object, so
    the core cannot learn the training objects by heart.

    Args:
        features: The width of a raw slot.
        directions: The number of discriminants for a step of one frame, and as many again for a
            long absence.
        columns: For a model that learned from a table, the column behind each feature.
        empty_directions: The width of `EmptyVector.metric`, or zero if the slots have no such
            vector. `AlignNet` and the memory take a slot that holds it for empty.
    """

    def __init__(
        self,
        *,
        features: int,
        directions: int,
        columns: Sequence[str] = (),
        empty_directions: int = 0,
        **kwargs: Any,
    ):
        super().__init__(**kwargs)
        self.features, self.directions = features, directions
        self.columns, self.empty_directions = tuple(columns), empty_directions
        width = 2 * directions

        def weight(name: str, *shape: int, trainable: bool = False) -> tf.Variable:
            return self.add_weight(name, shape, initializer="zeros", trainable=trainable)

        self.mean = weight("mean", features)
        self.scale = weight("scale", features)
        self.discriminants = weight("discriminants", features, width)
        self.spread = weight("spread", width)
        self.duplicate_metric = weight("duplicate_metric", features, directions)
        if empty_directions:
            self.empty_centre = weight("empty_centre", features)
            self.empty_metric = weight("empty_metric", features, empty_directions)
        self.mixing = weight("mixing", width, width, trainable=True)
        self.log_weights = weight("log_weights", width, _DISTANCES, trainable=True)
        self.hidden = MLP([_HIDDEN_UNITS, _HIDDEN_UNITS], activate_last=True)
        self.bend = keras.layers.Dense(width, use_bias=False, kernel_initializer="zeros")

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "features": self.features,
            "directions": self.directions,
            "columns": list(self.columns),
            "empty_directions": self.empty_directions,
        }

    def start_from(
        self, linker: Linker, scale: np.ndarray, empty: EmptyVector | None = None
    ) -> None:
        """Takes the discriminants of `linker`. `scale` [features] is each feature's spread."""
        if empty is not None:
            self.empty_centre.assign(empty.centre)
            self.empty_metric.assign(empty.metric)
        step, absence = linker.by_gap[0], linker.by_gap[-1]
        ratios = np.maximum(np.r_[step.ratios, absence.ratios], 1)
        self.mean.assign(linker.mean)
        self.scale.assign(scale)
        self.discriminants.assign(np.c_[step.directions, absence.directions])
        self.spread.assign(np.sqrt(ratios / 2))
        self.duplicate_metric.assign(step.metric / max(linker.duplicate_distance, 1e-6))

        # The distances run from the absence's alone, which sets the prior, to the step's alone.
        share = np.linspace(-6, 6, _DISTANCES)
        shares = np.repeat(1 / (1 + np.exp([-share, share])), self.directions, axis=0)
        shares[: self.directions, 0] *= absence.ratios[0] / step.ratios[0]
        weights = np.r_[step.weights / step.weights.sum(), absence.weights / absence.weights.sum()]
        self.log_weights.assign(np.log(weights[:, None] * shares))

    def project(self, slots: tf.Tensor) -> tf.Tensor:
        """From raw slots [n, features] to e [n, 2 directions]."""
        whitened = tf.matmul(slots - self.mean, self.discriminants)
        bent = self.bend(self.hidden(whitened / self.spread))
        return whitened + tf.matmul(whitened, self.mixing) + bent

    def call(self, graph: tfgnn.GraphTensor) -> tfgnn.GraphTensor:
        present, projected = {}, {}
        for name, nodes in graph.node_sets.items():
            self._require_width(nodes["object"])
            present[name] = tf.cast(nodes["present"], tf.float32)[:, None]
            projected[name] = self.project(tf.where(present[name] > 0, nodes["object"], self.mean))

        def ends(values: dict[str, tf.Tensor]) -> tuple[tf.Tensor, tf.Tensor]:
            source = at_edges(graph, tfgnn.SOURCE, values[BEFORE])
            return source, at_edges(graph, tfgnn.TARGET, values[AFTER])

        joined = tf.multiply(*ends(present))
        squares = tf.math.squared_difference(*ends(projected))
        distances = tf.math.log1p(tf.matmul(squares, tf.exp(self.log_weights)))
        nearness = (2 - distances) * joined
        edges = graph.edge_sets[CANDIDATES].features
        prior = {CANDIDATES: {**edges, PRIOR: _PRIOR_SLOPE * nearness[:, 0]}}
        states = present | {CANDIDATES: tf.concat([joined, nearness], axis=1)}
        return with_hidden_states(graph.replace_features(edge_sets=prior), states)

    def is_empty(self, slots: tf.Tensor) -> tf.Tensor:
        """bool [batch, slots]: whether a slot holds the empty vector."""
        self._require_width(slots)
        points = tf.matmul(slots - self.empty_centre, self.empty_metric)
        return tf.reduce_sum(tf.square(points), axis=2) <= 1

    def duplicates(self, slots: tf.Tensor) -> tf.Tensor:
        """bool [batch, slots, slots]: whether two slots of a frame hold one object."""
        points = tf.matmul(slots - self.mean, self.duplicate_metric)
        return tf.reduce_sum(tf.square(points[:, :, None] - points[:, None]), axis=3) <= 1

    def typical_objects(self, count: int) -> np.ndarray:
        """float32 [count, features]: made-up slots, with the mean and spread of those seen."""
        draws = np.random.default_rng(0).standard_normal((count, self.features))
        return (self.mean.numpy() + self.scale.numpy() * draws).astype(np.float32)

    def _require_width(self, slots: tf.Tensor) -> None:
        if slots.shape[-1] != self.features:
            raise ValueError(
                f"The objects have {slots.shape[-1]} features, but the model was built for "
                f"{self.features}."
            )
