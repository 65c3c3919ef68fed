"""CLEVR's formats and its builder, on a three-object scene."""

import gzip
import json

import pytest
import tensorflow_datasets as tfds

import tfds_builders
from alignnet_io.scenes import readers
from tfds_builders.scene_qa import splits


def thing(words, x):
    size, color, material, shape = words.split()
    place = {"pixel_coords": [x, 160, 10.5], "3d_coords": [0, 0, 0.48]}
    return {"size": size, "color": color, "material": material, "shape": shape, **place}


def scene(split="val"):
    return {
        "image_index": 3,
        "image_filename": f"CLEVR_{split}_000003.png",
        "objects": [
            thing("large red metal cube", 120),
            thing("small red rubber sphere", 240),
            thing("small blue metal sphere", 360),
        ],
        "relationships": {"left": [[], [0], [0, 1]], "right": [[1, 2], [2], []]},
    }


def question(answer, *steps, split="val", keys=("function", "value_inputs")):
    """A step is written "function inputs values", as in "filter_color 0 red"."""
    program = [
        {
            keys[0]: name,
            "inputs": [int(word) for word in rest if word.isdigit()],
            keys[1]: [word for word in rest if not word.isdigit()],
        }
        for name, *rest in map(str.split, steps)
    ]
    image = {"image_index": 3, "image_filename": f"CLEVR_{split}_000003.png"}
    return {"question": "Well?", "answer": answer, "program": program, **image}


CUBE = ("scene", "filter_shape 0 cube", "unique 1")
RIGHT_OF_CUBE = (*CUBE, "relate 2 right", "filter_color 3 red", "unique 4", "query_shape 5")
SAME_COLOR = (*CUBE, "scene", "filter_color 3 blue", "unique 4")
SAME_COLOR += ("query_color 2", "query_color 5", "equal_color 6 7")
MORE = ("scene", "filter_size 0 small", "count 1", "scene", "filter_size 3 large", "count 4")


def write(folder, questions, split="val", graph=None):
    folder.mkdir(exist_ok=True)
    paths = folder / f"CLEVR_{split}_scenes.json", folder / f"CLEVR_{split}_questions.json.gz"
    paths[0].write_text(json.dumps({"info": {"split": split}, "scenes": [graph or scene(split)]}))
    paths[1].write_bytes(gzip.compress(json.dumps({"info": {}, "questions": questions}).encode()))
    return paths


def read(folder, record, graph=None):
    scenes, questions = write(folder, [record], graph=graph)
    return list(readers.Pairs(readers.read_scenes(scenes), readers.read_questions(questions)))


def test_scene(tmp_path):
    parsed = readers.read_scene(write(tmp_path, [])[0], "3")
    assert parsed.id == "CLEVR_val_000003"
    cube = parsed.objects[0]
    assert cube.name == "cube"
    assert cube.attributes == (("large", "size"), ("red", "color"), ("metal", "material"))
    assert cube.box == pytest.approx((96 / 480, 136 / 320, 144 / 480, 184 / 320))
    assert [(s, t) for s, name, t in parsed.relations if name == "left"] == [(0, 1), (0, 2), (1, 2)]


def test_a_bare_scene_reads_the_same(tmp_path):
    (tmp_path / "one.json").write_text(json.dumps(scene()))
    assert readers.read_scene(tmp_path / "one.json") == readers.read_scene(write(tmp_path, [])[0])


def test_indices_may_be_written_as_text_or_with_a_point(tmp_path):
    graph = scene() | {"relationships": {"left": [[], ["0"], [1.0]]}}
    parsed = readers.read_scene(write(tmp_path, [], graph=graph)[0])
    assert parsed.relations == ((0, "left", 1), (1, "left", 2))


def test_each_step_has_its_set(tmp_path):
    [(_, parsed)] = read(tmp_path, question("sphere", *RIGHT_OF_CUBE))
    assert parsed.program == (
        ("scene", "", (), {"0", "1", "2"}),
        ("filter", "cube", (0,), {"0"}),
        ("sources", "right", (1,), {"1", "2"}),
        ("filter", "red", (2,), {"1"}),
        ("query", "name", (3,), None),
    )


