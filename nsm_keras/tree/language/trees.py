"""Decodes the reader's logits into a few likely trees for each question."""

from typing import NamedTuple

import tensorflow as tf

from alignnet_io.scenes.parses import NUMERAL, ROOT_ROLES
from nsm_keras.tree.language import numerals
from nsm_keras.tree.language.instruction_set import PART, InstructionSet
from nsm_keras.tree.language.reader import EXCLUDED, FLAGS, Reading

CANDIDATES = 6  # The trees of one question: the likeliest, and those that differ in one choice.
MAX_DEPTH = 32  # Instructions nested deeper are left out, as are those in a cycle.
_DOUBLINGS = MAX_DEPTH.bit_length() - 1  # Of a pointer to a parent, until it reaches the root.
_EXPLORATION = 2.0  # In training, the noise on the margins that decide which choices are varied.
_MALFORMED = -8.0  # Added to the log-probability of a tree that has lost an instruction.
_OPENING, _SEVERAL = 4, ("pieces", "items", "articles", "kinds", "types")

_ByChoice = dict[str, tf.Tensor]


class Trees(NamedTuple):
    """`CANDIDATES` trees for each question in turn, with all their steps in one list.

    Attributes:
        readout: [trees] its name.
        readout_argument: [trees] its argument, or "".
        log_probability: [trees] under the reader.
        asks_several: [trees] whether its wording is that of "what pieces of furniture".
        is_skipped: [trees, words] whether a word belongs to no step.
        tree: [steps] the tree that a step is in.
        head: [steps] the place of its last word.
        phrase: [steps] its words, joined.
        operation: [steps] its name.
        argument: [steps] its argument, or "".
        number: [steps] the number that it stands for, or `NO_NUMBER`.
        negated: [steps] as in `Instruction`, like the next.
        definite: [steps]
        alternative: [steps] whether its role is "alternative".
        parent: [steps] the step that reads it, or -1.
        role: [steps] the place in `ROOT_ROLES` of its root.
        depth: [steps] 0 for a root.
    """

    readout: tf.Tensor
    readout_argument: tf.Tensor
    log_probability: tf.Tensor
    asks_several: tf.Tensor
    is_skipped: tf.Tensor
    tree: tf.Tensor
    head: tf.Tensor
    phrase: tf.Tensor
    operation: tf.Tensor
    argument: tf.Tensor
    number: tf.Tensor
    negated: tf.Tensor
    definite: tf.Tensor
    alternative: tf.Tensor
    parent: tf.Tensor
    role: tf.Tensor
    depth: tf.Tensor

    def does(self, *operations: str) -> tf.Tensor:
        """[steps] whether a step has one of these operations."""
        return _is_among(self.operation, operations)

    def has(self, *arguments: str) -> tf.Tensor:
        """[steps] whether a step has one of these arguments."""
        return _is_among(self.argument, arguments)

    def reads(self, *readouts: str) -> tf.Tensor:
        """[trees] whether a tree has one of these readouts."""
        return _is_among(self.readout, readouts)

    def is_root(self, role: str) -> tf.Tensor:
        """[steps] whether a step is a root with that role."""
        return (self.parent < 0) & (self.role == ROOT_ROLES.index(role))

    def of_parent(self, of_steps: tf.Tensor) -> tf.Tensor:
        """[steps, ...] the value of each step's parent. A root gets its own."""
        return tf.gather(of_steps, self._parent_or_self())

    def is_within(self, is_marked: tf.Tensor) -> tf.Tensor:
        """[steps] whether a step is marked, or lies anywhere under one that is."""
        return self.count_above(is_marked) > 0

    def count_above(self, is_marked: tf.Tensor) -> tf.Tensor:
        """[steps] how many are marked, of a step and all that it lies under."""
        counts = tf.pad(tf.cast(is_marked, tf.int32), [[1, 0]])  # The first is above every root.
        above = tf.pad(self.parent + 1, [[1, 0]])
        for _ in range(_DOUBLINGS):
            counts += tf.gather(counts, above)
            above = tf.gather(above, above)
        return counts[1:]

    def total(self, of_steps: tf.Tensor) -> tf.Tensor:
        """[trees, ...] the sum over each tree's steps."""
        return tf.math.unsorted_segment_sum(of_steps, self.tree, tf.size(self.readout))

    def largest(self, of_steps: tf.Tensor) -> tf.Tensor:
        """[trees, ...] the maximum over each tree's steps, but at least 0."""
        largest = tf.math.unsorted_segment_max(of_steps, self.tree, tf.size(self.readout))
        return tf.maximum(largest, 0)

    def any(self, of_steps: tf.Tensor) -> tf.Tensor:
        """[trees] whether some step of a tree is marked."""
        return self.total(tf.cast(of_steps, tf.int32)) > 0

    def by_word(self, of_steps: tf.Tensor) -> tf.Tensor:
        """[trees, words, ...] each step's value at its last word, and zeros at the other words."""
        shape = tf.concat([tf.shape(self.is_skipped), tf.shape(of_steps)[1:]], 0)
        return tf.scatter_nd(tf.stack([self.tree, self.head], axis=1), of_steps, shape)

    def _parent_or_self(self) -> tf.Tensor:
        return tf.where(self.parent < 0, tf.range(tf.size(self.parent)), self.parent)


