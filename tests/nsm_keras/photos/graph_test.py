"""From scores to probabilities, on scores and boxes that are written by hand."""

import numpy as np
import tensorflow as tf

from alignnet_vision.regions import Scores
from nsm_keras.photos import alphabet as alphabets
from nsm_keras.photos import colors, names, relations
from nsm_keras.photos.calibration import Calibration


def named(*words):
    known = alphabets.built_in().names.words
    return tf.one_hot([known.index(word) for word in words], len(known))


def test_a_man_wears_the_hat_in_his_box_and_a_cup_is_on_the_table_under_it():
    man, hat, table, cup = range(4)
    boxes = [[0, 0.1, 0.3, 0.9], [0.1, 0.1, 0.2, 0.2], [0.5, 0.6, 1, 1], [0.7, 0.5, 0.8, 0.65]]
    kinds = named("man", "hat", "table", "cup")
    found = relations.probabilities(alphabets.built_in(), kinds, tf.constant(boxes), Calibration())
    words = [row.word for row in alphabets.relation_rows()]
    for word, pairs in {"wearing": [[man, hat]], "on": [[cup, table]], "riding": []}.items():
        assert np.argwhere(found[:, :, words.index(word)] > 0.5).tolist() == pairs


def test_a_box_inside_a_surer_one_counts_less_only_if_it_has_the_same_name():
    boxes = tf.constant([[0, 0, 0.5, 0.5], *[[0.1, 0.1, 0.2, 0.2]] * 2, [0.8, 0.8, 0.9, 0.9]])
    detected = named("dog", "dog", "cat", "dog") * [[20.0], [18], [18], [18]] - 20
    scores = Scores(detected, 0 * detected, 0 * detected[:1])
    logits = [
        names.logits(scores, boxes, alphabets.built_in(), Calibration(fragment=fragment))
        for fragment in (0.0, -1.0)
    ]
    np.testing.assert_allclose((logits[1] - logits[0])[:, 0], [0, -1, 0, 0], atol=1e-3)


def test_each_box_gets_the_colour_of_its_pixels():
    pixels = np.zeros([8, 8, 3], np.uint8)
    pixels[:, :4], pixels[:4, 4:] = (150, 40, 40), (40, 50, 150)
    boxes = tf.constant([[0, 0, 0.5, 1], [0.5, 0, 1, 0.5], [0.5, 0.5, 1, 1]])
    logits = colors.color_logits(pixels, boxes, ["red", "blue", "black", "white"], Calibration())
    assert logits.numpy().argmax(axis=1).tolist() == [0, 1, 2]
