"""`alignnet train aligner`, on a few rooms or a small table, and for a few steps."""

import json

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf

import tf_alignnet as an
from tests.replicas import two_replicas
from train import cli, fit
from train.aligner import rooms, training
from train.run_folder import RunFolder


def test_a_run_fills_its_folder_and_reports_what_the_saved_model_scores(data_dir, tmp_path, capsys):
    flags = [f"--output_dir={tmp_path}", f"--data_dir={data_dir}", "--steps=120", "--batch_size=32"]
    assert cli.main(["train", "aligner", *flags]) == 0
    assert {entry.name for entry in tmp_path.iterdir()} == {
        *("config.json", "metrics.json", "pairs.png", "memory.png"),
        *("model", "saved_model", "saved_memory", "checkpoints", "tensorboard"),
    }
    metrics = json.loads((tmp_path / "metrics.json").read_text())
    pairs = rooms.load("room/spaced", data_dir).test_pairs(an.Corruption())
    assert an.evaluate(an.load(tmp_path), pairs)["accuracy"] == metrics["accuracy"]
    assert metrics["accuracy"] > 0.9 > metrics["pairs"]["MSE"]["accuracy"]
    assert metrics["large_sets"]["AlignNet"]["accuracy"] > 0.6
    assert f"{100 * metrics['accuracy']:.2f}" in capsys.readouterr().out

    [log] = (tmp_path / "tensorboard").iterdir()
    events = tf.compat.v1.train.summary_iterator(str(log))
    logged = {(event.step, value.tag) for event in events for value in event.summary.value}
    assert {(120, "train/loss"), (120, "validation/accuracy")} <= logged

    assert cli.main(["train", "aligner", *flags]) == 1
    assert "holds a finished run" in capsys.readouterr().err


def test_an_interrupted_run_ends_as_an_unbroken_one_does(data_dir, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(fit, "_SAVE_EVERY_SECONDS", 0.0)
    monkeypatch.setattr(fit, "_VALIDATIONS", 2)

    def train(name):
        with RunFolder(tmp_path / name) as folder:
            (folder.path / "config.json").write_text("{}")
            setting = training.Setting(steps=8, rounds=1, batch_size=32)
            return training.train(
                setting, rooms.load(setting.dataset, data_dir), folder, strategy="auto"
            )

    def interrupt(*_):
        raise KeyboardInterrupt

    unbroken = train("unbroken")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(an, "evaluate", interrupt)  # At the validation after step 4.
        train("broken")
    next((tmp_path / "broken/checkpoints").glob("ckpt-4.data*")).write_bytes(b"cut short")
    resumed = train("broken")

    assert "resuming at step 3 of 8" in capsys.readouterr().err
    for one, other in zip(unbroken.trainable_weights, resumed.trainable_weights, strict=True):
        np.testing.assert_allclose(one, other, atol=1e-6)


@pytest.mark.slow
def test_a_table_teaches_two_replicas_a_model_that_loads_and_serves(tmp_path, capsys, monkeypatch):
    strategy = two_replicas()
    monkeypatch.setattr("tensorflow.distribute.MirroredStrategy", lambda devices: strategy)
    rng = np.random.default_rng(0)
    places = rng.random((5, 2)) * 1000 + rng.normal(0, 3, (60, 5, 2)).cumsum(axis=0)
    table = pd.DataFrame(places.reshape(-1, 2), columns=["x", "y"])
    table.assign(picture=table.index // 5).to_csv(tmp_path / "table.csv", index=False)
    flags = [f"--data={tmp_path}/table.csv", "--frame=picture", f"--output_dir={tmp_path}/run"]
    assert cli.main(["train", "aligner", *flags, "--steps=60", "--strategy=mirrored"]) == 0

    metrics = json.loads((tmp_path / "run/metrics.json").read_text())
    assert metrics["accuracy"] > 0.95
    assert "Hungarian, on the raw features" in capsys.readouterr().out
    assert (tmp_path / "run/slots.png").read_bytes().startswith(b"\x89PNG")
    model = an.load(tmp_path / "run")
    assert model.encoder.columns == ("x", "y")
    assert model.align(places[0], places[1, [3, 0, 1]]).indices.tolist() == [1, 2, 3, 0, 3]
    served = tf.saved_model.load(f"{tmp_path}/run/saved_model/1").signatures["serving_default"]
    before, after, mask = places[:1].astype("f"), places[1:2, ::-1].astype("f"), [[True] * 5]
    answer = served(before=before, after=after, before_mask=mask, after_mask=mask)
    assert answer["indices"].numpy().tolist() == [[4, 3, 2, 1, 0]]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--data=noise.npy", "--noise=0.2"], "--noise is for the generated rooms"),
        (["--ignore=id"], "--ignore needs --data"),
        (["--data=absent.npy"], "absent.npy does not exist"),
        (["--data=noise.npy"], "cannot teach an aligner"),
    ],
)
def test_data_that_will_not_do_gets_one_message(flags, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    np.save("noise.npy", np.random.default_rng(0).random((20, 10, 4, 8)))
    assert cli.main(["train", "aligner", *flags]) == 1
    assert message in capsys.readouterr().err.splitlines()[-1]
    assert not list(tmp_path.glob("runs/*/model"))
