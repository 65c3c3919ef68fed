"""The tracker that users hold: tables in, the same tables with ids out."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from alignnet_io.detections import Columns, Detections, Tracks, doubts, streams
from alignnet_io.detections.arrays import Table
from alignnet_io.detections.tracks import with_ids
from alignnet_io.files import store
from alignnet_io.files.paths import PathLike
from tf_alignnet import serving
from tf_alignnet.slots import require_count
from tf_alignnet.tracking import detector_output, live, report, storage
from tf_alignnet.tracking.cues import camera
from tf_alignnet.tracking.features.labels import Labels
from tf_alignnet.tracking.hindsight.stages import require_possible
from tf_alignnet.tracking.labelling import label
from tf_alignnet.tracking.limits import Age, Limits
from tf_alignnet.tracking.step.hidden import hidden_objects
from tf_alignnet.tracking.step.memory import TrackerState
from tf_alignnet.tracking.step.model import TrackingModel
from tf_alignnet.tracking.step.step import Step
from tf_alignnet.tracking.step.stream import Stream, judge_each
from tf_alignnet.tracking.training import fitting


class Tracker:
    """Learns from a table of detections, without labels, how its objects move and look.

    It starts from a prior that was learned on simulated scenes. `fit` tunes that to a table, and
    without a fit `update` tunes it to its stream as that goes on. A row's id depends only on that
    frame and earlier ones, unless `track` is asked to look ahead.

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
        steps: The batches of 20 examples that tune the prior. With 0, only scales are measured.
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
        self._learner: live.Learner | None = None
        self._model: tuple[Step, TrackingModel] | None = None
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
        self._fitted, self._learner, self._stream = self._fit(detections), None, None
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
        detections = Detections.like(table, self.columns, by=by, known=known)
        stages = {"refine": refine, "fill_gaps": fill_gaps, "divisions": divisions}
        tracks = label(
            detections,
            self._step,
            steps=self._training["steps"],
            seed=self._training["seed"],
            **stages,
        )
        seen = Tracks(
            detections, tracks.ids[: len(detections)], tracks.confidence[: len(detections)]
        )
        for doubt in doubts.about_tracks(
            seen, self._limits.longest_absence(self._require_fitted())
        ):
            warnings.warn(doubt, doubts.DoubtfulTracksWarning, stacklevel=2)
        return tracks if isinstance(table, Detections) else tracks.table

    def realness(self, table: Table | Detections, *, by: Sequence[str] | None = None) -> np.ndarray:
        """[rows]: how likely each row is a real object, from 0 to 1, judged by its own frame.

        It is the chance that a row with such a score and such an overlap lasts, over that of the
        best kind of row. It is 1 for all if fitting found no clutter, and 0 without a position.
        """
        detections = camera.stabilised(Detections.like(table, self.columns, by=by))
        return judge_each(self._step, detections).realness[:, 0].astype(np.float64)

    def update(self, detections: Any, frame: float | None = None) -> Any:
        """Tracks the next frame of a stream, and returns its rows as `track` does.

        Args:
            detections: The frame's rows, or an array [objects, columns] of `columns.inputs`. Given
                a `supervision.Detections`, it returns a copy with `tracker_id`.
            frame: Its number or time. By default that in the frame column, or else the next one.
        """
        if not isinstance(detections, pd.DataFrame) and hasattr(detections, "xyxy"):
            if self._fitted is None and len(detections.xyxy):
                self._start(detector_output.boxes_table([detections]))
            inputs: ArrayLike = (
                detector_output.inputs_of(detections, self.columns) if self._has_roles else []
            )
            return detector_output.with_ids(detections, *self.update_array(inputs, frame))
        found = self.update_array(detections, frame)
        if not self._has_roles:
            return with_ids(pd.DataFrame(detections), *found)
        return streams.labelled(detections, self.columns, *found)

    def update_array(
        self, detections: ArrayLike, frame: float | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """`update` without DataFrames: the ids and confidences of [objects, `columns.inputs`]."""
        if not self._has_roles and not np.size(detections):
            return Labels.none(0)
        if self._fitted is None:
            self._start(detections)
        if (learner := self._learner) is not None:
            learner.meet_classes(detections)
        values, time = streams.read(detections, self.columns)
        frame = time if frame is None else frame
        if learner is None:
            self._stream = self._stream or Stream(self._step)
            return self._stream.update(values, frame)
        labels = learner.update(values, frame)
        self._fitted, self._stream = learner.fitted, learner.stream
        return labels

    def hidden(self) -> pd.DataFrame:
        """A row for each object that `update` remembers and did not see in its latest frame.

        It has the `track_id`, `frames_absent`, the forecast of the centre, and of any box's size,
        and the `uncertainty` of the centre: the scale of its error, in the position's units.
        """
        return hidden_objects(self._stream or Stream(self._step))

    @property
    def state(self) -> TrackerState | None:
        """What `update` remembers, or None before its first frame."""
        return None if self._stream is None else self._stream.state

    @state.setter
    def state(self, state: TrackerState | None) -> None:
        now = None if self._stream is None else self._stream.now
        self._stream = None if state is None else Stream(self._step, state, now)
        self._learner = None

    def reset(self) -> None:
        """Forgets every object that `update` has seen. Ids start from 0 again.

        A tracker that was never fitted also forgets what it has learned from them.
        """
        self._fitted = None if self._learner else self._fitted
        self._stream = self._learner = None

    def set_limits(
        self,
        *,
        max_age: Age | None = None,
        max_objects: int | None = None,
        max_distance: float | None = None,
        min_length: int | None = None,
    ) -> None:
        """Replaces all of these settings without training again, and calls `reset`."""
        limits = Limits.checked(max_age, max_objects, max_distance, min_length)
        self._fitted = self._fitted and limits.applied(self._fitted)
        self._limits = limits
        self.reset()

    @property
    def limits(self) -> dict[str, Any]:
        """The arguments of the latest `set_limits`."""
        return self._limits._asdict()

    @property
    def columns(self) -> Columns:
        """The role of each column of the table that the tracker was fitted on."""
        return self._learner.columns if self._learner else self._require_fitted().columns

    @property
    def model(self) -> TrackingModel:
        """The Keras model, whose `serve` is one frame's step."""
        if self._model is None or self._model[0] is not self._step:
            self._model = self._step, TrackingModel.of(self._step)
        return self._model[1]

    def describe(self) -> str:
        """Which columns are used and which are not, and what fitting chose."""
        fitted = self._require_fitted()
        limits = self.limits | {"max_age": self._limits.longest_absence(fitted)}
        return report.describe(self.columns, fitted.findings, **limits)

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
        arrays = storage.state_arrays(self._stream or Stream(self._step), self._require_fitted())
        past = self._learner.arrays() if self._learner else {}
        store.write_state(path, arrays | past, overwrite=overwrite)

    def load_state(self, path: PathLike) -> None:
        """Goes on from what `save_state` wrote with this tracker, or a loaded copy of it.

        The state of a stream that had no fit also goes on, and learns on, in a new `Tracker`.
        """
        arrays = store.read_state(path)
        if "columns" in arrays and (self._fitted is None or self._learner):
            with store.reading(path, "tracker's state"):
                self._learner = learner = live.Learner.restore(arrays, self._fit)
            self._fitted, self._stream = learner.fitted, learner.stream
        else:
            self._stream, self._learner = (
                storage.stream_of(arrays, self._require_fitted(), path),
                None,
            )

    def export(self, base: PathLike) -> Path:
        """Writes one frame's step as a SavedModel, in the next numeric folder under `base`."""
        return serving.export(self.model, base)

    def _fit(self, detections: Detections, labels: Labels | None = None) -> fitting.Fitted:
        limits = self._limits
        if self._training["min_confidence"] is not None and detections.columns.confidence is None:
            raise ValueError("min_confidence needs a column of scores. Name it with confidence.")
        limits.require_suited_to(detections.columns)
        given: dict[str, Any] = {
            "max_age": detections.in_frames(limits.max_age),
            "max_distance": limits.max_distance,
        }
        scene = camera.stabilised(detections)
        return limits.applied(fitting.fit(scene, labels=labels, **given, **self._training))

    def _start(self, rows: Any) -> None:
        """Begins a stream without a fit, with the roles that its first `rows` show."""
        if self._learner is None:
            self._learner = live.Learner(live.first_columns(rows, self._roles), self._fit)

    @property
    def _has_roles(self) -> bool:
        return self._fitted is not None or self._learner is not None

    @property
    def _step(self) -> Step:
        return self._require_fitted().step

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
