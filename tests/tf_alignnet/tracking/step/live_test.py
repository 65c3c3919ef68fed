"""A tracker that was never fitted."""

import numpy as np
import pandas as pd
import pytest

from tests.tf_alignnet.tracking import scenes
from tests.tf_alignnet.tracking.step.stream_test import Detections
from tf_alignnet import tracking
from tf_alignnet.tracking import live


def streamed(tracker, table):
    return pd.concat([tracker.update(rows) for _, rows in table.groupby("frame")])


@pytest.mark.parametrize("unit", [1e-3, 1e4])
def test_ids_come_from_the_first_frame_in_any_units_and_last_through_every_new_fit(unit):
    table = tracking.example_table(objects=5, frames=70)
    table[list("xywh")] *= unit
    tracker = tracking.Tracker()
    assert tracker.update(table[:0]).empty
    tracks = streamed(tracker, table)
    assert pd.factorize(table["true_id"])[0].tolist() == tracks["track_id"].tolist()
    assert "training     from" in tracker.describe()


def test_it_learns_from_its_stream_that_an_embedding_brings_an_object_back():
    places, visible = scenes.walkers(60, 4), np.ones((60, 4), bool)
    places[50:, 0], visible[45:50, 0] = places[50:, 0] + 5000, False
    table, rng = scenes.table(places, visible), np.random.default_rng(0)
    looks = rng.normal(size=(4, 32))[table["true_id"]] + rng.normal(0, 0.2, (len(table), 32))
    table = table.join(pd.DataFrame(looks).add_prefix("embedding_"))
    assert scenes.scores(streamed(tracking.Tracker(), table)).idf1 == 1


def test_its_past_is_bounded_and_an_object_absent_for_longer_keeps_its_id(monkeypatch):
    monkeypatch.setattr(live, "MOST_FRAMES", 80)
    visible = np.ones((130, 3), bool)
    visible[10:125, 0] = False
    tracker = tracking.Tracker(max_objects=3)
    assert scenes.scores(streamed(tracker, scenes.table(scenes.walkers(130, 3), visible))).idf1 == 1
    assert len(tracker._learner.arrays()["past_ids"]) < 150 < visible.sum()


def test_boxes_and_arrays_need_no_fit_and_a_saved_state_goes_on_in_a_new_tracker(tmp_path):
    corners = [np.hstack([places, places + 20]) for places in scenes.walkers(8, 3)]
    first, second = tracking.Tracker(), tracking.Tracker()
    assert not len(first.update(Detections(np.zeros((0, 4)))).tracker_id)
    for boxes in corners[:5]:
        assert first.update(Detections(boxes, np.ones(3), np.zeros(3))).tracker_id.tolist() == [
            0,
            1,
            2,
        ]
    first.save_state(tmp_path / "state.npz")
    second.load_state(tmp_path / "state.npz")
    for boxes in corners[5:]:
        assert second.update(Detections(boxes[::-1], np.ones(3))).tracker_id.tolist() == [2, 1, 0]
    points = tracking.Tracker(position=["x", "y"], min_length=2)
    assert [points.update_array(x[:, :2])[0].tolist() for x in corners[:2]] == [[-1] * 3, [0, 1, 2]]


def test_a_hidden_object_is_forecast_along_its_way():
    times = np.arange(60)[:, None, None]
    places = 200 * np.arange(3)[:, None] + times * np.array([[3, 1], [-2, 1], [0, -2]])
    visible = (times[..., 0] < 55) | (np.arange(3) > 0)
    noise = np.random.default_rng(0).normal(0, 0.05, places.shape)
    table = scenes.table(places + noise, visible).assign(w=20, h=40)
    tracks = streamed(tracker := tracking.Tracker(), table)
    [hidden] = tracker.hidden().to_dict("records")
    assert ([hidden["track_id"]], hidden["frames_absent"]) == (scenes.ids_of(tracks, 0), 5)
    np.testing.assert_allclose([hidden[name] for name in "xywh"], [177, 59, 20, 40], atol=2)
