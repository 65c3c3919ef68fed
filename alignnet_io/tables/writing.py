"""Writes tracks in the format that the output's name, or the user, asks for."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from alignnet_io.detections import Detections, Tracks
from alignnet_io.detections.columns import cells
from alignnet_io.files import compression
from alignnet_io.tables import values
from alignnet_io.tables.contents import Contents, Note, Style
from alignnet_io.tables.formats import (
    deeplabcut,
    extras,
    mot,
    parquet,
    poses,
    records,
    sleap,
    wide,
    workbooks,
)
from alignnet_io.tables.formats.footage import Footage
from alignnet_io.tables.text import spelling

# The layouts that a .csv may have, other than a row for each detection.
LAYOUTS = ("deeplabcut", "sleap", "wide")

_KINDS = {
    **dict.fromkeys([".csv", ".tsv"], "text"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".h5", ".hdf5"], "hdf5"),
    **dict.fromkeys([".json", ".jsonl"], "json"),
    **{".txt": "mot", ".npy": "array", ".xlsx": "workbook", ".slp": "project"},
}
# The most columns that a tracker adds.
_ADDED = 5


def kind_of(path: Path, source: Path, read: Contents, layout: str | None) -> str:
    """The kind of file that `path` names, for a table that was `read` from `source`."""
    kind, is_packed = _KINDS.get(_suffix(path)), _suffix(path) != path.suffix.lower()
    if kind == "mot" and read.style and read.style.has_header and _suffix(source) == ".txt":
        kind = "text"
    if kind is None or (is_packed and kind not in ("text", "mot", "json")):
        raise ValueError(
            f"{path} must end in one of {', '.join(_KINDS)}. Text may add "
            f"{', '.join(compression.WRITTEN_SUFFIXES)}."
        )
    if layout not in (None, *LAYOUTS):
        raise ValueError(f"format must be one of {', '.join(LAYOUTS)}; got {layout!r}.")
    if layout is None or (layout, kind) in (("deeplabcut", "hdf5"), ("sleap", "project")):
        return kind
    if kind != "text":
        raise ValueError(f"--format={layout} is a layout of .csv, and the output is {path}.")
    return layout


def plain_kind_of(path: Path) -> str:
    """The kind of file that `path` names, if that can hold any table."""
    kinds = {end: k for end, k in _KINDS.items() if k in ("text", "parquet", "json", "workbook")}
    if path.suffix.lower() not in kinds:
        raise ValueError(f"{path} must end in one of {', '.join(kinds)}.")
    return kinds[path.suffix.lower()]


def write_plain(kind: str, table: pd.DataFrame, path: Path) -> None:
    """Writes a table that was read from no file, as its `plain_kind_of`."""
    if kind == "parquet":
        table.to_parquet(path, index=False)
    elif kind == "workbook":
        workbooks.require_writable(*table.shape)
        workbooks.write(table, path)
    elif kind == "json":
        records.write(table, path)
    else:
        _write_as_written(table, Contents(table), {}, path)


def require_writable(
    kind: str, read: Contents, detections: Detections, video: Footage, *, has_new_rows: bool
) -> None:
    """Raises an error if the tracks of these detections cannot be written as this kind of file."""
    table = detections.table
    if kind == "array" and not isinstance(read.origin, list):
        raise ValueError("only an array's ids can be written as .npy. Choose .csv.")
    if kind == "array" and has_new_rows:
        raise ValueError("an array has no room for the rows that --fill_gaps adds. Choose .csv.")
    if kind == "project" and not isinstance(read.origin, sleap.Project):
        raise ValueError("only one SLEAP file's tracks can be written as .slp. Use --format=sleap.")
    if kind in ("parquet", "wide", "json") and table.columns.has_duplicates:
        name = table.columns[table.columns.duplicated()][0]
        raise ValueError(f"this format cannot hold two columns called {name!r}.")
    if kind == "workbook":
        workbooks.require_writable(len(table), table.shape[1] + _ADDED)
    if kind == "hdf5":
        extras.require("tables", "deeplabcut", "Writing HDF5")
    if kind == "mot":
        mot.require_writable(detections, video)
    if kind in ("hdf5", "deeplabcut", "sleap"):
        poses.require_poses(detections, "SLEAP" if kind == "sleap" else "DeepLabCut")
    if kind in ("mot", "hdf5", "deeplabcut", "sleap"):
        video.frames(detections, 0), video.scale(detections)


def write(kind: str, read: Contents, tracks: Tracks, video: Footage, path: Path) -> list[Note]:
    """Writes the tracks of a table that was `read`, and says what the format had no room for."""
    if kind == "json" and isinstance(read.origin, records.Document):
        return records.write_document(read.origin, tracks, _same_rows(read, tracks), path)
    if kind == "project":
        sleap.write(read.origin, tracks, _same_rows(read, tracks), path)
        return []
    if kind == "array":
        with path.open("wb") as stream:  # Given a name, NumPy would lengthen ".NPY".
            np.save(stream, tracks.ids[: _same_rows(read, tracks)].reshape(read.origin))
        return []
    if kind == "mot":
        return mot.write(tracks, video, path)
    if kind in ("hdf5", *LAYOUTS):
        return _write_layout(kind, read, tracks, video, path)
    return _write_rows(kind, read, tracks, path) + _about_origin(read.origin)


def _write_layout(
    kind: str, read: Contents, tracks: Tracks, video: Footage, path: Path
) -> list[Note]:
    separator = _separator(path, Style())
    if kind in ("wide", "sleap"):
        table, notes = (
            (wide.spread(tracks), []) if kind == "wide" else sleap.to_table(tracks, video)
        )
        columns = [spelling.spelled(column) for _, column in table.items()]
        spelling.write(path, [spelling.names(cells.names(table))], columns, separator)
        return notes
    origin = read.origin if isinstance(read.origin, deeplabcut.Origin) else deeplabcut.Origin()
    table, notes = deeplabcut.to_table(tracks, origin, video)
    if kind == "hdf5":
        deeplabcut.write_hdf5(table, path)
    else:
        deeplabcut.write_text(table, path, separator)
    return notes


def _write_rows(kind: str, read: Contents, tracks: Tracks, path: Path) -> list[Note]:
    """Writes the table that was read, and the tracker's columns."""
    typed, own = _without_unpacked(read, tracks), _unchanged(read, tracks)
    if kind == "text" and read.style:
        _write_as_written(typed, read, own, path)
        return []
    columns = [
        cells.extended(own[place], column.iloc[len(own[place]) :])
        if place in own and not read.style
        else column
        for place, (_, column) in enumerate(typed.items())
    ]
    table = values.side_by_side(columns, list(typed.columns))
    if kind == "parquet":
        return parquet.write(table, typed, read.origin, path)
    if kind == "workbook":
        workbooks.write(table, path)
    elif kind == "json":
        records.write(table, path)
    else:
        _write_as_written(table, read, {}, path)
    return []


