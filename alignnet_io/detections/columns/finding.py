"""Guesses the roles that nobody has declared, from the columns' names and cells."""

from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from alignnet_io.detections.columns import (
    categories,
    cells,
    embeddings,
    frames,
    ignoring,
    keypoints,
    positions,
)
from alignnet_io.detections.columns.declared import Points, Roles
from alignnet_io.detections.columns.frames import Timeline
from alignnet_io.detections.columns.positions import Place
from alignnet_io.detections.columns.roles import Columns

MAX_COLUMNS = 4096

CONFIDENCES = ("confidence", "conf", "score", "det_score", "probability", "prob", "instance_score")
_MOT_EXTRAS = ("x", "y", "z", "world_x", "world_y", "world_z", "class", "visibility")


class _Unclaimed:
    """The columns that have no role yet, and why each of those that were left out was."""

    def __init__(self, table: pd.DataFrame, roles: Roles) -> None:
        self._order, claimed = cells.names(table), set(roles.names)
        self._free = dict.fromkeys(name for name in self._order if name not in claimed)
        self._reasons = dict.fromkeys(roles.ignore, ignoring.AS_ASKED)
        self._parts = {name for point in (roles.points or {}).values() for name in point.values()}

    @property
    def names(self) -> list[str]:
        return list(self._free)

    @property
    def undeclared(self) -> list[str]:
        """The `names` that are no part of a declared keypoint, and so may be anything."""
        return [name for name in self._free if name not in self._parts]

    @property
    def ignored(self) -> dict[str, str]:
        return {name: self._reasons[name] for name in self._order if name in self._reasons}

    def claim(self, names: Iterable[str | None]) -> None:
        for name in names:
            self._free.pop(name or "", None)

    def ignore(self, names: Iterable[str], reason: str) -> None:
        for name in names:
            if name in self._free:
                del self._free[name]
                self._reasons[name] = reason


_OF_A_VIDEO = ("video", "video_id", "video_name", "clip", "movie")  # Such rows are in an image.


def find_columns(table: pd.DataFrame, roles: Roles) -> tuple[Columns, Timeline]:
    """Every column's role, but for the `stamp_gap`; and the times, which finding them reads.

    Each step claims its columns from those that the steps before it left.
    """
    free = _Unclaimed(table, roles)
    frame = roles.frame or frames.find_frame(table, free.undeclared, roles.by)
    free.claim([frame])
    timeline = Timeline.read(table, frame, roles.by)
    category = _category_among_measures(table, roles, free, timeline)
    place = _place(table, roles, free)
    confidence = roles.confidence or _confidence(free)
    points = _keypoints(table, roles, free, place)
    features = _features(roles, free)
    if not place.position and roles.position is None:
        place = _stand_in(place, points, features, are_chosen=roles.features is not None)
        features = [name for name in features if name not in place.position]
    axes = keypoints.axes(points) if place.position else {}
    is_image = bool(points or confidence) or positions.is_in_image(place)
    is_image |= any(cells.key(name) in _OF_A_VIDEO for name in cells.names(table))
    columns = Columns(
        frame=frame,
        position=tuple(place.position),
        size=tuple(place.size),
        features=(*features, *(roles.embedding or ())),
        embedding=tuple(_embedding(roles, place, features, axes)),
        confidence=confidence,
        anchor=place.anchor,
        axes=axes,
        y_down=is_image and place.anchor != "sphere" if roles.y_down is None else roles.y_down,
        ignored=free.ignored,
        by=tuple(roles.by),
        keypoints=tuple(map(keypoints.coordinates, points.values())),
        keypoint_scores=keypoints.scores(points),
        min_keypoint_score=_least_keypoint_score(table, roles, points),
        time_unit=1 / roles.fps
        if roles.fps and timeline.unit is None
        else frames.time_unit(table, frame, timeline),
        known=roles.known,
        category=category,
        categories=categories.names(table, category) if category else (),
    )
    _require_usable(columns)
    return columns, timeline


