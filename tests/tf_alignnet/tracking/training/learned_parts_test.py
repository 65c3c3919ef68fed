"""Each test compares a trained tracker with itself, once one of its learned parts is taken out."""

import numpy as np
import pytest

from tests.tf_alignnet.tracking import scenes
from tf_alignnet import tracking
from tf_alignnet.tracking.training.rates import UNTRAINED_BIAS


def particles(seed):
    """They live for about ten frames, never come back, and hop any way by one length."""
    rng = np.random.default_rng(seed)
    angles = rng.uniform(0, 2 * np.pi, (100, 150))
    hops = np.stack([np.cos(angles), np.sin(angles)], axis=2)
    places = rng.uniform(0, 15, (150, 2)) + hops.cumsum(axis=0)
    ages = np.arange(100)[:, None] - rng.integers(-5, 95, 150)
    return scenes.table(places, (ages >= 0) & (ages < rng.integers(6, 14, 150)))


@pytest.fixture(scope="module")
def _fitted():
    return tracking.Tracker(steps=100).fit(particles(0))


@pytest.fixture
def tracker(_fitted):
    weights = _fitted.model.get_weights()
    yield _fitted
    _fitted.model.set_weights(weights)


def surprise(tracker):
    """The cross-entropy of the confidences on particles that it has not seen, in nats a row."""
    tracks = tracker.track(particles(1))
    previous = tracks.groupby("track_id")["true_id"].shift()
    right = np.where(
        previous.isna(), ~tracks["true_id"].duplicated(), previous == tracks["true_id"]
    )
    chances = tracks["track_confidence"].clip(1e-3, 1 - 1e-3)
    return -np.log(np.where(right, chances, 1 - chances)).mean()


def test_the_aligner_corrects_its_prior(tracker):
    learned, head = surprise(tracker), tracker.model.step.aligner.head.kernel
    head.assign(0 * head)
    assert learned < 0.9 * surprise(tracker)


def test_the_forecast_learns_that_a_hop_is_no_velocity(tracker):
    learned, forecast = surprise(tracker), tracker.model.step.forecast
    forecast.head.set_weights([0 * forecast.head.kernel, forecast.start()])
    assert learned < 0.9 * surprise(tracker)


def test_newcomers_inherit_no_id_where_nothing_ever_comes_back(tracker):
    def returns():
        return (tracker.track(particles(1)).groupby("track_id")["frame"].diff() > 1).sum()

    learned = returns()
    tracker.model.step.prior.set_bias(UNTRAINED_BIAS)
    assert learned < returns() / 3
