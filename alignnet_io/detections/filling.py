"""Adds rows to `Detections`, each on the line between two of its rows."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from alignnet_io.detections.columns import categories, cells
from alignnet_io.detections.detections import Detections

# New numbers are rounded to about this many digits of their column's range.
_DIGITS = 7


class _Lines(NamedTuple):
    """[new] each: the rows at which a line starts and ends, and how far along it to go."""

    sources: np.ndarray
    targets: np.ndarray
    shares: np.ndarray

    def along(self, values: np.ndarray) -> np.ndarray:
        """[new, ...], from `values` [rows, ...]."""
        shares = self.shares.reshape(-1, *[1] * (values.ndim - 1))
        return values[self.sources] + shares * (values[self.targets] - values[self.sources])


def with_rows_between(
    detections: Detections, sources: np.ndarray, targets: np.ndarray, shares: np.ndarray
) -> tuple[Detections, np.ndarray]:
    """The detections with new rows at the end, and which of those asked for it has: bool [new].

    A new row has a frame, a recording, a class, and the position, size and keypoints. Its other
    cells are empty, as nothing measured them. If frames are text, one without rows gets none.
    The arguments are those of `Tracks.with_filled`.
    """
    table, columns = detections.table, detections.columns
    lines = _Lines(sources, targets, shares)
    peers, stamps = _peers(detections, lines), cells.column(table, columns.frame)
    kept = (peers >= 0) | (stamps.dtype.kind in "iufMm")
    if not kept.any():
        return detections, kept
    lines, peers = _Lines(sources[kept], targets[kept], shares[kept]), peers[kept]

    new = _places(detections, lines) | {columns.frame: _stamps(stamps, lines, peers)}
    classes = [name for name in cells.names(table) if categories.is_name(name)]
    for name in filter(None, [*columns.recording_names(table), columns.category, *classes]):
        new.setdefault(name, _taken(cells.column(table, name), lines.sources))
    table = _with_rows(table, {cells.find(table, name): new[name] for name in new}, len(peers))

    frames = lines.along(detections.frames)
    frames = frames.round() if detections.counts_frames else frames
    camera = detections.camera
    if camera is not None:
        seen = (peers >= 0)[:, None, None]
        camera = np.concatenate([camera, np.where(seen, camera[peers], lines.along(camera))])
    whole = Detections(
        table,
        columns,
        np.append(detections.frames, np.where(peers >= 0, detections.frames[peers], frames)),
        np.vstack([detections.values, columns.read(table.iloc[len(detections) :])]),
        np.append(detections.recordings, detections.recordings[lines.sources]),
        camera,
    )
    return whole, kept


def _peers(detections: Detections, lines: _Lines) -> np.ndarray:
    """int [new]: a row of each new row's frame, or -1 if no frame is within half an interval."""
    rows = {"frame": detections.frames, "recording": detections.recordings}
    new = {"frame": lines.along(detections.frames), "recording": rows["recording"][lines.sources]}
    old, wanted = (pd.DataFrame(each).reset_index().sort_values("frame") for each in (rows, new))
    near = pd.merge_asof(
        wanted, old, on="frame", by="recording", direction="nearest", suffixes=("", "_peer")
    )
    peers = near.sort_values("index")["index_peer"].to_numpy(np.int64)
    is_between = (rows["frame"][lines.sources] < rows["frame"][peers]) & (
        rows["frame"][peers] < rows["frame"][lines.targets]
    )
    is_near = np.abs(rows["frame"][peers] - new["frame"]) <= detections.interval / 2
    return np.where(is_between & is_near, peers, -1)


def _stamps(stamps: pd.Series, lines: _Lines, peers: np.ndarray) -> pd.Series:
    """The new cells of the frame column: those of the `peers`, or else times along the lines."""
    copied = _taken(stamps, peers)
    if (peers >= 0).all():
        return copied
    first = _taken(stamps, lines.sources)
    elapsed = (_taken(stamps, lines.targets) - first) * lines.shares
    elapsed = elapsed.round().astype(stamps.dtype) if stamps.dtype.kind in "iu" else elapsed
    return copied.where(peers >= 0, (first + elapsed).astype(stamps.dtype))


def _places(detections: Detections, lines: _Lines) -> dict[str, pd.Series]:
    """The new cells of the position, the size and the keypoints."""
    columns, new = detections.columns, {}
    names = list(dict.fromkeys([*columns.position, *columns.size, *columns.axes]))
    for name, values in zip(names, detections.values[:, columns.places(names)].T, strict=True):
        moves = values[lines.targets] - values[lines.sources]
        if columns.anchor == "sphere" and name == columns.position[0]:
            moves = (moves + 180) % 360 - 180
        known = values[np.isfinite(values)]
        decimals = _DIGITS - int(np.log10((np.ptp(known) if len(known) else 0) or 1))
        new[name] = pd.Series(values[lines.sources] + lines.shares * moves).round(decimals)
    return new


def _with_rows(table: pd.DataFrame, new: dict[str, pd.Series], count: int) -> pd.DataFrame:
    """`table` and `count` more rows, which are empty outside the columns `new`."""
    empty = pd.Series(np.full(count, np.nan))
    columns = [cells.extended(old, new.get(str(name), empty)) for name, old in table.items()]
    whole = pd.concat(columns, axis=1).set_axis(table.columns, axis=1)
    whole.attrs = table.attrs
    return whole


def _taken(column: pd.Series, rows: np.ndarray) -> pd.Series:
    return column.iloc[rows].reset_index(drop=True)
