"""Reads a question: gives each word an operation, and points it at the word that it serves.

Nothing depends on a word's place in the sentence, only on its neighbours and on the distance to
its parent. A phrase is therefore read alike wherever it stands.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import tensorflow as tf

from alignnet_io.scenes.parses import ROOT_ROLES
from nsm_keras.data.text import table
from nsm_keras.keras2 import Layer, keras
from nsm_keras.language.lstm import FusedLSTM
from nsm_keras.tree.language.instruction_set import SKIP, InstructionSet
from nsm_keras.tree.language.lexicon import Words

FLAGS = ("negated", "definite", "alternative")
EXCLUDED = -1e9  # The logit of what cannot be chosen.

_LISTED_FEATURES = 12
_ENDING_LETTERS, _ENDING_BUCKETS, _ENDING_WIDTH = 2, 512, 16
_POINTER_WIDTH = 64
_REACH = 10  # Distances beyond this many words are not told apart.
# In training, the shares of words that lose their vector, and their entry in the thesaurus, so
# that the reader learns to place unknown words by their neighbours.
_UNKNOWN_SHARE, _UNLISTED_SHARE = 0.06, 0.15
_VECTOR_NOISE = 0.4  # Relative to a vector's length: about the distance between two synonyms.


class Reading(NamedTuple):
    """The reader's logits, over the names of its `InstructionSet`.

    Attributes:
        tags: [batch, words, tags]
        arguments: [batch, words, arguments]
        flags: [batch, words, FLAGS]
        parents: [batch, words, ROOT_ROLES + words]
        readout: [batch, readouts]
        argument: [batch, arguments], the readout's.
    """

    tags: tf.Tensor
    arguments: tf.Tensor
    flags: tf.Tensor
    parents: tf.Tensor
    readout: tf.Tensor
    argument: tf.Tensor


class Reader(Layer):
    """A two-way LSTM with a biaffine pointer, as in dependency parsing."""

    def __init__(
        self,
        *,
        instructions: InstructionSet,
        words: Sequence[str],
        vector_width: int,
        units: int,
        depth: int,
        **kwargs: Any,
    ) -> None:
        """`words` get an embedding of their own. All others are read by their vectors."""
        super().__init__(**kwargs)
        self._ids = table({word: place for place, word in enumerate(words)})
        self.words = self.add_weight("words", [len(words) + 1, units], initializer="random_normal")
        self.endings = self.add_weight("endings", [_ENDING_BUCKETS, _ENDING_WIDTH])
        features = vector_width + _LISTED_FEATURES + _ENDING_WIDTH
        self.entry = _built(keras.layers.Dense(units, name="entry"), features)
        self.lstms = [
            _built(FusedLSTM(units=units, name=f"{way}_{level}"), 2 * units if level else units)
            for level in range(depth)
            for way in ("forward", "backward")
        ]
        tags, arguments = len(instructions.tags), len(instructions.arguments)
        self._skip = instructions.tags.index(SKIP)
        self._sizes = [tags, arguments, len(FLAGS), len(ROOT_ROLES), 2 * _REACH + 1]
        self._sizes += [_POINTER_WIDTH] * 2
        self._summary_sizes = [len(instructions.readouts), arguments]
        self.hidden = _built(keras.layers.Dense(2 * units, "relu", name="hidden"), 2 * units)
        self.heads = _built(keras.layers.Dense(sum(self._sizes), name="heads"), 2 * units)
        summary = keras.layers.Dense(sum(self._summary_sizes), name="summary")
        self.summary = _built(summary, 2 * units)

    def call(self, question: Words, training: bool = False) -> Reading:
        mask = tf.not_equal(question.words, "")
        hidden = self.hidden(self._in_context(self._embed(question, training), mask))
        heads = tf.split(self.heads(hidden), list(self._sizes), axis=2)
        tags, arguments, flags, roots, by_distance, child, parent = heads
        tags = tf.where(
            mask[:, :, None], tags, tf.one_hot(self._skip, tags.shape[2], 0.0, EXCLUDED)
        )
        parents = tf.concat([roots, _pointers(child, parent, by_distance, mask)], axis=2)
        pooled = tf.reduce_max(hidden * tf.cast(mask, tf.float32)[:, :, None], axis=1)
        readout, argument = tf.split(self.summary(pooled), list(self._summary_sizes), axis=1)
        return Reading(tags, arguments, flags, parents, readout, argument)

    def _in_context(self, embedded: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
        """The states of the LSTM's last layer: [batch, words, 2 * units]."""
        lengths = tf.reduce_sum(tf.cast(mask, tf.int32), axis=1)
        states = tf.transpose(embedded, [1, 0, 2])
        for level in range(0, len(self.lstms), 2):
            backward = self.lstms[level + 1](tf.reverse_sequence(states, lengths, 0, 1))
            both = [self.lstms[level](states), tf.reverse_sequence(backward, lengths, 0, 1)]
            states = tf.concat(both, axis=2) + (states if level else 0.0)
        return tf.transpose(states, [1, 0, 2])

    def _embed(self, question: Words, training: bool) -> tf.Tensor:
        words, vectors, listed = question
        ids = self._ids.lookup(words) + 1
        scale = vectors.shape[2] ** 0.5
        if training:
            draws = tf.random.uniform(tf.shape(words))
            # A word with an embedding of its own is seldom one that a user could lack.
            is_known = draws >= tf.where(ids > 0, _UNKNOWN_SHARE / 10, _UNKNOWN_SHARE)
            noise = tf.random.normal(tf.shape(vectors), stddev=_VECTOR_NOISE / scale)
            vectors = (vectors + noise) * tf.cast(is_known, tf.float32)[:, :, None]
            listed *= tf.cast(draws >= _UNLISTED_SHARE, tf.float32)[:, :, None]
            ids = tf.where(is_known, ids, 0)
        start = tf.maximum(tf.strings.length(words) - _ENDING_LETTERS, 0)
        endings = tf.strings.substr(words, start, tf.fill(tf.shape(start), _ENDING_LETTERS))
        endings = tf.strings.to_hash_bucket_fast(endings, _ENDING_BUCKETS)
        features = [vectors * scale / 2, listed, _rows(self.endings, endings)]
        return self.entry(tf.concat(features, axis=2)) + _rows(self.words, ids) * 4


def _pointers(
    child: tf.Tensor, parent: tf.Tensor, by_distance: tf.Tensor, mask: tf.Tensor
) -> tf.Tensor:
    """[batch, words, words] the logit that word i serves word j: a product, plus one for j - i."""
    places = tf.range(tf.shape(mask)[1])
    offsets = places[None] - places[:, None]
    distances = tf.one_hot(tf.clip_by_value(offsets, -_REACH, _REACH) + _REACH, 2 * _REACH + 1)
    logits = tf.matmul(child, parent, transpose_b=True) / _POINTER_WIDTH**0.25
    logits += tf.einsum("bcd,cpd->bcp", by_distance, distances)
    return tf.where(mask[:, None] & (offsets != 0), logits, EXCLUDED)


def _rows(weights: tf.Variable, ids: tf.Tensor) -> tf.Tensor:
    """Gathers with a dense gradient, which is the faster for a small table."""
    return tf.gather(weights * 1.0, ids)


def _built(layer: keras.layers.Layer, width: int) -> keras.layers.Layer:
    with tf.name_scope(layer.name):
        layer.build(tf.TensorShape([None, None, width]))
    layer.built = True
    layer.input_spec = None
    return layer
