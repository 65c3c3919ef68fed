"""The keypoints of a tracked table, for the formats of pose tools."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from alignnet_io.detections import Detections
from alignnet_io.detections.columns import cells, declared, keypoints
from alignnet_io.detections.columns.declared import Points
from alignnet_io.tables.contents import Note
from alignnet_io.tables.formats.footage import Footage


def require_poses(detections: Detections, tool: str) -> None:
    """Raises an error unless a table can be written as one video's poses."""
    if not body_parts(detections):
        raise ValueError(f"{tool}'s format needs keypoints, or a point x, y. Choose a plain .csv.")
    if detections.recordings.any():
        raise ValueError(f"{tool}'s format holds one recording. Choose a plain .csv.")


def body_parts(detections: Detections) -> Points:
    """All that the table's format declares; or else its keypoints, and its position if a point."""
    if parts := declared.of(detections.table).points:
        return parts
    columns = detections.columns
    points = [
        {"xyz"[columns.axes.get(n, i)]: n for i, n in enumerate(p)} for p in columns.keypoints
    ]
    for point in points:
        if score := columns.keypoint_scores.get(keypoints.coordinates(point)[0]):
            point["score"] = score
    if columns.anchor == "point" and len(columns.position) > 1 and not (points and columns.size):
        points.insert(0, dict(zip("xyz", columns.position, strict=False)))
    return {_name(point): point for point in points}


def table(detections: Detections, footage: Footage) -> tuple[pd.DataFrame, list[Note]]:
    """Each row's numbers in pixels, under (body part, "x", "y", "z" or "score").

    A part at 0,0 or -1,-1 is empty, which is how pose tools know that it is missing.
    """
    scale, values = footage.scale(detections), dict[tuple[str, str], np.ndarray]()
    factors = {} if scale is None else dict(zip("xy", scale, strict=True))
    for part, fields in body_parts(detections).items():
        axes = [axis for axis in "xyz" if axis in fields]
        point = cells.matrix(detections.table, [fields[axis] for axis in axes])
        point[keypoints.is_placeholder(point) & bool(detections.columns.keypoints)] = np.nan
        values |= {(part, a): v * factors.get(a, 1) for a, v in zip(axes, point.T, strict=True)}
        scores = cells.numbers(detections.table, fields["score"]) if "score" in fields else 1.0
        is_found = ~np.isnan(point).all(axis=1)
        # A part that was filled in has no score, and gets zero.
        absent = np.where(scores >= 0, scores, np.nan) if "score" in fields else np.nan
        values[part, "score"] = np.where(is_found, np.nan_to_num(scores), absent)
    remark = "all are under 1.5. If they are shares of the image, --image_size makes them pixels"
    return pd.DataFrame(values), [("coordinates", remark)] * (scale is None)


def _name(point: Mapping[str, str]) -> str:
    """A part keeps its own spelling where that is simply the start of its columns' names."""
    if spelled := re.fullmatch(r"(.+?)[\W_][xX]", point["x"]):
        return spelled[1]
    return (keypoints.split_name(point["x"]) or ("",))[0] or "centre"
