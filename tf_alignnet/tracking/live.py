"""A stream that needs no fit: it starts from the prior, and learns from its own recent past."""

import dataclasses
import json
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from alignnet_io.detections import Columns, Detections
from alignnet_io.detections.arrays import as_features
from alignnet_io.detections.columns import categories, cells, frames
from alignnet_io.files.stored import Arrays
from tf_alignnet.learning.tracklets import sightings_around
from tf_alignnet.tracking.features.labels import Labels, links_of
from tf_alignnet.tracking.features.recordings import MOST_ROWS, Recording, require_room
from tf_alignnet.tracking.maths.backends import single
from tf_alignnet.tracking.step import stream
from tf_alignnet.tracking.step.histories import RECALLED, CommonMotion, ends_of
from tf_alignnet.tracking.step.memory import Memory
from tf_alignnet.tracking.step.step import Step
from tf_alignnet.tracking.training.fitting import Fitted
from tf_alignnet.tracking.training.sample import MOST_FRAMES

# From rows, and the ids that they were given, to a step that suits them.
Fit = Callable[[Detections, Labels], Fitted]


class _Past(NamedTuple):
    """Rows in the order of time, with the ids that they were given."""

    frames: np.ndarray
    values: np.ndarray
    ids: np.ndarray
    confidence: np.ndarray

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(*(part[rows] for part in self))


def first_columns(rows: Any, roles: Mapping[str, Any]) -> Columns:
    """The roles, from a stream's first rows. An array's columns are those that `roles` name."""
    if not isinstance(rows, pd.DataFrame):
        order = ("position", "size", "features", "embedding", "category", "confidence")
        names = [name for role in order for name in cells.as_names(roles[role] or ())]
        values = np.asarray(rows, np.float64)
        if values.ndim != 2 or len(names) not in (0, values.shape[1]):
            raise ValueError(
                f"detections must be a DataFrame, or an array [objects, {len(names) or 'n'}]; "
                f"got shape {list(values.shape)}."
            )
        rows = pd.DataFrame(values, columns=names) if names else as_features(values)
    if roles["frame"] is None and not any(map(frames.is_frame_name, cells.names(rows))):
        rows = rows.assign(frame=0)
    elif roles["frame"] is not None and not cells.has(rows, roles["frame"]):
        rows = rows.assign(**{roles["frame"]: 0})
    # The first frame may show only one of the classes.
    named = next(filter(categories.is_name, cells.names(rows)), None)
    if roles["category"] is None and roles["features"] is None and named not in roles["ignore"]:
        roles = {**roles, "category": named}
    return Detections.find(rows, **roles).columns


