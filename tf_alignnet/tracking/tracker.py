"""The tracker that users hold: tables in, the same tables with ids out."""

import datetime
import hashlib
import itertools
import json
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from alignnet_io.files.paths import PathLike
from alignnet_io.tables import Columns, Detections, dataframes, doubts, read_detections, times
from alignnet_io.tables.dataframes import Table
from tf_alignnet import serving
from tf_alignnet.slots import require_count
from tf_alignnet.tracking import detector_output, fitting, many, report, storage
from tf_alignnet.tracking.offline import hindsight
from tf_alignnet.tracking.offline.rows import Labels
from tf_alignnet.tracking.online.model import TrackerState, TrackingModel
from tf_alignnet.tracking.runtime.clock import Clock
from tf_alignnet.tracking.runtime.step import Step
from tf_alignnet.tracking.runtime.stream import Stream

# A number of frames, or a duration.
Age = int | str | datetime.timedelta


class Tracker:
    """Learns from a table of detections, without labels, how its objects move and look.

    Once it is fitted, a row's id depends only on that frame and earlier ones, unless `track` is
    asked to look ahead.

    Args:
        frame: The column of frame numbers or times. Like the next five, it is by default found
            by its usual names.
        position: Up to three columns of coordinates.
        size: Columns of lengths, such as a box's width and height.
        features: Other columns that describe an object. By default, all numeric ones but ids.
        confidence: The column of a detector's scores.
        category: The column of classes, in numbers or text.
        ignore: Columns to leave out.
        by: Columns that tell recordings apart, such as wells. All share one fit, each is tracked
            apart, and no id is in two.
        box: Which point of a box `position` is, if its names do not say: "centre", "top_left",
            "corners" and so on.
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
        jit_compile: Whether long tables of small frames are tracked with XLA. That takes a few
            seconds to start, and is then several times as fast.
    """

    def __init__(
        self,
        *,
        frame: str | None = None,
        position: Sequence[str] | None = None,
        size: Sequence[str] | None = None,
        features: Sequence[str] | None = None,
        confidence: str | None = None,
        ignore: Sequence[str] = (),
        by: Sequence[str] | None = None,
        box: str | None = None,
        min_keypoint_score: float | None = None,
        max_age: Age | None = None,
        max_objects: int | None = None,
        min_confidence: float | None = None,
        steps: int = 300,
        seed: int = 0,
        jit_compile: bool = True,
        category: str | None = None,
        max_distance: float | None = None,
        min_length: int | None = None,
    ) -> None:
        require_count("steps", steps, 0)
        require_count("seed", seed, 0)
        if min_confidence is not None and not np.isfinite(min_confidence):
            raise ValueError(f"min_confidence must be a finite number; got {min_confidence}.")
        lists = {"position": position, "size": size, "features": features, "ignore": ignore}
        self._roles: dict[str, Any] = {"frame": frame, "confidence": confidence} | {
            role: names if names is None or isinstance(names, str) else list(map(str, names))
            for role, names in (lists | {"by": by}).items()
        }
        self._roles |= {"box": box, "min_keypoint_score": min_keypoint_score, "category": category}
        self._training: dict[str, Any] = {
            "min_confidence": None if min_confidence is None else float(min_confidence),
            "steps": int(steps),
            "seed": int(seed),
            "jit_compile": bool(jit_compile),
        }
        self._fitted: fitting.Fitted | None = None
        self._stream: Stream | None = None
        self.set_limits(
            max_age=max_age,
            max_objects=max_objects,
            max_distance=max_distance,
            min_length=min_length,
        )

    def fit(self, table: Table) -> Self:
        """Trains on a DataFrame, or an array [time, slots, features], and forgets all objects."""
        detections = read_detections(table, **self._roles)
        columns = detections.columns
        max_age = many.age_in_frames(self._max_age, detections)
        recording, span = many.sample(detections, max_age)
        if self._training["min_confidence"] is not None and columns.confidence is None:
            raise ValueError("min_confidence needs a column of scores. Name it with confidence.")
        self._require_position_for(self._max_distance, columns)
        # Its traced graphs are used again, so a fit that fails must leave no half-trained model.
        spare, self._fitted = self._fitted, None
        self._fitted = fitting.fit(
            recording,
            columns,
            max_age=max_age,
            spare=spare,
            span=span,
            max_distance=self._max_distance,
            **self._training,
        )
        self.set_limits(**self.limits)
        return self

    def track(
        self,
        table: Table,
        *,
        by: Sequence[str] | None = None,
        refine: bool = False,
        fill_gaps: bool = False,
        divisions: bool = False,
    ) -> pd.DataFrame:
        """A copy of `table` with `track_id` and `track_confidence`. It starts from no objects.

        The id is -1 for a row without a position, a weak detection that continues no track, a
        track under `min_length`, and an object too many for `max_objects`. An array gives one row
        a slot, in order. A result that is plainly wrong comes with a warning.

        Args:
            table: A DataFrame, or an array [time, slots, features].
            by: Stands in for the tracker's own.
            refine: Whether to revise the ids with later frames.
            fill_gaps: Whether to append rows for hidden objects, marked in the column `filled`.
                The index then counts from zero.
            divisions: Whether objects divide. That adds `parent_track_id`, with -1 for none.
        """
        table, linker = dataframes.as_table(table), self._require_fitted().linker
        columns, compiled = self.columns.with_by(table, by), self._training["jit_compile"]
        closed = self._max_objects is not None
        hindsight.require_possible(columns, closed=closed, fill_gaps=fill_gaps, divisions=divisions)
        detections = Detections.of(table, columns)
        found = many.link(detections, lambda part: linker.link(part, jit_compile=compiled)[1:])
        tracks = dataframes.with_tracks(table, *Labels(*found).lasting(self._min_length))
        for doubt in doubts.about_tracks(tracks, columns, self._longest_absence()):
            warnings.warn(doubt, doubts.DoubtfulTracksWarning, stacklevel=2)
        if not (refine or fill_gaps or divisions):
            return tracks
        later = hindsight.Hindsight(detections, Labels(*found), linker, self._training["seed"])
        if refine:
            later.refine(
                self.realness(table, by=by), steps=self._training["steps"], jit_compile=compiled
            )
        later.drop_short(self._min_length)
        if divisions:
            later.divide()
        if fill_gaps:
            later.fill()
        return later.table()

    def realness(self, table: Table, *, by: Sequence[str] | None = None) -> np.ndarray:
        """[rows]: how likely each row is a real object, from 0 to 1, judged by its own frame.

        It is the chance that a row with such a score and such an overlap lasts, over that of the
        best kind of row. It is 1 for all if fitting found no clutter, and 0 without a position.
        """
        table, step = dataframes.as_table(table), Step(self.model)
        detections = Detections.of(table, self.columns.with_by(table, by))
        found = np.zeros(len(table))
        for recording, rows in many.split(detections):
            seen = step.scale(recording.inputs)
            for part in itertools.starmap(slice, itertools.pairwise(recording.starts)):
                found[rows[part]] = step.realness(seen.part(part))
        return found

    def update(self, detections: Any, frame: float | None = None) -> Any:
        """Tracks the next frame of a stream, and returns its rows as `track` does.

        Args:
            detections: The frame's rows, or an array [objects, columns] of `columns.inputs`. Given
                a `supervision.Detections`, it returns a copy with `tracker_id`.
            frame: Its number or time. By default that in the frame column, or else the next one.
        """
        columns = self.columns
        if not isinstance(detections, pd.DataFrame) and hasattr(detections, "xyxy"):
            found = self.update_array(detector_output.inputs_of(detections, columns), frame)
            return detector_output.with_ids(detections, *found)
        table = dataframes.as_frame(detections, columns)
        if frame is None:
            frame = dataframes.only_frame(table, columns)
        if not isinstance(detections, pd.DataFrame) and columns.categories:
            inputs = np.asarray(detections)  # It holds the classes' numbers, and not their names.
        else:
            inputs = columns.read(table) if len(table) else np.zeros(0)
        return dataframes.with_tracks(table, *self.update_array(inputs, frame))

    def update_array(
        self, detections: ArrayLike, frame: float | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """`update` without DataFrames: the ids and confidences of [objects, `columns.inputs`]."""
        inputs = dataframes.as_inputs(detections, self.columns)
        if self._stream is None:
            self._stream = Stream(self.model, None, Clock())
        return self._stream.update(inputs, frame, self._min_length)

    @property
    def state(self) -> TrackerState | None:
        """What `update` remembers, or None before its first frame."""
        return None if self._stream is None else self._stream.state

    @state.setter
    def state(self, state: TrackerState | None) -> None:
        clock = Clock() if self._stream is None else self._stream.clock
        self._stream = None if state is None else Stream(self.model, state, clock)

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
        self._max_age = age
        self._max_objects = None if max_objects is None else int(max_objects)
        self._max_distance = None if max_distance is None else float(max_distance)
        self._min_length = None if min_length is None else int(min_length)
        if self._fitted is not None:
            self.model.scaling.limit(self._longest_absence(), self._max_objects)
            self.model.scaling.max_distance = self._max_distance
        self.reset()

    @property
    def limits(self) -> dict[str, Any]:
        """The arguments of the latest `set_limits`."""
        return {
            "max_age": self._max_age,
            "max_objects": self._max_objects,
            "max_distance": self._max_distance,
            "min_length": self._min_length,
        }

    @property
    def columns(self) -> Columns:
        """The role of each column of the table that the tracker was fitted on."""
        return self._require_fitted().columns

    @property
    def model(self) -> TrackingModel:
        """The Keras model, whose `serve` is one frame's step."""
        return self._require_fitted().linker.model

    def describe(self) -> str:
        """Which columns are used and which are not, and what fitting chose."""
        findings = self._require_fitted().findings
        return report.describe(
            self.columns, findings, **self.limits | {"max_age": self._longest_absence()}
        )

    def summarise(self, tracks: pd.DataFrame, *, by: Sequence[str] | None = None) -> str:
        """How many tracks there are in what `track` returned, and why some rows have no id."""
        columns = self.columns.with_by(tracks, by)
        closed, cluttered = self._max_objects is not None, self.model.clutter is not None
        return report.summarise(
            tracks, columns, closed=closed, cluttered=cluttered, min_length=self._min_length
        )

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
        state = self.state or self.model.initial_state()
        now = None if self._stream is None else self._stream.clock.now
        storage.save_state(path, state, now, self._fingerprint(), overwrite)

    def load_state(self, path: PathLike) -> None:
        """Goes on from what `save_state` wrote with this tracker, or a loaded copy of it."""
        specs = self.model.state_signature()
        state, now = storage.load_state(path, specs, self._fingerprint())
        seen = float(state.last_frame[0]) if state.next_id[0] else None
        self._stream = Stream(self.model, state, Clock(now, seen))

    def export(self, base: PathLike) -> Path:
        """Writes one frame's step as a SavedModel, in the next numeric folder under `base`."""
        return serving.export(self.model, base)

    def _longest_absence(self) -> int | None:
        if self._max_age is not None or self._max_objects is not None:
            return self._in_frames(self._max_age)
        return self._require_fitted().findings.max_age

    def _in_frames(self, age: int | str | None) -> int | None:
        return self.columns.in_frames(age, float(self.model.scaling.tick.numpy()))

    def _fingerprint(self) -> str:
        """Differs between two trackers if one's state would mislead the other."""
        scaling = self.model.scaling
        scales = scaling.centre.numpy().tobytes() + scaling.projection.numpy().tobytes()
        return hashlib.sha256(scales + json.dumps(self._max_objects).encode()).hexdigest()

    @staticmethod
    def _require_position_for(max_distance: float | None, columns: Columns) -> None:
        if max_distance is not None and not columns.position:
            raise ValueError("max_distance needs columns of coordinates. Name them with position.")

    def _require_fitted(self) -> fitting.Fitted:
        if self._fitted is None:
            raise ValueError("This tracker is not fitted yet. Call fit, or load one.")
        return self._fitted


def track(
    table: Table,
    *,
    refine: bool = False,
    fill_gaps: bool = False,
    divisions: bool = False,
    **options: Any,
) -> pd.DataFrame:
    """Fits a `Tracker` with these `options` on a table, and returns what its `track` does."""
    tracker = Tracker(**options).fit(table)
    return tracker.track(table, refine=refine, fill_gaps=fill_gaps, divisions=divisions)
