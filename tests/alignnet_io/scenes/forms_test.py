"""One scene, written in each form that people use."""

import json

import pytest

from alignnet_io.scenes import Scene, probabilities, read_scene, read_scenes

DOG, RUG = {"name": "dog", "attributes": ["brown"]}, {"name": "rug"}
ON = {"source": "7", "name": "on", "target": "9"}
OURS = {"objects": [DOG | {"id": "7"}, RUG | {"id": "9"}], "relations": [ON]}
VG_DOG = {"object_id": 7, "names": ["Dog", "puppy"], "synsets": ["dog.n.01"]}
VG_RUG = {"object_id": 9, "name": "rug", "merged_object_ids": [4]}
FORMS = {
    "ours": OURS,
    "relations beside a mapping": {"objects": {"7": DOG, "9": RUG}, "relations": [ON]},
    "triples": {"objects": {"7": DOG, "9": RUG}, "edges": [[7, "on", 9]]},
    "relations within a list": {
        "objects": [DOG | {"id": 7, "relations": [{"name": "on", "object": 9}]}, RUG | {"id": 9}]
    },
    "other keys": {
        "caption": "A dog on a rug",
        "objects": [{"id": 7, "label": "dog", "color": "brown"}, {"id": 9, "label": {"rug": 1}}],
        "relationships": [{"subject": 7, "predicate": "on", "object": 9}],
    },
    "typed attributes": {
        "objects": {
            "7": {"name": "dog", "attributes": {"color": "brown"}},
            "9": RUG | {"relations": [ON]},
        }
    },
    "Visual Genome's graphs": {
        "image_id": 1,
        "objects": [VG_DOG | {"attributes": ["brown ", ""]}, VG_RUG, VG_DOG],
        "relationships": [{"predicate": "ON", "subject_id": 7, "object_id": 4, "synsets": []}],
    },
    "Visual Genome's other files": {
        "image_id": 1,
        "attributes": [VG_DOG | {"attributes": ["brown"]}],
        "relationships": [{"predicate": "on", "subject": VG_DOG, "object": VG_RUG}],
    },
}


def read(tmp_path, value):
    (tmp_path / "scene.json").write_text(json.dumps(value))
    return read_scene(tmp_path / "scene.json")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_scene(tmp_path, form):
    scene = read(tmp_path, [FORMS[form]])
    assert scene.ids == ["7", "9"]
    assert [probabilities(item.name) for item in scene.objects] == [{"dog": 1}, {"rug": 1}]
    assert [probabilities(item.attributes) for item in scene.objects] == [{"brown": 1}, {}]
    assert list(scene.relations) == [(0, "on", 1)]


def test_a_file_and_a_mapping_from_python_are_read_alike(tmp_path):
    shouted = {"objects": [{"name": " Big  DOG", "attributes": ("Brown",)}], "id": "a"}
    assert read(tmp_path, shouted) == Scene.from_dict(shouted, "a")
    assert Scene.from_dict(shouted).objects == [("big dog", ["brown"], "0", None)]


@pytest.mark.parametrize(
    ("name", "dump"),
    [
        ("a.json", json.dumps),
        ("a.json", lambda scenes: json.dumps({"scenes": scenes})),
        ("a.json", lambda scenes: json.dumps({"x": OURS, "1": scenes[1]})),
        ("a.jsonl", lambda scenes: "\n".join(map(json.dumps, scenes))),
        ("a.json", lambda scenes: "\n".join(map(json.dumps, scenes))),
        ("a.jsonl", json.dumps),
    ],
)
def test_a_file_of_several_scenes(tmp_path, name, dump):
    (tmp_path / name).write_text(dump([OURS | {"id": "x"}, {"objects": [RUG]}]))
    scenes = read_scenes(tmp_path / name)
    assert {key: len(scene.objects) for key, scene in scenes.items()} == {"x": 2, "1": 1}


def test_probabilities_and_boxes_hold_in_a_mapping(tmp_path):
    dog = {"name": {"dog": 0.75}, "attributes": {"wet": 0.5}, "x": 0, "y": 6, "w": 4, "h": 2}
    rug = RUG | {"box": [0, 0.5, 1, 1]}
    assert read(tmp_path, {"width": 8, "height": 8, "objects": {"7": dog, "9": rug}}).objects == (
        ({"dog": 0.75}, {"wet": 0.5, "left": 1, "bottom": 1}, "7", (0, 0.75, 0.5, 1)),
        ("rug", (), "9", (0, 0.5, 1, 1)),
    )


@pytest.mark.parametrize("wrap", [lambda item: [item], lambda item: {"1": item}])
def test_an_accent_stored_apart_is_joined_to_its_letter(tmp_path, wrap):
    scene = read(tmp_path, {"objects": wrap({"name": "cafe\N{COMBINING ACUTE ACCENT}"})})
    assert scene.objects[0].name == "caf\N{LATIN SMALL LETTER E WITH ACUTE}"


BALL = {"shape": "sphere", "size": "small", "color": "red", "material": "metal"}


@pytest.mark.parametrize(
    ("scene", "message"),
    [
        ({"objects": {"7": DOG}, "links": [ON]}, '"links" of a scene is ignored'),
        ({"objects": {"7": RUG | {"attrs": ["red"]}}}, '"attrs" of an object is ignored'),
        ({"objects": {"7": DOG, "9": RUG}, "relations": [ON | {"score": 0.1}]}, '"score" of a rel'),
        ({"objects": {"7": RUG | {"score": 0}}}, '"score" of an object is ignored'),
        ({"objects": [RUG | {"label": "mat"}]}, '"label" of an object is ignored, as it also has'),
        ({"objects": [RUG | {"color": {"red": 0.5}}]}, '"color" of an object is ignored'),
        (OURS | {"relations": [ON | {"label": "near"}]}, '"label" of a relation is ignored'),
        ({"objects": [BALL], "relations": [ON]}, '"relations" of a CLEVR scene is ignored'),
        ({"objects": [BALL | {"attributes": ["wet"]}]}, '"attributes" of a CLEVR object'),
        (FORMS["Visual Genome's graphs"] | {"objects": [VG_DOG]}, "a missing object are ignored"),
    ],
)
def test_nothing_is_left_out_in_silence(tmp_path, scene, message):
    with pytest.warns(UserWarning, match=message):
        read(tmp_path, scene)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (json.dumps({"objects": [RUG | {"atributes": ["red"]}]}), '"atributes" is no key of an'),
        (json.dumps({"objects": [RUG], "relation": [ON]}), '"relation" is no key of a scene'),
        (json.dumps({"objects": {"9": RUG}, "relations": [ON]}), 'starts at object "7", which'),
        ('{"objects": {"1": {"name": "a"}, "1": {"name": "b"}}}', "the key '1' twice"),
        ('{"objects": [{"name": {"Cat": 0.5, "cat": 0.25}}]}', "two probabilities for one word"),
        ('{"objects": {"\\u001b[2J": {}}}', r'object "\\x1b\[2J": it has no "name"'),
    ],
)
def test_a_slip_is_refused(tmp_path, content, message):
    (tmp_path / "scene.json").write_text(content)
    with pytest.raises(ValueError, match=message):
        read_scene(tmp_path / "scene.json")
