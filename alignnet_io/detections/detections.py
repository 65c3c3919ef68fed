"""The objects that were seen in each frame: a table, its columns' roles, and its numbers."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from alignnet_io.detections.arrays import Table, as_table
from alignnet_io.detections.columns import cells, declared, finding, frames, positions, times
from alignnet_io.detections.columns.frames import Timeline
from alignnet_io.detections.columns.roles import Columns

# Without a position, this many of the inputs tell which rows are near each other.
_STAND_INS = 16
_ATTACHED = (
    "A tracker that was fitted with the appearance of a video needs that of every table, and one "
    "that was fitted without takes none. Fit it on these detections."
)


@dataclasses.dataclass(frozen=True, eq=False)
class Detections:
    """A table whose columns have roles. All rows are there, in the table's order.

    Attributes:
        table: The user's table, with the columns that have no role too, such as true ids.
        columns: The roles. `columns.inputs` names the columns of `values`, and `columns.ignored`
            says why each other one is left out.
        frames: float64 [rows]: each row's frame number or time, in units of `columns.time_unit`.
        values: float64 [rows, inputs], with NaN for an unknown value.
        recordings: int64 [rows]: each row's recording, from zero.
        camera: float64 [rows, 2, 3], if the camera's motion is known: the affine map from the
            coordinates of the row's frame to coordinates that are fixed in the scene.
    """

    table: pd.DataFrame
    columns: Columns
    frames: np.ndarray
    values: np.ndarray
    recordings: np.ndarray
    camera: np.ndarray | None = None

    @staticmethod
    def find(table: "Table | Detections", **roles: Any) -> "Detections":
        """Reads a table by the `declared.Roles` given, and finds the other roles.

        `Detections` are returned as they are, unless a role is given.
        """
        if isinstance(table, Detections):
            if all(value in (None, (), []) for value in roles.values()):
                return table
            return table._passed_on(Detections.find(table.table, **roles))
        table = as_table(table)
        if not len(table):
            raise ValueError("The table has no rows, so there is nothing to learn from.")
        columns, timeline = finding.find_columns(table, declared.Roles.given(table, **roles))
        found = Detections(
            table, columns, timeline.stamps, columns.read(table), timeline.recordings
        )
        return found if times.counts_frames(columns.frame) else found._with_stamps_joined()

    @staticmethod
    def of(table: "Table | Detections", columns: Columns) -> "Detections":
        """Reads a table whose roles are known. `Detections` that have them are not read again."""
        if isinstance(table, Detections):
            if table.columns == columns:
                return table
            if columns.attached != table.columns.attached:
                raise ValueError(_ATTACHED)
            return table._passed_on(Detections.of(table.table, columns))
        table = as_table(table)
        timeline = Timeline.read(table, columns.frame, columns.recording_names(table))
        stamps = frames.joined(timeline.stamps, timeline.recordings, columns.stamp_gap)
        return Detections(table, columns, stamps, columns.read(table), timeline.recordings)

    @staticmethod
    def like(
        table: "Table | Detections",
        columns: Columns,
        *,
        by: Sequence[str] | None = None,
        known: str | None = None,
    ) -> "Detections":
        """`of`, with another table's roles but its own recordings, known ids and frame rate."""
        if not isinstance(table, Detections):
            if columns.attached:
                raise ValueError(_ATTACHED)
            table = as_table(table)
            return Detections.of(table, columns.with_by(table, by).for_table(table, known=known))
        own = table.columns
        columns = columns.with_by(table.table, by).for_table(table.table, known=known or own.known)
        return Detections.of(
            table, dataclasses.replace(columns, time_unit=own.time_unit or columns.time_unit)
        )

    def __len__(self) -> int:
        return len(self.frames)

    def take(self, rows: np.ndarray) -> "Detections":
        """The rows at these places, or those that a mask marks."""
        return Detections(
            self.table.iloc[rows],
            self.columns,
            self.frames[rows],
            self.values[rows],
            self.recordings[rows],
            None if self.camera is None else self.camera[rows],
        )

    def with_embedding(self, vectors: np.ndarray) -> "Detections":
        """The same table, with `vectors` [rows, width] beside it in place of any other embedding.

        A row of NaN has none. The vectors keep their weighting, and are compared by their cosine.
        They are taken to be learned from these rows, and so to change more across an absence.
        """
        if np.ndim(vectors) != 2 or len(vectors) != len(self):
            raise ValueError(f"vectors must be [{len(self)}, width]; got {np.shape(vectors)}.")
        old, names = self.columns, tuple(f"appearance {i}" for i in range(vectors.shape[1]))
        others = tuple(name for name in old.features if name not in old.embedding)
        columns = dataclasses.replace(old, features=others + names, embedding=names, attached=True)
        values = np.empty((len(self), len(columns.inputs)))
        kept = tuple(name for name in columns.inputs if name not in names)
        values[:, columns.places(kept)], values[:, columns.places(names)] = (
            self._inputs(kept),
            vectors,
        )
        return dataclasses.replace(self, columns=columns, values=values)

    def by_recording(self) -> list[np.ndarray]:
        """The places of each recording's rows, in the order of their frames."""
        order = np.lexsort([self.frames, self.recordings])
        return np.split(order, np.flatnonzero(np.diff(self.recordings[order])) + 1)

    @functools.cached_property
    def moments(self) -> np.ndarray:
        """int64 [rows]: the rank of the row's frame among all frames, recording by recording."""
        return Timeline(self.frames, None, self.recordings).moments()

    @functools.cached_property
    def counts_frames(self) -> bool:
        """Whether a step of one in `frames` is a frame. Otherwise a frame is the usual step."""
        whole = (self.frames == self.frames.round()).all()
        return times.counts_frames(self.columns.frame) and bool(whole)

    @functools.cached_property
    def interval(self) -> float:
        """The median step in `frames` from one frame that has rows to the next."""
        steps = self._steps[~np.isnan(self._steps)]
        return float(np.median(steps)) if len(steps) else 1.0

    @property
    def tick(self) -> float:
        """The step in `frames` that counts as one frame."""
        return 1.0 if self.counts_frames else self.interval

    @functools.cached_property
    def frame_numbers(self) -> np.ndarray:
        """int64 [rows]: the table's own frame numbers, or its times in intervals from zero."""
        if self.counts_frames:
            return self.frames.astype(np.int64)
        begins = np.isnan(self._steps)
        counts = np.where(begins, 0, np.maximum((self._steps / self.interval).round(), 1)).cumsum()
        return (counts - np.maximum.accumulate(counts * begins)).astype(np.int64)[self.moments]

    @property
    def seconds(self) -> np.ndarray | None:
        """float64 [rows]: the `frames` in seconds, if their unit is known."""
        return None if self.columns.time_unit is None else self.frames * self.columns.time_unit

    @property
    def time_origin(self) -> float:
        """The value in `frames` at which the clock starts: a video's first frame, or zero."""
        return float(declared.of(self.table).first_frame or 0) if self.counts_frames else 0.0

    def in_frames(self, age: int | str | None) -> int | None:
        """A `max_age`, which may be a duration, as a number of frames."""
        return self.columns.in_frames(age, self.tick if isinstance(age, str) else 1.0)

    @functools.cached_property
    def centres(self) -> np.ndarray:
        """float64 [rows, dimensions]: the point, the box's centre or the mean of the keypoints."""
        columns, place = self.columns, self._inputs(self.columns.position)
        if columns.anchor == "corners":
            return np.mean(np.split(place, 2, axis=1), axis=0)
        if columns.anchor == "keypoints":
            axes = [columns.axes[name] for name in columns.position]
            along = np.eye(max(axes) + 1)[axes]
            with np.errstate(invalid="ignore"):
                return (np.nan_to_num(place) @ along) / (np.isfinite(place) @ along)
        if columns.anchor in positions.TO_CENTRE:
            return place + self._inputs(columns.size) * positions.TO_CENTRE[columns.anchor]
        return place

    @functools.cached_property
    def sizes(self) -> np.ndarray | None:
        """float64 [rows, dimensions]: each box's lengths along the axes, if rows are boxes."""
        if self.columns.anchor == "corners":
            low, high = np.split(self._inputs(self.columns.position), 2, axis=1)
            return np.abs(high - low)
        is_box = 0 < len(self.columns.size) == self.centres.shape[1]
        return self._inputs(self.columns.size) if is_box else None

    @property
    def embedding(self) -> np.ndarray:
        """float64 [rows, width]. The width is zero if there is none."""
        return self._inputs(self.columns.embedding)

    @functools.cached_property
    def located(self) -> np.ndarray:
        """bool [rows]: the rows with a position or, in a table that has none, with any number."""
        if self.columns.position:
            return np.isfinite(self.centres).all(axis=1)
        return np.isfinite(self._inputs((*self.columns.size, *self.columns.features))).any(axis=1)

    @property
    def rough_places(self) -> np.ndarray:
        """[rows, dimensions]: enough of each row to tell which other rows are near it."""
        return self.centres if self.columns.position else self.values[:, :_STAND_INS]

    def true_ids(self, name: str) -> np.ndarray:
        """int64 [rows]: a column of known ids, with none in two recordings, and -1 for none."""
        column = cells.column(self.table, name)
        known = ~(cells.blank(column) | (cells.parse(column)[0] < 0))
        codes = pd.factorize(column.astype(str))[0] * (self.recordings.max(initial=0) + 1)
        ids = np.full(len(self), -1)
        ids[known] = pd.factorize((codes + self.recordings)[known])[0]
        return ids

    @functools.cached_property
    def known_names(self) -> np.ndarray:
        """object [rows]: the id or name that a person has set, or None. A negative id is none."""
        if self.columns.known is None:
            return np.full(len(self), None)
        column = cells.column(self.table, self.columns.known)
        (numbers, is_text), (which, words) = cells.parse(column), cells.words(column)
        names = np.where(words.isna(), np.array(None), words)[which]
        if not is_text.any() and (np.nan_to_num(numbers) % 1 == 0).all():
            names = np.where(words.isna(), np.array(None), words.str.removesuffix(".0"))[which]
        return np.where(numbers < 0, np.array(None), names)

    @functools.cached_property
    def known_ids(self) -> np.ndarray:
        """int64 [rows]: a number for each of `known_names` in each recording, or -1."""
        codes = pd.factorize(self.known_names)[0]
        rows, ids = np.flatnonzero(codes >= 0), np.full(len(self), -1)
        ids[rows] = pd.factorize(
            (codes * (self.recordings.max(initial=0) + 1) + self.recordings)[rows]
        )[0]
        twice = rows[pd.DataFrame({"id": ids[rows], "at": self.moments[rows]}).duplicated()]
        if len(twice):
            raise ValueError(
                f"Column {self.columns.known!r} holds {self.known_names[twice[0]][:40]!r} twice in "
                f"one frame, again in {cells.place(self.table, twice[0])}. Correct or empty one."
            )
        return ids

    def _passed_on(self, read: "Detections") -> "Detections":
        """The same table `read` anew, with all that came from outside it."""
        read = dataclasses.replace(read, camera=self.camera)
        return read.with_embedding(self.embedding) if self.columns.attached else read

    def _inputs(self, names: tuple[str, ...]) -> np.ndarray:
        return self.values[:, self.columns.places(names)]

    @functools.cached_property
    def _steps(self) -> np.ndarray:
        """[moments]: the time since the frame before, or NaN for a recording's first."""
        rows = np.zeros(self.moments.max(initial=-1) + 1, np.int64)
        rows[self.moments] = np.arange(len(self))
        begins = np.diff(self.recordings[rows], prepend=-1) != 0
        return np.where(begins, np.nan, np.diff(self.frames[rows], prepend=np.nan))

    def _with_stamps_joined(self) -> "Detections":
        """The same, with one time for all rows of a frame, where each had a stamp of its own."""
        gap = frames.stamp_gap(self.frames, self.recordings, self.rough_places)
        columns = dataclasses.replace(self.columns, stamp_gap=gap)
        stamps = frames.joined(self.frames, self.recordings, gap)
        return dataclasses.replace(self, columns=columns, frames=stamps)
