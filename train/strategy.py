"""Chooses the tf.distribute strategy."""

import tensorflow as tf


def choose(name: str, batch_size: int) -> tf.distribute.Strategy:
    """The strategy that --strategy names. Build and compile the model inside its scope.

    Args:
        name: "one_device", "mirrored", or "auto", which mirrors when there are several GPUs.
        batch_size: The global batch, which the replicas must be able to share evenly.
    """
    gpus = tf.config.list_logical_devices("GPU")
    if name == "one_device" or (name == "auto" and len(gpus) < 2):
        # The default strategy runs on the first GPU, or the CPU, and adds no cost to a step.
        return tf.distribute.get_strategy()
    devices = gpus or tf.config.list_logical_devices("CPU")
    if batch_size % len(devices):
        raise ValueError(
            f"{len(devices)} devices cannot share a batch of {batch_size} evenly. Choose a "
            "multiple as the batch size, or pass --strategy=one_device."
        )
    return tf.distribute.MirroredStrategy([device.name for device in devices])
