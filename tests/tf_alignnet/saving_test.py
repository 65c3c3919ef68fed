import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

import tf_alignnet as an


@pytest.fixture(scope="module")
def saved(trained, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run") / "model"
    an.save(trained, folder)
    return folder


def test_a_loaded_model_gives_the_same_logits(trained, saved, sets, noise):
    inputs, _ = an.Corruption(noise=noise)(sets[:9], seed=[0, 0])
    for folder in (saved, saved.parent):
        np.testing.assert_array_equal(an.load(folder)(inputs), trained(inputs))


def test_saving_replaces_only_a_model_and_only_when_told(trained, saved, tmp_path):
    with pytest.raises(FileExistsError, match="overwrite=True"):
        an.save(trained, saved)
    an.save(trained, saved, overwrite=True)
    assert [entry.name for entry in saved.parent.iterdir()] == ["model"]
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(FileExistsError, match="other files"):
        an.save(trained, tmp_path, overwrite=True)
    assert (tmp_path / "notes.txt").read_text() == "mine"


def edit_config(change):
    def damage(folder):
        stored = json.loads((folder / "config.json").read_text())
        change(stored)
        (folder / "config.json").write_text(json.dumps(stored))

    return damage


def edit_file(pattern, change):
    def damage(folder):
        path = next(folder.glob(pattern))
        path.write_bytes(change(path.read_bytes()))

    return damage


def set_core(**values):
    return edit_config(lambda stored: stored["config"]["core"]["config"].update(values))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (shutil.rmtree, "holds no model"),
        (lambda folder: (folder / "weights.npz").unlink(), "weights.npz"),
        (edit_file("weights.npz", lambda data: data[:100]), "is damaged"),
        (edit_file("weights.npz", lambda data: data.replace(b"NUMPY", b"xxxxx")), "is damaged"),
        (edit_file("config.json", lambda data: data[:50]), "config.json is damaged"),
        (edit_config(lambda stored: stored.pop("config")), "it lacks 'config'"),
        (edit_config(lambda stored: stored.update(format_version=3)), "has format 3"),
        (edit_config(lambda stored: stored.update({"class": "os.system"})), "not a model of"),
        (edit_config(lambda stored: stored["config"].update(colour=1)), "colour"),
        (set_core(rounds=1), "disagree about"),
        (set_core(rounds=3), "disagree about"),
        (set_core(edge_width=5), "disagree about"),
    ],
)
def test_a_damaged_folder_gives_one_clear_error(saved, tmp_path, damage, message):
    folder = shutil.copytree(saved, tmp_path / "copy")
    damage(folder)
    with pytest.raises((ValueError, FileNotFoundError), match=message):
        an.load(folder)


SERVE = """
import sys
import numpy as np
import tensorflow as tf
serve = tf.saved_model.load(sys.argv[1]).signatures["serving_default"]
outputs = serve(**{key: tf.constant(value) for key, value in np.load(sys.argv[2]).items()})
assert not {"tensorflow_gnn", "tf_alignnet"} & set(sys.modules)
np.savez(sys.argv[3], **outputs)
"""


def test_the_export_gives_the_same_result_with_tensorflow_alone(trained, sets, noise, tmp_path):
    (tmp_path / "served" / "6").mkdir(parents=True)
    version = an.export(trained, tmp_path / "served")
    assert sorted(entry.name for entry in version.parent.iterdir()) == ["6", "7"]

    inputs, _ = an.Corruption(noise=noise)(sets[:20].reshape(10, 10, 4), seed=[0, 0])
    inputs = {key: inputs[key] for key in ("after", "after_mask")} | {
        key: inputs[key][:, :7] for key in ("before", "before_mask")
    }
    np.savez(tmp_path / "in.npz", **inputs)
    environment = {k: v for k, v in os.environ.items() if k != "TF_USE_LEGACY_KERAS"}
    command = [sys.executable, "-I", "-c", SERVE, version, "in.npz", "out.npz"]
    subprocess.run(command, cwd=tmp_path, env=environment, check=True)

    outputs, expected = np.load(tmp_path / "out.npz"), trained.align(**inputs)
    assert sorted(outputs) == ["aligned", "indices", "probabilities"]
    np.testing.assert_array_equal(outputs["indices"], expected.indices)
    np.testing.assert_array_equal(outputs["aligned"], expected.aligned)
    np.testing.assert_allclose(outputs["probabilities"], expected.probabilities, atol=1e-5)
