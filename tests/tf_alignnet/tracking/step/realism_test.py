import numpy as np
import pandas as pd
import pytest

from alignnet_io.detections import Detections
from tf_alignnet.tracking.cues import lifetimes
from tf_alignnet.tracking.features.labels import Labels
from tf_alignnet.tracking.features.layout import Layout
from tf_alignnet.tracking.step import encoder
from tf_alignnet.tracking.step.form import Form
from tf_alignnet.tracking.step.network import Graph
from tf_alignnet.tracking.step.realism import Realism

POINTS = Detections.find(pd.DataFrame({"frame": [0, 1], "x": [0.5, 1.5]})).columns


def realism(facts, sizes=0, *, cluttered=False):
    return Realism(facts, Form(columns=POINTS, layout=Layout(1, sizes, 0)), cluttered=cluttered)


def facts_of(ids):
    """Of one row in each frame."""
    times = np.arange(len(ids), dtype=float)
    blank = lifetimes.census(times)["facts"]
    return lifetimes.with_tracks(blank, times, Labels(ids, np.ones(len(ids))), 300)


def gains_by_age(facts):
    """What a link from a slot of the age 1, and one of the age 20, gain."""
    before, after, edges = (np.zeros((2, width), np.float32) for width in encoder.WIDTHS)
    before[:, 2] = np.arcsinh(np.log([1, 20]))
    graph = Graph(before, after, edges, np.zeros(2, np.float32), np.arange(2), np.arange(2))
    return realism(facts).adjusted(graph.prior, graph, None)


def test_the_counts_come_back_from_the_facts():
    ids = np.repeat([0, 1, 0, 2, 1, 3], 10)
    assert np.concatenate(lifetimes.counted(facts_of(ids))) - 1 == pytest.approx([60, 3, 2], 1e-4)


def test_a_return_gains_where_births_are_rare_and_loses_where_they_are_common():
    unknown = gains_by_age(lifetimes.census(np.zeros(1))["facts"])
    rare, common = (gains_by_age(facts_of(np.arange(2000) // life)) for life in (2000, 5))
    assert rare - unknown == pytest.approx([0, np.log(2001 / np.exp(5) + 1)], abs=0.02)
    assert common - unknown == pytest.approx([0, np.log((2001 / np.exp(5) + 1) / 400)], abs=0.02)


@pytest.mark.parametrize("refined", [False, True])
@pytest.mark.parametrize(("sizes", "cluttered"), [(0, False), (1, False), (1, True)])
def test_calibration_keeps_the_order_and_the_certainties(sizes, cluttered, refined):
    own, table = np.linspace(0, 1, 11), realism(facts_of(np.arange(5)), sizes, cluttered=cluttered)
    links, births = (
        table.calibrated(own, np.full(11, is_new), refined=refined) for is_new in (False, True)
    )
    for told in (links, births):
        assert (np.diff(told) > 0).all() and told[[0, -1]].tolist() == [0, 1]
    assert births[9] < links[9]
