"""Excel's .xlsx workbooks, through openpyxl. Every cell keeps its type."""

import contextlib
import datetime
import decimal
import io
import itertools
import math
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import pyarrow.compute as pc

from alignnet_io.detections.columns import cells, frames
from alignnet_io.tables import contents, values
from alignnet_io.tables.contents import Contents, Note, Options
from alignnet_io.tables.formats import plain
from alignnet_io.tables.text import headers, kinds
from alignnet_io.tables.text.delimited import Dialect, Row

MAX_ROWS, MAX_CHARACTERS = 1_048_575, 32_767
# A workbook's cells are Python objects while it is read, so it may have fewer than other files.
MAX_CELLS = 20_000_000

# The format writes a character that XML cannot hold as in _x000D_, and so too a "_" before an "x".
_CODES = "(?i:00[01][0-9A-F]|005F|FFF[EF])"
_ESCAPED = re.compile(f"_x({_CODES})_")
_TO_ESCAPE = re.compile(rf"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x{_CODES})")
# Text that may be a number: with any mark in a column that tracking needs, or else a decimal comma.
_SPELLED = {True: r"^\s*\S?\d+[^\d.:/e-]\d", False: r"^\s*\S?[\d.]+,(\d\d?|\d{4,})\s*$"}
_FIRST_DAY = datetime.date(1900, 3, 1)


class _TooLargeError(ValueError):
    """A sheet is past `MAX_CELLS`."""


class _Sheet(NamedTuple):
    """For each line that holds anything, its cells; and the columns whose formulas lack values."""

    rows: dict[int, tuple[Any, ...]]
    unsaved: set[int]
    has_formulas: bool

    def as_text(self) -> Iterator[Row]:
        return ((line, list(map(values.text, row))) for line, row in self.rows.items())

    @property
    def names_a_frame(self) -> bool:
        return headers.names_a_frame(list(itertools.islice(self.as_text(), headers.HEAD_ROWS)))


def is_workbook(path: Path) -> bool:
    """Whether a file is a zip archive that holds a workbook."""
    try:
        with zipfile.ZipFile(path) as archive:
            return "xl/workbook.xml" in archive.namelist()
    except zipfile.BadZipFile:
        return False


def read(path: Path, options: Options) -> tuple[dict[str, Contents], list[Note]]:
    """The table in each visible sheet that has frames, or the one named; and what is left out."""
    with zipfile.ZipFile(path) as archive:
        contents.require_bytes(sum(entry.file_size for entry in archive.infolist()))
    sheets, hidden = _sheets(path, options.sheet)
    filled = [title for title, sheet in sheets.items() if sheet.rows] or list(sheets)
    chosen = [title for title in filled if sheets[title].names_a_frame] or filled[:1]
    tables = {}
    for title in chosen:
        try:
            tables[title] = _table(sheets[title], options)
        except ValueError as error:
            raise type(error)(f"Sheet {title!r}: {error}") from error
    others = {
        "no frame column": [title for title in filled if title not in chosen],
        "hidden. --sheet reads one": hidden,
    }
    notes = [
        f"the sheets {cells.listed(titles)}: {why}" for why, titles in others.items() if titles
    ]
    return tables, [("skipped", note) for note in notes]


def require_writable(rows: int, columns: int) -> None:
    """Raises an error unless a sheet of this size can be written."""
    if rows > MAX_ROWS or columns > contents.MAX_WIDTH:
        raise ValueError(
            f"a sheet holds {MAX_ROWS:,} rows of {contents.MAX_WIDTH:,} columns, and the table has "
            f"{rows:,} of {columns:,}. Choose .csv or .parquet."
        )


def write(table: pd.DataFrame, path: Path) -> None:
    """Writes one sheet. Text stays text, and a cell that a spreadsheet would round becomes text."""
    import openpyxl

    require_writable(*table.shape)
    book, image = openpyxl.Workbook(write_only=True), io.BytesIO()
    page = book.create_sheet("tracks")
    with contextlib.closing(page):
        for row in itertools.chain([cells.names(table)], values.rows(table)):
            page.append([_cell(page, value) for value in row])
    book.save(image)
    path.write_bytes(image.getbuffer())


def _sheets(path: Path, wanted: str | None) -> tuple[dict[str, _Sheet], list[str]]:
    """The visible sheets or the `wanted` one, and the titles of hidden ones that were left out."""
    try:
        pages = _pages(path, data_only=False)
        visible = [title for title, page in pages.items() if page.sheet_state == "visible"]
        titles = visible if wanted is None else [title for title in pages if title == wanted]
        sheets = {title: _sheet(path, pages[title]) for title in titles}
    except _TooLargeError:
        raise
    except Exception as error:  # openpyxl passes on whatever its parsers raise.
        raise ValueError(f"The workbook is damaged ({error}). Save it again.") from error
    if not sheets:
        raise ValueError(f"There is no sheet {wanted!r}; the sheets are {cells.listed([*pages])}.")
    return sheets, [title for title in pages if title not in visible and wanted is None]


def _pages(path: Path, *, data_only: bool) -> dict[str, Any]:
    """openpyxl's sheets, which hold either the formulas or their values."""
    import openpyxl  # Slow to import, and most tables never come here.

    image = io.BytesIO(path.read_bytes())
    book = openpyxl.load_workbook(image, read_only=True, data_only=data_only, keep_links=False)
    return {page.title: page for page in book.worksheets}


