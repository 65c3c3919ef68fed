"""The training losses, one number an example."""

from collections.abc import Mapping

import tensorflow as tf

from .machine import Walk

_TINY = 1e-4


def choice_loss(logits: tf.Tensor, targets: tf.Tensor) -> tf.Tensor:
    """Cross-entropy of [..., choices] logits, and zero where the target is -1."""
    chosen = tf.one_hot(targets, logits.shape[-1])
    return -tf.reduce_sum(chosen * tf.nn.log_softmax(logits), axis=-1)


def program_loss(walk: Walk, targets: Mapping[str, tf.Tensor]) -> tf.Tensor:
    """How far the steps of the `sets` machine are from those of each example's program."""
    operations, inputs = walk.details["operation_logits"], walk.details["input_logits"]
    loss = tf.reduce_sum(choice_loss(operations[:, :-1], targets["operations"]), axis=1)
    loss += tf.reduce_sum(choice_loss(inputs[:, :-1], targets["inputs"]), axis=[1, 2])
    loss += choice_loss(inputs[:, -1, 1], targets["second"])
    loss += tf.reduce_sum(choice_loss(walk.details["type_logits"], targets["properties"]), axis=1)
    loss += _filter_loss(walk, targets["filters"])
    members, wanted = walk.objects, targets["members"]
    right = tf.where(wanted > 0, members, 1 - members)
    surprise = -tf.math.log(tf.maximum(right, 0.0) + _TINY) * tf.cast(wanted >= 0, tf.float32)
    return loss + 0.5 * tf.reduce_sum(surprise, axis=[1, 2])


def _filter_loss(walk: Walk, concepts: tf.Tensor) -> tf.Tensor:
    """Some word must both belong to a step and mean each concept that the step filters by.

    Programs do not say which word, so the chance is summed over all of them.
    """
    logits, log_gates = walk.details["match_logits"], walk.details["log_gates"]
    wanted = tf.cast(tf.where(concepts >= 0), tf.int32)  # [wanted, (example, step, filter)]
    cells = tf.gather(walk.details["word_places"], wanted[:, 0]) * logits.shape[1]
    cells += tf.gather_nd(concepts, wanted)[:, None]
    log_chances = tf.math.log_sigmoid(tf.gather(tf.reshape(logits, [-1]), cells))
    log_chances += tf.gather_nd(log_gates, wanted[:, :2])
    surprise = tf.maximum(-tf.reduce_logsumexp(log_chances, axis=1), 0.0)
    return tf.math.unsorted_segment_sum(surprise, wanted[:, 0], tf.shape(concepts)[0])


def global_mean(losses: tf.Tensor) -> tf.Tensor:
    """This replica's share of the mean over all replicas, however unevenly the batch is split."""
    count = tf.cast(tf.size(losses), tf.float32)
    count = tf.distribute.get_replica_context().all_reduce("SUM", count)
    return tf.math.divide_no_nan(tf.reduce_sum(losses), count)
