"""SOAP (Vyas et al., 2024): Adam, run in the eigenbases of each kernel's gradients.

Two sightings of one object are nearly equal, so the inputs of an edge model are strongly
correlated, and what tells a match from a near miss lies along the directions that vary least. Adam
scales each weight apart, and its noise along the other directions drowns them.
"""

from typing import Any, NamedTuple

import tensorflow as tf

from tf_alignnet.keras2 import keras

_BETA_1, _BETA_2, _EPSILON = 0.9, 0.99, 1e-7
_STEPS_A_BASIS = 20


class _Axis(NamedTuple):
    """For the rows or the columns of a kernel: the running sum of G Gᵀ, and its eigenvectors."""

    covariance: tf.Variable
    basis: tf.Variable


@keras.utils.register_keras_serializable("tf_alignnet")
class Soap(keras.optimizers.Optimizer):
    """For a kernel with gradient G, Adam's step is taken on `Lᵀ G R`, and turned back.

    L and R are the eigenvectors of the running sums of G Gᵀ and Gᵀ G. Weights that are no matrix
    get Adam's own step. It suits small kernels, as its cost grows with the cube of their sides.
    """

    def __init__(self, learning_rate: Any = 1e-2, name: str = "Soap", **kwargs: Any):
        super().__init__(name=name, **{"jit_compile": False} | kwargs)
        self._learning_rate = self._build_learning_rate(learning_rate)

    def get_config(self) -> dict[str, Any]:
        rate = self._serialize_hyperparameter(self._learning_rate)
        return super().get_config() | {"learning_rate": rate}

    def build(self, var_list: list[tf.Variable]) -> None:
        super().build(var_list)
        if getattr(self, "_built", False):
            return
        self._built = True
        self._means = [self.add_variable_from_reference(weight, "mean") for weight in var_list]
        self._squares = [self.add_variable_from_reference(weight, "square") for weight in var_list]
        self._axes = [self._add_axes(weight) for weight in var_list]

    def update_step(self, gradient: tf.Tensor, variable: tf.Variable) -> None:
        index = self._index_dict[self._var_key(variable)]
        gradient, axes = tf.convert_to_tensor(gradient), self._axes[index]
        mean = self._means[index].assign(_BETA_1 * self._means[index] + (1 - _BETA_1) * gradient)
        if axes:
            left = self._basis(axes[0], tf.matmul(gradient, gradient, transpose_b=True))
            right = self._basis(axes[1], tf.matmul(gradient, gradient, transpose_a=True))
            gradient, mean = (tf.matmul(left, x @ right, True) for x in (gradient, mean))
        square = _BETA_2 * self._squares[index] + (1 - _BETA_2) * tf.square(gradient)
        step = mean / (tf.sqrt(self._squares[index].assign(square)) + _EPSILON)
        if axes:
            step = tf.matmul(left @ step, right, transpose_b=True)
        count = tf.cast(self.iterations + 1, tf.float32)
        unbiased = tf.sqrt(1 - _BETA_2**count) / (1 - _BETA_1**count)
        variable.assign_sub(self.learning_rate * unbiased * step)

    def _add_axes(self, weight: tf.Variable) -> list[_Axis]:
        return [
            _Axis(
                *(
                    self.add_variable_from_reference(weight, f"{name}_{axis}", [size, size])
                    for name in _Axis._fields
                )
            )
            for axis, size in enumerate(weight.shape if weight.shape.rank == 2 else ())
        ]

    def _basis(self, axis: _Axis, product: tf.Tensor) -> tf.Tensor:
        covariance = axis.covariance.assign(_BETA_2 * axis.covariance + product)
        basis = tf.convert_to_tensor(axis.basis)
        is_due = self.iterations % _STEPS_A_BASIS == 0
        return axis.basis.assign(
            tf.cond(is_due, lambda: tf.linalg.eigh(covariance)[1], lambda: basis)
        )
