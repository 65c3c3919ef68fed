"""Each part of the recipe learns what a few examples show."""

import gzip
import json

import numpy as np
import pytest
import tensorflow as tf

import nsm_keras as nsm
from alignnet_io.keras.coefficients import Coefficients
from alignnet_io.scenes import Question
from nsm_keras.photos.alphabet import RELATIONS, built_in
from nsm_keras.photos.calibration import Calibration, shipped
from nsm_keras.photos.learning import everyday, recipe, vrd
from nsm_keras.photos.learning.batches import PhotoBatches, unpacked
from nsm_keras.photos.learning.learner import Learner, averaged
from nsm_keras.photos.learning.lessons import Photo, Tutor
from nsm_keras.photos.learning.usage import Usage, with_usual_embeddings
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


def test_training_makes_the_answer_likelier_and_each_run_starts_afresh(model, scene, eagerly):
    asked = [Question("", "", "Is there any sand?", "yes")]
    tutor, start = Tutor(model, [Photo(scene.regions, asked, 50.0)]), (shipped(), Leniency())
    learner = Learner(tutor, Usage([asked]))
    first, second = (learner.train(start, [0], epochs=2) for _ in range(2))
    assert first[1].yes[1] > Leniency().yes[1] + 0.01
    tf.nest.map_structure(np.testing.assert_array_equal, first, second)
    assert averaged([first, start])[1].yes[1] == pytest.approx((first[1].yes[1] + 0.6) / 2)


def test_words_are_counted_once_a_photo_and_the_photo_that_is_learned_from_is_left_out():
    texts = ["Are the trees tall?"] * 3 + ["Is the cup red?"] * 2
    usage = Usage([[Question("", "", text, "no")] * 2 for text in texts])
    for without, photos in ((None, [3, 2, 0]), (4, [3, 1, 0])):
        c = Calibration(mentions=usage.tables(without)[0])
        np.testing.assert_allclose(c.mentions_of(["tree", "cup", "dog"]), np.log1p(photos), 1e-6)
    trees, cups = usage.tables()[1][table_places("", keys(["tree", "cup"]))]
    assert trees > 1 > -2 > cups


def test_a_labels_usual_score_is_its_mean_in_the_training_photos(scene):
    labels = built_in().names.select(["cat", "dog"])
    usual = with_usual_embeddings(Calibration(), [scene.regions]).usual(labels)
    scores = scene.regions.score(labels)
    np.testing.assert_allclose(usual.region[0], np.mean(scores.region, axis=0), atol=1e-4)
    np.testing.assert_allclose(usual.image, scores.image, atol=1e-4)


def test_a_photo_gets_the_everyday_questions_about_it_at_full_weight(scene):
    known = everyday.read()[0]
    photo = everyday.added_to(Photo(scene.regions, [Question("", known.scene_id, "Who?")], 0.5))
    assert photo.questions[1] == known
    assert {question.scene_id for question in photo.questions} == {known.scene_id}
    assert photo.weights.tolist() == [0.5] + [1] * (len(photo.questions) - 1)


def test_an_everyday_question_may_have_several_right_answers(tmp_path):
    (file := tmp_path / "asked.csv").write_text(
        "image,question,answer,accepted\na,What?,cup,mug|jug\n"
    )
    [question] = everyday.read(file)
    assert (question.answer, question.answers) == ("cup", ("cup", "mug", "jug"))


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
