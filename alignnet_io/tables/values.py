"""Moves cells between Python, Arrow and pandas without changing any, or making two of them one."""

import datetime
import json
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

# A float64 holds every whole number up to this one.
_EXACT = 2**53
_BATCH_CELLS = 100_000
_NULLABLE = {
    pa.type_for_alias(name.lower()): pd.api.types.pandas_dtype(name)
    for name in (
        "Int8",
        "Int16",
        "Int32",
        "Int64",
        "UInt8",
        "UInt16",
        "UInt32",
        "UInt64",
        "boolean",
    )
}


def column(values: Sequence[Any]) -> pd.Series:
    """Python's values, with None for an empty cell, in one type if any holds them all."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {int, float} and all(abs(v) <= _EXACT for v in values if type(v) is int):
        kinds = {float}
    if kinds == {int} and not all(-(2**63) <= v < 2**63 for v in values if v is not None):
        return pd.Series(values, dtype=object)
    if kinds in ({int}, {bool}):
        whole, nullable = ("int64", "Int64") if int in kinds else ("bool", "boolean")
        return pd.Series(values, dtype=nullable if None in values else whole)
    if kinds <= {float}:
        return pd.Series(values, dtype=np.float64)
    is_plain = kinds in ({str}, {datetime.datetime}, {datetime.timedelta}, {pd.Timestamp})
    return pd.Series(values, dtype=None if is_plain else object)


def of_column(cells: pd.Series) -> list[Any]:
    """The inverse of `column`. A float32 becomes the float that is spelled as it is."""
    if cells.dtype.kind == "f" and (width := itemsize(cells)) < 8:
        narrow = cells.to_numpy(f"f{width}", na_value=np.nan)
        cells = pd.Series(narrow.astype(str).astype(np.float64))
    empty = cells.isna().tolist()
    return [None if is_empty else v for v, is_empty in zip(cells.tolist(), empty, strict=True)]


def itemsize(cells: pd.Series) -> int:
    """The bytes of one number in a column of floats."""
    return int(getattr(cells.dtype, "itemsize", 8))


def rows(table: pd.DataFrame) -> Iterator[tuple[Any, ...]]:
    """Each row's cells, as `of_column` gives them."""
    step = 1 + _BATCH_CELLS // max(table.shape[1], 1)
    for first in range(0, len(table), step):
        batch = table.iloc[first : first + step]
        yield from zip(*(of_column(cells) for _, cells in batch.items()), strict=True)


def of_arrow(cells: pa.ChunkedArray) -> pd.Series:
    """A column in which whole numbers and truth values stay so beside empty cells."""
    types = _NULLABLE.get if cells.null_count else None
    # Arrow's own pool would not give the memory back.
    return cells.to_pandas(types_mapper=types, memory_pool=pa.system_memory_pool())


def side_by_side(columns: Sequence[pd.Series], names: Sequence[Any]) -> pd.DataFrame:
    """Columns of one length as a table, whose `names` need not differ."""
    numbered = {place: cells.reset_index(drop=True) for place, cells in enumerate(columns)}
    return pd.DataFrame(numbered).set_axis(list(names), axis=1)


def text(value: Any) -> str:
    """A cell as text: a list or a mapping in JSON, bytes in hexadecimal, and None as nothing."""
    if isinstance(value, dict | list | tuple | np.ndarray):
        return json.dumps(value, default=for_json, ensure_ascii=False)
    if isinstance(value, bytes):
        return value.hex()
    return "" if value is None else str(value)


def for_json(value: Any) -> Any:
    """What stands in JSON for a value of a type that JSON lacks."""
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else text(value)
