"""Input at a limit is read, and input past it is refused by name."""

import gzip
import json

import pytest

from alignnet_io.scenes import Ontology, limits, read_questions, read_scenes, readers

CAT = {"name": "cat"}


@pytest.mark.parametrize("wrap", [lambda item: [item], lambda item: {"1": item}])
def test_a_deep_value_from_python_gets_a_short_message(wrap):
    deep = []
    for _ in range(5000):
        deep = [deep]
    with pytest.raises(ValueError, match=r"^.{0,80}attribute.{0,160}$"):
        readers.parse_scene({"objects": wrap(CAT | {"attributes": deep})})


@pytest.mark.parametrize(
    ("limit", "make", "what"),
    [
        ("OBJECTS", lambda n: {"objects": [CAT] * n}, "13 objects"),
        ("RELATIONS", lambda n: {"objects": [CAT], "edges": [[0, "on", 0]] * n}, "13 relations"),
        ("LABEL_CHARACTERS", lambda n: {"objects": [CAT | {"attributes": ["a" * n]}]}, "13 char"),
        (
            "PADDED_LABELS",
            lambda n: {"objects": [CAT, CAT | {"attributes": list("abcdefg")[: n - 6]}]},
            "14 attributes when padded to 7 each",
        ),
    ],
)
def test_the_size_of_a_scene(monkeypatch, limit, make, what):
    monkeypatch.setattr(limits, limit, 12)
    assert readers.parse_scene(make(12)).objects[0].name == "cat"
    with pytest.raises(ValueError, match=f"it has {what}.*the limit is 12"):
        readers.parse_scene(make(13))


@pytest.mark.parametrize("item", [{"name": 0}, {"shape": 0}, {"object_id": None}])
def test_objects_are_counted_before_any_is_read(monkeypatch, item):
    monkeypatch.setattr(limits, "OBJECTS", 2)
    with pytest.raises(ValueError, match="it has 3 objects"):
        readers.parse_scene({"image_id": 1, "objects": [item] * 3})


def test_the_size_of_a_file_that_is_held(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "HELD_BYTES", 99)
    (tmp_path / "a.json.gz").write_bytes(gzip.compress(json.dumps([{"objects": []}] * 9).encode()))
    with pytest.raises(ValueError, match="past the limit of 99 bytes"):
        read_scenes(tmp_path / "a.json.gz")


@pytest.mark.parametrize(
    ("limit", "most", "unit"),
    [("TABLE_BYTES", 44, "bytes"), ("TABLE_LINES", 6, "lines"), ("LINE_CHARACTERS", 9, "char")],
)
def test_the_size_of_a_table_of_questions(tmp_path, monkeypatch, limit, most, unit):
    path = tmp_path / "q.csv.gz"
    path.write_bytes(gzip.compress(b"question\n" + b"Is it?\n" * 5))
    monkeypatch.setattr(limits, limit, most)
    assert len(list(read_questions(path))) == 5
    monkeypatch.setattr(limits, limit, most - 1)
    with pytest.raises(ValueError, match=f"past the limit of {most - 1} {unit}"):
        read_questions(path)


@pytest.mark.parametrize(
    ("program", "message"),
    [
        ('{"a": ' * 3000, "limit of 32 levels"),
        (json.dumps([{"operation": "scene"}] * 201), "201 program steps"),
    ],
    ids=["deep", "long"],
)
def test_the_size_of_a_program_in_a_cell(tmp_path, program, message):
    cell = program.replace('"', '""')
    (tmp_path / "q.tsv").write_text(f'question\tprogram\nWhy?\t"{cell}"\n')
    with pytest.raises(ValueError, match=f"line 2: .*{message}"):
        read_questions(tmp_path / "q.tsv")


def test_the_size_of_a_question(tmp_path):
    def read(text, steps):
        filters = [
            {"function": "filter_color", "inputs": [i], "value_inputs": ["red"]}
            for i in range(steps - 1)
        ]
        record = {"question": text, "image_index": 0, "program": [{"function": "scene"}, *filters]}
        (tmp_path / "q.json").write_text(json.dumps({"questions": [record]}))
        return next(read_questions(tmp_path / "q.json"))

    assert len(read("a" * 2000, 200).program) == 200
    with pytest.raises(ValueError, match="201 program steps, and the limit is 200"):
        read("a", 201)
    with pytest.raises(ValueError, match="2,001 characters, and the limit is 2,000"):
        read("a" * 2001, 1)


def test_the_size_of_an_ontology(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ONTOLOGY_BYTES", 9)
    (tmp_path / "types.csv").write_text("blue,color")
    with pytest.raises(ValueError, match="limit of 9 bytes"):
        Ontology.read(tmp_path / "types.csv")
