"""Weighs a question's trees against the scene, and settles on one answer and its confidence."""

from typing import NamedTuple

import tensorflow as tf

from nsm_keras.trace import UNKNOWN
from nsm_keras.tree.language.trees import CANDIDATES, scene_of
from nsm_keras.tree.machine import doubts
from nsm_keras.tree.machine.graphs import by_row
from nsm_keras.tree.machine.reasoning import Reasoning
from nsm_keras.tree.machine.sets import TINY, sharpen
from nsm_keras.tree.machine.timing import is_supported

# A tree keeps this share of its weight for each thing that it takes for granted in vain.
_IN_VAIN = 0.02
_AMBIGUITY = 0.5  # A tree's weight is divided by the size of each "the ..." to this power.
_DETECTED_FIT = 0.4  # The power of those two weights in a detector's graph, which misses much.
_MALFORMED = 8.0  # On a photo, the logarithm of the weight that a tree with no answer loses.
_UNSUPPORTED = 0.1  # An answer with less support than this is only a guess.

# The confidence is a logistic regression on the columns of `Verdict.evidence`.
# benchmarks/english/real_questions.py fits it.
CALIBRATION = {"odds": 0.8, "read": 1.0, "fit": 0.5, "bias": 0.0}
# The log-odds of "there is no ...". They stay below those of 0.9, as real graphs leave much out.
_DENIAL_ODDS = 2.0
_SUREST_ODDS = 4.5  # The same for the log-odds of an answer about a photo.
_UNSEEN_DENIAL = 0.75  # The most confidence that a thing which no detector saw is not there.
# The confidence is multiplied by this for each word that was not placed, and once more if the
# answer would change were something true that the graph leaves open.
_DOUBT = 0.6
_SUREST = 1e-3  # Beyond this distance from 0 or 1, a probability says nothing more.


class Vote(NamedTuple):
    """The answer that a question's trees favour. Each field is [batch].

    Attributes:
        guess: The likeliest answer proper.
        probability: Its share of the vote.
        tree: The tree that did most for it.
        is_unread: Whether most of the vote is that a scene graph does not answer the question.
    """

    guess: tf.Tensor
    probability: tf.Tensor
    tree: tf.Tensor
    is_unread: tf.Tensor


class Verdict(NamedTuple):
    """Each field starts [batch].

    Attributes:
        guess: As in `Vote`, like `tree`.
        text: The guess; or "there is no ..." or "unknown" if it has no ground.
        confidence: The calibrated probability that `text` is right.
        unplaced: [batch, words] the words that the tree could not use.
        evidence: [batch, CALIBRATION] the log-odds of the guess; the log-probabilities that the
            question is one of the trees, and that the scene fits it; and 1.
    """

    guess: tf.Tensor
    text: tf.Tensor
    confidence: tf.Tensor
    tree: tf.Tensor
    unplaced: tf.Tensor
    evidence: tf.Tensor


def vote(reasoning: Reasoning) -> Vote:
    """Adds up each answer's probability over the trees, which the reader and the scene weigh."""
    trees, candidates = reasoning.trees, reasoning.candidates
    is_unread = trees.reads(UNKNOWN)
    fit = _log_fit(reasoning) + _log_unique(reasoning)
    fit = reasoning.graphs.leniency.blend(
        scene_of(tf.range(tf.size(fit))), fit, _DETECTED_FIT * fit
    )
    is_malformed = (candidates.support <= 0) & is_supported(trees, reasoning.graphs)
    fit -= tf.where(is_malformed, _MALFORMED * tf.repeat(reasoning.graphs.is_photo, CANDIDATES), 0)
    fit = tf.where(is_unread, tf.math.log(_IN_VAIN), fit)
    weights = tf.nn.softmax(_by_question(trees.log_probability + fit))
    shape = [tf.shape(weights)[0], CANDIDATES, tf.shape(candidates.texts)[1]]
    shares = weights[:, :, None] * tf.reshape(candidates.probabilities, shape)
    texts, places = tf.unique(tf.concat([[UNKNOWN], tf.reshape(candidates.texts, [-1])], 0))
    places = tf.reshape(places[1:], shape)
    totals = by_row(tf.math.unsorted_segment_sum, shares, places, tf.size(texts))
    # Any answer at all is a better guess than none.
    best = tf.argmax(tf.concat([TINY * totals[:, :1], totals[:, 1:]], 1), 1, tf.int32)
    behind = tf.reduce_sum(tf.where(places == best[:, None, None], shares, 0.0), axis=2)
    return Vote(
        guess=tf.gather(texts, best),
        probability=tf.reduce_sum(behind, axis=1),
        tree=tf.range(shape[0]) * CANDIDATES + tf.argmax(behind, 1, tf.int32),
        is_unread=tf.reduce_sum(tf.where(_by_question(is_unread), weights, 0.0), 1) > 0.5,
    )


