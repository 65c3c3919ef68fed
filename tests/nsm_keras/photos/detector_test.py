import pickle

import huggingface_hub
import pytest

import nsm_keras as nsm
from alignnet_vision.towers import checkpoints
from nsm_keras.photos import alphabet
from tests import tiny_encoders


def test_a_scene_has_boxes_then_the_place_and_the_setting(scene):
    *objects, place, setting = scene.objects
    assert all(0 <= a < c <= 1 and 0 <= b < d <= 1 for a, b, c, d in (o.box for o in objects))
    assert (place.box, setting.box, list(setting.name)) == ((0, 0, 1, 1), None, ["scene"])
    assert {"indoors", "outdoors"} & set(setting.attributes)
    assert max(max(edge.source, edge.target) for edge in scene.relations) <= len(objects)


def test_only_the_words_that_it_lacks_are_scored_anew(scene):
    assert scene.knowing(["cat", "furniture"], ["red", "left", "male"]) is scene
    informed = pickle.loads(pickle.dumps(scene)).knowing(["gizmo"], ["rusty", "gnarled"])
    for old, new in zip(scene.objects[:-2], informed.objects, strict=False):
        assert new.name.keys() - old.name.keys() == {"gizmo"}
        assert new.attributes.keys() - old.attributes.keys() == {"rusty", "gnarled"}


def test_a_name_of_the_users_can_be_an_objects(weights, monkeypatch):
    """The word is given the embeddings of what is seen in the first box."""
    sight = nsm.detect(tiny_encoders.photo(), weights=weights).sight
    seen = sight.proposals.embeddings[sight.owners == 0][:1].numpy(), sight.regions[:1].numpy()
    monkeypatch.setattr("nsm_keras.photos.detector.Detector.embed", lambda self, texts: seen)
    scene = nsm.detect(tiny_encoders.photo(), names=[" My  Gizmo"], weights=weights)
    assert "my gizmo" in [next(iter(item.name)) for item in scene.objects]
    with pytest.raises(ValueError, match="must be a list of words"):
        nsm.detect(tiny_encoders.photo(), names="gizmo", weights=weights)


def test_the_shipped_embeddings_are_those_of_the_word_files():
    rows = alphabet.attribute_rows()
    assert alphabet.built_in().attributes.words == tuple(
        w for r in rows for w in r.usual + r.others
    )


def test_the_download_is_announced_pinned_and_fails_in_one_message(monkeypatch, capsys):
    asked = []

    def refuse(repository, name, revision):
        asked.append((repository, revision))
        raise ConnectionError

    monkeypatch.delenv(checkpoints.FOLDER_VARIABLE, raising=False)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)
    with pytest.raises(OSError, match=r"could not be downloaded.*--weights"):
        nsm.detect(tiny_encoders.photo())
    assert asked == [checkpoints.OWLVIT[:2]]
    assert "(613 MB)" in capsys.readouterr().err


def test_damaged_weights_are_named(tmp_path):
    (tiny_encoders.write(tmp_path) / "owlvit-base-patch32" / "model.safetensors").write_text("cut")
    with pytest.raises(ValueError, match="owlvit-base-patch32 is damaged"):
        nsm.detect(tiny_encoders.photo(), weights=tmp_path)
