"""What boxes say about objects: their places, sizes, order and relations.

Lengths are fractions of the image. The cost of everything is linear in the number of objects.
"""

from typing import NamedTuple, Self

import numpy as np
import tensorflow as tf

from alignnet_io.scenes.parses import ORDERS

# The labels that boxes stand in for. Each relation's converse is beside it, or is itself.
ATTRIBUTES = ("left", "right", "top", "bottom", "middle", "front", "back", "large", "small")
RELATIONS = (
    *("left of", "right of", "above", "below", "larger than", "smaller than"),
    *("taller than", "shorter than", "next to"),
)
# Those that put any two objects in order, whatever an edge says of them.
IS_ORDER = np.isin(RELATIONS, ("above", "below", "next to"), invert=True).astype(np.float32)

_TINY = 1e-6
_HALF_SOFTNESS = 0.04  # Over this length, "left" turns into "right".
_DEPTH_SOFTNESS = 0.08  # The same for "front" and "back", which only the lower edge hints at.
_MIDDLE_RADIUS = 0.18
_NEAR_GAP = 0.06  # Boxes this close are next to each other, as is the closest of all.
_LEAD, _LEAD_SOFTNESS = 0.01, 0.002  # By how much a box must lead to be left of another.
_SIZE_LEAD, _SIZE_SOFTNESS = 0.3, 0.06  # The same for being larger, in the logarithm of the area.
_LARGE = 0.4  # An object is large if the logarithm of its area is this far above the mean.
_STATED_SIZE = 4.0  # The logarithm of an area counts this much less where sizes are stated.


