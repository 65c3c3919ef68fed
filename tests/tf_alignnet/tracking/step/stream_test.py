import dataclasses

import numpy as np
import pytest

from tests.tf_alignnet.tracking import scenes
from tf_alignnet import tracking


@dataclasses.dataclass
class Detections:
    """The fields of `supervision.Detections`."""

    xyxy: np.ndarray
    confidence: np.ndarray | None = None
    class_id: np.ndarray | None = None
    tracker_id: np.ndarray | None = None
    data: dict = dataclasses.field(default_factory=dict)


def test_arrays_get_the_ids_of_the_table(trained, crowd):
    found = [trained.update_array(rows[["x", "y"]], t) for t, rows in crowd.groupby("frame")]
    ids, confidence = map(np.concatenate, zip(*found, strict=True))
    tracks = trained.track(crowd)
    np.testing.assert_array_equal(ids, tracks["track_id"])
    np.testing.assert_allclose(confidence, tracks["track_confidence"], atol=1e-4)
    for bad, message in (([[1, 2, 3]], r"\[objects, 2\] of the columns"), ([[np.inf, 0]], "'x'")):
        with pytest.raises(ValueError, match=message):
            trained.update_array(bad)


@pytest.mark.parametrize("form", ["detections", "centres", "corner"])
def test_detections_come_back_with_ids_whatever_form_the_fit_had(untrained, form):
    table = tracking.example_table(frames=20)
    centres, sizes = table[["x", "y"]].to_numpy(), table[["w", "h"]].to_numpy()
    corners = np.hstack([centres - sizes / 2, centres + sizes / 2])
    frames = [
        Detections(corners[rows.index], np.ones(len(rows)), rows["true_id"].to_numpy() % 2)
        for _, rows in table.groupby("frame")
    ]
    if form == "detections":
        table = tracking.boxes_table(frames)
    elif form == "corner":
        table = table.assign(left=corners[:, 0], top=corners[:, 1]).drop(columns=["x", "y"])
    expected = untrained.fit(table).track(table)
    tracked = [untrained.update(boxes) for boxes in [*frames, Detections(np.zeros((0, 4)))]]
    np.testing.assert_array_equal(np.hstack([b.tracker_id for b in tracked]), expected["track_id"])
    confidence = np.hstack([boxes.data["track_confidence"] for boxes in tracked])
    np.testing.assert_allclose(confidence, expected["track_confidence"], atol=1e-3)
    assert frames[0].tracker_id is None and not frames[0].data


@pytest.mark.parametrize("max_objects", [None, 4])
def test_no_link_is_longer_than_max_distance(trained, max_objects):
    places = scenes.walkers(6, 4)
    places[3:, 0] = places[2, 0] + [3, 4]
    table = scenes.table(places)
    for limit, kept in ((5.1, True), (4.9, False)):
        trained.set_limits(max_distance=limit, max_objects=max_objects)
        assert (len(scenes.ids_of(trained.track(table), 0)) == 1) == kept
    scenes.assert_served_alike(trained, table[table["frame"].between(2, 3)])
    with pytest.raises(ValueError, match="max_distance must be a finite number above 0"):
        trained.set_limits(max_distance=float("nan"))


def test_min_length_drops_short_tracks_and_makes_a_stream_wait(trained):
    visible = np.ones((5, 2), bool)
    visible[2:, 1] = False
    table = scenes.table(scenes.walkers(5, 2), visible)
    trained.set_limits(min_length=3)
    tracks = trained.track(table)
    assert ((tracks["track_id"] >= 0) == (table["true_id"] == 0)).all()
    assert "Rows with the id -1: 2 for a track under --min_length." in trained.summarise(tracks)
    shown = [trained.update(rows)["track_id"].max() >= 0 for _, rows in table.groupby("frame")]
    assert shown == [False, False, True, True, True]
    scenes.assert_served_alike(trained, table)
