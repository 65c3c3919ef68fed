"""Writes a tracked table in the format that the output's name, or the user, asks for."""

from pathlib import Path

import numpy as np
import pandas as pd

from alignnet_io.detections.columns.roles import Columns
from alignnet_io.tables import dataframes
from alignnet_io.tables.formats import (
    coco,
    compression,
    deeplabcut,
    extras,
    mot,
    poses,
    sleap,
    wide,
    workbooks,
)
from alignnet_io.tables.reading import Reading

# The layouts that a .csv may have, other than a row for each detection.
LAYOUTS = ("deeplabcut", "sleap", "wide")

_KINDS = {
    **dict.fromkeys([".csv", ".tsv"], "text"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".h5", ".hdf5"], "hdf5"),
    **{".txt": "mot", ".npy": "array", ".xlsx": "workbook", ".json": "json", ".slp": "project"},
}


def kind_of(path: Path, source: Path, reading: Reading, layout: str | None) -> str:
    """The kind of file that `path` names, or an error if `reading` cannot be written so."""
    suffix = _suffix(path)
    kind = _KINDS.get(suffix)
    is_headed = reading.text is not None and not reading.text.is_mot
    if kind == "mot" and is_headed and compression.plain_name(source).suffix.lower() == ".txt":
        kind = "text"
    if kind is None or (suffix != path.suffix.lower() and kind not in ("text", "mot")):
        raise ValueError(
            f"{path} must end in one of {', '.join(_KINDS)}. Text may add "
            f"{', '.join(compression.COMPRESSORS)}."
        )
    if layout not in (None, *LAYOUTS):
        raise ValueError(f"format must be one of {', '.join(LAYOUTS)}; got {layout!r}.")
    if (
        layout
        and kind != "text"
        and (layout, kind) not in (("deeplabcut", "hdf5"), ("sleap", "project"))
    ):
        raise ValueError(f"--format={layout} is a layout of .csv, and the output is {path}.")
    return layout if layout and kind == "text" else kind


def require_writable(kind: str, reading: Reading, columns: Columns) -> None:
    """Raises an error if the tracks of `reading` cannot be written as this kind of file."""
    table = reading.table
    if kind == "array" and reading.shape is None:
        raise ValueError("only an array's ids can be written as .npy. Choose .csv.")
    if kind == "json" and not isinstance(reading.origin, coco.Origin):
        raise ValueError("only the tracks of one JSON file can be written as .json. Choose .csv.")
    if kind == "project" and not hasattr(reading.origin, "labeled_frames"):
        raise ValueError("only one SLEAP file's tracks can be written as .slp. Use --format=sleap.")
    if kind in ("parquet", "wide") and table.columns.has_duplicates:
        name = table.columns[table.columns.duplicated()][0]
        raise ValueError(f"this format cannot hold two columns called {name!r}.")
    if kind == "mot" and not mot.has_boxes(columns):
        raise ValueError(
            ".txt stands for MOTChallenge's format, which needs boxes, and the table has no width "
            "and height. Choose .csv."
        )
    if kind == "mot" and columns.recordings(table).any():
        raise ValueError("MOTChallenge's format holds one recording. Choose .csv.")
    if kind == "workbook":
        workbooks.require_writable(len(table), table.shape[1] + len(dataframes.OUTPUTS))
    if kind == "hdf5":
        extras.require("tables", "deeplabcut", "Writing HDF5")
    if kind in ("hdf5", "deeplabcut", "sleap"):
        poses.require_poses(table, columns, "SLEAP" if kind == "sleap" else "DeepLabCut")


def write(kind: str, reading: Reading, tracks: pd.DataFrame, columns: Columns, path: Path) -> None:
    """Writes `tracks`: the rows of `reading.table` in their order, and then any new ones."""
    if kind == "array" and len(tracks) != len(reading.table):
        raise ValueError(f"{path.name} has no room for rows that the input lacks. Choose .csv.")
    origin = (
        reading.origin if isinstance(reading.origin, deeplabcut.Origin) else deeplabcut.Origin()
    )
    if kind == "parquet":
        has_lines = reading.table.index.name == "line" or reading.table.index.dtype.kind == "O"
        tracks.rename(columns=str).to_parquet(path, index=False if has_lines else None)
    elif kind == "array":
        with path.open("wb") as stream:  # Given a name, NumPy would lengthen ".NPY".
            np.save(stream, tracks["track_id"].to_numpy().reshape(reading.shape))
    elif kind == "json":
        coco.write(reading.origin, tracks, reading.table.shape[1], path)
    elif kind == "project":
        sleap.write(reading.origin, tracks, len(reading.table), path)
    elif kind == "workbook":
        workbooks.write(tracks, path)
    elif kind == "hdf5":
        deeplabcut.write_hdf5(deeplabcut.to_table(tracks, columns, origin), path)
    elif kind == "deeplabcut":
        _write_text(deeplabcut.to_table(tracks, columns, origin), path, index=True)
    elif kind == "sleap":
        _write_text(sleap.to_table(tracks, columns), path)
    elif kind == "wide":
        _write_text(wide.spread(tracks, columns), path)
    elif kind == "mot":
        _write_text(mot.to_rows(tracks, columns), path, header=False, float_format="%.10g")
    elif (text := reading.text) is None:
        _write_text(tracks, path)
    else:
        separator = text.separator if text.separator == ";" or _suffix(path) == ".txt" else ","
        _write_text(
            _as_written(reading, text.cells, text.decimal, tracks), path, separator, text.decimal
        )


def _suffix(path: Path) -> str:
    is_packed = path.suffix.lower() in compression.COMPRESSORS
    return (path.with_suffix("") if is_packed else path).suffix.lower()


def _as_written(
    reading: Reading, written: pd.DataFrame, decimal: str, tracks: pd.DataFrame
) -> pd.DataFrame:
    """`tracks`, with the input's own text in each cell that came from it."""
    count, width = written.shape
    # A column keeps its own heading, unless it had to give way to one of the tracker's.
    names = [
        old if new == read else new
        for old, read, new in zip(
            written.columns, reading.table.columns, tracks.columns, strict=False
        )
    ]
    own = written.set_axis(range(width), axis=1)
    if len(tracks) > count:
        new = tracks.iloc[count:, :width].set_axis(range(width), axis=1)
        own = pd.concat([own.astype(object), new.astype(object)]).map(
            lambda v: f"{v:.15g}".replace(".", decimal) if isinstance(v, float) else v,
            na_action="ignore",
        )
    own = own.set_axis(names, axis=1).reset_index(drop=True)
    # Numbers that were unpacked from cells are left out, unless new rows have only those.
    added = tracks.iloc[:, width if len(tracks) > count else reading.table.shape[1] :]
    return pd.concat([own, added.reset_index(drop=True)], axis=1)


def _write_text(
    table: pd.DataFrame,
    path: Path,
    separator: str = ",",
    decimal: str = ".",
    *,
    index: bool = False,
    header: bool = True,
    float_format: str | None = None,
) -> None:
    text = table.to_csv(
        sep="\t" if _suffix(path) == ".tsv" else separator,
        decimal=decimal,
        index=index,
        header=header,
        float_format=float_format,
        lineterminator="\n",
    )
    # Without a byte-order mark, spreadsheets misread all but ASCII.
    data = text.encode("ascii" if text.isascii() else "utf-8-sig")
    path.write_bytes(compression.COMPRESSORS.get(path.suffix.lower(), bytes)(data))
