"""Learns which features tell a video's objects apart, from its tracklets and with no labels.

Two rows of a tracklet show one object, and two tracklets that share a frame show two. The features
are whitened by how they vary within a tracklet, and a linear map is then trained by InfoNCE.
"""

import itertools

import numpy as np
import pandas as pd
import tensorflow as tf

from alignnet_io.keras.descent import Descent

WIDTH = 32

_SHORTEST = 3  # Rows of a tracklet to learn from.
_AXES, _WHITENING_PAIRS, _SHRINKAGE = 96, 8000, 1.0
_STEPS, _BATCH, _RATE, _TEMPERATURE = 100, 128, 0.01, 0.1
# Where objects look alike, the map learns their poses, which mislead at a crossing. That shows in
# the mean cosine within a tracklet: about 0.5 for a shoal of fish, and 0.9 for people.
_LEAST_LIKENESS = 0.65
_REACH = 4  # A row's vector is averaged over about this many rows of its tracklet either way.
_ROWS_AT_ONCE = 8192


def embed(features: np.ndarray, tracklets: np.ndarray, frames: np.ndarray, seed: int) -> np.ndarray:
    """[rows, `WIDTH`] unit vectors, from each row's features, tracklet and frame.

    They are NaN if there is no tracklet to learn from, or if the objects look alike.
    """
    pairs = _Pairs(tracklets, frames, np.random.default_rng(seed))
    if not pairs.chances.any():
        return np.full((len(features), WIDTH), np.nan)
    first, second = features[pairs.draw(_WHITENING_PAIRS)].astype(np.float32)
    mean = first.mean(axis=0)
    axes = _lasting_axes(first - mean, second - mean)
    chunks = np.array_split(features, -(-len(features) // _ROWS_AT_ONCE))
    whitened = np.concatenate([(chunk - mean) @ axes for chunk in chunks])
    vectors = _unit(whitened @ _contrastive_map(whitened, pairs))
    if np.prod(vectors[pairs.draw(_WHITENING_PAIRS)], axis=0).sum(axis=1).mean() < _LEAST_LIKENESS:
        return np.full_like(vectors, np.nan)
    return _unit(_smoothed(vectors, pairs.order, tracklets))


class _Pairs:
    """Draws two rows of one tracklet. A long one is drawn more often, but not in proportion."""

    def __init__(self, tracklets: np.ndarray, frames: np.ndarray, rng: np.random.Generator) -> None:
        self.order, self._rng = np.lexsort([frames, tracklets]), rng
        self._tracklets, self._lengths = tracklets, np.bincount(tracklets)
        self._starts = self._lengths.cumsum() - self._lengths
        self._spans = pd.Series(frames).groupby(tracklets).agg(["min", "max"]).to_numpy()
        self.chances = np.sqrt(self._lengths - 1) * (self._lengths >= _SHORTEST)

    def draw(self, count: int) -> np.ndarray:
        """int [2, count]."""
        chosen = self._rng.choice(len(self.chances), count, p=self.chances / self.chances.sum())
        steps = self._rng.integers(self._lengths[chosen], size=(2, count))
        return self.order[self._starts[chosen] + steps]

    def are_strangers(self, rows: np.ndarray) -> np.ndarray:
        """bool [rows, rows]: whether their tracklets differ, and are seen at the same time."""
        tracklets = self._tracklets[rows]
        first, last = self._spans[tracklets].T
        return (
            (first[:, None] <= last) & (last[:, None] >= first) & (tracklets[:, None] != tracklets)
        )


def _lasting_axes(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """[features, `_AXES`]: the directions in which pairs agree most, the best last.

    They are in units of how much pairs differ, and give vectors of about unit length.
    """
    variances, axes = np.linalg.eigh((first - second).T @ (first - second))
    axes = axes / np.sqrt(variances.clip(0) + _SHRINKAGE * variances.mean() + 1e-6)
    agreement = (first @ axes).T @ (second @ axes)
    axes = axes @ np.linalg.eigh(agreement + agreement.T)[1][:, -_AXES:]
    return axes / np.sqrt(np.square(first @ axes).sum(axis=1).mean() + 1e-12)


def _contrastive_map(whitened: np.ndarray, pairs: _Pairs) -> np.ndarray:
    """[`_AXES`, `WIDTH`], by which a row is more like its pair than like strangers."""
    kernel = tf.Variable(np.eye(_AXES, dtype=np.float32)[:, -WIDTH:])

    def loss(batch: list[tf.Tensor]) -> tf.Tensor:
        first, second = tf.unstack(tf.math.l2_normalize(batch[0] @ kernel, 2))
        logits = tf.matmul(first, second, transpose_b=True) / _TEMPERATURE
        logits -= 1e4 * (1 - batch[1] - tf.eye(_BATCH))
        return tf.reduce_mean(tf.reduce_logsumexp(logits, axis=1) - tf.linalg.diag_part(logits))

    spec = [tf.TensorSpec([2, _BATCH, _AXES]), tf.TensorSpec([_BATCH, _BATCH])]
    drawn = map(pairs.draw, itertools.repeat(_BATCH))
    batches = ([whitened[rows], pairs.are_strangers(rows[0]).astype(np.float32)] for rows in drawn)
    Descent(loss, [kernel], spec)(batches, [_RATE] * _STEPS)
    return kernel.numpy()


def _smoothed(vectors: np.ndarray, order: np.ndarray, tracklets: np.ndarray) -> np.ndarray:
    """An object that comes into view is half hidden, and the next rows show it better."""
    sums = vectors.copy()
    for lag in range(1, _REACH + 1):
        early, late = order[:-lag], order[lag:]
        same = (tracklets[early] == tracklets[late])[:, None]
        sums[early] += same * vectors[late]
        sums[late] += same * vectors[early]
    return sums


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12)