def _write_as_written(
    table: pd.DataFrame, read: Contents, own: dict[int, pd.Series], path: Path
) -> None:
    """Writes text in the input's style, with the input's `own` text in the columns that have it."""
    style, names, columns = read.style or Style(), spelling.names(cells.names(table)), []
    for place, (name, column) in enumerate(table.items()):
        old = spelling.as_written(own.get(place, []))
        new = spelling.spelled(column.iloc[len(old) :], style.decimal)
        columns.append(pa.chunked_array([*old.chunks, *new.chunks]))
        # A column keeps its own heading, unless it had to give way to one of the tracker's.
        if place in own and name == read.table.columns[place]:
            names[place] = str(own[place].name)
    spelling.write(path, [names], columns, _separator(path, style))


def _unchanged(read: Contents, tracks: Tracks) -> dict[int, pd.Series]:
    """For the place of each column that is still as it was read, its cells as the file had them."""
    if read.cells is None:
        return {}
    table, count = (
        tracks.detections.table,
        min(read.cells.shape[1], tracks.detections.table.shape[1]),
    )
    places = [p for p in range(count) if table is read.table or _begins_with(table, read.table, p)]
    return {place: read.cells.iloc[:, place] for place in places}


def _begins_with(table: pd.DataFrame, start: pd.DataFrame, place: int) -> bool:
    """Whether a column of `table` has the cells of that of `start`, and perhaps more."""
    new, old = (each.iloc[: len(start), place].reset_index(drop=True) for each in (table, start))
    return new.equals(old) or (old.dtype.kind in "iub" and new.equals(old.convert_dtypes()))


def _same_rows(read: Contents, tracks: Tracks) -> int:
    """The number of rows that were read, if the tracks begin with those, in their order."""
    table = tracks.detections.table
    places = range(min(table.shape[1], read.table.shape[1]))
    if table is not read.table and not all(_begins_with(table, read.table, p) for p in places):
        raise ValueError(
            "This format is written by adding ids to the input, so the tracks must have its rows "
            "unchanged and in their order. Choose .csv for a table that you have edited."
        )
    return len(read.table)


def _without_unpacked(read: Contents, tracks: Tracks) -> pd.DataFrame:
    """The tracks' table, less numbers that were unpacked from cells, unless new rows have them."""
    if read.cells is None or len(tracks) > len(read.table):
        return tracks.table
    unpacked = read.table.columns[read.cells.shape[1] :]
    return tracks.table.drop(columns=unpacked, errors="ignore") if len(unpacked) else tracks.table


def _about_origin(origin: object) -> list[Note]:
    if isinstance(origin, records.Document) and origin.others:
        return [("left out", f"{cells.listed(origin.others)}, which a .json output keeps")]
    return []


def _suffix(path: Path) -> str:
    is_packed = path.suffix.lower() in compression.WRITTEN_SUFFIXES
    return (path.with_suffix("") if is_packed else path).suffix.lower()


def _separator(path: Path, style: Style) -> str:
    if _suffix(path) == ".tsv":
        return "\t"
    return style.separator if style.separator == ";" or _suffix(path) == ".txt" else ","
