"""Reads one file, several, or a folder, in whichever format, as one table."""

import dataclasses
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow

from alignnet_io.detections.columns import cells, declared, frames, times
from alignnet_io.tables import dataframes, text_tables
from alignnet_io.tables.formats import coco, compression, deeplabcut, sleap, wide, workbooks, yolo
from alignnet_io.tables.text.delimited import Row
from alignnet_io.tables.text_tables import NoRowsError, TextTable

MAX_FILES = 200_000

# The files of a folder that are read, with or without a suffix such as .gz.
_SUFFIXES = (
    *(".csv", ".tsv", ".txt", ".parquet", ".pq", ".npy", ".xlsx", ".json", ".jsonl", ".h5"),
    *(".hdf5", ".slp"),
)
_MOST_LINES_LISTED = 10


@dataclasses.dataclass(frozen=True, kw_only=True)
class Options:
    """The arguments of `TableFile.read`, and the most bytes of text that a file may have."""

    header: Sequence[str] | None
    decimal: str | None
    sheet: str | None
    wide: bool | None
    limit: int


class Reading(NamedTuple):
    """The fields of a `TableFile` of the same names."""

    table: pd.DataFrame
    text: TextTable | None = None
    shape: tuple[int, ...] | None = None
    origin: Any = None
    notes: tuple[tuple[str, str], ...] = ()

    def noted(self, topic: str, note: str) -> "Reading":
        """The same, with one more line for the user."""
        return self._replace(notes=(*self.notes, (topic, note)))


def list_files(path: Path) -> list[Path]:
    """A file, or a folder's tables in natural order."""
    if not path.is_dir():
        if not path.exists():
            raise FileNotFoundError(f"{path} does not exist.")
        return [path]
    # These are the layouts of MOTChallenge's sequences and of Ultralytics' runs.
    for pattern in ("det/det.txt", "*/det/det.txt", "labels/*.txt", "*"):
        found = [
            file
            for file in path.glob(pattern)
            if compression.plain_name(file).suffix.lower() in _SUFFIXES
            and not file.name.startswith((".", "~$"))
            and file.is_file()
        ]
        if len(found) > MAX_FILES:
            raise ValueError(f"{path} holds {len(found):,} tables, and the limit is {MAX_FILES:,}.")
        if found:
            return sorted(found, key=_natural_order)
    raise FileNotFoundError(f"{path} holds no table: no file ends in {', '.join(_SUFFIXES)}.")


def read(paths: Sequence[Path], options: Options, *, is_folder: bool) -> Reading:
    """The one table in files that `list_files` gave."""
    if len(paths) == 1 and not is_folder:
        return _read_file(paths[0], options)
    if options.header is None and (labels := yolo.label_files(paths)):
        if len({path.name for path in labels}) < len(labels):
            raise ValueError("Two folders hold YOLO labels of the same names. Track each apart.")
        reading = Reading(yolo.read(labels, options.limit))
        return reading.noted("format", f"YOLO labels, from {len(labels):,} files")
    if len({path.resolve() for path in paths}) < len(paths):
        raise ValueError("A file is named twice. Name each once.")
    parts, empty = {}, []
    for name, path in zip(_short_names(paths), paths, strict=True):
        try:
            parts[name] = _read_file(path, options)
        except NoRowsError:
            empty.append(name)
    if not parts:
        raise NoRowsError(f"None of {cells.listed(empty)} has any rows.")
    reading = _joined(parts, "file")
    return reading.noted("empty", cells.listed(empty)) if empty else reading


def _read_file(path: Path, options: Options) -> Reading:
    try:
        reading = _by_content(path, options)
        if not len(reading.table):
            raise NoRowsError("It has no rows.")
        return _stacked(reading, options.wide)
    except (ValueError, EOFError, pyarrow.ArrowException) as error:
        kind = NoRowsError if isinstance(error, NoRowsError) else ValueError
        raise kind(f"{path}: {error}") from error


