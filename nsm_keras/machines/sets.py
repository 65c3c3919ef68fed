"""A second transition, whose state is a fuzzy set of objects instead of one unit of attention."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from nsm_keras.data.graph import SceneGraphs
from nsm_keras.data.plans import INPUTS, OPERATIONS
from nsm_keras.data.text import normalize_all
from nsm_keras.keras2 import keras
from nsm_keras.language.concepts import LENGTH, Alphabet, TaggedWords, dense_gradient
from nsm_keras.language.instructions import NEVER, Instructions
from nsm_keras.language.vocabulary import RELATION
from nsm_keras.machines import set_readout
from nsm_keras.machines.facts import Facts
from nsm_keras.machines.machine import Machine, MachineInputs, Walk, identities, words_from
from nsm_keras.trace import Move

_TINY = 1e-4
_FACTS, _RELATIONS = 0, 1
_RELIED_ON = 0.3  # A trace shows the words on which a step rests this much.
_FAINTEST_NAMED = 1e-6  # To name an object's value, the machine scales up even a set this faint.
_RELATE = OPERATIONS.index("relate")
# Where training starts: the logit of each operation, and of following an edge or its inverse.
_OPERATION_PRIOR = {"all": 1.0, "keep": -3.0, "relate": 0.0, "same": 0.0, "and": -2.0, "or": -2.0}
_DIRECTION_PRIOR = (-2.0, 2.0)
_RELATION_APPEAL = 5.0  # The logit by which a word that names a relation draws a step's attention.
_USUAL_MASS = 0.15  # Of a step's attention, what such a word has before training.


class _Filters(NamedTuple):
    gates: tf.Tensor  # [batch, steps + 1, words]: the step that each describing word belongs to.
    passes: tf.Tensor  # [states, steps + 1]
    mentions: tf.Tensor  # [values]: logits of those that the readout's words name.
    log_gates: tf.Tensor
    describes: tf.Tensor  # [batch, words]: the chance that a word means some concept.
    match_logits: tf.Tensor  # [distinct words, concepts]


class _Relations(NamedTuple):
    log_chances: tf.Tensor  # [batch, steps + 1, 2 * relations + 1]: each, its inverse; then none.
    focus: tf.Tensor  # [batch, steps + 1, words]: the words that the choice rests on.
    evidence: tf.Tensor  # [batch, steps + 1, 1]: the logit that a step's words name a relation.
    relates: tf.Tensor  # [batch, words]: the chance that a word names a relation.


@keras.utils.register_keras_serializable("nsm_keras")
class SetMachine(Machine):
    """Each step reads two earlier sets A and B, applies an operation, and filters the result.

    A set gives every object a membership from 0 to 1, so it can be empty and has a size.

        S_i(s) = f_i(s) Σ_o P_i(o) o(A, B)(s)      A, B = soft choices among S_0 ... S_{i-1}

        all     1                    relate  min(1, Σ_{(s', s)} A(s') score_i((s', s)))
        keep    A(s)                 same    whether s, outside A, shares A's value of property R_i
        and     A(s) B(s)            or      A(s) + B(s) - A(s) B(s)

        f_i(s) = Π_w (1 - gate_i(w) miss(w, s))

    miss(w, s) says that the word w means a concept and s lacks it. The network predicts every
    choice from the question; programs, where there are any, are only targets for its loss.
    It needs the instructions of a `PhraseDecoder`.
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        width, dense, constant = self.width, keras.layers.Dense, keras.initializers.Constant
        self.to_choices = dense(
            sum(self._choice_sizes()), kernel_initializer="zeros", name="to_choices"
        )
        self.to_filter = dense(width, kernel_initializer="zeros", name="to_filter")
        self.to_roles = dense(2, kernel_initializer="zeros", name="to_roles")
        self.to_test_weights = dense(set_readout.TESTS, name="to_test_weights")
        # Moves "shiny" to "metal". It has no other use, so no other gradient drowns its own.
        self.senses = self.add_weight(
            "senses", [len(self.vocabulary.words), width], initializer="zeros"
        )
        self.relation_kernels = self.add_weight(
            "relation_kernels", [2, width, width], initializer=identities
        )
        self.log_slopes = self.add_weight("log_slopes", [2], initializer=constant(np.log([10, 8])))
        self.thresholds = self.add_weight("thresholds", [2], initializer=constant([0.5, 0.3]))
        answers = {answer: i for i, answer in enumerate(normalize_all(self.vocabulary.answers))}
        self._answer_of = np.array([answers.get(c, -1) for c in self.vocabulary.concepts], np.int32)
        words = {word: i for i, word in enumerate(self.vocabulary.words)}
        self._word_of = np.array([words.get(c, -1) for c in self.vocabulary.concepts], np.int32)

    def _choice_sizes(self) -> list[int]:
        return [len(OPERATIONS), self.steps, self.steps, 2, 1, 1]

    def call(self, inputs: MachineInputs) -> Walk:
        scenes, instructions, words, alphabet = inputs
        choices = tf.split(self.to_choices(instructions.controls), self._choice_sizes(), axis=2)
        operation_logits, first, second, directions, single, naming = choices
        operation_logits, input_logits = self._add_priors(operation_logits, first, second)
        relations = self._choose_relations(instructions, words, alphabet, directions)
        operation_logits += relations.evidence * tf.one_hot(_RELATE, len(OPERATIONS))
        operations = tf.nn.softmax(operation_logits)
        facts = Facts.of(scenes, self.vocabulary.concept_groups)
        # Without its relation entry, R says which property a step compares or reads.
        type_logits = instructions.type_logits[:, :, :-1]
        types = tf.nn.softmax(type_logits)
        filters = self._filter(scenes, facts, instructions, words, alphabet)

        def by_step(values: tf.Tensor) -> list[tf.Tensor]:
            return tf.unstack(values, self.steps + 1, axis=1)

        chosen = by_step(scenes.to_states(operations))
        pointers = by_step(scenes.to_states(tf.nn.softmax(input_logits)))
        is_single = by_step(scenes.to_states(tf.sigmoid(tf.squeeze(single, 2))))
        passes = by_step(filters.passes)
        scores = by_step(self._score_labels(scenes, relations.log_chances))
        cells = tf.stack([facts.scenes, facts.groups], axis=1)
        asked = by_step(tf.gather_nd(tf.transpose(types, [0, 2, 1]), cells))

        everything = tf.ones_like(passes[0])
        sets = [passes[0]] + [everything] * (self.steps - 1)  # No pointer reaches the fillers.
        flows = [scenes.flows(0 * everything, scores[0], everything)]
        for t in range(1, self.steps):
            a, b = _read(pointers[t], sets)
            # "The cube" is one object, however unsure its filter was; "any cube" stays a set.
            origin = a + is_single[t] * (set_readout.as_one(scenes, a, 0.02) - a)
            related = tf.minimum(scenes.walk(origin, scores[t]), 1.0)
            alike = tf.minimum(facts.holders(facts.held_by(origin) * asked[t]), 1.0)
            results = [everything, a, related, alike * (1 - origin), a * b, a + b - a * b]
            sets[t] = passes[t] * tf.reduce_sum(chosen[t] * tf.stack(results, axis=1), axis=1)
            flows.append(scenes.flows(origin, scores[t], passes[t]))

        last, other = sets[-1], _read(pointers[-1], sets)[1]
        x, y = (set_readout.as_one(scenes, members, 1e-3) for members in (last, other))
        in_x, in_y = facts.held_by(x), facts.held_by(y)
        fits = scenes.total(x * passes[-1])  # Whether X is as the question says.
        tests = set_readout.tests(scenes, facts, (last, other), (in_x, in_y), asked[-1], fits)
        control = tf.concat([instructions.controls[:, -1], instructions.question], axis=1)
        readout = [
            tests,
            tests * self.to_test_weights(control),
            set_readout.size_features(scenes, last),
            set_readout.shared_properties(facts, in_x, in_y, types.shape[2]),
            set_readout.link_features(scenes, alphabet, x, y),
            instructions.vectors[:, -1] / LENGTH,
        ]
        named = set_readout.name_value(
            facts, asked[-1] * in_x, filters.mentions, self._answer_of, len(self.vocabulary.answers)
        )
        is_named = tf.sigmoid(naming[:, -1])
        followed = (operations[:, :, _RELATE, None] * relations.focus)[:, :-1]
        return Walk(
            readout=tf.concat(readout, axis=1),
            objects=tf.transpose(scenes.pad(tf.stack(sets, axis=1)), [0, 2, 1]),
            edges=tf.stack(flows, axis=1),
            words=tf.maximum(filters.gates, tf.pad(followed, [[0, 0], [0, 1], [0, 0]])),
            types=tf.pad(types, [[0, 0], [0, 0], [0, 1]]),
            details={
                "operation_logits": operation_logits,
                "input_logits": input_logits,
                "type_logits": type_logits,
                "log_relations": relations.log_chances,
                "log_gates": filters.log_gates,
                "describes": filters.describes,
                "relates": relations.relates,
                "followed": followed,
                "match_logits": filters.match_logits,
                "word_places": words.places,
                "is_named": is_named[:, 0],
                "named": is_named * named,
            },
        )

    def moves(self, walk: Walk, words: Sequence[str]) -> list[Move]:
        """A step is its likeliest operation. Those that the answer does not read are left out."""
        route, moves = _route(walk), []
        for step, (operation, inputs) in route.items():
            used = words_from(_RELIED_ON, walk.words[step], words)
            moves.append(self._move(walk, step, operation, [*map(list(route).index, inputs)], used))
        if walk.details["is_named"] > 0.5:
            return [move._replace(faintest=_FAINTEST_NAMED) for move in moves]
        return [*moves[:-1], moves[-1]._replace(property="")]

    def _add_priors(
        self, operations: tf.Tensor, first: tf.Tensor, second: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Rules out reading a later step, and leans A towards the step just before."""
        steps = self.steps
        inputs = np.zeros((steps + 1, 2, steps), np.float32)
        for t in range(1, steps):
            inputs[t, :, t:] = NEVER
            inputs[t, :, t - 1] = 4.0, -2.0
        prior = np.array([[_OPERATION_PRIOR[name] for name in OPERATIONS]] * (steps + 1), "float32")
        prior[0, 1:] = NEVER  # The first step has nothing to read.
        return operations + prior, tf.stack([first, second], axis=2) + inputs

    def _match(self, cosines: tf.Tensor, kind: int) -> tf.Tensor:
        return tf.sigmoid(self._match_logits(cosines, kind))

    def _match_logits(self, cosines: tf.Tensor, kind: int) -> tf.Tensor:
        return tf.exp(self.log_slopes[kind]) * (cosines - self.thresholds[kind])

    def _filter(
        self,
        scenes: SceneGraphs,
        facts: Facts,
        instructions: Instructions,
        words: TaggedWords,
        alphabet: Alphabet,
    ) -> _Filters:
        # Each word goes to one step, to the readout ("is it *red*?"), or to none.
        unused, offered = tf.unstack(self.to_roles(instructions.contexts), axis=2)
        queries = self.to_filter(instructions.controls)
        logits = tf.matmul(queries, instructions.contexts, transpose_b=True) / 4
        logits = tf.concat([logits + instructions.phrases, unused[:, None]], axis=1)
        prior = np.array([[0]] * self.steps + [[-3], [-3]], np.float32)
        log_gates = tf.nn.log_softmax(logits + prior, axis=1)[:, :-1]
        log_gates += NEVER * tf.cast(~words.mask, tf.float32)[:, None]
        gates = tf.exp(log_gates)

        count = len(self.vocabulary.concepts) - len(self.vocabulary.groups[RELATION])
        senses = words.content + tf.gather(dense_gradient(self.senses), words.ids)
        cosines = tf.matmul(_unit(senses), _unit(alphabet.concepts[:count]), transpose_b=True)
        # A word always means the concept that it spells. Else training, while a word still goes
        # to the wrong step, takes the word's meaning away, and never gives it back.
        cosines = tf.where(tf.equal(words.ids[:, None], self._word_of[:count]), 1.0, cosines)
        describes = tf.gather(self._match(tf.reduce_max(cosines, axis=1), _FACTS), words.places)
        cells = tf.gather(words.places, facts.scenes) * count + facts.concepts[:, None]
        matches = self._match(tf.gather(tf.reshape(cosines, [-1]), cells), _FACTS)
        each = facts.probabilities[:, :, None] * tf.gather(matches, facts.values)
        misses = tf.nn.relu(scenes.to_states(describes) - tf.reduce_sum(each, axis=1))
        kept = 1 - (1 - _TINY) * scenes.to_states(gates) * misses[:, None]
        offers = tf.gather(gates[:, -1] * (offered + 3), facts.scenes)
        return _Filters(
            gates=gates * describes[:, None],
            passes=tf.exp(tf.reduce_sum(tf.math.log(kept), axis=2)),
            mentions=tf.reduce_sum(matches * offers, axis=1),
            log_gates=log_gates,
            describes=describes * tf.cast(words.mask, tf.float32),
            match_logits=self._match_logits(cosines, _FACTS),
        )

    def _choose_relations(
        self,
        instructions: Instructions,
        words: TaggedWords,
        alphabet: Alphabet,
        directions: tf.Tensor,
    ) -> _Relations:
        """Which relation each step follows, and which way.

        The choices compete. Independent ones learn to follow every edge, which never loses the
        right object, and then have no gradient towards the relation that the question names.
        """
        count = len(self.vocabulary.groups[RELATION])
        relations = _unit(alphabet.concepts[-count:])
        likeness = tf.reduce_max(tf.matmul(_unit(words.content), relations, transpose_b=True), 1)
        appeal = tf.gather(tf.exp(_RELATION_APPEAL * tf.stop_gradient(likeness - 1)), words.places)
        focus = instructions.attention * appeal[:, None]
        mass = tf.reduce_sum(focus, axis=2, keepdims=True) + _TINY
        focus /= mass
        content = tf.gather(words.content, words.places)
        vectors = instructions.vectors + (focus - instructions.attention) @ content
        cosines = tf.einsum("btd,krd->btrk", vectors, relations @ self.relation_kernels / LENGTH)
        ways = tf.math.log_sigmoid(directions + np.array(_DIRECTION_PRIOR, np.float32))
        logits = self._match_logits(cosines, _RELATIONS) + ways[:, :, None]
        logits = tf.reshape(logits, [-1, self.steps + 1, 2 * count])
        log_chances = tf.nn.log_softmax(tf.pad(logits, [[0, 0], [0, 0], [0, 1]]))
        relates = tf.gather(tf.sigmoid(20 * (likeness - 0.7)), words.places)
        return _Relations(log_chances, focus, 1.5 * tf.math.log(mass / _USUAL_MASS), relates)

    def _score_labels(self, scenes: SceneGraphs, log_relations: tf.Tensor) -> tf.Tensor:
        """The chance that a step follows a label, and its inverse: [labels, steps + 1, 2]."""
        count = len(self.vocabulary.groups[RELATION])
        table = tf.reshape(log_relations[:, :, :-1], [-1, self.steps + 1, count, 2])
        table = tf.reshape(tf.transpose(table, [0, 2, 1, 3]), [-1, self.steps + 1, 2])
        relation = tf.maximum(scenes.label_concepts - (len(self.vocabulary.concepts) - count), 0)
        chances = tf.exp(tf.gather(table, scenes.label_scenes[:, None] * count + relation))
        return tf.reduce_sum(chances * scenes.label_probabilities[:, :, None, None], axis=1)


def _route(walk: Walk) -> dict[int, tuple[str, list[int]]]:
    """The operation and inputs of the readout and of each step that it depends on, in order."""
    steps = len(walk.objects)
    operations = walk.details["operation_logits"].argmax(axis=1)
    pointers = walk.details["input_logits"].argmax(axis=2).tolist()
    second = pointers[steps][1]
    compares = second != steps - 1 and walk.words[second].max() >= 0.5
    route = {steps: ("read", [steps - 1, second] if compares else [steps - 1])}
    for step in reversed(range(steps)):
        if any(step in inputs for _, inputs in route.values()):
            operation = OPERATIONS[operations[step]]
            route[step] = operation, pointers[step][: INPUTS[operation]]
    return dict(sorted(route.items()))


def _read(pointers: tf.Tensor, sets: list[tf.Tensor]) -> list[tf.Tensor]:
    """The two sets that [states, 2, steps] pointers choose."""
    return tf.unstack(tf.reduce_sum(pointers * tf.stack(sets, axis=1)[:, None], axis=2), 2, axis=1)


def _unit(vectors: tf.Tensor) -> tf.Tensor:
    return tf.math.l2_normalize(vectors, axis=1, epsilon=1e-3)
