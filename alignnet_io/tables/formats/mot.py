"""MOTChallenge's format: one box a line, with no header, and frames and ids that count from 1."""

import re
from typing import NoReturn

import numpy as np
import pandas as pd

from alignnet_io.detections.columns import cells
from alignnet_io.detections.columns.positions import TO_CENTRE
from alignnet_io.detections.columns.roles import Columns
from alignnet_io.tables.text.delimited import Row

MOT_FIELDS = ("frame", "id", "bb_left", "bb_top", "bb_width", "bb_height", "conf")

# The fields after `MOT_FIELDS`, by their number.
_EXTRA_FIELDS = {1: ("class",), 2: ("class", "visibility"), 3: ("world_x", "world_y", "world_z")}
_FEWEST_FIELDS, _MOST_FIELDS = 6, 10
# A size is a second corner if, less the first corner, it varies under this share of what that does.
_CORNER_LIKE = 0.5
# More than a few ids are coordinates if each has under so many rows, and most numbers are skipped.
_FEWEST_IDS, _ROWS_AN_ID, _SPARSE_IDS = 4, 2, 2
_WHOLE = re.compile(r"\s*[-\N{MINUS SIGN}]?\d+(\.0*|\.\d+e\+\d+)?\s*")


def header_for(rows: list[Row]) -> list[str]:
    """The names of the columns of a file without a header, from its first row."""
    line, row = rows[0]
    width = len(row) - (not row[-1].strip())
    if not (_FEWEST_FIELDS <= width <= _MOST_FIELDS and all(map(_WHOLE.fullmatch, row[:2]))):
        _refuse(line, "it should have 6 to 10 numbers, and begin with a frame and an id")
    return [*MOT_FIELDS[:width], *_EXTRA_FIELDS.get(width - len(MOT_FIELDS), ())]


def require_boxes(table: pd.DataFrame) -> None:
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


def has_boxes(columns: Columns) -> bool:
    """Whether the columns give each row a box in a plane."""
    if columns.anchor == "corners":
        return len(columns.position) == 4
    return (len(columns.position), len(columns.size)) == (2, 2)


def to_rows(tracks: pd.DataFrame, columns: Columns) -> pd.DataFrame:
    """The ten fields of each row that has an id and a box, by frame and then id."""
    inputs = columns.read(tracks)
    place, size = inputs[:, :2], inputs[:, 2:4]
    if columns.anchor == "corners":
        place, size = np.minimum(place, size), np.abs(size - place)
    else:
        place = place + size * (np.array(TO_CENTRE.get(columns.anchor, (0, 0))) - 0.5)
    frames = columns.frame_numbers(tracks)
    # Adding zero turns -0.0 into 0.0.
    rows = pd.DataFrame(np.hstack([place, size]).round(6) + 0.0)
    rows.insert(0, "id", tracks["track_id"].to_numpy() + 1)
    rows.insert(0, "frame", (frames + max(1 - frames.min(initial=1), 0)).astype(np.int64))
    score = tracks["track_confidence"].to_numpy() if columns.confidence is None else inputs[:, -1]
    rows = rows.assign(conf=np.nan_to_num(score, nan=-1), x=-1, y=-1, z=-1)
    return rows[rows["id"] > 0].dropna().sort_values(["frame", "id"])
