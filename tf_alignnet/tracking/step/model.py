"""The tracker as a Keras model, which is what is served."""

import functools
import json
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import tensorflow as tf

from alignnet_io.export.checks import Input
from alignnet_io.export.limits import Limit
from tf_alignnet.keras2 import Model, keras, no_autograph
from tf_alignnet.tracking.step import encoder, network, serving
from tf_alignnet.tracking.step.form import Form, named
from tf_alignnet.tracking.step.memory import TrackerState
from tf_alignnet.tracking.step.step import Step
from tf_alignnet.tracking.step.stream import first_state


@keras.utils.register_keras_serializable("tf_alignnet")
class TrackingModel(Model):
    """One frame's `Step`, for a batch of streams. `Tracker.model` makes one.

    Args:
        form: The config of a `Form`.
        measured: The shape and the type of each of the step's weights but the aligner's.

    Attributes:
        aligner: The `AlignNet`.
    """

    def __init__(
        self, *, form: Mapping[str, Any], measured: Sequence[Sequence[Any]], **kwargs: Any
    ):
        super().__init__(**kwargs)
        self._config = json.dumps({"form": form, "measured": measured})
        self.form, self.aligner = Form.from_config(form), network.make_aligner(*encoder.WIDTHS)
        self.measured = {
            name: self.add_weight(name, shape, dtype, "ones", trainable=False)
            for name, shape, dtype in measured
        }

    @classmethod
    def of(cls, step: Step) -> Self:
        """With the form and the weights of a step in NumPy."""
        own = {name: x for name, x in step.weights.items() if not name.startswith("aligner/")}
        measured = [(name, x.shape, x.dtype.name) for name, x in own.items()]
        model = cls(form=step.form.get_config(), measured=measured)
        weights = own | named(step.weights, "aligner")
        for name, variable in (dict(model.measured) | model.aligner.named_weights()).items():
            variable.assign(weights[name])
        return model

    def get_config(self) -> dict[str, Any]:
        return json.loads(self._config)

    def step(self) -> Step:
        """The step in TensorFlow, with the weights as they are now."""
        weights = {name: tf.convert_to_tensor(x) for name, x in self.measured.items()}
        return Step(self.form, weights, functools.partial(network.gains_of, self.aligner))

    def require_built(self) -> int:
        """The number of columns that a detection has."""
        return len(self.form.columns.inputs)

    def initial_state(self, batch: int = 1) -> TrackerState:
        """The state before any frame."""
        first = first_state(self.step(), slots=1)
        return TrackerState(*(tf.zeros([batch, *part.shape], part.dtype) for part in first))

    def state_signature(self) -> TrackerState:
        """The spec of each tensor of the state."""
        specs = (
            tf.TensorSpec([None, *(n or None for n in part.shape)], part.dtype, name)
            for name, part in first_state(self.step())._asdict().items()
        )
        return TrackerState(*specs)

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
        return serving.input_checks(self.measured["scaling/centre"])

    @property
    def limits(self) -> list[Limit]:
        """The sizes that a request to an export may have."""
        return serving.limits(self.form.columns, self.state_signature().objects.shape[2])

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
        state, ids, confidence = serving.advance_all(self.step(), frame, detections, mask, state)
        return {"track_id": ids, "track_confidence": confidence, **state._asdict()}
