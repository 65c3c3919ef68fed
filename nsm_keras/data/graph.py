"""A batch of scenes as one TF-GNN graph, and the moves that both machines make on it."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from nsm_keras.keras2 import tfgnn

STATES, TRANSITIONS = "states", "transitions"
_LEAD = 0.01  # By this share of the picture, a box's middle must be left of another's.
_DIFFERENCES = np.array([[-1.0, 0], [1, 0], [0, -1], [0, 1]])


class SceneGraphs(NamedTuple):
    """A batch of scenes without its padding.

    An edge's score depends only on its question and its label, so edges refer to `labels`: one
    for each relation and probability in a scene, and one for each edge that may be several.

    Attributes:
        graph: One component a scene. States have the features "scene" and "place" (their two
            indices in the padded batch), "facts", "probabilities" and "box". Each relation gives
            two transitions, whose "label" is 2 * its label, plus 1 for the inverse.
        object_mask: [batch, objects]
        edge_mask: [batch, edges]
        label_scenes: [labels]
        label_concepts: [labels, choices]
        label_probabilities: [labels, choices]
    """

    graph: tfgnn.GraphTensor
    object_mask: tf.Tensor
    edge_mask: tf.Tensor
    label_scenes: tf.Tensor
    label_concepts: tf.Tensor
    label_probabilities: tf.Tensor

    @classmethod
    def from_inputs(cls, inputs: Mapping[str, tf.Tensor]) -> "SceneGraphs":
        """Builds the graph from the model's padded inputs."""
        mask = inputs["object_mask"]
        present = tf.cast(mask, tf.int32)
        places = tf.cast(tf.where(mask), tf.int32)
        numbers = tf.reshape(tf.cumsum(tf.reshape(present, [-1]), exclusive=True), tf.shape(mask))
        states = tfgnn.NodeSet.from_fields(
            sizes=tf.reduce_sum(present, axis=1),
            features={
                "scene": places[:, 0],
                "place": places[:, 1],
                "facts": tf.gather_nd(inputs["facts"], places),
                "probabilities": tf.gather_nd(inputs["fact_probabilities"], places),
                "box": tf.gather_nd(inputs["boxes"], places),
            },
        )

        batch, objects = tf.unstack(tf.shape(mask))
        width = tf.shape(inputs["edges"])[1]
        real = tf.reduce_max(inputs["relation_probabilities"], axis=2) > 0
        rows = tf.cast(tf.where(tf.reshape(real, [-1]))[:, 0], tf.int32)

        def edge_rows(name: str) -> tf.Tensor:
            last = tf.shape(inputs[name])[2]
            return tf.gather(tf.reshape(inputs[name], [batch * width, last]), rows)

        scenes = rows // width
        ends = tf.gather(tf.reshape(numbers, [-1]), edge_rows("edges") + objects * scenes[:, None])
        concepts, weights = edge_rows("relations"), edge_rows("relation_probabilities")
        labels, examples = _share_labels(scenes, batch, concepts, weights)
        transitions = tfgnn.EdgeSet.from_fields(
            sizes=2 * tf.reduce_sum(tf.cast(real, tf.int32), axis=1),
            features={"label": tf.reshape(tf.stack([2 * labels, 2 * labels + 1], axis=1), [-1])},
            adjacency=tfgnn.Adjacency.from_indices(
                (STATES, tf.reshape(ends, [-1])),
                (STATES, tf.reshape(tf.stack([ends[:, 1], ends[:, 0]], axis=1), [-1])),
            ),
        )
        graph = tfgnn.GraphTensor.from_pieces(
            node_sets={STATES: states}, edge_sets={TRANSITIONS: transitions}
        )
        tables = (tf.gather(column, examples) for column in (scenes, concepts, weights))
        return cls(graph, mask, real, *tables)

    @property
    def states(self) -> tfgnn.NodeSet:
        """The objects of all scenes."""
        return self.graph.node_sets[STATES]

    @property
    def places(self) -> tf.Tensor:
        """[states, 2] the indices of each in the padded batch."""
        return tf.stack([self.states["scene"], self.states["place"]], axis=1)

    def to_states(self, values: tf.Tensor) -> tf.Tensor:
        """Gives each state its scene's value: [batch, ...] to [states, ...]."""
        return tf.gather(values, self.states["scene"])

    def total(self, values: tf.Tensor) -> tf.Tensor:
        """Sums over each scene: [states, ...] to [batch, ...]."""
        batch = tf.shape(self.object_mask)[0]
        return tf.math.unsorted_segment_sum(values, self.states["scene"], batch)

    def softmax(self, logits: tf.Tensor) -> tf.Tensor:
        """Normalises [states, ...] within each scene."""
        batch = tf.shape(self.object_mask)[0]
        peak = tf.math.unsorted_segment_max(tf.stop_gradient(logits), self.states["scene"], batch)
        weights = tf.exp(logits - self.to_states(peak))
        return weights / self.to_states(self.total(weights))

    def walk(self, values: tf.Tensor, scores: tf.Tensor) -> tf.Tensor:
        """out(s) = Σ values(s') scores(label) over the transitions (s', s).

        Args:
            values: [states]
            scores: [labels, 2], for each relation and its inverse.
        """
        return tfgnn.pool(
            self.graph,
            tfgnn.TARGET,
            edge_set_name=TRANSITIONS,
            reduce_type="sum",
            feature_value=self._at(tfgnn.SOURCE, values) * self._spread(scores),
        )

    def between(self, sources: tf.Tensor, targets: tf.Tensor) -> tf.Tensor:
        """How much each label and its inverse lead from one set to another: [labels, 2]."""
        count = tf.size(self.label_scenes)
        ends = self._at(tfgnn.SOURCE, sources) * self._at(tfgnn.TARGET, targets)
        return tf.reshape(tf.math.unsorted_segment_sum(ends, self._labels, 2 * count), [count, 2])

    def flows(self, sources: tf.Tensor, scores: tf.Tensor, targets: tf.Tensor) -> tf.Tensor:
        """For traces: what a `walk` carries along each relation to `targets`, [batch, edges]."""
        ends = self._at(tfgnn.SOURCE, sources) * self._at(tfgnn.TARGET, targets)
        flows = tf.reduce_max(tf.reshape(ends * self._spread(scores), [-1, 2]), axis=1)
        return tf.scatter_nd(tf.where(self.edge_mask), flows, tf.shape(self.edge_mask, tf.int64))

    def pad(self, values: tf.Tensor) -> tf.Tensor:
        """[states, features] to [batch, objects, features], with zeros as padding."""
        batch, objects = tf.unstack(tf.shape(self.object_mask))
        features = values.shape[1] or tf.shape(values)[1]
        return tf.scatter_nd(self.places, values, [batch, objects, features])

    @property
    def _labels(self) -> tf.Tensor:
        return self.graph.edge_sets[TRANSITIONS]["label"]

    def _spread(self, scores: tf.Tensor) -> tf.Tensor:
        return tf.gather(tf.reshape(scores, [-1]), self._labels)

    def _at(self, end: int, values: tf.Tensor) -> tf.Tensor:
        return tfgnn.broadcast(self.graph, end, edge_set_name=TRANSITIONS, feature_value=values)