def _category_among_measures(
    table: pd.DataFrame, roles: Roles, free: _Unclaimed, timeline: Timeline
) -> str | None:
    """The column of classes. After it, only columns that measure something are left free."""
    if {"bb_left", "bb_top"} <= set(map(cells.key, cells.names(table))):
        extras = [name for name in free.undeclared if cells.key(name) in _MOT_EXTRAS]
        free.ignore(extras, "one of MOTChallenge's extra fields")
    category, moments = roles.category, timeline.moments()
    if category is None and roles.features is None:
        category = categories.find(table, free.undeclared, moments)
        free.claim([category])
    for name in free.undeclared:
        if reason := ignoring.reason(table, name, moments):
            free.ignore([name], reason)
    return category


def _place(table: pd.DataFrame, roles: Roles, free: _Unclaimed) -> Place:
    position, size = (None if n is None else list(n) for n in (roles.position, roles.size))
    place = positions.find_place(table, free.undeclared, position, size, roles.box)
    free.claim([*place.position, *place.size])
    if place.position and roles.features is None:
        others = positions.other_positions(free.undeclared, place.anchor)
        free.ignore(others, "another measure of position")
    return place


def _confidence(free: _Unclaimed) -> str | None:
    keys = {cells.key(name): name for name in reversed(free.undeclared)}
    name = next((keys[key] for key in CONFIDENCES if key in keys), None)
    free.claim([name])
    return name


def _keypoints(table: pd.DataFrame, roles: Roles, free: _Unclaimed, place: Place) -> Points:
    """The points among the features. Their scores are no features."""
    names = [*(roles.features or ()), *free.names]
    points = roles.points or keypoints.among(table, names, place)
    chosen, found = set(names if roles.features is None else roles.features), {}
    for name, point in points.items():
        coordinates = keypoints.coordinates(point)
        if all(cells.is_empty(table, column) for column in coordinates):
            free.ignore(point.values(), ignoring.EMPTY)
        elif chosen.issuperset(coordinates):
            found[name] = {field: column for field, column in point.items() if column in names}
    free.ignore(keypoints.scores(points).values(), "a keypoint's score")
    return found


def _features(roles: Roles, free: _Unclaimed) -> list[str]:
    if roles.features is None:
        return free.names
    free.ignore(free.names, "not among the features")
    return list(roles.features)


def _stand_in(place: Place, points: Points, features: Sequence[str], *, are_chosen: bool) -> Place:
    """The place in a table that names none: its keypoints, a lone x, or its only few numbers."""
    if points:
        return Place(list(keypoints.axes(points)), place.size, "keypoints")
    lone = [name for name in features if cells.key(name) == "x"][:1]
    few = list(features) if not are_chosen and len(features) <= 3 else []
    return place._replace(position=lone or few)


def _embedding(
    roles: Roles, place: Place, features: Sequence[str], axes: Mapping[str, int]
) -> Sequence[str]:
    """The embedding. One that is all there is to track by stays plain features."""
    if roles.embedding is not None:
        return roles.embedding if place.position or place.size or features else ()
    return (
        embeddings.find([name for name in features if name not in axes]) if place.position else ()
    )


def _least_keypoint_score(table: pd.DataFrame, roles: Roles, points: Points) -> float | None:
    if roles.min_keypoint_score is None:
        return keypoints.least_score(table, list(points.values()))
    if not keypoints.scores(points):
        raise ValueError("min_keypoint_score needs columns such as nose_x, nose_y and nose_score.")
    return roles.min_keypoint_score


def _require_usable(columns: Columns) -> None:
    if not (columns.position or columns.size or columns.features):
        reasons = "".join(f" {n!r} is ignored: {why}." for n, why in columns.ignored.items())
        raise ValueError(
            f"There is no numeric column to track by, besides {columns.frame!r}.{reasons[:600]} "
            "Add positions or measurements, or name them with --position or --features."
        )
    if len(columns.inputs) > MAX_COLUMNS:
        raise ValueError(
            f"The table has {len(columns.inputs):,} numeric columns, and the limit is "
            f"{MAX_COLUMNS:,}; the first one past it is {columns.inputs[MAX_COLUMNS]!r}. Choose "
            "some with --features."
        )
