"""Draws the example clip: beetles that cross, touch, rest, and in one case leave and come back."""

from collections.abc import Iterator

import cv2
import numpy as np
from scipy.interpolate import PchipInterpolator

from alignnet_io.files.paths import PathLike
from alignnet_io.media import encoding

SIZE, FRAMES, FPS = (480, 270), 150, 25
# Each beetle's colour, and its (frame, x, y) on the way.
_BEETLES = (
    ((200, 40, 40), ((0, 40, 50), (50, 240, 135), (100, 420, 220), (149, 300, 240))),
    ((40, 80, 200), ((0, 50, 230), (52, 240, 140), (100, 430, 50), (149, 280, 30))),
    ((30, 130, 60), ((0, 380, 120), (35, 520, 90), (55, 560, 330), (85, 200, 330), (149, 70, 150))),
    ((120, 50, 150), ((0, 130, 130), (25, 100, 140), (105, 100, 140), (149, 250, 110))),
    ((50, 45, 40), ((0, 330, 240), (50, 350, 60), (100, 170, 50), (149, 40, 70))),
)


def paths() -> np.ndarray:
    """[frames, beetles, (x, y)]: where each is, in view or not."""
    ways = [np.array(way, float) for _, way in _BEETLES]
    return np.stack([PchipInterpolator(w[:, 0], w[:, 1:])(np.arange(FRAMES)) for w in ways], axis=1)


def write(path: PathLike) -> None:
    """Writes the clip as an MP4."""
    encoding.write_mp4(_frames(), path)


def _frames() -> Iterator[tuple[float, np.ndarray]]:
    grain = cv2.resize(np.random.default_rng(0).normal(0, 5, (45, 80)), SIZE)
    floor = (np.array([222, 208, 176]) + grain[..., None]).astype(np.uint8)
    places, headings = paths(), np.zeros(len(_BEETLES))
    for number, steps in enumerate(np.gradient(places, axis=0)):
        is_moving = np.linalg.norm(steps, axis=1) > 0.01
        headings = np.where(is_moving, np.arctan2(steps[:, 1], steps[:, 0]), headings)
        pixels = floor.copy()
        for (colour, _), place, heading in zip(_BEETLES, places[number], headings, strict=True):
            head = place + 14 * np.array([np.cos(heading), np.sin(heading)])
            for centre, axes, ink in ((head, (11, 12), (30, 25, 25)), (place, (30, 21), colour)):
                ellipse = (centre.tolist(), axes, float(np.degrees(heading)))
                cv2.ellipse(pixels, ellipse, ink, -1, cv2.LINE_AA)
        yield number / FPS, pixels
