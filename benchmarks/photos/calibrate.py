"""Fits the constants of `Calibration` and `Leniency` on the development split, and prints them.

python -m benchmarks.photos.calibrate GQA_FOLDER CACHE_FOLDER

The loss is that of the right answer, and its gradient passes through the state machine, whose own
weights stay as they are. Each question is read once, into its likeliest tree.
"""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

import nsm_keras as nsm
from alignnet_io.scenes import Question
from alignnet_vision.regions import Regions, Scores
from benchmarks.photos import splits
from nsm_keras.data.text import table
from nsm_keras.keras2 import keras
from nsm_keras.photos import alphabet as alphabets
from nsm_keras.photos import attributes
from nsm_keras.photos.calibration import Calibration
from nsm_keras.photos.graph import of_scores
from nsm_keras.tree.language.lexicon import ATTRIBUTE, NAME, RELATION
from nsm_keras.tree.language.matcher import Matches
from nsm_keras.tree.language.trees import CANDIDATES, Trees
from nsm_keras.tree.machine import grounding
from nsm_keras.tree.machine.leniency import Leniency
from nsm_keras.tree.machine.readouts.table import Candidates
from nsm_keras.tree.machine.reasoning import reason

EPOCHS, LEARNING_RATE = 5, 0.04
_HOPELESS = 0.15  # Added to the right answer's probability, so that hopeless questions count less.
_UNITS = 0.2, 1.0  # A constant moves in units of its own size, kept within these bounds.
_POSITIVE = ("_gap", "_softness", "_margin", "_power", "_gain", "missed_")  # These move by factors.
_PHRASE_BATCH = 128
_PER_TREE = 4  # The first fields of `Trees`. The others have a row for each step.


Constants = tuple[Calibration, Leniency]


class Case(NamedTuple):
    """A photo and its questions. `spare` are their attributes that the alphabet's rows lack."""

    trees: Trees
    answers: tf.Tensor
    regions: Regions
    name_scores: Scores
    attribute_scores: Scores
    spare: tf.Tensor
    spare_scores: Scores


def make_case(model: nsm.TreeStateMachine, regions: Regions, questions: Sequence[Question]) -> Case:
    """Reads the questions, and scores the labels."""
    alphabet = alphabets.built_in()
    trees = _likeliest(model.read(tf.constant([question.text for question in questions]))[1])
    said = [word for question in questions for word in model.labels_in(question.text)[1]]
    spare = alphabet.spare.select([word for word in alphabet.spare.words if word in said])
    answers = tf.constant([question.answer for question in questions])
    scores = regions.score(alphabet.names), regions.score(alphabet.attributes)
    words = tf.constant(spare.words, tf.string)
    return Case(trees, answers, regions, *scores, words, regions.score(spare))


