"""GQA's formats and its builder."""

import copy
import dataclasses
import json
import pickle

import hypothesis
import numpy as np
import pytest
import tensorflow_datasets as tfds
from hypothesis import strategies as st

import tfds_builders
from alignnet_io.scenes import readers
from alignnet_io.scenes.formats import gqa
from tfds_builders.scene_qa import schema, splits

GRAPH = {
    "width": 200,
    "height": 100,
    "weather": {"name": "drizzly", "type": "rainy"},
    "objects": {
        "010": {
            **{"name": "Tabby  Cat", "x": 20, "y": 50, "w": 40, "h": 60},
            "attributes": ["gray", "white", "gray"],
            "relations": [{"name": "on", "object": "n2"}, {"name": "licking", "object": "010"}],
        },
        "n2": {"name": "mat", "relations": {"55": {"name": "under", "object": "010"}}},
    },
}


def question(*steps, **fields):
    semantic = [
        {"operation": operation, "argument": argument, "dependencies": list(inputs)}
        for operation, argument, *inputs in steps
    ]
    return {"imageId": "5", "question": "What is on the mat?", "semantic": semantic, **fields}


FULL = question(
    ("select", "mat (n2)"),
    ("relate", "animal,on,s (010)", 0),
    ("query", "name", 1),
    answer="tabby cat",
    isBalanced=False,
    entailed=["02", "03"],
    groups={"global": "animal", "local": "x"},
    types={"structural": "query", "semantic": "rel", "detailed": "relS"},
)


def test_scene():
    scene = readers.parse_scene(GRAPH, "5")
    described = (("gray", ""), ("white", ""), ("left", "hposition"), ("bottom", "vposition"))
    assert scene.objects == (
        ("tabby cat", described, "010", (0.1, 0.5, 0.3, 1.1)),
        ("mat", (), "n2", None),
        ("scene", (("drizzly", "weather"),), "scene", None),
    )
    assert scene.relations == ((0, "on", 1), (0, "licking", 0), (1, "under", 0))


def test_a_bare_scene_is_named_for_its_file(tmp_path):
    (tmp_path / "porch.json").write_text(json.dumps(GRAPH))
    assert readers.read_scene(tmp_path / "porch.json") == readers.parse_scene(GRAPH, "porch")


def test_boxes_are_not_dropped_in_silence():
    with pytest.warns(UserWarning, match='without "width" and "height"'):
        scene = readers.parse_scene({"objects": GRAPH["objects"]}, "5")
    assert scene.objects[0].box is None


def test_a_relation_to_a_missing_object(tmp_path):
    graph = copy.deepcopy(GRAPH)
    graph["objects"]["010"]["relations"][1]["object"] = "99"
    (tmp_path / "graphs.json").write_text(json.dumps({"5": graph}))
    place = r'graphs\.json: scene "5": object "010": relation 1: "licking" leads to object "99"'
    with pytest.raises(ValueError, match=place):
        readers.read_scenes(tmp_path / "graphs.json")


def test_what_the_official_metrics_need(tmp_path):
    full = gqa.parse_question("01", FULL)
    assert (full.structural_type, full.semantic_type, full.group) == ("query", "rel", "animal")
    assert (full.is_balanced, full.entailed, full.reasoning_steps) == (False, ("02", "03"), 2)
    bare = gqa.parse_question("02", question(groups={"global": None}))
    assert (bare.answer, bare.is_balanced, bare.group, bare.reasoning_steps) == (
        *(None, True, None, None),
    )
    path = tmp_path / "choices.json"
    path.write_text(json.dumps({"01": {"valid": ["cat", "dog"], "plausible": ["cat"]}}))
    assert readers.read_choices(path) == {"01": (("cat", "dog"), ("cat",))}


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (
            [("select", "cat (1,2)"), ("filter color", "not(red)", 0), ("verify size", "big ", 1)],
            "scene; filter cat 0; filter_not red 1 =1,2; verify big 2",
        ),
        (
            [("select", "cat (1)"), ("filter color", "red", 0), ("exist", "?", 1)],
            "scene; filter cat 0; filter red 1; exist 2",
        ),
        (
            [("select", "cat (-) "), ("exist", "?", 0), ("or", "", 1, 1)],
            "scene; filter cat 0 =; exist 1; or 2 2",
        ),
        (
            [("select", "cat (1)"), ("relate", "_,on,o (2)", 0), ("choose name", "mat|rug", 1)],
            "scene; filter cat 0 =1; targets on 1 =2; choose mat|rug 2",
        ),
        (
            [("select", "mat (2)"), ("verify rel", "cat,on,s (1)", 0)],
            "scene; filter mat 0 =2; sources on 1; filter cat 2; exist 3",
        ),
        (
            [("select", "mat (2)"), ("choose rel", "cat,on|under,s (1)", 0)],
            "scene; filter mat 0 =2; scene; filter cat 2; choose_relation on|under 3 1",
        ),
        (
            [("select", "cat (1)"), ("relate", "mat,same color,_ (2)", 0), ("same", "type", 1)],
            "scene; filter cat 0 =1; same color 1; filter mat 2 =2; equal name 3",
        ),
        (
            [("select", "boy (1)"), ("select", "man (2)"), ("choose younger", "", 0, 1)],
            "scene; filter boy 0 =1; scene; filter man 2 =2; other choose younger 1 3",
        ),
    ],
)
def test_programs(steps, expected):
    def show(step):
        known = [] if step.objects is None else ["=" + ",".join(sorted(step.objects))]
        return " ".join(filter(None, [*step[:2], *map(str, step.inputs), *known]))

    assert "; ".join(map(show, gqa.parse_question("1", question(*steps)).program)) == expected


