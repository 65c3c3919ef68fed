import json

import pytest

from alignnet_io.scenes import Attribute, Object, Relation, Scene, probabilities

CAT = {"id": "c", "name": "cat"}


def test_a_probabilistic_scene_survives_json():
    cat = Object({"cat": 0.75, "fox": 0.25}, {"red": 0.5}, "c", (0, 0.25, 0.5, 1))
    scene = Scene([cat, Object("mat", ["wet"], "m")], [Relation(0, {"on": 0.5}, 1)])
    assert Scene.from_dict(json.loads(json.dumps(scene.to_dict()))) == scene


def test_a_typed_attribute_counts_as_its_word():
    scene = Scene([Object("cat", [Attribute("red", "color"), "wet"])])
    assert probabilities(scene.objects[0].attributes) == {"red": 1, "wet": 1}
    assert scene.objects[0].typed_attributes == [("red", "color"), ("wet", "")]
    assert scene.to_dict()["objects"][0]["attributes"] == ["red", "wet"]


@pytest.mark.parametrize(
    ("objects", "relations", "message"),
    [
        ([CAT], [{"source": "c", "name": "on", "target": "t"}], 'relation 0: .* object "t"'),
        ([CAT], [{"source": "c", "target": "c"}], 'relation 0: it has no "name"'),
        ([CAT, CAT], [], 'two objects have the id "c"'),
        ([CAT | {"colour": "red"}], [], 'object "c": "colour" is no key'),
        ([CAT | {"attributes": "red"}], [], '"attributes" must be a list'),
        ([CAT | {"attributes": [3]}], [], "an attribute must be text, but is 3"),
        ([{"name": {"cat": 80}}], [], r"objects\[0\].name\['cat'\] is 80"),
        ([{"name": {"cat": float("nan")}}], [], "must be a number, but is NaN"),
        ([{"name": " "}], [], 'object "0": "name" is empty'),
        ([CAT | {"box": [10, 20, 90, 80]}], [], "fractions of the image"),
        (["cat"], [], "an object must be an object"),
    ],
)
def test_a_bad_scene_is_refused_with_the_place(objects, relations, message):
    with pytest.raises(ValueError, match=message):
        Scene.from_dict({"objects": objects, "relations": relations})


def test_a_relation_needs_both_its_objects():
    with pytest.raises(ValueError, match=r"relations\[0\] refers to object 2"):
        Scene([Object("cat"), Object("mat")], [Relation(0, "on", 2)])


def test_the_objects_come_first():
    with pytest.raises(ValueError, match=r"objects\[0\] is 'd'; give an Object"):
        Scene("den", [Object("cat")])
