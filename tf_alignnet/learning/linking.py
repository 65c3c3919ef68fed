"""Finds tracklets in sequences of slots, and the linear projections under which they are plain.

No matching is needed to begin. The sum of a frame's slots does not depend on their order, so its
change between frames of equal count has the covariance of one object's step. Linear discriminant
analysis against that gives a distance, the distance gives certain links, and the links give a
better covariance.
"""

import dataclasses
from typing import NamedTuple, Self

import numpy as np
import scipy.linalg

from alignnet_io.slots import Videos
from tf_alignnet.learning import tracklets as chains

# The most directions that a projection keeps, and the most principal axes that it chooses from.
_DIRECTIONS, _AXES = 24, 192
# The least that a feature is taken to change, as a share of its variance.
_VARIANCE_FLOOR = 1e-5
_REFINEMENTS = 3
# Frames in which one object replaced another spoil the sums. This share of them is trusted.
_TRUSTED_SUMS = 0.7
# Tracklets are joined over absences of fewer frames than this.
LONGEST_GAP = 8
# Two slots of a frame hold one object if they are closer than this many long steps.
_DUPLICATE_STEPS, _LONG_STEP_QUANTILE = 1.5, 0.95
_PAIRS = 20_000
# A few objects that never change are linked as well after a shuffle, and yet they teach.
_GREATEST_CHANCE = 0.6


class Discriminants(NamedTuple):
    """Directions along which objects differ most, compared with how much one object changes.

    Attributes:
        directions: [features, directions], scaled so that one object's change has variance 1.
        ratios: [directions], falling: the variance of the difference between two objects.
    """

    directions: np.ndarray
    ratios: np.ndarray

    @property
    def weights(self) -> np.ndarray:
        """[directions]: of each squared difference in the Gaussian log-likelihood ratio."""
        return np.clip(1 - 1 / np.maximum(self.ratios, 1), 1e-3, None)

    @property
    def metric(self) -> np.ndarray:
        """[features, directions]: after a product with this, Euclidean distance is the best."""
        return self.directions * np.sqrt(self.weights)


class Linker(NamedTuple):
    """What `calibrate` learns.

    Attributes:
        mean: [features].
        by_gap: The discriminants for sightings 1, 2, ... frames apart.
        duplicate_distance: By the first of those, within which two slots hold one object.
    """

    mean: np.ndarray
    by_gap: list[Discriminants]
    duplicate_distance: float

    def tracklets(self, videos: Videos) -> np.ndarray:
        """int [rows]: each sighting's tracklet, from zero, or -1 for a duplicate."""
        links = _Links.start(videos, self.mean, self.by_gap[0].metric, self.duplicate_distance)
        for gap, discriminants in enumerate(self.by_gap, 1):
            links = links.extended(discriminants.metric, gap)
        return links.tracklets()

    def first_twins(self, slots: np.ndarray, mask: np.ndarray) -> np.ndarray:
        """int [..., slots]: the first slot of its frame that holds the object that each does."""
        points = np.where(mask[..., None], (slots - self.mean) @ self.by_gap[0].metric, np.nan)
        same = distances(points, points) <= self.duplicate_distance
        return np.argmax(same | np.eye(mask.shape[-1], dtype=bool), axis=-1)


