"""A table on disk, which is read, and written out again with its tracks."""

import dataclasses
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import pandas as pd

from alignnet_io.detections import Columns, Detections, Tracks
from alignnet_io.detections.columns import packed
from alignnet_io.files import compression, outputs
from alignnet_io.files.paths import PathLike
from alignnet_io.files.text import printable
from alignnet_io.tables import reading, text_tables, writing

MAX_TEXT_BYTES = 500_000_000


@dataclasses.dataclass(frozen=True)
class TableFile:
    """A table as it was read, which can write itself out again with its tracks.

    Attributes:
        path: Where it was read: the first of the files or folders.
        table: Its rows.
        text: How it was written, if it is text.
        shape: (time, slots) or (videos, time, slots), if it is an array.
        origin: What its format keeps beside the rows, such as the rest of a SLEAP project.
        notes: What `describe` says: a topic and a remark for each line.
        sources: Every file that was read.
    """

    path: Path
    table: pd.DataFrame
    text: text_tables.TextTable | None = None
    shape: tuple[int, ...] | None = None
    origin: Any = None
    notes: tuple[tuple[str, str], ...] = ()
    sources: tuple[Path, ...] = ()

    @classmethod
    def read(
        cls,
        path: PathLike | Sequence[PathLike],
        *,
        header: Sequence[str] | None = None,
        decimal: str | None = None,
        sheet: str | None = None,
        wide: bool | None = None,
        skip: Sequence[PathLike] = (),
    ) -> Self:
        """Reads any of the formats, which it knows by the content.

        Args:
            path: A file, a folder, or several. Each file is a recording, named in the column
                `file`, unless each holds one frame.
            header: The names of the columns of text that has none, or has others.
            decimal: "." or ",", for numbers that could be read either way.
            sheet: The one sheet of a workbook to read. By default each table is a recording.
            wide: Whether each row holds several animals. By default the columns decide.
        """
        named = [path] if isinstance(path, str | os.PathLike) else path
        if not (paths := [Path(each).expanduser() for each in named]):
            raise ValueError("path must name at least one file or folder.")
        sources = [file for each in paths for file in reading.list_files(each)]
        options = reading.Options(
            header=header, decimal=decimal, sheet=sheet, wide=wide, limit=MAX_TEXT_BYTES
        )
        found = reading.read(sources, options, is_folder=paths[0].is_dir())
        found = found._replace(table=packed.unpack_cells(found.table))
        return cls(paths[0], *found, sources=tuple(sources))

    def describe(self) -> str:
        """A line for each thing about the reading that the user may not expect."""
        notes = list(self.notes)
        if "track_id" in self.table.columns:
            notes.append(("renamed", "the table's own 'track_id', with the prefix 'input_'"))
        return "".join(f"{topic:<13}{printable(note)}\n" for topic, note in notes)

    def require_writable_as(
        self, path: Path, columns: Any, format: str | None = None, *, fill_gaps: bool = False
    ) -> None:
        """Raises an error if the tracks cannot go to `path`, in the format that its name says."""
        columns = getattr(columns, "columns", columns)
        if path.exists() and any(map(path.samefile, (self.path, *self.sources))):
            raise ValueError(f"{path} is the input, which is never overwritten. Choose another.")
        kind = writing.kind_of(path, self.path, self._reading, format)
        try:
            writing.require_writable(kind, self._reading, columns)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from error

    def write(
        self,
        tracks: Any,
        path: PathLike,
        columns: Columns | None = None,
        *,
        format: str | None = None,
        overwrite: bool = False,
    ) -> str:
        """Writes `tracks`, this table with its ids, whole or not at all.

        Text keeps its cells, separator and decimal mark. `.txt` is MOTChallenge's format, unless
        the input was a `.txt` with a header; it counts frames and ids from 1, and has only the
        rows with an id. `.npy` holds an array's ids, and `.h5` is DeepLabCut's format.

        Args:
            tracks: What `Tracker.track` made of `table`: its rows and columns in their order,
                and after them any new ones.
            path: Its suffix chooses the format.
            columns: `Tracker.columns`, if they were not all found by their names.
            format: The layout of a `.csv`: "deeplabcut", "sleap" or "wide".
            overwrite: Whether to replace a file that is not an unchanged output of this product.
        """
        if isinstance(tracks, Tracks):
            tracks, columns = tracks.table, tracks.detections.columns
        path, columns = Path(path).expanduser(), columns or Detections.find(self.table).columns
        self.require_writable_as(path, columns, format)
        kind = writing.kind_of(path, self.path, self._reading, format)
        with outputs.file(path, overwrite=overwrite) as partial:
            writing.write(kind, self._reading, tracks, columns, partial)
        return ""

    @property
    def _reading(self) -> reading.Reading:
        return reading.Reading(self.table, self.text, self.shape, self.origin)


def read_table(path: PathLike | Sequence[PathLike], **options: Any) -> pd.DataFrame:
    """The table in a file, a folder or several, with the `options` of `TableFile.read`."""
    return TableFile.read(path, **options).table


def read_detections(source: Any, **roles: Any) -> Detections:
    """Reads a file, a DataFrame or an array, with the `roles` of `Detections.find`."""
    is_path = isinstance(source, str | os.PathLike)
    return Detections.find(read_table(source) if is_path else source, **roles)


def plain_stem(path: Path) -> str:
    """A file's name without its suffixes: "a" for a.csv.gz."""
    return compression.plain_name(path).stem
