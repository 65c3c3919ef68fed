"""A picture of tracks: their paths, and a timeline of the ids with their absences."""

import itertools

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from alignnet_io.files.text import printable
from alignnet_io.tables import Columns, cells, find_columns
from alignnet_io.tables.dataframes import FILLED, PARENT
from tf_alignnet.tracking.offline.divisions.tree import draw_tree
from tf_alignnet.tracking.online.features import geometry

# The most tracks that are drawn, and the most whose paths are marked with their ids.
MOST_TRACKS, _MOST_MARKED = 200, 30

_COLOURS = np.array(matplotlib.colormaps["tab10"](np.arange(10)))


def plot_tracks(tracks: pd.DataFrame, columns: Columns | None = None) -> Figure:
    """Draws the 200 longest tracks of what `track` returns, and the lineage tree if they divide.

    Args:
        tracks: A table with `track_id`.
        columns: `Tracker.columns`, if they were not all found by their names.
    """
    columns = columns or find_columns(tracks)
    frames, ids = columns.frames(tracks), cells.numbers(tracks, "track_id")
    points, labels = _plane(tracks, columns, frames)
    numbers, counts = np.unique(ids[ids >= 0], return_counts=True)
    drawn = np.sort(numbers[np.argsort(-counts, kind="stable")[:MOST_TRACKS]]).astype(int)
    gaps = np.diff(np.unique(frames))
    stride = np.median(gaps) if len(gaps) else 1.0

    parents = cells.numbers(tracks, PARENT) if PARENT in tracks.columns else -np.ones(len(ids))
    panels = 2 + bool((parents >= 0).any())
    figure = Figure(figsize=(6 * panels, 5), layout="constrained")
    paths, timeline, *more = figure.subplots(1, panels)
    for tree in more:
        draw_tree(tree, frames, ids, parents, _COLOURS)
        tree.set_xlabel(printable(columns.frame), parse_math=False)
    seen = ~tracks[FILLED].to_numpy() if tracks.dtypes.get(FILLED) == np.dtype(bool) else True
    thickness = float(np.clip(170 / max(len(drawn), 1), 0.8, 8))
    for level, number in enumerate(drawn):
        rows = np.flatnonzero((ids == number) & seen)
        rows, colour = rows[np.argsort(frames[rows])], _COLOURS[level % len(_COLOURS)]
        runs = np.split(rows, np.flatnonzero(np.diff(frames[rows]) > 1.5 * stride) + 1)
        leaps = [points[[a[-1], b[0]]] for a, b in itertools.pairwise(runs)]
        paths.add_collection(LineCollection([points[r] for r in runs], colors=colour, lw=1.2))
        paths.add_collection(LineCollection(leaps, colors=colour, lw=0.9, linestyles=":"))
        paths.plot(*points[rows[-1]], "o", color=colour, markersize=3)
        if len(drawn) <= _MOST_MARKED:
            paths.annotate(str(number), points[rows[-1]], (3, 3), textcoords="offset points")
        spans = np.array([frames[run[[0, -1]]] for run in runs]) + np.array([-stride, stride]) / 2
        timeline.hlines(level, spans[0, 0], spans[-1, 1], colour, ":", linewidth=0.9)
        timeline.hlines([level] * len(spans), *spans.T, colour, linewidth=thickness)

    paths.autoscale()
    if columns.size or columns.anchor == "corners":
        paths.invert_yaxis()  # Boxes are in an image, whose rows count downwards.
    # Names of columns are the user's text, and a dollar sign in one is no formula.
    paths.set_xlabel(printable(labels[0]), parse_math=False)
    paths.set_ylabel(printable(labels[1]), parse_math=False)
    timeline.set_xlabel(printable(columns.frame), parse_math=False)
    levels = np.array(MaxNLocator(25, integer=True).tick_values(0, max(len(drawn) - 1, 1)), int)
    levels = levels[(levels >= 0) & (levels < len(drawn))]
    timeline.set_yticks(levels, map(str, drawn[levels]))
    timeline.set(ylabel="track_id", ylim=(len(drawn), -1), title="When each id is seen")
    some = f"the {len(drawn)} longest of " if len(drawn) < len(numbers) else ""
    paths.set_title(f"Paths of {some}{len(numbers):,} tracks")
    keys = [Line2D([], [], color="0.3", ls=s, label=t) for s, t in (("-", "seen"), (":", "absent"))]
    figure.legend(handles=keys, loc="outside lower center", ncols=2, frameon=False)
    return figure


def _plane(
    tracks: pd.DataFrame, columns: Columns, frames: np.ndarray
) -> tuple[np.ndarray, list[str]]:
    """Two coordinates a row and their names: the position, or else the first features."""
    inputs = columns.read(tracks)
    values, names = inputs, columns.inputs
    if columns.position and columns.anchor != "sphere":
        values, names = geometry(columns, inputs)[0].numpy(), list(columns.position)
        if columns.anchor != "point":
            names = ["centre x", "centre y"]
    if values.shape[1] == 1:
        return np.c_[frames, values], [columns.frame, names[0]]
    return values[:, :2], names[:2]
