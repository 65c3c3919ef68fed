"""Rooms of objects, and a random agent's walk through one."""

from typing import NamedTuple

import numpy as np

# An object is its colour, its shape (0, 0.5 or 1) and its position in the unit square.
FEATURES = ("red", "green", "blue", "shape", "x", "y")
OBJECTS = 8
FIELD_OF_VIEW = np.pi / 2

_STRIDE = 0.1
_MARGIN = 0.1
_TURN = np.pi / 3
_TRIES = 64


class Walk(NamedTuple):
    """What an agent sees, step by step.

    Attributes:
        poses: [time, 3]: x, y and the heading in radians.
        ids: [time, objects]: the objects in view, in random order, then -1 for the empty slots.
    """

    poses: np.ndarray
    ids: np.ndarray


def sample_room(rng: np.random.Generator, objects: int, spacing: float) -> np.ndarray:
    """float32 [objects, features], with every two positions at least `spacing` apart."""
    colours = rng.random((objects, 3))
    shapes = rng.integers(3, size=(objects, 1)) / 2
    return np.hstack([colours, shapes, _positions(rng, objects, spacing)]).astype(np.float32)


def _positions(rng: np.random.Generator, objects: int, spacing: float) -> np.ndarray:
    """Places objects one by one, each uniformly in the space left; starts again if stuck."""
    for _ in range(_TRIES):
        points = rng.random((objects * _TRIES, 2), np.float32).astype(np.float64)
        chosen = _first_apart(points.view(np.complex128)[:, 0].tolist(), objects, spacing)
        if len(chosen) == objects:
            # Late arrivals end up near the walls; the shuffle keeps that out of the slot order.
            return points[rng.permutation(chosen)]
    raise ValueError(f"{objects} objects do not fit in the room at a spacing of {spacing}.")


def _first_apart(points: list[complex], count: int, spacing: float) -> list[int]:
    """The places of the first `count` points that keep `spacing` from the earlier ones of them."""
    chosen: dict[int, complex] = {}
    for place, point in enumerate(points):
        for other in chosen.values():
            if abs(point - other) < spacing:
                break
        else:
            chosen[place] = point
            if len(chosen) == count:
                break
    return list(chosen)


def sample_walk(rng: np.random.Generator, room: np.ndarray, steps: int) -> Walk:
    """An agent that turns at random and steps forward, and bounces off the margin of the room."""
    places, directions = np.empty((steps, 2)), np.empty((steps, 2))
    place, heading = rng.uniform(_MARGIN, 1 - _MARGIN, 2), rng.uniform(-np.pi, np.pi)
    for step, turn in enumerate(rng.uniform(-_TURN, _TURN, steps)):
        direction = np.array([np.cos(heading + turn), np.sin(heading + turn)])
        direction[np.abs(place + _STRIDE * direction - 0.5) > 0.5 - _MARGIN] *= -1
        place, heading = place + _STRIDE * direction, np.arctan2(direction[1], direction[0])
        places[step], directions[step] = place, direction

    ids = shuffled_ids(rng, in_view(room[None, :, -2:] - places[:, None], directions))
    poses = np.column_stack([places, np.arctan2(directions[:, 1], directions[:, 0])])
    return Walk(poses.astype(np.float32), ids.astype(np.int32))


def in_view(offsets: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """bool [time, objects], from objects' `offsets` from an agent and its unit `directions`."""
    ahead = np.einsum("tod,td->to", offsets, directions)
    return ahead > np.linalg.norm(offsets, axis=2) * np.cos(FIELD_OF_VIEW / 2)


def shuffled_ids(rng: np.random.Generator, visible: np.ndarray) -> np.ndarray:
    """`Walk.ids`, from `visible` [time, objects]."""
    order = np.argsort(rng.random(visible.shape) + ~visible, axis=1)
    return np.where(np.take_along_axis(visible, order, axis=1), order, -1)
