import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.tf_alignnet.tracking import scenes
from tf_alignnet import tracking
from tf_alignnet.tracking.features.labels import Labels
from tf_alignnet.tracking.hindsight.known import reconciled


def test_knowing_one_object_on_both_sides_of_a_swap_mends_both_at_the_least_sure_link():
    frames, truth = np.divmod(np.arange(40), 2)
    labels = Labels(np.where(frames < 12, truth, 1 - truth), np.where(frames == 12, 0.7, 0.99))
    known = np.where(np.isin(frames, [2, 18]) & (truth == 0), 0, -1)
    assert reconciled(labels, known, frames).ids.tolist() == truth.tolist()


@settings(max_examples=30, deadline=None)
@given(st.integers(0, 10_000))
def test_known_rows_share_an_id_just_if_they_are_one_object_whatever_the_tracker_said(seed):
    rng, (frames, truth) = np.random.default_rng(seed), np.divmod(np.arange(60), 4)
    ids = rng.permuted(np.tile(np.arange(-1, 3), (15, 1)), axis=1).ravel()
    known = np.where(rng.random(60) < 0.3, truth, -1)
    found = reconciled(Labels(ids, rng.random(60)), known, frames).ids
    pairs = np.unique(np.c_[known, found][known >= 0], axis=0)
    assert len(pairs) == len(set(pairs[:, 0])) == len(set(pairs[:, 1]))
    assert ((found >= 0) == ((ids >= 0) | (known >= 0))).all()
    assert len(np.unique(np.c_[frames, found][found >= 0], axis=0)) == np.sum(found >= 0)


def test_a_known_name_spans_a_leap_that_motion_cannot_explain(trained):
    places = scenes.walkers(30, 3)
    places[15:, 0] += 5000
    table = scenes.table(places)
    table["who"] = np.where((table["true_id"] == 0) & table["frame"].isin([3, 25]), "Ada", "")
    tracks = trained.track(table, known="who")
    assert (tracks["track_name"].eq("Ada") == (table["true_id"] == 0)).all()
    assert scenes.scores(tracks).idf1 == 1 > scenes.scores(trained.track(table)).idf1


def test_known_cells_keep_their_numbers_and_their_mothers(untrained):
    table = tracking.example_colony()
    table["cell"] = table["true_id"].where(table["frame"] % 10 == 5)
    tracks = untrained.fit(table.drop(columns="cell")).track(table, known="cell", divisions=True)
    assert (tracks["track_id"] == table["true_id"]).all()
    assert (
        tracks["parent_track_id"] == (table["true_id"] // 2).where(table["true_id"] > 15, -1)
    ).all()
