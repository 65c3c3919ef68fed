"""Reads an object's colour from its pixels, which the vision models do poorly."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf
from matplotlib.colors import XKCD_COLORS, to_rgb

from alignnet_vision.boxes import cell_weights
from nsm_keras.photos.calibration import Calibration

_HUES = ("brown", "blue", "green", "red", "yellow", "orange", "pink", "purple")
BASIC = ("white", "black", "gray", *_HUES)
_SOFTNESS = 0.04  # The squared distance over which one basic colour turns into the next.
_RARE = 0.03  # A share of the pixels that says nothing.
_MAJORITY = 4  # The shares are raised to this power to name the one colour of a thing.
# From RGB to lightness, red against green, and yellow against blue.
_OPPONENTS = np.array([[0.35, 1, 0.5], [0.45, -1, 0.5], [0.2, 0, -1]], np.float32)


def color_logits(pixels: tf.Tensor, words: Sequence[str], c: Calibration) -> tf.Tensor:
    """[objects, words] the logarithm of the share of [objects, side, side, 3] in each colour."""
    side, gains = pixels.shape[1], tf.exp(tf.gather(c.color_gains, [0, 1, 1]))
    seen = _basic_colors(tf.reshape(pixels, [-1, 3]) / 255 @ _OPPONENTS * gains)
    weights = cell_weights(tf.constant([[0.0, 0, 1, 1]]), side)[0, :, None]
    shares = tf.reduce_sum(weights * tf.reshape(seen, [-1, side**2, len(BASIC)]), axis=1)
    meanings = _basic_colors(_swatches(words))
    return tf.math.log(tf.matmul(shares, meanings, transpose_b=True) + _RARE)


def main_colors(pixels: tf.Tensor) -> dict[str, float]:
    """The probability that each of `BASIC` is the colour of [height, width, 3], with no model."""
    seen = tf.cast(tf.reshape(pixels, [-1, 3]), tf.float32) / 255 @ _OPPONENTS
    weights = tf.reduce_mean(_basic_colors(seen), axis=0).numpy() ** _MAJORITY
    return {
        word: float(p) for word, p in zip(BASIC, weights / weights.sum(), strict=True) if p > _RARE
    }


def _basic_colors(colors: tf.Tensor) -> tf.Tensor:
    """[colors, 3] to a distribution over `BASIC` for each."""
    distances = tf.reduce_sum((colors[:, None] - _swatches(BASIC)) ** 2, axis=2)
    return tf.nn.softmax(-distances / _SOFTNESS)


def _swatches(words: Sequence[str]) -> np.ndarray:
    """[words, 3] what people call by each word, by the xkcd colour survey that Matplotlib holds."""
    spelled = (w.replace("gray", "grey").replace("blond", "sand") for w in words)
    keys = ((f"xkcd:{word}", f"xkcd:{word.split()[0]}") for word in spelled)
    codes = [XKCD_COLORS.get(whole) or XKCD_COLORS[first] for whole, first in keys]
    return np.array([to_rgb(code) for code in codes], np.float32) @ _OPPONENTS
