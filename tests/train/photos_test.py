"""The commands that take photos, with small random encoders."""

import functools
import json
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

import nsm_keras as nsm
from alignnet_io.media.photos import read_photo
from alignnet_io.scenes import read_scene
from nsm_keras.photos import calibration
from nsm_keras.tree.machine import leniency
from tests import tiny_encoders, vqa_files
from train import cli

pretrained = functools.cache(nsm.pretrained)


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    return tiny_encoders.write(tmp_path_factory.mktemp("weights"))


@pytest.fixture(autouse=True)
def in_a_folder_of_photos(weights, tmp_path, monkeypatch):
    monkeypatch.setenv("ALIGNNET_WEIGHTS", str(weights))
    monkeypatch.setattr(nsm, "pretrained", pretrained)
    monkeypatch.chdir(vqa_files.write(tmp_path))
    tiny_encoders.photo().save("photo.png")
    tf.config.run_functions_eagerly(True)  # Tracing takes longer than these few questions do.
    yield
    tf.config.run_functions_eagerly(False)


@pytest.mark.parametrize("machine", ["tree", "published"])
def test_ask_answers_as_python_does_and_draws_the_steps_on_the_photo(capsys, machine):
    question, flags = "Is there a gizmo?", ["--image=photo.png", "--picture=steps.png"]
    assert cli.main(["ask", *flags, f"--machine={machine}", question]) == 0
    expected = pretrained(machine).ask(nsm.detect("photo.png"), question)
    assert capsys.readouterr().out == f"{expected}\n"
    assert len(Image.open("steps.png").getcolors(2**24)) > 1000


def test_the_published_machine_trains_on_photos_which_are_detected_once(capsys, monkeypatch):
    Path("photos").mkdir()
    for name in ("a", "b", "unasked"):
        tiny_encoders.photo().save(f"photos/{name}.png")
    Path("asked.csv").write_text("image,question,answer\na.png,Whose is it?,mine\nb.png,Who?,me\n")
    words = ["train", "nsm", "--machine=published", "--images=photos", "--questions=asked.csv"]
    words += ["--data_dir=data", "--steps=2", "--batch_size=2", "--nobaseline"]
    monkeypatch.setattr(nsm, "export", lambda model, base: base / "1")  # It takes the longest.
    assert cli.main([*words, "--output_dir=tuned"]) == 0
    assert "Detecting 2 photos" in capsys.readouterr().err
    assert cli.main([*words, "--output_dir=new", "--start_from=scratch"]) == 0
    assert "Detecting" not in capsys.readouterr().err
    tuned, new = nsm.load("tuned"), nsm.load("new")
    assert (tuned.is_pretrained, new.is_pretrained) == (True, False)
    assert {"me", "yes"} & set(new.vocabulary.answers) == {"me"}
    assert {"me", "yes"} <= set(tuned.vocabulary.answers)


def test_the_tree_machine_learns_to_see_and_to_read_together(monkeypatch):
    Path("photos").mkdir()
    for seed, name in enumerate("ab"):
        tiny_encoders.photo(seed).save(f"photos/{name}.png")
    rows = [f"{name}.png,Is there a red cat?,yes\n" for name in "ab"]
    Path("asked.csv").write_text("".join(["image,question,answer\n", *rows]))
    words = ["train", "nsm", "--images=photos", "--questions=asked.csv", "--output_dir=tuned"]
    monkeypatch.setattr(nsm, "export", lambda model, base: base / "1")
    assert cli.main([*words, "--data_dir=data", "--steps=3", "--batch_size=2", "--nobaseline"]) == 0
    tuned, shipped = nsm.load("tuned"), calibration.shipped()
    seeing = tuned.seeing.arrays()
    assert abs(seeing.presence_bias - shipped.presence_bias) > 1e-3
    assert tuned.allowing.arrays().yes[1] > leniency.shipped().yes[1] + 1e-3
    assert not np.allclose(tuned.reader.get_weights()[0], pretrained().reader.get_weights()[0])
    scene = nsm.detect("photos/a.png")
    asked = [model.request([scene], ["Is there a cat?"]) for model in (tuned, pretrained())]
    assert not np.array_equal(*(request["name_probabilities"] for request in asked))


def test_the_examples_can_be_read_and_a_users_file_is_kept(tmp_path):
    assert cli.main(["examples"]) == cli.main(["examples"]) == 0
    assert read_photo("examples/coffee.jpg").shape == (400, 600, 3)
    assert len(read_scene("examples/room.json").objects) == 5
    table = tmp_path / "examples" / "detections.csv"
    assert "true_id" in table.read_text().splitlines()[0]
    table.write_text("mine")
    assert (cli.main(["examples"]), table.read_text()) == (1, "mine")


def test_evaluate_scores_vqa_alike_from_photos_and_from_their_graphs(tmp_path, capsys):
    assert cli.main(["detect", "val2014", "--output=graphs.json"]) == 0
    results = []
    for source in ("--images=val2014", "--scenes=graphs.json"):
        flags = [source, "--output=scores.json", "--predictions=answers.json", "--overwrite"]
        assert cli.main(["evaluate", "nsm", f"--questions={vqa_files.QUESTIONS}", *flags]) == 0
        results += [json.loads((tmp_path / f"{n}.json").read_text()) for n in ("scores", "answers")]
    scores, answers, *from_graphs = results
    assert [scores, answers] == from_graphs
    assert [answer["question_id"] for answer in answers] == [9000, 9001]
    assert scores["accuracy"] == pytest.approx({"yes": 1, "no": 0.6}[answers[0]["answer"]] / 2)
    assert 'Always "yes" scores 50.00%' in capsys.readouterr().out


def test_detect_names_what_it_leaves_out_and_replaces_a_result_only_when_told(capsys):
    Path("val2014/notes.txt").touch()
    Path("val2014/up").symlink_to("..")
    Path("val2014/graphs.json").write_text("mine")
    words = ["detect", "val2014", "--output=val2014/graphs.json"]
    assert (cli.main(words), Path("val2014/graphs.json").read_text()) == (1, "mine")
    assert "--overwrite" in capsys.readouterr().err
    assert cli.main([*words, "--overwrite"]) == 0
    result, warnings = capsys.readouterr()
    assert result == "Wrote 1 graphs to val2014/graphs.json.\n"
    assert all(f"Left out val2014/{name}: " in warnings for name in ("notes.txt", "up"))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["ask", f"--image={vqa_files.QUESTIONS}", "What is it?"], "is not a picture"),
        (["ask", "--image=photo.png", "--weights=val2014", "Who?"], "config.json does not exist"),
        (["ask", "--image=photo.png", "--picture=photo.png", "--overwrite", "Who?"], "photo.png"),
        (["pretrain", "photos", "--gqa=val2014", "--output=new"], "has no vrd/"),
        (["detect", "missing", "--output=graphs.json"], "missing does not exist"),
        (["detect", "photo.png", "--output=photo.png", "--overwrite"], "is an input"),
    ],
)
def test_a_mistake_gets_one_line(words, message, capsys):
    assert cli.main(words) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert message in line