class Analysis:
    """Linear discriminant analysis of some videos, for any sample of one object's changes."""

    def __init__(self, videos: Videos, rng: np.random.Generator) -> None:
        sightings = videos.sightings.astype(np.float64)
        if len(sightings) < 2:
            raise ValueError("These sequences cannot teach an aligner: they hold too few objects.")
        self.mean = sightings.mean(axis=0)
        spread = sightings.std(axis=0)
        varies = videos.complete & (spread > 1e-6 * np.abs(self.mean))
        if not varies.any():
            raise ValueError("These sequences cannot teach an aligner: no feature ever varies.")
        self.axes = np.diag(1 / np.where(varies, spread, 1))[:, varies]
        if varies.sum() > _AXES:
            sample = sightings[rng.integers(len(sightings), size=10 * _AXES)] - self.mean
            self.axes = self.axes @ np.linalg.svd(sample @ self.axes, False)[2][:_AXES].T
        self.points = (sightings - self.mean) @ self.axes
        # Two objects of one frame: what the whole frame shares does not tell them apart.
        others = np.flatnonzero(np.diff(videos.frames) == 0)
        if len(others) < len(self.points) // 4:
            differences = self.points - rng.permutation(self.points)
        else:
            differences = self.points[others + 1] - self.points[others]
        self._between = _covariance(differences)

    def of_changes(self, changes: np.ndarray) -> Discriminants:
        """From changes [n, axes] in the units of `points`."""
        ratios, vectors = scipy.linalg.eigh(self._between, _covariance(changes))
        best = slice(-1, -1 - _DIRECTIONS, -1)
        return Discriminants(self.axes @ vectors[:, best], ratios[best])

    def of_pairs(self, pairs: np.ndarray) -> Discriminants:
        """From pairs of rows [n, 2] that show one object."""
        pairs = pairs[:: len(pairs) // _PAIRS + 1]
        return self.of_changes(self.points[pairs[:, 1]] - self.points[pairs[:, 0]])


def calibrate(videos: Videos, analysis: Analysis) -> Linker:
    """Learns how much an object changes over each gap, from the links that are certain."""
    mean, fewest = analysis.mean, analysis.points.shape[1] // 4 + 2
    metrics = [analysis.axes]
    if len(changes := _changes_of_sums(videos, analysis.points)) >= fewest:
        metrics.append(analysis.of_changes(changes).metric)
    starts = [_Links.start(videos, mean, metric, 0.0).extended(metric, 1) for metric in metrics]
    links = max(starts, key=lambda start: len(start.pairs))

    for _ in range(_REFINEMENTS):
        if len(links.pairs) < fewest:
            raise ValueError(
                f"These sequences cannot teach an aligner: only {len(links.pairs)} of "
                f"{len(videos.sightings):,} sightings are clearly like one of the next frame. "
                "Check that the frames are in order, or pass more of them."
            )
        step = analysis.of_pairs(links.pairs)
        distance = _duplicate_distance(links, step.metric)
        links = _Links.start(videos, mean, step.metric, distance).extended(step.metric, 1)

    by_gap = [step]
    for gap in range(2, min(LONGEST_GAP, videos.mask.shape[1] - 1) + 1):
        rows = np.flatnonzero((tracklets := links.tracklets()) >= 0)
        pairs = np.c_[rows, chains.other_rows(rows, tracklets, gap)]
        pairs = pairs[pairs[:, 1] >= 0]
        by_gap.append(analysis.of_pairs(pairs) if len(pairs) >= 4 * fewest else by_gap[-1])
        links = links.extended(by_gap[-1].metric, gap)
    return Linker(mean, by_gap, distance)


def continuity(videos: Videos, linker: Linker, rng: np.random.Generator) -> float:
    """The share of sightings with a certain link to the next frame, corrected for chance.

    It is 1 if all that could be linked are, and about 0 if no more are than after the sightings
    have been shuffled through all the frames.
    """
    metric = linker.by_gap[0].metric

    def linked(these: Videos) -> float:
        links = _Links.start(these, linker.mean, metric, linker.duplicate_distance)
        counts = these.padded(links.original, False).sum(axis=2)
        possible = np.minimum(counts[:, 1:], counts[:, :-1]).sum()
        return len(links.extended(metric, 1).pairs) / max(possible, 1)

    shuffled = videos.padded(rng.permutation(videos.sightings), 0.0)
    chance = min(linked(dataclasses.replace(videos, slots=shuffled)), _GREATEST_CHANCE)
    return float((linked(videos) - chance) / (1 - chance))


def distances_within_frames(videos: Videos, points: np.ndarray) -> np.ndarray:
    """[rows, slots]: from each of `points` [rows, d] to its frame's slots; infinite if empty."""
    padded = videos.padded(points, np.nan)
    return distances(padded, padded)[videos.mask]


class _Links(NamedTuple):
    """The links found so far, as pairs of rows [links, 2], and the rows that are no duplicates."""

    videos: Videos
    centred: np.ndarray
    original: np.ndarray
    pairs: np.ndarray

    @classmethod
    def start(cls, videos: Videos, mean: np.ndarray, metric: np.ndarray, radius: float) -> Self:
        centred = videos.sightings - mean
        near = distances_within_frames(videos, centred @ metric) <= radius
        earlier = np.arange(near.shape[1]) < np.nonzero(videos.mask)[2][:, None]
        return cls(videos, centred, (near & earlier).sum(axis=1) == 0, np.zeros((0, 2), int))

    def points(self, metric: np.ndarray) -> np.ndarray:
        """[rows, directions], NaN for a duplicate."""
        return np.where(self.original[:, None], self.centred @ metric, np.nan)

    def usual_rival(self, metric: np.ndarray) -> float:
        """The median distance from a sighting to the nearest other one of its frame."""
        points = self.points(metric)
        apart = np.sort(distances_within_frames(self.videos, points), axis=1)[:, 1:2]
        if np.isfinite(apart).mean() < 0.25 or not apart.size:  # Objects are mostly alone.
            apart = np.linalg.norm(points - np.roll(points, len(points) // 2, axis=0), axis=1)
        return float(np.median(apart[np.isfinite(apart)]))

    def extended(self, metric: np.ndarray, gap: int) -> Self:
        """With the certain links from a tracklet's end to another's start, `gap` frames later."""
        rows, padded = self.videos.rows, self.videos.padded(self.points(metric), np.nan)
        if gap >= rows.shape[1] or not self.original.any():
            return self
        apart = distances(padded[:, :-gap], padded[:, gap:])
        # A spare row and column at the usual distance are the rivals of objects that have none.
        spare = np.pad(
            apart, [(0, 0), (0, 0), (0, 2), (0, 2)], constant_values=self.usual_rival(metric)
        )
        ahead = np.partition(spare[..., :-2, :], 1, axis=3)[..., 1:2]
        behind = np.partition(spare[..., :-2], 1, axis=2)[..., 1:2, :]
        video, time, early, late = np.nonzero(
            chains.CERTAIN_RATIO * apart < np.minimum(ahead, behind)
        )
        pairs = np.c_[rows[video, time, early], rows[video, time + gap, late]]
        loose = ~np.isin(pairs[:, 0], self.pairs[:, 0]) & ~np.isin(pairs[:, 1], self.pairs[:, 1])
        return self._replace(pairs=np.r_[self.pairs, pairs[loose]])

    def tracklets(self) -> np.ndarray:
        numbers = np.full(len(self.original), -1)
        groups = chains.from_links(self.pairs, len(numbers))[self.original]
        numbers[self.original] = np.unique(groups, return_inverse=True)[1]
        return numbers


def _duplicate_distance(links: _Links, metric: np.ndarray) -> float:
    steps = np.linalg.norm(np.diff(links.centred[links.pairs], axis=1)[:, 0] @ metric, axis=1)
    long_step = np.quantile(steps, _LONG_STEP_QUANTILE)
    return float(min(_DUPLICATE_STEPS * long_step, links.usual_rival(metric) / 3))


def _changes_of_sums(videos: Videos, points: np.ndarray) -> np.ndarray:
    """[n, axes]: a sample with the covariance of one object's step, found without matching."""
    counts, sums = videos.mask.sum(axis=2), videos.padded(points, 0.0).sum(axis=2)
    steady = (np.diff(counts, axis=1) == 0) & (counts[:, 1:] > 0)
    trusted = changes = np.diff(sums, axis=1)[steady] / np.sqrt(counts[:, 1:][steady])[:, None]
    for _ in range(_REFINEMENTS if len(changes) else 0):
        sizes = np.sum(changes * np.linalg.solve(_covariance(trusted), changes.T).T, axis=1)
        trusted = changes[sizes <= np.quantile(sizes, _TRUSTED_SUMS)]
    return trusted


def _covariance(differences: np.ndarray) -> np.ndarray:
    """Of differences [n, axes], drawn towards its diagonal as far as the sample is small."""
    count, axes = differences.shape
    sample = differences.T @ differences / count
    shrinkage = min((axes / count) ** 2, 1)
    return (1 - shrinkage) * sample + np.diag(shrinkage * np.diag(sample) + _VARIANCE_FLOOR)


def distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """From [..., m, d] and [..., n, d] to [..., m, n]; infinite where either is NaN."""
    squares = np.square(first).sum(-1)[..., None] + np.square(second).sum(-1)[..., None, :]
    squares -= 2 * first @ second.swapaxes(-1, -2)
    return np.where(np.isnan(squares), np.inf, np.sqrt(np.maximum(squares, 0))).astype(np.float32)
