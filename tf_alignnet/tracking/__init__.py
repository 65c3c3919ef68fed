"""Lasting ids for the rows of a table of detections, learned from that table alone.

`Detections` go in, and `Tracks` come out. Each of these folders uses only those before it:
`maths`, `features`, `cues` (what speaks for a link), `step` (one frame), `hindsight` (what later
frames and a person say), `training` (tuning to a table), and `prior` (training what is shipped).
"""

import importlib
from typing import TYPE_CHECKING, Any

from alignnet_io.detections import (
    Columns,
    Detections,
    Tracks,
    doubts_table,
    lineage_table,
    napari_graph,
    summary_table,
)
from alignnet_io.tables import TableFile, read_table
from tf_alignnet.tracking.detector_output import boxes_table
from tf_alignnet.tracking.example import example_colony, example_table
from tf_alignnet.tracking.scores import IdentityErrors, TrackScores, count_errors, score_tracks
from tf_alignnet.tracking.step.memory import TrackerState
from tf_alignnet.tracking.step.model import TrackingModel
from tf_alignnet.tracking.tracker import Tracker, track

if TYPE_CHECKING:
    from tf_alignnet.tracking.plots import plot_tracks

__all__ = [
    "Columns",
    "Detections",
    "IdentityErrors",
    "TableFile",
    "TrackScores",
    "Tracker",
    "TrackerState",
    "TrackingModel",
    "Tracks",
    "boxes_table",
    "count_errors",
    "doubts_table",
    "example_colony",
    "example_table",
    "lineage_table",
    "napari_graph",
    "plot_tracks",
    "read_table",
    "score_tracks",
    "summary_table",
    "track",
]


def __getattr__(name: str) -> Any:
    """Imports Matplotlib, which is slow to start, only for a picture."""
    if name not in ("plots", "plot_tracks"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    plots = importlib.import_module(f"{__name__}.plots")
    return plots if name == "plots" else plots.plot_tracks
