"""The objects' facts, indexed so that sets can be compared at a cost linear in their number."""

from collections.abc import Sequence
from typing import NamedTuple

import tensorflow as tf

from nsm_keras.data.graph import SceneGraphs


class Facts(NamedTuple):
    """Ties each fact to a *value*: a concept within one scene, such as "red, in scene 3".

    Attributes:
        probabilities: [states, facts]
        values: [states, facts], the value of each fact.
        scenes: [values]
        concepts: [values]
        groups: [values]
        batch: The number of scenes.
    """

    probabilities: tf.Tensor
    values: tf.Tensor
    scenes: tf.Tensor
    concepts: tf.Tensor
    groups: tf.Tensor
    batch: tf.Tensor

    @classmethod
    def of(cls, scenes: SceneGraphs, concept_groups: Sequence[int] | tf.Tensor) -> "Facts":
        """Indexes a batch, given the group of each concept."""
        count = tf.size(concept_groups)
        keys = scenes.states["scene"][:, None] * count + scenes.states["facts"]
        distinct, values = tf.unique(tf.reshape(keys, [-1]))
        concepts = distinct % count
        return cls(
            scenes.states["probabilities"],
            tf.reshape(values, tf.shape(keys)),
            distinct // count,
            concepts,
            tf.gather(concept_groups, concepts),
            tf.shape(scenes.object_mask)[0],
        )

    def held_by(self, members: tf.Tensor) -> tf.Tensor:
        """How much of each value a set holds: [states] to [values]."""
        weights = members[:, None] * self.probabilities
        return tf.math.unsorted_segment_sum(weights, self.values, tf.size(self.scenes))

    def holders(self, amounts: tf.Tensor) -> tf.Tensor:
        """How much of these values each state has: [values] to [states]."""
        return tf.reduce_sum(tf.gather(amounts, self.values) * self.probabilities, axis=1)

    def total(self, amounts: tf.Tensor) -> tf.Tensor:
        """Sums over each scene: [values, ...] to [batch, ...]."""
        return tf.math.unsorted_segment_sum(amounts, self.scenes, self.batch)