def _by_content(path: Path, options: Options) -> Reading:
    with path.open("rb") as file:
        start = file.read(8)
    if start.startswith(b"PAR1"):
        table = pd.read_parquet(path)
        return Reading(table.reset_index() if any(table.index.names) else table)
    if start.startswith(b"\x93NUMPY"):
        # Mapped, so that a header that promises too much is refused before anything is allocated.
        array = np.load(path, mmap_mode="r", allow_pickle=False)
        return Reading(dataframes.as_table(array), shape=array.shape[:-1])
    if start.startswith(b"\x89HDF"):
        return _from_hdf5(path)
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise ValueError("It is an old or an encrypted workbook. Save it as .xlsx or CSV.")
    if start.startswith(b"PK\3\4") and workbooks.is_workbook(path):
        return _from_workbook(path, options)
    data = compression.read(path, start, options.limit)
    if coco.is_json(data, compression.plain_name(path)):
        table, origin = coco.read(data)
        return Reading(table, origin=origin)
    return _from_rows(*text_tables.split(data), options)


def _from_hdf5(path: Path) -> Reading:
    import h5py  # TensorFlow depends on it.

    try:
        with h5py.File(path, "r") as file:
            names = set(file)
    except OSError as error:
        raise ValueError(f"It is damaged ({error}). Copy or save it again.") from error
    if names & {"videos_json", "track_occupancy"}:
        table, labels = sleap.read(path, is_analysis="videos_json" not in names)
        return Reading(table, origin=labels).noted("format", "SLEAP")
    table, origin = deeplabcut.read_hdf5(path)
    return Reading(table) if origin is None else _of_deeplabcut(Reading(table, origin=origin))


def _from_rows(separator: str, rows: list[Row], options: Options) -> Reading:
    if head := deeplabcut.header_rows(rows):
        text, origin = deeplabcut.from_rows(separator, rows, head, options.decimal)
        reading = _of_deeplabcut(Reading(text.table, text, origin=origin))
    else:
        text = text_tables.from_rows(
            separator, rows, header=options.header, decimal=options.decimal
        )
        reading = Reading(text.table, text)
    if text.is_mot:
        reading = reading.noted("format", "MOTChallenge, as there is no header")
    if text.skipped:
        lines = ", ".join(map(str, text.skipped[:_MOST_LINES_LISTED]))
        more = ", ..." * (len(text.skipped) > _MOST_LINES_LISTED)
        reading = reading.noted("skipped", f"line {lines}{more}: no row of the table")
    return reading


def _of_deeplabcut(reading: Reading) -> Reading:
    reading = reading.noted("format", "DeepLabCut, with a row for each individual in each frame")
    if reading.origin.landmarks is None:
        return reading
    return reading.noted("skipped", "the body parts of 'single', which belong to no animal")


def _from_workbook(path: Path, options: Options) -> Reading:
    sheets = workbooks.read(path, options.sheet, options.limit)
    filled = [title for title, rows in sheets.items() if rows] or list(sheets)
    chosen = [title for title in filled if text_tables.names_a_frame(sheets[title])] or filled[:1]
    parts = {}
    for title in chosen:
        try:
            parts[title] = _from_rows(",", sheets[title], options)._replace(text=None)
        except ValueError as error:
            raise type(error)(f"Sheet {title!r}: {error}") from error
    reading = parts[chosen[0]] if len(parts) == 1 else _joined(parts, "sheet")
    if others := [title for title in filled if title not in chosen]:
        return reading.noted("skipped", f"the sheets {cells.listed(others)}: no frame column")
    return reading


def _stacked(reading: Reading, is_wide: bool | None) -> Reading:
    """A wide table as a long one, and any other as it is."""
    if is_wide is None:
        is_wide = reading.origin is None and wide.is_wide(reading.table)
    if not is_wide or isinstance(reading.origin, deeplabcut.Origin):
        return reading
    table = wide.stack_animals(reading.table)
    text = reading.text and reading.text._replace(table=table, cells=table)
    note = "wide, with columns for each animal. If they are one animal's keypoints, pass --nowide."
    return Reading(table, text, notes=reading.notes).noted("format", note)


