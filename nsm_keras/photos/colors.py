"""Reads an object's colour from its pixels, which the vision models do poorly."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf
from matplotlib.colors import XKCD_COLORS, to_rgb

from alignnet_io.keras.coefficients import weighed
from alignnet_vision.boxes import areas, cell_weights, sizes
from alignnet_vision.regions import Regions
from nsm_keras.photos.calibration import Calibration

_HUES = ("brown", "blue", "green", "red", "yellow", "orange", "pink", "purple")
BASIC = ("white", "black", "gray", *_HUES)
_SOFTNESS = 0.04  # The squared distance over which one basic colour turns into the next.
_GREY = 0.05  # Below this chroma, a hue says little.
_CORRECTION_UNIT = 2.0  # Of `Calibration.pixel_colors`, in logits.
_RARE = 0.03  # A share of the pixels that says nothing.
_MAJORITY = 4  # The shares are raised to this power to name the one colour of a thing.
# From RGB to lightness, red against green, and yellow against blue.
_OPPONENTS = np.array([[0.35, 1, 0.5], [0.45, -1, 0.5], [0.2, 0, -1]], np.float32)


def color_logits(
    regions: Regions, presence: tf.Tensor, words: Sequence[str], c: Calibration
) -> tf.Tensor:
    """[objects, words] the logarithm of the share of each object's pixels in each colour."""
    side, gains = regions.pixels.shape[1], tf.exp(tf.gather(c.color_gains, [0, 1, 1]))
    colors = tf.reshape(regions.pixels, [-1, side**2, 3]) / 255 @ _OPPONENTS
    corrections = tf.tensordot(_pixel_features(colors), c.pixel_colors, 1)
    seen = tf.nn.softmax(_nearness(colors * gains) + _CORRECTION_UNIT * corrections)
    weights = _pixel_weights(colors, regions.boxes, presence, c)
    shares = tf.reduce_sum(weights[:, :, None] * seen, axis=1)
    meanings = tf.nn.softmax(_nearness(_swatches(words)))
    return tf.math.log(tf.matmul(shares, meanings, transpose_b=True) + _RARE)


def main_colors(pixels: tf.Tensor) -> dict[str, float]:
    """The probability that each of `BASIC` is the colour of [height, width, 3], with no model."""
    seen = tf.cast(tf.reshape(pixels, [-1, 3]), tf.float32) / 255 @ _OPPONENTS
    weights = tf.reduce_mean(tf.nn.softmax(_nearness(seen)), axis=0).numpy() ** _MAJORITY
    return {
        word: float(p) for word, p in zip(BASIC, weights / weights.sum(), strict=True) if p > _RARE
    }


def _nearness(colors: tf.Tensor) -> tf.Tensor:
    """From [..., 3] to logits [..., `BASIC`]."""
    return -tf.reduce_sum((colors[..., None, :] - _swatches(BASIC)) ** 2, axis=-1) / _SOFTNESS


def _pixel_features(colors: tf.Tensor) -> tf.Tensor:
    """[objects, pixels, features]. A dim red is still red, and a lamp tints the whole photo."""
    chroma = tf.norm(colors[:, :, 1:], axis=2, keepdims=True)
    hue, blank = colors[:, :, 1:] / (chroma + _GREY), tf.zeros_like(chroma)
    own, light = (4 * (x - [0.5, 0, 0]) for x in (colors, tf.reduce_mean(colors, [0, 1]) + blank))
    saturation = chroma / (colors[:, :, :1] + _GREY)
    return tf.concat([own, light, 2 * hue, 4 * chroma, 2 * saturation, 1 + blank], axis=2)


def _pixel_weights(
    colors: tf.Tensor, boxes: tf.Tensor, presence: tf.Tensor, c: Calibration
) -> tf.Tensor:
    """[objects, pixels] how surely each shows its box's object, and not what is behind or on it."""
    side = round(colors.shape[1] ** 0.5)
    grid = np.stack(np.meshgrid(*[np.linspace(0, 1, side, dtype=np.float32)] * 2), 2).reshape(-1, 2)
    points = (boxes[:, None, :2] + grid * sizes(boxes)[:, None])[:, :, None]
    is_in = tf.reduce_all((boxes[:, :2] < points) & (points < boxes[:, 2:]), axis=3)
    is_smaller = 2 * areas(boxes) < areas(boxes)[:, None, None]
    covered = tf.reduce_max(tf.where(is_in & is_smaller, tf.stop_gradient(presence), 0.0), axis=2)
    corners = tf.gather(colors, [0, side - 1, side**2 - side, side**2 - 1], axis=1)
    apart = tf.norm(colors[:, :, None] - corners[:, None], axis=3)
    bell = tf.math.log(cell_weights(tf.constant([[0.0, 0, 1, 1]]), side))
    features = [
        *(bell / 2, 2 * grid[:, 1], 2 * covered, 4 * tf.reduce_mean(apart, axis=2)),
        *(6 * tf.norm(colors[:, :, 1:], axis=2), 3 * colors[:, :, 0]),
    ]
    return tf.nn.softmax(bell + weighed(c.pixel_weights, *features))


def _swatches(words: Sequence[str]) -> np.ndarray:
    """[words, 3] what people call by each word, by the xkcd colour survey that Matplotlib holds."""
    spelled = (w.replace("gray", "grey").replace("blond", "sand") for w in words)
    keys = ((f"xkcd:{word}", f"xkcd:{word.split()[0]}") for word in spelled)
    codes = [XKCD_COLORS.get(whole) or XKCD_COLORS[first] for whole, first in keys]
    return np.array([to_rgb(code) for code in codes], np.float32) @ _OPPONENTS
