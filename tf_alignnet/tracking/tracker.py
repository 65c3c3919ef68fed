"""The tracker that users hold: tables in, the same tables with ids out."""

import dataclasses
import datetime
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from alignnet_io.detections import Columns, Detections, Tracks, doubts, streams
from alignnet_io.detections.arrays import Table, as_table
from alignnet_io.detections.columns import times
from alignnet_io.files.paths import PathLike
from tf_alignnet import serving
from tf_alignnet.slots import require_count
from tf_alignnet.tracking import detector_output, report, storage
from tf_alignnet.tracking.cues import camera
from tf_alignnet.tracking.hindsight.stages import require_possible
from tf_alignnet.tracking.labelling import label
from tf_alignnet.tracking.step.memory import TrackerState
from tf_alignnet.tracking.step.model import TrackingModel
from tf_alignnet.tracking.step.stream import Stream
from tf_alignnet.tracking.training import fitting

# A number of frames, or a duration.
Age = int | str | datetime.timedelta


class Tracker:
    """Learns from a table of detections, without labels, how its objects move and look.

    Once it is fitted, a row's id depends only on that frame and earlier ones, unless `track` is
    asked to look ahead.

    Args:
        frame: The column of frame numbers or times. Like the next six, it is by default found
            by its usual names.
        position: Up to three columns of coordinates.
        size: Columns of lengths, such as a box's width and height.
        features: Other columns that describe an object. By default, all numeric ones but ids.
        embedding: The columns of one vector of any width, or what their names have before the
            number. It is compared as a whole, by its cosine.
        confidence: The column of a detector's scores.
        category: The column of classes, in numbers or text.
        known: The column of ids or names that a person has set in some rows. `track` keeps them
            and carries them along their tracks, and `fit` learns from them.
        fps: The frames in a second, which gives times in seconds.
        ignore: Columns to leave out.
        by: Columns that tell recordings apart, such as wells. All share one fit, each is tracked
            apart, and no id is in two.
        box: Which point of a box `position` is, if its names do not say: "centre", "top_left",
            "corners" and so on.
        y_down: Whether y grows downwards, as in an image. That changes pictures, and no id.
        min_keypoint_score: A keypoint with a lower score is missing. By default it is set from
            the table's scores.
        max_age: The most frames for which an object may be absent and keep its id, or a duration
            such as "2s". By default 300; or any number, with `max_objects` or if appearance tells
            objects apart.
        max_objects: The size of a closed population: there are never more ids than this.
        max_distance: The furthest that an object moves from one sighting to the next, in the
            position's units. By default any distance, as long as the link is likely.
        min_length: A track with fewer rows gets the id -1. In a stream, a track gets its id once
            it has been seen this often.
        min_confidence: A detection with a lower score may continue a track but not start one.
            By default it is set where low scores prove fleeting, if they do.
        steps: The gradient steps in the last round of training. With 0, only scales are measured.
        seed: Seeds the training.
    """

    def __init__(
        self,
        *,
        frame: str | None = None,
        position: Sequence[str] | None = None,
        size: Sequence[str] | None = None,
        features: Sequence[str] | None = None,
        embedding: Sequence[str] | None = None,
        confidence: str | None = None,
        category: str | None = None,
        known: str | None = None,
        fps: float | None = None,
        ignore: Sequence[str] = (),
        by: Sequence[str] | None = None,
        box: str | None = None,
        y_down: bool | None = None,
        min_keypoint_score: float | None = None,
        max_age: Age | None = None,
        max_objects: int | None = None,
        max_distance: float | None = None,
        min_length: int | None = None,
        min_confidence: float | None = None,
        steps: int = 300,
        seed: int = 0,
    ) -> None:
        require_count("steps", steps, 0)
        require_count("seed", seed, 0)
        if min_confidence is not None and not np.isfinite(min_confidence):
            raise ValueError(f"min_confidence must be a finite number; got {min_confidence}.")
        lists = {"position": position, "size": size, "features": features, "embedding": embedding}
        self._roles: dict[str, Any] = {
            role: names if names is None or isinstance(names, str) else list(map(str, names))
            for role, names in (lists | {"ignore": ignore, "by": by}).items()
        }
        self._roles |= {"frame": frame, "confidence": confidence, "category": category, "box": box}
        self._roles |= {"y_down": y_down, "min_keypoint_score": min_keypoint_score}
        self._roles |= {"known": known, "fps": fps}
        self._training: dict[str, Any] = {
            "min_confidence": None if min_confidence is None else float(min_confidence),
            "steps": int(steps),
            "seed": int(seed),
        }
        self._fitted: fitting.Fitted | None = None
        self._stream: Stream | None = None
        self.set_limits(
            max_age=max_age,
            max_objects=max_objects,
            max_distance=max_distance,
            min_length=min_length,
        )

    def fit(self, table: Table | Detections) -> Self:
        """Trains on a DataFrame, an array [time, slots, features] or `Detections`.

        It forgets all objects. `Detections` keep their roles, unless this tracker names any.
        """
        return self.fit_as_read(Detections.find(table, **self._roles))

    def fit_as_read(self, detections: Detections) -> Self:
        """`fit`, for a table that has been read with this tracker's roles already."""
        max_age, max_distance = self._limits["max_age"], self._limits["max_distance"]
        if self._training["min_confidence"] is not None and detections.columns.confidence is None:
            raise ValueError("min_confidence needs a column of scores. Name it with confidence.")
        self._require_position_for(max_distance, detections.columns)
        limits = {"max_age": detections.in_frames(max_age), "max_distance": max_distance}
        # Its traced graphs are used again, so a fit that fails must leave no half-trained model.
        spare, self._fitted = self._fitted, None
        self._fitted = fitting.fit(
            camera.stabilised(detections), spare=spare, **limits, **self._training
        )
        self.set_limits(**self._limits)
        return self

    def track(
        self,
        table: Table | Detections,
        *,
        by: Sequence[str] | None = None,
        known: str | None = None,
        refine: bool = False,
        fill_gaps: bool = False,
        divisions: bool = False,
    ) -> Any:
        """A copy of `table` with `track_id` and `track_confidence`. It starts from no objects.

        The id is -1 for a row without a position, a weak detection that continues no track, a
        track under `min_length`, and an object too many for `max_objects`. A result that is plainly
        wrong comes with a warning.

        Args:
            table: A DataFrame; an array [time, slots, features], which gives one row a slot, in
                order; or `Detections`, which give `Tracks`.
            by: Stands in for the tracker's own.
            known: Likewise.
            refine: Whether to revise the ids with later frames.
            fill_gaps: Whether to append rows for hidden objects, marked in the column `filled`.
                The index then counts from zero.
            divisions: Whether objects divide. That adds `parent_track_id`, with -1 for none.
        """
        detections = self._as_fitted(table, by, known)
        tracks = label(
            detections,
            Stream(self.model),
            refine=refine,
            fill_gaps=fill_gaps,
            divisions=divisions,
            steps=self._training["steps"],
            seed=self._training["seed"],
        )
        seen = Tracks(
            detections, tracks.ids[: len(detections)], tracks.confidence[: len(detections)]
        )
        for doubt in doubts.about_tracks(seen, self._longest_absence()):
            warnings.warn(doubt, doubts.DoubtfulTracksWarning, stacklevel=2)
        return tracks if isinstance(table, Detections) else tracks.table

    def realness(self, table: Table | Detections, *, by: Sequence[str] | None = None) -> np.ndarray:
        """[rows]: how likely each row is a real object, from 0 to 1, judged by its own frame.

        It is the chance that a row with such a score and such an overlap lasts, over that of the
        best kind of row. It is 1 for all if fitting found no clutter, and 0 without a position.
        """
        return Stream(self.model).realness(camera.stabilised(self._as_fitted(table, by)))

    def update(self, detections: Any, frame: float | None = None) -> Any:
        """Tracks the next frame of a stream, and returns its rows as `track` does.

        Args:
            detections: The frame's rows, or an array [objects, columns] of `columns.inputs`. Given
                a `supervision.Detections`, it returns a copy with `tracker_id`.
            frame: Its number or time. By default that in the frame column, or else the next one.
        """
        if not isinstance(detections, pd.DataFrame) and hasattr(detections, "xyxy"):
            found = self.update_array(detector_output.inputs_of(detections, self.columns), frame)
            return detector_output.with_ids(detections, *found)
        return streams.labelled(detections, self.columns, *self.update_array(detections, frame))

    def update_array(
        self, detections: ArrayLike, frame: float | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """`update` without DataFrames: the ids and confidences of [objects, `columns.inputs`]."""
        values, time = streams.read(detections, self.columns)
        self._stream = self._stream or Stream(self.model)
        return self._stream.update(values, time if frame is None else frame)

    @property
    def state(self) -> TrackerState | None:
        """What `update` remembers, or None before its first frame."""
        return None if self._stream is None else self._stream.state

    @state.setter
    def state(self, state: TrackerState | None) -> None:
        now = None if self._stream is None else self._stream.now
        self._stream = None if state is None else Stream(self.model, state, now)

    def reset(self) -> None:
        """Forgets every object that `update` has seen. Ids start from 0 again."""
        self._stream = None

    def set_limits(
        self,
        *,
        max_age: Age | None = None,
        max_objects: int | None = None,
        max_distance: float | None = None,
        min_length: int | None = None,
    ) -> None:
        """Replaces all of these settings without training again, and calls `reset`."""
        for name, count in (("max_objects", max_objects), ("min_length", min_length)):
            if count is not None:
                require_count(name, count, 1)
        if max_distance is not None and not 0 < max_distance < np.inf:
            raise ValueError(f"max_distance must be a finite number above 0; got {max_distance}.")
        age = times.checked_age(max_age)
        if self._fitted is not None:
            self._in_frames(age)
            self._require_position_for(max_distance, self.columns)
        self._limits: dict[str, Any] = {
            "max_age": age,
            "max_objects": None if max_objects is None else int(max_objects),
            "max_distance": None if max_distance is None else float(max_distance),
            "min_length": None if min_length is None else int(min_length),
        }
        if self._fitted is not None:
            self.model.step.constrain(**self._limits | {"max_age": self._longest_absence()})
        self.reset()

    @property
    def limits(self) -> dict[str, Any]:
        """The arguments of the latest `set_limits`."""
        return dict(self._limits)

    @property
    def columns(self) -> Columns:
        """The role of each column of the table that the tracker was fitted on."""
        return self._require_fitted().columns

    @property
    def model(self) -> TrackingModel:
        """The Keras model, whose `serve` is one frame's step."""
        return self._require_fitted().model

    def describe(self) -> str:
        """Which columns are used and which are not, and what fitting chose."""
        findings = self._require_fitted().findings
        return report.describe(
            self.columns, findings, **self.limits | {"max_age": self._longest_absence()}
        )

    def summarise(self, tracks: pd.DataFrame | Tracks, *, by: Sequence[str] | None = None) -> str:
        """How many tracks there are in what `track` returned, and why some rows have no id."""
        if isinstance(tracks, pd.DataFrame):
            tracks = Tracks.of(tracks, self.columns.with_by(tracks, by))
        return report.summarise(tracks)

    def get_config(self) -> dict[str, Any]:
        """The constructor's arguments."""
        return self._roles | self.limits | self._training

    def save(self, folder: PathLike, *, overwrite: bool = False) -> None:
        """Writes the fitted tracker, without its state, to a new folder: whole or not at all."""
        storage.save_tracker(folder, self.get_config(), self._require_fitted(), overwrite)

    @classmethod
    def load(cls, folder: PathLike) -> Self:
        """Reads what `save` wrote."""
        tracker, fitted = storage.load_tracker(folder, cls)
        tracker._fitted = fitted
        return tracker

    def save_state(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Writes what `update` remembers to one file. `overwrite` lets it replace a file."""
        stream = self._stream or Stream(self.model)
        storage.save_state(path, stream.state, stream.now, self._require_fitted(), overwrite)

    def load_state(self, path: PathLike) -> None:
        """Goes on from what `save_state` wrote with this tracker, or a loaded copy of it."""
        self._stream = Stream(self.model, *storage.load_state(path, self._require_fitted()))

    def export(self, base: PathLike) -> Path:
        """Writes one frame's step as a SavedModel, in the next numeric folder under `base`."""
        return serving.export(self.model, base)

    def _as_fitted(
        self, table: Table | Detections, by: Sequence[str] | None, known: str | None = None
    ) -> Detections:
        rows = table.table if isinstance(table, Detections) else as_table(table)
        columns = self.columns.with_by(rows, by).for_table(rows, known=known)
        if isinstance(table, Detections):
            own = table.columns
            known, unit = columns.known if known else own.known or columns.known, own.time_unit
            columns = dataclasses.replace(columns, known=known, time_unit=unit or columns.time_unit)
        elif columns.attached:
            raise ValueError("This tracker needs the appearance of a video beside the table.")
        return Detections.of(table if isinstance(table, Detections) else rows, columns)

    def _longest_absence(self) -> int | None:
        if self._limits["max_age"] is None and self._limits["max_objects"] is None:
            return self._require_fitted().findings.max_age
        return self._in_frames(self._limits["max_age"])

    def _in_frames(self, age: int | str | None) -> int | None:
        return self.columns.in_frames(age, float(self.model.step.scaling.tick.numpy()))

    @staticmethod
    def _require_position_for(max_distance: float | None, columns: Columns) -> None:
        if max_distance is not None and not columns.position:
            raise ValueError("max_distance needs columns of coordinates. Name them with position.")

    def _require_fitted(self) -> fitting.Fitted:
        if self._fitted is None:
            raise ValueError("This tracker is not fitted yet. Call fit, or load one.")
        return self._fitted


def track(
    table: Table | Detections,
    *,
    refine: bool = False,
    fill_gaps: bool = False,
    divisions: bool = False,
    **options: Any,
) -> Any:
    """Fits a `Tracker` with these `options` on a table, and returns what its `track` does."""
    tracker = Tracker(**options)
    detections = Detections.find(table, **tracker._roles)
    closed = tracker.limits["max_objects"] is not None
    require_possible(detections.columns, closed=closed, fill_gaps=fill_gaps, divisions=divisions)
    tracks = tracker.fit_as_read(detections).track(
        detections, refine=refine, fill_gaps=fill_gaps, divisions=divisions
    )
    return tracks if isinstance(table, Detections) else tracks.table
