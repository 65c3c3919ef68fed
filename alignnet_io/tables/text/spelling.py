"""Writes columns as delimited text."""

import codecs
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from alignnet_io.files import compression
from alignnet_io.tables import values
from alignnet_io.tables.text import formulas

_BATCH_CELLS = 1_000_000
# From here on Arrow spells a float with an exponent, which a Unix time should not get.
_LONG_FLOAT = 1e10


def as_written(cells: pd.Series | Sequence[str]) -> pa.ChunkedArray:
    """Text that came from a file of text, and goes back unchanged."""
    return pa.chunked_array(_chunks(pa.array(cells, pa.large_string())))


def spelled(cells: pd.Series, decimal: str = ".") -> pa.ChunkedArray:
    """Any column as text, with "" for an empty cell. No text in it is a formula."""
    if cells.dtype.kind in "iu":
        text = pc.cast(pa.array(cells), pa.large_string())
    elif cells.dtype.kind == "f":
        text = pc.replace_substring(_floats(cells), ".", decimal)
    elif isinstance(cells.dtype, pd.StringDtype):
        text = formulas.guarded(pa.array(cells, pa.large_string()))
    else:
        text = formulas.guarded(as_written(list(map(values.text, values.of_column(cells)))))
    return pa.chunked_array(_chunks(pc.fill_null(text, "")))


def names(header: Iterable[object]) -> list[str]:
    """A header in which no name is a formula."""
    return list(formulas.guarded(as_written(list(map(str, header)))).to_pylist())


def write(
    path: Path, headers: Sequence[Sequence[str]], columns: Sequence[pa.ChunkedArray], separator: str
) -> None:
    """Writes rows of names and then columns of text, in UTF-8, packed as the suffix says."""
    head = [as_written(cells) for cells in zip(*headers, strict=True)]
    step = _BATCH_CELLS // len(columns) + 1
    with compression.create(path) as stream:
        # Without a byte-order mark, spreadsheets misread all but ASCII.
        if any(pc.all(pc.string_is_ascii(text)).as_py() is False for text in (*head, *columns)):
            stream.write(codecs.BOM_UTF8)
        if head:
            stream.write(_lines(head, separator))
        for first in range(0, len(columns[0]), step):
            stream.write(_lines([column[first : first + step] for column in columns], separator))


def _floats(cells: pd.Series) -> pa.Array:
    """The shortest spelling that gives each float back, and shows that it is no whole number."""
    numbers = cells.to_numpy(f"f{max(values.itemsize(cells), 4)}", na_value=np.nan)
    if (np.abs(numbers) >= _LONG_FLOAT).any():
        return pa.array(numbers.astype(str).tolist(), pa.large_string(), mask=np.isnan(numbers))
    text = pc.cast(pa.array(numbers, from_pandas=True), pa.large_string())
    return pc.if_else(pa.array(numbers == numbers.round()), _joined("", text, ".0"), text)


def _lines(columns: Sequence[pa.ChunkedArray], separator: str) -> bytes:
    lines = _joined(separator, *(_quoted(column, separator) for column in columns))
    return "\n".join([*lines.to_pylist(), ""]).encode()


def _quoted(cells: pa.ChunkedArray, separator: str) -> pa.ChunkedArray:
    needy = pc.match_substring_regex(cells, f'["\r\n{separator}]')
    if separator == " ":  # Among spaces an empty cell would leave no trace.
        needy = pc.or_(needy, pc.equal(cells, ""))
    if not pc.any(needy).as_py():
        return cells
    return pc.if_else(needy, _joined("", '"', pc.replace_substring(cells, '"', '""'), '"'), cells)


def _joined(separator: str, *parts: pa.Array | pa.ChunkedArray | str) -> pa.ChunkedArray:
    wide = (
        pa.scalar(p, pa.large_string()) if isinstance(p, str) else p for p in (*parts, separator)
    )
    return pc.binary_join_element_wise(*wide)


def _chunks(text: pa.Array | pa.ChunkedArray) -> list[pa.Array]:
    return [text] if isinstance(text, pa.Array) else text.chunks or [text.combine_chunks()]
