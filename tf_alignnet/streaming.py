"""The object memory, one frame at a time."""

import warnings

import numpy as np
import tensorflow as tf
from numpy.typing import ArrayLike

from tf_alignnet.memory import RULES, MemoryState, Written, memory_step
from tf_alignnet.model import AlignNet
from tf_alignnet.slots import checked_array, require_choice, require_count


class MemoryFullWarning(RuntimeWarning):
    """A new object found no free slot."""


class ObjectMemory:
    """Gives each object of a stream of frames a lasting id.

    Args:
        model: A trained `AlignNet`. Only one with "counted" placement is at home with more
            slots than it was trained on.
        capacity: The most objects that the memory will hold.
        rule: See `memory_step`.

    Attributes:
        state: The `MemoryState`, with a batch of one. It may be stored and assigned.
        overflow: How many sightings have found no room since the last `reset`.
    """

    def __init__(self, model: AlignNet, *, capacity: int, rule: str = "hard") -> None:
        require_count("capacity", capacity, 1)
        require_choice("rule", rule, RULES)
        self.capacity = capacity
        self._features = model.require_built()
        self._step = tf.function(
            lambda objects, occupied, seen, mask: memory_step(
                model, MemoryState(objects, occupied), seen, mask, rule=rule
            ),
            input_signature=model.input_signature(),
            autograph=False,
        )
        self.reset()

    def reset(self) -> None:
        """Forgets every object."""
        self.state = MemoryState.empty(1, self.capacity, self._features)
        self.overflow = 0

    def update(self, seen: ArrayLike, mask: ArrayLike | None = None) -> Written:
        """Writes one frame, and returns its `ids`, `aligned` objects and `overflow` as NumPy.

        An object that finds no room gets the id -1, and a `MemoryFullWarning` is issued.

        Args:
            seen: [objects, features], in any number and order.
            mask: bool [objects]: false where there is no object.
        """
        seen, mask = checked_array("seen", seen, mask, ranks=(2,), features=self._features)
        self.state, batched = self._step(*self.state, seen[None], mask[None])
        written = Written(*(value.numpy()[0] for value in batched))
        if written.overflow:
            self.overflow += int(written.overflow)
            warnings.warn(
                f"All {self.capacity} slots are taken, so new objects get the id -1. Raise the "
                "capacity to keep them.",
                MemoryFullWarning,
                stacklevel=2,
            )
        return written

    @property
    def objects(self) -> np.ndarray:
        """[capacity, features]: row i is what is remembered of the object with id i."""
        return np.asarray(self.state.objects)[0]

    @property
    def occupied(self) -> np.ndarray:
        """bool [capacity]: the ids in use."""
        return np.asarray(self.state.occupied)[0]
