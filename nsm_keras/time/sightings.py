"""Makes a scene graph of sightings that have lasting ids."""

import collections
import dataclasses
import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from alignnet_io.detections import Detections, Tracks
from alignnet_io.detections.columns import cells
from alignnet_io.detections.review import EARTH_RADIUS
from alignnet_io.scenes import Box, Object, Relation, Scene
from nsm_keras.time.labels import label_columns
from nsm_keras.time.motion import Clock, Paths, history_of
from nsm_keras.tree.machine.histories import UNNAMED

# Along x and along y: what an object is to one with a greater coordinate, and to one with a less.
RELATIONS = (("left of", "right of"), ("in front of", "behind"))
MAX_OBJECTS, MAX_RELATED = 5000, 500  # The second is the limit where every two objects are related.

_IN_AN_IMAGE = ("above", "below")  # The same along an image's y, besides depth.
_WORTH_RELATING = 128  # A scene with time and more objects has no edges: its boxes stand for them.
_ONLY_MOVES = "moving"  # The class of what `--find=moving` finds, which names nothing.
_BRIEF, _FAINT = 1 / 3, 0.25  # Of the median track's sightings; and a quantile of the scores.
_RELIABILITY, _NEGLIGIBLE = 0.9, 1e-3
_MARGIN = 0.02  # Of the picture around the boxes. A point at its very corner would be no box.


class Sightings(NamedTuple):
    """The rows of one tracked recording, in the order of time.

    Attributes:
        frames: [rows] whole numbers.
        ids: [rows] the lasting ids, or -1.
        positions: [rows, 2] of the centres, or NaN.
        labels: The column of names, then the other columns of words.
        sizes: [rows, 2] the widths and heights, if the rows are boxes.
        y_down: Whether y grows downwards, as in an image.
        camera: [rows, 2, 3] as in `Detections`, if its motion is known.
        clock: By default, the recording runs from the first row to the last, with no seconds.
        picture: Its width and height, if they are known.
        names: [rows] what a person has called the row's track, or None. It is the object's id.
    """

    frames: np.ndarray
    ids: np.ndarray
    positions: np.ndarray
    labels: list[np.ndarray]
    sizes: np.ndarray | None = None
    y_down: bool = False
    camera: np.ndarray | None = None
    clock: Clock | None = None
    picture: tuple[float, float] | None = None
    names: np.ndarray | None = None

    @staticmethod
    def of(tracks: Tracks | pd.DataFrame) -> "Sightings":
        """Those of what `tf_alignnet.track` returns for one recording."""
        each = Sightings.of_each(tracks)
        if len(each) > 1:
            raise ValueError(
                f"It holds {len(each):,} recordings, and a scene is of one. Part them, or use "
                "`Sightings.of_each`."
            )
        return next(iter(each.values()))

    @staticmethod
    def of_each(tracks: Tracks | pd.DataFrame) -> dict[str, "Sightings"]:
        """Those of each recording, by its name: the cells that tell it apart, joined by "/"."""
        tracks = Tracks.of(tracks)
        seen, table = tracks.detections, tracks.detections.table
        labels = [
            np.full(len(seen), None) if name is None else cells.column(table, name).to_numpy()
            for name in label_columns(seen)
        ]
        sizes, positions = None if seen.sizes is None else seen.sizes[:, :2], _in_a_plane(seen)
        whole = Sightings(
            seen.frame_numbers,
            _without_glimpses(tracks),
            positions,
            labels,
            sizes,
            seen.columns.y_down,
            seen.camera,
            names=tracks.names,
        )
        names = [cells.column(table, name) for name in seen.columns.recording_names(table)]
        return {
            "/".join(str(column.iloc[rows[0]]).strip() for column in names): whole.where(
                rows
            )._replace(clock=_clock(seen, rows))
            for rows in seen.by_recording()
        }

    def graph(self, relate: bool = True) -> Scene:
        """A still scene with an object for each id. The noise of a position is measured."""
        order = np.argsort(self.ids, kind="stable")
        is_one_track = (np.diff(self.ids[order]) == 0) & (self.ids[order][1:] >= 0)
        moves = np.diff(self.positions[order], axis=0)[is_one_track]
        moves = np.abs(moves[np.isfinite(moves)])
        # For normal noise, the median difference of two sightings is about its deviation.
        blur = float(np.median(moves)) if moves.size else 0.0
        return _scene(self, _RELIABILITY, blur, RELATIONS if relate else ())

    def scene(self) -> Scene:
        """The `graph`, with its history."""
        distinct = np.unique(self.ids[self.ids >= 0])
        graph = self.graph(relate=len(distinct) <= _WORTH_RELATING)
        if not len(self.frames):
            return graph
        is_placed = np.isfinite(self.positions).all(axis=1)
        rows = np.flatnonzero((self.ids >= 0) & (is_placed | ~is_placed.any()))
        places, boxes = np.nan_to_num(self.positions[rows]), np.nan_to_num(_boxes(self)[rows])
        sizes = np.full_like(places, np.nan, float) if self.sizes is None else self.sizes[rows]
        if self.camera is not None:
            turns, shifts = self.camera[rows, :, :2], self.camera[rows, :, 2]
            places = np.einsum("rij,rj->ri", turns, places) + shifts
            sizes = sizes * np.sqrt(np.abs(np.linalg.det(turns)))[:, None]
        owners, downwards = np.searchsorted(distinct, self.ids[rows]), [1, 1 if self.y_down else -1]
        paths = Paths(self.frames[rows], owners, places * downwards, sizes, boxes)
        history = history_of(paths, len(distinct), self.clock or Clock(np.unique(self.frames)))
        if not is_placed.any():
            history = dataclasses.replace(history, meetings=())
        return dataclasses.replace(graph, history=history)

    def boxes(self) -> np.ndarray:
        """[rows, 4] as `Object.box`, or NaN."""
        return _boxes(self)

    def where(self, rows: np.ndarray) -> "Sightings":
        """Some of the rows."""
        return self._replace(
            frames=self.frames[rows],
            ids=self.ids[rows],
            positions=self.positions[rows],
            labels=[column[rows] for column in self.labels],
            sizes=None if self.sizes is None else self.sizes[rows],
            camera=None if self.camera is None else self.camera[rows],
            names=None if self.names is None else self.names[rows],
        )

    def untracked(self) -> "Sightings":
        """The same, with every sighting taken for an object of its own."""
        return self._replace(ids=np.arange(len(self.ids)), names=None)


