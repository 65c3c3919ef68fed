"""A table with a header and a row for each line: CSV, TSV and their like, or a sheet's rows."""

import io
import itertools
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd
import pyarrow as pa

from alignnet_io.detections.columns import declared
from alignnet_io.files import text
from alignnet_io.tables import contents, values
from alignnet_io.tables.contents import Contents, Options, Style
from alignnet_io.tables.formats import deeplabcut, mot, sleap
from alignnet_io.tables.text import bodies, delimited, formulas, headers, kinds, spelling
from alignnet_io.tables.text.delimited import Dialect, Row

_END_OF_FILE = b"\x1a"  # Some instruments still end a file with it.
_MOST_LINES_LISTED = 10


class Grid(NamedTuple):
    """A table's cells as text.

    Attributes:
        head: The file's first rows.
        layout: What stands above the table.
        written: The columns' names as they are written, or MOTChallenge's.
        body: The rows.
    """

    head: list[Row]
    layout: headers.Layout
    written: list[str]
    body: bodies.Body

    @property
    def names(self) -> list[str]:
        """The columns' names, of which none is empty."""
        names = formulas.unguarded(spelling.as_written(self.written)).to_pylist()
        return [name.strip() or f"Unnamed: {place}" for place, name in enumerate(names)]


def read(data: bytes, options: Options) -> Contents:
    """Finds the encoding, the separator, the header, the decimal mark and each column's type."""
    data = _as_utf8(data)
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
    dialect, rows = delimited.read(lines, "\t;|, ")
    if dialect.separator != " ":
        contents.require_cells(sum(bodies.occurrences(data, c) for c in (dialect.separator, "\n")))
    found = grid(rows, dialect, options, data)
    del data, lines, rows
    names, body = found.names, found.body
    columns, decimal = kinds.typed(
        names, body.columns, body.lines, dialect.separator, options.decimal
    )
    table = values.side_by_side(columns, names)
    cells = pa.table(body.columns, found.written).to_pandas(types_mapper=pd.ArrowDtype)
    style = Style(dialect.separator, decimal, has_header=found.layout.names is not None)
    return finished(found, table, cells, style)


def grid(
    rows: Iterator[Row], dialect: Dialect, options: Options, data: bytes | None = None
) -> Grid:
    """The table in `rows`. If they were split from `data`, a regular file is read from that."""
    head = list(itertools.islice(rows, headers.HEAD_ROWS))
    contents.require_size(len(head), max((headers.width(row) for _, row in head), default=0))
    layout = deeplabcut.layout(head) or headers.find(head, dialect.separator, options.header)
    names = layout.names or mot.header_for(head[layout.start])
    body = data and bodies.of_lines(data, head[layout.start][0], names, layout.own, dialect)
    if not body:
        rows = itertools.chain(head[layout.start :], rows)
        body = bodies.of_rows(rows, names, layout.own, dialect.separator)
    return Grid(head, layout, names, body)


def finished(
    found: Grid, table: pd.DataFrame, cells: pd.DataFrame, style: Style | None
) -> Contents:
    """A grid's typed `table`, with its lines' numbers and what its header says of its format."""
    table.index = pd.Index(found.body.lines, name="line")
    result = Contents(table, cells, style)
    if skipped := sorted([*found.layout.skipped, *found.body.skipped]):
        lines = ", ".join(map(str, skipped[:_MOST_LINES_LISTED]))
        more = f" and {len(skipped) - _MOST_LINES_LISTED:,} more" * (
            len(skipped) > _MOST_LINES_LISTED
        )
        result = result.noted(("skipped", f"line {lines}{more}: no row of the table"))
    units = {found.names[i]: unit for i, unit in found.layout.time_units if i < table.shape[1]}
    if units:
        declared.declare(table, time_units=units)
    if found.layout.names is None:
        return mot.of_text(result)
    if deeplabcut.layout(found.head):
        return deeplabcut.of_text(result, found.head)
    return sleap.of_text(result)


def _as_utf8(data: bytes) -> bytes:
    if b"\0" not in (unpadded := data.rstrip(b"\0")):  # A logger may pad its file with zeros.
        data = unpadded
    if not data.isascii() or b"\0" in data:
        data = text.decode(data, "It").encode()
    return data.rstrip(_END_OF_FILE)
