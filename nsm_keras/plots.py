"""Draws a machine's walk, one panel a step: on the scene graph, the photo or the video."""

import functools
import math
import textwrap
import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure, SubFigure
from matplotlib.patches import Rectangle
from PIL import Image

from alignnet_io.files import outputs
from alignnet_io.files.paths import PathLike
from alignnet_io.files.text import printable
from alignnet_io.media.photos import Photo, read_photo
from alignnet_io.scenes import History, Scene, likeliest
from alignnet_io.scenes.history import spans_of
from nsm_keras.trace import Answer, Step, described, listed

if TYPE_CHECKING:
    from alignnet_io.media.frames import Video

_COLUMNS = 4
_PANEL_INCHES, _TITLE_INCHES, _LINE_INCHES, _DOTS_PER_INCH = 3.2, 0.55, 0.2, 110
_ALL_LABELLED = 16  # In a larger scene, only the objects that a step ends on are named.
_MOST_ARROWS = 12
_MOST_NUDGED = 300  # Nudging objects apart takes time and memory in the square of their number.
_MOST_BOXES = 3  # Those that are outlined and named in one panel of a photo.
_DIMMED, _DIMMED_FRAME = 0.3, 0.6  # The brightness of what a step does not attend to.
_MOST_MOMENTS_AWAY = 12  # From a step's own moment, to a frame that shows its objects whole.
_HIGHLIGHT = "#ffb000"
_AS_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}


def draw_walk(
    scene: Scene,
    answer: Answer | Sequence[Answer],
    *,
    photo: Photo | None = None,
    video: "Video | None" = None,
) -> Figure:
    """One panel a step, with the objects that it ends on.

    Above them, a scene with time shows when each object was in view.

    Args:
        scene: What was asked about.
        answer: One, or several to draw one below the other.
        photo: The scene's. The steps then light up its boxes, in place of the graph's nodes.
        video: Likewise. Each step then shows the frame that it rests on.
    """
    answers = [answer] if isinstance(answer, Answer) else answer
    draw, aspect = _panels(scene, photo, video)
    longest = max(1, *(len(each.trace) for each in answers))
    columns = math.ceil(longest / math.ceil(longest / _COLUMNS))
    rows = [max(1, math.ceil(len(each.trace) / columns)) for each in answers]
    heights = [count * (_PANEL_INCHES * aspect + _TITLE_INCHES) + _TITLE_INCHES for count in rows]
    if scene.history is not None:
        heights.insert(0, 2 * _TITLE_INCHES + _LINE_INCHES * min(len(scene.objects), _ALL_LABELLED))
    figure = Figure((_PANEL_INCHES * columns, sum(heights)), layout="constrained")
    parts = list(figure.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0])
    if scene.history is not None:
        _draw_history(parts.pop(0), scene, scene.history)
    for part, each, count in zip(parts, answers, rows, strict=True):
        _draw_answer(part, each, (count, columns), draw)
    return figure


def save_walk(
    scene: Scene,
    answer: Answer | Sequence[Answer],
    path: PathLike,
    *,
    photo: Photo | None = None,
    video: "Video | None" = None,
    overwrite: bool = False,
) -> None:
    """Writes what `draw_walk` draws into a file, whose suffix gives the format."""
    with outputs.file(path, overwrite=overwrite) as partial, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = draw_walk(scene, answer, photo=photo, video=video)
        figure.savefig(partial, dpi=_DOTS_PER_INCH)


def _panels(
    scene: Scene, photo: Photo | None, video: "Video | None"
) -> tuple[Callable[[Axes, Step], None], float]:
    """What draws a step, and the ratio of a panel's height to its width."""
    if video is not None and scene.history is not None:
        aspect = min(video.size[1] / video.size[0], 1.5)
        return functools.partial(_draw_on_frame, scene, scene.history, video), aspect
    if photo is None:
        return functools.partial(_draw_on_graph, scene, _layout(scene)), 1.0
    pixels = _thumbnail(read_photo(photo))
    draw = functools.partial(_draw_on_photo, scene, pixels)
    return draw, min(pixels.shape[0] / pixels.shape[1], 1.5)


def _thumbnail(pixels: np.ndarray) -> np.ndarray:
    image = Image.fromarray(pixels)
    image.thumbnail((int(2 * _PANEL_INCHES * _DOTS_PER_INCH),) * 2)
    return np.asarray(image)


def _draw_answer(
    part: SubFigure, answer: Answer, grid: tuple[int, int], draw: Callable[[Axes, Step], None]
) -> None:
    question = textwrap.fill(printable(answer.question), 32 * grid[1], max_lines=3)
    said = f"{printable(listed(answer.which) or answer.text)} (confidence {answer.confidence:.2f})"
    part.suptitle(f"{question}\n{said}", fontweight="bold", **_AS_TEXT)
    for number, step in enumerate(answer.trace, 1):
        axes = part.add_subplot(*grid, number)
        words = _shortened(" ".join(step.words), 36)
        title = f"{number}. {printable(step.describe())}\n" + (f"“{words}”" if words else "")
        axes.set_title(title, fontsize=10, **_AS_TEXT)
        draw(axes, step)


