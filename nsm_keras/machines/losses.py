"""The training losses, one number an example."""

from collections.abc import Mapping

import tensorflow as tf

from nsm_keras.machines.machine import Walk

_TINY = 1e-4
_RELATING, _UNUSED_WORD = 0.1, 0.05


def choice_loss(logits: tf.Tensor, targets: tf.Tensor) -> tf.Tensor:
    """Cross-entropy of [..., choices] logits, and zero where the target is -1."""
    chosen = tf.one_hot(targets, logits.shape[-1])
    return -tf.reduce_sum(chosen * tf.nn.log_softmax(logits), axis=-1)


def relating_loss(walk: Walk) -> tf.Tensor:
    """A small price on a last step of the published machine that does not relate.

    Filters are learnt first. Without this, r' falls to zero meanwhile, and no gradient is left
    to teach the machine that a relation could choose among what the filter kept.
    """
    return -_RELATING * tf.math.log(walk.types[:, -2, -1] + 1e-9)


def coverage_loss(walk: Walk) -> tf.Tensor:
    """For `sets` without programs: a small price on each concept's word that no step uses.

    Most questions can be answered while ignoring a phrase or a relation, so answers alone leave
    that habit in place.
    """
    describes, relates = (tf.stop_gradient(walk.details[k]) for k in ("describes", "relates"))
    used = describes * tf.reduce_sum(tf.exp(walk.details["log_gates"][:, :-1]), axis=1)
    used += relates * tf.reduce_sum(walk.details["followed"], axis=1)
    return _UNUSED_WORD * tf.reduce_sum(tf.nn.relu(tf.maximum(describes, relates) - used), axis=1)


def program_loss(walk: Walk, targets: Mapping[str, tf.Tensor]) -> tf.Tensor:
    """How far the steps of the `sets` machine are from those of each example's program."""
    operations, inputs = walk.details["operation_logits"], walk.details["input_logits"]
    loss = tf.reduce_sum(choice_loss(operations[:, :-1], targets["operations"]), axis=1)
    loss += tf.reduce_sum(choice_loss(inputs[:, :-1], targets["inputs"]), axis=[1, 2])
    loss += choice_loss(inputs[:, -1, 1], targets["second"])
    loss += tf.reduce_sum(choice_loss(walk.details["type_logits"], targets["properties"]), axis=1)
    relations = walk.details["log_relations"][:, :-1]
    loss += tf.reduce_sum(choice_loss(relations, targets["relations"]), axis=1)
    is_known = tf.concat([targets["operations"], targets["second"][:, None]], axis=1) >= 0
    loss += filter_loss(walk, targets["filters"], is_known)
    members, wanted = walk.objects, targets["members"]
    right = tf.where(wanted > 0, members, 1 - members)
    surprise = -tf.math.log(tf.maximum(right, 0.0) + _TINY) * tf.cast(wanted >= 0, tf.float32)
    return loss + 0.5 * tf.reduce_sum(surprise, axis=[1, 2])


def filter_loss(walk: Walk, concepts: tf.Tensor, is_known: tf.Tensor) -> tf.Tensor:
    """Each concept that a step filters by must be meant by one of its words, and no other may.

    Programs do not say which word, so the chance is summed over all of them. A word has one
    meaning here, or "the" would learn to stand for every concept.

    Args:
        walk: The machine's.
        concepts: [batch, steps + 1, filters], padded with -1.
        is_known: [batch, steps + 1], whether `concepts` holds a step's filters.
    """
    log_gates, places = walk.details["log_gates"], walk.details["word_places"]
    meanings = tf.nn.log_softmax(tf.pad(walk.details["match_logits"], [[0, 0], [0, 1]]))
    wanted = tf.cast(tf.where(concepts >= 0), tf.int32)  # [wanted, (example, step, filter)]
    cells = tf.gather(places, wanted[:, 0]) * meanings.shape[1]
    cells += tf.gather_nd(concepts, wanted)[:, None]
    log_chances = tf.gather(tf.reshape(meanings, [-1]), cells)
    log_chances += tf.gather_nd(log_gates, wanted[:, :2])
    missing = tf.maximum(-tf.reduce_logsumexp(log_chances, axis=1), 0.0)
    missing = tf.math.unsorted_segment_sum(missing, wanted[:, 0], tf.shape(concepts)[0])

    stray = tf.exp(log_gates) * tf.gather(1 - tf.exp(meanings[:, -1]), places)[:, None]
    stray = tf.tensor_scatter_nd_sub(stray, wanted[:, :2], tf.exp(log_chances))
    stray = -tf.math.log(1 + _TINY - tf.clip_by_value(stray, _TINY, 1.0))
    return missing + tf.reduce_sum(stray * tf.cast(is_known, tf.float32)[:, :, None], axis=[1, 2])
