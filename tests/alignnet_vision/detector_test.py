import pickle

import huggingface_hub
import numpy as np
import pytest
import tensorflow as tf

from alignnet_vision.detector import load_detector
from alignnet_vision.labels import Labels
from alignnet_vision.resizing import resize
from alignnet_vision.towers import checkpoints
from tests import tiny_encoders

PIXELS = np.asarray(tiny_encoders.photo())


def test_the_first_object_is_the_best_proposal_for_the_name_with_the_highest_prior(detector):
    """The two names are opposite, and long enough to outweigh each proposal's own shift."""
    vectors, firsts = np.float32([[20], [-20]]), []
    names = Labels(("a", "b"), vectors.repeat(512, axis=1), vectors.repeat(768, axis=1))
    for name, priors in enumerate(1000 * np.eye(2)):
        regions = detector.detect(PIXELS, names, priors)
        logits = regions.proposals.logits(names.owl).numpy()[:, name]
        firsts.append(logits.argmax())
        assert regions.assignment[firsts[-1]] == 0
        assert float(regions.score(names).owl[0, name]) == pytest.approx(logits.max())
    assert firsts[0] != firsts[1]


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
