"""The readouts that say yes or no. Each gives the probability of yes, [trees]."""

import tensorflow as tf

from alignnet_io.keras.coefficients import network
from nsm_keras.tree.machine.leniency import log_odds
from nsm_keras.tree.machine.readouts.roots import Roots, Scores
from nsm_keras.tree.machine.sets import TINY, scaled, sharpen

_LOGISTIC = 1.7  # sigmoid(this * z) is close to the normal distribution function.
_FAINT = 1e-3


def say(roots: Roots, yes: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The texts "no" and "yes", and their weights [trees, 2]."""
    yes = tf.clip_by_value(yes, TINY, 1.0)
    if roots.graphs.leniency.may_apply:
        yes = roots.blend(yes, _allowing_for_errors(roots, yes))
    return tf.constant([["no", "yes"]]), tf.stack([1 - yes, yes], axis=1)


def exist(roots: Roots) -> Scores:
    """Each first root has an object; or has none, where it is negated."""
    return Scores(roots.product("first", _exists(roots)))


def exist_any(roots: Roots) -> Scores:
    """Some first root does."""
    return Scores(roots.over("first", _exists(roots)))


def verify(roots: Roots) -> Scores:
    """An object of each first root passes the tests."""
    passed = tf.reduce_max(sharpen(scaled(roots.sets)) * _passes(roots), axis=1)
    return Scores(roots.product("first", passed))


def verify_all(roots: Roots) -> Scores:
    """No object of a first root fails them."""
    failed = tf.reduce_max(sharpen(scaled(roots.sets)) * (1 - _passes(roots)), axis=1)
    return Scores(roots.product("first", 1 - failed))


def more(roots: Roots) -> Scores:
    """A is larger than B."""
    return Scores(_is_positive(roots, roots.size - roots.bounds[1]))


def fewer(roots: Roots) -> Scores:
    """A is smaller than B."""
    return Scores(_is_positive(roots, roots.bounds[0] - roots.size))


def as_many(roots: Roots) -> Scores:
    """A is neither. With two numbers, its size is from the one to the other."""
    return Scores(1 - more(roots).values - fewer(roots).values)


def at_least(roots: Roots) -> Scores:
    """A is no smaller than B."""
    return _negated(fewer(roots))


def at_most(roots: Roots) -> Scores:
    """A is no larger than B."""
    return _negated(more(roots))


def same(roots: Roots) -> Scores:
    """An object of A and one of B share a value of the property."""
    one, other = (roots.shares(sets, roots.values) for sets in (roots.a, roots.b))
    shared = tf.minimum(tf.reduce_sum(one * other, axis=1), 1.0)
    return Scores(shared, _has_a_value(roots, roots.a) * _has_a_value(roots, roots.b))


def different(roots: Roots) -> Scores:
    """They do not."""
    return _negated(same(roots))


def varied(roots: Roots) -> Scores:
    """Some of A lack its commonest value."""
    others = roots.size - tf.reduce_max(roots.counts, axis=1)
    return Scores(_is_positive(roots, others), _has_a_value(roots, roots.a))


def uniform(roots: Roots) -> Scores:
    """None does."""
    return _negated(varied(roots))


def _negated(scores: Scores) -> Scores:
    return scores._replace(values=1 - scores.values)


def _exists(roots: Roots) -> tf.Tensor:
    """[steps]"""
    exists = tf.reduce_max(roots.sets, axis=1)
    return tf.where(roots.trees.negated, 1 - exists, exists)


def _passes(roots: Roots) -> tf.Tensor:
    """[steps, objects] whether an object passes every test of the step's tree."""
    trees, sets = roots.trees, roots.sets
    passes = roots.product("test", tf.where(trees.negated[:, None], 1 - sets, sets))
    return tf.gather(passes, trees.tree)


def _is_positive(roots: Roots, difference: tf.Tensor) -> tf.Tensor:
    """The probability that a whole number is at least 1, given its mean and normal noise."""
    return tf.sigmoid(_LOGISTIC * (difference - 0.5) / tf.sqrt(roots.variance))


def _has_a_value(roots: Roots, sets: tf.Tensor) -> tf.Tensor:
    return tf.reduce_max(scaled(sets)[:, :, None] * roots.values, axis=[1, 2])


def _allowing_for_errors(roots: Roots, yes: tf.Tensor) -> tf.Tensor:
    """[trees] for a detector's graph. Its errors go together, so a product of clauses is too low.

    A denied question gets the opposite of the plain one. Comparisons of counts stay as they are.
    """
    trees, lenient = roots.trees, roots.graphs.leniency
    is_denied = trees.any(trees.negated & (trees.parent < 0)) ^ trees.reads("different", "varied")
    sign = tf.where(is_denied, -1.0, 1.0)
    odds = sign * log_odds(yes)
    is_tested = ~trees.is_within(trees.definite)
    doubts = -tf.math.log(tf.reduce_max(roots.described, axis=1) + _FAINT) / 3
    is_name = trees.does("name")
    features = [
        odds / 4,
        trees.reads("exist", "exist_any"),
        trees.reads("verify", "all"),
        trees.reads("same", "different", "uniform", "varied"),
        trees.total(tf.cast(is_tested & trees.does("attribute"), tf.float32)),
        trees.total(tf.cast(is_tested & trees.does("sources", "targets"), tf.float32)),
        trees.total(tf.cast(trees.is_root("first"), tf.float32)) - 1,
        trees.any(trees.does("either")),
        trees.any(trees.negated & (trees.parent >= 0)),
        trees.total(tf.cast(trees.definite, tf.float32)) / 2,
        trees.largest(tf.where(is_name & ~is_tested, doubts, 0.0)),
        trees.largest(tf.where(is_name & is_tested, doubts, 0.0)),
        trees.largest(tf.where(is_tested, tf.reduce_max(roots.graphs.box_matches, [1, 2]), 0.0)),
    ]
    inputs, by = tf.stack([tf.cast(x, tf.float32) for x in features], axis=1), lenient.by
    odds = by.yes_slope * odds + network(inputs, by.yes, by.yes_hidden, by.yes_output)
    odds += trees.total(tf.where(is_tested, lenient.of("yes", lenient.phrases), 0.0)) / 2
    is_learned = tf.reduce_any(tf.stack(features[1:4]), axis=0)
    return tf.where(is_learned, tf.sigmoid(sign * odds), yes)
