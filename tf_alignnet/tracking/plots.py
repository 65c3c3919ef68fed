"""A picture of tracks: their paths, and a timeline of the ids with their absences."""

import itertools
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from alignnet_io.detections import Columns, Detections, Tracks
from alignnet_io.detections.columns import positions
from alignnet_io.detections.tracks import DOUBTFUL
from alignnet_io.files.text import printable
from tf_alignnet.tracking.lineage_tree import draw_tree

# The most tracks that are drawn, and the most whose paths are marked with their ids.
MOST_TRACKS, _MOST_MARKED = 200, 30

_DOUBT: dict[str, Any] = {"marker": "x", "color": "black", "ls": "", "markersize": 5, "mew": 1}
_COLOURS = np.array(matplotlib.colormaps["tab10"](np.arange(10)))


def plot_tracks(tracks: pd.DataFrame | Tracks, columns: Columns | None = None) -> Figure:
    """Draws the 200 longest tracks of what `track` returns, and the lineage tree if they divide.

    The least sure of their doubtful links are marked.

    Args:
        tracks: `Tracks`, or a table with `track_id`.
        columns: For a table: `Tracker.columns`, if they were not all found by their names.
    """
    tracks = Tracks.of(tracks, columns)
    detections, ids = tracks.detections, tracks.ids
    numbers, counts = np.unique(ids[ids >= 0], return_counts=True)
    drawn = np.sort(numbers[np.argsort(-counts, kind="stable")[:MOST_TRACKS]])
    runs = {int(number): _runs(tracks, number) for number in drawn}

    panels = 2 + bool(tracks.parents is not None and (tracks.parents >= 0).any())
    figure = Figure(figsize=(6 * panels, 5), layout="constrained")
    paths, timeline, *more = figure.subplots(1, panels)
    _draw_paths(paths, detections, runs)
    some = f"the {len(drawn)} longest of " if len(drawn) < len(numbers) else ""
    paths.set_title(f"Paths of {some}{len(numbers):,} tracks")
    _draw_timeline(timeline, detections, runs)
    doubts = np.flatnonzero(tracks.doubtful & np.isin(ids, drawn))
    doubts = doubts[np.argsort(tracks.confidence[doubts])[:MOST_TRACKS]]
    paths.plot(*_plane(detections)[0][doubts].T, **_DOUBT)
    timeline.plot(detections.frames[doubts], np.searchsorted(drawn, ids[doubts]), **_DOUBT)
    if more and tracks.parents is not None:
        lines = draw_tree(more[0], detections.frames, ids, tracks.parents, _COLOURS)
        figure.set_figheight(max(5, 1 + lines / 8))
    # Names of columns are the user's text, and a dollar sign in one is no formula.
    for axes in (timeline, *more):
        axes.set_xlabel(printable(detections.columns.frame), parse_math=False)
    keys = [Line2D([], [], color="0.3", ls=s, label=t) for s, t in (("-", "seen"), (":", "absent"))]
    keys += [Line2D([], [], label=f"confidence under {DOUBTFUL}", **_DOUBT)] * bool(len(doubts))
    figure.legend(handles=keys, loc="outside lower center", ncols=3, frameon=False)
    return figure


def _runs(tracks: Tracks, number: int) -> list[np.ndarray]:
    """The rows in which a track is seen, in stretches of successive frames."""
    frames, seen = tracks.detections.frames, True if tracks.filled is None else ~tracks.filled
    rows = np.flatnonzero((tracks.ids == number) & seen)
    rows = rows[np.argsort(frames[rows])]
    return np.split(
        rows, np.flatnonzero(np.diff(frames[rows]) > 1.5 * tracks.detections.interval) + 1
    )


def _draw_paths(axes: Axes, detections: Detections, runs: dict[int, list[np.ndarray]]) -> None:
    points, labels = _plane(detections)
    for colour, (number, own) in zip(itertools.cycle(_COLOURS), runs.items(), strict=False):
        leaps, end = (
            [points[[a[-1], b[0]]] for a, b in itertools.pairwise(own)],
            points[own[-1][-1]],
        )
        axes.add_collection(LineCollection([points[run] for run in own], colors=colour, lw=1.2))
        axes.add_collection(LineCollection(leaps, colors=colour, lw=0.9, linestyles=":"))
        axes.plot(*end, "o", color=colour, markersize=3)
        if len(runs) <= _MOST_MARKED:
            axes.annotate(str(number), end, (3, 3), textcoords="offset points")
    axes.autoscale()
    columns = detections.columns
    if len(columns.position) > 1 and detections.centres.shape[1] > 1:
        axes.yaxis.set_inverted(columns.y_down)
        if columns.y_down or all(map(positions.is_usual, columns.position)):
            axes.set_aspect("equal", "datalim")
    axes.set_xlabel(printable(labels[0]), parse_math=False)
    axes.set_ylabel(printable(labels[1]), parse_math=False)


def _draw_timeline(axes: Axes, detections: Detections, runs: dict[int, list[np.ndarray]]) -> None:
    thickness = float(np.clip(170 / max(len(runs), 1), 0.8, 8))
    margins = np.array([-0.5, 0.5]) * detections.interval
    for level, own in enumerate(runs.values()):
        colour = _COLOURS[level % len(_COLOURS)]
        spans = np.array([detections.frames[run[[0, -1]]] for run in own]) + margins
        axes.hlines(level, spans[0, 0], spans[-1, 1], colour, ":", linewidth=0.9)
        axes.hlines([level] * len(spans), spans[:, 0], spans[:, 1], colour, linewidth=thickness)
    levels = np.array(MaxNLocator(25, integer=True).tick_values(0, max(len(runs) - 1, 1)), int)
    levels = levels[(levels >= 0) & (levels < len(runs))]
    axes.set_yticks(levels, map(str, np.array(list(runs))[levels]))
    axes.set(ylabel="track_id", ylim=(len(runs), -1), title="When each id is seen")


def _plane(detections: Detections) -> tuple[np.ndarray, list[str]]:
    """Two coordinates a row and their names: the position, or else the first features."""
    columns, values, names = detections.columns, detections.values, detections.columns.inputs
    if columns.position:
        values, names = detections.centres, list(columns.position)
        if columns.anchor not in ("point", "sphere"):
            names = ["centre x", "centre y"]
    if values.shape[1] == 1:
        return np.c_[detections.frames, values], [columns.frame, names[0]]
    return values[:, :2], names[:2]
