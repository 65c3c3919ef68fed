"""Arithmetic on soft sets [rows, objects], whose memberships run from 0 to 1."""

import tensorflow as tf

TINY = 1e-12


def best(sets: tf.Tensor) -> tf.Tensor:
    """[rows, 1] the largest membership: how far a set has any object."""
    return tf.reduce_max(sets, axis=1, keepdims=True)


def scaled(sets: tf.Tensor) -> tf.Tensor:
    """Scales each row so that its best membership is 1."""
    return sets / (best(sets) + TINY)


def members(sets: tf.Tensor) -> tf.Tensor:
    """1 for the objects with more than half of the best membership, and else 0."""
    return tf.cast(scaled(sets) > 0.5, tf.float32)


def sharpen(sets: tf.Tensor) -> tf.Tensor:
    """m³ / (m³ + (1 - m)³), so that many faint memberships do not add up."""
    return sets**3 / (sets**3 + (1 - sets) ** 3)
