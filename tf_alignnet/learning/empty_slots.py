"""Finds the vector that a slot encoder puts in its spare slots, where nothing marks them as empty.

It is a tight cloud, apart from the objects, with two properties that no object has. It often fills
several slots of one frame. And its members have no identity: one of them is no nearer to any in the
next frame than to the others in its own.
"""

import dataclasses
from typing import NamedTuple

import numpy as np
import scipy.stats

from alignnet_io.slots import Videos
from tf_alignnet.learning import linking

# The search starts from this share of the sightings: those nearest to another in their frame.
_SEEDS = 0.05
_REFINEMENTS = 6
# The cloud ends where so few Gaussian draws would lie beyond.
_TAIL = 1e-5
# Of the frames that hold the vector, at least this share hold it twice or more.
_OFTEN = 0.1
# A member's nearest in the next frame is at least this many times as far as that in its own.
_NO_IDENTITY = 0.6
# At least this share of the sightings are objects, and half of those are this many radii away.
_FEWEST_OBJECTS, _APART = 0.02, 1.5


class EmptyVector(NamedTuple):
    """A slot x is empty if `|(x - centre) metric| ≤ 1`.

    Attributes:
        centre: [features].
        metric: [features, directions].
    """

    centre: np.ndarray
    metric: np.ndarray

    def distances(self, slots: np.ndarray) -> np.ndarray:
        """From [..., features] to [...], in radii of the cloud."""
        return np.linalg.norm((slots - self.centre) @ self.metric, axis=-1)

    def marked_in(self, videos: Videos) -> Videos:
        """The videos with these slots empty."""
        mask = videos.mask & videos.padded(self.distances(videos.sightings) > 1, False)
        return dataclasses.replace(videos, slots=videos.slots * mask[..., None], mask=mask)


def find(videos: Videos) -> EmptyVector | None:
    """The empty vector of these videos, or None if they have none."""
    analysis = linking.Analysis(videos, np.random.default_rng(0))
    nearest = _nearest_in_frame(videos, analysis.points)
    if not np.isfinite(nearest).any():
        return None
    seeds = nearest <= np.quantile(nearest[np.isfinite(nearest)], _SEEDS)
    offsets = np.linalg.norm(analysis.points - np.median(analysis.points[seeds], axis=0), axis=1)
    members = offsets <= np.median(offsets[seeds])
    for _ in range(_REFINEMENTS):
        cloud = _cloud_of(videos.sightings[members], analysis.points[members], analysis)
        distances = cloud.distances(videos.sightings)
        members = distances <= 1
    if not (_is_apart(distances) and _is_often_repeated(videos, members)):
        return None
    points = np.where(members[:, None], (videos.sightings - cloud.centre) @ cloud.metric, np.nan)
    if not _has_no_identity(videos, points):
        return None
    # The line is drawn midway to the nearest objects, which leaves room for heavier tails.
    return cloud._replace(metric=cloud.metric / np.sqrt(np.quantile(distances[~members], 0.01)))


def _cloud_of(slots: np.ndarray, points: np.ndarray, analysis: linking.Analysis) -> EmptyVector:
    """The Gaussian that fits some sightings, given as raw `slots` and as `Analysis.points`."""
    whitening = analysis.of_changes(points - points.mean(axis=0)).directions
    cloud = EmptyVector(slots.mean(axis=0, dtype=np.float64), whitening)
    lengths = scipy.stats.chi(whitening.shape[1])
    # Few members are nearer to their own mean than others of their kind would be.
    spread = max(np.median(cloud.distances(slots)) / lengths.median(), 1)
    return cloud._replace(metric=whitening / (spread * lengths.isf(_TAIL)))


def _nearest_in_frame(videos: Videos, points: np.ndarray) -> np.ndarray:
    """[rows]: the distance to the nearest other point of the frame; infinite if there is none."""
    apart = linking.distances_within_frames(videos, points)
    apart[np.arange(len(apart)), np.nonzero(videos.mask)[2]] = np.inf
    return apart.min(axis=1)


def _is_apart(distances: np.ndarray) -> bool:
    others = distances[distances > 1]
    return len(others) >= _FEWEST_OBJECTS * len(distances) and np.median(others) >= _APART


def _is_often_repeated(videos: Videos, members: np.ndarray) -> bool:
    counts = np.bincount(videos.frames[members])
    return bool(np.sum(counts > 1) >= max(_OFTEN * np.sum(counts > 0), 2))


def _has_no_identity(videos: Videos, points: np.ndarray) -> bool:
    """`points` [rows, directions] is NaN but for the members."""
    padded = videos.padded(points, np.nan)
    own = videos.padded(_nearest_in_frame(videos, points), np.inf)[:, :-1]
    following = linking.distances(padded[:, :-1], padded[:, 1:]).min(axis=3)
    known = np.isfinite(own + following)
    return known.any() and np.median(following[known]) >= _NO_IDENTITY * np.median(own[known])
