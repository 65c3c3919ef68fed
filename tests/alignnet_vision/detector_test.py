import pickle

import huggingface_hub
import numpy as np
import pytest
import tensorflow as tf

from alignnet_vision.detector import load_detector
from alignnet_vision.regions import Regions
from alignnet_vision.resizing import resize
from alignnet_vision.selection import Search
from alignnet_vision.towers import checkpoints
from alignnet_vision.towers.detr import CLASSES
from tests import tiny_encoders

PIXELS = np.asarray(tiny_encoders.photo())


def test_each_object_has_its_own_pixels_and_survives_a_file(detector):
    one = np.ones([1, 1], np.float32)
    search = Search(np.ones([1, 512], np.float32), one[0], one, one.repeat(len(CLASSES), axis=0))
    pixels = np.zeros([30, 40, 3], np.uint8)
    pixels[:, 20:] = 255
    regions = detector.detect(pixels, search)
    on_the_right = regions.boxes.numpy()[:, 0] > 0.6
    on_the_left = regions.boxes.numpy()[:, 2] < 0.4
    brightness = regions.pixels.numpy().mean(axis=(1, 2, 3))
    assert on_the_right.any() and (brightness[on_the_right] > 200).all()
    assert (brightness[on_the_left] < 50).all()
    tf.nest.map_structure(
        np.testing.assert_array_equal, Regions.from_bytes(regions.to_bytes()), regions
    )


def test_a_words_embedding_is_the_mean_direction_of_its_prompts(detector):
    each, mean = detector.embed(["a cat", "cat food"]), detector.embed(["cat"], ["a _", "_ food"])
    total = each.siglip.sum(axis=0)
    np.testing.assert_allclose(mean.siglip[0], total / np.linalg.norm(total), atol=1e-6)


@pytest.mark.parametrize("side", [16, 80])
def test_a_tensor_is_resized_as_an_array_is(side):
    noise = np.random.default_rng(0).choice(np.uint8([0, 255]), [36, 48, 3])
    np.testing.assert_allclose(resize(tf.constant(noise), side), resize(noise, side), atol=1)


def test_a_detector_is_shared_until_its_weights_change_and_damage_is_named(tmp_path):
    first = load_detector(tiny_encoders.write(tmp_path))
    assert load_detector(tmp_path) is pickle.loads(pickle.dumps(first)) is first
    (tmp_path / "owlvit-base-patch32" / "model.safetensors").write_text("cut")
    assert load_detector(tmp_path) is not first
    with pytest.raises(ValueError, match="owlvit-base-patch32 is damaged"):
        _ = load_detector(tmp_path).image_towers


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
        load_detector()
    assert asked == [checkpoints.OWLVIT[:2]]
    assert "(613 MB)" in capsys.readouterr().err
