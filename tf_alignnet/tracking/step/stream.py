"""Runs the step in NumPy: over a live stream, a frame at a time, or over whole recordings."""

import itertools
from collections.abc import Iterator

import numpy as np
import tensorflow as tf

from alignnet_io.detections import Detections
from alignnet_io.detections.columns import times
from tf_alignnet.tracking.cues import clutter
from tf_alignnet.tracking.features.labels import Labels
from tf_alignnet.tracking.features.layout import Seen
from tf_alignnet.tracking.features.recordings import Recording, recordings_of, require_room
from tf_alignnet.tracking.maths.backends import snapshot
from tf_alignnet.tracking.step.memory import Memory, TrackerState
from tf_alignnet.tracking.step.model import TrackingModel

# A recording is scaled in parts of about this many numbers, which keeps the memory flat.
_NUMBERS_A_PART = 500_000


class Stream:
    """Goes on from a `state`, or from no objects, with the weights that `model` has now.

    Attributes:
        now: The time of the latest frame, or None before the first. For one that came without a
            time, it is a count.
        latest: The time that the next frame must be after. An empty frame that came without a time
            leaves it alone, as nobody knows when that frame was.
    """

    def __init__(
        self, model: TrackingModel, state: TrackerState | None = None, now: float | None = None
    ) -> None:
        self.step = snapshot(model.step)
        first = TrackerState(*(np.asarray(part)[0] for part in state or model.initial_state()))
        self.memory = Memory.of(first, self.step.layout.width)
        self.now, self.latest = now, float(first.last_frame) if first.next_id else None

    @property
    def state(self) -> TrackerState:
        """The memory as tensors, with a batch of one."""
        return TrackerState(*(tf.constant(np.asarray(part)[None]) for part in self.memory.state()))

    def update(self, inputs: np.ndarray, frame: object) -> Labels:
        """Takes float64 [rows, inputs], and their frame's number or time, or None for the next."""
        step, now = self.step, self._time_of(frame)
        require_room(len(inputs), now, step.scaling.columns)
        seen, min_length = step.read(inputs), step.constraints.min_length
        self.memory, ids, confidence = step.advance(self.memory, now, seen, min_length)
        self.now, self.latest = now, self.latest if frame is None and not len(inputs) else now
        return Labels(np.maximum(ids, -1), confidence)

    def link(self, recording: Recording) -> Labels:
        """The labels of a recording that goes on from here. It leaves the stream as it is."""
        memory, labels = self.memory, Labels.none(len(recording.inputs))
        for rows, part, seen in self._in_parts(recording):
            ids, confidence = labels.take(rows)
            for frame, i in zip(part.frames.tolist(), part.slices(), strict=True):
                memory, ids[i], confidence[i] = self.step.advance(memory, frame, seen.part(i))
        return labels

    def link_each(self, detections: Detections) -> Labels:
        """`link` for each recording of a table, with no id in two."""
        labels, used = Labels.none(len(detections)), 0
        for recording, rows in recordings_of(detections):
            ids, labels.confidence[rows] = self.link(recording)
            labels.ids[rows] = np.where(ids >= 0, ids + used, ids)
            used += int(ids.max(initial=-1)) + 1
        return labels

    def realness(self, detections: Detections, *, alone: bool = False) -> np.ndarray:
        """[rows]: `Clutter.realness` in each row's own frame, or as if it were `alone` there.

        It is zero for a row without a place, or with a score under the least that was set.
        """
        found, model = np.zeros(len(detections)), self.step.clutter
        for recording, places in recordings_of(detections):
            for rows, part, seen in self._in_parts(recording):
                real = seen.mask & (seen.strength[:, 0] >= 0)
                if model:
                    overlap = np.zeros(len(real), np.float32)
                    if not alone:
                        overlap, _ = clutter.greatest_overlaps(
                            part, seen, model.layout, model.box_units
                        )
                    real = real * model.realness(seen.score, overlap[:, None])[:, 0]
                found[places[rows]] = real
        return found

    def _in_parts(self, recording: Recording) -> Iterator[tuple[slice, Recording, Seen]]:
        """Successive stretches of frames: their rows, the stretch, and its detections."""
        parts = recording.starts[:-1] * recording.inputs.shape[1] // _NUMBERS_A_PART
        bounds = [*np.unique(parts, return_index=True)[1], len(parts)]
        for first, stop in itertools.pairwise(bounds):
            part = recording.between(first, stop)
            yield slice(*recording.starts[[first, stop]]), part, self.step.read(part.inputs)

    def _time_of(self, frame: object) -> float:
        if frame is None:
            return 0.0 if self.now is None else self.now + float(self.step.scaling.stride)
        now = times.of_one(frame)
        if self.latest is not None and now <= self.latest:
            raise ValueError(
                f"Frame {now:.15g} is not after frame {self.latest:.15g}. Pass each frame once "
                "and in order, or call reset() to start again."
            )
        return float(now)
