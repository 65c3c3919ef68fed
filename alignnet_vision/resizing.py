"""Resizes an image as the towers' training did: by Pillow's bicubic filter."""

from typing import TypeAlias

import numpy as np
import tensorflow as tf
from PIL import Image

Pixels: TypeAlias = np.ndarray | tf.Tensor


def resize(pixels: Pixels, height: int | tf.Tensor, width: tf.Tensor | None = None) -> tf.Tensor:
    """[height, width, 3] in uint8, from any such image. Without `width` it is square.

    Pillow resizes an array. A tensor goes through the same two passes in TensorFlow's ops, so that
    a SavedModel can hold them.
    """
    width = height if width is None else width
    if isinstance(pixels, np.ndarray):
        size = int(width), int(height)
        return tf.constant(
            np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.BICUBIC))
        )
    columns = _resize_height(tf.transpose(pixels, [1, 0, 2]), width)
    resized = _resize_height(tf.transpose(columns, [1, 0, 2]), height)
    return tf.ensure_shape(resized, [*map(tf.get_static_value, (height, width)), 3])


def _resize_height(pixels: tf.Tensor, height: int | tf.Tensor) -> tf.Tensor:
    resized = tf.image.resize(pixels, [height, tf.shape(pixels)[1]], "bicubic", antialias=True)
    return tf.saturate_cast(resized + 0.5, tf.uint8)
