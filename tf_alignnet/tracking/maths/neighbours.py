"""Finds the rows near a place: within the step, and among all the frames of a recording."""

import itertools

import numpy as np
from scipy.spatial import KDTree

from tf_alignnet.tracking.maths.backends import Array, backend

# Up to this many detections a frame, comparing all pairs is quicker than a search.
FEW = 96
# How many points `nearby` takes from each column of space.
WINDOW = 12


def nearby(queries: Array, points: Array, mask: Array) -> Array:
    """int [batch, queries, k]: points around each query, or -1, in time n log n.

    Space is cut into columns that hold equally many points, and each column is sorted along the
    last axis. A query gets a window of its own column and of each column that touches it. NumPy
    takes no batch axis here.

    Args:
        queries: [batch, queries, dimensions].
        points: [batch, points, dimensions].
        mask: bool [batch, points].
    """
    xp = backend(points)
    dimensions, batch = points.shape[-1], len(mask.shape) - 1
    count = xp.sum(xp.ones_like(mask, np.int64), -1, True)
    real = xp.sum(xp.cast(mask, np.float32), -1, True)
    cuts = xp.cast(xp.ceil(real ** (1 / dimensions) / 2), np.int64)
    thickness = xp.cast(real, np.int64) // xp.maximum(cuts, 1) + 1

    def ranks(axis: int) -> list[Array]:
        ordered = xp.sort(xp.where(mask, points[..., axis], np.inf))
        return [xp.searchsorted(ordered, x[..., axis]) for x in (points, queries)]

    # Columns are numbered with a margin, so that a step off one edge meets no other column.
    keys, asked = ranks(dimensions - 1)
    asked, stride = xp.expand(asked, -1), count + 1
    for axis in range(dimensions - 1):
        own, wanted = (rank // thickness + 1 for rank in ranks(axis))
        keys = keys + own * stride
        steps = [step[axis] for step in itertools.product((-1, 0, 1), repeat=dimensions - 1)]
        asked = asked + (xp.expand(wanted, -1) + np.array(steps)) * xp.expand(stride, -1)
        stride = stride * (count + 3)
    keys = xp.where(mask, keys, stride)
    order = xp.argsort(keys)
    keys = xp.gather(keys, order, batch)

    windows = []
    for asked_column in xp.split(asked, [1] * asked.shape[-1]):
        starts = xp.searchsorted(keys, asked_column[..., 0])
        window = xp.expand(starts, -1) + np.arange(-WINDOW // 2, WINDOW // 2)
        inside = xp.minimum(xp.maximum(window, 0), xp.expand(count - 1, -1))
        columns = xp.gather(keys // (count + 1), inside, batch)
        valid = (window == inside) & (columns == asked_column // xp.expand(count + 1, -1))
        windows.append(xp.where(valid, xp.gather(order, inside, batch), -1))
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
