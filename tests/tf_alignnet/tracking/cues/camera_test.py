import dataclasses

import numpy as np
import pytest
import tensorflow as tf

from alignnet_io.detections import Detections
from tests.tf_alignnet.tracking import scenes
from tf_alignnet import tracking
from tf_alignnet.tracking.cues import camera


@pytest.mark.parametrize(("objects", "expected"), [(8, [25, -10]), (1, [0, 0])])
def test_a_shift_of_many_objects_is_found_and_that_of_one_is_not(objects, expected):
    before = np.random.default_rng(0).uniform(0, 200, (1, objects, 2)).astype(np.float32)
    after, everyone = before[:, ::-1] + np.float32([25, -10]), np.ones((1, objects), np.float32)
    shift = camera.common_shift(tf.constant(before), everyone, after, everyone > 0, 2)
    np.testing.assert_allclose(shift[0, 0], expected, atol=0.5)


def test_median_steps_with_and_without_each_by_hand():
    frames, steps = np.array([0, 0, 5, 0]), np.array([[1.0], [9], [4], [2]])
    with_it, without = camera.median_steps(frames, steps)
    assert (with_it.ravel().tolist(), without.ravel().tolist()) == ([2, 2, 4, 2], [5.5, 1.5, 0, 5])


def test_a_shaking_camera_is_noticed_and_followed_and_a_still_one_is_left_alone():
    places = scenes.walkers(60, 9, spacing=0) + np.random.default_rng(1).uniform(0, 150, (9, 2))
    shaken = scenes.table(places + np.random.default_rng(0).normal(0, 12, (60, 1, 2)))
    tracker = tracking.Tracker().fit(shaken)
    assert tracker._step.form.shaky and scenes.scores(tracker.track(shaken)).idf1 > 0.95
    assert not tracker.fit(scenes.table(places))._step.form.shaky


def test_a_given_pan_and_zoom_is_taken_out_and_the_rows_keep_their_own_coordinates(untrained):
    table, rng = scenes.table(scenes.walkers(20, 9, spacing=30)), np.random.default_rng(0)
    zoom, pan = (
        rng.uniform(0.5, 2, (20, 1))[table["frame"]],
        rng.normal(0, 200, (20, 2))[table["frame"]],
    )
    corners = np.hstack([(table[["x", "y"]] + side - pan) / zoom for side in (0, 10)])
    table[["x1", "y1", "x2", "y2"]] = corners
    seen = Detections.find(table.drop(columns=["x", "y"]))
    given = dataclasses.replace(seen, camera=np.dstack([zoom[..., None] * np.eye(2), pan]))
    np.testing.assert_allclose(camera.stabilised(given).centres, table[["x", "y"]] + 5)
    tracks = untrained.fit(given).track(given)
    assert (
        scenes.scores(tracks.table).idf1
        == 1
        > scenes.scores(untrained.fit(seen).track(seen).table).idf1
    )
    np.testing.assert_array_equal(tracks.detections.values, corners)
