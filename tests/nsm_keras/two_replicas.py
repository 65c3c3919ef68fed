"""Prints how far training moves the weights, and how far two replicas end from one device.

Two replicas split the batches of 3 and 1 unevenly, and one of them gets no example at all.
"""

import numpy as np
import tensorflow as tf

import nsm_keras as nsm
from nsm_keras.keras2 import keras

from . import world


def train(strategy):
    rng = np.random.default_rng(0)
    program = nsm.Program([nsm.StepTarget("all", (), (0,), ("cat",))])
    data = [nsm.Example(world.random_scene(rng, 3, 4), q, "red", program) for q in world.QUESTIONS]
    with strategy.scope():
        model = world.new_model("sets", steps=2)
        model.compile(keras.optimizers.legacy.SGD(0.02))
    before = np.concatenate([v.numpy().ravel() for v in model.trainable_variables])
    model.fit(nsm.Batches(data, model.vocabulary, program_steps=2).in_order(3), verbose=0)
    return np.concatenate([v.numpy().ravel() for v in model.trainable_variables]) - before


if __name__ == "__main__":
    (cpu,) = tf.config.list_physical_devices("CPU")
    tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
    one = train(tf.distribute.get_strategy())
    two = train(tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"]))
    print(np.abs(one).max(), np.abs(one - two).max())
