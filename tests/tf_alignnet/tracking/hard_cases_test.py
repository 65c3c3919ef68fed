"""What users of other trackers report as going wrong."""

import numpy as np
import pandas as pd
import pytest

from tests.tf_alignnet.tracking import scenes
from tf_alignnet import tracking
from tf_alignnet.tracking.maths import neighbours
from tf_alignnet.tracking.step.memory import MOST_REMEMBERED


def test_an_object_with_distinct_looks_keeps_its_id_when_it_returns_far_away():
    places, visible = scenes.walkers(60, 7), np.ones((60, 7), bool)
    places[30:, 0] += [400, 300]
    visible[:30, 6] = False
    looks = np.random.default_rng(1).random((7, 4))
    table = scenes.table(places, visible, looks=looks)
    tracker = tracking.Tracker(steps=60)
    tracker.fit(table.assign(frame=table["frame"] + 100 * (table["frame"] >= 30)))
    assert "no limit" in tracker.describe()
    for absence in (100, 10_000):
        later = table.assign(frame=table["frame"] + absence * (table["frame"] >= 30))
        # The others are still seen now and then, and one that looks like none of them is new.
        between = table[(table["frame"] == 29) & (table["true_id"] > 0)].assign(frame=absence)
        assert scenes.scores(tracker.track(pd.concat([later, between]))).idf1 == 1


def test_an_object_seen_every_third_frame_and_one_seen_twice_each_get_one_id(trained):
    visible = np.ones((40, 6), bool)
    visible[:, 0] = np.arange(40) % 3 == 0
    visible[:, 1] = np.isin(np.arange(40), [20, 21])
    tracks = trained.track(scenes.table(scenes.walkers(40, 6, seed=1), visible))
    assert scenes.scores(tracks).idf1 == 1
    assert tracks["track_id"].min() == 0


@pytest.mark.parametrize(("absence", "ids"), [(9, 1), (10, 1), (11, 2)])
def test_max_age_is_the_longest_absence_that_keeps_an_id(trained, absence, ids):
    visible = np.ones((60, 4), bool)
    visible[10 : 10 + absence, 0] = False
    trained.set_limits(max_age=10)
    tracks = trained.track(scenes.table(scenes.walkers(60, 4, seed=2), visible))
    assert len(scenes.ids_of(tracks, 0)) == ids
    # It then stays for three times max_age, and is not purged while it is visible.
    assert len(scenes.ids_of(tracks[tracks["frame"] >= 10], 0)) == 1


@pytest.mark.parametrize("max_age", [None, 3])
def test_22_players_never_get_a_23rd_id(trained, max_age):
    rng = np.random.default_rng(3)
    places = scenes.walkers(60, 22, seed=3)
    places[30:, :3] += rng.uniform(1000, 3000, (3, 2))
    table = scenes.table(places, np.repeat(rng.random((12, 22)) > 0.2, 5, axis=0))
    assert trained.track(table)["track_id"].max() > 21
    trained.set_limits(max_objects=22, max_age=max_age)
    tracks = trained.track(table)
    assert set(tracks["track_id"]) == set(range(22))
    assert not tracks.duplicated(["frame", "track_id"]).any()


@pytest.mark.parametrize("frames", [2, 5, 40])
def test_a_lone_object_that_moves_more_than_its_width_has_one_id(untrained, frames):
    time = np.arange(frames)
    table = pd.DataFrame({"frame": time, "x": 50.0 * time, "y": 7.0, "w": 10, "h": 10})
    assert set(untrained.fit(table).track(table)["track_id"]) == {0}


def test_the_search_widens_with_the_absence(trained):
    absences = [1, 2, 5, 10, 20, 50, 100, 150, 200]
    visible = ~(np.arange(230)[:, None] - 20 < absences) | (np.arange(230)[:, None] < 20)
    places = scenes.walkers(230, 9, seed=4)
    assert scenes.scores(trained.track(scenes.table(places, visible))).idf1 > 0.99

    trained.reset()
    trained.update_array(places[0]), trained.update_array(places[1])
    widths = []
    for frame in (2, 20, 200):
        trained.update_array([], frame)
        widths.append(trained.hidden()["uncertainty"].mean())
    assert 3 * widths[0] < 1.5 * widths[1] < widths[2]


def test_10_000_points_a_frame_take_memory_linear_in_the_points(trained):
    table = scenes.table(scenes.walkers(3, 10_000, seed=5))
    tracks = pd.concat([trained.update(rows) for _, rows in table.groupby("frame")])
    assert scenes.scores(tracks).idf1 == 1
    assert trained.state.objects.shape[1] <= 20_000
    points = np.float32(scenes.walkers(1, 10_000)[0])
    assert neighbours.nearby(points, points).shape == (10_000, 36)


def test_a_scaled_a_constant_or_a_noise_column_changes_no_id(untrained):
    table = tracking.example_table(frames=80).drop(columns=["w", "h"])
    expected = untrained.fit(table).track(table)["track_id"]
    noise = np.random.default_rng(0).normal(size=len(table))
    for changed in (table.assign(x=table["x"] * 1000), table.assign(a=3.5), table.assign(a=noise)):
        assert untrained.fit(changed).track(changed)["track_id"].equals(expected)
        assert ("'a': tells no objects apart" in untrained.describe()) == ("a" in changed)


def test_frames_may_start_anywhere_have_holes_and_be_unsorted(trained):
    table = scenes.table(scenes.walkers(50, 5, seed=6))
    table = table[~table["frame"].isin([7, 8, 9, 30])]
    expected = trained.track(table)
    assert scenes.scores(expected).idf1 == 1
    later = trained.track(table.assign(frame=table["frame"] + 372))
    assert later["track_id"].equals(expected["track_id"])
    shuffled = trained.track(table.sample(frac=1, random_state=0))
    assert scenes.scores(shuffled).idf1 == 1
    # The three missing frames are an absence, and the single one is within max_age.
    trained.set_limits(max_age=2)
    assert trained.track(table)["track_id"].nunique() == 10


def test_turnover_leaves_the_memory_flat(trained):
    """A step's work depends only on the sizes of the state and of the frame, so it is flat too."""
    trained.set_limits(max_age=8)
    ids = [trained.update_array([[1e4 * (frame // 4 % 7), 0]])[0][0] for frame in range(200)]
    assert ids == [frame // 4 for frame in range(200)]
    assert trained.state.objects.shape[1] <= 4


def test_with_no_max_age_the_longest_absent_make_room(trained):
    trained.set_limits(max_age=10**9)
    for frame in range(30):
        places = np.random.default_rng(frame).uniform(0, 1e5, (50, 2))
        ids = trained.update(places)["track_id"]
    assert trained.state.objects.shape[1] <= MOST_REMEMBERED + 50
    remembered = np.asarray(trained.state.slot_ids)[trained.state.occupied]
    assert sorted(remembered) == list(range(450, ids.max() + 1))


def test_two_streams_and_a_reset_have_independent_ids(trained, untrained):
    points = scenes.walkers(5, 3)
    untrained.fit(scenes.table(points))
    for frame in points:
        assert list(trained.update(frame)["track_id"]) == [0, 1, 2]
        assert list(untrained.update(frame[::-1])["track_id"]) == [0, 1, 2]
    assert list(trained.update(points[-1, ::-1])["track_id"]) == [2, 1, 0]
    trained.reset()
    assert list(trained.update(points[-1, ::-1])["track_id"]) == [0, 1, 2]
