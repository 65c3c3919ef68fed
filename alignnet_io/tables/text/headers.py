"""Finds the header in the first rows of a table, below any title or settings."""

import collections
import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

from alignnet_io.detections.columns import times
from alignnet_io.detections.columns.frames import is_frame_name
from alignnet_io.tables.contents import NoRowsError
from alignnet_io.tables.text.delimited import Row

# The header is sought in this many rows, some of which may be settings such as `fps,30`.
HEAD_ROWS = 250

_NUMBER = re.compile(r"\s*[-+\N{MINUS SIGN}]?[.,]?\d[\d.,]*([eE][-+]?\d+)?\s*")
# So many of a row's numbers are enough to tell what kind of row it is.
_TELLING_NUMBERS = 16


class Layout(NamedTuple):
    """What stands above a table's rows.

    Attributes:
        names: The columns' names as they are written, or None if there is no header.
        start: The place in the head of the table's first row.
        own: The file's own header, which may be repeated further down.
        skipped: The lines that hold anything else, such as a title or units.
        time_units: For each column that a row of units gives a unit of time, the seconds in it.
    """

    names: list[str] | None
    start: int
    own: list[str] | None = None
    skipped: Sequence[int] = ()
    time_units: Sequence[tuple[int, float]] = ()


def find(head: list[Row], separator: str, given: Sequence[str] | None = None) -> Layout:
    """The layout of a table that begins with these rows. A `given` header replaces its own."""
    if not head:
        raise NoRowsError("The file is empty.")
    own, start = _find_header(head)
    if start == len(head):
        raise NoRowsError(f"The file has a header in line {head[-1][0]}, but no rows.")
    skipped = [row[0] for row in head[:start] if row is not own]
    line, first = own or head[start]
    if given is not None and len(given) != width(first):
        raise ValueError(f"--header has {len(given)} names, and line {line} has {width(first)}.")
    if own is None:
        return Layout(None if given is None else list(given), start, skipped=skipped)
    place = head.index(own)
    if given is None:
        given = first if separator == "," else _over_its_columns(first, head[start:])
    names = _told_apart(list(given), head[:place])
    return Layout(names, start, first, skipped, _time_units(head[place + 1 : start]))


def names_a_frame(head: list[Row]) -> bool:
    """Whether rows of cells have a header that names a column of frames, or DeepLabCut's."""
    header, start = _find_header(head) if head else (None, 0)
    if header is None or start == len(head):
        return False
    return any(map(is_frame_name, header[1])) or any(row[0] == "coords" for _, row in head[:start])


def is_data(row: list[str]) -> bool:
    """Whether a row holds two numbers, and is no header over columns that are named 0, 1, 2..."""
    numbers = [cell.strip() for cell in itertools.islice(filter(_is_value, row), _TELLING_NUMBERS)]
    counts = numbers == list(map(str, range(len(numbers))))
    return len(numbers) > 1 and not (counts and any(map(is_frame_name, row)))


def width(row: list[str]) -> int:
    """The number of cells, up to the last that holds anything."""
    return next((len(row) - i for i, cell in enumerate(reversed(row)) if cell.strip()), 0)


def _find_header(rows: list[Row]) -> tuple[Row | None, int]:
    """The header, if there is one, and the place in `rows` of the first row of the table."""
    first = _past_settings([row for _, row in rows])
    start = next((i for i in range(first, len(rows)) if is_data(rows[i][1])), len(rows))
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


def _past_settings(rows: list[list[str]]) -> int:
    """The place of the first row after those that hold numbers, yet stand above the header."""
    data = [i for i, row in enumerate(rows) if is_data(row)]
    for count, (before, i) in enumerate(itertools.pairwise(data), 1):
        heads = [row for row in rows[before + 1 : i] if _filled(row) >= _filled(rows[i])]
        if any(not any(map(_is_value, row)) and _filled(row) > 1 for row in heads):
            is_alike = any(_pattern(rows[j]) == _pattern(rows[i]) for j in data[:count])
            return 0 if is_alike else before + 1
    return 0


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


def _time_units(rows: list[Row]) -> list[tuple[int, float]]:
    """The place and the seconds of each unit of time, in the rows under a header."""
    units = ((place, times.unit_of(cell)) for _, row in rows for place, cell in enumerate(row))
    return [(place, unit) for place, unit in units if unit]


def _pattern(row: list[str]) -> list[bool]:
    return [_is_value(cell) for cell in row[: width(row)]]


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _is_value(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell)) or times.looks_like_time(cell)


def _header_merit(row: list[str], first: list[str]) -> tuple[bool, bool, int]:
    return _filled(row) >= _filled(first) - 1, any(map(is_frame_name, row)), _filled(row)
