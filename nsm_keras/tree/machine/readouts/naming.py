"""The readouts that say one of the scene's labels. Each gives their weights, [trees, labels]."""

import tensorflow as tf

from nsm_keras.data.text import stem
from nsm_keras.trace import UNKNOWN
from nsm_keras.tree.language.lexicon import RELATION
from nsm_keras.tree.machine.graphs import SETTING, by_row
from nsm_keras.tree.machine.readouts.roots import Roots, Scores
from nsm_keras.tree.machine.sets import TINY, scaled

_ANSWERS = 6  # The labels that one tree may give.
_FOCUS = 2.0  # The power of its membership by which an object's labels are weighed.
_FAVOURITE = 4  # Counts are raised to this power to choose the largest.

# The weights of the kinds of label, where a value of the property that is asked for has 1.
_OTHER_TYPE = 0.02  # An attribute of another property.
_UNKNOWN_TYPE = 0.08  # One that the thesaurus lacks.
_FROM_EDGE = 0.3  # "Sitting on", for "what is she doing?". From here up, an answer is supported.
_SIDE_AS_PLACE = 0.06  # "Left", for "where is it?".
_ATTRIBUTE_AS_NAME = 0.01  # "Blue", for "which mug is empty?".
_ECHO = 1e-3  # "Mug", for the same.
_MISFIT = 0.02  # "Table", for "what animal is it?".
_PLAIN = 0.3  # Any other word of the question; and a colour, for "how is it?".


def say(roots: Roots, weights: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The heaviest labels [trees, answers], and their weights. Of a relation, its first word."""
    labels = roots.graphs.labels
    texts = tf.where(
        roots.graphs.kinds == RELATION, tf.strings.regex_replace(labels, " .*", ""), labels
    )
    weights, places = tf.math.top_k(weights, _ANSWERS)
    return tf.where(weights > 0, tf.gather(texts, places), UNKNOWN), weights + TINY


def query(roots: Roots) -> Scores:
    """A's value of the property."""
    facts = roots.graphs.of_facts(_fitting_labels(roots), roots.scenes)
    weights = _by_label(roots, facts * scaled(roots.a)[:, :, None] ** _FOCUS)
    return _without_echoes(roots, weights + roots.asked * _doing(roots))


def where(roots: Roots) -> Scores:
    """The name of what A is on, in or near; or failing that, its side of the image."""
    graphs, scenes, subjects = roots.graphs, roots.scenes, scaled(roots.a)
    says_where = tf.tile(graphs.places[None, :, ::-1], [tf.size(scenes), 1, 1])
    places = graphs.follow(graphs.of_edges(says_where, scenes), subjects, scenes)
    names, sides = (graphs.facts_of_type(name, scenes) for name in ("name", "side"))
    facts = names * places[:, :, None] ** _FOCUS
    facts += _SIDE_AS_PLACE * sides * subjects[:, :, None] ** _FOCUS
    return _without_echoes(roots, _by_label(roots, facts))


def commonest(roots: Roots) -> Scores:
    """The value that most of A have."""
    return _by_count(roots, _FAVOURITE)


def rarest(roots: Roots) -> Scores:
    """The value that fewest of A have, but some do."""
    return _by_count(roots, -_FAVOURITE)


def _by_count(roots: Roots, power: float) -> Scores:
    weights = tf.cast(roots.counts > 0.5, tf.float32) * tf.maximum(roots.counts, 0.5) ** power
    return Scores(weights, _support(roots.counts))


def _support(weights: tf.Tensor) -> tf.Tensor:
    return tf.minimum(tf.reduce_max(weights, axis=1) / _FROM_EDGE, 1.0)


def _asks_for(roots: Roots, name: str) -> tf.Tensor:
    return roots.trees.readout_argument[:, None] == name


def _by_label(roots: Roots, facts: tf.Tensor) -> tf.Tensor:
    """Sums [trees, objects, facts] into [trees, labels]."""
    labels, size = tf.gather(roots.graphs.facts, roots.scenes), tf.size(roots.graphs.labels)
    return by_row(tf.math.unsorted_segment_sum, facts, labels, size)


def _fitting_labels(roots: Roots) -> tf.Tensor:
    """[trees, labels] how well each label would answer the question, were it A's."""
    graphs, names = roots.graphs, roots.graphs.type("name")
    strays = graphs.type("any") * tf.where(graphs.is_listed > 0, _OTHER_TYPE, _UNKNOWN_TYPE)
    as_names = names + _ATTRIBUTE_AS_NAME * _telling_attributes(roots)
    weights = tf.where(_asks_for(roots, "name"), as_names, tf.maximum(roots.asked, strays))
    weights *= 1 - (1 - _PLAIN) * tf.where(_asks_for(roots, "any"), graphs.type("color"), 0.0)
    # Of an object's uncertain names, "what animal" asks for one that is an animal's.
    misfits = tf.where(roots.trees.does("name")[:, None], 1 - graphs.matches[:, :, 0], 0.0)
    return weights * (1 - (1 - _MISFIT) * names * roots.over("first", misfits))


def _telling_attributes(roots: Roots) -> tf.Tensor:
    """[trees, labels] how well an attribute that the question does not give stands for a name.

    Best is one that the question's noun describes ("kitchen" for "room"), and then a colour.
    """
    graphs, trees = roots.graphs, roots.trees
    matches = tf.stop_gradient(graphs.matches[:, :, 0])
    is_given = trees.largest(tf.where(trees.does("attribute")[:, None], matches, 0.0))
    weights = 1 + graphs.type("color") + 4 * roots.over("first", matches)
    return graphs.type("any") * weights * (1 - is_given)


def _doing(roots: Roots) -> tf.Tensor:
    """[trees, labels] the weight of each relation that leads out of A."""
    graphs, scenes = roots.graphs, roots.scenes
    sources = tf.gather(graphs.edges, scenes)[:, :, :1]
    doing = _FROM_EDGE * tf.gather(scaled(roots.a), sources, batch_dims=1) ** _FOCUS
    doing *= tf.gather(graphs.relation_probabilities, scenes)
    relations = tf.gather(graphs.relations, scenes)
    return by_row(tf.math.unsorted_segment_max, doing, relations, tf.size(graphs.labels))


def _without_echoes(roots: Roots, weights: tf.Tensor) -> Scores:
    """Lowers the weights of the question's own words, which are seldom its answer."""
    graphs, trees = roots.graphs, roots.trees
    is_phrase = tf.cast(stem(trees.phrase)[:, None] == stem(graphs.labels), tf.float32)
    is_said = trees.largest(is_phrase)
    is_subject = (roots.over("first", is_phrase) > 0) | (graphs.labels == SETTING)
    kept = tf.where(is_subject & _asks_for(roots, "name"), _ECHO, 1 - (1 - _PLAIN) * is_said)
    kept *= tf.exp(-tf.gather(graphs.leniency.echo, roots.scenes)[:, None] * is_said)
    return Scores(weights * kept, _support(weights))
