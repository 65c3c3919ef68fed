import numpy as np
import tensorflow as tf

from tf_alignnet.keras2 import keras
from tf_alignnet.learning.soap import Soap


def loss_after_training(optimizer):
    """Of learning the small difference between two inputs that are nearly equal."""
    common, difference = np.random.default_rng(0).normal(size=(2, 256, 3)).astype("f")
    inputs = np.c_[common, common + difference / 30]
    kernel, bias = tf.Variable(tf.zeros([6, 3])), tf.Variable(tf.zeros([3]))

    def loss():
        return tf.reduce_mean(tf.square(inputs @ kernel + bias - difference / 30 - common))

    step = tf.function(lambda: optimizer.minimize(loss, [kernel, bias]), autograph=False)
    for _ in range(150):
        step()
    return loss().numpy()


def test_it_learns_from_correlated_inputs_far_sooner_than_adam():
    rate = keras.optimizers.schedules.CosineDecay(0.05, 150)
    soap = keras.optimizers.deserialize(keras.optimizers.serialize(Soap(rate)))
    adam = keras.optimizers.Adam(rate, beta_2=0.99)
    assert loss_after_training(soap) < loss_after_training(adam) / 10
