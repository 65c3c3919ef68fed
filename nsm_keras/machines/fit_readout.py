"""A readout for the published machine that can tell when nothing fitted, and name any concept."""

from typing import Any, NamedTuple

import tensorflow as tf

from nsm_keras.data.graph import SceneGraphs
from nsm_keras.keras2 import Layer, keras
from nsm_keras.language.concepts import LENGTH, Alphabet, TaggedWords
from nsm_keras.language.instructions import NEVER, Instructions
from nsm_keras.language.lstm import FusedLSTM
from nsm_keras.machines.facts import Facts
from nsm_keras.machines.machine import Walk

_UNITS, _WORD_FEATURES = 64, 12
_FOCUS = 4.0  # The power of p that the readout starts with.
_MATCH_COSINE, _MATCH_SLOPE = 0.6, 15.0  # Where, and how steeply, a word starts to match.
_LEAST_FIT, _LEAST_READ = 0.02, 1e-3  # These keep the logarithms finite.


class Reading(NamedTuple):
    """What a walk found.

    Attributes:
        summary: Of how well each step fitted, [batch, features].
        focus: The attention after each step, sharpened, [batch, steps, objects].
        concepts: Σ_s focus_N(s) R_N(j) P_j(c) for each concept c of each j, [batch, concepts].
    """

    summary: tf.Tensor
    focus: tf.Tensor
    concepts: tf.Tensor


class FitReadout(Layer):
    """Maps `(SceneGraphs, Instructions, TaggedWords, Alphabet, Walk)` to a `Reading`.

    A softmax always attends to something, so m cannot say that nothing fitted. This layer measures
    the objects that each step ends on: how well the step's words match their facts, their scores
    before the softmax, their place, and what they share with the last step's. An LSTM reads those
    measures step by step. It sees the scene through the machine's attention alone.
    """

    def __init__(self, *, width: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.width, dense = width, keras.layers.Dense
        self.matching = self.add_weight("matching", [2], initializer="zeros")
        self.to_power = dense(1, kernel_initializer="zeros", name="to_power")
        self.to_roles = dense(3 * _WORD_FEATURES, name="to_roles")
        self.to_purpose = dense(_WORD_FEATURES, name="to_purpose")
        self.to_step = dense(_UNITS, "elu", name="to_step")
        self.reader = FusedLSTM(units=_UNITS, name="step_reader")

    def call(
        self, inputs: tuple[SceneGraphs, Instructions, TaggedWords, Alphabet, Walk]
    ) -> Reading:
        scenes, instructions, words, alphabet, walk = inputs
        power = _FOCUS * tf.exp(self.to_power(instructions.controls[:, :-1]) / 4)
        mask = scenes.object_mask[:, None]
        focus = tf.nn.softmax(tf.where(mask, power * tf.math.log(walk.objects + 1e-6), NEVER))
        focus *= tf.cast(mask, tf.float32)
        rows = tf.concat([focus, focus[:, -1:]], axis=1)  # The readout stays on the last objects.

        facts = Facts.of(scenes, alphabet.groups)
        asked = tf.gather_nd(walk.types[:, -1], tf.stack([facts.scenes, facts.groups], axis=1))
        read = asked * facts.held_by(tf.gather_nd(focus[:, -1], scenes.places))
        measures = [
            self._word_fits(scenes, facts, instructions, words, alphabet, rows),
            rows @ _looks(scenes, facts, read),
            _step_fits(walk, focus),
            walk.types[:, :, -1:],
            self.to_purpose(instructions.controls),
        ]
        steps = self.to_step(tf.concat(measures, axis=2))
        summary = tf.concat([self.reader(tf.transpose(steps, [1, 0, 2]))[-1], steps[:, -1]], 1)
        shape = [facts.batch, tf.size(alphabet.groups)]
        concepts = tf.scatter_nd(tf.stack([facts.scenes, facts.concepts], axis=1), read, shape)
        return Reading(summary, focus, concepts)

    def _word_fits(
        self,
        scenes: SceneGraphs,
        facts: Facts,
        instructions: Instructions,
        words: TaggedWords,
        alphabet: Alphabet,
        focus: tf.Tensor,
    ) -> tf.Tensor:
        """[batch, steps + 1, features] how far each step's words hold of its objects.

        A word's context says what its fit means, as after "not".
        """
        distinct, places = tf.unique(facts.concepts)
        vectors = (tf.gather(alphabet.concepts, distinct), words.content)
        cosines = tf.matmul(*(tf.math.l2_normalize(x, 1, 1e-4) for x in vectors), transpose_b=True)
        slope, shift = _MATCH_SLOPE * tf.exp(self.matching[0]), self.matching[1] / 4
        matches = tf.sigmoid(slope * (cosines - _MATCH_COSINE - shift))
        cells = places[:, None] * tf.shape(cosines)[1] + tf.gather(words.places, facts.scenes)
        of_values = tf.gather(tf.reshape(matches, [-1]), cells)
        holds = tf.einsum("sf,sfw->sw", facts.probabilities, tf.gather(of_values, facts.values))
        fits = focus @ scenes.pad(tf.minimum(holds, 1.0))
        forms = [2 * fits - 1, tf.math.log(fits + _LEAST_FIT) / 2 + 1, tf.ones_like(fits)]
        forms = [instructions.attention * form for form in forms]
        roles = tf.split(self.to_roles(_contexts(instructions, words)), 3, axis=2)
        plain = [tf.reduce_sum(form, axis=2, keepdims=True) for form in forms[:2]]
        return tf.concat([*plain, tf.concat(forms, axis=2) @ tf.concat(roles, axis=1)], axis=2)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"width": self.width}


