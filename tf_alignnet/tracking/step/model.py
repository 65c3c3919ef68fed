"""The tracker as a Keras model: what is stored, and what is served."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from alignnet_io.detections import Columns
from alignnet_io.export.checks import Input
from alignnet_io.export.limits import Limit
from tf_alignnet.keras2 import Model, keras, no_autograph
from tf_alignnet.tracking.cues.motion import Slots
from tf_alignnet.tracking.features.layout import Layout
from tf_alignnet.tracking.step import serving
from tf_alignnet.tracking.step.memory import TrackerState
from tf_alignnet.tracking.step.step import Constraints, Step


@keras.utils.register_keras_serializable("tf_alignnet")
class TrackingModel(Model):
    """One frame's `Step`, for a batch of streams. `Tracker` makes and trains one.

    Args:
        columns: The config of a `Columns`.
        layout: The fields of a `Layout`.
        cues: The width of each of the `CUES` that the table has.
        cluttered: Whether some detections are taken to be false or duplicates.
        constraints: The fields of a `Constraints`.
    """

    def __init__(
        self,
        *,
        columns: Mapping[str, Any],
        layout: Sequence[Any],
        cues: Mapping[str, int],
        cluttered: bool,
        constraints: Mapping[str, Any],
        **kwargs: Any,
    ):
        super().__init__(**kwargs)
        self.step = Step(Columns.from_config(columns), Layout(*layout), cues, cluttered)
        self.step.constraints = Constraints(**constraints)

    def get_config(self) -> dict[str, Any]:
        return {
            "columns": self.step.scaling.columns.get_config(),
            "layout": list(dataclasses.astuple(self.step.layout)),
            "cues": {name: cue.width for name, cue in self.step.cues.members.items()},
            "cluttered": self.step.clutter is not None,
            "constraints": dataclasses.asdict(self.step.constraints),
        }

    def require_built(self) -> int:
        """The number of columns that a detection has."""
        return len(self.step.scaling.columns.inputs)

    def initial_state(self, batch: int = 1) -> TrackerState:
        """The state before any frame."""
        specs = self.state_signature()
        return TrackerState(
            *(tf.zeros([batch, *(n or 1 for n in s.shape[1:])], s.dtype) for s in specs)
        )

    def state_signature(self) -> TrackerState:
        """The spec of each tensor of the state."""
        layout = self.step.layout
        slot_width = self.step.cues.width + sum(Slots.widths(layout.width))
        forms = TrackerState(
            objects=([None, None, slot_width], tf.float32),
            occupied=([None, None], tf.bool),
            slot_ids=([None, None], tf.int32),
            next_id=([None], tf.int32),
            last_frame=([None], tf.float64),
            scene=([None, layout.width + 2 * layout.places], tf.float32),
        )
        return TrackerState(*(tf.TensorSpec(*form, name) for name, form in forms._asdict().items()))

    def input_signature(self) -> list[tf.TensorSpec]:
        """The specs of the tensors that `serve` takes. Only the widths are fixed."""
        return [
            tf.TensorSpec([None], tf.float64, "frame"),
            tf.TensorSpec([None, None, self.require_built()], tf.float64, "detections"),
            tf.TensorSpec([None, None], tf.bool, "mask"),
            *self.state_signature(),
        ]

    def input_checks(self) -> dict[str, Input]:
        """What an export demands of the tensors that `serve` takes."""
        return serving.input_checks(self.step)

    @property
    def limits(self) -> list[Limit]:
        """The sizes that a request to an export may have."""
        return serving.limits(self.step.scaling.columns, self.state_signature().objects.shape[2])

    def sample_request(self) -> dict[str, np.ndarray]:
        """Inputs for `serve`: a first frame, with one detection."""
        state = self.initial_state()._asdict()
        return {
            "frame": np.zeros(1),
            "detections": np.ones((1, 1, self.require_built())),
            "mask": np.ones((1, 1), bool),
            **{name: value.numpy() for name, value in state.items()},
        }

    @no_autograph
    def serve(
        self,
        frame: tf.Tensor,
        detections: tf.Tensor,
        mask: tf.Tensor,
        objects: tf.Tensor,
        occupied: tf.Tensor,
        slot_ids: tf.Tensor,
        next_id: tf.Tensor,
        last_frame: tf.Tensor,
        scene: tf.Tensor,
    ) -> dict[str, tf.Tensor]:
        """One frame of each stream of a batch.

        Args:
            frame: [batch]: the frame number, later than `last_frame`.
            detections: [batch, seen, inputs]: the columns `Columns.inputs`; NaN where unknown.
            mask: [batch, seen]: false where there is no detection.
            objects: With the arguments after it, a `TrackerState`.

        Returns:
            `track_id` and `track_confidence` [batch, seen], and the fields of the next state.
        """
        state = TrackerState(objects, occupied, slot_ids, next_id, last_frame, scene)
        state, ids, confidence = serving.advance_all(self.step, frame, detections, mask, state)
        return {"track_id": ids, "track_confidence": confidence, **state._asdict()}
