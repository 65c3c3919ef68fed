"""The readouts that say one of the scene's labels. Each gives their weights, [trees, labels]."""

import tensorflow as tf

from alignnet_io.keras.coefficients import weighed
from nsm_keras.data.text import plural, stem
from nsm_keras.trace import UNKNOWN
from nsm_keras.tree.language.lexicon import RELATION
from nsm_keras.tree.machine.graphs import SETTING, by_row
from nsm_keras.tree.machine.leniency import keys, table_places
from nsm_keras.tree.machine.readouts.roots import Roots, Scores
from nsm_keras.tree.machine.sets import TINY, scaled

_ANSWERS = 10  # The labels that one tree may give.
_FOCUS = 2.0  # The power of its membership by which an object's labels are weighed.
_FAINT = 1e-4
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
    texts, weights = tf.where(weights > 0, tf.gather(texts, places), UNKNOWN), weights + TINY
    if not roots.graphs.leniency.may_apply:
        return texts, weights
    several = tf.gather(_as_plurals(roots), places, batch_dims=1)
    several = roots.blend(0 * several, tf.where(texts == UNKNOWN, 0.0, several))
    shares = [weights * (1 - several), weights * several]
    return tf.concat([texts, plural(texts)], axis=1), tf.concat(shares, axis=1)


def query(roots: Roots) -> Scores:
    """A's value of the property."""
    facts = roots.graphs.of_facts(_fitting_labels(roots), roots.scenes)
    focus = scaled(roots.a)[:, :, None] ** _FOCUS
    weights = _by_label(roots, facts * focus)
    if roots.graphs.leniency.may_apply:
        countable = tf.gather(roots.graphs.countable, roots.scenes)[:, :, None]
        of_objects = _by_label(roots, facts * (focus * countable))
        weights = roots.blend(weights, of_objects + _of_the_setting(roots))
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
    answers = weights * kept
    if graphs.leniency.may_apply:
        answers = roots.blend(answers, answers * tf.exp(_likelihoods(roots, answers, is_said)))
    return Scores(answers, _support(weights))


def _of_the_setting(roots: Roots) -> tf.Tensor:
    """[trees, labels] what a photo as a whole is: the weather, or what the question's noun names.

    Without a noun, that is the sport: "what are they playing?".
    """
    graphs, trees = roots.graphs, roots.trees
    focus = scaled(roots.a) ** _FOCUS * tf.gather(graphs.setting, roots.scenes)
    facts = tf.gather(graphs.fact_probabilities, roots.scenes) * focus[:, :, None]
    named = tf.where(trees.does("name")[:, None], graphs.matches[:, :, 0], graphs.is_sport)
    others = tf.where(_asks_for(roots, "weather") | _asks_for(roots, "activity"), roots.asked, 0.0)
    fits = tf.where(_asks_for(roots, "name"), roots.over("first", named), others)
    return _by_label(roots, facts) * fits


def _likelihoods(roots: Roots, weights: tf.Tensor, is_said: tf.Tensor) -> tf.Tensor:
    """[trees, labels] the logarithm of how much likelier each is to be a photo's answer."""
    graphs, trees, lenient = roots.graphs, roots.trees, roots.graphs.leniency
    is_noun, is_root = trees.does("name")[:, None], trees.parent[:, None] < 0
    is_verb = trees.does("sources", "targets")[:, None] & (trees.depth[:, None] == 1)
    matches = tf.stop_gradient(graphs.matches[:, :, 0])
    asks_a_name = _asks_for(roots, "name") | trees.reads("where")[:, None]
    is_named = roots.over("first", tf.where(is_noun, matches, 1.0))
    fits = tf.where(asks_a_name, tf.maximum(graphs.type("name"), graphs.is_sport), roots.asked)
    features = [
        tf.math.log(tf.stop_gradient(scaled(weights)) + _FAINT) / 2,
        is_said,
        4 * trees.largest(tf.where(is_verb, lenient.cosines, 0.0)),
        4 * trees.largest(tf.where(is_noun & ~is_root, lenient.cosines, 0.0)),
        trees.largest(tf.where(is_noun & ~is_root, matches, 0.0)),
        tf.where(_asks_for(roots, "name"), 1 - is_named, 0.0),
        tf.where(
            _asks_for(roots, "name") & (roots.over("first", tf.where(is_noun, matches, 0.0)) > 0.5),
            0.0,
            1 - fits,
        ),
    ]
    asked = keys(trees.readout + trees.readout_argument)[:, None]
    return weighed(lenient.by.answers, *features) + lenient.of("answer", asked, lenient.labels)


def _as_plurals(roots: Roots) -> tf.Tensor:
    """[trees, labels] the chance that a photo's answer is said in the plural, as "trees" is."""
    graphs, trees, lenient = roots.graphs, roots.trees, roots.graphs.leniency
    scenes = tf.range(tf.shape(graphs.mask)[0])
    counts = graphs.tally(tf.stop_gradient(graphs.facts_of_type("name", scenes)), scenes)
    is_plural = (stem(trees.phrase) != trees.phrase) | tf.gather(trees.asks_several, trees.tree)
    is_plural = roots.over("first", tf.cast(is_plural & trees.does("name"), tf.float32))
    several = tf.math.log(tf.gather(counts, roots.scenes) + 0.5)
    logits = weighed(lenient.by.plural, 1.0, several, is_plural[:, None])
    use = tf.stop_gradient(tf.gather(lenient.by.plural_use, table_places("", keys(graphs.labels))))
    return graphs.type("name") * tf.sigmoid(logits + use + lenient.of("plural", lenient.labels))
