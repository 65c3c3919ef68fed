"""Short runs of rows that are surely one object each, from which appearance is learned."""

import itertools
from collections.abc import Mapping

import numpy as np

# A link is at most one size long, and its nearest rival is this many times as far, and this more.
_CLEARER, _MARGIN = 2.0, 0.1


def link(frames: Mapping[int, np.ndarray], centres: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """int [rows]: each row's tracklet, counted from zero. One ends wherever there is any doubt.

    Args:
        frames: The rows of each frame, by its number and in order. Any other row stays alone.
        centres: [rows, 2], without the camera's motion, like `sizes`, which are above 0.
    """
    tracklets = np.arange(len(centres))
    gaps = np.diff(list(frames))
    stride = np.median(gaps) if len(gaps) else 0
    for gap, (old, new) in zip(gaps, itertools.pairwise(frames.values()), strict=True):
        if gap > stride:  # One object may have left, and another come in at the same place.
            continue
        steps = (centres[old, None] - centres[new]) / np.sqrt(sizes[old, None] * sizes[new])
        growth = np.abs(np.log(sizes[old, None] / sizes[new])).mean(axis=2)
        distances = np.linalg.norm(steps, axis=2) + growth
        padded = np.pad(distances, (0, 1), constant_values=np.inf)
        rivals = np.minimum(
            np.partition(padded, 1, 1)[:-1, 1:2], np.partition(padded, 1, 0)[1, :-1]
        )
        sources, targets = np.nonzero((distances < 1) & (_CLEARER * distances + _MARGIN < rivals))
        tracklets[new[targets]] = tracklets[old[sources]]
    return np.unique(tracklets, return_inverse=True)[1]
