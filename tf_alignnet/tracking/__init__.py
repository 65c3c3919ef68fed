"""Lasting ids for the rows of a table of detections, learned from that table alone."""

from tf_alignnet.tracking.columns import Columns
from tf_alignnet.tracking.example import example_table
from tf_alignnet.tracking.files import TableFile, read_table
from tf_alignnet.tracking.model import TrackerState, TrackingModel
from tf_alignnet.tracking.plots import plot_tracks
from tf_alignnet.tracking.scores import TrackScores, score_tracks
from tf_alignnet.tracking.tracker import Tracker, track

__all__ = [
    "Columns",
    "TableFile",
    "TrackScores",
    "Tracker",
    "TrackerState",
    "TrackingModel",
    "example_table",
    "plot_tracks",
    "read_table",
    "score_tracks",
    "track",
]
