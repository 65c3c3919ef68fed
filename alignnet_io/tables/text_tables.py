"""Finds the header and the rows in delimited text, and keeps every cell as it was written."""

import collections
import re
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from alignnet_io.detections.columns import times
from alignnet_io.detections.columns.frames import is_frame_name
from alignnet_io.files import text
from alignnet_io.tables.formats import mot
from alignnet_io.tables.text import decimals, delimited
from alignnet_io.tables.text.delimited import Row

# A spreadsheet's own limit. A wide table may pass the tracker's, which counts one object's columns.
MAX_WIDTH = 16_384

_END_OF_FILE = "\x1a"  # Some instruments still end a file with it.
_NUMBER = re.compile(r"\s*[-+\N{MINUS SIGN}]?[.,]?\d[\d.,]*([eE][-+]?\d+)?\s*")
# The header is sought below this many rows of settings at most, such as `fps,30,width,640`.
_LONGEST_PREAMBLE = 200
# Spreadsheets and ImageJ put such rows under a table.
_SUMMARIES = {"total", "totals", "sum", "grand total", "mean", "average", "sd", "min", "max"}


class NoRowsError(ValueError):
    """A table is empty, or has only a header."""


class TextTable(NamedTuple):
    """A table of text.

    Attributes:
        table: With numbers where a column holds only those. Its index is the line number.
        cells: The same as it was written, under its own header.
        separator: Between cells.
        decimal: The decimal mark.
        is_mot: Whether it is a MOTChallenge file, which has no header.
        skipped: The lines with text that are no rows, such as a title or units.
    """

    table: pd.DataFrame
    cells: pd.DataFrame
    separator: str
    decimal: str
    is_mot: bool
    skipped: list[int]


def parse(data: bytes) -> TextTable:
    """Finds the encoding, the separator, the header and the decimal mark."""
    return from_rows(*split(data))


def split(data: bytes) -> tuple[str, list[Row]]:
    """The separator of a file, and its rows."""
    if b"\0" not in (unpadded := data.rstrip(b"\0")):  # A logger may pad its file with zeros.
        data = unpadded
    return delimited.split(text.decode(data).rstrip(_END_OF_FILE), "\t;|, ")


def from_rows(
    separator: str,
    rows: list[Row],
    *,
    header: Sequence[str] | None = None,
    decimal: str | None = None,
) -> TextTable:
    """The table in rows of cells. A `header` replaces the file's own, if it has one."""
    if not rows:
        raise NoRowsError("The file is empty.")
    own, start = _find_header(rows)
    if start == len(rows):
        raise NoRowsError(f"The file has a header in line {rows[-1][0]}, but no rows.")
    is_mot = own is None and header is None
    if header is None:
        header = mot.header_for(rows[start:]) if own is None else own[1]
        if separator != "," and own is not None:
            header = _over_its_columns(header, rows[start:])
    elif len(header) != _width((own or rows[start])[1]):
        line, row = own or rows[start]
        raise ValueError(f"--header has {len(header)} names, and line {line} has {_width(row)}.")
    stop = _before_summaries(rows, start)
    titles = [row[0] for row in rows[:start] + rows[stop:] if row is not own]
    names = _told_apart(list(header), [row for row in rows[:start] if own and row[0] < own[0]])
    table = under(names, rows[start:stop], separator, decimal, repeated=own and own[1])
    if is_mot:
        mot.require_boxes(table.table)
    return table._replace(is_mot=is_mot, skipped=sorted(titles + table.skipped))


def under(
    header: list[str],
    rows: list[Row],
    separator: str,
    decimal: str | None,
    repeated: list[str] | None = None,
) -> TextTable:
    """The table of `rows` under a known header, less comments and any `repeated` header."""
    if len(header) > MAX_WIDTH:
        raise ValueError(f"It has {len(header):,} columns, and the limit is {MAX_WIDTH:,}.")
    lines, body, skipped = [], [], []
    for line, row in rows:
        if row == repeated or (row[0].startswith("#") and not _is_row(row, header)):
            skipped.append(line)
            continue
        if len(row) != len(header):
            # Among spaces an empty cell leaves no trace, so nobody knows which one is missing.
            if _filled(row[len(header) :]) or separator == " ":
                cure = f"Put quotes around a cell that holds {separator!r}"
                raise ValueError(
                    f"Line {line} has {len(row)} cells, and the table has {len(header)} columns. "
                    f"{cure if len(row) > len(header) else 'Write nan in an empty cell'}."
                )
            row = (row + [""] * len(header))[: len(header)]
        lines.append(line)
        body.append(row)
    written = pd.DataFrame(body, pd.Index(lines, name="line"), header, dtype=str)
    names = [name.strip() or f"Unnamed: {i}" for i, name in enumerate(header)]
    table, decimal = decimals.with_numbers(written.set_axis(names, axis=1), separator, decimal)
    return TextTable(table, written, separator, decimal, False, skipped)


