"""Learns what a fixed camera sees when nothing is there, from frames spread over its video."""

import dataclasses
from collections.abc import Sequence
from typing import Self

import cv2
import numpy as np

# A difference is never noise if it is so many times the median one, and so many levels of 255.
_NOISE, _FAINTEST = 6, 12
_SMALLEST_GHOST = 12  # Pixels.
_SHARPER = 1.5  # An outline belongs to the picture in which its edges are this much stronger.
_RING = np.ones((3, 3), np.uint8)


@dataclasses.dataclass(frozen=True)
class Background:
    """The empty scene.

    Attributes:
        pixels: uint8 [height, width, 3].
        threshold: A pixel that differs by more, in any colour, is in the foreground.
    """

    pixels: np.ndarray
    threshold: float

    @classmethod
    def learn(cls, samples: Sequence[np.ndarray]) -> Self:
        """Starts from the median, and takes out of it whatever rested there for a while."""
        bands = zip(*(np.array_split(sample, 16) for sample in samples), strict=True)
        median = np.concatenate([np.sort(b, axis=0, kind="stable")[len(b) // 2] for b in bands])
        scene = cls(median, 0)._with_threshold(samples)
        for sample in samples:
            scene._clear_ghosts(sample)
        return scene._with_threshold(samples)

    def foreground(self, pixels: np.ndarray) -> np.ndarray:
        """uint8 [height, width]: 1 where a frame shows something else, without specks or cracks."""
        mask = (self._difference(pixels) > self.threshold).view(np.uint8)
        return cv2.morphologyEx(mask, cv2.MORPH_CLOSE, _RING)

    def _lit_alike(self, pixels: np.ndarray) -> np.ndarray:
        """The frame, without any change of the whole picture's brightness or tint."""
        new, old = (each[::8, ::8].reshape(-1, 3) + 16.0 for each in (pixels, self.pixels))
        gains = np.median(old / new, axis=0)
        return cv2.transform(pixels, np.column_stack([np.diag(gains), 16 * (gains - 1)]))

    def _difference(self, pixels: np.ndarray) -> np.ndarray:
        red, green, blue = cv2.split(cv2.absdiff(self._lit_alike(pixels), self.pixels))
        return cv2.blur(cv2.max(cv2.max(red, green), blue), (3, 3))

    def _with_threshold(self, samples: Sequence[np.ndarray]) -> Self:
        """A third of the objects' usual contrast, and no less than what noise reaches."""
        counts = np.sum(
            [np.bincount(self._difference(s).ravel(), minlength=256) for s in samples], 0
        )
        floor = min(max(_NOISE * _quantile(counts, 0.5), _FAINTEST), 255)
        contrast = floor + _quantile(counts[floor:], 0.75)
        return dataclasses.replace(self, threshold=max(floor, contrast / 3))

    def _clear_ghosts(self, sample: np.ndarray) -> None:
        """Where a region differs, the thing is in whichever picture has edges along its outline.

        If that is the background, an animal rested there, and the sample shows the floor.
        """
        mask, sample = self.foreground(sample), self._lit_alike(sample)
        count, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
        outline = (mask > 0) & (cv2.erode(mask, _RING) == 0)
        old, new = (
            np.bincount(labels[outline], _edges(each)[outline].max(axis=1), count)
            for each in (self.pixels, sample)
        )
        is_ghost = (old > _SHARPER * new) & (stats[:, cv2.CC_STAT_AREA] >= _SMALLEST_GHOST)
        if is_ghost.any():
            cores = is_ghost[labels.astype(int)]
            ghosts = cv2.dilate(cores.view(np.uint8), _RING, iterations=3) > 0
            ghosts &= cores | (labels == 0)
            self.pixels[ghosts] = sample[ghosts]


def _edges(pixels: np.ndarray) -> np.ndarray:
    return cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, _RING, iterations=2)


def _quantile(counts: np.ndarray, share: float) -> int:
    """Of a histogram with a bin for each whole number."""
    return int(np.searchsorted(np.cumsum(counts), share * np.sum(counts)))
