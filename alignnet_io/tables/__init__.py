"""Tables of detections on disk: their formats, in and out."""

from alignnet_io.detections import Columns, Detections, lineage_table, napari_graph
from alignnet_io.detections.columns import cells, times
from alignnet_io.detections.columns.packed import unpack_cells
from alignnet_io.detections.doubts import DoubtfulTracksWarning
from alignnet_io.tables.files import TableFile, read_detections, read_table, write_table
from alignnet_io.tables.formats.wide import stack_animals
from alignnet_io.tables.sources import list_files, plain_stem

__all__ = [
    "Columns",
    "Detections",
    "DoubtfulTracksWarning",
    "TableFile",
    "cells",
    "lineage_table",
    "list_files",
    "napari_graph",
    "plain_stem",
    "read_detections",
    "read_table",
    "stack_animals",
    "times",
    "unpack_cells",
    "write_table",
]
