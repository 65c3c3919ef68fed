"""Finds the rows near a place: within the step, and among all the frames of a recording."""

import itertools

import numpy as np
from scipy.spatial import KDTree

from tf_alignnet.tracking.maths.backends import Array, backend

# Up to this many detections a frame, comparing all pairs is quicker than a search.
FEW = 96
# How many points `nearby` takes from each column of space.
WINDOW = 12


def nearby(queries: Array, points: Array) -> Array:
    """int [queries, k]: points around each query, or -1, in time n log n.

    Space is cut into columns that hold equally many points, and each column is sorted along the
    last axis. A query gets a window of its own column and of each column that touches it.

    Args:
        queries: [queries, dimensions].
        points: [points, dimensions].
    """
    xp, dimensions = backend(points), points.shape[-1]
    count = xp.sum(xp.ones_like(points[:, 0], np.int64), -1, True)
    cuts = xp.cast(xp.ceil(xp.cast(count, np.float32) ** (1 / dimensions) / 2), np.int64)
    thickness = count // xp.maximum(cuts, 1) + 1

    def ranks(axis: int) -> list[Array]:
        ordered = xp.sort(points[:, axis])
        return [xp.searchsorted(ordered, x[:, axis]) for x in (points, queries)]

    # Columns are numbered with a margin, so that a step off one edge meets no other column.
    keys, asked = ranks(dimensions - 1)
    asked, stride = xp.expand(asked, -1), count + 1
    for axis in range(dimensions - 1):
        own, wanted = (rank // thickness + 1 for rank in ranks(axis))
        keys = keys + own * stride
        steps = [step[axis] for step in itertools.product((-1, 0, 1), repeat=dimensions - 1)]
        asked = asked + (xp.expand(wanted, -1) + np.array(steps)) * stride
        stride = stride * (count + 3)
    order = xp.argsort(keys)
    keys = xp.take(keys, order)

    windows = []
    for asked_column in xp.split(asked, [1] * asked.shape[-1]):
        starts = xp.searchsorted(keys, asked_column[:, 0])
        window = xp.expand(starts, -1) + np.arange(-WINDOW // 2, WINDOW // 2)
        inside = xp.minimum(xp.maximum(window, 0), count - 1)
        columns = xp.take(keys // (count + 1), inside)
        valid = (window == inside) & (columns == asked_column // (count + 1))
        windows.append(xp.where(valid, xp.take(order, inside), -1))
    return xp.concat(windows)


def nearest_in_frame(
    times: np.ndarray, places: np.ndarray, at: np.ndarray, near: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each time of `at` [n], the `count` rows of that time nearest to `near` [n, axes].

    Returns:
        Their indices [n, count], padded with -1, and their distances, padded with infinity.
    """
    if not len(times) or not len(at):
        return np.full((len(at), count), -1), np.full((len(at), count), np.inf)
    # Frames are stacked further apart than any two places, so that one tree serves them all.
    reach = float(np.linalg.norm(np.ptp(np.vstack([places, near]), axis=0))) + 1.0
    tree = KDTree(np.column_stack([places, 2 * reach * times]))
    distances, rows = tree.query(
        np.column_stack([near, 2 * reach * at]), range(1, count + 1), distance_upper_bound=reach
    )
    return np.where(np.isfinite(distances), rows, -1), distances
