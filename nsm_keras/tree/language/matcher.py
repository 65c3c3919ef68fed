"""Learns whether a question's phrase describes what has a scene's label."""

from typing import Any, NamedTuple

import tensorflow as tf

from alignnet_io.scenes.thesaurus import KINDS
from nsm_keras.keras2 import Layer
from nsm_keras.tree.language.lexicon import MAX_LABEL_WORDS, Meanings

_UNITS = 48
_PAIR_FEATURES, _TEXT_FEATURES = 15, 8


class Matches(NamedTuple):
    """Some phrases of questions, compared with some labels of scenes.

    Attributes:
        phrases: What they mean, like `labels`.
        describes: [phrases, labels, 2] the probability that a phrase holds of what has a label,
            and of what has its converse.
        is_kind_of: [phrases, labels, 2] what `broader` gives.
        phrase_is_answer: [phrases] whether the data that the model was tuned on has it as one.
        label_is_answer: [labels] likewise.
    """

    phrases: Meanings
    labels: Meanings
    describes: tf.Tensor
    is_kind_of: tf.Tensor
    phrase_is_answer: tf.Tensor
    label_is_answer: tf.Tensor


class Matcher(Layer):
    """Scores every phrase against every label.

    A cosine alone cannot do it: "large" is as close to "small" as to "big". So a small network
    weighs the cosines, the spelling, and the places of the two in the thesaurus. It sees no word's
    identity, so it works for words that it never met.
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.pair = self.add_weight("pair", [_PAIR_FEATURES, _UNITS])
        self.phrase = self.add_weight("phrase", [_TEXT_FEATURES, _UNITS])
        self.label = self.add_weight("label", [_TEXT_FEATURES, _UNITS])
        self.hidden = self.add_weight("hidden", [_UNITS, _UNITS])
        self.bias = self.add_weight("bias", [_UNITS], initializer="zeros")
        self.score = self.add_weight("score", [_UNITS, 2])

    def call(self, inputs: tuple[Meanings, Meanings]) -> tf.Tensor:
        """Logits [phrases, labels, 2]: that it describes the label, and the label's converse."""
        phrases, labels = inputs
        hidden = tf.tensordot(_pair_features(phrases, labels), self.pair, 1)
        hidden += (_text_features(phrases) @ self.phrase)[:, None]
        hidden += _text_features(labels) @ self.label
        hidden = tf.nn.relu(tf.tensordot(tf.nn.relu(hidden), self.hidden, 1) + self.bias)
        return tf.tensordot(hidden, self.score, 1)


def broader(phrases: Meanings, labels: Meanings) -> tf.Tensor:
    """[phrases, labels, 2] whether a phrase is a kind of the label, and of its converse."""
    kinds = [_products(x, labels.senses) for x in (phrases.implied, phrases.reverse)]
    return tf.minimum(tf.stack(kinds, axis=2), 1.0)


def _products(a: tf.Tensor, b: tf.Tensor) -> tf.Tensor:
    return tf.matmul(a, b, transpose_b=True)


def _text_features(texts: Meanings) -> tf.Tensor:
    return tf.concat([texts.evidence, tf.one_hot(texts.kinds, len(KINDS))], axis=1)


def _pair_features(phrases: Meanings, labels: Meanings) -> tf.Tensor:
    """[phrases, labels, features], each from 0 to 1 or a cosine."""
    ours, theirs = phrases.stems[:, None], labels.stems[None]
    ours_found: list[tf.Tensor] = []
    theirs_found: list[tf.Tensor] = []
    for place in range(MAX_LABEL_WORDS):
        for found, one, other in ((ours_found, ours, theirs), (theirs_found, theirs, ours)):
            word = one[:, :, place : place + 1]
            found.append(tf.cast(tf.reduce_any((word == other) & (word > 0), axis=2), tf.float32))
    lengths = [tf.maximum(tf.math.count_nonzero(x, 2, dtype=tf.float32), 1) for x in (ours, theirs)]
    features = [
        _products(phrases.senses, labels.implied),  # The label is a kind of the phrase.
        _products(phrases.implied, labels.senses),  # The phrase is a kind of the label.
        _products(phrases.senses, labels.reverse),
        _products(phrases.reverse, labels.senses),
        _products(*(tf.math.l2_normalize(x.implied, 1) for x in (phrases, labels))),
        *(_products(phrases.vectors[:, i], labels.vectors[:, i]) for i in range(3)),
        _products(phrases.trigrams, labels.trigrams),
        (phrases.key[:, None] == labels.key) | (phrases.typed_key[:, None] == labels.key),
        ours[:, :, 0] == theirs[:, :, 0],
        tf.add_n(ours_found) / lengths[0],
        tf.add_n(theirs_found) / lengths[1],
        phrases.kinds[:, None] == labels.kinds,
        (phrases.typed_key[:, None] == labels.key) & (phrases.kinds[:, None] == labels.kinds),
    ]
    return tf.minimum(tf.stack([tf.cast(x, tf.float32) for x in features], axis=2), 1.0)
