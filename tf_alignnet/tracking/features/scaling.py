"""The units of a table: what calibration measures, and no gradient changes."""

from typing import Any

import numpy as np
import tensorflow as tf

from alignnet_io.detections import Columns
from tf_alignnet.keras2 import keras
from tf_alignnet.tracking.features.geometry import geometry
from tf_alignnet.tracking.features.layout import LARGEST, UNSCORED, Layout, Seen
from tf_alignnet.tracking.maths.backends import Array, backend


class Measured(keras.layers.Layer):
    """A layer whose weights are measured, and then assigned."""

    def measured(self, name: str, *shape: int, dtype: tf.DType = tf.float32) -> Array:
        """A new weight of ones, which is not trained."""
        return self.add_weight(name, shape, dtype, "ones", trainable=False)

    def assign(self, **weights: Any) -> None:
        """Sets weights by their names."""
        for name, value in weights.items():
            getattr(self, name).assign(value)


class Scaling(Measured):
    """Turns a table's numbers into `Seen`.

    Attributes:
        centre: [raw]: the middle of each feature that `geometry` gives.
        projection: [raw, features]: picks, or mixes, the useful ones, each in its own unit.
        spread: [features]: how far objects differ from one another, in those units.
        threshold: [2]: the least confidence that starts a track, and the width of that step.
        stride: One interval: the usual difference between a frame number and the next.
        tick: The difference in frame number that counts as one frame of absence.
        horizon: The greatest age met in training, in intervals.
        box_units: What `Layout.box_sides` takes, or None if the objects are not boxes.
    """

    def __init__(self, columns: Columns, layout: Layout):
        super().__init__()
        self.columns, self.layout = columns, layout
        raw = sum(part.shape[-1] for part in geometry(columns, np.zeros([0, len(columns.inputs)])))
        self.centre = self.measured("centre", raw, dtype=tf.float64)
        self.projection = self.measured("projection", raw, layout.width, dtype=tf.float64)
        self.spread = self.measured("spread", layout.width)
        self.threshold = self.measured("threshold", 2, dtype=tf.float64)
        self.stride = self.measured("stride", dtype=tf.float64)
        self.tick = self.measured("tick", dtype=tf.float64)
        self.horizon = self.measured("horizon")
        self.box_units = self.measured("box_units", 2, layout.position) if layout.boxes else None

    def scale(self, inputs: Array) -> Seen:
        """From float64 [seen, inputs]. A row with no place is masked."""
        xp, position = backend(inputs), self.layout.position
        raw = xp.concat(geometry(self.columns, inputs)) - self.centre
        finite = xp.is_finite(raw)
        values = xp.cast(xp.where(finite, raw, np.float64(0)) @ self.projection, np.float32)
        values = xp.minimum(xp.maximum(values, -LARGEST), LARGEST)
        known = xp.cast(xp.cast(finite, np.float64) @ xp.abs(self.projection) > 0, np.float32)
        mask = (xp.min(known[..., :position], -1) if position else xp.max(known, -1)) > 0
        given = (
            inputs[..., -1:] if self.columns.confidence is not None else np.nan * inputs[..., -1:]
        )
        score = xp.where(xp.is_finite(given), given, np.float64(UNSCORED))
        strength = xp.cast(xp.tanh((score - self.threshold[0]) / self.threshold[1]), np.float32)
        return Seen(values, known, strength, mask, score)

    def distance(self, a: Array, b: Array) -> Array:
        """[...]: between the positions of two arrays of features, in the table's own units."""
        xp, axes = backend(a), self.layout.position
        units = xp.cast(xp.max(self.projection[:axes], -1), np.float32)
        return xp.sqrt(xp.sum(xp.square((b - a)[..., :axes] / units), -1))