def settle(reasoning: Reasoning, wording: doubts.Wording) -> Verdict:
    """Takes the vote, and then says how far its answer can be trusted."""
    voted = vote(reasoning)
    evidence, tree = _evidence(reasoning, voted), voted.tree
    is_unread = voted.is_unread | (wording.words[:, 0] == "")
    unplaced, has_foreign_word = doubts.unplaced_words(reasoning, wording, tree, is_unread)
    denial, is_in_vain = doubts.denials(reasoning, tree)
    is_open, is_unstated = doubts.gaps(reasoning, tree, voted.guess, denial != "")

    # That something is missing is no surprise to the answer which says so.
    sure_of_denial = tf.sigmoid(_DENIAL_ODDS + CALIBRATION["read"] * evidence[:, 1])
    confidence = tf.sigmoid(tf.linalg.matvec(evidence, list(CALIBRATION.values())))
    # The same doubt holds for "no" and 0, if they rest on something that is missing.
    confidence = tf.minimum(confidence, tf.where(is_in_vain, sure_of_denial, 1.0))
    confidence = tf.where(denial != "", sure_of_denial, confidence)
    reasons = tf.concat([unplaced, is_open[:, None]], axis=1)
    confidence *= _DOUBT ** tf.math.count_nonzero(reasons, axis=1, dtype=tf.float32)

    lenient = reasoning.graphs.leniency
    if lenient.may_apply:
        clues = photo_evidence(reasoning, wording, voted, unplaced)
        learned = tf.sigmoid(tf.linalg.matvec(clues, lenient.by.confidence))
        # "What city is this?" is not answered by "city".
        is_echo = tf.reduce_any(wording.words == voted.guess[:, None], axis=1)
        is_echo &= tf.gather(reasoning.trees.reads("query"), tree)
        learned *= tf.where(is_echo | tf.reduce_any(unplaced, axis=1), _DOUBT, 1.0)
        learned = tf.where(denial != "", tf.minimum(confidence, _UNSEEN_DENIAL), learned)
        confidence = lenient.blend(tf.range(tf.size(tree)), confidence, learned)

    is_unsupported = (tf.gather(reasoning.candidates.support, tree) < _UNSUPPORTED) & (denial == "")
    # Of a photo, the best guess is given, with its doubt.
    is_unsupported &= (lenient.shares < 1) | (tf.gather(reasoning.candidates.support, tree) <= 0)
    is_unknown = is_unread | has_foreign_word | is_unstated | is_unsupported | (denial == UNKNOWN)
    is_unknown |= doubts.lacks_positions(reasoning, tree)
    return Verdict(
        guess=voted.guess,
        text=tf.where(is_unknown, UNKNOWN, tf.where(denial != "", denial, voted.guess)),
        confidence=tf.where(is_unknown, 0.0, confidence),
        tree=tree,
        unplaced=unplaced,
        evidence=evidence,
    )


