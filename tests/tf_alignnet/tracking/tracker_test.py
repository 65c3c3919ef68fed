import warnings

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf

import tf_alignnet as an
from alignnet_io.detections.columns import finding, times
from tests.tf_alignnet.tracking import scenes
from tf_alignnet import tracking


def test_rows_columns_values_and_order_are_kept(trained, crowd):
    table = crowd.sample(frac=1, random_state=0).assign(note="=1+1", track_id="theirs")
    table.index = [5] * len(table)
    original = table.copy()
    tracks = trained.track(table)
    pd.testing.assert_frame_equal(table, original)
    kept = tracks.iloc[:, :-2].rename(columns={"input_track_id": "track_id"})
    pd.testing.assert_frame_equal(kept, original)
    assert list(tracks.columns[-2:]) == ["track_id", "track_confidence"]
    assert tracks["track_confidence"].between(0, 1).all()
    assert not tracks.duplicated(["frame", "track_id"]).any()


def test_wrong_links_have_less_confidence(trained, crowd):
    tracks = trained.track(crowd)
    previous = tracks.groupby("track_id")["true_id"].shift()
    right = (previous == tracks["true_id"])[previous.notna()]
    means = tracks["track_confidence"][previous.notna()].groupby(right).mean()
    assert means[True] > means[False] + 0.1


def test_a_stream_gets_the_ids_of_the_whole_table_and_so_none_depends_on_the_future(trained, crowd):
    streamed = pd.concat([trained.update(rows) for _, rows in crowd.groupby("frame")])
    pd.testing.assert_frame_equal(streamed, trained.track(crowd))


def test_empty_frames_count_as_time_and_frames_must_ascend(trained):
    trained.set_limits(max_age=1)
    assert list(trained.update([[0, 0]])["track_id"]) == [0]
    assert trained.update([]).empty and trained.update(pd.DataFrame()).empty
    assert list(trained.update([[0, 0], [np.nan, 0]])["track_id"]) == [1, -1]
    with pytest.raises(ValueError, match="Frame 3 is not after frame 3"):
        trained.update([[0, 0]], frame=3)
    with pytest.raises(ValueError, match="holds 2 frames"):
        trained.update(pd.DataFrame({"frame": [8, 9], "x": 0, "y": 0}))


def test_a_loaded_tracker_goes_on_from_a_saved_state_as_the_unbroken_run(trained, crowd, tmp_path):
    for _, rows in crowd[crowd["frame"] < 50].groupby("frame"):
        trained.update(rows)
    trained.save(tmp_path / "tracker")
    trained.save_state(tmp_path / "state.npz")
    loaded = tracking.Tracker.load(tmp_path / "tracker")
    loaded.load_state(tmp_path / "state.npz")
    later = [loaded.update(rows) for _, rows in crowd[crowd["frame"] >= 50].groupby("frame")]
    pd.testing.assert_frame_equal(pd.concat(later), trained.track(crowd)[crowd["frame"] >= 50])


def test_stored_files_are_checked_and_nothing_else_is_replaced(trained, tmp_path):
    state, notes = tmp_path / "state.npz", tmp_path / "notes.txt"
    notes.write_text("mine")
    trained.save_state(state)
    trained.save(tmp_path / "t")
    for action, error, message in (
        (lambda: trained.save(tmp_path / "t"), FileExistsError, "holds a tracker"),
        (lambda: trained.save(tmp_path, overwrite=True), FileExistsError, "other files"),
        (lambda: trained.save_state(notes), FileExistsError, "overwrite=True"),
        (lambda: trained.load_state(notes), ValueError, "damaged"),
        (lambda: tracking.Tracker.load(tmp_path), FileNotFoundError, "holds no tracker"),
        (lambda: tracking.Tracker().describe(), ValueError, "not fitted"),
    ):
        with pytest.raises(error, match=message):
            action()
    assert notes.read_text() == "mine"
    trained.set_limits(max_objects=3)
    with pytest.raises(ValueError, match="another tracker"):
        trained.load_state(state)
    (tmp_path / "t" / "tracker.json").write_text('{"format_version": 99}')
    with pytest.raises(ValueError, match="has format 99"):
        tracking.Tracker.load(tmp_path / "t")


