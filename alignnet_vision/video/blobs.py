"""Cuts a frame's foreground into objects, and parts those that touch.

A blob holds as many objects as have run into it, or as fit in it where all are of one size. It is
shared out by a mixture of Gaussians, each with the shape and the colour that its object had alone.
"""

import dataclasses
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

import cv2
import numpy as np

_SMALLEST, _SPECK = 9, 0.15  # A blob of fewer pixels, or of this share of the usual area, is noise.
# Objects are of one size if this share of the blobs are within this factor of the usual area.
_MOST, _ALIKE = 0.7, 1.5
# Each further object in a blob adds at least this share of its own area, or this of the usual one.
_VISIBLE, _ANOTHER = 0.3, 0.75
_SETTLED = 3  # The frames for which a blob must have been alone to be more than a piece of another.
_MOST_TOUCHING, _MOST_POINTS, _ROUNDS = 12, 400, 5
_COLOUR_SPREAD = 40.0  # Within one object, in levels of 255.


class Population(NamedTuple):
    """What a video's blobs are like: their usual area in pixels, and whether nearly all have it."""

    area: float
    is_uniform: bool

    @classmethod
    def measure(cls, masks: Iterable[np.ndarray]) -> Self:
        """From the foregrounds of some frames."""
        stats = [cv2.connectedComponentsWithStats(mask)[2][1:] for mask in masks]
        areas = np.concatenate(stats)[:, cv2.CC_STAT_AREA]
        if not len(areas := areas[areas >= _SMALLEST]):
            return cls(_SMALLEST, False)
        # Weights keep many specks from outvoting a few animals.
        rough = np.quantile(areas, 0.5, weights=np.sqrt(areas), method="inverted_cdf")
        usual = float(np.median(areas := areas[areas >= _SPECK * rough]))
        return cls(usual, bool(np.mean(np.abs(np.log(areas / usual)) < np.log(_ALIKE)) >= _MOST))


@dataclasses.dataclass
class Blob:
    """One object in one frame.

    Attributes:
        points: [pixels, (x, y)]: its pixels, or an even sample of them.
        box: (left, top, right, bottom).
        area: Its pixels when it was last alone, like `colour` and `spreads`.
        spreads: [2]: the variances along its short and its long axis.
        age: The frames for which it has been followed.
    """

    points: np.ndarray
    box: np.ndarray
    area: float
    colour: np.ndarray
    spreads: np.ndarray
    velocity: np.ndarray = dataclasses.field(default_factory=lambda: np.zeros(2))
    age: int = 0

    def follow(self, earlier: "Blob") -> None:
        """Takes this to be the same object as one of the frame before."""
        step = self.points.mean(axis=0) - earlier.points.mean(axis=0)
        self.velocity, self.age = (earlier.velocity + step) / 2, earlier.age + 1


def separate(
    pixels: np.ndarray, mask: np.ndarray, earlier: list[Blob], population: Population
) -> Iterator[Blob]:
    """The objects in a frame's foreground `mask`, given those of the frame before."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
    arrivals: dict[int, list[Blob]] = {}
    for blob in sorted(earlier, key=lambda blob: -blob.area):
        x, y = (blob.points + blob.velocity).clip(0, np.array(mask.shape[::-1]) - 1).astype(int).T
        if (under := labels[y, x]).any():
            arrivals.setdefault(int(np.bincount(under[under > 0]).argmax()), []).append(blob)
    least = max(_SMALLEST, _SPECK * population.area)
    for label in np.flatnonzero(stats[1:, cv2.CC_STAT_AREA] >= least) + 1:
        left, top, width, height, area = stats[label]
        y, x = np.nonzero(labels[top : top + height, left : left + width] == label)
        points = np.stack([x + left, y + top], axis=1)[:: -(-area // _MOST_POINTS)]
        colours, points = pixels[points[:, 1], points[:, 0]].astype(float), points + 0.5
        box = np.array([left, top, left + width, top + height], float)
        whole = Blob(points, box, area, colours.mean(axis=0), np.linalg.eigvalsh(_scatter(points)))
        came = arrivals.get(int(label), [])
        if len(held := _held(whole, came, population)) > 1:
            yield from _shared_out(points, colours, held)
        else:
            if came:
                whole.follow(came[0])
            yield whole


def _held(whole: Blob, came: list[Blob], population: Population) -> list[Blob]:
    """Where each object in a blob is expected: those that `came`, the largest first, or guesses."""
    held, needed = list[Blob](), 0.0
    for blob in came[:_MOST_TOUCHING]:
        needed += blob.area * (_VISIBLE if held else 1)
        if blob.age >= _SETTLED and max(needed, (1 + _VISIBLE) * population.area) <= whole.area:
            held.append(blob)
    count = int(whole.area / population.area + 1 - _ANOTHER)
    if not (population.is_uniform and max(len(held), 1) < count <= _MOST_TOUCHING):
        return held
    if len(came) >= count:
        return came[:count]
    along = whole.points @ np.linalg.eigh(_scatter(whole.points))[1][:, 1]
    pieces = np.array_split(whole.points[np.argsort(along)], count)
    spreads = (np.linalg.eigvalsh(_scatter(piece)) for piece in pieces)
    return [
        Blob(piece, whole.box, whole.area / count, whole.colour, spread, age=_SETTLED)
        for piece, spread in zip(pieces, spreads, strict=True)
    ]


def _shared_out(points: np.ndarray, colours: np.ndarray, held: list[Blob]) -> Iterator[Blob]:
    """Expectation-maximisation, in which each object may shift and turn, but keeps its shape."""
    centres = np.array([blob.points.mean(axis=0) + blob.velocity for blob in held])
    scatters = np.array([_scatter(blob.points) for blob in held])
    spreads = np.array([blob.spreads for blob in held])[:, None]
    unlike = np.array([np.square(colours - blob.colour).mean(axis=1) for blob in held])
    for _ in range(_ROUNDS):
        offsets = (points - centres[:, None]) @ np.linalg.eigh(scatters)[1]
        costs = ((offsets**2 / spreads).sum(axis=2) + unlike / _COLOUR_SPREAD**2) / 2
        shares = np.exp(costs.min(axis=0) - costs) + 1e-9
        shares /= shares.sum(axis=0)
        centres = shares @ points / shares.sum(axis=1, keepdims=True)
        offsets = points - centres[:, None]
        scatters = (offsets * shares[..., None]).swapaxes(1, 2) @ offsets
    for place, earlier in enumerate(held):
        if len(own := points[shares.argmax(axis=0) == place]) >= _SMALLEST:
            box = np.concatenate([own.min(axis=0) - 0.5, own.max(axis=0) + 0.5])
            blob = dataclasses.replace(earlier, points=own, box=box)
            blob.follow(earlier)
            yield blob


def _scatter(points: np.ndarray) -> np.ndarray:
    """[2, 2]: the covariance of pixels, each of which is a unit square."""
    offsets = points - points.mean(axis=0)
    return offsets.T @ offsets / len(points) + np.eye(2) / 12
