"""Reads sequences of slots from NumPy's files, and lays out a table of detections as such."""

import dataclasses
import os
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from alignnet_io import tables
from alignnet_io.detections import Detections, doubts
from alignnet_io.detections.columns import cells
from alignnet_io.files import npy, paths
from alignnet_io.slots.videos import Videos, require_size

Source = Videos | Detections | pd.DataFrame | str | os.PathLike[str] | ArrayLike

# A column with one of these names, with or without "_id" or the like, tells videos apart.
_VIDEO_NAMES = ("video", "sequence", "seq", "recording", "episode", "clip", "movie")
_VIDEO_SUFFIXES = ("", "_id", "_idx", "_index", "_name", "_number")
# A pause in a table stands for at most this many frames, so that it cannot fill the memory.
_LONGEST_PAUSE = 10
_READING = ("header", "decimal", "sheet", "wide")


def read_videos(source: Source, mask: ArrayLike | None = None, **roles: Any) -> Videos:
    """Checks a user's sequences, and gives them one form.

    Args:
        source: An array [videos, time, slots, features] or [time, slots, features], with NaN in
            the empty slots; a DataFrame with a row for each detection; or a file that holds
            either. An .npz file holds one array, or `slots` and perhaps `mask`.
        mask: For an array: bool, without the last axis, and false for an empty slot.
        **roles: For a table: `by`, the columns that tell videos apart, and the `frame`,
            `features` and `ignore` of `Detections.find`. Each is otherwise found by its names.
            A table's file or folder also takes the options of `TableFile.read`.
    """
    if not isinstance(source, str | os.PathLike):
        return _of_data(source, mask, roles)
    path = paths.local(source)
    options = {name: roles.pop(name, None) for name in _READING}
    is_array = path.is_file() and path.suffix.lower() in (".npy", ".npz")
    table = None if is_array else tables.read_table(path, **options)
    try:
        return _of_array_file(path, mask, roles) if is_array else _of_data(table, mask, roles)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


def _of_data(data: Any, mask: ArrayLike | None, roles: dict[str, Any]) -> Videos:
    roles = {name: value for name, value in roles.items() if value is not None}
    is_table = isinstance(data, pd.DataFrame | Detections)
    if roles and not is_table:
        raise ValueError(f"`{min(roles)}` names columns of a table, and these slots are an array.")
    if mask is not None and (is_table or isinstance(data, Videos)):
        raise ValueError("`mask` is for an array of slots, and this is none.")
    if isinstance(data, Videos):
        return data
    if not is_table:
        return Videos.of(data, mask)
    if isinstance(data, pd.DataFrame) and "by" not in roles:
        roles["by"] = _video_columns(data, roles.get("ignore", ()))
    return _of_detections(Detections.find(data, **roles), roles.get("features"))


def _of_array_file(path: Path, mask: ArrayLike | None, roles: dict[str, Any]) -> Videos:
    if path.suffix.lower() == ".npy":
        return _of_data(npy.read(path), mask, roles)
    arrays = npy.read_archive(path)
    if "slots" not in arrays and len(arrays) != 1:
        raise ValueError(f"It holds {cells.listed(list(arrays))}. Call the sequences 'slots'.")
    slots = arrays.pop("slots" if "slots" in arrays else next(iter(arrays)))
    videos = _of_data(slots, arrays.pop("mask", None) if mask is None else mask, roles)
    notes = (f"These arrays are not used: {cells.listed(list(arrays))}.",) if arrays else ()
    return dataclasses.replace(videos, notes=notes)


def _video_columns(table: pd.DataFrame, ignore: Sequence[str] | str) -> list[str]:
    usual = {name + suffix for name in _VIDEO_NAMES for suffix in _VIDEO_SUFFIXES}
    names = [name for name in cells.names(table) if cells.key(name) in usual]
    return [name for name in names if name not in _as_list(ignore)]


def _of_detections(detections: Detections, features: Sequence[str] | str | None) -> Videos:
    for doubt in doubts.about_recordings(detections):
        warnings.warn(doubt, doubts.DoubtfulTracksWarning, stacklevel=4)
    names = _slot_columns(detections, features)
    values = detections.values[:, detections.columns.places(names)]
    rows = _detected_rows(detections, names, values)
    places = _places(detections.recordings[rows], detections.frames[rows])

    shape = tuple(int(place.max()) + 1 for place in places)
    require_size((*shape, len(names)))
    padded, table_rows = np.full((*shape, len(names)), np.nan, np.float32), np.full(shape, -1)
    padded[places], table_rows[places] = values[rows], rows
    notes = _left_out(detections, names, len(detections) - len(rows))
    videos = Videos.of(padded, table_rows >= 0)
    return dataclasses.replace(videos, names=names, table_rows=table_rows, notes=notes)


def _slot_columns(detections: Detections, features: Sequence[str] | str | None) -> tuple[str, ...]:
    """The given `features`, or else every measured column, in the table's order."""
    if features is not None:
        return tuple(cells.find(detections.table, name) for name in _as_list(features))
    measured = set(detections.columns.inputs) - {detections.columns.category}
    return tuple(name for name in cells.names(detections.table) if name in measured)


def _detected_rows(detections: Detections, names: Sequence[str], values: np.ndarray) -> np.ndarray:
    """A row without a place is no detection; one hidden keypoint of several leaves it a place."""
    columns, gaps = detections.columns, np.isnan(values)
    has_keypoints = columns.anchor == "keypoints" and len(columns.position) > 3
    placed = () if has_keypoints else (*columns.position, *columns.size)
    rows = np.flatnonzero(~gaps[:, np.isin(names, placed)].any(axis=1) & ~gaps.all(axis=1))
    if not len(rows):
        raise ValueError(f"No row has a number in each of {cells.listed(placed or names)}.")
    return rows


def _places(recordings: np.ndarray, frames: np.ndarray) -> tuple[np.ndarray, ...]:
    """int [rows] each: the video, the time and the slot."""
    index = pd.DataFrame({"video": pd.factorize(recordings)[0], "frame": frames})
    times = index.groupby("video")["frame"].transform(_frame_numbers)
    slots = index.groupby(["video", "frame"]).cumcount()
    return tuple(column.to_numpy(int) for column in (index["video"], times, slots))


def _left_out(detections: Detections, names: Sequence[str], rows: int) -> tuple[str, ...]:
    used = {*names, detections.columns.frame, *detections.columns.by}
    notes = []
    if unused := [name for name in cells.names(detections.table) if name not in used]:
        notes.append(f"These columns are not used: {cells.listed(unused)}.")
    if rows:
        notes.append(f"Rows that are left out, as they have no position: {rows:,}.")
    return tuple(notes)


def _as_list(names: Sequence[str] | str) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _frame_numbers(times: pd.Series) -> np.ndarray:
    """int [rows], from zero: the times in units of the usual step between two of them."""
    distinct, which = np.unique(times, return_inverse=True)
    steps = np.diff(distinct)
    counts = np.clip(np.round(steps / np.median(steps)), 1, _LONGEST_PAUSE) if len(steps) else steps
    return np.r_[0, np.cumsum(counts)].astype(int)[which]
