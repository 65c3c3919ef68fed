"""The encoder-decoder that turns a question into a series of instructions."""

from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from nsm_keras.keras2 import Layer, keras
from nsm_keras.language.concepts import Alphabet, TaggedWords
from nsm_keras.language.lstm import FusedLSTM

NEVER = -1e9  # The logit of what is masked out.


class Instructions(NamedTuple):
    """What the question tells a machine to do: one instruction a step, and one for the readout.

    Attributes:
        question: q, [batch, width].
        vectors: r, [batch, steps + 1, width].
        type_logits: Those of R, [batch, steps + 1, groups]; the last entry is for r'.
        attention: [batch, steps + 1, words]
        controls: The decoder's states, [batch, steps + 1, width].
        contexts: From `PhraseDecoder`, the encoder's states, [batch, words, width].
        phrases: From `PhraseDecoder`, the logit that a word is in a step's phrase,
            [batch, steps + 1, words].
    """

    question: tf.Tensor
    vectors: tf.Tensor
    type_logits: tf.Tensor
    attention: tf.Tensor
    controls: tf.Tensor
    contexts: tf.Tensor | None = None
    phrases: tf.Tensor | None = None


class Decoder(Layer):
    """A layer that maps `(TaggedWords, Alphabet)` to `Instructions`."""

    def __init__(self, *, width: int, steps: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.width, self.steps = width, steps
        self.decoder = FusedLSTM(units=width, name="decoder")

    def _unroll(self, question: tf.Tensor) -> tf.Tensor:
        states = self.decoder(tf.tile(question[None], [self.steps + 1, 1, 1]))
        return tf.transpose(states, [1, 0, 2])

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"width": self.width, "steps": self.steps}


@keras.utils.register_keras_serializable("nsm_keras")
class PublishedDecoder(Decoder):
    """An LSTM over V gives q, and one that is fed q gives h_i.

    Then r_i = softmax(h_i Vᵀ) V and R_i = softmax(r_iᵀ D).
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.encoder = FusedLSTM(units=self.width, name="encoder")

    def call(self, inputs: tuple[TaggedWords, Alphabet]) -> Instructions:
        words, alphabet = inputs
        states = self.encoder(tf.gather(words.content, tf.transpose(words.places)))
        question = _at_last_word(states, words)
        controls = self._unroll(question)
        content = tf.gather(words.content, words.places)
        attention = _attend(tf.matmul(controls, content, transpose_b=True), words)
        vectors = attention @ content
        return Instructions(question, vectors, _types(vectors, alphabet), attention, controls)


@keras.utils.register_keras_serializable("nsm_keras")
class PhraseDecoder(Decoder):
    """Attends to words by their place in the question's structure, not by what they mean.

    The encoder reads, in both directions, "what ATTR is the OBJ REL the OBJ" (the slide "Abstract
    Decoder"), and learns where phrases end. English names its goal first and its starting point
    last, so the last step leans towards the first phrase, the step before it towards the second,
    and so on. The encoder can move any word to another phrase, and the decoder can overrule it.
    """

    def __init__(self, *, goal_steps: int = 1, gains: bool = False, **kwargs: Any) -> None:
        """Builds the layers.

        Args:
            goal_steps: The number of last steps that lean towards the first phrase.
            gains: Whether a word's context scales each component of its vector, which lets "not"
                turn it round, and lets the grammar choose a relation's direction.
            **kwargs: The `width`, the `steps`, and Keras's arguments.
        """
        super().__init__(**kwargs)
        self.goal_steps, self.gains = goal_steps, gains
        width, dense = self.width, keras.layers.Dense
        self.encoder = FusedLSTM(units=width - width // 2, name="encoder")
        self.backward_encoder = FusedLSTM(units=width // 2, name="backward_encoder")
        # Starting from zero, these leave the first attention to the order of the words alone.
        self.to_places = dense(5, kernel_initializer="zeros", name="to_places")
        self.to_query = dense(width, kernel_initializer="zeros", name="to_query")
        self.to_offset = dense(width, kernel_initializer="zeros", name="to_offset")
        self.to_control = dense(width, "elu", name="to_control")
        self.focus = self.add_weight("focus", [2], initializer="zeros")
        if gains:
            self.to_gains = dense(width, kernel_initializer="zeros", name="to_gains")

    def build(self, shapes: tuple[TaggedWords, Alphabet]) -> None:
        groups = Alphabet(*shapes[1]).properties[0]
        self.to_types = keras.layers.Dense(groups, kernel_initializer="zeros", name="to_types")

    def call(self, inputs: tuple[TaggedWords, Alphabet]) -> Instructions:
        words, alphabet = inputs
        structure = tf.gather(words.structure, tf.transpose(words.places))
        forward = self.encoder(structure)
        backward = tf.reverse(self.backward_encoder(tf.reverse(structure, [0])), [0])
        question = tf.concat([_at_last_word(forward, words), backward[0]], axis=1)
        contexts = tf.transpose(tf.concat([forward, backward], axis=2), [1, 0, 2])
        controls = self._unroll(question)

        places = tf.unstack(self.to_places(contexts), axis=2)
        boundary, is_goal, shift, attention_shift, salience = places
        phrase = tf.cumsum(tf.sigmoid(2 * boundary - 2), axis=1)  # At first, eight words long.
        phrase *= tf.sigmoid(3 - 2 * is_goal)  # "There is a cube; *what ball* is behind it?"
        focus = 3 * tf.exp(self.focus)
        phrases = focus[0] * self._nearness(phrase + shift / 2 - 0.4)
        # The words that link two phrases, and say what a step does, come a little later.
        logits = focus[1] * self._nearness(phrase + attention_shift / 2 - 0.7)
        logits += salience[:, None] * self._is_step()
        logits += tf.matmul(self.to_query(controls), contexts, transpose_b=True) / 2
        attention = _attend(logits, words)

        content = tf.gather(words.content, words.places)
        vectors = attention @ content
        controls = self.to_control(tf.concat([controls, attention @ contexts, vectors], axis=2))
        # The divisors keep R from saturating before the machine has learnt to use it.
        types = _types(vectors, alphabet) / 3 + self.to_types(controls) / 2
        if self.gains:
            vectors += attention @ (self.to_gains(contexts) * content)
        vectors += self.to_offset(controls) / 4
        return Instructions(question, vectors, types, attention, controls, contexts, phrases)

    def _nearness(self, phrase: tf.Tensor) -> tf.Tensor:
        """Minus a smooth distance from [batch, words] to each step's phrase; 0 for the readout."""
        own = (self.steps - self.goal_steps - np.arange(self.steps + 1, dtype=np.float32))[:, None]
        own = own.clip(0)
        return self._is_step() * (0.5 - tf.sqrt(tf.square(phrase[:, None] - own) + 0.25))

    def _is_step(self) -> np.ndarray:
        return np.array([[1]] * self.steps + [[0]], np.float32)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"goal_steps": self.goal_steps, "gains": self.gains}


def _at_last_word(states: tf.Tensor, words: TaggedWords) -> tf.Tensor:
    last = tf.reduce_sum(tf.cast(words.mask, tf.int32), axis=1) - 1
    return tf.gather_nd(states, tf.stack([last, tf.range(tf.size(last))], axis=1))


def _attend(logits: tf.Tensor, words: TaggedWords) -> tf.Tensor:
    return tf.nn.softmax(tf.where(words.mask[:, None], logits, NEVER))


def _types(vectors: tf.Tensor, alphabet: Alphabet) -> tf.Tensor:
    return tf.einsum("btd,jd->btj", vectors, alphabet.properties)