def _sheet(path: Path, page: Any) -> _Sheet:
    """A page's cells, with the value that was saved for each formula."""
    rows = typed = dict(_rows(page))
    if any(_may_be_formula(value) for row in typed.values() for value in filter(None, row)):
        rows = dict(_rows(_pages(path, data_only=True)[page.title]))
    formulas = [
        (place, saved)
        for line, row in rows.items()
        if row != typed[line]
        for place, (saved, value) in enumerate(zip(row, typed[line], strict=True))
        if saved != value
    ]
    unsaved = {place for place, _ in formulas} - {p for p, saved in formulas if saved is not None}
    filled = {n: row for n, row in rows.items() if any(values.text(v).strip() for v in row)}
    return _Sheet(filled, unsaved, bool(formulas))


def _may_be_formula(value: Any) -> bool:
    """Text may begin as a formula does. A formula over a range of cells has a `ref`."""
    return value.startswith("=") if isinstance(value, str) else hasattr(value, "ref")


def _rows(page: Any) -> Iterator[tuple[int, tuple[Any, ...]]]:
    page.reset_dimensions()  # Some programs store a wrong extent.
    count = 0
    for line, row in enumerate(page.values, 1):
        if (count := count + len(row)) > MAX_CELLS or line > MAX_ROWS + 1:
            raise _TooLargeError(
                f"Sheet {page.title!r} is past the limit of {MAX_CELLS:,} cells. Save it as CSV."
            )
        if row:
            yield line, row


def _unescaped(value: Any) -> Any:
    is_text = isinstance(value, str)
    return _ESCAPED.sub(lambda code: chr(int(code[1], 16)), value) if is_text else value


def _table(sheet: _Sheet, options: Options) -> Contents:
    """A sheet's table. Its header and its rows are found as those of text are."""
    found = plain.grid(sheet.as_text(), Dialect(",", padded=False), options)
    names, rows = found.names, [sheet.rows[line] for line in found.body.lines.tolist()]
    own = [
        values.column([_unescaped(row[place]) if place < len(row) else None for row in rows])
        for place in range(len(names))
    ]
    read = _with_spelled_numbers(own, found, options.decimal)
    tables = values.side_by_side(read, names), values.side_by_side(own, names)
    result = plain.finished(found, *tables, style=None)
    if unsaved := [name for place, name in enumerate(names) if place in sheet.unsaved]:
        fault = "formulas whose values were never saved. Open and save it in a spreadsheet"
        if needed := list(filter(_is_needed, unsaved)):
            raise ValueError(f"Column {needed[0]!r} holds {fault}.")
        return result.noted(("empty", f"{cells.listed(unsaved)}: {fault}"))
    return result.noted(("formulas", "their values are read")) if sheet.has_formulas else result


def _is_needed(name: str) -> bool:
    return kinds.is_measure(name) or frames.is_frame_name(name)


def _with_spelled_numbers(
    own: list[pd.Series], found: plain.Grid, decimal: str | None
) -> list[pd.Series]:
    """The columns, with numbers for text that only a reader of text understands, such as "1,5"."""
    text = found.body.columns
    places = [
        place
        for place, (name, column) in enumerate(zip(found.names, own, strict=True))
        if column.dtype.kind == "O"
        and pc.any(pc.match_substring_regex(text[place], _SPELLED[_is_needed(name)])).as_py()
    ]
    names, spelled = [found.names[p] for p in places], [text[p] for p in places]
    typed, _ = kinds.typed(names, spelled, found.body.lines, ",", decimal)
    numbers = {
        p: column for p, column in zip(places, typed, strict=True) if column.dtype.kind != "O"
    }
    return [numbers.get(place, column) for place, column in enumerate(own)]


def _cell(page: Any, value: Any) -> Any:
    """What openpyxl writes as this very value."""
    from openpyxl.cell import WriteOnlyCell

    if value is None or isinstance(value, bool) or _is_plain_time(value):
        return value
    # Given a float, openpyxl would drop its last digit. Given text, it would look for a formula.
    text = _TO_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", values.text(value))
    if len(text) > MAX_CHARACTERS:
        raise ValueError(
            f"The cell {text[:20]!r}... has {len(text):,} characters, and a spreadsheet holds "
            f"{MAX_CHARACTERS:,}. Choose .csv or .parquet."
        )
    cell = WriteOnlyCell(page, text)
    cell.data_type = "n" if _is_plain_number(value) else "s"
    return cell if text else None


def _is_plain_number(value: Any) -> bool:
    """Whether a spreadsheet holds this number exactly. It would round a time in nanoseconds."""
    if isinstance(value, decimal.Decimal):
        return value == decimal.Decimal(f"{value:.15g}")
    if isinstance(value, float):
        return math.isfinite(value)
    return isinstance(value, int) and abs(value) < cells.LARGEST


def _is_plain_time(value: Any) -> bool:
    """Whether a spreadsheet holds this time exactly: in no zone, to a millisecond, since 1900."""
    if isinstance(value, datetime.timedelta):
        return not value % datetime.timedelta(milliseconds=1)
    if not isinstance(value, datetime.date | datetime.time) or getattr(value, "tzinfo", None):
        return False
    if getattr(value, "microsecond", 0) % 1000 or getattr(value, "nanosecond", 0):
        return False
    return isinstance(value, datetime.time) or value.toordinal() >= _FIRST_DAY.toordinal()
