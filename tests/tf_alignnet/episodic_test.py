import itertools

import numpy as np
import pytest
import tensorflow as tf

import tf_alignnet as an
from tf_alignnet.keras2 import keras

SIZES = {"features": 4, "question_width": 3, "answers": 5}


def network(**options):
    keras.utils.set_random_seed(0)
    return an.RelationNetwork(**SIZES, pair_sizes=(8, 6), answer_sizes=(7,), **options)


@pytest.mark.parametrize(("pooling", "differences"), [("sum", False), ("max", True)])
def test_the_network_is_the_equation_pair_by_pair_and_ignores_empty_slots(pooling, differences):
    model, rng = network(pooling=pooling, differences=differences), np.random.default_rng(0)
    objects, question = rng.random((4, 4), "f"), rng.random((1, 3), "f")
    objects[2] = np.nan

    def g(one, other):
        total = model.of_first(one) + model.of_second(other) + model.of_question(question)
        if differences:
            total += model.of_differences((one - other) ** 2 / 2)
        return model.pair_model(np.maximum(total, 0))

    relations = [g(*pair) for pair in itertools.product(objects[[0, 1, 3], None], repeat=2)]
    expected = model.answer_model(getattr(np, pooling)(relations, axis=0))
    inputs = {"objects": objects[None], "mask": np.array([[1, 1, 0, 1]]), "question": question}
    np.testing.assert_allclose(model(inputs), expected, atol=1e-5)
    assert np.isfinite(model({"objects": np.zeros((1, 0, 4)), "question": question})).all()


def test_the_paper_preset_has_the_published_sizes_and_takes_a_step():
    model = an.RelationNetwork.from_preset("paper", **SIZES)
    g, f = (11 + 1) * 256 + 3 * 257 * 256, 2 * 257 * 256 + 257 * 5
    assert sum(np.size(weight) for weight in model.trainable_weights) == g + f
    batch = {"objects": np.ones((8, 2, 4), "f"), "question": np.ones((8, 3), "f")}, np.zeros(8)
    assert model.train_on_batch(*batch)[0] > model.test_on_batch(*batch)[0]
    assert float(model.optimizer.learning_rate) == pytest.approx(1e-4)


def test_a_wrong_width_is_named(trained):
    with pytest.raises(ValueError, match="question has size 2, but the model was built for 3"):
        network()({"objects": np.zeros((1, 2, 4)), "question": np.zeros((1, 2))})
    with pytest.raises(ValueError, match="aligner takes 4 features and the network 5"):
        an.AlignNetRN(
            aligner=trained, network=an.RelationNetwork(**SIZES | {"features": 5}), capacity=2
        )


@pytest.mark.parametrize(("average", "expected"), [(True, [3, 2, 0]), (False, [5, 2, 0])])
def test_sightings_are_pooled_by_id(average, expected):
    sightings = tf.constant([[1, 2], [np.nan, 5], [9, 9]])[None, ..., None]
    ids = tf.constant([[[0, 1], [-1, 0], [-1, -1]]])
    state = an.pool_sightings(sightings, ids, 3, average=average)
    assert state.objects.numpy().ravel().tolist() == expected
    assert state.occupied.numpy().tolist() == [[True, True, False]]


def test_an_episode_is_answered_as_its_distinct_objects_are(trained, sets, tmp_path):
    an.save(trained, tmp_path / "aligner")
    model = an.AlignNetRN(aligner=an.load(tmp_path / "aligner"), network=network(), capacity=4)
    model.network.adapt(sets, np.eye(3))
    objects, question = sets[0].astype("f"), np.eye(3, dtype="f")[:1]
    glimpses = np.array([[[2, 0], [0, 1], [1, 2], [3, 4]]])

    served = model.serve(objects[glimpses], np.ones((1, 4, 2), bool), question)
    assert served["ids"].numpy().tolist() == [[[0, 1], [1, 2], [2, 0], [3, -1]]]
    assert served["overflow"].numpy().tolist() == [1]
    logits = model.network({"objects": objects[None, :4], "question": question})
    np.testing.assert_allclose(served["probabilities"], tf.nn.softmax(logits), atol=1e-3)
    assert len(model.trainable_weights) == len(model.network.trainable_weights)
