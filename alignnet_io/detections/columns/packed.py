"""Cells that hold several numbers, such as `[10, 20, 50, 80]` or `{'x1': 10, 'y1': 20}`."""

import collections
import json
import re

import numpy as np
import pandas as pd

from alignnet_io.detections.columns import cells

_NUMBER = re.compile(r"(?i)(?<![\w.'\"])[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|nan)(?!\w)")
_KEY_OR_NUMBER = re.compile(r"['\"]([^'\"]+)['\"]:|#")
_OPENING = re.compile(r"\s*(array|tensor)?[\[({]")


def packed_names(table: pd.DataFrame) -> list[str]:
    """The columns whose first cell is a list or a mapping of numbers."""
    found = []
    for name, column in table.select_dtypes(exclude=["number", "bool"]).items():
        first = column.dropna().head(1).map(_text).tolist()
        if first and _OPENING.match(first[0]) and len(_NUMBER.findall(first[0])) > 1:
            found.append(str(name))
    return found


def unpack_cells(table: pd.DataFrame) -> pd.DataFrame:
    """`table`, followed by a column for each number in its lists and mappings.

    A list in `bbox` gives `bbox_0`, `bbox_1` and so on, and a mapping in `box` gives `box.x1`. A
    column whose cells differ in length, as outlines do, gives none.
    """
    names = cells.names(table)
    parts = [_unpacked(table, name) for name in packed_names(table) if names.count(name) == 1]
    parts = [part for part in parts if part.shape[1] and set(names).isdisjoint(part.columns)]
    if not parts:
        return table
    result = pd.concat([table, *(part.set_axis(table.index) for part in parts)], axis=1)
    result.attrs = table.attrs
    return result


def _unpacked(table: pd.DataFrame, name: str) -> pd.DataFrame:
    column = cells.column(table, name).reset_index(drop=True).dropna()
    if all(isinstance(c, np.ndarray) and c.ndim == 1 and c.dtype.kind in "iuf" for c in column):
        forms, numbers = {"#" * len(cell) for cell in column}, list(column)
    else:
        column = column.map(_text)
        column = column[~cells.blank(column)]
        forms = {"".join(_NUMBER.sub("#", cell).split()) for cell in column}
        numbers = [np.array(_NUMBER.findall(cell), float) for cell in column]
    fields = {tuple(_fields(name, form)) for form in forms}
    if len(fields) != 1 or {len(row) for row in numbers} != set(map(len, fields)):
        return pd.DataFrame()
    values = pd.DataFrame(np.stack(numbers), column.index, list(fields.pop()))
    return values.reindex(range(len(table)))


def _fields(name: str, form: str) -> list[str]:
    """A name for each "#" in `form`, from the key before it."""
    owner, found = name, []
    for key in _KEY_OR_NUMBER.findall(form):
        if key:
            owner = f"{name}.{key}"
        else:
            found.append(owner)
    counts = collections.Counter(found)
    return [f"{o}_{i}" if count > 1 else o for o, count in counts.items() for i in range(count)]


def _text(cell: object) -> str:
    if isinstance(cell, dict | list | tuple | np.ndarray):
        return json.dumps(cell, default=lambda part: getattr(part, "tolist", part.__str__)())
    return str(cell)
