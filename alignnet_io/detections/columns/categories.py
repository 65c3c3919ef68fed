"""The column that says what kind of thing a row is, in numbers or in text."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from alignnet_io.detections.columns import cells

_NAMES = (
    *("class_id", "class", "cls", "category_id", "category", "class_name", "category_name"),
    *("class_label", "species", "object_class", "object_type"),
)
# These name a class only if objects of one frame share a value. Otherwise they may be ids.
_DOUBTFUL_NAMES = ("label", "label_id", "name", "type")
# The commonest so many names are told apart.
MOST = 256


def is_name(name: str) -> bool:
    """Whether a column of this name holds classes."""
    return cells.key(name) in _NAMES


def find(table: pd.DataFrame, free: Sequence[str], moments: np.ndarray) -> str | None:
    """The first of the `free` columns that has a class's usual name and several values, if any."""
    for key in (*_NAMES, *_DOUBTFUL_NAMES):
        for name in (name for name in free if cells.key(name) == key):
            which, text = cells.words(cells.column(table, name))
            labels, count = pd.factorize(text)[0][which], text.nunique()
            if count > 1 and key in _NAMES:
                return name
            pairs = pd.DataFrame({"moment": moments, "label": labels})[labels >= 0]
            if 1 < count <= MOST and pairs.duplicated().any():
                return name
    return None


def names(table: pd.DataFrame, name: str) -> tuple[str, ...]:
    """The classes of a column of text, in order. One of numbers has none: it needs no codes."""
    if not cells.parse(cells.column(table, name))[1].any():
        return ()
    which, text = cells.words(cells.column(table, name))
    counts = pd.Series(np.bincount(which)).groupby(text, sort=False).sum()
    return tuple(sorted(counts.nlargest(MOST).index))


def codes(table: pd.DataFrame, name: str, classes: Sequence[str]) -> np.ndarray:
    """float64 [rows]: each row's number, or its place in `classes`; NaN if it has neither."""
    if not classes:
        return cells.parse(cells.column(table, name))[0]
    which, text = cells.words(cells.column(table, name))
    places = pd.Index(classes).get_indexer(pd.Index(text))
    return np.where(places >= 0, places, np.nan)[which]
