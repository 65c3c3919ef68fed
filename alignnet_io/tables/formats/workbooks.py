"""Excel's .xlsx workbooks, through openpyxl."""

import datetime
import re
import zipfile
from pathlib import Path

import pandas as pd

from alignnet_io.detections.columns import cells
from alignnet_io.files.text import printable
from alignnet_io.tables.formats import compression
from alignnet_io.tables.text.delimited import Row

MAX_ROWS, MAX_COLUMNS = 1_048_575, 16_384

_THREE_DECIMALS = re.compile(r"-?\d+\.\d{3}")
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def is_workbook(path: Path) -> bool:
    """Whether a file is a zip archive that holds a workbook."""
    try:
        with zipfile.ZipFile(path) as archive:
            return "xl/workbook.xml" in archive.namelist()
    except zipfile.BadZipFile:
        return False


def read(path: Path, sheet: str | None, limit: int) -> dict[str, list[Row]]:
    """The rows of each visible sheet, or of the one named, as text. A formula gives its value."""
    import openpyxl  # Slow to import, and most tables never come here.

    with zipfile.ZipFile(path) as archive:
        compression.require_size(sum(entry.file_size for entry in archive.infolist()), limit)
    with path.open("rb") as stream:
        try:
            pages = openpyxl.load_workbook(stream, read_only=True, data_only=True).worksheets
            sheets = {}
            for page in pages:
                if page.title == sheet or (sheet is None and page.sheet_state == "visible"):
                    page.reset_dimensions()  # Some programs store a wrong extent.
                    rows = enumerate((list(map(_text, row)) for row in page.values), 1)
                    sheets[page.title] = [(n, row) for n, row in rows if "".join(row).strip()]
        except Exception as error:  # openpyxl passes on whatever its parsers raise.
            raise ValueError(f"The workbook is damaged ({error}). Save it again.") from error
    if not sheets:
        titles = cells.listed([page.title for page in pages])
        raise ValueError(f"There is no sheet {sheet!r}; the sheets are {titles}.")
    return sheets


def require_writable(rows: int, columns: int) -> None:
    """Raises an error unless a sheet of this size can be written."""
    if rows > MAX_ROWS or columns > MAX_COLUMNS:
        raise ValueError(
            f"a sheet holds {MAX_ROWS:,} rows of {MAX_COLUMNS:,} columns, and the table has "
            f"{rows:,} of {columns:,}. Choose .csv or .parquet."
        )


def write(table: pd.DataFrame, path: Path) -> None:
    """Writes one sheet. Text stays text, even if it begins as a formula does."""
    import openpyxl

    require_writable(*table.shape)
    book = openpyxl.Workbook(write_only=True)
    page = book.create_sheet("tracks")

    def cell(value: object) -> object:
        if pd.isna(value) is True or value == "":
            return None
        is_naive = isinstance(value, datetime.datetime) and value.tzinfo is None
        # A spreadsheet would round a longer whole number, such as a time in nanoseconds.
        if is_naive or (isinstance(value, int | float) and abs(value) < cells.LARGEST):
            return value
        text = _NOT_XML.sub(lambda found: printable(found[0]), str(value))
        written = openpyxl.cell.WriteOnlyCell(page, text)
        written.data_type = "s"
        return written

    page.append([cell(name) for name in cells.names(table)])
    for row in table.itertuples(index=False):
        page.append([cell(value) for value in row])
    book.save(path)


def _text(value: object) -> str:
    text = "" if value is None else str(value)
    # With a fourth decimal, nobody can take a true number's point for a thousands separator.
    return text + "0" if isinstance(value, float) and _THREE_DECIMALS.fullmatch(text) else text
