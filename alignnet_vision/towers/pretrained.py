"""What every tower shares: frozen weights from a checkpoint, and the operations on them."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import safetensors
import tensorflow as tf

from alignnet_io.files.paths import PathLike
from alignnet_io.keras.layers import Layer

Weights = Mapping[str, tf.Tensor]


class Pretrained(Layer):
    """A published model, or a part of one. Its sizes are those of the stored weights.

    Attributes:
        stored: What `select` gave, as frozen variables.
    """

    epsilon: ClassVar[float]  # Of layer normalisation.

    def __init__(self, *, folder: PathLike, **kwargs: Any) -> None:
        """Reads config.json and model.safetensors in `folder`."""
        super().__init__(**kwargs)
        self.folder = str(folder)
        try:
            self.stored = {
                name: tf.Variable(tf.constant(value, tf.float32), trainable=False, name=name)
                for name, value in self.select(_File(Path(folder, "model.safetensors")))
            }
            self.configure(json.loads(Path(folder, "config.json").read_bytes()))
        except (safetensors.SafetensorError, KeyError, ValueError) as error:
            raise ValueError(
                f"The model in {folder} is damaged or of another kind ({error}). Download it again."
            ) from error
        self.built = True

    def select(self, weights: Mapping[str, np.ndarray]) -> Iterator[tuple[str, np.ndarray]]:
        """The name and the value of each weight that it keeps, from those of the checkpoint."""
        raise NotImplementedError

    def configure(self, config: Mapping[str, Any]) -> None:
        """Takes from config.json what the weights' shapes do not say."""
        raise NotImplementedError

    def get_config(self) -> dict[str, Any]:
        return {"name": self.name, "folder": self.folder}

    def dense(self, x: tf.Tensor, name: str) -> tf.Tensor:
        """[rows, inputs] to [rows, outputs]."""
        return dense(self.stored, name, x)

    def norm(self, x: tf.Tensor, name: str) -> tf.Tensor:
        """Layer normalisation of [rows, width]."""
        return norm(self.stored, name, x, self.epsilon)


class _File(Mapping[str, np.ndarray]):
    """Safetensors, opened anew for each weight, as an open file's pages count as memory in use."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with safetensors.safe_open(path, "np") as file:
            self._keys = file.keys()

    def __getitem__(self, key: str) -> np.ndarray:
        with safetensors.safe_open(self._path, "np") as file:
            return file.get_tensor(key)

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)


def dense(weights: Weights, name: str, x: tf.Tensor) -> tf.Tensor:
    """[rows, inputs] to [rows, outputs], by a weight in PyTorch's layout and its bias."""
    product = tf.matmul(x, weights[f"{name}.weight"], transpose_b=True)
    return tf.nn.bias_add(product, weights[f"{name}.bias"])


def norm(weights: Weights, name: str, x: tf.Tensor, epsilon: float) -> tf.Tensor:
    """Layer normalisation of [rows, width]."""
    x -= tf.reduce_mean(x, axis=1, keepdims=True)
    x *= tf.math.rsqrt(tf.reduce_mean(tf.square(x), axis=1, keepdims=True) + epsilon)
    return tf.nn.bias_add(x * weights[f"{name}.weight"], weights[f"{name}.bias"])
