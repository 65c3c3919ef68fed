"""`Detections` and `Tracks`: the plain data that goes into a tracker, and comes out of it."""

from alignnet_io.detections.columns.roles import Columns
from alignnet_io.detections.detections import Detections
from alignnet_io.detections.lineages import lineage_table, napari_graph
from alignnet_io.detections.review import doubts_table, summary_table
from alignnet_io.detections.tracks import Tracks

__all__ = [
    "Columns",
    "Detections",
    "Tracks",
    "doubts_table",
    "lineage_table",
    "napari_graph",
    "summary_table",
]
