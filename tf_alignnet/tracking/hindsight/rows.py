"""A table's rows as hindsight takes them, with the recordings laid end to end."""

from collections.abc import Callable
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from alignnet_io.detections import Detections
from tf_alignnet.tracking.cues.motion import USUAL_MAX_AGE
from tf_alignnet.tracking.features.geometry import geometry

# From the rows before and after some links to whether each may be made.
Rule: TypeAlias = Callable[[np.ndarray, np.ndarray], np.ndarray]

# Without a position, the features that vary most stand in for one.
_STAND_INS = 3


class Rows(NamedTuple):
    """Detections, in any order.

    Attributes:
        times: int64 [rows]: the frame, counted from 0 in the recording's usual interval.
        position: [rows, axes].
        size: [rows, sizes]: the logarithms of lengths, such as a box's width and height.
        features: [rows, features]: what else describes an object, apart from the `Cues`.
    """

    times: np.ndarray
    position: np.ndarray
    size: np.ndarray
    features: np.ndarray

    @classmethod
    def of(cls, detections: Detections, interval: float) -> Self:
        """Each recording begins after a pause that no link spans. Unknown values become means."""
        moments = detections.moments
        firsts = np.unique(moments, return_index=True)[1]
        recordings, frames = detections.recordings[firsts], detections.frames[firsts]
        steps = (np.diff(frames, prepend=frames[:1]) / interval).round()
        steps[np.diff(recordings, prepend=recordings[:1]) != 0] = np.inf
        times = (steps.clip(1, USUAL_MAX_AGE + 1).cumsum() - 1).astype(np.int64)[moments]
        with np.errstate(all="ignore"):
            position, size, features = map(
                _completed, geometry(detections.columns, detections.values)
            )
        features = features[:, (features != features[:1]).any(axis=0)]
        if not position.shape[1]:
            described = np.hstack([size, features])
            position = described[:, np.argsort(-described.var(axis=0))[:_STAND_INS]]
        return cls(times, position, size, features)

    @property
    def are_boxes(self) -> bool:
        """Whether there is a length along each axis."""
        return self.size.shape == self.position.shape

    def take(self, rows: np.ndarray) -> Self:
        """Those rows, by index or by mask."""
        return type(self)(*(field[rows] for field in self))


def _completed(values: np.ndarray) -> np.ndarray:
    known = np.isfinite(values)
    means = values.sum(axis=0, where=known) / np.maximum(known.sum(axis=0), 1)
    return np.where(known, values, means)
