"""Runs the step in NumPy: over a live stream, a frame at a time, or over whole recordings."""

import itertools
from collections.abc import Iterator

import numpy as np
import tensorflow as tf
import tqdm

from alignnet_io.detections import Detections
from alignnet_io.detections.columns import times
from tf_alignnet.tracking.cues import clutter
from tf_alignnet.tracking.cues.motion import Slots
from tf_alignnet.tracking.features.labels import Labels
from tf_alignnet.tracking.features.layout import Seen
from tf_alignnet.tracking.features.recordings import Recording, recordings_of, require_room
from tf_alignnet.tracking.step.memory import Memory, TrackerState
from tf_alignnet.tracking.step.step import Step

# A recording is scaled in parts of about this many numbers, which keeps the memory flat.
_NUMBERS_A_PART = 500_000
# A pass shows its progress once it has taken so many seconds, and then that often.
_PATIENCE = 10


def first_state(step: Step, slots: int = 0) -> TrackerState:
    """The state of one stream before any frame, as arrays without a batch axis."""
    layout = step.layout
    return TrackerState(
        np.zeros((slots, step.cues.width + sum(Slots.widths(layout.width))), np.float32),
        np.zeros(slots, bool),
        np.zeros(slots, np.int32),
        np.int32(0),
        np.float64(0),
        np.zeros(layout.width + 2 * layout.places, np.float32),
    )


def first_time(frame: object) -> float:
    """The time of a stream's first frame, given its number or time, or None."""
    return 0.0 if frame is None else float(times.of_one(frame))


class Stream:
    """Goes on from a `state`, or from no objects.

    Attributes:
        now: The time of the latest frame, or None before the first. For one that came without a
            time, it is a count.
        latest: The time that the next frame must be after. An empty frame that came without a time
            leaves it alone, as nobody knows when that frame was.
        shown: The ids that the latest frame's rows were given.
    """

    def __init__(self, step: Step, state: TrackerState | None = None, now: float | None = None):
        first = TrackerState(*(np.asarray(x)[0] for x in state)) if state else first_state(step)
        self.step, self.memory = step, Memory.of(first, step.layout.width)
        self.now, self.latest = now, float(first.last_frame) if first.next_id else None
        self.shown = np.zeros(0, np.int32)

    @property
    def state(self) -> TrackerState:
        """The memory as tensors, with a batch of one."""
        parts = self.memory.state(max(len(self.memory.slot_ids), 1))
        pairs = zip(parts, first_state(self.step), strict=True)
        return TrackerState(*(tf.constant(np.asarray(x, like.dtype)[None]) for x, like in pairs))

    def update(self, inputs: np.ndarray, frame: object, *, raw: bool = False) -> Labels:
        """Takes float64 [rows, inputs], and their frame's number or time, or None for the next.

        A `raw` result has no regard to `min_length`, and the step's own confidence.
        """
        step, now = self.step, self.time_of(frame)
        require_room(len(inputs), now, step.form.columns)
        seen, min_length = step.read(inputs), None if raw else step.form.min_length
        first_new = self.memory.next_id
        self.memory, ids, confidence = step.advance(self.memory, now, seen, min_length)
        self.now, self.latest = now, self.latest if frame is None and not len(inputs) else now
        self.shown = ids
        if not raw:
            confidence = step.realism.calibrated(confidence, ids >= first_new)
        return Labels(np.maximum(ids, -1), confidence)

    def time_of(self, frame: object) -> float:
        """The time of the next frame, given its number or time, or None."""
        if frame is None and self.now is not None:
            return self.now + float(self.step.scaling.stride)
        now = first_time(frame)
        if self.latest is not None and now <= self.latest:
            raise ValueError(
                f"Frame {now:.15g} is not after frame {self.latest:.15g}. Pass each frame once "
                "and in order, or call reset() to start again."
            )
        return now


def link(step: Step, recording: Recording, progress: tqdm.tqdm | None = None) -> Labels:
    """The labels of a recording's rows, frame by frame from no objects."""
    memory, labels = Stream(step).memory, Labels.none(len(recording.inputs))
    for rows, part, seen in _in_parts(step, recording):
        ids, confidence = labels.take(rows)
        for frame, i in zip(part.frames.tolist(), part.slices(), strict=True):
            memory, ids[i], confidence[i] = step.advance(memory, frame, seen.part(i))
            if progress is not None:
                progress.update(i.stop - i.start)
    return labels


def link_each(step: Step, detections: Detections, title: str = "Tracking") -> Labels:
    """`link` for each recording of a table, with no id in two. A long pass shows its progress."""
    labels, used = Labels.none(len(detections)), 0
    waits = {"delay": _PATIENCE, "mininterval": _PATIENCE}
    with tqdm.tqdm(desc=title, total=len(detections), unit=" rows", **waits) as progress:
        for recording, rows in recordings_of(detections):
            ids, labels.confidence[rows] = link(step, recording, progress)
            labels.ids[rows] = np.where(ids >= 0, ids + used, ids)
            used += int(ids.max(initial=-1)) + 1
    return labels


def judge(step: Step, recording: Recording) -> clutter.Verdict:
    """The `Verdict` on each row in its own frame, or zeros for a row without a place."""
    found = np.zeros((2, len(recording.inputs), 1), np.float32)
    for rows, part, everything in _in_parts(step, recording):
        seen, placed = everything.part(everything.mask), part.where(everything.mask)
        cover, overlap, _ = clutter.greatest_overlaps(placed, seen, step.scaling)
        realness = step.clutter.realness(seen.score, overlap) if step.clutter else 1 + 0 * cover
        found[:, rows][:, everything.mask] = realness, clutter.cover(cover, seen)
    return clutter.Verdict(*found)


def judge_each(step: Step, detections: Detections) -> clutter.Verdict:
    """`judge` for each recording of a table."""
    found = np.zeros((2, len(detections), 1), np.float32)
    for recording, rows in recordings_of(detections):
        found[:, rows] = judge(step, recording)
    return clutter.Verdict(*found)


def _in_parts(step: Step, recording: Recording) -> Iterator[tuple[slice, Recording, Seen]]:
    """Successive stretches of frames: their rows, the stretch, and its detections."""
    parts = recording.starts[:-1] * recording.inputs.shape[1] // _NUMBERS_A_PART
    bounds = [*np.unique(parts, return_index=True)[1], len(parts)]
    for first, stop in itertools.pairwise(bounds):
        part = recording.between(first, stop)
        yield slice(*recording.starts[[first, stop]]), part, step.read(part.inputs)
