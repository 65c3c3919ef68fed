"""DeepLabCut's tables, as CSV or HDF5: a row for each frame, under three or four header rows."""

import io
import pickle
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from alignnet_io.detections.columns import declared
from alignnet_io.detections.columns.roles import Columns
from alignnet_io.tables import text_tables
from alignnet_io.tables.formats import extras, poses, wide
from alignnet_io.tables.text.delimited import Row

LEVELS = ("scorer", "individuals", "bodyparts", "coords")

# This "individual" holds the body parts that belong to no animal, such as an arena's corners.
_LANDMARKS = "single"
_KEY = "df_with_missing"
_MOST_TITLE_ROWS = 10


class Origin(NamedTuple):
    """What is written back beside the tracks: the scorer's name, and any landmarks by frame."""

    scorer: str = "alignnet"
    landmarks: pd.DataFrame | None = None


def header_rows(rows: list[Row]) -> range | None:
    """The places of DeepLabCut's header among `rows`, if they have one."""
    firsts = [_level(row) for _, row in rows[: _MOST_TITLE_ROWS + len(LEVELS)]]
    if "bodyparts" not in firsts or firsts[firsts.index("bodyparts") + 1 :][:1] != ["coords"]:
        return None
    return range(
        next(i for i, c in enumerate(firsts) if c in LEVELS), firsts.index("bodyparts") + 2
    )


def from_rows(
    separator: str, rows: list[Row], head: range, decimal: str | None
) -> tuple[text_tables.TextTable, Origin]:
    """The long table in a CSV file, whose header is in the rows `head`."""
    if head.stop == len(rows):
        raise text_tables.NoRowsError("The file has DeepLabCut's header, but no rows.")
    coords = rows[head[-1]][1]
    data = [i for i, cell in enumerate(coords) if cell.strip().lower() not in ("", "coords")]
    index = [i for i, cell in enumerate(coords) if cell.strip().lower() == "coords"]
    index += range(index[0] + 1, min([i for i in data if i > index[0]], default=0))
    levels = {}
    for level, (_, row) in zip(_levels(rows, head), rows[head.start : head.stop], strict=True):
        # A spreadsheet that merges cells leaves a name only in the first.
        written = pd.Series(
            [row[i].strip() or None if i < len(row) else None for i in data], dtype=object
        )
        levels[level] = written.ffill().fillna("").tolist()
    header = [""] * len(coords)
    for place, *names in zip(data, *list(levels.values())[-3:], strict=True):
        header[place] = " ".join(names)
    text = text_tables.under(header, rows[head.stop :], separator, decimal)
    values = text.table.iloc[:, data]
    values.columns = pd.MultiIndex.from_arrays(list(levels.values()), names=list(levels))
    table, origin = _long(text.table.iloc[:, index], values)
    skipped = [line for line, _ in rows[: head.start]] + text.skipped
    return text._replace(table=table, cells=table, skipped=skipped), origin


def read_hdf5(path: Path) -> tuple[pd.DataFrame, Origin | None]:
    """The long table in DeepLabCut's file, or any other one table that pandas stored."""
    tables = extras.require("tables", "deeplabcut", "Reading HDF5")
    _require_no_code(path)
    try:
        stored = pd.read_hdf(path)
    except (ValueError, TypeError, tables.HDF5ExtError) as error:
        raise ValueError("It does not hold one table, as DeepLabCut or pandas write it.") from error
    stored = pd.DataFrame(stored)
    if stored.columns.names[-2:] != list(LEVELS[-2:]):
        return stored.reset_index() if any(stored.index.names) else stored, None
    return _long(stored.index.to_frame(index=False), stored.reset_index(drop=True))


def to_table(tracks: pd.DataFrame, columns: Columns, origin: Origin) -> pd.DataFrame:
    """The multi-animal table, with an individual for each track and a row for every frame."""
    values = poses.of_tracks(tracks, columns).rename(columns={"score": "likelihood"}, level=1)
    names = wide.individuals(tracks, columns, values.shape[1])
    values.index = frames = pd.Index(columns.frame_numbers(tracks))
    wide.require_cells(frames.max() - frames.min() + 1, len(names.categories) * values.shape[1])
    parts = {name: values[names == name] for name in names.categories}
    parts = {name: part for name, part in parts.items() if part.notna().any(axis=None)} or parts
    if origin.landmarks is not None:
        parts[_LANDMARKS] = origin.landmarks
    table = pd.concat({origin.scorer: pd.concat(parts, axis=1)}, axis=1)
    return table.reindex(range(frames.min(), frames.max() + 1)).rename_axis(columns=LEVELS)