def names_a_frame(rows: list[Row]) -> bool:
    """Whether rows of cells have a header that names a column of frames, or DeepLabCut's."""
    header, start = _find_header(rows) if rows else (None, 0)
    if header is None or start == len(rows):
        return False
    return any(map(is_frame_name, header[1])) or any(row[0] == "coords" for _, row in rows[:start])


def _find_header(rows: list[Row]) -> tuple[Row | None, int]:
    """The header, if there is one, and the place in `rows` of the first row of the table."""
    first = _past_settings(rows)
    start = next((i for i in range(first, len(rows)) if _is_data(rows[i][1])), len(rows))
    heads = [head for head in rows[first:start] if _filled(head[1]) > 1]
    if start == len(rows):
        # No row has two numbers. Whatever is wrong, the columns will say it best.
        start = rows.index(heads[0]) + 1 if heads else 1
        return rows[start - 1], start
    if not heads:
        return None, start
    header = max(heads, key=lambda head: _header_merit(head[1], rows[start][1]))
    # Lines of units are left out, but not rows whose numbers are merely missing.
    while rows[start - 1][0] > header[0] and any(map(_is_value, rows[start - 1][1])):
        start -= 1
    return header, start


def _over_its_columns(header: list[str], rows: list[Row]) -> list[str]:
    """A header without NumPy's comment sign, or with room for the row numbers that R writes."""
    if header[0] == "#" and len(header) == len(rows[0][1]) + 1:
        return header[1:]
    is_numbered = all(
        len(row) == len(header) + 1 and row[-1] and row[0] == str(n)
        for n, (_, row) in enumerate(rows, 1)
    )
    return ["", *header] if is_numbered else header


def _told_apart(header: list[str], above: list[Row]) -> list[str]:
    """Names that occur twice get the word above them, which in CellProfiler is the object's."""
    counts = collections.Counter(header)
    if not above or len(above[-1][1]) != len(header):
        return header
    pairs = zip(above[-1][1], header, strict=True)
    return [f"{word.strip()}_{name}" if name and counts[name] > 1 else name for word, name in pairs]


def _before_summaries(rows: list[Row], start: int) -> int:
    """The place in `rows` after the last one that is no total or mean of the others."""
    stop, seen = len(rows), set[str]()
    while stop > start + 1:
        first, second, *_ = (*(cell.strip(" :").lower() for cell in rows[stop - 1][1][:2]), "")
        word = second if first.isdecimal() or not first else first
        if word not in _SUMMARIES or word in seen:
            break
        stop, seen = stop - 1, seen | {word}
    if seen <= {"min", "max"}:  # Alone, these are more likely names.
        return len(rows)
    above = (cell.strip().lower() for _, row in rows[start:stop] for cell in row[:2])
    return stop if seen.isdisjoint(above) else len(rows)


def _past_settings(rows: list[Row]) -> int:
    """The place of the first row after those that hold numbers, yet stand above the header."""
    sample = [row for _, row in rows[:_LONGEST_PREAMBLE]]
    data = [i for i, row in enumerate(sample) if _is_data(row)]
    for i in data[1:]:
        above = [j for j in data if j < i]
        heads = [row for row in sample[above[-1] + 1 : i] if _filled(row) >= _filled(sample[i])]
        if any(not any(map(_is_value, row)) and _filled(row) > 1 for row in heads):
            if any(_pattern(sample[j]) == _pattern(sample[i]) for j in above):
                return 0
            return above[-1] + 1
    return 0


def _pattern(row: list[str]) -> list[bool]:
    return [_is_value(cell) for cell in row[: _width(row)]]


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _width(row: list[str]) -> int:
    return max((i + 1 for i, cell in enumerate(row) if cell.strip()), default=0)


def _is_value(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell)) or times.looks_like_time(cell)


def _is_data(row: list[str]) -> bool:
    """Whether a row holds two numbers, and is no header over columns that are named 0, 1, 2..."""
    numbers = [cell.strip() for cell in row if _is_value(cell)]
    counts = numbers == list(map(str, range(len(numbers))))
    return len(numbers) > 1 and not (counts and any(map(is_frame_name, row)))


def _is_row(row: list[str], header: list[str]) -> bool:
    return len(row) >= _width(header) and _is_data(row)


def _header_merit(row: list[str], first: list[str]) -> tuple[bool, bool, int]:
    return _filled(row) >= _filled(first) - 1, any(map(is_frame_name, row)), _filled(row)
