"""The object memory, one frame at a time."""

import warnings

import numpy as np
import tensorflow as tf
from numpy.typing import ArrayLike

from alignnet_io.export.checks import Input
from alignnet_io.export.limits import Limit
from tf_alignnet.memory.step import RULES, MemoryState, Written, memory_step
from tf_alignnet.model import AlignNet
from tf_alignnet.slots import checked_array, require_choice, require_count


class MemoryFullWarning(RuntimeWarning):
    """A new object found no free slot."""


class ObjectMemory:
    """Gives each object of a stream of frames a lasting id.

    Args:
        model: A trained `AlignNet`. With "learned" placement, `update` raises an error once the
            memory or a frame holds more objects than the lists that it was trained on had slots.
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
        self._model, self._rule, self._room = model, rule, model.room()
        self._step = tf.function(
            self._advance, input_signature=self.input_signature(), autograph=False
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
        self._room.require(self.occupied[None], mask[None], all_pairs=True)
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

    def serve(
        self, objects: tf.Tensor, occupied: tf.Tensor, seen: tf.Tensor, seen_mask: tf.Tensor
    ) -> dict[str, tf.Tensor]:
        """The served signature: one step of memories of any capacity, which the client keeps.

        Returns:
            The next `objects` and `occupied`, and the `ids` and `overflow` of `Written`.
        """
        state, written = self._advance(objects, occupied, seen, seen_mask)
        return {**state._asdict(), "ids": written.ids, "overflow": written.overflow}

    @property
    def limits(self) -> list[Limit]:
        """What one served request may hold."""
        edges, cure = self._room.edges, "Send fewer memories at once, or smaller ones"
        return [Limit(["batch", "slots", "seen"], edges, cure)]

    def input_checks(self) -> dict[str, Input]:
        """What an export demands of the tensors that `serve` takes."""
        rules = self._model.input_checks()["before"].rules
        return {
            "objects": Input(["slots"], rules, mask="occupied"),
            "occupied": Input(["slots"]),
            "seen": Input(["seen"], rules, mask="seen_mask"),
            "seen_mask": Input(["seen"]),
        }

    def input_signature(self) -> list[tf.TensorSpec]:
        """The specs of the tensors that `serve` takes."""
        names = ("objects", "occupied", "seen", "seen_mask")
        return list(map(tf.TensorSpec.from_spec, self._model.input_signature(), names))

    def sample_request(self) -> dict[str, np.ndarray]:
        """Inputs for `serve`: an empty memory, and two typical objects."""
        empty = MemoryState.empty(1, self.capacity, self._features)
        return {
            **{name: value.numpy() for name, value in empty._asdict().items()},
            "seen": self._model.encoder.typical_objects(2)[None],
            "seen_mask": np.ones((1, 2), bool),
        }

    def _advance(
        self, objects: tf.Tensor, occupied: tf.Tensor, seen: tf.Tensor, seen_mask: tf.Tensor
    ) -> tuple[MemoryState, Written]:
        state = MemoryState(objects, occupied)
        return memory_step(self._model, state, seen, seen_mask, rule=self._rule)

    @property
    def objects(self) -> np.ndarray:
        """[capacity, features]: row i is what is remembered of the object with id i."""
        return np.asarray(self.state.objects)[0]

    @property
    def occupied(self) -> np.ndarray:
        """bool [capacity]: the ids in use."""
        return np.asarray(self.state.occupied)[0]
