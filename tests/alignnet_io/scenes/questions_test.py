"""A user's own questions, in every form, read alike."""

import json

import pytest

from alignnet_io.scenes import Object, Pairs, Question, Scene, read_questions

ROWS = [
    {"scene_id": "7", "question": "Is it red, or blue?", "answer": "red"},
    {"scene_id": "8", "question": "How many cafés?", "answer": "2"},
]
EXPECTED = [Question(str(i), *row.values()) for i, row in enumerate(ROWS)]
FILES = {
    "plain.csv": 'scene_id,question,answer\n7,"Is it red, or blue?",red\n8,How many cafés?,2\n',
    "excel.CSV": "Questions;;\r\n\r\nAnswer;Image ID;Question\r\nRed;7.0;Is it red, or blue?\r\n"
    ";;\r\n2;8; How many cafés? \r\n",
    "tabs.tsv": "text\tscene\tlabel\nIs it red, or blue?\t7\tred\nHow many cafés?\t8\t2\n",
    "list.json": json.dumps(ROWS),
    "wrapped.json": json.dumps({"questions": ROWS}),
    "by_id.json": json.dumps(dict(enumerate(ROWS))),
    "lines.jsonl": "\n".join(map(json.dumps, ROWS)),
    "genome.json": json.dumps(
        [
            {"id": 7, "qas": [{"image_id": 7, "question": ROWS[0]["question"], "answer": "Red."}]},
            {"id": 8, "qas": [{"image_id": 8, "question": ROWS[1]["question"], "answer": 2}]},
        ]
    ),
}


@pytest.mark.filterwarnings("ignore:.*above the header")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", FILES)
def test_every_form_gives_the_same_questions(tmp_path, name, encoding):
    (tmp_path / name).write_bytes(FILES[name].encode(encoding))
    assert list(read_questions(tmp_path / name)) == EXPECTED


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "7,Is it red?,yes\n", 'no column is named "question"'),
        ("a.csv", "scene,question,answer\n7,Red, or blue?,red\n", "line 2: it has more cells"),
        ("a.csv", "scene,question,answer\n7,,red\n", 'line 2: it has no "question"'),
        ("a.csv", "question,answer,Answer\nRed?,yes,no\n", "two columns have the same name"),
        ("a.json", '[{"question": "Red?", "program": [{"operation": "x"}]}]', "'x' is not one of"),
        (
            "a.jsonl",
            '{"question": "Red?", "label": "hard"}\n{"question": "Big?", "answer": "no"}',
            "question 1: its answer is under 'answer', but an earlier one is under 'label'",
        ),
        ("a.json", '[{"question": "Red?"}, 3]', "question 1: it must be an object"),
    ],
)
def test_a_bad_file_is_refused_with_the_place(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(ValueError, match=message):
        list(read_questions(tmp_path / name))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "label,question,answer\nhard,Red?,no\nhard,Big?,\n"),
        ("a.csv", "label,question,answer\nhard,Red?,no\nhard,Big?\n"),
        ("a.jsonl", '{"question": "Red?", "answer": "no"}\n{"question": "Big?", "label": "hard"}'),
        (
            "a.json",
            '[{"question": "Red?", "answer": "no"}, '
            '{"question": "Big?", "answer": NaN, "label": "hard"}]',
        ),
    ],
)
def test_a_blank_answer_stays_blank_and_the_other_column_is_named(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.warns(UserWarning, match='under "label" is ignored'):
        assert [question.answer for question in read_questions(tmp_path / name)] == ["no", None]


def test_ids_that_look_like_decimals_stay_apart(tmp_path):
    (tmp_path / "a.csv").write_text("scene,question\n2.0,A?\n2.1,B?\n2.10,C?\n2,D?\n2.5,E?\n")
    scenes = {key: Scene(id=key) for key in ("2.0", "2.1", "2.10", "2")}
    pairs = Pairs(scenes, read_questions(tmp_path / "a.csv"))
    assert [scene.id for scene, _ in pairs] == list(scenes)
    assert pairs.num_without_graph == 1


def test_a_program_is_run_and_an_only_scene_needs_no_id(tmp_path):
    program = [{"operation": "scene"}, {"operation": "filter", "argument": "Cat", "inputs": [0]}]
    program.append({"operation": "count", "inputs": [1]})
    (tmp_path / "a.json").write_text(json.dumps([{"question": "Cats?", "program": program}]))
    scenes = {"only": Scene([Object("dog"), Object("cat")], id="only")}
    [(_, question)] = Pairs(scenes, read_questions(tmp_path / "a.json"))
    assert question.program[1].objects == {"1"}


def test_a_scene_is_found_however_its_accents_are_encoded():
    scenes = {key: Scene(id=key) for key in ("caf\u00e9", "cre\u0300che")}
    asked = [Question("", key, "?") for key in ("cafe\u0301.jpg", "cr\u00e8che", "cafe")]
    assert [scene.id for scene, _ in Pairs(scenes, asked)] == list(scenes)


def test_a_clevr_scene_goes_by_its_file_name_or_its_number():
    scenes = {key: Scene(id=key) for key in ("CLEVR_val_000000", "CLEVR_val_000012")}
    asked = [Question("", key, "?") for key in ("CLEVR_val_000012.png", "0", "5", "")]
    assert [scene.id[-2:] for scene, _ in Pairs(scenes, asked)] == ["12", "00"]