def write_hdf5(table: pd.DataFrame, path: Path) -> None:
    """Writes what `to_table` gives. The fixed layout has room for any number of columns."""
    table.to_hdf(path, key=_KEY, mode="w")


def _level(row: list[str]) -> str:
    return next((word for cell in row if (word := cell.strip().lower()) in LEVELS), "")


def _levels(rows: list[Row], head: range) -> list[str]:
    """The row between the scorer and the body parts names the individuals, whatever its title."""
    return [_level(rows[i][1]) or "individuals" for i in head]


def _long(index: pd.DataFrame, values: pd.DataFrame) -> tuple[pd.DataFrame, Origin]:
    """From the columns that name the frame, and those under DeepLabCut's levels."""
    labels = values.columns.to_frame(index=False).astype(str)
    scorer = labels["scorer"].iloc[0] if "scorer" in labels and len(labels) else Origin().scorer
    labels = labels.assign(individuals=labels.get("individuals", "animal"))[list(LEVELS[1:])]
    if labels.duplicated().any():
        raise ValueError(f"It has two columns for {' '.join(labels[labels.duplicated()].iloc[0])}.")
    is_landmark = (labels["individuals"] == _LANDMARKS).to_numpy()
    is_landmark = is_landmark & ~is_landmark.all()
    groups: dict[str, dict[str, str]] = {}
    for place, animal, part, coord in labels[~is_landmark].itertuples():
        groups.setdefault(animal, {})[f"{part}_{coord}"] = str(place)
    if not groups:
        raise ValueError("It has DeepLabCut's header, but no body parts.")
    table = values.set_axis(list(map(str, labels.index)), axis=1).loc[:, ~is_landmark]
    # Labelled frames are named by their folder and file, and predictions by their number.
    shared = pd.DataFrame({"frame": index.iloc[:, -1]})
    if index.shape[1] > 1 and index.iloc[:, -2].nunique() > 1:
        shared.insert(0, "video", index.iloc[:, -2])
    table = pd.concat([shared, table], axis=1)
    declared.declare(table, by=list(shared.columns[:-1]))
    landmarks = None
    if is_landmark.any():
        landmarks = values.loc[:, is_landmark].set_axis(Columns(frame="frame").frame_numbers(table))
        landmarks.columns = pd.MultiIndex.from_frame(labels[is_landmark].iloc[:, 1:])
    return wide.stack(table, groups), Origin(scorer, landmarks)


class _PlainUnpickler(pickle.Unpickler):
    """Reads lists, tuples and text, and refuses whatever would run code."""

    def find_class(self, module: str, name: str) -> Any:
        if (module.partition(".")[0], name) in (("numpy", "dtype"), ("numpy", "scalar")):
            return np.dtype if name == "dtype" else lambda *_: None
        raise PermissionError(f"{module}.{name}")


def _require_no_code(path: Path) -> None:
    """pandas keeps names in pickles, and PyTables loads them, so they are looked at first."""
    import h5py  # TensorFlow depends on it.

    def check(_: str, node: Any) -> None:
        for name, value in node.attrs.items():
            data = value.encode(errors="replace") if isinstance(value, str) else value
            if name == "PSEUDOATOM" and data == b"object":
                raise PermissionError("a column of Python objects")
            if isinstance(data, bytes) and data.endswith(b"."):
                try:
                    _PlainUnpickler(io.BytesIO(data), encoding="latin1").load()
                except (pickle.UnpicklingError, EOFError, ValueError, IndexError):
                    continue  # It is ordinary text.

    try:
        with h5py.File(path, "r") as file:
            check("/", file)
            file.visititems(check)
    except PermissionError as error:
        raise ValueError(
            f"It holds a pickle ({error}), which could run code. If you trust it, read it with "
            "pandas.read_hdf and save it as CSV."
        ) from error
