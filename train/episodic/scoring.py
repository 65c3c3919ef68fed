"""The accuracy and the cost of answering."""

import time
from collections.abc import Mapping
from typing import Any

import numpy as np
import tensorflow as tf

import tf_alignnet as an
from tfds_builders.episodic_sort_of_clevr import world

from .. import tables
from .episodes import Episodes, Sets

_RELATIONS_AT_ONCE = 40_000

Score = dict[str, Any]


def score(network: an.RelationNetwork, sets: Sets, episodes: Episodes) -> Score:
    """The accuracy on every question, in all and by kind, and the processor time for one."""
    count, slots, features = sets.objects.shape
    specs = {
        "objects": tf.TensorSpec([None, slots, features]),
        "mask": tf.TensorSpec([None, slots], tf.bool),
        "question": tf.TensorSpec([None, network.question_width]),
    }
    answer = tf.function(lambda x: tf.argmax(network(x), axis=1), input_signature=[specs])
    questions = episodes.questions.reshape(-1, network.question_width)
    owners = np.arange(count).repeat(episodes.questions.shape[1])
    size = max(_RELATIONS_AT_ONCE // slots**2, 1)

    def batch(start: int) -> np.ndarray:
        objects, mask = (part[owners[start : start + size]] for part in sets)
        question = questions[start : start + size]
        return answer({"objects": objects, "mask": mask, "question": question}).numpy()

    batch(0)  # Tracing is not part of the cost.
    started = time.process_time()
    given = np.concatenate([batch(start) for start in range(0, len(questions), size)])
    seconds = time.process_time() - started
    return _accuracies(given.reshape(episodes.answers.shape), episodes) | {
        "relations": slots**2,
        "seconds_per_question": seconds / len(questions),
    }


def commonest_answer(train: Episodes, test: Episodes) -> Score:
    """The score of giving, to each question, its commonest answer in the training set."""

    def codes(episodes: Episodes) -> np.ndarray:
        return episodes.questions.astype(np.int64) @ 2 ** np.arange(episodes.questions.shape[-1])

    known = np.unique(np.concatenate([codes(train), codes(test)]))
    votes = np.zeros((len(known), len(world.ANSWERS)), int)
    np.add.at(votes, (np.searchsorted(known, codes(train)), train.answers), 1)
    return _accuracies(votes.argmax(axis=1)[np.searchsorted(known, codes(test))], test)


def table(scores: Mapping[str, Score]) -> str:
    """A row a method."""

    def row(name: str, score: Score) -> list[str]:
        shares = [tables.percent(score[key], 1) for key in ("accuracy", *world.KINDS)]
        cost = ["-", "-"]
        if "relations" in score:
            cost = [f"{score['relations']:,}", f"{1000 * score['seconds_per_question']:.3f}"]
        return [name, *shares, f"{score['questions']:,}", *cost]

    header = ["method", "all %", *(f"{kind} %" for kind in world.KINDS), "questions", "relations"]
    return tables.markdown([*header, "ms a question"], [row(*item) for item in scores.items()])


def _accuracies(given: np.ndarray, episodes: Episodes) -> Score:
    right = given == episodes.answers
    by_kind = {kind: float(right[episodes.kinds == i].mean()) for i, kind in enumerate(world.KINDS)}
    return {"accuracy": float(right.mean()), **by_kind, "questions": right.size}
