"""The keypoints of a tracked table, for the formats of pose tools."""

import re

import numpy as np
import pandas as pd

from alignnet_io.detections.columns import cells, keypoints
from alignnet_io.detections.columns.roles import Columns


def require_poses(table: pd.DataFrame, columns: Columns, tool: str) -> None:
    """Raises an error unless a table can be written as one video's poses."""
    if not _points(columns):
        raise ValueError(f"{tool}'s format needs keypoints, or a point x, y. Choose a plain .csv.")
    if columns.recordings(table).any():
        raise ValueError(f"{tool}'s format holds one recording. Choose a plain .csv.")


def of_tracks(tracks: pd.DataFrame, columns: Columns) -> pd.DataFrame:
    """The numbers as they were read, under (body part, "x", "y", "z" or "score")."""
    values = {}
    for part, fields in _points(columns).items():
        for axis in (axis for axis in "xyz" if axis in fields):
            values[part, axis] = cells.numbers(tracks, fields[axis])
        score = columns.keypoint_scores.get(keypoints.coordinates(fields)[0])
        found = np.where(np.isnan(values[part, "x"]), np.nan, 1.0)
        values[part, "score"] = found if score is None else cells.numbers(tracks, score)
    return pd.DataFrame(values)


def _points(columns: Columns) -> dict[str, dict[str, str]]:
    points = keypoints.find_points(list(columns.axes))
    if not points and columns.anchor == "point" and len(columns.position) > 1:
        return {"centre": dict(zip("xyz", columns.position, strict=False))}
    # A part keeps its own spelling where that is simply the start of the name.
    spelt = {key: re.fullmatch(r"(.+?)[\W_][xX]", fields["x"]) for key, fields in points.items()}
    return {(match[1] if match else key) or "centre": points[key] for key, match in spelt.items()}
