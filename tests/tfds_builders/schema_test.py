"""The layout of a stored example."""

import numpy as np

from alignnet_io.scenes import Attribute, Object, Question, Relation, Scene, Step
from tfds_builders.scene_qa import schema

BLACK = Attribute("black", "color")
SCENE = Scene(
    (
        Object("cat", (BLACK, Attribute("small", "size")), "a", (0.0, 0.25, 0.5, 1.0)),
        Object("sofa", (BLACK, Attribute("large", "size")), "b"),
        Object("cat", (Attribute("red", "color"),), "c"),
    ),
    (Relation(0, "on", 1), Relation(2, "under", 1)),
    "den",
)


def test_example_layout():
    program = (
        Step("scene", objects=frozenset("cab")),
        Step("filter", "dog", (0,), frozenset()),
        Step("filter", "cat", (0,), frozenset({"a", "not in the scene"})),
        Step("more", "", (1, 2)),
    )
    example = schema.to_example(SCENE, Question("q", "den", "Café?", None, "compare", "", program))
    assert {name: np.asarray(value).tolist() for name, value in example.items()} == {
        "scene_id": b"den",
        "object_ids": [b"a", b"b", b"c"],
        "object_names": [b"cat", b"sofa", b"cat"],
        "object_boxes": [[0, 0.25, 0.5, 1], [0] * 4, [0] * 4],
        "object_has_box": [True, False, False],
        "attribute_objects": [0, 0, 1, 1, 2],
        "attribute_names": [b"black", b"small", b"black", b"large", b"red"],
        "attribute_types": [b"color", b"size", b"color", b"size", b"color"],
        "relation_sources": [0, 2],
        "relation_names": [b"on", b"under"],
        "relation_targets": [1, 1],
        "question_id": b"q",
        "question": "Café?".encode(),
        "answer": b"",
        "has_answer": False,
        "structural_type": b"compare",
        "semantic_type": b"",
        "step_operations": [b"scene", b"filter", b"filter", b"more"],
        "step_arguments": [b"", b"dog", b"cat", b""],
        "step_inputs": [[-1, -1], [0, -1], [0, -1], [1, 2]],
        "step_is_known": [True, True, False, False],
        "member_steps": [0, 0, 0],
        "member_objects": [0, 1, 2],
    }


def test_an_empty_scene_keeps_its_ranks():
    example = schema.to_example(Scene(id="void"), Question("q", "void", "Anything?"))
    assert example["object_boxes"].shape == (0, 4)
    assert example["step_inputs"].shape == (0, 2)
    assert example["relation_sources"].dtype == np.int32


def test_a_detectors_scene_is_stored_as_its_likeliest_labels():
    item = Object({"cat": 0.3, "fox": 0.7}, {"red": 0.9, "wet": 0.2})
    example = schema.to_example(Scene([item], [Relation(0, {"on": 0.2, "by": 0.6}, 0)]))
    names = ("object_ids", "object_names", "attribute_names", "relation_names")
    assert [example[name].tolist() for name in names] == [[b"0"], [b"fox"], [b"red"], [b"by"]]
