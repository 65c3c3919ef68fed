"""A folder of YOLO label files: one file for each frame, and one line for each object.

A line is `class x y width height`, with the box's centre and size as shares of the image's. A pose
adds its keypoints, and an outline or an oriented box has its corners in the place of the box.
Ultralytics may end a line with a confidence, a track's id, or both.
"""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from alignnet_io.detections.columns import declared, times
from alignnet_io.files import text
from alignnet_io.tables.formats import compression

_BOX = ("x_center", "y_center", "width", "height")
_LINE = re.compile(rb"\s*\d+(\.0*)?([ \t]+-?[01](\.\d*)?(e-\d+)?|[ \t]+\d\.?\d*e-\d+){4}(\s|$)")
_START_BYTES = 200
# A line is a pose if this share of the keypoints lie in its box, once that is so much larger.
_INSIDE_SHARE, _MARGIN = 0.9, 1.5


def label_files(paths: Sequence[Path]) -> list[Path]:
    """The numbered .txt files among `paths`, if the first that is not empty holds YOLO's labels."""
    numbered = [p for p in paths if p.suffix.lower() == ".txt" and p.stem[-1:].isdecimal()]
    for path in numbered:
        with path.open("rb") as file:
            if start := file.read(_START_BYTES).removeprefix(b"\xef\xbb\xbf").strip():
                return numbered if _LINE.match(start) else []
    return []


def read(paths: Sequence[Path], limit: int) -> pd.DataFrame:
    """A row for each line. The number that ends a file's name is its frame."""
    compression.require_size(sum(path.stat().st_size for path in paths), limit)
    places, lines = [], []
    for path in paths:
        [(video, frame)] = re.findall(times.NUMBERED_NAME, path.stem)
        for number, line in enumerate(text.decode(path.read_bytes(), path).splitlines(), 1):
            if line.strip():
                places.append((video.rstrip("_- "), int(frame), f"{number} of {path.name}"))
                lines.append(_numbers(line, f"Line {number} of {path}"))
    table = pd.DataFrame(places, columns=["video", "frame", "line"])
    lines, extras = _without_extras(lines)
    table = pd.concat([table, _shapes(lines), extras], axis=1).set_index("line")
    if table["video"].nunique() == 1:
        return table.drop(columns="video")
    declared.declare(table, by=["video"])
    return table


def _numbers(line: str, place: str) -> list[float]:
    try:
        values = [float(word) for word in line.split()]
    except ValueError:
        values = []
    if len(values) <= len(_BOX) or not values[0].is_integer():
        raise ValueError(f"{place} is not 'class x y width height'; it is {line[:40]!r}.")
    return values


def _without_extras(lines: list[list[float]]) -> tuple[list[list[float]], pd.DataFrame]:
    """The lines without the confidence and the id that may end them, and those two columns."""
    # Some frames of a tracker's have no ids, so each line is judged alone. All else is at most 1.
    has_ids = any(len(line) > 5 and line[-1] > 1 and line[-1].is_integer() for line in lines)
    has_ids = has_ids and all(line[-1] <= 1 or line[-1].is_integer() for line in lines)
    has_ids = has_ids or all(len(line) > 5 and line[-1] == 1 for line in lines)
    # Labels for training say of each keypoint whether it is hidden, as 0, 1 or 2.
    are_flags = all(len(line) % 3 == 2 and {*line[7::3]} <= {0, 1, 2} for line in lines)
    ids, scores = np.full(len(lines), np.nan), np.full(len(lines), np.nan)
    for i, line in enumerate(lines):
        is_id = len(line) > 5 and line[-1] >= 1 and line[-1].is_integer()
        if (is_id and has_ids and not are_flags) or len(line) == 7:
            ids[i] = line.pop()
    triples = _is_pose(lines, 3)
    for i, line in enumerate(lines):
        if (len(line) - 5) % (3 if triples else 2):
            scores[i] = line[5 + (len(line) - 5) // 3 * 3] if triples else line[-1]
            del line[5 + (len(line) - 5) // 3 * 3 if triples else -1 :]
    return lines, pd.DataFrame({"confidence": scores, "id": ids}).dropna(axis=1, how="all")


def _is_pose(lines: list[list[float]], fields: int) -> bool:
    """Whether the lines are boxes that hold keypoints of so many numbers each."""
    counts = {(len(line) - 5) // fields for line in lines}
    if len(counts) > 1 or not (count := counts.pop()):
        return False
    values = np.array([line[1 : 5 + count * fields] for line in lines])
    points = values[:, 4:].reshape(len(lines), count, fields)[..., :2]
    given = np.asarray(points.any(axis=2))
    offsets = np.abs(points - values[:, None, :2]) / np.maximum(values[:, None, 2:4], 1e-9)
    inside = (offsets[given] <= _MARGIN / 2).all(axis=1)
    if not given.any() or inside.mean() < _INSIDE_SHARE:
        return False
    # An outline's second corner, which stands where a size would, lies as near its first as the
    # others do. A box's size has nothing to do with its place.
    reach = np.abs(points - values[:, None, :2]).max(axis=(1, 2), where=given[..., None], initial=0)
    is_near = np.abs(values[:, :2] - values[:, 2:4]).max(axis=1) <= _MARGIN * reach
    return bool(is_near.mean() < _INSIDE_SHARE)


def _shapes(lines: list[list[float]]) -> pd.DataFrame:
    """The class and the box of each line, and any keypoints."""
    names = list(_BOX)
    fields = next((n for n in (3, 2) if _is_pose(lines, n)), 0)
    if fields:
        axes = ("x", "y", "conf")[:fields]
        names += [f"kp{i}_{axis}" for i in range((len(lines[0]) - 5) // fields) for axis in axes]
    rows = [
        line[1 : 1 + len(names)] if fields or len(line) == 5 else _bounds(line) for line in lines
    ]
    table = pd.DataFrame(rows, columns=names)
    table.insert(0, "class_id", [int(line[0]) for line in lines])
    return table


def _bounds(line: list[float]) -> list[float]:
    corners = np.reshape(line[1:], (-1, 2))
    low, high = corners.min(axis=0), corners.max(axis=0)
    return [*((low + high) / 2).round(7), *(high - low).round(7)]
