"""Between users' DataFrames or arrays and the recordings that the model plays."""

import re

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tf_alignnet.tracking import cells
from tf_alignnet.tracking.columns import Columns
from tf_alignnet.tracking.recording import Recording

# Without a position there is no index of neighbours, and all pairs are compared.
MAX_OBJECTS, MAX_OBJECTS_WITHOUT_POSITION = 100_000, 5_000

OUTPUTS = ("track_id", "track_confidence")


def as_table(table: pd.DataFrame | np.ndarray) -> pd.DataFrame:
    """A DataFrame as it is; an array [time, slots, features] as `frame`, `slot`, `feature_0`..."""
    if isinstance(table, pd.DataFrame):
        return table
    if not isinstance(table, np.ndarray) or table.ndim != 3 or table.dtype.kind not in "biuf":
        found = (
            f"an array of {table.dtype} with shape {list(table.shape)}"
            if isinstance(table, np.ndarray)
            else f"a {type(table).__name__}"
        )
        raise ValueError(
            "Expected a pandas DataFrame, or an array of numbers [time, slots, features] with NaN "
            f"in empty slots; got {found}."
        )
    time, slots, features = table.shape
    values = np.ma.filled(table.astype(np.float64), np.nan).reshape(time * slots, features)
    frame, slot = np.indices((time, slots)).reshape(2, -1)
    return pd.concat([pd.DataFrame({"frame": frame, "slot": slot}), _named(values)], axis=1)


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


def only_frame(table: pd.DataFrame, columns: Columns) -> float | None:
    """The frame number that all rows share, or None if they do not say."""
    if not len(table) or cells.key(columns.frame) not in map(cells.key, cells.names(table)):
        return None
    frames = np.unique(cells.frames(table, columns.frame))
    if len(frames) > 1:
        raise ValueError(
            f"Column {columns.frame!r} holds {len(frames):,} frames, and update takes one. Use "
            "track for a whole table."
        )
    return float(frames[0])


def to_recording(table: pd.DataFrame, columns: Columns) -> tuple[Recording, np.ndarray]:
    """The table sorted by frame, and the place in the table of each row of the recording."""
    frames = cells.frames(table, columns.frame)
    order = np.argsort(frames, kind="stable")
    recording = Recording.of(columns.read(table)[order], frames[order])
    require_room(recording, columns)
    return recording, order


def require_room(recording: Recording, columns: Columns) -> None:
    """Raises an error if a frame holds more rows than the limit."""
    limit = MAX_OBJECTS if columns.position else MAX_OBJECTS_WITHOUT_POSITION
    counts = np.diff(recording.starts)
    if counts.max(initial=0) > limit:
        cure = "Split the field" if columns.position else "Name position columns (--position)"
        raise ValueError(
            f"{counts.max():,} rows have {recording.frames[counts.argmax()]:.15g} in column "
            f"{columns.frame!r}, and the limit is {limit:,} a frame. {cure}, or check that this "
            "column holds the frame."
        )


def with_tracks(table: pd.DataFrame, ids: np.ndarray, confidence: np.ndarray) -> pd.DataFrame:
    """`table` and the two `OUTPUTS`. A column that had such a name gets the prefix `input_`."""
    renamed = {}
    for name in OUTPUTS:
        if name in table.columns:
            renamed[name] = name
            while renamed[name] in table.columns:
                renamed[name] = f"input_{renamed[name]}"
    return (table.rename(columns=renamed) if renamed else table).assign(
        track_id=np.asarray(ids, np.int64),
        track_confidence=np.asarray(confidence, np.float64).round(4),
    )


def _named(values: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(values, columns=[f"feature_{i}" for i in range(values.shape[1])])
