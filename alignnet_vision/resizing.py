"""Resizes an image as the towers' training did: by Pillow's bicubic filter."""

import numpy as np
import tensorflow as tf
from PIL import Image


def resize(pixels: np.ndarray | tf.Tensor, side: int) -> tf.Tensor:
    """[side, side, 3] in uint8, from [height, width, 3] in uint8.

    Pillow resizes an array. A tensor goes through the same two passes in TensorFlow's ops, so that
    a SavedModel can hold them.
    """
    if isinstance(pixels, np.ndarray):
        resized = Image.fromarray(pixels).resize((side, side), Image.Resampling.BICUBIC)
        return tf.constant(np.asarray(resized))
    columns = _resize_height(tf.transpose(pixels, [1, 0, 2]), side)
    resized = _resize_height(tf.transpose(columns, [1, 0, 2]), side)
    return tf.ensure_shape(resized, [side, side, 3])


def _resize_height(pixels: tf.Tensor, height: int) -> tf.Tensor:
    resized = tf.image.resize(pixels, [height, tf.shape(pixels)[1]], "bicubic", antialias=True)
    return tf.saturate_cast(resized + 0.5, tf.uint8)
