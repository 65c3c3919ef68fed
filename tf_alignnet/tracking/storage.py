"""Turns a tracker and its state into what the store keeps, and back."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np
import tensorflow as tf

from alignnet_io.files import store
from alignnet_io.files.paths import PathLike
from alignnet_io.files.stored import Stored
from alignnet_io.keras import saving
from alignnet_io.tables import Columns
from tf_alignnet.tracking.fitting import Findings, Fitted
from tf_alignnet.tracking.online.linker import Linker
from tf_alignnet.tracking.online.model import TrackerState, TrackingModel

T = TypeVar("T")


def save_tracker(
    folder: PathLike, options: Mapping[str, Any], fitted: Fitted, overwrite: bool
) -> None:
    """Writes a tracker's folder."""
    columns, findings = dataclasses.asdict(fitted.columns), fitted.findings._asdict()
    model = saving.to_stored(fitted.linker.model)
    header = {"options": options, "columns": columns, "findings": findings, "model": model.header}
    store.TRACKER.write(folder, Stored(header, model.weights), overwrite=overwrite)


def load_tracker(folder: PathLike, make: Callable[..., T]) -> tuple[T, Fitted]:
    """`make` called with the stored options, and what was fitted."""
    header, weights = store.TRACKER.read(folder)
    with store.reading(folder, "tracker"):
        model = saving.from_stored(Stored(header["model"], weights), "tf_alignnet")
        columns, findings = Columns.from_config(header["columns"]), Findings(**header["findings"])
        if not isinstance(model, TrackingModel) or model.scaling.columns.inputs != columns.inputs:
            raise ValueError("it describes another model than the one beside it")
        return make(**header["options"]), Fitted(columns, findings, Linker(model), None)


def save_state(
    path: PathLike, state: TrackerState, frame: float | None, tracker: str, overwrite: bool
) -> None:
    """Writes a state, the latest frame, and the fingerprint of the tracker that they belong to."""
    values = state._asdict() | {"tracker": tracker, "frame": np.nan if frame is None else frame}
    store.write_state(path, {k: np.asarray(v) for k, v in values.items()}, overwrite=overwrite)


def load_state(
    path: PathLike, specs: TrackerState, tracker: str
) -> tuple[TrackerState, float | None]:
    """Reads what `save_state` wrote, if the tracker with this fingerprint wrote it."""
    arrays = store.read_state(path)
    if str(arrays.get("tracker")) != tracker:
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
