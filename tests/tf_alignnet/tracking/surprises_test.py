"""Scenes that a person finds easy, and in which a tracker may be sure of wrong links."""

import numpy as np
import pandas as pd
import pytest

import tf_alignnet as an
from alignnet_io.detections import Detections, Tracks, doubts
from tests.tf_alignnet.tracking import scenes


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_particles_on_a_ring_are_not_taken_for_a_moving_camera(rng):
    angles = 0.22 * np.arange(80)[:, None] + np.arange(10) * np.pi / 5
    places = 80 * np.stack([np.cos(angles), np.sin(angles)], axis=2)
    assert (
        scenes.scores(an.track(scenes.table(places + rng.normal(0, 0.3, places.shape)))).idf1 == 1
    )


def test_ids_do_not_pass_to_the_faces_after_a_cut(rng):
    shots = np.arange(200) // 40
    places = rng.uniform(100, 1500, (5, 3, 2))[shots] + rng.normal(size=(200, 3, 2)).cumsum(axis=0)
    table = scenes.table(places)
    table["true_id"] += 3 * shots[table["frame"]]
    table[["w", "h"]] = rng.uniform(80, 140, (15, 1))[table["true_id"]] + rng.normal(size=(600, 2))
    tracker = an.Tracker().fit(table)
    assert scenes.scores(tracks := tracker.track(table)).idf1 == 1
    assert "Cuts, at which everything changes at once: 4." in tracker.summarise(tracks)


def test_visitors_who_use_one_door_in_turn_are_not_surely_one(rng):
    visit, time = np.divmod(np.arange(600), 50)
    table = pd.DataFrame({"frame": 160 * visit + time, "x": 8.0 * np.minimum(time, 49 - time)})
    own = rng.normal([200, 50, 140], [5, 3, 7], (12, 3))[visit]
    table[["y", "w", "h"]] = own + rng.normal(size=(600, 3))
    tracks = an.track(table)
    is_return = (time == 0) & tracks["track_id"].duplicated()
    assert not (is_return & (tracks["track_confidence"] > 0.8)).any()


def test_many_doubtful_returns_come_with_a_warning():
    visit, time = np.divmod(np.arange(50), 10)
    detections = Detections.find(pd.DataFrame({"frame": 100 * visit + time, "x": time, "y": 0.5}))
    sure, unsure = (Tracks(detections, 0 * time, np.where(time, 1, x)) for x in (0.99, 0.6))
    assert not doubts.about_tracks(sure, None)
    assert "cannot settle whether 4 objects came back" in doubts.about_tracks(unsure, None)[0]


def test_a_faint_object_among_clutter_gets_an_id_once_it_has_lasted(rng):
    table = scenes.table(200 + scenes.walkers(90, 4, spacing=200)).assign(w=30, h=70)
    table["score"] = np.where(table["true_id"] == 0, 0.3, 0.9) + rng.normal(0, 0.03, 360)
    false = pd.DataFrame(rng.uniform([0, 0, 20, 20, 0.1], [900, 900, 80, 80, 0.45], (360, 5)))
    false = false.set_axis([*"xywh", "score"], axis=1).assign(frame=table["frame"], true_id=-1)
    table = pd.concat([table, false], ignore_index=True)
    tracker = an.Tracker().fit(table)
    online, refined = (tracker.track(table, refine=refine) for refine in (False, True))
    assert online["track_id"].max() == refined["track_id"].max() == 3
    assert 0.95 < scenes.scores(online).idf1 < scenes.scores(refined).idf1


def test_specks_hide_no_division(rng):
    cells = an.tracking.example_colony()
    specks = cells.sample(frac=0.08, random_state=0).assign(true_id=-1)
    specks[["x", "y", "area"]] = specks[["x", "y", "area"]] * [1, 1, 0.02] + rng.normal(
        0, [9, 9, 0.1], (len(specks), 3)
    )
    tracks = an.track(pd.concat([cells, specks], ignore_index=True), divisions=True)
    assert len(an.tracking.napari_graph(tracks)) == 48
    assert scenes.scores(tracks).idf1 > 0.99


def test_nuclei_that_touch_and_part_keep_their_ids_and_do_not_divide(rng):
    gaps = 7 + 0.6 * np.abs(np.arange(60)[:, None] - rng.integers(15, 45, 6))
    ways = rng.normal(size=(6, 2))
    apart = gaps[..., None] * ways / np.linalg.norm(ways, axis=1, keepdims=True)
    middles, is_merged = scenes.walkers(60, 6, spacing=400) / 2, gaps < 9
    places = np.hstack([middles + apart * ~is_merged[..., None], middles - apart])
    table = scenes.table(places + rng.normal(0, 0.4, places.shape), np.c_[gaps > 0, ~is_merged])
    areas, pairs = rng.uniform(250, 400, 12), table["true_id"] % 6
    table["area"] = areas[table["true_id"]] + is_merged[table["frame"], pairs] * areas[pairs + 6]
    table["area"] *= rng.normal(1, 0.02, len(table))
    tracks = an.track(table, divisions=True)
    assert (tracks["parent_track_id"] == -1).all() and tracks["track_id"].nunique() == 12
    assert scenes.scores(tracks).idf1 > 0.95


@pytest.mark.parametrize("frames_a_dart", [1, 10])
def test_animals_that_rest_and_dart_are_no_furniture_and_keep_their_ids(rng, frames_a_dart):
    shape = (150 // frames_a_dart, 6)
    headings = np.exp(1j * rng.uniform(0, 7, shape)) * (rng.random(shape) < 0.06)
    steps = 30 * np.stack([headings.real, headings.imag], axis=2).repeat(frames_a_dart, axis=0)
    homes = scenes.walkers(1, 6, spacing=700)
    table = scenes.table(homes + steps.cumsum(axis=0) + rng.normal(0, 0.4, steps.shape))
    assert scenes.scores(an.Tracker().fit(table).track(table)).idf1 == 1


def test_ids_outlast_one_long_jolt_of_the_camera(rng, untrained):
    places = rng.uniform(0, 700, (10, 2)) + scenes.walkers(60, 10, spacing=0)
    places[30:] += (150, 50)
    table = scenes.table(places)
    assert scenes.scores(untrained.fit(table).track(table)).idf1 == 1


@pytest.mark.parametrize("seed", [0, 1])
def test_parcels_on_a_belt_do_not_pass_their_ids_along_in_either_direction_of_time(seed):
    ages = np.arange(200)[:, None] - 3 * np.arange(60)
    places = np.stack([20.0 * ages, 0 * ages], axis=2)
    places += np.random.default_rng(seed).normal(0, 0.5, places.shape)
    table = scenes.table(places, (ages >= 0) & (ages < 30)).assign(w=40, h=40)
    tracker = an.Tracker().fit(table)
    assert [scenes.scores(tracker.track(table, refine=x)).idf1 for x in (False, True)] == [1, 1]
