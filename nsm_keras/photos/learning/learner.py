"""Trains the `Calibration` and the `Leniency` from answers, through the machine."""

import sys
from collections.abc import Sequence

import numpy as np
import tensorflow as tf
import tqdm

from alignnet_io.keras.coefficients import Coefficients
from alignnet_io.keras.descent import annealed_rates
from nsm_keras.keras2 import keras
from nsm_keras.photos.calibration import Calibration
from nsm_keras.photos.learning.lessons import Lesson, Tutor, signature
from nsm_keras.photos.learning.usage import Usage
from nsm_keras.tree.machine.leniency import Leniency

_RATE, _LARGEST_GRADIENT = 2e-3, 300.0
# Adam's epsilon is about the gradient of one answer, so that a word which is seldom met moves less.
_EPSILON = 0.25

Learned = tuple[Calibration, Leniency]


class Learner:
    """Adam, on one photo at a time. Its step is traced once, for any number of trainings."""

    def __init__(self, tutor: Tutor, usage: Usage) -> None:
        """The two are of the same photos, in the same order."""
        self._tutor, self._usage = tutor, usage
        self._seeing = Coefficients(start=Calibration())
        self._allowing = Coefficients(start=Leniency())
        self._optimizer = keras.optimizers.legacy.Adam(
            beta_2=0.99, epsilon=_EPSILON, global_clipnorm=_LARGEST_GRADIENT
        )
        specs = [signature(tutor.lessons), tf.TensorSpec([2, None])]
        self._traced = tf.function(self._step, specs, autograph=False)

    def train(self, start: Learned, photos: Sequence[int], epochs: int, seed: int = 0) -> Learned:
        """The coefficients after so many passes over the photos with these numbers."""
        self._seeing.assign(start[0])
        self._allowing.assign(start[1])
        for state in self._optimizer.variables():
            state.assign(tf.zeros_like(state))
        rates = iter(annealed_rates(_RATE, epochs * len(photos)))
        rng = np.random.default_rng(seed)
        for epoch in range(1, epochs + 1):
            losses = []
            for i in tqdm.tqdm(rng.permutation(photos), unit=" photos", leave=False, disable=None):
                self._optimizer.learning_rate.assign(next(rates))
                losses.append(self._traced(self._tutor.lessons[i], np.stack(self._usage.tables(i))))
            print(f"epoch {epoch} of {epochs}: loss {np.mean(losses):.2f}", file=sys.stderr)
        return with_tables((self._seeing.arrays(), self._allowing.arrays()), self._usage.tables())

    def _step(self, lesson: Lesson, tables: tf.Tensor) -> tf.Tensor:
        weights = self._seeing.weights + self._allowing.weights
        with tf.GradientTape() as tape:
            learned = self._seeing.values(), self._allowing.values()
            loss = self._tutor.loss(lesson, *with_tables(learned, tf.unstack(tables)))
        gradients = tape.gradient(loss, weights)
        self._optimizer.apply_gradients(
            (tf.debugging.check_numerics(tf.convert_to_tensor(gradient), "A gradient"), weight)
            for gradient, weight in zip(gradients, weights, strict=True)
            if gradient is not None
        )
        return loss


def with_tables(learned: Learned, tables: Sequence) -> Learned:
    """With what `Usage.tables` gave."""
    return learned[0]._replace(mentions=tables[0]), learned[1]._replace(plural_use=tables[1])


def averaged(several: Sequence[Learned]) -> Learned:
    """The mean of each coefficient."""
    return tf.nest.map_structure(lambda *values: np.mean(values, axis=0), *several)