class ConceptScorer(Layer):
    """Scores every concept as the answer, by its vector, so that no answer needs its own weights.

    Maps `(hidden [batch, features], Reading, Instructions, TaggedWords, Alphabet)` to the logits
    [batch, concepts]. Each is a log(1 + read(c) / ε) + (b + Σ_w g_w v_w) · c, where the
    classifier's hidden layer gives a, b and the gates g, which can copy an option of the question.
    """

    def __init__(self, *, width: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.width, dense = width, keras.layers.Dense
        self.to_trust = dense(1, kernel_initializer="zeros", name="to_trust")
        self.to_prior = dense(width, kernel_initializer="zeros", name="to_prior")
        self.to_wish = dense(_WORD_FEATURES, kernel_initializer="zeros", name="to_wish")
        self.to_offer = dense(_WORD_FEATURES, name="to_offer")

    def call(
        self, inputs: tuple[tf.Tensor, Reading, Instructions, TaggedWords, Alphabet]
    ) -> tf.Tensor:
        hidden, reading, instructions, words, alphabet = inputs
        offers = self.to_offer(_contexts(instructions, words))
        gates = tf.matmul(self.to_wish(hidden)[:, None], offers, transpose_b=True)
        copied = (gates @ tf.gather(words.content, words.places))[:, 0]
        query = (self.to_prior(hidden) + copied) / LENGTH
        trust = 2 * tf.nn.softplus(self.to_trust(hidden) / 4 + 0.5)
        evidence = trust * tf.math.log1p(reading.concepts / _LEAST_READ)
        return evidence + tf.matmul(query, tf.stop_gradient(alphabet.concepts), transpose_b=True)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"width": self.width}


def _contexts(instructions: Instructions, words: TaggedWords) -> tf.Tensor:
    """[batch, words, width] what the decoder made of each word, or else the word itself."""
    if instructions.contexts is None:
        return tf.gather(words.content, words.places)
    return instructions.contexts


def _looks(scenes: SceneGraphs, facts: Facts, read: tf.Tensor) -> tf.Tensor:
    """[batch, objects, 5] what each shares with `read` [values], how sure it is, and its place."""
    sureness = facts.holders(tf.cast(facts.groups == 0, tf.float32))
    boxes = scenes.states["box"]
    has_box = tf.cast(tf.reduce_any(boxes != 0, axis=1), tf.float32)
    x, y = tf.unstack(2 * (boxes[:, :2] + boxes[:, 2:] - 1) * has_box[:, None], 2, axis=1)
    return scenes.pad(tf.stack([3 * facts.holders(read), sureness, has_box, x, y], axis=1))


def _step_fits(walk: Walk, focus: tf.Tensor) -> tf.Tensor:
    """[batch, steps + 1, 8] each step's scores and softmaxes, at its objects and those before."""
    scores = walk.details["scores"]
    before = tf.pad(focus[:, :-1], [[0, 0], [1, 0], [0, 0]])
    means = tf.stack([focus, before], axis=2) @ scores
    fits = tf.concat([tf.asinh(means[..., :2] / 2), 2 * means[..., 2:]], axis=3)
    return tf.pad(tf.concat(tf.unstack(fits, 2, axis=2), axis=2), [[0, 0], [0, 1], [0, 0]])
