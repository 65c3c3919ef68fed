import itertools

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from scipy.special import expit

from tf_alignnet.tracking.maths.matching import best_events, event_log_odds, link_log_odds


@given(st.integers(1, 6), st.integers(1, 6), st.integers(0, 2**32 - 1))
def test_links_are_chosen_as_by_the_hungarian_method(tails, heads, seed):
    gains = np.random.default_rng(seed).normal(size=(tails, heads))
    needs = np.array(list(itertools.product(range(tails), range(tails, tails + heads))))
    chosen = best_events(needs, gains.ravel())
    assert len(np.unique(needs[chosen])) == 2 * chosen.sum()
    best = gains.clip(0)[linear_sum_assignment(gains.clip(0), maximize=True)].sum()
    assert np.isclose(gains.ravel()[chosen].sum(), best)


def test_a_division_beats_one_move_but_not_two():
    needs = np.array([[0, 2, 3], [0, 2, -1], [1, 3, -1]])
    assert best_events(needs, np.array([5.0, 4.0, 0.5])).tolist() == [True, False, False]
    assert best_events(needs, np.array([5.0, 4.0, 2.0])).tolist() == [False, True, True]


def test_the_odds_are_exact_where_the_exclusions_form_no_loop():
    needs, weights = np.array([[0, 2, 4], [0, 3, 5], [1, 3, 6]]), np.array([2.0, 3.0, 5.0])
    # The possible sets are none, each event alone, and the first with the last.
    expected = np.array([2 + 10, 3, 5 + 10]) / (1 + 2 + 3 + 5 + 10)
    odds = event_log_odds(needs[:, 0], list(needs[:, 1:].T), np.log(weights), 7)
    np.testing.assert_allclose(expit(odds), expected, 1e-3)


@pytest.mark.parametrize("array", [np.asarray, tf.constant])
def test_the_odds_of_links_are_the_exact_marginals_on_a_chain(array):
    sources, targets, gains = [0, 1, 1, 2], [0, 0, 1, 1], np.float32([2, 1, -1, 3])
    matchings = np.array(
        [m for m in itertools.product([0, 1], repeat=4) if max(np.add(m[1:], m[:-1])) < 2]
    )
    weights = np.exp(matchings @ gains)
    odds = link_log_odds(*map(array, (sources, targets, gains)), 3)
    np.testing.assert_allclose(tf.sigmoid(odds), weights @ matchings / weights.sum(), atol=0.01)
