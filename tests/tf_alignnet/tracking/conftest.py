"""Tracing a tracker takes seconds, so the tests share a few."""

import pytest

from tests.tf_alignnet.tracking import scenes
from tf_alignnet import tracking


@pytest.fixture(scope="session")
def _trained():
    return tracking.Tracker(steps=80, jit_compile=False).fit(scenes.table(scenes.walkers(250, 9)))


@pytest.fixture
def trained(_trained):
    """A tracker of points, trained on random walkers, with no limits set and no objects seen."""
    _trained.set_limits()
    return _trained


@pytest.fixture(scope="session")
def untrained():
    """A tracker that only measures scales. Each test fits it anew."""
    return tracking.Tracker(steps=0, jit_compile=False)
