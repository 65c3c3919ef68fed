"""Streams a user's own questions from delimited text, as a spreadsheet saves it."""

import itertools
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TextIO

from alignnet_io.files import compression
from alignnet_io.files.text import printable
from alignnet_io.scenes import limits, records
from alignnet_io.scenes.formats import question_records
from alignnet_io.scenes.questions import Question
from alignnet_io.tables.text import delimited
from alignnet_io.tables.text.delimited import Row

# A workbook is listed so that it gets the message that says how to save it.
_SUFFIXES = (".csv", ".tsv", ".txt", ".tab", ".xlsx", ".ods")
_LAST_HEADER_ROW = 20
_FIRST_ROWS = 1000  # These are checked at once, and show how ids are written.
_CHUNK_BYTES = 2**22
_FRACTION = re.compile(r"\d+\.\d*[1-9]\d*")


def is_table(path: Path) -> bool:
    """Whether a file's name is that of a table."""
    return compression.plain_name(path).suffix.lower() in _SUFFIXES


def read(path: Path, scene_key: str = "") -> Iterator[Question]:
    """The rows under the header, before which titles may come. An id defaults to the place."""
    _check_length(path)
    questions = _questions(path, scene_key)
    return itertools.chain(list(itertools.islice(questions, _FIRST_ROWS)), questions)


def _check_length(path: Path) -> None:
    lines = 0
    with compression.open_bytes(path, limit=limits.TABLE_BYTES) as stream:
        while chunk := stream.read(_CHUNK_BYTES):
            lines += chunk.count(b"\n") or chunk.count(b"\r")
            if lines > limits.TABLE_LINES:
                raise ValueError(
                    f"{path} is past the limit of {limits.TABLE_LINES:,} lines. Split it."
                )


def _questions(path: Path, scene_key: str) -> Iterator[Question]:
    reader = question_records.Reader(path, scene_key)
    with (
        compression.open_text(path, limit=limits.TABLE_BYTES) as stream,
        records.located(str(path)),
    ):
        _, rows = delimited.stream(_lines(stream))
        first = list(itertools.islice(rows, _FIRST_ROWS))
        start = _header_place(first)
        if titles := [line for line, _ in first[:start]]:
            message = f"{path}: the lines above the header are ignored: {titles}."
            warnings.warn(printable(message), stacklevel=1)
        header, first = first[start][1], first[start + 1 :]
        names = _column_names(header)
        whole = _columns_of_whole_ids(names, first, scene_key)
        body = (row for row in itertools.chain(first, rows) if row[1] != header)
        for place, (line, cells) in enumerate(body):
            with records.located(f"line {line}"):
                question = reader.parse(str(place), _record(names, cells, whole))
            yield question


def _lines(stream: TextIO) -> Iterator[str]:
    for number in itertools.count(1):
        if not (line := stream.readline(limits.LINE_CHARACTERS + 1)):
            return
        if len(line) > limits.LINE_CHARACTERS:
            raise ValueError(
                f"line {number} is past the limit of {limits.LINE_CHARACTERS:,} characters."
            )
        yield line


def _header_place(rows: Sequence[Row]) -> int:
    """Which row names the most fields. A title such as "Questions" names fewer than the header."""
    counts = [question_records.count_fields(cells) for _, cells in rows[:_LAST_HEADER_ROW]]
    place = counts.index(max(counts)) if counts else None
    if place is None or "question" not in question_records.field_keys(rows[place][1]):
        raise ValueError('no column is named "question". Add a header: scene_id,question,answer.')
    return place


def _column_names(header: Sequence[str]) -> list[str]:
    """The names up to the last that is filled. A column without one goes by its number."""
    width = max(place for place, cell in enumerate(header) if cell.strip()) + 1
    return [cell.strip() or f"column {number}" for number, cell in enumerate(header[:width], 1)]


def _columns_of_whole_ids(names: Sequence[str], rows: Sequence[Row], scene_key: str) -> list[str]:
    """The columns of ids in which 7.0 stands for 7, since no id such as 7.1 stands beside it."""
    keys = question_records.field_keys(names, scene_key)
    places = [names.index(keys[field]) for field in ("id", "scene_id") if field in keys]
    return [
        names[i]
        for i in places
        if not any(_FRACTION.fullmatch(cells[i].strip()) for _, cells in rows if len(cells) > i)
    ]


def _record(names: Sequence[str], cells: Sequence[str], whole: Iterable[str]) -> dict[str, str]:
    """A row's cells by name. The row may end early."""
    if "".join(cells[len(names) :]).strip():
        raise ValueError(
            "it has more cells than the header. Put a question that holds the separator in quotes."
        )
    record = dict.fromkeys(names, "") | dict(zip(names, map(str.strip, cells), strict=False))
    for name in whole:
        record[name] = question_records.POINT_ZERO.sub(r"\1", record[name])
    return record
