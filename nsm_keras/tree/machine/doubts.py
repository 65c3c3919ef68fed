"""Why a tree's answer may have no ground: a word, an object or a property is missing.

The argument `tree` [batch] is the tree that each question has settled on.
"""

from typing import NamedTuple

import tensorflow as tf

from alignnet_io.scenes.parses import HEADINGS, MEETINGS, OF_A_HISTORY, ORDERS
from nsm_keras.data.text import stem
from nsm_keras.trace import UNKNOWN
from nsm_keras.tree.language import numerals
from nsm_keras.tree.language.trees import CANDIDATES, Trees, scene_of
from nsm_keras.tree.machine import boxes
from nsm_keras.tree.machine.allowances import PERSONAL
from nsm_keras.tree.machine.operations import OPERATIONS
from nsm_keras.tree.machine.readouts import counting, yes_no
from nsm_keras.tree.machine.readouts.table import PRESUPPOSING, READOUTS
from nsm_keras.tree.machine.reasoning import Reasoning, reason
from nsm_keras.tree.machine.sets import best, members, sharpen

_ABSENT = 0.05  # A description whose best object fits less than this describes nothing.
_UNSEEN = 0.001  # The same for a name in a detector's graph.
_OF_A_PHOTO = (
    "season",
    "time of day",
    "time of year",
)  # Other graphs do not say, though all have one.
# The readouts whose answers may rest on what is not stated. The others say only what is.
_BY_ABSENCE = [name for name, x in READOUTS.items() if x.say in (yes_no.say, counting.say)]
_MAY_BE_UNSTATED = [name for name, operation in OPERATIONS.items() if operation.unstated]
# The arguments that only positions decide, unless a label is at least so sure to say the same.
_OF_POSITIONS = (
    *("moving", "still", "starting", "stopping", "quickly", "slowly", *HEADINGS, *MEETINGS),
    *("faster", "slower", "fastest", "slowest"),
    *(order for order in ORDERS if order not in ("largest", "smallest")),
)
_STATED = 0.95
# What a history does not tell, and the reader takes for something like it that a history does.
# The first are single words. The others are the ends of runs of three words.
_NO_UNITS = r"(millisecond|minute|min|hour|day)s?|(north|south|east|west)\w*|[0-9]+[a-z]+"
_NO_SPANS = (
    r"(first|second|last|latter|final) (half|third|quarter)",
    r"(for|least|most|than|every|last|final) \w+ (seconds|frames)",
    r"(travel|mov|go|went|walk|r[au]n|sw[ia]m|dr[io]v|fl[eiy])\w* (the )?f[au]rthe(r|st)",
)
_ANYONE = ("who", "everyone", "everybody")


class Wording(NamedTuple):
    """The words of the questions. Each field is [batch, words].

    Attributes:
        words: "" is padding.
        is_filler: Whether a word may go without a role, as "please" may.
        is_known: Whether it has a vector.
    """

    words: tf.Tensor
    is_filler: tf.Tensor
    is_known: tf.Tensor


def is_presupposed(trees: Trees) -> tf.Tensor:
    """[steps] "the cat" takes for granted that there is one, and so does "who is running?"."""
    is_asked_for = tf.gather(trees.reads(*PRESUPPOSING), trees.tree) & trees.is_root("first")
    return (trees.definite | is_asked_for) & ~trees.is_root("option")


