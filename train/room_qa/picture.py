"""One picture of a walk's glimpses, the memory that they fill, and the reasoning on it."""

import textwrap
import warnings
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import is_color_like
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import MaxNLocator

import nsm_keras as nsm
from alignnet_io.files import outputs
from alignnet_io.scenes import likeliest, probabilities

from .joining import Sightings

_GLIMPSES = 8
_MARKERS = {"cube": "s", "sphere": "o", "cone": "^", "cylinder": "h"}
_HIGHLIGHT = "#ff9f1c"


def save(
    sightings: Sightings,
    scene: nsm.Scene,
    answer: nsm.Answer,
    path: Path,
    *,
    overwrite: bool = False,
) -> None:
    """Draws into a file, whose suffix gives the format. Users' words are never read as formulas."""
    with (
        outputs.file(path, overwrite=overwrite) as partial,
        matplotlib.rc_context({"text.parse_math": False, "font.size": 9}),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing")
        _draw(sightings, scene, answer).savefig(partial, dpi=100)


def _draw(sightings: Sightings, scene: nsm.Scene, answer: nsm.Answer) -> Figure:
    figure = Figure(figsize=(11, 5), layout="constrained")
    grid = figure.add_gridspec(2, 2, height_ratios=[1.8, 3.2], width_ratios=[2, 3])
    top, left, right = map(figure.add_subfigure, (grid[0, :], grid[1, 0], grid[1, 1]))
    styles = {int(name): _style(item) for name, item in zip(scene.ids, scene.objects, strict=True)}
    sightings = sightings.where((sightings.ids >= 0) & np.isfinite(sightings.positions).all(axis=1))

    _title(top, "1. A walk shows a few objects at a time")
    frames = np.unique(sightings.frames)
    picks = np.unique(np.linspace(0, len(frames) - 1, _GLIMPSES).round().astype(int))
    for axes, frame in zip(
        top.subplots(1, len(picks), squeeze=False)[0], frames[picks], strict=True
    ):
        _floor(axes, sightings, f"frame {frame:g}")
        view = sightings.where(sightings.frames == frame)
        for owner, place in zip(view.ids, view.positions, strict=True):
            axes.plot(*place, **styles[owner])

    _title(left, "2. The memory gives each a lasting id")
    _draw_memory(left.subplots(), sightings, styles)
    question = textwrap.shorten(answer.question, 90)
    _title(right, f"3. {question}\n{answer.text} (confidence {answer.confidence:.2f})")
    _draw_steps(right, sightings, styles, answer)
    return figure


def _draw_memory(axes: Axes, sightings: Sightings, styles: dict[int, dict[str, Any]]) -> None:
    for owner in np.unique(sightings.ids):
        seen = sightings.frames[sightings.ids == owner]
        axes.plot([seen[0], sightings.frames[-1]], [owner] * 2, color="0.8", linewidth=2)
        axes.plot(seen, [owner] * len(seen), **styles[owner])[0].set_markersize(7)
    axes.set(xlabel="frame (grey: remembered while out of view)", ylabel="id")
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)


def _draw_steps(
    part: SubFigure, sightings: Sightings, styles: dict[int, dict[str, Any]], answer: nsm.Answer
) -> None:
    last = dict(zip(sightings.ids.tolist(), sightings.positions, strict=True))
    owners = list(styles)
    panels = part.subplots(1, max(len(answer.trace), 1), squeeze=False)[0]
    for number, (axes, step) in enumerate(zip(panels, answer.trace, strict=False), 1):
        words = textwrap.shorten(" ".join(step.words), 30)
        _floor(axes, sightings, f"{number}. {step.describe()}\n{words}")
        for owner, weight in zip(owners, step.weights, strict=True):
            if owner in last:
                axes.plot(*last[owner], "o", color=_HIGHLIGHT, markersize=24, alpha=0.6 * weight)
                axes.plot(*last[owner], **styles[owner], alpha=0.35 + 0.65 * weight)
                axes.annotate(str(owner), last[owner], (8, 6), textcoords="offset points")
        for source, _, target in step.edges:
            if {owners[source], owners[target]} <= last.keys():
                ends = np.array([last[owners[source]], last[owners[target]]])
                axes.plot(*ends.T, color=_HIGHLIGHT, zorder=1)


def _style(item: nsm.Object) -> dict[str, Any]:
    words = sorted(probabilities(item.attributes).items(), key=lambda pair: -pair[1])
    colours = [word for word, _ in words if word.isalpha() and is_color_like(word)]
    return {
        "marker": _MARKERS.get(likeliest(item.name), "D"),
        "markersize": 8 if dict(words).get("small", 0) > 0.5 else 13,
        "markerfacecolor": colours[0] if colours else "0.6",
        "markeredgecolor": "0.2",
        "markeredgewidth": 0.6,
        "linestyle": "",
    }


def _floor(axes: Axes, sightings: Sightings, title: str) -> None:
    low, high = sightings.positions.min(axis=0), sightings.positions.max(axis=0)
    margin = 0.15 * np.where(high > low, high - low, 1)
    xlim, ylim = zip(low - margin, high + margin, strict=True)
    axes.set(xlim=xlim, ylim=ylim, xticks=[], yticks=[], box_aspect=1, facecolor="0.97")
    axes.set_title(title, fontsize=9)
    axes.spines[:].set_color("0.7")


def _title(part: SubFigure, text: str) -> None:
    part.suptitle(text, fontsize=11, fontweight="bold")
