"""The features of a detection: a position, log sizes and others, such as a colour or a pose.

Each feature has its own unit, which calibration measures: its typical change between two frames.
Time is counted in intervals, the usual time between two frames.
"""

import dataclasses
import functools
from typing import NamedTuple, Self

import numpy as np

from tf_alignnet.tracking.maths.backends import Array, backend

# The score of a detection that has none, which is above any other.
UNSCORED = 1e100
# Squares of features must stay finite in float32.
LARGEST = 1e8
# Keeps the volume of a box finite in float32.
_GREATEST_LOG_LENGTH = 20.0


@dataclasses.dataclass(frozen=True)
class Layout:
    """How many features each group has, in their order.

    With `boxes`, the sizes are a box's lengths along the axes of the position.
    """

    position: int
    size: int
    other: int
    boxes: bool = False

    @functools.cached_property
    def width(self) -> int:
        """The number of features."""
        return self.position + self.size + self.other

    @functools.cached_property
    def places(self) -> int:
        """How many of the first features say where an object is: all, if none is a position."""
        return self.position or self.width

    @functools.cached_property
    def groups(self) -> np.ndarray:
        """float32 [features, 3]: a product with this sums over each group."""
        return np.repeat(np.eye(3, dtype=np.float32), (self.position, self.size, self.other), 0)

    def per_feature(self, position: float, size: float, other: float) -> np.ndarray:
        """float32 [features]: each group's value, repeated for each of its features."""
        return self.groups @ np.array([position, size, other], np.float32)

    def box_sides(self, values: Array, units: Array) -> Array:
        """The low and high sides of the boxes of `values` [..., features], in the position's units.

        The log of half a length is units[0] * its feature + units[1], for `units` [2, position].
        """
        xp, axes = backend(values), self.position
        centre, log_half = values[..., :axes], values[..., axes : 2 * axes] * units[0] + units[1]
        half = xp.exp(xp.minimum(log_half, _GREATEST_LOG_LENGTH))
        return xp.concat([centre - half, centre + half])


class Seen(NamedTuple):
    """The detections of one frame.

    Attributes:
        values: float32 [seen, features], zero where unknown.
        known: float32 [seen, features]: one where there is a value.
        strength: float32 [seen, 1]: the detector's confidence, scaled so that only a detection with
            zero or more may start a track.
        mask: bool [seen]: false where there is no detection.
        score: float64 [seen, 1]: the detector's own, or `UNSCORED`.
        descriptors: float32 [seen, width]: what `Cues.encode` gives.
    """

    values: Array
    known: Array
    strength: Array
    mask: Array
    score: Array = None
    descriptors: Array = None

    def part(self, rows: Array) -> Self:
        """The same, for a slice or a mask along the first axis."""
        return type(self)(*[None if values is None else values[rows] for values in self])
