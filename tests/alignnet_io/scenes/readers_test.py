"""Files however they are packed or encoded, and the place of whatever is wrong with them."""

import gzip
import json
import zipfile

import pytest

from alignnet_io.scenes import Ontology, readers, sources
from alignnet_io.scenes.readers import Format

SCENES = {"1": {"objects": {"7": {"name": "crème brûlée"}}}}
QUESTIONS = {"q": {"imageId": "1", "question": "What is it?"}}


def write_zip(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, json.dumps(content))
    return path


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"]
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_encodings_and_gzip_are_told_from_the_content(tmp_path, encoding, pack):
    text = json.dumps(SCENES, ensure_ascii=False, indent=1).replace("\n", "\r\n")
    (tmp_path / "data").write_bytes(pack(text.encode(encoding)))
    assert readers.read_scene(tmp_path / "data").objects[0].name == "crème brûlée"


def test_zips(tmp_path):
    members = {"a/s.json": SCENES, "a/q.json": QUESTIONS, "__MACOSX/a/._q.json": 0}
    one = write_zip(tmp_path / "one.zip", members)
    assert list(readers.read_scenes(one)) == ["1"]
    assert [question.id for question in readers.read_questions(one)] == ["q"]

    two = write_zip(tmp_path / "two.zip", {"a.json": QUESTIONS, "b.json": {"r": QUESTIONS["q"]}})
    assert [question.id for question in readers.read_questions(two / "b.json")] == ["r"]
    with pytest.raises(ValueError, match=r"Name one of them: .*two\.zip/a\.json"):
        readers.read_questions(two)
    with pytest.raises(FileNotFoundError, match=r"no entry 'c\.json'"):
        readers.read_questions(two / "c.json")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"1": {"objects": {}},\n "2": {"objects": {}},\n}', "line 3, column 1: broken JSON"),
        (b'{"1": {"objects": {', "line 1, column 20: broken JSON .the file ends too early"),
        (b'{"1": {"objects": {}}}\n{"2": 0}', "line 2, column 1: broken JSON"),
        (b"", "ends too early"),
        (b"[1, 2]", "holds no scene graphs"),
        (json.dumps(QUESTIONS).encode(), "holds GQA questions, but scene graphs are needed"),
        (gzip.compress(json.dumps(SCENES).encode())[:-12], "damaged or cut short"),
        (b"PK\x03\x04 and no more", "damaged or incomplete zip"),
        (b'{"1": {"objects": {}}, "1": {"objects": {"2": {"name": "a"}}}}', 'have the id "1"'),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_bad_files(tmp_path, content, message):
    (tmp_path / "bad.json").write_bytes(content)
    with pytest.raises(ValueError, match=rf"bad\.json.*{message}"):
        readers.read_scenes(tmp_path / "bad.json")


def test_bad_paths(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"none\.json does not exist"):
        readers.read_questions(tmp_path / "none.json")
    with pytest.raises(IsADirectoryError, match="is a folder"):
        readers.read_scenes(tmp_path)


@pytest.mark.parametrize("read", [readers.read_scenes, readers.read_questions, Ontology.read])
@pytest.mark.parametrize("name", ["a.json", "a.csv"])
def test_an_address_is_no_path(read, name):
    with pytest.raises(ValueError, match="is a gs:// address"):
        read(f"gs://bucket/{name}")


def test_an_entry_of_a_zip_that_is_not_understood_is_named(tmp_path):
    path = write_zip(tmp_path / "a.zip", {"a.json": SCENES, "b.json": {"objekts": []}})
    with pytest.warns(UserWarning, match=r"no scene graphs were found in b\.json"):
        assert list(readers.read_scenes(path)) == ["1"]


