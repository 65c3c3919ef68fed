"""Makes a scene graph of sightings that have lasting ids."""

import collections
import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from alignnet_io.detections import Detections, Tracks
from alignnet_io.detections.columns import cells
from alignnet_io.scenes import Box, Object, Relation, Scene

# Along x and along y: what an object is to one with a greater coordinate, and to one with a less.
RELATIONS = (("left of", "right of"), ("in front of", "behind"))
NAME_COLUMNS = ("class", "name", "shape", "category", "type", "label")
MAX_OBJECTS = 500

_IN_AN_IMAGE = ("above", "below")  # The same along an image's y, besides depth.
_NEGLIGIBLE = 1e-3
_MARGIN = 0.02  # Of the picture around the boxes. A point at its very corner would be no box.


class Sightings(NamedTuple):
    """The rows of one tracked recording, in the order of time.

    Attributes:
        frames: [rows]
        ids: [rows] the lasting ids, or -1.
        positions: [rows, 2] of the centres.
        labels: The column of names, then the other columns of words.
        sizes: [rows, 2] the widths and heights, if the rows are boxes.
        y_down: Whether y grows downwards, as in an image.
    """

    frames: np.ndarray
    ids: np.ndarray
    positions: np.ndarray
    labels: list[np.ndarray]
    sizes: np.ndarray | None = None
    y_down: bool = False

    @staticmethod
    def of(tracks: Tracks | pd.DataFrame) -> "Sightings":
        """Those of what `tf_alignnet.track` returns."""
        tracks = Tracks.of(tracks)
        seen = tracks.detections
        labels = [cells.column(seen.table, name).to_numpy() for name in label_columns(seen)]
        sizes = None if seen.sizes is None else seen.sizes[:, :2]
        sightings = Sightings(
            seen.frames, tracks.ids, seen.centres[:, :2], labels, sizes, seen.columns.y_down
        )
        return sightings.where(np.argsort(seen.frames, kind="stable"))

    def scene(self) -> Scene:
        """One object for each id. The noise of a position is measured from the tracks."""
        order = np.argsort(self.ids, kind="stable")
        is_one_track = (np.diff(self.ids[order]) == 0) & (self.ids[order][1:] >= 0)
        moves = np.diff(self.positions[order], axis=0)[is_one_track]
        moves = np.abs(moves[np.isfinite(moves)])
        # For normal noise, the median difference of two sightings is about its deviation.
        blur = float(np.median(moves)) if moves.size else 0.0
        return scene_from_sightings(
            self.ids, self.positions, *self.labels, blur=blur, sizes=self.sizes, y_down=self.y_down
        )

    def where(self, rows: np.ndarray) -> "Sightings":
        """Some of the rows."""
        return self._replace(
            frames=self.frames[rows],
            ids=self.ids[rows],
            positions=self.positions[rows],
            labels=[column[rows] for column in self.labels],
            sizes=None if self.sizes is None else self.sizes[rows],
        )

    def untracked(self) -> "Sightings":
        """The same, with every sighting taken for an object of its own."""
        return self._replace(ids=np.arange(len(self.ids)))


def label_columns(detections: Detections) -> list[str]:
    """The column that names the objects, then those that describe them.

    Raises:
        ValueError: The detections cannot be made into one scene.
    """
    table, columns = detections.table, detections.columns
    described = (n for n, why in columns.ignored.items() if why == "not numbers")
    words = [
        n
        for n in cells.names(table)
        if not (cells.is_numeric(table, n) or cells.is_empty(table, n))
    ]
    names = [n for wanted in NAME_COLUMNS for n in words if cells.key(n) == wanted]
    names += [n for n in words if n == columns.category]
    if not names:
        raise ValueError(
            "No column of words says what the objects are. Call one "
            f"{', '.join(map(repr, NAME_COLUMNS[:-1]))} or {NAME_COLUMNS[-1]!r}."
        )
    if detections.centres.shape[1] < 2:
        raise ValueError("Relations such as 'left of' need positions. Add the columns x and y.")
    if (recordings := len(np.unique(detections.recordings))) > 1:
        raise ValueError(f"It holds {recordings:,} recordings, and a scene is of one. Part them.")
    others = {columns.category, *described} - {names[0]}
    return [names[0], *(n for n in words if n in others)]


def scene_from_tracks(tracks: Tracks | pd.DataFrame) -> Scene:
    """One object for each track of what `tf_alignnet.track` returns. See `scene_from_sightings`."""
    return Sightings.of(tracks).scene()


def scene_from_sightings(
    ids: Iterable[int],
    positions: Any,
    names: Iterable[str | None],
    *attributes: Iterable[str | None],
    reliability: float = 0.9,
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
    lengths = np.zeros_like(centres) if sizes is None else np.nan_to_num(np.asarray(sizes, float))
    columns = [[_word(label) for label in column] for column in (names, *attributes)]
    if len(set(counts := [len(owners), len(centres), *map(len, columns), len(lengths)])) > 1:
        raise ValueError(f"Each argument needs one entry a sighting; they have {counts}.")
    if not np.any(owners >= 0):
        return Scene()
    if {centres.shape[1:], lengths.shape[1:]} != {(len(relations),)}:
        raise ValueError(
            f"positions has the shape {list(centres.shape)}, and relations names {len(relations)} "
            "axes; they must agree, as must any sizes."
        )
    distinct = np.unique(owners[owners >= 0])
    if len(distinct) > MAX_OBJECTS:
        raise ValueError(f"There are {len(distinct):,} ids, and the limit is {MAX_OBJECTS}.")

    rows = [np.flatnonzero(owners == owner) for owner in distinct]
    last = np.array([_last_located(own, centres) for own in rows])
    boxes = _boxes(centres, lengths, owners >= 0, y_down)
    objects = [
        Object(name or "object", held, str(owner), _as_box(boxes[row]))
        for owner, row, (name, held) in zip(
            distinct, last, _labels(columns, rows, reliability), strict=True
        )
    ]
    coordinates = centres[last]
    if y_down and len(relations) > 1:
        coordinates = np.column_stack([coordinates, coordinates[:, 1]])
        coordinates[:, 1] = -(centres[last, 1] + lengths[last, 1] / 2)
        relations = [*relations, _IN_AN_IMAGE]
    return Scene(objects, _edges(coordinates, relations, blur))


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


def _boxes(
    centres: np.ndarray, lengths: np.ndarray, counts: np.ndarray, y_down: bool
) -> np.ndarray:
    """[sightings, (left, top, right, bottom)] as fractions of the picture, or NaN.

    An image's coordinates that are all from 0 to 1 are such fractions already. Otherwise the
    picture is the rectangle around the sightings that `counts` marks.
    """
    counts = counts & np.isfinite(centres).all(axis=1)
    if centres.shape[1] < 2 or not counts.any():
        return np.full([len(centres), 4], np.nan)
    centres, halves = centres[:, :2] * [1, 1 if y_down else -1], np.abs(lengths[:, :2]) / 2
    corners = np.stack([centres - halves, centres + halves], axis=1)
    low, high = corners[counts].min(axis=(0, 1)), corners[counts].max(axis=(0, 1))
    if not (y_down and np.all(np.abs(centres[counts] - 0.5) <= 0.5) and np.all(high - low <= 2)):
        spans = np.where(high > low, high - low, 1)
        corners = 0.5 + (1 - 2 * _MARGIN) * (corners - (low + high) / 2) / spans
    return corners.reshape(-1, 4)


def _as_box(corners: np.ndarray) -> Box | None:
    left, top, right, bottom = corners.tolist()
    return None if np.isnan(corners).any() else (left, top, right, bottom)
