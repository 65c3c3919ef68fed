import io
import json
from unittest import mock

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

import nsm_keras as nsm
from nsm_keras.data import limits
from nsm_keras.photos import alphabet, serving
from tests import tiny_encoders


def saved(image):
    file = io.BytesIO()
    image.save(file, "PNG")
    return file.getvalue()


def echo(request):
    """A machine that is sure of "yes", and returns its request too."""
    blank = tf.zeros_like(request["question"])
    sure = tf.ones(tf.shape(blank))
    return request | {"answer": blank + "yes", "confidence": sure, "unknown_words": blank}


def labels(questions):
    """A question here is a name, and then two attributes."""
    words = tf.strings.split(questions).to_tensor(shape=[None, 3])
    return words[:, :1], words[:, 1:]


def count_words(questions):
    return tf.strings.split(questions).row_lengths()


@pytest.fixture(scope="module")
def version(weights, tmp_path_factory):
    """The machine and the decoder are slow to export and tested apart, so simple ones stand in."""
    model = mock.Mock(nsm.TreeStateMachine, tables=[], respond=echo, labels=labels, limits=())
    model.request_inputs.return_value = limits.inputs({"question_words": count_words})
    with mock.patch.object(serving, "decode_photo", lambda file: tf.io.decode_png(file, 3)):
        return nsm.export_for_photos(model, tmp_path_factory.mktemp("served"), weights=weights)


@pytest.fixture(scope="module")
def serve(version):
    signature = tf.saved_model.load(str(version)).signatures["serving_default"]
    with tiny_encoders.unoptimized_graphs():
        yield lambda photos, questions: signature(
            image=tf.constant(list(map(saved, photos))), question=tf.constant(questions)
        )


def test_the_machine_gets_the_graph_that_it_gets_in_python(serve, scene):
    photos = [tiny_encoders.photo(seed) for seed in (0, 1, 0)]
    response = serve(photos, ["cat", "cat", "furniture red left"])
    expected = nsm.make_request([scene] * 2, ["", ""], boxes=True)
    objects = len(scene.objects)
    assert response["answer"].numpy().tolist() == [b"yes"] * 3
    assert response["names"][::2, :objects].numpy().tolist() == expected["names"][..., 0].tolist()
    for name in ("boxes", "name_probabilities"):
        np.testing.assert_allclose(response[name][::2, :objects], expected[name], atol=0.01)
    assert not np.allclose(response["boxes"][0], response["boxes"][1], atol=1e-3)


def test_a_spare_attribute_is_scored_once_as_in_python(serve, scene):
    word = alphabet.built_in().spare.words[0]
    response = serve([tiny_encoders.photo()], [f"cat {word} {word}"])
    served = response["attribute_probabilities"][response["attributes"] == word]
    expected = [item.attributes[word] for item in scene.with_labels([], [word]).objects[:-2]]
    np.testing.assert_allclose(served, expected, atol=2e-3)


def test_a_word_that_needs_a_text_tower_makes_the_answer_unknown(serve):
    response = serve([tiny_encoders.photo()] * 3, ["gizmo red", "cat red gnarled", "cat red"])
    assert response["answer"].numpy().tolist() == [b"unknown", b"unknown", b"yes"]
    assert response["confidence"].numpy().tolist() == [0, 0, 1]
    assert response["unknown_words"].numpy().tolist() == [b"gizmo", b"gnarled", b""]


def test_a_photo_of_144_megapixels_is_refused(serve):
    with pytest.raises(tf.errors.InvalidArgumentError, match="144000000, and the limit is 120,0"):
        serve([tiny_encoders.photo(), Image.new("1", (12_000, 12_000))], ["cat"] * 2)


def test_the_sample_request_has_the_photo_in_base64(version):
    sample = json.loads((version / "assets.extra" / "sample_request.json").read_text())
    assert set(sample["instances"][0]["image"]) == {"b64"}
