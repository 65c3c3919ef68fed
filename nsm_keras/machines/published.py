"""The state transition of Hudson and Manning (2019): one unit of attention walks the graph."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from nsm_keras.data.graph import SceneGraphs
from nsm_keras.keras2 import keras
from nsm_keras.language.concepts import Alphabet
from nsm_keras.machines.machine import Machine, MachineInputs, Walk, identities, words_from
from nsm_keras.trace import Move

# Where an edge and its inverse start. "The cat on the table" is walked from the table, inversely.
_DIRECTION_SCALES = (0.5, 2.5)


@keras.utils.register_keras_serializable("nsm_keras")
class PublishedMachine(Machine):
    """The five equations of the slide "Machine Simulation", and the readout.

        gamma_i(s) = ELU(Σ_j R_i(j) (r_i ∘ W_j s^j))
        gamma_i(e) = ELU(r_i ∘ W_{L+1} e')
        p^s_{i+1} = softmax_s(W_s · gamma_i(s))
        p^r_{i+1} = softmax_s(W_r · Σ_{(s', s)} p_i(s') gamma_i((s', s)))
        p_{i+1} = r'_i p^r_{i+1} + (1 - r'_i) p^s_{i+1}
        m = Σ_s p_N(s) Σ_j R_N(j) s^j

    Every relation also has an inverse edge, with a matrix W_{L+1} of its own.
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        width, properties = self.width, len(self.vocabulary.groups) - 1
        self.property_kernels = self.add_weight(
            "property_kernels", [properties, width, width], initializer=identities
        )
        # Were the two alike, "left" and its inverse would reach every object of a dense graph
        # equally, and no gradient would lead an instruction to the word "left".
        unlike = keras.initializers.Constant(np.multiply.outer(_DIRECTION_SCALES, np.eye(width)))
        self.relation_kernels = self.add_weight(
            "relation_kernels", [2, width, width], initializer=unlike
        )
        self.state_score = self.add_weight("state_score", [width], initializer="ones")
        self.edge_score = self.add_weight("edge_score", [width], initializer="ones")

    def call(self, inputs: MachineInputs) -> Walk:
        scenes, instructions, _, alphabet = inputs
        facts, groups = scenes.states["facts"], len(self.vocabulary.groups)
        # R_i(j) P_j(c) for each fact c of each state: [states, facts, steps + 1].
        cells = tf.gather(self.vocabulary.concept_groups, facts)
        cells += groups * scenes.states["scene"][:, None]
        types = tf.nn.softmax(instructions.type_logits)
        by_group = tf.reshape(tf.transpose(types, [0, 2, 1]), [-1, self.steps + 1])
        weights = scenes.states["probabilities"][:, :, None] * tf.gather(by_group, cells)
        step_weights, read_weights = tf.split(weights, [self.steps, 1], axis=2)

        # Neither score depends on p, so all steps are scored at once.
        vectors = instructions.vectors[:, :-1]
        projected = tf.gather(self._project(alphabet), facts)
        states = tf.matmul(step_weights, projected, transpose_a=True)
        relevance = tf.nn.elu(scenes.to_states(vectors) * states)
        by_property = scenes.softmax(tf.tensordot(relevance, self.state_score, 1))

        attention = scenes.softmax(tf.zeros_like(scenes.states["scene"], tf.float32))
        history, flows = [], []
        for p_s, scores, is_relation in zip(
            tf.unstack(by_property, self.steps, axis=1),
            tf.unstack(self._score_labels(scenes, vectors, alphabet), self.steps, axis=1),
            tf.unstack(scenes.to_states(types[:, :-1, -1]), self.steps, axis=1),
            strict=True,
        ):
            p_r = scenes.softmax(scenes.walk(attention, scores))
            flows.append(scenes.flows(attention, scores, p_r))
            attention = is_relation * p_r + (1 - is_relation) * p_s
            history.append(attention)

        # m is linear in the concepts, so it is enough to add up the weight of each.
        batch, count = tf.shape(scenes.object_mask)[0], len(self.vocabulary.concepts)
        read = tf.math.unsorted_segment_sum(
            attention[:, None] * tf.squeeze(read_weights, 2),
            count * scenes.states["scene"][:, None] + facts,
            batch * count,
        )
        return Walk(
            readout=tf.reshape(read, [batch, count]) @ alphabet.concepts,
            objects=tf.transpose(scenes.pad(tf.stack(history, axis=1)), [0, 2, 1]),
            edges=tf.stack(flows, axis=1),
            words=instructions.attention,
            types=types,
            details={},
        )

    def moves(self, walk: Walk, words: Sequence[str]) -> list[Move]:
        """A step is "relate" or "filter", whichever weighs more."""
        operations = ["relate" if share > 0.5 else "filter" for share in walk.types[:-1, -1]]
        moves = []
        for step, operation in enumerate([*operations, "read"]):
            inputs = [step - 1] if step and operation != "filter" else []
            used = words_from(walk.words[step].max() / 2, walk.words[step], words)
            moves.append(self._move(walk, step, operation, inputs, used))
        return moves

    def _project(self, alphabet: Alphabet) -> tf.Tensor:
        """W_j c for each concept c of each property j. W_j s^j is a weighted sum of these."""
        sizes = [len(group) for group in self.vocabulary.groups.values()]
        groups = tf.split(alphabet.concepts, sizes)[:-1]
        kernels = tf.unstack(self.property_kernels)
        return tf.concat([c @ w for c, w in zip(groups, kernels, strict=True)], axis=0)

    def _score_labels(
        self, scenes: SceneGraphs, vectors: tf.Tensor, alphabet: Alphabet
    ) -> tf.Tensor:
        """W_r · gamma_i(e), for each label and its inverse: [labels, steps, 2]."""
        concepts = tf.gather(alphabet.concepts, scenes.label_concepts)
        labels = tf.reduce_sum(scenes.label_probabilities[:, :, None] * concepts, axis=1)
        vectors = tf.gather(vectors, scenes.label_scenes)
        scores = [
            tf.tensordot(tf.nn.elu(vectors * (labels @ kernel)[:, None]), self.edge_score, 1)
            for kernel in tf.unstack(self.relation_kernels)
        ]
        return tf.stack(scores, axis=2)
