"""What the two machines take and give."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from nsm_keras.data.graph import SceneGraphs
from nsm_keras.keras2 import Layer
from nsm_keras.language.concepts import Alphabet, TaggedWords
from nsm_keras.language.instructions import Instructions
from nsm_keras.language.open_vocabulary import OpenVocabulary
from nsm_keras.language.vocabulary import RELATION, Vocabulary
from nsm_keras.trace import Move

MachineInputs = tuple[SceneGraphs, Instructions, TaggedWords, Alphabet]


class Walk(NamedTuple):
    """A machine's run. Steps are in the order of execution, and the last row is the readout.

    Attributes:
        readout: What the classifier reads beside the question, [batch, features].
        objects: The attention or membership after each step, [batch, steps, objects].
        edges: How much of it crossed each relation, either way, [batch, steps, edges].
        words: How much each step rests on each word, [batch, steps + 1, words].
        types: The property, or relation, of each step, [batch, steps + 1, groups].
        details: What only one machine has.
    """

    readout: tf.Tensor
    objects: tf.Tensor
    edges: tf.Tensor
    words: tf.Tensor
    types: tf.Tensor
    details: dict[str, tf.Tensor]


class Machine(Layer):
    """A layer that maps `MachineInputs` to a `Walk`."""

    def __init__(
        self, *, vocabulary: Vocabulary | Mapping[str, Any], width: int, steps: int, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.vocabulary, self.width, self.steps = OpenVocabulary.of(vocabulary), width, steps

    def moves(self, walk: Walk, words: Sequence[str]) -> list[Move]:
        """The steps that an answer rests on, from a `Walk` of one example in NumPy arrays."""
        raise NotImplementedError

    def _move(
        self, walk: Walk, step: int, operation: str, inputs: Sequence[int], words: Sequence[str]
    ) -> Move:
        """One step, or the readout, with the objects that it ends on and what it looks at."""
        about = ""
        if operation == "relate":
            about = RELATION
        elif operation in ("filter", "same", "read"):
            about = list(self.vocabulary.groups)[np.argmax(walk.types[step, :-1])]
        weights = np.clip(walk.objects[min(step, len(walk.objects) - 1)], 0, 1)
        flows = walk.edges[step] if operation == "relate" else None
        return Move(operation, tuple(words), about, tuple(inputs), weights, flows)

    def get_config(self) -> dict[str, Any]:
        own = {"vocabulary": self.vocabulary.to_dict(), "width": self.width, "steps": self.steps}
        return super().get_config() | own


def words_from(least: float, reliance: np.ndarray, words: Sequence[str]) -> list[str]:
    """The words on which a step's `reliance` is at least that much."""
    return [word for word, weight in zip(words, reliance, strict=False) if weight >= least]


def identities(shape: tf.TensorShape, dtype: tf.DType = tf.float32) -> tf.Tensor:
    """Initialises a stack of square matrices."""
    return tf.eye(shape[-1], batch_shape=shape[:-2], dtype=dtype)
