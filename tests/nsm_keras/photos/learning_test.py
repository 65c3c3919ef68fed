"""Each part of the recipe learns what a few examples show."""

import gzip
import json

import numpy as np
import pytest
import tensorflow as tf

import nsm_keras as nsm
from alignnet_io.keras.coefficients import Coefficients
from alignnet_io.scenes import Question
from nsm_keras.photos.alphabet import RELATIONS
from nsm_keras.photos.calibration import Calibration, shipped
from nsm_keras.photos.learning import recipe, vrd
from nsm_keras.photos.learning.batches import PhotoBatches, unpacked
from nsm_keras.photos.learning.lessons import Photo, Tutor
from nsm_keras.tree.machine.leniency import Leniency, keys, table_places


@pytest.fixture
def eagerly():
    """Tracing takes longer than these few steps do."""
    tf.config.run_functions_eagerly(True)
    yield
    tf.config.run_functions_eagerly(False)


def test_the_network_learns_the_relation_that_graphs_without_sizes_state(tmp_path):
    def thing(name, y, *relations):
        return {"name": name, "x": 0, "y": y, "w": 50, "h": 50, "relations": relations}

    rider = thing("person", 0, {"name": "ride", "object": "1"})
    graphs = {"a": {"objects": {"0": rider, "1": thing("horse", 30), "2": thing("gizmo", 9)}}}
    (file := tmp_path / "graphs.json.gz").write_bytes(gzip.compress(json.dumps(graphs).encode()))
    pairs = vrd.Pairs.of(vrd.read(file))
    logits = vrd.logits(vrd.train(Calibration(), pairs, steps=30), pairs)
    assert logits.numpy().argmax(axis=1).tolist() == [RELATIONS.index("riding"), len(RELATIONS)]


def test_an_answers_gradient_passes_through_the_machine_into_the_calibration(model, scene, eagerly):
    asked = [Question("", "", "Is there any sand?", answer) for answer in ("yes", "no")]
    tutor = Tutor(model, [Photo(scene.regions, [question]) for question in asked])
    seeing, slopes = Coefficients(start=shipped()), []
    for lesson in tutor.lessons:
        with tf.GradientTape() as tape:
            loss = tutor.loss(lesson, seeing.values(), Leniency())
        slopes.append(tape.gradient(loss, seeing.named()[f"{seeing.name}.presence_bias"]))
    assert slopes[0] < slopes[1] - 0.01


def test_words_are_counted_once_a_photo_and_plurals_apart():
    texts = ["Are the trees tall?"] * 3 + ["Is the cup red?"] * 3
    asked = [Question("", str(i), text, "no") for i, text in enumerate(texts)]
    c, leniency = recipe.counted(Calibration(), asked * 2)
    np.testing.assert_allclose(c.mentions_of(["tree", "cup", "dog"]), np.log([3, 3, 1]), rtol=1e-6)
    trees, cups = leniency.plural_use[table_places("", keys(["tree", "cup"]))]
    assert trees > 0 > -3 > cups


def test_the_confidence_becomes_the_share_that_is_right():
    evidence = np.zeros([2000, len(Leniency().confidence)], np.float32)
    evidence[:, 1], evidence[:1000, 0] = 1, 2
    by = recipe.with_confidence(
        Leniency(), evidence, np.arange(2000) % 10 < np.repeat([9, 4], 1000)
    )
    logits = evidence[[0, -1]] @ by.confidence
    np.testing.assert_allclose(tf.sigmoid(logits), [0.9, 0.4], atol=0.02)


def test_batches_give_each_question_once_an_epoch_with_its_photo_and_can_be_resumed(scene):
    fewer = scene.regions._make(tf.nest.map_structure(lambda x: x[:2], scene.regions))
    scenes = [scene, scene.detector.scene(fewer)]
    batches = PhotoBatches([nsm.Example(scenes[i % 2], str(i), "no") for i in range(12)])
    first = [inputs for inputs, _ in batches.shuffled(4).take(4)]
    assert sorted(int(x) for inputs in first[:3] for x in inputs["question"].numpy()) == [
        *range(12)
    ]
    for row, question in enumerate(first[0]["question"].numpy()):
        expected = scenes[int(question) % 2].regions
        tf.nest.map_structure(np.testing.assert_array_equal, unpacked(first[0], row), expected)
    [(resumed, _)] = batches.shuffled(4, start=3).take(1)
    assert resumed["question"].numpy().tolist() == first[3]["question"].numpy().tolist()
