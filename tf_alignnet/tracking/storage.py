"""Turns a tracker and its state into what the store keeps, and back."""

import hashlib
import json
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np

from alignnet_io.detections import Columns
from alignnet_io.files import store
from alignnet_io.files.paths import PathLike
from alignnet_io.files.stored import Arrays, Stored
from tf_alignnet.tracking.step.form import Form
from tf_alignnet.tracking.step.memory import TrackerState
from tf_alignnet.tracking.step.shipped import shipped
from tf_alignnet.tracking.step.step import Step
from tf_alignnet.tracking.step.stream import Stream, first_state
from tf_alignnet.tracking.training.fitting import Findings, Fitted

T = TypeVar("T")


def save_tracker(
    folder: PathLike, options: Mapping[str, Any], fitted: Fitted, overwrite: bool
) -> None:
    """Writes a tracker's folder."""
    header = {"options": options, "columns": fitted.columns.get_config(), "units": fitted.units}
    header |= {"findings": fitted.findings._asdict(), "form": fitted.step.form.get_config()}
    store.TRACKER.write(folder, Stored(header, fitted.step.weights), overwrite=overwrite)


def load_tracker(folder: PathLike, make: Callable[..., T]) -> tuple[T, Fitted]:
    """`make` called with the stored options, and what was fitted."""
    header, weights = store.TRACKER.read(folder)
    with store.reading(folder, "tracker"):
        columns, form = Columns.from_config(header["columns"]), Form.from_config(header["form"])
        if form.columns.inputs != columns.inputs:
            raise ValueError("it describes another model than the one beside it")
        if header.get("takes_prior"):
            weights = shipped().weights(form.layout, form.still) | weights
        step = Step(form, weights)
        trial = Stream(step)  # Weights of the wrong shapes fail now, and not in a later frame.
        for size in (1, 2):
            trial.update(np.ones((size, len(columns.inputs))), None)
        fitted = Fitted(columns, Findings(**header["findings"]), step, header["units"])
        return make(**header["options"]), fitted


def state_arrays(stream: Stream, fitted: Fitted) -> Arrays:
    """A stream's state, its latest frame, and the fingerprint of the tracker that it belongs to."""
    values = {
        "tracker": _fingerprint(fitted),
        "frame": np.nan if stream.now is None else stream.now,
    }
    return {name: np.asarray(x) for name, x in (values | stream.state._asdict()).items()}


def stream_of(arrays: Arrays, fitted: Fitted, path: PathLike) -> Stream:
    """The inverse of `state_arrays`, if this tracker wrote them to `path`."""
    if str(arrays.get("tracker")) != _fingerprint(fitted):
        raise ValueError(
            f"{path} is the state of another tracker, or of another max_objects. Load the tracker "
            "that wrote it."
        )
    with store.reading(path, "tracker's state"):
        state = TrackerState(*(arrays[name] for name in TrackerState._fields))
        blank = first_state(fitted.step, state.occupied.size)
        if [(x.shape, x.dtype) for x in state] != [((1, *x.shape), x.dtype) for x in blank]:
            raise ValueError("its arrays have the wrong shapes")
        frame = float(arrays["frame"])
    return Stream(fitted.step, state, None if np.isnan(frame) else frame)


def _fingerprint(fitted: Fitted) -> str:
    """Differs between two trackers if one's state would mislead the other."""
    population = json.dumps(fitted.step.form.max_objects).encode()
    return hashlib.sha256(bytes.fromhex(fitted.units) + population).hexdigest()
