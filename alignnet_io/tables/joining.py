"""Joins files or sheets into one table: each a recording or, if none has several, each a frame."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from alignnet_io.detections.columns import cells, declared, frames, times
from alignnet_io.files import compression
from alignnet_io.tables import values
from alignnet_io.tables.contents import Contents
from alignnet_io.tables.text import spelling

_MOST_NOTES = 10
# So many numbered files without a column of frames are frames. Fewer are recordings.
_FEWEST_FRAMES = 3


def joined(parts: Mapping[str, Contents], kind: str) -> Contents:
    """One table of the `parts`, with each one's name in a column called `kind`: file or sheet."""
    first, orders = next(iter(parts.values())), _column_orders(parts, kind)
    tables = [part.table.iloc[:, order] for part, order in zip(parts.values(), orders, strict=True)]
    tables = [table.set_axis(first.table.columns, axis=1) for table in tables]
    sources = np.repeat(list(parts), [len(table) for table in tables])
    added, by, role = _labels(dict(zip(parts, tables, strict=True)), sources, kind)
    table = pd.concat([added, _stacked(tables)], axis=1)
    places = np.concatenate([each.index.astype(str) for each in tables])
    table.index = (pd.Index(places, dtype=str) + " of " + sources).rename(first.table.index.name)
    table.attrs = first.table.attrs
    declared.declare(table, by=[*by, *declared.of(first.table).by])
    if len({declared.of(part.table).fps for part in parts.values()}) > 1:
        declared.declare(table, fps=None)
    cells_as_read = _cells(list(parts.values()), orders, added)
    style = first.style if cells_as_read is not None or first.cells is None else None
    result = Contents(table, cells_as_read, style, notes=_notes(parts))
    return result.noted((f"{kind}s", f"{len(parts):,}, each a {role}"))


def _column_orders(parts: Mapping[str, Contents], kind: str) -> list[np.ndarray]:
    """For each part, the places of its columns in the order of the first part's."""
    keys = {name: list(map(cells.key, cells.names(part.table))) for name, part in parts.items()}
    first_name, first = next(iter(keys.items()))
    for name, own in keys.items():
        if sorted(own) != sorted(first):
            odd = min(set(own) ^ set(first) or own)
            cure = "Choose one with --sheet" if kind == "sheet" else "Name files that are alike"
            raise ValueError(f"{name} and {first_name} differ in the column {odd!r}. {cure}.")
    ranks = np.argsort(np.argsort(first, kind="stable"))
    return [np.argsort(own, kind="stable")[ranks] for own in keys.values()]


def _stacked(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """One table below the other. A column whose types differ keeps each cell's own."""
    numbered = [table.set_axis(range(table.shape[1]), axis=1) for table in tables]
    whole, kinds = pd.concat(numbered, ignore_index=True), [t.dtypes.tolist() for t in tables]
    for place, own in enumerate(zip(*kinds, strict=True)):
        if len(set(own)) > 1:
            given = [value for table in numbered for value in values.of_column(table[place])]
            whole[place] = values.column(given)
    return whole.set_axis(tables[0].columns, axis=1)


def _cells(
    parts: Sequence[Contents], orders: Sequence[np.ndarray], added: pd.DataFrame
) -> pd.DataFrame | None:
    """The cells as the files had them, if all are typed, or all are text with one decimal mark."""
    own = [p.cells.iloc[:, o] for p, o in zip(parts, orders, strict=True) if p.cells is not None]
    if len(own) < len(parts) or len({part.style and part.style.decimal for part in parts}) > 1:
        return None
    if parts[0].style:
        added = pd.DataFrame({n: spelling.spelled(c).to_pandas() for n, c in added.items()})
    return pd.concat([added, _stacked(own)], axis=1)


def _notes(parts: Mapping[str, Contents]) -> tuple[tuple[str, str], ...]:
    """Each note once, after the names of the parts that it is about, unless it is about all."""
    owners: dict[tuple[str, str], list[str]] = {}
    for name, part in parts.items():
        for note in part.notes:
            owners.setdefault(note, []).append(name)
    notes = [
        (topic, remark if len(names) == len(parts) else f"{cells.listed(names, 3)}: {remark}")
        for (topic, remark), names in owners.items()
    ]
    more = [("skipped", f"{len(notes) - _MOST_NOTES:,} more such notes")]
    return (*notes[:_MOST_NOTES], *more * (len(notes) > _MOST_NOTES))


def _labels(
    tables: Mapping[str, pd.DataFrame], sources: np.ndarray, kind: str
) -> tuple[pd.DataFrame, list[str], str]:
    """The columns that say where each row is from, those that part recordings, and what each is."""
    names, label = cells.names(next(iter(tables.values()))), kind
    while label in map(cells.key, names):
        label = f"source_{label}"
    added = pd.DataFrame({label: sources})
    if timed := list(filter(frames.is_frame_name, names)):
        is_long = any(cells.column(t, n).nunique() > 1 for t in tables.values() for n in timed)
        return (added, [label], "recording") if is_long else (added, [], "frame")
    numbered = [found for name in tables if (found := times.numbered(_plain(name)))]
    if len(numbered) < max(len(tables), _FEWEST_FRAMES):
        return added, [label], "recording"
    stems, numbers = zip(*numbered, strict=True)
    lengths = [len(table) for table in tables.values()]
    added["frame"] = np.repeat(numbers, lengths)
    if len(set(stems)) == 1:
        return added, [], "frame"
    return added.assign(recording=np.repeat(stems, lengths)), ["recording"], "frame"


def _plain(name: str) -> str:
    return str(compression.plain_name(Path(name)).with_suffix(""))
