"""How many objects an aligner takes: what fits in memory, and what learned placement has seen.

Each limit is checked twice: in Python, for a `ValueError` before any work, and in the graph, where
it also holds for a served model and inside a user's own.
"""

from typing import NamedTuple, Self

import numpy as np
import tensorflow as tf

from alignnet_io.export import limits
from tf_alignnet.keras2 import keras
from tf_alignnet.slots import Pair

# The most numbers in one array: 1 GiB. Several layers' outputs exist at once.
_MOST_NUMBERS = 2**28
# An edge's indices take as much room as a state of this width.
_LEAST_WIDTH = 16

RESULT = limits.Limit(
    ["batch", "before", "after"],
    _MOST_NUMBERS,
    "Align fewer lists at once, or pass each slot's nearest few objects as `candidates` to `link`, "
    "which returns a list in place of a matrix",
)
_PAST_TRAINING = (
    "A list holds more objects than this model has slots. It has learned placement, which is right "
    "only up to the size that it was trained on. Train one with counted placement, the default, "
    "which takes any number. Its slots:"
)


class Room(NamedTuple):
    """What one aligner takes.

    Attributes:
        edges: The most slots times objects in a pair that is scored all against all.
        slots: For learned placement, a scalar: the slots of the lists that it was trained on.
    """

    edges: int
    slots: tf.Variable | None

    @classmethod
    def of(cls, core: keras.layers.Layer, features: int, slots: tf.Variable | None) -> Self:
        """The limit on edges falls as the core's layers, or the objects, widen."""
        widths = [weight.shape[-1] for weight in core.weights if weight.shape.rank == 2]
        return cls(_MOST_NUMBERS // max(_LEAST_WIDTH, features, *widths), slots)

    def require(self, before_mask: np.ndarray, after_mask: np.ndarray, *, all_pairs: bool) -> None:
        """Raises an error unless lists with these masks [batch, slots] fit."""
        before, after = before_mask.sum(axis=1), after_mask.sum(axis=1)
        if self.slots is not None and np.max([before, after], initial=0) > self.slots.numpy():
            raise ValueError(f"{_PAST_TRAINING} {self.slots.numpy():.0f}.")
        if all_pairs and (edges := np.max(before * after, initial=0)) > self.edges:
            raise ValueError(f"The lists make {edges:,} pairs of objects. {self._cure()}")

    def checked(self, pair: Pair, *, all_pairs: bool) -> Pair:
        """The same pair, which nothing in a graph can use unless it passes `require`."""
        before, after = (
            tf.reduce_sum(tf.cast(mask, tf.float32), axis=1)
            for mask in (pair.before_mask, pair.after_mask)
        )
        assertions = []
        if self.slots is not None:
            fits = tf.reduce_max(tf.maximum(before, after)) <= self.slots
            assertions.append(tf.debugging.Assert(fits, [_PAST_TRAINING, self.slots]))
        if all_pairs:
            fits = tf.reduce_max(before * after) <= self.edges
            message = f"The lists hold too many objects. {self._cure()}"
            assertions.append(tf.debugging.Assert(fits, [message]))
        with tf.control_dependencies(assertions):
            return pair._replace(after_mask=tf.identity(pair.after_mask))

    def _cure(self) -> str:
        return (
            f"This model scores at most {self.edges:,} pairs, or {int(self.edges**0.5):,} objects "
            "a side, as more would take many gigabytes. Pass each slot's nearest few objects as "
            "`candidates` to `align` or `link`, or use the tracker, which does that itself."
        )
