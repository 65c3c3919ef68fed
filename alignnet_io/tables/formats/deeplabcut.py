"""DeepLabCut's tables, as CSV or HDF5: a row for each frame, under three or four header rows."""

import dataclasses
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from alignnet_io.detections import Tracks
from alignnet_io.detections.columns import declared, times
from alignnet_io.tables.contents import Contents, NoRowsError, Note
from alignnet_io.tables.formats import extras, footage, hdf5, poses, wide
from alignnet_io.tables.formats.footage import Footage
from alignnet_io.tables.text import formulas, spelling
from alignnet_io.tables.text.delimited import Row
from alignnet_io.tables.text.headers import Layout

LEVELS = ("scorer", "individuals", "bodyparts", "coords")

# This "individual" holds the body parts that belong to no animal, such as an arena's corners.
_LANDMARKS = "single"
_KEY = "df_with_missing"
_FIELDS = {"x": "x", "y": "y", "z": "z", "likelihood": "score"}
_MOST_TITLE_ROWS = 10


class Origin(NamedTuple):
    """What is written back beside the tracks: the scorer, the last frame, and any landmarks."""

    scorer: str = "alignnet"
    last_frame: int = 0
    landmarks: pd.DataFrame | None = None


def layout(head: list[Row]) -> Layout | None:
    """The layout of a table that begins with these rows, if they have DeepLabCut's header."""
    if (places := _header_rows(head)) is None:
        return None
    if places.stop == len(head):
        raise NoRowsError("The file has DeepLabCut's header, but no rows.")
    names, labels = [""] * len(head[places[-1]][1]), _labels(head, places)
    for place, *words in labels.iloc[:, -3:].itertuples():
        names[place] = " ".join(words)
    return Layout(names, places.stop, skipped=[line for line, _ in head[: places.start]])


def of_text(text: Contents, head: list[Row]) -> Contents:
    """The long table of one that was read by `layout`."""
    places = _header_rows(head) or range(0)
    labels, coords = _labels(head, places), head[places[-1]][1]
    # The columns that name the frame begin with the one that holds the header's titles.
    first = [cell.strip().lower() for cell in coords].index("coords")
    index = range(first, min([place for place in labels.index if place > first] or [first + 1]))
    values = text.table.iloc[:, labels.index].set_axis(pd.MultiIndex.from_frame(labels), axis=1)
    long = _long(text.table.iloc[:, list(index)], values)
    return dataclasses.replace(long, style=text.style, notes=long.notes + text.notes)


def read_hdf5(path: Path) -> Contents:
    """The long table in DeepLabCut's file, or any other one table that pandas stored."""
    tables = extras.require("tables", "deeplabcut", "Reading HDF5")
    hdf5.require_no_code(path)
    try:
        stored = pd.DataFrame(pd.read_hdf(path))
    except (ValueError, TypeError, tables.HDF5ExtError) as error:
        raise ValueError("It does not hold one table, as DeepLabCut or pandas write it.") from error
    if stored.columns.names[-2:] != list(LEVELS[-2:]):
        return Contents(stored.reset_index() if any(stored.index.names) else stored)
    return _long(stored.index.to_frame(index=False), stored.reset_index(drop=True))


def to_table(tracks: Tracks, origin: Origin, video: Footage) -> tuple[pd.DataFrame, list[Note]]:
    """The multi-animal table, with an individual for each track, and every frame from 0 on."""
    detections = tracks.detections
    values, notes = poses.table(detections, video)
    frames, shift = video.frames(detections, 0)
    is_shown = values.drop(columns="score", level=1).notna().any(axis=1).to_numpy()
    values = values.rename(columns={"score": "likelihood"}, level=1).set_axis(frames)[is_shown]
    names = wide.individuals(tracks.ids[is_shown], detections.moments[is_shown], values.shape[1])
    count = max(frames.max(), origin.last_frame) + 1
    wide.require_cells(count, names.nunique() * values.shape[1])
    parts = dict(iter(values.groupby(names, observed=True)))
    if origin.landmarks is not None:
        parts[_LANDMARKS] = origin.landmarks
    table = pd.concat({origin.scorer: pd.concat(parts, axis=1)}, axis=1).reindex(range(count))
    written = [name for part in poses.body_parts(detections).values() for name in part.values()]
    notes += shift + footage.left_out(detections, [*written, wide.INDIVIDUAL], "DeepLabCut")
    if not is_shown.all():
        notes.append(("left out", f"{np.count_nonzero(~is_shown):,} rows without a body part"))
    return table.rename_axis(columns=LEVELS), notes


