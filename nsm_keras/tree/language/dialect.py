"""Learns what words mean in one user's data: that "shiny" is metal there, or "ecru" a colour."""

import collections
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from alignnet_io.scenes import Scene, probabilities
from alignnet_io.scenes.ontology import normalize
from alignnet_io.scenes.parses import PROPERTIES
from alignnet_io.scenes.thesaurus import KINDS
from nsm_keras.data.examples import Example
from nsm_keras.data.text import table
from nsm_keras.keras2 import Layer
from nsm_keras.tree.language.lexicon import ATTRIBUTE, Lexicon, Meanings

# The weights are multiplied by this, so that at the reader's gentle learning rate a mismatch can
# become a match within a hundred steps.
_GAIN = 400.0
_WORDS = 300  # This many of the commonest labels, and of the commonest words, may change.
_DOUBT = 1e-4  # Of a type that the thesaurus gives or denies.
_LEARNT = 3.0  # A correction of this many logits says that a word has come to mean a label.


class Dialect(Layer):
    """A correction, at first zero, for each pair of the user's words and their synonyms."""

    def __init__(self, *, words: Sequence[str], lexicon: Lexicon, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        keys: list[bytes] = []
        self._topics = np.zeros([1, len(PROPERTIES)], np.float32)
        if words:
            kinds = tf.tile(tf.range(len(KINDS)), [len(words)])
            meanings = lexicon(tf.repeat(list(words), len(KINDS)), kinds, mend=False)
            keys = list(meanings.synonyms.numpy())
            self._topics = meanings.topics[kinds == ATTRIBUTE].numpy()
        # One row a word, whatever its kind. Synonyms use the row of the first.
        self._rows = table({key: i // len(KINDS) for i, key in reversed(list(enumerate(keys)))})
        size = max(1, len(words))
        self.matches = self.add_weight("matches", [size, size], initializer="zeros")
        self.types = self.add_weight("types", [size, len(PROPERTIES)], initializer="zeros")

    def call(self, inputs: tuple[Meanings, Meanings]) -> tuple[tf.Tensor, Meanings, Meanings]:
        """What to add to the matcher's logits [phrases, labels], and both meanings, corrected."""
        phrases, labels = inputs
        ours, theirs = (self._rows.lookup(texts.synonyms) + 1 for texts in inputs)
        matches = tf.gather(tf.pad(_GAIN * self.matches, [[1, 0], [1, 0]]), ours)
        # Where "shiny" has come to mean metal, it speaks of the material.
        borrowed = tf.cast(matches[:, 1:] > _LEARNT, tf.float32) @ self._topics
        phrases = phrases._replace(topics=tf.minimum(phrases.topics + borrowed, 1.0))
        labels = labels._replace(types=self._corrected(labels.types, theirs))
        return tf.gather(matches, theirs, axis=1), phrases, labels

    def _corrected(self, types: tf.Tensor, rows: tf.Tensor) -> tf.Tensor:
        """[labels, properties] the thesaurus's types, with the learnt logits added."""
        known = tf.clip_by_value(types, _DOUBT, 1 - _DOUBT)
        learnt = tf.gather(tf.pad(_GAIN * self.types, [[1, 0], [0, 0]]), rows)
        types = tf.sigmoid(tf.math.log(known / (1 - known)) + learnt)
        # The doubt is there for the gradient alone. Left in, it would make any label an answer.
        return types - tf.stop_gradient(tf.where(types < 2 * _DOUBT, types, 0.0))


def commonest_words(examples: Sequence[Example]) -> list[str]:
    """The labels of the examples' scenes, and the words of their questions, for a `Dialect`."""
    scenes = {id(example.scene): example.scene for example in examples}.values()
    labels = collections.Counter(label for scene in scenes for label in _labels(scene))
    words = collections.Counter(w for e in examples for w in normalize(e.question).split())
    return list({w: None for counts in (labels, words) for w, _ in counts.most_common(_WORDS)})


def _labels(scene: Scene) -> Iterator[str]:
    labels = [label for item in scene.objects for label in (item.name, item.attributes)]
    for label in (*labels, *(edge.name for edge in scene.relations)):
        yield from probabilities(label)
