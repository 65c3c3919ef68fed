"""Tables to read tracks by: their links, the least sure first, and a row for each track."""

import numpy as np
import pandas as pd

from alignnet_io.detections.columns import cells
from alignnet_io.detections.columns.roles import Columns
from alignnet_io.detections.tracks import CONFIDENCE, ID, NAME, PARENT, Tracks

# The mean radius of the Earth, in metres.
EARTH_RADIUS = 6_371_000.0


def doubts_table(tracks: Tracks | pd.DataFrame, columns: Columns | None = None) -> pd.DataFrame:
    """A row for each decision of the tracker's, with the likeliest to be wrong first.

    `row` and `previous_row` are the two ends of a link, as places in the table from 0. `kind` is
    "link", "return" after an absence, or "new" for the first row of a track that begins late.

    Args:
        tracks: What `track` returns.
        columns: For a DataFrame: `Tracker.columns`, if they were not all found by their names.
    """
    tracks = Tracks.of(tracks, columns)
    detections, (rows, previous) = tracks.detections, _seen_in_order(tracks)
    frames, recordings = detections.frames, detections.recordings
    is_late = frames > pd.Series(frames).groupby(recordings).transform("min").to_numpy()
    order = np.argsort(tracks.confidence[rows], kind="stable")
    order = order[is_late[rows[order]]]
    rows, previous = rows[order], previous[order]
    was_absent = frames[rows] - frames[previous] > 1.5 * detections.interval
    stamps = cells.column(detections.table, detections.columns.frame).reset_index(drop=True)
    found = {
        "rank": np.arange(1, len(rows) + 1),
        "row": rows,
        **_cells(tracks, [detections.columns.frame, *detections.columns.position[:4]], rows),
        ID: tracks.ids[rows],
        CONFIDENCE: tracks.confidence[rows].astype(np.float64).round(4),
        "kind": np.select([previous < 0, was_absent], ["new", "return"], "link"),
        "previous_row": pd.Series(previous, dtype="Int64").mask(previous < 0).array,
        "previous_frame": stamps.convert_dtypes().reindex(previous).array,
    }
    return pd.DataFrame(_cells(tracks, None, rows) | found)


def summary_table(tracks: Tracks | pd.DataFrame, columns: Columns | None = None) -> pd.DataFrame:
    """A row for each track, from the rows in which it was seen.

    `duration` is the time from its first row to its last, in the frame column's units, and `speed`
    is `path_length` over that. Where a frame's length is known, `start_s`, `end_s`, `duration_s`
    and `speed_per_s` are in seconds. Lengths are in the position's units, or in metres on Earth.
    It takes the arguments of `doubts_table`.
    """
    tracks = Tracks.of(tracks, columns)
    detections, (rows, previous) = tracks.detections, _seen_in_order(tracks)
    starts = np.flatnonzero(previous < 0)
    firsts, lasts = rows[starts], rows[np.roll(previous < 0, -1)]
    frame, frames = detections.columns.frame, detections.frames
    found = {ID: tracks.ids[firsts], **_cells(tracks, None, firsts)}
    for name, values in ((NAME, tracks.names), (PARENT, tracks.parents)):
        if values is not None:
            found[name] = values[firsts]
    if (category := detections.columns.category) is not None:
        labels = pd.Series(_cells(tracks, [category], rows)[category]).groupby(tracks.ids[rows])
        found[category] = labels.agg(lambda own: own.mode().get(0, np.nan)).to_numpy()
    duration = frames[lasts] - frames[firsts]
    found |= {
        "first_frame": _cells(tracks, [frame], firsts)[frame],
        "last_frame": _cells(tracks, [frame], lasts)[frame],
        "rows": np.diff(starts, append=len(rows)),
        "duration": duration,
    }
    if detections.columns.position:
        steps = _distances(tracks, np.where(previous < 0, rows, previous), rows)
        found["path_length"] = np.add.reduceat(steps, starts)
        found["displacement"] = _distances(tracks, firsts, lasts)
        found["speed"] = found["path_length"] / np.where(duration > 0, duration, np.nan)
    if (unit := detections.columns.time_unit) is not None:
        start = frames[firsts] - detections.time_origin
        found |= {"start_s": start * unit, "end_s": (start + duration) * unit}
        found |= {"duration_s": duration * unit}
        found |= {"speed_per_s": found["speed"] / unit} if "speed" in found else {}
    least = np.minimum.reduceat(tracks.confidence[rows].astype(np.float64), starts)
    return pd.DataFrame(found | {"least_confidence": least.round(4)})


def _seen_in_order(tracks: Tracks) -> tuple[np.ndarray, np.ndarray]:
    """The rows that have an id and were seen, track by track, and the row before each or -1."""
    rows = np.lexsort([tracks.detections.frames, tracks.ids])
    rows = rows[((tracks.ids >= 0) & (True if tracks.filled is None else ~tracks.filled))[rows]]
    return rows, np.where(np.diff(tracks.ids[rows], prepend=-1) == 0, np.roll(rows, 1), -1)


def _cells(tracks: Tracks, names: list[str] | None, rows: np.ndarray) -> dict:
    """Those cells of the user's columns. With no `names`, of those that tell recordings apart."""
    table = tracks.detections.table
    names = tracks.detections.columns.recording_names(table) if names is None else names
    return {name: cells.column(table, name).iloc[rows].array for name in names}


def _distances(tracks: Tracks, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    a, b = tracks.detections.centres[first], tracks.detections.centres[second]
    if tracks.detections.columns.anchor != "sphere":
        return np.linalg.norm(b - a, axis=1)
    east, north = np.square(np.sin(np.radians(b - a) / 2)).T
    haversine = north + east * np.cos(np.radians(a[:, 1])) * np.cos(np.radians(b[:, 1]))
    return 2 * EARTH_RADIUS * np.arcsin(np.sqrt(haversine.clip(0, 1)))
