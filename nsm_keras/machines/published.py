"""The state transition of Hudson and Manning (2019): one unit of attention walks the graph."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from nsm_keras.data.graph import SceneGraphs, Sides
from nsm_keras.keras2 import keras
from nsm_keras.language.concepts import Alphabet, random_vector
from nsm_keras.language.vocabulary import RELATION
from nsm_keras.machines.machine import Machine, MachineInputs, Walk, identities, words_from
from nsm_keras.trace import Move

# Where an edge and its inverse start. "The cat on the table" is walked from the table, inversely.
_DIRECTION_SCALES = (0.5, 2.5)
_STATE_SCALE = 3.0  # With `enrich`, W_s starts this large, as an instruction has several groups.
_MOSTLY = 0.8  # With `enrich`, a step relates if r' is above this, and starts anew below 1 - this.
_SIDES = (("to the left of", "left of", "left"), ("to the right of", "right of", "right"))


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

    With `enrich`, E has more edges. Each state has a loop, by which a step can keep the attention
    where it is while it filters. Any two boxes have "left of" and "right of". An edge also holds
    the relations that its own implies, and its inverse holds their converses.

    The walk's details hold "scores" [batch, steps, objects, 4]: the logits of p^s and of p^r, and
    then those two. They also hold "worth", shaped as R, which is what each property adds to a step.
    """

    def __init__(self, *, enrich: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.enrich = enrich
        width, properties = self.width, len(self.vocabulary.groups) - 1
        self.property_kernels = self.add_weight(
            "property_kernels", [properties, width, width], initializer=identities
        )
        # Were the two alike, "left" and its inverse would reach every object of a dense graph
        # equally, and no gradient would lead an instruction to the word "left".
        diagonals = np.multiply.outer(_DIRECTION_SCALES, np.ones(width))
        if enrich:  # Each takes half of the components, so that an instruction can mute one.
            diagonals *= 2 * (np.arange(width) % 2 == [[0], [1]])
        unlike = keras.initializers.Constant(diagonals[:, None] * np.eye(width))
        self.relation_kernels = self.add_weight(
            "relation_kernels", [2, width, width], initializer=unlike
        )
        scale = keras.initializers.Constant(_STATE_SCALE if enrich else 1.0)
        self.state_score = self.add_weight("state_score", [width], initializer=scale)
        self.edge_score = self.add_weight("edge_score", [width], initializer="ones")
        if enrich:
            loop = keras.initializers.Constant(random_vector("<loop>", width))
            self.loop = self.add_weight("loop", [width], initializer=loop)
            half = keras.initializers.Constant(0.5)
            self.side_weight = self.add_weight("side_weight", [], initializer=half)

    def call(self, inputs: MachineInputs) -> Walk:
        scenes, instructions, _, alphabet = inputs
        facts, groups = scenes.states["facts"], len(self.vocabulary.groups)
        # R_i(j) P_j(c) for each fact c of each state: [states, facts, steps + 1].
        cells = tf.gather(alphabet.groups, facts)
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
        state_logits = tf.tensordot(relevance, self.state_score, 1)
        by_property = scenes.softmax(state_logits)

        edges = self._edge_vectors(alphabet)
        label_scores = self._score_labels(scenes, vectors, edges)
        if self.enrich:
            sides, layout_scores = Sides.of(scenes), self._score_layout(vectors, edges)
            layout_scores = tf.unstack(scenes.to_states(layout_scores), self.steps, axis=1)
        attention = scenes.softmax(tf.zeros_like(scenes.states["scene"], tf.float32))
        history, flows, walks = [], [], []
        for step, (p_s, scores, is_relation) in enumerate(
            zip(
                tf.unstack(by_property, self.steps, axis=1),
                tf.unstack(label_scores, self.steps, axis=1),
                tf.unstack(scenes.to_states(types[:, :-1, -1]), self.steps, axis=1),
                strict=True,
            )
        ):
            logits = scenes.walk(attention, scores)
            if self.enrich:
                sources = tf.concat([attention[:, None], sides.totals(attention)], axis=1)
                logits += tf.reduce_sum(sources * layout_scores[step], axis=1)
            p_r = scenes.softmax(logits)
            flows.append(scenes.flows(attention, scores, p_r))
            attention = is_relation * p_r + (1 - is_relation) * p_s
            history.append(attention)
            walks.append((logits, p_r))

        # m is linear in the concepts, so it is enough to add up the weight of each.
        batch, count = tf.shape(scenes.object_mask)[0], tf.size(alphabet.groups)
        read = tf.math.unsorted_segment_sum(
            attention[:, None] * tf.squeeze(read_weights, 2),
            count * scenes.states["scene"][:, None] + facts,
            batch * count,
        )

        def by_step(values: tf.Tensor) -> tf.Tensor:
            return tf.transpose(scenes.pad(values), [0, 2, 1])

        # For traces: what each property adds to the score of the attended states, or to m.
        worth = tf.matmul(projected, scenes.to_states(vectors * self.state_score), transpose_b=True)
        worth = tf.pad(worth, [[0, 0], [0, 0], [0, 1]], constant_values=1.0) * weights
        worth *= tf.stack([*history, attention], axis=1)[:, None]
        worth = tf.math.unsorted_segment_sum(worth, cells, batch * groups)
        worth = tf.transpose(tf.reshape(worth, [batch, groups, self.steps + 1]), [0, 2, 1])
        edge_logits, by_relation = (tf.stack(x, axis=1) for x in zip(*walks, strict=True))
        scores = state_logits, edge_logits, by_property, by_relation
        return Walk(
            readout=tf.reshape(read, [batch, count]) @ alphabet.concepts,
            objects=by_step(tf.stack(history, axis=1)),
            edges=tf.stack(flows, axis=1),
            words=instructions.attention,
            types=types,
            details={"scores": tf.stack(list(map(by_step, scores)), axis=3), "worth": worth},
        )

    def moves(self, walk: Walk, words: Sequence[str]) -> list[Move]:
        """A step is "relate" or "filter", whichever weighs more.

        With `enrich`, a step that keeps the attention where it was is a filter of the step before,
        and the first steps are left out while they rest on no word.
        """
        shares = walk.types[:-1, -1]
        relating, first = 0.5, 0
        if self.enrich:
            is_idle = walk.words[: self.steps - 1, len(words)] > 0.5
            relating, first = _MOSTLY, int(np.cumprod(is_idle).sum())
            walk = walk._replace(types=walk.details["worth"])
        operations = ["relate" if share > relating else "filter" for share in shares] + ["read"]
        moves = []
        for step, operation in enumerate(operations[first:], first):
            is_narrowing = self.enrich and step < self.steps and shares[step] > 1 - _MOSTLY
            follows = step > first and (operation != "filter" or is_narrowing)
            inputs = [step - first - 1] if follows else []
            used = words_from(walk.words[step].max() / 2, walk.words[step], words)
            moves.append(self._move(walk, step, operation, inputs, used))
        return moves

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"enrich": self.enrich}

    def _project(self, alphabet: Alphabet) -> tf.Tensor:
        """W_j c for each concept c of each property j. W_j s^j is a weighted sum of these."""
        sizes = [len(group) for group in self.vocabulary.groups.values()]
        *groups, relations, new = tf.split(alphabet.concepts, [*sizes, -1])
        kernels = tf.unstack(self.property_kernels)
        projected = [c @ w for c, w in zip(groups, kernels, strict=True)]
        if alphabet.concepts.shape[0] == sum(sizes):
            return tf.concat(projected, axis=0)
        own = tf.one_hot(alphabet.groups[sum(sizes) :], len(kernels))
        new = tf.einsum("nje,nj->ne", tf.einsum("nd,jde->nje", new, self.property_kernels), own)
        return tf.concat([*projected, relations, new], axis=0)

    def _edge_vectors(self, alphabet: Alphabet) -> tf.Tensor:
        """[concepts from the first relation on, 2, width] W_{L+1} e' of an edge and its inverse."""
        first = self._first_relation
        own = alphabet.concepts[first:]

        def gathered(pairs: Sequence[tuple[int, int]]) -> tf.Tensor:
            places = np.array([pair for pair in pairs if pair[0] >= first], np.int32) - first
            owners, others = places.reshape(-1, 2).T
            return tf.math.unsorted_segment_sum(tf.gather(own, others), owners, tf.shape(own)[0])

        forward, inverse = tf.unstack(self.relation_kernels)
        if not self.enrich or not self.vocabulary.converses:
            return tf.stack([own @ forward, own @ inverse], axis=1)
        held = own + gathered(self.vocabulary.implications)
        converse = gathered(self.vocabulary.converses)
        pair = held @ forward + converse @ inverse, held @ inverse + converse @ forward
        return tf.stack(pair, axis=1)

    def _score_labels(self, scenes: SceneGraphs, vectors: tf.Tensor, edges: tf.Tensor) -> tf.Tensor:
        """W_r · gamma_i(e), for each label and its inverse: [labels, steps, 2]."""
        choices = tf.gather(edges, tf.maximum(scenes.label_concepts - self._first_relation, 0))
        labels = tf.reduce_sum(scenes.label_probabilities[:, :, None, None] * choices, axis=1)
        vectors = tf.gather(vectors, scenes.label_scenes)
        scores = [self._score(vectors * x[:, None]) for x in tf.unstack(labels, 2, axis=1)]
        return tf.stack(scores, axis=2)

    def _score_layout(self, vectors: tf.Tensor, edges: tf.Tensor) -> tf.Tensor:
        """The same for a loop, and for the edges from the left and the right: [batch, steps, 3]."""
        relations = list(self.vocabulary.groups[RELATION])
        found = [[relations.index(word) for word in side if word in relations] for side in _SIDES]
        sides = [tf.zeros_like(self.loop)] * 2
        if all(found):
            left, right = (self.side_weight * edges[places[0]] for places in found)
            sides = [left[0] + right[1], right[0] + left[1]]
        return tf.stack([self._score(vectors * edge) for edge in (self.loop, *sides)], axis=2)

    def _score(self, products: tf.Tensor) -> tf.Tensor:
        return tf.tensordot(tf.nn.elu(products), self.edge_score, 1)

    @property
    def _first_relation(self) -> int:
        return len(self.vocabulary.concepts) - len(self.vocabulary.groups[RELATION])
