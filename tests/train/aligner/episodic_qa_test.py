import json

import numpy as np
import pytest

import tf_alignnet as an
from train import cli
from train.episodic import episodes, program, scoring, training


@pytest.fixture(scope="module")
def splits(data_dir):
    return episodes.load("episodic_sort_of_clevr/clean", data_dir)[0]


@pytest.mark.slow
def test_a_run_reports_what_its_saved_model_scores(data_dir, splits, tmp_path, capsys):
    flags = [f"--output_dir={tmp_path}", f"--data_dir={data_dir}", "--steps=100"]
    assert cli.main(["train", "episodic_qa", *flags]) == 0
    metrics, test = json.loads((tmp_path / "metrics.json").read_text()), splits["test"]
    assert metrics["id_accuracy"] == 1
    assert [row.get("relations") for row in metrics["methods"].values()] == [
        *(144, 144, 144, program.SHORT_SIGHTINGS**2, 400**2, 4, None)
    ]
    assert program.EVERYTHING in capsys.readouterr().out

    inputs = {
        "observations": test.observations.repeat(36, axis=0),
        "question": test.questions.reshape(-1, 13),
    }
    answers = np.argmax(an.load(tmp_path).predict(inputs, verbose=0), axis=1)
    assert np.mean(answers == test.answers.ravel()) == metrics["accuracy"]
    assert (tmp_path / "saved_model/1/saved_model.pb").exists()


def test_a_shortened_episode_still_shows_every_object(splits):
    short = episodes.all_sightings(splits["train"], 14)
    assert short.objects.shape[1] == 14
    for seen, objects in zip(short.objects, splits["train"].objects, strict=True):
        np.testing.assert_array_equal(np.unique(seen, axis=0), np.unique(objects, axis=0))


def test_batches_start_with_one_scene_and_resume_where_they_stopped(splits):
    train, setting = splits["train"], training.Setting(steps=40)
    sets = episodes.memory(train, episodes.true_ids(train), average=True)
    batches = list(training.question_batches(setting, sets, train).take(20).as_numpy_iterator())
    assert [inputs["objects"].shape[1] for inputs, _ in batches] == [6] * 16 + [12] * 4
    first = batches[0][0]
    assert (first["objects"][..., -2:] == first["question"][:, None, -2:]).all()
    _, resumed = next(iter(training.question_batches(setting, sets, train, start=18)))
    np.testing.assert_array_equal(resumed, batches[18][1])


def test_the_commonest_answer_is_always_right_on_the_one_episode_it_knows(splits):
    one = splits["train"].first(1)
    assert scoring.commonest_answer(one, one)["accuracy"] == 1
    assert scoring.commonest_answer(one, splits["test"])["accuracy"] < 0.4
