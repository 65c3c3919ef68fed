"""`train nsm`, `ask` and `evaluate nsm`, as a user runs them."""

import json

import pytest

import nsm_keras as nsm
from alignnet_io.files.migrations import runs
from train import cli

GRAPHS = {
    "7": {
        "objects": {
            "01": {
                "name": "cat",
                "attributes": ["black"],
                "relations": [{"name": "on", "object": "02"}],
            },
            "02": {"name": "table", "attributes": ["red"]},
        }
    }
}
QUESTION = "What color is the cat on the table?"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nsm")
    (folder / "types.csv").write_text("black,shade\n")
    (folder / "vectors.txt").write_text("cat" + " 1" * 16 + "\n")
    flags = {
        "output_dir": folder / "run",
        "data_dir": folder / "data",
        "ontology": folder / "types.csv",
        "word_vectors": folder / "vectors.txt",
        "machine": "sets",
        "program_supervision": True,
        "reasoning_steps": 2,
        "train_size": 300,
        "steps": 3,
    }
    assert cli.main(["train", "nsm", *(f"--{k}={v}" for k, v in flags.items())]) == 0
    return folder / "run"


def write(path, value):
    path.write_text(value if isinstance(value, str) else json.dumps(value))
    return path


def test_training_fills_the_run_folder(run):
    metrics = json.loads((run / "metrics.json").read_text())
    rows = metrics["by_structural_type"].values()
    assert (metrics["split"], metrics["questions"]) == ("test split", 30)
    assert metrics["accuracy"] == pytest.approx(
        sum(r["accuracy"] * r["questions"] for r in rows) / 30
    )
    assert metrics["question_only"] == pytest.approx(
        sum(r["question_only"] * r["questions"] for r in rows) / 30
    )
    assert metrics["validation"]["questions"] == 15
    assert nsm.load(run / "question_only").machine == "question_only"
    model = nsm.load(run)
    assert (model.machine, model.width, model.steps) == ("sets", 16, 2)
    assert model.vocabulary.groups["shade"] == ["black"]
    assert (run / "saved_model/1/saved_model.pb").exists()
    assert (run / "walk.png").read_bytes().startswith(b"\x89PNG")


def test_ask_gives_one_answer_for_either_form_of_a_scene(run, tmp_path, capsys):
    own = {
        "objects": [
            {"id": "01", "name": {"cat": 1.0}, "attributes": ["black"]},
            {"id": "02", "name": "table", "attributes": {"red": 1}},
        ],
        "relations": [{"source": "01", "name": "on", "target": "02"}],
    }
    question = QUESTION + " Zzz"
    expected = str(nsm.load(run).ask(own, question))
    assert "Unknown words, ignored: zzz" in expected
    for scene in (own, GRAPHS):
        path = write(tmp_path / "scene.json", scene)
        flags = [
            f"--model={run}",
            f"--scene={path}",
            f"--picture={tmp_path}/walk.svg",
            "--overwrite",
        ]
        assert cli.main(["ask", *flags, question]) == 0
        assert capsys.readouterr().out.strip() == expected
    assert "<svg" in (tmp_path / "walk.svg").read_text()
    write(path, own)
    assert cli.main(["ask", *flags, "--scene_id=7", question]) == 1
    assert 'has no scene "7"' in capsys.readouterr().err


@pytest.mark.parametrize(
    ("scene", "message"),
    [
        ('{"objects": [\n{"name": "cat"},\n]}', "line 3, column 1: broken JSON"),
        (json.dumps(GRAPHS).replace('"object": "02"', '"object": "9"'), 'object "01": relation 0'),
        (
            {"objects": [{"name": "cat"}], "relations": [{"source": 0, "name": "on", "target": 4}]},
            'scene.json: relation 0: "on" leads to object "4"',
        ),
    ],
)
def test_ask_names_the_place_of_a_mistake(run, tmp_path, capsys, scene, message):
    path = write(tmp_path / "scene.json", scene)
    assert cli.main(["ask", f"--model={run}", f"--scene={path}", QUESTION]) == 1
    assert message in capsys.readouterr().err


