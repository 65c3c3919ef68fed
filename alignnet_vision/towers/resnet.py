"""ResNet with bottleneck blocks (He et al., 2016), for inference, from weights in timm's layout."""

import itertools
from collections.abc import Iterator, Mapping

import numpy as np
import tensorflow as tf

from alignnet_vision.towers.pretrained import Weights

_MEAN, _DEVIATION = 255 * np.array([(0.485, 0.456, 0.406), (0.229, 0.224, 0.225)], np.float32)
_EPSILON = 1e-5


def folded(weights: Mapping[str, np.ndarray], prefix: str) -> Iterator[tuple[str, np.ndarray]]:
    """Each convolution's `kernel` and `bias`, into which its batch normalisation is folded."""
    for key in weights:
        if key.startswith(prefix) and key.endswith(".running_var"):
            batch = key.removesuffix(".running_var")
            name = batch.removeprefix(prefix).replace("bn", "conv").replace("sample.1", "sample.0")
            scale = weights[f"{batch}.weight"] / np.sqrt(weights[key] + _EPSILON)
            kernel = weights[f"{prefix}{name}.weight"].transpose(2, 3, 1, 0) * scale
            shift = weights[f"{batch}.bias"] - scale * weights[f"{batch}.running_mean"]
            yield f"{name}.kernel", _for_stem(kernel) if name == "conv1" else kernel
            yield f"{name}.bias", shift


def features(weights: Weights, pixels: tf.Tensor) -> tf.Tensor:
    """[height / 32, width / 32, channels], from [height, width, 3] from 0 to 255."""
    x = _stem(weights, tf.nn.bias_add(tf.cast(pixels, tf.float32)[None], -_MEAN))
    for stage in range(1, 5):
        names = (f"layer{stage}.{i}." for i in itertools.count())
        for at in itertools.takewhile(lambda at: f"{at}conv1.bias" in weights, names):
            x = _block(weights, at, x, stride=2 if stage > 1 and at.endswith(".0.") else 1)
    return x[0]


def _for_stem(kernel: np.ndarray) -> np.ndarray:
    """A kernel [7, 7, 3, outputs] of stride 2, as [4, 4, 12, outputs] on squares of four pixels.

    It also divides by the colours' deviations.
    """
    even = np.pad(kernel / _DEVIATION[:, None], [(0, 1), (0, 1), (0, 0), (0, 0)]).reshape(
        4, 2, 4, 2, 3, -1
    )
    return even.transpose(0, 2, 1, 3, 4, 5).reshape(4, 4, 12, -1)


def _stem(weights: Weights, x: tf.Tensor) -> tf.Tensor:
    """It reads squares of four pixels, as a convolution over three channels is slow."""
    odd = tf.shape(x) % 2
    x = tf.nn.space_to_depth(tf.pad(x, [[0, 0], [3, 3 + odd[1]], [3, 3 + odd[2]], [0, 0]]), 2)
    x = tf.nn.bias_add(tf.nn.conv2d(x, weights["conv1.kernel"], 1, "VALID"), weights["conv1.bias"])
    return tf.nn.max_pool2d(tf.nn.relu(x), 3, 2, _margins(1))


def _block(weights: Weights, at: str, x: tf.Tensor, stride: int) -> tf.Tensor:
    hidden = tf.nn.relu(_convolve(weights, f"{at}conv1", x))
    hidden = tf.nn.relu(_convolve(weights, f"{at}conv2", hidden, stride))
    if f"{at}downsample.0.bias" in weights:
        # Pooling single cells takes every second one, several times as fast as a slice does.
        x = x if stride == 1 else tf.nn.max_pool2d(x, 1, stride, "VALID")
        x = _convolve(weights, f"{at}downsample.0", x)
    return tf.nn.relu(_convolve(weights, f"{at}conv3", hidden) + x)


def _convolve(weights: Weights, name: str, x: tf.Tensor, stride: int = 1) -> tf.Tensor:
    kernel = weights[f"{name}.kernel"]
    padding = "SAME" if stride == 1 else _margins(kernel.shape[0] // 2)
    return tf.nn.bias_add(tf.nn.conv2d(x, kernel, stride, padding), weights[f"{name}.bias"])


def _margins(width: int) -> list[list[int]]:
    """PyTorch pads both sides alike. At a stride of 2, TensorFlow's "SAME" does not."""
    return [[0, 0], [width, width], [width, width], [0, 0]]