def _is_among(texts: tf.Tensor, names: tuple[str, ...]) -> tf.Tensor:
    if tf.executing_eagerly():  # One op in place of five, as a question asks this some 200 times.
        return tf.constant([text.decode() in names for text in texts.numpy()], tf.bool)
    return tf.reduce_any(texts[:, None] == names, axis=1)


def scene_of(trees: tf.Tensor) -> tf.Tensor:
    """The place in the batch of each tree's question."""
    return trees // CANDIDATES


def may_occur(is_marked: tf.Tensor) -> bool:
    """False only if the ops are run one by one, and nothing is marked: work can then be spared."""
    return not tf.executing_eagerly() or bool(is_marked.numpy().any())


def decode(
    reading: Reading, words: tf.Tensor, instructions: InstructionSet, training: bool = False
) -> Trees:
    """The likeliest tree of each question, then those with one of its closest choices changed."""
    flags = tf.stack([tf.zeros_like(reading.flags), reading.flags], axis=3)
    logits = {
        "tag": reading.tags,
        "argument": reading.arguments,
        **{flag: flags[:, :, place] for place, flag in enumerate(FLAGS)},
        "parent": reading.parents,
        "readout": reading.readout[:, None],
        "readout_argument": reading.argument[:, None],
    }
    scores = {name: tf.nn.log_softmax(values) for name, values in logits.items()}
    _, _, margins = _choose(scores, {}, instructions)
    del margins["definite"]  # It changes what a tree takes for granted, and never its answer.
    scores = {name: tf.repeat(values, CANDIDATES, axis=0) for name, values in scores.items()}
    choices, log_probability, _ = _choose(scores, _closest(margins, training), instructions)
    return _to_trees(choices, log_probability, tf.repeat(words, CANDIDATES, axis=0), instructions)


def _closest(margins: _ByChoice, training: bool) -> _ByChoice:
    """[trees, words] for each kind of choice: whether it is the one that this tree changes."""
    joined = tf.concat(list(margins.values()), axis=1)
    if training:
        joined += tf.random.normal(tf.shape(joined), stddev=_EXPLORATION)
    closest = tf.math.top_k(-joined, CANDIDATES - 1)[1]
    closest = tf.pad(closest, [[0, 0], [1, 0]], constant_values=-1)  # The first tree changes none.
    changed = tf.reshape(closest, [-1, 1]) == tf.range(tf.shape(joined)[1])
    parts = tf.split(changed, [tf.shape(values)[1] for values in margins.values()], axis=1)
    return dict(zip(margins, parts, strict=True))


