import json

import numpy as np
import pytest
import tensorflow as tf

import nsm_keras as nsm

from . import world


@pytest.mark.parametrize("machine", ["published", "sets", "question_only"])
def test_a_loaded_model_gives_the_same_scores(machine, tmp_path):
    model = world.shared_model(machine)
    nsm.save(model, tmp_path / "model")
    loaded = nsm.load(tmp_path)  # As from a run folder.
    assert loaded.get_config() == model.get_config()
    np.testing.assert_array_equal(
        *(world.scores(m, [world.ROOM], world.QUESTIONS[:1]) for m in (model, loaded))
    )


def test_saving_replaces_only_a_model_and_only_when_told_to(tmp_path):
    nsm.save(world.shared_model(), tmp_path / "model")
    with pytest.raises(FileExistsError, match="overwrite=True"):
        nsm.save(world.shared_model("sets"), tmp_path / "model")
    nsm.save(world.shared_model("sets"), tmp_path / "model", overwrite=True)
    assert json.loads((tmp_path / "model/config.json").read_text())["config"]["machine"] == "sets"
    with pytest.raises(FileExistsError, match="other files"):
        nsm.save(world.shared_model(), tmp_path, overwrite=True)
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("config.json", b'"format_version": 2', b'"format_version": 7', "format 7"),
        ("config.json", b'"tagger": true', b'"tagger": false', "disagree about tagger.default"),
        ("config.json", b'"width"', b'"wide"', "wide"),
        ("config.json", b"{", b"", "Cannot load"),
        ("weights.npz", b"PK", b"", "Cannot load"),
    ],
)
def test_a_damaged_model_is_refused(tmp_path, file, old, new, message):
    nsm.save(world.shared_model(), tmp_path)
    (tmp_path / file).write_bytes((tmp_path / file).read_bytes().replace(old, new))
    with pytest.raises(ValueError, match=message):
        nsm.load(tmp_path)


def test_the_export_answers_raw_text_as_the_model_does(tmp_path):
    model = world.shared_model("sets")
    (tmp_path / "4").mkdir()
    exported = nsm.export(model, tmp_path)
    assert exported == tmp_path / "5"
    served = tf.saved_model.load(exported.rename(tmp_path / "moved"))
    graph = (tmp_path / "moved/saved_model.pb").read_bytes()
    assert b"PyFunc" not in graph and b"_XlaMustCompile\x12\x02(\x01" not in graph

    certain = served.signatures["serving_default"](
        question=tf.constant([world.QUESTIONS[0].upper(), "Why?"]),
        names=tf.constant([["Cat", "table"], ["", ""]]),
        attributes=tf.constant([[["red", "small"], ["blue", ""]], [["", ""], ["", ""]]]),
        edges=tf.constant([[[0, 1]], [[0, 0]]]),
        relations=tf.constant([["on"], [""]]),
    )
    soft = world.random_scene(np.random.default_rng(0), 6, 9, soft=True)
    request = nsm.make_request([soft], world.QUESTIONS[1:2])
    unsure = served.signatures["probabilistic"](**{k: tf.constant(v) for k, v in request.items()})
    for response, row, scene, question in [
        (certain, 0, world.ROOM, world.QUESTIONS[0]),
        (certain, 1, nsm.Scene(), "Why?"),
        (unsure, 0, soft, world.QUESTIONS[1]),
    ]:
        expected = model.ask(scene, question)
        assert response["answer"][row].numpy().decode() == expected.text
        assert response["confidence"][row].numpy() == pytest.approx(expected.confidence, abs=1e-5)
        last = response["attention"][row, -1, : len(scene.objects)]
        np.testing.assert_allclose(last, expected.trace[-1].weights, atol=1e-5)
