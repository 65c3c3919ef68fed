"""One frame of a live stream, in and out, at less cost than making `Detections` of it."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from alignnet_io.detections import arrays, tracks
from alignnet_io.detections.columns import cells, frames
from alignnet_io.detections.columns.frames import Timeline
from alignnet_io.detections.columns.roles import Columns


class Frame(NamedTuple):
    """One frame's rows.

    Attributes:
        values: float64 [rows, inputs], as in `Detections`.
        time: Its number or time, if the rows have a column for that.
    """

    values: np.ndarray
    time: float | None


def read(rows: pd.DataFrame | ArrayLike, columns: Columns) -> Frame:
    """Reads a DataFrame, or an array [objects, `columns.inputs`] in which classes are numbers."""
    if isinstance(rows, pd.DataFrame):
        if not len(rows):
            return Frame(np.zeros((0, len(columns.inputs))), None)
        return Frame(columns.read(rows), _only_time(rows, columns))
    values = _as_array(rows, columns)
    if values.shape[1] != len(columns.inputs):
        values = columns.read(arrays.as_features(values))
    elif cells.are_too_large(values):
        values = columns.checked(values, pd.DataFrame(values, columns=columns.inputs))
    return Frame(columns.without_placeholders(values), None)


def labelled(
    rows: pd.DataFrame | ArrayLike, columns: Columns, ids: ArrayLike, confidence: ArrayLike
) -> pd.DataFrame:
    """The `rows` that `read` took, as a DataFrame with the tracker's two columns."""
    if not isinstance(rows, pd.DataFrame):
        values = _as_array(rows, columns)
        if _are_slots(columns):
            rows = arrays.as_features(values)
        else:
            rows = pd.DataFrame(values, columns=columns.inputs)
    return tracks.with_ids(rows, ids, confidence)


def _as_array(rows: ArrayLike, columns: Columns) -> np.ndarray:
    values, width = np.asarray(rows, np.float64), len(columns.inputs)
    if values.shape == (0,):
        return values.reshape(0, width)
    if values.ndim != 2 or not (values.shape[1] == width or _are_slots(columns)):
        raise ValueError(
            f"detections must be a DataFrame, or an array [objects, {width}] of the columns "
            f"{cells.listed(columns.inputs)}; got shape {list(values.shape)}."
        )
    return values


def _are_slots(columns: Columns) -> bool:
    """Whether the roles were found in an array, so that a frame may have unused features too."""
    return all(re.fullmatch(r"feature_\d+", name) for name in columns.inputs)


def _only_time(rows: pd.DataFrame, columns: Columns) -> float | None:
    if not cells.has(rows, columns.frame):
        return None
    timeline = Timeline.read(rows, columns.frame, columns.recording_names(rows))
    if timeline.recordings.any():
        raise ValueError(
            f"The rows differ in {cells.listed(columns.recording_names(rows))}, and update follows "
            "one recording. Load a tracker for each, or use track for a whole table."
        )
    stamps = frames.joined(timeline.stamps, timeline.recordings, columns.stamp_gap)
    if (stamps != stamps[0]).any():
        raise ValueError(
            f"Column {columns.frame!r} holds {len(np.unique(stamps)):,} frames, and update takes "
            "one. Use track for a whole table."
        )
    return float(stamps[0])
