"""Tables in which some rows are no objects."""

import re

import numpy as np
import pandas as pd
import pytest

from tests.tf_alignnet.tracking import scenes
from tf_alignnet import tracking


def detected(boxes=True):
    """Six objects, of which one is weak in frames 20 to 22, with duplicates and false rows."""
    rng = np.random.default_rng(0)
    real = scenes.table(scenes.walkers(60, 6)).assign(score=rng.uniform(0.8, 1, 360))
    twins = real.sample(40, random_state=0).assign(true_id=-1, score=0.7)
    twins[["x", "y"]] += rng.normal(0, 0.5, (40, 2))
    real.loc[real["frame"].between(20, 22) & (real["true_id"] == 0), "score"] = 0.2
    false = pd.DataFrame(rng.uniform(400, 3000, (60, 2)), columns=["x", "y"])
    false = false.assign(frame=range(60), true_id=-1, score=rng.uniform(0.1, 0.4, 60))
    twins = twins[~twins["frame"].between(20, 22)]
    table = pd.concat([real, twins, false]).sort_values("frame", ignore_index=True)
    sizes = 30 + 3 * table["true_id"].clip(0).to_numpy()[:, None]
    if boxes:
        table[["w", "h"]] = sizes + rng.normal(0, 0.3, (len(table), 2))
    return table


@pytest.mark.parametrize(("boxes", "rescale"), [(True, np.log), (False, lambda s: 100 * s - 500)])
def test_only_real_rows_get_ids_whatever_the_scale_of_the_scores(untrained, boxes, rescale):
    table = detected(boxes)
    table["score"] = rescale(table["score"])
    tracks = untrained.fit(table).track(table)
    assert tracks["track_id"].max() == 5
    assert scenes.scores(tracks).idf1 > 0.99
    assert (
        tracks.loc[tracks["frame"].between(20, 22) & (tracks["true_id"] == 0), "track_id"] >= 0
    ).all()
    realness = pd.Series(untrained.realness(table)).groupby(table["true_id"] >= 0).mean()
    assert realness[False] < 0.3 < 0.9 < realness[True]


def test_duplicates_without_scores_start_no_tracks(untrained):
    table = detected(boxes=False).query("x < 400").drop(columns="score")
    tracks = untrained.fit(table).track(table)
    assert tracks["track_id"].max() == 5
    assert (tracks["track_id"] >= 0).sum() >= 350
    assert "seem false or duplicates" in untrained.describe()


def test_an_object_whose_score_is_always_low_is_real(untrained):
    table = scenes.table(scenes.walkers(60, 3))
    noise = np.random.default_rng(0).normal(0, 0.2, len(table))
    table["score"] = np.where(table["true_id"] == 0, 3, 7) + noise
    assert scenes.scores(untrained.fit(table).track(table)).idf1 == 1
    assert untrained.realness(table).min() == 1


def test_min_confidence_stands_in_for_what_is_learned_of_the_scores():
    table = detected()
    tracks = tracking.track(table, steps=0, min_confidence=0.05)
    assert (tracks.loc[tracks["x"] > 400, "track_id"] >= 0).all()
    assert tracking.track(table, steps=0, min_confidence=2)["track_id"].max() == -1


@pytest.mark.parametrize("boxes", [True, False])
def test_the_served_step_agrees_with_the_table(untrained, boxes):
    table = detected(boxes)
    untrained.fit(table)
    scenes.assert_served_alike(untrained, table[table["frame"].between(18, 22)])


def test_each_row_without_an_id_is_counted_under_its_reason(untrained):
    table = detected()
    table.loc[table.index[table["true_id"] == 3][:2], "x"] = np.nan
    tracks = untrained.fit(table).track(table)
    twins = ((table["score"] == 0.7) & (tracks["track_id"] < 0)).sum()
    summary = untrained.summarise(tracks)
    counts = {why: int(rows) for rows, why in re.findall(r"(\d+) for ([a-z ]+)", summary)}
    assert counts["no position"] == 2 and counts["a low confidence"] >= 60 and twins > 30
    assert sum(counts.values()) == 2 + 60 + twins

    same_scores = table[table["x"] < 400].drop(columns="score")
    untrained.fit(same_scores).set_limits(max_objects=5)
    unnamed = untrained.track(tracking.Detections.find(same_scores)).unnamed()
    untrained.set_limits()
    assert set(unnamed) == {"being a duplicate", "no room within --max_objects"}
    assert 58 <= unnamed["no room within --max_objects"] <= 60


def test_an_unsure_link_gives_its_id_but_leaves_the_slot_as_it_was():
    table = scenes.table(scenes.walkers(60, 4)).assign(score=0.9)
    tracker = tracking.Tracker(min_confidence=0.5).fit(table)
    step = tracker._step
    for _ in range(10):
        tracker.update_array([[0, 0, 0.9], [8, 0, 0.9]])
    before = tracker._stream.memory.slots.last
    ids, confidence = tracker.update_array([[4, 0, 0.9]])
    assert ids[0] in (0, 1) and confidence[0] < 0.8
    np.testing.assert_array_equal(tracker._stream.memory.slots.last, before)
    assert tracker.hidden()["track_id"].tolist() == [1 - ids[0]]

    ids, _ = tracker.update_array(parted := np.array([[-1, 0, 0.9], [9, 0, 0.9]]))
    assert ids.tolist() == [0, 1]
    np.testing.assert_array_equal(tracker._stream.memory.slots.last, step.read(parted).values)


def test_a_row_with_unknown_features_is_a_poorer_guide(untrained):
    looks = np.random.default_rng(0).normal(size=(4, 4))
    table = scenes.table(scenes.walkers(30, 4, spacing=1000), looks=looks)
    untrained.fit(table).update_array([[0, 0, *looks[0]], [1000, 0, looks[1, 0], *[np.nan] * 3]])
    assert untrained._stream.memory.slots.strength[:, 0] == pytest.approx([1, 0.5], abs=0.01)
