"""Finds whatever moves before a fixed camera, with no pretrained model."""

import functools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import cv2
import numpy as np

from alignnet_io.media.frames import Video
from alignnet_vision.video.background import Background
from alignnet_vision.video.blobs import Blob, Population, separate
from alignnet_vision.video.finders import MOVING, Found

_MOST_PIXELS = 1280 * 1024  # A larger frame is shrunk by a whole factor.
_SAMPLES = 48
_LEAD = 25  # So many frames before a part are read too, to know what touches at its start.


class MovingFinder:
    """The `Finder` of what differs from the video's background."""

    rate, part = math.inf, 1000

    def settings(self) -> Any:
        return MOVING

    def find(self, video: Video, numbers: Sequence[int]) -> Iterator[Found]:
        background, population = _scene(video)
        step = numbers[1] - numbers[0] if len(numbers) > 1 else 1
        lead = [n for n in range(numbers[0] - _LEAD * step, numbers[0], step) if n >= 0]
        blobs: list[Blob] = []
        for number, pixels in _shrunk(video, [*lead, *numbers]):
            blobs = list(separate(pixels, background.foreground(pixels), blobs, population))
            if number >= numbers[0]:
                scale = np.tile(np.divide(video.size, pixels.shape[1::-1]), 2)
                boxes = np.reshape([blob.box for blob in blobs], (-1, 4)) * scale
                yield number, boxes, np.full(len(blobs), MOVING), np.ones(len(blobs))


@functools.lru_cache(maxsize=1)
def _scene(video: Video) -> tuple[Background, Population]:
    numbers = np.unique(np.linspace(0, len(video) - 1, _SAMPLES).astype(int)).tolist()
    samples = [pixels for _, pixels in _shrunk(video, numbers)]
    background = Background.learn(samples)
    return background, Population.measure(map(background.foreground, samples))


def _shrunk(video: Video, numbers: Sequence[int]) -> Iterator[tuple[int, np.ndarray]]:
    factor = math.ceil(math.sqrt(math.prod(video.size) / _MOST_PIXELS))
    size = [max(1, side // factor) for side in video.size]
    for number, pixels in video.read(numbers):
        yield number, cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
