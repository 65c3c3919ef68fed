"""Turns a tracker and its state into what the store keeps, and back."""

import hashlib
import json
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np
import tensorflow as tf

from alignnet_io.detections import Columns
from alignnet_io.files import store
from alignnet_io.files.paths import PathLike
from alignnet_io.files.stored import Stored
from alignnet_io.keras import saving
from tf_alignnet.tracking.step.memory import TrackerState
from tf_alignnet.tracking.step.model import TrackingModel
from tf_alignnet.tracking.training.fitting import Findings, Fitted

T = TypeVar("T")


def save_tracker(
    folder: PathLike, options: Mapping[str, Any], fitted: Fitted, overwrite: bool
) -> None:
    """Writes a tracker's folder."""
    model = saving.to_stored(fitted.model)
    header = {
        "options": options,
        "columns": fitted.columns.get_config(),
        "model": model.header,
        "findings": fitted.findings._asdict(),
        "units": fitted.units,
    }
    store.TRACKER.write(folder, Stored(header, model.weights), overwrite=overwrite)


def load_tracker(folder: PathLike, make: Callable[..., T]) -> tuple[T, Fitted]:
    """`make` called with the stored options, and what was fitted."""
    header, weights = store.TRACKER.read(folder)
    with store.reading(folder, "tracker"):
        model = saving.from_stored(Stored(header["model"], weights), "tf_alignnet")
        columns, findings = Columns.from_config(header["columns"]), Findings(**header["findings"])
        if (
            not isinstance(model, TrackingModel)
            or model.step.scaling.columns.inputs != columns.inputs
        ):
            raise ValueError("it describes another model than the one beside it")
        return make(**header["options"]), Fitted(columns, findings, model, header["units"])


def save_state(
    path: PathLike, state: TrackerState, frame: float | None, fitted: Fitted, overwrite: bool
) -> None:
    """Writes a state, the latest frame, and the fingerprint of the tracker that they belong to."""
    values = {"tracker": _fingerprint(fitted), "frame": np.nan if frame is None else frame}
    values |= state._asdict()
    store.write_state(path, {k: np.asarray(v) for k, v in values.items()}, overwrite=overwrite)


def load_state(path: PathLike, fitted: Fitted) -> tuple[TrackerState, float | None]:
    """Reads what `save_state` wrote, if this tracker wrote it."""
    arrays, specs = store.read_state(path), fitted.model.state_signature()
    if str(arrays.get("tracker")) != _fingerprint(fitted):
        raise ValueError(
            f"{path} is the state of another tracker, or of another max_objects. Load the tracker "
            "that wrote it."
        )
    with store.reading(path, "tracker's state"):
        state = TrackerState(*(tf.constant(arrays[spec.name]) for spec in specs))
        if not all(spec.is_compatible_with(part) for spec, part in zip(specs, state, strict=True)):
            raise ValueError("its arrays have the wrong shapes")
        frame = float(arrays["frame"])
    return state, None if np.isnan(frame) else frame


def _fingerprint(fitted: Fitted) -> str:
    """Differs between two trackers if one's state would mislead the other."""
    population = json.dumps(fitted.model.step.constraints.max_objects).encode()
    return hashlib.sha256(bytes.fromhex(fitted.units) + population).hexdigest()