def _draw_history(part: SubFigure, scene: Scene, history: History) -> None:
    """A line for each object, from when it was first seen, which is bold while it is in view."""
    part.suptitle("When each object was in view", fontweight="bold")
    axes, names = part.subplots(), []
    times = history.frames if history.seconds is None else history.seconds
    rows_of_objects = zip(scene.objects, scene.ids, history.in_view, strict=True)
    for row, (item, identity, in_view) in enumerate(rows_of_objects):
        axes.plot([times[in_view.argmax()], times[-1]], [row, row], color="0.85", linewidth=2)
        for span in spans_of(in_view):
            axes.plot(times[list(span)], [row, row], "o-", color="tab:orange", linewidth=4, ms=3)
        names.append(f"{_shortened(described(item), 28)} #{identity}")
    rows = range(0, len(names), max(1, math.ceil(len(names) / _ALL_LABELLED)))
    axes.set_yticks(rows, [names[row] for row in rows], fontsize=8, **_AS_TEXT)
    unit = "frame" if history.seconds is None else "seconds"
    axes.set_xlabel(f"{unit} (grey: remembered while out of view)")
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)


def _draw_on_frame(scene: Scene, history: History, video: "Video", axes: Axes, step: Step) -> None:
    """The frame that a step rests on, with the ids of its objects."""
    places, held = {identity: i for i, identity in enumerate(scene.ids)}, 0 * history.moving
    for item in step.objects:
        for first, last in step.moments.get(item.id, ()):
            held[places[item.id], first : last + 1] = item.weight
    totals = held.sum(axis=0)
    fullest = np.flatnonzero(totals >= totals.max() - 1e-3)
    moment = int(fullest[len(fullest) // 2])
    shown = np.flatnonzero(held[:, moment] > 0)[:_ALL_LABELLED]
    moment = _with_all_in_the_picture(history, shown, moment)
    [(_, pixels)] = video.read([int(history.frames[moment])])
    marks = [
        (history.boxes[i, moment], f"#{scene.ids[i]}", held[i].max())
        for i in shown[history.in_view[shown, moment]]
    ]
    _draw_marks(axes, _thumbnail(pixels), marks, _DIMMED_FRAME, above=True)
    when = history.describe([(moment, moment)])
    axes.text(0.99, 0.02, when, color="white", ha="right", fontsize=9, transform=axes.transAxes)


def _with_all_in_the_picture(history: History, objects: np.ndarray, moment: int) -> int:
    """The nearest moment at which no border cuts these objects, as it does one that is leaving."""
    boxes = history.boxes[objects]
    is_whole = ((boxes > 0.01) & (boxes < 0.99)).all(axis=(0, 2))
    distances = np.abs(np.flatnonzero(is_whole) - moment)
    is_near = len(distances) and distances.min() <= min(_MOST_MOMENTS_AWAY, len(is_whole) / 12)
    return int(np.flatnonzero(is_whole)[distances.argmin()]) if is_near else moment


def _draw_on_photo(scene: Scene, pixels: np.ndarray, axes: Axes, step: Step) -> None:
    """The photo, lit where the step's objects are."""
    marks = [
        (
            scene.objects[scene.ids.index(item.id)].box or (0, 0, 1, 1),
            f"{_shortened(item.name, 24)} {item.weight:.2f}",
            item.weight / step.objects[0].weight,
        )
        for item in step.objects[:_MOST_BOXES]
    ]
    _draw_marks(axes, pixels, marks, _DIMMED, above=False)


def _draw_marks(
    axes: Axes,
    pixels: np.ndarray,
    marks: Sequence[tuple[Any, str, float]],
    dimmed: float,
    above: bool,
) -> None:
    """Outlines and lights some boxes, each with its tag and its share of the light."""
    height, width = pixels.shape[:2]
    light = np.zeros([height, width, 1])
    for box, name, share in reversed(marks):
        left, top, right, bottom = (
            (np.clip(box, 0, 1) * [width, height, width, height]).round().astype(int)
        )
        light[top:bottom, left:right] = np.maximum(light[top:bottom, left:right], share)
        outline = Rectangle((left, top), right - left, bottom - top, fill=False)
        outline.set(edgecolor=_HIGHLIGHT, linewidth=0.5 + 1.5 * share)
        axes.add_patch(outline)
        tag = {"facecolor": _HIGHLIGHT, "edgecolor": "none", "pad": 1}
        side = "bottom" if above and top > height / 10 else "top"
        axes.text(
            left, top, printable(name), fontsize=8, va=side, clip_on=True, bbox=tag, **_AS_TEXT
        )
    axes.imshow(pixels / 255 * (dimmed + (1 - dimmed) * light))
    axes.set_axis_off()


def _draw_on_graph(scene: Scene, places: np.ndarray, axes: Axes, step: Step) -> None:
    """The objects at `places` [objects, 2], shaded by their weight, and the relations crossed."""
    axes.set(xlim=(-0.15, 1.15), ylim=(1.15, -0.1), xticks=[], yticks=[])
    axes.spines[:].set_color("0.8")
    pairs = sorted({tuple(sorted((edge.source, edge.target))) for edge in scene.relations})
    lines = [places[list(pair)] for pair in pairs]
    axes.add_collection(LineCollection(lines, colors="0.9", linewidths=0.7, zorder=1))
    _draw_arrows(axes, step, places)
    _draw_nodes(axes, scene, step, places)


def _draw_arrows(axes: Axes, step: Step, places: np.ndarray) -> None:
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


def _draw_nodes(axes: Axes, scene: Scene, step: Step, places: np.ndarray) -> None:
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
    axes.annotate(
        _shortened(text, 24),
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


def _shortened(text: str, most: int) -> str:
    text = printable(text)
    return text if len(text) <= most else text[: most - 1] + "…"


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
