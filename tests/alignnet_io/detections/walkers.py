"""A small table whose right reading is known."""

import numpy as np
import pandas as pd

from alignnet_io import tables
from alignnet_io.detections import Detections, Tracks


def walkers(frames=12, objects=4, seed=0):
    """`frame`, `x` and `y` of objects that start 100 apart and take steps of about one."""
    steps = np.random.default_rng(seed).normal(size=(frames, objects, 2))
    places = (100.0 * np.arange(1, objects + 1)[:, None] + steps.cumsum(axis=0)).round(2)
    table = pd.DataFrame(places.reshape(-1, 2), columns=["x", "y"])
    table.insert(0, "frame", np.arange(frames).repeat(objects))
    return table


def posed(**options):
    """The same walkers, as a nose and a tail with scores."""
    table = walkers(**options)
    x, y = table.pop("x"), table.pop("y")
    return table.assign(
        nose_x=x + 5, nose_y=y, nose_score=0.875, tail_x=x - 5, tail_y=y + 1, tail_score=0.75
    )


def find_columns(table, **roles):
    return Detections.find(table, **roles).columns


def tracked(table, ids=None, **roles):
    """What a tracker would make of a table, or of a `TableFile`: by default a track a row."""
    detections = Detections.find(table.table if hasattr(table, "contents") else table, **roles)
    ids = np.resize(np.arange(len(detections)) if ids is None else ids, len(detections))
    return Tracks(detections, ids, np.full(len(ids), 0.5))


def halfway(tracks, source, target):
    """The tracks with one row filled in, halfway between two rows."""
    return tracks.with_filled(*(np.array([value]) for value in (source, target, 0.5, 0.25)))


def numbers(source, **options):
    """[rows, 1 + inputs]: the frame number of each row, and all that a tracker sees of it."""
    found = Detections.find(tables.read_table(source, **options))
    return np.c_[found.frame_numbers, found.values]