def test_one_scene_of_many(tmp_path):
    path = tmp_path / "scenes.json"
    path.write_text(json.dumps(SCENES | {"02": {"objects": {}}}))
    assert readers.read_scene(path, "02").id == "02"
    with pytest.raises(ValueError, match=r"several scenes.* 1, 02"):
        readers.read_scene(path)
    with pytest.raises(ValueError, match='no scene "2"'):
        readers.read_scene(path, "2")


def find(folder):
    splits = sources.find_splits(folder, Format.GQA_SCENES, Format.GQA_QUESTIONS)
    return {
        split: [str(d).removeprefix(f"{folder}/") for d in files.scenes + files.questions]
        for split, files in splits.items()
    }


def test_the_official_layout_gives_balanced_questions_that_have_graphs(tmp_path):
    names = ["train_balanced", "val_balanced", "val_all", "test_balanced", "testdev_balanced"]
    write_zip(tmp_path / "questions1.2.zip", {f"{n}_questions.json": QUESTIONS for n in names})
    graphs = {"train_sceneGraphs.json": SCENES, "val_sceneGraphs.json": SCENES}
    write_zip(tmp_path / "sceneGraphs.zip", graphs)
    (tmp_path / "unpacked").mkdir()
    (tmp_path / "unpacked/val_sceneGraphs.json").write_text(json.dumps(SCENES))
    assert find(tmp_path) == {
        "train": [
            "sceneGraphs.zip/train_sceneGraphs.json",
            "questions1.2.zip/train_balanced_questions.json",
        ],
        "validation": [
            "unpacked/val_sceneGraphs.json",
            "questions1.2.zip/val_balanced_questions.json",
        ],
    }


def test_folders_that_are_incomplete_or_ambiguous(tmp_path):
    (tmp_path / "scenes.json").write_text(json.dumps(SCENES))
    with pytest.raises(FileNotFoundError, match=r"no split with both.*Found: scenes\.json"):
        find(tmp_path)
    (tmp_path / "questions.json").write_text(json.dumps({"questions": []}))
    with pytest.raises(ValueError, match="should hold GQA questions, but holds CLEVR questions"):
        find(tmp_path)
    (tmp_path / "questions.json").write_text(json.dumps(QUESTIONS))
    assert find(tmp_path) == {"train": ["scenes.json", "questions.json"]}
    for name in "ab":
        (tmp_path / name).mkdir()
        (tmp_path / name / "val_scenes.json").write_text(json.dumps(SCENES))
    with pytest.raises(ValueError, match=r"Both .*a/val_scenes\.json and .*b/val_scenes\.json"):
        find(tmp_path)


def find_clevr(folder, *names):
    for name in names:
        kind = "scenes" if "scenes" in name else "questions"
        (folder / f"CLEVR{name}.json").write_text(json.dumps({kind: []}))
    splits = sources.find_splits(folder, Format.CLEVR_SCENES, Format.CLEVR_QUESTIONS)
    return {
        split: [d.name[5:-5] for d in files.scenes + files.questions]
        for split, files in splits.items()
    }


def test_cogents_conditions_stay_apart(tmp_path):
    conditions = {"train": "trainA", "validation": "valA", "validation_b": "valB"}
    expected = {split: [f"_{c}_scenes", f"_{c}_questions"] for split, c in conditions.items()}
    names = [name for pair in expected.values() for name in pair]
    assert find_clevr(tmp_path, *names, "_testA_questions", "_testB_questions") == expected
    both = find_clevr(tmp_path, "_val_scenes", "_val_questions")
    assert both["validation"] == ["_val_scenes", "_val_questions"]
    assert both["validation_a"] == expected["validation"]


def test_clevr_humans_asks_about_clevrs_scenes(tmp_path):
    humans = ["-Humans-train", "-Humans-val", "-Humans-test"]
    assert find_clevr(tmp_path, "_train_scenes", "_val_scenes", "_train_questions", *humans) == {
        "train": ["_train_scenes", "_train_questions"],
        "train_humans": ["_train_scenes", "-Humans-train"],
        "validation": ["_val_scenes", "-Humans-val"],
    }
