import numpy as np
import pandas as pd
import pytest

from alignnet_io import tables
from tests.tf_alignnet.tracking import scenes
from tf_alignnet.tracking.training.sample import excerpt

pytestmark = pytest.mark.filterwarnings("error::alignnet_io.tables.DoubtfulTracksWarning")


def plate(wells, frames=20):
    """In every well the objects start from the same places."""
    parts = [scenes.table(scenes.walkers(frames, 4, seed=i)).assign(well=i) for i in range(wells)]
    return pd.concat(parts, ignore_index=True).sample(frac=1, random_state=0)


def test_each_well_is_tracked_as_if_alone_and_shares_no_id(trained):
    table = plate(3)
    tracks = trained.track(table, by="Well")
    assert sorted(tracks["track_id"].unique()) == list(range(12))
    for _, rows in tracks.groupby("well"):
        alone = trained.track(table.loc[rows.index])["track_id"]
        assert (rows["track_id"] - alone).nunique() == 1
    with pytest.warns(tables.DoubtfulTracksWarning, match="--by=well"):
        trained.track(table)


def test_a_shared_fit_sees_a_bounded_sample_of_wells_that_are_far_apart_in_time():
    recording, _, _, span, _ = excerpt(tables.read_detections(plate(96), by=["well"]), None)
    steps = np.diff(recording.frames)
    assert (len(recording.frames), span) == (500, 19)
    assert sorted(steps[steps != 1]) == [302] * 24


def test_the_videos_of_an_array_are_recordings(untrained):
    videos = np.stack([scenes.walkers(15, 3, seed=i) for i in range(4)])
    ids = untrained.fit(videos).track(videos)["track_id"].to_numpy().reshape(4, 15, 3)
    assert (ids == ids[:, :1]).all() and len(np.unique(ids)) == 12


def test_max_age_counts_frames_or_time_when_each_row_has_a_stamp_in_milliseconds(untrained):
    visible = np.ones((40, 4), bool)
    visible[10:20, 0] = False
    table = scenes.table(scenes.walkers(40, 4), visible)
    table["time_ms"] = 40 * table["frame"] + table.groupby("frame").cumcount()
    timed = table.drop(columns="frame")
    untrained.fit(timed)
    for age, count in ((10, 4), (9, 5), ("0.4s", 4), ("360ms", 5), (None, 4)):
        untrained.set_limits(max_age=age)
        assert untrained.track(timed)["track_id"].nunique() == count, age

    # Nor does an empty frame invent a time that the next real one would have to be after.
    streamed = []
    for _, rows in timed.groupby(table["frame"]):
        untrained.update([]), untrained.update(rows[:0])
        streamed.append(untrained.update(rows))
    pd.testing.assert_frame_equal(pd.concat(streamed), untrained.track(timed))


@pytest.mark.parametrize("latitude", [0, 89.9])
def test_tracks_cross_the_date_line(untrained, latitude):
    table = scenes.table(scenes.walkers(30, 4))
    east = 179.99 + (table.pop("x") + 5 * table["frame"]) / 1e4 / np.cos(np.radians(latitude))
    table = table.assign(lng=(east + 180) % 360 - 180, lat=latitude + table.pop("y") / 1e4)
    assert scenes.scores(untrained.fit(table).track(table)).idf1 == 1
