"""Reads tables with a row for each word, such as `red,color` or GQA's `red;78931;color;S:pink`."""

import re
import unicodedata
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from alignnet_io.files import compression
from alignnet_io.files.text import printable
from alignnet_io.scenes import limits, records
from alignnet_io.tables.text import delimited
from alignnet_io.tables.text.delimited import Row

# What a header may call each column, in the singular, the surest first.
_WORD_HEADERS = ("value", "word", "attribute", "attribute name", "name", "label", "term", "object")
_TYPE_HEADERS = ("type", "attribute type", "category", "group", "kind", "class", "property")
_FREQUENCY_HEADERS = ("frequency", "freq", "count")
_TITLE_ROWS = 5  # The most that may stand above a header.
_COMMENT = re.compile(r"(?m)^[ \t]*#(?![,;|\t]).*")
_ROW_NUMBER = re.compile(r"(\d+(\.0*)?)?")
FREQUENCY = re.compile(r"[\d.,' ]+([eE][-+]?\d+)?")


class Entry(NamedTuple):
    """A row: its line, its word in lower case, its frequency or "", and the cells after those."""

    line: int
    word: str
    frequency: str
    fields: list[str]


class Header(NamedTuple):
    """A header's place among the rows, its cells, and the places of the columns that it names."""

    place: int
    cells: list[str]
    word: int
    kind: int
    frequency: int | None

    def body(self, rows: Sequence[Row]) -> list[Row]:
        """The rows below it, without its repeats, and padded to its width."""
        width = len(self.cells)
        below = rows[self.place + 1 :]
        return [(line, row + [""] * (width - len(row))) for line, row in below if row != self.cells]

    def entry(self, line: int, row: Sequence[str]) -> Entry:
        """The entry in a row of `body`."""
        others = (self.word, self.frequency)
        fields = [cell for i, cell in enumerate(row) if i >= self.kind and i not in others]
        frequency = "" if self.frequency is None else row[self.frequency]
        return Entry(line, row[self.word].lower(), frequency, fields)


def read(path: Path) -> list[Entry]:
    """The rows below any title and header."""
    rows = split(read_text(path), path)
    if header := find_header(rows):
        return [header.entry(*row) for row in header.body(rows)]
    return by_position(rows)


def read_text(path: Path) -> str:
    """A table's text, with each letter in its usual code."""
    return unicodedata.normalize("NFKC", compression.read_text(path, limit=limits.ONTOLOGY_BYTES))


def split(content: str, path: Path) -> list[Row]:
    """The tidied rows, without comments, titles, empty first columns or a column of row numbers."""
    with records.located(str(path)):
        _, found = delimited.split(_COMMENT.sub("", re.sub(r"\r\n?", "\n", content)))
    rows = [(line, [" ".join(cell.split()) for cell in row]) for line, row in found]
    rows = [(line, row) for line, row in rows if not row[0].startswith("#") or row[0] == "#"]
    start = next((i for i, (_, row) in enumerate(rows) if sum(map(bool, row)) > 1), len(rows))
    if 0 < start < len(rows):
        warn_left_out(path, "what stands above the table", [line for line, _ in rows[:start]])
    return _without_row_numbers(_without_margin(rows[start:]))


def find_header(rows: Sequence[Row]) -> Header | None:
    """The first row that names a column of words and one of types, if one is near the top."""
    for place, (_, cells) in enumerate(rows[: _TITLE_ROWS + 1]):
        if any(map(FREQUENCY.fullmatch, cells)):
            break
        names = list(map(singular, cells))
        word = _column(names, _WORD_HEADERS)
        # Beside "value", the column "attribute" holds "color".
        kind = _column(names, (*_TYPE_HEADERS, "attribute"))
        if word is not None and kind is not None and kind != word:
            return Header(place, cells, word, kind, _column(names, _FREQUENCY_HEADERS))
    return None


def by_position(rows: Sequence[Row]) -> list[Entry]:
    """The entries of rows that hold a word, perhaps its frequency, and then the other fields."""
    entries: list[Entry] = []
    for line, row in rows:
        word, *fields = row[_indent(row) :]
        if slip := re.fullmatch(r"(.+)[,;](\d+)", word):  # GQA's own file has "nylon,51;material".
            word, fields = slip[1], [slip[2], *fields]
        frequency = fields.pop(0) if fields and FREQUENCY.fullmatch(fields[0]) else ""
        is_header = not entries and not frequency and singular(word) in _WORD_HEADERS
        if not is_header:
            entries.append(Entry(line, word.lower(), frequency, fields))
    return entries


def singular(cell: str) -> str:
    """A header's cell as it is compared: "Attribute_Types" is "attribute type"."""
    return re.sub("s$", "", re.sub("ies$", "y", cell.lower().replace("_", " ")))


def warn_left_out(path: Path, what: str, lines: Sequence[int]) -> None:
    """Tells the user of what is not read in some lines, if there are any."""
    if lines:
        more = f" and {len(lines) - 1:,} more" if len(lines) > 1 else ""
        warnings.warn(printable(f"{path}, line {lines[0]}{more}: {what} is ignored."), stacklevel=1)


def _column(names: list[str], choices: Sequence[str]) -> int | None:
    return next((names.index(name) for name in choices if name in names), None)


def _indent(row: Sequence[str]) -> int:
    return next((i for i, cell in enumerate(row) if cell), len(row))


def _without_margin(rows: list[Row]) -> list[Row]:
    margin = min((_indent(row) for _, row in rows), default=0)
    return [(line, row[margin:]) for line, row in rows]


def _without_row_numbers(rows: list[Row]) -> list[Row]:
    """Drops a first column of numbers, under any header, if two columns are left."""
    firsts = [row[0] for _, row in (rows[1:] or rows)]
    if any(firsts) and all(map(_ROW_NUMBER.fullmatch, firsts)) and any(len(r) > 2 for _, r in rows):
        return [(line, row[1:]) for line, row in rows if any(row[1:])]
    return rows
