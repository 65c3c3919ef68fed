"""Each test compares a tracker with itself, once one of its learned parts is taken out."""

import numpy as np
import pytest

from tests.tf_alignnet.tracking import scenes
from tf_alignnet import tracking
from tf_alignnet.tracking.features.labels import Labels
from tf_alignnet.tracking.prior.scenes import scene
from tf_alignnet.tracking.step import stream
from tf_alignnet.tracking.step.shipped import shipped
from tf_alignnet.tracking.step.step import Step


def surprise(step, table):
    """The cross-entropy of the confidences, in nats a row."""
    ids, confidence = stream.link_each(step, tracking.Detections.of(table, step.form.columns))
    previous = table["true_id"].groupby(ids).shift()
    right = np.where(previous.isna(), ~table["true_id"].duplicated(), previous == table["true_id"])
    chances = confidence.clip(1e-3, 1 - 1e-3)
    return -np.log(np.where(right, chances, 1 - chances)).mean()


def test_the_aligner_corrects_its_prior_logits_on_scenes_that_it_never_saw():
    errors = np.zeros(2)
    for detections, objects in map(scene, range(10_001, 10_004)):
        step = tracking.Tracker().fit(detections)._step
        for i, each in enumerate((step, Step(step.form, step.weights, lambda graph: graph.prior))):
            ids = stream.link_each(each, detections).ids
            errors[i] += sum(tracking.count_errors(detections.frames, objects[:, 0], ids))
    assert errors[0] < 0.8 * errors[1]


def test_the_forecast_learns_that_a_swing_turns_back():
    swings = np.random.default_rng(0).normal(size=(9, 2)) * (-1) ** np.arange(81)[:, None, None]
    places = scenes.walkers(81, 9, spacing=1000) / 10 + 3 * swings
    table, errors = scenes.table(places[:-1]), []
    for tracker in (tracking.Tracker().fit(table), tracking.Tracker(steps=0).fit(table)):
        for frame in [*places[-12:-1], []]:
            tracker.update_array(frame)
        errors.append(np.abs(tracker.hidden()[["x", "y"]].to_numpy() - places[-1]).mean())
    assert errors[0] < errors[1] / 3


def test_the_same_return_is_believed_more_where_objects_have_been_seen_to_return():
    def chance_of_a_return(own_ids):
        places, spells = (
            scenes.walkers(200, 6, spacing=40),
            np.arange(200)[:, None] + 7 * np.arange(6),
        )
        table = scenes.table(places, spells % 40 < 25)
        ids = table["true_id"] + 6 * own_ids * ((table["frame"] + 7 * table["true_id"]) // 40)
        detections = tracking.Detections.find(table)
        step = tracking.Tracker()._fit(detections, Labels(ids.to_numpy(), np.ones(len(ids)))).step
        return table, step

    (table, returning), (_, passing) = chance_of_a_return(False), chance_of_a_return(True)
    passing = returning.changed({"lifetimes/facts": passing.weights["lifetimes/facts"]})
    assert surprise(returning, table) < 0.8 * surprise(passing, table)


def test_fitting_learns_from_known_ids_that_the_absent_come_back():
    places, spells = scenes.walkers(120, 4), np.arange(120)[:, None] + 7 * np.arange(4)
    places += np.random.default_rng(0).normal(0, 300, (6, 4, 2))[spells // 30, np.arange(4)]
    table = scenes.table(places, spells % 30 < 20)
    plain, taught = (
        tracking.Tracker(known=known).fit(table)._step.weights["lifetimes/facts"][0, 2]
        for known in (None, "true_id")
    )
    assert taught > max(plain + 1, 0)


def test_nearest_neighbours_overrule_a_tracker_that_does_not_suit_the_table(trained):
    table = scenes.table(40 * scenes.walkers(40, 6, spacing=60))
    with pytest.warns(UserWarning, match="nearest neighbour explains this table"):
        tracks = trained.track(table)
    assert scenes.scores(tracks).idf1 == 1
    assert tracks["track_confidence"].median() <= 0.5


def test_the_aligner_learns_which_feature_outlasts_an_absence():
    """`a` is an object's own. `b`, `c` and `d` are as steady between frames, but soon drift off."""

    def table_of(seed, hidden):
        rng, spells = np.random.default_rng(seed), np.arange(300)[:, None] + 5 * np.arange(10)
        table = scenes.table(scenes.walkers(300, 10, spacing=6, seed=seed), spells % 50 >= hidden)
        looks = np.sin(rng.uniform(0, 7, (10, 4)) + rng.normal(0, 0.1, (300, 10, 4)).cumsum(axis=0))
        looks[..., 0] = rng.permutation(10) / 5
        looks += rng.normal(0, 0.05, looks.shape)
        return table.assign(
            **dict(zip("abcd", looks[table["frame"], table["true_id"]].T, strict=True))
        )

    step, other = tracking.Tracker().fit(table_of(0, 3))._step, table_of(1, 25)
    untuned = Step(step.form, step.weights, shipped().network)
    assert surprise(step, other) < 0.9 * surprise(untuned, other)
