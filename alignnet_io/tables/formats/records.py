"""Detections as JSON: a list of records, JSON Lines, or COCO's document with its annotations."""

import itertools
import json
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import pandas as pd

from alignnet_io.detections import Tracks
from alignnet_io.detections.columns import cells
from alignnet_io.detections.tracks import spare_name
from alignnet_io.files import compression
from alignnet_io.files.json_files import Cursor, JsonFile
from alignnet_io.tables import contents, values
from alignnet_io.tables.contents import Contents, NoRowsError, Note
from alignnet_io.tables.formats import coco
from alignnet_io.tables.formats.coco import Record

MAX_DEPTH = 8
# Until a column is whole, its cells are Python objects, so there may be fewer than in other files.
MAX_CELLS = 50_000_000

_RECORDS = "annotations"
# Outlines stay in the records, and are no columns.
_OUTLINES = ("segmentation", "segments")


class Document(NamedTuple):
    """A JSON file, which is read again to be written, and what its table does not hold.

    Attributes:
        file: The file.
        is_coco: Whether its records are under "annotations".
        images: What `coco.frames` gives.
        others: The fields and the parts of the document that are no columns.
    """

    file: JsonFile
    is_coco: bool
    images: pd.DataFrame
    others: list[str]

    def records(self) -> Iterator[Record]:
        """Each record, as the file has it."""
        return self.file.records_under(_RECORDS) if self.is_coco else self.file.records()


def starts_as_json(head: bytes) -> bool:
    """Whether a file begins with a record, or with a list of them."""
    start = b"".join(head[:200].removeprefix(b"\xef\xbb\xbf").split())
    return start.startswith((b'[{"', b'{"'))


def read(path: Path) -> Contents:
    """A row for each record, with a column for each value in its lists and mappings."""
    file, others = JsonFile(path, limit=contents.MAX_TEXT_BYTES), set[str]()
    with file.cursor() as cursor:
        if not cursor.peek():
            raise NoRowsError("The file is empty.")
        table, images = _annotations(cursor, others) if cursor.peek() == "{" else (None, [])
    is_coco = table is not None
    if table is None:
        others, images = set(), []
        table = _table(file.records(), others)
    frames = coco.frames(images)
    if coco.IMAGE in table:
        table = coco.with_roles(table, frames)
    return Contents(table, origin=Document(file, is_coco, frames, sorted(others)))


def write(table: pd.DataFrame, path: Path) -> None:
    """Writes any table, with a record for each row."""
    with compression.create(path) as stream:
        _write_records(_records(table), stream, _is_lines(path))


def write_document(document: Document, tracks: Tracks, count: int, path: Path) -> list[Note]:
    """Writes the document again, with the tracker's fields, and records for rows after `count`."""
    filled = _filled(document, tracks, count) if len(tracks) > count else []
    added = _records(tracks.table.iloc[:, tracks.detections.table.shape[1] :])
    pairs = zip(itertools.chain(document.records(), filled), added, strict=True)
    tracked = (_with_fields(record, fields) for record, fields in pairs if record is not None)
    with compression.create(path) as stream:
        if document.is_coco and not _is_lines(path):
            _write_around(tracked, document.file, stream)
        else:
            _write_records(tracked, stream, _is_lines(path))
    remark = f'{filled.count(None):,} filled rows, whose frames are not among the "images"'
    return [("left out", remark)] * (None in filled)


def _annotations(cursor: Cursor, others: set[str]) -> tuple[pd.DataFrame | None, list[Any]]:
    """The table in COCO's document, if this object is one, and its images."""
    table, images = None, []
    for key in cursor.keys():  # noqa: SIM118
        if key == _RECORDS and cursor.peek() == "[":
            table = _table(cursor.items(), others)
            continue
        others.add(key)
        if key == "images" and cursor.peek() == "[":
            images = list(cursor.items())
        else:
            cursor.skip()
    if table is not None:
        cursor.require_end()
    return table, images


def _table(records: Iterable[Any], others: set[str]) -> pd.DataFrame:
    """The records' values. The names of fields that give no column are added to `others`."""
    columns: dict[str, list[Any]] = {}
    count = 0
    for count, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise ValueError(
                'Expected a list of records such as {"image_id": 1, "bbox": [...]}, or an object '
                'with such a list under "annotations".'
            )
        others.update(record.keys() & _OUTLINES)
        for name, value in _row(record, count - 1).items():
            column = columns.setdefault(name, [])
            if len(column) < count - 1:
                column += [None] * (count - 1 - len(column))
            column.append(value)
        if len(columns) > contents.MAX_WIDTH or count * len(columns) > MAX_CELLS:
            raise ValueError(
                f"It is past the limit of {contents.MAX_WIDTH:,} fields or {MAX_CELLS:,} cells. "
                "Track it in parts, or keep fewer fields."
            )
    for column in columns.values():
        column += [None] * (count - len(column))
    return pd.DataFrame({name: values.column(columns.pop(name)) for name in list(columns)})


