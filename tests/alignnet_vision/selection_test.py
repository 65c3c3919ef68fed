"""The names are a person and a coat, each of its own kind."""

import numpy as np
import tensorflow as tf

from alignnet_vision.selection import Search, select
from alignnet_vision.towers.detr import CLASSES, Predictions
from alignnet_vision.towers.owlvit import Proposals

BODY, TRUNK, CORNER = [0, 0, 0.5, 1], [0, 0.25, 0.5, 1], [0.75, 0.75, 1, 1]
COAT = [0, 0.125, 0.5, 0.875]
TWO = np.eye(2, dtype=np.float32)
SEARCH = Search(TWO, np.zeros(2, np.float32), TWO, TWO[[0] * len(CLASSES)])


def selected(of_detr, of_owl):
    """DETR's are a box, a class and its probability; and OWL-ViT's a box and two logits."""
    chances = np.full([len(of_detr), 92], 1e-9, np.float32)
    for row, (_, name, chance) in zip(chances, of_detr, strict=True):
        row[[CLASSES[name], -1]] = chance, 1 - chance
    predictions = Predictions(np.float32([box for box, *_ in of_detr]), np.log(chances))
    boxes, logits = (tf.constant(x, tf.float32) for x in zip(*of_owl, strict=True))
    return select(
        predictions, Proposals(boxes, logits, 0 * boxes[:, :1], 1 + 0 * boxes[:, :1]), SEARCH
    )


def test_detrs_box_takes_in_those_of_its_kind_and_leaves_the_coat():
    of_owl = [(TRUNK, [3, -9]), (COAT, [-9, 2]), (CORNER, [1, -9]), (CORNER, [0, -9])]
    boxes, classes, shown = selected([(BODY, "person", 0.9), (CORNER, "cup", 0.3)], of_owl)
    assert boxes.numpy().tolist() == [BODY, COAT, CORNER]
    np.testing.assert_allclose(classes[:, 0], [0.9, 0, 0], atol=1e-5)
    assert shown.embeddings.numpy().max(axis=2).tolist() == [[3] * 4, [2] * 4, [1, 0, 1, 1]]


def test_a_crowd_leaves_room_for_the_one_ball():
    crowd = [([i / 40, 0, (i + 1) / 40, 0.5], "person", 0.99 - i / 1000) for i in range(40)]
    boxes, _, _ = selected([*crowd, (CORNER, "sports ball", 0.7)], [(BODY, [0, 0])] * 4)
    assert CORNER in boxes.numpy().tolist()
