"""A user's array of slots as a table."""

from typing import TypeAlias

import numpy as np
import pandas as pd

from alignnet_io.detections.columns import declared

Table: TypeAlias = pd.DataFrame | np.ndarray


def as_table(table: Table) -> pd.DataFrame:
    """A DataFrame as it is; an array [time, slots, features] as `frame`, `slot`, `feature_0`...

    An array [videos, time, slots, features] also gets `video`, which tells its recordings apart.
    """
    if isinstance(table, pd.DataFrame):
        return table
    _require_slots(table)
    *shape, features = table.shape
    places = np.indices(shape).reshape(len(shape), -1).T
    values = np.ma.filled(table.astype(np.float64), np.nan).reshape(len(places), features)
    index = pd.DataFrame(places, columns=["video", "frame", "slot"][-len(shape) :])
    rows = pd.concat([index, as_features(values)], axis=1)
    return declared.declare(rows, by=["video"]) if "video" in index else rows


def as_features(values: np.ndarray) -> pd.DataFrame:
    """[rows, features] under the names `feature_0`, `feature_1` and so on."""
    return pd.DataFrame(values, columns=[f"feature_{i}" for i in range(values.shape[1])])


def _require_slots(array: object) -> None:
    found = f"a {type(array).__name__}"
    if isinstance(array, np.ndarray):
        if array.ndim in (3, 4) and array.dtype.kind in "biuf":
            return
        found = f"an array of {array.dtype} with shape {list(array.shape)}"
    raise ValueError(
        "Expected a pandas DataFrame, or an array of numbers [time, slots, features] or "
        f"[videos, time, slots, features] with NaN in empty slots; got {found}."
    )
