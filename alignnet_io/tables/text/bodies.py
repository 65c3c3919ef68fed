"""Gathers the rows under a header into columns of text, each cell as it was written."""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from alignnet_io.tables import contents
from alignnet_io.tables.text import headers
from alignnet_io.tables.text.delimited import MAX_LINE, Dialect, Row

# Rows are Python's lists for only so many cells at a time.
_BATCH_CELLS = 50_000
# Spreadsheets and ImageJ put such rows under a table.
_SUMMARIES = {"total", "totals", "sum", "grand total", "mean", "average", "sd", "min", "max"}


class Body(NamedTuple):
    """A table's rows.

    Attributes:
        columns: Text, with "" in an empty cell.
        lines: int [rows]: the line in which each row starts.
        skipped: The lines among or under them that are no rows, such as comments or totals.
    """

    columns: list[pa.ChunkedArray]
    lines: np.ndarray
    skipped: list[int]


def of_rows(rows: Iterable[Row], names: list[str], own: list[str] | None, separator: str) -> Body:
    """The body of `rows` under these `names`, less comments, totals and a repeat of `own`."""
    skipped, lines, chunks, count = list[int](), [], [], 0
    regular = _regular(rows, names, own, separator, skipped)
    while batch := list(itertools.islice(regular, _BATCH_CELLS // len(names) + 64)):
        numbers, cells = zip(*batch, strict=True)
        contents.require_size(count := count + len(batch), len(names))
        lines.append(np.array(numbers))
        chunks.append([pa.array(column, pa.string()) for column in zip(*cells, strict=True)])
    if not count:
        raise contents.NoRowsError("It has no rows.")
    columns = [pa.chunked_array(column) for column in zip(*chunks, strict=True)]
    return _without_summaries(Body(columns, np.concatenate(lines), skipped))


def of_lines(
    data: bytes, first: int, names: list[str], own: list[str] | None, dialect: Dialect
) -> Body | None:
    """What `of_rows` gives, many times as fast, if each line of UTF-8 from `first` on is a row."""
    if dialect.padded:
        return None
    places = list(map(str, range(len(names))))
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=MAX_LINE, skip_rows=first - 1, column_names=places
            ),
            pyarrow.csv.ParseOptions(delimiter=dialect.separator),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(places, pa.string())),
            memory_pool=pa.system_memory_pool(),
        )
    except pa.ArrowInvalid:
        return None
    lines = np.arange(first, occurrences(data, "\n") + 1 + (not data.endswith(b"\n")))
    if len(lines) != len(table) or _may_have_other_rows(table.columns, own or names):
        return None
    return _without_summaries(Body(table.columns, lines, []))


def occurrences(data: bytes, character: str) -> int:
    """What `data.count` gives, several times as fast."""
    codes = np.frombuffer(data, np.uint8)
    blocks = (codes[first : first + MAX_LINE] for first in range(0, len(codes), MAX_LINE))
    return sum(int(np.count_nonzero(block == ord(character))) for block in blocks)


def _regular(
    rows: Iterable[Row], names: list[str], own: list[str] | None, separator: str, skipped: list[int]
) -> Iterator[Row]:
    """Each row of the table, with a cell for each name. Other lines are added to `skipped`."""
    for line, row in rows:
        if row == own or (row[0].startswith("#") and not _is_row(row, names)):
            skipped.append(line)
        elif len(row) == len(names):
            yield line, row
        # Among spaces an empty cell leaves no trace, so nobody knows which one is missing.
        elif headers.width(row) > len(names) or separator == " ":
            cure = f"Put quotes around a cell that holds {separator!r}"
            raise ValueError(
                f"Line {line} has {len(row)} cells, and the table has {len(names)} columns. "
                f"{cure if len(row) > len(names) else 'Write nan in an empty cell'}."
            )
        else:
            yield line, (row + [""] * len(names))[: len(names)]


def _is_row(row: list[str], names: list[str]) -> bool:
    return len(row) >= headers.width(names) and headers.is_data(row)


def _may_have_other_rows(columns: list[pa.ChunkedArray], names: list[str]) -> bool:
    """Whether a row begins as a comment does, or may be blank or a repeated header."""
    ends = [
        pc.is_in(pc.utf8_trim_whitespace(columns[place]), pa.array(["", names[place].strip()]))
        for place in (0, -1)
    ]
    return bool(pc.any(pc.or_(pc.starts_with(columns[0], "#"), pc.and_(*ends))).as_py())


def _without_summaries(body: Body) -> Body:
    """The body without its last rows, if they are totals or means of the others."""
    stop, seen = len(body.lines), set[str]()
    while stop > 1:
        starts = [column[stop - 1].as_py().strip(" :").lower() for column in body.columns[:2]]
        word = starts[-1] if starts[0].isdecimal() or not starts[0] else starts[0]
        if word not in _SUMMARIES or word in seen:
            break
        stop, seen = stop - 1, seen | {word}
    if seen <= {"min", "max"}:  # Alone, these are more likely names.
        return body
    for column in body.columns[:2]:
        above = pc.utf8_lower(pc.utf8_trim_whitespace(column[:stop]))
        if pc.any(pc.is_in(above, pa.array(seen, pa.string()))).as_py():
            return body
    skipped = [*body.skipped, *body.lines[stop:].tolist()]
    return Body([column[:stop] for column in body.columns], body.lines[:stop], skipped)
