"""Describes what a box shows by its colours and edges, band by band, with no pretrained model."""

import cv2
import numpy as np
from scipy.cluster.vq import kmeans2
from scipy.spatial.distance import cdist
from scipy.special import softmax

_WIDTH, _HEIGHT = 24, 48  # Every crop is brought to this size.
_COLOURS, _BANDS = 32, 6
_CHROMA = 2.0  # In Lab, hue counts this much more than lightness, which shadows change.
_LEVELS, _PALETTE_PIXELS = 32, 8000
_EDGE_CELLS, _EDGE_WEIGHT = (4, 12), 0.5

FEATURES = _COLOURS * _BANDS + 2 * _EDGE_CELLS[0] * _EDGE_CELLS[1]


def cut(pixels: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """uint8 [boxes, height, width, 3] from [boxes, (left, top, right, bottom)] in the picture."""
    corners = np.hstack([np.floor(boxes[:, :2]), np.ceil(boxes[:, 2:])]).clip(0).astype(int)
    crops = [
        cv2.resize(pixels[top:bottom, left:right], (_WIDTH, _HEIGHT), interpolation=cv2.INTER_AREA)
        for left, top, right, bottom in corners
    ]
    return np.array(crops, np.uint8).reshape(-1, _HEIGHT, _WIDTH, 3)


class Palette:
    """The colours that a video's objects have, so that it tells one dark coat from another.

    Args:
        crops: Some of what `cut` gives.
    """

    def __init__(self, crops: np.ndarray) -> None:
        middles, rng = (
            crops[:, :, _WIDTH // 4 : -_WIDTH // 4].reshape(-1, 3),
            np.random.default_rng(0),
        )
        sample = _lab(rng.choice(middles, _PALETTE_PIXELS)) + rng.normal(size=(_PALETTE_PIXELS, 3))
        colours, nearest = kmeans2(sample, _COLOURS, minit="++", seed=rng)
        spread = np.square(sample - colours[nearest]).sum(axis=1).mean()
        every = (np.indices([_LEVELS] * 3).reshape(3, -1).T + 0.5) * 256 / _LEVELS
        distances = cdist(_lab(every.astype(np.uint8)), colours, "sqeuclidean")
        self._shares = softmax(-distances / spread, axis=1).astype(np.float32)
        self._columns = _bell(np.array([0.5]), _WIDTH // 2, 0.25)  # The sides show the background.
        self._bands = _bell((np.arange(_BANDS) + 0.5) / _BANDS, _HEIGHT // 2, 0.5 / _BANDS)

    def describe(self, crops: np.ndarray) -> np.ndarray:
        """float16 [crops, features]: the root of each colour's share in each band, then edges."""
        tall = crops.reshape(-1, _WIDTH, 3)
        half = cv2.resize(tall, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        codes = (half // (256 // _LEVELS)) @ _LEVELS ** np.arange(2, -1, -1)
        rows = (self._columns @ self._shares[codes]).reshape(len(crops), -1, _COLOURS)
        colours = np.sqrt(self._bands @ rows / _BANDS).reshape(len(crops), -1)
        return np.hstack([colours, _EDGE_WEIGHT * _edges(tall).reshape(len(crops), -1)], dtype="f2")


def _edges(tall: np.ndarray) -> np.ndarray:
    """The strength of edges in four directions on a grid, with its left and right halves added."""
    grey = cv2.cvtColor(tall, cv2.COLOR_RGB2GRAY).reshape(-1, _HEIGHT, _WIDTH) / np.float32(255)
    down, across = np.gradient(grey, axis=(1, 2))
    roots = np.sqrt(np.abs(np.stack([across, down, across + down, across - down], axis=3)))
    grid = (_EDGE_CELLS[0], _EDGE_CELLS[1] * len(grey))
    cells = cv2.resize(roots.reshape(-1, _WIDTH, 4), grid, interpolation=cv2.INTER_AREA)
    return (cells + cells[:, ::-1, [0, 1, 3, 2]])[:, : _EDGE_CELLS[0] // 2]


def _lab(colours: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(colours[None], cv2.COLOR_RGB2Lab)[0] * np.array([1, _CHROMA, _CHROMA])


def _bell(centres: np.ndarray, count: int, spread: float) -> np.ndarray:
    """[centres, count]: weights of as many even steps from 0 to 1. Each row sums to 1."""
    offsets = ((np.arange(count) + 0.5) / count - centres[:, None]) / spread
    return softmax(-(offsets**2) / 2, axis=1).astype(np.float32)
