import itertools

import numpy as np
import pytest
import tensorflow as tf

from alignnet_io.keras.descent import Descent, annealed_adam, annealed_rates


def towards_the_mean():
    weight = tf.Variable(0.0)
    spec = tf.TensorSpec([None])
    return weight, Descent(lambda batch: tf.reduce_mean((batch - weight) ** 2), [weight], spec)


def test_it_finds_the_minimum_with_batches_of_any_size():
    weight, descent = towards_the_mean()
    batches = itertools.cycle([np.float32([1, 3]), np.float32([2])])
    losses = descent(batches, annealed_rates(0.2, 100))
    assert (len(losses), losses[0]) == (100, 5)
    assert weight.numpy() == pytest.approx(2, abs=0.02)


def test_each_training_starts_afresh_and_survives_a_batch_that_is_not_finite():
    weight, descent = towards_the_mean()
    descent([np.float32([9])], [0.5])
    descent([np.float32([-9])], [0.25])  # Adam's first step is as long as its rate.
    descent([np.float32([np.nan])], [1.0])
    assert weight.numpy() == pytest.approx(0.25, abs=1e-4)


def test_the_rates_are_those_of_the_optimiser_for_fit():
    schedule = annealed_adam(0.1, 60).learning_rate
    np.testing.assert_allclose(annealed_rates(0.1, 60), [*map(schedule, range(60))], rtol=1e-4)
