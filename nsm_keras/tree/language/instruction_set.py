"""What a reader may say of a question: the names that its logits stand for."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

PART, SKIP = "part", "skip"


class InstructionSet(NamedTuple):
    """A model keeps the names that it was trained with, so the machine may gain others.

    Attributes:
        operations: Each one, with the arguments that it takes.
        readouts: Likewise.
        arguments: Those of both. The first, "", stands for none.
    """

    operations: Mapping[str, Sequence[str]]
    readouts: Mapping[str, Sequence[str]]
    arguments: Sequence[str]

    @property
    def tags(self) -> tuple[str, ...]:
        """A word is the head of an operation, a further `PART` of one, or one to `SKIP`."""
        return (*self.operations, PART, SKIP)

    def arguments_of_tags(self) -> np.ndarray:
        """[tags, arguments] whether a word with that tag may have that argument."""
        return self._taken([self.operations.get(tag, ()) for tag in self.tags])

    def arguments_of_readouts(self) -> np.ndarray:
        """[readouts, arguments] likewise."""
        return self._taken(list(self.readouts.values()))

    def _taken(self, rows: Sequence[Sequence[str]]) -> np.ndarray:
        """Where "" is the only one that this model knows, there is nothing to choose."""
        taken = np.array([np.isin(self.arguments, row) for row in rows])
        return taken & taken[:, 1:].any(axis=1, keepdims=True)

    def names(self) -> dict[str, list[str]]:
        """The three lists of names, in the order of the logits, for a model's config."""
        return {field: list(names) for field, names in self._asdict().items()}


def one_hot(texts: tf.Tensor, names: Sequence[str]) -> tf.Tensor:
    """[..., names] 1 where a text is that name. A text that is none of them gets zeros."""
    return tf.cast(tf.equal(texts[..., None], list(names)), tf.float32)
