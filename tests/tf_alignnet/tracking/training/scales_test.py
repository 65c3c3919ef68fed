import numpy as np
import pytest

from tf_alignnet.tracking.features.layout import Layout
from tf_alignnet.tracking.training import scales


def test_certain_links_follow_a_drift_as_large_as_the_spacing():
    rng = np.random.default_rng(0)
    places = rng.uniform(0, 200, (40, 2)) + np.arange(6)[:, None, None] * [0, 25]
    raw = (places + rng.normal(0, 0.5, places.shape)).reshape(-1, 2)
    tracklets = scales.measure_scales(
        raw, np.repeat(np.arange(6), 40), Layout(2, 0, 0)
    ).tracklets.reshape(6, 40)
    assert (tracklets == tracklets[0]).mean() > 0.9


@pytest.mark.parametrize(("noise", "distinct"), [(0.1, True), (3.0, False)])
def test_appearance_is_distinct_if_it_changes_far_less_than_objects_differ(noise, distinct):
    ranks, objects = np.divmod(np.arange(60), 6)
    appearance = 3 * np.eye(6)[objects] + np.random.default_rng(0).normal(0, noise, (60, 6))
    assert scales.is_distinct(appearance, ranks, objects) == distinct
