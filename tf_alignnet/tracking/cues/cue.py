"""What a cue is that tells objects apart by their own columns, whatever their motion."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from alignnet_io.detections import Columns
from tf_alignnet.tracking.features.recordings import Recording
from tf_alignnet.tracking.maths.backends import Array


class Sample(NamedTuple):
    """What a cue is measured on.

    Attributes:
        columns: The roles.
        recording: Rows that are real objects.
        tracklets: int [rows]: the rows that sure links join have one number.
        still: Whether every object keeps its place.
    """

    columns: Columns
    recording: Recording
    tracklets: np.ndarray
    still: bool


class Evidence(NamedTuple):
    """What a cue is worth in one table.

    Attributes:
        weights: Its weights, by name. There is at least one.
        decisive: Whether it can bring an object back by itself, after any absence.
    """

    weights: dict[str, np.ndarray]
    decisive: bool = False


class Cue:
    """Gives each row a descriptor of `width` numbers. A track keeps the mean of its rows'."""

    def __init__(self, columns: Columns, weights: Mapping[str, Array]):
        self.places, self.weights = columns.places(self.reads(columns)), weights

    @property
    def width(self) -> int:
        """That of a descriptor."""
        raise NotImplementedError

    @staticmethod
    def reads(columns: Columns) -> tuple[str, ...]:
        """The columns behind the `values` [rows, columns] that the next two methods take."""
        raise NotImplementedError

    @staticmethod
    def measure(values: np.ndarray, sample: Sample) -> Evidence | None:
        """What the cue is worth along the sample's tracklets, or None if that is nothing."""
        raise NotImplementedError

    def encode(self, values: Array) -> Array:
        """The descriptors, float32 [rows, width]. A row whose values are unknown has zeros."""
        raise NotImplementedError

    def log_ratio(self, remembered: Array, found: Array) -> Array:
        """[links]: the nats for one object against two, by each link's two descriptors."""
        raise NotImplementedError

    def likeness(self, remembered: Array, found: Array) -> Array | None:
        """[slots, seen], if each slot is to be offered the detection most like it, however far."""
        return None
