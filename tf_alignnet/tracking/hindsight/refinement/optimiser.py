"""How the tracklets' network starts, and the schedule on which it learns."""

from collections.abc import Callable, Sequence

import numpy as np
import tensorflow as tf

from alignnet_io.keras.descent import Descent

_GREATEST_NORM = 2.0
# With a share `done` of the steps made, the rate is min(_START + _RISE * done, 1 - done) * rate.
_START, _RISE = 0.1, 20


def randomise(weights: Sequence[tf.Variable], rng: np.random.Generator) -> None:
    """Glorot's uniform start for each matrix, from `rng`, and zeros for all else."""
    for weight in weights:
        limit = np.sqrt(6 / sum(weight.shape)) if weight.shape.rank == 2 else 0
        weight.assign(rng.uniform(-limit, limit, weight.shape))


class Optimiser:
    """A `Descent` on a `loss` of several arrays, which have these `specs`."""

    def __init__(
        self,
        loss: Callable[..., tf.Tensor],
        weights: Sequence[tf.Variable],
        specs: list[tf.TensorSpec],
    ) -> None:
        self._descent = Descent(
            lambda batch: loss(*batch), weights, specs, greatest_norm=_GREATEST_NORM
        )

    def train(self, data: list[np.ndarray], batches: np.ndarray, rate: float) -> None:
        """One step for each row of `batches`, which index the first axis of all `data`."""
        done = (np.arange(len(batches)) / len(batches)).astype(np.float32)
        rates = rate * np.minimum(_RISE * done + _START, 1 - done)
        self._descent(([part[rows] for part in data] for rows in batches), rates)
