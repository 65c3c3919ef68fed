import pickle

import pytest

import nsm_keras as nsm
from alignnet_vision.detector import Detector
from alignnet_vision.labels import Labels
from nsm_keras.photos import alphabet
from tests import tiny_encoders


def test_a_scene_has_boxes_then_the_place_and_the_setting(scene):
    *objects, place, setting = scene.objects
    assert all(0 <= a < c <= 1 and 0 <= b < d <= 1 for a, b, c, d in (o.box for o in objects))
    assert (place.box, setting.box, list(setting.name)) == ((0, 0, 1, 1), None, ["scene"])
    assert {"indoors", "outdoors"} & set(setting.attributes)
    assert max(max(edge.source, edge.target) for edge in scene.relations) <= len(objects) + 1


def test_only_the_words_that_it_lacks_are_scored_anew(scene):
    assert scene.with_labels(["cat", "furniture"], ["red", "left", "male"]) is scene
    informed = pickle.loads(pickle.dumps(scene)).with_labels(["gizmo"], ["rusty", "gnarled"])
    for old, new in zip(scene.objects[:-2], informed.objects, strict=False):
        assert new.name.keys() - old.name.keys() == {"gizmo"}
        assert new.attributes.keys() - old.attributes.keys() == {"rusty", "gnarled"}


def test_a_name_of_the_users_can_be_an_objects(scene, weights, monkeypatch):
    """The word is given the embeddings of what is seen in the first box."""
    regions = scene.regions
    owl, siglip = regions.proposals.embeddings[0], regions.embeddings
    seen = owl[:1].numpy(), siglip[:1].numpy()
    monkeypatch.setattr(Detector, "embed", lambda _, words, prompts: Labels(words, *seen))
    scene = nsm.detect(tiny_encoders.photo(), names=[" My  Gizmo"], weights=weights)
    assert "my gizmo" in [next(iter(item.name)) for item in scene.objects]
    with pytest.raises(ValueError, match="must be a list of words"):
        nsm.detect(tiny_encoders.photo(), names="gizmo", weights=weights)


def test_the_shipped_embeddings_are_those_of_the_word_files():
    rows = alphabet.attribute_rows()
    assert alphabet.built_in().attributes.words == tuple(w for r in rows for w in r.values)
