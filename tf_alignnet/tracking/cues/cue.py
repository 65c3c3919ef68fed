"""What a cue is that tells objects apart by their own columns, whatever their motion."""

from typing import Any, NamedTuple

import numpy as np

from alignnet_io.detections import Columns
from tf_alignnet.tracking.features.recordings import Recording
from tf_alignnet.tracking.features.scaling import Measured
from tf_alignnet.tracking.maths.backends import Array


class Sample(NamedTuple):
    """What a cue is measured on.

    Attributes:
        recording: Rows that are real objects.
        tracklets: int [rows]: the rows that certain links join have one number.
        still: Whether every object keeps its place.
    """

    recording: Recording
    tracklets: np.ndarray
    still: bool


class Evidence(NamedTuple):
    """What a cue is worth in one table.

    Attributes:
        width: That of its descriptors.
        weights: Its weights, by name.
        decisive: Whether it can bring an object back by itself, after any absence.
    """

    width: int
    weights: dict[str, Any]
    decisive: bool = False


class Cue(Measured):
    """Gives each row a descriptor of `width` numbers. A track keeps the mean of its rows'."""

    def __init__(self, columns: Columns, width: int):
        super().__init__()
        self.places, self.width = columns.places(self.reads(columns)), width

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

    def weigh(self, gains: Array, remembered: Array, found: Array) -> Array:
        """The `gains` [links] in nats, given each link's earlier and later descriptor."""
        raise NotImplementedError

    def likeness(self, remembered: Array, found: Array) -> Array | None:
        """[slots, seen], if each slot is to be offered the detection most like it, however far."""
        return None
