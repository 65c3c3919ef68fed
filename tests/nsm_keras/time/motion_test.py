import dataclasses

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nsm_keras as nsm
from alignnet_io.scenes.history import spans_of
from nsm_keras.time import motion
from tests.nsm_keras.time import yard

IN_VIEW = [[(0, 30), (60, 100)], [(0, 100)], [(20, 100)], [(0, 80)], [(40, 70)]]
MOVING = [[(0, 30), (60, 100)], [], [(20, 50)], [(50, 80)], [(40, 70)]]


def history_of(rows, **arguments):
    return nsm.scene_from_tracks(yard.tracked(rows, **arguments)).history


def assert_moves_as_in_the_yard(history):
    for found, true in zip(history.moving > 0.5, MOVING, strict=True):
        np.testing.assert_allclose(spans_of(found), true, atol=2)


@settings(max_examples=15)
@given(st.floats(1e-3, 1e3), st.floats(0, 1.5), st.integers(0, 99))
def test_the_unit_of_length_and_a_little_noise_change_nothing(unit, noise, seed):
    rows = yard.table(noise=noise, seed=seed)
    rows[list("xywh")] *= unit
    history = history_of(rows)
    assert list(map(spans_of, history.in_view)) == IN_VIEW
    assert_moves_as_in_the_yard(history)
    assert [(x.one, x.other, x.impact > 0.5) for x in history.meetings] == [(2, 3, True)]
    np.testing.assert_allclose(history.velocities[0, 15] / unit, (-50, 0), atol=12)


def test_a_detectors_misses_are_no_absences():
    rows = yard.table()
    rows = rows[np.random.default_rng(0).random(len(rows)) > 0.2]
    found = list(map(spans_of, history_of(rows, fps=None).in_view))
    assert list(map(len, found)) == list(map(len, IN_VIEW))
    assert found[1] == [(0, 100)]


def test_the_cameras_motion_is_taken_out():
    rows = yard.table()
    rows["x"] -= 3 * rows["frame"]
    tracks = yard.tracked(rows)
    assert (nsm.scene_from_tracks(tracks).history.moving[1] > 0.5).all()
    camera = np.tile(np.eye(2, 3), (len(rows), 1, 1))
    camera[:, 0, 2] = 3 * rows["frame"]
    steadied = dataclasses.replace(tracks.detections, camera=camera)
    assert_moves_as_in_the_yard(
        nsm.scene_from_tracks(dataclasses.replace(tracks, detections=steadied)).history
    )


def test_noise_alone_is_no_motion():
    resting = [("cat", "black", [[(0, 100 * i, 0), (200, 100 * i, 0)]]) for i in range(5)]
    assert history_of(yard.table(resting, noise=4)).moving.max() < 0.01


def test_two_that_pass_meet_without_a_collision_and_one_behind_does_not_meet():
    ways = [
        [(0, 0, 100), (60, 300, 100)],
        [(0, 300, 110), (60, 0, 110)],
        [(0, 150, 40), (60, 150, 40)],
    ]
    rows = yard.table([("person", "red", [way]) for way in ways]).assign(w=20.0, h=80.0)
    [meeting] = history_of(rows).meetings
    assert (meeting.one, meeting.other, (meeting.start + meeting.end) / 2) == (0, 1, 30)
    assert meeting.impact < 0.1


def test_one_that_is_behind_another_has_not_left_and_a_faint_glimpse_is_no_object():
    slow = [[(0, 100, 100), (20, 130, 100)], [(60, 170, 100), (80, 200, 100)]]
    others = [
        ("bus", "red", [[(0, 150, 100), (80, 150, 100)]]),
        ("cat", "red", [[(9, 0, 0), (10, 0, 0)]]),
    ]
    rows = yard.table([("dog", "brown", slow), *others])
    rows = rows.assign(
        w=np.where(rows["id"] == 1, 60, 30), score=np.where(rows["id"] == 2, 0.4, 0.9)
    )
    assert list(map(spans_of, history_of(rows).in_view)) == [[(0, 80)], [(0, 80)]]
    rows = rows.assign(y=np.where(rows["id"] == 1, 300, rows["y"]), score=0.9)
    assert list(map(spans_of, history_of(rows).in_view)) == [
        [(0, 20), (60, 80)],
        [(0, 80)],
        [(9, 10)],
    ]


def test_a_long_recording_has_fewer_moments_and_keeps_a_brief_object(monkeypatch):
    monkeypatch.setattr(motion, "MOST_CELLS", 60)
    history = history_of(yard.table([*yard.TRACKS, ("fly", "black", [[(3, 0, 0), (4, 1, 1)]])]))
    assert history.frames.tolist() == list(range(0, 101, 10))
    assert history.in_view.sum(axis=1).tolist() == [9, 11, 9, 9, 4, 1]
    monkeypatch.setattr(motion, "MOST_CELLS", 10)
    with pytest.raises(ValueError, match="keeps one frame in 50"):
        yard.scene()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"frames": [1, 0]}, "frames must rise"),
        ({"boxes": np.zeros([1, 3, 4])}, r"boxes must be \[1, 2, 4\]"),
        ({"moving": [[0, 2]]}, "must hold probabilities"),
        ({"meetings": [(0, 1, 0, 0)]}, "does not fit 1 objects"),
    ],
)
def test_a_bad_history_is_named(change, message):
    good = nsm.History([0, 1], np.zeros([1, 2, 4]), np.zeros([1, 2, 2]), [[0, 0]])
    with pytest.raises(ValueError, match=message):
        dataclasses.replace(good, **change)