def photo_evidence(
    reasoning: Reasoning, wording: doubts.Wording, voted: Vote, unplaced: tf.Tensor
) -> tf.Tensor:
    """[batch, features] from which the confidence of an answer about a photo is learned."""
    trees, graphs, tree = reasoning.trees, reasoning.graphs, voted.tree
    odds, read, fit, _ = tf.unstack(_evidence(reasoning, voted), 4, axis=1)
    odds = tf.minimum(odds, _SUREST_ODDS)

    def count(is_marked: tf.Tensor) -> tf.Tensor:
        return tf.math.log1p(tf.gather(trees.total(tf.cast(is_marked, tf.float32)), tree))

    def reads(*readouts: str) -> tf.Tensor:
        return tf.cast(tf.gather(trees.reads(*readouts), tree), tf.float32)

    doubt = -tf.math.log(tf.reduce_max(reasoning.execution.described, axis=1) + _SUREST)
    doubt = trees.largest(tf.where(doubts.is_presupposed(trees), doubt, 0.0))
    sizes = tf.maximum(tf.reduce_sum(reasoning.execution.sets**2, axis=1), 1.0)
    rivals = trees.largest(tf.where(trees.definite, tf.math.log(sizes), 0.0))
    is_by_boxes = tf.reduce_max(graphs.box_attribute_matches[:, :4], axis=1) > 0.5
    is_by_boxes |= tf.reduce_max(graphs.box_matches[:, :2], axis=[1, 2]) > 0.5
    names, is_yes, is_no = reads("query", "where"), voted.guess == "yes", voted.guess == "no"
    length = tf.math.log1p(tf.math.count_nonzero(wording.words != "", 1, dtype=tf.float32)) - 2
    is_about = [tf.gather(trees.readout_argument == x, tree) for x in ("name", "side", "color")]
    exists, is_plain = (
        reads("exist", "exist_any"),
        tf.cast(count(trees.parent >= 0) == 0, tf.float32),
    )
    columns = [
        *(odds, 1.0 + 0 * odds, read, fit / 2, tf.gather(doubt, tree) / 2, tf.gather(rivals, tree)),
        *(names, names * odds / 2, reads("choose"), reads("choose") * odds / 2, is_yes, is_no),
        *(exists, exists * odds / 2, reads("same", "different", "uniform", "varied", "common")),
        *(*is_about, reads("count"), length, length * odds / 2, is_plain, is_plain * odds / 2),
        tf.maximum(tf.gather(trees.log_probability, tree), -_MALFORMED) / 2,
        *(count(trees.does("attribute") & ~is_by_boxes), count(is_by_boxes), count(trees.definite)),
        *(count(trees.does("sources", "targets") & ~is_by_boxes), count(trees.negated)),
        tf.reduce_any(unplaced, axis=1),
    ]
    return tf.stack([tf.cast(column, tf.float32) for column in columns], axis=1)


def _evidence(reasoning: Reasoning, voted: Vote) -> tf.Tensor:
    """See `Verdict`."""
    trees = reasoning.trees
    chance = tf.clip_by_value(voted.probability, _SUREST, 1 - _SUREST)
    read = _by_question(tf.where(trees.reads(UNKNOWN), 0.0, tf.exp(trees.log_probability)))
    columns = [
        tf.math.log(chance / (1 - chance)),
        tf.math.log(tf.reduce_sum(read, axis=1) + _SUREST),
        tf.gather(_log_fit(reasoning), voted.tree),
        tf.ones_like(chance),
    ]
    return tf.stack(columns, axis=1)


def _log_fit(reasoning: Reasoning) -> tf.Tensor:
    """[trees] the log-probability that the scene has all that a tree takes for granted."""

    def log(chance: tf.Tensor) -> tf.Tensor:
        return tf.math.log(_IN_VAIN + (1 - _IN_VAIN) * chance)

    trees = reasoning.trees
    found = tf.where(doubts.is_presupposed(trees), log(reasoning.execution.found), 0.0)
    return trees.total(found) + log(reasoning.candidates.support)


def _log_unique(reasoning: Reasoning) -> tf.Tensor:
    """[trees] 0 if each of those is just one object, and otherwise less."""
    trees = reasoning.trees
    sizes = tf.maximum(tf.reduce_sum(sharpen(reasoning.execution.sets), axis=1), 1.0)
    return -_AMBIGUITY * trees.total(tf.where(doubts.is_presupposed(trees), tf.math.log(sizes), 0))


def _by_question(of_trees: tf.Tensor) -> tf.Tensor:
    return tf.reshape(of_trees, [-1, CANDIDATES])
