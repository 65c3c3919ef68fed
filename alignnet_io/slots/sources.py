"""Reads sequences of slots from NumPy's files, and lays out a table of detections as such."""

import dataclasses
import os
import warnings
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from alignnet_io import tables
from alignnet_io.slots.videos import Videos, require_numbers, require_size
from alignnet_io.tables import cells, doubts

Source = Videos | pd.DataFrame | str | os.PathLike[str] | ArrayLike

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
            `features` and `ignore` of `find_columns`. Each is found by its usual names otherwise.
            A table's file or folder also takes the options of `TableFile.read`.
    """
    if not isinstance(source, str | os.PathLike):
        return _of_data(source, mask, roles)
    path = Path(source).expanduser()
    read = _ARRAY_READERS.get(path.suffix.lower()) if path.is_file() else None
    options = {name: roles.pop(name, None) for name in _READING}
    table = None if read else tables.read_table(path, **options)
    try:
        data, stored_mask = read(path) if read else (table, None)
        return _of_data(data, stored_mask if mask is None else mask, roles)
    except (ValueError, EOFError, zipfile.BadZipFile) as error:
        raise ValueError(f"{path}: {error}") from error


def _of_data(data: Any, mask: ArrayLike | None, roles: dict[str, Any]) -> Videos:
    roles = {name: value for name, value in roles.items() if value is not None}
    is_table = isinstance(data, pd.DataFrame)
    if roles and not is_table:
        raise ValueError(f"`{min(roles)}` names columns of a table, and these slots are an array.")
    if mask is not None and isinstance(data, pd.DataFrame | Videos):
        raise ValueError("`mask` is for an array of slots, and this is none.")
    if isinstance(data, Videos):
        return data
    return _of_table(data, **roles) if is_table else Videos.of(data, mask)


def _read_npy(path: Path) -> tuple[np.ndarray, None]:
    with path.open("rb") as stream:
        return _read_array(stream), None


def _read_npz(path: Path) -> tuple[np.ndarray, np.ndarray | None]:
    with zipfile.ZipFile(path) as archive:
        entries = {Path(name).stem: name for name in archive.namelist()}
        if "slots" not in entries and len(entries) != 1:
            raise ValueError(f"It holds {cells.listed(list(entries))}. Call the sequences 'slots'.")
        slots = _read_array(archive.open(entries.get("slots") or archive.namelist()[0]))
        has_mask = "slots" in entries and "mask" in entries
        return slots, _read_array(archive.open(entries["mask"]), (1,)) if has_mask else None


_ARRAY_READERS = {".npy": _read_npy, ".npz": _read_npz}


def _read_array(stream: IO[bytes], missing_axes: tuple[int, ...] = ()) -> np.ndarray:
    """Checks the header first, so that an array that will be refused is never loaded."""
    npy = np.lib.format
    try:
        is_first_version = npy.read_magic(stream) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
        shape, _, dtype = read_header(stream)
    except ValueError as error:
        raise ValueError("It is no NumPy array. Write it with numpy.save.") from error
    require_numbers(dtype)
    require_size(shape + missing_axes)
    stream.seek(0)
    try:
        return npy.read_array(stream, allow_pickle=False)
    except ValueError as error:
        raise ValueError("It ends before its array does. Save or copy it again.") from error


def _of_table(
    table: pd.DataFrame,
    *,
    by: Sequence[str] | str | None = None,
    frame: str | None = None,
    features: Sequence[str] | None = None,
    ignore: Sequence[str] = (),
) -> Videos:
    if by is None:
        usual = {name + suffix for name in _VIDEO_NAMES for suffix in _VIDEO_SUFFIXES}
        by = [name for name in cells.names(table) if cells.key(name) in usual]
        by = [name for name in by if name not in _as_list(ignore)]
    detections = tables.read_detections(table, frame=frame, features=features, ignore=ignore, by=by)
    columns = detections.columns
    for doubt in doubts.about_recordings(table, columns):
        warnings.warn(doubt, tables.DoubtfulTracksWarning, stacklevel=4)
    if features is None:
        measured = set(columns.inputs) - {columns.category}
        names = [name for name in cells.names(table) if name in measured]
    else:
        names = [cells.find(table, name) for name in _as_list(features)]
    values = detections.values[:, [columns.inputs.index(name) for name in names]]

    # A row without a place is no detection; one hidden keypoint of several leaves it a place.
    has_keypoints = columns.anchor == "keypoints" and len(columns.position) > 3
    placed = () if has_keypoints else (*columns.position, *columns.size)
    gaps = np.isnan(values)
    rows = np.flatnonzero(~gaps[:, np.isin(names, placed)].any(axis=1) & ~gaps.all(axis=1))
    if not len(rows):
        raise ValueError(f"No row has a number in each of {cells.listed(placed or names)}.")
    numbers = pd.factorize(columns.recordings(table)[rows])[0]
    index = pd.DataFrame({"video": numbers, "frame": detections.frames[rows]})
    times = index.groupby("video")["frame"].transform(_frame_numbers)
    slots = index.groupby(["video", "frame"]).cumcount()
    places = tuple(column.to_numpy(int) for column in (index["video"], times, slots))

    shape = tuple(int(place.max()) + 1 for place in places)
    require_size((*shape, len(names)))
    padded, table_rows = np.full((*shape, len(names)), np.nan, np.float32), np.full(shape, -1)
    padded[places], table_rows[places] = values[rows], rows
    videos = Videos.of(padded, table_rows >= 0)
    return dataclasses.replace(videos, names=tuple(names), table_rows=table_rows)


def _as_list(names: Sequence[str] | str) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _frame_numbers(times: pd.Series) -> np.ndarray:
    """int [rows], from zero: the times in units of the usual step between two of them."""
    distinct, which = np.unique(times, return_inverse=True)
    steps = np.diff(distinct)
    counts = np.clip(np.round(steps / np.median(steps)), 1, _LONGEST_PAUSE) if len(steps) else steps
    return np.r_[0, np.cumsum(counts)].astype(int)[which]
