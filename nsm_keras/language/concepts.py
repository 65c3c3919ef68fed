"""The embedded alphabet, and the tagger that translates words into it."""

import zlib
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from nsm_keras.keras2 import Layer, keras
from nsm_keras.language.vocabulary import RELATION, Vocabulary

# With vectors this long, a word's own concept outweighs thousands of others in the tagger.
LENGTH = 12**0.5
# These say nothing about a concept of several words, such as "to the left of".
_FILLERS = frozenset(("a", "an", "the", "to", "of"))


class Alphabet(NamedTuple):
    """The embeddings that the machines read.

    Attributes:
        concepts: C, [concepts, width].
        properties: D, [groups, width]; the last is the group of relations.
        groups: [concepts] the group of each.
    """

    concepts: tf.Tensor
    properties: tf.Tensor
    groups: tf.Tensor


class TaggedWords(NamedTuple):
    """A batch of questions in the machine's alphabet. Each distinct word is held once.

    Attributes:
        places: [batch, words], the row of each word in the tables below.
        mask: [batch, words]
        ids: [distinct]
        content: V, [distinct, width]. Padding is zero.
        structure: The same with each concept replaced by its group: "what ATTR is the OBJ".
    """

    places: tf.Tensor
    mask: tf.Tensor
    ids: tf.Tensor
    content: tf.Tensor
    structure: tf.Tensor


@keras.utils.register_keras_serializable("nsm_keras")
class ConceptTagger(Layer):
    """Owns all embeddings, and replaces each word by the concepts that it resembles.

    P_i = softmax(w_iᵀ W [C; c']) and v_i = P_i(c') w_i + Σ_c P_i(c) c, where c' stands for "no
    concept". Maps word ids [batch, words] to `(TaggedWords, Alphabet)`.
    """

    def __init__(
        self,
        *,
        vocabulary: Vocabulary | Mapping[str, Any],
        width: int,
        tag: bool = True,
        **kwargs: Any,
    ) -> None:
        """With `tag` off, v_i = w_i."""
        super().__init__(**kwargs)
        self.vocabulary, self.width, self.tag = Vocabulary.of(vocabulary), width, tag
        self.words = self.add_weight("words", [len(self.vocabulary.words), width])
        self.concepts = self.add_weight("concepts", [len(self.vocabulary.concepts), width])
        self.properties = self.add_weight("properties", [len(self.vocabulary.groups), width])
        if tag:
            self.default = self.add_weight("default", [1, width])
            self.similarity = self.add_weight("similarity", [width, width], initializer="identity")
        self.start_from({})

    def start_from(self, word_vectors: Mapping[str, np.ndarray]) -> None:
        """Resets the embeddings, so that a word and its concept start from the same vector.

        Args:
            word_vectors: Pretrained vectors, of which only the direction is used. Other words
                get a random one that depends only on their spelling.
        """
        vocabulary = self.vocabulary
        # Like pretrained vectors, those of one group start with something in common.
        kinds: dict[str, str] = {}
        for group, members in vocabulary.groups.items():
            for content in map(content_words, members):
                for word in content if len(content) == 1 or group == RELATION else ():
                    kinds.setdefault(word, group)
        vectors: dict[str, np.ndarray] = {}
        for word in sorted(vocabulary.words, key=len):
            vector = word_vectors.get(word)
            if vector is None:
                vector = self._random(word)
                stem = word.removesuffix("s")
                stem = stem if stem in vectors else word.removesuffix("es")
                if len(stem) > 2 and stem in vectors:  # A plural starts near its singular.
                    vector = vector + 2 * vectors[stem]
                elif word in kinds:
                    vector = vector + 0.45 * sum(map(self._random, kinds[word].split()))
            elif np.shape(vector) != (self.width,):
                raise ValueError(
                    f"The vector of {word!r} has shape {np.shape(vector)}, but the model's width "
                    f"is {self.width}."
                )
            vectors[word] = _rescale(vector)

        def phrase(text: str) -> np.ndarray:
            return _rescale(sum(vectors.get(w, self._random(w)) for w in content_words(text)))

        concepts = np.stack([phrase(concept) for concept in vocabulary.concepts])
        words = np.stack([vectors[word] for word in vocabulary.words])
        self.concepts.assign(concepts)
        self.properties.assign(np.stack([phrase(group) for group in vocabulary.groups]))
        if self.tag:
            # A word that is like no concept leans towards c', or the tagger would blur it.
            default = self._random("<default>")
            plain = (words @ concepts.T).max(axis=1, keepdims=True) < 0.65 * LENGTH**2
            words = words + 0.7 * plain * default
            self.default.assign(default[None])
        self.words.assign(words)

    def _random(self, word: str) -> np.ndarray:
        return random_vector(word, self.width)

    def call(self, words: tf.Tensor) -> tuple[TaggedWords, Alphabet]:
        # Reading a table whole keeps its gradient dense, which Adam applies far faster.
        tables = dense_gradient(self.concepts), dense_gradient(self.properties)
        alphabet = Alphabet(*tables, tf.constant(self.vocabulary.concept_groups))
        distinct, places = tf.unique(tf.reshape(words, [-1]))  # Tags ignore a word's context.
        content = structure = tf.gather(dense_gradient(self.words), distinct)
        if self.tag:
            targets = tf.concat([alphabet.concepts, self.default], axis=0)
            tags = tf.nn.softmax(tf.matmul(content @ self.similarity, targets, transpose_b=True))
            groups = tf.gather(alphabet.properties, alphabet.groups)
            kept = tags[:, -1:] * content
            content = kept + tags[:, :-1] @ alphabet.concepts
            structure = kept + tags[:, :-1] @ groups
        places = tf.reshape(places, tf.shape(words))
        real = tf.cast(distinct > 0, tf.float32)[:, None]
        return TaggedWords(places, words > 0, distinct, real * content, real * structure), alphabet

    def get_config(self) -> dict[str, Any]:
        own = {"vocabulary": self.vocabulary.to_dict(), "width": self.width, "tag": self.tag}
        return super().get_config() | own


def dense_gradient(variable: tf.Variable) -> tf.Tensor:
    """The variable's value, through an op that turns the gradient of a gather into a tensor."""
    return tf.reshape(variable, variable.shape)


def random_vector(word: str, width: int) -> np.ndarray:
    """A vector of the usual length, which depends only on the word's spelling."""
    return _rescale(np.random.default_rng(zlib.crc32(word.encode())).normal(size=width))


def content_words(text: str) -> list[str]:
    """The words that say what a concept of several means."""
    return [word for word in text.split() if word not in _FILLERS] or text.split()


def _rescale(vector: Any) -> np.ndarray:
    return (LENGTH * vector / max(float(np.linalg.norm(vector)), 1e-9)).astype(np.float32)