def unplaced_words(
    reasoning: Reasoning, wording: Wording, tree: tf.Tensor, is_unread: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    """The words that a tree could not use [batch, words], and whether one is foreign [batch].

    A foreign word has no vector and is no label of the scene, so it may mean anything.
    """
    trees, graphs = reasoning.trees, reasoning.graphs

    def at_words(of_steps: tf.Tensor) -> tf.Tensor:
        return tf.gather(trees.by_word(tf.cast(of_steps, tf.int32)), tree) > 0

    is_label = tf.gather(graphs.has_label, scene_of(trees.tree))
    has_no_label = tf.reduce_max(graphs.matches * is_label[:, :, None], axis=[1, 2]) < _ABSENT
    has_no_label &= trees.does("name", "attribute", "sources", "targets")
    has_no_label |= trees.does("thing", "either")  # Their words are never looked for.
    is_lost = at_words(has_no_label | (_named(reasoning) < _ABSENT)) & ~wording.is_known
    is_skipped = tf.gather(trees.is_skipped, tree) | is_unread[:, None]
    is_ignored = is_skipped & ~_may_be_skipped(reasoning, wording, tree)
    unplaced = (wording.words != "") & (is_ignored | is_lost)
    is_foreign = unplaced & ~wording.is_known & (is_skipped | at_words(has_no_label))
    is_misread = _is_misread(reasoning, wording.words, tree)
    return unplaced | is_misread, tf.reduce_any(is_foreign | is_misread, axis=1)


def _is_misread(reasoning: Reasoning, words: tf.Tensor, tree: tf.Tensor) -> tf.Tensor:
    """[batch, words] those of `_NO_UNITS` and `_NO_SPANS`, and an id, as in "does cell 2 move"."""
    trees, histories = reasoning.trees, reasoning.graphs.histories
    if histories is None:
        return tf.zeros_like(words, tf.bool)

    def at_words(of_steps: tf.Tensor) -> tf.Tensor:
        return tf.gather(trees.by_word(tf.cast(of_steps, tf.int32)), tree) > 0

    def before(values: tf.Tensor) -> tf.Tensor:
        return tf.concat([tf.zeros_like(values[:, :1]), values[:, :-1]], axis=1)

    is_no_label = trees.does("attribute") & (_named(reasoning) < _STATED)
    is_unit = at_words(trees.does("time") | trees.has(*OF_A_HISTORY) | is_no_label)
    is_unit &= tf.strings.regex_full_match(words, _NO_UNITS)
    runs = before(before(words)) + " " + before(words) + " " + words
    is_span = tf.strings.regex_full_match(runs, rf"(.* )?({'|'.join(_NO_SPANS)})")
    is_one = at_words(trees.does("name", "thing")) & (stem(words) == words) & (words != "people")
    is_id = before(is_one) & tf.strings.regex_full_match(words, numerals.DIGITS)
    is_id &= ~at_words(trees.of_parent(trees.does("time")) & (trees.parent >= 0))
    return (is_unit | is_span | is_id) & histories.has_time()[:, None]


def _may_be_skipped(reasoning: Reasoning, wording: Wording, tree: tf.Tensor) -> tf.Tensor:
    """[batch, words] the fillers; but a number only if some step has that many: "the two cups"."""
    values = numerals.word_values(wording.words)
    sizes = tf.round(tf.reduce_sum(sharpen(reasoning.execution.sets), axis=1))
    sizes = tf.gather(reasoning.trees.by_word(sizes), tree)
    is_a_size = tf.reduce_any(values[:, :, None] == sizes[:, None], axis=2)
    return wording.is_filler & ((values < 2) | is_a_size)


def denials(reasoning: Reasoning, tree: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """[batch] "there is no cat" or "", and whether anything that is taken for granted is missing.

    Of the descriptions that fit nothing, the deepest is the cause.
    """
    trees = reasoning.trees
    is_absent = _is_absent(reasoning)
    denies = is_absent & tf.gather(trees.reads(*PRESUPPOSING), trees.tree)
    depths = tf.gather(trees.by_word(tf.where(denies, trees.depth + 1, 0)), tree)
    steps = tf.gather(trees.by_word(tf.where(denies, tf.range(tf.size(denies)) + 1, 0)), tree)
    step = tf.gather(steps, tf.argmax(depths, 1), batch_dims=1)
    sentences = tf.concat([[""], _sentences_of_denial(reasoning)], 0)
    return tf.gather(sentences, step), tf.gather(trees.any(is_absent), tree)


def _is_absent(reasoning: Reasoning) -> tf.Tensor:
    """[steps] whether a step under a first or a second root takes for granted what is not there."""
    trees = reasoning.trees
    is_certain = tf.gather(reasoning.graphs.is_certain, scene_of(trees.tree))
    # A detector misses many attributes and relations, so only a name is denied.
    is_unseen = trees.does("name") & (_named(reasoning) < _UNSEEN)
    is_missing = tf.where(is_certain, reasoning.execution.found < _ABSENT, is_unseen)
    return is_presupposed(trees) & is_missing & (trees.role <= 1)


def _named(reasoning: Reasoning) -> tf.Tensor:
    """[steps] how well a step's own words describe any object."""
    return best(reasoning.execution.described)[:, 0]


def _sentences_of_denial(reasoning: Reasoning) -> tf.Tensor:
    """[steps] the sentence which says that a step finds nothing."""
    trees, steps = reasoning.trees, tf.size(reasoning.trees.tree)
    # Attributes that stand before the noun are part of its name: "there is no red cat".
    parent = tf.maximum(trees.parent, 0)
    is_before = (
        trees.does("attribute") & ~trees.negated & (trees.head < trees.of_parent(trees.head))
    )
    before = tf.where(is_before, trees.phrase + " ", "")
    before = tf.strings.unsorted_segment_join(before, parent, steps)
    is_clause = tf.cast((trees.parent >= 0) & ~is_before, tf.int32)
    has_clause = tf.math.unsorted_segment_sum(is_clause, parent, steps) > 0
    described = tf.where(_named(reasoning) < _ABSENT, "", tf.where(has_clause, "such ", before))
    verb = tf.where(stem(trees.phrase) == trees.phrase, "is", "are")
    denial = "there " + verb + " no " + described + trees.phrase
    is_personal = tf.reduce_any(trees.phrase[:, None] == PERSONAL, axis=1)
    denial = tf.where(is_personal, "there is no such person", denial)
    denial = tf.where(trees.definite, denial, "there is none")
    if (histories := reasoning.graphs.histories) is not None:  # "Who leaves?", among fish.
        is_nobody = tf.reduce_any(trees.phrase[:, None] == _ANYONE, axis=1)
        is_nobody &= (_named(reasoning) < _ABSENT) & tf.gather(
            histories.has_time(), scene_of(trees.tree)
        )
        denial = tf.where(is_nobody, "there is no person", denial)
    return tf.where(tf.reduce_any(trees.phrase[:, None] == _OF_A_PHOTO, axis=1), UNKNOWN, denial)


def gaps(
    reasoning: Reasoning, tree: tf.Tensor, guess: tf.Tensor, denies: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    """[batch] whether an answer rests on what the graph leaves open; and whether wholly so.

    The tree is run again, with all taken as true that the graph does not state. An answer which
    then changes is in doubt. It is wholly so if a property is stated of none of the objects that
    it is asked of: "is there a red car?", where no car has a colour.
    """
    trees = reasoning.trees
    assuming = _may_assume(reasoning, tree, denies)

    def compare() -> tuple[tf.Tensor, tf.Tensor]:
        other = reason(trees, reasoning.graphs, assuming)
        texts, chances = (tf.gather(x, tree) for x in other.candidates[:2])
        is_kept = tf.reduce_sum(tf.where(texts == guess[:, None], chances, 0.0), axis=1) > 0.5
        is_kept = tf.where(denies, tf.gather(trees.any(_is_absent(other)), tree), is_kept)
        is_open = ~is_kept & tf.gather(trees.any(best(other.execution.assumed)[:, 0] > 0.5), tree)
        return is_open, is_open & tf.gather(trees.any(_assumes_all(other)), tree)

    never = tf.zeros_like(denies)
    return tf.cond(tf.reduce_any(assuming), compare, lambda: (never, never))


def _may_assume(reasoning: Reasoning, tree: tf.Tensor, denies: tf.Tensor) -> tf.Tensor:
    """[steps] whether the graph's silence about a step could matter.

    It does not in a detector's graph, which `Leniency` allows for; nor in "the red car", if the
    graph has one.
    """
    trees, scenes = reasoning.trees, scene_of(reasoning.trees.tree)
    rests_on_absence = denies | tf.gather(trees.reads(*_BY_ABSENCE), tree)
    matters = tf.gather(rests_on_absence & reasoning.graphs.is_certain, scenes)
    is_settled = trees.is_within(trees.definite & (reasoning.execution.found > 0.5))
    if (histories := reasoning.graphs.histories) is not None:
        is_settled |= trees.has(*OF_A_HISTORY) & tf.gather(histories.has_time(), scenes)
    is_chosen = trees.tree == tf.gather(tree, scenes)
    return is_chosen & matters & ~is_settled & trees.does(*_MAY_BE_UNSTATED)


def _assumes_all(reasoning: Reasoning) -> tf.Tensor:
    """[steps] whether a step assumed all that its parent's words describe. A root need only one."""
    trees, is_assumed = reasoning.trees, reasoning.execution.assumed > 0.5
    is_asked = members(trees.of_parent(reasoning.execution.described)) > 0
    is_total = tf.reduce_all(is_assumed | ~is_asked, axis=1) | (trees.parent < 0)
    return is_total & tf.reduce_any(is_assumed, axis=1)


def lacks_positions(reasoning: Reasoning, tree: tf.Tensor) -> tf.Tensor:
    """[batch] whether a question asks of motion or of places, and a history has no positions.

    Such a scene fits the right tree badly, so the one that the reader finds likeliest counts too.
    """
    trees, graphs = reasoning.trees, reasoning.graphs
    if (histories := graphs.histories) is None:
        return tf.zeros_like(tree, tf.bool)
    relations = tf.concat([graphs.box_matches, histories.depth_matches], axis=1)
    places = graphs.box_attribute_matches[:, : boxes.ATTRIBUTES.index("large")]
    is_place = trees.does("sources", "targets") & (tf.reduce_max(relations, [1, 2]) > 0.5)
    is_place |= trees.does("attribute") & (tf.reduce_max(places, axis=1) > 0.5)
    is_asked = trees.has(*_OF_POSITIONS) | trees.does("between") | (is_place & trees.has(""))
    is_stated = trees.does("attribute") & (_named(reasoning) > _STATED)
    asks = trees.any(is_asked & ~is_stated)
    asks |= trees.reads("direction", "speed", "place")
    scenes = tf.range(tf.size(tree))
    is_blind = tf.reduce_any(histories.event("visible", scenes) > 0, axis=[1, 2])
    is_blind &= tf.reduce_all(histories.paths == 0, axis=[1, 2, 3])
    return is_blind & (tf.gather(asks, tree) | tf.gather(asks, scenes * CANDIDATES))
