"""The lineage of tracks that divide, in the forms that other tools read."""

import numpy as np
import pandas as pd

from alignnet_io.detections.columns import cells
from alignnet_io.detections.columns.roles import Columns
from alignnet_io.detections.tracks import ID, PARENT, Tracks


def lineage_table(tracks: Tracks | pd.DataFrame, columns: Columns | None = None) -> pd.DataFrame:
    """The Cell Tracking Challenge's table: `label`, `first`, `last` and `parent`, with 0 for none.

    A label is the `track_id` plus one. The challenge allows no gap in a label, so after each gap a
    track goes on under a new one, whose parent is the label before the gap.

    Args:
        tracks: What `track` returns with `divisions=True`.
        columns: `Tracker.columns`, if they were not all found by their names.
    """
    tracks = Tracks.of(tracks, columns)
    if tracks.parents is None:
        raise _no_parents()
    rows = pd.DataFrame({"label": lineage_labels(tracks), "frame": tracks.detections.frame_numbers})
    rows = rows.assign(track=tracks.ids, mother=tracks.parents)[tracks.ids >= 0]
    spans = rows.groupby(["track", "label", "mother"], as_index=False)["frame"].agg(
        first="min", last="max"
    )
    labels = spans.groupby("track")["label"]
    parents = labels.shift().fillna(spans["mother"].map(labels.last())).fillna(0).astype(int)
    spans = spans.assign(parent=parents).sort_values("label", ignore_index=True)
    return spans[["label", "first", "last", "parent"]]


def lineage_labels(tracks: Tracks) -> np.ndarray:
    """int64 [rows]: each row's label in `lineage_table`, or 0 for a row without an id."""
    detections = tracks.detections
    order = np.lexsort([detections.frame_numbers, tracks.ids])
    ids, frames = tracks.ids[order], detections.frame_numbers[order]
    begins = np.diff(ids, prepend=-2) != 0
    stride = max(round(detections.interval / detections.tick), 1)
    resumes = ~begins & (ids >= 0) & (np.diff(frames, prepend=0) > stride)
    firsts = np.where(resumes, ids.max(initial=0) + resumes.cumsum(), ids) + 1
    labels = np.empty_like(firsts)
    labels[order] = firsts[begins | resumes][(begins | resumes).cumsum() - 1]
    return labels


def napari_graph(tracks: Tracks | pd.DataFrame) -> dict[int, list[int]]:
    """The `graph` of napari's `add_tracks`: for each `track_id` that has one, its parent."""
    table = tracks.table if isinstance(tracks, Tracks) else tracks
    if PARENT not in table.columns:
        raise _no_parents()
    pairs = np.unique(cells.matrix(table, [ID, PARENT]), axis=0).astype(int).tolist()
    return {track: [parent] for track, parent in pairs if parent >= 0}


def _no_parents() -> ValueError:
    return ValueError(f"The table has no {PARENT!r}. Track it with divisions=True.")
