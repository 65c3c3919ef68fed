"""The step for a batch of streams, and what the served tracker demands of a request."""

import numpy as np
import tensorflow as tf

from alignnet_io.detections import Columns
from alignnet_io.detections.columns import keypoints
from alignnet_io.export.checks import Input, Rule, Tensors, between, bounded
from alignnet_io.export.limits import Limit
from tf_alignnet.tracking.features.recordings import row_limit
from tf_alignnet.tracking.step.memory import Memory, TrackerState
from tf_alignnet.tracking.step.step import Step

# A request holds at most this many streams, and its detections, or its slots, so many numbers.
_MOST_STREAMS, _MOST_NUMBERS = 4096, 2**24
# Any 64-bit timestamp will do as a frame number.
_TIME = between(-1e19, 1e19)
# The state holds features of up to 1e8 units, their velocities, and ages in intervals.
_STATE = between(-1e15, 1e15)
# Leaves room for a frame's new ids below the end of int32.
_LAST_ID = 2_000_000_000


def advance_all(
    step: Step, frame: tf.Tensor, detections: tf.Tensor, mask: tf.Tensor, state: TrackerState
) -> tuple[TrackerState, tf.Tensor, tf.Tensor]:
    """`Step.advance` for each stream on its own: the next state, the ids and the confidences."""

    # There is a slot for each detection, so that all streams end with equally many.
    counts = tf.math.count_nonzero(tf.concat([state.occupied, mask], 1), 1, dtype=tf.int32)
    needed, form = tf.reduce_max(counts), step.form
    needed = needed if form.max_objects is None else tf.minimum(needed, form.max_objects)
    slots = tf.maximum(needed, tf.shape(state.occupied)[1])

    def advance(stream: tuple) -> tuple[TrackerState, tf.Tensor, tf.Tensor]:
        frame, inputs, mask, state = stream
        memory, seen = Memory.of(state, step.layout.width), step.read(inputs)
        seen = seen._replace(mask=seen.mask & mask)
        memory, ids, confidence = step.advance(memory, frame, seen, form.min_length)
        confidence = step.realism.calibrated(confidence, ids >= state.next_id)
        return memory.state(slots), tf.maximum(ids, -1), confidence

    shapes = [[None, state.objects.shape[2]], [None], [None], [], [], state.scene.shape[1:]]
    specs = TrackerState(*map(tf.TensorSpec, shapes, (part.dtype for part in state)))
    outputs = specs, tf.TensorSpec([None], tf.int32), tf.TensorSpec([None])
    streams = frame, _without_placeholders(detections, form.columns), mask, state
    return tf.map_fn(advance, streams, fn_output_signature=outputs)


def _without_placeholders(inputs: tf.Tensor, columns: Columns) -> tf.Tensor:
    """`Columns.without_placeholders`: NaN for each keypoint that is at 0,0 or -1,-1."""
    belongs = np.zeros((len(columns.inputs), len(columns.keypoint_places)))
    for keypoint, places in enumerate(columns.keypoint_places):
        belongs[places, keypoint] = 1
    for value in keypoints.PLACEHOLDERS if belongs.size else ():
        missing = tf.cast(inputs != value, tf.float64) @ belongs == 0
        inputs = tf.where(tf.cast(missing, tf.float64) @ belongs.T > 0, np.float64(np.nan), inputs)
    return inputs


def limits(columns: Columns, slot_width: int) -> list[Limit]:
    """The sizes that a request may have, if a slot holds `slot_width` numbers."""
    return [
        Limit(["batch"], _MOST_STREAMS),
        Limit(["detections"], row_limit(columns), "Split the field"),
        Limit(["batch", "detections"], _MOST_NUMBERS // len(columns.inputs)),
        Limit(["batch", "slots"], _MOST_NUMBERS // slot_width),
    ]


def input_checks(centre: tf.Variable) -> dict[str, Input]:
    """The demands on the arguments of `TrackingModel.serve`, given `Scaling.centre`."""

    def sighted(occupied: tf.Tensor, request: Tensors) -> tf.Tensor:
        age, count, _strength = tf.unstack(request["objects"][..., -3:], 3, axis=2)
        return ~occupied | ((count >= 1) & (age >= 0))

    typical = bounded(centre, unknown=True)
    issued = Rule(
        "be from 0 to next_id - 1, or -1, as its slot is occupied",
        lambda ids, request: (ids >= -1) & (ids < request["next_id"][:, None]),
    )
    return {
        "detections": Input(["detections"], [typical], mask="mask"),
        "mask": Input(["detections"]),
        "objects": Input(["slots"], [_STATE]),
        "occupied": Input(["slots"], [Rule("be false, as objects holds no track there", sighted)]),
        "next_id": Input(rules=[between(0, _LAST_ID)]),
        "slot_ids": Input(
            ["slots"],
            [issued, Rule("differ from the id of every other occupied slot", _distinct)],
            mask="occupied",
        ),
        "last_frame": Input(rules=[_TIME]),
        "scene": Input(rules=[_STATE]),
        "frame": Input(rules=[_TIME, Rule("be later than last_frame", _in_order)]),
    }


def _distinct(ids: tf.Tensor, request: Tensors) -> tf.Tensor:
    """bool [batch, slots]: whether no other occupied slot of the same stream has this id."""
    ids = tf.cast(tf.where(request["occupied"], ids, -1), tf.int64)
    streams = tf.shape(ids, tf.int64)[0]
    keys = ids * streams + tf.range(streams)[:, None]
    _, places, counts = tf.unique_with_counts(tf.reshape(keys, [-1]))
    return tf.reshape(tf.gather(counts, places) == 1, tf.shape(ids)) | (ids < 0)


def _in_order(frame: tf.Tensor, request: Tensors) -> tf.Tensor:
    """bool [batch]. A frame with no detection changes nothing, and the first may be any."""
    matters = (request["next_id"] > 0) & tf.reduce_any(request["mask"], axis=1)
    return ~matters | (frame > request["last_frame"])
