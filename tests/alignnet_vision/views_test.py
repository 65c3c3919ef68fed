from unittest import mock

import numpy as np
import pytest
import tensorflow as tf

from alignnet_vision import views
from alignnet_vision.towers.owlvit import Proposals


def blank(width, height):
    return np.zeros([height, width, 3], np.uint8)


@pytest.mark.parametrize(
    ("size", "tiles"),
    [
        ((199, 100), [[0, 0, 199, 100]]),
        ((400, 100), [[0, 0, 240, 100], [160, 0, 400, 100]]),
        ((100, 200), [[0, 0, 100, 120], [0, 80, 100, 200]]),
        ((2, 1), [[0, 0, 1, 1], [1, 0, 2, 1]]),
    ],
)
def test_a_wide_or_tall_photo_has_two_tiles(size, tiles):
    assert views.tiles(blank(*size)).numpy().tolist() == tiles


@pytest.mark.parametrize(
    ("size", "shown"),
    [
        ((640, 480), (693, 520)),
        ((2000, 1500), (970, 727)),
        ((4000, 1000), (1200, 300)),
        ((5000, 1), (2400, 32)),
    ],
)
def test_detr_sees_the_photos_shape_and_more_of_a_large_one(size, shown):
    detr = mock.Mock(predict=lambda pixels: pixels.shape[1::-1])
    assert tuple(views.predictions(detr, blank(*size), 768)) == shown


def test_a_box_that_both_tiles_see_is_kept_once_in_the_photos_fractions():
    """Each tile has one box of its own, and one from 0.42 to 0.48 of the photo."""
    boxes = tf.constant(
        [[[0, 0, 0.5, 1], [0.7, 0, 0.8, 1]], [[0.5, 0, 1, 1], [1 / 30, 0, 4 / 30, 1]]]
    )
    labels = tf.reshape(tf.range(4.0), [2, 2, 1])
    windows = tf.constant([[0, 0, 0.6, 1], [0.4, 0, 1, 1]])
    merged = views.merged(Proposals(boxes, labels, labels, labels), windows)
    np.testing.assert_allclose(merged.boxes[:, ::2], [[0, 0.3], [0.42, 0.48], [0.7, 1]], atol=1e-6)
    assert merged.embeddings.numpy().ravel().tolist() == [0, 1, 2]


def test_a_graph_finds_in_a_wide_photo_what_python_does(detector):
    pixels = np.random.default_rng(0).integers(256, size=[12, 40, 3], dtype=np.uint8)
    owl, spec = detector.image_towers[0], tf.TensorSpec([None, None, 3], tf.uint8)
    traced = tf.function(lambda x: views.proposals(owl, x), [spec], autograph=False)
    found = views.proposals(owl, pixels)
    assert len(found.boxes) > 3 * 3
    np.testing.assert_allclose(traced(pixels).boxes, found.boxes, atol=0.01)
