"""Takes and returns `supervision.Detections`, or anything with its fields, without that package."""

import copy
from collections.abc import Sequence
from typing import Any, Protocol, TypeVar

import numpy as np
import pandas as pd

from alignnet_io.detections import Columns
from alignnet_io.detections.columns import cells
from alignnet_io.detections.columns.positions import TO_CENTRE

_CORNERS = ("x1", "y1", "x2", "y2")


class Boxes(Protocol):
    """One frame of a detector's output. `data["embedding"]` may hold [boxes, width]."""

    xyxy: np.ndarray
    confidence: np.ndarray | None
    class_id: np.ndarray | None
    tracker_id: np.ndarray | None
    data: dict[str, Any]


B = TypeVar("B", bound=Boxes)


def boxes_table(frames: Sequence[Boxes]) -> pd.DataFrame:
    """A table to fit on or to track, from a `supervision.Detections` for each frame.

    Its columns are `frame`, `x1`, `y1`, `x2`, `y2`, and any of `confidence`, `class_id` and
    `embedding_0`... that the detections have.
    """
    tables = []
    for number, boxes in enumerate(frames):
        if not hasattr(boxes, "xyxy"):
            raise ValueError(f"Frame {number} is a {type(boxes).__name__}, which has no xyxy.")
        if len(boxes.xyxy):
            columns = dict(zip(_CORNERS, np.transpose(boxes.xyxy), strict=True))
            columns |= {"confidence": boxes.confidence, "class_id": boxes.class_id}
            embedding = np.transpose(boxes.data.get("embedding", ()))
            columns |= {f"embedding_{i}": values for i, values in enumerate(embedding)}
            given = {name: values for name, values in columns.items() if values is not None}
            tables.append(pd.DataFrame({"frame": number, **given}))
    if not tables:
        raise ValueError("No frame holds a box, so there is nothing to learn from.")
    return pd.concat(tables, ignore_index=True)


def inputs_of(boxes: Boxes, columns: Columns) -> np.ndarray:
    """float64 [boxes, inputs], for a tracker that was fitted on boxes in any form."""
    corners = np.asarray(boxes.xyxy, np.float64).reshape(-1, 4)
    form = (len(columns.position), len(columns.size))
    if columns.anchor == "corners" and form == (4, 0):
        parts = [corners]
    elif columns.anchor in (*TO_CENTRE, "point") and form in ((2, 2), (2, 0)):
        size = corners[:, 2:] - corners[:, :2]
        place = corners[:, :2] + size * (0.5 - np.array(TO_CENTRE.get(columns.anchor, (0, 0))))
        parts = [place, size[:, : form[1]]]
    else:
        raise ValueError(
            f"This tracker was fitted on {cells.listed(columns.inputs)}, which boxes do not give. "
            "Fit one on tracking.boxes_table(frames)."
        )
    if not len(corners):
        return np.zeros((0, len(columns.inputs)))
    if columns.features:
        parts.append(_features(boxes, columns.features))
    if columns.category is not None:
        classes = boxes.class_id
        if columns.categories:
            places = {name: i for i, name in enumerate(columns.categories)}
            names = boxes.data.get("class_name")
            classes = None if names is None else np.array([places.get(n, np.nan) for n in names])
        parts.append(_column(classes, len(corners)))
    if columns.confidence is not None:
        parts.append(_column(boxes.confidence, len(corners)))
    return np.concatenate(parts, axis=1)


def with_ids(boxes: B, ids: np.ndarray, confidence: np.ndarray) -> B:
    """A copy of `boxes`, with `tracker_id` and `data["track_confidence"]`."""
    tracked = copy.copy(boxes)
    tracked.tracker_id = ids.astype(int)
    tracked.data = {**boxes.data, "track_confidence": confidence}
    return tracked


def _features(boxes: Boxes, names: Sequence[str]) -> np.ndarray:
    if np.shape(boxes.data.get("embedding", ()))[1:] == (len(names),):
        return np.asarray(boxes.data["embedding"], np.float64)
    if missing := [name for name in names if name not in boxes.data]:
        raise ValueError(
            f"This tracker also needs {cells.listed(missing)}. Put each in the detections' data, "
            f"or all as data['embedding'] with shape [boxes, {len(names)}]."
        )
    return np.stack([np.asarray(boxes.data[name], np.float64) for name in names], axis=1)


def _column(values: np.ndarray | None, rows: int) -> np.ndarray:
    return np.full((rows, 1), np.nan) if values is None else np.reshape(values, (rows, 1))