def _choose(
    scores: _ByChoice, changed: _ByChoice, instructions: InstructionSet
) -> tuple[_ByChoice, tf.Tensor, _ByChoice]:
    """Makes each choice that the earlier ones allow: the best, or where `changed` the next best.

    Returns:
        The choices, their total log-probability, and by how much each best choice leads.
    """
    choices, margins, terms = {}, {}, []

    def choose(
        name: str, allowed: tf.Tensor | bool = True, matters: tf.Tensor | bool = True
    ) -> None:
        values = tf.where(allowed, scores[name], EXCLUDED)
        unused = tf.one_hot(0, tf.shape(values)[2], 0.0, EXCLUDED)
        best, places = tf.math.top_k(tf.where(tf.expand_dims(matters, -1), values, unused), 2)
        is_changed = changed.get(name, False)
        choices[name] = tf.where(is_changed, places[:, :, 1], places[:, :, 0])
        terms.append(tf.reduce_sum(tf.where(is_changed, best[:, :, 1], best[:, :, 0]), axis=1))
        margins[name] = best[:, :, 0] - best[:, :, 1]

    choose("tag")
    is_head, is_part = _heads_and_parts(choices["tag"], instructions)
    arguments = tf.gather(instructions.arguments_of_tags(), choices["tag"])
    choose("argument", arguments, tf.reduce_any(arguments, axis=2))
    for flag in FLAGS:
        choose(flag, matters=is_head)
    is_role = tf.range(tf.shape(scores["parent"])[2]) < len(ROOT_ROLES)
    parents = tf.pad(is_head, [[0, 0], [len(ROOT_ROLES), 0]])[:, None]
    choose("parent", parents | (is_role & is_head[:, :, None]), is_head | is_part)
    choose("readout")
    arguments = tf.gather(instructions.arguments_of_readouts(), choices["readout"])
    choose("readout_argument", arguments, tf.reduce_any(arguments, axis=2))
    return choices, tf.add_n(terms), margins


def _heads_and_parts(tags: tf.Tensor, instructions: InstructionSet) -> tuple[tf.Tensor, tf.Tensor]:
    return tags < len(instructions.operations), tags == instructions.tags.index(PART)


def _roots(parents: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """[trees, words] the role that each word's pointers end in, and the words that they pass.

    `parents` are places among the roles and then the words. A cycle ends in no role.
    """
    roles = len(ROOT_ROLES)
    above = tf.concat([tf.tile([tf.range(roles)], [tf.shape(parents)[0], 1]), parents], 1)
    depth = tf.cast(above >= roles, tf.int32)
    for _ in range(_DOUBLINGS):
        depth += tf.gather(depth, above, batch_dims=1)
        above = tf.gather(above, above, batch_dims=1)
    return above[:, roles:], depth[:, roles:]


def _to_trees(
    choices: _ByChoice, log_probability: tf.Tensor, words: tf.Tensor, instructions: InstructionSet
) -> Trees:
    role, depth = _roots(choices["parent"])
    is_head, is_part = _heads_and_parts(choices["tag"], instructions)
    is_step = is_head & (role < len(ROOT_ROLES))
    at = tf.cast(tf.where(is_step), tf.int32)
    tree, head = at[:, 0], at[:, 1]

    def chosen(name: str) -> tf.Tensor:
        return tf.gather_nd(choices[name], at)

    step_of_word = tf.scatter_nd(at, tf.range(tf.size(tree)), tf.shape(words))
    parent_word = chosen("parent") - len(ROOT_ROLES)
    parent = tf.gather_nd(step_of_word, tf.stack([tree, tf.maximum(parent_word, 0)], axis=1))
    owners = tf.where(is_part, choices["parent"] - len(ROOT_ROLES), tf.range(tf.shape(words)[1]))
    own_words = tf.where(tf.gather(owners, tree) == head[:, None], tf.gather(words, tree) + " ", "")
    phrase = tf.strings.strip(tf.strings.reduce_join(own_words, axis=1))
    operation = tf.gather(instructions.tags, chosen("tag"))
    argument = tf.gather(instructions.arguments, chosen("argument"))
    is_in_either = (parent_word >= 0) & (tf.gather(operation, parent) == "either")
    is_whole = tf.reduce_all(is_step == is_head, axis=1)
    return Trees(
        readout=tf.gather(list(instructions.readouts), choices["readout"][:, 0]),
        readout_argument=tf.gather(instructions.arguments, choices["readout_argument"][:, 0]),
        log_probability=log_probability + tf.where(is_whole, 0.0, _MALFORMED),
        asks_several=tf.reduce_any(words[:, :_OPENING, None] == _SEVERAL, axis=[1, 2]),
        is_skipped=~(is_step | is_part),
        tree=tree,
        head=head,
        phrase=phrase,
        operation=operation,
        argument=argument,
        number=numerals.phrase_values(tf.where(argument == NUMERAL, phrase, argument)),
        negated=chosen("negated") > 0,
        definite=chosen("definite") > 0,
        alternative=(chosen("alternative") > 0) & is_in_either,
        parent=tf.where(parent_word < 0, -1, parent),
        role=tf.gather_nd(role, at),
        depth=tf.gather_nd(depth, at),
    )
