"""Gives the rows of a table or of a video lasting ids, so that they can be asked about."""

import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import alignnet_vision as vision
from alignnet_io.detections import Detections, Tracks
from alignnet_io.detections.columns import cells
from alignnet_io.detections.tracks import ID

from .inputs import Inputs

if TYPE_CHECKING:
    from tf_alignnet.tracking import Tracker


def track(given: Inputs, roles: Mapping[str, Any]) -> Tracks:
    """As `alignnet track --refine` does. A table that it wrote keeps its ids."""
    table, is_tracked = given.file.table, ID in cells.names(given.file.table)
    own = Tracks.of(table) if is_tracked else None
    detections = Detections.find(table if own is None else own.detections.table, **roles)
    if videos := given.videos_for(detections):
        detections = vision.with_video(detections, videos, appearance=own is None)
    if own is not None:
        return Tracks(detections, own.ids, own.confidence)
    import tf_alignnet as an

    return tracked(detections, an.Tracker())


def tracked(detections: Detections, tracker: "Tracker") -> Tracks:
    """Fits a tracker, which takes several columns of labels as an embedding, and applies it."""
    from nsm_keras.time.sightings import label_columns

    names = list(filter(None, label_columns(detections)))  # It refuses before the slow work.
    labelled = detections if len(names) < 2 else _with_labels_embedded(detections, names)
    found = Tracks.of(tracker.fit(labelled).track(labelled, by=labelled.columns.by, refine=True))
    for reason, rows in found.unnamed().items():
        print(f"Left out {rows:,} of {len(found):,} rows, for {reason}.", file=sys.stderr)
    return Tracks(detections, found.ids, found.confidence)


def _with_labels_embedded(detections: Detections, names: list[str]) -> Detections:
    if detections.columns.embedding:
        return detections
    words = (cells.column(detections.table, name).astype("string").str.strip() for name in names)
    marks = [pd.get_dummies(column.str.lower(), dtype=float) for column in words]
    return detections.with_embedding(np.hstack(marks))
