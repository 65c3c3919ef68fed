import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nsm_keras as nsm
from alignnet_io.detections import Detections, Tracks
from alignnet_io.scenes import likeliest


def test_labels_are_pooled_by_id_and_relations_follow_the_last_known_places():
    scene = nsm.scene_from_sightings(
        [7, 3, 7, -1, 7],
        [(9, 9), (1, 0), (0, 1), (5, 5), (np.nan, np.nan)],
        ["Cube", "cone", "cone", "cube", "cube "],
        ["red", None, float("nan"), "blue", "blue"],
    )
    assert scene.ids == ["3", "7"]
    assert (scene.objects[0].name, scene.objects[0].attributes) == ({"cone": 1}, {})
    assert scene.objects[1].name == pytest.approx({"cube": 0.9, "cone": 0.1})
    assert scene.objects[1].attributes == {"red": 0.5, "blue": 0.5}
    assert scene.relations == [
        (0, {"right of": 1}, 1),
        (0, {"in front of": 1}, 1),
        (1, {"left of": 1}, 0),
        (1, {"behind": 1}, 0),
    ]


@given(st.floats(-1, 1), st.floats(0.01, 1))
def test_a_blurred_relation_and_its_converse_agree(lead, blur):
    scene = nsm.scene_from_sightings([0, 1], [(0, 0), (lead, 0)], ["a", "b"], blur=blur)
    there, level, back, _ = (relation.name for relation in scene.relations)
    assert sum(there.values()) == pytest.approx(1)
    assert there.get("left of", 0) == pytest.approx(back.get("right of", 0))
    assert (there.get("left of", 0) - 0.5) * lead >= 0
    assert level == {"in front of": 0.5, "behind": 0.5}


def tracked(**more):
    """A detector's boxes of a bird above a dog. The dog's is the larger."""
    corners = [(110, 20, 150, 60), (60, 300, 260, 420)] * 2
    table = pd.DataFrame(corners, columns=["x1", "y1", "x2", "y2"])
    table = table.assign(frame=[0, 0, 1, 1], label=["bird", "dog"] * 2, **more)
    return table.assign(track_id=[5, 8, 5, 8])


def test_a_detectors_boxes_are_kept_the_right_way_up():
    scene = nsm.scene_from_tracks(tracked(coat=["blue", "brown"] * 2))
    assert [(item.id, item.name, item.attributes) for item in scene.objects] == [
        ("5", {"bird": 1}, {"blue": 1}),
        ("8", {"dog": 1}, {"brown": 1}),
    ]
    expected = 0.02 + 0.96 * np.array([(0.25, 0, 0.45, 0.1), (0, 0.7, 1, 1)])
    np.testing.assert_allclose([item.box for item in scene.objects], expected)
    of_the_bird = [edge.name for edge in scene.relations if edge.source == 0]
    assert of_the_bird == [{"left of": 1}, {"behind": 1}, {"above": 1}]


@pytest.mark.parametrize(
    ("columns", "roles", "names"),
    [
        ({"coat": ["blue", "orange"], "animal": ["Bird", "Dog"]}, {}, ["bird", "dog"]),
        ({"name": ["Tweety", "Rex"], "species": ["bird", "dog"]}, {}, ["bird", "dog"]),
        ({"class": ["wt", "ko"], "place": ["tree", "table"]}, {}, ["wt", "ko"]),
        ({"class": ["wt", "ko"]}, {"ignore": ["class"]}, ["object", "object"]),
        ({"class": ["wt", "ko"], "kind": ["a", "b"]}, {"category": "kind"}, ["a", "b"]),
        ({"place": ["kitchen", "kitchen"], "line": ["wt", "ko"]}, {}, ["object", "object"]),
    ],
)
def test_the_names_are_in_the_column_that_is_chosen_or_holds_nouns(columns, roles, names):
    table = tracked(**{name: words * 2 for name, words in columns.items()}).drop(columns="label")
    scene = nsm.scene_from_tracks(Tracks.of(table, **roles))
    assert [likeliest(item.name) for item in scene.objects] == names


@pytest.mark.parametrize(
    ("columns", "ids"),
    [
        ({"track_id": ["Tweety", "Rex"]}, ["Tweety", "Rex"]),
        ({"track_name": [None, "Rex"]}, ["5", "Rex"]),
        ({"track_name": [None, "5"]}, ["5", "8"]),
    ],
)
def test_a_track_goes_by_the_name_that_it_was_given(columns, ids):
    table = tracked().assign(**{name: words * 2 for name, words in columns.items()})
    assert nsm.scene_from_tracks(table).ids == ids


def test_degrees_become_metres_also_across_the_date_line():
    longitudes = (179.998 + 0.001 * np.arange(6) + 180) % 360 - 180
    table = pd.DataFrame({"frame": range(6), "lon": longitudes, "lat": 60.0, "track_id": 0})
    velocities = nsm.scene_from_tracks(table).history.velocities[0]
    np.testing.assert_allclose(velocities, [(111.2 / 2, 0)] * 6, atol=0.1)


def test_the_name_of_a_frames_file_describes_no_object():
    table = pd.concat([tracked(), tracked().assign(frame=[2, 2, 3, 3])], ignore_index=True)
    table.insert(0, "picture", [f"img_{frame}.png" for frame in table["frame"]])
    assert [item.attributes for item in nsm.scene_from_tracks(table).objects] == [{}, {}]


def test_an_images_fractions_stay_and_a_rooms_points_are_turned_upright():
    points = [(0.1, 0.2), (0.3, 0.2), (0.3, 0.4)]
    image, room = (
        nsm.scene_from_sightings(range(3), points, "abc", y_down=y_down) for y_down in (True, False)
    )
    np.testing.assert_allclose([item.box[:2] for item in image.objects], points)
    upright = [(0.02, 0.98), (0.98, 0.98), (0.98, 0.02)]
    np.testing.assert_allclose([item.box[:2] for item in room.objects], upright)


def test_several_recordings_are_not_taken_for_one_scene():
    table = tracked(video=["a", "a", "b", "b"]).drop(columns="track_id")
    with pytest.raises(ValueError, match="holds 2 recordings"):
        nsm.scene_from_tracks(Tracks(Detections.find(table, by="video"), np.arange(4), np.ones(4)))


def test_nothing_seen_is_an_empty_scene():
    assert nsm.scene_from_sightings([], [], []) == nsm.Scene()
    assert not nsm.scene_from_sightings([-1], [(0, 0)], ["cube"]).objects


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0, 1], [(0, 0)], ["a", "b"]), "one entry a sighting"),
        (([0], [(0, 0, 0)], ["a"]), "relations names 2 axes"),
        ((range(501), np.zeros((501, 2)), ["a"] * 501), "the limit is 500"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        nsm.scene_from_sightings(*arguments)
