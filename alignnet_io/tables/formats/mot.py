"""MOTChallenge's format: one box a line, with no header, and frames and ids that count from 1."""

import re
from pathlib import Path
from typing import NoReturn

import numpy as np
import pandas as pd

from alignnet_io.detections import Detections, Tracks
from alignnet_io.detections.columns import cells, declared
from alignnet_io.files import compression
from alignnet_io.tables.contents import Contents, Note
from alignnet_io.tables.formats import footage
from alignnet_io.tables.formats.footage import Footage
from alignnet_io.tables.text.delimited import Row

MOT_FIELDS = ("frame", "id", "bb_left", "bb_top", "bb_width", "bb_height", "conf")

# The fields after `MOT_FIELDS`, by their number.
_EXTRA_FIELDS = {1: ("class",), 2: ("class", "visibility"), 3: ("world_x", "world_y", "world_z")}
_FEWEST_FIELDS, _MOST_FIELDS = 6, 10
# A size is a second corner if, less the first corner, it varies under this share of what that does.
_CORNER_LIKE = 0.5
# More than a few ids are coordinates if each has under so many rows, and most numbers are skipped.
_FEWEST_IDS, _ROWS_AN_ID, _SPARSE_IDS = 4, 2, 2
_FRAME_RATE = re.compile(rb"frameRate\s*=\s*(\d{1,9}(\.\d+)?)\s*$", re.I | re.M)
_INFO_BYTES = 4096
_WHOLE = re.compile(r"\s*[-\N{MINUS SIGN}]?\d+(\.0*|(\.\d+)?[eE]\+?\d+)?\s*")


def header_for(first: Row) -> list[str]:
    """The names of the columns of a file without a header, from its first row."""
    line, row = first
    width = len(row) - (not row[-1].strip())
    if not (_FEWEST_FIELDS <= width <= _MOST_FIELDS and all(map(_WHOLE.fullmatch, row[:2]))):
        _refuse(line, "it should have 6 to 10 numbers, and begin with a frame and an id")
    return [*MOT_FIELDS[:width], *_EXTRA_FIELDS.get(width - len(MOT_FIELDS), ())]


def of_text(text: Contents) -> Contents:
    """The table that was read under `header_for`, with its roles declared."""
    _require_boxes(text.table)
    box = {"position": MOT_FIELDS[2:4], "size": MOT_FIELDS[4:6], "box": "top_left"}
    declared.declare(text.table, frame="frame", first_frame=1, **box)
    return text.noted(("format", "MOTChallenge, as there is no header"))


def with_frame_rate(found: Contents, path: Path) -> Contents:
    """A sequence's `det/det.txt`, with the frame rate that its `seqinfo.ini` gives, if any."""
    about = path.absolute().parent.parent / "seqinfo.ini"
    if path.absolute().match("det/det.txt") and about.is_file():
        with about.open("rb") as file:
            stated = _FRAME_RATE.search(file.read(_INFO_BYTES))
        if stated and (fps := float(stated[1])):
            declared.declare(found.table, fps=fps)
    return found


def require_writable(detections: Detections, video: Footage) -> None:
    """Raises an error unless each row is a box in pixels, and all are of one video."""
    if detections.sizes is None or detections.sizes.shape[1] != 2:
        raise ValueError(
            ".txt stands for MOTChallenge's format, which needs boxes, and the table has no width "
            "and height. Choose .csv."
        )
    if detections.recordings.any():
        raise ValueError("MOTChallenge's format holds one recording. Choose .csv.")
    if video.scale(detections) is None:
        raise ValueError(
            "MOTChallenge's format is in pixels, and the boxes are shares of the image. Give its "
            "size, as in --image_size=1920,1080, or choose .csv."
        )


def write(tracks: Tracks, video: Footage, path: Path) -> list[Note]:
    """Writes the ten fields of each row that has an id and a box, by frame and then id."""
    detections, columns = tracks.detections, tracks.detections.columns
    (frames, notes), scale = video.frames(detections, 1), video.scale(detections)
    sizes = np.asarray(detections.sizes)
    boxes = np.hstack([detections.centres - sizes / 2, sizes]) * np.tile(np.asarray(scale), 2)
    rows = pd.DataFrame(boxes.round(6) + 0.0)  # Adding zero turns -0.0 into 0.0.
    rows.insert(0, "id", tracks.ids + 1)
    rows.insert(0, "frame", frames)
    score = tracks.confidence.round(4) if columns.confidence is None else detections.values[:, -1]
    rows = rows.assign(conf=np.nan_to_num(score, nan=-1), x=-1, y=-1, z=-1)
    rows = rows[rows["id"] > 0].dropna().sort_values(["frame", "id"])
    with compression.create(path) as stream:
        text = rows.to_csv(header=False, index=False, float_format="%.10g", lineterminator="\n")
        stream.write(text.encode())
    if missing := len(tracks) - len(rows):
        notes.append(("left out", f"{missing:,} rows without an id or a box"))
    # MOTChallenge's own files hold -1 in the fields that they do not use.
    unused = [
        name
        for name, column in detections.table.select_dtypes("number").items()
        if column.eq(-1).all()
    ]
    written = [*columns.position, *columns.size, columns.confidence, *map(str, unused)]
    return notes + footage.left_out(detections, written, "MOTChallenge")


def _require_boxes(table: pd.DataFrame) -> None:
    """Raises an error if the numbers under `header_for` cannot be what those names say."""
    frames, ids, *box = (cells.parse(table[name])[0] for name in MOT_FIELDS[:_FEWEST_FIELDS])
    corner, size = np.array(box[:2]), np.array(box[2:])
    pairs, known = pd.DataFrame({"frame": frames, "id": ids}), np.unique(ids[ids >= 0])
    far = size - corner  # What the size would be, if those were a second corner.
    faults = {
        "its id would be a fraction": (ids != ids.round()).mean() > 0.5,
        "its box would have no size": (size <= 0).any(axis=0).mean() > 0.5,
        "its box would be under a pixel in size": (
            (size <= 1).any(axis=0) & (size.max(0) > 2)
        ).mean()
        > 0.5,
        "its width and height look like a second corner": (far > 0).all()
        and pairs["frame"].duplicated().any()
        and (far.std(axis=1) < _CORNER_LIKE * corner.std(axis=1)).any(),
        "its ids look like coordinates": len(known) > max(_FEWEST_IDS, len(ids) / _ROWS_AN_ID)
        and np.ptp(known) > _SPARSE_IDS * len(known),
    }
    if fault := next((fault for fault, holds in faults.items() if holds), None):
        _refuse(table.index[0], fault)


def _refuse(line: int, fault: str) -> NoReturn:
    raise ValueError(
        f"Line {line} holds numbers where the names of the columns should be, and is not in "
        f"MOTChallenge's format: {fault}. Add a header, or name the columns in their order, as in "
        "--header=frame,x1,y1,x2,y2,score."
    )
