import io
import json
from unittest import mock

import numpy as np
import pytest
import tensorflow as tf
from PIL import ExifTags, Image

import nsm_keras as nsm
from alignnet_io.media.photos import read_photo
from nsm_keras.photos import serving
from tests import tiny_encoders


def saved(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


@pytest.mark.parametrize("orientation", range(1, 9))
def test_the_server_turns_a_jpeg_as_python_does(orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation], exif.endian = orientation, "<>"[orientation % 2]
    file = saved(tiny_encoders.photo(), "JPEG", exif=exif)
    np.testing.assert_allclose(serving.decode(tf.constant(file)), read_photo(file), atol=3)


@pytest.mark.parametrize("kind", ["PNG", "WEBP"])
def test_the_server_puts_white_behind_transparency(kind):
    image = tiny_encoders.photo()
    image.putalpha(100)
    file = saved(image, kind, lossless=True)
    np.testing.assert_allclose(serving.decode(tf.constant(file)), read_photo(file), atol=1)


def test_the_saved_model_hands_the_machine_the_graph_that_python_does(weights, tmp_path):
    """The machine, whose export is slow and tested apart, is replaced by one that echoes."""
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
    sample = json.loads((version / "assets.extra" / "sample_request.json").read_text())
    assert set(sample["instances"][0]["image"]) == {"b64"}
