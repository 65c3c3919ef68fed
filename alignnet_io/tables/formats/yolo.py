"""A folder of YOLO label files: one file for each frame, and one line for each object.

A line is `class x y width height`, with the box's centre and size as shares of the image's. A pose
adds its keypoints, and an outline or an oriented box has its corners in the place of the box.
Ultralytics may end a line with a confidence, a track's id, or both. Nothing in a file says which of
these it holds, so the lines of all files decide together.
"""

import array
import re
from collections.abc import MutableSequence, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from alignnet_io.detections.columns import cells, declared, times
from alignnet_io.files import text
from alignnet_io.tables import contents
from alignnet_io.tables.contents import Contents

Line = MutableSequence[float]

_BOX = ("x_center", "y_center", "width", "height")
# The class and the box, before any keypoints.
_HEAD = 1 + len(_BOX)
_LINE = re.compile(rb"\s*\d+(\.0*)?([ \t]+-?[01](\.\d*)?(e-\d+)?|[ \t]+\d\.?\d*e-\d+){4}(\s|$)")
_START_BYTES = 200
# A line is a pose if this share of the keypoints lie in its box, once that is so much larger.
_INSIDE_SHARE, _MARGIN = 0.9, 1.5
# The way round an outline is at most this many times that round its bounds.
_LONGEST_OUTLINE = 1.5


def label_files(paths: Sequence[Path]) -> list[Path]:
    """The numbered .txt files among `paths`, if the first that is not empty holds YOLO's labels."""
    numbered = [p for p in paths if p.suffix.lower() == ".txt" and times.numbered(p.name)]
    for path in numbered:
        with path.open("rb") as file:
            if start := file.read(_START_BYTES).removeprefix(b"\xef\xbb\xbf").strip():
                return numbered if _LINE.match(start) else []
    return []


def read(paths: Sequence[Path]) -> Contents:
    """A row for each line. The number that ends a file's name is its frame."""
    if len({path.name for path in paths}) < len(paths):
        raise ValueError("Two folders hold YOLO labels of the same names. Track each apart.")
    places, lines = [], []
    for path in paths:
        video, frame = times.numbered(path.name) or ("", 0)
        for number, line in enumerate(text.decode(path.read_bytes(), path).splitlines(), 1):
            if line.strip():
                places.append((video.rstrip("_- "), frame, f"{number} of {path.name}"))
                lines.append(_numbers(line, f"Line {number} of {path}"))
    contents.require_size(len(lines), min(map(len, lines)))
    ids = _pop_ids(lines)
    shapes, points = _shapes(lines)
    table = pd.DataFrame(places, columns=["video", "frame", "line"])
    table = pd.concat([table, shapes, ids], axis=1).set_index("line")
    table = table.drop(columns=[n for n in ("confidence", "id") if cells.is_empty(table, n)])
    by = ["video"] if table["video"].nunique() > 1 else []
    table = table if by else table.drop(columns="video")
    box = {"position": _BOX[:2], "size": _BOX[2:], "box": "centre"}
    declared.declare(table, frame="frame", by=by, points=points, first_frame=1, **box)
    return Contents(table).noted(("format", f"YOLO labels, from {len(paths):,} files"))


def _numbers(line: str, place: str) -> Line:
    try:
        values = array.array("d", map(float, line.split()))
    except ValueError:
        values = array.array("d")
    if len(values) < _HEAD or not values[0].is_integer():
        raise ValueError(f"{place} is not 'class x y width height'; it is {line[:40]!r}.")
    return values


def _pop_ids(lines: list[Line]) -> pd.Series:
    """Takes the track's id from the end of each line that has one."""
    # Some frames of a tracker's have no ids, so each line is judged alone. All else is at most 1.
    ends = np.array([line[-1] if len(line) > _HEAD else np.nan for line in lines])
    is_whole = (ends >= 1) & (ends == ends.round())
    has_ids = (ends[is_whole] > 1).any() and not (ends[~is_whole] > _MARGIN).any()
    # Labels for training say of each keypoint whether it is hidden, as 0, 1 or 2.
    are_flags = all(len(line) % 3 == 2 and {*line[7::3]} <= {0, 1, 2} for line in lines)
    is_id = is_whole & (has_ids or (ends == 1).all()) & (not are_flags)
    for row in np.flatnonzero(is_id):
        lines[row].pop()
    return pd.Series(np.where(is_id, ends, np.nan), name="id").convert_dtypes()


def _shapes(lines: list[Line]) -> tuple[pd.DataFrame, dict[str, dict[str, str]]]:
    """The class, the box, any keypoints and the confidence of each line; and those keypoints."""
    fields = next((fields for fields in (3, 2) if _are_poses(lines, fields)), 0)
    count = (len(lines[0]) - _HEAD) // fields if fields else 0
    suffixes = dict(list({"x": "x", "y": "y", "score": "conf"}.items())[:fields])
    points = {f"kp{i}": {f: f"kp{i}_{s}" for f, s in suffixes.items()} for i in range(count)}
    names = [*_BOX, *(name for point in points.values() for name in point.values())]
    rows = np.full((len(lines), len(names) + 1), np.nan)
    for row, line in zip(rows, lines, strict=True):
        stop = _HEAD + count * fields if fields else len(line) - (len(line) + 1) % 2
        row[:-1] = line[1:stop] if fields or stop == _HEAD else _bounds(line[1:stop])
        row[-1] = line[stop] if len(line) > stop else np.nan
    table = pd.DataFrame(rows, columns=[*names, "confidence"])
    table.insert(0, "class_id", [int(line[0]) for line in lines])
    return table, points


def _are_poses(lines: list[Line], fields: int) -> bool:
    """Whether the lines are boxes with keypoints of so many numbers each, and a score at most."""
    counts = {(len(line) - _HEAD) // fields for line in lines}
    if len(counts) > 1 or not (count := counts.pop()):
        return False
    if any(len(line) > _HEAD + count * fields + 1 for line in lines):
        return False
    values = np.array([line[1 : _HEAD + count * fields] for line in lines])
    points = values[:, 4:].reshape(len(lines), count, fields)[..., :2]
    given = np.asarray(points.any(axis=2))
    offsets = np.abs(points - values[:, None, :2]) / np.maximum(values[:, None, 2:4], 1e-9)
    if not given.any() or (offsets[given] <= _MARGIN / 2).all(axis=1).mean() < _INSIDE_SHARE:
        return False
    return bool(_are_outlines(values, points, given).mean() < _INSIDE_SHARE)


def _are_outlines(values: np.ndarray, points: np.ndarray, given: np.ndarray) -> np.ndarray:
    """bool [lines]: whether the `values` that might be a pose also go round a shape, in pairs.

    An outline's second corner, which stands where a size would, lies as near its first as the
    others do, and the way along its corners does not zigzag.
    """
    reach = np.abs(points - values[:, None, :2]).max(axis=(1, 2), where=given[..., None], initial=0)
    is_near = np.abs(values[:, :2] - values[:, 2:4]).max(axis=1) <= _MARGIN * reach
    corners = values[:, : values.shape[1] // 2 * 2].reshape(len(values), -1, 2)
    way = np.abs(corners - np.roll(corners, 1, axis=1)).sum(axis=(1, 2))
    return is_near & (way <= _LONGEST_OUTLINE * 2 * np.ptp(corners, axis=1).sum(axis=1))


def _bounds(outline: Sequence[float]) -> list[float]:
    corners = np.reshape(outline, (-1, 2))
    low, high = corners.min(axis=0), corners.max(axis=0)
    return [*((low + high) / 2).round(7), *(high - low).round(7)]
