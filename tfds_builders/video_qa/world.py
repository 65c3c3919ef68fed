"""Look-alikes that slide about a table, pass behind a screen, and are seen by a detector."""

from typing import NamedTuple

import numpy as np

from alignnet_io.scenes.history import spans_of

FRAMES, PICTURE, SIDE = 150, np.array([400, 300]), 20  # The last two are in pixels.
SHAPES, COLORS = ("cube", "sphere", "cylinder"), ("red", "green", "blue", "yellow")
MISSES, WRONG_LABELS, NOISE = 0.05, 0.05, 1.0

_OBJECTS, _SPEEDS, _SCREEN = (4, 7), (2.0, 4.0), (90, 150)
_LOOK_ALIKES = 0.5  # The chance that an object has the shape and colour of an earlier one.
_GAITS = {"moves": 0.6, "rests": 0.16, "starts": 0.12, "stops": 0.12}
# Each stay in view, absence, motion and rest lasts at least so many frames, so that none is moot.
_SHORTEST = 10


class Video(NamedTuple):
    """What truly happens.

    Attributes:
        shapes: [objects] words, like `colors`.
        places: [objects, frames, (x, y)] of the centres. y grows downwards.
        in_view: bool [objects, frames], like `moving`.
    """

    shapes: np.ndarray
    colors: np.ndarray
    places: np.ndarray
    in_view: np.ndarray
    moving: np.ndarray


def sample(rng: np.random.Generator) -> Video:
    """A video in which at least two objects hide and return."""
    while True:
        count, screen = int(rng.integers(_OBJECTS[0], _OBJECTS[1] + 1)), rng.uniform(*_SCREEN, 2)
        places, in_view, moving = map(
            np.array, zip(*(_path(rng, screen) for _ in range(count)), strict=True)
        )
        if sum(len(spans_of(row)) > 1 for row in in_view) >= 2 and in_view.any(axis=0).all():
            break
    models = np.arange(count)
    for i in np.flatnonzero(rng.random(count) < _LOOK_ALIKES).tolist():
        models[i] = models[rng.integers(max(i, 1))]
    shapes, colors = (rng.choice(words, count)[models] for words in (SHAPES, COLORS))
    return Video(shapes, colors, places, in_view, moving)


def _path(rng: np.random.Generator, screen: np.ndarray) -> tuple[np.ndarray, ...]:
    """One object's places, and when it is in view and moves. It bounces off the picture's edges."""
    gait, time = rng.choice(list(_GAITS), p=list(_GAITS.values())), np.arange(FRAMES)
    while True:
        change, angle = rng.integers(FRAMES), rng.uniform(-np.pi, np.pi)
        gaits = {"moves": time >= 0, "rests": time < 0, "starts": time >= change}
        moving = gaits.get(gait, time < change)
        velocity = rng.uniform(*_SPEEDS) * np.array([np.cos(angle), np.sin(angle)])
        room = PICTURE - SIDE
        line = rng.random(2) + np.cumsum(moving)[:, None] * velocity / room
        places = SIDE / 2 + room * (1 - np.abs(line % 2 - 1))
        in_view = (np.abs(places - PICTURE / 2) > screen / 2).any(axis=1)
        phases = (~in_view, in_view & moving, in_view & ~moving)
        lengths = [last + 1 - first for phase in phases for first, last in spans_of(phase)]
        if min(lengths) >= _SHORTEST and (in_view | moving).all() and in_view.any():
            return places, in_view, moving


def detect(rng: np.random.Generator, video: Video) -> dict[str, np.ndarray]:
    """A table's columns, with the rows of a frame in no order."""
    frames, ids = np.nonzero((video.in_view & (rng.random(video.in_view.shape) >= MISSES)).T)
    ids = ids[np.lexsort([rng.random(len(ids)), frames])]
    exact = np.column_stack([video.places[ids, frames], np.full([len(ids), 2], SIDE)])
    boxes = (exact + rng.normal(0, NOISE, exact.shape)).round(1).astype(np.float32)
    labels = {
        name: np.where(rng.random(len(ids)) < WRONG_LABELS, rng.choice(words, len(ids)), true[ids])
        for name, words, true in (("class", SHAPES, video.shapes), ("color", COLORS, video.colors))
    }
    numbers = {"frame": frames.astype(np.int32), **dict(zip("xywh", boxes.T, strict=True))}
    return numbers | labels | {"true_id": ids.astype(np.int32)}