def write_text(table: pd.DataFrame, path: Path, separator: str) -> None:
    """Writes what `to_table` gives."""
    header = [[level, *spelling.names(table.columns.get_level_values(level))] for level in LEVELS]
    columns = [table.index.to_series(), *(column for _, column in table.items())]
    spelling.write(path, header, list(map(spelling.spelled, columns)), separator)


def write_hdf5(table: pd.DataFrame, path: Path) -> None:
    """Writes what `to_table` gives. The fixed layout has room for any number of columns."""
    # In memory, for the reason that `hdf5` gives.
    store: Any = pd.HDFStore(path, "w", driver="H5FD_CORE", driver_core_backing_store=0)
    with store:
        store.put(_KEY, table, track_times=False)
        store.flush()
        image = store.root._v_file.get_file_image()
    path.write_bytes(image)


def _header_rows(head: list[Row]) -> range | None:
    firsts = [_level(row) for _, row in head[: _MOST_TITLE_ROWS + len(LEVELS)]]
    if "bodyparts" not in firsts or firsts[firsts.index("bodyparts") + 1 :][:1] != ["coords"]:
        return None
    return range(
        next(i for i, c in enumerate(firsts) if c in LEVELS), firsts.index("bodyparts") + 2
    )


def _level(row: list[str]) -> str:
    return next((word for cell in row if (word := cell.strip().lower()) in LEVELS), "")


def _labels(head: list[Row], places: range) -> pd.DataFrame:
    """For the place of each column of numbers, its name at each level."""
    coords = head[places[-1]][1]
    data = [i for i, cell in enumerate(coords) if cell.strip().lower() not in ("", "coords")]
    labels = {}
    for _, row in head[places.start : places.stop]:
        written = [row[i].strip() or None if i < len(row) else None for i in data]
        # A spreadsheet that merges cells leaves a name only in the first.
        names = spelling.as_written(pd.Series(written, dtype=str).ffill().fillna(""))
        # The row between the scorer and the body parts names the individuals, whatever its title.
        labels[_level(row) or "individuals"] = formulas.unguarded(names).to_pylist()
    return pd.DataFrame(labels, data)


def _long(index: pd.DataFrame, values: pd.DataFrame) -> Contents:
    """From the columns that name the frame, and those under DeepLabCut's levels."""
    labels = values.columns.to_frame(index=False).astype(str)
    scorer = labels["scorer"].iloc[0] if "scorer" in labels and len(labels) else Origin().scorer
    labels = labels.assign(individuals=labels.get("individuals", "animal"))[list(LEVELS[1:])]
    if labels.duplicated().any():
        raise ValueError(f"It has two columns for {' '.join(labels[labels.duplicated()].iloc[0])}.")
    is_landmark = (labels["individuals"] == _LANDMARKS).to_numpy()
    is_landmark = is_landmark & ~is_landmark.all()
    # Labelled frames are named by their folder and file, and predictions by their number.
    shared = pd.DataFrame({"frame": index.iloc[:, -1]})
    if index.shape[1] > 1 and index.iloc[:, -2].nunique() > 1:
        shared.insert(0, "video", index.iloc[:, -2])
    frames = times.read(shared, "frame").values.astype(np.int64)
    origin = Origin(scorer, int(frames.max(initial=0)))
    result = Contents(_stacked(shared, values, labels[~is_landmark]), origin=origin)
    result = result.noted(("format", "DeepLabCut, with a row for each individual that a frame has"))
    if not is_landmark.any():
        return result
    landmarks = values.loc[:, is_landmark].set_axis(frames)
    landmarks.columns = pd.MultiIndex.from_frame(labels[is_landmark].iloc[:, 1:])
    result = dataclasses.replace(result, origin=origin._replace(landmarks=landmarks))
    return result.noted(("skipped", "the body parts of 'single', which belong to no animal"))


def _stacked(shared: pd.DataFrame, values: pd.DataFrame, labels: pd.DataFrame) -> pd.DataFrame:
    """The `shared` columns, and those of `values` that have `labels`, in a row for each animal."""
    groups: dict[str, dict[str, str]] = {}
    points: dict[str, dict[str, str]] = {}
    for place, animal, part, coord in labels.itertuples():
        groups.setdefault(animal, {})[f"{part}_{coord}"] = str(place)
        if field := _FIELDS.get(coord.lower()):
            points.setdefault(part, {})[field] = f"{part}_{coord}"
    if not (points := {part: fields for part, fields in points.items() if {"x", "y"} <= {*fields}}):
        raise ValueError("It has DeepLabCut's header, but no body part with an x and a y.")
    own = values.iloc[:, labels.index].set_axis(list(map(str, labels.index)), axis=1)
    table = wide.stack(pd.concat([shared, own], axis=1), groups, points, keep_frames=False)
    by = list(shared.columns[:-1])
    return declared.declare(table, frame="frame", by=by, points=points, first_frame=0)
