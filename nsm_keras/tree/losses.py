"""Learns from answers and programs, which say nothing of which word does what."""

from collections.abc import Mapping

import tensorflow as tf

from nsm_keras.data import text
from nsm_keras.tree.language.trees import CANDIDATES, scene_of
from nsm_keras.tree.machine.reasoning import Reasoning

_STRAY_ANSWER = 1e-4  # The chance of an answer that no tree gives.
_STRAY_SET = 1e-2  # The chance that a program has a set which the right tree lacks.
_STRAY_MEMBER = 1e-3
# The price of a tree that skips a name or an attribute. Without it, the reader learns to skip
# "shiny" sooner than the dialect learns what it means.
_OVERLOOKED_WORD = 8.0


def marginal_loss(
    reasoning: Reasoning, has_meaning: tf.Tensor, targets: Mapping[str, tf.Tensor]
) -> tf.Tensor:
    """[batch] minus the log-probability that the reader picks a tree which gives the targets.

    `targets` are those of `TreeBatches`. `has_meaning` [batch, words] marks the words that a tree
    should use.
    """
    trees = reasoning.trees
    overlooked = tf.cast(trees.is_skipped & tf.repeat(has_meaning, CANDIDATES, axis=0), tf.float32)
    scores = trees.log_probability - _OVERLOOKED_WORD * tf.reduce_sum(overlooked, axis=1)
    scores += _log_right(reasoning, targets["answer"]) + _log_found(reasoning, targets["members"])
    return -tf.reduce_logsumexp(tf.reshape(scores, [-1, CANDIDATES]), axis=1)


def _log_right(reasoning: Reasoning, answers: tf.Tensor) -> tf.Tensor:
    """[trees] the log-probability of the right answer."""
    texts, probabilities, _ = reasoning.candidates
    is_right = text.normalize(texts) == tf.repeat(text.normalize(answers), CANDIDATES)[:, None]
    right = tf.reduce_sum(tf.where(is_right, probabilities, 0.0), axis=1)
    return tf.math.log(right + _STRAY_ANSWER)


def _log_found(reasoning: Reasoning, members: tf.Tensor) -> tf.Tensor:
    """[trees] the log-probability that some step finds each set of the question's program."""
    trees, scenes = reasoning.trees, scene_of(reasoning.trees.tree)
    wanted, ours = tf.gather(members, scenes), reasoning.execution.sets[:, None, :-1]
    agreement = tf.math.log(tf.where(wanted > 0, ours, 1 - ours) + _STRAY_MEMBER)
    agreement *= tf.gather(reasoning.graphs.mask, scenes)[:, None, :-1]
    agreement = tf.reduce_sum(agreement, axis=2)
    best = tf.math.unsorted_segment_max(agreement, trees.tree, tf.size(trees.readout))
    is_set = tf.repeat(members[:, :, 0] >= 0, CANDIDATES, axis=0)
    return tf.reduce_sum(tf.where(is_set, tf.math.log(tf.exp(best) + _STRAY_SET), 0.0), axis=1)
