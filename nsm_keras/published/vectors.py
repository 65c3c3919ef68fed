"""The fixed word vectors of an open vocabulary: pretrained ones, fitted to a thesaurus.

Pretrained vectors put "black" as near to "white" as "big" to "large". So each concept's vector is
half its word's and otherwise random, and all its synonyms share it.
"""

import collections
from collections.abc import Mapping

import numpy as np
import tensorflow as tf

from alignnet_io.scenes.thesaurus import Thesaurus
from nsm_keras.data.text import stem
from nsm_keras.language.concepts import content_words, random_vector
from nsm_keras.language.open_words import LONGEST_PHRASE

_PRETRAINED_SHARE = 0.5  # Of the length of a concept's vector.
# Any other word leans towards its nearest concept, by this slope times the cosine above this least.
_LEAST_COSINE, _LEAN = 0.55, 4.0


def retrofitted(
    pretrained: Mapping[str, np.ndarray], thesaurus: Thesaurus
) -> dict[str, np.ndarray]:
    """A vector for each word and phrase, but for the plurals that are found by their singular."""
    width = len(next(iter(pretrained.values())))

    def mean_vector(text: str) -> np.ndarray:
        known = [_unit(pretrained[word]) for word in content_words(text) if word in pretrained]
        return _unit(sum(known, np.zeros(width)))

    means = {concept.words[0]: mean_vector(concept.words[0]) for concept in thesaurus.concepts}
    own = {
        word: _PRETRAINED_SHARE * mean
        + (1 - _PRETRAINED_SHARE**2) ** 0.5
        * _unit(random_vector(" ".join(content_words(word)), width))
        for word, mean in means.items()
    }
    synonyms: dict[str, np.ndarray] = collections.defaultdict(lambda: np.zeros(width))
    for concept in thesaurus.concepts:
        for word in concept.words:
            if len(word.split()) <= LONGEST_PHRASE:
                synonyms[word] += own[concept.words[0]]
    listed = {**synonyms, **own}

    words = [word for word in pretrained if word not in listed]
    singulars = stem(tf.constant(words, tf.string)).numpy()
    words = [word for word, x in zip(words, singulars, strict=True) if x.decode() not in listed]
    vectors = _unit(np.array([pretrained[word] for word in words], np.float32).reshape(-1, width))
    cosines = vectors @ np.stack(list(means.values())).astype(np.float32).T
    lean = _LEAN * np.maximum(cosines.max(axis=1, keepdims=True) - _LEAST_COSINE, 0)
    vectors += lean * np.stack(list(own.values()))[cosines.argmax(axis=1)]
    return dict(zip(words, vectors, strict=True)) | listed


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9)
