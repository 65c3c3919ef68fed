"""The generated datasets still ask what their first versions asked.

first_questions.json has a question of each kind that made up at least 0.2% of version 1.0.0 of
`gqa_style/standard` or of `room_qa/still`, with that share, its program and its scene.
"""

import collections
import json
from pathlib import Path

import pytest

from alignnet_io.scenes import Attribute, Object, Question, Relation, Scene, Step, programs

from . import samples

FIRST = json.loads(Path(__file__).with_name("first_questions.json").read_bytes())
TODAY = {"gqa_style": samples.gqa_style, "room_qa": samples.room_qa}
each_dataset = pytest.mark.parametrize("dataset", list(FIRST))


def first_questions(dataset):
    for entry in FIRST[dataset]:
        objects = [
            Object(name, [Attribute(word, kind) for kind, word in attributes.items()])
            for name, attributes in entry["objects"]
        ]
        scene = Scene(objects, [Relation(*edge) for edge in entry["relations"]])
        for row in entry["questions"]:
            program = tuple(Step(op, word, tuple(inputs)) for op, word, inputs in row["program"])
            question = Question("", "", row["text"], row["answer"], *row["types"], program)
            yield scene, question, row["share"]


def kind_of(question):
    """Its types, and its program without the filters and the words."""
    steps = [
        (operation, argument if argument in ("name", "hposition") else "")
        for operation, argument, *_ in question.program
        if operation != "filter"
    ]
    return question.structural_type, question.semantic_type, *steps


@each_dataset
def test_the_first_programs_still_give_their_answers(dataset):
    for scene, question, _ in first_questions(dataset):
        executor = programs.Executor(scene, samples.WORLD.categories)
        assert executor.run(question.program)[0] == question.answer, question.text


@each_dataset
def test_each_first_kind_of_question_is_still_asked_about_as_often(dataset):
    counts = collections.Counter(kind_of(question) for _, question in TODAY[dataset]())
    shares = {kind_of(question): share for _, question, share in first_questions(dataset)}
    assert not shares.keys() - counts.keys()
    moved = sum(abs(counts[kind] / counts.total() - share) for kind, share in shares.items()) / 2
    assert moved < 0.1
