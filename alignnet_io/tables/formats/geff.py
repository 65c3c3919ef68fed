"""GEFF, the graph exchange format of cell trackers, written by its makers' library."""

from pathlib import Path

import numpy as np

from alignnet_io.detections import Detections, Tracks
from alignnet_io.detections.tracks import CONFIDENCE, FILLED, ID
from alignnet_io.files import outputs
from alignnet_io.files.paths import PathLike
from alignnet_io.tables.formats import extras

_ENTRIES = {"nodes", "edges", ".zattrs", ".zgroup"}


def require_writable(detections: Detections) -> None:
    """Raises an error unless the library is installed, and the rows are of one space."""
    extras.require("geff", "geff", "Writing GEFF")
    if not detections.columns.position or detections.recordings.any():
        raise ValueError("GEFF holds one recording, with each object's position. Choose .csv.")


def write(tracks: Tracks, folder: PathLike, *, overwrite: bool = False) -> None:
    """Writes a node for each row that has an id, and an edge for each link and to each daughter.

    A node's id is its row's place in the table. It has `t`, the centre, the track's id and
    confidence, and the table's other columns of numbers.
    """
    require_writable(detections := tracks.detections)
    import geff_spec
    from geff.core_io import write_arrays

    rows = np.flatnonzero(tracks.ids >= 0)
    rows = rows[np.lexsort([detections.frames[rows], tracks.ids[rows]])]
    axes = {"t": detections.frame_numbers, **dict(zip("xyz", detections.centres.T, strict=False))}
    own = {ID: tracks.ids, CONFIDENCE: tracks.confidence, FILLED: tracks.filled, **axes}
    numbers = detections.table.select_dtypes("number").items()
    properties = {
        str(name): column.to_numpy(float, na_value=np.nan) if column.hasnans else column.to_numpy()
        for name, column in numbers
        if str(name).isidentifier()  # Each becomes the name of a folder.
    } | {name: values for name, values in own.items() if values is not None}
    metadata = geff_spec.GeffMetadata(
        directed=True,
        axes=[
            geff_spec.Axis(name=name, type="time" if name == "t" else "space")
            for name in "tzyx"
            if name in axes
        ],
        node_props_metadata={},
        edge_props_metadata={},
    )
    nodes: dict = {
        name: {"values": values[rows], "missing": None} for name, values in properties.items()
    }
    edges = _edges(tracks, rows).astype(np.uint64)
    with outputs.folder(folder, overwrite=overwrite, **FOLDER) as new:
        new.rmdir()  # The library makes it.
        write_arrays(new, rows.astype(np.uint64), nodes, edges, {}, metadata)


def _edges(tracks: Tracks, rows: np.ndarray) -> np.ndarray:
    """[edges, 2] among `rows`, which are in the order of their ids and then their frames."""
    ids = tracks.ids[rows]
    goes_on = np.diff(ids, prepend=-1) == 0
    mothers = np.full(len(rows), -1) if tracks.parents is None else tracks.parents[rows]
    is_daughter = ~goes_on & np.isin(mothers, ids)
    before = np.where(goes_on, np.arange(len(rows)), np.searchsorted(ids, mothers, "right")) - 1
    return np.stack([rows[before], rows], axis=1)[goes_on | is_daughter]


def _is_graph(folder: Path) -> bool:
    return {entry.name for entry in folder.iterdir()} == _ENTRIES


# The arguments of `outputs.reserve_folder` for a graph.
FOLDER: dict = {"kind": "GEFF graph", "is_ours": _is_graph}
