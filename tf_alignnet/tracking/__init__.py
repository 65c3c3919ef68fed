"""Lasting ids for the rows of a table of detections, learned from that table alone.

`alignnet_io.tables` reads a table and finds its columns' roles. `calibration` measures it,
`learning` trains on it, `online` links its rows frame by frame, `offline` revises the links
with later frames, and `tables` writes it again.
"""

import importlib
from typing import TYPE_CHECKING, Any

from alignnet_io.tables import Columns, TableFile, lineage_table, napari_graph, read_table
from tf_alignnet.tracking.detector_output import boxes_table
from tf_alignnet.tracking.example import example_colony, example_table
from tf_alignnet.tracking.online.model import TrackerState, TrackingModel
from tf_alignnet.tracking.scores import IdentityErrors, TrackScores, count_errors, score_tracks
from tf_alignnet.tracking.tracker import Tracker, track

if TYPE_CHECKING:
    from tf_alignnet.tracking.plots import plot_tracks

__all__ = [
    "Columns",
    "IdentityErrors",
    "TableFile",
    "TrackScores",
    "Tracker",
    "TrackerState",
    "TrackingModel",
    "boxes_table",
    "count_errors",
    "example_colony",
    "example_table",
    "lineage_table",
    "napari_graph",
    "plot_tracks",
    "read_table",
    "score_tracks",
    "track",
]


def __getattr__(name: str) -> Any:
    """Imports Matplotlib, which is slow to start, only for a picture."""
    if name not in ("plots", "plot_tracks"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    plots = importlib.import_module(f"{__name__}.plots")
    return plots if name == "plots" else plots.plot_tracks
