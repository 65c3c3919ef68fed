"""Where a stream expects the objects that it does not see."""

import numpy as np
import pandas as pd

from alignnet_io.detections.review import EARTH_RADIUS
from alignnet_io.detections.tracks import ID
from tf_alignnet.tracking.maths.backends import single
from tf_alignnet.tracking.step.stream import Stream


def hidden_objects(stream: Stream) -> pd.DataFrame:
    """`Tracker.hidden`, at the stream's latest frame."""
    step, memory, scaling = stream.step, stream.memory, stream.step.scaling
    if not (axes := step.layout.position):
        raise ValueError("A forecast needs columns of coordinates. Name them with position.")
    lapse = 0 if stream.now is None else (stream.now - memory.last_frame) / scaling.stride
    slots = memory.slots._replace(age=memory.slots.age + single(lapse))
    [rows] = np.nonzero((slots.age[:, 0] > 0) & (memory.slot_ids >= 0))
    rows = rows[~np.isin(memory.slot_ids[rows], stream.shown)]
    rows = rows[(slots.age[rows, 0] <= step.form.longest) | (step.form.max_objects is not None)]
    slots = slots.take(rows)
    predicted = step.forecast.predict(slots, memory.velocity * single(min(lapse, 1)))

    shown = axes * (1 + step.layout.boxes)
    factors = scaling.projection.diagonal()[:shown]
    values = predicted.mean[:, :shown] / factors + scaling.centre[:shown]
    names, centres, sizes = _names(stream), values[:, :axes], np.exp(values[:, axes:])
    if step.form.columns.anchor == "sphere":
        x, y, z = centres.T / EARTH_RADIUS
        centres = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))]).T
    scales = np.exp(predicted.log_scale[:, :axes]) / factors[:axes]
    found = {
        ID: memory.slot_ids[rows].astype(np.int64),
        "frames_absent": (slots.age[:, 0] * scaling.stride / scaling.tick).round().astype(np.int64),
        **dict(zip(names, [*centres.T, *sizes.T], strict=False)),
        "uncertainty": np.linalg.norm(scales, axis=1),
    }
    return pd.DataFrame(found)


def _names(stream: Stream) -> list[str]:
    """The table's own for a centre and its sizes, and otherwise x, y, w, h."""
    columns, axes = stream.step.form.columns, stream.step.layout.position
    if columns.anchor in ("point", "sphere"):
        return [*columns.position, *columns.size]
    return [*"xyz"[:axes], *"whd"[:axes]]