def test_the_export_tracks_a_batch_of_streams_of_unequal_sizes(trained, crowd, tmp_path):
    serve = tf.saved_model.load(trained.export(tmp_path)).signatures["serving_default"]
    streams = [crowd[crowd["frame"] < 12], crowd[crowd["frame"].between(3, 11) & (crowd["x"] < 8)]]
    state, found = trained.model.initial_state(2)._asdict(), [[], []]
    for frame in range(12):
        points = [rows.loc[rows["frame"] == frame, ["x", "y"]].to_numpy() for rows in streams]
        mask = np.arange(len(points[0])) < np.array([[len(p)] for p in points])
        detections = np.zeros((*mask.shape, 2))
        detections[mask] = np.concatenate(points)
        result = serve(frame=np.full(2, float(frame)), detections=detections, mask=mask, **state)
        state = {name: result[name] for name in state}
        for ids, row, real in zip(found, result["track_id"].numpy(), mask, strict=True):
            ids += list(row[real])
    assert found == [list(trained.track(rows)["track_id"]) for rows in streams]
    crowded = {"detections": np.zeros((2, 100_001, 2)), "mask": np.ones((2, 100_001), bool)}
    with pytest.raises(tf.errors.InvalidArgumentError, match="the limit is 100,000"):
        serve(frame=np.full(2, 12.0), **crowded, **state)


def test_an_array_of_embeddings_with_empty_slots():
    rng = np.random.default_rng(0)
    order = rng.permuted(np.tile(np.arange(5), (12, 1)), axis=1)
    slots = rng.normal(size=(5, 128))[order] + rng.normal(0, 0.1, (12, 5, 128))
    empty = (order == 0) & (np.arange(12)[:, None] % 4 == 2)
    slots[empty] = np.nan
    ids = an.track(slots, steps=0)["track_id"].to_numpy().reshape(12, 5)
    np.testing.assert_array_equal(ids, np.where(empty, -1, np.argsort(order[0])[order]))


def test_keypoints_with_gaps_in_three_dimensions_and_time_in_seconds(untrained):
    table = scenes.table(scenes.walkers(30, 4))
    rng = np.random.default_rng(0)
    for name, offset in (("nose", 3), ("tail", -3), ("ear", 1)):
        gap = np.where((rng.random(len(table)) < 0.2) & (name != "ear"), np.nan, offset)
        for axis, values in zip(
            "xyz", (table["x"], table["y"], table["x"] - table["y"]), strict=True
        ):
            table[f"{name}_{axis}"] = values + gap
    timed = table.assign(time=table["frame"] / 30).drop(columns=["frame", "x", "y"])
    tracks = untrained.fit(timed).track(timed)
    assert untrained._step.layout.position == 3
    assert scenes.scores(tracks.assign(frame=table["frame"])).idf1 == 1


def test_a_frame_past_the_limit_is_refused_by_name(trained):
    table = pd.DataFrame({"frame": 4, "x": np.zeros(100_001), "y": 0})
    with pytest.raises(ValueError, match=r"100,001 rows have 4 in column 'frame'.* 100,000"):
        trained.track(table)


def test_the_served_step_takes_a_keypoint_at_a_placeholder_for_missing(untrained):
    table = scenes.table(500 + scenes.walkers(12, 3))
    x, y = table.pop("x"), table.pop("y")
    table = table.assign(nose_x=x + 3, nose_y=y, tail_x=x - 3, tail_y=y + 1)
    untrained.fit(table)
    table.loc[table["frame"] == 1, ["nose_x", "nose_y"]] = [[0, 0], [-1, -1], [0, 0]]
    scenes.assert_served_alike(untrained, table[table["frame"] < 3])


def test_roles_are_found_once_and_times_are_parsed_once(monkeypatch):
    table = tracking.example_table(objects=3, frames=30)
    table["time"] = (pd.Timestamp("2020-01-01") + pd.to_timedelta(table.pop("frame"), "s")).astype(
        str
    )
    calls = scenes.count_calls(monkeypatch, (finding, "find_columns"), (times, "read"))
    tracks = an.track(table, steps=0, refine=True, fill_gaps=True, divisions=True)
    assert calls == {"find_columns": 1, "read": 1}
    assert tracks["track_id"].nunique() == 3


def test_a_wide_table_with_an_infinite_feature_is_tracked_without_a_warning(untrained):
    table = scenes.table(scenes.walkers(10, 3))
    with warnings.catch_warnings(action="ignore"):
        for i in range(110):
            table[f"ratio{i}"] = np.where(table.index == i, np.inf, np.sin(i * table["true_id"]))
    with warnings.catch_warnings(action="error"):
        assert scenes.scores(untrained.fit(table).track(table, fill_gaps=True)).idf1 == 1
        assert untrained.update(table[:3])["track_id"].tolist() == [0, 1, 2]
