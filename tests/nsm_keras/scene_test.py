import json

import numpy as np
import pytest

import nsm_keras as nsm

from . import world

CAT = {"id": "c", "name": "cat"}


def test_a_probabilistic_scene_survives_json():
    scene = world.random_scene(np.random.default_rng(0), 4, 6, soft=True)
    again = nsm.Scene.from_dict(json.loads(json.dumps(scene.to_dict())))
    assert again.relations == scene.relations
    assert [(o.name, dict(o.attributes)) for o in again.objects] == [o[:2] for o in scene.objects]


@pytest.mark.parametrize(
    ("objects", "relations", "message"),
    [
        ([CAT], [{"source": "c", "name": "on", "target": "t"}], r"relations\[0\].target is 't'"),
        ([CAT], [{"source": "c", "target": "c"}], r"relations\[0\] lacks the key 'name'"),
        ([CAT, CAT], [], r"objects\[0\] and objects\[1\] both have the id 'c'"),
        ([CAT | {"colour": "red"}], [], r"objects\[0\] has the unknown key 'colour'"),
        ([CAT | {"attributes": "red"}], [], r"objects\[0\].attributes is 'red'"),
        ([CAT | {"attributes": [3]}], [], r"objects\[0\].attributes holds 3"),
        ([{"name": {"cat": 80}}], [], r"objects\[0\].name\['cat'\] is 80"),
        ([{"name": {"cat": float("nan")}}], [], "is nan"),
        ([{"name": " "}], [], r"objects\[0\].name is ' '"),
        ([CAT | {"box": [10, 20, 90, 80]}], [], "fractions of the image"),
        (["cat"], [], r"objects\[0\] is a str"),
    ],
)
def test_a_bad_scene_is_refused_with_the_place(objects, relations, message):
    with pytest.raises(ValueError, match=message):
        nsm.Scene.from_dict({"objects": objects, "relations": relations})


def test_a_relation_needs_both_its_objects():
    with pytest.raises(ValueError, match=r"relations\[0\] refers to object 2"):
        nsm.Scene(world.ROOM.objects, [nsm.Relation(0, "on", 2)])
