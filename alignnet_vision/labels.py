"""Words with their text embeddings, against which the regions of an image are scored."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np


class Labels(NamedTuple):
    """Words, each with a unit vector from either text tower.

    Attributes:
        words: [labels]
        owl: [labels, width] OWL-ViT's.
        siglip: [labels, width] SigLIP's.
    """

    words: tuple[str, ...]
    owl: np.ndarray
    siglip: np.ndarray

    @classmethod
    def normalized(cls, words: Sequence[str], owl: np.ndarray, siglip: np.ndarray) -> Self:
        """From vectors of any length and precision."""
        return cls(tuple(words), _unit(owl), _unit(siglip))

    def select(self, words: Sequence[str]) -> Self:
        """The rows of these words, in their order. Of a word that comes twice, the last."""
        places = {word: row for row, word in enumerate(self.words)}
        rows = [places[word] for word in words]
        return type(self)(tuple(words), self.owl[rows], self.siglip[rows])

    def concatenate(self, other: Self) -> Self:
        """These labels, and then the other's."""
        owl, siglip = np.vstack([self.owl, other.owl]), np.vstack([self.siglip, other.siglip])
        return type(self)(self.words + other.words, owl, siglip)


def _unit(vectors: np.ndarray) -> np.ndarray:
    vectors = vectors.astype(np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
