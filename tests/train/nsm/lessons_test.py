"""The lessons of the published machine."""

import collections
import itertools
import random

import pytest

from nsm_keras.data.text import normalize_all
from train.nsm import lessons


@pytest.fixture(scope="module")
def generated():
    return list(itertools.islice(lessons.generate(random.Random(0)), 300))


def test_a_route_ends_on_the_object_that_has_the_answer(generated):
    named = [x for x in generated if any(item.name == x.answer for item in x.scene.objects)]
    assert len(named) > 50
    for scene, _, answer, route in named:
        assert answer in [scene.objects[place].name for place in route.legs[-1].members]


def test_a_route_counts_words_as_the_machine_does(generated):
    routed = [x for x in generated if x.program]
    texts = normalize_all(x.question for x in routed)
    assert [x.program.length for x in routed] == [len(text.split()) for text in texts]
    kinds = {" ".join(leg.kind for leg in x.program.legs) for x in routed}
    assert {"start", "start start", "start relate", "start relate narrow"} <= kinds


def test_the_words_of_a_question_do_not_tell_yes_from_no(generated):
    said = collections.defaultdict(set)
    for lesson in generated[:-1]:
        said[lesson.answer].add(lesson.question)
    assert len(said["yes"]) > 30
    assert len(said["yes"] ^ said["no"]) <= 1  # The last pair may be cut in two.


def test_some_relations_are_left_to_the_boxes(generated):
    unstated = [x for x in generated if x.program and not x.scene.relations]
    walks = [(x.scene, *x.program.legs[:2]) for x in unstated if x.program.legs[1:]]
    walks = [walk for walk in walks if walk[2].kind == "relate" and walk[2].members]
    assert walks
    assert all(item.box for scene, *_ in walks for item in scene.objects)