class Boxes(NamedTuple):
    """Each field is [scenes, objects], or after `take` [steps, objects].

    Attributes:
        known: 1 where an object has a box, and else 0.
        x: Of the centre, like `y`.
        size: The logarithm of the area, or with `with_sizes` a blend of it and the stated size.
    """

    known: tf.Tensor
    x: tf.Tensor
    y: tf.Tensor
    width: tf.Tensor
    height: tf.Tensor
    size: tf.Tensor

    @classmethod
    def of(cls, boxes: tf.Tensor) -> Self:
        """From [scenes, objects, (left, top, right, bottom)], where four zeros mean no box."""
        left, top, right, bottom = tf.unstack(boxes, 4, axis=2)
        known = tf.cast(tf.reduce_any(boxes != 0, axis=2), tf.float32)
        width, height = tf.maximum(right - left, _TINY), tf.maximum(bottom - top, _TINY)
        size = tf.math.log(width * height)
        size = known * (size - _mean(size, known))
        return cls(known, (left + right) / 2, (top + bottom) / 2, width, height, size)

    def with_sizes(self, stated: tf.Tensor) -> Self:
        """Lets stated sizes (1 is large, -1 small) outweigh areas, which perspective alters."""
        any_stated = tf.reduce_max(tf.abs(stated), axis=1, keepdims=True) > 0.5
        return self._replace(
            size=tf.where(any_stated, stated + self.size / _STATED_SIZE, self.size)
        )

    def take(self, scenes: tf.Tensor) -> Self:
        """The rows of these scenes."""
        return type(self)(*(tf.gather(field, scenes) for field in self))

    def attributes(self) -> tf.Tensor:
        """How well each of `ATTRIBUTES` holds: [scenes, objects, attributes]."""
        foot = self.y + self.height / 2
        right, bottom = ((value - 0.5) / _HALF_SOFTNESS for value in (self.x, self.y))
        middle = (_MIDDLE_RADIUS - self._distance(0.5, 0.5)) / _HALF_SOFTNESS
        front = (foot - _mean(foot, self.known)) / _DEPTH_SOFTNESS
        sizes = [(size - _LARGE) / (2 * _SIZE_SOFTNESS) for size in (self.size, -self.size)]
        logits = [-right, right, -bottom, bottom, middle, front, -front, *sizes]
        return tf.sigmoid(tf.stack(logits, axis=2)) * self.known[:, :, None]

    def relations(self, members: tf.Tensor) -> tf.Tensor:
        """Whether each of `RELATIONS` holds from each object to a member: [..., relations]."""
        placed = members * self.known
        is_placed = self.known * tf.reduce_max(placed, axis=1, keepdims=True)

        def leads(values: tf.Tensor, among: tf.Tensor, lead: float, softness: float) -> tf.Tensor:
            least = tf.reduce_min(tf.where(among > 0, values, 1 / _TINY), axis=1, keepdims=True)
            return tf.sigmoid((values - least - lead) / softness)

        across, down = self.gaps(placed)
        in_line = is_placed * tf.cast(across < 0, tf.float32)
        gap = tf.maximum(across, down) + placed + (1 - self.known)
        reach = tf.maximum(tf.reduce_min(gap, axis=1, keepdims=True) + _LEAD, _NEAR_GAP)
        is_near = tf.sigmoid((reach - gap) / _LEAD_SOFTNESS) * (1 - placed)
        tall = 2 * tf.math.log(self.height)
        columns = [is_placed * leads(x, placed, _LEAD, _LEAD_SOFTNESS) for x in (-self.x, self.x)]
        columns += [in_line * leads(y, placed, _LEAD, _LEAD_SOFTNESS) for y in (-self.y, self.y)]
        columns += [leads(s, members, _SIZE_LEAD, _SIZE_SOFTNESS) for s in (self.size, -self.size)]
        columns += [is_placed * leads(h, placed, _SIZE_LEAD, _SIZE_SOFTNESS) for h in (tall, -tall)]
        return tf.stack([*columns, is_placed * is_near], axis=2)

    def can_order(self) -> tf.Tensor:
        """Whether an object has the box, or the size, that each of `RELATIONS` needs."""
        is_by_size = np.isin(RELATIONS, ("larger than", "smaller than"))
        has_size = tf.cast(tf.abs(self.size) > 0.5, tf.float32)
        return tf.maximum(self.known[:, :, None], tf.where(is_by_size, has_size[:, :, None], 0.0))

    def between(self, members: tf.Tensor) -> tf.Tensor:
        """Whether each object is in the circle that has the members on its rim."""
        placed = members * self.known
        distance = self._distance(_mean(self.x, placed), _mean(self.y, placed))
        inside = tf.sigmoid((_mean(distance, placed) - _LEAD - distance) / _LEAD)
        return inside * self.known * (1 - placed)

    def ranks(self, members: tf.Tensor) -> tf.Tensor:
        """A score for each of `ORDERS`, highest for the first object: [..., orders]."""
        placed = members * self.known
        distance = self._distance(_mean(self.x, placed), _mean(self.y, placed))
        foot = self.y + self.height / 2
        scores = {
            "tallest": self.height,
            "shortest": -self.height,
            "leftmost": -self.x,
            "rightmost": self.x,
            "highest": -self.y,
            "lowest": self.y,
            "frontmost": foot,
            "backmost": -foot,
            "middlemost": -self._distance(0.5, 0.5),
            "nearest": -distance - 2 * placed,
            "farthest": distance - 2 * placed,
        }
        scores = {name: tf.where(self.known > 0, score, -4.0) for name, score in scores.items()}
        scores |= {"largest": self.size, "smallest": -self.size}
        return tf.stack([scores[order] for order in ORDERS], axis=2)

    def _distance(self, x: tf.Tensor | float, y: tf.Tensor | float) -> tf.Tensor:
        return tf.sqrt((self.x - x) ** 2 + (self.y - y) ** 2)

    def gaps(self, members: tf.Tensor) -> list[tf.Tensor]:
        """The room between each box and the members' mean box, across and down."""
        return [
            tf.abs(centre - _mean(centre, members)) - (length + _mean(length, members)) / 2
            for centre, length in ((self.x, self.width), (self.y, self.height))
        ]


def _mean(values: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
    total = tf.reduce_sum(weights, axis=1, keepdims=True)
    return tf.math.divide_no_nan(tf.reduce_sum(values * weights, axis=1, keepdims=True), total)
