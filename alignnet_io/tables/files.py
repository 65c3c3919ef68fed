"""A table on disk, which is read, and written out again with its tracks."""

import dataclasses
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Self

import pandas as pd

from alignnet_io.detections import Columns, Detections, Tracks
from alignnet_io.detections.arrays import Table
from alignnet_io.detections.tracks import ID
from alignnet_io.files import outputs
from alignnet_io.files.paths import PathLike, local
from alignnet_io.files.text import printable
from alignnet_io.tables import reading, sources, writing
from alignnet_io.tables.contents import Contents, Note, Options
from alignnet_io.tables.formats.footage import Footage


@dataclasses.dataclass(frozen=True)
class TableFile:
    """A table as it was read, which can write itself out again with its tracks.

    Attributes:
        path: Where it was read: the first of the files or folders.
        sources: Every file that was read.
        contents: What they held.
    """

    path: Path
    sources: tuple[Path, ...]
    contents: Contents

    @classmethod
    def read(
        cls,
        path: PathLike | Sequence[PathLike],
        *,
        header: Sequence[str] | None = None,
        decimal: str | None = None,
        sheet: str | None = None,
        wide: bool | None = None,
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
        if not (paths := list(map(local, named))):
            raise ValueError("path must name at least one file or folder.")
        files, notes = sources.gather(paths)
        options = Options(header=header, decimal=decimal, sheet=sheet, wide=wide)
        found = reading.read(files, options, is_folder=paths[0].is_dir()).noted(*notes)
        used = tuple(file for file in files if file not in found.earlier_outputs)
        return cls(paths[0], used, found)

    @property
    def table(self) -> pd.DataFrame:
        """The rows. The roles that the format declares go with them, in their `attrs`."""
        return self.contents.table

    def describe(self, *, is_tracked_anew: bool = True) -> str:
        """A line for each thing about the reading that the user may not expect."""
        renamed = ("renamed", f"the table's own {ID!r}, with the prefix 'input_'")
        is_renamed = is_tracked_anew and ID in self.table.columns
        return _lines([*self.contents.notes, *[renamed] * is_renamed])

    def require_writable_as(
        self,
        path: Path,
        detections: Detections,
        format: str | None = None,
        *,
        fill_gaps: bool = False,
        first_frame: int | None = None,
        image_size: Sequence[float | str] | None = None,
    ) -> None:
        """Raises the error that `write` would for these detections' tracks, before any is found."""
        if path.exists() and any(map(path.samefile, (self.path, *self.sources))):
            raise ValueError(f"{path} is the input, which is never overwritten. Choose another.")
        kind = writing.kind_of(path, self.path, self.contents, format)
        video = Footage(first_frame, image_size)
        try:
            writing.require_writable(kind, self.contents, detections, video, has_new_rows=fill_gaps)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from error

    def write(
        self,
        tracks: Tracks | pd.DataFrame,
        path: PathLike,
        columns: Columns | None = None,
        *,
        format: str | None = None,
        overwrite: bool = False,
        first_frame: int | None = None,
        image_size: Sequence[float | str] | None = None,
    ) -> str:
        """Writes `tracks`, this table with its ids, whole or not at all.

        Every cell keeps its value and its type, and text its separator and decimal mark. `.txt` is
        MOTChallenge's format, unless the input was a `.txt` with a header. `.npy` holds an array's
        ids, and `.h5` is DeepLabCut's format.

        Args:
            tracks: What a tracker made of `table`.
            path: Its suffix chooses the format.
            columns: For a DataFrame: `Tracker.columns`, if they were not all found by their names.
            format: The layout of a `.csv`: "deeplabcut", "sleap" or "wide".
            overwrite: Whether to replace a file.
            first_frame: For the formats of MOTChallenge, DeepLabCut and SLEAP: the number that the
                table gives a video's first frame. By default that of its own format, or 0.
            image_size: For those formats: the width and height in pixels, if the table has shares.

        Returns:
            A line for each thing that the format had no room for, or numbers in its own way.
        """
        path, tracks = local(path), Tracks.of(tracks, columns)
        self.require_writable_as(
            path,
            tracks.detections,
            format,
            fill_gaps=len(tracks) > len(self.table),
            first_frame=first_frame,
            image_size=image_size,
        )
        kind = writing.kind_of(path, self.path, self.contents, format)
        with outputs.file(path, overwrite=overwrite) as partial:
            video = Footage(first_frame, image_size)
            return _lines(writing.write(kind, self.contents, tracks, video, partial))


def read_table(path: PathLike | Sequence[PathLike], **options: Any) -> pd.DataFrame:
    """The table in a file, a folder or several, with the `options` of `TableFile.read`."""
    return TableFile.read(path, **options).table


def read_detections(source: Table | Detections | PathLike, **roles: Any) -> Detections:
    """Reads a file, a DataFrame or an array, and gives its columns their roles.

    Args:
        source: What `read_table` or `Detections.find` takes.
        **roles: As for `Detections.find`. Name a column of true ids in `ignore`.
    """
    table = read_table(source) if isinstance(source, str | os.PathLike) else source
    return Detections.find(table, **roles)


def write_table(table: pd.DataFrame, path: PathLike, *, overwrite: bool = False) -> None:
    """Writes any table, such as a summary, whole or not at all, as its suffix says."""
    kind = writing.plain_kind_of(path := local(path))
    with outputs.file(path, overwrite=overwrite) as partial:
        writing.write_plain(kind, table, partial)


def _lines(notes: Iterable[Note]) -> str:
    return "".join(f"{topic:<13}{printable(remark)}\n" for topic, remark in notes)
