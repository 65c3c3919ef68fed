from unittest import mock

import numpy as np
import pandas as pd
import pytest

from alignnet_io.detections import Detections, streams
from alignnet_io.detections.columns import times
from tests.alignnet_io.detections.walkers import posed, tracked, walkers

TIMED = pd.DataFrame(
    {"well": list("bbbaa"), "time_ms": [140, 20, 60, 500, 540], "x": np.arange(5) / 2, "y": 1.5}
)


def test_times_are_counted_in_usual_steps_within_each_recording():
    found = Detections.find(TIMED, by="well")
    assert (found.interval, found.tick, found.in_frames("2s")) == (40, 40, 50)
    assert found.frame_numbers.tolist() == [3, 0, 1, 0, 1]
    assert [rows.tolist() for rows in found.by_recording()] == [[1, 2, 0], [3, 4]]
    np.testing.assert_allclose(found.take(np.array([4, 0])).seconds, [0.54, 0.14])


def test_times_are_parsed_once_however_often_the_detections_are_passed_on():
    with mock.patch.object(times, "read", wraps=times.read) as read:
        tracks = tracked(TIMED, [0], by="well")
        found = tracks.detections
        assert Detections.of(Detections.find(found, by=None, ignore=()), found.columns) is found
        assert len(tracks.with_filled(*map(np.array, ([2], [0], [0.5], [1.0]))).table) == 6
    assert read.call_count == 1


def test_the_centre_of_keypoints_is_the_mean_of_those_that_are_there():
    table = pd.DataFrame({"frame": 1, "ear_x": [2, 0, 0], "ear_y": [4, 0, 0]})
    found = Detections.find(table.assign(paw_x=[6, 6, None], paw_y=[8, 8, None]))
    np.testing.assert_array_equal(found.centres, [[4, 6], [6, 8], [np.nan, np.nan]])
    assert found.located.tolist() == [True, True, False]


def test_two_recordings_share_no_true_id():
    found = Detections.find(TIMED.assign(truth=["7", "-1", "7", "7", ""]), by="well")
    assert found.true_ids("truth").tolist() == [0, -1, 0, 1, -1]


def test_a_streams_frame_reads_as_it_does_in_the_whole_table():
    table = posed()
    table.loc[5, ["nose_x", "nose_y"]] = 0
    whole, rows = Detections.find(table), table[table["frame"] == 1]
    frame = streams.read(rows, whole.columns)
    assert frame.time == 1 and np.isnan(frame.values[1, :2]).all()
    np.testing.assert_array_equal(frame.values, whole.values[4:8])
    array = rows[whole.columns.inputs].to_numpy()
    np.testing.assert_array_equal(streams.read(array, whole.columns).values, frame.values)
    labelled = streams.labelled(array, whole.columns, [3, 2, 1, 0], np.ones(4))
    assert labelled.iloc[0].tolist() == [*array[0], 3, 1]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (walkers(), "holds 12 frames"),
        (np.ones((2, 3)), r"\[objects, 2\]"),
        ([[1, np.inf]], "infinite"),
    ],
)
def test_a_frame_that_is_none_is_refused(rows, message):
    with pytest.raises(ValueError, match=message):
        streams.read(rows, Detections.find(walkers()).columns)
