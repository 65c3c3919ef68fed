"""What every reader returns, and the limits that all of them keep."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import pandas as pd

MAX_TEXT_BYTES = 500_000_000
MAX_CELLS = 150_000_000
# A spreadsheet's own limit. A wide table may pass the tracker's, which counts one object's columns.
MAX_WIDTH = 16_384

# A topic of one word, and a remark.
Note = tuple[str, str]


class NoRowsError(ValueError):
    """A table is empty, or has only a header."""


@dataclasses.dataclass(frozen=True, kw_only=True)
class Options:
    """The arguments of `TableFile.read` that say how to read a file."""

    header: Sequence[str] | None = None
    decimal: str | None = None
    sheet: str | None = None
    wide: bool | None = None


class Style(NamedTuple):
    """How a table of text was written."""

    separator: str = ","
    decimal: str = "."
    has_header: bool = True


@dataclasses.dataclass(frozen=True)
class Contents:
    """A table as it was read, with all that it takes to write it out again.

    Attributes:
        table: Its rows, with the roles that its format declares.
        cells: The first columns of `table` as the file had them, where that may differ: in text,
            under its own header, or in the file's own types.
        style: If it was text.
        origin: What its format keeps beside the rows, such as the rest of a SLEAP project.
        notes: What the user may not expect, such as whatever was left out.
        earlier_outputs: The files of a folder that were left out, as they hold tracks.
    """

    table: pd.DataFrame
    cells: pd.DataFrame | None = None
    style: Style | None = None
    origin: Any = None
    notes: tuple[Note, ...] = ()
    earlier_outputs: tuple[Path, ...] = ()

    def noted(self, *notes: Note) -> Self:
        """The same, with more lines for the user."""
        return dataclasses.replace(self, notes=(*self.notes, *notes))


def require_size(rows: int, width: int) -> None:
    """Raises an error if a table of so many rows and columns is too large to read."""
    if width > MAX_WIDTH:
        raise ValueError(f"It has {width:,} columns, and the limit is {MAX_WIDTH:,}. Keep fewer.")
    require_cells(rows * width)


def require_cells(count: int) -> None:
    """Raises an error if so many cells are too many to read."""
    if count > MAX_CELLS:
        raise ValueError(
            f"It has more cells than the limit of {MAX_CELLS:,}. Track it in parts, or keep fewer "
            "columns."
        )


def require_bytes(size: int) -> None:
    """Raises an error if so many bytes of text are too many to read."""
    if size > MAX_TEXT_BYTES:
        raise ValueError(
            f"Its text is past the limit of {MAX_TEXT_BYTES:,} bytes. Track it in parts, or save "
            "it as Parquet."
        )
