"""Finds the links between successive frames that are certain."""

import numpy as np
from scipy.spatial import KDTree

from tf_alignnet.learning.tracklets import CERTAIN_RATIO
from tf_alignnet.tracking.cues import camera
from tf_alignnet.tracking.maths.neighbours import nearest_in_frame

# No link is certain that is more than this many times as long as this quantile of the others.
_OUTLIER, _QUANTILE = 10, 0.8


def certain_links(
    values: np.ndarray, ranks: np.ndarray, unit: np.ndarray, used: np.ndarray, dimensions: int
) -> np.ndarray:
    """int [links, 2]: rows of successive frames that are clearly each other's nearest.

    Args:
        values: [rows, features], with NaN where unknown.
        ranks: int [rows]: the rank of each row's frame, ascending from zero.
        unit: [features]: what distances are measured in.
        used: bool [features].
        dimensions: How many of the first features are a position, which camera motion shifts.
    """
    # A feature with gaps would make a row that lacks it look like an average one.
    complete = used & ~np.isnan(values).any(axis=0)
    points = np.nan_to_num(values / unit)[:, complete if complete.any() else used]
    links, lengths = clear_links(*_compared(points, ranks, dimensions), ranks)
    return links[lengths <= _longest(lengths)]


def clear_links(
    points: np.ndarray, moved: np.ndarray, ranks: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The links of any length from `moved` rows to clearly nearest `points`, and their lengths."""
    everything = np.arange(len(ranks))
    return _mutual(points, moved, ranks, everything, everything, CERTAIN_RATIO)


def nearest_links(points: np.ndarray, ranks: np.ndarray, dimensions: int) -> np.ndarray:
    """int [links, 2]: each other's nearest, however narrowly; and then the same of those left."""
    points, moved = _compared(points.astype(np.float64), ranks, dimensions)
    everything = np.arange(len(ranks))
    links, lengths = _mutual(points, moved, ranks, everything, everything, 1)
    # Where half the rows are clutter, only the shortest links show what a real step is.
    usual = np.quantile(lengths[lengths > 0], 1 - _QUANTILE) if lengths.any() else np.inf
    links = links[lengths <= (longest := min(_longest(lengths), 4 * _OUTLIER * usual))]
    sources, targets = (np.delete(everything, ends) for ends in links.T)
    more, lengths = _mutual(points, moved, ranks, sources, targets, 1)
    return np.vstack([links, more[lengths <= longest]])


def _compared(
    points: np.ndarray, ranks: np.ndarray, dimensions: int
) -> tuple[np.ndarray, np.ndarray]:
    """The points with the rest weighed like the position, and those moved on with the camera."""
    if not dimensions:
        return points, points
    points[:, dimensions:] /= np.sqrt(max((points.shape[1] - dimensions) / 2, 1))
    moved = points.copy()
    if ranks[-1] > 0:
        moved[:, :dimensions] += camera.recording_shifts(points, ranks, dimensions)[ranks]
    # A few objects may agree on a shift that is none, so it must bring most rows nearer.
    rows = np.flatnonzero((moved != points).any(axis=1))
    both = np.vstack([points[rows], moved[rows]])
    distances = nearest_in_frame(ranks, points, np.tile(ranks[rows] + 1, 2), both, 1)[1]
    unmoved, shifted = distances.reshape(2, -1)
    votes = np.bincount(ranks[rows], np.where(shifted < unmoved, 1, -1), ranks[-1] + 1)
    return points, np.where(votes[ranks, None] > 0, moved, points)


def _mutual(
    points: np.ndarray,
    moved: np.ndarray,
    ranks: np.ndarray,
    sources: np.ndarray,
    targets: np.ndarray,
    ratio: float,
) -> tuple[np.ndarray, np.ndarray]:
    """The links from `sources` to `targets` that beat rivals by `ratio`, and their lengths."""
    # One more coordinate keeps the frames apart, so that one tree serves them all.
    apart = 10 * (np.linalg.norm(np.ptp(np.vstack([points, moved]), axis=0)) + 1)
    early, late = np.c_[moved, (ranks + 1) * apart][sources], np.c_[points, ranks * apart][targets]
    (ahead, to), (behind, back) = (
        KDTree(a).query(b, 2, distance_upper_bound=apart / 2)
        for a, b in ((late, early), (early, late))
    )
    rows = np.flatnonzero(np.isfinite(ahead[:, 0]))
    nearest, lengths = to[rows, 0], ahead[rows, 0]
    second = np.minimum(ahead[rows, 1], behind[nearest, 1])
    clear = (back[nearest, 0] == rows) & ((ratio * lengths < second) | (ratio == 1))
    return np.c_[sources[rows], targets[nearest]][clear], lengths[clear]


def _longest(lengths: np.ndarray) -> float:
    return float(_OUTLIER * np.quantile(lengths, _QUANTILE) + 1) if len(lengths) else 0.0
