"""From a table's columns, of a box, a point or a pose, to a centre, log sizes and the rest."""

import numpy as np

from alignnet_io.detections import Columns
from alignnet_io.detections.columns.positions import TO_CENTRE
from alignnet_io.detections.review import EARTH_RADIUS
from tf_alignnet.tracking.maths.backends import Array, backend


def geometry(columns: Columns, inputs: Array) -> tuple[Array, Array, Array]:
    """The centre, the log sizes and the other features, with keypoints relative to the centre.

    `inputs` is float64 [..., inputs], as `Columns.read` gives it. NaN passes through.
    """
    xp, others = backend(inputs), other_names(columns)
    used = xp.columns(inputs, columns.places(columns.position + columns.size + others))
    centre, size, other = xp.split(used, (len(columns.position), len(columns.size), len(others)))
    if columns.anchor in TO_CENTRE:
        centre += size * np.array(TO_CENTRE[columns.anchor], np.float64)
    elif columns.anchor == "sphere":
        east, north = xp.split(centre * (np.pi / 180), (1, 1))
        point = [xp.cos(north) * xp.cos(east), xp.cos(north) * xp.sin(east), xp.sin(north)]
        centre = EARTH_RADIUS * xp.concat(point)
    elif columns.anchor == "corners":
        low, high = xp.split(centre, [len(columns.position) // 2] * 2)
        centre, size = (low + high) / 2, xp.concat([xp.abs(high - low), size])
    elif columns.anchor == "keypoints":
        along = np.eye(max(columns.axes.values()) + 1)[[columns.axes[n] for n in columns.position]]
        known = xp.is_finite(centre)
        centre = xp.where(known, centre, np.float64(0)) @ along
        centre /= xp.cast(known, np.float64) @ along
    if columns.axes:
        # An axis past the centre's last one picks a zero.
        dimensions = centre.shape[-1]
        axes = [min(columns.axes.get(name, dimensions), dimensions) for name in others]
        padded = xp.concat([centre, xp.zeros_like(inputs[..., :1])])
        other -= xp.columns(padded, np.array(axes, np.int32))
    return centre, xp.log(size), other


def other_names(columns: Columns) -> tuple[str, ...]:
    """The column behind each of the other features that `geometry` returns. No embedding is."""
    embedding = set(columns.embedding)
    keypoints = columns.position if columns.anchor == "keypoints" else ()
    return (*keypoints, *(name for name in columns.features if name not in embedding))
