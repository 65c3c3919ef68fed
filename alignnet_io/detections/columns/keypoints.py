"""Finds the columns of keypoints and of their scores, and the keypoints that are missing."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from alignnet_io.detections.columns import cells
from alignnet_io.detections.columns.declared import Points
from alignnet_io.detections.columns.positions import Place

# Pose tools give a keypoint that they did not find one of these in each of its coordinates.
PLACEHOLDERS = (0.0, -1.0)

_SCORES = "score|conf|confidence|likelihood|prob|probability|visibility|visible|vis|[pvcs]"
_FIELD_LAST = re.compile(rf"(?:(.+)_)?([xyz]|{_SCORES})(?:_?(\d+))?")
_FIELD_FIRST = re.compile(rf"([xyz]|{_SCORES})_(.+)")
# A velocity or a size along x is no place.
_NOT_PLACES = re.compile(
    r"(^|_)(v|d|a|vel|velocity|speed|acc|size|std|sigma|dir|direction|err|error|scale|offset)$"
)
# A score is low under this share of a high one, which is the given quantile of all. If the scores
# fall into two groups whose means differ by this factor, the cut is between them, up to a limit.
_LOW_SHARE, _HIGH_QUANTILE, _APART, _HIGHEST_CUT = 0.2, 0.9, 2.5, 0.5


def split_name(name: str) -> tuple[str, str] | None:
    """The point and the field ("x", "y", "z" or "score") of a name such as `nose_x` or `y3`."""
    key = cells.key(name)
    if match := _FIELD_LAST.fullmatch(key):
        point, field = "_".join(filter(None, (match[1], match[3]))), match[2]
    elif match := _FIELD_FIRST.fullmatch(key):
        field, point = match.groups()
    else:
        return None
    return point, field if field in ("x", "y", "z") else "score"


def is_coordinate(name: str) -> bool:
    """Whether a name is that of a point's x, y or z."""
    parts = split_name(name)
    return parts is not None and parts[1] != "score"


def find_points(names: Sequence[str]) -> dict[str, dict[str, str]]:
    """For each point that has both an x and a y among `names`, the column of each of its fields."""
    points: dict[str, dict[str, str]] = {}
    for name in names:
        if parts := split_name(name):
            points.setdefault(parts[0], {}).setdefault(parts[1], name)
    # Beside a point "b", an "a" is no acceleration.
    lettered = {"a", "d"} if "b" in points else set()
    return {
        point: fields
        for point, fields in points.items()
        if {"x", "y"} <= set(fields) and (point in lettered or not _NOT_PLACES.search(point))
    }


def among(table: pd.DataFrame, names: Sequence[str], place: Place) -> Points:
    """The points of `find_points` that are parts of the object at `place`."""
    points = {} if place.anchor == "sphere" else find_points(names)
    if place.anchor != "point" or len(place.position) < 2:
        return points
    return {name: p for name, p in points.items() if _follows(table, p, place.position)}


def axes(points: Points) -> dict[str, int]:
    """For the column of each coordinate, the axis that it lies along: 0, 1 or 2."""
    return {n: "xyz".index(f) for p in points.values() for f, n in p.items() if f != "score"}


def scores(points: Points) -> dict[str, str]:
    """For the first coordinate of each point that has a score, the column of that score."""
    return {coordinates(point)[0]: point["score"] for point in points.values() if "score" in point}


def coordinates(fields: Mapping[str, str]) -> list[str]:
    """The columns of one of `find_points`, without its score."""
    return [name for field, name in fields.items() if field != "score"]


def is_placeholder(point: np.ndarray) -> np.ndarray:
    """bool [rows], for the coordinates [rows, axes] of one keypoint."""
    return np.any([(point == value).all(axis=1) for value in PLACEHOLDERS], axis=0)


def _follows(table: pd.DataFrame, fields: Mapping[str, str], position: Sequence[str]) -> bool:
    """Whether a point goes where the object goes, unlike an offset or one in another unit."""
    point = np.stack([cells.numbers(table, fields[axis]) for axis in "xy"], axis=1)
    centre = np.stack([cells.numbers(table, name) for name in position[:2]], axis=1)
    known = np.isfinite(point + centre).all(axis=1) & ~is_placeholder(point)
    return not known.any() or (point - centre)[known].var(0).sum() <= point[known].var(0).sum()


def least_score(table: pd.DataFrame, points: Sequence[Mapping[str, str]]) -> float | None:
    """The score under which a keypoint counts as missing, on whatever scale the scores are."""
    given = [np.zeros(0)]
    for fields in (fields for fields in points if "score" in fields):
        point = np.stack([cells.numbers(table, name) for name in coordinates(fields)], axis=1)
        found = np.isfinite(point).all(axis=1) & ~is_placeholder(point)
        given.append(cells.numbers(table, fields["score"])[found])
    ranked = np.sort(np.concatenate(given))
    ranked = ranked[np.isfinite(ranked)]
    if len(ranked) < 2 or (high := float(np.quantile(ranked, _HIGH_QUANTILE))) <= 0:
        return None
    # Otsu's method.
    below = np.arange(1.0, len(ranked))
    split = 1 + int(np.argmax(np.cumsum(ranked - ranked.mean())[:-1] ** 2 / (below * below[::-1])))
    are_apart = _APART * ranked[:split].mean() < ranked[split:].mean()
    cut = ranked[split - 1 : split + 1].mean() if are_apart else 0
    return float(np.clip(cut, _LOW_SHARE * high, _HIGHEST_CUT * high))