def paths_in(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from paths_in(value[key], (*path, key))


RECORDS = {"scene": GRAPH, "question": FULL}


@pytest.mark.filterwarnings("ignore:Boxes are ignored", "ignore:The key")
@hypothesis.settings(max_examples=300, deadline=None, derandomize=True, database=None)
@hypothesis.given(
    path=st.sampled_from(list(paths_in(RECORDS))[1:]),
    value=st.sampled_from([None, True, 0, -1, 2.5, "", "x", "nan", [], [[]], {}, {"name": 1}]),
)
def test_any_wrong_value_gives_a_value_error_or_a_sound_example(path, value):
    damaged = parent = copy.deepcopy(RECORDS)
    for key in path[:-1]:
        parent = parent[key]
    parent[path[-1]] = value
    try:
        scene = readers.parse_scene(damaged["scene"], "5")
        parsed = gqa.parse_question("1", damaged["question"])
    except ValueError:
        return
    example = schema.to_example(scene, parsed)
    assert np.isfinite(example["object_boxes"]).all()
    for name in ("relation_targets", "attribute_objects", "member_objects"):
        assert all(0 <= i < len(scene.objects) for i in example[name])


def builder_for(tmp_path, questions):
    (tmp_path / "train_sceneGraphs.json").write_text(json.dumps({"5": GRAPH, "6": {"objects": {}}}))
    (tmp_path / "train_balanced_questions.json").write_text(questions)
    return tfds_builders.Gqa(source_dir=tmp_path, data_dir=tmp_path / ".data")


def pairs_in(folder):
    return readers.Pairs(
        readers.read_scenes(folder / "train_sceneGraphs.json"),
        readers.read_questions(folder / "train_balanced_questions.json"),
    )


def test_the_stored_dataset_holds_what_the_readers_give(tmp_path, recwarn):
    questions = {"01": FULL, "02": question(imageId="6"), "03": question(imageId="absent")}
    (tmp_path / "val_balanced_questions.json").write_text(json.dumps(questions))
    builder = builder_for(tmp_path, json.dumps(questions))
    builder.download_and_prepare(download_config=tfds.download.DownloadConfig(num_shards=2))
    warned = " ".join(str(each.message) for each in recwarn)
    assert "left out 1 of 3 questions" in warned
    assert "left out files that belong to no split: val_balanced_questions.json." in warned
    assert pickle.loads(pickle.dumps(builder)).data_dir == builder.data_dir

    reopened = tfds.builder_from_directory(builder.data_dir)
    assert reopened.info.metadata["questions_without_graph"] == {"train": 1}
    assert reopened.info.splits["train"].shard_lengths == [1, 1]
    stored = {e["question_id"].decode(): e for e in tfds.as_numpy(reopened.as_dataset("train"))}
    pairs = pairs_in(tmp_path)
    np.testing.assert_equal(stored, {q.id: schema.to_example(scene, q) for scene, q in pairs})
    assert stored["01"]["member_objects"].tolist() == [1, 0]

    decoded = {q.id: (scene, q) for scene, q in splits.read_split(reopened, "train")}
    for scene, asked in pairs_in(tmp_path):
        again, same = decoded.pop(asked.id)
        assert (again.id, again.relations) == (scene.id, scene.relations)
        for a, b in zip(again.objects, scene.objects, strict=True):
            assert a == b._replace(box=pytest.approx(b.box))
        assert same == dataclasses.replace(
            asked, is_balanced=True, entailed=(), group=None, reasoning_steps=None
        )
    assert not decoded


@pytest.mark.parametrize(
    ("questions", "message"),
    [
        (json.dumps({"1": question(imageId="absent")}), "None of the 1 questions"),
        (f'{{"1": {json.dumps(FULL)}, "1": {json.dumps(FULL)}}}', 'Two questions .* the id "1"'),
        (json.dumps({"1": FULL, "2": {"question": "Eh?"}}), 'question "2": it has no "imageId"'),
    ],
    ids=["no graph", "same id", "no image"],
)
def test_a_failed_build_says_why_and_leaves_no_dataset(tmp_path, questions, message):
    builder = builder_for(tmp_path, questions)
    with pytest.raises(ValueError, match=message):
        builder.download_and_prepare()
    assert not builder.is_prepared()


@pytest.mark.parametrize("name", ["train_scenes.json", "train_scenes.jsonl"])
def test_a_detectors_graphs_keep_their_probabilities(tmp_path, name):
    objects = [{"name": {"cat": 0.5, "dog": 0.25}, "attributes": {"red": 0.125}}, {"name": "mat"}]
    edge = {"source": 0, "name": {"on": 0.75}, "target": 1}
    graph = {"id": "5", "objects": objects, "relations": [edge]}
    (tmp_path / name).write_text(json.dumps([graph] if name.endswith("json") else graph))
    (tmp_path / "train_questions.json").write_text(json.dumps({"1": FULL}))
    builder = tfds_builders.Gqa(source_dir=tmp_path, data_dir=tmp_path / "data")
    builder.download_and_prepare()
    [(scene, asked)] = splits.read_split(builder, "train")
    assert (scene.objects[0].name, scene.objects[0].attributes) == tuple(objects[0].values())
    assert (scene.relations, asked.answer) == (((0, {"on": 0.75}, 1),), "tabby cat")
