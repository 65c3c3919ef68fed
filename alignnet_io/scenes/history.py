"""What the objects of a scene do over time."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np


class Meeting(NamedTuple):
    """Two objects come together.

    Attributes:
        one: A place in `Scene.objects`, like `other`.
        start: The first moment of it, as `end` is the last.
        impact: The probability that it is a collision.
    """

    one: int
    other: int
    start: int
    end: int
    impact: float = 0.0


@dataclasses.dataclass(frozen=True, eq=False)
class History:
    """Each object of a scene at each of its moments. Lists are made into arrays.

    Attributes:
        frames: [moments] the number of each one's frame, rising.
        boxes: [objects, moments, 4] as `Object.box`, or NaN while an object is out of view. If
            all the others are zeros, the scene says only what is in view, and not where.
        velocities: [objects, moments, (right, down)] in any one unit of length, a second if there
            are `seconds` and otherwise a frame.
        moving: [objects, moments] the probability that an object moves.
        meetings: In any order.
        seconds: [moments] the time of each, if it is known.
    """

    frames: np.ndarray
    boxes: np.ndarray
    velocities: np.ndarray
    moving: np.ndarray
    meetings: Sequence[Meeting] = ()
    seconds: np.ndarray | None = None

    def __post_init__(self) -> None:
        for name in ("frames", "boxes", "velocities", "moving", "seconds"):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, np.asarray(getattr(self, name), float))
        object.__setattr__(self, "meetings", tuple(Meeting(*each) for each in self.meetings))
        if self.moving.ndim != 2 or not self.moving.shape[1]:
            raise ValueError(f"moving must be [objects, moments]; got {list(self.moving.shape)}.")
        objects, moments = self.moving.shape
        shapes = {"frames": (moments,), "seconds": (moments,)}
        shapes_of_objects = {"boxes": (objects, moments, 4), "velocities": (objects, moments, 2)}
        for name, shape in (*shapes.items(), *shapes_of_objects.items()):
            if (values := getattr(self, name)) is None:
                continue
            if values.shape != shape:
                raise ValueError(f"{name} must be {list(shape)}; got {list(values.shape)}.")
            if name != "boxes" and not np.isfinite(values).all():
                raise ValueError(f"{name} holds a number that is not finite.")
            if name in shapes and (np.diff(values) <= 0).any():
                raise ValueError(f"{name} must rise from each moment to the next.")
        if not ((self.moving >= 0) & (self.moving <= 1)).all():
            raise ValueError("moving must hold probabilities, from 0 to 1.")
        for each in self.meetings:
            are_objects = {each.one, each.other} <= set(range(objects))
            if not (
                are_objects and 0 <= each.start <= each.end < moments and 0 <= each.impact <= 1
            ):
                raise ValueError(f"{each} does not fit {objects} objects and {moments} moments.")

    @property
    def in_view(self) -> np.ndarray:
        """bool [objects, moments]"""
        return np.isfinite(self.boxes).all(axis=2)

    def describe(self, spans: Sequence[tuple[int, int]]) -> str:
        """Such as "0.4-2 s" or "frames 10-50, 75", for spans of a first and a last moment."""
        times = self.frames if self.seconds is None else self.seconds.round(2)
        parts = ("-".join(dict.fromkeys(f"{times[t]:.10g}" for t in span)) for span in spans)
        text = ", ".join(parts)
        if self.seconds is not None:
            return f"{text} s"
        return f"frame {text}" if len(spans) == len(set(spans[0])) == 1 else f"frames {text}"

    def to_dict(self) -> dict[str, Any]:
        """What `from_dict` reads, with None for NaN."""
        arrays = {k: v for k, v in vars(self).items() if isinstance(v, np.ndarray)}
        lists = {k: np.where(np.isnan(v), np.array(None), v).tolist() for k, v in arrays.items()}
        return lists | {"meetings": [list(each) for each in self.meetings]}

    @classmethod
    def from_dict(cls, value: Mapping[str, Any]) -> Self:
        """Reads the fields, as parsed from JSON."""
        try:
            return cls(**value)
        except (TypeError, ValueError) as error:
            raise ValueError(f'"history": {error}') from None


def spans_of(is_marked: np.ndarray) -> list[tuple[int, int]]:
    """The first and the last place of each run of true values."""
    edges = np.flatnonzero(np.diff(is_marked, prepend=False, append=False)).reshape(-1, 2)
    return [(start, end - 1) for start, end in edges.tolist()]
