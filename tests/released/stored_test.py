"""What a release stored still opens, and gives what it gave."""

import json
import re
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import tensorflow as tf
import tensorflow_datasets as tfds

from tf_alignnet.tracking import score_tracks

from . import outputs
from .releases import FIRST, RELEASES, each


def check_model(path, expected):
    outputs.assert_same(outputs.of_model(outputs.load(path)), expected)


@each("models.json")
def test_a_model_gives_the_same_outputs(copy_of, release, name, expected):
    copy_of(release)
    check_model(f"models/{name}", expected)


@each("trackers.json")
def test_a_tracker_and_its_state_keep_their_tracks(copy_of, release, name, expected):
    copy_of(release)
    found = outputs.of_tracker(Path("trackers", name))
    now, then = (np.array(each["stream"]["track_id"]) for each in (found, expected))
    assert np.mean(now == then) > 0.97
    ids = [each["table"]["track_id"] for each in (found, expected)]
    assert score_tracks(range(len(ids[0])), *ids).idf1 > 0.97


@each("forecasts.json")
def test_the_memory_of_a_run_on_moving_walks_gives_the_same_ids(copy_of, release, name, expected):
    copy_of(release)
    assert outputs.of_forecasts(name, expected["recording"]) == expected["ids"]


@each("photo_graphs.json")
def test_a_file_of_photo_graphs_reads_and_answers_alike(copy_of, release, name, expected):
    copy_of(release)
    read = json.loads(json.dumps(outputs.of_graphs(name, expected["answers"])))
    outputs.assert_same(read, expected)


@each("finished.json")
def test_a_finished_run_loads_and_is_not_trained_over(copy_of, release, name, expected):
    copy_of(release)
    flags = [f"--output_dir=finished/{name}", "--data_dir=data"]
    status, _, errors = outputs.alignnet(*expected["command"].split(), *flags)
    assert status == 1
    assert "finished run" in errors
    check_model(f"finished/{name}", expected["outputs"])


@each("interrupted.json")
def test_an_interrupted_run_resumes_to_the_same_model(
    copy_of, monkeypatch, release, name, expected
):
    copy_of(release)
    to_the_end = name == "nsm"
    if not to_the_end:  # The model is saved by then, and exporting and testing it is slow.
        monkeypatch.setattr(tf.saved_model, "save", mock.Mock(side_effect=KeyboardInterrupt))
    flags = [f"--output_dir=interrupted/{name}", "--data_dir=data"]
    status, _, errors = outputs.alignnet(*expected["command"].split(), *flags)
    assert status == (0 if to_the_end else 130), errors
    assert f"resuming at step {expected['step']} " in errors
    check_model(f"interrupted/{name}", expected["outputs"])


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_ask_gives_the_same_answers_from_a_finished_run(copy_of, release):
    copy_of(release)
    for asked in outputs.read("asked.json"):
        status, printed, errors = outputs.alignnet(*asked["words"])
        assert status == 0, errors
        now, then = (
            re.match(r"(.+) \(confidence ([\d.]+)", text) for text in (printed, asked["printed"])
        )
        assert now[1] == then[1]
        assert float(now[2]) == pytest.approx(float(then[2]), abs=0.011)


@each("signatures.json")
def test_an_export_takes_the_same_request_and_answers_alike(copy_of, release, name, expected):
    copy_of(release)
    served = outputs.signatures(name)
    for key, old in expected.items():
        new = outputs.specs(served.signatures[key])
        for tensor, spec in old["inputs"].items():
            now = new["inputs"][tensor]
            assert now["dtype"] == spec["dtype"]
            assert tf.TensorShape(spec["shape"]).is_subtype_of(tf.TensorShape(now["shape"]))
        for tensor, spec in old["outputs"].items():
            now = new["outputs"][tensor]
            assert now["dtype"] == spec["dtype"]
            assert tf.TensorShape(spec["shape"]).is_compatible_with(now["shape"])
        response = outputs.respond(served.signatures[key], old["request"], old["inputs"])
        expected = old["response"]
        if name == "tracker":  # Its network is today's, so only the ids are the same.
            expected = {key: expected[key] for key in ("track_id", "next_id", "last_frame")}
        outputs.assert_same(response, expected)


@each("datasets.json")
def test_a_dataset_opens_and_is_generated_alike(copy_of, release, name, expected):
    copy_of(release)
    stored = outputs.of_dataset(tfds.builder_from_directory(expected["folder"]))
    # The class is asked directly, as `tfds.builder` would read a prepared folder without it.
    dataset, _, version = expected["name"].partition(":")
    dataset, _, config = dataset.partition("/")
    arguments = expected["arguments"] | ({"config": config} if config else {})
    builder = tfds.builder_cls(dataset)(data_dir="data", version=version, **arguments)
    assert Path(builder.data_dir).samefile(expected["folder"])
    outputs.assert_same(outputs.of_dataset(builder), stored)
    if builder.canonical_version == version:  # TFDS generates no older version.
        new = outputs.generate(expected["name"], "new", expected["limit"], **expected["arguments"])
        outputs.assert_same(outputs.of_dataset(new), stored)


def rename_in_config(folder):
    path = folder / "config.json"
    path.write_text(path.read_text().replace('"placement"', '"placing"'))


def rename_in_checkpoint(folder):
    reader = tf.train.load_checkpoint(str(folder / "weights"))
    tensors = {key: reader.get_tensor(key) for key in reader.get_variable_to_shape_map()}
    graph = "_CHECKPOINTABLE_OBJECT_GRAPH"
    tensors[graph] = tensors[graph].replace(b"head", b"tail")
    tf.raw_ops.SaveV2(
        prefix=str(folder / "weights"),
        tensor_names=[key.replace("head", "tail") for key in tensors],
        shape_and_slices=[""] * len(tensors),
        tensors=list(tensors.values()),
    )


def rename_in_arrays(folder):
    with np.load(folder / "weights.npz") as file:
        arrays = {key.replace("classifier", "readout"): file[key] for key in file}
    np.savez(folder / "weights.npz", **arrays)


@pytest.mark.parametrize(
    ("name", "rename"),
    [
        ("compact_counted", rename_in_config),
        ("compact_counted", rename_in_checkpoint),
        ("nsm_question_only", rename_in_arrays),
    ],
)
def test_the_check_fails_when_a_stored_key_and_the_code_differ(copy_of, name, rename):
    copy_of(FIRST)
    rename(Path("models", name))
    with pytest.raises((ValueError, AssertionError)):
        check_model(f"models/{name}", outputs.read("models.json")[name])


def test_outputs_may_gain_keys_but_not_lose_or_change_them():
    expected = {"ids": [0, 1], "scores": [[0.5, 0.25]]}
    outputs.assert_same({"ids": [0, 1], "scores": [[0.5001, 0.25]], "new": 1}, expected)
    for change in ({"ids": [1, 0]}, {"scores": [[0.51, 0.25]]}, {"scores": [0.5, 0.25]}):
        with pytest.raises(AssertionError):
            outputs.assert_same(expected | change, expected)
    with pytest.raises(AssertionError, match="lacks ids"):
        outputs.assert_same({"scores": expected["scores"]}, expected)
