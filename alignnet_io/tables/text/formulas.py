"""Keeps text in a CSV file from being a formula to a spreadsheet, by an apostrophe in front."""

import pyarrow as pa
import pyarrow.compute as pc

# Apostrophes that were there get one more, so that `unguarded` gives every cell back.
_FORMULA = r"'*[-+=@\t\r](?s:.)"
_NUMBER = r"^'*[-+]\d*[.,]?\d+([eE][-+]?\d+)?$"


def guarded(cells: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Text with "'" before each cell that begins as a formula does, and is no signed number."""
    return _replaced(cells, f"^({_FORMULA})", r"'\1")


def unguarded(cells: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """The inverse of `guarded`."""
    return _replaced(cells, f"^'({_FORMULA})", r"\1")


def _replaced(
    cells: pa.Array | pa.ChunkedArray, pattern: str, replacement: str
) -> pa.Array | pa.ChunkedArray:
    if not pc.any(pc.match_substring_regex(cells, pattern)).as_py():
        return cells
    changed = pc.replace_substring_regex(cells, pattern, replacement)
    return pc.if_else(pc.match_substring_regex(cells, _NUMBER), cells, changed)
