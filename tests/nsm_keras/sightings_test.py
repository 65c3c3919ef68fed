import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nsm_keras as nsm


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
