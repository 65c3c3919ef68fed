import io
import json
from unittest import mock

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

import nsm_keras as nsm
from nsm_keras.photos import serving
from tests import tiny_encoders


def saved(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


@pytest.fixture
def unoptimized():
    """Optimising the graph takes far longer than these few requests do."""
    tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})
    yield
    tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": False})


def test_the_saved_model_hands_the_machine_the_graph_that_python_does(
    weights, tmp_path, monkeypatch, unoptimized
):
    """The machine and the decoder are slow to export and tested apart, so simple ones stand in."""
    monkeypatch.setattr(serving, "decode_photo", lambda file: tf.io.decode_png(file, 3))
    model = mock.Mock(nsm.TreeStateMachine, tables=[], respond=lambda request: request)
    version = nsm.export_for_photos(model, tmp_path, weights=weights)
    serve = tf.saved_model.load(str(version)).signatures["serving_default"]
    photos = [tiny_encoders.photo(seed, size=(24, 24)) for seed in (0, 1, 0)]
    images = tf.constant([saved(photo) for photo in photos])
    response = serve(image=images, question=tf.constant(["Who?", "Where?", "What?"]))
    scenes = [nsm.detect(photo, weights=weights) for photo in photos]
    expected = nsm.make_request(scenes, ["Who?", "Where?", "What?"], boxes=True)
    objects = expected["boxes"].shape[1]
    assert response["question"].numpy().tolist() == expected["question"].tolist()
    assert response["names"][:, :objects].numpy().tolist() == expected["names"][..., 0].tolist()
    for name in ("boxes", "name_probabilities"):
        np.testing.assert_allclose(response[name][:, :objects], expected[name], atol=0.02)
    huge = saved(Image.new("1", (12_000, 12_000)))
    with pytest.raises(
        tf.errors.InvalidArgumentError, match="144000000, and the limit is 120,000,000"
    ):
        serve(image=tf.constant([saved(photos[0]), huge]), question=tf.constant(["Who?"] * 2))
    sample = json.loads((version / "assets.extra" / "sample_request.json").read_text())
    assert set(sample["instances"][0]["image"]) == {"b64"}
