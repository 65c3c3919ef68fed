"""The units of a table, which calibration measures."""

import numpy as np

from alignnet_io.detections import Columns
from tf_alignnet.tracking.features.geometry import geometry
from tf_alignnet.tracking.features.layout import Layout
from tf_alignnet.tracking.maths.backends import Array, backend

# Squares of features, and the volumes of boxes, must stay finite in float32.
_LARGEST = 1e8


class Scaling:
    """Turns a table's numbers into features.

    Attributes:
        centre: float64 [raw]: the middle of each feature that `geometry` gives.
        projection: float64 [raw, features]: picks, or mixes, the useful ones, each in its unit.
        spread: [features]: how far objects differ from one another, in those units.
        stride: float64. One interval: the usual difference between a frame number and the next.
        tick: float64: the difference in frame number that counts as one frame of absence.
    """

    def __init__(
        self,
        columns: Columns,
        layout: Layout,
        *,
        centre: Array,
        projection: Array,
        spread: Array,
        stride: Array,
        tick: Array,
    ):
        self.columns, self.layout = columns, layout
        self.centre, self.projection, self.spread = centre, projection, spread
        self.stride, self.tick = stride, tick
        xp, axes = backend(projection), layout.position
        self._factors = factors = xp.max(projection, -1)
        if layout.boxes:
            twice = np.abs(layout.outwards)
            sizes, offsets = slice(axes, 2 * axes), xp.log(factors[:axes] / 2)
            self._centres, self._signs = twice, layout.outwards.sum(axis=0)
            per_unit = xp.cast(xp.concat([1 / factors[sizes]] * 2), np.float32)
            self._log_halves = np.roll(twice, axes, 0) * per_unit
            self._usual_half = xp.cast(xp.concat([centre[sizes] + offsets] * 2), np.float32)

    def scale(self, inputs: Array) -> tuple[Array, Array, Array]:
        """The `values`, `known` and `mask` of `Seen`, from float64 [seen, inputs]."""
        xp, position = backend(inputs), self.layout.position
        raw = xp.concat(geometry(self.columns, inputs)) - self.centre

        def complete() -> tuple[Array, Array, Array]:
            values = xp.cast(xp.dot(raw, self.projection), np.float32)
            return values, xp.ones_like(values), xp.ones_like(values[:, 0], bool)

        def in_general() -> tuple[Array, Array, Array]:
            finite = xp.is_finite(raw)
            values = xp.dot(xp.where(finite, raw, np.float64(0)), self.projection)
            values = xp.minimum(xp.maximum(xp.cast(values, np.float32), -_LARGEST), _LARGEST)
            known = xp.dot(xp.cast(finite, np.float64), xp.abs(self.projection)) > 0
            known = xp.cast(known, np.float32)
            placed = xp.min(known[:, :position], -1) if position else xp.max(known, -1)
            return values, known, placed > 0

        is_plain = xp.all(xp.abs(raw * self._factors) < _LARGEST)
        return xp.cond(is_plain, complete, in_general)

    def sides(self, values: Array) -> tuple[Array, Array]:
        """[n, 2 * axes] each: the low and high sides of boxes, and how far each is from the centre.

        `values` are features [n, features], and the results are in the position's units.
        """
        xp = backend(values)
        logs = xp.dot(values, self._log_halves) + self._usual_half
        half = xp.exp(xp.minimum(logs, float(np.log(_LARGEST))))
        return xp.dot(values, self._centres) + half * self._signs, half

    def distance(self, a: Array, b: Array) -> Array:
        """[...]: between the positions of two arrays of features, in the table's own units."""
        xp, axes = backend(a), self.layout.position
        units = xp.cast(self._factors[:axes], np.float32)
        return xp.sqrt(xp.sum(xp.square((b - a)[..., :axes] / units), -1))