class Learner:
    """Fits anew whenever its past has grown by half, and rebuilds its memory in the new units.

    The ids that it has given stay as they are. Its past is bounded, so the time of a fit is too.

    Attributes:
        fitted: The latest fit, or None before a frame with a detection.
        stream: The stream of that fit's step.
    """

    def __init__(self, columns: Columns, fit: Fit) -> None:
        self.columns, self._fit, self._due = columns, fit, 0
        self._past = [_Past(np.zeros(0), np.zeros((0, len(columns.inputs))), *Labels.none(0))]
        self.fitted: Fitted | None = None
        self.stream: stream.Stream | None = None

    def meet_classes(self, rows: Any) -> None:
        """Notes any class of these rows that no earlier frame had."""
        columns = self.columns
        if columns.categories and isinstance(rows, pd.DataFrame) and len(rows):
            names = dict.fromkeys(
                [*columns.categories, *categories.names(rows, columns.category or "")]
            )
            self.columns = dataclasses.replace(columns, categories=tuple(names)[: categories.MOST])

    def update(self, inputs: np.ndarray, frame: object) -> Labels:
        """`Stream.update`, after a fit if one is due."""
        now = self.stream.time_of(frame) if self.stream else stream.first_time(frame)
        require_room(len(inputs), now, self.columns)
        new = _Past(np.full(len(inputs), now), inputs, *Labels.none(len(inputs)))
        if self._due <= 0 and self._detections(new).located.any():
            self._learn(new)
        if self.stream is None or not len(inputs):
            return self.stream.update(inputs, frame) if self.stream else Labels.none(len(inputs))
        step, first_new = self.stream.step, self.stream.memory.next_id
        labels = self.stream.update(inputs, now, raw=True)
        self._past.append(new._replace(ids=labels.ids, confidence=labels.confidence))
        self._due -= 1
        memory, least = self.stream.memory, step.form.min_length or 0
        told = step.realism.calibrated(labels.confidence, labels.ids >= first_new)
        labels = labels._replace(confidence=told)
        return labels.only(~np.isin(labels.ids, memory.slot_ids[memory.slots.count[:, 0] < least]))

    def arrays(self) -> Arrays:
        """All that `restore` needs, beside the stream's state."""
        past = _Past(*map(np.concatenate, zip(*self._past, strict=True)))
        arrays = {f"past_{name}": part for name, part in past._asdict().items()}
        return arrays | {"columns": np.array(json.dumps(self.columns.get_config()))}

    @classmethod
    def restore(cls, arrays: Arrays, fit: Fit) -> Self:
        """Goes on from a stored state that holds a learner's `arrays`."""
        learner = cls(Columns.from_config(json.loads(str(arrays["columns"]))), fit)
        learner._past = [past := _Past(*(arrays[f"past_{name}"] for name in _Past._fields))]
        ids = arrays["slot_ids"][arrays["occupied"]]
        learner._learn(past.take(past.ids[:0]), ids, int(arrays["next_id"][0]))
        if learner.stream is not None:
            learner.stream.now, learner.stream.latest = float(arrays["frame"]), past.frames[-1]
        return learner

    def _detections(self, past: _Past) -> Detections:
        table, recordings = pd.DataFrame(index=range(len(past.ids))), np.zeros(len(past.ids), int)
        return Detections(table, self.columns, past.frames, past.values, recordings)

    def _learn(self, new: _Past, ids: np.ndarray | None = None, next_id: int = 0) -> None:
        """Fits on the recent past and the `new` frame. The memory keeps its ids, or takes `ids`."""
        old = self.stream
        if old is not None:
            ids, next_id = old.memory.slot_ids, old.memory.next_id
        past = _Past(*map(np.concatenate, zip(*self._past, new, strict=True)))
        times, starts = np.unique(past.frames, return_index=True)
        first = int(np.searchsorted(starts, len(past.ids) - MOST_ROWS // 2))
        first = max(min(max(first, len(times) - MOST_FRAMES // 4), len(times) - 2), 0)
        is_recent, self._due = past.frames >= times[first], (len(times) - first) // 2
        recent = past.take(is_recent)
        self.fitted = self._fit(self._detections(recent), Labels(recent.ids, recent.confidence))

        is_held = np.isin(past.ids, [] if ids is None else ids[ids >= 0])
        is_held &= sightings_around(past.ids + 1)[1] < RECALLED
        kept = (is_recent | is_held) & (np.arange(len(is_held)) < len(is_held) - len(new.ids))
        self._past, self.stream = [past.take(kept)], stream.Stream(self.fitted.step)
        if old is not None:
            self.stream.now, self.stream.latest = old.now, old.latest
        self.stream.memory = self.stream.memory._replace(next_id=next_id)
        if is_held.any():
            self.stream.memory = _memory(self.fitted.step, past.take(kept), is_held[kept], next_id)


def _memory(step: Step, past: _Past, is_held: np.ndarray, next_id: int) -> Memory:
    """What the step would remember of the tracks whose rows `is_held` marks."""
    seen, last_frame = step.read(past.values), past.frames[-1]
    bounds = seen.values[seen.mask].dot(step.layout.outwards).max(axis=0, keepdims=True)
    recording = Recording.of(past.values, past.frames, past.ids)
    strength = stream.judge(step, recording).strength
    times = (past.frames - last_frame) / step.scaling.stride
    common = CommonMotion.of(times, seen, links_of(times, past.ids))
    ends = ends_of(times, seen, strength, links_of(times, np.where(is_held, past.ids, -1)), common)
    [held] = np.nonzero(is_held[ends.rows])
    rows = ends.rows[held]
    carried = single(common.travelled[-1] - common.travelled[common.ranks[rows]])
    slots = ends.slots.take(held)._replace(age=single(-times[rows, None]), carried=carried)
    velocity = single(common.steps[-1:] / common.elapsed[-1])
    return Memory(
        slots,
        ends.descriptors[held],
        np.int32(past.ids[rows]),
        next_id,
        last_frame,
        velocity,
        bounds,
    )