@pytest.mark.parametrize(
    ("written", "steps", "answer", "kind", "last"),
    [
        (False, SAME_COLOR, "no", "compare_attributes", ("equal", "color", (1, 3))),
        (True, (*MORE, "greater_than 2 5"), "yes", "compare_counts", ("more", "", (1, 3))),
        (0, (*CUBE, "same_size 2", "count 3"), "0", "count", ("count", "", (2,))),
        ("Yes", (*CUBE, "same_material 2", "exist 3"), "yes", "exist", ("exist", "", (2,))),
    ],
)
def test_the_question_generators_own_format(tmp_path, written, steps, answer, kind, last):
    [(_, parsed)] = read(tmp_path, question(written, *steps, keys=("type", "side_inputs")))
    assert (parsed.answer, parsed.structural_type, parsed.program[-1][:3]) == (answer, kind, last)


def test_a_test_question_has_no_answer(tmp_path):
    [(_, parsed)] = read(tmp_path, {"question": "Well?", "image_filename": "CLEVR_val_000003.png"})
    assert (parsed.answer, parsed.program, parsed.structural_type) == (None, (), "")


def test_another_splits_scene_with_the_same_index_is_not_taken(tmp_path):
    assert read(tmp_path, question("sphere", *RIGHT_OF_CUBE, split="train")) == []


@pytest.mark.parametrize(
    ("record", "relationships", "message"),
    [
        (question("cube", *RIGHT_OF_CUBE), None, "\"0\" does not fit.*gives 'sphere'.*is 'cube'"),
        (question("1", "scene", "juggle 0"), None, 'question 0: program step 1: "juggle" is not'),
        (question("1", "scene", "count 1"), None, "program step 1: its inputs"),
        ({}, {"left": [[], [5], []]}, 'scene 0: relationship "left": row 1 names object 5'),
        ({}, {"left": [[], [0.5], []]}, "row 1 must be a whole number, but is 0.5"),
        ({}, {"left": [[]]}, "1 rows for 3 objects"),
    ],
)
def test_errors_give_the_place(tmp_path, record, relationships, message):
    graph = relationships and scene() | {"relationships": relationships}
    with pytest.raises(ValueError, match=message):
        read(tmp_path, record, graph)


def test_datasets_from_different_files_stay_apart(tmp_path):
    def answers(source):
        loaded = tfds.load(
            "clevr_graphs", data_dir=tmp_path / "data", builder_kwargs={"source_dir": source}
        )
        return {name: [e["answer"] for e in tfds.as_numpy(data)] for name, data in loaded.items()}

    source = tmp_path / "source"
    write(source, [question("sphere", *RIGHT_OF_CUBE)])
    write(source, [question("no", *SAME_COLOR, split="train")], "train")
    assert answers(source) == {"train": [b"no"], "validation": [b"sphere"]}
    write(source, [question("3", "scene", "count 0")])
    assert answers(source) == {"train": [b"no"], "validation": [b"3"]}


def test_cogent_and_humans_are_reported_and_never_trained_on(tmp_path):
    for name, answer in (("trainA", "red"), ("valA", "blue"), ("valB", "green")):
        write(tmp_path, [question(answer, split=name)], name)
    write(tmp_path, [question("gray")])
    human = {"question": "Shiny?", "answer": "yes", "image_filename": "CLEVR_val_000003.png"}
    (tmp_path / "CLEVR-Humans-val.json").write_text(json.dumps({"questions": [human]}))
    builder = tfds_builders.ClevrGraphs(source_dir=tmp_path, data_dir=tmp_path / ".data")
    builder.download_and_prepare()
    train, _, test, _ = splits.for_training(builder)
    found = {"train": train, "test": test, **dict(splits.variants(builder))}
    assert {name: [q.answer for _, q in pairs] for name, pairs in found.items()} == {
        "train": ["red"],
        "test": ["gray"],
        "validation_a": ["blue"],
        "validation_b": ["green"],
        "validation_humans": ["yes"],
    }


def test_the_source_must_be_named(tmp_path):
    with pytest.raises(ValueError, match="Name their folder with source_dir"):
        tfds_builders.ClevrGraphs(data_dir=tmp_path).download_and_prepare()
    with pytest.raises(FileNotFoundError, match="does not exist"):
        tfds_builders.ClevrGraphs(data_dir=tmp_path, source_dir=tmp_path / "none")
