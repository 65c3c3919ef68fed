"""The features of a detection: a position, log sizes and others, such as a colour or a pose.

Each feature has its own unit, which calibration measures: its typical change between two frames.
Time is counted in intervals, the usual time between two frames.
"""

import dataclasses
import functools
from typing import NamedTuple, Self

import numpy as np

from tf_alignnet.tracking.maths.backends import Array, backend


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

    @functools.cached_property
    def group_means(self) -> np.ndarray:
        """float32 [features, 3]: a product with this averages over each group."""
        return self.groups / np.maximum(self.groups.sum(axis=0), 1)

    @functools.cached_property
    def outwards(self) -> np.ndarray:
        """float32 [features, 2 * places]: a product with this gives -place, and then place."""
        places = np.eye(self.width, self.places, dtype=np.float32)
        return np.hstack([-places, places])

    def per_feature(self, position: float, size: float, other: float) -> np.ndarray:
        """float32 [features]: each group's value, repeated for each of its features."""
        return self.groups @ np.array([position, size, other], np.float32)


class Seen(NamedTuple):
    """Detections, usually those of one frame.

    Attributes:
        values: float32 [seen, features], zero where unknown.
        known: float32 [seen, features]: one where there is a value.
        mask: bool [seen]: false where there is no detection.
        score: float64 [seen, 1]: what `Clutter.score` gives, or else no column.
        descriptors: float32 [seen, width]: what `Cues.encode` gives.
    """

    values: Array
    known: Array
    mask: Array
    score: Array
    descriptors: Array

    def part(self, rows: Array) -> Self:
        """The same, for a slice or a mask along the first axis."""
        return type(self)(*[values[rows] for values in self])

    def take(self, rows: Array) -> Self:
        """The same, for indices."""
        return type(self)(*[backend(rows).take(values, rows) for values in self])
