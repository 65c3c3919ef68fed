"""Chooses the tf.distribute strategy."""

import functools
import sys

import tensorflow as tf

from . import cluster


@functools.cache
def start(name: str) -> tf.distribute.Strategy:
    """The strategy that --strategy names. A cluster's must be started before any other op runs."""
    gpus = tf.config.list_physical_devices("GPU")
    kind = "GPU" if gpus else "CPU"
    if task := cluster.task(name):
        print(f"Waiting for all {task.workers} workers of TF_CONFIG.", file=sys.stderr)
        strategy = tf.distribute.MultiWorkerMirroredStrategy()
        choice = f"multi_worker, as {'the chief' if task.is_chief else 'a worker'}"
    elif name == "mirrored" or (name == "auto" and len(gpus) > 1):
        devices = tf.config.list_logical_devices(kind)
        strategy, choice = tf.distribute.MirroredStrategy([d.name for d in devices]), "mirrored"
    else:
        # The default strategy runs on the first GPU, or the CPU, and adds no cost to a step.
        strategy, choice = tf.distribute.get_strategy(), "one_device"
    print(f"Strategy: {choice}, on {strategy.num_replicas_in_sync} {kind}.", file=sys.stderr)
    return strategy


def choose(name: str, batch_size: int) -> tf.distribute.Strategy:
    """`start`, for a global batch. Build and compile the model inside the strategy's scope."""
    strategy = start(name)
    if batch_size % strategy.num_replicas_in_sync:
        raise ValueError(
            f"{strategy.num_replicas_in_sync} replicas cannot share a batch of {batch_size} "
            "evenly. Pass a multiple as --batch_size, or --strategy=one_device."
        )
    return strategy


def agreed(strategy: tf.distribute.Strategy, value: float) -> bool:
    """Whether every worker has this `value`. Every worker must ask."""
    if not isinstance(strategy, tf.distribute.MultiWorkerMirroredStrategy):
        return True
    own = strategy.experimental_distribute_values_from_function(
        lambda _: tf.constant([value], tf.float64)
    )
    return bool(tf.reduce_all(strategy.gather(own, axis=0) == value))
