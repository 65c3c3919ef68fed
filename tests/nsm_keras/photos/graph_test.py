"""From scores to probabilities, by the shipped calibration, on scores written by hand."""

import numpy as np
import tensorflow as tf

from alignnet_vision.regions import LAYOUT, Scores
from alignnet_vision.towers.detr import CLASSES
from nsm_keras.photos import alphabet as alphabets
from nsm_keras.photos import colors, names, relations
from nsm_keras.photos.calibration import shipped


def named(*words):
    known = alphabets.built_in().names.words
    return tf.one_hot([known.index(word) for word in words], len(known))


def related(words, boxes):
    alphabet, presence = alphabets.built_in(), tf.ones(len(words))
    found = relations.probabilities(
        alphabet, named(*words), presence, tf.constant(boxes), shipped()
    )
    return dict(zip(alphabets.RELATIONS, np.moveaxis(found, 2, 0), strict=True))


def test_a_man_wears_the_hat_in_his_box_and_a_cup_is_on_the_table_under_it():
    man, hat, table, cup = range(4)
    boxes = [[0, 0.1, 0.3, 0.9], [0.1, 0.1, 0.2, 0.2], [0.5, 0.6, 1, 1], [0.7, 0.5, 0.8, 0.65]]
    found = related(["man", "hat", "table", "cup"], boxes)
    assert np.argwhere(found["wearing"] > 0.4).tolist() == [[man, hat]]
    assert found["on"][cup, table] > 0.5 > 0.1 > found["on"][table, cup]


def test_a_man_rides_the_horse_under_him_and_not_the_one_beside_him():
    horse = [0.3, 0.4, 0.8, 0.95]
    astride, beside = (
        related(["man", "horse"], [man, horse])["riding"][0, 1]
        for man in ([0.45, 0.15, 0.62, 0.7], [0.15, 0.4, 0.33, 0.97])
    )
    assert astride > 3 * beside


def probabilities(words, boxes, of_detr):
    """OWL-ViT gives each box's word the logit -1.5, and DETR's probability is that of a dog."""
    owl = named(*words) * 9.5 - 11
    classes = tf.one_hot(list(CLASSES).index("dog"), len(CLASSES)) * np.float32(of_detr)[:, None]
    regions = LAYOUT._replace(boxes=tf.constant(boxes), classes=classes)
    scores = Scores(owl, 8 * named(*words), 0 * owl[:1])
    found = names.of_objects(scores, regions, alphabets.built_in(), shipped())
    return tf.reduce_sum(found.probabilities * named(*words), axis=1).numpy()


def test_what_detr_knows_and_did_not_find_is_less_likely_and_other_names_do_without_it():
    boxes = [[i / 4, 0, (i + 1) / 4, 0.3] for i in range(3)]
    found, missed, beyond = probabilities(["dog", "dog", "lamp"], boxes, [0.99, 0, 0])
    assert found > 0.9 and beyond > 0.5 and beyond > missed + 0.1


def test_a_box_inside_a_surer_one_of_its_name_counts_less():
    boxes = [[0, 0, 0.5, 0.5], [0.1, 0.1, 0.3, 0.3], [0.7, 0.7, 0.9, 0.9]]
    _, inside, apart = probabilities(["dog"] * 3, boxes, [0.99, 0.7, 0.7])
    assert inside < 0.7 * apart


def color_logits(pixels, boxes, words):
    regions = LAYOUT._replace(pixels=tf.constant(pixels, tf.float32), boxes=tf.constant(boxes))
    return colors.color_logits(regions, tf.ones(len(boxes)), words, shipped()).numpy()


def test_each_box_gets_the_colour_of_its_pixels():
    pixels = np.tile(np.array([(150, 40, 40), (40, 50, 150), (0, 0, 0)])[:, None, None], [4, 4, 1])
    boxes = [[i / 3, 0, (i + 1) / 3, 1] for i in range(3)]
    logits = color_logits(pixels, boxes, ["red", "blue", "black", "white"])
    assert logits.argmax(axis=1).tolist() == [0, 1, 2]


def test_the_pixels_of_a_smaller_object_count_less_for_the_box_that_it_is_in():
    """A white thing lies in the middle of a red one. Its box is there, or else far away."""
    pixels = np.full([2, 10, 10, 3], 255)
    pixels[0] = 200, 20, 20
    pixels[0, 3:7, 3:7] = 255
    covered, bare = (
        color_logits(pixels, [[0, 0, 0.5, 0.5], box], ["red", "white"])[0] @ [1, -1]
        for box in ([0.15, 0.15, 0.35, 0.35], [0.7, 0.7, 0.9, 0.9])
    )
    assert covered > bare + 0.5
