"""Users' arrays as DataFrames, and their DataFrames with the tracker's two columns added."""

import re

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from alignnet_io.detections.arrays import Table, as_table  # noqa
from alignnet_io.detections.columns import cells
from alignnet_io.detections.columns.roles import Columns

OUTPUTS = ("track_id", "track_confidence")
# The columns that divisions and filled gaps add.
PARENT, FILLED = "parent_track_id", "filled"


def as_frame(detections: pd.DataFrame | ArrayLike, columns: Columns) -> pd.DataFrame:
    """One frame's rows as a DataFrame."""
    if isinstance(detections, pd.DataFrame):
        return detections
    values, names = np.asarray(detections, np.float64), columns.inputs
    if values.shape == (0,):
        values = values.reshape(0, len(names))
    if values.ndim == 2 and all(re.fullmatch(r"feature_\d+", name) for name in names):
        return _named(values)
    if values.shape[1:] != (len(names),):
        raise ValueError(
            f"detections must be a DataFrame, or an array [objects, {len(names)}] of the columns "
            f"{cells.listed(names)}; got shape {list(values.shape)}."
        )
    return pd.DataFrame(values, columns=names)


def as_inputs(detections: ArrayLike, columns: Columns) -> np.ndarray:
    """One frame's array as `Columns.read` would give it, without making a DataFrame."""
    values, names = np.asarray(detections, np.float64), columns.inputs
    if values.shape == (0,):
        values = values.reshape(0, len(names))
    if values.shape[1:] != (len(names),):
        raise ValueError(
            f"detections must be an array [objects, {len(names)}] of the columns "
            f"{cells.listed(names)}; got shape {list(values.shape)}."
        )
    if (np.abs(values) > cells.LARGEST).any():
        columns.read(pd.DataFrame(values, columns=names))  # Its error names the cell.
    return columns.without_placeholders(values)


def only_frame(table: pd.DataFrame, columns: Columns) -> float | None:
    """The frame number that all rows share, or None if they do not say."""
    if not len(table) or cells.key(columns.frame) not in map(cells.key, cells.names(table)):
        return None
    if columns.by and columns.recordings(table).any():
        raise ValueError(
            f"The rows differ in {cells.listed(columns.by)}, and update follows one recording. "
            "Load a tracker for each, or use track for a whole table."
        )
    frames = np.unique(columns.frames(table))
    if len(frames) > 1:
        raise ValueError(
            f"Column {columns.frame!r} holds {len(frames):,} frames, and update takes one. Use "
            "track for a whole table."
        )
    return float(frames[0])


def with_tracks(
    table: pd.DataFrame, ids: ArrayLike, confidence: ArrayLike, **more: np.ndarray
) -> pd.DataFrame:
    """`table`, the two `OUTPUTS` and `more`. A column of such a name gets the prefix `input_`."""
    renamed = {}
    for name in (*OUTPUTS, *more):
        if name in table.columns:
            renamed[name] = name
            while renamed[name] in table.columns:
                renamed[name] = f"input_{renamed[name]}"
    return (table.rename(columns=renamed) if renamed else table).assign(
        track_id=np.asarray(ids, np.int64),
        track_confidence=np.asarray(confidence, np.float64).round(4),
        **more,
    )


def _named(values: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(values, columns=[f"feature_{i}" for i in range(values.shape[1])])
