"""Draws a machine's walk on the photo that it was asked about."""

import math
import textwrap
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.patches import Rectangle
from PIL import Image

from alignnet_io.files import outputs
from alignnet_io.files.paths import PathLike
from alignnet_io.files.text import printable
from alignnet_io.media.photos import Photo, read_photo
from alignnet_io.scenes import Scene
from nsm_keras.trace import Answer, Step

_COLUMNS = 4
_PANEL_INCHES, _TITLE_INCHES, _DOTS_PER_INCH = 3.0, 0.55, 110
_DIMMED = 0.3  # The brightness of what a step does not attend to.
_MOST_BOXES = 3  # Those that are outlined and named in one panel.
_COLOR = "#ffb000"
_AS_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}


def draw_walks(photo: Photo, scene: Scene, answers: Sequence[Answer]) -> Figure:
    """For each answer, one panel a step: the photo, lit where the step's objects are."""
    image = Image.fromarray(read_photo(photo))
    image.thumbnail((int(2 * _PANEL_INCHES * _DOTS_PER_INCH),) * 2)
    steps = [max(1, len(answer.trace)) for answer in answers]
    columns = min(_COLUMNS, max(steps))
    rows = [math.ceil(count / columns) for count in steps]
    panel = _PANEL_INCHES * min(image.height / image.width, 1.5) + _TITLE_INCHES
    heights = [count * panel + _TITLE_INCHES for count in rows]
    figure = Figure((_PANEL_INCHES * columns, sum(heights)), layout="constrained")
    parts = figure.subfigures(len(answers), squeeze=False, height_ratios=heights)[:, 0]
    for part, answer, count in zip(parts, answers, rows, strict=True):
        _draw_walk(part, np.asarray(image), scene, answer, (count, columns))
    return figure


def save_walks(
    photo: Photo,
    scene: Scene,
    answers: Sequence[Answer],
    path: PathLike,
    *,
    overwrite: bool = False,
) -> None:
    """Draws the walks into a file, whose suffix gives the format."""
    with outputs.file(path, overwrite=overwrite) as partial, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        draw_walks(photo, scene, answers).savefig(partial, dpi=_DOTS_PER_INCH)


def _draw_walk(
    part: SubFigure, pixels: np.ndarray, scene: Scene, answer: Answer, grid: tuple[int, int]
) -> None:
    question = textwrap.shorten(printable(answer.question), 34 * grid[1], placeholder="…")
    said = f"{printable(answer.text)} (confidence {answer.confidence:.2f})"
    part.suptitle(f"{question}\n{said}", fontweight="bold", **_AS_TEXT)
    for i, step in enumerate(answer.trace):
        axes = part.add_subplot(*grid, i + 1)
        words = textwrap.shorten(printable(" ".join(step.words)), 36, placeholder="…")
        title = f"{i + 1}. {printable(step.describe())}\n" + (f"“{words}”" if words else "")
        axes.set_title(title, fontsize=10, **_AS_TEXT)
        _draw_step(axes, pixels, scene, step)


def _draw_step(axes: Axes, pixels: np.ndarray, scene: Scene, step: Step) -> None:
    height, width = pixels.shape[:2]
    boxes = np.array([item.box or (0, 0, 1, 1) for item in scene.objects]).reshape(-1, 4)
    boxes = (boxes.clip(0, 1) * [width, height, width, height]).round().astype(int)
    light = np.zeros([height, width, 1])
    shown = step.objects[:_MOST_BOXES]
    for item in reversed(shown):
        left, top, right, bottom = boxes[scene.ids.index(item.id)]
        share = item.weight / shown[0].weight
        light[top:bottom, left:right] = np.maximum(light[top:bottom, left:right], share)
        outline = Rectangle((left, top), right - left, bottom - top, fill=False)
        outline.set(edgecolor=_COLOR, linewidth=0.5 + 1.5 * share)
        axes.add_patch(outline)
        axes.text(
            left,
            top,
            f"{textwrap.shorten(printable(item.name), 24, placeholder='…')} {item.weight:.2f}",
            fontsize=8,
            va="top",
            clip_on=True,
            bbox={"facecolor": _COLOR, "edgecolor": "none", "pad": 1},
            **_AS_TEXT,
        )
    axes.imshow(pixels / 255 * (_DIMMED + (1 - _DIMMED) * light))
    axes.set_axis_off()