def _row(record: Record, number: int) -> Record:
    row: Record = {}
    for key, value in record.items():
        if not isinstance(value, list | dict):
            row[key] = value
        elif key not in _OUTLINES:
            known = None
            if isinstance(value, list) and {list, dict}.isdisjoint(map(type, value)):
                known = coco.fields(key, value, number) if coco.IMAGE in record else None
            row.update(_leaves(key, value, 1) if known is None else known)
    return row


def _leaves(name: str, value: Any, depth: int) -> Iterator[tuple[str, Any]]:
    if depth > MAX_DEPTH:
        raise ValueError(f"It is nested deeper than the limit of {MAX_DEPTH}.")
    if isinstance(value, dict):
        for key, part in value.items():
            yield from _leaves(f"{name}.{key}", part, depth + 1)
    elif isinstance(value, list):
        for place, part in enumerate(value):
            yield from _leaves(f"{name}_{place}", part, depth + 1)
    else:
        yield name, value


def _records(table: pd.DataFrame) -> Iterator[Record]:
    """Each row. JSON has no infinity, so that is text."""
    names = cells.names(table)
    for row in values.rows(table):
        finite = (str(v) if isinstance(v, float) and math.isinf(v) else v for v in row)
        yield dict(zip(names, finite, strict=True))


def _filled(document: Document, tracks: Tracks, count: int) -> list[Record | None]:
    """The record of each row after the first `count`, or None if its frame has no image."""
    sources, last_id = _sightings_before(tracks, count), 0
    models = dict.fromkeys(sources, Record())
    for place, record in enumerate(document.records()):
        if place in models:
            models[place] = {key: value for key, value in record.items() if key not in _OUTLINES}
        if isinstance(record.get("id"), int):
            last_id = max(last_id, record["id"])
    rows = tracks.detections.table.iloc[count:]
    if coco.IMAGE not in rows:
        pairs = zip(map(models.__getitem__, sources), _records(rows), strict=True)
        return [_like(model, row, iter(_row(model, 0))) for model, row in pairs]
    rows = rows.assign(**{coco.IMAGE: coco.image_ids(rows, document.images)})
    if "id" in rows and rows["id"].dtype.kind == "i":
        rows = rows.assign(id=last_id + 1 + np.arange(len(rows)))
    return [
        None if row[coco.IMAGE] is None else coco.filled(models[source], row, float(chance))
        for source, row, chance in zip(
            sources, _records(rows), tracks.confidence[count:], strict=True
        )
    ]


def _sightings_before(tracks: Tracks, count: int) -> list[int]:
    """For each row after the first `count`, the latest of those that is of its track."""
    order = np.lexsort([tracks.detections.frames, tracks.ids])
    latest = np.maximum.accumulate(np.where(order < count, np.arange(len(order)), 0))
    sources = np.empty_like(order)
    sources[order] = order[latest]
    return list(sources[count:].tolist())


def _like(model: Any, row: Record, names: Iterator[str]) -> Any:
    """The values of `row` under the next `names`, nested as those of `model` are."""
    if isinstance(model, dict):
        return {key: _like(part, row, names) for key, part in model.items()}
    if isinstance(model, list):
        return [_like(part, row, names) for part in model]
    return row[next(names)]


def _with_fields(record: Record, fields: Record) -> Record:
    kept = {spare_name(key, record) if key in fields else key: v for key, v in record.items()}
    return kept | fields


def _write_around(records: Iterable[Record], file: JsonFile, stream: IO[bytes]) -> None:
    """Writes COCO's document in `file`, with these `records` for its annotations."""
    with file.cursor() as cursor:
        for place, key in enumerate(cursor.keys()):
            stream.write(f"{', ' if place else '{'}{json.dumps(key)}: ".encode())
            if key == _RECORDS:
                cursor.skip()
                _write_records(records, stream, as_lines=False)
            elif cursor.peek() == "[":
                _write_records(cursor.items(), stream, as_lines=False)
            else:
                stream.write(json.dumps(cursor.value()).encode())
    stream.write(b"}")


def _is_lines(path: Path) -> bool:
    return compression.plain_name(path).suffix.lower() == ".jsonl"


def _write_records(records: Iterable[Record], stream: IO[bytes], as_lines: bool) -> None:
    start, between, end = (b"", b"\n", b"\n") if as_lines else (b"[", b",\n", b"]")
    stream.write(start)
    for place, record in enumerate(records):
        stream.write(between * bool(place) + json.dumps(record, default=values.for_json).encode())
    stream.write(end)