def _joined(parts: Mapping[str, Reading], kind: str) -> Reading:
    """Files or sheets as one table: each a recording or, if none has several, each a frame."""
    (first_name, first), *_ = parts.items()
    keys = list(map(cells.key, cells.names(first.table)))
    texts = [part.text for part in parts.values()]
    same_text = all(text and text.decimal == getattr(first.text, "decimal", "") for text in texts)
    tables, written = [], []
    for name, part in parts.items():
        own = list(map(cells.key, cells.names(part.table)))
        if sorted(own) != sorted(keys):
            odd = min(set(own) ^ set(keys) or own)
            cure = "Choose one with --sheet" if kind == "sheet" else "Name files that are alike"
            raise ValueError(f"{name} and {first_name} differ in the column {odd!r}. {cure}.")
        order = np.argsort(own, kind="stable")[np.argsort(np.argsort(keys, kind="stable"))]
        tables.append(part.table.iloc[:, order].set_axis(first.table.columns, axis=1))
        if same_text and part.text and first.text:
            written.append(
                part.text.cells.iloc[:, order].set_axis(first.text.cells.columns, axis=1)
            )

    table = pd.concat(tables)
    sources = np.repeat(list(parts), [len(part) for part in tables])
    index = (table.index.astype(str) + " of " + sources).rename(first.table.index.name)
    added, by, role = _labels(dict(zip(parts, tables, strict=True)), sources, kind)
    table = pd.concat([added, table.reset_index(drop=True)], axis=1).set_axis(index)
    table.attrs = first.table.attrs
    declared.declare(table, by=[*by, *declared.of(first.table).by])
    text = None
    if written and first.text:
        as_written = pd.concat([added, pd.concat(written, ignore_index=True)], axis=1)
        text = first.text._replace(table=table, cells=as_written.set_axis(index))
    notes = dict.fromkeys(
        (topic, f"{name}: {note}" if topic == "skipped" else note)
        for name, part in parts.items()
        for topic, note in part.notes
    )
    reading = Reading(table, text, notes=tuple(notes)[:_MOST_LINES_LISTED])
    return reading.noted(f"{kind}s", f"{len(parts):,}, each a {role}")


def _labels(
    tables: Mapping[str, pd.DataFrame], sources: np.ndarray, kind: str
) -> tuple[pd.DataFrame, list[str], str]:
    """The columns that say where each row is from, those that part recordings, and what each is."""
    names = cells.names(next(iter(tables.values())))
    label = kind if kind not in map(cells.key, names) else f"source_{kind}"
    added, timed = pd.DataFrame({label: sources}), list(filter(frames.is_frame_name, names))
    if timed:
        counts = [max(cells.column(t, name).nunique() for name in timed) for t in tables.values()]
        return (added, [label], "recording") if max(counts) > 1 else (added, [], "frame")
    plain = [str(compression.plain_name(Path(name)).with_suffix("")) for name in tables]
    if len(tables) < 3 or not all(name[-1:].isdecimal() for name in plain):
        return added, [label], "recording"
    stems, numbers = zip(*(re.findall(times.NUMBERED_NAME, n)[0] for n in plain), strict=True)
    lengths = [len(table) for table in tables.values()]
    added["frame"] = np.repeat(list(map(int, numbers)), lengths)
    if len(set(stems)) == 1:
        return added, [], "frame"
    return added.assign(recording=np.repeat(stems, lengths)), ["recording"], "frame"


def _short_names(paths: Sequence[Path]) -> list[str]:
    """The fewest last parts of the paths that tell them all apart."""
    parts = [path.absolute().parts for path in paths]
    depths = range(1, max(map(len, parts)) + 1)
    depth = next(n for n in depths if len({each[-n:] for each in parts}) == len(parts))
    return ["/".join(each[-depth:]) for each in parts]


def _natural_order(path: Path) -> list[Any]:
    return [int(w) if i % 2 else w for i, w in enumerate(re.split(r"(\d+)", str(path)))]