def _without_glimpses(tracks: Tracks) -> np.ndarray:
    """The ids, with -1 for a track that is both brief and faint, as a detector's mistakes are."""
    seen = tracks.detections
    if seen.columns.confidence is None:
        return tracks.ids
    scores = pd.Series(seen.values[:, seen.columns.places([seen.columns.confidence])[0]])
    by_track = scores[tracks.ids >= 0].groupby(tracks.ids[tracks.ids >= 0])
    is_brief = by_track.size() < _BRIEF * by_track.size().median()
    is_faint = by_track.mean() < scores[tracks.ids >= 0].quantile(_FAINT)
    return np.where(np.isin(tracks.ids, is_brief.index[is_brief & is_faint]), -1, tracks.ids)


def _in_a_plane(detections: Detections) -> np.ndarray:
    """[rows, 2] the first two coordinates of each centre: zero for a second, NaN for none."""
    centres = detections.centres[:, :2]
    if detections.columns.anchor == "sphere" and detections.located.any():
        return _in_metres(centres, centres[detections.located][0])
    lacking = 0 if detections.columns.position else np.nan
    return np.pad(centres, [(0, 0), (0, 2 - centres.shape[1])], constant_values=lacking)


def _in_metres(degrees: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """[rows, (east, north)] on a flat map around an `origin`, from longitudes and latitudes."""
    angles = np.radians((degrees - origin + 180) % 360 - 180)
    return EARTH_RADIUS * angles * [np.cos(np.radians(origin[1])), 1]


def _clock(detections: Detections, rows: np.ndarray) -> Clock:
    """That of one recording. Seconds count from its first frame, or from frame 0 of a video."""
    frames, firsts = np.unique(detections.frame_numbers[rows], return_index=True)
    if detections.seconds is None:
        return Clock(frames)
    seconds = detections.seconds[rows[firsts]]
    origin = detections.time_origin * (detections.columns.time_unit or 0)
    return Clock(frames, seconds - (origin if detections.counts_frames else seconds[0]))


def scene_from_sightings(
    ids: Iterable[int],
    positions: Any,
    names: Iterable[str | None],
    *attributes: Iterable[str | None],
    reliability: float = _RELIABILITY,
    blur: float = 0.0,
    relations: Sequence[tuple[str, str]] = RELATIONS,
    sizes: Any = None,
    y_down: bool = False,
) -> Scene:
    """One object for each id, with its labels pooled over its sightings.

    Every argument has one entry a sighting, in the order of time; a table's columns will do.
    Every two objects are related along each axis, by their last known positions. Each keeps its
    last box, within the rectangle that holds all sightings.

    Args:
        ids: From a memory or a tracker. A sighting with a negative id is left out.
        positions: [sightings, axes] of the centres; NaN where unknown.
        names: What a detector took each sighting for; None, NaN or "" where it did not say.
        *attributes: Further columns of labels, such as colours.
        reliability: How often a label is right. The labels of an object are pooled by Bayes's
            rule, as if the mistakes were independent and spread evenly over a column's words.
        blur: The standard deviation of a position's noise. Objects about this close along an
            axis are related both ways, with probabilities.
        relations: For each axis, the relation of an object to one with a greater coordinate, and
            to one with a less.
        sizes: [sightings, axes] of the boxes. Without them, objects are points.
        y_down: Whether these are an image's coordinates. Objects are then also above or below each
            other, and the second pair of `relations` goes by the boxes' lower edges, upwards.
    """
    if not 0.5 < reliability < 1:
        raise ValueError(f"reliability={reliability} must lie between 0.5 and 1.")
    if not blur >= 0:
        raise ValueError(f"blur={blur} must be 0 or more.")
    owners, centres = np.asarray(list(ids), np.int64), np.asarray(positions, float)
    lengths = np.zeros_like(centres) if sizes is None else np.asarray(sizes, float)
    columns = [np.array(list(column), object) for column in (names, *attributes)]
    if len(set(counts := [len(owners), len(centres), *map(len, columns), len(lengths)])) > 1:
        raise ValueError(f"Each argument needs one entry a sighting; they have {counts}.")
    if not np.any(owners >= 0):
        return Scene()
    if {centres.shape[1:], lengths.shape[1:]} != {(len(relations),)}:
        raise ValueError(
            f"positions has the shape {list(centres.shape)}, and relations names {len(relations)} "
            "axes; they must agree, as must any sizes."
        )
    sightings = Sightings(np.arange(len(owners)), owners, centres, columns, lengths, y_down)
    return _scene(sightings, reliability, blur, relations)


def _scene(
    seen: Sightings, reliability: float, blur: float, relations: Sequence[tuple[str, str]]
) -> Scene:
    """See `scene_from_sightings`. Without `relations`, it has no edges."""
    distinct, centres = np.unique(seen.ids[seen.ids >= 0]), seen.positions
    if len(distinct) > (most := MAX_RELATED if relations else MAX_OBJECTS):
        raise ValueError(f"There are {len(distinct):,} ids, and the limit is {most:,}.")
    if not len(distinct):
        return Scene()
    order = np.argsort(seen.ids, kind="stable")
    rows = np.split(order, np.searchsorted(seen.ids[order], distinct))[1:]
    last, boxes = np.array([_last_located(own, centres) for own in rows]), _boxes(seen)
    columns = [[_word(label) for label in column] for column in seen.labels]
    objects = [
        Object(name if name.keys() - {_ONLY_MOVES} else UNNAMED, held, called, _as_box(boxes[row]))
        for called, row, (name, held) in zip(
            _ids(seen, last), last, _labels(columns, rows, reliability), strict=True
        )
    ]
    if not relations:
        return Scene(objects)
    coordinates = centres[last]
    if seen.y_down and len(relations) > 1:
        coordinates = np.column_stack([coordinates, coordinates[:, 1]])
        coordinates[:, 1] = -(centres[last, 1] + _halves(seen)[last, 1])
        relations = [*relations, _IN_AN_IMAGE]
    return Scene(objects, _edges(coordinates, relations, blur))


def _ids(seen: Sightings, rows: np.ndarray) -> list[str]:
    """Of one row for each object: the name or else the number; all numbers, if two would agree."""
    numbers = list(map(str, seen.ids[rows]))
    names = numbers if seen.names is None else seen.names[rows]
    ids = [number if x is None else str(x) for number, x in zip(numbers, names, strict=True)]
    return ids if len(set(ids)) == len(ids) else numbers


def _word(label: object) -> str:
    return label.strip().lower() if isinstance(label, str) else ""


def _labels(
    columns: list[list[str]], rows: list[np.ndarray], reliability: float
) -> Iterable[tuple[dict[str, float], dict[str, float]]]:
    """For each object's rows, the probabilities of its names, and those of its attributes."""
    choices = [len(set(column) - {""}) for column in columns]
    for own in rows:
        name, *others = (
            _pool([column[row] for row in own], count, reliability)
            for column, count in zip(columns, choices, strict=True)
        )
        yield name, {word: chance for other in others for word, chance in other.items()}


def _pool(labels: list[str], choices: int, reliability: float) -> dict[str, float]:
    """The probability of each label that was given, from how often it was."""
    votes = collections.Counter(filter(None, labels))
    odds = reliability * max(choices - 1, 1) / (1 - reliability)
    most = max(votes.values(), default=0)
    weights = {word: odds ** (count - most) for word, count in votes.items()}
    total = sum(weights.values())
    return {word: weight / total for word, weight in weights.items() if weight > _NEGLIGIBLE}


def _last_located(rows: np.ndarray, centres: np.ndarray) -> int:
    """The last of these rows that has a position, or else the last."""
    located = rows[np.isfinite(centres[rows]).all(axis=1)]
    return int((located if len(located) else rows)[-1])


def _edges(
    coordinates: np.ndarray, relations: Sequence[tuple[str, str]], blur: float
) -> list[Relation]:
    """A relation for each two objects and each axis of [objects, axes]."""
    return [
        Relation(i, label, j)
        for i, j in itertools.permutations(range(len(coordinates)), 2)
        for words, lead in zip(relations, (coordinates[j] - coordinates[i]).tolist(), strict=True)
        if (label := _relation(words, lead, blur))
    ]


def _relation(words: tuple[str, str], lead: float, blur: float) -> Mapping[str, float]:
    """How an object relates to one whose coordinate is greater by `lead`."""
    if math.isnan(lead) or not (lead or blur):
        return {}
    less = (1 + math.erf(lead / (2 * blur))) / 2 if blur else float(lead > 0)
    chances = {w: p for w, p in zip(words, (less, 1 - less), strict=True) if p > _NEGLIGIBLE}
    return chances if len(chances) > 1 else dict.fromkeys(chances, 1.0)


def _halves(seen: Sightings) -> np.ndarray:
    """[sightings, 2] half of each box's lengths, or zeros."""
    return (
        np.zeros([len(seen.ids), 2])
        if seen.sizes is None
        else np.nan_to_num(abs(seen.sizes[:, :2])) / 2
    )


def _boxes(seen: Sightings) -> np.ndarray:
    """[sightings, (left, top, right, bottom)] as fractions of the picture, or NaN.

    An image's coordinates that are all from 0 to 1 are such fractions already. Otherwise, unless
    it is known, the picture is the rectangle around the sightings that have an id.
    """
    centres, y_down = seen.positions, seen.y_down
    counts = (seen.ids >= 0) & np.isfinite(centres).all(axis=1)
    if centres.shape[1] < 2 or not counts.any():
        return np.full([len(centres), 4], np.nan)
    centres, halves = centres[:, :2] * [1, 1 if y_down else -1], _halves(seen)
    corners = np.stack([centres - halves, centres + halves], axis=1)
    if seen.picture is not None:
        return (corners / seen.picture).reshape(-1, 4).clip(-1, 2)
    low, high = corners[counts].min(axis=(0, 1)), corners[counts].max(axis=(0, 1))
    if not (y_down and np.all(np.abs(centres[counts] - 0.5) <= 0.5) and np.all(high - low <= 2)):
        spans = np.where(high > low, high - low, 1)
        corners = 0.5 + (1 - 2 * _MARGIN) * (corners - (low + high) / 2) / spans
    return corners.reshape(-1, 4)


def _as_box(corners: np.ndarray) -> Box | None:
    left, top, right, bottom = corners.tolist()
    return None if np.isnan(corners).any() else (left, top, right, bottom)
