"""What the tracker remembers of one stream, and the same for a batch of streams as tensors."""

from typing import NamedTuple, Self

import tensorflow as tf

from tf_alignnet.tracking.cues.motion import Slots
from tf_alignnet.tracking.maths.backends import Array, backend, single

# The memory keeps this many objects, or three for each detection of a frame if that is more.
MOST_REMEMBERED = 1000


class TrackerState(NamedTuple):
    """All that a tracker knows of the past. It starts as zeros, with any number of slots.

    Attributes:
        objects: float32 [batch, slots, width]: the mean descriptor, if any, and then `Slots`.
        occupied: bool [batch, slots].
        slot_ids: int32 [batch, slots]: the id of each slot's object, or -1 while it may be clutter.
            No id is used twice.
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
    """One stream's `TrackerState`, in parts, and with only its occupied slots.

    Attributes:
        velocity: [1, features]: the common one.
        bounds: [1, 2 * places]: the greatest -place and place so far.
    """

    slots: Slots
    descriptors: Array
    slot_ids: Array
    next_id: Array
    last_frame: Array
    velocity: Array
    bounds: Array

    @classmethod
    def of(cls, state: TrackerState, features: int) -> Self:
        """From a state without its batch axis."""
        objects, scene = state.objects[state.occupied], state.scene[None]
        described = objects.shape[1] - sum(Slots.widths(features))
        slots, descriptors = Slots.of(objects[:, described:], features), objects[:, :described]
        ids, bounds = state.slot_ids[state.occupied], _mirrored(scene[:, features:])
        return cls(
            slots, descriptors, ids, state.next_id, state.last_frame, scene[:, :features], bounds
        )

    def state(self, slots: Array) -> TrackerState:
        """The inverse of `of`, with free slots at the end to make so many."""
        xp = backend(self.bounds)
        parts = (
            xp.concat([self.descriptors, *self.slots]),
            self.slots.count[:, 0] > 0,
            self.slot_ids,
        )
        objects, occupied, ids = (xp.padded(part, slots - xp.rows(part)) for part in parts)
        scene = xp.concat([self.velocity, _mirrored(self.bounds)])[0]
        return TrackerState(objects, occupied, ids, self.next_id, self.last_frame, scene)

    def grown(self, ids: Array) -> Self:
        """With a new slot at the end for each of these ids."""
        xp, more = backend(ids), backend(ids).rows(ids)
        return self._replace(
            slots=Slots(*[xp.padded(part, more) for part in self.slots]),
            descriptors=xp.padded(self.descriptors, more),
            slot_ids=xp.concat([self.slot_ids, ids]),
        )

    def were_just_seen(self, elapsed: Array) -> Array:
        """bool [slots]: those with an id that the previous frame had, `elapsed` [1, 1] ago."""
        return (self.slots.age <= elapsed)[:, 0] & (self.slot_ids >= 0)

    def only(self, kept: Array) -> Self:
        """With the slots that are `kept`, bool [slots]."""
        xp = backend(kept)
        [rows] = xp.nonzero(kept)
        return self._replace(
            slots=self.slots.take(rows),
            descriptors=xp.take(self.descriptors, rows),
            slot_ids=xp.take(self.slot_ids, rows),
        )

    def fitting(self, young: Array, seen: Array) -> Array:
        """bool [slots]: those that are `young`, less the oldest if there are too many.

        `seen` is the number of the next frame's detections.
        """
        xp, age = backend(young), self.slots.age[:, 0]

        def youngest() -> Array:
            ranks = xp.argsort(xp.argsort(age))
            # Whatever was in the previous frame stays, however small this one is.
            return young & ((ranks < xp.maximum(3 * seen, MOST_REMEMBERED)) | (age <= 0))

        return xp.cond(xp.rows(age) > MOST_REMEMBERED, youngest, lambda: young)


def _mirrored(bounds: Array) -> Array:
    """Between the least and the greatest place, and the greatest -place and place."""
    return bounds * single([-1, 1]).repeat(bounds.shape[1] // 2)
