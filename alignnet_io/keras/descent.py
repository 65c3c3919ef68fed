"""The one training loop beside Keras's `fit`, for networks so small that `fit` would dominate."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from alignnet_io.keras.layers import keras

_BETA_2 = 0.99
# An annealed rate starts and ends at this share of its peak, which it reaches after 1/20 of a run.
_FLOOR, _WARM_UP_PARTS = 0.01, 20


class Descent:
    """Adam on one loss, with clipped gradients. It is traced once, for any number of trainings.

    A step whose gradient is not finite counts as one whose gradient is zero.

    Args:
        loss: From a batch to a scalar.
        weights: What is trained.
        spec: The `tf.TensorSpec` of a batch, or a list or dictionary of them.
        greatest_norm: The gradient of all the weights together is clipped to this length.
    """

    def __init__(
        self,
        loss: Callable[[Any], tf.Tensor],
        weights: Sequence[tf.Variable],
        spec: Any,
        *,
        greatest_norm: float = 1.0,
    ) -> None:
        self._loss, self._weights, self._greatest_norm = loss, list(weights), greatest_norm
        self._rate = tf.Variable(0.0)
        self._optimizer = keras.optimizers.legacy.Adam(self._rate, beta_2=_BETA_2)
        self._step = tf.function(
            tf.autograph.experimental.do_not_convert(self._take_step),
            input_signature=[spec, tf.TensorSpec([])],
            autograph=False,
        )

    def __call__(self, batches: Iterable[Any], rates: Iterable[float]) -> np.ndarray:
        """Starts Adam afresh, takes one step for each learning rate, and returns the losses."""
        for variable in self._optimizer.variables():
            variable.assign(tf.zeros_like(variable))
        steps = zip(rates, batches, strict=False)
        return np.array([self._step(batch, np.float32(rate)) for rate, batch in steps])

    def _take_step(self, batch: Any, rate: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            loss = self._loss(batch)
        gradients = tape.gradient(loss, self._weights, unconnected_gradients="zero")
        gradients, norm = tf.clip_by_global_norm(
            [tf.convert_to_tensor(gradient) for gradient in gradients], self._greatest_norm
        )
        gradients = [tf.where(tf.math.is_finite(norm), gradient, 0.0) for gradient in gradients]
        self._rate.assign(rate)
        self._optimizer.apply_gradients(zip(gradients, self._weights, strict=True))
        return loss


def annealed_rates(peak: float, steps: int) -> np.ndarray:
    """[steps]: a rate that rises from 1% of `peak` to all of it, and falls back along a cosine."""
    warm_up, step = max(steps // _WARM_UP_PARTS, 1), np.arange(steps)
    falling = (1 + np.cos(np.pi * (step - warm_up) / max(steps - warm_up, 1))) / 2
    return peak * (_FLOOR + (1 - _FLOOR) * np.where(step < warm_up, step / warm_up, falling))


def annealed_schedule(peak: float, steps: int) -> keras.optimizers.schedules.CosineDecay:
    """`annealed_rates`, for an optimiser of `fit`."""
    warm_up = max(steps // _WARM_UP_PARTS, 1)
    return keras.optimizers.schedules.CosineDecay(
        _FLOOR * peak, max(steps - warm_up, 1), _FLOOR, warmup_target=peak, warmup_steps=warm_up
    )


def annealed_adam(peak: float, steps: int) -> keras.optimizers.legacy.Adam:
    """For `fit`: the optimiser of a `Descent` that is given `annealed_rates`."""
    # The legacy class updates a variable with one fused kernel, which tells on a small network.
    rate = annealed_schedule(peak, steps)
    return keras.optimizers.legacy.Adam(rate, beta_2=_BETA_2, global_clipnorm=1.0)
