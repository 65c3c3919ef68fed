"""Says why a column measures nothing about an object: it is an id, a time, text or empty."""

import re

import numpy as np
import pandas as pd

from alignnet_io.detections.columns import cells, frames, keypoints, positions

AS_ASKED, NOT_NUMBERS, EMPTY = "as asked", "not numbers", "empty"

_ID_WORD = re.compile(
    r"(^|_)(ids?|idx|index(?!_(?:finger|tip))|uid|uuid|identity|unnamed|label|tracks?|tracklet|trajectory|truth|gt"
    r"|trackid|objectid|lineage|parent|identifier|mmsi|object_number)\d*(_|$)"
    r"|^(particle|individual|slot|row_number|)$"
)
# These name a pixel only in pairs. Alone, they may count rows or place a well.
_GRID_NAMES = ("row", "col", "column", "plane")


def reason(table: pd.DataFrame, name: str, moments: np.ndarray) -> str | None:
    """Why to leave a column out, if at all. `moments` [rows] numbers the frames from zero."""
    return _by_name(name) or _by_cells(table, name, moments)


def _by_name(name: str) -> str | None:
    key = cells.key(name)
    if key.endswith(("track_confidence", "tracking_score")):
        return "a tracker's output"
    if frames.is_frame_name(name):
        return "another measure of time"
    if _ID_WORD.search(key):
        return "an id or index"
    return "metadata" if key.startswith("metadata_") else None


def _by_cells(table: pd.DataFrame, name: str, moments: np.ndarray) -> str | None:
    values, is_text = cells.parse(cells.column(table, name))
    is_place = positions.is_usual(name) and cells.key(name) not in _GRID_NAMES
    count = np.count_nonzero(~np.isnan(values))
    if not count and not is_text.any():
        return EMPTY
    if is_place:  # Text in it is an error, which comes when it is read.
        return None
    if count <= is_text.sum():
        return NOT_NUMBERS
    if _is_named_as_measure(table, name):
        return None
    if cells.are_too_large(values[np.isfinite(values)]):
        return "numbers too long to be measurements, like tags"
    if _look_like_ids(values, moments):
        return "whole numbers that never repeat in a frame, like ids"
    return None


def _is_named_as_measure(table: pd.DataFrame, name: str) -> bool:
    key = cells.key(name)
    if key in ("row", "col", "column"):
        keys = set(map(cells.key, cells.names(table)))
        return "row" in keys and not keys.isdisjoint({"col", "column"})
    return key.startswith("feature_") or keypoints.is_coordinate(name)


def _look_like_ids(values: np.ndarray, moments: np.ndarray) -> bool:
    """Whether the values count rows or objects: whole, with few skipped, and none shared."""
    if not (np.isfinite(values) & (values == values.round())).all():
        return False
    if len(values) < 2 * (moments.max() + 1):
        return values[0] in (0, 1) and bool((np.diff(values) == 1).all())
    dense = 2 * len(pd.unique(values)) > np.ptp(values)
    return bool(dense and not pd.DataFrame({"frame": moments, "value": values}).duplicated().any())
