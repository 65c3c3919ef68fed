import dataclasses

import numpy as np
import pandas as pd

from alignnet_io.detections import Tracks, lineage_table, napari_graph
from tests.alignnet_io.detections.walkers import halfway, tracked, walkers


def test_a_table_of_tracks_gives_its_tracks_back_and_keeps_its_own_ids():
    tracks = tracked(walkers().assign(track_id=7, filled="yes"), [2, 0, 1, -1])
    assert list(tracks.table)[3:] == ["input_track_id", "filled", "track_id", "track_confidence"]
    again = Tracks.of(tracks.table)
    assert again.ids.tolist() == [2, 0, 1, -1] * 12 and again.filled is None
    np.testing.assert_array_equal(again.detections.values, tracks.detections.values)


def test_each_row_without_an_id_counts_under_its_first_reason():
    table = pd.DataFrame({"frame": range(5), "x": [np.nan, 1.5, 2, 3, 4], "y": 0.5})
    reasons = {"weak": np.array([1, 1, 0, 0, 1], bool), "short": np.array([0, 1, 1, 0, 0], bool)}
    tracks = dataclasses.replace(tracked(table, [-1, -1, -1, -1, 0]), reasons=reasons)
    counts = {"no position": 1, "weak": 1, "short": 1, "another reason": 1}
    assert tracks.unnamed() == Tracks.of(tracks.table).unnamed() == counts


def test_a_filled_row_has_a_place_and_a_class_and_every_column_keeps_its_type():
    table = pd.DataFrame({"frame": [1, 5], "x": [2, 6], "y": np.float32([1, 2]), "class": "fly"})
    table = table.assign(tag=2**60 + 1, ok=True, note="seen")
    whole = halfway(tracked(table, [4]), 0, 1)
    assert whole.table.iloc[2].dropna().tolist() == [3, 4, 1.5, "fly", 4, 0.25, True]
    assert [dtype.kind for dtype in whole.table.dtypes[:6]] == list("iifOib")
    assert (whole.table["tag"][0], whole.detections.frames.tolist()) == (2**60 + 1, [1, 5, 3])


def test_a_filled_row_takes_the_time_of_the_frame_that_it_falls_in():
    times = ["10:00:00.0", "10:00:00.9", "10:00:02.0"]
    tracks = tracked(pd.DataFrame({"time": times, "x": [0.5, 90, 2.5], "y": 1.5}), [0, 1, 0])
    assert halfway(tracks, 0, 2).table.iloc[3].tolist()[:3] == [times[1], 1.5, 1.5]


def test_after_a_gap_a_track_has_a_new_label_which_is_its_daughters_parent():
    table = pd.DataFrame({"frame": [0, 1, 4, 5, 6, 6], "x": np.arange(6) / 2, "y": 0.5})
    table = table.assign(track_id=[0, 0, 0, 0, 1, 2], parent_track_id=[-1, -1, -1, -1, 0, 0])
    lineage = [[1, 0, 1, 0], [2, 6, 6, 4], [3, 6, 6, 4], [4, 4, 5, 1]]
    assert lineage_table(table).to_numpy().tolist() == lineage
    assert napari_graph(table) == {1: [0], 2: [0]}