def test_ask_answers_each_quoted_question(run, tmp_path, capsys):
    flags = [f"--model={run}", f"--scene={write(tmp_path / 'scene.json', GRAPHS)}"]
    questions = ["Is there a cat?", "Where?"]
    assert cli.main(["ask", *flags, *questions]) == 0
    answers = (nsm.load(run).ask(GRAPHS["7"], question) for question in questions)
    assert capsys.readouterr().out == "\n".join(f"{x.question}\n{x}\n" for x in answers)


@pytest.mark.parametrize(
    ("stored", "machine", "version"),
    [
        ({"dataset": "gqa_style"}, "sets", "1.0.0"),
        ({"dataset": "gqa_style", "start_from": "scratch"}, "sets", "1.0.0"),
        ({"dataset": "gqa_style/everyday", "start_from": "pretrained"}, "tree", "2.0.0"),
    ],
)
def test_an_old_run_is_told_which_machine_it_trained(stored, machine, version):
    config = runs.upgrade({"run": "nsm", "settings": {"machine": "sets"} | stored})
    assert (config["settings"]["machine"], config["dataset_version"]) == (machine, version)


def test_ask_limits_the_length_of_a_question(run, tmp_path, capsys):
    path = write(tmp_path / "scene.json", GRAPHS)
    assert cli.main(["ask", f"--model={run}", f"--scene={path}", "a" * 2001]) == 1
    assert "2,001 characters, and the limit is 2,000" in capsys.readouterr().err


def test_evaluate_scores_and_writes_the_official_predictions(run, tmp_path, capsys):
    scenes = write(tmp_path / "scenes.json", GRAPHS)
    assert cli.main(["ask", f"--model={run}", f"--scene={scenes}", QUESTION]) == 0
    said = capsys.readouterr().out.split(" (confidence")[0]
    asked = {"imageId": "7", "question": QUESTION, "types": {"structural": "query"}}
    questions = {
        "001": asked | {"answer": said, "entailed": ["002"]},
        "002": asked | {"answer": "never said"},
        "003": asked,
        "004": asked | {"imageId": "8", "answer": said},
    }
    choices = {key: {"valid": [said], "plausible": []} for key in questions}
    command = ["evaluate", "nsm", f"--model={run}", f"--scenes={scenes}"]
    command += [f"--questions={write(tmp_path / 'questions.json', questions)}"]
    command += [f"--choices={write(tmp_path / 'choices.json', choices)}"]
    outputs = [f"--{name}={tmp_path / name}" for name in ("output", "predictions")]
    assert cli.main(command + outputs) == 0
    printed = capsys.readouterr().out
    assert "needs questions with groups.global" in printed
    assert "question only (%)" in printed
    metrics = json.loads((tmp_path / "output").read_text())
    expected = {"accuracy": 0.5, "consistency": 0, "validity": 1, "plausibility": 0}
    expected |= {"questions": 2, "without_graph": 1, "without_answer": 1}
    assert {name: metrics[name] for name in expected} == expected
    predictions = [{"questionId": key, "prediction": said} for key in ("001", "002", "003")]
    assert json.loads((tmp_path / "predictions").read_text()) == predictions

    write(tmp_path / "questions.json", {"004": questions["004"]})
    assert cli.main([*command, *outputs, "--overwrite"]) == 1
    assert "None of the 1 questions" in capsys.readouterr().err
    assert json.loads((tmp_path / "predictions").read_text()) == predictions
    assert cli.main([*command, f"--output={scenes}"]) == 1
    assert "--output would overwrite --scenes" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--program_supervision"], "needs --machine=sets"),
        (["--machine=sets", "--start_from=pretrained"], "shipped model, give --machine=tree"),
        (["--machine=tree", "--start_from=scratch"], "give --machine=sets"),
        (["--machine=sets", "--noenrich"], "are for --machine=published"),
        (["--machine=published", "--start_from=pretrained", "--readout=fits"], "does not go with"),
        (["--images=."], "--images and --questions go together"),
        (["--ontology=gs://bucket/types.csv"], "is a gs:// address"),
        (["--dataset=gqa"], "needs --source_dir"),
        (["--word_vectors=nowhere.txt"], "--word_vectors=nowhere.txt does not exist"),
    ],
)
def test_flags_that_cannot_work_stop_the_training_before_it_starts(
    tmp_path, capsys, flags, message
):
    assert cli.main(["train", "nsm", f"--output_dir={tmp_path}/run", *flags]) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "run").exists()