def _likeliest(trees: Trees) -> Trees:
    """Each question's first tree."""
    is_kept = trees.tree % CANDIDATES == 0
    places = tf.cumsum(tf.cast(is_kept, tf.int32)) - 1
    parents = tf.where(trees.parent < 0, -1, tf.gather(places, tf.maximum(trees.parent, 0)))
    trees = trees._replace(tree=trees.tree // CANDIDATES, parent=parents)
    of_steps = (field[is_kept] for field in trees[_PER_TREE:])
    return Trees(*(field[::CANDIDATES] for field in trees[:_PER_TREE]), *of_steps)


def tabulated(model: nsm.TreeStateMachine, cases: Sequence[Case]) -> grounding.Match:
    """The model's matching of the cases' phrases against every label, worked out once."""
    alphabet = alphabets.built_in()
    places = np.array(alphabet.names.words)[alphabet.members("place") > 0]
    own = list(zip(grounding.OWN_PHRASES, grounding.OWN_KINDS, strict=True))
    words = {
        NAME: [*alphabet.names.words, alphabets.SCENE],
        ATTRIBUTE: [*alphabet.attributes.words, *alphabet.spare.words, *places],
        RELATION: [row.word for row in alphabets.relation_rows()],
    }
    said = [
        (phrase.decode(), int(kind))
        for trees, *_ in cases
        for phrase, kind in zip(
            trees.phrase.numpy(), grounding.kinds_of(trees).numpy(), strict=True
        )
    ]
    given = [(word, kind) for kind in words for word in ["", *words[kind]]]
    phrases, labels = (list(dict.fromkeys(own + pairs)) for pairs in (said, given))
    parts = [
        model.match(*_columns(phrases[start : start + _PHRASE_BATCH]), *_columns(labels))
        for start in range(0, len(phrases), _PHRASE_BATCH)
    ]
    every = _joined(parts)
    rows, columns = (
        table({f"{kind}{text}": i for i, (text, kind) in enumerate(pairs)})
        for pairs in (phrases, labels)
    )

    def match(
        phrases: tf.Tensor, phrase_kinds: tf.Tensor, labels: tf.Tensor, kinds: tf.Tensor
    ) -> Matches:
        row = rows.lookup(tf.strings.as_string(phrase_kinds) + phrases)
        column = tf.maximum(columns.lookup(tf.strings.as_string(kinds) + labels), 0)
        return Matches(
            phrases=_take(every.phrases, row),
            labels=_take(every.labels, column),
            describes=tf.gather(_take(every.describes, row), column, axis=1),
            is_kind_of=tf.gather(_take(every.is_kind_of, row), column, axis=1),
            phrase_is_answer=_take(every.phrase_is_answer, row),
            label_is_answer=_take(every.label_is_answer, column),
        )

    return match


def _joined(parts: Sequence[Matches]) -> Matches:
    """The matches of all the parts' phrases against the labels that they share."""
    joined = tf.nest.map_structure(lambda *fields: tf.concat(fields, 0), *parts)
    return joined._replace(labels=parts[0].labels, label_is_answer=parts[0].label_is_answer)


def _take(tensors: Any, indices: tf.Tensor) -> Any:
    """These rows of a tensor, or of each in a tuple."""
    return tf.nest.map_structure(lambda values: tf.gather(values, indices), tensors)


def _columns(pairs: Sequence[tuple[str, int]]) -> list[tf.Tensor]:
    return [tf.constant(column) for column in zip(*pairs, strict=True)]


def answer(case: Case, match: grounding.Match, constants: Constants) -> Candidates:
    """Builds the photo's graph with these constants, and runs the trees on it."""
    c, leniency = constants
    graph = of_scores(
        case.regions, case.name_scores, case.attribute_scores, alphabets.built_in(), c
    )
    spare = tf.pad(attributes.untyped(case.spare_scores, c), [[0, 2], [0, 0]])
    extra = {
        "attributes": tf.broadcast_to(case.spare, tf.shape(spare)),
        "attribute_probabilities": spare,
    }
    graph |= {name: tf.concat([graph[name], values], 1) for name, values in extra.items()}
    copies = tf.size(case.answers) // CANDIDATES + 1  # The machine gives a scene that many trees.
    request = {name: tf.tile(values[None], [copies, 1, 1]) for name, values in graph.items()}
    grounded = grounding.ground(request, case.trees, match, leniency)
    return reason(case.trees, grounded).candidates


def fit(cases: Sequence[Case], match: grounding.Match, start: Constants, epochs: int) -> Constants:
    """Adam, on one photo at a time. It prints each epoch's accuracy."""
    values = np.array(tf.nest.flatten(start), np.float32)
    is_positive = [any(x in name for x in _POSITIVE) for part in start for name in part._fields]
    units, moves = np.abs(values).clip(*_UNITS), tf.Variable(tf.zeros(len(values)))
    rate = keras.optimizers.schedules.CosineDecay(LEARNING_RATE, epochs * len(cases))
    optimizer = keras.optimizers.legacy.Adam(rate, beta_2=0.99)

    def moved() -> tf.Tensor:
        return tf.where(is_positive, values * tf.exp(moves), values + moves * units)

    def step(case: Case) -> tf.Tensor:
        with tf.GradientTape() as tape:
            constants = tf.nest.pack_sequence_as(start, tf.unstack(moved()))
            texts, chances, _ = answer(case, match, constants)
            is_right = tf.cast(texts == case.answers[:, None], tf.float32)
            loss = -tf.reduce_sum(tf.math.log(tf.reduce_sum(is_right * chances, 1) + _HOPELESS))
        gradient = tf.debugging.check_numerics(tape.gradient(loss, moves), "The gradient")
        optimizer.apply_gradients([(gradient, moves)])
        return tf.gather(is_right, tf.argmax(chances, 1), batch_dims=1)

    traced, rng = tf.function(step, [signature(cases)], autograph=False), np.random.default_rng(0)
    for epoch in range(epochs):
        right = np.concatenate([traced(cases[i]) for i in rng.permutation(len(cases))])
        print(f"epoch {epoch + 1}: {right.mean():.1%}", file=sys.stderr)
    return tf.nest.pack_sequence_as(start, moved().numpy().astype(float).round(3).tolist())


def signature(cases: Sequence[Case]) -> Case:
    """The cases' `TensorSpec`s, in which the sizes that vary are free."""

    def spec(*tensors: tf.Tensor) -> tf.TensorSpec:
        sizes = zip(*(x.shape for x in tensors), strict=True)
        return tf.TensorSpec([s[0] if len(set(s)) == 1 else None for s in sizes], tensors[0].dtype)

    return tf.nest.map_structure(spec, *cases)


def main(folder: Path, cache: Path) -> None:
    """Starts from the shipped constants."""
    model = nsm.pretrained()
    cases = [make_case(model, *photo) for photo in splits.photos(folder, cache, held_out=False)]
    fitted = fit(cases, tabulated(model, cases), (Calibration(), Leniency()), EPOCHS)
    for name, value in (fitted[0]._asdict() | fitted[1]._asdict()).items():
        print(f"{name}: float = {value}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
