"""What the tracker remembers of one stream, and the same for a batch of streams as tensors."""

from typing import NamedTuple, Self

import numpy as np
import tensorflow as tf

from tf_alignnet.tracking.cues.motion import Slots
from tf_alignnet.tracking.maths.backends import Array, backend

# The memory keeps this many objects, or this many for each detection of a frame if that is more.
MOST_REMEMBERED, SLOTS_A_DETECTION = 1000, 3


class TrackerState(NamedTuple):
    """All that a tracker knows of the past. It starts as zeros, with any number of slots.

    Attributes:
        objects: float32 [batch, slots, width]: the mean descriptor, if any, and then `Slots`.
        occupied: bool [batch, slots].
        slot_ids: int32 [batch, slots]: the id of each slot's object. Slots are reused; ids not.
        next_id: int32 [batch].
        last_frame: float64 [batch]: the latest frame that held a detection.
        scene: float32 [batch, width]: the common velocity, and the bounds of all places seen.
    """

    objects: tf.Tensor
    occupied: tf.Tensor
    slot_ids: tf.Tensor
    next_id: tf.Tensor
    last_frame: tf.Tensor
    scene: tf.Tensor


class Memory(NamedTuple):
    """One stream's `TrackerState`, in parts. A slot is free if its count is zero."""

    slots: Slots
    descriptors: Array
    slot_ids: Array
    next_id: Array
    last_frame: Array
    scene: Array

    @classmethod
    def of(cls, state: TrackerState, features: int) -> Self:
        """From a state without its batch axis."""
        xp = backend(state.objects)
        objects = xp.where(state.occupied[:, None], state.objects, 0.0)
        described = objects.shape[1] - sum(Slots.widths(features))
        slots, descriptors = Slots.of(objects[:, described:], features), objects[:, :described]
        return cls(
            slots, descriptors, state.slot_ids, state.next_id, state.last_frame, state.scene[None]
        )

    def state(self) -> TrackerState:
        """The inverse of `of`."""
        objects = backend(self.scene).concat([self.descriptors, *self.slots])
        return TrackerState(
            objects, self.occupied, self.slot_ids, self.next_id, self.last_frame, self.scene[0]
        )

    @property
    def occupied(self) -> Array:
        """bool [slots]."""
        return self.slots.count[:, 0] > 0

    def grown(self, more: Array) -> Self:
        """With so many more free slots at the end."""
        padded = backend(self.scene).padded
        return self._replace(
            slots=Slots(*(padded(part, more) for part in self.slots)),
            descriptors=padded(self.descriptors, more),
            slot_ids=padded(self.slot_ids, more),
        )

    def forgetting(self, elapsed: Array, longest: float, seen: Array) -> Self:
        """Without the objects that will be older than `longest`, or the oldest of too many.

        `elapsed` [1, 1] is the time until the next frame, and `seen` the number of its detections.
        """
        xp, age = backend(self.scene), self.slots.age
        old = age + elapsed > longest

        def surplus() -> Array:
            room = xp.maximum(SLOTS_A_DETECTION * seen, MOST_REMEMBERED)
            ranks = xp.argsort(xp.argsort(xp.where(self.occupied, age[:, 0], np.inf)))
            # Whatever was in the previous frame stays, however small this one is.
            return old | ((ranks[:, None] >= room) & (age > 0))

        def freed() -> "Memory":
            *slots, descriptors = (xp.where(gone, 0.0, x) for x in (*self.slots, self.descriptors))
            return self._replace(slots=Slots(*slots), descriptors=descriptors)

        gone = xp.cond(xp.length(self.slot_ids) > MOST_REMEMBERED, surplus, lambda: old)
        return xp.cond(xp.any(gone), freed, lambda: self)