class Sides(NamedTuple):
    """An edge to each object from every other whose box is left of it, or right, in linear time.

    Attributes:
        order: [states] sorted by scene, and within one by the middle of the box.
        has_box: [states] 1 or 0.
        bounds: [4, states] the places in `order` where each one's scene starts, where the objects
            on its left end, where those on its right start, and where its scene ends.
    """

    order: tf.Tensor
    has_box: tf.Tensor
    bounds: tf.Tensor

    @classmethod
    def of(cls, scenes: SceneGraphs) -> "Sides":
        """Sorts the states of a batch."""
        boxes = scenes.states["box"]
        start = 8 * tf.cast(scenes.states["scene"], tf.float64)
        middle = tf.clip_by_value((boxes[:, 0] + boxes[:, 2]) / 2, -1.0, 2.0)
        x = start + 2 + tf.cast(middle, tf.float64)
        order = tf.argsort(x)
        limits = tf.concat([start, x - _LEAD, x + _LEAD, start + 8], axis=0)
        bounds = tf.reshape(tf.searchsorted(tf.gather(x, order), limits), [4, tf.size(x)])
        return cls(order, tf.cast(tf.reduce_any(boxes != 0, axis=1), tf.float32), bounds)

    def totals(self, values: tf.Tensor) -> tf.Tensor:
        """[states, 2] the sums of `values` [states] to the left of each, and to its right."""
        ordered = tf.cast(tf.gather(values * self.has_box, self.order), tf.float64)
        sums = tf.gather(tf.pad(tf.cumsum(ordered), [[1, 0]]), self.bounds)
        differences = tf.matmul(sums, _DIFFERENCES, transpose_a=True)
        return tf.cast(differences, tf.float32) * self.has_box[:, None]


def _share_labels(
    scenes: tf.Tensor, batch: tf.Tensor, concepts: tf.Tensor, weights: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    """Returns each edge's label, and for each label an edge that has it."""
    edges = tf.range(tf.size(scenes))
    is_single = tf.reduce_all(weights[:, 1:] == 0, axis=1)
    names = tf.where(is_single, concepts[:, 0] * batch + scenes, -1 - edges)
    pairs = tf.stack([names, tf.bitcast(weights[:, 0], tf.int32)], axis=1)
    keys, labels = tf.unique(tf.bitcast(pairs, tf.int64))
    return labels, tf.math.unsorted_segment_min(edges, labels, tf.size(keys))
