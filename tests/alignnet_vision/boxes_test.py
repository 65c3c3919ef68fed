import numpy as np
import tensorflow as tf

from alignnet_vision import boxes

LEFT_HALF, MIDDLE, CORNER = [0, 0, 0.5, 1], [0.25, 0.25, 0.75, 0.75], [0.9, 0.9, 1, 1]


def test_overlaps_by_hand():
    first, others = tf.constant([MIDDLE]), tf.constant([LEFT_HALF, MIDDLE, CORNER])
    np.testing.assert_allclose(boxes.iou(first, others), [[0.125 / 0.625, 1, 0]])
    np.testing.assert_allclose(boxes.ioa(first, others), [[0.5, 1, 0]])
    np.testing.assert_allclose(boxes.overlaps(first, others)[0, 2], [-0.15, -0.15], rtol=1e-5)


def test_a_boxs_weight_is_in_its_own_cells():
    top_right = tf.constant([[0.5, 0, 1, 0.5]])
    np.testing.assert_allclose(boxes.cell_weights(top_right, 2), [[0, 1, 0, 0]], atol=0.05)
