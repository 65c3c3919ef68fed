"""Reads one file or several as one table, and knows each file's format by its content."""

import dataclasses
import mimetypes
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow

from alignnet_io.detections import arrays
from alignnet_io.detections.columns import cells, declared, packed
from alignnet_io.detections.tracks import CONFIDENCE, ID
from alignnet_io.files import compression, json_files, npy
from alignnet_io.media import videos
from alignnet_io.tables import contents, joining, sources
from alignnet_io.tables.contents import Contents, NoRowsError, Options
from alignnet_io.tables.formats import (
    deeplabcut,
    hdf5,
    mot,
    parquet,
    plain,
    records,
    sleap,
    wide,
    workbooks,
    yolo,
)

_HEAD_BYTES = 4096
# No text has these bytes, unless it is UTF-16 or UTF-32, which then begins with a mark.
_CONTROLS = re.compile(rb"[\x01-\x08]")
_WIDE_MARKS = (b"\xff\xfe", b"\xfe\xff", b"\0\0\xfe\xff")
_KINDS = {"image": "a picture", "audio": "sound", "application/pdf": "a PDF document"}


def read(paths: Sequence[Path], options: Options, *, is_folder: bool) -> Contents:
    """The one table in these files, followed by the numbers that its cells hold in lists."""
    is_one = len(paths) == 1 and not is_folder
    found = _read_file(paths[0], options) if is_one else _read_files(paths, options, is_folder)
    table = found.table.select_dtypes(np.floating)
    if infinite := [str(name) for name, column in table.items() if np.isinf(column).any()]:
        found = found.noted(("infinite", f"cells in {cells.listed(infinite)}, which tell nothing"))
    return dataclasses.replace(found, table=packed.unpack_cells(found.table))


def _read_files(paths: Sequence[Path], options: Options, is_folder: bool) -> Contents:
    names = sources.short_names(paths)
    if options.header is None and (labels := yolo.label_files(paths)):
        _require_bytes(labels)
        others = sources.left_out(sorted({*paths} - {*labels}), "no frame number ends their names")
        return yolo.read(labels).noted(*others)
    _require_bytes([path for path in paths if path.suffix.lower() in (".csv", ".tsv", ".txt")])
    parts, empty, count = {}, [], 0
    for name, path in zip(names, paths, strict=True):
        try:
            parts[name] = _read_file(path, options)
        except NoRowsError:
            empty.append(name)
        else:
            contents.require_cells(count := count + parts[name].table.size)
    if not parts:
        raise NoRowsError(f"None of {cells.listed(empty)} has any rows.")
    outputs = [name for name, part in parts.items() if {ID, CONFIDENCE} <= set(part.table)]
    outputs = outputs if is_folder and len(outputs) < len(parts) else []
    found = joining.joined({n: part for n, part in parts.items() if n not in outputs}, "file")
    notes = sources.left_out(outputs, "earlier outputs") + sources.left_out(empty, "no rows")
    earlier = tuple(path for name, path in zip(names, paths, strict=True) if name in outputs)
    return dataclasses.replace(found, earlier_outputs=earlier).noted(*notes)


def _require_bytes(paths: Sequence[Path]) -> None:
    try:
        contents.require_bytes(sum(path.stat().st_size for path in paths))
    except ValueError as error:
        raise ValueError(f"{paths[0].parent}: {error}") from error


def _read_file(path: Path, options: Options) -> Contents:
    try:
        found = _by_content(path, options)
        if not len(found.table):
            raise NoRowsError("It has no rows.")
        return _stacked(mot.with_frame_rate(found, path), options.wide)
    except (ValueError, EOFError, pyarrow.ArrowException) as error:
        kind = NoRowsError if isinstance(error, NoRowsError) else ValueError
        place = "" if str(error).startswith(str(path)) else f"{path}: "
        raise kind(f"{place}{error}") from error


def _by_content(path: Path, options: Options) -> Contents:
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if head.startswith(b"PAR1"):
        return parquet.read(path)
    if head.startswith(npy.MAGIC):
        return _from_array(npy.read(path))
    if head.startswith(b"\x89HDF"):
        return _from_hdf5(path)
    if head.startswith(b"\xd0\xcf\x11\xe0"):
        raise ValueError("It is an old or an encrypted workbook. Save it as .xlsx or CSV.")
    if compression.is_zip(path) and workbooks.is_workbook(path):
        sheets, notes = workbooks.read(path, options)
        found = joining.joined(sheets, "sheet") if len(sheets) > 1 else sheets.popitem()[1]
        return found.noted(*notes)
    _require_no_media(head, path)
    with compression.open_bytes(path, limit=contents.MAX_TEXT_BYTES) as stream:
        head = stream.peek()[:_HEAD_BYTES]
        if _CONTROLS.search(head) and not head.startswith(_WIDE_MARKS):
            raise ValueError(
                "It is a binary file, and no table. Name a CSV, Parquet or Excel file."
            )
        if not (json_files.is_json_name(path) or records.starts_as_json(head)):
            return plain.read(stream.read(), options)
    return records.read(path)


def _require_no_media(head: bytes, path: Path) -> None:
    named = mimetypes.guess_type(path.name)[0] or ""
    kind = _KINDS.get(named) or _KINDS.get(named.partition("/")[0])
    if kind := "a video" if videos.is_video(head, path.name) else kind:
        raise ValueError(
            f"It is {kind}, and no table. Name a table of the objects that a detector found, "
            "with a row for each object in each frame."
        )


def _from_array(array: np.ndarray) -> Contents:
    """The table of an array of slots. Its origin is the shape of its ids."""
    if array.ndim > 1:
        contents.require_size(int(np.prod(array.shape[:-1])), array.shape[-1] + array.ndim - 1)
    return Contents(arrays.as_table(array), origin=list(array.shape[:-1]))


def _from_hdf5(path: Path) -> Contents:
    names = hdf5.checked_names(path)
    if names & {"videos_json", "track_occupancy"}:
        return sleap.read(sleap.Project(path, is_analysis="videos_json" not in names))
    return deeplabcut.read_hdf5(path)


def _stacked(found: Contents, is_wide: bool | None) -> Contents:
    """A wide table as a long one, and any other as it is."""
    roles = declared.of(found.table)
    if roles.points or roles.position:
        return found
    if is_wide is None:
        is_wide = not isinstance(found.origin, records.Document) and wide.is_wide(found.table)
    if not is_wide:
        return found
    note = "wide, with columns for each animal. If they are one animal's keypoints, pass --nowide."
    long = Contents(wide.stack_animals(found.table), style=found.style, notes=found.notes)
    return long.noted(("format", note))
