import numpy as np
from scipy.special import logit

from tf_alignnet.tracking.maths import boxes, densities


def test_the_overlap_of_two_boxes_by_hand():
    square = boxes.sides(np.array([1.0, 1.0]), np.array([2.0, 2.0]))
    others = np.array([[1.0, 1, 3, 4], [5, 5, 6, 6], [0, 0, 2, 2]])
    np.testing.assert_allclose(boxes.overlap(square, others)[:, 0], [1 / 9, 0, 1])
    np.testing.assert_allclose(boxes.overlap(1e-6 * square, 1e-6 * others)[:, 0], [1 / 9, 0, 1])


def test_logistic_regression_finds_each_groups_odds_within_its_bounds():
    inputs, answers = np.eye(2).repeat(4, axis=0), np.array([1, 1, 1, 0, 1, 0, 0, 0])
    found = densities.logistic_regression(inputs, answers, 0.0, offset=1.0)
    np.testing.assert_allclose(found + 1, logit([0.75, 0.25]), atol=1e-3)
    bounded = densities.logistic_regression(inputs, answers, 0.0, least=0.0)
    np.testing.assert_allclose(bounded, [logit(0.75), 0], atol=1e-3)
