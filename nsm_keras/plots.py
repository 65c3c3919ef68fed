"""Draws a machine's walk over a scene graph."""

import math
import textwrap
import warnings
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from alignnet_io.files import outputs
from alignnet_io.files.paths import PathLike
from alignnet_io.files.text import printable
from alignnet_io.scenes import Scene, likeliest
from nsm_keras.trace import Answer, Step

_COLUMNS = 4
_PANEL_INCHES = 3.6
_ALL_LABELLED = 16  # In a larger scene, only the objects that a step ends on are named.
_MOST_ARROWS = 12
_MOST_NUDGED = 300  # Nudging objects apart takes time and memory in the square of their number.
_AS_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}


def draw_walk(scene: Scene, answer: Answer) -> Figure:
    """One panel a step: objects shaded by their weight, and the relations that it followed."""
    steps = answer.trace
    rows = max(1, math.ceil(len(steps) / _COLUMNS))
    columns = max(1, math.ceil(len(steps) / rows))
    figure = Figure((_PANEL_INCHES * columns, _PANEL_INCHES * rows + 0.9), layout="constrained")
    question = textwrap.fill(printable(answer.question), 38 * columns, max_lines=3)
    said = f"{printable(answer.text)} (confidence {answer.confidence:.2f})"
    figure.suptitle(f"{question}\n{said}", **_AS_TEXT)
    places = _layout(scene)
    for i, step in enumerate(steps):
        axes = figure.add_subplot(rows, columns, i + 1)
        words = textwrap.shorten(printable(" ".join(step.words)), 42)
        title = f"{i + 1}. {printable(step.describe())}\n" + (f"“{words}”" if words else "")
        axes.set_title(title, fontsize=10, **_AS_TEXT)
        draw_step(axes, scene, step, places)
    return figure


def save_walk(scene: Scene, answer: Answer, path: PathLike, *, overwrite: bool = False) -> None:
    """Draws the walk into a file, whose suffix gives the format."""
    with outputs.file(path, overwrite=overwrite) as partial, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        draw_walk(scene, answer).savefig(partial, dpi=110)


def draw_step(axes: Axes, scene: Scene, step: Step, places: np.ndarray) -> None:
    """Draws one step, with the objects at `places` [objects, 2] in the unit square."""
    axes.set(xlim=(-0.15, 1.15), ylim=(1.15, -0.1), xticks=[], yticks=[])
    axes.spines[:].set_color("0.8")
    pairs = sorted({tuple(sorted((edge.source, edge.target))) for edge in scene.relations})
    lines = [places[list(pair)] for pair in pairs]
    axes.add_collection(LineCollection(lines, colors="0.9", linewidths=0.7, zorder=1))
    # An edge and its converse would print over each other, so each pair is drawn once.
    arrows = {frozenset((edge.source, edge.target)): edge for edge in reversed(step.edges)}
    for edge in list(arrows.values())[-_MOST_ARROWS:]:
        start, end = places[edge.source], places[edge.target]
        style = {"arrowstyle": "-|>", "color": "tab:blue", "shrinkA": 8, "shrinkB": 8}
        axes.annotate("", end, start, arrowprops=style, zorder=4)
        middle = (start + end) / 2
        _label(
            axes, middle, likeliest(edge.name), color="tab:blue", offset=0, va="center", zorder=5
        )
    few = len(places) <= _ALL_LABELLED
    colors = colormaps["Oranges"](0.8 * np.array(step.weights))
    x, y = places.T
    found = {item.id for item in step.objects}
    rims = [2.0 if identity in found else 0.6 for identity in scene.ids]
    size = 170 if few else 50
    axes.scatter(x, y, s=size, c=colors, edgecolors="0.25", linewidths=rims, zorder=3)
    named = {item.id for item in step.objects[:_ALL_LABELLED]}
    for place, item, identity in zip(places, scene.objects, scene.ids, strict=True):
        if few or identity in named:
            color = "black" if identity in named else "0.5"
            text = f"{likeliest(item.name)} #{identity}"
            _label(axes, place, text, color=color, offset=-9, va="top", zorder=2)


def _label(
    axes: Axes, place: np.ndarray, text: str, *, color: str, offset: int, **style: Any
) -> None:
    text = printable(text)
    axes.annotate(
        text if len(text) <= 24 else text[:23] + "…",
        (place[0], place[1]),
        (0, offset),
        textcoords="offset points",
        ha="center",
        color=color,
        fontsize=8,
        bbox={"facecolor": "white", "edgecolor": "none", "alpha": 0.7, "pad": 0.5},
        **style,
        **_AS_TEXT,
    )


def _layout(scene: Scene) -> np.ndarray:
    """The centres of the boxes, nudged apart; or a circle, unless every object has a box."""
    count = len(scene.objects)
    angles = 2 * np.pi * np.arange(count) / max(count, 1)
    circle = 0.5 + 0.5 * np.stack([np.sin(angles), -np.cos(angles)], axis=1)
    if count < 2 or any(item.box is None for item in scene.objects):
        return circle
    places = np.array([item.box for item in scene.objects]).reshape(-1, 2, 2).mean(axis=1)
    if count > _MOST_NUDGED:
        return places.clip(0, 1)
    places += 1e-3 * circle  # Parts objects that share a centre.
    room = min(0.26, 0.9 / count**0.5)
    for _ in range(50):
        places = (places - places.min(axis=0)) / np.maximum(np.ptp(places, axis=0), 1e-9)
        offsets = places[:, None] - places
        distances = np.linalg.norm(offsets, axis=2, keepdims=True) + 1e-9
        places += 0.3 * (offsets / distances * np.maximum(room - distances, 0)).sum(axis=1)
    return places.clip(0, 1)
