"""The readouts that choose among the question's options, or among the properties."""

import tensorflow as tf

from alignnet_io.scenes.parses import PROPERTIES
from nsm_keras.data import text
from nsm_keras.trace import UNKNOWN
from nsm_keras.tree.language.trees import scene_of
from nsm_keras.tree.machine import boxes
from nsm_keras.tree.machine.leniency import keys
from nsm_keras.tree.machine.readouts.roots import Roots, Scores
from nsm_keras.tree.machine.sets import TINY, scaled, sharpen

_ANSWERS = 4  # The options or properties that one tree may give.
_FAVOURITE = 8  # Sizes are raised to this power to choose the largest.
_FAINT = 1e-6
_SHARED = [name for name in PROPERTIES if name not in ("name", "side", "level", "any")]


def say_option(roots: Roots, weights: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The heaviest options [trees, answers], given a weight at each one's last word."""
    spare = [[0, 0], [0, _ANSWERS]]  # A question may have fewer words than that.
    weights, words = tf.math.top_k(tf.pad(weights, spare), _ANSWERS)
    steps = roots.trees.by_word(tf.range(tf.size(roots.trees.tree)) + 1)
    steps = tf.where(weights > 0, tf.gather(tf.pad(steps, spare), words, batch_dims=1), 0)
    return tf.gather(tf.concat([[UNKNOWN], _option_texts(roots)], 0), steps), weights


def choose(roots: Roots) -> Scores:
    """The option that describes A."""
    fit = tf.reduce_max(tf.gather(scaled(roots.a), roots.trees.tree) * roots.sets, axis=1)
    weights, lenient = fit**2, roots.graphs.leniency
    if lenient.may_apply:
        likely = (fit + _FAINT) ** lenient.by.option_power * tf.exp(
            lenient.of("option", lenient.phrases)
        )
        weights = lenient.blend(scene_of(roots.trees.tree), weights, likely)
    return Scores(_of_options(roots, weights), roots.over("option", fit))


def choose_more(roots: Roots) -> Scores:
    """The option with the most objects."""
    return _by_size(roots, _FAVOURITE)


def choose_fewer(roots: Roots) -> Scores:
    """The option with the fewest."""
    return _by_size(roots, -_FAVOURITE)


def say_property(roots: Roots, weights: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The heaviest properties [trees, answers], and their weights."""
    weights, places = tf.math.top_k(weights, _ANSWERS)
    return tf.gather(_SHARED, places), weights + TINY


def common(roots: Roots) -> Scores:
    """[trees, properties] how far A and B agree on each."""
    graphs = roots.graphs
    # The last facts are those of the boxes, which any two objects may share by chance.
    facts = tf.gather(graphs.fact_probabilities, roots.scenes)[:, :, : -len(boxes.ATTRIBUTES)]
    facts = tf.pad(facts, [[0, 0], [0, 0], [0, len(boxes.ATTRIBUTES)]])
    types = {name: graphs.type(name) for name in _SHARED}
    types["activity"] *= 1 - types["pose"]  # "Sitting" is both, and pose is the narrower.
    both = roots.shares(roots.a, facts) * roots.shares(roots.b, facts)
    shared = tf.matmul(both, tf.stack(list(types.values())), transpose_b=True)
    likely = shared * tf.exp(2 * graphs.leniency.of("common", keys(_SHARED)))
    return Scores(roots.blend(shared, likely), tf.minimum(tf.reduce_max(shared, axis=1), 1.0))


def _by_size(roots: Roots, power: float) -> Scores:
    return Scores(_of_options(roots, (tf.reduce_sum(sharpen(roots.sets), axis=1) + 1) ** power))


def _of_options(roots: Roots, weights: tf.Tensor) -> tf.Tensor:
    """From [steps] to [trees, words], with 0 for all but the options."""
    return roots.trees.by_word(tf.where(roots.trees.is_root("option"), weights + TINY, 0.0))


def _option_texts(roots: Roots) -> tf.Tensor:
    """[steps] what to say for a step that is chosen.

    Where each option has a landmark of its own, that is said too: "under the bed".
    """
    trees, steps = roots.trees, tf.size(roots.trees.tree)
    nouns = tf.where(trees.definite, " the ", " ") + trees.phrase
    nouns = tf.where((trees.parent >= 0) & trees.does("name"), nouns, "")
    landmark = tf.strings.unsorted_segment_join(nouns, tf.maximum(trees.parent, 0), steps)
    landmark = tf.where(trees.does("sources"), landmark, "")
    some_lack_one = tf.gather(trees.any(trees.is_root("option") & (landmark == "")), trees.tree)
    return _in_the_words_of_the_data(roots) + tf.where(some_lack_one, "", landmark)


def _in_the_words_of_the_data(roots: Roots) -> tf.Tensor:
    """[steps] each phrase; or the label that it matches, if only that is a known answer."""
    trees, graphs = roots.trees, roots.graphs
    labels, phrases = text.normalize(graphs.labels), trees.phrase[:, None]
    # "Left" may be a known answer as a side, where a relation's is "to the left of".
    is_longer = tf.strings.regex_replace(labels, "^to the | of$", "") == phrases
    is_longer &= (labels != phrases) & trees.does("sources")[:, None]
    may_replace = (~graphs.phrase_is_answer[:, None] | is_longer) & graphs.is_answer
    matches = tf.where(may_replace, graphs.matches[:, :, 0], 0.0)
    is_replaced = tf.reduce_max(matches, 1) > 0.5
    return tf.where(is_replaced, tf.gather(graphs.labels, tf.argmax(matches, 1)), trees.phrase)
