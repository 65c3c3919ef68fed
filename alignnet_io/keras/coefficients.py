"""Learned numbers that a NamedTuple names: as a file, and as the weights of a layer."""

from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
import tensorflow as tf

from alignnet_io.files import outputs
from alignnet_io.keras.layers import Layer

Named = TypeVar("Named", bound=tuple)
Value = Any  # A float, an array or a tensor.

# A weight is its coefficient divided by this, so that one learning rate suits a matrix of a
# network and a coefficient of its own, which must move much further.
_UNIT, _MATRIX_UNIT = 10.0, 2.0


class Coefficients(Layer, Generic[Named]):
    """Has a weight for each field of a NamedTuple of floats and arrays."""

    def __init__(self, *, start: Named, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._kind: Any = type(start)
        for name, value in zip(self._fields, start, strict=True):
            self.add_weight(name, np.shape(value), initializer="zeros")
        self.assign(start)
        self.built = True

    @property
    def _fields(self) -> tuple[str, ...]:
        return self._kind._fields

    def assign(self, values: Named) -> None:
        """Sets every coefficient."""
        for weight, value in zip(self.weights, values, strict=True):
            weight.assign(np.float32(value) / _unit(weight))

    def values(self) -> Named:
        """The coefficients, as tensors that have gradients."""
        return self._kind(*(weight * _unit(weight) for weight in self.weights))

    def arrays(self) -> Named:
        """The coefficients as they are now."""
        return self._kind(*(value.numpy() for value in self.values()))

    def named(self) -> dict[str, tf.Variable]:
        """Each weight under the layer's name and its field's, for a store."""
        return {f"{self.name}.{x}": w for x, w in zip(self._fields, self.weights, strict=True)}


def _unit(weight: tf.Variable) -> float:
    return _MATRIX_UNIT if weight.shape.rank == 2 else _UNIT


def weighed(weights: Value, *features: Value) -> tf.Tensor:
    """The sum of the features, which broadcast, each times its weight."""
    return sum(w * x for w, x in zip(tf.unstack(weights), features, strict=True))


def vector(*values: float) -> np.ndarray:
    """Some coefficients to start from."""
    return np.array(values, np.float32)


def random_matrix(rows: int, columns: int, scale: float = 1.0) -> np.ndarray:
    """[rows, columns] for a network to start from. It depends only on the arguments."""
    rng = np.random.default_rng([rows, columns])
    return rng.normal(0, scale / np.sqrt(rows), [rows, columns]).astype(np.float32)


def read(kind: type[Named], path: Path) -> Named:
    """What `write` was given, as arrays."""
    with np.load(path, allow_pickle=False) as stored:
        return kind(**stored)


def write(values: Any, path: Path, *, overwrite: bool = False) -> None:
    """Writes a NamedTuple as an .npz file."""
    arrays = {name: np.asarray(x, np.float32) for name, x in values._asdict().items()}
    with outputs.file(path, overwrite=overwrite) as partial, partial.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **arrays)


def network(features: tf.Tensor, linear: Value, hidden: Value, output: Value) -> tf.Tensor:
    """[rows] a linear function of [rows, features], plus one of a hidden layer."""
    return tf.linalg.matvec(features, linear) + tf.linalg.matvec(tf.tanh(features @ hidden), output)
