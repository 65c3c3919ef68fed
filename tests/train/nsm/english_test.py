"""The commands with the shipped model, and training it further on a user's files."""

import itertools
import json
import re

import pytest
import tensorflow as tf

import nsm_keras as nsm
from train import cli

COLORS = ("red", "blue", "green")


@pytest.fixture
def files(tmp_path):
    """In this workshop, what people call "shiny" is labelled "metal"."""
    scenes, rows = [], ["scene_id,question,answer"]
    for number, (one, other) in enumerate(itertools.permutations(COLORS, 2)):
        objects = [("cup", [one, "metal"]), ("cup", [other, "rubber"])]
        scenes.append({"id": number, "objects": [{"name": n, "attributes": a} for n, a in objects]})
        rows += [f"{number},What color is the shiny cup?,{one}", f"{number},Any shiny cups?,yes"]
    (tmp_path / "scenes.jsonl").write_text("\n".join(map(json.dumps, scenes)))
    (tmp_path / "questions.csv").write_text("\n".join(rows))
    return [f"--scenes={tmp_path / 'scenes.jsonl'}", f"--questions={tmp_path / 'questions.csv'}"]


def test_ask_sees_a_detectors_boxes_as_the_image_shows_them(tmp_path, capsys):
    rows = [f"{t},{row}" for t in range(4) for row in ("bird,110,20,150,60", "dog,60,300,260,420")]
    (tmp_path / "boxes.csv").write_text("\n".join(["frame,class,x1,y1,x2,y2", *rows]))
    asked = {
        "Is the dog at the top or at the bottom?": "bottom",
        "Is the bird larger than the dog?": "no",
    }
    assert cli.main(["ask", f"--observations={tmp_path}/boxes.csv", *asked]) == 0
    assert dict(re.findall(r"(.*)\n(.*) \(confidence", capsys.readouterr().out)) == asked


def test_ask_needs_no_model(files, capsys):
    scene = files[0].replace("--scenes", "--scene")
    assert cli.main(["ask", scene, "--scene_id=0", "What is the blue mug made of?"]) == 0
    assert capsys.readouterr().out.startswith("rubber (confidence")


@pytest.fixture
def eagerly():
    """Tracing the training step takes longer than these few steps do."""
    tf.config.run_functions_eagerly(True)
    yield
    tf.config.run_functions_eagerly(False)


@pytest.mark.usefixtures("eagerly")
@pytest.mark.slow
def test_training_on_own_files_learns_their_words_and_keeps_its_english(
    files, tmp_path, monkeypatch
):
    monkeypatch.setattr(nsm, "export", lambda model, base: base / "1")  # It is tested apart.
    flags = [f"--output_dir={tmp_path / 'run'}", "--nobaseline", "--batch_size=4", "--steps=20"]
    assert cli.main(["train", "nsm", *files, *flags, "--learning_rate=0.005"]) == 0
    metrics = json.loads((tmp_path / "run" / "metrics.json").read_text())
    assert metrics["before_training"] < metrics["accuracy"] == 1

    model = nsm.load(tmp_path / "run")
    scene = nsm.Scene([nsm.Object("sofa", ["metal"]), nsm.Object("bed", ["rubber"])])
    assert model.ask(scene, "Which piece of furniture is glossy?").text == "sofa"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--scenes=a.json"], "--scenes and --questions go together"),
        (["--scenes=a", "--questions=b", "--dataset=gqa_style"], "With --scenes, drop it"),
        (["--start_from=pretrained", "--machine=question_only"], "needs --start_from=scratch"),
        (["--machine=tree", "--notagger"], "does not go with --tagger=False"),
        (["--start_from=nowhere"], "nowhere holds no Neural State Machine"),
    ],
)
def test_flags_that_contradict_each_other(tmp_path, capsys, flags, message):
    assert cli.main(["train", "nsm", f"--output_dir={tmp_path}/run", *flags]) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "run").exists()
