import collections
import random
import re

import numpy as np
import tensorflow_datasets as tfds
from hypothesis import given, settings
from hypothesis import strategies as st

from alignnet_io.scenes import Attribute, Object, Relation, Scene
from tfds_builders.room_qa import moving, questions, rooms

from . import samples
from .samples import room


@settings(max_examples=20)
@given(st.integers(0, 59))
def test_a_walk_shows_every_object_near_its_place_and_the_relations_are_true(seed):
    walked = room(seed)
    walk = {name: np.array(column) for name, column in walked.walk.items()}
    ids = walk["walk_true_id"]
    places = np.array([(item.box[0], 1 - item.box[1]) for item in walked.objects])
    assert np.bincount(ids, minlength=len(places)).min() >= 3
    assert np.abs(np.c_[walk["walk_x"], walk["walk_y"]] - places[ids]).max() <= 0.031
    towards = {"left of": (1, 0), "right of": (-1, 0), "in front of": (0, 1), "behind": (0, -1)}
    for source, name, target in walked.relations:
        assert (places[target] - places[source]) @ towards[name] > 0.049


def test_a_tenth_of_the_labels_are_wrong():
    wrong = [
        label != walked.objects[i].name
        for walked in map(room, range(30))
        for label, i in zip(walked.walk["walk_class"], walked.walk["walk_true_id"], strict=True)
    ]
    assert 0.08 < np.mean(wrong) < 0.12


def test_questions_on_a_room_of_two_have_the_answers_worked_by_hand():
    def item(name, color, size):
        return Object(name, (Attribute(color, "color"), Attribute(size, "size")))

    scene = Scene(
        (item("cube", "red", "small"), item("cone", "blue", "large")),
        (Relation(0, "left of", 1), Relation(1, "right of", 0)),
    )
    answers = {q.text: q.answer for q in questions.ask(random.Random(0), scene, 250)}

    def given_for(pattern):
        return {answer for text, answer in answers.items() if re.fullmatch(pattern, text)}

    assert given_for(r"What.* color .*left of the .*") == {"red"}
    assert given_for(r"What size is the .*right of the .*") == {"large"}
    assert given_for(r"Is the (\w+ )*cone (to the )?left of .*") == {"no"}
    counted = r".*(many|number of) (red|blue|small|large) (thing|object)s( are there)?\?"
    assert given_for(counted) == {"1"}
    assert not given_for(r"What color is the (thing|object)\?")


def test_yes_and_no_are_balanced():
    counts = collections.Counter(question.answer for _, question in samples.room_qa())
    assert 0.9 < counts["yes"] / counts["no"] < 1.1


def test_an_example_holds_its_question_room_and_walk(tmp_path):
    splits = tfds.as_numpy(
        tfds.load("room_qa", data_dir=tmp_path, builder_kwargs={"train_size": 3})
    )
    example = next(iter(splits["test"]))
    walked = rooms.sample(np.random.default_rng([2, 0]), "test-0")
    assert example["object_names"].astype(str).tolist() == [item.name for item in walked.objects]
    assert example["walk_color"].astype(str).tolist() == walked.walk["walk_color"]
    np.testing.assert_allclose(example["walk_x"], walked.walk["walk_x"], atol=1e-6)
    assert example["walk_x"][0] != next(iter(splits["train"]))["walk_x"][0]


@settings(max_examples=10)
@given(st.integers(0, 10**6))
def test_moving_objects_keep_to_their_speed_and_the_graph_has_their_last_sightings(seed):
    walked = moving.sample(np.random.default_rng(seed), "moving")
    walk = {name: np.array(column) for name, column in walked.walk.items()}
    places, slack = np.c_[walk["walk_x"], walk["walk_y"]], moving.POSITION_NOISE + 0.001
    for i, item in enumerate(walked.objects):
        own = walk["walk_true_id"] == i
        assert np.abs(places[own][-1] - (item.box[0], 1 - item.box[1])).max() <= slack
        reach = moving.SPEEDS[1] * np.diff(walk["walk_frame"][own])[:, None] + 2 * slack
        assert np.all(np.abs(np.diff(places[own], axis=0)) <= reach)


def test_moving_rooms_have_look_alikes_and_misses(monkeypatch):
    def sample():
        return [moving.sample(np.random.default_rng(seed), "") for seed in range(40)]

    walked = sample()
    kinds = sum(len({(item.name, item.attributes) for item in room.objects}) for room in walked)
    assert 0.3 < kinds / sum(len(room.objects) for room in walked) < 0.45
    monkeypatch.setattr(moving, "MISSES", 0)
    seen, in_view = (sum(len(room.walk["walk_x"]) for room in each) for each in (walked, sample()))
    assert 0.72 < seen / in_view < 0.88
