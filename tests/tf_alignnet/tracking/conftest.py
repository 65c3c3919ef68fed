"""The trackers and the table that the tests share."""

import numpy as np
import pytest

from tests.tf_alignnet.tracking import scenes
from tf_alignnet import tracking


@pytest.fixture(scope="session")
def _trained():
    return tracking.Tracker().fit(scenes.table(scenes.walkers(250, 9)))


@pytest.fixture
def trained(_trained):
    """A tracker of points, trained on random walkers, with no limits set and no objects seen."""
    _trained.set_limits()
    return _trained


@pytest.fixture(scope="session")
def crowd():
    """Walkers so close and so often hidden that the ids depend on every detail."""
    visible = np.random.default_rng(0).random((110, 12)) > 0.2
    return scenes.table(scenes.walkers(110, 12, spacing=6, seed=7), visible)


@pytest.fixture(scope="session")
def untrained():
    """A tracker that only measures scales. Each test fits it anew."""
    return tracking.Tracker(steps=0)
