"""The three stages, as `Tracker.track` runs them."""

import numpy as np
import pandas as pd
import pytest

from tests.tf_alignnet.tracking import scenes
from tf_alignnet import tracking


@pytest.fixture(scope="module")
def hidden():
    """All rows of objects that go round in circles, and which of them are seen."""
    turns = np.arange(240)[:, None] * 2 * np.pi / 120 + np.arange(4)
    places = 60 * np.stack([np.cos(turns), np.sin(turns)], 2) + 300 * np.arange(4)[:, None]
    table = scenes.table(places + np.random.default_rng(0).normal(0, 0.2, places.shape))
    table = table.assign(w=20, h=30, note="seen")
    short = table["frame"].between(50, 55) & (table["true_id"] == 0) | (table["frame"] == 20)
    long = table["frame"].between(100, 215) & (table["true_id"] == 1)
    return table, short, long


def test_short_gaps_are_filled_and_one_that_a_line_would_miss_is_not(untrained, hidden):
    whole, short, long = hidden
    table = whole[~short & ~long]
    tracks = untrained.fit(table).track(table, refine=True, fill_gaps=True)
    own, new = tracks[: len(table)], tracks[len(table) :]
    pd.testing.assert_frame_equal(own[list(table)], table.reset_index(drop=True), check_dtype=False)
    assert tracks["filled"].tolist() == [False] * len(table) + [True] * short.sum()
    assert new[["note", "true_id"]].isna().all(axis=None)
    objects = new["track_id"].map(own.groupby("track_id")["true_id"].first())
    true = whole.set_index(["frame", "true_id"]).loc[list(zip(new["frame"], objects, strict=True))]
    np.testing.assert_allclose(new[list("xywh")], true[list("xywh")], atol=2)
    assert "Rows filled in: 10." in untrained.summarise(tracks)


@pytest.mark.parametrize("as_text", [False, True])
def test_a_filled_row_has_its_recording_and_its_time(untrained, hidden, as_text):
    whole, short, _ = hidden
    table = whole[~short & (whole["frame"] < 80)]
    times = pd.Timestamp("2020-01-01") + pd.to_timedelta(table.pop("frame"), "min")
    table["time"] = times.astype(str) if as_text else times
    wells = pd.concat([table.assign(well="A"), table.assign(well="B")])
    tracks = untrained.fit(table).track(wells, by=["well"], refine=True, fill_gaps=True)
    assert tracks.groupby("track_id")["well"].nunique().tolist() == [1] * 8
    new = tracks[tracks["filled"] & (tracks["well"] == "B")]
    empty_frame = [] if as_text else [20] * 4
    assert sorted(pd.to_datetime(new["time"]).dt.minute) == [*empty_frame, *range(50, 56)]


def test_refining_keeps_a_closed_population_and_rows_without_a_place(trained, crowd):
    table = crowd.assign(x=crowd["x"].where(crowd.index != 500))
    trained.set_limits(max_objects=12)
    tracks = trained.track(table, refine=True)
    assert sorted(set(tracks["track_id"])) == list(range(-1, 12))
    assert tracks["track_id"][500] == -1
    assert scenes.scores(tracks).idf1 >= scenes.scores(trained.track(table)).idf1


@pytest.mark.parametrize("axes", [2, 3])
def test_a_mother_ends_and_two_daughters_begin(untrained, axes):
    table = tracking.example_colony(axes=axes)
    tracks = untrained.fit(table).track(table, divisions=True)
    cells = tracks.groupby("track_id")["true_id"].first()
    graph = tracking.napari_graph(tracks)
    assert len(graph) == 48
    assert all(cells[parent] == cells[track] // 2 for track, [parent] in graph.items())

    lineage = tracking.lineage_table(tracks).set_index("label")
    assert lineage.index.tolist() == list(range(1, 57))
    daughters = lineage[lineage["parent"] > 0]
    assert (daughters["first"] == daughters["parent"].map(lineage["last"]) + 1).all()
    tree = tracking.plot_tracks(tracks).axes[2]
    assert sorted(int(text.get_text()) for text in tree.texts) == list(range(56))
    assert tree.get_title() == "Lineage of 8 families"
    assert [len(family.get_segments()) for family in tree.collections] == [7 + 6] * 8


def test_where_nothing_divides_nothing_changes(trained):
    table = scenes.table(
        scenes.walkers(60, 9, spacing=30), np.random.default_rng(0).random((60, 9)) > 0.1
    )
    tracks = trained.track(table, divisions=True)
    assert (tracks.pop("parent_track_id") == -1).all()
    pd.testing.assert_frame_equal(tracks, trained.track(table))


@pytest.mark.parametrize("rows", [0, 1, 9])
def test_a_table_of_under_two_frames_keeps_its_online_ids(trained, crowd, rows):
    tracks = trained.track(crowd[:rows], refine=True, fill_gaps=True, divisions=True)
    assert tracks["track_id"][:rows].tolist() == trained.track(crowd[:rows])["track_id"].tolist()


def test_what_cannot_be_done_is_refused(trained, crowd):
    looks = pd.DataFrame(np.tile(np.eye(5), (30, 1))).assign(frame=np.arange(150) // 5)
    tracker = tracking.Tracker(steps=0).fit(looks)
    assert tracker.track(looks, refine=True)["track_id"].tolist() == list(range(5)) * 30
    with pytest.raises(ValueError, match="fill_gaps needs each object's position"):
        tracker.track(looks, fill_gaps=True)
    trained.set_limits(max_objects=3)
    with pytest.raises(ValueError, match="max_objects forbids"):
        trained.track(crowd, divisions=True)


def test_refining_joins_neither_two_classes_nor_rows_too_far_apart():
    table = tracking.example_table(objects=6, frames=200)
    late = table["frame"] > 100
    table = table[~(table["frame"].between(95, 100) & (table["true_id"] < 2))]
    is_dog = (table["true_id"] > 2) | (late[table.index] & (table["true_id"] == 0))
    table = table.assign(label=np.where(is_dog, "dog", "cat"))
    tracker = tracking.Tracker(steps=0).fit(table)
    tracks = tracker.track(table, refine=True, fill_gaps=True)
    assert set(tracks.loc[tracks["filled"], "label"]) in ({"cat"}, {"cat", "dog"})
    assert [len(scenes.ids_of(tracks, identity)) for identity in (0, 1)] == [2, 1]
    tracker.set_limits(max_distance=7)
    moves = tracker.track(table, refine=True).groupby("track_id")[["x", "y"]].diff()
    assert np.hypot(moves["x"], moves["y"]).max() <= 7


def test_a_lone_animal_is_refined_into_one_track(trained):
    table = scenes.table(scenes.walkers(90, 1), np.arange(90)[:, None] % 30 < 27)
    assert set(trained.track(table, refine=True)["track_id"]) == {0}
