"""Tells the recordings of one table apart: its wells, videos or cameras."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from alignnet_io.detections.columns import cells, declared

_NAME = re.compile(
    r"(^|_)(well|plate|site|fov|field|position|series|scene|video|vid|movie|clip|sequence|seq"
    r"|recording|episode|camera|cam|view|session|trial|experiment|run|arena|chamber|tank|dish"
    r"|cage|sample|replicate|condition|dataset|source|file|filename)"
    r"(_?(id|idx|index|name|number|num|no|path))?$"
)
# Blocks of rows look like recordings if, on average, they have so many frames of so many rows.
_FEWEST_FRAMES, _FEWEST_ROWS_A_FRAME = 5, 1.5


def usual_names(names: Sequence[str]) -> list[str]:
    """Those of `names` that such columns usually have."""
    return [name for name in names if _NAME.search(cells.key(name))]


def numbered(table: pd.DataFrame, by: Sequence[str]) -> np.ndarray:
    """int [rows]: each row's recording, counted from zero in the order of their first rows."""
    numbers = np.zeros(len(table), np.int64)
    for name in by:
        column = cells.column(table, name)
        if column.dtype.kind == "O":
            column = column.astype(str).str.strip().mask(column.isna(), "")
        empty = (column.isna() | (column == "")).to_numpy(bool, na_value=True)
        if empty.any() and not empty.all() and not declared.of(table).by:
            raise ValueError(
                f"Column {name!r} is empty in {cells.place(table, int(empty.argmax()))}, so that "
                "row belongs to no recording. Fill it in, or remove the row."
            )
        codes = pd.factorize(column)[0] + 1
        numbers = pd.factorize(numbers * (codes.max(initial=0) + 1) + codes)[0]
    return numbers


def restarts(frames: np.ndarray, recordings: np.ndarray) -> np.ndarray:
    """The rows at which the frames start again, if the blocks between look like recordings."""
    within = np.diff(recordings) == 0
    found = np.flatnonzero((np.diff(frames) < 0) & within) + 1
    moments = 1 + np.count_nonzero((np.diff(frames) != 0) | ~within)
    is_crowded = len(frames) >= _FEWEST_ROWS_A_FRAME * moments
    return found if is_crowded and moments >= _FEWEST_FRAMES * (len(found) + 1) else found[:0]


def suspected(
    table: pd.DataFrame, names: Sequence[str], frames: np.ndarray, recordings: np.ndarray
) -> list[str]:
    """Those of `names` that together seem to part the `recordings` [rows] further.

    Such a column has a usual name, or changes only at the `restarts`.
    """
    starts, found = restarts(frames, recordings), []
    within, count = np.diff(recordings) == 0, recordings.max(initial=0) + 1
    for name in names:
        is_named = _NAME.search(cells.key(name))
        if not (is_named or len(starts)) or cells.names(table).count(name) > 1:
            continue
        column = cells.column(table, name)
        codes = pd.factorize(column.astype(str) if column.dtype.kind == "O" else column)[0]
        if not (
            is_named or np.isin(np.flatnonzero((np.diff(codes) != 0) & within) + 1, starts).all()
        ):
            continue
        finer = pd.factorize(recordings * (codes.max(initial=0) + 2) + codes + 1)[0]
        moments = len(pd.DataFrame({"part": finer, "frame": frames}).drop_duplicates())
        if count < (parts := finer.max(initial=0) + 1) <= moments / 2:
            recordings, count = finer, parts
            found.append(name)
    return found
