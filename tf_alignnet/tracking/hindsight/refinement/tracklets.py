"""What a tracklet says of its object at one of its two ends."""

from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from tf_alignnet.tracking.hindsight.rows import Rows

# Velocities are measured, and sizes and features averaged, over so many rows from the end.
_VELOCITY_ROWS = (2, 5, 15, 45)
_MEAN_ROWS = (1, 8, 64)
# Which of those windows give an object's usual velocity, and its usual size and features.
USUAL_VELOCITY, USUAL_MEAN = 2, 1
# A velocity is trusted for so many frames in the search for candidates.
_LONGEST_FORECAST = 10


class Ends(NamedTuple):
    """Tracklets as seen from their last rows, or from their first.

    Attributes:
        rows: int [n]: the row at the end.
        times: int [n].
        lengths: int [n]: how many rows the tracklet has.
        place: [n, axes]: the end's position.
        velocities: [n, axes, windows], a frame forwards in time; zero for a single row.
        size: [n, sizes, windows]: means.
        features: [n, features, windows]: such means too.
        cover: [n, 1, windows]: means of how poorly each row is seen.
    """

    rows: np.ndarray
    times: np.ndarray
    lengths: np.ndarray
    place: np.ndarray
    velocities: np.ndarray
    size: np.ndarray
    features: np.ndarray
    cover: np.ndarray

    def take(self, which: np.ndarray) -> Self:
        """Those ends, by index or by mask."""
        return type(self)(*(field[which] for field in self))

    def forecast(self, gaps: np.ndarray | int) -> np.ndarray:
        """[n, axes]: roughly where each object is so many frames later."""
        frames = np.reshape(np.minimum(gaps, _LONGEST_FORECAST), (-1, 1))
        return self.place + self.velocities[..., USUAL_VELOCITY] * frames


class Tracklets:
    """The rows that have an id, track after track. A *step* is an index into that order.

    Attributes:
        order: int [steps]: the row of each.
        times: int [steps].
        places: [steps, axes].
        firsts: int [tracks]: each track's first step.
        lasts: int [tracks].
        track: int [steps]: each step's track.
    """

    def __init__(self, rows: Rows, ids: np.ndarray, cover: np.ndarray | None = None) -> None:
        cover = np.zeros(len(ids)) if cover is None else cover
        order = np.lexsort((rows.times, ids))
        self.order = order = order[ids[order] >= 0]
        _, self.firsts, self.track = np.unique(ids[order], return_index=True, return_inverse=True)
        self.lasts = np.append(self.firsts[1:], len(order)) - 1
        self.times = rows.times[order]
        self.places = rows.position[order]
        self._sums = [
            np.pad(values[order].cumsum(axis=0), ((1, 0), (0, 0)))
            for values in (rows.size, rows.features, cover[:, None])
        ]

    def later(self, steps: np.ndarray, gaps: np.ndarray) -> np.ndarray:
        """The first step of the same track that is at least `gaps` [n] later, or -1."""
        keys = self.track * (self.times.max() + 1) + self.times
        found = np.searchsorted(keys, keys[steps] + gaps)
        return np.where(found <= self.lasts[self.track[steps]], found, -1)

    def ends(self, steps: np.ndarray, others: np.ndarray) -> Ends:
        """The stretches from `steps` [n] to `others` [n] of the same tracks, seen from `steps`."""
        at, lengths = steps[:, None], np.abs(others - steps) + 1

        def reach(windows: tuple[int, ...]) -> np.ndarray:
            spans = np.minimum(windows, lengths[:, None]) - 1
            return at + np.sign(others - steps)[:, None] * spans

        far = reach(_VELOCITY_ROWS)
        frames = np.where(far == at, 1, self.times[far] - self.times[at])
        velocities = (self.places[far] - self.places[at]) / frames[..., None]
        low, high = np.minimum(at, reach(_MEAN_ROWS)), np.maximum(at, reach(_MEAN_ROWS)) + 1
        means = ((sums[high] - sums[low]) / (high - low)[..., None] for sums in self._sums)
        windows = (values.swapaxes(1, 2) for values in (velocities, *means))
        return Ends(self.order[steps], self.times[steps], lengths, self.places[steps], *windows)

    def means(self, values: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """[tracks, width]: the mean of `values` [rows, width] near each track's step in `ends`."""
        near = np.abs(np.arange(len(self.order)) - ends[self.track]) < _MEAN_ROWS[-1]
        tracks = self.track[near]
        shares = (1 / np.bincount(tracks)[tracks]).astype(values.dtype)
        return csr_array((shares, (tracks, self.order[near])), (len(ends), len(values))) @ values

    def tails(self) -> Ends:
        """Each track, seen from its last row."""
        return self.ends(self.lasts, self.firsts)

    def heads(self) -> Ends:
        """Each track, seen from its first row."""
        return self.ends(self.firsts, self.lasts)
